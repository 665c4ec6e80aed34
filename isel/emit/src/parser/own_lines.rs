//! Debug information for hand-written assembly: the line of each instruction, and a unit of DWARF 4
//! through which a debugger finds the line table.

use dagsmith_desc::SymbolId;
use gimli::constants::*;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::{AsmParser, Cursor};
use crate::debug::address_bytes;
use crate::section::{Section, SectionKey};
use crate::streamer::{SourceLine, Streamer};

/// The lines such as `# 12 "a.S"`, by which the C preprocessor says where the next came from.
pub(super) struct LineMarkers(Vec<Marker>);

struct Marker {
    /// The line after it in the text, and that line's number in the file at `path`.
    first: u32,
    number: u32,
    path: Vec<u8>,
}

impl LineMarkers {
    pub fn of(text: &str) -> LineMarkers {
        let marker = |(line, first): (&str, u32)| {
            let mut cursor = Cursor::new(line.strip_prefix("# ")?);
            Some(Marker { first, number: cursor.word().parse().ok()?, path: cursor.string().ok()? })
        };
        LineMarkers(text.lines().zip(2..).filter_map(marker).collect())
    }

    /// The file and the line that a line of the text came from, if a marker says so.
    pub fn origin(&self, line: u32) -> Option<(&[u8], u32)> {
        let marker = self.0[..self.0.partition_point(|marker| marker.first <= line)].last()?;
        Some((&marker.path, marker.number.saturating_add(line - marker.first)))
    }
}

pub(super) struct OwnLines {
    folder: Vec<u8>,
    path: Vec<u8>,
    markers: LineMarkers,
    /// The files that have instructions, from number one.
    files: IndexSet<Vec<u8>, FxBuildHasher>,
    /// The first instruction of each section.
    starts: IndexMap<SectionKey, (Section, SymbolId), FxBuildHasher>,
}

impl OwnLines {
    pub fn new([folder, path]: [Vec<u8>; 2], text: &str) -> OwnLines {
        let markers = LineMarkers::of(text);
        let path = markers.0.first().map_or(path, |first| first.path.clone());
        OwnLines { folder, path, markers, files: IndexSet::default(), starts: IndexMap::default() }
    }
}

/// The one abbreviation, for the unit.
#[rustfmt::skip]
const ATTRIBUTES: [(DwAt, DwForm); 6] = [
    (DW_AT_stmt_list, DW_FORM_sec_offset), (DW_AT_ranges, DW_FORM_sec_offset), (DW_AT_low_pc, DW_FORM_addr),
    (DW_AT_language, DW_FORM_data2), (DW_AT_name, DW_FORM_string), (DW_AT_comp_dir, DW_FORM_string),
];

impl AsmParser<'_> {
    /// Gives the instruction that follows the line that is being read.
    pub(super) fn note_own_line(&mut self) {
        let Some(own) = &mut self.own_lines else { return };
        let line = self.input.line();
        let (path, line) = own.markers.origin(line).unwrap_or((&own.path, line));
        let file =
            own.files.get_index_of(path).unwrap_or_else(|| own.files.insert_full(path.into()).0);
        let section = self.out.current_section();
        if !section.is_code() || file >= u16::MAX.into() {
            return;
        }
        if !own.starts.contains_key(&section.key) {
            own.starts.insert(section.key.clone(), (section.clone(), self.out.here()));
        }
        self.out.source_line(SourceLine::new(file as u32 + 1, line, 0));
    }

    pub(super) fn describe_own_lines(&mut self) {
        let Some(own) = self.own_lines.take().filter(|own| !own.starts.is_empty()) else { return };
        self.files.numbered.extend((1..=u16::MAX).zip(own.files));
        let width = address_bytes(&self.machines.current());
        let out = &mut *self.out;
        let mut bounds = Vec::new();
        for (section, start) in own.starts.into_values() {
            out.section(section);
            bounds.extend([start, out.here()]);
        }
        let [lines, abbreviations, ranges] =
            [".debug_line", ".debug_abbrev", ".debug_ranges"].map(|name| {
                out.section(Section::standard(name));
                out.here()
            });
        for bound in bounds {
            out.value(bound.into(), width);
        }
        out.zeros(2 * u64::from(width));

        out.section(Section::standard(".debug_abbrev"));
        out.bytes(&[1, DW_TAG_compile_unit.0 as u8, DW_CHILDREN_no.0]);
        out.bytes(ATTRIBUTES.map(|(name, form)| [name.0 as u8, form.0 as u8]).as_flattened());
        out.zeros(3);

        out.section(Section::standard(".debug_info"));
        let [start, end] = [out.new_label(), out.new_label()];
        out.value(crate::symbol::Value::distance(start, end), 4);
        out.place(start);
        out.number(4, 2);
        out.value(abbreviations.into(), 4);
        out.bytes(&[width, 1]);
        out.value(lines.into(), 4);
        out.value(ranges.into(), 4);
        out.number(0, width);
        out.number(DW_LANG_Mips_Assembler.0.into(), 2);
        out.bytes(&[&own.path[..], &[0], &own.folder, &[0]].concat());
        out.place(end);
    }
}
