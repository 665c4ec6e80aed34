//! Loads and stores of less than a word, on a machine that only accesses words.
//!
//! A load reads the word around its bytes and shifts them down. A store reads that word, replaces
//! them, and writes it back. Where they lie in the word is often known: from the alignment, or
//! because the address is a constant distance into a variable or a stack slot.

use dagsmith_desc::{ByteOrder, Op, Ty};
use dagsmith_mir::SlotKind;

use super::memory::Loaded;
use super::{Legalizer, Typed};
use crate::combine::tree;
use crate::graph::{Legality, Memory, Value};

/// A store that has rewritten a word.
#[derive(Clone, Copy)]
pub(super) struct Merge {
    /// The chain that it was given.
    before: Value,
    after: Value,
}

/// The word around some bytes.
struct Container {
    address: Typed,
    memory: Memory,
    position: Position,
}

/// How far up some bytes lie in the value of their word.
#[derive(Clone, Copy)]
enum Position {
    /// In bits.
    Known(u32),
    /// In bytes, as the low bits of a word. Those below the size of the access are zero.
    Computed(Typed),
}

impl Legalizer<'_, '_> {
    /// Whether the access `op` of `stored` is to be made from those of the word around it.
    fn needs_container(&self, op: Op, stored: Ty, memory: Memory) -> bool {
        let has = |op| self.machine.rules().supports(op, self.word, self.word);
        self.goal == Legality::Operations
            && stored.bytes().is_power_of_two()
            && stored.bytes() < self.word.bytes()
            && stored.bytes() <= memory.align
            && !self.machine.accesses_bytes(op)
            && has(Op::load)
            && has(Op::store)
    }

    /// A word whose low bits are the `stored` at `address`, if the machine needs to read it so.
    pub(super) fn load_from_word(
        &mut self,
        stored: Ty,
        address: Typed,
        chain: Value,
        memory: Memory,
    ) -> Option<Loaded> {
        self.needs_container(Op::load, stored, memory).then_some(())?;
        let Container { address, memory, position } = self.container_of(stored, address, memory);
        let word = self.load(Op::load, self.word, self.word, address, chain, memory);
        let value = self.shift_by(Op::srl, word.value, stored, position);
        Some(Loaded { value, ..word })
    }

    /// The chain after writing the low bits of `value`, if the machine needs to write them so.
    pub(super) fn store_into_word(
        &mut self,
        stored: Ty,
        value: Typed,
        address: Typed,
        chain: Value,
        memory: Memory,
    ) -> Option<Value> {
        self.needs_container(Op::store, stored, memory).then_some(())?;
        let Container { address, memory, position } = self.container_of(stored, address, memory);
        // The pieces of one access all take its chain, but two of them may share a word.
        let previous = self.last_merge.filter(|merge| merge.before == chain);
        let start = previous.map_or(chain, |merge| merge.after);
        let old = self.load(Op::load, self.word, self.word, address, start, memory);

        let value = self.resize(Op::anyext, self.word, value);
        let bits = tree!(self, (and value {stored.mask()}));
        let bits = self.shift_by(Op::shl, bits, stored, position);
        let ones = self.constant(self.word, stored.mask() as i64);
        let ones = self.shift_by(Op::shl, ones, stored, position);
        // The two have no bit in common, and every machine adds.
        let new = tree!(self, (add (and {old.value} (not ones)) bits));
        let after = self.store(self.word, new, address, old.chain, memory);
        self.last_merge = Some(Merge { before: chain, after });
        Some(after)
    }

    fn container_of(&mut self, stored: Ty, address: Typed, memory: Memory) -> Container {
        let size = self.word.bytes();
        let is_big_endian = self.machine.target().hooks.byte_order == ByteOrder::Big;
        let flipped = if is_big_endian { size - stored.bytes() } else { 0 };
        let known = if memory.align >= size { Some(0) } else { self.byte_in_word(address.raw) };
        let memory = Memory { align: size, ..memory };
        if let Some(byte) = known {
            let address = tree!(self, (add address {-i64::from(byte)}));
            return Container { address, memory, position: Position::Known(8 * (byte ^ flipped)) };
        }
        let low = self.resize(Op::anyext, self.word, address);
        let byte = if is_big_endian { tree!(self, (not low)) } else { low };
        let byte = tree!(self, (and byte {size - stored.bytes()}));
        let address = tree!(self, (and address {-i64::from(size)}));
        Container { address, memory, position: Position::Computed(byte) }
    }

    /// The remainder of `address` by the size of a word, if that is known.
    fn byte_in_word(&mut self, address: Value) -> Option<u32> {
        let size = self.word.bytes();
        let spare = u64::from(size) - 1;
        let (base, offset) = self.combiner.as_offset(address).unwrap_or((address, 0));
        let node = self.combiner.dag[base];
        let start = match node.op {
            Op::frame_index => match self.combiner.slot(&node) {
                dagsmith_mir::Slot { kind: SlotKind::Fixed(start), .. } => start,
                slot => (slot.align >= size).then_some(0)?,
            },
            Op::global_address
                if node.symbol_align().max(1 << self.machine.address_shift()) >= size.into() =>
            {
                0
            }
            _ => {
                let known = self.combiner.known(base);
                ((known.zeros | known.ones) & spare == spare).then_some(known.ones as i64)?
            }
        };
        Some((start.wrapping_add(offset) as u64 & spare) as u32)
    }

    /// The word `x`, shifted by `op` as far as a `stored` at `position` lies up.
    fn shift_by(&mut self, op: Op, mut x: Typed, stored: Ty, position: Position) -> Typed {
        let byte = match position {
            Position::Known(bits) => return tree!(self, ({op} x bits)),
            Position::Computed(byte) => byte,
        };
        if self.machine.rules().supports(op, self.word, Ty::none) {
            return tree!(self, ({op} x (shl byte 3)));
        }
        // Without a shift by a register, each bit of the position chooses between two constant ones.
        for bit in stored.bytes().ilog2()..self.word.bytes().ilog2() {
            let is_set = tree!(self, (and (srl byte bit) 1));
            let stays = tree!(self, (add is_set {-1}));
            let moved = tree!(self, ({op} x {8u32 << bit}));
            x = tree!(self, (add (and x stays) (and moved (not stays))));
        }
        x
    }
}
