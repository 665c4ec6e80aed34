//! The names of the control and status registers in all ratified extensions.

use dagsmith_desc::{ImmKind, Requires};

use crate::WORD64;

type Name = (u64, &'static str);

/// `PREFIX n SUFFIX` at `BASE + n`, for each `n` that is listed, or else for the counters 3 to 31.
macro_rules! series {
    ($base:literal $prefix:literal $suffix:literal: $($n:literal)+) => {
        &[$(($base + $n, concat!($prefix, $n, $suffix))),+]
    };
    ($base:literal $prefix:literal $suffix:literal) => {
        series!($base $prefix $suffix:
            3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
    };
}

/// The operand of a CSR instruction.
pub(super) static CSR: ImmKind =
    ImmKind::unsigned(12).named_in_groups(&[(Requires::NOTHING, COMMON), (RV32, UPPER_HALVES)]);

const RV32: Requires = Requires::NOTHING.without(WORD64);

#[rustfmt::skip]
const COMMON: &[&[Name]] = &[
    // Unprivileged
    &[
        (0x001, "fflags"), (0x002, "frm"),   (0x003, "fcsr"),    (0x008, "vstart"), (0x009, "vxsat"),
        (0x00a, "vxrm"),   (0x00f, "vcsr"),  (0x011, "ssp"),     (0x015, "seed"),   (0x017, "jvt"),
        (0xc00, "cycle"),  (0xc01, "time"),  (0xc02, "instret"), (0xc20, "vl"),     (0xc21, "vtype"),
        (0xc22, "vlenb"),
    ],
    series!(0xc00 "hpmcounter" ""),
    // Supervisor
    &[
        (0x100, "sstatus"),  (0x104, "sie"),           (0x105, "stvec"),     (0x106, "scounteren"),
        (0x10a, "senvcfg"),  (0x120, "scountinhibit"), (0x140, "sscratch"),  (0x141, "sepc"),
        (0x142, "scause"),   (0x143, "stval"),         (0x144, "sip"),       (0x14d, "stimecmp"),
        (0x14e, "sctrctl"),  (0x14f, "sctrstatus"),    (0x150, "siselect"),  (0x151, "sireg"),
        (0x15c, "stopei"),   (0x15f, "sctrdepth"),     (0x180, "satp"),      (0x181, "srmcfg"),
        (0x5a8, "scontext"), (0xda0, "scountovf"),     (0xdb0, "stopi"),
    ],
    series!(0x10c "sstateen" "": 0 1 2 3),
    series!(0x150 "sireg" "": 2 3),
    series!(0x151 "sireg" "": 4 5 6),
    // Virtual supervisor
    &[
        (0x200, "vsstatus"),  (0x204, "vsie"),     (0x205, "vstvec"),    (0x240, "vsscratch"),
        (0x241, "vsepc"),     (0x242, "vscause"),  (0x243, "vstval"),    (0x244, "vsip"),
        (0x24d, "vstimecmp"), (0x24e, "vsctrctl"), (0x250, "vsiselect"), (0x251, "vsireg"),
        (0x25c, "vstopei"),   (0x280, "vsatp"),    (0xeb0, "vstopi"),
    ],
    series!(0x250 "vsireg" "": 2 3),
    series!(0x251 "vsireg" "": 4 5 6),
    // Hypervisor
    &[
        (0x600, "hstatus"),    (0x602, "hedeleg"),    (0x603, "hideleg"),  (0x604, "hie"),
        (0x605, "htimedelta"), (0x606, "hcounteren"), (0x607, "hgeie"),    (0x608, "hvien"),
        (0x609, "hvictl"),     (0x60a, "henvcfg"),    (0x643, "htval"),    (0x644, "hip"),
        (0x645, "hvip"),       (0x646, "hviprio1"),   (0x647, "hviprio2"), (0x64a, "htinst"),
        (0x680, "hgatp"),      (0x6a8, "hcontext"),   (0xe12, "hgeip"),
    ],
    series!(0x60c "hstateen" "": 0 1 2 3),
    // Machine
    &[
        (0x300, "mstatus"),     (0x301, "misa"),       (0x302, "medeleg"),       (0x303, "mideleg"),
        (0x304, "mie"),         (0x305, "mtvec"),      (0x306, "mcounteren"),    (0x308, "mvien"),
        (0x309, "mvip"),        (0x30a, "menvcfg"),    (0x320, "mcountinhibit"), (0x321, "mcyclecfg"),
        (0x322, "minstretcfg"), (0x340, "mscratch"),   (0x341, "mepc"),          (0x342, "mcause"),
        (0x343, "mtval"),       (0x344, "mip"),        (0x34a, "mtinst"),        (0x34b, "mtval2"),
        (0x34e, "mctrctl"),     (0x350, "miselect"),   (0x351, "mireg"),         (0x35c, "mtopei"),
        (0x740, "mnscratch"),   (0x741, "mnepc"),      (0x742, "mncause"),       (0x744, "mnstatus"),
        (0x747, "mseccfg"),     (0xb00, "mcycle"),     (0xb02, "minstret"),      (0xf11, "mvendorid"),
        (0xf12, "marchid"),     (0xf13, "mimpid"),     (0xf14, "mhartid"),       (0xf15, "mconfigptr"),
        (0xfb0, "mtopi"),
    ],
    series!(0x30c "mstateen" "": 0 1 2 3),
    series!(0x320 "mhpmevent" ""),
    series!(0x350 "mireg" "": 2 3),
    series!(0x351 "mireg" "": 4 5 6),
    series!(0x3a0 "pmpcfg" "": 0 2 4 6 8 10 12 14),
    series!(0x3b0 "pmpaddr" "":
         0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
        32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63),
    series!(0xb00 "mhpmcounter" ""),
    // Triggers and debug mode
    &[
        (0x7a0, "tselect"), (0x7a1, "tdata1"),   (0x7a2, "tdata2"),    (0x7a3, "tdata3"),
        (0x7a4, "tinfo"),   (0x7a5, "tcontrol"), (0x7a8, "mcontext"),  (0x7aa, "mscontext"),
        (0x7b0, "dcsr"),    (0x7b1, "dpc"),      (0x7b2, "dscratch0"), (0x7b3, "dscratch1"),
    ],
    // Other names and older ones, which come last so that they are never printed
    &[
        (0x7a1, "mcontrol"), (0x7a1, "mcontrol6"),    (0x7a1, "icount"),   (0x7a1, "itrigger"),
        (0x7a1, "etrigger"), (0x7a1, "tmexttrigger"), (0x7a3, "textra32"), (0x7a3, "textra64"),
        (0x7b2, "dscratch"), (0x143, "sbadaddr"),     (0x180, "sptbr"),    (0x343, "mbadaddr"),
    ],
];

/// The upper 32 bits of the registers that have 64.
#[rustfmt::skip]
const UPPER_HALVES: &[&[Name]] = &[
    &[
        (0xc80, "cycleh"),     (0xc81, "timeh"),        (0xc82, "instreth"),
        (0x114, "sieh"),       (0x154, "siph"),         (0x15d, "stimecmph"),
        (0x214, "vsieh"),      (0x254, "vsiph"),        (0x25d, "vstimecmph"),
        (0x612, "hedelegh"),   (0x613, "hidelegh"),     (0x615, "htimedeltah"), (0x618, "hvienh"),
        (0x61a, "henvcfgh"),   (0x655, "hviph"),        (0x656, "hviprio1h"),   (0x657, "hviprio2h"),
        (0x310, "mstatush"),   (0x312, "medelegh"),     (0x313, "midelegh"),    (0x314, "mieh"),
        (0x318, "mvienh"),     (0x319, "mviph"),        (0x31a, "menvcfgh"),    (0x354, "miph"),
        (0x721, "mcyclecfgh"), (0x722, "minstretcfgh"), (0x757, "mseccfgh"),    (0xb80, "mcycleh"),
        (0xb82, "minstreth"),
    ],
    series!(0xc80 "hpmcounter" "h"),
    series!(0x61c "hstateen" "h": 0 1 2 3),
    series!(0x31c "mstateen" "h": 0 1 2 3),
    series!(0x3a0 "pmpcfg" "": 1 3 5 7 9 11 13 15),
    series!(0x720 "mhpmevent" "h"),
    series!(0xb80 "mhpmcounter" "h"),
];
