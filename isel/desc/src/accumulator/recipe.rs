//! Turns steps into real instructions, and remembers what those leave in the index registers.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::step::Mode;
use super::{Accumulator, Action, Scratch, Source, Step, Test};
use crate::{Inst, Kind, Machine, McInst, Modifier, Operand, Reg, RegSet};

/// A real instruction with its registers chosen. It may have one immediate, which is left open.
#[derive(Clone, Debug)]
pub(super) struct Instance {
    pub inst: &'static Inst,
    pub operands: SmallVec<[Operand; 4]>,
    /// The index of the immediate.
    pub hole: Option<usize>,
}

impl Instance {
    /// The instruction with `value` as its immediate, if that fits, be it as a negative number.
    pub fn with(&self, value: Operand) -> Option<McInst> {
        let mut operands = self.operands.clone();
        if let Some(hole) = self.hole {
            operands[hole] = match (value, self.inst.form.operands[hole].kind) {
                (Operand::Imm(number), Kind::Imm(kind)) if !kind.pc_relative => {
                    let spellings = [number, number - 0x100, number - 0x1_0000];
                    let spellings = spellings.into_iter().zip([true, number < 0x100, true]);
                    spellings.filter(|it| it.1).map(|it| it.0).find(|&it| kind.fits(it))?.into()
                }
                _ => value,
            };
        }
        Some(McInst { inst: self.inst, operands })
    }

    pub fn outputs(&self) -> RegSet {
        let outputs = self.operands.iter().take(self.inst.form.outputs.into());
        let outputs: RegSet = outputs.filter_map(|operand| operand.reg()?.physical()).collect();
        outputs | RegSet::of(self.inst.form.clobbers)
    }

    pub fn inputs(&self) -> impl Iterator<Item = Reg> {
        let inputs = self.operands.iter().skip(self.inst.form.outputs.into());
        inputs.filter_map(|operand| operand.reg()?.physical())
    }
}

/// What an immediate or a register of a recipe must hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Want {
    /// This number.
    Number(u8),
    /// The step's number, or the address of its cell, pair, symbol or label.
    Operand,
    /// The offset of an indirect access.
    Offset,
    /// What is in the step's cell, or in the one after it. A register of 16 bits gets both.
    Contents(u8),
}

/// The real instructions for one sort of step.
#[derive(Clone, Debug)]
pub(super) struct Recipe {
    /// What comes first, such as the clearing of the carry.
    pub prefix: Option<McInst>,
    /// The registers that `main` reads, other than the accumulator and the flags.
    pub setups: Vec<(Reg, Want)>,
    pub main: Instance,
    pub hole: Want,
    pub keeps_carry: bool,
    /// A bit for each [`Test`] whose branch needs no prefix after it.
    pub answers: u8,
}

impl Recipe {
    pub fn new(main: &Instance, hole: Want) -> Recipe {
        let main = main.clone();
        Recipe { prefix: None, setups: Vec::new(), main, hole, keeps_carry: false, answers: 0 }
    }
}

/// The ways to give an index register a value. None changes the accumulator.
#[derive(Clone, Default, Debug)]
pub(super) struct Setters {
    pub from_number: Option<Instance>,
    pub from_cell: Option<Instance>,
    pub from_accumulator: Option<Instance>,
    /// Those that add one and that take one away. They keep the carry.
    pub steps: [Option<Instance>; 2],
}

/// How a return address lies on the hardware stack.
#[derive(Clone, Copy, Default, Debug)]
pub(super) struct ReturnAddress {
    /// Whether its low byte is on top.
    pub is_low_on_top: bool,
    /// How far it is from where a return goes.
    pub bias: i16,
}

/// How one machine does each step.
#[derive(Debug)]
pub struct Recipes {
    pub(super) accumulator: &'static Accumulator,
    pub(super) table: FxHashMap<(Action, Mode), Recipe>,
    pub(super) setters: FxHashMap<Reg, Setters>,
    /// Whether a borrow clears the carry.
    pub inverts_borrow: bool,
    /// The largest offset of an indirect access.
    pub(super) reach: u8,
    pub(super) return_address: ReturnAddress,
    /// The operators for the low and the high byte of an address.
    pub(super) parts: [Modifier; 2],
}

impl Recipes {
    /// Whether the machine can do `step` as it is.
    pub fn has(&self, step: Step) -> bool {
        match step.action {
            Action::IncrementPair => {
                self.table.contains_key(&(Action::Increment, Mode::Cell))
                    && self.has(Action::Branch(Test::NonZero).with(Source::Absolute(0.into())))
            }
            action => self.table.contains_key(&(action, step.source.mode())),
        }
    }

    /// Whether the carry is the same after `step` as before.
    pub fn keeps_carry(&self, step: Step) -> bool {
        self.table.get(&(step.action, step.source.mode())).is_some_and(|recipe| recipe.keeps_carry)
    }

    pub(super) fn scratch(&self, cell: Scratch) -> u8 {
        self.accumulator.cells.start as u8 + cell as u8
    }
}

/// Writes the steps of a run of code that nothing jumps into.
pub struct Writer<'a> {
    machine: &'a Machine,
    recipes: &'a Recipes,
    /// What some of the index registers hold: a number, a part of a symbol or what a cell has.
    held: SmallVec<[(Reg, Source); 4]>,
    /// A bit for each [`Test`] of the accumulator whose answer is in the flags.
    answered: u8,
    /// The instructions so far.
    pub code: Vec<McInst>,
}

impl<'a> Writer<'a> {
    /// A writer that knows nothing about the registers.
    pub fn new(machine: &'a Machine, recipes: &'a Recipes) -> Self {
        Writer { machine, recipes, held: SmallVec::new(), answered: 0, code: Vec::new() }
    }

    /// Notes that other code has run.
    pub fn forget(&mut self) {
        self.held.clear();
        self.answered = 0;
    }

    /// Appends the instructions of a step that the machine [has](Recipes::has), before `next`.
    pub fn write(&mut self, step: Step, next: Option<Step>) {
        if let (Action::IncrementPair, Source::Cell(low)) = (step.action, step.source) {
            let pair = self.recipes.accumulator.pair_at(low).expect("it works on a pair");
            let operands = SmallVec::from_slice(&[Operand::write(pair), pair.into()]);
            self.code.push(McInst { inst: &super::lifted::ZINCREMENT, operands });
            return self.forget();
        }
        self.try_write(step, next).expect("the search has tried the recipe");
    }

    fn try_write(&mut self, step: Step, next: Option<Step>) -> Option<()> {
        let recipes = self.recipes;
        let recipe_of = |step: Step| recipes.table.get(&(step.action, step.source.mode()));
        let recipe = recipe_of(step)?;
        // Before a load the accumulator is free, for the registers that the next step needs.
        if step.action == Action::Load
            && recipe.setups.is_empty()
            && let Some(next) = next
            && let Some(later) = recipe_of(next)
        {
            self.set_up(later, next.source, false)?;
        }
        self.follow(recipe, step)
    }

    /// Appends `recipe` for `step`. `None` if an operand does not fit, or a register cannot be set.
    pub(super) fn follow(&mut self, recipe: &Recipe, step: Step) -> Option<()> {
        let is_tested =
            matches!(step.action, Action::Branch(test) if self.answered & test.bit() != 0);
        let keeps_flags = recipe.setups.is_empty() && recipe.main.outputs().is_empty();
        let kept = if step.action == Action::Store && keeps_flags { self.answered } else { 0 };
        self.set_up(recipe, step.source, step.action != Action::Load)?;
        if let Some(prefix) = recipe.prefix.clone().filter(|_| !is_tested) {
            self.push(prefix);
        }
        self.push(recipe.main.with(operand(wanted(recipe.hole, step.source)?))?);
        let modifies = step.action == Action::Store
            || step.action.shifts()
            || step.action == Action::Increment;
        if let (true, Source::Cell(cell)) = (modifies, step.source) {
            // A register of 16 bits may hold it as its second cell.
            self.held
                .retain(|held| !matches!(held.1, Source::Cell(low) if cell.wrapping_sub(low) < 2));
        }
        self.answered = recipe.answers | kept;
        Some(())
    }

    /// Gives the index registers what `recipe` wants in them for `source`.
    fn set_up(&mut self, recipe: &Recipe, source: Source, keeps_accumulator: bool) -> Option<()> {
        let saved = Source::Cell(self.recipes.scratch(Scratch::Saved));
        let mut is_saved = false;
        for &(reg, want) in &recipe.setups {
            let value = wanted(want, source)?;
            if !self.set_directly(reg, value)? {
                if keeps_accumulator && !std::mem::replace(&mut is_saved, true) {
                    self.plain(Action::Store.with(saved))?;
                }
                self.plain(Action::Load.with(value))?;
                let transfer = self.recipes.setters.get(&reg)?.from_accumulator.as_ref()?;
                self.push(transfer.with(0.into())?);
            }
            self.held.retain(|held| held.0 != reg);
            self.held.push((reg, value));
        }
        if is_saved {
            self.plain(Action::Load.with(saved))?;
        }
        Some(())
    }

    /// Appends a load or a store that sets up no register.
    fn plain(&mut self, step: Step) -> Option<()> {
        let recipe = self.recipes.table.get(&(step.action, step.source.mode()))?;
        recipe.setups.is_empty().then(|| self.follow(recipe, step))?
    }

    /// Gives `reg` a value, unless that has to go through the accumulator.
    fn set_directly(&mut self, reg: Reg, value: Source) -> Option<bool> {
        let setters = self.recipes.setters.get(&reg)?;
        let held = self.held.iter().find(|held| held.0 == reg).map(|held| held.1);
        let step = match (held, value) {
            _ if held == Some(value) => return Some(true),
            (Some(Source::Number(old)), Source::Number(new)) => {
                let position =
                    [1, -1].into_iter().position(|by| old.checked_add_signed(by) == Some(new));
                position.and_then(|position| setters.steps[position].as_ref())
            }
            _ => None,
        };
        let setter =
            if let Source::Cell(_) = value { &setters.from_cell } else { &setters.from_number };
        let Some(setter) = step.or(setter.as_ref()) else { return Some(false) };
        self.push(setter.with(operand(value))?);
        Some(true)
    }

    fn push(&mut self, inst: McInst) {
        let outputs = inst.operands.iter().take(inst.inst.form.outputs.into());
        let outputs: RegSet = outputs.filter_map(|operand| operand.reg()?.physical()).collect();
        let written = self.machine.units_of(outputs | RegSet::of(inst.inst.form.clobbers));
        self.held.retain(|held| (self.machine.units(held.0) & written).is_empty());
        self.code.push(inst);
    }
}

/// What `want` stands for in a step on `source`. A cell stands for its contents.
fn wanted(want: Want, source: Source) -> Option<Source> {
    Some(match (want, source) {
        (Want::Number(number), _) => Source::Number(number),
        (Want::Offset, Source::Indirect { offset, .. }) => Source::Number(offset),
        (Want::Operand, Source::Cell(cell) | Source::Indirect { pair: cell, .. }) => {
            Source::Number(cell)
        }
        (Want::Operand, source) => source,
        (Want::Contents(index), Source::Cell(cell) | Source::Indirect { pair: cell, .. }) => {
            Source::Cell(cell.checked_add(index)?)
        }
        _ => return None,
    })
}

/// `source` as the immediate of an instruction.
fn operand(source: Source) -> Operand {
    match source {
        Source::Number(number) | Source::Cell(number) => i64::from(number).into(),
        Source::Part(symbol) => Operand::Symbol(symbol),
        Source::Absolute(operand) => operand,
        Source::None | Source::Indirect { .. } => 0.into(),
    }
}
