//! Seeded damage to valid input: reading it gives an error or a module, and never a panic. A module
//! that is accepted prints as text that is accepted too.

use crate::{CURRENT, CURRENT_BITCODE, LEGACY, LEGACY_BITCODE, reprint};
use fastrand::Rng;

/// `DAGSMITH_MUTATIONS` asks for a longer run.
fn rounds() -> u64 {
    std::env::var("DAGSMITH_MUTATIONS").map_or(400, |count| count.parse().unwrap())
}

fn check(mutate: impl Fn(&mut Rng) -> Vec<u8> + std::panic::RefUnwindSafe) {
    let mut accepted = 0;
    for seed in 0..rounds() {
        let outcome = std::panic::catch_unwind(|| reprint(mutate(&mut Rng::with_seed(seed))));
        let Ok(text) = outcome.unwrap_or_else(|_| panic!("seed {seed} panics")) else { continue };
        if let Err(error) = reprint(&text) {
            let line = error.line().and_then(|line| text.lines().nth(line as usize - 1));
            panic!("seed {seed} prints what cannot be read: {error}\n{}", line.unwrap_or_default());
        }
        accepted += 1;
    }
    assert!(0 < accepted && accepted < rounds(), "{accepted} inputs were accepted");
}

#[test]
fn text() {
    check(|rng| {
        let source = if rng.bool() { CURRENT } else { LEGACY };
        let mut tokens: Vec<&str> = source.split_inclusive([' ', '\n', ',', '(', ')']).collect();
        let (at, other) = (rng.usize(..tokens.len()), rng.usize(..tokens.len()));
        match rng.u8(..8) {
            0 => tokens.truncate(at),
            1 => tokens[at] = "",
            2 => tokens.insert(at, tokens[other]),
            3 => tokens.swap(at, other),
            // A token of the same sort gets past the syntax, and so reaches the verifier.
            _ => {
                let ends = |token: &str| (token.bytes().next(), token.bytes().last());
                let alike =
                    tokens.iter().cycle().skip(other).find(|it| ends(it) == ends(tokens[at]));
                tokens[at] = alike.unwrap();
            }
        }
        tokens.concat().into_bytes()
    });
}

#[test]
fn bitcode() {
    check(|rng| {
        let mut bytes = if rng.bool() { CURRENT_BITCODE } else { LEGACY_BITCODE }.to_vec();
        for _ in 0..rng.u8(1..4) {
            let at = rng.usize(4..bytes.len());
            bytes[at] ^= 1 << rng.u8(..8);
        }
        bytes
    });
}
