//! Control registers, exceptions and interrupts: MYRISCVX's machine mode, and those of an outside target.

#[rustfmt::skip]
#[allow(dead_code, reason = "its `main` is not this binary's")]
#[path = "../../../../docs/examples/interrupts.rs"]
mod example;

use dagsmith::sim::{Board, Input, Layout, Simulator, Trap, link};
use dagsmith::{Compiler, FileType, Options};
use dagsmith_harness::{Result, Run};
use dagsmith_tests::fixture;
use dagsmith_tests::workdir::Outcome;

use crate::workdir;

const BOARD: &str = include_str!("../../../../docs/examples/board.toml");

/// QEMU's `virt`, with a word of memory in the place of its power switch.
const VIRT: &str = "memory.ram = { address = 0x8000_0000, size = '1M' }
    memory.power = { address = 0x10_0000, size = 4 }
    uart.address = 0x1000_0000
    timer = { address = 0x200_bff8, compare = 0x200_4000, interrupt = 'timer' }";

#[test]
#[ignore = "needs clang-22 and qemu-system-misc"]
fn one_image_prints_the_same_in_qemu_and_on_the_simulator() -> Result {
    let source = std::fs::read(fixture("firmware/machine_mode.c"))?;
    let workdir = workdir().with("a.c", source).with("virt.toml", VIRT);
    for bits in [32, 64] {
        let machine = format!("-march=myriscvx{bits} -mattr=+m,+a,+c -code-model=medium");
        workdir.run(&format!("link -board=virt.toml {machine} a.c -o a")).quiet();
        let mut qemu = workdir.tool("timeout");
        qemu.args(["20", &format!("qemu-system-riscv{bits}"), "-M", "virt", "-nodefaults"]);
        let expected =
            qemu.args("-display none -serial stdio -bios none -kernel a".split(' ')).text()?;
        assert_eq!(expected.lines().count(), 28, "{expected}");
        assert_eq!(workdir.run("run -board=virt.toml -max-steps=1000000 a").quiet(), expected);
    }
    Ok(())
}

/// Runs `body` on RV32, and then ends with the status in `a0`.
fn run(flags: &str, body: &str) -> Outcome {
    let source = format!(".globl _start\n_start:\n{body}\nsb a0, -8(zero)\n");
    let workdir = workdir().with("a.s", source).with("board.toml", BOARD);
    workdir.run(&format!("run -march=myriscvx32 -max-steps=5000 {flags} a.s"))
}

#[track_caller]
fn assert_status(flags: &str, body: &str, status: i32) {
    let outcome = run(flags, body);
    assert_eq!((outcome.status, outcome.err.as_str()), (Some(status), ""), "{body}");
}

#[test]
fn misaligned_accesses_and_jumps_have_the_causes_of_the_specification() {
    for (body, cause) in [
        ("jr 2(t0)", 0),
        ("lw a1, 2(t0)", 4),
        ("sw a1, 2(t0)", 6),
        ("amoadd.w a1, a1, (t1)", 6),
        ("amoadd.w a1, a1, (zero)", 7),
        ("sret", 2),
    ] {
        let program = format!(
            "la t0, handler; csrw mtvec, t0; addi t1, t0, 2; here: {body}; nop
            handler: csrr a0, mcause; csrr a1, mepc; la a2, here; sub a1, a1, a2; add a0, a0, a1"
        );
        assert_status("-mattr=+a", &program, cause);
    }
}

#[test]
fn control_registers_hold_what_the_specification_says() {
    let trap = "la t0, 1f; csrw mtvec, t0; ecall; 1:";
    for (flags, body, status) in [
        ("", "nop; nop; nop; rdinstret a0", 3),
        ("", "csrwi minstret, 20; nop; rdinstret a0", 21),
        ("", "li a0, -1; csrwi mcycleh, 4; csrw mcycle, a0; nop; rdcycleh a0", 5),
        ("", &format!("{trap} rdinstret a0"), 3),
        ("", &format!("{trap} rdcycle a0"), 4),
        ("", "csrwi mepc, 7; csrr a0, mepc", 4),
        ("-mattr=+c", "csrwi mepc, 7; csrr a0, mepc", 6),
        ("", "csrwi pmpaddr9, 7; csrr a0, pmpaddr9", 0),
        ("-mattr=+e,+c", "csrr a0, misa", 0x14),
        ("-mattr=+f", "fsflagsi 21; frcsr a0", 21),
        ("-board=board.toml", ".rept 25; nop; .endr; rdtime a0", 2),
    ] {
        assert_status(flags, body, status);
    }
}

#[test]
fn what_has_no_handler_stops_the_program_at_its_place() {
    let timer = "li a0, 0x80; csrw mie, a0; li a1, 0x2004000; sw zero, (a1); sw zero, 4(a1)";
    for (flags, body, message) in [
        ("", "csrr a0, satp", "the control register 0x180, which this CPU does not allow"),
        ("", "frcsr a0", "the control register 0x3"),
        ("-mattr=+f", "fsrmi 1", "that value of `frm` is not simulated, at 0x10000"),
        ("", "la t0, 1f; csrw mtvec, t0; ecall; 1: .word 0", "no instruction of this CPU"),
        ("", "csrwi mtvec, 4; ecall", "a system call that has no handler"),
        ("-board=board.toml", "wfi", "an interrupt that cannot come, at 0x20000000 <_start>: wfi"),
        ("-board=board.toml", &format!("{timer}; csrsi mstatus, 8"), "`timer` has no handler"),
    ] {
        run(flags, body).fails(&[message]);
    }
}

/// The timer is due in cycle 100, after twelve instructions and 88 of the additions.
#[test]
fn an_interrupt_comes_at_the_same_instruction_with_and_without_a_trace() {
    let body = "la t0, handler; csrw mtvec, t0; li t0, 0x80; csrw mie, t0; csrsi mstatus, 8
        li a1, 0x2004000; li t0, 10; sw t0, (a1); sw zero, 4(a1); nop; nop
        .rept 200; addi a0, a0, 1; .endr
        handler:";
    assert_status("-board=board.toml", body, 88);
    let traced = run("-board=board.toml -trace", body);
    assert!(traced.err.contains("a0=0x58\ninterrupt 7\n"), "{}", traced.err);
    assert_eq!(traced.status, Some(88));
}

#[test]
fn the_manual_shows_the_target_that_is_tested() {
    let code = include_str!("../../../../docs/examples/interrupts.rs");
    assert!(include_str!("../../../../docs/interrupts.md").contains(code));
}

/// The handler changes the flags, and is entered at every place in the loop.
#[test]
fn an_outside_target_runs_handlers_from_its_declarations_alone() {
    let ir = r#"@ticks = global i16 0
        define void @on_timer() "interrupt" {
          %old = load volatile i16, ptr @ticks
          %new = add i16 %old, 1
          store volatile i16 %new, ptr @ticks
          %now = load volatile i16, ptr inttoptr (i16 u0x9000 to ptr)
          %jitter = and i16 %new, 7
          %soon = add i16 %now, %jitter
          %later = add i16 %soon, 60
          store volatile i16 %later, ptr inttoptr (i16 u0x9008 to ptr)
          ret void
        }
        define i16 @main() {
        start:
          store volatile ptr @on_timer, ptr inttoptr (i16 u0x8002 to ptr)
          store volatile i64 5000, ptr inttoptr (i16 u0x9008 to ptr)
          call void asm sideeffect "ei\0Await", ""()
          br label %loop
        loop:
          %count = phi i16 [0, %start], [%next, %loop]
          %next = add i16 %count, 1
          store volatile i16 %next, ptr inttoptr (i16 u0x8010 to ptr)
          %again = icmp ult i16 %next, 300
          br i1 %again, label %loop, label %end
        end:
          call void asm sideeffect "di", ""()
          %last = load volatile i16, ptr inttoptr (i16 u0x8010 to ptr)
          %status = sub i16 %last, 258
          ret i16 %status
        }"#;
    let board = Board::parse(
        "memory.ram = { address = 0, size = '8K', fill = 0xa5 }
        memory.vectors = { address = 0x8000, size = 32 }
        timer = { address = 0x9000, interrupt = 'timer' }",
    );
    let board = board.unwrap();
    let mut options = Options::default();
    options.output.file_type = FileType::Object;
    options.verify = true;
    let output =
        Compiler::new(&[&example::MY_CORE], options).unwrap().compile(ir, &mut ()).unwrap();
    let machine = output.machine();
    let mut layout = Layout::default();
    board.complete(&mut layout);
    let inputs = [Input { name: "a.o".into(), bytes: output.to_vec() }];
    let image = link(machine, &inputs, &layout).unwrap();

    let mut simulator = Simulator::on_board(machine, &image, board).unwrap();
    let steps = std::iter::repeat_with(|| simulator.step(&mut Vec::new()).unwrap()).take(20_000);
    let mut interrupts = 0;
    for retired in steps {
        if let Some(Trap { number, is_interrupt, .. }) = retired.trap {
            assert_eq!((number, is_interrupt, retired.accesses.len()), (1, true, 2));
            interrupts += 1;
        }
        if let Some(status) = retired.exit {
            assert_eq!(status, 42);
            assert!(interrupts > 15, "{interrupts}");
            return;
        }
    }
    panic!("the program does not end");
}
