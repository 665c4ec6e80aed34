//! Random programs that are free of undefined behaviour and can be shrunk.
//!
//! A program is a list of statements, each of which makes one integer from earlier ones. A
//! statement may branch, loop or call inside, but it runs once. So it can be replaced by the value
//! that it had, and the rest of the program computes what it did before.

mod statements;

use std::fmt::Write;

use crate::rng::Rng;
pub(crate) use statements::Abilities;

/// Writes out what `main` has stored in `@out`. It is folded up, as it is the same in every report.
const PRINTER: &str = "declare i32 @putchar(i32)
define void @print(i16 %n) { s: br label %l l: %i = phi i16 [0, %s], [%j, %l] %j = add i16 %i, 1
  %p = getelementptr i8, ptr @out, i16 %i %b = load i8, ptr %p %c = zext i8 %b to i32
  call i32 @putchar(i32 %c) %d = icmp eq i16 %j, %n br i1 %d, label %e, label %l e: ret void }
";

/// The bytes of output for each value that is shown.
const SHOWN_BYTES: usize = 8;

#[derive(Clone)]
struct Statement {
    bits: u32,
    /// The statements that `{0}`, `{1}`, … stand for.
    inputs: Vec<usize>,
    /// Lines of `main` that define `%$`. In both texts, `$` stands for the statement's own name.
    code: String,
    /// What it needs outside `main`.
    definitions: String,
}

impl Statement {
    /// A value that the compiler cannot know.
    fn input(bits: u32, value: i64) -> Statement {
        let value = if bits == 1 { value & 1 } else { value << (64 - bits) >> (64 - bits) };
        let code = format!("%$ = load volatile i{bits}, ptr @$");
        Statement {
            bits,
            inputs: Vec::new(),
            code,
            definitions: format!("@$ = global i{bits} {value}"),
        }
    }
}

/// A random program.
#[derive(Clone)]
pub(crate) struct Program {
    statements: Vec<Statement>,
    /// The statements whose values it prints.
    shown: Vec<usize>,
}

impl Program {
    pub fn new(seed: u64, abilities: Abilities) -> Program {
        let mut rng = Rng::new(seed);
        let count = 4 + rng.below(40);
        let statements = statements::generate(&mut rng, abilities, count);
        // Showing all would give every value a second use, which keeps patterns from matching.
        let is_read =
            |index: usize| statements[index..].iter().any(|later| later.inputs.contains(&index));
        let shown =
            (0..statements.len()).filter(|&index| !is_read(index) || rng.one_in(4)).collect();
        Program { statements, shown }
    }

    /// The program as IR.
    pub fn text(&self) -> String {
        let mut definitions = String::new();
        let mut main = String::new();
        for index in self.needed() {
            let statement = &self.statements[index];
            let name = format!("v{index}");
            let mut code = statement.code.replace('$', &name);
            for (position, input) in statement.inputs.iter().enumerate() {
                code = code.replace(&format!("{{{position}}}"), &format!("%v{input}"));
            }
            indent(&mut definitions, &statement.definitions.replace('$', &name));
            indent(&mut main, &code);
        }
        for (position, &index) in self.shown.iter().enumerate() {
            let bits = self.statements[index].bits;
            let stored = bits.next_power_of_two().max(8);
            let mut value = format!("%v{index}");
            if stored != bits {
                _ = writeln!(main, "  {value}.shown = zext i{bits} {value} to i{stored}");
                value += ".shown";
            }
            _ = writeln!(
                main,
                "  store i{stored} {value}, ptr getelementptr (i8, ptr @out, i16 {})",
                position * SHOWN_BYTES
            );
        }
        let bytes = self.shown.len() * SHOWN_BYTES;
        format!(
            "@out = global [{bytes} x i8] zeroinitializer, align 8\n{definitions}\
             define i32 @main() {{\n{main}  call void @print(i16 {bytes})\n  ret i32 0\n}}\n{PRINTER}"
        )
    }

    /// The statements on which those that are shown depend, in order.
    fn needed(&self) -> Vec<usize> {
        let mut needed = vec![false; self.statements.len()];
        for &index in self.shown.iter() {
            needed[index] = true;
        }
        for index in (0..needed.len()).rev() {
            if needed[index] {
                for &input in self.statements[index].inputs.iter() {
                    needed[input] = true;
                }
            }
        }
        (0..needed.len()).filter(|&index| needed[index]).collect()
    }

    /// The values of the statements that are shown, read from the program's `output`.
    pub fn shown_values(&self, output: &[u8], big_endian: bool) -> Vec<(String, i64)> {
        let value = |(&index, bytes): (&usize, &[u8])| {
            let mut bytes = bytes
                [..self.statements[index].bits.next_power_of_two().div_ceil(8) as usize]
                .to_vec();
            if !big_endian {
                bytes.reverse();
            }
            (
                format!("%v{index}"),
                bytes.iter().fold(0, |value, &byte| value << 8 | i64::from(byte)),
            )
        };
        self.shown.iter().zip(output.chunks_exact(SHOWN_BYTES)).map(value).collect()
    }

    /// A smaller program that still `fails`. `values_in` gives a program's right shown values.
    pub fn shrink(
        mut self,
        values_in: impl Fn(&Program) -> Vec<(String, i64)>,
        fails: impl Fn(&Program) -> bool,
    ) -> Program {
        let values =
            values_in(&Program { shown: (0..self.statements.len()).collect(), ..self.clone() });
        let alone =
            self.needed().into_iter().map(|index| Program { shown: vec![index], ..self.clone() });
        self = { alone }.find(&fails).unwrap_or(self);
        for position in (0..self.shown.len()).rev() {
            let mut smaller = self.clone();
            smaller.shown.remove(position);
            if !smaller.shown.is_empty() && fails(&smaller) {
                self = smaller;
            }
        }
        for (index, &(_, value)) in values.iter().enumerate().rev() {
            if self.needed().contains(&index) && !self.statements[index].inputs.is_empty() {
                let mut smaller = self.clone();
                smaller.statements[index] = Statement::input(self.statements[index].bits, value);
                if fails(&smaller) {
                    self = smaller;
                }
            }
        }
        self
    }
}

/// Appends `lines`, with instructions set in by two spaces.
fn indent(out: &mut String, lines: &str) {
    for line in lines.lines().map(str::trim) {
        let outermost = line.ends_with(':')
            || line == "}"
            || line.starts_with('@')
            || line.starts_with("define");
        _ = writeln!(out, "{}{line}", if outermost { "" } else { "  " });
    }
}

#[cfg(test)]
mod tests {
    use dagsmith_ir::{Module, interp};

    use super::*;

    fn output(program: &Program) -> Vec<u8> {
        let text = program.text();
        let outcome = Module::read(text.clone()).and_then(|module| interp::run(&module, 1 << 20));
        let outcome = outcome.unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert!(!outcome.chose_freely);
        outcome.output
    }

    const ALL: Abilities = Abilities { float: true, double: true };

    #[test]
    fn programs_are_valid_and_defined() {
        for seed in 0..200 {
            let program = Program::new(seed, ALL);
            assert_eq!(output(&program).len(), program.shown.len() * SHOWN_BYTES);
        }
    }

    #[test]
    fn shrinking_keeps_the_guilty_statement_and_its_inputs() {
        let guilty = |program: &Program| program.text().contains("llvm.ctpop");
        let program = (0..)
            .map(|seed| Program::new(seed, ALL))
            .find(|program| guilty(program) && program.needed().len() > 20)
            .unwrap();
        let small = program.shrink(|program| program.shown_values(&output(program), false), guilty);
        assert_eq!(small.needed().len(), 2, "{}", small.text());
    }
}
