//! The simulator's memory: the segments of an image, and the two ports.

use dagsmith_desc::{ByteOrder, Encoding, Machine, Ty};

use super::{Cause, MemoryAccess, Stop};
use crate::{CONSOLE_PORT, EXIT_PORT, Image};

pub(super) struct Memory {
    /// The segments, the writable ones first, since most accesses go there.
    regions: Vec<Region>,
    order: ByteOrder,
    pub address_mask: u64,
    /// What has been printed and not yet collected.
    pub console: Vec<u8>,
    /// The accesses of the current step.
    pub log: Vec<MemoryAccess>,
}

struct Region {
    start: u64,
    bytes: Vec<u8>,
    writable: bool,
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
}

impl Region {
    #[inline]
    fn part(&mut self, address: u64, len: u8) -> Option<&mut [u8]> {
        self.bytes
            .get_mut(usize::try_from(address.wrapping_sub(self.start)).ok()?..)?
            .get_mut(..len.into())
    }
}

impl Memory {
    pub fn new(machine: &Machine, image: &Image) -> Memory {
        let mut regions = Vec::new();
        for segment in &image.segments {
            // Zeros that come from the allocator take no memory until they are touched.
            let mut bytes = vec![0; segment.size as usize];
            bytes[..segment.bytes.len()].copy_from_slice(&segment.bytes);
            regions.push(Region { start: segment.address, bytes, writable: segment.writable });
        }
        regions.sort_by_key(|region| !region.writable);
        Memory {
            regions,
            order: machine.target().hooks.byte_order,
            address_mask: machine.pointer().mask(),
            console: Vec::new(),
            log: Vec::new(),
        }
    }

    /// The bytes from `address` to the end of its segment.
    pub fn bytes_from(&self, address: u64) -> &[u8] {
        let mut rests = self
            .regions
            .iter()
            .filter_map(|region| region.bytes.get(address.checked_sub(region.start)? as usize..));
        rests.find(|rest| !rest.is_empty()).unwrap_or_default()
    }

    /// Writes all of `bytes` or none, whether or not the program could.
    pub fn overwrite(&mut self, address: u64, bytes: &[u8]) -> Result<(), Cause> {
        let addresses = (0..bytes.len() as u64).map(|offset| address.wrapping_add(offset));
        if let Some(gap) = addresses.clone().find(|&at| self.bytes_from(at).is_empty()) {
            return Err(Cause::BadWrite(gap));
        }
        for (at, &byte) in addresses.zip(bytes) {
            if let Some(place) = self.regions.iter_mut().find_map(|region| region.part(at, 1)) {
                place[0] = byte;
            }
        }
        Ok(())
    }

    /// Where the lower and the upper half of the 16 bytes at `address` are.
    pub fn halves(&self, address: i64) -> [i64; 2] {
        let next = address.wrapping_add(8);
        if self.order == ByteOrder::Little { [address, next] } else { [next, address] }
    }

    #[inline]
    fn checked(&self, address: i64, access: Access) -> Result<u64, Cause> {
        let address = address as u64 & self.address_mask;
        if address as u8 & access.misalignment == 0 {
            Ok(address)
        } else {
            Err(Cause::Misaligned(address))
        }
    }

    #[inline(always)]
    pub fn load<const LOG: bool>(&mut self, address: i64, access: Access) -> Result<u64, Cause> {
        let address = self.checked(address, access)?;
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
                None => return Err(Cause::BadRead(address)),
            };
        if LOG {
            self.log.push(MemoryAccess { address, bytes: access.bytes, value, is_write: false });
        }
        Ok(value)
    }

    #[inline(always)]
    pub fn store<const LOG: bool>(
        &mut self,
        address: i64,
        access: Access,
        value: i64,
    ) -> Result<(), Stop> {
        let address = self.checked(address, access)?;
        if LOG {
            let value = value as u64 & u64::MAX >> (64 - 8 * access.bytes);
            self.log.push(MemoryAccess { address, bytes: access.bytes, value, is_write: true });
        }
        let mut writable = self.regions.iter_mut().take_while(|region| region.writable);
        match writable.find_map(|region| region.part(address, access.bytes)) {
            Some(place) => {
                let sized = |len| Encoding { bits: value as u64, len };
                match access.bytes {
                    1 => place[0] = value as u8,
                    2 => sized(2).overwrite(self.order, place),
                    4 => sized(4).overwrite(self.order, place),
                    8 => sized(8).overwrite(self.order, place),
                    len => sized(len).overwrite(self.order, place),
                }
            }
            None if address == CONSOLE_PORT as u64 & self.address_mask => {
                self.console.push(value as u8)
            }
            None if address == EXIT_PORT as u64 & self.address_mask => {
                return Err(Stop::Exit(value as u8));
            }
            None => return Err(Cause::BadWrite(address).into()),
        }
        Ok(())
    }
}
