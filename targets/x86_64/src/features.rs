//! The optional parts of the instruction set, and the CPUs that have them.

use dagsmith_desc::{Cpu, Features, features};

features! {
    set FEATURES;
    SSE2       "sse2"                        "floats and vectors in 128-bit registers, which the ABI needs";
    POPCNT     "popcnt"                      "counting ones";
    CX16       "cx16"                        "comparing and swapping 16 bytes";
    LZCNT      "lzcnt"                       "counting leading zeros";
    BMI        "bmi"                         "counting trailing zeros, and operations on the lowest one";
    SSE3       "sse3"       [SSE2]           "horizontal sums of floats";
    SSSE3      "ssse3"      [SSE3]           "shuffles of bytes";
    SSE41      "sse4.1"     [SSSE3]          "rounding, blends, and more operations on lanes";
    SSE42      "sse4.2"     [SSE41]          "comparing strings";
    CRC32      "crc32"                       "CRC-32C";
    AVX        "avx"        [SSE42]          "three operands, and floats in 256-bit registers";
    AVX2       "avx2"       [AVX]            "integers in 256-bit registers";
    FMA        "fma"        [AVX]            "fused multiplication and addition";
    F16C       "f16c"       [AVX]            "conversions of half-precision floats";
    BMI2       "bmi2"                        "shifts that leave the flags alone, and gathering bits";
    ADX        "adx"                         "two chains of carries";
    MOVBE      "movbe"                       "loads and stores that swap bytes";
    AES        "aes"        [SSE2]           "the rounds of AES";
    PCLMUL     "pclmul"     [SSE2]           "carryless multiplication";
    SHA        "sha"        [SSE2]           "the rounds of SHA-1 and SHA-256";
    VAES       "vaes"       [AES, AVX2]      "AES in 256-bit registers";
    VPCLMUL    "vpclmulqdq" [PCLMUL, AVX]    "carryless multiplication in 256-bit registers";
    AVX512F    "avx512f"    [AVX2, FMA, F16C] "512-bit vectors, which are computed in halves";
}

/// The features of the CPU that runs this, each as `+name` or `-name`.
#[cfg(target_arch = "x86_64")]
pub fn native_features() -> Vec<String> {
    macro_rules! detected {
        ($($name:tt)+) => { [$(is_x86_feature_detected!($name)),+] };
    }
    // In the order of `FEATURES`, under Rust's names.
    let found = detected!("sse2" "popcnt" "cmpxchg16b" "lzcnt" "bmi1" "sse3" "ssse3" "sse4.1" "sse4.2" "sse4.2"
        "avx" "avx2" "fma" "f16c" "bmi2" "adx" "movbe" "aes" "pclmulqdq" "sha" "vaes" "vpclmulqdq" "avx512f");
    let mut words: Vec<String> = FEATURES
        .iter()
        .zip(found)
        .map(|(it, is_on)| format!("{}{}", if is_on { '+' } else { '-' }, it.name))
        .collect();
    // A feature that is on turns on those that it needs, so the absent ones come last.
    words.sort();
    words
}

const fn all(mut features: &[Features]) -> Features {
    let mut union = Features::empty();
    while let [first, rest @ ..] = features {
        union = union.union(*first);
        features = rest;
    }
    union
}

const NOCONA: Features = all(&[SSE2, SSE3, CX16]);
const CORE2: Features = all(&[NOCONA, SSSE3]);
const PENRYN: Features = all(&[CORE2, SSE41]);
const LEVEL_2: Features = all(&[PENRYN, SSE42, CRC32, POPCNT]);
const WESTMERE: Features = all(&[LEVEL_2, PCLMUL]);
const SILVERMONT: Features = all(&[WESTMERE, MOVBE]);
const GOLDMONT: Features = all(&[SILVERMONT, AES, SHA]);
const SANDY_BRIDGE: Features = all(&[WESTMERE, AVX]);
const IVY_BRIDGE: Features = all(&[SANDY_BRIDGE, F16C]);
const LEVEL_3: Features = all(&[LEVEL_2, AVX, AVX2, BMI, BMI2, F16C, FMA, LZCNT, MOVBE]);
const HASWELL: Features = all(&[LEVEL_3, PCLMUL]);
const BROADWELL: Features = all(&[HASWELL, ADX]);
const SKYLAKE: Features = all(&[BROADWELL, AES]);
const ZEN: Features = all(&[SKYLAKE, SHA]);
const ZEN_3: Features = all(&[ZEN, VAES, VPCLMUL]);
const K10: Features = all(&[NOCONA, LZCNT, POPCNT]);
const BULLDOZER: Features = all(&[SANDY_BRIDGE, AES, LZCNT]);
const PILEDRIVER: Features = all(&[BULLDOZER, BMI, F16C, FMA]);

macro_rules! cpus {
    ($($features:expr => $($name:literal)+;)+) => { &[$($(Cpu { name: $name, features: $features }),+),+] };
}

pub(crate) static CPUS: &[Cpu] = cpus! {
    SSE2                           => "x86-64" "generic" "k8" "opteron" "athlon64" "athlon-fx";
    LEVEL_2                        => "x86-64-v2" "nehalem" "corei7";
    LEVEL_3                        => "x86-64-v3";
    all(&[LEVEL_3, AVX512F])       => "x86-64-v4";
    NOCONA                         => "nocona";
    CORE2                          => "core2";
    PENRYN                         => "penryn";
    WESTMERE                       => "westmere";
    all(&[CORE2, MOVBE])           => "bonnell" "atom";
    SILVERMONT                     => "silvermont" "slm";
    GOLDMONT                       => "goldmont" "goldmont-plus" "tremont";
    SANDY_BRIDGE                   => "sandybridge" "corei7-avx";
    IVY_BRIDGE                     => "ivybridge" "core-avx-i";
    HASWELL                        => "haswell" "core-avx2";
    BROADWELL                      => "broadwell";
    SKYLAKE                        => "skylake";
    all(&[SKYLAKE, AVX512F])       => "skylake-avx512" "skx" "cascadelake" "cooperlake" "knl" "knm";
    all(&[ZEN, AVX512F])           => "cannonlake";
    ZEN_3                          => "alderlake" "raptorlake" "meteorlake" "arrowlake" "arrowlake-s" "lunarlake"
                                      "pantherlake" "gracemont" "sierraforest" "grandridge" "clearwaterforest"
                                      "znver3";
    all(&[ZEN_3, AVX512F])         => "icelake-client" "icelake-server" "tigerlake" "rocketlake" "sapphirerapids"
                                      "emeraldrapids" "graniterapids" "graniterapids-d" "diamondrapids"
                                      "znver4" "znver5";
    all(&[SSE2, SSE3])             => "k8-sse3" "opteron-sse3" "athlon64-sse3";
    K10                            => "amdfam10" "barcelona";
    all(&[K10, SSSE3])             => "btver1";
    all(&[BULLDOZER, BMI, F16C, MOVBE]) => "btver2";
    BULLDOZER                      => "bdver1";
    PILEDRIVER                     => "bdver2" "bdver3";
    all(&[PILEDRIVER, LEVEL_3])    => "bdver4";
    ZEN                            => "znver1" "znver2";
};
