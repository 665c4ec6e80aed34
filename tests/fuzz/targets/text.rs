//! LLVM IR as text, through the whole compiler.

#![no_main]

use dagsmith_fuzz::{damage, verdict};
use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> Corpus { verdict(damage::module(input)) });
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    dagsmith_fuzz::mutate_text(data, size, most, seed)
});
