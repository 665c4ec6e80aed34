//! Switches, as a search tree that is balanced by weight, over clusters of cases.

mod clusters;

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Features, Op, Ty};
use dagsmith_ir::{self as ir, Block};
use dagsmith_mir::{BlockId, Edge, JumpTable, Symbol};
use smallvec::SmallVec;

use self::clusters::{Case, Cluster, Kind, Limits, find_clusters, join_ranges};
use super::branch::RARE;
use super::values::Held;
use super::{DagBuilder, machine_block};
use crate::{Memory, Optional, Value};

/// Up to this many clusters are tried one after another.
const LEAF_CLUSTERS: usize = 3;

/// A case that takes this share of a switch's weight is tested before the others.
const DOMINANT: f32 = 2.0 / 3.0;

/// What the steps of one switch share.
struct Switch<'a> {
    /// The value, as wide as a register or wider.
    key: Held,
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

impl DagBuilder<'_> {
    pub(super) fn build_switch(&mut self, inst: ir::Value) {
        let (operand, default) = (self.body.operands(inst)[0], self.body.targets(inst)[0]);
        if self.body.cases(inst).all(|(_, to)| to == default) {
            return self.build_jump(default);
        }
        let key = self.value(operand);
        let ty = self.dag.ty(key);
        self.feed_phis(|_| true);
        if ty.bits() > 64 {
            return self.compare_each_case(inst, key);
        }
        let is_half = ty.bits() <= 32 && self.word == Ty::i64 && self.machine.is_legal(Ty::i32);
        let register = if is_half { Ty::i32 } else { self.word };
        let is_narrow = ty.bits() < register.bits();
        let is_signed = !is_narrow || ty == Ty::i32 || self.extension(operand, ty) == Extend::Sign;
        let wide = if is_narrow { register } else { ty };
        let key = self.resize(key, wide, if is_signed { Extend::Sign } else { Extend::Zero });
        let most = (ty.mask() >> u32::from(is_signed)) as i64;

        let (key, low) = (self.export(key, Extend::Any), if is_signed { !most } else { 0 });
        let (mut cases, default_weight) = self.collect_cases(inst, is_signed);
        if let Some((index, likely)) = self.dominant_case(inst, &cases, default_weight) {
            let rest = self.new_block();
            self.branch_on_range(key, cases.remove(index), [low, most], rest, likely);
            self.open(rest);
        }
        let clusters = find_clusters(&cases, self.cluster_limits(wide));
        let default = (!self.is_impossible(default)).then(|| machine_block(default));
        let switch = Switch { key, cases: &cases, default };
        let mut work =
            vec![Subtree { block: None, clusters: &clusters, low, high: most, default_weight }];
        while let Some(tree) = work.pop() {
            if let Some(block) = tree.block {
                self.open(block);
            }
            match tree.clusters.len() {
                ..=LEAF_CLUSTERS => self.try_clusters(&switch, &tree),
                _ => self.bisect(&switch, tree, &mut work),
            }
        }
    }

    /// The ranges that do not go to the default, and the default's weight.
    fn collect_cases(&self, inst: ir::Value, is_signed: bool) -> (Vec<Case>, f32) {
        let (body, default) = (self.body, self.body.targets(inst)[0]);
        let weights = body.branch_weights(inst);
        let weight = |index: usize, to| match weights {
            Some(weights) => weights[index] as f32 + RARE,
            None if self.tables.plan.is_cold(to) => RARE,
            None => 1.0,
        };
        let mut cases = Vec::with_capacity(body.cases(inst).len());
        for (index, (value, to)) in
            body.cases(inst).enumerate().filter(|(_, (_, to))| *to != default)
        {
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
        &self,
        inst: ir::Value,
        cases: &[Case],
        default_weight: f32,
    ) -> Option<(usize, f32)> {
        // Fewer cases are tried in the order of their weights anyway.
        let pays = cases.len() > LEAF_CLUSTERS && !self.wants_small_code();
        self.body.branch_weights(inst).filter(|_| pays && self.is_on(Optional::LIKELY_CASES))?;
        let total = default_weight + cases.iter().map(|case| case.weight).sum::<f32>();
        cases.iter().map(|case| case.weight / total).enumerate().find(|case| case.1 > DOMINANT)
    }

    fn cluster_limits(&self, key: Ty) -> Limits {
        let attrs = self.module.attrs(self.function().attrs);
        let tables = self.is_on(Optional::JUMP_TABLES)
            && attrs.string("no-jump-tables") != Some("true")
            && self.machine.rules().supports(Op::brind, Ty::none, Ty::none);
        let masks = self.is_on(Optional::BIT_TESTS) && key.bits() <= self.word.bits();
        Limits {
            density: tables.then_some(if self.wants_small_code() { 40 } else { 10 }),
            mask_bits: if masks { self.word.bits().into() } else { 0 },
        }
    }

    /// Whether a block holds nothing but `unreachable`.
    fn is_impossible(&self, block: Block) -> bool {
        self.body.op(self.body.insts(block)[0]) == Some(ir::Op::Unreachable)
    }

    /// Branches to the lower or the upper clusters, which weigh about the same.
    fn bisect<'c>(&mut self, switch: &Switch, tree: Subtree<'c>, work: &mut Vec<Subtree<'c>>) {
        let total: f32 = tree.clusters.iter().map(|cluster| cluster.weight).sum();
        let count = tree.clusters.len();
        // Each side gets a share of the clusters whatever the weights, which bounds the depth.
        let (mut middle, mut below) = (0, 0.0);
        while middle <= count / 16
            || middle < count - 1 - count / 16 && 2.0 * below + tree.clusters[middle].weight < total
        {
            below += tree.clusters[middle].weight;
            middle += 1;
        }
        let (lower, upper) = tree.clusters.split_at(middle);
        let (pivot, default_weight) = (upper[0].low, tree.default_weight / 2.0);
        let [upper, lower] = [(upper, pivot, tree.high), (lower, tree.low, pivot - 1)].map(
            |(clusters, low, high)| match clusters {
                [only @ Cluster { kind: Kind::Range, .. }]
                    if switch.default.is_none() || (only.low, only.high) == (low, high) =>
                {
                    switch.cases[only.cases.start].target
                }
                _ => {
                    let block = self.new_block();
                    work.push(Subtree { block: Some(block), clusters, low, high, default_weight });
                    block
                }
            },
        );
        let key = self.import(switch.key);
        let is_lower = self.compare_with(Op::setlt, key, pivot);
        self.branch(
            is_lower,
            [lower, upper],
            ((below + default_weight) / (total + tree.default_weight)).min(1.0),
        );
    }

    /// Tries each cluster in turn, the likeliest first.
    fn try_clusters(&mut self, switch: &Switch, tree: &Subtree) {
        let mut clusters: SmallVec<[&Cluster; LEAF_CLUSTERS]> = tree.clusters.iter().collect();
        clusters.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let (mut low, mut high) = (tree.low, tree.high);
        for (index, cluster) in clusters.iter().enumerate() {
            let later = &clusters[index + 1..];
            let is_certain = later.is_empty()
                && (switch.default.is_none() || (cluster.low, cluster.high) == (low, high));
            let rest =
                tree.default_weight + later.iter().map(|cluster| cluster.weight).sum::<f32>();
            let otherwise = match later {
                _ if is_certain => None,
                [] => switch.default,
                _ => Some(self.new_block()),
            };
            let step = Step {
                cluster,
                otherwise,
                likely: cluster.weight / (cluster.weight + rest),
                low,
                high,
            };
            match cluster.kind {
                Kind::Range => self.test_range(switch, &step),
                Kind::Table => self.jump_through_table(switch, &step),
                Kind::Bits => self.test_bits(switch, &step),
            }
            if let Some(next) = otherwise.filter(|_| !later.is_empty()) {
                // A key in a hole of a bit test goes on to the next cluster, so it narrows nothing.
                let is_decided = cluster.kind != Kind::Bits;
                if is_decided && cluster.low == low {
                    low = cluster.high + 1;
                } else if is_decided && cluster.high == high {
                    high = cluster.low - 1;
                }
                self.open(next);
            }
        }
    }

    fn test_range(&mut self, switch: &Switch, step: &Step) {
        let (case, bounds) = (switch.cases[step.cluster.cases.start], [step.low, step.high]);
        match step.otherwise {
            Some(other) => self.branch_on_range(switch.key, case, bounds, other, step.likely),
            None => self.jump(case.target),
        }
    }

    /// Branches to the target of `case` if it has `key`, which is from `least` to `most`.
    fn branch_on_range(
        &mut self,
        key: Held,
        Case { low, high, target, .. }: Case,
        [least, most]: [i64; 2],
        otherwise: BlockId,
        likely: f32,
    ) {
        let key = self.import(key);
        let inside = if low == high {
            self.compare_with(Op::seteq, key, low)
        } else if low == least {
            self.compare_with(Op::setle, key, high)
        } else if high == most {
            self.compare_with(Op::setge, key, low)
        } else {
            let index = self.with_number(Op::add, key, low.wrapping_neg());
            self.compare_with(Op::setule, index, high.wrapping_sub(low))
        };
        self.branch(inside, [target, otherwise], likely);
    }

    /// The key less `base`, in a block that is entered only if the key is within the cluster's end.
    fn checked_index(&mut self, switch: &Switch, step: &Step, base: i64) -> Value {
        let key = self.import(switch.key);
        let index = self.offset(key, base.wrapping_neg());
        let Some(otherwise) = step.otherwise else { return index };
        let (held, next) = (self.export(index, Extend::Any), self.new_block());
        let inside = self.compare_with(Op::setule, index, step.cluster.high.wrapping_sub(base));
        self.branch(inside, [next, otherwise], step.likely);
        self.open(next);
        self.import(held)
    }

    fn jump_through_table(&mut self, switch: &Switch, step: &Step) {
        let (cases, base) = (&switch.cases[step.cluster.cases.clone()], step.cluster.low);
        let index = self.checked_index(switch, step, base);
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
        let relative = self.machine.has(Features::PIC) && self.pointer.bits() >= 32;
        let function = &mut *self.cx.function;
        let number = function.jump_tables.len() as u32;
        function.jump_tables.push(JumpTable { targets, relative });
        function[self.block].jump_table = Some(number);
        function[self.block].successors = merge_edges(edges);

        let entry = if relative { Ty::i32 } else { self.pointer };
        let index = self.resize(index, self.pointer, Extend::Zero);
        let offset = self.with_number(Op::shl, index, entry.bytes().ilog2().into());
        let table = self.local_address(Symbol::JumpTable(number));
        let address = self.binary(Op::add, offset, table);
        let mut target = self.load(entry, address, Memory::aligned(entry.bytes()));
        if relative {
            let distance = self.resize(target, self.pointer, Extend::Sign);
            target = self.binary(Op::add, distance, table);
        }
        self.terminate(Op::brind, &[target]);
        self.close(None);
    }

    fn test_bits(&mut self, switch: &Switch, step: &Step) {
        let cluster = step.cluster;
        // Keys that are small anyway need no subtraction, if the ones below may go to the default.
        let from_zero = cluster.low > 0 && cluster.high < self.word.bits().into();
        let base = if from_zero { 0 } else { cluster.low };
        let mut tests = SmallVec::<[(Case, u64); 3]>::new();
        for case in &switch.cases[cluster.cases.clone()] {
            let bits = crate::known::low_bits(case.high.abs_diff(case.low) as u32 + 1)
                << (case.low - base);
            match tests.iter_mut().find(|(test, _)| test.target == case.target) {
                Some((test, mask)) => {
                    (test.weight, *mask) = (test.weight + case.weight, *mask | bits)
                }
                None => tests.push((*case, bits)),
            }
        }
        tests.sort_by(|a, b| b.0.weight.total_cmp(&a.0.weight));
        let mut index = self.checked_index(switch, step, base);
        if cluster.high - base >= self.dag.ty(index).bits().into() {
            index = self.resize(index, self.word, Extend::Zero);
        }
        let held = self.export(index, Extend::Any);
        let mut left = cluster.weight / step.likely.max(0.5);
        for (position, &(test, mask)) in tests.iter().enumerate() {
            let is_last = position + 1 == tests.len();
            let next =
                if is_last { step.otherwise.or(switch.default) } else { Some(self.new_block()) };
            let Some(next) = next else {
                self.jump(test.target);
                return;
            };
            let holds = self.is_in_mask(index, mask);
            self.branch(
                holds,
                [test.target, next],
                (test.weight / left.max(test.weight)).min(1.0 - RARE),
            );
            left -= test.weight;
            if !is_last {
                self.open(next);
                index = self.import(held);
            }
        }
    }

    fn is_in_mask(&mut self, index: Value, mask: u64) -> Value {
        if mask.is_power_of_two() {
            return self.compare_with(Op::seteq, index, mask.ilog2().into());
        }
        let mask = self.dag.constant(self.dag.ty(index), mask as i64);
        let shifted = self.binary(Op::srl, mask, index);
        let bit = self.with_number(Op::and, shifted, 1);
        self.compare_with(Op::setne, bit, 0)
    }

    /// A switch on an integer that is too wide for anything better.
    fn compare_each_case(&mut self, inst: ir::Value, key: Value) {
        let held = self.export(key, Extend::Any);
        for (value, to) in self.body.cases(inst) {
            let (value, next) = (self.value(value), self.new_block());
            let key = self.import(held);
            let matches = self.compare(Op::seteq, key, value);
            self.branch(matches, [machine_block(to), next], 0.5);
            self.open(next);
        }
        self.jump(machine_block(self.body.targets(inst)[0]));
    }
}

/// The test for one cluster.
struct Step<'a> {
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
    edges.iter_mut().for_each(|edge| edge.probability /= total);
    edges
}
