//! The functions that compilers call and programs do not name: for complex numbers, atomics, the
//! stack protector and C++. And what a link says of those that the runtime lacks.

use dagsmith_harness::Result;
use dagsmith_tests::fixture;
use dagsmith_tests::workdir::Workdir;

use crate::{TEMPLATES, workdir};

fn with_fixture(folder: Workdir, name: &str) -> Result<Workdir> {
    Ok(folder.with("a.c", std::fs::read(fixture(&format!("c/libc/{name}")))?))
}

#[test]
#[ignore = "needs clang-22"]
fn complex_arithmetic_follows_annex_g_under_each_way_of_returning_it() -> Result {
    let folder = with_fixture(workdir(), "complex.c")?;
    for machine in [
        "tiny16",
        "avr",
        "mips32",
        "myriscvx32",
        "myriscvx32 -mattr=+m,+f",
        "myriscvx32 -mattr=+m,+d -target-abi=stack",
        "myriscvx64 -mattr=+m",
        "myriscvx64 -mattr=+m,+d",
        "aarch64",
        "x86-64",
    ] {
        assert_eq!(folder.run(&format!("run -march={machine} a.c")).quiet(), "done\n", "{machine}");
    }
    let folder = with_fixture(Workdir::new(TEMPLATES.as_ref()), "complex.c")?;
    assert_eq!(folder.run("run -march=risc32 a.c").quiet(), "done\n");
    Ok(())
}

#[test]
#[ignore = "needs clang-22"]
fn atomics_work_without_instructions_for_them() -> Result {
    let expected = "the first of these.\nthe first of those.\nthe first of these.\n";
    let folder = with_fixture(workdir(), "atomics.c")?;
    for machine in
        ["tiny16", "avr", "myriscvx32", "myriscvx32 -mattr=+forced-atomics", "myriscvx64"]
    {
        let output = folder.run(&format!("run -march={machine} -cflag=-w a.c")).quiet();
        assert_eq!(output, expected, "{machine}");
    }
    folder.run("run -march=mips32 -cflag=-w a.c").fails(&["`__atomic_enter`", "docs/runtime.md"]);
    let own = "int __atomic_enter(void) { return 0; } void __atomic_leave(int state) {}";
    assert_eq!(
        folder.with("own.c", own).run("run -march=mips32 -cflag=-w a.c own.c").quiet(),
        expected
    );
    Ok(())
}

#[test]
#[ignore = "needs clang-22"]
fn an_interrupt_loses_no_atomic_update() {
    let source = r#"_Atomic unsigned total;
        volatile unsigned ticks;
        __attribute__((interrupt, aligned(4))) void tick(void) {
            *(volatile unsigned *)0x2004000 = *(volatile unsigned *)0x200bff8 + 20 + ++ticks % 7;
            total++;
        }
        int main(void) {
            *(volatile unsigned long long *)0x2004000 = 0;
            __asm__ volatile("csrw mtvec, %0; csrs mie, %1; csrsi mstatus, 8" : : "r"(tick), "r"(128));
            for (int i = 0; i < 2000; i++) total++;
            __asm__ volatile("csrci mstatus, 8" : : : "memory");
            return ticks < 100 || total != 2000 + ticks;
        }"#;
    let board = include_str!("../../../../docs/examples/board.toml");
    let folder = workdir().with("a.c", source).with("board.toml", board);
    folder
        .run("run -march=myriscvx32 -mattr=+m -board=board.toml -max-steps=9000000 -cflag=-w a.c")
        .quiet();
}

#[test]
#[ignore = "needs clang-22"]
fn the_stack_protector_stops_an_overrun() {
    let source = "#include <string.h>\nvolatile int size = SIZE;\n\
        int main(void) { char bytes[8], *volatile to = bytes; memset(to, 1, size); }";
    let folder = workdir().with("a.c", source);
    for machine in ["tiny16", "myriscvx32"] {
        let run = format!("run -march={machine} -cflag=-fstack-protector-all a.c");
        folder.run(&format!("{run} -DSIZE=8")).quiet();
        let outcome = folder.run(&format!("{run} -DSIZE=16"));
        assert_eq!((outcome.status, &outcome.out[..]), (Some(134), "\nstack smashing detected\n"));
    }
}

#[test]
#[ignore = "needs clang-22"]
fn objects_of_cxx_are_made_and_destroyed_in_order() {
    let source = r#"#include <stdio.h>
        #include <stdlib.h>
        struct Base { virtual ~Base() {} virtual void unused() = 0; };
        struct Loud : Base {
            char name;
            Loud(char name = 'n') : name(name) { putchar(name); }
            ~Loud() { putchar(name - 32); }
            void unused() {}
        };
        struct alignas(64) Aligned { char byte; };
        Loud global('g');
        void once() { static Loud local('l'); }
        int main() {
            atexit([] { putchar('!'); });
            once();
            once();
            Base *volatile one = new Loud;
            delete one;
            Loud *volatile two = new Loud[2];
            delete[] two;
            Aligned *volatile aligned = new Aligned;
            int misalignment = (size_t)aligned % 64;
            delete aligned;
            return misalignment;
        }"#;
    let folder = workdir().with("a.cc", source);
    for machine in ["tiny16", "myriscvx32", "aarch64"] {
        let run = format!("run -march={machine} -cflag=-fno-exceptions -cflag=-fno-rtti a.cc");
        assert_eq!(folder.run(&run).quiet(), "glnNnnNNL!G", "{machine}");
    }
}

#[test]
#[ignore = "needs clang-22"]
fn the_preinit_array_runs_before_the_constructors() {
    let source = r#"#include <stdio.h>
        __attribute__((constructor)) void second(void) { putchar('2'); }
        void first(void) { putchar('1'); }
        __attribute__((section(".preinit_array"), used)) static void (*entry)(void) = first;
        int main(void) { putchar('3'); }"#;
    let folder = workdir().with("a.c", source);
    for flags in ["-march=tiny16", "-march=myriscvx32 -gc-sections"] {
        assert_eq!(folder.run(&format!("run {flags} a.c")).quiet(), "123");
    }
}

#[test]
#[ignore = "needs clang-22"]
fn a_function_of_a_whole_c_library_leads_to_the_recipe() {
    for (call, name) in [("pow(x, x)", "pow"), ("sinf(x)", "sinf"), ("scanf(\"%lf\", &x)", "scanf")]
    {
        let source = format!(
            "#include <math.h>\n#include <stdio.h>\ndouble x; int main() {{ return {call}; }}"
        );
        let outcome = workdir().with("a.c", source).run("run -march=myriscvx32 a.c -lm -lc -lgcc");
        outcome.fails(&[&format!("`{name}` is not defined"), "docs/libraries.md"]);
    }
}
