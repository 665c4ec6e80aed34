//! Accesses through *special* pointers: those of an address space that is not ordinary memory.
//!
//! Such a pointer is an integer like any other until memory is reached through it. Each access then
//! becomes `load_in` or `store_in` nodes, or the assembly that the target declares for the space, a
//! word at most at a time. No `load` or `store` node is made, so no later phase can take the address
//! for an ordinary one. Whatever else would use the pointer to reach memory is refused.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::lowering::SpaceAccess;
use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{self as ir, Intrinsic, Ordering, ParamFlags, RmwOp, Type};
use dagsmith_mir::{AsmOperand, InlineAsm, InstFlags, Operand, RegOperand, Register, Role};

use super::DagBuilder;
use crate::calls::Glued;
use crate::graph::{Memory, Node, Value};

/// The most bytes that a `memcpy`, `memmove` or `memset` through a special pointer may cover.
const MAX_BULK_BYTES: u64 = 4096;

/// An address with its address space.
#[derive(Clone, Copy)]
struct Pointer {
    address: Value,
    space: u32,
    /// What the address is known to be a multiple of.
    align: u32,
}

/// Whether one of `values` is a special pointer, or a vector of them.
#[inline]
pub(super) fn has_special_pointer(builder: &DagBuilder, values: &[ir::Value]) -> bool {
    values.iter().any(|&value| special_space(builder, value).is_some())
}

#[inline]
fn special_space(builder: &DagBuilder, value: ir::Value) -> Option<u32> {
    let ty = builder.body.ty(value);
    let scalar = if ty.is_vector() { builder.module.types().scalar(ty) } else { ty };
    scalar.address_space().filter(|&space| space != 0 && !is_flat(builder, space))
}

#[cold]
fn is_flat(builder: &DagBuilder, space: u32) -> bool {
    matches!(builder.machine.target().hooks.lowering.address_space(space), Some(SpaceAccess::Flat))
}

/// Whether the access `inst` goes through a special pointer, which is its operand `index`.
#[inline(always)]
pub(super) fn is_special_access(builder: &DagBuilder, inst: ir::Value, index: usize) -> bool {
    special_space(builder, builder.body.operands(inst)[index]).is_some()
}

fn pointer_in_space(builder: &mut DagBuilder, pointer: ir::Value) -> Pointer {
    let space = special_space(builder, pointer).unwrap_or(0);
    Pointer { address: builder.value(pointer), space, align: 1 }
}

/// An instruction that reaches memory through a special pointer.
#[cold]
pub(super) fn build_access_in_space(builder: &mut DagBuilder, inst: ir::Value, op: ir::Op) {
    let operands = builder.body.operands(inst);
    let mut at = pointer_in_space(builder, operands[usize::from(matches!(op, ir::Op::Store(_)))]);
    if let ir::Op::Load(access) | ir::Op::Store(access) = op {
        at.align = access.align.bytes().min(MAX_BULK_BYTES) as u32;
    }
    if let ir::Op::Load(access)
    | ir::Op::Store(access)
    | ir::Op::AtomicRmw(_, access)
    | ir::Op::CmpXchg { access, .. } = op
        && access.ordering != Ordering::NotAtomic
    {
        let value = match op {
            ir::Op::Load(_) => inst,
            ir::Op::Store(_) => operands[0],
            _ => operands[1],
        };
        if access.align.bytes() < builder.module.types().store_size(builder.body.ty(value)) {
            return refuse_in_space(builder, "a misaligned atomic access", at.space);
        }
    }
    match op {
        ir::Op::Load(access) => load_in_space(builder, inst, at, access.ordering),
        ir::Op::Store(access) => store_in_space(builder, operands[0], at, access.ordering),
        ir::Op::AtomicRmw(kind, _) => {
            let mut value = builder.value(operands[1]);
            let ty = builder.dag.ty(value);
            let op = match kind {
                RmwOp::Xchg => Op::atomic_swap,
                RmwOp::Add | RmwOp::Sub => Op::atomic_add,
                RmwOp::And => Op::atomic_and,
                RmwOp::Or => Op::atomic_or,
                RmwOp::Xor => Op::atomic_xor,
                _ => return refuse_in_space(builder, "this `atomicrmw`", at.space),
            };
            if kind == RmwOp::Sub {
                let zero = builder.dag.zero(ty);
                value = builder.dag.binary(Op::sub, zero, value);
            }
            let old = access_in_space(builder, op, ty, at, &[value]);
            builder.define(inst, old);
        }
        ir::Op::CmpXchg { .. } => {
            let expected = builder.value(operands[1]);
            let new = builder.value(operands[2]);
            let ty = builder.dag.ty(new);
            let old = access_in_space(builder, Op::atomic_cmpxchg, ty, at, &[new, expected]);
            let is_swapped = builder.dag.compare(Op::seteq, old, expected);
            builder.define_nodes(inst, &[old, is_swapped]);
        }
        _ => refuse_in_space(builder, &format!("`{}`", op.name()), at.space),
    }
}

/// Whether a `ty` takes one access. Any other is copied through a temporary.
fn is_one_access(builder: &DagBuilder, ty: Type, at: Pointer) -> bool {
    let bytes = builder.module.types().store_size(ty);
    let is_word = bytes.is_power_of_two() && bytes <= builder.word.bytes().into();
    ty.is_scalar() && (is_word || builder.machine.memories().space(at.space).is_some())
}

fn load_in_space(builder: &mut DagBuilder, inst: ir::Value, at: Pointer, ordering: Ordering) {
    let ty = builder.body.ty(inst);
    let is_atomic = ordering != Ordering::NotAtomic;
    if is_one_access(builder, ty, at) {
        let op = if is_atomic { Op::atomic_load } else { Op::load };
        let ty = builder.ty(ty);
        let value = access_in_space(builder, op, ty, at, &[]);
        return builder.define(inst, value);
    } else if is_atomic {
        return refuse_in_space(builder, "this atomic load", at.space);
    }
    let (address, memory) = builder.temporary_for(ty);
    copy_in_spaces(
        builder,
        Pointer { address, space: 0, align: 1 },
        at,
        builder.module.types().store_size(ty),
    );
    let nodes = builder.load_value(ty, address, memory);
    builder.define_nodes(inst, &nodes);
}

fn store_in_space(builder: &mut DagBuilder, value: ir::Value, at: Pointer, ordering: Ordering) {
    let ty = builder.body.ty(value);
    let nodes = builder.nodes(value);
    let is_atomic = ordering != Ordering::NotAtomic;
    if is_one_access(builder, ty, at) {
        let op = if is_atomic { Op::atomic_store } else { Op::store };
        access_in_space(builder, op, builder.dag.ty(nodes[0]), at, &nodes);
        return;
    } else if is_atomic {
        return refuse_in_space(builder, "this atomic store", at.space);
    }
    let (address, memory) = builder.temporary_for(ty);
    builder.store_value(ty, &nodes, address, memory);
    copy_in_spaces(
        builder,
        at,
        Pointer { address, space: 0, align: 1 },
        builder.module.types().store_size(ty),
    );
}

/// Builds or refuses a call that would reach memory through a special pointer among its
/// arguments, and says whether it is one. Other calls only pass the pointer on.
#[cold]
pub(super) fn build_call_in_space(builder: &mut DagBuilder, call: &ir::Call) -> bool {
    use Intrinsic::*;
    let space = call.args.iter().find_map(|&arg| special_space(builder, arg)).unwrap_or(0);
    match call.intrinsic(builder.module) {
        Some(MemCpy | MemCpyInline | MemMove) => build_bulk_in_space(builder, call, space, false),
        Some(MemSet | MemSetInline) => build_bulk_in_space(builder, call, space, true),
        Some(
            LifetimeStart
            | LifetimeEnd
            | InvariantStart
            | InvariantEnd
            | Prefetch
            | ObjectSize
            | IsConstant
            | LaunderInvariantGroup
            | StripInvariantGroup
            | ThreadLocalAddress
            | PtrAnnotation
            | VarAnnotation
            | FakeUse,
        ) => return false,
        Some(intrinsic) if intrinsic.is_pure() && call.memory(builder.module).any().is_empty() => {
            return false;
        }
        Some(_) => refuse_in_space(builder, "this intrinsic", space),
        None => {
            let reaches_memory = |index: usize| {
                let attrs = call.arg_attrs(builder.module, index);
                let is_memory_operand = call.asm.is_some() && attrs.ty.is_some();
                special_space(builder, call.args[index]).is_some()
                    && (is_memory_operand || attrs.has(ParamFlags::BYVAL))
            };
            if !(0..call.args.len()).any(reaches_memory) {
                return false;
            }
            let what = match call.asm {
                Some(_) => "a memory operand of inline assembly",
                None => "a `byval` argument",
            };
            refuse_in_space(builder, what, space);
        }
    }
    true
}

fn build_bulk_in_space(builder: &mut DagBuilder, call: &ir::Call, space: u32, is_fill: bool) {
    let size = builder.body.as_uint(call.args[2]).filter(|&size| size <= MAX_BULK_BYTES);
    let Some(size) = size else {
        let what = format!("a copy or fill of unknown size, or of over {MAX_BULK_BYTES} bytes,");
        return refuse_in_space(builder, &what, space);
    };
    let to = pointer_in_space(builder, call.args[0]);
    if !is_fill {
        let from = pointer_in_space(builder, call.args[1]);
        return copy_in_spaces(builder, to, from, size);
    }
    let byte = builder.value(call.args[1]);
    let byte = builder.dag.resize(byte, builder.word, Extend::Zero);
    let pattern = builder.dag.with_number(Op::mul, byte, 0x0101_0101_0101_0101);
    for (ty, offset) in pieces(builder.word, size) {
        let value = builder.dag.resize(pattern, ty, Extend::Any);
        write_piece(builder, value, to, offset);
    }
}

/// Copies `size` bytes. All are read before any is written, since spaces may overlap in any way.
fn copy_in_spaces(builder: &mut DagBuilder, to: Pointer, from: Pointer, size: u64) {
    let mut values = Vec::new();
    for (ty, offset) in pieces(builder.word, size) {
        let address = builder.dag.offset(from.address, offset);
        let value = match from.space {
            0 => builder.load(ty, address, ORDINARY_PIECE),
            space => {
                access_in_space(builder, Op::load, ty, Pointer { address, space, align: 1 }, &[])
            }
        };
        values.push((value, offset));
    }
    for (value, offset) in values {
        write_piece(builder, value, to, offset);
    }
}

fn write_piece(builder: &mut DagBuilder, value: Value, to: Pointer, offset: i64) {
    let address = builder.dag.offset(to.address, offset);
    if to.space == 0 {
        builder.store(value, address, ORDINARY_PIECE);
    } else {
        access_in_space(
            builder,
            Op::store,
            builder.dag.ty(value),
            Pointer { address, align: 1, ..to },
            &[value],
        );
    }
}

/// Does `op` on a `ty` by the target's instructions or assembly, and gives what it read.
fn access_in_space(
    builder: &mut DagBuilder,
    op: Op,
    ty: Ty,
    at: Pointer,
    values: &[Value],
) -> Value {
    let done = match op {
        Op::load => builder.load_in(at.space, ty, at.address, at.align),
        Op::store => {
            builder.store_in(at.space, values[0], at.address, at.align).map(|()| values[0])
        }
        _ => None,
    };
    if let Some(value) = done {
        return value;
    }
    let template = match builder.machine.target().hooks.lowering.address_space(at.space) {
        Some(SpaceAccess::Assembly(template)) if ty.bits() <= builder.word.bits() => {
            template(op, ty.bytes())
        }
        _ => None,
    };
    let Some(template) = template else {
        refuse_in_space(builder, &format!("`{}` of {ty}", op.name()), at.space);
        return builder.dag.leaf(Op::undef, ty, 0);
    };
    let early = |reg: Register| Operand::Reg(RegOperand { reg, role: Role::EarlyDef, tied: None });
    let output = builder.new_registers(builder.word).first;
    let index = builder.cx.function.inline_asms.len() as i64;
    let mut operands = vec![Operand::Imm(index), early(output)];
    let mut inputs = Vec::new();
    for &value in [at.address].iter().chain(values) {
        let bits = builder.dag.bitcast(value, builder.dag.ty(value).as_int());
        let word = builder.dag.resize(bits, builder.word, Extend::Zero);
        let reg = builder.new_registers(builder.word).first;
        inputs.push((reg, word));
        operands.push(Operand::read(reg));
    }
    let class = builder.machine.class_for(builder.word);
    let named = (1..operands.len() as u32).map(|index| AsmOperand { index, memory: false, class });
    let asm = InlineAsm {
        stand_ins: Vec::new(),
        template: template.text.into_bytes(),
        operands: named.collect(),
    };
    builder.cx.function.inline_asms.push(asm);
    operands.extend(template.clobbers.iter().map(|&reg| early(reg.into())));

    let mut run = Glued::after(builder.effect_chain());
    for (reg, word) in inputs {
        run.write(builder.dag, reg, word);
    }
    let site = builder.dag.new_site(&operands, InstFlags::empty());
    run.add(builder.dag, Node::new(Op::inline_asm, Ty::none).with_site(site), &[]);
    let word = run.read(builder.dag, output, builder.word);
    builder.chain = run.chain;
    let bits = builder.dag.resize(word, ty.as_int(), Extend::Any);
    builder.dag.bitcast(bits, ty)
}

fn refuse_in_space(builder: &mut DagBuilder, what: &str, space: u32) {
    builder.fail(format!("{what} is not supported in address space {space}"));
}

/// How the ordinary side of a copy is accessed. The copy may be volatile, and of any alignment.
const ORDINARY_PIECE: Memory = Memory { align: 1, volatile: true, invariant: false };

/// The type and the offset of each access that covers `size` bytes, the widest first.
fn pieces(word: Ty, size: u64) -> impl Iterator<Item = (Ty, i64)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let bytes = 1 << (size - offset).min(word.bytes().into()).checked_ilog2()?;
        offset += u64::from(bytes);
        Some((Ty::int(8 * bytes), offset as i64 - i64::from(bytes)))
    })
}
