//! Chooses the section of each function and variable.

use dagsmith_desc::{Features, Machine};
use dagsmith_ir::{
    ComdatKind, Constant, ConstantKind, Global, GlobalId, Module, TypeKind, UnnamedAddr,
};
use object::elf::{
    SHF_ALLOC, SHF_EXCLUDE, SHF_EXECINSTR, SHF_GNU_RETAIN, SHF_STRINGS, SHF_TLS, SHF_WRITE,
};

use super::linkage::is_common;
use crate::Options;
use crate::section::{Group, Section};
use crate::symbol::{name_parts, symbol_name};

/// The sections that tools read from the file, and that are no part of the program's image.
const UNLOADED: [&[u8]; 6] = [
    b".llvmbc",
    b".llvmcmd",
    b"__llvm_covmap",
    b"__llvm_covfun",
    b"__llvm_covdata",
    b"__llvm_covnames",
];

/// The group that a global belongs to.
pub(crate) fn group_of(module: &Module, global: &Global) -> Option<Group> {
    let comdat = module.comdat(global.comdat?);
    // Other compilers' objects must find the same signature, so a private name gets no prefix.
    let signature = comdat.name.strip_prefix(b"\x01").unwrap_or(&comdat.name).into();
    Some(Group { signature, comdat: comdat.kind != ComdatKind::NoDeduplicate })
}

/// The section called `family`, or with `apart` one of the global's own in that family.
fn in_family(module: &Module, global: &Global, family: &'static str, apart: bool) -> Section {
    let mut section = Section::standard(family);
    if apart || global.comdat.is_some() {
        let (prefix, name) = name_parts(global);
        section.key.name = [family.as_bytes(), b".", prefix.as_bytes(), name].concat().into();
        section.key.group = group_of(module, global);
    }
    section
}

/// The section that a global asks for by name, with at least `flags`.
fn requested(module: &Module, global: &Global, flags: u32) -> Option<Section> {
    let name = global.section.as_deref().filter(|name| !name.is_empty())?;
    Some(named(module, global, name, flags))
}

fn named(module: &Module, global: &Global, name: &[u8], flags: u32) -> Section {
    let mut section = Section::named(name.to_vec());
    section.flags |= flags;
    section.key.group = group_of(module, global);
    section
}

/// With `retained`, a section that the linker keeps even if nothing refers to it.
fn retain(mut section: Section, global: &Global, retained: bool) -> Section {
    if retained {
        section.flags |= SHF_GNU_RETAIN;
        // Other globals may ask for the same name, and may still be dropped.
        section.key.unique = global.section.as_ref().map(|_| 1);
    }
    section
}

#[doc(alias("TargetLoweringObjectFile", "SectionForGlobal"))]
pub(crate) fn function_section(
    options: &Options,
    module: &Module,
    id: GlobalId,
    retained: bool,
) -> Section {
    let global = module.global(id);
    // Older versions of clang record `#pragma clang section` in an attribute.
    let by_pragma = || {
        let name = module.attrs(module.function(id).attrs).string("implicit-section-name")?;
        Some(named(module, global, name.as_bytes(), SHF_ALLOC | SHF_EXECINSTR))
    };
    let section = requested(module, global, SHF_ALLOC | SHF_EXECINSTR).or_else(by_pragma);
    retain(
        section.unwrap_or_else(|| {
            in_family(module, global, ".text", options.function_sections || retained)
        }),
        global,
        retained,
    )
}

/// The section of `family` for a table that goes wherever a function goes.
pub(crate) fn companion_section(
    options: &Options,
    module: &Module,
    function: GlobalId,
    family: &'static str,
) -> Section {
    let global = module.global(function);
    in_family(module, global, family, options.function_sections || global.section.is_some())
}

/// The section called `name` for a record about a function, which the linker drops with the function.
pub(crate) fn record_section(module: &Module, function: GlobalId, name: &str) -> Section {
    let global = module.global(function);
    let mut section = Section::named(name.as_bytes().to_vec());
    section.key.group = group_of(module, global);
    section.key.linked_to = Some(symbol_name(global).into());
    section
}

/// The symbol that brings in the start-up code which `section` needs, if the target has one.
pub(crate) fn startup_symbol(machine: &Machine, section: &Section) -> Option<&'static str> {
    let mut rows = machine.target().object.startup_symbols.iter();
    rows.find(|(family, _)| section.key.name.starts_with(family.as_bytes())).map(|row| row.1)
}

/// A variable that the module defines.
pub(crate) struct DefinedVariable<'a> {
    pub global: &'a Global,
    pub value: &'a Constant,
    pub size: u64,
    pub align: u64,
    /// It is in `llvm.used`.
    pub retained: bool,
}

impl<'a> DefinedVariable<'a> {
    pub fn new(
        machine: &Machine,
        module: &Module,
        global: &'a Global,
        value: &'a Constant,
        retained: bool,
    ) -> Self {
        let size = module.types().size_of(value.ty);
        let mut align = module.alignment_of(global);
        // The variables of a named section are often read as an array.
        if let (None, Ok(asked)) = (&global.section, u32::try_from(align)) {
            align = align.max((machine.target().hooks.data_align)(machine, size, asked).into());
        }
        align = align.max(machine.least_alignment().into());
        DefinedVariable { global, value, size, align, retained }
    }

    pub fn section(&self, options: &Options, machine: &Machine, module: &Module) -> Section {
        let variable = self.global.variable();
        // A symbol that no section of this object defines cannot be linked to.
        let associated = variable
            .and_then(|variable| Some(module.global(variable.associated?)))
            .filter(|other| !other.is_declaration() && !is_common(other));
        let apart = associated.is_some() || self.retained;
        let mut section = self.section_by_contents(options, machine, module, apart);
        section.key.linked_to = associated.map(|other| symbol_name(other).into());
        if variable.is_some_and(|variable| variable.excluded) && self.global.section.is_some() {
            section.flags = SHF_EXCLUDE;
        } else if UNLOADED.contains(&&*section.key.name) {
            section.flags &= !(SHF_ALLOC | SHF_WRITE);
        }
        retain(section, self.global, self.retained)
    }

    /// With `apart`, a section that no other variable has, unless it asks for one by name.
    fn section_by_contents(
        &self,
        options: &Options,
        machine: &Machine,
        module: &Module,
        apart: bool,
    ) -> Section {
        let global = self.global;
        let constant = global
            .variable()
            .is_some_and(|variable| variable.constant && !variable.externally_initialized);
        let addresses = constant && holds_address(module, self.value);
        let read_only = constant && !(addresses && machine.has(Features::PIC));
        let thread_local = global.thread_local.is_some();
        let is_zero = options.zeros_in_bss && self.value.is_zero();
        let flags = SHF_ALLOC
            | if thread_local {
                SHF_TLS | SHF_WRITE
            } else if read_only {
                0
            } else {
                SHF_WRITE
            };
        if let Some(section) = requested(module, global, flags) {
            return section;
        }
        if let Some(space) = machine.memories().space(global.address_space) {
            let apart = options.data_sections || apart;
            let mut section = in_family(module, global, space.section, apart);
            section.flags |= SHF_ALLOC | if space.is_writable { SHF_WRITE } else { 0 };
            return section;
        }
        if let Some(attrs) = global.variable().and_then(|it| it.attrs).filter(|_| !thread_local) {
            let is_zero = !constant && is_zero;
            let pragma = match (constant, read_only) {
                (true, true) => "rodata-section",
                (true, false) => "relro-section",
                _ if is_zero => "bss-section",
                _ => "data-section",
            };
            if let Some(name) = module.attrs(attrs).string(pragma).filter(|name| !name.is_empty()) {
                let mut section = named(module, global, name.as_bytes(), flags);
                section.kind = if is_zero { object::elf::SHT_NOBITS } else { section.kind };
                return section;
            }
        }
        if let Some(section) = self.merged(module).filter(|_| constant && !thread_local && !apart) {
            return section;
        }
        let small_limit =
            module.int_flag("SmallDataLimit").filter(|_| machine.target().object.small_data);
        let small = (1..=small_limit.unwrap_or(0)).contains(&(self.size as i64));
        let family = match (thread_local, constant) {
            (true, _) if is_zero => ".tbss",
            (true, _) => ".tdata",
            (_, true) if read_only => ".rodata",
            (_, true) => ".data.rel.ro",
            _ if is_zero => {
                if small {
                    ".sbss"
                } else {
                    ".bss"
                }
            }
            _ => {
                if small {
                    ".sdata"
                } else {
                    ".data"
                }
            }
        };
        in_family(module, global, family, options.data_sections || apart)
    }

    /// The section in which the linker keeps one copy of equal constants, if it may go there.
    fn merged(&self, module: &Module) -> Option<Section> {
        let global = self.global;
        if global.unnamed_addr != UnnamedAddr::Global
            || !global.linkage.is_local()
            || global.comdat.is_some()
        {
            return None;
        }
        if let Some(width) =
            string_width(module, self.value).filter(|&width| self.align >= width.into())
        {
            let name = format!(".rodata.str{width}.{}", self.align);
            return Some(Section::named(name.into_bytes()).merging(width, SHF_STRINGS));
        }
        let mut symbols = 0;
        self.value.for_each_symbol(&mut |_| symbols += 1);
        Section::of_constants(self.size, self.align).filter(|_| symbols == 0)
    }
}

/// The size of a character, if `value` is a string whose only zero is its last.
fn string_width(module: &Module, value: &Constant) -> Option<u32> {
    let (ConstantKind::Data(bytes), TypeKind::Array { element, .. }) =
        (&value.kind, module.types().kind(value.ty))
    else {
        return None;
    };
    let width = element.int_bits().filter(|bits| matches!(bits, 8 | 16 | 32))? / 8;
    let end = bytes
        .chunks(width as usize)
        .position(|character| character.iter().all(|&byte| byte == 0))?;
    ((end + 1) * width as usize == bytes.len()).then_some(width)
}

/// Whether the loader must write to it, as it need not for a distance between two symbols.
fn holds_address(module: &Module, value: &Constant) -> bool {
    match &value.kind {
        ConstantKind::Aggregate(parts) => parts.iter().any(|part| holds_address(module, part)),
        ConstantKind::Global(_)
        | ConstantKind::DsoLocalEquivalent(_)
        | ConstantKind::NoCfi(_)
        | ConstantKind::BlockAddress(_) => true,
        ConstantKind::Expr(_) => {
            module.relocatable(value).is_none_or(|sum| sum.plus.is_some() != sum.minus.is_some())
        }
        _ => false,
    }
}
