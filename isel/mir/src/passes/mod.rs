//! The optimisations of machine IR that no target owns. Each returns how many changes it made.
//!
//! # The problem
//!
//! Selection sees one block at a time. It leaves the same constant in many blocks, work inside loops
//! and on paths that do not need it, and a jump at the end of every block.
//!
//! # The idea
//!
//! Each pass is one sweep with a bound on every search, and knows an instruction only by its
//! [`Effects`](dagsmith_desc::Effects), its [`InstFlags`](crate::InstFlags) and its operands. Before
//! allocation the passes move values (CSE, hoisting, sinking); after it they rearrange blocks and
//! neighbouring instructions.
//!
//! # What a pass may not do
//!
//! | Instruction | Stays as it is because |
//! |---|---|
//! | Volatile or atomic access, fence, call, inline assembly | It is never removed, and no access moves past it |
//! | Load | It may fault and may see a store, so it never runs on a new path or passes one. An `INVARIANT` load can do neither |
//! | Reader or writer of a physical register | Before allocation, such a register lives inside one block. Flags that nothing reads are marked `DEAD_FLAGS` |
//! | Landing pad, block whose address is taken | Something other than a branch leads there, so the block is never bypassed |
//! | Call or trap that is `nomerge`, `noduplicate` or `convergent` | Its address or its number matters: see [`CallAttributes`] |
//!
//! So in `x = load p; store q; br c, rare, usual`, sinking may take `a * b` down to `rare`, but not `x`,
//! even if only `rare` uses it. `tests/passes` has such cases for each pass.

mod accumulator;
mod branch_folding;
mod call_attributes;
mod call_region;
mod cse;
mod delay_slots;
mod flags;
mod frequency;
mod fusion;
mod licm;
mod orientation;
mod placement;
mod renaming;
mod scheduling;
mod sink;
mod stackify;
mod tail_duplication;
mod tail_merging;
mod threading;
mod upper_halves;
mod wide_registers;
mod words;
mod zero_extensions;

pub use accumulator::lower_accumulator;
pub use branch_folding::fold_branches;
pub use call_attributes::CallAttributes;
pub use call_region::split_at_calls;
pub use cse::eliminate_common_subexpressions;
use dagsmith_desc::{Generic, Kind, Machine, Ty};
pub use delay_slots::fill_delay_slots;
pub use flags::reuse_flags;
pub use frequency::estimate_frequencies;
pub use fusion::fuse_accesses;
pub use licm::hoist_loop_invariants;
pub use orientation::orient_branches;
pub use placement::place_blocks;
pub use renaming::rename_registers;
pub use scheduling::schedule_loads;
pub use sink::sink_instructions;
pub use stackify::{note_stack_registers, stackify};
pub use tail_duplication::duplicate_tails;
pub use tail_merging::merge_tails;
pub use upper_halves::clear_upper_halves;
pub use wide_registers::split_wide_registers;
pub use words::tidy_words;
pub use zero_extensions::drop_zero_extensions;

use crate::{BlockId, MachineFunction, MachineInst, Operand, Register, Role};

/// The one virtual register that `inst` defines, if it could stand wherever its virtual inputs are
/// available: it touches no physical register but those that never change.
#[inline(always)]
fn movable_result(
    machine: &Machine,
    function: &MachineFunction,
    inst: &MachineInst,
) -> Option<Register> {
    let (result, inputs) = function.operands[inst].split_first()?;
    let movable = |operand: &Operand| match operand {
        Operand::Reg(output) if output.role == Role::Def => {
            inst.flags.contains(crate::InstFlags::DEAD_FLAGS)
                && inst.desc.form.outputs == 2
                && !output.reg.is_virtual()
        }
        Operand::Reg(input) => {
            input.role == Role::Use
                && input.reg.physical().is_none_or(|reg| machine.is_constant(reg))
        }
        _ => true,
    };
    // The allocator makes these disappear, as long as they stay with the words' other instructions.
    let is_pairing = || matches!(inst.desc.generic, Some(Generic::Pair | Generic::Part));
    result.defined().filter(|reg| reg.is_virtual() && inputs.iter().all(movable) && !is_pairing())
}

/// The numbers of the virtual registers that `operands` read.
#[inline]
fn virtual_inputs(operands: &[Operand]) -> impl Iterator<Item = usize> {
    operands.iter().filter_map(|operand| operand.used()?.virtual_index())
}

/// Where `block` goes, if its only terminator is a jump.
#[inline]
fn only_jumps_to(function: &MachineFunction, block: BlockId) -> Option<BlockId> {
    let block = &function[block];
    match &block.insts[block.first_terminator()..] {
        [jump] if jump.has(dagsmith_desc::Effects::JUMP) => Some(block.successors[0].to),
        _ => None,
    }
}

/// Puts `insts` at the [`end_of_body`] of `block`.
fn append_to_body(
    function: &mut MachineFunction,
    block: BlockId,
    insts: impl IntoIterator<Item = MachineInst>,
) {
    let at = end_of_body(function, block);
    function[block].insts.splice(at..at, insts);
}

/// The last place in `block` where an instruction can be put: before the terminators, and before
/// what sets physical registers for them.
fn end_of_body(function: &MachineFunction, block: BlockId) -> usize {
    let body = &function[block].insts[..function[block].first_terminator()];
    let sets_physical = |inst: &&MachineInst| {
        !inst.flags.contains(crate::InstFlags::DEAD_FLAGS)
            && function.operands[*inst]
                .iter()
                .filter_map(Operand::defined)
                .any(|reg| !reg.is_virtual())
    };
    let mut end = body.len() - body.iter().rev().take_while(sets_physical).count();
    // Copies may stand between the links of a carry chain.
    let is_flags = |kind| matches!(kind, Kind::Reg(class) if class.types[0] == Ty::flags);
    let flags_at = |inst: &MachineInst| {
        let last = inst.desc.form.operands.iter().rposition(|operand| is_flags(operand.kind))?;
        Some(last >= inst.desc.form.outputs.into())
    };
    let mut is_read = function[block].insts[end..].iter().find_map(flags_at) == Some(true);
    while is_read && end > 0 {
        end -= 1;
        is_read = flags_at(&body[end]).unwrap_or(true);
    }
    end
}

/// Replaces each virtual register that is read by its entry in `replacements`.
fn replace_uses(operands: &mut [Operand], replacements: &[Register]) {
    if replacements.is_empty() {
        return;
    }
    for operand in operands {
        if let Operand::Reg(input) = operand {
            // For a physical register this is past the end.
            let index = input.reg.code().wrapping_sub(Register::from_virtual(0).code());
            let new = *replacements.get(index as usize).unwrap_or(&input.reg);
            input.reg = std::hint::select_unpredictable(input.role == Role::Use, new, input.reg);
        }
    }
}
