//! Writes a module's debug sections as assembly. The data directives are those that no assembler aligns.

use std::fmt::Write;

use dagsmith_ir::GlobalId;
use gimli::SectionId;

use super::{AsmStreamer, push_string, put};
use crate::debug::line_table::{END_SEQUENCE, FIRST_ROW, Files, push_row, set_address};
use crate::debug::{FunctionDebug, POSITION_LABEL, Sections, Target, address_bytes};
use crate::section::Section;
use crate::streamer::Streamer;
use crate::symbol::{Name, PRIVATE, Value};

/// Rows that are at most so many bytes apart here are so within 16 bits for any assembler.
const NEAR: u64 = 1 << 14;

/// A label of the module's, such as `.Ldebug_info0`.
fn label(stem: &str, number: i64) -> Name {
    Name::text(format!("{PRIVATE}{}{number}", stem.trim_start_matches('.')))
}

fn position_label(function: GlobalId, position: u32) -> Name {
    Name::text(format!("{PRIVATE}{POSITION_LABEL}{}_{position}", function.index()))
}

impl AsmStreamer<'_> {
    /// Gives the assembler the files of its line table that it does not know yet.
    pub fn declare_files(&mut self, files: &Files) {
        if let (None, Some(zero)) = (self.last_file, &files.file_zero) {
            self.out.push_str("\t.file\t0 ");
            push_string(&mut self.out, &files.directory);
            self.out.push(' ');
            push_string(&mut self.out, zero);
            self.out.push('\n');
        }
        let known = self.last_file.replace(files.paths.len()).unwrap_or(0);
        for (path, number) in files.paths[known..].iter().zip(known + 1..) {
            put!(self.out, "\t.file\t{number} ");
            push_string(&mut self.out, path);
            self.out.push('\n');
        }
    }

    pub fn debug_sections(&mut self, sections: &Sections) {
        self.section(Section::standard(".debug_line"));
        if self.names.module.compile_units().len() > 1 {
            for (index, files) in sections.line_tables.iter().enumerate() {
                self.line_table(index, files, sections.functions_of(index));
            }
        } else {
            self.place_name(label(".debug_line", 0));
            self.declare_files(&sections.line_tables[0]);
        }
        for (id, header, bytes, sites) in sections.tables() {
            self.section(header);
            // A linker that merges strings needs a label on each.
            if id == SectionId::DebugStr {
                let mut offset = 0;
                for string in bytes.split_inclusive(|&byte| byte == 0) {
                    self.place_name(label(id.name(), offset));
                    self.bytes(string);
                    offset += string.len() as i64;
                }
                continue;
            }
            self.place_name(label(id.name(), 0));
            let mut written = 0;
            for site in sites {
                self.bytes(&bytes[written..site.offset]);
                self.site(site.target, site.addend, site.bytes);
                written = site.offset + usize::from(site.bytes);
            }
            self.bytes(&bytes[written..]);
        }
    }

    fn place_name(&mut self, name: Name) {
        let symbol = self.symbol(name);
        self.place(symbol);
    }

    fn unaligned(&mut self, value: Value, bytes: u8) {
        put!(self.out, "\t.{bytes}byte\t");
        self.names.value(&mut self.out, value);
        self.out.push('\n');
    }

    fn site(&mut self, target: Target, addend: i64, bytes: u8) {
        let (name, addend) = match target {
            Target::Section(id @ SectionId::DebugStr) => (label(id.name(), addend), 0),
            Target::Section(id) => (label(id.name(), 0), addend),
            Target::LineTable(index) => (label(".debug_line", index as i64), 0),
            Target::Code(function, position) => (position_label(function.id, position), addend),
            Target::Global(id) => (Name::Global(id), addend),
            Target::ThreadOffset(id) => return self.thread_offset(id, bytes),
        };
        let symbol = self.symbol(name);
        self.unaligned(Value::offset(symbol, addend), bytes);
    }

    fn thread_offset(&mut self, id: GlobalId, bytes: u8) {
        let relocation = self.machine.target().object.thread_offset(8 * bytes);
        let relocation = relocation.expect("the target has one, or none is asked for");
        let value = Value::offset(self.symbol(Name::Global(id)), relocation.bias.into());
        put!(self.out, "\t.reloc\t., {}, ", relocation.name);
        self.names.value(&mut self.out, value);
        self.out.push('\n');
        self.unaligned(Value::number(0), bytes);
    }

    fn distance(&mut self, from: Name, to: Name, bytes: u8) {
        let value = Value::distance(self.symbol(from), self.symbol(to));
        self.unaligned(value, bytes);
    }

    /// An assembler makes one line table, so a module with several units spells its tables out.
    fn line_table<'f>(
        &mut self,
        index: usize,
        files: &Files,
        functions: impl Iterator<Item = &'f FunctionDebug>,
    ) {
        let [start, end] = ["line_start", "line_end"].map(|stem| label(stem, index as i64));
        self.place_name(label(".debug_line", index as i64));
        self.distance(start.clone(), end.clone(), 4);
        self.place_name(start);
        self.bytes(&files.header(self.machine));
        for function in functions {
            let mut last = FIRST_ROW;
            let mut from = None;
            for &(position, row) in &function.rows {
                self.advance_to(function, from.replace(position), position);
                let mut opcodes = Vec::new();
                push_row(&mut opcodes, std::mem::replace(&mut last, row), row, 0);
                self.bytes(&opcodes);
            }
            self.advance_to(function, from, function.end);
            self.bytes(&END_SEQUENCE);
        }
        self.place_name(end);
    }

    fn advance_to(&mut self, function: &FunctionDebug, from: Option<u32>, to: u32) {
        let offset = |position: u32| function.offsets[position as usize];
        match from.filter(|&from| offset(to) - offset(from) <= NEAR) {
            Some(from) => {
                self.bytes(&[gimli::DW_LNS_fixed_advance_pc.0]);
                let [from, to] = [from, to].map(|position| position_label(function.id, position));
                self.distance(from, to, 2);
            }
            None => {
                self.bytes(&set_address(self.machine));
                self.site(Target::Code(function, to), 0, address_bytes(self.machine));
            }
        }
    }
}
