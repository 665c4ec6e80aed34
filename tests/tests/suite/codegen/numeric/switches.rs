//! Random switches send every key near a label, and near both ends of the type, where the IR says.

use std::collections::{BTreeMap, BTreeSet};

use dagsmith_harness::Result;
use dagsmith_tests::{check_all, quick_or_full};
use fastrand::Rng;

use super::{Runner, main_of_checks, pick, wrap};

const WIDTHS: &[u32] = &[1, 3, 8, 8, 13, 16, 16, 31, 32, 32, 32, 33, 63, 64, 64, 100];

/// A switch whose targets are numbered, with 0 for the default.
struct Switch {
    bits: u32,
    labels: BTreeMap<i128, u32>,
    targets: u32,
    has_default: bool,
}

impl Switch {
    /// Groups of labels, each of which suits a range, a bit test or a table. They often touch each
    /// other and an end of the type, where a test may rely on what earlier ones have ruled out.
    fn random(rng: &mut Rng) -> Switch {
        let bits = pick(rng, WIDTHS);
        let targets = rng.u32(1..10);
        let mut offsets = Vec::new();
        let mut next = 0;
        // In a tight switch, full masks and short ranges take turns, with nothing between them.
        let is_tight = rng.u32(..3) == 0;
        let parity = rng.u32(..2);
        for group in 0..pick(rng, &[1, 2, 2, 2, 3, 3, 4, 7]) {
            let kind = if is_tight { (group + parity) % 2 * 3 } else { rng.u32(..8) };
            if !is_tight && group > 0 && rng.u32(..3) == 0 {
                next += pick(rng, &[1, 5, 64, 1000, 1 << 31, 1 << 62]);
            }
            let (runs, lengths, spread): (u32, &[i128], u32) = match kind {
                0..=2 => (1, &[1, 2, 10, 10, 10, 64], 1),
                // These fill a mask, so that the next group is a cluster of its own.
                3 | 4 => (3, &[18, 19, 20], 1),
                5 | 6 => (rng.u32(2..6), &[1, 1, 3, 18], pick(rng, &[1, 1, 2, 3])),
                _ => (rng.u32(4..12), &[1, 1, 1, 2], 10),
            };
            let first_target = rng.u32(..=targets);
            let max_hole = pick(rng, &[1, 1, 3, 12]);
            for run in 0..runs {
                next += if run == 0 { 0 } else { rng.i128(i128::from(spread == 1)..=max_hole) };
                let target = (first_target + rng.u32(..spread)) % (targets + 1);
                let end = next + pick(rng, lengths);
                offsets.extend((next..end).map(|offset| (offset, target)));
                next = end;
            }
        }
        let min = 1 << (bits - 1);
        let anywhere = rng.i128(..) >> 8;
        let first = pick(rng, &[0, 0, min, min, -next, min - next, 1, -next / 2, anywhere]);
        let labels: BTreeMap<i128, u32> = offsets
            .into_iter()
            .map(|(offset, target)| (wrap(first + offset, bits), target))
            .collect();
        let has_default = rng.u32(..5) != 0 || labels.values().all(|&target| target == 0);
        Switch { bits, labels, targets, has_default }
    }

    /// The keys to try, each with its target. Some equal a label only in their low bits.
    fn trials(&self) -> Vec<(i128, u32)> {
        let ends = [0, 1 << (self.bits - 1)];
        let ends_a_run = |&&key: &&i128| {
            [key - 1, key + 1].iter().any(|other| self.labels.get(other) != self.labels.get(&key))
        };
        let edges = self.labels.keys().filter(ends_a_run);
        let near = edges.chain(&ends).flat_map(|&label| {
            [-2, -1, 0, 1, 2, 32, -64, 1 << 16, 1 << 32].map(|distance| label + distance)
        });
        let keys: BTreeSet<i128> = near.map(|key| wrap(key, self.bits)).collect();
        let trials = keys.into_iter().map(|key| (key, self.labels.get(&key).copied().unwrap_or(0)));
        trials.filter(|&(_, target)| target != 0 || self.has_default).collect()
    }

    fn weights(&self, rng: &mut Rng) -> String {
        let mut weights: Vec<u32> = match rng.u32(..4) {
            0 => (0..=self.labels.len()).map(|_| rng.u32(..100)).collect(),
            1 => (0..=self.labels.len()).map(|_| pick(rng, &[0, 1, 1 << 20])).collect(),
            _ => return String::new(),
        };
        if rng.bool() {
            let dominant = rng.usize(..weights.len());
            weights[dominant] = u32::MAX >> 1;
        }
        let list: String = weights.iter().map(|weight| format!(", i32 {weight}")).collect();
        format!(", !prof !{{!\"branch_weights\"{list}}}")
    }

    /// `@switch{number}`, which gives the number of its target, and `@check{number}`.
    fn write(&self, rng: &mut Rng, number: usize) -> String {
        let ty = format!("i{}", self.bits);
        let stored_bits = self.bits.next_power_of_two().max(16);
        let stored = format!("i{stored_bits}");
        let extension = pick(rng, &["", "signext", "zeroext"]);
        let attribute = pick(rng, &["", "", "optsize", "\"no-jump-tables\"=\"true\""]);
        let cases: String = self
            .labels
            .iter()
            .map(|(key, target)| format!("{ty} {key}, label %to{target}\n"))
            .collect();
        let mut blocks = String::new();
        let mut inputs = Vec::new();
        for target in 0..=self.targets {
            let edges =
                self.labels.values().filter(|&&to| to == target).count() + usize::from(target == 0);
            if target == 0 && !self.has_default {
                blocks += "to0: unreachable\n";
            } else if edges > 0 {
                let incoming = vec![format!("[{target}, %entry]"); edges].join(", ");
                blocks += &format!("to{target}: %at{target} = phi i16 {incoming}\nbr label %end\n");
                inputs.push(format!("[%at{target}, %to{target}]"));
            }
        }
        // The bits above the key's are noise, which the switch must not see.
        let row = |(key, target): (i128, u32)| {
            let noisy = wrap(key ^ rng.i128(..) << self.bits, stored_bits);
            format!("{{{stored}, i16}} {{{stored} {noisy}, i16 {target}}}")
        };
        let rows: Vec<String> = self.trials().into_iter().map(row).collect();
        let narrow = if self.bits == stored_bits { "bitcast" } else { "trunc" };
        format!(
            "define i16 @switch{number}({ty} {extension} %key) noinline {attribute} {{
             entry: switch {ty} %key, label %to0 [{cases}]{weights}
             {blocks}
             end: %target = phi i16 {inputs}
               ret i16 %target
             }}
             @trials{number} = constant [{count} x {{{stored}, i16}}] [{rows}]
             define i1 @check{number}() {{
             entry: br label %try
             try: %i = phi i16 [0, %entry], [%next, %try]
               %row = getelementptr {{{stored}, i16}}, ptr @trials{number}, i16 %i
               %trial = load {{{stored}, i16}}, ptr %row
               %noisy = extractvalue {{{stored}, i16}} %trial, 0
               %wanted = extractvalue {{{stored}, i16}} %trial, 1
               %key = {narrow} {stored} %noisy to {ty}
               %found = call i16 @switch{number}({ty} {extension} %key)
               %holds = icmp eq i16 %found, %wanted
               %next = add i16 %i, 1
               %has_next = icmp ne i16 %next, {count}
               %goes_on = and i1 %holds, %has_next
               br i1 %goes_on, label %try, label %end
             end: ret i1 %holds
             }}\n",
            count = rows.len(),
            rows = rows.join(", "),
            inputs = inputs.join(", "),
            weights = self.weights(rng),
        )
    }
}

fn module(seed: u64, count: usize) -> String {
    let mut rng = Rng::with_seed(seed);
    let write = |number| Switch::random(&mut rng).write(&mut rng, number);
    (1..=count).map(write).collect::<String>() + &main_of_checks(count)
}

#[test]
#[ignore = "needs the cross gcc, picolibc and qemu-user"]
fn every_key_reaches_its_target() -> Result {
    let seeds = quick_or_full(0..4, 0..100);
    let cases = seeds.flat_map(|seed| Runner::ALL.map(|runner| (runner, seed)));
    check_all(cases, |&(runner, seed)| {
        // The keys of more switches would not fit 64 kB.
        let count = if runner.pointer_bits() == 16 { 10 } else { 100 };
        runner.run(&module(seed, count), if seed % 4 == 3 { "-O0" } else { "-O2" })
    })
}
