//! Where a variable is: one expression for each range of code, joined from those of its fragments.
#![allow(non_upper_case_globals)]

use std::ops::Range;

use dagsmith_desc::{ByteOrder, Machine, Reg};
use dagsmith_ir::debug::{Key, NodeKind, llvm, operations, split_fragment};
use dagsmith_ir::{Body, Fragment, GlobalId, MetaId, Module, RecordKind, Result};
use gimli::constants::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::expression::{Builder, units_to_bytes};
use super::operation::{Encoded, Operation, Operations};
use crate::locations::{Base, ValueLocation, VariableRange};

/// How many fragments of one variable are described at a time.
const MAX_FRAGMENTS: usize = 64;
/// The most operations in an expression. DWARF 4 has 16 bits for its length.
const MAX_OPERATIONS: usize = 3000;

/// The address of a position, or the byte before that. After a call, that byte is where a debugger
/// looks for the caller's variables while the callee runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Bound(u32);

impl Bound {
    pub fn new(position: u32, is_early: bool) -> Bound {
        Bound((2 * position).saturating_sub(is_early.into()))
    }

    pub fn position(self) -> u32 {
        self.0.div_ceil(2)
    }

    /// What to add to the address of its position.
    pub fn addend(self) -> i64 {
        -i64::from(self.0 % 2)
    }
}

/// Where a variable is between two addresses.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct ListEntry {
    pub start: Bound,
    pub end: Bound,
    pub expression: Encoded,
}

/// By rising position, without overlap.
pub(super) type LocationList = Vec<ListEntry>;

/// The location of a variable or of a fragment. It is in pieces if it ends in one.
#[derive(Clone)]
struct Described {
    fragment: Option<Fragment>,
    operations: Operations,
}

pub(super) struct Describer<'a> {
    machine: &'a Machine,
    module: &'a Module,
    encoding: gimli::Encoding,
    /// The bits of each type that has been asked for; 0 if they are unknown.
    sizes: FxHashMap<MetaId, u64>,
}

impl<'a> Describer<'a> {
    pub fn new(machine: &'a Machine, module: &'a Module) -> Self {
        let encoding = super::encoding(machine, module);
        Describer { machine, module, encoding, sizes: FxHashMap::default() }
    }

    /// The list of a local variable of type `ty`, from the ranges of its fragments.
    pub fn local<'r>(
        &mut self,
        body: &Body,
        ty: Option<MetaId>,
        ranges: impl ExactSizeIterator<Item = &'r VariableRange> + Clone,
    ) -> Result<LocationList> {
        if let Some(list) = self.undivided(body, ranges.clone()) {
            return Ok(list);
        }
        let described = |range: &VariableRange| {
            let bounds = Some(bounds_of(range)).filter(|it| !it.is_empty())?;
            let operations = self.range(body, range)?;
            Some((Described { fragment: range.record.fragment, operations }, bounds))
        };
        let mut ranges: Vec<_> = ranges.filter_map(described).collect();
        ranges.sort_by_key(|(_, range)| range.start);
        let is_in_pieces = ranges.iter().any(|(it, _)| it.is_in_pieces());
        let size = if is_in_pieces { self.size(ty)? } else { 0 };

        let mut list = LocationList::with_capacity(ranges.len());
        let mut waiting = ranges.iter().peekable();
        let mut active = SmallVec::<[&(Described, Range<Bound>); 4]>::new();
        let mut start = Bound(0);
        loop {
            active.retain(|(_, range)| range.end > start);
            match waiting.peek() {
                Some((_, next)) if active.is_empty() => start = next.start,
                None if active.is_empty() => return Ok(list),
                _ => {}
            }
            while let Some(next) = waiting.next_if(|(_, range)| range.start <= start) {
                active.extend((active.len() < MAX_FRAGMENTS).then_some(next));
            }
            let ends = active.iter().map(|(_, range)| range.end);
            let end = ends.chain(waiting.peek().map(|(_, next)| next.start)).min().unwrap_or(start);
            let operations = join(active.iter().map(|it| &it.0).collect(), size);
            self.append(&mut list, start..end, &operations);
            start = end;
        }
    }

    /// The list of a variable that is never in pieces, and whose ranges follow each other. Most are.
    fn undivided<'r>(
        &self,
        body: &Body,
        ranges: impl ExactSizeIterator<Item = &'r VariableRange>,
    ) -> Option<LocationList> {
        let mut list = LocationList::with_capacity(ranges.len());
        for range in ranges {
            let bounds = bounds_of(range);
            if bounds.is_empty() {
                continue;
            }
            let Some(operations) = self.range(body, range) else { continue };
            let described = Described { fragment: range.record.fragment, operations };
            let overlaps = list.last().is_some_and(|last| last.end > bounds.start);
            if overlaps || described.is_in_pieces() || described.operations.len() > MAX_OPERATIONS {
                return None;
            }
            self.append(&mut list, bounds, &described.operations);
        }
        Some(list)
    }

    #[inline]
    fn append(&self, list: &mut LocationList, bounds: Range<Bound>, operations: &[Operation]) {
        let Range { start, end } = bounds;
        let expression = Encoded::new(self.encoding, operations);
        match list.last_mut() {
            _ if operations.is_empty() => {}
            Some(last) if last.end == start && last.expression == expression => last.end = end,
            _ => list.push(ListEntry { start, end, expression }),
        }
    }

    /// The location of a global variable of type `ty`. Each part is in a global, or is a constant.
    pub fn global(
        &mut self,
        ty: Option<MetaId>,
        parts: &[(Option<GlobalId>, &[u64])],
    ) -> Result<Option<Operations>> {
        let mut described = Vec::new();
        for &(home, words) in parts.iter().take(MAX_FRAGMENTS) {
            let (words, fragment) = split_fragment(words)?;
            let mut builder = Builder::new(self.machine, self.module);
            let pushed = home.map_or(Some(()), |id| builder.global(id, 0));
            let operations = pushed.and_then(|()| self.finish(builder, words, &[], true));
            described.extend(operations.map(|operations| Described { fragment, operations }));
        }
        let is_in_pieces = described.iter().any(Described::is_in_pieces);
        let size = if is_in_pieces { self.size(ty)? } else { 0 };
        let operations = join(described.iter().collect(), size);
        Ok((!operations.is_empty()).then_some(operations))
    }

    /// The list for `DW_AT_frame_base`, in a function that ends at `end`. `distances` has positions,
    /// each with the distance from the base pointer from there on, if that is known.
    pub fn frame_base(&self, distances: &[(u32, Option<i64>)], end: u32) -> LocationList {
        let mut list = LocationList::new();
        let ends = distances.iter().skip(1).map(|next| next.0).chain([end]);
        for (&(start, distance), end) in distances.iter().zip(ends).filter(|(it, end)| it.0 < *end)
        {
            let mut builder = Builder::new(self.machine, self.module);
            match distance {
                Some(bytes) => {
                    builder.address(Base::Register(self.machine.target().frame.base_pointer), bytes)
                }
                None => {
                    builder.out.push(Operation::Plain(DW_OP_call_frame_cfa));
                    builder.out.extend(units_to_bytes(self.machine));
                }
            }
            self.append(&mut list, Bound::new(start, false)..Bound::new(end, false), &builder.out);
        }
        list
    }

    /// The register that carries an argument, and what computes the argument's value.
    pub fn argument(&self, reg: Reg, value: &ValueLocation) -> Option<[Encoded; 2]> {
        let info = Some(self.machine.reg(reg)).filter(|info| info.parts.is_empty())?;
        let mut builder = Builder::new(self.machine, self.module);
        builder.operand(value, 1)?;
        let register = [Operation::InRegister(info.dwarf)];
        Some([&register[..], &builder.out].map(|it| Encoded::new(self.encoding, it)))
    }

    /// The bits of a type, through its typedefs and qualifiers; 0 if they are unknown.
    fn size(&mut self, ty: Option<MetaId>) -> Result<u64> {
        let Some(ty) = ty else { return Ok(0) };
        if let Some(&size) = self.sizes.get(&ty) {
            return Ok(size);
        }
        let has_size = |node: &dagsmith_ir::debug::DebugNode| {
            node.kind != NodeKind::DerivedType || node.is_set(Key::Size)
        };
        let node = super::types::underlying(self.module, ty, has_size)?;
        let size = node.map_or(0, |node| node.number(Key::Size));
        self.sizes.insert(ty, size);
        Ok(size)
    }

    fn range(&self, body: &Body, range: &VariableRange) -> Option<Operations> {
        let mut words = body.expression(range.record.expression);
        let is_address = range.record.kind == RecordKind::Declare;
        if let ([], [location], false) = (words, &range.operands[..], is_address) {
            return self.direct(location, range.bits[0]);
        }
        let operands: SmallVec<[_; 2]> =
            range.operands.iter().zip(range.bits.iter().copied()).collect();
        if let ([llvm::ARG, 0, rest @ ..], 1) = (words, operands.len())
            && operations(rest).all(|(operation, _)| operation != llvm::ARG)
        {
            words = rest;
        }
        let mut builder = Builder::new(self.machine, self.module);
        if operations(words).all(|(operation, _)| operation != llvm::ARG) {
            let only_names_value = words.is_empty() || words == [u64::from(DW_OP_stack_value.0)];
            match operands[..] {
                [(location, bits)] if only_names_value && !is_address => {
                    return self.direct(location, bits);
                }
                [(&ValueLocation::Global { id, offset }, _)] if is_address => {
                    self.module.global(id).thread_local.is_none().then_some(())?;
                    builder.global(id, offset)?
                }
                [(location, bits)] => builder.operand(location, bits)?,
                _ => {}
            }
        }
        self.finish(builder, words, &operands, is_address)
    }

    /// Applies `words`. Their last operation says whether they give the value or its address.
    fn finish(
        &self,
        mut builder: Builder,
        mut words: &[u64],
        operands: &[(&ValueLocation, u32)],
        is_address: bool,
    ) -> Option<Operations> {
        let last = operations(words).last().map_or(0, |(operation, _)| operation);
        let is_marked = last == DW_OP_stack_value.0.into();
        let ends_in_number = matches!(
            last,
            llvm::CONVERT | llvm::EXTRACT_SIGNED | llvm::EXTRACT_UNSIGNED | llvm::ARG
        );
        if is_marked || (!is_address && last == DW_OP_deref.0.into()) {
            words = &words[..words.len() - 1];
        }
        // Bits are taken out of the variable's storage, and not out of its address.
        if is_address && matches!(last, llvm::EXTRACT_SIGNED | llvm::EXTRACT_UNSIGNED) {
            return None;
        }
        builder.run(words, operands)?;
        let bits = builder.result_bits()?;
        let is_value = is_marked || (ends_in_number && !is_address);
        if !is_value || !bits.is_multiple_of(8) {
            builder.extend_top(false)?;
        }
        match is_value {
            true => builder.out.push(Operation::Plain(DW_OP_stack_value)),
            false => builder.enter_image(),
        }
        Some(builder.out)
    }

    /// The location of a value of `bits` bits that is the variable's as it stands.
    fn direct(&self, location: &ValueLocation, bits: u32) -> Option<Operations> {
        let mut builder = Builder::new(self.machine, self.module);
        let is_whole_bytes = bits.is_multiple_of(8);
        match *location {
            ValueLocation::Register(reg) if is_whole_bytes && self.is_storage(reg) => {
                let info = self.machine.reg(reg);
                if info.parts.is_empty() {
                    return Some([Operation::InRegister(info.dwarf)].into_iter().collect());
                }
                let word = self.machine.word().bits();
                let part = |&part: &Reg| (word, Some(ValueLocation::Register(part)));
                return self.pieces(&info.parts.iter().map(part).collect::<Vec<_>>(), bits);
            }
            ValueLocation::Memory { base, offset, bytes } if is_whole_bytes => {
                let unused = if self.is_big_endian() { bytes.saturating_sub(bits / 8) } else { 0 };
                builder.address(base, offset + i64::from(unused));
                builder.enter_image();
            }
            ValueLocation::Constant { ty, bits: value } => {
                // A part of a constant is narrower than its type, and x87's numbers are padded.
                let types = self.module.types();
                let is_whole = types.bit_size(ty) == bits.into();
                let bytes = if is_whole { types.size_of(ty) } else { bits.div_ceil(8).into() };
                builder.constant(value, bytes as usize);
            }
            ValueLocation::Parts(ref parts) if is_whole_bytes => return self.pieces(parts, bits),
            _ => {
                builder.operand(location, bits)?;
                return self.finish(builder, &[DW_OP_stack_value.0.into()], &[], false);
            }
        }
        Some(builder.out)
    }

    /// Whether a debugger finds in `reg` what was put there.
    fn is_storage(&self, reg: Reg) -> bool {
        self.machine.reg(reg).constant.is_none() && !self.machine.stacked_registers().contains(reg)
    }

    fn is_big_endian(&self) -> bool {
        self.machine.target().hooks.byte_order == ByteOrder::Big
    }

    /// The low `total` bits of `parts`, which start with the lowest, as pieces in the order of memory.
    fn pieces(&self, parts: &[(u32, Option<ValueLocation>)], total: u32) -> Option<Operations> {
        let mut pieces = Vec::new();
        let mut left = total;
        for (bits, part) in parts {
            let bits = (*bits).min(left);
            left -= bits;
            if bits != 0 {
                let mut piece =
                    part.as_ref().and_then(|it| self.direct(it, bits)).unwrap_or_default();
                if !matches!(piece.last(), Some(Operation::Piece(_))) {
                    piece.push(Operation::Piece(bits));
                }
                pieces.push(piece);
            }
        }
        if left != 0 {
            pieces.push([Operation::Piece(left)].into_iter().collect());
        }
        if self.is_big_endian() {
            pieces.reverse();
        }
        let all: Operations = pieces.into_iter().flatten().collect();
        all.iter().any(|it| !matches!(it, Operation::Piece(_))).then_some(all)
    }
}

#[inline]
fn bounds_of(range: &VariableRange) -> Range<Bound> {
    Bound::new(range.start, range.starts_in_call)..Bound::new(range.end, range.ends_in_call)
}

impl Described {
    fn is_in_pieces(&self) -> bool {
        self.fragment.is_some() || matches!(self.operations.last(), Some(Operation::Piece(_)))
    }
}

/// The expression of a variable of `size` bits, from the parts that are known at one time. Every
/// other bit gets an empty piece, the last ones too: a debugger would take those for zeros.
fn join(mut parts: SmallVec<[&Described; 4]>, size: u64) -> Operations {
    parts.sort_by_key(|part| part.fragment.map_or(0, |fragment| fragment.offset));
    let mut all = Operations::new();
    let mut done = 0u32;
    for part in parts {
        if all.len() + part.operations.len() > MAX_OPERATIONS {
            break;
        }
        if !part.is_in_pieces() {
            return part.operations.clone();
        }
        let piece = |it: &Operation| if let &Operation::Piece(bits) = it { bits } else { 0 };
        let own = part.operations.iter().map(piece).sum();
        let Fragment { offset, bits } = part.fragment.unwrap_or(Fragment { offset: 0, bits: own });
        let exceeds = size != 0 && u64::from(offset + bits) > size;
        if offset < done || bits == 0 || own > bits || exceeds {
            continue;
        }
        all.extend((offset > done).then(|| Operation::Piece(offset - done)));
        all.extend(part.operations.iter().cloned());
        all.extend((own < bits).then(|| Operation::Piece(bits - own)));
        done = offset + bits;
    }
    let rest = u32::try_from(size).unwrap_or(0).saturating_sub(done);
    all.extend((rest != 0 && !all.is_empty()).then_some(Operation::Piece(rest)));
    all
}
