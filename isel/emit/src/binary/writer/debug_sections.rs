//! Copies a module's debug sections into its object, once all its code has been appended.

use rustc_hash::FxHashMap;

use super::ObjectWriter;
use crate::binary::{Fixup, FixupKind};
use crate::debug::{Sections, Target};
use crate::section::Section;
use crate::symbol::Value;

impl ObjectWriter<'_> {
    pub fn add_debug_sections(&mut self, mut sections: Sections) {
        self.line_tables = std::mem::take(&mut sections.line_tables);
        let rows: usize = self.all.sections.iter().map(|section| section.rows.len()).sum();
        self.by_location.reserve(rows.max(sections.mark_count()));
        let line_tables = self.write_line_tables();
        let lines = self.section_index(&Section::standard(".debug_line"));
        let mut starts = FxHashMap::default();
        for (id, header, bytes, _) in sections.tables() {
            let section = self.section_index(&header);
            starts.insert(id, (section, self.end_of(section)));
            self.tail(section).extend_from_slice(bytes);
        }
        for (id, _, _, sites) in sections.tables() {
            let (section, start) = starts[&id];
            self.all.sections[section as usize].fixups.reserve(sites.len());
            for site in sites {
                let bits = 8 * site.bytes;
                let mut kind = FixupKind::Data { bits };
                // A linker that merges strings finds one by the section's own symbol and its offset.
                let (symbol, offset) = match site.target {
                    Target::Section(id) => {
                        (self.section_symbol(starts[&id].0), starts[&id].1 as i64)
                    }
                    Target::LineTable(index) => {
                        (self.section_symbol(lines), line_tables[index] as i64)
                    }
                    Target::Global(id) => (self.global(id), 0),
                    Target::ThreadOffset(id) => {
                        let relocation = self.machine.target().object.thread_offset(bits);
                        let relocation =
                            relocation.expect("the target has one, or none is asked for");
                        let number = relocation.number;
                        kind = FixupKind::Site { number, bits, relative: false, plain: false };
                        (self.global(id), relocation.bias.into())
                    }
                    Target::Code(function, position) => {
                        let start = function.start.expect("the function has been appended");
                        let offset = start.offset + function.offsets[position as usize];
                        (self.label(start.section, offset), 0)
                    }
                };
                let value = Value::offset(symbol, offset + site.addend);
                let fixup = Fixup { at: start + site.offset as u64, value, kind, line: 0 };
                self.all.sections[section as usize].fixups.push(fixup);
            }
        }
    }
}
