//! The interval that is being split, and what each of its blocks saves by having it in a register.
//!
//! Costs and savings are frequencies of spills and reloads. They are measured against spilling the
//! value around each block's uses.

use std::ops::Range;

use dagsmith_desc::Reg;

use super::Inputs;
use crate::model::{
    Access, BlockIndex, IntervalId, LiveInterval, LiveSegment, MatrixRow, Side, SlotIndex, Use,
    VRegFlags,
};
use crate::support::bits::{self, Extent};
use crate::support::{DenseMap, Id, IdRange, Span, covers};

/// What a register saves a copy, which costs an instruction either way.
pub(super) const COPY_SAVING: f32 = 0.5;

/// A block in which the interval has uses.
#[derive(Clone, Copy, Default)]
pub(super) struct UseBlock {
    pub block: BlockIndex,
    /// Its part of [`Candidate::uses`].
    pub uses: Span,
    pub writes: bool,
}

/// Where the value cannot be in the register.
#[derive(Clone, Copy)]
pub(super) enum Interference<'a> {
    /// At the slots whose bits are set.
    Slots(&'a [u64]),
    /// In the blocks without uses outside these loops, from after the label to before the
    /// terminators.
    OutsideLoops(&'a [IdRange<BlockIndex>]),
}

/// The first and last slots of interference in one block.
#[derive(Clone, Copy)]
pub(super) struct Conflict {
    pub first: SlotIndex,
    pub last: SlotIndex,
}

/// What a block saves if the value is in the register at one of its sides. It may be negative.
#[derive(Clone, Copy, Default)]
pub(super) struct Savings {
    pub entering: f32,
    pub leaving: f32,
}

#[derive(Default)]
pub(super) struct CandidateBuffers {
    live: Vec<u64>,
    /// The words of `live` that the last candidate has written. All others are zero.
    written: Range<usize>,
    use_blocks: Vec<UseBlock>,
    use_block_of: DenseMap<BlockIndex, UseBlock>,
}

/// An interval, as all its trials see it.
pub(super) struct Candidate<'a> {
    pub inputs: Inputs<'a>,
    pub interval: &'a LiveInterval,
    pub hull: LiveSegment,
    pub uses: &'a [Use],
    pub use_blocks: &'a [UseBlock],
    use_block_of: &'a DenseMap<BlockIndex, UseBlock>,
    /// A bit for each slot of the function, set where the interval covers it.
    live: &'a [u64],
    /// The most that a spill can cost, since the value could be stored where it is defined.
    max_spill_cost: f32,
}

/// The words of a bitmap of slots that `segment` touches.
#[inline]
fn words_of(segment: LiveSegment) -> Range<usize> {
    let extent = Extent::of(segment);
    extent.first..extent.last + 1
}

impl<'a> Candidate<'a> {
    pub fn new(inputs: Inputs<'a>, id: IntervalId, buffers: &'a mut CandidateBuffers) -> Self {
        let CandidateBuffers { live, written, use_blocks, use_block_of } = buffers;
        let numbering = &inputs.info.numbering;
        let interval = &inputs.intervals[id];
        let hull = inputs.intervals.hull(id);
        let uses = inputs.intervals.uses(id);

        live[std::mem::replace(written, words_of(hull))].fill(0);
        live.resize(numbering.all_slots().end.index() / 64 + 1, 0);
        for &segment in inputs.intervals.segments(id) {
            bits::fill(live, segment);
        }

        use_blocks.clear();
        use_block_of.reset(numbering.blocks.len());
        let mut start = 0;
        for group in uses.chunk_by(|a, b| numbering.block_of(a.inst) == numbering.block_of(b.inst))
        {
            let used = UseBlock {
                block: numbering.block_of(group[0].inst),
                uses: Span { start, end: start + group.len() as u32 },
                writes: group.iter().any(|operand| operand.has(Access::WRITE)),
            };
            use_block_of.insert(used.block, used);
            use_blocks.push(used);
            start = used.uses.end;
        }

        let vreg = &inputs.info.vregs[interval.vreg];
        let max_spill_cost = if vreg.rematerialises() {
            0.0
        } else if vreg.is(VRegFlags::MERGED) {
            f32::INFINITY
        } else {
            numbering.frequency(vreg.extent.start.inst()) / 2.0
        };
        Candidate { inputs, interval, hull, uses, use_blocks, use_block_of, live, max_spill_cost }
    }

    /// The words of a bitmap of slots that the interval's hull touches.
    #[inline]
    pub fn words(&self) -> Range<usize> {
        words_of(self.hull)
    }

    #[inline]
    pub fn covers(&self, slot: SlotIndex) -> bool {
        bits::get(self.live, slot)
    }

    #[inline]
    pub fn is_live(&self, side: Side) -> bool {
        let block = &self.inputs.info.numbering.blocks[side.block()];
        self.covers(if side.is_entry() { block.start() } else { block.last() })
    }

    #[inline]
    pub fn use_block(&self, block: BlockIndex) -> Option<UseBlock> {
        self.use_block_of.get(block)
    }

    /// The cost of a spill in a block that runs this often.
    #[inline]
    pub fn spill_cost(&self, frequency: f32) -> f32 {
        frequency.min(self.max_spill_cost)
    }

    /// Finds the interval's slots at which `reg` is busy or a call overwrites it.
    #[doc(alias = "InterferenceCache")]
    pub fn interference<'b>(&self, reg: Reg, busy: &'b mut Vec<u64>) -> Interference<'b> {
        let Inputs { function, info, matrix, .. } = self.inputs;
        busy.resize(self.live.len(), 0);
        let live = &self.live[self.words()];
        let words = &mut busy[self.words()];
        words.fill(0);
        let mut add = |row: MatrixRow| {
            let row = &matrix.words(row)[self.words()];
            for ((word, row), live) in words.iter_mut().zip(row).zip(live) {
                *word |= row & live;
            }
        };
        matrix.for_each_row(reg, &mut add);
        let ty = info.vregs[self.interval.vreg].ty;
        for (index, clobbers) in function.clobbers.iter().enumerate() {
            if clobbers.for_type(ty).contains(reg) {
                add(matrix.call_row(index));
            }
        }
        Interference::Slots(busy)
    }

    /// The interference in a block in which the interval is live.
    #[inline(always)]
    pub fn conflict(&self, interference: Interference, block: BlockIndex) -> Option<Conflict> {
        let info = &self.inputs.info.numbering.blocks[block];
        match interference {
            Interference::Slots(busy) => {
                let start = info.start().max(self.hull.start);
                let slots = LiveSegment { start, end: info.end().min(self.hull.end) };
                Some(Conflict { first: bits::first(busy, slots)?, last: bits::last(busy, slots)? })
            }
            Interference::OutsideLoops(loops) => {
                let is_outside = !self.use_block_of.contains(block) && !covers(loops, block);
                is_outside.then(|| Conflict {
                    first: info.label.next().read_slot(),
                    last: info.terminators.read_slot().previous(),
                })
            }
        }
    }

    /// What a block with uses saves at its sides.
    #[doc(alias = "BlockConstraint")]
    #[inline]
    pub fn savings(&self, used: UseBlock, conflict: Option<Conflict>) -> Savings {
        let frequency = self.inputs.info.numbering.blocks[used.block].frequency;
        let uses = &self.uses[used.uses.indices()];
        let first = uses[0];
        let last = uses[uses.len() - 1];
        let worth = |operand: Use| {
            let is_lone_copy = !operand.has(Access::IN_REGISTER) && uses.len() == 1;
            if is_lone_copy { frequency * COPY_SAVING } else { frequency }
        };
        let spill = self.spill_cost(frequency);
        let entering = match conflict {
            // The value would have to leave the register before its first use.
            Some(conflict) if conflict.first < first.slots().end => -spill,
            _ if !first.has(Access::READ) => 0.0,
            // It saves the reload, but may have to be stored before the interference.
            Some(_) if !used.writes => worth(first) - spill / 2.0,
            _ => worth(first),
        };
        let leaving = match conflict {
            // The value would have to be reloaded after its last use.
            Some(conflict) if conflict.last >= last.inst.read_slot() => -frequency,
            _ if used.writes => worth(last),
            _ => 0.0,
        };
        Savings { entering, leaving }
    }

    /// What a trial would save if the blocks without uses cost nothing.
    #[inline]
    pub fn greatest_saving(&self, interference: Interference) -> f32 {
        let at = |side, saving: f32| if self.is_live(side) { saving.max(0.0) } else { 0.0 };
        let in_block = |&used: &UseBlock| {
            let savings = self.savings(used, self.conflict(interference, used.block));
            at(Side::entry(used.block), savings.entering)
                + at(Side::exit(used.block), savings.leaving)
        };
        self.use_blocks.iter().map(in_block).sum()
    }
}
