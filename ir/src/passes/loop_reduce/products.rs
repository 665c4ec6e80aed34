//! Steps a product of the counter, such as `row * width + column`, in place of computing it anew.

use super::affine::{Scope, Writer};
use super::{Deaths, Rewrite};
use crate::{BinaryOp, Block, Body, CastOp, Flags, Op, Value};

/// How many operators of a product are looked through.
const MAX_DEPTH: u32 = 5;
/// A counter gets at most this many new variables, since each takes a register.
const MAX_PRODUCTS: u32 = 3;

impl Rewrite<'_> {
    /// Gives each product of the counter a variable where that saves an instruction.
    pub(super) fn step_products(&mut self, body: &mut Body, dead: &mut Vec<Value>) -> u32 {
        let Scope { loops, id, .. } = *self.scope;
        let mut made = 0;
        for block in loops.own_nodes(id).iter().map(|&node| Block(node)) {
            for position in 0..body.insts(block).len() {
                let insts = &body.insts(block)[position..];
                if body.op(insts[0]) != Some(Op::Binary(BinaryOp::Mul))
                    || made == MAX_PRODUCTS
                    || self.uses.get(insts[0].index()).is_none_or(|&uses| uses == 0)
                    || body.ty(insts[0]).int_bits() > self.scope.index.int_bits()
                    || !self.runs_always(block)
                {
                    continue;
                }
                let root = insts[1..].iter().take(8).fold(insts[0], |root, &user| {
                    let adds = body.op(user) == Some(Op::Binary(BinaryOp::Add))
                        && self.uses[root.index()] == 1
                        && self.uses[user.index()] > 0
                        && self.varying_operand(body, user) == Some(root);
                    if adds { user } else { root }
                });
                if self.private_operators(body, root).is_some_and(|count| count > 1) {
                    self.step_product(body, root, dead);
                    made += 1;
                }
            }
        }
        made
    }

    /// The operand of which `value` is a linear function, if the loop changes no other.
    fn varying_operand(&self, body: &Body, value: Value) -> Option<Value> {
        use BinaryOp::*;
        let is_fixed = |operand| self.scope.is_invariant(body, operand);
        match (body.op(value)?, body.operands(value)) {
            (Op::Cast(CastOp::Trunc), &[x]) => Some(x),
            (Op::Binary(Add | Mul | Sub), &[x, y]) if is_fixed(y) => Some(x),
            (Op::Binary(Add | Mul), &[x, y]) if is_fixed(x) => Some(y),
            _ => None,
        }
    }

    /// How many instructions only `root` needs, if it is a linear function of the counter.
    fn private_operators(&self, body: &Body, root: Value) -> Option<u32> {
        let mut value = root;
        let mut count = 0;
        let mut is_private = true;
        for _ in 0..MAX_DEPTH {
            count += u32::from(is_private && matches!(body.op(value), Some(Op::Binary(_))));
            value = self.varying_operand(body, value)?;
            if value == self.counter.phi {
                return Some(count);
            }
            is_private &= self.uses[value.index()] == 1;
        }
        None
    }

    fn step_product(&mut self, body: &mut Body, root: Value, dead: &mut Vec<Value>) {
        let Scope { header, latch, before, .. } = *self.scope;
        let ty = body.ty(root);
        let first_new = body.value_count();
        let source = self.varying_operand(body, root).expect("it is linear");
        let [first, stride] =
            self.start_and_stride(&mut self.scope.writer(body, before, root), root);
        let variable = body.create(Op::Phi, ty, &[first, first], &[before, latch]);
        body.copy_place(variable, root);
        body.insert(header, 0, variable);
        let mut inside = self.scope.writer(body, latch, root);
        let next = inside.put(Op::Binary(BinaryOp::Add), ty, &[variable, stride]);
        body.operands_mut(variable)[1] = next;
        self.count_new_uses(body, first_new, &[]);

        let mut deaths = Deaths::default();
        self.drop_use(body, source, &mut deaths);
        self.bury(deaths, dead);
        // Its users stay as they are.
        body.set_op(root, Op::Freeze);
        body.set_flags(root, Flags::empty());
        body.set_operands(root, &[variable]);
    }

    /// Writes the first value of the linear function `value`, and what each iteration adds to it.
    fn start_and_stride(&self, out: &mut Writer, value: Value) -> [Value; 2] {
        let ty = out.body.ty(value);
        if value == self.counter.phi {
            return [self.counter.start, out.constant(ty, self.counter.step)];
        }
        let source = self.varying_operand(out.body, value).expect("it is linear");
        let [start, stride] = self.start_and_stride(out, source);
        let op = out.body.op(value).expect("it is an instruction");
        let fixed = out.body.operands(value).iter().copied().find(|&operand| operand != source);
        let mut apply = |x| match fixed {
            Some(y) => out.put(op, ty, &[x, y]),
            None => out.put(op, ty, &[x]),
        };
        let shifts = matches!(op, Op::Binary(BinaryOp::Add | BinaryOp::Sub));
        [apply(start), if shifts { stride } else { apply(stride) }]
    }
}
