//! Writes a function's language-specific data area (LSDA) for the Itanium C++ ABI's personality
//! routines, which Rust's reads too.
//!
//! The table lists call sites: ranges of code, each with its landing pad and a chain of actions. After
//! them come the types that actions name, counted backwards, and the lists of types that filters allow.

use dagsmith_desc::{BlockId, Effects, SymbolId};
use dagsmith_ir::GlobalId;
use dagsmith_mir::{InstFlags, LandingPad, MachineInst};
use gimli::constants::{
    DW_EH_PE_indirect, DW_EH_PE_omit, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DW_EH_PE_udata4,
};
use rustc_hash::FxHashMap;

use super::FunctionContext;
use super::printer::AsmPrinter;
use crate::globals::linkage::pointer_name;
use crate::globals::placement::companion_section;
use crate::streamer::{CfiDirective, Pointer, Streamer, pad_leb, push_sleb, push_uleb};
use crate::symbol::{Name, Value};

const RELATIVE: u8 = DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0;
/// Through a pointer in writable memory, so that the table needs no relocation at run time.
const INDIRECT: u8 = RELATIVE | DW_EH_PE_indirect.0;

/// How the names end of the routines that do nothing for a frame without landing pads. Rust's may
/// be mangled.
const KNOWN_PERSONALITIES: [&[u8]; 5] = [
    b"__gxx_personality_v0",
    b"__gcc_personality_v0",
    b"__objc_personality_v0",
    b"__gnat_eh_personality",
    b"rust_eh_personality",
];

/// The call sites: ranges of code in which every exception goes to the same landing pad.
pub(super) struct CallSites {
    personality: Option<GlobalId>,
    table: SymbolId,
    /// Each lasts until the next begins.
    sites: Vec<CallSite>,
}

struct CallSite {
    begin: SymbolId,
    pad: Option<BlockId>,
}

impl FunctionContext<'_> {
    /// The personality routine, unless it is known to have nothing to do in this function.
    fn personality(&self) -> Option<GlobalId> {
        let routine = self.module.function(self.body.function()).personality?;
        let has_pads =
            self.function.layout.iter().any(|&block| self.function[block].landing_pad.is_some());
        let name = self.module.global(routine).name();
        let only_finds_pads = KNOWN_PERSONALITIES.iter().any(|known| name.ends_with(known));
        (has_pads || !only_finds_pads).then_some(routine)
    }
}

/// The globals for which the module must have a pointer.
pub(super) fn indirect_globals(context: FunctionContext) -> Vec<GlobalId> {
    let with_types =
        |routine| context.function.type_infos.iter().flatten().copied().chain([routine]).collect();
    context.personality().map(with_types).unwrap_or_default()
}

impl CallSites {
    pub fn new(context: FunctionContext) -> CallSites {
        CallSites { personality: context.personality(), table: SymbolId(0), sites: Vec::new() }
    }

    pub fn are_needed(&self) -> bool {
        self.personality.is_some()
    }
}

/// The action records, which pads with the same last clauses share.
#[derive(Default)]
struct Actions {
    bytes: Vec<u8>,
    /// The number of the record with a filter and a successor: its offset plus one.
    known: FxHashMap<(i64, u64), u64>,
}

impl Actions {
    /// The number of the first action of `pad`; zero if it only cleans up.
    fn chain(&mut self, pad: &LandingPad, filter_offsets: &[usize]) -> u64 {
        let filter = |&clause: &i32| match usize::try_from(-1 - clause) {
            Ok(index) => -1 - filter_offsets[index] as i64,
            Err(_) => clause.into(),
        };
        let cleanup = (pad.cleanup && !pad.clauses.is_empty()).then_some(0);
        pad.clauses
            .iter()
            .map(filter)
            .chain(cleanup)
            .rev()
            .fold(0, |next, filter| self.record(filter, next))
    }

    fn record(&mut self, filter: i64, next: u64) -> u64 {
        *self.known.entry((filter, next)).or_insert_with(|| {
            let number = self.bytes.len() as u64 + 1;
            push_sleb(&mut self.bytes, filter);
            let link = if next == 0 { 0 } else { next as i64 - 1 - self.bytes.len() as i64 };
            push_sleb(&mut self.bytes, link);
            number
        })
    }
}

impl<S: Streamer> AsmPrinter<'_, S> {
    /// Tells the unwind table about the personality routine and this table.
    pub fn name_handlers(&mut self) {
        let Some(routine) = self.call_sites.personality else { return };
        let symbol = self.out.symbol(pointer_name(self.context.module, routine));
        self.out.unwind(CfiDirective::Personality(Pointer { encoding: INDIRECT, symbol }));
        self.call_sites.table = self.out.symbol(Name::Label { kind: "exception", number: 0 });
        self.out.unwind(CfiDirective::LanguageData(Pointer {
            encoding: RELATIVE,
            symbol: self.call_sites.table,
        }));
    }

    /// Starts a new call site if this call has another landing pad than the one before it.
    #[inline]
    pub fn note_call(&mut self, inst: &MachineInst) {
        if !self.call_sites.are_needed() || inst.has(Effects::RETURN) {
            return;
        }
        let function = self.context.function;
        let pad = function.operands[inst]
            .iter()
            .filter_map(|operand| operand.block())
            .find(|&block| function[block].landing_pad.is_some());
        let throws = pad.is_some() || !inst.flags.contains(InstFlags::NO_UNWIND);
        if throws && self.call_sites.sites.last().is_none_or(|site| site.pad != pad) {
            self.call_sites.sites.push(CallSite { begin: self.out.here(), pad });
        }
    }

    /// `end` is the label after the function's code.
    #[doc(alias("EHStreamer", "LSDA"))]
    pub fn write_exception_table(&mut self, end: SymbolId) {
        let FunctionContext { options, module, body, function, .. } = self.context;
        if !self.call_sites.are_needed() {
            return;
        }
        let (filters, filter_offsets) = filter_lists(&function.filters);
        let mut actions = Actions::default();
        let sites = std::mem::take(&mut self.call_sites.sites);
        let first_action = |site: &CallSite| {
            let pad = site.pad.and_then(|pad| function[pad].landing_pad.as_deref());
            uleb(pad.map_or(0, |pad| actions.chain(pad, &filter_offsets)))
        };
        let first_actions: Vec<_> = sites.iter().map(first_action).collect();
        let sites_size: usize = first_actions.iter().map(|action| 12 + action.len()).sum();

        self.out.section(companion_section(options, module, body.function(), ".gcc_except_table"));
        self.out.align(4);
        self.out.place(self.call_sites.table);
        let has_types = !function.type_infos.is_empty() || !filters.is_empty();
        let types_size = has_types.then_some(4 * function.type_infos.len());
        self.out.bytes(&header(sites_size, actions.bytes.len(), types_size));
        for (index, (site, action)) in sites.iter().zip(&first_actions).enumerate() {
            let site_end = sites.get(index + 1).map_or(end, |next| next.begin);
            let pad =
                site.pad.map(|pad| Value::distance(self.start, self.context.block_label(pad)));
            self.out.value(Value::distance(self.start, site.begin), 4);
            self.out.value(Value::distance(site.begin, site_end), 4);
            self.out.value(pad.unwrap_or_default(), 4);
            for &byte in action {
                self.out.number(byte.into(), 1);
            }
        }
        self.out.bytes(&actions.bytes);
        for info in function.type_infos.iter().rev() {
            let entry = info.map(|id| {
                Value::distance(self.out.here(), self.out.symbol(pointer_name(module, id)))
            });
            self.out.value(entry.unwrap_or_default(), 4);
        }
        self.out.bytes(&filters);
    }
}

/// The filters' lists of types, and the offset of each.
fn filter_lists(filters: &[Vec<u32>]) -> (Vec<u8>, Vec<usize>) {
    let mut bytes = Vec::new();
    let mut offsets = Vec::new();
    for filter in filters {
        offsets.push(bytes.len());
        for &index in filter.iter().chain(&[0]) {
            push_uleb(&mut bytes, index.into());
        }
    }
    (bytes, offsets)
}

/// What comes before the call sites. Its length aligns the types.
fn header(sites_size: usize, actions_size: usize, types_size: Option<usize>) -> Vec<u8> {
    let mut sites_head = vec![DW_EH_PE_udata4.0];
    push_uleb(&mut sites_head, sites_size as u64);
    let Some(types_size) = types_size else {
        return [&[DW_EH_PE_omit.0; 2], &sites_head[..]].concat();
    };
    let to_types_end = sites_head.len() + sites_size + actions_size + types_size;
    let mut distance = uleb(to_types_end as u64);
    let aligned = (2 + distance.len() + to_types_end).next_multiple_of(4);
    pad_leb(&mut distance, aligned - 2 - to_types_end, false);
    [&[DW_EH_PE_omit.0, INDIRECT], &distance[..], &sites_head[..]].concat()
}

fn uleb(number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    push_uleb(&mut bytes, number);
    bytes
}
