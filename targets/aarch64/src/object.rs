//! Relocations and assembly conventions, as the ELF ABI for AArch64 defines them.

use dagsmith_desc::object::{
    DataAction, DataRelocation, FeatureProperty, ObjectFormat, Relocation,
};
use dagsmith_desc::{Machine, Modifier, Operand, Style, modifiers};

use crate::registers::*;

pub(crate) static OBJECT: ObjectFormat = ObjectFormat {
    machine: 183,
    modifiers: MODIFIERS,
    relocations: RELOCATIONS,
    data_relocations: &[
        DataRelocation { action: DataAction::Address, bits: 64, number: 257 },
        DataRelocation { action: DataAction::Address, bits: 32, number: 258 },
        DataRelocation { action: DataAction::Address, bits: 16, number: 259 },
        DataRelocation { action: DataAction::Distance, bits: 64, number: 260 },
        DataRelocation { action: DataAction::Distance, bits: 32, number: 261 },
        DataRelocation { action: DataAction::Distance, bits: 16, number: 262 },
        DataRelocation { action: DataAction::Distance, bits: 32, number: 314 },
    ],
    relocation_names: &[("R_AARCH64_NONE", 0)],
    plt_relocation: Some(("R_AARCH64_PLT32", 314)),
    // `GNU_PROPERTY_AARCH64_FEATURE_1_AND`, with BTI, PAC and GCS.
    feature_property: Some(FeatureProperty {
        kind: 0xc000_0000,
        bits: &[
            ("branch-target-enforcement", 1),
            ("sign-return-address", 2),
            ("guarded-control-stack", 4),
        ],
    }),
    mapping_symbols: true,
    nops: &[&[0x1f, 0x20, 0x03, 0xd5]],
    comment: "//",
    memory_operand: ["[", "]"],
    operand_modifier,
    feature_directive: Some(crate::features::directive),
    preamble: crate::features::preamble,
    raw_instructions: crate::instructions::ONLY_READ,
    ..ObjectFormat::DEFAULT
};

pub(crate) const PLAIN: Modifier = Modifier::NONE;

fn in_page(address: i64) -> i64 {
    address & 0xfff
}

modifiers! {
    pub static MODIFIERS;
    /// The offset of a symbol in its page.
    LO12          "lo12"          [":lo12:", ""]           Address     in_page;
    /// For `adrp`: the symbol's entry in the global offset table.
    GOT           "got"           [":got:", ""]            GotAddress  |entry| entry;
    /// The offset of that entry in its page.
    GOT_LO12      "got_lo12"      [":got_lo12:", ""]       GotAddress  in_page;
    /// The upper twelve bits of an offset from the thread pointer.
    TPREL_HI12    "tprel_hi12"    [":tprel_hi12:", ""]     ThreadLocal |offset| offset >> 12;
    /// The lower twelve.
    TPREL_LO12    "tprel_lo12"    [":tprel_lo12_nc:", ""]  ThreadLocal in_page;
    /// For `adrp`: the table entry that holds an offset from the thread pointer.
    GOTTPREL      "gottprel"      [":gottprel:", ""]       ThreadLocal |entry| entry;
    /// The offset of that entry in its page.
    GOTTPREL_LO12 "gottprel_lo12" [":gottprel_lo12:", ""]  ThreadLocal in_page;
    /// For `adrp`: the descriptor of a thread-local variable.
    TLSDESC       "tlsdesc"       [":tlsdesc:", ""]        ThreadLocal |entry| entry;
    /// The offset of that descriptor in its page.
    TLSDESC_LO12  "tlsdesc_lo12"  [":tlsdesc_lo12:", ""]   ThreadLocal in_page;
}

macro_rules! relocations {
    ($($modifier:ident $($format:literal $number:literal),+;)+) => {
        &[$($(Relocation { modifier: $modifier, format: $format, number: $number, relaxable: false, then: None },)+)+]
    };
}

static RELOCATIONS: &[Relocation] = relocations! {
    PLAIN         "LINK" 283, "JUMP" 282, "PAGE" 275, "PLACE" 274, "BIT" 279, "BRANCH" 280, "LITERAL" 273,
                  "Mark" 569;
    LO12          "IMMEDIATE" 277, "SCALED1" 278, "SCALED2" 284, "SCALED4" 285, "SCALED8" 286, "SCALED16" 299;
    GOT           "PAGE" 311;
    GOT_LO12      "SCALED8" 312;
    TPREL_HI12    "IMMEDIATE" 549;
    TPREL_LO12    "IMMEDIATE" 551;
    GOTTPREL      "PAGE" 541;
    GOTTPREL_LO12 "SCALED8" 542;
    TLSDESC       "PAGE" 562;
    TLSDESC_LO12  "SCALED8" 563, "IMMEDIATE" 564;
};

/// Whether a symbol plus `offset` is sure to be in reach of a relocation, and keeps an alignment.
pub(crate) fn is_near(offset: i64, align: i64) -> bool {
    (-0x1_0000..0x10_0000).contains(&offset) && offset % align == 0
}

/// A letter chooses among a register's names. With none, that of the whole register is written.
fn operand_modifier(
    machine: &Machine,
    letter: char,
    operand: &Operand,
    usual: String,
) -> Option<String> {
    let reg = match operand.reg().and_then(|reg| reg.physical()) {
        None if operand.imm() == Some(0) && matches!(letter, 'w' | 'x') => XZR,
        None => return matches!(letter, 'w' | 'x').then_some(usual),
        Some(reg) => reg,
    };
    let class = match letter {
        'w' => &GPR_W,
        'x' => &GPR_X,
        'b' => &SCALAR_B,
        'h' => &FPR_H,
        's' => &FPR_S,
        'd' => &FPR_D,
        'q' => &FPR_Q,
        _ => return None,
    };
    class.members.contains(reg).then(|| machine.reg_name(class, reg, Style::default()).into())
}
