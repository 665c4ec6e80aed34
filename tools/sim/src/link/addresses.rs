//! Runs the script: gives each section its address and its load address, and each symbol its value.
//!
//! An expression may use what is only placed further on, such as `LOADADDR(.data)` inside `.text`.
//! So the script is run again and again, each pass reading such values from the last, until a pass
//! changes nothing. Only the errors of that pass count.

use indexmap::IndexMap;
use object::elf;

use super::evaluate::{Value, align};
use super::script::{
    Action, Command, Expr, Fill, Item, Location, Output, OutputKind, Script, Statement,
};
use super::sections::Members;
use super::symbols::{Global, Linker, SectionRef};
use crate::{LinkError, Result, bail};

const MAX_PASSES: usize = 32;

/// Where everything is.
#[derive(Default, PartialEq)]
pub(super) struct Placement {
    pub regions: Vec<Region>,
    /// In the order of the script.
    pub sections: Vec<OutputSection>,
    pub symbols: IndexMap<String, Value>,
}

#[derive(PartialEq)]
pub(super) struct Region {
    pub name: String,
    pub origin: u64,
    pub length: u64,
    /// The next free address.
    cursor: u64,
    /// The end of the highest section.
    pub used_end: u64,
    /// What its attributes say; `None` if it has none.
    pub writable: Option<bool>,
}

impl Region {
    pub fn end(&self) -> u64 {
        self.origin.saturating_add(self.length)
    }

    fn occupy_until(&mut self, end: u64) {
        self.cursor = end;
        self.used_end = self.used_end.max(end);
    }
}

#[derive(Default, PartialEq)]
pub(super) struct OutputSection {
    pub name: String,
    pub flags: u32,
    /// Whether the image holds its contents, which it does not for zeros.
    pub has_bytes: bool,
    pub address: u64,
    pub load_address: u64,
    pub size: u64,
    pub align: u64,
    pub region: Option<usize>,
    pub load_region: Option<usize>,
    /// What it holds, each at its offset.
    pub pieces: Vec<(u64, Piece)>,
}

#[derive(PartialEq)]
pub(super) enum Piece {
    Input(SectionRef),
    Datum { bytes: u8, value: u64 },
    Gap { size: u64, fill: Vec<u8> },
}

impl OutputSection {
    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.size)
    }

    pub fn load_end(&self) -> u64 {
        self.load_address.saturating_add(self.size)
    }

    pub fn is_allocated(&self) -> bool {
        self.flags & elf::SHF_ALLOC != 0
    }

    /// Whether it has addresses to itself. `.tbss` has none: it only describes each thread's copy.
    pub fn takes_memory(&self) -> bool {
        self.is_allocated() && self.size > 0 && (self.has_bytes || self.flags & elf::SHF_TLS == 0)
    }

    pub fn is_loaded(&self) -> bool {
        self.takes_memory() && self.has_bytes
    }

    /// Whether start-up code must copy it to its address.
    pub fn is_copied(&self) -> bool {
        self.is_loaded() && self.load_address != self.address
    }

    pub fn inputs(&self) -> impl Iterator<Item = SectionRef> {
        self.pieces.iter().filter_map(|(_, piece)| match piece {
            Piece::Input(at) => Some(*at),
            _ => None,
        })
    }
}

/// `members` are those of each of the script's output sections.
pub(super) fn assign(
    linker: &mut Linker,
    script: &Script,
    members: Vec<Members>,
) -> Result<Placement> {
    let mut previous = Placement::default();
    for _ in 0..MAX_PASSES {
        let current = Placement::default();
        let mut pass = Pass { linker, script, previous: &previous, current, dot: 0, error: None };
        pass.run(&members);
        let Pass { current, error, .. } = pass;
        for section in &current.sections {
            for (offset, piece) in &section.pieces {
                if let Piece::Input(at) = piece {
                    linker.section_mut(*at).address = section.address.wrapping_add(*offset);
                }
            }
        }
        if current == previous {
            // An assertion that fails for want of room says less than the overflow does.
            match error {
                Some(Failure::Error(error)) => return Err(error),
                Some(Failure::Assertion(error)) => return check_regions(&current).and(Err(error)),
                None => check_regions(&current).and_then(|()| check_overlaps(&current))?,
            }
            for (name, value) in &current.symbols {
                linker.globals.insert(name.clone(), Global::Address(value.bits));
            }
            return Ok(current);
        }
        previous = current;
    }
    bail!("the script's addresses do not settle in {MAX_PASSES} passes: one depends on itself")
}

enum Failure {
    Error(LinkError),
    Assertion(LinkError),
}

/// One run through the script.
pub(super) struct Pass<'a> {
    pub linker: &'a Linker<'a>,
    pub script: &'a Script,
    pub previous: &'a Placement,
    pub current: Placement,
    /// The location counter.
    pub dot: u64,
    /// The first.
    error: Option<Failure>,
}

impl Pass<'_> {
    fn run(&mut self, members: &[Members]) {
        for region in &self.script.regions {
            let origin = self.value(&region.location, &region.origin).bits;
            let length = self.value(&region.location, &region.length).bits;
            let has_attributes = !region.allowed.is_empty() || region.denied.contains('w');
            let writable = has_attributes.then(|| region.allowed.contains('w'));
            let name = region.name.clone();
            let region =
                Region { name, origin, length, cursor: origin, used_end: origin, writable };
            self.current.regions.push(region);
        }
        for command in &self.script.commands {
            match *command {
                Command::Statement(ref statement) => {
                    if let Some(value) = self.statement(statement) {
                        self.dot = value.bits;
                    }
                }
                Command::Output(index) => self.output(&self.script.outputs[index], &members[index]),
            }
        }
    }

    fn fail(&mut self, location: &Location, message: String) {
        self.error.get_or_insert_with(|| Failure::Error(location.error(message)));
    }

    fn value(&mut self, location: &Location, expression: &Expr) -> Value {
        self.evaluate(expression).map_err(|why| self.fail(location, why)).unwrap_or_default()
    }

    fn number(&mut self, output: &Output, expression: &Option<Expr>) -> Option<u64> {
        Some(self.value(&output.location, expression.as_ref()?).bits)
    }

    /// Gives the value of an assignment to the location counter, which is the caller's to make.
    fn statement(&mut self, Statement { location, action, value }: &Statement) -> Option<Value> {
        let name = match action {
            Action::MoveDot => return Some(self.value(location, value)),
            Action::Assert(message) => {
                if self.value(location, value).bits == 0 {
                    self.error.get_or_insert_with(|| Failure::Assertion(location.error(message)));
                }
                return None;
            }
            Action::Provide(name) => {
                let is_wanted = matches!(self.linker.globals.get(name), Some(Global::Provided));
                (is_wanted && !self.current.symbols.contains_key(name)).then_some(name)?
            }
            Action::Assign(name) => name,
        };
        match self.evaluate(value) {
            Ok(value) => _ = self.current.symbols.insert(name.clone(), value),
            Err(why) => self.fail(location, why),
        }
        None
    }

    fn output(&mut self, output: &Output, members: &Members) {
        if output.kind == OutputKind::Discard {
            return;
        }
        let mut section = self.describe(output, members);
        let outer_dot = self.dot;
        if section.is_allocated() {
            section.region = self.choose_region(output, &section);
            self.dot = section.region.map_or(self.dot, |it| self.current.regions[it].cursor);
        }
        let unaligned = self.dot;
        section.address = match self.number(output, &output.address) {
            _ if !section.is_allocated() && output.kind != OutputKind::Info => 0,
            Some(address) if output.align.is_none() => address,
            Some(address) => align(address, section.align),
            None if section.is_allocated() => align(self.dot, section.align),
            None => self.dot,
        };
        self.dot = section.address;
        section.load_address = section.address;
        if section.is_allocated() {
            self.choose_load_address(output, &mut section, unaligned);
        }
        self.fill(output, members, &mut section);

        let marks_a_place = output.items.iter().any(|item| matches!(item, Item::Statement(_)));
        if section.takes_memory() || section.is_allocated() && section.size == 0 && marks_a_place {
            self.occupy(output, &section);
        } else {
            self.dot = outer_dot;
        }
        self.current.sections.push(section);
    }

    /// The section's flags and alignment, which follow from its members.
    fn describe(&mut self, output: &Output, members: &Members) -> OutputSection {
        const INHERITED: u32 = elf::SHF_ALLOC | elf::SHF_WRITE | elf::SHF_EXECINSTR | elf::SHF_TLS;
        let mut section = OutputSection { name: output.name.clone(), ..Default::default() };
        section.align = self.number(output, &output.align).unwrap_or(1).max(1);
        let subalign = self.number(output, &output.subalign);
        for input in members.all().map(|at| self.linker.section(at)) {
            section.flags |= input.flags & INHERITED;
            section.has_bytes |= input.kind != elf::SHT_NOBITS;
            section.align = section.align.max(subalign.unwrap_or(input.align));
        }
        let has_data =
            output.items.iter().any(|it| matches!(it, Item::Datum { .. } | Item::Fill(..)));
        section.has_bytes |= has_data;
        if members.all().next().is_none() {
            section.flags = elf::SHF_ALLOC | if has_data { 0 } else { elf::SHF_WRITE };
        }
        // Assembly often leaves out the flags of a section that a script sends to a memory.
        if output.region.is_some() && !output.name.starts_with(".debug") {
            section.flags |= elf::SHF_ALLOC;
        }
        match output.kind {
            OutputKind::NoLoad => section.has_bytes = false,
            OutputKind::ReadOnly => section.flags &= !elf::SHF_WRITE,
            OutputKind::Info => section.flags = 0,
            OutputKind::Plain | OutputKind::Discard => {}
        }
        section
    }

    fn region_named(&mut self, output: &Output, name: &str) -> Option<usize> {
        let region = self.script.region(name);
        if region.is_none() {
            self.fail(&output.location, format!("there is no region `{name}`"));
        }
        region
    }

    /// The region that the script names, or else the first whose attributes suit the section.
    fn choose_region(&mut self, output: &Output, section: &OutputSection) -> Option<usize> {
        if let Some(name) = &output.region {
            return self.region_named(output, name);
        }
        let applies = |attribute| match attribute {
            'r' => section.flags & elf::SHF_WRITE == 0,
            'w' => section.flags & elf::SHF_WRITE != 0,
            'x' => section.flags & elf::SHF_EXECINSTR != 0,
            'a' => true,
            _ => section.has_bytes,
        };
        let mut regions = self.script.regions.iter();
        regions
            .position(|it| it.allowed.chars().any(applies) && !it.denied.chars().any(applies))
            .filter(|_| output.address.is_none())
    }

    /// With neither `AT` nor an address, a section is loaded after the last one of its region, with
    /// the same padding, so that one loop can copy both. `unaligned` is its address before padding.
    fn choose_load_address(
        &mut self,
        output: &Output,
        section: &mut OutputSection,
        unaligned: u64,
    ) {
        let padding = section.address.wrapping_sub(unaligned);
        if let Some(address) = self.number(output, &output.load_address) {
            section.load_address = address;
        } else if let Some(name) = &output.load_region {
            section.load_region =
                self.region_named(output, name).filter(|&it| Some(it) != section.region);
            if let Some(region) = section.load_region {
                let cursor = self.current.regions[region].cursor;
                section.load_address = match output.align_with_input {
                    true => cursor.wrapping_add(padding),
                    false => align(cursor, section.align),
                };
            }
        } else if output.address.is_none() && section.has_bytes {
            let is_neighbour = |it: &&OutputSection| {
                it.is_allocated()
                    && it.region == section.region
                    && (it.is_loaded() || it.load_address != it.address)
            };
            let Some(last) = self.current.sections.iter().rfind(is_neighbour) else { return };
            section.load_region = last.load_region;
            section.load_address = match last.load_region {
                Some(region) => self.current.regions[region].cursor.wrapping_add(padding),
                None => last.load_address.wrapping_add(section.address.wrapping_sub(last.address)),
            };
        }
    }

    /// Runs the items of `output`, from the location counter on.
    fn fill(&mut self, output: &Output, members: &Members, section: &mut OutputSection) {
        let subalign = self.number(output, &output.subalign);
        let mut fill = Vec::new();
        for (item, inputs) in output.items.iter().zip(&members.by_item) {
            match item {
                Item::Inputs(_) => self.add_inputs(section, inputs, subalign, &fill),
                Item::Fill(_, Fill::Bytes(bytes)) => fill.clone_from(bytes),
                Item::Fill(location, Fill::Word(value)) => {
                    fill = (self.value(location, value).bits as u32).to_be_bytes().into();
                }
                &Item::Datum { ref location, bytes, ref value } => {
                    let value = self.value(location, value).bits;
                    self.add(section, Piece::Datum { bytes, value }, bytes.into());
                }
                Item::Statement(statement) => {
                    let Some(value) = self.statement(statement) else { continue };
                    let base = if value.is_address { 0 } else { section.address };
                    let target = base.saturating_add(value.bits);
                    if target < self.dot {
                        let why =
                            format!("`.` cannot move back, from {:#x} to {target:#x}", self.dot);
                        self.fail(&statement.location, why);
                    }
                    self.skip_to(section, target, &fill);
                }
            }
        }
        self.add_inputs(section, &members.orphans, subalign, &fill);
        section.size = self.dot - section.address;
        if self.dot == u64::MAX {
            self.fail(&output.location, format!("{} goes past the last address", section.name));
        }
    }

    fn add_inputs(
        &mut self,
        section: &mut OutputSection,
        inputs: &[SectionRef],
        subalign: Option<u64>,
        fill: &[u8],
    ) {
        for &at in inputs {
            let input = self.linker.section(at);
            self.skip_to(section, align(self.dot, subalign.unwrap_or(input.align)), fill);
            self.add(section, Piece::Input(at), input.size);
        }
    }

    fn skip_to(&mut self, section: &mut OutputSection, target: u64, fill: &[u8]) {
        if target > self.dot {
            let size = target - self.dot;
            self.add(section, Piece::Gap { size, fill: fill.into() }, size);
        }
    }

    fn add(&mut self, section: &mut OutputSection, piece: Piece, size: u64) {
        section.pieces.push((self.dot - section.address, piece));
        self.dot = self.dot.saturating_add(size);
    }

    fn occupy(&mut self, output: &Output, section: &OutputSection) {
        if let Some(region) = section.load_region.filter(|_| section.has_bytes) {
            self.current.regions[region].occupy_until(section.load_end());
        }
        // What `AT(…)` loads into a region takes room there as well.
        if section.load_region.is_none() && section.is_copied() {
            let is_host = |it: &&mut Region| (it.origin..it.end()).contains(&section.load_address);
            if let Some(region) = self.current.regions.iter_mut().find(is_host) {
                region.used_end = region.used_end.max(section.load_end());
            }
        }
        let name = &section.name;
        let problem = match section.region.map(|index| &mut self.current.regions[index]) {
            Some(region) if section.address < region.origin => {
                format!(
                    "{name} starts at {:#x}, below the region `{}`",
                    section.address, region.name
                )
            }
            Some(region) => return region.occupy_until(section.end()),
            None if self.script.regions.is_empty()
                || output.address.is_some()
                || section.size == 0 =>
            {
                return;
            }
            None => format!("no region's attributes suit {name}; send it to one with `>`"),
        };
        self.fail(&output.location, problem);
    }
}

fn check_regions(placement: &Placement) -> Result {
    let mut lines = Vec::new();
    for (index, region) in placement.regions.iter().enumerate() {
        if region.used_end <= region.end() {
            continue;
        }
        let sticks_out = |it: &&OutputSection| {
            it.takes_memory() && it.region == Some(index) && it.end() > region.end()
                || it.is_copied() && (it.load_address..it.load_end()).contains(&region.end())
        };
        let culprit = placement.sections.iter().find(sticks_out);
        lines.push(format!(
            "the region `{}` overflows by {} bytes: it has {}, and {} are needed{}",
            region.name,
            region.used_end - region.end(),
            region.length,
            region.used_end - region.origin,
            culprit.map_or(String::new(), |it| format!("; {} is the first not to fit", it.name)),
        ));
    }
    if lines.is_empty() { Ok(()) } else { Err(LinkError(lines.join("\n"))) }
}

fn check_overlaps(placement: &Placement) -> Result {
    let mut ranges = Vec::new();
    for section in placement.sections.iter().filter(|section| section.takes_memory()) {
        ranges.push((section.address..section.end(), section.name.clone()));
        if section.is_copied() {
            let name = format!("the initial values of {}", section.name);
            ranges.push((section.load_address..section.load_end(), name));
        }
    }
    ranges.sort_by_key(|(range, _)| range.start);
    for ((low, first), (high, second)) in ranges.iter().zip(ranges.iter().skip(1)) {
        if high.start < low.end {
            let bytes = low.end.min(high.end) - high.start;
            bail!("{first} and {second} overlap by {bytes} bytes, at {:#x}", high.start);
        }
    }
    Ok(())
}
