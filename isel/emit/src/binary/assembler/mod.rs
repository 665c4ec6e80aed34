//! The streamer that writes bytes.
//!
//! A section is one vector of the bytes whose size is fixed, with a list of the fragments that stand
//! between them: branches, padding, and numbers whose length depends on a label. A [`Position`] counts
//! both, so that a label is right whatever size the fragments get.
//!
//! ```text
//!       beq  a0, a1, done      fragment 0, after 0 bytes
//!       addi a0, a0, 1         bytes 0 to 4
//! done: ret                    bytes 4 to 8; `done` is after 1 fragment and 4 bytes
//! ```
//!
//! Layout gives the branch 4 bytes, and so `done` the offset 8. Had the branch to grow, only the sum
//! of the fragments before `done` would change: no byte moves until the chunk is written.
//!
//! The order of calls is `start`, the streamer's methods, `lay_out`, and `finish`.

mod branch;
mod cache;
mod finish;
mod fragment;
mod instructions;
mod layout;
mod literals;
mod streamer;
mod symbols;
mod unwind;

pub(crate) use branch::LongBranch;
use branch::{Branch, Form};
use cache::{Bytes, InstCache};
use dagsmith_desc::{ByteOrder, Features, Machine, Operand, SymbolId, Target};
use dagsmith_ir::{Error, Result};
pub(crate) use fragment::{Filling, Padding};
use fragment::{Fragment, FragmentKind, SectionBuffer};
use indexmap::IndexMap;
pub(crate) use layout::RangeCheck;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Definition, Fde, Fixup, FixupKind, Position, Symbol, cfi};
use crate::literal::Literals;
use crate::padding::Padder;
use crate::section::{Section, SectionKey};
use crate::streamer::{Streamer, UnwindTables};
use crate::symbol::Value;

/// The largest alignment whose padding is not zeros.
const FILL_LIMIT: u64 = 1 << 20;

/// One function or one assembly file, before layout. Its buffers serve the next one too.
#[derive(Default)]
#[doc(alias("MCAssembler", "MCObjectStreamer"))]
pub(crate) struct Assembler {
    /// The line that errors in what follows are blamed on.
    pub line: u32,
    /// The CFA offsets that `.cfi_remember_state` has saved, and last the current one.
    pub stack_offsets: Vec<i64>,
    /// What the last `.cfi_sections` asked for.
    pub unwind_tables: Option<UnwindTables>,
    sections: IndexMap<SectionKey, SectionBuffer, FxBuildHasher>,
    symbols: Vec<Symbol>,
    branches: Vec<Branch>,
    branch_operands: Vec<Operand>,
    frames: Vec<Fde<Position>>,
    bookmarks: Vec<Position>,
    /// The fixups of `.reloc` whose place is an expression, each with the section that it stands in.
    placed_fixups: Vec<(usize, Fixup<Value>)>,
    literals: Literals,
    /// Scratch for the new number of each symbol.
    renumbered: Vec<Option<SymbolId>>,
    /// The tag that the next branch gets.
    tag: Option<u32>,
    /// The instruction that is being read comes after one that may skip it.
    pub follows_skip: bool,
    /// The form that a branch is written in, and its shortest.
    branch_forms: InstCache<[Form; 2], 8>,
    encodings: InstCache<Bytes, 12>,
    exact_encodings: InstCache<Bytes, 7>,
    /// The target, the features and the disabled instructions for which the caches hold.
    cached_for: Option<(&'static Target, Features, Vec<String>)>,
    /// The index of the section that is being written.
    current: usize,
    /// Buffers of earlier functions, kept for their memory.
    spare: Vec<SectionBuffer>,
    named: FxHashMap<Box<str>, SymbolId>,
    open_frame: Option<Fde<Position>>,
    facts: MachineFacts,
    padder: Option<Box<Padder>>,
    error: Option<Error>,
}

/// What the assembler needs to know of the machine between instructions.
#[derive(Clone, Copy, Default)]
struct MachineFacts {
    big_endian: bool,
    relaxes: bool,
    /// The linker deletes multiples of this.
    granule: u64,
    slot_size: i64,
    /// The bytes that a call pushes.
    pushed: i64,
}

impl Assembler {
    /// Empties the assembler, for code of `machine`.
    pub fn start(&mut self, machine: &Machine) {
        self.spare.extend(self.sections.drain(..).map(|(_, buffer)| buffer).rev());
        self.symbols.clear();
        self.branches.clear();
        self.branch_operands.clear();
        self.frames.clear();
        self.bookmarks.clear();
        self.placed_fixups.clear();
        self.literals.requests.clear();
        self.literals.planned_labels.clear();
        if !self.named.is_empty() {
            self.named = FxHashMap::default();
        }
        self.line = 0;
        self.tag = None;
        self.padder = Padder::new(machine);
        self.open_frame = None;
        self.error = None;
        self.unwind_tables = None;
        self.facts.granule = u64::MAX;
        self.set_machine(machine);
    }

    /// Follows a change of features.
    pub fn set_machine(&mut self, machine: &Machine) {
        let target = machine.target();
        let disabled = &machine.options().disabled_insts;
        let is_cached = self.cached_for.as_ref().is_some_and(|(last, features, last_disabled)| {
            std::ptr::eq(*last, target)
                && *features == machine.features()
                && last_disabled == disabled
        });
        if !is_cached {
            self.branch_forms.clear();
            self.encodings.clear();
            self.exact_encodings.clear();
            self.cached_for = Some((target, machine.features(), disabled.clone()));
        }
        let hooks = &target.hooks;
        self.facts = MachineFacts {
            big_endian: hooks.byte_order == ByteOrder::Big,
            relaxes: machine
                .target()
                .object
                .relaxation
                .is_some_and(|rule| machine.has_named(rule.feature)),
            granule: self.facts.granule.min((hooks.function_align)(machine).into()),
            slot_size: cfi::slot_size(machine),
            pushed: cfi::pushed_bytes(machine),
        };
    }

    /// The first error since the last call.
    pub fn check(&mut self) -> Result<()> {
        self.error.take().map_or(Ok(()), Err)
    }

    pub fn order(&self) -> ByteOrder {
        if self.facts.big_endian { ByteOrder::Big } else { ByteOrder::Little }
    }

    #[inline]
    fn buffer(&mut self) -> &mut SectionBuffer {
        &mut self.sections[self.current]
    }

    #[inline]
    fn position(&self) -> Position {
        let buffer = &self.sections[self.current];
        Position {
            section: self.current as u32,
            fragments: buffer.fragments.len() as u32,
            bytes: buffer.bytes.len(),
        }
    }

    fn fragment(&mut self, kind: FragmentKind, size: u64) {
        let line = self.line;
        let buffer = self.buffer();
        buffer.fragments.push(Fragment { after: buffer.bytes.len(), size, kind, line });
    }

    /// Notes that what has been written since `start` is data, for the mapping symbols.
    fn note_data(&mut self, start: Position) {
        let end = self.position();
        let buffer = self.buffer();
        if buffer.header().is_code() {
            match buffer.data_runs.last_mut() {
                Some(run) if run.end == start => run.end = end,
                _ => buffer.data_runs.push(start..end),
            }
        }
    }

    /// Has the linker apply the relocation `number` to the four bytes that follow.
    pub fn relocate(&mut self, target: Value, number: u32) {
        let kind = FixupKind::Site { number, bits: 32, relative: true, plain: false };
        let fixup = Fixup { at: self.position(), value: target, kind, line: self.line };
        self.buffer().fixups.push(fixup);
    }

    /// Has the linker apply the relocation `number` at `at`, a label or an offset in this section.
    pub fn relocate_at(&mut self, at: Value, target: Value, number: u32) {
        let kind = FixupKind::Site { number, bits: 32, relative: true, plain: false };
        self.placed_fixups.push((self.current, Fixup { at, value: target, kind, line: self.line }));
    }

    /// The bytes that have been written to the section `name`, less its padding.
    pub fn contents_of(&self, name: &str) -> Option<&[u8]> {
        let found = self.sections.iter().find(|(key, _)| *key.name == *name.as_bytes());
        found.map(|(_, buffer)| &buffer.bytes[..])
    }

    /// The section that is being written.
    pub fn current_section(&self) -> &Section {
        self.sections[self.current].header()
    }

    /// The header of a section that has been written to.
    pub fn known_section(&self, key: &SectionKey) -> Option<&Section> {
        self.sections.get(key).map(SectionBuffer::header)
    }

    /// Gives the section the alignment that instructions need, without any padding.
    pub fn align_for_code(&mut self) {
        let granule = self.facts.granule;
        let buffer = self.buffer();
        buffer.align = buffer.align.max(granule);
    }

    /// Aligns what follows, as `.p2align` does.
    pub fn pad(&mut self, padding: Padding) {
        let start = self.position();
        let granule = self.facts.granule;
        let buffer = self.buffer();
        if padding.is_stored(buffer.header()) && padding.align > FILL_LIMIT {
            return self
                .fail(Error::new(format!("code can be aligned to at most {FILL_LIMIT} bytes")));
        }
        buffer.align = buffer.align.max(padding.align);
        let granule = (!buffer.relaxable.is_empty()).then_some(granule);
        if padding.align > 1 && !(buffer.bytes.is_empty() && buffer.fragments.is_empty()) {
            let follows_data = buffer.data_runs.last().is_some_and(|run| run.end == start);
            self.fragment(FragmentKind::Align { padding, granule }, 0);
            if follows_data || padding.fill.is_some() {
                self.note_data(start);
            }
        }
    }

    /// Writes `.uleb128` or `.sleb128`.
    pub fn leb(&mut self, value: Value, signed: bool) {
        match value.as_number() {
            Some(number) => self.bytes(&layout::leb(number, signed)),
            None => self.data_fragment(FragmentKind::Leb { value, signed }, 1),
        }
    }

    /// Pads up to the offset `value`, as `.org` does.
    pub fn origin(&mut self, value: Value, fill: u8) {
        self.data_fragment(FragmentKind::Origin { value, fill }, 0);
    }

    /// Writes `count` elements, where only layout tells how many that is.
    pub fn repeat(&mut self, count: Value, filling: Filling) {
        let kind = FragmentKind::Repeat { count, filling };
        if filling.bits.is_some() { self.data_fragment(kind, 0) } else { self.fragment(kind, 0) }
    }

    /// Aligns the section to `align`, and gives the distance from its start to the next byte.
    pub fn aligned_offset(&mut self, align: u64) -> Value {
        let buffer = self.buffer();
        buffer.align = buffer.align.max(align);
        let start = self.new_label();
        let first = Position { section: self.current as u32, ..Position::default() };
        self.define(start, Definition::BeforeLayout(first));
        Value::distance(start, self.here())
    }

    fn data_fragment(&mut self, kind: FragmentKind, size: u64) {
        let start = self.position();
        self.fragment(kind, size);
        self.note_data(start);
    }
}
