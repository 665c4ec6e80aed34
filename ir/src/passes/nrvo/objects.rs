//! The objects that may share storage, which are the return slot and the fixed allocas, and which
//! of them each pointer points into.

use crate::cfg::Cfg;
use crate::passes::{Budget, Exhausted};
use crate::{Align, Block, Body, Module, Op, ParamFlags, Type, Value, ValueKind};

/// An index into [`Objects::all`].
pub(super) type ObjectId = usize;

pub(super) struct Object {
    /// The alloca or the `sret` argument.
    pub address: Value,
    pub size: u64,
    pub align: Align,
}

/// What a value points into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pointee {
    /// Not worked out yet.
    Pending,
    Object {
        id: ObjectId,
        offset: Option<i64>,
    },
    /// Memory through which no object can be touched. The address may still equal the slot's.
    Foreign,
    /// Anything, including any object whose address has escaped.
    Unknown,
}

impl Pointee {
    pub fn object(self) -> Option<ObjectId> {
        if let Self::Object { id, .. } = self { Some(id) } else { None }
    }

    fn either(self, other: Self) -> Self {
        match (self, other) {
            (Self::Pending, known) | (known, Self::Pending) => known,
            _ if self == other => self,
            (Self::Object { id, .. }, _) if other.object() == Some(id) => {
                Self::Object { id, offset: None }
            }
            _ => Self::Unknown,
        }
    }
}

pub(super) struct Objects {
    pub all: Vec<Object>,
    pub slot: Option<ObjectId>,
    /// The attributes of the `sret` argument.
    pub slot_flags: ParamFlags,
    pointees: Vec<Pointee>,
}

impl Objects {
    pub fn find(
        module: &Module,
        body: &Body,
        cfg: &Cfg,
        slot: Option<Value>,
        budget: &mut Budget,
    ) -> Result<Self, Exhausted> {
        let types = module.types();
        let mut all = Vec::new();
        let mut slot_flags = ParamFlags::NOALIAS;
        if let Some(address) = slot {
            let attrs = module.function(body.function()).params[address.index()];
            let ty = attrs.ty.filter(|&ty| types.is_sized(ty));
            let align = attrs.align.or(ty.map(|ty| types.align_of(ty))).unwrap_or(Align::ONE);
            all.push(Object { address, size: ty.map_or(0, |ty| types.size_of(ty)), align });
            slot_flags = attrs.flags;
        }
        all.extend(body.insts(Block::ENTRY).iter().filter_map(|&address| {
            let Op::Alloca { ty, align } = body.op(address)? else { return None };
            let size = types.size_of(ty).checked_mul(body.as_uint(body.operands(address)[0])?)?;
            let is_plain = body.ty(address) == Type::PTR && i64::try_from(size).is_ok();
            is_plain.then_some(Object { address, size, align })
        }));

        // Without `noalias`, the caller may have handed out the slot's address in any way.
        let is_private = slot_flags.contains(ParamFlags::NOALIAS);
        let outside = if is_private { Pointee::Foreign } else { Pointee::Unknown };
        let start = |value| match body.op(Value::from_index(value)) {
            None => outside,
            Some(Op::GetElementPtr { .. } | Op::Phi | Op::Select) => Pointee::Pending,
            Some(_) => Pointee::Unknown,
        };
        let mut pointees: Vec<_> = (0..body.value_count()).map(start).collect();
        for (id, object) in all.iter().enumerate() {
            pointees[object.address.index()] = Pointee::Object { id, offset: Some(0) };
        }
        let mut objects = Self { all, slot: slot.map(|_| 0), slot_flags, pointees };
        objects.propagate(module, body, cfg, budget)?;
        Ok(objects)
    }

    pub fn pointee(&self, value: Value) -> Pointee {
        self.pointees[value.index()]
    }

    fn propagate(
        &mut self,
        module: &Module,
        body: &Body,
        cfg: &Cfg,
        budget: &mut Budget,
    ) -> Result<(), Exhausted> {
        let insts = cfg.reverse_post_order().iter().flat_map(|&block| body.insts(Block(block)));
        let derived: Vec<Value> =
            insts.copied().filter(|&inst| self.pointee(inst) == Pointee::Pending).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &inst in &derived {
                budget.spend(body.operands(inst).len())?;
                let new = self.pointee(inst).either(self.derive(module, body, inst));
                changed |= std::mem::replace(&mut self.pointees[inst.index()], new) != new;
            }
        }
        Ok(())
    }

    fn derive(&self, module: &Module, body: &Body, inst: Value) -> Pointee {
        let operands = body.operands(inst);
        let any_of = |values: &[Value]| {
            let defined = values.iter().filter(|&&value| !is_undefined(body, value));
            let pointee = defined.map(|&value| self.pointee(value)).reduce(Pointee::either);
            pointee.unwrap_or(Pointee::Unknown)
        };
        match body.op(inst) {
            _ if body.ty(inst) != Type::PTR => Pointee::Unknown,
            Some(Op::Phi) => any_of(operands),
            Some(Op::Select) => any_of(&operands[1..]),
            _ => match self.pointee(operands[0]) {
                Pointee::Object { id, offset } => {
                    let step = body.gep_offset(module.types(), inst);
                    Pointee::Object { id, offset: offset.and_then(|at| at.checked_add(step?)) }
                }
                // Arithmetic on null is how C turns a number into a pointer.
                _ if body.kind(operands[0]) == ValueKind::Zero => Pointee::Unknown,
                other => other,
            },
        }
    }
}

fn is_undefined(body: &Body, value: Value) -> bool {
    matches!(body.kind(value), ValueKind::Undef | ValueKind::Poison)
}
