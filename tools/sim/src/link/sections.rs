//! Sends each input section to an output section.
//!
//! The first description in the script that matches a section takes it. One that none matches is an
//! *orphan*: it joins the output section of its name, or gets one after the section most like it.

use std::cmp::Ordering;

use indexmap::IndexMap;
use object::elf;

use super::Layout;
use super::object::{Object, State};
use super::script::{
    Action, Command, Item, Output, OutputKind, Script, SectionPattern, Selector, SortKey,
};
use super::symbols::{Linker, SectionRef};
use crate::elf::Section;
use crate::{Result, bail};

/// The input sections of an output section.
#[derive(Clone, Default)]
pub(super) struct Members {
    /// For each of its items.
    pub by_item: Vec<Vec<SectionRef>>,
    /// Those that follow all its items.
    pub orphans: Vec<SectionRef>,
}

impl Members {
    pub fn all(&self) -> impl Iterator<Item = SectionRef> {
        self.by_item.iter().flatten().chain(&self.orphans).copied()
    }
}

/// What the script's descriptions match.
pub(super) struct Assignment {
    /// For each output section.
    members: Vec<Members>,
    orphans: Vec<SectionRef>,
    /// The sections under `KEEP`.
    pub kept: Vec<SectionRef>,
}

/// The kinds of section, in their usual order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Code,
    Constants,
    Variables,
    ThreadVariables,
    ThreadZeros,
    Zeros,
    Unallocated,
}

const USUAL_NAMES: &[(&str, Class)] = &[
    (".text", Class::Code),
    (".rodata", Class::Constants),
    (".data", Class::Variables),
    (".bss", Class::Zeros),
];

impl Class {
    fn of(section: &Section) -> Class {
        match (section.is_thread_local(), section.kind == elf::SHT_NOBITS) {
            _ if !section.is_allocated() => Class::Unallocated,
            (true, true) => Class::ThreadZeros,
            (true, false) => Class::ThreadVariables,
            (false, true) => Class::Zeros,
            _ if section.is_executable() => Class::Code,
            _ if section.is_writable() => Class::Variables,
            _ => Class::Constants,
        }
    }
}

impl Assignment {
    pub fn new(linker: &mut Linker, script: &Script, layout: &Layout) -> Assignment {
        linker.add_got();
        let mut rest: Vec<_> = linker.sections(State::Live).collect();
        if layout.strip_debug {
            let debug: Vec<_> = rest.extract_if(.., |at| linker.section(*at).is_debug()).collect();
            for at in debug {
                linker.set_state(at, State::Metadata);
            }
        }
        let mut kept = Vec::new();
        let mut members = Vec::new();
        for output in &script.outputs {
            let mut by_item = vec![Vec::new(); output.items.len()];
            for (item, taken) in output.items.iter().zip(&mut by_item) {
                let Item::Inputs(selector) = item else { continue };
                *taken = select(linker, selector, &mut rest);
                if output.kind == OutputKind::Discard {
                    for at in taken.drain(..) {
                        linker.set_state(at, State::Discarded);
                    }
                } else if selector.keep {
                    kept.extend(&*taken);
                }
            }
            members.push(Members { by_item, orphans: Vec::new() });
        }
        for &at in &rest {
            if is_dropped_unless_placed(linker.section(at)) {
                linker.set_state(at, State::Metadata);
            }
        }
        Assignment { members, orphans: rest, kept }
    }

    /// Moves the section of the entry point to the start of the first output section.
    pub fn put_entry_first(&mut self, linker: &Linker) {
        let home = linker.global(&linker.entry).and_then(|entry| linker.home(entry));
        let Some(home) = home.filter(|&home| linker.section(home).is_executable()) else { return };
        self.retain(|at| at != home);
        // Only a table of vectors comes before it.
        let first = &mut self.members[0].by_item[0];
        let vectors = first.iter().take_while(|&&at| linker.section(at).name == ".vectors").count();
        first.insert(vectors, home);
    }

    /// Puts the orphans that are `chosen` at the end of the output section `name`.
    pub fn adopt(
        &mut self,
        linker: &Linker,
        script: &Script,
        name: &str,
        chosen: fn(&Section) -> bool,
    ) {
        let Some(index) = script.outputs.iter().position(|it| it.name == name) else { return };
        let mut adopted: Vec<_> =
            self.orphans.extract_if(.., |at| chosen(linker.section(*at))).collect();
        adopted.sort_by_key(|&at| &linker.section(at).name);
        if let Some(last) = self.members[index].by_item.last_mut() {
            last.append(&mut adopted);
        }
    }

    fn retain(&mut self, keep: impl Fn(SectionRef) -> bool) {
        let lists = self.members.iter_mut().flat_map(|members| &mut members.by_item);
        for list in lists.chain([&mut self.orphans]) {
            list.retain(|&at| keep(at));
        }
    }

    /// Adds output sections to `script` for the orphans, and gives the members of all.
    pub fn finish(mut self, linker: &Linker, script: &mut Script) -> Result<Vec<Members>> {
        self.retain(|at| linker.state(at) == State::Live);
        let mut by_name: IndexMap<&str, Vec<SectionRef>> = IndexMap::new();
        for &at in &self.orphans {
            by_name.entry(output_name(linker.section(at))).or_default().push(at);
        }
        let mut homeless = Vec::new();
        for (name, mut orphans) in by_name {
            orphans.sort_by_key(|&at| priority(linker.section(at)));
            match script.outputs.iter().position(|output| output.name == name) {
                Some(index) => self.members[index].orphans = orphans,
                None => homeless.push((Class::of(linker.section(orphans[0])), name, orphans)),
            }
        }
        homeless.sort_by_key(|&(class, ..)| class);

        let classes: Vec<_> = (script.outputs.iter().zip(&self.members))
            .map(|(output, members)| class_of_output(linker, output, members))
            .collect();
        let mut followers = vec![Vec::new(); script.outputs.len()];
        for (class, name, orphans) in homeless {
            let Some(anchor) = anchor(script, &classes, class) else {
                bail!("the script has no output section that {name} could follow");
            };
            let leader = &script.outputs[anchor];
            let mut output = Output::new(leader.location.clone(), name.into());
            // A variable that has only code to follow goes where the regions' attributes say.
            let is_variable = |class| class >= Class::Variables;
            let has_attributes = script.regions.iter().any(|region| !region.allowed.is_empty());
            if classes[anchor].is_some_and(is_variable) == is_variable(class) || !has_attributes {
                output.region.clone_from(&leader.region);
            }
            followers[anchor].push(Command::Output(script.outputs.len()));
            script.outputs.push(output);
            self.members.push(Members { by_item: Vec::new(), orphans });
        }
        insert_followers(script, followers);
        Ok(self.members)
    }
}

/// Takes the sections that `selector` matches out of `rest`, in the order that it asks for.
fn select(linker: &Linker, selector: &Selector, rest: &mut Vec<SectionRef>) -> Vec<SectionRef> {
    let mut taken = Vec::new();
    rest.retain(|&at| {
        let pattern = matching_pattern(selector, &linker.objects[at.object], linker.section(at));
        taken.extend(pattern.map(|pattern| (at, pattern)));
        pattern.is_none()
    });
    // Unsorted patterns leave their sections mingled; each sorted one has a run of its own.
    let is_sorted = |pattern: &SectionPattern| !pattern.order.is_empty();
    let run = |pattern: usize| {
        let sorted_before = selector.sections[..pattern].iter().filter(|it| is_sorted(it)).count();
        2 * sorted_before + usize::from(is_sorted(&selector.sections[pattern]))
    };
    let file = |at: SectionRef| selector.sorts_files.then_some(&linker.objects[at.object].name);
    taken.sort_by(|&(a, a_pattern), &(b, b_pattern)| {
        let keys = selector.sections[a_pattern].order.iter();
        let order = file(a).cmp(&file(b)).then(run(a_pattern).cmp(&run(b_pattern)));
        keys.fold(order, |order, &key| {
            order.then(compare(key, linker.section(a), linker.section(b)))
        })
    });
    taken.into_iter().map(|(at, _)| at).collect()
}

fn matching_pattern(selector: &Selector, object: &Object, section: &Section) -> Option<usize> {
    let index = selector.sections.iter().position(|pattern| {
        pattern.name.matches(&section.name) && !pattern.excluded.iter().any(|it| object.matches(it))
    });
    index.filter(|_| object.matches(&selector.file))
}

fn compare(key: SortKey, a: &Section, b: &Section) -> Ordering {
    match key {
        SortKey::Name => a.name.cmp(&b.name),
        SortKey::Alignment => b.align.cmp(&a.align),
        SortKey::Priority => priority(a).cmp(&priority(b)),
    }
}

/// The number in a name such as `.init_array.101`. Those without one come last.
fn priority(section: &Section) -> u32 {
    const LOWEST: u32 = 65535;
    let numbered = section.name.rsplit_once('.');
    match numbered.and_then(|(stem, number)| Some((stem, number.parse().ok()?))) {
        // These lists are run from their ends.
        Some((".ctors" | ".dtors", number)) => LOWEST.saturating_sub(number),
        Some((_, number)) => number,
        None => LOWEST + 1,
    }
}

/// Whether only a script that names it keeps `section`. The runtime does not unwind.
fn is_dropped_unless_placed(section: &Section) -> bool {
    match section.is_allocated() {
        true => section.is_unwind_table() || section.kind == elf::SHT_NOTE,
        false => !section.is_debug(),
    }
}

fn output_name(orphan: &Section) -> &str {
    match orphan.kind {
        elf::SHT_INIT_ARRAY => ".init_array",
        elf::SHT_FINI_ARRAY => ".fini_array",
        _ if orphan.name == "COMMON" => ".bss",
        _ => &orphan.name,
    }
}

fn class_of_output(linker: &Linker, output: &Output, members: &Members) -> Option<Class> {
    let usual = USUAL_NAMES.iter().find(|(name, _)| *name == output.name);
    let of_members = members.all().map(|at| Class::of(linker.section(at))).min();
    match output.kind {
        OutputKind::Discard => None,
        OutputKind::Info => Some(Class::Unallocated),
        OutputKind::NoLoad => of_members.map(|_| Class::Zeros),
        _ => usual.map(|&(_, class)| class).or(of_members),
    }
}

/// The output section that an orphan of `class` follows: the last of the nearest class, or rather
/// the one that has the usual name for that class.
fn anchor(script: &Script, classes: &[Option<Class>], class: Class) -> Option<usize> {
    if class == Class::Unallocated {
        return Some(classes.len() - 1);
    }
    let has_usual_name =
        |index: usize| USUAL_NAMES.iter().any(|(name, _)| *name == script.outputs[index].name);
    let allocated =
        (0..classes.len()).filter(|&it| classes[it].is_some_and(|it| it != Class::Unallocated));
    let not_later = allocated.clone().filter(|&index| classes[index] <= Some(class));
    not_later.max_by_key(|&index| (classes[index], has_usual_name(index))).or(allocated.min())
}

/// Puts the followers of each output section after it, and after the symbols that mark its end.
fn insert_followers(script: &mut Script, mut followers: Vec<Vec<Command>>) {
    let mut waiting = Vec::new();
    for command in std::mem::take(&mut script.commands) {
        match &command {
            Command::Output(index) => {
                script.commands.append(&mut waiting);
                waiting = std::mem::take(&mut followers[*index]);
            }
            Command::Statement(it) if matches!(it.action, Action::MoveDot) => {
                script.commands.append(&mut waiting);
            }
            Command::Statement(_) => {}
        }
        script.commands.push(command);
    }
    script.commands.append(&mut waiting);
}
