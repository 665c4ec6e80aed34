//! Float operations, evaluated in software. One that gives a NaN is dropped, since its bits are open.

use num_bigint::BigInt;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float as Ieee, FloatConvert, Round};

use super::integer::{clamp, power};
use super::{Function, Type, Value, each_run};

#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(clippy::enum_variant_names, reason = "they are named after the library's types")]
pub(super) enum Float {
    Half,
    BFloat,
    Single,
    Double,
    Quad,
}

/// Evaluates `$body` with `$F` as the software type of `$float`.
macro_rules! with_type {
    ($float:expr, $F:ident => $body:expr) => {
        with_type!($float, $F, $body, Half BFloat Single Double Quad)
    };
    ($float:expr, $F:ident, $body:expr, $($name:ident)+) => {
        match $float {
            $(Float::$name => {
                type $F = $name;
                $body
            })+
        }
    };
}

impl Float {
    const ALL: &[Float] = &[Float::Half, Float::BFloat, Float::Single, Float::Double, Float::Quad];

    pub(super) fn bits(self) -> u32 {
        with_type!(self, F => F::BITS as u32)
    }

    pub(super) fn name(self) -> &'static str {
        ["half", "bfloat", "float", "double", "fp128"][self as usize]
    }

    /// Its name in an intrinsic's.
    fn suffix(self) -> &'static str {
        ["f16", "bf16", "f32", "f64", "f128"][self as usize]
    }
}

fn read<F: Ieee>(x: &Value, run: usize) -> F {
    F::from_bits(u128::try_from(x.unsigned(run)).expect("no float is wider"))
}

fn number<F: Ieee>(float: F) -> Option<BigInt> {
    (!float.is_nan()).then(|| float.to_bits().into())
}

fn arithmetic<F: Ieee>(op: &str, x: F, y: F) -> Option<BigInt> {
    let whole = |round| x.round_to_integral(round).value;
    let plain = !(x.is_signaling() || y.is_signaling() || x.is_zero() && y.is_zero());
    number(match op {
        "fadd" => (x + y).value,
        "fsub" => (x - y).value,
        "fmul" => (x * y).value,
        "fdiv" => (x / y).value,
        "fneg" => -x,
        "fabs" => x.abs(),
        "copysign" => x.copy_sign(y),
        "minnum" => plain.then(|| x.min(y))?,
        "maxnum" => plain.then(|| x.max(y))?,
        "minimum" => x.minimum(y),
        "maximum" => x.maximum(y),
        "floor" => whole(Round::TowardNegative),
        "ceil" => whole(Round::TowardPositive),
        _ => whole(Round::TowardZero),
    })
}

/// `integer` as the nearest float.
fn from_integer<F: Ieee>(integer: &BigInt) -> Option<BigInt> {
    // The bits that do not fit leave a sticky one, far below those that are kept.
    let lost = integer.bits().saturating_sub(128);
    let sticky = integer.trailing_zeros().is_some_and(|zeros| zeros < lost);
    let top = u128::try_from(integer.magnitude() >> lost).ok()? | u128::from(sticky);
    let magnitude = F::from_u128(top).value.scalbn(lost as i32);
    number(if *integer < BigInt::ZERO { -magnitude } else { magnitude })
}

/// `float` without its fraction. Beyond the range of all integers, it is some number that is too.
fn to_integer<F: Ieee>(float: F) -> Option<BigInt> {
    let magnitude = match float.ilogb() {
        _ if float.is_nan() => return None,
        300.. => power(300),
        exponent => {
            let scale = exponent.saturating_sub(120).max(0);
            BigInt::from(float.abs().scalbn(-scale).to_u128(128).value) << scale
        }
    };
    Some(if float.is_negative() { -magnitude } else { magnitude })
}

impl Function {
    pub(super) fn float_operation(&mut self, bits: u32) -> Option<Value> {
        let latest = self.values.iter().rev().find_map(|value| match value.ty {
            Type::Float(float) => Some(float),
            Type::Int(_) => None,
        });
        let float = latest.filter(|_| !self.one_in(4)).unwrap_or_else(|| self.choose(Float::ALL));
        let x = self.float(float)?;
        let value = match self.rng.u32(..12) {
            0..5 => self.float_arithmetic(float, x)?,
            5 | 6 => self.convert_float(float, x)?,
            7 | 8 => self.float_to_integer(float, x, bits)?,
            9 => self.compare_floats(float, x)?,
            10 => {
                let condition = self.condition();
                let y = self.float(float)?;
                self.select(&condition, &x, &y)
            }
            _ => self.bitcast(x, Type::Int(float.bits())),
        };
        Some(self.offer(value))
    }

    fn bitcast(&mut self, x: Value, to: Type) -> Value {
        let text = format!("bitcast {x} to {to}");
        self.step(to, x.runs, text)
    }

    fn float(&mut self, float: Float) -> Option<Value> {
        let ty = Type::Float(float);
        if let Some(value) = self.earlier(ty) {
            return Some(value);
        } else if self.one_in(4) {
            return Some(self.load_as(ty));
        } else if self.one_in(4) {
            let bits = self.operand(float.bits());
            return Some(self.bitcast(bits, ty));
        }
        let bits = self.width();
        let op = self.choose(&["sitofp", "uitofp"]);
        let x = self.operand(bits);
        let runs = each_run(|run| {
            let integer = if op == "sitofp" { x.runs[run].clone() } else { x.unsigned(run) };
            with_type!(float, F => from_integer::<F>(&integer))
        })?;
        Some(self.step(ty, runs, format!("{op} {x} to {ty}")))
    }

    fn float_arithmetic(&mut self, float: Float, x: Value) -> Option<Value> {
        const OPERATORS: &[&str] = &["fadd", "fsub", "fmul", "fdiv", "fneg"];
        const INTRINSICS: &[&str] = &[
            "fabs", "copysign", "minnum", "maxnum", "minimum", "maximum", "floor", "ceil", "trunc",
        ];
        let is_operator = self.rng.bool();
        let op = self.choose(if is_operator { OPERATORS } else { INTRINSICS });
        let is_unary = matches!(op, "fneg" | "fabs" | "floor" | "ceil" | "trunc");
        let y = if is_unary { x.clone() } else { self.float(float)? };
        let runs = each_run(
            |run| with_type!(float, F => arithmetic::<F>(op, read(&x, run), read(&y, run))),
        )?;
        let call = format!("call {} @llvm.{op}.{}", x.ty, float.suffix());
        let text = match (is_operator, is_unary) {
            (true, true) => format!("{op} {x}"),
            (true, false) => format!("{op} {x}, {}", y.name),
            (false, true) => format!("{call}({x})"),
            (false, false) => format!("{call}({x}, {y})"),
        };
        Some(self.step(x.ty, runs, text))
    }

    fn convert_float(&mut self, from: Float, x: Value) -> Option<Value> {
        let to = Some(self.choose(Float::ALL)).filter(|to| to.bits() != from.bits())?;
        let runs = each_run(|run| {
            let exact: Quad = with_type!(from, F => read::<F>(&x, run).convert(&mut false).value);
            with_type!(to, F => number::<F>(exact.convert(&mut false).value))
        })?;
        let op = if to.bits() > from.bits() { "fpext" } else { "fptrunc" };
        Some(self.step(Type::Float(to), runs, format!("{op} {x} to {}", to.name())))
    }

    fn float_to_integer(&mut self, float: Float, x: Value, bits: u32) -> Option<Value> {
        let sign = self.choose(&["s", "u"]);
        let whole = |run| with_type!(float, F => to_integer::<F>(read(&x, run)));
        let clamped = each_run(|run| Some(clamp(sign, bits, whole(run).unwrap_or_default())))?;
        let text = match each_run(whole).is_some_and(|whole| whole == clamped) && !self.one_in(4) {
            true => format!("fpto{sign}i {x} to i{bits}"),
            false => format!("call i{bits} @llvm.fpto{sign}i.sat.i{bits}.{}({x})", float.suffix()),
        };
        Some(self.step(Type::Int(bits), clamped, text))
    }

    fn compare_floats(&mut self, float: Float, x: Value) -> Option<Value> {
        // A predicate's position has a bit for each outcome: equal, greater, less and unordered.
        const PREDICATES: &str =
            "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
        let y = self.float(float)?;
        let outcomes = self.rng.usize(..16);
        let runs = each_run(|run| {
            let order = with_type!(float, F => read::<F>(&x, run).partial_cmp(&read(&y, run)));
            let outcome = order.map_or(3, |order| (order as i32).rem_euclid(3));
            Some((outcomes >> outcome & 1).into())
        })?;
        let predicate = PREDICATES.split(' ').nth(outcomes)?;
        Some(self.step(Type::Int(1), runs, format!("fcmp {predicate} {x}, {}", y.name)))
    }
}
