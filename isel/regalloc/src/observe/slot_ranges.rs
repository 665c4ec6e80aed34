//! Finds where a stack slot holds a value: on every path from one of its stores to a reload.
//!
//! That is not where the value is out of its register. A store may stand long before, as when it
//! is hoisted out of a loop, and the slot stays valid while a reloaded copy is in use.

use std::ops::Range;

use dagsmith_mir::{BlockId, MachineFunction};
use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::chart_point;
use super::{ChartMove, Place};
use crate::model::{BlockInfo, IntervalId, Locations, VReg};
use crate::support::{Id, covers};

/// The rewritten function, as the search sees it.
pub(super) struct SlotRanges<'a> {
    locations: Locations<'a>,
    predecessors: Vec<Vec<BlockId>>,
    /// The blocks that have rows in the chart. The others were made for edges.
    charted: FxHashMap<BlockId, &'a BlockInfo>,
    /// The stores and reloads of each family, in the order of the code.
    accesses: FxHashMap<u32, Vec<&'a ChartMove>>,
}

fn is_store(access: &ChartMove) -> bool {
    matches!(access.to, Place::Slot(_))
}

impl<'a> SlotRanges<'a> {
    pub fn new(
        function: &MachineFunction,
        locations: Locations<'a>,
        moves: &'a [ChartMove],
    ) -> Self {
        let mut predecessors = vec![Vec::new(); function.blocks.len()];
        for &block in &function.layout {
            for edge in &function[block].successors {
                predecessors[edge.to.index()].push(block);
            }
        }
        let mut accesses: FxHashMap<u32, Vec<&ChartMove>> = FxHashMap::default();
        for each in moves {
            if let Some(family) = each.family
                && (is_store(each) || matches!(each.from, Place::Slot(_)))
            {
                accesses.entry(family).or_default().push(each);
            }
        }
        let charted = locations.info.numbering.blocks.iter().map(|it| (it.id, it)).collect();
        SlotRanges { locations, predecessors, charted, accesses }
    }

    /// The ranges of the slot of the coalesced register `leader`, sorted and disjoint.
    pub fn of(&self, leader: VReg) -> Vec<Range<u32>> {
        let accesses = self.accesses.get(&leader.as_u32()).map_or(&[][..], Vec::as_slice);
        let mut ranges: Vec<_> = accesses.iter().map(|each| each.point..each.point + 1).collect();
        let mut last_stores: FxHashMap<BlockId, u32> = FxHashMap::default();
        // The blocks at whose start the slot is needed.
        let mut live_in = Vec::new();
        for each in accesses {
            if is_store(each) {
                last_stores.insert(each.block, each.point);
            } else if let Some(&store) = last_stores.get(&each.block) {
                ranges.push(store..each.point);
            } else {
                let block = self.charted.get(&each.block);
                ranges.extend(block.map(|block| chart_point(block.start())..each.point));
                live_in.push(each.block);
            }
        }
        let live = self.locations.intervals.segments(IntervalId::whole(leader));
        let mut live_out = FxHashSet::default();
        while let Some(block) = live_in.pop() {
            for &source in
                self.predecessors[block.index()].iter().filter(|&&it| live_out.insert(it))
            {
                match (self.charted.get(&source), last_stores.get(&source)) {
                    (Some(info), Some(&store)) => ranges.push(store..chart_point(info.end())),
                    (Some(info), None) if covers(live, info.last()) => {
                        ranges.push(chart_point(info.start())..chart_point(info.end()));
                        live_in.push(source);
                    }
                    (None, None) => live_in.push(source),
                    _ => {}
                }
            }
        }
        merged(ranges)
    }
}

fn merged(mut ranges: Vec<Range<u32>>) -> Vec<Range<u32>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end;
        if touches {
            earlier.end = earlier.end.max(later.end);
        }
        touches
    });
    ranges
}
