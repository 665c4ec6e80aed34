//! Helpers that add the commonest nodes as they are, with no combine rule applied. Each takes
//! vectors as well as scalars.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, Ty};

use super::{Dag, Node, Value};

impl Dag {
    /// The integer `value` as a `ty`, or in each of its lanes.
    #[inline(always)]
    pub(crate) fn number(&mut self, ty: Ty, value: i64) -> Value {
        let scalar = self.constant(self.lane_ty(ty), value);
        self.splat(ty, scalar)
    }

    /// The scalar float that has these `bits`.
    pub(crate) fn float(&mut self, ty: Ty, bits: u128) -> Value {
        match ty.bits() {
            ..=64 => self.leaf(Op::float_constant, ty, bits as i64),
            _ => self.wide_constant(ty, &[bits as u64, (bits >> 64) as u64]),
        }
    }

    /// The value of type `ty` whose bits are all zero.
    pub(crate) fn zero(&mut self, ty: Ty) -> Value {
        let lane = self.lane_ty(ty);
        let scalar = if lane.is_float() { self.float(lane, 0) } else { self.constant(lane, 0) };
        self.splat(ty, scalar)
    }

    /// Any value of type `ty`.
    pub(crate) fn undef(&mut self, ty: Ty) -> Value {
        self.leaf(Op::undef, ty, 0)
    }

    /// `op` of `x` and `y`, of their type.
    #[inline]
    pub(crate) fn binary(&mut self, op: Op, x: Value, y: Value) -> Value {
        self.op(op, self.ty(x), &[x, y])
    }

    /// `op` of `x` and a number.
    #[inline]
    pub(crate) fn with_number(&mut self, op: Op, x: Value, number: i64) -> Value {
        let y = self.number(self.ty(x), number);
        self.binary(op, x, y)
    }

    /// The comparison `op`, as an `i1` or a vector of them.
    #[inline]
    pub(crate) fn compare(&mut self, op: Op, x: Value, y: Value) -> Value {
        let ty = self.with_lane(self.ty(x), Ty::i1);
        self.op(op, ty, &[x, y])
    }

    /// The comparison `op` of `x` and a number.
    pub(crate) fn compare_with(&mut self, op: Op, x: Value, number: i64) -> Value {
        let y = self.number(self.ty(x), number);
        self.compare(op, x, y)
    }

    pub(crate) fn select(&mut self, condition: Value, x: Value, y: Value) -> Value {
        self.op(Op::select, self.ty(x), &[condition, x, y])
    }

    #[inline]
    pub(crate) fn bitcast(&mut self, x: Value, ty: Ty) -> Value {
        if self.ty(x) == ty { x } else { self.op(Op::bitcast, ty, &[x]) }
    }

    /// The piece number `index` of `whole`, as a `ty`.
    #[inline]
    pub(crate) fn extract_part(&mut self, ty: Ty, whole: Value, index: u32) -> Value {
        self.add(Node::new(Op::extract_part, ty).with_part_index(index), &[whole]).value()
    }

    /// `address + offset`.
    #[inline]
    pub(crate) fn offset(&mut self, address: Value, offset: i64) -> Value {
        if offset == 0 { address } else { self.with_number(Op::add, address, offset) }
    }

    /// The integer `value` as a `ty`: cut, or widened as `extend` says.
    #[inline]
    pub(crate) fn resize(&mut self, value: Value, ty: Ty, extend: Extend) -> Value {
        let from = self.ty(value);
        if from == ty {
            return value;
        }
        if let Some(constant) = self.as_constant(value) {
            let zeros = from.bits() < ty.bits()
                && (extend == Extend::Zero || (extend == Extend::Any && from == Ty::i1));
            if !zeros || constant >= 0 {
                return self.constant(ty, constant);
            } else if from.bits() < 64 {
                return self.constant(ty, constant & from.mask() as i64);
            }
        }
        let op = match extend {
            _ if self.lane_ty(from).bits() > self.lane_ty(ty).bits() => Op::trunc,
            Extend::Any => Op::anyext,
            Extend::Sign => Op::sext,
            Extend::Zero => Op::zext,
        };
        self.op(op, ty, &[value])
    }

    /// A `ty` whose low bits, or those of each lane, are those of `value`. Either may be floats.
    pub(crate) fn with_same_bits(&mut self, value: Value, ty: Ty) -> Value {
        let from = self.ty(value);
        if from == ty {
            return value;
        }
        let [own, wanted] = [from, ty].map(|ty| self.with_lane(ty, self.lane_ty(ty).as_int()));
        let bits = self.bitcast(value, own);
        let bits = self.resize(bits, wanted, Extend::Any);
        self.bitcast(bits, ty)
    }
}
