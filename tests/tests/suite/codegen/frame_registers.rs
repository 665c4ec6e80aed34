//! Inline assembly against every register that a frame may reserve: the frame pointer, the base
//! pointer, the scratch registers and the link register.
//!
//! Each random function keeps values in registers, in spill slots and in locals across statements
//! that name those registers as clobbers, inputs and outputs, and returns the sum of them all. Its
//! caller has a frame with both pointers, and checks the sum on the simulator.

use std::fmt::Write;

use dagsmith_harness::{Failure, Result};
use dagsmith_tests::{Verdict, check_all, quick_or_full};
use fastrand::Rng;

const FUNCTIONS: usize = 24;

/// How a target's assembly names its registers, and copies one to another.
#[derive(Debug)]
struct Dialect {
    march: &'static str,
    word: &'static str,
    /// The registers that a frame may reserve.
    registers: &'static [&'static str],
    prefix: &'static str,
    copy: &'static str,
    /// Jumps to the label that follows.
    jump: &'static str,
    /// The size of a local that puts other slots out of an offset's reach.
    large: usize,
}

const RISCV64: Dialect = Dialect {
    march: "myriscvx64",
    word: "i64",
    registers: &["s0", "s1", "t6", "t3", "ra"],
    prefix: "",
    copy: "mv TO, FROM",
    jump: "j",
    large: 40_000,
};

const DIALECTS: &[Dialect] = &[
    RISCV64,
    Dialect { march: "myriscvx32", word: "i32", ..RISCV64 },
    Dialect {
        march: "aarch64",
        registers: &["x29", "x19", "x16", "x30"],
        copy: "mov TO, FROM",
        jump: "b",
        ..RISCV64
    },
    Dialect {
        march: "x86-64",
        registers: &["rbp", "rbx", "r11"],
        prefix: "%",
        copy: "movq FROM, TO",
        jump: "jmp",
        ..RISCV64
    },
    Dialect {
        march: "tiny16",
        word: "i16",
        registers: &["r6", "r5"],
        prefix: "",
        copy: "mov TO, FROM",
        jump: "jmp",
        large: 2_000,
    },
];

/// What a statement does with one register.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Clobber,
    Input,
    Output,
    /// An output that is tied to an input, and passes it on.
    Both,
}

/// The body of one function, while it is written.
struct Body<'a> {
    dialect: &'a Dialect,
    rng: &'a mut Rng,
    text: String,
    names: usize,
    /// The values to add up at the end, and their sum.
    terms: Vec<String>,
    sum: u16,
}

impl Body<'_> {
    fn line(&mut self, line: &str) {
        writeln!(self.text, "  {}", line.replace("WORD", self.dialect.word)).unwrap();
    }

    fn define(&mut self, instruction: &str) -> String {
        self.names += 1;
        let name = format!("%v{}", self.names);
        self.line(&format!("{name} = {instruction}"));
        name
    }

    /// A value that the compiler cannot know, and that counts towards the sum.
    fn unknown(&mut self) -> String {
        let number = self.rng.u16(1..500);
        self.sum += number;
        self.line(&format!("store volatile WORD {number}, ptr @cell"));
        self.define("load volatile WORD, ptr @cell")
    }

    /// Stores a value in a new local, and gives its address.
    fn local(&mut self, alloca: &str) -> String {
        let address = self.define(&format!("alloca {alloca}"));
        let value = self.unknown();
        self.line(&format!("store volatile WORD {value}, ptr {address}"));
        address
    }

    /// A statement that passes a value through each register that it does not clobber.
    fn statement(&mut self) {
        let dialect = self.dialect;
        let mut chosen = Vec::new();
        for &name in dialect.registers {
            let roles = [Role::Clobber, Role::Input, Role::Output, Role::Both];
            if let Some(&role) = roles.get(self.rng.usize(..roles.len() + 2)) {
                chosen.push((name, role));
            }
        }
        let count = chosen.iter().filter(|(_, role)| *role != Role::Clobber).count();
        let copy = |to: &str, from: &str| dialect.copy.replace("TO", to).replace("FROM", from);
        let mut outputs = vec![];
        let mut inputs = vec![];
        let mut clobbers = vec![];
        let mut lines = vec![];
        for (name, role) in chosen {
            let reg = format!("{}{name}", dialect.prefix);
            let index = outputs.len();
            let (line, output, input) = match role {
                Role::Clobber => {
                    let sp = if dialect.prefix.is_empty() { "sp" } else { "%rsp" };
                    lines.push(copy(&reg, sp));
                    clobbers.push(format!("~{{{name}}}"));
                    continue;
                }
                Role::Input => {
                    (copy(&format!("${index}"), &reg), "=&r".into(), format!("{{{name}}}"))
                }
                Role::Output => (
                    copy(&reg, &format!("${}", count + index)),
                    format!("=&{{{name}}}"),
                    "r".into(),
                ),
                Role::Both => {
                    (copy(&format!("${index}"), &reg), format!("={{{name}}}"), index.to_string())
                }
            };
            lines.push(line);
            outputs.push(output);
            inputs.push(input);
        }
        let args: Vec<String> = (0..count).map(|_| format!("WORD {}", self.unknown())).collect();
        let constraints = [outputs, inputs, clobbers].concat();
        self.call_asm(lines, constraints, &args);
    }

    /// Writes the statement as a call or as `asm goto`, with an output for each argument.
    fn call_asm(&mut self, mut lines: Vec<String>, mut constraints: Vec<String>, args: &[String]) {
        let ty = match args.len() {
            0 => "void".into(),
            1 => "WORD".into(),
            count => format!("{{ {} }}", vec!["WORD"; count].join(", ")),
        };
        let label = self.rng.bool().then_some(self.text.len());
        let mut keyword = "call";
        let mut targets = String::new();
        if let Some(label) = label {
            let operands = 2 * args.len();
            lines.extend(
                self.rng.bool().then(|| format!("{} ${{{operands}:l}}", self.dialect.jump)),
            );
            constraints.insert(operands, "!i".into());
            keyword = "callbr";
            targets = format!(" to label %next{label} [label %away{label}]");
        }
        let text = lines.join("\\0A");
        let constraints = constraints.join(",");
        let list = args.join(", ");
        let call =
            format!("{keyword} {ty} asm sideeffect \"{text}\", \"{constraints}\"({list}){targets}");
        let result = (!args.is_empty()).then(|| self.define(&call));
        if result.is_none() {
            self.line(&call);
        }
        if let Some(label) = label {
            self.line(&format!("away{label}:\n  br label %next{label}\nnext{label}:"));
        }
        match result {
            Some(whole) if args.len() > 1 => {
                for index in 0..args.len() {
                    let part = self.define(&format!("extractvalue {ty} {whole}, {index}"));
                    self.terms.push(part);
                }
            }
            result => self.terms.extend(result),
        }
    }
}

/// Function number `index`, and its result. The bits of the number choose the shape of its frame.
fn function(dialect: &Dialect, rng: &mut Rng, index: usize) -> (String, u16) {
    let mut body = Body { dialect, rng, text: String::new(), names: 0, terms: Vec::new(), sum: 0 };
    let large = format!(
        "[{} x i8], align {}",
        dialect.large,
        dialect.word[1..].parse::<u32>().unwrap() / 8
    );
    let shapes = [large.as_str(), "WORD, align 64", "WORD, WORD %one"];
    let mut locals = vec![body.local("WORD")];
    for (bit, alloca) in shapes.into_iter().enumerate() {
        locals.extend((index >> bit & 1 != 0).then(|| body.local(alloca)));
    }
    for _ in 0..body.rng.usize(..36) {
        let value = body.unknown();
        body.terms.push(value);
    }
    for _ in 0..body.rng.usize(1..=3) {
        body.statement();
    }
    for address in locals {
        let value = body.define(&format!("load volatile WORD, ptr {address}"));
        body.terms.push(value);
    }
    let mut total = "0".to_owned();
    for term in std::mem::take(&mut body.terms) {
        total = body.define(&format!("add WORD {total}, {term}"));
    }
    body.line(&format!("ret WORD {total}"));
    let policy = body.rng.choice(["none", "reserved", "all"]).unwrap();
    let heading = format!("define WORD @f{index}(WORD %one) \"frame-pointer\"=\"{policy}\"");
    (format!("{heading} {{\n{}}}\n", body.text), body.sum)
}

/// A program that exits with 0, or with one more than the number of the function that went wrong.
fn program(dialect: &Dialect, seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut text = String::from("@cell = global WORD 0\n@one = global WORD 1\n");
    let mut main = String::from(
        "define WORD @main() {
  %one = load volatile WORD, ptr @one
  %fixed = alloca WORD, align 64
  %moving = alloca WORD, WORD %one
  store volatile WORD 0, ptr %moving
  br label %check0\n",
    );
    for index in 0..FUNCTIONS {
        let (function, sum) = function(dialect, &mut rng, index);
        let next = index + 1;
        text += &function;
        main += &format!(
            "check{index}:
  store volatile WORD {sum}, ptr %fixed
  %found{index} = call WORD @f{index}(WORD %one)
  %wanted{index} = load volatile WORD, ptr %fixed
  %same{index} = icmp eq WORD %found{index}, %wanted{index}
  br i1 %same{index}, label %check{next}, label %wrong{index}
wrong{index}:
  ret WORD {next}\n"
        );
    }
    main += &format!(
        "check{FUNCTIONS}:\n  %zero = load volatile WORD, ptr %moving\n  ret WORD %zero\n}}\n"
    );
    (text + &main).replace("WORD", dialect.word)
}

#[test]
fn inline_assembly_may_name_every_register_of_the_frame() -> Result {
    let mut cases = Vec::new();
    for (index, dialect) in DIALECTS.iter().enumerate() {
        for seed in 0..quick_or_full(4, 200) {
            cases.push((dialect.march, ["-O2", "-O0"][seed % 2], seed as u64, index));
        }
    }
    check_all(cases, |&(march, level, seed, index)| {
        let workdir = crate::workdir().with("a.ll", program(&DIALECTS[index], seed));
        let outcome =
            workdir.run(&format!("run -verify-machineinstrs -march={march} {level} a.ll"));
        match outcome.status {
            Some(0) => Ok(Verdict::Passed),
            status => Err(Failure(format!("ended with {status:?}\n{}", outcome.err))),
        }
    })
}
