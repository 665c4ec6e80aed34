//! What is particular to AArch64: fused accesses, its inline assembly, its `va_list` and its frames.

use std::path::Path;

use dagsmith_harness::{Front, Machine, Result, scratch};
use dagsmith_tests::{Verdict, check_all, fixture, instructions_in};

use crate::{dagsmith, workdir};

fn compiled(body: &str, flags: &str) -> String {
    let ir = format!("define ptr @f(ptr %p, ptr %q, i64 %a, i64 %b) nounwind {{\n{body}\n}}");
    let words =
        format!("-march=aarch64 -verify-machineinstrs -asm-verbose=false a.ll -o - {flags}");
    // A `#` starts a number here, and no comment.
    instructions_in(&workdir().with("a.ll", ir).run(&words).quiet().replace('#', ""))
}

#[test]
fn neighbouring_accesses_become_a_pair() {
    let stores = |between| {
        format!(
            "%n = getelementptr i8, ptr %p, i64 8
        store i64 %a, ptr %p  {between}  store i64 %b, ptr %n  ret ptr %p"
        )
    };
    assert_eq!(compiled(&stores(""), ""), "stp x2, x3, [x0]; ret; ");
    assert!(!compiled(&stores(""), "-disable-pass=fuse-accesses").contains("stp"));
    assert!(!compiled(&stores("store i8 0, ptr %q"), "").contains("stp"));
    assert!(!compiled(&stores("").replace("store", "store volatile"), "").contains("stp"));
}

#[test]
fn logic_on_plain_registers_assembles() {
    let rows = [
        ("eor w1, w2, w3", 0x4a03_0041_u32),
        ("eor x1, x2, x3", 0xca03_0041),
        ("and w1, w2, w3", 0x0a03_0041),
        ("orr w1, w2, w3", 0x2a03_0041),
        ("bic w1, w2, w3", 0x0a23_0041),
        ("eon w1, w2, w3", 0x4a23_0041),
    ];
    let source: String = rows.iter().map(|(line, _)| format!("{line}\n")).collect();
    let code: Vec<u8> = rows.iter().flat_map(|(_, word)| word.to_le_bytes()).collect();
    let workdir = workdir().with("a.s", source);
    workdir.run("as -march=aarch64 a.s -o a.o").quiet();
    let object = std::fs::read(workdir.path("a.o")).unwrap();
    assert!(object.windows(code.len()).any(|bytes| bytes == code));
}

#[test]
fn an_access_steps_its_base() {
    let step = "%n = getelementptr i8, ptr %p, i64 8";
    let after = format!("store i64 %a, ptr %p  {step}  ret ptr %n");
    assert_eq!(compiled(&after, ""), "str x2, [x0], 8; ret; ");
    let far = after.replace("i64 8", "i64 256");
    assert_eq!(compiled(&far, ""), "str x2, [x0]; add x0, x0, 256; ret; ");
    let own_base = "store ptr %p, ptr %p  %n = getelementptr i8, ptr %p, i64 8  ret ptr %n";
    assert_eq!(compiled(own_base, ""), "str x0, [x0]; add x0, x0, 8; ret; ");
}

#[test]
fn only_an_aligned_symbol_gives_its_low_bits_to_an_access() {
    let folds = |align| {
        let ir = format!(
            "@g = global [2 x i64] zeroinitializer, align {align}
            define i64 @f() {{ %v = load i64, ptr @g, align 8  ret i64 %v }}"
        );
        workdir().with("a.ll", ir).run("-march=aarch64 a.ll -o -").quiet().contains("#:lo12:g]")
    };
    assert_eq!([folds(8), folds(4)], [true, false]);
}

#[test]
fn the_page_of_a_symbol_is_found_outside_a_loop() {
    let ir = "@g = global i64 0, align 8
        define void @f() { entry: br label %loop  loop: store volatile i64 0, ptr @g  br label %loop }";
    let text = workdir().with("a.ll", ir).run("-march=aarch64 a.ll -o -").quiet();
    assert!(text.find("adrp").unwrap() < text.find(".LBB").unwrap(), "{text}");
}

const FLAGS: [&[&str]; 3] = [&["-O2"], &["-O0"], &["-filetype=asm"]];

#[test]
#[ignore = "needs clang-22, the cross gcc and qemu-user"]
fn assembly_halves_rounding_and_large_frames_work() -> Result {
    let folder = scratch()?;
    let module = folder.path().join("a.ll");
    Front::new(Machine::AARCH64, &["-O2", "-fstack-clash-protection"])
        .emit(&fixture("c").join("aarch64.c"), &module)?;
    check_all(FLAGS, |flags| run(&module, flags))
}

/// Conditional branches of each kind pass more code than they can span.
#[test]
#[ignore = "needs the cross gcc and qemu-user"]
fn short_branches_go_round_a_jump() -> Result {
    let skips =
        ["icmp eq i32 %odd, 1", "icmp ne i32 %count, 0", "icmp ult i32 %count, 7"].iter().zip(0..);
    let blocks: String = skips
        .map(|(test, n)| {
            format!(
                r#"b{n}: %c{n} = {test}  br i1 %c{n}, label %b{next}, label %long{n}
        long{n}: call void asm sideeffect ".zero 1100000", ""()  br label %b{next}
        "#,
                next = n + 1
            )
        })
        .collect();
    let ir = format!(
        "define i32 @main(i32 %count) {{ %odd = and i32 %count, 1  br label %b0
        {blocks} b3: ret i32 0 }}"
    );
    let workdir = workdir().with("a.ll", ir);
    run(&workdir.path("a.ll"), &["-disable-pass=block-placement"]).map(drop)
}

fn run(module: &Path, flags: &[&str]) -> Result<Verdict> {
    dagsmith(Machine::AARCH64)
        .with(flags)
        .with(&["-march=aarch64"])
        .run(module, &[], 60)
        .map(|_| Verdict::Passed)
}

/// The modules in `cases/` that need nothing of the machine that they were written for.
#[test]
#[ignore = "needs the cross gcc and qemu-user"]
fn portable_cases_pass() -> Result {
    let names = "bit_count_narrow branch_relax_4k cmpxchg_sign_extension constant_materialize
        divide_by_constant fminmax_nan fptoint_saturate frame_large frame_realign_alloca
        memory_order musttail_registers musttail_stack_arguments odd_width_integers
        overflow_intrinsics phi_swap_lost_copy setjmp_spills setjmp_stack_slots shift_wide
        switch_lowering tail_call_arguments unaligned_packed unwind_large_frame";
    let cases = names.split_whitespace().flat_map(|name| [(name, FLAGS[0]), (name, FLAGS[1])]);
    check_all(cases, |(name, flags)| run(&fixture("cases").join(name).with_extension("ll"), flags))
}

/// Nine integers, with an aligned pair that no longer fits, and nine doubles: each bank runs out.
#[test]
#[ignore = "needs the cross gcc and qemu-user"]
fn va_arg_reads_both_banks_and_then_the_stack() -> Result {
    let types = "i32 i128 double i64 i64 i64 i128 i64 double double double double double double double double i32";
    let args: Vec<_> = types
        .split(' ')
        .zip(1..)
        .map(|(ty, n)| (ty, format!("{n}{}", if ty == "double" { ".0" } else { "" })))
        .collect();
    let read = |(n, (ty, value)): (usize, &(&str, String))| {
        let compare = if *ty == "double" { "fcmp une" } else { "icmp ne" };
        format!(
            "%v{n} = va_arg ptr %list, {ty}  %c{n} = {compare} {ty} %v{n}, {value}  %bad{} = or i1 %bad{n}, %c{n}\n",
            n + 1
        )
    };
    let reads: String = args.iter().enumerate().map(read).collect();
    let passed: Vec<_> = args.iter().map(|(ty, value)| format!("{ty} {value}")).collect();
    let workdir = workdir().with(
        "a.ll",
        format!(
            "define i32 @f(i1 %bad0, ...) {{
            %list = alloca [4 x i64]  call void @llvm.va_start(ptr %list)
            {reads} %status = zext i1 %bad{} to i32  ret i32 %status }}
        define i32 @main() {{ %status = call i32 (i1, ...) @f(i1 false, {})  ret i32 %status }}",
            args.len(),
            passed.join(", ")
        ),
    );
    check_all(FLAGS, |flags| run(&workdir.path("a.ll"), flags))
}
