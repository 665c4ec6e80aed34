//! Branch relaxation: gives every fragment its size.
//!
//! Branches start short and only grow, so repeating the pass reaches a fixed point. A chain in which
//! each branch pushes the next out of range would take one pass for each branch. After a few passes,
//! therefore, a branch grows unless it would be in range even if everything around it grew too.

use dagsmith_desc::{Machine, SymbolId};
use dagsmith_ir::{Error, Result, bail};

use super::Assembler;
use super::branch::Branch;
use super::fragment::{FragmentKind, SectionBuffer};
use crate::binary::evaluate::Evaluator;
use crate::binary::{Definition, SECTION_LIMIT, is_fixed_distance, padding_at, slack};
use crate::streamer::{push_sleb, push_uleb};
use crate::symbol::Value;

/// The passes in which a branch grows only if it must.
const EXACT_PASSES: u32 = 10;
const PASS_LIMIT: u32 = 40;
/// The most bytes of padding, other than zeros, in one function or file.
const FILL_LIMIT: u64 = 1 << 27;
/// How many times longer a run of code gets, at most, when all its branches grow.
const GROWTH: i64 = 4;

/// When layout reports a jump as out of range.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RangeCheck {
    /// When it does not reach.
    Exact,
    /// Also when it might not reach once others have been made longer.
    Conservative,
}

impl Assembler {
    /// Sizes the fragments. [`Assembler::long_branches`] then tells of branches that do not reach.
    pub fn lay_out(&mut self, machine: &Machine, range_check: RangeCheck) -> Result<()> {
        self.write_last_pools();
        self.check()?;
        for buffer in self.sections.values_mut() {
            compute_offsets(buffer)?;
        }
        for pass in 0..PASS_LIMIT {
            let margin = if pass < EXACT_PASSES { 1 } else { GROWTH };
            let mut changed = false;
            for section in 0..self.sections.len() {
                if self.relax_fragments(machine, section, margin, range_check)? {
                    compute_offsets(&mut self.sections[section])?;
                    changed = true;
                }
            }
            if !changed {
                return self.check_filling();
            }
        }
        bail!("the sizes of `.org`, `.skip` and `.uleb128` depend on each other, and do not settle")
    }

    fn check_filling(&self) -> Result<()> {
        let mut filled = 0;
        for buffer in self.sections.values() {
            for fragment in &buffer.fragments {
                filled += match fragment.kind {
                    FragmentKind::Align { padding, .. } if padding.is_stored(buffer.header()) => {
                        fragment.size
                    }
                    FragmentKind::Origin { fill: 1.., .. } | FragmentKind::Repeat { .. } => {
                        fragment.size
                    }
                    _ => continue,
                };
                if filled > FILL_LIMIT {
                    return Err(Error::new(format!(
                        "the padding comes to more than {} MiB",
                        FILL_LIMIT >> 20
                    ))
                    .at_line(fragment.line));
                }
            }
        }
        Ok(())
    }

    /// Sizes the fragments of a section by the present offsets. Says whether any changed.
    #[doc(alias = "relaxInstruction")]
    fn relax_fragments(
        &mut self,
        machine: &Machine,
        section: usize,
        margin: i64,
        range_check: RangeCheck,
    ) -> Result<bool> {
        let mut changed = false;
        for index in 0..self.sections[section].fragments.len() {
            let buffer = &self.sections[section];
            let fragment = buffer.fragments[index];
            let at = fragment.after as u64 + buffer.fragment_sums[index];
            let size = match fragment.kind {
                FragmentKind::Zeros | FragmentKind::Align { .. } => continue,
                FragmentKind::Branch(branch) => {
                    self.fit_branch(machine, branch as usize, section, at, margin, range_check)
                }
                FragmentKind::Leb { value, signed } => {
                    let number = self
                        .reduce(value, false)
                        .map_err(|error| error.at_line(fragment.line))?
                        .addend;
                    fragment.size.max(leb(number, signed).len() as u64)
                }
                FragmentKind::Origin { value, .. } => {
                    self.origin_offset(value, section, fragment.line)?.saturating_sub(at)
                }
                FragmentKind::Repeat { count, filling } => {
                    let count =
                        self.reduce(count, false).map_err(|error| error.at_line(fragment.line))?;
                    let size = (count.addend.max(0) as u64).saturating_mul(filling.width.into());
                    size.min(SECTION_LIMIT)
                }
            };
            changed |= size != fragment.size;
            self.sections[section].fragments[index].size = size;
        }
        Ok(changed)
    }

    #[inline]
    fn fit_branch(
        &mut self,
        machine: &Machine,
        index: usize,
        section: usize,
        at: u64,
        margin: i64,
        range_check: RangeCheck,
    ) -> u64 {
        let distance = self
            .target_offset(self.branches[index].target, section)
            .map(|target| target.wrapping_sub(at as i64));
        // A linker that fills in bytes has no relocation for a short form.
        let is_open = |symbol: SymbolId| !self.symbols[symbol.index()].is_final();
        let needs_room = machine.target().object.site_relocation.is_some()
            && self.branches[index].target.plus.is_some_and(is_open);
        let distance = distance.filter(|_| !needs_room);
        let branch = &mut self.branches[index];
        // A target elsewhere may be at any distance.
        let reaches = |branch: &Branch, margin: i64| {
            distance.is_some_and(|distance| branch.reaches(at, distance.saturating_mul(margin)))
        };
        let mut fits = reaches(branch, margin);
        while !fits && branch.grow(machine, &self.branch_operands) {
            fits = reaches(branch, margin);
        }
        branch.too_far = distance.is_some() && !if margin == 1 { fits } else { reaches(branch, 1) };
        if range_check == RangeCheck::Conservative
            && branch.is_tagged()
            && distance.is_some_and(|distance| {
                distance.abs() > machine.target().frame.jump_reach / GROWTH
                    || machine.pipeline().is_some() && !reaches(branch, GROWTH)
            })
        {
            branch.too_far = true;
        }
        branch.size()
    }

    /// The offset of a branch's target, if it is in `section` and stays there.
    #[inline]
    pub(super) fn target_offset(&self, target: Value, section: usize) -> Option<i64> {
        let own = &self.symbols[target.plus?.index()];
        if own.binding == Some(object::elf::STB_WEAK) || own.kind == object::elf::STT_GNU_IFUNC {
            return None;
        }
        match own.definition {
            Definition::BeforeLayout(_) => self.label_offset(target, section),
            Definition::Equal(_) | Definition::BinaryExpr(_) => {
                self.label_offset(self.reduce(target, true).ok()?, section)
            }
            _ => None,
        }
    }

    #[inline]
    fn label_offset(&self, value: Value, section: usize) -> Option<i64> {
        match self.symbols[value.plus?.index()].definition {
            Definition::BeforeLayout(at)
                if at.section as usize == section && value.minus.is_none() =>
            {
                Some((self.sections[section].offset(at) as i64).wrapping_add(value.addend))
            }
            _ => None,
        }
    }

    pub(super) fn origin_offset(&self, value: Value, section: usize, line: u32) -> Result<u64> {
        let value = self.reduce(value, false).map_err(|error| error.at_line(line))?;
        let offset = value.as_number().or_else(|| self.label_offset(value, section));
        let offset = offset.and_then(|offset| u64::try_from(offset).ok());
        offset.ok_or_else(|| Error::new("`.org` needs an offset in its own section").at_line(line))
    }

    /// With `after_linking`, a distance counts as known only if the linker cannot change it.
    pub(super) fn reduce(&self, value: Value, after_linking: bool) -> Result<Value> {
        let distance = |from: &Definition, to: &Definition| match (from, to) {
            (&Definition::BeforeLayout(from), &Definition::BeforeLayout(to))
                if from.section == to.section =>
            {
                let buffer = &self.sections[from.section as usize];
                let from = buffer.offset(from);
                let to = buffer.offset(to);
                (!after_linking || is_fixed_distance(&buffer.relax_points, from, to))
                    .then_some(to as i64 - from as i64)
            }
            _ => None,
        };
        Evaluator::new(&self.symbols, &distance).reduce(value)
    }
}

/// Sizes the padding of a section, and adds up the fragments.
fn compute_offsets(buffer: &mut SectionBuffer) -> Result<()> {
    buffer.fragment_sums.clear();
    buffer.relax_points.clear();
    let mut total = 0;
    for fragment in &mut buffer.fragments {
        buffer.fragment_sums.push(total);
        if let FragmentKind::Align { padding, granule } = fragment.kind {
            let at = fragment.after as u64 + total;
            let slack = slack(padding.align, granule);
            fragment.size = padding_at(at, padding.align, granule);
            if slack != 0 {
                buffer.relax_points.push(at + fragment.size - slack);
            } else if fragment.size > padding.max_bytes.into() {
                fragment.size = 0;
            }
        }
        total += fragment.size;
        if total > SECTION_LIMIT {
            return Err(Error::new("this makes its section too large").at_line(fragment.line));
        }
    }
    buffer.fragment_sums.push(total);
    let padded = !buffer.relax_points.is_empty();
    buffer.relax_points.extend(
        buffer
            .relaxable
            .iter()
            .map(|at| at.bytes as u64 + buffer.fragment_sums[at.fragments as usize]),
    );
    if padded {
        buffer.relax_points.sort();
    }
    Ok(())
}

pub(super) fn leb(number: i64, signed: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    if signed {
        push_sleb(&mut bytes, number)
    } else {
        push_uleb(&mut bytes, number as u64)
    }
    bytes
}
