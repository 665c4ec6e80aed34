//! Puts moves that happen at once into an order, so that none overwrites what another still reads.
//!
//! A move is ready when no waiting move reads its destination. Emitting it may make the move that
//! writes its source ready. Moves that never become ready form cycles, and a cycle is opened by
//! setting one value aside, in a free register or in a spare stack slot:
//!
//! ```text
//! at once                         in order
//! r2 ← r0, r0 ← r1, r1 ← r0       r2 ← r0;  t ← r1;  r1 ← r0;  r0 ← t
//! ```
//!
//! A move from memory to memory goes through a free register. If there is none, it borrows one, and
//! saves and restores what that holds.

use dagsmith_desc::{Reg, Ty};
use dagsmith_mir::SlotId;
use smallvec::SmallVec;

use super::emitter::Emitter;
use crate::model::{LiveSegment, Location, MAX_REGISTERS, Matrix};
use crate::observe::MoveCause;
use crate::resolve::Move;
use crate::spill;
use crate::support::{Id, IdVec, Maybe, id_types};

id_types! {
    /// One of the moves that happen at once.
    struct MoveId;

    /// A register unit or, after those, a stack slot.
    struct Cell;
}

/// The waiting moves that touch a cell.
#[derive(Clone, Copy, Default)]
struct Waiting {
    readers: u32,
    writer: Maybe<MoveId>,
}

#[derive(Default)]
pub(super) struct MoveBuffers {
    /// No move is waiting between insert points, so this needs no clearing.
    cells: IdVec<Cell, Waiting>,
    /// Each move, until it is emitted.
    waiting: IdVec<MoveId, Option<Move>>,
    /// The moves that may have become ready.
    worklist: Vec<MoveId>,
    /// The stack slots that were made for opening cycles and for borrowing registers.
    spare_slots: Vec<SlotId>,
}

impl MoveBuffers {
    /// Starts a function.
    pub fn reset(&mut self) {
        self.spare_slots.clear();
    }
}

pub(super) struct MoveScheduler<'a, 'e> {
    pub matrix: &'a Matrix,
    pub out: &'a mut Emitter<'e>,
    pub own: &'a mut MoveBuffers,
}

impl MoveScheduler<'_, '_> {
    /// Emits the moves of one insert point.
    pub fn emit_parallel(&mut self, moves: &[Move]) {
        if let [only] = moves {
            return self.emit(only);
        }
        self.cover_frame();
        self.own.waiting.clear();
        for each in moves {
            let id = self.own.waiting.push(Some(*each));
            self.add_reader(each.from);
            for cell in self.cells(each.to) {
                self.own.cells[cell].writer = id.into();
            }
        }
        self.own.worklist.extend(self.own.waiting.ids().rev());
        self.emit_ready();
        for id in self.own.waiting.ids() {
            let Some(in_cycle) = self.own.waiting[id] else { continue };
            let aside = match self.free_register(&in_cycle) {
                Some(reg) => Location::Reg(reg),
                None => self.spare_slot(in_cycle.from, in_cycle.ty, None),
            };
            self.emit(&Move { to: aside, ..in_cycle });
            self.own.waiting[id] = Some(Move { from: aside, ..in_cycle });
            self.add_reader(aside);
            self.remove_reader(in_cycle.from);
            self.emit_ready();
        }
    }

    fn emit_ready(&mut self) {
        while let Some(id) = self.own.worklist.pop() {
            let Some(each) = self.own.waiting[id] else { continue };
            let written = self.cells(each.to);
            if written.iter().all(|&cell| self.own.cells[cell].readers == 0) {
                self.own.waiting[id] = None;
                self.emit(&each);
                for cell in written {
                    self.own.cells[cell].writer = Maybe::NONE;
                }
                self.remove_reader(each.from);
            }
        }
    }

    /// Makes sure that each stack slot has a cell.
    fn cover_frame(&mut self) {
        while self.own.cells.len() < MAX_REGISTERS + self.out.function.frame.slots.len() {
            self.own.cells.push(Waiting::default());
        }
    }

    fn cells(&self, location: Location) -> SmallVec<[Cell; 4]> {
        match location {
            Location::Reg(reg) => {
                self.out.machine.units(reg).iter().map(|unit| Cell::new(unit.index())).collect()
            }
            Location::Stack(slot, _) => {
                smallvec::smallvec![Cell::new(MAX_REGISTERS + slot.index())]
            }
            Location::Remat(_) => SmallVec::new(),
        }
    }

    fn add_reader(&mut self, location: Location) {
        for cell in self.cells(location) {
            self.own.cells[cell].readers += 1;
        }
    }

    fn remove_reader(&mut self, location: Location) {
        for cell in self.cells(location) {
            let waiting = &mut self.own.cells[cell];
            waiting.readers -= 1;
            if waiting.readers == 0 {
                self.own.worklist.extend(waiting.writer.get());
            }
        }
    }

    fn is_read(&self, location: Location) -> bool {
        let has_readers = |cell: Cell| self.own.cells.get(cell).is_some_and(|it| it.readers > 0);
        self.cells(location).into_iter().any(has_readers)
    }

    /// A register that holds nothing around a move, and that the prologue need not save for it.
    fn free_register(&self, each: &Move) -> Option<Reg> {
        let classes = &self.out.info.classes;
        classes.order(each.class).iter().copied().find(|&reg| {
            self.matrix.is_free(reg, &each.between.map(LiveSegment::at))
                && (self.matrix.is_used(reg) || !classes.saved.contains(reg))
                && !self.is_read(Location::Reg(reg))
        })
    }

    /// A stack slot for what `source` holds, which no waiting move reads and which is not `avoided`.
    fn spare_slot(&mut self, source: Location, ty: Ty, avoided: Option<SlotId>) -> Location {
        let ty = if let Location::Stack(_, stored) = source { stored } else { ty };
        let size = u64::from(ty.bytes().next_power_of_two());
        let fits = |&slot: &SlotId| {
            self.out.function.frame.slots[slot.index()].size == size
                && Some(slot) != avoided
                && !self.is_read(Location::Stack(slot, ty))
        };
        let slot = self.own.spare_slots.iter().copied().find(fits).unwrap_or_else(|| {
            let slot = spill::new_slot(self.out.machine, self.out.function, ty);
            self.own.spare_slots.push(slot);
            self.out.stats.slots += 1;
            slot
        });
        self.cover_frame();
        Location::Stack(slot, ty)
    }

    /// Emits one move, through a register if neither end is one.
    fn emit(&mut self, each: &Move) {
        let first = self.out.insts.len();
        match (each.from, each.to) {
            (from, Location::Reg(to)) => self.out.load(to, from, each.ty),
            (Location::Reg(from), to) => self.out.store(to, from),
            (from, to) => match self.free_register(each) {
                Some(through) => {
                    self.out.load(through, from, each.ty);
                    self.out.store(to, through);
                }
                None => self.emit_through_borrowed_register(each),
            },
        }
        if self.out.emitted.is_some() {
            let cause = if each.point.is_for_phis() { MoveCause::Phi } else { MoveCause::Split };
            self.out.note_move(first, each.point.before, each.between, cause);
        }
    }

    fn emit_through_borrowed_register(&mut self, each: &Move) {
        let machine = self.out.machine;
        let through = self.out.info.classes.order(each.class)[0];
        // What the register holds is not known here, so all of it is saved.
        let holding = machine.target().classes.iter().filter(|class| {
            class.members.contains(through) && class.requires.met_by(machine.features())
        });
        let types = holding.flat_map(|class| class.types).map(|&ty| machine.resolve(ty));
        let widest =
            types.fold(each.ty, |widest, ty| if ty.bits() > widest.bits() { ty } else { widest });
        // The destination may be a spare slot too, which nothing reads yet.
        let destination = if let Location::Stack(slot, _) = each.to { Some(slot) } else { None };
        let saved = self.spare_slot(Location::Reg(through), widest, destination);
        self.out.store(saved, through);
        self.out.load(through, each.from, each.ty);
        self.out.store(each.to, through);
        self.out.load(through, saved, widest);
    }
}
