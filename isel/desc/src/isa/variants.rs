//! Instructions that stand for one another: short forms, aliases and inverse branches.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::physical;
use crate::{Expr, Inst, Machine, McInst, Meaning, Op, Operand, OperandDecl, Place, Stmt};

/// For each instruction, its short forms with the meaning under which each replaces it.
pub(super) type Table = FxHashMap<&'static Inst, Vec<(&'static Inst, &'static Meaning)>>;

pub(super) type Operands = SmallVec<[Operand; 4]>;

impl Meaning {
    /// The instruction, given the operands of what stands for it.
    pub(super) fn apply(&self, own: &[Operand]) -> McInst {
        let operand = |expr: &Expr| match *expr {
            Expr::Var(var) => own[usize::from(var)],
            Expr::Phys(reg) => reg.into(),
            Expr::Lit(value) => value.into(),
            _ => unreachable!("the macros refuse trees in a meaning"),
        };
        McInst { inst: self.inst, operands: self.operands.iter().map(operand).collect() }
    }

    /// The `count` operands with which it becomes `operands`, if there are any that `admit` takes.
    #[inline]
    pub(super) fn solve(
        &self,
        operands: &[Operand],
        count: usize,
        admit: impl Fn(usize, &Operand) -> bool,
    ) -> Option<Operands> {
        let mut found = [0; 16];
        let mut seen = 0u32;
        for (index, (expr, operand)) in self.operands.iter().zip(operands).enumerate() {
            let agrees = match *expr {
                Expr::Var(var) if seen >> var & 1 == 0 => {
                    *found.get_mut(usize::from(var))? = index as u8;
                    seen |= 1 << var;
                    admit(var.into(), operand)
                }
                Expr::Var(var) => {
                    let first = &operands[usize::from(found[usize::from(var)])];
                    first == operand || (first.reg().is_some() && first.reg() == operand.reg())
                }
                Expr::Phys(reg) => physical(operand) == Some(reg),
                Expr::Lit(value) => operand.imm() == Some(value),
                _ => false,
            };
            if !agrees {
                return None;
            }
        }
        let mut own = smallvec![];
        for &index in found[..count].iter() {
            Operands::push(&mut own, operands[usize::from(index)]);
        }
        Some(own)
    }
}

impl McInst {
    /// What a short form stands for; any other instruction as it is.
    pub fn lengthened(self) -> McInst {
        match self.inst.means {
            [meaning, ..] => meaning.apply(&self.operands),
            [] => self,
        }
    }
}

impl Machine {
    /// The short form of `inst` that takes `operands`. None takes a symbol or a block.
    #[inline]
    pub fn shorten(&self, inst: &'static Inst, operands: &[Operand]) -> Option<McInst> {
        let table = self.isa.variants.get_or_init(|| self.short_forms());
        table.get(inst)?.iter().find_map(|&(short, meaning)| {
            let declared = short.form.operands;
            let admit =
                |index: usize, operand: &Operand| self.admits(declared[index].kind, operand);
            let own = meaning.solve(operands, declared.len(), admit)?;
            let is_in_place = |(declared, operand): (&OperandDecl, &Operand)| match declared.place {
                Place::Tied(input) => operand.reg() == own[usize::from(input)].reg(),
                Place::Fixed(reg) => physical(operand) == Some(reg),
                Place::Field(_) | Place::Free => true,
            };
            declared
                .iter()
                .zip(&own)
                .all(is_in_place)
                .then_some(McInst { inst: short, operands: own })
        })
    }

    fn short_forms(&self) -> Table {
        let mut table = Table::default();
        for short in self.instructions() {
            for meaning in short.means {
                table.entry(meaning.inst).or_default().push((short, meaning));
            }
        }
        table
    }

    /// The branch that, with the same operands, is taken exactly when `inst` is not.
    pub fn inverse_branch(&self, inst: &'static Inst) -> Option<&'static Inst> {
        self.isa.inverses.get_or_init(|| self.inverse_branches()).get(inst).copied()
    }

    fn inverse_branches(&self) -> FxHashMap<&'static Inst, &'static Inst> {
        let tested = |branch| Some((branch, condition(branch)?));
        let own: Vec<_> = self.instructions().filter_map(tested).collect();
        let with_inverse = |(branch, test): (&'static Inst, &Expr)| {
            let opposes = |(other, its): &&(&Inst, &Expr)| {
                std::ptr::eq(other.form, branch.form) && opposite(test, its)
            };
            Some((branch, own.iter().find(opposes)?.0))
        };
        self.target().instructions().filter_map(tested).filter_map(with_inverse).collect()
    }
}

/// The condition of an instruction that branches and does nothing else.
fn condition(inst: &'static Inst) -> Option<&'static Expr> {
    match inst.semantics {
        [Stmt { value: Expr::Node(Op::brcond, _, [condition, _]), .. }] => Some(condition),
        _ => None,
    }
}

fn opposite(a: &Expr, b: &Expr) -> bool {
    use Expr::{Lit, Node};
    match (a, b) {
        (Node(Op::flags_hold, _, [x, Lit(s)]), Node(Op::flags_hold, _, [y, Lit(t)])) => {
            equal(x, y) && (s ^ t) & 0xffff == 0xffff
        }
        (Node(op, _, [x, y]), Node(other, _, [v, w])) => {
            op.inverse() == Some(*other) && equal(x, v) && equal(y, w)
        }
        _ => false,
    }
}

fn equal(a: &Expr, b: &Expr) -> bool {
    match (a, b) {
        (Expr::Var(a), Expr::Var(b)) => a == b,
        (Expr::Lit(a), Expr::Lit(b)) => a == b,
        (Expr::Phys(a), Expr::Phys(b)) => a == b,
        (Expr::Node(op, ty, xs), Expr::Node(other, other_ty, ys)) => {
            (op, ty) == (other, other_ty) && xs.iter().zip(*ys).all(|(x, y)| equal(x, y))
        }
        _ => false,
    }
}
