//! Finds the copies, spills and reloads that join a family's parts and carry out phis, and says
//! where each stands.

use dagsmith_desc::{Reg, Ty};
use dagsmith_mir::{BlockId, InstFlags, MachineFunction, SlotId};

use crate::Allocator;
use crate::classes::ClassId;
use crate::line::{EdgeSite, Point, Range, row_of};
use crate::spill::{Store, StoreSite};
use crate::values::{Link, LinkKind, Source};

/// Where a value is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Location {
    Reg(Reg),
    /// A slot, which is read and written as the given type.
    Slot(SlotId, Ty),
    /// Nowhere: this recipe computes it.
    Recipe(u32),
}

/// A place for code. The moves of one site happen at once.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) struct Site {
    /// The row before which it stands. Those past the line's last are the blocks made for edges.
    pub row: u32,
    pub step: Step,
}

/// The sites before one row, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Step {
    /// Between the parts of split families.
    Parts,
    Phis,
    /// Stores of what the phis have defined.
    PhiStores,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub site: Site,
    pub from: Location,
    pub to: Location,
    pub ty: Ty,
    pub class: ClassId,
    /// A register that is free at both points can be borrowed.
    pub between: [Point; 2],
}

#[derive(Default)]
pub(crate) struct Moves {
    /// In the order of their sites.
    pub all: Vec<Move>,
    /// The edges that need a block.
    pub edges: Vec<(BlockId, BlockId)>,
    on_edges: Vec<Move>,
    stores: Vec<Store>,
}

impl Allocator {
    #[inline]
    pub(crate) fn location(&self, family: u32, point: Point) -> Location {
        self.register_at(family, point).map_or_else(|| self.memory(family), Location::Reg)
    }

    /// Where a family is while it is in no register.
    fn memory(&self, family: u32) -> Location {
        let value = &self.values[family];
        self.slots
            .of(family)
            .map_or(Location::Recipe(value.recipe), |slot| Location::Slot(slot, value.ty))
    }

    pub(crate) fn find_moves(&mut self, function: &MachineFunction) {
        let mut moves = std::mem::take(&mut self.moves);
        moves.all.clear();
        moves.edges.clear();
        moves.on_edges.clear();
        for index in 0..self.slots.wanted.len() {
            self.place_stores(self.slots.wanted[index].1, &mut moves.stores);
        }
        for Store { family, from, site } in moves.stores.drain(..) {
            let (from, to) = (Location::Reg(from), self.memory(family));
            match site {
                StoreSite::BeforeRow(row) => {
                    moves.all.push(self.move_before(row, family, from, to))
                }
                StoreSite::OnEdge(link) => {
                    moves.on_edges.push(self.move_on_edge(
                        &self.values.links[link as usize],
                        Step::PhiStores,
                        from,
                        to,
                    ));
                }
            }
        }
        for &family in &self.split_families {
            for &stretch in self
                .stretches(family)
                .iter()
                .filter(|&&stretch| self.starts_with_move(family, stretch))
            {
                let (start, to) =
                    (stretch.range.start, self.interval(stretch.interval).reg.map(Location::Reg));
                let from = self.location(family, start - 1);
                moves.all.extend(
                    to.filter(|&to| to != from)
                        .map(|to| self.move_before(row_of(start), family, from, to)),
                );
            }
        }
        let phis = self.values.links.iter().filter(|link| link.kind != LinkKind::Copy);
        moves.on_edges.extend(phis.filter_map(|link| self.phi_move(link)));
        moves.on_edges.sort_by_key(|each| each.between);
        for group in moves.on_edges.chunk_by_mut(|a, b| a.between == b.between) {
            let row = self.place_on_edge(function, group, &mut moves.edges);
            moves
                .all
                .extend(group.iter().map(|each| Move { site: Site { row, ..each.site }, ..*each }));
        }
        moves.all.sort_by_key(|each| each.site);
        self.moves = moves;
    }

    fn move_before(&self, row: u32, family: u32, from: Location, to: Location) -> Move {
        let value = &self.values[family];
        Move {
            site: Site { row, step: Step::Parts },
            from,
            to,
            ty: value.ty,
            class: value.class,
            between: [2 * row - 1, 2 * row],
        }
    }

    fn move_on_edge(&self, link: &Link, step: Step, from: Location, to: Location) -> Move {
        let value = &self.values[link.to];
        Move {
            site: Site { row: 0, step },
            from,
            to,
            ty: value.ty,
            class: value.class,
            between: [link.from_point, link.to_point],
        }
    }

    fn phi_move(&self, link: &Link) -> Option<Move> {
        let from = match link.from {
            Source::Value(family) => self.location(family, link.from_point),
            Source::Recipe(recipe) => Location::Recipe(recipe),
            Source::Reserved(reg) => Location::Reg(reg),
        };
        let to = self.location(link.to, link.to_point);
        (from != to).then(|| self.move_on_edge(link, Step::Phis, from, to))
    }

    /// The row for the moves of one edge.
    fn place_on_edge(
        &mut self,
        function: &MachineFunction,
        group: &[Move],
        edges: &mut Vec<(BlockId, BlockId)>,
    ) -> u32 {
        let [from, to] = group[0].between.map(|point| self.line.block_of(row_of(point)));
        let (source, target) = (*self.line.block(from), *self.line.block(to));
        match self.line.edge_site(function, from, to) {
            EdgeSite::EndOfSource => source.exit,
            EdgeSite::TopOfTarget => target.label,
            _ if self.pays_before_branch(function, from, to, group) => {
                for each in group {
                    if let Location::Reg(reg) = each.to {
                        self.matrix.block(reg, Range::of_row(source.exit));
                    }
                }
                source.exit
            }
            _ => {
                edges.push((source.id, target.id));
                row_of(self.line.end()) + edges.len() as u32 - 1
            }
        }
    }

    /// Whether an edge's moves harm nothing before the branch, and cost less there than with the
    /// jump that a block of their own needs.
    fn pays_before_branch(
        &self,
        function: &MachineFunction,
        from: u32,
        to: u32,
        group: &[Move],
    ) -> bool {
        let source = self.line.block(from);
        let code = &function[source.id];
        let count = group.len() as f32;
        let is_free = |each: &Move| matches!(each.to, Location::Reg(reg) if self.matrix.is_free(reg, &[Range::of_row(source.exit)]));
        source.frequency * count <= self.line.edge_frequency(function, from, to) * (count + 2.0)
            && group.iter().all(is_free)
            && !code.insts[code.first_terminator()..]
                .iter()
                .any(|inst| inst.flags.contains(InstFlags::LEAVES))
    }
}
