//! The kinds of operation that a random function is made of.

use super::Lane::{Float, Int};
use super::{COUNTS, FLOATS, Function, INTS, LANES, Lane, NUMBERS, Type, Value, literal, splat};

#[rustfmt::skip]
const INTRINSICS: &[&str] = &[
    "smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat", "abs", "ctpop",
    "ctlz", "bswap", "bitreverse", "fshl", "fshr",
];
const PREDICATES: &[&str] = &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
#[rustfmt::skip]
const FLOAT_PREDICATES: &[&str] = &[
    "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une",
];

impl Function {
    pub(super) fn step(&mut self) {
        const STEPS: &[fn(&mut Function) -> Value] = &[
            Function::arithmetic,
            Function::logic,
            Function::shift,
            Function::intrinsic,
            Function::float,
            Function::select,
            Function::convert,
            Function::convert,
            Function::bitcast,
            Function::shuffle,
            Function::shuffle,
            Function::insert,
            Function::reduce,
            Function::through_scalar,
            Function::cross,
        ];
        let value = self.pick(STEPS)(self);
        self.keep(value);
    }

    fn binary(&mut self, op: &str, x: &Value, y: &Value) -> Value {
        self.vector(x.ty, format!("{op} {x}, {}", y.name))
    }

    pub(super) fn cast(&mut self, op: &str, x: &Value, lane: Lane) -> Value {
        self.vector(x.ty.of(lane), format!("{op} {x} to {}", x.ty.of(lane)))
    }

    fn call(&mut self, name: &str, ty: Type, arguments: String) -> Value {
        self.vector(ty, format!("call {ty} @llvm.{name}.{}({arguments})", ty.mangled()))
    }

    fn pair(&mut self, lanes: &[Lane]) -> [Value; 2] {
        let ty = self.some_type(lanes);
        [self.operand(ty), self.operand(ty)]
    }

    fn arithmetic(&mut self) -> Value {
        let [x, y] = self.pair(INTS);
        let op = self.pick(&["add", "sub", "mul", "mul", "udiv", "srem"]);
        let divisor = splat(x.ty, self.rng.u8(1..100));
        self.binary(op, &x, if matches!(op, "udiv" | "srem") { &divisor } else { &y })
    }

    fn logic(&mut self) -> Value {
        let [x, mut y] = self.pair(&LANES[..5]);
        let op = self.pick(&["and", "or", "xor"]);
        if self.rng.bool() {
            y = self.binary("xor", &y, &splat(y.ty, -1));
        }
        self.binary(op, &x, &y)
    }

    /// An amount below the width: a constant, a scalar in every lane, or any.
    fn amount(&mut self, ty: Type) -> Value {
        let bits = ty.lane.bits();
        let mut rng = self.rng.fork();
        match self.rng.usize(..5) {
            0 | 1 => splat(ty, rng.usize(..bits)),
            2 => literal(ty, |_| rng.usize(..bits).to_string()),
            3 => {
                let scalar = self.scalar(ty.lane);
                let scalar = self.line(format!("and {} {scalar}, {}", ty.lane, bits - 1));
                self.broadcast(ty, &scalar)
            }
            _ => {
                let any = self.operand(ty);
                self.binary("and", &any, &splat(ty, bits - 1))
            }
        }
    }

    fn broadcast(&mut self, ty: Type, scalar: &str) -> Value {
        let first =
            self.vector(ty, format!("insertelement {ty} poison, {} {scalar}, i64 0", ty.lane));
        self.vector(ty, format!("shufflevector {first}, {ty} poison, {}", splat(ty.of(Int(32)), 0)))
    }

    fn shift(&mut self) -> Value {
        let [x, _] = self.pair(INTS);
        let op = self.pick(&["shl", "lshr", "ashr"]);
        let amount = self.amount(x.ty);
        self.binary(op, &x, &amount)
    }

    fn intrinsic(&mut self) -> Value {
        let name = self.pick(INTRINSICS);
        let [x, y] = self.pair(if name == "bswap" { &INTS[1..] } else { INTS });
        let arguments = match name {
            "abs" | "ctlz" => format!("{x}, i1 false"),
            "ctpop" | "bswap" | "bitreverse" => x.to_string(),
            "fshl" | "fshr" => format!("{x}, {y}, {}", self.amount(x.ty)),
            _ => format!("{x}, {y}"),
        };
        self.call(name, x.ty, arguments)
    }

    fn float(&mut self) -> Value {
        let [x, y] = self.pair(FLOATS);
        match self.pick(&[
            "fadd", "fsub", "fmul", "fdiv", "fneg", "fabs", "sqrt", "floor", "copysign", "fma",
        ]) {
            "fneg" => self.vector(x.ty, format!("fneg {x}")),
            name @ ("fabs" | "sqrt" | "floor") => self.call(name, x.ty, x.to_string()),
            "copysign" => {
                let sign = self.without_nans(y);
                self.call("copysign", x.ty, format!("{x}, {sign}"))
            }
            "fma" => {
                // The product is exact, so it does not matter whether it is rounded.
                let bytes = self.operand(x.ty.of(Int(8)));
                let small = self.cast("sitofp", &bytes, x.ty.lane);
                let factor = self.constant(x.ty);
                let name = self.pick(&["fma", "fmuladd"]);
                self.call(name, x.ty, format!("{small}, {factor}, {y}"))
            }
            op => self.binary(op, &x, &y),
        }
    }

    pub(super) fn compare(&mut self, count: usize) -> Value {
        let ty = Type { count, ..self.some_type(NUMBERS) };
        let [x, y] = [self.operand(ty), self.operand(ty)];
        self.compare_these(&x, &y)
    }

    fn compare_these(&mut self, x: &Value, y: &Value) -> Value {
        let test = match x.ty.lane {
            Int(_) => format!("icmp {}", self.pick(PREDICATES)),
            Float(_) => format!("fcmp {}", self.pick(FLOAT_PREDICATES)),
        };
        self.vector(x.ty.of(Int(1)), format!("{test} {x}, {}", y.name))
    }

    fn select(&mut self) -> Value {
        let [x, y] = self.pair(LANES);
        let condition = match self.rng.usize(..6) {
            0 => format!("i1 {}", self.scalar(Int(1))),
            1 | 2 => self.compare_these(&x, &y).to_string(),
            _ => self.operand(x.ty.of(Int(1))).to_string(),
        };
        self.vector(x.ty, format!("select {condition}, {x}, {y}"))
    }

    fn convert(&mut self) -> Value {
        let [mut x, _] = self.pair(LANES);
        let to = self.pick(LANES);
        let is_signed = self.rng.bool();
        let from = x.ty.lane;
        let either = |signed, unsigned| if is_signed { signed } else { unsigned };
        let op = match (from, to) {
            _ if from == to => return self.vector(x.ty, format!("freeze {x}")),
            (Int(_), Int(_)) if from.bits() > to.bits() => "trunc",
            (Int(_), Int(_)) => either("sext", "zext"),
            (Int(_), Float(_)) => either("sitofp", "uitofp"),
            (Float(32), Float(_)) => "fpext",
            (Float(_), Float(_)) => "fptrunc",
            (Float(_), Int(bits)) => {
                let ty = x.ty;
                let size = self.call("fabs", x.ty, x.to_string());
                let limit =
                    format!("{:#x}", 2f64.powi(bits as i32 - i32::from(is_signed)).to_bits());
                let fits = self
                    .vector(ty.of(Int(1)), format!("fcmp olt {size}, {}", splat(ty, limit).name));
                x = self.vector(
                    ty,
                    format!(
                        "select {fits}, {}, {ty} zeroinitializer",
                        if is_signed { x } else { size }
                    ),
                );
                either("fptosi", "fptoui")
            }
        };
        self.cast(op, &x, to)
    }

    /// The same bits in other lanes, at times by way of an integer.
    fn bitcast(&mut self) -> Value {
        let [x, _] = self.pair(LANES);
        let x = self.without_nans(x);
        let mut lane = self.pick(NUMBERS);
        let bits = x.ty.count * x.ty.lane.bits();
        if !bits.is_multiple_of(lane.bits()) || bits / lane.bits() > 32 {
            lane = x.ty.lane;
        }
        let ty = Type { lane, count: bits / lane.bits() };
        let mut source = x.to_string();
        if bits <= 128 && self.rng.bool() {
            let whole = self.line(format!("bitcast {x} to i{bits}"));
            source = format!("i{bits} {}", self.line(format!("sub i{bits} 0, {whole}")));
        }
        self.vector(ty, format!("bitcast {source} to {ty}"))
    }

    fn shuffle(&mut self) -> Value {
        let [x, y] = self.pair(LANES);
        let any_count = self.pick(COUNTS);
        let n = x.ty.count;
        let mut rng = self.rng.fork();
        let count = self.pick(&[n, n, n, n.div_ceil(2), any_count]);
        let start = rng.usize(..2 * n);
        let kind = rng.usize(..9);
        let sources = rng.usize(1..3);
        let group = self.pick(&[1, 1, 2, 4]);
        let order = literal(Type { lane: Int(32), count }, |lane| {
            let at = lane / group;
            let within = lane % group;
            let index = match kind {
                0 => start,
                1 => 64 * n - 1 - lane,
                2 => start + lane,
                3 => (at / 2 * group + start % 2 * (n / 2)) + at % 2 * n + within,
                4 => (2 * at + start % 2) * group + within,
                5 => lane ^ start,
                6 => lane + n * rng.usize(..2),
                7 if lane != start % count => lane,
                _ => rng.usize(..2 * n),
            };
            (index % (sources * n)).to_string()
        });
        self.vector(Type { count, ..x.ty }, format!("shufflevector {x}, {y}, {order}"))
    }

    /// Puts scalars in all lanes or in some. They come from memory and from other vectors.
    fn insert(&mut self) -> Value {
        let [mut x, y] = self.pair(LANES);
        let ty = x.ty;
        let chances = self.pick(&[0, 1, 1, 2, x.ty.count]);
        if chances == 0 {
            let scalar = self.scalar(ty.lane);
            return self.broadcast(ty, &scalar);
        }
        for lane in 0..ty.count {
            let scalar = match self.rng.usize(..4 * chances) {
                0 => {
                    let index = self.index(ty.count);
                    self.line(format!("extractelement {y}, i8 {index}"))
                }
                1..4 => self.scalar(ty.lane),
                _ => continue,
            };
            let index = if chances > 2 { self.index(ty.count) } else { lane.to_string() };
            x = self.vector(ty, format!("insertelement {x}, {} {scalar}, i8 {index}", ty.lane));
        }
        x
    }

    fn index(&mut self, count: usize) -> String {
        if self.rng.usize(..4) > 0 {
            return self.rng.usize(..count).to_string();
        }
        let any = self.scalar(Int(8));
        self.line(format!("urem i8 {any}, {count}"))
    }

    fn reduce(&mut self) -> Value {
        let name =
            self.pick(&["add", "add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"]);
        let [x, _] = self.pair(&LANES[..5]);
        let all = self.line(format!(
            "call {} @llvm.vector.reduce.{name}.{}({x})",
            x.ty.lane,
            x.ty.mangled()
        ));
        self.broadcast(x.ty, &all)
    }

    /// Takes an integer out of a vector, for an operation that folds if its bits are thought known.
    fn through_scalar(&mut self) -> Value {
        let [x, y] = self.pair(INTS);
        let ty = x.ty;
        let (bits, taken) = if self.rng.usize(..4) > 0 {
            let mask = self.compare_these(&x, &y);
            (ty.count, self.line(format!("bitcast {mask} to i{}", ty.count)))
        } else {
            let index = self.index(ty.count);
            (ty.lane.bits(), self.line(format!("extractelement {x}, i8 {index}")))
        };
        let bit = self.rng.usize(..bits);
        let (result_bits, operation) = match self.rng.usize(..6) {
            0 => (bits, format!("lshr i{bits} {taken}, {bit}")),
            1 => (bits, format!("ashr i{bits} {taken}, {bit}")),
            2 => (bits, format!("and i{bits} {taken}, {}", (1u64 << bit) - 1)),
            3 => (1, format!("icmp eq i{bits} {taken}, -1")),
            4 => (1, format!("icmp ugt i{bits} {taken}, {}", (1u64 << bit) - 1)),
            _ => (1, format!("icmp slt i{bits} {taken}, 0")),
        };
        let mut result = self.line(operation);
        if result_bits < 64 {
            let extension = self.pick(&["zext", "sext"]);
            result = self.line(format!("{extension} i{result_bits} {result} to i64"));
        }
        self.broadcast(Type { lane: Int(64), count: 2 }, &result)
    }

    /// Takes a value through a call that overwrites registers, and a phi.
    fn cross(&mut self) -> Value {
        let [x, y] = self.pair(LANES);
        let ty = x.ty;
        let name = x.ty.mangled();
        let condition = self.scalar(Int(1));
        self.helpers.insert(format!(
            "define internal {ty} @second.{name}({ty} %x, {ty} %y) noinline {{\n  \
             %z = call double @cbrt(double 7.0) nobuiltin\n  ret {ty} %y\n}}\n"
        ));
        self.helpers.insert("declare double @cbrt(double)\n".into());
        let [before, side, join] = [0, 1, 2].map(|later| self.block + later);
        self.text += &format!("  br i1 {condition}, label %b{side}, label %b{join}\nb{side}:\n");
        let back = self.line(format!("call {ty} @second.{name}({x}, {y})"));
        self.text += &format!("  br label %b{join}\nb{join}:\n");
        self.block = join;
        self.vector(ty, format!("phi {ty} [{}, %b{before}], [{back}, %b{side}]", x.name))
    }
}
