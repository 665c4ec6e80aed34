//! `new-target`, and the tutorial that starts from it.

use dagsmith_tests::workdir::{Outcome, Workdir};
use dagsmith_tests::{fixture, quick_or_full};

use crate::workdir;

#[test]
fn the_crate_has_the_name_that_it_was_given() {
    let workdir = workdir();
    workdir.run("new-target my_cpu").quiet();
    assert!(workdir.read("my_cpu/Cargo.toml").contains("name = \"my_cpu\""));
    assert!(workdir.read("my_cpu/src/main.rs").contains("my_cpu::TARGET"));
}

#[test]
fn nothing_is_written_for_a_bad_request() {
    let workdir = workdir().with("taken/notes.txt", "mine");
    workdir.run("new-target My-CPU").fails(&["cannot name a target"]);
    workdir.run("new-target match").fails(&["cannot name a target"]);
    workdir.run("new-target demo --kind z80").fails(&["no kind `z80`", "risc32"]);
    workdir.run("new-target demo --path taken").fails(&["not an empty folder"]);
    workdir.run("new-target demo --dagsmith-path taken").fails(&["not a checkout"]);
    assert_eq!(
        (workdir.names(), workdir.read("taken/notes.txt")),
        (vec!["taken".to_owned()], "mine".to_owned())
    );
}

#[test]
fn the_default_kind_is_risc32() {
    let workdir = workdir();
    workdir.run("new-target demo --path default").quiet();
    workdir.run("new-target demo --path named --kind risc32").quiet();
    for file in ["Cargo.toml", "src/instructions.rs", "hardware/core.v"] {
        assert_eq!(
            workdir.read(&format!("default/{file}")),
            workdir.read(&format!("named/{file}"))
        );
    }
}

const NUMBERS: &str = r#"
#include <stdio.h>
volatile double d = 3.25;
volatile float f = 1.5f;
volatile long long x = -123456789012345;
int main(void) {
    printf("%d %lld %llx %f %g %s\n", -42, x * 3 / 7, x >> 9, d * d + 1 / d, (double)(f * f), "end");
}
"#;

/// The crates share their build of dagsmith with the tutorial's, which covers the default kind.
#[test]
#[ignore = "needs clang, and builds crates"]
fn every_other_kind_passes_its_check_and_runs_c() {
    let workdir = workdir().with("numbers.c", NUMBERS);
    let help = workdir.run("new-target --help").quiet();
    let rows = help.lines().skip_while(|&line| line != "Kinds:").skip(1);
    let kinds: Vec<_> = rows.map_while(|row| row.split_whitespace().next()).collect();
    assert_eq!(kinds[0], "risc32");
    for kind in &kinds[1..] {
        let checkout = fixture("..");
        workdir
            .run(&format!("new-target {kind} --kind {kind} --dagsmith-path {}", checkout.display()))
            .quiet();
        let sources = std::fs::read_dir(workdir.path(&format!("{kind}/src"))).unwrap();
        let texts = sources.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
        let lines: usize = texts.map(|text| text.lines().count()).sum();
        assert!(lines < 400, "{kind} has {lines} lines");

        let run = |words: &str| {
            crate::in_crate(&workdir, kind, env!("CARGO"), &format!("run -q -- {words}")).quiet()
        };
        let report = run(&format!("check-target -programs={}", quick_or_full(10, 300)));
        assert!(report.contains("ok    C programs: 2 checked"), "{report}");
        assert!(run("run hello.c").starts_with("hello"), "{kind}");
        assert_eq!(
            run("run ../numbers.c"),
            "-42 -52910052433862 ffffffc7dbbcf910 10.870192 2.25 end\n"
        );
    }
}

fn cargo(workdir: &Workdir, words: &str) -> Outcome {
    crate::in_crate(workdir, "demo", env!("CARGO"), words)
}

/// Applies the tutorial's `diff` blocks, one after another. Each starts with the name of its file.
fn edits() -> impl Iterator<Item = impl Fn(&Workdir)> {
    let page = std::fs::read_to_string(fixture("../docs/new-target.md")).unwrap();
    let blocks: Vec<String> = page
        .split("```diff\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().to_owned())
        .collect();
    blocks.into_iter().map(|block| {
        move |workdir: &Workdir| {
            let (heading, lines) = block.split_once('\n').unwrap();
            let side = |other: char| {
                lines
                    .lines()
                    .filter(|line| !line.starts_with(other))
                    .map(|line| format!("{}\n", &line[1..]))
                    .collect::<String>()
            };
            let name = format!("demo/{}", heading.trim_start_matches("--- "));
            let old = workdir.read(&name);
            assert!(old.contains(&side('+')), "{name} does not have\n{}", side('+'));
            std::fs::write(workdir.path(&name), old.replacen(&side('+'), &side('-'), 1)).unwrap();
        }
    })
}

/// Changes to the template's convention that the stand-in's own would contradict.
const OTHER_CONVENTIONS: [(&str, &str); 4] = [
    ("stack_align: 8", "stack_align: 4"),
    ("any  if BYVAL        => CopyToStack;", ""),
    ("word unless VARIADIC", "word"),
    (
        "stack_align: 8,",
        "stack_align: 8, va_list: { use dagsmith::desc::cc::{VaField, VaList};
            VaList::Record { banks: &[], fields: &[VaField::Area, VaField::Stack] } },",
    ),
];

#[test]
#[ignore = "needs clang and iverilog, and builds a crate"]
fn the_tutorial_works() {
    let workdir = workdir();
    let mut edits = edits();
    workdir.run(&format!("new-target demo --dagsmith-path {}", fixture("..").display())).quiet();
    let greets =
        || assert_eq!(cargo(&workdir, "run -q -- run hello.c").quiet(), "hello from (360, -480)\n");
    let check = || cargo(&workdir, "run -q -- check-target -programs=30");
    cargo(&workdir, "test").says(&[]);
    greets();

    edits.next().unwrap()(&workdir);
    assert!(cargo(&workdir, "run -q -- cc -O2 -S hello.c -o -").quiet().contains("\tmul\t"));
    greets();

    edits.next().unwrap()(&workdir);
    assert!(check().fails(&[]).out.contains("halve (src/patterns.rs"));
    edits.next().unwrap()(&workdir);
    check().quiet();

    edits.next().unwrap()(&workdir);
    assert!(workdir.read("demo/src/lib.rs").contains("BYTE_ORDER: ByteOrder = ByteOrder::Big"));
    assert!(check().quiet().contains("ok    C programs: 2 checked"));
    greets();
    std::fs::copy(fixture("c/libc/jumps.c"), workdir.path("demo/jumps.c")).unwrap();
    cargo(&workdir, "run -q -- run jumps.c").quiet();

    let test_core =
        |flags: &str| crate::in_crate(&workdir, "demo", "sh", &format!("hardware/test.sh {flags}"));
    edits.next().unwrap()(&workdir);
    edits.next().unwrap()(&workdir);
    let report = test_core("-only=mul -programs=0").fails(&[]).out;
    assert!(report.starts_with("Wrote 1 test") && report.contains(">: mul "), "{report}");
    edits.next().unwrap()(&workdir);
    assert!(test_core("-cases=8 -programs=2").quiet().ends_with("\n0 failed\n"));
    cargo(&workdir, "run -q -- link hello.c -stack-top=0x40000 -o hello.mem").quiet();
    let on_core = "-n target/hardware/bench +image=hello.mem +trace=hello.log";
    assert_eq!(
        crate::in_crate(&workdir, "demo", "vvp", on_core).quiet(),
        "hello from (360, -480)\n"
    );
    cargo(&workdir, "run -q -- run hello.c -stack-top=0x40000 --compare-trace hello.log")
        .says(&["the status is 0"]);
    assert!(edits.next().is_none());

    let macros = cargo(&workdir, "run -q -- cc -E -dM hello.c").quiet().to_lowercase();
    assert!(!macros.contains("mips") && !macros.contains("sparc"), "{macros}");
    let original = workdir.read("demo/src/abi.rs");
    for (old, new) in OTHER_CONVENTIONS {
        assert!(original.contains(old), "{old}");
        std::fs::write(workdir.path("demo/src/abi.rs"), original.replace(old, new)).unwrap();
        let report = cargo(&workdir, "run -q -- check-target -programs=0").quiet();
        assert!(report.contains("ok    C programs: 2 checked"), "{new}\n{report}");
    }
}
