//! Compiled code does on the simulator what its IR does in the interpreter.

use dagsmith_codegen::Compiler;
use dagsmith_desc::{ByteOrder, OptLevel, Ty};
use dagsmith_emit::FileType;
use dagsmith_ir::{DataLayout, Module, interp};
use dagsmith_sim::{Input, Layout, Simulator};

use crate::random::{Abilities, Program};
use crate::subject::{Subject, Variant};
use crate::{Progress, Section};

macro_rules! suite {
    ($($name:literal)+) => { &[$(($name, include_str!(concat!("../suite/", $name, ".ll")))),+] };
}

/// From the simplest on, so that the first failure says most.
const SUITE: &[(&str, &str)] = suite!(
    "01-return" "02-call" "03-string" "04-recursion" "05-arguments" "06-structs" "07-pointers" "08-switch" "09-decimal" "10-frames"
);

pub(crate) const LEVELS: [OptLevel; 2] = [OptLevel::O2, OptLevel::O0];
const STEP_LIMIT: u64 = 20_000_000;
/// Random programs stop after this many failures, since each takes time to shrink.
const MAX_FAILURES: usize = 3;

/// What a program did.
#[derive(PartialEq, Eq)]
pub(crate) struct Behaviour {
    pub status: u8,
    output: Vec<u8>,
}

impl std::fmt::Display for Behaviour {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "status {} and output \"{}\"", self.status, self.output.escape_ascii())
    }
}

pub(crate) fn check_built_in(
    subject: &Subject,
    section: &mut Section,
    progress: &mut dyn Progress,
) {
    progress.begin(section.title, SUITE.len());
    for &(name, text) in SUITE {
        let failure = subject
            .variants
            .iter()
            .flat_map(|variant| LEVELS.map(|level| (variant, level)))
            .find_map(|(variant, level)| {
                let text = with_own_int(variant, text.to_owned());
                let expected = interpret(variant, &text);
                let got = simulate(variant, level, &text);
                (got.as_ref() != Ok(&expected)).then_some((variant, level, text, expected, got))
            });
        if let Some((variant, level, text, expected, got)) = failure {
            let got = got.map_or_else(|error| error, |got| format!("got {got}"));
            let evidence = format!("expected {expected}\n{got}\n\n{text}");
            section.fail(
                format!("{name} goes wrong at -{level:?}"),
                evidence,
                advice(variant, level),
            );
            section.blocks_programs = true;
            return;
        }
        section.checked += 1;
        progress.step();
    }
}

pub(crate) fn check_random(subject: &Subject, section: &mut Section, progress: &mut dyn Progress) {
    let settings = subject.settings;
    progress
        .begin(section.title, (settings.programs as usize).saturating_mul(subject.variants.len()));
    for seed in (0..settings.programs).map(|index| settings.seed.wrapping_add(index)) {
        for variant in &subject.variants {
            let abilities = Abilities {
                float: variant.machine.is_legal(Ty::f32),
                double: variant.machine.is_legal(Ty::f64),
            };
            let program = Program::new(seed, abilities);
            let level = LEVELS[usize::from(seed % 4 == 3)];
            let fails = |program: &Program| {
                let text = with_own_int(variant, program.text());
                simulate(variant, level, &text) != Ok(interpret(variant, &text))
            };
            if fails(&program) {
                let small = program.shrink(
                    |program| values(variant, program, &interpret(variant, &program.text())),
                    fails,
                );
                let summary = format!("the program of seed {seed} goes wrong at -{level:?}");
                section.fail(summary, explain(variant, level, &small), advice(variant, level));
            }
            section.checked += 1;
            progress.step();
        }
        if section.faults.len() >= MAX_FAILURES {
            return;
        }
    }
}

/// The programs take `int` for 32 bits. Where a word is a byte, it has 16, and need not be in the
/// same registers, so `main` and `putchar` are reached through functions that convert.
fn with_own_int(variant: &Variant, text: String) -> String {
    if variant.machine.word() != Ty::i8 {
        return text;
    }
    let putchar = "declare i16 @putchar(i16)
define internal i32 @putchar32(i32 %wide) {
  %character = trunc i32 %wide to i16
  call i16 @putchar(i16 %character)
  ret i32 %wide
}";
    let text = text.replace("@main", "@main32").replace("@putchar", "@putchar32");
    let text = text.replace("declare i32 @putchar32(i32)", putchar);
    format!(
        "{text}
define i16 @main() {{
  %wide = call i32 @main32()
  %status = trunc i32 %wide to i16
  ret i16 %status
}}
"
    )
}

fn values(variant: &Variant, program: &Program, behaviour: &Behaviour) -> Vec<(String, i64)> {
    program.shown_values(
        &behaviour.output,
        variant.machine.target().hooks.byte_order == ByteOrder::Big,
    )
}

fn explain(variant: &Variant, level: OptLevel, program: &Program) -> String {
    let text = with_own_int(variant, program.text());
    let expected = interpret(variant, &text);
    let difference = simulate(variant, level, &text).map(|got| {
        let mut pairs =
            values(variant, program, &expected).into_iter().zip(values(variant, program, &got));
        match pairs.find(|(right, found)| right != found) {
            Some(((name, right), (_, found))) => {
                format!("{name} should be {right:#x}, and is {found:#x}")
            }
            None => format!("expected {expected}\ngot {got}"),
        }
    });
    format!("{}\n\n{}", difference.unwrap_or_else(|error| error), text)
}

fn advice(variant: &Variant, level: OptLevel) -> String {
    format!(
        "save this as bad.ll, and follow it with `run bad.ll {} -{level:?} --trace`. \
         Suspect the frame hooks and the expansions of pseudo-instructions first",
        variant.flags()
    )
}

fn interpret(variant: &Variant, text: &str) -> Behaviour {
    let run = || {
        let mut module = Module::read(text.to_owned())?;
        module.set_data_layout(DataLayout::parse(variant.machine.target().data_layout)?);
        interp::run(&module, STEP_LIMIT)
    };
    let outcome = run()
        .unwrap_or_else(|error| panic!("the check's own program is at fault: {error}\n{text}"));
    Behaviour { status: outcome.status, output: outcome.output }
}

fn simulate(variant: &Variant, level: OptLevel, text: &str) -> Result<Behaviour, String> {
    let mut options = variant.options();
    options.level = level;
    options.output.file_type = FileType::Object;
    let compiled = Compiler::new(&[variant.machine.target()], options)
        .and_then(|compiler| compiler.compile(text.to_owned(), &mut ()));
    let bytes = compiled.map_err(|error| format!("it does not compile: {error}"))?.to_vec();
    run_object(variant, bytes)
}

/// Links an object with the runtime, and simulates it.
pub(crate) fn run_object(variant: &Variant, bytes: Vec<u8>) -> Result<Behaviour, String> {
    let inputs = [Input { name: "the program".into(), bytes }];
    let image = dagsmith_sim::link(&variant.machine, &inputs, &Layout::default())
        .map_err(|error| format!("it does not link: {error}"))?;
    let mut output = Vec::new();
    let status = Simulator::new(&variant.machine, &image)
        .run(STEP_LIMIT, &mut output)
        .map_err(|fault| format!("it stops: {fault}"))?;
    Ok(Behaviour { status, output })
}
