//! Which globals a function mentions, and what it does with them.

use super::Program;
use crate::body::Def;
use crate::optimize::Context;
use crate::optimize::analysis::usage::{Usage, Usages};
use crate::optimize::pipeline::Worker;
use crate::{Body, Global, GlobalId, GlobalKind, Module, Symbol, Value};

#[derive(Clone, Copy)]
pub(super) struct Reference {
    pub id: GlobalId,
    usage: Usage,
    /// How many calls name it, with its own type.
    pub calls: u32,
}

/// By rising id. A global may stand more than once.
#[derive(Default)]
pub(super) struct References(pub Vec<Reference>);

impl References {
    pub fn of(cx: Context, body: &Body, worker: &mut Worker) -> Self {
        // Only the first survey asks how globals are used.
        let usages =
            (!cx.program.is_surveyed).then(|| Usages::scan(cx, body, worker.flow_of(body)));
        let mut is_seen = vec![false; body.value_count()];
        let mut found = References::default();
        let mut aggregates = Vec::new();
        for inst in body.all_insts() {
            if let Some(call) = body.call(inst).filter(|call| call.function(cx.module).is_some()) {
                found.0.extend(call.direct.map(|id| Reference {
                    id,
                    usage: Usage::empty(),
                    calls: 1,
                }));
            }
            for &operand in body.operands(inst) {
                if body.is_constant(operand)
                    && !std::mem::replace(&mut is_seen[operand.index()], true)
                {
                    let usage = usages.as_ref().map_or(Usage::all(), |it| it.of(operand));
                    found.visit(body, operand, usage, &mut aggregates);
                }
            }
        }
        while let Some(aggregate) = aggregates.pop() {
            for &element in body.operands(aggregate) {
                found.visit(body, element, Usage::all(), &mut aggregates);
            }
        }
        for word in &body.func_sanitize {
            word.for_each_symbol(&mut |symbol| found.add(symbol_owner(symbol)));
        }
        found.0.retain(|reference| reference.id.index() < cx.module.global_count());
        found.0.sort_by_key(|reference| reference.id);
        found
    }

    fn visit(&mut self, body: &Body, constant: Value, usage: Usage, aggregates: &mut Vec<Value>) {
        match body.node(constant).def {
            Def::Global(id, _) => self.0.push(Reference { id, usage, calls: 0 }),
            Def::BlockAddress(address) => self.add(address.function),
            Def::Aggregate => aggregates.push(constant),
            _ => {}
        }
    }

    pub fn add(&mut self, id: GlobalId) {
        self.0.push(Reference { id, usage: Usage::all(), calls: 0 });
    }
}

fn symbol_owner(symbol: Symbol) -> GlobalId {
    match symbol {
        Symbol::Global(id) => id,
        Symbol::Block(address) => address.function,
    }
}

/// Calls `visit` with each global that `global` mentions outside a body.
pub(super) fn for_each_mention(global: &Global, mut visit: impl FnMut(GlobalId)) {
    let (constants, other) = match &global.kind {
        GlobalKind::Function(it) => ([it.prefix.as_ref(), it.prologue.as_ref()], it.personality),
        GlobalKind::Variable(it) => ([it.initializer.as_ref(), None], it.associated),
        GlobalKind::Alias(target) | GlobalKind::IFunc(target) => ([Some(target), None], None),
    };
    other.into_iter().for_each(&mut visit);
    for constant in constants.into_iter().flatten() {
        constant.for_each_symbol(&mut |symbol| visit(symbol_owner(symbol)));
    }
}

/// Gathers what the whole module does with each global.
pub(super) fn survey(module: &Module, program: &mut Program, functions: &[GlobalId]) {
    for (id, global) in module.globals() {
        // A section of its own is how a linker script finds a variable that has no name outside.
        let is_own = global.linkage.is_local()
            && global.section.is_none()
            && global.variable().is_none_or(|variable| !variable.externally_initialized);
        if !is_own {
            program.globals[id.index()].usage = Usage::all();
        }
        for_each_mention(global, |other| program.globals[other.index()].usage = Usage::all());
    }
    for function in functions {
        let references = std::mem::take(&mut program.globals[function.index()].references);
        for reference in &references.0 {
            let state = &mut program.globals[reference.id.index()];
            state.usage |= reference.usage;
            state.calls += reference.calls;
        }
        program.globals[function.index()].references = references;
    }
    program.is_surveyed = true;
}
