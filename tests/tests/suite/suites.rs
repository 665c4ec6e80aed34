//! GCC's torture tests, csmith's random programs and llvm-stress's random modules: a sample, or all
//! under `DAGSMITH_FULL=1`.

use std::process::Command;

use dagsmith_harness::{
    Backend, Front, Language, Machine, Result, Run, csmith_program, scratch, torture_tests,
};
use dagsmith_tests::{Verdict, check_all, check_with_floor, quick_or_full, same_output};

use crate::dagsmith;

/// In place of a level: clang only parses, and dagsmith optimises.
const OWN: &str = "-O2 -Xclang -disable-llvm-passes";

/// The front end and the back end for a `level` of clang's.
fn tools(machine: Machine, level: &str) -> (Front, Backend) {
    let flags: Vec<&str> = level.split(' ').collect();
    let optimizer = (level == OWN).then_some("-optimize");
    (Front::new(machine, &flags), dagsmith(machine).with(optimizer.as_slice()))
}

/// Each test exits with 0. Each configuration samples from another `start`, to cover more in all.
fn torture(machine: Machine, level: &str, language: Language, start: usize) -> Result {
    let (front, backend) = tools(machine, level);
    let front = front.with(language.dialect());
    let (start, step) =
        quick_or_full((start, if language == Language::C { 50 } else { 25 }), (0, 1));
    let floor = match language {
        Language::C => quick_or_full(85, 95),
        Language::Cxx => quick_or_full(60, 83),
    };
    let tests = torture_tests(language)?.into_iter().skip(start).step_by(step);
    check_with_floor(floor, tests, |test| {
        let folder = scratch()?;
        let module = folder.path().join("test.ll");
        if front.emit(test, &module).is_err() {
            return Ok(Verdict::Skipped);
        }
        let llc_fails = |level| Backend::llc(machine).with(&[level]).run(&module, &[], 20).is_err();
        match backend.run(&module, &[], 60) {
            Ok(_) => Ok(Verdict::Passed),
            Err(_) if llc_fails("-O2") || llc_fails("-O0") => Ok(Verdict::Skipped),
            Err(failure) => Err(failure),
        }
    })
}

/// Each program prints the checksum that its llc build prints. Some never end, and are skipped.
fn csmith(machine: Machine, level: &str, start: u32) -> Result {
    let (front, backend) = tools(machine, level);
    let front = front.with(&["-I/usr/include/csmith"]);
    let (floor, seeds) = quick_or_full((50, start..start + 6), (85, 1..1001));
    check_with_floor(floor, seeds, |&seed| {
        let folder = scratch()?;
        let module = folder.path().join("random.ll");
        front.emit(&csmith_program(seed)?, &module)?;
        match Backend::llc(machine).with(&["-O0"]).run(&module, &[], 2) {
            Ok(expected) => same_output(&backend.run(&module, &[], 60)?, &expected),
            Err(_) => Ok(Verdict::Skipped),
        }
    })
}

/// Each program prints the checksum that its clang build prints. A full run holds 200 to that.
fn csmith_against_clang(machine: Machine, start: u32) -> Result {
    const FLAGS: [&str; 2] = ["-O2", "-I/usr/include/csmith"];
    let (floor, seeds) = quick_or_full((50, start..start + 6), (80, 1..251));
    // With three digits, `DAGSMITH_ONLY` can choose ten seeds at a time.
    let cases = seeds.map(|seed| (format!("seed {seed:03}"), seed));
    check_with_floor(floor, cases, |&(_, seed)| {
        let folder = scratch()?;
        let [theirs, ours] = ["clang.o", "dagsmith.o"].map(|name| folder.path().join(name));
        let source = csmith_program(seed)?;
        machine.clang().args(FLAGS).arg("-c").arg(&source).arg("-o").arg(&theirs).run()?;
        let Ok(expected) = machine.link_and_run(&[theirs], 2) else { return Ok(Verdict::Skipped) };
        dagsmith(machine).compile_source(&source, &FLAGS, &ours)?;
        same_output(&machine.link_and_run(&[ours], 60)?, &expected)
    })
}

/// Each module compiles. They are full of undefined behaviour, so none is run.
#[test]
#[ignore = "needs llvm-22"]
fn llvm_stress() -> Result {
    const MACHINES: [Machine; 7] = [
        Machine::RV64GC,
        Machine::RV32IMAC,
        Machine::RV32I,
        Machine::RV32IMAFDC,
        Machine::X86_64,
        Machine::AARCH64,
        Machine::MIPS32,
    ];
    check_all(0..quick_or_full(40, 1000), |&seed: &usize| {
        let folder = scratch()?;
        let module = folder.path().join("stress.ll");
        let machine = MACHINES[seed % MACHINES.len()];
        Command::new("llvm-stress-22").arg(format!("-seed={seed}")).arg("-o").arg(&module).run()?;
        let triple = format!("-mtriple={}", machine.triple);
        let flags = [triple.as_str(), if seed % 5 == 0 { "-O0" } else { "-O2" }];
        dagsmith(machine).with(&flags).compile(&module, &module.with_extension("o"))?;
        Ok(Verdict::Passed)
    })
}

macro_rules! suites {
    ($($name:ident: $run:expr;)*) => {$(
        #[test]
        #[ignore = "needs clang-22, llc-22, the cross gcc, qemu-user, gcc-12-source and csmith"]
        fn $name() -> Result {
            $run
        }
    )*};
}

suites! {
    torture_x86_64:                  torture(Machine::X86_64,   "-O2", Language::C,   3);
    torture_x86_64_unoptimised_ir:   torture(Machine::X86_64,   "-O0", Language::C,   28);
    torture_x86_64_cxx:              torture(Machine::X86_64,   "-O2", Language::Cxx, 5);
    torture_rv64gc:                  torture(Machine::RV64GC,   "-O2", Language::C,   0);
    torture_rv64gc_unoptimised_ir:   torture(Machine::RV64GC,   "-O0", Language::C,   7);
    torture_rv32imac:                torture(Machine::RV32IMAC, "-O2", Language::C,   14);
    torture_rv32imac_unoptimised_ir: torture(Machine::RV32IMAC, "-O0", Language::C,   21);
    torture_rv64gc_cxx:              torture(Machine::RV64GC,   "-O2", Language::Cxx, 0);
    torture_aarch64:                 torture(Machine::AARCH64,  "-O2", Language::C,   3);
    torture_aarch64_unoptimised_ir:  torture(Machine::AARCH64,  "-O0", Language::C,   10);
    torture_aarch64_cxx:             torture(Machine::AARCH64,  "-O2", Language::Cxx, 5);
    torture_optimizer:               torture(Machine::X86_64,   OWN,   Language::C,   35);
    torture_optimizer_cxx:           torture(Machine::RV64GC,   OWN,   Language::Cxx, 12);
    csmith_optimizer:                csmith(Machine::X86_64,    OWN,   49);
    csmith_aarch64:                  csmith(Machine::AARCH64,   "-O2", 19);
    csmith_rv64gc:                   csmith(Machine::RV64GC,    "-O2", 1);
    csmith_rv64gc_unoptimised_ir:    csmith(Machine::RV64GC,    "-O0", 7);
    csmith_rv32imac:                 csmith(Machine::RV32IMAC,  "-O2", 13);
    csmith_rv32imac_unoptimised_ir:  csmith(Machine::RV32IMAC,  "-O0", 25);
    csmith_mips32:                   csmith_against_clang(Machine::MIPS32,   37);
    csmith_mips32el:                 csmith_against_clang(Machine::MIPS32EL, 43);
    csmith_x86_64:                   csmith(Machine::X86_64,    "-O2", 31);
}

#[test]
fn skipped_cases_count_against_the_floor() {
    // `DAGSMITH_ONLY` would filter the cases below, and lift the floor.
    let name = std::env::var("DAGSMITH_ONLY").unwrap_or_default();
    let cases = || (0..10).map(|number| (number, &name));
    let skip_three = |&(number, _): &(u32, &String)| {
        Ok(if number < 3 { Verdict::Skipped } else { Verdict::Passed })
    };
    assert!(check_all(cases(), skip_three).is_err());
    assert!(check_all(cases().take(0), skip_three).is_err());
    assert!(check_with_floor(70, cases(), skip_three).is_ok());
    assert_eq!(check_with_floor(71, cases(), skip_three).is_err(), name.is_empty());
}
