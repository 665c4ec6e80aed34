//! Calls: what `call`, `invoke` and `callbr` carry beside their operands.

use super::{Body, Def, List, Value};
use crate::{
    AttrSetId, CallConv, FnFlags, Function, GlobalId, Intrinsic, MemoryEffects, Module, Op,
    ParamAttrs, Type,
};

/// What a call says about reusing the caller's frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TailKind {
    /// Nothing.
    #[default]
    None,
    /// `tail`: the callee does not touch the caller's allocas.
    Tail,
    /// `musttail`: it must be a jump. A variadic caller passes its own variable arguments on.
    MustTail,
    /// `notail`: it must not be a jump.
    NoTail,
}

/// What is written on a call as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallInfo {
    /// The function type of the call, which need not be the callee's.
    pub ty: Type,
    /// The calling convention.
    pub conv: CallConv,
    /// Whether it may, must or must not be a jump.
    pub tail: TailKind,
    /// The call's own attributes; see [`Call::flags`].
    pub attrs: AttrSetId,
    /// The call's own attributes of the result; see [`Call::result_attrs`].
    pub result: ParamAttrs,
}

impl CallInfo {
    /// A C call of the function type `ty`, with no attributes.
    pub fn new(ty: Type) -> Self {
        let result = ParamAttrs::default();
        Self { ty, conv: CallConv::C, tail: TailKind::None, attrs: AttrSetId::EMPTY, result }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CallData {
    pub info: CallInfo,
    pub arg_attrs: List,
}

/// Inline assembly. An output or input in memory has its type in [`ParamAttrs::ty`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct InlineAsm {
    /// The template, with operands as `$0` or `${0:modifier}`.
    pub text: Vec<u8>,
    /// The constraints, separated by commas.
    pub constraints: String,
    /// `sideeffect`: it must run even if its outputs are unused.
    pub side_effects: bool,
    /// `alignstack`: the stack must be aligned as for a call.
    pub align_stack: bool,
    /// `inteldialect`.
    pub intel_dialect: bool,
    /// `unwind`: it may throw.
    pub unwinds: bool,
}

/// A view of a `call`, an `invoke` or a `callbr`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Call<'a> {
    /// What is written on the call as a whole.
    pub info: &'a CallInfo,
    /// The address called, or inline assembly.
    pub callee: Value,
    /// The arguments.
    pub args: &'a [Value],
    /// The callee, if it is exactly the address of a global.
    pub direct: Option<GlobalId>,
    /// The callee, if it is inline assembly.
    pub asm: Option<&'a InlineAsm>,
    pub(crate) own_arg_attrs: &'a [ParamAttrs],
}

impl<'a> Call<'a> {
    /// The callee, if it is a function of the call's own type.
    #[inline]
    pub fn function<'m>(&self, module: &'m Module) -> Option<&'m Function> {
        let global = module.global(self.direct?);
        global.function().filter(|_| global.value_type == self.info.ty)
    }

    /// The intrinsic that is called. The arguments match its signature.
    #[inline]
    pub fn intrinsic(&self, module: &Module) -> Option<Intrinsic> {
        module.global(self.direct?).function()?.intrinsic
    }

    /// The flags of the call and of its callee together.
    #[inline]
    pub fn flags(&self, module: &Module) -> FnFlags {
        // Even a call through the wrong type returns twice if its callee does.
        let callee = self.direct.and_then(|id| module.global(id).function());
        let declared = callee.map(|function| module.attrs(function.attrs).flags);
        module.attrs(self.info.attrs).flags | declared.unwrap_or_default()
    }

    /// The memory that the call may touch, by its own attributes and its callee's.
    pub fn memory(&self, module: &Module) -> MemoryEffects {
        let declared = self.function(module).map(|function| module.attrs(function.attrs).memory);
        module.attrs(self.info.attrs).memory.intersect(declared.unwrap_or_default())
    }

    /// The attributes of an argument, from the call and from its callee.
    #[inline]
    pub fn arg_attrs(&self, module: &Module, index: usize) -> ParamAttrs {
        let own = self.own_arg_attrs.get(index).copied().unwrap_or_default();
        let declared = self.function(module).and_then(|function| function.params.get(index));
        declared.map_or(own, |declared| own.or(declared))
    }

    /// The attributes of the result, from the call and from its callee.
    #[inline]
    pub fn result_attrs(&self, module: &Module) -> ParamAttrs {
        let own = self.info.result;
        self.function(module).map_or(own, |function| own.or(&function.result))
    }
}

#[doc(hidden)]
impl Body {
    /// A view of `inst`, if it is a `call`, an `invoke` or a `callbr`.
    #[inline(always)]
    pub fn call(&self, inst: Value) -> Option<Call<'_>> {
        if self.op(inst)?.is_call() { self.as_call(inst) } else { None }
    }

    #[inline(always)]
    fn as_call(&self, inst: Value) -> Option<Call<'_>> {
        let data = self.calls.get(self.node(inst).extra as usize)?;
        let (&callee, args) = self.operands(inst).split_last()?;
        Some(Call {
            info: &data.info,
            callee,
            args,
            direct: self.as_global(callee),
            asm: match self.node(callee).def {
                Def::InlineAsm(index) => Some(&self.asms[index as usize]),
                _ => None,
            },
            own_arg_attrs: &self.arg_attrs[data.arg_attrs.range()],
        })
    }

    /// The attributes that each call has of its own.
    #[inline]
    pub fn call_attrs(&self) -> impl Iterator<Item = AttrSetId> {
        self.calls.iter().map(|call| call.info.attrs)
    }

    /// Makes a `call` that is in no block yet. [`Body::set_op`] and [`Body::set_targets`] turn it
    /// into an `invoke` or a `callbr`.
    pub(crate) fn create_call(
        &mut self,
        module: &Module,
        info: CallInfo,
        callee: Value,
        args: &[Value],
    ) -> Value {
        let result = module.types().function_type(info.ty).result;
        let inst = self.create(Op::Call, result, args, &[]);
        self.operands.push(callee);
        let arg_attrs =
            List::append(&mut self.arg_attrs, args.iter().map(|_| ParamAttrs::default()));
        self.nodes[inst.index()].operands.len += 1;
        self.describe_call(inst, info, arg_attrs);
        inst
    }

    /// Gives a new call what it carries beside its operands.
    #[inline]
    pub(crate) fn describe_call(&mut self, inst: Value, info: CallInfo, arg_attrs: List) {
        self.nodes[inst.index()].extra = self.calls.len() as u32;
        self.calls.push(CallData { info, arg_attrs });
    }

    /// The intrinsic whose address `callee` is.
    #[inline]
    pub(crate) fn intrinsic_at(&self, module: &Module, callee: Value) -> Option<Intrinsic> {
        module.global(self.as_global(callee)?).function()?.intrinsic
    }

    /// What is written on a call as a whole, for editing.
    pub fn call_info_mut(&mut self, call: Value) -> &mut CallInfo {
        let index = self.node(call).extra as usize;
        &mut self.calls[index].info
    }

    /// The attributes that a call itself gives its arguments, for editing.
    pub(crate) fn arg_attrs_mut(&mut self, call: Value) -> &mut [ParamAttrs] {
        let list = self.calls[self.node(call).extra as usize].arg_attrs;
        &mut self.arg_attrs[list.range()]
    }
}
