//! The intrinsics that compute on each lane alike: as one node, or as a short formula.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{MathFunction, Op, OpTraits, Ty};
use dagsmith_ir::{self as ir, Intrinsic};
use smallvec::smallvec;

use super::DagBuilder;
use super::inst::node_flags;
use super::values::Scalars;
use crate::{Node, NodeFlags, Value};

/// A carryless product has a few operations for each bit.
const MAX_CARRYLESS_BITS: u32 = 256;

impl DagBuilder<'_> {
    /// Builds `intrinsic`, if it is of that kind, and gives its one or two results.
    pub(super) fn on_each_lane(
        &mut self,
        inst: ir::Value,
        args: &[ir::Value],
        intrinsic: Intrinsic,
    ) -> Option<Scalars> {
        let types = self.module.types();
        let result = self.body.ty(inst);
        let first = if result.is_struct() { types.element(result, 0)? } else { result };
        let is_leaf = |ty| types.scalar(ty).is_scalar();
        if !is_leaf(first) || !args.iter().all(|&arg| is_leaf(self.body.ty(arg))) {
            return None;
        }
        let ty = self.ty(first);
        let operands: Scalars = args.iter().map(|&arg| self.operand(arg)).collect();
        self.on_lane(inst, intrinsic, ty, &operands)
    }

    fn on_lane(
        &mut self,
        inst: ir::Value,
        intrinsic: Intrinsic,
        ty: Ty,
        operands: &[Value],
    ) -> Option<Scalars> {
        use Intrinsic::*;
        let (x, y) = (*operands.first()?, *operands.last()?);
        if let Some(op) = operator(intrinsic) {
            let mut node = Node::new(op, ty).with_flags(node_flags(self.body.flags(inst)));
            if op.is(OpTraits::PAIR) {
                let overflows = self.dag.with_lane(ty, Ty::i1);
                let pair = self.dag.add(node.with_suffix(overflows), operands);
                return Some(smallvec![pair.value(), pair.second()]);
            } else if matches!(op, Op::fptosi_sat | Op::fptoui_sat) {
                node.suffix = ty;
            } else if matches!(op, Op::ctlz | Op::cttz) && self.dag.as_constant(y) != Some(0) {
                node.flags |= NodeFlags::NNEG;
            }
            return Some(smallvec![self.dag.add(node, operands.get(..op.arity())?).value()]);
        } else if let Some(function) = math_function(intrinsic) {
            return Some(smallvec![self.math(function, ty, operands)]);
        } else if let SinCos | ModF | FrExp = intrinsic {
            return self.two_results(inst, intrinsic, x);
        }
        Some(smallvec![match intrinsic {
            FShl | FShr => self.funnel_shift(intrinsic == FShl, operands),
            SCmp | UCmp => {
                let orders = if intrinsic == SCmp {
                    [Op::setgt, Op::setlt]
                } else {
                    [Op::setugt, Op::setult]
                };
                let [above, below] = orders.map(|op| {
                    let holds = self.compare(op, x, y);
                    self.resize(holds, ty, Extend::Zero)
                });
                self.binary(Op::sub, above, below)
            }
            ClMul => self.carryless_product(x, y),
            PtrMask => {
                let mask = self.resize(y, ty, Extend::Zero);
                self.binary(Op::and, x, mask)
            }
            ConvertToFp16 => {
                let half = self.dag.with_lane(ty, Ty::f16);
                let half = self.dag.op(Op::fptrunc, half, &[x]);
                self.bitcast(half, ty)
            }
            ConvertFromFp16 => {
                let half = self.dag.with_lane(ty, Ty::f16);
                let half = self.bitcast(x, half);
                self.dag.op(Op::fpext, ty, &[half])
            }
            _ => return None,
        }])
    }

    fn math(&mut self, function: MathFunction, ty: Ty, operands: &[Value]) -> Value {
        let op = if operands.len() == 1 { Op::fmath } else { Op::fmath2 };
        self.dag.add(Node::new(op, ty).with_payload(function.payload()), operands).value()
    }

    /// `sincos`, `modf` or `frexp`, as a node for each result.
    fn two_results(&mut self, inst: ir::Value, intrinsic: Intrinsic, x: Value) -> Option<Scalars> {
        use MathFunction::*;
        let ty = self.dag.ty(x);
        let second = self.ty(self.module.types().element(self.body.ty(inst), 1)?);
        Some(match intrinsic {
            Intrinsic::SinCos => smallvec![self.math(Sin, ty, &[x]), self.math(Cos, ty, &[x])],
            Intrinsic::ModF => {
                smallvec![self.math(Fraction, ty, &[x]), self.dag.op(Op::ftrunc, ty, &[x])]
            }
            _ => smallvec![self.math(Significand, ty, &[x]), self.math(Exponent, second, &[x])],
        })
    }

    fn funnel_shift(&mut self, is_left: bool, operands: &[Value]) -> Value {
        let ty = self.dag.ty(operands[0]);
        match (operands[0] == operands[1], is_left) {
            (true, true) => self.dag.op(Op::rotl, ty, &operands[1..]),
            (true, false) => self.dag.op(Op::rotr, ty, &operands[1..]),
            (false, true) => self.dag.op(Op::fshl, ty, operands),
            (false, false) => self.dag.op(Op::fshr, ty, operands),
        }
    }

    fn carryless_product(&mut self, x: Value, y: Value) -> Value {
        let ty = self.dag.ty(x);
        let bits = self.dag.lane_ty(ty).bits();
        let top = i64::from(bits) - 1;
        let mut product = self.dag.zero(ty);
        if bits > MAX_CARRYLESS_BITS {
            self.fail(format!("`llvm.clmul` takes at most {MAX_CARRYLESS_BITS} bits"));
            return product;
        }
        for bit in 0..=top {
            let raised = self.with_number(Op::shl, y, top - bit);
            let (mask, row) =
                (self.with_number(Op::sra, raised, top), self.with_number(Op::shl, x, bit));
            let row = self.binary(Op::and, row, mask);
            product = self.binary(Op::xor, product, row);
        }
        product
    }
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
