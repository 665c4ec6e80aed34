//! Seeded random C programs that copy, assign and return structs in every way, to catch an
//! elision that changes what a program sees.
//!
//! A program prints a line for each of its functions. Every variable is initialised, and no
//! pointer is used after its object has gone, so any correct compiler gives the same lines.

use std::ops::Range;

use fastrand::Rng;

/// The functions that the programs call. They write results while they read arguments, so storage
/// that is wrongly shared shows.
const PRELUDE: &str = "#include <stdio.h>
typedef struct { unsigned v[6]; } Big;
typedef struct { Big first, second; } Pair;
static unsigned sum, dice;
static Big idle, *watched;
static void note(unsigned n) { sum = sum * 31 + n; }
static int toss(void) { return (dice = dice * 1103515245 + 12345) >> 16 & 1; }
static void look(const Big *b) { for (int i = 0; i < 6; i++) note(b->v[i]); }
static void bump(Big *b) { b->v[sum % 6] += sum; }
static void watch(Big *b) { watched = b; }
static void poke(void) { look(watched), bump(watched); }
static void unwatch(int *unused) { poke(), watched = &idle; }
static Big make(unsigned n) { Big r; for (int i = 0; i < 6; i++) r.v[i] = n + i; return r; }
static Big turn(const Big *b) { Big r; for (int i = 0; i < 6; i++) r.v[i] = b->v[5 - i]; return r; }
static Big pass(Big b) { b.v[0]++; return turn(&b); }
static Big spy(void) { return turn(watched); }
";

/// A program with a function `fN` for each seed.
pub fn program(seeds: Range<u64>) -> String {
    let mut text = PRELUDE.to_owned();
    let mut calls = String::new();
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let returns_pair = rng.u8(..4) == 0;
        let (ty, halves): (_, &[&str]) =
            if returns_pair { ("Pair", &["r.first", "r.second"]) } else { ("Big", &["r"]) };
        let mut writer = Writer { rng, returns_pair, visible: Vec::new(), names: 0 };
        text += &format!("{ty} f{seed}(unsigned n) {}\n", writer.block(Place::default()));
        let looks: String = halves.iter().map(|half| format!(" look(&{half});")).collect();
        calls += &format!(
            "  sum = 0, dice = {seed}, idle = make(0);
  for (int n = 0; n < 12; n++) {{ watched = &idle; {ty} r = f{seed}(n);{looks} }}
  printf(\"f{seed} %u\\n\", sum);\n"
        );
    }
    format!("{text}int main(void) {{\n{calls}  return 0;\n}}\n")
}

/// Where a block is.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: usize,
    in_loop: bool,
}

struct Writer {
    rng: Rng,
    returns_pair: bool,
    /// The expressions in scope that name a `Big`.
    visible: Vec<String>,
    names: usize,
}

impl Writer {
    fn block(&mut self, place: Place) -> String {
        let outer = self.visible.len();
        let mut statements = vec![self.declaration()];
        statements
            .extend((0..self.rng.usize(..5)).map(|_| self.statement(place)).collect::<Vec<_>>());
        match self.rng.u8(..5) {
            0 if place.in_loop => statements.push("break;".into()),
            1 if place.in_loop => statements.push("if (toss()) continue;".into()),
            2 | 3 if place.depth > 0 => {}
            _ => statements.push(self.exit()),
        }
        self.visible.truncate(outer);
        let indent = "  ".repeat(place.depth);
        let lines: String = statements.iter().map(|line| format!("{indent}  {line}\n")).collect();
        format!("{{\n{lines}{indent}}}")
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("x{}", self.names)
    }

    fn variable(&mut self) -> String {
        self.rng.choice(&self.visible).map_or("idle".into(), String::clone)
    }

    fn value(&mut self) -> String {
        let first = self.variable();
        let second = self.variable();
        match self.rng.u8(..11) {
            0 => "make(n + sum)".into(),
            1 => format!("turn(&{first})"),
            2 => format!("pass({first})"),
            3 => "spy()".into(),
            4 => format!("toss() ? {first} : {second}"),
            5 | 6 => format!("(Big){{{{n, {}, {first}.v[1]}}}}", self.rng.u8(..)),
            _ => first,
        }
    }

    /// An initialiser of a `Pair`. C does not order its two parts, so at most one has an effect.
    fn pair(&mut self) -> String {
        format!("{{{}, {}}}", self.value(), self.variable())
    }

    fn declaration(&mut self) -> String {
        let name = self.fresh_name();
        match self.rng.u8(..10) {
            0 => {
                let pair = self.pair();
                self.visible.extend([format!("{name}.first"), format!("{name}.second")]);
                format!("Pair {name} = {pair};")
            }
            1 if !self.visible.is_empty() => {
                let first = self.variable();
                let second = self.variable();
                self.visible.push(format!("(*{name})"));
                format!("Big *{name} = &{first}; if (toss()) {name} = &{second};")
            }
            _ => {
                let value = self.value();
                self.visible.push(name.clone());
                format!("Big {name} = {value};")
            }
        }
    }

    fn statement(&mut self, place: Place) -> String {
        let name = self.variable();
        let other = self.variable();
        let at = self.rng.u8(..6);
        let inner = Place { depth: place.depth + 1, ..place };
        match self.rng.u8(..if place.depth < 3 { 15 } else { 11 }) {
            0 => self.declaration(),
            1 | 2 => format!("{name} = {};", self.value()),
            3 => format!("{name}.v[{at}] = n + sum;"),
            4 => format!("{name}.v[n % 6] += {other}.v[{at}];"),
            5 => format!("note({name}.v[{at}]);"),
            6 => format!("{}(&{name});", if self.rng.bool() { "look" } else { "bump" }),
            7 => "poke();".into(),
            8 => format!(
                "note(&{name} == {});",
                if self.rng.bool() { "watched".into() } else { format!("&{other}") }
            ),
            9 => format!("if (toss()) {}", self.exit()),
            10 => {
                let guard = self.fresh_name();
                format!("watch(&{name}); int {guard} __attribute__((cleanup(unwatch)));")
            }
            11 | 12 => format!("if (toss()) {}", self.block(inner)),
            13 => format!("if (toss()) {} else {}", self.block(inner), self.block(inner)),
            _ => format!(
                "for (int i = 0; i < 3; i++) {}",
                self.block(Place { in_loop: true, ..inner })
            ),
        }
    }

    fn exit(&mut self) -> String {
        let value = if self.returns_pair { format!("(Pair){}", self.pair()) } else { self.value() };
        format!("return {value};")
    }
}
