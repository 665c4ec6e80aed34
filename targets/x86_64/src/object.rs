//! Relocations and assembly conventions, as the x86-64 psABI defines them.

use dagsmith_desc::assembly::DataOperator;
use dagsmith_desc::codec::Site;
use dagsmith_desc::object::DataAction::{Address, Distance};
use dagsmith_desc::object::{
    DataAction, DataRelocation, FeatureProperty, ObjectFormat, ThreadOffset,
};
use dagsmith_desc::{Inst, Machine, Modifier, Operand, Style, modifiers};

use crate::instructions::{CALL_M, JMP_M, M, MOV64_RM, R, how};
use crate::registers::{GR8, GR16, GR32, GR64};

#[rustfmt::skip]
pub(crate) static OBJECT: ObjectFormat = ObjectFormat {
    machine: 62,
    modifiers: MODIFIERS,
    site_relocation: Some(relocation),
    // The last two fill instructions, and do the same to their bytes.
    data_relocations: &[
        datum(Address, 8, 14), datum(Address, 16, 12), datum(Address, 32, 10), datum(Address, 64, 1),
        datum(Distance, 8, 15), datum(Distance, 16, 13), datum(Distance, 32, 2), datum(Distance, 64, 24),
        datum(DataAction::SignedAddress, 32, 11), datum(Distance, 32, 4),
    ],
    thread_offsets: &[ThreadOffset { bits: 64, name: "R_X86_64_DTPOFF64", number: 17, bias: 0, is_in_assembly: true }],
    relocation_names: &[
        ("R_X86_64_NONE", 0), ("R_X86_64_64", 1), ("R_X86_64_PC32", 2), ("R_X86_64_GOTPCREL", 9), ("R_X86_64_32", 10),
        ("R_X86_64_32S", 11), ("R_X86_64_PC64", 24), ("R_X86_64_TLSDESC_CALL", 35),
    ],
    data_operators: &[
        operator("GOT", 32, 3), operator("PLT", 32, 4), operator("GOTPCREL", 32, 9), operator("DTPOFF", 64, 17),
        operator("TPOFF", 64, 18), operator("DTPOFF", 32, 21), operator("TPOFF", 32, 23), operator("GOTOFF", 64, 25),
        operator("GOT", 64, 27), operator("GOTPCREL", 64, 28), operator("PLTOFF", 64, 31), operator("SIZE", 32, 32),
        operator("SIZE", 64, 33),
    ],
    // Assembly has every instruction anyway.
    feature_directive: Some(|_, _, _| Ok(Vec::new())),
    ignored_directives: &[".code64"],
    plt_relocation: Some(("R_X86_64_PLT32", 4)),
    // `GNU_PROPERTY_X86_FEATURE_1_AND`, with IBT and SHSTK.
    feature_property: Some(FeatureProperty {
        kind: 0xc000_0002,
        bits: &[("cf-protection-branch", 1), ("cf-protection-return", 2)],
    }),
    nops: &[
        &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0], &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0], &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0], &[0x0f, 0x1f, 0x44, 0, 0], &[0x0f, 0x1f, 0x40, 0], &[0x0f, 0x1f, 0], &[0x90],
    ],
    pushed_return_column: 16,
    register_prefix: "%",
    immediate_prefix: "$",
    size_suffixes: "bwlq",
    prefixes: &["lock", "rep", "repne", "data16", "rex64", "notrack", "cs", "ds", "fs", "gs"],
    operand_prefixes: &[("%cs:", "cs"), ("%ds:", "ds"), ("%fs:", "fs"), ("%gs:", "gs")],
    aligns_in_bytes: true,
    word_directive: 2,
    memory_operand: ["(", ")"],
    operand_modifier,
    ..ObjectFormat::DEFAULT
};

modifiers! {
    pub(crate) static MODIFIERS;
    /// The distance to a symbol's entry in the global offset table.
    GOTPCREL "gotpcrel" ["", "@GOTPCREL"] GotEntry    |all| all;
    /// The offset of a variable from the thread pointer.
    TPOFF    "tpoff"    ["", "@TPOFF"]    ThreadLocal |all| all;
    /// The distance to the table entry that holds that offset.
    GOTTPOFF "gottpoff" ["", "@GOTTPOFF"] ThreadLocal |all| all;
    /// The distance to the argument of `__tls_get_addr`.
    TLSGD    "tlsgd"    ["", "@TLSGD"]    ThreadLocal |all| all;
}

const fn datum(action: DataAction, bits: u8, number: u32) -> DataRelocation {
    DataRelocation { action, bits, number }
}

const fn operator(name: &'static str, bits: u8, relocation: u32) -> DataOperator {
    DataOperator { name, bits, relocation }
}

fn relocation(inst: &Inst, modifier: Modifier, site: Site) -> Option<u32> {
    let format = inst.form.format?;
    // The CPU extends the sign of a displacement, and of an immediate of a 64-bit instruction.
    let is_signed = format.name == M::FORMAT.name || R::how.gather(inst.fixed.value) & how::Q != 0;
    Some(match (modifier, site.relative, site.len) {
        (Modifier::NONE, true, 4) if format.codec.is_none() => 4,
        (Modifier::NONE, false, 4) if is_signed => 11,
        (Modifier::NONE, true, len) => OBJECT.data_relocation(Distance, 8 * len)?,
        (Modifier::NONE, false, len) => OBJECT.data_relocation(Address, 8 * len)?,
        // With these two, the linker may do without the table.
        (GOTPCREL, true, 4) if *inst == CALL_M || *inst == JMP_M => 41,
        (GOTPCREL, true, 4) if *inst == MOV64_RM => 42,
        (GOTPCREL, true, 4) => 9,
        (TLSGD, true, 4) => 19,
        (GOTTPOFF, true, 4) => 22,
        (TPOFF, false, 4) => 23,
        _ => return None,
    })
}

fn operand_modifier(
    machine: &Machine,
    letter: char,
    operand: &Operand,
    usual: String,
) -> Option<String> {
    let class = match letter {
        'b' => &GR8,
        'w' => &GR16,
        'k' => &GR32,
        'q' => &GR64,
        'x' | 'P' => return Some(usual),
        _ => return None,
    };
    Some(match operand.reg().and_then(|reg| reg.physical()) {
        Some(reg) if usual.starts_with('%') => {
            format!("%{}", machine.reg_name(class, reg, Style::default()))
        }
        Some(_) => usual,
        None => format!("${usual}"),
    })
}
