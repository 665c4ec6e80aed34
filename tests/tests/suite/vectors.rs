//! Random vector IR computes what it does under llc, in vector registers and lane by lane.

use dagsmith_harness::{Backend, Failure, Machine, Result, scratch};
use dagsmith_tests::vectors::{DRIVER, module};
use dagsmith_tests::{Verdict, check_all, quick_or_full};

use crate::dagsmith;

const FUNCTIONS: usize = 30;

fn agrees_with_llc(machine: Machine, flags: &[&str], first_seed: u64) -> Result {
    check_all(first_seed..first_seed + quick_or_full(2, 40), |&seed| {
        let folder = scratch()?;
        let [file, driver] = ["random.ll", "driver.c"].map(|name| folder.path().join(name));
        let triple = format!("target triple = \"{}\"\n", machine.triple);
        std::fs::write(&file, triple + &module(seed, FUNCTIONS))?;
        std::fs::write(&driver, DRIVER)?;
        let expected = Backend::llc(machine).with(&["-O0"]).run(&file, &[&driver], 60)?;
        let problem = match dagsmith(machine).with(flags).run(&file, &[&driver], 60) {
            Ok(found) if found == expected => return Ok(Verdict::Passed),
            Ok(found) => {
                let wrong = found.lines().filter(|line| !expected.contains(line));
                format!("these differ: {}", wrong.collect::<Vec<_>>().join(", "))
            }
            Err(failure) => failure.to_string(),
        };
        Err(Failure(format!("{problem}\n    the sources are in {}", folder.keep().display())))
    })
}

#[test]
#[ignore = "needs llc-22 and gcc for x86-64"]
fn in_sse_registers() -> Result {
    agrees_with_llc(Machine::X86_64, &[], 200)
}

#[test]
#[ignore = "needs llc-22, the cross gcc and qemu-user"]
fn in_neon_registers() -> Result {
    agrees_with_llc(Machine::AARCH64, &[], 100)
}

#[test]
#[ignore = "needs llc-22, the cross gcc and qemu-user"]
fn without_vector_registers() -> Result {
    agrees_with_llc(Machine::RV64GC, &[], 0)
}
