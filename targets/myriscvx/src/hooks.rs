//! Where MYRISCVX departs from the default hooks, and what it tells a C compiler.

use dagsmith_desc::{Hooks, Machine, Ty};

use crate::abi::is_embedded;
use crate::{A, C, D, E, F, FORCED_ATOMICS, M, MEDIUM_CODE, PIC, UNALIGNED, WORD64, ZMMUL};

pub(crate) const HOOKS32: Hooks = Hooks {
    function_align: |machine| if machine.has(C) { 2 } else { 4 },
    strict_align: |machine| !machine.has(UNALIGNED),
    max_atomic_bits: |machine| {
        if machine.has(A) || machine.has(FORCED_ATOMICS) { machine.word().bits() } else { 0 }
    },
    reduced_registers: Some(&crate::registers::REDUCED),
    anchor_reach: 2047,
    gdb: Some(&crate::gdb::RV32),
    system_guard_offset,
    stack_probes: Some(&crate::frame::STACK_PROBES),
    runtime: include_str!("runtime.s"),
    lowering: crate::lowering::LOWERING,
    cpu_macros,
    os_macros,
    validate,
    ..Hooks::DEFAULT
};

pub(crate) const HOOKS64: Hooks = Hooks {
    word: Ty::i64,
    max_constant_cost: 5,
    sign_extends_32_bits: true,
    gdb: Some(&crate::gdb::RV64),
    ..HOOKS32
};

fn system_guard_offset(machine: &Machine) -> Option<i64> {
    if machine.is_for("android") {
        Some(-0x18)
    } else if machine.is_for("fuchsia") {
        Some(-0x10)
    } else {
        machine.target().hooks.stack_guard_offset
    }
}

/// The features that name a part of the instruction set, in the order of an architecture's name.
fn extensions(machine: &Machine) -> impl Iterator<Item = &'static str> {
    let on = machine.target().additive_features().filter(|feature| machine.has(feature.bit));
    on.map(|feature| feature.name).filter(|name| name.len() == 1 || name.starts_with('z'))
}

/// The width of the floats that C functions take in float registers.
fn float_abi(machine: &Machine) -> u32 {
    match machine.abi().requires.all {
        needs if needs.contains(D) => 64,
        needs if needs.contains(F) => 32,
        _ => 0,
    }
}

fn cpu_macros(machine: &Machine, macros: &mut Vec<String>) {
    let flags = [
        ("__myriscvx", true),
        ("__riscv", true),
        ("__riscv_32e", machine.has(E)),
        ("__riscv_abi_rve", is_embedded(machine)),
        ("__riscv_mul", machine.has(ZMMUL)),
        ("__riscv_div", machine.has(M)),
        ("__riscv_muldiv", machine.has(M)),
        ("__riscv_atomic", machine.has(A)),
        ("__riscv_fdiv", machine.has(F)),
        ("__riscv_fsqrt", machine.has(F)),
        ("__riscv_compressed", machine.has(C)),
        ("__riscv_float_abi_soft", float_abi(machine) == 0),
        ("__riscv_float_abi_single", float_abi(machine) == 32),
        ("__riscv_float_abi_double", float_abi(machine) == 64),
        ("__riscv_cmodel_medlow", !machine.has(MEDIUM_CODE)),
        ("__riscv_cmodel_medany", machine.has(MEDIUM_CODE)),
        ("__riscv_cmodel_pic", machine.has(PIC)),
    ];
    macros.extend(flags.iter().filter(|(_, on)| *on).map(|(name, _)| format!("{name}=1")));
    macros.push(format!("__riscv_xlen={}", machine.word().bits()));
    if machine.has(F) {
        macros.push(format!("__riscv_flen={}", if machine.has(D) { 64 } else { 32 }));
    }
}

fn os_macros(machine: &Machine, macros: &mut Vec<String>) {
    macros.push("__ELF__=1".into());
    if machine.is_for("linux") {
        macros.extend(["__linux__=1", "__unix__=1"].map(String::from));
    }
}

fn validate(machine: &Machine) -> Result<(), String> {
    use crate::instructions::*;
    if machine.has(E | WORD64) {
        return Err("+e is for myriscvx32: there is no ratified ABI for RV64E".into());
    }
    #[rustfmt::skip]
    let essential = [
        &ADDI, &ADDIW, &ADD, &ANDI, &AND, &SLLI, &LUI, &AUIPC, &JAL, &JALR, &BEQ, &BNE, &LW, &SW, &LD, &SD,
        &FENCE, &LR_W, &SC_W, &LR_D, &SC_D, &FLW, &FSW, &FLD, &FSD, &FSGNJ_S, &FSGNJ_D,
    ];
    let needed = |inst: &&dagsmith_desc::Inst| {
        !machine.has_inst(inst) && inst.requires.met_by(machine.features())
    };
    match essential.into_iter().find(needed) {
        Some(inst) => Err(format!(
            "`{}` cannot be disabled: calls, frames or atomics are made of it",
            inst.mnemonic
        )),
        None => Ok(()),
    }
}

/// `-march` and `-mabi`, as clang and gcc spell them.
pub(crate) fn front_end_flags(machine: &Machine, flags: &mut Vec<String>) {
    let bits = machine.word().bits();
    let (letters, words): (Vec<_>, Vec<_>) = extensions(machine).partition(|name| name.len() == 1);
    let base = if machine.has(E) { "e" } else { "i" };
    let mut arch = format!("-march=rv{bits}{base}{}", letters.concat());
    // gcc picks its libraries by this name, so it leaves out what the letters imply.
    let implied =
        |name: &str| (name == "zmmul" && machine.has(M)) || matches!(name, "zicsr" | "zifencei");
    for name in words.iter().filter(|name| !implied(name)) {
        arch.extend(["_", name]);
    }
    let variant = match float_abi(machine) {
        _ if is_embedded(machine) => "e",
        64 => "d",
        32 => "f",
        _ => "",
    };
    flags.extend([arch, format!("-mabi={}{variant}", if bits == 64 { "lp64" } else { "ilp32" })]);
}
