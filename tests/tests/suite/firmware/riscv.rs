//! What RISC-V firmware asks of the compiler and the assembler: RV32E, CSR names, `.insn`, `.reloc`.

use dagsmith_harness::{Result, Run};
use dagsmith_tests::fixture;
use dagsmith_tests::workdir::Workdir;

use crate::workdir;

/// Checks that `source` gives the bytes and relocations that llvm-mc gives it, in `ours.o`.
fn assembled_by_both(bits: u32, features: &str, source: &str) -> Result<Workdir> {
    let workdir = workdir().with("a.s", source);
    workdir.run(&format!("as -march=myriscvx{bits} -mattr={features} a.s -o ours.o")).quiet();
    let flags = [format!("-triple=riscv{bits}"), format!("-mattr={features}")];
    workdir
        .tool("llvm-mc-22")
        .args(flags)
        .args(["-filetype=obj", "a.s", "-o", "theirs.o"])
        .run()?;
    let dump = |object| workdir.tool("llvm-objdump-22").args(["-sr", "-j.text", object]).text();
    let ours = dump("ours.o")?.replace("ours.o", "theirs.o");
    assert_eq!(ours, dump("theirs.o")?);
    Ok(workdir)
}

#[test]
#[ignore = "needs llvm-22"]
fn every_csr_has_llvms_name_in_either_case() -> Result {
    let numbered: String = (0..4096).map(|number| format!("csrrw a0, {number}, a1\n")).collect();
    let instructions = |listing: &str| -> String {
        let lines = listing.lines().filter_map(|line| Some(&line[line.find("csrrw")?..]));
        lines.map(|line| format!("{line}\n")).collect()
    };
    for bits in [32, 64] {
        let workdir = assembled_by_both(bits, "+f", &numbered)?;
        let named = instructions(&workdir.run("objdump -M no-aliases ours.o").quiet());
        let mut llvm = workdir.tool("llvm-mc-22");
        let expected = llvm.args([&format!("-triple=riscv{bits}"), "-M", "no-aliases", "a.s"]);
        assert_eq!(named, instructions(&expected.text()?));
        let upper_case = named.to_uppercase().replace("\tA0,", "\ta0,").replace(" A1", " a1");
        let other_names =
            "csrr a0, dscratch; csrr a0, sptbr; csrr a0, mcontrol6; csrr a0, mbadaddr";
        assembled_by_both(bits, "+f", &format!("{named}{upper_case}{other_names}\n"))?;
    }
    Ok(())
}

#[test]
#[ignore = "needs llvm-22"]
fn raw_instructions_and_relocations_are_llvm_mcs() -> Result {
    let source = "back: dret
        .insn cr C2, 9, a0, fa1
        .insn ci 1, 2, t6, -21
        .insn ciw C0, 0, a1, 0xa5
        .insn css 2, 6, ra, 0x2b
        .insn cl 0, 2, a5, 21(s0)
        .insn cs 0, 6, fs1, 11(a2)
        .insn ca C1, 0x23, 2, a0, s1
        .insn cb 1, 6, a3, back
        .insn cj 1, 5, back
        cbo.zero 0(a0)
        prefetch.i 64(a0); prefetch.r -2048(sp); prefetch.w 0(t6)
        .reloc ., R_RISCV_HI20, far+8; lui a0, 0xfffff
        .reloc ., R_RISCV_RELAX; nop
        .reloc ., BFD_RELOC_NONE, kept
        ";
    assembled_by_both(32, "+c,+f,+zicboz,+zicbop", source).map(drop)
}

#[test]
#[ignore = "needs llvm-22"]
fn the_short_forms_that_kernels_write_are_llvm_mcs() -> Result {
    let source = "scall; sbreak; frsr a0; fssr a1; fssr a0, a1
        hfence.vvma; hfence.vvma a0; hfence.gvma; hfence.gvma a0
        hlv.d a0, 0(a1); hsv.w a0, 0(a1)
        ntl.p1; ntl.pall; ntl.s1; ntl.all
        .option push; .option arch, +svinval, +zawrs; sinval.vma a0, a1; wrs.nto; .option pop
        ";
    assembled_by_both(64, "+f,+h,+zihintntl", source).map(drop)
}

#[test]
fn assembly_for_another_cpu_is_refused() {
    for (flags, line, message) in [
        ("-march=myriscvx64", "csrr a0, mcycleh", "`mcycleh` must be a name that this CPU knows"),
        ("-march=myriscvx32", "cbo.flush (a0)", "needs -mattr=+zicbom"),
        ("-march=myriscvx32", ".insn cr 2, 8, a0, a1", "needs -mattr=+c"),
        ("-march=myriscvx32", ".reloc ., R_RISCV_FROB, x", "does not support `R_RISCV_FROB`"),
        ("-march=myriscvx32 -mattr=+e", "add a0, a1, x16", "a CPU with +e has no register `a6`"),
        ("-march=myriscvx32", ".attribute arch, \"rv32e\"; li t6, 1", "has no register `t6`"),
    ] {
        workdir().with("a.s", line).run(&format!("as {flags} a.s")).fails(&[message]);
    }
    let add_of_x16 = workdir().with("a.s", ".globl _start; _start: .word 0x01058533");
    add_of_x16.run("run -march=myriscvx32 -mattr=+e a.s").fails(&["no instruction of this CPU"]);
}

#[test]
fn what_rv32e_cannot_do_is_refused() {
    let aligned =
        "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"override-stack-alignment\", i32 16}";
    let workdir = workdir()
        .with("a.ll", "define void @f() { ret void }")
        .with("aligned.ll", aligned)
        .with("a7.ll", "define void @f() {\n call void asm \"\", \"{x17}\"(i32 1)\n ret void\n}")
        .with("clobber.ll", "define void @f() {\n call void asm \"\", \"~{x17}\"()\n ret void\n}");
    for (words, message) in [
        ("-target-abi=ilp32 a.ll", "the ABI `ilp32` does not go with +e"),
        ("-mattr=+d a.ll", "the ABI `ilp32e` does not go with +d"),
        ("aligned.ll", "aligned to 16 bytes, and the ABI `ilp32e` keeps 4"),
        ("a7.ll", "a CPU with +e has no register `a7`"),
    ] {
        workdir.run(&format!("-march=myriscvx32 -mattr=+e {words}")).fails(&[message]);
    }
    workdir.run("-march=myriscvx64 -mattr=+e a.ll").fails(&["+e is for myriscvx32"]);
    workdir.run("-march=myriscvx32 -mattr=+e clobber.ll").quiet();
}

/// The simulator decodes no instruction that names an absent register.
#[test]
fn a_large_frame_and_an_aligned_one_keep_to_sixteen_registers() {
    let ir = r#"define tailcc i32 @last(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, ptr %p) noinline {
          %value = load volatile i32, ptr %p
          ret i32 %value
        }
        define i32 @main() "probe-stack"="inline-asm" {
          %near = alloca i32, align 64
          %large = alloca [30000 x i32]
          %far = getelementptr i32, ptr %large, i32 29999
          store volatile i32 40, ptr %far
          store volatile i32 2, ptr %near
          %x = call tailcc i32 @last(i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, ptr %far)
          %y = load volatile i32, ptr %near
          %sum = add i32 %x, %y
          ret i32 %sum
        }"#;
    let workdir = workdir().with("a.ll", ir);
    for level in ["-O0", "-O2"] {
        let flags = format!("-march=myriscvx32 -mattr=+e,+c -verify-machineinstrs {level}");
        workdir.run(&format!("{flags} -filetype=obj a.ll")).quiet();
        let outcome = workdir.run("run a.o");
        assert_eq!(outcome.status, Some(42), "{}", outcome.err);
    }
}

#[test]
#[ignore = "needs clang-22"]
fn c_runs_on_rv32e() -> Result {
    let workdir = workdir().with("a.c", std::fs::read(fixture("c/language.c"))?);
    workdir.tool("clang-22").args(["-w", "a.c", "-o", "native"]).run()?;
    let expected = workdir.tool(workdir.path("native")).text()?;
    for flags in ["-mattr=+e -O0 -cflag=-O0", "-mattr=+e,+m,+c,+f", "-target-abi=ilp32e"] {
        let words = format!("run -march=myriscvx32 -verify-machineinstrs {flags} a.c");
        assert_eq!(workdir.run(&words).quiet(), expected, "{flags}");
    }
    Ok(())
}
