//! Reads a board's TOML file.

use std::ops::Range;

use dagsmith_ir::{Error, Result};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::timer::{self, Timer};
use super::uart::{self, Uart};
use super::{Board, Console, Interrupt, Memory, Part};
use crate::MAX_MEMORY;

/// No board needs more text than this.
const MAX_FILE_BYTES: usize = 1 << 16;

impl Board {
    /// Reads the text of a board file. An error has its line.
    pub fn parse(text: &str) -> Result<Board> {
        if text.len() > MAX_FILE_BYTES {
            return Err(Error::new(format!("a board file has at most {MAX_FILE_BYTES} bytes")));
        }
        let document = DeTable::parse(text).map_err(|error| {
            let line = error.span().map_or(0, |span| line_at(text, span.start));
            Error::new(error.message()).at_line(line)
        })?;
        let root = Table { text, name: "the board".into(), line: 1, entries: document.get_ref() };
        root.allow(&["reset", "memory", "uart", "timer"])?;
        let mut board = Board::default();
        let Some(memories) = root.table("memory")?.filter(|it| !it.entries.is_empty()) else {
            return Err(root.error("the board has no memory: add a table such as [memory.ram]"));
        };
        for name in memories.keys() {
            if memories.entries[name].get_ref().as_table().is_none() {
                return Err(memories.error_at(name, "a memory needs a name, as in [memory.ram]"));
            }
            if let Some(table) = memories.table(name)? {
                board.read_memory(&table)?;
            }
        }
        if let Some(table) = root.table("uart")? {
            board.read_uart(&table)?;
        }
        if let Some(table) = root.table("timer")? {
            board.read_timer(&table)?;
        }
        board.reset = root.number("reset")?;
        if let Some(reset) = board.reset.filter(|&reset| board.memory_at(reset).is_none()) {
            return Err(root.error_at("reset", format!("there is no memory at {reset:#x}")));
        }
        Ok(board)
    }

    fn read_memory(&mut self, table: &Table) -> Result<()> {
        table.allow(&["address", "size", "writable", "fill"])?;
        let size = table.required("size", table.size("size")?)?;
        let others: u64 = self.memories.iter().map(|it| it.range.end - it.range.start).sum();
        if size == 0 || size > MAX_MEMORY - others {
            let message = format!("a board has from 1 to {MAX_MEMORY} bytes of memory in all");
            return Err(table.error_at("size", message));
        }
        let range = table.range("address", size)?;
        let writable = table.value("writable", "true or false", DeValue::as_bool)?.unwrap_or(true);
        let byte = |value: &DeValue| u8::try_from(integer(value)?).ok();
        let fill = table.value("fill", "a number from 0 to 255", byte)?.unwrap_or(0);
        self.claim(table.part(), std::slice::from_ref(&range))?;
        self.memories.push(Memory { range, writable, fill });
        Ok(())
    }

    fn read_uart(&mut self, table: &Table) -> Result<()> {
        table.allow(&["address", "stride", "interrupt"])?;
        let power = |value: &DeValue| integer(value).filter(|it| [1, 2, 4, 8].contains(it));
        let stride = table.value("stride", "1, 2, 4 or 8", power)?.unwrap_or(1);
        let data = table.range("address", uart::REGISTER_COUNT * stride)?.start;
        self.console = Some(Console { data, status: data + uart::LINE_STATUS as u64 * stride });
        self.add(table.part(), Box::new(Uart::new(data, stride)), table.interrupt()?)
    }

    fn read_timer(&mut self, table: &Table) -> Result<()> {
        table.allow(&["address", "compare", "divider", "interrupt"])?;
        let [count, compare] = if table.entries.contains_key("compare") {
            let register = |key| table.range(key, timer::REGISTER_BYTES);
            [register("address")?.start, register("compare")?.start]
        } else {
            let both = table.range("address", 2 * timer::REGISTER_BYTES)?;
            [both.start, both.start + timer::REGISTER_BYTES]
        };
        let positive = |value: &DeValue| integer(value).filter(|&it| it > 0);
        let divider = table.value("divider", "a number from 1 up", positive)?.unwrap_or(1);
        self.add(table.part(), Box::new(Timer::new(count, compare, divider)), table.interrupt()?)
    }
}

fn line_at(text: &str, offset: usize) -> u32 {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() as u32 + 1
}

fn integer(value: &DeValue) -> Option<u64> {
    let integer = value.as_integer()?;
    u64::from_str_radix(integer.as_str(), integer.radix()).ok()
}

/// A table of the file, with what its errors need.
struct Table<'a> {
    text: &'a str,
    /// What messages call it.
    name: String,
    line: u32,
    entries: &'a DeTable<'a>,
}

impl<'a> Table<'a> {
    fn part(&self) -> Part {
        Part { name: self.name.clone(), line: self.line }
    }

    fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at_line(self.line)
    }

    fn line_of(&self, key: &str) -> u32 {
        let found = self.entries.get_key_value(key);
        found.map_or(self.line, |(key, _)| line_at(self.text, key.span().start))
    }

    fn error_at(&self, key: &str, message: impl Into<String>) -> Error {
        Error::new(message).at_line(self.line_of(key))
    }

    /// In the order of the file.
    fn keys(&self) -> Vec<&'a str> {
        let mut keys: Vec<&Spanned<_>> = self.entries.keys().collect();
        keys.sort_by_key(|key| key.span().start);
        keys.into_iter().map(|key| key.get_ref().as_ref()).collect()
    }

    fn allow(&self, known: &[&str]) -> Result<()> {
        let Some(key) = self.keys().into_iter().find(|key| !known.contains(key)) else {
            return Ok(());
        };
        let message = format!("{} has no key `{key}`; it has {}", self.name, known.join(", "));
        Err(self.error_at(key, message))
    }

    /// The value of `key`, if it has one, which `convert` must accept as being `expected`.
    fn value<T>(
        &self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&'a DeValue<'a>) -> Option<T>,
    ) -> Result<Option<T>> {
        let wrong = || self.error_at(key, format!("`{key}` must be {expected}"));
        self.entries.get(key).map(|value| convert(value.get_ref()).ok_or_else(wrong)).transpose()
    }

    fn required<T>(&self, key: &str, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| self.error(format!("{} needs `{key}`", self.name)))
    }

    fn table(&self, key: &str) -> Result<Option<Table<'a>>> {
        let entries = self.value(key, "a table", DeValue::as_table)?;
        let name = format!("`{key}`");
        Ok(entries.map(|entries| Table { text: self.text, name, line: self.line_of(key), entries }))
    }

    fn number(&self, key: &str) -> Result<Option<u64>> {
        self.value(key, "a number from 0 up", integer)
    }

    fn size(&self, key: &str) -> Result<Option<u64>> {
        let with_unit = |text: &str| {
            let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
            let shift = match unit.trim().to_ascii_uppercase().as_str() {
                "K" | "KB" | "KIB" => 10,
                "M" | "MB" | "MIB" => 20,
                "G" | "GB" | "GIB" => 30,
                _ => return None,
            };
            digits.parse::<u64>().ok()?.checked_mul(1 << shift)
        };
        let convert = |value: &DeValue| integer(value).or_else(|| with_unit(value.as_str()?));
        self.value(key, "a number of bytes, or a text such as \"64K\" or \"2M\"", convert)
    }

    /// The `size` bytes from the address that `key` must give.
    fn range(&self, key: &str, size: u64) -> Result<Range<u64>> {
        let start = self.required(key, self.number(key)?)?;
        let too_high = || self.error_at(key, format!("{size} bytes do not fit at {start:#x}"));
        Ok(start..start.checked_add(size).ok_or_else(too_high)?)
    }

    fn interrupt(&self) -> Result<Option<Interrupt>> {
        let name = self.value("interrupt", "the name of an interrupt", DeValue::as_str)?;
        Ok(name.map(|name| Interrupt { name: name.into(), line: self.line_of("interrupt") }))
    }
}
