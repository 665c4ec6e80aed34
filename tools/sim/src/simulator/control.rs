//! Control registers, and the instructions that access them.

use dagsmith_desc::control::{
    Contents, ControlAction, ControlRegister, Counter, Exception, Source,
};
use dagsmith_desc::{McInst, Reg, RegSet};
use rustc_hash::FxHashMap;

use super::fault::End;
use super::{Cause, Simulator, Trap};

#[derive(Default)]
pub(super) struct ControlState {
    /// The registers that have been written, by number.
    values: FxHashMap<u32, u64>,
    /// What writes have added to each counter.
    offsets: FxHashMap<Counter, u64>,
    /// The cycles that passed while the CPU waited.
    pub idle_cycles: u64,
    /// The steps that ended in a trap.
    pub trapped_steps: u64,
    /// Whether the CPU waits for an interrupt.
    pub is_waiting: bool,
    /// Whether interrupts were allowed when they were last looked at.
    pub was_enabled: bool,
    /// The general registers that the current step has written.
    pub written: RegSet,
}

impl ControlState {
    pub fn was_written(&self, register: &ControlRegister) -> bool {
        self.values.contains_key(&register.number)
    }
}

impl Simulator<'_> {
    /// The value of the control register `number`, if the CPU has it. `Machine::control_registers`
    /// lists them.
    pub fn control_register(&self, number: u32) -> Option<u64> {
        self.machine.control_register(number.into()).map(|register| self.read_control(register))
    }

    /// Sets the writable bits of the control register `number`, if the CPU has it.
    pub fn set_control_register(&mut self, number: u32, value: u64) {
        if let Some(register) = self.machine.control_register(number.into()) {
            self.write_control(register, value);
        }
    }

    /// The cycles since the reset: one for each instruction, and those in which the CPU waited.
    pub fn cycles(&self) -> u64 {
        self.steps + self.control.idle_cycles
    }

    fn counter(&self, counter: Counter) -> u64 {
        let count = match counter {
            Counter::Instructions => self.steps - self.control.trapped_steps,
            Counter::Time => self.memory.bus.time(),
            _ => self.cycles(),
        };
        count.wrapping_add(self.control.offsets.get(&counter).copied().unwrap_or(0))
    }

    pub(super) fn read_control(&self, register: &ControlRegister) -> u64 {
        let value = match register.contents {
            Contents::Counter(counter, shift) => self.counter(counter) >> shift,
            Contents::Pending => self.memory.bus.pending(),
            Contents::Field(whole, shift) => self.read_control(whole) >> shift & register.writable,
            _ => match self.control.values.get(&register.number) {
                Some(&value) => value,
                None => (register.reset)(self.machine),
            },
        };
        value & self.machine.word().mask()
    }

    pub(super) fn write_control(&mut self, register: &ControlRegister, value: u64) {
        let writable = register.writable & self.machine.word().mask();
        let merged = |old: u64, shift: u8| old & !(writable << shift) | (value & writable) << shift;
        match register.contents {
            Contents::Counter(counter, shift) => {
                let old = self.counter(counter);
                self.adjust(counter, merged(old, shift).wrapping_sub(old));
            }
            Contents::Field(whole, shift) => {
                self.write_control(whole, merged(self.read_control(whole), shift))
            }
            _ => {
                let new = merged(self.read_control(register), 0);
                self.control.values.insert(register.number, new);
            }
        }
    }

    fn adjust(&mut self, counter: Counter, change: u64) {
        let offset = self.control.offsets.entry(counter).or_default();
        *offset = offset.wrapping_add(change);
    }

    /// Executes the control instruction with this index, which is followed by `next`. The counters
    /// do not include it yet.
    pub(super) fn execute_control(
        &mut self,
        index: u32,
        mut next: u64,
    ) -> Result<Option<Trap>, End> {
        use ControlAction::*;
        let (action, decoded) = self.program.control[index as usize].clone();
        match action {
            Raise(exception) => return self.raise(exception, 0, None).map(Some),
            Return => next = self.leave_handler()?,
            // With nothing that could wake it, a CPU may go on at once.
            Wait => self.control.is_waiting = self.memory.bus.has_devices(),
            Read(number) | Write(number, _) | Set(number, _) | Clear(number, _) => {
                let number = self.source(&decoded, number).value;
                if !self.access_control(number, action, &decoded)? {
                    let cause = Cause::BadControlRegister(number);
                    return self.raise(Exception::IllegalInstruction, 0, Some(cause)).map(Some);
                }
            }
            _ => return Err(Cause::Opaque.into()),
        }
        self.advance_to(next);
        Ok(None)
    }

    /// Does the access `action`, and says whether the CPU allows it.
    fn access_control(
        &mut self,
        number: u64,
        action: ControlAction,
        decoded: &McInst,
    ) -> Result<bool, Cause> {
        let Some(register) = self.machine.control_register(number) else { return Ok(false) };
        let old = self.read_control(register);
        let bits = |source| {
            let bits = self.source(decoded, source);
            (bits.value != 0 || !bits.is_constant).then_some(bits.value)
        };
        let new = match action {
            ControlAction::Write(_, source) => Some(self.source(decoded, source).value),
            ControlAction::Set(_, source) => bits(source).map(|bits| old | bits),
            ControlAction::Clear(_, source) => bits(source).map(|bits| old & !bits),
            _ => None,
        };
        if let Some(new) = new {
            if register.is_read_only {
                return Ok(false);
            } else if new & register.unsimulated != 0 {
                return Err(Cause::Unsimulated(register.name));
            }
            self.write_control(register, new);
            // The write takes the place of this instruction's own count.
            if let Contents::Counter(counter, _) = register.contents {
                self.adjust(counter, u64::MAX);
            }
        }
        let outputs = &decoded.operands[..decoded.inst.form.outputs.into()];
        if let Some(reg) = outputs.first().and_then(|output| output.reg()?.physical()) {
            self.write_register(reg, old);
        }
        Ok(true)
    }

    /// Sets `reg`, and notes that for [`step`](Simulator::step).
    pub(super) fn write_register(&mut self, reg: Reg, value: u64) {
        self.set_register(reg, value.into());
        if self.machine.reg(reg).constant.is_none() {
            self.control.written |= self.machine.units(reg);
        }
    }

    fn source(&self, decoded: &McInst, source: Source) -> SourceValue {
        let constant = |value| SourceValue { value, is_constant: true };
        let name = match source {
            Source::Number(number) => return constant(number),
            Source::Operand(name) => name,
        };
        let index = decoded.inst.form.operands.iter().position(|operand| operand.name == name);
        let operand = decoded.operands[index.expect("`ControlInstruction::new` has checked it")];
        match operand.reg().and_then(|reg| reg.physical()) {
            Some(reg) => SourceValue {
                value: self.register(reg) as u64,
                is_constant: self.machine.reg(reg).constant.is_some(),
            },
            None => constant(operand.imm().unwrap_or(0) as u64),
        }
    }
}

struct SourceValue {
    value: u64,
    /// Whether the instruction's bits alone decide it.
    is_constant: bool,
}
