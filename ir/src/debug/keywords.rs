//! The keywords that stand for numbers in debug nodes. gimli knows DWARF's; LLVM's own are here.

use std::sync::LazyLock;

use gimli::constants::*;
use rustc_hash::FxHashMap;

use super::expression::llvm;
use super::schema::Vocabulary;

/// A prefix, and the words after it with consecutive numbers from the first. `-` is a gap.
type Run = (&'static str, u64, &'static str);

const EMISSION: Run = ("", 0, "NoDebug FullDebug LineTablesOnly DebugDirectivesOnly");
const NAME_TABLE: Run = ("", 0, "Default GNU None Apple");
const CHECKSUM: Run = ("CSK_", 1, "MD5 SHA1 SHA256");
const MACRO: Run = ("DW_MACINFO_", 1, "define undef start_file end_file");
const CONVENTION: Run = (
    "DW_CC_LLVM_",
    0xc0,
    "vectorcall Win64 X86_64SysV AAPCS AAPCS_VFP IntelOclBicc SpirFunction DeviceKernel Swift \
     PreserveMost PreserveAll X86RegCall M68kRTD PreserveNone RISCVVectorCall SwiftTail RISCVVLSCall",
);
const OPERATION: Run = (
    "DW_OP_LLVM_",
    llvm::FRAGMENT,
    "fragment convert tag_offset entry_value implicit_pointer arg extract_bits_sext extract_bits_zext",
);
/// What is read, and printed as a number or under another name.
const SYNONYMS: &[Run] = &[
    ("DIFlag", 0, "Zero Private Protected Public"),
    ("DIFlag", 3 << 16, "VirtualInheritance"),
    ("DIFlag", 1 << 2 | 1 << 5, "IndirectVirtualBase"),
    ("DIFlag", 1 << 24, "FixedEnum"),
    ("DISPFlag", 0, "Zero"),
    ("DW_CC_", 0xb0, "BORLAND_safecall BORLAND_stdcall BORLAND_pascal BORLAND_msfastcall"),
    ("DW_CC_", 0xb4, "BORLAND_msreturn BORLAND_thiscall BORLAND_fastcall"),
    ("DW_CC_LLVM_", 0xc7, "OpenCLKernel"),
    ("DW_TAG_LLVM_", 0x4300, "ptrauth_type"),
    (
        "DW_LANG_",
        0x30,
        "HIP Assembly C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL SYCL",
    ),
    ("DW_LANG_", 0x3d, "Metal - - Ruby Move Hylo"),
];

/// The prefix of each set of flags, and the name of each bit from the lowest.
const FLAGS: (&str, &str) = (
    "DIFlag",
    "- - FwdDecl AppleBlock ReservedBit4 Virtual Artificial Explicit Prototyped ObjcClassComplete \
     ObjectPointer Vector StaticMember LValueReference RValueReference ExportSymbols \
     SingleInheritance MultipleInheritance IntroducedVirtual BitField NoReturn - TypePassByValue \
     TypePassByReference EnumClass Thunk NonTrivial BigEndian LittleEndian AllCallsDescribed \
     NameIsSimplified",
);
const SUBPROGRAM_FLAGS: (&str, &str) = (
    "DISPFlag",
    "Virtual PureVirtual LocalToUnit Definition Optimized Pure Elemental Recursive MainSubprogram \
     Deleted - ObjCDirect",
);

fn words((prefix, first, words): Run) -> impl Iterator<Item = (String, u64)> {
    let named = words.split(' ').zip(first..).filter(|&(word, _)| word != "-");
    named.map(move |(word, number)| (format!("{prefix}{word}"), number))
}

fn bits((prefix, names): (&'static str, &'static str)) -> impl Iterator<Item = (String, u64)> {
    words((prefix, 0, names)).map(|(name, bit)| (name, 1 << bit))
}

static NUMBERS: LazyLock<FxHashMap<Vec<u8>, u64>> = LazyLock::new(|| {
    let mut numbers = FxHashMap::default();
    for number in (0..0x100).chain(0x4100..0x4110).chain([0x8001]) {
        let mut names = vec![DwTag(number).static_string(), DwLang(number).static_string()];
        if let Ok(byte) = u8::try_from(number) {
            names.push(DwAte(byte).static_string());
            names.push(DwCc(byte).static_string());
            names.push(DwOp(byte).static_string());
        }
        numbers.extend(names.into_iter().flatten().map(|name| (name.into(), number.into())));
    }
    let runs = [EMISSION, NAME_TABLE, CHECKSUM, MACRO, CONVENTION, OPERATION];
    let own = runs.iter().chain(SYNONYMS).copied().flat_map(words);
    let own = own.chain(bits(FLAGS)).chain(bits(SUBPROGRAM_FLAGS));
    numbers.extend(own.map(|(name, number)| (name.into_bytes(), number)));
    numbers
});

/// The number that a keyword stands for.
pub(crate) fn number_of(word: &[u8]) -> Option<u64> {
    NUMBERS.get(word).copied()
}

/// The `DW_LANG` number of a language that is given by its `DW_LNAME` number; 0 if it has none.
pub(crate) fn language_of_name(number: u64) -> u64 {
    let language = match number {
        0x03 => DW_LANG_C,
        0x04 => DW_LANG_C_plus_plus,
        0x11 => DW_LANG_ObjC,
        0x19 => DW_LANG_Rust,
        _ => DwLang(0),
    };
    language.0.into()
}

fn word_in(run: Run, number: u64) -> Option<String> {
    words(run).find(|word| word.1 == number).map(|word| word.0)
}

/// An operation of an expression, as text.
pub(crate) fn spell_operation(number: u64) -> String {
    let standard = u8::try_from(number).ok().and_then(|byte| DwOp(byte).static_string());
    let name = standard.map(String::from).or_else(|| word_in(OPERATION, number));
    name.unwrap_or_else(|| number.to_string())
}

/// `number` as text: its keyword, its flags, or its digits if it has no keyword.
pub(crate) fn spell(vocabulary: Vocabulary, number: u64) -> String {
    let byte = u8::try_from(number).ok();
    let short = u16::try_from(number).ok();
    let name = match vocabulary {
        Vocabulary::Tag => short.and_then(|it| DwTag(it).static_string()).map(String::from),
        Vocabulary::Encoding => byte.and_then(|it| DwAte(it).static_string()).map(String::from),
        Vocabulary::Language => short.and_then(|it| DwLang(it).static_string()).map(String::from),
        Vocabulary::Convention => word_in(CONVENTION, number),
        Vocabulary::Macro => word_in(MACRO, number),
        Vocabulary::Emission => word_in(EMISSION, number),
        Vocabulary::NameTable => word_in(NAME_TABLE, number),
        Vocabulary::Checksum => word_in(CHECKSUM, number),
        Vocabulary::Flags => Some(spell_flags(FLAGS, number)),
        Vocabulary::SubprogramFlags => Some(spell_flags(SUBPROGRAM_FLAGS, number)),
    };
    // The bounds of the vendors' ranges are no keywords of LLVM's.
    name.filter(|name| !name.ends_with("_user")).unwrap_or_else(|| number.to_string())
}

fn spell_flags((prefix, names): (&str, &str), mut number: u64) -> String {
    let mut parts = Vec::new();
    for (bit, name) in names.split(' ').enumerate() {
        if name != "-" && number & 1 << bit != 0 {
            parts.push(format!("{prefix}{name}"));
            number &= !(1 << bit);
        }
    }
    if number != 0 || parts.is_empty() {
        parts.insert(0, number.to_string());
    }
    parts.join(" | ")
}
