//! Float operations that the plain operators of a DAG would get wrong.
//!
//! A constrained intrinsic must round in the mode of its place and raise exactly its own exceptions
//! there. A plain operation promises neither: it may move, and its lowering may compute values
//! that it then discards, or round with integer arithmetic. Two ideas close the gap.
//!
//! - An operation is *pinned*: its operands come from a volatile load and its result goes to a
//!   volatile store, so that it stays between the calls around it.
//! - Only operations that the hardware or the C library does in one step ever see an operand that
//!   could raise anything. Conversions and NaN tests are worked out on the bits, and an exception
//!   that is due is raised by a pinned operation that does nothing else, such as `inf - inf`.
//!
//! The 16-bit types are computed in `double` and rounded by [`narrow`]. That is a second rounding,
//! which changes no result but that of a fused multiply-add; so a plain `llvm.fma` of `bfloat`,
//! whose exponents are as wide as `float`'s, is expanded here too.

mod convert;
mod environment;
mod narrow;

use self::environment::{Environment, Exception, Parts, layout};
use crate::IntPredicate::{Ugt, Ult};
use crate::passes::rewriter::{Rewriter, rewrite};
use crate::{
    BinaryOp, Body, CastOp, FloatKind, FloatPredicate, Intrinsic, Module, Op, Result, Type, Value,
    ValueKind, bail,
};

const BFLOAT: Type = Type::float(FloatKind::BFloat);

/// What a constrained intrinsic does.
#[derive(Clone, Copy)]
enum Operation {
    Binary(BinaryOp),
    Cast(CastOp),
    /// A comparison to which a quiet NaN is invalid only if it `signals`.
    Compare {
        predicate: FloatPredicate,
        signals: bool,
    },
    /// The plain intrinsic of the same name.
    Call(Intrinsic),
}

/// Whether [`expand_floats`] takes a call of `intrinsic` whose lanes have the type `result`.
pub(super) fn is_expanded(intrinsic: Intrinsic, result: Type) -> bool {
    intrinsic == Intrinsic::Constrained || intrinsic == Intrinsic::Fma && result == BFLOAT
}

/// Expands the constrained intrinsics and the fused multiply-adds of `bfloat`, and gives their number.
pub fn expand_floats(module: &Module, body: &mut Body) -> Result<u32> {
    let select = |body: &Body, inst| {
        let intrinsic = Rewriter::intrinsic_of(module, body, inst)?;
        is_expanded(intrinsic, module.types().scalar(body.ty(inst))).then_some(intrinsic)
    };
    rewrite(module, body, select, |out, intrinsic| {
        if intrinsic == Intrinsic::Constrained {
            return expand_constrained(out).map(Some);
        }
        let operands = out.operands::<3>();
        Ok(Some(out.each_lane(&operands, |out, lane| {
            let sum = narrow::multiply_add(out, Environment::DEFAULT, lane);
            out.cast(CastOp::FpTrunc, sum, BFLOAT)
        })))
    })
}

fn expand_constrained(out: &mut Rewriter) -> Result<Value> {
    let call = out.body.call(out.origin).expect("it is a call");
    let name = out.module.global(call.direct.expect("it is an intrinsic")).display_name();
    let mut operands = Vec::new();
    let mut metadata = Vec::new();
    for &arg in call.args {
        match out.body.kind(arg) {
            ValueKind::Metadata(text) => metadata.push(text),
            _ => operands.push(arg),
        }
    }
    let stem = name.split('.').nth(3).unwrap_or_default();
    let Some(operation) = Operation::named(stem, metadata.first().copied().unwrap_or_default())
    else {
        bail!("`{name}` is not a constrained operation that dagsmith knows");
    };
    if !operation.accepts(out, &operands) {
        bail!("`{name}` cannot have the type `{}`", out.module.type_name(call.info.ty));
    }
    let raises = metadata.last().is_none_or(|&behaviour| behaviour != b"fpexcept.ignore");
    let environment = Environment { raises, is_pinned: raises || operation.uses_rounding_mode() };
    let result = out.types.scalar(out.ty(out.origin));
    Ok(out.each_lane(&operands, |out, lane| operation.expand(out, environment, result, lane)))
}

impl Operation {
    /// The operation whose name has `stem` after `llvm.experimental.constrained.`.
    fn named(stem: &str, first_metadata: &[u8]) -> Option<Operation> {
        use Intrinsic::*;
        if let "fcmp" | "fcmps" = stem {
            let predicate = FloatPredicate::from_name(first_metadata)?;
            return Some(Operation::Compare { predicate, signals: stem == "fcmps" });
        }
        // An intrinsic goes first, since `trunc` is also the name of a cast.
        match Intrinsic::from_name(format!("llvm.{stem}").as_bytes())? {
            plain @ (Fma | FMulAdd | Sqrt | PowI | LdExp | Pow | Sin | Cos | Tan | ASin | ACos
            | ATan | ATan2 | SinH | CosH | TanH | Exp | Exp2 | Log | Log2 | Log10
            | Rint | NearbyInt | Ceil | Floor | Round | RoundEven | Trunc | LRint
            | LLRint | LRound | LLRound | MaxNum | MinNum | Maximum | Minimum) => {
                Some(Operation::Call(plain))
            }
            _ => BinaryOp::from_name(stem.as_bytes())
                .filter(|op| op.is_float())
                .map(Operation::Binary)
                .or(CastOp::from_name(stem.as_bytes()).map(Operation::Cast)),
        }
    }

    /// Whether `operands`, and the result of the call that is being expanded, have the right types.
    fn accepts(self, out: &Rewriter, operands: &[Value]) -> bool {
        use Intrinsic::*;
        let types = out.types;
        let result = out.ty(out.origin);
        let operands: Vec<Type> = operands.iter().map(|&operand| out.ty(operand)).collect();
        let is_parallel = |ty| types.lanes(ty) == types.lanes(result);
        let is_int = |ty| is_parallel(ty) && types.scalar(ty).is_int();
        let is_float = |ty| {
            is_parallel(ty) && types.scalar(ty).float_kind().and_then(FloatKind::layout).is_some()
        };
        let is_wider = |x, y| is_float(x) && is_float(y) && types.bit_size(x) > types.bit_size(y);
        let is_uniform = is_float(result) && operands.iter().all(|&ty| ty == result);
        match (self, &operands[..]) {
            (Self::Cast(CastOp::FpTrunc), &[x]) => is_wider(x, result),
            (Self::Cast(CastOp::FpExt), &[x]) => is_wider(result, x),
            (Self::Cast(CastOp::SiToFp | CastOp::UiToFp), &[x]) => is_int(x) && is_float(result),
            (Self::Cast(CastOp::FpToSi | CastOp::FpToUi), &[x])
            | (Self::Call(LRint | LLRint | LRound | LLRound), &[x]) => {
                is_float(x) && is_int(result)
            }
            (Self::Compare { .. }, &[x, y]) => {
                is_float(x) && x == y && types.scalar(result) == Type::I1
            }
            (Self::Call(PowI), &[x, y]) => is_float(x) && x == result && y.is_int(),
            (Self::Call(LdExp), &[x, y]) => is_float(x) && x == result && is_int(y),
            (Self::Call(plain), _) => {
                is_uniform && plain.signature() == format!("F:{}", "F".repeat(operands.len()))
            }
            (Self::Binary(_), [_, _]) => is_uniform,
            _ => false,
        }
    }

    fn uses_rounding_mode(self) -> bool {
        use Intrinsic::*;
        !matches!(
            self,
            Self::Compare { .. }
                | Self::Cast(CastOp::FpExt | CastOp::FpToSi | CastOp::FpToUi)
                | Self::Call(Ceil | Floor | Round | RoundEven | Trunc | LRound | LLRound)
                | Self::Call(MaxNum | MinNum | Maximum | Minimum)
        )
    }

    /// The operation on scalars, for a `result` of that type.
    fn expand(self, out: &mut Rewriter, env: Environment, result: Type, args: &[Value]) -> Value {
        use Intrinsic::*;
        let x = args[0];
        match self {
            Self::Compare { predicate, signals } if env.raises => {
                compare(out, env, predicate, signals, x, args[1])
            }
            Self::Call(plain @ (MaxNum | MinNum | Maximum | Minimum)) if env.raises => {
                extreme(out, env, plain, x, args[1])
            }
            Self::Cast(op @ (CastOp::FpToSi | CastOp::FpToUi)) if env.raises => {
                convert::to_integer(out, env, x, result, op == CastOp::FpToSi)
            }
            Self::Cast(op @ (CastOp::SiToFp | CastOp::UiToFp)) => {
                convert::from_integer(out, env, x, result, op)
            }
            Self::Cast(CastOp::FpTrunc) if narrow::is_narrow(result) => {
                narrow::round(out, env, x, result)
            }
            Self::Cast(CastOp::FpExt) if env.raises && narrow::is_narrow(out.ty(x)) => {
                // Widening these may only move bits, which leaves a signalling NaN as it is.
                let wide = out.cast(CastOp::FpExt, x, result);
                env.pinned(out, [wide], |out, wide| out.intrinsic(Canonicalize, 1, &wide))
            }
            Self::Call(plain @ (LRint | LLRint | LRound | LLRound)) => {
                let rounding = if matches!(plain, LRint | LLRint) { Rint } else { Round };
                let whole = Self::Call(rounding).expand(out, env, out.ty(x), args);
                Self::Cast(CastOp::FpToSi).expand(out, env, result, &[whole])
            }
            Self::Call(Fma | FMulAdd) if narrow::is_narrow(result) => {
                let sum = narrow::multiply_add(out, env, args);
                narrow::round(out, env, sum, result)
            }
            Self::Binary(_) | Self::Call(_) if env.is_pinned && narrow::is_narrow(result) => {
                let wide: Vec<Value> = args.iter().map(|&x| narrow::widen(out, env, x)).collect();
                let wide = self.expand(out, env, Type::DOUBLE, &wide);
                narrow::round(out, env, wide, result)
            }
            _ => {
                let args: Vec<Value> = args.iter().map(|&arg| env.reload(out, arg)).collect();
                let value = self.plain(out, result, &args);
                env.keep(out, value)
            }
        }
    }

    fn plain(self, out: &mut Rewriter, result: Type, args: &[Value]) -> Value {
        match self {
            Self::Binary(op) => out.inst(Op::Binary(op), result, args),
            Self::Cast(op) => out.inst(Op::Cast(op), result, args),
            Self::Compare { predicate, .. } => out.inst(Op::FCmp(predicate), result, args),
            Self::Call(plain @ (Intrinsic::PowI | Intrinsic::LdExp)) => {
                out.intrinsic(plain, 2, args)
            }
            Self::Call(plain) => out.intrinsic(plain, 1, args),
        }
    }
}

/// A float, taken apart by whether it is a NaN. Machines differ in which of their comparisons raise
/// an exception for a quiet NaN, so none gets to see one.
struct Screened {
    is_nan: Value,
    is_signalling: Value,
    /// The float, or zero in place of a NaN.
    number: Value,
}

impl Screened {
    fn new(out: &mut Rewriter, x: Value) -> Screened {
        let parts = Parts::of(out, x);
        let is_nan = out.icmp(Ugt, parts.magnitude, parts.layout.infinity());
        let is_low = out.icmp(Ult, parts.magnitude, parts.layout.quiet_nan());
        let zero = out.constant(out.ty(x), 0);
        Screened {
            is_nan,
            is_signalling: out.and(is_nan, is_low),
            number: out.select(is_nan, zero, x),
        }
    }
}

fn compare(
    out: &mut Rewriter,
    env: Environment,
    predicate: FloatPredicate,
    signals: bool,
    x: Value,
    y: Value,
) -> Value {
    let x = Screened::new(out, x);
    let y = Screened::new(out, y);
    let has_nan = out.or(x.is_nan, y.is_nan);
    let is_invalid = if signals { has_nan } else { out.or(x.is_signalling, y.is_signalling) };
    env.raise_if(out, is_invalid, Exception::Invalid);
    let ordered = out.inst(Op::FCmp(predicate), Type::I1, &[x.number, y.number]);
    let holds_of_nan = predicate as u8 & FloatPredicate::Uno as u8 != 0;
    let on_nan = out.constant(Type::I1, i32::from(holds_of_nan));
    out.select(has_nan, on_nan, ordered)
}

/// A minimum or a maximum. `minnum` and `maxnum` drop a quiet NaN, and the other two keep it.
fn extreme(out: &mut Rewriter, env: Environment, plain: Intrinsic, x: Value, y: Value) -> Value {
    let ty = out.ty(x);
    let x = Screened::new(out, x);
    let y = Screened::new(out, y);
    let is_invalid = out.or(x.is_signalling, y.is_signalling);
    env.raise_if(out, is_invalid, Exception::Invalid);
    let gives_nan = if matches!(plain, Intrinsic::MinNum | Intrinsic::MaxNum) {
        let are_nans = out.and(x.is_nan, y.is_nan);
        out.or(are_nans, is_invalid)
    } else {
        out.or(x.is_nan, y.is_nan)
    };
    let left = out.select(x.is_nan, y.number, x.number);
    let right = out.select(y.is_nan, x.number, y.number);
    let number = out.intrinsic(plain, 1, &[left, right]);
    let nan = out.constant(ty, layout(ty).quiet_nan());
    out.select(gives_nan, nan, number)
}
