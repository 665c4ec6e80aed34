//! One machine instruction. Its operands live in its function's pool.

use dagsmith_desc::{Effects, Generic, Inst, Ty};
use dagsmith_ir::{Body, Value};

/// An instruction of a machine function.
///
/// Copying one shares its operands; [`OperandPool::duplicate`](crate::OperandPool::duplicate) gives it its own.
#[derive(Clone, Copy, Debug)]
#[doc(alias("MachineInstr"))]
pub struct MachineInst {
    /// Which instruction it is.
    pub desc: &'static Inst,
    pub(crate) first_operand: u32,
    pub(crate) operand_count: u32,
    /// The IR instruction that it came from.
    pub origin: Origin,
    /// For `COPY`, `SPILL` and `RELOAD` of physical registers, the type that is moved.
    pub ty: Ty,
    /// What is known about this occurrence.
    pub flags: InstFlags,
}

/// The index of an IR instruction in its function's body.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Origin(pub u32);

impl Origin {
    /// For code that no IR instruction asked for.
    pub const NONE: Origin = Origin(u32::MAX);

    /// The origin that names `value`.
    #[inline]
    pub fn of(value: Value) -> Origin {
        Origin(value.index() as u32)
    }

    /// The value of `body` that it names. Machine IR that was read from a file may name none.
    #[inline]
    pub fn value(self, body: &Body) -> Option<Value> {
        ((self.0 as usize) < body.value_count()).then(|| Value::from_index(self.0 as usize))
    }
}

/// Tells an instruction from the others of its function, for as long as it keeps its operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct InstId(u32);

impl InstId {
    /// The index of the instruction's first operand in the pool. Later instructions have higher ones.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

bitflags::bitflags! {
    /// What is known about one occurrence of an instruction.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
    pub struct InstFlags: u16 {
        /// A volatile or atomic access: it stays, and keeps its order.
        const VOLATILE = 1;
        /// A load that cannot fault, of memory that does not change.
        const INVARIANT = 1 << 1;
        /// A call or inline assembly that may leave to a block among its operands: a terminator.
        const LEAVES = 1 << 2;
        /// A call through which no exception passes.
        const NO_UNWIND = 1 << 3;
        /// Part of the prologue.
        const PROLOGUE = 1 << 4;
        /// A call that never returns.
        const NO_RETURN = 1 << 5;
        /// Before allocation: nothing reads the condition flags that it writes beside its result.
        const DEAD_FLAGS = 1 << 6;
        /// A call or inline assembly that may return a second time, by an indirect jump.
        const RETURNS_TWICE = 1 << 7;
        /// An indirect call or jump whose target need not be marked.
        const UNTRACKED = 1 << 8;
        /// A call that preserves no register, whatever its convention says.
        const CLOBBERS_ALL = 1 << 9;
        /// A pseudo-instruction whose last two operands are the address that stands for the red zone.
        const MOVED_RED_ZONE = 1 << 10;
        /// It runs in a delay slot of the next jump, which has read its operands by then.
        const DELAYED = 1 << 11;
        /// A copy whose two sides the allocator does not merge.
        const APART = 1 << 12;
    }
}

impl MachineInst {
    /// Its identity, if it has operands.
    #[inline]
    pub fn id(&self) -> Option<InstId> {
        (self.operand_count > 0).then_some(InstId(self.first_operand))
    }

    /// Whether it is the given generic pseudo-instruction.
    #[inline]
    pub fn is(&self, generic: Generic) -> bool {
        self.desc.generic == Some(generic)
    }

    /// Whether it has any of `effects`.
    #[inline]
    pub fn has(&self, effects: Effects) -> bool {
        self.desc.effects.intersects(effects)
    }

    /// Whether it belongs to the instructions that end a block.
    #[inline]
    pub fn is_terminator(&self) -> bool {
        self.has(Effects::TERMINATES)
            || self.flags.contains(InstFlags::LEAVES)
            || self.is(Generic::Unreachable)
    }

    /// Whether its outputs depend on its operands alone, and it does nothing but write them.
    #[inline]
    pub fn is_pure(&self) -> bool {
        let allowed = if self.flags.contains(InstFlags::INVARIANT) {
            Effects::LOADS
        } else {
            Effects::empty()
        };
        (self.desc.effects - allowed).is_empty()
    }

    /// Whether it may go when nothing reads its outputs.
    #[inline]
    pub fn is_removable(&self) -> bool {
        (self.desc.effects - Effects::LOADS - Effects::MAY_TRAP).is_empty()
            && !self.flags.contains(InstFlags::VOLATILE)
    }

    #[inline]
    pub(crate) fn operand_range(&self) -> std::ops::Range<usize> {
        self.first_operand as usize..(self.first_operand + self.operand_count) as usize
    }
}
