//! Finds work for delay slots. The emitter fills those that stay empty with nops.
//!
//! An instruction for a slot stands just before its jump and is marked `DELAYED`, so blocks still end
//! in their terminators. It runs after the jump has read its operands, and before it takes effect.
//!
//! | It comes from | If |
//! |---|---|
//! | Above the jump | Neither the jump nor anything between depends on it |
//! | The start of a block that only this jump leads to | The other path, if there is one, can stand it |
//! | A copy of the first instruction of the jump's target | The same. The jump then goes past the original |
//!
//! The first is always a gain, so every slot is offered that before any takes from a successor. A
//! path can stand an instruction that only writes registers which are dead there.

mod liveness;

use dagsmith_desc::{Effects, Generic, Machine, RegSet};

use crate::{BlockId, InstFlags, MachineFunction, MachineInst, Operand, Properties};

/// How many instructions are looked at for one jump.
const WINDOW: usize = 12;

/// Fills delay slots, and gives their number.
#[doc(alias = "DelaySlotFiller")]
#[inline]
pub fn fill_delay_slots(machine: &Machine, function: &mut MachineFunction) -> u32 {
    match machine.pipeline() {
        Some(pipeline) if !pipeline.delay_slots.is_empty() => Filler::new(machine, function).run(),
        _ => 0,
    }
}

/// What decides whether two instructions may change places. Registers are sets of units.
#[derive(Clone, Copy, Default)]
struct Footprint {
    reads: RegSet,
    writes: RegSet,
    loads: bool,
    stores: bool,
}

impl Footprint {
    fn add(&mut self, other: Footprint) {
        self.reads |= other.reads;
        self.writes |= other.writes;
        self.loads |= other.loads;
        self.stores |= other.stores;
    }

    fn conflicts_with(&self, other: &Footprint) -> bool {
        !(self.writes & (other.reads | other.writes) | self.reads & other.writes).is_empty()
            || self.stores && (other.loads || other.stores)
            || self.loads && other.stores
    }
}

/// An instruction that others may pass.
struct Movable {
    footprint: Footprint,
    suits_slot: bool,
}

/// An instruction that ends in the one jump that it has.
struct Jump {
    footprint: Footprint,
    slots: usize,
}

struct Filler<'a> {
    machine: &'a Machine,
    function: &'a mut MachineFunction,
    /// The registers that the frame and the unwind rules rest on.
    frame_registers: RegSet,
    blocks: Vec<BlockFacts>,
    filled: u32,
}

#[derive(Clone, Copy, Default)]
struct BlockFacts {
    /// The block that follows it in the layout.
    next: Option<BlockId>,
    /// The ways into it.
    entries: u32,
    /// Where all but its first instruction went, if it has been split.
    rest: Option<BlockId>,
    live_in: RegSet,
}

impl<'a> Filler<'a> {
    fn new(machine: &'a Machine, function: &'a mut MachineFunction) -> Self {
        let mut blocks = vec![BlockFacts::default(); function.blocks.len()];
        for (position, &block) in function.layout.iter().enumerate() {
            blocks[block.index()].next = function.layout.get(position + 1).copied();
            blocks[block.index()].entries += u32::from(function[block].address_taken);
            for edge in &function[block].successors {
                blocks[edge.to.index()].entries += 1;
            }
        }
        let frame = machine.target().frame;
        let mut pointers = RegSet::of(&[frame.stack_pointer]);
        if function.frame.frame_pointer {
            pointers.insert(frame.frame_pointer);
        }
        Filler { machine, function, frame_registers: machine.units_of(pointers), blocks, filled: 0 }
    }

    #[inline(never)]
    fn run(mut self) -> u32 {
        self.join_blocks();
        let live_in = liveness::live_in(self.machine, self.function);
        for (facts, live_in) in self.blocks.iter_mut().zip(live_in) {
            facts.live_in = live_in;
        }
        let layout = std::mem::take(&mut self.function.layout);
        for &block in &layout {
            self.fill_from_above(block);
        }
        if !self.function.properties.contains(Properties::NAKED) {
            for &block in &layout {
                self.fill_from_successors(block);
            }
        }
        let order = std::iter::successors(Some(layout[0]), |block| self.blocks[block.index()].next);
        self.function.layout = order.collect();
        self.filled
    }

    /// Appends to each block the one that it falls into, if nothing else leads there.
    fn join_blocks(&mut self) {
        let mut layout: Vec<BlockId> = Vec::new();
        for block in std::mem::take(&mut self.function.layout) {
            let before = layout.last().copied().filter(|&before| {
                self.blocks[block.index()].entries == 1
                    && super::only_jumps_to(self.function, before) == Some(block)
            });
            let Some(before) = before else {
                layout.push(block);
                continue;
            };
            let joined = std::mem::take(&mut self.function[block]);
            let whole = &mut self.function[before];
            whole.insts.pop();
            whole.insts.extend(joined.insts);
            whole.successors = joined.successors;
            whole.jump_table = joined.jump_table;
            self.blocks[before.index()].next = self.blocks[block.index()].next;
        }
        self.function.layout = layout;
    }

    /// The footprint of the instructions that `inst` comes to, and those instructions.
    fn expand(
        &self,
        inst: &MachineInst,
    ) -> Option<(Footprint, dagsmith_desc::pipeline::RealInstructions)> {
        if inst.desc.generic.is_some()
            || inst.flags.intersects(InstFlags::DELAYED | InstFlags::MOVED_RED_ZONE)
        {
            return None;
        }
        let real = self.machine.real_instructions(inst.desc, &self.function.operands[inst]);
        let is_volatile = inst.flags.contains(InstFlags::VOLATILE);
        let mut footprint = Footprint::default();
        for part in &real.insts {
            let timing = self.machine.timing(part.inst, &part.operands);
            let effects = part.inst.effects;
            footprint.add(Footprint {
                reads: timing.reads,
                writes: timing.writes,
                loads: effects.contains(Effects::LOADS)
                    && !inst.flags.contains(InstFlags::INVARIANT),
                stores: effects.contains(Effects::STORES) || is_volatile,
            });
        }
        Some((footprint, real))
    }

    fn movable(&self, inst: &MachineInst) -> Option<Movable> {
        let is_plain = |effects: Effects| (effects - Effects::LOADS - Effects::STORES).is_empty();
        let (footprint, real) = self.expand(inst).filter(|_| is_plain(inst.desc.effects))?;
        let suits_slot = !real.has_labels
            && matches!(&real.insts[..], [only] if self.machine.suits_delay_slot(only));
        let is_movable = real.insts.iter().all(|part| is_plain(part.inst.effects));
        is_movable.then_some(Movable { footprint, suits_slot })
    }

    fn jump(&self, inst: &MachineInst) -> Option<Jump> {
        if !inst.has(Effects::TERMINATES | Effects::CALL) {
            return None;
        }
        let (footprint, real) = self.expand(inst)?;
        let (last, before) = real.insts.split_last().filter(|_| !real.has_labels)?;
        let is_plain = |effects: Effects| (effects - Effects::LOADS - Effects::STORES).is_empty();
        let mut slots = self.machine.delay_slots(last.inst);
        // The emitter may write the inverse branch in its place.
        if let Some(inverse) = self.machine.inverse_branch(inst.desc) {
            let real = self.machine.real_instructions(inverse, &self.function.operands[inst]);
            slots = slots.min(self.machine.delay_slots(real.insts.last()?.inst));
        }
        let is_usable = slots > 0 && before.iter().all(|part| is_plain(part.inst.effects));
        is_usable.then_some(Jump { footprint, slots: slots.into() })
    }

    /// Whether `inst`, the last of `block`, jumps to the next block, and so is never written.
    fn falls_through(&self, block: BlockId, inst: &MachineInst) -> bool {
        inst.has(Effects::JUMP) && self.target_of(inst) == self.blocks[block.index()].next
    }

    fn target_of(&self, inst: &MachineInst) -> Option<BlockId> {
        self.function.operands[inst].iter().find_map(Operand::block)
    }

    fn fill_from_above(&mut self, block: BlockId) {
        let mut insts = std::mem::take(&mut self.function[block].insts);
        for at in 0..insts.len() {
            let inst = insts[at];
            if let Some(jump) = self.jump(&inst).filter(|_| !self.falls_through(block, &inst)) {
                self.sink_into_slots(&mut insts[..at], jump, inst.has(Effects::RETURN));
            }
        }
        self.function[block].insts = insts;
    }

    /// Moves instructions to the end of `above`, where a jump follows that may leave the function.
    fn sink_into_slots(&mut self, above: &mut [MachineInst], jump: Jump, returns: bool) {
        let mut passed = jump.footprint;
        let mut free = jump.slots;
        // The slots' instructions start here.
        let mut end = above.len();
        let mut at = end;
        let mut examined = 0;
        while at > 0 && free > 0 && examined < WINDOW {
            at -= 1;
            // The epilogue's last step takes the unwind rules that follow it along.
            let notes = above[at + 1..end].iter().all(is_unwind_rule) && returns;
            if is_unwind_rule(&above[at]) && notes {
                continue;
            }
            examined += 1;
            let has_notes = at + 1 < end && notes;
            let Some(Movable { footprint, suits_slot }) = self.movable(&above[at]) else { return };
            let moves_frame = !(footprint.writes & self.frame_registers).is_empty();
            if suits_slot && !footprint.conflicts_with(&passed) && (notes || !moves_frame) {
                if !has_notes {
                    above[at..end].rotate_left(1);
                }
                let start = if has_notes { at } else { end - 1 };
                for inst in &mut above[start..end] {
                    inst.flags |= InstFlags::DELAYED;
                }
                end = start;
                free -= 1;
                self.filled += 1;
            } else if moves_frame || has_notes {
                return;
            } else {
                passed.add(footprint);
            }
        }
    }

    fn fill_from_successors(&mut self, mut block: BlockId) {
        while let Some(rest) = self.blocks[block.index()].rest {
            block = rest;
        }
        let code = &self.function[block];
        let (branch, last) = match code.insts[code.first_terminator()..] {
            [last] => (None, last),
            [branch, last] if branch.has(Effects::BRANCH) => (Some(branch), last),
            _ => return,
        };
        if !last.has(Effects::JUMP) {
            return;
        }
        let falls_through = self.falls_through(block, &last);
        let Some(branch) = branch else {
            if !falls_through {
                self.fill_terminator(block);
            }
            return;
        };
        let is_inverted = self.target_of(&branch) == self.blocks[block.index()].next
            && self.machine.inverse_branch(branch.desc).is_some();
        if !falls_through && !is_inverted && self.function[block].successors.len() == 2 {
            // The jump is written too, and a block of its own gives its slots a place.
            let own = self.isolate_jump(block);
            self.fill_terminator(block);
            self.fill_terminator(own);
        } else {
            self.fill_terminator(block);
        }
    }

    /// Fills the slots of the first terminator of `block` from the blocks that it leads to.
    fn fill_terminator(&mut self, mut block: BlockId) {
        let at = self.function[block].first_terminator();
        let terminator = self.function[block].insts[at];
        let Some(jump) = self.jump(&terminator).filter(|it| it.footprint.writes.is_empty()) else {
            return;
        };
        let is_delayed = |inst: &&MachineInst| inst.flags.contains(InstFlags::DELAYED);
        let taken = self.function[block].insts[..at].iter().rev().take_while(is_delayed).count();
        for _ in taken..jump.slots {
            let mut edges = self.function[block].successors.clone();
            edges.sort_by(|a, b| b.probability.total_cmp(&a.probability));
            let found = edges.iter().find_map(|edge| {
                let other = edges.iter().map(|other| other.to).find(|&other| other != edge.to);
                self.take_from(block, edge.to, other)
            });
            let Some(mut inst) = found else { return };
            // A loop of one block has just been split.
            block = self.blocks[block.index()].rest.unwrap_or(block);
            inst.flags |= InstFlags::DELAYED;
            let at = self.function[block].first_terminator();
            self.function[block].insts.insert(at, inst);
            self.filled += 1;
        }
    }

    /// An instruction with which `successor` starts, for a slot at the end of `block`, which may also
    /// go on to `other`.
    fn take_from(
        &mut self,
        block: BlockId,
        successor: BlockId,
        other: Option<BlockId>,
    ) -> Option<MachineInst> {
        let is_private = self.blocks[successor.index()].entries == 1 && successor != block;
        if !is_private && self.blocks[block.index()].next == Some(successor) {
            return None;
        }
        let mut passed = Footprint::default();
        let window = if is_private { WINDOW } else { 1 };
        let mut found = None;
        for (at, inst) in self.function[successor].insts.iter().take(window).enumerate() {
            let Movable { footprint, suits_slot } = self.movable(inst)?;
            if inst.flags.contains(InstFlags::PROLOGUE)
                || !(footprint.writes & self.frame_registers).is_empty()
            {
                return None;
            }
            let is_harmless = other.is_none_or(|other| {
                inst.is_pure()
                    && !footprint.stores
                    && (footprint.writes & self.blocks[other.index()].live_in).is_empty()
            });
            if suits_slot && is_harmless && !footprint.conflicts_with(&passed) {
                found = Some((at, footprint.writes));
                break;
            }
            passed.add(footprint);
        }
        let (at, writes) = found?;
        if is_private {
            self.blocks[successor.index()].live_in |= writes;
            return Some(self.function[successor].insts.remove(at));
        }
        let first = self.function[successor].insts[0];
        let rest = self.blocks[successor.index()].rest.unwrap_or_else(|| self.split(successor));
        self.blocks[rest.index()].live_in |= writes;
        self.redirect(if block == successor { rest } else { block }, successor, rest);
        Some(self.function.operands.duplicate(&first))
    }

    /// A block that follows `block` in the layout, and that nothing leads to yet.
    fn insert_after(&mut self, block: BlockId, live_in: RegSet) -> BlockId {
        let new = self.function.new_block();
        let next = self.blocks[block.index()].next.replace(new);
        self.blocks.push(BlockFacts { next, entries: 0, rest: None, live_in });
        self.function[new].frequency = self.function[block].frequency;
        self.function[new].loop_depth = self.function[block].loop_depth;
        new
    }

    /// Moves all but the first instruction of `block` to a new block.
    fn split(&mut self, block: BlockId) -> BlockId {
        let rest = self.insert_after(block, self.blocks[block.index()].live_in);
        let function = &mut *self.function;
        function[rest].insts = function[block].insts.split_off(1);
        function[rest].successors = std::mem::take(&mut function[block].successors);
        function[rest].jump_table = function[block].jump_table.take();
        self.add_jump(block, rest);
        self.blocks[rest.index()].entries = 1;
        *self.blocks[block.index()].rest.insert(rest)
    }

    /// Moves the jump that ends `block` to a new block, which it falls into.
    fn isolate_jump(&mut self, block: BlockId) -> BlockId {
        let last = self.function[block].insts.last().expect("a block ends in a terminator");
        let target = self.target_of(last).expect("a jump has a target");
        let own = self.insert_after(block, self.blocks[target.index()].live_in);
        self.redirect(block, target, own);
        self.add_jump(own, target);
        self.blocks[target.index()].entries += 1;
        own
    }

    fn add_jump(&mut self, from: BlockId, to: BlockId) {
        let jump = self.machine.target().frame.jump;
        self.function.push(from, jump, &[Operand::Block(to)], crate::Origin::NONE);
        self.function[from].add_successor(to, 1.0);
    }

    /// Makes `block` go to `new` where it went to `old`.
    fn redirect(&mut self, block: BlockId, old: BlockId, new: BlockId) {
        let function = &mut *self.function;
        let code = &mut function.blocks[block.index()];
        for inst in &code.insts[code.first_terminator()..] {
            for operand in &mut function.operands[inst] {
                if *operand == Operand::Block(old) {
                    *operand = Operand::Block(new);
                }
            }
        }
        let edge = code.successors.iter().position(|edge| edge.to == old);
        let edge = code.successors.remove(edge.expect("the block leads there"));
        code.add_successor(new, edge.probability);
        self.blocks[old.index()].entries -= 1;
        self.blocks[new.index()].entries += 1;
    }
}

fn is_unwind_rule(inst: &MachineInst) -> bool {
    matches!(inst.desc.generic, Some(Generic::CfiCfa | Generic::CfiSaved | Generic::CfiRestored))
}
