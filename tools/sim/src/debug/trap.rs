//! Tells a debug trap, after which a program can go on, from a trap that ends it.

use dagsmith_desc::{Code, Expr, Inst, Machine, McInst, Op, Operand, Reg, Sink, SymbolId};

/// Whether `decoded` is a `debug_trap`, or what a pseudo-instruction for one expands to: a CPU may
/// have one instruction for both kinds, which differ in an operand.
pub(super) fn is_debug_trap(machine: &Machine, decoded: &McInst) -> bool {
    let traps = |inst: &&Inst| {
        inst.semantics.iter().any(|it| matches!(it.value, Expr::Node(Op::debug_trap, ..)))
    };
    let is_it = |inst: &'static Inst| match inst.expand {
        Some(expand) if inst.form.operands.is_empty() => {
            let mut search = Search { machine, decoded, is_found: false };
            expand(&mut Code::new(machine, &mut search), &[]);
            search.is_found
        }
        _ => inst == decoded.inst,
    };
    machine.instructions().filter(traps).any(is_it)
}

/// Looks for an instruction in an expansion.
struct Search<'a> {
    machine: &'a Machine,
    decoded: &'a McInst,
    is_found: bool,
}

impl Sink for Search<'_> {
    fn emit(&mut self, inst: &'static Inst, operands: &[Operand]) {
        let wanted = self.decoded.operands.iter().map(|operand| operand.imm());
        self.is_found |=
            inst == self.decoded.inst && operands.iter().map(|operand| operand.imm()).eq(wanted);
    }

    fn new_label(&mut self) -> SymbolId {
        SymbolId(0)
    }

    fn place(&mut self, _: SymbolId) {}

    fn scratch(&mut self) -> Reg {
        self.machine.target().frame.stack_pointer
    }
}
