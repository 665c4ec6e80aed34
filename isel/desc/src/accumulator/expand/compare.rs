//! Comparisons of pairs, each as a run of steps with one branch at its end.

use super::{Expansion, Word, number_word};
use crate::accumulator::Action::{self, Adc, Add, Or, Sbc, Shl, Sub, Xor};
use crate::accumulator::Source::{self, Number};
use crate::accumulator::{Scratch, Test};
use crate::{Op, Operand};

impl Expansion<'_> {
    /// Computes something about which the test that it gives says whether `op` holds.
    pub(super) fn compare(&mut self, op: Op, x: Word, y: Word) -> Test {
        use Op::*;
        let number = if let [Number(low), Number(high)] = y {
            Some(u16::from_le_bytes([low, high]))
        } else {
            None
        };
        let is_signed = matches!(op, setlt | setle | setgt | setge);
        let largest = if is_signed { 0x7fff } else { 0xffff };
        match (op, number) {
            (setne | setge | setuge | setgt | setugt, _) => {
                self.compare(op.inverse().expect("a comparison"), x, y).inverse()
            }
            (seteq, _) => {
                // A byte that is compared with zero needs no temporary, so it comes last.
                let [first, last] = if y[0] == Number(0) { [1, 0] } else { [0, 1] };
                self.compute_in_accumulator(x[first], Xor, y[first]);
                if y[last] == Number(0) {
                    self.apply(Or, x[last]);
                } else {
                    let difference = self.scratch(Scratch::First);
                    self.store(difference);
                    self.compute_in_accumulator(x[last], Xor, y[last]);
                    self.apply(Or, difference);
                }
                Test::Zero
            }
            (setle | setule, Some(number)) if number != largest => self.compare(
                if is_signed { setlt } else { setult },
                x,
                number_word(i64::from(number) + 1),
            ),
            (setle | setule, _) => {
                self.compare(if is_signed { setlt } else { setult }, y, x).inverse()
            }
            (setlt, Some(0)) => {
                self.load(x[1]);
                Test::Negative
            }
            // With the signs flipped, the signed order is the unsigned one.
            (setlt, _) => {
                let x = [x[0], self.flip_sign(x[1], Scratch::First)];
                let y = [y[0], self.flip_sign(y[1], Scratch::Second)];
                self.compare(setult, x, y)
            }
            _ => {
                if y[0] == Number(0) {
                    self.compute_in_accumulator(x[1], Sub, y[1]);
                } else {
                    self.compute_in_accumulator(x[0], Sub, y[0]);
                    self.compute_in_accumulator(x[1], Sbc, y[1]);
                }
                if self.recipes.inverts_borrow { Test::NoCarry } else { Test::Carry }
            }
        }
    }

    fn flip_sign(&mut self, byte: Source, into: Scratch) -> Source {
        if let Number(number) = byte {
            return Number(number ^ 0x80);
        }
        let flipped = self.scratch(into);
        self.compute(byte, Xor, Number(0x80), flipped);
        flipped
    }

    /// Moves what `test` asks about into the carry.
    pub(super) fn as_carry_test(&mut self, test: Test) -> Test {
        match test {
            Test::Zero | Test::NonZero => self.apply(Add, Number(255)),
            Test::Negative | Test::NotNegative => self.apply(Shl, Source::None),
            Test::Carry | Test::NoCarry => {}
        }
        if matches!(test, Test::NonZero | Test::Negative | Test::Carry) {
            Test::Carry
        } else {
            Test::NoCarry
        }
    }

    pub(super) fn branch(&mut self, mut test: Test, to: Operand) {
        let label = Source::Absolute(to);
        let recipes = self.recipes;
        let has = |test| recipes.has(Action::Branch(test).with(label));
        if !has(test) && !has(test.inverse()) {
            test = self.as_carry_test(test);
        }
        if !has(test) && !has(test.inverse()) {
            self.compute_in_accumulator(Number(0), Adc, Number(0));
            test = if test == Test::Carry { Test::NonZero } else { Test::Zero };
        }
        self.is_inverted = !has(test);
        self.push(Action::Branch(if self.is_inverted { test.inverse() } else { test }), label);
    }
}
