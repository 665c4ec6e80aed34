//! The recipes that are worth trying for a step.

use smallvec::SmallVec;

use super::Search;
use super::state::type_of;
use crate::accumulator::Action;
use crate::accumulator::recipe::{Instance, Recipe, Setters, Want};
use crate::accumulator::step::Mode;
use crate::{Effects, Inst, Kind, McInst, Operand, Place, Reg, RegSet};

/// The most ways to choose the registers of one instruction that are tried.
const MAX_INSTANCES: usize = 64;

/// `inst` with each choice of its registers, if it has at most one immediate.
pub(super) fn instances(inst: &'static Inst) -> Vec<Instance> {
    let declared = inst.form.operands;
    let mut holes =
        (0..declared.len()).filter(|&index| matches!(declared[index].kind, Kind::Imm(_)));
    let (hole, None) = (holes.next(), holes.next()) else { return Vec::new() };
    let mut lists: Vec<SmallVec<[Operand; 4]>> = vec![SmallVec::new()];
    for operand in declared {
        let choices: Vec<Operand> = match (operand.place, operand.kind) {
            (Place::Fixed(reg), _) => vec![reg.into()],
            (Place::Field(_), Kind::Reg(class)) => {
                class.order.iter().map(|&reg| reg.into()).collect()
            }
            _ => vec![0.into()],
        };
        let longer = lists.iter().flat_map(|list| {
            choices.iter().map(|&choice| list.iter().copied().chain([choice]).collect())
        });
        lists = longer.take(MAX_INSTANCES).collect();
    }
    let tie = |mut operands: SmallVec<[Operand; 4]>| {
        for (index, operand) in declared.iter().enumerate() {
            if let Place::Tied(input) = operand.place {
                operands[index] = operands[usize::from(input)];
            }
        }
        Instance { inst, operands, hole }
    };
    lists.into_iter().map(tie).collect()
}

impl Search<'_> {
    /// What is worth running for a step, going by each instruction's effects and operands.
    pub(super) fn candidates(&self, action: Action, mode: Mode) -> Vec<Recipe> {
        let mut all = Vec::new();
        let operands: &[Want] = match mode {
            Mode::None => &[Want::Number(1)],
            Mode::Indirect => &[Want::Operand, Want::Offset],
            _ => &[Want::Operand],
        };
        let in_registers: &[Want] = match mode {
            Mode::None => &[],
            Mode::Immediate => &[Want::Operand],
            Mode::Absolute => &[Want::Operand, Want::Number(0)],
            Mode::Cell => &[Want::Contents(0), Want::Operand, Want::Number(0)],
            Mode::Indirect => &[
                Want::Offset,
                Want::Contents(0),
                Want::Contents(1),
                Want::Operand,
                Want::Number(0),
            ],
        };
        for main in self.instances.iter().filter(|main| self.may_do(main, action, mode)) {
            let mut recipes: Vec<_> = operands
                .iter()
                .take(if main.hole.is_some() { 2 } else { 1 })
                .map(|&hole| Recipe::new(main, hole))
                .collect();
            for reg in self.index_inputs(main) {
                // Only a register of 16 bits takes a symbol.
                let takes = |want: &&Want| {
                    (mode, **want) != (Mode::Absolute, Want::Operand) || self.is_wide(reg)
                };
                let with = |recipe: &Recipe, want| Recipe {
                    setups: [&recipe.setups[..], &[(reg, want)]].concat(),
                    ..recipe.clone()
                };
                recipes = recipes
                    .iter()
                    .flat_map(|recipe| {
                        in_registers.iter().filter(takes).map(|&want| with(recipe, want))
                    })
                    .collect();
            }
            for recipe in recipes {
                let prefixes = self.prefixes(action, main);
                all.extend(
                    prefixes
                        .into_iter()
                        .map(|prefix| Recipe { prefix: Some(prefix), ..recipe.clone() }),
                );
                all.push(recipe);
            }
        }
        all
    }

    pub(super) fn is_wide(&self, reg: Reg) -> bool {
        type_of(self.examiner.machine, reg).bits() == 16
    }

    /// The registers that `main` reads and a recipe can set.
    fn index_inputs(&self, main: &Instance) -> Vec<Reg> {
        let setters = &self.examiner.recipes.setters;
        let whole_or_parts = |reg: Reg| match setters.get(&reg) {
            Some(Setters { from_cell: Some(_), .. }) => vec![reg],
            _ if self.examiner.machine.reg(reg).parts.is_empty() => vec![reg],
            _ => self.examiner.machine.reg(reg).parts.to_vec(),
        };
        main.inputs()
            .flat_map(whole_or_parts)
            .filter(|reg| setters.contains_key(reg))
            .take(3)
            .collect()
    }

    fn may_do(&self, main: &Instance, action: Action, mode: Mode) -> bool {
        let effects = main.inst.effects;
        let control = effects & (Effects::TERMINATES | Effects::CALL);
        let spans = main.hole.is_some_and(
            |hole| matches!(main.inst.form.operands[hole].kind, Kind::Imm(kind) if kind.bits >= 16),
        );
        let writes_accumulator =
            main.outputs().contains(self.examiner.recipes.accumulator.register);
        let modifies = action == Action::Store
            || mode == Mode::Cell && (action.shifts() || action == Action::Increment);
        match action {
            Action::Call => control == Effects::CALL && (spans || mode == Mode::Indirect),
            Action::Jump if mode == Mode::Absolute => control == Effects::JUMP && spans,
            Action::Jump => matches!(control, Effects::INDIRECT | Effects::JUMP),
            Action::Branch(_) => control == Effects::BRANCH,
            _ if !control.is_empty() || effects.contains(Effects::STORES) != modifies => false,
            _ if matches!(mode, Mode::None | Mode::Immediate) && !effects.is_empty() => false,
            _ => modifies || action == Action::Compare || writes_accumulator,
        }
    }

    /// The instructions that may have to prepare the flags for `main`.
    fn prefixes(&self, action: Action, main: &Instance) -> Vec<McInst> {
        use Action::*;
        let accumulator = self.examiner.recipes.accumulator.register;
        let tests = matches!(action, Branch(test) if !test.reads_carry());
        let is_flags =
            |reg: &Reg| *reg != accumulator && !self.examiner.recipes.setters.contains_key(reg);
        let read: RegSet = main.inputs().filter(is_flags).collect();
        if !tests && !matches!(action, Add | Sub | Shl | Shr)
            || !self.index_inputs(main).is_empty() && tests
        {
            return Vec::new();
        }
        let prepares = |prefix: &&Instance| {
            let others = prefix.inputs().any(|reg| reg != accumulator && !is_flags(&reg));
            let is_bare =
                prefix.hole.is_none() && prefix.outputs().iter().all(|reg| is_flags(&reg));
            prefix.inst.effects.is_empty()
                && !(prefix.outputs() & read).is_empty()
                && !others
                && (tests || is_bare)
        };
        let with_numbers = |prefix: &Instance| {
            let numbers = [0, 255].into_iter().take(if prefix.hole.is_some() { 2 } else { 1 });
            numbers.filter_map(|number| prefix.with(number.into())).collect::<Vec<_>>()
        };
        self.instances.iter().filter(prepares).flat_map(with_numbers).collect()
    }
}
