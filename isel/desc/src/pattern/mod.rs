//! Selection patterns and address modes, as [`patterns!`](crate::patterns) and
//! [`address_mode!`](crate::address_mode) declare them.

mod display;
mod macros;

use std::fmt;

pub use display::Notation;

use crate::{Expr, ImmKind, Inst, Kind, Modifier, Op, Reg, RegClass, Requires, Ty};

/// The most variables of a pattern, and operands of an instruction that is selected by its semantics.
pub const MAX_VARS: usize = 12;

/// A tree of DAG nodes, and the instructions that replace it.
#[derive(Debug)]
pub struct Pattern {
    /// The name in the description.
    pub name: &'static str,
    /// Where it is written.
    pub source: SourceLine,
    /// Its variables.
    pub vars: &'static [(&'static str, VarKind)],
    /// The type of the tree; [`Ty::none`] where it follows from the tree or from the result.
    pub ty: Ty,
    /// What it matches.
    pub from: Expr,
    /// What must hold besides.
    pub guards: &'static [Guard],
    /// What it becomes, in order. Those that have a value give the tree's values; in an address
    /// mode there is one for each part.
    pub to: &'static [Build],
    /// The features that it needs beyond those of its instructions.
    pub requires: Requires,
}

/// A line of a target's description.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct SourceLine {
    /// The file, as rustc was given it.
    pub file: &'static str,
    /// The line, from one.
    pub line: u32,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// What a pattern's variable stands for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum VarKind {
    /// Any value of a type that the class holds.
    Reg(&'static RegClass),
    /// A constant that fits the kind; where an operator takes a symbol or a block, that.
    Imm(&'static ImmKind),
    /// See [`CONSTANT`].
    Constant,
    /// See [`WORD_BITS`].
    WordBits,
}

/// The kind of a variable that matches any integer constant, sign-extended from its type.
pub const CONSTANT: VarKind = VarKind::Constant;
/// The kind of a variable that matches the symbol of an address operator or a call.
pub const SYMBOL: VarKind = VarKind::Constant;
/// The kind of a variable that matches the block of a branch.
pub const LABEL: VarKind = VarKind::Constant;
/// The kind of a variable that matches nothing, and gives formulas the width of the word.
pub const WORD_BITS: VarKind = VarKind::WordBits;

impl VarKind {
    /// The class, for a register.
    pub fn class(self) -> Option<&'static RegClass> {
        if let VarKind::Reg(class) = self { Some(class) } else { None }
    }

    /// The kind of a variable that stands for an operand.
    pub const fn of(kind: Kind) -> VarKind {
        match kind {
            Kind::Reg(class) => VarKind::Reg(class),
            Kind::Imm(kind) => VarKind::Imm(kind),
        }
    }
}

/// The value of each variable that stands for a constant, by its index.
pub type Constants = [i64; MAX_VARS];

/// A Rust expression over a pattern's constants.
#[derive(Clone, Copy, Debug)]
pub struct Formula<T> {
    /// The expression as it is written.
    pub text: &'static str,
    /// Computes it.
    pub eval: fn(&Constants) -> T,
}

/// A condition on a match.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Guard {
    /// A condition on the constants.
    Holds(Formula<bool>),
    /// Nothing outside the tree uses a node inside it.
    Unshared,
    /// The variable's value has no other use.
    OneUse(u8),
    /// At least this many of the variable's top bits are known to be equal.
    SignBits(u8, Formula<i64>),
    /// These bits of the variable are known to be zero.
    ZeroBits(u8, Formula<i64>),
    /// No user looks past this many low bits of the tree's value.
    LowBitsUsed(u32),
    /// The function does, or does not, ask for small code.
    SmallCode(bool),
    /// Each symbol whose address is matched is known to be aligned to this many bytes.
    Aligned(u32),
}

/// A part of a pattern's result.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Build {
    /// What a variable matched.
    Var(u8),
    /// A number.
    Lit(i64),
    /// A number that follows from the constants.
    Computed(Formula<i64>),
    /// A fixed register.
    Phys(Reg),
    /// A part of a symbol's address.
    Symbol {
        /// The relocation operator.
        modifier: Modifier,
        /// Its name in the description.
        name: &'static str,
        /// The variable that matched the symbol.
        symbol: u8,
        /// A constant variable that is added to the symbol.
        offset: Option<u8>,
    },
    /// A node with its suffix, which is selected in turn.
    Node(Op, Ty, &'static [Build]),
    /// An instruction with its inputs. Its value is the named output, or else the first one of the
    /// sort that its place needs.
    Inst(&'static Inst, Option<&'static str>, &'static [Build]),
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

/// Gives the macros one spelling for a class, a kind of immediate, and [`CONSTANT`] and its like.
#[doc(hidden)]
pub struct KindOf<T: 'static>(pub &'static T);

macro_rules! kinds {
    ($($type:ty: |$it:ident| $var:expr $(, $operand:expr)?;)+) => {$(
        #[doc(hidden)]
        impl KindOf<$type> {
            pub const fn var(self) -> VarKind { let $it = self.0; $var }
            $(pub const fn operand(self) -> Kind { let $it = self.0; $operand })?
        }
    )+};
}

kinds! {
    RegClass: |class| VarKind::Reg(class),  Kind::Reg(class);
    ImmKind:  |kind|  VarKind::Imm(kind),   Kind::Imm(kind);
    Kind:     |kind|  VarKind::of(*kind),   *kind;
    VarKind:  |kind|  *kind;
}

impl Pattern {
    /// The first mistake in a row that can be seen without a machine.
    #[doc(hidden)]
    pub const fn mistake(&self) -> Option<&'static str> {
        if self.vars.len() > MAX_VARS {
            return Some("a pattern has at most 12 variables");
        }
        let Some(bound) = bound_by(std::slice::from_ref(&self.from)) else {
            return Some("an operator has the wrong number of operands");
        };
        let mut index = 0;
        while index < self.vars.len() {
            if (bound >> index & 1 == 0) != matches!(self.vars[index].1, VarKind::WordBits) {
                return Some("a variable does not appear in the tree that is matched");
            }
            index += 1;
        }
        mistake_in(self.to)
    }
}

/// A bit for each variable in `trees`; `None` if an operator has the wrong number of operands.
const fn bound_by(mut trees: &[Expr]) -> Option<u32> {
    let mut bound = 0;
    while let [tree, rest @ ..] = trees {
        let below = match tree {
            Expr::Var(var) => Some(1 << *var),
            Expr::Node(op, _, operands) if op.arity() == operands.len() || op.arity() == 0 => {
                bound_by(operands)
            }
            Expr::Address(_, parts) => bound_by(parts),
            Expr::Node(..) => None,
            _ => Some(0),
        };
        let Some(below) = below else { return None };
        bound = bound | below;
        trees = rest;
    }
    Some(bound)
}

const fn mistake_in(mut results: &[Build]) -> Option<&'static str> {
    while let [result, rest @ ..] = results {
        let mistake = match result {
            Build::Node(op, _, operands) if op.arity() != operands.len() => {
                Some("an operator in the result has the wrong number of operands")
            }
            Build::Inst(inst, _, inputs)
                if inst.form.operands.len() != inst.form.outputs as usize + inputs.len() =>
            {
                Some("an instruction in the result has the wrong number of inputs")
            }
            Build::Node(_, _, below) | Build::Inst(_, _, below) => mistake_in(below),
            _ => None,
        };
        if mistake.is_some() {
            return mistake;
        }
        results = rest;
    }
    None
}

/// What the name at the head of a list in a result stands for: an operator or an instruction.
#[doc(hidden)]
pub struct Head<T: 'static>(pub &'static T);

#[doc(hidden)]
impl Head<Op> {
    pub const fn build(self, suffix: Option<&'static str>, operands: &'static [Build]) -> Build {
        let suffix = match suffix {
            Some(name) => Ty::named(name).expect("the suffix of an operator is a type"),
            None => Ty::none,
        };
        Build::Node(*self.0, suffix, operands)
    }
}

#[doc(hidden)]
impl Head<Inst> {
    pub const fn build(self, output: Option<&'static str>, inputs: &'static [Build]) -> Build {
        Build::Inst(self.0, output, inputs)
    }
}

/// Stops compilation with a message that names the row.
#[doc(hidden)]
pub const fn refuse(row: &str, mistake: &str) {
    let mut text = [0; 256];
    let mut len = 0;
    let mut pieces: &[&str] = &["pattern `", row, "`: ", mistake];
    while let [piece, rest @ ..] = pieces {
        let (_, free) = text.split_at_mut(len);
        free.split_at_mut(piece.len()).0.copy_from_slice(piece.as_bytes());
        len = len + piece.len();
        pieces = rest;
    }
    if let Ok(text) = std::str::from_utf8(text.split_at(len).0) {
        panic!("{}", text);
    }
}
