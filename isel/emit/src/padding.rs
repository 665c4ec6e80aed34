//! Writes the nops that a [`Pipeline`](dagsmith_desc::pipeline::Pipeline) needs.
//!
//! Pseudo-instructions, far jumps and inline assembly become instructions only here, so this is where
//! nops are added: whatever wrote an instruction, it is padded. One rule lets a single pass in address
//! order do it. **Nothing is in flight when a jump takes effect.** So a label needs no care, since
//! every way to it but falling through arrives with an empty pipeline, and so does a callee.
//!
//! With one delay slot, and loads that are two instructions late:
//!
//! ```text
//! load r1        load r1
//! add  r2, r1    nop; nop         r1 is read
//! load r3        add  r2, r1
//! call f         load r3
//!                call f           the call and its slot are enough for r3
//!                nop
//! ```

use dagsmith_desc::pipeline::{InFlight, Timing};
use dagsmith_desc::{Effects, Inst, Machine, McInst, Operand};
use dagsmith_ir::Error;
use smallvec::SmallVec;

use crate::streamer::Streamer;

/// What a streamer knows of the pipeline at its next byte.
pub(crate) struct Padder {
    nop: McInst,
    in_flight: InFlight,
    /// The next instruction is written where it stands, whatever is in flight.
    pub is_verbatim: bool,
    /// The caller writes the delay slots of a coming jump itself.
    pub request: Option<SlotRequest>,
    /// How many slots that jump has left open.
    pub open_slots: u8,
}

/// Asks that a jump's delay slots be left open.
#[derive(Default)]
pub(crate) struct SlotRequest {
    /// How many jumps come before that one.
    pub skipped: usize,
    /// All that the instructions in the slots read and write.
    pub contents: Timing,
}

impl Padder {
    /// `None` for a machine whose pipeline does not show.
    #[inline]
    pub fn new(machine: &Machine) -> Option<Box<Padder>> {
        machine.pipeline()?;
        Some(Box::new(Padder {
            nop: machine.nop()?,
            in_flight: InFlight::default(),
            is_verbatim: false,
            request: None,
            open_slots: 0,
        }))
    }

    /// Whether `group` may follow after `nops`. With `drains`, it must leave nothing in flight.
    fn is_clear(&self, nops: u8, group: &[Timing], drains: bool) -> bool {
        let mut in_flight = self.in_flight.clone();
        in_flight.wait(nops);
        for timing in group {
            if in_flight.hazard(timing).is_some() {
                return false;
            }
            in_flight.issue(timing);
        }
        let Some(jump) = group.last().filter(|_| drains) else { return true };
        if self.request.as_ref().is_some_and(|it| in_flight.hazard(&it.contents).is_some()) {
            return false;
        }
        in_flight.wait(jump.slots);
        in_flight.is_empty()
    }

    fn write_nops(&mut self, out: &mut impl Streamer, machine: &Machine, count: u8) {
        for _ in 0..count {
            out.real_instruction(machine, self.nop.inst, &self.nop.operands);
        }
        self.in_flight.wait(count);
    }
}

/// Has `write` write `parts`, between which nothing may stand, with nops before and after them.
#[inline(never)]
pub(crate) fn padded<'p, S: Streamer>(
    out: &mut S,
    machine: &Machine,
    parts: impl IntoIterator<Item = (&'static Inst, &'p [Operand])>,
    write: impl FnOnce(&mut S),
) {
    let Some(mut padder) = out.padder().take() else { return write(out) };
    let mut group = SmallVec::<[Timing; 2]>::new();
    // An opaque instruction may jump too, as a return from a handler does.
    let mut is_opaque = false;
    for (inst, operands) in parts {
        group.push(machine.timing(inst, operands));
        is_opaque = inst.effects.contains(Effects::OPAQUE) && machine.nops_after(inst) == 0;
    }
    let last = group.last().copied().unwrap_or_default();
    let wait = (0..=padder.in_flight.remaining())
        .find(|&nops| padder.is_clear(nops, &group, last.jumps || is_opaque))
        .filter(|_| group.iter().rev().skip(1).all(|inner| inner.slots == 0));
    match wait {
        _ if std::mem::take(&mut padder.is_verbatim) => {}
        Some(nops) => padder.write_nops(out, machine, nops),
        None => out.fail(Error::new(
            "a pseudo-instruction that assembly cannot spell out needs a nop inside it",
        )),
    }
    write(out);
    for timing in &group {
        padder.in_flight.issue(timing);
    }
    if last.jumps {
        match &mut padder.request {
            Some(SlotRequest { skipped: 0, .. }) => {
                padder.request = None;
                padder.open_slots = last.slots;
            }
            request => {
                request.iter_mut().for_each(|request| request.skipped -= 1);
                padder.write_nops(out, machine, last.slots);
            }
        }
    }
    *out.padder() = Some(padder);
}

/// Writes `count` nops.
pub(crate) fn write_nops(out: &mut impl Streamer, machine: &Machine, count: u8) {
    if let Some(mut padder) = out.padder().take() {
        padder.write_nops(out, machine, count);
        *out.padder() = Some(padder);
    }
}

/// Writes nops until nothing is in flight.
pub(crate) fn drain(out: &mut impl Streamer, machine: &Machine) {
    let count = out.padder().as_ref().map_or(0, |padder| padder.in_flight.remaining());
    write_nops(out, machine, count);
}

/// Leaves the slots of a coming jump open.
pub(crate) fn request_slots(out: &mut impl Streamer, request: SlotRequest) {
    if let Some(padder) = out.padder() {
        padder.request = Some(request);
    }
}

/// How many slots have been left open since the request, which this ends.
pub(crate) fn take_open_slots(out: &mut impl Streamer) -> u8 {
    out.padder().as_mut().map_or(0, |padder| {
        padder.request = None;
        std::mem::take(&mut padder.open_slots)
    })
}
