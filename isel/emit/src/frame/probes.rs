//! Stack probes, against a stack clash.
//!
//! Below a stack lies a guard that faults when it is touched. A frame that is larger than the guard
//! could step over it, into whatever is mapped next. So under `"probe-stack"` the stack pointer goes
//! down in steps, and the word that it points at is touched after each. With `interval` the size of
//! the guard, two things hold at every instruction:
//!
//! - The stack pointer is at most `interval` below the lowest address that has been touched. Any
//!   access to the frame is then above the guard, or in it.
//! - At a call, it is at most the ABI's [`unprobed_at_call`](StackProbes::unprobed_at_call) below.
//!   That is what a function may assume on entry, unless the call has pushed a return address.
//!
//! Saving a register counts as a probe. For 9,000 bytes of locals with probes 4,096 apart:
//!
//! ```text
//! save the registers
//! sp -= 4096; touch [sp]
//! sp -= 4096; touch [sp]
//! sp -= 808                    few enough to leave to a callee
//! ```
//!
//! More steps than a few are a loop. Nothing below the stack pointer is touched. A dynamic `alloca`
//! is probed by a loop that the DAG builder writes, which starts and ends at a touched address.

use dagsmith_desc::{Machine, PAGE_BYTES, Reg, ReturnAddress, StackProbes};
use dagsmith_mir::{InstFlags, MachineFunction, Operand, Properties};

use super::writer::Writer;

/// More probes than this in a row are a loop.
const MAX_UNROLLED: i64 = 4;
/// A frame that needs more probes than this, and has no register for a loop, is refused.
const MAX_WITHOUT_LOOP: i64 = 1 << 16;

/// The most bytes between two probes, if the function makes any.
pub(super) fn interval(function: &MachineFunction) -> Option<i64> {
    let is_asked = function.properties.contains(Properties::PROBES_STACK);
    is_asked.then(|| function.frame.probe_interval.map_or(PAGE_BYTES, i64::from))
}

/// Whether the frame, as far as it is known before allocation, is large enough for a probe loop.
pub(super) fn may_loop(machine: &Machine, function: &MachineFunction) -> bool {
    let Some(interval) = interval(function) else { return false };
    let frame = &function.frame;
    let sizes = frame.slots.iter().map(|slot| slot.size.saturating_add(slot.align.into()));
    machine.target().hooks.stack_probes.is_some()
        && sizes.fold(frame.outgoing_bytes.into(), u64::saturating_add)
            > (MAX_UNROLLED * interval) as u64
}

/// Has a target that probes in a way of its own touch `bytes` below the stack pointer.
pub(super) fn probe_ahead(out: &mut Writer, bytes: i64) {
    let hooks = &out.machine.target().hooks;
    if let (Some(probe), None) = (hooks.probe_stack, hooks.stack_probes)
        && interval(out.function).is_some()
        && bytes > 0
    {
        out.write(|code| probe(code, bytes));
    }
}

/// Lowers the stack pointer, with probes if the function asks for them.
pub(super) struct StackAllocator {
    probing: Option<Probing>,
    /// The depth of the stack pointer, for as long as the unwinder finds the caller from it.
    pub cfa_offset: Option<i64>,
    /// The register for the end of a loop, once it may be overwritten.
    pub loop_register: Option<Reg>,
}

struct Probing {
    hook: &'static StackProbes,
    interval: i64,
    stack_align: i64,
    /// At most this many bytes above the stack pointer are untouched.
    unprobed: i64,
}

impl StackAllocator {
    /// For a stack pointer that is at a touched address, in a frame with a frame pointer.
    pub fn new(machine: &Machine, function: &MachineFunction) -> Self {
        let probing = interval(function).and_then(|interval| {
            let stack_align = i64::from(function.convention(machine).stack_align);
            let hook = machine.target().hooks.stack_probes?;
            Some(Probing { hook, interval: interval.max(stack_align), stack_align, unprobed: 0 })
        });
        StackAllocator { probing, cfa_offset: None, loop_register: function.frame.scratch }
    }

    /// For the entry of a function, where the stack pointer is at `depth`.
    pub fn at_entry(machine: &Machine, function: &MachineFunction, depth: i64) -> Self {
        let mut stack = StackAllocator::new(machine, function);
        stack.cfa_offset = Some(depth);
        if let Some(probing) = &mut stack.probing
            && machine.target().frame.return_address != ReturnAddress::Pushed
        {
            probing.unprobed = (probing.hook.unprobed_at_call)(probing.interval);
        }
        stack
    }

    /// Lowers the stack pointer by `bytes`. The caller writes the unwind rule for the last step.
    pub fn allocate(&mut self, out: &mut Writer, mut bytes: i64) {
        while let Some(probing) = &self.probing
            && probing.unprobed + bytes > probing.interval
        {
            let step = probing.round_down(probing.interval - probing.unprobed);
            let stride = probing.round_down(probing.interval.min(probing.hook.max_step));
            let count = bytes / probing.interval;
            match self.loop_register {
                Some(end) if count > MAX_UNROLLED && stride <= step => {
                    self.probe_in_loop(out, end, stride, bytes / stride);
                    bytes %= stride;
                }
                None if count > MAX_WITHOUT_LOOP => return out.lacks_scratch = true,
                _ => {
                    self.step(out, step);
                    self.note_depth(out);
                    self.touch(out);
                    bytes -= step;
                }
            }
        }
        self.step(out, bytes);
    }

    /// Lowers the stack pointer by `bytes`, and then to a multiple of `align`.
    pub fn allocate_aligned(&mut self, out: &mut Writer, bytes: i64, align: u32) {
        let frame = out.machine.target().frame;
        let gap = i64::from(align);
        match &mut self.probing {
            // How far rounding goes is known only at run time, so the greatest distance is probed first.
            Some(probing) if probing.unprobed + bytes + gap > probing.interval => {
                self.allocate(out, bytes + gap);
                out.add_immediate(frame.stack_pointer, frame.stack_pointer, gap);
            }
            Some(probing) => {
                probing.unprobed += gap;
                self.step(out, bytes);
            }
            None => self.step(out, bytes),
        }
        let align = align >> out.machine.address_shift();
        out.write(|code| (frame.align_down)(code, frame.stack_pointer, align));
    }

    /// Takes note of an access `height` bytes above the stack pointer.
    pub fn note_access(&mut self, height: i64) {
        if let Some(probing) = &mut self.probing {
            probing.unprobed = probing.unprobed.min(height);
        }
    }

    /// Probes once more if a callee could not count on what is left untouched.
    pub fn prepare_for_calls(&mut self, out: &mut Writer) {
        if self
            .probing
            .as_ref()
            .is_some_and(|it| it.unprobed > (it.hook.unprobed_at_call)(it.interval))
        {
            self.touch(out);
        }
    }

    /// Probes at the stack pointer, unless that address is known to be touched.
    pub fn touch(&mut self, out: &mut Writer) {
        if let Some(probing) = self.probing.as_mut().filter(|probing| probing.unprobed > 0) {
            probing.unprobed = 0;
            out.flags.insert(InstFlags::VOLATILE);
            out.write(probing.hook.touch);
            out.flags.remove(InstFlags::VOLATILE);
        }
    }

    fn step(&mut self, out: &mut Writer, bytes: i64) {
        let sp = out.machine.target().frame.stack_pointer;
        out.add_immediate(sp, sp, -bytes);
        self.cfa_offset = self.cfa_offset.map(|depth| depth + bytes);
        if let Some(probing) = &mut self.probing {
            probing.unprobed += bytes;
        }
    }

    fn note_depth(&self, out: &mut Writer) {
        if let Some(depth) = self.cfa_offset {
            out.note_cfa(out.machine.target().frame.stack_pointer, depth);
        }
    }

    /// Takes `count` steps of `stride` bytes. Meanwhile the unwinder finds the caller from `end`.
    fn probe_in_loop(&mut self, out: &mut Writer, end: Reg, stride: i64, count: i64) {
        let Some(hook) = self.probing.as_ref().map(|probing| probing.hook) else { return };
        let final_offset = self.cfa_offset.map(|depth| depth + stride * count);
        out.add_immediate(end, out.machine.target().frame.stack_pointer, -stride * count);
        if let Some(depth) = final_offset {
            out.note_cfa(end, depth);
        }
        out.write_loop(count, |out, head| {
            self.step(out, stride);
            self.touch(out);
            out.write(|code| (hook.branch_unless_at)(code, end, Operand::Block(head)));
        });
        self.cfa_offset = final_offset;
        self.note_depth(out);
    }
}

impl Probing {
    fn round_down(&self, bytes: i64) -> i64 {
        bytes / self.stack_align * self.stack_align
    }
}
