//! The runtime's C library, and its headers.

use dagsmith::sim::{Input, Layout, link, runtime_symbols};
use dagsmith_harness::{Result, Run};
use dagsmith_tests::workdir::Workdir;
use dagsmith_tests::{fixture, quick_or_full};

const MACHINES: &[&str] = &[
    "-march=tiny16",
    "-march=myriscvx32",
    "-march=myriscvx32 -target-abi=stack",
    "-march=myriscvx64 -mattr=+m,+d,+c -relocation-model=pic",
    "-march=aarch64",
    "-march=x86-64",
];

const HELLO: &str = r#"#include <stdio.h>
    int main(int count, char **words) { printf("hello %d\n", 42 + count); }"#;

fn with_source(text: &str) -> Workdir {
    crate::workdir().with("a.c", text)
}

fn with_fixture(name: &str) -> Result<Workdir> {
    Ok(crate::workdir().with("a.c", std::fs::read(fixture(&format!("c/libc/{name}")))?))
}

/// The program `name` prints what it does with the host's C library, for `random` random values.
fn agrees_with_host(name: &str, machines: &[&str], random: u32) -> Result {
    let workdir = with_fixture(name)?;
    let define = format!("-DRANDOM={random}");
    let flags = ["-w", "-fno-builtin", "-D_GNU_SOURCE", "a.c", "-lm", "-o", "native"];
    workdir.tool("clang-22").arg(&define).args(flags).run()?;
    let expected = workdir.tool(workdir.path("native")).text()?;
    for machine in machines {
        let words = format!("run {machine} -cflag={define} -cflag=-w -cflag=-fno-builtin a.c");
        let found = workdir.run(&words).quiet();
        for (found, expected) in found.lines().zip(expected.lines()) {
            assert_eq!(found, expected, "{machine}");
        }
        assert_eq!(found.len(), expected.len(), "{machine}");
    }
    Ok(())
}

#[test]
#[ignore = "needs clang-22"]
fn printf_agrees_with_the_host() -> Result {
    agrees_with_host("format.c", MACHINES, 0)
}

/// The simulator lacks the x87, which `long double` needs on x86-64.
const WITH_LONG_DOUBLE: &[&str] = MACHINES.split_at(5).0;

#[test]
#[ignore = "needs clang-22"]
fn floats_are_printed_and_read_exactly() -> Result {
    agrees_with_host("float_text.c", WITH_LONG_DOUBLE, quick_or_full(6, 2000))
}

#[test]
#[ignore = "needs clang-22"]
fn math_agrees_with_the_host() -> Result {
    agrees_with_host("math.c", WITH_LONG_DOUBLE, 0)
}

#[test]
#[ignore = "needs clang-22"]
fn strings_agree_with_the_host() -> Result {
    agrees_with_host("strings.c", MACHINES, 0)
}

#[test]
#[ignore = "needs clang-22"]
fn the_heap_keeps_blocks_apart_and_gets_them_back() -> Result {
    let workdir = with_fixture("heap.c")?;
    for machine in ["tiny16", "myriscvx32", "aarch64"] {
        assert_eq!(
            workdir.run(&format!("run -march={machine} -cflag=-fno-builtin a.c")).quiet(),
            ""
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs clang-22"]
fn longjmp_restores_registers_and_the_stack() -> Result {
    let workdir = with_fixture("jumps.c")?;
    for machine in MACHINES.iter().chain(&["-march=myriscvx32 -mattr=+d -O0 -cflag=-O0"]) {
        assert_eq!(workdir.run(&format!("run {machine} a.c")).quiet(), "", "{machine}");
    }
    Ok(())
}

#[test]
#[ignore = "needs clang-22"]
fn hello_world_fits_four_kilobytes_on_sixteen_bits() -> Result {
    let workdir = with_source(HELLO);
    workdir.run("cc --target=tiny16 -O2 -c a.c").quiet();
    assert_eq!(workdir.run("run -march=tiny16 a.o").quiet(), "hello 42\n");
    workdir.run("link -march=tiny16 a.c -o a.bin").quiet();
    let bytes = std::fs::metadata(workdir.path("a.bin"))?.len();
    assert!(bytes < 4000, "{bytes} bytes");
    Ok(())
}

#[test]
#[ignore = "needs clang-22"]
fn a_format_that_is_made_at_run_time_prints_floats() {
    let workdir = with_source(
        r#"#include <stdio.h>
        volatile char kind = 'g';
        int main(void) { char format[] = {'%', kind, 0}; printf(format, 2.5); }"#,
    );
    workdir.run("cc --target=myriscvx32 -O2 -c a.c").quiet();
    workdir.run("cc --target=myriscvx32 -O2 -S -emit-llvm a.c").quiet();
    for input in ["a.c", "a.o", "a.ll"] {
        assert_eq!(
            workdir.run(&format!("run -march=myriscvx32 {input}")).quiet(),
            "2.5",
            "{input}"
        );
    }
}

#[test]
fn an_object_with_no_mark_prints_floats_by_its_strings() {
    let ir = r#"@format = constant [8 x i8] c"%d %.2f\00"
        declare i32 @printf(ptr, ...)
        define i32 @main() {
          call i32 (ptr, ...) @printf(ptr @format, i32 7, double 0.125)
          ret i32 0
        }"#;
    let workdir = crate::workdir().with("a.ll", ir).with("b.ll", ir.replace(".2f", ".2y"));
    workdir.run("-march=myriscvx32 -filetype=obj a.ll").quiet();
    assert_eq!(workdir.run("run a.o").quiet(), "7 0.12");
    let outcome = workdir.run("run -march=myriscvx32 b.ll");
    assert_eq!(outcome.out, "7 \nprintf: invalid conversion: %.2y\n");
    assert_eq!(outcome.status, Some(134));
}

#[test]
#[ignore = "needs clang-22"]
fn a_programs_own_definitions_and_headers_come_first() {
    let workdir = with_source(
        r#"#include <ctype.h>
        #include <stdio.h>
        int putchar(int c) { return *(volatile char *)-16 = c == 'l' ? OWN : c; }
        int getchar(void) { static const char *next = "line\nlast"; return *next ? *next++ : EOF; }
        int main(void) {
            char line[8];
            while (fgets(line, sizeof line, stdin)) fprintf(stderr, "%3d%s", 1, line);
            return !feof(stdin);
        }"#,
    );
    let workdir = workdir.with("own/ctype.h", "#define OWN 'L'");
    for flag in ["-Iown", "-cflag=-isystemown"] {
        let output = workdir.run(&format!("run -march=tiny16 {flag} a.c")).quiet();
        assert_eq!(output, "  1Line\n  1Last");
    }
    workdir.run("run -march=tiny16 -Iown -cflag=-nostdlibinc a.c").fails(&["'stdio.h' file not"]);
}

#[test]
#[ignore = "needs clang-22"]
fn a_dependency_file_names_headers_that_stay() {
    let workdir = with_source(HELLO);
    let mut command = workdir.command("cc --target=tiny16 -MD -c a.c");
    command.env("XDG_CACHE_HOME", workdir.path("cache")).run().unwrap();
    let rule = workdir.read("a.d");
    let header = rule.split_whitespace().find(|word| word.ends_with("/stdio.h")).unwrap();
    assert!(workdir.read(header).contains("int printf("));
}

#[test]
#[ignore = "needs clang-22"]
fn the_folder_of_headers_leaves_no_trace_in_an_object() {
    let workdir = with_source("#include <stdlib.h>\nint half(int x) { return div(x, 2).quot; }");
    let [first, second] =
        [(); 2].map(|()| workdir.run("cc --target=tiny16 -g -S a.c -o -").quiet());
    assert!(first.contains("stdlib.h"), "{first}");
    assert_eq!(first, second);
}

#[test]
#[ignore = "needs clang-22"]
fn a_long_double_of_128_bits_is_printed_and_read_whole() {
    let workdir = with_source(
        r#"#include <stdio.h>
        #include <stdlib.h>
        int main(void) {
            printf("%.40Lf %La %.33Le", 0.1L, 0.1L, 0x1p400L);
            return strtold("0.1", NULL) != 0.1L || strtold("1.7e-400", NULL) != 1.7e-400L;
        }"#,
    );
    let expected = "0.1000000000000000000000000000000000048148 0x1.999999999999999999999999999ap-4 \
        2.582249878086908589655919172003012e+120";
    for machine in ["myriscvx32", "aarch64"] {
        assert_eq!(workdir.run(&format!("run -march={machine} a.c")).quiet(), expected);
    }
}

#[test]
#[ignore = "needs clang-22"]
fn misuse_stops_the_program_with_a_message() {
    for (statement, message) in [
        ("assert(1 > 2)", "a.c:3: main: assertion failed: 1 > 2\n"),
        ("void *p = malloc(1); free(p); free(p)", "\nfree: the block is not in use\n"),
    ] {
        let text =
            format!("#include <assert.h>\n#include <stdlib.h>\nint main() {{ {statement}; }}");
        let outcome = with_source(&text).run("run -march=tiny16 -cflag=-O0 a.c");
        assert_eq!((outcome.status, outcome.out.as_str()), (Some(134), message));
    }
}

/// Only what a program uses is translated, so no other test would see a mistake in the rest.
#[test]
fn all_of_the_runtime_compiles() {
    for name in quick_or_full(&["myriscvx32"][..], &["myriscvx32", "myriscvx64", "aarch64"]) {
        let mut options = dagsmith::Options::default();
        options.target.march = Some((*name).into());
        options.output.file_type = dagsmith::FileType::Object;
        let compiler = dagsmith::Compiler::new(dagsmith::TARGETS, options).unwrap();
        let machine = compiler.machine().unwrap();
        let mut ir = "define i32 @main() { ret i32 0 }\n".to_owned();
        let symbols = runtime_symbols(&machine);
        for name in ["__atomic_enter", "__atomic_leave"] {
            if !symbols.iter().any(|symbol| symbol == name) {
                ir += &format!("define void @{name}() {{ ret void }}\n");
            }
        }
        for symbol in symbols {
            ir +=
                &format!("@{symbol} = external global i8\n@use.{symbol} = global ptr @{symbol}\n");
        }
        let bytes = compiler.compile(ir, &mut ()).unwrap().to_vec();
        let inputs = [Input { name: "all".into(), bytes }];
        assert_eq!(link(&machine, &inputs, &Layout::default()).err(), None, "{name}");
    }
}
