//! Finds the shortest recipe for each step among a machine's real instructions.

mod candidates;
mod specification;
mod stack;
mod state;

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use self::specification::{Examiner, FAR_ADDRESSES};
use self::state::{State, type_of};
use super::recipe::{Instance, Recipe, Recipes, ReturnAddress, Setters};
use super::step::Mode;
use super::{Accumulator, Action, Test};
use crate::object::Base;
use crate::{Effects, Inst, Kind, Machine, Modifier, Reg, RegSet, Ty};

/// The most recipes for one branch among which the best is chosen.
const MAX_BRANCHES: usize = 6;

/// The recipes of `machine`, or what it lacks. A process searches once for each set of instructions.
pub(super) fn recipes(
    machine: &Machine,
    accumulator: &'static Accumulator,
) -> Result<Arc<Recipes>, String> {
    type Key = (usize, usize, Vec<&'static Inst>);
    type Outcome = Result<Arc<Recipes>, String>;
    static FOUND: Mutex<Vec<(Key, Outcome)>> = Mutex::new(Vec::new());
    let usable = |inst: &&Inst| {
        let is_opaque = machine.target().control_instructions().any(|row| row.inst == *inst);
        inst.form.format.is_some()
            && !inst.semantics.is_empty()
            && !is_opaque
            && !machine.avoids(inst)
    };
    let insts: Vec<_> = machine.instructions().filter(usable).collect();
    let key = (
        std::ptr::from_ref(accumulator).addr(),
        machine.target().object.modifiers.as_ptr().addr(),
        insts,
    );
    let mut found = FOUND.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, known)) = found.iter().find(|entry| entry.0 == key) {
        return known.clone();
    }
    let outcome = Search::new(machine, accumulator, &key.2).run().map(Arc::new);
    found.push((key, outcome.clone()));
    outcome
}

struct Search<'a> {
    examiner: Examiner<'a>,
    /// The shortest first.
    instances: Vec<Instance>,
}

impl<'a> Search<'a> {
    fn new(
        machine: &'a Machine,
        accumulator: &'static Accumulator,
        insts: &[&'static Inst],
    ) -> Self {
        let mut instances: Vec<_> =
            insts.iter().flat_map(|&inst| candidates::instances(inst)).collect();
        instances.sort_by_key(|instance| instance.inst.size());
        let recipes = Recipes {
            accumulator,
            table: FxHashMap::default(),
            setters: FxHashMap::default(),
            inverts_borrow: false,
            reach: 0,
            return_address: ReturnAddress::default(),
            parts: [Modifier::NONE; 2],
        };
        Search { examiner: Examiner::new(machine, recipes), instances }
    }

    fn run(mut self) -> Result<Recipes, String> {
        use Action::*;
        self.require(Call, Mode::Absolute, "calls an address of 16 bits, with `(call target)`")?;
        self.require(Jump, Mode::Absolute, "jumps to an address of 16 bits, with `(br target)`")?;
        self.find_stack()?;
        self.require(Load, Mode::Immediate, "loads the accumulator with a number")?;
        self.find_setters();
        self.require(Load, Mode::Cell, "loads the accumulator from page zero")?;
        self.require(Store, Mode::Cell, "stores the accumulator in page zero")?;
        self.find_sums()?;
        self.find_differences();
        self.find_indirect_accesses()?;
        for action in [And, Or, Xor, Add, Adc, Compare] {
            self.find(action, Mode::Immediate);
            self.find(action, Mode::Cell);
        }
        for action in [Shl, Rol, Shr, Ror] {
            self.find(action, Mode::None);
            self.find(action, Mode::Cell);
        }
        for (action, mode) in [
            (Load, Mode::Absolute),
            (Store, Mode::Absolute),
            (Jump, Mode::Indirect),
            (Call, Mode::Indirect),
        ] {
            self.find(action, mode);
        }
        for test in [Test::Zero, Test::Negative, Test::Carry] {
            self.find_branch(test);
            self.find_branch(test.inverse());
        }
        self.find(Increment, Mode::Cell);
        self.find_parts()?;
        self.survey();
        self.check_enough()?;
        Ok(self.examiner.recipes)
    }

    fn has(&self, action: Action, mode: Mode) -> bool {
        self.examiner.recipes.table.contains_key(&(action, mode))
    }

    fn require(&mut self, action: Action, mode: Mode, what: &str) -> Result<(), String> {
        self.find(action, mode);
        self.has(action, mode).then_some(()).ok_or_else(|| format!("no instruction {what}"))
    }

    fn find(&mut self, action: Action, mode: Mode) {
        if !self.has(action, mode) {
            let found = self.passing(action, mode, 0).next();
            self.examiner.recipes.table.extend(found.map(|recipe| ((action, mode), recipe)));
        }
    }

    /// Prefers the branch that reads the flags as a load leaves them, even if its prefix is longer.
    fn find_branch(&mut self, test: Test) {
        let action = Action::Branch(test);
        let key = (Action::Load, Mode::Cell);
        let load = &self.examiner.recipes.table[&key];
        let all: Vec<_> = self.passing(action, Mode::Absolute, 0).take(MAX_BRANCHES).collect();
        let follows_load = |branch: &&Recipe| {
            !test.reads_carry() && self.examiner.answers(load, key, branch, test)
        };
        let best = all.iter().find(follows_load).or(all.first()).cloned();
        self.examiner.recipes.table.extend(best.map(|recipe| ((action, Mode::Absolute), recipe)));
    }

    /// The recipes that do a step, the shortest first.
    fn passing(&self, action: Action, mode: Mode, reach: u8) -> impl Iterator<Item = Recipe> {
        let mut sized: Vec<_> = (self.candidates(action, mode).into_iter())
            .filter_map(|recipe| Some((self.examiner.size(&recipe, action, mode)?, recipe)))
            .collect();
        sized.sort_by_key(|candidate| candidate.0);
        let recipes = sized.into_iter().map(|candidate| candidate.1);
        recipes.filter(move |recipe| self.examiner.passes(recipe, action, mode, reach))
    }

    /// Finds how each register but the accumulator and the stack's can be given a value.
    fn find_setters(&mut self) {
        let examiner = &self.examiner;
        let machine = examiner.machine;
        let accumulator = examiner.recipes.accumulator;
        let spared = machine.units_of(examiner.stack | RegSet::of(&[accumulator.register]));
        let mut setters = FxHashMap::<Reg, Setters>::default();
        let usable = |it: &&Instance| {
            (it.inst.effects - Effects::LOADS).is_empty()
                && (machine.units_of(it.outputs()) & spared).is_empty()
        };
        for instance in self.instances.iter().filter(usable) {
            for reg in instance.outputs().iter() {
                let ty = type_of(machine, reg);
                // Whether it gives `reg` what `expected` makes of the state and the immediate.
                let gives = |expected: &dyn Fn(&State, u8) -> i64| {
                    examiner
                        .states
                        .iter()
                        .zip([(accumulator.cells.end - 2) as u8, 0, 0x80, 0xfe, 0x35])
                        .all(|(before, number)| {
                            let mut after = before.clone();
                            let ran = instance
                                .with(i64::from(number).into())
                                .and_then(|inst| examiner.cpu.run(&mut after, &[inst]));
                            ran.is_some()
                                && examiner.cpu.read(&after, reg)
                                    == ty.wrap(expected(before, number))
                        })
                };
                let cells = |state: &State, at: u8| {
                    i64::from(state.byte(at.into())) | i64::from(state.byte(u16::from(at) + 1)) << 8
                };
                let mut own = setters.get(&reg).cloned().unwrap_or_default();
                let slot = match () {
                    _ if !matches!(ty, Ty::i8 | Ty::i16) => continue,
                    _ if gives(&|_, number| number.into()) => &mut own.from_number,
                    _ if gives(&cells) => &mut own.from_cell,
                    _ if gives(&|state, _| examiner.accumulator(state).into()) => {
                        &mut own.from_accumulator
                    }
                    _ if gives(&|state, _| examiner.cpu.read(state, reg) + 1) => &mut own.steps[0],
                    _ if gives(&|state, _| examiner.cpu.read(state, reg) - 1) => &mut own.steps[1],
                    _ => continue,
                };
                slot.get_or_insert_with(|| instance.clone());
                setters.insert(reg, own);
            }
        }
        self.examiner.recipes.setters = setters;
    }

    /// Finds a sum, and one that takes the carry of that.
    fn find_sums(&mut self) -> Result<(), String> {
        let sums: Vec<_> = self.passing(Action::Add, Mode::Cell, 0).take(4).collect();
        let why = if sums.is_empty() {
            "adds a cell to the accumulator, even after one that clears the carry"
        } else {
            "adds a cell and the carry to the accumulator"
        };
        for add in sums {
            self.examiner.set_carries(&add);
            self.find(Action::Adc, Mode::Cell);
            if self.has(Action::Adc, Mode::Cell)
                && self.examiner.passes(&add, Action::Add, Mode::Cell, 0)
            {
                self.examiner.recipes.table.insert((Action::Add, Mode::Cell), add);
                return Ok(());
            }
            self.examiner.recipes.table.remove(&(Action::Adc, Mode::Cell));
        }
        Err(format!("no instruction {why}"))
    }

    /// Finds differences with either sense of the borrow. Without both kinds, sums stand in.
    fn find_differences(&mut self) {
        for inverts_borrow in [true, false] {
            self.examiner.recipes.inverts_borrow = inverts_borrow;
            let found =
                [Action::Sbc, Action::Sub].map(|action| self.passing(action, Mode::Cell, 0).next());
            if let [Some(sbc), Some(sub)] = found {
                self.examiner
                    .recipes
                    .table
                    .extend([((Action::Sbc, Mode::Cell), sbc), ((Action::Sub, Mode::Cell), sub)]);
                self.find(Action::Sbc, Mode::Immediate);
                return self.find(Action::Sub, Mode::Immediate);
            }
        }
    }

    /// Finds the load and the store through a pair that reach furthest.
    fn find_indirect_accesses(&mut self) -> Result<(), String> {
        for reach in [255, 127, 31, 15, 7, 0] {
            let found = [Action::Load, Action::Store]
                .map(|action| self.passing(action, Mode::Indirect, reach).next());
            if let [Some(load), Some(store)] = found {
                let recipes = &mut self.examiner.recipes;
                recipes.table.extend([
                    ((Action::Load, Mode::Indirect), load),
                    ((Action::Store, Mode::Indirect), store),
                ]);
                recipes.reach = reach;
                return Ok(());
            }
        }
        Err("no instructions load and store the accumulator through a pointer, \
             be it in page zero or in registers that can be set from there"
            .into())
    }

    /// Finds the relocation operators that give a byte of an address.
    fn find_parts(&mut self) -> Result<(), String> {
        let recipes = &mut self.examiner.recipes;
        let immediates = recipes.table.iter().filter(|(key, _)| key.1 == Mode::Immediate);
        let kinds: Vec<_> = immediates
            .filter_map(|(_, recipe)| Some(recipe.main.inst.form.operands[recipe.main.hole?].kind))
            .collect();
        let fits =
            |value| kinds.iter().all(|kind| matches!(kind, Kind::Imm(kind) if kind.fits(value)));
        for (index, half) in ["low", "high"].into_iter().enumerate() {
            let gives = |info: &crate::object::ModifierInfo| {
                info.base == Base::Address
                    && FAR_ADDRESSES.iter().all(|&address| {
                        let part = (info.part)(address.into());
                        part as u8 == address.to_le_bytes()[index] && fits(part)
                    })
            };
            let found = self.examiner.machine.target().object.modifiers.iter().position(gives).ok_or_else(|| {
                format!("no relocation operator gives the {half} byte of an address in a form that its immediates take; \
                         those of `accumulator::OBJECT` need `ImmKind::unsigned(8)`")
            })?;
            recipes.parts[index] = Modifier(found as u8);
        }
        Ok(())
    }

    /// Notes what each recipe does to the flags.
    fn survey(&mut self) {
        let examiner = &self.examiner;
        let mut table = examiner.recipes.table.clone();
        for (&(action, mode), recipe) in &mut table {
            use Action::*;
            let tests: &[Test] = match action {
                Increment => &[Test::NonZero],
                Load | And | Or | Xor | Add | Adc | Sub | Sbc => {
                    &[Test::Zero, Test::NonZero, Test::Negative, Test::NotNegative]
                }
                _ => &[],
            };
            for &test in tests {
                let branch = examiner.recipes.table.get(&(Branch(test), Mode::Absolute));
                if branch
                    .is_some_and(|branch| examiner.answers(recipe, (action, mode), branch, test))
                {
                    recipe.answers |= test.bit();
                }
            }
            recipe.keeps_carry = matches!(action, Load | Store | And | Or | Xor)
                && examiner.keeps_carry(recipe, action, mode);
        }
        table.retain(|key, recipe| key.0 != Action::Increment || recipe.answers != 0);
        let keeps_carry = |step: &Instance| {
            examiner.states.iter().all(|before| {
                let mut after = before.clone();
                let ran =
                    step.with(0.into()).and_then(|inst| examiner.cpu.run(&mut after, &[inst]));
                ran.is_some() && examiner.carry(&after, None) == examiner.carry(before, None)
            })
        };
        let mut setters = examiner.recipes.setters.clone();
        for step in setters.values_mut().flat_map(|setters| &mut setters.steps) {
            step.take_if(|step| step.hole.is_some() || !keeps_carry(step));
        }
        self.examiner.recipes.table = table;
        self.examiner.recipes.setters = setters;
    }

    /// Refuses a machine for which expansions could not make up what it lacks.
    fn check_enough(&self) -> Result<(), &'static str> {
        use Action::*;
        let table = &self.examiner.recipes.table;
        let keeps_carry = |key| table.get(&key).is_some_and(|recipe| recipe.keeps_carry);
        let branches = [Test::Zero, Test::NonZero, Test::Carry, Test::NoCarry]
            .into_iter()
            .any(|test| self.has(Branch(test), Mode::Absolute));
        let complements = keeps_carry((Xor, Mode::Cell))
            && (keeps_carry((Xor, Mode::Immediate)) || !self.has(Xor, Mode::Immediate));
        if ![(Load, Mode::Immediate), (Load, Mode::Cell), (Store, Mode::Cell)]
            .into_iter()
            .all(keeps_carry)
        {
            Err("its loads and stores change the carry, so no sum of several bytes can be made")
        } else if [And, Or, Xor].into_iter().filter(|&action| self.has(action, Mode::Cell)).count()
            < 2
        {
            Err("it needs two of `and`, `or` and `xor` of the accumulator with a cell")
        } else if !self.has(Sub, Mode::Cell) && !complements {
            Err(
                "it needs a difference with and without the borrow, or an `xor` that keeps the carry",
            )
        } else if !branches {
            Err("no instruction branches on the carry, or on the accumulator being zero")
        } else {
            Ok(())
        }
    }
}
