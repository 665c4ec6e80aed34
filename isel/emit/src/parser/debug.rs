//! Reads the directives for debuggers and unwinders: `.file`, `.loc` and those that start `.cfi_`.

use dagsmith_ir::{Error, Result, bail};
use gimli::constants::*;
use indexmap::IndexMap;

use super::{AsmParser, Cursor, Source};
use crate::binary::check_width;
use crate::debug::line_table;
use crate::streamer::{
    CfiDirective, Pointer, SourceLine, Streamer, UnwindTables, push_sleb, push_uleb,
};

/// The files that the source names.
#[derive(Default)]
pub(super) struct Files {
    pub source: Vec<u8>,
    /// That of file 0.
    directory: Vec<u8>,
    pub numbered: IndexMap<u16, Vec<u8>, rustc_hash::FxBuildHasher>,
}

impl Files {
    /// The files of the line table, if there is to be one. A file 0 asks for version 5.
    pub fn line_table(&mut self) -> Option<line_table::Files> {
        let count = self.numbered.keys().max().copied()?;
        let mut files = line_table::Files::default();
        files.directory = std::mem::take(&mut self.directory);
        files.file_zero = self.numbered.swap_remove(&0);
        let path =
            |number| self.numbered.swap_remove(&number).unwrap_or_else(|| b"<unknown>".into());
        files.paths = (1..=count).map(path).collect();
        Some(files)
    }
}

impl AsmParser<'_> {
    pub(super) fn file(&mut self, cursor: &mut Cursor) -> Result<()> {
        if cursor.rest().starts_with('"') {
            self.files.source = cursor.string()?;
            return Ok(());
        }
        // A file that has its own lines needs none from the assembler.
        self.own_lines = None;
        let number = self.bounded(cursor)?;
        let mut path = cursor.string()?;
        if cursor.rest().starts_with('"') {
            let name = cursor.string()?;
            path = if number == 0 && !path.contains(&0) {
                self.files.directory = path;
                name
            } else if name.starts_with(b"/") || path.is_empty() {
                name
            } else {
                [path, name].join(&b'/')
            };
        }
        if path.is_empty() || path.contains(&0) {
            bail!("this is not the name of a file");
        }
        // A checksum or the file's text may follow.
        cursor.take_rest();
        self.files.numbered.insert(number, path);
        Ok(())
    }

    /// In the IR's assembly it has no effect, since the IR has its own lines.
    pub(super) fn source_line(&mut self, cursor: &mut Cursor) -> Result<()> {
        let file: u16 = self.bounded(cursor)?;
        if self.source != Source::File {
            return Ok(_ = cursor.take_rest());
        }
        if !self.files.numbered.contains_key(&file) {
            bail!("there is no `.file {file}` before this");
        }
        let line = self.bounded(cursor)?;
        let column = if cursor.rest().starts_with(|c: char| c.is_ascii_digit()) {
            self.bounded(cursor)?
        } else {
            0
        };
        let ends_prologue =
            cursor.take_rest().split_ascii_whitespace().any(|word| word == "prologue_end");
        self.out.source_line(SourceLine {
            ends_prologue,
            ..SourceLine::new(file.into(), line, column)
        });
        Ok(())
    }

    /// A register's DWARF number, or its name.
    fn register(&mut self, cursor: &mut Cursor) -> Result<u16> {
        let machine = self.machines.current();
        let mut ahead = cursor.clone();
        let name = ahead.take_while(|c| c == '%' || super::cursor::is_name_char(c));
        let name = self.with_register_names(name);
        let name = name.trim_start_matches(machine.target().object.register_prefix);
        let Some(reg) = machine.reg_named(&name.to_ascii_lowercase()) else {
            return self.bounded(cursor);
        };
        *cursor = ahead;
        Ok(machine.reg(reg).dwarf)
    }

    fn register_and_offset(&mut self, cursor: &mut Cursor) -> Result<(u16, i64)> {
        let reg = self.register(cursor)?;
        cursor.expect(",")?;
        Ok((reg, self.number(cursor)?))
    }

    /// An encoding, and a symbol unless the encoding says that there is none.
    fn pointer(&mut self, cursor: &mut Cursor) -> Result<Option<Pointer>> {
        let encoding = self.bounded(cursor)?;
        if encoding == DW_EH_PE_omit.0 {
            return Ok(None);
        }
        cursor.expect(",")?;
        Ok(Some(Pointer { encoding, symbol: self.out.named(&cursor.name()?) }))
    }

    fn rule(&mut self, opcode: DwCfa, registers: &[u16]) -> Result<()> {
        let rules = self.out.rules()?;
        rules.push(opcode.0);
        for &reg in registers {
            push_uleb(rules, reg.into());
        }
        Ok(())
    }

    pub(super) fn unwind(&mut self, directive: &str, cursor: &mut Cursor) -> Result<()> {
        let current = self.out.stack_offsets.last().copied().unwrap_or(0);
        let rule = match &directive[".cfi_".len()..] {
            "startproc" => CfiDirective::Start,
            "endproc" => CfiDirective::End,
            "negate_ra_state" | "window_save" => CfiDirective::NegateRaState,
            "b_key_frame" => CfiDirective::BKeyFrame,
            "def_cfa" => self
                .register_and_offset(cursor)
                .map(|(reg, offset)| CfiDirective::Cfa { reg, offset })?,
            "def_cfa_register" => CfiDirective::CfaRegister(self.register(cursor)?),
            "def_cfa_offset" => CfiDirective::CfaOffset(self.number(cursor)?),
            "adjust_cfa_offset" => {
                CfiDirective::CfaOffset(current.wrapping_add(self.number(cursor)?))
            }
            "offset" => self
                .register_and_offset(cursor)
                .map(|(reg, offset)| CfiDirective::Saved { reg, offset })?,
            "rel_offset" => self.register_and_offset(cursor).map(|(reg, offset)| {
                CfiDirective::Saved { reg, offset: offset.wrapping_sub(current) }
            })?,
            _ => return self.other_unwind(directive, cursor),
        };
        self.out.unwind(rule);
        if rule == CfiDirective::Start && cursor.eat("simple") {
            self.out.frame()?.cie.simple = true;
            self.out.stack_offsets = vec![0];
        }
        Ok(())
    }

    /// The directives that compiled code has no use for.
    fn other_unwind(&mut self, directive: &str, cursor: &mut Cursor) -> Result<()> {
        match &directive[".cfi_".len()..] {
            "restore" => cursor.list(|cursor| {
                self.register(cursor).map(|reg| self.out.unwind(CfiDirective::Restored(reg)))
            })?,
            "undefined" => cursor.list(|cursor| {
                self.register(cursor).and_then(|reg| self.rule(DW_CFA_undefined, &[reg]))
            })?,
            "same_value" => cursor.list(|cursor| {
                self.register(cursor).and_then(|reg| self.rule(DW_CFA_same_value, &[reg]))
            })?,
            "register" => {
                let saved = self.register(cursor)?;
                cursor.expect(",")?;
                let holder = self.register(cursor)?;
                self.rule(DW_CFA_register, &[saved, holder])?;
            }
            "remember_state" => {
                self.rule(DW_CFA_remember_state, &[])?;
                self.out.stack_offsets.extend(self.out.stack_offsets.last().copied());
            }
            "restore_state" if self.out.stack_offsets.len() < 2 => {
                bail!("there is no `.cfi_remember_state` before this")
            }
            "restore_state" => {
                self.rule(DW_CFA_restore_state, &[])?;
                self.out.stack_offsets.pop();
            }
            "val_offset" => {
                let (reg, offset) = self.register_and_offset(cursor)?;
                self.rule(DW_CFA_val_offset_sf, &[reg])?;
                let slots = self.out.stack_slots(offset)?;
                push_sleb(self.out.rules()?, slots);
            }
            "escape" => cursor.list(|cursor| {
                let byte = self.number(cursor)?;
                check_width(byte, 8)?;
                self.rule(DwCfa(byte as u8), &[])
            })?,
            "personality" => self.out.frame()?.cie.personality = self.pointer(cursor)?,
            "lsda" => self.out.frame()?.language_data = self.pointer(cursor)?,
            "return_column" => self.out.frame()?.cie.return_column = Some(self.register(cursor)?),
            "signal_frame" => self.out.frame()?.cie.signal_handler = true,
            "sections" => self.out.unwind_tables = Some(unwind_tables(cursor)?),
            _ => return Err(Error::new(format!("the directive `{directive}` is not supported"))),
        }
        Ok(())
    }
}

/// Reads the list after `.cfi_sections`.
fn unwind_tables(cursor: &mut Cursor) -> Result<UnwindTables> {
    let mut tables = UnwindTables::empty();
    cursor.list(|cursor| {
        tables |= match cursor.word() {
            ".eh_frame" => UnwindTables::EH_FRAME,
            ".debug_frame" => UnwindTables::DEBUG_FRAME,
            _ => bail!("expected `.eh_frame` or `.debug_frame`"),
        };
        Ok(())
    })?;
    Ok(tables)
}
