//! DWARF: what a debugger needs to show a program's lines, frames and variables.
//!
//! # The problem
//!
//! Metadata describes the source as one graph, full of cycles, which all functions share. The code's
//! addresses are known only on each function's own thread, or only to the assembler, or only to a
//! linker that shortens code. And the graph is input, so it may be malformed or very deep.
//!
//! # The idea
//!
//! ```text
//! on a function's thread                          when all functions are joined
//! machine IR ─ function.rs ─ FunctionDebug ─┬─ line_table.rs ──────────────────────────┬─ sections.rs
//!                scopes.rs, location.rs     └─ unit.rs ─ gimli's entries, and lists ───┘
//!                                              subprograms.rs, types.rs, location_lists.rs
//! ```
//!
//! A function's share speaks of *positions*, which count its machine instructions in their final
//! order. The printer marks the positions that are used: with a label in assembly, and with an offset
//! in an object. gimli then writes the sections with a relocation for each address, and those are
//! copied to the output.
//!
//! # Invariants
//!
//! - Nothing here changes an instruction.
//! - Entries are made in the order of the functions and of the metadata's lists, never of ids. So
//!   text and bitcode, on any number of threads, give the same bytes.
//! - A unit refers to nothing in another unit.
//! - References between nodes are followed with a work list, and nesting has a limit.

mod expression;
mod frame_base;
mod function;
mod globals;
pub(crate) mod line_table;
mod location;
mod location_lists;
mod macros;
mod operation;
mod scopes;
mod sections;
mod subprograms;
mod types;
mod unit;

use dagsmith_desc::Machine;
use dagsmith_ir::debug::{Key, NodeKind};
use dagsmith_ir::{Error, MetaId, Module, Result};
pub(crate) use function::{Code, FunctionDebug};
use indexmap::IndexMap;
use line_table::Files;
use rustc_hash::FxBuildHasher;
pub(crate) use scopes::NodeCache;
pub(crate) use sections::{Sections, Target};
use unit::UnitBuilder;

/// In assembly, the label of position 7 in the function 2 is `.Lat2_7`.
pub(crate) const POSITION_LABEL: &str = "at";

/// The bytes of an address in DWARF, which is an image address and so may be wider than a pointer.
pub(crate) fn address_bytes(machine: &Machine) -> u8 {
    (machine.image_address().bytes() as u8).max(2)
}

/// The version of DWARF to write. Nothing that reads version 2 or 3 today cannot read 4.
fn version(module: &Module) -> u16 {
    if matches!(module.int_flag("Dwarf Version"), Some(1..=4)) { 4 } else { 5 }
}

fn encoding(machine: &Machine, module: &Module) -> gimli::Encoding {
    let address_size = address_bytes(machine);
    gimli::Encoding { format: gimli::Format::Dwarf32, version: version(module), address_size }
}

fn too_large(error: gimli::write::Error) -> Error {
    Error::new(format!("the debug information is too large: {error}"))
}

/// How much a compile unit asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    None,
    /// Lines, and the names of functions, inlined ones too.
    Lines,
    Full,
}

impl Detail {
    fn of(module: &Module, unit: MetaId) -> Result<Detail> {
        Ok(match module.debug_node_of(unit, NodeKind::CompileUnit)?.number(Key::EmissionKind) {
            0 => Detail::None,
            1 => Detail::Full,
            _ => Detail::Lines,
        })
    }
}

/// A module's debug information, which grows as its functions are added.
pub(crate) struct ModuleDebug<'a> {
    machine: &'a Machine,
    module: &'a Module,
    /// The units that ask for any. Each has its own line table, in this order.
    units: IndexMap<MetaId, Files, FxBuildHasher>,
    /// Each with the index of its unit.
    functions: Vec<(usize, Box<FunctionDebug>)>,
}

/// A function that has been added, with the index and the files of its line table.
pub(crate) struct Added<'d> {
    pub function: &'d mut FunctionDebug,
    pub line_table: u32,
    pub files: &'d mut Files,
}

impl<'a> ModuleDebug<'a> {
    pub fn new(machine: &'a Machine, module: &'a Module) -> Result<Self> {
        let mut debug =
            ModuleDebug { machine, module, units: IndexMap::default(), functions: Vec::new() };
        for &unit in module.compile_units() {
            if Detail::of(module, unit)? != Detail::None {
                debug.add_unit(unit)?;
            }
        }
        Ok(debug)
    }

    fn add_unit(&mut self, unit: MetaId) -> Result<usize> {
        let node = self.module.debug_node(unit)?;
        let has_file_zero = version(self.module) >= 5 && self.machine.target().object.has_file_zero;
        let files = Files::of_unit(self.module, node.node(Key::File), has_file_zero)?;
        Ok(self.units.insert_full(unit, files).0)
    }

    /// Takes a function, before its code joins the file.
    pub fn add(&mut self, function: Box<FunctionDebug>) -> Result<Added<'_>> {
        let unit = match self.units.get_index_of(&function.unit) {
            Some(index) => index,
            // A unit that `llvm.dbg.cu` does not list joins the first.
            None if self.units.is_empty() => self.add_unit(function.unit)?,
            None => 0,
        };
        let function = &mut *self.functions.push_mut((unit, function)).1;
        Ok(Added { function, line_table: unit as u32, files: &mut self.units[unit] })
    }

    /// Makes the entries of every unit. There is nothing to write if there is no unit.
    pub fn finish(mut self, is_text: bool) -> Result<Option<Sections<'a>>> {
        if self.units.is_empty() {
            return Ok(None);
        }
        let ModuleDebug { machine, module, .. } = self;
        let mut sections = Sections::new(machine, module);
        let thread_offset = machine.target().object.thread_offset(8 * address_bytes(machine));
        let homes =
            globals::homes(module, thread_offset.is_some_and(|it| it.is_in_assembly || !is_text));
        let mut dwarf = gimli::write::Dwarf::new();
        sections.reserve(self.functions.iter().map(|function| &*function.1));
        self.functions.sort_by_key(|function| function.0);
        let mut functions = self.functions.into_iter().peekable();
        for (index, (id, mut files)) in self.units.into_iter().enumerate() {
            let own = std::iter::from_fn(|| functions.next_if(|function| function.0 == index));
            let own = own.map(|function| *function.1).collect();
            let builder = UnitBuilder::new(module, &mut dwarf.strings, &mut files, &mut sections);
            dwarf.units.add(builder.build(id, own, &homes)?);
            sections.line_tables.push(files);
            sections.lists.end_unit().map_err(too_large)?;
        }
        sections.fill(&mut dwarf).map_err(too_large)?;
        Ok(Some(sections))
    }
}

/// DWARF's strings end at their first zero.
fn until_zero(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr(0, text).unwrap_or(text.len())]
}
