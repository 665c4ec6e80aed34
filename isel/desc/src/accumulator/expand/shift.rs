//! Shifts of a pair by a constant, and the spreading of a sign.

use super::{Expansion, Word, number_word};
use crate::Op;
use crate::accumulator::Action::{self, Adc, Rol, Ror, Shl, Shr, Sub, Xor};
use crate::accumulator::Scratch;
use crate::accumulator::Source::{self, Number};

impl Expansion<'_> {
    /// Fills `to` with the sign of `from`.
    pub(super) fn spread_sign(&mut self, from: Source, to: Source) {
        self.compute_in_accumulator(from, Shl, Source::None);
        self.compute_in_accumulator(Number(0), Adc, Number(255));
        self.apply(Xor, Number(255));
        self.store(to);
    }

    pub(super) fn shift_once(&mut self, first: Action, to: Word, x: Word) {
        let (second, [start, end]) =
            if matches!(first, Shl | Rol) { (Rol, [0, 1]) } else { (Ror, [1, 0]) };
        self.compute(x[start], first, Source::None, to[start]);
        self.compute(x[end], second, Source::None, to[end]);
    }

    pub(super) fn shift_signed_once(&mut self, to: Word, x: Word) {
        self.compute_in_accumulator(x[1], Shl, Source::None);
        self.shift_once(Ror, to, x);
    }

    pub(super) fn shift(&mut self, op: Op, to: Word, x: Word, count: u32) {
        // Bits move from the byte `back` towards the byte `front`.
        let (forwards, backwards, [back, front]) =
            if op == Op::shl { (Shl, [Shr, Ror], [0, 1]) } else { (Shr, [Shl, Rol], [1, 0]) };
        let rotates = self.recipes.has(Ror.with(Source::None));
        match (op, count) {
            (_, 0) => self.copy(to, x),
            (Op::sra, 15) => {
                self.spread_sign(x[1], to[0]);
                self.store(to[1]);
            }
            (Op::sra, 1..=2) => {
                for step in 0..count {
                    self.shift_signed_once(to, if step == 0 { x } else { to });
                }
            }
            // The sign has come to one bit, from which a difference spreads it.
            (Op::sra, _) => {
                self.shift(Op::srl, to, x, count);
                let sign = number_word(0x8000 >> count);
                self.chain(Xor, to, to, sign);
                self.bytewise(Sub, to, to, sign);
            }
            (_, 15) => {
                self.compute_in_accumulator(x[back], backwards[0], Source::None);
                self.compute(Number(0), backwards[1], Source::None, to[front]);
                self.copy_byte(to[back], Number(0));
            }
            (_, 8..) => {
                self.load(x[back]);
                self.repeat(count - 8, forwards);
                self.store(to[front]);
                self.copy_byte(to[back], Number(0));
            }
            // A whole byte, and then the rest the other way through three bytes.
            (_, 6..) if rotates || op == Op::srl => {
                let lost = self.scratch(Scratch::First);
                self.copy_byte(lost, x[front]);
                self.copy_byte(to[front], x[back]);
                self.copy_byte(to[back], Number(0));
                for _ in count..8 {
                    self.compute(lost, backwards[0], Source::None, lost);
                    self.compute(to[front], backwards[1], Source::None, to[front]);
                    self.compute(to[back], backwards[1], Source::None, to[back]);
                }
            }
            _ => {
                for step in 0..count {
                    self.shift_once(forwards, to, if step == 0 { x } else { to });
                }
            }
        }
    }
}
