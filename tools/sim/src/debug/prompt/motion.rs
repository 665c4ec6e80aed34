//! The commands that run the program, and where each of them stops.

use super::{Prompt, operands};
use crate::debug::lines::Line;
use crate::debug::stack::CallKind;
use crate::debug::{BURST, Result, Stop, refuse};

#[derive(Clone, Copy)]
pub(super) enum Motion {
    Continue,
    Instruction { over_calls: bool },
    Line { over_calls: bool },
    Finish,
}

/// Where a motion started.
struct Origin {
    /// The number of calls that were under way.
    depth: usize,
    line: Option<Line>,
}

/// Why a motion ends early.
enum Interruption {
    Program(Stop),
    User,
}

impl Prompt<'_, '_> {
    /// Makes `motion` as often as `count` says, and shows where the program then stands.
    pub(super) fn resume(&mut self, motion: Motion, count: &str) -> Result {
        let count = if count.is_empty() { 1 } else { operands::number(count)? };
        match motion {
            Motion::Line { .. } if self.lines.is_empty() => {
                refuse!("the program has no line table: compile it with -g, or use `stepi`");
            }
            Motion::Finish if self.stack.calls.is_empty() => refuse!("no call is under way"),
            _ => {}
        }
        self.last_motion = Some(motion);
        self.fault = None;
        self.selected = 0;
        self.remember_watched_values();
        let mut steps = 0;
        let interruption = (0..count).find_map(|_| self.advance(motion, &mut steps));
        self.show_console();
        let mut shows_instruction = matches!(motion, Motion::Instruction { .. });
        match interruption {
            None | Some(Interruption::Program(Stop::Breakpoint)) => {}
            Some(Interruption::Program(Stop::AwaitsInput)) => {
                self.say("The program waits for `input`")
            }
            Some(Interruption::User) => self.say("Interrupted"),
            Some(Interruption::Program(Stop::DebugTrap)) => self.say("Debug trap"),
            Some(Interruption::Program(Stop::Watchpoint { pc, hits })) => {
                for (watchpoint, access) in hits {
                    self.report_access(&watchpoint, access, pc);
                }
            }
            Some(Interruption::Program(Stop::Exit(status))) => {
                self.say(format!("The program has exited with status {status}"));
                self.status = Some(status);
                return Ok(());
            }
            Some(Interruption::Program(Stop::Fault(fault))) => {
                self.say(format!("Fault: {fault}"));
                self.fault = Some(fault);
                shows_instruction = false;
            }
        }
        if self.fault.is_none() {
            let ids: Vec<_> = self.debugger.breakpoints_here().map(|it| it.id).collect();
            for id in ids {
                self.say(format!("Breakpoint {id}"));
            }
        }
        self.show_position(shows_instruction);
        Ok(())
    }

    /// Makes `motion` once. `steps` counts the instructions of the whole command.
    fn advance(&mut self, motion: Motion, steps: &mut u64) -> Option<Interruption> {
        let depth = self.stack.calls.len();
        let mut origin = Origin { depth, line: self.lines.line_at(self.pc()) };
        loop {
            let call = self.stack.calls.last().copied();
            let stop = self.step();
            // An interrupted instruction was reached before, and is still to be executed.
            let is_back = call.is_some_and(|call| {
                call.kind == CallKind::Interrupt && call.site == self.debugger.position()
            });
            match stop {
                Some(Stop::Breakpoint) if is_back => {}
                Some(stop) => return Some(Interruption::Program(stop)),
                None => {}
            }
            *steps += 1;
            if steps.is_multiple_of(BURST) {
                self.show_console();
                if self.terminal.is_interrupted() {
                    return Some(Interruption::User);
                }
            }
            let depth = self.stack.calls.len();
            let has_arrived = match motion {
                Motion::Continue => false,
                Motion::Instruction { over_calls: false } => true,
                _ if self.stack.is_in_delay_slot() => false,
                Motion::Instruction { over_calls: true } => {
                    depth < origin.depth || depth == origin.depth && !is_back
                }
                Motion::Finish => depth < origin.depth,
                Motion::Line { over_calls } => {
                    // After a return, the rest of the caller's line is still to be done.
                    if depth < origin.depth {
                        let line = call.and_then(|call| self.lines.line_at(call.site.pc));
                        origin = Origin { depth, line };
                    }
                    !is_back && self.is_at_new_line(&origin, over_calls)
                }
            };
            if has_arrived {
                return None;
            }
        }
    }

    /// Code without lines is run through, and so is a handler that interrupts the line.
    fn is_at_new_line(&self, origin: &Origin, over_calls: bool) -> bool {
        let calls = &self.stack.calls[origin.depth..];
        if over_calls && origin.line.is_some() && !calls.is_empty() {
            return false;
        }
        let line = self.lines.statement_at(self.pc(), &self.debugger.image.names);
        line.is_some()
            && (line != origin.line || !calls.is_empty())
            && calls.iter().all(|call| call.kind != CallKind::Interrupt)
    }

    /// Executes an instruction, and keeps track of calls.
    fn step(&mut self) -> Option<Stop> {
        let names = &self.debugger.image.names;
        let machine = self.debugger.machine;
        let before = self.debugger.position();
        let made = self.stack.made;
        let stop = self
            .debugger
            .step(|retired, after| self.stack.follow(machine, retired, before, after, names));
        self.save_registers(self.stack.made != made);
        stop
    }

    fn show_console(&mut self) {
        let printed = std::mem::take(&mut self.debugger.console);
        if let Some(&last) = printed.last() {
            self.is_mid_line = last != b'\n';
            self.terminal.write(&printed);
        }
    }
}
