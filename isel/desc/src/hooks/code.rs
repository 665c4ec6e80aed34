//! Where a target's hooks and pseudo-instructions write short sequences of instructions.

use smallvec::SmallVec;

use crate::{Address, Inst, Machine, Operand, Reg, SymbolId, Ty};

/// An instruction with its declared operands, outputs first, all registers physical.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct McInst {
    /// Which instruction.
    pub inst: &'static Inst,
    /// Its operands. Their roles are not meaningful.
    pub operands: SmallVec<[Operand; 4]>,
}

/// Receives what a hook writes.
#[doc(hidden)]
pub trait Sink {
    /// Appends an instruction.
    fn emit(&mut self, inst: &'static Inst, operands: &[Operand]);
    /// Makes a label that is not placed yet.
    fn new_label(&mut self) -> SymbolId;
    /// Places a label before the next instruction.
    fn place(&mut self, label: SymbolId);
    /// Makes the symbol of a function in the runtime.
    fn external(&mut self, _name: &'static str) -> SymbolId {
        self.new_label()
    }
    /// Makes the label of a literal that holds `value`.
    fn literal(&mut self, _ty: Ty, _value: Operand) -> SymbolId {
        self.new_label()
    }
    /// A register that holds nothing here.
    fn scratch(&mut self) -> Reg;
    /// The end of the memory that stands in for the red zone, in a function that has none.
    fn red_zone(&mut self) -> Option<Address> {
        None
    }
}

/// A place to write instructions after registers are allocated.
pub struct Code<'a> {
    machine: &'a Machine,
    sink: &'a mut dyn Sink,
}

impl<'a> Code<'a> {
    #[doc(hidden)]
    pub fn new(machine: &'a Machine, sink: &'a mut dyn Sink) -> Self {
        Code { machine, sink }
    }

    /// The machine that the code is for.
    pub fn machine(&self) -> &'a Machine {
        self.machine
    }

    /// Appends an instruction; `operands` are its outputs and then its inputs.
    pub fn emit(&mut self, inst: &'static Inst, operands: &[Operand]) {
        self.sink.emit(inst, operands);
    }

    /// A label that is not placed yet. Only the expansion of a pseudo-instruction may make one.
    pub fn new_label(&mut self) -> SymbolId {
        self.sink.new_label()
    }

    /// The symbol of a function in the runtime, for the expansion of a pseudo-instruction.
    pub fn external(&mut self, name: &'static str) -> SymbolId {
        self.sink.external(name)
    }

    /// The label of a word in a literal pool that holds `value`, a number or a symbol. The pool will be
    /// in reach of the pc-relative operand that gets the label. Only the expansion of a
    /// pseudo-instruction and [`far_jump`](crate::Frame::far_jump) may ask.
    pub fn literal(&mut self, value: Operand) -> Operand {
        self.literal_of(Ty::word, value)
    }

    /// A [`literal`](Code::literal) of 1, 2, 4 or 8 bytes.
    pub fn literal_of(&mut self, ty: Ty, value: Operand) -> Operand {
        self.sink.literal(self.machine.resolve(ty), value).into()
    }

    /// Places `label` before the next instruction.
    pub fn place(&mut self, label: SymbolId) {
        self.sink.place(label);
    }

    /// A register to overwrite, in a [`Frame`](crate::Frame) hook whose distance is past
    /// [`reach`](crate::Frame::reach) or [`jump_reach`](crate::Frame::jump_reach).
    pub fn scratch(&mut self) -> Reg {
        self.sink.scratch()
    }

    /// The address below which an expansion may overwrite the bytes that
    /// [`red_zone_use`](crate::Hooks::red_zone_use) declares for its pseudo-instruction.
    pub fn red_zone(&mut self) -> Address {
        let base = self.machine.target().frame.stack_pointer;
        self.sink.red_zone().unwrap_or(Address { base, offset: 0 })
    }
}
