//! From the image address of a symbol to the number that a program has for it.

use super::symbols::{Linker, SymbolRef};

/// What a relocation's number is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    /// It is a pointer, or a part of one.
    Pointer,
    /// It is the target of a jump or a call, which counts bytes.
    Jump,
}

impl Linker<'_> {
    /// The number for `address`, which is that of `symbol` plus an addend.
    pub fn number_for(&self, symbol: SymbolRef, address: u64, purpose: Use) -> u64 {
        let memories = self.machine.memories();
        let home = self.definition(symbol).and_then(|at| self.home(at)).map(|at| self.section(at));
        let is_code = home.is_some_and(|section| section.is_executable());
        if is_code && purpose == Use::Pointer && memories.code_operators.is_empty() {
            return memories.code_pointer(address);
        }
        let space = home.and_then(|section| memories.space_of_section(&section.name));
        let origin = space.map_or_else(|| memories.origin_of(self.address(symbol)), |it| it.origin);
        address.wrapping_sub(origin)
    }
}
