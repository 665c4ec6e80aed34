//! The readers, the verifier, the printer and the builder, through the public API.

mod bitcode;
mod builder;
mod errors;
mod limits;
mod text;

use dagsmith_ir::{Body, Error, Module, Result};

const CURRENT: &str = include_str!("../data/current.ll");
const LEGACY: &str = include_str!("../data/legacy.ll");
const CURRENT_BITCODE: &[u8] = include_bytes!("../data/current.bc");
const LEGACY_BITCODE: &[u8] = include_bytes!("../data/legacy.bc");

/// Reads all of `source` and prints it.
fn reprint(source: impl AsRef<[u8]>) -> Result<String> {
    Module::read(source.as_ref().to_vec())?.print()
}

#[track_caller]
fn printed(source: impl AsRef<[u8]>) -> String {
    reprint(source).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn refusal(source: impl AsRef<[u8]>) -> Error {
    reprint(source).expect_err("the input is invalid")
}

#[track_caller]
fn body_of(module: &Module, name: &str) -> Body {
    let mut body = Body::new();
    module.read_body(module.find(name).unwrap(), &mut body).unwrap();
    body
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
