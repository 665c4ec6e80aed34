//! Rules for loads and stores.
//!
//! Nodes are made in the order in which they run, so a short list of what the latest accesses left
//! in memory is all that forwarding and merging need.
//!
//! A narrowed load takes the chain operand of the load that it replaces, and the next side effect
//! waits for both through a `token_factor`. So a dump shows the old load, with no user of its
//! value, until operation legalization reduces it to its chain.

use dagsmith_desc::{ByteOrder, Op, Ty};
use dagsmith_mir::SlotKind;
use smallvec::{SmallVec, smallvec};

use super::{Combiner, Combines, rule, tree};
use crate::graph::legality::is_selectable;
use crate::graph::{Legality, Memory, Node, NodeId, Rewrite, Value};

/// How many accesses are remembered.
const WINDOW: usize = 12;

/// Some bytes of memory.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct MemoryLocation {
    base: Value,
    offset: i64,
    ty: Ty,
}

impl MemoryLocation {
    fn end(self) -> i64 {
        self.offset.wrapping_add(self.ty.bytes().into())
    }
}

/// What an access left in memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct KnownContent {
    place: MemoryLocation,
    /// Its low bits are there.
    value: Value,
    /// The store that put them there, while nothing may have read them.
    unread: Option<NodeId>,
}

/// The results of a load.
#[derive(Clone, Copy)]
pub(crate) struct Read {
    pub(crate) value: Value,
    pub(crate) chain: Value,
}

impl Combiner<'_, '_> {
    /// Notes a node that may read or write any memory.
    pub(crate) fn pass_side_effect(&mut self, op: Op) {
        self.state.contents.clear();
        self.begin_write();
        self.in_call =
            op == Op::callseq_start || self.in_call && op != Op::callseq_end && op != Op::tail_call;
    }

    /// Notes that the next nodes belong to a side effect, past which no earlier load may move.
    #[inline]
    pub(crate) fn begin_write(&mut self) {
        self.last_write = NodeId(self.dag.node_count() as u32);
    }

    /// If the old node `id` is a side effect that waits for a load, has it wait for the narrower
    /// loads that were made in place of that one too.
    ///
    /// Those stand later in the arena than the load, and perhaps later than the `token_factor` that
    /// takes its chain, so they can only be joined to the chain where it is used.
    #[inline]
    pub(crate) fn follow_narrowed_loads(&mut self, rewrite: &mut Rewrite, id: NodeId) {
        if !self.state.narrowed.is_empty() {
            self.join_narrowed_loads(rewrite, id);
        }
    }

    #[inline(never)]
    fn join_narrowed_loads(&mut self, rewrite: &mut Rewrite, id: NodeId) {
        let old = &rewrite.old;
        if !old.has_effect(id) || !rewrite.is_live(id) || old.glued_to(id).is_some() {
            return;
        }
        let Some(chain) = old.chains(id).next() else { return };
        let mut joined: SmallVec<[Value; 4]> = smallvec![rewrite.get(chain)];
        let mut work = joined.clone();
        while let Some(next) = work.pop() {
            let node = &self.dag[next];
            if let Some(narrow) = self.state.narrowed.remove(&next.node()) {
                joined.push(narrow.chain());
                work.push(narrow.chain());
            } else if matches!(node.op, Op::token_factor | Op::copy_from_reg | Op::copy_to_reg) {
                // No load is narrowed across any other node that passes a chain on.
                work.extend(self.dag.chains(next.node()));
            }
        }
        if joined.len() > 1 {
            self.dag.origin = Some(old[id].origin);
            rewrite.replace(chain, self.dag.token_factor(&joined));
        }
    }

    #[inline]
    fn place(&self, ty: Ty, address: Value) -> MemoryLocation {
        let (base, offset) = self.as_offset(address).unwrap_or((address, 0));
        MemoryLocation { base, offset, ty }
    }

    #[inline]
    fn may_overlap(&self, a: MemoryLocation, b: MemoryLocation) -> bool {
        if a.base == b.base {
            let distance = self.dag.ty(a.base).wrap(b.offset.wrapping_sub(a.offset));
            return -i64::from(b.ty.bytes()) < distance && distance < a.ty.bytes().into();
        }
        let own_slot = |base: Value| {
            self.op(base) == Op::frame_index
                && !matches!(self.slot(&self.dag[base]).kind, SlotKind::Fixed(_))
        };
        !(own_slot(a.base) && own_slot(b.base))
    }

    fn remember(&mut self, content: KnownContent) {
        if self.state.contents.len() == WINDOW {
            self.state.contents.remove(0);
        }
        self.state.contents.push(content);
    }

    /// Whether the access `node` takes part in forwarding and merging.
    #[inline]
    fn is_tracked(&self, node: &Node) -> bool {
        self.legality == Legality::Types
            && !self.in_call
            && !node.memory().volatile
            && self.is_on(Combines::FORWARD | Combines::STORES)
    }

    /// Writes the load `node`, unless an earlier access has its value.
    pub(crate) fn load(&mut self, node: Node, address: Value, chain: Value) -> Read {
        if !self.is_tracked(&node) {
            for content in &mut self.state.contents {
                content.unread = None;
            }
            if node.memory().volatile {
                self.begin_write();
            }
            let load = self.dag.add(node, &[address, chain]);
            return Read { value: load.value(), chain: load.chain() };
        }
        let place = self.place(node.suffix, address);
        if let Some(value) = self.forward(&node, place) {
            return Read { value, chain };
        }
        for index in 0..self.state.contents.len() {
            let content = self.state.contents[index];
            if content.unread.is_some() && self.may_overlap(content.place, place) {
                self.state.contents[index].unread = None;
            }
        }
        let load = self.dag.add(node, &[address, chain]);
        self.remember(KnownContent { place, value: load.value(), unread: None });
        Read { value: load.value(), chain: load.chain() }
    }

    fn forward(&mut self, node: &Node, place: MemoryLocation) -> Option<Value> {
        self.require(Combines::FORWARD)?;
        let value = self.state.contents.iter().rfind(|content| content.place == place)?.value;
        match node.op {
            _ if self.dag.ty(value) != node.ty => None,
            Op::sextload => rule!(self, "forward", (sext_inreg[place.ty] value)),
            Op::zextload => rule!(self, "forward", (and value {place.ty.mask()})),
            _ => rule!(self, "forward", value),
        }
    }

    /// Writes the store `node`, and gives its chain.
    pub(crate) fn store(
        &mut self,
        mut node: Node,
        mut value: Value,
        mut address: Value,
        chain: Value,
    ) -> Value {
        let whole = value;
        self.begin_write();
        // A new operand inside a call sequence might itself become a call.
        if !self.in_call && self.is_scalar(value) && node.suffix != self.dag.ty(value) {
            value = self.attempt(|b| Some(b.demand(value, node.suffix.mask()))).unwrap_or(value);
        }
        if !self.is_tracked(&node) {
            self.state.contents.clear();
            return self.dag.add(node, &[value, address, chain]).chain();
        }
        let mut content =
            KnownContent { place: self.place(node.suffix, address), value: whole, unread: None };
        self.overwrite(content.place);
        if let Some(bits) = self.float_as_bits(value) {
            value = bits;
            node.suffix = node.suffix.as_int();
            content.value = value;
            content.place.ty = node.suffix;
        }
        while let Some((merged, memory)) = self.merge_with_neighbour(content, node.memory()) {
            content = merged;
            value = merged.value;
            node = node.with_suffix(content.place.ty).with_memory(memory);
            address = self.binary(Op::add, content.place.base, content.place.offset);
        }
        let store = self.dag.add(node, &[value, address, chain]);
        self.last_write = store;
        self.remember(KnownContent { unread: Some(store), ..content });
        store.chain()
    }

    /// Forgets what a store to `place` may change, and drops an unread store to the same bytes.
    fn overwrite(&mut self, place: MemoryLocation) {
        let mut contents = std::mem::take(&mut self.state.contents);
        contents.retain(|content| {
            if let Some(store) =
                content.unread.filter(|_| content.place == place && self.is_on(Combines::STORES))
            {
                self.cancel_store(store);
                self.fire("dead-store", store.chain());
            }
            !self.may_overlap(content.place, place)
        });
        self.state.contents = contents;
    }

    fn cancel_store(&mut self, store: NodeId) {
        let node = &mut self.dag.nodes[store.index()];
        *node = node.as_chain(node.operand(2));
        if let Some(tracker) = &mut self.cx.function.tracker
            && self.dag.origin != Some(node.origin)
        {
            tracker.lost_stores.push(node.origin);
        }
    }

    /// The bits of a float constant, where an integer register makes them as easily.
    fn float_as_bits(&mut self, value: Value) -> Option<Value> {
        let node = self.dag[value];
        let word = self.machine.word();
        if node.op != Op::float_constant
            || node.ty.bits() > word.bits()
            || !self.is_on(Combines::STORES)
        {
            return None;
        }
        rule!(self, "store-bits", { self.constant(word, node.ty.wrap(node.number())) })
    }

    /// One store in place of that of `content` and an unread one beside it, which is cancelled.
    fn merge_with_neighbour(
        &mut self,
        content: KnownContent,
        memory: Memory,
    ) -> Option<(KnownContent, Memory)> {
        self.require(Combines::STORES)?;
        let place = content.place;
        let word = self.machine.word();
        if !place.ty.is_int() || 2 * place.ty.bits() > word.bits() {
            return None;
        }
        for index in (0..self.state.contents.len()).rev() {
            let other = self.state.contents[index];
            let Some(store) = other
                .unread
                .filter(|_| (other.place.base, other.place.ty) == (place.base, place.ty))
            else {
                continue;
            };
            let (first, second, memory) = match other.place {
                before if before.end() == place.offset => {
                    (other, content, self.dag[store].memory())
                }
                after if after.offset == place.end() => (content, other, memory),
                _ => continue,
            };
            let place = MemoryLocation { ty: Ty::int(2 * place.ty.bits()), ..first.place };
            let memory = Memory::aligned(memory.align.max(self.slot_alignment(place)));
            let aligned = memory.align >= place.ty.bytes()
                || !(self.machine.target().hooks.strict_align)(self.machine);
            if !aligned || !self.machine.rules().supports(Op::store, word, place.ty) {
                continue;
            }
            let (low, high) = if self.is_big_endian() { (second, first) } else { (first, second) };
            if let Some(value) = self.join_halves(low.value, high.value, low.place.ty) {
                self.cancel_store(store);
                self.state.contents.remove(index);
                self.fire("merge-stores", value);
                return Some((KnownContent { place, value, unread: None }, memory));
            }
        }
        None
    }

    fn slot_alignment(&self, place: MemoryLocation) -> u32 {
        let base = &self.dag[place.base];
        match base.op {
            Op::frame_index => Memory::aligned(self.slot(base).align).at(place.offset).align,
            _ => 1,
        }
    }

    /// A word whose low bits are the `half` of `low` and then that of `high`, if one is cheap.
    fn join_halves(&mut self, low: Value, high: Value, half: Ty) -> Option<Value> {
        let word = self.machine.word();
        let bits = half.bits();
        if let (Some(a), Some(b)) = (self.dag.as_constant(low), self.dag.as_constant(high)) {
            let joined = Ty::int(2 * bits).wrap(a & half.mask() as i64 | b << bits);
            let apart = self.constant_cost(word, half.wrap(a))
                + if a == b { 0 } else { self.constant_cost(word, half.wrap(b)) };
            return (self.constant_cost(word, joined) <= apart + 1)
                .then(|| self.constant(word, joined));
        }
        let field = |value| self.as_immediate(Op::srl, value).unwrap_or((value, 0));
        let (source, from) = field(low);
        let (same, to) = field(high);
        (source == same && to == from.wrapping_add(bits.into()) && self.dag.ty(low) == word)
            .then_some(low)
    }

    fn is_big_endian(&self) -> bool {
        self.machine.target().hooks.byte_order == ByteOrder::Big
    }

    /// The low `from` of `x`, or of a right shift of it, extended as the load operator `op` does.
    pub(super) fn extend_load(&mut self, op: Op, ty: Ty, from: Ty, x: Value) -> Option<Value> {
        self.require(Combines::LOADS)?;
        if self.op(x) == Op::extload
            && self.dag[x].suffix == from
            && self.machine.rules().supports(op, ty, from)
        {
            self.finalize_extension(x, op);
            rule!(self, "extend-load", x);
        }
        let shifted = self.as_immediate(Op::srl, x).filter(|_| self.has_one_use(x));
        let (source, shift) = shifted.unwrap_or((x, 0));
        self.load_field(op, ty, from, source, u32::try_from(shift).ok()?)
    }

    /// A right shift that leaves the top bytes of a load.
    pub(super) fn shift_as_load(&mut self, op: Op, ty: Ty, x: Value, amount: u32) -> Option<Value> {
        let narrow = match (op, self.op(x)) {
            (Op::srl, Op::load | Op::zextload) => Op::zextload,
            (Op::sra, Op::load | Op::sextload) => Op::sextload,
            _ => return None,
        };
        let left = self.dag[x].suffix.bits().checked_sub(amount).filter(|&left| left >= 8)?;
        self.load_field(narrow, ty, Ty::int(left), x, amount)
    }

    /// The extension `how` of the load `x` to the wider type `ty`.
    pub(super) fn widen_load(&mut self, how: Op, ty: Ty, x: Value) -> Option<Value> {
        let op = match (how, self.op(x)) {
            (Op::zext, Op::load) | (Op::zext | Op::sext | Op::anyext, Op::zextload) => Op::zextload,
            (Op::sext, Op::load) | (Op::sext | Op::anyext, Op::sextload) => Op::sextload,
            _ => return None,
        };
        self.load_field(op, ty, self.dag[x].suffix, x, 0)
    }

    /// In place of the load `x`, one of the `field` that lies `shift` bits up in it.
    fn load_field(&mut self, op: Op, ty: Ty, field: Ty, x: Value, shift: u32) -> Option<Value> {
        let old = self.dag[x];
        let is_load = matches!(self.op(x), Op::load | Op::extload | Op::sextload | Op::zextload);
        if !is_load || old.memory().volatile || x.node() < self.last_write || !self.has_one_use(x) {
            return None;
        }
        self.require(Combines::LOADS)?;
        let above = old.suffix.bits().checked_sub(field.bits())?.checked_sub(shift)?;
        if old.counts_words()
            || !shift.is_multiple_of(8)
            || !above.is_multiple_of(8)
            || self.legality == Legality::Anything
        {
            return None;
        }
        let offset = i64::from(if self.is_big_endian() { above } else { shift } / 8);
        let node = Node::new(op, ty).with_suffix(field).with_memory(old.memory().at(offset));
        if !is_selectable(self.machine, self.dag, &node, &[]) {
            return None;
        }
        let address = tree!(self, (add {old.operand(0)} offset));
        let narrow = self.dag.add(node, &[address, old.operand(1)]);
        if !old.memory().invariant
            && let Some(earlier) = self.state.narrowed.insert(x.node(), narrow)
        {
            self.state.narrowed.insert(narrow, earlier);
        }
        rule!(self, "narrow-load", { narrow.value() })
    }
}
