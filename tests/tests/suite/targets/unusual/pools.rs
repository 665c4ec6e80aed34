//! Literal pools, and their islands.

use std::fmt::Write;

use dagsmith::desc::{Frame, Style, Target};
use dagsmith::sim::{ImageFormat, Layout, disassemble};
use dagsmith_tests::quick_or_full;

use super::cpus::{ahead, behind, slots};
use super::{assemble, assembly, lc3, link, machine, object, status, status_of};

static POOLED: [&Target; 4] = [&ahead::TARGET, &behind::TARGET, &slots::TARGET, &lc3::TARGET];

/// A function of `blocks` blocks that add constants, with branches of every length, jump tables,
/// calls and inline assembly among them; and the low byte of its sum.
fn maze(target: &Target, blocks: usize, seed: u64) -> (String, u8) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let ty = target.hooks.word;
    let copy = if target.name == "lc3" { "add r1, r1, #0" } else { "addi a1, a1, 0" };
    let register = if target.name == "lc3" { "r2" } else { "a2" };
    let mut ir = format!(
        "@sum = global {ty} 0\n@zero = global {ty} 0\ndefine void @nothing() noinline {{ ret void }}\n\
         define {ty} @main() {{\nbr label %b0\n"
    );
    // The blocks run in an order of their own, so that branches go far both ways.
    let mut order: Vec<usize> = (1..blocks).collect();
    for window in order.chunks_mut(1 << rng.usize(0..7)) {
        rng.shuffle(window);
    }
    let mut next = vec![blocks; blocks];
    for (&from, &to) in [0].iter().chain(&order).zip(&order) {
        next[from] = to;
    }
    let mut sum = 0u8;
    for (block, next) in next.into_iter().enumerate() {
        _ = writeln!(ir, "b{block}:");
        for step in 0..rng.usize(0..5) {
            let id = format!("{block}.{step}");
            let number = ty.wrap(
                [rng.i64(..), rng.i64(0..1 << 16), 0x1234_5678 + rng.i64(0..3)][rng.usize(0..3)],
            );
            sum = sum.wrapping_add(number as u8);
            let addend = match rng.u8(0..8) {
                // Assembly has no pool behind it.
                0 if target.name != "behind" => format!(
                    "call {ty} asm sideeffect \"li $0, {number}\", \"={{{register}}},~{{cc}}\"()"
                ),
                _ => format!("add {ty} {number}, 0"),
            };
            _ = writeln!(ir, "%n{id} = {addend}\n%old{id} = load volatile {ty}, ptr @sum");
            _ = writeln!(
                ir,
                "%new{id} = add {ty} %old{id}, %n{id}\nstore volatile {ty} %new{id}, ptr @sum"
            );
        }
        match rng.u8(0..12) {
            0 => ir += "call void @nothing()\n",
            1 => {
                let times = rng.u32(1..400);
                _ = writeln!(
                    ir,
                    "call void asm sideeffect \".rept {times}\\0A{copy}\\0A.endr\", \"~{{cc}}\"()"
                );
            }
            _ => {}
        }
        let other = |rng: &mut fastrand::Rng| format!("label %b{}", rng.usize(1..=blocks));
        _ = writeln!(ir, "%zero{block} = load volatile {ty}, ptr @zero");
        let cases = [0, 0, 1, 1, 1, 6][rng.usize(0..6)];
        let others: String =
            (1..cases).map(|case| format!(" {ty} {case}, {}", other(&mut rng))).collect();
        match cases {
            0 => _ = writeln!(ir, "br label %b{next}"),
            _ => {
                _ = writeln!(
                    ir,
                    "switch {ty} %zero{block}, {} [{ty} 0, label %b{next}{others}]",
                    other(&mut rng)
                )
            }
        }
    }
    (ir + &format!("b{blocks}:\n%all = load volatile {ty}, ptr @sum\nret {ty} %all\n}}\n"), sum)
}

#[test]
fn long_functions_run_and_their_assembly_gives_the_same_code() {
    for target in POOLED {
        for seed in 0..quick_or_full(4, 200) {
            let (ir, sum) = maze(target, [3, 30, 120][seed as usize % 3], seed);
            let objects = [object(target, &ir), assemble(target, &assembly(target, &ir)).unwrap()];
            let [direct, assembled] =
                objects.map(|it| link(target, it, &Layout::default()).unwrap());
            assert_eq!(status_of(target, &direct), sum, "{} {seed}", target.name);
            let bytes = |image: &dagsmith::sim::Image| {
                image.write(&machine(target), ImageFormat::Binary).unwrap()
            };
            assert!(bytes(&direct) == bytes(&assembled), "{} {seed}", target.name);
        }
    }
}

const TWICE: &str = "define void @f(ptr %p) {
    store volatile i32 305419896, ptr %p
    call void @g()
    call void @g()
    ret void
}
declare void @g()";

#[test]
fn a_short_function_has_one_pool_and_no_jump() {
    for (target, is_after) in [(&ahead::TARGET, true), (&behind::TARGET, false)] {
        let text = assembly(target, TWICE);
        assert_eq!(
            (text.matches(".long\tg").count(), text.matches("jmp").count()),
            (1, 0),
            "{text}"
        );
        assert_eq!(text.find(".long\t305419896") > text.find("\nf:"), is_after, "{text}");
    }
}

#[test]
fn a_listing_shows_literals_as_data() {
    for target in [&ahead::TARGET, &behind::TARGET] {
        let listing =
            disassemble(&machine(target), &object(target, TWICE), Style::default()).unwrap();
        assert!(
            listing.contains("12345678    \t<literal>") && !listing.contains("<unknown>"),
            "{listing}"
        );
    }
}

#[test]
fn assembly_has_its_pools_at_ltorg_and_at_the_end() {
    let text = ".globl main\nmain: li a0, 100000\nli a1, 100000\nsub a0, a0, a1\njmp 1f\n.ltorg\n\
                1: .rept 60\naddi a0, a0, 1\n.endr\nli a1, 0x70002\nadd a0, a0, a1\nret\n";
    assert_eq!(status(&ahead::TARGET, assemble(&ahead::TARGET, text).unwrap()), 62);
    let error = assemble(&ahead::TARGET, &text.replace(".ltorg", "")).unwrap_err();
    assert!(error.contains("`ldp` cannot reach") && error.contains(".ltorg"), "{error}");
}

#[test]
fn a_load_from_a_constant_address_is_no_load_from_a_distance() {
    let ir =
        "define i16 @f() {\n%x = load volatile i16, ptr inttoptr (i16 80 to ptr)\nret i16 %x\n}";
    let text = assembly(&lc3::TARGET, ir);
    assert!(text.contains("ldr\t") && text.contains(".short\t40"), "{text}");
}

#[test]
fn a_frame_hook_that_asks_for_a_literal_is_refused() {
    static FRAME: Frame = Frame {
        add_immediate: |code, reg, at| {
            let literal = code.literal(at.offset.into());
            code.emit(&ahead::LDP, &[reg.into(), literal]);
        },
        ..ahead::FRAME
    };
    static WRONG: Target = Target { frame: &FRAME, ..ahead::TARGET };
    let compiler = dagsmith::Compiler::new(&[&WRONG], Default::default()).unwrap();
    let error = compiler.compile(TWICE.to_owned(), &mut ()).map(drop).unwrap_err().to_string();
    assert!(error.contains("a frame hook reads a literal pool"), "{error}");
}
