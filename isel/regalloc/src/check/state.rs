//! The values that registers and slots are sure to hold at one place in a function.

use std::collections::BTreeMap;

use dagsmith_desc::{Machine, Reg};
use dagsmith_mir::{Clobbers, SlotId};
use rustc_hash::FxHashMap;

use super::meaning::{Value, Wanted};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) enum Cell {
    Reg(Reg),
    Slot(SlotId),
    /// Holds the phis whose input was undefined: whatever is read for them is right.
    Anywhere,
}

const WHOLE: u32 = u32::MAX;

/// For a cell and a value, how many of the value's low bits are there.
#[derive(Clone, Default, Debug)]
pub(super) struct State(BTreeMap<(Cell, Value), u32>);

impl State {
    fn bits(&self, cell: Cell, value: Value) -> Option<u32> {
        self.0.get(&(cell, value)).or_else(|| self.0.get(&(Cell::Anywhere, value))).copied()
    }

    pub fn holds(&self, cell: Cell, wanted: Wanted) -> bool {
        wanted
            .value
            .is_none_or(|value| self.bits(cell, value).is_some_and(|bits| bits >= wanted.bits))
    }

    fn contents(&self, cell: Cell) -> Vec<(Value, u32)> {
        let entries = self.0.range((cell, Value(0))..=(cell, Value(u32::MAX)));
        entries.map(|(&(_, value), &bits)| (value, bits)).collect()
    }

    /// The registers that hold anything.
    fn registers(&self) -> impl Iterator<Item = (Reg, Value)> {
        self.0.keys().map_while(
            |&(cell, value)| if let Cell::Reg(reg) = cell { Some((reg, value)) } else { None },
        )
    }

    fn overwrite(&mut self, machine: &Machine, cell: Cell) {
        let lost: Vec<_> = match cell {
            Cell::Reg(reg) => {
                let overlapping = self
                    .registers()
                    .filter(|&(other, _)| !(machine.units(other) & machine.units(reg)).is_empty());
                overlapping.map(|(other, value)| (Cell::Reg(other), value)).collect()
            }
            _ => self.contents(cell).into_iter().map(|(value, _)| (cell, value)).collect(),
        };
        for key in lost {
            self.0.remove(&key);
        }
    }

    pub fn define(&mut self, machine: &Machine, reg: Reg, value: Option<Value>) {
        self.overwrite(machine, Cell::Reg(reg));
        self.0.extend(value.map(|value| ((Cell::Reg(reg), value), WHOLE)));
    }

    pub fn copy(&mut self, machine: &Machine, to: Cell, from: Cell, moved: u32) {
        let contents = self.contents(from);
        self.overwrite(machine, to);
        self.0.extend(contents.into_iter().map(|(value, bits)| ((to, value), bits.min(moved))));
    }

    pub fn clobber(&mut self, machine: &Machine, clobbers: &Clobbers) {
        for (reg, value) in self.registers().collect::<Vec<_>>() {
            if clobbers.whole.contains(reg) {
                self.overwrite(machine, Cell::Reg(reg));
            } else if clobbers.partly.contains(reg) {
                self.0
                    .entry((Cell::Reg(reg), value))
                    .and_modify(|bits| *bits = clobbers.kept_bits.min(*bits));
            }
        }
    }

    /// Crosses an edge: each phi is now wherever its input is, and no longer where it was.
    pub fn enter(&mut self, phis: impl Iterator<Item = (Value, Wanted)>) {
        let phis: FxHashMap<Value, Wanted> = phis.collect();
        if phis.is_empty() {
            return;
        }
        let mut cells_of: FxHashMap<Value, Vec<Cell>> = FxHashMap::default();
        self.0.keys().for_each(|&(cell, value)| cells_of.entry(value).or_default().push(cell));
        let mut arrived = Vec::new();
        for (&result, &input) in &phis {
            let cells = match input.value {
                Some(value) => cells_of.get(&value).map_or(&[][..], Vec::as_slice),
                None => &[Cell::Anywhere],
            };
            arrived.extend(
                cells
                    .iter()
                    .filter(|&&cell| self.holds(cell, input))
                    .map(|&cell| ((cell, result), WHOLE)),
            );
        }
        self.0.retain(|(_, value), _| !phis.contains_key(value));
        self.0.extend(arrived);
    }

    /// Keeps what `other` is sure of too, and says whether anything changed.
    pub fn meet(&mut self, other: &State) -> bool {
        let keys = self.0.keys().chain(other.0.keys());
        let both = keys.filter_map(|&(cell, value)| {
            Some(((cell, value), self.bits(cell, value)?.min(other.bits(cell, value)?)))
        });
        let met: BTreeMap<_, _> = both.collect();
        met != std::mem::replace(&mut self.0, met.clone())
    }
}
