//! Gives a `noredzone` function a slot for what its pseudo-instructions keep below the stack pointer.
//!
//! No frame uses the red zone. But the expansion of a pseudo-instruction may, to pass a value from
//! one kind of register to another, and in a kernel an interrupt would overwrite it there. So such an
//! instruction gets the slot's address as two more operands, which its expansion sees as
//! [`Code::red_zone`].

use dagsmith_desc::{Address, Code, Inst, Operand, Reg, Sink, SymbolId};

/// Writes the expansion of `inst`, whose last two `operands` say where the slot ends.
pub(crate) fn expand(code: &mut Code, inst: &'static Inst, operands: &[Operand]) {
    let declared = &operands[..inst.form.operands.len()];
    let top = match operands[declared.len()..] {
        [.., base @ Operand::Reg(_), Operand::Imm(offset)] => {
            Some(Address { base: super::physical(base), offset })
        }
        _ => None,
    };
    Expander { code, top }.emit(inst, declared);
}

/// Expands pseudo-instructions, and those that they are made of, with the red zone moved.
struct Expander<'a, 'c> {
    code: &'a mut Code<'c>,
    top: Option<Address>,
}

impl Sink for Expander<'_, '_> {
    fn emit(&mut self, inst: &'static Inst, operands: &[Operand]) {
        match inst.expand {
            Some(expand) => expand(&mut Code::new(self.code.machine(), self), operands),
            None => self.code.emit(inst, operands),
        }
    }

    fn new_label(&mut self) -> SymbolId {
        self.code.new_label()
    }

    fn place(&mut self, label: SymbolId) {
        self.code.place(label);
    }

    fn external(&mut self, name: &'static str) -> SymbolId {
        self.code.external(name)
    }

    fn scratch(&mut self) -> Reg {
        self.code.scratch()
    }

    fn red_zone(&mut self) -> Option<Address> {
        self.top
    }
}
