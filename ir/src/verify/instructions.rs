//! What each instruction of a body needs of its operands and targets.

use smallvec::SmallVec;

use super::{Verifier, ensure};
use crate::limits::VALUE_SCALARS;
use crate::{MemAccess, Op, Ordering, Result, RmwOp, Type, Value, ValueKind, bail};

impl Verifier<'_> {
    /// Checks an instruction other than a phi.
    #[inline]
    pub(super) fn instruction(&mut self, inst: Value, op: Op) -> Result<()> {
        let body = self.body;
        let module = self.module;
        let ty = self.body.ty(inst);
        self.value_size(ty)?;
        match op {
            Op::Call | Op::Invoke | Op::CallBr => return self.call(inst, op),
            Op::Switch => return self.switch(inst),
            Op::LandingPad { cleanup } => return self.clauses(inst, cleanup),
            _ => {}
        }
        let values = body.operands(inst);
        let (mut few, many): ([Type; 4], SmallVec<[Type; 8]>);
        let operands = if values.len() <= 4 {
            few = [Type::VOID; 4];
            for (ty, &value) in few.iter_mut().zip(values) {
                *ty = body.ty(value);
            }
            &few[..values.len()]
        } else {
            many = values.iter().map(|&value| body.ty(value)).collect();
            &many[..]
        };
        let fits = match op {
            Op::GetElementPtr { source } => {
                let constant = |position: usize| body.splat_int(values[position]);
                return module.check_address_computation(source, ty, operands, constant);
            }
            Op::Load(_) | Op::Store(_) | Op::Alloca { .. } | Op::VaArg => {
                self.memory(op, ty, operands)?
            }
            Op::Fence(..) | Op::CmpXchg { .. } | Op::AtomicRmw(..) => {
                self.atomic(op, ty, operands)?
            }
            Op::ExtractValue | Op::InsertValue | Op::ShuffleVector => {
                self.indexed(inst, op, operands)?
            }
            _ if op.is_terminator() => self.exit(inst, op, operands)?,
            _ => return module.check_computation(op, ty, operands),
        };
        if fits { Ok(()) } else { Err(module.ill_typed(op, ty, operands)) }
    }

    #[inline]
    pub(super) fn value_size(&self, ty: Type) -> Result<()> {
        let is_small = !ty.is_aggregate() || self.types.scalars(ty) <= VALUE_SCALARS;
        if is_small { Ok(()) } else { Err(crate::types::checked::too_many_scalars()) }
    }

    /// Checks that `ty` is a type of data.
    #[inline]
    pub(super) fn first_class(&self, ty: Type) -> Result<()> {
        ensure!(self.types.is_sized(ty), "`{}` has no size", self.module.type_name(ty));
        self.value_size(ty)
    }

    pub(super) fn aggregate(&self, value: Value) -> Result<()> {
        let body = self.body;
        let ty = self.body.ty(value);
        self.value_size(ty)?;
        let elements = body.operands(value);
        let fits = |(&element, position): (&Value, u64)| {
            element < value
                && body.is_constant(element)
                && self.types.element(ty, position) == Some(body.ty(element))
        };
        let is_complete = elements.len() as u64 == self.types.element_count(ty);
        ensure!(
            is_complete && elements.iter().zip(0..).all(fits),
            "the elements of a constant do not match `{}`",
            self.module.type_name(ty)
        );
        Ok(())
    }

    #[inline]
    fn memory(&self, op: Op, ty: Type, operands: &[Type]) -> Result<bool> {
        use Ordering::{AcqRel, Acquire, Release};
        Ok(match (op, operands) {
            (Op::Load(access), &[address]) => {
                self.access(access, ty, &[Release, AcqRel])?;
                address.is_pointer()
            }
            (Op::Store(access), &[value, address]) => {
                self.access(access, value, &[Acquire, AcqRel])?;
                address.is_pointer() && ty == Type::VOID
            }
            (Op::Alloca { ty: element, .. }, &[count]) => {
                ensure!(
                    self.types.is_sized(element),
                    "`{}` has no size",
                    self.module.type_name(element)
                );
                count.is_int() && ty.is_pointer()
            }
            (Op::VaArg, &[list]) => self.first_class(ty).map(|()| list.is_pointer())?,
            _ => false,
        })
    }

    /// Checks an access to a value of type `ty`, which may not have the `forbidden` orderings.
    #[inline]
    fn access(&self, access: MemAccess, ty: Type, forbidden: &[Ordering]) -> Result<()> {
        self.first_class(ty)?;
        if access.ordering != Ordering::NotAtomic || forbidden.contains(&Ordering::NotAtomic) {
            ensure!(
                !forbidden.contains(&access.ordering),
                "this access cannot be `{}`",
                access.ordering.name()
            );
            let bits = self.types.bit_size(ty);
            let is_whole = !ty.is_aggregate() && bits >= 8 && bits.is_power_of_two();
            ensure!(is_whole, "an atomic access cannot have type `{}`", self.module.type_name(ty));
        }
        Ok(())
    }

    fn atomic(&self, op: Op, ty: Type, operands: &[Type]) -> Result<bool> {
        use Ordering::{Acquire, Monotonic, NotAtomic, SeqCst, Unordered};
        Ok(match (op, operands) {
            (Op::Fence(ordering, _), []) => {
                ensure!(ordering > Monotonic, "a fence cannot be `{}`", ordering.name());
                ty == Type::VOID
            }
            (Op::CmpXchg { access, failure }, &[address, old, new]) => {
                self.access(access, old, &[NotAtomic, Unordered])?;
                let is_load = matches!(failure, Monotonic | Acquire | SeqCst);
                ensure!(is_load, "a failed `cmpxchg` cannot be `{}`", failure.name());
                let is_comparable = old == new && (old.is_int() || old.is_pointer());
                address.is_pointer() && is_comparable && ty == self.types.tuple(&[old, Type::I1])
            }
            (Op::AtomicRmw(op, access), &[address, value]) => {
                use RmwOp::*;
                self.access(access, value, &[NotAtomic, Unordered])?;
                let is_allowed = match op {
                    Xchg => value.is_scalar(),
                    FAdd | FSub | FMax | FMin | FMaximum | FMinimum => {
                        self.types.scalar(value).is_float()
                    }
                    _ => value.is_int(),
                };
                address.is_pointer() && is_allowed && ty == value
            }
            _ => false,
        })
    }

    fn indexed(&self, inst: Value, op: Op, operands: &[Type]) -> Result<bool> {
        let ty = self.body.ty(inst);
        let indices = self.body.indices(inst);
        ensure!(!indices.is_empty(), "`{}` needs an index", op.name());
        Ok(match (op, operands) {
            (Op::ExtractValue, &[whole]) => self.types.member(whole, indices) == Some(ty),
            (Op::InsertValue, &[whole, part]) => {
                whole == ty && self.types.member(whole, indices) == Some(part)
            }
            (Op::ShuffleVector, &[source, _]) => {
                self.module.check_computation(op, ty, operands)?;
                let lanes = 2 * self.types.element_count(source) as u32;
                let is_lane = |&index: &u32| index < lanes || index == u32::MAX;
                ensure!(
                    indices.iter().all(is_lane),
                    "the mask selects a lane past the {lanes} that there are"
                );
                indices.len() as u64 == self.types.element_count(ty)
            }
            _ => false,
        })
    }

    /// Checks a terminator that is not a switch or a call.
    #[inline]
    fn exit(&self, inst: Value, op: Op, operands: &[Type]) -> Result<bool> {
        let module = self.module;
        let targets = self.body.targets(inst).len();
        match (op, operands, targets) {
            (Op::Br, [], 1) | (Op::Unreachable, [], 0) => {}
            (Op::CondBr, &[condition], 2) => {
                module.check_type("the condition", condition, Type::I1)?
            }
            (Op::IndirectBr, &[address], _) => return Ok(address.is_pointer()),
            (Op::Resume, &[exception], 0) => {
                self.first_class(exception).and_then(|()| self.needs_personality(op))?
            }
            (Op::Ret, [] | [_], 0) => {
                let declared =
                    self.types.function_type(module.global(self.body.function()).value_type);
                let returned = operands.first().copied().unwrap_or(Type::VOID);
                module.check_type("the returned value", returned, declared.result)?;
            }
            _ => bail!("`{}` has the wrong number of operands or targets", op.name()),
        }
        Ok(true)
    }

    fn needs_personality(&self, op: Op) -> Result<()> {
        let personality = self.module.function(self.body.function()).personality;
        ensure!(personality.is_some(), "a function with `{}` needs a personality", op.name());
        Ok(())
    }

    fn switch(&mut self, inst: Value) -> Result<()> {
        let body = self.body;
        let is_paired = body.operands(inst).len() == body.targets(inst).len();
        let Some((&value, cases)) = body.operands(inst).split_first().filter(|_| is_paired) else {
            bail!("a `switch` needs a value, a default, and a target for each case");
        };
        let ty = body.ty(value);
        ensure!(ty.is_int(), "`switch` cannot take `{}`", self.module.type_name(ty));
        for &case in cases {
            self.module.check_type("a case", body.ty(case), ty)?;
            let is_number = matches!(body.kind(case), ValueKind::Int(_) | ValueKind::WideInt(_));
            ensure!(is_number, "a case must be an integer constant");
        }
        let key = |&case: &Value| match body.kind(case) {
            ValueKind::WideInt(words) => (words, Value(0)),
            _ => (&[][..], case),
        };
        let sorted = &mut self.buffers.cases;
        sorted.clear();
        sorted.extend(cases);
        sorted.sort_unstable_by_key(key);
        ensure!(
            sorted.windows(2).all(|pair| key(&pair[0]) != key(&pair[1])),
            "two cases have the same value"
        );
        Ok(())
    }

    fn clauses(&self, pad: Value, cleanup: bool) -> Result<()> {
        let body = self.body;
        let clauses = self.body.operands(pad);
        self.first_class(body.ty(pad))?;
        self.needs_personality(Op::LandingPad { cleanup })?;
        ensure!(cleanup || !clauses.is_empty(), "a `landingpad` needs a clause or `cleanup`");
        let is_valid = |&clause: &Value| {
            let ty = body.ty(clause);
            let described = self.types.element(ty, 0).filter(|_| ty.is_array()).unwrap_or(ty);
            body.is_constant(clause) && described.is_pointer()
        };
        ensure!(
            clauses.iter().all(is_valid),
            "a clause is a constant pointer, or an array of them"
        );
        Ok(())
    }
}
