//! Selection patterns and address modes.

use crate::{Expr, Kind, Requires};

/// A tree of DAG nodes, and the instructions that replace it.
#[derive(Debug)]
pub struct Pattern {
    /// The name in the description.
    pub name: &'static str,
    /// Its variables.
    pub vars: &'static [(&'static str, Kind)],
    /// What it matches.
    pub from: Expr,
    /// What it becomes: one expression, or in an address mode one for each part.
    pub to: &'static [Expr],
    /// The features that it needs beyond those of its instructions.
    pub requires: Requires,
}

/// A compound operand: several operands of an instruction that together name an address.
#[derive(Debug)]
pub struct AddressMode {
    /// The name in the description.
    pub name: &'static str,
    /// Its parts. The first is the base register, which a stack slot may stand in for, and the
    /// last is the offset.
    pub parts: &'static [(&'static str, Kind)],
    /// The address, in terms of the parts.
    pub value: Expr,
    /// The ways to take the parts from a DAG.
    pub patterns: &'static [Pattern],
}
