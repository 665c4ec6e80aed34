//! Which register is busy where: a lane of bits for each register unit, a bit for each point.
//!
//! A call would fill dozens of lanes, so each kind of call has one lane of its own instead.

use dagsmith_desc::{Machine, Reg, RegSet};

use crate::bits;
use crate::line::{NONE, Point, Range, refill};

/// A record that an interval was given a range. It outlasts an eviction.
#[derive(Clone, Copy)]
struct Claim {
    range: Range,
    interval: u32,
    next: u32,
}

#[derive(Default)]
pub(crate) struct Matrix {
    /// The words in a lane.
    stride: usize,
    bits: Vec<u64>,
    /// The units of each register; empty if each is its own unit, as on most targets.
    units: Vec<RegSet>,
    registers: usize,
    /// For each word of `bits`, the list of the claims that start in it. Empty until someone asks
    /// who owns a bit.
    latest: Vec<u32>,
    /// For each word, the latest claim that reaches into it from the word before.
    entering: Vec<u32>,
    claims: Vec<Claim>,
}

impl Matrix {
    pub fn reset(&mut self, machine: &Machine, end: Point, kinds_of_call: usize) {
        let registers = machine.target().registers;
        self.registers = registers.len();
        self.stride = end as usize / 64 + 1;
        refill(&mut self.bits, (self.registers + kinds_of_call) * self.stride, 0);
        self.units.clear();
        if machine.has_overlapping_registers() {
            self.units.extend((0..registers.len()).map(|index| machine.units(Reg(index as u8))));
        }
        self.latest.clear();
        self.claims.clear();
    }

    /// Whether `test` holds for the lane of some unit of `reg`.
    #[inline]
    pub fn any_unit(&self, reg: Reg, mut test: impl FnMut(usize) -> bool) -> bool {
        match self.units.get(reg.index()) {
            None => test(reg.index()),
            Some(units) => units.iter().any(|unit| test(unit.index())),
        }
    }

    #[inline]
    pub fn each_unit(&mut self, reg: Reg, mut visit: impl FnMut(&mut Matrix, usize)) {
        match self.units.get(reg.index()) {
            None => visit(self, reg.index()),
            Some(&units) => units.iter().for_each(|unit| visit(self, unit.index())),
        }
    }

    /// The lane that holds the calls which overwrite entry `kind` of the function's clobbers.
    #[inline]
    pub fn call_lane(&self, kind: usize) -> usize {
        self.registers + kind
    }

    #[inline]
    pub fn lane(&self, lane: usize) -> &[u64] {
        &self.bits[lane * self.stride..][..self.stride]
    }

    #[inline]
    pub fn lane_mut(&mut self, lane: usize) -> &mut [u64] {
        &mut self.bits[lane * self.stride..][..self.stride]
    }

    #[inline]
    pub fn is_free(&self, reg: Reg, ranges: &[Range]) -> bool {
        !self.any_unit(reg, |unit| {
            let lane = self.lane(unit);
            ranges.iter().any(|&range| bits::any(lane, range))
        })
    }

    /// The first of `order` that is `allowed` and free throughout `ranges`.
    #[inline]
    pub fn first_free(&self, order: &[Reg], allowed: RegSet, ranges: &[Range]) -> Option<Reg> {
        let mut order = order.iter().copied();
        if !self.units.is_empty() {
            return order.find(|&reg| allowed.contains(reg) && self.is_free(reg, ranges));
        }
        // The first word rules out most registers, and is all that a short interval has.
        let (word, mask) = bits::words(ranges[0]).next()?;
        let short = ranges[ranges.len() - 1].end as usize <= (word + 1) * 64 && ranges.len() == 1;
        order.find(|&reg| {
            self.bits[reg.index() * self.stride + word] & mask == 0
                && allowed.contains(reg)
                && (short || self.is_free(reg, ranges))
        })
    }

    /// Takes `reg` for something that cannot be evicted.
    #[inline]
    pub fn block(&mut self, reg: Reg, range: Range) {
        self.each_unit(reg, |matrix, unit| bits::fill(matrix.lane_mut(unit), range));
    }

    #[inline]
    pub fn take(&mut self, reg: Reg, ranges: &[Range], interval: u32) {
        ranges.iter().for_each(|&range| self.block(reg, range));
        if self.knows_owners() {
            self.claim(reg, ranges, interval);
        }
    }

    pub fn release(&mut self, reg: Reg, ranges: &[Range]) {
        self.each_unit(reg, |matrix, unit| {
            ranges.iter().for_each(|&range| bits::clear(matrix.lane_mut(unit), range));
        });
    }

    #[inline]
    pub fn knows_owners(&self) -> bool {
        !self.latest.is_empty()
    }

    /// Starts keeping claims. The caller makes those of the intervals that have a register already.
    pub fn track_owners(&mut self) {
        refill(&mut self.latest, self.registers * self.stride, NONE);
        refill(&mut self.entering, self.registers * self.stride, NONE);
    }

    pub fn claim(&mut self, reg: Reg, ranges: &[Range], interval: u32) {
        self.each_unit(reg, |matrix, unit| {
            for &range in ranges {
                let [first, last] = [range.start, range.end - 1]
                    .map(|point| unit * matrix.stride + point as usize / 64);
                let number = matrix.claims.len() as u32;
                matrix.entering[first + 1..last + 1].fill(number);
                let next = std::mem::replace(&mut matrix.latest[first], number);
                matrix.claims.push(Claim { range, interval, next });
            }
        });
    }

    /// The interval that holds `unit` at the busy `point`, and where that range of it ends.
    ///
    /// Every interval that takes a point makes a claim, so the latest claim is the one in force.
    /// Without any, an instruction needs the register itself.
    #[inline]
    pub fn owner(&self, unit: usize, point: Point) -> Option<(u32, Point)> {
        let word = unit * self.stride + point as usize / 64;
        let claim = |number: u32| Some((number, self.claims.get(number as usize)?));
        let holds = |(_, claim): &(u32, &Claim)| claim.range.contains(point);
        let mut starting =
            std::iter::successors(claim(self.latest[word]), |(_, it)| claim(it.next));
        let both = starting.find(holds).into_iter().chain(claim(self.entering[word]).filter(holds));
        both.max_by_key(|&(number, _)| number).map(|(_, claim)| (claim.interval, claim.range.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_of_any_length_has_one_claim() {
        let machine = Machine::new(&dagsmith_tiny16::TINY16, Default::default()).unwrap();
        let (reg, range) = (Reg(1), |start, end| Range { start, end });
        let mut matrix = Matrix::default();
        matrix.reset(&machine, 1000, 0);
        matrix.track_owners();
        matrix.take(reg, &[range(3, 5), range(10, 700)], 7);
        matrix.take(reg, &[range(700, 710)], 8);
        matrix.block(reg, range(710, 900));
        assert_eq!(matrix.claims.len(), 3);
        let owners = |matrix: &Matrix| [4, 640, 699, 700, 800].map(|point| matrix.owner(1, point));
        assert_eq!(
            owners(&matrix),
            [Some((7, 5)), Some((7, 700)), Some((7, 700)), Some((8, 710)), None]
        );

        matrix.release(reg, &[range(3, 5), range(10, 700)]);
        matrix.take(reg, &[range(0, 650)], 9);
        matrix.take(reg, &[range(660, 700)], 10);
        assert_eq!(
            owners(&matrix),
            [Some((9, 650)), Some((9, 650)), Some((10, 700)), Some((8, 710)), None]
        );
    }
}
