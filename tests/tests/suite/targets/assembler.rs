//! `dagsmith as`: against GNU as, on what dagsmith itself prints, and on mistakes.

use std::path::Path;

use dagsmith_harness::{Failure, Front, Machine, Program, Result, Run};
use dagsmith_tests::workdir::Workdir;
use dagsmith_tests::{Verdict, check_all, fixtures, quick_or_full, same_output};

use crate::{dagsmith, workdir};

/// What a debugger and a loader see of `object` once GNU ld has linked it.
fn linked(workdir: &Workdir, object: &str) -> Result<String> {
    workdir.tool("riscv64-linux-gnu-ld").args([object, "-Tdata=0x20000", "-o", "linked"]).run()?;
    let dump = |flags: &[&str]| workdir.tool("llvm-objdump-22").args(flags).arg("linked").text();
    // GNU as pads the end of the code, so what follows the label `last` does not count.
    let mut seen = dump(&["-d"])?.split("<last>:").take(1).collect::<String>();
    seen += &dump(&["-s", "-j.data", "-j.rodata"])?;
    let tables = ["--debug-dump=frames-interp,decodedline", "linked"];
    // The rows at each address count, and not the records that encode them.
    for row in workdir.tool("riscv64-linux-gnu-readelf").args(tables).text()?.lines() {
        let words = if row.contains(" 0x") {
            3
        } else if row.starts_with("0000000000") {
            9
        } else {
            0
        };
        seen.extend(row.split_whitespace().take(words).flat_map(|word| [word, " "]).chain(["\n"]));
    }
    Ok(seen)
}

#[test]
#[ignore = "needs the cross binutils and llvm-22"]
fn files_link_to_what_gnu_as_makes_of_them() -> Result {
    let kinds = [("rv64g", "+m,+a,+d,+relax"), ("rv64gc", "+m,+a,+d,+c,+relax")];
    let cases = fixtures("asm", &["s"])?
        .into_iter()
        .flat_map(|file| kinds.map(|kind| (file.clone(), kind)));
    check_all(cases, |(file, (isa, features))| {
        let workdir = workdir();
        workdir.command(&format!("as -mattr={features} -o ours.o")).arg(file).run()?;
        let flags = [&format!("-march={isa}"), "-o", "theirs.o"];
        workdir.tool("riscv64-linux-gnu-as").args(flags).arg(file).run()?;
        let ours = linked(&workdir, "ours.o")?;
        let theirs = linked(&workdir, "theirs.o")?;
        match ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs) {
            Some((ours, theirs)) => Err(Failure(format!("has\n{ours}\nin place of\n{theirs}"))),
            None => same_output(&ours, &theirs),
        }
    })
}

/// Compiles `module` to assembly, assembles that, and returns what the program prints.
fn through_assembly(machine: Machine, module: &Path, partners: &[&Path]) -> Result<String> {
    let workdir = workdir();
    let text = workdir.path("a.s");
    let object = workdir.path("a.o");
    dagsmith(machine).command().arg(module).arg("-o").arg(&text).run()?;
    let flags = dagsmith(machine).command();
    let flags = flags.get_args().filter(|&flag| flag != "-verify-machineinstrs");
    workdir.command(&format!("as -mtriple={}", machine.triple)).args(flags).arg(text).run()?;
    machine.link_and_run(&[&[object.as_path()], partners].concat(), 300)
}

#[test]
#[ignore = "needs clang-22, the cross gcc, qemu-user and the programs' crates"]
fn its_own_assembly_gives_programs_that_print_the_same() -> Result {
    check_all(quick_or_full(&[Program::LUA][..], &Program::ALL), |program| {
        let module = program.module(&Front::new(Machine::RV64GC, &["-O2"]))?;
        same_output(&through_assembly(Machine::RV64GC, &module, &[])?, &program.expected_output()?)
    })
}

#[test]
#[ignore = "needs the cross gcc and qemu-user"]
fn it_reads_all_that_the_cases_print() -> Result {
    check_all(fixtures("cases", &["ll"])?, |module| {
        let partner = module.with_extension("c");
        let partner = partner.exists().then_some(partner.as_path());
        through_assembly(Machine::RV64GC, module, partner.as_slice()).map(|_| Verdict::Passed)
    })
}

#[test]
fn it_reads_what_every_target_prints() {
    let workdir = workdir().with("gcd.ll", include_str!("../../../../docs/examples/gcd.ll"));
    for name in dagsmith::TARGETS.iter().map(|target| target.name) {
        workdir.run(&format!("-march={name} gcd.ll")).quiet();
        workdir.run(&format!("as -march={name} gcd.s")).quiet();
        assert_eq!(workdir.run(&format!("run -march={name} gcd.o")).quiet(), "21\n", "{name}");
    }
}

#[test]
fn text_as_editors_save_it_gives_the_same_object() {
    let clean = "# größe\nf:\taddi a0, a0, 1\n\t.ascii \"é\"\n\tret\n";
    let saved = format!("\u{feff}{}", clean.trim_end().replace('\n', " \r\n"));
    let workdir = workdir().with("clean.s", clean).with("saved.s", saved);
    workdir.run("as clean.s").quiet();
    workdir.run("as saved.s").quiet();
    let [clean, saved] =
        ["clean.o", "saved.o"].map(|name| std::fs::read(workdir.path(name)).unwrap());
    assert_eq!(clean, saved);
}

#[test]
fn included_files_are_found_in_the_folders_given() {
    let workdir = workdir()
        .with(
            "a.s",
            ".include \"status.inc\"\n.globl _start\n_start: li a0, STATUS\nsb a0, -8(zero)",
        )
        .with("inc/status.inc", ".equ STATUS, 5");
    workdir.run("as a.s").fails(&["status.inc", "a.s:1"]);
    workdir.run("as -I inc a.s").quiet();
    assert_eq!(workdir.run("run a.o").status, Some(5));
}

#[test]
fn a_mistake_has_its_line_and_leaves_the_old_object() {
    for (source, cause) in [
        ("frob a0", "frob"),
        ("addi a0, a0, 4096", "2047"),
        ("mul a0, a0, a0", "-mattr=+"),
        ("sub a0, a0, q9", "register"),
        ("j 1f", "no label `1`"),
        ("x: x:", "`x`"),
        (".byte 256", "256"),
        (".word 1 / 0", "zero"),
        (".frobnicate 1", "not supported"),
        (".if 1", "no `.endif`"),
        (".macro m; m; .endm; m", "nest"),
        (".rept 1000000000; .word 1, 2, 3, 4, 5, 6, 7, 8; .endr", "expan"),
    ] {
        let workdir = workdir().with("a.s", format!("nop\n{source}\n")).with("a.o", "old");
        workdir.run("as a.s").fails(&["a.s:2", cause]);
        assert_eq!(workdir.read("a.o"), "old");
    }
}
