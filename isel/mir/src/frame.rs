//! What a function needs on its stack, before and after the frame is laid out.

use dagsmith_desc::{BlockId, Machine, Reg, SlotId};

use crate::{MachineFunction, Properties};

/// The objects in a function's frame, and the facts that decide its shape.
#[derive(Clone, Default, Debug)]
#[doc(alias("MachineFrameInfo"))]
pub struct FrameInfo {
    /// The slots, by [`SlotId`].
    pub slots: Vec<Slot>,
    /// It makes a call that is not a tail call.
    pub has_calls: bool,
    /// The most bytes of stack arguments that one of its calls passes.
    pub outgoing_bytes: u32,
    /// It moves the stack pointer at run time, so each call makes room for its own arguments.
    pub dynamic: bool,
    /// It keeps a frame pointer.
    pub frame_pointer: bool,
    /// Bytes just below the caller's stack pointer that `Fixed` slots use, for variadic registers.
    pub fixed_below: u32,
    /// The most bytes between two stack probes, if it makes any; a page by default.
    pub probe_interval: Option<u32>,
    /// A register that is set aside for offsets and jumps that are out of reach.
    pub scratch: Option<Reg>,
    /// The block that starts with the prologue, if that is not the entry.
    pub opens_in: Option<BlockId>,
    /// The blocks that start with an epilogue and go on without a frame.
    pub closes_in: Vec<BlockId>,
    /// Once it is laid out: the most bytes by which the prologue lowers the stack pointer.
    pub size: u64,
}

/// An object in the frame.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Slot {
    /// Its size in bytes.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u32,
    /// What it is for.
    pub kind: SlotKind,
}

/// What a slot is for, which decides where it goes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SlotKind {
    /// A local variable or a temporary.
    Local,
    /// A local that may be overrun, which therefore lies next to the canary.
    Buffer,
    /// The stack protector's canary.
    Canary,
    /// A register that the allocator spilled. Its address is never taken.
    Spill,
    /// What the expansions of pseudo-instructions use in place of the red zone.
    RedZone,
    /// The stack arguments of the function's calls, where the stack pointer is no base for them.
    Outgoing,
    /// At this offset from the caller's stack pointer at the call, where stack arguments begin.
    Fixed(i64),
}

impl FrameInfo {
    /// Adds a slot.
    pub fn new_slot(&mut self, size: u64, align: u32, kind: SlotKind) -> SlotId {
        self.slots.push(Slot { size, align, kind });
        SlotId(self.slots.len() as u32 - 1)
    }

    /// The largest alignment that a slot of the function's own needs.
    pub fn max_align(&self) -> u32 {
        let own = self.slots.iter().filter(|slot| !matches!(slot.kind, SlotKind::Fixed(_)));
        own.map(|slot| slot.align).max().unwrap_or(1)
    }

    pub(crate) fn clear(&mut self) {
        self.slots.clear();
        *self = FrameInfo { slots: std::mem::take(&mut self.slots), ..FrameInfo::default() };
    }
}

impl MachineFunction {
    /// The alignment that the prologue gives the stack pointer, if it cannot count on the caller's.
    pub fn realignment(&self, machine: &Machine) -> Option<u32> {
        let needed = self.frame.max_align();
        let given = self.convention(machine).stack_align;
        let is_distrusted = self.properties.contains(Properties::REALIGNS_STACK);
        // Without a base to spare, the builder has aligned what must be.
        let can_realign = machine.target().hooks.addresses_stack_pointer;
        ((needed > given || is_distrusted) && can_realign).then_some(needed.max(given))
    }

    /// Reserves the base pointer if only that can reach the frame, and the frame holds anything.
    /// Says whether it was not reserved before.
    pub fn reserve_frame_base(&mut self, machine: &Machine) -> bool {
        let base = machine.target().frame.base_pointer;
        let is_needed = !machine.target().hooks.addresses_stack_pointer
            && (self.frame.dynamic || !self.frame.slots.is_empty())
            && !self.reserved.contains(base);
        if is_needed {
            self.reserve_base_pointer(machine);
        }
        is_needed
    }

    /// Takes the base pointer, and any registers that it is made of, from the allocator.
    pub fn reserve_base_pointer(&mut self, machine: &Machine) {
        let base = machine.target().frame.base_pointer;
        self.reserved |= machine.units(base);
        self.reserved.insert(base);
    }

    /// Whether the base pointer is reserved to keep the place that the stack pointer has after the
    /// prologue.
    pub fn has_base_pointer(&self, machine: &Machine) -> bool {
        let own = self.reserved - machine.reserved();
        (self.frame.dynamic || !machine.target().hooks.addresses_stack_pointer)
            && own.contains(machine.target().frame.base_pointer)
    }
}
