//! Relocations and assembly conventions, as the x86-64 psABI defines them.

use dagsmith_desc::assembly::DataOperator;
use dagsmith_desc::codec::Site;
use dagsmith_desc::object::DataAction::{Address, Distance};
use dagsmith_desc::object::{
    DataAction, DataRelocation, FeatureProperty, ObjectFormat, ThreadOffset,
};
use dagsmith_desc::{Inst, Modifier};

use crate::instructions::{CALL_M, JMP_M, M, MOV64_RM, R, how};
use crate::relocations::{self, MODIFIERS, Use};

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
    prefixes: &[
        "lock", "rep", "repe", "repz", "repne", "repnz", "xacquire", "xrelease", "bnd", "data16", "addr32", "rex",
        "rex64", "notrack", "cs", "ds", "es", "fs", "gs", "ss",
    ],
    encode_line: Some(crate::assembly::encode),
    operand_prefixes: &[("%cs:", "cs"), ("%ds:", "ds"), ("%fs:", "fs"), ("%gs:", "gs")],
    aligns_in_bytes: true,
    word_directive: 2,
    memory_operand: ["(", ")"],
    operand_modifier: crate::lowering::inline_asm::operand_modifier,
    ..ObjectFormat::DEFAULT
};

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
    let kind = match inst {
        _ if *inst == CALL_M || *inst == JMP_M => Use::Jump,
        _ if *inst == MOV64_RM => Use::Load,
        _ => Use::Other,
    };
    match (modifier, site.relative, site.len) {
        (Modifier::NONE, true, 4) if format.codec.is_none() => Some(OBJECT.plt_relocation?.1),
        _ => relocations::choose(modifier, site.len, site.relative, is_signed, kind),
    }
}
