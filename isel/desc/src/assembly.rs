//! What a target does for hand-written assembly, beyond what follows from its instructions.

use crate::{Machine, Operand, SymbolOperand};

/// Gives the features, each as `+name` or `-name`, that a directive asks for with its operand.
pub type FeatureDirective = fn(&Machine, &str, &str) -> Result<Vec<String>, String>;

/// Turns an expression into a number or a symbol.
pub type Evaluate<'a> = dyn FnMut(&str) -> Result<Operand, String> + 'a;

/// Encodes a line that no declared instruction fits. `None` if it does not know the mnemonic.
pub type LineEncoder = fn(&str, &mut Evaluate) -> Result<Option<Encoded>, String>;

/// An instruction that has no row, and so is only bytes.
#[derive(Clone, Default, Debug)]
pub struct Encoded {
    /// The bytes, with zeros where symbols go.
    pub bytes: Vec<u8>,
    /// The symbols, in the order of their bytes.
    pub references: Vec<Reference>,
}

/// Bytes of an instruction that wait for a symbol.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    /// The first of them.
    pub offset: u8,
    /// How many there are.
    pub len: u8,
    /// They hold a distance from the end of the instruction.
    pub relative: bool,
    /// The symbol.
    pub symbol: SymbolOperand,
    /// The ELF number of their relocation.
    pub relocation: u32,
}

/// An operator after a symbol in data, as in `.long f@GOTPCREL`.
#[derive(Clone, Copy, Debug)]
pub struct DataOperator {
    /// The word after the `@`.
    pub name: &'static str,
    /// The width of the datum.
    pub bits: u8,
    /// The ELF number of its relocation.
    pub relocation: u32,
}

/// Operands of inline assembly in registers that the allocator does not have. Each passes through a
/// slot of the frame, and the target adds the moves between slot and register to the template.
#[derive(Clone, Copy, Debug)]
pub struct Staging {
    /// Whether an operand of so many bits is staged under a constraint, such as `f` or `{st}`. A
    /// constraint that is only for staged operands must apply to 64 bits.
    pub applies: fn(&str, u64) -> bool,
    /// The template with the moves, and with the names of the registers in place of the operands. It
    /// also gets the statement's constraints, with its clobbers.
    pub rewrite: Rewrite,
}

/// The type of [`Staging::rewrite`].
pub type Rewrite = fn(&str, &[StagedOperand], &[&str]) -> Result<String, String>;

/// An operand under [`Staging`]. In the template it is a memory operand: its slot.
#[derive(Clone, Debug)]
pub struct StagedOperand {
    /// Its number in the template.
    pub number: usize,
    /// Its constraint, or that of the output to which it is tied.
    pub code: String,
    /// The width of its value.
    pub bits: u64,
    /// The statement writes it.
    pub is_output: bool,
    /// The number of the output whose register it shares.
    pub tie: Option<usize>,
}
