//! The analyses against their definitions, on seeded random graphs and on very deep ones.

use super::*;

/// The nodes that paths from `start` reach without entering `avoided`.
fn reach(edges: &[Vec<u32>], start: u32, avoided: Option<u32>) -> Vec<bool> {
    let mut seen = vec![false; edges.len()];
    let mut pending = vec![start];
    while let Some(node) = pending.pop() {
        if Some(node) != avoided && !std::mem::replace(&mut seen[node as usize], true) {
            pending.extend(&edges[node as usize]);
        }
    }
    seen
}

#[derive(Default)]
struct All {
    cfg: Cfg,
    tree: Dominators,
    loops: Loops,
}

impl All {
    fn compute(&mut self, edges: &[Vec<u32>]) {
        self.cfg.compute(edges.len(), 0, |node| edges[node as usize].iter().copied());
        self.tree.compute(&self.cfg);
        self.loops.compute(&self.cfg, &self.tree);
    }

    fn check_dominators(&self, edges: &[Vec<u32>]) {
        let tree = &self.tree;
        let live = reach(edges, 0, None);
        let nodes = || (0..edges.len() as u32).filter(|&node| live[node as usize]);
        for a in nodes() {
            let without = reach(edges, 0, Some(a));
            for b in 0..edges.len() {
                assert_eq!(tree.dominates(a, b as u32), live[b] && !without[b], "{edges:?}");
            }
            for b in nodes() {
                let shared = nodes().filter(|&c| tree.dominates(c, a) && tree.dominates(c, b));
                assert_eq!(Some(tree.common(a, b)), shared.max_by_key(|&c| tree.depth(c)));
            }
        }
    }

    fn check_loops(&self, edges: &[Vec<u32>]) {
        let Self { cfg, tree, loops } = self;
        for &header in cfg.reverse_post_order() {
            let mut latches = cfg.predecessors(header).to_vec();
            latches.retain(|&from| tree.dominates(header, from));
            assert_eq!(loops.all().any(|id| loops.nodes(id)[0] == header), !latches.is_empty());
            let Some(id) = loops.loop_of(header).filter(|_| !latches.is_empty()) else { continue };
            assert_eq!(loops.nodes(id)[0], header);
            for &node in cfg.reverse_post_order() {
                let reached = reach(edges, node, Some(header));
                let inside = node == header || latches.iter().any(|&end| reached[end as usize]);
                assert_eq!(loops.contains(id, node), inside, "{edges:?}");
                assert_eq!(loops.nodes(id).contains(&node), inside);
            }
            let around = loops.all().filter(|&other| loops.contains(other, header)).count();
            assert_eq!(loops.depth(id) as usize, around);
        }
    }
}

#[test]
fn random_graphs_meet_the_definitions() {
    let mut state = 1u64;
    let mut below = |bound: u32| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as u32 % bound
    };
    let mut all = All::default();
    for _ in 0..3000 {
        let count = 1 + below(14);
        let edges: Vec<Vec<u32>> = (0..count)
            .map(|_| (0..below(5).div_ceil(2) + below(2)).map(|_| below(count)).collect())
            .collect();
        all.compute(&edges);
        all.check_dominators(&edges);
        all.check_loops(&edges);
    }
}

#[test]
fn a_deep_nest_needs_no_stack() {
    let depth = 100_000;
    let heads = (0..depth).map(|node| vec![node + 1]);
    let latches = (depth..2 * depth).map(|node| vec![2 * depth - 1 - node, node + 1]);
    let mut all = All::default();
    all.compute(&heads.chain(latches).chain([vec![]]).collect::<Vec<_>>());
    assert_eq!(all.loops.loop_of(depth).map(|id| all.loops.depth(id)), Some(depth));
    assert_eq!(all.tree.common(2 * depth, 7), 7);
}

#[test]
fn a_cycle_with_two_entries_is_no_loop() {
    let mut all = All::default();
    all.compute(&[vec![1, 2], vec![2], vec![1]]);
    assert_eq!(all.loops.count(), 0);
}
