//! Turns an assembler whose layout is done into a [`Chunk`]: each fragment becomes its bytes, each
//! position an offset, and the labels that nothing refers to are dropped.

use dagsmith_desc::{Encoding, Machine, SymbolId};
use dagsmith_ir::{Error, Result, bail};

use super::Assembler;
use super::fragment::{Fragment, FragmentKind};
use super::layout::leb;
use crate::binary::{
    Chunk, Definition, Fde, Fixup, Location, Position, SectionData, Symbol, is_fixed_distance,
    slack,
};
use crate::streamer::pad_leb;
use crate::symbol::Name;

impl Assembler {
    /// After layout: where each bookmark is.
    pub fn bookmarks(&self) -> impl Iterator<Item = Location> {
        self.bookmarks.iter().map(|&at| self.locate(at))
    }

    fn locate(&self, at: Position) -> Location {
        Location { section: at.section, offset: self.sections[at.section as usize].offset(at) }
    }

    /// After layout: the bytes, with only the symbols that are still needed.
    pub fn finish(&mut self, machine: &Machine) -> Result<Chunk> {
        let mut chunk = Chunk { unwind_tables: self.unwind_tables, ..Chunk::default() };
        chunk.sections.reserve_exact(self.sections.len());
        for section in 0..self.sections.len() {
            chunk.sections.push(self.write_section(machine, section)?);
        }
        if !self.placed_fixups.is_empty() {
            self.add_placed_fixups(&mut chunk)?;
        }
        for frame in self.frames.drain(..) {
            let buffer = &self.sections[frame.section as usize];
            let Fde { cie, language_data, section, start, end, program, steps } = frame;
            let steps = steps.iter().map(|&(at, rule)| (buffer.offset(at), rule)).collect();
            chunk.frames.push(Fde {
                cie,
                language_data,
                section,
                start: buffer.offset(start),
                end: buffer.offset(end),
                program,
                steps,
            });
        }
        self.export_symbols(&mut chunk);
        Ok(chunk)
    }

    #[cold]
    fn add_placed_fixups(&self, chunk: &mut Chunk) -> Result<()> {
        for &(mut section, Fixup { at, value, kind, line }) in &self.placed_fixups {
            let label = self.reduce(at, false).map_err(|error| error.at_line(line))?.plus;
            if let Some(Definition::BeforeLayout(label)) =
                label.map(|label| &self.symbols[label.index()].definition)
            {
                section = label.section as usize;
            }
            let output = &mut chunk.sections[section];
            let at = self.origin_offset(at, section, line).ok();
            let at = at.filter(|&at| at <= output.bytes.len()).ok_or_else(|| {
                Error::new("`.reloc` needs a place in a section of this file").at_line(line)
            })?;
            output.fixups.push(Fixup { at, value, kind, line });
        }
        for section in &mut chunk.sections {
            section.fixups.sort_by_key(|fixup| fixup.at);
        }
        Ok(())
    }

    fn write_section(&self, machine: &Machine, section: usize) -> Result<SectionData> {
        let buffer = &self.sections[section];
        let mut output = SectionData {
            align: buffer.align,
            relax_points: buffer.relax_points.clone(),
            ..SectionData::new(buffer.header().clone())
        };
        output.bytes.tail().reserve(buffer.bytes.len() + 4 * buffer.fragments.len() + 8);
        output.fixups.reserve(buffer.fixups.len() + buffer.fragments.len() / 2);
        output.rows.extend(buffer.rows.iter().map(|&(at, line)| (buffer.offset(at), line)));
        output.data_runs.extend(
            buffer.data_runs.iter().map(|run| buffer.offset(run.start)..buffer.offset(run.end)),
        );
        let mut written = 0;
        let mut fixups = buffer.fixups.iter().peekable();
        let mut passed = 0;
        for index in 0..=buffer.fragments.len() {
            while let Some(&Fixup { at, value, kind, line }) =
                fixups.next_if(|fixup| fixup.at.fragments as usize == index)
            {
                output.fixups.push(Fixup { at: buffer.offset(at), value, kind, line });
            }
            let fragment = buffer.fragments.get(index);
            let end = fragment.map_or(buffer.bytes.len(), |fragment| fragment.after);
            output.bytes.tail().extend_from_slice(&buffer.bytes[written..end]);
            written = end;
            if let Some(fragment) = fragment {
                let at = output.bytes.len();
                passed += buffer.relax_points[passed..].iter().take_while(|&&it| it < at).count();
                self.write_fragment(machine, section, fragment, passed, &mut output)
                    .map_err(|error| error.at_line(fragment.line))?;
            }
        }
        Ok(output)
    }

    /// Appends a fragment's bytes. `passed` is how many of the section's relax points lie before it.
    fn write_fragment(
        &self,
        machine: &Machine,
        section: usize,
        fragment: &Fragment,
        passed: usize,
        output: &mut SectionData,
    ) -> Result<()> {
        let at = output.bytes.len();
        let format = machine.target().object;
        match fragment.kind {
            FragmentKind::Zeros => output.bytes.push_zeros(fragment.size),
            FragmentKind::Branch(index) => {
                let branch = &self.branches[index as usize];
                let target = self.target_offset(branch.target, section);
                let distance = target.map(|target| target.wrapping_sub(at as i64));
                if let Some(distance) = distance.filter(|_| branch.too_far) {
                    let advice = if branch.reads_memory() {
                        "; if that is a literal, put a `.ltorg` nearer"
                    } else {
                        ""
                    };
                    bail!(
                        "`{}` cannot reach a target that is {distance} bytes away{advice}",
                        branch.mnemonic()
                    );
                }
                let is_final = branch
                    .target
                    .plus
                    .is_some_and(|symbol| self.symbols[symbol.index()].is_final());
                let nearest = &output.relax_points[passed.saturating_sub(1)..];
                let nearest = &nearest[..nearest.len().min(2)];
                let resolved = is_final
                    && target.is_some_and(|target| is_fixed_distance(nearest, at, target as u64));
                branch.write(output, self.order(), distance, !resolved, fragment.line);
            }
            FragmentKind::Align { padding, granule } => {
                output.pad(format, fragment.size, slack(padding.align, granule), padding.fill)
            }
            FragmentKind::Leb { value, signed } => {
                let Some(number) = self.reduce(value, true)?.as_number() else {
                    bail!(
                        "a LEB128 number cannot hold an address, or a distance that the linker may change"
                    );
                };
                let mut bytes = leb(number, signed);
                pad_leb(&mut bytes, fragment.size as usize, signed && number < 0);
                output.bytes.tail().extend(bytes);
            }
            FragmentKind::Origin { value, fill } => {
                if self.origin_offset(value, section, fragment.line)? < at {
                    bail!("`.org` cannot move backwards");
                }
                output.pad(format, fragment.size, 0, Some(fill));
            }
            FragmentKind::Repeat { count, filling } => {
                let Some(count @ 0..) = self.reduce(count, true)?.as_number() else {
                    bail!(
                        "the count must be a number that is known in this file, and not negative"
                    );
                };
                let Some(bits) = filling.bits else {
                    output.pad(format, fragment.size, 0, None);
                    return Ok(());
                };
                let mut element = Vec::new();
                Encoding { bits: bits.into(), len: filling.width }
                    .write(self.order(), &mut element);
                output.bytes.tail().extend(element.repeat(count as usize));
            }
        }
        Ok(())
    }

    /// Moves to `chunk` the symbols that it refers to or that others may, and renumbers them.
    fn export_symbols(&mut self, chunk: &mut Chunk) {
        let mut numbers = std::mem::take(&mut self.renumbered);
        numbers.clear();
        numbers.resize(self.symbols.len(), None);
        let mut kept = Vec::with_capacity(self.symbols.len());
        let mut keep = |kept: &mut Vec<SymbolId>, old: SymbolId| {
            *numbers[old.index()].get_or_insert_with(|| {
                kept.push(old);
                SymbolId(kept.len() as u32 - 1)
            })
        };
        for (symbol, id) in self.symbols.iter().zip(0..) {
            let described = symbol.is_defined()
                || symbol.binding.is_some()
                || symbol.visibility != 0
                || symbol.kind != 0
                || symbol.size.is_some();
            if described && !matches!(symbol.name, Name::Label { .. }) {
                keep(&mut kept, SymbolId(id));
            }
        }
        for fixup in chunk.sections.iter_mut().flat_map(|section| &mut section.fixups) {
            fixup.value = fixup.value.map(|old| keep(&mut kept, old));
        }
        for frame in &mut chunk.frames {
            frame.rename(|old| keep(&mut kept, old));
        }
        chunk.symbols.reserve_exact(kept.len());
        while let Some(&old) = kept.get(chunk.symbols.len()) {
            let mut symbol = std::mem::replace(
                &mut self.symbols[old.index()],
                Symbol::new(Name::NONE, Definition::None, 0),
            );
            symbol.rename(|old| keep(&mut kept, old));
            if let Definition::BeforeLayout(at) = symbol.definition {
                symbol.definition = Definition::At(self.locate(at));
            }
            chunk.symbols.push(symbol);
        }
        self.renumbered = numbers;
    }
}
