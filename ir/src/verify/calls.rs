//! Calls: their arguments, attributes, targets, and the constraints of inline assembly.

use super::{Verifier, ensure};
use crate::{
    Call, Error, InlineAsm, Module, Op, ParamAttrs, ParamFlags, Result, TailKind, Type, Value, bail,
};

impl Module {
    /// Checks the attributes of a parameter, an argument or a result of type `ty`.
    #[inline]
    pub(super) fn check_attrs(&self, attrs: &ParamAttrs, ty: Type) -> Result<()> {
        let in_memory = ParamFlags::SRET | ParamFlags::BYVAL;
        let extensions = ParamFlags::SIGNEXT | ParamFlags::ZEROEXT;
        if attrs.has(in_memory) {
            ensure!(!attrs.flags.contains(in_memory), "`sret` and `byval` exclude each other");
            ensure!(ty.is_pointer(), "`sret` and `byval` apply to pointers");
            let is_sized = attrs.ty.is_some_and(|ty| self.types().is_sized(ty));
            ensure!(is_sized, "`sret` and `byval` need a type that has a size");
        }
        if attrs.has(extensions) {
            ensure!(
                !attrs.flags.contains(extensions),
                "`signext` and `zeroext` exclude each other"
            );
            ensure!(self.types().scalar(ty).is_int(), "`signext` and `zeroext` apply to integers");
        }
        if let Some(range) = attrs.range {
            let bits = self.types().scalar(ty).int_bits().unwrap_or(0);
            let needed = 64 - (range.start | range.end).leading_zeros();
            ensure!(
                needed <= bits && bits <= 64,
                "the `range` does not fit `{}`",
                self.type_name(ty)
            );
        }
        Ok(())
    }
}

impl Verifier<'_> {
    pub(super) fn call(&self, inst: Value, op: Op) -> Result<()> {
        let body = self.body;
        let module = self.module;
        let Some(call) = body.call(inst).filter(|call| call.info.ty.is_function()) else {
            bail!("a call needs a callee and a function type");
        };
        ensure!(body.ty(call.callee).is_pointer(), "the callee is not a pointer");
        let signature = self.types.function_type(call.info.ty);
        let given = call.args.len();
        let fixed = signature.params.len();
        ensure!(
            given == fixed || (given > fixed && signature.variadic),
            "the call has {given} arguments, but its type takes {fixed}"
        );
        module.check_type("the result", body.ty(inst), signature.result)?;
        module.check_attrs(&call.info.result, signature.result)?;
        let intrinsic = call.intrinsic(module);
        let is_data = |ty| intrinsic.is_some() || self.types.is_sized(ty);
        ensure!(
            signature.result == Type::VOID || is_data(signature.result),
            "the result's type has no size"
        );
        for (position, &arg) in call.args.iter().enumerate() {
            let ty = body.ty(arg);
            if let Some(&wanted) = signature.params.get(position).filter(|&&wanted| wanted != ty) {
                return Err(module.mismatch(format_args!("argument {}", position + 1), ty, wanted));
            }
            ensure!(is_data(ty), "only an intrinsic can take `{}`", module.type_name(ty));
            call.own_arg_attrs
                .get(position)
                .map_or(Ok(()), |attrs| module.check_attrs(attrs, ty))?;
        }
        if let Some(intrinsic) = intrinsic {
            self.intrinsic(&call, intrinsic)?;
        } else if let Some(asm) = call.asm {
            self.constraints(inst, &call, asm)?;
        }
        self.call_targets(inst, op, &call)
    }

    fn call_targets(&self, inst: Value, op: Op, call: &Call<'_>) -> Result<()> {
        let body = self.body;
        match (op, body.targets(inst)) {
            (Op::Call, []) => {}
            (Op::Invoke, &[_, pad]) => {
                let first = body.insts(pad).get(body.phis(pad).len()).and_then(|&it| body.op(it));
                let is_pad = matches!(first, Some(Op::LandingPad { .. }));
                ensure!(is_pad, "an `invoke` must unwind to a block that opens with `landingpad`");
            }
            (Op::CallBr, [_, ..]) => {
                ensure!(call.asm.is_some(), "`callbr` can only call inline assembly")
            }
            _ => bail!("`{}` has the wrong number of targets", op.name()),
        }
        Ok(())
    }

    /// Checks that, if the call `inst` is `musttail`, the instructions after it only return.
    #[inline]
    pub(super) fn must_tail(&self, inst: Value, rest: &[Value]) -> Result<()> {
        let body = self.body;
        let data = body.calls.get(body.node(inst).extra as usize);
        let Some(info) = data.map(|data| &data.info).filter(|info| info.tail == TailKind::MustTail)
        else {
            return Ok(());
        };
        let is_result = |&value: &Value| {
            value == inst
                || body.node(value).def == crate::body::Def::Poison
                || body.node(value).def == crate::body::Def::Undef
        };
        let returns = matches!(rest, &[ret] if body.op(ret) == Some(Op::Ret) && body.operands(ret).iter().all(is_result));
        ensure!(returns, "a `musttail` call must be followed by a `ret` of its result");
        let caller = body.function();
        ensure!(
            info.conv == self.module.function(caller).conv,
            "a `musttail` call needs its caller's convention"
        );
        let is_free = [crate::CallConv::TAIL, crate::CallConv::SWIFT_TAIL].contains(&info.conv);
        let is_alike = is_free || info.ty == self.module.global(caller).value_type;
        ensure!(is_alike, "a `musttail` call needs its caller's type");
        Ok(())
    }

    /// Checks that the constraints describe the call's results, arguments and labels.
    fn constraints(&self, inst: Value, call: &Call<'_>, asm: &InlineAsm) -> Result<()> {
        let mut results = 0;
        let mut args = 0;
        let mut labels = 0;
        for constraint in asm.constraints.split(',').filter(|_| !asm.constraints.is_empty()) {
            let is_indirect = constraint.trim_start_matches(['=', '&', '%']).starts_with('*');
            match constraint.chars().next() {
                None => bail!("a constraint of the inline assembly is empty"),
                Some('~') => {}
                Some('!') => labels += 1,
                Some('=') if !is_indirect => results += 1,
                Some(_) => {
                    let is_pointer =
                        call.args.get(args).is_none_or(|&arg| self.body.ty(arg).is_pointer());
                    ensure!(
                        is_pointer || !is_indirect,
                        "the constraint `{constraint}` needs a pointer"
                    );
                    args += 1;
                }
            }
        }
        let ty = self.body.ty(inst);
        let given_results = if ty.is_struct() {
            self.types.element_count(ty) as usize
        } else {
            (ty != Type::VOID).into()
        };
        let is_goto = self.body.op(inst) == Some(Op::CallBr);
        let given_labels =
            if is_goto { self.body.targets(inst).len().saturating_sub(1) } else { 0 };
        let counts = [
            ("results", results, given_results),
            ("arguments", args, call.args.len()),
            ("labels", labels, given_labels),
        ];
        counts.into_iter().find(|(_, wanted, given)| wanted != given).map_or(
            Ok(()),
            |(what, wanted, given)| {
                Err(Error::new(format!(
                    "the constraints describe {wanted} {what}, but the call has {given}"
                )))
            },
        )
    }
}
