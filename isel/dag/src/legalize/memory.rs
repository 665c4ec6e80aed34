//! Loads and stores of any type and alignment, as accesses that the machine has.
//!
//! An access is cut into pieces that together touch exactly its bytes.

use dagsmith_desc::{ByteOrder, Op, Ty};
use dagsmith_mir::{PoolConstant, SlotKind, Symbol};
use smallvec::SmallVec;

use super::value::Words;
use super::{Legalizer, Typed, is_selectable};
use crate::combine::tree;
use crate::graph::{Dag, Legality, Memory, Node, Value};

/// The results of a load.
#[derive(Clone, Copy)]
pub(super) struct Loaded {
    pub(super) value: Typed,
    pub(super) chain: Value,
}

/// A vector that was put in a slot, so that its lanes can be read.
#[derive(Clone, Copy)]
pub(super) struct StoredVector {
    vector: Value,
    slot: Typed,
    chain: Value,
}

/// Some bytes of an integer in memory.
#[derive(Clone, Copy)]
struct Piece {
    /// The integer type of their size.
    ty: Ty,
    /// Their position in the value, in bits.
    shift: u32,
    /// Their position in memory.
    offset: u32,
}

/// A piece that was read by itself, and joined to others to make `whole`.
#[derive(Clone, Copy)]
pub(super) struct LoadedPiece {
    whole: Value,
    piece: Piece,
    value: Typed,
}

/// A store looks among this many of the latest pieces, each of which it would keep in a register.
const RECENT_PIECES: usize = 16;

impl Legalizer<'_, '_> {
    fn is_big_endian(&self) -> bool {
        self.machine.target().hooks.byte_order == ByteOrder::Big
    }

    /// Cuts `bytes` of memory into pieces, from the lowest address: each as large as it can be
    /// while it is smaller than the whole, fits a word, and keeps to the alignment if it must.
    fn pieces(&self, bytes: u32, memory: Memory) -> SmallVec<[Piece; 8]> {
        let strict = self.goal == Legality::Operations
            && (self.machine.target().hooks.strict_align)(self.machine);
        let largest =
            self.word.bytes().min(bytes - 1).min(if strict { memory.align } else { bytes });
        let mut pieces = SmallVec::new();
        let mut offset = 0;
        while offset < bytes {
            let size = 1 << largest.min(bytes - offset).ilog2();
            let position = if self.is_big_endian() { bytes - offset - size } else { offset };
            pieces.push(Piece { ty: Ty::int(8 * size), shift: 8 * position, offset });
            offset += size;
        }
        pieces
    }

    /// Where the word number `index` of an integer of `bytes` bytes lies.
    fn word_piece(&self, bytes: u32, index: u32) -> Piece {
        let position = index * self.word.bytes();
        let size = self.word.bytes().min(bytes - position);
        let offset = if self.is_big_endian() { bytes - position - size } else { position };
        Piece { ty: Ty::int(8 * size), shift: 8 * position, offset }
    }

    /// Whether the access `node` needs no more work in this sweep.
    fn is_direct(&self, node: &Node, operands: &[Value]) -> bool {
        node.suffix.index().is_some()
            && (self.goal < Legality::Operations
                || is_selectable(self.machine, self.combiner.dag, node, operands))
    }

    /// Whether `ty` is that of a pair, and one instruction does the access `op` to it.
    fn moves_pairs(&self, op: Op, ty: Ty, memory: Memory) -> bool {
        ty == self.pair
            && self.machine.rules().supports(op, ty, ty)
            && (memory.align >= ty.bytes()
                || !(self.machine.target().hooks.strict_align)(self.machine))
    }

    /// Reads `stored`, and gives it as `ty` by the load operator `op`.
    pub(super) fn load(
        &mut self,
        op: Op,
        ty: Ty,
        stored: Ty,
        address: Typed,
        chain: Value,
        memory: Memory,
    ) -> Loaded {
        let how = match op {
            Op::sextload => Op::sext,
            Op::zextload => Op::zext,
            _ => Op::anyext,
        };
        let whole = Ty::int(8 * stored.bytes());
        if !stored.is_int() {
            let direct = self
                .is_legal(stored)
                .then(|| self.load_directly(Op::load, stored, stored, address, chain, memory));
            return direct.flatten().unwrap_or_else(|| {
                let bits = self.load(Op::load, whole, whole, address, chain, memory);
                Loaded { value: self.bitcast(stored, bits.value), ..bits }
            });
        }
        let loaded = if self.moves_pairs(Op::load, whole, memory) {
            self.load_register(Op::load, whole, whole, address, chain, memory)
        } else if self.is_wide(whole) {
            self.load_words(whole, address, chain, memory)
        } else if stored == Ty::i1 {
            // A stored boolean is a byte that is 0 or 1.
            let byte = self.load_register(
                Op::zextload,
                self.container(whole),
                whole,
                address,
                chain,
                memory,
            );
            let boolean = Node::new(Op::assert_zext, byte.value.ty).with_suffix(stored);
            Loaded { value: self.on_legal_types(boolean, &[byte.value]), ..byte }
        } else {
            let register = if self.is_wide(ty) { self.word } else { self.container(ty) };
            let loaded = self.load_register(op, register, whole, address, chain, memory);
            if whole == stored {
                return Loaded { value: self.resize(how, ty, loaded.value), ..loaded };
            }
            loaded
        };
        let exact = self.resize(Op::trunc, stored, loaded.value);
        Loaded { value: self.resize(how, ty, exact), ..loaded }
    }

    fn load_words(&mut self, ty: Ty, address: Typed, chain: Value, memory: Memory) -> Loaded {
        let mut chains = SmallVec::<[Value; 4]>::new();
        let count = ty.bits().div_ceil(self.word.bits());
        let load = |index| {
            let piece = self.word_piece(ty.bytes(), index);
            let at = tree!(self, (add address {piece.offset}));
            let loaded = self.load_register(
                Op::extload,
                self.word,
                piece.ty,
                at,
                chain,
                memory.at(piece.offset.into()),
            );
            chains.push(loaded.chain);
            loaded.value
        };
        let words: Words = (0..count).map(load).collect();
        Loaded { value: self.join(ty, &words), chain: self.combiner.dag.token_factor(&chains) }
    }

    fn load_directly(
        &mut self,
        op: Op,
        ty: Ty,
        stored: Ty,
        address: Typed,
        chain: Value,
        memory: Memory,
    ) -> Option<Loaded> {
        let node = Node::new(op, ty).with_suffix(stored).with_memory(memory);
        let read = self
            .is_direct(&node, &[address.raw, chain])
            .then(|| self.combiner.load(node, address.raw, chain))?;
        Some(Loaded { value: self.legal(read.value), chain: read.chain })
    }

    /// Reads whole bytes into the legal integer `ty`.
    fn load_register(
        &mut self,
        op: Op,
        ty: Ty,
        stored: Ty,
        address: Typed,
        chain: Value,
        memory: Memory,
    ) -> Loaded {
        let choices: &[Op] = match op {
            _ if ty == stored => &[Op::load],
            Op::sextload => &[Op::sextload, Op::zextload, Op::extload],
            Op::zextload => &[Op::zextload, Op::sextload, Op::extload],
            _ => &[Op::extload, Op::zextload, Op::sextload],
        };
        let extend = |this: &mut Self, value: Typed| match op {
            Op::sextload => tree!(this, (sext[ty] (trunc[stored] value))),
            Op::zextload => tree!(this, (zext[ty] (trunc[stored] value))),
            _ => this.resize(Op::anyext, ty, value),
        };
        for &choice in choices {
            if let Some(loaded) = self.load_directly(choice, ty, stored, address, chain, memory) {
                return if choice == op {
                    loaded
                } else {
                    Loaded { value: extend(self, loaded.value), ..loaded }
                };
            }
        }
        if ty != stored
            && self.is_legal(stored)
            && let Some(loaded) =
                self.load_directly(Op::load, stored, stored, address, chain, memory)
        {
            return Loaded { value: extend(self, loaded.value), ..loaded };
        } else if let Some(loaded) = self.load_from_word(stored, address, chain, memory) {
            return Loaded { value: extend(self, loaded.value), ..loaded };
        } else if stored == Ty::i8 {
            return Loaded {
                value: self.cannot(&Node::new(op, ty).with_suffix(stored), &[]),
                chain,
            };
        }
        let mut chains = SmallVec::<[Value; 8]>::new();
        let mut parts = SmallVec::<[(Piece, Typed); 8]>::new();
        let mut value = self.constant(ty, 0);
        for piece in self.pieces(stored.bytes(), memory) {
            let is_top = piece.shift + piece.ty.bits() == stored.bits();
            let op = if !is_top {
                Op::zextload
            } else if op == Op::load {
                Op::extload
            } else {
                op
            };
            let at = tree!(self, (add address {piece.offset}));
            let loaded =
                self.load_register(op, ty, piece.ty, at, chain, memory.at(piece.offset.into()));
            chains.push(loaded.chain);
            parts.push((piece, loaded.value));
            value = tree!(self, (or value (shl {loaded.value} {piece.shift})));
        }
        let whole = value.raw;
        self.loaded_pieces.extend(parts.into_iter().map(|(piece, value)| LoadedPiece {
            whole,
            piece,
            value,
        }));
        Loaded { value, chain: self.combiner.dag.token_factor(&chains) }
    }

    /// The chain after writing the low bits of `value` that `stored` names.
    pub(super) fn store(
        &mut self,
        stored: Ty,
        value: Typed,
        address: Typed,
        chain: Value,
        memory: Memory,
    ) -> Value {
        let whole = Ty::int(8 * stored.bytes());
        if !stored.is_int() {
            let direct = self
                .is_legal(stored)
                .then(|| self.store_directly(stored, value, address, chain, memory));
            return direct.flatten().unwrap_or_else(|| {
                let bits = self.bitcast(whole, value);
                self.store(whole, bits, address, chain, memory)
            });
        }
        let value =
            if whole == stored { value } else { tree!(self, (zext[whole] (trunc[stored] value))) };
        if !self.is_wide(whole) {
            let register =
                if self.is_wide(value.ty) { self.words(value)[0] } else { self.legal(value.raw) };
            return self.store_register(whole, register, address, chain, memory);
        } else if self.moves_pairs(Op::store, whole, memory) {
            let pair = self.resize(Op::trunc, whole, value);
            return self.store_register(whole, pair, address, chain, memory);
        }
        let mut chains = SmallVec::<[Value; 4]>::new();
        let words = self.words(value);
        let count = whole.bits().div_ceil(self.word.bits());
        // A device's register of two bytes latches the high one, and takes both with the low one.
        let high_first = memory.volatile && self.pair != Ty::none;
        for step in 0..count {
            let index = if high_first { count - 1 - step } else { step };
            let word = words[index as usize];
            let chain = chains.last().copied().filter(|_| high_first).unwrap_or(chain);
            let piece = self.word_piece(whole.bytes(), index);
            let at = tree!(self, (add address {piece.offset}));
            chains.push(self.store_register(
                piece.ty,
                word,
                at,
                chain,
                memory.at(piece.offset.into()),
            ));
        }
        self.combiner.dag.token_factor(&chains)
    }

    fn store_directly(
        &mut self,
        stored: Ty,
        value: Typed,
        address: Typed,
        chain: Value,
        memory: Memory,
    ) -> Option<Value> {
        let node = Node::new(Op::store, Ty::none).with_suffix(stored).with_memory(memory);
        let mut operands = [value.raw, address.raw, chain];
        if !self.is_direct(&node, &operands) {
            return None;
        } else if self.goal == Legality::Operations {
            self.pool_constants(&node, &mut operands);
        }
        Some(self.combiner.store(node, operands[0], operands[1], chain))
    }

    /// A value whose low bits are that piece of `value`. A copy thus need not join what it reads.
    fn bits_of(&mut self, value: Typed, wanted: Piece) -> Typed {
        let covers = |loaded: &&LoadedPiece| {
            let Piece { ty, shift, .. } = loaded.piece;
            (loaded.whole, loaded.value.ty) == (value.raw, value.ty)
                && shift <= wanted.shift
                && wanted.shift + wanted.ty.bits() <= shift + ty.bits()
        };
        let found = self.loaded_pieces.iter().rev().take(RECENT_PIECES).find(covers);
        let (source, shift) = found.map_or((value, 0), |loaded| (loaded.value, loaded.piece.shift));
        tree!(self, (srl source {wanted.shift - shift}))
    }

    /// Writes whole bytes from a legal integer.
    fn store_register(
        &mut self,
        stored: Ty,
        value: Typed,
        address: Typed,
        chain: Value,
        memory: Memory,
    ) -> Value {
        if let Some(done) = self.store_directly(stored, value, address, chain, memory) {
            return done;
        } else if let Some(done) = self.store_into_word(stored, value, address, chain, memory) {
            return done;
        } else if stored != value.ty && self.is_legal(stored) {
            let exact = self.resize(Op::trunc, stored, value);
            return self.store_register(stored, exact, address, chain, memory);
        } else if stored == Ty::i8 {
            self.cannot(&Node::new(Op::store, Ty::none).with_suffix(stored), &[value]);
            return chain;
        }
        let mut chains = SmallVec::<[Value; 8]>::new();
        for piece in self.pieces(stored.bytes(), memory) {
            let bits = self.bits_of(value, piece);
            let at = tree!(self, (add address {piece.offset}));
            chains.push(self.store_register(
                piece.ty,
                bits,
                at,
                chain,
                memory.at(piece.offset.into()),
            ));
        }
        self.combiner.dag.token_factor(&chains)
    }

    /// The address of a new stack slot.
    pub(super) fn temporary(&mut self, size: u32, align: u32) -> Typed {
        let slot = self.combiner.cx.function.frame.new_slot(size.into(), align, SlotKind::Local);
        let address = self.combiner.dag.frame_index(self.machine.address(), slot);
        self.legal(address)
    }

    /// The bits of `x` as a `to`, by a store and a load, where no instruction moves them.
    pub(super) fn through_memory(&mut self, to: Ty, x: Typed) -> Typed {
        let size = to.bytes().next_power_of_two();
        let memory = Memory::aligned(size);
        let float = if to.is_int() { x.ty } else { to };
        let covers = |op| self.machine.rules().supports(op, float, float);
        if !covers(Op::load) || !covers(Op::store) {
            return self.cannot(&Node::new(Op::bitcast, to).with_suffix(x.ty), &[x]);
        } else if self.combiner.op(x.raw) == Op::float_constant && !self.is_legal(to) {
            let bits = self.combiner.dag[x.raw].number();
            return Typed { ty: to, ..self.constant(to.as_int(), bits) };
        }
        let slot = self.temporary(size, size);
        let chain = self.store(x.ty, x, slot, Dag::ENTRY, memory);
        self.load(Op::load, to, to, slot, chain, memory).value
    }

    /// An `extract_lane` that no pattern covers. The lanes of one vector are neighbours in the DAG,
    /// and share a slot.
    pub(super) fn lane_from_memory(&mut self, node: Node, operands: &[Typed]) -> Typed {
        let vector = operands[0];
        let lane = node.suffix.lane();
        let size = Ty::v128.bytes();
        let memory = Memory::aligned(size.min(self.machine.abi().c.stack_align));
        let stored = self.stored_vector.filter(|it| it.vector == vector.raw).unwrap_or_else(|| {
            let slot = self.temporary(size, memory.align);
            let chain = self.store(vector.ty, vector, slot, Dag::ENTRY, memory);
            StoredVector { vector: vector.raw, slot, chain }
        });
        self.stored_vector = Some(stored);
        let index = self.as_constant(operands[1]).expect("the builder names lanes by constants");
        let offset = index * i64::from(lane.bytes());
        let address = tree!(self, (add {stored.slot} offset));
        let op = if lane == node.ty { Op::load } else { Op::zextload };
        self.load(op, node.ty, lane, address, stored.chain, memory.at(offset)).value
    }

    /// The vector register whose bits are `words`, lowest first.
    pub(super) fn vector_from_pool(&mut self, ty: Ty, words: &[u64]) -> Typed {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let address = self.pool_address(&bytes, ty.bytes());
        let memory = Memory { invariant: true, ..Memory::aligned(ty.bytes()) };
        self.load(Op::load, ty, ty, address, Dag::ENTRY, memory).value
    }

    /// The address of `bytes` in the function's constant pool.
    pub(super) fn pool_address(&mut self, bytes: &[u8], align: u32) -> Typed {
        /// How many of the latest entries are searched for an equal one.
        const WINDOW: usize = 64;
        let function = &mut *self.combiner.cx.function;
        let constant = PoolConstant { bytes: bytes.into(), align };
        let count = function.constants.len();
        let twin = (count.saturating_sub(WINDOW)..count)
            .find(|&index| function.constants[index] == constant);
        if twin.is_none() {
            function.constants.push(constant);
        }
        let symbol = function.intern(Symbol::Constant(twin.unwrap_or(count) as u32));
        let symbol = self.combiner.dag.symbol(symbol, 0);
        let node =
            Node::new(Op::global_address, self.machine.address()).with_symbol_align(align.into());
        let address = self.combiner.dag.add(node, &[symbol]).value();
        self.legal(address)
    }

    /// Reads memory that never changes.
    pub(super) fn load_constant(&mut self, ty: Ty, address: Typed, align: u32) -> Typed {
        let memory = Memory { invariant: true, ..Memory::aligned(align) };
        self.load(Op::load, ty, ty, address, Dag::ENTRY, memory).value
    }

    /// The constant `bits` of type `ty`, from the pool.
    pub(super) fn pool_constant(&mut self, ty: Ty, bits: u128) -> Typed {
        let size = ty.bytes() as usize;
        let align = ty.bytes().next_power_of_two();
        let address = match self.is_big_endian() {
            true => self.pool_address(&bits.to_be_bytes()[16 - size..], align),
            false => self.pool_address(&bits.to_le_bytes()[..size], align),
        };
        self.load_constant(ty, address, align)
    }
}
