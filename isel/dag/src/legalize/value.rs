//! Values of any type as the legal nodes that hold them, and conversions between integer widths.
//!
//! An integer that is narrower than its registers has undefined bits above it. They are only set
//! when an operator needs them, and not even then if they are known to be right already.

use dagsmith_desc::{Op, OpTraits, Ty};
use smallvec::{SmallVec, smallvec};

use super::Legalizer;
use crate::combine::{Term, tree};
use crate::graph::known_bits::low_bits;
use crate::graph::{Node, Parts, Value};

/// A value of a type that need not be legal.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Typed {
    /// For a legal type, the value. Otherwise its bits: in any legal integer that is wide enough,
    /// or in the operands of a `build_parts` that nothing will use.
    pub(super) raw: Value,
    pub(super) ty: Ty,
}

impl From<Typed> for Term<Typed> {
    fn from(value: Typed) -> Self {
        Term::Value(value)
    }
}

/// The words of a wide integer, lowest first.
pub(super) type Words = SmallVec<[Typed; 4]>;

impl Legalizer<'_, '_> {
    /// The legal value `raw`, as its own type.
    #[inline]
    pub(super) fn legal(&self, raw: Value) -> Typed {
        Typed { raw, ty: self.combiner.dag.ty(raw) }
    }

    #[inline]
    pub(super) fn is_legal(&self, ty: Ty) -> bool {
        self.machine.is_legal(ty)
    }

    /// Whether the bits of `ty` take more than one integer register.
    #[inline]
    pub(super) fn is_wide(&self, ty: Ty) -> bool {
        ty.bits() > self.word.bits()
    }

    /// The integer type that has all the bits of the registers that hold the integer `ty`.
    #[inline]
    pub(super) fn container(&self, ty: Ty) -> Ty {
        match Parts::of(self.machine, ty) {
            Parts { ty, count: 1 } if ty.is_int() => ty,
            parts => Ty::int(parts.bits()),
        }
    }

    /// The integer `value`, cut or sign-extended to `ty`.
    pub(super) fn constant(&mut self, ty: Ty, value: i64) -> Typed {
        if self.is_wide(ty) {
            let value = ty.wrap(value);
            return self.constant_from(ty, |bit| (value >> bit.min(63)) as u64);
        }
        let value = if ty == Ty::i1 { value & 1 } else { ty.wrap(value) };
        Typed { raw: self.combiner.constant(self.container(ty), value), ty }
    }

    /// The integer whose bits from each multiple of the word's width upwards `bits_at` gives.
    pub(super) fn constant_from(&mut self, ty: Ty, bits_at: impl Fn(u32) -> u64) -> Typed {
        if !self.is_wide(ty) {
            return self.constant(ty, bits_at(0) as i64);
        }
        let starts = (0..ty.bits()).step_by(self.word.bits() as usize);
        let words: Words =
            starts.map(|bit| self.constant(self.word, bits_at(bit) as i64)).collect();
        self.join(ty, &words)
    }

    /// An integer with ones in its lowest `count` bits.
    pub(super) fn low_mask(&mut self, ty: Ty, count: u32) -> Typed {
        self.constant_from(ty, |bit| low_bits(count.saturating_sub(bit)))
    }

    /// An integer with only the bit `index` set.
    pub(super) fn single_bit(&mut self, ty: Ty, index: u32) -> Typed {
        self.constant_from(ty, |bit| {
            index.checked_sub(bit).and_then(|n| 1u64.checked_shl(n)).unwrap_or(0)
        })
    }

    /// Any value of type `ty`.
    pub(super) fn undef(&mut self, ty: Ty) -> Typed {
        let parts = Parts::of(self.machine, ty);
        let part = Typed { raw: self.combiner.dag.leaf(Op::undef, parts.ty, 0), ty: parts.ty };
        self.join_registers(ty, &Words::from_elem(part, parts.count as usize))
    }

    /// The value of an integer that is a constant in one register, sign-extended.
    #[inline]
    pub(super) fn as_constant(&self, x: Typed) -> Option<i64> {
        self.combiner.dag.as_constant(x.raw).map(|value| x.ty.wrap(value))
    }

    /// The value of type `ty` that has these [`Legalizer::words`].
    pub(super) fn join(&mut self, ty: Ty, words: &[Typed]) -> Typed {
        if let [only] = words {
            return Typed { raw: only.raw, ty };
        }
        self.has_split = true;
        if let [low, high] = words
            && self.pair != Ty::none
        {
            return Typed { raw: self.combiner.dag.make_pair(low.raw, high.raw), ty };
        }
        let raw: SmallVec<[Value; 4]> = words.iter().map(|word| word.raw).collect();
        Typed {
            raw: self.combiner.dag.add(Node::new(Op::build_parts, ty.as_int()), &raw).value(),
            ty,
        }
    }

    /// The words of `x`, or `x` itself if one register that is no pair holds it.
    pub(super) fn words(&mut self, x: Typed) -> Words {
        if self.is_narrow && self.combiner.dag.ty(x.raw) == self.pair {
            return self.halves(x.raw);
        } else if self.is_legal(x.ty) {
            return smallvec![x];
        } else if !self.is_wide(x.ty) {
            let bits = Typed { ty: x.ty.as_int(), ..x };
            return smallvec![self.convert(Op::anyext, self.container(bits.ty), bits)];
        }
        self.combiner
            .dag
            .operands(x.raw.node())
            .iter()
            .map(|&raw| Typed { raw, ty: self.word })
            .collect()
    }

    /// Truncates `x` to `to`, or extends it by `how`: `zext`, `sext` or `anyext`.
    pub(super) fn resize(&mut self, how: Op, to: Ty, x: Typed) -> Typed {
        if to == x.ty {
            return x;
        } else if self.is_wide(x.ty) || self.is_wide(to) {
            return self.resize_wide(how, to, x);
        }
        let held = self.legal(x.raw);
        if to.bits() < x.ty.bits() {
            return if self.is_legal(to) {
                self.move_to(Op::trunc, to, held)
            } else {
                Typed { ty: to, ..x }
            };
        }
        let filled = match how {
            _ if held.ty == x.ty => held,
            Op::zext => tree!(self, (and held {x.ty.mask()})),
            Op::sext => tree!(self, (sext_inreg[x.ty] held)),
            _ => held,
        };
        Typed { ty: to, ..self.move_to(how, self.container(to), filled) }
    }

    /// From one legal integer type to another.
    #[inline(always)]
    fn move_to(&mut self, how: Op, to: Ty, x: Typed) -> Typed {
        match to.bits().cmp(&x.ty.bits()) {
            std::cmp::Ordering::Equal => x,
            std::cmp::Ordering::Less => self.on_legal_types(Node::new(Op::trunc, to), &[x]),
            std::cmp::Ordering::Greater => self.on_legal_types(Node::new(how, to), &[x]),
        }
    }

    fn resize_wide(&mut self, how: Op, to: Ty, x: Typed) -> Typed {
        let word = self.word;
        let count = to.bits().div_ceil(word.bits()) as usize;
        let mut words = if self.is_wide(x.ty) { self.words(x) } else { smallvec![x] };
        if !self.is_wide(to) {
            return self.resize(how, to, words[0]);
        } else if to.bits() > x.ty.bits() {
            let last = words.len() - 1;
            let used = Ty::int(x.ty.bits() - last as u32 * word.bits());
            let top = self.resize(Op::trunc, used, words[last]);
            let top = self.resize(how, word, top);
            let fill = if how == Op::sext { self.sign_of(top) } else { self.constant(word, 0) };
            words[last] = top;
            words.resize(count, fill);
        }
        self.join(to, &words[..count])
    }

    /// All ones if `x` is negative, and otherwise zero.
    pub(super) fn sign_of(&mut self, x: Typed) -> Typed {
        tree!(self, (sra x {x.ty.bits() - 1}))
    }

    /// Whether extending `x` by `how` is known to change none of the bits of its register.
    pub(super) fn is_extended(&mut self, how: Op, x: Typed) -> bool {
        let held = self.combiner.dag.ty(x.raw);
        let known = self.combiner.known(x.raw);
        match how {
            _ if self.is_wide(x.ty) => false,
            Op::sext => known.fits_signed(held, x.ty.bits()),
            _ => known.fits_unsigned(held, x.ty.bits()),
        }
    }

    /// About twice the instructions that extending `x` by `how` takes.
    pub(super) fn extension_cost(&mut self, how: Op, x: Typed) -> u32 {
        let held = self.combiner.dag.ty(x.raw);
        if self.is_wide(x.ty) {
            return 0;
        } else if let Some(value) = self.as_constant(x) {
            let value = if how == Op::sext { value } else { value & x.ty.mask() as i64 };
            return 2 * self.combiner.immediate_cost(Op::add, held, value);
        } else if self.is_extended(how, x) {
            return 0;
        }
        let source = self.combiner.dag[x.raw];
        let on_half = x.ty == Ty::i32 && self.combiner.has_half_operators(held);
        match (how, source.op) {
            (_, Op::extload) if source.suffix == x.ty => 0,
            (Op::sext, Op::add | Op::sub | Op::mul | Op::shl) if on_half => 0,
            (Op::sext, _) if on_half => 2,
            (Op::sext, _) if self.machine.is_legal(x.ty) => 2,
            (Op::sext, _) => 5,
            _ => 2 + 2 * self.combiner.immediate_cost(Op::and, held, x.ty.mask() as i64).min(1),
        }
    }

    /// The cheaper extension for operands that may have either, if they all have the same.
    pub(super) fn cheaper_extension(&mut self, operands: &[Typed]) -> Op {
        let mut cost = |how| operands.iter().map(|&x| self.extension_cost(how, x)).sum::<u32>();
        match cost(Op::sext).cmp(&cost(Op::zext)) {
            std::cmp::Ordering::Less => Op::sext,
            std::cmp::Ordering::Equal if operands[0].ty.bits() >= 32 => Op::sext,
            _ => Op::zext,
        }
    }

    /// `x` as the 0 or 1 in a word that `select` and `brcond` take.
    pub(super) fn condition(&mut self, x: Typed) -> Typed {
        if self.combiner.op(x.raw).is(OpTraits::COMPARES)
            && self.combiner.dag.ty(x.raw) == self.word
        {
            return Typed { ty: self.word, ..x };
        }
        self.resize(Op::zext, self.word, x)
    }

    /// The bits of `x` as a `to`.
    pub(super) fn bitcast(&mut self, to: Ty, x: Typed) -> Typed {
        let in_own_class = |ty: Ty| !ty.is_int() && self.is_legal(ty);
        let float_source = in_own_class(x.ty);
        let float_result = in_own_class(to);
        let moves = |op, to, from| self.machine.rules().supports(op, to, from);
        if x.ty == to {
            x
        } else if self.is_legal(to) && self.is_legal(x.ty) {
            self.on_legal_types(Node::new(Op::bitcast, to), &[x])
        } else if !float_source && !float_result {
            let held = if self.is_wide(to) { x } else { self.legal(x.raw) };
            if self.is_legal(to) { self.resize(Op::trunc, to, held) } else { Typed { ty: to, ..x } }
        } else if float_source && self.is_legal(to.as_int()) {
            Typed { ty: to, ..self.bitcast(to.as_int(), x) }
        } else if float_source && moves(Op::float_bits, self.container(to.as_int()), x.ty) {
            let bits = Node::new(Op::float_bits, self.container(to.as_int()));
            Typed { ty: to, ..self.on_legal_types(bits, &[x]) }
        } else if float_result && moves(Op::float_from_bits, to, self.container(x.ty.as_int())) {
            let held = self.words(x);
            self.on_legal_types(Node::new(Op::float_from_bits, to), &held)
        } else {
            self.through_memory(to, x)
        }
    }

    /// Joins integers of one type, lowest first.
    pub(super) fn build_parts(&mut self, ty: Ty, pieces: &[Typed]) -> Typed {
        let size = pieces[0].ty.bits();
        let pieces = &pieces[..pieces.len().min(ty.bits().div_ceil(size) as usize)];
        if size.is_multiple_of(self.word.bits()) {
            let words: Words = pieces.iter().flat_map(|&piece| self.words(piece)).collect();
            let whole = self.join(Ty::int(size * pieces.len() as u32), &words);
            return self.resize(Op::anyext, ty, whole);
        }
        let mut whole = self.constant(ty, 0);
        for (&piece, index) in pieces.iter().zip(0..) {
            whole = tree!(self, (or whole (shl (zext[ty] piece) {index * size})));
        }
        whole
    }

    /// The piece number `index` of `x`.
    pub(super) fn extract_part(&mut self, ty: Ty, x: Typed, index: u32) -> Typed {
        if index * ty.bits() >= x.ty.bits() {
            self.undef(ty)
        } else if self.pair != Ty::none && (ty == self.word || ty == self.pair) {
            let count = (ty.bits() / self.word.bits()) as usize;
            let whole = self.resize(Op::anyext, Ty::int((index + 1) * ty.bits()), x);
            let words = self.words(whole);
            self.join(ty, &words[words.len() - count..])
        } else if ty == self.word && self.is_wide(x.ty) {
            self.legal(self.combiner.dag.operands(x.raw.node())[index as usize])
        } else {
            let whole = self.container(x.ty);
            tree!(self, (anyext[ty] (srl (anyext[whole] x) {index * ty.bits()})))
        }
    }
}
