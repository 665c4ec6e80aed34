//! Common subexpressions across blocks, which selection, seeing one block at a time, leaves behind.

use std::hash::{BuildHasher, Hash, Hasher};

use dagsmith_desc::{Effects, Generic, Machine};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{movable_result, replace_uses, virtual_inputs};
use crate::{Analysis, BlockId, MachineFunction, MachineInst, Register};

struct Available {
    inst: MachineInst,
    block: BlockId,
    stretch: u32,
}

/// Removes each pure instruction that a dominating one has already computed, and needless copies.
pub fn eliminate_common_subexpressions(
    machine: &Machine,
    function: &mut MachineFunction,
    analysis: &Analysis,
) -> u32 {
    let mut replacements: Vec<Register> =
        (0..function.vregs.len()).map(Register::from_virtual).collect();
    let mut available =
        FxHashMap::<u64, Available>::with_capacity_and_hasher(function.vregs.len(), FxBuildHasher);
    // A stretch is code that is reached from its start with no call or join on the way.
    let mut stretch_at_end = vec![0; function.blocks.len()];
    let mut stretches = 0;
    let mut removed = 0;
    for block in analysis.order() {
        stretches += 1;
        let mut stretch = analysis
            .only_predecessor(block)
            .map_or(stretches, |before| stretch_at_end[before.index()]);
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|inst| {
            if removed > 0 {
                replace_uses(&mut function.operands[inst], &replacements);
            }
            if inst.has(Effects::CALL) {
                stretches += 1;
                stretch = stretches;
            }
            if !inst.is_pure() || inst.is(Generic::Phi) {
                return true;
            }
            let Some(result) = movable_result(machine, function, inst) else { return true };
            let earlier = if inst.is(Generic::Copy) {
                function.operands[inst][1].reg()
            } else {
                let here = Available { inst: *inst, block, stretch };
                find_or_offer(function, analysis, &mut available, here)
            };
            let Some(earlier) =
                earlier.filter(|&earlier| function.vreg(earlier) == function.vreg(result))
            else {
                return true;
            };
            replacements[result.virtual_index().unwrap_or_default()] = earlier;
            removed += 1;
            false
        });
        function[block].insts = insts;
        stretch_at_end[block.index()] = stretch;
    }
    if removed > 0 {
        for block in analysis.order() {
            let block = &function.blocks[block.index()];
            for phi in &block.insts[..block.phi_count()] {
                replace_uses(&mut function.operands[phi], &replacements);
            }
        }
    }
    removed
}

/// The register that holds what `here` computes, if reusing it pays; else `here` is on offer from now on.
fn find_or_offer(
    function: &MachineFunction,
    analysis: &Analysis,
    available: &mut FxHashMap<u64, Available>,
    here: Available,
) -> Option<Register> {
    let inputs = &function.operands[&here.inst][1..];
    let mut hasher = FxBuildHasher.build_hasher();
    (here.inst.desc, inputs).hash(&mut hasher);
    let key = hasher.finish();
    if let Some(earlier) = available.get(&key)
        && earlier.inst.desc == here.inst.desc
        && function.operands[&earlier.inst][1..] == *inputs
        && analysis.dominates(earlier.block, here.block)
    {
        // A constant is cheaper to make again than to keep in a saved register.
        if earlier.stretch == here.stretch || virtual_inputs(inputs).next().is_some() {
            return function.operands[&earlier.inst][0].reg();
        }
    }
    available.insert(key, here);
    None
}
