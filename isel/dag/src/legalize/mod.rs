//! Legalization: rewrites a DAG into the types and operations that the machine has.
//!
//! # The problem
//!
//! IR has integers of any width and a few hundred operations on them. A machine has registers of
//! one or two widths and a few dozen instructions, and a small one may not even multiply.
//!
//! # The idea
//!
//! A target lists no actions. A type is legal if a register class holds it, and an operation if a
//! pattern covers it ([`legality`](crate::graph::legality)). There are three phases.
//!
//! 1. [`vectors`] splits, widens or scalarises, until each vector is one register.
//! 2. [`types`]: a narrow integer is *promoted* to a register, and a wide one is *split* into words.
//! 3. [`operations`]: what no pattern covers is *expanded* into other operations, or becomes one of
//!    the [`libcalls`].
//!
//! The last two are sweeps of one engine, [`Legalizer`], with different goals. Every expansion is
//! written on values of any type ([`value`]) and goes back through one entry ([`lower`]), so what it
//! needs is legalized in turn, at any width. On a 32-bit machine without a carry flag:
//!
//! ```text
//! t3: i64 = add t1, t2       low   = add t1.low, t2.low
//!                            carry = setult low, t1.low
//!                            high  = add (add t1.high, t2.high), carry
//! ```
//!
//! # Invariants
//!
//! - The bits above a promoted integer are undefined, until an operator needs them extended.
//! - The pieces of an access touch exactly its bytes, and all take its chain. Only a machine with no
//!   access to a byte rewrites the word around it ([`subword`]).
//! - No expansion leads back to itself. One that finds nothing to work with names what the machine
//!   lacks, and a fixed depth stops those that a target's own patterns send in a circle.

#[doc(alias("RuntimeLibcalls"))]
pub(crate) mod libcalls;
mod lower;
mod memory;
mod operations;
mod subword;
mod types;
mod value;
pub(crate) mod vectors;
pub(crate) mod word_addresses;

use dagsmith_desc::{Machine, Op, OpTraits, Ty};
use operations::coverage;
use smallvec::SmallVec;
use value::Typed;

use crate::combine::{Combiner, Sweep, branch_condition};
use crate::context::{Context, Unsupported};
use crate::graph::legality::{has_illegal_type, is_costly_constant, is_selectable};
use crate::graph::{Dag, Legality, Node, NodeId, Rewrite, Usage, Value};
use crate::legalize::operations::{expand, float};
use crate::legalize::types::promote;

/// The legalizers' buffers, which last from DAG to DAG.
#[derive(Default, Debug)]
pub(crate) struct Legalization {
    /// How the nodes are used, as of the last look at what the selector can cover.
    pub usages: Vec<Usage>,
    retyped: Vec<bool>,
}

impl Legalization {
    /// Leaves only types that registers hold. Returns whether some value has become several words.
    #[doc(alias = "DAGTypeLegalizer")]
    pub fn legalize_types(
        &mut self,
        sweep: &mut Sweep,
        dag: &mut Dag,
        cx: &mut Context,
    ) -> Result<bool, Unsupported> {
        self.legalize(sweep, dag, cx, Legality::Types)
    }

    /// Leaves only operations that patterns cover.
    #[doc(alias = "LegalizeDAG")]
    pub fn legalize_operations(
        &mut self,
        sweep: &mut Sweep,
        dag: &mut Dag,
        cx: &mut Context,
    ) -> Result<(), Unsupported> {
        // The lowering of a library call writes simple operators that may need a second sweep.
        const MAX_SWEEPS: u32 = 4;
        let mut sweeps = 0;
        while !self.check_coverage(sweep, dag, cx) && sweeps < MAX_SWEEPS {
            self.legalize(sweep, dag, cx, Legality::Operations)?;
            sweeps += 1;
        }
        Ok(())
    }

    /// Works out [`Legalization::usages`], and returns whether patterns cover every node.
    pub fn check_coverage(&mut self, sweep: &mut Sweep, dag: &mut Dag, cx: &Context) -> bool {
        coverage::check_coverage(cx.machine, dag, &mut self.usages, &mut sweep.state.analysis)
    }

    fn legalize(
        &mut self,
        sweep: &mut Sweep,
        dag: &mut Dag,
        cx: &mut Context,
        goal: Legality,
    ) -> Result<bool, Unsupported> {
        let machine = cx.machine;
        let (rewrite, combiner) = sweep.begin(dag, cx, goal);
        self.retyped.clear();
        self.retyped.resize(4 * rewrite.old.node_count(), false);
        let mut legalizer = Legalizer {
            combiner,
            machine,
            word: machine.word(),
            pair: machine.pairs().map_or(Ty::none, |pairs| pairs.ty),
            is_narrow: machine.is_narrow(),
            goal,
            retyped: &mut self.retyped,
            has_split: false,
            depth: 0,
            stored_vector: None,
            loaded_pieces: Vec::new(),
            last_merge: None,
            error: None,
        };
        let may_pass_on = goal == Legality::Types && legalizer.pair == Ty::none;
        for id in rewrite.old.ids() {
            legalizer.combiner.follow_narrowed_loads(rewrite, id);
            let is_passed_on = may_pass_on && legalizer.pass_on(rewrite, id);
            if !is_passed_on && rewrite.enter(id, legalizer.combiner.dag) {
                let as_condition =
                    goal == Legality::Operations && self.usages[id.index()].is_condition();
                legalizer.visit(rewrite, id, as_condition);
                if let Some(error) = legalizer.error {
                    return Err(error);
                }
            }
        }
        rewrite.finish(legalizer.combiner.dag);
        Ok(legalizer.has_split)
    }
}

/// The state of one sweep.
struct Legalizer<'a, 'cx> {
    combiner: Combiner<'a, 'cx>,
    machine: &'cx Machine,
    word: Ty,
    /// The type of a register pair, or [`Ty::none`].
    pair: Ty,
    /// Whether the machine has pairs or carry chains.
    is_narrow: bool,
    goal: Legality,
    /// For each result of each old node, whether registers of another type hold it now.
    retyped: &'a mut [bool],
    /// Whether some value has become several words.
    has_split: bool,
    /// How many expansions are under way.
    depth: u32,
    stored_vector: Option<memory::StoredVector>,
    /// What the values that were read in pieces are made of.
    loaded_pieces: Vec<memory::LoadedPiece>,
    last_merge: Option<subword::Merge>,
    error: Option<Unsupported>,
}

impl Legalizer<'_, '_> {
    /// Writes the old node `id` directly if it is plainly legal, as two in three are.
    /// This saves 3% of the instructions that compiling Lua takes, and [`Self::visit`] gives the
    /// same code.
    #[inline(always)]
    fn pass_on(&mut self, rewrite: &mut Rewrite, id: NodeId) -> bool {
        let node = &rewrite.old[id];
        let is_legal = match node.op {
            Op::copy_to_reg => !self.retyped[node.operand(0).0 as usize],
            Op::copy_from_reg => self.machine.is_legal(node.ty),
            Op::token_factor | Op::block | Op::symbol | Op::callseq_start | Op::callseq_end => true,
            Op::constant if !self.is_wide(node.ty) => return self.pass_constant(rewrite, id),
            Op::trunc if !self.is_legal(node.ty) => return self.pass_truncation(rewrite, id),
            Op::add if self.is_legal(node.ty) => return self.pass_offset(rewrite, id),
            Op::brcond => return self.pass_branch(rewrite, id),
            op if op.is(OpTraits::COMPARES) => return self.pass_comparison(rewrite, id),
            _ => return false,
        };
        is_legal && self.combiner.pass_on(rewrite, id)
    }

    #[inline(always)]
    fn pass_constant(&mut self, rewrite: &mut Rewrite, id: NodeId) -> bool {
        if rewrite.enter(id, self.combiner.dag) {
            let ty = rewrite.old[id].ty;
            let number = rewrite.old[id].number();
            let is_legal = self.is_legal(ty);
            let new = if is_legal {
                self.combiner.constant(ty, number)
            } else {
                self.constant(ty, number).raw
            };
            rewrite.replace(id.value(), new);
            self.retyped[id.value().0 as usize] = !is_legal;
            self.combiner.add_uses(new.node(), rewrite.uses(id));
        }
        true
    }

    /// A register holds the low bits of its value as it is.
    #[inline(always)]
    fn pass_truncation(&mut self, rewrite: &mut Rewrite, id: NodeId) -> bool {
        let source = rewrite.old[id].operand(0);
        if self.is_wide(rewrite.old.ty(source)) || !rewrite.is_live(id) {
            return false;
        }
        let held = rewrite.get(source);
        rewrite.replace(id.value(), held);
        self.retyped[id.value().0 as usize] = true;
        self.combiner.add_uses(held.node(), rewrite.uses(id).saturating_sub(1));
        true
    }

    /// No rule improves the sum of a number and a value from a register or from memory.
    #[inline(always)]
    fn pass_offset(&mut self, rewrite: &mut Rewrite, id: NodeId) -> bool {
        let node = rewrite.old[id];
        if !rewrite.enter(id, self.combiner.dag) {
            return true;
        }
        let base = rewrite.get(node.operand(0));
        let offset = rewrite.get(node.operand(1));
        let is_plain = matches!(self.combiner.op(base), Op::copy_from_reg | Op::load)
            && self.combiner.dag.as_constant(offset).is_some_and(|offset| offset != 0);
        if is_plain {
            let new = self.combiner.dag.add_unshared(node, &[base, offset]);
            rewrite.replace(id.value(), new.value());
            self.combiner.add_uses(new, rewrite.uses(id));
        }
        is_plain
    }

    /// A comparison of a legal type gives its result in a word.
    #[inline(always)]
    fn pass_comparison(&mut self, rewrite: &mut Rewrite, id: NodeId) -> bool {
        let node = Node { ty: self.word, ..rewrite.old[id] };
        let is_plain =
            rewrite.old[id].ty == Ty::i1 && self.is_legal(rewrite.old.ty(node.operand(0)));
        if !is_plain || !rewrite.enter(id, self.combiner.dag) {
            return false;
        }
        let operands = [0, 1].map(|index| rewrite.get(node.operand(index)));
        let boolean = self.combiner.simplify(&node, &operands);
        rewrite.replace(
            id.value(),
            boolean.unwrap_or_else(|| self.combiner.dag.add(node, &operands).value()),
        );
        self.retyped[id.value().0 as usize] = true;
        self.combiner.inherit_uses(rewrite, id, &operands);
        true
    }

    #[inline(always)]
    fn pass_branch(&mut self, rewrite: &mut Rewrite, id: NodeId) -> bool {
        let node = rewrite.old[id];
        if node.count != 3
            || rewrite.old.ty(node.operand(0)) != Ty::i1
            || !rewrite.enter(id, self.combiner.dag)
        {
            return false;
        }
        let [raw, target, chain] = node.operands.map(|operand| rewrite.get(operand));
        let condition = self.condition(Typed { raw, ty: Ty::i1 }).raw;
        let condition = branch_condition(&mut self.combiner, condition);
        self.combiner.pass_side_effect(node.op);
        rewrite.replace_node(id, self.combiner.dag.add_unshared(node, &[condition, target, chain]));
        self.error.is_none()
    }

    /// Writes what stands for the old node `id`.
    #[inline(always)]
    fn visit(&mut self, rewrite: &mut Rewrite, id: NodeId, as_condition: bool) {
        let old = &rewrite.old;
        let mut operands = rewrite.operands(id);
        let raw = &mut operands[..];
        let node = old[id];
        let stays = match self.goal {
            Legality::Operations => {
                self.take_branch_condition(rewrite, id, raw);
                as_condition || is_selectable(self.machine, self.combiner.dag, &node, raw)
            }
            _ => {
                let takes_word = !matches!(node.op, Op::brcond | Op::select)
                    || old.ty(node.operand(0)) == self.word;
                !has_illegal_type(self.machine, &node)
                    && takes_word
                    && !self.takes_retyped(old, id)
                    && (!self.is_narrow || !self.splits_pair(&node, raw))
            }
        };
        if stays {
            if self.goal == Legality::Operations {
                self.pool_constants(&node, raw);
            }
            self.combiner.carry_over(rewrite, id, raw);
        } else {
            self.replace_typed(rewrite, id, raw);
        }
        self.combiner.inherit_uses(rewrite, id, raw);
    }

    /// Whether an operand of the old node `id` is held in registers of another type now.
    #[inline]
    fn takes_retyped(&self, old: &Dag, id: NodeId) -> bool {
        let is_retyped = |operand: &Value| *self.retyped.get(operand.0 as usize).unwrap_or(&false);
        match old[id] {
            Node { count: 0..=3, operands: [a, b, c], .. } => {
                is_retyped(&a) | is_retyped(&b) | is_retyped(&c)
            }
            _ => old.operands(id).iter().any(is_retyped),
        }
    }

    /// Replaces the old node `id`, whose operands have become `raw`.
    fn replace_typed(&mut self, rewrite: &mut Rewrite, id: NodeId, raw: &[Value]) {
        let old = &rewrite.old;
        let typed = |before: Value, raw| Typed { raw, ty: old.ty(before) };
        match (old[id].operands, raw) {
            (_, []) => self.replace(rewrite, id, &[]),
            ([x, ..], &[raw]) => self.replace(rewrite, id, &[typed(x, raw)]),
            ([x, y, _], &[left, right]) => {
                self.replace(rewrite, id, &[typed(x, left), typed(y, right)])
            }
            ([x, y, z], &[first, second, third]) => {
                self.replace(rewrite, id, &[typed(x, first), typed(y, second), typed(z, third)])
            }
            _ => {
                let pairs = old.operands(id).iter().zip(raw);
                let operands: SmallVec<[Typed; 4]> =
                    pairs.map(|(&before, &raw)| typed(before, raw)).collect();
                self.replace(rewrite, id, &operands);
            }
        }
        for before in [id.value(), id.second()] {
            let now = rewrite.get(before);
            self.retyped[before.0 as usize] = now != Value::NONE
                && (rewrite.old.ty(before) != self.combiner.dag.ty(now)
                    || self.combiner.op(now) == Op::build_parts);
        }
    }

    fn replace(&mut self, rewrite: &mut Rewrite, id: NodeId, operands: &[Typed]) {
        let node = rewrite.old[id];
        let ty = node.ty;
        let value = match node.op {
            Op::undef => self.undef(ty),
            Op::constant => self.constant(ty, node.number()),
            Op::float_constant => {
                float::float_constant(self, ty, (node.number() as u64 & ty.mask()).into())
            }
            Op::wide_constant => self.wide_constant(&node),
            Op::load | Op::extload | Op::sextload | Op::zextload => {
                let loaded = self.load(
                    node.op,
                    ty,
                    node.suffix,
                    operands[0],
                    operands[1].raw,
                    node.memory(),
                );
                rewrite.replace(id.chain(), loaded.chain);
                loaded.value
            }
            Op::store => {
                self.combiner.begin_write();
                let chain = self.store(
                    node.suffix,
                    operands[0],
                    operands[1],
                    operands[2].raw,
                    node.memory(),
                );
                return rewrite.replace(id.chain(), chain);
            }
            op if op.is(OpTraits::PAIR) => {
                let (result, overflows) = expand::overflow(self, op, operands[0], operands[1]);
                rewrite.replace(id.second(), self.resize(Op::zext, node.suffix, overflows).raw);
                result
            }
            op if op.is(OpTraits::CHAINED)
                || op == Op::intrinsic
                || operands.is_empty()
                || op.takes_symbol() && !self.is_legal(ty) =>
            {
                let new = self.promote_in_place(node, operands);
                return rewrite.replace_node(id, new);
            }
            Op::add | Op::sub | Op::mul if rewrite.uses(id) > 1 => {
                let shared = self.lower(node, operands);
                promote::extend_for_all_users(self, shared)
            }
            _ => self.lower(node, operands),
        };
        rewrite.replace(id.value(), value.raw);
    }

    fn wide_constant(&mut self, node: &Node) -> Typed {
        let words = SmallVec::<[u64; 4]>::from_slice(self.combiner.dag.words(node));
        if node.ty.is_int() {
            return self.constant_from(node.ty, |bit| words[bit as usize / 64] >> (bit % 64));
        }
        if node.ty == Ty::v256 {
            return self.vector_from_pool(node.ty, &words);
        }
        float::float_constant(
            self,
            node.ty,
            words.iter().rev().fold(0, |bits, &word| bits << 64 | u128::from(word)),
        )
    }

    /// A node that has no expansion, such as an atomic or a branch, with narrow integers in registers.
    fn promote_in_place(&mut self, node: Node, operands: &[Typed]) -> NodeId {
        let in_register = |this: &Self, ty: Ty| if ty.is_int() { this.container(ty) } else { ty };
        if node.op != Op::brcond && !matches!(node.op, Op::copy_from_reg | Op::copy_to_reg) {
            self.combiner.begin_write();
        }
        let mut raw = SmallVec::<[Value; 4]>::new();
        for (position, &operand) in operands.iter().enumerate() {
            let register = in_register(self, operand.ty);
            raw.push(match node.op {
                Op::brcond if position == 0 => {
                    let condition = self.condition(operand).raw;
                    branch_condition(&mut self.combiner, condition)
                }
                _ if operand.ty.bits() == 0 => operand.raw,
                _ if !self.is_legal(register) => self.cannot(&node, operands).raw,
                Op::atomic_cmpxchg if position == 0 => self.resize(Op::sext, register, operand).raw,
                _ => self.resize(Op::anyext, register, operand).raw,
            });
        }
        let ty = in_register(self, node.ty);
        if ty != Ty::none && !self.is_legal(ty) {
            self.cannot(&node, operands);
        }
        if !matches!(node.op, Op::copy_from_reg | Op::copy_to_reg) {
            self.combiner.pass_side_effect(node.op);
        }
        self.combiner.dag.add(Node { ty, ..node }, &raw)
    }
}
