//! Follows each IR value from selection to the last pass: for debuggers, and for the explorer.
//!
//! # The problem
//!
//! A value starts in a virtual register. The allocator merges that with others, splits it, spills it
//! and reloads it, and later passes copy, fuse and reorder the instructions that do so. Asking each
//! pass to keep a table of locations true would fail with the first pass that forgets. Markers among
//! the instructions would change the code, unless every pass stepped over them.
//!
//! # The idea
//!
//! Only what cannot be seen in the finished code is written down, beside the code and never in it.
//! Where a value *is* follows from data flow over that code, when somebody asks.
//!
//! | When | What is written down | Where |
//! |---|---|---|
//! | Selection | The registers, constant or address that each IR value has become | A [`Binding`] |
//! | Just before allocation | The virtual register that each output defines | A note on the operand |
//! | Allocation | Where each phi is at the start of its block | [`Tracker::place_phi`] |
//! | Frame lowering | Which instructions are copies, spills and reloads; each one's block; the slots' addresses | A note on the instruction |
//!
//! A *datum* is what one virtual register held in SSA form, or one physical register on entry, and is
//! named by that [`Register`]. A copy makes no new datum. [`Flow`] finds the [`Place`]s that hold
//! each datum on all paths:
//!
//! ```text
//! in SSA form         at the end          afterwards
//! %1 = ADD $a0, $a1   add  a2, a0, a1     %1 is in a2           the note on the output
//!                     sd   a2, 8(sp)      %1 is in a2, slot 0   the note that it is a spill
//! CALL f              call f              %1 is in slot 0       the call's clobbers
//! ```
//!
//! # What a pass must do
//!
//! Nothing, to be right: an instruction without notes overwrites its outputs, and if it stores, every
//! slot. A value that is lost is "optimized out". Notes belong to operands, so they move with their
//! instruction, and [`OperandPool::duplicate`](crate::OperandPool::duplicate) copies them. A binding
//! names its register by an operand of the pool, so replacing a register everywhere updates it.
//!
//! A pass that replaces instructions keeps their values by calling
//! [`inherit`](crate::OperandPool::inherit). The one duty is that of a pass that lets one instruction
//! stand for those of different paths: it calls [`merge`](crate::OperandPool::merge).
//!
//! # Invariants
//!
//! - No pass reads any of this, so the code is the same whether it is on or off.
//! - A place that holds a datum holds what its definition gave when it last ran.

mod contents;
mod flow;
mod lineage;
mod naming;
mod notes;

pub use contents::{Contents, Fact, Place};
use dagsmith_desc::Reg;
use dagsmith_ir::Value;
pub use flow::{Flow, Phase, Walk};
pub use lineage::{InstLineage, Lineage};
pub(crate) use notes::Notes;
pub use notes::{Move, Note};

use crate::{BlockId, MachineFunction, Operand, OperandPool, Register, SlotId};

/// How much is followed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Detail {
    /// Where the allocas are, and which block each instruction is from. That is enough for a line
    /// table, and for variables that never leave memory.
    Frame,
    /// Where all values are, for the variables of optimised code.
    Values,
    /// Also the IR instructions that are folded into others, and values that are in pieces of any
    /// shape.
    Lineage,
}

/// What is written down about a function's values.
#[derive(Clone, Debug)]
pub struct Tracker {
    /// How much is followed.
    pub detail: Detail,
    /// What the IR values have become. A value may have none, or several.
    pub bindings: Vec<Binding>,
    /// The arguments of direct calls that are one register each, by call.
    pub call_arguments: Vec<CallArgument>,
    /// The instructions that have lost a store, which a later one overwrites or makes for them.
    pub lost_stores: Vec<crate::Origin>,
    /// Once the frame is laid out, where each slot is.
    pub slots: Vec<FrameAddress>,
    /// How far the base pointer is below the canonical frame address, if it stands in for a stack
    /// pointer that is no base for an access.
    pub base_depth: Option<i64>,
    /// From allocation on, the datum of each virtual register.
    data: Vec<Register>,
    /// The data that start at the top of a block, with the operands that say where.
    block_entries: Vec<(BlockId, Register, PoolIndex)>,
    /// Each phi's datum with that of each of its inputs, sorted.
    phi_inputs: Vec<(Register, Register)>,
    /// The origins of the copies that there were before allocation, sorted.
    copy_origins: Vec<crate::Origin>,
}

/// Says where some bits of an IR value come from.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// The value.
    pub value: Value,
    /// The lowest of its bits that this is about.
    pub offset: u32,
    /// How many: the low bits of the source. Zero if the source has some part of it, in any form.
    pub bits: u32,
    /// What holds them.
    pub source: Source,
}

/// What an IR value has become.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Source {
    /// The virtual register that this operand names.
    Register(PoolIndex),
    /// What a register holds on entry.
    Entry(Reg),
    /// The `bytes` at `offset` from the caller's stack pointer, which nothing overwrites.
    #[expect(missing_docs)]
    StackArgument { offset: i64, bytes: u32 },
    /// A number, sign-extended, or the bits of a float.
    Constant(i64),
    /// The address of a slot.
    Address(SlotId),
}

/// Says that `call` passes `value` in the low bits of `reg`.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct CallArgument {
    pub call: crate::Origin,
    pub reg: Reg,
    pub value: Value,
}

/// An operand of the pool that belongs to no instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct PoolIndex(pub(crate) u32);

/// Where a slot is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FrameAddress {
    /// The register that it is reached from, or `None` for the canonical frame address.
    pub base: Option<Reg>,
    /// Its distance from that.
    pub offset: i64,
}

impl MachineFunction {
    /// Follows the values of this function, which has no instructions yet.
    pub fn start_tracking(&mut self, detail: Detail) {
        self.operands.notes = Some(Box::default());
        self.tracker = Some(Box::new(Tracker {
            detail,
            bindings: Vec::new(),
            call_arguments: Vec::new(),
            lost_stores: Vec::new(),
            slots: Vec::new(),
            base_depth: None,
            data: Vec::new(),
            block_entries: Vec::new(),
            phi_inputs: Vec::new(),
            copy_origins: Vec::new(),
        }));
    }

    /// Records that `source` has the `bits` of `value` from `offset` on.
    pub fn bind(&mut self, value: Value, offset: u32, bits: u32, source: Source) {
        if let Some(tracker) = &mut self.tracker {
            tracker.bindings.push(Binding { value, offset, bits, source });
        }
    }

    /// The source that stands for the virtual register `reg`, or for whatever replaces it.
    pub fn register_source(&mut self, reg: Register) -> Source {
        Source::Register(self.operands.add_loose(Operand::read(reg)))
    }

    /// The datum that `source` is, once allocation has begun.
    pub fn datum_of(&self, source: Source) -> Option<Register> {
        match source {
            Source::Register(at) => {
                let index = self.operands.loose(at).reg()?.virtual_index()?;
                self.tracker.as_ref()?.data.get(index).copied()
            }
            Source::Entry(reg) => Some(reg.into()),
            _ => None,
        }
    }
}

impl Tracker {
    /// Records that the result of `phi` is in `place` when `block` starts.
    pub fn place_phi(
        &mut self,
        operands: &mut OperandPool,
        block: BlockId,
        phi: &crate::MachineInst,
        place: Place,
    ) {
        if let Some(datum) = operands.defined_datum(phi, 0) {
            self.start_at(operands, block, datum, place);
        }
    }

    /// The place is an operand of the pool, so that it is renamed along with the others.
    fn start_at(&mut self, pool: &mut OperandPool, block: BlockId, datum: Register, place: Place) {
        let operand = match place {
            Place::Register(reg) => Operand::write(reg),
            Place::Slot(slot) => Operand::Slot(slot),
        };
        self.block_entries.push((block, datum, pool.add_loose(operand)));
    }

    /// The known arguments of `call`, once allocation has begun.
    pub fn arguments_of(&self, call: crate::Origin) -> impl Iterator<Item = &CallArgument> {
        let first = self.call_arguments.partition_point(|argument| argument.call < call);
        self.call_arguments[first..].iter().take_while(move |argument| argument.call == call)
    }

    /// The data that flow straight into `datum`, if it is a phi's.
    pub fn inputs_of(&self, datum: Register) -> impl Iterator<Item = Register> {
        let first = self.phi_inputs.partition_point(|&(phi, _)| phi < datum);
        self.phi_inputs[first..].iter().take_while(move |pair| pair.0 == datum).map(|pair| pair.1)
    }
}
