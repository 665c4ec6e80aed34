//! Writes what a function reads from memory: its constants and its jump tables.

use dagsmith_desc::SymbolId;
use dagsmith_mir::{JumpTable, PoolConstant, Symbol};

use super::FunctionContext;
use super::printer::AsmPrinter;
use crate::code_pointers::write_pointer;
use crate::globals::placement::{companion_section, startup_symbol};
use crate::section::Section;
use crate::streamer::Streamer;
use crate::symbol::{Name, SymbolAttribute, Value};

impl<S: Streamer> AsmPrinter<'_, S> {
    pub fn write_tables(&mut self) {
        let function = self.context.function;
        let live = self.context.live_tables();
        for (symbol, index) in function.symbols.iter().zip(0..) {
            match *symbol {
                Symbol::Constant(entry) => {
                    self.constant(SymbolId(index), &function.constants[entry as usize])
                }
                Symbol::JumpTable(entry) => {
                    self.jump_table(
                        SymbolId(index),
                        &function.jump_tables[entry as usize],
                        live[entry as usize],
                    );
                }
                _ => {}
            }
        }
    }

    fn enter(&mut self, section: Section) {
        if let Some(name) = startup_symbol(self.context.machine, &section) {
            let symbol = self.out.symbol(Name::text(name));
            self.out.symbol_attribute(symbol, SymbolAttribute::GLOBAL);
        }
        self.out.section(section);
    }

    fn read_only_section(&self) -> Section {
        companion_section(
            self.context.options,
            self.context.module,
            self.context.body.function(),
            ".rodata",
        )
    }

    fn constant(&mut self, label: SymbolId, constant: &PoolConstant) {
        let size = constant.bytes.len() as u64;
        let align = constant.align.into();
        let merged = Section::of_constants(size, align);
        let align = if merged.is_some() { size } else { align };
        self.enter(merged.unwrap_or_else(|| self.read_only_section()));
        self.out.align(align);
        self.out.place(label);
        let order = self.context.machine.target().hooks.byte_order;
        let width = 1 << size.trailing_zeros().min(3);
        for word in constant.bytes.chunks(width) {
            self.out.number(dagsmith_desc::Encoding::read(order, word).bits, width as u8);
        }
    }

    /// The address of a table that is not `live` may still be computed, so it keeps its label.
    fn jump_table(&mut self, label: SymbolId, table: &JumpTable, live: bool) {
        let width = if table.relative { 4 } else { self.context.machine.pointer().bytes() as u8 };
        let FunctionContext { options, machine, module, body, .. } = self.context;
        let family = machine.memories().view_of_code().map_or(".rodata", |space| space.section);
        let mut section = companion_section(options, module, body.function(), family);
        section.flags |= object::elf::SHF_ALLOC;
        self.enter(section);
        self.out.align(width.into());
        self.out.place(label);
        for &block in table.targets.iter().filter(|_| live) {
            let entry = Value {
                minus: table.relative.then_some(label),
                ..self.context.block_label(block).into()
            };
            write_pointer(self.out, machine, entry, width);
        }
    }
}

impl FunctionContext<'_> {
    /// Which jump tables a block of the layout still jumps through.
    fn live_tables(&self) -> Vec<bool> {
        let function = self.function;
        let mut live = vec![false; function.jump_tables.len()];
        if !live.is_empty() {
            let used = function.layout.iter().filter_map(|&block| function[block].jump_table);
            for table in used {
                live[table as usize] = true;
            }
        }
        live
    }
}
