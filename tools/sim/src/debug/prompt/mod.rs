//! A debugger for any CPU: a few of gdb's commands, by source line and symbol.

mod frames;
mod inspect;
mod motion;
mod operands;
mod points;

use std::collections::BTreeMap;
use std::path::Path;

use super::lines::{Line, LineTable};
use super::source::SourceInfo;
use super::stack::CallStack;
use super::{Debugger, Result, WatchKind, refuse};
use crate::Fault;
use motion::Motion;
use points::Point;

/// What a [`Prompt`] needs of the world.
pub trait Terminal {
    /// Shows the debugger's text, or what the program prints.
    fn write(&mut self, bytes: &[u8]);
    /// Whether the user has pressed Ctrl-C since the command began.
    fn is_interrupted(&mut self) -> bool;
    /// The text of a source file, if it can be read.
    fn source(&mut self, path: &Path) -> Option<String>;
}

/// A session at the prompt.
pub struct Prompt<'s, 'a> {
    debugger: Debugger<'s, 'a>,
    terminal: &'s mut dyn Terminal,
    lines: LineTable,
    source: SourceInfo<'a>,
    stack: CallStack,
    /// The registers at each of the stack's calls.
    saved: Vec<frames::Saved>,
    /// The number of the frame in which names are looked up.
    selected: usize,
    /// The breakpoints and watchpoints as the user knows them, by their numbers.
    points: BTreeMap<u32, Point>,
    last_id: u32,
    /// Whether the program's output has left a line open.
    is_mid_line: bool,
    /// What the last command was, if it ran the program.
    last_motion: Option<Motion>,
    fault: Option<Fault>,
    status: Option<u8>,
    has_quit: bool,
}

struct Command {
    /// Its name, and then its abbreviations.
    names: &'static [&'static str],
    /// What follows the name. Brackets mark what may be left out.
    operands: &'static str,
    about: &'static str,
    run: fn(&mut Prompt, &str) -> Result,
}

const fn command(
    names: &'static [&'static str],
    operands: &'static str,
    about: &'static str,
    run: fn(&mut Prompt, &str) -> Result,
) -> Command {
    Command { names, operands, about, run }
}

#[rustfmt::skip]
const COMMANDS: &[Command] = &[
    command(&["break", "b"],       "[LOCATION]",      "Stop at a function, FILE:LINE, LINE or *ADDRESS", |p, text| p.add_breakpoint(text)),
    command(&["watch"],            "PLACE",           "Stop after a write to a variable or *ADDRESS [BYTES]", |p, text| p.add_watchpoint(text, WatchKind::Write)),
    command(&["rwatch"],           "PLACE",           "Stop after a read", |p, text| p.add_watchpoint(text, WatchKind::Read)),
    command(&["awatch"],           "PLACE",           "Stop after either", |p, text| p.add_watchpoint(text, WatchKind::Access)),
    command(&["delete", "d"],      "[NUMBER]",        "Remove a breakpoint or a watchpoint, or all", |p, text| p.delete(text)),
    command(&["continue", "c"],    "",                "Run until something stops the program", |p, _| p.resume(Motion::Continue, "")),
    command(&["step", "s"],        "[COUNT]",         "Run to another line, into calls", |p, text| p.resume(Motion::Line { over_calls: false }, text)),
    command(&["next", "n"],        "[COUNT]",         "Run to another line, over calls", |p, text| p.resume(Motion::Line { over_calls: true }, text)),
    command(&["stepi", "si"],      "[COUNT]",         "Execute an instruction", |p, text| p.resume(Motion::Instruction { over_calls: false }, text)),
    command(&["nexti", "ni"],      "[COUNT]",         "Execute an instruction, or a whole call", |p, text| p.resume(Motion::Instruction { over_calls: true }, text)),
    command(&["finish", "fin"],    "",                "Run until the function returns", |p, _| p.resume(Motion::Finish, "")),
    command(&["backtrace", "bt"],  "",                "Show the calls that are under way", |p, _| p.backtrace()),
    command(&["frame", "f"],       "[NUMBER]",        "Select a frame of the backtrace, to see its variables", |p, text| p.select_frame(text, 0)),
    command(&["up"],               "[COUNT]",         "Select the caller's frame", |p, text| p.select_frame(text, 1)),
    command(&["down"],             "[COUNT]",         "Select the callee's frame", |p, text| p.select_frame(text, -1)),
    command(&["print", "p"],       "PLACE",           "Show an expression of variables, a $REGISTER or *ADDRESS [BYTES]", |p, text| p.print(text)),
    command(&["set"],              "PLACE = VALUE",   "Change one", |p, text| p.set(text)),
    command(&["x"],                "ADDRESS [BYTES]", "Show memory", |p, text| p.examine(text)),
    command(&["info", "i"],        "WHAT",            "Show the `locals`, the `args`, the `registers`, the `control` registers or the `breakpoints`", |p, text| p.info(text)),
    command(&["list", "l"],        "[LOCATION]",      "Show the source", |p, text| p.list(text)),
    command(&["disassemble"],      "[LOCATION]",      "Show the instructions of a function", |p, text| p.disassemble(text)),
    command(&["input"],            "[TEXT]",          "Give the board's UART a line", |p, text| p.input(text)),
    command(&["help", "h"],        "",                "Show this list", |p, _| p.help()),
    command(&["quit", "q"],        "",                "End the simulation", |p, _| p.quit()),
];

impl<'s, 'a> Prompt<'s, 'a> {
    /// Reads the debug information, and shows where the program stands.
    pub fn new(debugger: Debugger<'s, 'a>, terminal: &'s mut dyn Terminal) -> Result<Self> {
        let lines = LineTable::read(debugger.machine, debugger.image)?;
        let source = SourceInfo::read(debugger.machine, debugger.image)?;
        let mut prompt = Prompt {
            debugger,
            terminal,
            lines,
            source,
            stack: CallStack::default(),
            saved: Vec::new(),
            selected: 0,
            points: BTreeMap::new(),
            last_id: 0,
            is_mid_line: false,
            last_motion: None,
            fault: None,
            status: None,
            has_quit: false,
        };
        prompt.show_position(true);
        Ok(prompt)
    }

    /// Carries out a line of input. After an error nothing has changed, and the session goes on.
    pub fn execute(&mut self, line: &str) -> Result {
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            return Ok(());
        }
        self.last_motion = None;
        let (name, operands) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let Some(command) = COMMANDS.iter().find(|command| command.names.contains(&name)) else {
            refuse!("there is no command `{name}`; `help` lists them");
        };
        let is_well_formed = match operands {
            "" => command.operands.is_empty() || command.operands.starts_with('['),
            _ => !command.operands.is_empty(),
        };
        if !is_well_formed {
            refuse!("write `{}`", command.usage());
        }
        (command.run)(self, operands.trim())
    }

    /// Steps once more, if the last command stepped: what an empty line does at a terminal.
    pub fn repeat_step(&mut self) -> Result {
        match self.last_motion {
            Some(step @ (Motion::Instruction { .. } | Motion::Line { .. })) => {
                self.resume(step, "")
            }
            _ => Ok(()),
        }
    }

    /// Whether the program has exited, or the user has quit.
    pub fn is_over(&self) -> bool {
        self.has_quit || self.status.is_some()
    }

    /// The program's status if it has exited, or the fault at which it stands.
    pub fn outcome(self) -> Option<std::result::Result<u8, Fault>> {
        self.status.map(Ok).or(self.fault.map(Err))
    }

    fn input(&mut self, line: &str) -> Result {
        self.debugger.type_line(line.as_bytes());
        Ok(())
    }

    fn quit(&mut self) -> Result {
        self.has_quit = true;
        Ok(())
    }

    fn help(&mut self) -> Result {
        for command in COMMANDS {
            let short = command.names.get(1).unwrap_or(&"");
            self.say(format!("{short:>3}  {:24}{}", command.usage(), command.about));
        }
        Ok(())
    }

    /// Writes a line of the debugger's own.
    fn say(&mut self, text: impl AsRef<str>) {
        let start = if std::mem::take(&mut self.is_mid_line) { "\n" } else { "" };
        self.terminal.write(format!("{start}{}\n", text.as_ref()).as_bytes());
    }

    fn pc(&self) -> u64 {
        self.debugger.simulator.pc()
    }

    /// Such as `0x1004 <main+0x4> at a.c:3`.
    fn describe(&self, address: u64) -> String {
        let place = self.debugger.image.names.describe(address);
        match self.lines.line_at(address) {
            Some(line) => format!("{place} at {}", self.describe_line(line)),
            None => place,
        }
    }

    fn describe_line(&self, line: Line) -> String {
        let name = self.lines.files[line.file].file_name().unwrap_or_default();
        format!("{}:{}", name.display(), line.number)
    }
}

impl Command {
    fn usage(&self) -> String {
        format!("{} {}", self.names[0], self.operands).trim_end().into()
    }
}
