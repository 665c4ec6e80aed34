//! The records of `call`, `invoke` and `callbr`.

use super::body::BodyReader;
use super::stream::{Fields, corrupt};
use crate::body::List;
use crate::read::records::RecordForm;
use crate::read::upgrade;
use crate::{
    CallConv, CallInfo, FunctionType, Intrinsic, Op, ParamAttrs, Result, TailKind, Type, Value,
};

const CONVENTION_MASK: u64 = 0x3ff;

/// What a record says before the callee's type.
struct Head {
    op: Op,
    attrs: u64,
    conv: u64,
    tail: TailKind,
    flags: u64,
}

impl BodyReader<'_> {
    pub(super) fn call(&mut self, fields: &mut Fields<'_>) -> Result<Option<Value>> {
        const TAIL: u64 = 1;
        const MUST_TAIL: u64 = 1 << 14;
        const NO_TAIL: u64 = 1 << 16;
        const HAS_FLAGS: u64 = 1 << 17;
        let [attrs, packed] = fields.array()?;
        let kinds =
            [(MUST_TAIL, TailKind::MustTail), (NO_TAIL, TailKind::NoTail), (TAIL, TailKind::Tail)];
        let tail =
            kinds.iter().find(|(bit, _)| packed & bit != 0).map_or(TailKind::None, |kind| kind.1);
        let flags = if packed & HAS_FLAGS != 0 { fields.next()? } else { 0 };
        self.lists.clear();
        self.finish_call(Head { op: Op::Call, attrs, conv: packed >> 1, tail, flags }, fields)
    }

    pub(super) fn invoke(&mut self, fields: &mut Fields<'_>) -> Result<Option<Value>> {
        let [attrs, conv, normal, unwind] = fields.array()?;
        self.lists.clear();
        self.lists.targets.extend([self.target(normal)?, self.target(unwind)?]);
        self.finish_call(
            Head { op: Op::Invoke, attrs, conv, tail: TailKind::None, flags: 0 },
            fields,
        )
    }

    pub(super) fn call_br(&mut self, fields: &mut Fields<'_>) -> Result<Option<Value>> {
        let [attrs, packed, next, labels] = fields.array()?;
        self.lists.clear();
        for &target in [next].iter().chain(fields.take(labels)?.0) {
            self.lists.targets.push(self.target(target)?);
        }
        self.finish_call(
            Head { op: Op::CallBr, attrs, conv: packed >> 1, tail: TailKind::None, flags: 0 },
            fields,
        )
    }

    fn finish_call(&mut self, head: Head, fields: &mut Fields<'_>) -> Result<Option<Value>> {
        let ty = self.index.ty(fields.next()?)?;
        if !ty.is_function() {
            return Err(corrupt("a call has a type that is not a function's"));
        }
        let signature = self.module.types().function_type(ty);
        let callee = self.typed_value(fields)?;
        let intrinsic = self.body.intrinsic_at(self.module, callee);
        // The bundles of `llvm.assume` only inform optimisers.
        if let Some(refusal) =
            self.bad_bundle.take().filter(|_| intrinsic != Some(Intrinsic::Assume))
        {
            return Err(refusal);
        }
        if let Some(dropped) = intrinsic.filter(|it| it.is_dropped() && head.op == Op::Call) {
            if let Some(form) = RecordForm::of(dropped) {
                let arguments = std::array::from_fn(|_| self.node_number(fields.or_zero()));
                self.note_debug_intrinsic(form, arguments);
            }
            return Ok(None);
        }
        self.arguments(signature, fields)?;
        let attrs = self.index.attr_list(head.attrs)?;
        let count = self.lists.operands.len();
        let arg_attrs = List::append(
            &mut self.body.arg_attrs,
            std::iter::repeat_n(ParamAttrs::default(), count),
        );
        attrs.apply(&mut self.body.arg_attrs[arg_attrs.range()]);
        if head.op == Op::CallBr || intrinsic.is_some_and(|it| upgrade::is_old_call(it, count)) {
            self.pending.note_old_call();
        }
        self.lists.operands.push(callee);
        let inst = self.lists.create(self.body, head.op, signature.result);
        let conv = CallConv((head.conv & CONVENTION_MASK) as u16);
        let info =
            CallInfo { ty, conv, tail: head.tail, attrs: attrs.function, result: attrs.result };
        self.body.describe_call(inst, info, arg_attrs);
        Ok(Some(self.flagged(inst, head.op, head.flags)))
    }

    fn arguments(&mut self, signature: &FunctionType, fields: &mut Fields<'_>) -> Result<()> {
        for &ty in &signature.params {
            let arg = match ty {
                Type::METADATA => {
                    let node = self.numbering.id(self.node_number(fields.next()?));
                    let text = self.view().first_string(node).unwrap_or_default().to_vec();
                    self.body.const_metadata(&text)
                }
                _ => self.value(fields, ty)?,
            };
            self.lists.operands.push(arg);
        }
        while !fields.is_empty() {
            let arg = self.typed_value(fields)?;
            self.lists.operands.push(arg);
        }
        Ok(())
    }

    /// A metadata argument is written as a distance too, though nodes have their own numbers.
    fn node_number(&self, distance: u64) -> u64 {
        self.next.wrapping_sub(distance as u32).into()
    }
}
