//! Functions that pop their own stack arguments, so that their tail calls may pass more than they got.
//!
//! Each return and tail call of such a function has one more operand: how far the stack pointer then
//! lies above where it was on entry. A negative one means that the arguments reach below the
//! function's own. The function makes room for the lowest of them before its prologue, as if its
//! caller had passed that much more, and pops after each epilogue. In between it is an ordinary
//! function, for the frame's layout and for the unwinder alike.
//!
//! A pushed return address moves along, to stay on top of the stack. Here a function that got 8
//! bytes passes 40:
//!
//! ```text
//!       on entry          in the body        at the jump        at a return
//!   0   own arguments     own arguments      new arguments      return address ← sp
//!  -8   return address    (room)             new arguments
//! -40                     return address     return address ← sp
//! ```
//!
//! An unwinder that leaves such a function cannot know where its caller's stack pointer was. So a
//! caller keeps a frame pointer, and its landing pads set the stack pointer again.

use dagsmith_desc::{Address, Effects, Machine, ReturnAddress};
use dagsmith_mir::{InstFlags, MachineFunction, MachineInst, Operand, SlotKind};

use super::probes::{self, StackAllocator};
use super::writer::Writer;

/// The bytes by which a function's area of stack arguments grows on entry.
pub(super) struct ArgumentGrowth(i64);

impl ArgumentGrowth {
    /// Finds the growth of a function that pops, and has its fixed slots count from the new bottom
    /// of the area. It runs before the frame is laid out.
    pub fn reserve(function: &mut MachineFunction) -> Option<ArgumentGrowth> {
        let exits = function.layout.iter().filter_map(|&block| function[block].insts.last());
        let lowest = exits.filter_map(|exit| popped_by(function, exit)).min()?;
        let growth = (-lowest).max(0);
        for slot in &mut function.frame.slots {
            if let SlotKind::Fixed(offset) = &mut slot.kind {
                *offset += growth;
            }
        }
        Some(ArgumentGrowth(growth))
    }

    /// Writes the steps before the prologue and after each epilogue.
    pub fn write(self, machine: &Machine, function: &mut MachineFunction) -> Result<(), String> {
        let ArgumentGrowth(growth) = self;
        function.frame.size += growth as u64;
        let mut lacks_scratch = false;
        for position in 0..function.layout.len() {
            let block = function.layout[position];
            let mut body = std::mem::take(&mut function[block].insts);
            let exit = body.pop_if(|last| last.has(Effects::RETURN));
            let mut out = Writer::new(machine, function, block);
            if position == 0 {
                out.flags = InstFlags::PROLOGUE;
                move_stack(&mut out, -growth);
                out.flags = InstFlags::empty();
            }
            out.function[block].insts.append(&mut body);
            if let Some(mut exit) = exit {
                let popped = popped_by(out.function, &exit);
                exit.truncate(out.function.operands[&exit].len() - usize::from(popped.is_some()));
                out.origin = exit.origin;
                move_stack(&mut out, growth + popped.unwrap_or(0));
                out.keep(exit);
            }
            lacks_scratch |= out.lacks_scratch;
        }
        if lacks_scratch {
            return Err("its arguments are out of reach, and it has no scratch register".into());
        }
        Ok(())
    }
}

/// The bytes that `inst` pops, if it is a return or a tail call that says.
#[inline]
fn popped_by(function: &MachineFunction, inst: &MachineInst) -> Option<i64> {
    if !inst.has(Effects::RETURN) {
        return None;
    }
    function.operands[inst].get(inst.desc.form.operands.len()..)?.last().and_then(Operand::imm)
}

/// Lowers the stack pointer by `bytes`, with probes if the function asks for them. The unwinder
/// follows it from `cfa_offset`, if that is given.
fn allocate(out: &mut Writer, bytes: i64, cfa_offset: Option<i64>) {
    let mut stack = StackAllocator::at_entry(out.machine, out.function, 0);
    stack.cfa_offset = cfa_offset;
    stack.loop_register = None;
    probes::probe_ahead(out, bytes);
    stack.allocate(out, bytes);
    if let Some(offset) = stack.cfa_offset {
        out.note_cfa(out.machine.target().frame.stack_pointer, offset);
    }
    stack.touch(out);
}

/// Adds `bytes` to the stack pointer of a function that has no frame. Before and after, the unwind
/// table is in the state of a function's entry.
fn move_stack(out: &mut Writer, bytes: i64) {
    let frame = out.machine.target().frame;
    let sp = frame.stack_pointer;
    if bytes == 0 || frame.return_address != ReturnAddress::Pushed {
        return if bytes < 0 {
            allocate(out, -bytes, None)
        } else {
            out.add_immediate(sp, sp, bytes)
        };
    }
    let ty = out.machine.address();
    let size = i64::from(ty.bytes());
    let at = |offset| Address { base: sp, offset };
    // With no scratch register, another is saved below both places of the return address.
    let borrowed = out.function.frame.scratch.is_none();
    let carrier = out.function.frame.scratch.unwrap_or(frame.base_pointer);
    // Nothing that is needed is ever below the stack pointer, where a signal would overwrite it.
    let below = (-bytes).max(0) + if borrowed { size } else { 0 };
    if below != 0 {
        allocate(out, below, Some(size));
    }
    if borrowed {
        out.store(ty, carrier, at(0));
    }
    out.load(ty, carrier, at(below));
    out.store(ty, carrier, at(below + bytes));
    if borrowed {
        out.load(ty, carrier, at(0));
    }
    out.add_immediate(sp, sp, below + bytes);
    if below != 0 {
        out.note_cfa(sp, size);
    }
}
