//! Writes the decisions into the function: physical registers for virtual ones, and moves for phis.

use dagsmith_desc::{Generic, Machine};
use dagsmith_mir::{BlockId, MachineFunction, MachineInst, Operand, Origin, Register, Role, Stage};

use crate::line::{Fate, Point, read_point, row_of, write_point};
use crate::moves::{Location, Move};
use crate::parallel::Writer;
use crate::propagate::Propagation;
use crate::{Allocator, Parts, Stats};

impl Allocator {
    pub(crate) fn rewrite(&mut self, machine: &Machine, function: &mut MachineFunction) {
        let values = (0..self.values.count())
            .map(|value| self.intervals[self.values.family(value) as usize].reg);
        self.settled.clear();
        self.settled.extend(
            (0..Register::from_virtual(0).code()).map(|code| Register::from_code(code).physical()),
        );
        self.settled.extend(values);
        let (mut order, mut stats) = (std::mem::take(&mut self.order), self.stats);
        order.reset();
        let mut known = std::mem::take(&mut self.propagation);
        known.reset();
        let out = std::mem::take(&mut self.spare_insts);
        let mut writer = Writer {
            machine,
            function,
            allocator: self,
            stats: &mut stats,
            order: &mut order,
            out,
            origin: Origin::NONE,
        };
        let mut moves = &self.moves.all[..];
        (0..self.line.blocks.len() as u32)
            .for_each(|block| writer.block(block, &mut moves, &mut known));
        let first = writer.function.split_edges(machine, &self.moves.edges);
        for index in 0..self.moves.edges.len() as u32 {
            writer.origin = Origin::NONE;
            writer.moves_before(row_of(self.line.end()) + index, &mut moves);
            writer.function[BlockId(first.0 + index)].insts.splice(0..0, writer.out.drain(..));
        }
        self.spare_insts = writer.out;
        (self.order, self.stats, self.propagation) = (order, stats, known);
        function.stage = Stage::Allocated;
    }
}

impl Writer<'_> {
    fn block(&mut self, position: u32, moves: &mut &[Move], known: &mut Propagation) {
        let block = self.allocator.line.block(position);
        let mut insts = std::mem::take(&mut self.function[block.id].insts);
        let (mut row, before) = (block.label, *self.stats);
        for inst in insts.iter().skip_while(|inst| inst.is(Generic::Phi)) {
            self.origin = inst.origin;
            row += u32::from(row < block.exit);
            if moves.first().is_some_and(|next| next.site.row <= row) {
                self.moves_before(row, moves);
            }
            if inst.is(Generic::Copy) { self.copy(inst, row) } else { self.inst(inst, row) }
        }
        let moves = |stats: &Stats| stats.spills + stats.reloads + stats.copies;
        if !self.allocator.disabled.contains(Parts::COPY_PROPAGATION) {
            let source = match self.allocator.line.predecessors(position) {
                &[only] => Some(only),
                _ => None,
            };
            if known.enter(source) || moves(self.stats) > moves(&before) {
                known.propagate(self.machine, self.function, &mut self.out, self.stats);
            }
            known.leave();
        }
        // Each block keeps its own buffer, which is about the right size already.
        insts.clear();
        insts.append(&mut self.out);
        self.function[block.id].insts = insts;
    }

    fn moves_before(&mut self, row: u32, moves: &mut &[Move]) {
        let due;
        (due, *moves) =
            moves.split_at(moves.iter().take_while(|each| each.site.row <= row).count());
        due.chunk_by(|a, b| a.site == b.site).for_each(|site| self.moves(site));
    }

    #[inline]
    fn inst(&mut self, inst: &MachineInst, row: u32) {
        for operand in &mut self.function.operands[inst] {
            let Operand::Reg(operand) = operand else { continue };
            if let Some(reg) = self.allocator.settled[operand.reg.code() as usize] {
                operand.reg = reg.into();
            } else if let Some(family) = self.allocator.values.family_of(operand.reg) {
                let point =
                    if operand.role == Role::Use { read_point(row) } else { write_point(row) };
                // Only a definition that is repeated where it is needed can be without a register.
                let Some(reg) = self.allocator.register_at(family, point) else { return };
                operand.reg = reg.into();
            }
        }
        self.out.push(*inst);
    }

    fn copy(&mut self, inst: &MachineInst, row: u32) {
        let allocator = self.allocator;
        let operands = &self.function.operands[inst];
        let (Some(dst), Some(src)) = (operands[0].reg(), operands[1].reg()) else { return };
        let locate = |reg: Register, point: Point| match allocator.values.family_of(reg) {
            Some(family) => allocator.location(family, point),
            None => Location::Reg(dagsmith_desc::Reg(reg.code() as u8)),
        };
        let from = match (allocator.line.rows[row as usize].fate, allocator.values.family_of(src)) {
            (Fate::Dropped, _) => return,
            (Fate::Recomputed, Some(_)) => Location::Recipe(allocator.values.recipe_of(src)),
            _ => locate(src, read_point(row)),
        };
        let own = self.function.vreg(src).or(self.function.vreg(dst)).map(|vreg| vreg.ty);
        let ty = own.filter(|own| own.bits() > inst.ty.bits()).unwrap_or(inst.ty);
        match (from, locate(dst, write_point(row))) {
            (from, Location::Reg(to)) => self.load(to, from, ty),
            (Location::Reg(from), to) => self.store(to, from),
            _ => unreachable!("one side of a copy is in a register"),
        }
    }
}
