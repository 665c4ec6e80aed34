//! From an instruction and its operands to bits.

use std::fmt;

use super::physical;
use crate::codec::{Fields, Number, Site};
use crate::{ByteOrder, ImmKind, Inst, InstWord, Kind, Machine, Operand, OperandDecl, Place};

/// A number of up to eight bytes, as memory holds it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Encoding {
    /// The number.
    pub bits: u64,
    /// Its length in bytes.
    pub len: u8,
}

impl Encoding {
    /// The number that is all of `bytes`, of which there are at most eight.
    #[inline]
    pub fn read(order: ByteOrder, bytes: &[u8]) -> Encoding {
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = match order {
            ByteOrder::Little => bytes.iter().rev().fold(0, push),
            ByteOrder::Big => bytes.iter().fold(0, push),
        };
        Encoding { bits, len: bytes.len() as u8 }
    }

    #[inline]
    fn padded_bytes(self, order: ByteOrder) -> [u8; 8] {
        match order {
            ByteOrder::Little => self.bits.to_le_bytes(),
            ByteOrder::Big => (self.bits << (64 - 8 * self.len)).to_be_bytes(),
        }
    }

    /// Puts its bytes at the start of `place`.
    #[inline]
    pub fn overwrite(self, order: ByteOrder, place: &mut [u8]) {
        let len = usize::from(self.len);
        place[..len].copy_from_slice(&self.padded_bytes(order)[..len]);
    }

    /// Appends its bytes.
    #[inline]
    pub fn write(self, order: ByteOrder, out: &mut Vec<u8>) {
        // A copy of a fixed length is one store; one of `len` bytes would be a call.
        let end = out.len() + usize::from(self.len);
        out.extend_from_slice(&self.padded_bytes(order));
        out.truncate(end);
    }
}

/// Why an instruction has no encoding.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct EncodeError {
    /// The instruction.
    pub inst: &'static Inst,
    /// The index of the operand that is missing or does not fit; `None` if no one is at fault.
    pub operand: Option<usize>,
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.operand.map(|index| &self.inst.form.operands[index]) {
            None if self.inst.form.format.is_some() => {
                write!(f, "`{}` cannot have these operands together", self.inst.mnemonic)
            }
            None => {
                write!(f, "`{}` is a pseudo-instruction, which has no encoding", self.inst.name)
            }
            Some(operand) => {
                write!(f, "`{}` of `{}` must be {}", operand.name, self.inst.mnemonic, operand.kind)
            }
        }
    }
}

impl std::error::Error for EncodeError {}

/// Says which values the kind has, to follow "must be".
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Kind::Reg(class) => write!(f, "a register of the class {}", class.name),
            Kind::Imm(ImmKind { bits: 0, .. }) => f.write_str("a symbol"),
            Kind::Imm(ImmKind { notation: Some(notation), .. }) => f.write_str(notation.about),
            Kind::Imm(kind) if kind.names.len() as u128 > (1 << kind.bits) / 2 => {
                let names: Vec<_> = kind.names.iter().map(|&(_, name)| name).collect();
                write!(f, "one of {}", names.join(", "))
            }
            Kind::Imm(ImmKind { name_groups: [_, ..], bits, .. }) => {
                write!(f, "a name that this CPU knows, or a number of {bits} bits")
            }
            Kind::Imm(ImmKind { codec: Some(_), .. }) => f.write_str("a number that it can encode"),
            Kind::Imm(kind) => {
                let step = i128::from(kind.step());
                let low =
                    i128::from(kind.bias) + if kind.signed { -step << (kind.bits - 1) } else { 0 };
                let high = low + (step << kind.bits) - step;
                match (kind.below_word, step) {
                    (true, _) => f.write_str("a number below the width of the word")?,
                    (_, 1) => write!(f, "a number from {low} to {high}")?,
                    _ => write!(f, "a multiple of {step} from {low} to {high}")?,
                }
                f.write_str(if kind.nonzero { ", and not zero" } else { "" })
            }
        }
    }
}

impl OperandDecl {
    /// `word` with this immediate set to `value`, if that fits.
    #[inline]
    pub fn insert(&self, word: InstWord, value: i64) -> Option<InstWord> {
        let (Kind::Imm(kind), Place::Field(field)) = (self.kind, self.place) else { return None };
        Some(InstWord {
            bits: word.bits & !field.ones() | field.place(kind.encode(value)?),
            ..word
        })
    }
}

impl Machine {
    /// The bits of `inst` with `operands`, outputs first; further operands are passed over.
    ///
    /// A symbol or a block leaves its field zero. A pc-relative number counts from the start of the
    /// instruction.
    #[inline]
    pub fn encode(
        &self,
        inst: &'static Inst,
        operands: &[Operand],
    ) -> Result<InstWord, EncodeError> {
        let format = inst.form.format.ok_or(EncodeError { inst, operand: None })?;
        let mut bits = inst.fixed.value;
        for (index, declared) in inst.form.operands.iter().enumerate() {
            let Place::Field(field) = &declared.place else { continue };
            let number =
                operands.get(index).and_then(|operand| self.operand_bits(declared.kind, operand));
            bits |= field.place(number.ok_or(EncodeError { inst, operand: Some(index) })?);
        }
        Ok(InstWord { bits, format })
    }

    /// Appends the bytes of `inst`, in any kind of format, and gives the sites of the numbers that
    /// it keeps apart. The operands are those of [`Machine::encode`].
    #[inline]
    pub fn write(
        &self,
        inst: &'static Inst,
        operands: &[Operand],
        out: &mut Vec<u8>,
    ) -> Result<[Site; 2], EncodeError> {
        let encoding = self.encode(inst, operands)?;
        let Some(codec) = inst.codec() else {
            encoding.write(self.target().hooks.byte_order, out);
            return Ok(Default::default());
        };
        let mut fields = Fields { word: encoding.bits as u64, ..Fields::default() };
        let apart = inst
            .form
            .operands
            .iter()
            .zip(operands)
            .filter(|(declared, _)| declared.is_kept_apart());
        for (number, (declared, operand)) in fields.numbers.iter_mut().zip(apart) {
            let Kind::Imm(kind) = declared.kind else { continue };
            let bits = operand.imm().and_then(|value| kind.encode(value));
            let unused = 64 - kind.bits;
            let value = (bits.unwrap_or(0) as i64) << unused >> unused;
            *number = Number { value, bits: kind.bits, open: bits.is_none() };
        }
        let bytes = (codec.write)(&fields).ok_or(EncodeError { inst, operand: None })?;
        bytes.append_to(out);
        Ok(bytes.sites)
    }

    #[inline]
    fn operand_bits(&self, kind: Kind, operand: &Operand) -> Option<u64> {
        match (kind, operand) {
            (Kind::Reg(class), _) => {
                let reg = physical(operand).filter(|&reg| class.members.contains(reg))?;
                Some(self.number_in(class, reg))
            }
            (Kind::Imm(kind), &Operand::Imm(value)) => self.immediate_bits(kind, value),
            (Kind::Imm(_), Operand::Symbol(_) | Operand::Block(_)) => Some(0),
            _ => None,
        }
    }
}
