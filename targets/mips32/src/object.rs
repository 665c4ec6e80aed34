//! ELF objects under o32, whose relocations have their addends in place.

use dagsmith_desc::object::{
    AbiSection, DataAction, DataRelocation, ObjectFormat, Relocation, ThreadOffset,
};
use dagsmith_desc::{Machine, Modifier, Operand, modifiers};

use crate::R2;

const EM_MIPS: u16 = 8;
/// `EF_MIPS_NOREORDER` and `EF_MIPS_ABI_O32`.
const O32_FLAGS: u32 = 0x1001;
const FLOATS_ANY: u8 = 0;
const FLOATS_SOFT: u8 = 3;

pub(crate) static OBJECT: ObjectFormat = ObjectFormat {
    machine: EM_MIPS,
    flags: |machine| O32_FLAGS | if machine.has(R2) { 0x7000_0000 } else { 0x5000_0000 },
    modifiers: MODIFIERS,
    relocations: &[
        row(Modifier::NONE, "JUMP", 4),
        row(HIGH, "I", 5),
        row(LOW, "I", 6),
        row(Modifier::NONE, "BRANCH", 10),
        row(THREAD_HIGH, "I", 49),
        row(THREAD_LOW, "I", 50),
    ],
    data_relocations: &[
        DataRelocation { action: DataAction::Address, bits: 32, number: 2 },
        DataRelocation { action: DataAction::Distance, bits: 32, number: 248 },
    ],
    thread_offsets: &[ThreadOffset {
        bits: 32,
        name: "R_MIPS_TLS_DTPREL32",
        number: 39,
        bias: 0x8000,
        is_in_assembly: false,
    }],
    addends_in_place: true,
    paired_operators: &[[HIGH, LOW]],
    abi_sections: &[
        AbiSection {
            name: ".reginfo",
            kind: 0x7000_0006,
            align: 4,
            contents: |_| vec![0; 24],
            check: |_| Ok(()),
        },
        AbiSection {
            name: ".MIPS.abiflags",
            kind: 0x7000_002a,
            align: 8,
            contents: abi_flags,
            check: check_floats,
        },
    ],
    nops: &[&[0; 4]],
    preamble: |machine| {
        format!(".module\tsoftfloat\n.set\t{}", if machine.has(R2) { "mips32r2" } else { "mips32" })
    },
    code_modes: &[[".set\tnoat", ".set\tat"]],
    ignored_directives: &[
        ".ent",
        ".end",
        ".frame",
        ".mask",
        ".fmask",
        ".nan legacy",
        ".module softfloat",
        ".module fp=32",
        ".module oddspreg",
        ".module nooddspreg",
        ".module arch=mips32r2",
        ".gnu_attribute 4, 3",
        ".set at",
        ".set noat",
        ".set macro",
        ".set nomacro",
        ".set nomips16",
        ".set nomicromips",
        ".set mips32",
        ".set mips32r2",
    ],
    data_directives: [".byte", ".2byte", ".4byte", ".8byte"],
    operand_modifier,
    ..ObjectFormat::DEFAULT
};

modifiers! {
    pub(crate) static MODIFIERS;
    HIGH        "hi"       ["%hi(", ")"]       Address      upper;
    LOW         "lo"       ["%lo(", ")"]       Address      |whole| (whole as i16).into();
    THREAD_HIGH "tprel_hi" ["%tprel_hi(", ")"] ThreadOffset upper;
    THREAD_LOW  "tprel_lo" ["%tprel_lo(", ")"] ThreadOffset |whole| (whole as i16).into();
}

/// The upper half, rounded so that adding the signed lower half gives the whole.
fn upper(whole: i64) -> i64 {
    whole.wrapping_add(0x8000) >> 16 & 0xffff
}

const fn row(modifier: Modifier, format: &'static str, number: u32) -> Relocation {
    Relocation { modifier, format, number, relaxable: false, then: None }
}

/// Version 0, the level and release of the instruction set, registers of 32 bits, and the float ABI.
fn abi_flags(machine: &Machine) -> Vec<u8> {
    let release = if machine.has(R2) { 2 } else { 1 };
    [[0, 0, 32, release, 1, 0, 0, FLOATS_SOFT], [0; 8], [0; 8]].concat()
}

fn check_floats(flags: &[u8]) -> Result<(), String> {
    match flags.get(7) {
        Some(&(FLOATS_ANY | FLOATS_SOFT)) => Ok(()),
        _ => Err("it passes floats in the registers of an FPU; build it with -msoft-float".into()),
    }
}

fn operand_modifier(_: &Machine, letter: char, operand: &Operand, usual: String) -> Option<String> {
    match (letter, operand.imm()) {
        ('z', Some(0)) => Some("$0".into()),
        ('z', _) | ('d', Some(_)) => Some(usual),
        ('x', Some(number)) => Some(format!("{:#x}", number & 0xffff)),
        ('X', Some(number)) => Some(format!("{number:#x}")),
        ('m', Some(number)) => Some(number.wrapping_sub(1).to_string()),
        _ => None,
    }
}
