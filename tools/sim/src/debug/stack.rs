//! The calls that are under way, recorded as they are made.
//!
//! Unwind tables would leave out assembly, the runtime and any CPU's interrupt entry, and a smashed
//! stack would mislead them. A simulator can watch instead. A *call* is a jump that leaves the
//! address of the following instruction in a register or in memory. It is over when control is back
//! in the caller with the stack pointer that it had there, or when the stack pointer is above that,
//! as after `longjmp`.

use std::cmp::Ordering;

use dagsmith_desc::Machine;

use super::Position;
use crate::Retired;
use crate::image::Names;

/// A call, or an entry into a handler.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Call {
    /// The instruction that made it, or that was interrupted.
    pub site: Position,
    pub kind: CallKind,
    pub return_address: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CallKind {
    Function,
    Exception,
    Interrupt,
}

/// The calls, the outermost first.
#[derive(Default)]
pub(super) struct CallStack {
    pub calls: Vec<Call>,
    /// How many have been made in all.
    pub made: u64,
    /// The jump whose delay slots are running, and where it started.
    delayed: Option<(Retired, Position)>,
}

impl CallStack {
    /// Follows an instruction that has led from `before` to `after`.
    pub fn follow(
        &mut self,
        machine: &Machine,
        retired: &Retired,
        before: Position,
        after: Position,
        names: &Names,
    ) {
        if retired.slots_left > 0 {
            self.delayed.get_or_insert_with(|| (retired.clone(), before));
            return;
        }
        // A jump and its slots count as one instruction.
        let following = before.pc + retired.bytes.len() as u64;
        let delayed = self.delayed.take();
        let before = delayed.as_ref().map_or(before, |(_, start)| *start);
        if let Some(trap) = retired.trap {
            let kind = if trap.is_interrupt { CallKind::Interrupt } else { CallKind::Exception };
            return self.push(Call { site: before, kind, return_address: before.pc });
        }
        let retired = delayed.as_ref().map_or(retired, |(jump, _)| jump);
        let [pointer, own] = [following, before.pc].map(|it| machine.memories().code_pointer(it));
        // Some CPUs link to the call itself, and return to a fixed distance from there.
        let is_link =
            |value: u128| value == pointer.into() || delayed.is_some() && value == own.into();
        let pushed = machine.as_pushed(pointer);
        let links = retired.registers.iter().any(|&(_, value)| is_link(value))
            || retired.accesses.iter().any(|access| access.is_write && access.value == pushed)
            || pushes_return_address(retired, following);
        let jumps = after.pc != following;
        // A function that does not return may stand right behind its call.
        if links && (jumps || function(names, after.pc) == Some(after.pc)) {
            self.push(Call { site: before, kind: CallKind::Function, return_address: following });
        } else if jumps {
            while let Some(call) = self.calls.pop_if(|call| call.is_ended_by(before, after, names))
            {
                if after.stack_pointer <= call.site.stack_pointer {
                    break;
                }
            }
        }
    }

    /// Whether a jump is waiting for its delay slots.
    pub fn is_in_delay_slot(&self) -> bool {
        self.delayed.is_some()
    }

    /// A call that is made again from the same frame takes the place of the earlier one, so a loop of
    /// calls that never return does not fill the host's memory.
    fn push(&mut self, call: Call) {
        let is_same_frame = |it: &&Call| it.site.stack_pointer == call.site.stack_pointer;
        let repeated = self.calls.iter().rev().take_while(is_same_frame).position(|it| *it == call);
        if let Some(from_top) = repeated {
            self.calls.truncate(self.calls.len() - 1 - from_top);
        }
        self.calls.push(call);
        self.made += 1;
    }
}

impl Call {
    /// Whether it is over after a jump from `before` to `after`.
    fn is_ended_by(&self, before: Position, after: Position, names: &Names) -> bool {
        let target = function(names, after.pc);
        let leaves_function = function(names, before.pc) != target;
        let is_in_caller = function(names, self.site.pc) == target && target != Some(after.pc);
        match after.stack_pointer.cmp(&self.site.stack_pointer) {
            Ordering::Greater => leaves_function || after.pc == self.return_address,
            Ordering::Equal => after.pc == self.return_address || leaves_function && is_in_caller,
            // A helper that saves registers returns with a frame made.
            Ordering::Less => leaves_function && after.pc == self.return_address,
        }
    }
}

/// Whether `retired` has written two bytes, in either order, that point at most a few bytes before
/// `following`, as the calls of 8-bit CPUs do.
fn pushes_return_address(retired: &Retired, following: u64) -> bool {
    let writes = retired.accesses.iter().filter(|access| access.is_write);
    let mut bytes = writes.flat_map(|it| it.value.to_le_bytes().into_iter().take(it.bytes.into()));
    let (Some(first), Some(second), None) = (bytes.next(), bytes.next(), bytes.next()) else {
        return false;
    };
    let values =
        [u16::from_le_bytes, u16::from_be_bytes].map(|read| u64::from(read([first, second])));
    values.iter().any(|&value| following.wrapping_sub(value) <= 4)
}

/// The start of the function that holds `address`.
fn function(names: &Names, address: u64) -> Option<u64> {
    names.before(address).map(|name| name.address)
}
