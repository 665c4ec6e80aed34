//! The three ways in which an operand of a jump or a call names an address: by its distance, by its
//! low bits within a region, or whole.

use std::ops::Range;

use crate::ImmKind;

impl ImmKind {
    /// Whether what a value stands for depends on where its instruction is.
    #[inline]
    pub fn depends_on_place(&self) -> bool {
        self.pc_relative || self.in_region
    }

    /// The bits of an address that lie within a region.
    pub fn region_mask(&self) -> u64 {
        u64::MAX >> 64u8.saturating_sub(self.bits + self.scale)
    }

    /// The address that `value` names, in an instruction whose bytes are at `place`.
    pub fn destination(&self, value: i64, place: Range<u64>) -> u64 {
        if self.pc_relative {
            self.origin(place.start).wrapping_add_signed(value)
        } else if self.in_region {
            place.end & !self.region_mask() | value as u64
        } else {
            value as u64
        }
    }

    /// The value that names `address` from there. If there is none, the result does not fit.
    pub fn value_for(&self, address: u64, place: Range<u64>) -> i64 {
        if self.pc_relative {
            address.wrapping_sub(self.origin(place.start)) as i64
        } else if self.in_region {
            address.wrapping_sub(place.end & !self.region_mask()) as i64
        } else {
            address as i64
        }
    }
}
