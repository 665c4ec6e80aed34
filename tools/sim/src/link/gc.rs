//! Garbage collection: drops the sections that take memory and that nothing reaches.

use object::elf;
use rustc_hash::FxHashMap;

use super::object::State;
use super::symbols::{Linker, SectionRef, SymbolRef};
use crate::elf::Section;

/// The sections that start-up code runs through without naming them.
const IMPLICITLY_USED: &[&str] = &[".init", ".fini", ".ctors", ".dtors", ".eh_frame"];

/// Marks from `kept`, from the linker's roots, and from the sections that are always used.
pub(super) fn collect(linker: &mut Linker, kept: &[SectionRef]) {
    let candidates: Vec<_> =
        linker.sections(State::Live).filter(|&at| linker.section(at).is_allocated()).collect();
    let companions = companions(linker);
    let mut by_name: FxHashMap<String, Vec<SectionRef>> = FxHashMap::default();
    let mut pending = kept.to_vec();
    pending.extend(linker.roots.iter().filter_map(|name| linker.home(linker.global(name)?)));
    for &at in &candidates {
        let section = linker.section(at);
        pending.extend(is_root(section).then_some(at));
        if !section.name.starts_with('.') {
            by_name.entry(section.name.clone()).or_default().push(at);
        }
        linker.set_state(at, State::Unused);
    }
    while let Some(at) = pending.pop() {
        if linker.state(at) != State::Unused {
            continue;
        }
        linker.set_state(at, State::Live);
        pending.extend(companions.get(&at).into_iter().flatten());
        let section = linker.section(at);
        for row in &section.relocations {
            let symbol = SymbolRef { object: at.object, index: row.symbol };
            match linker.definition(symbol).and_then(|symbol| linker.home(symbol)) {
                // An unwind table describes its functions, and does not use them.
                Some(home) if section.is_unwind_table() && is_own_code(linker, at, home) => {}
                Some(home) => pending.push(home),
                None => {
                    let bounded = super::startup::bounded_section(&linker.symbol(symbol).name);
                    pending
                        .extend(bounded.and_then(|name| by_name.remove(name)).unwrap_or_default());
                }
            }
        }
    }
}

fn is_own_code(linker: &Linker, user: SectionRef, used: SectionRef) -> bool {
    user.object == used.object && linker.section(used).is_executable()
}

fn is_root(section: &Section) -> bool {
    let is_named = |name: &&str| {
        section.name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    matches!(section.kind, elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY | elf::SHT_PREINIT_ARRAY)
        || section.flags & elf::SHF_GNU_RETAIN != 0
        || IMPLICITLY_USED.iter().any(is_named)
}

/// The sections that stay when another does: those that are linked to it, and the next of its group.
fn companions(linker: &Linker) -> FxHashMap<SectionRef, Vec<SectionRef>> {
    let mut companions: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (object, file) in linker.objects.iter().map(|object| &object.file).enumerate() {
        let mut add = |leader, index| {
            let list = companions.entry(SectionRef { object, index: leader }).or_default();
            list.push(SectionRef { object, index });
        };
        for (index, section) in file.sections.iter().enumerate() {
            if section.flags & elf::SHF_LINK_ORDER != 0 {
                add(section.link, index);
            }
        }
        for group in &file.groups {
            let members = group.sections.iter().filter(|&&it| file.sections[it].is_allocated());
            for (&member, &next) in members.clone().zip(members.cycle().skip(1)) {
                add(member, next);
            }
        }
    }
    companions
}
