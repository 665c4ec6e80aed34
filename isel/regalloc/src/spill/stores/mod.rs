//! Decides where a spilled value is stored.
//!
//! Its stack slot must be up to date at each *departure*, where the value leaves its register and
//! lives on in memory. That holds if it is stored there. It also holds if it is stored after each
//! definition that reaches there, and with no store at all if it can only have been reloaded.
//!
//! ```text
//! entry:  %1 = ...          frequency 1      a definition
//! loop:   CALL f            frequency 100    a departure before, and a reload after
//! ```
//!
//! One store after the definition serves here for a hundred in the loop. A counter that a loop
//! updates, and that departs only on a cold path, is the opposite case.
//!
//! This module traces how the value flows from definitions to departures through registers. The
//! [`flow`] graph then chooses between the two kinds of place.

mod flow;

use dagsmith_desc::Reg;

use super::SpillSlots;
use crate::model::{
    Access, AssignedSegment, CopyId, EdgeBundles, InstIndex, IntervalId, Locations, Side, Use, VReg,
};
use crate::options::Parts;
use crate::support::{Id, IdRange};
use flow::{FlowGraph, NodeId};

/// Where a store is inserted.
#[derive(Clone, Copy)]
pub(crate) enum StoreSite {
    Before(InstIndex),
    /// On an edge, after the move for this input of a phi.
    AfterPhi(CopyId),
}

/// A store of a coalesced register to its stack slot.
#[derive(Clone, Copy)]
pub(crate) struct Store {
    pub vreg: VReg,
    pub from: Reg,
    pub site: StoreSite,
}

#[doc(alias("HoistSpillHelper", "InlineSpiller"))]
#[derive(Default)]
pub(crate) struct StorePlacement {
    graph: FlowGraph,
    stores: Vec<Store>,
}

impl StorePlacement {
    /// Returns the stores that the registers with stack slots need.
    pub fn run(
        &mut self,
        locations: Locations,
        slots: &SpillSlots,
        bundles: &mut EdgeBundles,
        disabled: Parts,
    ) -> &[Store] {
        self.stores.clear();
        for vreg in slots.spilled() {
            let segments = locations.assigned_segments(vreg).iter();
            let mut departures = segments.filter_map(|segment| locations.ends_with_spill(segment));
            if disabled.contains(Parts::SPILL_PLACEMENT) {
                let store = |(inst, from)| Store { vreg, from, site: StoreSite::Before(inst) };
                self.stores.extend(departures.map(store));
            } else if departures.next().is_some() {
                bundles.ensure(&locations.info.numbering);
                self.graph.reset(bundles.bound());
                let uses = locations.intervals.uses(IntervalId::whole(vreg));
                Tracer { locations, bundles, vreg, uses, graph: &mut self.graph, latest: None }
                    .run();
                self.graph.choose(&mut self.stores);
            }
        }
        &self.stores
    }
}

/// Builds the flow graph of one coalesced register.
struct Tracer<'a> {
    locations: Locations<'a>,
    bundles: &'a EdgeBundles,
    vreg: VReg,
    /// The uses that have not been passed yet.
    uses: &'a [Use],
    graph: &'a mut FlowGraph,
    /// Where the contents of the register come from. `None` if they were reloaded.
    latest: Option<NodeId>,
}

impl Tracer<'_> {
    fn run(mut self) {
        self.trace_phis();
        for segment in self.locations.assigned_segments(self.vreg) {
            self.trace_segment(segment);
        }
    }

    /// Adds a definition for each input of a phi that is moved into a register.
    fn trace_phis(&mut self) {
        let info = self.locations.info;
        for hint in info.copy_hints(self.vreg).filter(|hint| hint.incoming) {
            let copy = &info.copies.all[hint.copy];
            if copy.is_phi()
                && let Some(from) = self.locations.register_at(self.vreg, copy.to_slot)
            {
                let store = Store { vreg: self.vreg, from, site: StoreSite::AfterPhi(hint.copy) };
                let definition = self.graph.add_definition(store, copy.frequency);
                let entry = Side::entry(info.numbering.block_at(copy.to_slot));
                let bundle = self.graph.bundle(self.bundles.of(entry));
                self.graph.connect(Some(definition), bundle);
            }
        }
    }

    fn trace_segment(&mut self, segment: &AssignedSegment) {
        let vreg = self.vreg;
        let numbering = &self.locations.info.numbering;
        let IdRange { start, end } = segment.slots;
        let from = self.locations.intervals[segment.interval].reg.expect("it is assigned");
        let is_copied = self.locations.starts_with_move(segment)
            && self.locations.interval_at(vreg, start.previous()).is_some();
        if !is_copied {
            self.latest = None;
        }
        let last_block = numbering.block_at(end.previous());
        for block in (IdRange { start: numbering.block_at(start), end: last_block.next() }).iter() {
            let info = &numbering.blocks[block];
            if start <= info.start() {
                self.latest = Some(self.graph.bundle(self.bundles.of(Side::entry(block))));
            }
            while let [operand, rest @ ..] = self.uses
                && operand.inst.write_slot() < end.min(info.end())
            {
                self.uses = rest;
                if operand.has(Access::WRITE) && operand.inst.write_slot() >= start {
                    let store = Store { vreg, from, site: StoreSite::Before(operand.inst.next()) };
                    self.latest = Some(self.graph.add_definition(store, info.frequency));
                }
            }
            if end >= info.end() {
                let bundle = self.graph.bundle(self.bundles.of(Side::exit(block)));
                self.graph.connect(self.latest, bundle);
            }
        }
        if let Some((inst, from)) = self.locations.ends_with_spill(segment) {
            let store = Store { vreg, from, site: StoreSite::Before(inst) };
            let departure = self.graph.add_departure(store, numbering.frequency(inst));
            self.graph.connect(self.latest, departure);
        }
    }
}
