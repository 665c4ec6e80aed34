//! The prompt of `--debug`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use dagsmith_tests::workdir::{Outcome, Workdir};

use super::{ENDLESS, Running, SUM, UNOPTIMISED, assembly, assert_in_order};

pub(super) const MACHINES: &[&str] = &[
    "-march=tiny16",
    "-march=avr",
    "-march=myriscvx32",
    "-march=myriscvx64 -mattr=+m,+c,+relax -cflag=-gdwarf-4",
    "-march=aarch64",
    "-march=x86-64",
    "-march=mips32",
];

/// `commands` have `; ` between them.
pub(super) fn debug(workdir: &Workdir, flags: &str, commands: &str) -> Outcome {
    let mut command = workdir.command(&format!("run --debug {flags}"));
    Outcome::of(&mut command, &commands.replace("; ", "\n"))
}

/// The numbers of the lines at which the program was shown to stand.
fn lines_shown(out: &str) -> Vec<u32> {
    out.lines()
        .filter_map(|it| it.strip_prefix('>')?.split_whitespace().next()?.parse().ok())
        .collect()
}

/// The functions of the frames of all backtraces, without the runtime's.
pub(super) fn frames(out: &str) -> Vec<&str> {
    let lines = out.lines().filter(|line| line.starts_with('#'));
    let names = lines.filter_map(|line| line.split(['<', '+', '>']).nth(1));
    names.filter(|name| !name.starts_with('_')).collect()
}

#[test]
#[ignore = "needs clang"]
fn steps_go_by_source_line_on_every_target() {
    let workdir = crate::workdir().with("sum.c", SUM);
    let commands = "step; next; step; step; step; next; next; break 21; continue; \
        step; next; next; step; next 2; next; finish; next; continue";
    for machine in MACHINES {
        let outcome = debug(&workdir, &format!("{machine} {UNOPTIMISED} sum.c"), commands);
        let expected = [18, 19, 6, 7, 18, 19, 18, 21, 11, 12, 13, 11, 13, 14, 13, 14];
        assert_eq!(lines_shown(&outcome.out), expected, "{machine}\n{}", outcome.out);
        assert_in_order(
            &outcome.out,
            &["\n!\nBreakpoint 1\n", "exited with status 124\n"],
            machine,
        );
        assert_eq!(outcome.status, Some(124), "{machine}");
    }
}

#[test]
#[ignore = "needs clang"]
fn breakpoints_and_watchpoints_stop_on_every_target() {
    let workdir = crate::workdir().with("sum.c", SUM);
    let commands = "break add; c; delete 1; watch total; c; c; d; rwatch table; c; d; \
        break sum.c:13; c; c; c; bt; info breakpoints; d; set total = -24; print total; list main; c";
    for machine in MACHINES {
        // The AVR writes an `int` with two stores, and stops after each.
        let stores = if *machine == "-march=avr" { "total; c; c; c; c;" } else { "total; c; c;" };
        let commands = commands.replace("total; c; c;", stores);
        let outcome = debug(&workdir, &format!("{machine} {UNOPTIMISED} sum.c"), &commands);
        let parts = [
            "Breakpoint 1\n",
            ">    6    total += x;\n",
            "<total> = 10 (0xa), was 0 (0x0); written by ",
            "<total> = 30 (0x1e), was 10 (0xa); written by ",
            "at sum.c:6\n",
            "Watchpoint 3: ",
            "; read by ",
            "at sum.c:19\n",
            "#4 ",
            "4: break at ",
            "total = -24 (0xff",
            "    17  int main(void) {\n",
        ];
        assert_in_order(&outcome.out, &parts, machine);
        assert_eq!(frames(&outcome.out), ["factorial", "factorial", "factorial", "main"]);
        assert_eq!(outcome.status, Some(0), "{machine}: {}", outcome.err);
    }
}

#[test]
#[ignore = "needs clang"]
fn an_executable_keeps_its_lines_and_loses_those_of_dropped_functions() {
    let unused = "int unused(int x) {\n  return x + 1;\n}\n";
    let workdir = crate::workdir().with("src/sum.c", SUM).with("unused.c", unused);
    for machine in ["-march=tiny16", "-march=myriscvx32 -text=0"] {
        let flags = "-cflag=-g -cflag=-ffunction-sections --gc-sections";
        workdir.run(&format!("link {machine} {flags} {UNOPTIMISED} unused.c src/sum.c")).quiet();
        let outcome = debug(&workdir, "a.out", "break src/sum.c:4; c; break unused.c:2");
        assert_eq!(lines_shown(&outcome.out), [6], "{machine}");
        outcome.fails(&["<stdin>:3: there is no code at or after line 2"]);
    }
}

#[test]
#[ignore = "needs clang"]
fn a_breakpoint_is_in_each_inlined_copy_of_its_line() {
    let source = "volatile int port;
        static inline void send(int x) {
          port = x;
        }
        __attribute__((noinline)) void other(void) { send(3); }
        int main(void) {
          send(1);
          port += 5;
          send(2);
          other();
          return 0;
        }";
    let workdir = crate::workdir().with("a.c", source);
    for machine in ["-march=tiny16", "-march=myriscvx32"] {
        let out = debug(&workdir, &format!("{machine} a.c"), "b 3; c; c; c; c").quiet();
        assert_eq!(lines_shown(&out), [3, 3, 3], "{machine}\n{out}");
        assert!(out.ends_with("exited with status 0\n"), "{machine}\n{out}");
    }
}

#[test]
fn the_stack_follows_tail_calls_and_long_jumps() {
    let workdir = assembly(
        "li sp, 0x800; call outer
        outer: addi sp, sp, -16; mv s1, sp; call first; nop
        landing: nop; j landing
        first: tail second
        second: addi sp, sp, -16; call third; nop
        third: mv sp, s1; lla t1, outer + 16; jr t1",
    );
    let commands = "b third; c; bt; finish; bt";
    let out = debug(&workdir, "-march=myriscvx32 a.s", commands).quiet();
    assert_eq!(frames(&out), ["third", "second", "outer", "outer"], "{out}");
}

#[test]
fn registers_memory_and_code_can_be_changed() {
    let workdir = assembly(
        "lla a1, text; lbu a0, 1(a1)
        patch: nop
        add a0, a0, a2; sb a0, -8(zero)
        .data; .type text, @object; text: .asciz \"hello\"; .size text, 6",
    );
    // The patch is `addi a0, a0, 1`.
    let commands = "x text 6; set *text + 1 1 = 0x20; print text; stepi 3; p $a0; p $a1 - text; \
        set $x12 = -3; set *patch = 0x00150513; disassemble; info registers; awatch *-8 1; c";
    let outcome = debug(&workdir, "-march=myriscvx32 a.s", commands);
    let parts = [
        " 68 65 6c 6c 6f 00 ",
        "  hello.\n",
        "  h llo.\n",
        "$a0 = 32 (0x20)\n",
        "$a1 - text = 0 (0x0)\n",
        "<patch>: addi a0, a0, 1\n",
        "a2       -3 (0xfffffffd)\n",
    ];
    assert_in_order(&outcome.out, &parts, "");
    assert_eq!(outcome.status, Some(30));
}

#[test]
fn a_fault_stops_the_program_and_can_be_repaired() {
    let workdir = assembly("ebreak; li a1, 4; lw a0, 0(a1); li a0, 7; sb a0, -8(zero)");
    let outcome = debug(&workdir, "-march=myriscvx32 a.s", "c; c; c");
    let fault = "Fault: a read of 0x4, where there is no memory";
    assert_in_order(&outcome.out, &["Debug trap\n", fault, fault], "");
    outcome.fails(&["a read of 0x4"]);
    let outcome = debug(&workdir, "-march=myriscvx32 a.s", "c; c; set $a1 = _start; c");
    assert_eq!(outcome.status, Some(7), "{}", outcome.err);
    debug(&assembly(ENDLESS), "-march=myriscvx32 -max-steps=99 a.s", "c").fails(&["after 99 "]);
}

#[test]
fn bad_commands_are_errors_with_their_line() {
    let workdir = assembly("nop; .data; .type count, @object; count: .word 1; .size count, 4");
    for (command, message) in [
        ("frobnicate", "there is no command `frobnicate`"),
        ("break nowhere", "there is no function `nowhere`"),
        ("break count", "there is no function `count`"),
        ("break a.c:3", "no line table"),
        ("break *4", "there is no memory at 0x4"),
        ("step", "no line table"),
        ("stepi many", "`many` is not a number"),
        ("finish", "no call is under way"),
        ("continue 3", "write `continue`"),
        ("watch", "write `watch PLACE`"),
        ("watch $a0", "only memory can be watched"),
        ("watch *count 0", "`0` is not a count of bytes"),
        ("delete 1", "has the number `1`"),
        ("print $é", "there is no register `$é`"),
        ("print $a6", "has no register `a6`"),
        ("print 1 +", "is missing"),
        ("x 0x100000000", "is no address of this CPU"),
        ("x _start 99999999999", "there is no memory at"),
        ("set $zero = 1", "is constant"),
        ("set count = 0x100000000", "does not fit in the 32 bits of `count`"),
        ("set $a0 = count", "`&count` is its address"),
        ("list", "has no line"),
        ("info frames", "write `info registers`"),
    ] {
        let script = format!("\u{feff}# A comment\r\n\r\n{command}\r\n");
        debug(&workdir, "-march=myriscvx32 -mattr=+e a.s", &script)
            .fails(&["<stdin>:3: ", message]);
    }
    workdir.run("run --debug --trace a.s").fails(&["do not go with a debugger"]);
}

#[test]
#[ignore = "needs clang"]
fn ctrl_c_returns_to_the_prompt() {
    let source = "int putchar(int); volatile int n; int main(void) { putchar(10); for (;;) n++; }";
    let workdir = crate::workdir().with("a.c", source);
    let mut command = workdir.command("run --debug -march=tiny16 a.c");
    let mut child = Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    child.0.stdin.take().unwrap().write_all(b"continue\nbacktrace\n").unwrap();
    let mut out = BufReader::new(child.0.stdout.take().unwrap());
    assert!(out.by_ref().lines().any(|line| line.unwrap().is_empty()));
    child.press_ctrl_c();
    let rest = std::io::read_to_string(out).unwrap();
    assert!(rest.starts_with("Interrupted\n") && frames(&rest) == ["main"], "{rest}");
    assert_eq!(child.0.wait().unwrap().code(), Some(0));
}
