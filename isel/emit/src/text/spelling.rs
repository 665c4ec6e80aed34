//! How assembly spells names, numbers and strings.

use std::fmt::Write;

use dagsmith_ir::{Error, GlobalId, Module, Result};

use super::put;
use crate::symbol::{Name, PRIVATE, name_parts};

/// Appends `name` as assembly spells it in the function `owner`.
pub(crate) fn write_name(
    out: &mut String,
    module: &Module,
    owner: Option<GlobalId>,
    name: &Name,
) -> Result<()> {
    match name {
        &Name::Global(id) => {
            let (prefix, rest) = name_parts(module.global(id));
            write_word(out, prefix, rest)
        }
        Name::Text(text) => write_word(out, "", text),
        &Name::Label { kind, number } => {
            out.extend([PRIVATE, kind]);
            if let Some(function) = owner {
                push_number(out, function.index() as i64);
            }
            out.push('_');
            push_number(out, number.into());
            Ok(())
        }
    }
}

/// Appends the name of a symbol or section, in quotes if it needs them.
pub(super) fn write_word(out: &mut String, prefix: &str, rest: &[u8]) -> Result<()> {
    let plain = rest
        .iter()
        .all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$'))
        && (!prefix.is_empty()
            || !matches!(rest, [] | [b'0'..=b'9' | b'$', ..] | [b'.'] | [b'.', b'0'..=b'9', ..]));
    match str::from_utf8(rest) {
        Ok(rest) if plain => out.extend([prefix, rest]),
        Ok(rest) if !rest.contains(|c: char| c.is_ascii_control()) && rest != "." => {
            put!(out, "\"{prefix}{}\"", rest.replace('\\', "\\\\").replace('"', "\\\""));
        }
        _ => {
            let message =
                format!("assembly has no way to write the name `{}`", rest.escape_ascii());
            return Err(Error::new(message).with_note("-filetype=obj can hold it"));
        }
    }
    Ok(())
}

/// Appends a decimal number. Labels are so many that `write!` would show in a profile.
pub(crate) fn push_number(out: &mut String, number: i64) {
    if number < 0 {
        out.push('-');
    }
    let mut rest = number.unsigned_abs();
    let mut digits = [0; 20];
    let mut first = 20;
    while first == 20 || rest != 0 {
        first -= 1;
        digits[first] = b'0' + (rest % 10) as u8;
        rest /= 10;
    }
    out.extend(digits[first..].iter().map(|&digit| char::from(digit)));
}

/// Appends `bytes` as a string in quotes.
pub(crate) fn push_string(out: &mut String, bytes: &[u8]) {
    out.push('"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => out.extend(['\\', byte.into()]),
            b'\n' => out.push_str("\\n"),
            b'\t' => out.push_str("\\t"),
            b' '..=b'~' => out.push(byte.into()),
            _ => push_octal(out, byte),
        }
    }
    out.push('"');
}

fn push_octal(out: &mut String, byte: u8) {
    out.push('\\');
    out.extend([6, 3, 0].map(|shift| char::from(b'0' + (byte >> shift & 7))));
}

/// Assembly source as text. A byte that is not UTF-8 can only matter in a string, where its escape
/// means the same.
pub(crate) fn source_text(source: &[u8]) -> String {
    let mut text = String::with_capacity(source.len());
    for chunk in source.utf8_chunks() {
        text.push_str(chunk.valid());
        for &byte in chunk.invalid() {
            push_octal(&mut text, byte);
        }
    }
    text
}
