//! Each target's declared semantics against the processor or QEMU, instruction by instruction.
//!
//! Selection, the machine passes and the simulator all believe what a row says. So every row that
//! has semantics, pseudo-instructions included, is run on edge and random operands. A *trial* is one
//! instruction with a value for every register and for a little memory. Three parties say what it
//! leaves behind:
//!
//! - [`model`] evaluates the declared semantics;
//! - [`program`] runs it on the CPU, as llvm-mc assembles its text;
//! - the simulator runs the same bytes.
//!
//! Whole states are compared, so a register or a flag that a row overwrites without saying so is a
//! difference too. What is particular to a target is in [`cpus`].

mod cpus;
mod model;
mod program;
mod soft_float;
mod state;
mod trial;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use dagsmith_desc::{Expr, Inst, Kind, Op, Place};
use dagsmith_harness::{Failure, Result};
use dagsmith_tests::instructions::full_machines;
use dagsmith_tests::quick_or_full;
use fastrand::Rng;

use cpus::Cpu;
use model::Semantics;
use program::Program;
use trial::Trial;

/// The trials of one program, which keeps its branches in reach.
const BATCH: usize = 4000;
/// How many of an instruction's trials the simulator repeats. Decoding makes it the slowest party.
const SIMULATED_TRIALS: usize = 25;

/// Why `inst` cannot be tried, if it cannot.
fn exemption(cpu: &Cpu, inst: &'static Inst) -> Option<&'static str> {
    let semantics = inst.means.first().map_or(inst, |meaning| meaning.inst).semantics;
    let takes_symbol = inst.form.operands.iter().any(|operand| match operand.kind {
        Kind::Imm(kind) => {
            kind.bits == 0 || inst.expand.is_none() && matches!(operand.place, Place::Free)
        }
        Kind::Reg(_) => false,
    });
    match semantics.first().map(|statement| statement.value) {
        None => Some("they declare no semantics"),
        Some(_) if inst.means.is_empty() && !inst.is_simulated() => {
            Some("they are intrinsics or have 256 bits, and are tested against llc's build")
        }
        Some(Expr::Node(Op::trap | Op::debug_trap, ..)) => Some("they stop the program"),
        _ if inst.relative_load().is_some() => Some("they read memory among the code"),
        _ if takes_symbol => Some("only a linker gives their symbols a value"),
        _ => cpu
            .exempt
            .iter()
            .find(|group| group.names.contains(&inst.name))
            .map(|group| group.reason),
    }
}

/// What the trials of one target have shown so far.
#[derive(Default)]
struct Findings {
    /// The first difference of each instruction.
    differences: BTreeMap<&'static str, String>,
    run: BTreeSet<&'static str>,
    simulated: BTreeSet<&'static str>,
}

impl Findings {
    fn note(&mut self, trial: &Trial, party: &str, difference: Option<String>) {
        if let Some(difference) = difference {
            let report = || format!("{party}: {difference}\n{}", trial.description);
            self.differences.entry(trial.sample.inst.name).or_insert_with(report);
        }
    }

    fn run_batch(&mut self, cpu: &Cpu, batch: &[Trial]) -> Result {
        let program = Program::build(cpu, batch)?;
        let (states, status) = program.run()?;
        for (trial, state) in batch.iter().zip(&states) {
            self.run.insert(trial.sample.inst.name);
            self.note(trial, "on the CPU", trial.expected.difference(cpu, state));
        }
        if let Some(trial) = batch.get(states.len()) {
            self.note(trial, "on the CPU", Some(format!("the program ended with {status}")));
        }
        let image = program.image()?;
        let mut simulator = dagsmith::sim::Simulator::new(&cpu.machine, &image);
        for trial in batch.iter().filter(|trial| trial.round < SIMULATED_TRIALS) {
            let difference = match program::simulate(cpu, &mut simulator, trial) {
                Ok(state) => trial.expected.difference(cpu, &state),
                Err(fault) if fault.cause == dagsmith::sim::Cause::Opaque => continue,
                Err(fault) => Some(fault.to_string()),
            };
            self.simulated.insert(trial.sample.inst.name);
            self.note(trial, "in the simulator", difference);
        }
        Ok(())
    }
}

fn check(cpu: &Cpu) -> Result {
    check_some(cpu, |_| true)
}

fn check_some(cpu: &Cpu, is_wanted: impl Fn(&Inst) -> bool) -> Result {
    for name in cpu.exempt.iter().flat_map(|group| group.names) {
        assert!(cpu.machine.target().instructions().any(|inst| inst.name == *name), "no {name}");
    }
    let mut exempt: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut findings = Findings::default();
    let mut batch = Vec::new();
    for (inst, seed) in cpu.machine.instructions().zip(0..).filter(|(inst, _)| is_wanted(inst)) {
        if let Some(reason) = exemption(cpu, inst) {
            exempt.entry(reason).or_default().push(inst.name);
            continue;
        }
        let semantics = Semantics::of(cpu, inst);
        let mut rng = Rng::with_seed(seed);
        for round in 0..quick_or_full(60, 1500) {
            match Trial::random(&semantics, inst, round, batch.len(), &mut rng) {
                Ok(trial) => batch.push(trial),
                Err(reason) => {
                    findings.differences.insert(inst.name, format!("cannot be tried: {reason}"));
                    break;
                }
            }
            if batch.len() == BATCH {
                findings.run_batch(cpu, &std::mem::take(&mut batch))?;
            }
        }
    }
    findings.run_batch(cpu, &batch)?;

    let name = cpu.machine.target().name;
    println!("{name}: {} run, {} simulated", findings.run.len(), findings.simulated.len());
    for (reason, names) in exempt {
        println!("{} are left out, since {reason}: {}", names.len(), names.join(" "));
    }
    if !findings.differences.is_empty() {
        let all = findings.differences.iter().map(|(inst, report)| format!("\n{inst} {report}\n"));
        return Err(Failure(all.collect()));
    }
    assert!(findings.run.len() >= cpu.min_run, "{name}: too few instructions were run");
    assert!(findings.simulated.len() >= cpu.min_simulated, "{name}: too few were simulated");
    Ok(())
}

#[test]
#[ignore = "needs llvm-mc-22, ld.lld-22 and qemu-user"]
fn myriscvx_does_what_it_declares() -> Result {
    full_machines().into_iter().try_for_each(|machine| check(&cpus::myriscvx(machine)))
}

#[test]
#[ignore = "needs llvm-mc-22, ld.lld-22, and x86-64-v3 or qemu-user"]
fn x86_64_does_what_it_declares() -> Result {
    check(&cpus::x86_64())
}

#[test]
#[ignore = "needs llvm-mc-22, ld.lld-22 and qemu-user"]
fn aarch64_does_what_it_declares() -> Result {
    check(&cpus::aarch64())
}

/// With LSE, the atomic pseudo-instructions expand otherwise.
#[test]
#[ignore = "needs llvm-mc-22, ld.lld-22 and qemu-user"]
fn aarch64s_extensions_do_what_they_declare() -> Result {
    let base = cpus::aarch64().machine;
    check_some(&cpus::aarch64_with_extensions(), |inst| {
        !base.has_inst(inst)
            || inst.name.starts_with("ATOMIC_")
            || inst.name.starts_with("CMPXCHG_")
    })
}

#[test]
fn what_qemu_cannot_judge_follows_the_specification() {
    let source = ".globl _start\n_start: li a0, 1; li a1, 2; li a2, 4; li a3, 8; li t0, -4
        czero.eqz a0, a0, zero; czero.eqz a1, a1, t0; czero.nez a2, a2, zero; czero.nez a3, a3, t0
        li a4, 1 << 40; ctzw a4, a4
        or a0, a0, a1; or a0, a0, a2; or a0, a0, a3; or a0, a0, a4; sb a0, -8(zero)";
    assert_eq!(
        crate::workdir().with("a.s", source).run("run -mattr=+zicond,+zbb a.s").status,
        Some(2 | 4 | 32)
    );
}
