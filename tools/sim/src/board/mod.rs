//! What surrounds a CPU: its memories and its devices.
//!
//! A board is read before any target is known, since it decides where a program is linked. What
//! depends on the CPU, which is the width of addresses and the names of interrupts, is checked when
//! the two meet.

mod device;
mod file;
mod timer;
mod uart;

use std::ops::Range;

use dagsmith_desc::Machine;
use dagsmith_ir::{Error, Result, bail};

use crate::{Image, Layout};
pub use device::{Device, Environment, Request};

/// Memories and devices at their addresses.
#[derive(Default)]
pub struct Board {
    /// In the order of the file.
    pub(crate) memories: Vec<Memory>,
    pub(crate) devices: Vec<(Box<dyn Device>, Option<Interrupt>)>,
    /// Where the CPU starts, if not at the image's entry point.
    pub(crate) reset: Option<u64>,
    console: Option<Console>,
    /// Every range that is taken.
    map: Vec<(Range<u64>, Part)>,
}

pub(crate) struct Memory {
    pub range: Range<u64>,
    pub writable: bool,
    /// What it holds where the image has nothing.
    pub fill: u8,
}

/// The addresses of the two registers of a UART that a console needs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Console {
    pub data: u64,
    pub status: u64,
}

/// A memory or a device, as errors name it.
#[derive(Clone)]
struct Part {
    name: String,
    /// Its line in the file, or 0.
    line: u32,
}

/// The interrupt that a device is wired to.
pub(crate) struct Interrupt {
    name: String,
    /// Its line in the file, or 0.
    line: u32,
}

impl Interrupt {
    pub fn number(&self, machine: &Machine) -> Result<u8> {
        let target = machine.target();
        let all = target.traps().map_or(&[][..], |traps| traps.interrupts);
        if let Some(&(_, number @ ..64)) = all.iter().find(|(name, _)| *name == self.name) {
            return Ok(number);
        }
        let names: Vec<_> = all.iter().map(|&(name, _)| name).collect();
        let known = if names.is_empty() { "none".into() } else { names.join(", ") };
        let message = format!("{} has no interrupt `{}`; it has {known}", target.name, self.name);
        Err(Error::new(message).at_line(self.line))
    }
}

impl Board {
    /// Adds a device, which may be wired to the target's interrupt of that name.
    pub fn attach(
        &mut self,
        name: &str,
        device: impl Device + 'static,
        interrupt: Option<&str>,
    ) -> Result<()> {
        let interrupt = interrupt.map(|name| Interrupt { name: name.into(), line: 0 });
        self.add(Part { name: format!("`{name}`"), line: 0 }, Box::new(device), interrupt)
    }

    /// Whether it has a UART, which reads the simulator's input.
    pub fn has_uart(&self) -> bool {
        self.console.is_some()
    }

    /// Fills in what `layout` leaves open. Code goes where the CPU starts, or else to the first
    /// read-only memory; variables and the stack go to the first writable one. A script that places
    /// the sections decides all that itself. The console becomes the UART.
    pub fn complete(&self, layout: &mut Layout) {
        layout.console = self.console;
        if layout.is_scripted() {
            return;
        }
        let first = |writable| self.memories.iter().find(|memory| memory.writable == writable);
        let start = first(false).or(first(true)).map(|memory| memory.range.start);
        layout.text = layout.text.or(self.reset).or(start);
        let code = layout.text.and_then(|text| self.memory_at(text));
        let room = code.zip(layout.text).map(|(code, text)| code.range.end - text);
        layout.text_size = layout.text_size.or(room);
        let Some(data) = layout.data.map_or(first(true), |data| self.memory_at(data)) else {
            return;
        };
        layout.stack_top.get_or_insert(data.range.end);
        if code.is_none_or(|code| code.range != data.range) {
            layout.data.get_or_insert(data.range.start);
        }
    }

    /// Checks that it suits `machine`, and that its memories hold `image`.
    pub fn check(&self, machine: &Machine, image: &Image) -> Result<()> {
        let pointer = machine.image_address();
        for mapped in machine.memories().mapped_registers {
            let address = machine.data_address(mapped.address);
            if let Some((_, part)) = self.map.iter().find(|(range, _)| range.contains(&address)) {
                let message =
                    format!("{} overlaps a register of the CPU at {address:#x}", part.name);
                return Err(Error::new(message).at_line(part.line));
            }
        }
        if let Some((_, part)) = self.map.iter().find(|(range, _)| range.end - 1 > pointer.mask()) {
            let message = format!("{} is beyond addresses of {} bits", part.name, pointer.bits());
            return Err(Error::new(message).at_line(part.line));
        }
        let word = u64::from(machine.least_alignment());
        if self.console.is_some_and(|it| !(it.data | it.status).is_multiple_of(word)) {
            bail!(
                "this CPU only accesses words, so the UART needs `stride = {word}` and an aligned address"
            );
        }
        for interrupt in self.devices.iter().filter_map(|(_, interrupt)| interrupt.as_ref()) {
            interrupt.number(machine)?;
        }
        for (name, mut range) in crate::page_zero::reserved(machine) {
            let is_ram = |address| self.memory_at(address).is_some_and(|memory| memory.writable);
            if let Some(address) = range.find(|&address| !is_ram(address)) {
                bail!("the board has no RAM at {address:#x}, for {name}");
            }
        }
        for (start, bytes) in image.loaded() {
            let mut address = start;
            while address - start < bytes.len() as u64 {
                let Some(memory) = self.memory_at(address) else {
                    let rest = bytes.len() as u64 - (address - start);
                    bail!(
                        "the image has {rest} bytes at {address:#x}, where the board has no memory"
                    )
                };
                address = memory.range.end;
            }
        }
        Ok(())
    }

    fn memory_at(&self, address: u64) -> Option<&Memory> {
        self.memories.iter().find(|memory| memory.range.contains(&address))
    }

    fn add(
        &mut self,
        part: Part,
        device: Box<dyn Device>,
        interrupt: Option<Interrupt>,
    ) -> Result<()> {
        self.claim(part, &device.addresses())?;
        self.devices.push((device, interrupt));
        Ok(())
    }

    /// Gives `ranges` to `part`, all or none.
    fn claim(&mut self, part: Part, ranges: &[Range<u64>]) -> Result<()> {
        let before = self.map.len();
        for range in ranges.iter().filter(|range| !range.is_empty()) {
            let overlaps = |other: &Range<u64>| other.start < range.end && range.start < other.end;
            if let Some((other, owner)) = self.map.iter().find(|(other, _)| overlaps(other)) {
                let address = range.start.max(other.start);
                let message = format!("{} overlaps {} at {address:#x}", part.name, owner.name);
                self.map.truncate(before);
                return Err(Error::new(message).at_line(part.line));
            }
            self.map.push((range.clone(), part.clone()));
        }
        Ok(())
    }
}
