//! Random programs as a C front end writes them: every variable in memory, and every test a branch.
//!
//! They have what makes an optimiser go wrong: pointers that may or may not alias, unions, copies,
//! calls that write, loops with several exits, and jumps into loops. None has undefined behaviour.

use std::fmt::Write;

use fastrand::Rng;

const FUNCTIONS: usize = 5;
/// Every object that is reached through a pointer has this many bytes.
const OBJECT: &str = "{ i32, i16, i8, i8, i64 }";
const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

struct Generator {
    rng: Rng,
    text: String,
    names: u32,
    /// The function that is being written, which may call those before it.
    function: usize,
    /// The labels that a `goto` may name, and those of them that are not placed yet.
    labels: Vec<String>,
    unplaced: Vec<String>,
    calls_left: u32,
}

macro_rules! line {
    ($generator:expr, $($format:tt)*) => { writeln!($generator.text, $($format)*).unwrap() };
}

macro_rules! value {
    ($generator:expr, $($format:tt)*) => {{
        let name = $generator.name("%v");
        let text = format!($($format)*);
        line!($generator, "  {name} = {text}");
        name
    }};
}

mod sweeps;

pub fn program(seed: u64) -> String {
    let mut it = Generator {
        rng: Rng::with_seed(seed),
        text: String::new(),
        names: 0,
        function: 0,
        labels: Vec::new(),
        unplaced: Vec::new(),
        calls_left: 0,
    };
    let order = it.pick(&["e", "E"]);
    line!(it, "target datalayout = \"{order}-p:64:64-i64:64\"");
    line!(it, "declare i32 @putchar(i32)");
    line!(it, "declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)");
    line!(it, "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)");
    for index in 0..3 {
        let linkage = it.pick(&["", "internal"]);
        line!(
            it,
            "@g{index} = {linkage} global {OBJECT} {{ i32 {index}, i16 -2, i8 3, i8 4, i64 77 }}, align 8"
        );
    }
    for array in ["@a0", "@a1"] {
        let elements: Vec<String> = (0..32).map(|_| format!("i32 {}", it.rng.u16(..))).collect();
        line!(it, "{array} = global [32 x i32] [{}]", elements.join(", "));
    }
    line!(it, "@table = internal global [4 x i32] [i32 7, i32 -9, i32 1000, i32 0], align 8");
    for function in 0..FUNCTIONS {
        it.function = function;
        it.define();
    }
    line!(it, "define i32 @main() {{");
    for (object, first) in [("@g0", 3), ("@g1", -70_000), ("@g0", 0)] {
        let result = value!(it, "call i32 @f{}(i32 {first}, i32 5, ptr {object})", FUNCTIONS - 1);
        it.print(&result);
    }
    for offset in [0, 4, 8, 12] {
        for object in ["@g0", "@g1"] {
            let address = value!(it, "getelementptr i8, ptr {object}, i64 {offset}");
            let word = value!(it, "load i32, ptr {address}");
            it.print(&word);
        }
    }
    for (array, index) in ["@a0", "@a1"].into_iter().flat_map(|it| (0..32).map(move |at| (it, at)))
    {
        let address = value!(it, "getelementptr i32, ptr {array}, i64 {index}");
        let word = value!(it, "load i32, ptr {address}");
        it.print(&word);
    }
    it.text + "  ret i32 0\n}\n"
}

impl Generator {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn print(&mut self, value: &str) {
        let byte = value!(self, "urem i32 {value}, 251");
        value!(self, "call i32 @putchar(i32 {byte})");
    }

    fn label(&mut self, label: &str) {
        line!(self, "  br label %{label}\n{label}:");
    }

    fn define(&mut self) {
        let linkage = self.pick(&["", "internal", "internal"]);
        let attribute = self.pick(&["", "", "noinline", "alwaysinline"]);
        line!(
            self,
            "define {linkage} i32 @f{}(i32 %a, i32 %b, ptr %p) {attribute} {{",
            self.function
        );
        for (local, first) in [("x0", "%a"), ("x1", "%b"), ("x2", "1"), ("fuel", "9")] {
            line!(self, "  %{local} = alloca i32\n  store i32 {first}, ptr %{local}");
        }
        for local in ["s0", "s1"] {
            line!(self, "  %{local} = alloca {OBJECT}, align 8");
            line!(
                self,
                "  call void @llvm.memmove.p0.p0.i64(ptr %{local}, ptr %p, i64 16, i1 false)"
            );
        }
        line!(self, "  %q = alloca ptr\n  store ptr %p, ptr %q");
        for bits in [8, 32, 64] {
            line!(self, "  %counter{bits} = alloca i{bits}");
        }
        line!(self, "  %cursor = alloca ptr");
        for depth in 0..4 {
            line!(self, "  %i{depth} = alloca i32\n  store i32 0, ptr %i{depth}");
        }
        self.labels = (0..self.rng.usize(0..3)).map(|_| self.name("l")).collect();
        self.unplaced = self.labels.clone();
        self.calls_left = 3;
        self.statements(3);
        self.statements(3);
        for label in std::mem::take(&mut self.unplaced) {
            self.label(&label);
        }
        let result = self.expression(2);
        line!(self, "  ret i32 {result}\n}}");
    }

    fn object(&mut self) -> String {
        match self.pick(&["%s0", "%s0", "%s1", "%p", "%p", "@g0", "@g1", "@g2", "%q"]) {
            "%q" => value!(self, "load ptr, ptr %q"),
            other => other.into(),
        }
    }

    /// An object other than `%s0`, which can therefore be promoted.
    fn shared_object(&mut self) -> String {
        std::iter::repeat_with(|| self.object()).find(|object| object != "%s0").unwrap()
    }

    /// An address, and the width that it is aligned for.
    fn place(&mut self) -> (String, u32) {
        match self.rng.u32(0..8) {
            0..4 => (format!("%x{}", self.rng.u32(0..3)), 32),
            4 => {
                let object = self.shared_object();
                (self.element(&object), 32)
            }
            _ => {
                let object = self.object();
                let bytes = self.pick(&[1, 2, 4, 4, 4, 8]);
                let offset = self.rng.u32(0..16 / bytes) * bytes;
                (value!(self, "getelementptr inbounds i8, ptr {object}, i64 {offset}"), 8 * bytes)
            }
        }
    }

    fn element(&mut self, array: &str) -> String {
        let index = self.expression(0);
        let index = value!(self, "and i32 {index}, 1");
        let index = value!(self, "add nsw i32 {index}, {}", self.rng.u32(0..3));
        let index = value!(self, "sext i32 {index} to i64");
        value!(self, "getelementptr inbounds [4 x i32], ptr {array}, i64 0, i64 {index}")
    }

    fn resize(&mut self, value: String, from: u32, to: u32) -> String {
        let cast = if from > to { "trunc" } else { self.pick(&["zext", "sext"]) };
        if from == to { value } else { value!(self, "{cast} i{from} {value} to i{to}") }
    }

    fn constant(&mut self) -> i32 {
        self.pick(&[0, 0, 1, 1, -1, 2, 3, 4, 7, 8, 10, 255, 256, i32::MAX, i32::MIN])
    }

    fn expression(&mut self, depth: u32) -> String {
        match self.rng.u32(0..if depth == 0 { 4 } else { 12 }) {
            0 => self.constant().to_string(),
            1 => value!(self, "load i32, ptr %i{}", self.rng.u32(0..4)),
            2 | 3 => {
                let (address, bits) = self.place();
                let loaded = value!(self, "load i{bits}, ptr {address}");
                self.resize(loaded, bits, 32)
            }
            4..7 => {
                let [left, right] = [depth - 1, 0].map(|depth| self.expression(depth));
                value!(
                    self,
                    "{} i32 {left}, {right}",
                    self.pick(&["add", "sub", "mul", "and", "or", "xor"])
                )
            }
            7 => {
                let left = self.expression(depth - 1);
                let op = self.pick(&["shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem"]);
                value!(self, "{op} i32 {left}, {}", self.pick(&[1, 2, 3, 8, 16, 24, 31]))
            }
            8 => {
                let condition = self.condition(depth - 1);
                self.resize(condition, 1, 32)
            }
            9 => {
                let address = self.element("@table");
                value!(self, "load i32, ptr {address}")
            }
            10 if self.function > 0 && self.calls_left > 0 => {
                self.calls_left -= 1;
                let [first, second] = [depth - 1, 0].map(|depth| self.expression(depth));
                let object = self.shared_object();
                value!(
                    self,
                    "call i32 @f{}(i32 {first}, i32 {second}, ptr {object})",
                    self.rng.usize(..self.function)
                )
            }
            _ => self.choice("i32", depth - 1, Self::expression),
        }
    }

    /// `?:`, by branches.
    fn choice(&mut self, ty: &str, depth: u32, arm: fn(&mut Self, u32) -> String) -> String {
        let condition = self.condition(depth);
        let [first, second, join] = ["t", "e", "j"].map(|prefix| self.name(prefix));
        line!(self, "  br i1 {condition}, label %{first}, label %{second}");
        let edges = [first, second].map(|label| {
            line!(self, "{label}:");
            let value = arm(self, depth);
            self.label(&format!("{label}.end"));
            line!(self, "  br label %{join}");
            format!("[{value}, %{label}.end]")
        });
        line!(self, "{join}:");
        value!(self, "phi {ty} {}", edges.join(", "))
    }

    fn condition(&mut self, depth: u32) -> String {
        match self.rng.u32(0..if depth == 0 { 6 } else { 9 }) {
            0 => self.rng.bool().to_string(),
            1 => {
                let [left, right] = [self.shared_object(), self.shared_object()];
                value!(self, "icmp eq ptr {left}, {right}")
            }
            2..5 => {
                let left = value!(self, "load i32, ptr %x{}", self.rng.u32(0..2));
                value!(self, "icmp {} i32 {left}, {}", self.pick(&PREDICATES), self.constant())
            }
            5 | 6 => {
                let [left, right] = [depth, 0].map(|depth| self.expression(depth));
                value!(self, "icmp {} i32 {left}, {right}", self.pick(&PREDICATES))
            }
            _ => self.choice("i1", depth - 1, Self::condition),
        }
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(0..4) {
            self.statement(depth);
        }
    }

    fn statement(&mut self, depth: u32) {
        match self.rng.u32(0..if depth == 0 { 9 } else { 19 }) {
            0..4 => {
                let value = self.expression(2);
                let (address, bits) = self.place();
                let value = self.resize(value, 32, bits);
                line!(self, "  store i{bits} {value}, ptr {address}");
            }
            4 => self.transfer(),
            5 => {
                let object = self.shared_object();
                line!(self, "  store ptr {object}, ptr %q");
            }
            6 => {
                let value = self.expression(1);
                self.print(&value);
            }
            7 => self.unplaced.pop().into_iter().for_each(|label| self.label(&label)),
            8 => self.leave(),
            9..12 => drop(self.choice("i32", depth - 1, |it, depth| {
                it.statements(depth);
                "0".into()
            })),
            12 => self.switch(depth - 1),
            13..16 => self.repeat(depth - 1),
            _ => self.sweep(),
        }
    }

    fn transfer(&mut self) {
        let size = self.pick(&[1, 3, 4, 8, 12, 16]);
        let [to, from] = [self.object(), self.object()].map(|object| {
            value!(
                self,
                "getelementptr inbounds i8, ptr {object}, i64 {}",
                self.rng.u32(0..=16 - size)
            )
        });
        if self.rng.u32(0..3) == 0 {
            let byte = self.expression(0);
            let byte = self.resize(byte, 32, 8);
            line!(
                self,
                "  call void @llvm.memset.p0.i64(ptr {to}, i8 {byte}, i64 {size}, i1 false)"
            );
        } else {
            line!(
                self,
                "  call void @llvm.memmove.p0.p0.i64(ptr {to}, ptr {from}, i64 {size}, i1 false)"
            );
        }
    }

    /// Whether there is fuel for one more jump back.
    fn burn(&mut self) -> String {
        let fuel = value!(self, "load i32, ptr %fuel");
        let rest = value!(self, "sub nsw i32 {fuel}, 1");
        line!(self, "  store i32 {rest}, ptr %fuel");
        value!(self, "icmp sgt i32 {rest}, 0")
    }

    /// A conditional `goto` or `return`.
    fn leave(&mut self) {
        let condition = self.condition(1);
        let [taken, next] = ["g", "n"].map(|prefix| self.name(prefix));
        line!(self, "  br i1 {condition}, label %{taken}, label %{next}\n{taken}:");
        if let Some(label) = self.rng.choice(self.labels.clone()) {
            let may_jump = self.burn();
            line!(self, "  br i1 {may_jump}, label %{label}, label %{next}");
        } else {
            let result = self.expression(0);
            line!(self, "  ret i32 {result}");
        }
        line!(self, "{next}:");
    }

    fn switch(&mut self, depth: u32) {
        let subject = self.expression(1);
        let subject = value!(self, "srem i32 {subject}, 7");
        let only_chooses = self.rng.bool();
        let cases: Vec<String> = (0..7).map(|_| self.name("c")).collect();
        let end = self.name("s");
        line!(self, "  switch i32 {subject}, label %{} [", cases[6]);
        for number in -1..6 {
            if self.rng.u32(0..6) > 0 {
                line!(self, "    i32 {number}, label %{}", cases[self.rng.usize(..6)]);
            }
        }
        line!(self, "  ]");
        for (index, case) in cases.iter().enumerate() {
            line!(self, "{case}:");
            if only_chooses || self.rng.bool() {
                let constant = self.constant();
                line!(self, "  store i32 {constant}, ptr %x1");
            } else {
                self.statement(depth.min(1));
            }
            let falls_through = !only_chooses && self.rng.bool();
            line!(
                self,
                "  br label %{}",
                cases.get(index + 1).filter(|_| falls_through).unwrap_or(&end)
            );
        }
        line!(self, "{end}:");
    }

    /// A `for` loop, which may have a second condition.
    fn repeat(&mut self, depth: u32) {
        let [head, second, body, end] = ["h", "k", "b", "x"].map(|prefix| self.name(prefix));
        line!(self, "  store i32 0, ptr %i{depth}");
        self.label(&head);
        let counter = value!(self, "load i32, ptr %i{depth}");
        let limit = self.expression(0);
        let limit = value!(self, "and i32 {limit}, 3");
        let goes_on = value!(self, "icmp slt i32 {counter}, {limit}");
        line!(self, "  br i1 {goes_on}, label %{second}, label %{end}\n{second}:");
        let also = if self.rng.bool() { self.condition(0) } else { "true".into() };
        line!(self, "  br i1 {also}, label %{body}, label %{end}\n{body}:");
        self.statements(depth);
        let counter = value!(self, "load i32, ptr %i{depth}");
        let next = value!(self, "add nsw i32 {counter}, 1");
        line!(self, "  store i32 {next}, ptr %i{depth}\n  br label %{head}\n{end}:");
    }
}
