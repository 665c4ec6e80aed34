//! `dagsmith run`, `link` and `objdump`, and the runtime.

use std::process::Command;

use dagsmith::sim::{Image, Input, Layout, Simulator, disassemble, link};
use dagsmith_harness::{Backend, Front, Machine, Program, Result, Run};
use dagsmith_tests::fixture;
use dagsmith_tests::workdir::Workdir;

const GCD: &str = include_str!("../../../../docs/examples/gcd.ll");

const MACHINES: &[&str] = &[
    "-march=myriscvx32",
    "-march=myriscvx64",
    "-march=myriscvx32 -mattr=+m,+a,+d,+c,+relax,+zba,+zbb,+zbs,+zicond",
    "-march=myriscvx64 -mattr=+m,+c,+relax -relocation-model=pic",
    "-march=myriscvx64 -mattr=+m -disable-insts=div,divu,rem,remu,divw,divuw,remw,remuw",
    "-march=myriscvx64 -code-model=medium -text=0x80000000",
    "-march=myriscvx32 -target-abi=stack",
    "-march=myriscvx32 -text=0x20000000 -data=0x1000 -stack-top=0x8000",
];

fn assembly(body: &str) -> Workdir {
    crate::workdir().with("a.s", format!(".globl _start\n_start:\n{body}\n"))
}

#[test]
fn ir_runs_with_no_outside_tool() {
    let workdir = crate::workdir().with("gcd.ll", GCD);
    for machine in MACHINES {
        assert_eq!(workdir.run(&format!("run {machine} gcd.ll")).quiet(), "21\n", "{machine}");
    }
}

#[test]
fn objects_and_executables_say_what_they_are_for() {
    let workdir = crate::workdir().with("gcd.ll", GCD);
    workdir.run("-march=myriscvx32 -mattr=+m,+f,+c -filetype=obj gcd.ll").quiet();
    workdir.run("link gcd.o -o gcd").quiet();
    assert_eq!(workdir.run("run gcd").quiet(), "21\n");
    let listing = workdir.run("objdump gcd.o").quiet();
    assert!(listing.starts_with("gcd.o: myriscvx32") && listing.contains("\t# %hi("), "{listing}");
    assert!(workdir.run("objdump -M no-aliases gcd").quiet().contains("c.jr\tra"));
    workdir.run("link gcd.o gcd.o").fails(&["`gcd` is defined in both gcd.o and gcd.o"]);
    workdir
        .run("link gcd.o gcd.ll")
        .fails(&["gcd.o is for myriscvx32", "gcd.ll is for myriscvx64"]);
    workdir.run("objdump gcd.ll").fails(&["gcd.ll: not an ELF file"]);
}

#[test]
fn addresses_come_from_the_global_offset_table_on_every_target() {
    let ir = "@absent = extern_weak global i32
        @present = global i32 40
        declare extern_weak i32 @missing()
        define i32 @two() noinline nonlazybind { ret i32 2 }
        define i32 @main() {
          %no_data = icmp eq ptr @absent, null
          %no_code = icmp eq ptr @missing, null
          %neither = and i1 %no_data, %no_code
          %forty = load volatile i32, ptr @present
          %two = call i32 @two()
          %sum = add i32 %forty, %two
          %status = select i1 %neither, i32 %sum, i32 1
          ret i32 %status
        }";
    let workdir = crate::workdir().with("a.ll", ir);
    for target in ["x86-64", "aarch64", "myriscvx64"] {
        for model in ["static", "pic"] {
            let outcome =
                workdir.run(&format!("run -march={target} -relocation-model={model} a.ll"));
            assert_eq!(outcome.status, Some(42), "{target}, {model}: {}", outcome.err);
        }
    }
}

#[test]
#[ignore = "needs clang-22"]
fn the_runtime_does_what_c_expects() -> Result {
    let workdir = crate::workdir().with("runtime.c", std::fs::read(fixture("c/runtime.c"))?);
    workdir.tool("clang-22").args(["-w", "runtime.c", "-o", "native"]).run()?;
    let expected = workdir.tool(workdir.path("native")).text()?;
    for machine in MACHINES.iter().chain(&["-march=myriscvx32 -mcpu=simple32", "-march=tiny16"]) {
        assert_eq!(workdir.run(&format!("run {machine} runtime.c")).quiet(), expected, "{machine}");
    }
    Ok(())
}

#[test]
#[ignore = "needs clang-22"]
fn c_runs_on_sixteen_bits_and_under_other_conventions() -> Result {
    let workdir = crate::workdir().with("language.c", std::fs::read(fixture("c/language.c"))?);
    workdir.tool("clang-22").args(["-w", "language.c", "-o", "native"]).run()?;
    let expected = workdir.tool(workdir.path("native")).text()?;
    for machine in [
        "-march=tiny16",
        "-march=myriscvx32 -target-abi=stack32",
        "-march=myriscvx64 -target-abi=stack",
        "-march=myriscvx32 -struct-value-reg=a3",
        "-march=myriscvx64 -struct-value-reg=t4",
    ] {
        for level in ["-O0 -cflag=-O0", "-cflag=-O0", "-cflag=-Os", "-cflag=-O2"] {
            let words = format!("run -verify-machineinstrs {machine} {level} language.c");
            assert_eq!(workdir.run(&words).quiet(), expected, "{words}");
        }
    }
    Ok(())
}

#[test]
fn a_fault_has_its_address_and_symbol() {
    for (body, message) in [
        (
            "nop; lw a0, 8(zero)",
            "a read of 0x8, where there is no memory, at 0x10004 <_start+0x4>: lw a0, 8(zero)",
        ),
        ("lui a0, 0x10; sw a0, 0(a0)", "a write to 0x10000, where there is no writable memory"),
        ("lui a0, 0x10; lw a0, 2(a0)", "a misaligned access to 0x10002"),
        ("nop; ret", "a jump to 0x0, where there is no code, at 0x10004 <_start+0x4>: ret"),
        (
            ".word 0x02a50533",
            "the bytes [33, 05, a5, 02] are no instruction of this CPU, at 0x10000 <_start>",
        ),
        ("ecall", "a system call that has no handler, at 0x10000 <_start>: ecall"),
        (".option arch, +f; fclass.s a0, fa0", "the instruction has no semantics to simulate"),
        ("unimp", "a trap, at 0x10000"),
        ("j _start", "the program is still running after 1000 instructions"),
    ] {
        assembly(body).run("run -max-steps=1000 a.s").fails(&[message]);
    }
}

#[test]
fn a_trace_and_a_count_show_each_instruction() {
    let outcome = assembly("li a0, 3; add a0, a0, a0; add a1, a0, a0; sb a1, -8(zero)")
        .run("run --trace --count a.s");
    assert_eq!(outcome.status, Some(12));
    let trace =
        "0x10000 <_start>: li a0, 3  a0=0x3\n0x10004 <_start+0x4>: add a0, a0, a0  a0=0x6\n";
    for part in [trace, "4 instructions", " 2  add\n", " 4  _start\n"] {
        assert!(outcome.err.contains(part), "{}", outcome.err);
    }
}

#[test]
fn counts_hold_wherever_straight_code_is_entered_and_left() {
    let workdir = assembly(
        "li a0, 3; again: addi a0, a0, -1; xori a1, a0, 5; bnez a0, again
        sb a1, -8(zero); sub a0, a0, a0; .word -1",
    );
    let outcome = workdir.run("run --count a.s");
    assert_eq!(outcome.status, Some(5));
    for part in ["11 instructions", " 3  xori\n", " 1  sb\n", " 1  _start\n"] {
        assert!(outcome.err.contains(part), "{}", outcome.err);
    }
    assert!(!outcome.err.contains("sub"), "{}", outcome.err);
    workdir.run("run -max-steps=5 a.s").fails(&["after 5 instructions, at 0x10008"]);
}

#[test]
fn images_hold_the_bytes_at_their_addresses() {
    let workdir = assembly("li a0, 1; lui a1, %hi(device); .data; .byte 1, 2, 3, 4, 5");
    let write = |flags: &str| {
        workdir.run(&format!("link -march=myriscvx32 -text=0xfffc -data=0x10008 -defsym=device=0x12345000 a.s {flags}")).quiet()
    };
    write("-o a.bin");
    let bytes = [0x13, 0x05, 0x10, 0, 0xb7, 0x55, 0x34, 0x12, 0, 0, 0, 0, 1, 2, 3, 4, 5];
    assert_eq!(std::fs::read(workdir.path("a.bin")).unwrap(), bytes);
    let hex = ":04FFFC0013051000D9\n:020000040001F9\n:04000000B7553412AA\n:050008000102030405E4\n:040000050000FFFCFC\n:00000001FF\n";
    assert_eq!(write("-format=hex -o -"), hex);
    assert_eq!(
        write("-format=mem -o -"),
        "@00003fff\n00100513\n123455b7\n@00004002\n04030201\n00000005\n"
    );
    assert!(write("-format=mem -word-bytes=1 -o -").starts_with("@0000fffc\n13\n05\n"));
}

#[test]
fn padding_for_a_relaxing_linker_is_trimmed() {
    let workdir = assembly("call aligned; .balign 64; aligned: lla a0, aligned; sb a0, -8(zero)");
    assert_eq!(workdir.run("run -mattr=+c,+relax a.s").status, Some(64));
}

#[test]
fn what_cannot_be_linked_is_explained_and_nothing_is_written() {
    let float = "define float @main(float %x) {\n  %y = call float @llvm.sin.f32(float %x)\n  ret float %y\n}";
    let local = "@t = thread_local global i32 0\ndefine ptr @main() {\n  ret ptr @t\n}";
    let workdir = crate::workdir()
        .with("gcd.ll", GCD)
        .with("float.ll", float)
        .with("local.ll", local)
        .with("empty.ll", "");
    workdir.run("link float.ll").fails(&["`sinf` is not defined, and float.ll needs it"]);
    workdir.run("link empty.ll").fails(&["`main` is not defined"]);
    workdir.run("link local.ll").fails(&["`t`: it is thread-local"]);
    workdir.run("link gcd.ll -entry=reset").fails(&["the entry point `reset` is not defined"]);
    workdir
        .run("link gcd.ll -text=0x80000000")
        .fails(&["out of the reach of `lui`", "-code-model"]);
    workdir.run("link gcd.ll -text=0x1000 -data=0x1010").fails(&["overlap"]);
    workdir.run("link gcd.ll -stack-top=0x100").fails(&["no room for a stack"]);
    workdir.run("link gcd.ll -march=myriscvx32 -text=0xffffff00").fails(&["error"]);
    workdir.run("link gcd.ll -text=0xffffffffffffffff").fails(&["error"]);
    assert_eq!(workdir.names(), ["empty.ll", "float.ll", "gcd.ll", "local.ll"]);
}

#[test]
fn a_damaged_file_is_never_a_panic() {
    let source = ".globl _start\n_start: call f; .balign 8; f: la a0, x; lw a0, 0(a0); beqz a0, _start; sb a0, -8(zero)
        .data; x: .word 7, f; .comm y, 8, 8";
    let workdir = crate::workdir().with("a.s", source);
    workdir.run("as -mattr=+c,+relax a.s -o a.o").quiet();
    workdir.run("link a.o -stack-top=0x20000 -o a").quiet();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut layout = Layout::default();
    let mut statuses = Vec::new();
    layout.stack_top = Some(0x2_0000);
    for name in ["a.o", "a"] {
        let sound = std::fs::read(workdir.path(name)).unwrap();
        let machine =
            dagsmith::sim::machine_of(dagsmith::TARGETS, &sound, Default::default()).unwrap();
        let filled: Vec<usize> =
            (8..sound.len()).filter(|&at| sound[at - 8..=at] != [0; 9]).collect();
        for _ in 0..dagsmith_tests::quick_or_full(500, 50_000) {
            let mut bytes = sound.clone();
            let at = filled[rng.usize(..filled.len())];
            for byte in bytes[at..].iter_mut().take(rng.usize(1..9)) {
                *byte = [0xff, 0xff, 0, rng.u8(..)][rng.usize(..4)];
            }
            let _ = disassemble(&machine, &bytes, Default::default());
            let image = Image::read(&machine, &bytes)
                .or_else(|_| link(&machine, &[Input { name: name.into(), bytes }], &layout));
            statuses.push(
                image.ok().and_then(|image| {
                    Simulator::new(&machine, &image).run(100, &mut Vec::new()).ok()
                }),
            );
        }
    }
    assert!(statuses.contains(&None) && statuses.contains(&Some(7)));
}

#[test]
#[ignore = "needs clang-22, the cross gcc, qemu-user and zlib's crate"]
fn zlib_runs_on_the_simulator() -> Result {
    let module = Program::ZLIB.module(&Front::new(Machine::RV32IMAC, &["-O2"]))?;
    for words in ["run", "run -target-abi=stack"] {
        let printed = crate::workdir().command(words).arg(&module).text()?;
        assert_eq!(printed, Program::ZLIB.expected_output()?, "{words}");
    }
    Ok(())
}

/// The address and text of each instruction in a listing, without symbols and comments.
fn instructions(listing: &str) -> Vec<String> {
    let instruction = |line: &str| {
        let (address, rest) = line.strip_prefix(' ')?.split_once(':')?;
        let text = rest.split_once('\t')?.1.split(['<', '#']).next()?;
        Some(format!("{} {}", address.trim(), text.trim()))
    };
    listing.lines().filter_map(instruction).collect()
}

#[test]
#[ignore = "needs clang-22, llvm-objdump-22 and SQLite's crate"]
fn sqlite_disassembles_as_in_llvm_objdump() -> Result {
    let workdir = crate::workdir();
    let module = Program::SQLITE.module(&Front::new(Machine::RV64GC, &["-O2"]))?;
    Backend::new(crate::dagsmith_path(), Machine::RV64GC).compile(&module, &workdir.path("a.o"))?;
    for flags in ["", "-M no-aliases"] {
        let found =
            instructions(&workdir.run(&format!("objdump --print-imm-hex {flags} a.o")).quiet());
        let mut llvm = Command::new("llvm-objdump-22");
        let expected = instructions(
            &llvm.arg("-dz").args(flags.split_whitespace()).arg(workdir.path("a.o")).text()?,
        );
        assert!(found.len() > 100_000);
        assert_eq!(found.iter().zip(&expected).find(|(ours, theirs)| ours != theirs), None);
        assert_eq!(found.len(), expected.len());
    }
    Ok(())
}

#[test]
#[ignore = "needs the cross gcc"]
fn a_dynamic_executable_is_disassembled_with_or_without_its_symbols() -> dagsmith_harness::Result {
    let workdir = crate::workdir()
        .with("a.c", "int puts(const char *); int main(void) { return puts(\"a\"); }");
    let source = workdir.path("a.c").display().to_string();
    for (flag, label) in [("-pie", "<main>:"), ("-s", "section .text:")] {
        dagsmith_harness::Machine::RV64GC.link(&[&source, flag], &workdir.path("a"))?;
        let listing = workdir.run("objdump a").quiet();
        assert!(listing.contains(label) && listing.contains("\tauipc\t"), "{listing}");
    }
    Ok(())
}
