//! gdb shows the variables of the programs in `debug/`, as their `//:` lines say.

use std::fs;
use std::path::Path;
use std::process::Command;

use dagsmith_harness::{Machine, Result, Run, scratch};
use dagsmith_tests::debug_script::DebugScript;
use dagsmith_tests::{Verdict, check_all, fixture, quick_or_full};

use super::{debug, verify};
use crate::dagsmith;

const MACHINES: [Machine; 3] = [Machine::X86_64, Machine::AARCH64, Machine::RV64GC];

/// Links `object`, which was made from `source`, and follows that file's script.
fn follow_script(machine: Machine, source: &Path, level: &str, object: &Path) -> Result<Verdict> {
    let script = DebugScript::of(&fs::read_to_string(source)?, level != "-O0");
    let program = object.with_extension("");
    machine.link(&[object, Path::new("-static")], &program)?;
    verify(object)?;
    let commands = [&script.commands()[..], &["kill"]].concat();
    script.check(&debug(machine, &program, &commands)?)
}

/// `flags` start with the level, which the back end gets too.
fn check(machine: Machine, name: &str, flags: &[&str], own_flags: &[&str]) -> Result<Verdict> {
    let folder = scratch()?;
    let source = fixture(name);
    let object = folder.path().join("a.o");
    let backend = dagsmith(machine).with(&flags[..1]).with(own_flags);
    backend.compile_source(&source, &[flags, &["-g"]].concat(), &object)?;
    follow_script(machine, &source, flags[0], &object)
}

fn machines_and_levels() -> impl Iterator<Item = (Machine, &'static str)> {
    MACHINES.into_iter().flat_map(|machine| [(machine, "-O0"), (machine, "-O2")])
}

#[test]
#[ignore = "needs clang-22, llvm-22, the cross gccs, qemu-user and gdb-multiarch"]
fn gdb_prints_the_variables_of_c() -> Result {
    check_all(machines_and_levels(), |&(machine, level)| {
        check(machine, "debug/variables.c", &[level], &[])
    })
}

#[test]
#[ignore = "needs clang-22, llvm-22, the cross gccs, qemu-user and gdb-multiarch"]
fn gdb_prints_them_from_dwarf_4_and_through_gnu_as() -> Result {
    let settings: [(&[&str], &[&str]); 2] =
        [(&["-O2", "-gdwarf-4"], &["-function-sections"]), (&["-O2"], &["-filetype=asm"])];
    let machines = quick_or_full(&MACHINES[2..], &MACHINES[..]);
    let cases = machines.iter().flat_map(|&machine| settings.map(|setting| (machine, setting)));
    check_all(cases, |&(machine, (flags, own))| check(machine, "debug/variables.c", flags, own))
}

#[test]
#[ignore = "needs clang-22, llvm-22, the cross g++s, qemu-user and gdb-multiarch"]
fn gdb_prints_classes_namespaces_and_templates() -> Result {
    let cases = machines_and_levels().take(quick_or_full(2, 6));
    check_all(cases, |&(machine, level)| check(machine, "debug/classes.cpp", &[level], &[]))
}

#[test]
#[ignore = "needs rustc on x86-64, llvm-22, gcc, qemu-user and gdb-multiarch"]
fn gdb_prints_rusts_enums() -> Result {
    check_all(["-O0", "-O2"], |&level| {
        let folder = scratch()?;
        let source = fixture("debug/enums.rs");
        let [module, object] = ["a.ll", "a.o"].map(|name| folder.path().join(name));
        let mut rustc = Command::new("rustc");
        rustc.args([
            "--edition=2024",
            "-g",
            "-Cpanic=abort",
            "-Ccodegen-units=1",
            "--emit=llvm-ir",
        ]);
        rustc.args(["-Cdebug-assertions=off", &format!("-Copt-level={}", &level[2..])]);
        rustc.arg(&source).arg("-o").arg(&module).run()?;
        dagsmith(Machine::X86_64).with(&[level]).compile(&module, &object)?;
        follow_script(Machine::X86_64, &source, level, &object)
    })
}
