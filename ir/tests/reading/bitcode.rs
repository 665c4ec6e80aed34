//! Bitcode gives the module that its text gives.

use crate::{CURRENT, CURRENT_BITCODE, LEGACY, LEGACY_BITCODE, printed, refusal};
use dagsmith_ir::{Module, Place};

/// The definitions and variables, by name. Bitcode orders globals and numbers labels in its own
/// way, and LLVM gives intrinsics their attributes as it writes them.
fn contents(source: impl AsRef<[u8]>) -> Vec<String> {
    let module = Module::read(source.as_ref().to_vec()).unwrap();
    let describe = |(id, global): (_, &dagsmith_ir::Global)| {
        let function = global.function().filter(|function| function.intrinsic.is_none())?;
        let attrs = module.attrs(function.attrs);
        let mut body = dagsmith_ir::Body::new();
        let text = module.read_body(id, &mut body).map(|()| module.print_body(&body));
        Some(format!(
            "{} {attrs:?} {:?}\n{}",
            global.display_name(),
            function.result,
            text.unwrap_or_default()
        ))
    };
    let whole = module.print().unwrap();
    let data = whole.lines().filter(|line| line.starts_with(['@', '%', '$', 't', 'm', 's', '!']));
    let unlabelled = |text: String| {
        let parts = text.split("address.").map(|part| part.trim_start_matches(char::is_numeric));
        parts.collect::<String>()
    };
    let all = module.globals().filter_map(describe).chain(data.map(str::to_owned));
    let mut all: Vec<String> = all.map(unlabelled).collect();
    all.sort();
    all
}

#[track_caller]
fn assert_same(bitcode: &[u8], text: &str) {
    let from_bitcode = contents(bitcode);
    let from_text = contents(text);
    for (left, right) in from_bitcode.iter().zip(&from_text) {
        assert!(left == right, "{left}\nis not\n{right}");
    }
    assert_eq!(from_bitcode.len(), from_text.len());
}

#[test]
fn llvm_22_matches_its_text() {
    assert_same(CURRENT_BITCODE, CURRENT);
}

#[test]
fn llvm_14_matches_its_text() {
    assert_same(LEGACY_BITCODE, LEGACY);
}

#[test]
fn queries_answer_from_bitcode() {
    crate::text::check_queries(&Module::read(CURRENT_BITCODE).unwrap());
}

#[test]
fn a_wrapper_and_padding_are_ignored() {
    let header = [0x0b17_c0de, 0, 20, CURRENT_BITCODE.len() as u32, 0].map(u32::to_le_bytes);
    let wrapped = [header.as_flattened(), CURRENT_BITCODE, &[0; 12]].concat();
    assert_eq!(printed(wrapped), printed(CURRENT_BITCODE));
}

#[test]
fn every_truncation_is_refused_with_a_place() {
    for length in 4..LEGACY_BITCODE.len() {
        let error = refusal(&LEGACY_BITCODE[..length]);
        assert!(error.message().contains("cut short"), "{length}: {error}");
        assert!(matches!(error.place(), Some(Place::Offset(at)) if at <= length as u64));
    }
}
