//! From an instruction and its operands to assembly text.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::syntax::{Hole, Piece, Spelling};
use super::{own_entry, physical};
use crate::{Inst, Kind, Machine, Operand, Reg, RegClass};

/// How assembly is printed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Style {
    /// Use aliases, and print a short form as what it stands for. Off under `-M no-aliases`.
    pub aliases: bool,
    /// Call a register by the first of its other names, as under `-M numeric`.
    pub numeric: bool,
    /// Write numbers in hexadecimal.
    pub hex: bool,
}

impl Default for Style {
    fn default() -> Style {
        Style { aliases: true, numeric: false, hex: false }
    }
}

/// For each instruction, the aliases that are printed, and last its own syntax.
pub(super) type Table = FxHashMap<&'static Inst, Vec<Spelling>>;

impl Machine {
    /// Appends the mnemonic of `inst`, a tab and `operands`.
    ///
    /// `other` prints what only the caller can: symbols, blocks, and pc-relative numbers.
    pub fn print(
        &self,
        out: &mut String,
        inst: &'static Inst,
        operands: &[Operand],
        style: Style,
        other: &mut dyn FnMut(&mut String, &Operand),
    ) {
        if let (true, [meaning, ..]) = (style.aliases, inst.means) {
            return self.print(out, meaning.inst, &meaning.apply(operands).operands, style, other);
        }
        let mut printer = Printer { machine: self, out, style, other };
        let spellings = self.isa.print.get_or_init(|| self.spellings()).get(inst);
        for spelling in spellings.into_iter().flatten() {
            let is_blank = |&(index, blank): &(usize, Operand)| {
                operands[index] == blank
                    || blank.reg().is_some() && operands[index].reg() == blank.reg()
            };
            let Some(alias) = spelling.alias else {
                if spelling.blanks.iter().all(is_blank) {
                    return printer.line(spelling, operands);
                }
                continue;
            };
            if style.aliases
                && let Some(own) = alias.means.solve(operands, spelling.count, |_, _| true)
            {
                return printer.line(spelling, &own);
            }
        }
        printer.line(&Spelling::of_inst(inst), operands);
    }

    /// What assembly calls `reg` as a member of `class`.
    pub fn reg_name(&self, class: &RegClass, reg: Reg, style: Style) -> &'static str {
        let info = self.reg(reg);
        let numeric = info.aliases.first().copied().filter(|_| style.numeric);
        own_entry(class, class.names, reg).or(numeric).unwrap_or(info.name)
    }

    fn spellings(&self) -> Table {
        let mut table = Table::default();
        let aliases =
            self.target().assembly_aliases().filter(|alias| alias.printed).map(Spelling::of_alias);
        for spelling in
            aliases.chain(self.assembled().flat_map(|inst| Spelling::all_of(self, inst)))
        {
            table.entry(spelling.inst).or_default().push(spelling);
        }
        table
    }
}

struct Printer<'a> {
    machine: &'a Machine,
    out: &'a mut String,
    style: Style,
    other: &'a mut dyn FnMut(&mut String, &Operand),
}

impl Printer<'_> {
    fn line(&mut self, spelling: &Spelling, operands: &[Operand]) {
        self.out.push_str(spelling.mnemonic);
        if let Some(suffix) = spelling.suffix {
            self.operand(suffix, operands);
        }
        if !spelling.pieces.is_empty() {
            self.out.push('\t');
        }
        for piece in &spelling.pieces {
            match *piece {
                Piece::Text(text) => self.out.push_str(text),
                Piece::Operand(hole) => self.operand(hole, operands),
                Piece::Arranged(arranged) => {
                    if arranged.print(self.machine, operands, self.out).is_none() {
                        self.operand(arranged.subject, operands);
                    }
                }
            }
        }
    }

    fn operand(&mut self, hole: Hole, operands: &[Operand]) {
        let operand = &operands[hole.index];
        match (hole.kind, physical(operand), operand.imm()) {
            (Kind::Reg(class), Some(reg), _) => {
                self.out.push_str(self.machine.reg_name(class, reg, self.style))
            }
            (Kind::Imm(kind), _, Some(value)) if !kind.pc_relative => {
                match (kind.name_of(value, self.machine.features()), kind.notation) {
                    (Some(name), _) => self.out.push_str(name),
                    (None, Some(notation)) => self.out.push_str(&(notation.write)(value)),
                    (None, None) => self.number(value),
                }
            }
            _ => (self.other)(self.out, operand),
        }
    }

    fn number(&mut self, value: i64) {
        let sign = if value < 0 { "-" } else { "" };
        // Writing to a `String` cannot fail.
        let _ = match self.style.hex {
            true => write!(self.out, "{sign}{:#x}", value.unsigned_abs()),
            false => write!(self.out, "{value}"),
        };
    }
}
