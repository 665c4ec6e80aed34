//! Appends the subsections of each section to it.
//!
//! Until then each is a section of its own, so that a subsection gathers what all the functions of a
//! module write to it. A branch from one to another therefore has its long form.

use dagsmith_ir::Result;

use super::ObjectWriter;
use crate::binary::{Definition, Location, SectionData};

impl ObjectWriter<'_> {
    pub(super) fn join_subsections(&mut self) -> Result<()> {
        let number = |section: &SectionData| section.header.key.subsection;
        if self.all.sections.iter().all(|section| number(section) == 0) {
            return Ok(());
        }
        let mut sections: Vec<_> = self.all.sections.drain(..).enumerate().collect();
        sections.sort_by_key(|(_, section)| number(section));
        self.by_key.clear();
        self.by_location.clear();
        let mut starts = vec![Location { section: 0, offset: 0 }; sections.len()];
        for (index, mut section) in sections {
            section.header.key.subsection = 0;
            starts[index] = self.make_room(&section)?;
            self.append_section(&section, starts[index], |symbol| symbol);
        }
        for symbol in &mut self.all.symbols {
            if let Definition::At(at) = &mut symbol.definition {
                let start = starts[at.section as usize];
                *at = Location { offset: start.offset + at.offset, ..start };
            }
        }
        for frame in &mut self.all.frames {
            frame.move_to(starts[frame.section as usize]);
        }
        let symbols = self.section_symbols.drain();
        self.section_symbols =
            symbols.map(|(old, symbol)| (starts[old as usize].section, symbol)).collect();
        Ok(())
    }
}
