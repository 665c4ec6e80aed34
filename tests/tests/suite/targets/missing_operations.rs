//! CPUs that lack most operations pass the check and run C; those that lack too much are told what.

use dagsmith::desc::{Extension, Machine, Target, extend, patterns};
use dagsmith_tests::meagre::codes::{ADDI, BRN, CODES};
use dagsmith_tests::meagre::{GPR, menu};
use dagsmith_tests::workdir::Workdir;
use dagsmith_tests::{fixture, quick_or_full};
use rayon::prelude::*;

/// Between them they take every expansion.
const MENUS: &[&str] = &[
    "add addi nand beq li",
    "sub nor bltu shr li",
    "add addi clr bgez",
    "sub xor sar blt li",
    "add not clr or rol bgtz",
    "add neg bic slt beqz li",
    "add orn xnor bltz li",
];

fn workdir() -> Workdir {
    Workdir::new(crate::TEMPLATES.as_ref())
}

fn keeping(kept: &str) -> String {
    format!("-disable-insts={}", menu::all_but(kept).join(","))
}

#[test]
fn each_passes_the_check() {
    let menus = MENUS.iter().map(|kept| format!("menu {}", keeping(kept)));
    let machines: Vec<_> = menus.chain(["codes".into()]).collect();
    machines.par_iter().for_each(|machine| {
        let programs = quick_or_full(8, 500);
        let report = workdir().run(&format!("check-target {machine} -programs={programs}")).quiet();
        assert!(report.ends_with(" passes\n"), "{machine}\n{report}");
    });
}

const PROGRAM: &str = r#"
#include <stdio.h>
volatile long long x = -123456789012345;
volatile float f = 1.5f;
volatile int amount = 9, which = 2;
int main(void) {
    static void *const labels[] = {&&first, &&second, &&third};
    int path = 0;
    goto *labels[which];
first:
    printf("%d %lld %llx %x %g\n", path, x / 7, x >> amount, 0xbeefu >> amount, (double)(f * f));
    return 0;
second:
    path = 10 * path + 2;
    goto *labels[which - 2];
third:
    path = 10 * path + 3;
    goto *labels[which - 1];
}
"#;

#[test]
#[ignore = "needs clang-22"]
fn the_runtime_setjmp_and_computed_gotos_work() {
    let jumps = std::fs::read(fixture("c/libc/jumps.c")).unwrap();
    let workdir = workdir().with("a.c", PROGRAM).with("jumps.c", jumps);
    for machine in ["-march=codes".into(), format!("-march=menu {}", keeping(MENUS[0]))] {
        assert_eq!(
            workdir.run(&format!("run {machine} a.c")).quiet(),
            "32 -17636684144620 ffffffc7dbbcf910 5f 2.25\n"
        );
        workdir.run(&format!("run {machine} jumps.c")).quiet();
    }
}

#[test]
fn what_cannot_be_made_up_for_is_named() {
    for (kept, operation, named) in [
        ("and not li bltz", "add i16 %x, %y", "needs `add` or `sub`"),
        ("add li beq", "and i16 %x, %y", "needs `and` or `or` with a complement, or a branch on"),
        ("add and not li", "lshr i16 %x, 3", "needs a right shift, or a way to branch on the sign"),
        ("add and not li", "select i1 %c, i16 %x, i16 %y", "needs a branch on the sign"),
        ("add and not bltz", "add i16 %x, 5", "cannot select `0 -> i16`"),
    ] {
        let text =
            format!("define i16 @f(i16 %x, i16 %y, i1 %c) {{\n%r = {operation}\nret i16 %r\n}}");
        let words = format!("-march=menu {} a.ll -o a.s", keeping(kept));
        workdir().with("a.ll", text).run(&words).fails(&["a.ll:", named]);
    }
}

#[test]
fn a_test_apart_from_its_branch_is_refused_where_reloads_set_the_flags() {
    patterns! {
        set APART;
        negative(x: GPR, to: LABEL) (brcond (setlt x 0) to) => (BRN (ADDI x 0) to);
    }
    static ADDED: Extension = Extension { patterns: &[APART], ..Extension::EMPTY };
    static WRONG: Target = extend!(CODES, ADDED);
    let error = Machine::new(&WRONG, Default::default()).unwrap_err();
    assert!(error.contains("`negative`") && error.contains("one pseudo-instruction"), "{error}");
}
