//! Assembly templates, taken apart once for the printer and the parser.

use super::arranged::Arranged;
use crate::{Alias, Expr, Inst, Kind, Machine, Operand};

/// The text before the first `{name}`, the name, and the text after it.
pub(crate) const fn split_placeholder(syntax: &str) -> Option<(&str, &str, &str)> {
    let mut open = None;
    let mut at = 0;
    while at < syntax.len() {
        match (syntax.as_bytes()[at], open) {
            (b'{', _) => open = Some(at),
            (b'}', Some(open)) => {
                let (head, tail) = syntax.split_at(at);
                let (before, name) = head.split_at(open);
                return Some((before, name.split_at(1).1, tail.split_at(1).1));
            }
            (b' ' | b',', _) => open = None,
            _ => {}
        }
        at += 1;
    }
    None
}

/// The parts of a placeholder `name*count:column`. By default the count is one and the column empty.
pub(crate) const fn split_column(placeholder: &str) -> (&str, u8, &str) {
    let mut at = 0;
    while at < placeholder.len() && placeholder.as_bytes()[at] != b':' {
        at += 1;
    }
    let (name, column) = placeholder.split_at(at);
    let column = if column.is_empty() { column } else { column.split_at(1).1 };
    match name.as_bytes() {
        [.., b'*', count @ b'1'..=b'9'] => (name.split_at(at - 2).0, *count - b'0', column),
        _ => (name, 1, column),
    }
}

/// An operand in a template.
#[derive(Clone, Copy)]
pub(super) struct Hole {
    /// Its number in the instruction or the alias.
    pub index: usize,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub(super) enum Piece {
    Text(&'static str),
    Operand(Hole),
    Arranged(Arranged),
}

/// One way to write an instruction.
#[derive(Clone)]
pub(super) struct Spelling {
    pub inst: &'static Inst,
    /// `None` for the instruction's own syntax.
    pub alias: Option<&'static Alias>,
    pub mnemonic: &'static str,
    /// The operand that is written as part of the mnemonic.
    pub suffix: Option<Hole>,
    pub pieces: Vec<Piece>,
    /// How many operands it has.
    pub count: usize,
    /// The parts of an address that it leaves out, each with the value that it must have.
    pub blanks: Vec<(usize, Operand)>,
}

impl Spelling {
    /// The instruction's own spellings: one for each way to write its address, if it has one.
    pub fn all_of(machine: &Machine, inst: &'static Inst) -> impl Iterator<Item = Spelling> {
        let codec = inst.codec().filter(|_| inst.form.syntax.contains("{@}"));
        let full = Spelling::of_inst(inst);
        let shorter =
            codec.and_then(|codec| codec.addresses.split_last()).map_or(&[][..], |(_, rest)| rest);
        let with = |address: &&'static str| {
            let mut spelling = Spelling::with_address(inst, address);
            let left_out =
                full.holes().filter(|hole| spelling.holes().all(|own| own.index != hole.index));
            spelling.blanks = left_out
                .filter_map(|hole| Some((hole.index, blank(machine, hole.kind)?)))
                .collect();
            spelling
        };
        shorter.iter().map(with).collect::<Vec<_>>().into_iter().chain([full])
    }

    fn holes(&self) -> impl Iterator<Item = Hole> {
        self.pieces
            .iter()
            .filter_map(|piece| if let Piece::Operand(hole) = piece { Some(*hole) } else { None })
    }

    /// The instruction's own spelling, with nothing left out.
    pub fn of_inst(inst: &'static Inst) -> Spelling {
        Spelling::with_address(
            inst,
            inst.codec().and_then(|codec| codec.addresses.last()).unwrap_or(&""),
        )
    }

    fn with_address(inst: &'static Inst, address: &'static str) -> Spelling {
        let operands = inst.form.operands;
        let mut hole = |name: &str| {
            let index = operands.iter().position(|operand| operand.name == name)?;
            Some(Hole { index, kind: operands[index].kind })
        };
        let (suffix, pieces) = pieces(inst, inst.form.syntax, address, &mut hole);
        Spelling {
            inst,
            alias: None,
            mnemonic: inst.mnemonic,
            suffix,
            pieces,
            count: operands.len(),
            blanks: Vec::new(),
        }
    }

    pub fn of_alias(alias: &'static Alias) -> Spelling {
        let inst = alias.means.inst;
        let mut count = 0;
        let (suffix, pieces) = pieces(inst, alias.syntax, "", &mut |_| {
            let index = count;
            count += 1;
            let is_it = |expr: &Expr| matches!(*expr, Expr::Var(var) if usize::from(var) == index);
            let place = alias.means.operands.iter().position(is_it)?;
            Some(Hole { index, kind: inst.form.operands[place].kind })
        });
        Spelling {
            inst,
            alias: Some(alias),
            mnemonic: alias.mnemonic,
            suffix,
            pieces,
            count,
            blanks: Vec::new(),
        }
    }
}

/// The value of a part of an address that is not written.
fn blank(machine: &Machine, kind: Kind) -> Option<Operand> {
    match kind {
        Kind::Reg(class) => class
            .order
            .iter()
            .find(|&&reg| machine.reg(reg).constant.is_some())
            .map(|&reg| reg.into()),
        Kind::Imm(kind) => kind.decode(0).map(Operand::Imm),
    }
}

fn pieces(
    inst: &Inst,
    mut syntax: &'static str,
    address: &'static str,
    hole: &mut dyn FnMut(&str) -> Option<Hole>,
) -> (Option<Hole>, Vec<Piece>) {
    let mut suffix = None;
    let mut pieces = Vec::new();
    while let Some((before, name, rest)) = split_placeholder(syntax) {
        pieces.extend((!before.is_empty()).then_some(Piece::Text(before)));
        match rest.strip_prefix('\t').filter(|_| pieces.is_empty()) {
            Some(operands) => (suffix, syntax) = (hole(name), operands),
            None if name == "@" => {
                pieces.extend(self::pieces(inst, address, "", hole).1);
                syntax = rest;
            }
            None => {
                let arranged = || Arranged::of(inst, name).map(Piece::Arranged);
                pieces.extend(hole(name).map(Piece::Operand).or_else(arranged));
                syntax = rest;
            }
        }
    }
    pieces.extend((!syntax.is_empty()).then_some(Piece::Text(syntax)));
    (suffix, pieces)
}
