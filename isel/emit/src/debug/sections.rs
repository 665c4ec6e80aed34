//! The finished sections as bytes with relocations, which either kind of output can take.

use dagsmith_desc::{ByteOrder, Machine};
use dagsmith_ir::{GlobalId, MetaId, Module, Result};
use gimli::write::{self, EndianVec, RelocateWriter, Relocation, RelocationTarget, Writer};
use gimli::{RunTimeEndian, SectionId};

use super::FunctionDebug;
use super::function::Home;
use super::line_table::Files;
use super::location_lists::LocationLists;
use crate::section::Section;

/// One section.
#[derive(Clone)]
pub(crate) struct Table {
    bytes: EndianVec<RunTimeEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Table {
    type Writer = EndianVec<RunTimeEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

/// What a relocation refers to.
#[derive(Clone, Copy)]
pub(crate) enum Target<'a> {
    Global(GlobalId),
    /// The offset of a thread-local variable in its module's block.
    ThreadOffset(GlobalId),
    /// A position in a function.
    Code(&'a FunctionDebug, u32),
    /// The start of this module's share of a section.
    Section(SectionId),
    /// The line table with this index.
    LineTable(usize),
}

impl Target<'_> {
    /// gimli's number for a global, or for its offset among the thread's variables. The numbers of
    /// positions follow those of all globals.
    pub(super) fn global_symbol(id: GlobalId, is_thread_offset: bool) -> usize {
        2 * id.index() + usize::from(is_thread_offset)
    }
}

/// Bytes of a section that wait for an address or an offset.
pub(crate) struct Site<'a> {
    pub offset: usize,
    pub bytes: u8,
    pub target: Target<'a>,
    pub addend: i64,
}

/// All that a module's debug information comes to.
pub(crate) struct Sections<'m> {
    pub(super) machine: &'m Machine,
    module: &'m Module,
    pub(super) encoding: gimli::Encoding,
    /// The files of each unit's line table.
    pub line_tables: Vec<Files>,
    /// Each function, after the index of its line table and the symbol of its position 0.
    functions: Vec<(usize, usize, FunctionDebug)>,
    pub(super) macros: Table,
    pub(super) lists: LocationLists,
    /// About how many relocations the entries will have.
    entry_sites: usize,
    tables: Vec<(SectionId, Table)>,
}

impl<'m> Sections<'m> {
    pub(super) fn new(machine: &'m Machine, module: &'m Module) -> Self {
        let endian = match machine.target().hooks.byte_order {
            ByteOrder::Little => RunTimeEndian::Little,
            ByteOrder::Big => RunTimeEndian::Big,
        };
        let encoding = super::encoding(machine, module);
        let empty = Table { bytes: EndianVec::new(endian), relocations: Vec::new() };
        Sections {
            machine,
            module,
            encoding,
            line_tables: Vec::new(),
            functions: Vec::new(),
            macros: empty.clone(),
            lists: LocationLists::new(encoding, empty),
            entry_sites: 0,
            tables: Vec::new(),
        }
    }

    /// Makes room for the relocations of `functions`, which would otherwise be copied many times.
    pub(super) fn reserve<'f>(&mut self, functions: impl Iterator<Item = &'f FunctionDebug>) {
        let mut list_sites = 0;
        for function in functions {
            self.entry_sites +=
                2 * (function.scopes.len() + function.locals.len() + function.calls.len());
            for local in &function.locals {
                if let Home::Variable(list) = &local.home {
                    list_sites += if function.has_fixed_size { 1 } else { 2 * list.len() };
                }
            }
        }
        self.lists.table.relocations.reserve(list_sites);
    }

    /// How many positions of code may be referred to.
    pub fn mark_count(&self) -> usize {
        self.functions.iter().map(|function| function.2.marks.len()).sum()
    }

    /// The symbol of position 0 in the function that is added next.
    pub(super) fn next_symbol(&self) -> usize {
        match self.functions.last() {
            Some((_, first, function)) => first + function.end as usize + 1,
            None => 2 * self.module.global_count(),
        }
    }

    /// Adds a function of the unit that is being made, whose line table has `files`.
    pub(super) fn add_function(
        &mut self,
        mut function: FunctionDebug,
        files: &mut Files,
    ) -> Result<()> {
        if !function.marks_rows {
            function.rows = Vec::new();
        }
        for (_, row) in &mut function.rows {
            row.file = files.number(self.module, MetaId::from_index(row.file as usize))?;
        }
        self.functions.push((self.line_tables.len(), self.next_symbol(), function));
        Ok(())
    }

    /// The functions of a line table that is written by hand. Their rows have the files' numbers.
    pub fn functions_of(&self, line_table: usize) -> impl Iterator<Item = &FunctionDebug> {
        let first = self.functions.partition_point(|function| function.0 < line_table);
        let own = self.functions[first..].iter().take_while(move |it| it.0 == line_table);
        own.map(|function| &function.2)
    }

    /// Has gimli write `dwarf`.
    pub(super) fn fill(&mut self, dwarf: &mut write::Dwarf) -> write::Result<()> {
        let empty = Table { bytes: EndianVec::new(self.macros.endian()), relocations: Vec::new() };
        let mut sections = write::Sections::new(empty.clone());
        sections.debug_info.relocations.reserve(self.entry_sites);
        dwarf.write(&mut sections)?;
        let mut line_table = 0;
        for relocation in &mut sections.debug_info.relocations {
            // Each unit names its line table once.
            if relocation.target == RelocationTarget::Section(SectionId::DebugLine) {
                relocation.addend = line_table;
                line_table += 1;
            } else if relocation.target == RelocationTarget::Section(self.lists.stand_in()) {
                relocation.target = RelocationTarget::Section(self.lists.section());
            }
        }
        sections.for_each_mut(|id, table| {
            let table = if id == self.lists.section() { &mut self.lists.table } else { table };
            if id != SectionId::DebugLine {
                self.tables.push((id, std::mem::replace(table, empty.clone())));
            }
            write::Result::Ok(())
        })?;
        let id = if self.encoding.version >= 5 {
            SectionId::DebugMacro
        } else {
            SectionId::DebugMacinfo
        };
        self.tables.push((id, std::mem::replace(&mut self.macros, empty)));
        self.tables.retain(|(_, table)| table.len() != 0);
        self.mark_thread_offsets()
    }

    /// gimli relocates only the operand of `DW_OP_addr`, and an offset must be pushed as a constant,
    /// to which a debugger does not add the address at which the program is loaded.
    fn mark_thread_offsets(&mut self) -> write::Result<()> {
        let globals = 2 * self.module.global_count();
        for (_, Table { bytes, relocations }) in &mut self.tables {
            for relocation in relocations {
                if matches!(relocation.target, RelocationTarget::Symbol(it) if it < globals && it % 2 == 1)
                {
                    let opcode = gimli::DW_OP_const1u.0 + 2 * relocation.size.ilog2() as u8;
                    bytes.write_u8_at(relocation.offset - 1, opcode)?;
                }
            }
        }
        Ok(())
    }

    /// Each section but the line tables: its id, its header, its bytes, and its sites in order.
    pub fn tables(
        &self,
    ) -> impl Iterator<Item = (SectionId, Section, &[u8], impl ExactSizeIterator<Item = Site<'_>>)>
    {
        self.tables.iter().map(move |(id, table)| {
            let header = match id {
                SectionId::DebugStr => Section::of_strings(id.name()),
                _ => Section::standard(id.name()),
            };
            let mut latest = 0;
            let sites = table.relocations.iter().map(move |it| self.site(it, &mut latest));
            (*id, header, table.bytes.slice(), sites)
        })
    }

    /// `latest` is the index of the function that the site before was in.
    #[inline]
    fn site(&self, relocation: &Relocation, latest: &mut usize) -> Site<'_> {
        let mut addend = relocation.addend;
        let target = match relocation.target {
            RelocationTarget::Section(SectionId::DebugLine) => {
                Target::LineTable(std::mem::take(&mut addend) as usize)
            }
            RelocationTarget::Section(id) => Target::Section(id),
            RelocationTarget::Symbol(symbol) if symbol < 2 * self.module.global_count() => {
                let id = GlobalId::from_index(symbol / 2);
                if symbol % 2 == 0 { Target::Global(id) } else { Target::ThreadOffset(id) }
            }
            RelocationTarget::Symbol(symbol) => {
                let (_, first, function) = &self.functions[*latest];
                if !(*first..=first + function.end as usize).contains(&symbol) {
                    *latest = self.functions.partition_point(|function| function.1 <= symbol) - 1;
                }
                let (_, first, function) = &self.functions[*latest];
                Target::Code(function, (symbol - first) as u32)
            }
        };
        Site { offset: relocation.offset, bytes: relocation.size, target, addend }
    }
}
