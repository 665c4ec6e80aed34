//! The relocation operators, and the relocation for a symbol in an instruction.

use dagsmith_desc::{Modifier, modifiers};

modifiers! {
    pub(crate) static MODIFIERS;
    /// The distance to a symbol's entry in the global offset table.
    GOTPCREL "gotpcrel" ["", "@GOTPCREL"] GotEntry    |all| all;
    /// The offset of a variable from the thread pointer.
    TPOFF    "tpoff"    ["", "@TPOFF"]    ThreadLocal |all| all;
    /// The distance to the table entry that holds that offset.
    GOTTPOFF "gottpoff" ["", "@GOTTPOFF"] ThreadLocal |all| all;
    /// The distance to the argument of `__tls_get_addr`.
    TLSGD    "tlsgd"    ["", "@TLSGD"]    ThreadLocal |all| all;
    /// The same for the start of the module's variables.
    TLSLD    "tlsld"    ["", "@TLSLD"]    ThreadLocal |all| all;
    /// The offset of a variable from that start.
    DTPOFF   "dtpoff"   ["", "@DTPOFF"]   ThreadLocal |all| all;
    /// The offset of a symbol from the global offset table.
    GOTOFF   "gotoff"   ["", "@GOTOFF"]   GotAddress  |all| all;
    /// The offset of a symbol's entry in that table.
    GOT      "got"      ["", "@GOT"]      GotAddress  |all| all;
}

/// What an instruction does with an entry of the global offset table.
#[derive(Clone, Copy)]
pub(crate) enum Use {
    /// It calls what is there, or jumps to it.
    Jump,
    /// It moves it to a register.
    Load,
    Other,
}

/// The ELF number for `len` bytes. They may be a distance, and the CPU may extend their sign.
pub(crate) fn choose(
    modifier: Modifier,
    len: u8,
    is_relative: bool,
    is_extended: bool,
    kind: Use,
) -> Option<u32> {
    Some(match (modifier, is_relative, len) {
        (Modifier::NONE, false, 1) => 14,
        (Modifier::NONE, false, 2) => 12,
        (Modifier::NONE, false, 4) => 10 + u32::from(is_extended),
        (Modifier::NONE, false, 8) => 1,
        (Modifier::NONE, true, 1) => 15,
        (Modifier::NONE, true, 4) => 2,
        // With the first two, the linker may do without the table.
        (GOTPCREL, true, 4) => match kind {
            Use::Jump => 41,
            Use::Load => 42,
            Use::Other => 9,
        },
        (TLSGD, true, 4) => 19,
        (TLSLD, true, 4) => 20,
        (GOTTPOFF, true, 4) => 22,
        (DTPOFF, false, 4) => 21,
        (DTPOFF, false, 8) => 17,
        (TPOFF, false, 4) => 23,
        (TPOFF, false, 8) => 18,
        (GOTOFF, false, 8) => 25,
        (GOT, false, 4) => 3,
        (GOT, false, 8) => 27,
        _ => return None,
    })
}
