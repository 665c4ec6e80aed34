//! `dagsmith snapshot`, and that the snapshots leave no pattern of MYRISCVX out.

use dagsmith_tests::fixture;
use dagsmith_tests::workdir::{Outcome, Workdir};

const SUM: &str = "define i64 @f(i64 %x) {\n  %r = add i64 %x, 1\n  ret i64 %r\n}\n";

fn case(header: &str) -> Workdir {
    crate::workdir().with("t/sum.ll", format!("{header}\n{SUM}"))
}

/// What is printed by a run that must fail.
#[track_caller]
fn failure(workdir: &Workdir, words: &str) -> String {
    workdir.run(words).fails(&[]).out
}

#[test]
fn every_pattern_of_myriscvx_fires_in_a_snapshot() {
    let report = |flag: &str| {
        let workdir = crate::workdir();
        let folder = fixture("snapshots/myriscvx");
        Outcome::of(workdir.command(&format!("patterns {flag}")).arg(folder), "").quiet()
    };
    let wide = report("-march=myriscvx64");
    assert!(!wide.contains("never fired"), "{}", wide.split_once("\n\n").unwrap_or_default().1);

    // A pattern for both widths has fired, so only those for 32 bits alone are left.
    let narrow = report("-march=myriscvx32");
    let idle = narrow.split_once("never fired:\n").unwrap_or_default().1;
    for row in idle.lines() {
        let place = row.split_whitespace().nth(1).unwrap();
        assert!(wide.contains(&format!("{place} ")), "this never fires:\n{row}");
    }
}

#[test]
fn a_change_is_shown_as_a_diff_until_it_is_blessed() {
    let workdir = case("; One is added.");
    assert!(failure(&workdir, "snapshot t").contains("no snapshot yet"));
    assert_eq!(
        workdir.run("snapshot t --bless").quiet(),
        "blessed sum\n0 passed, 1 blessed, 0 failed\n"
    );
    assert_eq!(workdir.run("snapshot t/sum.ll").quiet(), "1 passed, 0 failed\n");

    let stored = workdir.read("t/sum.snap");
    let workdir = workdir.with("t/sum.ll", SUM.replace('1', "2"));
    let diff = failure(&workdir, "snapshot t");
    assert!(diff.contains("\n-  %1:GPR.i64 = ADDI %0, 1\n+  %1:GPR.i64 = ADDI %0, 2\n"), "{diff}");
    assert_eq!(workdir.read("t/sum.snap"), stored);
}

#[test]
fn files_as_windows_saves_them_pass() {
    let workdir = case("; flags: -mattr=+c\n; stages: dag, assembly\n; has: addi");
    workdir.run("snapshot t --bless").quiet();
    let saved = |name| format!("\u{feff}{}", workdir.read(name).replace('\n', "\r\n"));
    let test = saved("t/sum.ll");
    let snapshot = saved("t/sum.snap");
    workdir.with("t/sum.ll", test).with("t/sum.snap", snapshot).run("snapshot t").quiet();
}

#[test]
fn each_stage_is_recorded_under_each_line_of_flags() {
    let workdir =
        case("; flags: -O2\n; flags: -M numeric\n; stages: dag, selected, allocated, assembly");
    workdir.run("snapshot t --bless").quiet();
    let stored = workdir.read("t/sum.snap");
    assert_eq!(stored.matches("\n=== ").count(), 8);
    for part in [
        "= add t1, Constant:i64<1>",
        "= ADDI %0, 1",
        "$a0 = ADDI $a0, 1",
        "a0, a0, 1",
        "x10, x10, 1",
    ] {
        assert!(stored.contains(part), "no {part} in\n{stored}");
    }
}

#[test]
fn the_default_stage_does_not_depend_on_later_passes() {
    let recorded = |flags: &str| {
        let workdir = crate::workdir().with(
            "a.ll",
            format!("; flags: {flags}\n{}", include_str!("../../../../docs/examples/gcd.ll")),
        );
        workdir.run("snapshot a.ll --bless").quiet();
        workdir.read("a.snap").replace(flags, "")
    };
    assert_eq!(recorded("-O2"), recorded("-disable-pass=machine-sink,coalesce,post-RA-sched"));
}

#[test]
fn assertions_go_by_whole_mnemonics_and_blessing_cannot_overrule_them() {
    case("; has: addi, ret, jalr\n; lacks: add").run("snapshot t --bless").quiet();
    for (header, why) in [
        ("; has: add", "`add` does not appear"),
        ("; lacks: addi", "`addi` appears"),
        ("; lacks: adi", "has no instruction `adi`"),
    ] {
        let workdir = case(header);
        let said = failure(&workdir, "snapshot t --bless");
        assert!(said.contains(why) && said.contains("sum.ll:1"), "{said}");
        assert!(!workdir.path("t/sum.snap").exists());
    }
}

#[test]
fn a_mistake_in_a_header_is_an_error() {
    for (header, why) in [
        ("; lack: mul", "there is no directive `lack:`"),
        ("; has mul", "`has` needs a colon"),
        ("; has:", "names nothing"),
        ("; stages: selceted", "there is no stage `selceted`"),
        ("; flags: -matr=+m", "did you mean -mattr?"),
        ("; flags: -filetype=obj", "chooses its output with `stages:`"),
        ("declare void @g()\n; has: mul", "must stand in the comment at the top"),
        ("declare void @g()\n; Lacks: mul", "there is no directive `Lacks:`"),
        ("declare void @g()\n; CHECK-NOT: mul", "there is no directive `CHECK-NOT:`"),
    ] {
        let said = failure(&case(header), "snapshot t --bless");
        assert!(said.contains(why), "{header}\n{said}");
    }
    crate::workdir().with("t/notes.txt", "").run("snapshot t").fails(&["has no .ll file"]);
}
