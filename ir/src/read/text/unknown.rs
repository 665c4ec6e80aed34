//! Words that the reader does not know. One that may be a later LLVM's attribute is skipped; one
//! that is plainly a slip is refused, since skipping it could change what the code does.

use super::cursor::Cursor;
use super::types::is_type_word;
use crate::{CallConv, Linkage, Result, Visibility};

/// The keywords whose loss gives wrong code, and not merely slower code.
#[rustfmt::skip]
const WEIGHTY: &[&str] = &[
    "signext", "zeroext", "byval", "sret", "inreg", "align", "alignstack", "naked", "returns_twice",
    "internal", "private", "weak", "weak_odr", "linkonce", "linkonce_odr", "extern_weak", "hidden",
    "protected", "section", "comdat", "personality", "fastcc", "coldcc", "tailcc",
];

impl Cursor<'_> {
    /// Checks that the unknown word at the cursor may be passed over.
    pub(super) fn check_skippable(&self) -> Result<()> {
        let word = self.peek_word();
        let shown = word.escape_ascii();
        if is_type_word(word) || word.iter().any(|byte| b"-.$".contains(byte)) {
            return Err(self.expected("an attribute"));
        }
        if Linkage::from_name(word).is_some()
            || Visibility::from_name(word).is_some()
            || CallConv::from_name(word).is_some()
        {
            return Err(self.error(format_args!("`{shown}` must come earlier")));
        }
        match WEIGHTY.iter().find(|known| is_one_slip_from(word, known.as_bytes())) {
            Some(known) => Err(self
                .error(format_args!("there is no attribute `{shown}`"))
                .with_note(format!("`{known}` is spelt nearly the same"))),
            None => Ok(()),
        }
    }
}

/// Whether `word` is `known` with one letter added, dropped, changed or swapped with the next.
fn is_one_slip_from(word: &[u8], known: &[u8]) -> bool {
    if word.len().abs_diff(known.len()) > 1 {
        return false;
    }
    let same = word.iter().zip(known).take_while(|(ours, theirs)| ours == theirs).count();
    match (&word[same..], &known[same..]) {
        ([], []) => false,
        ([], _) | (_, []) => true,
        ([a, b, ours @ ..], [c, d, theirs @ ..]) if (a, b) == (d, c) && ours == theirs => true,
        (ours, theirs) => ours[1..] == theirs[1..] || ours[1..] == *theirs || *ours == theirs[1..],
    }
}
