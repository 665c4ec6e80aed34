//! Compares the listings before and after a pass.
//!
//! Each line and each block has a key that lasts, so nothing is matched by its text. A line has
//! *moved* if it is in another block, or is not among the most lines of its block that kept their
//! order. Blocks move in the same sense. What went is shown after the last line before it that stayed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::html::Key;
use super::listing::{Line, Listing, Section};

/// What a pass did to a line.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Mark {
    Same,
    Came,
    Went,
    Moved,
    Changed,
    /// The place from which a line moved.
    Left,
    /// The text that a changed line had.
    Was,
}

/// A line of the comparison.
pub(super) struct Row<'a> {
    pub line: &'a Line,
    pub mark: Mark,
    /// For a move, its other end: `from bb3`.
    pub note: String,
}

/// The lines of both listings, in the order of `new`.
pub(super) fn compare<'a>(old: &'a Listing, new: &'a Listing) -> Vec<Row<'a>> {
    let mut diff = Diff { old: Index::of(old), new: Index::of(new), rows: Vec::new() };
    for step in merge(&old.sections, &new.sections, |section| section.label.key) {
        match step {
            Step::Stays(before, after) => {
                diff.arrive(&after.label, false);
                diff.lines(&before.lines, &after.lines);
            }
            Step::Leaves(before) => {
                diff.leave(&before.label);
                if !diff.new.lines.contains_key(&before.label.key) {
                    diff.lines(&before.lines, &[]);
                }
            }
            Step::Arrives(after) => {
                diff.arrive(&after.label, true);
                let before = diff.old.sections.get(&after.label.key).copied();
                diff.lines(before.map_or(&[], |before| &before.lines), &after.lines);
            }
        }
    }
    diff.rows
}

/// A listing by key.
struct Index<'a> {
    sections: FxHashMap<Key, &'a Section>,
    /// Each line with the name of its block. For a label, that is the block before.
    lines: FxHashMap<Key, (&'a Line, &'a str)>,
}

impl<'a> Index<'a> {
    fn of(listing: &'a Listing) -> Self {
        let mut index = Index { sections: FxHashMap::default(), lines: FxHashMap::default() };
        let mut previous = "the start";
        for section in &listing.sections {
            index.sections.insert(section.label.key, section);
            index.lines.insert(section.label.key, (&section.label, previous));
            index.lines.extend(section.lines.iter().map(|line| (line.key, (line, &*section.name))));
            previous = &section.name;
        }
        index
    }
}

struct Diff<'a> {
    old: Index<'a>,
    new: Index<'a>,
    rows: Vec<Row<'a>>,
}

impl<'a> Diff<'a> {
    fn lines(&mut self, old: &'a [Line], new: &'a [Line]) {
        for step in merge(old, new, |line| line.key) {
            match step {
                Step::Stays(_, line) => self.arrive(line, false),
                Step::Leaves(line) => self.leave(line),
                Step::Arrives(line) => self.arrive(line, true),
            }
        }
    }

    /// Adds a line of the new listing.
    fn arrive(&mut self, line: &'a Line, is_displaced: bool) {
        let Some(&(before, _)) = self.old.lines.get(&line.key) else {
            return self.push(line, Mark::Came, String::new());
        };
        let has_changed = before.text != line.text;
        if has_changed {
            self.push(before, Mark::Was, String::new());
        }
        match (is_displaced, has_changed) {
            (true, _) => self.push(line, Mark::Moved, self.other_end(line.key, "from", &self.old)),
            (false, true) => self.push(line, Mark::Changed, String::new()),
            (false, false) => self.push(line, Mark::Same, String::new()),
        }
    }

    /// Adds a line of the old listing that is no longer in its place.
    fn leave(&mut self, line: &'a Line) {
        if self.new.lines.contains_key(&line.key) {
            self.push(line, Mark::Left, self.other_end(line.key, "to", &self.new));
        } else {
            self.push(line, Mark::Went, String::new());
        }
    }

    fn other_end(&self, key: Key, direction: &str, end: &Index) -> String {
        let name = end.lines[&key].1;
        if end.sections.contains_key(&key) {
            format!("{direction} after {name}")
        } else if self.old.lines[&key].1 == self.new.lines[&key].1 {
            format!("within {name}")
        } else {
            format!("{direction} {name}")
        }
    }

    fn push(&mut self, line: &'a Line, mark: Mark, note: String) {
        self.rows.push(Row { line, mark, note });
    }
}

enum Step<'a, T> {
    Stays(&'a T, &'a T),
    Leaves(&'a T),
    Arrives(&'a T),
}

/// Interleaves two sequences of distinct keys, so that as many items stay as can.
fn merge<'a, T>(old: &'a [T], new: &'a [T], key: impl Fn(&T) -> Key) -> Vec<Step<'a, T>> {
    let positions: FxHashMap<Key, usize> = old.iter().map(&key).zip(0..).collect();
    let order: Vec<usize> = new.iter().filter_map(|it| positions.get(&key(it)).copied()).collect();
    let staying = longest_increasing(&order);
    let mut steps = Vec::new();
    let mut rest = old.iter().enumerate().peekable();
    for item in new {
        while let Some((_, gone)) = rest.next_if(|(position, _)| !staying.contains(position)) {
            steps.push(Step::Leaves(gone));
        }
        steps.push(match rest.next_if(|(_, next)| key(next) == key(item)) {
            Some((_, before)) => Step::Stays(before, item),
            None => Step::Arrives(item),
        });
    }
    steps.extend(rest.map(|(_, gone)| Step::Leaves(gone)));
    steps
}

/// The members of a longest increasing subsequence, by patience sorting.
fn longest_increasing(numbers: &[usize]) -> FxHashSet<usize> {
    // For each length, the least number that ends a subsequence so long.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = FxHashMap::default();
    for &number in numbers {
        let length = ends.partition_point(|&end| end < number);
        previous.extend(length.checked_sub(1).map(|shorter| (number, ends[shorter])));
        match ends.get_mut(length) {
            Some(end) => *end = number,
            None => ends.push(number),
        }
    }
    std::iter::successors(ends.last(), |number| previous.get(number)).copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Words such as `Abc`: a block and its lines. A line whose letter is in `altered` has other text.
    fn listing(text: &str, altered: &str) -> Listing {
        let line = |letter: char| {
            let text = format!("{letter}{}", if altered.contains(letter) { "'" } else { "" });
            Line {
                key: Key::Inst(letter as usize),
                text,
                attributes: String::new(),
                html: String::new(),
            }
        };
        let section = |word: &str| {
            let mut lines = word.chars().map(line);
            Section { name: word[..1].into(), label: lines.next().unwrap(), lines: lines.collect() }
        };
        Listing { sections: text.split(' ').map(section).collect() }
    }

    fn changes(old: &str, new: &str, altered: &str) -> String {
        let describe = |row: &Row| match row.mark {
            Mark::Same => row.line.text.clone(),
            mark => format!("{}:{mark:?} {}", row.line.text, row.note).trim_end().into(),
        };
        let listings = [listing(old, ""), listing(new, altered)];
        compare(&listings[0], &listings[1]).iter().map(describe).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn lines_come_go_and_change_in_place() {
        assert_eq!(changes("Aabc", "Aadc", "c"), "A, a, b:Went, d:Came, c:Was, c':Changed");
    }

    #[test]
    fn the_fewest_lines_are_said_to_move() {
        let within = "A, d:Moved within A, a, b, c, d:Left within A";
        assert_eq!(changes("Aabcd", "Adabc", ""), within);
        assert_eq!(changes("Aa Bbc", "Aab Bc", ""), "A, a, b:Moved from B, B, b:Left to A, c");
    }

    #[test]
    fn a_block_moves_or_goes_with_its_lines() {
        let moved = "A, B:Left to after D, C, D, B:Moved from after A, b";
        assert_eq!(changes("A Bb C D", "A C D Bb", ""), moved);
        assert_eq!(changes("A Bbc", "Ac", ""), "A, c:Moved from B, B:Went, b:Went, c:Left to A");
    }
}
