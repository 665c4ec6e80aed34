//! Gives a register one segment that is sure to cover all its live slots, in logarithmic time.
//!
//! Every block in which the register is live is dominated by the definition, so the segment can
//! start there. It must reach the last use, and beyond that every block from which control can get
//! back to a use. Such a path takes backward edges, and each of them leads to a block after the
//! defining one, or the path would pass the definition.
//!
//! ```text
//! blocks             b0    b1: def    b2: use    b3    b4    b5    b6
//! backward edges                      ◄─────────────────┘
//!                                                ◄────────────┘
//!                    ◄──────────────────────────────────────────────┘
//! ```
//!
//! The edges from `b4` and `b5` overlap, and make one *cycle range*, from `b2` to `b5`. The last use
//! is in it, so the segment ends with `b5`. The edge from `b6` does not count.

use crate::model::{BlockIndex, FunctionInfo, LiveIntervals, LiveSegment, Numbering, VReg};
use crate::support::{Id, IdRange, Span};

#[derive(Default)]
pub(super) struct Widening {
    /// The cycle ranges after the current definition. They are disjoint, and the last is first.
    cycles: Vec<IdRange<BlockIndex>>,
}

impl Widening {
    /// Writes the interval of each of `vregs`, which are in the order of their definitions.
    pub fn run(&mut self, info: &FunctionInfo, vregs: &[VReg], intervals: &mut LiveIntervals) {
        let numbering = &info.numbering;
        self.cycles.clear();
        // From the last definition to the first, so that backward edges are only ever added.
        let mut targets = numbering.blocks.ids().rev().peekable();
        for &vreg in vregs.iter().rev() {
            let LiveSegment { start, mut end } = info.vregs[vreg].extent;
            let home = numbering.block_at(start);
            while let Some(target) = targets.next_if(|&target| target > home) {
                self.add_backward_edges(numbering, target);
            }
            let last_use = numbering.block_at(end.previous());
            let nearest = self.cycles.partition_point(|cycle| cycle.start > last_use);
            if let Some(cycle) = self.cycles.get(nearest).filter(|cycle| cycle.contains(last_use)) {
                end = numbering.blocks[cycle.end.previous()].end();
            }
            let first = intervals.segment_arena.len();
            intervals.segment_arena.push(LiveSegment { start, end });
            intervals.whole_mut(vreg).segments = Span::since(first, &intervals.segment_arena);
        }
    }

    /// Adds the backward edges into `target`, which is before all cycle ranges so far.
    fn add_backward_edges(&mut self, numbering: &Numbering, target: BlockIndex) {
        let latest = numbering.predecessors(target).iter().max();
        let Some(latest) = latest.filter(|&&source| source >= target) else { return };
        let mut end = latest.next();
        while let Some(overlapped) = self.cycles.pop_if(|cycle| cycle.start < end) {
            end = end.max(overlapped.end);
        }
        self.cycles.push(IdRange { start: target, end });
    }
}
