//! An object in a link: its file, and what becomes of each section.

use std::path::Path;

use dagsmith_desc::{Machine, TargetOptions};
use object::elf;
use rustc_hash::FxHashSet;

use super::script::FilePattern;
use super::{addends, padding};
use crate::elf::{File, Section, SymbolSection, machine_of};
use crate::{LinkError, Result, bail};

pub(super) struct Object {
    /// What messages call it, such as `libc.a(puts.o)`.
    pub name: String,
    pub origin: Origin,
    pub file: File,
    /// For each section.
    pub states: Vec<State>,
}

pub(super) enum Origin {
    File,
    Member { archive: String, member: String, wanted: String },
}

/// Whether an input section is part of the image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Live,
    /// Garbage collection found nothing that reaches it.
    Unused,
    /// The script drops it, or another object has a copy of its group.
    Discarded,
    /// It describes the object, as a table of symbols does.
    Metadata,
}

impl Object {
    pub fn read(machine: &Machine, name: String, origin: Origin, bytes: &[u8]) -> Result<Object> {
        let mut file = File::read_for(machine.target(), bytes)?;
        if file.kind != elf::ET_REL {
            bail!("it is already linked");
        }
        addends::read(machine, &mut file)?;
        let abi_sections = machine.target().object.abi_sections;
        let declared = |section: &Section| {
            abi_sections.iter().find(|it| it.kind == section.kind && it.name == section.name)
        };
        for section in &file.sections {
            declared(section).map_or(Ok(()), |it| (it.check)(&section.bytes)).map_err(LinkError)?;
        }
        padding::trim(machine, &mut file)?;
        allocate_commons(&mut file);
        let state = |section| {
            if has_contents(section) && declared(section).is_none() {
                State::Live
            } else {
                State::Metadata
            }
        };
        let states = file.sections.iter().map(state).collect();
        Ok(Object { name, origin, file, states })
    }

    /// Drops each COMDAT group that is among `seen`, and adds the others to it.
    pub fn discard_known_groups(&mut self, seen: &mut FxHashSet<String>) {
        for group in &self.file.groups {
            if group.is_comdat && !seen.insert(group.signature.clone()) {
                for &member in &group.sections {
                    self.states[member] = State::Discarded;
                }
            }
        }
    }

    /// A source that the command compiled also answers to the name that its object would have.
    pub fn matches(&self, pattern: &FilePattern) -> bool {
        match (pattern, &self.origin) {
            (FilePattern::Any(file) | FilePattern::Loose(file), Origin::File) => {
                file.matches(&self.name)
                    || file.matches_path(&Path::new(&self.name).with_extension("o"))
            }
            (FilePattern::Any(file), Origin::Member { archive, member, .. }) => {
                file.matches(member) || file.as_str().contains('*') && file.matches(archive)
            }
            (FilePattern::Member(outer, inner), Origin::Member { archive, member, .. }) => {
                outer.matches(archive) && inner.matches(member)
            }
            _ => false,
        }
    }
}

/// Refuses an object whose flags name another ABI than that of `machine`.
pub(super) fn check_abi(machine: &Machine, bytes: &[u8]) -> Result {
    let flags = machine.target().object.flags;
    let own = machine_of(&[machine.target()], bytes, TargetOptions::default())?;
    let mut options = TargetOptions::default();
    options.abi = Some(machine.abi().names[0].into());
    if !machine_of(&[machine.target()], bytes, options).is_ok_and(|it| flags(&it) == flags(&own)) {
        let [found, wanted] = [&own, machine].map(|it| it.abi().names[0]);
        bail!("it is for the ABI {found}, but the program is for {wanted}");
    }
    Ok(())
}

fn has_contents(section: &Section) -> bool {
    let is_data = matches!(section.kind, elf::SHT_PROGBITS | elf::SHT_NOBITS);
    (section.is_allocated() || is_data) && section.flags & elf::SHF_EXCLUDE == 0
}

/// Gives each common symbol a section of its own, under the name that scripts know.
fn allocate_commons(file: &mut File) {
    for symbol in file.symbols.iter_mut().filter(|it| it.section == SymbolSection::Common) {
        symbol.section = SymbolSection::Index(file.sections.len());
        symbol.kind = elf::STT_COMMON;
        let flags = elf::SHF_ALLOC | elf::SHF_WRITE;
        let mut section = Section::new("COMMON", elf::SHT_NOBITS, flags);
        section.align = std::mem::take(&mut symbol.value).max(1);
        section.size = symbol.size;
        file.sections.push(section);
    }
}
