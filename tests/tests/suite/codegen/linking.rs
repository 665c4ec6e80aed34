//! Objects work with both linkers, as shared libraries, and under real threads.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use dagsmith_harness::{Backend, Front, Machine, Program, Result, Run, scratch};
use dagsmith_tests::{check_all, fixture, same_output};

use crate::dagsmith;

const MACHINES: &[Machine] = &[Machine::RV64GC, Machine::AARCH64];
const GNU_LD: &[&str] = &[];
/// Debian keeps the unversioned `ld.lld` of LLVM 22 in this folder.
const LLD: &[&str] = &["-fuse-ld=lld", "-B/usr/lib/llvm-22/bin"];

fn on_each_machine<T: Copy>(
    cases: impl IntoIterator<Item = T>,
) -> impl Iterator<Item = (Machine, T)> {
    cases.into_iter().flat_map(|case| MACHINES.iter().map(move |&machine| (machine, case)))
}

fn compile(backend: &Backend, name: &str, flags: &[&str], folder: &Path) -> Result<PathBuf> {
    let object = folder.join(name).with_extension("o");
    backend.compile_source(&fixture("c").join(name), flags, &object).map(|()| object)
}

fn with_flags(files: &[&Path], flags: &[&str]) -> Vec<OsString> {
    files.iter().map(OsString::from).chain(flags.iter().map(OsString::from)).collect()
}

/// Builds `c/NAME` as a shared library in `folder`.
fn library(backend: &Backend, name: &str, linker: &[&str], folder: &Path) -> Result<PathBuf> {
    let object = compile(backend, name, &["-O2", "-fPIC", "-fsemantic-interposition"], folder)?;
    let library = object.with_extension("so");
    let flags = [linker, &["-shared", "-Wl,-z,text"]].concat();
    backend.machine.link(&with_flags(&[&object], &flags), &library).map(|()| library)
}

#[test]
#[ignore = "needs clang-22, lld-22, the cross gcc and qemu-user"]
fn both_linkers_make_every_kind_of_executable() -> Result {
    let kinds: [(&[&str], &[&str]); 4] = [
        (&[], &["-pie"]),
        (&[], &["-pie", "-Wl,--no-relax"]),
        (&["-function-sections", "-data-sections"], &["-pie", "-Wl,--gc-sections"]),
        (&["-relocation-model=static"], &["-static"]),
    ];
    let cases = kinds.into_iter().flat_map(|kind| [(kind, GNU_LD), (kind, LLD)]);
    check_all(on_each_machine(cases), |&(machine, ((compile_flags, link_flags), linker))| {
        let module = Program::ZLIB.module(&Front::new(machine, &["-O2"]))?;
        let link_flags: Vec<&Path> = link_flags.iter().chain(linker).map(Path::new).collect();
        let printed = dagsmith(machine).with(compile_flags).run(&module, &link_flags, 120)?;
        same_output(&printed, &Program::ZLIB.expected_output()?)
    })
}

/// Runs the interposition test, and returns the library's dynamic relocations against `hook`.
fn interpose(machine: Machine, flags: &[&str], linker: &[&str]) -> Result<String> {
    let backend = dagsmith(machine).with(flags);
    let folder = scratch()?;
    let linked = library(&backend, "library.c", linker, folder.path())?;
    let loaded = library(&backend, "plugin.c", linker, folder.path())?;
    let object = compile(&backend, "interposer.c", &["-O2"], folder.path())?;
    let program = folder.path().join("interposer");
    machine.link(&with_flags(&[&object, &linked], &[linker, &["-rdynamic"]].concat()), &program)?;
    assert_eq!(machine.runner(&program, 20).arg(loaded).text()?, "interposed\n");
    let relocations = Command::new("llvm-readelf-22").arg("-r").arg(linked).text()?;
    Ok(relocations.lines().filter(|line| line.contains(" hook")).collect())
}

#[test]
#[ignore = "needs clang-22, lld-22, the cross gcc and qemu-user"]
fn shared_libraries_are_interposed_through_the_plt() -> Result {
    for (machine, linker) in on_each_machine([GNU_LD, LLD]) {
        assert!(interpose(machine, &[], linker)?.contains("JUMP_SLOT"));
    }
    Ok(())
}

#[test]
#[ignore = "needs clang-22, lld-22, the cross gcc and qemu-user"]
fn shared_libraries_are_interposed_through_the_got() -> Result {
    for (machine, linker) in on_each_machine([GNU_LD, LLD]) {
        let relocations = interpose(machine, &["-pic-calls=got"], linker)?;
        assert!(!relocations.is_empty() && !relocations.contains("JUMP_SLOT"), "{relocations}");
    }
    Ok(())
}

#[test]
#[ignore = "needs clang-22, lld-22, the cross gcc and qemu-user"]
fn threads_share_atomics_and_keep_their_own_storage() -> Result {
    let cases: [(&str, &[&str], &[&str]); 3] =
        [("-O2", &[], GNU_LD), ("-O2", &[], LLD), ("-O0", &["-O0"], GNU_LD)];
    let by_library = (Machine::RV64GC, ("-O2", &["-mattr=-a"][..], GNU_LD));
    check_all(on_each_machine(cases).chain([by_library]), |&(machine, (level, flags, linker))| {
        let backend = dagsmith(machine).with(flags);
        let folder = scratch()?;
        let library = library(&backend, "thread_storage.c", linker, folder.path())?;
        let object = compile(&backend, "threads.c", &[level], folder.path())?;
        let printed = machine.link_and_run(&with_flags(&[&object, &library], linker), 120)?;
        same_output(&printed, "4 threads agree\n")
    })
}
