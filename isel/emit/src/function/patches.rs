//! What stands at a function's entry: the mark for indirect calls, and the room that
//! `-fpatchable-function-entry` leaves for a tracer, with the table of where that room is.

use dagsmith_desc::{Generic, ReturnSigning, SymbolId};
use dagsmith_ir::{Result, bail};
use dagsmith_mir::Properties;
use object::elf::{SHF_ALLOC, SHF_WRITE};

use super::FunctionContext;
use super::printer::AsmPrinter;
use crate::globals::placement::record_section;
use crate::streamer::Streamer;

/// The attributes that count the instructions before the function's symbol, and after it.
pub(super) const BEFORE: &str = "patchable-function-prefix";
pub(super) const AFTER: &str = "patchable-function-entry";

impl<S: Streamer> AsmPrinter<'_, S> {
    /// Writes the mark on which an indirect call lands, if the function needs one. It stands before
    /// the room for patches, which a tracer overwrites.
    #[inline]
    pub fn mark_entry(&mut self) {
        let machine = self.context.machine;
        if self.context.function.properties.contains(Properties::MARKS_ENTRY)
            && let Some(hook) = machine.target().hooks.branch_targets
            && !self.starts_with_signing()
        {
            crate::streamer::instruction(self.out, machine, hook.call_mark, &[]);
        }
    }

    /// Whether the function's first bytes sign its return address, and serve as the mark.
    fn starts_with_signing(&self) -> bool {
        let FunctionContext { machine, module, body, function, .. } = self.context;
        let source = module.function(body.function());
        let has_room = module.attrs(source.attrs).string(AFTER).is_some_and(|count| count != "0");
        let mut insts = function[function.layout[0]].insts.iter();
        let first = insts.find(|inst| !inst.is(Generic::CfiBKeyFrame)).map(|inst| inst.desc);
        let signs = |hook: &ReturnSigning| {
            hook.marks_entry && [Some(hook.a_key.sign), Some(hook.b_key.sign)].contains(&first)
        };
        !has_room
            && source.prologue.is_none()
            && machine.target().hooks.return_signing.is_some_and(signs)
    }

    /// Writes the shortest instruction that does nothing, as often as `attribute` says. Gives a
    /// label on the first.
    pub fn patch_room(&mut self, attribute: &str) -> Result<Option<SymbolId>> {
        let machine = self.context.machine;
        let module = self.context.module;
        let attrs = module.attrs(module.function(self.context.body.function()).attrs);
        let Some(count) = attrs.string(attribute).filter(|count| *count != "0") else {
            return Ok(None);
        };
        let Ok(count) = count.parse::<u16>() else {
            bail!("`{attribute}` must be a number up to {}", u16::MAX)
        };
        let nops = machine.target().object.nops;
        let align = (machine.target().hooks.function_align)(machine);
        let Some(nop) =
            nops.iter().rfind(|nop| nop.len().is_multiple_of(align as usize)).or(nops.last())
        else {
            bail!("`{attribute}` is not supported for {}", machine.target().name);
        };
        let start = self.out.here();
        for _ in 0..count {
            self.out.encoded(machine, nop);
        }
        Ok(Some(start))
    }

    pub fn list_patch_room(&mut self, start: SymbolId) {
        let module = self.context.module;
        let width = self.context.machine.pointer().bytes();
        let function = self.context.body.function();
        let asked = module
            .attrs(module.function(function).attrs)
            .string("patchable-function-entry-section");
        let name = asked.filter(|name| !name.is_empty()).unwrap_or("__patchable_function_entries");
        let mut section = record_section(module, function, name);
        section.flags |= SHF_ALLOC | SHF_WRITE;
        self.out.section(section);
        self.out.align(width.into());
        self.out.value(start.into(), width as u8);
    }
}
