//! Switches, as a search tree that is balanced by weight, over clusters of cases.

mod clusters;

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Features, Op, Ty};
use dagsmith_ir::{self as ir, Block};
use dagsmith_mir::{BlockId, Edge, JumpTable, Symbol};
use smallvec::SmallVec;

use self::clusters::{Case, Cluster, Kind, Limits, find_clusters, join_ranges};
use super::branch::RARE;
use super::values::ValueRegisters;
use super::{DagBuilder, machine_block};
use crate::graph::{Memory, Value};
use crate::options::Optional;

/// Up to this many clusters are tried one after another.
const LEAF_CLUSTERS: usize = 3;

/// A case that takes this share of a switch's weight is tested before the others.
const DOMINANT: f32 = 2.0 / 3.0;

/// What the steps of one switch share.
struct Switch<'a> {
    /// The value, as wide as a register or wider.
    key: ValueRegisters,
    cases: &'a [Case],
    /// Where other values go; `None` if there are none.
    default: Option<BlockId>,
}

/// A part of the tree that is yet to be built.
struct Subtree<'a> {
    /// Its block, unless that is the current one.
    block: Option<BlockId>,
    clusters: &'a [Cluster],
    /// What is known about the key there.
    low: i64,
    high: i64,
    default_weight: f32,
}

pub(super) fn build_switch(builder: &mut DagBuilder, inst: ir::Value) {
    let operand = builder.body.operands(inst)[0];
    let default = builder.body.targets(inst)[0];
    if builder.body.cases(inst).all(|(_, to)| to == default) {
        return builder.build_jump(default);
    }
    let key = builder.value(operand);
    let ty = builder.dag.ty(key);
    builder.feed_phis(|_| true);
    if ty.bits() > 64 {
        return compare_each_case(builder, inst, key);
    }
    let is_half = ty.bits() <= 32 && builder.word == Ty::i64 && builder.machine.is_legal(Ty::i32);
    let register = if is_half { Ty::i32 } else { builder.word };
    let is_narrow = ty.bits() < register.bits();
    let is_signed = !is_narrow || ty == Ty::i32 || builder.extension(operand, ty) == Extend::Sign;
    let wide = if is_narrow { register } else { ty };
    let key = builder.dag.resize(key, wide, if is_signed { Extend::Sign } else { Extend::Zero });
    let most = (ty.mask() >> u32::from(is_signed)) as i64;

    let key = builder.export(key, Extend::Any);
    let low = if is_signed { !most } else { 0 };
    let (mut cases, default_weight) = collect_cases(builder, inst, is_signed);
    if let Some((index, likely)) = dominant_case(builder, inst, &cases, default_weight) {
        let rest = builder.new_block();
        branch_on_range(builder, key, cases.remove(index), [low, most], rest, likely);
        builder.open(rest);
    }
    let clusters = find_clusters(&cases, cluster_limits(builder, wide));
    let default = (!is_impossible(builder, default)).then(|| machine_block(default));
    let switch = Switch { key, cases: &cases, default };
    let mut work =
        vec![Subtree { block: None, clusters: &clusters, low, high: most, default_weight }];
    while let Some(tree) = work.pop() {
        if let Some(block) = tree.block {
            builder.open(block);
        }
        match tree.clusters.len() {
            ..=LEAF_CLUSTERS => try_clusters(builder, &switch, &tree),
            _ => bisect(builder, &switch, tree, &mut work),
        }
    }
}

/// The ranges that do not go to the default, and the default's weight.
fn collect_cases(builder: &DagBuilder, inst: ir::Value, is_signed: bool) -> (Vec<Case>, f32) {
    let body = builder.body;
    let default = builder.body.targets(inst)[0];
    let weights = body.branch_weights(inst);
    let weight = |index: usize, to| match weights {
        Some(weights) => weights[index] as f32 + RARE,
        None if builder.buffers.info.is_cold(to) => RARE,
        None => 1.0,
    };
    let mut cases = Vec::with_capacity(body.cases(inst).len());
    for (index, (value, to)) in body.cases(inst).enumerate().filter(|(_, (_, to))| *to != default) {
        let low = if is_signed {
            body.as_int(value)
        } else {
            body.as_uint(value).map(|value| value as i64)
        };
        let low = low.expect("a case is a constant");
        cases.push(Case {
            low,
            high: low,
            target: machine_block(to),
            weight: weight(index + 1, to),
        });
    }
    join_ranges(&mut cases);
    (cases, weight(0, default))
}

/// The case that branch weights favour over all others, and how likely it is.
fn dominant_case(
    builder: &DagBuilder,
    inst: ir::Value,
    cases: &[Case],
    default_weight: f32,
) -> Option<(usize, f32)> {
    // Fewer cases are tried in the order of their weights anyway.
    let pays = cases.len() > LEAF_CLUSTERS && !builder.wants_small_code();
    builder.body.branch_weights(inst).filter(|_| pays && builder.is_on(Optional::LIKELY_CASES))?;
    let total = default_weight + cases.iter().map(|case| case.weight).sum::<f32>();
    cases.iter().map(|case| case.weight / total).enumerate().find(|case| case.1 > DOMINANT)
}

fn cluster_limits(builder: &DagBuilder, key: Ty) -> Limits {
    let attrs = builder.module.attrs(builder.function().attrs);
    let tables = builder.is_on(Optional::JUMP_TABLES)
        && attrs.string("no-jump-tables") != Some("true")
        && builder.machine.rules().supports(Op::brind, Ty::none, Ty::none);
    let masks = builder.is_on(Optional::BIT_TESTS)
        && key.bits() <= builder.word.bits()
        && !builder.machine.shifts_bit_by_bit();
    Limits {
        density: tables.then_some(if builder.wants_small_code() { 40 } else { 10 }),
        mask_bits: if masks { builder.word.bits().into() } else { 0 },
    }
}

/// Whether a block holds nothing but `unreachable`.
fn is_impossible(builder: &DagBuilder, block: Block) -> bool {
    builder.body.op(builder.body.insts(block)[0]) == Some(ir::Op::Unreachable)
}

/// Branches to the lower or the upper clusters, which weigh about the same.
fn bisect<'c>(
    builder: &mut DagBuilder,
    switch: &Switch,
    tree: Subtree<'c>,
    work: &mut Vec<Subtree<'c>>,
) {
    let total: f32 = tree.clusters.iter().map(|cluster| cluster.weight).sum();
    let count = tree.clusters.len();
    // Each side gets a share of the clusters whatever the weights, which bounds the depth.
    let mut middle = 0;
    let mut below = 0.0;
    while middle <= count / 16
        || middle < count - 1 - count / 16 && 2.0 * below + tree.clusters[middle].weight < total
    {
        below += tree.clusters[middle].weight;
        middle += 1;
    }
    let (lower, upper) = tree.clusters.split_at(middle);
    let pivot = upper[0].low;
    let default_weight = tree.default_weight / 2.0;
    let [upper, lower] =
        [(upper, pivot, tree.high), (lower, tree.low, pivot - 1)].map(|(clusters, low, high)| {
            match clusters {
                [only @ Cluster { kind: Kind::Range, .. }]
                    if switch.default.is_none() || (only.low, only.high) == (low, high) =>
                {
                    switch.cases[only.cases.start].target
                }
                _ => {
                    let block = builder.new_block();
                    work.push(Subtree { block: Some(block), clusters, low, high, default_weight });
                    block
                }
            }
        });
    let key = builder.import(switch.key);
    let is_lower = builder.dag.compare_with(Op::setlt, key, pivot);
    builder.branch(
        is_lower,
        [lower, upper],
        ((below + default_weight) / (total + tree.default_weight)).min(1.0),
    );
}

/// Tries each cluster in turn, the likeliest first.
fn try_clusters(builder: &mut DagBuilder, switch: &Switch, tree: &Subtree) {
    let mut clusters: SmallVec<[&Cluster; LEAF_CLUSTERS]> = tree.clusters.iter().collect();
    clusters.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let mut low = tree.low;
    let mut high = tree.high;
    for (index, cluster) in clusters.iter().enumerate() {
        let later = &clusters[index + 1..];
        let is_certain = later.is_empty()
            && (switch.default.is_none() || (cluster.low, cluster.high) == (low, high));
        let rest = tree.default_weight + later.iter().map(|cluster| cluster.weight).sum::<f32>();
        let otherwise = match later {
            _ if is_certain => None,
            [] => switch.default,
            _ => Some(builder.new_block()),
        };
        let step = ClusterTest {
            cluster,
            otherwise,
            likely: cluster.weight / (cluster.weight + rest),
            low,
            high,
        };
        match cluster.kind {
            Kind::Range => test_range(builder, switch, &step),
            Kind::Table => jump_through_table(builder, switch, &step),
            Kind::Bits => test_bits(builder, switch, &step),
        }
        if let Some(next) = otherwise.filter(|_| !later.is_empty()) {
            // A key in a hole of a bit test goes on to the next cluster, so it narrows nothing.
            let is_decided = cluster.kind != Kind::Bits;
            if is_decided && cluster.low == low {
                low = cluster.high + 1;
            } else if is_decided && cluster.high == high {
                high = cluster.low - 1;
            }
            builder.open(next);
        }
    }
}

fn test_range(builder: &mut DagBuilder, switch: &Switch, step: &ClusterTest) {
    let case = switch.cases[step.cluster.cases.start];
    let bounds = [step.low, step.high];
    match step.otherwise {
        Some(other) => branch_on_range(builder, switch.key, case, bounds, other, step.likely),
        None => builder.jump(case.target),
    }
}

/// Branches to the target of `case` if it has `key`, which is from `least` to `most`.
fn branch_on_range(
    builder: &mut DagBuilder,
    key: ValueRegisters,
    Case { low, high, target, .. }: Case,
    [least, most]: [i64; 2],
    otherwise: BlockId,
    likely: f32,
) {
    let key = builder.import(key);
    let inside = if low == high {
        builder.dag.compare_with(Op::seteq, key, low)
    } else if low == least {
        builder.dag.compare_with(Op::setle, key, high)
    } else if high == most {
        builder.dag.compare_with(Op::setge, key, low)
    } else {
        let index = builder.dag.with_number(Op::add, key, low.wrapping_neg());
        builder.dag.compare_with(Op::setule, index, high.wrapping_sub(low))
    };
    builder.branch(inside, [target, otherwise], likely);
}

/// The key less `base`, in a block that is entered only if the key is within the cluster's end.
fn checked_index(
    builder: &mut DagBuilder,
    switch: &Switch,
    step: &ClusterTest,
    base: i64,
) -> Value {
    let key = builder.import(switch.key);
    let index = builder.dag.offset(key, base.wrapping_neg());
    let Some(otherwise) = step.otherwise else { return index };
    let held = builder.export(index, Extend::Any);
    let next = builder.new_block();
    let inside = builder.dag.compare_with(Op::setule, index, step.cluster.high.wrapping_sub(base));
    builder.branch(inside, [next, otherwise], step.likely);
    builder.open(next);
    builder.import(held)
}

fn jump_through_table(builder: &mut DagBuilder, switch: &Switch, step: &ClusterTest) {
    let cases = &switch.cases[step.cluster.cases.clone()];
    let base = step.cluster.low;
    let index = checked_index(builder, switch, step, base);
    let hole = switch.default.unwrap_or(cases[0].target);
    let mut targets = Vec::new();
    let mut edges = SmallVec::<[Edge; 2]>::new();
    for case in cases {
        let start = case.low.abs_diff(base) as usize;
        if targets.len() < start {
            edges.push(Edge { to: hole, probability: RARE * case.weight });
        }
        targets.resize(start, hole);
        targets.resize(case.high.abs_diff(base) as usize + 1, case.target);
        edges.push(Edge { to: case.target, probability: case.weight });
    }
    let relative = builder.machine.has(Features::PIC) && builder.pointer.bits() >= 32;
    let function = &mut *builder.cx.function;
    let number = function.jump_tables.len() as u32;
    function.jump_tables.push(JumpTable { targets, relative });
    function[builder.block].jump_table = Some(number);
    function[builder.block].successors = merge_edges(edges);

    let entry = if relative { Ty::i32 } else { builder.pointer };
    let index = builder.dag.resize(index, builder.pointer, Extend::Zero);
    let offset = builder.dag.with_number(Op::shl, index, entry.bytes().ilog2().into());
    let table = builder.local_address(Symbol::JumpTable(number));
    let address = builder.dag.binary(Op::add, offset, table);
    // Where a program can read its code's memory, the table lies there and takes no room among the data.
    let mut target = match builder.machine.memories().view_of_code() {
        None => builder.load(entry, address, Memory::aligned(entry.bytes())),
        Some(space) => {
            builder.load_in(space.number, entry, address, entry.bytes()).unwrap_or_else(|| {
                builder.fail(format!(
                    "no instruction reads a jump table in address space {}",
                    space.number
                ));
                address
            })
        }
    };
    if relative {
        let distance = builder.dag.resize(target, builder.pointer, Extend::Sign);
        target = builder.dag.binary(Op::add, distance, table);
    }
    builder.terminate(Op::brind, &[target]);
    builder.close(None);
}

fn test_bits(builder: &mut DagBuilder, switch: &Switch, step: &ClusterTest) {
    let cluster = step.cluster;
    // Keys that are small anyway need no subtraction, if the ones below may go to the default.
    let from_zero = cluster.low > 0 && cluster.high < builder.word.bits().into();
    let base = if from_zero { 0 } else { cluster.low };
    let mut tests = SmallVec::<[(Case, u64); 3]>::new();
    for case in &switch.cases[cluster.cases.clone()] {
        let bits = crate::graph::known_bits::low_bits(case.high.abs_diff(case.low) as u32 + 1)
            << (case.low - base);
        match tests.iter_mut().find(|(test, _)| test.target == case.target) {
            Some((test, mask)) => (test.weight, *mask) = (test.weight + case.weight, *mask | bits),
            None => tests.push((*case, bits)),
        }
    }
    tests.sort_by(|a, b| b.0.weight.total_cmp(&a.0.weight));
    let mut index = checked_index(builder, switch, step, base);
    if cluster.high - base >= builder.dag.ty(index).bits().into() {
        index = builder.dag.resize(index, builder.word, Extend::Zero);
    }
    let held = builder.export(index, Extend::Any);
    let mut left = cluster.weight / step.likely.max(0.5);
    for (position, &(test, mask)) in tests.iter().enumerate() {
        let is_last = position + 1 == tests.len();
        let next =
            if is_last { step.otherwise.or(switch.default) } else { Some(builder.new_block()) };
        let Some(next) = next else {
            builder.jump(test.target);
            return;
        };
        let holds = is_in_mask(builder, index, mask);
        builder.branch(
            holds,
            [test.target, next],
            (test.weight / left.max(test.weight)).min(1.0 - RARE),
        );
        left -= test.weight;
        if !is_last {
            builder.open(next);
            index = builder.import(held);
        }
    }
}

fn is_in_mask(builder: &mut DagBuilder, index: Value, mask: u64) -> Value {
    if mask.is_power_of_two() {
        return builder.dag.compare_with(Op::seteq, index, mask.ilog2().into());
    }
    let mask = builder.dag.constant(builder.dag.ty(index), mask as i64);
    let shifted = builder.dag.binary(Op::srl, mask, index);
    let bit = builder.dag.with_number(Op::and, shifted, 1);
    builder.dag.compare_with(Op::setne, bit, 0)
}

/// A switch on an integer that is too wide for anything better.
fn compare_each_case(builder: &mut DagBuilder, inst: ir::Value, key: Value) {
    let held = builder.export(key, Extend::Any);
    for (value, to) in builder.body.cases(inst) {
        let value = builder.value(value);
        let next = builder.new_block();
        let key = builder.import(held);
        let matches = builder.dag.compare(Op::seteq, key, value);
        builder.branch(matches, [machine_block(to), next], 0.5);
        builder.open(next);
    }
    builder.jump(machine_block(builder.body.targets(inst)[0]));
}

/// The test for one cluster.
struct ClusterTest<'a> {
    cluster: &'a Cluster,
    /// Where a key outside the cluster goes; `None` if there is no such key.
    otherwise: Option<BlockId>,
    likely: f32,
    /// What is known about the key.
    low: i64,
    high: i64,
}

/// One edge for each target, with weights turned into probabilities.
fn merge_edges(mut edges: SmallVec<[Edge; 2]>) -> SmallVec<[Edge; 2]> {
    edges.sort_by_key(|edge| edge.to);
    edges.dedup_by(|next, last| {
        last.probability += if next.to == last.to { next.probability } else { 0.0 };
        next.to == last.to
    });
    let total: f32 = edges.iter().map(|edge| edge.probability).sum();
    for edge in edges.iter_mut() {
        edge.probability /= total;
    }
    edges
}
