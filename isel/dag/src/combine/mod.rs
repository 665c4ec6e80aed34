//! Rewrites a DAG into a cheaper one.
//!
//! The rules run in the constructor of nodes, so one sweep applies them all, and the legalizers get
//! them for nothing. A sweep of the combiner's own is made only where those leave work undone.

mod arithmetic;
mod builder;
mod compare;
mod demand;
mod divide;
mod extend;
mod fold;
mod logic;
mod memory;
mod multiply;
mod overflow;
mod select;
mod shift;
mod vector;

use dagsmith_desc::{Op, OpTraits};
use dagsmith_mir::Origin;

pub(crate) use builder::{Combiner, Facts, Term, rule, tree};
pub(crate) use compare::to_unsigned;

use crate::{Context, Dag, Legality, Node, NodeId, Rewrite, Value};

macro_rules! groups {
    ($($flag:ident $bit:literal $name:literal $about:literal;)+) => {
        bitflags::bitflags! {
            /// Groups of combine rules. Constants are folded whichever are on.
            #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
            pub struct Combines: u16 { $(#[doc = $about] const $flag = 1 << $bit;)+ }
        }

        impl Combines {
            /// Each group, with its name.
            pub const PARTS: &[CombinePart] =
                &[$(CombinePart { name: $name, about: $about, group: Combines::$flag }),+];
        }
    };
}

groups! {
    ALGEBRA    0  "combine-algebra"    "Regroups sums, logic and shifts.";
    BITS       1  "combine-bits"       "Drops work on bits that are known or that nothing reads.";
    EXTENSIONS 2  "combine-extensions" "Drops extensions, or moves them to where they are free.";
    MULTIPLY   3  "combine-multiply"   "Multiplies by constants with shifts and sums.";
    DIVIDE     4  "combine-divide"     "Divides by constants with multiplications.";
    COMPARES   5  "combine-compares"   "Gives comparisons their cheapest form.";
    SELECTS    6  "combine-selects"    "Turns selects into arithmetic.";
    OVERFLOW   7  "combine-overflow"   "Uses the machine's own test for overflow.";
    LOADS      8  "combine-loads"      "Narrows loads, and folds extensions into them.";
    FORWARD    9  "combine-forward"    "Takes the value of a load from an earlier store or load.";
    STORES     10 "combine-stores"     "Merges neighbouring stores, and drops overwritten ones.";
    VECTORS    12 "combine-vectors"    "Follows lanes through insertions and shuffles.";
    BLOCKS     11 "combine-blocks"     "Carries known bits and extensions from block to block.";
}

/// A group of combine rules that can be turned off by name.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CombinePart {
    /// Its name.
    pub name: &'static str,
    /// What it does.
    pub about: &'static str,
    /// Its flag.
    pub group: Combines,
}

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
    pub facts: Facts,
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
        (&mut self.rewrite, Combiner::new(dag, cx, &mut self.facts, log, self.groups, legality))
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
    let (mut table, mut index) = ([false; 256], 0);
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
            Op::brcond => operands[0] = self.branch_condition(operands[0]),
            op if op.is(OpTraits::CHAINED) || op == Op::intrinsic => self.pass_side_effect(op),
            op if op.is(OpTraits::PAIR) && !node.ty.has_lanes() => {
                if let Some(pair) = self.simplify_pair(&node, operands[0], operands[1]) {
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
        let (op, ty) = (node.op, node.ty);
        match *operands {
            [x, ..] if self.has_vectors && (ty.has_lanes() || self.dag.ty(x).has_lanes()) => {
                self.combine_vector(node, operands)
            }
            _ if node.suffix.is_shape() => None,
            [x] => self.fold_unary(node, x).or_else(|| self.combine_unary(node, x)),
            [condition, x, y] if op == select => self.combine_select(ty, condition, x, y),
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
                    add => self.combine_add(ty, x, y),
                    sub => self.combine_sub(ty, x, y),
                    mul => self.combine_mul(ty, x, y),
                    sdiv | udiv | srem | urem => self.combine_division(node, x, y),
                    and => self.combine_and(ty, x, y),
                    or => self.combine_or(node, x, y),
                    xor => self.combine_xor(ty, x, y),
                    shl | srl | sra => self.combine_shift(op, ty, x, y),
                    shl32 | srl32 | sra32 | rotl32 | rotr32 | sdiv32 | udiv32 | srem32 | urem32 => {
                        self.combine_half_operator(node, x, y)
                    }
                    smin | smax | umin | umax => self.combine_extreme(op, ty, x, y),
                    _ if op.is(OpTraits::COMPARES) => self.combine_compare(op, ty, x, y),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
