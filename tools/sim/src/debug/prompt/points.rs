//! Breakpoints and watchpoints as the user knows them: by number.

use super::operands::Place;
use super::{Prompt, inspect};
use crate::MemoryAccess;
use crate::debug::{Breakpoint, Result, WatchKind, Watchpoint, refuse};

pub(super) struct Point {
    /// Its line in the list, without its number.
    description: String,
    /// For a watchpoint on one number: what that was when the program was last resumed.
    old_value: Option<u128>,
}

impl Prompt<'_, '_> {
    pub(super) fn add_breakpoint(&mut self, text: &str) -> Result {
        let addresses = self.location(text)?;
        for &address in &addresses {
            self.memory(address, 1)?;
        }
        let places: Vec<_> = addresses.iter().map(|&address| self.describe(address)).collect();
        let id = self.add_point(format!("break at {}", places.join(", ")));
        let breakpoints = addresses.into_iter().map(|address| Breakpoint { id, address });
        self.debugger.breakpoints.extend(breakpoints);
        Ok(())
    }

    pub(super) fn add_watchpoint(&mut self, text: &str, kind: WatchKind) -> Result {
        let Place::Memory { address, bytes } = self.place(text)? else {
            refuse!("only memory can be watched");
        };
        let accesses = match kind {
            WatchKind::Write => "writes",
            WatchKind::Read => "reads",
            WatchKind::Access => "reads and writes",
        };
        let start = self.debugger.image.names.describe(address);
        let id = self.add_point(format!("watch {accesses} of {} at {start}", count(bytes)));
        let addresses = address..address.saturating_add(bytes);
        self.debugger.watchpoints.push(Watchpoint { id, addresses, kind });
        Ok(())
    }

    fn add_point(&mut self, description: String) -> u32 {
        self.last_id += 1;
        self.say(format!("{}: {description}", self.last_id));
        self.points.insert(self.last_id, Point { description, old_value: None });
        self.last_id
    }

    pub(super) fn delete(&mut self, text: &str) -> Result {
        if text.is_empty() {
            self.points.clear();
        } else if text.parse().ok().and_then(|id| self.points.remove(&id)).is_none() {
            refuse!("no breakpoint or watchpoint has the number `{text}`");
        }
        self.debugger.breakpoints.retain(|it| self.points.contains_key(&it.id));
        self.debugger.watchpoints.retain(|it| self.points.contains_key(&it.id));
        Ok(())
    }

    pub(super) fn list_points(&mut self) {
        let lines: Vec<_> =
            self.points.iter().map(|(id, point)| format!("{id}: {}", point.description)).collect();
        match lines.is_empty() {
            true => self.say("There are no breakpoints or watchpoints"),
            false => self.say(lines.join("\n")),
        }
    }

    pub(super) fn remember_watched_values(&mut self) {
        for watchpoint in &self.debugger.watchpoints {
            let value = self.watched_value(watchpoint).map(|(value, _)| value);
            self.points.entry(watchpoint.id).and_modify(|point| point.old_value = value);
        }
    }

    /// The value and its bits, if the watchpoint is on one number in memory.
    fn watched_value(&self, watchpoint: &Watchpoint) -> Option<(u128, u32)> {
        let address = watchpoint.addresses.start;
        let bytes = watchpoint.addresses.end - address;
        inspect::is_number(bytes).then(|| self.read(Place::Memory { address, bytes }).ok())?
    }

    /// Says what the instruction at `pc` has done to a watched place.
    pub(super) fn report_access(&mut self, watchpoint: &Watchpoint, access: MemoryAccess, pc: u64) {
        let names = &self.debugger.image.names;
        let verb = if access.is_write { "written" } else { "read" };
        let old_value = self.points[&watchpoint.id].old_value.filter(|_| access.is_write);
        let (address, value) = match self.watched_value(watchpoint) {
            Some((new, bits)) => {
                let old = old_value.map(|old| format!(", was {}", inspect::integer(old, bits)));
                (watchpoint.addresses.start, inspect::integer(new, bits) + &old.unwrap_or_default())
            }
            None => {
                (access.address, inspect::integer(access.value.into(), 8 * u32::from(access.bytes)))
            }
        };
        let place = names.describe(address);
        let by = self.describe(pc);
        self.say(format!("Watchpoint {}: {place} = {value}; {verb} by {by}", watchpoint.id));
    }
}

fn count(bytes: u64) -> String {
    if bytes == 1 { "1 byte".into() } else { format!("{bytes} bytes") }
}
