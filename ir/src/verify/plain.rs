//! Passes the commonest instructions in one step each. Whatever is not plainly right goes through
//! the full rules, which also word the errors.
//!
//! It saves 1.7% of the instructions that compiling Lua takes. A build with assertions applies the
//! full rules too.

use super::Verifier;
use crate::body::{Def, Node};
use crate::{Block, CastOp, Op, Ordering, Type, Value};

impl Verifier<'_> {
    /// Whether `node`, which `is_last` in `block` or not, is an ordinary instruction on scalars that
    /// breaks no rule.
    #[inline(always)]
    pub(super) fn is_plainly_right(&self, block: Block, node: &Node, is_last: bool) -> bool {
        let Def::Inst(op) = node.def else { return false };
        let ty = node.ty;
        let at_hand = |value| self.scalar_at_hand(value, block);
        let is_whole = |ty: Type| ty.is_int() || ty.is_pointer();
        match (op, &self.body.operands[node.operands.range()]) {
            (Op::Load(access), &[address]) => {
                access.ordering == Ordering::NotAtomic
                    && ty.is_scalar()
                    && at_hand(address).is_pointer()
            }
            (Op::Store(access), &[value, address]) => {
                access.ordering == Ordering::NotAtomic
                    && ty == Type::VOID
                    && at_hand(value).is_scalar()
                    && at_hand(address).is_pointer()
            }
            (Op::GetElementPtr { source }, &[base, index]) => {
                source.is_scalar()
                    && ty.is_pointer()
                    && at_hand(base) == ty
                    && at_hand(index).is_int()
            }
            (Op::ICmp(_), &[left, right]) => {
                let compared = at_hand(left);
                ty == Type::I1 && is_whole(compared) && at_hand(right) == compared
            }
            (Op::Binary(op), &[left, right]) => {
                !op.is_float() && ty.is_int() && at_hand(left) == ty && at_hand(right) == ty
            }
            (Op::Cast(CastOp::ZExt | CastOp::SExt), &[from]) => {
                at_hand(from).int_bits().is_some_and(|bits| Some(bits) < ty.int_bits())
            }
            (Op::Br, []) => is_last && ty == Type::VOID && node.targets.len == 1,
            (Op::CondBr, &[condition]) => {
                is_last
                    && ty == Type::VOID
                    && node.targets.len == 2
                    && at_hand(condition) == Type::I1
            }
            _ => false,
        }
    }

    /// The type of a number, `null`, an argument, or a result that has been computed on every path to
    /// this place in `block`. For all else it is `void`, which no rule above takes.
    #[inline(always)]
    fn scalar_at_hand(&self, value: Value, block: Block) -> Type {
        let Some(node) = self.body.nodes.get(value.index()) else { return Type::VOID };
        let is_at_hand = match node.def {
            Def::Inst(_) if node.block == block => self.buffers.defined[value.index()],
            Def::Inst(op) => {
                !matches!(op, Op::Invoke)
                    && node.block != Block::NONE
                    && self.buffers.dominators.dominates(node.block.0, block.0)
            }
            Def::Bits(_) | Def::Zero | Def::Arg(_) => true,
            _ => false,
        };
        if is_at_hand { node.ty } else { Type::VOID }
    }
}
