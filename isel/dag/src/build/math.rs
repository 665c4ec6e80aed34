//! The intrinsics that compute on each lane alike: as an operator, a short formula, or a call to libm.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, OpTraits, Ty};
use dagsmith_ir::{
    self as ir, BinaryOp, CastOp, FloatKind, FloatPredicate, Intrinsic, Type, ValueKind,
};
use smallvec::{SmallVec, smallvec};

use super::DagBuilder;
use super::inst::{binary_operator, node_flags};
use super::values::Scalars;
use crate::{Memory, Node, NodeFlags, Value};

/// The one or two results of a lane.
type Results = SmallVec<[Value; 2]>;

/// `powi` with a constant exponent up to this is multiplied out.
const LARGEST_INLINE_POWER: u64 = 1 << 16;
/// A carryless product has a few operations for each bit.
const WIDEST_CARRYLESS: u32 = 256;

impl DagBuilder<'_> {
    /// Builds `intrinsic` on each lane of `args`, if it is of that kind.
    pub(super) fn on_each_lane(
        &mut self,
        inst: ir::Value,
        args: &[ir::Value],
        intrinsic: Intrinsic,
    ) -> Option<Scalars> {
        self.map_lanes(inst, args, |this, ty, operands| this.on_lane(inst, intrinsic, ty, operands))
    }

    /// Gives the first result of every lane, and then the second ones.
    fn map_lanes(
        &mut self,
        inst: ir::Value,
        args: &[ir::Value],
        mut build: impl FnMut(&mut Self, Ty, &[Value]) -> Option<Results>,
    ) -> Option<Scalars> {
        let (types, result) = (self.module.types(), self.body.ty(inst));
        let first = if result.is_struct() { types.element(result, 0)? } else { result };
        if !types.scalar(first).is_scalar()
            || args.iter().any(|&arg| !types.scalar(self.body.ty(arg)).is_scalar())
        {
            return None;
        }
        let (ty, mut firsts, mut seconds) = (self.lane_ty(first), Scalars::new(), Scalars::new());
        for index in 0..types.lanes(first).unwrap_or(1) as usize {
            let operands: Scalars = args.iter().map(|&arg| self.lane(arg, index)).collect();
            let results = build(self, ty, &operands)?;
            firsts.push(results[0]);
            seconds.extend(results.get(1).copied());
        }
        firsts.extend(seconds);
        Some(firsts)
    }

    fn on_lane(
        &mut self,
        inst: ir::Value,
        intrinsic: Intrinsic,
        ty: Ty,
        operands: &[Value],
    ) -> Option<Results> {
        use Intrinsic::*;
        let (x, y) = (*operands.first()?, *operands.last()?);
        if let Some(op) = operator(intrinsic) {
            let mut node = Node::new(op, ty).with_flags(node_flags(self.body.flags(inst)));
            if op.is(OpTraits::PAIR) {
                let pair = self.dag.add(node.with_suffix(Ty::i1), operands);
                return Some(smallvec![pair.value(), pair.second()]);
            } else if matches!(op, Op::fptosi_sat | Op::fptoui_sat) {
                node.suffix = ty;
            } else if matches!(op, Op::ctlz | Op::cttz) && self.dag.as_constant(y) != Some(0) {
                node.flags |= NodeFlags::NNEG;
            }
            return Some(smallvec![self.dag.add(node, operands.get(..op.arity())?).value()]);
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
                let mask = self.resize(y, ty, Extend::Sign);
                self.binary(Op::and, x, mask)
            }
            Canonicalize => {
                let one = self.one(ty);
                let one = self.pinned(one);
                self.binary(Op::fmul, x, one)
            }
            IsFpClass => self.is_in_classes(x, self.dag.as_constant(y)? as u32),
            ConvertToFp16 => {
                let half = self.dag.op(Op::fptrunc, Ty::f16, &[x]);
                self.bitcast(half, ty)
            }
            ConvertFromFp16 => {
                let half = self.bitcast(x, Ty::f16);
                self.dag.op(Op::fpext, ty, &[half])
            }
            PowI => self.integer_power(x, y),
            _ => return self.call_libm(intrinsic, ty, operands),
        }])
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
        let (top, mut product) = (i64::from(ty.bits()) - 1, self.zero(ty));
        if ty.bits() > WIDEST_CARRYLESS {
            self.fail(format!("`llvm.clmul` takes at most {WIDEST_CARRYLESS} bits"));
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

    fn integer_power(&mut self, x: Value, exponent: Value) -> Value {
        let ty = self.dag.ty(x);
        let is_inline =
            |power: &i64| power.unsigned_abs() <= LARGEST_INLINE_POWER && !self.wants_small_code();
        let Some(power) = self.dag.as_constant(exponent).filter(is_inline) else {
            let (wide, exponent) =
                (self.at_least_single(x), self.resize(exponent, self.c_int(), Extend::Sign));
            let wide_ty = self.dag.ty(wide);
            let mode = match wide_ty {
                Ty::f32 => "sf",
                Ty::f64 => "df",
                Ty::f80 => "xf",
                _ => "tf",
            };
            let result =
                self.call_runtime(format!("__powi{mode}2"), &[wide, exponent], float_type(wide_ty));
            return self.narrow_float(result, ty);
        };
        let (mut left, mut square, mut product) = (power.unsigned_abs(), x, None);
        while left != 0 {
            if left & 1 != 0 {
                product =
                    Some(product.map_or(square, |product| self.binary(Op::fmul, product, square)));
            }
            (left, square) = (left >> 1, self.binary(Op::fmul, square, square));
        }
        let one = self.one(ty);
        match product {
            Some(product) if power < 0 => self.binary(Op::fdiv, one, product),
            _ => product.unwrap_or(one),
        }
    }

    fn one(&mut self, ty: Ty) -> Value {
        let format = Format::of(ty);
        self.float(ty, format.infinity >> 1 & format.infinity | format.integer_bit)
    }

    fn at_least_single(&mut self, x: Value) -> Value {
        if self.dag.ty(x).is_float() && self.dag.ty(x).bits() < 32 {
            self.dag.op(Op::fpext, Ty::f32, &[x])
        } else {
            x
        }
    }

    fn narrow_float(&mut self, x: Value, ty: Ty) -> Value {
        if self.dag.ty(x) == ty { x } else { self.dag.op(Op::fptrunc, ty, &[x]) }
    }

    fn call_libm(&mut self, intrinsic: Intrinsic, ty: Ty, operands: &[Value]) -> Option<Results> {
        use Intrinsic::*;
        let mut args: Scalars =
            operands.iter().map(|&operand| self.at_least_single(operand)).collect();
        let float = Some(self.dag.ty(args[0])).filter(|ty| ty.is_float())?;
        let suffix = match float {
            Ty::f32 => "f",
            Ty::f64 => "",
            Ty::f128 if self.machine.is_legal(Ty::f80) => "f128",
            _ => "l",
        };
        let call = |this: &mut Self, stem: &str, args: &[Value]| {
            let result = this.call_runtime(format!("{stem}{suffix}"), args, float_type(float));
            this.narrow_float(result, ty)
        };
        Some(match intrinsic {
            Sin | Cos | Tan | ASin | ACos | ATan | ATan2 | SinH | CosH | TanH | Pow | Exp
            | Exp2 | Exp10 | Log | Log2 | Log10 => {
                smallvec![call(self, intrinsic.name(), &args)]
            }
            SinCos => smallvec![call(self, "sin", &args), call(self, "cos", &args)],
            LdExp => {
                args[1] = self.saturate_to_int(args[1]);
                smallvec![call(self, "ldexp", &args)]
            }
            FrExp | ModF => {
                let stored = if intrinsic == ModF { float } else { self.c_int() };
                let memory = Memory::aligned(
                    stored.bytes().next_power_of_two().min(self.machine.abi().c.stack_align),
                );
                args.push(self.temporary(stored.bytes().next_power_of_two().into(), memory.align));
                let (first, second) =
                    (call(self, intrinsic.name(), &args), self.load(stored, args[1], memory));
                smallvec![
                    first,
                    if intrinsic == ModF { self.narrow_float(second, ty) } else { second }
                ]
            }
            LRound | LLRound | LRint | LLRint => {
                let (is_long, stem) = (
                    ty.bits() <= self.pointer.bits().max(32),
                    intrinsic.name().trim_start_matches('l'),
                );
                let (prefix, bits) =
                    if is_long { ("l", self.pointer.bits().max(32)) } else { ("ll", 64) };
                let result =
                    self.call_runtime(format!("{prefix}{stem}{suffix}"), &args, Type::int(bits));
                smallvec![self.resize(result, ty, Extend::Sign)]
            }
            _ => return None,
        })
    }

    fn saturate_to_int(&mut self, mut value: Value) -> Value {
        let int = self.c_int();
        if self.dag.ty(value).bits() > int.bits() {
            let most = (int.mask() >> 1) as i64;
            value = self.with_number(Op::smin, value, most);
            value = self.with_number(Op::smax, value, !most);
        }
        self.resize(value, int, Extend::Sign)
    }

    /// Whether `x` is in any of `classes`: from the lowest bit, signalling and quiet NaNs, and then
    /// infinity, normal, subnormal and zero, negative first and positive in mirror order.
    fn is_in_classes(&mut self, x: Value, classes: u32) -> Value {
        let ty = self.dag.ty(x);
        let (int, Format { infinity, integer_bit, least_normal }) = (ty.as_int(), Format::of(ty));
        let (sign, infinity) = (1u128 << (ty.bits() - 1), infinity | integer_bit);
        let quiet = infinity | (if integer_bit == 0 { least_normal } else { integer_bit }) >> 1;
        // Each class is a range of bit patterns, and they follow one another in this order.
        let starts = [0, 1, least_normal, infinity, infinity + 1, quiet, sign];
        let (positive, negative) = ([6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]);
        let is_symmetric = positive
            .iter()
            .zip(negative)
            .all(|(plus, minus)| classes >> plus & 1 == classes >> minus & 1);
        let mut bits = self.bitcast(x, int);
        if is_symmetric {
            let mask = self.big_number(int, sign - 1);
            bits = self.binary(Op::and, bits, mask);
        }
        let mut holds = self.dag.constant(Ty::i1, 0);
        for (base, order) in
            [(0, positive), (sign, negative)].into_iter().take(if is_symmetric { 1 } else { 2 })
        {
            let mut first = 0;
            for run in order.chunk_by(|a, b| classes >> a & 1 == classes >> b & 1) {
                let (low, end) = (starts[first], starts[first + run.len()]);
                first += run.len();
                if classes >> run[0] & 1 != 0 {
                    let (start, length) =
                        (self.big_number(int, base + low), self.big_number(int, end - low));
                    let distance = self.binary(Op::sub, bits, start);
                    let inside = self.compare(Op::setult, distance, length);
                    holds = self.binary(Op::or, inside, holds);
                }
            }
        }
        holds
    }

    fn big_number(&mut self, ty: Ty, value: u128) -> Value {
        if ty.bits() <= 64 {
            self.dag.constant(ty, value as i64)
        } else {
            self.dag.wide_constant(ty, &[value as u64, (value >> 64) as u64])
        }
    }

    /// A constrained operation is the plain one, kept in its place among the side effects, so that
    /// it sees the rounding mode of that place and raises its exceptions there.
    pub(super) fn constrained(&mut self, inst: ir::Value, call: &ir::Call) -> Option<Scalars> {
        let name = self
            .module
            .global(call.direct?)
            .name()
            .strip_prefix(b"llvm.experimental.constrained.")?;
        let stem = name.split(|&byte| byte == b'.').next()?;
        let (args, notes) = call.args.split_at(
            call.args.iter().take_while(|&&arg| self.body.ty(arg) != Type::METADATA).count(),
        );
        let predicate = notes.first().and_then(|&note| match self.body.kind(note) {
            ValueKind::Metadata(text) if stem.starts_with(b"fcmp") => {
                FloatPredicate::from_name(text)
            }
            _ => None,
        });
        let plain = Intrinsic::from_name(&[b"llvm.", stem].concat())?;
        self.map_lanes(inst, args, |this, ty, operands| {
            let operands: Scalars = operands.iter().map(|&operand| this.pinned(operand)).collect();
            let result = match (
                predicate,
                BinaryOp::from_name(stem),
                CastOp::from_name(stem),
                &operands[..],
            ) {
                (Some(predicate), _, _, &[x, y]) => {
                    this.strict_compare(predicate, stem == b"fcmps", x, y)
                }
                (_, Some(op), _, &[x, y]) => this.binary(binary_operator(op), x, y),
                (_, _, Some(op), &[x]) => this.cast(op, ty, NodeFlags::empty(), x),
                _ => this.on_lane(inst, plain, ty, &operands)?[0],
            };
            Some(smallvec![this.pinned(result)])
        })
    }

    /// A comparison to which a quiet NaN is invalid only if it `signals`. Machines differ in which
    /// of their comparisons do, so only the test for NaNs gets to see one.
    fn strict_compare(
        &mut self,
        predicate: FloatPredicate,
        signals: bool,
        x: Value,
        y: Value,
    ) -> Value {
        /// The bit of a predicate that says whether it holds of a NaN.
        const UNORDERED: i64 = 3;
        let ty = self.dag.ty(x);
        let (has_nan, zero) = (self.compare(Op::fsetuno, x, y), self.zero(ty));
        let mut either = |on_nan, otherwise| {
            let chosen = self.select(has_nan, on_nan, otherwise);
            self.pinned(chosen)
        };
        let (x, y) = (either(zero, x), either(zero, y));
        if signals {
            let Format { infinity, integer_bit, .. } = Format::of(ty);
            let infinity = self.float(ty, infinity | integer_bit);
            let chosen = self.select(has_nan, infinity, zero);
            let chosen = self.pinned(chosen);
            let invalid = self.binary(Op::fsub, chosen, chosen);
            self.pinned(invalid);
        }
        let ordered = self.float_compare(predicate, NodeFlags::empty(), x, y);
        let on_nan = self.dag.constant(Ty::i1, predicate as i64 >> UNORDERED);
        self.select(has_nan, on_nan, ordered)
    }

    /// `value`, by way of a volatile slot, which no optimisation sees through or moves.
    fn pinned(&mut self, value: Value) -> Value {
        let ty = self.dag.ty(value);
        let size = ty.bytes().next_power_of_two();
        let memory = Memory {
            volatile: true,
            ..Memory::aligned(size.min(self.machine.abi().c.stack_align))
        };
        let slot = self.temporary(size.into(), memory.align);
        self.store(value, slot, memory);
        self.load(ty, slot, memory)
    }
}

/// Bit patterns of a float format.
struct Format {
    /// The exponent's bits.
    infinity: u128,
    /// The explicit integer bit, if it has one.
    integer_bit: u128,
    least_normal: u128,
}

impl Format {
    fn of(ty: Ty) -> Format {
        let fraction = match ty {
            Ty::f16 => 10,
            Ty::bf16 => 7,
            Ty::f32 => 23,
            Ty::f64 => 52,
            Ty::f80 => 64,
            _ => 112,
        };
        let least_normal = 1 << fraction;
        Format {
            infinity: (1 << (ty.bits() - 1)) - least_normal,
            integer_bit: if ty == Ty::f80 { 1 << 63 } else { 0 },
            least_normal,
        }
    }
}

fn float_type(ty: Ty) -> Type {
    Type::float(match ty {
        Ty::f32 => FloatKind::Float,
        Ty::f64 => FloatKind::Double,
        Ty::f80 => FloatKind::Fp80,
        _ => FloatKind::Fp128,
    })
}

/// The operator that an intrinsic is, on its first arguments.
pub(super) fn operator(intrinsic: Intrinsic) -> Option<Op> {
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
