//! The builder's side of call lowering: hands calls to [`CallLowering`], and serves it as its [`Builder`].

use std::borrow::Cow;
use std::ops::ControlFlow;

use dagsmith_desc::cc::{Convention, Extend};
use dagsmith_desc::{RegSet, Ty};
use dagsmith_ir::{self as ir, CallConv, Type};
use dagsmith_mir::{BlockId, InstFlags};

use super::parts::Boundary;
use super::protection::canary;
use super::values::{Nodes, ValueRegisters};
use super::{DagBuilder, address_space, asm, bulk, exception, intrinsic, profile, protection};
use crate::calls::{
    Builder, CallLowering, CopyByVal, FunctionFacts, Incoming, OutgoingCall, Values,
};
use crate::context::Context;
use crate::graph::{Dag, Memory, Value};
use crate::options::Optional;

impl<'a> DagBuilder<'a> {
    #[inline]
    pub(super) fn calls(&mut self) -> CallLowering<'a, '_, Self> {
        let DagBuilder { module, body, machine, options, .. } = *self;
        CallLowering { builder: self, module, body, machine, options }
    }

    pub(super) fn function(&self) -> &'a ir::Function {
        self.module.function(self.body.function())
    }

    pub(super) fn signature(&self) -> &'a ir::FunctionType {
        self.module.types().function_type(self.module.global(self.body.function()).value_type)
    }

    pub(super) fn own_convention(&self) -> &'static Convention {
        self.cx.function.convention(self.machine)
    }

    pub(super) fn convention_for(&mut self, conv: CallConv, variadic: bool) -> &'static Convention {
        self.calls().convention(conv, variadic)
    }

    /// The type of C's `int`.
    pub(super) fn c_int(&self) -> Ty {
        Ty::int(self.word.bits().clamp(16, 32))
    }

    pub(super) fn build_call(&mut self, inst: ir::Value, rest: &[ir::Value]) -> ControlFlow<()> {
        let call = self.body.call(inst).expect("it is a call");
        if address_space::has_special_pointer(self, call.args)
            && address_space::build_call_in_space(self, &call)
        {
            return ControlFlow::Continue(());
        }
        if let Some(intrinsic) = call.intrinsic(self.module) {
            return intrinsic::build_intrinsic(self, inst, &call, intrinsic, rest);
        } else if let Some(asm) = call.asm {
            asm::build_asm(self, inst, &call, asm);
            return ControlFlow::Continue(());
        }
        let mut calls = self.calls();
        let outgoing = calls.outgoing(&call);
        calls.lower_call(inst, &call, outgoing, rest)
    }

    /// Makes the call that `inst` stands for, as a jump if it can be one.
    pub(super) fn call_or_jump(
        &mut self,
        inst: ir::Value,
        call: &ir::Call,
        outgoing: OutgoingCall<'a>,
        rest: &[ir::Value],
    ) -> ControlFlow<()> {
        self.calls().lower_call(inst, call, outgoing, rest)
    }

    /// A call to the C library or the compiler's runtime, whose narrow integers are `signed` or not.
    pub(super) fn runtime(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        values: &[Value],
        signed: bool,
        result: Type,
    ) -> OutgoingCall<'a> {
        self.calls().runtime(name.into(), values, signed, result)
    }

    /// Makes a call that returns, and gives its result. After an `invoke`, that is in a new block.
    pub(super) fn make_call(&mut self, outgoing: OutgoingCall<'a>) -> Nodes {
        self.calls().lower_returning_call(outgoing)
    }

    /// Calls the runtime, and gives the result; [`Value::NONE`] for `void`.
    pub(super) fn call_runtime(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        values: &[Value],
        result: Type,
    ) -> Value {
        let outgoing = self.runtime(name, values, true, result);
        self.make_call(outgoing).first().copied().unwrap_or(Value::NONE)
    }
}

impl<'a> Builder<'a> for DagBuilder<'a> {
    type Exported = ValueRegisters;
    const COPY_BYVAL: CopyByVal = super::bulk::copy_in_call;

    fn graph(&mut self) -> (&mut Context<'a>, &mut Dag) {
        (&mut self.cx, self.dag)
    }

    fn incoming(&mut self) -> &mut Incoming<ValueRegisters> {
        &mut self.incoming
    }

    fn facts(&self) -> FunctionFacts {
        let info = &self.buffers.info;
        FunctionFacts {
            starts_va_list: info.starts_va_list,
            has_musttail: info.has_musttail,
            has_tail_calls: info.has_tail_calls,
            calls_setjmp: info.calls_setjmp,
            makes_sibling_calls: self.is_on(Optional::SIBLING_CALLS),
        }
    }

    fn call_flags(&mut self, call: &ir::Call, attrs: ir::FnFlags) -> InstFlags {
        protection::protection_flags(self, call, attrs)
    }

    fn has_exit_work(&self) -> bool {
        self.incoming.canary.is_some()
            || self.module.attrs(self.function().attrs).string(super::profile::EXIT).is_some()
    }

    fn prepare_exit(&mut self, live: &mut [Value]) {
        profile::call_profiler(self, super::profile::EXIT);
        canary::check_canary(self, live);
    }

    fn exit(&mut self, chain: Value) {
        self.chain = chain;
        self.close(None);
    }

    fn refuse(&mut self, message: String) {
        self.fail(message);
    }

    fn scalar_ty(&mut self, ty: Type) -> Ty {
        self.ty(ty)
    }

    fn is_used(&self, value: ir::Value) -> bool {
        self.buffers.info.is_used(value)
    }

    fn node_of(&mut self, value: ir::Value) -> Value {
        self.value(value)
    }

    fn nodes_of(&mut self, value: ir::Value) -> Values {
        self.nodes(value)
    }

    fn set_nodes(&mut self, value: ir::Value, nodes: &[Value]) {
        if self.error.is_none() {
            self.define_nodes(value, nodes);
        }
    }

    fn undefined_nodes(&mut self, ty: Type) -> Values {
        self.undefined(ty)
    }

    #[inline]
    fn split_into_parts(&mut self, ty: Type, nodes: &[Value]) -> Values {
        if ty.is_scalar() { nodes.into() } else { self.split_parts(nodes, Boundary::Call) }
    }

    #[inline]
    fn join_parts(&mut self, ty: Type, parts: &[Value]) -> Values {
        if ty.is_scalar() || parts.is_empty() {
            parts.into()
        } else {
            DagBuilder::join_parts(self, ty, parts, Boundary::Call)
        }
    }

    fn export_node(&mut self, node: Value) -> ValueRegisters {
        self.export(node, Extend::Any)
    }

    fn import_node(&mut self, exported: ValueRegisters) -> Value {
        self.import(exported)
    }

    fn load_node(&mut self, ty: Ty, address: Value, memory: Memory) -> Value {
        self.load(ty, address, memory)
    }

    fn store_node(&mut self, node: Value, address: Value, memory: Memory) {
        self.store(node, address, memory);
    }

    fn load_nodes(&mut self, ty: Type, address: Value, memory: Memory) -> Values {
        self.load_value(ty, address, memory)
    }

    fn store_nodes(&mut self, ty: Type, nodes: &[Value], address: Value, memory: Memory) {
        self.store_value(ty, nodes, address, memory);
    }

    fn copy_memory(&mut self, to: Value, from: Value, size: u64, align: u32) {
        bulk::copy_bytes(self, [to, from], size, align);
    }

    fn chain_before(&mut self, ends_block: bool) -> Value {
        if ends_block { self.last_chain() } else { self.effect_chain() }
    }

    fn set_chain(&mut self, chain: Value) {
        self.chain = chain;
    }

    fn split_after_invoke(&mut self, chain: Value, pad: BlockId, results: RegSet) {
        self.chain = chain;
        exception::continue_after_invoke(self, pad, results);
    }
}
