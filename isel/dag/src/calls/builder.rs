//! The state of call lowering, and what it needs of the DAG builder.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Machine, RegSet, Ty};
use dagsmith_ir::{self as ir, Body, Module, Type};
use dagsmith_mir::{BlockId, InstFlags, MachineFunction};
use smallvec::SmallVec;

use super::{CopyByVal, Incoming, nodes};
use crate::context::Context;
use crate::graph::{Dag, Memory, Value};
use crate::options::Options;

/// The nodes that stand for one IR value, or its parts.
pub(crate) type Values = SmallVec<[Value; 4]>;

/// What is known about the whole function before any of it is built.
#[derive(Clone, Copy)]
pub(crate) struct FunctionFacts {
    pub starts_va_list: bool,
    pub has_musttail: bool,
    /// It has a call that is marked `tail` or `musttail`.
    pub has_tail_calls: bool,
    pub calls_setjmp: bool,
    /// Calls in tail position become jumps even where nothing guarantees it.
    pub makes_sibling_calls: bool,
}

/// The DAG builder, as call lowering sees it.
pub(crate) trait Builder<'a> {
    /// A value that is kept in virtual registers for a later block.
    type Exported: Copy;
    /// Copies a `byval` argument inside a call sequence.
    const COPY_BYVAL: CopyByVal;

    fn graph(&mut self) -> (&mut Context<'a>, &mut Dag);
    fn incoming(&mut self) -> &mut Incoming<Self::Exported>;
    fn facts(&self) -> FunctionFacts;
    /// What the protections that are on ask of a call, whose attributes with its callee's are `attrs`.
    fn call_flags(&mut self, call: &ir::Call, attrs: ir::FnFlags) -> InstFlags;
    /// Records why the current instruction cannot be compiled.
    fn refuse(&mut self, message: String);

    /// The DAG's type for a scalar.
    fn scalar_ty(&mut self, ty: Type) -> Ty;
    fn is_used(&self, value: ir::Value) -> bool;
    /// The node of a scalar.
    fn node_of(&mut self, value: ir::Value) -> Value;
    /// The nodes of a value of any type.
    fn nodes_of(&mut self, value: ir::Value) -> Values;
    /// Gives an instruction or an argument its nodes.
    fn set_nodes(&mut self, value: ir::Value, nodes: &[Value]);
    fn undefined_nodes(&mut self, ty: Type) -> Values;
    /// The parts in which the `nodes` of a `ty` cross a call.
    fn split_into_parts(&mut self, ty: Type, nodes: &[Value]) -> Values;
    /// The nodes of a `ty` that has crossed a call as `parts`.
    fn join_parts(&mut self, ty: Type, parts: &[Value]) -> Values;
    fn export_node(&mut self, node: Value) -> Self::Exported;
    fn import_node(&mut self, exported: Self::Exported) -> Value;

    // Accesses to memory, which the builder chains.
    fn load_node(&mut self, ty: Ty, address: Value, memory: Memory) -> Value;
    fn store_node(&mut self, node: Value, address: Value, memory: Memory);
    fn load_nodes(&mut self, ty: Type, address: Value, memory: Memory) -> Values;
    fn store_nodes(&mut self, ty: Type, nodes: &[Value], address: Value, memory: Memory);
    fn copy_memory(&mut self, to: Value, from: Value, size: u64, align: u32);

    /// The chain for a side effect. One that `ends_block` also follows the block's exports.
    fn chain_before(&mut self, ends_block: bool) -> Value;
    fn set_chain(&mut self, chain: Value);
    /// Ends the block with the call that `chain` ends in, which may leave to `pad`, and opens the
    /// block that finds the `results` in their registers.
    fn split_after_invoke(&mut self, chain: Value, pad: BlockId, results: RegSet);
    /// Whether the function has work to do before it leaves its frame, such as checking a canary.
    fn has_exit_work(&self) -> bool;
    /// Does what the function owes before it leaves its frame. That may start a new block, to which
    /// `live` is carried.
    fn prepare_exit(&mut self, live: &mut [Value]);
    /// Ends the block with the return or tail call that `chain` ends in.
    fn exit(&mut self, chain: Value);
}

/// Lowers the calls, the parameters and the returns of one function.
pub(crate) struct CallLowering<'a, 'b, B> {
    pub builder: &'b mut B,
    pub module: &'a Module,
    pub body: &'a Body,
    pub machine: &'a Machine,
    pub options: &'a Options,
}

impl<'a, B: Builder<'a>> CallLowering<'a, '_, B> {
    pub(super) fn ir_function(&self) -> &'a ir::Function {
        self.module.function(self.body.function())
    }

    pub(super) fn ir_signature(&self) -> &'a ir::FunctionType {
        self.module.types().function_type(self.module.global(self.body.function()).value_type)
    }

    pub(super) fn dag<'s>(&'s mut self) -> &'s mut Dag
    where
        'a: 's,
    {
        self.builder.graph().1
    }

    pub(super) fn function<'s>(&'s mut self) -> &'s mut MachineFunction
    where
        'a: 's,
    {
        self.builder.graph().0.function
    }

    pub(super) fn offset(&mut self, address: Value, offset: i64) -> Value {
        self.dag().offset(address, offset)
    }

    /// The address of a new slot in the frame.
    pub(super) fn temporary(&mut self, size: u64, align: u32) -> Value {
        let (cx, dag) = self.builder.graph();
        let address = nodes::temporary(cx, dag, size, align);
        dag.resize(address, self.machine.pointer(), Extend::Any)
    }

    /// The address `offset` bytes into the function's own stack arguments.
    pub(super) fn argument_address(&mut self, offset: i64, size: u32) -> Value {
        let (cx, dag) = self.builder.graph();
        let address = nodes::argument_address(cx, dag, offset, size);
        dag.resize(address, self.machine.pointer(), Extend::Any)
    }
}
