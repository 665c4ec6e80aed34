//! Runs an image by the semantics that its target declares.
//!
//! Walking an instruction's expression trees each time that it runs would be slow. So when an
//! instruction is first reached, it and those up to the next jump are decoded and translated into
//! one *block* of micro-operations over an array of values. `addi a0, a1, 4` becomes a single `Add`
//! of the slots of `a1` and of the constant 4, into the slot of `a0`.
//!
//! A block can be entered at any of its instructions. Code cannot be written, so a translation
//! stays right.

mod execute;
mod memory;
mod micro_op;
mod step;
mod translate;

use std::collections::BTreeMap;
use std::ops::Range;

use dagsmith_desc::{Inst, Machine, Reg, Style};

use crate::Image;
use memory::Memory;
use micro_op::Action;
pub use step::{MemoryAccess, Retired, Trap};
use translate::Program;

/// A CPU and its memory.
pub struct Simulator<'a> {
    machine: &'a Machine,
    image: &'a Image,
    memory: Memory,
    program: Program,
    translated: Vec<Translated>,
    /// The segment of code that is running.
    window: Window,
    other_windows: Vec<Window>,
    pc: u64,
    /// The address of the last instruction that ran.
    previous_pc: u64,
    steps: u64,
}

#[derive(Default)]
struct Window {
    start: u64,
    /// For each byte, one more than the index of the translation that starts there.
    indices: Vec<u32>,
}

struct Translated {
    inst: &'static Inst,
    address: u64,
    next: u64,
    /// Its micro-operations.
    ops: Range<u32>,
    /// The index of the last instruction of its block.
    last: usize,
    /// How often execution came into the block here, and how often it left after this.
    entries: u64,
    exits: u64,
}

/// Why a program stopped before it was done.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{cause}, at {place}")]
#[non_exhaustive]
pub struct Fault {
    /// What happened.
    pub cause: Cause,
    /// The address of the instruction.
    pub pc: u64,
    /// That address with its symbol, and the instruction.
    place: String,
}

/// What stops a program.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// It has executed as many instructions as it may. With a higher limit, it goes on.
    #[error("the program is still running after {0} instructions")]
    Limit(u64),
    /// It read an address at which there is no memory.
    #[error("a read of {0:#x}, where there is no memory")]
    BadRead(u64),
    /// It wrote to code, to a constant, or where there is no memory.
    #[error("a write to {0:#x}, where there is no writable memory")]
    BadWrite(u64),
    /// It accessed an address that the CPU needs aligned.
    #[error("a misaligned access to {0:#x}")]
    Misaligned(u64),
    /// It jumped out of its code.
    #[error("a jump to {0:#x}, where there is no code")]
    BadJump(u64),
    /// It reached bytes that are no instruction of this machine; these are the first of them.
    #[error("the bytes {0:02x?} are no instruction of this CPU")]
    BadOpcode(Vec<u8>),
    /// It reached an instruction whose semantics the target does not declare.
    #[error("the instruction has no semantics to simulate")]
    Opaque,
    /// It reached a trap or a breakpoint.
    #[error("a trap")]
    Trap,
}

/// Why an instruction is not followed by another.
enum Stop {
    Exit(u8),
    Fault(Cause),
}

impl From<Cause> for Stop {
    fn from(cause: Cause) -> Stop {
        Stop::Fault(cause)
    }
}

/// How many instructions ran, the most first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// For each mnemonic.
    pub mnemonics: Vec<(String, u64)>,
    /// For each function.
    pub functions: Vec<(String, u64)>,
}

impl<'a> Simulator<'a> {
    /// A CPU at the entry point of `image`, with zero in every register.
    pub fn new(machine: &'a Machine, image: &'a Image) -> Simulator<'a> {
        let code = image.segments.iter().filter(|segment| !segment.writable);
        Simulator {
            machine,
            image,
            memory: Memory::new(machine, image),
            program: Program::new(machine),
            translated: Vec::new(),
            window: Window::default(),
            other_windows: code
                .map(|it| Window { start: it.address, indices: vec![0; it.size as usize] })
                .collect(),
            pc: image.entry,
            previous_pc: image.entry,
            steps: 0,
        }
    }

    /// The instructions that it has executed.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Runs until the program exits, and gives its status; or until it has executed `limit`
    /// instructions in all. What it prints is appended to `console`.
    pub fn run(&mut self, limit: u64, console: &mut Vec<u8>) -> Result<u8, Fault> {
        let stop = loop {
            if self.steps >= limit {
                break Cause::Limit(self.steps).into();
            }
            if let Err(stop) = self.execute_block::<false>(limit - self.steps) {
                break stop;
            }
        };
        console.append(&mut self.memory.console);
        match stop {
            Stop::Exit(status) => Ok(status),
            Stop::Fault(cause) => Err(self.fault(cause)),
        }
    }

    fn fault(&self, cause: Cause) -> Fault {
        let pc = if matches!(cause, Cause::BadJump(_)) { self.previous_pc } else { self.pc };
        Fault { cause, pc, place: self.describe(pc) }
    }

    /// As [`run`](Simulator::run), and appends to `trace` a line for each instruction, with the
    /// registers that it changed.
    pub fn trace(
        &mut self,
        limit: u64,
        console: &mut Vec<u8>,
        trace: &mut String,
    ) -> Result<u8, Fault> {
        let registers = self.machine.target().registers;
        loop {
            let before = self.program.slots[..registers.len()].to_vec();
            let steps = self.steps;
            let line = self.describe(self.pc);
            let outcome = self.run(limit.min(steps + 1), console);
            if self.steps > steps {
                *trace += &line;
                for index in
                    (0..before.len()).filter(|&index| self.program.slots[index] != before[index])
                {
                    let value = self.program.slots[index] as u64
                        & self.program.width(Reg(index as u8)).mask();
                    *trace += &format!("  {}={value:#x}", registers[index].name);
                }
                trace.push('\n');
            }
            if self.steps >= limit || !matches!(outcome, Err(Fault { cause: Cause::Limit(_), .. }))
            {
                return outcome;
            }
        }
    }

    /// Where its instructions were spent.
    pub fn profile(&self) -> Profile {
        let total = |key: &dyn Fn(&Translated) -> &'a str| {
            let mut sums = BTreeMap::new();
            let mut count = 0;
            for it in &self.translated {
                count += it.entries;
                if count > 0 {
                    *sums.entry(key(it)).or_default() += count;
                }
                count -= it.exits;
            }
            let mut sums: Vec<(String, u64)> =
                sums.into_iter().map(|(name, sum)| (name.into(), sum)).collect();
            sums.sort_by_key(|&(_, sum)| std::cmp::Reverse(sum));
            sums
        };
        let names = &self.image.names;
        let function =
            |it: &Translated| names.before(it.address).map_or("?", |name| name.text.as_str());
        Profile { mnemonics: total(&|it| it.inst.mnemonic), functions: total(&function) }
    }

    /// An address with its symbol, and the instruction there: `0x1004 <main+0x4>: li a0, 1`.
    pub fn describe(&self, pc: u64) -> String {
        let mut text = self.image.names.describe(pc);
        if let Some((inst, _)) = self.machine.decode(self.memory.bytes_from(pc)) {
            let line = crate::disassemble::line(
                self.machine,
                &inst,
                pc,
                &self.image.names,
                Style::default(),
            );
            text += &format!(": {}", line.replace('\t', " "));
        }
        text
    }

    /// The index of the translation of the next instruction.
    #[inline]
    fn translation(&mut self) -> Result<usize, Cause> {
        match self.window.indices.get(self.pc.wrapping_sub(self.window.start) as usize) {
            Some(&index @ 1..) => Ok(index as usize - 1),
            _ => self.translate(),
        }
    }

    /// Executes up to `limit` instructions of one block. With `LOG`, memory lists their accesses.
    #[inline]
    fn execute_block<const LOG: bool>(&mut self, limit: u64) -> Result<(), Stop> {
        let first = self.translation()?;
        let translated = &mut self.translated;
        let mut last = first + ((translated[first].last - first) as u64).min(limit - 1) as usize;
        let ops = translated[first].ops.start..translated[last].ops.end;
        let outcome =
            match self.program.execute::<LOG>(ops, translated[last].next, &mut self.memory) {
                Ok(next) => {
                    self.pc = next;
                    self.previous_pc = translated[last].address;
                    Ok(())
                }
                Err((op, stop)) => {
                    last = first + translated[first..].partition_point(|it| it.ops.end <= op);
                    self.pc = translated[last].address;
                    Err(stop)
                }
            };
        translated[first].entries += 1;
        translated[last].exits += 1;
        self.steps += (last - first) as u64 + 1;
        outcome
    }

    /// Finds the next instruction in another window, or translates the block that it starts.
    #[cold]
    fn translate(&mut self) -> Result<usize, Cause> {
        let pc = self.pc;
        let holds = |window: &Window| pc.wrapping_sub(window.start) < window.indices.len() as u64;
        if !holds(&self.window) {
            let other = self
                .other_windows
                .iter_mut()
                .find(|window| holds(window))
                .ok_or(Cause::BadJump(pc))?;
            std::mem::swap(&mut self.window, other);
        }
        let index_at = |window: &Window, pc: u64| {
            window.indices.get((pc - window.start) as usize).map(|&index| index as usize)
        };
        if let Some(index @ 1..) = index_at(&self.window, pc) {
            return Ok(index - 1);
        }
        let first = self.translated.len();
        let mut follower = self.translate_one(pc)?;
        // What is wrong with a later instruction is a fault only once that is reached.
        while let Some(pc) = follower.filter(|&pc| index_at(&self.window, pc) == Some(0)) {
            follower = self.translate_one(pc).unwrap_or_default();
        }
        let last = self.translated.len() - 1;
        for it in self.translated[first..].iter_mut() {
            it.last = last;
        }
        Ok(first)
    }

    /// Adds the instruction at `pc`, and gives the address after it unless it may jump.
    fn translate_one(&mut self, pc: u64) -> Result<Option<u64>, Cause> {
        let bytes = self.memory.bytes_from(pc);
        let bad = || Cause::BadOpcode(bytes.iter().copied().take(4).collect());
        let (decoded, size) = self.machine.decode(bytes).ok_or_else(bad)?;
        let inst = decoded.inst;
        let next = pc + size as u64;
        let ops = self.program.translate(self.machine, decoded.lengthened(), pc..next);
        let ops = ops.ok_or(Cause::Opaque)?;
        let own = &self.program.ops[ops.start as usize..];
        let jumps = own.iter().any(|op| matches!(op.action, Action::JumpIf(_)));
        let last = self.translated.len();
        let entries = 0;
        let exits = 0;
        self.translated.push(Translated { inst, address: pc, next, ops, last, entries, exits });
        self.window.indices[(pc - self.window.start) as usize] = last as u32 + 1;
        Ok((!jumps).then_some(next))
    }
}
