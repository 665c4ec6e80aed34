//! The paths that a function can really take.
//!
//! A front end sends every exit from a scope through one cleanup block, and then switches on a
//! constant to part them again, so the plain graph has a path from `return x` back into the loop.
//! Here a block has one node for each set of constants that it can be entered with. That threads
//! the switches for the analysis, and costs no code.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::effects::Effects;
use super::survey::returns_twice;
use crate::cfg::Cfg;
use crate::passes::prune::{condition, taken_target};
use crate::passes::{Budget, Exhausted};
use crate::{Block, Body, CastOp, IntPredicate, Module, Op, Value};

/// Past this many nodes for one block, further paths into it share a node that knows nothing.
const NODES_PER_BLOCK: usize = 32;

/// A run of steps that execute one after another.
pub(super) struct Node {
    pub steps: Range<usize>,
    /// The time of its first step. Every step of every node has a time of its own.
    pub start: usize,
}

pub(super) struct Paths {
    /// The first is the entry. Times rise from each to the next.
    pub nodes: Vec<Node>,
    pub graph: Cfg,
    /// The nodes, in the order of their steps.
    by_step: Vec<u32>,
}

/// Phis whose values are known, in order.
type Facts = SmallVec<[(Value, u64); 2]>;

#[derive(Default)]
struct Sketch {
    steps: Vec<Range<usize>>,
    successors: Vec<Vec<u32>>,
}

impl Paths {
    pub fn thread(
        module: &Module,
        body: &Body,
        cfg: &Cfg,
        effects: &Effects,
        calls_setjmp: bool,
        budget: &mut Budget,
    ) -> Result<Self, Exhausted> {
        let sketch = match calls_setjmp {
            true => with_long_jumps(module, body, effects),
            false => Selectors::find(body, cfg, budget)?.thread(effects, budget)?,
        };
        let mut graph = Cfg::default();
        graph.compute(sketch.steps.len(), 0, |node| {
            sketch.successors[node as usize].iter().copied()
        });
        let mut time = 0;
        let timed = |steps: Range<usize>| {
            time += steps.len();
            Node { start: time - steps.len(), steps }
        };
        let nodes: Vec<Node> = sketch.steps.into_iter().map(timed).collect();
        let mut by_step: Vec<u32> = (0..nodes.len() as u32).collect();
        by_step.retain(|&node| !nodes[node as usize].steps.is_empty());
        by_step.sort_by_key(|&node| nodes[node as usize].steps.start);
        Ok(Self { nodes, graph, by_step })
    }

    /// The nodes that run a step.
    pub fn nodes_of(&self, step: usize) -> impl Iterator<Item = u32> {
        let steps = |&node: &u32| &self.nodes[node as usize].steps;
        let first = self.by_step.partition_point(|node| steps(node).end <= step);
        self.by_step[first..].iter().take_while(move |node| steps(node).start <= step).copied()
    }
}

/// The graph of a function that calls `setjmp`: a node for each step, from any of which a jump
/// may lead to what follows any `setjmp`.
fn with_long_jumps(module: &Module, body: &Body, effects: &Effects) -> Sketch {
    let hub = body.block_count();
    let mut sketch = Sketch { steps: vec![0..0; hub + 1], successors: vec![Vec::new(); hub + 1] };
    for block in body.blocks() {
        let mut last = block.index();
        for step in effects.steps_of_block[block.index()].clone() {
            let node = sketch.steps.len();
            sketch.successors[last].push(node as u32);
            sketch.steps.extend([step..step + 1, 0..0]);
            sketch.successors.extend([vec![node as u32 + 1, hub as u32], Vec::new()]);
            last = node + 1;
            if returns_twice(module, body, effects.steps[step].inst) {
                sketch.successors[hub].push(last as u32);
            }
        }
        sketch.successors[last].extend(body.successors(block).iter().map(|next| next.0));
    }
    sketch
}

/// The phis that decide branches.
struct Selectors<'a> {
    body: &'a Body,
    /// The blocks at whose start a selector's value is still of use.
    needed: FxHashSet<(Value, Block)>,
    /// For an edge, the selectors that it sets and their new values.
    set_on_edge: FxHashMap<(Block, Block), Vec<(Value, Value)>>,
}

impl<'a> Selectors<'a> {
    fn find(body: &'a Body, cfg: &Cfg, budget: &mut Budget) -> Result<Self, Exhausted> {
        let mut this = Self { body, needed: <_>::default(), set_on_edge: <_>::default() };
        let tested = |block| Some((tested(body, condition(body, body.terminator(block))?), block));
        let mut work: Vec<(Value, Block)> = body.blocks().filter_map(tested).collect();
        while let Some((phi, block)) = work.pop() {
            budget.spend(2)?;
            if body.op(phi) != Some(Op::Phi) || !this.needed.insert((phi, block)) {
                continue;
            }
            if body.block_of(phi) == Some(block) {
                work.extend(body.incoming(phi));
                for (value, from) in body.incoming(phi) {
                    this.set_on_edge.entry((from, block)).or_default().push((phi, value));
                }
            } else {
                work.extend(cfg.predecessors(block.0).iter().map(|&from| (phi, Block(from))));
            }
        }
        Ok(this)
    }

    fn thread(&self, effects: &Effects, budget: &mut Budget) -> Result<Sketch, Exhausted> {
        let body = self.body;
        let mut sketch = Sketch::default();
        let mut nodes: IndexSet<(Block, Facts), FxBuildHasher> = IndexSet::default();
        let mut node_counts = vec![0; body.block_count()];
        nodes.insert((Block::ENTRY, Facts::new()));
        while let Some((block, facts)) = nodes.get_index(sketch.steps.len()).cloned() {
            let branch = body.terminator(block);
            budget.spend((1 + facts.len()) * (1 + body.targets(branch).len()))?;
            let value = condition(body, branch).and_then(|value| evaluate(body, &facts, value));
            let taken = value.map(|value| taken_target(body, branch, value));
            let targets = if taken.is_some() { taken.as_slice() } else { body.targets(branch) };
            let successors = targets.iter().map(|&next| {
                let mut node = (next, self.facts_after(&facts, block, next));
                if node_counts[next.index()] >= NODES_PER_BLOCK && !nodes.contains(&node) {
                    node.1.clear();
                }
                let (index, is_new) = nodes.insert_full(node);
                node_counts[next.index()] += usize::from(is_new);
                index as u32
            });
            sketch.successors.push(successors.collect());
            sketch.steps.push(effects.steps_of_block[block.index()].clone());
        }
        Ok(sketch)
    }

    fn facts_after(&self, facts: &Facts, from: Block, to: Block) -> Facts {
        let survives = |&(phi, _): &(Value, u64)| {
            self.body.block_of(phi) != Some(to) && self.needed.contains(&(phi, to))
        };
        let set = self.set_on_edge.get(&(from, to)).into_iter().flatten();
        let set = set.filter_map(|&(phi, value)| Some((phi, known(self.body, facts, value)?)));
        let mut after: Facts = facts.iter().copied().filter(survives).chain(set).collect();
        after.sort_unstable();
        after.dedup();
        after
    }
}

/// The value that a condition is about: itself, or what it narrows or compares with a constant.
fn tested(body: &Body, condition: Value) -> Value {
    match body.op(condition) {
        Some(Op::ICmp(IntPredicate::Eq | IntPredicate::Ne) | Op::Cast(CastOp::Trunc)) => {
            body.operands(condition)[0]
        }
        _ => condition,
    }
}

fn known(body: &Body, facts: &Facts, value: Value) -> Option<u64> {
    body.as_uint(value).or_else(|| Some(facts.iter().find(|fact| fact.0 == value)?.1))
}

fn evaluate(body: &Body, facts: &Facts, condition: Value) -> Option<u64> {
    let value = known(body, facts, tested(body, condition))?;
    Some(match body.op(condition) {
        Some(Op::ICmp(predicate)) => {
            let is_equal = value == body.as_uint(body.operands(condition)[1])?;
            u64::from(is_equal == (predicate == IntPredicate::Eq))
        }
        Some(Op::Cast(_)) => crate::constant::truncate(value, body.ty(condition).int_bits()?),
        _ => value,
    })
}
