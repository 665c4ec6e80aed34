//! Symbol resolution: gives each name one definition.
//!
//! The objects come first. What they lack is taken from the first archive that has it, wherever that
//! stands among the inputs; else from a `PROVIDE` of the script; else from the runtime.

use dagsmith_desc::Machine;
use indexmap::{IndexMap, IndexSet};
use object::elf;
use rustc_hash::{FxHashMap, FxHashSet};

use super::archive::{Archives, is_archive};
use super::object::{Object, Origin, State, check_abi};
use super::script::{Action, Expr, Script};
use super::{Input, Layout, startup};
use crate::board::Console;
use crate::elf::{Section, Symbol, SymbolSection};
use crate::runtime::{Runtime, advice, may_print_floats};
use crate::{LinkError, Result, bail};

/// How many undefined symbols an error lists.
const MAX_LISTED: usize = 20;

/// A symbol of an object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SymbolRef {
    pub object: usize,
    pub index: usize,
}

/// A section of an object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SectionRef {
    pub object: usize,
    pub index: usize,
}

/// What is known about a name that all objects share.
#[derive(Clone, Copy)]
pub(super) enum Global {
    /// Nothing defines it. If all references are weak, no member of an archive is linked for it.
    Undefined {
        weak: bool,
    },
    Defined {
        symbol: SymbolRef,
        strength: Strength,
    },
    /// A `PROVIDE` will define it.
    Provided,
    /// An assignment will define it.
    Assigned,
    Address(u64),
}

/// Of two definitions, the stronger is taken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    Weak,
    Common { size: u64 },
    Strong,
}

/// The objects of a link, and their symbols.
pub(super) struct Linker<'a> {
    pub machine: &'a Machine,
    pub objects: Vec<Object>,
    pub globals: IndexMap<String, Global>,
    pub entry: String,
    /// The symbols that the command and the script use.
    pub roots: Vec<String>,
    /// The signatures of the COMDAT groups so far.
    groups: FxHashSet<String>,
    /// The undefined names, in the order in which they came to be needed.
    wanted: Vec<String>,
}

impl<'a> Linker<'a> {
    pub fn resolve(
        machine: &'a Machine,
        inputs: &[Input],
        layout: &Layout,
        script: &Script,
    ) -> Result<Linker<'a>> {
        let entry = layout.entry.as_deref().or(script.entry.as_deref()).unwrap_or("_start");
        let mut linker = Linker {
            machine,
            objects: Vec::new(),
            globals: IndexMap::new(),
            entry: entry.into(),
            roots: Vec::new(),
            groups: FxHashSet::default(),
            wanted: Vec::new(),
        };
        let mut provisions = FxHashMap::default();
        for statement in script.statements() {
            match &statement.action {
                Action::Assign(name) => _ = linker.globals.insert(name.clone(), Global::Assigned),
                Action::Provide(name) => {
                    _ = provisions.entry(&name[..]).or_insert(&statement.value)
                }
                _ => {}
            }
        }
        for (name, address) in &layout.symbols {
            linker.globals.insert(name.clone(), Global::Address(*address));
        }
        let mut archives = Archives::default();
        for input in inputs {
            match is_archive(&input.bytes) {
                true => archives.add(&input.name, &input.bytes)?,
                false => linker.add(input.name.clone(), Origin::File, &input.bytes)?,
            }
        }
        linker.add_root(entry);
        for name in layout.undefined.iter().chain(&script.externs) {
            linker.add_root(name);
        }
        for expression in script.unconditional_expressions() {
            linker.add_roots_of(expression);
        }
        linker.complete(archives, &provisions, layout.console)?;
        Ok(linker)
    }

    /// Adds definitions until none that is wanted can be had. Each may need others, and the
    /// runtime's also through calls that only the code generator makes.
    fn complete(
        &mut self,
        mut archives: Archives,
        provisions: &FxHashMap<&str, &Expr>,
        console: Option<Console>,
    ) -> Result {
        let mut runtime = None;
        let mut checked_flags = FxHashSet::default();
        let mut next = 0;
        loop {
            while let Some(name) = self.wanted.get(next).cloned() {
                next += 1;
                let member = self.is_undefined(&name).then(|| archives.extract(&name)).flatten();
                let Some(member) = member else { continue };
                let title = format!("{}({})", member.archive, member.name);
                let archive = member.archive.into();
                let origin = Origin::Member { archive, member: member.name, wanted: name };
                self.add(title.clone(), origin, member.bytes)?;
                if checked_flags.insert(self.objects.last().map(|object| object.file.flags)) {
                    check_abi(self.machine, member.bytes)
                        .map_err(|why| LinkError(format!("{title}: {why}")))?;
                }
            }
            if self.accept_provisions(provisions) {
                continue;
            }
            let wanted = self.wanted.iter().map(String::as_str);
            let wanted: Vec<&str> = wanted.filter(|name| self.is_undefined(name)).collect();
            let runtime = runtime.get_or_insert_with(|| {
                let prints_floats = self.objects.iter().any(|it| may_print_floats(&it.file));
                let mut runtime = Runtime::new(self.machine, prints_floats);
                let mut sections = self.objects.iter().flat_map(|it| &it.file.sections);
                if sections.any(|section| section.kind == elf::SHT_PREINIT_ARRAY) {
                    runtime.use_preinit_array();
                }
                if let Some(console) = console {
                    runtime.use_uart(console);
                }
                runtime
            });
            let objects = runtime.supply(&wanted)?;
            if objects.is_empty() {
                return Ok(());
            }
            for object in objects {
                self.add(object.name, Origin::File, &object.bytes)?;
            }
        }
    }

    /// Has the script provide what is undefined, and says whether there was any.
    fn accept_provisions(&mut self, provisions: &FxHashMap<&str, &Expr>) -> bool {
        let mut values = Vec::new();
        for (name, global) in &mut self.globals {
            if let (Global::Undefined { .. }, Some(&value)) = (*global, provisions.get(&name[..])) {
                *global = Global::Provided;
                values.push(value);
            }
        }
        for value in &values {
            self.add_roots_of(value);
        }
        !values.is_empty()
    }

    fn add_root(&mut self, name: &str) {
        self.refer(name, false);
        self.roots.push(name.into());
    }

    fn add_roots_of(&mut self, expression: &Expr) {
        let mut names = Vec::new();
        expression.collect_symbols(&mut names);
        for name in names {
            self.add_root(name);
        }
    }

    fn refer(&mut self, name: &str, weak: bool) {
        if matches!(self.globals.get(name), None | Some(Global::Undefined { weak: true })) {
            self.globals.insert(name.into(), Global::Undefined { weak });
            self.wanted.extend((!weak).then(|| name.into()));
        }
    }

    /// Whether something refers to `name`, and nothing defines it.
    pub fn is_undefined(&self, name: &str) -> bool {
        matches!(self.globals.get(name), Some(Global::Undefined { .. }))
    }

    fn add(&mut self, name: String, origin: Origin, bytes: &[u8]) -> Result {
        let mut new = Object::read(self.machine, name.clone(), origin, bytes)
            .map_err(|why| LinkError(format!("{name}: {why}")))?;
        new.discard_known_groups(&mut self.groups);
        let object = self.objects.len();
        let symbols = new.file.symbols.len();
        self.objects.push(new);
        (0..symbols).try_for_each(|index| self.add_symbol(SymbolRef { object, index }))
    }

    fn add_symbol(&mut self, at: SymbolRef) -> Result {
        let symbol = self.symbol(at);
        if symbol.binding == elf::STB_LOCAL {
            return Ok(());
        }
        let name = symbol.name.clone();
        let is_discarded = self.home(at).is_some_and(|home| self.state(home) == State::Discarded);
        if symbol.section == SymbolSection::Undefined || is_discarded {
            self.refer(&name, symbol.binding == elf::STB_WEAK);
            return Ok(());
        }
        let strength = match (symbol.kind, symbol.binding) {
            (elf::STT_COMMON, _) => Strength::Common { size: symbol.size },
            (_, elf::STB_GLOBAL) => Strength::Strong,
            _ => Strength::Weak,
        };
        let loser = match self.globals.get(&name).copied() {
            Some(Global::Defined { symbol, strength: Strength::Strong })
                if strength == Strength::Strong =>
            {
                let [first, second] = [symbol, at].map(|place| &self.objects[place.object].name);
                bail!("`{name}` is defined in both {first} and {second}");
            }
            Some(Global::Defined { strength: known, .. }) if known >= strength => Some(at),
            Some(Global::Address(_)) => Some(at),
            _ => {
                match self.globals.insert(name.clone(), Global::Defined { symbol: at, strength }) {
                    Some(Global::Defined { symbol, .. }) => Some(symbol),
                    _ => None,
                }
            }
        };
        if let Some(loser) = loser {
            self.merge_common(loser, &name);
        }
        Ok(())
    }

    /// Frees the room of a common symbol that has lost to another, which takes on its alignment.
    fn merge_common(&mut self, loser: SymbolRef, name: &str) {
        let is_common = |&at: &SymbolRef| self.symbol(at).kind == elf::STT_COMMON;
        let Some(lost) = Some(loser).filter(is_common).and_then(|at| self.home(at)) else { return };
        if let Some(kept) = self.global(name).filter(is_common).and_then(|at| self.home(at)) {
            self.section_mut(kept).align = self.section(kept).align.max(self.section(lost).align);
        }
        self.set_state(lost, State::Metadata);
    }

    /// Refuses a reference, from a section that is loaded, to what will have no address.
    pub fn check_defined(&self) -> Result {
        let mut problems = IndexMap::new();
        if self.is_undefined(&self.entry) {
            problems
                .insert(&self.entry, format!("the entry point `{}` is not defined", self.entry));
        }
        for site in self.sites().filter(|site| site.needs_its_symbol()) {
            let symbol = self.symbol(site.symbol());
            let name = &symbol.name;
            let problem = match self.definition(site.symbol()) {
                Some(at) if self.symbol(at).kind == elf::STT_GNU_IFUNC => {
                    "is an ifunc, which takes a system's loader"
                }
                Some(at) if self.is_dropped(at) => "is in a discarded section",
                None if symbol.binding != elf::STB_WEAK
                    && self.is_undefined(name)
                    && !startup::is_provided(self, name) =>
                {
                    "is not defined"
                }
                _ => continue,
            };
            let user = &self.objects[site.object].name;
            problems
                .entry(name)
                .or_insert_with(|| format!("`{name}` {problem}, and {user} needs it"));
        }
        let undefined = problems.keys().filter(|name| self.is_undefined(name));
        let notes: IndexSet<_> = undefined.filter_map(|name| advice(name)).collect();
        let more = problems.len().saturating_sub(MAX_LISTED);
        let mut lines: Vec<String> = problems.into_values().take(MAX_LISTED).collect();
        lines.extend((more > 0).then(|| format!("and {more} more")));
        lines.extend(notes.into_iter().map(String::from));
        if lines.is_empty() { Ok(()) } else { Err(LinkError(lines.join("\n"))) }
    }

    pub fn symbol(&self, at: SymbolRef) -> &Symbol {
        &self.objects[at.object].file.symbols[at.index]
    }

    pub fn section(&self, at: SectionRef) -> &Section {
        &self.objects[at.object].file.sections[at.index]
    }

    pub fn section_mut(&mut self, at: SectionRef) -> &mut Section {
        &mut self.objects[at.object].file.sections[at.index]
    }

    pub fn state(&self, at: SectionRef) -> State {
        self.objects[at.object].states[at.index]
    }

    pub fn set_state(&mut self, at: SectionRef, state: State) {
        self.objects[at.object].states[at.index] = state;
    }

    /// The sections that are in `state`, in the order of the inputs.
    pub fn sections(&self, state: State) -> impl Iterator<Item = SectionRef> {
        self.objects.iter().enumerate().flat_map(move |(object, it)| {
            let indices = (0..it.states.len()).filter(move |&index| it.states[index] == state);
            indices.map(move |index| SectionRef { object, index })
        })
    }

    /// The section in which `at` itself is defined.
    pub fn home(&self, at: SymbolRef) -> Option<SectionRef> {
        let SymbolSection::Index(index) = self.symbol(at).section else { return None };
        Some(SectionRef { object: at.object, index })
    }

    /// Whether `at` is defined in a section that is not in the image.
    pub fn is_dropped(&self, at: SymbolRef) -> bool {
        self.home(at).is_some_and(|home| self.state(home) != State::Live)
    }

    /// The symbol of an object that defines the global `name`.
    pub fn global(&self, name: &str) -> Option<SymbolRef> {
        let &Global::Defined { symbol, .. } = self.globals.get(name)? else { return None };
        Some(symbol)
    }

    /// The symbol that `at` stands for; `None` where no object defines it.
    pub fn definition(&self, at: SymbolRef) -> Option<SymbolRef> {
        let symbol = self.symbol(at);
        if symbol.binding == elf::STB_LOCAL { Some(at) } else { self.global(&symbol.name) }
    }

    pub fn global_address(&self, name: &str) -> Option<u64> {
        match *self.globals.get(name)? {
            Global::Defined { symbol, .. } => Some(self.own_address(symbol)),
            Global::Address(address) => Some(address),
            _ => None,
        }
    }

    pub fn own_address(&self, at: SymbolRef) -> u64 {
        let base = self.home(at).map_or(0, |home| self.section(home).address);
        base.wrapping_add(self.symbol(at).value)
    }

    /// The address that `at` stands for: zero for a weak symbol that nothing defines.
    pub fn address(&self, at: SymbolRef) -> u64 {
        let symbol = self.symbol(at);
        match symbol.binding {
            elf::STB_LOCAL => self.own_address(at),
            _ => self.global_address(&symbol.name).unwrap_or(0),
        }
    }

    /// The functions and variables of the objects that are in the image.
    pub fn named_symbols(&self) -> impl Iterator<Item = SymbolRef> {
        let all = self.objects.iter().enumerate().flat_map(|(object, it)| {
            (0..it.file.symbols.len()).map(move |index| SymbolRef { object, index })
        });
        all.filter(|&at| {
            self.symbol(at).is_named() && self.definition(at) == Some(at) && !self.is_dropped(at)
        })
    }
}
