//! Debugging on a board: interrupts, control registers, ROM and input.

use dagsmith_tests::workdir::Workdir;

use super::gdb::session;
use super::prompt::{debug, frames};
use super::{assembly, assert_in_order};

const FLAGS: &str = "-march=myriscvx32 -board=board.toml a.s";

/// The timer interrupts once, right before `second`, because of the store that precedes that.
const TIMED: &str = "lla t0, handler; csrw mtvec, t0
    li s0, 0x02004000; li s1, -1; sw s1, 4(s0); sw zero, 0(s0)
    li t0, 0x80; csrw mie, t0; csrsi mstatus, 8
    sw zero, 4(s0)
    second: addi a0, a0, 1
    third: sb a0, -8(zero)
    handler: sw s1, 4(s0); addi a0, a0, 10; mret";

/// Sleeps until the UART has a byte, and exits with that.
const LISTENER: &str = "li s0, 0x10000000; li t0, 1; sb t0, 1(s0); li t0, 0x800; csrw mie, t0
    wfi; lbu a0, 0(s0); sb a0, -8(zero)";

fn on_board(body: &str) -> Workdir {
    assembly(body).with("board.toml", include_str!("../../../../../docs/examples/board.toml"))
}

#[test]
fn the_prompt_follows_an_interrupt() {
    let workdir = on_board(TIMED);
    let commands = "b second; c; stepi; bt; p $mcause; set $mscratch = 7; info control; c";
    let outcome = debug(&workdir, FLAGS, commands);
    assert_eq!(frames(&outcome.out), ["handler", "second"], "{}", outcome.out);
    let parts = ["which was interrupted", "(0x80000007)\n", "mscratch       0x7\n", "status 11\n"];
    assert_in_order(&outcome.out, &parts, "");
    let out = debug(&workdir, FLAGS, "b second; c; nexti; p $a0").quiet();
    assert_in_order(&out, &["<third>", "$a0 = 11 "], "");
    debug(&workdir, FLAGS, "set $mhartid = 1").fails(&["is read-only"]);
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn gdb_steps_over_an_interrupt_unless_its_handler_has_a_breakpoint() {
    let workdir = on_board(TIMED);
    let out = session(&workdir, FLAGS, "b *second; c; stepi; p $a0; c");
    assert_in_order(&out, &["in third", "$1 = 11\n", "exited with code 013]"], "");
    let commands = "b *handler; c; p/x $mcause; info symbol $mepc; set $mepc += 4; c";
    let parts = ["$1 = 0x80000007\n", "second in section", "exited with code 012]"];
    assert_in_order(&session(&workdir, FLAGS, commands), &parts, "");
}

#[test]
fn the_prompt_gives_input_and_watches_a_device() {
    let outcome = debug(&on_board(LISTENER), FLAGS, "rwatch *0x10000000 1; c; input A; c; c");
    assert_in_order(&outcome.out, &["waits for `input`", "0x10000000 = 65 (0x41); read by"], "");
    assert_eq!(outcome.status, Some(65));
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn gdb_gives_input() {
    let out = session(&on_board(LISTENER), FLAGS, "c; monitor input A; c");
    assert_in_order(&out, &["SIGTTIN", "exited with code 0101]"], "");
}
