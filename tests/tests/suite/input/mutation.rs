//! Seeded damage to valid input in each of the four forms gives an error or a result, and never a
//! panic. `tests/fuzz` does the same for as long as one likes.

use std::panic::catch_unwind;

use dagsmith::ir::Result;
use dagsmith::{Boundary, Compiler, Options, TARGETS};
use dagsmith_tests::{damage, fixtures, quick_or_full};
use fastrand::Rng;
use rayon::prelude::*;

fn check(
    originals: &[Vec<u8>],
    mutate: fn(&[u8], &mut Rng) -> Vec<u8>,
    read: fn(&[u8]) -> Result<()>,
) {
    let rounds = quick_or_full(500, 100_000);
    let is_accepted = |&seed: &usize| {
        let input = mutate(&originals[seed % originals.len()], &mut Rng::with_seed(seed as u64));
        let outcome = catch_unwind(|| read(&input));
        outcome
            .unwrap_or_else(|_| panic!("seed {seed}:\n{}", String::from_utf8_lossy(&input)))
            .is_ok()
    };
    let accepted = (0..rounds).into_par_iter().filter(is_accepted).count();
    assert!(rounds / 50 < accepted && accepted < rounds, "{accepted} of {rounds} were accepted");
}

fn files(folder: &str, extension: &str) -> Vec<Vec<u8>> {
    let paths = fixtures(folder, &[extension]).unwrap();
    paths.iter().map(|path| std::fs::read(path).unwrap()).collect()
}

/// Each seed module as assembly, or as machine IR after `pass`.
fn compiled(pass: Option<&str>) -> Vec<Vec<u8>> {
    let mut options = Options::default();
    options.passes.stop = pass.map(|pass| Boundary::After(pass.into()));
    let compiler = Compiler::new(TARGETS, options).unwrap();
    let compile = |module| {
        let output = compiler.compile(module, &mut ()).unwrap();
        let heading = pass.is_none().then(|| format!("/* {} */\n", output.machine().target().name));
        [heading.unwrap_or_default().into_bytes(), output.to_vec()].concat()
    };
    files("fuzz/seeds", "ll").into_iter().map(compile).collect()
}

#[test]
fn text() {
    let originals = [files("fuzz/seeds", "ll"), files("../ir/tests/data", "ll")].concat();
    check(&originals, damage::edit_text, damage::module);
}

#[test]
fn bitcode() {
    check(&files("../ir/tests/data", "bc"), damage::flip_bits, damage::module);
}

#[test]
fn machine_ir() {
    let originals = ["isel", "greedy", "prologepilog"].map(|pass| compiled(Some(pass))).concat();
    check(&originals, damage::edit_text, damage::compile);
}

#[test]
fn assembly() {
    let originals = [compiled(None), files("fuzz/seeds", "s")].concat();
    check(&originals, damage::edit_text, damage::assembly);
}

/// Each file was once a panic. It has a line `; refused: MESSAGE`.
#[test]
fn machine_ir_that_fuzzing_found_is_refused() {
    for file in files("fuzz/found", "mir") {
        let text = String::from_utf8_lossy(&file);
        let message = text.lines().find_map(|line| line.strip_prefix("; refused: ")).unwrap();
        let error = damage::compile(&file).expect_err(message);
        assert!(error.message().contains(message), "{error}");
    }
}

/// The file is from LLVM 14, but claims a version in which functions list who names their blocks.
#[test]
fn a_block_address_that_its_function_does_not_expect_is_refused() {
    let file = std::fs::read(dagsmith_tests::fixture("fuzz/found/unlisted_user.bc")).unwrap();
    let error = damage::module(&file).unwrap_err();
    assert!(error.message().contains("does not list its users"), "{error}");
}

#[test]
fn a_local_name_with_a_zero_byte_is_refused() {
    let file = std::fs::read(dagsmith_tests::fixture("fuzz/found/zero_in_name.bc")).unwrap();
    let error = damage::module(&file).unwrap_err();
    assert!(error.message().contains("a name holds a zero byte"), "{error}");
}
