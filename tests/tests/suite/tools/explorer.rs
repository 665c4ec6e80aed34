//! `dagsmith view`: one page for a function, and how that page behaves in a browser.
//!
//! The browser's part of each test is a script in `tests/browser`.

use dagsmith_harness::{Failure, Front, Machine, Program, Result, Run};
use dagsmith_tests::workdir::Workdir;
use dagsmith_tests::{Verdict, check_all, fixture, quick_or_full};

use crate::tools::graphs::{CALL, ODD_NAMES, UNSELECTABLE};

/// Opens `a.html` at `fragment` in a window of 1280 by 720, and runs `script` on it. At least
/// `least` of the script's checks must run, and all must hold.
fn browse(workdir: &Workdir, fragment: &str, script: &str, least: usize) -> Result {
    let script = fixture("browser").join(script);
    let tag = format!("<script type=\"module\" src=\"file://{}\"></script>", script.display());
    std::fs::write(workdir.path("driven.html"), workdir.read("a.html") + &tag)?;
    let mut chromium = workdir.tool("timeout");
    chromium.args(["1500", "chromium", "--headless", "--no-sandbox", "--disable-gpu"]);
    chromium.args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    chromium.args(["--disable-component-update", "--no-first-run", "--user-data-dir=profile"]);
    chromium.args(["--allow-file-access-from-files", "--window-size=1280,720", "--dump-dom"]);
    let address = format!("file://{}#{fragment}", workdir.path("driven.html").display());
    let report = chromium.arg(address).text()?;
    let passed =
        report.lines().find_map(|line| line.strip_suffix(" checks, 0 failed")?.parse().ok());
    if passed.is_some_and(|count: usize| count >= least) {
        return Ok(());
    }
    Err(Failure(report.chars().take(40_000).collect()))
}

fn examples() -> Result<Workdir> {
    let gcd = std::fs::read_to_string(fixture("../docs/examples/gcd.ll"))?;
    let more = std::fs::read_to_string(fixture("browser/examples.ll"))?;
    let workdir = crate::workdir().with("a.ll", [CALL, &gcd, &more].concat());
    workdir.run("view a.ll -mattr=+m").quiet();
    Ok(workdir)
}

#[test]
#[ignore = "needs chromium"]
fn a_click_follows_a_value_through_every_pane() -> Result {
    browse(&examples()?, "", "examples.js", 300)
}

#[test]
#[ignore = "needs chromium"]
fn the_keyboard_does_all_that_the_mouse_does() -> Result {
    browse(&examples()?, "", "keyboard.js", 100)
}

#[test]
#[ignore = "needs chromium and clang"]
fn c_is_shown_with_its_lines_and_spills_in_a_small_window() -> Result {
    let workdir = crate::workdir().with("loop.c", std::fs::read(fixture("browser/loop.c"))?);
    workdir.run("view loop.c -o a.html").quiet();
    browse(&workdir, "function=busy&select=s0.11", "loop.js", 100)
}

#[test]
#[ignore = "needs clang"]
fn c_takes_the_flags_of_clang() {
    let workdir = crate::workdir().with("a.c", "int f(int x) { return x + STEP; } // Text\n");
    let page = |flags: &str| workdir.run(&format!("view a.c -DSTEP=7 -o - {flags}")).quiet();
    assert!(page("-g").contains("// Text") && !page("-g0").contains("// Text"));
    assert!(page("-O0").contains("alloca") && !page("-O3").contains("alloca"));
    assert!(page("").contains("Split locals into scalars"));
    assert!(page("-march=x86_64").contains("7(%rdi)"));
    workdir.run("view a.c").fails(&["STEP"]);
    assert_eq!(workdir.names(), ["a.c"]);
}

#[test]
#[ignore = "needs chromium and llvm-as-22"]
fn the_page_opens_at_a_failure() -> Result {
    let module = "define void @fine() {\n ret void\n}
        define i64 @f(i64 %0) {\n br label %2
        2:\n %3 = add i64 %0, 1\n %4 = call i64 @llvm.riscv.orc.b.i64(i64 %3)\n ret i64 %4\n}";
    let workdir = crate::workdir().with("a.ll", module);
    workdir.tool("llvm-as-22").arg("a.ll").run()?;
    for input in ["a.ll", "a.bc"] {
        workdir.run(&format!("view {input}")).fails(&["cannot select"]);
        browse(&workdir, "", "failure.js", 4)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs chromium"]
fn names_stay_text_in_a_browser() -> Result {
    let workdir = crate::workdir().with("<u>&.ll", ODD_NAMES);
    workdir.run("view <u>&.ll -o a.html").quiet();
    browse(&workdir, "", "odd-names.js", 100)
}

/// The sample has a loop that `loop-reduce` changes, folded comparisons, spills, a tail call and
/// merged stores.
#[test]
#[ignore = "needs chromium and clang-22"]
fn zlib_is_shown_as_it_is() -> Result {
    const FUNCTIONS_IN_A_PAGE: usize = 8;
    let mut cases = Vec::new();
    for machine in [Machine::RV64GC, Machine::X86_64] {
        let text = std::fs::read_to_string(zlib(machine)?)?;
        let definitions = text.lines().filter(|line| line.starts_with("define"));
        let all = definitions.filter_map(|line| line.split_once('@')?.1.split('(').next());
        let names = quick_or_full(
            vec!["adler32_z", "longest_match", "inflate_fast", "adler32", "deflateReset"],
            all.collect(),
        );
        cases.extend(names.chunks(FUNCTIONS_IN_A_PAGE).map(|names| (machine, names.join(","))));
    }
    check_all(cases, |(machine, names)| {
        let workdir = crate::workdir().with("input.ll", std::fs::read(zlib(*machine)?)?);
        workdir.run(&format!("view input.ll -function={names} -o a.html")).quiet();
        let printing =
            format!("input.ll -o input.s -print-after=greedy -filter-print-funcs={names}");
        let allocated = workdir.run(&printing).says(&["After greedy"]).err;
        browse(&workdir.with("allocated.txt", allocated), "", "zlib.js", 50)?;
        Ok(Verdict::Passed)
    })
}

fn zlib(machine: Machine) -> Result<std::path::PathBuf> {
    Program::ZLIB.module(&Front::new(machine, &["-O2"]))
}

#[test]
fn the_page_is_written_up_to_a_failure() {
    let workdir = crate::workdir().with("a.ll", UNSELECTABLE).with("b.ll", "define i32 @f( {");
    workdir.run("view a.ll").fails(&["cannot select", "a.html shows the steps"]);
    let page = workdir.read("a.html");
    assert!(
        page.contains("error: ") && page.contains("-mattr=+zbb") && page.contains("= intrinsic")
    );
    assert!(!page.contains("mir:isel"));
    workdir.run("view b.ll").fails(&["b.ll:1"]);
    assert!(workdir.read("b.html").contains("id=\"failure\""));
}

#[test]
fn a_large_module_asks_for_a_function() {
    let module: String =
        (0..20).map(|n| format!("define i64 @f{n}() {{\nret i64 {n}\n}}\n")).collect();
    let workdir = crate::workdir().with("a.ll", module);
    workdir.run("view a.ll").fails(&["20 functions", "-function=NAME", "f0\n", "f19"]);
    workdir.run("view a.ll -function=g").fails(&["no function `g`", "f19"]);
    assert_eq!(workdir.names(), ["a.ll"]);
    let page = workdir.run("view a.ll -function=f7 -o -").quiet();
    assert!(page.contains("li a0, 7") && !page.contains("\"f8\""));
}

#[test]
fn the_chart_shows_spills_on_any_target() {
    let loads = (0..40).map(|n| format!("%v{n} = load volatile i16, ptr %p\n"));
    let stores = (0..40).map(|n| format!("store volatile i16 %v{n}, ptr %p\n"));
    let body: String = loads.chain(stores).collect();
    let workdir =
        crate::workdir().with("a.ll", format!("define void @f(ptr %p) {{\n{body}ret void\n}}"));
    for target in dagsmith::TARGETS {
        let page = workdir.run(&format!("view a.ll -march={} -o -", target.name)).quiet();
        for part in ["class=\"bar spilled", "spilled to slot0", "RELOAD", "\nassembly\t"] {
            assert!(page.contains(part), "the page for {} has no {part}", target.name);
        }
    }
}
