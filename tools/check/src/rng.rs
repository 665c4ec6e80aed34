//! Seeded random choices. A seed gives the same ones in every release and on every machine.

use dagsmith_desc::ImmKind;

/// A SplitMix64 generator.
pub(crate) struct Rng(u64);

impl Rng {
    pub fn new(seed: u64) -> Rng {
        Rng(seed)
    }

    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// A signed number of up to 64 `bits`, more often than not one at which arithmetic has an edge.
    pub fn number(&mut self, bits: u32) -> i64 {
        let bits = bits.min(64);
        let power = 1i64 << self.below(bits as usize);
        let near = self.below(3) as i64 - 1;
        let value = match self.below(9) {
            0 => near,
            1 => self.below(70) as i64,
            2 => power.wrapping_add(near),
            3 => power.wrapping_neg().wrapping_add(near),
            4 => (1i64 << (bits - 1)).wrapping_add(near),
            5 => self.next() as i64 >> self.below(64),
            6 => power.wrapping_sub(1 << self.below(bits as usize)),
            _ => self.next() as i64,
        };
        value << (64 - bits) >> (64 - bits)
    }

    /// A vector whose lanes, of one width, are such numbers.
    pub fn vector(&mut self) -> i128 {
        let width = self.pick(&[8, 16, 32, 64]);
        let lane = |_| i128::from(self.number(width) as u64 & u64::MAX >> (64 - width));
        (0..128 / width).map(lane).fold(0, |vector, lane| vector << width | lane)
    }

    /// A value of `kind`, unless the bits that were drawn stand for none.
    pub fn immediate(&mut self, kind: &ImmKind) -> Option<i64> {
        if !kind.names.is_empty() && self.one_in(2) {
            return kind.decode(self.pick(kind.names).0);
        }
        let bits = u32::from(kind.bits).max(1);
        kind.decode(self.number(bits) as u64 & u64::MAX >> (64 - bits))
    }
}
