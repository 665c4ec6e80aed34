//! Removes the definitions that nothing uses, in this module or outside it.

use super::Program;
use super::references::for_each_mention;
use crate::debug::DebugOperand;
use crate::module::BodySource;
use crate::{Body, Global, GlobalId, GlobalKind, Linkage, Module};

/// Whether every module that needs `global` has a definition of its own.
fn is_optional(global: &Global) -> bool {
    use Linkage::*;
    let is_tied = global.variable().is_some_and(|variable| variable.associated.is_some());
    let is_plain = global.function().is_some() || global.variable().is_some();
    matches!(global.linkage, Private | Internal | LinkOnce | LinkOnceOdr | AvailableExternally)
        && is_plain
        && !is_tied
}

pub(super) fn remove(module: &mut Module, program: &mut Program) -> u32 {
    let mut members = vec![Vec::new(); module.comdats().len()];
    let mut pending = Vec::new();
    for (id, global) in module.globals() {
        if let Some(comdat) = global.comdat {
            members[comdat.index()].push(id);
        }
        if !is_optional(global) && !global.is_bare() {
            pending.push(id);
        }
    }
    let mut is_used = vec![false; module.global_count()];
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut is_used[id.index()], true) {
            continue;
        }
        let global = module.global(id);
        for_each_mention(global, |other| pending.push(other));
        pending
            .extend(program.globals[id.index()].references.0.iter().map(|reference| reference.id));
        // The linker keeps or drops a group whole.
        if let Some(comdat) = global.comdat {
            pending.append(&mut members[comdat.index()]);
        }
    }
    let mut count = 0;
    for id in (0..is_used.len()).filter(|&index| !is_used[index]).map(GlobalId::from_index) {
        if !module.global(id).is_bare() {
            undefine(module.global_mut(id));
            program.globals[id.index()] = Default::default();
            count += 1;
        }
    }
    count
}

/// Leaves a declaration that nothing mentions, since ids must stay as they are.
fn undefine(global: &mut Global) {
    let mut bare = Global::new(global.name(), global.value_type, global.kind.clone());
    match &mut bare.kind {
        GlobalKind::Function(function) => {
            function.body = BodySource::None;
            function.personality = None;
            function.prefix = None;
            function.prologue = None;
            function.subprogram = None;
        }
        GlobalKind::Variable(variable) => variable.initializer = None,
        GlobalKind::Alias(_) | GlobalKind::IFunc(_) => unreachable!("they are not optional"),
    }
    bare.address_space = global.address_space;
    bare.is_removed = true;
    *global = bare;
}

/// Takes the addresses of what has been removed out of the debug records of `body`.
pub(super) fn forget_in_records(module: &Module, body: &mut Body) {
    let is_removed = |id| module.global(id).is_removed;
    crate::optimize::edit::records::forget_where(body, |body, _, record| {
        body.record_operands(record)
            .any(|it| matches!(it, DebugOperand::Global { id, .. } if is_removed(id)))
    });
}
