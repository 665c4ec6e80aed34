//! Maps the flat registers of a [`RegisterStack`] to the entries of the machine's stack.
//!
//! The allocator has given each value one of a few ordinary registers. This pass walks each block
//! with a [`Stack`] that says which register each entry holds. It inserts the exchanges and copies
//! that bring an instruction's operand to the top, and pops each value as soon as it is dead. On
//! the x87, where `a` and `b` stay live and `c` dies:
//!
//! ```text
//!                                      top last
//!                                      c a b
//! d = a * b    fld %st(1)              c a b a
//!              fmul %st(1), %st        c a b d
//! c = c + d    faddp %st, %st(3)       c a b
//! ```
//!
//! The first edge that reaches a block decides the order in which that block finds its live
//! registers, and each other edge shuffles to it. So a loop keeps its values on the stack. The edges
//! of a computed goto can hold no code, so all of its targets share one order.

mod liveness;
mod stack;

use dagsmith_desc::{Effects, Generic, Machine, RegSet, RegisterStack};

use self::liveness::Liveness;
use self::stack::{Order, Stack};
use crate::{BlockId, Clobbers, InstFlags, MachineFunction, Operand, Properties};

/// Before allocation: marks a function that uses the stack, and keeps it empty across inline assembly.
pub fn note_stack_registers(machine: &Machine, function: &mut MachineFunction) {
    let stacked = machine.stacked_registers();
    if stacked.is_empty() {
        return;
    }
    let is_stacked = |operand: &Operand| {
        operand.reg().and_then(|reg| reg.physical()).is_some_and(|reg| stacked.contains(reg))
    };
    if !function.vregs.iter().any(|vreg| vreg.class.members == stacked)
        && !function.operands.all.iter().any(is_stacked)
    {
        return;
    }
    function.properties |= Properties::USES_REGISTER_STACK;
    for block in function.layout.clone() {
        for index in 0..function[block].insts.len() {
            let mut inst = function[block].insts[index];
            if inst.is(Generic::InlineAsm) {
                add_clobbers(function, &mut inst, stacked);
                function[block].insts[index] = inst;
            }
        }
    }
}

fn add_clobbers(function: &mut MachineFunction, inst: &mut crate::MachineInst, regs: RegSet) {
    let more = Clobbers { whole: regs, partly: RegSet::EMPTY, kept_bits: u32::MAX };
    for index in 0..function.operands[&*inst].len() {
        if let Operand::Clobbers(known) = function.operands[&*inst][index] {
            let both = function.clobbers[known as usize].union(more);
            function.operands[&*inst][index] = function.clobber_operand(both);
            return;
        }
    }
    let operand = function.clobber_operand(more);
    function.operands.append(inst, &[operand]);
}

/// Rewrites a function whose frame is lowered.
///
/// # Errors
/// If a value is on the stack at a call, which the machine IR should have ruled out.
#[doc(alias("X86FloatingPoint", "FPS", "reg-stack"))]
pub fn stackify(machine: &Machine, function: &mut MachineFunction) -> Result<(), String> {
    let uses_stack = function.properties.contains(Properties::USES_REGISTER_STACK);
    let Some(hook) = machine.target().hooks.register_stack.filter(|_| uses_stack) else {
        return Ok(());
    };
    let mut predecessors = vec![0; function.blocks.len()];
    for edge in function.layout.iter().flat_map(|&block| &function[block].successors) {
        predecessors[edge.to.index()] += 1;
    }
    let mut pass = Stackifier {
        hook,
        liveness: Liveness::of(function, hook.class.members),
        predecessors,
        entries: vec![None; function.blocks.len()],
        ready: Vec::new(),
        mismatches: Vec::new(),
        function,
    };
    pass.fix_known_entries();
    pass.rewrite_reached()?;
    // A block whose address is taken stays though nothing reaches it.
    for block in pass.function.layout.clone() {
        pass.enter(block, Order::new());
        pass.rewrite_reached()?;
    }
    pass.shuffle_on_edges(machine);
    Ok(())
}

struct Stackifier<'a> {
    hook: &'static RegisterStack,
    function: &'a mut MachineFunction,
    liveness: Liveness,
    /// For each block, how many edges lead to it.
    predecessors: Vec<u32>,
    /// For each block, the stack that it starts with, once that is decided.
    entries: Vec<Option<Order>>,
    /// The blocks that have an entry and are not rewritten yet.
    ready: Vec<BlockId>,
    /// The edges that need a block of their own, with the stack at their source.
    mismatches: Vec<((BlockId, BlockId), Order)>,
}

impl Stackifier<'_> {
    /// Decides the entry of `block`, unless that has been done.
    fn enter(&mut self, block: BlockId, order: Order) {
        if self.entries[block.index()].is_none() {
            self.entries[block.index()] = Some(order);
            self.ready.push(block);
        }
    }

    /// Decides the entries to which no edge can shuffle.
    fn fix_known_entries(&mut self) {
        let function = &*self.function;
        let gotos = function.layout.iter().filter(|&&block| is_computed_goto(function, block));
        let labels: Vec<BlockId> =
            gotos.flat_map(|&block| &function[block].successors).map(|edge| edge.to).collect();
        let live = labels.iter().fold(RegSet::EMPTY, |all, &to| all | self.liveness.at_start(to));
        for label in labels {
            self.enter(label, live.iter().map(Some).collect());
        }
        for block in self.function.layout.clone() {
            if self.function[block].landing_pad.is_some() {
                self.enter(block, Order::new());
            }
        }
        self.enter(self.function.layout[0], Order::new());
    }

    fn rewrite_reached(&mut self) -> Result<(), String> {
        while let Some(block) = self.ready.pop() {
            self.rewrite(block)?;
        }
        Ok(())
    }

    fn rewrite(&mut self, block: BlockId) -> Result<(), String> {
        let live_after = self.liveness.after_each(self.function, block);
        let first_terminator = self.function[block].first_terminator();
        let successors = self.successors(block);
        let wanted = self.exit_order(block, &successors);
        let entry = self.entries[block.index()].clone().unwrap_or_default();
        let insts = std::mem::take(&mut self.function[block].insts);
        let mut stack = Stack::new(self.hook, self.function, block, entry);
        stack.keep_only(self.liveness.at_start(block));
        for (index, (inst, live)) in insts.into_iter().zip(live_after).enumerate() {
            if index == first_terminator
                && let Some(wanted) = &wanted
            {
                stack.arrange(wanted);
            }
            stack.run(inst, live)?;
        }
        let exit = stack.into_order();
        for to in successors {
            if self.predecessors[to.index()] == 1 {
                self.enter(to, exit.clone());
            } else {
                self.enter(to, stack::restricted(&exit, self.liveness.at_start(to)));
            }
            if self.entries[to.index()].as_ref() != Some(&exit) {
                self.mismatches.push(((block, to), exit.clone()));
            }
        }
        Ok(())
    }

    /// The successors that get the stack as `block` leaves it, the likeliest last.
    fn successors(&self, block: BlockId) -> Vec<BlockId> {
        let mut edges = self.function[block].successors.to_vec();
        edges.retain(|edge| self.function[edge.to].landing_pad.is_none());
        edges.sort_by(|a, b| a.probability.total_cmp(&b.probability));
        edges.iter().map(|edge| edge.to).collect()
    }

    /// The entry of the likeliest successor to which `block` can shuffle before its terminators.
    fn exit_order(&self, block: BlockId, successors: &[BlockId]) -> Option<Order> {
        let code = &self.function[block];
        if code.insts[code.first_terminator()..]
            .iter()
            .any(|it| it.flags.contains(InstFlags::LEAVES))
        {
            return None;
        }
        let live = self.liveness.at_end(self.function, block);
        let mut known = successors.iter().rev().filter_map(|to| self.entries[to.index()].as_ref());
        known
            .find(|order| order.iter().flatten().copied().collect::<RegSet>().covers(live))
            .cloned()
    }

    fn shuffle_on_edges(&mut self, machine: &Machine) {
        let edges: Vec<_> = self.mismatches.iter().map(|&(edge, _)| edge).collect();
        let first = self.function.split_edges(machine, &edges);
        for (((_, to), order), middle) in self.mismatches.drain(..).zip((first.0..).map(BlockId)) {
            let jump = std::mem::take(&mut self.function[middle].insts);
            let wanted = self.entries[to.index()].as_ref().expect("each successor has an entry");
            Stack::new(self.hook, self.function, middle, order).arrange(wanted);
            self.function[middle].insts.extend(jump);
        }
    }
}

fn is_computed_goto(function: &MachineFunction, block: BlockId) -> bool {
    let block = &function[block];
    block.jump_table.is_none() && block.insts.last().is_some_and(|last| last.has(Effects::INDIRECT))
}
