//! The instructions with which a machine of narrow words computes on wider numbers.
//!
//! # The problem
//!
//! On an 8-bit CPU nearly every sum, comparison and shift is a *carry chain*: one instruction for
//! each byte, joined by the carry flag. CPUs differ in every detail. A borrow may set the carry or
//! clear it, the first link may have to be a `clc`, and a zero flag may or may not remember the
//! bytes before.
//!
//! # The idea
//!
//! A description declares none of this. Its semantics are run on sample values (`probe`), and an
//! instruction that behaves as a link is one, however its row is spelled:
//!
//! ```text
//! ADD  out = (add x y)          g = (add_flags x y)      the first link of a sum
//! ADC  out = (add (add x y) c)  g = (adc_flags x y c)    a later one; with y = x, of a left shift
//! CPC                           g = (sbc_flags x y c)    a later link of a comparison
//! ```

mod flags;
mod probe;

use crate::conditions::{ALWAYS, CARRY, EQ, GE, LT, NE};
use crate::{Expr, ImmKind, Inst, Kind, Machine, Op, Stmt};

/// Wider words have sums of two at most, which need no chain.
const MAX_WORD_BITS: u32 = 16;

/// What a chain computes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ChainKind {
    /// A sum, from the lowest word.
    Add,
    /// A difference, from the lowest word.
    Sub,
    /// A shift left by one bit, from the lowest word.
    ShiftLeft,
    /// A logical shift right by one bit, from the highest word.
    ShiftRight,
    /// An arithmetic shift right by one bit. Only its first link is its own.
    ShiftRightSigned,
    /// The sign of one word, in all of its bits: a shift left, and then a borrow from nothing.
    Sign,
}

impl ChainKind {
    /// All of them, in the order of `kind as usize`.
    pub const ALL: [ChainKind; 6] = {
        use ChainKind::*;
        [Add, Sub, ShiftLeft, ShiftRight, ShiftRightSigned, Sign]
    };
}

/// What an input of a link is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum LinkInput {
    /// The word of the first number.
    First,
    /// The word of the second number.
    Second,
    /// The flags of the link before.
    Flags,
}

/// An instruction as a link of a chain.
#[derive(Clone, Debug)]
pub struct Link {
    /// The instruction.
    pub inst: &'static Inst,
    /// What it is a link of.
    pub kind: ChainKind,
    /// What each of its inputs is.
    pub inputs: Vec<LinkInput>,
    /// The output that gets its word. A link of a comparison has none.
    pub value: Option<u8>,
    /// The output that gets the flags.
    pub flags: u8,
    /// Whether it takes the carry of the link before.
    pub takes_carry: bool,
    /// Whether its zero flag speaks of all words so far.
    pub tracks_zero: bool,
    /// Whether its negative and overflow flags are those of a difference.
    pub tracks_sign: bool,
}

impl Link {
    /// The values that the second number's word may have.
    pub fn second(&self) -> Option<Kind> {
        let position = self.inputs.iter().position(|&input| input == LinkInput::Second)?;
        Some(self.inst.form.operands[usize::from(self.inst.form.outputs) + position].kind)
    }

    /// The kind of the second number's word, if that is an immediate.
    pub fn immediate(&self) -> Option<&'static ImmKind> {
        if let Kind::Imm(kind) = self.second()? { Some(kind) } else { None }
    }
}

/// The carry chains of a machine; see [`Machine::chains`].
#[derive(Debug, Default)]
pub struct Chains {
    links: Vec<Link>,
    /// The instructions that clear the carry flag, and that set it.
    presets: [Option<&'static Inst>; 2],
    /// Whether a borrow clears the carry flag.
    inverts_borrow: bool,
    /// The branches on the flags, each after its condition.
    branches: Vec<(i64, &'static Inst)>,
    /// The instructions whose negative and zero flags are those of their first output.
    describers: Vec<&'static Inst>,
}

impl Chains {
    /// `None` for a machine that has no link which takes a carry.
    pub(crate) fn of(machine: &Machine) -> Option<Chains> {
        if machine.word().bits() > MAX_WORD_BITS {
            return None;
        }
        let mut chains = Chains::default();
        let usable = |inst: &&Inst| machine.may_select(inst) && inst.means.is_empty();
        let mut inverted = Vec::new();
        for inst in machine.target().instructions().filter(usable) {
            chains.branches.extend(branch_condition(inst).map(|table| (table, inst)));
            chains.describers.extend(probe::describes_result(machine, inst).then_some(inst));
            let Some(probe) = probe::Probe::new(machine, inst) else { continue };
            if let Some(carry) = probe.preset() {
                chains.presets[usize::from(carry)].get_or_insert(inst);
            }
            chains.links.extend(probe.links(false));
            inverted.extend(probe.links(true));
        }
        let subtracts = |link: &Link| link.kind == ChainKind::Sub;
        // A comparison alone cannot tell: one with its operands swapped has the other polarity.
        chains.inverts_borrow =
            inverted.iter().any(|link| link.takes_carry && link.value.is_some());
        if chains.inverts_borrow {
            chains.links.retain(|link| !subtracts(link));
            chains.links.append(&mut inverted);
        }
        chains.links.iter().any(|link| link.takes_carry).then_some(chains)
    }

    /// The links of `kind` that do, or do not, take a carry.
    pub fn links(&self, kind: ChainKind, takes_carry: bool) -> impl Iterator<Item = &Link> + Clone {
        let kind = match kind {
            ChainKind::ShiftRightSigned if takes_carry => ChainKind::ShiftRight,
            _ => kind,
        };
        self.links.iter().filter(move |link| link.kind == kind && link.takes_carry == takes_carry)
    }

    /// The instruction after which a later link of `kind` can be the first.
    pub fn preset(&self, kind: ChainKind) -> Option<&'static Inst> {
        let carry = kind == ChainKind::Sub && self.inverts_borrow;
        self.presets[usize::from(carry)].filter(|_| kind != ChainKind::ShiftRightSigned)
    }

    /// Whether a chain of `kind` on registers can be made of the links that are `wanted`.
    fn has_chain(&self, kind: ChainKind, wanted: impl Fn(&Link) -> bool) -> bool {
        let has = |takes_carry| {
            self.links(kind, takes_carry).any(|link| link.immediate().is_none() && wanted(link))
        };
        has(true) && (has(false) || self.preset(kind).is_some())
    }

    /// Whether it computes `kind` on any number of words.
    pub fn computes(&self, kind: ChainKind) -> bool {
        match kind {
            ChainKind::Sign => {
                self.computes(ChainKind::ShiftLeft)
                    && !self.inverts_borrow
                    && self.computes(ChainKind::Sub)
            }
            // Without a link of its own, the sign is shifted out to the left first.
            ChainKind::ShiftRightSigned if self.links(kind, false).next().is_none() => {
                self.computes(ChainKind::ShiftLeft) && self.computes(ChainKind::ShiftRight)
            }
            _ => self.has_chain(kind, |link| link.value.is_some()),
        }
    }

    /// The branch that is taken if the difference before it shows `op`. That is `seteq`, `setult`,
    /// `setlt` or the inverse of one.
    pub fn branch(&self, op: Op) -> Option<&'static Inst> {
        let borrow = if self.inverts_borrow { ALWAYS ^ CARRY } else { CARRY };
        let table = match op {
            Op::seteq => EQ,
            Op::setne => NE,
            Op::setult => borrow,
            Op::setuge => ALWAYS ^ borrow,
            Op::setlt => LT,
            Op::setge => GE,
            _ => return None,
        };
        self.branch_on(table)
    }

    /// The branch on one of the [conditions](crate::conditions).
    pub fn branch_on(&self, condition: i64) -> Option<&'static Inst> {
        self.branches.iter().find(|&&(own, _)| own == condition).map(|&(_, inst)| inst)
    }

    /// The condition on which `branch` is taken.
    pub fn condition_of(&self, branch: &Inst) -> Option<i64> {
        self.branches.iter().find(|&&(_, inst)| inst == branch).map(|&(condition, _)| condition)
    }

    /// Whether the negative and zero flags that `inst` leaves are those of its first output.
    pub fn describes_result(&self, inst: &Inst) -> bool {
        self.describers.contains(&inst)
    }

    /// Whether `link` may stand in a comparison for `op`.
    pub fn decides(link: &Link, op: Op) -> bool {
        match op {
            Op::seteq | Op::setne => link.tracks_zero,
            Op::setlt | Op::setle | Op::setgt | Op::setge => link.tracks_sign,
            _ => true,
        }
    }

    /// Whether it can branch on the integer comparison `op` of numbers of `words` words.
    pub fn compares(&self, op: Op, words: usize) -> bool {
        let tests = match op {
            Op::seteq | Op::setne => [Op::seteq, Op::setne],
            Op::setlt | Op::setle | Op::setgt | Op::setge => [Op::setlt, Op::setge],
            Op::setult | Op::setule | Op::setugt | Op::setuge => [Op::setult, Op::setuge],
            _ => return false,
        };
        let decides = |link: &Link| Chains::decides(link, op);
        let mut first_links = self.links(ChainKind::Sub, false);
        let starts = first_links.any(|link| link.immediate().is_none() && decides(link));
        // No preset sets the zero flag.
        let goes_on = self.has_chain(ChainKind::Sub, decides) && (starts || tests[0] != Op::seteq);
        tests.into_iter().all(|test| self.branch(test).is_some())
            && (goes_on || words == 1 && starts)
    }
}

/// The condition of an instruction that takes the flags and a block, and only branches.
fn branch_condition(inst: &Inst) -> Option<i64> {
    use Expr::{Lit, Node, Var};
    match (inst.semantics, inst.form.operands.len()) {
        (
            [
                Stmt {
                    value: Node(Op::brcond, _, [Node(Op::flags_hold, _, test), Var(1)]), ..
                },
            ],
            2,
        ) => {
            if let [Var(0), Lit(table)] = test {
                Some(*table)
            } else {
                None
            }
        }
        _ => None,
    }
}
