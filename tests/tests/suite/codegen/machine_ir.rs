//! Machine IR as text: the pipeline can be stopped and taken up again, and stored files still open.

use std::fmt::Display;

use dagsmith_harness::{Front, Machine, Program, Result};
use dagsmith_tests::{Verdict, check_all, fixture, fixtures};

use crate::workdir;

/// The passes from selection on, as the command names them when it is given a wrong one.
fn machine_passes() -> Vec<String> {
    let said = workdir().run("-stop-after=none").fails(&[]).err;
    let (_, names) = said.split_once("the passes are ").unwrap();
    let names = names.trim().split(", ").skip_while(|&name| name != "isel");
    let names: Vec<String> = names.map(String::from).collect();
    assert!(names.len() > 10, "{said}");
    names
}

/// Stops after each of `passes` and starts again, which must give the assembly of one run.
fn restarts(ir: &[u8], flags: &str, passes: &[impl Display]) {
    let workdir = workdir().with("a.ll", ir);
    let whole = workdir.run(&format!("{flags} a.ll -o -")).quiet();
    for pass in passes {
        workdir.run(&format!("{flags} a.ll -stop-after={pass} -o a.mir")).quiet();
        let resumed = workdir.run(&format!("a.mir -start-after={pass} -o -")).quiet();
        let difference =
            resumed.lines().zip(whole.lines()).find(|(resumed, whole)| resumed != whole);
        assert!(resumed == whole, "after {pass}: {difference:?}");
    }
}

#[test]
fn restarting_at_any_pass_changes_nothing() {
    for name in ["switch_lowering", "frame_realign_alloca"] {
        restarts(
            &std::fs::read(fixture(&format!("cases/{name}.ll"))).unwrap(),
            "-mattr=+m,+a,+f,+d,+c",
            &machine_passes(),
        );
    }
}

#[test]
fn the_machine_ir_of_every_target_reads_back() -> Result {
    let programs = fixtures("../tools/check/suite", &["ll"])?;
    let targets = dagsmith::TARGETS.iter().map(|target| target.name);
    check_all(
        targets.flat_map(|target| programs.iter().map(move |path| (target, path))),
        |(target, path)| {
            restarts(
                &std::fs::read(path)?,
                &format!("-march={target}"),
                &["isel", "greedy", "cfi-fixup"],
            );
            Ok(Verdict::Passed)
        },
    )
}

#[test]
#[ignore = "needs clang-22"]
fn zlib_can_be_restarted_at_each_pass() -> Result {
    let module = Program::ZLIB.module(&Front::new(Machine::RV64GC, &["-O2"]))?;
    restarts(&std::fs::read(module)?, "", &machine_passes());
    Ok(())
}

#[test]
fn every_kind_of_operand_and_table_reads_back() -> Result {
    let small = fixtures("cases", &["ll"])?
        .into_iter()
        .filter(|path| !path.ends_with("branch_relax_1m.ll"));
    check_all(small, |path| {
        restarts(
            &std::fs::read(path)?,
            "-mattr=+m,+a,+f,+d,+c -relocation-model=pic",
            &["isel", "greedy"],
        );
        Ok(Verdict::Passed)
    })
}

#[test]
fn a_file_of_version_1_runs() {
    let stored = std::fs::read_to_string(fixture("stored/version-1.mir")).unwrap();
    let as_windows_saves_it = format!("\u{feff}{}", stored.replace('\n', "\r\n"));
    for text in [stored, as_windows_saves_it] {
        let workdir = workdir().with("a.mir", text);
        workdir.run("a.mir -filetype=obj -verify-machineinstrs -o a.o").quiet();
        assert_eq!(workdir.run("run a.o").quiet(), "..abcd.eadb..");
    }
}

#[test]
fn one_pass_runs_alone() {
    let ir = "define i64 @f(i64 %a) {\n%b = add i64 %a, 1\nret i64 %b\n}";
    let workdir = workdir().with("a.ll", ir);
    let selected = workdir.run("a.ll -stop-before=greedy -o -").quiet();
    let workdir = workdir.with("a.mir", &selected);
    assert!(selected.contains("stage ssa"));
    let allocated = workdir.run("a.mir -run-pass=greedy -o -").quiet();
    assert!(
        allocated.contains("stage allocated") && allocated.contains("$a0 = ADDI $a0, 1"),
        "{allocated}"
    );
    workdir
        .run("a.mir -run-pass=block-placement")
        .fails(&["needs machine IR at the stage `lowered`"]);
    workdir.run("a.ll -run-pass=greedy").fails(&["works on machine IR"]);

    let edited = |from: &str, to: &str| {
        crate::workdir().with("a.mir", selected.replace(from, to)).run("a.mir")
    };
    edited("ADDI", "ADDJ").fails(&["expected an instruction", "a.mir:"]);
    edited("ADDI %0", "ADDI %1").fails(&["no definition of %1"]);
    edited("version 1", "version 9").fails(&["version `9`"]);
}

#[test]
fn reports_follow_the_passes() {
    let workdir = workdir().with("a.ll", "define void @f() {\nret void\n}\ndefine i64 @g(i64 %a) {\n%b = add i64 %a, 1\nret i64 %b\n}");
    let headings = |flags: &str| {
        workdir
            .run(&format!("a.ll -filetype=null {flags}"))
            .says(&[])
            .err
            .matches("*** After")
            .count()
    };
    assert_eq!(headings("-print-after=greedy"), 2);
    assert_eq!(headings("-print-after=greedy -filter-print-funcs=g"), 1);
    assert!((4..headings("-print-after-all")).contains(&headings("-print-changed")));
    workdir.run("a.ll -filetype=null -stats -time-passes").says(&[
        "Instructions selected",
        "greedy",
        "total",
    ]);
}
