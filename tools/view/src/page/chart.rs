//! The pane of live intervals: a row for each instruction, and a lane for each slot or register.
//!
//! Everything is placed by lane (`--x`) and point (`--y`), so that the style sheet can choose the
//! width of a lane. The parts of a coalesced register have one colour. The rows are in bands, as the
//! lines of a listing are, and a bar has a piece in each band that it crosses.

use std::collections::BTreeMap;
use std::ops::Range;

use dagsmith_mir::Origin;
use dagsmith_regalloc::Place;

use super::allocation::{Allocation, Bar, intersection, label};
use super::html::{Key, attribute, escape, item};
use super::ir::Ir;
use super::machine::MachineIr;
use crate::put;

/// How many points a character of a label takes when it is written along its bar.
const CHARACTER: f32 = 1.6;
const BAND_ROWS: usize = 24;
const BAND_POINTS: u32 = 4 * BAND_ROWS as u32;

/// Slots come first, so that they are in sight however many registers there are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lane {
    Slot(u32),
    Register(u8),
    Rematerialised(u32),
}

fn lane_of(place: Place, family: u32) -> Lane {
    match place {
        Place::Slot(slot) => Lane::Slot(slot.0),
        Place::Register(reg) => Lane::Register(reg.0),
        Place::Rematerialised => Lane::Rematerialised(family),
    }
}

fn hue(family: u32) -> u32 {
    family.wrapping_mul(137) % 360
}

pub(super) fn draw(allocation: &Allocation, mir: &MachineIr, ir: &Ir) -> String {
    let intervals = allocation.chart.intervals.iter();
    let places: BTreeMap<Lane, Place> =
        intervals.map(|it| (lane_of(it.place, it.family), it.place)).collect();
    let lanes = places.keys().copied().zip(0..).collect();
    let rows = &allocation.chart.rows;
    let bands = vec![String::new(); rows.len().div_ceil(BAND_ROWS)];
    let mut chart = Drawing { allocation, mir, ir, lanes, bands };
    chart.rows();
    for bar in &allocation.bars {
        chart.bar(bar);
    }
    chart.uses();
    chart.moves();

    let mut html = format!("<div class=\"chart\" style=\"--lanes:{}\">", places.len());
    html += "<div class=\"lanes\">";
    for &place in places.values() {
        put!(html, "<span>{}</span>", escape(&allocation.name(place)));
    }
    html += "</div>";
    for (band, rows) in chart.bands.iter().zip(rows.chunks(BAND_ROWS)) {
        put!(html, "<div class=\"band\" style=\"--rows:{}\">{band}</div>", rows.len());
    }
    html + "</div>"
}

/// The band of a point, and the point's place in that.
fn locate(point: u32) -> (usize, u32) {
    ((point / BAND_POINTS) as usize, point % BAND_POINTS)
}

struct Drawing<'a> {
    allocation: &'a Allocation,
    mir: &'a MachineIr,
    ir: &'a Ir,
    lanes: BTreeMap<Lane, usize>,
    bands: Vec<String>,
}

impl Drawing<'_> {
    fn rows(&mut self) {
        let Drawing { allocation, mir, ir, bands, .. } = self;
        for (index, (row, number)) in allocation.chart.rows.iter().zip(&allocation.rows).enumerate()
        {
            let (class, attributes, caption) = match (row.inst, *number) {
                (None, _) => {
                    let caption = format!("bb{}:{}", row.block.0, mir.block_remark(row.block, ir));
                    ("row label", mir.block_attributes(row.block), caption)
                }
                (Some(inst), Some(number)) => {
                    let info = &mir.insts[number];
                    let caption = format!(" {}{}", inst.desc.name, info.remark(ir));
                    ("row", info.attributes(Key::Inst(number)), caption)
                }
                // The allocator's own copy, for a tied operand or a phi.
                (Some(inst), None) => {
                    let attributes = attribute("k", Key::values(&ir.known([inst.origin])));
                    ("row", attributes, format!(" <i>{}</i>", inst.desc.name))
                }
            };
            put!(
                bands[index / BAND_ROWS],
                "<div class=\"{class}\"{attributes}><span>{caption}</span></div>"
            );
        }
    }

    fn bar(&mut self, bar: &Bar) {
        let interval = self.allocation.interval(bar);
        let lane = self.lanes[&lane_of(interval.place, interval.family)];
        let kind = match interval.place {
            Place::Register(_) => "bar",
            Place::Slot(_) => "bar spilled",
            Place::Rematerialised => "bar remat",
        };
        let registers = bar.vregs.iter().copied().map(Key::Register);
        let tags = Key::values(&bar.values).chain(registers).chain([Key::Spill(interval.family)]);
        let attributes = item(bar.key, tags);
        let place = escape(&self.allocation.name(interval.place));
        for range in &bar.ranges {
            for band in range.start / BAND_POINTS..range.end.div_ceil(BAND_POINTS) {
                let piece =
                    range.start.max(band * BAND_POINTS)..range.end.min((band + 1) * BAND_POINTS);
                let name = label(&self.values_in(bar, &piece), &bar.vregs, 1, self.ir);
                let name = name.trim_end_matches(" …");
                let classes = [
                    (" short", (piece.len() as f32) < name.chars().count() as f32 * CHARACTER),
                    (" continued", piece.start > range.start),
                    (" continues", piece.end < range.end),
                ];
                let classes: String = classes.iter().filter(|it| it.1).map(|it| it.0).collect();
                put!(
                    self.bands[band as usize],
                    "<div class=\"{kind}{classes}\"{attributes} title=\"{name} in {place}\" \
                     style=\"--x:{lane};--y:{};--h:{};--hue:{}\"><span>{name}</span></div>",
                    piece.start % BAND_POINTS,
                    piece.len(),
                    hue(interval.family),
                    name = escape(name),
                );
            }
        }
    }

    /// The values of a bar that are live in one of its ranges. A slot may hold one after another.
    fn values_in(&self, bar: &Bar, range: &Range<u32>) -> Vec<Origin> {
        let live_ranges = &self.allocation.chart.live_ranges;
        let range = std::slice::from_ref(range);
        let live =
            bar.vregs.iter().filter(|&&vreg| !intersection(&live_ranges[vreg], range).is_empty());
        let mut known = live.filter_map(|vreg| self.mir.registers.get(vreg));
        known.find(|it| !it.values.is_empty()).map_or(&bar.values, |it| &it.values).clone()
    }

    fn uses(&mut self) {
        for interval in &self.allocation.chart.intervals {
            let lane = self.lanes[&lane_of(interval.place, interval.family)];
            for (band, y) in interval.uses.iter().copied().map(locate) {
                put!(self.bands[band], "<u style=\"--x:{lane};--y:{y}\"></u>");
            }
        }
    }

    /// A mark for each move, on its slot or else on its destination, and a line to its other end.
    fn moves(&mut self) {
        for &(each, number) in &self.allocation.moves {
            let Some(family) = each.family else { continue };
            let (kind, marked, other) = match (each.from, each.to) {
                (_, Place::Slot(_)) => ("store", each.to, each.from),
                (Place::Slot(_), _) => ("reload", each.from, each.to),
                _ => ("copy", each.to, each.from),
            };
            let Some(&lane) = self.lanes.get(&lane_of(marked, family)) else { continue };
            let key = Key::Inst(number);
            let info = &self.mir.insts[number];
            let (band, y) = locate(each.point);
            let place = format!("--y:{y};--hue:{}", hue(family));
            if let Some(&end) = self.lanes.get(&lane_of(other, family)) {
                put!(
                    self.bands[band],
                    "<hr{} style=\"--x:{};--w:{};{place}\">",
                    attribute("v", Key::values(&info.values()).chain([key])),
                    lane.min(end),
                    lane.abs_diff(end)
                );
            }
            put!(
                self.bands[band],
                "<div class=\"move {kind}\"{} title=\"{}\" style=\"--x:{lane};{place}\"></div>",
                item(key, Key::values(&info.values())),
                escape(info.assembly.as_ref().unwrap_or(&info.text))
            );
        }
    }
}
