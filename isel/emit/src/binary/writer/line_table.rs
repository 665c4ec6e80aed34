//! Writes `.debug_line`, the programs that map addresses to source lines: one for each unit.

use gimli::constants::DW_LNS_fixed_advance_pc;

use super::ObjectWriter;
use crate::debug::address_bytes;
use crate::debug::line_table::{END_SEQUENCE, FIRST_ROW, push_row, set_address};
use crate::section::Section;
use crate::streamer::SourceLine;

/// Rows of one table that follow each other in a section of code, and the offset at which they end.
struct Sequence<'r> {
    code: u32,
    rows: &'r [(u64, SourceLine)],
    end: u64,
}

impl ObjectWriter<'_> {
    /// Writes the tables that have not been written, and gives the offset of each.
    pub(super) fn write_line_tables(&mut self) -> Vec<u64> {
        let tables = std::mem::take(&mut self.line_tables);
        if tables.is_empty() {
            return Vec::new();
        }
        let sections = self.all.sections.iter_mut();
        let rows: Vec<_> = sections.map(|section| std::mem::take(&mut section.rows)).collect();
        let mut sequences: Vec<Vec<Sequence>> = tables.iter().map(|_| Vec::new()).collect();
        for (rows, code) in rows.iter().zip(0..) {
            let mut runs = rows.chunk_by(|a, b| a.1.table == b.1.table).peekable();
            while let Some(rows) = runs.next() {
                let end = runs.peek().map_or(self.end_of(code), |next| next[0].0);
                sequences[rows[0].1.table as usize].push(Sequence { code, rows, end });
            }
        }
        let table = self.section_index(&Section::standard(".debug_line"));
        let mut starts = Vec::new();
        for (files, sequences) in tables.iter().zip(sequences) {
            let start = *starts.push_mut(self.end_of(table));
            let header = files.header(self.machine);
            self.push_number(table, 0, 4);
            self.tail(table).extend(header);
            for sequence in sequences {
                self.sequence(table, sequence);
            }
            self.patch_length(table, start);
        }
        starts
    }

    fn sequence(&mut self, table: u32, Sequence { code, rows, end }: Sequence) {
        let mut address = rows[0].0;
        let mut last = FIRST_ROW;
        self.set_address(table, code, address);
        for &(at, row) in rows {
            let bytes = self.advance_by_linker(table, code, address, at);
            push_row(self.tail(table), last, row, bytes);
            address = at;
            last = row;
        }
        self.set_address(table, code, end);
        self.tail(table).extend(END_SEQUENCE);
    }

    /// Advances over code that may shrink. Over other code, gives the bytes to advance by.
    fn advance_by_linker(&mut self, table: u32, code: u32, from: u64, to: u64) -> u64 {
        let distance = self.distance(code, from, to);
        match distance.as_number() {
            Some(bytes) if to - from <= u32::MAX.into() => return bytes as u64,
            None if to - from <= u16::MAX.into() => {
                self.tail(table).push(DW_LNS_fixed_advance_pc.0);
                self.push_fixup(table, distance, 16, 0);
            }
            _ => self.set_address(table, code, to),
        }
        0
    }

    fn set_address(&mut self, table: u32, code: u32, offset: u64) {
        let opcode = set_address(self.machine);
        self.tail(table).extend(opcode);
        let label = self.label(code, offset);
        self.push_fixup(table, label.into(), 8 * address_bytes(self.machine), 0);
    }
}
