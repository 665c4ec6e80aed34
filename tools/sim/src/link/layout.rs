//! Gives every section its address, and defines the symbols that mark the parts of memory.

use dagsmith_desc::Ty;
use indexmap::IndexSet;
use object::elf;

use super::{Global, Layout, Linker, SymbolRef};
use crate::elf::{Section, SymbolSection};
use crate::image::Segment;
use crate::{CONSOLE_PORT, MAX_MEMORY, Result, bail};

/// The heap and the stack together, where the address space has room for them.
const FREE_MEMORY: u64 = 64 << 20;

/// The parts of memory, in order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Code,
    Constants,
    Constructors,
    Destructors,
    Variables,
    Zeros,
}

/// The memory of the image, before it is relocated.
pub(super) struct Placement {
    /// The read-only segment and the writable one.
    pub segments: [Segment; 2],
    /// The address of the global offset table.
    pub table: u64,
    /// The symbol of each of its entries.
    pub entries: IndexSet<SymbolRef>,
}

/// Whether `section` is part of the image. The runtime does not unwind, so unwind tables are not.
pub(super) fn is_loaded(section: &Section) -> bool {
    section.flags & elf::SHF_ALLOC != 0
        && section.name != ".eh_frame"
        && section.kind != elf::SHT_NOTE
}

fn part_of(section: &Section) -> Part {
    match section.kind {
        elf::SHT_INIT_ARRAY => Part::Constructors,
        elf::SHT_FINI_ARRAY => Part::Destructors,
        elf::SHT_NOBITS => Part::Zeros,
        _ if section.flags & elf::SHF_EXECINSTR != 0 => Part::Code,
        _ if section.flags & elf::SHF_WRITE != 0 => Part::Variables,
        _ => Part::Constants,
    }
}

/// The number at the end of a name such as `.init_array.101`. Those without one come last.
fn priority(section: &Section) -> u32 {
    let is_list = matches!(part_of(section), Part::Constructors | Part::Destructors);
    section
        .name
        .rsplit('.')
        .next()
        .and_then(|word| word.parse().ok())
        .filter(|_| is_list)
        .unwrap_or(u32::MAX)
}

impl Segment {
    fn at(address: u64, writable: bool) -> Segment {
        Segment { address, bytes: Vec::new(), size: 0, writable }
    }

    fn end(&self) -> u64 {
        self.address + self.size
    }

    /// Appends `size` bytes that start with `bytes`, and gives their address.
    fn append(&mut self, bytes: &[u8], size: u64, align: u64) -> Result<u64> {
        let start = self.end().checked_next_multiple_of(align);
        let end = start
            .and_then(|start| start.checked_add(size))
            .filter(|end| end - self.address <= MAX_MEMORY);
        let (Some(start), Some(end)) = (start, end) else {
            bail!(
                "the sections at {:#x} take more than the limit of {MAX_MEMORY} bytes",
                self.address
            );
        };
        if !bytes.is_empty() {
            self.bytes.resize((start - self.address) as usize, 0);
            self.bytes.extend(bytes);
        }
        self.size = end - self.address;
        Ok(start)
    }
}

impl Linker<'_> {
    pub(super) fn place(&mut self, layout: &Layout, entry: &str) -> Result<Placement> {
        let pointer = self.machine.pointer();
        let step = u64::from(pointer.bytes());
        let small = pointer.bits() <= 16;
        let first = match self.globals[entry] {
            Global::Defined { symbol, .. } => Some((symbol.object, self.symbol(symbol).section)),
            _ => None,
        };
        let mut fixed =
            Segment::at(layout.text.unwrap_or(if small { 0x100 } else { 0x1_0000 }), false);
        self.gather(&mut fixed, Part::Code, first)?;
        self.gather(&mut fixed, Part::Constants, None)?;
        for (part, name) in [(Part::Constructors, "init"), (Part::Destructors, "fini")] {
            self.provide(&format!("__{name}_array_start"), fixed.append(&[], 0, step)?);
            self.gather(&mut fixed, part, None)?;
            self.provide(&format!("__{name}_array_end"), fixed.end());
        }
        let entries = self.table_entries();
        let zeros = vec![0; entries.len() * step as usize];
        let table = fixed.append(&zeros, zeros.len() as u64, step)?;

        let after_code = fixed.end().saturating_add(if small { 15 } else { 4095 })
            & if small { !15 } else { !4095 };
        let mut changing = Segment::at(layout.data.unwrap_or(after_code), true);
        self.gather(&mut changing, Part::Variables, None)?;
        self.provide("__bss_start", changing.end());
        self.gather(&mut changing, Part::Zeros, None)?;
        let end = changing.append(&[], 0, 16)?;
        let top = stack_top(layout, pointer, end, fixed.address)?;
        changing.size = top - changing.address;
        // An eighth of what is free is the stack's alone.
        for (name, address) in
            [("_end", end), ("__heap_end", top - (top - end) / 8), ("__stack_top", top)]
        {
            self.provide(name, address);
        }
        self.provide("__dso_handle", 0);
        Ok(Placement { segments: [fixed, changing], table, entries })
    }

    /// Appends the sections of `part`, starting with the one that is `first`.
    fn gather(
        &mut self,
        segment: &mut Segment,
        part: Part,
        first: Option<(usize, SymbolSection)>,
    ) -> Result {
        let mut sections = Vec::new();
        for (object, file) in self.objects.iter_mut().map(|object| &mut object.file).enumerate() {
            let own = file
                .sections
                .iter_mut()
                .enumerate()
                .filter(|(_, section)| is_loaded(section) && part_of(section) == part);
            sections.extend(own.map(|(index, section)| {
                (first != Some((object, SymbolSection::Index(index))), section)
            }));
        }
        sections.sort_by_key(|(later, section)| (*later, priority(section)));
        for (_, section) in sections {
            section.address = segment.append(&section.bytes, section.size, section.align)?;
        }
        Ok(())
    }

    /// Defines `name`, unless the inputs have.
    fn provide(&mut self, name: &str, address: u64) {
        if matches!(self.globals.get(name), None | Some(Global::Wanted { .. })) {
            self.globals.insert(name.into(), Global::Address(address));
        }
    }
}

fn stack_top(layout: &Layout, pointer: Ty, end: u64, code: u64) -> Result<u64> {
    let limit = if code >= end { code } else { CONSOLE_PORT as u64 & pointer.mask() };
    let top = layout.stack_top.unwrap_or(end.saturating_add(FREE_MEMORY).min(limit) & !15);
    if top <= end {
        bail!("the variables end at {end:#x}, which leaves no room for a stack below {top:#x}");
    }
    Ok(top)
}
