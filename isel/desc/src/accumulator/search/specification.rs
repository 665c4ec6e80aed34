//! What a recipe must do, as tests on sample states.
//!
//! Nothing here knows where a CPU keeps its carry. A sum sets it and a sum with carry reads it, so
//! once those two are found, all other recipes are held against them.

use super::state::{Interpreter, State};
use crate::accumulator::recipe::{Recipe, Recipes, Writer};
use crate::accumulator::step::Mode;
use crate::accumulator::{Action, FIRST_PAIR, Scratch, Source, Step, Test};
use crate::{Machine, McInst, RegSet};

/// The accumulator and the operand of each sample. Every other one has the carry set.
#[rustfmt::skip]
const SAMPLES: [(u8, u8); 18] = [
    (0xa6, 0x35), (0x5b, 0xc9), (0x00, 0x00), (0x00, 0x00), (0xff, 0x01), (0xff, 0x00),
    (0x80, 0x80), (0x7f, 0x80), (0x41, 0x41), (0x41, 0x41), (0x01, 0xff), (0x80, 0x7f),
    (0x3c, 0x3d), (0xe2, 0xe1), (0x0f, 0xf0), (0x19, 0x28), (0x99, 0x67), (0x02, 0xff),
];

/// Where jumps and absolute accesses lead.
pub(super) const FAR_ADDRESSES: [u16; 3] = [0x2345, 0x9abc, 0xf0ff];

/// Runs recipes on samples.
pub(super) struct Examiner<'a> {
    pub machine: &'a Machine,
    pub cpu: Interpreter<'a>,
    pub recipes: Recipes,
    /// The registers of the hardware stack, which only its own steps may change.
    pub stack: RegSet,
    /// For each sample, a state. Once there is a sum, its carry is as the sample wants.
    pub states: Vec<State>,
}

/// One run of a step.
struct Trial {
    step: Step,
    accumulator: u8,
    operand: u8,
    carry: bool,
    /// Where the operand is, or where a jump leads.
    address: u16,
    before: State,
}

impl<'a> Examiner<'a> {
    pub fn new(machine: &'a Machine, recipes: Recipes) -> Self {
        let cpu = Interpreter::new(machine);
        let states = (0..SAMPLES.len() as u32).map(|seed| cpu.state(seed)).collect();
        Examiner { machine, cpu, recipes, stack: RegSet::EMPTY, states }
    }

    pub fn accumulator(&self, state: &State) -> u8 {
        self.cpu.read(state, self.recipes.accumulator.register) as u8
    }

    pub fn set_accumulator(&self, state: &mut State, value: u8) {
        self.cpu.write(state, self.recipes.accumulator.register, value.into());
    }

    pub fn code(&self, recipe: &Recipe, step: Step) -> Option<Vec<McInst>> {
        let mut writer = Writer::new(self.machine, &self.recipes);
        writer.follow(recipe, step)?;
        Some(writer.code)
    }

    /// Runs a step whose recipe has been found.
    pub fn run(&self, state: &mut State, step: Step) -> Option<()> {
        let recipe = self.recipes.table.get(&(step.action, step.source.mode()))?;
        self.cpu.run(state, &self.code(recipe, step)?)
    }

    /// Runs a sum of `x` and `y` by `recipe`, and gives its result.
    fn sum(
        &self,
        state: &mut State,
        recipe: &Recipe,
        action: Action,
        [x, y]: [u8; 2],
    ) -> Option<u8> {
        let cell = self.recipes.scratch(Scratch::Term);
        state.set_byte(cell.into(), y);
        self.set_accumulator(state, x);
        self.cpu.run(state, &self.code(recipe, action.with(Source::Cell(cell)))?)?;
        Some(self.accumulator(state))
    }

    /// Gives each sample's state its carry, by `add`.
    pub fn set_carries(&mut self, add: &Recipe) -> Option<()> {
        for index in 0..SAMPLES.len() {
            let mut state = self.cpu.state(index as u32);
            // The other flags must not follow from the carry.
            let operands =
                [[0x12, 0x34], [0xff, 0x01], [0, 0], [0xc0, 0xc1], [0x70, 0x71], [0x90, 0x85]];
            self.sum(&mut state, add, Action::Add, operands[index % operands.len()])?;
            self.states[index] = state;
        }
        Some(())
    }

    /// The carry of `state`, if a sum with carry is known, or is `candidate`.
    pub fn carry(&self, state: &State, candidate: Option<&Recipe>) -> Option<bool> {
        let adc = candidate.or(self.recipes.table.get(&(Action::Adc, Mode::Cell)))?;
        Some(self.sum(&mut state.clone(), adc, Action::Adc, [0, 0])? != 0)
    }

    fn trial(&self, action: Action, mode: Mode, index: usize, reach: u8) -> Trial {
        let (accumulator, operand) = SAMPLES[index];
        let mut before = self.states[index].clone();
        let cells = &self.recipes.accumulator.cells;
        let cell = [cells.end - 2, cells.start, cells.start + FIRST_PAIR][index % 3] as u8;
        let far = FAR_ADDRESSES[index % FAR_ADDRESSES.len()];
        let offset = [reach, reach / 2, 0, reach.min(1)][index % 4];
        let (source, address) = match mode {
            Mode::None => (Source::None, far),
            Mode::Immediate => (Source::Number(operand), far),
            Mode::Cell => (Source::Cell(cell), cell.into()),
            Mode::Absolute => (Source::Absolute(i64::from(far).into()), far),
            Mode::Indirect => {
                before.set_byte(cell.into(), far as u8);
                before.set_byte(u16::from(cell) + 1, (far >> 8) as u8);
                (Source::Indirect { pair: cell, offset }, far + u16::from(offset))
            }
        };
        if mode != Mode::Immediate {
            before.set_byte(address, operand);
        }
        self.set_accumulator(&mut before, accumulator);
        Trial {
            step: action.with(source),
            accumulator,
            operand,
            carry: index % 2 == 1,
            address,
            before,
        }
    }

    /// The bytes of `recipe` on a sample.
    pub fn size(&self, recipe: &Recipe, action: Action, mode: Mode) -> Option<usize> {
        let code = self.code(recipe, self.trial(action, mode, 0, 0).step)?;
        let size = |it: &McInst| {
            self.machine.shorten(it.inst, &it.operands).map_or(it.inst, |it| it.inst).size()
        };
        Some(code.iter().map(size).sum())
    }

    /// Whether `recipe` does `action` on every sample, with offsets up to `reach`.
    pub fn passes(&self, recipe: &Recipe, action: Action, mode: Mode, reach: u8) -> bool {
        (0..SAMPLES.len())
            .all(|index| self.judge(recipe, &self.trial(action, mode, index, reach)) == Some(true))
    }

    fn outcome(&self, recipe: &Recipe, trial: &Trial) -> Option<State> {
        let mut after = trial.before.clone();
        self.cpu.run(&mut after, &self.code(recipe, trial.step)?)?;
        Some(after)
    }

    fn judge(&self, recipe: &Recipe, trial: &Trial) -> Option<bool> {
        use Action::*;
        let Trial { step: Step { action, source }, accumulator, operand, carry, address, .. } =
            *trial;
        let after = self.outcome(recipe, trial)?;
        let is_in_place = source != Source::None && (action.shifts() || action == Increment);
        let first = if is_in_place { operand } else { accumulator };
        let computed = action.apply(first, operand, carry, self.recipes.inverts_borrow);
        let jumps = match action {
            Branch(test) => holds(test, accumulator, carry),
            _ => matches!(action, Jump | Call),
        };
        // What the accumulator must hold, and what must be written.
        let (result, written) = match action {
            Load => (Some(operand), None),
            Store => (Some(accumulator), Some(accumulator)),
            Increment => (None, Some(operand.wrapping_add(1))),
            _ if is_in_place => (None, Some(computed?.0)),
            Compare | Branch(_) | Jump | Call => (None, None),
            _ => (Some(computed?.0), None),
        };
        let saved = u16::from(self.recipes.scratch(Scratch::Saved));
        let writes =
            after.writes[trial.before.writes.len()..].iter().filter(|write| write.0 != saved);
        let keeps_stack = self
            .stack
            .iter()
            .all(|reg| self.cpu.read(&after, reg) == self.cpu.read(&trial.before, reg));
        let is_right = after.jumped_to == jumps.then_some(address)
            && result.is_none_or(|result| result == self.accumulator(&after))
            && (action == Call
                || keeps_stack && writes.copied().eq(written.map(|value| (address, value))));
        // The first sum is judged before there is a way to read the carry.
        let observer = (trial.step.source.mode() == Mode::Cell && action == Adc).then_some(recipe);
        let carries = || {
            self.carry(&after, observer).is_none_or(|found| Some(found) == computed.map(|it| it.1))
        };
        Some(is_right && (!action.writes_carry() || carries()))
    }

    /// Whether the carry survives `recipe` on every sample.
    pub fn keeps_carry(&self, recipe: &Recipe, action: Action, mode: Mode) -> bool {
        (0..SAMPLES.len()).all(|index| {
            let trial = self.trial(action, mode, index, self.recipes.reach);
            self.outcome(recipe, &trial).and_then(|after| self.carry(&after, None))
                == Some(trial.carry)
        })
    }

    /// Whether, after `recipe`, the `branch` for `test` needs no prefix to test what it has computed.
    pub fn answers(
        &self,
        recipe: &Recipe,
        (action, mode): (Action, Mode),
        branch: &Recipe,
        test: Test,
    ) -> bool {
        let bare = Recipe { prefix: None, ..branch.clone() };
        let label = Source::Absolute(i64::from(FAR_ADDRESSES[0]).into());
        let agrees = |index: usize| {
            let trial = self.trial(action, mode, index, self.recipes.reach);
            let mut after = self.outcome(recipe, &trial)?;
            let value = if action == Action::Increment {
                after.byte(trial.address)
            } else {
                self.accumulator(&after)
            };
            self.cpu.run(&mut after, &self.code(&bare, Action::Branch(test).with(label))?)?;
            (after.jumped_to.is_some() == holds(test, value, false)).then_some(())
        };
        (0..SAMPLES.len()).all(|index| agrees(index).is_some())
    }
}

fn holds(test: Test, value: u8, carry: bool) -> bool {
    match test {
        Test::Zero => value == 0,
        Test::Negative => value >= 0x80,
        Test::Carry => carry,
        _ => !holds(test.inverse(), value, carry),
    }
}
