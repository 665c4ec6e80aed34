//! Whether two accesses can touch the same bytes.
//!
//! An address is a *base* plus a constant, and the base points into an *object*. Accesses are apart
//! if they have one base and disjoint offsets, if their objects differ, or if their types say so.

use super::Flow;
use super::effects::synchronises;
use super::usage::{Usage, Usages};
use crate::alias_tag::AliasTag;
use crate::optimize::Context;
use crate::{Access, Align, Block, Body, GlobalId, Op, ParamFlags, Value, ValueKind};

/// How many `getelementptr`s are followed to an object.
const MAX_STEPS: u32 = 16;
/// The size of an access that may reach any part of its object.
pub const UNBOUNDED: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Base {
    Value(Value),
    Global(GlobalId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Object {
    /// An alloca, a `byval` or `noalias` argument, or new memory from a call.
    Local(Value),
    Variable(GlobalId),
    /// Whatever another argument points into.
    Argument,
    /// Whatever a pointer from memory or from a call points into.
    Fetched,
    /// Whatever a phi, a select or a cast points into.
    Computed,
    /// Any object, even one that does not escape.
    Any,
}

/// The bytes that an access touches.
#[derive(Clone, Copy)]
pub struct Place {
    pub base: Base,
    pub offset: i64,
    pub size: u64,
    pub object: Object,
    pub tag: AliasTag,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Overlap {
    No,
    /// Only the accesses' types rule it out.
    NotByType,
    May,
}

impl Place {
    pub fn has_address_of(&self, other: &Place) -> bool {
        self.base == other.base && self.offset == other.offset
    }

    /// Whether all of `inner` lies in this place.
    pub fn covers(&self, inner: &Place) -> bool {
        let start = u64::try_from(inner.offset.wrapping_sub(self.offset)).ok();
        let end = start.and_then(|start| start.checked_add(inner.size));
        self.base == inner.base && self.size != UNBOUNDED && end.is_some_and(|end| end <= self.size)
    }
}

/// What an instruction may write or read.
pub enum Reach {
    Nothing,
    Place(Place),
    /// What [`Aliases::call_access`] says.
    Call(Value),
    /// The `int` that is `errno`.
    Errno,
    /// All that another thread or function can reach.
    Shared,
    Everything,
}

pub struct Aliases<'a> {
    cx: Context<'a>,
    pub usages: Usages,
}

impl<'a> Aliases<'a> {
    pub fn new(cx: Context<'a>, body: &Body, flow: &Flow) -> Self {
        let params = &cx.module.function(body.function()).params;
        let is_alloca = |&inst: &Value| matches!(body.op(inst), Some(Op::Alloca { .. }));
        let has_locals = body.insts(Block::ENTRY).iter().any(is_alloca)
            || params.iter().any(|it| it.has(ParamFlags::BYVAL | ParamFlags::NOALIAS));
        let usages = if has_locals { Usages::scan(cx, body, flow) } else { Usages::default() };
        Self { cx, usages }
    }

    pub fn place(&self, body: &Body, pointer: Value, size: u64, tag: AliasTag) -> Place {
        let (base, offset) = split_address(self.cx, body, pointer);
        let object = match base {
            Base::Value(base) => self.object(body, base),
            Base::Global(id) => self.global_object(id),
        };
        Place { base, offset, size, object, tag }
    }

    /// The place of a load or a store.
    pub fn access(&self, body: &Body, inst: Value) -> Place {
        let (pointer, ty) = match *body.operands(inst) {
            [value, pointer] => (pointer, body.ty(value)),
            ref operands => (operands[0], body.ty(inst)),
        };
        self.place(body, pointer, self.cx.module.types().store_size(ty), body.alias_tag(inst))
    }

    fn global_object(&self, id: GlobalId) -> Object {
        if self.cx.module.global(id).variable().is_some() {
            Object::Variable(id)
        } else {
            Object::Computed
        }
    }

    fn object(&self, body: &Body, mut pointer: Value) -> Object {
        let module = self.cx.module;
        for _ in 0..MAX_STEPS {
            return match body.kind(pointer) {
                ValueKind::Inst(Op::GetElementPtr { .. }) => {
                    pointer = body.operands(pointer)[0];
                    continue;
                }
                ValueKind::Global { id, .. } => self.global_object(id),
                ValueKind::Inst(Op::Alloca { .. }) => Object::Local(pointer),
                ValueKind::Arg(position) => {
                    let attrs = module.function(body.function()).params[position as usize];
                    let is_own = attrs.has(ParamFlags::BYVAL | ParamFlags::NOALIAS);
                    if is_own { Object::Local(pointer) } else { Object::Argument }
                }
                // An instruction that a pass has just removed may have been any pointer.
                ValueKind::Inst(_) if body.is_deleted(pointer) => Object::Any,
                ValueKind::Inst(Op::Load(_)) => Object::Fetched,
                _ => match body.call(pointer) {
                    Some(call) if call.result_attrs(module).has(ParamFlags::NOALIAS) => {
                        Object::Local(pointer)
                    }
                    Some(_) => Object::Fetched,
                    None => Object::Computed,
                },
            };
        }
        Object::Any
    }

    /// Whether only this function's own instructions can reach `object`, and callees that it is
    /// passed to.
    pub fn is_private(&self, object: Object) -> bool {
        matches!(object, Object::Local(root) if !self.usages.of(root).contains(Usage::ESCAPES))
            && !self.usages.returns_twice
    }

    fn are_distinct(&self, first: Object, second: Object) -> bool {
        use Object::*;
        let is_hidden = |object, other| match (object, other) {
            (Local(_), Argument) => true,
            (Local(_), Fetched | Computed) => self.is_private(object),
            (Variable(id), Argument | Fetched) => !self.cx.program.is_exposed(id),
            _ => false,
        };
        match (first, second) {
            (Local(_) | Variable(_), Local(_) | Variable(_)) => first != second,
            _ => is_hidden(first, second) || is_hidden(second, first),
        }
    }

    pub fn overlap(&self, first: &Place, second: &Place) -> Overlap {
        if first.base == second.base && first.size != UNBOUNDED && second.size != UNBOUNDED {
            let distance = second.offset.wrapping_sub(first.offset);
            let size = if distance < 0 { second.size } else { first.size };
            if distance.unsigned_abs() < size { Overlap::May } else { Overlap::No }
        } else if self.are_distinct(first.object, second.object) {
            Overlap::No
        } else if self.cx.module.tags_may_overlap(first.tag, second.tag) {
            Overlap::May
        } else {
            Overlap::NotByType
        }
    }

    /// What `inst` may write, or with [`Access::READ`], read.
    pub fn reach(&self, body: &Body, inst: Value, kind: Access) -> Reach {
        let Some(op) = body.op(inst) else { return Reach::Nothing };
        match op {
            _ if synchronises(op) => Reach::Shared,
            Op::Load(_) if kind == Access::READ => Reach::Place(self.access(body, inst)),
            Op::Store(_) if kind == Access::WRITE => Reach::Place(self.access(body, inst)),
            Op::VaArg => Reach::Everything,
            Op::Call | Op::Invoke | Op::CallBr => {
                if let Some(transfer) = self.cx.transfer(body, inst) {
                    let size = transfer.size.unwrap_or(UNBOUNDED);
                    let at =
                        |pointer| Reach::Place(self.place(body, pointer, size, AliasTag::NONE));
                    return match kind {
                        Access::WRITE => at(transfer.to),
                        _ if transfer.is_fill => Reach::Nothing,
                        _ => at(transfer.from),
                    };
                }
                if body.call(inst).is_some_and(|call| self.cx.math_function(&call).is_some()) {
                    return if kind == Access::WRITE { Reach::Errno } else { Reach::Nothing };
                }
                let memory = body.call(inst).map(|call| self.cx.effects(body, &call).memory);
                let writes =
                    memory.is_some_and(|it| (it.arguments | it.other).contains(Access::WRITE));
                // Even a call that reads no memory copies its `byval` arguments.
                if writes || kind == Access::READ { Reach::Call(inst) } else { Reach::Nothing }
            }
            _ => Reach::Nothing,
        }
    }

    /// Whether an instruction with this `reach` for `kind` may do that to `place`.
    pub fn touches(&self, body: &Body, reach: &Reach, kind: Access, place: &Place) -> Overlap {
        let is_touched = match reach {
            Reach::Nothing => false,
            Reach::Place(own) => return self.overlap(own, place),
            &Reach::Call(inst) => self.call_access(body, inst, place.object).contains(kind),
            Reach::Errno => {
                !matches!(place.object, Object::Local(root) if body.op(root).is_some())
                    && !(5..UNBOUNDED).contains(&place.size)
            }
            Reach::Shared => !self.is_private(place.object),
            Reach::Everything => true,
        };
        if is_touched && !(kind == Access::WRITE && self.is_constant(place.object)) {
            Overlap::May
        } else {
            Overlap::No
        }
    }

    pub fn is_constant(&self, object: Object) -> bool {
        matches!(object, Object::Variable(id) if self.cx.program.is_constant(self.cx.module, id))
    }

    fn call_access(&self, body: &Body, inst: Value, object: Object) -> Access {
        let Some(call) = body.call(inst) else { return Access::all() };
        let memory = self.cx.effects(body, &call).memory;
        let mut access = if self.is_private(object) { Access::empty() } else { memory.other };
        for (index, &arg) in call.args.iter().enumerate() {
            if access.is_all() {
                break;
            }
            let ty = body.ty(arg);
            let pointee = match self.cx.module.types().scalar(ty).is_pointer() {
                true if ty.is_pointer() => self.object(body, arg),
                true => Object::Any,
                false => continue,
            };
            if !self.are_distinct(pointee, object) {
                access |= self.cx.argument_access(body, &call, index);
            }
        }
        access
    }

    /// The alignment that `place` is sure to have.
    pub fn alignment(&self, body: &Body, place: &Place) -> Align {
        let module = self.cx.module;
        let base = match place.base {
            Base::Global(id) => module.global(id).align,
            Base::Value(base) => match body.kind(base) {
                ValueKind::Arg(position) => {
                    module.function(body.function()).params[position as usize].align
                }
                ValueKind::Inst(Op::Alloca { align, .. }) => Some(align),
                _ => None,
            },
        };
        base.unwrap_or(Align::ONE).at_offset(place.offset as u64)
    }

    /// Whether a load from `place` cannot fault anywhere in the function.
    pub fn is_dereferenceable(&self, body: &Body, place: &Place) -> bool {
        let module = self.cx.module;
        let size = match place.base {
            Base::Value(base) => match body.kind(base) {
                ValueKind::Arg(position) => Some(
                    module.function(body.function()).params[position as usize]
                        .dereferenceable
                        .into(),
                ),
                _ => object_size(self.cx, body, place.base),
            },
            Base::Global(_) => object_size(self.cx, body, place.base),
        };
        let end = u64::try_from(place.offset).ok().and_then(|start| start.checked_add(place.size));
        end.zip(size).is_some_and(|(end, size)| end <= size)
    }
}

/// `pointer` as a base and a constant number of bytes.
pub fn split_address(cx: Context, body: &Body, mut pointer: Value) -> (Base, i64) {
    let mut offset = 0i64;
    for _ in 0..MAX_STEPS {
        match body.kind(pointer) {
            ValueKind::Global { id, offset: own } => {
                return (Base::Global(id), own.wrapping_add(offset));
            }
            ValueKind::Inst(Op::GetElementPtr { .. }) => {
                let Some(own) = body.gep_offset(cx.module.types(), pointer) else { break };
                // Sums that wrap in a narrow pointer would look different from their equals.
                let bits = super::facts::width(cx, body.ty(pointer)).unwrap_or(64);
                offset = crate::constant::sign_extend(offset.wrapping_add(own) as u64, bits);
                pointer = body.operands(pointer)[0];
            }
            _ => break,
        }
    }
    (Base::Value(pointer), offset)
}

/// The least number of bytes in the alloca or the variable that starts at `base`.
pub fn object_size(cx: Context, body: &Body, base: Base) -> Option<u64> {
    let types = cx.module.types();
    match base {
        Base::Value(alloca) => {
            let Op::Alloca { ty, .. } = body.op(alloca)? else { return None };
            types.size_of(ty).checked_mul(body.as_uint(body.operands(alloca)[0])?)
        }
        Base::Global(id) => {
            let global = cx.module.global(id);
            let exists =
                global.variable().is_some() && global.linkage != crate::Linkage::ExternWeak;
            (exists && types.is_sized(global.value_type)).then(|| types.size_of(global.value_type))
        }
    }
}
