//! The optimiser, held against the interpreter on random programs and against the cases in `cases/`.

mod programs;

use dagsmith_ir::optimize::{Costs, Pass, Passes, Report, Settings, optimize};
use dagsmith_ir::{Module, interp};

const STEP_LIMIT: u64 = 1 << 20;

fn optimized(text: &str, passes: Passes, threads: usize) -> (Module, Report) {
    let mut module = Module::read(text.to_owned()).unwrap();
    let has_select = text.len().is_multiple_of(2);
    let settings = Settings {
        passes,
        elision: None,
        costs: &|_, _| Costs { word_bits: 64, has_select, has_floats: true, square_root_bits: 64 },
        threads,
        verify: true,
        timed: false,
        follows: &|_, _| false,
    };
    let report = optimize(&mut module, &settings).unwrap_or_else(|error| panic!("{error:?}"));
    (module, report)
}

fn all() -> Passes {
    Pass::ALL.iter().copied().collect()
}

#[test]
fn no_pass_changes_what_a_program_does() {
    let mut counts = [0; Pass::ALL.len()];
    let seeds = if std::env::var_os("DAGSMITH_FULL").is_some() { 0..20_000 } else { 0..400 };
    for seed in seeds {
        let text = programs::program(seed);
        let expected = interp::run(&Module::read(text.clone()).unwrap(), STEP_LIMIT).unwrap();
        // All of them; those up to one; and one alone, after what gives it something to do.
        let turn = seed as usize % Pass::ALL.len();
        let some =
            [Pass::ALL, &Pass::ALL[..=turn], &[Pass::Sroa, Pass::ALL[turn]], &[Pass::ALL[turn]]];
        for passes in some {
            let outcome = std::panic::catch_unwind(|| {
                let (module, report) = optimized(&text, passes.iter().copied().collect(), 1);
                let found = interp::run(&module, STEP_LIMIT).unwrap();
                assert_eq!(found.output, expected.output);
                report
            });
            let report = outcome.unwrap_or_else(|_| {
                let path = format!("{}/optimize-{seed}.ll", env!("CARGO_TARGET_TMPDIR"));
                std::fs::write(&path, &text).unwrap();
                panic!("{path} fails under {passes:?}")
            });
            for (total, count) in counts.iter_mut().zip(report.counts) {
                *total += count;
            }
        }
    }
    for (pass, count) in Pass::ALL.iter().zip(counts) {
        // They have no floats.
        assert!(
            count > 0 || *pass == Pass::Roots,
            "the programs give {} nothing to do",
            pass.name()
        );
    }
}

#[test]
fn the_output_does_not_depend_on_the_threads() {
    let part = |seed| {
        let text = programs::program(seed).replace("@f", &format!("@f{seed}."));
        text[text.find("define").unwrap()..].replace("@main", &format!("@main{seed}"))
    };
    let text = programs::program(0) + &(1..40).map(part).collect::<String>();
    let [one, many] = [1, 5].map(|threads| optimized(&text, all(), threads).0.print().unwrap());
    assert!(one == many);
}

/// In each file, a comment in a definition says what its optimised text has: `; has: TEXT` or
/// `; lacks: TEXT`.
#[test]
fn each_case_comes_out_as_it_says() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/optimize/cases");
    let mut failures = String::new();
    let mut count = 0;
    for file in std::fs::read_dir(folder).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let printed = optimized(&text, all(), 1).0.print().unwrap();
        for definition in text.split("\ndefine ").skip(1) {
            let name = &definition[definition.find('@').unwrap()..];
            let name = &name[..=name.find('(').unwrap()];
            let is_named = |it: &&str| it.lines().next().unwrap().contains(name);
            let result = printed.split("\ndefine ").skip(1).find(is_named).unwrap_or_default();
            let result = result.split("\n}").next().unwrap();
            for line in definition.lines().map(str::trim) {
                let holds = match line.split_once(": ") {
                    Some(("; has", text)) => result.contains(text),
                    Some(("; lacks", text)) => !result.is_empty() && !result.contains(text),
                    _ if line == "; removed" => result.is_empty(),
                    _ => continue,
                };
                count += 1;
                if !holds {
                    failures += &format!("`{line}` fails for {name}:\n{result}\n\n");
                }
            }
        }
    }
    assert!(count > 50 && failures.is_empty(), "{failures}");
}
