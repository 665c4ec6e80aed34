//! Conversions of vectors in registers: between widths, to and from floats, and to other groupings
//! of the same bits.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, Ty};

use super::split::{Packed, lanes_in_register};
use super::{VectorLegalizer, ints};
use crate::graph::{Node, NodeFlags, Value};

/// What a lane gets above it when it is widened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fill {
    Zeros,
    Sign,
    /// More of the same: the lane is all ones or zeros.
    Mask,
}

impl VectorLegalizer<'_, '_> {
    /// The integers of `packed`, cut or widened to `width` bits.
    pub(super) fn resize_lanes(
        &mut self,
        mut packed: Packed,
        width: u32,
        fill: Fill,
    ) -> Option<Packed> {
        while packed.width < width {
            let from = packed.width;
            packed =
                self.doubled(&packed, |this, x, is_high| this.widen(x, from, is_high, fill))?;
        }
        while packed.width > width {
            let shape = ints(packed.width / 2);
            let clamps = fill == Fill::Mask && self.has_rule(Op::narrow_signed, shape);
            let op = if clamps { Op::narrow_signed } else { Op::unzip_even };
            packed = self.halved(&packed, |this, x, y| match y {
                None if this.has_rule(Op::trunc, shape) => this.covered(Op::trunc, shape, &[x]),
                _ => this.covered(op, shape, &[x, y.unwrap_or(x)]),
            })?;
        }
        Some(packed)
    }

    /// Lanes of twice the width, which `build` makes from the lower or upper half of a register.
    fn doubled(
        &mut self,
        packed: &Packed,
        mut build: impl FnMut(&mut Self, Value, bool) -> Option<Value>,
    ) -> Option<Packed> {
        let width = 2 * packed.width;
        let count = packed.count;
        let halves = 0..count.div_ceil(lanes_in_register(width));
        let registers = halves.map(|half| build(self, packed.registers[half / 2], half % 2 == 1));
        Some(Packed { registers: registers.collect::<Option<_>>()?, width, count })
    }

    /// Lanes of half the width, which `build` makes from two registers, or from the last one.
    fn halved(
        &mut self,
        packed: &Packed,
        mut build: impl FnMut(&mut Self, Value, Option<Value>) -> Option<Value>,
    ) -> Option<Packed> {
        let pairs = packed.registers.chunks(2);
        let registers = pairs.map(|pair| build(self, pair[0], pair.get(1).copied()));
        Some(Packed {
            registers: registers.collect::<Option<_>>()?,
            width: packed.width / 2,
            ..*packed
        })
    }

    fn widen(&mut self, x: Value, width: u32, is_high: bool, fill: Fill) -> Option<Value> {
        let op = if fill == Fill::Zeros { Op::zext } else { Op::sext };
        if self.has_rule(op, ints(2 * width)) {
            return self.of_half(op, ints(2 * width), x, is_high);
        }
        let above = match fill {
            Fill::Zeros => self.vector_constant(0),
            Fill::Sign => self.sign_mask(ints(width), x)?,
            Fill::Mask => x,
        };
        self.covered(if is_high { Op::zip_high } else { Op::zip_low }, ints(width), &[x, above])
    }

    /// A conversion that widens, of either half of `x`.
    fn of_half(&mut self, op: Op, shape: Ty, x: Value, is_high: bool) -> Option<Value> {
        // Rules know the upper half in one form, however it was brought down.
        let node = self.dag[x];
        if (node.op, node.suffix) == (Op::splat_lane, Ty::v2i64)
            && self.dag.as_constant(node.operand(1)) == Some(1)
            && !is_high
        {
            return self.of_half(op, shape, node.operand(0), true);
        }
        let low = if is_high { self.covered(Op::zip_high, Ty::v2i64, &[x, x])? } else { x };
        self.covered(op, shape, &[low])
    }

    /// A conversion that narrows each register into its lower half.
    fn narrowed(&mut self, op: Op, shape: Ty, packed: &Packed) -> Option<Packed> {
        self.halved(packed, |this, x, y| {
            let low = this.covered(op, shape, &[x])?;
            let Some(y) = y else { return Some(low) };
            let high = this.covered(op, shape, &[y])?;
            this.covered(Op::zip_low, Ty::v2i64, &[low, high])
        })
    }

    /// The upper half of each lane of `packed`.
    pub(super) fn upper_halves(&mut self, packed: Packed) -> Option<Packed> {
        let half = packed.width / 2;
        if self.has_rule(Op::unzip_odd, ints(half)) {
            return self.halved(&packed, |this, x, y| {
                this.covered(Op::unzip_odd, ints(half), &[x, y.unwrap_or(x)])
            });
        }
        let shape = ints(packed.width);
        let lowered =
            self.each_register(&[packed], |this, x| this.shift(Op::srl_by, shape, x[0], half))?;
        self.resize_lanes(lowered, half, Fill::Zeros)
    }

    /// The conversion `node` of the old vector `x` to lanes of type `to`, which take `width` bits.
    pub(super) fn convert(&mut self, node: &Node, x: Value, to: Ty, width: u32) -> Option<Packed> {
        use Op::*;
        let from = self.type_of(x).lane;
        let op = match node.op {
            uitofp if node.flags.contains(NodeFlags::NNEG) => sitofp,
            anyext if from == Ty::i1 => sext,
            op => op,
        };
        let fill = if matches!(op, sext | sitofp) { Fill::Sign } else { Fill::Zeros };
        let mut packed = self.registers(x, if from == Ty::i1 { width } else { from.bits() });
        if from == Ty::i1 && fill == Fill::Zeros {
            packed =
                self.each_register(&[packed], |this, x| this.with_bits(Op::and, x[0], width, 1))?;
        }
        match (op, from, to) {
            (fpext, Ty::f32, Ty::f64) => self.doubled(&packed, |this, x, is_high| {
                this.of_half(Op::fpext, Ty::v2f64, x, is_high)
            }),
            (fpext, Ty::f16, Ty::f32) => self.doubled(&packed, |this, x, is_high| {
                this.of_half(Op::fpext, Ty::v4f32, x, is_high)
            }),
            (fptrunc, Ty::f64, Ty::f32) => self.narrowed(Op::fptrunc, Ty::v4f32, &packed),
            (sitofp | uitofp, _, Ty::f32 | Ty::f64) if from.bits() <= width => {
                self.convert_to_floats(packed, to, fill, from.bits())
            }
            (fptosi | fptoui, Ty::f32 | Ty::f64, _) if to != Ty::i1 && width <= from.bits() => {
                self.convert_to_integers(packed, width, op == fptosi)
            }
            _ if !from.is_int() || !to.is_int() => None,
            (.., Ty::i1) => {
                let width = packed.width;
                self.each_register(&[packed], |this, x| {
                    let low = this.with_bits(Op::and, x[0], width, 1)?;
                    this.with_bits(Op::seteq, low, width, 1)
                })
            }
            _ => self.resize_lanes(packed, width, fill),
        }
    }

    /// Floats from integers that have `bits` bits. Those with a bit to spare count as signed.
    fn convert_to_floats(
        &mut self,
        packed: Packed,
        to: Ty,
        fill: Fill,
        bits: u32,
    ) -> Option<Packed> {
        let shape = to.shape()?;
        let is_signed_in = |width| fill == Fill::Sign || bits < width;
        if packed.width <= 32 && is_signed_in(32) && self.has_rule(Op::si32tofp, shape) {
            let words = self.resize_lanes(packed, 32, fill)?;
            return self
                .doubled(&words, |this, x, is_high| this.of_half(Op::si32tofp, shape, x, is_high));
        }
        let op = if is_signed_in(to.bits()) { Op::sitofp } else { Op::uitofp };
        let wide = self.resize_lanes(packed, to.bits(), fill)?;
        self.each_register(&[wide], |this, x| this.covered(op, shape, x))
    }

    /// Integers of `width` bits from floats that are at least as wide.
    fn convert_to_integers(
        &mut self,
        packed: Packed,
        width: u32,
        is_signed: bool,
    ) -> Option<Packed> {
        let own = packed.width;
        let is_signed_in = |room| is_signed || width < room;
        let whole = if own == 64
            && width <= 32
            && is_signed_in(32)
            && self.has_rule(Op::fptosi32, Ty::v4i32)
        {
            self.narrowed(Op::fptosi32, Ty::v4i32, &packed)?
        } else {
            let op = if is_signed_in(own) { Op::fptosi } else { Op::fptoui };
            self.each_register(&[packed], |this, x| this.covered(op, ints(own), x))?
        };
        self.resize_lanes(whole, width, Fill::Zeros)
    }

    /// Gives the old value `result` the bits of the old value `source`, if either is in registers.
    pub(super) fn bitcast_in_registers(&mut self, result: Value, source: Value) -> Option<()> {
        let [from, to] = [source, result].map(|value| self.vector_type(value));
        let widths = [from, to].map(|vector| self.working_width(vector?));
        let [own, lane] = [source, result].map(|it| self.dag.lane_ty(self.rewrite.old.ty(it)));
        let count = to.map_or(1, |vector| vector.lanes as usize);
        let is_packed = from.is_some() && self.present_width(source).is_some();
        // The pieces in which the side that is not in registers enters or leaves them.
        let piece_of = |scalar: Ty| match scalar.bits() {
            8 | 16 | 32 | 64 => Some(scalar),
            bits => bits.is_multiple_of(64).then_some(Ty::i64),
        };
        let pieces = |piece: Ty| count * lane.bits() as usize / piece.bits() as usize;
        match widths {
            [Some(_), None] if own == Ty::i1 && is_packed && count == 1 => {
                let bits = self.mask_bits(source)?;
                let lanes = self.regroup(&[bits], lane, 1);
                self.set_lanes(result, lanes);
            }
            _ if own == Ty::i1 || lane == Ty::i1 => return None,
            [Some(own_width), Some(width)] => {
                let packed = Packed { width, count, ..self.registers(source, own_width) };
                self.set_registers(result, packed);
            }
            [Some(own_width), None] if is_packed || lane.is_float() => {
                let piece = piece_of(lane)?;
                let packed = self.registers(source, own_width);
                let packed = Packed { width: piece.bits(), count: pieces(piece), ..packed };
                let parts = self.unpack(&packed, piece);
                let lanes = self.regroup(&parts, lane, count);
                self.set_lanes(result, lanes);
            }
            [None, Some(width)] => {
                let piece = piece_of(own)?;
                let scalars = self.scalars(source);
                let parts = self.regroup(&scalars, piece, pieces(piece));
                let packed = Packed { width, count, ..self.pack(&parts, piece.bits()) };
                self.set_registers(result, packed);
            }
            _ => return None,
        }
        Some(())
    }

    /// An integer with a bit for each lane of an old mask that is in registers.
    fn mask_bits(&mut self, old: Value) -> Option<Value> {
        let count = self.type_of(old).lanes as usize;
        let mut width = self.present_width(old)?;
        // Narrower lanes need fewer registers, and may be the only ones that a rule takes.
        let halves = (self.machine.widest_vector().bits() / Ty::v128.bits()) as usize;
        while width > 8
            && (count > halves * lanes_in_register(width)
                || !self.has_rule(Op::lane_signs, ints(width))
                    && self.has_rule(Op::lane_signs, Ty::v16i8))
        {
            width /= 2;
        }
        let mask = self.registers(old, width);
        let ty = Ty::int(count as u32);
        let mut bits = self.dag.constant(ty, 0);
        let mut index = 0;
        while let [register, rest @ ..] = &mask.registers[index..] {
            let first = (index * lanes_in_register(width)) as i64;
            let both = self.in_wide_registers(!rest.is_empty(), |this| {
                let joined = this.join(&mask.registers[index..]);
                this.covered(Op::lane_signs, ints(width), &[this.with_same_signs(joined, width)])
            });
            index += 1 + usize::from(both.is_some());
            let signs = self.with_same_signs(*register, width);
            let own = both.or_else(|| self.covered(Op::lane_signs, ints(width), &[signs]));
            let own = own.or_else(|| self.weigh_lanes(*register, width, count))?;
            let own = self.dag.resize(own, ty, Extend::Zero);
            let placed = self.dag.with_number(Op::shl, own, first);
            bits = self.dag.binary(Op::or, placed, bits);
        }
        Some(bits)
    }

    /// `mask`, or the vector whose negative lanes it marks.
    fn with_same_signs(&self, mask: Value, width: u32) -> Value {
        let node = &self.dag[mask];
        let is_test = (node.op, node.suffix) == (Op::setlt, ints(width));
        if is_test && self.dag.as_constant(node.operand(1)) == Some(0) {
            node.operand(0)
        } else {
            mask
        }
    }

    /// `lane_signs` of a mask: each lane keeps one bit, and each half folds into its first lane.
    fn weigh_lanes(&mut self, mask: Value, width: u32, count: usize) -> Option<Value> {
        let shape = ints(width);
        let each = lanes_in_register(width);
        let weights = (0..each.min(count) as u32).map(|index| 1u128 << (index * width + index % 8));
        let weights = self.vector_constant(weights.sum());
        let mut bits = self.bitwise(Op::and, mask, weights)?;
        for distance in [32, 16, 8].into_iter().filter(|&distance| distance >= width) {
            let upper = self.shift(Op::srl_by, Ty::v2i64, bits, distance)?;
            bits = self.bitwise(Op::or, bits, upper)?;
        }
        let [low, high] = [0, each / 2].map(|index| self.extract(shape, bits, index));
        let high = self.dag.with_number(Op::shl, high, if width == 8 { 8 } else { 0 });
        Some(self.dag.binary(Op::or, low, high))
    }
}
