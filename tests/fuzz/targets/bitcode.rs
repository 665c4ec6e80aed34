//! Bitcode, through the whole compiler.

#![no_main]

use dagsmith_fuzz::{damage, verdict};
use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> Corpus { verdict(damage::module(input)) });
