//! Two small tables: disjoint sets, and a map from dense keys that empties in constant time.

/// Union-find over the numbers from zero.
#[derive(Default)]
pub(crate) struct DisjointSets(Vec<u32>);

impl DisjointSets {
    pub fn reset(&mut self, count: usize) {
        self.0.clear();
        self.0.extend(0..count as u32);
    }

    #[inline]
    pub fn find(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            let grandparent = self.0[self.0[member as usize] as usize];
            self.0[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    #[inline]
    pub fn unite(&mut self, first: u32, second: u32) {
        let (first, second) = (self.find(first), self.find(second));
        self.0[first.max(second) as usize] = first.min(second);
    }
}

/// A map from small numbers to numbers.
#[derive(Default)]
pub(crate) struct DenseMap {
    /// Each value, with the generation in which it was stored.
    entries: Vec<(u32, u32)>,
    generation: u32,
}

impl DenseMap {
    /// Empties the map, and makes room for the keys below `bound`.
    #[inline]
    pub fn reset(&mut self, bound: usize) {
        if self.generation == u32::MAX {
            *self = DenseMap::default();
        }
        self.generation += 1;
        if self.entries.len() < bound {
            self.entries.resize(bound, (0, 0));
        }
    }

    #[inline]
    pub fn get(&self, key: u32) -> Option<u32> {
        let (value, generation) = self.entries[key as usize];
        (generation == self.generation).then_some(value)
    }

    #[inline]
    pub fn insert(&mut self, key: u32, value: u32) {
        self.entries[key as usize] = (value, self.generation);
    }
}
