//! The VEX encoding: two or three bytes in place of the prefix, REX and the escape, which also name a
//! third register and the length of the vectors.

use dagsmith_desc::codec::{Bytes, Codec, Fields};

use super::{ADDRESSES, Parts, Reader, read_address, triple, write_address};
use crate::instructions::{M, R, V4, how};

pub(crate) static VEX_REGISTERS: Codec = Codec {
    write: |fields| write(fields, false),
    read: |bytes, wanted| read(bytes, wanted, false),
    addresses: &[],
};

pub(crate) static VEX_ADDRESS: Codec = Codec {
    write: |fields| write(fields, true),
    read: |bytes, wanted| read(bytes, wanted, true),
    addresses: ADDRESSES,
};

const TWO_BYTES: u8 = 0xc5;
const THREE_BYTES: u8 = 0xc4;

/// The number of the opcode's map.
fn map(it: Parts) -> u8 {
    match it.escape {
        0x38 => 2,
        0x3a => 3,
        _ => 1,
    }
}

/// The last byte of the prefix, without the third register.
fn last_byte(it: Parts) -> u8 {
    let prefix = [0, 0x66, 0xf3, 0xf2].iter().position(|&known| known == it.prefix).unwrap_or(0);
    u8::from(it.has(how::Q)) << 7 | u8::from(it.has(how::WIDE)) << 2 | prefix as u8
}

fn write(fields: &Fields, in_memory: bool) -> Option<Bytes> {
    let it = Parts::of(fields.word, in_memory);
    let [third, fourth] = [V4::v, V4::w].map(|field| field.gather(fields.word) as u8);
    // The prefix has the registers' bits inverted.
    let high_bits = !(it.reg >> 1 & 4 | it.index >> 2 & 2 | it.rm >> 3 & 1) << 5;
    let last = last_byte(it) | (!third & 15) << 3;
    let mut out = Bytes::default();
    if map(it) == 1 && !it.has(how::Q) && high_bits & 0x60 == 0x60 {
        out.push(TWO_BYTES);
        out.push(high_bits & 0x80 | last);
    } else {
        out.push(THREE_BYTES);
        out.push(high_bits | map(it));
        out.push(last);
    }
    out.push(it.opcode);
    if in_memory {
        write_address(it, fields, &mut out)?;
    } else if !it.has(how::BARE) {
        out.push(triple(3, it.reg, it.rm));
    }
    if it.has(how::FOURTH) {
        out.push(fourth << 4);
    }
    let slot = usize::from(in_memory);
    out.push_number(fields, slot, fields.numbers[slot].bits / 8, false);
    Some(out)
}

fn read(bytes: &[u8], wanted: &Fields, in_memory: bool) -> Option<(Fields, usize)> {
    let mut it = Parts { is_vex: true, ..Parts::of(wanted.word, in_memory) };
    let mut fields = *wanted;
    let mut input = Reader(bytes);
    let (first, last) = match (input.byte()?, input.byte()?) {
        (TWO_BYTES, only) => (only & 0x80 | 0x61, only & 0x7f),
        (THREE_BYTES, first) => (first, input.byte()?),
        _ => return None,
    };
    (first & 0x1f == map(it) && last & 0x87 == last_byte(it) && input.byte()? == it.opcode)
        .then_some(())?;
    let rex = !first >> 5;
    it.rm = 0;
    if !it.has(how::BARE) {
        let modrm = input.byte()?;
        (in_memory == (modrm >> 6 != 3)).then_some(())?;
        it.reg = rex << 1 & 8 | modrm >> 3 & 7;
        it.rm = rex << 3 & 8 | modrm & 7;
        if in_memory {
            fields.numbers[0].value = read_address(&mut it, rex, modrm >> 6, &mut input)?;
        }
    }
    let fourth = if it.has(how::FOURTH) { input.byte()? >> 4 } else { 0 };
    let slot = usize::from(in_memory);
    fields.numbers[slot].value = input.number(wanted.numbers[slot].bits / 8)?;
    let registers = [
        (M::reg, it.reg),
        (M::b, it.rm),
        (M::i, it.index),
        (M::s, it.scale),
        (V4::v, !last >> 3 & 15),
        (V4::w, fourth),
    ];
    let fixed = wanted.word & (R::op.mask() | R::how.mask());
    fields.word =
        registers.iter().fold(fixed, |word, &(field, value)| word | field.scatter(value.into()));
    Some((fields, bytes.len() - input.0.len()))
}
