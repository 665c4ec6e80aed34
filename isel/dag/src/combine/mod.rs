//! The DAG combiner: rewrites a DAG into a cheaper one.
//!
//! # The problem
//!
//! The front end has optimised the IR for no machine in particular, and lowering and legalization
//! add waste of their own: an extension of what is extended already, a mask of bits that are zero.
//!
//! # The idea
//!
//! A rule is a condition on a node and a cheaper value to use in its place. The rules run in the
//! constructor of nodes, [`Combiner`]. Operands are made before their users, so they are already as
//! simple as they get, and a rule's result goes through the rules in turn. One sweep over the old
//! DAG therefore does what a worklist would, and the legalizers, which write through the same
//! constructor, get the rules for free.
//!
//! ```text
//! old node             rule                   new nodes
//! t2 = load<i64> p                            t2 = load<i64> p           dead in the end
//! t3 = srl t2, 32      narrow-load            t4 = zextload<i32> p + 4
//! t5 = and t3, 0xff…   idle-mask              none: the upper half of t4 is known to be zero
//! ```
//!
//! [`Combiner::apply_rules`] sends each operator to the module with its rules.
//!
//! # Invariants
//!
//! - A rule makes nothing less legal than the DAG's [`Legality`]. Once operations are legal, a result
//!   that no pattern covers is dropped.
//! - Rules nest to a fixed depth, so no set of them can loop.
//! - Use counts are those of the old DAG, and so estimates. They may decide whether a rule is
//!   profitable, never whether it is correct.
//! - A rule that makes an access keeps it in the chain ([`memory`]).

mod arithmetic;
mod combiner;
mod compare;
mod demand;
mod divide;
mod extend;
mod fold;
mod logic;
mod memory;
mod multiply;
mod overflow;
mod pairs;
mod select;
mod shift;
mod vector;

pub(crate) use combiner::{CombineState, Combiner, Term, rule, tree};
pub(crate) use compare::{against_neighbour, branch_condition, to_unsigned};
use dagsmith_desc::{Op, OpTraits};
use dagsmith_mir::Origin;

use crate::context::Context;
use crate::graph::{Dag, Legality, Node, NodeId, Rewrite, Value};
use crate::options::Combines;

/// One use of a combine rule.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Fired {
    /// The IR instruction whose node was rewritten.
    pub origin: Origin,
    /// The rule's name.
    pub rule: &'static str,
}

/// The settings and buffers of a sweep through the combine rules, be it the combiner's own or a
/// legalizer's.
#[derive(Default, Debug)]
pub(crate) struct Sweep {
    /// The groups of rules that are on.
    pub groups: Combines,
    /// While this is `Some`, each rule that fires is appended to it.
    pub log: Option<Vec<Fired>>,
    pub state: CombineState,
    rewrite: Rewrite,
}

impl Sweep {
    /// Empties `dag`, and gives the old nodes and the constructor of the new ones.
    #[inline]
    pub fn begin<'a, 'cx>(
        &'a mut self,
        dag: &'a mut Dag,
        cx: &'a mut Context<'cx>,
        legality: Legality,
    ) -> (&'a mut Rewrite, Combiner<'a, 'cx>) {
        self.rewrite.begin(dag);
        let log = self.log.as_mut();
        (&mut self.rewrite, Combiner::new(dag, cx, &mut self.state, log, self.groups, legality))
    }

    /// Rewrites `dag` into a cheaper one that keeps to `legality`.
    #[doc(alias = "DAGCombiner")]
    pub fn combine(&mut self, dag: &mut Dag, cx: &mut Context, legality: Legality) {
        let (rewrite, mut combiner) = self.begin(dag, cx, legality);
        for id in rewrite.old.ids() {
            if rewrite.enter(id, combiner.dag) {
                combiner.follow_narrowed_loads(rewrite, id);
                let mut operands = rewrite.operands(id);
                combiner.carry_over(rewrite, id, &mut operands);
                combiner.inherit_uses(rewrite, id, &operands);
            }
        }
        rewrite.finish(combiner.dag);
    }
}

/// Whether some rule must see a node of `dag` before the type legalizer changes its type.
#[inline]
pub(crate) fn needs_original_types(dag: &Dag) -> bool {
    let is_suspect = |any, node: &Node| any | MAY_NEED_OWN_TYPE[node.op as usize];
    dag.nodes.iter().fold(false, is_suspect)
        && dag.nodes.iter().any(|node| needs_own_type(dag, node))
}

const MAY_NEED_OWN_TYPE: &[bool; 256] = &{
    let mut table = [false; 256];
    let mut index = 0;
    while index < Op::ALL.len() {
        let op = Op::ALL[index];
        table[op as usize] = op.is(OpTraits::PAIR)
            || matches!(op, Op::sdiv | Op::udiv | Op::srem | Op::urem | Op::mul);
        index += 1;
    }
    table
};

/// Whether a rule for `node` must run before its type is legalized.
fn needs_own_type(dag: &Dag, node: &Node) -> bool {
    let by_constant = || dag[node.operand(1)].op == Op::constant;
    match node.op {
        Op::sdiv | Op::udiv | Op::srem | Op::urem => by_constant(),
        Op::mul => (33..=64).contains(&node.ty.bits()) && by_constant(),
        op => op.is(OpTraits::PAIR),
    }
}

impl Combiner<'_, '_> {
    /// Copies the old node `id`, which carries a value or a chain and computes nothing, unless it is
    /// dead or has many operands.
    #[inline(always)]
    pub(crate) fn pass_on(&mut self, rewrite: &mut Rewrite, id: NodeId) -> bool {
        let op = rewrite.old[id].op;
        if rewrite.old[id].count > 3 || !rewrite.is_live(id) {
            return false;
        } else if matches!(op, Op::callseq_start | Op::callseq_end) {
            self.pass_side_effect(op);
        }
        let new = rewrite.copy(id, self.dag);
        if op == Op::copy_from_reg {
            self.add_uses(new, rewrite.uses(id));
        }
        true
    }

    /// Writes the simplest form of the old node `id`, whose operands have become `operands`.
    #[inline(always)]
    pub(crate) fn carry_over(&mut self, rewrite: &mut Rewrite, id: NodeId, operands: &mut [Value]) {
        let node = rewrite.old[id];
        match node.op {
            // Neither a rule nor a legalizer makes these, so the old DAG has shared them already.
            Op::copy_from_reg | Op::copy_to_reg | Op::token_factor | Op::br | Op::block => {
                return rewrite.replace_node(id, self.dag.add_unshared(node, operands));
            }
            _ if operands.is_empty() => {}
            Op::load | Op::extload | Op::sextload | Op::zextload => {
                let loaded = self.load(node, operands[0], operands[1]);
                rewrite.replace(id.value(), loaded.value);
                return rewrite.replace(id.chain(), loaded.chain);
            }
            Op::store => {
                let chain = self.store(node, operands[0], operands[1], operands[2]);
                return rewrite.replace(id.chain(), chain);
            }
            Op::brcond => operands[0] = compare::branch_condition(self, operands[0]),
            op if op.is(OpTraits::CHAINED) || op == Op::intrinsic => self.pass_side_effect(op),
            op if op.is(OpTraits::PAIR) && !node.ty.has_lanes() => {
                if let Some(pair) = overflow::simplify_pair(self, &node, operands[0], operands[1]) {
                    rewrite.replace(id.value(), pair.result);
                    return rewrite.replace(id.second(), pair.overflows);
                }
            }
            _ => {
                if let Some(simpler) = self.simplify(&node, operands) {
                    return rewrite.replace(id.value(), simpler);
                }
            }
        }
        let new = self.dag.add(node, operands);
        rewrite.replace_node(id, new);
    }

    /// Tries the rules for the operator of `node`.
    fn apply_rules(&mut self, node: &Node, operands: &[Value]) -> Option<Value> {
        use Op::*;
        let op = node.op;
        let ty = node.ty;
        match *operands {
            [x, ..] if self.has_vectors && (ty.has_lanes() || self.dag.ty(x).has_lanes()) => {
                vector::combine_vector(self, node, operands)
            }
            _ if node.suffix.is_shape() => None,
            [x] => self.fold_unary(node, x).or_else(|| extend::combine_unary(self, node, x)),
            [condition, x, y] if op == select => {
                self::select::combine_select(self, ty, condition, x, y)
            }
            [x, y] if !op.is(OpTraits::PAIR) && self.is_scalar(x) && self.is_scalar(y) => {
                if self.op(x) == constant
                    && self.op(y) != constant
                    && let Some(swapped) = op.swapped()
                {
                    return Some(self.make(Node { op: swapped, ..*node }, &[y, x]));
                } else if let Some(folded) = self.fold_binary(node, x, y) {
                    return Some(folded);
                }
                match op {
                    add => arithmetic::combine_add(self, ty, x, y),
                    sub => arithmetic::combine_sub(self, ty, x, y),
                    mul => multiply::combine_mul(self, ty, x, y),
                    sdiv | udiv | srem | urem => divide::combine_division(self, node, x, y),
                    and => logic::combine_and(self, ty, x, y),
                    or => logic::combine_or(self, node, x, y),
                    xor => logic::combine_xor(self, ty, x, y),
                    shl | srl | sra => shift::combine_shift(self, op, ty, x, y),
                    shl32 | srl32 | sra32 | rotl32 | rotr32 | sdiv32 | udiv32 | srem32 | urem32 => {
                        shift::combine_half_operator(self, node, x, y)
                    }
                    make_pair => self.dag.existing_pair(x, y),
                    smin | smax | umin | umax => arithmetic::combine_extreme(self, op, ty, x, y),
                    _ if op.is(OpTraits::COMPARES) => compare::combine_compare(self, op, ty, x, y),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
