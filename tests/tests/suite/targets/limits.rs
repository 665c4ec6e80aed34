//! A description that dagsmith cannot serve is an error that names the trait.

use dagsmith::desc::accumulator::{self, Accumulator};
use dagsmith::desc::cc::Convention;
use dagsmith::desc::lowering::intrinsic_id;
use dagsmith::desc::memories::{Memories, Memory};
use dagsmith::desc::pipeline::Pipeline;
use dagsmith::desc::{Abi, ByteOrder, Extension, Frame, Hooks, Machine, Reg, RegInfo, Target, Ty};
use dagsmith::tiny16::TINY16;

use super::eight_bit::odd8::ODD8;

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn changed(mut target: Target, change: impl FnOnce(&mut Target)) -> &'static Target {
    change(&mut target);
    leak(target)
}

fn of_units(bits: u8) -> &'static Memories {
    leak(Memories { data: Memory::new("memory").of_units(bits), ..Memories::SHARED })
}

fn with_abi(target: &mut Target, names: &'static [&'static str], stack_align: u32) {
    let c = leak(Convention { stack_align, ..*target.abis[0].c });
    target.abis = leak([Abi { names, c, ..target.abis[0] }]);
}

/// Two names whose ids have the same low byte.
fn colliding_intrinsics() -> &'static [&'static str] {
    let low_byte = |name: &str| intrinsic_id(name) as u8;
    let mut names = (0..).map(|number| format!("llvm.odd8.other{number}"));
    let other = names.find(|name| low_byte(name) == low_byte("llvm.odd8.one")).unwrap();
    leak(["llvm.odd8.one", &*other.leak()])
}

#[test]
fn each_limit_is_named() {
    static ACCUMULATOR: Target = Target {
        extensions: &[&accumulator::EXTENSION],
        hooks: Hooks { accumulator: Some(&Accumulator::new(Reg(0))), ..accumulator::HOOKS },
        ..accumulator::TARGET
    };
    type Change = fn(&mut Target);
    #[rustfmt::skip]
    let rows: &[(&Target, Change, &str)] = &[
        (&TINY16, |it| it.hooks.word = Ty::int(1),       "its word is i1, and must have 8, 16, 32 or 64 bits"),
        (&TINY16, |it| it.hooks.word = Ty::int(24),      "its word is i24"),
        (&TINY16, |it| it.hooks.word = Ty::i128,         "its word is i128"),
        (&TINY16, |it| it.hooks.word = Ty::f32,          "its word is f32"),
        (&TINY16, |it| it.hooks.word = Ty::word,         "its word is word"),
        (&TINY16, |it| it.hooks.pointer = Ty::int(24),   "its pointer is i24"),
        (&ODD8,   |it| it.hooks.pointer = Ty::i32,       "more than two words of i8"),
        (&ODD8,   |it| it.hooks.pointer = Ty::word,      "pointers of 16 bits, but its `pointer` is i8"),
        (&TINY16, |it| it.classes = &it.classes[2..],    "no register class of tiny16 holds its word"),
        (&TINY16, |it| (it.hooks.pointer, it.data_layout) = (Ty::i32, "e-p:32:16"), "holds a pointer"),
        (&TINY16, |it| it.data_layout = "e-p:32:32",     "pointers of 32 bits, but its `pointer` is i16"),
        (&TINY16, |it| it.data_layout = "e-p:sixteen",   "`p:sixteen` is not valid in a data layout"),
        (&TINY16, |it| it.data_layout = "E-p:16:16",     "different byte orders"),
        (&TINY16, |it| it.hooks.byte_order = ByteOrder::Big, "different byte orders"),
        (&TINY16, |it| it.registers = Vec::from_iter((0..129).map(|_| RegInfo { ..it.registers[0] })).leak(),
            "at most 128"),
        (&TINY16, |it| it.registers = &it.registers[..4], "the class GPR has a register that is not in"),
        (&TINY16, |it| it.cpus = &[],                    "it has no CPU"),
        (&TINY16, |it| it.abis = &[],                    "it has no ABI"),
        (&TINY16, |it| with_abi(it, &[], 2),             "has no name"),
        (&TINY16, |it| with_abi(it, &["abi"], 0),        "`stack_align` of the convention C is no power of two"),
        (&TINY16, |it| it.hooks.function_align = |_| 3,  "`function_align` of tiny16 is no power of two"),
        (&TINY16, |it| it.frame = leak(Frame { frame_pointer: it.frame.stack_pointer, ..*it.frame }),
            "its frame pointer is the stack pointer"),
        (&TINY16, |it| it.frame = leak(Frame { base_pointer: it.frame.stack_pointer, ..*it.frame }),
            "its base pointer is the stack pointer"),
        (&TINY16, |it| it.frame = leak(Frame { stack_pointer: Reg(100), ..*it.frame }),
            "its stack pointer is not in `registers`"),
        (&TINY16, |it| it.hooks.memories = of_units(4),  "words of 16, 32 or 64 bits"),
        (&TINY16, |it| it.hooks.memories = of_units(24), "words of 16, 32 or 64 bits"),
        (&ODD8,   |it| it.hooks.memories = of_units(16), "must fit a register"),
        (&ACCUMULATOR, |it| it.hooks.memories = of_units(16), "one memory of bytes"),
        (&ACCUMULATOR, |it| it.hooks.pipeline = Some(leak(Pipeline::new(|_| {}))), "cannot have a `pipeline`"),
        (&ODD8,   |it| {
            let added = leak(Extension { intrinsics: colliding_intrinsics(), ..Extension::EMPTY });
            it.extensions = leak([it.extensions[0], added]);
        }, "have one id once that is cut to i8"),
    ];
    for &(target, change, complaint) in rows {
        let error = Machine::new(changed(*target, change), Default::default()).err();
        assert!(error.as_ref().is_some_and(|it| it.contains(complaint)), "{complaint}: {error:?}");
    }
}
