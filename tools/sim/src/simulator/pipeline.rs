//! Delay slots and late results, on a CPU whose pipeline shows.
//!
//! A jump with delay slots ends its block as any other does, and gives the address to go on at after
//! them. That address is put aside while the slots run, one at a time.
//!
//! A late result is written at once, and the register is then watched. What a real CPU would find
//! there meanwhile depends on its caches and on interrupts, so an instruction that looks is a fault.

use dagsmith_desc::pipeline::{Hazard, InFlight, Timing};

use super::fault::End;
use super::{Cause, Simulator, Trap};

#[derive(Default)]
pub(super) struct PipelineState {
    /// The jump whose delay slots are running.
    pub jump: Option<DelayedJump>,
    in_flight: InFlight,
}

#[derive(Clone, Copy)]
pub(super) struct DelayedJump {
    pub address: u64,
    /// Where it leads. If it is not taken, that is past its slots.
    destination: u64,
    pub slots_left: u8,
}

impl Simulator<'_> {
    /// Runs until the steps reach `limit`, or an instruction stops its block.
    #[inline(never)]
    pub(super) fn run_pipeline(&mut self, limit: u64) -> Result<(), End> {
        let has_late = self.machine.longest_delay() > 0;
        while self.steps < limit {
            let count = if has_late { 1 } else { limit - self.steps };
            if self.advance_pipeline::<false>(count)?.is_some() {
                return Ok(());
            }
        }
        self.update_clock();
        Ok(())
    }

    /// Executes up to `limit` instructions of one block, of which only the first is checked for
    /// hazards. If one stops the block, gives the trap that it took, if any.
    #[inline]
    pub(super) fn advance_pipeline<const CAREFUL: bool>(
        &mut self,
        mut limit: u64,
    ) -> Result<Option<Option<Trap>>, End> {
        if self.pipeline.jump.is_some() {
            limit = 1;
        }
        // Whatever cannot be translated stops the block below.
        let mut last = None;
        if let Ok(first) = self.translation() {
            self.check_hazards(&self.blocks.timings[first])?;
            let count = ((self.blocks.translated[first].last - first) as u64 + 1).min(limit);
            let index = first + count as usize - 1;
            let next = self.blocks.translated[index].next;
            last = Some((self.steps + count, self.blocks.timings[index], next));
        }
        let stopped = match self.execute_block::<CAREFUL>(limit) {
            Ok(()) => None,
            Err(stopped) => Some(self.complete(stopped)?),
        };
        if let Some((steps, timing, next)) = last
            && steps == self.steps
            && stopped.flatten().is_none()
        {
            self.retire(&timing, next);
        }
        Ok(stopped)
    }

    #[inline]
    fn check_hazards(&self, timing: &Timing) -> Result<(), Cause> {
        if timing.jumps && self.pipeline.jump.is_some() {
            return Err(Cause::JumpInDelaySlot);
        }
        let name = |reg| self.machine.reg(reg).name;
        match self.pipeline.in_flight.hazard(timing) {
            None => Ok(()),
            Some(Hazard::Read(reg)) => Err(Cause::EarlyRead(name(reg))),
            Some(Hazard::Overtake(reg) | Hazard::Overwrite(reg)) => {
                Err(Cause::EarlyWrite(name(reg)))
            }
        }
    }

    /// Follows an instruction that has completed, and whose bytes end at `next`.
    #[inline]
    fn retire(&mut self, timing: &Timing, next: u64) {
        let state = &mut self.pipeline;
        state.in_flight.issue(timing);
        if let Some(jump) = &mut state.jump {
            jump.slots_left -= 1;
            if jump.slots_left == 0 {
                self.previous_pc = jump.address;
                self.pc = jump.destination;
                state.jump = None;
            }
        } else if timing.slots > 0 {
            let destination = std::mem::replace(&mut self.pc, next);
            state.jump = Some(DelayedJump {
                address: self.previous_pc,
                destination,
                slots_left: timing.slots,
            });
        }
    }
}
