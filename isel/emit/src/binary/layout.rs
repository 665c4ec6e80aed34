//! Gives every span of a draft its size, and then writes the draft out as a part.
//!
//! Branches start short and only grow, so repeating the pass settles. A chain in which each branch
//! pushes the next out of reach would take a pass a branch; after a few passes, therefore, a branch
//! grows unless it would reach even if everything around it grew too.

use dagsmith_desc::{Machine, SymbolId};
use dagsmith_ir::{Error, Result, bail};

use super::draft::{Sheet, Span, SpanKind};
use super::evaluate::Evaluator;
use super::{
    Definition, Draft, Fixup, Frame, Location, Part, Piece, Position, SECTION_LIMIT, Symbol,
    is_rigid, padding_at,
};
use crate::stream::{pad_leb, push_sleb, push_uleb};
use crate::symbol::{Name, Value};

/// The passes in which a branch grows only if it must.
const EXACT_PASSES: u32 = 10;
const PASS_LIMIT: u32 = 40;
/// The most bytes of padding, other than zeros, in one draft.
const FILL_LIMIT: u64 = 1 << 27;
/// How many times longer a stretch of code gets, at most, when all its branches grow.
const GROWTH: i64 = 4;

/// When layout calls a jump too far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Caution {
    /// When it does not reach.
    Exact,
    /// Also when it might not reach once others have been made longer.
    Wary,
}

impl Draft {
    /// Sizes the spans. [`Draft::stretched`] then tells of branches that do not reach.
    pub fn lay_out(&mut self, machine: &Machine, caution: Caution) -> Result<()> {
        self.check()?;
        self.sections.values_mut().try_for_each(add_up)?;
        for pass in 0..PASS_LIMIT {
            let margin = if pass < EXACT_PASSES { 1 } else { GROWTH };
            let mut changed = false;
            for section in 0..self.sections.len() {
                if self.resize_spans(machine, section, margin, caution)? {
                    add_up(&mut self.sections[section])?;
                    changed = true;
                }
            }
            if !changed {
                return self.check_filling();
            }
        }
        bail!("the sizes of `.org` and `.uleb128` depend on each other, and do not settle")
    }

    fn check_filling(&self) -> Result<()> {
        let mut filled = 0;
        for sheet in self.sections.values() {
            for span in &sheet.spans {
                filled += match span.kind {
                    SpanKind::Align { padding, .. } if padding.is_stored(sheet.header()) => {
                        span.size
                    }
                    SpanKind::Origin { fill: 1.., .. } => span.size,
                    _ => continue,
                };
                if filled > FILL_LIMIT {
                    return Err(Error::new(format!(
                        "the padding comes to more than {} MiB",
                        FILL_LIMIT >> 20
                    ))
                    .at_line(span.line));
                }
            }
        }
        Ok(())
    }

    /// Sizes the spans of a section by the present offsets. Says whether any changed.
    fn resize_spans(
        &mut self,
        machine: &Machine,
        section: usize,
        margin: i64,
        caution: Caution,
    ) -> Result<bool> {
        let mut changed = false;
        for index in 0..self.sections[section].spans.len() {
            let sheet = &self.sections[section];
            let span = sheet.spans[index];
            let at = span.after as u64 + sheet.growth[index];
            let size = match span.kind {
                SpanKind::Zeros | SpanKind::Align { .. } => continue,
                SpanKind::Branch(branch) => {
                    self.fit_branch(machine, branch as usize, section, at, margin, caution)
                }
                SpanKind::Leb { value, signed } => {
                    let number =
                        self.reduce(value, false).map_err(|error| error.at_line(span.line))?.addend;
                    span.size.max(leb(number, signed).len() as u64)
                }
                SpanKind::Origin { value, .. } => {
                    self.origin_offset(value, section, span.line)?.saturating_sub(at)
                }
            };
            changed |= size != span.size;
            self.sections[section].spans[index].size = size;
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
        caution: Caution,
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
        let reaches = |branch: &super::branch::Branch, margin: i64| {
            distance.is_some_and(|distance| branch.reaches(distance.saturating_mul(margin)))
        };
        let mut fits = reaches(branch, margin);
        while !fits && branch.grow(machine, &self.branch_operands) {
            fits = reaches(branch, margin);
        }
        branch.too_far = distance.is_some() && !if margin == 1 { fits } else { reaches(branch, 1) };
        if caution == Caution::Wary
            && distance
                .is_some_and(|distance| distance.abs() > machine.target().frame.jump_reach / GROWTH)
        {
            branch.too_far = true;
        }
        branch.size()
    }

    /// The offset of a branch's target, if it is in `section` and stays there.
    #[inline]
    fn target_offset(&self, target: Value, section: usize) -> Option<i64> {
        let own = &self.symbols[target.plus?.index()];
        if own.binding == Some(object::elf::STB_WEAK) || own.kind == object::elf::STT_GNU_IFUNC {
            return None;
        }
        match own.definition {
            Definition::Drafted(_) => self.label_offset(target, section),
            Definition::Equal(_) | Definition::Formula(_) => {
                self.label_offset(self.reduce(target, true).ok()?, section)
            }
            _ => None,
        }
    }

    #[inline]
    fn label_offset(&self, value: Value, section: usize) -> Option<i64> {
        match self.symbols[value.plus?.index()].definition {
            Definition::Drafted(at) if at.section as usize == section && value.minus.is_none() => {
                Some((self.sections[section].offset(at) as i64).wrapping_add(value.addend))
            }
            _ => None,
        }
    }

    fn origin_offset(&self, value: Value, section: usize, line: u32) -> Result<u64> {
        let value = self.reduce(value, false).map_err(|error| error.at_line(line))?;
        let offset = value.as_number().or_else(|| self.label_offset(value, section));
        let offset = offset.and_then(|offset| u64::try_from(offset).ok());
        offset.ok_or_else(|| Error::new("`.org` needs an offset in its own section").at_line(line))
    }

    /// With `rigid`, a distance counts as known only if the linker cannot change it.
    fn reduce(&self, value: Value, rigid: bool) -> Result<Value> {
        let distance = |from: &Definition, to: &Definition| match (from, to) {
            (&Definition::Drafted(from), &Definition::Drafted(to))
                if from.section == to.section =>
            {
                let sheet = &self.sections[from.section as usize];
                let (from, to) = (sheet.offset(from), sheet.offset(to));
                (!rigid || is_rigid(&sheet.shrinkable, from, to)).then_some(to as i64 - from as i64)
            }
            _ => None,
        };
        Evaluator::new(&self.symbols, &distance).reduce(value)
    }

    /// After layout: where each bookmark is.
    pub fn bookmarks(&self) -> impl Iterator<Item = Location> {
        self.bookmarks.iter().map(|&at| self.locate(at))
    }

    fn locate(&self, at: Position) -> Location {
        Location { piece: at.section, offset: self.sections[at.section as usize].offset(at) }
    }

    /// After layout: the bytes, with only the symbols that are still needed.
    pub fn finish(&mut self, machine: &Machine) -> Result<Part> {
        let mut part = Part { unwind_tables: self.unwind_tables, ..Part::default() };
        part.pieces.reserve_exact(self.sections.len());
        for section in 0..self.sections.len() {
            part.pieces.push(self.write_section(machine, section)?);
        }
        for frame in self.frames.drain(..) {
            let sheet = &self.sections[frame.piece as usize];
            let Frame { shared, language_data, piece, start, end, program, steps } = frame;
            let steps = steps.iter().map(|&(at, rule)| (sheet.offset(at), rule)).collect();
            part.frames.push(Frame {
                shared,
                language_data,
                piece,
                start: sheet.offset(start),
                end: sheet.offset(end),
                program,
                steps,
            });
        }
        self.export_symbols(&mut part);
        Ok(part)
    }

    fn write_section(&self, machine: &Machine, section: usize) -> Result<Piece> {
        let sheet = &self.sections[section];
        let mut piece = Piece {
            align: sheet.align,
            shrinkable: sheet.shrinkable.clone(),
            ..Piece::new(sheet.header().clone())
        };
        piece.bytes.tail().reserve(sheet.bytes.len() + 4 * sheet.spans.len() + 8);
        piece.fixups.reserve(sheet.fixups.len() + sheet.spans.len() / 2);
        piece.rows.extend(sheet.rows.iter().map(|&(at, line)| (sheet.offset(at), line)));
        piece
            .data
            .extend(sheet.data.iter().map(|run| sheet.offset(run.start)..sheet.offset(run.end)));
        let (mut written, mut fixups) = (0, sheet.fixups.iter().peekable());
        let mut passed = 0;
        for index in 0..=sheet.spans.len() {
            while let Some(&Fixup { at, value, kind, line }) =
                fixups.next_if(|fixup| fixup.at.spans as usize == index)
            {
                piece.fixups.push(Fixup { at: sheet.offset(at), value, kind, line });
            }
            let span = sheet.spans.get(index);
            let end = span.map_or(sheet.bytes.len(), |span| span.after);
            piece.bytes.tail().extend_from_slice(&sheet.bytes[written..end]);
            written = end;
            if let Some(span) = span {
                let at = piece.bytes.len();
                passed += sheet.shrinkable[passed..].iter().take_while(|&&it| it < at).count();
                self.write_span(machine, section, span, passed, &mut piece)
                    .map_err(|error| error.at_line(span.line))?;
            }
        }
        Ok(piece)
    }

    /// `passed` is how many of the places that may shrink lie before the span.
    fn write_span(
        &self,
        machine: &Machine,
        section: usize,
        span: &Span,
        passed: usize,
        piece: &mut Piece,
    ) -> Result<()> {
        let (at, format) = (piece.bytes.len(), machine.target().object);
        match span.kind {
            SpanKind::Zeros => piece.bytes.push_zeros(span.size),
            SpanKind::Branch(index) => {
                let branch = &self.branches[index as usize];
                let target = self.target_offset(branch.target, section);
                let distance = target.map(|target| target.wrapping_sub(at as i64));
                if let Some(distance) = distance.filter(|_| branch.too_far) {
                    bail!(
                        "`{}` cannot reach a target that is {distance} bytes away",
                        branch.mnemonic()
                    );
                }
                let is_final = branch
                    .target
                    .plus
                    .is_some_and(|symbol| self.symbols[symbol.index()].is_final());
                let nearest = &piece.shrinkable[passed.saturating_sub(1)..];
                let nearest = &nearest[..nearest.len().min(2)];
                let settled =
                    is_final && target.is_some_and(|target| is_rigid(nearest, at, target as u64));
                branch.write(piece, self.order(), distance, !settled, span.line);
            }
            SpanKind::Align { padding, granule } => {
                piece.pad(format, span.size, slack(padding.align, granule), padding.fill)
            }
            SpanKind::Leb { value, signed } => {
                let Some(number) = self.reduce(value, true)?.as_number() else {
                    bail!(
                        "a LEB128 number cannot hold an address, or a distance that the linker may change"
                    );
                };
                let mut bytes = leb(number, signed);
                pad_leb(&mut bytes, span.size as usize, signed && number < 0);
                piece.bytes.tail().extend(bytes);
            }
            SpanKind::Origin { value, fill } => {
                if self.origin_offset(value, section, span.line)? < at {
                    bail!("`.org` cannot move backwards");
                }
                piece.pad(format, span.size, 0, Some(fill));
            }
        }
        Ok(())
    }

    /// Moves to `part` the symbols that it refers to or that others may, and renumbers them.
    fn export_symbols(&mut self, part: &mut Part) {
        let mut numbers = std::mem::take(&mut self.renumbered);
        numbers.clear();
        numbers.resize(self.symbols.len(), None);
        let mut kept = Vec::with_capacity(self.symbols.len());
        let mut keep = |kept: &mut Vec<SymbolId>, old: SymbolId| {
            *numbers[old.index()].get_or_insert_with(|| {
                kept.push(old);
                SymbolId(kept.len() as u32 - 1)
            })
        };
        for (symbol, id) in self.symbols.iter().zip(0..) {
            let described = symbol.is_defined()
                || symbol.binding.is_some()
                || symbol.visibility != 0
                || symbol.kind != 0
                || symbol.size.is_some();
            if described && !matches!(symbol.name, Name::Label { .. }) {
                keep(&mut kept, SymbolId(id));
            }
        }
        for fixup in part.pieces.iter_mut().flat_map(|piece| &mut piece.fixups) {
            fixup.value = fixup.value.map(|old| keep(&mut kept, old));
        }
        part.frames.iter_mut().for_each(|frame| frame.rename(|old| keep(&mut kept, old)));
        part.symbols.reserve_exact(kept.len());
        while let Some(&old) = kept.get(part.symbols.len()) {
            let mut symbol = std::mem::replace(
                &mut self.symbols[old.index()],
                Symbol::new(Name::NONE, Definition::None, 0),
            );
            symbol.rename(|old| keep(&mut kept, old));
            if let Definition::Drafted(at) = symbol.definition {
                symbol.definition = Definition::At(self.locate(at));
            }
            part.symbols.push(symbol);
        }
        self.renumbered = numbers;
    }
}

/// Sizes the padding of a section, and adds up the spans.
fn add_up(sheet: &mut Sheet) -> Result<()> {
    sheet.growth.clear();
    sheet.shrinkable.clear();
    let mut total = 0;
    for span in &mut sheet.spans {
        sheet.growth.push(total);
        if let SpanKind::Align { padding, granule } = span.kind {
            let (at, slack) = (span.after as u64 + total, slack(padding.align, granule));
            span.size = padding_at(at, padding.align, granule);
            if slack != 0 {
                sheet.shrinkable.push(at + span.size - slack);
            } else if span.size > padding.most.into() {
                span.size = 0;
            }
        }
        total += span.size;
        if total > SECTION_LIMIT {
            return Err(Error::new("this makes its section too large").at_line(span.line));
        }
    }
    sheet.growth.push(total);
    let padded = !sheet.shrinkable.is_empty();
    sheet
        .shrinkable
        .extend(sheet.relaxable.iter().map(|at| at.bytes as u64 + sheet.growth[at.spans as usize]));
    if padded {
        sheet.shrinkable.sort();
    }
    Ok(())
}

/// The part of the padding to `align` that the linker decides on.
pub(super) fn slack(align: u64, granule: Option<u64>) -> u64 {
    granule.map_or(0, |granule| align.saturating_sub(granule))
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
