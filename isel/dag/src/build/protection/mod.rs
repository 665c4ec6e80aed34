//! The protections that a function asks for, by its attributes or by the flags of its module:
//! marked branch targets, a signed return address, and stack probes.
//!
//! This only records the requests in the machine function; frame lowering and the emitter act on
//! them. The stack protector, in `canary`, is ordinary code in the DAG.

pub(super) mod canary;

use dagsmith_desc::PAGE_BYTES;
use dagsmith_ir::{self as ir, AttrSet, FnFlags};
use dagsmith_mir::{InstFlags, Properties};

use super::DagBuilder;
use crate::function::{PROBE_REQUEST, asks_for_probes};

/// The requests for marks on branch targets. Each target knows at most one.
const BRANCH_REQUESTS: [&str; 2] = ["cf-protection-branch", "branch-target-enforcement"];
/// Probes are never further apart than this, whatever `"stack-probe-size"` allows.
const MAX_PROBE_INTERVAL: u64 = 1 << 30;

pub(super) fn take_protections(builder: &mut DagBuilder, attrs: &AttrSet) {
    take_branch_targets(builder, attrs);
    take_return_signing(builder, attrs);
    take_stack_probes(builder, attrs);
}

/// Whether a module flag holds for every function that does not say otherwise. With the value 2,
/// it only sums up the attributes of the functions.
fn module_asks(builder: &DagBuilder, flag: &str) -> bool {
    builder.module.int_flag(flag) == Some(1)
}

fn refuse_protection(builder: &mut DagBuilder, request: &str) {
    builder.fail(format!("`{request}` is not supported for {}", builder.machine.target().name));
}

fn take_branch_targets(builder: &mut DagBuilder, attrs: &AttrSet) {
    for request in BRANCH_REQUESTS {
        let by_attribute = attrs.string(request).map(|value| value != "false");
        if !by_attribute.unwrap_or_else(|| module_asks(builder, request)) {
            continue;
        }
        if builder.machine.target().hooks.branch_targets.is_none_or(|it| it.request != request) {
            return refuse_protection(builder, request);
        }
        let properties = &mut builder.cx.function.properties;
        properties.insert(Properties::MARKS_TARGETS);
        properties.set(Properties::MARKS_ENTRY, !attrs.has(FnFlags::NOCF_CHECK));
    }
}

fn take_return_signing(builder: &mut DagBuilder, attrs: &AttrSet) {
    const SCOPE: &str = "sign-return-address";
    const KEY: &str = "sign-return-address-key";
    let signs_leaves = match attrs.string(SCOPE) {
        None if module_asks(builder, SCOPE) => module_asks(builder, "sign-return-address-all"),
        None | Some("none") => return,
        Some("non-leaf") => false,
        Some("all") => true,
        Some(other) => return builder.fail(format!("`{SCOPE}` cannot be `{other}`")),
    };
    let uses_b_key = match attrs.string(KEY) {
        None => module_asks(builder, "sign-return-address-with-bkey"),
        Some("a_key") => false,
        Some("b_key") => true,
        Some(other) => return builder.fail(format!("`{KEY}` cannot be `{other}`")),
    };
    if builder.machine.target().hooks.return_signing.is_none() {
        return refuse_protection(builder, SCOPE);
    }
    let properties = &mut builder.cx.function.properties;
    properties.insert(Properties::SIGNS_RETURN);
    properties.set(Properties::SIGNS_IN_LEAF, signs_leaves);
    properties.set(Properties::SIGNS_WITH_B_KEY, uses_b_key);
}

fn take_stack_probes(builder: &mut DagBuilder, attrs: &AttrSet) {
    const SIZE: &str = "stack-probe-size";
    if !asks_for_probes(builder.module, attrs) {
        return;
    }
    let size = match attrs.string(SIZE).map(str::parse::<u64>) {
        Some(Ok(size)) => size,
        Some(Err(_)) => return builder.fail(format!("`{SIZE}` must be a number")),
        None => builder.module.int_flag(SIZE).unwrap_or(PAGE_BYTES).unsigned_abs(),
    };
    let align = builder.cx.function.convention(builder.machine).stack_align;
    let interval = (size.min(MAX_PROBE_INTERVAL) as u32 / align).max(1) * align;
    let hooks = &builder.machine.target().hooks;
    if hooks.stack_probes.is_none() && hooks.probe_stack.is_none() {
        return refuse_protection(builder, PROBE_REQUEST);
    } else if hooks.stack_probes.is_none() && i64::from(interval) < PAGE_BYTES {
        return refuse_protection(builder, SIZE);
    }
    builder.cx.function.properties |= Properties::PROBES_STACK;
    builder.cx.function.frame.probe_interval = Some(interval);
}

/// What the attributes of a call, which are `attrs` with those of its callee, ask of the frame
/// and of the marks on branch targets.
#[inline]
pub(super) fn protection_flags(
    builder: &mut DagBuilder,
    call: &ir::Call,
    attrs: FnFlags,
) -> InstFlags {
    let mut flags = InstFlags::empty();
    if builder.cx.function.properties.contains(Properties::MARKS_TARGETS) {
        flags.set(InstFlags::RETURNS_TWICE, attrs.contains(FnFlags::RETURNS_TWICE));
        flags.set(InstFlags::UNTRACKED, attrs.contains(FnFlags::NOCF_CHECK));
    }
    let module = builder.module;
    let saves_nothing = |set| module.attrs(set).string("no_callee_saved_registers").is_some();
    let callee = call.direct.and_then(|id| module.global(id).function());
    if saves_nothing(call.info.attrs) || callee.is_some_and(|it| saves_nothing(it.attrs)) {
        flags |= InstFlags::CLOBBERS_ALL;
        builder.cx.function.properties |= Properties::SAVES_ALL;
    }
    flags
}

/// A jump table is read-only and its index is checked, so its jump needs no tracking.
pub(super) fn trust_jump_tables(builder: &mut DagBuilder) {
    let function = &mut *builder.cx.function;
    if function.properties.contains(Properties::MARKS_TARGETS) {
        let switches = function.blocks.iter_mut().filter(|block| block.jump_table.is_some());
        for jump in switches.filter_map(|block| block.insts.last_mut()) {
            jump.flags |= InstFlags::UNTRACKED;
        }
    }
}
