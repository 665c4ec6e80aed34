//! Puts moves that happen at once into an order, so that none overwrites what another still reads.

use dagsmith_desc::{Generic, Machine, Reg, Ty, generic};
use dagsmith_mir::{MachineFunction, MachineInst, Operand, Origin, SlotId};
use smallvec::SmallVec;

use crate::line::{NONE, Range};
use crate::moves::{Location, Move};
use crate::{Allocator, Stats, slots};

/// Writes the instructions that move values.
pub(crate) struct Writer<'a> {
    pub machine: &'a Machine,
    pub function: &'a mut MachineFunction,
    pub allocator: &'a Allocator,
    pub stats: &'a mut Stats,
    pub order: &'a mut Order,
    pub out: Vec<MachineInst>,
    pub origin: Origin,
}

/// A register unit or a slot, and the moves that are waiting to read and write it.
#[derive(Clone, Copy)]
struct Cell {
    readers: u32,
    writer: u32,
}

const IDLE: Cell = Cell { readers: 0, writer: NONE };
const FIRST_SLOT: usize = 128;

#[derive(Default)]
pub(crate) struct Order {
    /// All `IDLE` between sites.
    cells: Vec<Cell>,
    pending: Vec<Option<Move>>,
    ready: Vec<u32>,
    /// The slots that were made for breaking cycles and for borrowing registers.
    temporaries: Vec<SlotId>,
}

impl Order {
    pub fn reset(&mut self) {
        self.temporaries.clear();
    }
}

impl Writer<'_> {
    /// Writes the moves of one site.
    pub fn moves(&mut self, moves: &[Move]) {
        if let [only] = moves {
            return self.carry(only);
        }
        self.order
            .cells
            .resize(self.order.cells.len().max(FIRST_SLOT + self.function.frame.slots.len()), IDLE);
        self.order.pending.clear();
        for (each, index) in moves.iter().zip(0..) {
            self.order.pending.push(Some(*each));
            self.cells(each.from).into_iter().for_each(|cell| self.order.cells[cell].readers += 1);
            self.cells(each.to).into_iter().for_each(|cell| self.order.cells[cell].writer = index);
        }
        self.order.ready.extend((0..moves.len() as u32).rev());
        self.run_ready();
        for index in 0..moves.len() {
            // What is left forms cycles. Setting one move's value aside opens its cycle.
            let Some(stuck) = self.order.pending[index] else { continue };
            let aside = self
                .free_register(&stuck)
                .map_or_else(|| self.temporary(stuck.from, stuck.ty), Location::Reg);
            self.carry(&Move { to: aside, ..stuck });
            self.cells(aside).into_iter().for_each(|cell| self.order.cells[cell].readers += 1);
            self.order.pending[index] = Some(Move { from: aside, ..stuck });
            self.release(stuck.from);
            self.run_ready();
        }
    }

    fn cells(&self, location: Location) -> SmallVec<[usize; 2]> {
        match location {
            Location::Reg(reg) => self.machine.units(reg).iter().map(Reg::index).collect(),
            Location::Slot(slot, _) => smallvec::smallvec![FIRST_SLOT + slot.index()],
            Location::Recipe(_) => SmallVec::new(),
        }
    }

    fn run_ready(&mut self) {
        while let Some(index) = self.order.ready.pop() {
            let Some(each) = self.order.pending[index as usize] else { continue };
            let written = self.cells(each.to);
            if written.iter().all(|&cell| self.order.cells[cell].readers == 0) {
                self.order.pending[index as usize] = None;
                self.carry(&each);
                written.into_iter().for_each(|cell| self.order.cells[cell].writer = NONE);
                self.release(each.from);
            }
        }
    }

    fn release(&mut self, location: Location) {
        for cell in self.cells(location) {
            let cell = &mut self.order.cells[cell];
            cell.readers -= 1;
            if cell.readers == 0 && cell.writer != NONE {
                self.order.ready.push(cell.writer);
            }
        }
    }

    fn is_read(&self, location: Location) -> bool {
        self.cells(location)
            .into_iter()
            .any(|cell| self.order.cells.get(cell).is_some_and(|cell| cell.readers > 0))
    }

    /// A register that holds nothing around a move, and that costs nothing to use.
    fn free_register(&self, each: &Move) -> Option<Reg> {
        let Allocator { classes, matrix, used, .. } = self.allocator;
        classes.order(each.class).iter().copied().find(|&reg| {
            matrix.is_free(reg, &each.between.map(Range::at))
                && (used.contains(reg) || !classes.saved.contains(reg))
                && !self.is_read(Location::Reg(reg))
        })
    }

    /// A spare slot for what `location` holds. It is not handed out again while a move reads it.
    fn temporary(&mut self, location: Location, ty: Ty) -> Location {
        let ty = if let Location::Slot(_, own) = location { own } else { ty };
        let fits = |slot: &SlotId| {
            self.function.frame.slots[slot.index()].size
                == u64::from(ty.bytes().next_power_of_two())
                && !self.is_read(Location::Slot(*slot, ty))
        };
        let slot = self.order.temporaries.iter().copied().find(fits).unwrap_or_else(|| {
            let slot = slots::new_slot(self.machine, self.function, ty);
            self.order.temporaries.push(slot);
            self.stats.slots += 1;
            slot
        });
        self.order.cells.resize(self.order.cells.len().max(FIRST_SLOT + slot.index() + 1), IDLE);
        Location::Slot(slot, ty)
    }

    /// Writes one move, through a register if neither end is one.
    fn carry(&mut self, each: &Move) {
        match (each.from, each.to) {
            (from, Location::Reg(to)) => self.load(to, from, each.ty),
            (Location::Reg(from), to) => self.store(to, from),
            (from, to) => match self.free_register(each) {
                Some(through) => {
                    self.load(through, from, each.ty);
                    self.store(to, through);
                }
                None => self.carry_through_borrowed(each),
            },
        }
    }

    fn carry_through_borrowed(&mut self, each: &Move) {
        let through = self.allocator.classes.order(each.class)[0];
        let classes = self.machine.target().classes.iter();
        let holding = classes.filter(|class| {
            class.members.contains(through) && class.requires.met_by(self.machine.features())
        });
        let types = holding.flat_map(|class| class.types).map(|&ty| self.machine.resolve(ty));
        let widest =
            types.fold(each.ty, |widest, ty| if ty.bits() > widest.bits() { ty } else { widest });
        // The destination may be a temporary too, which nothing reads yet.
        let written = self.cells(each.to)[0];
        self.order.cells.resize(self.order.cells.len().max(written + 1), IDLE);
        self.order.cells[written].readers += 1;
        let saved = self.temporary(Location::Reg(through), widest);
        self.order.cells[written].readers -= 1;
        self.store(saved, through);
        self.load(through, each.from, each.ty);
        self.store(each.to, through);
        self.load(through, saved, widest);
    }

    /// Brings a value into a register.
    pub fn load(&mut self, to: Reg, from: Location, ty: Ty) {
        let operands = &mut self.function.operands;
        let (inst, counter) = match from {
            Location::Reg(from) if from == to => return,
            Location::Reg(from) => {
                (operands.copy(ty, to.into(), from.into(), self.origin), &mut self.stats.copies)
            }
            Location::Slot(slot, ty) => {
                let mut inst = operands.inst(
                    &generic::RELOAD,
                    &[Operand::write(to), Operand::Slot(slot)],
                    self.origin,
                );
                inst.ty = ty;
                (inst, &mut self.stats.reloads)
            }
            Location::Recipe(recipe) => {
                let mut inst =
                    operands.duplicate(&self.allocator.values.recipes[recipe as usize].inst);
                if let Operand::Reg(result) = &mut operands[&inst][0] {
                    result.reg = to.into();
                }
                if inst.is(Generic::Copy) {
                    inst.ty = ty;
                }
                inst.origin = self.origin;
                (inst, &mut self.stats.remats)
            }
        };
        *counter += 1;
        self.out.push(inst);
    }

    /// Stores a register, unless the value is one that is computed again.
    pub fn store(&mut self, to: Location, from: Reg) {
        if let Location::Slot(slot, ty) = to {
            let mut inst = self.function.operands.inst(
                &generic::SPILL,
                &[Operand::read(from), Operand::Slot(slot)],
                self.origin,
            );
            inst.ty = ty;
            self.stats.spills += 1;
            self.out.push(inst);
        }
    }
}
