//! The IR instructions and intrinsics that become operators on vector registers.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, OpTraits};
use dagsmith_ir::{self as ir, CastOp, Flags, Intrinsic};
use smallvec::SmallVec;

use super::shuffle::Wanted;
use super::{DagBuilder, Packed, Scalars, ints, lanes_in_register};
use crate::Value;
use crate::build::inst::{binary_operator, float_comparison, int_comparison};
use crate::build::{math, vector};

impl DagBuilder<'_> {
    /// The lanes of an instruction that computes on each lane alike.
    pub(in crate::build) fn packed_inst(&mut self, inst: ir::Value, op: ir::Op) -> Option<Scalars> {
        let (ty, operands) = (self.body.ty(inst), self.body.operands(inst));
        let (width, lane) = (self.working_width(ty)?, self.lane_ty(ty));
        let packed = match op {
            ir::Op::Binary(op) => self.packed_binary(binary_operator(op), operands)?,
            ir::Op::ICmp(predicate) => self.packed_operator(int_comparison(predicate), operands)?,
            ir::Op::FCmp(predicate) => {
                self.packed_operator(float_comparison(predicate)?, operands)?
            }
            ir::Op::FNeg => self.packed_operator(Op::fneg, operands)?,
            ir::Op::Select => self.packed_select(operands)?,
            ir::Op::Freeze => {
                let mut lanes = self.scalars(operands[0]);
                let width = self.present_width(&lanes)?;
                let zero = self.zero(lane);
                lanes
                    .iter_mut()
                    .filter(|it| self.dag[**it].op == Op::undef)
                    .for_each(|it| *it = zero);
                self.pack(&lanes, width)
            }
            ir::Op::Cast(mut op) => {
                self.working_width(self.body.ty(operands[0]))?;
                if op == CastOp::UiToFp && self.body.flags(inst).contains(Flags::NNEG) {
                    op = CastOp::SiToFp;
                }
                let lanes = self.scalars(operands[0]);
                self.cast_lanes(op, &lanes, lane, width)?
            }
            _ => return None,
        };
        Some(self.unpack(&packed, lane))
    }

    /// Vectors of one type in registers, at one width.
    fn pack_all(&mut self, values: &[ir::Value]) -> Option<SmallVec<[Packed; 3]>> {
        let usual = self.working_width(self.body.ty(values[0]))?;
        let all: SmallVec<[Scalars; 3]> = values.iter().map(|&value| self.scalars(value)).collect();
        let width = all.iter().find_map(|lanes| self.present_width(lanes)).unwrap_or(usual);
        Some(all.iter().map(|lanes| self.pack(lanes, width)).collect())
    }

    fn packed_operator(&mut self, op: Op, operands: &[ir::Value]) -> Option<Packed> {
        let packed = self.pack_all(operands)?;
        let shape = match op {
            Op::and | Op::or | Op::xor => ints(packed[0].width),
            _ => self.lane_ty(self.body.ty(operands[0])).shape()?,
        };
        self.each_register(&packed, |this, registers| this.lanewise(op, shape, registers))
    }

    fn packed_binary(&mut self, op: Op, operands: &[ir::Value]) -> Option<Packed> {
        let by_scalar = match op {
            Op::shl => Op::shl_by,
            Op::srl => Op::srl_by,
            Op::sra => Op::sra_by,
            _ => return self.packed_operator(op, operands),
        };
        self.shift_all(by_scalar, operands[0], operands[1])
            .or_else(|| self.packed_operator(op, operands))
    }

    /// A shift whose amount is the same in every lane.
    fn shift_all(&mut self, op: Op, x: ir::Value, amount: ir::Value) -> Option<Packed> {
        let (shape, amount) = (self.lane_ty(self.body.ty(x)).shape()?, self.uniform(amount)?);
        let (packed, amount) = (self.pack_all(&[x])?, self.resize(amount, self.word, Extend::Zero));
        self.each_register(&packed, |this, x| match this.dag.as_constant(amount) {
            Some(amount) => this.shift(op, shape, x[0], amount as u32 % shape.lane().bits()),
            None => this.covered(op, shape, &[x[0], amount]),
        })
    }

    /// The scalar that is in every lane of `value`, if there is one.
    fn uniform(&mut self, value: ir::Value) -> Option<Value> {
        let (body, lanes) = (self.body, self.scalars(value));
        let is_splat = body.op(value) == Some(ir::Op::ShuffleVector)
            && body.indices(value).windows(2).all(|pair| pair[0] == pair[1]);
        (is_splat || lanes.iter().all(|&lane| lane == lanes[0])).then_some(lanes[0])
    }

    fn packed_select(&mut self, operands: &[ir::Value]) -> Option<Packed> {
        let mut sides = self.pack_all(&operands[1..])?;
        if self.body.ty(operands[0]).is_scalar() {
            let condition = self.value(operands[0]);
            return self
                .each_register(&sides, |this, it| Some(this.select(condition, it[0], it[1])));
        }
        let conditions = self.scalars(operands[0]);
        let mask = self.pack(&conditions, sides[0].width);
        sides.push(mask);
        self.each_register(&sides, |this, it| this.blend(it[2], it[0], it[1]))
    }

    /// The scalars of an intrinsic on vectors.
    pub(in crate::build) fn packed_intrinsic(
        &mut self,
        inst: ir::Value,
        args: &[ir::Value],
        intrinsic: Intrinsic,
    ) -> Option<Scalars> {
        if let Some(op) = vector::reduction(intrinsic) {
            return self.packed_reduction(inst, op, args).map(|all| Scalars::from_elem(all, 1));
        }
        let ty = self.body.ty(inst);
        let (width, lane) = (self.working_width(ty)?, self.lane_ty(ty));
        let packed = if let Intrinsic::FShl | Intrinsic::FShr = intrinsic {
            let amount = self.uniform(args[2])?;
            let (shape, amount) = (lane.shape()?, self.dag.as_constant(amount)? as u32 % width);
            let left = if intrinsic == Intrinsic::FShl { amount } else { width - amount };
            let halves = self.pack_all(&args[..2])?;
            self.each_register(&halves, |this, it| this.funnel(shape, [it[0], it[1]], left))?
        } else {
            let op = math::operator(intrinsic).filter(|op| !op.is(OpTraits::CONVERTS))?;
            self.packed_operator(op, args.get(..op.arity())?)?
        };
        Some(self.unpack(&packed, lane))
    }

    /// Folds the registers into one, and that in halves.
    fn packed_reduction(&mut self, inst: ir::Value, op: Op, args: &[ir::Value]) -> Option<Value> {
        let (&vector, start) = args.split_last()?;
        let is_ordered = !start.is_empty() && !self.body.flags(inst).contains(Flags::REASSOC);
        self.working_width(self.body.ty(vector)).filter(|_| !is_ordered)?;
        let (lanes, lane) = (self.scalars(vector), self.lane_ty(self.body.ty(vector)));
        let width = self.present_width(&lanes).filter(|_| lanes.len().is_power_of_two())?;
        let shape =
            if matches!(op, Op::and | Op::or | Op::xor) { ints(width) } else { lane.shape()? };
        let Packed { registers, .. } = self.pack(&lanes, width);
        let combine = |all, &next| self.lanewise(op, shape, &[all, next]);
        let mut all = registers[1..].iter().try_fold(registers[0], combine)?;
        for level in (0..lanes.len().min(lanes_in_register(width)).ilog2()).rev() {
            let (half, mut wanted) = (1 << level, Wanted::NOTHING);
            (0..half).for_each(|index| wanted.set(width, index, 0, half + index));
            let upper = self.rearrange(wanted, all)?;
            all = self.lanewise(op, shape, &[all, upper])?;
        }
        let first = self.unpack(&Packed::single(all, width, 1), lane)[0];
        Some(start.first().map_or(first, |&start| {
            let start = self.value(start);
            self.binary(op, start, first)
        }))
    }
}
