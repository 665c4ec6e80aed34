//! Moves instructions down to the paths that use them, and drops those that nothing uses.
//!
//! Walking the function backwards meets every use of a value before its definition, so one sweep
//! knows the place that dominates all uses, even when the users have moved themselves.

use dagsmith_desc::{Effects, Generic, Machine};

use super::{append_to_body, movable_result, virtual_inputs};
use crate::{Analysis, BlockId, InstFlags, MachineFunction, MachineInst, Operand};

/// A block on an edge may cost a jump, so it is made only for an edge this unlikely.
const RARE_EDGE: f32 = 0.4;
/// How far the search for a common dominator goes, which bounds its cost in deep trees.
const MAX_STEPS: usize = 32;

/// The latest point at which a value may be computed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SinkPoint {
    Unused,
    Block(BlockId),
    Edge(BlockId, BlockId),
    Here,
}

struct Sinker<'a> {
    machine: &'a Machine,
    analysis: &'a Analysis,
    latest: Vec<SinkPoint>,
    /// What has been moved and where to, last instruction first.
    moved: Vec<(SinkPoint, MachineInst)>,
    /// The positions of what leaves the block at hand, last first.
    leaving: Vec<usize>,
}

/// Moves each instruction to the coldest block that still dominates its uses.
#[doc(alias("MachineSink", "DeadMachineInstructionElim"))]
pub fn sink_instructions(
    machine: &Machine,
    function: &mut MachineFunction,
    analysis: &mut Analysis,
) -> u32 {
    let mut sinker = Sinker {
        machine,
        analysis,
        latest: vec![SinkPoint::Unused; function.vregs.len()],
        moved: Vec::new(),
        leaving: Vec::new(),
    };
    for block in analysis.order() {
        for phi in &function[block].insts[..function[block].phi_count()] {
            for input in function.operands[phi][1..].chunks_exact(2) {
                if let Some(from) = input[1].block() {
                    sinker.note_uses(&input[..1], SinkPoint::Edge(from, block));
                }
            }
        }
    }
    let changes = analysis.order().rev().map(|block| sinker.sweep(function, block)).sum();
    let moved = sinker.moved;
    place_moved(machine, function, analysis, moved);
    changes
}

impl Sinker<'_> {
    fn sweep(&mut self, function: &mut MachineFunction, block: BlockId) -> u32 {
        let mut memory_changes = false;
        self.leaving.clear();
        for (index, inst) in function[block].insts.iter().enumerate().rev() {
            let point = self.sink_point(function, block, inst, memory_changes);
            memory_changes |= is_barrier_to_loads(inst);
            match point {
                SinkPoint::Here if inst.is(Generic::Phi) => {}
                SinkPoint::Here => {
                    self.note_uses(&function.operands[inst], SinkPoint::Block(block))
                }
                SinkPoint::Unused => self.leaving.push(index),
                _ => {
                    self.note_uses(&function.operands[inst], point);
                    self.moved.push((point, *inst));
                    self.leaving.push(index);
                }
            }
        }
        let changes = self.leaving.len() as u32;
        if changes > 0 {
            let mut indices = 0..;
            function[block].insts.retain(|_| {
                let index = indices.next();
                self.leaving.pop_if(|&mut leaving| Some(leaving) == index).is_none()
            });
        }
        changes
    }

    #[inline]
    fn sink_point(
        &self,
        function: &MachineFunction,
        block: BlockId,
        inst: &MachineInst,
        memory_changes: bool,
    ) -> SinkPoint {
        if !inst.is_removable() {
            return SinkPoint::Here;
        }
        let operands = &function.operands[inst];
        let latest = |operand: &Operand| {
            operand
                .defined()
                .map(|reg| reg.virtual_index().map_or(SinkPoint::Here, |i| self.latest[i]))
        };
        let Some(point) = operands.first().and_then(latest) else { return SinkPoint::Here };
        if point == SinkPoint::Unused
            && (inst.flags.contains(InstFlags::DEAD_FLAGS) && inst.desc.form.outputs == 2
                || operands.iter().filter_map(latest).all(|point| point == SinkPoint::Unused))
        {
            return SinkPoint::Unused;
        }
        // After `setjmp` returns again, an input may have changed while the result has not.
        if matches!(point, SinkPoint::Unused | SinkPoint::Here)
            || function.properties.contains(crate::Properties::CALLS_SETJMP)
            || point == SinkPoint::Block(block)
            || inst.is(Generic::Phi)
        {
            return SinkPoint::Here;
        }
        let reads_memory = inst.has(Effects::LOADS) && !inst.flags.contains(InstFlags::INVARIANT);
        if (reads_memory && memory_changes)
            || movable_result(self.machine, function, inst).is_none()
        {
            return SinkPoint::Here;
        }
        match point {
            SinkPoint::Edge(from, to) if from == block => self.onto_edge(function, inst, from, to),
            SinkPoint::Edge(target, _) | SinkPoint::Block(target) => {
                self.coldest_above(function, block, target, reads_memory)
            }
            SinkPoint::Unused | SinkPoint::Here => SinkPoint::Here,
        }
    }

    #[inline(never)]
    fn onto_edge(
        &self,
        function: &MachineFunction,
        inst: &MachineInst,
        from: BlockId,
        to: BlockId,
    ) -> SinkPoint {
        let edges = &function[from].successors;
        let rare = edges.len() == 2
            && edges.iter().any(|edge| edge.to == to && edge.probability < RARE_EDGE);
        let small = function.properties.contains(crate::Properties::OPT_SIZE);
        if (rare && !small || edges.len() == 2 && self.steps_too_early(function, inst, to))
            && function.can_split_edge(from, to)
        {
            SinkPoint::Edge(from, to)
        } else {
            SinkPoint::Here
        }
    }

    /// Whether `inst` gives a phi of the loop at `header` its next value while the current one is
    /// still needed. The edge would then take a move, which the step itself can replace.
    fn steps_too_early(
        &self,
        function: &MachineFunction,
        inst: &MachineInst,
        header: BlockId,
    ) -> bool {
        let operands = &function.operands[inst];
        let Some(current) = operands.get(1).and_then(Operand::used) else { return false };
        let steps = |phi: &MachineInst| match &function.operands[phi][..] {
            [result, inputs @ ..] if result.reg() == Some(current) => {
                inputs.iter().take(2 * MAX_STEPS).any(|input| input.reg() == operands[0].reg())
            }
            _ => false,
        };
        let phis = function[header].insts.iter().take_while(|inst| inst.is(Generic::Phi));
        current.virtual_index().is_some_and(|index| self.latest[index] != SinkPoint::Unused)
            && phis.take(MAX_STEPS).any(steps)
    }

    /// The coldest block on the way down the dominator tree from `block` to `target`.
    #[inline(never)]
    fn coldest_above(
        &self,
        function: &MachineFunction,
        block: BlockId,
        target: BlockId,
        reads_memory: bool,
    ) -> SinkPoint {
        let mut best = SinkPoint::Here;
        let mut frequency = function[block].frequency * 0.95;
        let dominators =
            std::iter::successors(Some(target), |&below| self.analysis.immediate_dominator(below));
        for candidate in dominators.take(MAX_STEPS).take_while(|&candidate| candidate != block) {
            let into = &function[candidate];
            if into.frequency < frequency
                && into.live_ins.is_empty()
                && into.landing_pad.is_none()
                && self
                    .analysis
                    .loop_of(candidate)
                    .is_none_or(|around| self.analysis.loop_contains(around, block))
                && (!reads_memory || self.analysis.only_predecessor(candidate) == Some(block))
            {
                best = SinkPoint::Block(candidate);
                frequency = into.frequency;
            }
        }
        best
    }

    #[inline(always)]
    fn note_uses(&mut self, operands: &[Operand], point: SinkPoint) {
        for index in virtual_inputs(operands) {
            let latest = &mut self.latest[index];
            *latest = match *latest {
                SinkPoint::Unused => point,
                known if known == point || known == SinkPoint::Here => known,
                known => above_both(self.analysis, known, point),
            };
        }
    }
}

/// Whether a load must stay above `inst`.
#[inline]
fn is_barrier_to_loads(inst: &MachineInst) -> bool {
    let harmless = Effects::TERMINATES | Effects::LOADS | Effects::MAY_TRAP;
    !harmless.contains(inst.desc.effects) || inst.flags.contains(InstFlags::VOLATILE)
}

/// The latest point that comes before two others.
#[inline(never)]
fn above_both(analysis: &Analysis, first: SinkPoint, second: SinkPoint) -> SinkPoint {
    let (SinkPoint::Block(a) | SinkPoint::Edge(a, _), SinkPoint::Block(b) | SinkPoint::Edge(b, _)) =
        (first, second)
    else {
        return SinkPoint::Here;
    };
    let dominators = std::iter::successors(Some(a), |&below| analysis.immediate_dominator(below));
    dominators
        .take(MAX_STEPS)
        .find(|&above| analysis.dominates(above, b))
        .map_or(SinkPoint::Here, SinkPoint::Block)
}

fn place_moved(
    machine: &Machine,
    function: &mut MachineFunction,
    analysis: &mut Analysis,
    mut moved: Vec<(SinkPoint, MachineInst)>,
) {
    moved.reverse();
    moved.sort_by_key(|(point, _)| *point);
    let groups = || moved.chunk_by(|a, b| a.0 == b.0);
    let edge_of = |group: &[(SinkPoint, _)]| {
        if let SinkPoint::Edge(from, to) = group[0].0 { Some((from, to)) } else { None }
    };
    let edges: Vec<_> = groups().filter_map(edge_of).collect();
    let mut next_on_edge = function.split_edges(machine, &edges);
    for group in groups() {
        let insts = group.iter().map(|(_, inst)| *inst);
        if let SinkPoint::Block(block) = group[0].0 {
            let at = function[block].phi_count();
            function[block].insts.splice(at..at, insts);
        } else {
            append_to_body(function, next_on_edge, insts);
            next_on_edge.0 += 1;
        }
    }
    if !edges.is_empty() {
        analysis.update(function);
    }
}
