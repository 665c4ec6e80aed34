//! Images for a memory: flat binary, Intel HEX and `$readmemh`.

use std::collections::BTreeMap;

use dagsmith_desc::{ByteOrder, Encoding};

use super::Image;
use crate::{MAX_MEMORY, Result, bail};

pub(super) fn binary(image: &Image) -> Result<Vec<u8>> {
    let start = image.loaded().next().map_or(0, |(address, _)| address);
    let mut out = Vec::new();
    for (address, bytes) in image.loaded() {
        if address - start > MAX_MEMORY / 4 {
            bail!("{start:#x} and {address:#x} are too far apart for a flat binary");
        }
        out.resize((address - start) as usize, 0);
        out.extend(bytes);
    }
    Ok(out)
}

pub(super) fn intel_hex(image: &Image) -> Result<Vec<u8>> {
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
    for (mut address, bytes) in image.loaded() {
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
    record(START_ADDRESS, 0, &(image.entry as u32).to_be_bytes());
    record(END, 0, &[]);
    Ok(out.into_bytes())
}

pub(super) fn verilog(image: &Image, order: ByteOrder, word_bytes: u8) -> Result<Vec<u8>> {
    if !(1..=8).contains(&word_bytes) {
        bail!("a word of memory has 1 to 8 bytes, and not {word_bytes}");
    }
    let width = u64::from(word_bytes);
    let mut words: BTreeMap<u64, [u8; 8]> = BTreeMap::new();
    for (start, bytes) in image.loaded() {
        for (address, &byte) in (start..).zip(bytes) {
            words.entry(address / width).or_default()[(address % width) as usize] = byte;
        }
    }
    let mut out = String::new();
    let mut next = None;
    for (index, bytes) in words {
        if next != Some(index) {
            out += &format!("@{index:08x}\n");
        }
        let word = Encoding::read(order, &bytes[..word_bytes.into()]).bits;
        out += &format!("{word:0digits$x}\n", digits = 2 * usize::from(word_bytes));
        next = Some(index + 1);
    }
    Ok(out.into_bytes())
}
