//! Which bits of each integer value are known, and how many repeat its sign.
//!
//! A node's facts are worked out when they are first asked for. They describe what the machine
//! computes and never rely on poison flags, so they also hold through `freeze`.

use dagsmith_desc::{Op, OpTraits, Ty};
use dagsmith_mir::Register;

use super::{Dag, Node, NodeId, Value};

/// What is known about an integer of up to 64 bits. Of other values nothing is known.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct KnownBits {
    /// The bits that are zero. None lies above the type.
    pub zeros: u64,
    /// The bits that are one. None lies above the type.
    pub ones: u64,
    /// How many of the top bits are equal: at least one.
    pub sign_bits: u32,
}

/// Ones in the lowest `count` bits.
#[inline]
pub(crate) fn low_bits(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// Ones up to and including the highest one of `bits`.
#[inline]
pub(crate) fn fill_down(bits: u64) -> u64 {
    low_bits(64 - bits.leading_zeros())
}

impl KnownBits {
    /// No knowledge.
    pub const NOTHING: KnownBits = KnownBits { zeros: 0, ones: 0, sign_bits: 1 };

    /// A constant.
    #[inline]
    pub fn constant(ty: Ty, value: i64) -> KnownBits {
        let sign_bits = (value ^ value >> 63).leading_zeros() - (64 - ty.bits());
        KnownBits { zeros: !value as u64 & ty.mask(), ones: value as u64 & ty.mask(), sign_bits }
    }

    /// What holds for a value that is either this or `other`.
    #[inline]
    pub fn either(self, other: KnownBits) -> KnownBits {
        KnownBits {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            sign_bits: self.sign_bits.min(other.sign_bits),
        }
    }

    /// The largest value, as unsigned.
    #[inline]
    pub fn max(self, ty: Ty) -> u64 {
        !self.zeros & ty.mask()
    }

    /// The smallest and the largest value, as signed.
    pub(crate) fn signed_range(self, ty: Ty) -> (i64, i64) {
        let sign = 1 << (ty.bits() - 1);
        let limit = low_bits(ty.bits() - self.sign_bits) as i64;
        let least = ty.wrap((self.ones | sign & !self.zeros) as i64);
        let most = ty.wrap((self.max(ty) & (!sign | self.ones)) as i64);
        (least.max(!limit), most.min(limit))
    }

    /// Whether the value is the zero extension of its lowest `bits`.
    #[inline]
    pub fn fits_unsigned(self, ty: Ty, bits: u32) -> bool {
        self.max(ty) <= low_bits(bits)
    }

    /// Whether the value is the sign extension of its lowest `bits`.
    #[inline]
    pub fn fits_signed(self, ty: Ty, bits: u32) -> bool {
        self.sign_bits + bits > ty.bits()
    }

    fn at_most(ty: Ty, max: u64) -> KnownBits {
        KnownBits { zeros: !fill_down(max) & ty.mask(), ..KnownBits::NOTHING }
    }

    fn signed(sign_bits: u32) -> KnownBits {
        KnownBits { sign_bits: sign_bits.max(1), ..KnownBits::NOTHING }
    }

    fn not(self) -> KnownBits {
        KnownBits { zeros: self.ones, ones: self.zeros, ..self }
    }

    /// The lowest bits of a value of type `from`.
    fn cut(self, from: Ty, to: Ty) -> KnownBits {
        let sign_bits = self.sign_bits.saturating_sub(from.bits() - to.bits()).max(1);
        KnownBits { zeros: self.zeros & to.mask(), ones: self.ones & to.mask(), sign_bits }
    }

    fn sign_extend(self, from: Ty, to: Ty) -> KnownBits {
        let spread = |bits: u64| from.wrap(bits as i64) as u64 & to.mask();
        let sign_bits = self.sign_bits + to.bits() - from.bits();
        KnownBits { zeros: spread(self.zeros), ones: spread(self.ones), sign_bits }
    }

    fn zero_extend(self, from: Ty, to: Ty) -> KnownBits {
        KnownBits { zeros: self.zeros | to.mask() & !from.mask(), ones: self.ones, sign_bits: 1 }
    }

    /// A bit of a sum is known where both operands' are, and the extreme sums carry alike into it.
    fn sum(self, other: KnownBits, carry: u64, ty: Ty) -> KnownBits {
        let most = (!self.zeros).wrapping_add(!other.zeros).wrapping_add(carry);
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let sure = (self.zeros | self.ones) & (other.zeros | other.ones);
        let no_carry = !(most ^ self.zeros ^ other.zeros);
        let sure = sure & (no_carry | (least ^ self.ones ^ other.ones)) & ty.mask();
        let sign_bits = (self.sign_bits.min(other.sign_bits) - 1).max(1);
        KnownBits { zeros: !most & sure, ones: least & sure, sign_bits }
    }

    fn product(self, other: KnownBits, ty: Ty) -> KnownBits {
        let low = low_bits(self.zeros.trailing_ones() + other.zeros.trailing_ones());
        let high = KnownBits::at_most(ty, self.max(ty).saturating_mul(other.max(ty)));
        let sign_bits = (self.sign_bits + other.sign_bits).saturating_sub(ty.bits() + 1);
        KnownBits { zeros: low & ty.mask() | high.zeros, ..KnownBits::signed(sign_bits) }
    }

    fn shifted(self, op: Op, ty: Ty, amount: KnownBits) -> KnownBits {
        let bits = ty.bits();
        let mask = ty.mask();
        let in_range = amount.max(ty) < bits.into();
        let least = if in_range { amount.ones as u32 } else { 0 };
        let exact = in_range && amount.zeros | amount.ones == mask;
        let arithmetic = |value: u64| (ty.wrap(value as i64) >> least) as u64 & mask;
        match op {
            Op::shl if exact => KnownBits {
                zeros: (self.zeros << least | low_bits(least)) & mask,
                ones: self.ones << least & mask,
                sign_bits: self.sign_bits.saturating_sub(least).max(1),
            },
            Op::shl => {
                let most = if in_range { amount.max(ty) as u32 } else { bits };
                let largest = u64::try_from(u128::from(self.max(ty)) << most).unwrap_or(u64::MAX);
                let low = low_bits(self.zeros.trailing_ones() + least) & mask;
                let zeros = low | KnownBits::at_most(ty, largest).zeros;
                KnownBits { zeros, ..KnownBits::signed(self.sign_bits.saturating_sub(most)) }
            }
            Op::srl if exact => KnownBits {
                zeros: !(self.max(ty) >> least) & mask,
                ones: self.ones >> least,
                sign_bits: 1,
            },
            Op::srl => KnownBits::at_most(ty, self.max(ty) >> least),
            _ if exact => KnownBits {
                zeros: arithmetic(self.zeros),
                ones: arithmetic(self.ones),
                sign_bits: (self.sign_bits + least).min(bits),
            },
            _ => KnownBits {
                zeros: KnownBits::at_most(ty, self.max(ty)).zeros,
                ..KnownBits::signed((self.sign_bits + least).min(bits))
            },
        }
    }

    /// Counts the sign bits that the known bits imply.
    #[inline]
    fn with_implied_sign_bits(mut self, ty: Ty) -> KnownBits {
        // Only the larger of the two can have the top bit.
        let top = self.zeros.max(self.ones) << (64 - ty.bits());
        self.sign_bits = self.sign_bits.max(top.leading_ones());
        self
    }
}

const UNSEEN: KnownBits = KnownBits { zeros: 0, ones: 0, sign_bits: 0 };

/// How far a question follows operands. Past that, all earlier nodes are analysed in their order.
const MAX_DEPTH: u32 = 24;

/// The known bits of one DAG's nodes, and of the virtual registers that other blocks define.
#[derive(Default, Debug)]
#[doc(alias = "computeKnownBits", alias = "ComputeNumSignBits")]
pub struct KnownBitsAnalysis {
    /// [`UNSEEN`] for the operators that nothing has asked about, and for the leaves.
    nodes: Vec<KnownBits>,
    /// No operator before this node is unseen.
    complete: usize,
    registers: Vec<KnownBits>,
    /// The first node that was refreshed. Its users may be known less well than they could be.
    stale: Option<NodeId>,
}

impl KnownBitsAnalysis {
    /// Forgets the nodes, for another DAG.
    #[inline]
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.stale = None;
        self.complete = 0;
    }

    /// Forgets a node that has changed, and those after it.
    #[inline]
    pub(crate) fn forget_from(&mut self, id: NodeId) {
        self.nodes.truncate(id.index());
        self.complete = self.complete.min(id.index());
    }

    /// Forgets what a refreshed node may have left behind.
    #[inline]
    pub(crate) fn forget_stale(&mut self) {
        if let Some(id) = self.stale.take() {
            self.forget_from(id);
        }
    }

    /// Forgets the registers, for another function.
    pub fn clear_registers(&mut self) {
        self.registers.clear();
    }

    /// Records what holds for the virtual register `reg` wherever it is read.
    pub fn set_register(&mut self, reg: Register, known: KnownBits) {
        if let Some(index) = reg.virtual_index() {
            if self.registers.len() <= index {
                self.registers.resize(index + 1, KnownBits::NOTHING);
            }
            self.registers[index] = known;
        }
    }

    /// Records for later blocks what is known about the virtual registers that `dag` writes.
    pub(crate) fn record_exports(&mut self, dag: &Dag) {
        for node in dag.nodes.iter().filter(|node| node.op == Op::copy_to_reg) {
            if node.register().is_virtual() {
                let known = self.bits(dag, node.operand(0));
                self.set_register(node.register(), known);
            }
        }
    }

    /// What was recorded for `reg`.
    #[inline]
    pub fn register(&self, reg: Register) -> KnownBits {
        reg.virtual_index()
            .and_then(|index| self.registers.get(index))
            .map_or(KnownBits::NOTHING, |k| *k)
    }

    /// What is known about `value`.
    #[inline]
    pub fn bits(&mut self, dag: &Dag, value: Value) -> KnownBits {
        self.at_depth(dag, value, 0)
    }

    /// Notes a node whose operator was changed to one that promises more.
    pub(crate) fn refresh(&mut self, id: NodeId) {
        if id.index() < self.nodes.len() {
            self.stale = Some(self.stale.map_or(id, |first| first.min(id)));
        }
    }

    fn at_depth(&mut self, dag: &Dag, value: Value, depth: u32) -> KnownBits {
        let node = &dag[value];
        let index = value.node().index();
        let ty = node.ty;
        if value.result() != 0 {
            let is_boolean = value.result() == 1 && node.op.is(OpTraits::PAIR);
            let boolean = || KnownBits::at_most(node.suffix, 1).with_implied_sign_bits(node.suffix);
            return if is_boolean { boolean() } else { KnownBits::NOTHING };
        } else if !ty.is_int() || ty.bits() > 64 {
            return KnownBits::NOTHING;
        }
        match node.op {
            Op::constant => KnownBits::constant(ty, node.number()),
            Op::copy_from_reg => self.register(node.register()),
            Op::load | Op::extload => KnownBits::NOTHING,
            Op::zextload => KnownBits::at_most(ty, node.suffix.mask()).with_implied_sign_bits(ty),
            Op::sextload => KnownBits::signed(ty.bits() + 1 - node.suffix.bits()),
            _ => match self.nodes.get(index) {
                Some(known) if known.sign_bits != UNSEEN.sign_bits => *known,
                _ => self.analyse(dag, value.node(), depth),
            },
        }
    }

    #[inline(never)]
    fn analyse(&mut self, dag: &Dag, id: NodeId, depth: u32) -> KnownBits {
        if depth == MAX_DEPTH {
            for earlier in self.complete..id.index() {
                self.bits(dag, NodeId(earlier as u32).value());
            }
            self.complete = self.complete.max(id.index());
        }
        let known = self.of_operator(dag, &dag[id], depth + 1).with_implied_sign_bits(dag[id].ty);
        if self.nodes.len() <= id.index() {
            self.nodes.resize(id.index() + 1, UNSEEN);
        }
        self.nodes[id.index()] = known;
        known
    }

    #[inline(always)]
    fn of_operator(&mut self, dag: &Dag, node: &Node, depth: u32) -> KnownBits {
        use Op::*;
        let ty = node.ty;
        let bits = node.ty.bits();
        let mut operand = |index| self.at_depth(dag, node.operand(index), depth);
        let source = || dag.ty(node.operand(0));
        let mut low_half = |op| {
            let [x, y] = [0, 1].map(|index| operand(index).cut(ty, Ty::i32));
            let masked =
                KnownBits { zeros: y.zeros | 0xffff_ffe0, ones: y.ones & 31, sign_bits: 27 };
            let y = if matches!(op, shl | srl | sra) { masked } else { y };
            of_binary(op, Ty::i32, x, y).with_implied_sign_bits(Ty::i32).sign_extend(Ty::i32, ty)
        };
        match node.op {
            add => match operand(0) {
                KnownBits::NOTHING => KnownBits::NOTHING,
                first => of_binary(add, ty, first, operand(1)),
            },
            sub | mul | mulhu | and | or | xor | shl | srl | sra | udiv | urem | sdiv | srem
            | smin | smax | umin | umax | usubsat => of_binary(node.op, ty, operand(0), operand(1)),
            shl32 => low_half(shl),
            srl32 => low_half(srl),
            sra32 => low_half(sra),
            udiv32 => low_half(udiv),
            urem32 => low_half(urem),
            sdiv32 | srem32 | rotl32 | rotr32 | fptosi32 | fptoui32 => KnownBits::signed(bits - 31),
            ctlz | cttz | ctpop => KnownBits::at_most(ty, bits.into()),
            ctlz32 | cttz32 | ctpop32 => KnownBits::at_most(ty, 32),
            abs => KnownBits::signed(operand(0).sign_bits - 1),
            select => operand(1).either(operand(2)),
            freeze => operand(0),
            extract_lane => KnownBits::at_most(ty, node.suffix.lane().mask()),
            lane_signs => {
                // The shape is that of one half of a wide register, and each half gives its bits.
                let halves = source().bits() / Ty::v128.bits();
                KnownBits::at_most(ty, low_bits(halves * node.suffix.lanes()))
            }
            atomic_load | atomic_swap | atomic_add | atomic_and | atomic_or | atomic_xor
            | atomic_smin | atomic_smax | atomic_umin | atomic_umax | atomic_cmpxchg => {
                KnownBits::signed(bits + 1 - node.suffix.bits())
            }
            float_bits => KnownBits::signed(bits + 1 - source().bits()),
            assert_zext => operand(0).cut(ty, node.suffix).zero_extend(node.suffix, ty),
            assert_sext | sext_inreg => {
                operand(0).cut(ty, node.suffix).sign_extend(node.suffix, ty)
            }
            trunc if source().bits() <= 64 => operand(0).cut(source(), ty),
            zext => operand(0).zero_extend(source(), ty),
            sext => operand(0).sign_extend(source(), ty),
            anyext => KnownBits { sign_bits: 1, ..operand(0) },
            make_pair => {
                let [low, high] = [0, 1].map(&mut operand);
                let half = bits / 2;
                let zeros = low.zeros | high.zeros << half;
                KnownBits { zeros, ones: low.ones | high.ones << half, sign_bits: high.sign_bits }
            }
            low_word => operand(0).cut(source(), ty),
            high_word => {
                let KnownBits { zeros, ones, sign_bits } = operand(0);
                KnownBits {
                    zeros: zeros >> bits,
                    ones: ones >> bits,
                    sign_bits: sign_bits.min(bits),
                }
            }
            flags_hold | chain_holds => KnownBits::at_most(ty, 1),
            op if op.is(OpTraits::COMPARES) => KnownBits::at_most(ty, 1),
            _ => KnownBits::NOTHING,
        }
    }
}

fn of_binary(op: Op, ty: Ty, x: KnownBits, y: KnownBits) -> KnownBits {
    let sign_bits = x.sign_bits.min(y.sign_bits);
    match op {
        Op::and => KnownBits { zeros: x.zeros | y.zeros, ones: x.ones & y.ones, sign_bits },
        Op::or => KnownBits { zeros: x.zeros & y.zeros, ones: x.ones | y.ones, sign_bits },
        Op::xor => KnownBits {
            zeros: x.zeros & y.zeros | x.ones & y.ones,
            ones: x.zeros & y.ones | x.ones & y.zeros,
            sign_bits,
        },
        Op::add => x.sum(y, 0, ty),
        Op::sub => x.sum(y.not(), 1, ty),
        Op::mul => x.product(y, ty),
        Op::mulhu => KnownBits::at_most(
            ty,
            ((u128::from(x.max(ty)) * u128::from(y.max(ty))) >> ty.bits()) as u64,
        ),
        Op::shl | Op::srl | Op::sra => x.shifted(op, ty, y),
        Op::udiv => KnownBits::at_most(ty, x.max(ty) / y.ones.max(1)),
        Op::urem => KnownBits::at_most(ty, x.max(ty).min(y.max(ty).saturating_sub(1))),
        Op::sdiv => KnownBits::signed(x.sign_bits - 1),
        Op::srem => KnownBits::signed(x.sign_bits.max(y.sign_bits)),
        Op::usubsat => KnownBits::at_most(ty, x.max(ty)),
        Op::umin => KnownBits { sign_bits, ..KnownBits::at_most(ty, x.max(ty).min(y.max(ty))) },
        Op::smax => {
            let positive = (x.zeros | y.zeros) & 1 << (ty.bits() - 1);
            KnownBits { zeros: x.zeros & y.zeros | positive, ..x.either(y) }
        }
        _ => x.either(y),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fact_reaches_the_end_of_a_chain_of_any_length() {
        for length in [1, MAX_DEPTH - 1, MAX_DEPTH, MAX_DEPTH + 1, 200_000] {
            let mut dag = Dag::default();
            dag.clear();
            let unknown = dag.virtual_reg(Ty::i64, Register::from_virtual(0));
            let [mask, one] = [0xff, 1].map(|number| dag.constant(Ty::i64, number));
            let byte = dag.op(Op::and, Ty::i64, &[unknown, mask]);
            let last = (0..length).fold(byte, |x, _| dag.op(Op::xor, Ty::i64, &[x, one]));
            let mut analysis = KnownBitsAnalysis::default();
            assert_eq!(analysis.bits(&dag, last).zeros, !0xff);
            analysis.forget_from(byte.node());
            assert_eq!(analysis.bits(&dag, last).zeros, !0xff);
        }
    }
}
