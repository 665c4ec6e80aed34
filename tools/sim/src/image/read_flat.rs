//! Reads the images that were written for a memory: flat binary, Intel HEX and `$readmemh`.

use dagsmith_desc::{ByteOrder, Machine};

use super::{Image, ImageFormat, Names, Parts};
use crate::elf::Load;
use crate::{LinkError, Result, bail};

/// What a flat file holds.
#[derive(Default)]
struct Contents {
    /// Each run of bytes, after its address.
    runs: Vec<(u64, Vec<u8>)>,
    entry: Option<u64>,
}

impl Image {
    /// Reads a file in `format`. A flat one has no symbols, and needs a board for its other memory.
    ///
    /// A binary is loaded at `start`. The program starts at its lowest address, unless the file says.
    pub fn read_as(
        machine: &Machine,
        format: ImageFormat,
        start: u64,
        file: &[u8],
    ) -> Result<Image> {
        let text = || String::from_utf8_lossy(file.strip_prefix(b"\xef\xbb\xbf").unwrap_or(file));
        let Contents { runs, entry } = match format {
            ImageFormat::Elf => return Image::read(machine, file),
            ImageFormat::Binary => Contents { runs: vec![(start, file.into())], entry: None },
            ImageFormat::IntelHex => intel_hex(&text())?,
            ImageFormat::Verilog { word_bytes } => verilog(machine, word_bytes, &text())?,
        };
        let filled = runs.iter().filter(|(_, bytes)| !bytes.is_empty());
        let Some(lowest) = filled.map(|&(address, _)| address).min() else {
            bail!("the image is empty")
        };
        let loads = runs.into_iter().map(|(address, bytes)| Load {
            address,
            load_address: address,
            size: bytes.len() as u64,
            bytes,
            writable: false,
            executable: true,
        });
        let parts = Parts {
            loads: loads.collect(),
            sections: Vec::new(),
            ram: Vec::new(),
            markers: Vec::new(),
        };
        Image::new(machine, entry.unwrap_or(lowest), Names::new(Vec::new()), parts)
    }
}

impl Contents {
    fn add(&mut self, address: u64, bytes: &[u8]) {
        match self.runs.last_mut() {
            Some((start, run)) if address.checked_sub(*start) == Some(run.len() as u64) => {
                run.extend(bytes)
            }
            _ => self.runs.push((address, bytes.into())),
        }
    }
}

fn hexadecimal(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

fn intel_hex(text: &str) -> Result<Contents> {
    let mut contents = Contents::default();
    let mut base = 0;
    for (line, number) in text.lines().map(str::trim).zip(1..).filter(|(it, _)| !it.is_empty()) {
        let byte = |at: usize| Some(hexadecimal(line.get(at..at + 2)?)? as u8);
        let record: Option<Vec<u8>> = (1..line.len()).step_by(2).map(byte).collect();
        let record = record.filter(|_| line.starts_with(':')).unwrap_or_default();
        let &[count, high, low, kind, ref data @ .., _] = &record[..] else {
            bail!("line {number}: not a record of Intel HEX")
        };
        if data.len() != count.into() {
            bail!("line {number}: the record has {} bytes, and says {count}", data.len());
        } else if record.iter().fold(0u8, |sum, &byte| sum.wrapping_add(byte)) != 0 {
            bail!("line {number}: the checksum is wrong");
        }
        let half = |high, low| u64::from(u16::from_be_bytes([high, low]));
        match (kind, data) {
            (0, _) => contents.add(base + half(high, low), data),
            (1, []) => return Ok(contents),
            (2, &[a, b]) => base = half(a, b) << 4,
            (3, &[a, b, c, d]) => contents.entry = Some((half(a, b) << 4) + half(c, d)),
            (4, &[a, b]) => base = half(a, b) << 16,
            (5, &[a, b, c, d]) => contents.entry = Some(half(a, b) << 16 | half(c, d)),
            _ => bail!("line {number}: there is no record of type {kind} with {count} bytes"),
        }
    }
    bail!("the end-of-file record is missing")
}

fn verilog(machine: &Machine, word_bytes: u8, text: &str) -> Result<Contents> {
    let memory = machine.memories().code_memory();
    let width = super::flat::line_bits(memory, word_bytes)?;
    let size = if width.is_multiple_of(8) {
        format!("{word_bytes} bytes")
    } else {
        format!("{width} bits")
    };
    let mut contents = Contents::default();
    let mut index = 0;
    for (line, number) in text.lines().zip(1..) {
        let error = |message: String| LinkError(format!("line {number}: {message}"));
        for word in line.split("//").take(1).flat_map(str::split_whitespace) {
            let digits = word.replace('_', "");
            if let Some(address) = digits.strip_prefix('@') {
                index =
                    hexadecimal(address).ok_or_else(|| error(format!("`{word}` is no address")))?;
                continue;
            }
            let bits = u128::from_str_radix(&digits, 16).ok();
            let bits = bits.filter(|it| !digits.starts_with('+') && it.unbounded_shr(width) == 0);
            let bits = bits.ok_or_else(|| error(format!("`{word}` is not a word of {size}")))?;
            let end = index.checked_add(1).and_then(|next| next.checked_mul(word_bytes.into()));
            let end = end.and_then(|end| end.checked_add(memory.origin));
            let end = end.ok_or_else(|| error("the address is too high".into()))?;
            let mut bytes = bits.to_le_bytes()[..word_bytes.into()].to_vec();
            if machine.target().hooks.byte_order == ByteOrder::Big {
                bytes.reverse();
            }
            contents.add(end - u64::from(word_bytes), &bytes);
            index += 1;
        }
    }
    Ok(contents)
}
