//! Gives numbers to what has no name, so that it can be shown under one name from pass to pass.

use super::{Body, Name};
use crate::Type;

impl Body {
    /// Numbers the arguments, blocks and results that have no name, from `next` on and past the
    /// numbers before them. Returns a number above all that are taken.
    ///
    /// From zero, a body that was read from bitcode gets the numbers that its text would have.
    #[cold]
    pub fn number_unnamed(&mut self, mut next: u32) -> u32 {
        let mut claim = |name: Name<'_>| match name {
            Name::None => {
                let number = next;
                next = next.saturating_add(1);
                Some(Name::Number(number))
            }
            Name::Number(number) => {
                next = next.max(number.saturating_add(1));
                None
            }
            Name::Text(_) => None,
        };
        for arg in self.args() {
            if let Some(name) = claim(self.name(arg)) {
                self.set_name(arg, name);
            }
        }
        for block in self.blocks() {
            if let Some(name) = claim(self.block_name(block)) {
                self.set_block_name(block, name);
            }
            for position in 0..self.insts(block).len() {
                let inst = self.insts(block)[position];
                if self.ty(inst) != Type::VOID
                    && let Some(name) = claim(self.name(inst))
                {
                    self.set_name(inst, name);
                }
            }
        }
        next
    }
}
