//! Removes the steps whose results nothing reads, byte by byte.

use dagsmith_desc::accumulator::{Accumulator, Action, PAIRS, Recipes, Source, Step, ZCARRY, ZSP};
use dagsmith_desc::{Effects, Generic, Machine, RegSet};

use super::{Item, Lowered, Simpler};
use crate::{MachineFunction, MachineInst, Operand, Properties};

/// A bit for each cell, from the first that the compiler has, and then these two.
type Live = u128;
const ACCUMULATOR: Live = 1 << 64;
const CARRY: Live = 1 << 65;

/// What a sweep may do.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    /// Without this, every pair counts as live.
    pub optimises: bool,
    /// Whether it may choose steps that leave the accumulator undefined.
    pub is_last: bool,
}

struct Sweep<'a> {
    machine: &'a Machine,
    function: &'a MachineFunction,
    accumulator: &'a Accumulator,
    recipes: &'a Recipes,
    goal: Goal,
    /// What is live everywhere.
    always: Live,
    /// What the caller may read.
    owed: Live,
}

/// Whether `inst` has no bytes.
pub(super) fn is_only_a_note(inst: &MachineInst) -> bool {
    inst.desc.generic.is_some() && !inst.is(Generic::InlineAsm)
}

/// The cell that `step` writes, or the first of two.
pub(super) fn written_cell(Step { action, source }: Step) -> Option<u8> {
    let writes = action.shifts()
        || matches!(action, Action::Store | Action::Increment | Action::IncrementPair);
    if let (true, Source::Cell(cell)) = (writes, source) { Some(cell) } else { None }
}

pub(super) fn remove_dead_steps(
    machine: &Machine,
    function: &MachineFunction,
    blocks: &mut [Vec<Lowered>],
    goal: Goal,
) {
    let (Some(accumulator), Some(recipes)) =
        (machine.target().hooks.accumulator, machine.recipes())
    else {
        return;
    };
    let mut sweep = Sweep { machine, function, accumulator, recipes, goal, always: 0, owed: 0 };
    let kept = if goal.optimises { function.reserved | machine.reserved() } else { PAIRS.members };
    sweep.always = sweep.pairs(kept | RegSet::of(&[ZSP]));
    sweep.owed =
        sweep.pairs(match function.properties.intersects(Properties::KEEPS_EVERY_REGISTER) {
            true => PAIRS.members,
            false => RegSet::of(function.convention(machine).callee_saved),
        });
    let mut live_in = vec![0; blocks.len()];
    let live_out = |live_in: &[Live], block: crate::BlockId| {
        function[block].successors.iter().fold(0, |live, edge| live | live_in[edge.to.index()])
    };
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in function.layout.iter().rev() {
            let insts = blocks[block.index()].iter().rev();
            let live =
                insts.fold(live_out(&live_in, block), |live, lowered| sweep.before(lowered, live));
            has_changed |= live & !live_in[block.index()] != 0;
            live_in[block.index()] |= live;
        }
    }
    for &block in &function.layout {
        let mut live = live_out(&live_in, block);
        for lowered in blocks[block.index()].iter_mut().rev() {
            live = sweep.prune(lowered, live);
        }
    }
}

impl Sweep<'_> {
    fn cell(&self, address: u8) -> Live {
        1 << (u16::from(address) - self.accumulator.cells.start)
    }

    fn pairs(&self, regs: RegSet) -> Live {
        regs.iter()
            .filter_map(|reg| self.accumulator.address_of(reg))
            .fold(0, |live, low| live | (3 * self.cell(low)))
    }

    /// What is live before `lowered`, if `live` is after it.
    fn before(&self, lowered: &Lowered, live: Live) -> Live {
        let Some(steps) = &lowered.steps else { return self.before_inst(&lowered.inst, live) };
        steps.iter().rev().fold(live, |live, &item| {
            self.needed(item, live, lowered.is_volatile())
                .map_or(live, |item| self.before_step(item.step, live))
        })
    }

    fn before_inst(&self, inst: &MachineInst, live: Live) -> Live {
        if is_only_a_note(inst) {
            return live;
        }
        let mut read = RegSet::EMPTY;
        let mut written = RegSet::of(inst.desc.form.clobbers);
        for operand in &self.function.operands[inst] {
            read |= operand.used().and_then(|reg| reg.physical()).into_iter().collect();
            written |= operand.defined().and_then(|reg| reg.physical()).into_iter().collect();
            if let Operand::Clobbers(index) = *operand {
                written |= self.function.clobbers[index as usize].whole;
            }
        }
        // Assembly may name any cell. `setjmp` and an unwinder read those that calls preserve.
        let unseen = match () {
            _ if inst.is(Generic::InlineAsm) => self.pairs(PAIRS.members),
            _ if inst.has(Effects::RETURN) => self.owed,
            _ if inst.flags.contains(crate::InstFlags::RETURNS_TWICE) => self.pairs(PAIRS.members),
            _ => 0,
        };
        let all = |regs: RegSet| self.pairs(regs) | (Live::from(regs.contains(ZCARRY)) * CARRY);
        live & !all(written) | all(read) | unseen
    }

    /// What `step` reads and what it writes.
    fn effects(&self, step: Step) -> (Live, Live) {
        use Action::*;
        let Step { action, source } = step;
        let (cells, pointer) = match source {
            Source::Cell(low) if action == IncrementPair => (3 * self.cell(low), 0),
            Source::Cell(cell) => (self.cell(cell), 0),
            Source::Indirect { pair, .. } => (0, 3 * self.cell(pair)),
            _ => (0, 0),
        };
        let (read, written) = match action {
            Load | Pull => (cells, ACCUMULATOR),
            Store | Push => (ACCUMULATOR, cells),
            Branch(test) => (if test.reads_carry() { 0 } else { ACCUMULATOR }, 0),
            _ if written_cell(step).is_some() => (cells, cells),
            _ => (ACCUMULATOR | cells, ACCUMULATOR),
        };
        let carry = |holds: bool| Live::from(holds) * CARRY;
        (read | pointer | carry(action.reads_carry()), written | carry(action.writes_carry()))
    }

    fn before_step(&self, step: Step, live: Live) -> Live {
        let (read, written) = self.effects(step);
        live & !written | read
    }

    /// What must be done for `item`, if `live` is live after it.
    fn needed(&self, item: Item, live: Live, is_volatile: bool) -> Option<Item> {
        let item = match item.without_carry.filter(|_| live & CARRY == 0) {
            Some(Simpler::Nothing) => return None,
            Some(Simpler::Load(number)) => Action::Load.with(Source::Number(number)).into(),
            None => item,
        };
        let is_outside = matches!(item.step.source, Source::Absolute(_) | Source::Indirect { .. });
        let has_effect = match item.step.action {
            Action::Load => is_outside && is_volatile,
            Action::Pull | Action::Push => true,
            _ => is_outside,
        };
        (has_effect || self.effects(item.step).1 & (live | self.always) != 0).then_some(item)
    }

    /// Drops the dead steps of `lowered`, and gives what is live before it.
    fn prune(&self, lowered: &mut Lowered, mut live: Live) -> Live {
        let is_volatile = lowered.is_volatile();
        let Some(steps) = &mut lowered.steps else { return self.before_inst(&lowered.inst, live) };
        let mut rest = std::mem::take(steps);
        while let Some(item) = rest.pop() {
            let Some(mut item) = self.needed(item, live, is_volatile) else {
                let pair = written_cell(item.step)
                    .and_then(|cell| self.machine.target().hooks.accumulator?.pair_at(cell));
                lowered.is_partial |= pair.is_some();
                continue;
            };
            if self.goal.is_last && live & ACCUMULATOR == 0 {
                item.step = self.without_accumulator(item.step, &mut rest, live);
            }
            live = self.before_step(item.step, live);
            steps.push(item);
        }
        steps.reverse();
        live
    }

    /// The shortest form of `step` if the accumulator is dead after it. That may take the place of the
    /// last of the steps `before` it too.
    fn without_accumulator(&self, step: Step, before: &mut Vec<Item>, live: Live) -> Step {
        let (shorter, replaced) = match (step.action, step.source, &before[..]) {
            (Action::Sub, source, _) => (Action::Compare.with(source), 0),
            (Action::Store, Source::Cell(_), [.., load, shift])
                if load.step == Action::Load.with(step.source)
                    && shift.step.action.shifts()
                    && shift.step.source == Source::None
                    && shift.without_carry.is_none() =>
            {
                (shift.step.action.with(step.source), 2)
            }
            (Action::IncrementPair, Source::Cell(low), _)
                if (live | self.always) & self.cell(low + 1) == 0 =>
            {
                (Action::Increment.with(step.source), 0)
            }
            _ => return step,
        };
        if !self.recipes.has(shorter) {
            return step;
        }
        before.truncate(before.len() - replaced);
        shorter
    }
}
