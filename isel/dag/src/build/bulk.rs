//! `memcpy`, `memmove` and `memset`: a few loads and stores where the hooks allow, or else a call.

use std::ops::ControlFlow;

use dagsmith_desc::cc::{Arg, Extend};
use dagsmith_desc::{Machine, Op, Ty};
use dagsmith_ir::{self as ir, Intrinsic, Type, ValueKind};
use smallvec::SmallVec;

use super::DagBuilder;
use super::memory::bytes_of;
use crate::calls::offset_address;
use crate::graph::vector::{has_vector_registers, repeat};
use crate::legalize::libcalls::{MEMCPY, MEMMOVE, MEMSET};
use crate::{Context, Dag, Memory, Optional, Value};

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
    const MOST_STORES: usize = 16;
    let (machine, memory) = (cx.machine, Memory::aligned(arg.align));
    if chunks(machine, machine.word(), arg.size.into(), arg.align).nth(MOST_STORES).is_some() {
        let (ty, mut state) = (machine.pointer(), dagsmith_desc::cc::CCState::for_library(machine));
        let values = [to, from, dag.constant(ty, arg.size.into())].map(|value| [value]);
        let args = values.each_ref().map(|parts| crate::LibraryArg { ty, signed: false, parts });
        if state.analyze_arguments(&[crate::calls::library_arg(ty, false); 3]).is_ok()
            && state.stack_bytes() == 0
            && let Ok(called) = crate::library_call(cx, dag, chain, MEMCPY, &args, Ty::none)
        {
            return called.chain;
        }
    }
    for Chunk { ty, offset } in chunks(machine, machine.word(), arg.size.into(), arg.align) {
        let [from, to] = [from, to].map(|base| offset_address(dag, base, offset));
        let load = dag.load(ty, from, chain, memory.at(offset));
        chain = dag.store(ty, load.value(), to, load.chain(), memory.at(offset));
    }
    chain
}

impl DagBuilder<'_> {
    pub(super) fn build_bulk(
        &mut self,
        inst: ir::Value,
        call: &ir::Call,
        intrinsic: Intrinsic,
        rest: &[ir::Value],
    ) -> ControlFlow<()> {
        use Intrinsic::*;
        let (hooks, size) = (&self.machine.target().hooks, self.body.as_uint(call.args[2]));
        let (to, mut from) = (self.value(call.args[0]), self.value(call.args[1]));
        let (name, most) = match intrinsic {
            MemMove => (MEMMOVE, hooks.max_stores_per_memmove),
            MemSet | MemSetInline => (MEMSET, hooks.max_stores_per_memset),
            _ => (MEMCPY, hooks.max_stores_per_memcpy),
        };
        let sets = matches!(intrinsic, MemSet | MemSetInline);
        if let Some(size) = size {
            let source_align = if sets { u32::MAX } else { self.known_align(call, 1, from) };
            let align = self.known_align(call, 0, to).min(source_align);
            // `expand-inline-memory` has left only those of a small constant length.
            let is_forced = matches!(intrinsic, MemCpyInline | MemSetInline);
            if is_forced || self.is_small(size, align, most) {
                let memory = Memory {
                    volatile: self.body.as_uint(call.args[3]) != Some(0),
                    ..Memory::aligned(align)
                };
                if sets {
                    self.fill_inline(to, from, size, memory);
                } else {
                    self.copy_inline([to, from], size, memory, intrinsic == MemMove);
                }
                return ControlFlow::Continue(());
            }
        }
        if sets {
            from = self.resize(from, self.c_int(), Extend::Zero);
        }
        let size = self.value(call.args[2]);
        let size = self.resize(size, self.pointer, Extend::Zero);
        let outgoing = self.runtime(name, &[to, from, size], false, Type::VOID);
        self.call_or_jump(inst, call, outgoing, rest)
    }

    /// Copies `size` bytes between places that do not overlap.
    pub(super) fn copy_bytes(&mut self, [to, from]: [Value; 2], size: u64, align: u32) {
        if self.is_small(size, align, self.machine.target().hooks.max_stores_per_memcpy) {
            self.copy_inline([to, from], size, Memory::aligned(align), false);
        } else {
            let size = self.dag.constant(self.pointer, size as i64);
            self.call_runtime(MEMCPY, &[to, from, size], Type::VOID);
        }
    }

    /// The accesses of an expansion, in vector registers unless the function keeps out of them.
    fn chunks(&self, size: u64, align: u32) -> impl Iterator<Item = Chunk> + Clone + use<> {
        let takes_vectors = has_vector_registers(self.machine)
            && !self.options.disabled.contains(Optional::VECTORS)
            && !self.module.attrs(self.function().attrs).has(ir::FnFlags::NOIMPLICITFLOAT);
        chunks(self.machine, if takes_vectors { Ty::v128 } else { self.word }, size, align)
    }

    fn is_small(&self, size: u64, align: u32, most: u32) -> bool {
        // A call takes about four instructions, and even unoptimised code avoids one for a word.
        let most = match () {
            _ if self.options.disabled.contains(Optional::INLINE_MEMORY) => 0,
            _ if self.wants_small_code() => most.min(4),
            _ => most,
        };
        self.chunks(size, align).nth(most as usize).is_none()
    }

    /// The alignment of the argument `index`, whose node is `address`. A slot's is raised to a word.
    fn known_align(&mut self, call: &ir::Call, index: usize, address: Value) -> u32 {
        let stated = call.arg_attrs(self.module, index).align.map_or(1, bytes_of);
        if let Some((slot, _)) = self.slot_at(address) {
            let slot = &mut self.cx.function.frame.slots[slot.index()];
            if !matches!(slot.kind, dagsmith_mir::SlotKind::Fixed(_))
                && slot.size >= self.word.bytes().into()
            {
                slot.align =
                    slot.align.max(self.word.bytes().min(self.machine.abi().c.stack_align));
            }
        }
        let of_global = match self.body.kind(call.args[index]) {
            ValueKind::Global { id, offset } => {
                let variable =
                    Some(self.module.global(id)).filter(|global| global.variable().is_some());
                variable
                    .and_then(|global| global.align)
                    .map_or(1, |align| bytes_of(align.at_offset(offset as u64)))
            }
            _ => 1,
        };
        self.realigned(Memory::aligned(stated.max(of_global)), address).align
    }

    fn copy_inline(
        &mut self,
        [to, from]: [Value; 2],
        size: u64,
        memory: Memory,
        may_overlap: bool,
    ) {
        // A few loads go ahead of their stores, which hides their latency.
        const AHEAD: usize = 4;
        let all: SmallVec<[Chunk; 8]> = self.chunks(size, memory.align).collect();
        for group in all.chunks(if may_overlap { usize::MAX } else { AHEAD }) {
            let load = |chunk: &Chunk| {
                let address = self.offset(from, chunk.offset);
                self.load(chunk.ty, address, memory.at(chunk.offset))
            };
            let values: SmallVec<[Value; 8]> = group.iter().map(load).collect();
            for (chunk, value) in group.iter().zip(values) {
                let address = self.offset(to, chunk.offset);
                self.store(value, address, memory.at(chunk.offset));
            }
        }
    }

    /// `byte` in each byte of a `ty`, with no call.
    fn repeat_byte(&mut self, byte: Value, ty: Ty) -> Value {
        let mut pattern = self.resize(byte, ty, Extend::Zero);
        if ty != Ty::i8 && self.machine.rules().supports(Op::mul, self.word, Ty::none) {
            return self.with_number(Op::mul, pattern, ONES);
        }
        for doubling in 3..ty.bits().ilog2() {
            let upper = self.with_number(Op::shl, pattern, 1 << doubling);
            pattern = self.binary(Op::or, pattern, upper);
        }
        pattern
    }

    /// As many copies of `byte` as fill a vector register.
    fn splat_byte(&mut self, byte: Value) -> Value {
        if let Some(constant) = self.dag.as_constant(byte) {
            return self.dag.register_constant(self.machine, repeat(8, constant as u64), u128::MAX);
        }
        let ty = self.dag.vector_of(Ty::i8, Ty::v16i8.lanes());
        self.dag.splat(ty, byte)
    }

    fn fill_inline(&mut self, to: Value, byte: Value, size: u64, memory: Memory) {
        let all = self.chunks(size, memory.align);
        let widest = all.clone().find(|chunk| chunk.ty.is_int()).map_or(Ty::i8, |chunk| chunk.ty);
        let vector =
            all.clone().next().filter(|it| it.ty.is_vector()).map(|_| self.splat_byte(byte));
        let pattern = match self.dag.as_constant(byte) {
            Some(byte) => self.dag.constant(widest, (byte & 0xff).wrapping_mul(ONES)),
            None => self.repeat_byte(byte, widest),
        };
        for Chunk { ty, offset } in all {
            let (address, chain) = (self.offset(to, offset), self.effect_chain());
            let (ty, value) = match vector {
                Some(vector) if ty.is_vector() => (self.dag.ty(vector), vector),
                _ => (ty, pattern),
            };
            self.chain = self.dag.store(ty, value, address, chain, memory.at(offset));
        }
    }
}
