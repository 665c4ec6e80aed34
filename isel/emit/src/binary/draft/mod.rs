//! The stream that writes bytes. What has no size yet is kept as spans between them.

mod instructions;
mod unwind;

use std::ops::Range;

use dagsmith_desc::{
    ByteOrder, Encoding, Features, Inst, Kind, Machine, Modifier, Operand, SymbolId, Target,
};
use dagsmith_ir::{Error, Result};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::branch::{Branch, Form};
use super::evaluate::Evaluator;
use super::memo::{Bytes, Key, Memo};
use super::{
    Definition, Fixup, FixupKind, Formula, Frame, Position, SECTION_LIMIT, Symbol, eh_frame,
};
use crate::section::{Section, SectionKey};
use crate::stream::{SourceLine, Step, Stream, Unwind, UnwindTables};
use crate::symbol::{Mark, Name, Value};

/// The largest alignment whose padding is not zeros.
const FILL_LIMIT: u64 = 1 << 20;
/// A shorter run of zeros is not worth a span.
const SHORTEST_ZEROS: u64 = 256;

/// One function or one assembly file, before layout. Its buffers serve the next one too.
#[derive(Default)]
pub(crate) struct Draft {
    /// The line that errors in what follows are blamed on.
    pub line: u32,
    /// The offset in the unwinder's rule for the caller's stack, after those that were remembered.
    pub stack_offsets: Vec<i64>,
    /// What the last `.cfi_sections` asked for.
    pub unwind_tables: Option<UnwindTables>,
    pub(super) sections: IndexMap<SectionKey, Sheet, FxBuildHasher>,
    pub(super) symbols: Vec<Symbol>,
    pub(super) branches: Vec<Branch>,
    pub(super) branch_operands: Vec<Operand>,
    pub(super) frames: Vec<Frame<Position>>,
    pub(super) bookmarks: Vec<Position>,
    /// Scratch for the new number of each symbol.
    pub(super) renumbered: Vec<Option<SymbolId>>,
    pub(super) tag: Option<u32>,
    /// The form that a branch is written in, and its shortest.
    pub(super) branch_forms: Memo<[Form; 2], 8>,
    encodings: Memo<Bytes, 12>,
    exact_encodings: Memo<Bytes, 7>,
    /// The target, the features and the disabled instructions for which those hold.
    memo_for: Option<(&'static Target, Features, Vec<String>)>,
    current: usize,
    spare: Vec<Sheet>,
    named: FxHashMap<Box<str>, SymbolId>,
    open_frame: Option<Frame<Position>>,
    traits: Traits,
    error: Option<Error>,
}

/// What the draft needs to know of the machine between instructions.
#[derive(Clone, Copy, Default)]
struct Traits {
    big_endian: bool,
    relaxes: bool,
    /// The linker deletes multiples of this.
    granule: u64,
    slot_size: i64,
    /// The bytes that a call pushes.
    pushed: i64,
}

/// A section of a draft.
#[derive(Default)]
pub(super) struct Sheet {
    pub header: Option<Section>,
    pub align: u64,
    pub bytes: Vec<u8>,
    pub spans: Vec<Span>,
    pub fixups: Vec<Fixup<Position>>,
    pub rows: Vec<(Position, SourceLine)>,
    /// In a section of code, the runs of bytes that are no instructions.
    pub data: Vec<Range<Position>>,
    /// The instructions that the linker may shorten.
    pub relaxable: Vec<Position>,
    /// After layout: the total size of the spans before each, and of all.
    pub growth: Vec<u64>,
    /// After layout: the offsets at which the linker may delete bytes.
    pub shrinkable: Vec<u64>,
    /// The bytes that `Zeros` spans hold.
    zeros: u64,
}

/// Bytes whose number is not known yet, or that are not stored.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// How many fixed bytes are before it.
    pub after: usize,
    pub size: u64,
    pub kind: SpanKind,
    pub line: u32,
}

#[derive(Clone, Copy)]
pub(super) enum SpanKind {
    Zeros,
    /// An index into the draft's branches.
    Branch(u32),
    /// `granule` is set after code that may shrink.
    Align {
        padding: Padding,
        granule: Option<u64>,
    },
    Leb {
        value: Value,
        signed: bool,
    },
    /// Padding up to an offset in the section.
    Origin {
        value: Value,
        fill: u8,
    },
}

/// What `.p2align` asks for.
#[derive(Clone, Copy)]
pub(crate) struct Padding {
    pub align: u64,
    /// By default zeros, or in code instructions that do nothing.
    pub fill: Option<u8>,
    /// With more bytes than this, there is no padding.
    pub most: u32,
}

impl Padding {
    /// Whether its bytes in `section` are other than zeros.
    pub(super) fn is_stored(&self, section: &Section) -> bool {
        self.fill.map_or(section.is_code(), |byte| byte != 0)
    }
}

impl Sheet {
    pub fn header(&self) -> &Section {
        self.header.as_ref().expect("a section in use has a header")
    }

    /// The offset of `position`, by the latest layout.
    #[inline]
    pub fn offset(&self, position: Position) -> u64 {
        position.bytes as u64 + self.growth[position.spans as usize]
    }

    fn clear(&mut self) {
        self.bytes.clear();
        self.spans.clear();
        self.fixups.clear();
        self.rows.clear();
        self.data.clear();
        self.relaxable.clear();
        self.zeros = 0;
    }
}

impl Draft {
    /// Empties the draft, for code of `machine`.
    pub fn start(&mut self, machine: &Machine) {
        self.spare.extend(self.sections.drain(..).map(|(_, sheet)| sheet).rev());
        self.symbols.clear();
        self.branches.clear();
        self.branch_operands.clear();
        self.frames.clear();
        self.bookmarks.clear();
        if !self.named.is_empty() {
            self.named = FxHashMap::default();
        }
        (self.line, self.tag, self.open_frame, self.error) = Default::default();
        self.unwind_tables = None;
        self.traits.granule = u64::MAX;
        self.set_machine(machine);
    }

    /// Reads the remembered encodings into the cache.
    pub fn warm_up(&self) {
        self.encodings.warm_up();
    }

    /// Follows a change of features.
    pub fn set_machine(&mut self, machine: &Machine) {
        let (target, disabled) = (machine.target(), &machine.options().disabled_insts);
        if !matches!(&self.memo_for, Some(last) if std::ptr::eq(last.0, target) && last.1 == machine.features() && last.2 == *disabled)
        {
            self.branch_forms.clear();
            self.encodings.clear();
            self.exact_encodings.clear();
            self.memo_for = Some((target, machine.features(), disabled.clone()));
        }
        let hooks = &target.hooks;
        self.traits = Traits {
            big_endian: hooks.byte_order == ByteOrder::Big,
            relaxes: machine
                .target()
                .object
                .relaxation
                .is_some_and(|rule| machine.has_named(rule.feature)),
            granule: self.traits.granule.min((hooks.function_align)(machine).into()),
            slot_size: eh_frame::slot_size(machine),
            pushed: eh_frame::pushed_bytes(machine),
        };
    }

    /// The first error since the last call.
    pub fn check(&mut self) -> Result<()> {
        self.error.take().map_or(Ok(()), Err)
    }

    pub fn order(&self) -> ByteOrder {
        if self.traits.big_endian { ByteOrder::Big } else { ByteOrder::Little }
    }

    #[inline]
    fn sheet(&mut self) -> &mut Sheet {
        &mut self.sections[self.current]
    }

    #[inline]
    fn position(&self) -> Position {
        let sheet = &self.sections[self.current];
        Position {
            section: self.current as u32,
            spans: sheet.spans.len() as u32,
            bytes: sheet.bytes.len(),
        }
    }

    pub(super) fn span(&mut self, kind: SpanKind, size: u64) {
        let (line, sheet) = (self.line, self.sheet());
        sheet.spans.push(Span { after: sheet.bytes.len(), size, kind, line });
    }

    /// Notes that what has been written since `start` is data, for the mapping symbols.
    fn note_data(&mut self, start: Position) {
        let end = self.position();
        let sheet = self.sheet();
        if sheet.header().is_code() {
            match sheet.data.last_mut() {
                Some(run) if run.end == start => run.end = end,
                _ => sheet.data.push(start..end),
            }
        }
    }

    /// Has the linker apply the relocation `number` to the four bytes that follow.
    pub fn relocate(&mut self, target: Value, number: u32) {
        let kind = FixupKind::Site { number, bits: 32, relative: true, plain: false };
        let fixup = Fixup { at: self.position(), value: target, kind, line: self.line };
        self.sheet().fixups.push(fixup);
    }

    /// The bytes that have been written to the section `name`, less its padding.
    pub fn contents_of(&self, name: &str) -> Option<&[u8]> {
        let found = self.sections.iter().find(|(key, _)| *key.name == *name.as_bytes());
        found.map(|(_, sheet)| &sheet.bytes[..])
    }

    /// The section that is being written.
    pub fn current_section(&self) -> &Section {
        self.sections[self.current].header()
    }

    /// The header of a section that has been written to.
    pub fn known_section(&self, key: &SectionKey) -> Option<&Section> {
        self.sections.get(key).map(Sheet::header)
    }

    /// The symbol that assembly means by `name`.
    pub fn named(&mut self, name: &str) -> SymbolId {
        self.find(name).unwrap_or_else(|| {
            let symbol = self.symbol(Name::text(name));
            self.bind(name, symbol);
            symbol
        })
    }

    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.named.get(name).copied()
    }

    /// Makes assembly mean `symbol` by `name`.
    pub fn bind(&mut self, name: &str, symbol: SymbolId) {
        self.named.insert(name.into(), symbol);
    }

    /// The names that stand for numbers.
    pub fn numbers(&self) -> impl Iterator<Item = (&str, i64)> {
        self.named
            .iter()
            .filter_map(|(name, &symbol)| Some((&**name, self.symbol_info(symbol).number()?)))
    }

    pub fn symbol_info(&self, symbol: SymbolId) -> &Symbol {
        &self.symbols[symbol.index()]
    }

    /// Gives the name of an equated symbol to a new one. Earlier uses keep the earlier value.
    pub fn reassign(&mut self, name: &str, old: SymbolId) -> SymbolId {
        let earlier = &mut self.symbols[old.index()];
        let nameless = Symbol::new(Name::NONE, earlier.definition.clone(), earlier.line);
        let heir = Symbol { definition: Definition::None, ..std::mem::replace(earlier, nameless) };
        self.symbols.push(heir);
        let symbol = SymbolId(self.symbols.len() as u32 - 1);
        self.bind(name, symbol);
        symbol
    }

    /// The result of an operation, or a symbol that stands for it until layout.
    pub fn combine(&mut self, formula: Formula) -> Result<Value> {
        let distance = |from: &Definition, to: &Definition| self.early_distance(from, to);
        Ok(Evaluator::new(&self.symbols, &distance).combine(formula)?.unwrap_or_else(|| {
            let symbol = self.new_label();
            self.define(symbol, Definition::Formula(Box::new(formula)));
            symbol.into()
        }))
    }

    /// The number that `value` is, if that is known before layout.
    pub fn early_number(&self, value: Value) -> Option<i64> {
        let distance = |from: &Definition, to: &Definition| self.early_distance(from, to);
        value
            .as_number()
            .or_else(|| Evaluator::new(&self.symbols, &distance).reduce(value).ok()?.as_number())
    }

    fn early_distance(&self, from: &Definition, to: &Definition) -> Option<i64> {
        /// Looking at more spans than this for each difference would be quadratic.
        const SPANS: usize = 64;
        let (&Definition::Drafted(from), &Definition::Drafted(to)) = (from, to) else {
            return None;
        };
        let sheet = self
            .sections
            .get_index(from.section as usize)
            .filter(|_| from.section == to.section)?
            .1;
        let spans =
            &sheet.spans[from.spans.min(to.spans) as usize..from.spans.max(to.spans) as usize];
        let next = sheet.relaxable.partition_point(|at| at.bytes < from.bytes.min(to.bytes));
        if spans.len() > SPANS
            || sheet.relaxable.get(next).is_some_and(|at| at.bytes < from.bytes.max(to.bytes))
        {
            return None;
        }
        let zeros = spans
            .iter()
            .map(|span| matches!(span.kind, SpanKind::Zeros).then_some(span.size as i64));
        let zeros = zeros.sum::<Option<i64>>()?;
        Some(
            to.bytes as i64 - from.bytes as i64
                + if to.spans < from.spans { -zeros } else { zeros },
        )
    }

    fn define(&mut self, symbol: SymbolId, definition: Definition) {
        let own = &mut self.symbols[symbol.index()];
        if own.is_defined() {
            let name = if let Name::Text(name) = &own.name { name } else { &b"this symbol"[..] };
            let message = format!("`{}` is defined twice", String::from_utf8_lossy(name));
            return self.fail(Error::new(message));
        }
        own.definition = definition;
    }

    /// Gives the section the alignment that instructions need, without any padding.
    pub fn align_for_code(&mut self) {
        let (granule, sheet) = (self.traits.granule, self.sheet());
        sheet.align = sheet.align.max(granule);
    }

    pub fn pad(&mut self, padding: Padding) {
        let start = self.position();
        let (granule, sheet) = (self.traits.granule, self.sheet());
        if padding.is_stored(sheet.header()) && padding.align > FILL_LIMIT {
            return self
                .fail(Error::new(format!("code can be aligned to at most {FILL_LIMIT} bytes")));
        }
        sheet.align = sheet.align.max(padding.align);
        let granule = (!sheet.relaxable.is_empty()).then_some(granule);
        if padding.align > 1 && !(sheet.bytes.is_empty() && sheet.spans.is_empty()) {
            let follows_data = sheet.data.last().is_some_and(|run| run.end == start);
            self.span(SpanKind::Align { padding, granule }, 0);
            if follows_data || padding.fill.is_some() {
                self.note_data(start);
            }
        }
    }

    pub fn leb(&mut self, value: Value, signed: bool) {
        match value.as_number() {
            Some(number) => self.bytes(&super::layout::leb(number, signed)),
            None => self.data_span(SpanKind::Leb { value, signed }, 1),
        }
    }

    pub fn origin(&mut self, value: Value, fill: u8) {
        self.data_span(SpanKind::Origin { value, fill }, 0);
    }

    fn data_span(&mut self, kind: SpanKind, size: u64) {
        let start = self.position();
        self.span(kind, size);
        self.note_data(start);
    }
}

impl Stream for Draft {
    #[inline]
    fn symbol(&mut self, name: Name) -> SymbolId {
        self.symbols.push(Symbol::new(name, Definition::None, self.line));
        SymbolId(self.symbols.len() as u32 - 1)
    }

    fn new_label(&mut self) -> SymbolId {
        self.symbol(Name::NONE)
    }

    fn section(&mut self, section: Section) {
        self.current = self.sections.get_index_of(&section.key).unwrap_or_else(|| {
            let mut sheet = self.spare.pop().unwrap_or_default();
            sheet.clear();
            let key = section.key.clone();
            (sheet.header, sheet.align) = (Some(section), 1);
            self.sections.insert_full(key, sheet).0
        });
    }

    fn place(&mut self, symbol: SymbolId) {
        self.define(symbol, Definition::Drafted(self.position()));
    }

    fn mark(&mut self, symbol: SymbolId, mark: Mark) {
        self.symbols[symbol.index()].apply(mark);
    }

    fn size(&mut self, symbol: SymbolId, size: Value) {
        self.symbols[symbol.index()].size = Some(Box::new(size));
    }

    fn equate(&mut self, symbol: SymbolId, value: Value) {
        self.define(symbol, Definition::Equal(value));
    }

    fn common(&mut self, symbol: SymbolId, size: u64, align: u64) {
        self.define(symbol, Definition::Common { size, align });
    }

    fn align(&mut self, align: u64) {
        self.pad(Padding { align, fill: None, most: u32::MAX });
    }

    fn bytes(&mut self, bytes: &[u8]) {
        let start = self.position();
        self.sheet().bytes.extend_from_slice(bytes);
        self.note_data(start);
    }

    fn zeros(&mut self, count: u64) {
        if count < SHORTEST_ZEROS {
            return self.bytes(&[0; SHORTEST_ZEROS as usize][..count as usize]);
        }
        let sheet = self.sheet();
        sheet.zeros = sheet.zeros.saturating_add(count);
        if sheet.zeros > SECTION_LIMIT {
            let message = format!("the section `{}` is too large", sheet.header().display_name());
            return self.fail(Error::new(message));
        }
        self.data_span(SpanKind::Zeros, count);
    }

    fn value(&mut self, value: Value, width: u8) {
        let start = self.position();
        let bits = value.as_number().unwrap_or_else(|| {
            let fixup = Fixup {
                at: start,
                value,
                kind: FixupKind::Datum { bits: width * 8 },
                line: self.line,
            };
            self.sheet().fixups.push(fixup);
            0
        });
        Encoding { bits: bits as u64, len: width }.write(self.order(), &mut self.sheet().bytes);
        self.note_data(start);
    }

    fn plt_distance(&mut self, target: Value, (_, number): (&str, u32)) {
        self.relocate(target, number);
        self.number(0, 4);
    }

    fn encoded(&mut self, _: &Machine, bytes: &[u8]) {
        self.sheet().bytes.extend_from_slice(bytes);
    }

    fn array(&mut self, data: &[u8], width: u8) {
        let start = self.sheet().bytes.len();
        self.bytes(data);
        if self.traits.big_endian {
            for element in self.sheet().bytes[start..].chunks_mut(width.into()) {
                element.reverse();
            }
        }
    }

    fn real(&mut self, machine: &Machine, inst: &'static Inst, operands: &[Operand]) {
        let declared = inst.form.operands;
        let operands = &operands[..declared.len().min(operands.len())];
        let key = Key::new(inst, operands);
        let is_symbol = |operand: &Operand| matches!(operand, Operand::Symbol(_));
        let may_have_symbol = key.is_none_or(|key| key.has_symbol());
        let Some(index) = may_have_symbol.then(|| operands.iter().position(is_symbol)).flatten()
        else {
            return self.shortest(machine, inst, operands, key);
        };
        match (declared[index].kind, operands[index]) {
            (Kind::Imm(kind), Operand::Symbol(target))
                if kind.pc_relative && target.modifier == Modifier::NONE =>
            {
                self.branch(machine, inst, operands, index, target);
            }
            _ => self.exact(machine, inst, operands),
        }
    }

    fn bundle(&mut self, machine: &Machine, _: &'static Inst, _: &[Operand], steps: &[Step]) {
        for step in steps {
            match step {
                Step::Inst(part) => self.exact(machine, part.inst, &part.operands),
                &Step::Label(label) => self.place(label),
            }
        }
    }

    fn unwind(&mut self, directive: Unwind) {
        if let Err(error) = self.try_unwind(directive) {
            self.fail(error);
        }
    }

    fn source_line(&mut self, line: SourceLine) {
        let at = self.position();
        self.sheet().rows.push((at, line));
    }

    fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    fn tag_branch(&mut self, tag: u32) {
        self.tag = Some(tag);
    }

    fn bookmark(&mut self) {
        self.bookmarks.push(self.position());
    }
}
