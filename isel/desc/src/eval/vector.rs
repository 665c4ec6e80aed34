//! The operators on vectors. The first lane is in the lowest bits.

use super::Operation;
use crate::{Op, OpTraits, Ty};

impl Ty {
    /// What `number` stands for in a place of this type: in a vector, both halves.
    #[inline]
    pub fn spread(self, number: i64) -> i128 {
        if self.is_vector() {
            i128::from(number) << 64 | i128::from(number as u64)
        } else {
            number.into()
        }
    }
}

impl Operation {
    /// Whether its result or its first operand is a vector.
    #[inline]
    pub fn has_vectors(self) -> bool {
        self.ty.is_vector() || self.from.is_vector()
    }

    /// As [`apply`](Operation::apply), for an operation that [has vectors](Operation::has_vectors).
    /// A scalar operand or result is in the low bits. No value is wider than a `v128`.
    pub fn apply_to_vectors(self, operands @ [x, y, z]: [u128; 3]) -> Option<u128> {
        let shape = self.suffix;
        Some(match self.op {
            _ if self.ty == Ty::v256 || self.from == Ty::v256 => return None,
            Op::and => x & y,
            Op::or => x | y,
            Op::xor => x ^ y,
            Op::blend => x & y | !x & z,
            Op::select => [y, z][usize::from(x as u64 == 0)],
            Op::bitcast | Op::freeze if self.ty == self.from => x,
            _ if !shape.is_shape() => return None,
            Op::extract_lane => unsigned(shape.lane(), x, y as u32 % shape.lanes()).into(),
            Op::lane_signs => (0..shape.lanes())
                .map(|index| u128::from(signed(shape.lane(), x, index) < 0) << index)
                .sum(),
            _ => (0..shape.lanes()).try_fold(0, |vector, index| {
                let value = moved(self.op, shape, operands, index)
                    .or_else(|| computed(self.op, shape.lane(), operands, index))?;
                let bits = u128::from(value as u64 & shape.lane().mask());
                Some(vector | bits << (index * shape.lane().bits()))
            })?,
        })
    }

    /// Ones in the lanes of its result that a DAG leaves undefined for these operands.
    pub fn undefined_lanes(self, operands: [u128; 3]) -> u128 {
        let lane = self.suffix.lane();
        let count = self.suffix.lanes();
        let is_undefined = |&index: &u32| match self.op {
            Op::first_lane => index > 0,
            Op::ushift | Op::sshift => false,
            _ => on_lane(self.op, lane, operands, index).is_some_and(|(it, of)| it.is_poison(of)),
        };
        let lanes = (0..count).filter(|_| self.suffix.is_shape() && self.ty.is_vector());
        lanes.filter(is_undefined).map(|at| u128::from(lane.mask()) << (at * lane.bits())).sum()
    }
}

/// Lane number `index`, or zero past the end.
fn unsigned(lane: Ty, vector: u128, index: u32) -> u64 {
    vector.checked_shr(index.saturating_mul(lane.bits())).unwrap_or(0) as u64 & lane.mask()
}

fn signed(lane: Ty, vector: u128, index: u32) -> i64 {
    lane.wrap(unsigned(lane, vector, index) as i64)
}

/// One lane of an operator that only moves lanes.
fn moved(op: Op, shape: Ty, [x, y, z]: [u128; 3], index: u32) -> Option<i64> {
    use Op::*;
    let lane = shape.lane();
    let count = shape.lanes();
    let half = shape.lanes() / 2;
    let listed = |order: u128, at: u32, among: u32| (order >> (at * among.ilog2())) as u32 % among;
    let in_turn = if index.is_multiple_of(2) { x } else { y };
    let joined = |at: u32| if at < count { (x, at) } else { (y, at - count) };
    let (vector, at) = match op {
        splat => (x, 0),
        first_lane if index == 0 => (x, 0),
        first_lane => (0, 0),
        splat_lane => (x, y as u32 % count),
        insert_lane if index == z as u32 % count => (y, 0),
        permute => (x, listed(y, index, count)),
        permute_low if index < half => (x, listed(y, index, half)),
        permute_high if index >= half => (x, half + listed(y, index - half, half)),
        insert_lane | permute_low | permute_high => (x, index),
        shuffle => (if index < half { x } else { y }, listed(z, index, count)),
        zip_low => (in_turn, index / 2),
        zip_high => (in_turn, half + index / 2),
        unzip_even => joined(2 * index),
        unzip_odd => joined(2 * index + 1),
        transpose => (in_turn, index & !1 | z as u32 & 1),
        slide => joined(index.saturating_add(z as u32)),
        lookup => (x, unsigned(lane, y, index).min(count.into()) as u32),
        pick_lanes if signed(lane, y, index) < 0 => (0, 0),
        pick_lanes => (x, unsigned(lane, y, index) as u32 % count),
        mix_lanes => (if z >> index & 1 == 0 { x } else { y }, index),
        _ => return None,
    };
    Some(signed(lane, vector, at))
}

/// One lane of an operator that computes.
fn computed(op: Op, lane: Ty, operands @ [x, y, _]: [u128; 3], index: u32) -> Option<i64> {
    if let Op::narrow_signed | Op::narrow_unsigned = op {
        let wide = doubled(lane)?;
        let half = 64 / lane.bits();
        let most = lane.mask() as i64;
        let value = signed(wide, if index < half { x } else { y }, index % half);
        let (low, high) = if op == Op::narrow_signed { (!(most / 2), most / 2) } else { (0, most) };
        return Some(value.clamp(low, high));
    }
    if op == Op::fold_lanes {
        // Whether an operator has a value must not depend on its operands.
        let op = Op::ALL.get(y as usize).copied().unwrap_or(Op::add);
        let operation = Operation { op, ty: lane, suffix: Ty::none, from: lane };
        let mut others = (1..128 / lane.bits()).map(|at| signed(lane, x, at));
        let all = others.try_fold(signed(lane, x, 0), |all, next| operation.apply([all, next, 0]));
        return Some(all.filter(|_| index == 0).unwrap_or(0));
    }
    if let Op::umul_halves | Op::smul_halves = op {
        let half = halved(lane)?;
        let [x, y] = [x, y].map(|vector| match op {
            Op::umul_halves => unsigned(half, vector, 2 * index) as i64,
            _ => signed(half, vector, 2 * index),
        });
        return Some(x.wrapping_mul(y));
    }
    let (operation, operands) = on_lane(op, lane, operands, index)?;
    let value = operation.apply(operands)?;
    Some(if op.is(OpTraits::COMPARES) { -value } else { value })
}

/// The scalar operation that gives one lane, with its operands.
fn on_lane(op: Op, lane: Ty, vectors: [u128; 3], index: u32) -> Option<(Operation, [i64; 3])> {
    use Op::*;
    let from = match op {
        zext | sext | fpext => halved(lane)?,
        trunc | fptrunc => doubled(lane)?,
        sitofp | uitofp => lane.as_int(),
        fptosi | fptoui if lane == Ty::i32 => Ty::f32,
        fptosi | fptoui | fptosi32 => Ty::f64,
        si32tofp => Ty::i32,
        _ => lane,
    };
    let mut operands = vectors.map(|vector| signed(from, vector, index));
    let for_all = (vectors[1] as u64).min(64) as i64;
    let own = i64::from(operands[1] as i8);
    let (op, second) = match op {
        shl_by => (shl, for_all),
        srl_by => (srl, for_all),
        sra_by => (sra, for_all),
        ushift | sshift if own >= 0 => (shl, own),
        ushift => (srl, (-own).min(64)),
        sshift => (sra, (-own).min(64)),
        other => (other, operands[1]),
    };
    operands[1] = second;
    let ty = if op.is(OpTraits::COMPARES) { Ty::i64 } else { lane };
    Some((Operation { op, ty, suffix: Ty::none, from }, operands))
}

fn halved(lane: Ty) -> Option<Ty> {
    [Ty::i8, Ty::i16, Ty::i32, Ty::f32].into_iter().find(|&half| doubled(half) == Some(lane))
}

fn doubled(lane: Ty) -> Option<Ty> {
    match lane {
        Ty::i8 | Ty::i16 | Ty::i32 => Some(Ty::int(2 * lane.bits())),
        Ty::f32 => Some(Ty::f64),
        _ => None,
    }
}
