//! Writes the tables by which exceptions and debuggers walk the stack: `.eh_frame`, and
//! `.debug_frame`, which has the same rules under plainer headers and is not loaded.

use dagsmith_desc::{Machine, ReturnAddress};
use dagsmith_ir::{Result, bail};
use gimli::constants::*;
use rustc_hash::FxHashMap;

use super::ObjectWriter;
use crate::binary::cfi::{encode_rule, pushed_bytes, slot_size};
use crate::binary::{Cie, Fde};
use crate::section::Section;
use crate::streamer::{CfiDirective, Pointer, UnwindTables, push_sleb};
use crate::symbol::Value;

/// The number under which the table keeps the return address.
fn return_column(machine: &Machine) -> u16 {
    match machine.target().frame.return_address {
        ReturnAddress::Register(reg) => machine.reg(reg).dwarf,
        ReturnAddress::Pushed => machine.target().object.pushed_return_column,
    }
}

impl ObjectWriter<'_> {
    pub(super) fn write_unwind_tables(&mut self) -> Result<()> {
        let frames = std::mem::take(&mut self.all.frames);
        if frames.is_empty() {
            return Ok(());
        }
        let tables = self.all.unwind_tables.unwrap_or(UnwindTables::EH_FRAME);
        if tables.contains(UnwindTables::EH_FRAME) {
            self.write_eh_frame(&frames)?;
        }
        if tables.contains(UnwindTables::DEBUG_FRAME) {
            self.write_debug_frame(&frames)?;
        }
        Ok(())
    }

    fn open_table(&mut self, name: &'static str) -> u32 {
        let table = self.section_index(&Section::standard(name));
        self.all.sections[table as usize].align = self.entry_align();
        table
    }

    fn write_debug_frame(&mut self, frames: &[Fde<u64>]) -> Result<()> {
        let table = self.open_table(".debug_frame");
        let address_bits = 8 * (self.machine.image_address().bytes() as u8).max(2);
        let mut written = FxHashMap::default();
        for frame in frames {
            let next = self.end_of(table);
            let common =
                *written.entry((frame.cie.return_column, frame.cie.simple)).or_insert(next);
            if common == next {
                self.begin_common_entry(table, u32::MAX, b"", frame.cie);
                self.end_common_entry(table, common, frame.cie)?;
            }
            let start = self.end_of(table);
            self.push_number(table, 0, 4);
            let common = self.label(table, common);
            self.push_fixup(table, common.into(), 32, 0);
            let code = self.label(frame.section, frame.start);
            self.push_fixup(table, code.into(), address_bits, 0);
            let length = self.distance(frame.section, frame.start, frame.end);
            self.push_value(table, length, address_bits, 0);
            self.end_frame_entry(table, start, frame);
        }
        Ok(())
    }

    fn write_eh_frame(&mut self, frames: &[Fde<u64>]) -> Result<()> {
        let table = self.open_table(".eh_frame");
        let mut written = FxHashMap::default();
        for frame in frames {
            let key = (frame.cie, frame.language_data.map(|pointer| pointer.encoding));
            let next = self.end_of(table);
            let common = *written.entry(key).or_insert(next);
            if common == next {
                self.common_entry(table, key.0, key.1)?;
            }
            self.frame_entry(table, frame, common)?;
        }
        Ok(())
    }

    fn entry_align(&self) -> u64 {
        self.machine.pointer().bytes().max(4).into()
    }

    /// How an entry points at its code: by distance, if the target has a relocation for that.
    fn code_encoding(&self) -> u8 {
        let distance = self
            .machine
            .target()
            .object
            .data_relocation(dagsmith_desc::object::DataAction::Distance, 32);
        distance.map_or(DW_EH_PE_absptr.0, |_| DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0)
    }

    fn common_entry(&mut self, table: u32, cie: Cie, data_encoding: Option<u8>) -> Result<()> {
        let start = self.end_of(table);
        let personality_size = cie
            .personality
            .map_or(Ok(0), |pointer| self.width(pointer.encoding).map(|width| width + 1))?;
        let letters = [
            (b'z', true),
            (b'P', personality_size != 0),
            (b'L', data_encoding.is_some()),
            (b'R', true),
            (b'S', cie.signal_handler),
            (b'B', cie.b_key),
        ];
        let augmentation: Vec<u8> =
            letters.iter().filter_map(|&(letter, present)| present.then_some(letter)).collect();
        self.begin_common_entry(table, 0, &augmentation, cie);
        let out = self.tail(table);
        out.push(personality_size + u8::from(data_encoding.is_some()) + 1);
        if let Some(pointer) = cie.personality {
            out.push(pointer.encoding);
            self.pointer(table, pointer)?;
        }
        let code_encoding = self.code_encoding();
        let out = self.tail(table);
        out.extend(data_encoding);
        out.push(code_encoding);
        self.end_common_entry(table, start, cie)
    }

    /// The fields of a common information entry that both tables have. `id` tells it from a frame's.
    fn begin_common_entry(&mut self, table: u32, id: u32, augmentation: &[u8], cie: Cie) {
        const VERSION: u8 = 1;
        const ADDRESS_UNIT: u8 = 1;
        let machine = self.machine;
        self.push_number(table, 0, 4);
        self.push_number(table, id.into(), 4);
        let out = self.tail(table);
        out.push(VERSION);
        out.extend(augmentation);
        out.extend([0, ADDRESS_UNIT]);
        push_sleb(out, slot_size(machine));
        out.push(cie.return_column.unwrap_or(return_column(machine)) as u8);
    }

    /// The rules that hold just after a call, and the end of the entry at `start`.
    fn end_common_entry(&mut self, table: u32, start: u64, cie: Cie) -> Result<()> {
        let machine = self.machine;
        let frame = machine.target().frame;
        let slot_size = slot_size(machine);
        let pushed = pushed_bytes(machine);
        let out = self.tail(table);
        if !cie.simple {
            encode_rule(
                out,
                CfiDirective::Cfa { reg: machine.reg(frame.stack_pointer).dwarf, offset: pushed },
                slot_size,
            )?;
            if pushed != 0 {
                let offset = i64::from(machine.target().hooks.stack_bias) - pushed;
                encode_rule(
                    out,
                    CfiDirective::Saved { reg: return_column(machine), offset },
                    slot_size,
                )?;
            }
        }
        self.close_entry(table, start);
        Ok(())
    }

    fn frame_entry(&mut self, table: u32, frame: &Fde<u64>, common: u64) -> Result<()> {
        let start = self.end_of(table);
        let encoding = self.code_encoding();
        self.push_number(table, 0, 4);
        self.push_number(table, start + 4 - common, 4);
        let symbol = self.label(frame.section, frame.start);
        self.pointer(table, Pointer { encoding, symbol })?;
        let length = self.distance(frame.section, frame.start, frame.end);
        self.push_value(table, length, 8 * self.width(encoding)?, 0);
        let data_size =
            frame.language_data.map_or(Ok(0), |pointer| self.width(pointer.encoding))?;
        self.tail(table).push(data_size);
        if let Some(pointer) = frame.language_data {
            self.pointer(table, pointer)?;
        }
        self.end_frame_entry(table, start, frame);
        Ok(())
    }

    /// The rules of `frame`, and the end of its entry at `start`.
    fn end_frame_entry(&mut self, table: u32, start: u64, frame: &Fde<u64>) {
        let mut address = frame.start;
        for (index, &(at, first)) in frame.steps.iter().enumerate() {
            self.advance(table, frame.section, address, at);
            address = at;
            let end =
                frame.steps.get(index + 1).map_or(frame.program.len(), |&(_, next)| next as usize);
            self.tail(table).extend_from_slice(&frame.program[first as usize..end]);
        }
        self.close_entry(table, start);
    }

    /// The linker only shortens a distance, so the form that holds it now will do.
    fn advance(&mut self, table: u32, code: u32, from: u64, to: u64) {
        let distance = self.distance(code, from, to);
        let (opcode, bits) = match to - from {
            0 => return,
            1..0x40 => return self.push_value(table, distance, 6, DW_CFA_advance_loc.0),
            0x40..0x100 => (DW_CFA_advance_loc1, 8),
            0x100..0x1_0000 => (DW_CFA_advance_loc2, 16),
            _ => (DW_CFA_advance_loc4, 32),
        };
        self.tail(table).push(opcode.0);
        self.push_value(table, distance, bits, 0);
    }

    fn close_entry(&mut self, table: u32, start: u64) {
        let end = self.end_of(table);
        let padding = end.next_multiple_of(self.entry_align()) - end;
        self.tail(table).extend(std::iter::repeat_n(DW_CFA_nop.0, padding as usize));
        self.patch_length(table, start);
    }

    /// The bytes of a pointer in `encoding`.
    fn width(&self, encoding: u8) -> Result<u8> {
        let relative_to = DwEhPe(encoding).application();
        Ok(match DwEhPe(encoding).format() {
            _ if relative_to != DW_EH_PE_absptr && relative_to != DW_EH_PE_pcrel => {
                bail!("the pointer encoding {encoding:#x} is not supported")
            }
            gimli::DW_EH_PE_absptr => self.machine.pointer().bytes() as u8,
            gimli::DW_EH_PE_udata2 | gimli::DW_EH_PE_sdata2 => 2,
            gimli::DW_EH_PE_udata4 | gimli::DW_EH_PE_sdata4 => 4,
            gimli::DW_EH_PE_udata8 | gimli::DW_EH_PE_sdata8 => 8,
            _ => bail!("the pointer encoding {encoding:#x} is not supported"),
        })
    }

    fn pointer(&mut self, table: u32, pointer: Pointer) -> Result<()> {
        let relative = DwEhPe(pointer.encoding).application() == DW_EH_PE_pcrel;
        let minus = relative.then(|| self.label(table, self.end_of(table)));
        self.push_fixup(
            table,
            Value { minus, ..pointer.symbol.into() },
            8 * self.width(pointer.encoding)?,
            0,
        );
        Ok(())
    }
}
