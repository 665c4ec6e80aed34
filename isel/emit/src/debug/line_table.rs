//! The parts of `.debug_line` that do not depend on how addresses are written: a table's files, its
//! header and the opcodes of a row. gimli's writer takes distances only as numbers, and under linker
//! relaxation they are relocations.

use dagsmith_desc::{ByteOrder, Encoding, Machine};
use dagsmith_ir::debug::{Key, NodeKind};
use dagsmith_ir::{MetaId, Module, Result};
use gimli::constants::*;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::until_zero;
use crate::streamer::{SourceLine, push_sleb, push_uleb};

/// One special opcode adds from `LINE_BASE` to `LINE_BASE + LINE_RANGE - 1` lines.
const LINE_BASE: i64 = -5;
const LINE_RANGE: u64 = 14;
/// How many operands each standard opcode has.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const FIRST_SPECIAL: u64 = OPERAND_COUNTS.len() as u64 + 1;

/// The state in which a sequence starts.
pub(crate) const FIRST_ROW: SourceLine = SourceLine::new(1, 1, 0);
/// What ends a sequence.
pub(crate) const END_SEQUENCE: [u8; 3] = [0, 1, DW_LNE_end_sequence.0];

/// The files of one line table.
#[derive(Default)]
pub(crate) struct Files {
    /// The directory of the compilation, in which relative paths start.
    pub directory: Vec<u8>,
    /// The main file, which is file 0 of a table of version 5. A table without one has version 4.
    pub file_zero: Option<Vec<u8>>,
    /// From number one.
    pub paths: Vec<Vec<u8>>,
    /// Every file in the order of its number, after the directory if its path is relative.
    known_paths: IndexSet<Vec<u8>, FxBuildHasher>,
    numbers: FxHashMap<MetaId, u32>,
}

impl Files {
    /// The files of a unit whose main file is `main`, before any line has named one.
    pub(super) fn of_unit(module: &Module, main: Option<MetaId>, has_zero: bool) -> Result<Files> {
        let mut files = Files::default();
        if let Some(main) = main {
            let node = module.debug_node_of(main, NodeKind::File)?;
            files.directory = until_zero(node.string(Key::Directory)).into();
            files.number(module, main)?;
            if has_zero {
                files.file_zero = files.paths.pop();
                files.numbers.clear();
            }
        }
        Ok(files)
    }

    /// The number of a `!DIFile`, which is added if it is new.
    pub fn number(&mut self, module: &Module, id: MetaId) -> Result<u32> {
        if let Some(&number) = self.numbers.get(&id) {
            return Ok(number);
        }
        let node = module.debug_node_of(id, NodeKind::File)?;
        let path = match [Key::Directory, Key::Filename].map(|key| until_zero(node.string(key))) {
            [_, []] => b"<unknown>".to_vec(),
            [[], name] | [_, name @ [b'/', ..]] => name.to_vec(),
            [directory, name] if directory == self.directory => name.to_vec(),
            [directory, name] => [directory, b"/", name].concat(),
        };
        let whole = if path[0] == b'/' {
            path.clone()
        } else {
            [&self.directory, &b"/"[..], &path].concat()
        };
        let (index, is_new) = self.known_paths.insert_full(whole);
        self.paths.extend(is_new.then_some(path));
        let number = index as u32 + u32::from(self.file_zero.is_none());
        self.numbers.insert(id, number);
        Ok(number)
    }

    /// The table's header, after its length.
    pub fn header(&self, machine: &Machine) -> Vec<u8> {
        // Addresses count bytes, an instruction is one operation, and rows are statements.
        let mut rest = vec![1, 1, 1, LINE_BASE as u8, LINE_RANGE as u8, FIRST_SPECIAL as u8];
        rest.extend(OPERAND_COUNTS);
        let path_format = [DW_LNCT_path.0 as u8, DW_FORM_string.0 as u8];
        if let Some(zero) = &self.file_zero {
            rest.extend([&[1][..], &path_format, &[1], &self.directory, &[0]].concat());
            let directory_format = [DW_LNCT_directory_index.0 as u8, DW_FORM_udata.0 as u8];
            rest.extend([&[2][..], &path_format, &directory_format].concat());
            push_uleb(&mut rest, self.paths.len() as u64 + 1);
            for path in [zero].into_iter().chain(&self.paths) {
                rest.extend(path.iter().chain(&[0; 2]));
            }
        } else {
            // There is no list of directories, and a file has no time or size.
            rest.push(0);
            for path in &self.paths {
                rest.extend(path.iter().chain(&[0; 4]));
            }
            rest.push(0);
        }
        let order: ByteOrder = machine.target().hooks.byte_order;
        let mut header = Vec::new();
        let version = if self.file_zero.is_some() { 5 } else { 4 };
        Encoding { bits: version, len: 2 }.write(order, &mut header);
        if self.file_zero.is_some() {
            header.extend([super::address_bytes(machine), 0]);
        }
        Encoding { bits: rest.len() as u64, len: 4 }.write(order, &mut header);
        header.extend(rest);
        header
    }
}

/// What comes before the address that a sequence goes on at.
pub(crate) fn set_address(machine: &Machine) -> [u8; 3] {
    [0, 1 + super::address_bytes(machine), DW_LNE_set_address.0]
}

/// Appends the opcodes that make `row`, `bytes` after the row `last`.
pub(crate) fn push_row(out: &mut Vec<u8>, last: SourceLine, row: SourceLine, mut bytes: u64) {
    let mut change = |opcode: DwLns, number: u64| {
        out.push(opcode.0);
        push_uleb(out, number);
    };
    if row.file != last.file {
        change(DW_LNS_set_file, row.file.into());
    }
    if row.column != last.column {
        change(DW_LNS_set_column, row.column.into());
    }
    if (bytes + 1) * LINE_RANGE + FIRST_SPECIAL > 256 {
        change(DW_LNS_advance_pc, std::mem::take(&mut bytes));
    }
    let mut lines = i64::from(row.line) - i64::from(last.line);
    if !(LINE_BASE..LINE_BASE + LINE_RANGE as i64).contains(&lines) {
        out.push(DW_LNS_advance_line.0);
        push_sleb(out, std::mem::take(&mut lines));
    }
    out.extend(row.ends_prologue.then_some(DW_LNS_set_prologue_end.0));
    out.push(((lines - LINE_BASE) as u64 + bytes * LINE_RANGE + FIRST_SPECIAL) as u8);
}
