//! Reads the tables of instructions, the `.txt` files beside this one.
//!
//! A paragraph is `OPERANDS WORDS: mnemonic OPCODE WORDS, …`, and goes on over indented lines. A
//! paragraph `<set> text WORDS, …` declares alternatives, for which `<set>` stands in a mnemonic; the
//! text `.` is none. Of the rows that fit a line, the first wins.
//!
//! Operands are in AT&T's order. Their letters are mostly those of Intel's opcode maps:
//!
//! | Kind | `reg` field | `rm` field: register, or also memory | `vvvv` field | Elsewhere |
//! |---|---|---|---|---|
//! | General | `G` | `R`, `E` | `B` | `A` the accumulator; `Z` in the opcode, and `Z!` if that is not `%eax`; `F` in `reg` and `rm` |
//! | Vector | `V` | `U`, `W` | `H`, which only VEX and EVEX have | `L` in a last byte |
//! | MMX | `P` | `N`, `Q` | | |
//! | Mask | `K` | `Kr` | `Kv` | |
//! | Others | `S` segment, `C` control, `D` debug | `M` memory; `x` memory with a vector for its index | | `T` x87; `X`, `Y` strings; `O` a whole address; `I` a number, and `Is` a signed byte; `J` a distance; `1`; `%name` |
//!
//! After the letter, `b`, `w`, `d` and `q` give a size in place of the instruction's, and `y` is `d` or `q`. A
//! vector or memory may have a number of bytes, a share of the length such as `/2`, `x` for all of
//! it, or `s` for one element. `*` is the mark of an indirect jump.
//!
//! | Word | Meaning |
//! |---|---|
//! | `66 F2 F3 67 9B` | A prefix |
//! | `0F 0F38 0F3A` | The opcode's map |
//! | `/n`, `+n`, `i=n` | The `reg` field, an addend of the opcode, a last byte |
//! | Some of `bwlq` | The operand sizes, and so the suffixes. With `b`, the others set the opcode's lowest bit |
//! | `l?` | Where nothing tells the size, it is 32 bits |
//! | `stack`, `plain` | The size is 64 bits unless a prefix says otherwise; the size needs no prefix |
//! | `mmx sse vex evex` | The encodings. Beside `sse`, the last two put a `v` before the mnemonic |
//! | `128 256 512 256+` | The only vector lengths |
//! | `xyz` | The length may be a suffix |
//! | `W0 W1 E1` | The `W` bit; `E1` sets it only under EVEX |
//! | `b32 b64` | An element in memory may be broadcast. `b64` implies `E1` |
//! | `m1 m2 m4 m8` | The bytes of an element |
//! | `er sae unmasked` | It may have a rounding mode, may have `{sae}`, has no mask |

use std::collections::HashMap;
use std::sync::LazyLock;

const TABLES: [&str; 3] =
    [include_str!("general.txt"), include_str!("x87.txt"), include_str!("vector.txt")];

/// The rows of each mnemonic.
pub(super) static ROWS: LazyLock<HashMap<String, Vec<Row>>> = LazyLock::new(read);

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum Scheme {
    #[default]
    Legacy,
    /// Without the `66` prefix, and with MMX's registers in place of SSE's.
    Mmx,
    Sse,
    Vex,
    Evex,
}

/// One encoding of a mnemonic.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub operands: &'static str,
    pub scheme: Scheme,
    pub prefix: Option<u8>,
    /// 1 to 3 for the maps that start with `0F`.
    pub map: u8,
    /// One byte, or two.
    pub opcode: u16,
    pub digit: Option<u8>,
    pub last_byte: Option<u8>,
    /// The suffixes of its operand sizes.
    pub sizes: &'static str,
    /// The bytes of its vectors; empty for all that the scheme has.
    pub lengths: &'static [u8],
    /// The bytes of an element, and of one that can be broadcast.
    pub element: u8,
    pub broadcast: u8,
    pub is_long_by_default: bool,
    pub is_for_stack: bool,
    pub is_plain: bool,
    pub has_length_suffix: bool,
    pub sets_w: bool,
    pub sets_evex_w: bool,
    pub takes_rounding: bool,
    pub takes_sae: bool,
    pub is_unmasked: bool,
}

/// A row that is being read, with the schemes that it stands for.
#[derive(Clone, Copy, Default)]
struct Draft {
    row: Row,
    schemes: [bool; 4],
}

const SCHEMES: [(&str, Scheme); 4] =
    [("mmx", Scheme::Mmx), ("sse", Scheme::Sse), ("vex", Scheme::Vex), ("evex", Scheme::Evex)];

impl Draft {
    fn with(mut self, words: impl Iterator<Item = &'static str>) -> Draft {
        for word in words {
            self.add(word);
        }
        self
    }

    fn add(&mut self, word: &'static str) {
        let row = &mut self.row;
        match word {
            "66" | "F2" | "F3" | "67" | "9B" => row.prefix = Some(hexadecimal(word) as u8),
            "0F" => row.map = 1,
            "0F38" => row.map = 2,
            "0F3A" => row.map = 3,
            "l?" => row.is_long_by_default = true,
            "stack" => row.is_for_stack = true,
            "plain" => row.is_plain = true,
            "128" => row.lengths = &[16],
            "256" => row.lengths = &[32],
            "512" => row.lengths = &[64],
            "256+" => row.lengths = &[32, 64],
            "xyz" => row.has_length_suffix = true,
            "W0" | "W1" => row.sets_w = word == "W1",
            "E1" => row.sets_evex_w = true,
            "b32" => row.broadcast = 4,
            "b64" => (row.broadcast, row.sets_evex_w) = (8, true),
            "m1" | "m2" | "m4" | "m8" => row.element = hexadecimal(&word[1..]) as u8,
            "er" => row.takes_rounding = true,
            "sae" => row.takes_sae = true,
            "unmasked" => row.is_unmasked = true,
            _ if word.starts_with('/') => row.digit = Some(hexadecimal(&word[1..]) as u8),
            _ if word.starts_with('+') => row.opcode += hexadecimal(&word[1..]),
            _ if word.starts_with("i=") => row.last_byte = Some(hexadecimal(&word[2..]) as u8),
            _ if word.chars().all(|letter| "bwlq".contains(letter)) => row.sizes = word,
            _ => {
                let index = SCHEMES.iter().position(|&(name, _)| name == word);
                self.schemes[index.expect("the tables have no other word")] = true;
            }
        }
    }
}

fn hexadecimal(digits: &str) -> u16 {
    u16::from_str_radix(digits, 16).expect("the tables have a number here")
}

#[derive(Default)]
struct Reader {
    rows: HashMap<String, Vec<Row>>,
    sets: HashMap<&'static str, &'static str>,
}

fn read() -> HashMap<String, Vec<Row>> {
    let mut reader = Reader::default();
    for mut rest in TABLES {
        while !rest.is_empty() {
            let ends = |&(at, _): &(usize, &str)| !rest[at + 1..].starts_with(' ');
            let end = rest.match_indices('\n').find(ends).map_or(rest.len(), |(at, _)| at + 1);
            reader.paragraph(rest[..end].trim());
            rest = &rest[end..];
        }
    }
    reader.rows
}

impl Reader {
    fn paragraph(&mut self, text: &'static str) {
        let Some((first, rest)) = text.split_once(' ').filter(|_| !text.starts_with('#')) else {
            return;
        };
        let Some((shared, entries)) = rest.split_once(':') else {
            self.sets.insert(first.trim_matches(['<', '>']), rest);
            return;
        };
        let mut shared = Draft::default().with(shared.split_whitespace());
        shared.row.operands = first.trim_start_matches('-');
        for entry in entries.split(',') {
            let mut words = entry.split_whitespace();
            let mnemonic = words.next().unwrap_or_default();
            let mut draft = shared;
            draft.row.opcode = hexadecimal(words.next().unwrap_or_default());
            self.expand(mnemonic, draft.with(words));
        }
    }

    /// Adds the rows of each mnemonic that `pattern` stands for.
    fn expand(&mut self, pattern: &str, draft: Draft) {
        let Some((before, rest)) = pattern.split_once('<') else { return self.add(pattern, draft) };
        let (set, after) = rest.split_once('>').unwrap_or_default();
        for alternative in self.sets[set].split(',') {
            let mut words = alternative.split_whitespace();
            let text = words.next().unwrap_or_default().trim_start_matches('.');
            self.expand(&[before, text, after].concat(), draft.with(words));
        }
    }

    fn add(&mut self, mnemonic: &str, Draft { row, schemes }: Draft) {
        let listed = SCHEMES.iter().zip(schemes).filter(|&(_, is_listed)| is_listed);
        let listed: Vec<_> = listed.map(|(&(_, scheme), _)| scheme).collect();
        for &scheme in if listed.is_empty() { &[Scheme::Legacy][..] } else { &listed } {
            let has_v =
                matches!(scheme, Scheme::Vex | Scheme::Evex) && listed.contains(&Scheme::Sse);
            let name = [if has_v { "v" } else { "" }, mnemonic].concat();
            let prefix = row.prefix.filter(|_| scheme != Scheme::Mmx);
            self.rows.entry(name).or_default().push(Row { scheme, prefix, ..row });
        }
    }
}
