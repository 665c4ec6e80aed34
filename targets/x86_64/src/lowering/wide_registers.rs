//! The two instructions of AVX-512 that a function needs to take and return vectors in `zmm` registers.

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
        format!("vextracti64x4 $$1, %zmm{wide}, %ymm{upper}")
    },
    join: |wide, upper| {
        let [wide, upper] = [wide, upper].map(number);
        format!("vinserti64x4 $$1, %ymm{upper}, %zmm{wide}, %zmm{wide}")
    },
};

fn number(reg: Reg) -> usize {
    YR.order.iter().position(|&it| it == reg).expect("it is a vector register")
}
