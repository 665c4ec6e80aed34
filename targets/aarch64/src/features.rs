//! The optional parts of the architecture, the CPUs that have them, and their names in assembly.

use dagsmith_desc::{Cpu, Features, Machine, features};

features! {
    set FEATURES;
    FP           "fp-armv8"                     "floats, which the ABI needs";
    NEON         "neon"    [FP]                 "vectors of 128 bits";
    STRICT_ALIGN "strict-align"                 "loads and stores must be aligned to their size";
    FIX_835769   "fix-cortex-a53-835769" "no 64-bit multiply-add, which that erratum of the Cortex-A53 can spoil";
    CRC          "crc"                          "CRC-32 and CRC-32C";
    LSE          "lse"                          "atomic updates in one instruction";
    RCPC         "rcpc"                         "the load `ldapr`, in assembly";
    RDM          "rdm"     [FP, NEON]           "rounding, doubling multiply-adds";
    DOTPROD      "dotprod" [FP, NEON]           "dot products of bytes";
    AES          "aes"     [FP, NEON]           "AES, and carry-less products of 64 bits";
    SHA2         "sha2"    [FP, NEON]           "SHA-1 and SHA-256";
    SHA3         "sha3"    [FP, NEON, SHA2]     "SHA-512, and the logic of SHA-3";
    SM4          "sm4"     [FP, NEON]           "SM3 and SM4";
    CRYPTO       "crypto"  [FP, NEON, AES, SHA2] "`aes` and `sha2`";
    V8_1         "v8.1a"   [LEVEL_1]            "Armv8.1: `crc`, `lse` and `rdm`";
    V8_2         "v8.2a"   [LEVEL_1]            "Armv8.2, which adds nothing that is used";
    V8_3         "v8.3a"   [LEVEL_3]            "Armv8.3, which adds `rcpc`";
    V8_4         "v8.4a"   [LEVEL_4]            "Armv8.4, which adds `dotprod`";
    V8_5         "v8.5a"   [LEVEL_4]            "Armv8.5, taken as Armv8.4";
    V8_6         "v8.6a"   [LEVEL_4]            "Armv8.6, taken as Armv8.4";
    V8_7         "v8.7a"   [LEVEL_4]            "Armv8.7, taken as Armv8.4";
    V8_8         "v8.8a"   [LEVEL_4]            "Armv8.8, taken as Armv8.4";
    V8_9         "v8.9a"   [LEVEL_4]            "Armv8.9, taken as Armv8.4";
    V9_0         "v9a"     [LEVEL_4]            "Armv9.0, taken as Armv8.4";
    V9_1         "v9.1a"   [LEVEL_4]            "Armv9.1, taken as Armv8.4";
    V9_2         "v9.2a"   [LEVEL_4]            "Armv9.2, taken as Armv8.4";
    V9_3         "v9.3a"   [LEVEL_4]            "Armv9.3, taken as Armv8.4";
    V9_4         "v9.4a"   [LEVEL_4]            "Armv9.4, taken as Armv8.4";
    V9_5         "v9.5a"   [LEVEL_4]            "Armv9.5, taken as Armv8.4";
    V9_6         "v9.6a"   [LEVEL_4]            "Armv9.6, taken as Armv8.4";
    V9_7         "v9.7a"   [LEVEL_4]            "Armv9.7, taken as Armv8.4";
}

const LEVEL_0: Features = FP.union(NEON);
const LEVEL_1: Features = LEVEL_0.union(CRC).union(LSE).union(RDM);
const LEVEL_3: Features = LEVEL_1.union(RCPC);
const LEVEL_4: Features = LEVEL_3.union(DOTPROD);

/// The features that assembly turns on and off by name.
const EXTENSIONS: Features = LEVEL_4.union(AES).union(SHA2).union(SHA3).union(SM4);

// No CPU reaches a symbol but by its distance.
macro_rules! cpus {
    ($($features:expr => $($name:literal)+;)+) => {
        &[$($(Cpu { name: $name, features: all(&$features).union(Features::RELATIVE) }),+),+]
    };
}

const fn all(sets: &[Features]) -> Features {
    if let [first, rest @ ..] = sets { first.union(all(rest)) } else { Features::empty() }
}

pub(crate) static CPUS: &[Cpu] = cpus! {
    [LEVEL_0]                       => "generic";
    [LEVEL_0, AES, SHA2]            => "apple-a7" "apple-a8" "apple-a9" "cyclone";
    [LEVEL_0, AES, SHA2, CRC]       => "cortex-a34" "cortex-a35" "cortex-a53" "cortex-a57" "cortex-a72" "cortex-a73"
                                       "exynos-m3" "kryo" "thunderx" "thunderxt81" "thunderxt83" "thunderxt88";
    [LEVEL_0, AES, SHA2, CRC, RDM]  => "apple-a10" "falkor";
    [LEVEL_1, AES, SHA2]            => "a64fx" "apple-a11" "carmel" "thunderx2t99";
    [LEVEL_1, AES, SHA2, DOTPROD]   => "exynos-m4" "exynos-m5" "tsv110";
    [LEVEL_3, AES, SHA2]            => "apple-a12" "apple-s4" "apple-s5" "saphira" "thunderx3t110";
    [LEVEL_4]                       => "c1-nano" "c1-premium" "c1-pro" "c1-ultra" "cobalt-100" "cortex-a320"
                                       "cortex-a510" "cortex-a520" "cortex-a520ae" "cortex-a710" "cortex-a715"
                                       "cortex-a720" "cortex-a720ae" "cortex-a725" "cortex-r82" "cortex-r82ae"
                                       "cortex-x2" "cortex-x3" "cortex-x4" "cortex-x925" "neoverse-n2" "neoverse-n3"
                                       "neoverse-v2" "neoverse-v3" "neoverse-v3ae";
    [LEVEL_4, AES, SHA2]            => "cortex-a55" "cortex-a65" "cortex-a65ae" "cortex-a75" "cortex-a76" "cortex-a76ae"
                                       "cortex-a77" "cortex-a78" "cortex-a78ae" "cortex-a78c" "cortex-x1" "cortex-x1c"
                                       "neoverse-e1" "neoverse-n1";
    [LEVEL_4, AES, SHA2, SHA3]      => "ampere1" "apple-a13" "apple-a14" "apple-a15" "apple-a16" "apple-a17" "apple-a18"
                                       "apple-a19" "apple-m1" "apple-m2" "apple-m3" "apple-m4" "apple-m5" "apple-s6"
                                       "apple-s7" "apple-s8" "apple-s9" "apple-s10";
    [LEVEL_4, AES, SHA2, SHA3, SM4] => "ampere1a" "ampere1b" "ampere1c" "fujitsu-monaka" "gb10" "grace"
                                       "neoverse-512tvb" "neoverse-v1" "olympus" "oryon-1";
};

/// The lines that let another assembler take the instructions of `machine`.
pub(crate) fn preamble(machine: &Machine) -> String {
    let added = machine.features() & (EXTENSIONS - LEVEL_0);
    let features = FEATURES.iter().filter(|feature| added.contains(feature.bit));
    let names = features.map(|feature| if feature.bit == RDM { "rdma" } else { feature.name });
    // GNU as has these only from the version that brought them.
    let version = if added.intersects(DOTPROD | SHA3 | SM4) { ".arch armv8.2-a\n" } else { "" };
    let extensions: String = names.flat_map(|name| [".arch_extension ", name, "\n"]).collect();
    version.to_owned() + &extensions
}

/// The changes that `.arch`, `.cpu` or `.arch_extension` asks for. An extension that has no
/// instructions here changes nothing, so the error comes with the first of those.
pub(crate) fn directive(_: &Machine, name: &str, operand: &str) -> Result<Vec<String>, String> {
    let operand = operand.to_ascii_lowercase();
    let mut words = operand.split('+').map(str::trim);
    let mut changes = Vec::new();
    if name != ".arch_extension" {
        let first = words.next().unwrap_or_default();
        let base = match name {
            ".cpu" => CPUS.iter().find(|cpu| cpu.name == first).map(|cpu| cpu.features),
            _ => architecture(first),
        };
        let base = base.ok_or_else(|| format!("`{name}` does not know `{first}`"))?;
        let off = FEATURES.iter().filter(|feature| (EXTENSIONS - base).contains(feature.bit));
        let on = FEATURES.iter().filter(|feature| base.contains(feature.bit));
        changes.extend(off.map(|feature| format!("-{}", feature.name)));
        changes.extend(on.map(|feature| format!("+{}", feature.name)));
    }
    for word in words {
        let (sign, bare) = word.strip_prefix("no").map_or(('+', word), |bare| ('-', bare));
        let features = match bare {
            "simd" => NEON,
            "rdma" => RDM,
            "crypto" => AES | SHA2,
            _ => FEATURES.iter().find(|it| it.name == bare).map_or(Features::empty(), |it| it.bit),
        };
        let named = FEATURES.iter().filter(|feature| features.contains(feature.bit));
        changes.extend(named.map(|feature| format!("{sign}{}", feature.name)));
    }
    Ok(changes)
}

/// What a name such as `armv8.2-a` includes.
fn architecture(name: &str) -> Option<Features> {
    match name.strip_prefix("arm")?.replace('-', "").as_str() {
        "v8a" => Some(LEVEL_0),
        "v8r" => Some(LEVEL_4),
        version => FEATURES.iter().find(|it| it.name == version).map(|it| it.implies),
    }
}
