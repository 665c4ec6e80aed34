//! A table that worker threads add to while others read it. Entries never move, so a lookup by id
//! takes no lock. Ids depend on which thread came first, and so must never reach the output.

use std::hash::Hash;
use std::sync::{OnceLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;

/// The first segment holds `1 << FIRST_BITS` entries, and each later one twice its predecessor's.
const FIRST_BITS: u32 = 8;
const SEGMENTS: usize = 32 - FIRST_BITS as usize;

/// Gives equal keys the same id, and keeps an entry of type `T` for each.
pub(crate) struct Interner<K, T> {
    ids: RwLock<FxHashMap<K, u32>>,
    segments: [OnceLock<Box<[OnceLock<T>]>>; SEGMENTS],
}

impl<K, T> Default for Interner<K, T> {
    fn default() -> Self {
        Self { ids: RwLock::default(), segments: [const { OnceLock::new() }; SEGMENTS] }
    }
}

/// The segment that holds `id`, and the position in it.
#[inline]
fn locate(id: u32) -> (usize, usize) {
    if id < 1 << FIRST_BITS {
        return (0, id as usize);
    }
    let biased = id + (1 << FIRST_BITS);
    let bits = biased.ilog2();
    ((bits - FIRST_BITS) as usize, (biased - (1 << bits)) as usize)
}

impl<K: Hash + Eq, T> Interner<K, T> {
    /// The id of `key`. If the key is new, `make` gives its entry; it may not intern.
    pub fn intern(&self, key: K, make: impl FnOnce(&K) -> T) -> u32 {
        if let Some(&id) = self.ids.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return id;
        }
        let mut ids = self.ids.write().unwrap_or_else(PoisonError::into_inner);
        let next = ids.len() as u32;
        *ids.entry(key).or_insert_with_key(|key| {
            let (segment, position) = locate(next);
            let length = 1usize << (segment as u32 + FIRST_BITS);
            let slots = self.segments[segment]
                .get_or_init(|| (0..length).map(|_| OnceLock::new()).collect());
            slots[position].get_or_init(|| make(key));
            next
        })
    }

    pub fn len(&self) -> u32 {
        self.ids.read().unwrap_or_else(PoisonError::into_inner).len() as u32
    }

    #[inline]
    pub fn get(&self, id: u32) -> &T {
        let (segment, position) = locate(id);
        let entry = self.segments[segment].get().and_then(|slots| slots[position].get());
        entry.expect("an id is used with the module that made it")
    }

    pub fn entries(&self) -> impl Iterator<Item = &T> {
        self.segments.iter().filter_map(OnceLock::get).flatten().filter_map(OnceLock::get)
    }

    pub fn entries_mut(&mut self) -> impl Iterator<Item = &mut T> {
        let slots = self.segments.iter_mut().filter_map(OnceLock::get_mut).flatten();
        slots.filter_map(OnceLock::get_mut)
    }
}
