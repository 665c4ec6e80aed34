//! Runs an image by the semantics that its target declares.
//!
//! An instruction is decoded and translated into a few steps when it is first reached. Code cannot
//! be written, so a translation stays right.

mod memory;
mod translate;

use std::collections::BTreeMap;
use std::ops::Range;

use dagsmith_desc::{Inst, Machine, Reg, Style};

use crate::Image;
use memory::Memory;
use translate::{Action, Program, Step, Wide};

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
    steps: Range<u32>,
    count: u64,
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
    /// It has taken as many steps as it may. With a higher limit, it goes on.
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
        let mut last = self.pc;
        let stop = loop {
            if self.steps >= limit {
                break Cause::Limit(self.steps).into();
            }
            let pc = self.pc;
            match self.execute_one() {
                Ok(()) => last = pc,
                Err(stop) => break stop,
            }
        };
        console.append(&mut self.memory.console);
        match stop {
            Stop::Exit(status) => Ok(status),
            Stop::Fault(cause) => {
                let pc = if matches!(cause, Cause::BadJump(_)) { last } else { self.pc };
                Err(Fault { cause, pc, place: self.describe(pc) })
            }
        }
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
            let (before, steps) = (self.program.slots[..registers.len()].to_vec(), self.steps);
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
            self.translated.iter().for_each(|it| *sums.entry(key(it)).or_default() += it.count);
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

    fn describe(&self, pc: u64) -> String {
        let mut text = self.image.names.describe(pc);
        if let Some((inst, _)) = self.machine.decode(self.memory.code(pc)) {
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

    #[inline]
    fn execute_one(&mut self) -> Result<(), Stop> {
        let index = match self.window.indices.get(self.pc.wrapping_sub(self.window.start) as usize)
        {
            Some(&index @ 1..) => index as usize - 1,
            _ => self.translate()?,
        };
        let translated = &mut self.translated[index];
        translated.count += 1;
        self.steps += 1;
        let (Program { steps, slots, highs, .. }, memory) = (&mut self.program, &mut self.memory);
        let mut next = translated.next;
        for &Step { ref action, to, from } in
            &steps[translated.steps.start as usize..translated.steps.end as usize]
        {
            let values @ [x, y, z] = from.map(|slot| slots[slot as usize]);
            slots[to as usize] = match *action {
                Action::Add { unused } => x.wrapping_add(y) << unused >> unused,
                Action::Apply(operation) => operation.apply(values).unwrap_or_default(),
                Action::Load { access, unused } => {
                    (memory.load(x.wrapping_add(y), access)? as i64) << unused >> unused
                }
                Action::Store(access) => memory.store(x.wrapping_add(y), access, z).map(|()| 0)?,
                Action::Update(operation, access) => {
                    let old = operation.suffix.wrap(memory.load(z, access)? as i64);
                    memory
                        .store(z, access, operation.updated(old, values).unwrap_or(old))
                        .map(|()| old)?
                }
                Action::JumpIf => {
                    next = if x != 0 { y as u64 & memory.address_mask } else { next };
                    0
                }
                Action::Trap => return Err(Cause::Trap.into()),
                Action::Wide(action) => {
                    let uppers =
                        from.map(|slot| *highs.get(slot as usize).unwrap_or(&slots[slot as usize]));
                    let [low, high] = execute_wide(action, memory, values, uppers)?;
                    highs[to as usize] = high;
                    low
                }
            };
        }
        self.pc = next;
        Ok(())
    }

    /// The index of the translation of the next instruction.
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
        let known = &mut self.window.indices[(pc - self.window.start) as usize];
        if *known == 0 {
            let bytes = self.memory.code(pc);
            let bad = || Cause::BadOpcode(bytes.iter().copied().take(4).collect());
            let (decoded, size) = self.machine.decode(bytes).ok_or_else(bad)?;
            let (inst, next) = (decoded.inst, pc + size as u64);
            let steps = self
                .program
                .translate(self.machine, decoded.lengthened(), pc..next)
                .ok_or(Cause::Opaque)?;
            self.translated.push(Translated { inst, address: pc, next, steps, count: 0 });
            *known = self.translated.len() as u32;
        }
        Ok(*known as usize - 1)
    }
}

/// The lower and upper half of what `action` gives, from those of its operands.
fn execute_wide(
    action: Wide,
    memory: &mut Memory,
    lows: [i64; 3],
    highs: [i64; 3],
) -> Result<[i64; 2], Stop> {
    let [low_address, high_address] = memory.halves(lows[0].wrapping_add(lows[1]));
    Ok(match action {
        Wide::Copy => [lows[0], highs[0]],
        Wide::Apply(operation) => {
            let whole =
                |at: usize| u128::from(highs[at] as u64) << 64 | u128::from(lows[at] as u64);
            let value = operation.apply_to_vectors(std::array::from_fn(whole)).unwrap_or_default();
            [operation.ty.wrap(value as i64), (value >> 64) as i64]
        }
        Wide::Load(access) => {
            [memory.load(low_address, access)? as i64, memory.load(high_address, access)? as i64]
        }
        Wide::Store(access) => {
            memory.store(low_address, access, lows[2])?;
            memory.store(high_address, access, highs[2]).map(|()| [0; 2])?
        }
    })
}
