//! Images for a memory: flat binary, Intel HEX and `$readmemh`.

use std::collections::BTreeMap;

use crate::{MAX_MEMORY, Result, bail};
use dagsmith_desc::memories::Memory;
use dagsmith_desc::{ByteOrder, Machine};

/// Bytes after their addresses, in the order of those.
type Runs<'a> = [(u64, &'a [u8])];

pub(super) fn binary(runs: &Runs) -> Result<Vec<u8>> {
    let start = runs.first().map_or(0, |&(address, _)| address);
    let mut out = Vec::new();
    for &(address, bytes) in runs {
        if address - start > MAX_MEMORY / 4 {
            bail!("{start:#x} and {address:#x} are too far apart for a flat binary");
        }
        out.resize((address - start) as usize, 0);
        out.extend(bytes);
    }
    Ok(out)
}

pub(super) fn intel_hex(runs: &Runs, entry: u64) -> Result<Vec<u8>> {
    const DATA: u8 = 0;
    const END: u8 = 1;
    const UPPER_ADDRESS: u8 = 4;
    const START_ADDRESS: u8 = 5;
    let mut out = String::new();
    let mut record = |kind: u8, address: u16, data: &[u8]| {
        let mut bytes = [&[data.len() as u8][..], &address.to_be_bytes(), &[kind], data].concat();
        bytes.push(bytes.iter().fold(0u8, |sum, byte| sum.wrapping_sub(*byte)));
        out.push(':');
        out.extend(bytes.iter().map(|byte| format!("{byte:02X}")));
        out.push('\n');
    };
    let mut upper = 0;
    for &(mut address, bytes) in runs {
        if address + bytes.len() as u64 > 1 << 32 {
            bail!(
                "Intel HEX has no addresses past 32 bits, such as {:#x}",
                address + bytes.len() as u64 - 1
            );
        }
        let mut rest = bytes;
        while !rest.is_empty() {
            if address >> 16 != upper {
                upper = address >> 16;
                record(UPPER_ADDRESS, 0, &(upper as u16).to_be_bytes());
            }
            // A line ends at a multiple of 16, so it never crosses into the next 64 KB.
            let (line, after) = rest.split_at(rest.len().min(16 - address as usize % 16));
            record(DATA, address as u16, line);
            address += line.len() as u64;
            rest = after;
        }
    }
    record(START_ADDRESS, 0, &(entry as u32).to_be_bytes());
    record(END, 0, &[]);
    Ok(out.into_bytes())
}

/// The bits on a line of `word_bytes` bytes, which are fewer where a unit is no whole bytes.
pub(super) fn line_bits(memory: &Memory, word_bytes: u8) -> Result<u32> {
    if !(1..=16).contains(&word_bytes) {
        bail!("a word of memory has 1 to 16 bytes, and not {word_bytes}");
    } else if memory.unit_bits.is_multiple_of(8) {
        return Ok(8 * u32::from(word_bytes));
    } else if memory.unit_bytes() != word_bytes.into() {
        bail!(
            "{} has words of {} bits, and not of {word_bytes} bytes",
            memory.name,
            memory.unit_bits
        );
    }
    Ok(memory.unit_bits.into())
}

pub(super) fn verilog(
    runs: &Runs,
    machine: &Machine,
    memory: &Memory,
    word_bytes: u8,
) -> Result<Vec<u8>> {
    let bits = line_bits(memory, word_bytes)?;
    let width = u64::from(word_bytes);
    let is_big_endian = machine.target().hooks.byte_order == ByteOrder::Big;
    let mut words: BTreeMap<u64, u128> = BTreeMap::new();
    for &(start, bytes) in runs {
        for (address, &byte) in (start..).zip(bytes) {
            let place = if is_big_endian { width - 1 - address % width } else { address % width };
            *words.entry(address / width).or_default() |= u128::from(byte) << (8 * place);
        }
    }
    let mut out = String::new();
    let mut next = None;
    for (index, word) in words {
        if word.unbounded_shr(bits) != 0 {
            bail!(
                "the word {word:#x} at {index:#x} does not fit the {bits} bits of {}",
                memory.name
            );
        } else if next != Some(index) {
            out += &format!("@{index:08x}\n");
        }
        out += &format!("{word:0digits$x}\n", digits = bits.div_ceil(4) as usize);
        next = Some(index + 1);
    }
    Ok(out.into_bytes())
}
