//! What each instruction does to each object, and what it learns about their addresses.

use std::ops::Range;

use super::objects::{ObjectId, Objects, Pointee};
use super::report::Obstacle;
use super::survey::is_copy;
use crate::cfg::Cfg;
use crate::{
    Access, BinaryOp, Block, Body, Call, CastOp, FnFlags, Intrinsic, MemAccess, MemoryEffects,
    Module, Op, Ordering, ParamFlags, Type, Value, ValueKind,
};

/// The low bits of an address tell its alignment, not which object it is.
const LARGEST_ALIGNMENT_TEST: u64 = 4096;

/// An instruction that matters to memory.
pub(super) struct Step {
    pub inst: Value,
    /// What it may do to every object whose address has escaped.
    pub to_escaped: Access,
    pub copy: Option<Transfer>,
}

/// A place in an object.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub object: ObjectId,
    pub offset: i64,
}

/// A copy of a constant size from one known place to another.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub to: Spot,
    pub from: Spot,
    pub is_volatile: bool,
}

/// Something that a step does to one object by name.
pub(super) struct Touch {
    pub step: usize,
    pub kind: TouchKind,
    pub bytes: Range<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TouchKind {
    LifetimeStart,
    LifetimeEnd,
    Read,
    /// Any of the bytes may change.
    MayWrite,
    /// All of the bytes get new values.
    Overwrite,
    /// A callee may keep the address until the object's lifetime ends.
    Lend,
    /// The address goes where this function may find it again, even in a later lifetime: an
    /// optimiser knows that an alloca does not move.
    Leak,
}

/// An instruction whose result depends on whether two addresses are the same.
pub(super) struct Comparison {
    pub inst: Value,
    pub with: Pointee,
}

/// All that happens to one object by name.
#[derive(Default)]
pub(super) struct Uses {
    /// In the order of their steps.
    pub touches: Vec<Touch>,
    pub comparisons: Vec<Comparison>,
    pub has_lifetime: bool,
    pub leaks: bool,
    pub escapes: bool,
}

#[derive(Default)]
pub(super) struct Effects {
    /// Block by block, in reverse post-order.
    pub steps: Vec<Step>,
    pub steps_of_block: Vec<Range<usize>>,
    /// By object.
    pub uses: Vec<Uses>,
    /// A comparison of a pointer of unknown origin with one that is not to a local.
    pub blind_comparison: Option<Value>,
    /// An instruction by which an exception may leave the function.
    pub unwinds: Option<Value>,
    /// The lifetime markers, with their objects.
    pub markers: Vec<(ObjectId, Value)>,
    /// The annotations, with their objects.
    pub annotations: Vec<(ObjectId, Value)>,
}

impl Effects {
    pub fn gather(
        module: &Module,
        body: &Body,
        cfg: &Cfg,
        objects: &Objects,
    ) -> Result<Self, Obstacle> {
        let effects = Self {
            steps_of_block: vec![0..0; body.block_count()],
            uses: objects.all.iter().map(|_| Uses::default()).collect(),
            ..Self::default()
        };
        let mut gatherer = Gatherer { module, body, objects, effects, step: None };
        for &block in cfg.reverse_post_order() {
            let start = gatherer.effects.steps.len();
            for &inst in body.insts(Block(block)) {
                gatherer.instruction(inst)?;
                gatherer.effects.steps.extend(gatherer.step.take());
            }
            gatherer.effects.steps_of_block[block as usize] = start..gatherer.effects.steps.len();
        }
        let mut effects = gatherer.effects;
        if module.attrs(module.function(body.function()).attrs).has(FnFlags::NOUNWIND) {
            effects.unwinds = None;
        }
        Ok(effects)
    }
}

struct Gatherer<'a> {
    module: &'a Module,
    body: &'a Body,
    objects: &'a Objects,
    effects: Effects,
    /// The current instruction's step, once it has done something.
    step: Option<Step>,
}

impl Gatherer<'_> {
    fn instruction(&mut self, inst: Value) -> Result<(), Obstacle> {
        let body = self.body;
        let types = self.module.types();
        let (Some(op), operands) = (body.op(inst), body.operands(inst)) else { return Ok(()) };
        self.uses_of_numeric_addresses(inst);
        match op {
            Op::Load(access) => {
                let size = types.store_size(body.ty(inst));
                self.access(inst, operands[0], TouchKind::Read, Some(size));
                self.order(inst, access);
            }
            Op::Store(access) => {
                self.leak(inst, operands[0]);
                let size = types.store_size(body.ty(operands[0]));
                self.access(inst, operands[1], TouchKind::Overwrite, Some(size));
                self.order(inst, access);
            }
            Op::GetElementPtr { .. } | Op::Phi | Op::Select
                if self.objects.pointee(inst).object().is_some() => {}
            Op::ICmp(_) if body.ty(operands[0]).address_space().is_some() => {
                self.compare(inst, operands[0], operands[1])
            }
            Op::Call | Op::Invoke | Op::CallBr => return self.call(inst),
            _ => {
                for &operand in operands.iter() {
                    self.leak(inst, operand);
                }
            }
        }
        match op {
            Op::Fence(..) | Op::CmpXchg { .. } | Op::AtomicRmw(..) | Op::VaArg => {
                self.step(inst).to_escaped = Access::all()
            }
            Op::Resume => self.effects.unwinds = Some(inst),
            Op::Ret if let Some(slot) = self.objects.slot => {
                self.access(inst, self.objects.all[slot].address, TouchKind::Read, None)
            }
            _ => {}
        }
        Ok(())
    }

    fn step(&mut self, inst: Value) -> &mut Step {
        self.step.get_or_insert(Step { inst, to_escaped: Access::empty(), copy: None })
    }

    /// Notes that `inst` reads or writes `size` bytes at `address`, or an unknown part of the object.
    fn access(&mut self, inst: Value, address: Value, mut kind: TouchKind, size: Option<u64>) {
        match self.objects.pointee(address) {
            Pointee::Object { id, offset } => {
                let whole = self.objects.all[id].size;
                let start = offset.and_then(|offset| u64::try_from(offset).ok());
                let exact = start.and_then(|start| Some(start..start.checked_add(size?)?));
                let exact = exact.filter(|bytes| bytes.end <= whole);
                if exact.is_none() && kind == TouchKind::Overwrite {
                    kind = TouchKind::MayWrite;
                }
                self.touch(inst, id, kind, exact.unwrap_or(0..whole));
            }
            Pointee::Foreign => {}
            Pointee::Unknown | Pointee::Pending => {
                let is_read = kind == TouchKind::Read;
                self.step(inst).to_escaped |= if is_read { Access::READ } else { Access::WRITE };
            }
        }
    }

    fn touch(&mut self, inst: Value, object: ObjectId, kind: TouchKind, bytes: Range<u64>) {
        self.step(inst);
        let uses = &mut self.effects.uses[object];
        uses.has_lifetime |= kind == TouchKind::LifetimeStart;
        uses.leaks |= kind == TouchKind::Leak;
        uses.escapes |= matches!(kind, TouchKind::Leak | TouchKind::Lend);
        uses.touches.push(Touch { step: self.effects.steps.len(), kind, bytes });
    }

    fn leak(&mut self, inst: Value, value: Value) {
        if let Some(object) = self.objects.pointee(value).object() {
            self.touch(inst, object, TouchKind::Leak, 0..0);
        }
    }

    /// An access that synchronises lets another thread, or a device, at whatever has escaped.
    fn order(&mut self, inst: Value, access: MemAccess) {
        if access.ordering > Ordering::Unordered || access.volatile {
            self.step(inst).to_escaped = Access::all();
        }
    }

    fn compare(&mut self, inst: Value, left: Value, right: Value) {
        if [left, right].iter().any(|&side| self.body.kind(side) == ValueKind::Zero) {
            return;
        }
        let [left, right] = [left, right].map(|side| self.objects.pointee(side));
        for (side, with) in [(left, right), (right, left)] {
            match side.object() {
                Some(object) => {
                    self.effects.uses[object].comparisons.push(Comparison { inst, with })
                }
                None if side == Pointee::Unknown && with.object().is_none() => {
                    self.effects.blind_comparison = Some(inst)
                }
                None => {}
            }
        }
    }

    /// An address that has become a number may be compared with anything, unless it only serves
    /// to test an alignment or to measure a distance within its object.
    fn uses_of_numeric_addresses(&mut self, inst: Value) {
        let body = self.body;
        let objects = self.objects;
        let object_of = |number| {
            let is_address = body.op(number) == Some(Op::Cast(CastOp::PtrToInt));
            is_address.then(|| objects.pointee(body.operands(number)[0]).object()).flatten()
        };
        let operands = body.operands(inst);
        for object in operands.iter().filter_map(|&operand| object_of(operand)) {
            let is_harmless = match body.op(inst) {
                Some(Op::Binary(BinaryOp::And | BinaryOp::URem)) => {
                    body.as_uint(operands[1]).is_some_and(|by| by <= LARGEST_ALIGNMENT_TEST)
                }
                Some(Op::Binary(BinaryOp::Sub)) => object_of(operands[0]) == object_of(operands[1]),
                _ => false,
            };
            if !is_harmless {
                let comparison = Comparison { inst, with: Pointee::Unknown };
                self.effects.uses[object].comparisons.push(comparison);
            }
        }
    }

    fn call(&mut self, inst: Value) -> Result<(), Obstacle> {
        let Some(call) = self.body.call(inst) else { return Ok(()) };
        match call.intrinsic(self.module) {
            Some(Intrinsic::LifetimeStart) => self.marker(inst, TouchKind::LifetimeStart)?,
            Some(Intrinsic::LifetimeEnd) => self.marker(inst, TouchKind::LifetimeEnd)?,
            Some(intrinsic) if is_copy(intrinsic) => self.copy(inst),
            Some(Intrinsic::MemSet | Intrinsic::MemSetInline) => {
                let size = self.body.as_uint(call.args[2]);
                self.access(inst, call.args[0], TouchKind::Overwrite, size);
            }
            Some(Intrinsic::VarAnnotation) => {
                let object = self.objects.pointee(call.args[0]).object();
                self.effects.annotations.extend(object.map(|object| (object, inst)));
            }
            Some(
                Intrinsic::Assume
                | Intrinsic::DoNothing
                | Intrinsic::NoAliasScopeDecl
                | Intrinsic::ObjectSize
                | Intrinsic::DbgDeclare
                | Intrinsic::DbgValue
                | Intrinsic::DbgAssign
                | Intrinsic::DbgAddr
                | Intrinsic::DbgLabel,
            ) => {}
            _ => self.opaque_call(inst, &call),
        }
        Ok(())
    }

    fn marker(&mut self, inst: Value, kind: TouchKind) -> Result<(), Obstacle> {
        let [address] = self.body.operand_array(inst);
        match self.objects.pointee(address) {
            Pointee::Object { id, offset: Some(0) } if Some(id) != self.objects.slot => {
                self.effects.markers.push((id, inst));
                self.touch(inst, id, kind, 0..self.objects.all[id].size);
            }
            Pointee::Foreign => {}
            _ if matches!(self.body.op(address), None | Some(Op::Alloca { .. })) => {}
            _ => return Err(Obstacle::UnclearLifetime(inst)),
        }
        Ok(())
    }

    fn copy(&mut self, inst: Value) {
        let [to, from, size, volatile] = self.body.operand_array(inst);
        let size = self.body.as_uint(size);
        self.access(inst, from, TouchKind::Read, size);
        self.access(inst, to, TouchKind::Overwrite, size);
        let spot = |address| match self.objects.pointee(address) {
            Pointee::Object { id, offset } => Some(Spot { object: id, offset: offset? }),
            _ => None,
        };
        if let (Some(to), Some(from), Some(_)) = (spot(to), spot(from), size)
            && self.body.op(inst) == Some(Op::Call)
        {
            let is_volatile = self.body.as_uint(volatile) != Some(0);
            self.step(inst).copy = Some(Transfer { to, from, is_volatile });
        }
    }

    fn opaque_call(&mut self, inst: Value, call: &Call) {
        let module = self.module;
        let body = self.body;
        let is_pure = call.intrinsic(module).is_some_and(Intrinsic::is_pure);
        let mut memory = call.memory(module);
        if is_pure {
            memory = MemoryEffects::uniform(Access::empty());
        }
        self.step(inst).to_escaped |= memory.other;
        let is_plain_call = body.op(inst) == Some(Op::Call) && call.intrinsic(module).is_none();
        if is_plain_call && !call.flags(module).contains(FnFlags::NOUNWIND) {
            self.effects.unwinds = Some(inst);
        }
        self.leak(inst, call.callee);
        let result = body.ty(inst);
        let hands_back = !memory.any().contains(Access::WRITE)
            || !(result == Type::VOID || result.is_int() || result.is_float());
        for (index, &arg) in call.args.iter().enumerate() {
            if module.types().scalar(body.ty(arg)).address_space().is_none() {
                continue;
            }
            let attrs = call.arg_attrs(module, index);
            if let Some(object) = self.objects.pointee(arg).object()
                && !attrs.has(ParamFlags::NOCAPTURE | ParamFlags::BYVAL)
            {
                let kind = if hands_back { TouchKind::Leak } else { TouchKind::Lend };
                self.touch(inst, object, kind, 0..0);
            }
            // Even a callee that reads nothing can tell whether two of its arguments are equal.
            self.access(inst, arg, TouchKind::Read, None);
            let only_reads = ParamFlags::READONLY | ParamFlags::READNONE | ParamFlags::BYVAL;
            if memory.arguments.contains(Access::WRITE) && !attrs.has(only_reads) {
                self.access(inst, arg, TouchKind::MayWrite, None);
            }
        }
    }
}
