//! Loop-invariant code motion for what selection brings into loops: constants and addresses.
//!
//! A hoisted value holds a register through its loop, so each loop takes only as many as it is
//! likely to have room for.

use dagsmith_desc::{Effects, Generic, Machine};

use super::{append_to_body, end_of_body, movable_result, replace_uses, virtual_inputs};
use crate::{Analysis, BlockId, MachineFunction, MachineInst, Register};

/// How many times as often as its loop is entered an instruction must run to be hoisted. In a loop
/// that calls, the value also costs a save and a restore.
const GAIN: f32 = 1.5;
const GAIN_WITH_CALLS: f32 = 4.0;
/// How many loops an instruction may leave at once.
const MAX_LEVELS: usize = 8;

#[derive(Default)]
struct Loop {
    /// How often it is entered.
    entries: f32,
    calls: bool,
    /// The virtual registers that are defined after the place that hoisted instructions may get: by
    /// an instruction that also sets the flags for the branch into the loop.
    defined_late: Vec<usize>,
    hoisted: Vec<MachineInst>,
}

struct Hoister<'a> {
    machine: &'a Machine,
    analysis: &'a Analysis,
    loops: Vec<Loop>,
    /// For each virtual register, the innermost loop around its definition.
    defined_in: Vec<Option<u32>>,
    /// Whether anything but a phi or a copy reads it. If not, hoisting only trades it for a move.
    computed_with: Vec<bool>,
    /// What stands for each register. Empty until an instruction meets its duplicate.
    replacements: Vec<Register>,
}

/// Moves pure instructions whose inputs do not change in a loop to before that loop.
#[doc(alias = "MachineLICM")]
pub fn hoist_loop_invariants(
    machine: &Machine,
    function: &mut MachineFunction,
    analysis: &mut Analysis,
) -> u32 {
    // Where registers are bytes, what a loop holds costs more in saves and copies than it gains.
    let saves_room =
        machine.pairs().is_some() && function.properties.contains(crate::Properties::OPT_SIZE);
    if analysis.loop_count() == 0 || saves_room {
        return 0;
    }
    let mut hoister = Hoister::new(machine, function, analysis);
    let mut moved = 0;
    for block in analysis.order().filter(|&block| analysis.loop_of(block).is_some()) {
        let mut insts = std::mem::take(&mut function[block].insts);
        let before = insts.len();
        insts.retain(|inst| !hoister.hoist(function, block, inst));
        moved += (before - insts.len()) as u32;
        function[block].insts = insts;
    }
    let Hoister { loops, replacements, .. } = hoister;
    if moved > 0 {
        replace_uses(function.operands.all_mut(), &replacements);
        place_hoisted(machine, function, analysis, loops);
    }
    moved
}

impl<'a> Hoister<'a> {
    fn new(machine: &'a Machine, function: &MachineFunction, analysis: &'a Analysis) -> Self {
        let mut loops: Vec<Loop> = (0..analysis.loop_count()).map(|_| Loop::default()).collect();
        for (index, data) in loops.iter_mut().enumerate() {
            let above = block_above(analysis, index);
            let last = &function[above].insts[end_of_body(function, above)..];
            let operands = last.iter().flat_map(|inst| &function.operands[inst]);
            data.defined_late
                .extend(operands.filter_map(|operand| operand.defined()?.virtual_index()));
        }
        let mut defined_in = vec![None; function.vregs.len()];
        let mut computed_with = vec![false; function.vregs.len()];
        for block in analysis.order() {
            for edge in &function[block].successors {
                if let Some(entered) =
                    analysis.loop_headed_by(edge.to).filter(|&l| !analysis.loop_contains(l, block))
                {
                    loops[entered].entries += function[block].frequency * edge.probability;
                }
            }
            let Some(inner) = analysis.loop_of(block) else { continue };
            for inst in &function[block].insts {
                let computes = !inst.is(Generic::Phi) && !inst.is(Generic::Copy);
                for operand in &function.operands[inst] {
                    let Some(index) = operand.reg().and_then(Register::virtual_index) else {
                        continue;
                    };
                    match operand.used() {
                        Some(_) => computed_with[index] |= computes,
                        None => defined_in[index] = Some(inner as u32),
                    }
                }
                if inst.has(Effects::CALL) {
                    let mut next = Some(inner);
                    while let Some(around) = next.filter(|&around| !loops[around].calls) {
                        loops[around].calls = true;
                        next = analysis.loop_parent(around);
                    }
                }
            }
        }
        let replacements = Vec::new();
        Hoister { machine, analysis, loops, defined_in, computed_with, replacements }
    }

    /// Takes `inst` out of as many loops as pays, and says whether it did.
    fn hoist(
        &mut self,
        function: &mut MachineFunction,
        block: BlockId,
        inst: &MachineInst,
    ) -> bool {
        if !inst.is_pure()
            || inst.is(Generic::Phi)
            || inst.is(Generic::Copy)
            || inst.is(Generic::ImplicitDef)
        {
            return false;
        }
        let Some(result) =
            movable_result(self.machine, function, inst).and_then(Register::virtual_index)
        else {
            return false;
        };
        if !self.computed_with[result] && inst.desc.expand.is_none() {
            return false;
        }
        replace_uses(&mut function.operands[inst], &self.replacements);
        let inputs = &function.operands[inst][1..];
        let class = function.vregs[result];
        let mut best = None;
        let mut frequency = function[block].frequency;
        let nest = std::iter::successors(self.analysis.loop_of(block), |&inner| {
            self.analysis.loop_parent(inner)
        });
        for around in nest.take(MAX_LEVELS) {
            let varies = |index: usize| {
                self.defined_in[index]
                    .is_some_and(|l| self.analysis.loop_encloses(around, l as usize))
            };
            if virtual_inputs(inputs)
                .any(|index| varies(index) || self.loops[around].defined_late.contains(&index))
            {
                break;
            }
            let Loop { entries, calls, hoisted, .. } = &self.loops[around];
            let duplicate = hoisted
                .iter()
                .find(|other| other.desc == inst.desc && function.operands[other][1..] == *inputs);
            if let Some(duplicate) =
                duplicate.and_then(|duplicate| function.operands[duplicate][0].reg())
                && function.vreg(duplicate) == Some(class)
            {
                let rest = self.replacements.len()..function.vregs.len();
                self.replacements.extend(rest.map(Register::from_virtual));
                self.replacements[result] = duplicate;
                return true;
            }
            let gain = if *calls { GAIN_WITH_CALLS } else { GAIN };
            if frequency > entries * gain && hoisted.len() < class.class.order.len() {
                best = Some(around);
                frequency = *entries;
            }
        }
        let Some(around) = best else { return false };
        self.loops[around].hoisted.push(*inst);
        self.defined_in[result] = self.analysis.loop_parent(around).map(|outer| outer as u32);
        true
    }
}

/// The nearest block through which every path into the loop `index` goes.
fn block_above(analysis: &Analysis, index: usize) -> BlockId {
    analysis
        .immediate_dominator(analysis.loop_header(index))
        .expect("the entry block heads no loop")
}

/// Puts what each loop has given up at the end of its header's dominator, or on the edge from it.
fn place_hoisted(
    machine: &Machine,
    function: &mut MachineFunction,
    analysis: &mut Analysis,
    loops: Vec<Loop>,
) {
    let mut edges = Vec::new();
    let mut for_edges = Vec::new();
    let mut loops: Vec<_> =
        loops.into_iter().enumerate().filter(|(_, l)| !l.hoisted.is_empty()).collect();
    loops.sort_by_key(|&(index, _)| analysis.loop_depth(index));
    for (index, Loop { hoisted, .. }) in loops {
        let header = analysis.loop_header(index);
        let above = block_above(analysis, index);
        let mut entering =
            analysis.predecessors(header).filter(|&from| !analysis.loop_contains(index, from));
        if function[above].successors.len() > 1
            && entering.all(|from| from == above)
            && function.can_split_edge(above, header)
        {
            edges.push((above, header));
            for_edges.push(hoisted);
        } else {
            append_to_body(function, above, hoisted);
        }
    }
    if !edges.is_empty() {
        let first = function.split_edges(machine, &edges);
        for (hoisted, block) in for_edges.into_iter().zip(first.0..) {
            append_to_body(function, BlockId(block), hoisted);
        }
        analysis.update(function);
    }
}
