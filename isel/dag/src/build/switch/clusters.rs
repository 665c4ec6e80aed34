//! Groups the sorted cases of a switch into ranges, jump tables and bit tests.

use std::ops::Range;

use dagsmith_mir::BlockId;
use smallvec::SmallVec;

/// The fewest ranges that are worth a table.
const TABLE_RANGES: usize = 5;
/// How many ranges that are too sparse are passed in search of a denser stretch.
const LOOKAHEAD: usize = 32;
const MAX_BIT_TESTS: usize = 3;

/// Consecutive values with one target.
#[derive(Clone, Copy, Debug)]
pub(super) struct Case {
    pub low: i64,
    pub high: i64,
    pub target: BlockId,
    pub weight: f32,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Kind {
    Range,
    Table,
    Bits,
}

/// Neighbouring cases that one step tells apart.
#[derive(Clone, Debug)]
pub(super) struct Cluster {
    pub kind: Kind,
    pub cases: Range<usize>,
    pub low: i64,
    pub high: i64,
    pub weight: f32,
}

/// Which kinds of cluster may be made.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// The least share of a table's entries that are cases, in percent; `None` for no tables.
    pub density: Option<u64>,
    /// The bits of a mask; zero for no bit tests.
    pub mask_bits: u64,
}

/// Sorts `cases`, and joins neighbours that have one target.
pub(super) fn join_ranges(cases: &mut Vec<Case>) {
    cases.sort_unstable_by_key(|case| case.low);
    cases.dedup_by(|next, last| {
        let joins = next.target == last.target && next.low - 1 == last.high;
        if joins {
            last.high = next.high;
            last.weight += next.weight;
        }
        joins
    });
}

pub(super) fn find_clusters(cases: &[Case], limits: Limits) -> Vec<Cluster> {
    let mut clusters = Vec::new();
    let mut start = 0;
    while start < cases.len() {
        let rest = &cases[start..];
        let (kind, count) = match (table_length(rest, limits), bit_test_length(rest, limits)) {
            (table, bits) if table > bits => (Kind::Table, table),
            (_, 0) => (Kind::Range, 1),
            (_, bits) => (Kind::Bits, bits),
        };
        let weight = rest[..count].iter().map(|case| case.weight).sum();
        clusters.push(Cluster {
            kind,
            cases: start..start + count,
            low: rest[0].low,
            high: rest[count - 1].high,
            weight,
        });
        start += count;
    }
    clusters
}

/// How many of the first `cases` make a table; zero if too few.
fn table_length(cases: &[Case], limits: Limits) -> usize {
    let Some(density) = limits.density else { return 0 };
    let mut values = 0;
    let mut best = 0;
    for (index, case) in cases.iter().enumerate() {
        values += case.high.abs_diff(case.low) + 1;
        if case.high.abs_diff(cases[0].low) < values * 100 / density {
            best = index + 1;
        } else if index >= best + LOOKAHEAD {
            break;
        }
    }
    if best >= TABLE_RANGES { best } else { 0 }
}

/// How many of the first `cases` are better tested with masks than compared; zero if none.
fn bit_test_length(cases: &[Case], limits: Limits) -> usize {
    let mut targets = SmallVec::<[BlockId; 4]>::new();
    let mut compares = 0;
    let mut best = 0;
    for (index, case) in cases.iter().enumerate() {
        if !targets.contains(&case.target) {
            targets.push(case.target);
        }
        if targets.len() > MAX_BIT_TESTS || case.high.abs_diff(cases[0].low) >= limits.mask_bits {
            break;
        }
        compares += if case.low == case.high { 1 } else { 2 };
        if compares >= [3, 5, 6][targets.len() - 1] {
            best = index + 1;
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kinds(values: &[(i64, u32)]) -> Vec<Kind> {
        let case = |&(value, target)| Case {
            low: value,
            high: value,
            target: BlockId(target),
            weight: 1.0,
        };
        let mut cases = values.iter().map(case).collect();
        join_ranges(&mut cases);
        find_clusters(&cases, Limits { density: Some(10), mask_bits: 64 })
            .iter()
            .map(|cluster| cluster.kind)
            .collect()
    }

    #[test]
    fn dense_cases_share_a_table_and_an_outlier_stays_apart() {
        assert_eq!(
            kinds(&[(1000, 9), (0, 1), (1, 2), (2, 3), (4, 4), (7, 5)]),
            [Kind::Table, Kind::Range]
        );
    }

    #[test]
    fn scattered_cases_with_one_target_share_a_mask() {
        assert_eq!(kinds(&[(9, 1), (13, 1), (32, 1)]), [Kind::Bits]);
    }

    #[test]
    fn the_extremes_do_not_overflow() {
        assert_eq!(
            kinds(&[(i64::MIN, 1), (i64::MAX - 1, 1), (i64::MAX, 1)]),
            [Kind::Range, Kind::Range]
        );
    }
}
