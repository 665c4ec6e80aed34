//! What IEEE 754 demands of an operation, from software floats.

use std::cmp::Ordering;

use fastrand::Rng;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use super::super::{pick, wrap};
use super::{Operation, Type};

/// The rounding modes, in the order in which the C driver takes them.
pub const MODES: [Round; 4] =
    [Round::NearestTiesToEven, Round::TowardZero, Round::TowardPositive, Round::TowardNegative];

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Format {
    Half,
    BFloat,
    Single,
    Double,
    X87DoubleExtended,
    Quad,
}

/// Evaluates `$body` with `$F` as the software type of `$format`.
macro_rules! with_type {
    ($format:expr, $F:ident => $body:expr) => {
        with_type!($format, $F, $body, Half BFloat Single Double X87DoubleExtended Quad)
    };
    ($format:expr, $F:ident, $body:expr, $($name:ident)+) => {
        match $format {
            $(Format::$name => {
                type $F = $name;
                $body
            })+
        }
    };
}

impl Format {
    pub const ALL: [Format; 6] =
        [Self::Half, Self::BFloat, Self::Single, Self::Double, Self::X87DoubleExtended, Self::Quad];

    pub fn name(self) -> &'static str {
        ["half", "bfloat", "float", "double", "x86_fp80", "fp128"][self as usize]
    }

    pub fn bits(self) -> usize {
        with_type!(self, F => F::BITS)
    }

    pub fn random(self, rng: &mut Rng) -> u128 {
        with_type!(self, F => random::<F>(rng).to_bits())
    }
}

/// A special value, or one near the limits of some integer or float type, often with few digits.
fn random<F: Float>(rng: &mut Rng) -> F {
    let digits = pick(rng, &[1, 2, 5, 9, 12, 25, 54, 120]);
    let significand = match rng.u32(..5) {
        0 => (1 << digits) - 1,
        _ => 1 << (digits - 1) | rng.u128(..) >> (128 - digits),
    };
    let limits =
        [7, 8, 15, 16, 31, 32, 39, 63, 64, 127, 128, -14, -24, -126, -133, F::MAX_EXP, F::MIN_EXP];
    let exponent = match rng.u32(..3) {
        0 => pick(rng, &limits) - rng.i32(0..2),
        1 => rng.i32(-3..12),
        _ => rng.i32(-70..70),
    };
    let number = F::from_u128(significand).value.scalbn(exponent + 1 - digits);
    let specials = [F::ZERO, F::INFINITY, F::NAN, F::snan(None), F::largest(), F::SMALLEST];
    let magnitude = if rng.u32(..5) == 0 { pick(rng, &specials) } else { number };
    if rng.bool() { -magnitude } else { magnitude }
}

/// What an operation gave, with its exceptions as the bits of a [`Status`].
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    bits: u128,
    flags: u8,
}

impl Outcome {
    pub fn parse(line: &str) -> Option<Outcome> {
        let (bits, flags) = line.split_once(' ')?;
        Some(Outcome { bits: u128::from_str_radix(bits, 16).ok()?, flags: flags.parse().ok()? })
    }
}

/// What an operation must give.
#[derive(Debug)]
pub struct Demand {
    /// `None` where it is poison. A NaN stands for any quiet one.
    bits: Option<u128>,
    flags: u8,
    /// The exceptions that may be raised or not.
    pub open_flags: u8,
}

impl Demand {
    pub fn exactly(outcome: Outcome) -> Demand {
        Demand { bits: Some(outcome.bits), flags: outcome.flags, open_flags: 0 }
    }

    fn new(bits: Option<u128>, status: Status) -> Demand {
        Demand { bits, flags: status.bits(), open_flags: 0 }
    }

    pub fn check(&self, ty: Type, found: Outcome) -> Result<(), String> {
        let is_right = self.bits.is_none_or(|bits| match ty {
            Type::Int(width) => wrap((bits ^ found.bits) as i128, width.min(128)) == 0,
            Type::Float(format) => with_type!(format, F => {
                let value = F::from_bits(found.bits);
                let is_quiet_nan = value.is_nan() && (!value.is_signaling() || self.open_flags == u8::MAX);
                if F::from_bits(bits).is_nan() { is_quiet_nan } else { found.bits == bits }
            }),
        });
        let has_flags = (found.flags ^ self.flags) & !self.open_flags == 0;
        if is_right && has_flags { Ok(()) } else { Err(format!("{self:x?}")) }
    }
}

pub fn demand(operation: &Operation, operands: [u128; 3], mode: Round) -> Demand {
    let x = operands[0];
    match (operation.operands[0], operation.result) {
        (Type::Int(bits), Type::Float(to)) => with_type!(to, F => rounded(mode, |mode| {
            if operation.name == "sitofp" {
                F::from_i128_r(x as i128, mode)
            } else {
                F::from_u128_r(x & u128::MAX >> 128u32.saturating_sub(bits), mode)
            }
        })),
        (Type::Float(from), Type::Float(to)) if from != to => {
            let quad: StatusAnd<Quad> = with_type!(from, F => F::from_bits(x).convert(&mut false));
            with_type!(to, F => rounded::<F>(mode, |mode| {
                let StatusAnd { status, value } = quad.value.convert_r(mode, &mut false);
                let signals = with_type!(from, G => G::from_bits(x).is_signaling());
                if quad.value.is_nan() { invalid_if(signals).and(value) } else { status.and(value) }
            }))
        }
        (Type::Float(format), _) => {
            with_type!(format, F => on_floats(operation, operands.map(F::from_bits), mode))
        }
        types => unreachable!("no operation has the types {types:?}"),
    }
}

fn invalid_if(condition: bool) -> Status {
    if condition { Status::INVALID_OP } else { Status::OK }
}

fn rounded<F: Float>(mode: Round, compute: impl Fn(Round) -> StatusAnd<F>) -> Demand {
    let StatusAnd { status, value } = compute(mode);
    let mut demand = Demand::new(Some(value.to_bits()), status);
    // The software floats report no overflow that rounds to a finite number.
    if value.is_largest() && compute(Round::NearestTiesToEven).value.is_infinite() {
        demand.open_flags |= Status::OVERFLOW.bits();
    }
    // A machine may find a result tiny before rounding it, or after.
    if value.abs() == F::smallest_normalized() {
        demand.open_flags |= Status::UNDERFLOW.bits();
    }
    demand
}

fn on_floats<F: Float>(operation: &Operation, [x, y, z]: [F; 3], mode: Round) -> Demand {
    let integral = |mode| x.round_to_integral(mode);
    let quietly =
        |mode| rounded(mode, |mode| invalid_if(x.is_signaling()).and(integral(mode).value));
    let signals = x.is_signaling() || y.is_signaling();
    let extreme = |value: F| {
        let are_zeros = x.is_zero() && y.is_zero() && operation.name.ends_with("num");
        let bits = if signals { F::NAN } else { value }.to_bits();
        let is_open = are_zeros || signals && operation.name.ends_with("num");
        Demand::new((!is_open).then_some(bits), invalid_if(signals))
    };
    match operation.name {
        "fadd" => rounded(mode, |mode| x.add_r(y, mode)),
        "fsub" => rounded(mode, |mode| x.sub_r(y, mode)),
        "fmul" => rounded(mode, |mode| x.mul_r(y, mode)),
        "fdiv" => rounded(mode, |mode| x.div_r(y, mode)),
        "frem" => rounded(mode, |_| x.c_fmod(y)),
        "fma" if x.is_nan() || y.is_nan() || z.is_nan() => {
            let mut demand =
                Demand::new(Some(F::NAN.to_bits()), invalid_if(signals || z.is_signaling()));
            // Zero times infinity plus a quiet NaN may be invalid or not.
            demand.open_flags = (x * y).status.bits() & !demand.flags & Status::INVALID_OP.bits();
            demand
        }
        "fma" => rounded(mode, |mode| x.mul_add_r(y, z, mode)),
        "rint" => rounded(mode, integral),
        "nearbyint" => quietly(mode),
        "ceil" => quietly(Round::TowardPositive),
        "floor" => quietly(Round::TowardNegative),
        "trunc" => quietly(Round::TowardZero),
        "round" => quietly(Round::NearestTiesToAway),
        "roundeven" => quietly(Round::NearestTiesToEven),
        "maxnum" => extreme(x.max(y)),
        "minnum" => extreme(x.min(y)),
        "maximum" => extreme(x.maximum(y)),
        "minimum" => extreme(x.minimum(y)),
        "fcmp" | "fcmps" => {
            let order = x.partial_cmp(&y);
            let is_invalid = signals || order.is_none() && operation.name == "fcmps";
            let holds = holds(operation.predicate.expect("it compares"), order);
            Demand::new(Some(holds.into()), invalid_if(is_invalid))
        }
        "lrint" | "llrint" => to_integer(operation, integral(mode)),
        "lround" | "llround" => {
            to_integer(operation, Status::OK.and(integral(Round::NearestTiesToAway).value))
        }
        _ => to_integer(operation, integral(Round::TowardZero)),
    }
}

fn holds(predicate: &str, order: Option<Ordering>) -> bool {
    let Some(order) = order else { return predicate.starts_with('u') };
    match &predicate[1..] {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "gt" => order.is_gt(),
        "ge" => order.is_ge(),
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        _ => predicate == "ord",
    }
}

/// The conversion of a float that has been rounded to a `whole` number.
fn to_integer<F: Float>(operation: &Operation, whole: StatusAnd<F>) -> Demand {
    let Type::Int(bits) = operation.result else { unreachable!("it gives an integer") };
    let x = whole.value;
    let is_signed = operation.name != "fptoui";
    let limit = F::from_u128(1).value.scalbn(bits as i32 - i32::from(is_signed));
    let min = if is_signed { -limit } else { F::ZERO };
    if !(x.is_finite() && min <= x && x < limit) {
        let mut demand = Demand::new(None, Status::INVALID_OP);
        demand.open_flags =
            if operation.name.ends_with("rint") { Status::INEXACT.bits() } else { 0 };
        return demand;
    }
    let low = x.abs().c_fmod(F::from_u128(1).value.scalbn(128)).value.to_u128(128).value;
    Demand::new(Some(if x.is_negative() { low.wrapping_neg() } else { low }), whole.status)
}
