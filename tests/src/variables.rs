//! Random C programs with many variables, and the values that those have at each line.
//!
//! Each statement has a line of its own. Built with `-DTRACE`, a program prints every variable before
//! and after each one. The global `tick` moves on in each call and each turn of a loop, so a line and
//! a tick name one moment in any build.

use std::collections::HashMap;
use std::fmt::Write;

use fastrand::Rng;

const FUNCTIONS: usize = 4;
const TYPES: [&str; 10] = ["u8", "i8", "i16", "u16", "i32", "i32", "u32", "i64", "double", "_Bool"];
const FIELDS: [(&str, &str); 4] = [("a", "i32"), ("b", "i32"), ("c", "i64"), ("d", "i64")];

const PRELUDE: &str = r#"typedef unsigned char u8; typedef signed char i8; typedef unsigned short u16; typedef short i16;
typedef unsigned u32; typedef int i32; typedef unsigned long long u64; typedef long long i64;
struct S { i32 a, b; i64 c, d; };
volatile u32 tick, done; i32 table[8] = {3, -1, 4, -1, 5, -9, 2, 6}; i64 sink;
#ifdef TRACE
int printf(const char *, ...);
#define SHOW(x) printf(" " #x "=%lld", _Generic(x, double: (i64)(i32)(x), default: (i64)(x))),
#define AT(side, shown) (printf("\n%d %d %u", side, __LINE__, tick), shown 0)
#else
#define AT(side, shown) (void)0
#endif
#define APART __attribute__((noinline))
APART i32 probe(i32 n) { tick++; return n * 7u + table[n & 7]; }
APART void poke(i32 *p) { tick++; *p = *p * 3u + 1; }
APART struct S make(i32 n) { tick++; return (struct S){n, n ^ 5, n * 9ll, n - 1ll}; }
"#;

/// A scalar that a debugger shows: a variable, or a field of one.
#[derive(Clone)]
struct Scalar {
    name: String,
    ty: &'static str,
    /// Whether statements may assign it. A loop's counter is left alone.
    is_free: bool,
}

impl Scalar {
    fn as_integer(&self) -> String {
        if self.ty == "double" { format!("(i32){}", self.name) } else { self.name.clone() }
    }
}

struct Generator {
    rng: Rng,
    types: &'static [&'static str],
    text: String,
    scalars: Vec<Scalar>,
    names: u32,
    /// The number of parameters of each function so far.
    arities: Vec<usize>,
    /// How many more calls of those the function at hand may make.
    calls_left: u32,
}

/// The C source of the program with this `seed`. It starts at `run`, and sets `done` at its end.
pub fn program(seed: u64, has_booleans: bool) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        types: &TYPES[..TYPES.len() - usize::from(!has_booleans)],
        text: PRELUDE.into(),
        scalars: Vec::new(),
        names: 0,
        arities: Vec::new(),
        calls_left: 0,
    };
    for index in 0..FUNCTIONS {
        generator.function(index);
    }
    generator.scalars.clear();
    let call = generator.call(FUNCTIONS - 1);
    generator.text
        + &format!(
            "APART void run(void) {{ sink = {call}; done = 1; probe(0); }}\nint main(void) {{ run(); return 0; }}\n"
        )
}

impl Generator {
    fn function(&mut self, index: usize) {
        self.scalars.clear();
        self.calls_left = 2;
        let arity = self.rng.usize(1..=10);
        let parameters: Vec<_> = (0..arity).map(|_| self.declare(None)).collect();
        let is_inlined = index + 1 < FUNCTIONS && self.rng.u32(..3) == 0;
        let kind =
            if is_inlined { "static inline __attribute__((always_inline))" } else { "APART" };
        writeln!(self.text, "{kind} i64 f{index}({}) {{", parameters.join(", ")).unwrap();
        self.line("tick++;");
        if self.rng.bool() {
            let test = format!("({} & 7) == 1", self.operand());
            self.open("if", &test);
            let result = self.expression(1);
            self.leave(&result);
            self.text += "}\n";
        }
        for _ in 0..self.rng.usize(2..=5 * (index + 1)) {
            self.local();
        }
        self.statements(2, 6);
        let kept = self.scalars.clone().into_iter().filter(|_| self.rng.u32(..4) > 0);
        let sum: String = kept.map(|it| format!(" + (u64){}", it.as_integer())).collect();
        self.leave(&format!("0{sum}"));
        self.text += "}\n";
        self.arities.push(arity);
    }

    fn declare(&mut self, ty: Option<&'static str>) -> String {
        let ty = ty.unwrap_or_else(|| self.types[self.rng.usize(..self.types.len())]);
        let name = self.name();
        self.scalars.push(Scalar { name: name.clone(), ty, is_free: true });
        format!("{ty} {name}")
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn trace(&self, side: u8) -> String {
        let shown: String = self.scalars.iter().map(|it| format!("SHOW({})", it.name)).collect();
        format!("AT({side}, {shown})")
    }

    fn line(&mut self, statement: &str) {
        writeln!(self.text, "{}; {statement} {};", self.trace(0), self.trace(1)).unwrap();
    }

    fn leave(&mut self, result: &str) {
        writeln!(self.text, "{}; return {result};", self.trace(0)).unwrap();
    }

    fn open(&mut self, keyword: &str, test: &str) {
        writeln!(self.text, "{keyword} ({}, {test}) {{", self.trace(0)).unwrap();
    }

    /// A value for a variable of type `ty`. A float holds a small integer, so that it prints exactly.
    fn value(&mut self, ty: &str) -> String {
        let value = match self.rng.u32(..8) {
            0 => self.rng.i32(-9..99).to_string(),
            1 => format!("probe({})", self.operand()),
            2 if self.calls_left > 0 && !self.arities.is_empty() => {
                self.calls_left -= 1;
                let callee = self.rng.usize(..self.arities.len());
                self.call(callee)
            }
            _ => self.expression(2),
        };
        match ty {
            "double" => format!("(i16)({value})"),
            "_Bool" => format!("(({value}) & 4) != 0"),
            _ => value,
        }
    }

    fn call(&mut self, callee: usize) -> String {
        let arity = self.arities[callee];
        let argument = |_| format!("(i32)({})", self.expression(1));
        let arguments: Vec<_> = (0..arity).map(argument).collect();
        format!("f{callee}({})", arguments.join(", "))
    }

    fn operand(&mut self) -> String {
        if self.scalars.is_empty() || self.rng.u32(..6) == 0 {
            return format!("table[{}]", self.rng.u32(..8));
        }
        self.scalars[self.rng.usize(..self.scalars.len())].as_integer()
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u32(..5) == 0 {
            return self.operand();
        }
        let ty = ["u32", "u32", "u64"][self.rng.usize(..3)];
        let x = self.expression(depth - 1);
        match self.rng.u32(..8) {
            0 => format!("(({ty}){x} + {})", self.rng.u32(1..3000)),
            1 => format!("({x} >> {})", self.rng.u32(1..8)),
            2 => format!("(({ty}){x} << {})", self.rng.u32(1..20)),
            3 => format!("({x} < {})", self.operand()),
            _ => {
                let operator = ["+", "-", "*", "^", "&", "|"][self.rng.usize(..6)];
                format!("(({ty}){x} {operator} ({ty}){})", self.expression(depth - 1))
            }
        }
    }

    /// Declares a scalar, with its address taken or not, or a struct.
    fn local(&mut self) {
        let name = self.name();
        let scalar = |name: String, ty| Scalar { name, ty, is_free: true };
        match self.rng.u32(..10) {
            0 => {
                let value = self.struct_value();
                self.line(&format!("struct S {name} = {value};"));
                self.scalars
                    .extend(FIELDS.map(|(field, ty)| scalar(format!("{name}.{field}"), ty)));
            }
            kind => {
                let ty =
                    if kind == 1 { "i32" } else { self.types[self.rng.usize(..self.types.len())] };
                let value = self.value(ty);
                self.line(&format!("{ty} {name} = {value};"));
                self.scalars.push(scalar(name.clone(), ty));
                if kind == 1 {
                    self.line(&format!("poke(&{name});"));
                }
            }
        }
    }

    fn some_struct(&mut self) -> Option<String> {
        let structs = self.scalars.iter().filter_map(|it| it.name.strip_suffix(".a"));
        self.rng.choice(structs.collect::<Vec<_>>()).map(String::from)
    }

    fn struct_value(&mut self) -> String {
        let copied = self.some_struct().filter(|_| self.rng.bool());
        copied.unwrap_or_else(|| format!("make({})", self.operand()))
    }

    fn assignment(&mut self) -> String {
        let free: Vec<_> = self.scalars.iter().filter(|it| it.is_free).cloned().collect();
        let target = self.rng.choice(free).expect("there is a parameter");
        match (self.rng.u32(..12), self.some_struct()) {
            (0, Some(whole)) => format!("{whole} = {};", self.struct_value()),
            (1, _) if target.ty == "i32" => format!("poke(&{});", target.name),
            (2, _) => format!("table[{}] = {};", self.rng.u32(..8), self.expression(1)),
            _ => format!("{} = {};", target.name, self.value(target.ty)),
        }
    }

    fn statements(&mut self, depth: u32, most: usize) {
        for _ in 0..self.rng.usize(1..=most) {
            match self.rng.u32(..if depth == 0 { 5 } else { 10 }) {
                0 => self.local(),
                1..5 => {
                    let assignment = self.assignment();
                    self.line(&assignment);
                }
                5..8 => self.branches(depth - 1),
                _ => self.repeat(depth - 1),
            }
        }
    }

    /// The statements of a block, which ends with `last` and then `closing`.
    fn block(&mut self, depth: u32, last: &[String], closing: &str) {
        let outer = self.scalars.len();
        self.statements(depth, 3);
        for statement in last {
            self.line(statement);
        }
        self.scalars.truncate(outer);
        writeln!(self.text, "{}; {closing}", self.trace(0)).unwrap();
    }

    /// An `if` or a `switch`, whose arms may end alike.
    fn branches(&mut self, depth: u32) {
        let tail: Vec<_> = (0..self.rng.u32(..3)).map(|_| self.assignment()).collect();
        let test = self.expression(1);
        if self.rng.u32(..4) == 0 {
            self.open("switch", &format!("{test} & 7"));
            for label in ["case 0: case 5", "case 1", "case 2", "case 3", "default"] {
                writeln!(self.text, "{label}: {{").unwrap();
                self.block(0, &tail, "break; }");
            }
            self.text += "}\n";
        } else {
            self.open("if", &format!("{test} & 2"));
            if self.rng.bool() {
                self.block(depth, &tail, "} else {");
            }
            self.block(depth, &tail, "}");
        }
    }

    /// A loop over `table`, whose counter may serve nothing else.
    fn repeat(&mut self, depth: u32) {
        let counter = self.name();
        let start = self.rng.u32(..4);
        self.line(&format!("long {counter} = {start};"));
        self.text += "do {\n";
        let total = self.scalars.iter().rfind(|it| it.is_free && it.ty != "double").cloned();
        let hidden = self.scalars.len();
        self.scalars.push(Scalar { name: counter.clone(), ty: "long", is_free: false });
        self.line("tick++;");
        let outer = self.scalars.len();
        if self.rng.bool() {
            self.statements(depth, 3);
        }
        let total = total.map_or("sink".into(), |it| it.name);
        self.line(&format!("{total} = (u64){total} + table[{counter}];"));
        self.line(&format!("{counter}++;"));
        self.scalars.truncate(outer);
        writeln!(self.text, "}} while ({}, {counter} != {});", self.trace(0), start + 3).unwrap();
        self.scalars.truncate(hidden);
    }
}

/// One run of one line.
struct Visit {
    ticks: std::ops::RangeInclusive<u32>,
    /// Each scalar, before the line and perhaps after it.
    values: Vec<(String, i64)>,
}

/// What a program that was built with `-DTRACE` has printed.
pub struct Trace(HashMap<u32, Vec<Visit>>);

impl Trace {
    /// Reads the output.
    pub fn read(output: &str) -> Trace {
        let mut visits: HashMap<u32, Vec<Visit>> = HashMap::new();
        for row in output.lines().filter(|row| !row.is_empty()) {
            let mut words = row.split(' ');
            let [side, line, tick] = [(); 3].map(|()| words.next().unwrap().parse().unwrap());
            let pairs = words.map(|word| word.split_once('=').unwrap());
            let values = pairs.map(|(name, value)| (name.to_owned(), value.parse().unwrap()));
            let own = visits.entry(line).or_default();
            match own.last_mut().filter(|_| side == 1) {
                Some(visit) => {
                    visit.ticks = *visit.ticks.start()..=tick;
                    visit.values.extend(values);
                }
                None => own.push(Visit { ticks: tick..=tick, values: values.collect() }),
            }
        }
        Trace(visits)
    }

    /// The values that `scalar` has at `tick`, while the program is at `line` or else at any. There are
    /// none if it has not been declared yet, or if no statement of that line runs then.
    pub fn values(&self, line: Option<u32>, tick: u32, scalar: &str) -> Vec<i64> {
        let visits: Vec<&Visit> = match line {
            Some(line) => self.0.get(&line).into_iter().flatten().collect(),
            None => self.0.values().flatten().collect(),
        };
        let now = visits.into_iter().filter(|visit| visit.ticks.contains(&tick));
        let own = now.flat_map(|visit| &visit.values).filter(|(name, _)| name == scalar);
        own.map(|&(_, value)| value).collect()
    }
}
