//! Finds exactly where one register is live, by walking back from its uses to its definition.
//!
//! The walk steps over a whole loop at once. A value that enters a loop from outside, and is needed
//! in it or after it, is live all through it.

use crate::model::{Access, BlockIndex, FunctionInfo, LiveSegment, LoopIndex, Numbering, VReg};
use crate::support::{Id, IdRange, IdVec, Maybe, bits, refill};

#[derive(Default)]
pub(super) struct Walk {
    /// The blocks out of which the register is live. All zero between walks.
    live_out: Vec<u64>,
    /// From the defining block to the last one in `live_out`.
    reached: IdRange<BlockIndex>,
    /// For each loop, the last register that was found to be live all through it.
    live_through: IdVec<LoopIndex, Maybe<VReg>>,
    /// The blocks into which the register is live, and whose predecessors are yet to be visited.
    worklist: Vec<BlockIndex>,
    /// For each block with a use, the slots from its top to its last use. The last block is first.
    up_to_uses: Vec<LiveSegment>,
    /// The steps that the walk may still take. An edge, a loop and a word of `live_out` are one each.
    steps: usize,
}

impl Walk {
    /// Starts a function.
    pub fn reset(&mut self, numbering: &Numbering) {
        refill(&mut self.live_out, numbering.blocks.len() / 64 + 1, 0);
        self.live_through.refill(numbering.loops.len(), Maybe::NONE);
    }

    /// Appends the segments of `vreg`, and takes what that cost from `steps`. If there are too few
    /// steps, it appends nothing and returns false.
    pub fn run(
        &mut self,
        info: &FunctionInfo,
        vreg: VReg,
        steps: &mut usize,
        segments: &mut Vec<LiveSegment>,
    ) -> bool {
        self.reached = IdRange::at(info.numbering.block_at(info.vregs[vreg].extent.start));
        self.steps = *steps;
        let is_finished = self.mark_live_blocks(info, vreg).is_some();
        *steps = self.steps;
        if is_finished {
            self.drain_into(info, vreg, segments);
        } else {
            bits::clear(&mut self.live_out, self.reached);
            self.worklist.clear();
            self.up_to_uses.clear();
        }
        is_finished
    }

    /// Takes from the remaining steps. This and its callers return `None` if there are too few.
    #[inline]
    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps = self.steps.checked_sub(steps)?;
        Some(())
    }

    /// Fills `live_out` and `up_to_uses`.
    fn mark_live_blocks(&mut self, info: &FunctionInfo, vreg: VReg) -> Option<()> {
        let numbering = &info.numbering;
        let home = self.reached.start;
        let mut previous = home;
        for operand in info.vregs.uses(vreg) {
            let block = numbering.block_of(operand.inst);
            if operand.has(Access::PHI_INPUT) {
                self.mark_live_out(block)?;
            } else if block != home && block != previous {
                previous = block;
                let start = numbering.blocks[block].start();
                self.up_to_uses.push(LiveSegment { start, end: operand.slots().end });
                if !bits::get(&self.live_out, block) {
                    self.worklist.push(block);
                }
            }
            while let Some(block) = self.worklist.pop() {
                self.visit_live_in(numbering, vreg, block)?;
            }
        }
        Some(())
    }

    #[inline]
    fn mark_live_out(&mut self, block: BlockIndex) -> Option<()> {
        if !bits::get(&self.live_out, block) {
            self.reach(block.next())?;
            bits::set(&mut self.live_out, block);
            if block != self.reached.start {
                self.worklist.push(block);
            }
        }
        Some(())
    }

    /// Extends `reached` up to `end`, and pays for the words that will have to be read and cleared.
    #[inline]
    fn reach(&mut self, end: BlockIndex) -> Option<()> {
        if end > self.reached.end {
            self.spend(end.index() / 64 - self.reached.end.index() / 64)?;
            self.reached.end = end;
        }
        Some(())
    }

    /// Goes on from a block into which `vreg` is live: to its predecessors, or to those of the
    /// outermost loop around it that does not hold the definition.
    #[inline]
    fn visit_live_in(
        &mut self,
        numbering: &Numbering,
        vreg: VReg,
        block: BlockIndex,
    ) -> Option<()> {
        let mut outermost = None;
        let mut next = numbering.blocks[block].inner_loop;
        // The definition comes first in the order, so a loop that starts after it does not hold it.
        while let Some(around) = next.get()
            && numbering.loops[around].blocks.start > self.reached.start
        {
            if self.live_through[around].replace(vreg) == vreg.into() {
                return Some(());
            }
            self.spend(1)?;
            outermost = Some(numbering.loops[around].blocks);
            next = numbering.loops[around].parent;
        }
        if let Some(blocks) = outermost {
            self.reach(blocks.end)?;
            bits::fill(&mut self.live_out, blocks);
        }
        let sources = numbering.predecessors(outermost.map_or(block, |blocks| blocks.start));
        self.spend(sources.len())?;
        for &source in sources {
            self.mark_live_out(source)?;
        }
        Some(())
    }

    /// Merges `live_out` and `up_to_uses` into sorted segments, and empties both.
    fn drain_into(&mut self, info: &FunctionInfo, vreg: VReg, segments: &mut Vec<LiveSegment>) {
        let blocks = &info.numbering.blocks;
        let definition = info.vregs[vreg].extent.start;
        let first = segments.len();
        let mut push = |segment: LiveSegment| match segments[first..].last_mut() {
            Some(last) if last.end >= segment.start => last.end = last.end.max(segment.end),
            _ => segments.push(segment),
        };
        bits::drain_runs(&mut self.live_out, self.reached, |run| {
            let start = blocks[run.start].start().max(definition);
            while let Some(earlier) = self.up_to_uses.pop_if(|segment| segment.start < start) {
                push(earlier);
            }
            push(LiveSegment { start, end: blocks[run.end.previous()].end() });
        });
        while let Some(segment) = self.up_to_uses.pop() {
            push(segment);
        }
    }
}
