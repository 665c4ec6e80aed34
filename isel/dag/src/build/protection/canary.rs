//! The stack protector: a canary between the locals and the saved registers, which is a copy of a
//! secret guard and is compared with it before the function returns.
//!
//! The guard is a variable, or lies at an offset from the thread pointer. The system decides which,
//! unless the module's `stack-protector-guard` flags do.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::lowering::Snippet;
use dagsmith_desc::{Modifier, Op};
use dagsmith_ir::Type;
use dagsmith_mir::{InstFlags, Operand, Symbol, SymbolOperand};

use crate::build::DagBuilder;
use crate::build::asm::{SnippetInput, snippets};
use crate::build::branch::RARE;
use crate::build::values::ValueRegisters;
use crate::calls::Glued;
use crate::graph::{Memory, Value};

pub(in crate::build) fn store_canary(builder: &mut DagBuilder) {
    if let Some(slot) = builder.incoming.canary {
        let guard = stack_guard(builder);
        let address = builder.dag.frame_index(builder.pointer, slot);
        builder.store(guard, address, volatile_word(builder));
    }
}

/// Goes on in a new block if the canary is intact, and carries `values` there.
pub(crate) fn check_canary(builder: &mut DagBuilder, values: &mut [Value]) {
    let Some(slot) = builder.incoming.canary else { return };
    let held: Vec<ValueRegisters> =
        values.iter().map(|&value| builder.export(value, Extend::Any)).collect();
    // In one DAG with the store of the canary, the guard's address would be kept across the whole
    // body, where an overrun could reach it.
    let check = builder.new_block();
    builder.jump(check);
    builder.open(check);
    let guard = stack_guard(builder);
    let address = builder.dag.frame_index(builder.pointer, slot);
    let canary = builder.load(builder.pointer, address, volatile_word(builder));
    let is_intact = builder.dag.compare(Op::seteq, guard, canary);
    let intact = builder.new_block();
    let smashed = builder.new_block();
    builder.branch(is_intact, [intact, smashed], 1.0 - RARE);
    builder.open(smashed);
    let mut failure =
        builder.runtime(builder.machine.target().hooks.stack_guard_failure, &[], false, Type::VOID);
    failure.flags |= InstFlags::NO_RETURN;
    builder.make_call(failure);
    builder.end_unreachable();
    builder.open(intact);
    for (value, held) in values.iter_mut().zip(held) {
        *value = builder.import(held);
    }
}

pub(in crate::build) fn volatile_word(builder: &DagBuilder) -> Memory {
    Memory { volatile: true, ..Memory::aligned(builder.pointer.bytes()) }
}

/// The value that the canary must have.
pub(in crate::build) fn stack_guard(builder: &mut DagBuilder) -> Value {
    load_guard(builder).unwrap_or_else(|place| {
        let target = builder.machine.target().name;
        builder.fail(format!("{target} cannot read the stack protector's guard {place}"));
        builder.dag.zero(builder.pointer)
    })
}

/// Fails with the place that it cannot read.
fn load_guard(builder: &mut DagBuilder) -> Result<Value, String> {
    let module = builder.module;
    let hooks = &builder.machine.target().hooks;
    let flag = |name| module.string_flag(name).filter(|value| !value.is_empty());
    let register = flag("stack-protector-guard-reg");
    let symbol = flag("stack-protector-guard-symbol");
    let offset = module.int_flag("stack-protector-guard-offset");
    let offset = offset.or((hooks.system_guard_offset)(builder.machine));
    let is_thread_local = match flag("stack-protector-guard") {
        None => offset.is_some() || register.is_some(),
        Some("tls") => true,
        Some("global") => false,
        Some(other) => return Err(format!("from a `{other}`")),
    };
    let address = match (is_thread_local, symbol, offset.or(hooks.stack_guard_offset)) {
        (false, ..) => builder.external_address(symbol.unwrap_or(hooks.stack_guard)),
        (true, Some(name), _) => {
            let external = || Symbol::External(name.to_owned().into());
            let symbol = module.find(name).map_or_else(external, Symbol::Global);
            let symbol = builder.cx.function.intern(symbol);
            let operand = SymbolOperand { symbol, modifier: Modifier::NONE, offset: 0 };
            return load_from_segment(builder, register, Operand::Symbol(operand));
        }
        (true, None, Some(offset)) => match guard_base(builder, register) {
            Some(base) => builder.dag.offset(base, offset),
            None => return load_from_segment(builder, register, Operand::Imm(offset)),
        },
        (true, None, None) => return Err("from a thread's memory without an offset".into()),
    };
    Ok(builder.load(builder.pointer, address, volatile_word(builder)))
}

/// The thread pointer, or the reserved register of this name.
fn guard_base(builder: &mut DagBuilder, name: Option<&str>) -> Option<Value> {
    let Some(name) = name else {
        return Some(builder.dag.leaf(Op::thread_pointer, builder.pointer, 0));
    };
    let reg =
        builder.machine.reg_named(name).filter(|&reg| builder.machine.reserved().contains(reg))?;
    let mut run = Glued::after(builder.effect_chain());
    let base = run.read(builder.dag, reg, builder.pointer);
    builder.chain = run.chain;
    Some(base)
}

fn load_from_segment(
    builder: &mut DagBuilder,
    name: Option<&str>,
    place: Operand,
) -> Result<Value, String> {
    let is_symbol = place.imm().is_none();
    match (builder.machine.target().hooks.guard_load)(name.unwrap_or_default(), is_symbol) {
        Some(text) => {
            let snippet = Snippet { text, constraints: "=r,i" };
            Ok(snippets::apply_snippet(builder, snippet, SnippetInput::Constant(place)))
        }
        None if is_symbol => Err("from a symbol in a thread's memory".into()),
        None => Err(format!("through `{}`", name.unwrap_or_default())),
    }
}
