//! What follows from the declaration of instructions: their bits and their text, in both directions.
//!
//! Each direction has a table, which is made when it is first needed.

mod arranged;
mod decode;
mod encode;
mod parse;
mod print;
mod syntax;
mod variants;

use std::sync::OnceLock;

pub use encode::{EncodeError, Encoding};
pub use parse::ParseError;
pub use print::Style;
use rustc_hash::FxHashMap;
pub(crate) use syntax::{split_column, split_placeholder};

use crate::{ImmKind, Inst, Kind, Machine, Operand, Reg, RegClass};

/// The tables that have been made so far.
#[derive(Default)]
pub(crate) struct Tables {
    decode: OnceLock<Vec<&'static Inst>>,
    inverses: OnceLock<FxHashMap<&'static Inst, &'static Inst>>,
    parse: OnceLock<parse::Table>,
    print: OnceLock<print::Table>,
    variants: OnceLock<variants::Table>,
}

impl std::fmt::Debug for Tables {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Tables").finish_non_exhaustive()
    }
}

impl Machine {
    /// The instructions that it has.
    pub fn instructions(&self) -> impl Iterator<Item = &'static Inst> {
        self.target().instructions().filter(|inst| self.has_inst(inst))
    }

    /// The instructions that it [assembles](Machine::assembles).
    fn assembled(&self) -> impl Iterator<Item = &'static Inst> {
        self.target().instructions().filter(|inst| self.assembles(inst))
    }

    /// Whether `inst` may stand in its assembly and its objects.
    pub fn assembles(&self, inst: &Inst) -> bool {
        self.target().hooks.assembles_all_features || self.has_inst(inst)
    }

    /// Whether `operand` is a physical register or a number that `kind` allows.
    #[inline]
    pub fn admits(&self, kind: Kind, operand: &Operand) -> bool {
        match (kind, operand) {
            (Kind::Reg(class), _) => {
                physical(operand).is_some_and(|reg| class.members.contains(reg))
            }
            (Kind::Imm(kind), &Operand::Imm(value)) => self.immediate_bits(kind, value).is_some(),
            _ => false,
        }
    }

    #[inline]
    fn immediate_bits(&self, kind: &ImmKind, value: i64) -> Option<u64> {
        kind.encode(value).filter(|_| !kind.below_word || value < self.word().bits().into())
    }

    /// The number of a member of `class`.
    #[inline]
    fn number_in(&self, class: &RegClass, reg: Reg) -> u64 {
        own_entry(class, class.numbers, reg).unwrap_or(self.reg(reg).number).into()
    }
}

#[inline]
fn physical(operand: &Operand) -> Option<Reg> {
    operand.reg()?.physical()
}

/// What one of the optional tables of `class` says about `reg`.
#[inline]
fn own_entry<T: Copy>(class: &RegClass, table: &[T], reg: Reg) -> Option<T> {
    table.iter().zip(class.order).find(|&(_, &member)| member == reg).map(|(&entry, _)| entry)
}
