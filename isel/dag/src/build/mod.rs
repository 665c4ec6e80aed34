//! The DAG builder: turns IR into DAGs, an instruction to a node.
//!
//! # The problem
//!
//! IR is one graph for a whole function, in which any instruction may use any earlier value. A DAG
//! is one block, and must say outright what the IR leaves to the order of its instructions.
//!
//! # The idea
//!
//! A scalar or a vector is one node, of the same type as in the IR whether or not the machine has
//! that type. An aggregate is a node for each *leaf* in it ([`types`]). The builder adds three things.
//!
//! - **Chains.** A load takes the chain of the last side effect. A side effect takes those of all
//!   loads since, so loads are free to pass each other and nothing else ([`memory`]).
//! - **Registers.** A value that another block uses is *exported*: copied to virtual registers,
//!   which that block reads ([`values`]). A phi's inputs are exported by its predecessors ([`phis`]).
//! - **Blocks.** A `switch`, a branch on an `and`, and an `invoke` each become several machine
//!   blocks, with a DAG for each.
//!
//! ```text
//! %s = add i32 %a, %b        t3: i32 = add t1, t2
//! store i32 %s, ptr %p       t5: ch  = store t0, t3, t4
//! br label %next             t6: i64 = anyext t3                 %next uses %s, and a register
//!                            t7: ch  = CopyToReg t0, %5, t6      has 64 bits
//!                            t8: ch  = TokenFactor t7, t5
//!                            t9: ch  = br t8, %next
//! ```
//!
//! [`DagBuilder`]'s methods are what every instruction needs. The instructions with more to them,
//! such as [`switch`], [`asm`] and [`intrinsic`], each have a module of functions on top of those.
//!
//! # Invariants
//!
//! - Blocks are built in reverse post-order, so a value's registers, and what is known about their
//!   bits, are there before its first use.
//! - The machine block of an IR block has the same number. Further ones get higher numbers.
//! - After a failure the builder goes on with stand-ins to the end of the instruction, and queues no
//!   further DAG.

mod address;
mod address_space;
mod asm;
mod atomic;
mod branch;
mod bulk;
mod call;
mod exception;
mod frame;
mod inst;
mod intrinsic;
mod math;
mod memory;
mod parts;
mod phis;
mod profile;
mod protection;
mod queue;
#[doc(alias("SwitchLowering"))]
mod space_nodes;
mod switch;
mod target_intrinsic;
mod tracking;
mod types;
mod values;
mod vector;

use std::ops::Range;

use dagsmith_desc::{Machine, OptLevel, Ty, generic};
use dagsmith_ir::{self as ir, Block, Body, Error, Module, Result};
use dagsmith_mir::tracking::Detail;
use dagsmith_mir::{BlockId, Origin, Properties};

pub(crate) use self::queue::Queue;
use self::values::{Storage, ValueLocation};
use crate::build::protection::canary;
use crate::calls::Incoming;
use crate::context::{Context, Splits};
use crate::function::info::FunctionLoweringInfo;
use crate::function::phis::Phis;
use crate::function::refill;
use crate::function::slots::{Lifetimes, SlotAssigner};
use crate::graph::{Dag, Exit, Value};
use crate::options::{Input, Optional, Options};

/// The builder's buffers, which last from function to function.
#[derive(Default)]
pub(crate) struct BuilderBuffers {
    info: FunctionLoweringInfo,
    /// Where each IR value is.
    value_map: Vec<ValueLocation>,
    /// The leaves of the aggregates and vectors in the current DAG.
    nodes: Vec<Value>,
    phis: Phis,
    /// The chains of the loads and exports that nothing follows yet.
    loads: Vec<Value>,
    exports: Vec<Value>,
    /// For each IR block, the part of the layout that it became; empty until it is built.
    spans: Vec<Range<u32>>,
    /// For each IR block, whether a machine block leads to it.
    reached: Vec<bool>,
    layout: Vec<BlockId>,
    lifetimes: Lifetimes,
}

/// The state of building one function.
#[doc(alias = "SelectionDAGBuilder")]
pub(crate) struct DagBuilder<'a> {
    module: &'a Module,
    body: &'a Body,
    machine: &'a Machine,
    options: &'a Options,
    /// The optimisations that are on.
    enabled: Optional,
    cx: Context<'a>,
    dag: &'a mut Dag,
    buffers: &'a mut BuilderBuffers,
    queue: &'a mut Queue,
    word: Ty,
    pointer: Ty,
    /// How many IR blocks, in reverse post-order, have had their turn.
    position: usize,
    /// The IR block and the machine block that are being built.
    source: Block,
    block: BlockId,
    /// Numbers the DAGs of the function, from one.
    stamp: u32,
    cursor: tracking::Cursor,
    /// The chain of the last side effect.
    chain: Value,
    incoming: Incoming<values::ValueRegisters>,
    exceptions: exception::Exceptions,
    /// Found when a dynamic `alloca` first asks.
    stack_boundary: Option<u32>,
    /// The first failure. Building goes on with stand-ins, and no later DAG is selected.
    error: Option<Error>,
}

impl<'a> DagBuilder<'a> {
    pub(crate) fn new(
        input: Input<'a>,
        cx: Context<'a>,
        dag: &'a mut Dag,
        buffers: &'a mut BuilderBuffers,
        queue: &'a mut Queue,
    ) -> Self {
        let Input { module, body, machine, options } = input;
        DagBuilder {
            module,
            body,
            machine,
            options,
            enabled: if cx.level == OptLevel::O0 { Optional::empty() } else { !options.disabled },
            cx,
            dag,
            buffers,
            queue,
            word: machine.word(),
            pointer: machine.pointer(),
            position: 0,
            source: Block::ENTRY,
            block: BlockId(0),
            stamp: 0,
            cursor: tracking::Cursor::default(),
            chain: Dag::ENTRY,
            incoming: Incoming::default(),
            exceptions: exception::Exceptions::default(),
            stack_boundary: None,
            error: None,
        }
    }

    /// Decides what must be known before any DAG is built.
    pub(crate) fn begin(&mut self) {
        frame::take_attributes(self);
        let body = self.body;
        let buffers = &mut *self.buffers;
        refill(&mut buffers.value_map, body.value_count(), ValueLocation::NOWHERE);
        refill(&mut buffers.spans, body.block_count(), 0..0);
        refill(&mut buffers.reached, body.block_count(), false);
        buffers.reached[0] = true;
        buffers.info.compute(self.module, body, self.machine, self.enabled);
        buffers.phis.collect(body, &buffers.info);
        for block in body.blocks() {
            let id = self.cx.function.new_block();
            self.cx.function[id].ir_block = Some(block.index() as u32);
        }
        self.assign_slots();
    }

    /// Builds the next IR blocks, until the queue is full. Returns whether there were any.
    pub(crate) fn fill_queue(&mut self) -> bool {
        let start = self.position;
        while !self.queue.is_full()
            && self.error.is_none()
            && let Some(&block) = self.buffers.info.cfg.reverse_post_order().get(self.position)
        {
            self.position += 1;
            if self.buffers.reached[block as usize] {
                self.build_block(Block::from_index(block as usize));
            }
        }
        self.position > start
    }

    /// The DAGs that have been built, and the function that their instructions go to.
    pub(crate) fn built(&mut self) -> (&mut Queue, &mut Context<'a>) {
        (self.queue, &mut self.cx)
    }

    /// Completes the function, once all of its DAGs have become instructions.
    pub(crate) fn finish(mut self, splits: &Splits) -> Result<()> {
        if let Some(error) = self.error {
            return Err(error);
        }
        if self.cx.function.tracker.is_some() {
            self.bind_stored_values();
        }
        self.write_phis(splits);
        self.lay_out(splits);
        self.split_goto_edges();
        frame::finish_returns(&mut self);
        self.error.map_or(Ok(()), Err)
    }

    fn assign_slots(&mut self) {
        let BuilderBuffers { info, value_map, lifetimes, .. } = &mut *self.buffers;
        let assigner = SlotAssigner {
            module: self.module,
            body: self.body,
            machine: self.machine,
            info,
            shares: self.enabled.contains(Optional::SHARE_SLOTS),
        };
        self.incoming.canary =
            assigner.assign(lifetimes, &mut self.cx.function.frame, |alloca, slot| {
                value_map[alloca.index()].storage = Storage::Address(slot);
            });
    }

    fn build_block(&mut self, block: Block) {
        let start = self.cx.function.layout.len();
        let insts = self.body.insts(block);
        let phis = self.body.phis(block);
        self.source = block;
        self.open(machine_block(block));
        self.define_phis(phis);
        if block == Block::ENTRY {
            self.calls().lower_formal_arguments();
            canary::store_canary(self);
            profile::call_profiler(self, profile::ENTRY);
        }
        for (index, &inst) in insts.iter().enumerate().skip(phis.len()) {
            if !self.buffers.info.is_built_in_place(inst) {
                continue;
            }
            self.dag.origin = Some(Origin(inst.index() as u32));
            if self.build_inst(inst, &insts[index + 1..]).is_break() || self.error.is_some() {
                break;
            }
        }
        let span = start..self.cx.function.layout.len();
        self.buffers.spans[block.index()] = span.start as u32..span.end as u32;
        self.connect(span);
    }

    /// Puts the machine blocks in the order of their IR blocks.
    fn lay_out(&mut self, splits: &Splits) {
        let function = &mut *self.cx.function;
        let buffers = &mut *self.buffers;
        for &(_, block) in self.body.address_taken() {
            let id = machine_block(block);
            let span = &mut buffers.spans[block.index()];
            function[id].address_taken = true;
            if span.start == span.end {
                let position = function.layout.len() as u32;
                *span = position..position + 1;
                function.layout.push(id);
                function.push(id, &generic::UNREACHABLE, &[], Origin::NONE);
            }
        }
        std::mem::swap(&mut buffers.layout, &mut function.layout);
        function.layout.clear();
        for span in &buffers.spans {
            for &block in &buffers.layout[span.start as usize..span.end as usize] {
                function.layout.push(block);
                function.layout.extend(splits.after(block));
            }
        }
    }

    /// Starts the DAG of a machine block.
    fn open(&mut self, block: BlockId) {
        self.stamp += 1;
        self.cx.function.layout.push(block);
        self.block = block;
        self.chain = Dag::ENTRY;
        self.dag.clear();
        self.buffers.nodes.clear();
        self.buffers.loads.clear();
        self.buffers.exports.clear();
    }

    /// Puts the DAG in the queue. Control leaves it by its last node, or else by `exit`.
    fn close(&mut self, exit: Option<Exit>) {
        self.dag.root = Some(self.last_chain());
        self.dag.tables.exit = exit;
        if self.error.is_none() {
            if let Some(tracker) = &self.cx.function.tracker
                && tracker.detail > Detail::Frame
            {
                self.start_trail(tracker.detail);
            }
            self.queue.push(self.dag, self.block);
        }
    }

    /// One more machine block for the current IR block.
    fn new_block(&mut self) -> BlockId {
        let block = self.cx.function.new_block();
        self.cx.function[block].ir_block = Some(self.source.index() as u32);
        block
    }

    /// The chain for a side effect, which follows every load so far.
    #[inline]
    fn effect_chain(&mut self) -> Value {
        if !self.buffers.loads.is_empty() {
            self.chain = self.dag.token_factor(&self.buffers.loads);
            self.buffers.loads.clear();
        }
        self.chain
    }

    /// The chain for a terminator, which also follows the exports.
    #[inline]
    fn last_chain(&mut self) -> Value {
        let chain = self.effect_chain();
        let exports = &mut self.buffers.exports;
        if !exports.is_empty() {
            if chain != Dag::ENTRY {
                exports.push(chain);
            }
            self.chain = self.dag.token_factor(exports);
            exports.clear();
        }
        self.chain
    }

    /// Records why the current instruction cannot be compiled.
    #[cold]
    fn fail(&mut self, message: impl Into<String>) {
        let inst = self.dag.origin.filter(|&origin| origin != Origin::NONE);
        let line =
            inst.map_or(0, |origin| self.body.line(ir::Value::from_index(origin.0 as usize)));
        self.error.get_or_insert(Error::new(message).at_line(line));
    }

    #[inline]
    fn is_on(&self, part: Optional) -> bool {
        self.enabled.contains(part)
    }

    fn wants_small_code(&self) -> bool {
        self.cx.function.properties.intersects(Properties::OPT_SIZE | Properties::MIN_SIZE)
    }
}

#[inline]
fn machine_block(block: Block) -> BlockId {
    BlockId(block.index() as u32)
}
