//! Frames and variables at the prompt of `--debug`.

use dagsmith_harness::Result;
use dagsmith_tests::check_all;
use dagsmith_tests::debug_script::DebugScript;
use dagsmith_tests::workdir::Workdir;

use super::prompt::{MACHINES, debug};
use super::{UNOPTIMISED, assert_in_order};

const VARIABLES: &str = include_str!("../../../../debug/variables.c");

#[test]
#[ignore = "needs clang"]
fn variables_are_shown_on_every_target() -> Result {
    check_variables(crate::workdir, &[MACHINES, &["-march=mips32el"]].concat())
}

#[test]
#[ignore = "needs clang"]
fn variables_are_shown_on_the_templates() -> Result {
    let workdir = || Workdir::new(crate::TEMPLATES.as_ref());
    check_variables(workdir, &["-march=risc32", "-march=cpu8", "-march=word16"])
}

fn check_variables(workdir: fn() -> Workdir, machines: &[&str]) -> Result {
    let cases = machines.iter().flat_map(|machine| [(machine, UNOPTIMISED), (machine, "-O2")]);
    check_all(cases, |&(machine, level)| {
        let workdir = workdir().with("a.c", VARIABLES);
        let script = DebugScript::of(VARIABLES, level != UNOPTIMISED);
        // On the AVR its eight bytes are not followed across the call.
        let loses_second = *machine == "-march=avr" && level != UNOPTIMISED;
        let script = script.without(|command| loses_second && command == "print second");
        let outcome =
            debug(&workdir, &format!("{machine} {level} a.c"), &script.commands().join("; "));
        script.check(&(outcome.out + &outcome.err))
    })
}

#[test]
#[ignore = "needs clang"]
fn expressions_follow_members_and_pointers_and_can_be_set_and_watched() {
    let workdir = crate::workdir().with("a.c", VARIABLES);
    let commands = "b stop; c; up; info args; info locals; p *packet; p &last.grid[1] - last.grid; \
        p (first + 1) * 2 == 8 && !packet->next; p ratio * first; p *(limits + 2); \
        set last.grid[0][1] = sum - 101; p last.grid; set ratio = 0.25; p ratio; down; frame 2; \
        p result - result; d; watch last.grid[1]; i b";
    let out = debug(&workdir, &format!("-march=tiny16 {UNOPTIMISED} a.c"), commands).quiet();
    let parts = [
        "in arguments (first=3, second=-5000000000, letter=97 'a', packet=0x",
        "first = 3\nsecond = -5000000000\nletter = 97 'a'\npacket = 0x",
        " <last>\nsum = 100\n",
        "*packet = {kind = 5, delta = -9, wide = 1500, colour = BLUE, name = 0x",
        " \"last\", next = 0x0, {whole = ",
        "grid = {{1, 2, 3}, {4, 5, 6}}}\n",
        "- last.grid = 1 (0x1)\n",
        "!packet->next = 1 (0x1)\n",
        "ratio * first = 4.5\n",
        "*(limits + 2) = 30 (0x1e)\n",
        "last.grid = {{1, -1, 3}, {4, 5, 6}}\n",
        "ratio = 0.25\n",
        "in stop (number=1)",
        "in main ()",
        "result - result = 0",
        "watch writes of 6 bytes at ",
    ];
    assert_in_order(&out, &parts, "");
    for (command, message) in [
        ("p packet->size", "has no member `size`"),
        ("p first + nobody", "there is no variable `nobody` here"),
        ("p *first", "not a pointer or an array"),
        ("p first / (sum - 100)", "the divisor is zero"),
        ("p (first", "a `)` is missing"),
        ("set packet->kind = 1", "is not in whole bytes of memory"),
        ("set letter = first * 100", "does not fit in the 8 bits of `letter`"),
        ("up 99", "is the outermost"),
        ("down 2", "frame 0 is the innermost"),
    ] {
        let flags = format!("-march=tiny16 {UNOPTIMISED} a.c");
        debug(&workdir, &flags, &format!("b stop; c; up; {command}")).fails(&[message]);
    }
}

#[test]
#[ignore = "needs clang"]
fn members_of_classes_and_namespaces_are_found() {
    let source = "extern \"C\" __attribute__((noinline)) void stop() { asm volatile(\"\"); }
        namespace a { int n = 1; } namespace b { int n = 2;
          struct Base { int id = 7; static int count; }; int Base::count = 8;
          struct Derived : virtual Base { int own = 9; int get(int &more) { stop(); return more + n; } };
        }
        int main() { b::Derived object; int more = a::n + b::Base::count; return object.get(more); }";
    let workdir = crate::workdir().with("a.cpp", source);
    let commands = "b stop; c; up; p own; p id; p n; p a::n; p Base::count; p more + 1; p *this";
    let flags = format!("-march=myriscvx32 {UNOPTIMISED} -cflag=-fno-rtti a.cpp");
    let parts = [
        "in b::Derived::get (this=0x",
        "own = 9 ",
        "id = 7 ",
        "n = 2 ",
        "a::n = 1 ",
        "count = 8 ",
        "more + 1 = 10 ",
        "*this = {<Base> = {id = 7}, ",
    ];
    assert_in_order(&debug(&workdir, &flags, commands).quiet(), &parts, "");
}
