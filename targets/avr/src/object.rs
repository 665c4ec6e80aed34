//! ELF objects and assembly text, as GNU binutils have them.

use dagsmith_desc::object::{DataAction, DataRelocation, ObjectFormat, Relocation};
use dagsmith_desc::{Machine, Modifier, Operand, modifiers};

use crate::ELPM;
use crate::memories::{PORTS, RAMPZ_PORT, SPH_PORT, SPL_PORT, SREG_PORT};
use crate::registers::POINTER;

// An operator whose spelling starts with another's comes first. `pm` and `gs` count words.
modifiers! {
    pub(crate) static MODIFIERS;
    NEG_GS_LO8 "neg_gs_lo8" ["lo8(-(gs(", ")))"] Address |address| -address >> 1 & 0xff;
    NEG_GS_HI8 "neg_gs_hi8" ["hi8(-(gs(", ")))"] Address |address| -address >> 9 & 0xff;
    NEG_LO8    "neg_lo8"    ["lo8(-(", "))"]     Address |address| -address & 0xff;
    NEG_HI8    "neg_hi8"    ["hi8(-(", "))"]     Address |address| -address >> 8 & 0xff;
    NEG_HH8    "neg_hh8"    ["hh8(-(", "))"]     Address |address| -address >> 16 & 0xff;
    NEG_PM_LO8 "neg_pm_lo8" ["pm_lo8(-(", "))"]  Address |address| -address >> 1 & 0xff;
    NEG_PM_HI8 "neg_pm_hi8" ["pm_hi8(-(", "))"]  Address |address| -address >> 9 & 0xff;
    GS_LO8     "gs_lo8"     ["lo8(gs(", "))"]    Address |address| address >> 1 & 0xff;
    GS_HI8     "gs_hi8"     ["hi8(gs(", "))"]    Address |address| address >> 9 & 0xff;
    LO8_OF_PM  "lo8_of_pm"  ["lo8(pm(", "))"]    Address |address| address >> 1 & 0xff;
    HI8_OF_PM  "hi8_of_pm"  ["hi8(pm(", "))"]    Address |address| address >> 9 & 0xff;
    LO8        "lo8"        ["lo8(", ")"]        Address |address| address & 0xff;
    HI8        "hi8"        ["hi8(", ")"]        Address |address| address >> 8 & 0xff;
    HH8        "hh8"        ["hh8(", ")"]        Address |address| address >> 16 & 0xff;
    HLO8       "hlo8"       ["hlo8(", ")"]       Address |address| address >> 16 & 0xff;
    HHI8       "hhi8"       ["hhi8(", ")"]       Address |address| address >> 24 & 0xff;
    PM_LO8     "pm_lo8"     ["pm_lo8(", ")"]     Address |address| address >> 1 & 0xff;
    PM_HI8     "pm_hi8"     ["pm_hi8(", ")"]     Address |address| address >> 9 & 0xff;
    PM_HH8     "pm_hh8"     ["pm_hh8(", ")"]     Address |address| address >> 17 & 0xff;
    PM         "pm"         ["pm(", ")"]         Address |address| address >> 1;
    GS         "gs"         ["gs(", ")"]         Address |address| address >> 1;
}

const fn row(modifier: Modifier, format: &'static str, number: u32) -> Relocation {
    Relocation { modifier, format, number, relaxable: false, then: None }
}

const fn datum(action: DataAction, bits: u8, number: u32) -> DataRelocation {
    DataRelocation { action, bits, number }
}

#[rustfmt::skip]
pub(crate) static OBJECT: ObjectFormat = ObjectFormat {
    machine: 83,
    flags: |machine| if machine.has(ELPM) { 51 } else { 5 },
    modifiers: MODIFIERS,
    relocations: &[
        row(Modifier::NONE, "BRANCH", 2),     row(Modifier::NONE, "RELATIVE", 3), row(Modifier::NONE, "ABSOLUTE", 18),
        row(Modifier::NONE, "BYTE", 19),      row(Modifier::NONE, "SMALL", 21),   row(Modifier::NONE, "PORT", 34),
        row(Modifier::NONE, "DISPLACED", 20), row(Modifier::NONE, "PORT_BIT", 35),
        row(LO8, "BYTE", 6),         row(HI8, "BYTE", 7),         row(HH8, "BYTE", 8),     row(HLO8, "BYTE", 8),
        row(NEG_LO8, "BYTE", 9),     row(NEG_HI8, "BYTE", 10),    row(NEG_HH8, "BYTE", 11), row(HHI8, "BYTE", 22),
        row(PM_LO8, "BYTE", 12),     row(PM_HI8, "BYTE", 13),     row(PM_HH8, "BYTE", 14),
        row(LO8_OF_PM, "BYTE", 12),  row(HI8_OF_PM, "BYTE", 13),  row(GS_LO8, "BYTE", 24), row(GS_HI8, "BYTE", 25),
        row(NEG_PM_LO8, "BYTE", 15), row(NEG_PM_HI8, "BYTE", 16), row(NEG_GS_LO8, "BYTE", 15), row(NEG_GS_HI8, "BYTE", 16),
    ],
    data_relocations: &[
        datum(DataAction::Address, 32, 1),    datum(DataAction::Address, 16, 4),    datum(DataAction::Address, 8, 26),
        datum(DataAction::Part(PM), 16, 5),   datum(DataAction::Part(GS), 16, 5),   datum(DataAction::Part(LO8), 8, 27),
        datum(DataAction::Part(HI8), 8, 28),  datum(DataAction::Part(HLO8), 8, 29), datum(DataAction::Part(HH8), 8, 29),
        datum(DataAction::Distance, 32, 36),
    ],
    nops: &[&[0, 0]],
    pushed_return_column: 36,
    comment: ";",
    location_bias: 2,
    has_file_zero: false,
    predefined: &[("__SREG__", SREG_PORT), ("__SP_H__", SPH_PORT), ("__SP_L__", SPL_PORT), ("__RAMPZ__", RAMPZ_PORT),
                  ("__tmp_reg__", 0), ("__zero_reg__", 1)],
    startup_symbols: &[(".data", "__do_copy_data"), (".rodata", "__do_copy_data"), (".bss", "__do_clear_bss"),
                       (".ctors", "__do_global_ctors"), (".dtors", "__do_global_dtors")],
    has_bss_directive: false,
    has_only_ctors: true,
    word_letters: "ABCDEFGH",
    word_directive: 2,
    raw_instructions: crate::instructions::ONLY_READ,
    operand_modifier,
    ..ObjectFormat::DEFAULT
};

/// `%a0` is a pointer by its letter, `%i0` an address as a port, and `%x0` a function as a jump's target.
fn operand_modifier(
    machine: &Machine,
    letter: char,
    operand: &Operand,
    text: String,
) -> Option<String> {
    match (letter, *operand) {
        ('a', Operand::Reg(it)) => {
            let pointer = it.reg.physical().filter(|&reg| POINTER.members.contains(reg))?;
            Some(machine.reg_name(&POINTER, pointer, Default::default()).into())
        }
        ('i', Operand::Imm(address)) => Some((address - PORTS).to_string()),
        ('x', Operand::Symbol(_)) => Some(text),
        _ => None,
    }
}
