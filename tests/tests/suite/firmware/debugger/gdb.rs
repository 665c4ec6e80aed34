//! Sessions with gdb itself.

use std::io::Read;
use std::process::{Command, Stdio};

use dagsmith_tests::workdir::{Outcome, Workdir};

use super::protocol::serve;
use super::{ENDLESS, Running, SUM, UNOPTIMISED, assembly, assert_in_order};

const MACHINES: &[&str] = &[
    "-march=myriscvx32",
    "-march=myriscvx32 -mattr=+e,+c",
    "-march=myriscvx64 -mattr=+m,+d,+c,+relax -code-model=medium -text=0x80000000",
    "-march=aarch64",
    "-march=x86-64",
    "-march=mips32",
];

/// gdb with `commands`, which have `; ` between them.
fn gdb(workdir: &Workdir, remote: &str, commands: &str) -> Command {
    let mut gdb = workdir.tool("gdb-multiarch");
    gdb.args(["-nx", "-batch", "-ex", &format!("target remote {remote}")]);
    gdb.args(commands.split("; ").flat_map(|command| ["-ex", command]));
    gdb
}

/// What gdb prints in a session over a pipe.
pub(super) fn session(workdir: &Workdir, flags: &str, commands: &str) -> String {
    let remote = format!("| \"$SERVER\" run --gdb - {flags}");
    let mut gdb = gdb(workdir, &remote, commands);
    let outcome = Outcome::of(gdb.env("SERVER", workdir.command("").get_program()), "");
    let is_warning = |line: &&str| line.contains("warning") && !line.contains("File transfers");
    assert_eq!(outcome.err.lines().find(is_warning), None, "{flags}");
    outcome.out + &outcome.err
}

#[test]
#[ignore = "needs clang and gdb-multiarch"]
fn gdb_breaks_steps_and_watches_on_every_target_that_it_knows() {
    let workdir = crate::workdir().with("sum.c", SUM);
    let commands = "break add; continue; backtrace; next; finish; delete; \
        watch *(int *)&total; continue; delete; rwatch *((int *)&table + 3); continue; delete; \
        hbreak sum.c:21; continue; x/4dw &table; step; \
        call ((void (*)(int))add)(-100); print (int)total; set var *(int *)&total = 3; continue";
    for machine in MACHINES {
        let parts = [
            "Breakpoint 1, add (",
            "#1 ",
            " in main () at sum.c:19\n",
            "7\t  return total;\n",
            "Value returned is $1 = 10\n",
            "Old value = 10\nNew value = 30\n",
            "Value = 40\n",
            "21\t  total += factorial(4);\n",
            "\t10\t20\t30\t40\n",
            "11\t  int result = 1;\n",
            "$2 = 0\n",
            "exited with code 033]",
            "!",
        ];
        let out = session(&workdir, &format!("{machine} {UNOPTIMISED} sum.c"), commands);
        assert_in_order(&out, &parts, machine);
    }
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn a_watchpoint_stops_right_after_its_instruction() {
    for (target, body) in [
        ("myriscvx32", "lla a0, cell; li a1, 1; sb a1, 1(a0); one: sb a1, 2(a0); two: nop"),
        (
            "aarch64",
            "adr x0, cell\nmov w1, #1\nstrb w1, [x0, #1]\none: strb w1, [x0, #2]\ntwo: nop",
        ),
        ("x86-64", "movb $1, cell+1(%rip); one: movb $1, cell+2(%rip); two: nop"),
    ] {
        let workdir = assembly(&format!("{body}\nnop\n.data\ncell: .long 0"));
        let commands = "watch *(int *)&cell; continue; info symbol $pc; continue; info symbol $pc";
        let out = session(&workdir, &format!("-march={target} a.s"), commands);
        let parts =
            ["New value = 256\n", "\none in section", "New value = 65792\n", "\ntwo in section"];
        assert_in_order(&out, &parts, target);
    }
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn floats_vectors_and_flags_are_where_the_cpu_has_them() {
    for (machine, body, commands, parts) in [
        (
            "myriscvx32 -mattr=+f",
            "fadd.s fa1, fa0, fa0",
            "set $fa0 = 1.25; stepi; print $fa1; print sizeof $fa1",
            ["$1 = 2.5\n", "$2 = 4\n"],
        ),
        (
            "myriscvx32 -mattr=+d",
            "fadd.d fa1, fa0, fa0",
            "set $fa0.double = 1.25; stepi; print $fa1.double; print sizeof $pc",
            ["$1 = 2.5\n", "$2 = 4\n"],
        ),
        (
            "aarch64",
            "cmp x0, x0\ncset x1, mi\nfadd d1, d0, d0",
            "stepi; print/x $cpsr; set $cpsr = 1u << 31; set $v0.v2_double[0] = 1.25; stepi 2; \
                print $d1.f + $x1",
            ["$1 = 0x60000000\n", "$2 = 3.5\n"],
        ),
        (
            "x86-64",
            "cmpq $1, %rax; sete %bl; addsd %xmm0, %xmm0",
            "stepi; print/x $eflags; set $eflags = 0x40; set $xmm0.v2_double[0] = 1.25; stepi 2; \
                print $xmm0.v2_double[0] + $rbx",
            ["$1 = 0x81\n", "$2 = 3.5\n"],
        ),
    ] {
        let workdir = assembly(&format!("{body}\nnop"));
        let out = session(&workdir, &format!("-march={machine} a.s"), commands);
        assert_in_order(&out, &parts, machine);
    }
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn faults_are_signals_that_end_the_program_if_they_are_passed() {
    for (body, signal, message) in [
        ("lw a0, 4(zero)", "SIGSEGV", "a read of 0x4"),
        ("jr zero", "SIGSEGV", "a jump to 0x0"),
        ("auipc a0, 0; lw a0, 1(a0)", "SIGBUS", "a misaligned access"),
        (".word -1", "SIGILL", "no instruction"),
        ("j _start", "SIGXCPU", "still running after 50000"),
    ] {
        let out = session(&assembly(body), "-march=myriscvx32 -max-steps=50000 a.s", "c; c");
        let parts = ["received signal", signal, "terminated with signal", signal, message];
        assert_in_order(&out, &parts, body);
    }
    let workdir = assembly("lw a0, 4(zero); li a0, 5; sb a0, -8(zero)");
    let out = session(&workdir, "-march=myriscvx32 a.s", "c; set $pc += 4; signal 0");
    assert_in_order(&out, &["SIGSEGV", "exited with code 05]"], "");
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn a_program_goes_on_after_a_debug_trap_and_not_after_a_trap() {
    let ir = "define i32 @main() {
        call void @llvm.debugtrap()
        call void @llvm.trap()
        unreachable
    }";
    let workdir = crate::workdir().with("a.ll", ir);
    for machine in MACHINES {
        let out = session(&workdir, &format!("{machine} a.ll"), "c; c; c");
        assert_in_order(&out, &["SIGTRAP", "in main", "SIGILL", "terminated"], machine);
    }
}

#[test]
#[ignore = "needs clang and gdb-multiarch"]
fn gdb_takes_an_executable_of_its_own_over_a_socket() {
    let workdir = crate::workdir().with("sum.c", SUM);
    workdir.run(&format!("link -march=myriscvx64 -cflag=-g {UNOPTIMISED} sum.c")).quiet();
    let (mut server, address) = serve(&workdir, "a.out");
    let commands = "load; break 22; continue; continue";
    let out = Outcome::of(gdb(&workdir, &address, commands).arg("a.out"), "").quiet();
    assert_in_order(&out, &["Start address", "22\t  return total;", "exited with code 0174]"], "");
    assert_eq!(std::io::read_to_string(server.0.stdout.take().unwrap()).unwrap(), "!");
    assert_eq!(server.0.wait().unwrap().code(), Some(124));
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn ctrl_c_in_gdb_stops_the_program() {
    let workdir = assembly(ENDLESS);
    let (mut server, address) = serve(&workdir, "-march=myriscvx64 a.s");
    let mut command = gdb(&workdir, &address, "continue; print $a0 > 0; kill");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut gdb = Running(command.spawn().unwrap());
    server.0.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    gdb.press_ctrl_c();
    let out = std::io::read_to_string(gdb.0.stdout.take().unwrap()).unwrap();
    assert_in_order(&out, &["received signal SIGINT", "in again", "$1 = 1\n", "killed]"], "");
    assert_eq!(server.0.wait().unwrap().code(), Some(0));
}
