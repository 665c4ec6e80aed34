//! Tells the linker how to treat each global's name.

use dagsmith_desc::{Features, Machine, SymbolId};
use dagsmith_ir::{
    ComdatKind, Global, GlobalId, GlobalKind, Linkage, Module, Result, Visibility, bail,
};

use crate::streamer::Streamer;
use crate::symbol::{Name, PRIVATE, SymbolAttribute, symbol_name};

/// Gives the symbol of a definition its binding and visibility.
pub(crate) fn describe(
    out: &mut dyn Streamer,
    module: &Module,
    symbol: SymbolId,
    id: GlobalId,
) -> Result<()> {
    let global = module.global(id);
    if let Some(comdat) = global.comdat.map(|id| module.comdat(id))
        && !matches!(comdat.kind, ComdatKind::Any | ComdatKind::NoDeduplicate)
    {
        bail!("ELF has no comdats of the kind `{}`", comdat.kind.name());
    }
    match global.linkage {
        Linkage::Private | Linkage::Internal => return Ok(()),
        linkage if linkage.is_weak() => out.symbol_attribute(symbol, SymbolAttribute::WEAK),
        // One that cannot be a common symbol is still one of many definitions.
        Linkage::Common if !is_common(global) => {
            out.symbol_attribute(symbol, SymbolAttribute::WEAK)
        }
        Linkage::Common => {}
        _ => out.symbol_attribute(symbol, SymbolAttribute::GLOBAL),
    }
    show_visibility(out, symbol, global);
    Ok(())
}

/// Whether the linker allocates it, once for all the objects that have it.
pub(crate) fn is_common(global: &Global) -> bool {
    global.linkage == Linkage::Common
        && global.thread_local.is_none()
        && global.section.is_none()
        && global.address_space == 0
}

pub(crate) fn show_visibility(out: &mut dyn Streamer, symbol: SymbolId, global: &Global) {
    match global.visibility {
        Visibility::Default => {}
        Visibility::Hidden => out.symbol_attribute(symbol, SymbolAttribute::HIDDEN),
        Visibility::Protected => out.symbol_attribute(symbol, SymbolAttribute::PROTECTED),
    }
}

/// Puts a global's symbol at the next byte.
pub(crate) fn place(
    out: &mut dyn Streamer,
    machine: &Machine,
    module: &Module,
    symbol: SymbolId,
    id: GlobalId,
) {
    out.place(symbol);
    if let Some(name) = local_alias(machine, module, id) {
        let alias = out.symbol(name);
        out.place(alias);
    }
}

/// The private name by which code reaches a global that it takes for its own, but that the linker
/// of a shared library would let another library replace.
#[inline]
pub(crate) fn local_alias(machine: &Machine, module: &Module, id: GlobalId) -> Option<Name> {
    let global = module.global(id);
    let replaceable = global.dso_local
        && global.linkage == Linkage::External
        && global.visibility == Visibility::Default
        && machine.has(Features::PIC)
        && matches!(global.kind, GlobalKind::Function(_) | GlobalKind::Variable(_))
        && !global.is_declaration()
        && global.thread_local.is_none()
        && global.comdat.is_none()
        && module.int_flag("PIE Level").is_none();
    replaceable.then(|| Name::text([PRIVATE.as_bytes(), &symbol_name(global), b"$local"].concat()))
}

/// The name of the pointer through which exception tables reach a global. All objects share it,
/// unless the global is this module's own.
pub(crate) fn pointer_name(module: &Module, id: GlobalId) -> Name {
    let global = module.global(id);
    let prefix = if global.linkage.is_local() { PRIVATE } else { "" };
    Name::text([prefix.as_bytes(), b"DW.ref.", &symbol_name(global)].concat())
}
