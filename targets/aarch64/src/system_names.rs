//! The names of system registers, and of the operations on caches and address translations.

use dagsmith_desc::{ImmKind, ImmNotation, Requires};

type Names = &'static [(u64, &'static str)];

/// System registers by their fields `op0`, `op1`, `CRn`, `CRm` and `op2`.
#[rustfmt::skip]
const READ_WRITE: Names = &[
    (0x8012, "mdscr_el1"),       (0xc080, "sctlr_el1"),       (0xc081, "actlr_el1"),       (0xc082, "cpacr_el1"),
    (0xc100, "ttbr0_el1"),       (0xc101, "ttbr1_el1"),       (0xc102, "tcr_el1"),         (0xc200, "spsr_el1"),
    (0xc201, "elr_el1"),         (0xc208, "sp_el0"),          (0xc210, "spsel"),           (0xc213, "pan"),
    (0xc214, "uao"),             (0xc230, "icc_pmr_el1"),     (0xc288, "afsr0_el1"),       (0xc289, "afsr1_el1"),
    (0xc290, "esr_el1"),         (0xc300, "far_el1"),         (0xc3a0, "par_el1"),         (0xc4f1, "pmintenset_el1"),
    (0xc4f2, "pmintenclr_el1"),  (0xc510, "mair_el1"),        (0xc518, "amair_el1"),       (0xc600, "vbar_el1"),
    (0xc643, "icc_bpr0_el1"),    (0xc663, "icc_bpr1_el1"),    (0xc664, "icc_ctlr_el1"),    (0xc665, "icc_sre_el1"),
    (0xc666, "icc_igrpen0_el1"), (0xc667, "icc_igrpen1_el1"), (0xc681, "contextidr_el1"),  (0xc684, "tpidr_el1"),
    (0xc708, "cntkctl_el1"),     (0xd000, "csselr_el1"),      (0xd929, "gcspr_el0"),       (0xda10, "nzcv"),
    (0xda11, "daif"),            (0xda12, "svcr"),            (0xda15, "dit"),             (0xda16, "ssbs"),
    (0xda17, "tco"),             (0xda20, "fpcr"),            (0xda21, "fpsr"),            (0xda28, "dspsr_el0"),
    (0xda29, "dlr_el0"),         (0xdce0, "pmcr_el0"),        (0xdce1, "pmcntenset_el0"),  (0xdce2, "pmcntenclr_el0"),
    (0xdce3, "pmovsclr_el0"),    (0xdce5, "pmselr_el0"),      (0xdce8, "pmccntr_el0"),     (0xdce9, "pmxevtyper_el0"),
    (0xdcea, "pmxevcntr_el0"),   (0xdcf0, "pmuserenr_el0"),   (0xdcf3, "pmovsset_el0"),    (0xde82, "tpidr_el0"),
    (0xde83, "tpidrro_el0"),     (0xde85, "tpidr2_el0"),      (0xdf00, "cntfrq_el0"),      (0xdf10, "cntp_tval_el0"),
    (0xdf11, "cntp_ctl_el0"),    (0xdf12, "cntp_cval_el0"),   (0xdf18, "cntv_tval_el0"),   (0xdf19, "cntv_ctl_el0"),
    (0xdf1a, "cntv_cval_el0"),   (0xdf40, "pmevcntr0_el0"),   (0xdf41, "pmevcntr1_el0"),   (0xdf42, "pmevcntr2_el0"),
    (0xdf43, "pmevcntr3_el0"),   (0xdf44, "pmevcntr4_el0"),   (0xdf45, "pmevcntr5_el0"),   (0xdf60, "pmevtyper0_el0"),
    (0xdf61, "pmevtyper1_el0"),  (0xdf62, "pmevtyper2_el0"),  (0xdf63, "pmevtyper3_el0"),  (0xdf64, "pmevtyper4_el0"),
    (0xdf65, "pmevtyper5_el0"),  (0xdf7f, "pmccfiltr_el0"),   (0xe000, "vpidr_el2"),       (0xe005, "vmpidr_el2"),
    (0xe080, "sctlr_el2"),       (0xe081, "actlr_el2"),       (0xe088, "hcr_el2"),         (0xe089, "mdcr_el2"),
    (0xe08a, "cptr_el2"),        (0xe08b, "hstr_el2"),        (0xe100, "ttbr0_el2"),       (0xe102, "tcr_el2"),
    (0xe108, "vttbr_el2"),       (0xe10a, "vtcr_el2"),        (0xe200, "spsr_el2"),        (0xe201, "elr_el2"),
    (0xe208, "sp_el1"),          (0xe288, "afsr0_el2"),       (0xe289, "afsr1_el2"),       (0xe290, "esr_el2"),
    (0xe300, "far_el2"),         (0xe304, "hpfar_el2"),       (0xe510, "mair_el2"),        (0xe518, "amair_el2"),
    (0xe600, "vbar_el2"),        (0xe64d, "icc_sre_el2"),     (0xe682, "tpidr_el2"),       (0xe703, "cntvoff_el2"),
    (0xe708, "cnthctl_el2"),     (0xe710, "cnthp_tval_el2"),  (0xe711, "cnthp_ctl_el2"),   (0xe712, "cnthp_cval_el2"),
    (0xf080, "sctlr_el3"),       (0xf081, "actlr_el3"),       (0xf088, "scr_el3"),         (0xf08a, "cptr_el3"),
    (0xf099, "mdcr_el3"),        (0xf100, "ttbr0_el3"),       (0xf102, "tcr_el3"),         (0xf200, "spsr_el3"),
    (0xf201, "elr_el3"),         (0xf208, "sp_el2"),          (0xf288, "afsr0_el3"),       (0xf289, "afsr1_el3"),
    (0xf290, "esr_el3"),         (0xf300, "far_el3"),         (0xf510, "mair_el3"),        (0xf518, "amair_el3"),
    (0xf600, "vbar_el3"),        (0xf665, "icc_sre_el3"),     (0xf682, "tpidr_el3"),       (0xff10, "cntps_tval_el1"),
    (0xff11, "cntps_ctl_el1"),   (0xff12, "cntps_cval_el1"),
];

/// Those that `msr` cannot name.
#[rustfmt::skip]
const READ_ONLY: Names = &[
    (0x808c, "oslsr_el1"),        (0xc000, "midr_el1"),         (0xc005, "mpidr_el1"),
    (0xc006, "revidr_el1"),       (0xc018, "mvfr0_el1"),        (0xc019, "mvfr1_el1"),
    (0xc01a, "mvfr2_el1"),        (0xc020, "id_aa64pfr0_el1"),  (0xc021, "id_aa64pfr1_el1"),
    (0xc022, "id_aa64pfr2_el1"),  (0xc024, "id_aa64zfr0_el1"),  (0xc025, "id_aa64smfr0_el1"),
    (0xc028, "id_aa64dfr0_el1"),  (0xc029, "id_aa64dfr1_el1"),  (0xc02c, "id_aa64afr0_el1"),
    (0xc02d, "id_aa64afr1_el1"),  (0xc030, "id_aa64isar0_el1"), (0xc031, "id_aa64isar1_el1"),
    (0xc032, "id_aa64isar2_el1"), (0xc038, "id_aa64mmfr0_el1"), (0xc039, "id_aa64mmfr1_el1"),
    (0xc03a, "id_aa64mmfr2_el1"), (0xc03b, "id_aa64mmfr3_el1"), (0xc212, "currentel"),
    (0xc608, "isr_el1"),          (0xc640, "icc_iar0_el1"),     (0xc65b, "icc_rpr_el1"),
    (0xc660, "icc_iar1_el1"),     (0xc800, "ccsidr_el1"),       (0xc801, "clidr_el1"),
    (0xc807, "aidr_el1"),         (0xd801, "ctr_el0"),          (0xd807, "dczid_el0"),
    (0xd920, "rndr"),             (0xd921, "rndrrs"),           (0xdce6, "pmceid0_el0"),
    (0xdce7, "pmceid1_el0"),      (0xdf01, "cntpct_el0"),       (0xdf02, "cntvct_el0"),
    (0xdf05, "cntpctss_el0"),     (0xdf06, "cntvctss_el0"),
];

/// Those that `mrs` cannot name.
#[rustfmt::skip]
const WRITE_ONLY: Names = &[
    (0x8084, "oslar_el1"),     (0xc641, "icc_eoir0_el1"), (0xc659, "icc_dir_el1"),   (0xc65d, "icc_sgi1r_el1"),
    (0xc661, "icc_eoir1_el1"), (0xdce4, "pmswinc_el0"),
];

/// The operations of `dc`. This table and the next five hold the fields `op1`, `CRm` and `op2`.
#[rustfmt::skip]
const DATA_CACHE: Names = &[
    (0x01a1, "zva"),   (0x01d1, "cvac"),  (0x01d9, "cvau"),  (0x01e1, "cvap"),  (0x01e9, "cvadp"),
    (0x01f1, "civac"), (0x0031, "ivac"),  (0x0032, "isw"),   (0x0052, "csw"),   (0x0072, "cisw"),
    (0x01a3, "gva"),   (0x01a4, "gzva"),
];

/// That of `ic` with a register.
#[rustfmt::skip]
const CODE_LINE: Names = &[
    (0x01a9, "ivau"),
];

/// Those of `ic` without one.
#[rustfmt::skip]
const CODE_CACHE: Names = &[
    (0x0028, "iallu"),   (0x0008, "ialluis"),
];

/// Those of `at`.
#[rustfmt::skip]
const TRANSLATIONS: Names = &[
    (0x0042, "s1e0r"),  (0x0043, "s1e0w"),  (0x0040, "s1e1r"),  (0x0041, "s1e1w"),  (0x0240, "s1e2r"),
    (0x0241, "s1e2w"),  (0x0340, "s1e3r"),  (0x0341, "s1e3w"),  (0x0246, "s12e0r"), (0x0247, "s12e0w"),
    (0x0244, "s12e1r"), (0x0245, "s12e1w"),
];

/// Those of `tlbi` with a register.
#[rustfmt::skip]
const TLB_ENTRIES: Names = &[
    (0x0039, "vae1"),       (0x0019, "vae1is"),     (0x003b, "vaae1"),      (0x001b, "vaae1is"),
    (0x003d, "vale1"),      (0x001d, "vale1is"),    (0x003f, "vaale1"),     (0x001f, "vaale1is"),
    (0x003a, "aside1"),     (0x001a, "aside1is"),   (0x0239, "vae2"),       (0x0219, "vae2is"),
    (0x023d, "vale2"),      (0x021d, "vale2is"),    (0x0339, "vae3"),       (0x0319, "vae3is"),
    (0x033d, "vale3"),      (0x031d, "vale3is"),    (0x0221, "ipas2e1"),    (0x0201, "ipas2e1is"),
    (0x0225, "ipas2le1"),   (0x0205, "ipas2le1is"),
];

/// Those of `tlbi` without one.
#[rustfmt::skip]
const WHOLE_TLB: Names = &[
    (0x0038, "vmalle1"),      (0x0018, "vmalle1is"),    (0x023e, "vmalls12e1"),   (0x021e, "vmalls12e1is"),
    (0x023c, "alle1"),        (0x021c, "alle1is"),      (0x0238, "alle2"),        (0x0218, "alle2is"),
    (0x0338, "alle3"),        (0x0318, "alle3is"),
];

/// What `prfm` prepares for, in which cache, and whether the data will be used again.
#[rustfmt::skip]
const PREFETCHES: Names = &[
    (0, "pldl1keep"),  (1, "pldl1strm"),  (2, "pldl2keep"),  (3, "pldl2strm"),  (4, "pldl3keep"),  (5, "pldl3strm"),
    (8, "plil1keep"),  (9, "plil1strm"),  (10, "plil2keep"), (11, "plil2strm"), (12, "plil3keep"), (13, "plil3strm"),
    (16, "pstl1keep"), (17, "pstl1strm"), (18, "pstl2keep"), (19, "pstl2strm"), (20, "pstl3keep"), (21, "pstl3strm"),
];

/// The parts of the processor's state that `msr` sets to a number, by the fields `op1` and `op2`.
#[rustfmt::skip]
const STATES: Names = &[
    (0o03, "uao"), (0o04, "pan"), (0o05, "spsel"),   (0o31, "ssbs"),
    (0o32, "dit"), (0o34, "tco"), (0o36, "daifset"), (0o37, "daifclr"),
];

/// Kinds of `$bits` bits that have only the values of a table.
macro_rules! only_named {
    ($($kind:ident: $bits:literal $names:ident;)+) => {$(
        pub(crate) static $kind: ImmKind = ImmKind::unsigned($bits)
            .named_in_groups(&[(Requires::NOTHING, &[$names])])
            .coded(
                |value| listed($names, value.cast_unsigned()),
                |bits| listed($names, bits).map(u64::cast_signed),
            );
    )+};
}

fn listed(names: Names, bits: u64) -> Option<u64> {
    names.iter().any(|&(own, _)| own == bits).then_some(bits)
}

only_named! {
    DC_OPERATION:    10 DATA_CACHE;
    IC_OPERATION:    10 CODE_LINE;
    IC_WHOLE:        10 CODE_CACHE;
    AT_OPERATION:    10 TRANSLATIONS;
    TLBI_OPERATION:  10 TLB_ENTRIES;
    TLBI_WHOLE:      10 WHOLE_TLB;
    PREFETCH:        5  PREFETCHES;
    STATE:           6  STATES;
}

pub(crate) static READABLE: ImmKind =
    REGISTER.named_in_groups(&[(Requires::NOTHING, &[READ_WRITE, READ_ONLY])]);
pub(crate) static WRITABLE: ImmKind =
    REGISTER.named_in_groups(&[(Requires::NOTHING, &[READ_WRITE, WRITE_ONLY])]);

/// A lower `op0` than two belongs to other instructions.
const REGISTER: ImmKind = ImmKind::unsigned(16)
    .coded(
        |value| (0x8000..0x1_0000).contains(&value).then_some(value as u64),
        |bits| (bits >= 0x8000).then_some(bits as i64),
    )
    .written(&ImmNotation {
        read: read_register,
        write: write_register,
        about: "the name of a system register, or its fields as in `s3_3_c13_c0_2`",
    });

/// The letters before each field of a system register, and its width.
const FIELDS: [(&str, u32); 5] = [("s", 2), ("", 3), ("c", 4), ("c", 4), ("", 3)];

/// The register that `__arm_rsr` or `__arm_wsr` names, which may be by its fields, as in `1:3:13:0:2`.
/// The first of those is the lower bit of `op0`, or all of it.
pub(crate) fn register_named(name: &str, is_written: bool) -> Option<i64> {
    if let [op0 @ ("0" | "1" | "2" | "3"), op1, crn, crm, op2] =
        name.split(':').collect::<Vec<_>>()[..]
    {
        return read_register(&format!("s{op0}_{op1}_c{crn}_c{crm}_{op2}")).map(|it| it | 0x8000);
    }
    let mut known = READ_WRITE.iter().chain(if is_written { WRITE_ONLY } else { READ_ONLY });
    let found = known.find(|(_, own)| own.eq_ignore_ascii_case(name)).map(|it| it.0 as i64);
    found.or_else(|| read_register(name)).filter(|&number| READABLE.fits(number))
}

fn read_register(text: &str) -> Option<i64> {
    let text = text.to_ascii_lowercase();
    let mut parts = text.split('_');
    let value = FIELDS.iter().try_fold(0, |value, &(letter, bits)| {
        let field: u8 = parts.next()?.strip_prefix(letter)?.parse().ok()?;
        (field >> bits == 0).then_some(value << bits | i64::from(field))
    });
    value.filter(|_| parts.next().is_none())
}

fn write_register(value: i64) -> String {
    let mut below = 16;
    let fields = FIELDS.map(|(letter, bits)| {
        below -= bits;
        format!("{letter}{}", value >> below & ((1 << bits) - 1))
    });
    fields.join("_")
}
