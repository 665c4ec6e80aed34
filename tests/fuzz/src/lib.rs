//! What the fuzz targets share.

#[path = "../../src/damage.rs"]
pub mod damage;

use std::sync::LazyLock;

use libfuzzer_sys::Corpus;

/// Whether to go on from an input. Refusals soon crowd the corpus, so with `ONLY_VALID` set they
/// are dropped, and the search reaches the passes behind the readers.
pub fn verdict(outcome: dagsmith::ir::Result<()>) -> Corpus {
    static ONLY_VALID: LazyLock<bool> = LazyLock::new(|| std::env::var_os("ONLY_VALID").is_some());
    if outcome.is_err() && *ONLY_VALID { Corpus::Reject } else { Corpus::Keep }
}

/// Changes the text `data[..size]`: mostly by words and lines, and otherwise as libFuzzer does.
pub fn mutate_text(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    if rng.u8(..4) == 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let edited = damage::edit_text(&data[..size], &mut rng);
    let size = edited.len().min(most);
    data[..size].copy_from_slice(&edited[..size]);
    size
}
