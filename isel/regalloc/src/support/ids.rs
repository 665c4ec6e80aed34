//! Typed indices, and the vectors and ranges that go with them.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range};

/// A 32-bit index into one kind of table. [`id_types`] declares them.
pub(crate) trait Id: Copy + Ord {
    fn from_u32(number: u32) -> Self;

    fn as_u32(self) -> u32;

    #[inline]
    fn new(index: usize) -> Self {
        Self::from_u32(index as u32)
    }

    #[inline]
    fn index(self) -> usize {
        self.as_u32() as usize
    }

    #[inline]
    fn next(self) -> Self {
        Self::from_u32(self.as_u32() + 1)
    }

    #[inline]
    fn previous(self) -> Self {
        Self::from_u32(self.as_u32() - 1)
    }
}

/// Declares types that implement [`Id`]. Each prints as its number.
macro_rules! id_types {
    ($($(#[$attribute:meta])* $visibility:vis struct $name:ident;)+) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Debug)]
        $visibility struct $name(u32);

        impl $crate::support::Id for $name {
            #[inline(always)]
            fn from_u32(number: u32) -> Self {
                $name(number)
            }

            #[inline(always)]
            fn as_u32(self) -> u32 {
                self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    )+};
}
pub(crate) use id_types;

/// An `Option<I>` in four bytes, for the fields of large tables.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Maybe<I>(u32, PhantomData<I>);

impl<I: Id> Maybe<I> {
    pub const NONE: Self = Maybe(u32::MAX, PhantomData);

    #[inline]
    pub fn get(self) -> Option<I> {
        self.is_some().then(|| I::from_u32(self.0))
    }

    #[inline]
    pub fn is_some(self) -> bool {
        self != Self::NONE
    }

    /// Stores `id`, and returns what was there. This pushes `id` on a linked list.
    #[inline]
    pub fn replace(&mut self, id: I) -> Self {
        std::mem::replace(self, id.into())
    }
}

impl<I: Id> Default for Maybe<I> {
    fn default() -> Self {
        Self::NONE
    }
}

impl<I: Id> From<I> for Maybe<I> {
    #[inline]
    fn from(id: I) -> Self {
        Maybe(id.as_u32(), PhantomData)
    }
}

impl<I: Id> From<Option<I>> for Maybe<I> {
    #[inline]
    fn from(id: Option<I>) -> Self {
        id.map_or(Self::NONE, Self::from)
    }
}

/// The indices from `start` up to but not including `end`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
pub(crate) struct IdRange<I> {
    pub start: I,
    pub end: I,
}

impl<I: Id> IdRange<I> {
    /// The range that holds only `id`.
    #[inline]
    pub fn at(id: I) -> Self {
        IdRange { start: id, end: id.next() }
    }

    #[inline]
    pub fn len(self) -> u32 {
        self.end.as_u32() - self.start.as_u32()
    }

    #[inline]
    pub fn contains(self, id: I) -> bool {
        self.start <= id && id < self.end
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = I> + use<I> {
        (self.start.as_u32()..self.end.as_u32()).map(I::from_u32)
    }
}

/// Whether one of `ranges`, which are sorted and disjoint, holds `id`.
#[inline]
pub(crate) fn covers<I: Id>(ranges: &[IdRange<I>], id: I) -> bool {
    let next = ranges.partition_point(|range| range.end <= id);
    ranges.get(next).is_some_and(|range| range.start <= id)
}

/// A vector that only an `I` can index.
pub(crate) struct IdVec<I, T>(Vec<T>, PhantomData<I>);

impl<I, T> Default for IdVec<I, T> {
    fn default() -> Self {
        IdVec(Vec::new(), PhantomData)
    }
}

impl<I: Id, T> IdVec<I, T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The index that the next entry will have.
    #[inline]
    pub fn next_id(&self) -> I {
        I::new(self.0.len())
    }

    #[inline]
    pub fn push(&mut self, entry: T) -> I {
        let id = self.next_id();
        self.0.push(entry);
        id
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Replaces the contents with `length` copies of `entry`.
    #[inline]
    pub fn refill(&mut self, length: usize, entry: T)
    where
        T: Clone,
    {
        refill(&mut self.0, length, entry);
    }

    /// Replaces the contents with `entries`.
    #[inline]
    pub fn refill_from(&mut self, entries: impl Iterator<Item = T>) {
        self.0.clear();
        self.0.extend(entries);
    }

    /// The entry at `id`, if there is one. One comparison tests for absence and checks the bounds.
    #[inline]
    pub fn get(&self, id: impl Into<Maybe<I>>) -> Option<&T> {
        self.0.get(id.into().0 as usize)
    }

    /// The entries of a linked list that starts at `head`.
    #[inline]
    pub fn chain(&self, head: Maybe<I>, link: impl Fn(&T) -> Maybe<I>) -> impl Iterator<Item = &T> {
        std::iter::successors(self.get(head), move |entry| self.get(link(entry)))
    }

    /// Every index, in order. The iterator does not borrow the vector.
    #[inline]
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + use<I, T> {
        (0..self.0.len() as u32).map(I::from_u32)
    }

    #[inline]
    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.0.iter()
    }

    #[inline]
    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.0.iter_mut()
    }

    /// Each entry with its index.
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (I, &T)> {
        self.0.iter().enumerate().map(|(index, entry)| (I::new(index), entry))
    }
}

impl<I: Id, T> Index<I> for IdVec<I, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: I) -> &T {
        &self.0[id.as_u32() as usize]
    }
}

impl<I: Id, T> IndexMut<I> for IdVec<I, T> {
    #[inline(always)]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.as_u32() as usize]
    }
}

/// A list that is stored as consecutive entries of an arena, a vector that holds many such lists.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The entries of `arena` from `start` on.
    #[inline]
    pub fn since<T>(start: usize, arena: &[T]) -> Span {
        Span { start: start as u32, end: arena.len() as u32 }
    }

    #[inline]
    pub fn indices(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// Makes `table` hold `length` copies of `entry`.
#[inline]
pub(crate) fn refill<T: Clone>(table: &mut Vec<T>, length: usize, entry: T) {
    table.clear();
    table.resize(length, entry);
}
