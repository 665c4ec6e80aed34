//! Which of the condition flags an instruction reads, and which it changes.

use crate::{Effects, Expr, Inst, Kind, Machine, Op, Reg, Ty};

const ALL_FLAGS: u8 = 15;

#[doc(hidden)]
impl Machine {
    /// The register of the condition flags.
    #[inline]
    pub fn flags_register(&self) -> Option<Reg> {
        Some(self.class_for(Ty::flags)?.order[0])
    }

    fn is_flags(&self, kind: Kind) -> bool {
        matches!(kind, Kind::Reg(class) if self.flags_register() == Some(class.order[0]))
    }

    /// The flags on which `inst` may depend, as a mask of [`N_FLAG`](crate::conditions::N_FLAG)
    /// and the like.
    pub fn flags_read(&self, inst: &Inst) -> u8 {
        fn read(expr: &Expr, var: u8) -> u8 {
            match *expr {
                Expr::Node(Op::flags_hold, _, &[Expr::Var(own), Expr::Lit(table)])
                    if own == var =>
                {
                    let matters =
                        |flag: &u8| (0..16).any(|at| (table >> at ^ table >> (at ^ flag)) & 1 != 0);
                    [1, 2, 4, 8].into_iter().filter(matters).sum()
                }
                Expr::Node(_, _, operands) | Expr::Address(_, operands) => {
                    operands.iter().fold(0, |all, operand| all | read(operand, var))
                }
                Expr::Var(own) if own == var => ALL_FLAGS,
                _ => 0,
            }
        }
        let mut inputs = inst.form.operands.iter().zip(0..).skip(inst.form.outputs.into());
        match inputs.find(|(input, _)| self.is_flags(input.kind)) {
            None => 0,
            Some(_) if inst.semantics.is_empty() => ALL_FLAGS,
            Some((_, var)) => {
                inst.semantics.iter().fold(0, |all, stmt| all | read(&stmt.value, var))
            }
        }
    }

    /// The flags that `inst` may change.
    pub fn flags_written(&self, inst: &Inst) -> u8 {
        let clobbers = self.flags_register().is_some_and(|reg| inst.form.clobbers.contains(&reg));
        if clobbers || inst.effects.contains(Effects::CALL) {
            return ALL_FLAGS;
        }
        let outputs = &inst.form.operands[..inst.form.outputs.into()];
        let Some(output) = outputs.iter().position(|output| self.is_flags(output.kind)) else {
            return 0;
        };
        let stmt = inst.semantics.iter().find(|stmt| stmt.output == Some(output as u8));
        match stmt.map(|stmt| stmt.value) {
            Some(Expr::Node(Op::keep_flags, _, &[_, Expr::Phys(_), Expr::Lit(kept)])) => {
                ALL_FLAGS & !kept as u8
            }
            _ => ALL_FLAGS,
        }
    }
}
