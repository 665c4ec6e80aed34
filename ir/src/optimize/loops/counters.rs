//! Gives a loop's counters the form that strength reduction needs: as wide as a pointer, and tested
//! for equality.
//!
//! ```text
//! for (int i = 0; i < n; i++) a[k + i]     becomes     for (long i = 0; i != n; i++) a[(long)k + i]
//! ```
//!
//! An extension moves through an operation only if that cannot wrap. The narrow counter stays for
//! its other uses, as a truncation of the wide one.

use smallvec::SmallVec;

use super::{Counter, ExitTest, Loop};
use crate::BinaryOp::{Add, Mul, Shl, Sub};
use crate::IntPredicate::*;
use crate::optimize::Context;
use crate::optimize::analysis::Flow;
use crate::optimize::analysis::facts::{Facts, Knowledge};
use crate::{Block, Body, CastOp, Flags, Op, Type, Value};

/// How many dominators are asked whether they guard the loop.
const MAX_CLIMB: usize = 8;
/// How many operations may stand between a counter and its extension.
const MAX_OPERATIONS: u32 = 4;
/// The most phis of one header that are looked at.
const MAX_PHIS: usize = 8;

pub(in crate::optimize) fn simplify_counters(cx: Context, body: &mut Body, flow: &mut Flow) -> u32 {
    flow.find_loops();
    let wide = cx.module.types().pointer_int();
    let is_native = wide.int_bits() <= Some(cx.costs.word_bits);
    let mut facts = Facts::default();
    let mut count = 0;
    for it in Loop::all(body, flow) {
        count += u32::from(test_for_equality(cx, body, it, &mut facts).is_some());
        let phis = body.phis(it.header).iter().take(MAX_PHIS).filter(|_| is_native);
        let counters: SmallVec<[Counter; 4]> =
            phis.filter_map(|&phi| it.counter(body, phi)).collect();
        for counter in counters {
            let is_widened =
                [(CastOp::SExt, Flags::NSW), (CastOp::ZExt, Flags::NUW)].into_iter().any(
                    |(extension, exact)| Widening { it, counter, wide, extension, exact }.run(body),
                );
            count += u32::from(is_widened);
        }
    }
    count
}

/// A counter that goes by one towards its limit, and starts short of it, cannot pass it.
fn test_for_equality(cx: Context, body: &mut Body, it: Loop, facts: &mut Facts) -> Option<()> {
    let ExitTest { compare, counter, tested, predicate, mut limit } = it.exit_test(body)?;
    let ty = body.ty(tested);
    let is_inclusive = match (predicate, counter.step) {
        (Slt | Ult, 1) | (Sgt | Ugt, -1) => false,
        // At the last number there is, such a test would never fail.
        (Sle, 1) | (Sge, -1) if body.flags(counter.next).contains(Flags::NSW) => true,
        _ => return None,
    };
    (tested == counter.next && ty.int_bits() > Some(1)).then_some(())?;

    facts.rewind(0);
    let above = std::iter::successors(Some(it.preheader.0), |&node| it.flow.dominators.idom(node));
    for block in above.take(MAX_CLIMB).map(Block) {
        if let Some(source) = it.flow.only_predecessor(block) {
            facts.assume_edge(cx, body, source, block);
        }
    }
    let knowledge = Knowledge { cx, body, facts, edge: None };
    knowledge.decide(predicate, counter.start, limit)?.then_some(())?;

    if is_inclusive {
        let step = body.const_int(ty, counter.step);
        limit = it.emit_before(body, Op::Binary(Add), ty, &[limit, step]);
    }
    let exact = match predicate {
        Ult => Flags::NUW,
        Ugt => Flags::empty(),
        _ => Flags::NSW,
    };
    body.set_flags(counter.next, body.flags(counter.next) | exact);
    body.set_op(compare, Op::ICmp(if it.repeats_if_true(body) { Ne } else { Eq }));
    body.set_operands(compare, &[tested, limit]);
    body.set_flags(compare, Flags::empty());
    Some(())
}

#[derive(Clone, Copy)]
struct Widening<'a> {
    it: Loop<'a>,
    counter: Counter,
    wide: Type,
    extension: CastOp,
    /// The flag of an operation that `extension` commutes with.
    exact: Flags,
}

impl Widening<'_> {
    /// Widens the counter, if the loop extends it or something that is computed from it.
    fn run(self, body: &mut Body) -> bool {
        let Widening { it, counter, wide, extension, exact } = self;
        let is_narrow =
            body.ty(counter.phi).int_bits().is_some_and(|it| Some(it) < wide.int_bits());
        if !is_narrow || !body.flags(counter.next).contains(exact) {
            return false;
        }
        let is_wanted = |&inst: &Value| {
            body.ty(inst) == wide
                && self.extends(body, inst)
                && self.is_derived(body, body.operands(inst)[0], MAX_OPERATIONS)
        };
        let extensions: SmallVec<[Value; 8]> = it.insts(body).filter(is_wanted).collect();
        if extensions.is_empty() {
            return false;
        }
        let test = it.exit_test(body).filter(|test| {
            test.counter.phi == counter.phi
                && (extension == CastOp::SExt || !test.predicate.is_signed())
        });
        for inst in extensions {
            body.set_op(inst, Op::Cast(extension));
            self.distribute(body, inst);
        }
        let [phi, next] = self.replace_counter(body);
        if let Some(ExitTest { compare, tested, limit, .. }) = test {
            let limit = it.emit_before(body, Op::Cast(extension), wide, &[limit]);
            let counted = if tested == counter.phi { phi } else { next };
            for operand in body.operands_mut(compare) {
                *operand = if *operand == tested { counted } else { limit };
            }
        }
        true
    }

    /// Whether `inst` is the extension. Of a number that is not negative, the two are the same.
    fn extends(self, body: &Body, inst: Value) -> bool {
        body.is(inst, Op::Cast(self.extension))
            || body.is(inst, Op::Cast(CastOp::ZExt)) && body.flags(inst).contains(Flags::NNEG)
    }

    /// Whether `value` is computed from the counter and invariants, without wrapping.
    fn is_derived(self, body: &Body, value: Value, depth: u32) -> bool {
        if value == self.counter.phi {
            return true;
        }
        let is_exact = matches!(body.op(value), Some(Op::Binary(Add | Sub | Mul | Shl)))
            && body.flags(value).contains(self.exact);
        if depth == 0 || !is_exact {
            return false;
        }
        let is_derived = |operand| self.is_derived(body, operand, depth - 1);
        let [left, right] = body.operand_array(value);
        match [left, right].map(|operand| self.it.is_invariant(body, operand)) {
            _ if body.is(value, Op::Binary(Shl)) => body.is_constant(right) && is_derived(left),
            [true, true] => false,
            [false, true] => is_derived(left),
            [true, false] => is_derived(right),
            [false, false] => is_derived(left) && is_derived(right),
        }
    }

    /// Turns `inst`, the extension of a derived value, into that operation on extended operands.
    fn distribute(self, body: &mut Body, inst: Value) {
        let narrow = body.operands(inst)[0];
        body.set_flags(inst, Flags::empty());
        let Some(op @ Op::Binary(_)) = body.op(narrow) else { return };
        let extension = Op::Cast(self.extension);
        let operands = body.operand_array::<2>(narrow).map(|operand| {
            if self.it.is_invariant(body, operand) {
                return self.it.emit_before(body, extension, self.wide, &[operand]);
            }
            let extended = body.create(extension, self.wide, &[operand], &[]);
            insert_before(body, inst, extended);
            self.distribute(body, extended);
            extended
        });
        body.set_op(inst, op);
        body.set_operands(inst, &operands);
        body.set_flags(inst, self.exact);
    }

    /// Makes the wide phi and its step, and the old ones their truncations.
    fn replace_counter(self, body: &mut Body) -> [Value; 2] {
        let Widening { it, counter, wide, exact, .. } = self;
        let narrow_step = body.operands(counter.next)[1];
        let [start, step] = [counter.start, narrow_step]
            .map(|value| it.emit_before(body, Op::Cast(self.extension), wide, &[value]));
        let phi = body.create(Op::Phi, wide, &[start, start], &[it.preheader, it.latch]);
        let next = body.create(Op::Binary(Add), wide, &[phi, step], &[]);
        body.operands_mut(phi)[1] = next;
        body.set_flags(next, exact);
        insert_before(body, counter.next, next);

        body.copy_place(phi, counter.phi);
        let insts = &mut body.blocks[it.header.index()].insts;
        let position = insts.iter().position(|&inst| inst == counter.phi);
        insts[position.expect("the header has the phi")] = phi;
        body.nodes[phi.index()].block = it.header;
        let after_phis = body.phis(it.header).len();
        body.move_debug_records(body.insts(it.header)[after_phis], counter.phi);
        body.insert(it.header, after_phis, counter.phi);
        for (old, new) in [(counter.phi, phi), (counter.next, next)] {
            body.set_op(old, Op::Cast(CastOp::Trunc));
            body.set_operands(old, &[new]);
            body.set_targets(old, &[]);
            body.set_flags(old, exact);
        }
        [phi, next]
    }
}

/// Puts `new` just before `inst`, at its place in the source.
fn insert_before(body: &mut Body, inst: Value, new: Value) {
    let block = body.node(inst).block;
    let position = body.insts(block).iter().position(|&other| other == inst);
    body.insert(block, position.expect("its block holds it"), new);
    body.copy_place(new, inst);
    body.move_debug_records(inst, new);
}
