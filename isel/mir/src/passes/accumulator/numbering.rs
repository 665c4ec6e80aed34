//! Value numbering within a block: drops loads and stores of what is there already, and folds
//! constants. A copy is read from its source, so that liveness can remove it.

use dagsmith_desc::SymbolOperand;
use dagsmith_desc::accumulator::{Action, Recipes, Source, Step};
use rustc_hash::FxHashMap;

use super::liveness::is_only_a_note;
use super::{Item, Lowered, Simpler};

/// A byte or a carry. Two that are equal here are equal when the code runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Value {
    Number(u8),
    Part(SymbolOperand),
    Unknown(u32),
}

struct Numbering<'a> {
    recipes: &'a Recipes,
    /// What the cells hold that have been read or written, in the order in which they got it.
    cells: Vec<(u8, Value)>,
    accumulator: Value,
    carry: Value,
    /// The result and the carry of each computation so far.
    computed: FxHashMap<(Action, [Value; 3]), [Value; 2]>,
    unknowns: u32,
}

pub(super) fn reuse_values(recipes: &Recipes, block: &mut [Lowered]) {
    let [accumulator, carry] = [0, 1].map(Value::Unknown);
    let mut numbering = Numbering {
        recipes,
        cells: Vec::new(),
        accumulator,
        carry,
        computed: FxHashMap::default(),
        unknowns: 2,
    };
    for lowered in block {
        match &mut lowered.steps {
            Some(steps) => numbering.rewrite(steps),
            None if is_only_a_note(&lowered.inst) => {}
            None => {
                numbering.cells.clear();
                numbering.lose_registers();
            }
        }
    }
}

impl Numbering<'_> {
    fn unknown(&mut self) -> Value {
        self.unknowns += 1;
        Value::Unknown(self.unknowns)
    }

    fn lose_registers(&mut self) {
        self.accumulator = self.unknown();
        self.carry = self.unknown();
    }

    fn value(&mut self, source: Source) -> Value {
        match source {
            Source::None => Value::Number(0),
            Source::Number(number) => Value::Number(number),
            Source::Part(symbol) => Value::Part(symbol),
            Source::Cell(cell) => match self.cells.iter().find(|known| known.0 == cell) {
                Some(known) => known.1,
                None => {
                    let value = self.unknown();
                    self.cells.push((cell, value));
                    value
                }
            },
            Source::Absolute(_) | Source::Indirect { .. } => self.unknown(),
        }
    }

    /// `action` on `source`, or on a better source of the same value.
    fn best(&mut self, action: Action, source: Source) -> Step {
        let better = match source {
            Source::Cell(_) => match self.value(source) {
                Value::Number(number) => Some(Source::Number(number)),
                Value::Part(symbol) => Some(Source::Part(symbol)),
                value => self
                    .cells
                    .iter()
                    .find(|known| known.1 == value)
                    .map(|known| Source::Cell(known.0)),
            },
            Source::Indirect { pair, offset } => {
                let [low, high] = [pair, pair + 1].map(|cell| self.value(Source::Cell(cell)));
                let holds =
                    |first: u8| first.is_multiple_of(2) && self.cells.contains(&(first + 1, high));
                let first = self.cells.iter().find(|known| known.1 == low && holds(known.0));
                first.map(|known| Source::Indirect { pair: known.0, offset })
            }
            _ => None,
        };
        let step = action.with(source);
        let does_as_well = |other: &Step| {
            self.recipes.has(*other)
                && self.recipes.keeps_carry(*other) >= self.recipes.keeps_carry(step)
        };
        better.map(|source| action.with(source)).filter(does_as_well).unwrap_or(step)
    }

    fn rewrite(&mut self, items: &mut Vec<Item>) {
        let mut old = std::mem::take(items);
        for index in 0..old.len() {
            if let [load, next, ..] = &mut old[index..] {
                self.commute(&mut load.step, &mut next.step);
            }
            items.extend(self.visit(old[index].step));
        }
    }

    /// Swaps the operands of a load and the operation after it, if the accumulator has the second.
    fn commute(&mut self, load: &mut Step, next: &mut Step) {
        use Action::*;
        if load.action == Load
            && matches!(next.action, And | Or | Xor | Add | Adc)
            && matches!((load.source, next.source), (Source::Cell(_), Source::Cell(_)))
            && self.value(next.source) == self.accumulator
        {
            std::mem::swap(&mut load.source, &mut next.source);
        }
    }

    /// What is left to do for `step`.
    fn visit(&mut self, Step { action, source }: Step) -> Option<Item> {
        let step = match (action, source) {
            (Action::Load, _) => {
                let value = self.value(source);
                (std::mem::replace(&mut self.accumulator, value) != value)
                    .then(|| self.best(action, source))?
            }
            (Action::Store, Source::Cell(cell)) => {
                (self.value(source) != self.accumulator).then_some(())?;
                self.cells.retain(|known| known.0 != cell);
                self.cells.push((cell, self.accumulator));
                action.with(source)
            }
            (Action::Store, _) => self.best(action, source),
            (Action::Branch(_), _) => action.with(source),
            (Action::IncrementPair | Action::Pull | Action::Push, _) => {
                self.cells.retain(
                    |known| !matches!(source, Source::Cell(low) if known.0.wrapping_sub(low) < 2),
                );
                self.lose_registers();
                action.with(source)
            }
            _ => return self.compute(action, source),
        };
        if !self.recipes.keeps_carry(step) {
            self.carry = self.unknown();
        }
        Some(step.into())
    }

    fn compute(&mut self, action: Action, source: Source) -> Option<Item> {
        use Action::*;
        use Value::Number;
        let inverts_borrow = self.recipes.inverts_borrow;
        let first = match action {
            Adc => Add,
            Sbc => Sub,
            Rol => Shl,
            Ror => Shr,
            other => other,
        };
        let carries_nothing = self.carry == Number((action == Sbc && inverts_borrow).into());
        let action =
            if carries_nothing && self.recipes.has(first.with(source)) { first } else { action };
        let x = self.accumulator;
        let y = self.value(source);
        let carry = if action.reads_carry() { self.carry } else { Number(0) };
        let [result, leaving] = match (action, x, y, carry) {
            (_, Number(x), Number(y), Number(carry)) => {
                let (result, leaving) =
                    action.apply(x, y, carry != 0, inverts_borrow).expect("it computes");
                [Number(result), Number(leaving.into())]
            }
            (Or | Xor | Add, _, Number(0), _) | (And, _, Number(255), _) => [x, Number(0)],
            (Or | Xor | Add, Number(0), ..) | (And, _, Number(0), _) | (Or, _, Number(255), _) => {
                [y, Number(0)]
            }
            (And, Number(0), ..) => [x, Number(0)],
            (Sub, _, Number(0), _) => [x, Number(inverts_borrow.into())],
            // Zeros pass on the borrow that they get.
            (Sbc, Number(0), Number(0), _) => [self.unknown(), carry],
            (Adc | Rol | Ror, Number(0), Number(0), _) => [self.unknown(), Number(0)],
            _ => {
                let fresh = [self.unknown(), self.unknown()];
                *self.computed.entry((action, [x, y, carry])).or_insert(fresh)
            }
        };
        let step = self.best(action, source);
        let simpler = match result {
            _ if result == x => Some(Simpler::Nothing),
            Number(number) => Some(Simpler::Load(number)),
            _ => None,
        };
        self.accumulator = result;
        if action.writes_carry() {
            self.carry = leaving;
            return Some(Item { step, without_carry: simpler });
        }
        let step = match simpler {
            Some(Simpler::Nothing) => return None,
            Some(Simpler::Load(number)) => Load.with(Source::Number(number)),
            None if result == y => Load.with(step.source),
            None => step,
        };
        if !self.recipes.keeps_carry(step) {
            self.carry = self.unknown();
        }
        Some(step.into())
    }
}
