//! Finds the words of a block that can be computed in the half of a pair.
//!
//! A *lane* is a run of words that take turns in one register: each is the last to read the one
//! before, and is tied to it. Two lanes make a *group*, which gets a pair, if a `PAIR` joins their
//! last words, or if they start from the two halves of another pair.

use dagsmith_desc::{
    Effects, Expr, Generic, Inst, Kind, Machine, Op, OpTraits, RegClass, RegSet, Ty,
};
use dagsmith_mir::{
    BlockId, InstFlags, MachineFunction, MachineInst, Operand, RegOperand, Register, Role,
};
use rustc_hash::FxHashMap;

use super::Place;

/// What is known about each virtual register that selection has made.
pub(super) struct Survey(Vec<Summary>);

#[derive(Clone, Copy)]
pub(super) struct Summary {
    /// The class that selection gave it.
    pub class: &'static RegClass,
    block: BlockId,
    reads: u32,
    /// Whether a phi or another block reads it.
    escapes: bool,
    /// Whether it is computed from no register, and so can be computed again.
    pub is_constant: bool,
    pub is_undefined: bool,
}

impl Survey {
    /// Also gives each word and pair but the constants the largest class of its type.
    pub fn of(machine: &Machine, function: &mut MachineFunction) -> Survey {
        let blank = |vreg: &dagsmith_mir::VirtualReg| Summary {
            class: vreg.class,
            block: BlockId(0),
            reads: 0,
            escapes: false,
            is_constant: false,
            is_undefined: false,
        };
        let mut all: Vec<Summary> = function.vregs.iter().map(blank).collect();
        let insts = || {
            let of_block =
                |&block: &BlockId| function[block].insts.iter().map(move |inst| (block, inst));
            function.layout.iter().flat_map(of_block)
        };
        for (block, inst) in insts() {
            let operands = &function.operands[inst];
            let is_fixed = |operand: &Operand| {
                operand
                    .reg()
                    .is_none_or(|reg| reg.physical().is_some_and(|reg| machine.is_constant(reg)))
            };
            for index in operands.iter().filter_map(|operand| operand.defined()?.virtual_index()) {
                all[index].block = block;
                all[index].is_constant = inst.is_pure() && operands[1..].iter().all(is_fixed);
                all[index].is_undefined = inst.is(Generic::ImplicitDef);
            }
        }
        for (block, inst) in insts() {
            for index in function.operands[inst].iter().filter_map(|it| it.used()?.virtual_index())
            {
                all[index].reads += 1;
                all[index].escapes |= all[index].block != block || inst.is(Generic::Phi);
            }
        }
        for (vreg, summary) in function.vregs.iter_mut().zip(&all) {
            // The class of a constant may have wide registers without parts, where no word has a name.
            let lacks_words = machine.pairs().is_some_and(|pairs| {
                pairs.ty == vreg.ty && pairs.words_of(vreg.class, 0).is_none()
            });
            if vreg.ty.is_int() && (!summary.is_constant || lacks_words) {
                vreg.class = machine.class_for(vreg.ty).unwrap_or(vreg.class);
            }
        }
        Survey(all)
    }

    pub fn get(&self, reg: Register) -> Option<&Summary> {
        self.0.get(reg.virtual_index()?)
    }

    fn escapes(&self, reg: Register) -> bool {
        self.get(reg).is_none_or(|summary| summary.escapes)
    }
}

pub(super) struct Lane {
    /// The index of the instruction that first writes it.
    pub start: usize,
    /// The word that must be copied into it before that.
    pub source: Option<Register>,
    /// The half of a pair in which that word is.
    origin: Option<Place>,
    /// The registers that all of its operands allow.
    allowed: RegSet,
    pub words: Vec<Register>,
}

pub(super) struct Group {
    pub lanes: [Lane; 2],
    pub class: &'static RegClass,
    /// The index of the `PAIR` that ends it.
    pub end: Option<usize>,
}

impl Group {
    /// The pair whose two halves it starts with.
    pub fn source(&self) -> Option<Register> {
        let [low, high] = [self.lanes[0].origin?, self.lanes[1].origin?];
        ([low, high] == [0, 1].map(|half| Place::half(low.reg, half))).then_some(low.reg)
    }
}

/// The words of one block.
#[derive(Default)]
pub(super) struct Lanes {
    /// For a copy, the first register that holds the same.
    originals: FxHashMap<Register, Register>,
    /// The words that are read where they are, in a pair.
    pub in_pairs: FxHashMap<Register, Place>,
    /// For each instruction, whether it only gave a value another name.
    pub is_dropped: Vec<bool>,
    pub groups: Vec<Group>,
    /// For a pair through which the block accesses memory, the smallest class that an access takes.
    pub smallest_classes: FxHashMap<Register, &'static RegClass>,
}

impl Lanes {
    pub fn original(&self, reg: Register) -> Register {
        self.originals.get(&reg).copied().unwrap_or(reg)
    }
}

struct Finder<'a> {
    machine: &'a Machine,
    survey: &'a Survey,
    found: Lanes,
    /// For each instruction, the number of calls before it. No lane crosses one.
    regions: Vec<u32>,
    /// For each original word, the index of its last reader.
    last_reads: FxHashMap<Register, usize>,
    /// How often the block reads each word, and takes each pair apart.
    local_reads: FxHashMap<Register, u32>,
    /// `found.in_pairs`, and the words that a `PAIR` so far has put in one.
    origins: FxHashMap<Register, Place>,
    lanes: Vec<Option<Lane>>,
    /// The lane of each word that is the last of one so far.
    open: FxHashMap<Register, usize>,
}

/// Also swaps the inputs of instructions, where the other one is better to overwrite.
pub(super) fn find(
    machine: &Machine,
    function: &mut MachineFunction,
    survey: &Survey,
    block: BlockId,
) -> Lanes {
    let mut finder = Finder {
        machine,
        survey,
        found: Lanes::default(),
        regions: Vec::new(),
        last_reads: FxHashMap::default(),
        local_reads: FxHashMap::default(),
        origins: FxHashMap::default(),
        lanes: Vec::new(),
        open: FxHashMap::default(),
    };
    finder.name_words(function, block);
    finder.origins = finder.found.in_pairs.clone();
    for index in 0..function[block].insts.len() {
        let inst = function[block].insts[index];
        if inst.is(Generic::Pair) {
            finder.join(index, &function.operands[&inst]);
        } else if !finder.found.is_dropped[index] {
            finder.commute(function, block, index, &inst);
            finder.extend(function, index, &inst);
        }
    }
    finder.join_by_origin();
    finder.found
}

impl Finder<'_> {
    fn is_word(&self, function: &MachineFunction, reg: Register) -> bool {
        function.vreg(reg).is_some_and(|vreg| vreg.ty == self.machine.word())
    }

    /// Sees through copies, and finds where each word is read last.
    fn name_words(&mut self, function: &MachineFunction, block: BlockId) {
        let mut halves = FxHashMap::<Place, Register>::default();
        let mut parts = Vec::new();
        let mut calls = 0;
        for (index, inst) in function[block].insts.iter().enumerate() {
            let operands = &function.operands[inst];
            let reg = |at: usize| operands[at].reg().expect("it is a register");
            let mut is_renaming = false;
            match inst.desc.generic {
                Some(Generic::Copy)
                    if function.vreg(reg(0)).is_some_and(|to| {
                        Some(to.ty) == function.vreg(reg(1)).map(|from| from.ty)
                    }) && !inst.flags.contains(InstFlags::APART) =>
                {
                    self.found.originals.insert(reg(0), self.found.original(reg(1)));
                    is_renaming = true;
                }
                Some(Generic::Part) => {
                    let place = Place::half(
                        self.found.original(reg(1)),
                        operands[2].imm().unwrap_or(0) as u8,
                    );
                    if let Some(&known) =
                        halves.get(&place).filter(|_| !self.survey.escapes(reg(0)))
                    {
                        self.found.originals.insert(reg(0), known);
                        is_renaming = true;
                    } else if !self.survey.escapes(reg(0)) && reg(1).is_virtual() {
                        halves.insert(place, reg(0));
                        parts.push((index, reg(0), place));
                    }
                }
                Some(Generic::Pair) => {
                    for half in (0..2).filter(|&half| reg(half + 1).is_virtual()) {
                        halves.insert(
                            Place::half(reg(0), half as u8),
                            self.found.original(reg(half + 1)),
                        );
                    }
                }
                _ => {}
            }
            let is_dropped = is_renaming && !self.survey.escapes(reg(0));
            for used in operands.iter().filter_map(Operand::used) {
                if self.is_word(function, used) || inst.is(Generic::Part) {
                    *self.local_reads.entry(used).or_default() += 1;
                }
                if !is_dropped {
                    self.last_reads.insert(self.found.original(used), index);
                }
            }
            self.note_addresses(inst, operands);
            self.found.is_dropped.push(is_dropped);
            self.regions.push(calls);
            calls += u32::from(inst.has(Effects::CALL) || inst.is(Generic::InlineAsm));
        }
        for (index, word, place) in parts {
            // One word is cheaper to keep across a call than its pair.
            let other = Place { half: place.half.map(|half| 1 - half), ..place };
            if halves.contains_key(&other) || !self.crosses_call(index, word) {
                self.found.in_pairs.insert(word, place);
                self.found.is_dropped[index] = true;
            }
        }
    }

    fn note_addresses(&mut self, inst: &MachineInst, operands: &[Operand]) {
        let declared =
            inst.desc.form.operands.iter().filter(|_| inst.has(Effects::LOADS | Effects::STORES));
        for (declared, operand) in declared.zip(operands) {
            if let (Kind::Reg(class), Some(reg)) = (declared.kind, operand.used()) {
                let known =
                    self.found.smallest_classes.entry(self.found.original(reg)).or_insert(class);
                *known = std::cmp::min_by_key(*known, class, |class| class.order.len());
            }
        }
    }

    fn crosses_call(&self, from: usize, word: Register) -> bool {
        self.last_reads.get(&word).is_some_and(|&last| self.regions[last] != self.regions[from])
    }

    /// The lane that `word` ends, if it can go on at the instruction `index`.
    fn take_open(&mut self, word: Register, index: usize) -> Option<usize> {
        let start = self.lanes[*self.open.get(&word)?].as_ref()?.start;
        (self.regions[start] == self.regions[index]).then(|| self.open.remove(&word))?
    }

    fn new_lane(&self, start: usize, source: Option<Register>) -> Lane {
        let origin = source.and_then(|word| self.origins.get(&word).copied());
        Lane { start, source, origin, allowed: RegSet(u128::MAX), words: Vec::new() }
    }

    fn commute(
        &self,
        function: &mut MachineFunction,
        block: BlockId,
        index: usize,
        inst: &MachineInst,
    ) {
        let tie = |operand: &Operand| if let Operand::Reg(it) = operand { it.tied } else { None };
        let Some(tied) = function.operands[inst].iter().find_map(tie).map(usize::from) else {
            return;
        };
        let other = match symmetric_inputs(inst.desc) {
            Some([first, second]) if first == tied => second,
            Some([first, second]) if second == tied => first,
            _ => return,
        };
        // Reasons to overwrite an operand, strongest first.
        let reasons = |at: usize| {
            let word = self.found.original(function.operands[inst][at].used()?);
            let origin = self.origins.get(&word);
            let holder = origin.map_or(word, |place| place.reg);
            let summary = self.survey.get(holder)?;
            let dies = self.last_reads.get(&word) == Some(&index)
                && self.local_reads.get(&holder) == Some(&summary.reads)
                && function[summary.block].loop_depth == function[block].loop_depth;
            let lane = self.open.get(&word).and_then(|&lane| self.lanes[lane].as_ref());
            Some((dies, origin.is_some() || lane.is_some_and(|lane| lane.origin.is_some())))
        };
        if reasons(tied).zip(reasons(other)).is_some_and(|(tied, other)| other > tied) {
            function.operands[inst].swap(tied, other);
        }
    }

    /// Puts each word that an instruction writes in a lane.
    fn extend(&mut self, function: &MachineFunction, index: usize, inst: &MachineInst) {
        let operands = &function.operands[inst];
        let allowed = |at: usize| match inst.desc.form.operands.get(at).map(|it| it.kind) {
            Some(Kind::Reg(class)) => class.members,
            _ => RegSet(u128::MAX),
        };
        for (at, operand) in operands.iter().enumerate() {
            if let Some(&lane) =
                operand.used().and_then(|reg| self.open.get(&self.found.original(reg)))
                && let Some(lane) = &mut self.lanes[lane]
            {
                lane.allowed &= allowed(at);
            }
        }
        let is_plain = match inst.desc.generic {
            None => !inst.has(Effects::CALL),
            Some(generic) => {
                generic == Generic::Copy && operands[1].reg().is_some_and(|it| !it.is_virtual())
            }
        };
        for (at, operand) in operands.iter().enumerate().filter(|_| is_plain) {
            let Operand::Reg(RegOperand { reg, role: Role::Def, tied }) = *operand else {
                continue;
            };
            let is_shared =
                |summary: &Summary| summary.escapes || summary.is_constant && summary.reads > 1;
            if !self.is_word(function, reg) || self.survey.get(reg).is_none_or(is_shared) {
                continue;
            }
            let input = tied.and_then(|input| operands[usize::from(input)].reg());
            let input = input.map(|reg| self.found.original(reg));
            let dying = input.filter(|word| self.last_reads.get(word) == Some(&index));
            let number = dying.and_then(|word| self.take_open(word, index)).unwrap_or_else(|| {
                self.lanes.push(Some(self.new_lane(index, input)));
                self.lanes.len() - 1
            });
            let lane = self.lanes[number].as_mut().expect("an open lane is in no group");
            lane.allowed &= allowed(at);
            lane.words.push(reg);
            self.open.insert(reg, number);
        }
    }

    fn class_for(&self, lanes: [Option<&Lane>; 2]) -> Option<&'static RegClass> {
        let allowed = lanes.map(|lane| lane.map_or(RegSet(u128::MAX), |lane| lane.allowed));
        self.machine.pairs()?.class_within(allowed)
    }

    /// Makes the group that a `PAIR` ends. A word that is in no lane gets an empty one.
    fn join(&mut self, index: usize, operands: &[Operand]) {
        let reg = |at: usize| operands[at].reg().expect("it is a register");
        let words = [1, 2].map(|at| self.found.original(reg(at)));
        let mut numbers = words.map(|word| self.take_open(word, index));
        let class = self.class_for(numbers.map(|number| self.lanes[number?].as_ref()));
        let class = class.unwrap_or_else(|| {
            numbers = [None; 2];
            self.class_for([None; 2]).expect("a machine with pairs has a class of them")
        });
        let lanes = [0, 1].map(|half| {
            let own = numbers[half].and_then(|number| self.lanes[number].take());
            own.unwrap_or_else(|| self.new_lane(index, Some(words[half])))
        });
        for half in (0..2).filter(|&half| numbers[half].is_some()) {
            self.origins.insert(words[half], Place::half(reg(0), half as u8));
        }
        self.found.groups.push(Group { lanes, class, end: Some(index) });
    }

    /// Makes groups of the other lanes that start from the halves of one pair.
    fn join_by_origin(&mut self) {
        let mut waiting = FxHashMap::<Place, Lane>::default();
        for lane in std::mem::take(&mut self.lanes).into_iter().flatten() {
            let Some(origin) = lane.origin else { continue };
            if lane.words.iter().any(|&word| self.crosses_call(lane.start, word)) {
                continue;
            }
            let partner =
                waiting.remove(&Place { half: origin.half.map(|half| 1 - half), ..origin });
            match partner.filter(|other| self.regions[other.start] == self.regions[lane.start]) {
                Some(other) => {
                    let lanes = if origin.half == Some(0) { [lane, other] } else { [other, lane] };
                    let class = self.class_for(lanes.each_ref().map(Some));
                    self.found.groups.extend(class.map(|class| Group { lanes, class, end: None }));
                }
                None => _ = waiting.insert(origin, lane),
            }
        }
    }
}

/// The two inputs of one class that can trade places without changing anything that `inst` does.
pub(crate) fn symmetric_inputs(inst: &Inst) -> Option<[usize; 2]> {
    let class = |at: &usize| match inst.form.operands[*at].kind {
        Kind::Reg(class) if class.types[0] != Ty::flags => Some(class),
        _ => None,
    };
    let mut inputs =
        (inst.form.outputs.into()..inst.form.operands.len()).filter(|at| class(at).is_some());
    let pair = [inputs.next()?, inputs.next()?];
    let swaps =
        |stmt: &dagsmith_desc::Stmt| is_mirror(&stmt.value, &stmt.value, pair.map(|at| at as u8));
    (class(&pair[0]) == class(&pair[1])
        && !inst.semantics.is_empty()
        && inst.semantics.iter().all(swaps))
    .then_some(pair)
}

/// Whether `left` is `right` with the two `vars` swapped.
fn is_mirror(left: &Expr, right: &Expr, vars: [u8; 2]) -> bool {
    match (*left, *right) {
        (Expr::Var(x), Expr::Var(y)) if vars.contains(&x) => x != y && vars.contains(&y),
        (Expr::Var(x), Expr::Var(y)) => x == y,
        (Expr::Lit(x), Expr::Lit(y)) => x == y,
        (Expr::Phys(x), Expr::Phys(y)) => x == y,
        (Expr::Node(op, ty, x), Expr::Node(other, suffix, y)) if (op, ty) == (other, suffix) => {
            let agree = |swaps: bool| {
                let partner = |at: usize| if swaps && at < 2 { 1 - at } else { at };
                (0..x.len()).all(|at| is_mirror(&x[at], &y[partner(at)], vars))
            };
            agree(false) || (op.is(OpTraits::COMMUTES) || op == Op::adc_flags) && agree(true)
        }
        _ => false,
    }
}
