//! What the allocator did, in the page's terms: bars with their IR values, and moves with their keys.

use std::ops::Range;

use dagsmith_desc::Machine;
use dagsmith_mir::{InstId, Origin};
use dagsmith_regalloc::{Chart, ChartInterval, ChartMove, Place};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::html::Key;
use super::identity::Sighting;
use super::ir::Ir;
use super::machine::MachineIr;

pub(super) struct Allocation {
    pub chart: Chart,
    /// The pass that made it.
    pub pass: String,
    /// For each row, the number of its instruction, unless the allocator made that for itself.
    pub rows: Vec<Option<usize>>,
    /// The moves, each with the number of its instruction.
    pub moves: Vec<(ChartMove, usize)>,
    pub bars: Vec<Bar>,
    /// The names of the physical registers.
    registers: FxHashMap<u8, String>,
}

/// The part of an interval in which it holds one value; or all of one that is in memory.
pub(super) struct Bar {
    pub key: Key,
    /// The index of its interval.
    pub interval: usize,
    pub ranges: Vec<Range<u32>>,
    pub vregs: Vec<usize>,
    pub values: Vec<Origin>,
}

impl Allocation {
    /// `before` are the instructions as the allocator got them, and `mir` has those that it left.
    pub fn new(
        machine: &Machine,
        pass: &str,
        chart: Chart,
        before: &[Sighting],
        mir: &MachineIr,
    ) -> Allocation {
        let by_id = |sightings: &[Sighting]| -> FxHashMap<InstId, usize> {
            sightings.iter().filter_map(|it| Some((it.inst.id()?, it.number?))).collect()
        };
        let old = by_id(before);
        let new = by_id(&mir.latest);
        let without_id: FxHashMap<_, usize> = (before.iter().filter(|it| it.inst.id().is_none()))
            .filter_map(|it| Some(((it.block, it.inst.origin, it.inst.desc.name), it.number?)))
            .collect();
        let rows = chart.rows.iter().map(|row| {
            let inst = row.inst?;
            match inst.id() {
                Some(id) => old.get(&id).copied(),
                None => without_id.get(&(row.block, inst.origin, inst.desc.name)).copied(),
            }
        });
        let moves = chart.moves.iter().filter_map(|each| Some((*each, *new.get(&each.inst)?)));
        let mut bars = Vec::new();
        for index in 0..chart.intervals.len() {
            add_bars(&mut bars, &chart, index, mir);
        }
        let registers = machine.target().classes.iter().flat_map(|class| class.members.iter());
        Allocation {
            pass: pass.into(),
            rows: rows.collect(),
            moves: moves.collect(),
            bars,
            registers: registers.map(|reg| (reg.0, machine.reg(reg).name.into())).collect(),
            chart,
        }
    }

    pub fn interval(&self, bar: &Bar) -> &ChartInterval {
        &self.chart.intervals[bar.interval]
    }

    /// `$a0`, `slot3` or `remat`.
    pub fn name(&self, place: Place) -> String {
        match place {
            Place::Register(reg) => format!("${}", self.registers.get(&reg.0).map_or("", |it| it)),
            Place::Slot(slot) => format!("slot{}", slot.0),
            Place::Rematerialised => "remat".into(),
        }
    }

    /// The bars of each family.
    pub fn families(&self) -> IndexMap<u32, &[Bar]> {
        let family = |bar: &Bar| self.interval(bar).family;
        let groups = self.bars.chunk_by(|a, b| family(a) == family(b));
        groups.map(|bars| (family(&bars[0]), bars)).collect()
    }

    /// The instruction in the row of `point`, and its block, as links.
    pub fn describe_point(&self, point: u32, mir: &MachineIr, ir: &Ir) -> String {
        let row = point as usize / 4;
        let block = mir.block_link(self.chart.rows[row].block, ir);
        match self.rows[row] {
            Some(number) => format!("{} in {block}", mir.inst_link(number)),
            None => block,
        }
    }
}

/// The values of some bars, each once.
pub(super) fn values_of(bars: &[Bar]) -> Vec<Origin> {
    let values: IndexSet<Origin> = bars.iter().flat_map(|bar| bar.values.iter().copied()).collect();
    values.into_iter().collect()
}

/// What to call the contents of `vregs`: the first few of their `values`, or else the first of them.
pub(super) fn label(values: &[Origin], vregs: &[usize], most: usize, ir: &Ir) -> String {
    match (values, vregs) {
        ([], [first, ..]) => format!("v{first}"),
        _ => ir.names(values, most),
    }
}

fn add_bars(bars: &mut Vec<Bar>, chart: &Chart, index: usize, mir: &MachineIr) {
    let interval = &chart.intervals[index];
    let members: Vec<usize> = interval.vregs.iter().filter_map(|it| it.virtual_index()).collect();
    // Registers that are live at just the same points are copies of one another.
    let mut parts: IndexMap<Vec<Range<u32>>, Vec<usize>> = IndexMap::new();
    for &vreg in &members {
        let ranges = intersection(&interval.ranges, &chart.live_ranges[vreg]);
        if !ranges.is_empty() {
            parts.entry(ranges).or_default().push(vreg);
        }
    }
    let is_in_register = matches!(interval.place, Place::Register(_));
    if !is_in_register || parts.is_empty() {
        let present: Vec<usize> = parts.into_values().flatten().collect();
        let vregs = if present.is_empty() { members } else { present };
        parts = IndexMap::from([(interval.ranges.clone(), vregs)]);
    }
    for (ranges, vregs) in parts {
        let known = vregs.iter().filter_map(|vreg| mir.registers.get(vreg));
        let values: IndexSet<Origin> = known.flat_map(|it| it.values.iter().copied()).collect();
        let key = if is_in_register { Key::Bar(bars.len()) } else { Key::Spill(interval.family) };
        bars.push(Bar { key, interval: index, ranges, vregs, values: Vec::from_iter(values) });
    }
}

/// The points that two sorted lists of ranges share.
pub(super) fn intersection(many: &[Range<u32>], few: &[Range<u32>]) -> Vec<Range<u32>> {
    let mut shared = Vec::new();
    for range in few {
        let first = many.partition_point(|other| other.end <= range.start);
        let touched = many[first..].iter().take_while(|other| other.start < range.end);
        shared.extend(touched.map(|other| other.start.max(range.start)..other.end.min(range.end)));
    }
    shared
}
