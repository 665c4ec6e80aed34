//! Puts a function's debug information among its instructions: the rows of the line table, and a mark
//! at each position whose address is needed.

use dagsmith_ir::Result;
use dagsmith_mir::{InstFlags, MachineInst};

use super::FunctionContext;
use crate::debug::{Code, FunctionDebug, NodeCache, POSITION_LABEL};
use crate::streamer::Streamer;
use crate::symbol::Name;

/// Works out the function's debug information, if it is to have any.
pub(super) fn plan(
    context: FunctionContext,
    cache: &mut NodeCache,
) -> Result<Option<Box<FunctionDebug>>> {
    let FunctionContext { options, machine, module, body, function, .. } = context;
    let Some(subprogram) = module.function(body.function()).subprogram else { return Ok(None) };
    let mut is_written = Vec::new();
    for (index, &block) in function.layout.iter().enumerate() {
        let written = context.written_count(index);
        // What fills a delay slot counts as a part of the jump.
        let has_bytes = |inst: &MachineInst| {
            !inst.flags.contains(InstFlags::DELAYED)
                && matches!(inst.desc.generic, None | Some(dagsmith_desc::Generic::InlineAsm))
        };
        let insts = function[block].insts.iter().enumerate();
        is_written.extend(insts.map(|(at, inst)| at < written && has_bytes(inst)));
    }
    let is_text = options.file_type == crate::FileType::Assembly;
    FunctionDebug::plan(
        &Code { machine, module, body, function, is_text },
        subprogram,
        &is_written,
        cache,
    )
}

/// How far the printer has come.
#[derive(Default)]
pub(super) struct Lines<'a> {
    /// The instructions of the current block, and the position of the first.
    block: &'a [MachineInst],
    first: u32,
    next_row: usize,
    next_mark: usize,
}

impl<'a> Lines<'a> {
    pub fn begin_block(&mut self, insts: &'a [MachineInst]) {
        self.first += std::mem::replace(&mut self.block, insts).len() as u32;
    }

    /// Writes what comes before the function's first byte: the row of the line that opens it.
    pub fn begin(&mut self, debug: &FunctionDebug, out: &mut impl Streamer) {
        self.mark(debug, 0, out);
        if !debug.marks_rows {
            out.source_line(debug.rows[0].1);
        }
        self.next_row = 1;
    }

    /// Writes what comes before `inst`, which is in the current block.
    pub fn follow(&mut self, debug: &FunctionDebug, inst: &MachineInst, out: &mut impl Streamer) {
        let Some(index) = self.block.element_offset(inst) else { return };
        let position = self.first + index as u32;
        self.mark(debug, position, out);
        while let Some(&(_, row)) = debug.rows.get(self.next_row).filter(|row| row.0 <= position) {
            if !debug.marks_rows {
                out.source_line(row);
            }
            self.next_row += 1;
        }
    }

    /// Marks the positions up to the first after `inst` that has bytes, before an island of data that
    /// may follow. A call returns to the start of the island, and not past it.
    pub fn pass(&mut self, debug: &FunctionDebug, inst: &MachineInst, out: &mut impl Streamer) {
        if let Some(index) = self.block.element_offset(inst) {
            let next = debug.next_written[self.first as usize + index + 1];
            self.mark(debug, next.min(debug.end - 1), out);
        }
    }

    /// Marks the positions up to `last`: with a label in assembly, and otherwise with a bookmark.
    pub fn mark(&mut self, debug: &FunctionDebug, last: u32, out: &mut impl Streamer) {
        while let Some(&number) = debug.marks.get(self.next_mark).filter(|&&mark| mark <= last) {
            if out.is_text() {
                let label = out.symbol(Name::Label { kind: POSITION_LABEL, number });
                out.place(label);
            } else {
                out.bookmark();
            }
            self.next_mark += 1;
        }
    }
}
