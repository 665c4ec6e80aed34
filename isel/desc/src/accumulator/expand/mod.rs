//! Turns a lifted instruction into steps that the machine has.
//!
//! Each sequence is the plain one. The lowering pass removes what a particular place does not need.

mod compare;
mod shift;

use super::Action::{Adc, Add, And, Or, Rol, Ror, Sbc, Shl, Shr, Sub, Xor};
use super::Source::{Cell, Number};
use super::{Action, Recipes, Scratch, Source, Step, Test, Writer, ZCARRY};
use crate::{Code, Inst, Op, Operand, SymbolOperand};

/// What a lifted instruction does with its operands.
#[derive(Clone, Copy, Debug)]
pub(super) enum Operation {
    Move,
    SignExtend,
    SwapBytes,
    /// Logic, a sum or a difference, which starts with this step.
    Bytewise(Action),
    /// A sum or a difference that gives its carry.
    Link {
        first: Action,
        inverts_borrow: bool,
    },
    Shift(Op),
    /// A shift by one that starts with this step, and gives its carry.
    ShiftLink(Action),
    SignedShiftLink,
    Increment,
    /// A comparison as 0 or 1.
    Set(Op),
    /// An access to this many bytes.
    Load(u8),
    Store(u8),
    PullLink,
    PushLink,
    Branch(Op),
    BranchOnCarry(bool),
    Jump,
    Call,
    Return,
}

/// The low and the high byte of an operand.
type Word = [Source; 2];

/// The steps of one lifted instruction.
pub struct Expansion<'a> {
    recipes: &'a Recipes,
    /// The steps.
    pub steps: Vec<Step>,
    /// Whether the branch at their end is taken when the instruction's is not.
    pub is_inverted: bool,
}

/// Writes a lifted instruction that the lowering pass has left, or that a hook has made since. No
/// carry waits for a later instruction there.
pub(super) fn expand(code: &mut Code, operation: Operation, operands: &[Operand]) {
    let machine = code.machine();
    let recipes =
        machine.recipes().expect("`Hooks::accumulator` is set beside `accumulator::EXTENSION`");
    let write = |code: &mut Code, steps: &[Step]| {
        let mut writer = Writer::new(machine, recipes);
        for (index, &step) in steps.iter().enumerate() {
            writer.write(step, steps.get(index + 1).copied());
        }
        for inst in writer.code {
            code.emit(inst.inst, &inst.operands);
        }
    };
    let mut expansion = Expansion { recipes, steps: Vec::new(), is_inverted: false };
    let to = |action: Action, label: crate::SymbolId| action.with(Source::Absolute(label.into()));
    match (operation, operands.first().map(|&first| expansion.target(first))) {
        (Operation::Increment, Some(Source::Indirect { pair, .. })) => {
            let done = code.new_label();
            let [low, high] = [pair, pair + 1].map(|cell| Action::Increment.with(Cell(cell)));
            write(code, &[low, to(Action::Branch(Test::NonZero), done), high]);
            code.place(done);
        }
        // The call goes to a jump that stands just before it.
        (Operation::Call, Some(target)) if !recipes.has(Action::Call.with(target)) => {
            let [jump, call] = [(); 2].map(|()| code.new_label());
            write(code, &[to(Action::Jump, call)]);
            code.place(jump);
            expand(code, Operation::Jump, operands);
            code.place(call);
            write(code, &[to(Action::Call, jump)]);
        }
        _ => {
            expansion.operation(operation, operands);
            if !expansion.is_inverted {
                return write(code, &expansion.steps);
            }
            let past = code.new_label();
            let branch = expansion.steps.pop().expect("only a branch is inverted");
            expansion.steps.extend([to(branch.action, past), Action::Jump.with(branch.source)]);
            write(code, &expansion.steps);
            code.place(past);
        }
    }
}

impl<'a> Expansion<'a> {
    /// The steps of `inst`, unless it is no lifted instruction or is best left to the emitter. They
    /// keep the carry if the instruction says nothing about it.
    pub fn of(recipes: &'a Recipes, inst: &Inst, operands: &[Operand]) -> Option<Self> {
        use Operation::*;
        let operation = super::lifted::operation(inst)
            .filter(|it| !matches!(it, Jump | Call | Return | Increment))?;
        let mut expansion = Expansion { recipes, steps: Vec::new(), is_inverted: false };
        expansion.operation(operation, &operands[..inst.form.operands.len()]);
        let names_carry = inst.form.clobbers.contains(&ZCARRY)
            || operands.iter().any(|it| it.reg() == Some(ZCARRY.into()));
        if !names_carry && !expansion.steps.iter().all(|&step| recipes.keeps_carry(step)) {
            let own = std::mem::take(&mut expansion.steps);
            let saved = expansion.scratch(Scratch::Carry);
            expansion.compute(Number(0), Adc, Number(0), saved);
            expansion.steps.extend(own);
            expansion.load(saved);
            expansion.apply(Add, Number(255));
        }
        Some(expansion)
    }

    fn operation(&mut self, operation: Operation, operands: &[Operand]) {
        let operands: Vec<Operand> =
            operands.iter().copied().filter(|it| it.reg() != Some(ZCARRY.into())).collect();
        let words: Vec<Word> = operands.iter().map(|&operand| self.word(operand)).collect();
        match operation {
            Operation::Move => self.copy(words[0], words[1]),
            Operation::SignExtend => {
                self.copy_byte(words[0][0], words[1][0]);
                self.spread_sign(words[1][0], words[0][1]);
            }
            Operation::SwapBytes => {
                let low = self.scratch(Scratch::First);
                self.copy_byte(low, words[1][0]);
                self.copy(words[0], [words[1][1], low]);
            }
            Operation::Bytewise(action) => self.bytewise(action, words[0], words[1], words[2]),
            Operation::Link { first, .. } => self.chain(first, words[0], words[1], words[2]),
            Operation::Shift(op) => {
                self.shift(op, words[0], words[1], operands[2].imm().unwrap_or(0) as u32)
            }
            Operation::ShiftLink(first) => self.shift_once(first, words[0], words[1]),
            Operation::SignedShiftLink => self.shift_signed_once(words[0], words[1]),
            Operation::Set(op) => {
                let test = self.compare(op, words[1], words[2]);
                let test = self.as_carry_test(test);
                self.load(Number(0));
                self.apply(Rol, Source::None);
                self.apply(Xor, Number((test == Test::NoCarry).into()));
                self.store(words[0][0]);
                self.copy_byte(words[0][1], Number(0));
            }
            Operation::Load(bytes) => self.load_word(words[0], &operands[1..], bytes),
            Operation::Store(bytes) => {
                for index in 0..bytes {
                    let place = self.place(&operands[1..], index);
                    self.copy_byte(place, words[0][usize::from(index)]);
                }
            }
            Operation::PullLink => {
                for index in self.pulled_order() {
                    let place = self.place(&operands, index);
                    self.push(Action::Pull, Source::None);
                    self.store(place);
                }
            }
            Operation::PushLink => {
                for index in self.pulled_order().into_iter().rev() {
                    let place = self.place(&operands, index);
                    self.load(place);
                    self.push(Action::Push, Source::None);
                }
            }
            Operation::Branch(op) => {
                let test = self.compare(op, words[0], words[1]);
                self.branch(test, operands[2]);
            }
            Operation::BranchOnCarry(is_set) => {
                self.branch(if is_set { Test::Carry } else { Test::NoCarry }, operands[0])
            }
            Operation::Jump => self.jump(self.target(operands[0]), words[0]),
            Operation::Call => self.push(Action::Call, self.target(operands[0])),
            Operation::Return => self.push(Action::Return, Source::None),
            Operation::Increment => unreachable!("it needs a label"),
        }
    }

    fn scratch(&self, cell: Scratch) -> Source {
        Cell(self.recipes.scratch(cell))
    }

    fn pair(&self, operand: Operand) -> Option<u8> {
        self.recipes.accumulator.address_of(operand.reg()?.physical()?)
    }

    fn word(&self, operand: Operand) -> Word {
        match (operand, self.pair(operand)) {
            (_, Some(low)) => [Cell(low), Cell(low + 1)],
            (Operand::Imm(number), _) => number_word(number),
            (Operand::Symbol(symbol), _) => self
                .recipes
                .parts
                .map(|modifier| Source::Part(SymbolOperand { modifier, ..symbol })),
            _ => [Source::None; 2],
        }
    }

    /// Where a jump or a call with this operand goes.
    fn target(&self, operand: Operand) -> Source {
        self.pair(operand)
            .map_or(Source::Absolute(operand), |pair| Source::Indirect { pair, offset: 0 })
    }

    fn push(&mut self, action: Action, source: Source) {
        self.steps.push(action.with(source));
    }

    fn load(&mut self, source: Source) {
        self.push(Action::Load, source);
    }

    fn store(&mut self, place: Source) {
        self.push(Action::Store, place);
    }

    fn copy_byte(&mut self, to: Source, from: Source) {
        self.load(from);
        self.store(to);
    }

    fn copy(&mut self, to: Word, from: Word) {
        self.copy_byte(to[0], from[0]);
        self.copy_byte(to[1], from[1]);
    }

    fn compute(&mut self, x: Source, action: Action, y: Source, to: Source) {
        self.load(x);
        self.apply(action, y);
        self.store(to);
    }

    /// Arithmetic, logic or a shift of the accumulator, from other steps if the machine lacks it.
    fn apply(&mut self, action: Action, y: Source) {
        let [term, other] = [Scratch::Term, Scratch::OtherTerm].map(|cell| self.scratch(cell));
        match (action, y) {
            (Or | Xor, Number(0)) | (And, Number(255)) => {}
            _ if self.recipes.has(action.with(y)) => self.push(action, y),
            (_, Number(_) | Source::Part(_)) if self.recipes.has(action.with(term)) => {
                let [number, beside] =
                    [Scratch::Number, Scratch::BesideNumber].map(|cell| self.scratch(cell));
                self.store(beside);
                self.copy_byte(number, y);
                self.compute_in_accumulator(beside, action, number);
            }
            // Each of the three is a difference of the other two.
            (And | Or | Xor, _) => {
                let [first, second, last] = match action {
                    And => [Or, Xor, Xor],
                    Or => [And, Xor, Xor],
                    _ => [And, Or, Sub],
                };
                self.store(term);
                self.apply(first, y);
                self.store(other);
                self.compute_in_accumulator(term, second, y);
                self.apply(last, other);
            }
            (Sub | Sbc, _) => {
                self.apply(Xor, Number(255));
                self.apply(if action == Sub { Add } else { Adc }, y);
                self.apply(Xor, Number(255));
            }
            (Shl | Rol, _) => {
                self.store(term);
                self.apply(if action == Shl { Add } else { Adc }, term);
            }
            (Shr, _) => {
                self.apply(Add, Number(0));
                self.apply(Ror, Source::None);
            }
            // The accumulator and the carry are a ring of nine bits.
            (Ror, _) => self.repeat(8, Rol),
            _ => unreachable!("the search has found {action:?}"),
        }
    }

    fn compute_in_accumulator(&mut self, x: Source, action: Action, y: Source) {
        self.load(x);
        self.apply(action, y);
    }

    fn repeat(&mut self, count: u32, shift: Action) {
        for _ in 0..count {
            self.apply(shift, Source::None);
        }
    }

    fn chain(&mut self, first: Action, to: Word, x: Word, y: Word) {
        let second = match first {
            Add => Adc,
            Sub => Sbc,
            same => same,
        };
        self.compute(x[0], first, y[0], to[0]);
        self.compute(x[1], second, y[1], to[1]);
    }

    fn bytewise(&mut self, action: Action, to: Word, x: Word, y: Word) {
        let increment = Action::IncrementPair.with(to[0]);
        match (action, y) {
            (Add, [Number(1), Number(0)]) if to == x && self.recipes.has(increment) => {
                self.steps.push(increment)
            }
            (Add | Sub, [Number(0), high]) => {
                self.copy_byte(to[0], x[0]);
                self.compute(x[1], action, high, to[1]);
            }
            _ => self.chain(action, to, x, y),
        }
    }

    /// The place of the byte `index` at an address, which is a pair and an offset, or absolute. The
    /// steps that lead to it overwrite the accumulator.
    fn place(&mut self, address: &[Operand], index: u8) -> Source {
        let pointer = self.recipes.scratch(Scratch::Pointer);
        let computed = [Cell(pointer), Cell(pointer + 1)];
        let (Some(pair), Some(offset)) =
            (self.pair(address[0]), address.get(1).and_then(Operand::imm))
        else {
            let at = match address[0] {
                Operand::Symbol(symbol) => Operand::Symbol(SymbolOperand {
                    offset: symbol.offset + i32::from(index),
                    ..symbol
                }),
                number => ((number.imm().unwrap_or(0) + i64::from(index)) & 0xffff).into(),
            };
            if [Action::Load, Action::Store]
                .iter()
                .all(|action| self.recipes.has(action.with(Source::Absolute(at))))
            {
                return Source::Absolute(at);
            }
            self.copy(computed, self.word(at));
            return Source::Indirect { pair: pointer, offset: 0 };
        };
        let offset = (offset + i64::from(index)) & 0xffff;
        let near = offset as u8 & self.recipes.reach;
        if offset == near.into() {
            return Source::Indirect { pair, offset: near };
        }
        self.bytewise(
            Add,
            computed,
            [Cell(pair), Cell(pair + 1)],
            number_word(offset - i64::from(near)),
        );
        Source::Indirect { pair: pointer, offset: near }
    }

    fn load_word(&mut self, to: Word, address: &[Operand], bytes: u8) {
        let overwrites_pointer = bytes == 2 && self.word(address[0]) == to;
        let low = if overwrites_pointer { self.scratch(Scratch::First) } else { to[0] };
        let place = self.place(address, 0);
        self.copy_byte(low, place);
        let high = if bytes == 2 { self.place(address, 1) } else { Number(0) };
        self.copy_byte(to[1], high);
        if overwrites_pointer {
            self.copy_byte(to[0], low);
        }
    }

    /// The bytes of a return address, in the order in which they come off the hardware stack.
    fn pulled_order(&self) -> [u8; 2] {
        if self.recipes.return_address.is_low_on_top { [0, 1] } else { [1, 0] }
    }

    /// Without a jump through a pair, a return does it.
    fn jump(&mut self, target: Source, address: Word) {
        if self.recipes.has(Action::Jump.with(target)) {
            return self.push(Action::Jump, target);
        }
        let biased = [Scratch::First, Scratch::Second].map(|cell| self.scratch(cell));
        self.bytewise(Add, biased, address, number_word(self.recipes.return_address.bias.into()));
        for index in self.pulled_order().into_iter().rev() {
            self.load(biased[usize::from(index)]);
            self.push(Action::Push, Source::None);
        }
        self.push(Action::Return, Source::None);
    }
}

fn number_word(number: i64) -> Word {
    (number as u16).to_le_bytes().map(Number)
}
