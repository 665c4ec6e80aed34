//! gdb's requests to insert and remove breakpoints and watchpoints.

use gdbstub::target::TargetResult;
use gdbstub::target::ext::breakpoints::{
    self, Breakpoints, HwBreakpoint, HwBreakpointOps, HwWatchpoint, HwWatchpointOps, SwBreakpoint,
    SwBreakpointOps,
};

use super::target::Stub;
use crate::debug::{Breakpoint, WatchKind, Watchpoint};

/// The [`Breakpoint::id`]s. The two kinds work alike, but gdb wants to hear which was hit.
pub(super) const SOFTWARE: u32 = 0;
const HARDWARE: u32 = 1;

impl Stub<'_, '_> {
    fn set_breakpoint(&mut self, id: u32, address: u64, is_on: bool) -> TargetResult<bool, Self> {
        set_membership(&mut self.debugger.breakpoints, Breakpoint { id, address }, is_on);
        Ok(true)
    }

    fn set_watchpoint(
        &mut self,
        address: u64,
        length: u64,
        kind: breakpoints::WatchKind,
        is_on: bool,
    ) -> TargetResult<bool, Self> {
        let kind = match kind {
            breakpoints::WatchKind::Write => WatchKind::Write,
            breakpoints::WatchKind::Read => WatchKind::Read,
            breakpoints::WatchKind::ReadWrite => WatchKind::Access,
        };
        let addresses = address..address.saturating_add(length);
        let watchpoint = Watchpoint { id: HARDWARE, addresses, kind };
        set_membership(&mut self.debugger.watchpoints, watchpoint, is_on);
        Ok(true)
    }
}

/// The protocol lets gdb repeat a request to insert or remove a point, to no further effect.
fn set_membership<T: PartialEq>(set: &mut Vec<T>, item: T, is_member: bool) {
    set.retain(|it| *it != item);
    set.extend(is_member.then_some(item));
}

impl Breakpoints for Stub<'_, '_> {
    fn support_sw_breakpoint(&mut self) -> Option<SwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_breakpoint(&mut self) -> Option<HwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_watchpoint(&mut self) -> Option<HwWatchpointOps<'_, Self>> {
        Some(self)
    }
}

impl SwBreakpoint for Stub<'_, '_> {
    fn add_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.set_breakpoint(SOFTWARE, address, true)
    }

    fn remove_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.set_breakpoint(SOFTWARE, address, false)
    }
}

impl HwBreakpoint for Stub<'_, '_> {
    fn add_hw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.set_breakpoint(HARDWARE, address, true)
    }

    fn remove_hw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.set_breakpoint(HARDWARE, address, false)
    }
}

impl HwWatchpoint for Stub<'_, '_> {
    fn add_hw_watchpoint(
        &mut self,
        address: u64,
        length: u64,
        kind: breakpoints::WatchKind,
    ) -> TargetResult<bool, Self> {
        self.set_watchpoint(address, length, kind, true)
    }

    fn remove_hw_watchpoint(
        &mut self,
        address: u64,
        length: u64,
        kind: breakpoints::WatchKind,
    ) -> TargetResult<bool, Self> {
        self.set_watchpoint(address, length, kind, false)
    }
}
