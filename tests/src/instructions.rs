//! Random instances of instructions, for comparing them with outside tools.

use dagsmith::myriscvx::{MYRISCVX32, MYRISCVX64};
use dagsmith_desc::{Inst, Kind, Machine, McInst, Operand, OperandDecl, Place, TargetOptions};
use fastrand::Rng;

/// Both widths of MYRISCVX, with every part of the instruction set.
pub fn full_machines() -> [Machine; 2] {
    [&MYRISCVX32, &MYRISCVX64].map(|target| {
        let mut options = TargetOptions::default();
        let parts = target.additive_features().filter(|feature| feature.name != "relax");
        options.features = parts.map(|feature| format!("+{}", feature.name)).collect();
        Machine::new(target, options).expect("the features go together")
    })
}

/// The flags that select `machine` in LLVM's tools.
pub fn llvm_flags(machine: &Machine) -> [String; 2] {
    [
        format!("--triple={}", machine.target().aliases[0]),
        format!("--mattr={}", machine.options().features.join(",")),
    ]
}

/// `inst` with random operands, among which the edges of each range are likely.
pub fn random_instance(machine: &Machine, inst: &'static Inst, rng: &mut Rng) -> McInst {
    let operand = |declared: &OperandDecl| loop {
        let candidate = match declared.kind {
            Kind::Reg(class) => {
                let last = class.order.len();
                let from = if rng.u8(..4) == 0 { last.saturating_sub(5) } else { 0 };
                Some(class.order[rng.usize(from..last)].into())
            }
            Kind::Imm(kind) => {
                let all = u64::MAX >> (64 - kind.bits);
                let bits = [0, 1, all, all >> 1, all ^ all >> 1].get(rng.usize(..15)).copied();
                let value = kind.decode(bits.unwrap_or(rng.u64(..=all)));
                // A set of accesses is written in letters, so it cannot be empty.
                value.filter(|&value| value != 0 || inst.name != "FENCE").map(Operand::Imm)
            }
        };
        if let Some(operand) = candidate.filter(|operand| machine.admits(declared.kind, operand)) {
            break operand;
        }
    };
    let mut sample = McInst { inst, operands: inst.form.operands.iter().map(operand).collect() };
    // Inputs first, since an output may be tied to one.
    for (index, declared) in inst.form.operands.iter().enumerate().rev() {
        match declared.place {
            Place::Fixed(reg) => sample.operands[index] = reg.into(),
            Place::Tied(input) => sample.operands[index] = sample.operands[usize::from(input)],
            _ => {}
        }
    }
    sample
}
