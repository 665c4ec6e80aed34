//! The operations of DWARF's expressions, and their bytes.
//!
//! A large program has hundreds of thousands of expressions, nearly all of a few bytes. They are
//! encoded at once, since gimli's own form costs an allocation and over 100 bytes for each.

use dagsmith_ir::GlobalId;
use gimli::Encoding;
use gimli::constants::*;
use gimli::write::{self, Address, AttributeValue, Expression, Writer};
use smallvec::SmallVec;

use super::Target;

/// An operation of DWARF.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Operation {
    Plain(DwOp),
    Unsigned(u64),
    Signed(i64),
    Add(u64),
    Load(u8),
    InRegister(u16),
    FromRegister(u16, i64),
    FromFrame(i64),
    EntryValue(u16),
    Address(GlobalId, i64),
    ThreadOffset(GlobalId),
    Bytes(Box<[u8]>),
    /// Ends a piece of so many bits.
    Piece(u32),
}

pub(super) type Operations = SmallVec<[Operation; 3]>;

/// An expression as bytes.
#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Encoded {
    bytes: SmallVec<[u8; 16]>,
    /// Each `DW_OP_addr`, which is not among the bytes, with the offset at which it belongs.
    addresses: Vec<(usize, Address)>,
}

impl Encoded {
    pub fn new(encoding: Encoding, operations: &[Operation]) -> Encoded {
        let mut encoded = Encoded::default();
        for operation in operations {
            encoded.push(encoding, operation);
        }
        encoded
    }

    fn push(&mut self, encoding: Encoding, operation: &Operation) {
        match *operation {
            Operation::Plain(opcode) => self.bytes.push(opcode.0),
            Operation::Unsigned(number) => self.numbered(DW_OP_lit0, DW_OP_constu, number),
            Operation::Signed(number) => {
                self.bytes.push(DW_OP_consts.0);
                self.signed(number);
            }
            Operation::Add(number) => self.with_operand(DW_OP_plus_uconst, number),
            Operation::Load(bytes) => self.bytes.extend_from_slice(&[DW_OP_deref_size.0, bytes]),
            Operation::InRegister(number) => self.numbered(DW_OP_reg0, DW_OP_regx, number.into()),
            Operation::FromRegister(number, offset) => {
                self.numbered(DW_OP_breg0, DW_OP_bregx, number.into());
                self.signed(offset);
            }
            Operation::FromFrame(offset) => {
                self.bytes.push(DW_OP_fbreg.0);
                self.signed(offset);
            }
            Operation::EntryValue(number) => {
                let is_standard = encoding.version >= 5;
                let opcode = if is_standard { DW_OP_entry_value } else { DW_OP_GNU_entry_value };
                self.block(opcode, &Encoded::new(encoding, &[Operation::InRegister(number)]).bytes);
            }
            Operation::Address(id, addend) => {
                self.address(Target::global_symbol(id, false), addend)
            }
            Operation::ThreadOffset(id) => {
                self.address(Target::global_symbol(id, true), 0);
                self.bytes.push(DW_OP_form_tls_address.0);
            }
            Operation::Bytes(ref bytes) => self.block(DW_OP_implicit_value, bytes),
            Operation::Piece(bits) if bits.is_multiple_of(8) => {
                self.with_operand(DW_OP_piece, (bits / 8).into())
            }
            Operation::Piece(bits) => {
                self.with_operand(DW_OP_bit_piece, bits.into());
                self.bytes.push(0);
            }
        }
    }

    /// The numbers below 32 have opcodes of their own, from `first` on.
    fn numbered(&mut self, first: DwOp, general: DwOp, number: u64) {
        match number {
            0..32 => self.bytes.push(first.0 + number as u8),
            _ => self.with_operand(general, number),
        }
    }

    fn with_operand(&mut self, opcode: DwOp, number: u64) {
        self.bytes.push(opcode.0);
        self.leb(|mut out| gimli::leb128::write::unsigned(&mut out, number));
    }

    fn signed(&mut self, number: i64) {
        self.leb(|mut out| gimli::leb128::write::signed(&mut out, number));
    }

    #[inline]
    fn leb(&mut self, write: impl FnOnce(&mut [u8]) -> std::io::Result<usize>) {
        let mut buffer = [0; 10];
        let length = write(&mut buffer).expect("ten bytes hold any number");
        self.bytes.extend(buffer.into_iter().take(length));
    }

    fn block(&mut self, opcode: DwOp, bytes: &[u8]) {
        self.with_operand(opcode, bytes.len() as u64);
        self.bytes.extend_from_slice(bytes);
    }

    fn address(&mut self, symbol: usize, addend: i64) {
        self.addresses.push((self.bytes.len(), Address::Symbol { symbol, addend }));
    }

    /// Writes it for a location list: its length, and then its bytes.
    pub fn write(&self, encoding: Encoding, out: &mut impl Writer) -> write::Result<()> {
        let for_addresses = self.addresses.len() * (1 + usize::from(encoding.address_size));
        let length = (self.bytes.len() + for_addresses) as u64;
        match encoding.version {
            5.. => out.write_uleb128(length)?,
            _ => out.write_udata(length, 2)?,
        }
        let mut written = 0;
        for &(offset, address) in &self.addresses {
            out.write(&self.bytes[written..offset])?;
            out.write_u8(DW_OP_addr.0)?;
            out.write_address(address, encoding.address_size)?;
            written = offset;
        }
        out.write(&self.bytes[written..])
    }

    /// It as the value of an attribute.
    pub fn to_attribute(&self) -> AttributeValue {
        let mut ends = self.addresses.iter().map(|it| it.0).chain([self.bytes.len()]);
        let mut expression = Expression::raw(self.bytes[..ends.next().unwrap_or(0)].to_vec());
        for (&(offset, address), end) in self.addresses.iter().zip(ends) {
            expression.op_addr(address);
            // gimli takes raw bytes only at the start, and writes any opcode as it is.
            for &byte in &self.bytes[offset..end] {
                expression.op(DwOp(byte));
            }
        }
        AttributeValue::Exprloc(expression)
    }
}
