//! C programs: with avr-libc under simavr, and with the built-in runtime on the simulator.

use dagsmith_harness::Run;
use dagsmith_tests::fixture;
use dagsmith_tests::workdir::Workdir;

use super::{CHIPS, outside, simavr};

const FLASH: &str = "flash negated -3 4\n4 8 1\none 1 8 4 213\n";

fn workdir() -> Workdir {
    let copied = |workdir: Workdir, name| {
        workdir.with(name, std::fs::read(fixture("avr").join(name)).unwrap())
    };
    ["uart.h", "calls.c", "flash.c", "libc.c", "structs.c", "timer.c"]
        .into_iter()
        .fold(crate::workdir(), copied)
}

/// Builds with `dagsmith cc` for each chip, and holds what simavr shows against `expected`.
#[track_caller]
fn assert_prints(words: &str, levels: &[&str], expected: &str) {
    let workdir = workdir();
    for (level, chip) in levels.iter().zip(CHIPS.iter().cycle()) {
        workdir.run(&format!("cc --target=avr -mmcu={chip} {level} {words} -o a.elf")).quiet();
        assert_eq!(simavr(&workdir, chip, "a.elf"), expected, "{chip} {level}");
    }
}

#[test]
#[ignore = "needs clang-22, gcc-avr, avr-libc and simavr"]
fn constants_in_flash_and_pointers_to_code_work_with_gnu_tools() {
    let levels = [
        "-Os",
        "-O0",
        "-O2 -fno-integrated-as -Wa,-mmcu=atmega328p",
        "-O1 -fdata-sections -Wl,--gc-sections",
    ];
    assert_prints("-include uart.h flash.c", &levels, FLASH);
}

#[test]
#[ignore = "needs clang-22, gcc-avr, avr-libc and simavr"]
fn the_macros_of_avr_libc_work() {
    let expected = "2 2000 200000\n4b37 123 25\n2000\n";
    assert_prints(
        "libc.c -lm",
        &["-Os", "-O2", "-O1 -g", "-Os -fno-integrated-as -Wa,-mmcu=atmega1284p"],
        expected,
    );
}

#[test]
#[ignore = "needs clang-22, gcc-avr, avr-libc and simavr"]
fn timers_interrupt_a_computation_and_leave_it_as_it_was() {
    assert_prints("timer.c", &["-Os", "-O2", "-O0"], "1 1 1\n");
}

#[test]
#[ignore = "needs clang-22, gcc-avr, avr-libc and simavr"]
fn calls_go_to_and_from_the_code_of_avr_gcc() {
    let workdir = workdir();
    let expected = "101201 -139988 391 16 45 100001\n".repeat(2);
    for (chip, level) in CHIPS.into_iter().zip(["-O0", "-O2"]) {
        outside(&workdir, &format!("avr-gcc -mmcu={chip} -Os -DSIDE=1 -c calls.c -o gcc.o"));
        let words = format!("cc --target=avr -mmcu={chip} {level} -DSIDE=0 calls.c gcc.o -o a.elf");
        workdir.run(&words).quiet();
        assert_eq!(simavr(&workdir, chip, "a.elf"), expected, "{chip}");
    }
}

#[test]
fn a_chip_that_it_lacks_is_refused() {
    let ir = r#"target triple = "avr"
        define void @f() addrspace(1) "target-cpu"="attiny85" { ret void }"#;
    workdir().with("a.ll", ir).run("a.ll -o -").fails(&["no CPU `attiny85`", "atmega328p"]);
}

const STRUCTS: &str = "222222222222222 12 34 1\n";

#[test]
#[ignore = "needs clang-22, gcc-avr, avr-libc and simavr"]
fn structs_go_whole_to_and_from_the_code_of_avr_gcc() {
    let workdir = workdir();
    outside(&workdir, "avr-gcc -mmcu=atmega1284p -std=gnu11 -Os -DSIDE=1 -c structs.c -o gcc.o");
    for flags in ["-O0", "-Os -g", "-O1 -save-temps"] {
        let words =
            format!("cc --target=avr {flags} -DSIDE=0 -include uart.h structs.c gcc.o -o a.elf");
        workdir.run(&words).quiet();
        assert_eq!(simavr(&workdir, "atmega1284p", "a.elf"), STRUCTS.repeat(2), "{flags}");
    }
}

#[test]
#[ignore = "needs clang-22"]
fn run_passes_a_struct_whole() {
    let source = r#"struct three { char a; int b; };
        int middle(struct three, char);
        __asm__(".text\n middle: add r23, r20\n mov r24, r23\n ldi r25, 0\n ret");
        int main(void) { return middle((struct three){1, 40}, 2) - 42; }"#;
    workdir().with("a.c", source).run("run -march=avr a.c").quiet();
}

#[test]
#[ignore = "needs clang-22"]
fn constants_in_flash_and_pointers_to_code_work_on_the_simulator() {
    for flags in ["", "-mcpu=atmega328p -O0 -cflag=-O0"] {
        assert_eq!(workdir().run(&format!("run -march=avr {flags} flash.c")).quiet(), FLASH);
    }
}

#[test]
#[ignore = "needs clang-22"]
fn the_runtime_has_a_double_of_32_bits_and_reaches_all_of_flash() {
    let source = r#"
        #include <math.h>
        #include <setjmp.h>
        #include <stdio.h>
        #include <stdlib.h>
        asm(".text\n.zero 66000");
        const __flash1 int far[] = {5, 6};
        const char elsewhere[] __attribute__((section("texts"))) = "2.25";
        volatile int one = 1;
        static jmp_buf back;
        __attribute__((constructor)) static void first(void) { putchar('<'); }
        __attribute__((constructor)) static void second(void) { putchar('('); }
        __attribute__((destructor)) static void last(void) { puts(")"); }
        int main(void) {
            int value = setjmp(back);
            if (!value) longjmp(back, far[one]);
            printf("%d %g %ld %d", value, sqrt(atof(elsewhere + one - 1)), -100000L / (7 * one), -100 % (7 * one));
        }"#;
    let printed = crate::workdir().with("a.c", source).run("run -march=avr a.c").quiet();
    assert_eq!(printed, "<(6 1.5 -14285 -2)\n");
}

#[test]
#[ignore = "needs clang-22"]
fn a_timer_of_a_board_interrupts_on_the_simulator() {
    let board = "[memory.flash]\naddress = 0\nsize = \"32K\"\nwritable = false
        [memory.ram]\naddress = 0x800100\nsize = \"2K\"\nfill = 0xa5
        [timer]\naddress = 0x800080\ninterrupt = \"vector16\"";
    let source = r#"
        #include <stdio.h>
        #define TIMER ((volatile unsigned long long *)0x80)
        static volatile char ticks;
        __attribute__((signal)) void __vector_16(void) { ticks++; TIMER[1] = TIMER[0] + 500; }
        int main(void) {
            TIMER[1] = 0;
            while (ticks < 3) asm volatile("cli\n sei\n sleep");
            asm volatile("cli");
            printf("%d\n", ticks);
        }"#;
    let workdir = crate::workdir().with("a.c", source).with("board.toml", board);
    workdir.run("link -march=avr -mcpu=atmega328p -board=board.toml a.c -o a.hex").quiet();
    assert_eq!(workdir.run("run -march=avr -board=board.toml a.hex").quiet(), "3\n");
}

#[test]
fn what_the_chip_cannot_do_is_refused() {
    let refused = |ir: &str, words: &str, cause: &str| {
        _ = crate::workdir()
            .with("a.ll", ir)
            .run(&format!("{words} -march=avr a.ll"))
            .fails(&[cause]);
    };
    let store = "define void @f(ptr addrspace(1) %p) { store i8 1, ptr addrspace(1) %p  ret void }";
    refused(store, "", "`store` of i8 is not supported in address space 1");
    let load = "define i8 @f(ptr addrspace(2) %p) { %x = load i8, ptr addrspace(2) %p  ret i8 %x }";
    refused(load, "-mcpu=atmega328p", "not supported in address space 2");
    let early = "define void @f() { ret void }
        @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 5, ptr @f, ptr null}]";
    refused(early, "", "`@f` has a priority");
    let large = "@a = global [3000 x i8] zeroinitializer  define i16 @main() { ret i16 0 }";
    refused(large, "run -mcpu=atmega328p", "overflow");
    let far = "@a = addrspace(1) constant [66000 x i8] undef  define i16 @main() { ret i16 0 }";
    refused(far, "run", "past the reach of address space 1");
}

#[test]
#[ignore = "needs clang-22, gcc-avr and avr-libc"]
fn the_linker_and_the_simulator_take_what_gnu_tools_make() {
    let source = r#"
        #include <math.h>
        #include <stdio.h>
        static int put(char character, FILE *stream) { *(volatile char *)0xfff0 = character; return 0; }
        static FILE port = FDEV_SETUP_STREAM(put, NULL, _FDEV_SETUP_WRITE);
        volatile float two = 2;
        int main(void) {
            fprintf(&port, "%ld", (long)(100000 * sqrt(two) * sin(two)));
            *(volatile char *)0xfff8 = 0;
        }"#;
    let workdir = crate::workdir().with("a.c", source);
    outside(&workdir, "avr-gcc -mmcu=atmega1284p -Os -c a.c");
    outside(&workdir, "avr-gcc -mmcu=atmega1284p a.o -lm -o a.elf");
    assert_eq!(workdir.run("run a.elf").quiet(), "128594");
    let file =
        |name| outside(&workdir, &format!("avr-gcc -mmcu=atmega1284p -print-file-name={name}"));
    let files = ["ldscripts/avr51.x", "crtatmega1284p.o", "libm.a", "libc.a", "libgcc.a"].map(file);
    workdir.run(&format!("link a.o -T {} -o own.elf", files.concat())).quiet();
    assert_eq!(workdir.run("run own.elf").quiet(), "128594");
}

#[test]
#[ignore = "needs clang-22 and gdb-avr"]
fn gdb_finds_variables_and_registers() {
    let source = "int total = 3;\nint add(int x) {\n  return total += x;\n}\nint main(void) { return add(4) - 7; }";
    let workdir = crate::workdir().with("a.c", source);
    let mut gdb = workdir.tool("avr-gdb");
    let remote = "target remote | \"$SERVER\" run --gdb - -march=avr -O0 -cflag=-O0 a.c";
    let commands = [
        "set remotetimeout 100",
        remote,
        "break a.c:3",
        "continue",
        "print total",
        "print $r1",
        "continue",
    ];
    gdb.args(["-nx", "-batch"]).args(commands.into_iter().flat_map(|command| ["-ex", command]));
    let shown = gdb.env("SERVER", workdir.command("").get_program()).text().unwrap();
    for part in ["at a.c:3", "$1 = 3", "$2 = 0", "exited normally"] {
        assert!(shown.contains(part), "no `{part}` in\n{shown}");
    }
}

#[test]
#[ignore = "needs clang-22 and gdb-avr"]
fn gdb_finds_the_variables_of_every_frame() -> dagsmith_harness::Result {
    let source = include_str!("../../../../debug/variables.c");
    dagsmith_tests::check_all(["-O0", "-O2"], |&level| {
        let workdir = crate::workdir().with("a.c", source);
        let script = dagsmith_tests::debug_script::DebugScript::of(source, level != "-O0");
        // Its eight bytes are not followed across the call.
        let script = script.without(|command| level != "-O0" && command == "print second");
        let remote = format!(
            "target remote | \"$SERVER\" run --gdb - -march=avr {level} -cflag={level} a.c"
        );
        let commands =
            [&["set remotetimeout 100", &remote], &script.commands()[..], &["kill"]].concat();
        let mut gdb = workdir.tool("avr-gdb");
        gdb.args(["-nx", "-batch"]).args(commands.into_iter().flat_map(|command| ["-ex", command]));
        script.check(&gdb.env("SERVER", workdir.command("").get_program()).text()?)
    })
}

#[test]
fn the_divisions_of_the_runtime_are_right_at_the_edges() {
    let mut body = String::new();
    let mut count = 0;
    for bits in [8, 16, 32] {
        let top = 1i64 << (bits - 1);
        let edges = [-top + 1, -top / 3, -1, 1, 7, top - 1];
        for (x, y) in edges.into_iter().flat_map(|x| edges.map(|y| (x, y))) {
            let [ux, uy] = [x, y].map(|value| value & (2 * top - 1));
            let cases = [("sdiv", x / y), ("srem", x % y), ("udiv", ux / uy), ("urem", ux % uy)];
            for (op, expected) in cases {
                count += 1;
                body += &format!(
                    "call void @{op}{bits}(i{bits} {x}, i{bits} {y}, i{bits} {expected})\n"
                );
            }
        }
    }
    let mut ir = format!(
        "@right = global i16 0
        define i16 @main() {{ {body} %n = load i16, ptr @right  %left = icmp ne i16 %n, {count}
            %status = zext i1 %left to i16  ret i16 %status }}\n"
    );
    for (op, bits) in
        ["sdiv", "srem", "udiv", "urem"].into_iter().flat_map(|op| [8, 16, 32].map(|it| (op, it)))
    {
        ir += &format!(
            "define void @{op}{bits}(i{bits} %x, i{bits} %y, i{bits} %expected) {{
                %found = {op} i{bits} %x, %y  %same = icmp eq i{bits} %found, %expected
                %one = zext i1 %same to i16  %n = load i16, ptr @right  %more = add i16 %n, %one
                store i16 %more, ptr @right  ret void }}\n"
        );
    }
    crate::workdir().with("a.ll", ir).run("run -march=avr a.ll").quiet();
}
