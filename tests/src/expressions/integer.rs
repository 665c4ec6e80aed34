//! Integer operations, and what they give by the language reference.

use fastrand::Rng;
use num_bigint::BigInt;

use super::{Function, RUNS, Type, Value, each_run};

/// The operators that are defined for all operands.
pub(super) const TOTAL: &[&str] = &["add", "add", "sub", "mul", "and", "and", "or", "xor"];
const SHIFTS: &[&str] = &["shl", "lshr", "ashr"];
const DIVISIONS: &[&str] = &["udiv", "urem", "sdiv", "srem"];
const ORDERS: &[&str] = &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

pub(super) fn power(exponent: u32) -> BigInt {
    BigInt::from(1) << exponent
}

/// The low `bits` of `number`, as unsigned.
pub(super) fn unsigned(number: &BigInt, bits: u32) -> BigInt {
    number & (power(bits) - 1)
}

/// The low `bits` of `number`, as signed.
pub(super) fn wrap(number: &BigInt, bits: u32) -> BigInt {
    unsigned(&(number + power(bits - 1)), bits) - power(bits - 1)
}

/// A number of `bits` bits, most likely one at which some rule or carry changes its way.
pub(super) fn edge(rng: &mut Rng, bits: u32) -> BigInt {
    let place = |rng: &mut Rng| match rng.u32(..3) {
        0 => rng.u32(..=bits),
        _ => [7, 8, 11, 15, 16, 31, 32, 63, 64, bits - 1][rng.usize(..10)],
    };
    let number = match rng.u32(..10) {
        0 | 1 => rng.i32(-1..=1).into(),
        2 | 3 => rng.i32(-12..=40).into(),
        4 | 5 => power(place(rng)) + rng.i32(-1..=1),
        6 => power(place(rng)) - power(place(rng)),
        7 => -power(place(rng)),
        _ => (0..bits.div_ceil(64))
            .fold(BigInt::ZERO, |high, _| high << 64 | BigInt::from(rng.u64(..))),
    };
    wrap(&number, bits)
}

/// `x` in `run`, read as the operator `op` reads it: as unsigned if its name says so.
fn read(op: &str, x: &Value, run: usize) -> BigInt {
    if op.starts_with(['u', 'l', 'z']) { x.unsigned(run) } else { x.runs[run].clone() }
}

/// `op` of two numbers, before the result is cut to `bits`.
pub(super) fn exact(op: &str, bits: u32, x: &BigInt, y: &BigInt) -> Option<BigInt> {
    let amount = || u32::try_from(unsigned(y, bits)).ok().filter(|&amount| amount < bits);
    let divides = || *y != BigInt::ZERO && (*y != BigInt::from(-1) || *x != -power(bits - 1));
    Some(match op {
        "add" => x + y,
        "sub" => x - y,
        "mul" => x * y,
        "and" => x & y,
        "or" => x | y,
        "xor" => x ^ y,
        "shl" => x << amount()?,
        "lshr" | "ashr" => x >> amount()?,
        "udiv" | "sdiv" => divides().then(|| x / y)?,
        "urem" | "srem" => divides().then(|| x % y)?,
        "min" => x.min(y).clone(),
        _ => x.max(y).clone(),
    })
}

/// The nearest number to `number` that `bits` bits hold, read as `op` reads them.
pub(super) fn clamp(op: &str, bits: u32, number: BigInt) -> BigInt {
    let least = if op.starts_with('u') { BigInt::ZERO } else { -power(bits - 1) };
    number.clamp(least.clone(), least + power(bits) - 1)
}

/// Whether `flag` may stand on `op` of `x` and `y` in `run`.
fn flag_holds(flag: &str, op: &str, x: &Value, y: &Value, run: usize) -> bool {
    let bits = x.bits();
    let on = |op, sign| exact(op, bits, &read(sign, x, run), &read(sign, y, run));
    let fits = |sign| on(op, sign).is_some_and(|whole| clamp(sign, bits, whole.clone()) == whole);
    match (flag, op) {
        ("nsw", "add" | "sub" | "mul" | "shl") => fits("s"),
        ("nuw", "add" | "sub" | "mul" | "shl") => fits("u"),
        ("disjoint", "or") => on("and", "u") == Some(BigInt::ZERO),
        ("exact", "udiv" | "sdiv") => on("srem", op) == Some(BigInt::ZERO),
        ("exact", "lshr" | "ashr") => {
            x.runs[run].trailing_zeros().is_none_or(|zeros| y.unsigned(run) <= zeros.into())
        }
        _ => false,
    }
}

impl Function {
    /// A value of `bits` bits that is no constant.
    pub(super) fn variable(&mut self, bits: u32) -> Value {
        if let Some(value) = self.earlier(Type::Int(bits)) {
            return value;
        }
        let other = self.width();
        let source = self.earlier(Type::Int(other)).unwrap_or_else(|| self.load(bits));
        let value = self.resize(source, bits);
        self.values.push(value.clone());
        value
    }

    pub(super) fn operand(&mut self, bits: u32) -> Value {
        match self.rng.bool() {
            true => Value::constant(bits, edge(&mut self.rng, bits)),
            false => self.variable(bits),
        }
    }

    pub(super) fn integer_operation(&mut self, bits: u32) -> Option<Value> {
        let x = if self.one_in(12) { self.operand(bits) } else { self.variable(bits) };
        let value = match self.rng.u32(..32) {
            0..10 => {
                let op = self.choose(TOTAL);
                let y = self.operand(bits);
                self.binary(op, &x, &y)?
            }
            10..16 => {
                let op = self.choose(SHIFTS);
                let amount = self.amount(bits)?;
                self.binary(op, &x, &amount)?
            }
            16..18 => {
                let op = self.choose(DIVISIONS);
                let y = self.operand(bits);
                self.binary(op, &x, &y)?
            }
            18..22 => {
                let to = if self.one_in(4) { self.choose(&[1, 8, 16, 32]) } else { self.width() };
                let resized = self.resize(x, to);
                if self.rng.bool() { resized } else { self.resize(resized, bits) }
            }
            22..24 => {
                let boolean = self.compare(x)?;
                if self.one_in(3) { boolean } else { self.resize(boolean, bits) }
            }
            24..27 => {
                let condition = self.condition();
                let y = self.operand(bits);
                let (x, y) = if self.rng.bool() { (x, y) } else { (y, self.operand(bits)) };
                self.select(&condition, &x, &y)
            }
            27 => self.unary_intrinsic(x)?,
            28 => self.binary_intrinsic(x)?,
            29 => self.with_overflow(x)?,
            30 => self.funnel(x)?,
            _ if self.rng.bool() => self.through_slot(x),
            _ => self.step(x.ty, x.runs.clone(), format!("freeze {x}")),
        };
        Some(self.offer(value))
    }

    pub(super) fn binary(&mut self, op: &str, x: &Value, y: &Value) -> Option<Value> {
        let runs = each_run(|run| exact(op, x.bits(), &read(op, x, run), &read(op, y, run)))?;
        let mut text = String::from(op);
        for flag in ["nuw", "nsw", "exact", "disjoint"] {
            if (0..RUNS).all(|run| flag_holds(flag, op, x, y, run)) && !self.one_in(3) {
                text += &format!(" {flag}");
            }
        }
        Some(self.step(x.ty, runs, format!("{text} {x}, {}", y.name)))
    }

    /// A shift amount that is in range.
    fn amount(&mut self, bits: u32) -> Option<Value> {
        if !self.one_in(4) {
            let whole_bytes = self.choose(&[1, 8, 16, 24, 31, 32, 48, 56, bits - 1]);
            let amount = if self.rng.bool() { whole_bytes } else { self.rng.u32(..bits) };
            return Some(Value::constant(bits, amount % bits));
        }
        let any = self.variable(bits);
        match bits.is_power_of_two() {
            true => self.binary("and", &any, &Value::constant(bits, bits - 1)),
            false => self.binary("urem", &any, &Value::constant(bits, bits)),
        }
    }

    /// `x` as an integer of `bits` bits, by either extension.
    pub(super) fn resize(&mut self, x: Value, bits: u32) -> Value {
        let never_negative = x.runs.iter().all(|number| *number >= BigInt::ZERO);
        let op = match self.rng.u32(..4) {
            _ if bits == x.bits() => return x,
            _ if bits < x.bits() => "trunc",
            0 if never_negative => "zext nneg",
            0 | 1 => "zext",
            _ => "sext",
        };
        let runs = std::array::from_fn(|run| read(op, &x, run));
        self.step(Type::Int(bits), runs, format!("{op} {x} to i{bits}"))
    }

    fn compare(&mut self, x: Value) -> Option<Value> {
        let op = self.choose(ORDERS);
        let y = match self.rng.u32(..4) {
            0 => Value::constant(x.bits(), &x.runs[0] + self.rng.i32(-1..=1)),
            1 => Value::constant(x.bits(), 0),
            _ => self.operand(x.bits()),
        };
        let runs = each_run(|run| {
            let order = read(op, &x, run).cmp(&read(op, &y, run));
            let holds = match op.trim_start_matches(['s', 'u']) {
                "eq" => order.is_eq(),
                "ne" => order.is_ne(),
                "lt" => order.is_lt(),
                "le" => order.is_le(),
                "gt" => order.is_gt(),
                _ => order.is_ge(),
            };
            Some(holds.into())
        })?;
        Some(self.step(Type::Int(1), runs, format!("icmp {op} {x}, {}", y.name)))
    }

    pub(super) fn condition(&mut self) -> Value {
        let bits = self.width();
        let earlier = self.earlier(Type::Int(1)).filter(|_| self.rng.bool());
        let compared = earlier.or_else(|| {
            let x = self.variable(bits);
            self.compare(x)
        });
        compared.expect("every comparison is defined")
    }

    pub(super) fn select(&mut self, condition: &Value, x: &Value, y: &Value) -> Value {
        let runs =
            std::array::from_fn(|run| if condition.holds(run) { x } else { y }.runs[run].clone());
        self.step(x.ty, runs, format!("select {condition}, {x}, {y}"))
    }

    fn unary_intrinsic(&mut self, x: Value) -> Option<Value> {
        let ty = x.ty;
        let bits = u64::from(x.bits());
        let op = self.choose(&["ctpop", "ctlz", "cttz", "abs", "bswap", "bitreverse"]);
        let runs = each_run(|run| {
            let number = x.unsigned(run);
            let reversed = |size: u64| {
                let group = |index| unsigned(&(&number >> (index * size)), size as u32);
                (0..bits / size).fold(BigInt::ZERO, |high, index| high << size | group(index))
            };
            Some(match op {
                "ctpop" => number.magnitude().count_ones().into(),
                "ctlz" => (bits - number.bits()).into(),
                "cttz" => number.trailing_zeros().unwrap_or(bits).into(),
                "abs" => x.runs[run].magnitude().clone().into(),
                "bswap" => (bits % 16 == 0).then(|| reversed(8))?,
                _ => reversed(1),
            })
        })?;
        let promise = match op {
            "ctlz" | "cttz" if (0..RUNS).all(|run| x.holds(run)) => ", i1 true",
            "ctlz" | "cttz" | "abs" => ", i1 false",
            _ => "",
        };
        Some(self.step(ty, runs, format!("call {ty} @llvm.{op}.{ty}({x}{promise})")))
    }

    fn binary_intrinsic(&mut self, x: Value) -> Option<Value> {
        let ty = x.ty;
        let bits = x.bits();
        let sign = self.choose(&["s", "u"]);
        let op = self.choose(&["min", "max", "add", "sub", "shl"]);
        let y = if op == "shl" { self.amount(bits)? } else { self.operand(bits) };
        let runs = each_run(|run| {
            Some(clamp(sign, bits, exact(op, bits, &read(sign, &x, run), &read(sign, &y, run))?))
        })?;
        let suffix = if op.starts_with('m') { "" } else { ".sat" };
        Some(self.step(ty, runs, format!("call {ty} @llvm.{sign}{op}{suffix}.{ty}({x}, {y})")))
    }

    fn with_overflow(&mut self, x: Value) -> Option<Value> {
        let ty = x.ty;
        let bits = x.bits();
        let sign = self.choose(&["s", "u"]);
        let op = self.choose(&["add", "sub", "mul"]);
        let y = self.operand(bits);
        let whole = each_run(|run| exact(op, bits, &read(sign, &x, run), &read(sign, &y, run)))?;
        let overflows =
            whole.clone().map(|whole| (clamp(sign, bits, whole.clone()) != whole).into());
        let (pair, name) = (format!("{{ {ty}, i1 }}"), self.fresh("%pair"));
        self.line(format!("{name} = call {pair} @llvm.{sign}{op}.with.overflow.{ty}({x}, {y})"));
        self.define(Type::Int(1), overflows, format!("extractvalue {pair} {name}, 1"));
        Some(self.step(ty, whole, format!("extractvalue {pair} {name}, 0")))
    }

    fn funnel(&mut self, high: Value) -> Option<Value> {
        let ty = high.ty;
        let bits = high.bits();
        let op = self.choose(&["fshl", "fshr"]);
        let low = if self.rng.bool() { high.clone() } else { self.operand(bits) };
        let amount = self.operand(bits);
        let runs = each_run(|run| {
            let count = u32::try_from(amount.unsigned(run) % bits).ok()?;
            let pair = high.unsigned(run) << bits | low.unsigned(run);
            Some(pair >> if op == "fshl" { bits - count } else { count })
        })?;
        Some(self.step(ty, runs, format!("call {ty} @llvm.{op}.{ty}({high}, {low}, {amount})")))
    }
}
