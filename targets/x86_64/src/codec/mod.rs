//! From an instruction's fields to its bytes and back: prefixes, REX, the ModRM and SIB bytes, and
//! the shorter opcodes that small immediates and the accumulator have.

pub(crate) mod vex;

use dagsmith_desc::codec::{Bytes, Codec, Fields};

use crate::instructions::{M, R, how};

/// The numbers of `NONE` and `RIP`.
const NONE: u8 = 16;
const RIP: u8 = 17;

pub(crate) static REGISTERS_ONLY: Codec = Codec {
    write: |fields| write(fields, false),
    read: |bytes, wanted| read(bytes, wanted, false),
    addresses: &[],
};

pub(crate) static WITH_ADDRESS: Codec = Codec {
    write: |fields| write(fields, true),
    read: |bytes, wanted| read(bytes, wanted, true),
    addresses: ADDRESSES,
};

const ADDRESSES: &[&str] = &[
    "{d}",
    "{d}(,%{i},{s})",
    "(%{b})",
    "{d}(%{b})",
    "(%{b},%{i})",
    "{d}(%{b},%{i})",
    "(%{b},%{i},{s})",
    "{d}(%{b},%{i},{s})",
];

/// The fields of either format.
#[derive(Clone, Copy)]
struct Parts {
    prefix: u8,
    escape: u8,
    opcode: u8,
    how: u64,
    reg: u8,
    /// The second register, or the base of the address.
    rm: u8,
    index: u8,
    scale: u8,
    in_memory: bool,
    is_vex: bool,
}

impl Parts {
    #[inline]
    fn of(word: u64, in_memory: bool) -> Parts {
        let [opcode, escape, prefix, ..] = M::op.gather(word).to_le_bytes();
        let [reg, rm, index, scale] =
            [M::reg, M::b, M::i, M::s].map(|field| field.gather(word) as u8);
        let how = M::how.gather(word);
        Parts { prefix, escape, opcode, how, reg, rm, index, scale, in_memory, is_vex: false }
    }

    #[inline]
    fn has(self, flag: u64) -> bool {
        self.how & flag != 0
    }

    /// The prefixes before REX, in order.
    #[inline]
    fn prefixes(self) -> impl Iterator<Item = u8> {
        let segment = if self.has(how::FS) { 0x64 } else { 0 };
        [segment, if self.has(how::W) { 0x66 } else { 0 }, self.prefix]
            .into_iter()
            .filter(|&byte| byte != 0)
    }

    /// The bytes between REX and the opcode.
    #[inline]
    fn escapes(self) -> impl Iterator<Item = u8> {
        [0x0f, self.escape]
            .into_iter()
            .take(usize::from(self.escape != 0) + usize::from(self.escape > 0x0f))
    }

    /// Whether it names a byte register that only a REX prefix reaches.
    #[inline]
    fn needs_rex(self) -> bool {
        self.has(how::BYTE_REG) && self.reg >= 4
            || self.has(how::BYTE_RM) && !self.in_memory && self.rm >= 4
    }

    /// The other opcodes of an instruction with an immediate, for the cases that they cover.
    #[inline]
    fn short_opcodes(self) -> Short {
        let opcode = self.opcode;
        let wide = opcode & 1;
        let mut short = Short::default();
        match (self.escape, opcode) {
            (0, 0x68 | 0x69 | 0x81) => short.byte = Some(opcode + 2),
            (0, 0xc0 | 0xc1) => short.one = Some(opcode + 0x10),
            _ => {}
        }
        match (self.escape, opcode, self.in_memory) {
            (0, 0x80 | 0x81, false) => short.accumulator = Some(self.reg << 3 | 4 | wide),
            (0, 0xf6 | 0xf7, false) => short.accumulator = Some(0xa8 | wide),
            _ => {}
        }
        short
    }
}

#[derive(Default)]
struct Short {
    /// The immediate is one signed byte.
    byte: Option<u8>,
    /// The immediate is 1, and takes no byte.
    one: Option<u8>,
    /// The register is `RAX`, and there is no ModRM byte.
    accumulator: Option<u8>,
}

#[inline]
fn write(fields: &Fields, in_memory: bool) -> Option<Bytes> {
    let it = Parts::of(fields.word, in_memory);
    let mut out = Bytes::default();
    for byte in it.prefixes() {
        out.push(byte);
    }
    let rex = u8::from(it.has(how::Q)) << 3 | it.reg >> 1 & 4 | it.index >> 2 & 2 | it.rm >> 3 & 1;
    if rex != 0 || it.needs_rex() {
        out.push(0x40 | rex);
    }
    for byte in it.escapes() {
        out.push(byte);
    }

    let slot = usize::from(in_memory);
    let imm = fields.numbers[slot];
    let short = if imm.bits == 0 { Short::default() } else { it.short_opcodes() };
    let (opcode, has_modrm, imm_len) = match short {
        Short { byte: Some(opcode), .. } if !imm.open && i8::try_from(imm.value).is_ok() => {
            (opcode, !it.has(how::BARE), 1)
        }
        Short { one: Some(opcode), .. } if imm.value == 1 => (opcode, true, 0),
        Short { accumulator: Some(opcode), .. } if it.rm == 0 => (opcode, false, imm.bits / 8),
        _ if it.has(how::IN_OPCODE) => (it.opcode | it.rm & 7, false, imm.bits / 8),
        _ => (it.opcode, !it.has(how::BARE), imm.bits / 8),
    };
    out.push(opcode);
    if in_memory {
        write_address(it, fields, &mut out)?;
    } else if has_modrm {
        out.push(triple(3, it.reg, it.rm));
    }
    out.push_number(fields, slot, imm_len, false);
    Some(out)
}

/// A ModRM or SIB byte.
#[inline]
fn triple(top: u8, middle: u8, low: u8) -> u8 {
    top << 6 | (middle & 7) << 3 | low & 7
}

#[inline]
fn write_address(it: Parts, fields: &Fields, out: &mut Bytes) -> Option<()> {
    let offset = fields.numbers[0];
    let has_index = it.index != NONE;
    let is_encodable = if has_index { it.rm != RIP } else { it.scale == 0 };
    if !is_encodable {
        return None;
    }
    let (mode, len) = match it.rm {
        NONE | RIP => (0, 4),
        _ if offset.open => (2, 4),
        base if offset.value == 0 && base & 7 != 5 => (0, 0),
        _ if i8::try_from(offset.value).is_ok() => (1, 1),
        _ => (2, 4),
    };
    let base = if it.rm >= NONE { 5 } else { it.rm };
    if has_index || it.rm == NONE || base & 7 == 4 {
        out.push(triple(mode, it.reg, 4));
        out.push(triple(it.scale, if has_index { it.index } else { 4 }, base));
    } else {
        out.push(triple(mode, it.reg, base));
    }
    out.push_number(fields, 0, len, it.rm == RIP);
    Some(())
}

/// The bytes that are left to read.
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn expect(&mut self, mut bytes: impl Iterator<Item = u8>) -> Option<()> {
        bytes.all(|byte| self.byte() == Some(byte)).then_some(())
    }

    fn number(&mut self, len: u8) -> Option<i64> {
        let bytes = self.0.split_off(..usize::from(len))?;
        let sign = bytes.last().map_or(0, |&top| i64::from(top as i8) >> 8);
        Some(bytes.iter().rev().fold(sign, |high, &byte| high << 8 | i64::from(byte)))
    }
}

fn read(bytes: &[u8], wanted: &Fields, in_memory: bool) -> Option<(Fields, usize)> {
    let mut it = Parts::of(wanted.word, in_memory);
    let mut fields = *wanted;
    let mut input = Reader(bytes);
    input.expect(it.prefixes())?;
    let rex = if input.0.first()? & 0xf0 == 0x40 { input.byte()? } else { 0 };
    (it.has(how::Q) == (rex & 8 != 0)).then_some(())?;
    input.expect(it.escapes())?;

    let opcode = input.byte()?;
    let slot = usize::from(in_memory);
    let mut imm_len = wanted.numbers[slot].bits / 8;
    let short = if imm_len == 0 { Short::default() } else { it.short_opcodes() };
    let mut has_modrm = !it.has(how::BARE | how::IN_OPCODE);
    it.rm = rex << 3 & 8;
    match Some(opcode) {
        _ if it.has(how::IN_OPCODE) && opcode & !7 == it.opcode => it.rm |= opcode & 7,
        _ if opcode == it.opcode => {}
        found if found == short.byte => imm_len = 1,
        found if found == short.one => imm_len = 0,
        found if found == short.accumulator => {
            it.rm = 0;
            has_modrm = false;
        }
        _ => return None,
    }
    if has_modrm {
        let modrm = input.byte()?;
        (in_memory == (modrm >> 6 != 3)).then_some(())?;
        it.reg = rex << 1 & 8 | modrm >> 3 & 7;
        it.rm |= modrm & 7;
        if in_memory {
            fields.numbers[0].value = read_address(&mut it, rex, modrm >> 6, &mut input)?;
        }
    }
    (rex != 0 || !it.needs_rex()).then_some(())?;
    fields.numbers[slot].value = if imm_len == 0 { 1 } else { input.number(imm_len)? };
    let registers = [(M::reg, it.reg), (M::b, it.rm), (M::i, it.index), (M::s, it.scale)];
    let fixed = wanted.word & (R::op.mask() | R::how.mask());
    fields.word =
        registers.iter().fold(fixed, |word, &(field, value)| word | field.scatter(value.into()));
    Some((fields, bytes.len() - input.0.len()))
}

/// Sets the base, the index and the scale, and gives the offset.
fn read_address(it: &mut Parts, rex: u8, mode: u8, input: &mut Reader) -> Option<i64> {
    let has_sib = it.rm & 7 == 4;
    it.index = NONE;
    it.scale = 0;
    if has_sib {
        let sib = input.byte()?;
        it.rm = it.rm & 8 | sib & 7;
        let index = rex << 2 & 8 | sib >> 3 & 7;
        if index != 4 || it.has(how::VECTOR_INDEX) && it.is_vex {
            it.index = index;
            it.scale = sib >> 6;
        }
    }
    if mode == 0 && it.rm & 7 == 5 {
        it.rm = if has_sib { NONE } else { RIP };
        return input.number(4);
    }
    input.number([0, 1, 4][usize::from(mode)])
}
