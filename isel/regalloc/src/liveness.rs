//! The ranges in which each value is live.
//!
//! A value has one defining block, which dominates its uses, so it is live on every path back from
//! a use to there. The walk steps over a whole loop at once: what enters a loop from outside and
//! is needed anywhere in it or after it is live all through it.

use crate::bits;
use crate::line::{Line, NONE, Range, Span, refill, row_of};
use crate::values::{Access, Traits, Values};

#[derive(Default)]
pub(crate) struct Liveness {
    /// The blocks out of which the current value is live. All zero between values.
    live_out: Vec<u64>,
    /// The block past the last of `live_out`.
    end: u32,
    /// For each loop, the last value that was found to be live all through it.
    filled_for: Vec<u32>,
    work: Vec<u32>,
    /// The blocks in which the current value dies, as ranges from last to first.
    tails: Vec<Range>,
}

impl Liveness {
    pub fn compute(&mut self, line: &Line, values: &mut Values) {
        refill(&mut self.live_out, line.blocks.len() / 64 + 1, 0);
        refill(&mut self.filled_for, line.loops.len(), NONE);
        for index in 0..values.defined.len() {
            let value = values.defined[index];
            let first = values.ranges.len();
            if values[value].is(Traits::GLOBAL) {
                self.walk(line, values, value);
                self.collect(line, values, value);
            } else if values[value].reads > 0 || values[value].recipe == NONE {
                values.ranges.push(values[value].life);
            }
            let ranges = Span::since(first, &values.ranges);
            (values[value].ranges, values[value].room_end) = (ranges, ranges.end);
        }
    }

    fn walk(&mut self, line: &Line, values: &Values, value: u32) {
        let home = line.block_of(row_of(values[value].life.start));
        self.end = home + 1;
        let mut previous = NONE;
        for what in values.uses_of(value) {
            let block = line.block_of(what.row);
            if what.has(Access::EDGE) {
                self.leave(block, home);
            } else if block != home && block != previous {
                previous = block;
                self.tails.push(Range { start: line.block(block).start(), end: what.range().end });
                if !bits::get(&self.live_out, block) {
                    self.work.push(block);
                }
            }
            while let Some(block) = self.work.pop() {
                if let Some(entered) = self.step_over_loops(line, value, home, block) {
                    line.predecessors(entered).iter().for_each(|&from| self.leave(from, home));
                }
            }
        }
    }

    #[inline]
    fn leave(&mut self, block: u32, home: u32) {
        if !bits::get(&self.live_out, block) {
            bits::set(&mut self.live_out, block);
            self.end = self.end.max(block + 1);
            if block != home {
                self.work.push(block);
            }
        }
    }

    /// The block from whose predecessors the walk goes on, if they have not been seen.
    #[inline]
    fn step_over_loops(&mut self, line: &Line, value: u32, home: u32, block: u32) -> Option<u32> {
        let (mut outermost, mut next) = (None, line.block(block).inner_loop);
        // The definition comes first on the line, so a loop that starts after it does not hold it.
        while let Some(around) = line.loops.get(next as usize).filter(|around| around.first > home)
        {
            if std::mem::replace(&mut self.filled_for[next as usize], value) == value {
                return None;
            }
            (outermost, next) = (Some(around), around.parent);
        }
        let Some(around) = outermost else { return Some(block) };
        bits::fill(&mut self.live_out, Range { start: around.first, end: around.end });
        self.end = self.end.max(around.end);
        Some(around.first)
    }

    fn collect(&mut self, line: &Line, values: &mut Values, value: u32) {
        let defined = values[value].life.start;
        let (first, ranges) = (values.ranges.len(), &mut values.ranges);
        let mut push = |range: Range| match ranges[first..].last_mut() {
            Some(last) if last.end >= range.start => last.end = last.end.max(range.end),
            _ => ranges.push(range),
        };
        let blocks = Range { start: line.block_of(row_of(defined)), end: self.end };
        bits::drain_runs(&mut self.live_out, blocks, |run| {
            let start = line.block(run.start).start().max(defined);
            while let Some(tail) = self.tails.pop_if(|tail| tail.start < start) {
                push(tail);
            }
            push(Range { start, end: line.block(run.end - 1).end() });
        });
        self.tails.drain(..).rev().for_each(push);
    }
}
