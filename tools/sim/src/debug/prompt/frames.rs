//! The commands that show frames and their variables, and the registers that outer frames need.
//!
//! A debugger usually recovers a caller's registers from unwind tables. Here they are copied when the
//! call is made, which is exact, and works for code without tables.

use dagsmith_desc::{Reg, ReturnAddress};

use super::{Prompt, operands};
use crate::debug::source::{Activation, Frame, View};
use crate::debug::stack::CallKind;
use crate::debug::{Result, refuse};

/// The registers as they were just after a call that is still under way.
pub(super) struct Saved {
    registers: Vec<u128>,
    /// Where the callee was entered, unless the program has come there again by a jump.
    entry: Option<u64>,
}

/// A frame, as `backtrace` numbers them.
struct Numbered {
    /// How many calls lie around it.
    depth: usize,
    frame: Option<Frame>,
    /// The frame that is inlined in it, whose call it stands at.
    inner: Option<Frame>,
}

impl<'s, 'a> Prompt<'s, 'a> {
    fn registers(&self) -> Vec<u128> {
        let count = self.debugger.machine.target().registers.len();
        (0..count).map(|index| self.debugger.simulator.register(Reg(index as u8))).collect()
    }

    /// After each instruction. `has_called` says whether it has made the innermost call.
    pub(super) fn save_registers(&mut self, has_called: bool) {
        let pc = self.pc();
        self.saved.truncate(self.stack.calls.len() - usize::from(has_called));
        if has_called {
            self.saved.push(Saved { registers: self.registers(), entry: Some(pc) });
        } else if let Some(last) = self.saved.last_mut() {
            last.entry.take_if(|entry| *entry == pc);
        }
    }

    /// The frames from the innermost out, as far as the one with the number `last`.
    fn frames(&self, last: usize) -> Result<Vec<Numbered>> {
        let mut all = Vec::new();
        for depth in (0..=self.stack.calls.len()).rev() {
            let frames = self.source.frames_at(self.lookup_address(depth))?;
            if frames.is_empty() {
                all.push(Numbered { depth, frame: None, inner: None });
            }
            let mut inner = None;
            for frame in frames {
                all.push(Numbered {
                    depth,
                    inner: inner.replace(frame.clone()),
                    frame: Some(frame),
                });
            }
            if all.len() > last {
                break;
            }
        }
        Ok(all)
    }

    /// The address at which the variables inside `depth` calls are looked up.
    fn lookup_address(&self, depth: usize) -> u64 {
        match self.stack.calls.get(depth) {
            Some(call) if call.kind == CallKind::Function => call.return_address - 1,
            Some(handler) => handler.site.pc,
            None => self.pc(),
        }
    }

    fn with_frame<T>(
        &self,
        numbered: &Numbered,
        work: impl FnOnce(&View) -> Result<T>,
    ) -> Result<T> {
        let depth = numbered.depth;
        let machine = self.debugger.machine;
        let stack_pointer = machine.target().frame.stack_pointer.index();
        let mut registers =
            self.saved.get(depth).map_or_else(|| self.registers(), |it| it.registers.clone());
        if let Some(call) = self.stack.calls.get(depth) {
            registers[stack_pointer] = call.site.stack_pointer.into();
        }
        let own = depth.checked_sub(1).map(|outer| (self.stack.calls[outer], &self.saved[outer]));
        let is_pushed = machine.target().frame.return_address == ReturnAddress::Pushed;
        let cfa = own.map(|(call, saved)| match call.kind {
            CallKind::Function => call.site.stack_pointer,
            // A handler's frame is laid out as if it had been called, whatever the CPU has pushed.
            _ => {
                let pushed = if is_pushed { machine.address().bytes() } else { 0 };
                (saved.registers[stack_pointer] as u64).wrapping_add(pushed.into())
            }
        });
        let entered = own.and_then(|(_, saved)| Some((saved.entry?, &saved.registers[..])));
        let activation =
            Activation { pc: self.lookup_address(depth), registers: &registers, entered, cfa };
        let frame = numbered.frame.as_ref();
        work(&View { debugger: &self.debugger, info: &self.source, activation, frame })
    }

    /// Looks at the program from the frame that is selected.
    pub(super) fn with_view<T>(&self, work: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        let frames = self.frames(self.selected)?;
        self.with_frame(&frames[self.selected.min(frames.len() - 1)], work)
    }

    /// Such as `#1  0x1004 <main+0x4> in twice (x=3) at a.c:3, inlined`.
    fn describe_frame(&self, number: usize, numbered: &Numbered) -> Result<String> {
        let call = self.stack.calls.get(numbered.depth);
        let pc = call.map_or(self.pc(), |call| call.site.pc);
        let mut text = format!("#{number}  {}", self.debugger.image.names.describe(pc));
        if let Some(frame) = &numbered.frame {
            let arguments = self.with_frame(numbered, |view| view.list(true, true))?;
            let arguments: Vec<_> =
                arguments.iter().map(|(name, value)| format!("{name}={value}")).collect();
            text +=
                &format!(" in {} ({})", self.source.function_name(frame)?, arguments.join(", "));
        }
        if let Some(line) = self.line_of(numbered)? {
            text += &format!(" at {}", self.describe_line(line));
        }
        text += match call.map(|call| call.kind) {
            _ if numbered.frame.as_ref().is_some_and(Frame::is_inlined) => ", inlined",
            Some(CallKind::Exception) => ", which raised an exception",
            Some(CallKind::Interrupt) => ", which was interrupted",
            Some(CallKind::Function) | None => "",
        };
        Ok(text)
    }

    fn line_of(&self, numbered: &Numbered) -> Result<Option<crate::debug::lines::Line>> {
        let Some(inner) = &numbered.inner else {
            let call = self.stack.calls.get(numbered.depth);
            return Ok(self.lines.line_at(call.map_or(self.pc(), |call| call.site.pc)));
        };
        Ok(self.source.call_place(inner)?.and_then(|(path, number)| {
            Some(crate::debug::lines::Line { file: self.lines.files.get_index_of(&path)?, number })
        }))
    }

    pub(super) fn backtrace(&mut self) -> Result {
        for (number, numbered) in self.frames(usize::MAX)?.iter().enumerate() {
            if self.terminal.is_interrupted() {
                break;
            }
            self.say(self.describe_frame(number, numbered)?);
        }
        Ok(())
    }

    /// `frame`, with a `direction` of 0; `up`, with 1; or `down`, with -1.
    pub(super) fn select_frame(&mut self, text: &str, direction: isize) -> Result {
        let given = (!text.is_empty()).then(|| operands::number(text)).transpose()?;
        let given = given.map(|number| isize::try_from(number).unwrap_or(isize::MAX));
        let wanted = match direction {
            0 => given.map_or(Some(self.selected), |number| Some(number as usize)),
            _ => self.selected.checked_add_signed(direction * given.unwrap_or(1)),
        };
        let Some(wanted) = wanted else { refuse!("frame 0 is the innermost") };
        let frames = self.frames(wanted)?;
        let Some(numbered) = frames.get(wanted) else {
            refuse!("frame {} is the outermost", frames.len() - 1);
        };
        self.say(self.describe_frame(wanted, numbered)?);
        if let Some(line) = self.line_of(numbered)? {
            self.show_source(line, line.number..=line.number);
        }
        self.selected = wanted;
        Ok(())
    }

    /// `info args`, or `info locals`.
    pub(super) fn list_variables(&mut self, parameters: bool) -> Result {
        let variables = self.with_view(|view| match view.frame {
            Some(_) => view.list(parameters, false),
            None => refuse!("this code has no debug information: compile it with -g"),
        })?;
        if variables.is_empty() {
            self.say(if parameters {
                "There are no arguments"
            } else {
                "There are no local variables"
            });
        }
        for (name, value) in variables {
            self.say(format!("{name} = {value}"));
        }
        Ok(())
    }
}
