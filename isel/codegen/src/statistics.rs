//! Where the time went and what the passes did, for `-time-passes` and `-stats`.

use std::fmt::Write;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// One thread's totals. While it is off, it reads no clock and keeps nothing.
#[derive(Default)]
pub(crate) struct Statistics {
    /// When the step that is running began.
    since: Option<Instant>,
    counting: bool,
    times: IndexMap<&'static str, Duration, FxBuildHasher>,
    counts: IndexMap<(&'static str, &'static str), u64, FxBuildHasher>,
}

impl Statistics {
    pub fn new(reports: &crate::Reports) -> Statistics {
        Statistics {
            since: reports.time_passes.then(Instant::now),
            counting: reports.stats,
            ..Statistics::default()
        }
    }

    /// Charges the time since the last lap to `step`.
    #[inline]
    pub fn lap(&mut self, step: &'static str) {
        if let Some(since) = &mut self.since {
            let now = Instant::now();
            *self.times.entry(step).or_default() += now - std::mem::replace(since, now);
        }
    }

    /// Charges `time` of the step that is running to `part`, and not to the step.
    pub fn part(&mut self, part: &'static str, time: Duration) {
        *self.times.entry(part).or_default() += time;
        self.since = self.since.map(|since| since + time);
    }

    /// Charges the time since the last lap to nothing.
    #[inline]
    pub fn skip(&mut self) {
        self.since = self.since.map(|_| Instant::now());
    }

    #[inline]
    pub fn count(&mut self, pass: &'static str, what: &'static str, count: u32) {
        if self.counting && count > 0 {
            *self.counts.entry((pass, what)).or_default() += u64::from(count);
        }
    }

    pub fn add(&mut self, other: Statistics) {
        for (step, time) in other.times {
            *self.times.entry(step).or_default() += time;
        }
        for (key, count) in other.counts {
            *self.counts.entry(key).or_default() += count;
        }
    }

    /// The tables that were asked for.
    pub fn report(mut self) -> String {
        let mut text = String::new();
        if self.counting {
            self.counts.sort_keys();
            text += "Statistics\n";
            for ((pass, what), count) in &self.counts {
                _ = writeln!(text, "{count:>10}  {pass:<18} {what}");
            }
        }
        if self.since.is_some() {
            let total: Duration = self.times.values().sum();
            text += "Time in each step, all threads together\n";
            for (step, time) in self.times.iter().chain([(&"total", &total)]) {
                let share = 100.0 * time.div_duration_f64(total);
                _ = writeln!(text, "{:>10.2} ms {share:>5.1}%  {step}", time.as_secs_f64() * 1e3);
            }
        }
        text
    }
}
