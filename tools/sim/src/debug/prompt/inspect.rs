//! The commands that show or change a stopped program.

use std::ops::RangeInclusive;

use dagsmith_desc::Reg;

use super::Prompt;
use super::operands::{self, Place};
use crate::debug::lines::Line;
use crate::debug::{DebugError, Result, refuse};

/// How much `x` shows by default, and `print` of a large variable.
const DUMP_BYTES: u64 = 64;
/// How many lines `list` shows on each side.
const CONTEXT_LINES: u64 = 5;
/// How many instructions `disassemble` shows where no function has a size.
const LOOSE_INSTRUCTIONS: usize = 16;

/// Whether so many bytes are shown as one integer.
pub(super) fn is_number(bytes: u64) -> bool {
    matches!(bytes, 1 | 2 | 4 | 8)
}

/// Such as `-2 (0xfffe)`.
pub(super) fn integer(value: u128, bits: u32) -> String {
    let signed = (value << (128 - bits)) as i128 >> (128 - bits);
    format!("{signed} ({value:#x})")
}

impl Prompt<'_, '_> {
    /// Shows the next line of source; the next instruction too if that is asked for, or all there is.
    pub(super) fn show_position(&mut self, with_instruction: bool) {
        let pc = self.pc();
        let line = self.lines.line_at(pc);
        if let Some(line) = line {
            self.say(self.describe(pc));
            self.show_source(line, line.number..=line.number);
        }
        if with_instruction || line.is_none() {
            self.say(self.debugger.simulator.describe(pc));
        }
    }

    /// Shows some lines of the file of `line`, and says whether there were any.
    pub(super) fn show_source(&mut self, line: Line, numbers: RangeInclusive<u64>) -> bool {
        let source = self.terminal.source(&self.lines.files[line.file]).unwrap_or_default();
        let current = self.lines.line_at(self.pc());
        let mut is_shown = false;
        for (number, text) in (1..).zip(source.lines()).filter(|(it, _)| numbers.contains(it)) {
            let mark = if current == Some(Line { number, ..line }) { '>' } else { ' ' };
            self.say(format!("{mark}{number:5}  {text}").trim_end());
            is_shown = true;
        }
        is_shown
    }

    pub(super) fn list(&mut self, text: &str) -> Result {
        let address = self.location(text)?[0];
        let Some(line) = self.lines.line_at(address) else {
            refuse!("{} has no line; `disassemble` shows its code", self.describe(address));
        };
        let first = line.number.saturating_sub(CONTEXT_LINES);
        if !self.show_source(line, first..=line.number.saturating_add(CONTEXT_LINES)) {
            refuse!(
                "cannot read line {} of {}",
                line.number,
                self.lines.files[line.file].display()
            );
        }
        Ok(())
    }

    pub(super) fn disassemble(&mut self, text: &str) -> Result {
        let address = self.location(text)?[0];
        self.memory(address, 1)?;
        let function = self.debugger.image.names.before(address);
        let (addresses, most) = match function.filter(|it| address - it.address < it.size) {
            Some(it) => (it.address..it.address.saturating_add(it.size), usize::MAX),
            None => (address..u64::MAX, LOOSE_INSTRUCTIONS),
        };
        let mut at = addresses.start;
        for _ in 0..most {
            let decoded = self.debugger.machine.decode(self.debugger.simulator.memory_from(at));
            let mark = if at == self.pc() { '>' } else { ' ' };
            let text = self.debugger.simulator.describe(at);
            let Some((_, size)) = decoded else {
                self.say(format!("{mark} {text}: no instruction"));
                break;
            };
            self.say(format!("{mark} {text}"));
            at = at.saturating_add(size as u64);
            if !addresses.contains(&at) {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn info(&mut self, what: &str) -> Result {
        if "breakpoints".starts_with(what) || "watchpoints".starts_with(what) {
            self.list_points();
        } else if "locals".starts_with(what) || "args".starts_with(what) {
            self.list_variables(what.starts_with('a'))?;
        } else if "registers".starts_with(what) {
            self.list_registers()?;
        } else if "control".starts_with(what) {
            for register in self.debugger.machine.control_registers() {
                let (value, _) = self.read(Place::Control(register))?;
                self.say(format!("{:14} {value:#x}", register.name));
            }
        } else {
            refuse!(
                "write `info registers`, `info control`, `info breakpoints`, `info locals` or `info args`"
            );
        }
        Ok(())
    }

    /// Shows the registers of the classes that this machine has, except constant ones.
    fn list_registers(&mut self) -> Result {
        let machine = self.debugger.machine;
        let classes = machine.target().classes;
        let classes = classes.iter().filter(|class| class.requires.met_by(machine.features()));
        for (index, info) in machine.target().registers.iter().enumerate() {
            let reg = Reg(index as u8);
            let exists = machine.has_register(reg)
                && !machine.is_imaginary(reg)
                && classes.clone().any(|it| it.members.contains(reg));
            if exists && info.constant.is_none() {
                let (value, bits) = self.read(Place::Register(reg))?;
                self.say(format!("{:8} {}", info.name, integer(value, bits)));
            }
        }
        self.say(format!("{:8} {}", "pc", self.describe(self.pc())));
        Ok(())
    }

    pub(super) fn print(&mut self, text: &str) -> Result {
        if let Some(value) =
            self.with_view(|it| it.is_source(text).then(|| it.print(text)).transpose())?
        {
            self.say(format!("{text} = {value}"));
            return Ok(());
        }
        let is_place = text.starts_with('*') || !text.contains(['+', '-', '&']);
        if !is_place || text.starts_with(|c: char| c.is_ascii_digit()) {
            let value = self.value(text)?;
            let bits = self.debugger.machine.word().bits();
            let bits = if operands::fits(value, bits) { bits } else { 128 };
            self.say(format!("{text} = {}", integer(value & u128::MAX >> (128 - bits), bits)));
            return Ok(());
        }
        match self.place(text)? {
            Place::ProgramCounter => self.say(format!("{text} = {}", self.describe(self.pc()))),
            Place::Memory { address, bytes } if !is_number(bytes) => {
                self.dump(address, bytes.min(DUMP_BYTES))?;
                if bytes > DUMP_BYTES {
                    self.say(format!("... of {bytes} bytes; `x` shows more"));
                }
            }
            place => {
                let (value, bits) = self.read(place)?;
                self.say(format!("{text} = {}", integer(value, bits)));
            }
        }
        Ok(())
    }

    pub(super) fn examine(&mut self, text: &str) -> Result {
        let (address, bytes) = operands::split_size(text)?;
        let address = self.address(address)?;
        let at_hand = self.debugger.read_memory(address, DUMP_BYTES as usize).len().max(1);
        self.dump(address, bytes.unwrap_or(at_hand as u64))
    }

    /// Shows memory in hexadecimal and as ASCII.
    fn dump(&mut self, address: u64, count: u64) -> Result {
        let bytes = self.memory(address, count)?;
        for (index, row) in bytes.chunks(16).enumerate() {
            if self.terminal.is_interrupted() {
                break;
            }
            let hex: String = row.iter().map(|byte| format!(" {byte:02x}")).collect();
            let shown = |&byte: &u8| if (32..127).contains(&byte) { char::from(byte) } else { '.' };
            let ascii: String = row.iter().map(shown).collect();
            self.say(format!("{:#x}:{hex:48}  {ascii}", address + 16 * index as u64));
        }
        Ok(())
    }

    pub(super) fn set(&mut self, text: &str) -> Result {
        let Some((target, source)) = text.split_once('=') else {
            refuse!("write `set PLACE = VALUE`");
        };
        // gdb needs the word where a variable is named like one of its settings.
        let target = target.strip_prefix("var ").unwrap_or(target).trim();
        let place = self.place(target)?;
        let variable = source.split(['+', '-']).map(str::trim).find(|it| self.is_variable(it));
        let value = match (self.with_view(|view| view.converted(target, source))?, variable) {
            (Some(value), _) => value,
            (None, Some(name)) => {
                refuse!("`{name}` has no debug information; `&{name}` is its address")
            }
            (None, None) => self.value(source)?,
        };
        if matches!(place, Place::Memory { bytes: 17.., .. }) {
            refuse!("`{target}` is more than one number: write `*ADDRESS BYTES`");
        }
        let (_, bits) = self.read(place)?;
        if !operands::fits(value, bits) {
            refuse!("{} does not fit in the {bits} bits of `{target}`", source.trim());
        }
        match place {
            Place::Register(reg) if self.debugger.machine.reg(reg).constant.is_some() => {
                refuse!("`{target}` is constant");
            }
            Place::Control(register) if register.is_read_only => refuse!("`{target}` is read-only"),
            Place::Control(register) => {
                self.debugger.simulator.set_control_register(register.number, value as u64)
            }
            Place::Register(reg) => self.debugger.simulator.set_register(reg, value),
            Place::ProgramCounter => self.debugger.simulator.set_pc(value as u64),
            Place::Memory { address, bytes } => {
                let bytes = self.debugger.to_bytes(value, bytes as usize);
                let written = self.debugger.simulator.write_memory(address, &bytes);
                written.map_err(|cause| DebugError(cause.to_string()))?;
            }
        }
        Ok(())
    }
}
