//! Edits a body to match a plan.

use super::merge::Plan;
use crate::{Block, Body, Flags, Module, Op, Type, Value};

/// Returns the number of copies removed. The `assertions` have held, and go too: an inliner that
/// ran later would carry them into callers, of which they are not true.
pub(super) fn apply(module: &Module, body: &mut Body, plan: &Plan, assertions: &[Value]) -> u32 {
    let elided = plan.verdicts.iter().filter(|verdict| verdict.obstacle.is_none());
    let elided: Vec<Value> = elided.map(|verdict| verdict.copy).collect();
    if elided.is_empty() && assertions.is_empty() {
        return 0;
    }
    super::variables::add_records(body, &plan.changes);
    let mut stays = vec![true; body.value_count()];
    let removed = elided.iter().chain(&plan.stale_markers).chain(assertions);
    for inst in removed {
        stays[inst.index()] = false;
    }

    // A host may have been declared after its guest, so the hosts go to the top.
    let mut hosts = Vec::new();
    let mut fields = Vec::new();
    let mut replacements: Vec<Value> = (0..body.value_count()).map(Value::from_index).collect();
    for step in &plan.moves {
        if let Some(Op::Alloca { ty, .. }) = body.op(step.host)
            && std::mem::take(&mut stays[step.host.index()])
        {
            body.set_op(step.host, Op::Alloca { ty, align: step.host_align });
            hosts.push(step.host);
        }
        stays[step.alloca.index()] = false;
        if step.offset == 0 {
            replacements[step.alloca.index()] = step.host;
        } else {
            let offset = body.const_int(module.types().pointer_int(), step.offset);
            body.set_op(step.alloca, Op::GetElementPtr { source: Type::I8 });
            body.set_operands(step.alloca, &[step.host, offset]);
            body.set_flags(step.alloca, Flags::INBOUNDS);
            fields.push(step.alloca);
        }
    }
    body.retain_insts(|inst| stays[inst.index()]);
    let entry = [&hosts, &fields, body.insts(Block::ENTRY)].concat();
    body.set_insts(Block::ENTRY, &entry);
    body.replace_uses(|value| replacements.get(value.index()).copied().unwrap_or(value));
    elided.len() as u32
}
