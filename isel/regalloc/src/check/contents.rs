//! The values that registers and slots are sure to hold at one place in a function.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use dagsmith_desc::{Machine, Reg};
use dagsmith_mir::{Clobbers, SlotId};
use rustc_hash::FxHashMap;

use super::meaning::{Piece, Value, Wanted};

/// What an instruction names.
#[derive(Clone, Copy)]
pub(super) enum Holder {
    Reg(Reg),
    Slot(SlotId),
}

/// The smallest thing that is written on its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum Cell {
    /// A register without parts; or a word of one, if it is as wide as a pair.
    Unit(Reg, u8),
    /// The part of a slot in which the unit with this index of a register is stored.
    Slot(SlotId, u8),
    /// Holds the pieces of phis whose input was undefined: whatever is read for them is right.
    Anywhere,
}

const WHOLE: u32 = u32::MAX;

/// For a cell and a piece, how many of the piece's low bits are there.
#[derive(Clone, Default, Debug)]
pub(super) struct Contents(BTreeMap<(Cell, Piece), u32>);

/// The cells of `reg`, in the order of its parts.
fn cells_of(machine: &Machine, reg: Reg) -> Vec<Cell> {
    match machine.reg(reg).parts {
        [] if machine.integer_in(reg) == machine.word() => vec![Cell::Unit(reg, 0)],
        [] => vec![Cell::Unit(reg, 0), Cell::Unit(reg, 1)],
        parts => parts.iter().flat_map(|&part| cells_of(machine, part)).collect(),
    }
}

/// The cells of `holder`, if it holds a register of `count` units.
fn cells(machine: &Machine, holder: Holder, count: usize) -> Vec<Cell> {
    match holder {
        Holder::Reg(reg) => cells_of(machine, reg),
        Holder::Slot(slot) => (0..count as u8).map(|index| Cell::Slot(slot, index)).collect(),
    }
}

impl Contents {
    fn bits(&self, cell: Cell, piece: Piece) -> Option<u32> {
        self.0.get(&(cell, piece)).or_else(|| self.0.get(&(Cell::Anywhere, piece))).copied()
    }

    pub fn holds(&self, machine: &Machine, reg: Reg, wanted: Wanted) -> bool {
        let cells = cells_of(machine, reg);
        cells.iter().zip(0..).all(|(&cell, index)| {
            let Some(piece) = wanted.piece(index) else { return true };
            let bits = self.bits(cell, piece);
            bits.is_some_and(|bits| bits >= wanted.bits / cells.len() as u32)
        })
    }

    /// The entries of the cells from `first` to `last`.
    fn span(first: Cell, last: Cell) -> RangeInclusive<(Cell, Piece)> {
        (first, Piece { value: Value(0), index: 0 })
            ..=(last, Piece { value: Value(u32::MAX), index: u8::MAX })
    }

    fn overwrite(&mut self, machine: &Machine, holder: Holder) {
        let mut erase = |first, last| {
            self.0.extract_if(Contents::span(first, last), |_, _| true).for_each(drop)
        };
        match holder {
            Holder::Reg(reg) => {
                for unit in machine.units(reg).iter() {
                    erase(Cell::Unit(unit, 0), Cell::Unit(unit, 1));
                }
            }
            Holder::Slot(slot) => erase(Cell::Slot(slot, 0), Cell::Slot(slot, u8::MAX)),
        }
    }

    pub fn define(&mut self, machine: &Machine, reg: Reg, value: Option<Value>) {
        self.overwrite(machine, Holder::Reg(reg));
        for (cell, index) in cells_of(machine, reg).into_iter().zip(0..) {
            self.0.extend(value.map(|value| ((cell, Piece { value, index }), WHOLE)));
        }
    }

    /// Moves `bits` bits, of which each unit of the register that takes part has an equal share.
    pub fn copy(&mut self, machine: &Machine, to: Holder, from: Holder, bits: u32) {
        let count = match (to, from) {
            (Holder::Reg(reg), _) | (_, Holder::Reg(reg)) => cells_of(machine, reg).len(),
            _ => 1,
        };
        let mut moved = Vec::new();
        for (to, from) in cells(machine, to, count).into_iter().zip(cells(machine, from, count)) {
            let contents = self.0.range(Contents::span(from, from));
            moved.extend(
                contents.map(|(&(_, piece), &held)| ((to, piece), held.min(bits / count as u32))),
            );
        }
        self.overwrite(machine, to);
        self.0.extend(moved);
    }

    pub fn clobber(&mut self, machine: &Machine, clobbers: &Clobbers) {
        for reg in clobbers.lost_units(machine).iter() {
            self.overwrite(machine, Holder::Reg(reg));
        }
        for reg in clobbers.partly.iter() {
            self.copy(machine, Holder::Reg(reg), Holder::Reg(reg), clobbers.kept_bits);
        }
    }

    /// Crosses an edge: each phi is now wherever its input is, and no longer where it was. A
    /// register has at most this many `units`.
    pub fn enter(&mut self, units: u8, phis: impl Iterator<Item = (Value, Wanted)>) {
        let phis: FxHashMap<Value, Wanted> = phis.collect();
        if phis.is_empty() {
            return;
        }
        let mut places: FxHashMap<(Value, u8), Vec<(Cell, u32)>> = FxHashMap::default();
        for (&(cell, piece), &bits) in &self.0 {
            places.entry((piece.value, piece.index)).or_default().push((cell, bits));
        }
        self.0.retain(|(_, piece), _| !phis.contains_key(&piece.value));
        for (&value, input) in &phis {
            for index in 0..units {
                let undefined = [(Cell::Anywhere, WHOLE)];
                let found = input.piece(index).map_or(&undefined[..], |input| {
                    places.get(&(input.value, input.index)).map_or(&[], Vec::as_slice)
                });
                for &(cell, bits) in found {
                    // Above a narrow input that is all there, any bits are right.
                    let bits = if bits >= input.bits { WHOLE } else { bits };
                    self.0.insert((cell, Piece { value, index }), bits);
                }
            }
        }
    }

    /// Keeps what `other` is sure of too, and says whether anything changed.
    pub fn meet(&mut self, other: &Contents) -> bool {
        let keys = self.0.keys().chain(other.0.keys());
        let both = keys.filter_map(|&(cell, piece)| {
            Some(((cell, piece), self.bits(cell, piece)?.min(other.bits(cell, piece)?)))
        });
        let met: BTreeMap<_, _> = both.collect();
        met != std::mem::replace(&mut self.0, met.clone())
    }
}
