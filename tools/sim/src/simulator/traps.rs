//! Entering and leaving the handlers of exceptions and interrupts.

use dagsmith_desc::control::{ControlRegister, Exception, Link, Traps, Vector};
use dagsmith_desc::{Encoding, Reg, Ty};

use super::fault::End;
use super::memory::Access;
use super::{Cause, Simulator, Stop, Trap};
use crate::board::Request;

/// What the interrupts mean for the next instructions.
pub(super) enum Outlook {
    /// The CPU has just entered a handler.
    Interrupted(Trap),
    /// None comes for so many cycles, unless an instruction leaves its block.
    Quiet(u64),
}

impl Simulator<'_> {
    pub(super) fn exception_number(&self, exception: Exception) -> Option<u8> {
        let row = self.machine.target().traps()?.exceptions.iter().find(|row| row.0 == exception);
        row.map(|&(_, number)| number)
    }

    /// Enters the handler of `exception`. Without one the program stops, for `cause` or the usual one.
    pub(super) fn raise(
        &mut self,
        exception: Exception,
        address: u64,
        cause: Option<Cause>,
    ) -> Result<Trap, End> {
        // It is the jump that is at fault, and not where it leads.
        let pc = if exception == Exception::MisalignedJump { self.previous_pc } else { self.pc };
        // A delay slot can only be resumed by making its jump again.
        let pc = self.pipeline.jump.map_or(pc, |jump| jump.address);
        let entry = self.exception_number(exception).and_then(|number| {
            let traps = self.machine.target().traps()?;
            let trap = Trap { number: number.into(), is_interrupt: false };
            // A handler whose first instruction fails would be entered for ever.
            let handler = self.handler(traps, trap).filter(|&it| it != self.pc)?;
            Some((traps, trap, handler))
        });
        let Some((traps, trap, handler)) = entry else {
            return Err(cause.unwrap_or_else(|| self.cause(exception, address)).into());
        };
        self.enter_handler(traps, trap, handler, pc, address)?;
        Ok(trap)
    }

    /// Wakes a CPU that waits, and enters the handler of an interrupt that is due.
    pub(super) fn poll_interrupts(&mut self) -> Result<Outlook, End> {
        let traps = self.machine.target().traps().filter(|_| self.memory.bus.has_devices());
        let mask = traps.and_then(|traps| traps.mask).map_or(u64::MAX, |it| self.read_control(it));
        let request = self.memory.bus.next_request(mask);
        let is_enabled = traps.is_some_and(|traps| self.bit(traps.enable));
        let was_enabled = std::mem::replace(&mut self.control.was_enabled, is_enabled);
        if is_enabled && !was_enabled && traps.is_some_and(|traps| traps.delays_enable) {
            return Ok(Outlook::Quiet(1));
        }
        if self.control.is_waiting {
            match request {
                Request::At(cycle) => {
                    self.control.idle_cycles += cycle.saturating_sub(self.cycles())
                }
                Request::OnInput => return Err(Cause::AwaitsInput.into()),
                _ => return Err(Cause::Asleep.into()),
            }
            self.control.is_waiting = false;
            self.update_clock();
        }
        let (Some(traps), Request::At(cycle)) = (traps.filter(|_| is_enabled), request) else {
            return Ok(Outlook::Quiet(u64::MAX));
        };
        let due = self.memory.bus.pending() & mask;
        let is_due =
            |&&(_, number): &&(&str, u8)| due.checked_shr(number.into()).unwrap_or(0) & 1 != 0;
        let Some(&(name, number)) = traps.interrupts.iter().find(is_due) else {
            return Ok(Outlook::Quiet(cycle.saturating_sub(self.cycles()).max(1)));
        };
        if let Some(jump) = self.pipeline.jump {
            return Ok(Outlook::Quiet(jump.slots_left.into()));
        }
        let trap = Trap { number: number.into(), is_interrupt: true };
        let handler = self.handler(traps, trap).ok_or(Cause::Interrupt(name))?;
        self.enter_handler(traps, trap, handler, self.pc, 0)?;
        Ok(Outlook::Interrupted(trap))
    }

    /// The address of the program's handler for `trap`, if it has one.
    fn handler(&self, traps: &Traps, trap: Trap) -> Option<u64> {
        let memories = self.machine.memories();
        let address = match traps.vector {
            Vector::Fixed { address, stride } => address.wrapping_add(stride * trap.number),
            Vector::Table(table) => {
                let size = self.machine.pointer().bytes();
                let entry =
                    self.memory.bytes_from(table.wrapping_add(u64::from(size) * trap.number));
                let order = self.machine.target().hooks.byte_order;
                let pointer = Encoding::read(order, entry.get(..size as usize)?).bits;
                memories.code_address(Some(pointer).filter(|&it| it != 0)?)
            }
            Vector::Register { register, mode, stride } if self.control.was_written(register) => {
                let value = self.read_control(register);
                let is_vectored = trap.is_interrupt && value & mode != 0;
                memories.code_address(value & !mode).wrapping_add(if is_vectored {
                    stride * trap.number
                } else {
                    0
                })
            }
            _ => return None,
        };
        self.memory.range_around(address).map(|_| address)
    }

    fn enter_handler(
        &mut self,
        traps: &Traps,
        trap: Trap,
        handler: u64,
        return_address: u64,
        fault_address: u64,
    ) -> Result<(), Cause> {
        let return_address = self.machine.memories().code_pointer(return_address);
        match traps.return_address {
            Link::Control(register) => self.write_control(register, return_address),
            Link::Register(reg) => self.write_register(reg, return_address),
            _ => self.push(self.machine.address(), self.machine.as_pushed(return_address))?,
        }
        for &reg in traps.pushed {
            self.push(self.machine.word(), self.register(reg) as u64)?;
        }
        if let Some(saved) = traps.saved_enable {
            self.set_bit(saved, self.bit(traps.enable));
        }
        self.set_bit(traps.enable, false);
        if let Some(register) = traps.cause {
            let top_bit = u64::from(trap.is_interrupt) << (self.machine.word().bits() - 1);
            self.write_control(register, top_bit | trap.number);
        }
        if let Some(register) = traps.fault_address {
            self.write_control(register, fault_address >> self.machine.address_shift());
        }
        self.pipeline = Default::default();
        self.advance_to(handler);
        self.note_logged_writes();
        Ok(())
    }

    /// Undoes the entry into a handler, and gives the address to go on at.
    pub(super) fn leave_handler(&mut self) -> Result<u64, Cause> {
        let traps = self.machine.target().traps().ok_or(Cause::Opaque)?;
        for &reg in traps.pushed.iter().rev() {
            let value = self.pop(self.machine.word())?;
            self.write_register(reg, value);
        }
        self.set_bit(traps.enable, traps.saved_enable.is_none_or(|saved| self.bit(saved)));
        if let Some(saved) = traps.saved_enable {
            self.set_bit(saved, true);
        }
        let pointer = match traps.return_address {
            Link::Control(register) => self.read_control(register),
            Link::Register(reg) => self.register(reg) as u64,
            _ => self.machine.as_pushed(self.pop(self.machine.address())?),
        };
        Ok(self.machine.memories().code_address(pointer))
    }

    fn bit(&self, (register, mask): (&ControlRegister, u64)) -> bool {
        self.read_control(register) & mask != 0
    }

    fn set_bit(&mut self, (register, mask): (&ControlRegister, u64), on: bool) {
        let others = self.read_control(register) & !mask;
        self.write_control(register, if on { others | mask } else { others });
    }

    fn stack_pointer(&self) -> (Reg, u64) {
        let reg = self.machine.target().frame.stack_pointer;
        (reg, self.register(reg) as u64)
    }

    /// Where the last thing that was pushed lies, while the stack pointer is `top`.
    fn last_pushed(&self, top: u64) -> i64 {
        top.wrapping_add(self.machine.target().hooks.stack_bias.into()) as i64
    }

    fn push(&mut self, ty: Ty, value: u64) -> Result<(), Cause> {
        let (reg, top) = self.stack_pointer();
        let top = top.wrapping_sub((ty.bytes() >> self.machine.address_shift()).into());
        let access = Access::new(self.machine, ty).ok_or(Cause::Opaque)?;
        let place = self.last_pushed(top);
        let stored = self.memory.store::<true>(place, access, value as i64);
        stored.map_err(|stop| self.stack_fault(stop, top))?;
        self.write_register(reg, top);
        Ok(())
    }

    fn pop(&mut self, ty: Ty) -> Result<u64, Cause> {
        let (reg, top) = self.stack_pointer();
        let access = Access::new(self.machine, ty).ok_or(Cause::Opaque)?;
        let place = self.last_pushed(top);
        let loaded = self.memory.load::<true>(place, access);
        let value = loaded.map_err(|stop| self.stack_fault(stop, top))?;
        self.write_register(
            reg,
            top.wrapping_add((ty.bytes() >> self.machine.address_shift()).into()),
        );
        Ok(value)
    }

    /// No handler can be entered with a bad stack, so this stops the program.
    fn stack_fault(&self, stop: Stop, top: u64) -> Cause {
        match stop {
            Stop::Exception(exception, address) => self.cause(exception, address),
            _ => Cause::BadWrite(self.memory.data_address(top as i64)),
        }
    }
}
