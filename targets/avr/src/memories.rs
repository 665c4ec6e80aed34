//! Flash and RAM, at the addresses that avr-ld gives them, and the registers at the start of RAM.

use dagsmith_desc::conditions::LT;
use dagsmith_desc::memories::Home::{Condition, Control, Register};
use dagsmith_desc::memories::{Mapped, Memories, Memory, Space};
use dagsmith_desc::{Modifier, Reg};

use crate::ELPM;
use crate::interrupts::ENABLE;
use crate::object::*;
use crate::registers::*;

/// The address spaces of `__flash` and `__flash1`: the first and the second 64 KiB of flash.
pub(crate) const FLASH: i64 = 1;
pub(crate) const HIGH_FLASH: i64 = 2;

/// The address of port 0.
pub(crate) const PORTS: i64 = 0x20;
pub(crate) const RAMPZ_PORT: i64 = 0x3b;
pub(crate) const SPL_PORT: i64 = 0x3d;
pub(crate) const SPH_PORT: i64 = 0x3e;
pub(crate) const SREG_PORT: i64 = 0x3f;

pub(crate) static MEMORIES: Memories = Memories {
    code: Some(
        Memory::new("flash")
            .of_units(16)
            .spanning(|machine| 0..if machine.has(ELPM) { 128 << 10 } else { 32 << 10 }),
    ),
    data: Memory::new("RAM")
        .at(0x80_0000)
        .spanning(|machine| 0x100..if machine.has(ELPM) { 0x4100 } else { 0x900 }),
    spaces: &[
        Space::new(FLASH as u32, ".progmem", 0),
        Space::new(HIGH_FLASH as u32, ".progmem1.data", 0x1_0000).further_in_code(),
    ],
    code_operators: &[
        (Modifier::NONE, PM),
        (LO8, PM_LO8),
        (HI8, PM_HI8),
        (NEG_LO8, NEG_PM_LO8),
        (NEG_HI8, NEG_PM_HI8),
    ],
    mapped_registers: &MAPPED,
};

static MAPPED: [Mapped; 43] = {
    const SREG: u64 = (PORTS + SREG_PORT) as u64;
    let ports = [
        Mapped::byte((PORTS + RAMPZ_PORT) as u64, Register(RAMPZ, 0)),
        Mapped::byte((PORTS + SPL_PORT) as u64, Register(SP, 0)),
        Mapped::byte((PORTS + SPH_PORT) as u64, Register(SP, 8)),
        Mapped::bit(SREG, 0, Register(CC, 1)),
        Mapped::bit(SREG, 1, Register(CC, 2)),
        Mapped::bit(SREG, 2, Register(CC, 3)),
        Mapped::bit(SREG, 3, Register(CC, 0)),
        Mapped::bit(SREG, 4, Condition(CC, LT)),
        Mapped::bit(SREG, 5, Register(CC, 4)),
        Mapped::bit(SREG, 6, Register(CC, 5)),
        Mapped::bit(SREG, 7, Control(&ENABLE, 0)),
    ];
    let mut all = [ports[0]; 43];
    let mut index = 0;
    while index < all.len() {
        all[index] = match index {
            0..32 => Mapped::byte(index as u64, Register(Reg(R0.0 + index as u8), 0)),
            _ => ports[index - 32],
        };
        index += 1;
    }
    all
};
