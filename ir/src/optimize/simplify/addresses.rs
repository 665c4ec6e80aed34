//! Gives addresses one form, so that equal ones are found equal: a base, a step for each variable
//! index, and last one constant, which a load or a store can take as its offset.
//!
//! ```text
//! &p->rows[i + 1].y     becomes     ((p + i * 24) + 48)
//! ```

use smallvec::SmallVec;

use super::Simplifier;
use super::values::Expr;
use crate::body::Def;
use crate::constant::sign_extend;
use crate::optimize::analysis::alias::{Base, object_size, split_address};
use crate::optimize::analysis::facts::width;
use crate::optimize::edit::BYTE_OFFSET;
use crate::{
    BinaryOp, CastOp, Flags, GepTerm, IntPredicate, Op, Type, UnnamedAddr, Value, ValueKind,
};

impl Simplifier<'_> {
    /// The pointer to which `address` adds a constant, and that constant.
    pub(super) fn constant_offset(&self, address: Value) -> Option<(Value, i64)> {
        let is_step = self.body.is(address, BYTE_OFFSET) && self.body.ty(address).is_pointer();
        let (true, &[base, offset]) = (is_step, self.body.operands(address)) else { return None };
        Some((base, self.body.as_int(offset)?))
    }

    pub(super) fn visit_address(&mut self, inst: Value) -> Option<Value> {
        let ty = self.body.ty(inst);
        let bits = width(self.cx, ty)?;
        let index_type = Type::int(bits);
        let mut terms: SmallVec<[GepTerm; 2]> = SmallVec::new();
        let mut offset = self.body.gep_terms(self.cx.module.types(), inst, |term| terms.push(term));
        let mut base = self.body.operands(inst)[0];
        // Only an address that is computed in the same order as before stays in bounds on the way.
        let mut flags = self.body.flags(inst) & (Flags::INBOUNDS | Flags::NUSW);
        if terms.len() + usize::from(offset != 0) > 1 {
            flags = Flags::empty();
        }
        if let Some((inner, added)) = self.constant_offset(base) {
            flags &= if terms.is_empty() { self.body.flags(base) } else { Flags::empty() };
            offset = offset.wrapping_add(added);
            base = inner;
        }
        for term in &mut terms {
            let (index, added) = self.split_index(term.index, index_type);
            term.index = index;
            if added != 0 {
                flags = Flags::empty();
                offset = offset.wrapping_add(added.wrapping_mul(term.stride as i64));
            }
        }
        let offset = sign_extend(offset as u64, bits);
        let last = if offset == 0 { terms.pop() } else { None };
        for term in terms {
            let step = self.step(base, term, flags);
            base = self.make(step);
        }
        let last = match (last, self.body.kind(base)) {
            (Some(term), _) => self.step(base, term, flags),
            (None, _) if offset == 0 => return Some(base),
            (None, ValueKind::Global { id, offset: own }) => {
                let offset = sign_extend(own.wrapping_add(offset) as u64, bits);
                return Some(self.body.intern(Def::Global(id, offset), ty));
            }
            _ => Expr::new(BYTE_OFFSET, ty, &[base, self.body.const_int(index_type, offset)])
                .with(flags),
        };
        self.revise(last)
    }

    fn step(&mut self, base: Value, term: GepTerm, flags: Flags) -> Expr {
        let types = self.cx.module.types();
        let source = match term.stride {
            1 => Type::I8,
            stride => *self.strides.entry(stride).or_insert_with(|| types.array(Type::I8, stride)),
        };
        Expr::new(Op::GetElementPtr { source }, self.body.ty(base), &[base, term.index]).with(flags)
    }

    /// `index` as a value of type `ty` plus a constant. A sum that has other uses stays whole.
    fn split_index(&mut self, index: Value, ty: Type) -> (Value, i64) {
        let mut sum = index;
        if self.body.is(index, Op::Cast(CastOp::SExt)) && self.has_one_use(index) {
            sum = self.body.operands(index)[0];
        }
        let is_exact = self.body.ty(sum) == ty || self.body.flags(sum).contains(Flags::NSW);
        if self.body.is(sum, Op::Binary(BinaryOp::Add))
            && is_exact
            && self.has_one_use(sum)
            && let [variable, added] = self.body.operand_array(sum)
            && let Some(added) = self.body.as_int(added)
        {
            return (self.resize(CastOp::SExt, variable, ty), added);
        }
        (self.resize(CastOp::SExt, index, ty), 0)
    }

    /// Whether two addresses are equal, if they have one base or lie inside different objects.
    pub(super) fn compare_addresses(
        &self,
        predicate: IntPredicate,
        left: Value,
        right: Value,
    ) -> Option<bool> {
        let is_equality = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
        (is_equality && self.body.ty(left).is_pointer()).then_some(())?;
        let [left, right] = [left, right].map(|pointer| split_address(self.cx, self.body, pointer));
        // Two locals may share a slot, and the linker may merge or replace some globals.
        let is_inside = |(base, offset): (Base, i64)| {
            let is_unique = match base {
                Base::Global(id) => {
                    let global = self.cx.module.global(id);
                    global.unnamed_addr != UnnamedAddr::Global
                        && !global.is_declaration()
                        && !global.linkage.is_weak()
                }
                Base::Value(_) => true,
            };
            let size = object_size(self.cx, self.body, base).filter(|_| is_unique);
            size.is_some_and(|size| u64::try_from(offset).is_ok_and(|offset| offset < size))
        };
        let are_locals = matches!((left.0, right.0), (Base::Value(_), Base::Value(_)));
        let is_known = left.0 == right.0 || !are_locals && is_inside(left) && is_inside(right);
        is_known.then_some((left == right) == (predicate == IntPredicate::Eq))
    }
}
