//! The quick look that every function gets. It allocates nothing unless it finds something.

use super::Scope;
use crate::{
    Block, Body, Call, CastOp, ConstantKind, FnFlags, Intrinsic, Module, Op, ParamFlags, Value,
};

/// How many `getelementptr`s and casts are followed to guess what an address is in.
const ADDRESS_DEPTH: usize = 16;

#[derive(Default)]
pub(super) struct Survey {
    /// The `sret` argument.
    pub slot: Option<Value>,
    /// The copies that involve the slot or a local.
    pub copies: Vec<Value>,
    /// The `llvm.var.annotation` calls that say "returned".
    pub assertions: Vec<Value>,
    /// Whether the function calls `setjmp` or its like.
    pub returns_twice: bool,
    /// Whether a full analysis may remove a copy that is in scope.
    pub is_promising: bool,
}

/// What an address appears to be in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Guess {
    Slot,
    Local,
    /// It is loaded from a local, so promotion may tell.
    Hidden,
    Other,
}

impl Survey {
    /// The survey, unless there is nothing to do or to say.
    pub fn take(module: &Module, body: &Body, scope: Scope, for_remarks: bool) -> Option<Self> {
        let is_alloca = |&inst: &Value| matches!(body.op(inst), Some(Op::Alloca { .. }));
        if body.calls.is_empty() || !(for_remarks || body.insts(Block::ENTRY).iter().any(is_alloca))
        {
            return None;
        }
        let params = &module.function(body.function()).params;
        let slot = params.iter().position(|param| param.has(ParamFlags::SRET));
        let mut survey = Self { slot: slot.map(Value::from_index), ..Self::default() };
        for inst in body.all_insts() {
            let Some(call) = body.call(inst) else { continue };
            match call.intrinsic(module) {
                Some(intrinsic) if is_copy(intrinsic) => survey.add_copy(body, inst),
                Some(Intrinsic::VarAnnotation) if says_returned(module, body, &call) => {
                    survey.assertions.push(inst)
                }
                _ => {}
            }
        }
        survey.is_promising &= scope == Scope::All;
        survey.is_promising |= !survey.assertions.is_empty();
        survey.returns_twice =
            survey.is_promising && body.all_insts().any(|inst| returns_twice(module, body, inst));
        (survey.is_promising || for_remarks).then_some(survey)
    }

    fn add_copy(&mut self, body: &Body, copy: Value) {
        let [to, from] = body.operand_array(copy).map(|address| self.guess(body, address));
        let is_promising = match (to, from) {
            (Guess::Other, _) | (_, Guess::Other) | (Guess::Hidden, Guess::Hidden) => false,
            _ => body.is_constant(body.operands(copy)[2]),
        };
        self.is_promising |= is_promising;
        if is_promising || to == Guess::Slot || from == Guess::Local {
            self.copies.push(copy);
        }
    }

    fn guess(&self, body: &Body, address: Value) -> Guess {
        let is_alloca = |value| matches!(body.op(value), Some(Op::Alloca { .. }));
        let base = base_address(body, address);
        match body.op(base) {
            Some(Op::Load(_)) if is_alloca(body.operands(base)[0]) => Guess::Hidden,
            _ if is_alloca(base) => Guess::Local,
            _ if Some(base) == self.slot => Guess::Slot,
            _ => Guess::Other,
        }
    }
}

/// `address` without its offsets and casts.
pub(super) fn base_address(body: &Body, mut address: Value) -> Value {
    for _ in 0..ADDRESS_DEPTH {
        match body.op(address) {
            Some(Op::GetElementPtr { .. } | Op::Cast(CastOp::Bitcast)) => {
                address = body.operands(address)[0]
            }
            _ => break,
        }
    }
    address
}

pub(super) fn is_copy(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, Intrinsic::MemCpy | Intrinsic::MemCpyInline | Intrinsic::MemMove)
}

pub(super) fn returns_twice(module: &Module, body: &Body, inst: Value) -> bool {
    body.call(inst).is_some_and(|call| {
        call.flags(module).contains(FnFlags::RETURNS_TWICE)
            || call.intrinsic(module) == Some(Intrinsic::EhSjLjSetJmp)
    })
}

pub(crate) fn says_returned(module: &Module, body: &Body, annotation: &Call) -> bool {
    constant_string(module, body, annotation.args[1]) == Some(b"returned")
}

/// The text of the C string at `address`, if that is a constant.
pub(super) fn constant_string<'m>(
    module: &'m Module,
    body: &Body,
    address: Value,
) -> Option<&'m [u8]> {
    match &module.global(body.as_global(address)?).variable()?.initializer.as_ref()?.kind {
        ConstantKind::Data(bytes) => bytes.strip_suffix(&[0]),
        _ => None,
    }
}
