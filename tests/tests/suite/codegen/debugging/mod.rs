//! `-g` changes no instruction, and gives debuggers the lines, functions and variables.

mod malformed;
mod random;
mod sections;
mod variables;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use dagsmith_harness::{Backend, Failure, Front, Machine, Program, Result, Run, scratch};
use dagsmith_tests::{Verdict, check_all, fixture, quick_or_full};

use crate::dagsmith;

const MACHINE: Machine = Machine::RV64GC;

/// clang's level, the back end's flags, and the linker's.
type Setting = (&'static str, &'static [&'static str], &'static [&'static str]);

const SETTINGS: [Setting; 4] = [
    ("-O0", &[], &[]),
    ("-O2", &[], &[]),
    ("-O2", &["-filetype=asm"], &[]),
    ("-O2", &["-function-sections"], &["-fuse-ld=lld", "-B/usr/lib/llvm-22/bin"]),
];

fn build((level, flags, link_flags): Setting, folder: &Path) -> Result<PathBuf> {
    let object = folder.join("debugged.o");
    let program = folder.join("debugged");
    dagsmith(MACHINE).with(flags).compile_source(
        &fixture("c/debugged.c"),
        &[level, "-g"],
        &object,
    )?;
    let mut inputs = vec![object.as_path(), Path::new("-static")];
    inputs.extend(link_flags.iter().map(Path::new));
    MACHINE.link(&inputs, &program).map(|()| program)
}

/// What llvm-dwarfdump prints for `file`. It is stopped if it takes long: its verifier never ends on a
/// call site inside a lexical block, which the libraries that GCC has compiled are full of.
fn dwarfdump(flags: &[&str], file: &Path) -> Result<String> {
    Command::new("timeout").args(["60", "llvm-dwarfdump-22"]).args(flags).arg(file).text()
}

fn verify(file: &Path) -> Result {
    let report = dwarfdump(&["--verify"], file)?;
    if report.contains("warning:") { Err(Failure(report)) } else { Ok(()) }
}

/// The file and line that have `comment`.
fn place(comment: &str) -> String {
    let mut lines = include_str!("../../../../c/debugged.c").lines();
    let index = lines.position(|line| line.ends_with(&format!("/* {comment} */"))).unwrap();
    format!("debugged.c:{}", index + 1)
}

/// What gdb prints for `commands`, with `program` stopped at its start under QEMU.
fn debug(machine: Machine, program: &Path, commands: &[&str]) -> Result<String> {
    let socket = program.with_extension("socket");
    let mut qemu = machine.emulator(120).arg("-g").arg(&socket).arg(program).spawn()?;
    while !socket.exists() && qemu.try_wait()?.is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let mut gdb = Command::new("gdb-multiarch");
    gdb.args(["-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex"]);
    gdb.arg(format!("target remote {}", socket.display()));
    let printed =
        gdb.args(commands.iter().flat_map(|command| ["-ex", command])).arg(program).text();
    qemu.wait()?;
    printed
}

#[test]
#[ignore = "needs clang-22, lld-22, the cross gcc, qemu-user and gdb-multiarch"]
fn gdb_stops_at_a_line_and_addr2line_agrees_with_its_backtrace() -> Result {
    check_all(SETTINGS, |&setting| {
        let folder = scratch()?;
        let program = build(setting, folder.path())?;
        let stop = format!("break {}", place("stop"));
        let commands =
            [&stop, "continue", "backtrace", "printf \"pc=%#lx\\n\", $pc", "next", "continue"];
        let printed = debug(MACHINE, &program, &commands)?;
        let frames = [
            ("#0", "innermost", "stop"),
            ("#1", "middle", "inner call"),
            ("#2", "main", "outer call"),
        ];
        for (number, function, comment) in frames {
            let frame = printed.lines().find(|line| line.starts_with(number)).unwrap_or_default();
            assert!(frame.contains(function) && frame.ends_with(&place(comment)), "{printed}");
        }
        assert!(printed.contains("/* next */") && printed.contains("exited normally"), "{printed}");

        let address = printed.lines().find_map(|line| line.strip_prefix("pc=")).unwrap();
        let mut addr2line = Command::new("riscv64-linux-gnu-addr2line");
        let found = addr2line.args(["-fs", address, "-e"]).arg(&program).text()?;
        assert_eq!(found, format!("innermost\n{}\n", place("stop")));
        let object = program.with_extension("o");
        verify(&object)?;
        Ok(Verdict::Passed)
    })
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn debug_information_changes_no_instruction() -> Result {
    let programs = quick_or_full(&[Program::ZLIB][..], &[Program::ZLIB, Program::LUA]);
    let levels = quick_or_full(&["-O2"][..], &["-O2", "-O0"]);
    let cases =
        programs.iter().flat_map(|program| levels.iter().map(move |&level| (program, level)));
    check_all(cases, |&(program, level)| {
        let folder = scratch()?;
        let with = program.module(&Front::new(MACHINE, &[level, "-g"]))?;
        let without = folder.path().join("stripped.ll");
        Command::new("opt-22").args(["-strip-debug", "-S", "-o"]).args([&without, &with]).run()?;
        let code = |module: &Path| -> Result<Vec<u8>> {
            let [object, text] = ["a.o", "a.text"].map(|name| folder.path().join(name));
            dagsmith(MACHINE).compile(module, &object)?;
            Command::new("llvm-objcopy-22")
                .args(["-Obinary", "-j.text"])
                .args([&object, &text])
                .run()?;
            Ok(fs::read(text)?)
        };
        let with = code(&with)?;
        let without = code(&without)?;
        if with.is_empty() || with != without {
            return Err(Failure("the code differs".into()));
        }
        Ok(Verdict::Passed)
    })
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn variables_are_covered_about_as_well_as_by_llc() -> Result {
    let program = quick_or_full(Program::ZLIB, Program::SQLITE);
    let module = program.module(&Front::new(MACHINE, &["-O2", "-g"]))?;
    let folder = scratch()?;
    let object = folder.path().join("a.o");
    let coverage = |backend: Backend| -> Result<f64> {
        backend.compile(&module, &object)?;
        let statistics = dwarfdump(&["--statistics"], &object)?;
        let bytes = |what: &str| -> f64 {
            let key = format!("\"sum_all_variables(#bytes in parent scope{what})\": ");
            let (_, rest) = statistics.split_once(&key).expect("llvm-dwarfdump counts it");
            rest.split(',').next().unwrap().parse().unwrap()
        };
        Ok(bytes(" covered by DW_AT_location") / bytes(""))
    };
    let ours = coverage(dagsmith(MACHINE))?;
    let theirs = coverage(Backend::llc(MACHINE))?;
    assert!(ours >= 0.9 * theirs, "{ours} against {theirs}");
    Ok(())
}
