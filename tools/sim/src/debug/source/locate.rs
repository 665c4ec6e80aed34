//! Finds a variable: evaluates the DWARF expression that holds at the frame's address.

use dagsmith_desc::{ByteOrder, Reg};
use gimli::constants::*;
use gimli::{AttributeValue, EvaluationResult, Location, Piece};

use super::types::Type;
use super::value::{Contents, Value};
use super::{Entry, Reader, View};
use crate::debug::{Result, refuse};

type Expression<'a> = gimli::Expression<Reader<'a>>;

/// The most operations that an expression may execute.
const MAX_STEPS: u32 = 10_000;
/// The largest variable that is put together from registers and constants.
const MAX_BYTES: u64 = 1 << 16;

/// The pieces of a location, and whether their addresses are the image's and not pointers' values.
struct Evaluated<'a> {
    pieces: Vec<Piece<Reader<'a>>>,
    is_in_image: bool,
}

impl<'a> View<'_, '_, 'a> {
    pub(super) fn variable(&self, entry: Entry) -> Result<Value> {
        self.place(entry, self.type_of(entry, 0)?)
    }

    /// The variable `entry`, which has the type `ty`.
    pub(super) fn place(&self, entry: Entry, ty: Type) -> Result<Value> {
        let count = ty.bytes().min(MAX_BYTES) as usize;
        let mut bytes = Vec::new();
        if let Some((_, constant)) = self.info.find(entry, DW_AT_const_value)? {
            let known = match constant {
                AttributeValue::Block(block) => block.to_vec(),
                AttributeValue::Sdata(number) => {
                    self.debugger.to_bytes(number as u128, count.min(16))
                }
                _ => self
                    .debugger
                    .to_bytes(constant.udata_value().unwrap_or(0).into(), count.min(16)),
            };
            bytes.extend(known.into_iter().map(Some));
        } else if let Some(expression) = self.expression(entry, DW_AT_location)?
            && let Some(Evaluated { pieces, is_in_image }) =
                self.run(entry, expression, None, true)?
        {
            let address = |address| if is_in_image { address } else { self.data_address(address) };
            if let [Piece { size_in_bits: None, location: Location::Address { address: at }, .. }] =
                pieces[..]
            {
                return Ok(Value { ty, contents: Contents::Memory(address(at)) });
            }
            // Nothing is known after a piece that is not of whole bytes.
            let is_whole = |it: &&Piece<_>| {
                it.bit_offset.unwrap_or(0) == 0 && it.size_in_bits.unwrap_or(0) % 8 == 0
            };
            for piece in pieces.iter().take_while(is_whole) {
                let own =
                    piece.size_in_bits.map_or(count, |bits| (bits / 8).min(MAX_BYTES) as usize);
                let known = match piece.location {
                    Location::Address { address: at } => {
                        self.debugger.read_memory(address(at), own)
                    }
                    Location::Register { register } => match self.numbered(register) {
                        Some(reg) => self.debugger.to_bytes(self.register(reg), own.min(16)),
                        None => Vec::new(),
                    },
                    Location::Value { value } => {
                        self.debugger.to_bytes(value.to_u64(!0)?.into(), own.min(8))
                    }
                    Location::Bytes { value } => self.low_bytes(value.slice(), own).to_vec(),
                    _ => Vec::new(),
                };
                bytes.extend((0..own).map(|index| known.get(index).copied()));
            }
        }
        bytes.resize(count, None);
        Ok(Value { ty, contents: Contents::Bytes(bytes) })
    }

    fn low_bytes<'b>(&self, number: &'b [u8], count: usize) -> &'b [u8] {
        match self.debugger.machine.target().hooks.byte_order {
            ByteOrder::Little => number,
            ByteOrder::Big => &number[number.len().saturating_sub(count)..],
        }
    }

    /// The expression of an attribute; from a list, the one that holds at the frame's address.
    pub(super) fn expression(&self, entry: Entry, name: DwAt) -> Result<Option<Expression<'a>>> {
        let Some((holder, value)) = self.info.find(entry, name)? else { return Ok(None) };
        let Some(mut list) = self.info.unit(holder).attr_locations(value)? else {
            return Ok(value.exprloc_value());
        };
        while let Some(item) = list.next()? {
            if (item.range.begin..item.range.end).contains(&self.activation.pc) {
                return Ok(Some(item.data));
            }
        }
        Ok(None)
    }

    /// The register with a number of DWARF's.
    fn numbered(&self, number: gimli::Register) -> Option<Reg> {
        let machine = self.debugger.machine;
        let all = (0..self.activation.registers.len()).map(|index| Reg(index as u8));
        let named =
            all.filter(|&reg| machine.reg(reg).dwarf == number.0 && machine.has_register(reg));
        named.min_by_key(|&reg| machine.reg(reg).parts.len())
    }

    /// The one number that `expression` computes from `start`, as an address or in a register.
    pub(super) fn number(
        &self,
        holder: Entry,
        expression: Expression<'a>,
        start: Option<u64>,
    ) -> Result<Option<u64>> {
        let pieces = self.run(holder, expression, start, false)?.map(|it| it.pieces);
        Ok(match pieces.unwrap_or_default().first().map(|piece| piece.location) {
            Some(Location::Address { address }) => Some(address),
            Some(Location::Register { register }) => {
                self.numbered(register).map(|it| self.register(it) as u64)
            }
            _ => None,
        })
    }

    /// Evaluates an expression of `holder`. It gives `None` if something that it needs is not known.
    fn run(
        &self,
        holder: Entry,
        expression: Expression<'a>,
        start: Option<u64>,
        has_frame_base: bool,
    ) -> Result<Option<Evaluated<'a>>> {
        let unit = self.info.unit(holder);
        let mut evaluation = expression.evaluation(unit.encoding());
        evaluation.set_max_iterations(MAX_STEPS);
        if let Some(start) = start {
            evaluation.set_initial_value(start);
        }
        if expression.0.is_empty() {
            return Ok(None);
        }
        let generic = gimli::Value::Generic;
        let mut is_in_image = false;
        let mut state = evaluation.evaluate()?;
        loop {
            let next = match state {
                EvaluationResult::Complete => {
                    return Ok(Some(Evaluated { pieces: evaluation.result(), is_in_image }));
                }
                EvaluationResult::RequiresMemory { address, size, .. } => {
                    let is_image = std::mem::take(&mut is_in_image);
                    let address = if is_image { address } else { self.data_address(address) };
                    let number =
                        self.debugger.to_number(&self.memory(address, size.min(8).into())?);
                    Some(evaluation.resume_with_memory(generic(number as u64)))
                }
                EvaluationResult::RequiresRegister { register, .. } => self
                    .numbered(register)
                    .map(|reg| evaluation.resume_with_register(generic(self.register(reg) as u64))),
                EvaluationResult::RequiresFrameBase if has_frame_base => {
                    self.frame_base()?.map(|base| evaluation.resume_with_frame_base(base))
                }
                EvaluationResult::RequiresCallFrameCfa => {
                    self.activation.cfa.map(|cfa| evaluation.resume_with_call_frame_cfa(cfa))
                }
                EvaluationResult::RequiresEntryValue(inner) => self
                    .entry_value(inner, unit.encoding())?
                    .map(|value| evaluation.resume_with_entry_value(generic(value))),
                EvaluationResult::RequiresRelocatedAddress(address) => {
                    is_in_image = true;
                    Some(evaluation.resume_with_relocated_address(address))
                }
                EvaluationResult::RequiresIndexedAddress { index, .. } => {
                    is_in_image = true;
                    Some(evaluation.resume_with_indexed_address(unit.address(index)?))
                }
                EvaluationResult::RequiresTls(_) => {
                    refuse!("the prompt cannot find a thread-local variable")
                }
                _ => None,
            };
            let Some(next) = next else { return Ok(None) };
            state = next?;
        }
    }

    fn frame_base(&self) -> Result<Option<u64>> {
        let Some(function) = self.frame.map(|frame| frame.called) else { return Ok(None) };
        let base = self.expression(function, DW_AT_frame_base)?;
        Ok(base.map(|base| self.number(function, base, None)).transpose()?.flatten())
    }

    /// What a register held when the function was entered, unless a tail call has led to it.
    fn entry_value(&self, inner: Expression<'a>, encoding: gimli::Encoding) -> Result<Option<u64>> {
        let Some((frame, (entry, registers))) = self.frame.zip(self.activation.entered) else {
            return Ok(None);
        };
        let starts_there = self.info.ranges(frame.called)?.iter().any(|range| range.start == entry);
        Ok(match inner.operations(encoding).next()? {
            Some(gimli::Operation::Register { register }) if starts_there => {
                self.numbered(register).map(|reg| registers[reg.index()] as u64)
            }
            _ => None,
        })
    }
}
