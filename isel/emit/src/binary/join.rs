//! Joins parts into one object: their sections end to end, and their symbols by name.

use dagsmith_desc::object::Attribute;
use dagsmith_desc::{Encoding, Machine, SymbolId};
use dagsmith_ir::{Error, GlobalId, Module, Result};
use rustc_hash::FxHashMap;

use super::layout::slack;
use super::{
    Definition, Fixup, FixupKind, Location, Part, Piece, SECTION_LIMIT, Symbol, padding_at,
};
use crate::Output;
use crate::section::{Section, SectionKey};
use crate::stream::UnwindTables;
use crate::symbol::{Name, Value, symbol_name};

/// An object that grows by parts.
pub(crate) struct ObjectWriter<'a> {
    /// The name of the source file, if it is known.
    pub source: Vec<u8>,
    /// The paths of the files that source lines name, from number one.
    pub files: Vec<Vec<u8>>,
    pub attributes: Vec<Attribute>,
    /// It has every feature that any of the code has.
    pub(super) machine: &'a Machine,
    pub(super) all: Part,
    pub(super) by_name: FxHashMap<Box<[u8]>, SymbolId>,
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
    /// `module` names the globals, if the parts speak of any.
    pub fn new(machine: &'a Machine, module: Option<&'a Module>) -> Self {
        let attributes =
            machine.target().object.attributes.map(|section| (section.describe)(machine));
        let mut writer = ObjectWriter {
            source: Vec::new(),
            files: Vec::new(),
            attributes: attributes.unwrap_or_default(),
            machine,
            all: Part::default(),
            by_name: FxHashMap::default(),
            module,
            by_global: vec![None; module.map_or(0, Module::global_count)],
            by_key: FxHashMap::default(),
            by_location: FxHashMap::default(),
            section_symbols: FxHashMap::default(),
            renumbered: Vec::new(),
        };
        let text = writer.piece_for(&Section::standard(".text"));
        // Room that is not used is never touched, while a table that grows leaves copies behind.
        let sizes = module.iter().flat_map(|it| it.globals().map(|(id, _)| it.body_size(id)));
        let room = sizes.sum::<usize>() / INSTRUCTIONS_FOR_A_FIXUP;
        writer.all.symbols.reserve(room / 2);
        writer.all.pieces[text as usize].fixups.reserve(room);
        writer
    }

    /// Chooses where the frames go, unless a later part does.
    pub fn set_unwind_tables(&mut self, tables: UnwindTables) {
        self.all.unwind_tables = Some(tables);
    }

    pub fn append(&mut self, part: Part) -> Result<()> {
        let starts = part.pieces.iter().map(|piece| self.make_room(piece));
        let starts = starts.collect::<Result<smallvec::SmallVec<[Location; 4]>>>()?;
        let mut numbers = std::mem::take(&mut self.renumbered);
        numbers.clear();
        numbers.extend(part.symbols.iter().map(|symbol| self.symbol_for(symbol)));
        let rename = |old: SymbolId| numbers[old.index()];

        for (mut symbol, &id) in part.symbols.into_iter().zip(&numbers) {
            symbol.rename(rename);
            if let Definition::At(Location { piece, offset }) = symbol.definition {
                let start = starts[piece as usize];
                symbol.definition =
                    Definition::At(Location { offset: start.offset + offset, ..start });
            }
            merge(&mut self.all.symbols[id.index()], symbol)?;
        }
        for (piece, start) in part.pieces.iter().zip(&starts) {
            let (whole, start) = (&mut self.all.pieces[start.piece as usize], start.offset);
            whole.bytes.append(&piece.bytes);
            let moved = |fixup: &Fixup<u64>| Fixup {
                at: start + fixup.at,
                value: fixup.value.map(rename),
                ..*fixup
            };
            whole.fixups.extend(piece.fixups.iter().map(moved));
            whole.data.extend(piece.data.iter().map(|run| start + run.start..start + run.end));
            whole.shrinkable.extend(piece.shrinkable.iter().map(|at| start + at));
            whole.rows.extend(piece.rows.iter().map(|&(at, line)| (start + at, line)));
        }
        for mut frame in part.frames {
            let Location { piece, offset } = starts[frame.piece as usize];
            frame.rename(rename);
            (frame.piece, frame.start, frame.end) =
                (piece, offset + frame.start, offset + frame.end);
            frame.steps.iter_mut().for_each(|(at, _)| *at += offset);
            self.all.frames.push(frame);
        }
        self.all.unwind_tables = part.unwind_tables.or(self.all.unwind_tables);
        self.renumbered = numbers;
        Ok(())
    }

    pub fn finish(mut self) -> Result<Output> {
        self.write_unwind_tables()?;
        self.write_line_table();
        self.settle_symbols()?;
        let relocations = self.settle_fixups()?;
        if self.machine.target().object.mapping_symbols {
            super::mapping_symbols::add(&mut self.all);
        }
        self.write_elf(&relocations)
    }

    pub(super) fn piece_for(&mut self, section: &Section) -> u32 {
        self.by_key.get(&section.key).copied().unwrap_or_else(|| {
            let index = self.all.pieces.len() as u32;
            self.by_key.insert(section.key.clone(), index);
            self.all.pieces.push(Piece::new(section.clone()));
            index
        })
    }

    /// Pads the section of `piece` to where it can start.
    fn make_room(&mut self, piece: &Piece) -> Result<Location> {
        let index = self.piece_for(&piece.section);
        let (whole, target) = (&mut self.all.pieces[index as usize], self.machine.target());
        whole.section.flags |= piece.section.flags;
        whole.align = whole.align.max(piece.align);
        let granule = (!whole.shrinkable.is_empty())
            .then(|| (target.hooks.function_align)(self.machine).into());
        let (len, slack) =
            (padding_at(whole.bytes.len(), piece.align, granule), slack(piece.align, granule));
        if whole.bytes.len() + len + piece.bytes.len() > SECTION_LIMIT {
            return Err(Error::new(format!(
                "the section `{}` is too large",
                whole.section.display_name()
            )));
        }
        if let Some(run) = whole.data.last_mut().filter(|run| run.end == whole.bytes.len()) {
            run.end += len;
        }
        whole.pad(target.object, len, slack, None);
        whole.shrinkable.extend((slack != 0).then(|| whole.bytes.len() - slack));
        Ok(Location { piece: index, offset: whole.bytes.len() })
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

    pub(super) fn named(&mut self, name: &[u8], line: u32) -> SymbolId {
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

    /// A label at `offset` in `piece`.
    pub(super) fn label(&mut self, piece: u32, offset: u64) -> SymbolId {
        *self.by_location.entry((piece, offset)).or_insert_with(|| {
            self.all.symbols.push(Symbol::new(
                Name::NONE,
                Definition::At(Location { piece, offset }),
                0,
            ));
            SymbolId(self.all.symbols.len() as u32 - 1)
        })
    }

    /// The `STT_SECTION` symbol of `piece`.
    pub(super) fn section_symbol(&mut self, piece: u32) -> SymbolId {
        *self.section_symbols.entry(piece).or_insert_with(|| {
            let start = Definition::At(Location { piece, offset: 0 });
            self.all.symbols.push(Symbol {
                kind: object::elf::STT_SECTION,
                ..Symbol::new(Name::NONE, start, 0)
            });
            SymbolId(self.all.symbols.len() as u32 - 1)
        })
    }

    /// The bytes of a table that is being written.
    pub(super) fn tail(&mut self, table: u32) -> &mut Vec<u8> {
        self.all.pieces[table as usize].bytes.tail()
    }

    pub(super) fn end_of(&self, table: u32) -> u64 {
        self.all.pieces[table as usize].bytes.len()
    }

    pub(super) fn push_number(&mut self, table: u32, bits: u64, len: u8) {
        Encoding { bits, len }.write(self.machine.target().hooks.byte_order, self.tail(table));
    }

    /// Appends a datum of `bits` bits that waits for `value`. A byte of 6 bits starts as `rest`.
    pub(super) fn push_fixup(&mut self, table: u32, value: Value, bits: u8, rest: u8) {
        let fixup =
            Fixup { at: self.end_of(table), value, kind: FixupKind::Datum { bits }, line: 0 };
        self.all.pieces[table as usize].fixups.push(fixup);
        self.push_number(table, rest.into(), bits.div_ceil(8));
    }

    /// The distance between two offsets in a piece of code: a number, if the linker cannot change it.
    pub(super) fn distance(&mut self, code: u32, from: u64, to: u64) -> Value {
        if self.all.pieces[code as usize].is_rigid(from, to) {
            return Value::number((to - from) as i64);
        }
        Value::distance(self.label(code, from), self.label(code, to))
    }

    /// Appends `value` in `bits` bits.
    pub(super) fn push_value(&mut self, table: u32, value: Value, bits: u8, rest: u8) {
        match value.as_number() {
            Some(number) => {
                self.push_number(table, number as u64 | u64::from(rest), bits.div_ceil(8))
            }
            None => self.push_fixup(table, value, bits, rest),
        }
    }

    /// Fills the four bytes at `at` with the number of bytes that follow them.
    pub(super) fn patch_length(&mut self, table: u32, at: u64) {
        let (order, length) = (self.machine.target().hooks.byte_order, self.end_of(table) - at - 4);
        self.all.pieces[table as usize].patch(order, at, 4, |_| length);
    }
}

/// Adds what another part says about a symbol.
#[inline]
fn merge(whole: &mut Symbol, part: Symbol) -> Result<()> {
    if part.is_defined() {
        // Inline assembly in many functions may set one name to a number, which each has used by now.
        if whole.is_defined() && whole.number().and(part.number()).is_none() {
            return Err(Error::new(format!("`{}` is defined twice", whole.display_name()))
                .at_line(part.line));
        }
        whole.definition = part.definition;
    }
    if let Some(binding) = part.binding {
        whole.apply(crate::symbol::Mark::Binding(binding));
    }
    whole.visibility = whole.visibility.max(part.visibility);
    whole.kind = whole.kind.max(part.kind);
    if part.size.is_some() {
        whole.size = part.size;
    }
    Ok(())
}
