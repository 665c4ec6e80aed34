//! The order in which functions go through the main stage: callees before their callers.
//!
//! Functions are put in *levels*. One sees the results of all lower levels and of no other, so a
//! level can be shared among threads. In a cycle of calls some caller must come before its callee,
//! and that is best where the callee would not be inlined anyway.

use super::Program;
use crate::{FnFlags, GlobalId, Module};

/// A function in a cycle with more instructions than this is not waited for, unless it has one call.
const MAX_AWAITED_SIZE: usize = 200;
const UNSEEN: u32 = u32::MAX;

/// The strongly connected components of a graph, by Tarjan's algorithm without recursion.
struct Components {
    /// By node, its component. Those that a component reaches have lower numbers.
    numbers: Vec<u32>,
    /// The nodes as the search left them. An edge leads to an earlier one, unless it closes a cycle.
    post_order: Vec<u32>,
}

impl Components {
    fn find(edges: &[Vec<u32>]) -> Self {
        let mut found = Components { numbers: vec![UNSEEN; edges.len()], post_order: Vec::new() };
        // By node, the first place in `open` that it reaches.
        let mut lowest = vec![UNSEEN; edges.len()];
        let mut open = Vec::new();
        let mut count = 0;
        for root in 0..edges.len() as u32 {
            // A node, how many of its edges are done, and its place in `open`.
            let mut path = vec![(root, 0, open.len())];
            while let Some((node, done, place)) =
                path.pop().filter(|it| found.numbers[it.0 as usize] == UNSEEN)
            {
                if lowest[node as usize] == UNSEEN {
                    lowest[node as usize] = place as u32;
                    open.push(node);
                }
                match edges[node as usize].get(done) {
                    Some(&next) if lowest[next as usize] == UNSEEN => {
                        path.extend([(node, done, place), (next, 0, open.len())]);
                    }
                    Some(&next) => {
                        if found.numbers[next as usize] == UNSEEN {
                            lowest[node as usize] =
                                lowest[node as usize].min(lowest[next as usize]);
                        }
                        path.push((node, done + 1, place));
                    }
                    None => {
                        found.post_order.push(node);
                        if lowest[node as usize] == place as u32 {
                            for member in open.drain(place..) {
                                found.numbers[member as usize] = count;
                            }
                            count += 1;
                        }
                    }
                }
            }
        }
        found
    }
}

/// The levels, lowest first. It also notes which functions are in a cycle.
pub(super) fn levels(
    module: &Module,
    program: &mut Program,
    functions: &[GlobalId],
) -> Vec<Vec<GlobalId>> {
    let node_of = |id: GlobalId| functions.binary_search(&id).ok().map(|node| node as u32);
    // A function whose address is mentioned may be called once that has been inlined somewhere.
    let callees = |function: &GlobalId| {
        let references = &program.globals[function.index()].references.0;
        let mut callees: Vec<u32> = references.iter().filter_map(|it| node_of(it.id)).collect();
        callees.dedup();
        callees
    };
    let mut edges: Vec<Vec<u32>> = functions.iter().map(callees).collect();
    let cycles = Components::find(&edges).numbers;
    for (node, callees) in edges.iter_mut().enumerate() {
        let is_in_cycle = |&callee: &u32| cycles[callee as usize] == cycles[node];
        program.globals[functions[node].index()].is_recursive = callees.iter().any(is_in_cycle);
        // A function that must be inlined comes before the others of its cycle, which need it.
        let is_first = is_forced(module, functions[node]);
        callees.retain(|callee| {
            let function = functions[*callee as usize];
            !is_in_cycle(callee)
                || is_forced(module, function)
                || !is_first && is_awaited(module, program, function)
        });
    }
    let mut level_of = vec![None; functions.len()];
    let mut levels: Vec<Vec<GlobalId>> = Vec::new();
    for node in Components::find(&edges).post_order {
        let below =
            edges[node as usize].iter().filter_map(|&callee| level_of[callee as usize]).max();
        let level = below.map_or(0, |below: usize| below + 1);
        level_of[node as usize] = Some(level);
        levels.resize_with(levels.len().max(level + 1), Vec::new);
        levels[level].push(functions[node as usize]);
    }
    levels
}

fn is_forced(module: &Module, function: GlobalId) -> bool {
    module.attrs(module.function(function).attrs).has(FnFlags::ALWAYSINLINE)
}

fn is_awaited(module: &Module, program: &Program, function: GlobalId) -> bool {
    let attrs = module.attrs(module.function(function).attrs);
    let is_small = || program.body(function).all_insts().nth(MAX_AWAITED_SIZE).is_none();
    !attrs.has(FnFlags::NOINLINE) && (program.has_one_call(function) || is_small())
}
