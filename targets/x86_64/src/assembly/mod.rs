//! The encoder for hand-written assembly.
//!
//! The declared instructions are those that the compiler writes, each in the one spelling that it
//! prints. People write many more: any instruction of the architecture, on any register, often with
//! no suffix for its size. None of those needs semantics, selection or decoding, so they are entries
//! in tables of text, which cost nothing to compile and are read only when a line needs them.
//!
//! [`operand`] reads a line's operands, [`fit`] lays them against each row of its mnemonic in
//! [`table`], and [`bytes`] encodes the first that fits.

mod bytes;
mod fit;
pub(crate) mod operand;
mod table;

use dagsmith_desc::assembly::{Encoded, Evaluate};

use self::fit::Fields;
use self::operand::Operands;
use self::table::{ROWS, Row, Scheme};

/// The encoding that a word in braces before the mnemonic asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Preference {
    None,
    Vex,
    LongVex,
    Evex,
    ShortDisplacement,
    LongDisplacement,
}

impl Preference {
    fn is_displacement(self) -> bool {
        matches!(self, Preference::ShortDisplacement | Preference::LongDisplacement)
    }

    fn allows(self, scheme: Scheme) -> bool {
        match self {
            Preference::Vex | Preference::LongVex => scheme == Scheme::Vex,
            Preference::Evex => scheme == Scheme::Evex,
            _ => true,
        }
    }
}

const SIZES: [(char, u8); 4] = [('b', 1), ('w', 2), ('l', 4), ('q', 8)];
const LENGTHS: [(char, u8); 3] = [('x', 16), ('y', 32), ('z', 64)];

/// Encodes one instruction. `None` if no table has its mnemonic.
pub(crate) fn encode(line: &str, evaluate: &mut Evaluate) -> Result<Option<Encoded>, String> {
    let (preference, line) = split_preference(line.trim())?;
    let end = line.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(line.len());
    let word = line[..end].to_ascii_lowercase();
    let rows = rows_of(&word);
    if rows.is_empty() {
        return Ok(None);
    }
    let operands = Operands::read(&line[end..], evaluate)?;
    for (row, suffix) in rows.into_iter().filter(|(row, _)| preference.allows(row.scheme)) {
        let mut fitting = instances(row, suffix, &operands);
        let usual = if row.is_for_stack { 8 } else { 4 };
        if fitting.len() > 1 && (row.is_for_stack || row.is_long_by_default) {
            fitting.retain(|fields| fields.size == usual);
        }
        match &fitting[..] {
            [] => {}
            [fields] => return fields.encode(&operands, preference).map(Some),
            [.., last] => {
                let bytes = if row.sizes.is_empty() { last.length } else { last.size };
                let mut suffixes = SIZES.iter().chain(&LENGTHS);
                let letter = suffixes.find(|it| it.1 == bytes).map_or('l', |it| it.0);
                return Err(format!("`{word}` needs a size here, as in `{word}{letter}`"));
            }
        }
    }
    Err(format!("`{word}` cannot have these operands"))
}

/// The suffix by which `mnemonic` says that its operand in memory has so many bytes, if it needs one.
pub(crate) fn suffix_for_memory(mnemonic: &str, bytes: u8) -> Option<String> {
    let of_x87 = match (bytes, mnemonic.starts_with("fi")) {
        (2, true) | (4, false) => "s",
        (4, true) | (8, false) => "l",
        (8, true) => "ll",
        _ => "t",
    };
    if mnemonic.starts_with('f') && ROWS.contains_key(&[mnemonic, of_x87].concat()) {
        return Some(of_x87.into());
    }
    let &(letter, _) = SIZES.iter().chain(&LENGTHS).find(|size| size.1 == bytes)?;
    let needs = |row: &Row| {
        let is_sized = |pattern| ["E", "X", "Y"].contains(&pattern) || row.is_for_stack;
        row.sizes.contains(letter) && row.operands.split(',').any(is_sized)
            || row.has_length_suffix && bytes >= 16
    };
    ROWS.get(mnemonic)?.iter().any(needs).then(|| letter.into())
}

fn split_preference(line: &str) -> Result<(Preference, &str), String> {
    let Some((word, rest)) = line.strip_prefix('{').and_then(|line| line.split_once('}')) else {
        return Ok((Preference::None, line));
    };
    let preference = match word {
        "vex" | "vex2" => Preference::Vex,
        "vex3" => Preference::LongVex,
        "evex" => Preference::Evex,
        "disp8" => Preference::ShortDisplacement,
        "disp32" => Preference::LongDisplacement,
        _ => return Err(format!("`{{{word}}}` is not supported")),
    };
    Ok((preference, rest.trim_start()))
}

/// The rows that `word` may mean, each with the suffix that it gives them.
fn rows_of(word: &str) -> Vec<(Row, Option<char>)> {
    let named = |name: &str| ROWS.get(name).into_iter().flatten().copied();
    let mut rows: Vec<_> = named(word).map(|row| (row, None)).collect();
    if let Some(suffix) = word.chars().last() {
        let takes =
            |row: &Row| row.sizes.contains(suffix) || row.has_length_suffix && suffix >= 'x';
        rows.extend(named(&word[..word.len() - 1]).filter(takes).map(|row| (row, Some(suffix))));
    }
    rows
}

/// `row` at each size and length at which it takes `operands`.
fn instances(row: Row, suffix: Option<char>, operands: &Operands) -> Vec<Fields> {
    let sizes = SIZES.iter().filter(|&&(letter, _)| {
        row.sizes.contains(letter) && suffix.is_none_or(|suffix| suffix == letter)
    });
    let sizes = sizes.map(|size| size.1).chain(row.sizes.is_empty().then_some(0));
    let count = match row.scheme {
        Scheme::Evex => 3,
        Scheme::Vex => 2,
        _ => 1,
    };
    let lengths = LENGTHS[..count].iter().filter(|&&(letter, bytes)| {
        (row.lengths.is_empty() || row.lengths.contains(&bytes))
            && suffix.is_none_or(|suffix| !row.has_length_suffix || suffix == letter)
    });
    let both = sizes.flat_map(|size| lengths.clone().map(move |length| (size, length.1)));
    both.filter_map(|(size, length)| Fields::of(row, size, length, operands)).collect()
}
