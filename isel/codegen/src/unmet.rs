//! What a module may ask of code generation that dagsmith does not do. Where the program would go
//! wrong without it, that is an error. Where it would only be less hardened, it earns a warning.

use dagsmith_desc::Hooks;
use dagsmith_ir::{AttrSet, Error, FnFlags, Module, Result, bail};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::Observer;

/// String attributes, each with the value that asks for nothing.
type Requests = [(&'static str, &'static str)];

const ESSENTIAL: &Requests = &[
    ("split-stack", "false"),
    ("fentry-call", "false"),
    ("function-instrument", "xray-never"),
    ("hw-shadow-stack", "false"),
    ("ptrauth-calls", "false"),
];
const HARDENING: &Requests = &[
    ("zero-call-used-regs", "skip"),
    ("sign-return-address", "none"),
    ("branch-target-enforcement", "false"),
    ("xray-instruction-threshold", ""),
];
const PROBING: &Requests = &[("probe-stack", "")];
const HARDENING_FLAGS: FnFlags =
    FnFlags::SPECULATIVE_LOAD_HARDENING.union(FnFlags::FN_RET_THUNK_EXTERN);
const HARDENING_MODULE_FLAGS: [&str; 3] = ["kcfi", "cf-protection-branch", "cf-protection-return"];

pub(crate) fn report(module: &Module, hooks: &Hooks, observer: &mut dyn Observer) -> Result<()> {
    let usual = if hooks.stack_guard_offset.is_some() { "tls" } else { "global" };
    let offset = module.int_flag("stack-protector-guard-offset");
    if module.string_flag("stack-protector-guard").is_some_and(|place| place != usual)
        || offset.is_some() && offset != hooks.stack_guard_offset
    {
        bail!("the stack protector's guard cannot be moved from its usual place");
    }
    let is_set = |flag: &&str| module.int_flag(flag).is_some_and(|value| value != 0);
    let mut passed_over: IndexSet<&str, FxBuildHasher> =
        HARDENING_MODULE_FLAGS.into_iter().filter(is_set).collect();
    let mut seen = FxHashSet::default();
    for id in module.definitions().filter(|&id| seen.insert(module.function(id).attrs)) {
        let (global, attrs) = (module.global(id), module.attrs(module.function(id).attrs));
        if let Some(name) = asked(attrs, ESSENTIAL).next() {
            let error = Error::new(format!("the attribute `{name}` is not supported"));
            return Err(error.at_line(global.line).in_function(global.name()));
        }
        passed_over.extend(asked(attrs, HARDENING));
        passed_over.extend(asked(attrs, PROBING).filter(|_| hooks.probe_stack.is_none()));
        passed_over.extend((attrs.flags & HARDENING_FLAGS).keywords());
    }
    for name in passed_over {
        observer.warning(&format!("the module asks for `{name}`, which has no effect"));
    }
    Ok(())
}

fn asked(attrs: &AttrSet, requests: &'static Requests) -> impl Iterator<Item = &'static str> {
    let is_asked =
        |(name, off): &&(&str, &str)| attrs.string(name).is_some_and(|value| value != *off);
    requests.iter().filter(is_asked).map(|request| request.0)
}
