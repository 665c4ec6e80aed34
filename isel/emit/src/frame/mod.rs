//! Frame lowering: lays out the stack, writes prologue and epilogues, and turns every
//! pseudo-instruction that depends on the layout into the target's own.

mod branch_targets;
mod layout;
mod prologue;
pub(crate) mod red_zone;
mod shrink_wrap;
mod unwind;
mod writer;

pub use branch_targets::mark_branch_targets;
use dagsmith_desc::{Address, Effects, Generic, Kind, Machine, Reg, RegSet};
use dagsmith_mir::{BlockId, MachineFunction, MachineInst, Operand, Properties, Stage};
use layout::Layout;
pub use shrink_wrap::shrink_wrap;
pub use unwind::repair_unwind_state;
use writer::Writer;

/// Decides which registers the frame needs for itself, before the others are allocated.
///
/// # Errors
/// If the function needs a register that the system or an option reserves.
pub fn reserve_registers(machine: &Machine, function: &mut MachineFunction) -> Result<(), String> {
    let frame = machine.target().frame;
    let realigns = function.frame.max_align() > function.convention(machine).stack_align;
    function.frame.frame_pointer |= realigns || function.frame.dynamic;
    function.reserved |= machine.reserved();
    let at_hand = frame.scratch.iter().copied().find(|&reg| machine.reserved().contains(reg));
    function.frame.scratch = function.frame.scratch.or(at_hand);
    if function.frame.frame_pointer {
        function.reserved.insert(frame.frame_pointer);
    }
    // Inline assembly, a convention or an option may have another use for the register.
    let is_spare = function.inline_asms.is_empty()
        && function.convention(machine).callee_saved.contains(&frame.base_pointer)
        && !function.reserved.contains(frame.base_pointer);
    if function.frame.dynamic && (realigns || is_spare && !machine.target().hooks.reaches_below) {
        function.reserved.insert(frame.base_pointer);
    }
    Ok(())
}

/// Lays out the frame of an allocated function and writes the code that uses it.
///
/// # Errors
/// If the frame is larger than the target's addresses can span, or lacks a register that it needs.
pub fn lower_frame(machine: &Machine, function: &mut MachineFunction) -> Result<(), String> {
    let layout = Layout::new(machine, function)?;
    let wraps = !function.properties.contains(Properties::NAKED) && !layout.is_empty();
    let opens = function.frame.opens_in.take().unwrap_or(function.layout[0]);
    let closes = std::mem::take(&mut function.frame.closes_in);
    let framed = framed_blocks(function, opens, &closes);
    let mut old = Vec::new();
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let is_plain = |inst: &MachineInst| {
            inst.desc.generic.is_none() && !inst.has(Effects::RETURN) && !has_slot(function, inst)
        };
        let (opens, closes) = (wraps && block == opens, wraps && closes.contains(&block));
        if !opens && !closes && function[block].insts.iter().all(is_plain) {
            continue;
        }
        std::mem::swap(&mut old, &mut function[block].insts);
        let mut out = Writer::new(machine, function, block);
        if opens {
            prologue::open(&mut out, &layout);
        }
        if closes {
            prologue::close(&mut out, &layout);
        }
        for inst in old.drain(..) {
            out.origin = inst.origin;
            if inst.has(Effects::RETURN) && wraps && framed[block.index()] {
                prologue::close(&mut out, &layout);
            }
            lower(&mut out, &layout, inst);
        }
        if out.lacks_scratch {
            return Err("its frame is out of reach, and has no scratch register".into());
        }
    }
    if wraps {
        let realignment =
            layout.realign.map_or(0, |align| align - function.convention(machine).stack_align);
        function.frame.size = (layout.depth - layout.entry_depth) as u64 + u64::from(realignment);
    }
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
            let (dst, src) = (reg(0), reg(1));
            if dst != src {
                out.write(|code| (frame.copy)(code, inst.ty, dst, src));
            }
        }
        Some(Generic::Spill) => {
            let (src, address) = (reg(0), slot(1));
            out.store(inst.ty, src, address);
        }
        Some(Generic::Reload) => {
            let (dst, address) = (reg(0), slot(1));
            out.load(inst.ty, dst, address);
        }
        Some(Generic::SlotAddress) => {
            let (dst, Address { base, offset }) = (reg(0), slot(1));
            let offset = offset.wrapping_add(operands[2].imm().unwrap_or(0));
            out.add_immediate(dst, base, offset);
        }
        Some(end @ (Generic::CallSeqStart | Generic::CallSeqEnd)) => {
            if out.function.frame.dynamic {
                let bytes = layout.align_stack(operands[0].imm().unwrap_or(0));
                let offset = if end == Generic::CallSeqStart { -bytes } else { bytes };
                out.add_immediate(frame.stack_pointer, frame.stack_pointer, offset);
            }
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
    let mut address = layout.address(slot);
    address.offset = address.offset.wrapping_add(extra);
    if !kind.fits(address.offset) {
        // The access may point outside its slot, and so past what the allocator provided for.
        let loaded = operands[0]
            .defined()
            .and_then(|reg| reg.physical())
            .filter(|&reg| is_dead_address_reg(out, inst, base, reg));
        address = out.bring_near(address, loaded, |offset| kind.fits(offset));
    }
    let operands = &mut out.function.operands[inst];
    (operands[base], operands[offset]) =
        (Operand::read(address.base), Operand::Imm(address.offset));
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
