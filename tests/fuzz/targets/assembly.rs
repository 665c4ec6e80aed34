//! Assembly, to an object.

#![no_main]

use dagsmith_fuzz::{damage, verdict};
use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> Corpus { verdict(damage::assembly(input)) });
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    dagsmith_fuzz::mutate_text(data, size, most, seed)
});
