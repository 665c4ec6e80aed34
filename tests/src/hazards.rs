//! Random programs that tempt each machine pass to go too far.
//!
//! A function is a nest of branches and loops over statements, each of which puts an opportunity
//! next to the thing that forbids taking it: a load beside a store that may overlap, a comparison
//! beside code that overwrites the flags, a load that would fault beside the test that guards it.
//! Every program is free of undefined behaviour, and prints a hash for each function, so its output
//! without the passes is the reference for its output with them.

use std::fmt::Write;

use fastrand::Rng;

/// What the programs need to know of a target: mostly its inline assembly.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// Stores the low 32 bits of the register `$1` at the address in `$0`.
    pub store: &'static str,
    /// Overwrites the condition flags, if there are any, given the register `$0`.
    pub set_flags: &'static str,
    /// Whether it has `__builtin_setjmp` and `__builtin_longjmp`.
    pub has_long_jump: bool,
}

const MAX_DEPTH: u32 = 3;
const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

/// `@call` runs a function three times: with pointers that are equal, that overlap, and that are apart.
const PRELUDE: &str = r#"
@memory = internal global [16 x i64] zeroinitializer, align 16
@site = internal global ptr null
@context = internal global [5 x ptr] zeroinitializer
@format = private constant [4 x i8] c"%x\0A\00"
declare i32 @printf(ptr, ...)
declare i32 @llvm.eh.sjlj.setjmp(ptr)

define internal i32 @personality() { ret i32 0 }

define internal i64 @touch(ptr %p, i64 %x) noinline {
  %old = load i64, ptr %p
  %new = add i64 %old, %x
  store i64 %new, ptr %p
  ret i64 %old
}

define internal void @mark() noinline nomerge {
  %from = call ptr @llvm.returnaddress(i32 0)
  store ptr %from, ptr @site
  ret void
}

define internal void @call(ptr %f, i64 %a, i64 %b) {
entry:
  %near = getelementptr i64, ptr @memory, i64 1
  %far = getelementptr i64, ptr @memory, i64 8
  %x = call i64 %f(ptr @memory, ptr @memory, i64 %a, i64 %b, i64 0)
  %y = call i64 %f(ptr @memory, ptr %near, i64 %b, i64 %x, i64 0)
  %z = call i64 %f(ptr %far, ptr @memory, i64 %y, i64 %y, i64 0)
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %hash = phi i64 [%z, %entry], [%mixed, %loop]
  %at = getelementptr i64, ptr @memory, i64 %i
  %word = load i64, ptr %at
  %rotated = call i64 @llvm.fshl.i64(i64 %hash, i64 %hash, i64 7)
  %mixed = add i64 %rotated, %word
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 16
  br i1 %more, label %loop, label %end
end:
  %high = lshr i64 %mixed, 32
  %folded = xor i64 %mixed, %high
  %shown = trunc i64 %folded to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %shown)
  ret void
}
"#;

/// `__builtin_longjmp` must be called from another function than its `setjmp`.
const LEAVE: &str = "define internal void @leave() noinline {
  call void @llvm.eh.sjlj.longjmp(ptr @context)
  unreachable
}
";

/// The IR of a program that prints one line for each of its `functions`.
pub fn program(seed: u64, functions: u32, dialect: Dialect) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut text = String::from(PRELUDE);
    if dialect.has_long_jump {
        text += LEAVE;
    }
    let mut main = String::from("define i32 @main() {\n");
    for number in 0..functions {
        text += &Function::write(number, rng.fork(), dialect);
        _ = writeln!(
            main,
            "  call void @call(ptr @f{number}, i64 {}, i64 {})",
            rng.i64(..),
            rng.i8(..)
        );
    }
    text + &main + "  ret i32 0\n}\n"
}

/// A function that is being written.
struct Function {
    rng: Rng,
    dialect: Dialect,
    number: u32,
    text: String,
    name_count: u32,
    block: String,
    /// The `i64` values that dominate the current block.
    values: Vec<String>,
    /// The right-hand sides of those that are pure, to be computed again.
    expressions: Vec<String>,
    /// There is one context for `longjmp`, so its uses cannot nest.
    is_context_in_use: bool,
}

impl Function {
    fn write(number: u32, mut rng: Rng, dialect: Dialect) -> String {
        let size = if rng.u32(..4) == 0 { "optsize" } else { "" };
        let mut function = Function {
            is_context_in_use: rng.u32(..6) != 0,
            rng,
            dialect,
            number,
            text: format!(
                "define i64 @f{number}(ptr %p, ptr %q, i64 %a, i64 %b, i64 %zero) {size} personality ptr @personality {{\nentry:\n"
            ),
            name_count: 0,
            block: "%entry".into(),
            values: vec!["%a".into(), "%b".into()],
            expressions: Vec::new(),
        };
        function.statements(0);
        let result = function.summary();
        function.line(format!("ret i64 {result}"));
        function.text + "}\n"
    }

    fn line(&mut self, text: String) {
        _ = writeln!(self.text, "  {text}");
    }

    fn name(&mut self) -> String {
        self.name_count += 1;
        format!("%n{}", self.name_count)
    }

    fn define(&mut self, expression: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {expression}"));
        name
    }

    /// Defines an `i64` that later statements may use.
    fn offer(&mut self, expression: String) -> String {
        let name = self.define(expression);
        self.values.push(name.clone());
        name
    }

    fn begin(&mut self, label: &str) {
        _ = writeln!(self.text, "{}:", &label[1..]);
        self.block = label.into();
    }

    fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.rng.usize(..N)]
    }

    /// One of the latest values.
    fn value(&mut self) -> String {
        let back = self.rng.usize(..6) % self.values.len();
        self.values[self.values.len() - 1 - back].clone()
    }

    fn operand(&mut self) -> String {
        match self.rng.u32(..6) {
            0 => self.rng.i64(..).to_string(),
            1 => self.rng.i8(..).to_string(),
            _ => self.value(),
        }
    }

    /// A value that depends on a few others. The rest are left to be sunk or removed.
    fn summary(&mut self) -> String {
        let mut sum = self.value();
        for operator in ["add", "xor", "sub"] {
            let other = self.value();
            sum = self.define(format!("{operator} i64 {sum}, {other}"));
        }
        sum
    }

    fn condition(&mut self) -> String {
        let predicate = self.pick(PREDICATES);
        let left = self.value();
        let right = if self.rng.bool() { "0".into() } else { self.operand() };
        self.define(format!("icmp {predicate} i64 {left}, {right}"))
    }

    fn branch(&mut self, condition: &str, yes: &str, no: &str) {
        let weights = self.pick(["1, i32 1", "1, i32 30", "30, i32 1"]);
        self.line(format!("br i1 {condition}, label {yes}, label {no}, !prof !{{!\"branch_weights\", i32 {weights}}}"));
    }

    fn address(&mut self, word: u32) -> String {
        let base = self.pick(["%p", "%q"]);
        self.define(format!("getelementptr i64, ptr {base}, i64 {word}"))
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(2..8 - depth) {
            match self.rng.u32(..if depth < MAX_DEPTH { 22 } else { 15 }) {
                0..3 => self.arithmetic(),
                3 => self.extension(),
                4..6 => self.selects(),
                6..12 => self.accesses(),
                12 => self.hidden_store(),
                13 => self.guarded_fault(),
                14 => self.call_sites(),
                15..18 => self.diamond(depth + 1),
                18..20 => self.counted_loop(depth + 1),
                20 => self.early_return(),
                _ => self.long_jump(depth + 1),
            }
        }
    }

    fn arithmetic(&mut self) {
        let expression = match self.rng.choice(&self.expressions) {
            Some(earlier) if self.rng.bool() => earlier.clone(),
            _ => {
                let operator = self.pick(["add", "sub", "mul", "and", "or", "xor"]);
                format!("{operator} i64 {}, {}", self.value(), self.operand())
            }
        };
        self.expressions.push(expression.clone());
        self.offer(expression);
    }

    /// Extends either a 32-bit result, whose upper half is clear, or a truncation, whose is not.
    fn extension(&mut self) {
        let wide = self.value();
        let truncated = self.define(format!("trunc i64 {wide} to i32"));
        let sum = self.define(format!("add i32 {truncated}, 77"));
        let [other, join] = [self.name(), self.name()];
        let condition = self.condition();
        let from = self.block.clone();
        self.branch(&condition, &other, &join);
        self.begin(&other);
        let second =
            if self.rng.bool() { truncated } else { self.define(format!("mul i32 {sum}, {sum}")) };
        self.line(format!("br label {join}"));
        self.begin(&join);
        let narrow = self.define(format!("phi i32 [{sum}, {from}], [{second}, {other}]"));
        self.offer(format!("zext i32 {narrow} to i64"));
    }

    /// Compares the same values twice, the first of them perhaps just computed.
    fn selects(&mut self) {
        self.arithmetic();
        let left = self.values[self.values.len() - 1].clone();
        let right = if self.rng.bool() { "0".into() } else { self.value() };
        for _ in 0..2 {
            let predicate = self.pick(PREDICATES);
            let condition = self.define(format!("icmp {predicate} i64 {left}, {right}"));
            let [yes, no] = [self.value(), self.operand()];
            self.offer(format!("select i1 {condition}, i64 {yes}, i64 {no}"));
            match self.rng.u32(..4) {
                0 => self.line(format!(
                    "call void asm sideeffect \"{}\", \"r,~{{cc}}\"(ptr %p)",
                    self.dialect.set_flags
                )),
                1 => self.arithmetic(),
                _ => {}
            }
        }
    }

    /// Loads and stores of neighbouring words, through two pointers that may overlap.
    fn accesses(&mut self) {
        let first = self.rng.u32(..3);
        for _ in 0..self.rng.u32(1..5) {
            let word = first + self.rng.u32(..2);
            let address = self.address(word);
            let value = self.value();
            match self.rng.u32(..10) {
                0..4 => _ = self.offer(format!("load i64, ptr {address}")),
                4..7 => self.line(format!("store i64 {value}, ptr {address}")),
                7 => _ = self.offer(format!("load volatile i64, ptr {address}")),
                8 => {
                    let byte = self.define(format!("trunc i64 {value} to i8"));
                    let inside = self.define(format!("getelementptr i8, ptr {address}, i64 7"));
                    self.line(format!("store i8 {byte}, ptr {inside}"));
                }
                _ => _ = self.define(format!("load atomic i32, ptr {address} monotonic, align 4")),
            }
        }
    }

    /// A load, and then a store that is no store instruction.
    fn hidden_store(&mut self) {
        let address = self.address(0);
        let value = self.value();
        self.offer(format!("load i64, ptr {address}"));
        match self.rng.u32(..3) {
            0 => _ = self.offer(format!("call i64 @touch(ptr %p, i64 {value})")),
            1 => {
                let narrow = self.define(format!("trunc i64 {value} to i32"));
                let store = self.dialect.store;
                self.line(format!("call void asm sideeffect \"{store}\", \"r,r,~{{memory}}\"(ptr %p, i32 {narrow})"));
            }
            _ => {
                let [next, pad] = [self.name(), self.name()];
                self.line(format!(
                    "invoke i64 @touch(ptr %p, i64 {value}) to label {next} unwind label {pad}"
                ));
                self.begin(&pad);
                self.define("landingpad { ptr, i32 } cleanup".into());
                self.line(format!("ret i64 {value}"));
                self.begin(&next);
            }
        }
    }

    /// An invariant that would fault, on a path that is said to be likely and is never taken.
    fn guarded_fault(&mut self) {
        let [never, join] = [self.name(), self.name()];
        let condition = self.define("icmp ne i64 %zero, 0".into());
        self.line(format!("br i1 {condition}, label {never}, label {join}, !prof !{{!\"branch_weights\", i32 99, i32 1}}"));
        self.begin(&never);
        let null = self.define("inttoptr i64 %zero to ptr".into());
        let faulting = match self.rng.u32(..3) {
            0 => self.define("load i64, ptr inttoptr (i64 16 to ptr), !invariant.load !{}".into()),
            1 => self.define(format!("load i64, ptr {null}, !invariant.load !{{}}")),
            _ => {
                let divisor = self.define("trunc i64 %zero to i32".into());
                let quotient = self.define(format!("udiv i32 100, {divisor}"));
                self.define(format!("zext i32 {quotient} to i64"))
            }
        };
        let value = self.value();
        let used = self.define(format!("mul i64 {faulting}, {value}"));
        self.line(format!("store i64 {used}, ptr %q"));
        self.line(format!("br label {join}"));
        self.begin(&join);
    }

    /// Runs two `nomerge` calls that end alike, and notes whether they return to one address.
    fn call_sites(&mut self) {
        let [head, first, second, latch, end] = [(); 5].map(|()| self.name());
        let [seen, now] = [self.name(), self.name()];
        let from = self.block.clone();
        self.line(format!("br label {head}"));
        self.begin(&head);
        self.line(format!("{seen} = phi ptr [null, {from}], [{now}, {latch}]"));
        let is_first = self.define(format!("icmp eq ptr {seen}, null"));
        self.branch(&is_first, &first, &second);
        for (label, ty) in [(&first, "i8"), (&second, "i16")] {
            self.begin(label);
            self.line(format!("store volatile {ty} 1, ptr %q"));
            self.line("call void @mark()".into());
            self.line(format!("br label {latch}"));
        }
        self.begin(&latch);
        self.line(format!("{now} = load ptr, ptr @site"));
        self.branch(&is_first, &head, &end);
        self.begin(&end);
        let is_same = self.define(format!("icmp eq ptr {seen}, {now}"));
        let flag = self.define(format!("zext i1 {is_same} to i8"));
        self.line(format!("store i8 {flag}, ptr %p"));
    }

    /// Runs `write`, and forgets the values that it defines. Gives its summary and its last block.
    fn scoped(&mut self, write: impl FnOnce(&mut Self)) -> (String, String) {
        let value_count = self.values.len();
        let expression_count = self.expressions.len();
        write(self);
        let summary = self.summary();
        self.values.truncate(value_count);
        self.expressions.truncate(expression_count);
        (summary, self.block.clone())
    }

    /// Two arms, reached by a branch or a computed goto, that end alike or nearly so.
    fn diamond(&mut self, depth: u32) {
        let [left, right, join] = [(); 3].map(|()| self.name());
        let condition = self.condition();
        if self.rng.u32(..4) == 0 {
            let [yes, no] = [&left, &right]
                .map(|label| format!("ptr blockaddress(@f{}, {label})", self.number));
            let target = self.define(format!("select i1 {condition}, {yes}, {no}"));
            self.line(format!("indirectbr ptr {target}, [label {left}, label {right}]"));
        } else {
            self.branch(&condition, &left, &right);
        }
        let shared = self.value();
        let has_phi = self.rng.bool();
        let mut inputs = Vec::new();
        for label in [&left, &right] {
            self.begin(label);
            let is_empty = self.rng.u32(..4) == 0;
            let (summary, last) = self.scoped(|arm| {
                if !is_empty {
                    arm.statements(depth);
                }
            });
            if !is_empty {
                let ty = self.pick(["i8", "i8", "i8", "i16"]);
                self.line(format!("store {ty} 0, ptr %q"));
                self.line(format!("store volatile i64 {shared}, ptr %p"));
            }
            self.line(format!("br label {join}"));
            inputs.push(format!("[{summary}, {last}]"));
        }
        self.begin(&join);
        if has_phi {
            self.offer(format!("phi i64 {}", inputs.join(", ")));
        }
    }

    fn counted_loop(&mut self, depth: u32) {
        let [head, latch, end] = [(); 3].map(|()| self.name());
        let [next, carried] = [self.name(), self.name()];
        let from = self.block.clone();
        let start = self.value();
        self.line(format!("br label {head}"));
        self.begin(&head);
        let counter = self.define(format!("phi i32 [0, {from}], [{next}, {latch}]"));
        self.offer(format!("phi i64 [{start}, {from}], [{carried}, {latch}]"));
        self.statements(depth);
        let summary = self.summary();
        self.line(format!("br label {latch}"));
        self.begin(&latch);
        self.line(format!("{carried} = add i64 {summary}, 1"));
        self.line(format!("{next} = add i32 {counter}, 1"));
        let trips = self.rng.u32(1..4);
        let more = self.define(format!("icmp ult i32 {next}, {trips}"));
        self.line(format!("br i1 {more}, label {head}, label {end}"));
        self.begin(&end);
    }

    fn early_return(&mut self) {
        let [exit, rest] = [self.name(), self.name()];
        let value = self.value();
        let low = self.define(format!("and i64 {value}, 7"));
        let condition = self.define(format!("icmp eq i64 {low}, 0"));
        self.branch(&condition, &exit, &rest);
        self.begin(&exit);
        let result = self.summary();
        self.line(format!("ret i64 {result}"));
        self.begin(&rest);
    }

    /// Runs statements between a `setjmp` and its second return, after which earlier values are used.
    fn long_jump(&mut self, depth: u32) {
        if self.is_context_in_use || !self.dialect.has_long_jump {
            return;
        }
        let [first, again] = [self.name(), self.name()];
        let frame = self.define("call ptr @llvm.frameaddress.p0(i32 0)".into());
        let stack = self.define("call ptr @llvm.stacksave.p0()".into());
        self.line(format!("store ptr {frame}, ptr @context"));
        self.line(format!("store ptr {stack}, ptr getelementptr (ptr, ptr @context, i32 2)"));
        let result = self.define("call i32 @llvm.eh.sjlj.setjmp(ptr @context)".into());
        let is_first = self.define(format!("icmp eq i32 {result}, 0"));
        self.branch(&is_first, &first, &again);
        self.begin(&first);
        self.is_context_in_use = true;
        self.scoped(|body| body.statements(depth));
        self.is_context_in_use = false;
        self.line("call void @leave()".into());
        self.line("unreachable".into());
        self.begin(&again);
    }
}
