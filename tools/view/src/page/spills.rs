//! The list of spills and splits, each with its values, its reason and its cost; and the cards of bars.

use dagsmith_mir::Origin;
use dagsmith_regalloc::{Action, ChartMove, Decision, MoveCause, Place};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::allocation::{Allocation, Bar, label, values_of};
use super::card::Card;
use super::html::{Key, Records, counted, escape, item};
use super::ir::Ir;
use super::machine::MachineIr;
use crate::put;

/// The most coalesced values that the card of a bar names.
const MAX_COALESCED: usize = 8;

/// A coalesced register that did not keep one physical register.
struct Spill<'a> {
    family: u32,
    bars: &'a [Bar],
    decisions: Vec<&'a Decision>,
    /// Its stores, reloads, rematerialisations and copies between its parts, with their numbers.
    moves: Vec<&'a (ChartMove, usize)>,
    /// How often these run, for each call of the function.
    cost: f32,
}

pub(super) struct Spills<'a> {
    allocation: &'a Allocation,
    mir: &'a MachineIr,
    ir: &'a Ir,
    families: IndexMap<u32, &'a [Bar]>,
    /// The IR values of each family.
    values: FxHashMap<u32, Vec<Origin>>,
    /// The most expensive first.
    all: IndexMap<u32, Spill<'a>>,
}

impl<'a> Spills<'a> {
    pub fn new(allocation: &'a Allocation, mir: &'a MachineIr, ir: &'a Ir) -> Self {
        let families = allocation.families();
        let mut decisions: FxHashMap<u32, Vec<&Decision>> = FxHashMap::default();
        for decision in &allocation.chart.decisions {
            decisions.entry(decision.family).or_default().push(decision);
        }
        let mut all = IndexMap::new();
        for (&family, &bars) in &families {
            let decisions = decisions.remove(&family).unwrap_or_default();
            if decisions.iter().any(|it| matches!(it.action, Action::Unassigned { .. })) {
                all.insert(family, Spill { family, bars, decisions, moves: Vec::new(), cost: 0.0 });
            }
        }
        for entry @ (each, _) in &allocation.moves {
            let is_access = [each.from, each.to].iter().any(|it| matches!(it, Place::Slot(_)));
            if let Some(spill) = each.family.and_then(|family| all.get_mut(&family))
                && (is_access || each.cause == MoveCause::Split)
            {
                spill.moves.push(entry);
                spill.cost += mir.blocks[&each.block.0].frequency;
            }
        }
        all.sort_by(|_, a, _, b| b.cost.total_cmp(&a.cost));
        let values = families.iter().map(|(&family, bars)| (family, values_of(bars))).collect();
        Spills { allocation, mir, ir, families, values, all }
    }

    /// Adds the pane, and a card for each entry and each bar.
    pub fn add_to(&self, records: &mut Records) {
        let mut html = String::new();
        for spill in self.all.values() {
            let reason = spill.decisions.iter().find_map(|it| self.short_reason(it.action));
            put!(
                html,
                "<div class=\"line spill\"{}><code>{}</code> {}<br><i>{}. {}.</i></div>",
                item(Key::Spill(spill.family), Key::values(&values_of(spill.bars))),
                escape(&self.name(spill.bars)),
                escape(&self.outcome(spill)),
                reason.unwrap_or_default(),
                self.cost(spill)
            );
            self.spill_card(spill).add_to(records);
        }
        if html.is_empty() {
            html = "<p>Every value kept one register.</p>".into();
        }
        records.add("spills", &html);
        for bar in self.allocation.bars.iter().filter(|bar| matches!(bar.key, Key::Bar(_))) {
            self.bar_card(bar).add_to(records);
        }
    }

    /// For each move that belongs to an entry, a link to that.
    pub fn links_by_move(&self) -> FxHashMap<usize, String> {
        let mut links = FxHashMap::default();
        for spill in self.all.values() {
            let text = format!("{} is {}", self.name(spill.bars), self.outcome(spill));
            let link = Key::Spill(spill.family).link(&text);
            links.extend(spill.moves.iter().map(|&&(_, number)| (number, link.clone())));
        }
        links
    }

    /// Its values. A register that holds none, such as a constant, goes by what it is computed for.
    fn name(&self, bars: &[Bar]) -> String {
        let values = values_of(bars);
        let name = label(&values, &bars[0].vregs, 3, self.ir);
        match self.definition(bars).map(|number| self.mir.insts[number].values()) {
            Some(users) if values.is_empty() && !users.is_empty() => {
                format!("{name} (for {})", self.ir.names(&users, 1))
            }
            _ => name,
        }
    }

    /// The number of the instruction that defines its first virtual register.
    fn definition(&self, bars: &[Bar]) -> Option<usize> {
        let mut vregs = bars.iter().flat_map(|bar| &bar.vregs);
        vregs.find_map(|vreg| Some(self.mir.registers.get(vreg)?.definition))
    }

    fn outcome(&self, spill: &Spill) -> String {
        let places = spill.bars.iter().map(|bar| self.allocation.interval(bar).place);
        match places.clone().next_back() {
            Some(slot @ Place::Slot(_)) => format!("spilled to {}", self.allocation.name(slot)),
            Some(Place::Rematerialised) => "computed again where it is used".into(),
            _ => {
                let names: IndexSet<String> = places.map(|it| self.allocation.name(it)).collect();
                format!("split, in {}", Vec::from_iter(names).join(" and "))
            }
        }
    }

    /// `1 store, 2 reloads, run 11 times a call`.
    fn cost(&self, spill: &Spill) -> String {
        let mut counts: IndexMap<&str, usize> = IndexMap::new();
        for (each, _) in &spill.moves {
            *counts.entry(kind_of(each)).or_default() += 1;
        }
        if counts.is_empty() {
            return "No moves".into();
        }
        let counts: Vec<String> =
            counts.iter().map(|(kind, &count)| counted(count, kind)).collect();
        format!("{}, run {} times a call", counts.join(", "), rounded(spill.cost))
    }

    fn short_reason(&self, action: Action) -> Option<String> {
        let Action::Unassigned { class, registers, usable, call } = action else { return None };
        Some(match (call, usable) {
            (Some(_), 0) => format!("Live across a call, which no {class} register survives"),
            (Some(_), _) => {
                format!("Live across a call, and the {usable} registers that survive it are taken")
            }
            (None, 0) => "Too long to keep trying for one register".into(),
            (None, _) => format!("All {registers} {class} registers are taken"),
        })
    }

    fn describe(&self, decision: &Decision) -> String {
        let own = rounded(decision.weight);
        match decision.action {
            Action::Evicted { reg, by, weight } => {
                let bars = self.families[&by];
                let reg = escape(&self.allocation.name(Place::Register(reg)));
                let other = bars[0].key.link(&self.name(bars));
                format!(
                    "{other} took {reg} from it, with a spill weight of {} against {own}.",
                    rounded(weight)
                )
            }
            action @ Action::Unassigned { call, usable, .. } => {
                let mut text = self.short_reason(action).unwrap_or_default();
                if usable > 0 {
                    put!(
                        text,
                        " somewhere in its range, and with a spill weight of {own} it could evict none"
                    );
                }
                if let Some(row) = call {
                    let call = self.allocation.describe_point(4 * row, self.mir, self.ir);
                    put!(text, ". The first call is {call}");
                }
                text + "."
            }
            Action::SplitAroundRegions { reg, saving } => {
                let name = |reg| escape(&self.allocation.name(Place::Register(reg)));
                let region = reg.map_or("in its hottest loops".into(), |reg| {
                    format!("where {} is free", name(reg))
                });
                format!(
                    "It was split, to have a register {region}. That saves {} moves a call.",
                    rounded(saving)
                )
            }
            Action::SplitAroundUses { runs: 0 } => {
                "No use in this part needs a register, so it got none.".into()
            }
            Action::SplitAroundUses { runs } => {
                format!(
                    "It was split, to have a register only for {} of uses.",
                    counted(runs, "run")
                )
            }
        }
    }

    fn spill_card(&self, spill: &Spill) -> Card {
        let key = Key::Spill(spill.family);
        let title = format!("{}, {}", self.name(spill.bars), self.outcome(spill));
        let mut card = self.card(key, "Interval", &title, spill.bars);
        card.own.extend(spill.moves.iter().map(|&&(_, number)| Key::Inst(number)));
        // What a phi gets on an edge may be made just to be stored, and then stands for no value.
        let stored = spill.moves.iter().filter_map(|&&(_, number)| self.mir.insts[number].stored);
        card.follows.extend(stored.map(Key::Inst));
        card.pass = Some(self.allocation.pass.clone());
        let is_unassigned = |it: &&Decision| matches!(it.action, Action::Unassigned { .. });
        let first = spill.decisions.iter().position(is_unassigned).unwrap_or_default();
        let reason = |(index, decision): (usize, &&Decision)| match index > first
            && is_unassigned(decision)
        {
            true => "One of its parts found no register either.".into(),
            false => self.describe(decision),
        };
        let reasons = spill.decisions.iter().enumerate().map(reason);
        card.list("Why", reasons);
        let describe = |&&(each, number): &&(ChartMove, usize)| {
            let frequency = rounded(self.mir.blocks[&each.block.0].frequency);
            let block = self.mir.block_link(each.block, self.ir);
            format!("{} {} in {block}, ×{frequency}", kind_of(&each), self.mir.inst_link(number))
        };
        card.list(&self.cost(spill), spill.moves.iter().map(describe));
        card
    }

    fn bar_card(&self, bar: &Bar) -> Card {
        let interval = self.allocation.interval(bar);
        let bars = std::slice::from_ref(bar);
        let title = format!("{} in {}", self.name(bars), self.allocation.name(interval.place));
        let mut card = self.card(bar.key, "Interval", &title, bars);
        if let (Some(first), Some(last)) = (bar.ranges.first(), bar.ranges.last()) {
            let [start, end] = [first.start, last.end - 1]
                .map(|point| self.allocation.describe_point(point, self.mir, self.ir));
            card.say(&format!("From {start} to {end}."));
        }
        let weight = match interval.weight {
            weight if weight.is_finite() => format!("Its spill weight is {}.", rounded(weight)),
            _ => "It is too short to be spilled.".into(),
        };
        card.say(&weight);
        let all = &self.values[&interval.family];
        let others = all.iter().copied().filter(|it| !bar.values.contains(it));
        let mut links = self.ir.links(&others.take(MAX_COALESCED).collect::<Vec<_>>());
        let more = all.len() - bar.values.len() - links.len();
        links.extend((more > 0).then(|| format!("and {more} more")));
        card.mention("It was coalesced with", links);
        let spill = self.all.get(&interval.family);
        card.mention("It is", spill.map(|it| Key::Spill(it.family).link(&self.outcome(it))));
        card
    }

    /// The start of a card, which says what `bars` hold.
    fn card(&self, key: Key, kind: &str, title: &str, bars: &[Bar]) -> Card {
        let values = values_of(bars);
        let mut card = Card::new(key, kind, title);
        card.follows.extend(Key::values(&values));
        card.follows.extend(bars.iter().flat_map(|bar| &bar.vregs).copied().map(Key::Register));
        card.list("Holds", self.ir.quotes(&values));
        if let Some(number) = self.definition(bars).filter(|_| values.is_empty()) {
            card.follows.push(Key::Inst(number));
            card.reads = self.mir.insts[number].values();
            card.say(&format!(
                "Holds no IR value, but the result of {}.",
                self.mir.inst_link(number)
            ));
        }
        card
    }
}

fn kind_of(each: &ChartMove) -> &'static str {
    match (each.from, each.to) {
        (_, Place::Slot(_)) => "store",
        (Place::Slot(_), _) => "reload",
        (Place::Rematerialised, _) => "recomputation",
        _ => "move",
    }
}

/// A frequency or a weight, to two or three digits.
pub(super) fn rounded(number: f32) -> String {
    let decimals =
        if number.is_normal() { (1.0 - number.log10().floor()).clamp(0.0, 9.0) } else { 0.0 };
    let text = format!("{number:.*}", decimals as usize);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}
