//! The two instructions of AVX-512 that a function needs to take and return vectors in `zmm` registers.
//! The assembler has no EVEX prefix, so they are written as bytes.

use dagsmith_desc::Reg;
use dagsmith_desc::cc::WideRegisters;

use crate::registers::*;

pub(super) static ZMM: WideRegisters = WideRegisters {
    halves: &[
        (XMM0, XMM8),
        (XMM1, XMM9),
        (XMM2, XMM10),
        (XMM3, XMM11),
        (XMM4, XMM12),
        (XMM5, XMM13),
        (XMM6, XMM14),
        (XMM7, XMM15),
    ],
    split: |wide, upper| {
        let [wide, upper] = [wide, upper].map(number);
        let bytes = evex(0x3b, wide, 0, upper);
        format!("{bytes} # vextracti64x4 $$1, %zmm{wide}, %ymm{upper}")
    },
    join: |wide, upper| {
        let [wide, upper] = [wide, upper].map(number);
        let bytes = evex(0x3a, wide, wide, upper);
        format!("{bytes} # vinserti64x4 $$1, %ymm{upper}, %zmm{wide}, %zmm{wide}")
    },
};

fn number(reg: Reg) -> usize {
    YR.order.iter().position(|&it| it == reg).expect("it is a vector register")
}

/// `EVEX.512.66.0F3A.W1 opcode /r` with the immediate 1, for `reg` and `vvvv` below 8 and `rm` from 8 on.
fn evex(opcode: u8, reg: usize, vvvv: usize, rm: usize) -> String {
    let second = 0xfd ^ vvvv << 3;
    let modrm = 0xc0 | reg << 3 | rm & 7;
    format!(".byte 0x62, 0xd3, {second:#x}, 0x48, {opcode:#x}, {modrm:#x}, 1")
}
