//! `memcpy`, `memmove` and `memset`: a few loads and stores where the hooks allow, or else a call.

use std::ops::ControlFlow;

use dagsmith_desc::cc::{Arg, Extend};
use dagsmith_desc::{Machine, Op, Ty};
use dagsmith_ir::{self as ir, Intrinsic, Type, ValueKind};
use smallvec::SmallVec;

use super::DagBuilder;
use crate::context::Context;
use crate::function::bytes_of;
use crate::graph::vector::{has_vector_registers, repeat};
use crate::graph::{Dag, Memory, Value};
use crate::legalize::libcalls::{MEMCPY, MEMMOVE, MEMSET};
use crate::options::Optional;

/// A one in each byte.
const ONES: i64 = 0x0101_0101_0101_0101;

/// One access of an expansion.
#[derive(Clone, Copy)]
struct Chunk {
    ty: Ty,
    offset: i64,
}

/// Cuts `size` bytes into the widest accesses that `align` allows, none wider than a `most`.
fn chunks(
    machine: &Machine,
    most: Ty,
    size: u64,
    align: u32,
) -> impl Iterator<Item = Chunk> + Clone + use<> {
    let is_strict = (machine.target().hooks.strict_align)(machine);
    let widest = u64::from(most.bytes().min(if is_strict { align } else { u32::MAX }));
    let word = u64::from(machine.word().bytes());
    let mut offset = 0;
    std::iter::from_fn(move || {
        let bytes = 1 << widest.min(size - offset).checked_ilog2()?;
        let ty =
            if bytes == most.bytes().into() { most } else { Ty::int(8 * word.min(bytes) as u32) };
        let start = offset as i64;
        offset += u64::from(ty.bytes());
        Some(Chunk { ty, offset: start })
    })
}

/// Copies a `byval` argument among the stack arguments. No register has its argument yet, so a
/// call can do it if that takes no stack itself.
pub(super) fn copy_in_call(
    cx: &mut Context,
    dag: &mut Dag,
    mut chain: Value,
    arg: &Arg,
    [from, to]: [Value; 2],
) -> Value {
    const MAX_STORES: usize = 16;
    let machine = cx.machine;
    let unit =
        if crate::calls::copies_from_slot(machine, arg) { machine.word().bytes() } else { 1 };
    let mut arg = *arg;
    arg.size = arg.size.next_multiple_of(unit);
    arg.align = arg.align.max(unit);
    let memory = Memory::aligned(arg.align);
    if chunks(machine, machine.word(), arg.size.into(), arg.align).nth(MAX_STORES).is_some() {
        let ty = machine.pointer();
        let mut state = dagsmith_desc::cc::CCState::for_library(machine);
        let values = [to, from, dag.constant(ty, arg.size.into())].map(|value| [value]);
        let args =
            values.each_ref().map(|parts| crate::calls::LibraryArg { ty, signed: false, parts });
        if state.analyze_arguments(&[crate::calls::library_arg(machine, ty, false); 3]).is_ok()
            && state.stack_bytes() == state.convention().home_bytes(machine)
            && let Ok(called) = crate::calls::library_call(cx, dag, chain, MEMCPY, &args, Ty::none)
        {
            return called.chain;
        }
    }
    for Chunk { ty, offset } in chunks(machine, machine.word(), arg.size.into(), arg.align) {
        let [from, to] = [from, to].map(|base| dag.offset(base, offset));
        let load = dag.load(ty, from, chain, memory.at(offset));
        chain = dag.store(ty, load.value(), to, load.chain(), memory.at(offset));
    }
    chain
}

pub(super) fn build_bulk(
    builder: &mut DagBuilder,
    inst: ir::Value,
    call: &ir::Call,
    intrinsic: Intrinsic,
    rest: &[ir::Value],
) -> ControlFlow<()> {
    use Intrinsic::*;
    let hooks = &builder.machine.target().hooks;
    let size = builder.body.as_uint(call.args[2]);
    let to = builder.value(call.args[0]);
    let mut from = builder.value(call.args[1]);
    let (name, most) = match intrinsic {
        MemMove => (MEMMOVE, hooks.max_stores_per_memmove),
        MemSet | MemSetInline => (MEMSET, hooks.max_stores_per_memset),
        _ => (MEMCPY, hooks.max_stores_per_memcpy),
    };
    let sets = matches!(intrinsic, MemSet | MemSetInline);
    if let Some(size) = size {
        let source_align = if sets { u32::MAX } else { known_align(builder, call, 1, from) };
        let align = known_align(builder, call, 0, to).min(source_align);
        // `expand-inline-memory` has left only those of a small constant length.
        let is_forced = matches!(intrinsic, MemCpyInline | MemSetInline);
        if is_forced || is_small(builder, size, align, most) {
            let memory = Memory {
                volatile: builder.body.as_uint(call.args[3]) != Some(0),
                ..Memory::aligned(align)
            };
            if sets {
                fill_inline(builder, to, from, size, memory);
            } else {
                copy_inline(builder, [to, from], size, memory, intrinsic == MemMove);
            }
            return ControlFlow::Continue(());
        }
    }
    if sets {
        from = builder.dag.resize(from, builder.c_int(), Extend::Zero);
    }
    let size = builder.value(call.args[2]);
    let size = builder.dag.resize(size, builder.pointer, Extend::Zero);
    let outgoing = builder.runtime(name, &[to, from, size], false, Type::VOID);
    builder.call_or_jump(inst, call, outgoing, rest)
}

/// Copies `size` bytes between places that do not overlap.
pub(super) fn copy_bytes(builder: &mut DagBuilder, [to, from]: [Value; 2], size: u64, align: u32) {
    if is_small(builder, size, align, builder.machine.target().hooks.max_stores_per_memcpy) {
        copy_inline(builder, [to, from], size, Memory::aligned(align), false);
    } else {
        let size = builder.dag.constant(builder.pointer, size as i64);
        builder.call_runtime(MEMCPY, &[to, from, size], Type::VOID);
    }
}

/// The accesses of an expansion, in vector registers unless the function keeps out of them.
fn accesses(
    builder: &DagBuilder,
    size: u64,
    align: u32,
) -> impl Iterator<Item = Chunk> + Clone + use<> {
    let takes_vectors = has_vector_registers(builder.machine)
        && !builder.options.disabled.contains(Optional::VECTORS)
        && !builder.module.attrs(builder.function().attrs).has(ir::FnFlags::NOIMPLICITFLOAT);
    chunks(builder.machine, if takes_vectors { Ty::v128 } else { builder.word }, size, align)
}

fn is_small(builder: &DagBuilder, size: u64, align: u32, most: u32) -> bool {
    // A call takes about four instructions, and even unoptimised code avoids one for a word.
    let most = match () {
        _ if builder.options.disabled.contains(Optional::INLINE_MEMORY) => 0,
        // Each store would rewrite a word.
        _ if align < builder.machine.least_alignment() => 1,
        _ if builder.wants_small_code() => most.min(4),
        _ => most,
    };
    accesses(builder, size, align).nth(most as usize).is_none()
}

/// The alignment of the argument `index`, whose node is `address`. A slot's is raised to a word.
fn known_align(builder: &mut DagBuilder, call: &ir::Call, index: usize, address: Value) -> u32 {
    let stated = call.arg_attrs(builder.module, index).align.map_or(1, bytes_of);
    if let Some((slot, _)) = builder.slot_at(address) {
        let slot = &mut builder.cx.function.frame.slots[slot.index()];
        if !matches!(slot.kind, dagsmith_mir::SlotKind::Fixed(_))
            && slot.size >= builder.word.bytes().into()
        {
            slot.align =
                slot.align.max(builder.word.bytes().min(builder.machine.abi().c.stack_align));
        }
    }
    let of_global = match builder.body.kind(call.args[index]) {
        ValueKind::Global { id, offset } => {
            let variable =
                Some(builder.module.global(id)).filter(|global| global.variable().is_some());
            variable
                .and_then(|global| global.align)
                .map_or(1, |align| bytes_of(align.at_offset(offset as u64)))
                .max(Memory::aligned(1 << builder.machine.address_shift()).at(offset).align)
        }
        _ => 1,
    };
    builder.realigned(Memory::aligned(stated.max(of_global)), address).align
}

fn copy_inline(
    builder: &mut DagBuilder,
    [to, from]: [Value; 2],
    size: u64,
    memory: Memory,
    may_overlap: bool,
) {
    // A few loads go ahead of their stores, which hides their latency.
    const AHEAD: usize = 4;
    let all: SmallVec<[Chunk; 8]> = accesses(builder, size, memory.align).collect();
    for group in all.chunks(if may_overlap { usize::MAX } else { AHEAD }) {
        let load = |chunk: &Chunk| {
            let address = builder.dag.offset(from, chunk.offset);
            builder.load(chunk.ty, address, memory.at(chunk.offset))
        };
        let values: SmallVec<[Value; 8]> = group.iter().map(load).collect();
        for (chunk, value) in group.iter().zip(values) {
            let address = builder.dag.offset(to, chunk.offset);
            builder.store(value, address, memory.at(chunk.offset));
        }
    }
}

/// `byte` in each byte of a `ty`, with no call.
fn repeat_byte(builder: &mut DagBuilder, byte: Value, ty: Ty) -> Value {
    let mut pattern = builder.dag.resize(byte, ty, Extend::Zero);
    if ty != Ty::i8 && builder.machine.rules().supports(Op::mul, builder.word, Ty::none) {
        return builder.dag.with_number(Op::mul, pattern, ONES);
    }
    for doubling in 3..ty.bits().ilog2() {
        let upper = builder.dag.with_number(Op::shl, pattern, 1 << doubling);
        pattern = builder.dag.binary(Op::or, pattern, upper);
    }
    pattern
}

/// As many copies of `byte` as fill a vector register.
fn splat_byte(builder: &mut DagBuilder, byte: Value) -> Value {
    if let Some(constant) = builder.dag.as_constant(byte) {
        return builder.dag.register_constant(
            builder.machine,
            Ty::v128,
            repeat(8, constant as u64),
            u128::MAX,
        );
    }
    let ty = builder.dag.vector_of(Ty::i8, Ty::v16i8.lanes());
    builder.dag.splat(ty, byte)
}

fn fill_inline(builder: &mut DagBuilder, to: Value, byte: Value, size: u64, memory: Memory) {
    let all = accesses(builder, size, memory.align);
    let widest = all.clone().find(|chunk| chunk.ty.is_int()).map_or(Ty::i8, |chunk| chunk.ty);
    let vector =
        all.clone().next().filter(|it| it.ty.is_vector()).map(|_| splat_byte(builder, byte));
    let pattern = match builder.dag.as_constant(byte) {
        Some(byte) => builder.dag.constant(widest, (byte & 0xff).wrapping_mul(ONES)),
        None => repeat_byte(builder, byte, widest),
    };
    for Chunk { ty, offset } in all {
        let address = builder.dag.offset(to, offset);
        let chain = builder.effect_chain();
        let (ty, value) = match vector {
            Some(vector) if ty.is_vector() => (builder.dag.ty(vector), vector),
            _ => (ty, pattern),
        };
        builder.chain = builder.dag.store(ty, value, address, chain, memory.at(offset));
    }
}
