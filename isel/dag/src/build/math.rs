//! The intrinsics that work lane by lane: as one node, or as a short formula.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{MathFunction, Op, OpTraits, Ty};
use dagsmith_ir::{self as ir, Intrinsic};
use smallvec::smallvec;

use super::DagBuilder;
use super::inst::node_flags;
use super::values::Nodes;
use crate::graph::{Node, NodeFlags, Value};

/// A carryless product has a few operations for each bit.
const MAX_CARRYLESS_BITS: u32 = 256;

/// Builds `intrinsic`, if it is of that kind, and gives its one or two results.
pub(super) fn on_each_lane(
    builder: &mut DagBuilder,
    inst: ir::Value,
    args: &[ir::Value],
    intrinsic: Intrinsic,
) -> Option<Nodes> {
    let types = builder.module.types();
    let result = builder.body.ty(inst);
    let first = if result.is_struct() { types.element(result, 0)? } else { result };
    let is_leaf = |ty| types.scalar(ty).is_scalar();
    if !is_leaf(first) || !args.iter().all(|&arg| is_leaf(builder.body.ty(arg))) {
        return None;
    }
    let ty = builder.ty(first);
    let operands: Nodes = args.iter().map(|&arg| builder.operand(arg)).collect();
    on_lane(builder, inst, intrinsic, ty, &operands)
}

fn on_lane(
    builder: &mut DagBuilder,
    inst: ir::Value,
    intrinsic: Intrinsic,
    ty: Ty,
    operands: &[Value],
) -> Option<Nodes> {
    use Intrinsic::*;
    let x = *operands.first()?;
    let y = *operands.last()?;
    if let Some(op) = operator(intrinsic) {
        let mut node = Node::new(op, ty).with_flags(node_flags(builder.body.flags(inst)));
        if op.is(OpTraits::PAIR) {
            let overflows = builder.dag.with_lane(ty, Ty::i1);
            let pair = builder.dag.add(node.with_suffix(overflows), operands);
            return Some(smallvec![pair.value(), pair.second()]);
        } else if matches!(op, Op::fptosi_sat | Op::fptoui_sat) {
            node.suffix = ty;
        } else if matches!(op, Op::ctlz | Op::cttz) && builder.dag.as_constant(y) != Some(0) {
            node.flags |= NodeFlags::NNEG;
        }
        return Some(smallvec![builder.dag.add(node, operands.get(..op.arity())?).value()]);
    } else if let Some(function) = math_function(intrinsic) {
        return Some(smallvec![math(builder, function, ty, operands)]);
    } else if let SinCos | ModF | FrExp = intrinsic {
        return two_results(builder, inst, intrinsic, x);
    }
    Some(smallvec![match intrinsic {
        FShl | FShr => funnel_shift(builder, intrinsic == FShl, operands),
        SCmp | UCmp => {
            let orders =
                if intrinsic == SCmp { [Op::setgt, Op::setlt] } else { [Op::setugt, Op::setult] };
            let [above, below] = orders.map(|op| {
                let holds = builder.dag.compare(op, x, y);
                builder.dag.resize(holds, ty, Extend::Zero)
            });
            builder.dag.binary(Op::sub, above, below)
        }
        ClMul => carryless_product(builder, x, y),
        PtrMask => {
            let mask = builder.dag.resize(y, ty, Extend::Zero);
            builder.dag.binary(Op::and, x, mask)
        }
        ConvertToFp16 => {
            let half = builder.dag.with_lane(ty, Ty::f16);
            let half = builder.dag.op(Op::fptrunc, half, &[x]);
            builder.dag.bitcast(half, ty)
        }
        ConvertFromFp16 => {
            let half = builder.dag.with_lane(ty, Ty::f16);
            let half = builder.dag.bitcast(x, half);
            builder.dag.op(Op::fpext, ty, &[half])
        }
        _ => return None,
    }])
}

fn math(builder: &mut DagBuilder, function: MathFunction, ty: Ty, operands: &[Value]) -> Value {
    let op = if operands.len() == 1 { Op::fmath } else { Op::fmath2 };
    builder.dag.add(Node::new(op, ty).with_function(function), operands).value()
}

/// `sincos`, `modf` or `frexp`, as a node for each result.
fn two_results(
    builder: &mut DagBuilder,
    inst: ir::Value,
    intrinsic: Intrinsic,
    x: Value,
) -> Option<Nodes> {
    use MathFunction::*;
    let ty = builder.dag.ty(x);
    let second = builder.ty(builder.module.types().element(builder.body.ty(inst), 1)?);
    Some(match intrinsic {
        Intrinsic::SinCos => smallvec![math(builder, Sin, ty, &[x]), math(builder, Cos, ty, &[x])],
        Intrinsic::ModF => {
            smallvec![math(builder, Fraction, ty, &[x]), builder.dag.op(Op::ftrunc, ty, &[x])]
        }
        _ => smallvec![math(builder, Significand, ty, &[x]), math(builder, Exponent, second, &[x])],
    })
}

fn funnel_shift(builder: &mut DagBuilder, is_left: bool, operands: &[Value]) -> Value {
    let ty = builder.dag.ty(operands[0]);
    match (operands[0] == operands[1], is_left) {
        (true, true) => builder.dag.op(Op::rotl, ty, &operands[1..]),
        (true, false) => builder.dag.op(Op::rotr, ty, &operands[1..]),
        (false, true) => builder.dag.op(Op::fshl, ty, operands),
        (false, false) => builder.dag.op(Op::fshr, ty, operands),
    }
}

fn carryless_product(builder: &mut DagBuilder, x: Value, y: Value) -> Value {
    let ty = builder.dag.ty(x);
    let bits = builder.dag.lane_ty(ty).bits();
    let top = i64::from(bits) - 1;
    let mut product = builder.dag.zero(ty);
    if bits > MAX_CARRYLESS_BITS {
        builder.fail(format!("`llvm.clmul` takes at most {MAX_CARRYLESS_BITS} bits"));
        return product;
    }
    for bit in 0..=top {
        let raised = builder.dag.with_number(Op::shl, y, top - bit);
        let mask = builder.dag.with_number(Op::sra, raised, top);
        let row = builder.dag.with_number(Op::shl, x, bit);
        let row = builder.dag.binary(Op::and, row, mask);
        product = builder.dag.binary(Op::xor, product, row);
    }
    product
}

/// The function that an intrinsic is, of all its arguments.
fn math_function(intrinsic: Intrinsic) -> Option<MathFunction> {
    macro_rules! same_names {
        ($($name:ident)+) => {
            match intrinsic {
                $(Intrinsic::$name => Some(MathFunction::$name),)+
                Intrinsic::LLRound => Some(MathFunction::LRound),
                Intrinsic::LLRint => Some(MathFunction::LRint),
                Intrinsic::IsFpClass => Some(MathFunction::IsClass),
                _ => None,
            }
        };
    }
    same_names! {
        Sin Cos Tan ASin ACos ATan ATan2 SinH CosH TanH Exp Exp2 Exp10 Log Log2 Log10 Pow PowI LdExp
        LRound LRint Canonicalize
    }
}

/// The operator that an intrinsic is, on its first arguments.
fn operator(intrinsic: Intrinsic) -> Option<Op> {
    use Intrinsic::*;
    Some(match intrinsic {
        Abs => Op::abs,
        SMax => Op::smax,
        SMin => Op::smin,
        UMax => Op::umax,
        UMin => Op::umin,
        BitReverse => Op::bitreverse,
        BSwap => Op::bswap,
        CtPop => Op::ctpop,
        Ctlz => Op::ctlz,
        Cttz => Op::cttz,
        SAddWithOverflow => Op::saddo,
        UAddWithOverflow => Op::uaddo,
        SSubWithOverflow => Op::ssubo,
        USubWithOverflow => Op::usubo,
        SMulWithOverflow => Op::smulo,
        UMulWithOverflow => Op::umulo,
        SAddSat => Op::saddsat,
        UAddSat => Op::uaddsat,
        SSubSat => Op::ssubsat,
        USubSat => Op::usubsat,
        SShlSat => Op::sshlsat,
        UShlSat => Op::ushlsat,
        Sqrt => Op::fsqrt,
        FAbs => Op::fabs,
        CopySign => Op::fcopysign,
        Fma => Op::fma,
        FMulAdd => Op::fmuladd,
        MinNum => Op::fminnum,
        MaxNum => Op::fmaxnum,
        Minimum => Op::fminimum,
        Maximum => Op::fmaximum,
        MinimumNum => Op::fminimumnum,
        MaximumNum => Op::fmaximumnum,
        Floor => Op::ffloor,
        Ceil => Op::fceil,
        Trunc => Op::ftrunc,
        Rint => Op::frint,
        NearbyInt => Op::fnearbyint,
        Round => Op::fround,
        RoundEven => Op::froundeven,
        FpToSiSat => Op::fptosi_sat,
        FpToUiSat => Op::fptoui_sat,
        ArithmeticFence => Op::freeze,
        _ => return None,
    })
}
