//! Loops whose counters, offsets and strides wrap keep their number of turns and their addresses.
//!
//! The interpreter says what each loop gives, and drops those that are undefined or too long.

use dagsmith::ir::passes::{Addressing, LoopReducer};
use dagsmith::ir::{Body, Module, interp};
use dagsmith_harness::Result;
use dagsmith_tests::{check_all, quick_or_full};
use fastrand::Rng;

use super::{Runner, main_of_checks, pick, wrap};

const MAX_STEPS: u64 = 2000;
const PREDICATES: &[&str] = &["ne", "ne", "ne", "ne", "ult", "slt", "ule", "sle", "ugt", "sge"];

/// A loop counts its turns in memory, so that the count is no variable that could end it.
const GLOBALS: &str = "@turns = global i16 0\n@bytes = global [1024 x i8] c\"BYTES\"\n";

/// `@loop{number}`, and the call of it that gives `i16 %result`.
struct Loop {
    definition: String,
    call: String,
}

impl Loop {
    fn random(rng: &mut Rng, number: usize, pointer_bits: u32) -> Loop {
        // Half of them have the form in which a pointer takes over the test, if the numbers allow.
        let is_plain = rng.bool();
        let bits = if is_plain || rng.bool() { pointer_bits } else { pick(rng, &[8, 16, 32, 64]) };
        let ty = format!("i{bits}");
        let index = format!("i{pointer_bits}");
        // Scaling drops the top `lost` bits, so a counter may be far from zero with its offset near it.
        let lost = rng.u32(0..5);
        let factor = pick(rng, &[1, 1, 3, -1]) << lost;
        let far = |rng: &mut Rng| if rng.bool() { rng.i128(0..16) << (bits - lost) } else { 0 };
        let start = wrap(far(rng) + pick(rng, &[0, 0, 0, 1, -2, 5]), bits);
        let step = wrap(far(rng) + pick(rng, &[0, 0, 1, 1, -1, 2, -3]), bits);
        let turns = pick(rng, &[1, 2, 3, 4, 4, 8, 16]);
        let limit = wrap(start + turns * step + if rng.u32(..4) == 0 { far(rng) } else { 0 }, bits);

        let first = if is_plain || rng.bool() { start.to_string() } else { "%start".into() };
        let last = if is_plain || rng.bool() { limit.to_string() } else { "%limit".into() };
        let extend = match bits.cmp(&pointer_bits) {
            std::cmp::Ordering::Less => pick(rng, &["sext", "zext"]),
            std::cmp::Ordering::Equal => "bitcast",
            std::cmp::Ordering::Greater => "trunc",
        };
        let (widen, wide) = match extend {
            "bitcast" => (String::new(), "%i"),
            _ => (format!("%wide = {extend} {ty} %i to {index}"), "%wide"),
        };
        let stride = pick(rng, &[1, 2, -4]);
        let leap = wrap(
            rng.i128(1..4) << pick(rng, &[0, pointer_bits / 2, pointer_bits - 3]),
            pointer_bits,
        );
        let read =
            |address| format!("%byte = load i8, ptr {address}\n%item = zext i8 %byte to i16");
        let (variable, work) = match if is_plain { 3 } else { rng.u32(..5) } {
            0 => (
                "%p = phi ptr [%base, %entry], [%p.next, %latch]".into(),
                format!("{}\n%p.next = getelementptr i8, ptr %p, {index} {stride}", read("%p")),
            ),
            1 => (
                format!("%j = phi {index} [7, %entry], [%j.next, %latch]"),
                format!(
                    "%j.next = add {index} %j, {leap}
                     %turned = call {index} @llvm.fshl.{index}({index} %j, {index} %j, {index} 5)
                     %byte = trunc {index} %turned to i8
                     %item = zext i8 %byte to i16"
                ),
            ),
            2 => (
                String::new(),
                format!(
                    "%product = mul {ty} %i, %limit
                     %term = add {ty} %product, %start
                     %turned = call {ty} @llvm.fshl.{ty}({ty} %term, {ty} %term, {ty} 5)
                     %item = {} {ty} %turned to i16",
                    ["zext", "bitcast", "trunc", "trunc"][bits.ilog2() as usize - 3]
                ),
            ),
            _ => (
                String::new(),
                format!(
                    "{widen}
                     %offset = mul {index} {wide}, {factor}
                     %p = getelementptr {} i8, ptr %base, {index} %offset
                     {}",
                    pick(rng, &["", "inbounds", "inbounds"]),
                    read("%p")
                ),
            ),
        };
        let leave = if rng.u32(..3) == 0 { "i1 %is_tired, label %end," } else { "" };
        let definition = format!(
            "define i16 @loop{number}(ptr %base, {ty} %start, {ty} %limit) noinline {{
             entry: store i16 0, ptr @turns
               br label %header
             header: %i = phi {ty} [{first}, %entry], [%next, %latch]
               %sum = phi i16 [0, %entry], [%more, %latch]
               {variable}
               {work}
               %turns = load i16, ptr @turns
               %turn = add i16 %turns, 1
               store i16 %turn, ptr @turns
               %scaled = mul i16 %sum, 31
               %mixed = xor i16 %item, %turn
               %more = add i16 %scaled, %mixed
               %is_tired = icmp eq i16 %turn, 20
               br {leave} label %latch
             latch: %next = add {flags} {ty} %i, {step}
               %goes_on = icmp {predicate} {ty} {tested}, {last}
               br i1 %goes_on, label %header, label %end
             end: ret i16 %more
             }}\n",
            flags = if is_plain { "" } else { pick(rng, &["", "", "nsw", "nuw"]) },
            predicate = if is_plain { "ne" } else { pick(rng, PREDICATES) },
            tested = pick(rng, &["%next", "%next", "%i"]),
        );
        let call = format!(
            "%base = getelementptr i8, ptr @bytes, i16 512
             %result = call i16 @loop{number}(ptr %base, {ty} {start}, {ty} {limit})"
        );
        Loop { definition, call }
    }

    /// A program that prints the loop's result.
    fn alone(&self, pointer_bits: u32) -> Module {
        let Loop { definition, call } = self;
        let text = format!(
            "target datalayout = \"e-p:{pointer_bits}:{pointer_bits}\"
             {}{definition}
             declare i16 @putchar(i16)
             define i32 @main() {{
               {call}
               %high = lshr i16 %result, 8
               call i16 @putchar(i16 %result)
               call i16 @putchar(i16 %high)
               ret i32 0
             }}",
            globals()
        );
        Module::read(text.clone()).unwrap_or_else(|error| panic!("{error}\n{text}"))
    }
}

fn globals() -> String {
    let mut rng = Rng::with_seed(0);
    GLOBALS.replace("BYTES", &(0..1024).map(|_| rng.alphanumeric()).collect::<String>())
}

fn result_of(module: &Module) -> Option<i16> {
    let output = interp::run(module, MAX_STEPS).ok()?.output;
    Some(i16::from_le_bytes(output.try_into().ok()?))
}

/// The next loop that is defined and ends, alone in its module, and its result.
fn defined_loop(rng: &mut Rng, number: usize, pointer_bits: u32) -> (Loop, Module, i16) {
    loop {
        let candidate = Loop::random(rng, number, pointer_bits);
        let module = candidate.alone(pointer_bits);
        module.verify().unwrap_or_else(|error| panic!("{error}\n{}", candidate.definition));
        if let Some(result) = result_of(&module) {
            return (candidate, module, result);
        }
    }
}

#[test]
fn strength_reduction_changes_no_result() {
    let count = quick_or_full(1500, 100_000);
    let mut changed = 0;
    for seed in 0..count {
        let mut rng = Rng::with_seed(seed);
        let pointer_bits = pick(&mut rng, &[16, 32, 64]);
        let (original, mut module, expected) = defined_loop(&mut rng, 0, pointer_bits);
        let mut body = Body::new();
        module.read_body(module.find("loop0").unwrap(), &mut body).unwrap();
        let addressing = Addressing { scaled_index: rng.bool() };
        changed += u64::from(LoopReducer::default().run(&module, &mut body, addressing) > 0);
        let reduced = module.print_body(&body);
        module.set_body(body);
        let Loop { definition, call } = original;
        assert_eq!(
            result_of(&module),
            Some(expected),
            "seed {seed}\n{definition}{call}\n{reduced}"
        );
    }
    assert!(changed > count / 5, "only {changed} loops were changed");
}

#[test]
#[ignore = "needs the cross gcc, picolibc and qemu-user"]
fn compiled_loops_give_what_the_interpreter_does() -> Result {
    const COUNT: usize = 60;
    let seeds = quick_or_full(0..3, 0..50);
    check_all(seeds.flat_map(|seed| Runner::ALL.map(|runner| (runner, seed))), |&(runner, seed)| {
        let mut rng = Rng::with_seed(seed);
        let mut text = globals() + &main_of_checks(COUNT);
        for number in 1..=COUNT {
            let (Loop { definition, call }, _, expected) =
                defined_loop(&mut rng, number, runner.pointer_bits());
            text += &format!(
                "{definition}
                 define i1 @check{number}() {{
                   {call}
                   %holds = icmp eq i16 %result, {expected}
                   ret i1 %holds
                 }}\n"
            );
        }
        runner.run(&text, "-O2")
    })
}
