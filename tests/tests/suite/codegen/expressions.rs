//! Random IR computes what the language reference says, however it is combined and legalized.

use dagsmith_harness::{Machine, Result, scratch};
use dagsmith_tests::expressions::{Mix, module};
use dagsmith_tests::{Verdict, check_all, quick_or_full};

use crate::dagsmith;

/// A module that fails exits with the number of the function that went wrong.
fn run_on(machine: Machine, flags: &[&str]) -> Result {
    let seeds = quick_or_full(0..2, 0..100);
    let mixes = [Mix::Usual, Mix::AnyWidth, Mix::Floats];
    check_all(seeds.flat_map(|seed| mixes.map(|mix| (mix, seed))), |&(mix, seed)| {
        let folder = scratch()?;
        let file = folder.path().join("random.ll");
        let triple = format!("target triple = \"{}\"\n", machine.triple);
        std::fs::write(&file, triple + &module(seed, mix, 60))?;
        dagsmith(machine).with(flags).run(&file, &[], 60).map(|_| Verdict::Passed)
    })
}

#[test]
#[ignore = "needs the cross gcc, picolibc and qemu-user"]
fn on_every_instruction_set() -> Result {
    [Machine::RV32I, Machine::RV32IMAC, Machine::RV32IMAFDC, Machine::RV64IMAC, Machine::RV64GC]
        .into_iter()
        .chain([Machine::X86_64, Machine::AARCH64])
        .try_for_each(|machine| run_on(machine, &[]))
}

#[test]
#[ignore = "needs the cross gcc, picolibc and qemu-user"]
fn unoptimised() -> Result {
    run_on(Machine::RV32IMAFC, &["-O0"])?;
    run_on(Machine::RV64GC, &["-O0"])
}
