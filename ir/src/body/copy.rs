//! Copies the blocks of one body into another: for inlining, and to leave behind the values and
//! lists that edits have made garbage.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Block, Body, Def, List, Name, NameRef, Node, Value};
use crate::debug::{DebugOperand, DebugRecord, RawLocation};
use crate::{DebugLoc, Module, Op};

const MISSING: Value = Value(u32::MAX);
/// How many deleted instructions in a row a debug record may be computed through.
const MAX_SALVAGE_DEPTH: u32 = 4;

/// What becomes of names and debug information.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// They stay as they are.
    Compaction,
    /// They become those of code that is inlined at a call with this location.
    Inlining(Option<DebugLoc>),
}

pub(crate) struct Copier<'a> {
    module: &'a Module,
    from: &'a Body,
    purpose: Purpose,
    values: Vec<Value>,
    blocks: Vec<Block>,
    locations: FxHashMap<DebugLoc, Option<DebugLoc>>,
}

impl<'a> Copier<'a> {
    /// Copies the blocks in `order` to the end of `into`, with `args` for the arguments. No other
    /// block may be mentioned in those.
    pub fn copy(
        module: &'a Module,
        from: &'a Body,
        order: &[Block],
        args: &[Value],
        purpose: Purpose,
        into: &mut Body,
    ) -> Self {
        let mut copier = Copier {
            module,
            from,
            purpose,
            values: vec![MISSING; from.value_count()],
            blocks: vec![Block::NONE; from.block_count()],
            locations: FxHashMap::default(),
        };
        copier.values[..from.args().len()].copy_from_slice(&args[..from.args().len()]);
        for &block in order {
            copier.make_block(block, into);
        }
        let insts = || order.iter().flat_map(|&block| from.insts(block)).copied();
        for inst in insts() {
            copier.fill(inst, into);
        }
        if from.has_debug_records() && !matches!(purpose, Purpose::Inlining(None)) {
            for inst in insts() {
                for record in from.debug_records(inst) {
                    copier.record(record, copier.values[inst.index()], into);
                }
            }
        }
        copier
    }

    fn name(&self, name: Name<'_>, into: &mut Body) -> NameRef {
        match (name, self.purpose) {
            (Name::Number(_), Purpose::Inlining(_)) => NameRef::default(),
            _ => into.store_name(name),
        }
    }

    fn make_block(&mut self, block: Block, into: &mut Body) {
        let copy = into.add_block();
        self.blocks[block.index()] = copy;
        into.blocks[copy.index()].name = self.name(self.from.block_name(block), into);
        for &inst in self.from.insts(block) {
            let name = self.name(self.from.name(inst), into);
            let loc = self.inst_location(inst, into);
            let twin = into.push_node(Node { name, loc, ..*self.from.node(inst) });
            into.append(copy, twin);
            self.values[inst.index()] = twin;
        }
    }

    /// Gives the copy of `inst` its lists.
    fn fill(&mut self, inst: Value, into: &mut Body) {
        let from = self.from;
        let twin = self.values[inst.index()];
        let operands = List::of_few(&mut into.operands, from.operands(inst));
        for index in operands.range() {
            into.operands[index] = self.value(into.operands[index], into);
        }
        let targets = List::of_few(&mut into.targets, from.targets(inst));
        for to in &mut into.targets[targets.range()] {
            *to = self.blocks[to.index()];
        }
        let node = &mut into.nodes[twin.index()];
        node.operands = operands;
        node.targets = targets;
        match from.op(inst) {
            Some(Op::ExtractValue | Op::InsertValue | Op::ShuffleVector) => {
                into.set_indices(twin, from.indices(inst))
            }
            Some(Op::CondBr | Op::Switch | Op::Select) => {
                if let Some(weights) = from.branch_weights(inst) {
                    into.set_branch_weights(twin, weights);
                }
            }
            Some(Op::Load(_) | Op::Call | Op::Invoke | Op::CallBr) => {
                if let Some(range) = from.range(inst) {
                    into.set_range(twin, range);
                }
                if let Some(call) = from.call(inst) {
                    let attrs = List::of_few(&mut into.arg_attrs, call.own_arg_attrs);
                    into.describe_call(twin, *call.info, attrs);
                }
            }
            _ => {}
        }
    }

    /// The copy of an argument, a placed instruction or a constant.
    #[inline(always)]
    fn value(&mut self, value: Value, into: &mut Body) -> Value {
        if self.values[value.index()] == MISSING {
            self.values[value.index()] = self.constant(value, into);
        }
        self.values[value.index()]
    }

    #[inline(never)]
    fn constant(&mut self, value: Value, into: &mut Body) -> Value {
        let from = self.from;
        let ty = from.ty(value);
        match from.node(value).def {
            Def::Arg(_) | Def::Inst(_) => unreachable!("an operand is in a block that is copied"),
            Def::WideBits(list) => into.const_words(ty, &from.words[list.range()]),
            Def::InlineAsm(index) => into.const_asm(from.asms[index as usize].clone()),
            Def::Metadata(list) => into.const_metadata(&from.bytes[list.range()]),
            Def::Aggregate => {
                let elements = from.operands(value).iter().map(|&it| self.value(it, into));
                let elements: Vec<Value> = elements.collect();
                into.const_aggregate(ty, &elements)
            }
            shared => into.intern(shared, ty),
        }
    }

    fn inst_location(&mut self, inst: Value, into: &mut Body) -> Option<DebugLoc> {
        let own = self.from.debug_loc(inst);
        match self.purpose {
            Purpose::Compaction => own,
            // A function without debug information is a part of the line that calls it.
            Purpose::Inlining(call) => match own {
                Some(own) => self.inlined(own, call?, into),
                None if self.module.function(self.from.function()).subprogram.is_none() => call,
                None => None,
            },
        }
    }

    /// `loc`, with `call` at the end of its chain of inlined calls.
    fn inlined(&mut self, loc: DebugLoc, call: DebugLoc, into: &mut Body) -> Option<DebugLoc> {
        let mut chain: SmallVec<[(DebugLoc, RawLocation); 4]> = SmallVec::new();
        let mut next = Some(loc);
        let mut outer = call;
        while let Some(loc) = next {
            if let Some(&known) = self.locations.get(&loc) {
                outer = known?;
                break;
            }
            // A cycle meets this entry, and gives no location.
            self.locations.insert(loc, None);
            let raw = self.module.raw_location(self.from, loc)?;
            chain.push((loc, raw));
            next = raw.inlined_at;
        }
        for (loc, raw) in chain.into_iter().rev() {
            outer = into.add_location(RawLocation { inlined_at: Some(outer), ..raw })?;
            self.locations.insert(loc, Some(outer));
        }
        Some(outer)
    }

    fn record(&mut self, record: &DebugRecord, before: Value, into: &mut Body) {
        let from = self.from;
        let loc = match self.purpose {
            Purpose::Compaction => Some(record.loc),
            Purpose::Inlining(call) => call.and_then(|call| self.inlined(record.loc, call, into)),
        };
        let Some(loc) = loc else { return };
        let operands: SmallVec<[DebugOperand; 2]> = from
            .record_operands(record)
            .map(|operand| match operand {
                DebugOperand::Value(value) => self
                    .salvaged(value, MAX_SALVAGE_DEPTH, into)
                    .map_or(DebugOperand::Poison, DebugOperand::Value),
                constant => constant,
            })
            .collect();
        let expression = into.add_expression(from.expression(record.expression));
        let DebugRecord { kind, variable, fragment, .. } = *record;
        let copy = into.make_record(kind, variable, loc, fragment, expression, &operands);
        into.add_debug_record(before, copy);
    }

    /// The copy of a value that a record names. Deleted arithmetic is copied as deleted.
    fn salvaged(&mut self, value: Value, depth: u32, into: &mut Body) -> Option<Value> {
        let from = self.from;
        match from.node(value).def {
            Def::Bits(_) | Def::Zero => Some(self.value(value, into)),
            Def::Arg(_) | Def::Inst(_) if self.values[value.index()] != MISSING => {
                Some(self.values[value.index()])
            }
            Def::Inst(
                op @ (Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::GetElementPtr { .. }),
            ) => {
                let depth = depth.checked_sub(1)?;
                let operands =
                    from.operands(value).iter().map(|&it| self.salvaged(it, depth, into));
                let operands: SmallVec<[Value; 3]> = operands.collect::<Option<_>>()?;
                let twin = into.create(op, from.ty(value), &operands, &[]);
                self.values[value.index()] = twin;
                Some(twin)
            }
            _ => None,
        }
    }
}

impl Body {
    /// Adds a location of the body's own, which differs from every other.
    pub(crate) fn add_location(&mut self, location: RawLocation) -> Option<DebugLoc> {
        self.locations.push(location);
        DebugLoc::local(self.locations.len() - 1)
    }

    /// Becomes a copy of `source`, and keeps its larger buffers.
    pub(crate) fn copy_from(&mut self, source: &Body) {
        macro_rules! copy {
            ($($field:ident)*) => {
                let Body { $($field,)* blocks, scratch: _ } = source;
                $(self.$field.clone_from($field);)*
                self.blocks.resize_with(self.blocks.len().max(blocks.len()), Default::default);
                for (own, block) in self.blocks.iter_mut().zip(blocks) {
                    own.insts.clone_from(&block.insts);
                    own.name = block.name;
                }
            };
        }
        copy!(func_sanitize function arg_count nodes block_count operands targets constants words numbers
            index_lists bytes names calls arg_attrs asms weights ranges rooms address_taken locations debug);
    }

    /// A copy with nothing unused in it, whose blocks are those in `order` and then any other whose
    /// address is taken. With it comes what each value is there.
    pub(crate) fn compacted(
        &self,
        module: &Module,
        order: &[u32],
    ) -> (Body, impl Iterator<Item = Option<Value>> + use<>) {
        let mut order: Vec<Block> = order.iter().map(|&block| Block(block)).collect();
        if !self.address_taken.is_empty() {
            let mut is_listed = vec![false; self.block_count()];
            for block in &order {
                is_listed[block.index()] = true;
            }
            let taken = self.address_taken.iter().map(|entry| entry.1);
            order.extend(taken.filter(|it| !std::mem::replace(&mut is_listed[it.index()], true)));
        }
        let mut copy = Body::new();
        copy.reset(module, self.function());
        let insts: usize = order.iter().map(|&block| self.insts(block).len()).sum();
        copy.nodes.reserve_exact(insts + insts / 4);
        copy.operands.reserve_exact(2 * insts);
        copy.blocks = (order.iter().map(|&block| self.insts(block).len()))
            .map(|length| super::BlockData {
                insts: Vec::with_capacity(length),
                ..Default::default()
            })
            .collect();
        copy.func_sanitize.clone_from(&self.func_sanitize);
        copy.locations.clone_from(&self.locations);
        let args: Vec<Value> = self.args().collect();
        for &arg in &args {
            copy.set_name(arg, self.name(arg));
        }
        let copier = Copier::copy(module, self, &order, &args, Purpose::Compaction, &mut copy);
        let taken = self.address_taken.iter();
        copy.address_taken =
            taken.map(|&(address, block)| (address, copier.blocks[block.index()])).collect();
        (copy, copier.values.into_iter().map(|value| (value != MISSING).then_some(value)))
    }
}
