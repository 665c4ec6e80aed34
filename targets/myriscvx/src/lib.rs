//! MYRISCVX, which is RISC-V in 32 and 64 bits, as a dagsmith target.
//!
//! The modules are public so that another crate can [`extend!`](dagsmith_desc::extend) a target
//! with instructions of its own.

mod abi;
pub mod extensions;
mod frame;
mod gdb;
mod hooks;
pub mod instructions;
mod lowering;
mod machine_mode;
pub mod object;
pub mod patterns;
pub mod registers;
mod support;

use dagsmith_desc::{Cpu, Extension, Features, FrontEnd, Target, features};

use extensions::{cache_blocks, kernels, zba, zbb, zbs, zicond};
use instructions::*;

/// The 64-bit target.
pub static MYRISCVX64: Target = Target {
    name: "myriscvx64",
    aliases: &["riscv64"],
    about: "64-bit RISC-V",
    data_layout: "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    cpus: &[
        cpu("generic", &[]),
        cpu("generic-rv64", &[]),
        cpu("cpu-rv64", &[M, ZMMUL]),
        cpu("rocket-rv64", &[]),
        cpu("rocket64", &[M, ZMMUL, A, F, D, C]),
        cpu("sifive-u54", &[M, ZMMUL, A, F, D, C]),
        cpu("sifive-u74", &[M, ZMMUL, A, F, D, C]),
    ],
    abis: abi::ABIS64,
    front_end: FrontEnd {
        clang_triple: "riscv64-unknown-linux-gnu",
        flags: hooks::front_end_flags,
    },
    hooks: hooks::HOOKS64,
    ..MYRISCVX32
};

/// The 32-bit target.
pub static MYRISCVX32: Target = Target {
    name: "myriscvx32",
    aliases: &["riscv32"],
    about: "32-bit RISC-V",
    data_layout: "e-m:e-p:32:32-i64:64-n32-S128",
    registers: registers::REGISTERS,
    classes: registers::CLASSES,
    extensions: &[
        &STANDARD,
        &machine_mode::EXTENSION,
        &cache_blocks::EXTENSION,
        &zicond::EXTENSION,
        &kernels::EXTENSION,
        &zba::EXTENSION,
        &zbb::EXTENSION,
        &zbs::EXTENSION,
    ],
    cpus: &[
        cpu("generic", &[]),
        cpu("generic-rv32", &[]),
        cpu("cpu-rv32", &[M, ZMMUL]),
        cpu("rocket-rv32", &[]),
        cpu("simple32", &[]),
        cpu("sifive-e31", &[M, ZMMUL, A, C]),
    ],
    abis: abi::ABIS32,
    frame: &frame::FRAME,
    object: &object::OBJECT,
    front_end: FrontEnd { clang_triple: "riscv32-unknown-elf", flags: hooks::front_end_flags },
    hooks: hooks::HOOKS32,
};

features! {
    set FEATURES;
    M         "m" [ZMMUL]            "multiplication and division";
    A         "a"                    "atomic instructions";
    F         "f"                    "single-precision floats";
    D         "d" [F]                "double-precision floats";
    C         "c"                    "compressed instructions";
    ZICSR     "zicsr"                "control and status registers, which every CPU is taken to have";
    ZIFENCEI  "zifencei"             "the instruction fence, which every CPU is taken to have";
    ZMMUL     "zmmul"                "multiplication without division";
    RELAX     "relax"                "the linker may shorten calls and addresses";
    UNALIGNED "unaligned-scalar-mem" "loads and stores need no alignment";
    FORCED_ATOMICS "forced-atomics"  "loads and stores are atomic without A, and `__sync` functions do the rest";
    E         "e"                    "sixteen integer registers, on a 32-bit CPU";
}

/// The registers have 64 bits.
pub const WORD64: Features = Features::WORD64;
/// The code is position-independent.
pub const PIC: Features = Features::PIC;
/// The code model is medium.
pub const MEDIUM_CODE: Features = Features::MEDIUM_CODE;

static STANDARD: Extension = Extension {
    features: FEATURES,
    instructions: &[BASE, SYSTEM, MULTIPLY, ATOMIC, SINGLE, DOUBLE, COMPRESSED, PSEUDO],
    aliases: &[BASE_ALIASES, SYSTEM_ALIASES, FLOAT_ALIASES, PSEUDO_ALIASES],
    patterns: patterns::PATTERNS,
    support: support::ROWS,
    ..Extension::EMPTY
};

const fn cpu(name: &'static str, mut list: &[Features]) -> Cpu {
    let mut features = Features::empty();
    while let [first, rest @ ..] = list {
        features = features.union(*first);
        list = rest;
    }
    Cpu { name, features }
}
