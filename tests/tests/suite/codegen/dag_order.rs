//! Chains and glue say all that must hold: programs run right in any order that they allow.

use dagsmith_harness::{Machine, Result, scratch};
use dagsmith_tests::expressions::{Mix, module};
use dagsmith_tests::workdir::Outcome;
use dagsmith_tests::{Verdict, check_all, fixtures, quick_or_full};

use crate::{dagsmith, workdir};

const MACHINES: [Machine; 5] =
    [Machine::RV32I, Machine::RV32IMAFDC, Machine::RV64GC, Machine::X86_64, Machine::AARCH64];

#[test]
fn a_store_follows_the_narrowed_load_that_it_may_overwrite() {
    let ir = "define i64 @f(ptr %p, ptr %q) {
                %x = load i64, ptr %p
                %y = lshr i64 %x, 32
                store i64 0, ptr %q
                ret i64 %y }";
    let dumps = Outcome::of(&mut workdir().command("-debug-only=isel -filetype=null"), ir).err;
    let legal = dumps.split("Legalized selection DAG").nth(1).unwrap();
    let legal = legal.split("\n\n").next().unwrap();
    let line = |part: &str| legal.lines().rfind(|line| line.contains(part)).unwrap().trim();
    let number = |line: &str| line.split(':').next().unwrap().to_owned();
    let load = number(line("zextload<i32"));
    let join = line("TokenFactor");
    assert!(join.contains(&format!("{load}:1")), "{legal}");
    assert!(line("store<i64").contains(&format!("> {},", number(join))), "{legal}");
}

#[test]
fn each_seed_gives_an_order_of_its_own() {
    let ir = "define void @f(ptr %p, i64 %a, i64 %b, i64 %c) {
                %w = add i64 %a, 1  %x = xor i64 %b, 2  %y = shl i64 %c, 3  %z = and i64 %a, 4
                %l = or i64 %w, %x  %r = sub i64 %y, %z  %s = xor i64 %l, %r
                store i64 %s, ptr %p
                ret void }";
    let compile =
        |seed| Outcome::of(&mut workdir().command(&format!("-shuffle-dags={seed}")), ir).quiet();
    let outputs: std::collections::BTreeSet<String> = (0..6).map(compile).collect();
    assert!(outputs.len() > 2);
    assert_eq!(compile(1), compile(1));
}

#[test]
#[ignore = "needs the cross gcc, picolibc and qemu-user"]
fn random_programs_run_right_in_random_orders() -> Result {
    let cases = quick_or_full(0..1, 0..50).flat_map(|round| {
        let mixes = [Mix::Usual, Mix::AnyWidth, Mix::Floats];
        let pairs = (0..MACHINES.len()).flat_map(move |machine| mixes.map(|mix| (machine, mix)));
        pairs.zip(100 * round..)
    });
    check_all(cases, |&((machine, mix), seed)| {
        let folder = scratch()?;
        let file = folder.path().join("random.ll");
        let triple = format!("target triple = \"{}\"\n", MACHINES[machine].triple);
        std::fs::write(&file, triple + &module(seed, mix, 60))?;
        let backend = dagsmith(MACHINES[machine]).with(&[&format!("-shuffle-dags={seed}")]);
        backend.run(&file, &[], 60).map(|_| Verdict::Passed)
    })
}

#[test]
#[ignore = "needs the cross gcc and qemu-user"]
fn calls_frames_and_atomics_run_right_in_random_orders() -> Result {
    let modules = fixtures("cases", &["ll"])?;
    let seeds = quick_or_full(0..1, 0..20);
    check_all(seeds.flat_map(|seed| modules.iter().map(move |it| (it, seed))), |&(module, seed)| {
        let partner = module.with_extension("c");
        let partner = partner.exists().then_some(partner.as_path());
        let backend = dagsmith(Machine::RV64GC).with(&[&format!("-shuffle-dags={seed}")]);
        backend.run(module, partner.as_slice(), 60).map(|_| Verdict::Passed)
    })
}
