//! What is noted about single instructions. It is kept by operand, and so goes wherever they go.

use dagsmith_desc::Generic;

use super::{Place, PoolIndex};
use crate::{BlockId, InstId, MachineInst, Operand, OperandPool, Origin, Register};

/// Something that an instruction does, or stands for, and that its operands do not show.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Note {
    /// It completes a copy, a spill or a reload, or overwrites a slot.
    Moves(Move),
    /// It does the work of this IR instruction too, which selection has folded into it.
    Folds(Origin),
    /// It has been fused with an instruction of this origin.
    Absorbs(Origin),
    /// On some paths it runs in place of an instruction of this origin.
    MergedWith(Origin),
    /// It was made from this instruction.
    Descends(InstId),
    /// It was the first of its [home](OperandPool::home).
    OpensBlock,
    /// After it, the base pointer is this many bytes from its place.
    DisplacesBase(i32),
}

/// A transfer of the low `bits` of one place to another.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Move {
    /// What is read. `None` if `to` gets something that is not known.
    pub from: Option<Place>,
    /// What is written.
    pub to: Place,
    /// How much is kept.
    pub bits: u32,
}

/// The notes of a function.
#[derive(Clone, Default, Debug)]
pub(crate) struct Notes {
    /// By index in the pool. Operands past the end have none.
    operands: Vec<OperandNotes>,
    /// Linked lists, whose tails the duplicates of an instruction share.
    lists: Vec<(Note, u32)>,
}

/// `home` and `list` are those of the instruction that starts with this operand.
#[derive(Clone, Copy, Debug)]
struct OperandNotes {
    datum: u32,
    home: u32,
    list: u32,
}

const NONE: u32 = u32::MAX;
const BLANK: OperandNotes = OperandNotes { datum: NONE, home: NONE, list: NONE };

impl Notes {
    #[inline]
    fn get(&self, index: usize) -> OperandNotes {
        *self.operands.get(index).unwrap_or(&BLANK)
    }

    #[inline]
    fn entry(&mut self, index: usize) -> &mut OperandNotes {
        if index >= self.operands.len() {
            self.operands.resize(index + 256, BLANK);
        }
        &mut self.operands[index]
    }

    fn add(&mut self, first_operand: usize, note: Note) {
        let head = self.lists.len() as u32;
        let next = std::mem::replace(&mut self.entry(first_operand).list, head);
        self.lists.push((note, next));
    }

    /// Gives the operands of `copy` the notes of those of `original`.
    #[cold]
    pub(crate) fn duplicate(&mut self, original: &MachineInst, copy: &MachineInst) {
        for (from, to) in original.operand_range().zip(copy.operand_range()) {
            *self.entry(to) = self.get(from);
        }
        if let Some(id) = original.id() {
            self.add(copy.first_operand as usize, Note::Descends(id));
        }
    }
}

impl Move {
    /// What `inst` moves, if it is a `COPY`, `SPILL` or `RELOAD` of physical registers.
    pub fn of(operands: &OperandPool, inst: &MachineInst) -> Option<Move> {
        let (to, from) = match inst.desc.generic? {
            Generic::Copy | Generic::Reload => (0, 1),
            Generic::Spill => (1, 0),
            _ => return None,
        };
        let operands = &operands[inst];
        Some(Move {
            from: Place::of(operands[from]),
            to: Place::of(operands[to])?,
            bits: inst.ty.bits(),
        })
    }
}

/// An instruction without operands has no notes, and nor has any while tracking is off.
impl OperandPool {
    /// Adds a note to `inst`.
    pub fn note(&mut self, inst: &MachineInst, note: Note) {
        if let (Some(notes), Some(id)) = (&mut self.notes, inst.id()) {
            notes.add(id.index(), note);
        }
    }

    /// The notes of `inst`, latest first.
    #[inline]
    pub fn notes(&self, inst: &MachineInst) -> impl Iterator<Item = Note> + use<'_> {
        let lists = self.notes.as_ref().map_or(&[][..], |notes| &notes.lists);
        let first = lists.get(self.of_inst(inst).list as usize);
        std::iter::successors(first, |entry| lists.get(entry.1 as usize)).map(|entry| entry.0)
    }

    /// The block in which `inst`, or what it was made from, stood when the frame was lowered.
    #[inline]
    pub fn home(&self, inst: &MachineInst) -> Option<BlockId> {
        Some(BlockId(self.of_inst(inst).home)).filter(|home| home.0 != NONE)
    }

    /// Sets what [`OperandPool::home`] gives.
    #[inline]
    pub fn set_home(&mut self, inst: &MachineInst, home: BlockId) {
        if let (Some(notes), Some(id)) = (&mut self.notes, inst.id()) {
            notes.entry(id.index()).home = home.0;
        }
    }

    /// Says that `new` takes the place of `old`, perhaps along with that of others.
    #[inline]
    pub fn inherit(&mut self, new: &MachineInst, old: &MachineInst) {
        if self.notes.is_some() {
            self.take_over(new, old);
        }
    }

    #[cold]
    fn take_over(&mut self, new: &MachineInst, old: &MachineInst) {
        for index in 0..self[old].len() {
            let written = self[old][index].defined();
            if let Some(datum) = self.defined_datum(old, index)
                && let Some(same) = self[new].iter().position(|it| it.defined() == written)
            {
                self.define_datum(new.operand_range().start + same, datum);
            }
        }
        if let Some(home) = self.home(new).or(self.home(old)) {
            self.set_home(new, home);
        }
        let own = (old.origin != new.origin).then_some(Note::Absorbs(old.origin));
        let notes: smallvec::SmallVec<[Note; 4]> =
            self.notes(old).chain(own).chain(old.id().map(Note::Descends)).collect();
        for note in notes {
            self.note(new, note);
        }
    }

    /// Says that the result of `old`, a register pair, is complete once operand `index` of `last` has
    /// written a half of it.
    pub fn complete_pair(&mut self, last: &MachineInst, index: usize, old: &MachineInst) {
        if let Some(datum) = self.defined_datum(old, 0) {
            self.define_datum(last.operand_range().start + index, datum);
        }
    }

    /// Says that `kept` will run in place of the equal `dropped` too, which was on another path. What
    /// it computes is then neither's value.
    pub fn merge(&mut self, kept: &MachineInst, dropped: &MachineInst) {
        let Some(notes) = &mut self.notes else { return };
        for index in kept.operand_range() {
            let entry = notes.entry(index);
            *entry = OperandNotes { list: entry.list, ..BLANK };
        }
        let own: smallvec::SmallVec<[Note; 4]> =
            self.notes(dropped).filter(|note| !matches!(note, Note::Descends(_))).collect();
        for note in own.into_iter().chain([Note::MergedWith(dropped.origin)]) {
            // The same instructions make the same move, and it must not be made twice.
            if !matches!(note, Note::Moves(_)) {
                self.note(kept, note);
            }
        }
    }

    /// The datum that operand `index` of `inst` defines.
    #[inline]
    pub(super) fn defined_datum(&self, inst: &MachineInst, index: usize) -> Option<Register> {
        let datum = self.notes.as_ref()?.get(inst.first_operand as usize + index).datum;
        (datum != NONE).then(|| Register::from_code(datum))
    }

    #[inline]
    pub(super) fn define_datum(&mut self, index_in_pool: usize, datum: Register) {
        if let Some(notes) = &mut self.notes {
            notes.entry(index_in_pool).datum = datum.code();
        }
    }

    pub(super) fn add_loose(&mut self, operand: Operand) -> PoolIndex {
        self.all.push(operand);
        PoolIndex(self.all.len() as u32 - 1)
    }

    pub(super) fn loose(&self, index: PoolIndex) -> Operand {
        self.all[index.0 as usize]
    }

    #[inline]
    fn of_inst(&self, inst: &MachineInst) -> OperandNotes {
        match (&self.notes, inst.id()) {
            (Some(notes), Some(id)) => notes.get(id.index()),
            _ => BLANK,
        }
    }
}
