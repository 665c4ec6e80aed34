//! One pass over the instructions, which finds the uses of values, the places where physical
//! registers are busy, and the copies that need not exist.

use dagsmith_desc::{Effects, Generic, Machine, Reg, RegSet};
use dagsmith_mir::{InstFlags, MachineFunction, MachineInst, Operand, RegOperand, Register, Role};

use crate::classes::Classes;
use crate::line::{EdgeSite, Fate, Line, NONE, Point, Range, Row, read_point, write_point};
use crate::matrix::Matrix;
use crate::values::{
    Access, ChainedUse, Link, LinkKind, Recipe, Source, Traits, Use, Value, Values,
};
use crate::{Allocator, Parts, Stats, bits};

struct Scan<'a> {
    machine: &'a Machine,
    function: &'a MachineFunction,
    disabled: Parts,
    line: &'a mut Line,
    values: &'a mut Values,
    classes: &'a Classes,
    matrix: &'a mut Matrix,
    stats: &'a mut Stats,
    /// For each register unit, the point from which its value has not been marked as live.
    unmarked: [Point; 128],
    /// Many instructions touch the flags, and nothing asks where those are busy.
    idle_flags: Option<Register>,
    block_start: Point,
    frequency: f32,
    row: u32,
    calls: u32,
    overhang: u64,
}

impl Allocator {
    pub(crate) fn scan(&mut self, machine: &Machine, function: &MachineFunction) {
        self.classes.reset(machine, function);
        self.matrix.reset(machine, self.line.end(), function.clobbers.len());
        let vregs = function.vregs.iter().zip(0..);
        self.values
            .reset(vregs.map(|(vreg, at)| Value::new(at, vreg.ty, self.classes.id(vreg.class))));
        self.preparation
            .pinned
            .iter()
            .for_each(|&value| self.values[value].traits |= Traits::PINNED);
        let mut scan = Scan {
            machine,
            function,
            disabled: self.disabled,
            line: &mut self.line,
            values: &mut self.values,
            classes: &self.classes,
            matrix: &mut self.matrix,
            stats: &mut self.stats,
            unmarked: [0; 128],
            idle_flags: self.classes.idle_flags(machine).map(Register::from),
            block_start: 0,
            frequency: 0.0,
            row: 0,
            calls: 0,
            overhang: 0,
        };
        let blocks = scan.line.blocks.len() as u32;
        (0..blocks).for_each(|block| scan.block(block));
        scan.begin_row(blocks);
        (0..blocks).for_each(|block| scan.phi_inputs(block));
        self.overhang = scan.overhang;
    }
}

impl Scan<'_> {
    #[inline]
    fn begin_row(&mut self, block: u32) {
        self.row = self.line.rows.len() as u32;
        self.line.rows.push(Row { block, calls_before: self.calls, fate: Fate::Kept });
    }

    fn block(&mut self, position: u32) {
        let block = *self.line.block(position);
        let code = &self.function[block.id];
        (self.block_start, self.frequency) = (block.start(), block.frequency);
        self.begin_row(position);
        for reg in code.live_ins.iter() {
            self.write_physical(reg, Range::of_row(block.label));
        }
        for inst in &code.insts {
            if inst.is(Generic::Phi) {
                self.phi(inst);
                continue;
            }
            if self.row < block.exit {
                self.begin_row(position);
            }
            if inst.is(Generic::Copy) { self.copy(inst) } else { self.inst(inst) }
        }
    }

    fn phi(&mut self, inst: &MachineInst) {
        let operands = &self.function.operands[inst];
        let Some(result) = operands[0].reg().and_then(|reg| self.values.family_of(reg)) else {
            return;
        };
        if let [_, input, _] = operands
            && let Some(input) = input.reg().and_then(|reg| self.values.family_of(reg))
            && self.alias(result, input)
        {
            return;
        }
        self.values[result].life = Range::of_row(self.row);
        self.values.defined.push(result);
    }

    /// Makes `copy` another name for `original`. Neither is written again, so they never conflict.
    fn alias(&mut self, copy: u32, original: u32) -> bool {
        let (from, to) = (&self.values[original], &self.values[copy]);
        if (from.traits | to.traits).contains(Traits::PINNED)
            || self.disabled.contains(Parts::COALESCE)
            || !self.values.types_agree(copy, original)
        {
            return false;
        }
        let Some(class) = self.classes.common(from.class, to.class) else { return false };
        self.values[original].class = class;
        self.values.join(original, copy);
        self.stats.coalesced += 1;
        true
    }

    #[inline]
    fn inst(&mut self, inst: &MachineInst) {
        let operands = &self.function.operands[inst];
        let mut reads_registers = false;
        // Inputs first, so that a physical register which is read and written is live up to here.
        for (index, operand) in operands.iter().enumerate().rev() {
            match *operand {
                Operand::Reg(RegOperand { reg, .. }) if Some(reg) == self.idle_flags => {
                    reads_registers |= index > 0;
                }
                Operand::Reg(RegOperand { reg, role, .. }) => {
                    let access = match role {
                        Role::Use => Access::READ,
                        Role::Def => Access::WRITE,
                        Role::EarlyDef => Access::WRITE | Access::EARLY,
                    };
                    match (self.values.family_of(reg), reg.physical()) {
                        (Some(value), _) => self.touch(value, access | Access::IN_REGISTER, None),
                        (_, Some(reg)) if role == Role::Use => self.read_physical(reg),
                        _ => {}
                    }
                    reads_registers |= index > 0 && !(role == Role::Use && self.is_constant(reg));
                    if role != Role::Use && !reg.is_virtual() {
                        self.physical_results(operands);
                    }
                }
                Operand::Clobbers(kind) => self.clobbers(inst, kind as usize),
                Operand::Slot(slot) => {
                    let size = self.function.frame.slots[slot.index()].size;
                    let offsets = operands[index..].iter().filter_map(Operand::imm);
                    let outside = offsets.filter(|&offset| offset as u64 > size);
                    self.overhang = outside.map(i64::unsigned_abs).fold(self.overhang, u64::max);
                }
                _ => {}
            }
        }
        for &reg in inst.desc.form.clobbers {
            self.matrix.block(reg, Range::of_row(self.row));
        }
        if let [Operand::Reg(result), Operand::Reg(input), ..] = *operands
            && result.role == Role::Def
            && inst.is_pure()
            && let Some((result, input)) =
                self.values.family_of(result.reg).zip(self.values.family_of(input.reg))
        {
            (self.values[result].kin[0], self.values[input].kin[1]) = (input, result);
        }
        if !reads_registers && inst.is_pure() && inst.desc.form.clobbers.is_empty() {
            self.note_recipe(inst);
        }
    }

    /// Marks all of an instruction's physical inputs, and then its physical outputs.
    fn physical_results(&mut self, operands: &[Operand]) {
        for reg in operands.iter().filter_map(|operand| operand.used()?.physical()) {
            self.read_physical(reg);
        }
        for operand in operands {
            if let Operand::Reg(RegOperand {
                reg, role: role @ (Role::Def | Role::EarlyDef), ..
            }) = *operand
                && let Some(reg) = reg.physical()
            {
                let early = role == Role::EarlyDef;
                self.write_physical(
                    reg,
                    if early { Range::of_row(self.row) } else { Range::at(write_point(self.row)) },
                );
            }
        }
    }

    #[inline]
    fn is_constant(&self, reg: Register) -> bool {
        reg.physical().is_some_and(|reg| self.machine.reg(reg).constant.is_some())
    }

    fn note_recipe(&mut self, inst: &MachineInst) {
        let result = self.function.operands[inst].first().and_then(Operand::defined);
        let Some(value) = result.and_then(|reg| self.values.family_of(reg)) else { return };
        if self.disabled.contains(Parts::REMAT) || self.values[value].is(Traits::PINNED) {
            return;
        }
        self.values[value].recipe = self.values.recipes.len() as u32;
        let class = self.values[value].class;
        self.values.recipes.push(Recipe { inst: *inst, class });
        if inst.desc.expand.is_none() && !inst.has(Effects::LOADS) {
            self.values[value].traits |= Traits::CHEAP;
        }
    }

    fn clobbers(&mut self, inst: &MachineInst, kind: usize) {
        if inst.has(Effects::CALL) {
            self.calls += 1;
            bits::set(self.matrix.lane_mut(self.matrix.call_lane(kind)), write_point(self.row));
        } else {
            // Inline assembly may overwrite them before it has read its inputs.
            let clobbers = &self.function.clobbers[kind];
            for reg in (clobbers.whole | clobbers.partly).iter() {
                self.matrix.block(reg, Range::of_row(self.row));
            }
        }
    }

    fn copy(&mut self, inst: &MachineInst) {
        let operands = &self.function.operands[inst];
        let (Some(dst), Some(src)) = (operands[0].reg(), operands[1].reg()) else { return };
        let allocatable =
            |reg: Register| reg.physical().filter(|&reg| !self.classes.reserved.contains(reg));
        match (
            self.values.family_of(dst),
            self.values.family_of(src),
            allocatable(dst),
            allocatable(src),
        ) {
            (Some(to), Some(from), ..) => {
                self.copy_between(to, from, inst.flags.contains(InstFlags::APART))
            }
            (Some(to), None, _, Some(from)) => {
                self.read_physical(from);
                self.touch(to, Access::WRITE | self.need_beside(to, from), Some(from));
            }
            (None, Some(from), Some(to), _) => {
                if self.is_cheaper_recomputed(from, RegSet::of(&[to])) {
                    self.line.rows[self.row as usize].fate = Fate::Recomputed;
                } else {
                    self.touch(from, Access::READ | self.need_beside(from, to), Some(to));
                }
                self.write_physical(to, Range::at(write_point(self.row)));
            }
            _ => self.inst(inst),
        }
    }

    /// Whether a copy of `value` to one of `targets` is best replaced by the value's recipe.
    #[inline]
    fn is_cheaper_recomputed(&mut self, value: u32, targets: RegSet) -> bool {
        let Some(recipe) = self.values.recipes.get(self.values[value].recipe as usize) else {
            return false;
        };
        if !self.classes.get(recipe.class).allocatable.covers(targets) {
            self.values[value].traits |= Traits::STORED;
            return false;
        }
        self.values[value].is(Traits::CHEAP)
    }

    /// Whether a copy between `value` and `reg` needs the value in a register: it does if `reg`
    /// is of another bank, which may not be able to load or store the value's type.
    #[inline]
    fn need_beside(&self, value: u32, reg: Reg) -> Access {
        let value = &self.values[value];
        let same_bank = self.classes.get(value.class).allocatable.contains(reg)
            || self.machine.class_for(value.ty).is_some_and(|home| home.members.contains(reg));
        if same_bank { Access::empty() } else { Access::IN_REGISTER }
    }

    fn copy_between(&mut self, to: u32, from: u32, apart: bool) {
        if !apart && self.alias(to, from) {
            self.line.rows[self.row as usize].fate = Fate::Dropped;
            return;
        }
        let (source, target) = (self.values[from].class, self.values[to].class);
        let fits = self.classes.covers(source, target) || self.classes.covers(target, source);
        if self.is_cheaper_recomputed(from, self.classes.get(target).allocatable) {
            self.line.rows[self.row as usize].fate = Fate::Recomputed;
        } else {
            self.touch(
                from,
                if fits { Access::READ } else { Access::READ | Access::IN_REGISTER },
                None,
            );
            self.values.links.push(Link {
                from: Source::Value(from),
                to,
                from_point: read_point(self.row),
                to_point: write_point(self.row),
                frequency: self.frequency,
                kind: LinkKind::Copy,
                apart,
            });
        }
        self.touch(to, Access::WRITE | Access::IN_REGISTER, None);
    }

    #[inline(always)]
    fn touch(&mut self, index: u32, access: Access, hint: Option<Reg>) {
        let what = Use { row: self.row, access, hint };
        let (range, newest) = (what.range(), self.values.uses.len() as u32);
        let value = &mut self.values[index];
        let (previous, life) = (value.last_use, value.life);
        value.life.end = life.end.max(range.end);
        value.reads += u32::from(what.has(Access::READ));
        if life.end > read_point(self.row) {
            self.values.uses[previous as usize].what.access |= access;
            return;
        }
        value.cost += self.frequency;
        value.last_use = newest;
        if hint.is_some() {
            value.hint.add(hint, self.frequency);
        }
        if life.end == 0 {
            value.life.start = range.start;
            self.values.defined.push(index);
        } else if life.start < self.block_start {
            value.traits |= Traits::GLOBAL;
        }
        self.values.uses.push(ChainedUse { what, previous });
    }

    #[inline]
    fn read_physical(&mut self, reg: Reg) {
        if self.classes.reserved.contains(reg) {
            return;
        }
        let (here, block_start) = (read_point(self.row), self.block_start);
        self.matrix.each_unit(reg, |matrix, unit| {
            let start = self.unmarked[unit].clamp(block_start, here);
            self.unmarked[unit] = self.unmarked[unit].max(here);
            bits::fill(matrix.lane_mut(unit), Range { start, end: here + 1 });
        });
    }

    #[inline]
    fn write_physical(&mut self, reg: Reg, range: Range) {
        self.matrix.each_unit(reg, |matrix, unit| {
            self.unmarked[unit] = range.start;
            bits::fill(matrix.lane_mut(unit), range);
        });
    }

    /// Links the phis of a block to their inputs, once all values are known.
    fn phi_inputs(&mut self, position: u32) {
        let block = *self.line.block(position);
        let insts = self.function[block.id].insts.iter();
        for phi in insts.take_while(|inst| inst.is(Generic::Phi)) {
            let operands = &self.function.operands[phi];
            let Some(to) = operands[0].reg().and_then(Register::virtual_index) else { continue };
            if self.values[to as u32].leader != to as u32 {
                continue;
            }
            for input in operands[1..].chunks_exact(2) {
                if let (Some(reg), Some(from)) = (input[0].reg(), input[1].block())
                    && self.line.position(from) != NONE
                {
                    self.phi_input(to as u32, reg, self.line.position(from), position);
                }
            }
        }
    }

    fn phi_input(&mut self, to: u32, input: Register, from_block: u32, to_block: u32) {
        let kind = match self.line.edge_site(self.function, from_block, to_block) {
            EdgeSite::Nowhere if self.values[to].is(Traits::PINNED) => LinkKind::IsolatedEdge,
            EdgeSite::Nowhere => LinkKind::RigidEdge,
            _ => LinkKind::Edge,
        };
        let frequency = self.line.edge_frequency(self.function, from_block, to_block);
        let source = *self.line.block(from_block);
        let from = match self.values.family_of(input) {
            None => Source::Reserved(Reg(input.code() as u8)),
            Some(from) => {
                let value = self.values[from];
                let recipe = self.values.recipes.get(value.recipe as usize);
                if recipe.is_some_and(|recipe| recipe.inst.is(Generic::ImplicitDef)) {
                    return;
                }
                // A constant is made on the edge, so it takes no register on the other ways out.
                if self.is_cheaper_recomputed(
                    from,
                    self.classes.get(self.values[to].class).allocatable,
                ) && kind == LinkKind::Edge
                {
                    Source::Recipe(value.recipe)
                } else {
                    self.read_on_edge(from, from_block);
                    Source::Value(from)
                }
            }
        };
        let (from_point, to_point) = (source.last(), self.line.block(to_block).start());
        self.values.links.push(Link {
            from,
            to,
            from_point,
            to_point,
            frequency,
            kind,
            apart: false,
        });
    }

    fn read_on_edge(&mut self, index: u32, from_block: u32) {
        let block = self.line.block(from_block);
        let newest = self.values.uses.len() as u32;
        let value = &mut self.values[index];
        value.reads += 1;
        value.life.end = value.life.end.max(block.end());
        if value.life.start < block.start() {
            value.traits |= Traits::GLOBAL;
        }
        let previous = std::mem::replace(&mut value.last_use, newest);
        let what = Use { row: block.exit, access: Access::EDGE, hint: None };
        self.values.uses.push(ChainedUse { what, previous });
    }
}
