//! Lets instructions on words work inside register pairs, on a machine that has them.
//!
//! # The problem
//!
//! Selection computes on words, and joins two with `PAIR` where a pair is needed. `PART` takes one
//! out again. As copies these would double the code. And the classes are uneven: a pointer may be
//! in any of sixteen pairs, and be loaded through one of two.
//!
//! # The idea
//!
//! An operand that names a word of a pair names the whole pair while registers are allocated, and
//! gets its half afterwards. So the other phases see only whole registers, which they coalesce,
//! split and spill as ever.
//!
//! ```text
//! selected                  for the allocator          afterwards, if %1 dies
//! %2 = PART %1, 0           %7 = COPY %1
//! %3 = PART %1, 1
//! %4 = SUBI %2, 255         %7.0 = SUBI %7.0, 255      $r24 = SUBI $r24, 255
//! %5 = SBCI %3, 255         %7.1 = SBCI %7.1, 255      $r25 = SBCI $r25, 255
//! %6 = PAIR %4, %5          %6 = COPY %7
//! ```
//!
//! [`lanes`] finds the words that can share a half, and [`rewrite`] names them so.
//!
//! Every value is also given the largest class of its type, with a copy for each operand that takes
//! a smaller one. The coalescer removes such a copy by narrowing the value, however few registers
//! that leaves it. If the value then has to be split, it was wrong to: allocation starts again, and
//! that value keeps more registers.

mod lanes;
mod rewrite;

use dagsmith_desc::{Effects, Generic, Machine, generic};
use dagsmith_mir::{MachineFunction, MachineInst, Operand, Register};
pub(crate) use lanes::symmetric_inputs;

use crate::model::{FunctionInfo, LiveIntervals, PartHint, VReg};
use crate::support::Id;

/// How often allocation starts again to keep values from narrow classes, if it could do without.
const MAX_ROUNDS: u32 = 4;

/// A register, or one half of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
struct Place {
    reg: Register,
    half: Option<u8>,
}

impl Place {
    fn whole(reg: Register) -> Place {
        Place { reg, half: None }
    }

    fn half(reg: Register, half: u8) -> Place {
        Place { reg, half: Some(half) }
    }
}

/// What the allocation of one function must remember about its pairs.
#[derive(Default)]
pub(crate) struct Pairing {
    /// The operands that are to get a half of their register: an instruction, an index and the half.
    halves: Vec<(MachineInst, usize, u8)>,
    /// The destination and the source of each copy of a word to or from a half.
    moves: Vec<[Place; 2]>,
    /// For each virtual register, the fewest registers that coalescing may leave it.
    floors: Vec<u8>,
    rounds: u32,
}

impl Pairing {
    /// Removes each `PAIR`, and leaves `PART` as a copy of a word between two [`Place`]s. Adds the
    /// pairs that are written more than once to `pinned`.
    pub fn prepare(
        &mut self,
        machine: &Machine,
        function: &mut MachineFunction,
        pinned: &mut Vec<VReg>,
    ) {
        self.halves.clear();
        self.moves.clear();
        self.floors.clear();
        self.rounds = 0;
        let survey = lanes::Survey::of(machine, function);
        for index in 0..function.layout.len() {
            let block = function.layout[index];
            let lanes = lanes::find(machine, function, &survey, block);
            rewrite::rewrite_block(machine, function, &survey, block, lanes, self, pinned);
        }
    }

    /// For each virtual register, the fewest registers that coalescing may leave it. Past the end
    /// of the list, that is one.
    pub fn floors(&self) -> &[u8] {
        &self.floors
    }

    /// Grants more rounds, since the frame has taken a pair.
    pub fn restart(&mut self) {
        self.rounds = 0;
    }

    /// Makes hints of the copies of words. Coalescing must be over.
    pub fn add_hints(&self, machine: &Machine, info: &mut FunctionInfo) {
        if machine.pairs().is_none() {
            return;
        }
        for [own, other] in self.moves.iter().flat_map(|&[to, from]| [[to, from], [from, to]]) {
            let Some(vreg) = info.vregs.leader_of(own.reg) else { continue };
            if let Some(leader) = info.vregs.leader_of(other.reg) {
                let hint = PartHint { own_half: own.half, other: leader, other_half: other.half };
                info.part_hints.entry(vreg).or_default().push(hint);
            } else if let (Some(word), Some(half)) = (other.reg.physical(), own.half) {
                let pair = machine.pair_with(word, half.into());
                info.vregs[vreg]
                    .hint
                    .add(pair.filter(|&it| !info.classes.reserved.contains(it)), 0.5);
            }
        }
    }

    /// Keeps the values that were narrowed and then split in larger classes. Says whether there
    /// were any, so that allocation is worth another round. It must have one if it has `failed`.
    pub fn widen(
        &mut self,
        function: &MachineFunction,
        info: &FunctionInfo,
        intervals: &LiveIntervals,
        failed: bool,
    ) -> bool {
        self.rounds += 1;
        self.floors.resize(function.vregs.len(), 1);
        let mut is_raised = false;
        for &leader in &intervals.split_vregs {
            let class = &info.classes[info.vregs[leader].class];
            let size = class.allocatable.len();
            for member in
                info.vregs.members(leader).filter(|_| !info.vregs[leader].rematerialises())
            {
                if (function.vregs[member.index()].class.members - info.classes.reserved).len()
                    > size
                {
                    let floor = &mut self.floors[member.index()];
                    is_raised |= usize::from(*floor) <= size;
                    *floor = (*floor).max(size as u8 + 1);
                }
            }
        }
        if failed && (!is_raised || self.rounds > MAX_ROUNDS) {
            let was_allowed = self.floors.iter().any(|&floor| floor != u8::MAX);
            self.floors.fill(u8::MAX);
            return was_allowed;
        }
        is_raised && self.rounds <= MAX_ROUNDS
    }

    /// Gives operands their halves, once all registers are physical.
    pub fn finish(&self, machine: &Machine, function: &mut MachineFunction) {
        for (inst, index, half) in &self.halves {
            if let Operand::Reg(operand) = &mut function.operands[inst][*index]
                && let Some(pair) = operand.reg.physical()
            {
                operand.reg = machine.reg(pair).parts[usize::from(*half)].into();
            }
        }
        let MachineFunction { blocks, operands, layout, .. } = function;
        for block in layout {
            blocks[block.index()].insts.retain_mut(|inst| {
                if inst.is(Generic::Part) {
                    inst.desc = &generic::COPY;
                    inst.truncate(2);
                    return operands[&*inst][0].reg() != operands[&*inst][1].reg();
                } else if inst.desc.generic.is_none() && !inst.has(Effects::CALL | Effects::RETURN)
                {
                    inst.truncate(inst.desc.form.operands.len());
                }
                true
            });
        }
    }
}
