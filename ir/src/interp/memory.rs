//! The interpreter's memory: a stack of objects, with a gap between each two, in which every byte
//! is either known or poison.

use std::ops::Range;

use super::undefined;
use crate::{Align, DataLayout, Result, bail};

/// No object starts below this, so that null and small offsets from it fault.
const FIRST_ADDRESS: usize = 256;
const MAX_BYTES: u64 = 1 << 26;

pub(super) struct Memory {
    bytes: Vec<Option<u8>>,
    /// In rising order.
    objects: Vec<Range<u64>>,
    limit: u64,
    big_endian: bool,
}

impl Memory {
    pub fn new(layout: &DataLayout) -> Memory {
        let limit = MAX_BYTES.min(u64::MAX >> 64u32.saturating_sub(layout.pointer_bits()));
        Memory {
            bytes: vec![None; FIRST_ADDRESS],
            objects: Vec::new(),
            limit,
            big_endian: layout.is_big_endian(),
        }
    }

    /// A new object, all poison.
    pub fn allocate(&mut self, size: u64, align: Align) -> Result<u64> {
        let start = align.round_up(self.mark());
        let Some(end) = start.checked_add(size).filter(|&end| end < self.limit) else {
            bail!("the program needs more than {} bytes of memory", self.limit);
        };
        self.bytes.resize(end as usize + 1, None);
        self.objects.push(start..end);
        Ok(start)
    }

    /// Where memory ends now.
    pub fn mark(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// Frees what was allocated since `mark`.
    pub fn release(&mut self, mark: u64) {
        self.objects.truncate(self.objects.partition_point(|object| object.start < mark));
        self.bytes.truncate(
            (mark as usize)
                .max(self.objects.last().map_or(FIRST_ADDRESS, |last| last.end as usize + 1)),
        );
    }

    fn span(&self, address: u64, size: u64) -> Result<Range<usize>> {
        let before =
            &self.objects[..self.objects.partition_point(|object| object.start <= address)];
        match (before.last(), address.checked_add(size)) {
            _ if size == 0 => Ok(0..0),
            (Some(object), Some(end)) if end <= object.end => Ok(address as usize..end as usize),
            _ => Err(undefined(format!("{size} bytes at {address:#x} are in no object"))),
        }
    }

    /// The number in `size` bytes, unless one is poison.
    pub fn read(&self, address: u64, size: u64) -> Result<Option<u128>> {
        let mut bytes = self.bytes[self.span(address, size)?].iter();
        let push = |number: u128, byte: &Option<u8>| Some(number << 8 | u128::from((*byte)?));
        Ok(if self.big_endian { bytes.try_fold(0, push) } else { bytes.try_rfold(0, push) })
    }

    pub fn write(&mut self, address: u64, size: u64, number: Option<u128>) -> Result<()> {
        let span = self.span(address, size)?;
        let bytes = &mut self.bytes[span];
        for (byte, at) in bytes.iter_mut().zip(0..) {
            *byte = number.map(|number| (number >> (8 * at)) as u8);
        }
        if self.big_endian {
            bytes.reverse();
        }
        Ok(())
    }

    pub fn fill(&mut self, address: u64, size: u64, byte: Option<u8>) -> Result<()> {
        let span = self.span(address, size)?;
        self.bytes[span].fill(byte);
        Ok(())
    }

    pub fn copy(&mut self, to: u64, from: u64, size: u64) -> Result<()> {
        let to = self.span(to, size)?;
        let from = self.span(from, size)?;
        self.bytes.copy_within(from, to.start);
        Ok(())
    }
}
