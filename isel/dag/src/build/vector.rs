//! The instructions and intrinsics that only vectors have, each as a node or a short formula.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{self as ir, Flags, Intrinsic};

use super::DagBuilder;
use crate::function::bytes_of;
use crate::graph::vector::{ANY_LANE, VectorType};
use crate::graph::{Dag, Memory, Node, Value};

/// `extractelement`, `insertelement` or `shufflevector`.
pub(super) fn lane_move(builder: &mut DagBuilder, inst: ir::Value, op: ir::Op) -> Value {
    let operands: smallvec::SmallVec<[Value; 3]> =
        builder.body.operands(inst).iter().map(|&operand| builder.operand(operand)).collect();
    let ty = builder.ty(builder.body.ty(inst));
    match op {
        ir::Op::ExtractElement => builder.dag.op(Op::extract_element, ty, &operands),
        ir::Op::InsertElement => builder.dag.op(Op::insert_element, ty, &operands),
        _ => {
            let lanes = 2 * type_of(builder.dag, operands[0]).lanes;
            let source = |&index: &u32| if index < lanes { index } else { ANY_LANE };
            let mask = builder.body.indices(inst).iter().map(source).collect();
            builder.dag.vector_shuffle(operands[0], operands[1], mask)
        }
    }
}

/// `node`, the amount of a shift, as a `splat` if the IR shows that its lanes are equal. No later
/// phase could tell where another block has made it.
pub(super) fn shift_amount(builder: &mut DagBuilder, amount: ir::Value, node: Value) -> Value {
    let is_splat = builder.body.op(amount) == Some(ir::Op::ShuffleVector)
        && builder.body.indices(amount).windows(2).all(|pair| pair[0] == pair[1]);
    if !is_splat || builder.dag[node].op == Op::vector_shuffle {
        return node;
    }
    let scalar = builder.dag.extract_element(node, 0);
    builder.dag.splat(builder.dag.ty(node), scalar)
}

/// A `getelementptr` that gives a vector of addresses.
pub(super) fn element_addresses(builder: &mut DagBuilder, gep: ir::Value) -> Value {
    let ty = builder.ty(builder.body.ty(gep));
    let in_each_lane = |builder: &mut DagBuilder, operand: ir::Value| {
        let node = builder.operand(operand);
        if builder.dag.ty(node).has_lanes() {
            return builder.dag.resize(node, ty, Extend::Sign);
        }
        let scalar = builder.dag.resize(node, builder.dag.lane_ty(ty), Extend::Sign);
        builder.dag.splat(ty, scalar)
    };
    let mut terms = Vec::new();
    let offset = builder.body.gep_terms(builder.module.types(), gep, |term| terms.push(term));
    let mut addresses = in_each_lane(builder, builder.body.operands(gep)[0]);
    for term in terms {
        let indices = in_each_lane(builder, term.index);
        let distances = match term.stride {
            1 => indices,
            stride => builder.dag.with_number(Op::mul, indices, stride as i64),
        };
        addresses = builder.dag.binary(Op::add, addresses, distances);
    }
    builder.dag.offset(addresses, offset)
}

fn type_of(dag: &Dag, vector: Value) -> VectorType {
    dag.vector_type(dag.ty(vector)).expect("the IR is verified")
}

/// The vector whose lanes are their own numbers.
fn lane_numbers(dag: &mut Dag, lane: Ty, count: u32) -> Value {
    let numbers: Vec<Value> = (0..count).map(|index| dag.constant(lane, index.into())).collect();
    dag.build_vector(&numbers)
}

fn reduce(dag: &mut Dag, op: Op, vector: Value) -> Value {
    let node = Node::new(Op::reduce, type_of(dag, vector).lane).with_reduction(op);
    dag.add(node, &[vector]).value()
}

/// An intrinsic that looks across the lanes of a vector, if it is one.
pub(super) fn across_lanes(
    builder: &mut DagBuilder,
    inst: ir::Value,
    args: &[ir::Value],
    intrinsic: Intrinsic,
) -> Option<Value> {
    use Intrinsic::*;
    let result = Some(builder.body.ty(inst)).filter(|ty| !ty.is_aggregate())?;
    let start = args.last().and_then(|&arg| builder.body.as_uint(arg)).unwrap_or(0);
    let start = u32::try_from(start).unwrap_or(u32::MAX);
    let lanes = builder.module.types().lanes(result).unwrap_or(1);
    Some(match intrinsic {
        VectorReverse => {
            let vector = builder.operand(args[0]);
            builder.dag.vector_shuffle(vector, vector, (0..lanes).rev().collect())
        }
        VectorExtract => {
            let vector = builder.operand(args[0]);
            builder.dag.subvector(vector, start, lanes)
        }
        VectorInsert => {
            let [whole, part] = [args[0], args[1]].map(|arg| builder.operand(arg));
            let count = type_of(builder.dag, part).lanes;
            let part = builder.dag.subvector(part, 0, lanes);
            let source = |lane: u32| match lane.checked_sub(start) {
                Some(inside) if inside < count => lanes + inside,
                _ => lane,
            };
            builder.dag.vector_shuffle(whole, part, (0..lanes).map(source).collect())
        }
        StepVector => {
            let lane = builder.lane_ty(result);
            lane_numbers(builder.dag, lane, lanes)
        }
        GetActiveLaneMask => {
            let [base, end] = [args[0], args[1]].map(|arg| builder.value(arg));
            let left = builder.dag.binary(Op::usubsat, end, base);
            let lane = Ty::int(builder.dag.ty(left).bits().max(32));
            let left = builder.dag.resize(left, lane, Extend::Zero);
            let numbers = lane_numbers(builder.dag, lane, lanes);
            let left = builder.dag.splat(builder.dag.ty(numbers), left);
            builder.dag.compare(Op::setugt, left, numbers)
        }
        CountTrailingLanes => {
            let vector = builder.operand(args[0]);
            let is_set = builder.dag.compare_with(Op::setne, vector, 0);
            let first =
                extreme_lane(builder.dag, Op::umin, is_set, type_of(builder.dag, vector).lanes);
            let ty = builder.ty(result);
            builder.dag.resize(first, ty, Extend::Zero)
        }
        LastActive => {
            let [vector, mask, otherwise] =
                [args[0], args[1], args[2]].map(|arg| builder.operand(arg));
            let last = extreme_lane(builder.dag, Op::umax, mask, 0);
            let found =
                builder.dag.op(Op::extract_element, builder.dag.ty(otherwise), &[vector, last]);
            let is_any = reduce(builder.dag, Op::or, mask);
            builder.dag.select(is_any, found, otherwise)
        }
        PartialReduceAdd => {
            let [mut sums, terms] = [args[0], args[1]].map(|arg| builder.operand(arg));
            for first in (0..type_of(builder.dag, terms).lanes).step_by(lanes as usize) {
                let some = builder.dag.subvector(terms, first, lanes);
                sums = builder.dag.binary(Op::add, sums, some);
            }
            sums
        }
        VectorCompress => {
            let [vector, mask, rest] = [args[0], args[1], args[2]].map(|arg| builder.operand(arg));
            compress(builder, vector, mask, rest)
        }
        _ => {
            let op = reduction(intrinsic)?;
            let (&vector, start) = args.split_last()?;
            let vector = builder.operand(vector);
            let Some(&start) = start.first() else { return Some(reduce(builder.dag, op, vector)) };
            let start = builder.value(start);
            if builder.body.flags(inst).contains(Flags::REASSOC) {
                let all = reduce(builder.dag, op, vector);
                return Some(builder.dag.binary(op, start, all));
            }
            let node = Node::new(Op::reduce_in_order, builder.dag.ty(start)).with_reduction(op);
            builder.dag.add(node, &[start, vector]).value()
        }
    })
}

/// The `umin` or `umax` of the numbers of the lanes where `mask` holds, and `otherwise` for the rest.
fn extreme_lane(dag: &mut Dag, op: Op, mask: Value, otherwise: u32) -> Value {
    let count = type_of(dag, mask).lanes;
    let lane = Ty::int((count.ilog2() + 1).next_power_of_two().max(8));
    let numbers = lane_numbers(dag, lane, count);
    let otherwise = dag.number(dag.ty(numbers), otherwise.into());
    let candidates = dag.select(mask, numbers, otherwise);
    reduce(dag, op, candidates)
}

/// Writes the lanes of `vector` that are on over the start of `rest`, in a stack slot.
pub(super) fn compress(builder: &mut DagBuilder, vector: Value, mask: Value, rest: Value) -> Value {
    let VectorType { lane, lanes } = type_of(builder.dag, vector);
    let stride = lane.bytes().next_power_of_two();
    let held = if lane.bits() == 8 * stride { lane } else { Ty::int(8 * stride) };
    let held = builder.dag.vector_of(held, lanes);
    let memory = Memory::aligned(stride.min(builder.machine.abi().c.stack_align));
    let slot = builder.temporary(u64::from(stride) * u64::from(lanes), memory.align);
    let [wide, rest] = [vector, rest].map(|value| builder.dag.with_same_bits(value, held));
    builder.store(rest, slot, memory);
    masked_store(builder, Op::compress_store, [wide, slot, mask], memory);
    let compressed = builder.load(held, slot, memory);
    builder.dag.with_same_bits(compressed, builder.dag.ty(vector))
}

pub(super) fn masked_store(
    builder: &mut DagBuilder,
    op: Op,
    [data, pointer, mask]: [Value; 3],
    memory: Memory,
) {
    let chain = builder.effect_chain();
    let node = Node::new(op, Ty::none).with_suffix(builder.dag.ty(data)).with_memory(memory);
    builder.chain = builder.dag.add(node, &[data, pointer, mask, chain]).chain();
}

/// A masked load or store, a gather or a scatter.
pub(super) fn build_masked(
    builder: &mut DagBuilder,
    inst: ir::Value,
    call: &ir::Call,
    intrinsic: Intrinsic,
) {
    use Intrinsic::*;
    let op = match intrinsic {
        MaskedLoad | MaskedGather => Op::masked_load,
        MaskedExpandLoad => Op::expand_load,
        MaskedCompressStore => Op::compress_store,
        _ => Op::masked_store,
    };
    let stores = matches!(op, Op::masked_store | Op::compress_store);
    let operands = [0, 1, 2].map(|index| builder.operand(call.args[index]));
    let ty = builder.dag.ty(operands[if stores { 0 } else { 2 }]);
    if !builder.dag.lane_ty(ty).bits().is_multiple_of(8) {
        return builder.fail("a masked access needs lanes that are whole bytes");
    }
    let align = call.arg_attrs(builder.module, usize::from(stores)).align;
    let memory = Memory::aligned(align.map_or(1, bytes_of));
    if stores {
        return masked_store(builder, op, operands, memory);
    }
    let loaded = masked_load(builder, op, operands, memory);
    builder.define_nodes(inst, &[loaded]);
}

pub(super) fn masked_load(
    builder: &mut DagBuilder,
    op: Op,
    [pointer, mask, otherwise]: [Value; 3],
    memory: Memory,
) -> Value {
    let ty = builder.dag.ty(otherwise);
    let node = Node::new(op, ty).with_suffix(ty).with_memory(memory);
    let load = builder.dag.add(node, &[pointer, mask, otherwise, builder.chain]);
    builder.buffers.loads.push(load.chain());
    load.value()
}

fn reduction(intrinsic: Intrinsic) -> Option<Op> {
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
