//! How often each block runs, from the probabilities of edges and the shape of loops.
//!
//! Each loop is solved on its own, innermost first: one unit enters its header and flows through
//! its blocks, an inner loop counting as one block. What does not come back has left, and that
//! share gives the number of iterations.

use crate::{Analysis, BlockId, MachineFunction};

/// How likely an iteration is to be the last, where nothing better is known.
const LEAVES_LOOP: f32 = 1.0 / 32.0;
/// An exit that is more likely than this is so for a reason, such as a branch weight.
const KNOWN_LIKELY: f32 = 0.8;
const MAX_ITERATIONS: f32 = 4096.0;
/// Frequencies stay in a range in which sums of them keep some precision.
const RANGE: (f32, f32) = (1e-6, 1e12);
/// Only this many exits of a loop are followed further, which bounds the cost of deep nests.
const MAX_EXITS: usize = 256;

/// Sets the `frequency` and `loop_depth` of every block.
#[doc(alias = "MachineBlockFrequencyInfo")]
pub fn estimate_frequencies(function: &mut MachineFunction, analysis: &Analysis) {
    // The function's body is one more region, after the loops.
    let body = analysis.loop_count();
    let region_of = |block| analysis.loop_of(block).unwrap_or(body);
    let outer_region = |block| match analysis.loop_headed_by(block) {
        Some(inner) => analysis.loop_parent(inner).unwrap_or(body),
        None => region_of(block),
    };
    // For each region, its blocks in order, as a list through `next_member`.
    let mut first_member = vec![None; body + 1];
    let mut next_member = vec![None; function.blocks.len()];
    for block in analysis.order().rev() {
        next_member[block.index()] = first_member[outer_region(block)].replace(block);
    }
    let depth = |region| if region == body { 0 } else { analysis.loop_depth(region) };
    for block in analysis.order().filter(|&block| region_of(block) != body) {
        favour_staying(function, analysis, block, region_of(block));
    }

    let mut flow =
        Flow { mass: vec![0.0; function.blocks.len()], exits: vec![Vec::new(); body + 1] };
    flow.mass[function.layout[0].index()] = 1.0;
    let mut iterations = vec![1.0; body + 1];
    let mut loops: Vec<usize> = (0..body).collect();
    loops.sort_by_key(|&region| (std::cmp::Reverse(depth(region)), region));
    for region in loops.into_iter().chain([body]) {
        let header = (region != body).then(|| analysis.loop_header(region));
        let inside = |to| outer_region(to) == region;
        if let Some(header) = header {
            flow.spread(region, header, successors(function, header), 1.0, inside);
        }
        for block in std::iter::successors(first_member[region], |it| next_member[it.index()]) {
            let mass = flow.mass[block.index()];
            let header = header.unwrap_or(function.layout[0]);
            match analysis.loop_headed_by(block).map(|inner| std::mem::take(&mut flow.exits[inner]))
            {
                Some(exits) => flow.spread(region, header, exits.into_iter(), mass, inside),
                None => flow.spread(region, header, successors(function, block), mass, inside),
            }
        }
        iterations[region] = flow.close(region);
    }

    let mut header_frequency = vec![1.0; body + 1];
    for block in analysis.order() {
        let mut frequency = header_frequency[outer_region(block)] * flow.mass[block.index()];
        if let Some(inner) = analysis.loop_headed_by(block) {
            frequency = (frequency.max(RANGE.0) * iterations[inner]).min(RANGE.1);
            header_frequency[inner] = frequency;
        }
        function[block].frequency = frequency.max(RANGE.0);
        function[block].loop_depth = depth(region_of(block));
    }
}

fn successors(function: &MachineFunction, block: BlockId) -> impl Iterator<Item = (BlockId, f32)> {
    function[block].successors.iter().map(|edge| (edge.to, edge.probability))
}

/// Makes the edges that leave the loop unlikely.
fn favour_staying(
    function: &mut MachineFunction,
    analysis: &Analysis,
    block: BlockId,
    region: usize,
) {
    let leaves = |to| !analysis.loop_contains(region, to);
    let edges = &mut function[block].successors;
    let leaving: f32 =
        edges.iter().filter(|edge| leaves(edge.to)).map(|edge| edge.probability).sum();
    if (LEAVES_LOOP..KNOWN_LIKELY).contains(&leaving) {
        for edge in edges {
            edge.probability *= if leaves(edge.to) {
                LEAVES_LOOP / leaving
            } else {
                (1.0 - LEAVES_LOOP) / (1.0 - leaving)
            };
        }
    }
}

struct Flow {
    /// What reaches each block for one unit at the header of the region around it.
    mass: Vec<f32>,
    /// What leaves each region, and for where.
    exits: Vec<Vec<(BlockId, f32)>>,
}

impl Flow {
    fn spread(
        &mut self,
        region: usize,
        header: BlockId,
        edges: impl Iterator<Item = (BlockId, f32)>,
        mass: f32,
        inside: impl Fn(BlockId) -> bool,
    ) {
        for (to, share) in edges.filter(|&(to, _)| to != header) {
            if inside(to) {
                self.mass[to.index()] += mass * share;
            } else {
                self.exits[region].push((to, mass * share));
            }
        }
    }

    /// Scales a region's exits to one entry, and gives its number of iterations.
    fn close(&mut self, region: usize) -> f32 {
        let exits = &mut self.exits[region];
        if exits.len() > MAX_EXITS {
            exits.sort_by(|a, b| b.1.total_cmp(&a.1));
            exits.truncate(MAX_EXITS);
        }
        let leaving = exits.iter().map(|exit| exit.1).sum::<f32>().max(f32::MIN_POSITIVE);
        for exit in exits.iter_mut() {
            exit.1 /= leaving;
        }
        (1.0 / leaving).min(MAX_ITERATIONS)
    }
}
