//! `cases/`: RV64 modules that check themselves, each for one kind of fault. `NAME.ll` is linked
//! with gcc's build of `NAME.c`, where there is one.

use dagsmith_harness::{Machine, Result};
use dagsmith_tests::{Verdict, check_all, fixtures};

use crate::dagsmith;

fn run_with(flags: &[&str]) -> Result {
    let backend = dagsmith(Machine::RV64GC).with(flags);
    check_all(fixtures("cases", &["ll"])?, |module| {
        let partner = module.with_extension("c");
        let partner = partner.exists().then_some(partner.as_path());
        backend.run(module, partner.as_slice(), 60).map(|_| Verdict::Passed)
    })
}

#[test]
#[ignore = "needs the cross gcc and qemu-user"]
fn optimised() -> Result {
    run_with(&["-O2"])
}

#[test]
#[ignore = "needs the cross gcc and qemu-user"]
fn unoptimised() -> Result {
    run_with(&["-O0"])
}

#[test]
#[ignore = "needs the cross gcc and qemu-user"]
fn through_gnu_as() -> Result {
    run_with(&["-filetype=asm"])
}
