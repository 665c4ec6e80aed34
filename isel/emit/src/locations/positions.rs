//! Says at which IR instruction the program is when it is at each machine instruction.
//!
//! That is the instruction's origin, unless what a debugger would see there does not fit it:
//!
//! - It has been hoisted or sunk, so it runs when its line does not.
//! - It has passed a store or a call, so memory is not as it is at its line.
//! - It has no line of its own.
//!
//! Such an instruction belongs with the one before it, or at the top of a block with the one after.
//! An instruction that tail merging has shared is at several IR instructions at once.

use std::ops::Range;

use dagsmith_desc::Effects;
use dagsmith_ir::{Block, Body, Value};
use dagsmith_mir::tracking::Note;
use dagsmith_mir::{BlockId, InstFlags, MachineFunction, MachineInst, Origin};
use smallvec::SmallVec;

use super::ScopeTree;

/// Code that is shared by more paths than this has no variables.
const MAX_MERGED: usize = 16;

/// What the line table says of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Source {
    /// It has the line and the scope of this IR instruction.
    Inst(Value),
    /// It is shared by different lines, and so has none. It stays in the scope of this one.
    Merged(Value),
    /// It stays with what is before it.
    None,
}

/// The IR instructions at which a machine instruction is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Position {
    Unknown,
    At(Value),
    /// Its list is this one of [`Positions::merged`].
    Merged(u32),
}

/// The position of each point of a function.
pub(crate) struct Positions {
    points: Vec<Position>,
    sources: Vec<Source>,
    merged: Vec<SmallVec<[Value; 4]>>,
    /// By IR instruction.
    insts: Vec<InstInfo>,
}

#[derive(Clone, Copy, Default)]
struct InstInfo {
    /// Its index in its block.
    index: u32,
    /// Some machine instruction stores or calls for it.
    acts: bool,
    /// How many instructions that act come before it in its block.
    epoch: u32,
    /// If it stores in a delay slot: the index after that of the jump's origin.
    done_before: u32,
}

impl Positions {
    pub fn new(body: &Body, function: &MachineFunction, scopes: &mut impl ScopeTree) -> Positions {
        let mut positions = Positions {
            points: Vec::new(),
            sources: Vec::new(),
            merged: Vec::new(),
            insts: vec![InstInfo::default(); body.value_count()],
        };
        positions.number(body, function);
        let mut first_points = vec![0; function.blocks.len()];
        for &block in &function.layout {
            let first = positions.points.len();
            first_points[block.index()] = first;
            positions.take_origins(body, function, block);
            positions.drop_reordered(body, function, &function[block].insts, first);
            positions.fill_gaps(first);
            positions.join_lineless(body, &function[block].insts, first, scopes);
            positions.note_delayed_stores(body, &function[block].insts);
        }
        positions.place_edge_blocks(function, &first_points);
        positions.find_sources(body, function, scopes);
        positions
    }

    #[inline]
    pub fn source(&self, point: u32) -> Source {
        self.sources[point as usize]
    }

    /// The IR instructions that the program may be at. There are none if that is not known.
    #[inline]
    pub(super) fn at(&self, point: u32) -> &[Value] {
        match &self.points[point as usize] {
            Position::Unknown => &[],
            Position::At(inst) => std::slice::from_ref(inst),
            &Position::Merged(list) => Some(&self.merged[list as usize][..])
                .filter(|it| it.len() <= MAX_MERGED)
                .unwrap_or(&[]),
        }
    }

    pub(super) fn point_count(&self) -> u32 {
        self.points.len() as u32
    }

    /// The index of an IR instruction in its block.
    #[inline]
    pub(super) fn index_of(&self, inst: Value) -> u32 {
        self.insts[inst.index()].index
    }

    /// Whether some machine instruction stores or calls for `inst`.
    #[inline]
    pub(super) fn acts(&self, inst: Value) -> bool {
        self.insts[inst.index()].acts
    }

    /// The indices of the later IR instructions of its block at which the store `inst` may not have
    /// been made yet, since it is in their delay slot.
    pub(super) fn overtaken_by(&self, inst: Value) -> Range<u32> {
        self.index_of(inst) + 1..self.insts[inst.index()].done_before
    }

    fn note_delayed_stores(&mut self, body: &Body, insts: &[MachineInst]) {
        let is_delayed = |inst: &MachineInst| inst.flags.contains(InstFlags::DELAYED);
        for group in insts.split_inclusive(|inst| !is_delayed(inst)) {
            let [slots @ .., jump] = group else { continue };
            for store in slots.iter().filter_map(|inst| inst.origin.value(body)) {
                let near =
                    jump.origin.value(body).filter(|&it| body.block_of(it) == body.block_of(store));
                self.insts[store.index()].done_before = near.map_or(0, |it| self.index_of(it) + 1);
            }
        }
    }

    fn number(&mut self, body: &Body, function: &MachineFunction) {
        let all = function.layout.iter().flat_map(|&block| &function[block].insts);
        for inst in all.filter(|inst| acts(function, inst)) {
            let others = function.operands.notes(inst).filter_map(|note| match note {
                Note::Absorbs(origin) | Note::MergedWith(origin) => Some(origin),
                _ => None,
            });
            for value in others.chain([inst.origin]).filter_map(|origin| origin.value(body)) {
                self.insts[value.index()].acts = true;
            }
        }
        for block in body.blocks() {
            let mut epoch = 0;
            for (inst, index) in body.insts(block).iter().zip(0..) {
                let info = &mut self.insts[inst.index()];
                info.index = index;
                info.epoch = epoch;
                epoch += u32::from(info.acts);
            }
        }
    }

    /// Gives each instruction of `block` its origin, if that is in the IR block that it stands in.
    fn take_origins(&mut self, body: &Body, function: &MachineFunction, block: BlockId) {
        let ir_block =
            |block: BlockId| function[block].ir_block.map(|it| Block::from_index(it as usize));
        let mut around = ir_block(block);
        for inst in &function[block].insts {
            if let Some(home) = function.operands.home(inst) {
                around = ir_block(home);
            }
            let placed =
                |origin: Origin| origin.value(body).filter(|&it| body.block_of(it).is_some());
            let mut others = function.operands.notes(inst).filter_map(|note| match note {
                Note::MergedWith(origin) => Some(origin),
                _ => None,
            });
            let position = if let Some(other) = others.next() {
                around = None;
                let all = [inst.origin, other].into_iter().chain(others).map(placed);
                self.merge(all.collect())
            } else {
                // Without tracking, as for machine IR from a file, there is only the origin to go by.
                let is_home =
                    |&it: &Value| body.block_of(it) == around || function.tracker.is_none();
                let is_body = !inst.flags.contains(InstFlags::PROLOGUE);
                let own = placed(inst.origin).filter(|it| is_body && is_home(it));
                own.map_or(Position::Unknown, Position::At)
            };
            self.points.push(position);
        }
    }

    /// An empty list stands for origins of which some are not known.
    fn merge(&mut self, origins: Option<SmallVec<[Value; 4]>>) -> Position {
        let mut origins = origins.unwrap_or_default();
        origins.sort_unstable();
        origins.dedup();
        if self.merged.last() != Some(&origins) {
            self.merged.push(origins);
        }
        Position::Merged(self.merged.len() as u32 - 1)
    }

    /// Takes their position from the instructions that are on the wrong side of a store or a call.
    fn drop_reordered(
        &mut self,
        body: &Body,
        function: &MachineFunction,
        insts: &[MachineInst],
        first: usize,
    ) {
        let infos = &self.insts;
        let points = &mut self.points[first..];
        // All the stores that were fused into one happen at once.
        let span = |inst: &MachineInst, own: Value| {
            let fused = function.operands.notes(inst).filter_map(|note| match note {
                Note::Absorbs(origin) => origin.value(body),
                _ => None,
            });
            let near = fused.filter(|&other| body.block_of(other) == body.block_of(own));
            let epochs = near.map(|other| infos[other.index()].epoch);
            let own = infos[own.index()].epoch;
            epochs.fold([own, own], |[least, most], epoch| [least.min(epoch), most.max(epoch)])
        };
        let mut next = None;
        for (inst, position) in insts.iter().zip(points.iter_mut()).rev() {
            let Position::At(own) = *position else { continue };
            let here = (body.block_of(own), infos[own.index()].epoch);
            if inst.is_terminator() || acts(function, inst) {
                next = Some((here.0, span(inst, own)[0]));
            } else if next.is_some_and(|next| next.0 == here.0 && next.1 != here.1) {
                *position = Position::Unknown;
            }
        }
        let mut last = None;
        for (inst, position) in insts.iter().zip(points) {
            let Position::At(own) = *position else { continue };
            let here = (body.block_of(own), infos[own.index()].epoch);
            if acts(function, inst) {
                last = Some((here.0, span(inst, own)[1]));
            } else if last.is_some_and(|last| last.0 == here.0 && last.1 >= here.1) {
                *position = Position::Unknown;
            }
        }
    }

    fn fill_gaps(&mut self, first: usize) {
        let points = &mut self.points[first..];
        let Some(mut latest) = points.iter().copied().find(|&it| it != Position::Unknown) else {
            return;
        };
        for position in points {
            if *position == Position::Unknown {
                *position = latest;
            }
            latest = *position;
        }
    }

    /// An instruction without a line is shown with the line before it, so it gets those variables too.
    fn join_lineless(
        &mut self,
        body: &Body,
        insts: &[MachineInst],
        first: usize,
        scopes: &mut impl ScopeTree,
    ) {
        let mut before = None;
        let mut known = None;
        for (inst, position) in insts.iter().zip(&mut self.points[first..]) {
            if let Position::At(own) = *position
                && !inst.has(Effects::CALL | Effects::STORES)
            {
                let loc = body.debug_loc(own);
                if loc.is_some_and(|it| loc == known || scopes.line_of(it) != 0) {
                    known = loc;
                } else {
                    *position = before.unwrap_or(*position);
                }
            }
            before = Some(*position);
        }
    }

    /// A block that only has code for an edge is still at the end of that edge's source.
    fn place_edge_blocks(&mut self, function: &MachineFunction, first_points: &[usize]) {
        let mut arrivals = vec![0u32; function.blocks.len()];
        for edge in function.layout.iter().flat_map(|&block| &function[block].successors) {
            arrivals[edge.to.index()] += 1;
        }
        let points = |block: BlockId| {
            first_points[block.index()]..first_points[block.index()] + function[block].insts.len()
        };
        for &block in &function.layout {
            let Some(&last) = self.points[points(block)].last() else { continue };
            for edge in function[block].successors.iter().filter(|it| arrivals[it.to.index()] == 1)
            {
                let own = &mut self.points[points(edge.to)];
                if own.first() == Some(&Position::Unknown) && function[edge.to].ir_block.is_none() {
                    own.fill(last);
                }
            }
        }
    }

    fn find_sources(
        &mut self,
        body: &Body,
        function: &MachineFunction,
        scopes: &mut impl ScopeTree,
    ) {
        let source = |position: &Position| match *position {
            Position::Unknown => Source::None,
            Position::At(inst) => Source::Inst(inst),
            Position::Merged(list) => match self.merged[list as usize][..] {
                [] => Source::None,
                [first, ref others @ ..] => {
                    let mut place = |inst: Value| {
                        let loc = body.debug_loc(inst)?;
                        Some((scopes.scope_of(loc), scopes.line_of(loc)))
                    };
                    let own = place(first);
                    let is_alike = others.iter().all(|&other| place(other) == own);
                    if is_alike { Source::Inst(first) } else { Source::Merged(first) }
                }
            },
        };
        self.sources = self.points.iter().map(source).collect();
        // The prologue and the moves of the arguments are the line's that opens the function.
        let entry = function.layout.first().map_or(&[][..], |&block| &function[block].insts);
        let is_opening = |inst: &&MachineInst| {
            inst.origin == Origin::NONE || inst.flags.contains(InstFlags::PROLOGUE)
        };
        let opening = entry.iter().take_while(is_opening).count();
        self.sources[..opening].fill(Source::None);
    }
}

/// Whether `inst` may change memory that the program can see.
#[inline]
fn acts(function: &MachineFunction, inst: &MachineInst) -> bool {
    let is_spill = |note| matches!(note, Note::Moves(each) if each.bits > 0);
    inst.has(Effects::CALL)
        || inst.has(Effects::STORES)
            && !inst.flags.contains(InstFlags::PROLOGUE)
            && !function.operands.notes(inst).any(is_spill)
}
