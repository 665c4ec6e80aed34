//! Rewrites a block so that its words name the pairs that hold them, and so that each operand of a
//! small class has a copy of its own.

use dagsmith_desc::{Generic, Kind, Machine, Pairs, RegClass, generic};
use dagsmith_mir::{BlockId, MachineFunction, MachineInst, Operand, RegOperand, Register, Role};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::lanes::{Lanes, Survey};
use super::{Pairing, Place};
use crate::model::VReg;

/// What happens to a group before an instruction.
#[derive(Clone, Copy)]
enum Event {
    /// Its pair is copied from another.
    CopyPair(Register),
    /// This word is copied into this half.
    CopyWord(u8, Register),
}

struct BlockRewriter<'a> {
    machine: &'a Machine,
    pairs: &'a Pairs,
    function: &'a mut MachineFunction,
    survey: &'a Survey,
    lanes: Lanes,
    pairing: &'a mut Pairing,
    insts: Vec<MachineInst>,
    /// The instruction that is being rewritten.
    current: MachineInst,
    /// The half in which each word of a lane is computed.
    lane_places: FxHashMap<Register, Place>,
    /// The words that were copied into a lane which has not changed them yet. Reading them there
    /// lets the source die.
    copies: FxHashMap<Register, Place>,
    /// The pairs of groups that hold anything yet.
    written: FxHashSet<Register>,
}

pub(super) fn rewrite_block(
    machine: &Machine,
    function: &mut MachineFunction,
    survey: &Survey,
    block: BlockId,
    mut lanes: Lanes,
    pairing: &mut Pairing,
    pinned: &mut Vec<VReg>,
) {
    let pairs = machine.pairs().expect("the machine has pairs");
    let old = std::mem::take(&mut function[block].insts);
    let Some(&current) = old.first() else { return };
    let groups = std::mem::take(&mut lanes.groups);
    let mut out = BlockRewriter {
        machine,
        pairs,
        function,
        survey,
        lanes,
        pairing,
        insts: Vec::with_capacity(old.len()),
        current,
        lane_places: FxHashMap::default(),
        copies: FxHashMap::default(),
        written: FxHashSet::default(),
    };
    let mut events = Vec::new();
    let mut ends = FxHashMap::default();
    for group in &groups {
        let pair = out.function.new_vreg(group.class, pairs.ty);
        pinned.extend(VReg::of(pair));
        for (lane, half) in group.lanes.iter().zip(0..) {
            out.lane_places.extend(lane.words.iter().map(|&word| (word, Place::half(pair, half))));
            if let (None, Some(word)) = (group.source(), lane.source) {
                events.push((lane.start, pair, group, Event::CopyWord(half, word)));
            }
        }
        let start = group.lanes[0].start.min(group.lanes[1].start);
        events.extend(group.source().map(|from| (start, pair, group, Event::CopyPair(from))));
        ends.extend(group.end.map(|end| (end, (pair, group))));
    }
    events.sort_by_key(|event| event.0);
    let mut events = events.into_iter().peekable();
    for (index, inst) in old.into_iter().enumerate() {
        out.current = inst;
        while let Some((_, pair, group, event)) = events.next_if(|event| event.0 == index) {
            out.fill(pair, group.lanes.each_ref().map(|lane| lane.source), event);
        }
        if let Some(&(pair, group)) = ends.get(&index) {
            out.end_group(pair, group.lanes.each_ref().map(|lane| lane.words.last().copied()));
        } else if !out.lanes.is_dropped[index] {
            out.rewrite();
        }
    }
    out.function[block].insts = out.insts;
}

impl BlockRewriter<'_> {
    /// Copies into the pair of a group whose lanes have these `sources`.
    fn fill(&mut self, pair: Register, sources: [Option<Register>; 2], event: Event) {
        match event {
            Event::CopyPair(from) => {
                self.copy(Place::whole(pair), Place::whole(from));
                self.written.insert(pair);
                let halves = sources.into_iter().zip(0..);
                self.copies.extend(
                    halves.filter_map(|(word, half)| Some((word?, Place::half(pair, half)))),
                );
            }
            Event::CopyWord(1, word)
                if self.written.contains(&pair)
                    && self.survey.get(word).is_some_and(|it| it.is_undefined) => {}
            Event::CopyWord(half, word) => {
                self.copy(Place::half(pair, half), self.place_of(word));
                if word.is_virtual() {
                    self.copies.insert(word, Place::half(pair, half));
                }
            }
        }
    }

    /// Replaces the `PAIR` that ends a group whose lanes end in these `words`.
    fn end_group(&mut self, pair: Register, words: [Option<Register>; 2]) {
        let result = self.reg(0);
        if self.function.tracker.is_some() {
            self.track_pair(pair);
        }
        self.copy(Place::whole(result), Place::whole(pair));
        self.inherit();
        self.copies.retain(|_, place| place.reg != pair);
        let halves = words.into_iter().zip(0..);
        self.lane_places
            .extend(halves.filter_map(|(word, half)| Some((word?, Place::half(result, half)))));
    }

    /// The copy that ends a group is dropped, so its last write is noted as defining the value.
    fn track_pair(&mut self, pair: Register) {
        const WINDOW: usize = 32;
        let operands = &mut self.function.operands;
        let written = |inst: &MachineInst| {
            Some((*inst, operands[inst].iter().position(|it| it.defined() == Some(pair))?))
        };
        if let Some((last, index)) = self.insts.iter().rev().take(WINDOW).find_map(written) {
            operands.complete_pair(&last, index, &self.current);
        }
    }

    fn reg(&self, index: usize) -> Register {
        self.function.operands[&self.current][index].reg().expect("it is a register")
    }

    /// Has the last instruction stand for the current one.
    fn inherit(&mut self) {
        self.function.operands.inherit(self.insts.last().expect("one was made"), &self.current);
    }

    /// Where the value of `reg` is best read.
    fn place_of(&self, reg: Register) -> Place {
        let word = self.lanes.original(reg);
        let places = [&self.copies, &self.lane_places, &self.lanes.in_pairs];
        places.iter().find_map(|places| places.get(&word)).copied().unwrap_or(Place::whole(word))
    }

    /// Where the result `reg` is written.
    fn destination(&self, reg: Register) -> Place {
        self.lane_places.get(&reg).copied().unwrap_or(Place::whole(reg))
    }

    fn copy(&mut self, to: Place, from: Place) {
        let origin = self.current.origin;
        if to.half.is_none() && from.half.is_none() {
            let vreg = self.function.vreg(to.reg).or(self.function.vreg(from.reg));
            let ty = vreg.map_or(self.current.ty, |vreg| vreg.ty);
            let copy = self.function.operands.copy(ty, to.reg, from.reg, origin);
            return self.insts.push(copy);
        }
        let operands = [Operand::write(to.reg), Operand::read(from.reg)];
        let mut part = self.function.operands.exact_inst(&generic::PART, &operands, origin);
        part.ty = self.machine.word();
        self.pairing.moves.push([to, from]);
        self.push(part, &[(0, to), (1, from)]);
    }

    /// Appends `inst`, with these places for some of its operands.
    fn push(&mut self, mut inst: MachineInst, places: &[(usize, Place)]) {
        let mut kept = SmallVec::<[Operand; 2]>::new();
        for &(index, place) in places {
            let Operand::Reg(operand) = &mut self.function.operands[&inst][index] else { continue };
            operand.reg = place.reg;
            if operand.role != Role::Use && place.half.is_some() {
                self.copies.retain(|_, copy| *copy != place);
                // The other half must survive.
                if self.written.contains(&place.reg) {
                    kept.push(Operand::read(place.reg));
                }
            }
        }
        let operands = &self.function.operands[&inst];
        let halves = places.iter().filter(|(_, place)| place.half.is_some());
        self.written.extend(halves.clone().filter_map(|&(index, _)| operands[index].defined()));
        if !kept.is_empty() {
            self.function.operands.append(&mut inst, &kept);
        }
        self.pairing
            .halves
            .extend(halves.filter_map(|&(index, place)| Some((inst, index, place.half?))));
        self.insts.push(inst);
    }

    fn rewrite(&mut self) {
        let inst = self.current;
        let from = match inst.desc.generic {
            Some(Generic::Phi) => return self.insts.push(inst),
            Some(Generic::Copy) => self.place_of(self.reg(1)),
            Some(Generic::Part) => {
                let half = self.function.operands[&inst][2].imm().unwrap_or(0);
                Place::half(self.lanes.original(self.reg(1)), half as u8)
            }
            _ => return self.rewrite_operands(),
        };
        let to = self.destination(self.reg(0));
        if to.half.is_none() && from.half.is_none() {
            return self.push(inst, &[(1, from)]);
        }
        self.copy(to, from);
        self.inherit();
    }

    /// The class of the registers that an operand of the current instruction may be.
    fn class_of_operand(&self, index: usize, reg: Register) -> &'static RegClass {
        match self.current.desc.form.operands.get(index).map(|declared| declared.kind) {
            Some(Kind::Reg(class)) => class,
            _ => self.survey.get(reg).expect("selection has made the register").class,
        }
    }

    fn rewrite_operands(&mut self) {
        let inst = self.current;
        let operands = self.function.operands[&inst].iter().enumerate();
        let virtuals: SmallVec<[(usize, RegOperand); 6]> = operands
            .filter_map(|(index, operand)| match *operand {
                Operand::Reg(operand) if operand.reg.is_virtual() => Some((index, operand)),
                _ => None,
            })
            .collect();
        let mut places = SmallVec::<[(usize, Place); 6]>::new();
        let mut results = SmallVec::<[[Register; 2]; 2]>::new();
        // The copies of words that are about to be overwritten, which other operands may read too.
        let mut overwritten = SmallVec::<[(Place, Register); 2]>::new();
        for &(index, output) in virtuals.iter().filter(|(_, operand)| operand.role != Role::Use) {
            let mut place = self.destination(output.reg);
            let class = self.class_of_operand(index, output.reg);
            let own = self.function.vreg(output.reg).expect("it is virtual");
            if place.half.is_none()
                && (output.tied.is_some() || !self.machine.class_covers(class, own.class))
            {
                place = Place::whole(self.function.new_vreg(class, own.ty));
                results.push([output.reg, place.reg]);
            }
            places.push((index, place));
            let Some(input) = output.tied.map(usize::from) else { continue };
            let source = self.place_of(self.reg(input));
            if place.half.is_none() && source.half.is_some() {
                let copy = self.function.new_vreg(class, own.ty);
                self.copy(Place::whole(copy), source);
                overwritten.push((source, copy));
                place = Place::whole(copy);
            } else if place.half.is_none() {
                place = source;
            }
            places.push((input, place));
        }
        for &(index, input) in &virtuals {
            if places.iter().all(|&(done, _)| done != index) {
                let place = self.place_of(input.reg);
                let copy = overwritten.iter().find(|&&(source, _)| source == place);
                let place = copy.map_or(place, |&(_, copy)| Place::whole(copy));
                places.push((index, self.fit(place, self.class_of_operand(index, input.reg))));
            }
        }
        self.push(inst, &places);
        for [result, written] in results {
            self.copy(Place::whole(result), Place::whole(written));
        }
    }

    /// `place`, or a copy of it whose registers are all in `class`.
    fn fit(&mut self, place: Place, class: &'static RegClass) -> Place {
        let Some(own) = self.function.vreg(place.reg) else { return place };
        let mut ty = own.ty;
        if let Some(half) = place.half.map(usize::from) {
            if self.pairs.words_of(own.class, half).is_some_and(|words| class.members.covers(words))
            {
                return place;
            }
            // A copy of the whole pair is one that the coalescer can remove.
            let mut allowed = [dagsmith_desc::RegSet(u128::MAX); 2];
            allowed[half] = class.members;
            if let Some(narrow) =
                self.pairs.class_within(allowed).filter(|_| !self.written.contains(&place.reg))
            {
                let copy = self.function.new_vreg(narrow, ty);
                self.copy(Place::whole(copy), Place::whole(place.reg));
                return Place { reg: copy, ..place };
            }
            ty = self.machine.word();
        } else if self.machine.class_covers(class, own.class) {
            return place;
        }
        // One copy of a pointer serves all accesses of the block, if it suits them all.
        let smallest = self.lanes.smallest_classes.get(&self.lanes.original(place.reg)).copied();
        let class = smallest
            .filter(|&it| ty == self.pairs.ty && self.machine.class_covers(class, it))
            .unwrap_or(class);
        let copy = Place::whole(self.function.new_vreg(class, ty));
        self.copy(copy, place);
        copy
    }
}
