//! One instruction at a time, and the state between two: what a debugger or a trace is made of.

use dagsmith_desc::{Reg, RegSet};

use super::{Cause, End, Fault, Outlook, Simulator};

/// What one [`step`](Simulator::step) did.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Retired {
    /// The address of the instruction.
    pub pc: u64,
    /// Its bytes, in the order of memory. There are none if an interrupt came first, or if it
    /// trapped before it was decoded.
    pub bytes: Vec<u8>,
    /// The registers that it wrote, changed or not, with their new values. A register that is made
    /// of others is listed as those, and a constant one is left out.
    pub registers: Vec<(Reg, u128)>,
    /// Its reads and writes of memory and devices, in their order.
    pub accesses: Vec<MemoryAccess>,
    /// The trap that the CPU took instead of finishing the instruction.
    pub trap: Option<Trap>,
    /// The program's status, if this ended it.
    pub exit: Option<u8>,
    /// The delay slots that are still to run: its own, or those of the jump in whose slot it stands.
    pub slots_left: u8,
}

/// A read or a write of up to 8 bytes. A wider one is two.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct MemoryAccess {
    /// Its lowest address.
    pub address: u64,
    /// Its size.
    pub bytes: u8,
    /// What was read or written, with zeros above it.
    pub value: u64,
    /// Whether it is a write.
    pub is_write: bool,
}

/// An entry into a handler.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Trap {
    /// The target's number for its cause.
    pub number: u64,
    /// Whether a device asked for it, and not the instruction.
    pub is_interrupt: bool,
}

impl Simulator<'_> {
    /// Executes one instruction, or enters the handler of an interrupt. What it prints is appended
    /// to `console`. After a fault the program counter still points at the instruction.
    pub fn step(&mut self, console: &mut Vec<u8>) -> Result<Retired, Fault> {
        let mut retired = Retired {
            pc: self.pc,
            bytes: Vec::new(),
            registers: Vec::new(),
            accesses: Vec::new(),
            trap: None,
            exit: None,
            slots_left: 0,
        };
        self.clear_logs();
        let outcome = self.execute_one(&mut retired.bytes);
        console.append(&mut self.memory.bus.environment.output);
        match outcome {
            Ok(trap) => retired.trap = trap,
            Err(end) => retired.exit = Some(self.outcome(end)?),
        }
        let written = self.control.written.iter();
        retired.registers = written.map(|reg| (reg, self.register(reg))).collect();
        retired.slots_left = self.pipeline.jump.map_or(0, |jump| jump.slots_left);
        retired.accesses = std::mem::take(&mut self.memory.log);
        Ok(retired)
    }

    /// Puts the next instruction into `bytes` and executes it, unless an interrupt comes first.
    fn execute_one(&mut self, bytes: &mut Vec<u8>) -> Result<Option<Trap>, End> {
        if let Outlook::Interrupted(trap) = self.poll_interrupts()? {
            return Ok(Some(trap));
        }
        let mut outputs = RegSet::EMPTY;
        if let Ok(index) = self.translation() {
            let it = &self.blocks.translated[index];
            bytes.extend(&self.memory.bytes_from(self.pc)[..(it.next - self.pc) as usize]);
            outputs = self.program.written(it.ops.clone());
        }
        let stopped = match self.machine.pipeline() {
            Some(_) => self.advance_pipeline::<true>(1)?,
            None => self.execute_block::<true>(1).err().map(|it| self.complete(it)).transpose()?,
        };
        if stopped.is_none() {
            self.update_clock();
            self.note_logged_writes();
        }
        if stopped.flatten().is_none() {
            self.control.written |= outputs;
        }
        Ok(stopped.flatten())
    }

    /// As [`run`](Simulator::run), and appends to `trace` a line for each instruction, with the
    /// registers that it changed, and one for each trap.
    pub fn trace(
        &mut self,
        limit: u64,
        console: &mut Vec<u8>,
        trace: &mut String,
    ) -> Result<u8, Fault> {
        let registers = self.machine.target().registers;
        while self.steps < limit {
            let before = self.program.slots[..registers.len()].to_vec();
            let steps = self.steps;
            let line = self.describe(self.pc);
            let outcome = self.step(console);
            if self.steps > steps {
                *trace += &line;
                for (index, &value) in self.program.slots[..registers.len()].iter().enumerate() {
                    if value != before[index] && registers[index].constant.is_none() {
                        let value = value as u64 & self.program.width(Reg(index as u8)).mask();
                        *trace += &format!("  {}={value:#x}", registers[index].name);
                    }
                }
                trace.push('\n');
            }
            let retired = outcome?;
            if let Some(Trap { number, is_interrupt }) = retired.trap {
                let kind = if is_interrupt { "interrupt" } else { "exception" };
                *trace += &format!("{kind} {number}\n");
            }
            if let Some(status) = retired.exit {
                return Ok(status);
            }
        }
        self.outcome(Cause::Limit(self.steps).into())
    }

    /// The address of the next instruction.
    pub fn pc(&self) -> u64 {
        self.pc
    }

    /// Makes the instruction at `pc` the next. Unless it is already, that empties the pipeline.
    pub fn set_pc(&mut self, pc: u64) {
        if pc & self.memory.pc_mask != self.pc {
            self.pipeline = Default::default();
        }
        self.pc = pc & self.memory.pc_mask;
        self.previous_pc = self.pc;
    }

    /// The bits of `reg`, with zeros above them; of a wider register, the low 128.
    pub fn register(&self, reg: Reg) -> u128 {
        let info = self.machine.reg(reg);
        let bits = self.program.bits(reg);
        let value = match (info.constant, info.parts) {
            _ if let Some(low) = self.machine.pair_address(reg) => {
                let cell =
                    |address| self.memory.bytes_from(address).first().map_or(0, |&byte| byte);
                let low = u64::from(low);
                u128::from(u16::from_le_bytes([cell(low), cell(low + 1)]))
            }
            (Some(value), _) => value as u128,
            (None, []) => self.program.register(reg),
            (None, parts) => parts
                .iter()
                .rev()
                .fold(0, |high, &part| high << self.program.bits(part) | self.register(part)),
        };
        value & u128::MAX >> 128u32.saturating_sub(bits)
    }

    /// The width of `reg`.
    pub fn register_bits(&self, reg: Reg) -> u32 {
        self.program.bits(reg)
    }

    /// Gives `reg` the low bits of `value`. A constant register keeps its value.
    pub fn set_register(&mut self, reg: Reg, mut value: u128) {
        if let Some(low) = self.machine.pair_address(reg) {
            // A board without that memory has been refused.
            _ = self.memory.overwrite(low.into(), &(value as u16).to_le_bytes());
        }
        self.program.set_register(reg, value);
        for &part in self.machine.reg(reg).parts {
            self.set_register(part, value);
            value >>= self.program.bits(part);
        }
    }

    /// The bytes from `address` to the end of its memory; none where there is no memory, or a device.
    pub fn memory_from(&self, address: u64) -> &[u8] {
        self.memory.bytes_from(address)
    }

    /// Overwrites memory as a debugger does: code and constants too, and no device. Where a part of
    /// the range is no memory, nothing is written.
    pub fn write_memory(&mut self, address: u64, bytes: &[u8]) -> Result<(), Cause> {
        self.memory.overwrite(address, bytes)?;
        self.note_write(address..address + bytes.len() as u64);
        Ok(())
    }
}
