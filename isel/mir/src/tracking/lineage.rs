//! The IR behind each machine instruction and virtual register, at any stage, for people to look at.

use dagsmith_desc::{Generic, Machine};
use dagsmith_ir::cfg::Cfg;
use dagsmith_ir::{Block, Body, Op};
use rustc_hash::FxHashMap;

use super::flow::moves_of;
use super::{Contents, Flow, Note, Phase, Place, Source, naming};
use crate::{BlockId, InstId, MachineFunction, MachineInst, Operand, Origin, Register, Stage};

/// An IR instruction without code is traced into no more users than this.
const MAX_HOSTS: usize = 8;

/// The IR behind one machine instruction. An [`Origin`] here may be an argument too.
#[derive(Clone, Default, Debug)]
#[non_exhaustive]
pub struct InstLineage {
    /// The instructions whose work it does: its origin, and then those that are folded, fused or
    /// merged into it. The allocator's moves and the prologue have none.
    pub implements: Vec<Origin>,
    /// The values that it defines or moves. The move for a phi has the input and the phi.
    pub writes: Vec<Origin>,
    /// The values that its register operands hold.
    pub reads: Vec<Origin>,
    /// Whether it is, or was, a copy, a spill or a reload.
    pub is_move: bool,
    /// The oldest instruction that it was lowered, copied or fused from.
    pub ancestor: Option<InstId>,
}

/// The IR behind a function as it stands.
#[derive(Default, Debug)]
pub struct Lineage {
    /// By block, and by index in that.
    insts: Vec<Vec<InstLineage>>,
    /// The datum of each virtual register.
    data: Vec<Register>,
    by_register: FxHashMap<Register, Vec<Origin>>,
    by_datum: FxHashMap<Register, Vec<Origin>>,
}

impl Lineage {
    /// Works out the lineage of `function`. If that is not tracked, there are only origins.
    pub fn new(machine: &Machine, body: &Body, function: &MachineFunction) -> Lineage {
        let mut lineage =
            Lineage { insts: vec![Vec::new(); function.blocks.len()], ..Lineage::default() };
        lineage.index_bindings(function);
        for &block in &function.layout {
            let insts = function[block].insts.iter();
            lineage.insts[block.index()] = insts.map(|inst| noted(function, inst)).collect();
        }
        match function.stage {
            Stage::Ssa => lineage.read_registers(function),
            _ => lineage.follow_data(machine, function),
        }
        lineage.place_codeless(body);
        for inst in lineage.insts.iter_mut().flatten() {
            for list in [&mut inst.implements, &mut inst.writes, &mut inst.reads] {
                let mut seen = rustc_hash::FxHashSet::from_iter([Origin::NONE]);
                list.retain(|&origin| seen.insert(origin));
            }
        }
        lineage
    }

    /// The instruction at `index` in `block`.
    pub fn of(&self, block: BlockId, index: usize) -> &InstLineage {
        &self.insts[block.index()][index]
    }

    /// The values that a virtual register holds, or held before allocation.
    pub fn values_in(&self, vreg: Register) -> &[Origin] {
        let datum = || self.data.get(vreg.virtual_index()?);
        let values = self.by_register.get(&vreg).or_else(|| self.by_datum.get(datum()?));
        values.map_or(&[], Vec::as_slice)
    }

    fn index_bindings(&mut self, function: &MachineFunction) {
        let Some(tracker) = &function.tracker else { return };
        self.data = match function.stage {
            Stage::Ssa => naming::resolve(naming::copy_sources(function)),
            _ => tracker.data.clone(),
        };
        for binding in &tracker.bindings {
            let register = match binding.source {
                Source::Register(at) => function.operands.loose(at).reg(),
                Source::Entry(reg) => Some(reg.into()),
                _ => None,
            };
            let Some(register) = register else { continue };
            let datum = register.virtual_index().map_or(register, |index| self.data[index]);
            let value = Origin::of(binding.value);
            self.by_register.entry(register).or_default().push(value);
            self.by_datum.entry(datum).or_default().push(value);
        }
        for values in self.by_register.values_mut().chain(self.by_datum.values_mut()) {
            values.sort_unstable();
            values.dedup();
        }
    }

    fn read_registers(&mut self, function: &MachineFunction) {
        for &block in &function.layout {
            for (index, inst) in function[block].insts.iter().enumerate() {
                let values = |register: fn(&Operand) -> Option<Register>| {
                    let registers = function.operands[inst].iter().filter_map(register);
                    let held = registers.filter(|reg| reg.is_virtual());
                    held.flat_map(|reg| self.values_in(reg)).copied().collect::<Vec<_>>()
                };
                let reads = values(Operand::used);
                let mut writes = values(Operand::defined);
                if inst.is(Generic::Copy) {
                    writes.extend(&reads);
                }
                let own = &mut self.insts[block.index()][index];
                own.reads = reads;
                own.writes = writes;
            }
        }
    }

    fn follow_data(&mut self, machine: &Machine, function: &MachineFunction) {
        let flow = Flow::new(machine, function, |_| true);
        let mut walk = flow.walk();
        let mut points = 0..;
        for &block in &function.layout {
            walk.enter(block);
            // The last instruction to write each place, if it computes nothing from other values.
            let mut moved_by = FxHashMap::default();
            for ((index, inst), point) in function[block].insts.iter().enumerate().zip(&mut points)
            {
                let operands = &function.operands[inst];
                let registers = |pick: fn(&Operand) -> Option<Register>| {
                    operands.iter().filter_map(move |it| pick(it)?.physical().map(Place::Register))
                };
                walk.advance(point, Phase::Before);
                let reads = self.values_at(walk.contents(), registers(Operand::used));
                walk.advance(point, Phase::After);
                let targets = moves_of(function, inst).map(|each| each.to);
                let written: Vec<Place> = registers(Operand::defined).chain(targets).collect();
                let writes = self.values_at(walk.contents(), written.iter().copied());
                let own = &mut self.insts[block.index()][index];
                for place in written {
                    let mover = (own.is_move || reads.is_empty()).then_some(index);
                    moved_by.insert(place, mover);
                }
                own.reads = reads;
                own.writes = writes;
            }
            for edge in &function[block].successors {
                for &(datum, place) in flow.starting_in(edge.to) {
                    if let Some(&Some(index)) = moved_by.get(&place) {
                        let own = &mut self.insts[block.index()][index];
                        own.writes.extend(self.by_datum.get(&datum).into_iter().flatten());
                        if own.is_move {
                            own.implements.clear();
                        }
                    }
                }
            }
        }
    }

    fn values_at(&self, contents: &Contents, places: impl Iterator<Item = Place>) -> Vec<Origin> {
        let facts = places.flat_map(|place| contents.held_in(place));
        facts.filter_map(|fact| self.by_datum.get(&fact.datum)).flatten().copied().collect()
    }

    /// Credits each IR instruction that shows nowhere to the code of its nearest users that have any.
    fn place_codeless(&mut self, body: &Body) {
        let mut has_code = vec![false; body.value_count()];
        let mut is_written = has_code.clone();
        for inst in self.insts.iter().flatten() {
            for (origins, marks) in
                [(&inst.implements, &mut has_code), (&inst.writes, &mut is_written)]
            {
                for origin in origins {
                    if let Some(mark) = marks.get_mut(origin.0 as usize) {
                        *mark = true;
                    }
                }
            }
        }
        let mut cfg = Cfg::default();
        cfg.compute(body.block_count(), 0, |block| {
            body.successors(Block::from_index(block as usize)).iter().map(|to| to.index() as u32)
        });
        let mut hosts = vec![Vec::new(); body.value_count()];
        let mut guests: FxHashMap<Origin, Vec<Origin>> = FxHashMap::default();
        for &block in cfg.reverse_post_order().iter().rev() {
            for &inst in body.insts(Block::from_index(block as usize)).iter().rev() {
                let mut own = std::mem::take(&mut hosts[inst.index()]);
                if has_code[inst.index()] {
                    own = vec![Origin::of(inst)];
                } else if !is_written[inst.index()] && body.op(inst) != Some(Op::Phi) {
                    if body.op(inst) == Some(Op::Ret) {
                        own = tail_calls(body, &cfg, block);
                    }
                    for &host in &own {
                        guests.entry(host).or_default().push(Origin::of(inst));
                    }
                }
                for operand in body.operands(inst) {
                    let known = &mut hosts[operand.index()];
                    known.extend(&own);
                    known.sort_unstable();
                    known.dedup();
                    known.truncate(MAX_HOSTS);
                }
            }
        }
        for inst in self.insts.iter_mut().flatten() {
            let more = inst.implements.iter().filter_map(|host| guests.get(host));
            let more: Vec<Origin> = more.flatten().copied().collect();
            inst.implements.extend(more);
        }
    }
}

/// The calls that return in place of the `ret` of `block`, which has no code: the block's last, or
/// else those of its predecessors.
fn tail_calls(body: &Body, cfg: &Cfg, block: u32) -> Vec<Origin> {
    let last_call = |block: u32| {
        let mut insts = body.insts(Block::from_index(block as usize)).iter().copied();
        insts.rfind(|&inst| body.op(inst) == Some(Op::Call)).map(Origin::of)
    };
    match last_call(block) {
        Some(call) => vec![call],
        None => cfg.predecessors(block).iter().filter_map(|&source| last_call(source)).collect(),
    }
}

/// What the origin and the notes of `inst` say.
fn noted(function: &MachineFunction, inst: &MachineInst) -> InstLineage {
    let mut own = InstLineage { implements: vec![inst.origin], ..InstLineage::default() };
    for note in function.operands.notes(inst) {
        match note {
            Note::Folds(origin) | Note::Absorbs(origin) | Note::MergedWith(origin) => {
                own.implements.push(origin);
            }
            Note::Descends(id) => own.ancestor = Some(own.ancestor.map_or(id, |it| it.min(id))),
            Note::Moves(_) | Note::OpensBlock | Note::DisplacesBase(_) => {}
        }
    }
    own.is_move = inst.is(Generic::Copy);
    // The allocator gives its moves the origin of whatever follows them.
    let had_copies =
        |tracker: &super::Tracker| tracker.copy_origins.binary_search(&inst.origin).is_ok();
    for each in moves_of(function, inst).filter(|each| each.from.is_some()) {
        own.is_move = true;
        let is_copy =
            matches!((each.from, each.to), (Some(Place::Register(_)), Place::Register(_)));
        if function.stage != Stage::Ssa
            && !(is_copy && function.tracker.as_deref().is_none_or(had_copies))
        {
            own.implements.clear();
        }
    }
    own
}
