//! `nrvo/`: C and C++ programs whose first line says whether `subject` keeps the copy of the
//! struct that it returns. Each must also run correctly, and so must random programs full of copies.

use std::fs;
use std::path::Path;

use dagsmith_harness::{Backend, Failure, Front, Machine, Result, Run, scratch};
use dagsmith_tests::{Verdict, check_all, copies, fixture, fixtures, quick_or_full, same_output};

use crate::dagsmith;

/// IR with lifetime markers in which clang has removed no copy.
const COPIES_LEFT_IN: &[&str] =
    &["-O1", "-Xclang", "-disable-llvm-passes", "-fno-elide-constructors"];

#[test]
#[ignore = "needs clang-22, the cross gcc and qemu-user"]
fn copies_go_or_stay_as_each_case_says() -> Result {
    let machine = Machine::RV64GC;
    let folder = scratch()?;
    let (support, object) = (fixture("nrvo/support.c"), folder.path().join("support.o"));
    machine.gcc().args(["-O1", "-fexceptions", "-c"]).arg(&support).arg("-o").arg(&object).run()?;
    let cases = fixtures("nrvo", &["c", "cpp"])?.into_iter().filter(|case| *case != support);
    check_all(cases, |case| check(machine, case, &object))
}

fn check(machine: Machine, case: &Path, support: &Path) -> Result<Verdict> {
    let folder = scratch()?;
    let module = folder.path().join("case.ll");
    Front::new(machine, COPIES_LEFT_IN).emit(case, &module)?;
    dagsmith(machine).run(&module, &[support], 20)?;

    let ir =
        dagsmith(machine).command().args(["-stop-after=nrvo", "-o", "-"]).arg(module).text()?;
    let is_subject = |line: &str| line.starts_with("define") && line.contains("@subject(");
    let subject = ir.lines().skip_while(|line| !is_subject(line)).take_while(|line| *line != "}");
    let subject: Vec<&str> = subject.collect();
    let has_copy =
        subject.iter().any(|l| l.contains("@llvm.memcpy") || l.contains("@llvm.memmove"));
    let found = if has_copy { "kept" } else { "elided" };
    if subject.is_empty() || !fs::read_to_string(case)?.starts_with(&format!("// expect: {found}"))
    {
        return Err(Failure(format!("the copy is {found}:\n{}", subject.join("\n"))));
    }
    Ok(Verdict::Passed)
}

/// llc compiles the IR from before and after the pass, so any difference is the pass's doing.
#[test]
#[ignore = "needs clang-22, llc-22, the cross gcc and qemu-user"]
fn random_programs_print_the_same_without_their_copies() -> Result {
    const FUNCTIONS: u64 = 100;
    let machine = Machine::RV64GC;
    let fronts =
        [COPIES_LEFT_IN, &["-O0", "-Xclang", "-disable-O0-optnone"], &["-O1", "-fno-inline"]];
    check_all(0..quick_or_full(6, 300), |&batch| {
        let folder = scratch()?;
        let [source, before, after] =
            ["p.c", "before.ll", "after.ll"].map(|name| folder.path().join(name));
        fs::write(&source, copies::program(batch * FUNCTIONS..(batch + 1) * FUNCTIONS))?;
        Front::new(machine, fronts[batch as usize % fronts.len()]).emit(&source, &before)?;
        let mut pass = dagsmith(machine).command();
        let remarks = pass
            .args(["-stop-after=nrvo", "-pass-remarks=nrvo", "-o"])
            .args([&after, &before])
            .run()?;
        assert!(String::from_utf8_lossy(&remarks.stderr).contains("elided the copy"));
        let run = |module| Backend::llc(machine).with(&["-O0"]).run(module, &[], 20);
        same_output(&run(&after)?, &run(&before)?).map_err(|failure| {
            Failure(format!("{failure}the sources are in {}", folder.keep().display()))
        })
    })
}
