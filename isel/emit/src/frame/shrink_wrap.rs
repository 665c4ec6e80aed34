//! Shrink wrapping: a path that needs no frame does not pay for one.
//!
//! The frame opens in the block that dominates all that needs it. It closes at that block's
//! returns, and on the edges by which control leaves the part that the block dominates.

use dagsmith_desc::{Effects, Generic, Machine, RegSet, ReturnAddress};
use dagsmith_mir::{
    Analysis, BlockId, MachineFunction, MachineInst, Operand, Properties, SlotKind,
};

use super::{red_zone, written_by};

/// Each place to which control may leave the framed part costs an epilogue.
const MAX_EXITS: usize = 3;
/// A frame that opens more often than this for each call might as well open at once.
const MAX_FREQUENCY: f32 = 0.95;

/// Chooses where an allocated function opens and closes its frame; 1 if that is not at its ends.
pub fn shrink_wrap(
    machine: &Machine,
    function: &mut MachineFunction,
    analysis: &mut Analysis,
) -> u32 {
    let rules_out = Properties::CALLS_SETJMP
        | Properties::KEEPS_EVERY_REGISTER
        | Properties::SIGNS_IN_LEAF
        | Properties::NAKED
        | Properties::SAVES_ALL;
    let entry = function.layout[0];
    if function.properties.intersects(rules_out)
        || function.frame.dynamic
        || function.realignment(machine).is_some()
        || function.frame.scratch.is_some_and(|reg| !machine.reserved().contains(reg))
        || function.layout.len() < 2
        || function[entry].insts.iter().any(|inst| inst.has(Effects::CALL))
    {
        return 0;
    }
    let frame = machine.target().frame;
    let mut guarded = RegSet::of(function.convention(machine).callee_saved);
    guarded.insert(frame.stack_pointer);
    guarded |= function.frame.frame_pointer.then_some(frame.frame_pointer).into_iter().collect();
    if let ReturnAddress::Register(link) = frame.return_address {
        guarded.insert(link);
    }
    let guarded = machine.units_of(guarded);
    let needs_frame = |block: &BlockId| {
        function[*block].insts.iter().any(|inst| needs_frame(machine, function, guarded, inst))
    };
    if needs_frame(&entry) {
        return 0;
    }
    analysis.update(function);
    let mut needy = analysis.order().filter(needs_frame);
    let Some(mut opens) = needy.next() else { return 0 };
    for block in needy {
        while !analysis.dominates(opens, block) {
            opens = analysis.immediate_dominator(opens).unwrap_or(entry);
        }
    }
    while analysis.loop_of(opens).is_some() || function[opens].landing_pad.is_some() {
        opens = analysis.immediate_dominator(opens).unwrap_or(entry);
    }
    if opens == entry || function[opens].frequency > MAX_FREQUENCY || is_in_cycle(function, opens) {
        return 0;
    }
    let Some(exits) = exits_below(function, analysis, opens) else { return 0 };
    if locals_may_outlive(function, &exits) {
        return 0;
    }
    for group in exits.chunk_by(|a, b| a.0 == b.0) {
        let to = group[0].0;
        let closes = function.new_jump_block(machine, to);
        function[closes].frequency = group
            .iter()
            .map(|&(_, from)| function[from].frequency)
            .fold(0.0, f32::max)
            .min(function[opens].frequency);
        for &(_, from) in group {
            function.retarget(from, |target| if target == to { closes } else { target });
        }
        let at =
            function.layout.iter().position(|&block| block == to).unwrap_or(function.layout.len());
        function.layout.insert(at, closes);
        function.frame.closes_in.push(closes);
    }
    function.frame.opens_in = Some(opens);
    1
}

fn needs_frame(
    machine: &Machine,
    function: &MachineFunction,
    guarded: RegSet,
    inst: &MachineInst,
) -> bool {
    let touches = |regs: RegSet| !(machine.units_of(regs) & guarded).is_empty();
    let operands = &function.operands[inst];
    // A return reads saved registers only as the caller left them.
    red_zone::bytes_in_frame(machine, function, inst) > 0
        || !inst.has(Effects::RETURN)
            && (inst.has(Effects::CALL)
                || inst.is(Generic::InlineAsm)
                || operands.iter().any(|operand| matches!(operand, Operand::Slot(_)))
                || touches(
                    written_by(function, inst)
                        | operands
                            .iter()
                            .filter_map(|operand| operand.used()?.physical())
                            .collect(),
                ))
}

/// Whether control can come back to `start`, which a loop with several entries may hide.
fn is_in_cycle(function: &MachineFunction, start: BlockId) -> bool {
    reached_from(function, vec![start])[start.index()]
}

/// Whether code behind `exits` may reach a local through a pointer. By then it would lie below the
/// stack pointer, where a signal or an interrupt overwrites it.
fn locals_may_outlive(function: &MachineFunction, exits: &[(BlockId, BlockId)]) -> bool {
    let is_safe = |kind| matches!(kind, SlotKind::Spill | SlotKind::RedZone | SlotKind::Fixed(0..));
    if function.frame.slots.iter().all(|slot| is_safe(slot.kind)) {
        return false;
    }
    let mut behind = reached_from(function, exits.iter().map(|&(to, _)| to).collect());
    for (to, _) in exits.iter() {
        behind[to.index()] = true;
    }
    let blocks = function.layout.iter().filter(|block| behind[block.index()]);
    blocks
        .flat_map(|&block| &function[block].insts)
        .any(|inst| inst.has(Effects::LOADS | Effects::STORES))
}

/// For each block, whether at least one edge leads to it from those in `work`.
fn reached_from(function: &MachineFunction, mut work: Vec<BlockId>) -> Vec<bool> {
    let mut reached = vec![false; function.blocks.len()];
    while let Some(block) = work.pop() {
        let successors = function[block].successors.iter().map(|edge| edge.to);
        work.extend(successors.filter(|to| !std::mem::replace(&mut reached[to.index()], true)));
    }
    reached
}

/// The edges, as sorted `(to, from)`, that leave what `opens` dominates, if each can take an epilogue.
fn exits_below(
    function: &MachineFunction,
    analysis: &Analysis,
    opens: BlockId,
) -> Option<Vec<(BlockId, BlockId)>> {
    let mut exits = Vec::new();
    for from in analysis.order().filter(|&block| analysis.dominates(opens, block)) {
        for edge in
            function[from].successors.iter().filter(|edge| !analysis.dominates(opens, edge.to))
        {
            exits.push(function.can_split_edge(from, edge.to).then_some((edge.to, from))?);
        }
    }
    exits.sort_unstable();
    let most = if function.properties.contains(Properties::OPT_SIZE) { 1 } else { MAX_EXITS };
    (exits.chunk_by(|a, b| a.0 == b.0).count() <= most).then_some(exits)
}
