//! Finds the locals whose address is only used to access fixed parts of them.

use smallvec::SmallVec;

use super::{Local, Locals, Pointer, Slice};
use crate::optimize::Context;
use crate::optimize::analysis::Flow;
use crate::optimize::analysis::alias::{Base, object_size};
use crate::{Block, Body, Op, Type, Types, Value};

/// The most scalars in an aggregate that is loaded or stored as one value.
const MAX_MEMBERS: u64 = 16;

/// A scalar or a vector in an aggregate.
pub(super) struct Member {
    pub path: SmallVec<[u32; 4]>,
    pub offset: u64,
    pub ty: Type,
}

/// The members of the aggregate `ty`, in order.
pub(super) fn members(types: &Types, ty: Type) -> Vec<Member> {
    let mut found = Vec::new();
    let mut pending = vec![Member { path: SmallVec::new(), offset: 0, ty }];
    while let Some(outer) = pending.pop() {
        if !outer.ty.is_aggregate() {
            found.push(outer);
            continue;
        }
        let count = if types.size_of(outer.ty) == 0 { 0 } else { types.element_count(outer.ty) };
        for index in (0..count).rev() {
            let Some(ty) = types.element(outer.ty, index) else { continue };
            let path = outer.path.iter().copied().chain([index as u32]).collect();
            let offset = outer.offset + types.element_offset(outer.ty, index);
            pending.push(Member { path, offset, ty });
        }
    }
    found
}

pub(super) fn find(cx: Context, body: &Body, flow: &Flow) -> Option<Locals> {
    let mut locals = Locals { all: Vec::new(), pointers: Vec::new() };
    for &alloca in body.insts(Block::ENTRY) {
        if let Some(size) = object_size(cx, body, Base::Value(alloca)) {
            locals.pointers.resize(body.value_count(), None);
            locals.pointers[alloca.index()] =
                Some(Pointer { local: locals.all.len() as u32, offset: 0 });
            let slices = SmallVec::new();
            locals.all.push(Local { alloca, size, is_promoted: true, slices, first_variable: 0 });
        }
    }
    if locals.all.is_empty() {
        return None;
    }
    for block in flow.order() {
        for &inst in &body.insts(block)[body.phis(block).len()..] {
            locals.visit(cx, body, inst);
        }
    }
    for &phi in flow.order().flat_map(|block| body.phis(block)) {
        locals.visit(cx, body, phi);
    }
    Some(locals)
}

impl Locals {
    fn visit(&mut self, cx: Context, body: &Body, inst: Value) {
        for (position, &operand) in body.operands(inst).iter().enumerate() {
            if let Some(pointer) = self.pointer(operand)
                && self.add_use(cx, body, inst, position, pointer).is_none()
            {
                self.all[pointer.local as usize].is_promoted = false;
            }
        }
    }

    /// Takes in that the operand of `inst` at `position` is `pointer`, if promotion can serve that.
    fn add_use(
        &mut self,
        cx: Context,
        body: &Body,
        inst: Value,
        position: usize,
        pointer: Pointer,
    ) -> Option<()> {
        let types = cx.module.types();
        let ty = match (body.op(inst)?, position) {
            (Op::Load(access), _) if access.is_plain() => body.ty(inst),
            (Op::Store(access), 1) if access.is_plain() => body.ty(body.operands(inst)[0]),
            (Op::GetElementPtr { .. }, 0) if body.ty(inst).is_pointer() => {
                let offset = pointer.offset.checked_add(body.gep_offset(types, inst)?)?;
                self.pointers[inst.index()] = Some(Pointer { offset, ..pointer });
                return Some(());
            }
            (Op::Call, _) if cx.is_lifetime_marker(body, inst) => return Some(()),
            (Op::Call, 0 | 1) => {
                let transfer = cx.transfer(body, inst)?;
                return self.add_slice(pointer, 0, transfer.size?, Type::VOID);
            }
            _ => return None,
        };
        if !ty.is_aggregate() {
            return self.add_slice(pointer, 0, types.store_size(ty), ty);
        }
        (types.scalars(ty) <= MAX_MEMBERS).then_some(())?;
        let mut each = members(types, ty).into_iter();
        each.try_for_each(|it| self.add_slice(pointer, it.offset, types.store_size(it.ty), it.ty))
    }

    fn add_slice(&mut self, pointer: Pointer, offset: u64, size: u64, ty: Type) -> Option<()> {
        let local = &mut self.all[pointer.local as usize];
        let start = u64::try_from(pointer.offset).ok()?.checked_add(offset)?;
        let end = start.checked_add(size).filter(|&end| end <= local.size)?;
        let slice = Slice { start, end, ty };
        if size > 0 && local.slices.last() != Some(&slice) {
            local.slices.push(slice);
        }
        Some(())
    }
}
