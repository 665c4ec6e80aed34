//! Debugging a program on the simulator.
//!
//! The [`Debugger`] executes one instruction at a time and holds what each did against its
//! breakpoints and watchpoints. It never changes the program, so both work in ROM and on devices,
//! in any number. Two front ends stand on it, and leave all I/O to their caller: [`GdbServer`] for
//! the CPUs that gdb knows, and [`Prompt`] for any.

mod gdb;
mod lines;
mod prompt;
mod source;
mod stack;
mod trap;

use std::ops::Range;

use dagsmith_desc::{ByteOrder, Machine};

use crate::{Cause, Fault, Image, MemoryAccess, Retired, Simulator};
pub use gdb::{Ending, GdbServer};
pub use prompt::{Prompt, Terminal};

/// Why a debugger cannot start, or cannot do what it is asked.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{0}")]
pub struct DebugError(String);

type Result<T = ()> = std::result::Result<T, DebugError>;

/// Returns a [`DebugError`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)+) => { return Err($crate::debug::DebugError(format!($($message)+))) };
}
use refuse;

/// How many instructions run before a front end shows output and looks for Ctrl-C.
const BURST: u64 = 20_000;

/// A simulator, and the places at which it stops.
pub struct Debugger<'s, 'a> {
    machine: &'a Machine,
    image: &'a Image,
    simulator: &'s mut Simulator<'a>,
    breakpoints: Vec<Breakpoint>,
    watchpoints: Vec<Watchpoint>,
    max_steps: u64,
    /// What the program has printed and nobody has shown yet.
    console: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Breakpoint {
    /// The front end's number for it.
    id: u32,
    address: u64,
}

#[derive(Clone, PartialEq, Eq)]
struct Watchpoint {
    /// The front end's number for it.
    id: u32,
    addresses: Range<u64>,
    kind: WatchKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum WatchKind {
    Write,
    Read,
    Access,
}

impl Watchpoint {
    fn is_hit_by(&self, access: &MemoryAccess) -> bool {
        let ignored = if access.is_write { WatchKind::Read } else { WatchKind::Write };
        self.kind != ignored
            && access.address < self.addresses.end
            && self.addresses.start < access.address.saturating_add(access.bytes.into())
    }
}

/// An instruction in one activation of its function.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Position {
    pc: u64,
    stack_pointer: u64,
}

/// Why the program does not go on.
enum Stop {
    /// The next instruction has a breakpoint.
    Breakpoint,
    /// The instruction at `pc` has made accesses that are watched. There is at least one.
    Watchpoint {
        pc: u64,
        hits: Vec<(Watchpoint, MemoryAccess)>,
    },
    /// The program has asked for the debugger, as by `__builtin_debugtrap`. It can go on.
    DebugTrap,
    /// It sleeps until its UART receives something.
    AwaitsInput,
    Exit(u8),
    /// The instruction is still the next, and is tried again if the program is resumed.
    Fault(Fault),
}

impl<'s, 'a> Debugger<'s, 'a> {
    /// Takes control of `simulator`, which runs `image` on `machine`. It is a fault to execute more
    /// than `max_steps` instructions in all.
    pub fn new(
        machine: &'a Machine,
        image: &'a Image,
        simulator: &'s mut Simulator<'a>,
        max_steps: u64,
    ) -> Self {
        Debugger {
            machine,
            image,
            simulator,
            breakpoints: Vec::new(),
            watchpoints: Vec::new(),
            max_steps,
            console: Vec::new(),
        }
    }

    /// Executes the next instruction, even if it has a breakpoint. `observe` is shown what it did,
    /// and where that has led.
    fn step(&mut self, observe: impl FnOnce(&Retired, Position)) -> Option<Stop> {
        if self.simulator.steps() >= self.max_steps {
            let outcome = self.simulator.run(self.max_steps, &mut self.console);
            return Some(outcome.map_or_else(Stop::Fault, Stop::Exit));
        }
        let retired = match self.simulator.step(&mut self.console) {
            Ok(retired) => retired,
            Err(fault) => return Some(self.stop_for(fault)),
        };
        observe(&retired, self.position());
        if let Some(status) = retired.exit {
            return Some(Stop::Exit(status));
        }
        let hit = |watchpoint: &Watchpoint| {
            let access = retired.accesses.iter().rfind(|access| watchpoint.is_hit_by(access))?;
            Some((watchpoint.clone(), *access))
        };
        let hits: Vec<_> = self.watchpoints.iter().filter_map(hit).collect();
        if !hits.is_empty() {
            return Some(Stop::Watchpoint { pc: retired.pc, hits });
        }
        self.breakpoints_here().next().map(|_| Stop::Breakpoint)
    }

    /// Executes up to [`BURST`] instructions; at the simulator's full speed if nothing can stop it.
    fn run_burst(&mut self) -> Option<Stop> {
        if !self.breakpoints.is_empty() || !self.watchpoints.is_empty() {
            return (0..BURST).find_map(|_| self.step(|_, _| {}));
        }
        let limit = self.max_steps.min(self.simulator.steps() + BURST);
        match self.simulator.run(limit, &mut self.console) {
            Ok(status) => Some(Stop::Exit(status)),
            Err(Fault { cause: Cause::Limit(steps), .. }) if steps < self.max_steps => None,
            Err(fault) => Some(self.stop_for(fault)),
        }
    }

    /// A debug trap is passed, so that the program can be resumed.
    fn stop_for(&mut self, fault: Fault) -> Stop {
        match self.machine.decode(self.simulator.memory_from(fault.pc)) {
            Some((inst, size))
                if fault.cause == Cause::Trap
                    && trap::is_debug_trap(self.machine, &inst.clone().lengthened()) =>
            {
                self.simulator.set_pc(fault.pc + size as u64);
                Stop::DebugTrap
            }
            _ if fault.cause == Cause::AwaitsInput => Stop::AwaitsInput,
            _ => Stop::Fault(fault),
        }
    }

    /// Gives the board's UART a line to receive.
    fn type_line(&mut self, line: &[u8]) {
        self.simulator.feed(line);
        self.simulator.feed(b"\n");
    }

    fn position(&self) -> Position {
        let stack_pointer = self.machine.target().frame.stack_pointer;
        Position {
            pc: self.simulator.pc(),
            stack_pointer: self.simulator.register(stack_pointer) as u64,
        }
    }

    /// The breakpoints at the next instruction.
    fn breakpoints_here(&self) -> impl Iterator<Item = &Breakpoint> {
        let pc = self.simulator.pc();
        self.breakpoints.iter().filter(move |breakpoint| breakpoint.address == pc)
    }

    /// Up to `count` bytes, as far as there is memory. No device is read, since that may change it.
    fn read_memory(&self, address: u64, count: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        while bytes.len() < count {
            let rest = self.simulator.memory_from(address.wrapping_add(bytes.len() as u64));
            if rest.is_empty() {
                break;
            }
            bytes.extend(&rest[..rest.len().min(count - bytes.len())]);
        }
        bytes
    }

    /// All of `count` bytes.
    fn read_all(&self, address: u64, count: u64) -> Result<Vec<u8>> {
        let bytes = self.read_memory(address, count as usize);
        if (bytes.len() as u64) < count {
            refuse!("there is no memory at {:#x}", address.wrapping_add(bytes.len() as u64));
        }
        Ok(bytes)
    }

    /// The number that up to 16 `bytes` are in the machine's order.
    fn to_number(&self, bytes: &[u8]) -> u128 {
        let append = |high: u128, &byte: &u8| high << 8 | u128::from(byte);
        match self.machine.target().hooks.byte_order {
            ByteOrder::Little => bytes.iter().rfold(0, append),
            ByteOrder::Big => bytes.iter().fold(0, append),
        }
    }

    /// The low `count` bytes of `number`, up to 16, in the machine's order.
    fn to_bytes(&self, number: u128, count: usize) -> Vec<u8> {
        match self.machine.target().hooks.byte_order {
            ByteOrder::Little => number.to_le_bytes()[..count].to_vec(),
            ByteOrder::Big => number.to_be_bytes()[16 - count..].to_vec(),
        }
    }
}
