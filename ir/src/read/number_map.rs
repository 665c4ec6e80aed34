//! A map from the numbers that the input gives to things. They are nearly always dense, but a
//! single huge one must not cost memory.

use rustc_hash::FxHashMap;

#[derive(Debug)]
pub(super) struct NumberMap<T> {
    dense: Vec<Option<T>>,
    sparse: FxHashMap<u32, T>,
    /// Numbers below this are kept in `dense`.
    dense_limit: usize,
}

impl<T> Default for NumberMap<T> {
    fn default() -> Self {
        Self { dense: Vec::new(), sparse: FxHashMap::default(), dense_limit: 0 }
    }
}

impl<T: Copy> NumberMap<T> {
    /// Empties the map, for the numbers of `bytes` bytes of input.
    pub fn reset(&mut self, bytes: usize) {
        self.dense.clear();
        self.sparse = FxHashMap::default();
        self.dense_limit = bytes / 8 + 64;
    }

    #[inline(always)]
    pub fn get(&self, number: u32) -> Option<T> {
        match self.dense.get(number as usize) {
            Some(&entry) => entry,
            None if self.sparse.is_empty() => None,
            None => self.get_sparse(number),
        }
    }

    #[cold]
    fn get_sparse(&self, number: u32) -> Option<T> {
        self.sparse.get(&number).copied()
    }

    /// Sets an entry, and returns the one that it replaces.
    #[inline(always)]
    pub fn insert(&mut self, number: u32, entry: T) -> Option<T> {
        match self.dense.get_mut(number as usize) {
            Some(place) => place.replace(entry),
            None => self.insert_beyond(number, entry),
        }
    }

    #[cold]
    fn insert_beyond(&mut self, number: u32, entry: T) -> Option<T> {
        let at = number as usize;
        if at >= self.dense_limit {
            return self.sparse.insert(number, entry);
        }
        self.dense.resize((at + 64).min(self.dense_limit), None);
        self.dense[at].replace(entry)
    }
}
