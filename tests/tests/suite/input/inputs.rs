//! What real front ends write: text and bitcode give the same code, and LLVM reads what is printed.

use std::path::Path;
use std::process::Command;

use dagsmith_harness::{Backend, Failure, Language, Machine, Result, Run, scratch, torture_tests};
use dagsmith_tests::{Verdict, check_with_floor, fixture, quick_or_full, same_output};

use crate::dagsmith;

/// The lines of the assembly for `module`. Local labels lose their numbers, which come from the
/// order of the module's declarations.
fn assembly(backend: &Backend, module: &Path) -> Result<Vec<String>> {
    let text = backend.command().arg(module).args(["-o", "-"]).text()?;
    let unnumbered = |word: &str| match word.starts_with(".L") {
        true => word.replace(char::is_numeric, ""),
        false => word.to_owned(),
    };
    let words = |line: &str| line.split_inclusive([' ', '\t', '(', '-']).map(unnumbered).collect();
    Ok(text.lines().map(words).collect())
}

/// Checks that `text`, the bitcode beside it, and the printed module once LLVM has assembled it,
/// all give the same code.
fn check_forms(backend: &Backend, text: &Path) -> Result {
    let [printed, assembled] = ["printed.ll", "printed.bc"].map(|it| text.with_extension(it));
    backend.command().arg("-stop-before=nrvo").arg(text).arg("-o").arg(&printed).run()?;
    // LLVM only warns of debug information that is not valid.
    let warnings = Command::new("llvm-as-22").arg(&printed).run()?.stderr;
    same_output(&String::from_utf8_lossy(&warnings), "")?;
    let expected = assembly(backend, text)?;
    for bitcode in [text.with_extension("bc"), assembled] {
        let found = assembly(backend, &bitcode)?;
        if found != expected {
            let first = found.iter().zip(&expected).find(|(found, expected)| found != expected);
            return Err(Failure(format!("{} gives other code: {first:?}", bitcode.display())));
        }
    }
    Ok(())
}

/// Whether llc fails the test too. GNU ld cannot link llc's debug information.
fn is_skipped(machine: Machine, bitcode: &Path) -> Result<bool> {
    let bare = bitcode.with_extension("bare.bc");
    Command::new("opt-22").arg("-strip-debug").arg(bitcode).arg("-o").arg(&bare).run()?;
    Ok(Backend::llc(machine).run(&bare, &[], 20).is_err())
}

/// A sample of GCC's tests through the clang of one `version`.
fn clang(version: u32, flags: &[&str], language: Language, start: usize) -> Result {
    let machine = Machine::RV64GC;
    let step = quick_or_full(if language == Language::C { 160 } else { 80 }, 1);
    let floor = match language {
        Language::C => quick_or_full(70, 90),
        Language::Cxx => quick_or_full(50, 75),
    };
    // Left to itself, clang 14 takes the bare-metal gcc's installation, which has no C library.
    let folders: &[&str] = match language {
        Language::C => &[""],
        Language::Cxx => &["/c++/12", "/c++/12/riscv64-linux-gnu", ""],
    };
    let headers: Vec<String> =
        folders.iter().map(|it| format!("-isystem/usr/riscv64-linux-gnu/include{it}")).collect();
    let tests = torture_tests(language)?.into_iter().skip(start).step_by(step);
    check_with_floor(floor, tests, |test| {
        let folder = scratch()?;
        let [text, bitcode] = ["test.ll", "test.bc"].map(|name| folder.path().join(name));
        let mut clang = Command::new(format!("clang-{version}"));
        clang.arg(format!("--target={}", machine.triple)).args(language.dialect()).args(flags);
        clang.args(&headers);
        if clang.args(["-w", "-c", "-emit-llvm"]).arg(test).arg("-o").arg(&bitcode).run().is_err() {
            return Ok(Verdict::Skipped);
        }
        Command::new(format!("llvm-dis-{version}")).arg(&bitcode).run()?;
        let backend = dagsmith(machine);
        match check_forms(&backend, &text).and_then(|()| backend.run(&bitcode, &[], 60)) {
            Ok(_) => Ok(Verdict::Passed),
            Err(_) if is_skipped(machine, &bitcode)? => Ok(Verdict::Skipped),
            Err(failure) => Err(failure),
        }
    })
}

macro_rules! clangs {
    ($($name:ident: $run:expr;)*) => {$(
        #[test]
        #[ignore = "needs clang and llvm 14 and 22, the cross gcc, qemu-user and gcc-12-source"]
        fn $name() -> Result {
            $run
        }
    )*};
}

clangs! {
    clang_14:             clang(14, &["-O2"],       Language::C,   3);
    clang_14_unoptimised: clang(14, &["-O0", "-g"], Language::C,   43);
    clang_14_cxx:         clang(14, &["-O2", "-g"], Language::Cxx, 3);
    clang_22:             clang(22, &["-O2", "-g"], Language::C,   83);
    clang_22_cxx:         clang(22, &["-O0", "-g"], Language::Cxx, 43);
}

/// The module holds the parts of `core` and `alloc` that the program uses.
#[test]
#[ignore = "needs a 64-bit host, llvm-22, the cross gcc and qemu-user"]
fn rustc() -> Result {
    let folder = scratch()?;
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "-g", "-Copt-level=2", "-Cpanic=abort", "-Clto=fat"]);
    rustc.args(["-Ccodegen-units=1", "--emit=llvm-ir,llvm-bc,link", "-lc", "-lgcc_s", "--out-dir"]);
    rustc.arg(folder.path()).arg(fixture("rust/portable.rs")).run()?;
    let expected = Command::new(folder.path().join("portable")).text()?;
    let backend = dagsmith(Machine::RV64GC).with(&["-march=myriscvx64"]);
    check_forms(&backend, &folder.path().join("portable.ll"))?;
    same_output(&backend.run(&folder.path().join("portable.bc"), &[], 20)?, &expected).map(drop)
}
