//! The literal pools of assembly text, and the measurements from which a function's are planned.

use dagsmith_desc::{ImmKind, Machine, SymbolId};
use indexmap::IndexMap;

use super::Assembler;
use super::fragment::FragmentKind;
use crate::streamer::Streamer;

/// The most bytes of a LEB128 number.
const MAX_LEB_BYTES: u64 = 10;

impl Assembler {
    /// Leaves the literals that were asked for to the next pool of this section.
    pub fn defer_literals(&mut self) {
        self.sections[self.current].literals.append(&mut self.literals.requests);
    }

    /// Whether a literal waits for a pool in this section.
    pub fn has_deferred_literals(&self) -> bool {
        !self.sections[self.current].literals.is_empty()
    }

    /// Writes the literals that wait in this section. Equal ones share their bytes.
    pub(super) fn write_pool(&mut self) {
        let mut labels = IndexMap::<_, Vec<_>>::new();
        for literal in std::mem::take(&mut self.buffer().literals) {
            labels.entry((literal.value, literal.bytes)).or_default().push(literal.label);
        }
        if labels.is_empty() {
            return;
        }
        for ((value, bytes), labels) in labels {
            self.align(bytes.into());
            for label in labels {
                self.place(label);
            }
            self.value(value, bytes);
        }
        self.align(self.facts.granule);
    }

    /// Ends each section in which literals still wait with a pool.
    pub(super) fn write_last_pools(&mut self) {
        let current = self.current;
        for section in 0..self.sections.len() {
            if !self.sections[section].literals.is_empty() {
                self.current = section;
                self.write_pool();
            }
        }
        self.current = current;
    }

    /// Whether `label` is that of a literal which the instruction at hand has asked for.
    #[inline]
    pub(super) fn is_literal(&self, label: SymbolId) -> bool {
        /// More than one expansion asks for.
        const RECENT: usize = 16;
        self.literals.requests.iter().rev().take(RECENT).any(|literal| literal.label == label)
    }

    /// Before layout: for each bookmark, all in the first section, its offset if every fragment
    /// takes its largest size. No layout puts two of them further apart than these are.
    pub fn largest_offsets(&self, machine: &Machine) -> Vec<u64> {
        let mut sums = vec![0u64];
        for (fragment, index) in self.sections[0].fragments.iter().zip(0..) {
            let size = match fragment.kind {
                FragmentKind::Branch(branch) => {
                    self.branches[branch as usize].largest_size(machine, &self.branch_operands)
                }
                FragmentKind::Align { padding, .. } => padding.align - 1,
                FragmentKind::Leb { .. } => MAX_LEB_BYTES,
                FragmentKind::Zeros | FragmentKind::Origin { .. } | FragmentKind::Repeat { .. } => {
                    fragment.size
                }
            };
            sums.push(sums[index].saturating_add(size));
        }
        self.bookmarks.iter().map(|at| at.bytes as u64 + sums[at.fragments as usize]).collect()
    }

    /// The symbol of each pc-relative operand, and the kind of its longest form.
    pub fn distances(&self) -> impl Iterator<Item = (SymbolId, &'static ImmKind)> {
        self.branches.iter().filter_map(|branch| Some((branch.target.plus?, branch.kind())))
    }

    /// The alignment of the first section.
    pub fn first_alignment(&self) -> u64 {
        self.sections[0].align
    }
}
