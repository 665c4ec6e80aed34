//! Operations on constant vectors. The headers of intrinsics build each one lane by lane, and the
//! selector needs it whole to choose an instruction.

use smallvec::SmallVec;

use super::values::Expr;
use super::{Simplifier, fold};
use crate::constant::number_bits;
use crate::{CastOp, Op, Type, Value, ValueKind};

/// Each step of building a vector copies it, so a longer one is left to the selector.
const MAX_LANES: u64 = 64;

pub(super) type Lanes = SmallVec<[Value; 8]>;

impl Simplifier<'_> {
    /// The first constant vector that equals `value`, so that equal operations are found equal.
    pub(super) fn shared_vector(&mut self, value: Value) -> Value {
        let ty = self.body.ty(value);
        match self.body.kind(value) {
            ValueKind::Aggregate(lanes) if ty.is_vector() => {
                *self.vectors.entry((ty, lanes.into())).or_insert(value)
            }
            _ => value,
        }
    }

    fn vector(&mut self, ty: Type, lanes: &[Value]) -> Value {
        let vector = self.body.const_aggregate(ty, lanes);
        self.shared_vector(vector)
    }

    fn lanes(&mut self, vector: Value) -> Option<Lanes> {
        let types = self.cx.module.types();
        let ty = Some(self.body.ty(vector)).filter(|ty| ty.is_vector())?;
        let count = Some(types.element_count(ty)).filter(|&count| count <= MAX_LANES)?;
        let lane = match self.body.kind(vector) {
            ValueKind::Aggregate(lanes) => return Some(lanes.into()),
            ValueKind::Zero => self.body.const_zero(types.scalar(ty)),
            ValueKind::Undef => self.body.const_undef(types.scalar(ty)),
            ValueKind::Poison => self.body.const_poison(types.scalar(ty)),
            _ => return None,
        };
        Some(SmallVec::from_elem(lane, count as usize))
    }

    fn numbers(&mut self, vector: Value) -> Option<SmallVec<[u64; 8]>> {
        self.lanes(vector)?.iter().map(|&lane| fold::bits_of(self.body, lane)).collect()
    }

    /// The value of `expr`, which gives a vector, if its operands are constants.
    pub(super) fn fold_vector(&mut self, expr: &Expr) -> Option<Value> {
        let types = self.cx.module.types();
        let lane_type = types.scalar(expr.ty);
        let numbers: SmallVec<[u64; 8]> = match (expr.op, expr.operands()) {
            (Op::InsertElement, &[vector, lane, index]) => {
                fold::bits_of(self.body, lane)?;
                let mut lanes = self.lanes(vector)?;
                *lanes.get_mut(usize::try_from(self.body.as_uint(index)?).ok()?)? = lane;
                return Some(self.vector(expr.ty, &lanes));
            }
            (Op::Binary(op), &[left, right]) if !op.is_float() => {
                let bits = lane_type.int_bits()?;
                let pairs = self.numbers(left)?.into_iter().zip(self.numbers(right)?);
                pairs
                    .map(|(left, right)| fold::binary(op, left, right, bits))
                    .collect::<Option<_>>()?
            }
            (Op::Cast(CastOp::Bitcast), &[vector]) => {
                let numbers = self.numbers(vector)?;
                let from = number_bits(types.scalar(self.body.ty(vector)))?;
                let to = number_bits(lane_type)?;
                let is_simple = [from, to].iter().all(|bits| matches!(bits, 8 | 16 | 32 | 64))
                    && !self.cx.module.data_layout().is_big_endian();
                is_simple.then(|| regrouped(&numbers, from, to))?
            }
            _ => return None,
        };
        let lanes: Lanes =
            numbers.iter().map(|&it| self.body.const_words(lane_type, &[it])).collect();
        Some(self.vector(expr.ty, &lanes))
    }

    pub(super) fn visit_shuffle(&mut self, shuffle: Value) -> Option<Value> {
        let [first, second] = self.body.operand_array(shuffle);
        let mut sources = self.lanes(first)?;
        sources.extend(self.lanes(second)?);
        let ty = self.body.ty(shuffle);
        let poison = self.body.const_poison(self.cx.module.types().scalar(ty));
        let chosen = |&index: &u32| sources.get(index as usize).copied().unwrap_or(poison);
        let lanes: Lanes = self.body.indices(shuffle).iter().map(chosen).collect();
        Some(self.vector(ty, &lanes))
    }
}

/// The little-endian bytes of `numbers` of `from` bits, as numbers of `to` bits.
fn regrouped(numbers: &[u64], from: u32, to: u32) -> SmallVec<[u64; 8]> {
    let bytes = numbers.iter().flat_map(|it| it.to_le_bytes().into_iter().take(from as usize / 8));
    let bytes: Vec<u8> = bytes.collect();
    let number = |lane: &[u8]| lane.iter().rfold(0, |high: u64, &byte| high << 8 | u64::from(byte));
    bytes.chunks(to as usize / 8).map(number).collect()
}
