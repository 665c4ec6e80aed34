//! Writes everything of a module that is not a function: variables, aliases, constructors, and
//! what the linker must know of names that are only declared.

use std::collections::BTreeSet;

use dagsmith_desc::Machine;
use dagsmith_ir::{
    Constant, Global, GlobalId, GlobalKind, Linkage, Module, Result, Structor, Symbol, bail,
};
use rustc_hash::FxHashMap;

use super::Usage;
use crate::Options;
use crate::code_pointers;
use crate::globals::data;
use crate::globals::linkage::{self, pointer_name};
use crate::globals::placement::{DefinedVariable, group_of, startup_symbol};
use crate::section::{Group, Section, SectionKey};
use crate::streamer::Streamer;
use crate::symbol::{Name, SymbolAttribute, Value};

/// The priority of a constructor that asks for none.
const DEFAULT_PRIORITY: u32 = 65535;

pub(super) struct VariableWriter<'a> {
    pub options: &'a Options,
    pub machine: &'a Machine,
    pub module: &'a Module,
    pub usage: &'a mut [Usage],
    pub out: &'a mut dyn Streamer,
    /// Those that the sections so far call for.
    pub startup_symbols: BTreeSet<&'static str>,
}

impl VariableWriter<'_> {
    pub fn write(&mut self) -> Result<()> {
        let module = self.module;
        let shared_flags = self.flags_of_named_sections();
        let defined = module
            .globals()
            .filter(|(_, global)| !global.is_declaration() && !global.is_reserved());
        // llvm-mc links a section only to a symbol that it has seen defined.
        let is_linked = |(_, global): &(GlobalId, &Global)| {
            global.variable().is_some_and(|it| it.associated.is_some())
        };
        let first = defined.clone().filter(|global| !is_linked(global));
        for (id, global) in first.chain(defined.filter(is_linked)) {
            let written = match &global.kind {
                GlobalKind::Function(_) => Ok(()),
                GlobalKind::Variable(_) => self.variable(id, &shared_flags),
                GlobalKind::Alias(target) | GlobalKind::IFunc(target) => self.alias(id, target),
            };
            written.map_err(|error| {
                error.at_line(global.line).with_note(format!("in `@{}`", global.display_name()))
            })?;
        }
        let [constructors, destructors] = if self.uses_init_array() {
            [".init_array", ".fini_array"]
        } else {
            [".ctors", ".dtors"]
        };
        self.structors(module.constructors().collect(), constructors)?;
        self.structors(module.destructors().collect(), destructors)?;
        for (id, global) in module.globals().filter(|(_, global)| !global.is_reserved()) {
            if self.usage[id.index()].contains(Usage::INDIRECT) {
                self.pointer_to(id);
            }
            if global.is_declaration() {
                self.declare(id, global);
            }
        }
        for name in std::mem::take(&mut self.startup_symbols) {
            let symbol = self.out.symbol(Name::text(name));
            self.out.symbol_attribute(symbol, SymbolAttribute::GLOBAL);
        }
        Ok(())
    }

    fn uses_init_array(&self) -> bool {
        self.options.init_array && !self.machine.target().object.has_only_ctors
    }

    fn enter(&mut self, section: Section) {
        self.startup_symbols.extend(startup_symbol(self.machine, &section));
        self.out.section(section);
    }

    fn defined_variable(&self, id: GlobalId) -> Option<DefinedVariable<'_>> {
        defined_variable(self.machine, self.module, self.usage, id)
    }

    /// The flags that serve all the variables of each section that some ask for by name.
    fn flags_of_named_sections(&self) -> FxHashMap<SectionKey, u32> {
        let mut flags = FxHashMap::default();
        let named = self
            .module
            .globals()
            .filter(|(_, global)| global.section.is_some() && !global.is_reserved());
        for variable in named.filter_map(|(id, _)| self.defined_variable(id)) {
            let section = variable.section(self.options, self.machine, self.module);
            *flags.entry(section.key).or_default() |= section.flags;
        }
        flags
    }

    fn note_references(&mut self, constant: &Constant) {
        constant.for_each_symbol(&mut |symbol| {
            if let Symbol::Global(id) = symbol {
                self.usage[id.index()] |= Usage::REFERENCED;
            }
        });
    }

    fn variable(&mut self, id: GlobalId, shared_flags: &FxHashMap<SectionKey, u32>) -> Result<()> {
        let machine = self.machine;
        let module = self.module;
        let Some(variable) = defined_variable(machine, module, self.usage, id) else {
            return Ok(());
        };
        let symbol = self.out.symbol(Name::Global(id));
        self.out.symbol_attribute(symbol, SymbolAttribute::OBJECT);
        if linkage::is_common(variable.global) {
            self.startup_symbols.extend(startup_symbol(machine, &Section::standard(".bss")));
            self.out.common(symbol, variable.size.max(1), variable.align);
            return linkage::describe(self.out, module, symbol, id);
        }
        let mut section = variable.section(self.options, machine, module);
        section.flags |= variable
            .global
            .section
            .as_ref()
            .and_then(|_| shared_flags.get(&section.key))
            .unwrap_or(&0);
        let is_virtual = section.is_virtual();
        if is_virtual && !variable.value.is_zero() {
            bail!("the section `{}` can hold only zeros", section.display_name());
        }
        self.enter(section);
        linkage::describe(self.out, module, symbol, id)?;
        self.out.align(variable.align);
        linkage::place(self.out, machine, module, symbol, id);
        if is_virtual {
            self.out.zeros(variable.size);
        } else {
            data::write_constant(self.out, machine, module, variable.value, Some(id))?;
        }
        self.out.size(symbol, Value::number(variable.size as i64));
        self.note_references(variable.value);
        Ok(())
    }

    fn alias(&mut self, id: GlobalId, target: &Constant) -> Result<()> {
        let module = self.module;
        let global = self.module.global(id);
        let Some(sum) = module.relocatable(target) else {
            bail!("an object file cannot hold the address that this alias stands for")
        };
        let symbol = self.out.symbol(Name::Global(id));
        linkage::describe(self.out, module, symbol, id)?;
        let is_function = global.value_type.is_function();
        let kind = if is_function { SymbolAttribute::FUNCTION } else { SymbolAttribute::OBJECT };
        self.out.symbol_attribute(
            symbol,
            if matches!(global.kind, GlobalKind::IFunc(_)) {
                SymbolAttribute::INDIRECT_FUNCTION
            } else {
                kind
            },
        );
        let value = data::value_of(self.out, sum);
        self.out.equate(symbol, value);
        if !is_function && module.types().is_sized(global.value_type) {
            self.out.size(symbol, Value::number(module.types().size_of(global.value_type) as i64));
        }
        self.note_references(target);
        Ok(())
    }

    fn structors(&mut self, mut list: Vec<Structor>, family: &'static str) -> Result<()> {
        let module = self.module;
        list.sort_by_key(|entry| entry.priority);
        // The runtime walks `.ctors` and `.dtors` the other way round than the arrays.
        let backwards = !self.uses_init_array();
        if backwards {
            list.reverse();
        }
        for Structor { priority, function, key } in list {
            let key = key.map(|id| module.global(id));
            // The object that defines the key has the entry too.
            if key.is_some_and(Global::is_declaration) {
                continue;
            }
            let mut section = Section::standard(family);
            if priority < DEFAULT_PRIORITY {
                if self.machine.target().object.has_only_ctors {
                    let target = self.machine.target().name;
                    let name = module.global(function).display_name();
                    bail!("`@{name}` has a priority, which the start-up code of {target} lacks");
                }
                let rank = if backwards { DEFAULT_PRIORITY - priority } else { priority };
                section.key.name = format!("{family}.{rank:05}").into_bytes().into();
            }
            section.key.group = key.and_then(|key| group_of(module, key));
            self.start_pointer(section);
            self.address_of(function);
        }
        Ok(())
    }

    fn start_pointer(&mut self, section: Section) {
        self.enter(section);
        self.out.align(self.machine.pointer().bytes().into());
    }

    fn address_of(&mut self, id: GlobalId) {
        let symbol = self.out.symbol(Name::Global(id));
        let width = self.machine.pointer().bytes() as u8;
        match code_pointers::is_function(self.module, id) {
            true => code_pointers::write_pointer(self.out, self.machine, symbol.into(), width),
            false => self.out.value(symbol.into(), width),
        }
        self.usage[id.index()] |= Usage::REFERENCED;
    }

    /// The pointer through which exception tables reach a global.
    fn pointer_to(&mut self, id: GlobalId) {
        let name = pointer_name(self.module, id);
        let symbol = self.out.symbol(name.clone());
        let mut section = Section::standard(".data");
        if let (Name::Text(signature), false) = (name, self.module.global(id).linkage.is_local()) {
            section.key.name = [b".data.", &*signature].concat().into();
            section.key.group = Some(Group { signature, comdat: true });
            for attribute in
                [SymbolAttribute::HIDDEN, SymbolAttribute::WEAK, SymbolAttribute::OBJECT]
            {
                self.out.symbol_attribute(symbol, attribute);
            }
            self.out.size(symbol, Value::number(self.machine.pointer().bytes().into()));
        }
        self.start_pointer(section);
        self.out.place(symbol);
        self.address_of(id);
    }

    /// A hidden name that nothing uses is left out, since the linker would demand a definition.
    fn declare(&mut self, id: GlobalId, global: &Global) {
        let weak = global.linkage == Linkage::ExternWeak;
        let used = self.usage[id.index()].contains(Usage::REFERENCED);
        if weak || (used && global.visibility != dagsmith_ir::Visibility::Default) {
            let symbol = self.out.symbol(Name::Global(id));
            if weak {
                self.out.symbol_attribute(symbol, SymbolAttribute::WEAK);
            }
            linkage::show_visibility(self.out, symbol, global);
        }
    }
}

fn defined_variable<'a>(
    machine: &Machine,
    module: &'a Module,
    usage: &[Usage],
    id: GlobalId,
) -> Option<DefinedVariable<'a>> {
    let global = module.global(id);
    let value = global.variable()?.initializer.as_ref()?;
    Some(DefinedVariable::new(
        machine,
        module,
        global,
        value,
        usage[id.index()].contains(Usage::RETAINED),
    ))
}
