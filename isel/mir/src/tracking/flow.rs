//! Finds, by forward data flow, what each place holds on every path to each instruction.
//!
//! Instructions are first boiled down to [`Step`]s, so that going round a loop again is cheap. A
//! *point* is the number of an instruction, counted along the layout.
//!
//! Phis are gone by now, so a phi's datum is defined on each edge into its block. Tail duplication
//! copies a block to the end of another, and the phis then start where the [home] of the instructions
//! changes. If the two have been mixed since, nothing says where that is, and the phis are lost.
//!
//! [home]: crate::OperandPool::home

use std::ops::Range;

use dagsmith_desc::{Effects, Generic, Machine, Pairs, Reg, RegSet};
use dagsmith_ir::cfg::Cfg;
use smallvec::SmallVec;

use super::{Contents, Fact, Move, Note, Place, Source};
use crate::{BlockId, InstFlags, MachineFunction, MachineInst, Operand, Register, Stage};

/// If the flow has not settled after this many rounds, nothing is known at the start of any block.
const MAX_ROUNDS: usize = 64;

/// How far an instruction has come.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Phase {
    /// It is about to run. If it expands to several, what any of those overwrites is gone.
    Before,
    /// If it is a call, the callee is running.
    During,
    /// It is done.
    After,
}

#[derive(Clone, Copy)]
enum Step {
    /// These units are overwritten.
    Overwrite(RegSet),
    /// Any slot may be.
    OverwriteSlots,
    /// A call overwrites the upper bits that this entry of the function's table of clobbers says.
    Narrow(u32),
    Move(Move),
    /// The datum is computed again, into this register if it is known.
    Define(Register, Option<Reg>),
    /// A copy of this block starts here.
    Enter(BlockId),
    /// A copy of this block starts somewhere near.
    Approach(BlockId),
}

/// The solved data flow of one function.
pub struct Flow<'a> {
    machine: &'a Machine,
    function: &'a MachineFunction,
    /// Each step with its [`moment`], in order.
    steps: Vec<(u32, Step)>,
    /// By block.
    blocks: Vec<FlowBlock>,
    /// The data that start at the tops of blocks, with their places.
    starting: Vec<(Register, Place)>,
}

#[derive(Clone, Default)]
struct FlowBlock {
    steps: Range<usize>,
    starting: Range<usize>,
    /// What holds at its top. `None` if nothing reaches it.
    top: Option<Contents>,
}

#[inline]
fn moment(point: u32, phase: Phase) -> u32 {
    3 * point + phase as u32
}

impl<'a> Flow<'a> {
    /// Follows the data that are `wanted` through `function`, which is allocated and tracked.
    pub fn new(
        machine: &'a Machine,
        function: &'a MachineFunction,
        wanted: impl Fn(Register) -> bool,
    ) -> Flow<'a> {
        let count: usize = function.layout.iter().map(|&block| function[block].insts.len()).sum();
        let mut flow = Flow {
            machine,
            function,
            steps: Vec::with_capacity(2 * count),
            blocks: vec![FlowBlock::default(); 2 * function.blocks.len()],
            starting: Vec::new(),
        };
        flow.list_starting_data(&wanted);
        let lost: Vec<_> = function.clobbers.iter().map(|it| machine.units_of(it.whole)).collect();
        let mut point = 0;
        for &block in &function.layout {
            flow.list_steps(block, point, &lost, &wanted);
            point += function[block].insts.len() as u32;
        }
        flow.solve(flow.on_entry(&wanted));
        flow
    }

    /// A cursor that goes along the layout.
    pub fn walk(&self) -> Walk<'_> {
        Walk { flow: self, steps: &[], contents: Contents::default() }
    }

    /// The phis of `block`, and whatever else starts at its top.
    pub(super) fn starting_in(&self, block: BlockId) -> &[(Register, Place)] {
        &self.starting[self.blocks[block.index()].starting.clone()]
    }

    fn list_starting_data(&mut self, wanted: impl Fn(Register) -> bool) {
        let entries = self.function.tracker.iter().flat_map(|tracker| &tracker.block_entries);
        let mut entries: Vec<_> = entries.filter(|entry| wanted(entry.1)).collect();
        entries.sort_unstable();
        for group in entries.chunk_by(|a, b| a.0 == b.0) {
            let first = self.starting.len();
            self.starting.extend(group.iter().filter_map(|&&(_, datum, at)| {
                Some((datum, Place::of(self.function.operands.loose(at))?))
            }));
            self.blocks[group[0].0.index()].starting = first..self.starting.len();
        }
    }

    fn on_entry(&self, wanted: impl Fn(Register) -> bool) -> Contents {
        let function = self.function;
        let mut registers = function[function.layout[0]].live_ins;
        for binding in function.tracker.iter().flat_map(|tracker| &tracker.bindings) {
            if let Source::Entry(reg) = binding.source {
                registers.insert(reg);
            }
        }
        let mut contents = Contents::default();
        for reg in registers.iter().filter(|&reg| wanted(reg.into())) {
            let fact = Fact { datum: reg.into(), place: Place::Register(reg), bits: u32::MAX };
            contents.add(self.machine, fact);
        }
        contents
    }

    /// `lost` has the units that each entry of the table of clobbers overwrites.
    fn list_steps(
        &mut self,
        block: BlockId,
        first_point: u32,
        lost: &[RegSet],
        wanted: impl Fn(Register) -> bool,
    ) {
        let function = self.function;
        let insts = &function[block].insts[..];
        let first = self.steps.len();
        let mut homes: SmallVec<[BlockId; 4]> = smallvec::smallvec![block];
        // An instruction that was taken from a successor may run on a path where it did not before.
        let mut is_in_order = true;
        let mut delayed = Vec::new();
        for (index, inst) in insts.iter().enumerate() {
            let point = first_point + index as u32;
            let home = function.operands.home(inst);
            if let Some(home) = home.filter(|home| Some(home) != homes.last()) {
                let (is_apart, is_whole) = describe_run(function, &insts[index..], &homes);
                is_in_order = is_apart || home == block;
                let step = match is_apart && is_whole {
                    true => Some(Step::Enter(home)),
                    false => {
                        (home != block && (is_whole || index > 0)).then_some(Step::Approach(home))
                    }
                };
                self.steps.extend(step.map(|step| (moment(point, Phase::Before), step)));
                homes.retain(|known| *known != home);
                homes.push(home);
            }
            let own = self.steps.len();
            self.list_effects(inst, point, lost, home.is_some());
            for (index, operand) in function.operands[inst].iter().enumerate() {
                if let Some(reg) = operand.defined().and_then(Register::physical)
                    && let Some(datum) = function.operands.defined_datum(inst, index)
                    && wanted(datum)
                {
                    let step = Step::Define(datum, self.holder(datum, reg).filter(|_| is_in_order));
                    self.steps.push((moment(point, Phase::After), step));
                }
            }
            if inst.flags.contains(InstFlags::DELAYED) || !delayed.is_empty() {
                self.delay(inst, point, own, &mut delayed);
            }
        }
        self.blocks[block.index()].steps = first..self.steps.len();
    }

    /// The register that has `datum` when `written` is: itself, or the pair that it completes.
    #[inline]
    fn holder(&self, datum: Register, written: Reg) -> Option<Reg> {
        let is_pair = |pairs: &Pairs| self.function.vreg(datum).is_some_and(|it| it.ty == pairs.ty);
        if !self.machine.pairs().is_some_and(is_pair) || !self.machine.reg(written).parts.is_empty()
        {
            return Some(written);
        }
        self.machine.pair_with(written, 0).xor(self.machine.pair_with(written, 1))
    }

    /// An instruction in a delay slot stands before its jump and runs after it. What it overwrites is
    /// gone at the jump already, and what it writes is there only once the jump is under way.
    #[cold]
    fn delay(&mut self, inst: &MachineInst, point: u32, first: usize, delayed: &mut Vec<Step>) {
        if !inst.flags.contains(InstFlags::DELAYED) {
            let is_early = |step: &(u32, Step)| step.0 == moment(point, Phase::Before);
            let at = first + self.steps[first..].partition_point(is_early);
            let late = delayed.drain(..).map(|step| (moment(point, Phase::During), step));
            return drop(self.steps.splice(at..at, late));
        }
        for (_, step) in &mut self.steps[first..] {
            delayed.push(*step);
            match step {
                Step::Move(each) => each.from = None,
                Step::Define(_, reg) => *reg = None,
                _ => {}
            }
        }
    }

    /// Lists what `inst` overwrites and moves.
    #[inline]
    fn list_effects(&mut self, inst: &MachineInst, point: u32, lost: &[RegSet], has_home: bool) {
        let Flow { machine, function, steps, .. } = self;
        let mut add = |phase, step| steps.push((moment(point, phase), step));
        let mut written = overwritten_units(machine, function, inst);
        if inst.desc.expand.is_some() || inst.is(Generic::InlineAsm) {
            let early = match inst.has(Effects::CALL) {
                true => declared_units(machine, function, inst),
                false => written,
            };
            add(Phase::Before, Step::Overwrite(early));
        }
        if function.operands[inst].len() > inst.desc.form.operands.len() || inst.has(Effects::CALL)
        {
            for operand in &function.operands[inst] {
                if let &Operand::Clobbers(index) = operand {
                    add(Phase::During, Step::Overwrite(written | lost[index as usize]));
                    if !function.clobbers[index as usize].partly.is_empty() {
                        add(Phase::During, Step::Narrow(index));
                    }
                }
            }
        }
        let mut is_move = false;
        for each in moves_of(function, inst) {
            add(Phase::After, Step::Move(each));
            if let Place::Register(to) = each.to {
                written = written - machine.units(to);
            }
            is_move = true;
        }
        if !written.is_empty() {
            add(Phase::After, Step::Overwrite(written));
        }
        let is_unknown = function.stage == Stage::Lowered
            && inst.has(Effects::STORES)
            && !has_home
            && !is_move
            && function.operands.notes(inst).next().is_none();
        if is_unknown && inst.id().is_some() {
            add(Phase::After, Step::OverwriteSlots);
        }
    }

    /// The nodes of the graph are the blocks, and then the end of each block. A copy of an indirect
    /// jump has an edge to the block of the original, which stands for that block's edges.
    fn solve(&mut self, on_entry: Contents) {
        let function = self.function;
        let count = function.blocks.len() as u32;
        let mut cfg = Cfg::default();
        cfg.compute(2 * count as usize, function.layout[0].0, |node| {
            let block = BlockId(node % count);
            let skips = if node < count && ends_as_successor(function, block) { count } else { 0 };
            function[block].successors.iter().map(move |edge| edge.to.0 + skips)
        });
        self.blocks[function.layout[0].index()].top = Some(on_entry);
        let mut is_stale = vec![true; self.blocks.len()];
        let mut contents = Contents::default();
        let mut on_edge = Contents::default();
        for _ in 0..MAX_ROUNDS {
            let mut is_settled = true;
            for &node in cfg.reverse_post_order() {
                let block = &self.blocks[node as usize];
                let Some(top) = block.top.as_ref().filter(|_| is_stale[node as usize]) else {
                    continue;
                };
                is_stale[node as usize] = false;
                contents.copy_from(top);
                for (_, step) in &self.steps[block.steps.clone()] {
                    self.apply(step, &mut contents);
                }
                for &next in cfg.successors(node) {
                    let mut arriving = &contents;
                    if let starting @ [_, ..] = self.starting_in(BlockId(next)) {
                        on_edge.copy_from(&contents);
                        on_edge.start_block(self.machine, starting);
                        arriving = &on_edge;
                    }
                    let is_changed = match &mut self.blocks[next as usize].top {
                        Some(top) => top.meet(arriving),
                        top => top.replace(arriving.clone()).is_none(),
                    };
                    is_stale[next as usize] |= is_changed;
                    is_settled &= !is_changed || cfg.position(next) > cfg.position(node);
                }
            }
            if is_settled {
                return;
            }
        }
        for block in &mut self.blocks {
            block.top = None;
        }
    }

    #[inline]
    fn apply(&self, step: &Step, contents: &mut Contents) {
        let machine = self.machine;
        match *step {
            Step::Overwrite(units) => contents.overwrite(machine, units),
            Step::OverwriteSlots => contents.forget(|fact| matches!(fact.place, Place::Slot(_))),
            Step::Narrow(index) => contents.narrow(&self.function.clobbers[index as usize]),
            Step::Move(each) => contents.transfer(machine, each),
            Step::Define(datum, reg) => {
                if contents.places(datum).next().is_some() {
                    contents.forget(|fact| fact.datum == datum);
                }
                if let Some(place) = reg.map(Place::Register) {
                    contents.add(machine, Fact { datum, place, bits: u32::MAX });
                }
            }
            Step::Enter(block) => contents.start_block(machine, self.starting_in(block)),
            Step::Approach(block) => contents.forget_all(self.starting_in(block)),
        }
    }
}

/// Goes through the blocks of a [`Flow`], in any order, and forwards through each.
pub struct Walk<'a> {
    flow: &'a Flow<'a>,
    /// Those of the block that are yet to be taken.
    steps: &'a [(u32, Step)],
    contents: Contents,
}

impl Walk<'_> {
    /// Goes to the top of `block`.
    pub fn enter(&mut self, block: BlockId) {
        let block = &self.flow.blocks[block.index()];
        self.contents.become_like(block.top.as_ref().unwrap_or(&Contents::default()));
        self.steps = &self.flow.steps[block.steps.clone()];
    }

    /// Goes on to a phase of the instruction at `point`. Gives the [signatures](Contents::signature)
    /// of the data whose places have changed since the last call.
    #[inline]
    pub fn advance(&mut self, point: u32, phase: Phase) -> u64 {
        while let [(at, step), later @ ..] = self.steps
            && *at <= moment(point, phase)
        {
            self.flow.apply(step, &mut self.contents);
            self.steps = later;
        }
        self.contents.take_changes()
    }

    /// What is known here.
    #[inline]
    pub fn contents(&self) -> &Contents {
        &self.contents
    }
}

/// The moves that `inst` is, or completes.
#[inline]
pub(super) fn moves_of(
    function: &MachineFunction,
    inst: &MachineInst,
) -> impl Iterator<Item = Move> {
    let noted = function.operands.notes(inst).filter_map(|note| match note {
        Note::Moves(each) => Some(each),
        _ => None,
    });
    Move::of(&function.operands, inst).into_iter().chain(noted)
}

/// The units that `inst` overwrites, without those that its callee does.
#[inline]
pub(super) fn overwritten_units(
    machine: &Machine,
    function: &MachineFunction,
    inst: &MachineInst,
) -> RegSet {
    units_written(machine, inst, &function.operands[inst])
}

/// The units that a call overwrites before it has left.
fn declared_units(machine: &Machine, function: &MachineFunction, inst: &MachineInst) -> RegSet {
    let operands = &function.operands[inst];
    units_written(machine, inst, &operands[..operands.len().min(inst.desc.form.operands.len())])
}

#[inline]
fn units_written(machine: &Machine, inst: &MachineInst, operands: &[Operand]) -> RegSet {
    let outputs = operands.iter().filter_map(|operand| operand.defined()?.physical());
    let all = outputs.chain(inst.desc.form.clobbers.iter().copied());
    all.fold(RegSet::EMPTY, |units, reg| units | machine.units(reg))
}

/// Looks at the instructions from the first of `rest` on that have its home. Says whether all those
/// of the `earlier` homes come before them, and whether they include the first of that home.
fn describe_run(
    function: &MachineFunction,
    rest: &[MachineInst],
    earlier: &[BlockId],
) -> (bool, bool) {
    /// Copied blocks are short, and only neighbours are mixed.
    const REACH: usize = 32;
    let operands = &function.operands;
    let own = operands.home(&rest[0]);
    let near = || rest.iter().take(REACH);
    let is_mixed = near().filter_map(|inst| operands.home(inst)).any(|it| earlier.contains(&it));
    let mut run = near().filter(|inst| operands.home(inst) == own);
    (!is_mixed, run.any(|inst| operands.notes(inst).any(|note| note == Note::OpensBlock)))
}

/// Whether `block` ends in a copy of the indirect jump of its one successor.
fn ends_as_successor(function: &MachineFunction, block: BlockId) -> bool {
    let block = &function[block];
    match (&block.successors[..], block.insts.last()) {
        ([only], Some(last)) if last.has(Effects::INDIRECT) && block.jump_table.is_none() => {
            let original = function[only.to].insts.last();
            let copied =
                |note| original.and_then(MachineInst::id).map(Note::Descends) == Some(note);
            function.operands.notes(last).any(copied)
        }
        _ => false,
    }
}
