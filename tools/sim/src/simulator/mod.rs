//! Runs an image by the semantics that its target declares.
//!
//! Walking an instruction's expression trees each time that it runs would be slow. So when an
//! instruction is first reached, it and those up to the next jump are decoded and translated into
//! one *block* of micro-operations over an array of values. `addi a0, a1, 4` becomes a single `Add`
//! of the slots of `a1` and of the constant 4, into the slot of `a0`. A block can be entered at any
//! of its instructions.
//!
//! The inner loop knows nothing of devices, traps or time. Whatever needs them *stops* its block: an
//! access to a device or near code, a control instruction, an exception. The outer loop completes
//! that one instruction, and asks the devices how many cycles will pass before the next interrupt.
//! That is the inner loop's limit, so interrupts come at an exact instruction, and cost nothing between.

mod blocks;
mod bus;
mod control;
mod execute;
mod fault;
mod mapped;
mod memory;
mod micro_op;
mod pipeline;
mod step;
mod translate;
mod traps;

use dagsmith_desc::{Machine, RegSet, Style};

use crate::{Board, Image};
use blocks::Blocks;
pub use blocks::Profile;
use control::ControlState;
use execute::Unfinished;
pub use fault::{Cause, Fault};
use fault::{End, Stop};
use memory::{Memory, Region};
use pipeline::PipelineState;
pub use step::{MemoryAccess, Retired, Trap};
use translate::Program;
use traps::Outlook;

/// A CPU, its memory and its devices.
pub struct Simulator<'a> {
    machine: &'a Machine,
    image: &'a Image,
    memory: Memory,
    program: Program,
    blocks: Blocks,
    control: ControlState,
    pipeline: PipelineState,
    pc: u64,
    /// The address of the last instruction that ran.
    previous_pc: u64,
    steps: u64,
}

/// An instruction that has stopped its block, and is not yet counted in the steps.
enum Stopped {
    /// It could not be translated.
    Unfetched(Stop),
    /// It has begun.
    Begun(Unfinished),
}

impl<'a> Simulator<'a> {
    /// A CPU at the entry point of `image`, with zero in every register, and memory wherever the
    /// image needs it.
    pub fn new(machine: &'a Machine, image: &'a Image) -> Simulator<'a> {
        let regions = image.segments.iter().map(|segment| {
            Region::new(segment.address..segment.address + segment.size, segment.writable, 0)
        });
        let taken: Vec<_> =
            image.segments.iter().map(|it| it.address..it.address + it.size).collect();
        let missing = crate::page_zero::missing_memory(machine, &taken);
        let regions = missing.into_iter().map(|range| Region::new(range, true, 0)).chain(regions);
        let contents = image.segments.iter().map(|segment| (segment.address, &segment.bytes[..]));
        Simulator::with_memory(machine, image, regions.collect(), contents)
    }

    /// A CPU after a reset on `board`, whose memories hold what is in the image's flat files and
    /// nothing more. It fails where [`Board::check`] does.
    pub fn on_board(
        machine: &'a Machine,
        image: &'a Image,
        board: Board,
    ) -> dagsmith_ir::Result<Simulator<'a>> {
        board.check(machine, image)?;
        let regions =
            board.memories.into_iter().map(|it| Region::new(it.range, it.writable, it.fill));
        let mut simulator =
            Simulator::with_memory(machine, image, regions.collect(), image.loaded());
        for (device, interrupt) in board.devices {
            let number = interrupt.map(|interrupt| interrupt.number(machine)).transpose()?;
            simulator.memory.bus.attach(device, number);
        }
        simulator.set_pc(board.reset.unwrap_or(image.entry));
        Ok(simulator)
    }

    fn with_memory(
        machine: &'a Machine,
        image: &'a Image,
        regions: Vec<Region>,
        contents: impl Iterator<Item = (u64, &'a [u8])>,
    ) -> Simulator<'a> {
        let mut memory = Memory::new(machine, regions);
        for (address, bytes) in contents {
            memory.overwrite(address, bytes).expect("the regions hold the image");
        }
        Simulator {
            machine,
            image,
            memory,
            program: Program::new(machine),
            blocks: Blocks::default(),
            control: ControlState::default(),
            pipeline: PipelineState::default(),
            pc: image.entry,
            previous_pc: image.entry,
            steps: 0,
        }
    }

    /// The instructions that it has executed.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Adds to what the board's UART will receive.
    pub fn feed(&mut self, input: &[u8]) {
        self.memory.bus.environment.input.extend(input);
    }

    /// Says that no more input will come.
    pub fn end_input(&mut self) {
        self.memory.bus.environment.input_ended = true;
    }

    /// How many bytes of input the program has not read yet.
    pub fn unread_input(&self) -> usize {
        self.memory.bus.environment.input.len()
    }

    /// Runs until the program exits, and gives its status; or until it has executed `limit`
    /// instructions in all. What it prints is appended to `console`.
    pub fn run(&mut self, limit: u64, console: &mut Vec<u8>) -> Result<u8, Fault> {
        let end = loop {
            if let Err(end) = self.run_to_event(limit) {
                break end;
            }
        };
        console.append(&mut self.memory.bus.environment.output);
        self.outcome(end)
    }

    /// An address with its symbol, and the instruction there: `0x1004 <main+0x4>: li a0, 1`.
    pub fn describe(&self, pc: u64) -> String {
        let names = &self.image.names;
        let mut text = names.describe(pc);
        if let Some((inst, _)) = self.machine.decode(self.memory.bytes_from(pc)) {
            let line = crate::disassemble::line(self.machine, &inst, pc, names, Style::default());
            text += &format!(": {}", line.replace('\t', " "));
        }
        text
    }

    /// Runs until an interrupt is due, an instruction stops its block, or the steps reach `limit`.
    fn run_to_event(&mut self, limit: u64) -> Result<(), End> {
        if self.steps >= limit {
            return Err(Cause::Limit(self.steps).into());
        }
        self.clear_logs();
        let Outlook::Quiet(cycles) = self.poll_interrupts()? else { return Ok(()) };
        let limit = limit.min(self.steps.saturating_add(cycles));
        if self.machine.pipeline().is_some() {
            return self.run_pipeline(limit);
        }
        while self.steps < limit {
            if let Err(stopped) = self.execute_block::<false>(limit - self.steps) {
                return self.complete(stopped).map(drop);
            }
        }
        self.update_clock();
        Ok(())
    }

    /// Executes up to `limit` instructions of one block.
    #[inline]
    fn execute_block<const CAREFUL: bool>(&mut self, limit: u64) -> Result<(), Stopped> {
        let first = self.translation().map_err(Stopped::Unfetched)?;
        let translated = &mut self.blocks.translated;
        let mut last = first + ((translated[first].last - first) as u64).min(limit - 1) as usize;
        let ops = translated[first].ops.start..translated[last].ops.end;
        let outcome = self.program.execute::<CAREFUL>(ops, translated[last].next, &mut self.memory);
        translated[first].entries += 1;
        match outcome {
            Ok(next) => {
                translated[last].exits += 1;
                self.steps += (last - first) as u64 + 1;
                self.previous_pc = translated[last].address;
                self.pc = next;
                Ok(())
            }
            Err(mut unfinished) => {
                let block = &translated[first..=last];
                let completed = block.partition_point(|it| it.ops.end <= unfinished.ops.start);
                if first + completed < last {
                    last = first + completed;
                    unfinished.ops.end = translated[last].ops.end;
                    unfinished.next = translated[last].next;
                }
                translated[last].exits += 1;
                self.steps += completed as u64;
                self.pc = translated[last].address;
                Err(Stopped::Begun(unfinished))
            }
        }
    }

    /// Completes an instruction that has stopped its block, or enters a handler in its place.
    #[cold]
    fn complete(&mut self, stopped: Stopped) -> Result<Option<Trap>, End> {
        self.update_clock();
        let has_begun = matches!(stopped, Stopped::Begun(_));
        let outcome = match stopped {
            Stopped::Unfetched(stop) => self.handle(stop, self.pc),
            Stopped::Begun(unfinished) => self.resume(unfinished),
        };
        let has_trapped = matches!(outcome, Ok(Some(_)));
        self.steps += u64::from(has_begun || has_trapped);
        self.control.trapped_steps += u64::from(has_trapped);
        self.update_clock();
        self.note_logged_writes();
        outcome
    }

    /// Does what is left of an instruction, carefully.
    fn resume(&mut self, mut unfinished: Unfinished) -> Result<Option<Trap>, End> {
        let next = unfinished.next;
        loop {
            match unfinished.stop {
                Stop::Deferred => {}
                Stop::Mapped { address, bytes } => {
                    self.memory.bus.latch = self.read_mapped(address, bytes)
                }
                stop => return self.handle(stop, next),
            }
            match self.program.execute::<true>(unfinished.ops, unfinished.next, &mut self.memory) {
                Ok(next) => {
                    self.advance_to(next);
                    return Ok(None);
                }
                Err(again) => unfinished = again,
            }
        }
    }

    fn handle(&mut self, stop: Stop, next: u64) -> Result<Option<Trap>, End> {
        match stop {
            Stop::Exit(status) => Err(End::Exit(status)),
            Stop::Exception(exception, address) => self.raise(exception, address, None).map(Some),
            Stop::Control(index) => self.execute_control(index, next),
            Stop::Opaque => Err(Cause::Opaque.into()),
            Stop::Deferred | Stop::Mapped { .. } => unreachable!("such an access is resumed"),
        }
    }

    fn advance_to(&mut self, pc: u64) {
        self.previous_pc = self.pc;
        self.pc = pc & self.memory.pc_mask;
    }

    /// Tells the devices the time. Outside the inner loop they always know it.
    fn update_clock(&mut self) {
        self.memory.bus.environment.cycle = self.cycles();
    }

    fn clear_logs(&mut self) {
        self.memory.log.clear();
        self.control.written = RegSet::EMPTY;
    }

    fn note_logged_writes(&mut self) {
        for index in 0..self.memory.log.len() {
            if let access @ MemoryAccess { address, bytes, is_write: true, .. } =
                self.memory.log[index]
            {
                self.write_mapped(access);
                self.note_write(address..address.saturating_add(bytes.into()));
            }
        }
    }
}
