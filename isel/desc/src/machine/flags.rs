//! Refuses a target whose spills would overwrite the flags that its branches wait for.

use crate::{
    Address, Build, Code, Expr, Inst, Kind, Machine, Op, Operand, Reg, Sink, SymbolId, Ty,
};

/// The allocator may put a copy, a spill or a reload between any two instructions.
pub(super) fn check_flags_survive(machine: &Machine) -> Result<(), String> {
    let target = machine.target();
    let word = machine.word();
    let (Some(flags), Some(words)) = (machine.class_for(Ty::flags), machine.class_for(word)) else {
        return Ok(());
    };
    let [first, second, ..] = *words.order else { return Ok(()) };
    let mut probe = Probe { flags: flags.order[0], spare: second, writer: None };
    let code = &mut Code::new(machine, &mut probe);
    let slot = Address { base: target.frame.base_pointer, offset: 0 };
    (target.frame.copy)(code, word, first, second);
    (target.frame.load)(code, word, first, slot);
    (target.frame.store)(code, word, first, slot);
    let Some(writer) = probe.writer.filter(|_| target.hooks.save_flags.is_none()) else {
        return Ok(());
    };
    if machine.chains().is_some() {
        return Err(format!(
            "copies, loads or stores of {} set the condition flags (`{}` does), and one may come \
             in the middle of a carry chain; give the hook `save_flags`",
            target.name, writer.name
        ));
    }
    let branches = |pattern: &&crate::Pattern| {
        matches!(pattern.from, Expr::Node(Op::brcond, ..)) && pattern.to.iter().any(reads_flags)
    };
    match target.patterns().find(branches) {
        Some(pattern) => Err(format!(
            "copies, loads or stores of {} set the condition flags (`{}` does), and one may come \
             between the test and the branch of the pattern `{}` ({}); \
             make each test and its branch one pseudo-instruction",
            target.name, writer.name, pattern.name, pattern.source
        )),
        None => Ok(()),
    }
}

fn reads_flags(result: &Build) -> bool {
    match *result {
        Build::Node(op, _, operands) => op == Op::flags_hold || operands.iter().any(reads_flags),
        Build::Inst(inst, ..) => inst.form.operands[inst.form.outputs.into()..]
            .iter()
            .any(|input| matches!(input.kind, Kind::Reg(class) if class.types[0] == Ty::flags)),
        _ => false,
    }
}

/// Notes an instruction that writes the flags.
struct Probe {
    flags: Reg,
    spare: Reg,
    writer: Option<&'static Inst>,
}

impl Sink for Probe {
    fn emit(&mut self, inst: &'static Inst, operands: &[Operand]) {
        let mut outputs = operands.iter().take(inst.form.outputs.into());
        if inst.form.clobbers.contains(&self.flags)
            || outputs.any(|output| output.reg() == Some(self.flags.into()))
        {
            self.writer = Some(inst);
        }
    }

    fn new_label(&mut self) -> SymbolId {
        SymbolId(0)
    }

    fn place(&mut self, _: SymbolId) {}

    fn scratch(&mut self) -> Reg {
        self.spare
    }
}
