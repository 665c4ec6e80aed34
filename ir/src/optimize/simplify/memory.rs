//! What memory is known to hold, so that a load can take the value of an earlier load or store.
//!
//! Each block starts with a short list of places and their values, and ends with one. A write takes
//! out the places that it may overlap. Where paths meet, the places that all of them know remain,
//! and a phi is made once a load needs one. A loop's header keeps those that nothing in the loop may
//! write.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::partial::Candidate;
use super::{Exits, Fate, Simplifier, initializers};
use crate::alias_tag::AliasTag;
use crate::optimize::Context;
use crate::optimize::analysis::Flow;
use crate::optimize::analysis::alias::{Aliases, Base, Overlap, Place, Reach};
use crate::{Access, BinaryOp, Block, Body, MemAccess, Op, Type, Value, ValueKind};

/// The longest list. The oldest place gives way.
const MAX_ENTRIES: usize = 32;
/// The most instructions of a loop that are searched for writes.
const MAX_LOOP_STEPS: usize = 2000;
/// The most phis in a row that one load may cause.
const MAX_PHI_DEPTH: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Value(Value),
    /// The predecessors of this block had different values.
    Merged(Block),
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    place: Place,
    ty: Type,
    pub content: Content,
    /// A write was passed only because of its type. It may have hit an access of another type.
    relies_on_tag: bool,
}

pub(super) struct Memory<'a> {
    pub aliases: Aliases<'a>,
    known: Vec<Entry>,
    /// The lists with which blocks have ended, and each block's part of them.
    pool: Vec<Entry>,
    endings: Vec<Range<u32>>,
    phis: FxHashMap<(Block, Base, i64, Type), Value>,
    /// The writes of the current block so far, unless something in it may not continue.
    writes: Option<SmallVec<[Reach; 2]>>,
    pub candidates: Vec<Candidate>,
}

impl Entry {
    /// Whether its value is that of `place`, in at least the bytes that both start with.
    fn serves(&self, place: &Place) -> bool {
        self.place.has_address_of(place) && (!self.relies_on_tag || self.place.tag == place.tag)
    }

    /// Takes in what another path knows. That fails if they rely on different types.
    fn meet(&mut self, other: &Entry, block: Block) -> bool {
        self.relies_on_tag |= other.relies_on_tag;
        if self.content != other.content {
            self.content = Content::Merged(block);
        }
        let are_alike = self.place.tag == other.place.tag;
        if !are_alike {
            self.place.tag = AliasTag::NONE;
        }
        are_alike || !self.relies_on_tag
    }
}

impl<'a> Memory<'a> {
    pub fn new(cx: Context<'a>, body: &Body, flow: &Flow) -> Self {
        Self {
            aliases: Aliases::new(cx, body, flow),
            known: Vec::new(),
            pool: Vec::new(),
            endings: vec![0..0; body.block_count()],
            phis: FxHashMap::default(),
            writes: None,
            candidates: Vec::new(),
        }
    }

    fn ending(&self, block: Block) -> &[Entry] {
        let Range { start, end } = self.endings[block.index()];
        &self.pool[start as usize..end as usize]
    }

    /// What `block` leaves in `place`, as a value of type `ty`.
    pub fn at_end(&self, block: Block, place: &Place, ty: Type) -> Option<Entry> {
        self.ending(block).iter().find(|entry| entry.ty == ty && entry.serves(place)).copied()
    }

    pub fn leave(&mut self, block: Block) {
        let start = self.pool.len() as u32;
        self.pool.extend_from_slice(&self.known);
        self.endings[block.index()] = start..self.pool.len() as u32;
    }

    fn remember(&mut self, place: Place, ty: Type, value: Value) {
        self.known.retain(|entry| !(entry.ty == ty && entry.place.has_address_of(&place)));
        if self.known.len() == MAX_ENTRIES {
            self.known.remove(0);
        }
        self.known.push(Entry { place, ty, content: Content::Value(value), relies_on_tag: false });
    }

    fn forget(&mut self, body: &Body, reach: &Reach) {
        self.known.retain_mut(|entry| {
            let overlap = self.aliases.touches(body, reach, Access::WRITE, &entry.place);
            entry.relies_on_tag |= overlap == Overlap::NotByType;
            overlap != Overlap::May
        });
    }

    /// Forgets what the cycles through `header` may write.
    fn forget_loop(&mut self, body: &Body, flow: &Flow, header: Block) {
        let Some(id) = flow.loops.loop_of(header.0) else { return self.known.clear() };
        let insts = flow.loops.nodes(id).iter().flat_map(|&node| body.insts(Block(node)));
        for (step, &inst) in insts.enumerate() {
            if step == MAX_LOOP_STEPS || self.known.is_empty() {
                return self.known.clear();
            }
            match self.aliases.reach(body, inst, Access::WRITE) {
                Reach::Nothing => {}
                reach => self.forget(body, &reach),
            }
        }
    }

    /// The value that `entry` has, for which phis are made now.
    pub fn value(
        &mut self,
        body: &mut Body,
        flow: &Flow,
        entry: Entry,
        depth: u32,
    ) -> Option<Value> {
        let block = match entry.content {
            Content::Value(value) => return Some(value),
            Content::Merged(block) => block,
        };
        let key = (block, entry.place.base, entry.place.offset, entry.ty);
        if let Some(&phi) = self.phis.get(&key) {
            return Some(phi);
        }
        (depth < MAX_PHI_DEPTH).then_some(())?;
        let mut edges: SmallVec<[(Value, Block); 4]> = SmallVec::new();
        for from in remaining_sources(body, flow, block) {
            let is_same =
                |other: &&Entry| other.ty == entry.ty && other.place.has_address_of(&entry.place);
            let theirs = self.ending(from).iter().find(is_same).copied();
            // A back edge changes nothing, and a block that has no such entry never runs.
            let value = match theirs.filter(|_| !flow.dominates(block, from)) {
                Some(theirs) => self.value(body, flow, theirs, depth + 1)?,
                None => Value(u32::MAX),
            };
            edges.push((value, from));
        }
        let phi = body.create(Op::Phi, entry.ty, &[], &[]);
        for (value, from) in edges {
            body.add_incoming(phi, if value == Value(u32::MAX) { phi } else { value }, from);
        }
        body.insert(block, 0, phi);
        self.phis.insert(key, phi);
        Some(phi)
    }
}

/// The blocks that lead to `block` now that some branches have been folded, once for each edge.
pub(super) fn remaining_sources(body: &Body, flow: &Flow, block: Block) -> SmallVec<[Block; 4]> {
    let mut sources = SmallVec::new();
    for edges in flow.cfg.predecessors(block.0).chunk_by(u32::eq) {
        let from = Block(edges[0]);
        let count = match body.insts(from).last().and_then(|&last| body.op(last)) {
            Some(Op::Unreachable) => 0,
            Some(Op::Br) => usize::from(body.successors(from) == [block]),
            _ => edges.len(),
        };
        sources.extend(std::iter::repeat_n(from, count));
    }
    sources
}

impl Simplifier<'_> {
    pub(super) fn enter_memory(&mut self, block: Block) {
        let Some(mut memory) = self.memory.take() else { return };
        let mut known = std::mem::take(&mut memory.known);
        known.clear();
        let mut previous = None;
        for from in self.entries(block) {
            let theirs = memory.ending(from);
            match previous.replace(from) {
                None => known.extend_from_slice(theirs),
                Some(same) if same == from => {}
                Some(_) => known.retain_mut(|entry| {
                    let (ty, place) = (entry.ty, entry.place);
                    let other =
                        theirs.iter().find(|it| it.ty == ty && it.place.has_address_of(&place));
                    other.is_some_and(|other| entry.meet(other, block))
                }),
            }
        }
        memory.known = known;
        if self.flow.predecessors(block).any(|from| self.flow.dominates(block, from)) {
            memory.forget_loop(self.body, self.flow, block);
        }
        memory.writes = (self.flow.predecessors(block).len() > 1).then(SmallVec::new);
        debug_assert!(self.exits[block.index()] == Exits::Unvisited);
        self.memory = Some(memory);
    }

    /// Takes in what `inst` may write.
    pub(super) fn apply_writes(&mut self, inst: Value) {
        let Some(memory) = &mut self.memory else { return };
        if memory.writes.is_some() && !self.cx.continues(self.body, inst) {
            memory.writes = None;
        }
        if memory.known.is_empty() && memory.writes.is_none() {
            return;
        }
        let reach = memory.aliases.reach(self.body, inst, Access::WRITE);
        if !matches!(reach, Reach::Nothing) {
            memory.forget(self.body, &reach);
            memory.writes.take_if(|writes| writes.len() == MAX_ENTRIES / 4);
            if let Some(writes) = &mut memory.writes {
                writes.push(reach);
            }
        }
    }

    pub(super) fn visit_load(&mut self, load: Value, access: MemAccess) -> Option<Value> {
        if !access.is_plain() {
            self.apply_writes(load);
            return None;
        }
        let ty = self.body.ty(load);
        if let ValueKind::Global { id, offset } = self.body.kind(self.body.operands(load)[0])
            && let Some(constant) = initializers::load(self.cx, self.body, id, offset, ty)
        {
            return Some(constant);
        }
        let memory = self.memory.as_mut()?;
        let place = memory.aliases.access(self.body, load);
        let fits = |entry: &Entry| {
            let is_convertible =
                entry.ty.is_scalar() && ty.is_scalar() && place.size <= entry.place.size;
            entry.serves(&place)
                && (entry.ty == ty
                    || is_convertible && is_whole_bytes(entry.ty) && is_whole_bytes(ty))
        };
        let found = memory.known.iter().copied().rfind(fits);
        if let Some(entry) = found
            && let Some(value) = memory.value(self.body, self.flow, entry, 0)
        {
            if self.body.range(value).is_some() && self.body.range(value) != self.body.range(load) {
                self.body.forget_range(value);
            }
            let value = self.current(value);
            return Some(self.first_bytes(value, entry.place.size - place.size, ty));
        }
        let is_untouched =
            |reach| memory.aliases.touches(self.body, reach, Access::WRITE, &place) != Overlap::May;
        if memory.writes.as_ref().is_some_and(|writes| writes.iter().all(is_untouched)) {
            memory.candidates.push(Candidate { load, place });
        }
        memory.remember(place, ty, load);
        None
    }

    /// What a load of `ty` gives where `value`, which has `extra` bytes more, was stored.
    fn first_bytes(&mut self, mut value: Value, extra: u64, ty: Type) -> Value {
        if extra > 0 && self.cx.module.data_layout().is_big_endian() {
            let bits = self.cx.module.types().bit_size(self.body.ty(value));
            value = self.convert(value, Type::int(bits as u32));
            value = self.with_constant(BinaryOp::LShr, value, 8 * extra as i64);
        }
        self.convert(value, ty)
    }

    pub(super) fn visit_store(&mut self, store: Value, access: MemAccess) -> Fate {
        let value = self.body.operands(store)[0];
        if access.is_plain() && self.body.kind(value) == ValueKind::Poison {
            return Fate::Removed;
        }
        let Some(memory) = self.memory.as_mut().filter(|_| access.is_plain()) else {
            self.apply_writes(store);
            return Fate::Kept;
        };
        let place = memory.aliases.access(self.body, store);
        let has_value = |entry: &Entry| {
            entry.content == Content::Value(value)
                && entry.place.has_address_of(&place)
                && !entry.relies_on_tag
        };
        if memory.known.iter().any(|entry| has_value(entry) && entry.place.tag == place.tag) {
            return Fate::Removed;
        }
        self.apply_writes(store);
        if let Some(memory) = &mut self.memory {
            memory.remember(place, self.body.ty(value), value);
        }
        Fate::Kept
    }
}

fn is_whole_bytes(ty: Type) -> bool {
    ty.int_bits().is_none_or(|bits| bits % 8 == 0)
        && ty.address_space().is_none_or(|space| space == 0)
}
