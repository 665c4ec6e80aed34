//! Damaged input for the four readers, and what must hold of any input: an error or a result, and
//! never a panic. The seeded tests and the fuzz targets share it.

use dagsmith::ir::{Module, Result};
use dagsmith::{Compiler, FileType, Options, TARGETS, desc::OptLevel};
use fastrand::Rng;

/// Gives text or bitcode to the reader, and what it accepts to the printer and the whole compiler.
///
/// # Panics
/// If what is printed cannot be read, or if valid IR leads to invalid machine code.
pub fn module(input: &[u8]) -> Result<()> {
    let printed = Module::read(input.to_vec())?.print()?;
    if let Err(error) = Module::read(printed.clone()).and_then(|module| module.verify()) {
        let line = error.line().and_then(|line| printed.lines().nth(line as usize - 1));
        panic!("the printed module cannot be read: {error}\n{}", line.unwrap_or_default());
    }
    compile(input).inspect_err(|error| {
        let blames_a_pass = error.to_string().contains("after `");
        assert!(!blames_a_pass, "{error}");
    })
}

/// Compiles `input`, such as machine IR. Its length chooses the level and the kind of output.
pub fn compile(input: &[u8]) -> Result<()> {
    let mut options = Options::default();
    options.verify = true;
    options.level = if input.len() % 4 == 3 { OptLevel::O0 } else { OptLevel::O2 };
    options.output.file_type =
        if input.len().is_multiple_of(3) { FileType::Assembly } else { FileType::Object };
    Compiler::new(TARGETS, options)?.compile(input.to_vec(), &mut ()).map(drop)
}

/// Assembles `input` for the target that its first line names, or else for the default one.
pub fn assembly(input: &[u8]) -> Result<()> {
    let heading = String::from_utf8_lossy(input.split(|&byte| byte == b'\n').next().unwrap_or(&[]));
    let is_named = |name: &&str| heading.contains(name);
    let named = TARGETS.iter().find(|it| is_named(&it.name) || it.aliases.iter().any(is_named));
    let target = named.unwrap_or(&TARGETS[0]);
    let machine = Compiler::new(&[target], Options::default())?.machine()?;
    dagsmith_emit::assemble(&machine, input, &Default::default()).map(drop)
}

/// Flips a few bits, past the four bytes by which bitcode is known.
pub fn flip_bits(input: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = input.to_vec();
    for _ in 0..rng.u8(1..4) {
        let at = rng.usize(4..bytes.len());
        bytes[at] ^= 1 << rng.u8(..8);
    }
    bytes
}

const NUMBERS: &str = "0 1 2 3 7 31 32 63 64 255 2047 2048 4096 65536 2147483647 2147483648 \
    4294967295 4294967296 9223372036854775807 18446744073709551615 -1 -2049 -2147483648";

const TYPES: &str = "i1|i7|i8|i16|i24|i32|i33|i64|i65|i128|i200|half|float|double|fp128|ptr|\
    <1 x i64>|<3 x i8>|<4 x i1>|<2 x double>|<2 x ptr>|{}|{ i8, i64 }|[0 x i8]|[3 x i16]";

/// Changes one word or one line. Most changes keep the syntax, and so reach the later checks.
pub fn edit_text(input: &[u8], rng: &mut Rng) -> Vec<u8> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"%@$!#._-".contains(byte);
    let by_lines = rng.u8(..4) == 0;
    let mut parts: Vec<&[u8]> = match by_lines {
        true => input.split_inclusive(|&byte| byte == b'\n').collect(),
        false => input.chunk_by(|left, right| is_word(left) && is_word(right)).collect(),
    };
    let places: Vec<usize> = (0..parts.len()).filter(|&at| parts[at] != b" ").collect();
    let (Some(&at), Some(&other)) = (rng.choice(&places), rng.choice(&places)) else {
        return input.to_vec();
    };
    let old = parts[at];
    match rng.u8(..if by_lines { 3 } else { 16 }) {
        0 => parts[at] = b"",
        1 => parts.insert(at, parts[other]),
        2 => parts.swap(at, other),
        3 => parts.truncate(at),
        4..10 => parts[at] = alike(&parts, at, other, rng),
        _ => {
            let new = alike(&parts, at, other, rng);
            for part in parts.iter_mut().filter(|part| **part == old) {
                *part = new;
            }
        }
    }
    parts.concat()
}

/// A word that may well stand where `words[at]` does. The search for one starts at `from`.
fn alike<'a>(words: &[&'a [u8]], at: usize, from: usize, rng: &mut Rng) -> &'a [u8] {
    let mut one_of = |list: &'static str, separator| {
        let choices: Vec<&str> = list.split(separator).collect();
        choices[rng.usize(..choices.len())].as_bytes()
    };
    let sort = |word: &[u8]| (word[0].is_ascii_lowercase(), word[0].is_ascii_uppercase());
    let fits = |word: &&&[u8]| match words[at][0] {
        first if first.is_ascii_alphabetic() => sort(word) == sort(words[at]),
        first => word[0] == first,
    };
    match words[at] {
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => one_of(NUMBERS, ' '),
        word if TYPES.split('|').any(|ty| ty.as_bytes() == word) => one_of(TYPES, '|'),
        word => words[from..].iter().find(fits).unwrap_or(&word),
    }
}
