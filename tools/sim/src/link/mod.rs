//! The static linker: gives each symbol one definition, from the inputs or else from the runtime.

mod layout;
mod padding;
mod relocate;

use dagsmith_desc::Machine;
use indexmap::IndexMap;
use object::elf;

use crate::elf::{File, Section, Symbol, SymbolSection};
use crate::image::{Name, Names};
use crate::runtime::{Runtime, may_print_floats};
use crate::{Image, LinkError, Result, bail};

/// An object to link.
#[derive(Clone, Debug)]
pub struct Input {
    /// What messages call it.
    pub name: String,
    /// The ELF file.
    pub bytes: Vec<u8>,
}

/// Where things go in memory. Each has a default that suits the simulator.
#[derive(Clone, Default, Debug)]
#[non_exhaustive]
pub struct Layout {
    /// The address of the code, which starts with the entry point; constants follow it.
    pub text: Option<u64>,
    /// The address of the variables, which the heap and the stack follow.
    pub data: Option<u64>,
    /// The address below which the stack grows.
    pub stack_top: Option<u64>,
    /// The function that runs first, in place of the runtime's `_start`.
    pub entry: Option<String>,
    /// Symbols to define at an address, such as a device's.
    pub symbols: Vec<(String, u64)>,
}

/// Links `inputs` with the parts of the runtime that they need, which are compiled for `machine`.
pub fn link(machine: &Machine, inputs: &[Input], layout: &Layout) -> Result<Image> {
    let entry = layout.entry.as_deref().unwrap_or("_start");
    let mut linker = Linker { machine, objects: Vec::new(), globals: IndexMap::new() };
    for (name, address) in &layout.symbols {
        linker.globals.insert(name.clone(), Global::Address(*address));
    }
    for input in inputs {
        linker.add(input)?;
    }
    linker.globals.entry(entry.into()).or_insert(Global::Wanted { by: None });
    linker.add_runtime()?;

    let mut placement = linker.place(layout, entry)?;
    linker.check_defined()?;
    linker.relocate(&mut placement)?;
    Image::new(machine, linker.global_address(entry), placement.segments.into(), linker.names())
}

struct Object {
    name: String,
    file: File,
}

/// A symbol of an object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SymbolRef {
    object: usize,
    index: usize,
}

/// What is known about a name that all objects share.
#[derive(Clone, Copy)]
enum Global {
    /// No object defines it, and this one needs it; `None` for the entry point.
    Wanted {
        by: Option<usize>,
    },
    Defined {
        symbol: SymbolRef,
        strength: Strength,
    },
    Address(u64),
}

/// Of two definitions, the stronger is taken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Weak,
    Common { size: u64 },
    Strong,
}

struct Linker<'a> {
    machine: &'a Machine,
    objects: Vec<Object>,
    globals: IndexMap<String, Global>,
}

impl Linker<'_> {
    fn add(&mut self, input: &Input) -> Result {
        let object = self.objects.len();
        let file =
            self.read(&input.bytes).map_err(|why| LinkError(format!("{}: {why}", input.name)))?;
        self.objects.push(Object { name: input.name.clone(), file });
        for index in 0..self.objects[object].file.symbols.len() {
            self.resolve(SymbolRef { object, index })?;
            self.allocate_common(SymbolRef { object, index });
        }
        Ok(())
    }

    fn read(&self, bytes: &[u8]) -> Result<File> {
        let mut file = File::read_for(self.machine.target(), bytes)?;
        if file.kind != elf::ET_REL {
            bail!("it is already linked");
        }
        if let Some(symbol) = file
            .symbols
            .iter()
            .find(|symbol| matches!(symbol.kind, elf::STT_TLS | elf::STT_GNU_IFUNC))
        {
            bail!(
                "`{}` is thread-local or an ifunc, which needs a system's linker and loader",
                symbol.name
            );
        }
        padding::trim(self.machine, &mut file)?;
        Ok(file)
    }

    fn symbol(&self, at: SymbolRef) -> &Symbol {
        &self.objects[at.object].file.symbols[at.index]
    }

    fn resolve(&mut self, at: SymbolRef) -> Result {
        let symbol = self.symbol(at);
        let name = symbol.name.clone();
        let strength = match (symbol.binding, symbol.section) {
            (elf::STB_LOCAL, _) | (elf::STB_WEAK, SymbolSection::Undefined) => return Ok(()),
            (_, SymbolSection::Undefined) => {
                self.globals.entry(name).or_insert(Global::Wanted { by: Some(at.object) });
                return Ok(());
            }
            (_, SymbolSection::Common) => Strength::Common { size: symbol.size },
            (elf::STB_GLOBAL, _) => Strength::Strong,
            _ => Strength::Weak,
        };
        match self.globals.get(&name) {
            Some(&Global::Defined { symbol, strength: Strength::Strong })
                if strength == Strength::Strong =>
            {
                let [first, second] = [symbol, at].map(|place| &self.objects[place.object].name);
                bail!("`{name}` is defined in both {first} and {second}");
            }
            Some(&Global::Defined { strength: known, .. }) if known >= strength => {}
            Some(Global::Address(_)) => {}
            _ => _ = self.globals.insert(name, Global::Defined { symbol: at, strength }),
        }
        Ok(())
    }

    /// Gives a common symbol a section of its own.
    fn allocate_common(&mut self, at: SymbolRef) {
        let File { symbols, sections, .. } = &mut self.objects[at.object].file;
        let symbol = &mut symbols[at.index];
        if symbol.section == SymbolSection::Common {
            symbol.section = SymbolSection::Index(sections.len());
            sections.push(Section {
                name: ".bss".into(),
                kind: elf::SHT_NOBITS,
                flags: elf::SHF_ALLOC | elf::SHF_WRITE,
                address: 0,
                align: std::mem::take(&mut symbol.value).max(1),
                size: symbol.size,
                bytes: Vec::new(),
                relocations: Vec::new(),
            });
        }
    }

    fn wanted(&self) -> impl Iterator<Item = (&str, Option<usize>)> {
        self.globals.iter().filter_map(|(name, global)| match *global {
            Global::Wanted { by } => Some((name.as_str(), by)),
            _ => None,
        })
    }

    /// Adds the runtime's functions until none is wanted. One may need others, also through calls
    /// that only the code generator makes.
    fn add_runtime(&mut self) -> Result {
        let prints_floats = self.objects.iter().any(|object| may_print_floats(&object.file));
        let mut runtime = Runtime::new(self.machine, prints_floats);
        loop {
            let wanted: Vec<&str> = self.wanted().map(|(name, _)| name).collect();
            let objects = runtime.supply(&wanted)?;
            if objects.is_empty() {
                return Ok(());
            }
            for object in &objects {
                self.add(object)?;
            }
        }
    }

    fn check_defined(&self) -> Result {
        let describe = |(name, by): (&str, Option<usize>)| match by {
            Some(by) => format!("`{name}` is not defined, and {} needs it", self.objects[by].name),
            None => format!("the entry point `{name}` is not defined"),
        };
        let lines: Vec<String> = self.wanted().map(describe).collect();
        if lines.is_empty() { Ok(()) } else { Err(LinkError(lines.join("\n"))) }
    }

    /// The symbol that `at` stands for; `None` where no object defines it.
    fn definition(&self, at: SymbolRef) -> Option<SymbolRef> {
        let symbol = self.symbol(at);
        match (symbol.binding, self.globals.get(&symbol.name)) {
            (elf::STB_LOCAL, _) => Some(at),
            (_, Some(&Global::Defined { symbol, .. })) => Some(symbol),
            _ => None,
        }
    }

    /// The address of the global `name`: zero for a weak symbol that nothing defines.
    fn global_address(&self, name: &str) -> u64 {
        match self.globals.get(name) {
            Some(&Global::Defined { symbol, .. }) => self.own_address(symbol),
            Some(&Global::Address(address)) => address,
            _ => 0,
        }
    }

    fn own_address(&self, at: SymbolRef) -> u64 {
        let symbol = self.symbol(at);
        match symbol.section {
            SymbolSection::Index(index) => {
                self.objects[at.object].file.sections[index].address.wrapping_add(symbol.value)
            }
            _ => symbol.value,
        }
    }

    fn address(&self, at: SymbolRef) -> u64 {
        let symbol = self.symbol(at);
        if symbol.binding == elf::STB_LOCAL {
            self.own_address(at)
        } else {
            self.global_address(&symbol.name)
        }
    }

    fn names(&self) -> Names {
        let mut all = Vec::new();
        for (object, Object { file, .. }) in self.objects.iter().enumerate() {
            for (index, symbol) in file.symbols.iter().enumerate() {
                let at = SymbolRef { object, index };
                let placed = matches!(symbol.section, SymbolSection::Index(at) if layout::is_loaded(&file.sections[at]));
                if placed && symbol.is_named() && self.definition(at) == Some(at) {
                    all.push(Name::of(symbol, self.own_address(at)));
                }
            }
        }
        Names::new(all)
    }
}
