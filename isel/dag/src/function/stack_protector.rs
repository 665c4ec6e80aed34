//! Decides whether a frame needs a canary, and which locals must lie next to it.

use dagsmith_ir::{self as ir, AttrSet, Body, FnFlags, Module, Op, Type, TypeKind};

use super::slots::as_marker;

/// Under plain `ssp`, smaller arrays need no canary unless an attribute says otherwise.
const BUFFER_BYTES: u64 = 8;

/// What the attributes `ssp`, `sspstrong` and `sspreq` mean for one function.
pub(super) struct StackProtector<'a> {
    module: &'a Module,
    body: &'a Body,
    attrs: &'a AttrSet,
}

impl<'a> StackProtector<'a> {
    pub fn new(module: &'a Module, body: &'a Body) -> Self {
        StackProtector { module, body, attrs: module.attrs(module.function(body.function()).attrs) }
    }

    /// Whether a local of `count` values of type `ty` may be overrun, and that is guarded against.
    pub fn is_buffer(&self, ty: Type, count: u64) -> bool {
        self.attrs.has(FnFlags::SSP | FnFlags::SSP_STRONG | FnFlags::SSP_REQ)
            && (count != 1 || self.holds_array(ty, &|_| true))
    }

    /// Whether `ty` is, or has as a field, an array that `counts`.
    fn holds_array(&self, ty: Type, counts: &dyn Fn(Type) -> bool) -> bool {
        match self.module.types().kind(ty) {
            TypeKind::Array { .. } => counts(ty),
            TypeKind::Struct(record) => {
                record.fields.iter().any(|&field| self.holds_array(field, counts))
            }
            _ => false,
        }
    }

    pub fn needs_canary(&self, has_buffers: bool) -> bool {
        let body = self.body;
        let types = self.module.types();
        let attrs = self.attrs;
        if attrs.has(FnFlags::NAKED) || !attrs.has(FnFlags::SSP | FnFlags::SSP_STRONG) {
            return attrs.has(FnFlags::SSP_REQ) && !attrs.has(FnFlags::NAKED);
        }
        let least = attrs
            .string("stack-protector-buffer-size")
            .and_then(|size| size.parse().ok())
            .unwrap_or(BUFFER_BYTES);
        let is_text = |ty| types.element(ty, 0) == Some(Type::I8) && types.size_of(ty) >= least;
        let is_exposed = |inst| match body.op(inst) {
            Some(Op::Alloca { ty, .. }) => {
                body.as_uint(body.operands(inst)[0]).is_none_or(|count| count >= least)
                    || self.holds_array(ty, &is_text)
            }
            _ => attrs.has(FnFlags::SSP_STRONG) && self.takes_address(inst),
        };
        attrs.has(FnFlags::SSP_REQ)
            || attrs.has(FnFlags::SSP_STRONG) && has_buffers
            || body.all_insts().any(is_exposed)
    }

    /// Whether `inst` does more with the address of a local than read or write there.
    fn takes_address(&self, inst: ir::Value) -> bool {
        let body = self.body;
        let operands = match body.op(inst) {
            Some(Op::Load(_)) => &[],
            Some(Op::Store(_)) => &body.operands(inst)[..1],
            _ if as_marker(self.module, body, inst).is_some() => &[],
            _ => body.operands(inst),
        };
        operands.iter().any(|&operand| matches!(body.op(operand), Some(Op::Alloca { .. })))
    }
}
