//! Joins chunks into one object: their sections end to end, and their symbols by name.
//!
//! A chunk is appended by padding each of its sections to its alignment, and adding that start to its
//! offsets. A named symbol is merged with what earlier chunks said about the name; a label is new.
//! When all have come, `finish` writes the unwind and line tables, resolves symbols and fixups, and
//! lays out the ELF file. The tables are written last since only then are their offsets known.

mod addends;
mod aliases;
mod debug_sections;
mod elf;
mod line_table;
mod mapping_symbols;
mod resolve;
mod subsections;
mod unwind_tables;

use dagsmith_desc::object::Attribute;
use dagsmith_desc::{Encoding, Machine, SymbolId};
use dagsmith_ir::{Error, GlobalId, Module, Result};
use rustc_hash::FxHashMap;

use super::{
    Chunk, Definition, Fixup, FixupKind, Location, SECTION_LIMIT, SectionData, Symbol, padding_at,
    slack,
};
use crate::Output;
use crate::debug::line_table::Files;
use crate::section::{Section, SectionKey};
use crate::streamer::UnwindTables;
use crate::symbol::{Name, Value, symbol_name};

/// An object that grows by chunks.
#[doc(alias("MCObjectWriter", "ELFObjectWriter"))]
pub(crate) struct ObjectWriter<'a> {
    /// The name of the source file, if it is known.
    pub source: Vec<u8>,
    /// The files of each line table that is still to be written.
    pub line_tables: Vec<Files>,
    pub attributes: Vec<Attribute>,
    /// It has every feature that any of the code has.
    machine: &'a Machine,
    all: Chunk,
    by_name: FxHashMap<Box<[u8]>, SymbolId>,
    module: Option<&'a Module>,
    by_global: Vec<Option<SymbolId>>,
    by_key: FxHashMap<SectionKey, u32>,
    /// The labels that tables have made for places in code.
    by_location: FxHashMap<(u32, u64), SymbolId>,
    section_symbols: FxHashMap<u32, SymbolId>,
    renumbered: Vec<SymbolId>,
}

/// Few programs have fewer IR instructions than this for each fixup.
const INSTRUCTIONS_FOR_A_FIXUP: usize = 2;

impl<'a> ObjectWriter<'a> {
    /// `module` names the globals, if the chunks speak of any.
    pub fn new(machine: &'a Machine, module: Option<&'a Module>) -> Self {
        let attributes =
            machine.target().object.attributes.map(|section| (section.describe)(machine));
        let mut writer = ObjectWriter {
            source: Vec::new(),
            line_tables: Vec::new(),
            attributes: attributes.unwrap_or_default(),
            machine,
            all: Chunk::default(),
            by_name: FxHashMap::default(),
            module,
            by_global: vec![None; module.map_or(0, Module::global_count)],
            by_key: FxHashMap::default(),
            by_location: FxHashMap::default(),
            section_symbols: FxHashMap::default(),
            renumbered: Vec::new(),
        };
        let text = writer.section_index(&Section::standard(".text"));
        // Room that is not used is never touched, while a table that grows leaves copies behind.
        let sizes = module.iter().flat_map(|it| it.globals().map(|(id, _)| it.body_size(id)));
        let room = sizes.sum::<usize>() / INSTRUCTIONS_FOR_A_FIXUP;
        writer.all.symbols.reserve(room / 2);
        writer.all.sections[text as usize].fixups.reserve(room);
        writer
    }

    /// Chooses where the frames go, unless a later chunk does.
    pub fn set_unwind_tables(&mut self, tables: UnwindTables) {
        self.all.unwind_tables = Some(tables);
    }

    /// Appends a chunk, and says where its first section now starts.
    pub fn append(&mut self, chunk: Chunk) -> Result<Option<Location>> {
        let starts = chunk.sections.iter().map(|section| self.make_room(section));
        let starts = starts.collect::<Result<smallvec::SmallVec<[Location; 4]>>>()?;
        let mut numbers = std::mem::take(&mut self.renumbered);
        numbers.clear();
        numbers.extend(chunk.symbols.iter().map(|symbol| self.symbol_for(symbol)));
        let rename = |old: SymbolId| numbers[old.index()];

        for (mut symbol, &id) in chunk.symbols.into_iter().zip(&numbers) {
            symbol.rename(rename);
            if let Definition::At(Location { section, offset }) = symbol.definition {
                let start = starts[section as usize];
                if self.repeats_weak_label(&symbol, id, start.section) {
                    continue;
                }
                symbol.definition =
                    Definition::At(Location { offset: start.offset + offset, ..start });
            }
            merge(&mut self.all.symbols[id.index()], symbol)?;
        }
        for (section, &start) in chunk.sections.iter().zip(&starts) {
            self.append_section(section, start, rename);
        }
        for mut frame in chunk.frames {
            frame.rename(rename);
            frame.move_to(starts[frame.section as usize]);
            self.all.frames.push(frame);
        }
        self.all.unwind_tables = chunk.unwind_tables.or(self.all.unwind_tables);
        self.renumbered = numbers;
        Ok(starts.first().copied())
    }

    /// Whether `symbol` is a weak label that an earlier chunk has placed in the same comdat `section`.
    /// `<sys/sdt.h>` guards one with `.ifndef`, which does not see the labels of other functions.
    fn repeats_weak_label(&self, symbol: &Symbol, id: SymbolId, section: u32) -> bool {
        let group = &self.all.sections[section as usize].header.key.group;
        matches!(self.all.symbols[id.index()].definition, Definition::At(old) if old.section == section)
            && matches!(symbol.name, Name::Text(_))
            && symbol.binding == Some(object::elf::STB_WEAK)
            && group.as_ref().is_some_and(|group| group.comdat)
    }

    /// Copies `section` to `start`, which [`Self::make_room`] has given.
    #[inline]
    fn append_section(
        &mut self,
        section: &SectionData,
        start: Location,
        rename: impl Fn(SymbolId) -> SymbolId,
    ) {
        let whole = &mut self.all.sections[start.section as usize];
        let start = start.offset;
        whole.bytes.append(&section.bytes);
        let moved = |fixup: &Fixup<u64>| Fixup {
            at: start + fixup.at,
            value: fixup.value.map(&rename),
            ..*fixup
        };
        whole.fixups.extend(section.fixups.iter().map(moved));
        let runs = section.data_runs.iter();
        whole.data_runs.extend(runs.map(|run| start + run.start..start + run.end));
        whole.relax_points.extend(section.relax_points.iter().map(|at| start + at));
        whole.rows.extend(section.rows.iter().map(|&(at, line)| (start + at, line)));
    }

    pub fn finish(mut self) -> Result<Output> {
        self.join_subsections()?;
        self.write_unwind_tables()?;
        self.write_line_tables();
        self.resolve_symbols()?;
        let relocations = self.resolve_fixups()?;
        if self.machine.target().object.mapping_symbols {
            mapping_symbols::add(&mut self.all);
        }
        self.write_elf(&relocations)
    }

    /// Adds the sections that the ABI asks of every object, unless assembly has written them.
    fn write_abi_sections(&mut self) {
        for row in self.machine.target().object.abi_sections {
            let contents = (row.contents)(self.machine);
            let section = self.section_index(&Section {
                kind: row.kind,
                flags: object::elf::SHF_ALLOC,
                entry_size: contents.len() as _,
                ..Section::standard(row.name)
            });
            if self.end_of(section) == 0 {
                self.all.sections[section as usize].align = row.align;
                self.tail(section).extend(contents);
            }
        }
    }

    fn section_index(&mut self, section: &Section) -> u32 {
        self.by_key.get(&section.key).copied().unwrap_or_else(|| {
            let index = self.all.sections.len() as u32;
            self.by_key.insert(section.key.clone(), index);
            self.all.sections.push(SectionData::new(section.clone()));
            index
        })
    }

    /// Pads the section of `section` to where it can start.
    fn make_room(&mut self, section: &SectionData) -> Result<Location> {
        let index = self.section_index(&section.header);
        let whole = &mut self.all.sections[index as usize];
        let target = self.machine.target();
        whole.header.flags |= section.header.flags;
        whole.align = whole.align.max(section.align);
        let granule = (!whole.relax_points.is_empty())
            .then(|| (target.hooks.function_align)(self.machine).into());
        let len = padding_at(whole.bytes.len(), section.align, granule);
        let slack = slack(section.align, granule);
        if whole.bytes.len() + len + section.bytes.len() > SECTION_LIMIT {
            return Err(Error::new(format!(
                "the section `{}` is too large",
                whole.header.display_name()
            )));
        }
        if let Some(run) = whole.data_runs.last_mut().filter(|run| run.end == whole.bytes.len()) {
            run.end += len;
        }
        whole.pad(target.object, len, slack, None);
        whole.relax_points.extend((slack != 0).then(|| whole.bytes.len() - slack));
        Ok(Location { section: index, offset: whole.bytes.len() })
    }

    #[inline]
    fn symbol_for(&mut self, symbol: &Symbol) -> SymbolId {
        match &symbol.name {
            Name::Label { .. } => {
                self.push_symbol(Symbol::new(Name::NONE, Definition::None, symbol.line))
            }
            Name::Text(name) => self.named(name, symbol.line),
            &Name::Global(id) => self.by_global[id.index()].unwrap_or_else(|| self.global(id)),
        }
    }

    fn global(&mut self, id: GlobalId) -> SymbolId {
        let global = self.module.expect("only a module's parts name globals").global(id);
        let symbol = self.named(&symbol_name(global), global.line);
        *self.by_global[id.index()].insert(symbol)
    }

    fn named(&mut self, name: &[u8], line: u32) -> SymbolId {
        self.by_name.get(name).copied().unwrap_or_else(|| {
            let symbol = self.push_symbol(Symbol::new(Name::text(name), Definition::None, line));
            self.by_name.insert(name.into(), symbol);
            symbol
        })
    }

    fn push_symbol(&mut self, symbol: Symbol) -> SymbolId {
        self.all.symbols.push(symbol);
        SymbolId(self.all.symbols.len() as u32 - 1)
    }

    /// A label at `offset` in `section`.
    fn label(&mut self, section: u32, offset: u64) -> SymbolId {
        *self.by_location.entry((section, offset)).or_insert_with(|| {
            self.all.symbols.push(Symbol::new(
                Name::NONE,
                Definition::At(Location { section, offset }),
                0,
            ));
            SymbolId(self.all.symbols.len() as u32 - 1)
        })
    }

    /// The `STT_SECTION` symbol of `section`.
    fn section_symbol(&mut self, section: u32) -> SymbolId {
        *self.section_symbols.entry(section).or_insert_with(|| {
            let start = Definition::At(Location { section, offset: 0 });
            self.all.symbols.push(Symbol {
                kind: object::elf::STT_SECTION,
                ..Symbol::new(Name::NONE, start, 0)
            });
            SymbolId(self.all.symbols.len() as u32 - 1)
        })
    }

    /// The bytes of a table that is being written.
    fn tail(&mut self, table: u32) -> &mut Vec<u8> {
        self.all.sections[table as usize].bytes.tail()
    }

    fn end_of(&self, table: u32) -> u64 {
        self.all.sections[table as usize].bytes.len()
    }

    fn push_number(&mut self, table: u32, bits: u64, len: u8) {
        Encoding { bits, len }.write(self.machine.target().hooks.byte_order, self.tail(table));
    }

    /// Appends a datum of `bits` bits that waits for `value`. A byte of 6 bits starts as `rest`.
    fn push_fixup(&mut self, table: u32, value: Value, bits: u8, rest: u8) {
        let fixup =
            Fixup { at: self.end_of(table), value, kind: FixupKind::Data { bits }, line: 0 };
        self.all.sections[table as usize].fixups.push(fixup);
        self.push_number(table, rest.into(), bits.div_ceil(8));
    }

    /// The distance between two offsets in a section of code: a number, if the linker cannot change it.
    fn distance(&mut self, code: u32, from: u64, to: u64) -> Value {
        if self.all.sections[code as usize].is_fixed_distance(from, to) {
            return Value::number((to - from) as i64);
        }
        Value::distance(self.label(code, from), self.label(code, to))
    }

    /// Appends `value` in `bits` bits.
    fn push_value(&mut self, table: u32, value: Value, bits: u8, rest: u8) {
        match value.as_number() {
            Some(number) => {
                self.push_number(table, number as u64 | u64::from(rest), bits.div_ceil(8))
            }
            None => self.push_fixup(table, value, bits, rest),
        }
    }

    /// Fills the four bytes at `at` with the number of bytes that follow them.
    fn patch_length(&mut self, table: u32, at: u64) {
        let order = self.machine.target().hooks.byte_order;
        let length = self.end_of(table) - at - 4;
        self.all.sections[table as usize].patch(order, at, 4, |_| length);
    }
}

/// Adds what another chunk says about a symbol.
#[inline]
fn merge(whole: &mut Symbol, chunk: Symbol) -> Result<()> {
    if chunk.is_defined() {
        // Inline assembly in many functions may set one name to a number, which each has used by now.
        if whole.is_defined() && whole.number().and(chunk.number()).is_none() {
            return Err(Error::new(format!("`{}` is defined twice", whole.display_name()))
                .at_line(chunk.line));
        }
        whole.definition = chunk.definition;
    }
    if let Some(binding) = chunk.binding {
        whole.apply(crate::symbol::SymbolAttribute::Binding(binding));
    }
    whole.visibility = whole.visibility.max(chunk.visibility);
    whole.kind = whole.kind.max(chunk.kind);
    whole.alias = chunk.alias.or(whole.alias);
    if chunk.size.is_some() {
        whole.size = chunk.size;
    }
    Ok(())
}
