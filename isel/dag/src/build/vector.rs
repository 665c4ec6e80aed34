//! The instructions and intrinsics that only vectors have, each as a node or a short formula.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{self as ir, Flags, Intrinsic};

use super::DagBuilder;
use super::memory::bytes_of;
use crate::graph::vector::{ANY_LANE, VectorType};
use crate::graph::{Dag, Memory, Node, Value};

/// `extractelement`, `insertelement` or `shufflevector`.
pub(super) fn lane_move(b: &mut DagBuilder, inst: ir::Value, op: ir::Op) -> Value {
    let operands: smallvec::SmallVec<[Value; 3]> =
        b.body.operands(inst).iter().map(|&operand| b.operand(operand)).collect();
    let ty = b.ty(b.body.ty(inst));
    match op {
        ir::Op::ExtractElement => b.dag.op(Op::extract_element, ty, &operands),
        ir::Op::InsertElement => b.dag.op(Op::insert_element, ty, &operands),
        _ => {
            let lanes = 2 * type_of(b.dag, operands[0]).lanes;
            let source = |&index: &u32| if index < lanes { index } else { ANY_LANE };
            let mask = b.body.indices(inst).iter().map(source).collect();
            b.dag.vector_shuffle(operands[0], operands[1], mask)
        }
    }
}

/// `node`, the amount of a shift, as a `splat` if the IR shows that its lanes are equal. No later
/// phase could tell where another block has made it.
pub(super) fn shift_amount(b: &mut DagBuilder, amount: ir::Value, node: Value) -> Value {
    let is_splat = b.body.op(amount) == Some(ir::Op::ShuffleVector)
        && b.body.indices(amount).windows(2).all(|pair| pair[0] == pair[1]);
    if !is_splat || b.dag[node].op == Op::vector_shuffle {
        return node;
    }
    let scalar = b.dag.extract_element(node, 0);
    b.dag.splat(b.dag.ty(node), scalar)
}

/// A `getelementptr` that gives a vector of addresses.
pub(super) fn element_addresses(b: &mut DagBuilder, gep: ir::Value) -> Value {
    let ty = b.ty(b.body.ty(gep));
    let in_each_lane = |b: &mut DagBuilder, operand: ir::Value| {
        let node = b.operand(operand);
        if b.dag.ty(node).has_lanes() {
            return b.dag.resize(node, ty, Extend::Sign);
        }
        let scalar = b.dag.resize(node, b.dag.lane_ty(ty), Extend::Sign);
        b.dag.splat(ty, scalar)
    };
    let mut terms = Vec::new();
    let offset = b.body.gep_terms(b.module.types(), gep, |term| terms.push(term));
    let mut addresses = in_each_lane(b, b.body.operands(gep)[0]);
    for term in terms {
        let indices = in_each_lane(b, term.index);
        let distances = match term.stride {
            1 => indices,
            stride => b.dag.with_number(Op::mul, indices, stride as i64),
        };
        addresses = b.dag.binary(Op::add, addresses, distances);
    }
    b.dag.offset(addresses, offset)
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
    let node = Node::new(Op::reduce, type_of(dag, vector).lane).with_payload(op as i64);
    dag.add(node, &[vector]).value()
}

/// An intrinsic that looks across the lanes of a vector, if it is one.
pub(super) fn across_lanes(
    b: &mut DagBuilder,
    inst: ir::Value,
    args: &[ir::Value],
    intrinsic: Intrinsic,
) -> Option<Value> {
    use Intrinsic::*;
    let result = Some(b.body.ty(inst)).filter(|ty| !ty.is_aggregate())?;
    let start = args.last().and_then(|&arg| b.body.as_uint(arg)).unwrap_or(0);
    let start = u32::try_from(start).unwrap_or(u32::MAX);
    let lanes = b.module.types().lanes(result).unwrap_or(1);
    Some(match intrinsic {
        VectorReverse => {
            let vector = b.operand(args[0]);
            b.dag.vector_shuffle(vector, vector, (0..lanes).rev().collect())
        }
        VectorExtract => {
            let vector = b.operand(args[0]);
            b.dag.subvector(vector, start, lanes)
        }
        VectorInsert => {
            let [whole, part] = [args[0], args[1]].map(|arg| b.operand(arg));
            let count = type_of(b.dag, part).lanes;
            let part = b.dag.subvector(part, 0, lanes);
            let source = |lane: u32| match lane.checked_sub(start) {
                Some(inside) if inside < count => lanes + inside,
                _ => lane,
            };
            b.dag.vector_shuffle(whole, part, (0..lanes).map(source).collect())
        }
        StepVector => {
            let lane = b.lane_ty(result);
            lane_numbers(b.dag, lane, lanes)
        }
        GetActiveLaneMask => {
            let [base, end] = [args[0], args[1]].map(|arg| b.value(arg));
            let left = b.dag.binary(Op::usubsat, end, base);
            let lane = Ty::int(b.dag.ty(left).bits().max(32));
            let left = b.dag.resize(left, lane, Extend::Zero);
            let numbers = lane_numbers(b.dag, lane, lanes);
            let left = b.dag.splat(b.dag.ty(numbers), left);
            b.dag.compare(Op::setugt, left, numbers)
        }
        CountTrailingLanes => {
            let vector = b.operand(args[0]);
            let is_set = b.dag.compare_with(Op::setne, vector, 0);
            let first = extreme_lane(b.dag, Op::umin, is_set, type_of(b.dag, vector).lanes);
            let ty = b.ty(result);
            b.dag.resize(first, ty, Extend::Zero)
        }
        LastActive => {
            let [vector, mask, otherwise] = [args[0], args[1], args[2]].map(|arg| b.operand(arg));
            let last = extreme_lane(b.dag, Op::umax, mask, 0);
            let found = b.dag.op(Op::extract_element, b.dag.ty(otherwise), &[vector, last]);
            let is_any = reduce(b.dag, Op::or, mask);
            b.dag.select(is_any, found, otherwise)
        }
        PartialReduceAdd => {
            let [mut sums, terms] = [args[0], args[1]].map(|arg| b.operand(arg));
            for first in (0..type_of(b.dag, terms).lanes).step_by(lanes as usize) {
                let some = b.dag.subvector(terms, first, lanes);
                sums = b.dag.binary(Op::add, sums, some);
            }
            sums
        }
        VectorCompress => {
            let [vector, mask, rest] = [args[0], args[1], args[2]].map(|arg| b.operand(arg));
            compress(b, vector, mask, rest)
        }
        _ => {
            let op = reduction(intrinsic)?;
            let (&vector, start) = args.split_last()?;
            let vector = b.operand(vector);
            let Some(&start) = start.first() else { return Some(reduce(b.dag, op, vector)) };
            let start = b.value(start);
            if b.body.flags(inst).contains(Flags::REASSOC) {
                let all = reduce(b.dag, op, vector);
                return Some(b.dag.binary(op, start, all));
            }
            let node = Node::new(Op::reduce_in_order, b.dag.ty(start)).with_payload(op as i64);
            b.dag.add(node, &[start, vector]).value()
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
fn compress(b: &mut DagBuilder, vector: Value, mask: Value, rest: Value) -> Value {
    let VectorType { lane, lanes } = type_of(b.dag, vector);
    let stride = lane.bytes().next_power_of_two();
    let held = if lane.bits() == 8 * stride { lane } else { Ty::int(8 * stride) };
    let held = b.dag.vector_of(held, lanes);
    let memory = Memory::aligned(stride.min(b.machine.abi().c.stack_align));
    let slot = b.temporary(u64::from(stride) * u64::from(lanes), memory.align);
    let [wide, rest] = [vector, rest].map(|value| b.dag.with_same_bits(value, held));
    b.store(rest, slot, memory);
    masked_store(b, Op::compress_store, [wide, slot, mask], memory);
    let compressed = b.load(held, slot, memory);
    b.dag.with_same_bits(compressed, b.dag.ty(vector))
}

fn masked_store(b: &mut DagBuilder, op: Op, [data, pointer, mask]: [Value; 3], memory: Memory) {
    let chain = b.effect_chain();
    let node = Node::new(op, Ty::none).with_suffix(b.dag.ty(data)).with_payload(memory.payload());
    b.chain = b.dag.add(node, &[data, pointer, mask, chain]).chain();
}

/// A masked load or store, a gather or a scatter.
pub(super) fn build_masked(
    b: &mut DagBuilder,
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
    let operands = [0, 1, 2].map(|index| b.operand(call.args[index]));
    let ty = b.dag.ty(operands[if stores { 0 } else { 2 }]);
    if !b.dag.lane_ty(ty).bits().is_multiple_of(8) {
        return b.fail("a masked access needs lanes that are whole bytes");
    }
    let align = call.arg_attrs(b.module, usize::from(stores)).align;
    let memory = Memory::aligned(align.map_or(1, bytes_of));
    if stores {
        return masked_store(b, op, operands, memory);
    }
    let [pointer, mask, otherwise] = operands;
    let node = Node::new(op, ty).with_suffix(ty).with_payload(memory.payload());
    let load = b.dag.add(node, &[pointer, mask, otherwise, b.chain]);
    b.tables.loads.push(load.chain());
    b.define_scalars(inst, &[load.value()]);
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
