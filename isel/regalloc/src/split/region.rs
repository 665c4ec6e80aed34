//! Region splitting: keeps a value in a register across the blocks where that pays, and moves its
//! spills and reloads out to colder ones.
//!
//! A few registers are tried, each by growing regions from the uses until they meet what else that
//! register holds. One more trial ignores all that and takes just the loops around the hottest
//! uses: such a part is heavy enough to evict values that only pass through those loops.

use dagsmith_desc::Reg;
use dagsmith_mir::MachineFunction;
use smallvec::SmallVec;

use super::network::{Member, Network};
use super::{Bundles, Cut, Side};
use crate::line::{Line, LineBlock, NONE, Point, Range, Span, read_point, refill, row_of};
use crate::sets::DenseMap;
use crate::values::{Access, LinkKind, Traits, Use};
use crate::{Allocator, Job, bits};

/// How many splits may lead to an interval that is split around regions.
const MOST_SPLITS: u8 = 4;
/// How many registers are tried in full.
const TRIALS: usize = 2;
/// A register is not tried once another saves this share of the most that it could.
const GOOD_ENOUGH: f32 = 0.8;
/// The steps that a function's region splitting may take, for each of its points and in all.
const BUDGET: (i64, i64) = (10, 20_000);
/// An interval whose uses run less often than this, for each of its points, is not worth a search.
const LEAST_STAKE: f32 = 0.015;
/// No more points than this count. The cases of an interpreter are each rare, and together long.
const MOST_STAKED: u32 = 1000;
/// What a register saves a copy, which costs an instruction either way.
const COPY_SAVING: f32 = 0.5;
/// The loops around uses that are this much colder than the hottest are not kept apart.
const COLD: f32 = 1.0 / 8.0;

#[derive(Default)]
pub(crate) struct Regions {
    budget: i64,
    /// The points of the interval at hand. All zero between intervals.
    live: Vec<u64>,
    /// Those of them at which the register on trial is busy. All zero between intervals.
    blocked: Vec<u64>,
    use_blocks: Vec<UseBlock>,
    use_block_of: DenseMap,
    seen: DenseMap,
    region_of: DenseMap,
    /// The blocks of the loops around the hottest uses.
    hot: Vec<u64>,
    network: Network,
    members: Vec<Member>,
    best: Vec<Member>,
}

impl Regions {
    pub fn reset(&mut self, line: &Line) {
        self.budget = BUDGET.0 * i64::from(line.end()) + BUDGET.1;
        self.live.clear();
        self.blocked.clear();
    }
}

#[derive(Clone, Copy)]
struct UseBlock {
    block: u32,
    uses: Span,
    writes: bool,
}

/// What stands in the way of a region.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Obstacles {
    /// The points in [`Regions::blocked`].
    Register,
    /// The blocks outside the hottest loops.
    ColdBlocks,
}

/// The interval at hand, as all trials see it.
struct Subject<'a> {
    line: &'a Line,
    bundles: &'a Bundles,
    live: &'a [u64],
    /// The words of `live` from its first point to its last.
    words: std::ops::Range<usize>,
    uses: &'a [Use],
    /// The most that a spill can cost, since the value could be stored where it is defined.
    dearest_spill: f32,
}

/// The first and last points of a block at which the value and an obstacle meet.
#[derive(Clone, Copy)]
struct Conflict {
    first: Point,
    last: Point,
}

impl Conflict {
    #[inline]
    fn find(blocked: &[u64], block: &LineBlock) -> Option<Conflict> {
        let points = Range { start: block.start(), end: block.end() };
        Some(Conflict { first: bits::first(blocked, points)?, last: bits::last(blocked, points)? })
    }
}

impl Subject<'_> {
    #[inline]
    fn is_live(&self, side: Side) -> bool {
        let block = self.line.block(side.block());
        bits::get(self.live, if side.is_entry() { block.start() } else { block.last() })
    }

    /// What a block with uses saves if the value enters it, and if it leaves it, in the register.
    #[inline]
    fn savings(&self, use_block: UseBlock, conflict: Option<Conflict>) -> (f32, f32) {
        let block = self.line.block(use_block.block);
        let uses = &self.uses[use_block.uses.indices()];
        let (first, last) = (uses[0], uses[uses.len() - 1]);
        let worth = |what: Use| {
            let is_copy = !what.has(Access::IN_REGISTER) && uses.len() == 1;
            if is_copy { block.frequency * COPY_SAVING } else { block.frequency }
        };
        let spill = block.frequency.min(self.dearest_spill);
        let entering = match conflict {
            Some(conflict) if conflict.first < first.range().end => -spill,
            _ if !first.has(Access::READ) => 0.0,
            Some(_) if !use_block.writes => worth(first) - spill / 2.0,
            _ => worth(first),
        };
        let leaving = match conflict {
            Some(conflict) if conflict.last >= read_point(last.row) => -block.frequency,
            _ if use_block.writes => worth(last),
            _ => 0.0,
        };
        (entering, leaving)
    }
}

impl Allocator {
    /// Splits an interval if some region saves anything, and says whether it did.
    pub(super) fn split_around_regions(&mut self, job: &mut Job, id: u32) -> bool {
        let ranges = self.ranges(id);
        let hull = Range { start: ranges[0].start, end: ranges[ranges.len() - 1].end };
        let home = self.line.block(self.line.block_of(row_of(hull.start)));
        let is_local = hull.start > home.start() && hull.end <= home.end();
        if is_local
            || self.interval(id).depth >= MOST_SPLITS
            || self.uses(id).is_empty()
            || self.regions.budget < 0
        {
            return false;
        }
        let stake: f32 = self.uses(id).iter().map(|what| self.line.frequency(what.row)).sum();
        if stake < LEAST_STAKE * self.interval(id).size.min(MOST_STAKED) as f32 {
            return false;
        }
        self.bundles.ensure(&self.line);
        let mut regions = std::mem::take(&mut self.regions);
        let mut cuts = std::mem::take(&mut self.splitter.cuts);
        let mut live = std::mem::take(&mut regions.live);
        live.resize(self.line.end() as usize / 64 + 1, 0);
        regions.blocked.resize(live.len(), 0);
        self.ranges(id).iter().for_each(|&range| bits::fill(&mut live, range));
        regions.budget -= i64::from(hull.len() / 16) + 8 * self.uses(id).len() as i64;
        let subject = Subject {
            line: &self.line,
            bundles: &self.bundles,
            live: &live,
            words: hull.start as usize / 64..hull.end.div_ceil(64) as usize,
            uses: self.uses(id),
            dearest_spill: self.dearest_spill(id),
        };
        regions.find_use_blocks(&subject);
        let choice = self.choose_regions(job.function, id, &subject, &mut regions, &mut cuts);
        bits::clear(&mut live, hull);
        bits::clear(&mut regions.blocked, hull);
        regions.live = live;
        (self.regions, self.splitter.cuts) = (regions, cuts);
        let Some(choice) = choice else { return false };
        if job.observer.is_some() {
            let around = choice.reg.map_or("its hottest loops", |reg| job.machine.reg(reg).name);
            job.note(format_args!(
                "{} is split around {around}, which saves {:.3}",
                self.describe(id),
                choice.saving
            ));
        }
        self.stats.region_splits += 1;
        let regions = self.splitter.cuts.iter().map(|cut| cut.part + 1).max().unwrap_or(0);
        for (part, number) in self.carve(id, true).zip(0..) {
            // The regions take their registers before the rest can.
            let fits = choice.reg.is_some() && number < regions;
            match fits.then(|| self.free_register(part, self.allowed(job.function, part))).flatten()
            {
                Some(reg) => self.assign(job, part, reg),
                None => self.enqueue(part),
            }
        }
        true
    }

    fn dearest_spill(&self, id: u32) -> f32 {
        let family = self.interval(id).family;
        let value = &self.values[family];
        if value.rematerialises() {
            0.0
        } else if value.is(Traits::MERGED) {
            f32::INFINITY
        } else {
            self.line.frequency(row_of(value.life.start)) / 2.0
        }
    }

    /// Sets `blocked` to the points of an interval at which `reg` is busy or a call overwrites it.
    fn find_obstacles(
        &self,
        function: &MachineFunction,
        id: u32,
        reg: Reg,
        subject: &Subject,
        blocked: &mut [u64],
    ) {
        let mut lanes = SmallVec::<[&[u64]; 4]>::new();
        self.matrix.any_unit(reg, |unit| {
            lanes.push(self.matrix.lane(unit));
            false
        });
        let ty = self.values[self.interval(id).family].ty;
        for (kind, clobbers) in function.clobbers.iter().enumerate() {
            if clobbers.for_type(ty).contains(reg) {
                lanes.push(self.matrix.lane(self.matrix.call_lane(kind)));
            }
        }
        let words = subject.words.clone();
        let (blocked, live) = (&mut blocked[words.clone()], &subject.live[words.clone()]);
        blocked.fill(0);
        for lane in lanes {
            let busy = lane[words.clone()].iter().zip(live).map(|(busy, live)| busy & live);
            blocked.iter_mut().zip(busy).for_each(|(blocked, busy)| *blocked |= busy);
        }
    }

    /// The registers that are free at the hottest uses, and of those the least busy elsewhere, each
    /// with the most that it can save at the uses.
    fn promising(
        &self,
        function: &MachineFunction,
        id: u32,
        subject: &Subject,
        regions: &mut Regions,
    ) -> SmallVec<[(Reg, f32); TRIALS]> {
        let mut ranked = SmallVec::<[(f32, u32, Reg); 32]>::new();
        for &reg in self.classes.order(self.values[self.interval(id).family].class) {
            self.find_obstacles(function, id, reg, subject, &mut regions.blocked);
            let saving = |use_block: &UseBlock| {
                let conflict = Conflict::find(&regions.blocked, self.line.block(use_block.block));
                let (entering, leaving) = subject.savings(*use_block, conflict);
                let at =
                    |side, saving: f32| if subject.is_live(side) { saving.max(0.0) } else { 0.0 };
                at(Side::entry(use_block.block), entering)
                    + at(Side::exit(use_block.block), leaving)
            };
            let bound: f32 = regions.use_blocks.iter().map(saving).sum();
            if bound > 0.0 {
                let busy =
                    regions.blocked[subject.words.clone()].iter().map(|word| word.count_ones());
                ranked.push((bound, busy.sum(), reg));
            }
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        ranked.dedup_by_key(|&mut (bound, busy, _)| (bound, busy));
        ranked.iter().take(TRIALS).map(|&(bound, _, reg)| (reg, bound)).collect()
    }

    fn choose_regions(
        &self,
        function: &MachineFunction,
        id: u32,
        subject: &Subject,
        regions: &mut Regions,
        cuts: &mut Vec<Cut>,
    ) -> Option<Choice> {
        let mut best = None::<Choice>;
        for (reg, bound) in self.promising(function, id, subject, regions) {
            if best.is_some_and(|best| best.saving >= GOOD_ENOUGH * bound) {
                break;
            }
            self.find_obstacles(function, id, reg, subject, &mut regions.blocked);
            let saving = self.trial(id, subject, regions, Obstacles::Register);
            if saving > best.map_or(0.0, |best| best.saving) {
                best = Some(Choice { reg: Some(reg), saving });
                std::mem::swap(&mut regions.best, &mut regions.members);
            }
        }
        if self.interval(id).depth == 0 && regions.mark_hot_loops(subject) {
            let saving = self.trial(id, subject, regions, Obstacles::ColdBlocks);
            if saving > 1.25 * best.map_or(0.0, |best| best.saving) {
                regions.cut(subject, Obstacles::ColdBlocks, false, cuts);
                if cuts.iter().map(|cut| cut.range.len()).sum::<u32>()
                    < self.interval(id).size / 4 * 3
                {
                    return Some(Choice { reg: None, saving });
                }
            }
        }
        self.find_obstacles(function, id, best?.reg?, subject, &mut regions.blocked);
        regions.cut(subject, Obstacles::Register, true, cuts);
        best
    }

    fn trial(
        &self,
        id: u32,
        subject: &Subject,
        regions: &mut Regions,
        obstacles: Obstacles,
    ) -> f32 {
        regions.network.reset(self.bundles.bound());
        regions.seen.reset(self.line.blocks.len());
        for affinity in self.values.affinities(self.interval(id).family) {
            let (link, point) = self.values.link_of(affinity);
            regions.budget -= 1;
            if link.kind != LinkKind::Copy && bits::get(subject.live, point) {
                let side = Side::entry(self.line.block_of(row_of(link.to_point)));
                regions.network.bias(self.bundles.of(side), link.frequency * COPY_SAVING);
            }
        }
        for index in 0..regions.use_blocks.len() {
            regions.weigh(subject, obstacles, regions.use_blocks[index].block);
        }
        while let Some(bundle) = regions.network.next_wanted() {
            for &side in self.bundles.sides(bundle) {
                regions.budget -= 1;
                if regions.network.is_barred(bundle) {
                    break;
                }
                if regions.seen.get(side.block()).is_none() && subject.is_live(side) {
                    regions.weigh(subject, obstacles, side.block());
                }
            }
        }
        regions.network.solve(&mut regions.members)
    }
}

#[derive(Clone, Copy)]
struct Choice {
    /// The register that is free in the regions; `None` for the trial of loops.
    reg: Option<Reg>,
    saving: f32,
}

impl Regions {
    fn find_use_blocks(&mut self, subject: &Subject) {
        let line = subject.line;
        self.use_blocks.clear();
        self.use_block_of.reset(line.blocks.len());
        let mut start = 0;
        for uses in subject.uses.chunk_by(|a, b| line.block_of(a.row) == line.block_of(b.row)) {
            let (block, end) = (line.block_of(uses[0].row), start + uses.len() as u32);
            let writes = uses.iter().any(|what| what.has(Access::WRITE));
            self.use_block_of.insert(block, self.use_blocks.len() as u32);
            self.use_blocks.push(UseBlock { block, uses: Span { start, end }, writes });
            start = end;
        }
    }

    /// Fills `hot`, and says whether any of the hottest uses is in a loop.
    fn mark_hot_loops(&mut self, subject: &Subject) -> bool {
        let line = subject.line;
        let blocks = || self.use_blocks.iter().map(|use_block| line.block(use_block.block));
        let hottest = blocks().map(|block| block.frequency).fold(0.0, f32::max);
        let mut hot = blocks()
            .filter(|block| block.frequency >= hottest * COLD && block.inner_loop != NONE)
            .peekable();
        if hot.peek().is_none() {
            return false;
        }
        refill(&mut self.hot, line.blocks.len() / 64 + 1, 0);
        for block in hot {
            let around = line.loops[block.inner_loop as usize];
            bits::fill(&mut self.hot, Range { start: around.first, end: around.end });
        }
        true
    }

    /// Where a block keeps the value out of the register. For the trial of loops, a block outside
    /// them does so from just after its label to just before its terminators.
    #[inline]
    fn conflict(&self, subject: &Subject, obstacles: Obstacles, position: u32) -> Option<Conflict> {
        let block = subject.line.block(position);
        if obstacles == Obstacles::Register {
            Conflict::find(&self.blocked, block)
        } else if bits::get(&self.hot, position) || self.use_block_of.get(position).is_some() {
            None
        } else {
            Some(Conflict { first: read_point(block.label + 1), last: read_point(block.exit) - 1 })
        }
    }

    /// Tells the network what one block costs.
    #[inline]
    fn weigh(&mut self, subject: &Subject, obstacles: Obstacles, position: u32) {
        self.seen.insert(position, 0);
        self.budget -= 2;
        let block = subject.line.block(position);
        let conflict = self.conflict(subject, obstacles, position);
        let bundle = |side| subject.is_live(side).then(|| subject.bundles.of(side));
        let (entry, exit) = (bundle(Side::entry(position)), bundle(Side::exit(position)));
        let use_block =
            self.use_block_of.get(position).map(|index| self.use_blocks[index as usize]);
        let spill = block.frequency.min(subject.dearest_spill);
        if let (Some(entry), Some(exit), None, None) = (entry, exit, conflict, use_block) {
            return self.network.tie(entry, exit, spill, block.frequency);
        }
        let (entering, leaving) = match use_block {
            Some(use_block) => subject.savings(use_block, conflict),
            None if conflict.is_some() => (-spill, -block.frequency),
            None => (0.0, 0.0),
        };
        if let Some(entry) = entry {
            match conflict {
                Some(conflict) if row_of(conflict.first) == block.label => self.network.bar(entry),
                _ => self.network.bias(entry, entering),
            }
        }
        if let Some(exit) = exit {
            match conflict {
                Some(conflict) if row_of(conflict.last) == block.exit => self.network.bar(exit),
                _ => self.network.bias(exit, leaving),
            }
        }
        if let (Some(entry), Some(exit), None, Some(use_block)) = (entry, exit, conflict, use_block)
        {
            self.network.tie(entry, exit, if use_block.writes { 0.0 } else { spill }, 0.0);
        }
    }

    /// Turns the regions of the `best` trial, or of the last, into cuts.
    fn cut(&mut self, subject: &Subject, obstacles: Obstacles, best: bool, cuts: &mut Vec<Cut>) {
        let members = if best { &self.best } else { &self.members };
        self.region_of.reset(subject.bundles.bound());
        members.iter().for_each(|member| self.region_of.insert(member.bundle, member.region));
        let in_register =
            |side| subject.is_live(side) && self.region_of.get(subject.bundles.of(side)).is_some();
        cuts.clear();
        for member in members {
            for &side in
                subject.bundles.sides(member.bundle).iter().filter(|&&side| subject.is_live(side))
            {
                let position = side.block();
                let (block, conflict) =
                    (subject.line.block(position), self.conflict(subject, obstacles, position));
                let uses = self
                    .use_block_of
                    .get(position)
                    .map(|index| self.use_blocks[index as usize].uses);
                let uses = &subject.uses[uses.unwrap_or_default().indices()];
                let (mut start, mut end) = (block.start(), block.end());
                if conflict.is_none()
                    && in_register(Side::entry(position))
                    && in_register(Side::exit(position))
                {
                    if !side.is_entry() {
                        continue;
                    }
                } else if side.is_entry() {
                    let ends = uses.iter().map(|what| what.range().end);
                    let clear = ends
                        .take_while(|&end| conflict.is_none_or(|conflict| end <= conflict.first));
                    end = clear.last().unwrap_or(read_point(block.label + 1));
                } else {
                    let mut starts = uses.iter().map(|what| read_point(what.row));
                    let clear =
                        starts.find(|&start| conflict.is_none_or(|conflict| start > conflict.last));
                    start = clear.unwrap_or(read_point(block.exit));
                }
                cuts.push(Cut { range: Range { start, end }, part: member.region });
            }
        }
        cuts.sort_unstable_by_key(|cut| cut.range.start);
    }
}
