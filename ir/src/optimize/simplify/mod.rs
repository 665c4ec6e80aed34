//! The walk that does most of the optimiser's work.
//!
//! It visits blocks down the dominator tree, and hands each instruction to one constructor. That
//! folds constants, applies the [`rules`], and looks for an equal value that dominates. What a rule
//! makes goes through the same constructor, so each value is as simple as it will get before any user
//! sees it, and one walk does what would take several of separate passes.
//!
//! On the way the walk knows:
//!
//! - what the branches above have established, so a test that is repeated is decided;
//! - which edges can still be taken, so a phi ignores the others;
//! - with [`Depth::Memory`], what memory holds, so a load can reuse a value: see [`memory`].
//!
//! A loop's back edges have not been visited when its header is. The phis that turn out to be
//! needless, and the loads that are available on all edges but one, are dealt with after the walk.

mod addresses;
mod calls;
pub(super) mod fold;
mod initializers;
mod memory;
mod partial;
pub(super) mod pattern;
pub(super) mod rules;
mod terminators;
#[cfg(test)]
mod tests;
mod values;
mod vectors;

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use self::memory::Memory;
use self::values::{Expr, Key};
use super::Context;
use super::analysis::facts::{Facts, Knowledge};
use super::analysis::{Flow, count_uses};
use super::edit::{Editor, Replacements};
use crate::{Block, Body, Op, Type, Value, ValueKind};

/// What the walk keeps track of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    Values,
    Memory,
}

/// Where control can go from a block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exits {
    Unvisited,
    Nowhere,
    Only(Block),
    All,
}

/// What becomes of an instruction.
enum Fate {
    Kept,
    Removed,
    Replaced(Value),
}

impl From<Option<Value>> for Fate {
    fn from(replacement: Option<Value>) -> Self {
        replacement.map_or(Fate::Kept, Fate::Replaced)
    }
}

struct Simplifier<'a> {
    cx: Context<'a>,
    body: &'a mut Body,
    flow: &'a Flow,
    editor: Editor,
    replacements: Replacements,
    /// About how many users each value has. It only decides whether a rule pays.
    uses: Vec<u32>,
    /// The last instruction that computed each expression. It may not dominate.
    computed: FxHashMap<Key, Value>,
    facts: Facts,
    /// The blocks above the current one that added facts, each with the mark before it did.
    scopes: Vec<(Block, usize)>,
    exits: Vec<Exits>,
    memory: Option<Memory<'a>>,
    /// The type that `getelementptr` steps over for each stride.
    strides: FxHashMap<u64, Type>,
    /// The first constant vector with each list of lanes.
    vectors: FxHashMap<(Type, vectors::Lanes), Value>,
    /// How deeply the constructor has called itself.
    depth: u32,
    changes: u32,
}

/// A phi that is left after this many rounds is only redundant.
const MAX_PHI_ROUNDS: u32 = 4;

pub(super) fn run(cx: Context, body: &mut Body, flow: &mut Flow, depth: Depth) -> u32 {
    let mut simplifier = Simplifier::new(cx, body, flow, depth);
    for &block in simplifier.flow.dominators.preorder() {
        simplifier.visit_block(Block(block));
    }
    simplifier.replacements.apply(simplifier.body);
    simplifier.remove_partial_redundancy();
    let Simplifier { changes, .. } = simplifier;
    if changes > 0 {
        flow.update(body);
    }
    changes + remove_needless_phis(body, flow)
}

impl<'a> Simplifier<'a> {
    fn new(cx: Context<'a>, body: &'a mut Body, flow: &'a mut Flow, depth: Depth) -> Self {
        flow.find_dominators();
        if depth == Depth::Memory {
            flow.find_loops();
        }
        Simplifier {
            cx,
            flow,
            editor: Editor::new(),
            replacements: Replacements::default(),
            uses: count_uses(body),
            computed: FxHashMap::with_capacity_and_hasher(body.value_count() / 4, FxBuildHasher),
            facts: Facts::default(),
            scopes: Vec::new(),
            exits: vec![Exits::Unvisited; body.block_count()],
            memory: (depth == Depth::Memory).then(|| Memory::new(cx, body, flow)),
            strides: FxHashMap::default(),
            vectors: FxHashMap::default(),
            depth: 0,
            changes: 0,
            body,
        }
    }

    fn knowledge(&self) -> Knowledge<'_> {
        Knowledge { cx: self.cx, body: self.body, facts: &self.facts, edge: None }
    }

    fn has_one_use(&self, value: Value) -> bool {
        self.uses.get(value.index()).is_none_or(|&count| count <= 1)
    }

    fn may_take(&self, from: Block, to: Block) -> bool {
        match self.exits[from.index()] {
            Exits::Nowhere => false,
            Exits::Only(only) => only == to,
            Exits::All | Exits::Unvisited => true,
        }
    }

    /// The blocks from which control can first come to `block`, once for each edge.
    fn entries(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        let enters =
            move |&from: &Block| self.may_take(from, block) && !self.flow.dominates(block, from);
        self.flow.predecessors(block).filter(enters)
    }

    /// Takes in what is known when `block` starts, and says whether it can run.
    fn enter(&mut self, block: Block) -> bool {
        while let Some((_, mark)) = self.scopes.pop_if(|scope| !self.flow.dominates(scope.0, block))
        {
            self.facts.rewind(mark);
        }
        if let Some(above) = self.flow.dominators.idom(block.0) {
            let mut entries = self.entries(block);
            let Some(first) = entries.next() else { return false };
            let is_only = entries.all(|other| other == first);
            drop(entries);
            if self.exits[above as usize] == Exits::Nowhere {
                return false;
            }
            if is_only && self.exits[first.index()] == Exits::All {
                self.scopes.push((block, self.facts.mark()));
                self.facts.assume_edge(self.cx, self.body, first, block);
            }
        }
        self.enter_memory(block);
        true
    }

    fn visit_block(&mut self, block: Block) {
        if !self.enter(block) {
            self.exits[block.index()] = Exits::Nowhere;
            return;
        }
        let old = self.editor.open(self.body, block);
        for (position, &inst) in old.iter().enumerate() {
            self.editor.origin = inst;
            match self.visit(inst) {
                Fate::Kept => self.editor.keep(self.body),
                fate => {
                    if let Fate::Replaced(value) = fate {
                        self.replace(inst, value);
                    }
                    self.editor.remove(self.body);
                    self.changes += 1;
                    continue;
                }
            }
            let next = old.get(position + 1);
            if self.never_returns(inst)
                && next.is_some_and(|&it| !self.body.is(it, Op::Unreachable))
            {
                self.cut_off(&old[position + 1..]);
                break;
            }
        }
        self.editor.close(old);
        if let Some(memory) = &mut self.memory {
            memory.leave(block);
        }
    }

    fn replace(&mut self, old: Value, new: Value) {
        self.replacements.set(old, new);
        let users = self.uses.get(old.index()).copied().unwrap_or(1);
        for operand in self.body.operands(old) {
            if let Some(count) = self.uses.get_mut(operand.index()) {
                *count = count.saturating_sub(1);
            }
        }
        self.add_uses(new, users);
    }

    fn add_uses(&mut self, value: Value, count: u32) {
        if self.uses.len() <= value.index() {
            self.uses.resize(value.index() + 1, 0);
        }
        self.uses[value.index()] += count;
    }

    /// What stands for `value` at this point.
    #[inline]
    fn current(&mut self, value: Value) -> Value {
        let value = self.replacements.get(value);
        let Some(number) = self.facts.only_value(value) else { return value };
        match self.body.ty(value) {
            ty if ty.is_int() => self.body.const_int(ty, number as i64),
            Type::PTR if number == 0 => self.body.const_zero(Type::PTR),
            _ => value,
        }
    }

    fn visit(&mut self, inst: Value) -> Fate {
        let op = self.body.op(inst).expect("a block holds instructions");
        if op == Op::Phi {
            return self.visit_phi(inst).into();
        }
        for index in self.body.node(inst).operands.range() {
            self.body.operands[index] = self.current(self.body.operands[index]);
        }
        match op {
            Op::GetElementPtr { .. } => self.visit_address(inst).into(),
            Op::Load(access) => self.visit_load(inst, access).into(),
            Op::Store(access) => self.visit_store(inst, access),
            Op::Call => self.visit_call(inst),
            Op::ShuffleVector => self.visit_shuffle(inst).into(),
            Op::ExtractValue => self.visit_member(inst).into(),
            Op::Binary(_)
            | Op::FNeg
            | Op::Cast(_)
            | Op::ICmp(_)
            | Op::FCmp(_)
            | Op::Select
            | Op::Freeze
            | Op::ExtractElement
            | Op::InsertElement => self.revise(Expr::of(self.body, inst)).into(),
            _ => {
                self.apply_writes(inst);
                if op.is_terminator() {
                    self.exits[self.editor.block.index()] = self.visit_terminator(inst, op);
                }
                Fate::Kept
            }
        }
    }

    fn visit_phi(&mut self, phi: Value) -> Option<Value> {
        let block = self.editor.block;
        for index in self.body.node(phi).operands.range() {
            self.body.operands[index] = self.replacements.get(self.body.operands[index]);
        }
        let taken = self.body.incoming(phi).filter(|&(_, from)| self.may_take(from, block));
        let only = only_value(self.body, phi, taken.map(|edge| edge.0))?;
        // In a cycle with two entries, the value may belong to a block that is still to come.
        let is_ready = |home: Block| self.exits[home.index()] != Exits::Unvisited;
        self.body.block_of(only).is_none_or(is_ready).then_some(only)
    }
}

/// The one value among `values`, besides `phi` itself. `undef` may be taken for any constant.
fn only_value(body: &Body, phi: Value, values: impl Iterator<Item = Value>) -> Option<Value> {
    let is_undefined = |value| matches!(body.kind(value), ValueKind::Undef | ValueKind::Poison);
    let is_number =
        |value| body.is_constant(value) && body.ty(value).is_scalar() && !is_undefined(value);
    let mut others = values.filter(|&value| value != phi);
    let first = others.next()?;
    others.try_fold(first, |only, value| match () {
        _ if value == only || is_undefined(value) && is_number(only) => Some(only),
        _ if is_undefined(only) && is_number(value) => Some(value),
        _ => None,
    })
}

/// Removes the phis that have one value, or the same ones as another phi.
fn remove_needless_phis(body: &mut Body, flow: &Flow) -> u32 {
    let mut replacements = Replacements::default();
    let mut phis: Vec<Value> = flow.order().flat_map(|block| body.phis(block)).copied().collect();
    let mut by_hash = FxHashMap::default();
    let all = phis.len();
    for _ in 0..MAX_PHI_ROUNDS {
        let before = phis.len();
        by_hash.clear();
        phis.retain(|&phi| {
            for operand in body.operands_mut(phi) {
                *operand = replacements.get(*operand);
            }
            let key =
                |phi| (body.block_of(phi), body.operands(phi), body.targets(phi), body.flags(phi));
            let mut twin = || {
                let first = *by_hash.entry(FxBuildHasher.hash_one(key(phi))).or_insert(phi);
                (first != phi && key(first) == key(phi)).then_some(first)
            };
            let only = only_value(body, phi, body.operands(phi).iter().copied()).or_else(&mut twin);
            only.inspect(|&value| replacements.set(phi, value)).is_none()
        });
        if phis.len() == before {
            break;
        }
    }
    if phis.len() < all {
        body.retain_insts(|inst| replacements.get(inst) == inst);
        replacements.apply(body);
    }
    (all - phis.len()) as u32
}
