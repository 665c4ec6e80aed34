//! Writes the DWARF 4 entries that give a debugger the module's functions and its line table.

use dagsmith_desc::{Machine, SymbolId};
use dagsmith_ir::{GlobalId, MetaId, Module, Subprogram};
use gimli::constants::*;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::section::Section;
use crate::streamer::{Streamer, push_uleb};
use crate::symbol::{Name, Value};

/// The kinds of entry, by their number less one: the tag, and each attribute with its form.
const ABBREVIATIONS: [(DwTag, &[(DwAt, DwForm)]); 3] = [
    (
        DW_TAG_compile_unit,
        &[
            (DW_AT_producer, DW_FORM_string),
            (DW_AT_language, DW_FORM_data2),
            (DW_AT_name, DW_FORM_string),
            (DW_AT_comp_dir, DW_FORM_string),
            (DW_AT_stmt_list, DW_FORM_sec_offset),
            (DW_AT_low_pc, DW_FORM_addr),
            (DW_AT_ranges, DW_FORM_sec_offset),
        ],
    ),
    (DW_TAG_subprogram, FUNCTION.split_at(1).1),
    (DW_TAG_subprogram, FUNCTION),
];

const FUNCTION: &[(DwAt, DwForm)] = &[
    (DW_AT_linkage_name, DW_FORM_string),
    (DW_AT_name, DW_FORM_string),
    (DW_AT_decl_file, DW_FORM_data4),
    (DW_AT_decl_line, DW_FORM_data4),
    (DW_AT_external, DW_FORM_flag),
    (DW_AT_low_pc, DW_FORM_addr),
    (DW_AT_high_pc, DW_FORM_addr),
];

/// The functions that have debug information, and the files that their lines are in.
#[derive(Default)]
pub(super) struct DebugInfo {
    pub functions: Vec<(GlobalId, Box<Subprogram>)>,
    /// In the order of their numbers, from one.
    pub paths: IndexSet<Vec<u8>, FxBuildHasher>,
    numbers: FxHashMap<u32, u32>,
}

impl DebugInfo {
    /// The number in the line table of the file with this metadata id.
    pub fn file_number(&mut self, module: &Module, id: u32) -> u32 {
        *self.numbers.entry(id).or_insert_with(|| {
            let file = module.source_file(MetaId::from_index(id as usize)).unwrap_or_default();
            let path = match (until_zero(&file.directory), until_zero(&file.name)) {
                (_, []) => b"<unknown>".to_vec(),
                ([], name) | (_, name @ [b'/', ..]) => name.to_vec(),
                (directory, name) => [directory, b"/", name].concat(),
            };
            self.paths.insert_full(path).0 as u32 + 1
        })
    }

    /// All functions go in one unit, since an assembler makes one line table.
    pub fn write(&mut self, out: &mut dyn Streamer, machine: &Machine, module: &Module) {
        let functions = std::mem::take(&mut self.functions);
        let Some(unit) = functions.first().and_then(|(_, first)| module.compile_unit(first.unit?))
        else {
            return;
        };
        let width = machine.pointer().bytes() as u8;
        let bounds = |&(id, _): &(GlobalId, _)| {
            [Name::begin_of(id), Name::end_of(id, true)].map(|name| out.symbol(name))
        };
        let bounds: Vec<_> = functions.iter().map(bounds).collect();

        let abbreviations = open(out, ".debug_abbrev");
        out.bytes(&abbreviation_table());
        let lines = open(out, ".debug_line");
        let ranges = open(out, ".debug_ranges");
        for &label in bounds.iter().flatten() {
            out.value(label.into(), width);
        }
        out.zeros(2 * u64::from(width));

        out.section(Section::standard(".debug_info"));
        let start = out.new_label();
        let end = out.new_label();
        out.value(Value::distance(start, end), 4);
        out.place(start);
        out.number(4, 2);
        out.value(abbreviations.into(), 4);
        out.number(width.into(), 1);

        let file = unit.file.and_then(|id| module.source_file(id)).unwrap_or_default();
        out.number(1, 1);
        string(out, &unit.producer);
        out.number(unit.language.into(), 2);
        string(out, &file.name);
        string(out, &file.directory);
        out.value(lines.into(), 4);
        out.number(0, width);
        out.value(ranges.into(), 4);
        for ((id, entry), bounds) in functions.iter().zip(bounds) {
            self.function(out, module, *id, entry);
            for label in bounds {
                out.value(label.into(), width);
            }
        }
        out.number(0, 1);
        out.place(end);
    }

    /// A function's entry, up to its addresses.
    fn function(
        &mut self,
        out: &mut dyn Streamer,
        module: &Module,
        id: GlobalId,
        entry: &Subprogram,
    ) {
        if entry.linkage_name.is_empty() {
            out.number(2, 1);
        } else {
            out.number(3, 1);
            string(out, &entry.linkage_name);
        }
        string(out, &entry.name);
        out.number(
            entry.file.map_or(0, |file| self.file_number(module, file.index() as u32)).into(),
            4,
        );
        out.number(entry.line.into(), 4);
        out.number((!module.global(id).linkage.is_local()).into(), 1);
    }
}

fn abbreviation_table() -> Vec<u8> {
    let mut table = Vec::new();
    for ((tag, attributes), number) in ABBREVIATIONS.into_iter().zip(1..) {
        let fields = attributes.iter().flat_map(|(name, form)| [name.0, form.0]);
        let all = [number, tag.0, (tag == DW_TAG_compile_unit).into()]
            .into_iter()
            .chain(fields)
            .chain([0, 0]);
        for number in all {
            push_uleb(&mut table, number.into());
        }
    }
    table.push(0);
    table
}

/// Switches to a section, and gives a label at its start.
fn open(out: &mut dyn Streamer, section: &'static str) -> SymbolId {
    out.section(Section::standard(section));
    out.here()
}

fn string(out: &mut dyn Streamer, text: &[u8]) {
    out.bytes(&[until_zero(text), &[0]].concat());
}

fn until_zero(text: &[u8]) -> &[u8] {
    text.split(|&byte| byte == 0).next().unwrap_or_default()
}
