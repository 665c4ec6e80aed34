//! The result types that follow from an instruction's operands, for the readers and the builder.
//! Operands that do not fit give some type or other, and the verifier reports them.

use super::{Body, Value};
use crate::types::checked;
use crate::{Constant, ConstantKind, Module, Op, Result, Type, Types, bail};

/// The type of the result of `op`, unless the text form writes it out. `operand(i)` is the type of
/// one of `count` operands.
#[inline]
pub(crate) fn result_type(
    types: &Types,
    op: Op,
    count: usize,
    operand: impl Fn(usize) -> Type,
) -> Type {
    let at = |position: usize| if position < count { operand(position) } else { Type::VOID };
    match op {
        Op::GetElementPtr { .. } => match (1..count).map(&operand).find(|ty| ty.is_vector()) {
            Some(index) if at(0).is_pointer() => types.shaped_like(index, at(0)),
            _ => at(0),
        },
        Op::ICmp(_) | Op::FCmp(_) => types.shaped_like(at(0), Type::I1),
        Op::Select | Op::AtomicRmw(..) => at(1),
        Op::CmpXchg { .. } if at(1).is_scalar() => types.tuple(&[at(1), Type::I1]),
        Op::ExtractElement => types.scalar(at(0)),
        Op::Store(_) | Op::Fence(..) => Type::VOID,
        _ if op.is_terminator() => Type::VOID,
        _ => at(0),
    }
}

impl Body {
    #[inline]
    pub(crate) fn result_type(&self, types: &Types, op: Op, operands: &[Value]) -> Type {
        result_type(types, op, operands.len(), |position| self.ty(operands[position]))
    }

    /// Makes a `shufflevector` whose mask is a constant vector.
    pub(crate) fn create_shuffle(
        &mut self,
        types: &Types,
        operands: [Value; 2],
        mask: &Constant,
    ) -> Result<Value> {
        let lane = |lane: &Constant| match lane.kind {
            ConstantKind::Bits(index) => Some(index.min(u64::from(u32::MAX - 1)) as u32),
            ConstantKind::Zero => Some(0),
            ConstantKind::Undef | ConstantKind::Poison => Some(u32::MAX),
            _ => None,
        };
        let lanes = types.lanes(mask.ty).filter(|_| types.scalar(mask.ty) == Type::I32);
        let indices: Option<Vec<u32>> = lanes.and_then(|lanes| match &mask.kind {
            ConstantKind::Aggregate(elements) => elements.iter().map(lane).collect(),
            _ => Some(vec![lane(mask)?; lanes as usize]),
        });
        let Some(indices) = indices else { bail!("a mask is a vector of constants of type `i32`") };
        self.create_shuffle_of(types, operands, &indices)
    }

    pub(crate) fn create_shuffle_of(
        &mut self,
        types: &Types,
        operands: [Value; 2],
        indices: &[u32],
    ) -> Result<Value> {
        let ty = checked::vector(types, types.scalar(self.ty(operands[0])), indices.len() as u64)?;
        let inst = self.create(Op::ShuffleVector, ty, &operands, &[]);
        self.set_indices(inst, indices);
        Ok(inst)
    }

    /// Makes an `insertvalue` if there is a `part` to insert, and otherwise an `extractvalue`.
    pub(crate) fn create_member_access(
        &mut self,
        module: &Module,
        whole: Value,
        part: Option<Value>,
        indices: &[u32],
    ) -> Result<Value> {
        let ty = self.ty(whole);
        let Some(member) = module.types().member(ty, indices) else {
            bail!("the indices select no member of `{}`", module.type_name(ty));
        };
        let inst = match part {
            Some(part) => self.create(Op::InsertValue, ty, &[whole, part], &[]),
            None => self.create(Op::ExtractValue, member, &[whole], &[]),
        };
        self.set_indices(inst, indices);
        Ok(inst)
    }
}
