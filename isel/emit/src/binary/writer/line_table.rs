//! Writes `.debug_line`, the DWARF 4 program that maps addresses to source lines.

use gimli::constants::*;

use super::ObjectWriter;
use crate::section::Section;
use crate::streamer::{SourceLine, push_sleb, push_uleb};

/// One special opcode adds from `LINE_BASE` to `LINE_BASE + LINE_RANGE - 1` lines.
const LINE_BASE: i64 = -5;
const LINE_RANGE: u64 = 14;
/// How many operands each standard opcode has.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const FIRST_SPECIAL: u64 = OPERAND_COUNTS.len() as u64 + 1;

impl ObjectWriter<'_> {
    pub(super) fn write_line_table(&mut self) {
        if self.files.is_empty() {
            return;
        }
        let table = self.section_index(&Section::standard(".debug_line"));
        let start = self.end_of(table);
        self.push_number(table, 0, 4);
        self.push_number(table, 4, 2);
        self.push_number(table, 0, 4);
        let files = std::mem::take(&mut self.files);
        let out = self.tail(table);
        // Addresses count bytes, an instruction is one operation, and rows are statements.
        out.extend([1, 1, 1, LINE_BASE as u8, LINE_RANGE as u8, FIRST_SPECIAL as u8]);
        out.extend(OPERAND_COUNTS);
        // There is no list of directories, and a file has no time or size.
        out.push(0);
        for path in &files {
            out.extend(path.iter().chain(&[0; 4]));
        }
        out.push(0);
        self.patch_length(table, start + 6);
        for code in 0..self.all.sections.len() as u32 {
            let rows = std::mem::take(&mut self.all.sections[code as usize].rows);
            self.sequence(table, code, &rows);
        }
        self.patch_length(table, start);
    }

    fn sequence(&mut self, table: u32, code: u32, rows: &[(u64, SourceLine)]) {
        let Some(&(mut address, _)) = rows.first() else { return };
        self.set_address(table, code, address);
        let mut last = SourceLine { file: 1, line: 1, column: 0, ends_prologue: false };
        for &(at, row) in rows {
            let mut bytes = self.advance_by_linker(table, code, address, at);
            let out = self.tail(table);
            let mut change = |opcode: DwLns, number: u64| {
                out.push(opcode.0);
                push_uleb(out, number);
            };
            if row.file != last.file {
                change(DW_LNS_set_file, row.file.into());
            }
            if row.column != last.column {
                change(DW_LNS_set_column, row.column.into());
            }
            if (bytes + 1) * LINE_RANGE + FIRST_SPECIAL > 256 {
                change(DW_LNS_advance_pc, std::mem::take(&mut bytes));
            }
            let mut lines = i64::from(row.line) - i64::from(last.line);
            if !(LINE_BASE..LINE_BASE + LINE_RANGE as i64).contains(&lines) {
                out.push(DW_LNS_advance_line.0);
                push_sleb(out, std::mem::take(&mut lines));
            }
            out.extend(row.ends_prologue.then_some(DW_LNS_set_prologue_end.0));
            out.push(((lines - LINE_BASE) as u64 + bytes * LINE_RANGE + FIRST_SPECIAL) as u8);
            address = at;
            last = row;
        }
        self.set_address(table, code, self.end_of(code));
        self.tail(table).extend([0, 1, DW_LNE_end_sequence.0]);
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
        let width = self.machine.pointer().bytes() as u8;
        self.tail(table).extend([0, 1 + width, DW_LNE_set_address.0]);
        let label = self.label(code, offset);
        self.push_fixup(table, label.into(), 8 * width, 0);
    }
}
