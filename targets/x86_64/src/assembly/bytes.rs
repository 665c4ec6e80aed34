//! From the fields of a line to its bytes, under a legacy, a VEX or an EVEX prefix.

use dagsmith_desc::Operand as Value;
use dagsmith_desc::assembly::{Encoded, Reference};

use super::Preference;
use super::fit::{Fields, Immediate};
use super::operand::{Bank, Memory, Operands};
use super::table::Scheme;
use crate::relocations::{self, Use};

const SEGMENT_PREFIXES: [u8; 6] = [0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65];
const WAIT: u8 = 0x9b;

impl Fields {
    pub fn encode(&self, marks: &Operands, preference: Preference) -> Result<Encoded, String> {
        let row = self.row;
        let mut out = Encoded::default();
        // `wait` is an instruction of its own.
        out.bytes.extend(row.prefix.filter(|&prefix| prefix == WAIT));
        out.bytes.extend(self.segment.map(|number| SEGMENT_PREFIXES[usize::from(number)]));
        out.bytes.extend(self.has_narrow_address.then_some(0x67));
        match row.scheme {
            Scheme::Vex => self.vex(preference, &mut out.bytes),
            Scheme::Evex => self.evex(marks, &mut out.bytes),
            _ => self.legacy(&mut out.bytes)?,
        }
        let is_wider = row.sizes.starts_with('b') && self.size > 1;
        let [first, last] = row.opcode.to_be_bytes();
        out.bytes.extend((first != 0).then_some(first));
        out.bytes.push(last | u8::from(is_wider) | self.in_opcode & 7);
        let reg = self.reg.unwrap_or(0);
        match (self.memory, self.rm) {
            (Some(memory), _) => self.address(memory, reg, preference, &mut out)?,
            (None, Some(rm)) => out.bytes.push(triple(3, reg, rm)),
            (None, None) => {}
        }
        // Of two numbers, only those of `enter` are written in the order of their bytes.
        let mut immediates = self.immediates.clone();
        if row.scheme != Scheme::Legacy {
            immediates.reverse();
        }
        for immediate in immediates {
            self.number(immediate, &mut out)?;
        }
        out.bytes.extend(row.last_byte);
        Ok(out)
    }

    fn w(&self) -> u8 {
        let row = self.row;
        let is_wide = self.size == 8 && !row.is_for_stack && !row.is_plain;
        u8::from(is_wide || row.sets_w || row.sets_evex_w && row.scheme == Scheme::Evex)
    }

    /// The bits `R`, `X` and `B`, which extend the numbers of the three registers.
    fn extensions(&self) -> u8 {
        let base = self.memory.and_then(|memory| memory.base).map(|base| base.number);
        let index = self.memory.and_then(|memory| memory.index).map(|index| index.number);
        // Under EVEX, `X` is the fifth bit of a register in `rm`.
        let x = index.map_or(self.rm.unwrap_or(0) >> 4, |index| index >> 3 & 1);
        let b = self.rm.or(base).unwrap_or(self.in_opcode) >> 3 & 1;
        self.reg.unwrap_or(0) >> 1 & 4 | x << 1 | b
    }

    fn legacy(&self, out: &mut Vec<u8>) -> Result<(), String> {
        let row = self.row;
        out.extend((self.size == 2 && !row.is_plain).then_some(0x66));
        out.extend(row.prefix.filter(|&prefix| prefix != WAIT));
        let rex = self.w() << 3 | self.extensions();
        if rex != 0 || self.needs_rex {
            if self.has_high_byte {
                return Err(
                    "`%ah` to `%dh` cannot stand beside an operand that needs a REX prefix".into(),
                );
            }
            out.push(0x40 | rex);
        }
        out.extend([&[][..], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]][usize::from(row.map)]);
        Ok(())
    }

    /// The byte that VEX and EVEX share, with `bit` where VEX has the length.
    fn w_vvvv_pp(&self, bit: bool) -> u8 {
        let prefixes = [None, Some(0x66), Some(0xf3), Some(0xf2)];
        let pp = prefixes.iter().position(|&known| known == self.row.prefix).unwrap_or(0);
        self.w() << 7 | (!self.vvvv & 15) << 3 | u8::from(bit) << 2 | pp as u8
    }

    fn vex(&self, preference: Preference, out: &mut Vec<u8>) {
        let inverted = !self.extensions() << 5;
        let last = self.w_vvvv_pp(self.length == 32);
        let is_short = self.row.map == 1 && self.w() == 0 && self.extensions() & 3 == 0;
        if is_short && preference != Preference::LongVex {
            out.extend([0xc5, inverted & 0x80 | last]);
        } else {
            out.extend([0xc4, inverted | self.row.map, last]);
        }
    }

    fn evex(&self, marks: &Operands, out: &mut Vec<u8>) {
        let index = self.memory.and_then(|memory| memory.index).map_or(0, |index| index.number);
        let length = if marks.has_sae { 0 } else { marks.rounding.unwrap_or(self.length / 32) };
        let is_embedded = marks.broadcast.is_some() || marks.has_rounding();
        out.extend([
            0x62,
            !self.extensions() << 5 | !self.reg.unwrap_or(0) & 16 | self.row.map,
            self.w_vvvv_pp(true),
            u8::from(marks.is_zeroing) << 7
                | length << 5
                | u8::from(is_embedded) << 4
                | !(self.vvvv | index) >> 1 & 8
                | marks.mask,
        ]);
    }

    fn address(
        &self,
        memory: Memory,
        reg: u8,
        preference: Preference,
        out: &mut Encoded,
    ) -> Result<(), String> {
        let is_relative = memory.base.is_some_and(|base| matches!(base.bank, Bank::Pointer(_)));
        let base = memory.base.filter(|_| !is_relative).map(|base| base.number & 7);
        let unit = if self.row.scheme == Scheme::Evex { self.memory_bytes.into() } else { 1 };
        let offset = memory.displacement.imm().map(|offset| i64::from(offset as i32));
        let short = offset.filter(|it| it % unit == 0).and_then(|it| i8::try_from(it / unit).ok());
        let (mode, value, bytes) = match (base, short) {
            (None, _) => (0, memory.displacement, 4),
            (Some(base), Some(0)) if base != 5 && !preference.is_displacement() => {
                (0, Value::Imm(0), 0)
            }
            (_, Some(short)) if preference != Preference::LongDisplacement => {
                (1, Value::Imm(short.into()), 1)
            }
            _ => (2, memory.displacement, 4),
        };
        match (base, memory.index) {
            _ if is_relative => out.bytes.push(triple(0, reg, 5)),
            (Some(base), None) if base != 4 => out.bytes.push(triple(mode, reg, base)),
            (base, index) => {
                let (scale, index) = index.map_or((0, 4), |index| (memory.scale, index.number));
                out.bytes.extend([triple(mode, reg, 4), triple(scale, index, base.unwrap_or(5))]);
            }
        }
        self.number(Immediate { value, bytes, is_extended: !memory.is_narrow(), is_relative }, out)
    }

    fn number(&self, number: Immediate, out: &mut Encoded) -> Result<(), String> {
        let Immediate { value, bytes: len, is_extended, is_relative: relative } = number;
        if let Value::Symbol(symbol) = value {
            let row = self.row;
            let kind = match (row.scheme, row.map, row.opcode, row.digit) {
                (Scheme::Legacy, 0, 0xff, Some(2 | 4)) if self.extensions() == 0 => Use::Jump,
                (Scheme::Legacy, 0, 0x8a, _) if self.size == 8 => Use::Load,
                _ => Use::Other,
            };
            let relocation = relocations::choose(symbol.modifier, len, relative, is_extended, kind)
                .ok_or("this instruction has no relocation for such a symbol")?;
            let offset = out.bytes.len() as u8;
            out.references.push(Reference { offset, len, relative, symbol, relocation });
        }
        out.bytes.extend(&value.imm().unwrap_or(0).to_le_bytes()[..len.into()]);
        Ok(())
    }
}

/// A ModRM or SIB byte.
fn triple(top: u8, middle: u8, low: u8) -> u8 {
    top << 6 | (middle & 7) << 3 | low & 7
}
