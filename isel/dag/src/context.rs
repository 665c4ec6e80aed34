//! What every phase of selection works with.

use std::ops::Range;

use dagsmith_desc::{Machine, OptLevel};
use dagsmith_mir::{BlockId, MachineFunction, Origin, Properties};

/// The properties by which a function asks for small code.
pub(crate) const SIZE_MINDED: Properties = Properties::OPT_SIZE.union(Properties::MIN_SIZE);

/// An operation that the machine cannot do in any way.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(crate) struct Unsupported {
    /// The IR instruction that needs it.
    pub origin: Origin,
    /// What is missing.
    pub message: String,
}

/// The machine, and the function that is being written for it.
pub struct Context<'a> {
    /// The machine.
    pub machine: &'a Machine,
    /// Gets the instructions, and the slots, symbols and constants that phases add on the way.
    pub function: &'a mut MachineFunction,
    /// How hard to work.
    pub level: OptLevel,
}

/// The blocks into which the branches of selects have cut the builder's own.
#[derive(Default)]
pub(crate) struct Splits {
    /// For each block, the part of `added` that follows it. Missing entries are empty.
    parts: Vec<Range<u32>>,
    added: Vec<BlockId>,
}

impl Splits {
    pub fn clear(&mut self) {
        self.parts.clear();
        self.added.clear();
    }

    pub fn record(&mut self, head: BlockId, added: impl Iterator<Item = BlockId>) {
        let first = self.added.len() as u32;
        self.added.extend(added);
        self.parts.resize(self.parts.len().max(head.index() + 1), 0..0);
        self.parts[head.index()] = first..self.added.len() as u32;
    }

    /// The blocks that follow `head`, in the order of the layout.
    #[inline]
    pub fn after(&self, head: BlockId) -> &[BlockId] {
        let part = self.parts.get(head.index());
        part.map_or(&[], |part| &self.added[part.start as usize..part.end as usize])
    }

    /// The block that has the end of `head`, and its successors.
    #[inline]
    pub fn end_of(&self, head: BlockId) -> BlockId {
        self.after(head).last().copied().unwrap_or(head)
    }
}
