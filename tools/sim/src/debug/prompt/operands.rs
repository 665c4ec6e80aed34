//! What commands take: numbers, addresses, places that hold a value, and locations in the code.

use dagsmith_desc::Reg;
use dagsmith_desc::control::ControlRegister;
use object::elf::{STT_FUNC, STT_OBJECT};

use super::Prompt;
use crate::debug::lines::Line;
use crate::debug::source::View;
use crate::debug::{DebugError, Result, refuse};
use crate::image::Name;

/// Something that holds a value.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Register(Reg),
    Control(&'static ControlRegister),
    ProgramCounter,
    Memory { address: u64, bytes: u64 },
}

/// Decimal, or hexadecimal after `0x`.
pub(super) fn number(text: &str) -> Result<u128> {
    let parsed =
        text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u128::from_str_radix(hex, 16));
    parsed.map_err(|_| DebugError(format!("`{text}` is not a number")))
}

/// Takes the count of bytes off `ADDRESS [BYTES]`.
pub(super) fn split_size(text: &str) -> Result<(&str, Option<u64>)> {
    match text.rsplit_once(char::is_whitespace) {
        Some((address, size))
            if !address.trim_end().ends_with(['+', '-']) && !size.starts_with(['+', '-']) =>
        {
            match u64::try_from(number(size)?) {
                Ok(bytes @ 1..) => Ok((address, Some(bytes))),
                _ => refuse!("`{size}` is not a count of bytes"),
            }
        }
        _ => Ok((text, None)),
    }
}

impl Prompt<'_, '_> {
    /// A sum or a difference of numbers, `$registers` and symbols, which stand for their addresses.
    pub(super) fn value(&self, text: &str) -> Result<u128> {
        let text = text.trim();
        let mut rest = text.strip_prefix('-').unwrap_or(text);
        let mut is_negative = rest.len() < text.len();
        let mut sum = 0u128;
        loop {
            let (term, tail) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
            let term = self.term(term.trim())?;
            sum = if is_negative { sum.wrapping_sub(term) } else { sum.wrapping_add(term) };
            if tail.is_empty() {
                return Ok(sum);
            }
            is_negative = tail.starts_with('-');
            rest = &tail[1..];
        }
    }

    fn term(&self, text: &str) -> Result<u128> {
        match text.chars().next() {
            None => refuse!("a number, a register or a symbol is missing"),
            Some('0'..='9') => number(text),
            Some('$') => Ok(self.read(self.register(text)?)?.0),
            Some(_) => {
                let name = text.strip_prefix('&').unwrap_or(text);
                match self.debugger.image.symbol(name) {
                    // That would be one of several, if they are all local.
                    Some(_) if self.symbols(name).len() > 1 => {
                        Ok(self.symbol(name)?.address.into())
                    }
                    Some(address) => Ok(address.into()),
                    None => refuse!("there is no symbol `{name}`"),
                }
            }
        }
    }

    /// An image address. One that starts from a register is the CPU's own, of data.
    pub(super) fn address(&self, text: &str) -> Result<u64> {
        let address = self.to_address(self.value(text)?)?;
        let first = text.trim().split(['+', '-', ' ']).next().filter(|it| it.starts_with('$'));
        Ok(match first.map(|name| self.register(name)).transpose()? {
            Some(Place::Register(_)) => {
                let machine = self.debugger.machine;
                machine.memories().data.address_of(address & machine.pointer().mask())
            }
            _ => address,
        })
    }

    /// A negative number counts from the end of memory.
    pub(super) fn to_address(&self, value: u128) -> Result<u64> {
        let pointer = self.debugger.machine.image_address();
        if !fits(value, pointer.bits()) {
            refuse!("{value:#x} is no address of this CPU");
        }
        Ok(value as u64 & pointer.mask())
    }

    /// `$register`, an expression of variables, a symbol, or `*ADDRESS [BYTES]`, which is a word by default.
    pub(super) fn place(&self, text: &str) -> Result<Place> {
        let word = self.debugger.machine.word().bytes().into();
        if text.starts_with('$') {
            return self.register(text);
        }
        let extent = |view: &View| view.is_source(text).then(|| view.extent(text)).transpose();
        if let Some((address, bytes)) = self.with_view(extent)? {
            return Ok(Place::Memory { address, bytes });
        }
        if let Some(rest) = text.strip_prefix('*') {
            let (address, bytes) = split_size(rest.trim())?;
            let address = self.address(address)?;
            return Ok(Place::Memory { address, bytes: bytes.unwrap_or(word) });
        }
        let name = self.symbol(text)?;
        if name.kind == STT_FUNC {
            refuse!("`{text}` is a function, at {:#x}", name.address);
        }
        // A label in assembly has no size.
        let bytes = if name.size == 0 { word } else { name.size };
        Ok(Place::Memory { address: name.address, bytes })
    }

    fn register(&self, text: &str) -> Result<Place> {
        let machine = self.debugger.machine;
        let name = &text[1..];
        let is_pc = |reg| machine.target().hooks.program_counter == Some(reg);
        Ok(match machine.reg_named(name) {
            Some(reg) if !machine.has_register(reg) => refuse!("{}", machine.why_no_register(reg)),
            Some(reg) if is_pc(reg) => Place::ProgramCounter,
            Some(reg)
                if machine.reg(reg).name == name || machine.reg(reg).aliases.contains(&name) =>
            {
                Place::Register(reg)
            }
            Some(reg) => refuse!("`{text}` is a part of `${}`; name that", machine.reg(reg).name),
            None if let Some(it) = machine.control_registers().find(|it| it.name == name) => {
                Place::Control(it)
            }
            None if name == "pc" => Place::ProgramCounter,
            None if name == "sp" => Place::Register(machine.target().frame.stack_pointer),
            None => refuse!("there is no register `{text}`; `info registers` lists them"),
        })
    }

    /// The value in `place`, which has up to 16 bytes, and its width in bits.
    pub(super) fn read(&self, place: Place) -> Result<(u128, u32)> {
        let simulator = &self.debugger.simulator;
        Ok(match place {
            Place::Register(reg) => (simulator.register(reg), simulator.register_bits(reg)),
            Place::Control(register) => {
                let value = simulator.control_register(register.number).unwrap_or_default();
                (value.into(), self.debugger.machine.word().bits())
            }
            Place::ProgramCounter => {
                (self.pc().into(), self.debugger.machine.image_address().bits())
            }
            Place::Memory { address, bytes } => {
                (self.debugger.to_number(&self.memory(address, bytes)?), 8 * bytes as u32)
            }
        })
    }

    /// All of `count` bytes.
    pub(super) fn memory(&self, address: u64, count: u64) -> Result<Vec<u8>> {
        self.debugger.read_all(address, count)
    }

    fn symbols(&self, text: &str) -> Vec<&Name> {
        self.debugger.image.names.all.iter().filter(|name| name.text == text).collect()
    }

    /// The global symbol called `text`, or the only local one.
    fn symbol(&self, text: &str) -> Result<&Name> {
        let all = self.symbols(text);
        match (all.iter().find(|name| name.is_global), &all[..]) {
            (Some(name), _) | (None, [name]) => Ok(name),
            (None, []) => refuse!("there is no function or static variable `{text}`"),
            (None, _) => {
                let addresses: Vec<_> = all.iter().map(|it| format!("{:#x}", it.address)).collect();
                refuse!("several files have a `{text}`: at {}", addresses.join(", "))
            }
        }
    }

    /// Whether `text` names a variable.
    pub(super) fn is_variable(&self, text: &str) -> bool {
        self.symbols(text).iter().any(|name| name.kind == STT_OBJECT)
    }

    /// The addresses, at least one, of a function, `FILE:LINE`, `LINE` or `*ADDRESS`; or with none of
    /// them, of the next instruction.
    pub(super) fn location(&self, text: &str) -> Result<Vec<u64>> {
        let names = &self.debugger.image.names;
        if text.is_empty() {
            return Ok(vec![self.pc()]);
        }
        if let Some(address) = text.strip_prefix('*') {
            return Ok(vec![self.address(address)?]);
        }
        let (file, line) = text.rsplit_once(':').unwrap_or(("", text));
        let Ok(number) = line.parse() else {
            let functions = self.symbols(text).into_iter().filter(|it| it.kind != STT_OBJECT);
            let addresses: Vec<_> =
                functions.map(|it| self.lines.after_prologue(it.address, names)).collect();
            if addresses.is_empty() {
                refuse!("there is no function `{text}`");
            }
            return Ok(addresses);
        };
        let lines = self.files(file)?.into_iter().map(|file| Line { file, number });
        let addresses: Vec<_> = lines.flat_map(|it| self.lines.addresses_of(it, names)).collect();
        if addresses.is_empty() {
            refuse!("there is no code at or after line {number}");
        }
        Ok(addresses)
    }

    /// The files called `name`. Without one: the file where the program stands, or that of `main`.
    fn files(&self, name: &str) -> Result<Vec<usize>> {
        if self.lines.is_empty() {
            refuse!("the program has no line table: compile it with -g");
        }
        if name.is_empty() {
            let addresses = [Some(self.pc()), self.debugger.image.symbol("main")];
            return match addresses.into_iter().flatten().find_map(|it| self.lines.line_at(it)) {
                Some(line) => Ok(vec![line.file]),
                None => refuse!("there is no current file: write FILE:LINE"),
            };
        }
        match self.lines.files_named(name) {
            files if files.is_empty() => refuse!("no code comes from a file `{name}`"),
            files => Ok(files),
        }
    }
}

/// Whether `bits` bits hold `value`, as a signed or an unsigned number.
pub(super) fn fits(value: u128, bits: u32) -> bool {
    bits >= 128 || value >> bits == 0 || value as i128 >> (bits - 1) == -1
}
