//! Accumulator machines get all that the compiler needs from their real instructions.

use dagsmith_tests::workdir::Workdir;
use dagsmith_tests::{fixture, quick_or_full};
use rayon::prelude::*;

const CPUS: [&str; 3] = ["cpu8", "paged", "paired"];

/// With these gone, the template takes the substitutes that the other two do not.
const LESSER: [&str; 3] = [
    "cpu8 -disable-insts=or,sub,sbc,shl,shr,rol,ror,bz,bnz,bn,bnn",
    "cpu8 -disable-insts=and,inc,inx,bnc,bz,bn",
    "paged -disable-insts=ldy,cmp,lsr",
];

fn workdir() -> Workdir {
    Workdir::new(crate::TEMPLATES.as_ref())
}

#[test]
fn each_passes_the_check() {
    [CPUS, LESSER].concat().par_iter().for_each(|machine| {
        let programs = quick_or_full(6, 1000);
        let report = workdir().run(&format!("check-target {machine} -programs={programs}")).quiet();
        assert!(report.ends_with(" passes\n"), "{machine}\n{report}");
    });
}

/// The calls go deeper than a hardware stack, the frame is larger than an index, and some globals are
/// called like registers.
const PROGRAM: &str = r#"
#include <stdio.h>
volatile int a = 1000, x = 700;
volatile long long s = -123456789012345;
__attribute__((noinline)) static int depth(int n) { volatile int kept = n; return n ? depth(n - 1) + (kept & 3) : 0; }
__attribute__((noinline)) static long long wide(long long by) {
    volatile char far[700];
    volatile long long near = by;
    far[x - 1] = 5, far[300] = 7;
    return (near + s) * far[699] + far[300];
}
static int twice(int n) { return 2 * n; }
int (*volatile pointer)(int) = twice;
int main(void) {
    printf("%d %lld %d\n", depth(a), wide(1LL << 40), pointer(x) + 1);
    switch (x - 697) {
    case 0: puts("zero"); break;
    case 1: puts("one"); break;
    case 2: putchar('2'); break;
    case 3: puts("three"), putchar('3'); break;
    case 4: return 4;
    case 5: return 9;
    }
}
"#;
const OUTPUT: &str = "1500 -611786386922838 1401\nthree\n3";

#[test]
#[ignore = "needs clang-22"]
fn c_runs_at_every_level_and_through_assembly() {
    let jumps = std::fs::read(fixture("c/libc/jumps.c")).unwrap();
    CPUS.par_iter().for_each(|cpu| {
        let workdir = workdir().with("a.c", PROGRAM).with("jumps.c", &jumps);
        for level in ["-O0", "-O3"] {
            assert_eq!(
                workdir.run(&format!("run -march={cpu} {level} a.c")).quiet(),
                OUTPUT,
                "{cpu}"
            );
        }
        workdir.run(&format!("cc --target={cpu} -O2 -S a.c -o a.s")).quiet();
        assert_eq!(workdir.run(&format!("run -march={cpu} a.s")).quiet(), OUTPUT, "{cpu}");
        workdir.run(&format!("run -march={cpu} jumps.c")).quiet();
    });
}

/// The instructions that `cpu` has for `body`, a function of `ptr %p`, `ptr %q` and `i16 %n`.
fn code(cpu: &str, body: &str) -> String {
    let text = format!("define void @f(ptr %p, ptr %q, i16 %n) {{\n{body}\nret void\n}}");
    let assembly = workdir().with("a.ll", text).run(&format!("-march={cpu} a.ll -o -")).quiet();
    let lines = assembly
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('.') && !line.contains(':'));
    let lines: Vec<_> =
        lines.filter(|line| !line.is_empty()).map(|line| line.replace('\t', " ")).collect();
    lines.join("; ")
}

#[test]
fn a_byte_stays_in_the_accumulator() {
    let body = "%x = load i8, ptr %p\n%y = add i8 %x, 5\nstore i8 %y, ptr %q";
    assert_eq!(code("paged", body), "ldy #0; lda (204),y; clc; adc #5; sta (206),y; rts");
}

#[test]
fn the_carry_runs_through_a_long_sum() {
    let body =
        "%x = load i32, ptr %p\n%y = load i32, ptr %q\n%z = sub i32 %x, %y\nstore i32 %z, ptr %p";
    let code = code("paged", body);
    assert_eq!((code.matches("sec").count(), code.matches("sbc").count()), (1, 4), "{code}");
}

#[test]
fn a_branch_reads_the_flags_that_a_load_leaves() {
    let body = "%x = load i8, ptr %p\n%c = icmp eq i8 %x, 0\nbr i1 %c, label %yes, label %no\n\
                yes:\nstore i8 1, ptr %q\nbr label %no\nno:";
    let code = code("cpu8", body);
    assert!(code.starts_with("ldx #0; ld [12], x; b"), "{code}");
}

#[test]
fn a_volatile_load_keeps_both_of_its_bytes() {
    let body =
        |how| format!("%x = load {how} i16, ptr %p\n%y = trunc i16 %x to i8\nstore i8 %y, ptr %q");
    let loads = |how| code("paged", &body(how)).matches("(204),y").count();
    assert_eq!((loads(""), loads("volatile")), (1, 2));
}

#[test]
fn inline_assembly_gets_the_address_of_a_pair() {
    let body = r#"call void asm sideeffect "lda $0+1", "r"(i16 %n)"#;
    assert_eq!(code("paged", body), ";APP; lda 208+1; ;NO_APP; rts");
}

#[test]
fn a_symbol_is_in_page_zero_only_if_nothing_else_takes_it() {
    let workdir = workdir().with(
        "a.s",
        "lda 5\nlda 0x105\nlda far\nlda (5),y\nlda (5)+1,y\nlda #5\nasl a\nasl 5\ninc near\n",
    );
    workdir.run("as -march=paged a.s -o a.o").quiet();
    let bytes = [
        &[0xa5, 5][..],
        &[0xad, 5, 1],
        &[0xad, 0, 0],
        &[0xb1, 5],
        &[0xb9, 6, 0],
        &[0xa9, 5],
        &[0x0a],
        &[0x06, 5],
        &[0xe6, 0],
    ]
    .concat();
    let object = std::fs::read(workdir.path("a.o")).unwrap();
    assert!(object.windows(bytes.len()).any(|window| window == bytes));
}

#[test]
fn what_a_cpu_lacks_is_named() {
    for (missing, named) in [
        ("adc", "adds a cell and the carry"),
        ("ldx", "through a pointer"),
        ("pop", "pulls a byte of the return address"),
        ("ret", "no instruction returns"),
        ("and,or", "two of `and`, `or` and `xor`"),
        ("bz,bnz,bc,bnc", "branches on the carry"),
    ] {
        let words = format!("-march=cpu8 -disable-insts={missing} a.ll");
        workdir().with("a.ll", "").run(&words).fails(&["cannot be an accumulator machine", named]);
    }
    workdir().run("hardware-tests -march=cpu8 -o tests").fails(&["accumulator machine"]);
    workdir()
        .with("a.ll", "")
        .run("-march=paged -mattr=+reserve-y a.ll")
        .fails(&["`y` cannot be reserved"]);
    let operand = "define void @f(i8 %x) {\ncall void asm \"shl\", \"{a}\"(i8 %x)\nret void\n}";
    workdir().with("a.ll", operand).run("-march=cpu8 a.ll").fails(&["`a` cannot hold a value"]);
    let handler = "define void @f() \"interrupt\" {\nret void\n}";
    workdir().with("a.ll", handler).run("-march=cpu8 a.ll").fails(&["interrupt"]);
}

const CALLS: &str = "
define i16 @inner(i16 %x) noinline {\nstore volatile i16 %x, ptr inttoptr (i16 128 to ptr)\nret i16 %x\n}
define i16 @outer(i16 %x) noinline {\n%y = call i16 @inner(i16 %x)\n%z = add i16 %y, 1\nret i16 %z\n}
define i16 @main() {\n%y = call i16 @outer(i16 4660)\n%z = sub i16 %y, 4661\nret i16 %z\n}";

#[test]
fn nothing_is_linked_over_page_zero_or_the_hardware_stack() {
    let workdir = workdir().with("a.ll", CALLS);
    workdir.run("run -march=cpu8 a.ll").quiet();
    workdir
        .run("run -march=cpu8 a.ll -text=0x1c0")
        .fails(&[".text", "overlaps the hardware stack"]);
    workdir.run("run -march=cpu8 a.ll -text=0x20").fails(&["overlaps the compiler's cells"]);
}

#[test]
fn machine_ir_reads_back_before_and_after_the_lowering() {
    let workdir = workdir().with("a.ll", CALLS);
    let whole = workdir.run("-march=cpu8 a.ll -o -").quiet();
    for pass in ["greedy", "lower-accumulator"] {
        workdir.run(&format!("-march=cpu8 a.ll -stop-after={pass} -o a.mir")).quiet();
        let resumed = workdir.run(&format!("-march=cpu8 a.mir -start-after={pass} -o -")).quiet();
        let code =
            |text: &str| text.lines().filter(|line| !line.contains(".file")).collect::<String>();
        assert_eq!(code(&resumed), code(&whole), "{pass}");
    }
}

#[test]
fn the_debugger_follows_calls_and_shows_pairs() {
    for cpu in CPUS {
        let workdir = workdir().with("a.ll", CALLS);
        let commands = "break inner\ncontinue\nbacktrace\ninfo registers\nfinish\nbacktrace\n";
        let mut command = workdir.tool(crate::TEMPLATES);
        command.args(["run", &format!("-march={cpu}"), "--debug", "a.ll"]);
        let out = dagsmith_tests::workdir::Outcome::of(&mut command, commands).out;
        let shows = |start: &str, word: &str| {
            out.lines().filter(|line| line.contains(start) && line.contains(word)).count()
        };
        assert_eq!(
            [shows("#0", "inner"), shows("#1", "outer"), shows("#2", "<main")],
            [1; 3],
            "{out}"
        );
        assert_eq!(
            [shows("#0", "outer"), shows("z0 ", "0x1234"), shows("zlink", "")],
            [1, 1, 0],
            "{out}"
        );
    }
}
