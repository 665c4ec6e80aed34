//! Omits the branch-target mark at the entry of each function that only direct calls can reach.
//!
//! Under branch protection, every mark is a place to which an attacker may still steer an indirect
//! call. A local function whose address is never taken needs none. Finding those takes one more
//! reading of every body, so it is done only for a module that asks for marks.

use dagsmith_ir::{
    Body, Constant, FnFlags, GlobalId, GlobalKind, Module, Symbol, Value, ValueKind,
};

/// Gives `nocf_check` to the local functions of `module` whose address is not taken.
pub(crate) fn spare_direct_callees(module: &mut Module) {
    let is_set = |flag| module.int_flag(flag).is_some_and(|value| value != 0);
    if !is_set("cf-protection-branch") && !is_set("branch-target-enforcement") {
        return;
    }
    let is_local = |&id: &GlobalId| module.global(id).linkage.is_local();
    let locals: Vec<GlobalId> = module.definitions().filter(is_local).collect();
    if locals.is_empty() {
        return;
    }
    let Some(is_taken) = taken_addresses(module) else { return };
    for id in locals.into_iter().filter(|id| !is_taken[id.index()]) {
        let mut attrs = module.attrs(module.function(id).attrs).clone();
        // A tracer's trampoline comes back to a patched function through a register.
        if !attrs.strings().any(|(key, _)| key.starts_with("patchable")) {
            attrs.flags |= FnFlags::NOCF_CHECK;
            module.function_mut(id).attrs = module.intern_attrs(attrs);
        }
    }
}

/// For each global, whether anything but a direct call names it. `None` if a body cannot be read,
/// which is reported when it is compiled.
fn taken_addresses(module: &Module) -> Option<Vec<bool>> {
    let mut is_taken = vec![false; module.global_count()];
    let mut take = |id: GlobalId| is_taken[id.index()] = true;
    let mut body = Body::new();
    for (id, global) in module.globals() {
        match &global.kind {
            GlobalKind::Function(function) => {
                if let Some(routine) = function.personality {
                    take(routine);
                }
                for data in function.prefix.iter().chain(&function.prologue) {
                    visit_constant(data, &mut take);
                }
                if !global.is_declaration() {
                    module.read_body(id, &mut body).ok()?;
                    visit_body(&body, &mut take);
                }
            }
            GlobalKind::Variable(variable) => {
                if let Some(value) = &variable.initializer {
                    visit_constant(value, &mut take);
                }
            }
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                visit_constant(target, &mut take)
            }
        }
    }
    Some(is_taken)
}

fn visit_constant(constant: &Constant, take: &mut impl FnMut(GlobalId)) {
    constant.for_each_symbol(&mut |symbol| {
        if let Symbol::Global(id) = symbol {
            take(id);
        }
    });
}

fn visit_body(body: &Body, take: &mut impl FnMut(GlobalId)) {
    for user in (0..body.value_count()).map(Value::from_index) {
        let operands = match body.kind(user) {
            ValueKind::Aggregate(elements) => elements,
            ValueKind::Inst(_) => match body.call(user) {
                Some(call) if call.direct.is_some() => call.args,
                _ => body.operands(user),
            },
            _ => continue,
        };
        for &operand in operands {
            if let ValueKind::Global { id, .. } = body.kind(operand) {
                take(id);
            }
        }
    }
}
