//! Frame lowering, which LLVM calls prologue and epilogue insertion.
//!
//! Until registers are allocated, nobody knows how many spill slots a function has, or which
//! callee-saved registers it overwrites. So earlier phases name stack objects as abstract slots, and
//! mark calls with `CALLSEQ_START` and `CALLSEQ_END`. This module gives each slot an address, and
//! writes the code that opens and closes the frame, from the few sequences of a target's
//! [`Frame`](dagsmith_desc::Frame).
//!
//! | Step | When | What it decides |
//! |---|---|---|
//! | [`reserve_registers`] | Before allocation | Whether there is a frame pointer, and a base pointer |
//! | [`shrink_wrap`] | After allocation | The blocks in which the frame opens and closes |
//! | [`lower_frame`] | Next | The layout; prologue, epilogues, probes and the address of each slot |
//! | [`mark_branch_targets`] | After block placement | Where indirect jumps may land |
//! | [`repair_unwind_state`] | Last | The unwind rules for the final order of blocks |
//!
//! Locals are reached from the register whose distance to them is a constant:
//!
//! | The frame | Locals | Incoming arguments |
//! |---|---|---|
//! | Has a fixed size | Stack pointer | Stack pointer |
//! | Is realigned | Stack pointer | Frame pointer |
//! | Is dynamic: it has an `alloca` of variable size | Frame or base pointer | Frame pointer |
//! | Is both | Base pointer | Frame pointer |
//! | Any, where the stack pointer is no base: see `copied_pointer` | Base pointer | Base pointer |
//!
//! A function that pops its own arguments has one more step around all that: see `callee_pops`.
//!
//! A signal may arrive between any two instructions, so at each of them:
//!
//! - Nothing that is live lies below the stack pointer.
//! - The unwind rules give the canonical frame address (CFA), which is the caller's stack pointer,
//!   and say where each saved register is and whether the return address is signed.

mod base_pointer;
mod branch_targets;
mod callee_pops;
mod copied_pointer;
mod inline_asm;
mod layout;
mod narrow;
mod probes;
mod prologue;
pub(crate) mod red_zone;
mod reserve;
mod shrink_wrap;
mod tracking;
mod unwind;
mod writer;

pub use branch_targets::mark_branch_targets;
use dagsmith_desc::{Address, Effects, Generic, Kind, Machine, Reg, RegSet};
use dagsmith_mir::{BlockId, MachineFunction, MachineInst, Operand, Properties, Stage};
use layout::Layout;
pub use layout::widest_type;
use probes::StackAllocator;
pub use reserve::reserve_registers;
pub use shrink_wrap::shrink_wrap;
pub use unwind::repair_unwind_state;
use writer::Writer;

/// Lays out the frame of an allocated function and writes the code that uses it.
///
/// # Errors
/// If the frame is larger than the target's addresses can span, or lacks a register that it needs.
#[doc(alias("PrologEpilogInserter", "TargetFrameLowering"))]
pub fn lower_frame(machine: &Machine, function: &mut MachineFunction) -> Result<(), String> {
    let growth = callee_pops::ArgumentGrowth::reserve(function);
    let layout = Layout::new(machine, function)?;
    let wraps = !function.properties.contains(Properties::NAKED)
        && (!layout.is_empty() || layout.handler.is_some());
    let opens = function.frame.opens_in.take().unwrap_or(function.layout[0]);
    let closes = std::mem::take(&mut function.frame.closes_in);
    let framed = framed_blocks(function, opens, &closes);
    inline_asm::address_slots(machine, function, &layout)?;
    let held_on_edges = inline_asm::lend_registers(machine, function, &layout);
    red_zone::point_at_slot(machine, function, &layout)?;
    let lower = if function.tracker.is_some() { tracking::lower } else { lower };
    let hooks = &machine.target().hooks;
    let is_narrow = hooks.save_flags.is_some() || !hooks.addresses_stack_pointer;
    let mut old = Vec::new();
    // Counted from the end, since a probe loop puts new blocks after the one at hand.
    for blocks_left in (1..=function.layout.len()).rev() {
        let block = function.layout[function.layout.len() - blocks_left];
        let is_plain = |inst: &MachineInst| {
            inst.desc.generic.is_none() && !inst.has(Effects::RETURN) && !has_slot(function, inst)
        };
        let opens = wraps && block == opens;
        let closes = wraps && closes.contains(&block);
        if !opens && !closes && function[block].insts.iter().all(is_plain) {
            continue;
        }
        std::mem::swap(&mut old, &mut function[block].insts);
        let mut out = Writer::new(machine, function, block);
        if opens {
            prologue::write_prologue(&mut out, &layout);
        }
        if closes {
            prologue::write_epilogue(&mut out, &layout);
        }
        if is_narrow {
            let closes = wraps && framed[block.index()];
            narrow::lower_block(&mut out, &layout, &old, closes, lower);
            old.clear();
        }
        for inst in old.drain(..) {
            out.origin = inst.origin;
            if inst.has(Effects::RETURN) && wraps && framed[block.index()] {
                prologue::write_epilogue(&mut out, &layout);
            }
            lower(&mut out, &layout, inst);
        }
        if out.lacks_scratch {
            return Err("its frame is out of reach, and has no scratch register".into());
        } else if out.lacks_pool {
            return Err(
                "a frame hook reads a literal pool; let it emit a pseudo-instruction that does"
                    .into(),
            );
        }
    }
    if layout.has_base
        && layout.frame_pointer_depth.is_some()
        && base_pointer::is_lost_in_calls(machine, function)
    {
        base_pointer::recompute_after_calls(machine, function, &layout);
    }
    if wraps {
        let realignment =
            layout.realign.map_or(0, |align| align - function.convention(machine).stack_align);
        let first_saved = layout.handler.map_or(0, |frame| (frame.bytes)(machine));
        function.frame.size =
            (layout.depth - layout.entry_depth) as u64 + u64::from(realignment + first_saved);
    }
    if let Some(growth) = growth {
        growth.write(machine, function)?;
    }
    // A far jump would overwrite it on the way.
    function.frame.scratch.take_if(|reg| held_on_edges.contains(*reg));
    tracking::finish(machine, function, &layout);
    function.stage = Stage::Lowered;
    Ok(())
}

/// The blocks that are reached from `opens` before any of `closes`.
fn framed_blocks(function: &MachineFunction, opens: BlockId, closes: &[BlockId]) -> Vec<bool> {
    let mut framed = vec![opens == function.layout[0]; function.blocks.len()];
    let mut work = vec![opens];
    while let Some(block) = work.pop() {
        if !closes.contains(&block) && !std::mem::replace(&mut framed[block.index()], true) {
            work.extend(function[block].successors.iter().map(|edge| edge.to));
        }
    }
    framed
}

#[inline(always)]
fn lower(out: &mut Writer, layout: &Layout, inst: MachineInst) {
    let frame = out.machine.target().frame;
    let operands = &out.function.operands[&inst];
    let reg = |index: usize| physical(operands[index]);
    let slot = |index: usize| match operands[index] {
        Operand::Slot(slot) => layout.address(slot),
        other => unreachable!("{other:?} is not a slot"),
    };
    match inst.desc.generic {
        Some(Generic::Copy) => {
            let dst = reg(0);
            let src = reg(1);
            out.copy(inst.ty, dst, src);
        }
        Some(Generic::Spill) => {
            let src = reg(0);
            let address = slot(1);
            out.store(inst.ty, src, address);
        }
        Some(Generic::Reload) => {
            let dst = reg(0);
            let address = slot(1);
            out.load(inst.ty, dst, address);
        }
        Some(Generic::SlotAddress) => {
            let dst = reg(0);
            let Address { base, offset } = out.in_units(slot(1));
            let offset = offset.wrapping_add(operands[2].imm().unwrap_or(0));
            out.add_units(dst, base, offset - out.displacement);
        }
        Some(Generic::PairConstant) => narrow::load_pair(out, &inst),
        Some(Generic::CallSeqStart | Generic::CallSeqEnd) if !layout.dynamic => {}
        Some(Generic::CallSeqStart) => {
            let bytes = operands[0].imm().unwrap_or(0);
            let mut stack = StackAllocator::new(out.machine, out.function);
            probes::probe_ahead(out, bytes);
            stack.allocate(out, bytes);
            stack.prepare_for_calls(out);
        }
        Some(Generic::CallSeqEnd) => {
            let bytes = operands[0].imm().unwrap_or(0);
            out.add_immediate(frame.stack_pointer, frame.stack_pointer, bytes);
        }
        Some(Generic::ImplicitDef | Generic::Barrier) => {}
        _ => {
            if has_slot(out.function, &inst) {
                resolve_slot(out, layout, &inst);
            }
            out.keep(inst);
        }
    }
}

#[inline]
fn has_slot(function: &MachineFunction, inst: &MachineInst) -> bool {
    !function.frame.slots.is_empty()
        && function.operands[inst].iter().any(|operand| matches!(operand, Operand::Slot(_)))
}

/// Replaces the slot in an instruction's address by a register and an offset.
fn resolve_slot(out: &mut Writer, layout: &Layout, inst: &MachineInst) {
    let (base, offset) = inst.desc.address_operands().expect("a slot stands only in an address");
    let operands = &out.function.operands[inst];
    let (Operand::Slot(slot), Operand::Imm(extra), Kind::Imm(kind)) =
        (operands[base], operands[offset], inst.desc.form.operands[offset].kind)
    else {
        unreachable!("a slot is the base of an address with a constant offset");
    };
    let mut address = out.in_units(layout.address(slot));
    address.offset = address.offset.wrapping_add(extra);
    if !kind.fits(address.offset) || out.displacement != 0 {
        // The access may point outside its slot, and so past what the allocator provided for.
        let loaded = operands[0]
            .defined()
            .and_then(|reg| reg.physical())
            .filter(|&reg| is_dead_address_reg(out, inst, base, reg));
        address = out.bring_near(address, loaded, |offset| kind.fits(offset));
    }
    let operands = &mut out.function.operands[inst];
    operands[base] = Operand::read(address.base);
    operands[offset] = Operand::Imm(address.offset);
}

/// Whether `reg`, which `inst` writes, can hold its address first.
fn is_dead_address_reg(out: &Writer, inst: &MachineInst, base: usize, reg: Reg) -> bool {
    matches!(inst.desc.form.operands[base].kind, Kind::Reg(class) if class.members.contains(reg))
        && !out.function.reserved.contains(reg)
        && out.function.operands[inst].iter().all(|operand| operand.used() != Some(reg.into()))
}

fn physical(operand: Operand) -> Reg {
    operand.reg().and_then(|reg| reg.physical()).expect("registers are allocated")
}

/// The registers that `inst` overwrites, those that a call loses among them.
#[inline(always)]
fn written_by(function: &MachineFunction, inst: &MachineInst) -> RegSet {
    let form = inst.desc.form;
    let mut written = RegSet::of(form.clobbers);
    let operands = &function.operands[inst];
    // Beyond its outputs, only the operands that an instruction does not declare can be written.
    let count =
        if operands.len() > form.operands.len() { operands.len() } else { form.outputs.into() };
    for operand in operands.iter().take(count) {
        if let Some(reg) = operand.defined().and_then(|reg| reg.physical()) {
            written.insert(reg);
        } else if let Operand::Clobbers(index) = *operand
            // What a tail call overwrites is no concern of a frame that is gone by then.
            && !inst.has(Effects::RETURN)
        {
            written |= function.clobbers[index as usize].whole;
        }
    }
    written
}
