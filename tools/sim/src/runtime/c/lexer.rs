//! Splits a source into tokens, each of which is its own text.

use super::syntax::Name;

/// Pairs of a `$NAME` and its replacement. No name may be the start of another.
pub type Substitutions = Vec<(&'static str, String)>;

/// Replaces each name of `substitutions` in `text`.
pub fn substitute(text: &str, substitutions: &[(&str, String)]) -> String {
    let mut pieces = text.split('$');
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match substitutions.iter().find(|(name, _)| piece.starts_with(&name[1..])) {
            Some((name, value)) => result.extend([value, &piece[name.len() - 1..]]),
            None => result.extend(["$", piece]),
        }
    }
    result
}

pub(super) fn tokens(source: &'static str, substitutions: &Substitutions) -> Vec<Name> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_ascii_start();
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest));
        match token.as_bytes() {
            [b'#', ..] | [b'/', b'/', ..] => {}
            bytes if bytes.contains(&b'$') => tokens.push(substitute(token, substitutions).into()),
            _ => tokens.push(token.into()),
        }
        rest = after.trim_ascii_start();
    }
    tokens
}

/// The length of the token, comment or directive that starts `text`.
fn token_length(text: &str) -> usize {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$');
    let bytes = text.as_bytes();
    match bytes {
        [b'#', ..] | [b'/', b'/', ..] => text.find('\n').unwrap_or(text.len()),
        [quote @ (b'"' | b'\''), ..] => {
            let mut end = 1;
            while bytes[end] != *quote {
                end += if bytes[end] == b'\\' { 2 } else { 1 };
            }
            end + 1
        }
        [first, ..] if is_word(first) => bytes.iter().take_while(|byte| is_word(byte)).count(),
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'.', b'.', b'.', ..] => 3,
        [b'-', b'>', ..] => 2,
        [first, b'=', ..] if b"+-*/%&|^<>=!".contains(first) => 2,
        [first, second, ..] if first == second && b"+-&|<>".contains(first) => 2,
        _ => 1,
    }
}

/// The bytes of a string or character literal.
pub(super) fn unquote(literal: &str) -> Vec<u8> {
    let mut bytes = literal[1..literal.len() - 1].bytes();
    let mut result = Vec::new();
    while let Some(byte) = bytes.next() {
        result.push(match byte {
            b'\\' => match bytes.next() {
                Some(b'n') => b'\n',
                Some(b't') => b'\t',
                Some(b'r') => b'\r',
                Some(quoted @ (b'\\' | b'\'' | b'"')) => quoted,
                _ => panic!("unknown escape in {literal}"),
            },
            _ => byte,
        });
    }
    result
}
