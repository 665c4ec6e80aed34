//! `dagsmith view`: one page for a function, and how that page behaves in a browser.

use dagsmith_harness::{Result, Run};
use dagsmith_tests::fixture;
use dagsmith_tests::workdir::Workdir;

use crate::tools::graphs::{CALL, ODD_NAMES, UNSELECTABLE};

/// The page after Chromium has run it, and then `script`.
fn browse(workdir: &Workdir, page: &str, script: &str) -> Result<String> {
    std::fs::write(
        workdir.path("driven.html"),
        format!("{}<script>{script}</script>", workdir.read(page)),
    )?;
    let mut chromium = workdir.tool("timeout");
    chromium.args(["120", "chromium", "--headless", "--no-sandbox", "--disable-gpu"]);
    chromium.args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    chromium.args(["--user-data-dir=profile", "--window-size=1900,1000", "--dump-dom"]);
    chromium.arg(workdir.path("driven.html")).text()
}

#[test]
#[ignore = "needs chromium"]
fn a_click_follows_a_value_through_every_column() -> Result {
    let workdir = crate::workdir().with("a.ll", CALL);
    workdir.run("view a.ll").quiet();
    let seen =
        browse(&workdir, "a.html", &std::fs::read_to_string(fixture("browser/explorer.js"))?)?;
    for (name, wanted) in [
        ("columns", "IR | SelectionDAG | after isel | "),
        ("columns", "live intervals | after greedy | "),
        ("address in the DAG", "= LD t0, t2, TargetConstant&lt;8&gt;"),
        ("address in machine IR", "= LD %1, 8"),
        ("address in the chart", "LD"),
        ("address in assembly", "83 b5 85 00 ld a1, 8(a1)"),
        ("shift in the IR", "%wide = mul i64 %w, 8"),
        ("shift at first", "= mul t1"),
        ("made by the combiner", "combines: multiply-by-shifts"),
        ("second colour", "%r = add i64 %a, 5000"),
        ("reason", "5000 does not fit 12 signed bits"),
        ("zooms", "true"),
        ("pans by", "50"),
        ("folds", "true"),
        ("requests", "0"),
    ] {
        let line = seen.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        assert!(line.is_some_and(|line| line.contains(wanted)), "{name}: no `{wanted}` in\n{seen}");
    }
    Ok(())
}

#[test]
#[ignore = "needs chromium"]
fn names_stay_text_in_a_browser() -> Result {
    let workdir = crate::workdir().with("<u>&.ll", ODD_NAMES);
    workdir.run("view <u>&.ll -o a.html").quiet();
    let script = "const parts = [document, ...all(document, 'template').map((it) => it.content)];
        const marked = parts.flatMap((part) => all(part, 'u')).length;
        document.body.replaceChildren(`${marked} marked; ${document.title}; ${chooser.options[0].text}`);";
    let seen = browse(&workdir, "a.html", script)?;
    assert!(
        seen.contains(r#"0 marked; &lt;u&gt;&amp;.ll; @a"{b}|&lt;u&gt;/é\&amp;amp;"#),
        "{seen}"
    );
    Ok(())
}

#[test]
fn the_page_is_written_up_to_a_failure() {
    let workdir = crate::workdir().with("a.ll", UNSELECTABLE).with("b.ll", "define i32 @f( {");
    workdir.run("view a.ll").fails(&["cannot select", "a.html shows the steps"]);
    let page = workdir.read("a.html");
    assert!(
        page.contains("error: ") && page.contains("-mattr=+zbb") && page.contains("= intrinsic")
    );
    assert!(!page.contains("after isel"));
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
    assert!(page.contains("li a0, 7") && !page.contains("@f8"));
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
        for part in ["class=\"bar spilled\"", ">slot0<", "RELOAD", "class=\"assembly\""] {
            assert!(page.contains(part), "the page for {} has no {part}", target.name);
        }
    }
}
