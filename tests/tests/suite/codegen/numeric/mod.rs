//! Seeded programs for the lowerings whose faults show only on particular values.

mod constrained;
mod interpreter;
mod loops;
mod switches;

use dagsmith_harness::{Failure, Machine, Result, scratch};
use dagsmith_tests::Verdict;

use crate::{dagsmith, workdir};

/// Where a program runs.
#[derive(Clone, Copy, Debug)]
enum Runner {
    /// Linked with a C library, on the host or under QEMU.
    Machine(Machine),
    /// The 16-bit target, on the simulator.
    Tiny16,
}

impl Runner {
    const ALL: [Runner; 5] = [
        Runner::Machine(Machine::RV32IMAC),
        Runner::Machine(Machine::RV64GC),
        Runner::Machine(Machine::X86_64),
        Runner::Machine(Machine::AARCH64),
        Runner::Tiny16,
    ];

    fn pointer_bits(self) -> u32 {
        match self {
            Runner::Machine(machine) if machine.arch() == "riscv32" => 32,
            Runner::Machine(_) => 64,
            Runner::Tiny16 => 16,
        }
    }

    /// Compiles and runs `module`, which must exit with 0.
    fn run(self, module: &str, level: &str) -> Result<Verdict> {
        let Runner::Machine(machine) = self else {
            let command = format!("run -march=tiny16 -verify-machineinstrs {level} a.ll");
            let outcome = workdir().with("a.ll", module).run(&command);
            let passed = (outcome.status == Some(0)).then_some(Verdict::Passed);
            return passed.ok_or_else(|| Failure(format!("{outcome:?}")));
        };
        let folder = scratch()?;
        let file = folder.path().join("a.ll");
        std::fs::write(&file, format!("target triple = \"{}\"\n{module}", machine.triple))?;
        dagsmith(machine).with(&[level]).run(&file, &[], 60).map(|_| Verdict::Passed)
    }
}

/// A `main` that calls `i1 @check1()` to `@check{count}`, and exits with the number of the first
/// that fails.
fn main_of_checks(count: usize) -> String {
    let mut text = String::from("define i32 @main() {\n");
    for number in 1..=count {
        text += &format!(
            "%holds{number} = call i1 @check{number}()
             br i1 %holds{number}, label %after{number}, label %wrong{number}
             wrong{number}: ret i32 {number}
             after{number}:\n"
        );
    }
    text + "ret i32 0\n}\n"
}

/// The low `bits` bits of `number`, as a signed number.
fn wrap(number: i128, bits: u32) -> i128 {
    number << (128 - bits) >> (128 - bits)
}

fn pick<T: Copy>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
