//! The pseudo-instructions that every target has. Their operands vary, so they declare none.

use crate::{Effects, Form, Inst, Requires};

static FORM: Form =
    Form { name: "Generic", format: None, operands: &[], outputs: 0, syntax: "", clobbers: &[] };

macro_rules! generic_instructions {
    ($($variant:ident $name:ident [$($effect:ident)*] $doc:literal;)+) => {
        /// A pseudo-instruction that every target has.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        #[non_exhaustive]
        pub enum Generic { $(#[doc = $doc] $variant),+ }

        /// The descriptions of the pseudo-instructions that every target has.
        pub mod generic {
            use super::*;
            $(#[doc = $doc]
            pub static $name: Inst = Inst {
                name: stringify!($name), mnemonic: "", form: &FORM, fixed: crate::FixedBits::NONE, means: &[], semantics: &[],
                effects: Effects::empty()$(.union(Effects::$effect))*,
                requires: Requires::NOTHING, expand: None, generic: Some(Generic::$variant),
                source: crate::SourceLine { file: file!(), line: line!() },
            };)+
            /// All of them.
            pub static ALL: &[&Inst] = &[$(&$name),+];
        }
    };
}

generic_instructions! {
    Copy         COPY          []       "`dst, src`: copies a register. The instruction's type says how much of it.";
    Phi          PHI           []       "`dst, (src, block)…`: the value that comes from the predecessor just left.";
    ImplicitDef  IMPLICIT_DEF  []       "`dst`: gives a register any value.";
    Pair         PAIR          []       "`dst, low, high`: two words in a register pair.";
    PairConstant PAIR_CONSTANT []       "`dst, low, high`: two numbers, or the words of a symbol, in a register pair.";
    Part         PART          []       "`dst, pair, half`: the low word of a pair for 0, and the high one for 1.";
    SlotAddress  SLOT_ADDRESS  []       "`dst, slot, offset`: an address in the frame.";
    Spill        SPILL         [STORES] "`src, slot`: saves a register, as the instruction's type.";
    Reload       RELOAD        [LOADS]  "`dst, slot`: restores a register, as the instruction's type.";
    CallSeqStart CALLSEQ_START [OPAQUE] "`bytes`: makes room for a call's stack arguments, if it has any.";
    CallSeqEnd   CALLSEQ_END   [OPAQUE] "`bytes`: gives that room back, or what the callee has not popped of it.";
    InlineAsm    INLINE_ASM    [OPAQUE] "`index, operands…`: an entry of the function's table of inline assembly.";
    Unreachable  UNREACHABLE   [OPAQUE] "Ends a block that control never leaves. It has no bytes.";
    Barrier      BARRIER       [OPAQUE] "Keeps memory accesses on their side of it. It has no bytes.";
    CfiCfa       CFI_CFA       [OPAQUE] "`reg, offset`: from here on, the caller's stack pointer is `reg + offset`.";
    CfiSaved     CFI_SAVED     [OPAQUE] "`reg, offset`: the caller's `reg` is at this offset from its stack pointer.";
    CfiRestored  CFI_RESTORED  [OPAQUE] "`reg`: it holds the caller's value again.";
    CfiNegateRaState CFI_NEGATE_RA_STATE [OPAQUE] "The return address has just been signed, or has just been authenticated.";
    CfiBKeyFrame     CFI_B_KEY_FRAME     [OPAQUE] "The function signs its return address with the second key.";
}
