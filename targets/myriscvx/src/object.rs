//! Relocations, ELF flags and attributes, as the RISC-V psABI defines them.

use dagsmith_desc::object::{
    AsmOption, Attribute, AttributeValue, Attributes, DataAction, DataRelocation, ObjectFormat,
    Relaxation, Relocation, ThreadOffset,
};
use dagsmith_desc::{Machine, Modifier, Operand, modifiers};

/// The ELF and assembly conventions of both widths.
pub static OBJECT: ObjectFormat = ObjectFormat {
    machine: 243,
    flags,
    modifiers: MODIFIERS,
    operator_bits: 32,
    relocations: RELOCATIONS,
    data_relocations: DATA_RELOCATIONS,
    relaxation: Some(Relaxation { feature: "relax", marker: 51, align: 43 }),
    attributes: Some(Attributes {
        section: ".riscv.attributes",
        section_type: 0x7000_0003,
        vendor: "riscv",
        tags: TAGS,
        arch_tag: ARCH,
        describe,
        features,
    }),
    plt_relocation: Some(("R_RISCV_PLT32", 59)),
    // GNU as 2.40 adds the variable's offset to the addend, so that the linker counts it twice.
    thread_offsets: &[
        ThreadOffset {
            bits: 32,
            name: "R_RISCV_TLS_DTPREL32",
            number: 8,
            bias: 0x800,
            is_in_assembly: false,
        },
        ThreadOffset {
            bits: 64,
            name: "R_RISCV_TLS_DTPREL64",
            number: 9,
            bias: 0x800,
            is_in_assembly: false,
        },
    ],
    relocation_names: RELOCATION_NAMES,
    mapping_symbols: true,
    nops: &[&[0x13, 0, 0, 0], &[0x01, 0]],
    small_data: true,
    options: &[
        AsmOption { word: "rvc", feature: "c" },
        AsmOption { word: "relax", feature: "relax" },
    ],
    raw_instructions: crate::instructions::raw::RAW,
    operand_modifier,
    ..ObjectFormat::DEFAULT
};

/// The upper 20 bits, rounded so that adding the signed lower 12 gives the whole.
fn upper(whole: i64) -> i64 {
    whole.wrapping_add(0x800) >> 12 & 0xf_ffff
}

fn lower(whole: i64) -> i64 {
    whole << 52 >> 52
}

modifiers! {
    pub static MODIFIERS;
    /// For `lui`: the upper part of an address.
    HI              "hi"              ["%hi(", ")"]              Address     upper;
    /// The rest of that address.
    LO              "lo"              ["%lo(", ")"]              Address     lower;
    /// For `auipc`: the upper part of the distance to a symbol.
    PCREL_HI        "pcrel_hi"        ["%pcrel_hi(", ")"]        Distance    upper;
    /// On the label of an `auipc`: the rest of its distance.
    PCREL_LO        "pcrel_lo"        ["%pcrel_lo(", ")"]        Partner     lower;
    /// For `auipc`: the upper part of the distance to a symbol's entry in the global offset table.
    GOT_PCREL_HI    "got_pcrel_hi"    ["%got_pcrel_hi(", ")"]    GotEntry    upper;
    /// For `lui`: the upper part of an offset from the thread pointer.
    TPREL_HI        "tprel_hi"        ["%tprel_hi(", ")"]        ThreadOffset upper;
    /// The rest of that offset.
    TPREL_LO        "tprel_lo"        ["%tprel_lo(", ")"]        ThreadOffset lower;
    /// Marks the `add` of the thread pointer between those two.
    TPREL_ADD       "tprel_add"       ["%tprel_add(", ")"]       ThreadOffset |_| 0;
    /// For `auipc`: towards the table entry that holds an offset from the thread pointer.
    TLS_IE_PCREL_HI "tls_ie_pcrel_hi" ["%tls_ie_pcrel_hi(", ")"] ThreadLocal upper;
    /// For `auipc`: towards the argument of `__tls_get_addr`.
    TLS_GD_PCREL_HI "tls_gd_pcrel_hi" ["%tls_gd_pcrel_hi(", ")"] ThreadLocal upper;
    /// For the `auipc` of a call: it and the `jalr` that follows reach a function or its PLT entry.
    CALL_PLT        "call"            []                         Distance    upper;
}

const PLAIN: Modifier = Modifier::NONE;

const fn fixed(modifier: Modifier, format: &'static str, number: u32) -> Relocation {
    Relocation { modifier, format, number, relaxable: false, then: None }
}

const fn relaxable(modifier: Modifier, format: &'static str, number: u32) -> Relocation {
    Relocation { modifier, format, number, relaxable: true, then: None }
}

#[rustfmt::skip]
static RELOCATIONS: &[Relocation] = &[
    Relocation { then: Some(LO), ..relaxable(CALL_PLT, "U", 19) },
    // The older number of a call, which GNU as writes.
    Relocation { then: Some(LO), ..relaxable(CALL_PLT, "U", 18) },
    fixed    (PLAIN,           "B",  16),
    fixed    (PLAIN,           "J",  17),
    fixed    (PLAIN,           "CB", 44),
    fixed    (PLAIN,           "CJ", 45),
    relaxable(GOT_PCREL_HI,    "U",  20),
    fixed    (TLS_IE_PCREL_HI, "U",  21),
    fixed    (TLS_GD_PCREL_HI, "U",  22),
    relaxable(PCREL_HI,        "U",  23),
    relaxable(PCREL_LO,        "I",  24),
    relaxable(PCREL_LO,        "S",  25),
    relaxable(HI,              "U",  26),
    relaxable(LO,              "I",  27),
    relaxable(LO,              "S",  28),
    relaxable(TPREL_HI,        "U",  29),
    relaxable(TPREL_LO,        "I",  30),
    relaxable(TPREL_LO,        "S",  31),
    relaxable(TPREL_ADD,       "R",  32),
];

const fn datum(action: DataAction, bits: u8, number: u32) -> DataRelocation {
    DataRelocation { action, bits, number }
}

#[rustfmt::skip]
static DATA_RELOCATIONS: &[DataRelocation] = {
    use DataAction::*;
    &[
        datum(Address, 32, 1), datum(Address, 64, 2), datum(Distance, 32, 57), datum(Distance, 32, 59),
        datum(Add, 8, 33), datum(Add, 16, 34), datum(Add, 32, 35), datum(Add, 64, 36),
        datum(Subtract, 8, 37), datum(Subtract, 16, 38), datum(Subtract, 32, 39), datum(Subtract, 64, 40),
        datum(Subtract, 6, 52),
        datum(Set, 6, 53), datum(Set, 8, 54), datum(Set, 16, 55), datum(Set, 32, 56),
        datum(Set, DataRelocation::ULEB128, 60), datum(Subtract, DataRelocation::ULEB128, 61),
    ]
};

macro_rules! relocation_names {
    ($($number:literal $name:literal),+ $(,)?) => { &[$((concat!("R_RISCV_", $name), $number)),+] };
}

/// The relocations that an object may have.
static RELOCATION_NAMES: &[(&str, u32)] = relocation_names! {
    0 "NONE", 1 "32", 2 "64", 16 "BRANCH", 17 "JAL", 18 "CALL", 19 "CALL_PLT", 20 "GOT_HI20",
    21 "TLS_GOT_HI20", 22 "TLS_GD_HI20", 23 "PCREL_HI20", 24 "PCREL_LO12_I", 25 "PCREL_LO12_S",
    26 "HI20", 27 "LO12_I", 28 "LO12_S", 29 "TPREL_HI20", 30 "TPREL_LO12_I", 31 "TPREL_LO12_S",
    32 "TPREL_ADD", 33 "ADD8", 34 "ADD16", 35 "ADD32", 36 "ADD64", 37 "SUB8", 38 "SUB16", 39 "SUB32",
    40 "SUB64", 41 "GOT32_PCREL", 43 "ALIGN", 44 "RVC_BRANCH", 45 "RVC_JUMP", 51 "RELAX", 52 "SUB6",
    53 "SET6", 54 "SET8", 55 "SET16", 56 "SET32", 57 "32_PCREL", 60 "SET_ULEB128", 61 "SUB_ULEB128",
};

const STACK_ALIGN: u32 = 4;
const ARCH: u32 = 5;

static TAGS: &[(&str, u32)] = &[
    ("stack_align", STACK_ALIGN),
    ("arch", ARCH),
    ("unaligned_access", 6),
    ("priv_spec", 8),
    ("priv_spec_minor", 10),
    ("priv_spec_revision", 12),
    ("atomic_abi", 14),
];

/// The extensions that an object may claim, in the canonical order, with their versions. Those that
/// only name a part of another (`zaamo`, `zca`) are left out, since older tools refuse them.
#[rustfmt::skip]
static EXTENSIONS: &[(&str, &str)] = &[
    ("m", "2p0"), ("a", "2p1"), ("f", "2p2"), ("d", "2p2"), ("c", "2p0"), ("h", "1p0"),
    ("zicbom", "1p0"), ("zicbop", "1p0"), ("zicboz", "1p0"),
    ("zicond", "1p0"), ("zicsr", "2p0"), ("zifencei", "2p0"), ("zmmul", "1p0"),
    ("zawrs", "1p0"), ("zba", "1p0"), ("zbb", "1p0"), ("zbs", "1p0"), ("svinval", "1p0"),
];

fn operand_modifier(
    machine: &Machine,
    letter: char,
    operand: &Operand,
    usual: String,
) -> Option<String> {
    let reg = operand.reg().and_then(|reg| reg.physical());
    match letter {
        'z' if operand.imm() == Some(0) => Some("zero".into()),
        'z' => Some(usual),
        // It turns `add` into `addi`.
        'i' => Some(if reg.is_some() { "" } else { "i" }.into()),
        'N' => Some(machine.reg(reg?).number.to_string()),
        _ => None,
    }
}

fn flags(machine: &Machine) -> u32 {
    // The linker joins only objects of one float ABI, so this names that of the libraries that we call.
    let float_abi = match machine.abi().library.callee_saved_float_bits {
        32 => 2,
        64 => 4,
        _ => 0,
    };
    let embedded = if crate::abi::is_embedded(machine) { 8 } else { 0 };
    embedded | float_abi | u32::from(machine.has_named("c"))
}

fn describe(machine: &Machine) -> Vec<Attribute> {
    let base = if machine.has(crate::E) { "e2p0" } else { "i2p1" };
    let mut arch = format!("rv{}{base}", machine.word().bits());
    // Every machine takes the instructions of these two, as it did when they were part of the base.
    let claimed = |name| matches!(name, "zicsr" | "zifencei") || machine.has_named(name);
    for (name, version) in EXTENSIONS.iter().filter(|(name, _)| claimed(name)) {
        arch.extend(["_", name, version]);
    }
    vec![
        Attribute {
            tag: STACK_ALIGN,
            value: AttributeValue::Number(machine.abi().c.stack_align.into()),
        },
        Attribute { tag: ARCH, value: AttributeValue::Text(arch) },
    ]
}

/// Reads a name such as `rv64gc` or `rv32i2p1_m2p0_zba1p0`. Extensions that the target lacks are
/// passed over: using one of their instructions is the error.
fn features(machine: &Machine, arch: &str) -> Result<Vec<String>, String> {
    let width = format!("rv{}", machine.word().bits());
    let Some(list) = arch.strip_prefix(&width) else {
        return Err(format!("the architecture of {} starts with `{width}`", machine.target().name));
    };
    let mut named = Vec::new();
    for word in list.split('_') {
        let long = word.find(['z', 's', 'x']).unwrap_or(word.len());
        named.extend(word[..long].matches(char::is_alphabetic));
        named.push(without_version(&word[long..]));
    }
    if named.contains(&"g") {
        named.extend(["m", "a", "f", "d"]);
    }
    let known = |name: &&str| machine.target().features().any(|feature| feature.name == *name);
    let all = EXTENSIONS.iter().map(|(name, _)| *name).chain(["e"]);
    let off = all.filter(known).map(|name| format!("-{name}"));
    Ok(off.chain(named.into_iter().filter(known).map(|name| format!("+{name}"))).collect())
}

fn without_version(name: &str) -> &str {
    let is_digit = |c: char| c.is_ascii_digit();
    let bare = name.trim_end_matches(is_digit);
    match bare.strip_suffix('p') {
        Some(major) if major.ends_with(is_digit) => major.trim_end_matches(is_digit),
        _ => bare,
    }
}
