//! Runs a batch of trials as one program.
//!
//! Each trial has a slot of code and a record of data. For each record in turn, the CPU's driver
//! loads every register from it, jumps to the slot, stores every register back, and prints it.

use std::fmt::Write;
use std::process::{Command, ExitStatus};

use dagsmith::sim::{Fault, Image, Simulator};
use dagsmith_harness::{Failure, Result, Run, scratch};

use super::cpus::Cpu;
use super::state::{MEMORY_BYTES, State};
use super::trial::Trial;

const CODE: u64 = 0x40_0000;
const RECORDS: u64 = 0x1000_0000;
const SLOT_BYTES: u64 = 128;
/// Where in a slot its label is.
const LABEL_OFFSET: u64 = 112;
/// The bytes that a record has for each register.
const CELL: usize = 16;

/// The addresses of one trial's code and memory.
#[derive(Clone, Copy)]
pub struct Slot {
    pub code: u64,
    pub memory: u64,
}

impl Slot {
    pub fn numbered(cpu: &Cpu, index: usize) -> Slot {
        let record = Record::of(cpu);
        let memory = RECORDS + (index * record.size + record.memory) as u64;
        Slot { code: CODE + index as u64 * SLOT_BYTES, memory }
    }

    /// Where a jump must lead.
    pub fn label(self) -> u64 {
        self.code + LABEL_OFFSET
    }
}

/// The offsets of what follows the registers in a record.
struct Record {
    /// The address of the slot. A zero ends the program.
    entry: usize,
    jumped: usize,
    memory: usize,
    size: usize,
}

impl Record {
    fn of(cpu: &Cpu) -> Record {
        let entry = cpu.machine.target().registers.len() * CELL;
        let memory = entry + CELL;
        Record { entry, jumped: entry + 8, memory, size: memory + MEMORY_BYTES }
    }

    fn write(&self, cpu: &Cpu, trial: &Trial, out: &mut Vec<u8>) {
        let mut registers = trial.before.registers.clone();
        if let Some(flags) = &cpu.flags {
            registers[flags.reg.index()] = flags.to_native(registers[flags.reg.index()]);
        }
        for cell in registers.into_iter().chain([trial.slot.code.into()]) {
            out.extend_from_slice(&cell.to_le_bytes());
        }
        out.extend_from_slice(&trial.before.memory);
    }

    fn read(&self, cpu: &Cpu, bytes: &[u8]) -> State {
        let (cells, _) = bytes[..self.entry].as_chunks();
        let mut registers: Vec<u128> =
            cells.iter().map(|&cell| u128::from_le_bytes(cell)).collect();
        if let Some(flags) = &cpu.flags {
            registers[flags.reg.index()] = flags.to_declared(registers[flags.reg.index()]);
        }
        let memory = bytes[self.memory..].try_into().unwrap();
        State { registers, memory, jumped: bytes[self.jumped] != 0 }
    }
}

pub struct Program<'a> {
    cpu: &'a Cpu,
    folder: tempfile::TempDir,
}

impl<'a> Program<'a> {
    pub fn build(cpu: &'a Cpu, trials: &[Trial]) -> Result<Self> {
        let folder = scratch()?;
        let record = Record::of(cpu);
        let mut records = Vec::new();
        for trial in trials {
            record.write(cpu, trial, &mut records);
        }
        records.resize(records.len() + record.size, 0);
        std::fs::write(folder.path().join("records"), records)?;
        std::fs::write(folder.path().join("trials.s"), source(cpu, &record, trials))?;
        Command::new("llvm-mc-22")
            .args(&cpu.assembler_flags)
            .args(["-filetype=obj", "trials.s", "-o", "trials.o"])
            .current_dir(&folder)
            .run()?;
        Command::new("ld.lld-22")
            .args([format!("-Ttext={CODE:#x}"), format!("-Tdata={RECORDS:#x}")])
            .args(["trials.o", "-o", "trials"])
            .current_dir(&folder)
            .run()?;
        Ok(Program { cpu, folder })
    }

    /// The state after each trial, as far as the program came, and how it ended.
    pub fn run(&self) -> Result<(Vec<State>, ExitStatus)> {
        let mut command = (self.cpu.runner)(&self.folder.path().join("trials"));
        let output = command.current_dir(&self.folder).output()?;
        let record = Record::of(self.cpu);
        let states =
            output.stdout.chunks_exact(record.size).map(|bytes| record.read(self.cpu, bytes));
        Ok((states.collect(), output.status))
    }

    pub fn image(&self) -> Result<Image> {
        let bytes = std::fs::read(self.folder.path().join("trials"))?;
        Image::read(&self.cpu.machine, &bytes).map_err(|error| Failure(error.to_string()))
    }
}

fn source(cpu: &Cpu, record: &Record, trials: &[Trial]) -> String {
    let Record { entry, jumped, size, .. } = record;
    let mut text = format!(".set ENTRY, {entry}; .set JUMPED, {jumped}; .set SIZE, {size}\n");
    // The flags are loaded first and stored last, since moving them may take another register.
    let mut loads = String::new();
    let mut stores = String::new();
    for &(reg, _) in &cpu.registers {
        let [load, store] =
            (cpu.transfer)(&cpu.machine, reg, reg.index() * CELL).map(|line| line + "\n");
        if cpu.flags.as_ref().is_some_and(|flags| flags.reg == reg) {
            loads.insert_str(0, &load);
            stores += &store;
        } else {
            loads += &load;
            stores.insert_str(0, &store);
        }
    }
    text += &format!(".macro load_state\n{loads}.endm\n.macro store_state\n{stores}.endm\n");
    text += cpu.prelude;
    for trial in trials {
        let start = trial.slot.code - CODE;
        writeln!(text, "\n.org {start}\n{}leave_for finished", trial.assembly).unwrap();
        writeln!(text, ".org {}\n0: leave_for taken", start + LABEL_OFFSET).unwrap();
    }
    text += &format!(".org {}\n.globl _start\n{}\n", trials.len() as u64 * SLOT_BYTES, cpu.driver);
    text + ".data\nrecords: .incbin \"records\"\n"
}

/// Runs the slot of `trial` in a simulator of its program.
pub fn simulate(
    cpu: &Cpu,
    simulator: &mut Simulator,
    trial: &Trial,
) -> std::result::Result<State, Fault> {
    let Trial { slot, before, .. } = trial;
    for &(reg, _) in &cpu.registers {
        simulator.set_register(reg, before.registers[reg.index()]);
    }
    simulator.set_pc(slot.code);
    for _ in 0..SLOT_BYTES {
        if (slot.code..slot.label()).contains(&simulator.pc()) {
            match simulator.run(simulator.steps() + 1, &mut Vec::new()) {
                Err(fault) if !matches!(fault.cause, dagsmith::sim::Cause::Limit(_)) => {
                    return Err(fault);
                }
                _ => {}
            }
        }
    }
    let mut after = before.clone();
    for &(reg, _) in &cpu.registers {
        after.registers[reg.index()] = simulator.register(reg);
    }
    after.memory.copy_from_slice(&simulator.memory_from(slot.memory)[..MEMORY_BYTES]);
    after.jumped = simulator.pc() == slot.label();
    Ok(after)
}
