//! Accesses through *special* pointers: those of an address space that is not ordinary memory.
//!
//! Such a pointer is an integer like any other until memory is reached through it. Each access then
//! becomes the assembly that the target declares for the space, a word at most at a time. No `load`
//! or `store` node is made, so no later phase can take the address for an ordinary one. Whatever
//! else would use the pointer to reach memory is refused.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::lowering::SpaceAccess;
use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{self as ir, Intrinsic, Ordering, ParamFlags, RmwOp, Type};
use dagsmith_mir::{AsmOperand, InlineAsm, InstFlags, Operand, RegOperand, Register, Role};

use super::DagBuilder;
use crate::calls::Glued;
use crate::{Memory, Node, Value};

/// The most bytes that a `memcpy`, `memmove` or `memset` through a special pointer may cover.
const MAX_BULK_BYTES: u64 = 4096;

/// An address with its address space.
#[derive(Clone, Copy)]
struct Pointer {
    address: Value,
    space: u32,
}

impl DagBuilder<'_> {
    /// Whether one of `values` is a special pointer, or a vector of them.
    #[inline]
    pub(super) fn has_special_pointer(&self, values: &[ir::Value]) -> bool {
        values.iter().any(|&value| self.special_space(value).is_some())
    }

    #[inline]
    fn special_space(&self, value: ir::Value) -> Option<u32> {
        let ty = self.body.ty(value);
        let scalar = if ty.is_vector() { self.module.types().scalar(ty) } else { ty };
        scalar.address_space().filter(|&space| space != 0 && !self.is_flat(space))
    }

    #[cold]
    fn is_flat(&self, space: u32) -> bool {
        matches!(self.machine.target().hooks.lowering.address_space(space), Some(SpaceAccess::Flat))
    }

    /// Whether the access `inst` goes through a special pointer, which is its operand `index`.
    #[inline]
    pub(super) fn is_special_access(&self, inst: ir::Value, index: usize) -> bool {
        self.special_space(self.body.operands(inst)[index]).is_some()
    }

    fn pointer_in_space(&mut self, pointer: ir::Value) -> Pointer {
        Pointer { address: self.value(pointer), space: self.special_space(pointer).unwrap_or(0) }
    }

    /// An instruction that reaches memory through a special pointer.
    #[cold]
    pub(super) fn build_access_in_space(&mut self, inst: ir::Value, op: ir::Op) {
        let operands = self.body.operands(inst);
        let at = self.pointer_in_space(operands[usize::from(matches!(op, ir::Op::Store(_)))]);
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
            if access.align.bytes() < self.module.types().store_size(self.body.ty(value)) {
                return self.refuse_in_space("a misaligned atomic access", at.space);
            }
        }
        match op {
            ir::Op::Load(access) => self.load_in_space(inst, at, access.ordering),
            ir::Op::Store(access) => self.store_in_space(operands[0], at, access.ordering),
            ir::Op::AtomicRmw(kind, _) => {
                let mut value = self.value(operands[1]);
                let ty = self.dag.ty(value);
                let op = match kind {
                    RmwOp::Xchg => Op::atomic_swap,
                    RmwOp::Add | RmwOp::Sub => Op::atomic_add,
                    RmwOp::And => Op::atomic_and,
                    RmwOp::Or => Op::atomic_or,
                    RmwOp::Xor => Op::atomic_xor,
                    _ => return self.refuse_in_space("this `atomicrmw`", at.space),
                };
                if kind == RmwOp::Sub {
                    let zero = self.zero(ty);
                    value = self.binary(Op::sub, zero, value);
                }
                let old = self.access_in_space(op, ty, at, &[value]);
                self.define(inst, old);
            }
            ir::Op::CmpXchg { .. } => {
                let expected = self.value(operands[1]);
                let new = self.value(operands[2]);
                let ty = self.dag.ty(new);
                let old = self.access_in_space(Op::atomic_cmpxchg, ty, at, &[new, expected]);
                let is_swapped = self.compare(Op::seteq, old, expected);
                self.define_scalars(inst, &[old, is_swapped]);
            }
            _ => self.refuse_in_space(&format!("`{}`", op.name()), at.space),
        }
    }

    /// Whether a `ty` takes one access. Any other is copied through a temporary.
    fn is_one_access(&self, ty: Type) -> bool {
        let bytes = self.module.types().store_size(ty);
        ty.is_scalar() && bytes.is_power_of_two() && bytes <= self.word.bytes().into()
    }

    fn load_in_space(&mut self, inst: ir::Value, at: Pointer, ordering: Ordering) {
        let ty = self.body.ty(inst);
        let is_atomic = ordering != Ordering::NotAtomic;
        if self.is_one_access(ty) {
            let op = if is_atomic { Op::atomic_load } else { Op::load };
            let ty = self.ty(ty);
            let value = self.access_in_space(op, ty, at, &[]);
            return self.define(inst, value);
        } else if is_atomic {
            return self.refuse_in_space("this atomic load", at.space);
        }
        let (address, memory) = self.temporary_for(ty);
        self.copy_in_spaces(Pointer { address, space: 0 }, at, self.module.types().store_size(ty));
        let scalars = self.load_value(ty, address, memory);
        self.define_scalars(inst, &scalars);
    }

    fn store_in_space(&mut self, value: ir::Value, at: Pointer, ordering: Ordering) {
        let ty = self.body.ty(value);
        let scalars = self.scalars(value);
        let is_atomic = ordering != Ordering::NotAtomic;
        if self.is_one_access(ty) {
            let op = if is_atomic { Op::atomic_store } else { Op::store };
            self.access_in_space(op, self.dag.ty(scalars[0]), at, &scalars);
            return;
        } else if is_atomic {
            return self.refuse_in_space("this atomic store", at.space);
        }
        let (address, memory) = self.temporary_for(ty);
        self.store_value(ty, &scalars, address, memory);
        self.copy_in_spaces(at, Pointer { address, space: 0 }, self.module.types().store_size(ty));
    }

    /// Builds or refuses a call that would reach memory through a special pointer among its
    /// arguments, and says whether it is one. Other calls only pass the pointer on.
    #[cold]
    pub(super) fn build_call_in_space(&mut self, call: &ir::Call) -> bool {
        use Intrinsic::*;
        let space = call.args.iter().find_map(|&arg| self.special_space(arg)).unwrap_or(0);
        match call.intrinsic(self.module) {
            Some(MemCpy | MemCpyInline | MemMove) => self.build_bulk_in_space(call, space, false),
            Some(MemSet | MemSetInline) => self.build_bulk_in_space(call, space, true),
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
            Some(intrinsic) if intrinsic.is_pure() && call.memory(self.module).any().is_empty() => {
                return false;
            }
            Some(_) => self.refuse_in_space("this intrinsic", space),
            None => {
                let reaches_memory = |index: usize| {
                    let attrs = call.arg_attrs(self.module, index);
                    let is_memory_operand = call.asm.is_some() && attrs.ty.is_some();
                    self.special_space(call.args[index]).is_some()
                        && (is_memory_operand || attrs.has(ParamFlags::BYVAL))
                };
                if !(0..call.args.len()).any(reaches_memory) {
                    return false;
                }
                let what = match call.asm {
                    Some(_) => "a memory operand of inline assembly",
                    None => "a `byval` argument",
                };
                self.refuse_in_space(what, space);
            }
        }
        true
    }

    fn build_bulk_in_space(&mut self, call: &ir::Call, space: u32, is_fill: bool) {
        let size = self.body.as_uint(call.args[2]).filter(|&size| size <= MAX_BULK_BYTES);
        let Some(size) = size else {
            let what =
                format!("a copy or fill of unknown size, or of over {MAX_BULK_BYTES} bytes,");
            return self.refuse_in_space(&what, space);
        };
        let to = self.pointer_in_space(call.args[0]);
        if !is_fill {
            let from = self.pointer_in_space(call.args[1]);
            return self.copy_in_spaces(to, from, size);
        }
        let byte = self.value(call.args[1]);
        let byte = self.resize(byte, self.word, Extend::Zero);
        let pattern = self.with_number(Op::mul, byte, 0x0101_0101_0101_0101);
        for (ty, offset) in pieces(self.word, size) {
            let value = self.resize(pattern, ty, Extend::Any);
            self.write_piece(value, to, offset);
        }
    }

    /// Copies `size` bytes. All are read before any is written, since spaces may overlap in any way.
    fn copy_in_spaces(&mut self, to: Pointer, from: Pointer, size: u64) {
        let mut values = Vec::new();
        for (ty, offset) in pieces(self.word, size) {
            let address = self.offset(from.address, offset);
            let value = match from.space {
                0 => self.load(ty, address, ORDINARY_PIECE),
                space => self.access_in_space(Op::load, ty, Pointer { address, space }, &[]),
            };
            values.push((value, offset));
        }
        for (value, offset) in values {
            self.write_piece(value, to, offset);
        }
    }

    fn write_piece(&mut self, value: Value, to: Pointer, offset: i64) {
        let address = self.offset(to.address, offset);
        if to.space == 0 {
            self.store(value, address, ORDINARY_PIECE);
        } else {
            self.access_in_space(
                Op::store,
                self.dag.ty(value),
                Pointer { address, ..to },
                &[value],
            );
        }
    }

    /// Runs the target's assembly for `op` on a `ty`, and gives what it read.
    fn access_in_space(&mut self, op: Op, ty: Ty, at: Pointer, values: &[Value]) -> Value {
        let template = match self.machine.target().hooks.lowering.address_space(at.space) {
            Some(SpaceAccess::Assembly(template)) if ty.bits() <= self.word.bits() => {
                template(op, ty.bytes())
            }
            _ => None,
        };
        let Some(template) = template else {
            self.refuse_in_space(&format!("`{}` of {ty}", op.name()), at.space);
            return self.dag.leaf(Op::undef, ty, 0);
        };
        let early =
            |reg: Register| Operand::Reg(RegOperand { reg, role: Role::EarlyDef, tied: None });
        let output = self.new_registers(self.word).first;
        let index = self.cx.function.inline_asms.len() as i64;
        let mut operands = vec![Operand::Imm(index), early(output)];
        let mut inputs = Vec::new();
        for &value in [at.address].iter().chain(values) {
            let bits = self.bitcast(value, self.dag.ty(value).as_int());
            let word = self.resize(bits, self.word, Extend::Zero);
            let reg = self.new_registers(self.word).first;
            inputs.push((reg, word));
            operands.push(Operand::read(reg));
        }
        let class = self.machine.class_for(self.word);
        let named =
            (1..operands.len() as u32).map(|index| AsmOperand { index, memory: false, class });
        let asm = InlineAsm {
            stand_ins: Vec::new(),
            template: template.text.into_bytes(),
            operands: named.collect(),
        };
        self.cx.function.inline_asms.push(asm);
        operands.extend(template.clobbers.iter().map(|&reg| early(reg.into())));

        let mut run = Glued::after(self.effect_chain());
        for (reg, word) in inputs {
            run.write(self.dag, reg, word);
        }
        let site = self.dag.new_site(&operands, InstFlags::empty());
        run.add(self.dag, Node::new(Op::inline_asm, Ty::none).with_payload(site), &[]);
        let word = run.read(self.dag, output, self.word);
        self.chain = run.chain;
        let bits = self.resize(word, ty.as_int(), Extend::Any);
        self.bitcast(bits, ty)
    }

    fn refuse_in_space(&mut self, what: &str, space: u32) {
        self.fail(format!("{what} is not supported in address space {space}"));
    }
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
