//! Marks the places inside a function at which an indirect jump may arrive, for a processor that
//! traps when one lands anywhere else.
//!
//! Those are the blocks whose address is taken, landing pads, the targets of jump tables, and the
//! instruction after a call that `longjmp` returns from. The pass runs when no other will move code
//! any more. The mark at the entry is the emitter's, since it stands before any room for patches.

use dagsmith_desc::{BranchTargets, Effects, Machine};
use dagsmith_mir::{BlockId, InstFlags, MachineFunction, MachineInst, Operand, Origin, Properties};

use super::physical;
use super::writer::Writer;

/// Adds the marks that a function asks for, and gives their number.
pub fn mark_branch_targets(machine: &Machine, function: &mut MachineFunction) -> u32 {
    let is_asked = function.properties.contains(Properties::MARKS_TARGETS);
    let Some(hook) = machine.target().hooks.branch_targets.filter(|_| is_asked) else { return 0 };
    let mut is_target = vec![false; function.blocks.len()];
    let mut marks = 0;
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        marks += rewrite_branches(machine, function, hook, block);
        let data = &function[block];
        is_target[block.index()] |= data.address_taken || data.landing_pad.is_some();
        if data.jump_table.is_some() && data.insts.last().is_some_and(|it| is_tracked(hook, it)) {
            for edge in data.successors.iter() {
                is_target[edge.to.index()] = true;
            }
        }
        // `asm goto` may jump to its labels through a register.
        for inst in data.insts.iter().filter(|inst| inst.flags.contains(InstFlags::LEAVES)) {
            for label in function.operands[inst].iter().filter_map(Operand::block) {
                is_target[label.index()] = true;
            }
        }
    }
    for block in std::mem::take(&mut function.layout) {
        function.layout.push(block);
        if is_target[block.index()] {
            mark_block(function, hook, block);
            marks += 1;
        }
        if let Some(resumed) = split_after_invoked_setjmp(machine, function, block) {
            function.layout.push(resumed);
            mark_block(function, hook, resumed);
            marks += 1;
        }
    }
    marks
}

fn is_tracked(hook: &BranchTargets, branch: &MachineInst) -> bool {
    hook.untracked.iter().all(|&(_, twin)| twin != branch.desc)
}

fn mark_block(function: &mut MachineFunction, hook: &BranchTargets, block: BlockId) {
    let origin = function[block].insts.first().map_or(Origin::NONE, |first| first.origin);
    let mark = function.operands.inst(hook.jump_mark, &[], origin);
    function[block].insts.insert(0, mark);
}

/// Gives the calls and jumps of `block` the forms that suit their targets' marks, and marks the
/// second return of each `setjmp`. Gives the number of those marks.
fn rewrite_branches(
    machine: &Machine,
    function: &mut MachineFunction,
    hook: &BranchTargets,
    block: BlockId,
) -> u32 {
    let insts = std::mem::take(&mut function[block].insts);
    let mut out = Writer::new(machine, function, block);
    let mut marks = 0;
    for mut inst in insts {
        out.origin = inst.origin;
        if inst.flags.contains(InstFlags::UNTRACKED)
            && let Some(&(_, twin)) = hook.untracked.iter().find(|pair| pair.0 == inst.desc)
        {
            inst.desc = twin;
        } else if let Some(reg) = hook.tail_call_register
            && inst.desc.effects.contains(Effects::CALL | Effects::RETURN)
            && let callee @ Operand::Reg(_) = out.function.operands[&inst][0]
        {
            out.add_immediate(reg, physical(callee), 0);
            out.function.operands[&inst][0] = Operand::read(reg);
        }
        out.keep(inst);
        if returns_twice(&inst) && !inst.is_terminator() {
            out.write(|code| code.emit(hook.jump_mark, &[]));
            marks += 1;
        }
    }
    marks
}

fn returns_twice(inst: &MachineInst) -> bool {
    inst.has(Effects::CALL) && inst.flags.contains(InstFlags::RETURNS_TWICE)
}

/// A call with a landing pad ends its block, so what directly follows it must start a new one.
fn split_after_invoked_setjmp(
    machine: &Machine,
    function: &mut MachineFunction,
    block: BlockId,
) -> Option<BlockId> {
    let [.., call, jump] = function[block].insts[..] else { return None };
    if !returns_twice(&call) {
        return None;
    }
    let next = function.operands[&jump].first()?.block()?;
    let resumed = function.new_jump_block(machine, next);
    function.retarget(block, |target| if target == next { resumed } else { target });
    Some(resumed)
}
