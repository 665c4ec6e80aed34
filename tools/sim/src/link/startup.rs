//! The symbols by which start-up code finds the parts of memory.
//!
//! Scripts have no agreed names for these. So whichever of them is needed and not defined is read off
//! the finished layout, and the runtime starts a program under any script.

use std::ops::Range;

use dagsmith_desc::Machine;
use object::elf;

use super::Layout;
use super::addresses::{OutputSection, Placement};
use super::evaluate::align;
use super::object::State;
use super::symbols::{Global, Linker};
use crate::elf::Section;
use crate::{CONSOLE_PORT, Result, bail, ports};

/// The heap and the stack together, where no region says how much there is.
const FREE_MEMORY: u64 = 64 << 20;

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "__data_start", "__data_end", "__data_source", "__bss_start", "__bss_end", "_end", "__heap_end", "__stack_top",
    "__preinit_array_start", "__preinit_array_end", "__init_array_start", "__init_array_end",
    "__fini_array_start", "__fini_array_end", "__dso_handle",
];

const ARRAYS: [(&str, u32); 3] = [
    ("preinit", elf::SHT_PREINIT_ARRAY),
    ("init", elf::SHT_INIT_ARRAY),
    ("fini", elf::SHT_FINI_ARRAY),
];

/// The section whose start or end a name such as `__start_commands` stands for.
pub(super) fn bounded_section(symbol: &str) -> Option<&str> {
    symbol.strip_prefix("__start_").or(symbol.strip_prefix("__stop_"))
}

/// Whether [`provide`] will define `symbol`.
pub(super) fn is_provided(linker: &Linker, symbol: &str) -> bool {
    let exists = |name| linker.sections(State::Live).any(|at| linker.section(at).name == name);
    NAMES.contains(&symbol) || bounded_section(symbol).is_some_and(exists)
}

/// Defines those of the symbols that are needed. Gives the memory for the heap and the stack, if
/// no region holds it.
pub(super) fn provide(
    linker: &mut Linker,
    layout: &Layout,
    placement: &Placement,
) -> Result<Option<Range<u64>>> {
    let mut provider = Provider { linker, placement };
    provider.data()?;
    let is_zeroed = |it: &Section| {
        let names = [".bss", ".sbss", "COMMON"];
        it.kind == elf::SHT_NOBITS && names.iter().any(|name| it.name.starts_with(name))
    };
    provider.bounds(["__bss_start", "__bss_end"], is_zeroed)?;
    for (name, kind) in ARRAYS {
        let names = ["start", "end"].map(|end| format!("__{name}_array_{end}"));
        provider.bounds([&names[0], &names[1]], |section| section.kind == kind)?;
    }
    let globals = provider.linker.globals.keys();
    let bounded: Vec<String> = globals.filter_map(|it| Some(bounded_section(it)?.into())).collect();
    for name in bounded {
        let names = ["start", "stop"].map(|end| format!("__{end}_{name}"));
        provider.bounds([&names[0], &names[1]], |section| section.name == name)?;
    }
    provider.define("__dso_handle", provider.nowhere());
    provider.heap_and_stack(layout)
}

/// Where the stack starts in a memory that ends at `end`: aligned, and below the simulator's ports if
/// the memory goes to the end of the address space.
fn initial_stack(machine: &Machine, end: u64) -> u64 {
    let ports = ports(machine);
    let port_bytes = CONSOLE_PORT.unsigned_abs() << machine.address_shift();
    let end = if end.saturating_sub(ports) <= port_bytes { end.min(ports) } else { end };
    end - end % u64::from(machine.abi().c.stack_align)
}

struct Provider<'a, 'm> {
    linker: &'a mut Linker<'m>,
    placement: &'a Placement,
}

impl Provider<'_, '_> {
    /// Defines `name` if it is needed, and gives the value that it has, or would have.
    fn define(&mut self, name: &str, address: u64) -> u64 {
        if self.linker.is_undefined(name) {
            self.linker.globals.insert(name.into(), Global::Address(address));
        }
        self.linker.global_address(name).unwrap_or(address)
    }

    /// The address for an empty range. It is one that the code can reach.
    fn nowhere(&self) -> u64 {
        self.linker.global_address(&self.linker.entry).unwrap_or(0)
    }

    fn needs_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.linker.is_undefined(name))
    }

    /// The variables that are copied, as one range with one source.
    fn data(&mut self) -> Result {
        if !self.needs_any(&["__data_start", "__data_end", "__data_source"]) {
            return Ok(());
        }
        let mut copied: Vec<_> =
            self.placement.sections.iter().filter(|it| it.is_copied()).collect();
        copied.sort_by_key(|section| section.address);
        let distance = |section: &OutputSection| section.load_address.wrapping_sub(section.address);
        if let Some(&[first, second]) =
            copied.windows(2).find(|it| distance(it[0]) != distance(it[1]))
        {
            bail!(
                "one loop cannot copy both {} and {} from where they are loaded; \
                 join them, or give the program start-up code of its own",
                first.name,
                second.name
            );
        }
        let start =
            self.define("__data_start", copied.first().map_or(self.nowhere(), |it| it.address));
        self.define("__data_end", copied.last().map_or(start, |it| it.end()));
        self.define(
            "__data_source",
            start.wrapping_add(copied.first().map_or(0, |it| distance(it))),
        );
        Ok(())
    }

    /// Defines the start and the end of the input sections that are `chosen`, which must be together.
    fn bounds(&mut self, names: [&str; 2], chosen: impl Fn(&Section) -> bool) -> Result {
        if !self.needs_any(&names) {
            return Ok(());
        }
        let outputs = self.placement.sections.iter().filter(|it| it.takes_memory());
        let inputs = outputs.flat_map(|it| it.inputs()).map(|at| self.linker.section(at));
        let (inside, others): (Vec<_>, Vec<_>) =
            inputs.filter(|it| it.size > 0).partition(|it| chosen(it));
        let start = inside.iter().map(|it| it.address).min();
        let end = inside.iter().map(|it| it.address + it.size).max();
        let span = start.unwrap_or(0)..end.unwrap_or(0);
        if let Some(stranger) = others.iter().find(|it| span.contains(&it.address)) {
            let [start, end] = names;
            bail!(
                "{} lies between `{start}` and `{end}`; have the script define them",
                stranger.name
            );
        }
        let known = names.iter().find_map(|name| self.linker.global_address(name));
        let nowhere = known.unwrap_or(self.nowhere());
        self.define(names[0], start.unwrap_or(nowhere));
        self.define(names[1], end.unwrap_or(nowhere));
        Ok(())
    }

    /// The memory after the variables, and whether a region holds it.
    fn free_memory(&self, layout: &Layout) -> (Range<u64>, bool) {
        let sections = || self.placement.sections.iter().filter(|it| it.is_allocated());
        let named = |name| sections().find(|section| section.name == name);
        let last = sections().rfind(|section| section.takes_memory());
        let home = named(".bss").or(named(".data")).or(last);
        let region = home.and_then(|section| section.region);
        let mut end = home.map_or(0, |section| section.end());
        let machine = self.linker.machine;
        let mut limit = crate::page_zero::free_space(machine, 0..ports(machine)).end;
        let stack_top = layout.stack_top.map(|end| initial_stack(machine, end));
        if let Some(region) = region.map(|index| &self.placement.regions[index]) {
            let top = stack_top.unwrap_or(region.end().min(limit) & !15);
            return (align(region.used_end, 16)..top, true);
        }
        // Variables that follow are passed over, and the first code above them is the limit.
        let mut later: Vec<_> =
            sections().filter(|it| it.takes_memory() && it.address >= end).collect();
        later.sort_by_key(|section| section.address);
        for section in later {
            if section.flags & elf::SHF_WRITE == 0 {
                limit = limit.min(section.address);
                break;
            }
            end = section.end();
        }
        let top = stack_top.unwrap_or(end.saturating_add(FREE_MEMORY).min(limit) & !15);
        (align(end, 16)..top, false)
    }

    fn heap_and_stack(&mut self, layout: &Layout) -> Result<Option<Range<u64>>> {
        let (mut free, is_in_region) = self.free_memory(layout);
        let is_ours = self.linker.is_undefined("__stack_top") || layout.stack_top.is_some();
        free.end = self.define("__stack_top", free.end);
        let start = self.define("_end", free.start);
        if is_ours {
            crate::page_zero::check_free(
                self.linker.machine,
                "the memory of the heap and the stack",
                &(start..free.end),
            )?;
        }
        // An eighth of what is free is the stack's alone.
        self.define("__heap_end", free.end - free.end.saturating_sub(start) / 8);
        if is_ours && free.is_empty() {
            bail!(
                "the variables end at {:#x}, which leaves no room for a stack below {:#x}: \
                 their memory overflows by {} bytes",
                free.start,
                free.end,
                free.start - free.end
            );
        }
        Ok((!is_in_region && !free.is_empty()).then_some(free))
    }
}
