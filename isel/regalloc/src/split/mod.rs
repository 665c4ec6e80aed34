//! Live range splitting: cuts an interval that finds no register into parts that may.
//!
//! # The idea
//!
//! A value needs a register only at its uses, and is worth one only where it is used often. There
//! are two strategies, and each proposes *cuts*: segments that are to become parts.
//!
//! - [`region`] keeps the value in a register across the blocks where that pays. What is left of
//!   the interval becomes one more part.
//! - [`local`] is the fallback. It makes a part for each run of uses inside a block, and nothing of
//!   the rest. That is how a value is spilled: wherever no part covers it, it is in its stack slot,
//!   or is rematerialised.
//!
//! [`editor`] turns the cuts into intervals. No instruction is inserted here. The copies, spills
//! and reloads between the parts follow later from the registers that the parts get.
//!
//! # Invariants
//!
//! - Each use that needs a register is in exactly one part.
//! - A part starts at a definition, at the top of a block, or before an instruction's read slot.
//! - Parts do not overlap, with one exception. A part that ends with a read gives up its register
//!   before the instruction writes. The part that carries the value on must then start before that
//!   instruction, so both hold the value in its read slot.
//! - The value is in the same part, or in none, at all sides of an edge bundle where it is live.

mod editor;
mod local;
mod region;

use dagsmith_mir::MachineFunction;

use crate::model::{
    EdgeBundles, FunctionInfo, IntervalId, LiveIntervals, Matrix, Numbering, Stage,
};
use crate::observe::Log;
use crate::options::{Parts, Stats};
use crate::support::{Id, IdRange};
use editor::{Remainder, SplitEditor};
use region::RegionSplitter;

#[derive(Default)]
pub(crate) struct SplitBuffers {
    editor: SplitEditor,
    region: RegionSplitter,
}

impl SplitBuffers {
    /// Starts a function.
    pub fn reset(&mut self, numbering: &Numbering) {
        self.region.reset(numbering);
    }
}

pub(crate) struct Splitter<'a, 'm, 'o> {
    // Reads.
    pub function: &'a MachineFunction,
    pub info: &'a FunctionInfo,
    pub matrix: &'a Matrix,
    pub disabled: Parts,

    // Writes.
    pub intervals: &'a mut LiveIntervals,
    pub bundles: &'a mut EdgeBundles,
    pub stats: &'a mut Stats,
    pub log: &'a mut Log<'m, 'o>,
}

/// The intervals that a split has made.
pub(crate) struct Split {
    pub parts: IdRange<IntervalId>,
    /// How many of the first parts were cut to fit where some register is free.
    pub fitted: usize,
}

impl Splitter<'_, '_, '_> {
    /// Replaces an interval that has no register by its parts.
    #[doc(alias = "trySplit")]
    pub fn split(mut self, id: IntervalId, buffers: &mut SplitBuffers) -> Split {
        let vreg = self.intervals[id].vreg;
        if id == IntervalId::whole(vreg) {
            buffers.editor.list_uses(self.info, self.intervals, vreg);
            self.intervals.split_vregs.push(vreg);
        }
        self.intervals[id].stage = Stage::Split;
        let split = self.split_around_regions(id, buffers);
        split.unwrap_or_else(|| self.split_around_uses(id, &mut buffers.editor))
    }

    fn split_around_regions(
        &mut self,
        id: IntervalId,
        buffers: &mut SplitBuffers,
    ) -> Option<Split> {
        let SplitBuffers { editor, region } = buffers;
        if self.disabled.contains(Parts::REGION_SPLIT)
            || !region.is_worth_trying(self.info, self.intervals, id)
        {
            return None;
        }
        self.bundles.ensure(&self.info.numbering);
        let inputs = region::Inputs {
            function: self.function,
            info: self.info,
            intervals: self.intervals,
            matrix: self.matrix,
            bundles: self.bundles,
        };
        let choice = region.find_cuts(inputs, id, &mut editor.cuts)?;
        self.log.split_around_regions(self.intervals, id, choice.reg, choice.saving);
        self.stats.region_splits += 1;
        let regions = editor.cuts.iter().map(|cut| cut.part.index() + 1).max().unwrap_or(0);
        Some(Split {
            parts: editor.apply(self.info, self.intervals, id, Remainder::BecomesPart),
            fitted: if choice.reg.is_some() { regions } else { 0 },
        })
    }

    fn split_around_uses(&mut self, id: IntervalId, editor: &mut SplitEditor) -> Split {
        let numbering = &self.info.numbering;
        let scope =
            local::find_cuts(numbering, self.intervals, id, self.disabled, &mut editor.cuts);
        self.log.split_around_uses(self.intervals, id, editor.cuts.len());
        match scope {
            local::Scope::AroundBlocks => self.stats.block_splits += 1,
            local::Scope::InsideBlock => self.stats.local_splits += 1,
        }
        Split {
            parts: editor.apply(self.info, self.intervals, id, Remainder::IsSpilled),
            fitted: 0,
        }
    }
}
