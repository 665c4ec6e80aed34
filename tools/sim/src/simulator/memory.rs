//! The simulator's memory: the segments of an image, or the memories of a board.
//!
//! An access is made in one of two modes. The quick one serves plain memory, and gives up with
//! [`Stop::Deferred`] at anything else. The *careful* one, for which the clock is exact and the block
//! ends after the instruction, also reaches devices and code, and logs each access.

use std::ops::Range;

use dagsmith_desc::control::Exception;
use dagsmith_desc::{ByteOrder, Encoding, Machine, Ty};

use super::bus::Bus;
use super::{Cause, MemoryAccess, Stop};

pub(super) struct Memory {
    /// The writable ones come first, since most accesses go there.
    regions: Vec<Region>,
    order: ByteOrder,
    /// The bits of a pointer, and the image address at which a null one points.
    address_mask: u64,
    origin: u64,
    /// Turns one of the CPU's addresses into bytes.
    address_shift: u32,
    /// The bits of the image address of an instruction.
    pub pc_mask: u64,
    pub bus: Bus,
    /// The careful accesses of the current instruction.
    pub log: Vec<MemoryAccess>,
}

pub(super) struct Region {
    start: u64,
    bytes: Vec<u8>,
    writable: bool,
    /// Quick stores go only from this address on, which is past all code that has been translated.
    unguarded: u64,
}

/// The size of an access.
#[derive(Clone, Copy)]
pub(super) struct Access {
    bytes: u8,
    /// The bits of the address that must be zero.
    misalignment: u8,
}

impl Access {
    /// An access to a `ty` of up to 8 bytes. None needs more alignment than a word has.
    pub fn new(machine: &Machine, ty: Ty) -> Option<Access> {
        let strict = (machine.target().hooks.strict_align)(machine);
        let align =
            if strict { ty.bytes().min(machine.word().bytes()).next_power_of_two() } else { 1 };
        (1..=8)
            .contains(&ty.bytes())
            .then_some(Access { bytes: ty.bytes() as u8, misalignment: align as u8 - 1 })
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - 8 * self.bytes)
    }
}

impl Region {
    pub fn new(range: Range<u64>, writable: bool, fill: u8) -> Region {
        // Zeros that come from the allocator take no memory until they are touched.
        let bytes = vec![fill; (range.end - range.start) as usize];
        let unguarded = if writable { range.start } else { range.end };
        Region { start: range.start, bytes, writable, unguarded }
    }

    fn range(&self) -> Range<u64> {
        self.start..self.start + self.bytes.len() as u64
    }

    #[inline]
    fn part(&mut self, address: u64, len: u8) -> Option<&mut [u8]> {
        self.bytes
            .get_mut(usize::try_from(address.wrapping_sub(self.start)).ok()?..)?
            .get_mut(..len.into())
    }
}

impl Memory {
    pub fn new(machine: &Machine, mut regions: Vec<Region>) -> Memory {
        regions.sort_by_key(|region| !region.writable);
        Memory {
            regions,
            order: machine.target().hooks.byte_order,
            address_mask: machine.pointer().mask(),
            origin: machine.memories().data.origin,
            address_shift: machine.address_shift(),
            pc_mask: machine.image_address().mask(),
            bus: Bus::new(machine),
            log: Vec::new(),
        }
    }

    /// The addresses of the region that holds `address`.
    pub fn range_around(&self, address: u64) -> Option<Range<u64>> {
        self.regions.iter().map(Region::range).find(|range| range.contains(&address))
    }

    /// The bytes from `address` to the end of its region.
    pub fn bytes_from(&self, address: u64) -> &[u8] {
        let region = self.regions.iter().find(|region| region.range().contains(&address));
        region.map_or(&[], |region| &region.bytes[(address - region.start) as usize..])
    }

    /// Keeps quick stores away from `code`.
    pub fn guard(&mut self, code: Range<u64>) {
        if let Some(region) = self.regions.iter_mut().find(|it| it.range().contains(&code.start)) {
            region.unguarded = region.unguarded.max(code.end);
        }
    }

    /// Writes all of `bytes` or none, whether or not the program could.
    pub fn overwrite(&mut self, address: u64, bytes: &[u8]) -> Result<(), Cause> {
        let mut covered = address;
        while covered - address < bytes.len() as u64 {
            covered = self.range_around(covered).ok_or(Cause::BadWrite(covered))?.end;
        }
        let end = address + bytes.len() as u64;
        for region in &mut self.regions {
            let shared = address.max(region.start)..end.min(region.range().end);
            if !shared.is_empty() {
                let from = |base| (shared.start - base) as usize..(shared.end - base) as usize;
                region.bytes[from(region.start)].copy_from_slice(&bytes[from(address)]);
            }
        }
        Ok(())
    }

    /// Where the lower and the upper half of the 16 bytes at `address` are.
    pub fn halves(&self, address: i64) -> [i64; 2] {
        let next = address.wrapping_add(8 >> self.address_shift);
        if self.order == ByteOrder::Little { [address, next] } else { [next, address] }
    }

    /// The image address of the data at one of the CPU's own addresses.
    #[inline(always)]
    pub fn data_address(&self, pointer: i64) -> u64 {
        ((pointer as u64 & self.address_mask) << self.address_shift).wrapping_add(self.origin)
    }

    #[inline]
    fn checked(&self, address: u64, access: Access, misaligned: Exception) -> Result<u64, Stop> {
        if address as u8 & access.misalignment == 0 {
            Ok(address)
        } else {
            Err(Stop::Exception(misaligned, address))
        }
    }

    #[inline(always)]
    pub fn load<const CAREFUL: bool>(&mut self, pointer: i64, access: Access) -> Result<u64, Stop> {
        self.load_from::<CAREFUL>(self.data_address(pointer), access)
    }

    /// Reads at an image address.
    #[inline(always)]
    pub fn load_from<const CAREFUL: bool>(
        &mut self,
        address: u64,
        access: Access,
    ) -> Result<u64, Stop> {
        let address = self.checked(address, access, Exception::MisalignedLoad)?;
        let value =
            match self.regions.iter_mut().find_map(|region| region.part(address, access.bytes)) {
                // With its length known, each of the usual sizes is one move.
                Some(bytes) => match bytes.len() {
                    1 => bytes[0].into(),
                    2 => Encoding::read(self.order, &bytes[..2]).bits,
                    4 => Encoding::read(self.order, &bytes[..4]).bits,
                    8 => Encoding::read(self.order, &bytes[..8]).bits,
                    _ => Encoding::read(self.order, bytes).bits,
                },
                None if CAREFUL => self.bus.read(address, access.bytes)? & access.mask(),
                None => return Err(Stop::Deferred),
            };
        if CAREFUL {
            self.log.push(MemoryAccess { address, bytes: access.bytes, value, is_write: false });
        }
        Ok(value)
    }

    #[inline(always)]
    pub fn store<const CAREFUL: bool>(
        &mut self,
        pointer: i64,
        access: Access,
        value: i64,
    ) -> Result<(), Stop> {
        self.store_to::<CAREFUL>(self.data_address(pointer), access, value)
    }

    /// Writes at an image address.
    #[inline(always)]
    pub fn store_to<const CAREFUL: bool>(
        &mut self,
        address: u64,
        access: Access,
        value: i64,
    ) -> Result<(), Stop> {
        let address = self.checked(address, access, Exception::MisalignedStore)?;
        let mut open = self
            .regions
            .iter_mut()
            .filter(|region| if CAREFUL { region.writable } else { address >= region.unguarded });
        let outcome = match open.find_map(|region| region.part(address, access.bytes)) {
            Some(place) => {
                let sized = |len| Encoding { bits: value as u64, len };
                match access.bytes {
                    1 => place[0] = value as u8,
                    2 => sized(2).overwrite(self.order, place),
                    4 => sized(4).overwrite(self.order, place),
                    8 => sized(8).overwrite(self.order, place),
                    len => sized(len).overwrite(self.order, place),
                }
                Ok(())
            }
            None if CAREFUL || self.bus.is_plain_console(address) => {
                self.bus.write(address, access.bytes, value as u64 & access.mask())
            }
            None => Err(Stop::Deferred),
        };
        if CAREFUL && !matches!(outcome, Err(Stop::Exception(..))) {
            let value = value as u64 & access.mask();
            self.log.push(MemoryAccess { address, bytes: access.bytes, value, is_write: true });
        }
        outcome
    }
}
