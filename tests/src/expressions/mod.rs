//! Random IR that checks itself, for the combiner and the legalizers.
//!
//! A function is evaluated on a few sets of inputs while it is written. So each operation that is
//! kept is defined on all of them, each flag on it is true, and the memory that the function must
//! leave is known without another compiler.

mod control;
mod float;
mod integer;
mod memory;

use std::fmt::{self, Write};

use fastrand::Rng;
use num_bigint::BigInt;

use float::Float;
use integer::{unsigned, wrap};

/// How many sets of inputs each function is run on.
const RUNS: usize = 4;

/// The widths that C has, which most rules are about.
const USUAL_WIDTHS: &[u32] = &[8, 16, 32, 32, 32, 64, 64];
const ODD_WIDTHS: &[u32] = &[1, 2, 7, 12, 24, 31, 33, 48, 63, 65, 96, 128, 128, 129, 200, 256];

/// What a module may hold beside integer arithmetic, memory accesses and branches.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Mix {
    /// Integers of 8, 16, 32 and 64 bits.
    Usual,
    /// Integers of any width.
    AnyWidth,
    /// Also floats of every type, which need libgcc and libm.
    Floats,
}

/// A module whose `main` returns zero, or else the number of the first of its functions, `f1` to
/// `f{count}`, that went wrong.
pub fn module(seed: u64, mix: Mix, count: u8) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut text = String::from(memory::COMPARE);
    let mut main = String::new();
    for number in 1..=count {
        let mut function = Function::new(rng.fork(), mix);
        function.fill();
        function.finish(number, &mut text, &mut main).expect("a string takes all");
    }
    let failures = (1..=count).map(|number| format!("wrong{number}:\n  ret i32 {number}\n"));
    format!("{text}define i32 @main() {{\n{main}  ret i32 0\n{}}}\n", String::from_iter(failures))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    Int(u32),
    Float(Float),
}

impl Type {
    fn bits(self) -> u32 {
        match self {
            Type::Int(bits) => bits,
            Type::Float(float) => float.bits(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Float(float) => f.write_str(float.name()),
        }
    }
}

/// The bits of a value in each run, as a signed number.
type Runs = [BigInt; RUNS];

/// The results of `compute` in all runs, unless one is undefined.
fn each_run(compute: impl FnMut(usize) -> Option<BigInt>) -> Option<Runs> {
    (0..RUNS).map(compute).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// An operand. It prints with its type.
#[derive(Clone)]
struct Value {
    name: String,
    ty: Type,
    runs: Runs,
}

impl Value {
    fn constant(bits: u32, number: impl Into<BigInt>) -> Value {
        let number = wrap(&number.into(), bits);
        let runs = std::array::from_fn(|_| number.clone());
        Value { name: number.to_string(), ty: Type::Int(bits), runs }
    }

    fn bits(&self) -> u32 {
        self.ty.bits()
    }

    fn unsigned(&self, run: usize) -> BigInt {
        unsigned(&self.runs[run], self.bits())
    }

    fn holds(&self, run: usize) -> bool {
        self.runs[run] != BigInt::ZERO
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

/// A function that is being written.
struct Function {
    rng: Rng,
    mix: Mix,
    /// The few widths that it works with, so that values meet.
    widths: Vec<u32>,
    body: String,
    names: u32,
    block: String,
    /// Each parameter, with its extension attribute.
    parameters: Vec<(Value, &'static str)>,
    /// The values that dominate the end of the body.
    values: Vec<Value>,
    /// Those of them that nothing uses yet.
    unused: Vec<Value>,
    before: [Vec<u8>; RUNS],
    memory: [Vec<u8>; RUNS],
}

impl Function {
    fn new(mut rng: Rng, mix: Mix) -> Function {
        let width = |_| {
            let from = if mix == Mix::Usual || rng.bool() { USUAL_WIDTHS } else { ODD_WIDTHS };
            from[rng.usize(..from.len())]
        };
        let widths = (0..3).map(width).collect();
        let before = std::array::from_fn(|_| memory::first_contents(&mut rng));
        Function {
            rng,
            mix,
            widths,
            body: String::new(),
            names: 0,
            block: "entry".into(),
            parameters: Vec::new(),
            values: Vec::new(),
            unused: Vec::new(),
            memory: before.clone(),
            before,
        }
    }

    fn fill(&mut self) {
        for index in 0..self.rng.u32(..4) {
            let bits = self.choose(USUAL_WIDTHS);
            let runs = std::array::from_fn(|_| integer::edge(&mut self.rng, bits));
            let value = Value { name: format!("%a{index}"), ty: Type::Int(bits), runs };
            let extension = self.choose(&["", "signext", "zeroext"]);
            self.parameters.push((value.clone(), extension));
            self.values.push(value);
        }
        for _ in 0..self.rng.u32(4..40) {
            match self.rng.u32(..40) {
                0 => self.diamond(),
                1 => self.counted_loop(),
                2..5 => self.store_something(),
                5 => self.store_in_pieces(),
                _ => self.compute(),
            }
        }
        for _ in 0..self.rng.u32(..3) {
            self.unused.extend(self.rng.choice(&self.values).cloned());
        }
        for value in std::mem::take(&mut self.unused) {
            self.output(value);
        }
    }

    /// Adds an operation without side effects, unless the one that was drawn is undefined.
    fn compute(&mut self) {
        let bits = self.width();
        if self.mix == Mix::Floats && self.rng.bool() {
            self.float_operation(bits);
        } else {
            self.integer_operation(bits);
        }
    }

    fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn width(&mut self) -> u32 {
        self.widths[self.rng.usize(..self.widths.len())]
    }

    /// An earlier value of type `ty`. Mostly it is the latest unused one, so that trees grow deep.
    fn earlier(&mut self, ty: Type) -> Option<Value> {
        let latest = self.unused.iter().rposition(|value| value.ty == ty);
        if let Some(index) = latest.filter(|_| !self.one_in(5)) {
            return Some(self.unused.remove(index));
        }
        let fitting: Vec<_> = self.values.iter().filter(|value| value.ty == ty).collect();
        self.rng.choice(fitting).cloned().filter(|_| !self.one_in(4))
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn line(&mut self, text: String) {
        self.body += &format!("  {text}\n");
    }

    /// Adds the instruction `text`, which gives `runs`, for one user.
    fn step(&mut self, ty: Type, runs: Runs, text: String) -> Value {
        let name = self.fresh("%v");
        self.line(format!("{name} = {text}"));
        Value { name, ty, runs: runs.map(|number| wrap(&number, ty.bits())) }
    }

    /// Writes an instruction whose result any later one may use.
    fn define(&mut self, ty: Type, runs: Runs, text: String) -> Value {
        let value = self.step(ty, runs, text);
        self.offer(value)
    }

    fn offer(&mut self, value: Value) -> Value {
        self.values.push(value.clone());
        self.unused.push(value.clone());
        value
    }

    /// Writes the function and its data to `text`, and its calls and checks to `main`.
    fn finish(self, number: u8, text: &mut String, main: &mut String) -> fmt::Result {
        let list = |operand: &dyn Fn(&Value) -> String| -> String {
            let typed =
                |(value, how): &(Value, _)| format!(", {} {how} {}", value.ty, operand(value));
            self.parameters.iter().map(typed).collect()
        };
        let parameters = list(&|value| value.name.clone());
        writeln!(text, "define void @f{number}(ptr %m, ptr %same{parameters}) {{")?;
        writeln!(
            text,
            "entry:\n  %slot = alloca [64 x i8], align 16\n{}  ret void\n}}",
            self.body
        )?;
        for run in 0..RUNS {
            let id = format!("{number}.{run}");
            let size = self.memory[run].len();
            memory::write_global(text, &format!("found{id}"), &self.before[run], size)?;
            memory::write_global(text, &format!("wanted{id}"), &self.memory[run], size)?;
            let found = format!("ptr @found{id}");
            let arguments = list(&|a| a.runs[run].to_string());
            writeln!(main, "  call void @f{number}({found}, {found}{arguments})")?;
            writeln!(main, "  %same{id} = call i1 @same({found}, ptr @wanted{id}, i32 {size})")?;
            writeln!(
                main,
                "  br i1 %same{id}, label %right{id}, label %wrong{number}\nright{id}:"
            )?;
        }
        Ok(())
    }
}
