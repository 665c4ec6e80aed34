//! Where x86-64 departs from the default hooks, and what it tells a C compiler.

use dagsmith_desc::{BranchTargets, Features, Hooks, Inst, Machine, Ty};

use crate::instructions::*;
use crate::registers::RIP;

pub(crate) const HOOKS: Hooks = Hooks {
    word: Ty::i64,
    function_align: |_| 16,
    strict_align: |_| false,
    load_latency: |_| 1,
    max_atomic_bits: |_| 64,
    max_float_constant_cost: 0,
    stack_guard_offset: Some(0x28),
    probe_stack: Some(|code, bytes| code.emit(&PROBE, &[bytes.into()])),
    branch_targets: Some(&BRANCH_TARGETS),
    red_zone_use: Some(red_zone_use),
    push_and_pop: Some(crate::frame::PUSH_AND_POP),
    narrow_writes_clear: true,
    shorten_with_flags: crate::frame::shorten_with_flags,
    program_counter: Some(RIP),
    lowering: crate::lowering::LOWERING,
    cpu_macros,
    os_macros: |_, macros| {
        macros.extend(["__ELF__=1", "__linux__=1", "__unix__=1"].map(String::from))
    },
    validate,
    ..Hooks::DEFAULT
};

static BRANCH_TARGETS: BranchTargets = BranchTargets {
    request: "cf-protection-branch",
    call_mark: &ENDBR64,
    jump_mark: &ENDBR64,
    untracked: &[
        (&JMP_R, &JMP_R_NOTRACK),
        (&JMP_M, &JMP_M_NOTRACK),
        (&CALL_R, &CALL_R_NOTRACK),
        (&CALL_M, &CALL_M_NOTRACK),
        (&TAIL_R, &JMP_R_NOTRACK),
    ],
    tail_call_register: None,
};

fn red_zone_use(inst: &'static Inst) -> u32 {
    if inst.expand.is_some() && EXTENDED.contains(&inst) { RED_ZONE_BYTES } else { 0 }
}

fn feature_names(machine: &Machine) -> impl Iterator<Item = &'static str> {
    machine
        .target()
        .features()
        .filter(|feature| machine.has(feature.bit))
        .map(|feature| feature.name)
}

fn cpu_macros(machine: &Machine, macros: &mut Vec<String>) {
    macros.extend(["__x86_64__=1", "__amd64__=1"].map(String::from));
    macros.extend(feature_names(machine).map(|name| format!("__{}__=1", name.to_uppercase())));
}

pub(crate) fn front_end_flags(machine: &Machine, flags: &mut Vec<String>) {
    flags.extend(feature_names(machine).map(|name| format!("-m{name}")));
}

fn validate(machine: &Machine) -> Result<(), String> {
    let triple = &machine.options().triple;
    if triple.ends_with("x32") {
        Err(format!("x86-64 has only 64-bit pointers, which `{triple}` does not use"))
    } else if machine.has(Features::MEDIUM_CODE) {
        Err("x86-64 has only the small code model".into())
    } else if let Some(name) = machine.options().disabled_insts.first() {
        Err(format!("`{name}` cannot be disabled: x86-64 leaves out instructions only by -mattr"))
    } else {
        Ok(())
    }
}
