//! The debugger as gdbstub's target: what each of gdb's requests does, and why the program stops.

use std::convert::Infallible;
use std::ops::Range;

use dagsmith_desc::gdb::Architecture;
use gdbstub::common::Signal;
use gdbstub::stub::SingleThreadStopReason;
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::single_register_access::{
    SingleRegisterAccess, SingleRegisterAccessOps,
};
use gdbstub::target::ext::base::singlethread::{
    SingleThreadBase, SingleThreadRangeStepping, SingleThreadRangeSteppingOps, SingleThreadResume,
    SingleThreadResumeOps, SingleThreadSingleStep, SingleThreadSingleStepOps,
};
use gdbstub::target::ext::breakpoints::{self, BreakpointsOps};
use gdbstub::target::ext::exec_file::ExecFileOps;
use gdbstub::target::ext::host_io::HostIoOps;
use gdbstub::target::ext::monitor_cmd::{ConsoleOutput, MonitorCmd, MonitorCmdOps};
use gdbstub::target::ext::target_description_xml_override::{
    TargetDescriptionXmlOverride, TargetDescriptionXmlOverrideOps,
};
use gdbstub::target::{Target, TargetError, TargetResult};

use super::points::SOFTWARE;
use super::registers::{AnyArchitecture, Layout, RegisterNumber, RegisterPacket};
use crate::debug::{BURST, DebugError, Debugger, Position, Result, Stop, WatchKind, refuse};
use crate::{Cause, Fault, ImageFormat};

type Reason = SingleThreadStopReason<u64>;
type Done = std::result::Result<(), Infallible>;

pub(super) const INTERRUPTED: Reason = Reason::Signal(Signal::SIGINT);

pub(super) struct Stub<'s, 'a> {
    pub debugger: Debugger<'s, 'a>,
    /// The image as an ELF file.
    pub executable: Vec<u8>,
    /// What the program last stopped for, if that was a fault.
    pub fault: Option<Fault>,
    architecture: &'static Architecture,
    layout: Layout,
    motion: Motion,
    /// Where the current step was interrupted, until the handler has returned there.
    interrupted: Option<Position>,
    /// The address of an instruction that has hit a watchpoint, while gdb takes it for the next.
    ///
    /// Some CPUs stop before a watched access. gdb then steps once, and only afterwards looks at
    /// the value. An access is known here only once it is made, and one to a device cannot be taken
    /// back. So gdb is shown the old program counter, and its step executes nothing.
    watched_pc: Option<u64>,
}

/// What gdb has asked the program to do.
enum Motion {
    Continue,
    /// Execute an instruction, and more as long as they are in this range.
    Step(Range<u64>),
    /// Take a signal. A program without an operating system has no handler for one.
    Die(Signal),
}

impl<'s, 'a> Stub<'s, 'a> {
    pub fn new(debugger: Debugger<'s, 'a>) -> Result<Self> {
        let machine = debugger.machine;
        let Some(architecture) = machine.target().hooks.gdb else {
            refuse!("gdb does not know {}; --debug works for any CPU", machine.target().name);
        };
        let executable = debugger.image.write(machine, ImageFormat::Elf);
        Ok(Stub {
            executable: executable.map_err(|error| DebugError(error.to_string()))?,
            layout: Layout::new(machine, architecture)?,
            debugger,
            fault: None,
            architecture,
            motion: Motion::Continue,
            interrupted: None,
            watched_pc: None,
        })
    }

    /// Goes on with the motion for a moment, and gives the reason if the program stops.
    pub fn run(&mut self) -> Option<Reason> {
        let is_made = self.watched_pc.take().is_some();
        let stop = match &self.motion {
            Motion::Die(signal) => return Some(Reason::Terminated(*signal)),
            Motion::Step(_) if is_made => return Some(Reason::DoneStep),
            // gdb itself lifts a breakpoint that it wants to pass.
            Motion::Continue if self.debugger.breakpoints_here().next().is_some() => {
                Stop::Breakpoint
            }
            Motion::Continue => self.debugger.run_burst()?,
            Motion::Step(range) => {
                let range = range.clone();
                return (0..BURST).find_map(|_| self.step_within(&range));
            }
        };
        Some(self.reason(stop))
    }

    /// Executes an instruction of a step. A handler that interrupts the step is run through, or else
    /// a timer would throw gdb off every line that it steps over.
    fn step_within(&mut self, range: &Range<u64>) -> Option<Reason> {
        let before = self.debugger.position();
        let stop = self.debugger.step(|retired, _| {
            if retired.trap.is_some_and(|trap| trap.is_interrupt) {
                self.interrupted.get_or_insert(before);
            }
        });
        let after = self.debugger.position();
        let is_back = self.interrupted.take_if(|position| *position == after).is_some();
        match stop {
            None | Some(Stop::Breakpoint) if is_back => None,
            Some(stop) => Some(self.reason(stop)),
            None if self.interrupted.is_some() || range.contains(&after.pc) => None,
            None => Some(Reason::DoneStep),
        }
    }

    fn reason(&mut self, stop: Stop) -> Reason {
        match stop {
            Stop::Breakpoint => {
                match self.debugger.breakpoints_here().any(|it| it.id == SOFTWARE) {
                    true => Reason::SwBreak(()),
                    false => Reason::HwBreak(()),
                }
            }
            Stop::Watchpoint { pc, hits } => {
                self.watched_pc = self.architecture.watchpoints_stop_before.then_some(pc);
                let (watchpoint, access) = &hits[0];
                let kind = match watchpoint.kind {
                    WatchKind::Write => breakpoints::WatchKind::Write,
                    WatchKind::Read => breakpoints::WatchKind::Read,
                    WatchKind::Access => breakpoints::WatchKind::ReadWrite,
                };
                let addr = access.address.max(watchpoint.addresses.start);
                Reason::Watch { tid: (), kind, addr }
            }
            Stop::DebugTrap => Reason::Signal(Signal::SIGTRAP),
            Stop::AwaitsInput => Reason::Signal(Signal::SIGTTIN),
            Stop::Exit(status) => Reason::Exited(status),
            Stop::Fault(fault) => {
                let signal = match fault.cause {
                    Cause::Limit(_) => Signal::SIGXCPU,
                    Cause::Misaligned(_) => Signal::SIGBUS,
                    Cause::BadRead(_) | Cause::BadWrite(_) | Cause::BadJump(_) => Signal::SIGSEGV,
                    Cause::SystemCall => Signal::SIGSYS,
                    Cause::Asleep | Cause::Interrupt(_) => Signal::SIGABRT,
                    _ => Signal::SIGILL,
                };
                self.fault = Some(fault);
                Reason::Signal(signal)
            }
        }
    }

    fn start(&mut self, motion: Motion, signal: Option<Signal>) -> Done {
        // gdb passes back the signal that only said that the program waits for input.
        let signal = signal.filter(|&signal| signal != Signal::SIGTTIN);
        self.motion = signal.map_or(motion, Motion::Die);
        self.interrupted = None;
        if signal.is_none() {
            self.fault = None;
        }
        Ok(())
    }

    fn pc(&self) -> u64 {
        self.watched_pc.unwrap_or(self.debugger.simulator.pc())
    }
}

/// Copies up to `length` bytes from `offset` in `whole`, and says how many.
pub(super) fn copy_part(whole: &[u8], offset: u64, length: usize, out: &mut [u8]) -> usize {
    let rest = &whole[offset.min(whole.len() as u64) as usize..];
    let count = rest.len().min(length).min(out.len());
    out[..count].copy_from_slice(&rest[..count]);
    count
}

impl Target for Stub<'_, '_> {
    type Arch = AnyArchitecture;
    type Error = Infallible;

    fn base_ops(&mut self) -> BaseOps<'_, AnyArchitecture, Infallible> {
        BaseOps::SingleThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_target_description_xml_override(
        &mut self,
    ) -> Option<TargetDescriptionXmlOverrideOps<'_, Self>> {
        Some(self)
    }

    fn support_monitor_cmd(&mut self) -> Option<MonitorCmdOps<'_, Self>> {
        Some(self)
    }

    fn support_exec_file(&mut self) -> Option<ExecFileOps<'_, Self>> {
        Some(self)
    }

    fn support_host_io(&mut self) -> Option<HostIoOps<'_, Self>> {
        Some(self)
    }
}

impl MonitorCmd for Stub<'_, '_> {
    fn handle_monitor_cmd(&mut self, command: &[u8], mut out: ConsoleOutput) -> Done {
        match command.strip_prefix(b"input") {
            Some([b' ', line @ ..] | line @ []) => self.debugger.type_line(line),
            _ => {
                out.write_raw(b"The only command is `monitor input [TEXT]`: a line for the UART\n")
            }
        }
        Ok(())
    }
}

impl TargetDescriptionXmlOverride for Stub<'_, '_> {
    fn target_description_xml(
        &self,
        annex: &[u8],
        offset: u64,
        length: usize,
        out: &mut [u8],
    ) -> TargetResult<usize, Self> {
        match annex {
            b"target.xml" => Ok(copy_part(self.layout.xml.as_bytes(), offset, length, out)),
            _ => Err(TargetError::NonFatal),
        }
    }
}

impl SingleThreadBase for Stub<'_, '_> {
    fn read_registers(&mut self, packet: &mut RegisterPacket) -> TargetResult<(), Self> {
        packet.pc = self.pc();
        for register in &self.layout.registers {
            match register.read(&self.debugger, packet.pc) {
                Some(bytes) => packet.bytes.extend(bytes.into_iter().map(Some)),
                None => packet.bytes.extend(std::iter::repeat_n(None, register.bytes)),
            }
        }
        Ok(())
    }

    fn write_registers(&mut self, packet: &RegisterPacket) -> TargetResult<(), Self> {
        let bytes: Vec<u8> = packet.bytes.iter().flatten().copied().collect();
        if bytes.len() != self.layout.registers.iter().map(|register| register.bytes).sum() {
            return Err(TargetError::NonFatal);
        }
        let mut rest = &bytes[..];
        for register in &self.layout.registers {
            register.write(&mut self.debugger, &rest[..register.bytes]);
            rest = &rest[register.bytes..];
        }
        self.watched_pc = None;
        Ok(())
    }

    fn read_addrs(&mut self, address: u64, out: &mut [u8]) -> TargetResult<usize, Self> {
        match self.debugger.read_memory(address, out.len()) {
            bytes if bytes.is_empty() => Err(TargetError::NonFatal),
            bytes => Ok(copy_part(&bytes, 0, bytes.len(), out)),
        }
    }

    fn write_addrs(&mut self, address: u64, bytes: &[u8]) -> TargetResult<(), Self> {
        self.debugger.simulator.write_memory(address, bytes).map_err(|_| TargetError::NonFatal)
    }

    fn support_single_register_access(&mut self) -> Option<SingleRegisterAccessOps<'_, (), Self>> {
        Some(self)
    }

    fn support_resume(&mut self) -> Option<SingleThreadResumeOps<'_, Self>> {
        Some(self)
    }
}

impl SingleRegisterAccess<()> for Stub<'_, '_> {
    fn read_register(
        &mut self,
        _: (),
        number: RegisterNumber,
        out: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let register = self.layout.registers.get(number.0).ok_or(())?;
        let bytes = register.read(&self.debugger, self.pc()).ok_or(())?;
        Ok(copy_part(&bytes, 0, bytes.len(), out))
    }

    fn write_register(
        &mut self,
        _: (),
        number: RegisterNumber,
        bytes: &[u8],
    ) -> TargetResult<(), Self> {
        let register = self.layout.registers.get(number.0).ok_or(())?;
        match bytes.len() == register.bytes && register.write(&mut self.debugger, bytes) {
            true => Ok(()),
            false => Err(TargetError::NonFatal),
        }
    }
}

impl SingleThreadResume for Stub<'_, '_> {
    fn resume(&mut self, signal: Option<Signal>) -> Done {
        self.start(Motion::Continue, signal)
    }

    fn support_single_step(&mut self) -> Option<SingleThreadSingleStepOps<'_, Self>> {
        Some(self)
    }

    fn support_range_step(&mut self) -> Option<SingleThreadRangeSteppingOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadSingleStep for Stub<'_, '_> {
    fn step(&mut self, signal: Option<Signal>) -> Done {
        self.start(Motion::Step(0..0), signal)
    }
}

impl SingleThreadRangeStepping for Stub<'_, '_> {
    fn resume_range_step(&mut self, start: u64, end: u64) -> Done {
        self.start(Motion::Step(start..end), None)
    }
}
