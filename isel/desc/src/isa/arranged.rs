//! Reads and prints the operands whose text depends on an [arrangement](Arrangements).

use std::fmt::Write;

use super::parse::{Failure, ParseError, Reader, Stage};
use super::physical;
use super::syntax::{Hole, split_column};
use crate::assembly::Evaluate;
use crate::{Arrangements, ImmKind, Inst, Kind, Machine, Operand, RegClass};

/// A placeholder such as `{rd:wide}`, `{rt*3:same}` or `{t:bytes}`.
#[derive(Clone, Copy)]
pub(super) struct Arranged {
    /// A register, or the arrangement itself where the column holds numbers.
    pub subject: Hole,
    /// How many consecutive registers are written.
    count: u64,
    /// The index of the operand that is the arrangement.
    arrangement: usize,
    kind: &'static ImmKind,
    table: &'static Arrangements,
    column: usize,
}

impl Arranged {
    /// What `placeholder` stands for in the syntax of `inst`, if it names a column.
    pub fn of(inst: &Inst, placeholder: &str) -> Option<Arranged> {
        let (name, count, column) = split_column(placeholder);
        let operands = inst.form.operands;
        let (arrangement, kind, table) =
            operands.iter().enumerate().find_map(|(index, operand)| match operand.kind {
                Kind::Imm(kind) => Some((index, kind, kind.arrangements?)),
                Kind::Reg(_) => None,
            })?;
        let column = table.columns.iter().position(|&own| own == column)?;
        let index = operands.iter().position(|operand| operand.name == name)?;
        let subject = Hole { index, kind: operands[index].kind };
        Some(Arranged { subject, count: count.into(), arrangement, kind, table, column })
    }

    /// The arrangements that the instruction allows, among the rows that have a bit in `choices`:
    /// each with its bit, its value and its word in this column.
    fn candidates(self, choices: u64) -> impl Iterator<Item = (u64, i64, &'static str)> {
        self.table.rows.iter().zip(0..).filter_map(move |(&(value, words), row)| {
            (choices >> row & 1 != 0 && self.kind.fits(value)).then_some(())?;
            Some((1 << row, value, words.split_whitespace().nth(self.column)?))
        })
    }

    fn word(self, operands: &[Operand]) -> Option<&'static str> {
        let value = operands[self.arrangement].imm()?;
        self.candidates(u64::MAX).find(|candidate| candidate.1 == value).map(|it| it.2)
    }

    /// Appends its text, unless a register is still virtual.
    pub fn print(self, machine: &Machine, operands: &[Operand], out: &mut String) -> Option<()> {
        let word = self.word(operands)?;
        let Kind::Reg(class) = self.subject.kind else {
            out.push_str(word);
            return Some(());
        };
        let first = machine.number_in(class, physical(&operands[self.subject.index])?);
        let (before, after) = word.split_once('*')?;
        for step in 0..self.count {
            let separator = if step == 0 { "" } else { ", " };
            // Writing to a `String` cannot fail.
            let _ = write!(out, "{separator}{before}{}{after}", self.after(first, step));
        }
        Some(())
    }

    /// The number of the register `steps` after `first`.
    fn after(self, first: u64, steps: u64) -> u64 {
        (first + steps) % u64::from(self.table.registers)
    }
}

/// The number that stands for the `*` of `word` at the start of `text`, and the length of that.
fn fit(word: &str, text: &str) -> Option<(u64, usize)> {
    let (before, after) = word.split_once('*')?;
    let skip = |at: usize, wanted: &str| {
        text.get(at..at + wanted.len())?.eq_ignore_ascii_case(wanted).then_some(at + wanted.len())
    };
    let start = skip(0, before)?;
    let end = start + text[start..].bytes().take_while(u8::is_ascii_digit).count();
    Some((text[start..end].parse().ok()?, skip(end, after)?))
}

impl Reader<'_> {
    /// Reads a register, or a list of them, which may be written as `first - last`.
    pub(super) fn arranged_registers(
        &mut self,
        arranged: Arranged,
        class: &RegClass,
        operands: &mut [Operand],
    ) -> Result<(), Failure> {
        self.rest();
        let start = *self;
        let first = self.arranged_number(arranged, operands)?;
        let reg = class.order.iter().find(|&&reg| self.machine.number_in(class, reg) == first);
        operands[arranged.subject.index] =
            (*reg.ok_or_else(|| start.expected(arranged.subject.kind))?).into();
        let is_range = arranged.count > 1 && self.rest().starts_with('-');
        for step in if is_range { arranged.count - 1 } else { 1 }..arranged.count {
            self.literal(if is_range { "-" } else { "," })?;
            self.rest();
            let start = *self;
            let wanted = arranged.after(first, step);
            if self.arranged_number(arranged, operands)? != wanted {
                return Err(start.expected(format_args!("the register with the number {wanted}")));
            }
        }
        Ok(())
    }

    /// Reads one register's number, and keeps the arrangements in which it can be written so.
    fn arranged_number(
        &mut self,
        arranged: Arranged,
        operands: &mut [Operand],
    ) -> Result<u64, Failure> {
        let text = self.rest();
        let mut found = None;
        let mut left = 0;
        for (bit, value, word) in arranged.candidates(self.choices) {
            if let Some(fitting) = fit(word, text) {
                found.get_or_insert((value, fitting));
                left |= bit;
            }
        }
        let Some((value, (number, len))) = found else {
            let words = arranged.candidates(self.choices);
            let mut words: Vec<_> =
                words.map(|it| format!("`{}`", it.2.replace('*', "N"))).collect();
            words.sort();
            words.dedup();
            return Err(self.expected(words.join(" or ")));
        };
        self.choices = left;
        self.at += len;
        operands[arranged.arrangement] = value.into();
        Ok(number)
    }

    /// Checks the number that ends a line and that the arrangement has already decided.
    pub(super) fn arranged_constant(
        &mut self,
        arranged: Arranged,
        operands: &[Operand],
        evaluate: &mut Evaluate,
    ) -> Result<(), Failure> {
        let written = self.expression(arranged.subject, None)?;
        let word = arranged.word(operands).unwrap_or_default();
        let message = match evaluate(written.text) {
            Ok(value) if value.imm().is_some_and(|it| word.parse() == Ok(it)) => return Ok(()),
            Ok(_) => format!("`{}` must be {word}", written.text),
            Err(message) => message,
        };
        Err((Stage::Values, ParseError { at: written.at, message }))
    }
}
