//! From the image address of a symbol to the number that a program has for it.

use object::elf;

use super::symbols::{Linker, SymbolRef};
use crate::{Result, bail};

/// What a relocation's number is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    /// It is a pointer, or a part of one.
    Pointer,
    /// It stands in code, and is one of the CPU's own addresses. Unless those count words, it is a pointer.
    Address,
    /// It is the target of a jump or a call, which counts bytes.
    Jump,
}

impl Linker<'_> {
    /// The number for `address`, which is that of `symbol` plus an addend.
    pub fn number_for(&self, symbol: SymbolRef, address: u64, purpose: Use) -> Result<u64> {
        let memories = self.machine.memories();
        let definition = self.definition(symbol);
        let home = definition.and_then(|at| self.home(at)).map(|at| self.section(at));
        let is_variable = definition.is_some_and(|at| self.symbol(at).kind == elf::STT_OBJECT);
        let is_code = home.is_some_and(|section| section.is_executable()) && !is_variable;
        if is_code && purpose != Use::Jump && memories.code_operators.is_empty() {
            let code = memories.code_memory();
            return in_units(address.wrapping_sub(code.origin), code.unit_bytes());
        }
        let space = home.and_then(|section| memories.space_of_section(&section.name));
        let origin = space.map_or_else(|| memories.origin_of(self.address(symbol)), |it| it.origin);
        let counts_words = purpose == Use::Address && space.is_none();
        in_units(
            address.wrapping_sub(origin),
            if counts_words { memories.data.unit_bytes() } else { 1 },
        )
    }
}

fn in_units(bytes: u64, unit: u64) -> Result<u64> {
    let (bytes, unit) = (bytes as i64, unit as i64);
    if bytes % unit != 0 {
        bail!("{bytes:#x} lies within a word of {unit} bytes, so the CPU has no address for it");
    }
    Ok((bytes / unit) as u64)
}
