//! The debug sections are valid, and say the same however they are made.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use dagsmith_harness::{Front, Machine, Program, Result, Run, scratch};
use dagsmith_tests::{Verdict, check_all, fixture, same_output};

use super::{dwarfdump, verify};
use crate::dagsmith;

/// A module of two units, C and C++, whose names do not clash.
fn two_units(machine: Machine, flags: &[&str], folder: &Path) -> Result<PathBuf> {
    let [c, cpp, both] = ["c.ll", "cpp.ll", "both.ll"].map(|name| folder.join(name));
    let front = Front::new(machine, flags);
    front
        .with(&["-Dmain=main2", "-Dstop=stop2", "-Dseed=seed2"])
        .emit(&fixture("debug/variables.c"), &c)?;
    front.emit(&fixture("debug/classes.cpp"), &cpp)?;
    Command::new("llvm-link-22").args(["-S", "-o"]).args([&both, &c, &cpp]).run()?;
    Ok(both)
}

/// The entries and the rows of a linked program, without the offsets and forms that may differ.
fn meaning(program: &Path) -> Result<String> {
    let entries = dwarfdump(&["--debug-info"], program)?;
    let lines = dwarfdump(&["--debug-line"], program)?;
    let is_offset = |line: &str| line.contains("DW_AT_stmt_list") || line.contains(": ");
    let entry = |line: &str| match line.split_once("(0x") {
        // A reference, or the start of a list.
        Some((name, rest)) if is_offset(line) || !name.contains("_pc") => {
            format!("{name}{}", rest.split_once('"').unwrap_or_default().1)
        }
        _ if line.starts_with("0x") => line.split_whitespace().nth(1).unwrap_or("").into(),
        _ => line.into(),
    };
    // GNU as drops the rows of line 0, and sequences may end in other places.
    let row = |line: &str| {
        let fields: Vec<_> = line.split_whitespace().take(4).collect();
        (line.starts_with("0x") && fields[1] != "0" && !line.contains("end_sequence"))
            .then(|| fields.join(" "))
    };
    let mut rows: Vec<_> = lines.lines().filter_map(row).collect();
    rows.sort();
    assert!(rows.len() > 50 && entries.contains("DW_TAG_inlined_subroutine"));
    Ok(entries.lines().skip(1).map(entry).chain(rows).collect::<Vec<_>>().join("\n"))
}

#[test]
#[ignore = "needs clang-22, llvm-22 and the cross g++s"]
fn assembly_says_what_the_object_does() -> Result {
    let cases =
        [(Machine::RV64GC, 1), (Machine::RV64GC, 2), (Machine::X86_64, 2), (Machine::AARCH64, 1)];
    check_all(cases, |&(machine, units)| {
        let folder = scratch()?;
        let path = |name: &str| folder.path().join(name);
        let mut module = two_units(machine, &["-O2", "-g", "-Dthread_local="], folder.path())?;
        if units == 1 {
            module = path("cpp.ll");
        }
        dagsmith(machine).compile(&module, &path("direct.o"))?;
        dagsmith(machine).with(&["-filetype=asm"]).compile(&module, &path("gnu.o"))?;
        let mut assembler = Command::new(crate::dagsmith_path());
        assembler.arg("as").arg(format!("-mtriple={}", machine.triple));
        assembler.arg(path("gnu.s")).arg("-o").arg(path("own.o")).run()?;
        let linked = |name: &str| {
            let object = path(&format!("{name}.o"));
            verify(&object)?;
            machine.link(&[object], &path("program"))?;
            meaning(&path("program"))
        };
        let direct = linked("direct")?;
        assert_eq!(direct.matches("DW_TAG_compile_unit").count(), units);
        same_output(&linked("own")?, &direct)?;
        same_output(&linked("gnu")?, &direct)
    })
}

#[test]
#[ignore = "needs clang-14, clang-22, llvm-14 and llvm-22"]
fn text_bitcode_and_printed_ir_give_the_same_object() -> Result {
    let sources = ["debug/variables.c", "debug/classes.cpp"];
    let cases = sources.into_iter().flat_map(|source| [(source, 14), (source, 22)]);
    check_all(cases, |&(source, version)| {
        let folder = scratch()?;
        let [text, bitcode, printed] =
            ["a.ll", "a.bc", "b.ll"].map(|name| folder.path().join(name));
        let mut clang = Command::new(format!("clang-{version}"));
        clang.args(["--target=x86_64-linux-gnu", "-O2", "-g", "-fdebug-macro", "-S", "-emit-llvm"]);
        clang.arg(fixture(source)).arg("-o").arg(&text).run()?;
        Command::new(format!("llvm-as-{version}")).arg(&text).arg("-o").arg(&bitcode).run()?;
        let module = dagsmith::ir::Module::read(fs::read(&bitcode)?).unwrap();
        fs::write(&printed, module.print().unwrap())?;
        // It only warns of debug information that is not valid.
        let output = Command::new("llvm-as-22").arg("--disable-output").arg(&printed).run()?;
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        let object = folder.path().join("a.o");
        let compile = |module: &Path| -> Result<Vec<u8>> {
            dagsmith(Machine::X86_64).compile(module, &object)?;
            Ok(fs::read(&object)?)
        };
        let from_text = compile(&text)?;
        assert!(compile(&bitcode)? == from_text, "bitcode gives another object");
        assert!(compile(&printed)? == from_text, "printed IR gives another object");
        verify(&object)?;
        assert!(dwarfdump(&["--debug-macro"], &object)?.contains("__x86_64__ 1"));
        Ok(Verdict::Passed)
    })
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn the_version_and_the_detail_are_those_asked_for() -> Result {
    let cases = [
        ("-g", "0x0005", true),
        ("-gdwarf-4", "0x0004", true),
        ("-gdwarf-2", "0x0004", true),
        ("-gline-tables-only", "0x0005", false),
    ];
    check_all(cases, |&(flag, version, has_variables)| {
        let folder = scratch()?;
        let object = folder.path().join("a.o");
        let module = two_units(Machine::RV32IMAC, &["-O2", flag], folder.path())?;
        dagsmith(Machine::RV32IMAC).compile(&module, &object)?;
        verify(&object)?;
        let entries = dwarfdump(&["--debug-info"], &object)?;
        assert_eq!(entries.matches(&format!("version = {version}")).count(), 2);
        assert!(entries.contains("DW_TAG_inlined_subroutine") && entries.contains("\"scaled\""));
        for tag in ["DW_TAG_variable", "DW_TAG_structure_type", "DW_TAG_label"] {
            assert_eq!(entries.contains(tag), has_variables, "{tag}");
        }
        Ok(Verdict::Passed)
    })
}

#[test]
#[ignore = "needs clang-22, llvm-22 and the cross gccs"]
fn a_thread_local_variable_is_at_its_offset() -> Result {
    let source = "__thread long long first = 1; static __thread long long second = 2;
        int main(void) { return first++ + second++; }";
    let cases = [
        (Machine::X86_64, "-filetype=asm"),
        (Machine::X86_64, "-O2"),
        (Machine::RV64GC, "-O2"),
        (Machine::MIPS32, "-O2"),
    ];
    check_all(cases, |&(machine, flag)| {
        let folder = scratch()?;
        let [c, object, program] = ["a.c", "a.o", "a"].map(|name| folder.path().join(name));
        fs::write(&c, source)?;
        dagsmith(machine).with(&[flag]).compile_source(&c, &["-g"], &object)?;
        machine.link(&[object], &program)?;
        for (name, offset) in [("first", 0), ("second", 8)] {
            let entry = dwarfdump(&["--name", name], &program)?;
            let location = format!("u {offset:#x}, DW_OP_form_tls_address)");
            assert!(entry.contains(&location), "{entry}");
        }
        Ok(Verdict::Passed)
    })
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn the_number_of_threads_changes_no_byte() -> Result {
    let folder = scratch()?;
    let module = Program::ZLIB.module(&Front::new(Machine::RV64GC, &["-O2", "-g"]))?;
    let object = folder.path().join("a.o");
    let compile = |threads: &str| -> Result<Vec<u8>> {
        dagsmith(Machine::RV64GC).with(&[threads]).compile(&module, &object)?;
        Ok(fs::read(&object)?)
    };
    assert!(compile("-threads=1")? == compile("-threads=4")?);
    verify(&object)
}
