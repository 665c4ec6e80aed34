//! Where AArch64 departs from the default hooks.

use dagsmith_desc::lowering::Snippet;
use dagsmith_desc::{BranchTargets, Hooks, Machine, Reg, ReturnSigning, SigningKey, Ty};

use crate::instructions::*;
use crate::registers::{V0, X16, X18};
use crate::{STRICT_ALIGN, fusion, lowering};

pub(crate) const HOOKS: Hooks = Hooks {
    word: Ty::i64,
    gdb: Some(&crate::gdb::ARCHITECTURE),
    strict_align: |machine| machine.has(STRICT_ALIGN),
    max_stores_per_memcpy: 16,
    max_stores_per_memset: 16,
    load_latency: |_| 1,
    pre_indexed_stores: true,
    reaches_below: false,
    saving_reach: 512,
    narrow_writes_clear: true,
    anchor_reach: 4095,
    platform_registers,
    register_alias,
    system_guard_offset,
    stack_probes: Some(&crate::frame::STACK_PROBES),
    branch_targets: Some(&BRANCH_TARGETS),
    return_signing: Some(&RETURN_SIGNING),
    fuse: Some(fusion::fuse),
    max_atomic_bits: |_| 64,
    lowering: lowering::LOWERING,
    cpu_macros: |_, macros| macros.push("__aarch64__=1".into()),
    os_macros: |_, macros| {
        macros.extend(["__ELF__=1", "__linux__=1", "__unix__=1"].map(String::from))
    },
    ..Hooks::DEFAULT
};

static BRANCH_TARGETS: BranchTargets = BranchTargets {
    request: "branch-target-enforcement",
    call_mark: &BTI_C,
    jump_mark: &BTI_J,
    untracked: &[],
    tail_call_register: Some(X16),
};

static RETURN_SIGNING: ReturnSigning = ReturnSigning {
    a_key: SigningKey { sign: &PACIASP, authenticate: &AUTIASP },
    b_key: SigningKey { sign: &PACIBSP, authenticate: &AUTIBSP },
    marks_entry: true,
    strip: Snippet { text: "xpaclri", constraints: "={x30},0" },
};

/// These systems keep the shadow call stack in `x18`.
fn platform_registers(machine: &Machine) -> &'static [Reg] {
    let has_use = ["android", "fuchsia", "ohos", "liteos"].iter().any(|name| machine.is_for(name));
    if has_use { &[X18] } else { &[] }
}

/// The lowest byte of a vector register, and SVE's view of the whole.
fn register_alias(name: &str) -> Option<Reg> {
    let number: u8 = name.strip_prefix(['b', 'z'])?.parse().ok()?;
    (number < 32).then(|| Reg(V0.0 + number))
}

fn system_guard_offset(machine: &Machine) -> Option<i64> {
    if machine.is_for("android") {
        Some(0x28)
    } else if machine.is_for("fuchsia") {
        Some(-0x10)
    } else {
        machine.target().hooks.stack_guard_offset
    }
}
