//! Random functions on `long double`, whose values must stay in step with the x87 stack through
//! branches, loops, calls and spills. Each is compiled by dagsmith and by clang, and the two must agree.

use std::fs;

use dagsmith_harness::{Failure, Machine, Result, Run, scratch};
use dagsmith_tests::{Verdict, check_all, quick_or_full};
use fastrand::Rng;

use crate::dagsmith;

const FUNCTIONS: usize = 12;

const PRELUDE: &str = "
typedef long double real;
real halve(real), unused(void);
_Complex long double pair(real, real);
extern volatile double doubles[4];
extern volatile long longs[4];
";

const MAIN: &str = r#"
#include <stdio.h>
#include <string.h>
volatile double doubles[4];
volatile long longs[4];
real halve(real x) { return x / 2; }
real unused(void) { return 1; }
_Complex long double pair(real x, real y) { return __builtin_complex(y + 1, x); }

typedef real Function(const real *, real *, unsigned);

/* Gives whether the stack ends empty, and never overflowed or underflowed. */
static int run(Function *function, real *out, unsigned bits) {
  real in[12];
  for (int i = 0; i < 12; i++) in[i] = (i * 7 % 12 - 5.5L) / 3;
  for (int i = 0; i < 4; i++) doubles[i] = longs[i] = i + 2;
  unsigned short state[14];
  __asm__ volatile("fnclex" ::: "memory");
  out[12] = function(in, out, bits);
  __asm__ volatile("fnstenv %0; fldenv %0" : "=m"(state) :: "memory");
  return !(state[2] & 0x40) && state[4] == 0xffff;
}

static int check(Function *ours, Function *theirs, int number) {
  for (unsigned round = 0; round < 24; round++) {
    real a[13] = {0}, b[13] = {0};
    int holds = run(theirs, b, round * 2654435761u) && run(ours, a, round * 2654435761u);
    for (int i = 0; i < 13; i++) holds &= a[i] == b[i] || a[i] != a[i] && b[i] != b[i];
    if (!holds) return fprintf(stderr, "function %d differs in round %u\n", number, round), 1;
  }
  return 0;
}
#define CHECK(n) Function ours_##n, theirs_##n; wrong |= check(ours_##n, theirs_##n, n);
"#;

struct Generator {
    rng: Rng,
    variables: usize,
    labels: usize,
}

impl Generator {
    fn variable(&mut self) -> String {
        format!("v{}", self.rng.usize(..self.variables))
    }

    fn expression(&mut self, depth: u32) -> String {
        let slot = self.rng.u32(..4);
        match if depth == 0 { 16 } else { self.rng.u32(..18) } {
            0..10 => {
                let operator = self.rng.choice(['+', '-', '-', '*', '/']).unwrap();
                format!(
                    "({} {operator} {})",
                    self.expression(depth - 1),
                    self.expression(depth - 1)
                )
            }
            10 => format!("-__builtin_fabsl({})", self.expression(depth - 1)),
            11 => format!("(real)({}){}", ["float", "double"][slot as usize % 2], self.variable()),
            12 => format!("(real){}[{slot}]", self.rng.choice(["doubles", "longs"]).unwrap()),
            13 => format!("({} ? {} : {})", self.condition(), self.variable(), self.variable()),
            14 => format!("{}.25L", slot),
            _ => self.variable(),
        }
    }

    fn condition(&mut self) -> String {
        if self.rng.bool() {
            return format!("(bits >> {} & 1)", self.rng.u32(..32));
        }
        let operator = self.rng.choice(["<", "<=", ">", "==", "!="]).unwrap();
        format!("({} {operator} {})", self.variable(), self.expression(1))
    }

    fn statements(&mut self, depth: u32) -> String {
        (0..self.rng.u32(1..4)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let x = self.variable();
        let y = self.variable();
        match self.rng.u32(if depth == 0 { 7..24 } else { 0..24 }) {
            0..3 => {
                let [yes, no] = [(); 2].map(|()| self.statements(depth - 1));
                format!("if {} {{\n{yes}}} else {{\n{no}}}\n", self.condition())
            }
            3..5 => format!("for (int i = bits % 5; i--;) {{\n{}}}\n", self.statements(depth - 1)),
            5 => {
                let cases = (0..5).map(|case| format!("case {case}: {}break;\n", self.statement(0)));
                format!("switch (bits % 7) {{\n{}}}\n", cases.collect::<String>())
            }
            6 => {
                self.labels += 1;
                let n = self.labels;
                let [first, second] = [(); 2].map(|()| self.statements(depth - 1));
                format!(
                    "{{ static void *volatile to[] = {{&&a{n}, &&b{n}}}; goto *to[bits >> 9 & 1]; }}\n\
                     a{n}:; {first}b{n}:; {second}"
                )
            }
            7 => match self.rng.u32(..4) {
                0 => format!("{x} = halve({y});\n"),
                1 => "unused();\n".into(),
                2 => format!("{x} = __imag__ pair({x}, {y});\n"),
                _ => format!("{{ _Complex long double z = pair({x}, {y}); {x} = __real__ z - __imag__ z; }}\n"),
            },
            8 => "__asm__ volatile(\".rept 8; fldz; .endr; .rept 8; fstp %%st(0); .endr\" ::: \"st\", \"st(1)\", \
                  \"st(2)\", \"st(3)\", \"st(4)\", \"st(5)\", \"st(6)\", \"st(7)\");\n".into(),
            9 | 10 => format!("{{ real t = {x}; {x} = {y}; {y} = t; }}\n"),
            11 => format!("doubles[1] = {x};\n"),
            12 => format!("if (__builtin_fabsl({x}) < 1e9) longs[1] = {x};\n"),
            13 => format!("if {} return {x};\n", self.condition()),
            _ => format!("{x} = {};\n", self.expression(2)),
        }
    }
}

fn function(number: usize, rng: &mut Rng) -> String {
    let variables = rng.usize(2..=12);
    let mut generator = Generator { rng: rng.fork(), variables, labels: 0 };
    let loads: String = (0..variables).map(|i| format!("real v{i} = in[{i}];\n")).collect();
    let body: String = (0..3).map(|_| generator.statements(2)).collect();
    let stores: String = (0..variables).step_by(2).map(|i| format!("out[{i}] = v{i};\n")).collect();
    format!(
        "real NAME({number})(const real *in, real *out, unsigned bits) {{\n{loads}{body}{stores}return v1;\n}}\n"
    )
}

#[test]
#[ignore = "needs clang-22 and gcc"]
fn long_doubles_agree_with_clang() -> Result {
    const FLAGS: [&[&str]; 4] = [&["-O2"], &["-O2", "-mno-red-zone", "-g"], &["-Os"], &["-O1"]];
    let machine = Machine::X86_64;
    check_all(quick_or_full(0..8, 0..400), |&seed| {
        let rng = &mut Rng::with_seed(seed);
        let functions: String = (0..FUNCTIONS).map(|number| function(number, rng)).collect();
        let checks: String = (0..FUNCTIONS).map(|number| format!("CHECK({number})\n")).collect();
        let folder = scratch()?;
        let path = |name: &str| folder.path().join(name);
        fs::write(path("ours.c"), format!("#define NAME(n) ours_##n\n{PRELUDE}{functions}"))?;
        let main = format!("{MAIN}int main(void) {{\nint wrong = 0;\n{checks}return wrong;\n}}\n");
        fs::write(
            path("main.c"),
            format!("#define NAME(n) theirs_##n\n{PRELUDE}{functions}{main}"),
        )?;

        machine.clang().arg("-c").arg(path("main.c")).arg("-o").arg(path("main.o")).run()?;
        let backend = dagsmith(machine).with(&[if seed % 3 == 2 { "-O0" } else { "-O3" }]);
        backend
            .compile_source(&path("ours.c"), FLAGS[seed as usize % 4], &path("ours.o"))
            .and_then(|()| machine.link_and_run(&[&path("ours.o"), &path("main.o")], 20))
            .map(|_| Verdict::Passed)
            .map_err(|failure| {
                Failure(format!("{failure}\n    the sources are in {}", folder.keep().display()))
            })
    })
}
