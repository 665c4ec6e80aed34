//! Random IR on vectors, in which nothing is poison and no NaN's bits can be seen.

mod steps;

use std::collections::BTreeSet;
use std::fmt;

use fastrand::Rng;

/// The C program that runs each function of a [`module`] on several inputs, and prints a line with
/// its number and a hash of what it stored.
pub const DRIVER: &str = r#"#include <stdio.h>
#include <string.h>
extern void (*const functions[])(const unsigned char *, unsigned char *);
int main(void) {
  static unsigned char in[1024], out[8192];
  static const unsigned char edges[] = {0, 0, 0, 1, 0x7f, 0x80, 0xff, 0xff};
  for (int number = 0; functions[number]; number++) {
    unsigned long long state = number, hash = 0;
    for (int run = 0; run < 12; run++) {
      for (unsigned at = 0; at < sizeof in; at++) {
        state = state * 6364136223846793005ull + 1442695040888963407ull;
        in[at] = run % 3 ? edges[state >> 61] & (run % 3 == 1 || at % 4 == 0 ? 0xff : 0) : state >> 56;
      }
      memset(out, 0x5a, sizeof out);
      functions[number](in, out);
      for (unsigned at = 0; at < sizeof out; at++) hash = hash * 1000003 + out[at];
    }
    printf("f%d %llx\n", number, hash);
  }
}
"#;

const STEPS: usize = 12;
const COUNTS: &[usize] = &[1, 2, 2, 2, 3, 4, 4, 4, 4, 5, 8, 8, 8, 12, 16, 16, 32];

/// A module with `count` functions, `f0` and so on.
pub fn module(seed: u64, count: usize) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut text = String::new();
    let mut helpers = BTreeSet::new();
    for number in 0..count {
        let mut function = Function { rng: rng.fork(), ..Function::default() };
        for _ in 0..STEPS {
            function.step();
        }
        let body = function.text;
        text +=
            &format!("define void @f{number}(ptr %in, ptr %out) {{\nb0:\n{body}  ret void\n}}\n");
        helpers.append(&mut function.helpers);
    }
    let table: String = (0..count).map(|number| format!("ptr @f{number}, ")).collect();
    let helpers = String::from_iter(helpers);
    format!("{text}{helpers}@functions = constant [{} x ptr] [{table}ptr null]\n", count + 1)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lane {
    Int(usize),
    Float(usize),
}

use Lane::{Float, Int};

const INTS: &[Lane] = &[Int(8), Int(16), Int(32), Int(64)];
const FLOATS: &[Lane] = &[Float(32), Float(64)];
const NUMBERS: &[Lane] = &[Int(8), Int(16), Int(32), Int(64), Float(32), Float(64)];
const LANES: &[Lane] = &[Int(1), Int(8), Int(16), Int(32), Int(64), Float(32), Float(64)];

impl Lane {
    fn bits(self) -> usize {
        let (Int(bits) | Float(bits)) = self;
        bits
    }
}

impl fmt::Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Int(bits) => write!(f, "i{bits}"),
            Float(bits) => f.write_str(if *bits == 32 { "float" } else { "double" }),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Type {
    lane: Lane,
    count: usize,
}

impl Type {
    fn of(self, lane: Lane) -> Type {
        Type { lane, ..self }
    }

    /// How the names of intrinsics spell it.
    fn mangled(self) -> String {
        format!(
            "v{}{}{}",
            self.count,
            if let Int(_) = self.lane { 'i' } else { 'f' },
            self.lane.bits()
        )
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "<{} x {}>", self.count, self.lane)
    }
}

/// An operand. It prints with its type.
#[derive(Clone)]
struct Value {
    ty: Type,
    name: String,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

#[derive(Default)]
struct Function {
    rng: Rng,
    text: String,
    helpers: BTreeSet<String>,
    values: Vec<Value>,
    names: usize,
    block: usize,
    stored: usize,
}

impl Function {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// Appends an instruction, and gives its name.
    fn line(&mut self, text: String) -> String {
        self.names += 1;
        self.text += &format!("  %v{} = {text}\n", self.names);
        format!("%v{}", self.names)
    }

    fn vector(&mut self, ty: Type, text: String) -> Value {
        Value { ty, name: self.line(text) }
    }

    /// A type with one of `lanes`, most often that of a recent value.
    fn some_type(&mut self, lanes: &[Lane]) -> Type {
        let recent = self.values.iter().rev().take(self.rng.usize(..6)).map(|value| value.ty);
        let known = recent.clone().rfind(|ty| lanes.contains(&ty.lane));
        let count = recent
            .map(|ty| ty.count)
            .next()
            .unwrap_or_else(|| COUNTS[self.rng.usize(..COUNTS.len())]);
        known.unwrap_or_else(|| Type { lane: self.pick(lanes), count })
    }

    /// A value of type `ty`: an earlier one, a constant, or a new one from memory.
    fn operand(&mut self, ty: Type) -> Value {
        let earlier: Vec<&Value> = self.values.iter().filter(|value| value.ty == ty).collect();
        match self.rng.usize(..8) {
            0 => self.constant(ty),
            1..6 if !earlier.is_empty() => earlier[self.rng.usize(..earlier.len())].clone(),
            _ if ty.lane == Int(1) => self.compare(ty.count),
            _ => {
                let address = self.input();
                self.vector(ty, format!("load {ty}, ptr {address}, align 1"))
            }
        }
    }

    fn input(&mut self) -> String {
        let offset = 4 * self.rng.usize(..192);
        self.line(format!("getelementptr i8, ptr %in, i64 {offset}"))
    }

    fn scalar(&mut self, lane: Lane) -> String {
        let address = self.input();
        if lane != Int(1) {
            return self.line(format!("load {lane}, ptr {address}, align 1"));
        }
        let byte = self.line(format!("load i8, ptr {address}"));
        self.line(format!("trunc i8 {byte} to i1"))
    }

    fn number(&mut self, lane: Lane) -> String {
        let Int(bits) = lane else { return format!("{:?}", f64::from(self.rng.i8(-20..20)) / 4.0) };
        let any = self.rng.i64(..);
        let power = 1 << self.rng.usize(..bits);
        let number = self.pick(&[0, 0, -1, 1, any, any >> 56, any & 0xff00, power, !power]);
        (number << (64 - bits) >> (64 - bits)).to_string()
    }

    fn constant(&mut self, ty: Type) -> Value {
        let period = self.pick(&[1, 1, 2, ty.count]);
        let numbers: Vec<String> = (0..period).map(|_| self.number(ty.lane)).collect();
        literal(ty, |index| numbers[index % period].clone())
    }

    /// `value`, with zero for each NaN.
    fn without_nans(&mut self, value: Value) -> Value {
        let Float(_) = value.ty.lane else { return value };
        let is_nan = self.vector(value.ty.of(Int(1)), format!("fcmp uno {value}, {}", value.name));
        self.vector(value.ty, format!("select {is_nan}, {} zeroinitializer, {value}", value.ty))
    }

    fn store(&mut self, operand: String) {
        let address = self.line(format!("getelementptr i8, ptr %out, i64 {}", self.stored));
        self.text += &format!("  store {operand}, ptr {address}, align 1\n");
        self.stored += 260;
    }

    /// Lets later steps use `value`, and stores it.
    fn keep(&mut self, value: Value) {
        self.values.push(value.clone());
        let shown = match value.ty.lane {
            Int(1) => self.cast("sext", &value, Int(8)),
            _ => self.without_nans(value),
        };
        self.store(shown.to_string());
    }
}

fn literal(ty: Type, lane: impl FnMut(usize) -> String) -> Value {
    let lanes: Vec<String> =
        (0..ty.count).map(lane).map(|it| format!("{} {it}", ty.lane)).collect();
    Value { ty, name: format!("<{}>", lanes.join(", ")) }
}

fn splat(ty: Type, lane: impl fmt::Display) -> Value {
    literal(ty, |_| lane.to_string())
}
