//! Writes location lists: `.debug_loclists`, or before DWARF 5 `.debug_loc`.
//!
//! They are the largest part of optimised code's debug information. gimli would keep them all until
//! the unit is written, so each is written here as soon as its variable has an entry.

use gimli::constants::*;
use gimli::write::{Address, AttributeValue, InitialLengthOffset, Result, Writer};
use gimli::{Encoding, SectionId};

use super::operation::Encoded;
use super::sections::Table;

/// The addresses between which an entry of a list holds.
pub(super) enum Span {
    /// From the base address.
    Offsets([u64; 2]),
    Addresses([Address; 2]),
}

pub(super) struct LocationLists {
    encoding: Encoding,
    pub table: Table,
    /// Where the length of the current unit's share goes, and where that share starts.
    header: Option<(InitialLengthOffset, usize)>,
}

impl LocationLists {
    pub fn new(encoding: Encoding, table: Table) -> Self {
        LocationLists { encoding, table, header: None }
    }

    pub fn section(&self) -> SectionId {
        if self.is_version_5() { SectionId::DebugLocLists } else { SectionId::DebugLoc }
    }

    /// An attribute of gimli's can name only gimli's own lists. An offset into the macros has the
    /// same form, so the section of macros that this version lacks stands in for the lists.
    pub fn stand_in(&self) -> SectionId {
        if self.is_version_5() { SectionId::DebugMacinfo } else { SectionId::DebugMacro }
    }

    /// The value of an attribute that names the list at `offset`.
    pub fn reference(&self, offset: usize) -> AttributeValue {
        match self.is_version_5() {
            true => AttributeValue::DebugMacinfoRef(gimli::DebugMacinfoOffset(offset)),
            false => AttributeValue::DebugMacroRef(gimli::DebugMacroOffset(offset)),
        }
    }

    fn is_version_5(&self) -> bool {
        self.encoding.version >= 5
    }

    /// Writes a list, and gives its offset.
    pub fn add<'e>(
        &mut self,
        base: Option<Address>,
        entries: impl Iterator<Item = (Span, &'e Encoded)>,
    ) -> Result<usize> {
        let is_version_5 = self.is_version_5();
        if is_version_5 && self.header.is_none() {
            self.begin_unit()?;
        }
        let size = self.encoding.address_size;
        let table = &mut self.table;
        let start = table.len();
        if let Some(base) = base {
            match is_version_5 {
                true => table.write_u8(DW_LLE_base_address.0)?,
                false => table.write_udata(u64::MAX >> (64 - 8 * size), size)?,
            }
            table.write_address(base, size)?;
        }
        for (span, expression) in entries {
            match span {
                Span::Offsets([begin, end]) if is_version_5 => {
                    table.write_u8(DW_LLE_offset_pair.0)?;
                    table.write_uleb128(begin)?;
                    table.write_uleb128(end)?;
                }
                Span::Offsets([begin, end]) => {
                    table.write_udata(begin, size)?;
                    table.write_udata(end, size)?;
                }
                Span::Addresses([begin, end]) => {
                    if is_version_5 {
                        table.write_u8(DW_LLE_start_end.0)?;
                    }
                    table.write_address(begin, size)?;
                    table.write_address(end, size)?;
                }
            }
            expression.write(self.encoding, table)?;
        }
        match is_version_5 {
            true => table.write_u8(DW_LLE_end_of_list.0)?,
            false => table.write(&[0; 16][..2 * usize::from(size)])?,
        }
        Ok(start)
    }

    fn begin_unit(&mut self) -> Result<()> {
        let length = self.table.write_initial_length(self.encoding.format)?;
        self.header = Some((length, self.table.len()));
        self.table.write_u16(self.encoding.version)?;
        // There are no segments, and no table of offsets.
        self.table.write(&[self.encoding.address_size, 0])?;
        self.table.write_u32(0)
    }

    /// Closes the share of the current unit, if it has one.
    pub fn end_unit(&mut self) -> Result<()> {
        let Some((at, start)) = self.header.take() else { return Ok(()) };
        let length = (self.table.len() - start) as u64;
        self.table.write_initial_length_at(at, length, self.encoding.format)
    }
}
