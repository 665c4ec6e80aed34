//! What the registers and the slots hold at one point, and what each kind of step does to that.

use dagsmith_desc::{Machine, Reg, RegSet};
use smallvec::SmallVec;

use super::Move;
use crate::{Clobbers, Operand, Register, SlotId};

/// No more facts are kept, which bounds the cost of an instruction and the memory for a block.
const MAX_FACTS: usize = 256;

/// What can hold a datum.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Place {
    /// A spill slot.
    Slot(SlotId),
    /// A register.
    Register(Reg),
}

impl Place {
    /// The physical register or the slot that `operand` names.
    #[inline]
    pub fn of(operand: Operand) -> Option<Place> {
        match operand {
            Operand::Slot(slot) => Some(Place::Slot(slot)),
            _ => operand.reg()?.physical().map(Place::Register),
        }
    }
}

/// The low `bits` of `place` are those of `datum`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[expect(missing_docs)]
pub struct Fact {
    pub datum: Register,
    pub place: Place,
    pub bits: u32,
}

impl Fact {
    #[inline]
    fn key(&self) -> (Register, Place) {
        (self.datum, self.place)
    }
}

/// All that is known at one point.
#[derive(Clone, Default, Debug)]
pub struct Contents {
    /// Sorted by datum and place.
    facts: Vec<Fact>,
    /// The units of the registers that facts are about, and perhaps more.
    occupied: RegSet,
    /// The [signatures](Contents::signature) of the data that have gained or lost a place.
    changed: u64,
}

impl Contents {
    /// One bit of a word, which few data share. It is never one of the two highest.
    #[inline]
    pub fn signature(datum: Register) -> u64 {
        1 << (datum.code() % 62)
    }

    /// The places of `datum`: slots, and then registers.
    #[inline]
    pub fn places(&self, datum: Register) -> impl Iterator<Item = &Fact> {
        let first = self.facts.partition_point(|fact| fact.datum < datum);
        self.facts[first..].iter().take_while(move |fact| fact.datum == datum)
    }

    /// What `place` holds.
    pub fn held_in(&self, place: Place) -> impl Iterator<Item = &Fact> {
        self.facts.iter().filter(move |fact| fact.place == place)
    }

    #[inline]
    pub(super) fn take_changes(&mut self) -> u64 {
        std::mem::take(&mut self.changed)
    }

    pub(super) fn add(&mut self, machine: &Machine, fact: Fact) {
        match self.facts.binary_search_by_key(&fact.key(), Fact::key) {
            Ok(at) => self.facts[at].bits = self.facts[at].bits.max(fact.bits),
            Err(_) if self.facts.len() == MAX_FACTS => return,
            Err(at) => self.facts.insert(at, fact),
        }
        if let Place::Register(reg) = fact.place {
            self.occupied |= machine.units(reg);
        }
        self.changed |= Contents::signature(fact.datum);
    }

    #[inline]
    pub(super) fn forget(&mut self, is_lost: impl Fn(&Fact) -> bool) {
        self.facts.retain(|fact| {
            let is_lost = is_lost(fact);
            if is_lost {
                self.changed |= Contents::signature(fact.datum);
            }
            !is_lost
        });
    }

    #[inline]
    pub(super) fn overwrite(&mut self, machine: &Machine, units: RegSet) {
        if !(self.occupied & units).is_empty() {
            self.occupied = self.occupied - units;
            self.forget(|fact| match fact.place {
                Place::Register(reg) => !(machine.units(reg) & units).is_empty(),
                Place::Slot(_) => false,
            });
        }
    }

    /// Keeps what is left of the registers that a call overwrites in part.
    pub(super) fn narrow(&mut self, clobbers: &Clobbers) {
        for fact in &mut self.facts {
            if matches!(fact.place, Place::Register(reg) if clobbers.partly.contains(reg))
                && fact.bits > clobbers.kept_bits
            {
                fact.bits = clobbers.kept_bits;
                self.changed |= Contents::signature(fact.datum);
            }
        }
    }

    pub(super) fn transfer(&mut self, machine: &Machine, Move { from, to, bits }: Move) {
        let sources = self.facts.iter().filter(|fact| Some(fact.place) == from);
        let moved: SmallVec<[Fact; 4]> =
            sources.map(|fact| Fact { place: to, bits: bits.min(fact.bits), ..*fact }).collect();
        match to {
            Place::Register(reg) => self.overwrite(machine, machine.units(reg)),
            Place::Slot(_) => self.forget(|fact| fact.place == to),
        }
        for fact in moved {
            self.add(machine, fact);
        }
    }

    /// Defines the data that `starting` places, all at once and sorted by datum. A place that holds
    /// the same as one of those gets its datum too, as the slot does to which a phi's input was stored.
    pub(super) fn start_block(&mut self, machine: &Machine, starting: &[(Register, Place)]) {
        let mut gained = SmallVec::<[Fact; 8]>::new();
        for &(datum, place) in starting.iter().take(MAX_FACTS) {
            gained.push(Fact { datum, place, bits: u32::MAX });
            for input in self.held_in(place) {
                let twins = self.places(input.datum).filter(|twin| twin.place != place);
                gained.extend(twins.map(|twin| Fact {
                    datum,
                    place: twin.place,
                    bits: twin.bits.min(input.bits),
                }));
            }
        }
        self.forget_all(starting);
        for fact in gained {
            self.add(machine, fact);
        }
    }

    pub(super) fn forget_all(&mut self, sorted: &[(Register, Place)]) {
        self.forget(|fact| sorted.binary_search_by_key(&fact.datum, |entry| entry.0).is_ok());
    }

    /// Keeps only what `other` knows too. Returns whether anything was lost.
    pub(super) fn meet(&mut self, other: &Contents) -> bool {
        let mut rest = &other.facts[..];
        let mut is_changed = false;
        self.facts.retain_mut(|fact| {
            while let [first, later @ ..] = rest
                && first.key() < fact.key()
            {
                rest = later;
            }
            let same = rest.first().filter(|first| first.key() == fact.key());
            let bits = same.map_or(0, |same| same.bits.min(fact.bits));
            is_changed |= std::mem::replace(&mut fact.bits, bits) != bits;
            bits > 0
        });
        is_changed
    }

    /// Becomes `other`, and notes which data that changes.
    pub(super) fn become_like(&mut self, other: &Contents) {
        let mut old = &self.facts[..];
        let mut new = &other.facts[..];
        while let ([a, after_a @ ..], [b, after_b @ ..]) = (old, new) {
            if a == b {
                old = after_a;
                new = after_b;
            } else if a.key() <= b.key() {
                self.changed |= Contents::signature(a.datum);
                old = after_a;
            } else {
                self.changed |= Contents::signature(b.datum);
                new = after_b;
            }
        }
        for fact in old.iter().chain(new) {
            self.changed |= Contents::signature(fact.datum);
        }
        self.copy_from(other);
    }

    pub(super) fn copy_from(&mut self, other: &Contents) {
        self.facts.clone_from(&other.facts);
        self.occupied = other.occupied;
    }
}
