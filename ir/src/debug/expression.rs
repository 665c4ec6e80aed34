//! A `!DIExpression`: DWARF's operations and a few of LLVM's, each a word followed by its operands.

use gimli::constants::*;

use crate::{Result, bail};

/// The operations that LLVM adds to DWARF's.
pub mod llvm {
    /// The rest describes only this offset and number of bits of the variable. It comes last.
    pub const FRAGMENT: u64 = 0x1000;
    /// Converts to an integer of this width and `DW_ATE` encoding.
    pub const CONVERT: u64 = 0x1001;
    /// The tag that a sanitizer gives the address.
    pub const TAG_OFFSET: u64 = 0x1002;
    /// The operand as it was when the function was entered.
    pub const ENTRY_VALUE: u64 = 0x1003;
    /// The variable points to the value, which has no address.
    pub const IMPLICIT_POINTER: u64 = 0x1004;
    /// Pushes the record's operand at this position.
    pub const ARG: u64 = 0x1005;
    /// Takes this offset and number of bits, with their sign.
    pub const EXTRACT_SIGNED: u64 = 0x1006;
    /// Takes this offset and number of bits.
    pub const EXTRACT_UNSIGNED: u64 = 0x1007;
}

/// A part of a variable, in bits from its first byte in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fragment {
    /// Where it starts.
    pub offset: u32,
    /// Its size.
    pub bits: u32,
}

#[allow(non_upper_case_globals)]
fn operand_count(operation: u64) -> usize {
    match operation {
        llvm::FRAGMENT | llvm::CONVERT | llvm::EXTRACT_SIGNED | llvm::EXTRACT_UNSIGNED => 2,
        llvm::TAG_OFFSET | llvm::ENTRY_VALUE | llvm::ARG => 1,
        0x100.. => 0,
        _ => match DwOp(operation as u8) {
            DW_OP_bregx => 2,
            DW_OP_constu | DW_OP_consts | DW_OP_plus_uconst | DW_OP_deref_size | DW_OP_regx => 1,
            other => (DW_OP_breg0..=DW_OP_breg31).contains(&other).into(),
        },
    }
}

/// Each operation of `words`, with its operands. It stops at one that lacks some.
pub fn operations(mut words: &[u64]) -> impl Iterator<Item = (u64, &[u64])> + Clone {
    std::iter::from_fn(move || {
        let (&operation, rest) = words.split_first()?;
        let operands;
        (operands, words) = rest.split_at_checked(operand_count(operation))?;
        Some((operation, operands))
    })
}

/// Checks that each operation has its operands, and takes the fragment off the end.
pub fn split_fragment(words: &[u64]) -> Result<(&[u64], Option<Fragment>)> {
    let mut length = 0;
    for (operation, operands) in operations(words) {
        if let (llvm::FRAGMENT, &[offset, bits]) = (operation, operands) {
            if length + 3 != words.len() {
                bail!("`DW_OP_LLVM_fragment` must end its expression");
            }
            if offset.saturating_add(bits) > u32::MAX.into() {
                bail!("the fragment ends past the limit of {} bits", u32::MAX);
            }
            let fragment = Fragment { offset: offset as u32, bits: bits as u32 };
            return Ok((&words[..length], Some(fragment)));
        }
        length += 1 + operands.len();
    }
    if length != words.len() {
        bail!("the expression's last operation lacks an operand");
    }
    Ok((words, None))
}
