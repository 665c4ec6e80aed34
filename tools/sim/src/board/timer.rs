//! A counter of 64 bits that interrupts while it is not below a second register, as RISC-V's `mtime`
//! and `mtimecmp` do.

use std::ops::Range;

use dagsmith_desc::ByteOrder;

use super::{Device, Environment, Request};

/// The size of each register.
pub(super) const REGISTER_BYTES: u64 = 8;

/// Programs turn the timer off with a time so far ahead.
const END_OF_TIME: u64 = 1 << 62;

pub(super) struct Timer {
    count_address: u64,
    compare_address: u64,
    /// The cycles of one tick.
    divider: u64,
    /// What writes have added to the count.
    offset: u64,
    compare: u64,
}

impl Timer {
    pub fn new(count_address: u64, compare_address: u64, divider: u64) -> Timer {
        Timer { count_address, compare_address, divider, offset: 0, compare: u64::MAX }
    }

    fn count(&self, environment: &Environment) -> u64 {
        (environment.cycle / self.divider).wrapping_add(self.offset)
    }

    fn is_count(&self, address: u64) -> bool {
        address.wrapping_sub(self.count_address) < REGISTER_BYTES
    }

    /// The value of the register at `address`, and the lowest of its bits that an access covers.
    fn locate(&self, address: u64, bytes: u8, environment: &Environment) -> (u64, u64) {
        let (value, offset) = match self.is_count(address) {
            true => (self.count(environment), address - self.count_address),
            false => (self.compare, address - self.compare_address),
        };
        match environment.byte_order {
            ByteOrder::Little => (value, 8 * offset),
            ByteOrder::Big => (value, 8 * (REGISTER_BYTES - offset - u64::from(bytes))),
        }
    }
}

impl Device for Timer {
    fn addresses(&self) -> Vec<Range<u64>> {
        [self.count_address, self.compare_address].map(|at| at..at + REGISTER_BYTES).into()
    }

    fn read(&mut self, address: u64, bytes: u8, environment: &mut Environment) -> Option<u64> {
        let (value, shift) = self.locate(address, bytes, environment);
        Some(value >> shift)
    }

    fn write(
        &mut self,
        address: u64,
        bytes: u8,
        value: u64,
        environment: &mut Environment,
    ) -> Option<()> {
        let (old, shift) = self.locate(address, bytes, environment);
        let new = old & !(u64::MAX >> (64 - 8 * bytes) << shift) | value << shift;
        if self.is_count(address) {
            self.offset = self.offset.wrapping_add(new.wrapping_sub(old));
        } else {
            self.compare = new;
        }
        Some(())
    }

    fn request(&self, environment: &Environment) -> Request {
        let ticks_left = self.compare.saturating_sub(self.count(environment));
        let tick = (environment.cycle / self.divider).saturating_add(ticks_left);
        let cycle = tick.saturating_mul(self.divider);
        if cycle < END_OF_TIME { Request::At(cycle) } else { Request::Never }
    }

    fn time(&self, environment: &Environment) -> Option<u64> {
        Some(self.count(environment))
    }
}
