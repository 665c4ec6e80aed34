//! The linker without a script: archives, preprocessed assembly, ROM images, garbage collection, the
//! map and debug information.

use dagsmith_harness::{Result, Run};
use dagsmith_tests::workdir::Workdir;

use crate::workdir;

const TARGETS: [&str; 5] = ["myriscvx32", "myriscvx64", "tiny16", "x86-64", "aarch64"];

/// Its status is 42 if its variables have their initial values.
pub(super) const PROGRAM: &str = r#"@thirty = global i16 30
    @ten = global i16 10, section ".settings"
    @zero = global i16 0
    define i16 @unused() { %x = call i16 @nowhere()
      ret i16 %x }
    declare i16 @nowhere()
    define i16 @main() {
      %a = load volatile i16, ptr @thirty
      %b = load volatile i16, ptr @ten
      %c = load volatile i16, ptr @zero
      %ab = add i16 %a, %b
      %abc = add i16 %ab, %c
      %status = add i16 %abc, 2
      store volatile i16 %status, ptr @thirty
      ret i16 %status
    }"#;

fn archive(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut bytes = b"!<arch>\n".to_vec();
    for (name, data) in members {
        let name = format!("{name}/");
        bytes.extend(
            format!("{name:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 644, data.len()).bytes(),
        );
        bytes.extend(data);
        bytes.resize(bytes.len().next_multiple_of(2), b'\n');
    }
    bytes
}

fn object(flags: &str, ir: &str) -> Vec<u8> {
    let folder = workdir().with("a.ll", ir);
    folder.run(&format!("{flags} -filetype=obj a.ll")).quiet();
    std::fs::read(folder.path("a.o")).unwrap()
}

fn forwarder(name: &str, callee: &str) -> String {
    format!(
        "declare i16 @{callee}()\ndefine i16 @{name}() {{\n %x = call i16 @{callee}()\n ret i16 %x\n}}"
    )
}

fn with_archives(flags: &str) -> Workdir {
    let constant =
        |name, value| object(flags, &format!("define i16 @{name}() {{ ret i16 {value} }}"));
    let first = archive(&[
        ("notes.txt", b"odd".to_vec()),
        ("last.o", constant("last", 42)),
        ("spare.o", object(flags, &forwarder("spare", "nowhere"))),
        ("first.o", object(flags, &forwarder("first", "middle"))),
    ]);
    let second = archive(&[
        ("middle.o", object(flags, &forwarder("middle", "last"))),
        ("last.o", constant("last", 1)),
    ]);
    workdir()
        .with("lib/liba.a", first)
        .with("lib/libb.a", second)
        .with("main.ll", forwarder("main", "first"))
}

#[test]
fn archives_give_only_what_is_needed_in_any_order() {
    for target in TARGETS {
        let folder = with_archives(&format!("-march={target}"));
        for files in ["lib/liba.a lib/libb.a main.ll", "main.ll -Llib -la -l b"] {
            let outcome = folder.run(&format!("run -march={target} {files} -Map=-"));
            assert_eq!(outcome.status, Some(42), "{target}: {}", outcome.err);
            assert!(
                outcome.out.contains("libb.a(middle.o), for middle")
                    && !outcome.out.contains("spare")
            );
        }
    }
}

#[test]
fn a_bad_archive_is_explained() {
    let folder = with_archives("-march=myriscvx32");
    let whole = std::fs::read(folder.path("lib/liba.a")).unwrap();
    let hard = object(
        "-march=myriscvx32 -mattr=+d -target-abi=ilp32d",
        "define i16 @first() { ret i16 0 }",
    );
    let folder = folder
        .with("cut.a", &whole[..whole.len() - 9])
        .with("thin.a", "!<thin>\n")
        .with("hard.a", archive(&[("a.o", hard)]))
        .with("lto.a", archive(&[("a.o", b"BC\xc0\xde".to_vec())]));
    for (files, message) in [
        ("cut.a", "cut.a: the archive ends inside first.o"),
        ("thin.a", "thin.a: a thin archive"),
        ("lto.a", "lto.a: a.o is bitcode"),
        ("hard.a", "hard.a(a.o): it is for the ABI ilp32d, but the program is for ilp32"),
        ("lib/liba.a", "`middle` is not defined, and lib/liba.a(first.o) needs it"),
        ("-Llib -la -lb -u spare", "`nowhere` is not defined"),
        ("-Llib -lz", "no folder that -L names has libz.a"),
        ("lib/liba.a -march=tiny16", "lib/liba.a(first.o): it was not made for tiny16"),
        ("-Llib -la -lb -Map=lib/liba.a", "would overwrite"),
    ] {
        folder.run(&format!("link -march=myriscvx32 main.ll {files}")).fails(&[message]);
    }
    assert!(!folder.path("a.out").exists());
}

#[test]
fn variables_are_copied_from_rom_and_unused_code_is_dropped() {
    let folder = workdir().with("a.ll", PROGRAM);
    for target in TARGETS {
        let flags = format!("-march={target} -text=0 -data=0x8000 -stack-top=0x9000");
        folder.run(&format!("link {flags} a.ll")).fails(&["`nowhere` is not defined"]);
        folder.run(&format!("link {flags} --gc-sections a.ll -o a.elf -Map a.map")).quiet();
        assert_eq!(folder.run("run a.elf").status, Some(42), "{target}");
        let map = folder.read("a.map");
        assert!(
            map.split_once("Unused sections").unwrap().1.contains("a.ll:(.text.unused)"),
            "{map}"
        );

        folder.run("link a.elf -o a.bin").quiet();
        let rom = std::fs::read(folder.path("a.bin")).unwrap();
        assert!(rom.len() < 0x800 && rom.ends_with(&[10, 0]), "{target}: {rom:?}");
        let tight =
            |size| folder.run(&format!("link {flags} --gc-sections a.ll -text-size={size}"));
        tight(rom.len()).quiet();
        tight(rom.len() - 3).fails(&["overflows by 3 bytes"]);
    }
}

#[test]
fn a_section_with_a_plain_name_has_bounds_that_keep_it() {
    let source = ".globl _start\n_start: la a0, __stop_list; la a1, __start_list; sub a0, a0, a1; sb a0, -8(zero)
        .section list, \"a\"; .byte 1, 2, 3";
    assert_eq!(workdir().with("a.s", source).run("run -gc-sections a.s").status, Some(3));
}

#[test]
fn one_copy_of_a_group_is_linked() {
    let group = ".section .data.x, \"awG\", @progbits, x, comdat; .globl x; x: .byte 5\n";
    let main = format!(".globl _start\n_start: lb a0, x; sb a0, -8(zero)\n{group}");
    let folder = workdir().with("a.s", main).with("b.s", group.replace('5', "6"));
    assert_eq!(folder.run("run a.s b.s").status, Some(5));
    assert_eq!(folder.run("run b.s a.s").status, Some(6));
}

#[test]
fn a_signed_address_that_does_not_fit_is_refused() {
    let folder = workdir().with("a.s", ".globl _start\n_start: movq $_start, %rax");
    folder.run("link -march=x86-64 a.s -text=0x7f000000").quiet();
    folder.run("link -march=x86-64 a.s -text=0x80000000").fails(&["out of the reach of 32 bits"]);
}

#[test]
#[ignore = "needs clang"]
fn assembly_is_preprocessed_and_its_errors_have_their_own_lines() {
    let folder = workdir()
        .with("include/ports.h", "#define EXIT -8\n")
        .with("a.S", "#include <ports.h>\n.globl _start\n_start: li a0, BASE + __riscv_xlen\nsb a0, EXIT(zero)\n")
        .with("bad.S", "#include <ports.h>\n/* one\n two */\n frobnicate EXIT\n");
    assert_eq!(folder.run("run -march=myriscvx32 -Iinclude -DBASE=10 a.S").status, Some(42));
    folder.run("run -Iinclude bad.S").fails(&["bad.S:4", "frobnicate EXIT"]);
    let folder = folder.with("b.S", "#define NAME _start\n.globl NAME\nNAME: .byte 1\n");
    for target in TARGETS {
        folder.run(&format!("link -march={target} b.S")).quiet();
    }
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn debug_information_gives_the_lines_of_the_code_that_is_left() -> Result {
    let source = "int unused(int x) { return x + 1; }\nint main(void) {\n  return 0;\n}\n";
    let folder = workdir().with("a.c", source).with(
        "b.c",
        "int main(void);\nint other(int x) { int y = main(); return x + y + main(); }\n",
    );
    let clang = "--target=riscv32 -march=rv32i -mrelax -g -O1 -ffunction-sections -c b.c";
    folder.tool("clang-22").args(clang.split(' ')).run()?;
    let own = TARGETS.map(|target| format!("-march={target} b.c"));
    for flags in own.iter().map(String::as_str).chain(["-march=myriscvx32 b.o"]) {
        folder.run(&format!("link -cflag=-g -text=0 -gc-sections -u other a.c {flags}")).quiet();
        folder.tool("timeout").args(["60", "llvm-dwarfdump-22", "--verify", "a.out"]).run()?;
        let symbols = folder.tool("llvm-nm-22").arg("a.out").text()?;
        let line_of = |name: &str| {
            let row = symbols.lines().find(|row| row.ends_with(&format!(" T {name}"))).unwrap();
            let address = format!("0x{}", row.split(' ').next().unwrap());
            folder.tool("llvm-addr2line-22").args(["-se", "a.out", &address]).text()
        };
        assert!(line_of("main")?.ends_with("a.c:3\n"), "{flags}");
        assert!(line_of("other")?.ends_with("b.c:2\n"), "{flags}");
        assert!(line_of("_start")?.ends_with(":0\n"), "{flags}");
    }
    folder.run("link -cflag=-g -strip-debug a.c").quiet();
    assert!(!folder.read("a.out").contains(".debug_"));
    Ok(())
}
