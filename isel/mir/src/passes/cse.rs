//! Common subexpressions across blocks, which selection, seeing one block at a time, leaves behind.
//!
//! Blocks are visited in reverse post-order, so a dominator comes before what it dominates. A hash
//! table keeps the latest instruction of each kind and inputs; a later one that it dominates is removed.

use std::hash::{BuildHasher, Hash, Hasher};

use dagsmith_desc::{Effects, Generic, Machine};
use rustc_hash::FxBuildHasher;

use super::{movable_result, replace_uses, virtual_inputs};
use crate::{Analysis, BlockId, MachineFunction, MachineInst, Operand, Register};

/// An instruction whose result later ones may reuse.
struct Available {
    inst: MachineInst,
    block: BlockId,
    region: u32,
}

struct ValueTable {
    /// Open addressing by the hash of an instruction: an index into `available`, and that hash.
    buckets: Vec<(u32, u32)>,
    available: Vec<Available>,
    /// For each virtual register, the first that holds the same constant, or else itself.
    numbers: Vec<Register>,
    /// Whether each is computed from no variable.
    constants: Vec<bool>,
}

/// Removes each pure instruction that a dominating one has already computed, and needless copies.
#[doc(alias = "MachineCSE")]
pub fn eliminate_common_subexpressions(
    machine: &Machine,
    function: &mut MachineFunction,
    analysis: &Analysis,
) -> u32 {
    let mut replacements: Vec<Register> =
        (0..function.vregs.len()).map(Register::from_virtual).collect();
    let mut table = ValueTable {
        buckets: vec![(u32::MAX, 0); (function.vregs.len() * 3 / 2 + 1).next_power_of_two()],
        available: Vec::with_capacity(function.vregs.len() / 2),
        numbers: replacements.clone(),
        constants: vec![false; function.vregs.len()],
    };
    // A region is code that is reached from its start with no call or join on the way.
    let mut region_at_end = vec![0; function.blocks.len()];
    let mut region_count = 0;
    let mut removed = 0;
    for block in analysis.order() {
        region_count += 1;
        let mut region = analysis
            .only_predecessor(block)
            .map_or(region_count, |before| region_at_end[before.index()]);
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain_mut(
            #[inline(always)]
            |inst| {
                if inst.has(Effects::CALL) {
                    region_count += 1;
                    region = region_count;
                }
                if !inst.is_pure() || inst.is(Generic::Phi) {
                    return true;
                }
                let Some(result) = movable_result(machine, function, inst) else { return true };
                replace_uses(&mut function.operands[inst], &replacements);
                let earlier = if inst.is(Generic::Copy) {
                    function.operands[inst][1].reg()
                } else {
                    let here = Available { inst: *inst, block, region };
                    table.find_or_offer(function, analysis, here, result)
                };
                let Some(earlier) =
                    earlier.filter(|&earlier| function.vreg(earlier) == function.vreg(result))
                else {
                    return true;
                };
                replacements[result.virtual_index().unwrap_or_default()] = earlier;
                removed += 1;
                false
            },
        );
        function[block].insts = insts;
        region_at_end[block.index()] = region;
    }
    if removed > 0 {
        replace_uses(function.operands.all_mut(), &replacements);
    }
    removed
}

impl ValueTable {
    #[inline]
    fn numbered(&self, operand: &Operand) -> Operand {
        let index = operand.used().and_then(Register::virtual_index);
        index.map_or(*operand, |index| Operand::read(self.numbers[index]))
    }

    /// The register that holds what `here` computes into `result`, if reusing it pays; else `here`
    /// is on offer from now on.
    fn find_or_offer(
        &mut self,
        function: &MachineFunction,
        analysis: &Analysis,
        here: Available,
        result: Register,
    ) -> Option<Register> {
        let mut sources = virtual_inputs(&function.operands[&here.inst]);
        self.constants[result.virtual_index()?] = sources.all(|index| self.constants[index]);
        let inputs =
            |inst: &MachineInst| function.operands[inst][1..].iter().map(|it| self.numbered(it));
        let mut hasher = FxBuildHasher.build_hasher();
        here.inst.desc.hash(&mut hasher);
        for input in inputs(&here.inst) {
            match input {
                Operand::Reg(input) => hasher.write_u32(input.reg.code()),
                Operand::Imm(number) => hasher.write_i64(number),
                other => other.hash(&mut hasher),
            };
        }
        let key = hasher.finish() as u32;
        let mask = self.buckets.len() - 1;
        let mut at = key as usize & mask;
        while self.buckets[at].0 != u32::MAX && self.buckets[at].1 != key {
            at = (at + 1) & mask;
        }
        if let Some(earlier) = self.available.get(self.buckets[at].0 as usize)
            && earlier.inst.desc == here.inst.desc
            && inputs(&earlier.inst).eq(inputs(&here.inst))
        {
            let holder = function.operands[&earlier.inst][0].reg()?;
            // A constant is cheaper to make again than to keep in a saved register.
            let is_constant = self.constants[result.virtual_index()?];
            if analysis.dominates(earlier.block, here.block)
                && (earlier.region == here.region || !is_constant)
            {
                return Some(holder);
            } else if is_constant && function.vreg(holder) == function.vreg(result) {
                self.numbers[result.virtual_index()?] = self.numbers[holder.virtual_index()?];
            }
        }
        self.buckets[at] = (self.available.len() as u32, key);
        self.available.push(here);
        None
    }
}
