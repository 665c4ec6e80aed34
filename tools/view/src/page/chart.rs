//! Draws where each value lives: a row for each instruction, and a lane for each register or slot.
//!
//! The parts of a value that was split have one colour, and a line joins them where it moves.

use std::collections::BTreeMap;

use dagsmith_desc::Machine;
use dagsmith_mir::Origin;
use dagsmith_regalloc::{Chart, ChartInterval, Place};
use rustc_hash::FxHashMap;

use super::{escape, link};
use crate::put;

/// The height of a point, of which a row has four.
const POINT: u32 = 4;
const LANE: usize = 24;
/// The width of the instructions' names.
const NAMES: usize = 130;

/// Lanes sort as registers, then slots, then what lives nowhere.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lane {
    Register(u8),
    Slot(u32),
    Nowhere(u32),
}

fn lane_of(interval: &ChartInterval) -> Lane {
    match interval.place {
        Place::Register(reg) => Lane::Register(reg.0),
        Place::Slot(slot) => Lane::Slot(slot.0),
        _ => Lane::Nowhere(interval.family),
    }
}

pub(super) fn draw(machine: &Machine, chart: &Chart) -> String {
    let name = |lane| match lane {
        Lane::Register(reg) => machine.reg(dagsmith_desc::Reg(reg)).name.into(),
        Lane::Slot(slot) => format!("slot{slot}"),
        Lane::Nowhere(_) => String::from("remat"),
    };
    let mut lanes: BTreeMap<Lane, usize> =
        chart.intervals.iter().map(|it| (lane_of(it), 0)).collect();
    for (index, centre) in lanes.values_mut().enumerate() {
        *centre = NAMES + index * LANE + LANE / 2;
    }
    let width = NAMES + lanes.len() * LANE + 8;

    let mut html = format!("<svg class=\"lanes\" width=\"{width}\" height=\"44\">");
    for (&lane, centre) in &lanes {
        put!(
            html,
            "<text transform=\"translate({} 41) rotate(-90)\">{}</text>",
            centre + 4,
            escape(&name(lane))
        );
    }
    put!(html, "</svg><svg width=\"{width}\" height=\"{}\">", chart.rows.len() as u32 * 4 * POINT);
    for (row, top) in chart.rows.iter().zip((0..).step_by(4 * POINT as usize)) {
        let (class, text) = match row.index {
            None => ("row label", format!("bb{}:", row.block.0)),
            Some(_) => ("row", format!("  {}", row.name)),
        };
        put!(
            html,
            "<g class=\"{class}\"{}><rect y=\"{top}\" width=\"{width}\" height=\"16\"/><text x=\"4\" y=\"{}\">{text}</text></g>",
            link(row.origin),
            top + 12
        );
    }
    for family in chart.intervals.chunk_by(|a, b| a.family == b.family) {
        let start = family.iter().flat_map(|part| &part.ranges).map(|range| range.start).min();
        let origin = start
            .and_then(|point| chart.rows.get(point as usize / 4))
            .map_or(Origin::NONE, |row| row.origin);
        put!(html, "<g style=\"color:hsl({} 62% 46%)\">", family[0].family.wrapping_mul(137) % 360);
        moves(&mut html, family, &lanes);
        for part in family {
            bar(&mut html, part, lanes[&lane_of(part)], origin, &name(lane_of(part)));
        }
        html += "</g>";
    }
    html + "</svg>"
}

/// A line wherever one part of a value starts in the row in which another ends.
fn moves(html: &mut String, family: &[ChartInterval], lanes: &BTreeMap<Lane, usize>) {
    let ranges = || {
        family
            .iter()
            .flat_map(|part| part.ranges.iter().map(|range| (lanes[&lane_of(part)], range)))
    };
    let ends: FxHashMap<u32, usize> = ranges().map(|(lane, range)| (range.end / 4, lane)).collect();
    for (lane, range) in ranges() {
        if let Some(from) = ends.get(&(range.start / 4)).filter(|&&from| from != lane) {
            put!(html, "<path d=\"M{from} {}H{lane}\"/>", range.start * POINT);
        }
    }
}

fn bar(html: &mut String, part: &ChartInterval, centre: usize, origin: Origin, place: &str) {
    let vregs: Vec<_> =
        part.vregs.iter().filter_map(|reg| Some(reg.virtual_index()?.to_string())).collect();
    let class = if matches!(part.place, Place::Register(_)) { "bar" } else { "bar spilled" };
    put!(
        html,
        "<g class=\"{class}\" data-r=\"{}\"{}><title>%{} in {}, spill weight {:.3}</title>",
        vregs.join(" "),
        link(origin),
        vregs.join(" %"),
        escape(place),
        part.weight
    );
    for range in &part.ranges {
        let top = range.start * POINT;
        let height = range.len() as u32 * POINT;
        put!(
            html,
            "<rect x=\"{}\" y=\"{top}\" width=\"10\" height=\"{height}\" rx=\"3\"/>",
            centre - 5
        );
    }
    for point in part.uses.iter() {
        put!(html, "<circle cx=\"{centre}\" cy=\"{}\" r=\"2.5\"/>", point * POINT + 2)
    }
    *html += "</g>";
}
