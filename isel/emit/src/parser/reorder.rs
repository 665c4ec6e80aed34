//! `.set reorder` and `.set noreorder`: whether the assembler adds the nops that a pipeline needs, or
//! takes the source as it is written. Inside a pseudo-instruction it always adds them.

use dagsmith_desc::{Machine, McInst};
use dagsmith_ir::{Result, bail};

use super::{AsmParser, Cursor};
use crate::padding::{self, SlotRequest};
use crate::streamer::{self, Streamer};

pub(super) struct Reordering {
    pads: bool,
    /// What each `.set push` has saved.
    pushed: Vec<bool>,
    /// The delay slots that the source has yet to fill.
    open_slots: u8,
}

impl Reordering {
    pub fn new(machine: &Machine) -> Reordering {
        let pads = machine.pipeline().is_some_and(|pipeline| pipeline.assembler_pads);
        Reordering { pads, pushed: Vec::new(), open_slots: 0 }
    }
}

impl AsmParser<'_> {
    /// Follows the word after `.set`, if it is about reordering, and says whether it was.
    pub(super) fn set_reordering(&mut self, cursor: &mut Cursor) -> Result<bool> {
        let machine = self.machines.current();
        let state = &mut self.reordering;
        let pads = match cursor.rest().trim_ascii_end() {
            _ if machine.pipeline().is_none() => return Ok(false),
            "reorder" => true,
            "noreorder" => false,
            "push" => *state.pushed.push_mut(state.pads),
            "pop" => match state.pushed.pop() {
                Some(pads) => pads,
                None => bail!("there is no `.set push` before this"),
            },
            _ => return Ok(false),
        };
        cursor.take_rest();
        if !pads {
            self.drain_pipeline();
        }
        self.reordering.pads = pads;
        Ok(true)
    }

    /// Where the assembler pads, waits for all that is in flight, since it cannot see what follows.
    pub(super) fn drain_pipeline(&mut self) {
        if self.reordering.pads {
            padding::drain(self.out, &self.machines.current());
        }
    }

    /// Writes an instruction of a machine that has a pipeline.
    pub(super) fn pipelined(&mut self, machine: &Machine, parsed: &McInst) -> Result<()> {
        let real = machine.real_instructions(parsed.inst, &parsed.operands).insts;
        let state = &mut self.reordering;
        let is_in_slot = state.open_slots > 0;
        if is_in_slot && real.len() > state.open_slots.into() {
            let count = real.len();
            bail!(
                "this is {count} instructions, which do not fit the delay slot that it stands in"
            );
        }
        state.open_slots = state.open_slots.saturating_sub(real.len() as u8);
        if (!state.pads || is_in_slot)
            && let Some(padder) = self.out.padder()
        {
            padder.is_verbatim = !real.is_empty();
            let jumps = |it: &&McInst| machine.timing(it.inst, &it.operands).jumps;
            if real.last().as_ref().is_some_and(jumps) {
                let skipped = real.iter().filter(jumps).count() - 1;
                padder.request = Some(SlotRequest { skipped, ..SlotRequest::default() });
            }
        }
        streamer::instruction(self.out, machine, parsed.inst, &parsed.operands);
        let opened = padding::take_open_slots(self.out);
        self.reordering.open_slots = self.reordering.open_slots.max(opened);
        Ok(())
    }

    /// Refuses inline assembly whose last jump would take compiled code for its delay slot.
    pub fn check_slots_are_filled(&self) -> Result<()> {
        if self.reordering.open_slots > 0 {
            bail!("the inline assembly ends before the delay slot of its last jump");
        }
        Ok(())
    }
}
