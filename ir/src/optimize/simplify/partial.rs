//! Removes a load at the start of a block whose value all predecessors but one have. That one gets
//! the load instead, so no path gains one. At a loop's header, this carries a value round the loop
//! in a register.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::memory::{Memory, remaining_sources};
use super::{Exits, Simplifier};
use crate::optimize::analysis::alias::{Base, Place};
use crate::optimize::analysis::{can_retarget, incoming, is_landing_pad};
use crate::optimize::edit::{BYTE_OFFSET, edges, insert_at_end};
use crate::{Block, Op, Value};

const MAX_PREDECESSORS: usize = 16;

/// A load that runs whenever its block is entered, and gives what its place held then.
pub(super) struct Candidate {
    pub load: Value,
    pub place: Place,
}

/// A load to put on an edge, and the phi that is to take it from there.
struct Insertion {
    load: Value,
    base: Base,
    offset: i64,
    phi: Value,
    from: Block,
}

impl Simplifier<'_> {
    pub(super) fn remove_partial_redundancy(&mut self) {
        let Some(mut memory) = self.memory.take() else { return };
        let mut insertions = Vec::new();
        let before = self.changes;
        for candidate in std::mem::take(&mut memory.candidates) {
            if let Some(phi) = self.phi_for(&mut memory, &candidate, &mut insertions) {
                self.body.remove(candidate.load);
                self.replacements.set(candidate.load, phi);
                self.changes += 1;
            }
        }
        let mut middles = FxHashMap::default();
        for Insertion { load, base, offset, phi, from } in insertions {
            let block = self.body.node(phi).block;
            let home = match self.body.op(self.body.terminator(from)) {
                Some(Op::Br) => from,
                _ => *middles
                    .entry((from, block))
                    .or_insert_with(|| edges::split_edges(self.body, &[from], block)),
            };
            let copy = self.body.duplicate(load);
            self.body.operands_mut(copy)[0] = self.address_at_end(home, base, offset, load);
            self.body.set_debug_loc(copy, None);
            insert_at_end(self.body, home, copy);
            let edge = self.body.targets(phi).iter().position(|&it| it == home);
            self.body.operands_mut(phi)[edge.expect("the phi has the edge")] = copy;
        }
        if self.changes > before {
            self.replacements.apply(self.body);
        }
    }

    fn address_at_end(&mut self, block: Block, base: Base, offset: i64, load: Value) -> Value {
        let ty = self.body.ty(self.body.operands(load)[0]);
        match base {
            Base::Global(id) => self.body.intern(crate::body::Def::Global(id, offset), ty),
            Base::Value(base) if offset == 0 => base,
            Base::Value(base) => {
                let offset = self.body.const_int(self.cx.module.types().pointer_int(), offset);
                let address = self.body.create(BYTE_OFFSET, ty, &[base, offset], &[]);
                insert_at_end(self.body, block, address);
                address
            }
        }
    }

    /// `place` of `block`, as the predecessor `from` would name it.
    fn translated(
        &self,
        memory: &Memory,
        place: &Place,
        block: Block,
        from: Block,
    ) -> Option<Place> {
        let Base::Value(base) = place.base else { return Some(*place) };
        if self.body.block_of(base) != Some(block) {
            return Some(*place).filter(|_| !self.body.is_deleted(base));
        }
        let base = (self.body.is(base, Op::Phi)).then(|| incoming(self.body, base, from))?;
        let there = memory.aliases.place(self.body, base, place.size, place.tag);
        Some(Place { offset: there.offset.wrapping_add(place.offset), ..there })
    }

    fn phi_for(
        &mut self,
        memory: &mut Memory,
        candidate: &Candidate,
        insertions: &mut Vec<Insertion>,
    ) -> Option<Value> {
        let Candidate { load, ref place } = *candidate;
        let block = self.body.block_of(load)?;
        let ty = self.body.ty(load);
        (self.flow.predecessors(block).len() <= MAX_PREDECESSORS).then_some(())?;
        let sources = remaining_sources(self.body, self.flow, block);
        let mut entries: SmallVec<[_; 4]> = SmallVec::new();
        let mut missing = None;
        for &from in sources.iter().filter(|from| self.exits[from.index()] != Exits::Nowhere) {
            let place = self.translated(memory, place, block, from)?;
            match memory.at_end(from, &place, ty) {
                Some(entry) => entries.push((from, entry)),
                None if missing.is_none() && self.can_insert(from, block) => {
                    missing = Some((from, place))
                }
                None => return None,
            }
        }
        (!entries.is_empty()).then_some(())?;
        let mut values: SmallVec<[Value; 4]> =
            SmallVec::from_elem(self.body.const_poison(ty), sources.len());
        for (from, entry) in entries {
            let value = memory.value(self.body, self.flow, entry, 0)?;
            for (slot, _) in values.iter_mut().zip(&sources).filter(|it| *it.1 == from) {
                *slot = value;
            }
        }
        let phi = self.body.create(Op::Phi, ty, &values, &sources);
        self.body.insert(block, 0, phi);
        if let Some((from, Place { base, offset, .. })) = missing {
            insertions.push(Insertion { load, base, offset, phi, from });
        }
        Some(phi)
    }

    /// Whether a load may go on this edge. One that closes a loop would only move to the last turn.
    fn can_insert(&self, from: Block, to: Block) -> bool {
        !self.flow.is_back_edge(from, to)
            && can_retarget(self.body, from)
            && !is_landing_pad(self.body, to)
    }
}
