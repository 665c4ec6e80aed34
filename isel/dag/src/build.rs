//! Turns IR into DAGs, a block at a time, and hands them to the pipeline.
//!
//! Blocks are built in reverse post-order, so a value's registers, and what is known about their
//! bits, are there before its first use. Aggregates and vectors are taken apart into scalars, which
//! `packed` keeps in vector registers where it can. Where an instruction needs control flow of its
//! own, its block becomes several machine blocks.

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
mod plan;
mod profile;
mod protection;
mod queue;
mod slots;
mod switch;
mod types;
mod values;
mod vector;

use std::ops::Range;

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Machine, Op, OptLevel, Ty, generic};
use dagsmith_ir::{self as ir, Block, Body, Error, Module, Result};
use dagsmith_mir::{BlockId, Origin, Properties};

use self::phis::Phis;
use self::plan::Plan;
pub(crate) use self::queue::Queue;
use self::values::Home;
use crate::calls::Incoming;
use crate::context::Splits;
use crate::graph::Exit;
use crate::{Context, Dag, Input, Optional, Options, Value};

/// The builder's buffers, which last from function to function.
#[derive(Default)]
pub(crate) struct Tables {
    plan: Plan,
    /// Where each IR value is.
    homes: Vec<Home>,
    /// The scalars of the aggregates and vectors in the current DAG.
    scalars: Vec<Value>,
    phis: Phis,
    /// The chains of the loads and exports that nothing follows yet.
    loads: Vec<Value>,
    exports: Vec<Value>,
    /// For each IR block, the part of the layout that it became; empty until it is built.
    spans: Vec<Range<u32>>,
    /// For each IR block, whether a machine block leads to it.
    reached: Vec<bool>,
    layout: Vec<BlockId>,
    lifetimes: slots::Lifetimes,
}

/// The state of building one function. The machine block of an IR block has the same number.
pub(crate) struct DagBuilder<'a> {
    module: &'a Module,
    body: &'a Body,
    machine: &'a Machine,
    options: &'a Options,
    /// The optimisations that are on.
    enabled: Optional,
    cx: Context<'a>,
    dag: &'a mut Dag,
    tables: &'a mut Tables,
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
    /// The chain of the last side effect.
    chain: Value,
    incoming: Incoming<values::Held>,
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
        tables: &'a mut Tables,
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
            tables,
            queue,
            word: machine.word(),
            pointer: machine.pointer(),
            position: 0,
            source: Block::ENTRY,
            block: BlockId(0),
            stamp: 0,
            chain: Dag::ENTRY,
            incoming: Incoming::default(),
            exceptions: exception::Exceptions::default(),
            stack_boundary: None,
            error: None,
        }
    }

    /// Decides what must be known before any DAG is built.
    pub(crate) fn begin(&mut self) {
        self.take_attributes();
        let (body, tables) = (self.body, &mut *self.tables);
        refill(&mut tables.homes, body.value_count(), Home::NOWHERE);
        refill(&mut tables.spans, body.block_count(), 0..0);
        refill(&mut tables.reached, body.block_count(), false);
        tables.reached[0] = true;
        tables.plan.compute(self.module, body, self.machine, self.enabled);
        tables.phis.collect(body, &tables.plan);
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
            && let Some(&block) = self.tables.plan.cfg.reverse_post_order().get(self.position)
        {
            self.position += 1;
            if self.tables.reached[block as usize] {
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
        self.write_phis(splits);
        self.lay_out(splits);
        self.split_goto_edges();
        self.finish_returns();
        self.error.map_or(Ok(()), Err)
    }

    fn build_block(&mut self, block: Block) {
        let start = self.cx.function.layout.len();
        let (insts, phis) = (self.body.insts(block), self.body.phis(block));
        self.source = block;
        self.open(machine_block(block));
        self.define_phis(phis);
        if block == Block::ENTRY {
            self.calls().lower_formal_arguments();
            self.store_canary();
            self.call_profiler(profile::ENTRY);
        }
        for (index, &inst) in insts.iter().enumerate().skip(phis.len()) {
            if !self.tables.plan.is_built_in_place(inst) {
                continue;
            }
            self.dag.origin = Some(Origin(inst.index() as u32));
            if self.build_inst(inst, &insts[index + 1..]).is_break() || self.error.is_some() {
                break;
            }
        }
        let span = start..self.cx.function.layout.len();
        self.tables.spans[block.index()] = span.start as u32..span.end as u32;
        self.connect(span);
    }

    /// Puts the machine blocks in the order of their IR blocks.
    fn lay_out(&mut self, splits: &Splits) {
        let (function, tables) = (&mut *self.cx.function, &mut *self.tables);
        for &(_, block) in self.body.address_taken() {
            let (id, span) = (machine_block(block), &mut tables.spans[block.index()]);
            function[id].address_taken = true;
            if span.start == span.end {
                let position = function.layout.len() as u32;
                *span = position..position + 1;
                function.layout.push(id);
                function.push(id, &generic::UNREACHABLE, &[], Origin::NONE);
            }
        }
        std::mem::swap(&mut tables.layout, &mut function.layout);
        function.layout.clear();
        for span in &tables.spans {
            for &block in &tables.layout[span.start as usize..span.end as usize] {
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
        self.tables.scalars.clear();
        self.tables.loads.clear();
        self.tables.exports.clear();
    }

    /// Puts the DAG in the queue. Control leaves it by its last node, or else by `exit`.
    fn close(&mut self, exit: Option<Exit>) {
        self.dag.root = Some(self.last_chain());
        self.dag.tables.exit = exit;
        if self.error.is_none() {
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
        if !self.tables.loads.is_empty() {
            self.chain = self.dag.token_factor(&self.tables.loads);
            self.tables.loads.clear();
        }
        self.chain
    }

    /// The chain for a terminator, which also follows the exports.
    #[inline]
    fn last_chain(&mut self) -> Value {
        let chain = self.effect_chain();
        let exports = &mut self.tables.exports;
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

    #[inline]
    fn binary(&mut self, op: Op, x: Value, y: Value) -> Value {
        self.dag.binary(op, x, y)
    }
    #[inline]
    fn with_number(&mut self, op: Op, x: Value, number: i64) -> Value {
        self.dag.with_number(op, x, number)
    }
    #[inline]
    fn compare(&mut self, op: Op, x: Value, y: Value) -> Value {
        self.dag.compare(op, x, y)
    }
    fn compare_with(&mut self, op: Op, x: Value, number: i64) -> Value {
        self.dag.compare_with(op, x, number)
    }
    fn select(&mut self, condition: Value, x: Value, y: Value) -> Value {
        self.dag.select(condition, x, y)
    }
    #[inline]
    fn resize(&mut self, x: Value, ty: Ty, extend: Extend) -> Value {
        self.dag.resize(x, ty, extend)
    }
    #[inline]
    fn bitcast(&mut self, x: Value, ty: Ty) -> Value {
        self.dag.bitcast(x, ty)
    }
    #[inline]
    fn offset(&mut self, address: Value, offset: i64) -> Value {
        self.dag.offset(address, offset)
    }
    fn zero(&mut self, ty: Ty) -> Value {
        self.dag.zero(ty)
    }
}

#[inline]
fn machine_block(block: Block) -> BlockId {
    BlockId(block.index() as u32)
}

/// Makes `table` hold `count` times `value`.
fn refill<T: Clone>(table: &mut Vec<T>, count: usize, value: T) {
    table.clear();
    table.resize(count, value);
}
