//! Bytes in which a long run of zeros takes no memory: a section's contents, or a whole file.

use std::io::{self, Read, Write};

/// A shorter run of zeros is stored like any other bytes.
const MIN_HOLE: u64 = 4096;

/// A finished file. Long runs of zeros in it take no memory.
#[derive(Clone, PartialEq, Eq, Default, Debug)]
pub struct Output {
    stored: Vec<u8>,
    holes: Vec<Hole>,
}

/// A run of zeros that is not stored.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct Hole {
    /// How many bytes are stored before it.
    after: usize,
    /// The length of this hole and all before it.
    total: u64,
}

impl Output {
    /// Its length in bytes.
    pub fn len(&self) -> u64 {
        self.stored.len() as u64 + self.hidden()
    }

    /// Whether it has no bytes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Writes all of it.
    pub fn write_to(&self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        for (bytes, zeros) in self.runs() {
            out.write_all(bytes)?;
            io::copy(&mut io::repeat(0).take(zeros), out)?;
        }
        Ok(())
    }

    /// All of it in memory.
    pub fn to_vec(&self) -> Vec<u8> {
        let mut all = Vec::with_capacity(self.len() as usize);
        for (bytes, zeros) in self.runs() {
            all.extend_from_slice(bytes);
            all.resize(all.len() + zeros as usize, 0);
        }
        all
    }

    /// Each run of stored bytes, with the number of zeros that follow it.
    pub(crate) fn runs(&self) -> impl Iterator<Item = (&[u8], u64)> {
        let last = Hole { after: self.stored.len(), total: self.hidden() };
        let mut before = Hole { after: 0, total: 0 };
        self.holes.iter().copied().chain([last]).map(move |hole| {
            let before = std::mem::replace(&mut before, hole);
            (&self.stored[before.after..hole.after], hole.total - before.total)
        })
    }

    fn hidden(&self) -> u64 {
        self.holes.last().map_or(0, |hole| hole.total)
    }

    /// The stored bytes, for appending to.
    pub(crate) fn tail(&mut self) -> &mut Vec<u8> {
        &mut self.stored
    }

    pub(crate) fn push_zeros(&mut self, count: u64) {
        if count < MIN_HOLE {
            self.stored.resize(self.stored.len() + count as usize, 0);
        } else {
            self.holes.push(Hole { after: self.stored.len(), total: self.hidden() + count });
        }
    }

    pub(crate) fn append(&mut self, other: &Output) {
        for (bytes, zeros) in other.runs() {
            self.stored.extend_from_slice(bytes);
            self.push_zeros(zeros);
        }
    }

    /// The `len` bytes at `offset`, which were not pushed as zeros.
    pub(crate) fn slice_mut(&mut self, offset: u64, len: usize) -> &mut [u8] {
        let before = self.holes.partition_point(|hole| hole.after as u64 + hole.total <= offset);
        let hidden = before.checked_sub(1).map_or(0, |last| self.holes[last].total);
        &mut self.stored[(offset - hidden) as usize..][..len]
    }
}

impl From<Vec<u8>> for Output {
    fn from(stored: Vec<u8>) -> Output {
        Output { stored, holes: Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_read_as_zeros_and_shift_later_offsets() {
        let mut sparse = Output::from(vec![1, 2]);
        sparse.push_zeros(10_000);
        sparse.tail().extend([3, 4]);
        let mut twice = sparse.clone();
        twice.append(&sparse);
        twice.slice_mut(20_006, 1)[0] = 9;

        let mut expected = vec![0; 20_008];
        for (at, byte) in [(0, 1), (1, 2), (10_002, 3), (10_003, 4), (10_004, 1), (10_005, 2)] {
            expected[at] = byte;
        }
        expected[20_006..].copy_from_slice(&[9, 4]);
        let mut written = Vec::new();
        twice.write_to(&mut written).unwrap();
        assert_eq!(written, expected);
        assert_eq!(twice.to_vec(), expected);
        assert_eq!(twice.stored.len(), 8);
    }
}
