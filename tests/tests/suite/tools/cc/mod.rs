//! `dagsmith cc` and `dagsmith c++`, run by hand. `faults/driver` has a case for each of many flags.

#[cfg(unix)]
mod build_systems;
mod flags;

use dagsmith_harness::{Machine, Result, Run};
use dagsmith_tests::workdir::{Outcome, Workdir};

const CC: &str = "cc --target=riscv64-linux-gnu";
const MAIN: &str = "#include <stdio.h>\n#include \"twice.h\"
int main(void) { printf(\"%d\\n\", twice(N)); }\n";
const TWICE: &str = "int twice(int x) { return 2 * x; }\n";

fn workdir() -> Workdir {
    let workdir = crate::workdir().with("main.c", MAIN).with("twice.c", TWICE);
    workdir.with("inc/twice.h", "int twice(int);\n#ifndef N\n#define N 4\n#endif\n")
}

fn run(workdir: &Workdir, program: &str) -> Result<String> {
    Machine::RV64GC.runner(&workdir.path(program), 60).current_dir(workdir.path("")).text()
}

#[test]
fn a_missing_clang_says_what_to_install() {
    let workdir = workdir();
    let mut cc = workdir.command("cc -c twice.c");
    Outcome::of(cc.env("PATH", "").env_remove("DAGSMITH_CLANG"), "").fails(&["apt install clang"]);
    Outcome::of(cc.env("DAGSMITH_CLANG", "./absent"), "").fails(&["cannot run ./absent"]);
}

#[test]
#[ignore = "needs clang-22, lld-22, the cross gcc and qemu-user"]
fn programs_link_in_every_way() -> Result {
    let workdir = workdir();
    for flags in ["", "-O2 -g", "-Os -static", "-O2 -fuse-ld=lld", "-O1 -no-pie -fno-pic -lm"] {
        workdir.run(&format!("{CC} {flags} -Iinc -D N=21 main.c twice.c")).quiet();
        assert_eq!(run(&workdir, "a.out")?, "42\n", "{flags}");
    }
    workdir.run(&format!("{CC} -O2 -fPIC -shared twice.c -o libtwice.so")).quiet();
    workdir.run(&format!("{CC} -I inc main.c -L. -ltwice -Wl,-rpath,. -o dynamic")).quiet();
    assert_eq!(run(&workdir, "dynamic")?, "8\n");
    Ok(())
}

#[test]
#[ignore = "needs clang-22, the cross g++ and qemu-user"]
fn cxx_links_its_library_and_catches() -> Result {
    let source = "#include <iostream>\n#include <vector>
int main() { try { std::vector<int>(2).at(5); } catch (std::exception &) { std::cout << \"caught\"; } }";
    let workdir = workdir().with("catch.cpp", source);
    workdir.run("c++ --target=riscv64-linux-gnu -O2 catch.cpp -o catch").quiet();
    assert_eq!(run(&workdir, "catch")?, "caught");
    Ok(())
}

#[test]
#[ignore = "needs clang-22 and the cross gcc"]
fn each_goal_writes_the_files_that_gcc_would() {
    let workdir = workdir().with("asm.S", "#define NAME f\n.globl NAME\nNAME: ret\n");
    workdir.run(&format!("{CC} -Iinc -MD -c main.c twice.c asm.S")).quiet();
    workdir.run(&format!("{CC} -S twice.c")).quiet();
    let made = [
        "asm.S", "asm.d", "asm.o", "inc", "main.c", "main.d", "main.o", "twice.c", "twice.d",
        "twice.o", "twice.s",
    ];
    assert_eq!(workdir.names(), made);
    assert!(
        workdir.read("main.d").starts_with("main.o: main.c")
            && workdir.read("main.d").contains("inc/twice.h")
    );
    assert!(workdir.run(&format!("{CC} -Iinc -E main.c")).quiet().contains("twice(4)"));
    assert!(
        Outcome::of(&mut workdir.command("cc -xc - -S -o -"), TWICE).quiet().contains("twice:")
    );
}

#[test]
#[ignore = "needs clang-22"]
fn macros_follow_the_features_and_the_abi() {
    let macros = |flags: &str| workdir().run(&format!("cc {flags} -E -dM twice.c")).quiet();
    let full = macros("--target=riscv64-linux-gnu");
    for name in [
        "__myriscvx 1",
        "__riscv_xlen 64",
        "__riscv_flen 64",
        "__riscv_float_abi_double",
        "__linux__",
    ] {
        assert!(full.contains(name), "{name}");
    }
    let small = macros("--target=myriscvx32 -march=rv32ic -mabi=ilp32");
    assert!(small.contains("__riscv_xlen 32") && small.contains("__riscv_compressed"));
    assert!(!small.contains("__riscv_mul") && !small.contains("__linux__"));
    assert!(macros("--target=myriscvx32 -march=rv32i -mllvm -mattr=+m").contains("__riscv_div"));
}

#[test]
#[ignore = "needs clang-22"]
fn back_end_flags_pass_through_mllvm() {
    let workdir =
        workdir().with("six.c", "struct S { int v[6]; } f(int x) { return (struct S){{x}}; }");
    assert!(
        workdir
            .run(&format!("{CC} -O2 -S -o - -mllvm -struct-value-reg=a3 six.c"))
            .quiet()
            .contains("(a3)")
    );
    workdir.run("cc -c -mllvm -no-such-flag six.c").fails(&["there is no flag -no-such-flag"]);
}

#[test]
#[ignore = "needs clang-22 and the cross gcc"]
fn a_failure_is_reported_and_leaves_the_old_output() {
    let workdir = workdir().with("bad.c", "int f(void) { return nothing; }").with("bad.o", "old");
    workdir.run("cc -c bad.c").fails(&["bad.c:1", "nothing"]);
    assert_eq!(workdir.read("bad.o"), "old");
    workdir.run(&format!("{CC} -Iinc main.c")).fails(&["twice"]);
    workdir.run("cc -c twice.c -o twice.c").fails(&["would overwrite"]);
    workdir.run("cc").fails(&["no input files"]);
    workdir.run("cc --target=vax-linux twice.c").fails(&["myriscvx64"]);
}

#[test]
#[ignore = "needs clang-22"]
fn a_returned_assertion_is_checked_at_every_level_and_survives_inlining() {
    let prelude = "typedef struct { int v[16]; } Big; void fill(Big *);
#define RETURNED __attribute__((annotate(\"returned\")))\n";
    let holds =
        "static Big f(int c) { if (c) return (Big){0}; RETURNED Big r; fill(&r); return r; }
int g(int c) { return f(c).v[3]; }";
    let fails =
        "Big f(int c) { RETURNED Big a = {{1}}; RETURNED Big b = {{2}}; return c ? a : b; }";
    let workdir = workdir()
        .with("holds.c", format!("{prelude}{holds}"))
        .with("fails.c", format!("{prelude}{fails}"));
    for level in ["-O0", "-O2"] {
        assert!(!workdir.run(&format!("cc {level} -S -o - holds.c")).quiet().contains("memcpy"));
        workdir.run(&format!("cc {level} -c fails.c")).fails(&[
            "is marked \"returned\"",
            "is live",
            "fails.c:3",
        ]);
    }
}
