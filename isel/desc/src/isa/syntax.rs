//! Assembly templates, taken apart once for the printer and the parser.

use crate::{Alias, Expr, Inst, Kind};

/// The text before the first `{name}`, the name, and the text after it.
pub(crate) const fn split_placeholder(syntax: &str) -> Option<(&str, &str, &str)> {
    let (mut open, mut at) = (None, 0);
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
}

impl Spelling {
    pub fn of_inst(inst: &'static Inst) -> Spelling {
        let operands = inst.form.operands;
        let hole = |name: &str| {
            let index = operands.iter().position(|operand| operand.name == name)?;
            Some(Hole { index, kind: operands[index].kind })
        };
        let (suffix, pieces) = pieces(inst.form.syntax, hole);
        Spelling {
            inst,
            alias: None,
            mnemonic: inst.mnemonic,
            suffix,
            pieces,
            count: operands.len(),
        }
    }

    pub fn of_alias(alias: &'static Alias) -> Spelling {
        let (inst, mut count) = (alias.means.inst, 0);
        let (suffix, pieces) = pieces(alias.syntax, |_| {
            let index = count;
            count += 1;
            let is_it = |expr: &Expr| matches!(*expr, Expr::Var(var) if usize::from(var) == index);
            let place = alias.means.operands.iter().position(is_it)?;
            Some(Hole { index, kind: inst.form.operands[place].kind })
        });
        Spelling { inst, alias: Some(alias), mnemonic: alias.mnemonic, suffix, pieces, count }
    }
}

fn pieces(
    mut syntax: &'static str,
    mut hole: impl FnMut(&str) -> Option<Hole>,
) -> (Option<Hole>, Vec<Piece>) {
    let (mut suffix, mut pieces) = (None, Vec::new());
    while let Some((before, name, rest)) = split_placeholder(syntax) {
        pieces.extend((!before.is_empty()).then_some(Piece::Text(before)));
        match rest.strip_prefix('\t').filter(|_| pieces.is_empty()) {
            Some(operands) => (suffix, syntax) = (hole(name), operands),
            None => {
                pieces.extend(hole(name).map(Piece::Operand));
                syntax = rest;
            }
        }
    }
    pieces.extend((!syntax.is_empty()).then_some(Piece::Text(syntax)));
    (suffix, pieces)
}
