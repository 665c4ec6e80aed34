//! Registers that also answer at an address, such as a stack pointer that is two ports.
//!
//! Memory cannot see the registers. A read there stops the instruction, which is given the value and
//! goes on. A write is only logged, and reaches the register when the instruction is done.

use dagsmith_desc::ByteOrder;
use dagsmith_desc::memories::{Home, Mapped};

use super::{MemoryAccess, Simulator};

impl Simulator<'_> {
    /// Each mapped part of an access, with the place of its lowest bit in the access's value.
    fn mapped_parts(
        &self,
        address: u64,
        bytes: u8,
    ) -> impl Iterator<Item = (&'static Mapped, u32)> + use<> {
        let memories = self.machine.memories();
        let start = address.wrapping_sub(memories.data.origin);
        let order = self.machine.target().hooks.byte_order;
        memories.mapped_registers.iter().filter_map(move |part| {
            let offset = Some(part.address.wrapping_sub(start)).filter(|&it| it < bytes.into())?;
            let index =
                if order == ByteOrder::Big { u64::from(bytes) - 1 - offset } else { offset };
            Some((part, 8 * index as u32 + u32::from(part.shift)))
        })
    }

    /// What a read at an image address gives, if registers are mapped there.
    pub(crate) fn read_mapped(&self, address: u64, bytes: u8) -> Option<u64> {
        let read = |(part, place): (&Mapped, u32)| {
            let bits = match part.home {
                Home::Register(reg, shift) => (self.register(reg) >> shift) as u64,
                Home::Control(register, shift) => self.read_control(register) >> shift,
                Home::Condition(reg, table) => table as u64 >> (self.register(reg) & 15),
                _ => 0,
            };
            (bits & mask(part)) << place
        };
        self.mapped_parts(address, bytes).map(read).reduce(|all, bits| all | bits)
    }

    /// Passes a write on to the registers that are mapped where it went.
    pub(crate) fn write_mapped(&mut self, access: MemoryAccess) {
        for (part, place) in self.mapped_parts(access.address, access.bytes) {
            let bits = access.value >> place & mask(part);
            let merged = |old: u64, shift: u8| old & !(mask(part) << shift) | bits << shift;
            match part.home {
                Home::Register(reg, shift) => {
                    self.write_register(reg, merged(self.register(reg) as u64, shift))
                }
                Home::Control(register, shift) => {
                    self.write_control(register, merged(self.read_control(register), shift))
                }
                _ => {}
            }
        }
    }
}

fn mask(part: &Mapped) -> u64 {
    (1 << part.bits) - 1
}
