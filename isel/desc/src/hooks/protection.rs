//! What a target declares so that code can be hardened: marks for the targets of indirect branches,
//! signed return addresses, and stack probes. A function that asks for a protection which its
//! target does not declare is refused.

use crate::lowering::Snippet;
use crate::{Code, Inst, Operand, Reg};

/// The instructions on which an indirect call or jump must land, as under Intel's IBT and Arm's BTI.
#[derive(Clone, Copy, Debug)]
pub struct BranchTargets {
    /// The function attribute, or module flag, that asks for them.
    pub request: &'static str,
    /// Stands at the entry of a function. It has no operands.
    pub call_mark: &'static Inst,
    /// Stands where an indirect jump, an exception or the second return of `setjmp` arrives.
    pub jump_mark: &'static Inst,
    /// Indirect calls and jumps, each with a twin of the same operands that needs no mark. Without
    /// a twin for its jump, the targets of a jump table are marked.
    pub untracked: &'static [(&'static Inst, &'static Inst)],
    /// The register through which a jump may land on `call_mark`, if not all may. Every function
    /// must reserve it, and the first operand of an indirect tail call must admit it.
    pub tail_call_register: Option<Reg>,
}

/// Signs the return address while it lies in memory, as Arm's pointer authentication does.
#[derive(Clone, Copy, Debug)]
pub struct ReturnSigning {
    /// The instructions for the usual key.
    pub a_key: SigningKey,
    /// The instructions for `"sign-return-address-key"="b_key"`.
    pub b_key: SigningKey,
    /// Whether an instruction that signs also serves as a [`BranchTargets::call_mark`].
    pub marks_entry: bool,
    /// Takes the signature, if there is one, off an address. It has one input and one output.
    pub strip: Snippet,
}

/// Two instructions without operands. Each runs with the stack pointer that the function came in with.
#[derive(Clone, Copy, Debug)]
pub struct SigningKey {
    /// Signs the register that holds the return address.
    pub sign: &'static Inst,
    /// Checks the signature and takes it off.
    pub authenticate: &'static Inst,
}

/// The pieces from which frame lowering builds stack probes.
#[derive(Clone, Copy, Debug)]
pub struct StackProbes {
    /// Accesses the word at the stack pointer, and changes nothing but the flags.
    pub touch: fn(&mut Code),
    /// Branches to a block unless the stack pointer equals a register. It may change the flags.
    pub branch_unless_at: fn(&mut Code, Reg, Operand),
    /// The longest step of the stack pointer for which `add_immediate` needs no other register.
    pub max_step: i64,
    /// The ABI's limit on the untouched bytes just above the stack pointer at a call, for probes
    /// that are the given number of bytes apart. It is less than that number.
    pub unprobed_at_call: fn(i64) -> i64,
}
