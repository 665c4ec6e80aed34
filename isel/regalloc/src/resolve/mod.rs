//! Lists the moves that the assignment needs, and says where each is inserted.
//!
//! A *move* takes a value from one [`Location`] to another, so it is a copy, a spill, a reload or a
//! rematerialisation. There is one
//!
//! - for each store that `spill` has placed;
//! - where a part of a split register takes the value over from another part, or from memory;
//! - for each input of a phi that is not already where the phi's result is.
//!
//! Moves of the last kind belong on an edge. They go at the end of its source if that has no other
//! successor, or at the top of its target if that has no other predecessor. Otherwise they go before
//! the branch, if that is harmless and cheap, or in a new block.

use dagsmith_desc::Ty;
use dagsmith_mir::{BlockId, InstFlags, MachineFunction};

use crate::model::{
    BlockIndex, ClassId, CopySource, EdgeSite, InstIndex, Location, Locations, Matrix, Numbering,
    RegCopy, SlotIndex, VReg,
};
use crate::spill::{SpillSlots, Store, StoreSite};
use crate::support::Id;

/// A place for code. The moves of one place happen at once.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) struct InsertPoint {
    /// The instruction that follows, or [`new_block_index`] for a block that is made for an edge.
    pub before: InstIndex,
    group: MoveGroup,
}

impl InsertPoint {
    /// Whether its moves are those of an edge.
    pub fn is_for_phis(self) -> bool {
        self.group != MoveGroup::Splits
    }
}

/// The groups of moves before one instruction, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum MoveGroup {
    /// Between the parts of split registers, and their stack slots.
    Splits,
    Phis,
    /// Stores of what the phis have defined.
    PhiStores,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub point: InsertPoint,
    pub from: Location,
    pub to: Location,
    pub ty: Ty,
    pub class: ClassId,
    /// The slots before and after it. A register that is free at both can be borrowed.
    pub between: [SlotIndex; 2],
}

#[derive(Default)]
pub(crate) struct Moves {
    /// Sorted by insert point.
    pub all: Vec<Move>,
    /// The edges that need a new block.
    pub split_edges: Vec<(BlockId, BlockId)>,
    /// The moves on edges, while their insert points are unknown.
    on_edges: Vec<Move>,
}

/// The instruction number that stands for the new block on entry `edge` of [`Moves::split_edges`].
pub(crate) fn new_block_index(numbering: &Numbering, edge: usize) -> InstIndex {
    InstIndex::new(numbering.all_slots().end.inst().index() + edge)
}

#[doc(alias = "PHIElimination")]
pub(crate) struct Resolver<'a> {
    // Reads.
    pub function: &'a MachineFunction,
    pub locations: Locations<'a>,
    pub slots: &'a SpillSlots,

    // Writes.
    pub matrix: &'a mut Matrix,
    pub moves: &'a mut Moves,
}

impl Resolver<'_> {
    pub fn run(mut self, stores: &[Store]) {
        self.moves.all.clear();
        self.moves.split_edges.clear();
        self.moves.on_edges.clear();
        self.add_stores(stores);
        self.add_moves_into_parts();
        self.add_phi_moves();
        self.place_edge_moves();
        self.moves.all.sort_by_key(|each| each.point);
    }

    fn add_stores(&mut self, stores: &[Store]) {
        for store in stores {
            let from = Location::Reg(store.from);
            let to = self.slots.spilled_location(&self.locations, store.vreg);
            match store.site {
                StoreSite::Before(inst) => self.add_before(inst, store.vreg, from, to),
                StoreSite::AfterPhi(copy) => {
                    let copy = &self.locations.info.copies.all[copy];
                    self.add_on_edge(copy, MoveGroup::PhiStores, from, to);
                }
            }
        }
    }

    fn add_moves_into_parts(&mut self) {
        let locations = self.locations;
        for &vreg in &locations.intervals.split_vregs {
            for segment in locations.assigned_segments(vreg) {
                if locations.starts_with_move(segment)
                    && let Some(reg) = locations.intervals[segment.interval].reg
                {
                    let start = segment.slots.start;
                    let from = self.slots.location(&locations, vreg, start.previous());
                    if from != Location::Reg(reg) {
                        self.add_before(start.inst(), vreg, from, Location::Reg(reg));
                    }
                }
            }
        }
    }

    fn add_phi_moves(&mut self) {
        let locations = self.locations;
        for copy in locations.info.copies.all.iter().filter(|copy| copy.is_phi()) {
            let from = match copy.from {
                CopySource::VReg(vreg) => self.slots.location(&locations, vreg, copy.from_slot),
                CopySource::Remat(remat) => Location::Remat(remat),
                CopySource::Reserved(reg) => Location::Reg(reg),
            };
            let to = self.slots.location(&locations, copy.to, copy.to_slot);
            if from != to {
                self.add_on_edge(copy, MoveGroup::Phis, from, to);
            }
        }
    }

    fn add_before(&mut self, inst: InstIndex, vreg: VReg, from: Location, to: Location) {
        let vreg = &self.locations.info.vregs[vreg];
        let point = InsertPoint { before: inst, group: MoveGroup::Splits };
        let between = [inst.read_slot().previous(), inst.read_slot()];
        self.moves.all.push(Move { point, from, to, ty: vreg.ty, class: vreg.class, between });
    }

    fn add_on_edge(&mut self, copy: &RegCopy, group: MoveGroup, from: Location, to: Location) {
        let vreg = &self.locations.info.vregs[copy.to];
        let point = InsertPoint { before: InstIndex::default(), group };
        let between = [copy.from_slot, copy.to_slot];
        self.moves.on_edges.push(Move { point, from, to, ty: vreg.ty, class: vreg.class, between });
    }

    /// Gives the moves of each edge their insert point.
    fn place_edge_moves(&mut self) {
        let mut on_edges = std::mem::take(&mut self.moves.on_edges);
        on_edges.sort_by_key(|each| each.between);
        for moves in on_edges.chunk_by_mut(|a, b| a.between == b.between) {
            let before = self.place_on_edge(moves);
            for each in moves {
                each.point.before = before;
            }
        }
        self.moves.all.append(&mut on_edges);
        self.moves.on_edges = on_edges;
    }

    /// The instruction before which all the moves of one edge go.
    fn place_on_edge(&mut self, moves: &[Move]) -> InstIndex {
        let numbering = &self.locations.info.numbering;
        let [from, to] = moves[0].between.map(|slot| numbering.block_at(slot));
        let source = &numbering.blocks[from];
        let target = &numbering.blocks[to];
        match numbering.edge_site(self.function, from, to) {
            EdgeSite::EndOfSource => source.terminators,
            EdgeSite::TopOfTarget => target.label,
            _ if self.is_better_before_branch(from, to, moves) => {
                // The moves of the block's other edges must leave these registers alone.
                for each in moves {
                    if let Location::Reg(reg) = each.to {
                        self.matrix.reserve(reg, source.terminators.slots());
                    }
                }
                source.terminators
            }
            _ => {
                self.moves.split_edges.push((source.id, target.id));
                new_block_index(numbering, self.moves.split_edges.len() - 1)
            }
        }
    }

    /// Whether an edge's moves harm nothing before the branch, and cost less there than with the
    /// jump that a block of their own needs.
    fn is_better_before_branch(&self, from: BlockIndex, to: BlockIndex, moves: &[Move]) -> bool {
        /// What a jump costs, in moves.
        const JUMP_COST: f32 = 2.0;
        let numbering = &self.locations.info.numbering;
        let source = &numbering.blocks[from];
        let code = &self.function[source.id];
        let count = moves.len() as f32;
        let cost_on_edge = numbering.edge_frequency(self.function, from, to) * (count + JUMP_COST);
        let writes_free_register = |each: &Move| match each.to {
            Location::Reg(reg) => self.matrix.is_free(reg, &[source.terminators.slots()]),
            _ => false,
        };
        let mut terminators = code.insts[code.first_terminator()..].iter();
        source.frequency * count <= cost_on_edge
            && moves.iter().all(writes_free_register)
            && !terminators.any(|inst| inst.flags.contains(InstFlags::LEAVES))
    }
}
