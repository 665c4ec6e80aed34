//! `call`, `invoke` and `callbr` in the text form.

use super::Parser;
use super::body::BodyParser;
use super::constant::is_value_word;
use super::metadata::Element;
use crate::body::List;
use crate::read::records::RecordForm;
use crate::read::upgrade;
use crate::support::check_bundle;
use crate::types::checked;
use crate::{
    AttrSetId, CallInfo, FnFlags, FunctionType, InlineAsm, Intrinsic, Op, Result, TailKind, Type,
    Value,
};

/// Whether a word after a call's arguments is an attribute, and not what comes after the call.
fn at_call_attr(parser: &Parser<'_>) -> bool {
    let word = parser.peek_word();
    if parser.at_line_start() {
        return FnFlags::from_keyword(word).is_some() && !parser.at_label();
    }
    let is_next = matches!(word, b"to" | b"ret" | b"br" | b"switch" | b"unreachable" | b"resume")
        || matches!(word, b"call" | b"tail" | b"musttail" | b"notail" | b"invoke" | b"callbr")
        || matches!(
            word,
            b"load" | b"store" | b"fence" | b"atomicrmw" | b"cmpxchg" | b"indirectbr"
        );
    !is_next && !is_value_word(word) && !parser.at_label()
}

impl BodyParser<'_, '_> {
    pub(super) fn marked_call(&mut self, tail: TailKind) -> Result<Option<Value>> {
        self.expect_word("call")?;
        self.call(Op::Call, tail)
    }

    pub(super) fn call(&mut self, op: Op, tail: TailKind) -> Result<Option<Value>> {
        let flags = self.flags(Op::Call);
        let conv = self.calling_convention()?;
        let result = self.param_attrs()?;
        let space = self.address_space()?.unwrap_or(0);
        let start = self.pos;
        let mut written = self.call_type()?;
        let pointee = self.pointee;
        let callee =
            if self.eat_word("asm") { self.asm()? } else { self.value(Type::pointer(space))? };
        // Before LLVM 3.7, a variadic call gave the type of a pointer to its callee.
        if let Some(pointee) = pointee.filter(|ty| ty.is_function() && written.is_pointer())
            && self
                .body
                .as_global(callee)
                .is_some_and(|id| self.module.global(id).value_type == pointee)
        {
            written = pointee;
        }
        let intrinsic = self.body.intrinsic_at(self.module, callee);
        if let Some(dropped) = intrinsic.filter(|it| it.is_dropped() && op == Op::Call) {
            let arguments = self.pos;
            self.skip_group()?;
            self.function_attrs(at_call_attr)?;
            if let Some(form) = RecordForm::of(dropped) {
                self.debug_intrinsic(form, arguments)?;
            }
            return Ok(None);
        }
        let first_attrs = self.body.arg_attrs.len();
        self.call_arguments()?;
        let ty = self.signature(written, callee);
        let ty = self.placed(start, ty)?;
        let attrs: AttrSetId = self.function_attrs(at_call_attr)?;
        if self.peek() == b'[' {
            self.operand_bundles(intrinsic)?;
        }
        self.call_targets(op)?;
        let is_old =
            intrinsic.is_some_and(|it| upgrade::is_old_call(it, self.lists.operands.len()));
        self.lists.operands.push(callee);
        let result_type = self.module.types().function_type(ty).result;
        let inst = self.lists.create(self.body, op, result_type);
        let arg_attrs = List::since(first_attrs, &self.body.arg_attrs);
        self.body.describe_call(inst, CallInfo { ty, conv, tail, attrs, result }, arg_attrs);
        self.body.set_flags(inst, flags);
        if is_old || op == Op::CallBr {
            self.pending.note_old_call();
        }
        Ok(Some(inst))
    }

    /// Reads a call's function type, or the type of its result.
    #[inline]
    fn call_type(&mut self) -> Result<Type> {
        self.pointee = None;
        self.ty()
    }

    /// The function type of a call whose arguments have been read.
    #[inline]
    fn signature(&self, written: Type, callee: Value) -> Result<Type> {
        if written.is_function() {
            return Ok(written);
        }
        let types = self.module.types();
        let params = self.lists.operands.iter().map(|&arg| self.body.ty(arg));
        let declared = self.body.as_global(callee).map(|id| self.module.global(id).value_type);
        if let Some(declared) = declared.filter(|ty| ty.is_function()) {
            let known = types.function_type(declared);
            if known.result == written
                && !known.variadic
                && params.clone().eq(known.params.iter().copied())
            {
                return Ok(declared);
            }
        }
        checked::function(
            types,
            FunctionType { result: written, params: params.collect(), variadic: false },
        )
    }

    fn call_arguments(&mut self) -> Result<()> {
        self.lists.clear();
        self.expect(b'(')?;
        let mut more = !self.eat(b')');
        while more {
            // A `musttail` call passes its caller's variable arguments on with `...`.
            if !self.ellipsis()? {
                self.pointee = None;
                let ty = self.ty()?;
                let (attrs, value) = match ty {
                    Type::METADATA => (Default::default(), self.metadata_argument()?),
                    _ => (self.param_attrs()?, self.value(ty)?),
                };
                self.body.arg_attrs.push(attrs);
                self.lists.operands.push(value);
            }
            more = self.continues(b')')?;
        }
        Ok(())
    }

    fn metadata_argument(&mut self) -> Result<Value> {
        let element = (self.peek() == b'!').then(|| self.metadata_element()).transpose()?;
        let text = match element {
            Some(Element::String(text)) => text.into_owned(),
            Some(Element::Node(node)) => self.at_node(node).metadata_string()?.unwrap_or_default(),
            _ => self.skip_operand().map(|()| Vec::new())?,
        };
        Ok(self.body.const_metadata(&text))
    }

    fn asm(&mut self) -> Result<Value> {
        let side_effects = self.eat_word("sideeffect");
        let align_stack = self.eat_word("alignstack");
        let intel_dialect = self.eat_word("inteldialect");
        let unwinds = self.eat_word("unwind");
        let text = self.string()?.into_owned();
        self.expect(b',')?;
        let constraints = self.unicode_string()?;
        let asm =
            InlineAsm { text, constraints, side_effects, align_stack, intel_dialect, unwinds };
        Ok(self.body.const_asm(asm))
    }

    /// The bundles of `llvm.assume` only inform optimisers.
    fn operand_bundles(&mut self, intrinsic: Option<Intrinsic>) -> Result<()> {
        if intrinsic == Some(Intrinsic::Assume) {
            return self.skip_group();
        }
        self.expect(b'[')?;
        self.list(b']', |parser| {
            let start = parser.pos;
            let tag = parser.unicode_string()?;
            parser.placed(start, check_bundle(&tag))?;
            parser.skip_group()
        })
    }

    #[inline]
    fn call_targets(&mut self, op: Op) -> Result<()> {
        if op == Op::Call {
            return Ok(());
        }
        self.expect_word("to")?;
        let next = self.target()?;
        self.lists.targets.push(next);
        if op == Op::CallBr {
            return self.target_list();
        }
        self.expect_word("unwind")?;
        let pad = self.target()?;
        self.lists.targets.push(pad);
        Ok(())
    }
}
