//! Delay slots and late results: compiled code respects them, and the simulator stops code that does not.

use dagsmith::desc::pipeline::{Delay, Pipeline};
use dagsmith::desc::{Hooks, Machine, Target};
use dagsmith::mips32::instructions::{ADDU, JAL, JR, LI};
use dagsmith::mips32::registers::RA;
use dagsmith::mips32::{MIPS32, PIPELINE};
use dagsmith_tests::hazards::{Dialect, program};
use dagsmith_tests::workdir::{Outcome, Workdir};
use dagsmith_tests::{fixture, instructions_in, quick_or_full};
use rayon::prelude::*;

const MACHINES: [&str; 4] = ["late", "deep", "tiny", "risc"];

fn workdir() -> Workdir {
    Workdir::new(crate::TEMPLATES.as_ref())
}

fn compiled(flags: &str, ir: &str) -> String {
    instructions_in(&workdir().with("a.ll", ir).run(&format!("{flags} a.ll -o -")).quiet())
}

#[test]
fn each_passes_the_check() {
    MACHINES.par_iter().for_each(|machine| {
        let programs = quick_or_full(8, 500);
        let report = workdir().run(&format!("check-target {machine} -programs={programs}")).quiet();
        assert!(report.ends_with(" passes\n"), "{machine}\n{report}");
    });
}

#[test]
fn random_programs_print_the_same_with_and_without_the_filler() {
    const DIALECT: Dialect = Dialect { store: "sw $1, 0($0)", set_flags: "", has_long_jump: false };
    let cases = quick_or_full(0..2, 0..100)
        .flat_map(|seed| ["late", "deep", "risc -mattr=+m,+a"].map(|it| (seed, it)));
    cases.collect::<Vec<_>>().par_iter().for_each(|&(seed, machine)| {
        let workdir = workdir().with("a.ll", program(seed, 8, DIALECT));
        let run = |flags: &str, file: &str| {
            workdir
                .run(&format!("-march={machine} -verify-machineinstrs {flags} a.ll -o {file}"))
                .quiet();
            workdir.run(&format!("run -march={machine} --max-steps=4000000 {file}")).quiet()
        };
        let expected = run("-O0 -filetype=obj", "a.o");
        assert_eq!(expected.lines().count(), 8);
        assert_eq!(run("-O2 -filetype=obj", "a.o"), expected, "{machine} {seed}");
        assert_eq!(run("-O2", "a.s"), expected, "{machine} {seed}");
        assert_eq!(run("-O2 -disable-pass=delay-slot-filler", "a.s"), expected, "{machine} {seed}");
    });
}

#[test]
fn slots_hold_work_or_else_nops() {
    let ir = "define i32 @f(i32 %x, ptr %p) nounwind {
        store i32 %x, ptr %p
        %y = add i32 %x, 1
        ret i32 %y }";
    let [store, add] = ["sw $a0, 0($a1)", "addiu $v0, $a0, 1"];
    assert_eq!(compiled("-march=deep", ir), format!("jr $ra; {store}; {add}; nop; "));
    assert_eq!(compiled("-march=late", ir), format!("{store}; jr $ra; {add}; "));
    assert_eq!(
        compiled("-march=deep -disable-pass=delay-slot-filler", ir),
        format!("{store}; {add}; jr $ra; nop; nop; nop; ")
    );
}

#[test]
fn a_late_result_is_waited_for_across_blocks_calls_and_inline_assembly() {
    for (body, expected) in [
        ("%v = load i32, ptr %p; %r = add i32 %v, 1", "lw $v0, 0($a0); jr $ra; addiu $v0, $v0, 1;"),
        ("%r = load i32, ptr %p", "lw $v0, 0($a0); jr $ra; nop;"),
        ("%r = mul i32 %x, %x", "mul $v0, $a1, $a1; nop; jr $ra; nop;"),
        (
            "%v = mul i32 %x, %x; %r = tail call i32 @f(ptr %p, i32 %v)",
            "mul $a1, $a1, $a1; nop; j f; nop;",
        ),
        (
            "%v = load ptr, ptr %p; br label %loop; loop:; %q = phi ptr [%v, %0], [%n, %loop]; \
             %n = load ptr, ptr %q; %z = icmp eq ptr %n, null; br i1 %z, label %end, label %loop; \
             end:; %r = add i32 %x, 0",
            "lw $v0, 0($a0); nop; lw $v0, 0($v0); nop; bnez",
        ),
        (
            "%v = load i32, ptr %p; %r = call i32 asm \"negu $0, $1\", \"=r,r\"(i32 %v)",
            "lw $v0, 0($a0); nop; negu $v0, $v0;",
        ),
    ] {
        let body = body.replace("; ", "\n");
        let found = compiled(
            "-march=late",
            &format!("define i32 @f(ptr %p, i32 %x) nounwind {{\n{body}\nret i32 %r }}"),
        );
        assert!(found.contains(expected), "{found}");
    }
}

/// Runs `body` with `$sp` at some data, and then ends with the status in `$v0`.
fn run_mips(machine: &str, body: &str) -> Outcome {
    let source = format!(
        ".globl _start\n_start: la $sp, cell; {body}\n.set reorder; sb $v0, -8($zero)\n.data\ncell: .word 7"
    );
    workdir().with("a.s", source).run(&format!("run -march={machine} -max-steps=100 a.s"))
}

#[test]
fn the_simulator_runs_slots_whether_or_not_the_jump_is_taken() {
    let steps = "addiu $v0, 1; addiu $v0, 2; addiu $v0, 4; addiu $v0, 8; 1:";
    for (body, status) in [
        (format!("j 1f; {steps}"), 7),
        (format!("bnez $sp, 1f; {steps}"), 3),
        (format!("bnez $zero, 1f; {steps}"), 15),
        (format!("b 1f; {steps}"), 0),
        (format!("jal 2f; {steps} b 3f; 2: jr $ra; nop; nop; addiu $v0, 16; 3:"), 31),
        // The branch has read its register before the slot writes it.
        (format!("bgtz $v0, 1f; {steps}"), 15),
        (format!(".set reorder; j 1f; {steps}"), 0),
    ] {
        let outcome = run_mips("deep", &body);
        assert_eq!((outcome.status, &*outcome.err), (Some(status), ""), "{body}");
    }
}

#[test]
fn the_simulator_stops_at_a_hazard_that_the_assembler_would_have_padded() {
    for (body, cause) in [
        ("lw $v0, 0($sp); addiu $v0, 1", "a read of $v0"),
        ("b 1f; lw $v0, 0($sp); 1: addiu $v0, 1", "a read of $v0"),
        ("mult $sp, $sp; nop; nop; mflo $v0", "a read of lo"),
        ("mul $v0, $sp, $sp; li $v0, 1", "a write to $v0"),
        ("mfhi $v0; nop; mult $sp, $sp", "a write to hi"),
        ("b 1f; b 1f; 1:", "a jump in a delay slot"),
    ] {
        let outcome = run_mips("late", &format!(".set noreorder; {body}"));
        assert!(outcome.err.contains(cause), "{body}: {}", outcome.err);
        assert_eq!(run_mips("late", body).err, "", "{body}");
    }
}

#[test]
fn a_trap_in_a_slot_returns_to_the_jump() {
    let source = ".globl _start\n_start: la t0, handler; csrw mtvec, t0; addi t1, t0, 2
        jump: j 1f; lw a1, 0(t1); li a0, 99
        1: sb a0, -8(zero)
        handler: csrr a0, mepc; la a2, jump; sub a0, a0, a2; addi a0, a0, 5; mv t1, t0; mret; nop";
    let outcome = workdir().with("a.s", source).run("run -march=risc -max-steps=100 a.s");
    assert_eq!((outcome.status, &*outcome.err), (Some(5), ""));
}

#[test]
fn a_branch_that_cannot_reach_keeps_its_slot() {
    for (machine, bytes) in
        [("late", 200_000), ("deep", 200_000), ("tiny", 1000), ("risc", 2_000_000)]
    {
        let ir = format!(
            r#"@turns = global i16 5
            define i16 @main() {{
              %turns = load volatile i16, ptr @turns
              br label %loop
            loop:
              %i = phi i16 [%turns, %0], [%next, %latch]
              %sum = phi i16 [0, %0], [%more, %latch]
              %more = add i16 %sum, %i
              %never = icmp eq i16 %i, 77
              br i1 %never, label %gap, label %latch, !prof !0
            gap:
              call void asm sideeffect ".space {bytes}", ""()
              br label %latch
            latch:
              %next = add i16 %i, -1
              %done = icmp eq i16 %next, 0
              br i1 %done, label %end, label %loop
            end:
              ret i16 %more }}
            !0 = !{{!"branch_weights", i32 9, i32 1}}"#
        );
        let workdir = workdir().with("a.ll", ir);
        for (flags, file) in [("-filetype=obj", "a.o"), ("", "a.s")] {
            workdir.run(&format!("-march={machine} {flags} a.ll")).quiet();
            let outcome = workdir.run(&format!("run -march={machine} -max-steps=100000 {file}"));
            assert_eq!((outcome.status, &*outcome.err), (Some(15), ""), "{machine} {file}");
        }
    }
}

#[test]
#[ignore = "needs clang-22"]
fn the_runtime_and_setjmp_work() {
    let workdir = workdir().with("jumps.c", std::fs::read(fixture("c/libc/jumps.c")).unwrap());
    MACHINES.par_iter().for_each(|machine| {
        workdir.run(&format!("run -march={machine} jumps.c")).quiet();
    });
}

#[test]
fn hardware_tests_agree_with_their_traces() {
    for (machine, only) in
        [("late", "lw,mult,mfhi,jal"), ("deep", "beq,bne,jr,lh"), ("tiny", "call,ret,blt,ld")]
    {
        let workdir = workdir();
        workdir
            .run(&format!(
                "hardware-tests -march={machine} -only={only} -cases=4 -programs=1 -o out"
            ))
            .quiet();
        let names = workdir.read("out/tests.txt");
        assert_eq!(names.lines().count(), 5, "{names}");
        for name in names.lines() {
            let flags = format!("out/{name}.elf --compare-trace out/{name}.trace");
            workdir.run(&format!("run -march={machine} {flags}")).says(&["agree; the status is 0"]);
        }
    }
}

#[test]
fn a_pipeline_that_cannot_be_served_is_named() {
    macro_rules! refuses {
        ($field:ident: $value:expr, $cause:literal) => {{
            static WRONG: Pipeline = Pipeline { $field: $value, ..PIPELINE };
            static TARGET: Target =
                Target { hooks: Hooks { pipeline: Some(&WRONG), ..MIPS32.hooks }, ..MIPS32 };
            let error = Machine::new(&TARGET, Default::default()).unwrap_err();
            assert!(error.contains("the pipeline of mips32") && error.contains($cause), "{error}");
        }};
    }
    refuses!(nop: |_| {}, "`nop` must write one instruction");
    refuses!(nop: |code| code.emit(&JR, &[RA.into()]), "`nop` must write one instruction");
    refuses!(delay_slots: &[Delay::jumps(200)], "at most 64");
    refuses!(delay_slots: &[Delay::of(&[&ADDU], 1)], "`ADDU` has delay slots, and does not jump");
    refuses!(late_results: &[Delay::of(&[&LI], 1)], "a delay names `LI`");
    refuses!(late_results: &[Delay::of(&[&JAL], 2)], "`JAL` outlasts its jump");
}
