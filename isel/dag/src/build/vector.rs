//! What is particular to vectors once they are taken apart: moving lanes, regrouping their bits,
//! reductions, and masked accesses.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{self as ir, Intrinsic, Type};

use super::DagBuilder;
use super::memory::bytes_of;
use super::types::{WIDEST_INTEGER, scalar_count};
use super::values::Scalars;
use crate::calls::is_big_endian;
use crate::{Memory, Node, Value};

/// Up to this many lanes, a variable index chooses by selects rather than through memory.
const MOST_SELECTED_LANES: usize = 2;

impl DagBuilder<'_> {
    /// The integer type that has all the bits of a vector.
    pub(super) fn whole_ty(&mut self, ty: Type) -> Ty {
        match self.module.types().bit_size(ty) {
            bits if bits <= WIDEST_INTEGER.into() => Ty::int(bits as u32),
            _ => self.refuse_type(ty),
        }
    }

    pub(super) fn build_bitcast(&mut self, inst: ir::Value) {
        let source = self.body.operands(inst)[0];
        let from = self.scalars(source);
        let lanes = self.recast(&from, self.body.ty(source), self.body.ty(inst));
        self.define_scalars(inst, &lanes);
    }

    /// The bits of `scalars`, which are a value of type `from`, as the scalars of a `to`.
    pub(super) fn recast(&mut self, scalars: &[Value], from: Type, to: Type) -> Scalars {
        self.packed_bitcast(scalars, from, to).unwrap_or_else(|| {
            let lane = self.lane_ty(to);
            self.regroup(scalars, lane, scalar_count(self.module.types(), to))
        })
    }

    /// The bits of `from` as `count` lanes of type `to`.
    pub(super) fn regroup(&mut self, from: &[Value], to: Ty, count: usize) -> Scalars {
        if from.len() == count {
            return from.iter().map(|&lane| self.bitcast(lane, to)).collect();
        }
        // The smallest run of bits that is whole lanes of both kinds.
        let from_ty = self.dag.ty(from[0]).as_int();
        let run =
            (1..).map(|times| times * to.bits()).find(|bits| bits.is_multiple_of(from_ty.bits()));
        let Some(run) = run.filter(|&bits| bits <= WIDEST_INTEGER && self.error.is_none()) else {
            self.fail(format!(
                "lanes of {from_ty} cannot be regrouped as {to} within {WIDEST_INTEGER} bits"
            ));
            return Scalars::from_elem(self.dag.leaf(Op::undef, to, 0), count);
        };
        let mut lanes = Scalars::with_capacity(count);
        for group in from.chunks((run / from_ty.bits()) as usize) {
            let mut pieces: Scalars =
                group.iter().map(|&lane| self.bitcast(lane, from_ty)).collect();
            if is_big_endian(self.machine) {
                pieces.reverse();
            }
            let whole = if let [only] = pieces[..] {
                only
            } else {
                self.dag.op(Op::build_parts, Ty::int(run), &pieces)
            };
            let parts = run / to.bits();
            for index in 0..parts {
                let index = if is_big_endian(self.machine) { parts - 1 - index } else { index };
                let part = Node::new(Op::extract_part, to.as_int()).with_payload(index.into());
                let bits = if parts == 1 { whole } else { self.dag.add(part, &[whole]).value() };
                lanes.push(self.bitcast(bits, to));
            }
        }
        lanes
    }

    /// `extractelement`, `insertelement` and `shufflevector`.
    pub(super) fn build_lane_move(&mut self, inst: ir::Value, op: ir::Op) {
        let (body, operands) = (self.body, self.body.operands(inst));
        let (ty, count) =
            (self.lane_ty(body.ty(inst)), scalar_count(self.module.types(), body.ty(operands[0])));
        let index = *operands.last().expect("it has operands");
        let fixed = body.as_uint(index).map(|index| index.min(count as u64) as usize);
        let lanes = match (op, fixed) {
            (ir::Op::ShuffleVector, _) => {
                let pick = |&index: &u32| match operands.get(index as usize / count) {
                    Some(&source) => self.lane(source, index as usize % count),
                    None => self.dag.leaf(Op::undef, ty, 0),
                };
                body.indices(inst).iter().map(pick).collect()
            }
            (_, Some(index)) if index == count => self.undefined(body.ty(inst)),
            (ir::Op::ExtractElement, Some(index)) => {
                Scalars::from_elem(self.lane(operands[0], index), 1)
            }
            (ir::Op::ExtractElement, None) => {
                let (lanes, index) = (self.scalars(operands[0]), self.value(index));
                Scalars::from_elem(self.extract_lane(&lanes, index), 1)
            }
            _ => {
                let (mut lanes, new, index) =
                    (self.scalars(operands[0]), self.value(operands[1]), self.value(index));
                let index = self.resize(index, self.word, Extend::Zero);
                for (position, lane) in lanes.iter_mut().enumerate() {
                    *lane = match fixed {
                        Some(index) => {
                            if index == position {
                                new
                            } else {
                                *lane
                            }
                        }
                        None => {
                            let is_here = self.compare_with(Op::seteq, index, position as i64);
                            self.select(is_here, new, *lane)
                        }
                    };
                }
                lanes
            }
        };
        self.define_scalars(inst, &lanes);
    }

    fn extract_lane(&mut self, lanes: &[Value], index: Value) -> Value {
        let (ty, index) = (self.dag.ty(lanes[0]), self.resize(index, self.pointer, Extend::Zero));
        if lanes.len() <= MOST_SELECTED_LANES {
            let is_first = self.compare_with(Op::seteq, index, 0);
            return self.select(is_first, lanes[0], lanes[lanes.len() - 1]);
        }
        // The table has room for every index under the mask, so one out of range reads no further.
        let (stride, room) = (ty.bytes().next_power_of_two(), lanes.len().next_power_of_two());
        let memory = Memory::aligned(stride.min(self.machine.abi().c.stack_align));
        let table = self.temporary(u64::from(stride) * room as u64, memory.align);
        for (&lane, position) in lanes.iter().zip(0..) {
            let address = self.offset(table, position * i64::from(stride));
            self.store(lane, address, memory);
        }
        let index = self.with_number(Op::and, index, room as i64 - 1);
        let offset = self.with_number(Op::shl, index, stride.ilog2().into());
        let address = self.binary(Op::add, table, offset);
        self.load(ty, address, memory)
    }

    /// An intrinsic that looks across the lanes of a vector, if it is one.
    pub(super) fn across_lanes(
        &mut self,
        inst: ir::Value,
        args: &[ir::Value],
        intrinsic: Intrinsic,
    ) -> Option<Scalars> {
        use Intrinsic::*;
        let count = scalar_count(self.module.types(), self.body.ty(inst));
        let start = args.last().and_then(|&arg| self.body.as_uint(arg)).unwrap_or(0) as usize;
        Some(match intrinsic {
            VectorReverse => self.scalars(args[0]).into_iter().rev().collect(),
            VectorExtract => match self.scalars(args[0]).get(start..start.saturating_add(count)) {
                Some(lanes) => lanes.into(),
                None => self.undefined(self.body.ty(inst)),
            },
            VectorInsert => {
                let (mut lanes, new) = (self.scalars(args[0]), self.scalars(args[1]));
                lanes.iter_mut().skip(start).zip(new).for_each(|(lane, new)| *lane = new);
                lanes
            }
            StepVector => {
                let ty = self.lane_ty(self.body.ty(inst));
                (0..count).map(|index| self.dag.constant(ty, index as i64)).collect()
            }
            GetActiveLaneMask => {
                let (base, end) = (self.value(args[0]), self.value(args[1]));
                let left = self.binary(Op::usubsat, end, base);
                let left =
                    self.resize(left, Ty::int(self.dag.ty(left).bits().max(32)), Extend::Zero);
                (0..count).map(|index| self.compare_with(Op::setugt, left, index as i64)).collect()
            }
            _ => {
                let op = reduction(intrinsic)?;
                let lanes: Scalars = args.iter().flat_map(|&arg| self.scalars(arg)).collect();
                lanes
                    .into_iter()
                    .reduce(|all, lane| self.binary(op, all, lane))
                    .into_iter()
                    .collect()
            }
        })
    }

    /// A masked access. A lane that is off goes to a slot of its own, so nothing branches.
    pub(super) fn build_masked(&mut self, inst: ir::Value, call: &ir::Call, intrinsic: Intrinsic) {
        use Intrinsic::*;
        let stores = matches!(intrinsic, MaskedStore | MaskedScatter | MaskedCompressStore);
        let position = usize::from(stores);
        let (pointer, mask, data) =
            (call.args[position], call.args[position + 1], call.args[if stores { 0 } else { 2 }]);
        let (mask, mut lanes) = (self.scalars(mask), self.scalars(data));
        let ty = self.dag.ty(lanes[0]);
        if !ty.bits().is_multiple_of(8) {
            return self.fail("a masked access needs lanes that are whole bytes");
        }
        let (size, stated) = (
            i64::from(ty.bytes()),
            call.arg_attrs(self.module, position).align.map_or(1, bytes_of),
        );
        let memory = Memory::aligned(stated.min(self.word.bytes())).at(size);
        let spare = self.temporary(size as u64, memory.align);
        let mut next = self.lane(pointer, 0);
        for (index, (lane, is_on)) in lanes.iter_mut().zip(mask).enumerate() {
            let wanted = if matches!(intrinsic, MaskedGather | MaskedScatter) {
                self.lane(pointer, index)
            } else {
                next
            };
            let address = self.select(is_on, wanted, spare);
            if stores {
                self.store(*lane, address, memory);
            } else {
                let loaded = self.load(ty, address, memory);
                *lane = self.select(is_on, loaded, *lane);
            }
            let after = self.offset(next, size);
            next = if matches!(intrinsic, MaskedExpandLoad | MaskedCompressStore) {
                self.select(is_on, after, next)
            } else {
                after
            };
        }
        if !stores {
            self.define_scalars(inst, &lanes);
        }
    }
}

pub(super) fn reduction(intrinsic: Intrinsic) -> Option<Op> {
    use Intrinsic::*;
    Some(match intrinsic {
        ReduceAdd => Op::add,
        ReduceMul => Op::mul,
        ReduceAnd => Op::and,
        ReduceOr => Op::or,
        ReduceXor => Op::xor,
        ReduceSMax => Op::smax,
        ReduceSMin => Op::smin,
        ReduceUMax => Op::umax,
        ReduceUMin => Op::umin,
        ReduceFAdd => Op::fadd,
        ReduceFMul => Op::fmul,
        ReduceFMax => Op::fmaxnum,
        ReduceFMin => Op::fminnum,
        ReduceFMaximum => Op::fmaximum,
        ReduceFMinimum => Op::fminimum,
        _ => return None,
    })
}
