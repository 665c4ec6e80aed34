//! The types that each computation takes and gives. Instructions and constant expressions share
//! these rules.

use smallvec::SmallVec;

use super::ensure;
use crate::body::infer::result_type;
use crate::constant::number_bits;
use crate::{CastOp, ConstExpr, Constant, ConstantKind, Error, Module, Op, Result, Type, Types};

/// Whether a cast can turn `from` into `to`.
fn is_valid_cast(types: &Types, op: CastOp, from: Type, to: Type) -> bool {
    use CastOp::*;
    let source = types.scalar(from);
    let result = types.scalar(to);
    let widths = number_bits(source).cmp(&number_bits(result));
    let lanes_agree = types.lanes(from) == types.lanes(to);
    let fits = match op {
        Trunc => source.is_int() && result.is_int() && widths.is_gt(),
        ZExt | SExt => source.is_int() && result.is_int() && widths.is_lt(),
        FpTrunc => source.is_float() && result.is_float() && widths.is_gt(),
        FpExt => source.is_float() && result.is_float() && widths.is_lt(),
        FpToUi | FpToSi => source.is_float() && result.is_int(),
        UiToFp | SiToFp => source.is_int() && result.is_float(),
        PtrToInt => source.is_pointer() && result.is_int(),
        IntToPtr => source.is_int() && result.is_pointer(),
        AddrSpaceCast => source.is_pointer() && result.is_pointer(),
        Bitcast => {
            let are_numbers = number_bits(source).and(number_bits(result)).is_some();
            // clang casts a label's address so, where code has an address space of its own.
            let are_alike = are_numbers || (source.is_pointer() && result.is_pointer());
            return are_alike && types.bit_size(from) == types.bit_size(to);
        }
    };
    fits && lanes_agree
}

/// Whether `op`, which only computes, can give a `ty` from operands of these types.
#[inline]
fn is_well_typed(types: &Types, op: Op, ty: Type, operands: &[Type]) -> bool {
    let lane = |ty| types.scalar(ty);
    let is_mask_for =
        |mask, values| lane(mask) == Type::I1 && types.lanes(mask) == types.lanes(values);
    match (op, operands) {
        (Op::Binary(op), &[left, right]) => {
            let is_allowed = if op.is_float() { lane(ty).is_float() } else { lane(ty).is_int() };
            is_allowed && left == ty && right == ty
        }
        (Op::FNeg, &[value]) => value == ty && lane(ty).is_float(),
        (Op::Cast(op), &[from]) => is_valid_cast(types, op, from, ty),
        (Op::ICmp(_), &[left, right]) => {
            left == right
                && (lane(left).is_int() || lane(left).is_pointer())
                && is_mask_for(ty, left)
        }
        (Op::FCmp(_), &[left, right]) => {
            left == right && lane(left).is_float() && is_mask_for(ty, left)
        }
        (Op::Select, &[condition, yes, no]) => {
            let is_condition = condition == Type::I1 || is_mask_for(condition, ty);
            is_condition && yes == ty && no == ty && types.is_sized(ty)
        }
        (Op::Freeze, &[value]) => value == ty && types.is_sized(ty),
        (Op::ExtractElement, &[vector, index]) => {
            vector.is_vector() && lane(vector) == ty && index.is_int()
        }
        (Op::InsertElement, &[vector, element, index]) => {
            vector == ty && ty.is_vector() && lane(ty) == element && index.is_int()
        }
        (Op::ShuffleVector, &[left, right]) => {
            left == right && left.is_vector() && ty.is_vector() && lane(left) == lane(ty)
        }
        _ => false,
    }
}

impl Module {
    /// Checks an operation that only computes, other than `getelementptr`.
    #[inline]
    pub(super) fn check_computation(&self, op: Op, ty: Type, operands: &[Type]) -> Result<()> {
        match is_well_typed(self.types(), op, ty, operands) {
            true => Ok(()),
            false => Err(self.ill_typed(op, ty, operands)),
        }
    }

    #[cold]
    pub(super) fn ill_typed(&self, op: Op, ty: Type, operands: &[Type]) -> Error {
        let names: Vec<_> =
            operands.iter().map(|&ty| format!("`{}`", self.type_name(ty))).collect();
        let name = op.name();
        let names = names.join(", ");
        let ty = self.type_name(ty);
        Error::new(match op {
            _ if operands.is_empty() => format!("`{name}` needs operands"),
            Op::Cast(_) => format!("`{name}` cannot turn {names} into `{ty}`"),
            _ => format!("`{name}` cannot take {names}"),
        })
    }

    /// Checks a `getelementptr`. `constant(i)` is the value of operand `i`, if it is one integer.
    #[inline]
    pub(super) fn check_address_computation(
        &self,
        mut source: Type,
        ty: Type,
        operands: &[Type],
        constant: impl Fn(usize) -> Option<i64>,
    ) -> Result<()> {
        let types = self.types();
        let op = Op::GetElementPtr { source };
        let is_index = |&index: &Type| {
            index.is_int()
                || (types.scalar(index).is_int() && types.lanes(index) == types.lanes(ty))
        };
        let fits = operands.split_first().is_some_and(|(&base, indices)| {
            types.scalar(base).is_pointer() && indices.iter().all(is_index)
        });
        if !fits || ty != result_type(types, op, operands.len(), |at| operands[at]) {
            return Err(self.ill_typed(op, ty, operands));
        }
        ensure!(types.is_sized(source), "`{}` has no size", self.type_name(source));
        for position in 2..operands.len() {
            let field = if source.is_struct() { constant(position) } else { Some(0) };
            let Some(inner) = field.and_then(|field| types.element(source, field as u64)) else {
                crate::bail!("index {position} selects no member of `{}`", self.type_name(source));
            };
            source = inner;
        }
        Ok(())
    }

    /// Makes a constant expression, if it is well typed. `written` is the type of a cast.
    pub(crate) fn constant_expr(
        &self,
        op: Op,
        written: Option<Type>,
        mut operands: Vec<Constant>,
    ) -> Result<Constant> {
        let inferred = || result_type(self.types(), op, operands.len(), |at| operands[at].ty);
        let ty = written.unwrap_or_else(inferred);
        self.check_expr(op, ty, &operands)?;
        if op == Op::Cast(CastOp::Bitcast) && operands[0].ty == ty {
            return Ok(operands.swap_remove(0));
        }
        Ok(Constant { ty, kind: ConstantKind::Expr(ConstExpr { op, operands }.into()) })
    }

    pub(super) fn check_expr(&self, op: Op, ty: Type, operands: &[Constant]) -> Result<()> {
        let types: SmallVec<[Type; 4]> = operands.iter().map(|operand| operand.ty).collect();
        let Op::GetElementPtr { source } = op else {
            return self.check_computation(op, ty, &types);
        };
        self.check_address_computation(source, ty, &types, |at| match &operands[at].kind {
            ConstantKind::Bits(_) => self.relocatable(&operands[at])?.as_number(),
            _ => None,
        })
    }
}
