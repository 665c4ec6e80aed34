//! Writes the decisions into the function, a block at a time.
//!
//! Each virtual register is replaced by the physical one that holds it at that instruction. Phis
//! and coalesced copies are dropped, and any other copy becomes whatever its two locations call for.
//! The moves that `resolve` has listed are inserted: [`parallel_moves`] orders those of one insert
//! point, and the [`emitter`] makes their instructions. Last, [`copy_propagation`] removes the moves
//! of values that are in place already.

mod copy_propagation;
mod emitter;
mod parallel_moves;
mod phi_places;

use dagsmith_desc::{Generic, Machine, Reg};
use dagsmith_mir::{BlockId, MachineFunction, MachineInst, Operand, Origin, Register, Role, Stage};

use crate::model::{
    BlockIndex, CopyAction, InstIndex, Location, Locations, Matrix, SlotIndex, VReg,
};
use crate::observe::{EmittedMove, MoveCause};
use crate::options::{Parts, Stats};
use crate::resolve::{Move, Moves, new_block_index};
use crate::spill::SpillSlots;
use crate::support::Id;
use copy_propagation::CopyPropagation;
use emitter::Emitter;
use parallel_moves::{MoveBuffers, MoveScheduler};

#[derive(Default)]
pub(crate) struct RewriteBuffers {
    /// By the code of a register, the physical one that it has everywhere, if there is one. This
    /// rewrites most operands with one load.
    fixed: Vec<Option<Reg>>,
    insts: Vec<MachineInst>,
    moves: MoveBuffers,
    propagation: CopyPropagation,
}

/// What the rewrite reads. It writes only the function and the statistics.
#[doc(alias = "VirtRegRewriter")]
pub(crate) struct Rewriter<'a> {
    pub machine: &'a Machine,
    pub locations: Locations<'a>,
    pub slots: &'a SpillSlots,
    pub matrix: &'a Matrix,
    pub moves: &'a Moves,
    pub disabled: Parts,
}

impl Rewriter<'_> {
    /// Lists the moves in `emitted`, if that is given.
    pub fn run(
        self,
        function: &mut MachineFunction,
        stats: &mut Stats,
        own: &mut RewriteBuffers,
        emitted: Option<&mut Vec<EmittedMove>>,
    ) {
        let info = self.locations.info;
        phi_places::record(function, &self.locations, self.slots);
        self.list_fixed_registers(&mut own.fixed);
        own.moves.reset();
        own.propagation.reset();
        let mut pass = RewritePass {
            rewriter: &self,
            fixed: &own.fixed,
            pending: &self.moves.all,
            move_buffers: &mut own.moves,
            out: Emitter {
                machine: self.machine,
                info,
                function,
                stats,
                insts: std::mem::take(&mut own.insts),
                origin: Origin::NONE,
                emitted,
            },
        };
        for block in info.numbering.blocks.ids() {
            pass.rewrite_block(block, &mut own.propagation);
        }
        pass.fill_split_edges();
        own.insts = pass.out.insts;
        function.stage = Stage::Allocated;
    }

    fn list_fixed_registers(&self, fixed: &mut Vec<Option<Reg>>) {
        let Locations { info, intervals, .. } = self.locations;
        // The entries of the physical registers stay from one function to the next.
        let physical = Register::from_virtual(0).code();
        fixed.truncate(physical as usize);
        fixed.extend((fixed.len() as u32..physical).map(|it| Register::from_code(it).physical()));
        let vregs = (0..info.vregs.count()).map(VReg::new);
        fixed.extend(vregs.map(|vreg| intervals.whole(info.vregs.leader(vreg)).reg));
    }

    /// Where a register operand is at `slot`.
    #[inline]
    fn locate(&self, reg: Register, slot: SlotIndex) -> Location {
        match self.locations.info.vregs.leader_of(reg) {
            Some(vreg) => self.slots.location(&self.locations, vreg, slot),
            None => Location::Reg(Reg(reg.code() as u8)),
        }
    }
}

/// The rewrite, on its way through the function.
struct RewritePass<'a> {
    rewriter: &'a Rewriter<'a>,
    fixed: &'a [Option<Reg>],
    /// The moves that have not been inserted yet.
    pending: &'a [Move],
    move_buffers: &'a mut MoveBuffers,
    out: Emitter<'a>,
}

impl RewritePass<'_> {
    fn rewrite_block(&mut self, block: BlockIndex, propagation: &mut CopyPropagation) {
        let numbering = &self.rewriter.locations.info.numbering;
        let info = &numbering.blocks[block];
        let count_moves = |stats: &Stats| stats.spills + stats.reloads + stats.copies;
        let moves_before = count_moves(self.out.stats);
        let mut insts = std::mem::take(&mut self.out.function[info.id].insts);
        let mut index = info.label;
        for inst in insts.iter().skip_while(|inst| inst.is(Generic::Phi)) {
            self.out.origin = inst.origin;
            index = index.next().min(info.terminators);
            if self.pending.first().is_some_and(|next| next.point.before <= index) {
                self.insert_moves_up_to(index);
            }
            if inst.is(Generic::Copy) {
                self.rewrite_copy(inst, index);
            } else {
                self.rewrite_inst(inst, index);
            }
        }
        if !self.rewriter.disabled.contains(Parts::COPY_PROPAGATION) {
            let has_moves = count_moves(self.out.stats) > moves_before;
            propagation.run_on_block(numbering.predecessors(block), has_moves, &mut self.out);
        }
        // Each block keeps its own buffer, which is about the right size already.
        insts.clear();
        insts.append(&mut self.out.insts);
        self.out.function[info.id].insts = insts;
    }

    /// Makes the blocks that edges need, and puts their moves in them.
    fn fill_split_edges(&mut self) {
        let Rewriter { machine, locations, moves, .. } = self.rewriter;
        let first = self.out.function.split_edges(machine, &moves.split_edges);
        self.out.origin = Origin::NONE;
        for edge in 0..moves.split_edges.len() {
            self.insert_moves_up_to(new_block_index(&locations.info.numbering, edge));
            let block = &mut self.out.function[BlockId(first.0 + edge as u32)];
            block.insts.splice(0..0, self.out.insts.drain(..));
        }
    }

    /// Inserts the pending moves that come before instruction `index`.
    fn insert_moves_up_to(&mut self, index: InstIndex) {
        let count = self.pending.iter().take_while(|each| each.point.before <= index).count();
        let (due, later) = self.pending.split_at(count);
        self.pending = later;
        let matrix = self.rewriter.matrix;
        let mut scheduler = MoveScheduler { matrix, out: &mut self.out, own: self.move_buffers };
        for parallel in due.chunk_by(|a, b| a.point == b.point) {
            scheduler.emit_parallel(parallel);
        }
    }

    #[inline]
    fn rewrite_inst(&mut self, inst: &MachineInst, index: InstIndex) {
        let locations = &self.rewriter.locations;
        for operand in &mut self.out.function.operands[inst] {
            let Operand::Reg(operand) = operand else { continue };
            if let Some(reg) = self.fixed[operand.reg.code() as usize] {
                operand.reg = reg.into();
            } else if let Some(vreg) = locations.info.vregs.leader_of(operand.reg) {
                let is_read = operand.role == Role::Use;
                let slot = if is_read { index.read_slot() } else { index.write_slot() };
                // An operand without a register is the result of a constant that is rematerialised
                // wherever it is needed. Its instruction is dropped.
                let Some(reg) = locations.register_at(vreg, slot) else { return };
                operand.reg = reg.into();
            }
        }
        self.out.insts.push(*inst);
    }

    fn rewrite_copy(&mut self, inst: &MachineInst, index: InstIndex) {
        let info = self.rewriter.locations.info;
        let action = info.numbering.insts[index].action;
        if action == CopyAction::Drop {
            return;
        }
        let function = &*self.out.function;
        let operands = &function.operands[inst];
        let Some(to) = operands[0].reg() else { return };
        let Some(from) = operands[1].reg() else { return };
        let declared = function.vreg(from).or(function.vreg(to)).map(|vreg| vreg.ty);
        let ty = declared.filter(|ty| ty.bits() > inst.ty.bits()).unwrap_or(inst.ty);
        let locate = |reg: Register, slot| match self.fixed[reg.code() as usize] {
            Some(reg) => Location::Reg(reg),
            None => self.rewriter.locate(reg, slot),
        };
        let from = if action == CopyAction::Rematerialise {
            let remat = VReg::of(from).and_then(|vreg| info.vregs.remat_of(vreg));
            Location::Remat(remat.expect("it copies a constant"))
        } else {
            locate(from, index.read_slot())
        };
        let first = self.out.insts.len();
        match (from, locate(to, index.write_slot())) {
            (from, Location::Reg(to)) => self.out.load(to, from, ty),
            (Location::Reg(from), to) => self.out.store(to, from),
            _ => unreachable!("one side of a copy is in a register"),
        }
        if self.out.emitted.is_some() {
            let between = [index.read_slot(), index.write_slot()];
            self.out.note_move(first, index, between, MoveCause::Copy);
        }
    }
}
