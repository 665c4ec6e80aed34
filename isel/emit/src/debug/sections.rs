//! The finished sections as bytes with relocations, which either kind of output can take.

use dagsmith_desc::{ByteOrder, Machine};
use dagsmith_ir::{GlobalId, MetaId, Module, Result};
use gimli::write::{self, EndianVec, RelocateWriter, Relocation, RelocationTarget, Writer};
use gimli::{RunTimeEndian, SectionId};

use super::FunctionDebug;
use super::line_table::Files;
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
    tables: Vec<(SectionId, Table)>,
}

impl<'m> Sections<'m> {
    pub(super) fn new(machine: &'m Machine, module: &'m Module) -> Self {
        let endian = match machine.target().hooks.byte_order {
            ByteOrder::Little => RunTimeEndian::Little,
            ByteOrder::Big => RunTimeEndian::Big,
        };
        let encoding = gimli::Encoding {
            format: gimli::Format::Dwarf32,
            version: super::version(module),
            address_size: super::address_bytes(machine),
        };
        Sections {
            machine,
            module,
            encoding,
            line_tables: Vec::new(),
            functions: Vec::new(),
            macros: Table { bytes: EndianVec::new(endian), relocations: Vec::new() },
            tables: Vec::new(),
        }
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
        dwarf.write(&mut sections)?;
        // Each unit names its line table once.
        let to_lines = RelocationTarget::Section(SectionId::DebugLine);
        let named = sections.debug_info.relocations.iter_mut().filter(|it| it.target == to_lines);
        for (relocation, index) in named.zip(0..) {
            relocation.addend = index;
        }
        sections.for_each_mut(|id, table| {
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
    ) -> impl Iterator<Item = (SectionId, Section, &[u8], impl Iterator<Item = Site<'_>>)> {
        self.tables.iter().map(|(id, table)| {
            let header = match id {
                SectionId::DebugStr => Section::of_strings(id.name()),
                _ => Section::standard(id.name()),
            };
            (*id, header, table.bytes.slice(), table.relocations.iter().map(|it| self.site(it)))
        })
    }

    fn site(&self, relocation: &Relocation) -> Site<'_> {
        let mut addend = relocation.addend;
        let target = match relocation.target {
            RelocationTarget::Section(SectionId::DebugLine) => {
                Target::LineTable(std::mem::take(&mut addend) as usize)
            }
            RelocationTarget::Section(id) => Target::Section(id),
            RelocationTarget::Symbol(symbol) => {
                let after = self.functions.partition_point(|function| function.1 <= symbol);
                match self.functions[..after].last() {
                    Some((_, first, function)) => Target::Code(function, (symbol - first) as u32),
                    None if symbol % 2 == 0 => Target::Global(GlobalId::from_index(symbol / 2)),
                    None => Target::ThreadOffset(GlobalId::from_index(symbol / 2)),
                }
            }
        };
        Site { offset: relocation.offset, bytes: relocation.size, target, addend }
    }
}
