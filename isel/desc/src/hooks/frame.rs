//! How a target moves registers and addresses its stack: all that frame lowering needs to know.

use crate::{Code, Inst, Machine, Operand, Reg, Ty};

/// A target's stack, and the few sequences that are written after registers are allocated.
///
/// The stack grows down. No hook may change condition flags that the target keeps between
/// instructions, unless the target has [`save_flags`](crate::Hooks::save_flags).
#[derive(Debug)]
pub struct Frame {
    /// The stack pointer.
    pub stack_pointer: Reg,
    /// Points at the [frame record](crate::lowering::FrameRecord) in functions that need it; otherwise
    /// it is allocated.
    pub frame_pointer: Reg,
    /// Reaches the locals of a function that moves its stack at run time, where the frame
    /// pointer cannot.
    pub base_pointer: Reg,
    /// Where a call leaves the return address.
    pub return_address: ReturnAddress,
    /// Registers that are never allocated, besides the stack pointer and the constant ones.
    pub reserved: &'static [Reg],
    /// The largest offset that `load`, `store` and `add_immediate` take without a scratch register.
    pub reach: i64,
    /// The distance that `jump` covers. A longer function keeps a scratch register for `far_jump`.
    pub jump_reach: i64,
    /// Caller-saved registers, of which a function that is past either reach sets one aside. One
    /// that is also `reserved` is available in every function.
    pub scratch: &'static [Reg],
    /// The instruction that jumps to the block that is its only operand.
    pub jump: &'static Inst,
    /// Jumps to a label at any distance.
    pub far_jump: Option<fn(&mut Code, Operand)>,
    /// Copies a value of a type into the first register from the second.
    pub copy: fn(&mut Code, Ty, Reg, Reg),
    /// Loads a value of a type into a register. The offset is within `reach`.
    pub load: fn(&mut Code, Ty, Reg, Address),
    /// Stores a value of a type from a register. The offset is within `reach`.
    pub store: fn(&mut Code, Ty, Reg, Address),
    /// Sets a register to an address, at any offset. The two registers may be the same.
    pub add_immediate: fn(&mut Code, Reg, Address),
    /// Rounds a register down to a power of two.
    pub align_down: fn(&mut Code, Reg, u32),
}

/// What every handler of an interrupt saves before its frame, such as flags that the CPU does not
/// save, and the registers that the frame reserves.
#[derive(Clone, Copy, Debug)]
pub struct HandlerFrame {
    /// The attributes that mark a handler, each with whether it allows further interrupts. The first
    /// that a function has counts.
    pub attributes: &'static [(&'static str, bool)],
    /// The bytes that `enter` pushes.
    pub bytes: fn(&Machine) -> u32,
    /// Starts a handler. The flag says that it allows further interrupts.
    pub enter: fn(&mut Code, bool),
    /// Pops what `enter` pushed.
    pub leave: fn(&mut Code),
}

/// The bytes of the guard below a stack, which a probe must not skip.
pub const PAGE_BYTES: i64 = 4096;

/// A register plus a number of bytes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Address {
    /// The register.
    pub base: Reg,
    /// The bytes.
    pub offset: i64,
}

/// Where a call leaves the return address.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ReturnAddress {
    /// In a register.
    Register(Reg),
    /// On the stack, just below the arguments.
    Pushed,
}
