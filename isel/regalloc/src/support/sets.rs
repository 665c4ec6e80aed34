//! Disjoint sets, and a map from dense keys that empties in constant time.

use std::marker::PhantomData;

use super::{Id, IdVec};

/// Union-find. The smallest member of a set represents it.
#[derive(Default)]
pub(crate) struct DisjointSets<I> {
    parents: IdVec<I, I>,
}

impl<I: Id> DisjointSets<I> {
    /// Puts each of the first `count` indices in a set of its own.
    pub fn reset(&mut self, count: usize) {
        self.parents.refill_from((0..count).map(I::new));
    }

    #[inline]
    pub fn find(&mut self, mut member: I) -> I {
        while self.parents[member] != member {
            let grandparent = self.parents[self.parents[member]];
            self.parents[member] = grandparent;
            member = grandparent;
        }
        member
    }

    #[inline]
    pub fn unite(&mut self, first: I, second: I) {
        let first = self.find(first);
        let second = self.find(second);
        self.parents[first.max(second)] = first.min(second);
    }
}

/// A map for a few of many keys, which is emptied often.
pub(crate) struct DenseMap<K, V> {
    /// Each value, with the generation in which it was stored.
    entries: Vec<(V, u32)>,
    generation: u32,
    key: PhantomData<K>,
}

impl<K, V> Default for DenseMap<K, V> {
    fn default() -> Self {
        DenseMap { entries: Vec::new(), generation: 0, key: PhantomData }
    }
}

impl<K: Id, V: Copy + Default> DenseMap<K, V> {
    /// Empties the map, and makes room for the keys below `bound`.
    #[inline]
    pub fn reset(&mut self, bound: usize) {
        if self.generation == u32::MAX {
            *self = DenseMap::default();
        }
        self.generation += 1;
        if self.entries.len() < bound {
            self.entries.resize(bound, (V::default(), 0));
        }
    }

    #[inline]
    pub fn get(&self, key: K) -> Option<V> {
        let (value, generation) = self.entries[key.index()];
        (generation == self.generation).then_some(value)
    }

    #[inline]
    pub fn contains(&self, key: K) -> bool {
        self.entries[key.index()].1 == self.generation
    }

    #[inline]
    pub fn insert(&mut self, key: K, value: V) {
        self.entries[key.index()] = (value, self.generation);
    }
}
