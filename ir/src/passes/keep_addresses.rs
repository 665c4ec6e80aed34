//! Keeps, in unoptimised code, the address of each variable that is not in the frame.
//!
//! A variable-length array, a result and an argument that is passed in memory are reached through a
//! pointer. Its register is reused after its last use, and a debugger could then no longer show the
//! variable. So the pointer is also stored in a slot, through which the variable is declared.
//!
//! Which pointers are kept does not depend on debug records, so `-g` changes no instruction.

use rustc_hash::FxHashMap;

use crate::{Block, Body, FnFlags, MemAccess, Module, Op, ParamFlags, Type, Value};

/// Gives a slot to each such pointer that has none, and returns their number.
pub fn keep_addresses(module: &Module, body: &mut Body) -> u32 {
    let function = module.function(body.function());
    if module.attrs(function.attrs).has(FnFlags::NAKED) {
        return 0;
    }
    let mut slots = FxHashMap::default();
    let mut allocas = Vec::new();
    let mut keep = |body: &mut Body, pointer: Value| {
        let align = module.types().align_of(Type::PTR);
        let one = body.const_int(Type::I32, 1);
        let slot = body.create(Op::Alloca { ty: Type::PTR, align }, Type::PTR, &[one], &[]);
        slots.insert(pointer, slot);
        allocas.push(slot);
        body.create(Op::Store(MemAccess::plain(align)), Type::VOID, &[pointer, slot], &[])
    };
    let stored = stored_on_entry(body);
    let mut stores = Vec::new();
    for (arg, attrs) in body.args().zip(&function.params) {
        // Front ends give an alignment to each pointer that stands for a value.
        let is_variable = attrs.has(ParamFlags::SRET) || attrs.align.is_some();
        let is_in_frame = attrs.has(ParamFlags::BYVAL);
        if is_variable
            && !is_in_frame
            && body.ty(arg) == Type::PTR
            && stored.binary_search(&arg).is_err()
        {
            stores.push(keep(body, arg));
        }
    }
    for block in body.blocks() {
        if !body.insts(block).iter().any(|&inst| is_dynamic_alloca(body, inst)) {
            continue;
        }
        let old = body.insts(block).to_vec();
        let mut new = Vec::with_capacity(old.len() + 1);
        for (position, &inst) in old.iter().enumerate() {
            new.push(inst);
            if is_dynamic_alloca(body, inst)
                && stored_in_frame(body, old[position + 1]) != Some(inst)
            {
                new.push(keep(body, inst));
            }
        }
        body.set_insts(block, &new);
    }
    if !slots.is_empty() {
        body.set_insts(Block::ENTRY, &[&allocas, &stores, body.insts(Block::ENTRY)].concat());
        body.declare_through(&slots);
    }
    slots.len() as u32
}

fn is_alloca(body: &Body, value: Value) -> bool {
    matches!(body.op(value), Some(Op::Alloca { .. }))
}

fn is_dynamic_alloca(body: &Body, inst: Value) -> bool {
    is_alloca(body, inst)
        && body.ty(inst) == Type::PTR
        && (body.block_of(inst) != Some(Block::ENTRY) || !body.is_constant(body.operands(inst)[0]))
}

/// What `inst` stores, if it is a store to an alloca.
fn stored_in_frame(body: &Body, inst: Value) -> Option<Value> {
    match (body.op(inst)?, body.operands(inst)) {
        (Op::Store(_), &[value, address]) if is_alloca(body, address) => Some(value),
        _ => None,
    }
}

/// What the function stores in its frame before it does anything else, sorted.
fn stored_on_entry(body: &Body) -> Vec<Value> {
    let opening = body.insts(Block::ENTRY).iter().filter(|&&inst| !is_alloca(body, inst));
    let mut stored: Vec<_> = opening.map_while(|&inst| stored_in_frame(body, inst)).collect();
    stored.sort_unstable();
    stored
}
