//! From a streamer's calls to an ELF object.
//!
//! # The problem
//!
//! The size of a branch depends on the distance to its target, which depends on the sizes of the
//! branches between. Some values are known only when all functions are joined, and some only to the
//! linker. A relaxing linker even deletes bytes, so that a distance inside one function may be unknown.
//!
//! # The idea
//!
//! Each value is resolved at the first stage that can know it, and is otherwise handed on as a fixup.
//!
//! 1. An [`Assembler`] takes one function, or one assembly file. What has no size yet is a fragment.
//! 2. Its layout sizes the fragments, and gives a [`Chunk`]: bytes, and the fixups that are still
//!    open. All this happens on the function's own thread.
//! 3. An [`ObjectWriter`] joins the chunks, adds the unwind and line tables, and fills each fixup or
//!    turns it into a relocation.
//!
//! In a function with a loop that calls `g`, the branch back is resolved in step 2. If `g` is a local
//! function of the same section, the call is resolved in step 3. Otherwise it becomes a relocation.
//!
//! # Invariants
//!
//! - An offset inside a chunk is final: joining only adds the chunk's start to it.
//! - Each section lists the points at which the linker may delete bytes, and whatever measures a
//!   distance asks [`SectionData::is_fixed_distance`] first.

mod assembler;
mod cfi;
mod evaluate;
mod writer;

use std::ops::Range;

pub(crate) use assembler::{Assembler, Filling, LongBranch, Padding, RangeCheck};
use dagsmith_desc::object::ObjectFormat;
use dagsmith_desc::{Inst, Modifier, SymbolId};
use dagsmith_ir::{Result, bail};
pub(crate) use evaluate::{BinaryExpr, Operator};
pub(crate) use writer::ObjectWriter;

use crate::Output;
use crate::section::Section;
use crate::streamer::{Pointer, SourceLine, UnwindTables};
use crate::symbol::{Name, SymbolAttribute, Value};

/// The largest section, in bytes.
const SECTION_LIMIT: u64 = 1 << 62;

/// The code and data of one function or assembly file, after layout.
#[derive(Default, Debug)]
pub(crate) struct Chunk {
    pub sections: Vec<SectionData>,
    pub symbols: Vec<Symbol>,
    pub frames: Vec<Fde<u64>>,
    /// Where the frames of the whole object go, if this chunk has a say.
    pub unwind_tables: Option<UnwindTables>,
}

/// A chunk's share of one section.
#[derive(Debug)]
pub(crate) struct SectionData {
    pub header: Section,
    pub align: u64,
    pub bytes: Output,
    /// The open fixups, in the order of their offsets.
    pub fixups: Vec<Fixup<u64>>,
    /// The offsets at which the linker may delete bytes, in order.
    pub relax_points: Vec<u64>,
    /// The rows of the line table, by offset.
    pub rows: Vec<(u64, SourceLine)>,
    /// In a section of code, the runs of bytes that are no instructions, in order.
    pub data_runs: Vec<Range<u64>>,
}

/// An offset in a section.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Location {
    pub section: u32,
    pub offset: u64,
}

/// A point in a section before layout: after so many fixed bytes and so many fragments.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub(crate) struct Position {
    section: u32,
    fragments: u32,
    bytes: usize,
}

/// What is known about a symbol so far.
#[derive(Clone, Debug)]
#[doc(alias = "MCSymbol")]
pub(crate) struct Symbol {
    pub name: Name,
    pub definition: Definition,
    /// Its `STB_` binding. A symbol without one is local if it is defined, and global if not.
    pub binding: Option<u8>,
    pub visibility: u8,
    pub kind: u8,
    pub alias: Option<AliasKind>,
    pub size: Option<Box<Value>>,
    /// The line that first speaks of it, or 0.
    pub line: u32,
}

/// What a symbol that is set to another does to that one.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum AliasKind {
    /// `.weakref`: unless the other is defined or used by its own name, it is weak.
    WeakReference,
    /// `.symver` with `remove`: the other leaves the symbol table.
    Replacement,
}

/// What gives a symbol its value.
#[derive(Clone, Debug)]
pub(crate) enum Definition {
    None,
    /// A label whose offset is not known yet.
    BeforeLayout(Position),
    /// A label after layout.
    At(Location),
    /// A sum, as `.set` gives it.
    Equal(Value),
    /// An operation that must wait for layout.
    BinaryExpr(Box<BinaryExpr>),
    Common {
        size: u64,
        align: u64,
    },
}

/// Bytes that wait for the value of symbols.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "MCFixup")]
pub(crate) struct Fixup<At> {
    pub at: At,
    pub value: Value,
    pub kind: FixupKind,
    pub line: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum FixupKind {
    /// An operand of an instruction.
    Operand { inst: &'static Inst, index: u8, modifier: Modifier, relaxable: bool },
    /// The bytes of a number in an instruction, which the relocation `number` would fill. It is
    /// `plain` if it has no operator.
    Site { number: u32, bits: u8, relative: bool, plain: bool },
    /// A datum of whole bytes, or the low 6 bits of one.
    Data { bits: u8 },
    /// A datum that holds the part which an operator takes.
    Part { bits: u8, modifier: Modifier },
    /// As much padding as the value says, of which the linker keeps what is needed.
    Padding,
}

/// A frame description entry: one function's share of the unwind table.
#[derive(Clone, Default, Debug)]
#[doc(alias = "MCDwarfFrameInfo")]
pub(crate) struct Fde<At> {
    pub cie: Cie,
    pub language_data: Option<Pointer>,
    pub section: u32,
    pub start: At,
    pub end: At,
    /// Its rules, without the instructions that advance the address.
    pub program: Vec<u8>,
    /// The addresses at which rules begin, each with its index in `program`.
    pub steps: Vec<(At, u32)>,
}

/// A common information entry: what several [`Fde`]s share.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub(crate) struct Cie {
    pub personality: Option<Pointer>,
    pub return_column: Option<u16>,
    pub signal_handler: bool,
    /// Return addresses are signed with the second key.
    pub b_key: bool,
    /// `.cfi_startproc simple`: the rules do not start from the state that a call leaves.
    pub simple: bool,
}

impl Symbol {
    fn new(name: Name, definition: Definition, line: u32) -> Symbol {
        Symbol {
            name,
            definition,
            binding: None,
            visibility: 0,
            kind: 0,
            alias: None,
            size: None,
            line,
        }
    }

    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::None)
    }

    /// The number that it stands for, if it is set to one.
    pub fn number(&self) -> Option<i64> {
        if let Definition::Equal(value) = self.definition { value.as_number() } else { None }
    }

    fn apply(&mut self, attribute: SymbolAttribute) {
        match attribute {
            // As in GNU as, `.globl` does not undo `.weak`.
            SymbolAttribute::GLOBAL
                if self.binding.is_some_and(|own| own != object::elf::STB_LOCAL) => {}
            SymbolAttribute::Binding(binding) => self.binding = Some(binding),
            SymbolAttribute::Visibility(visibility) => self.visibility = visibility,
            SymbolAttribute::Kind(kind) => self.kind = kind,
        }
    }

    /// Whether a reference to it must lead to its definition here, whatever the linker finds.
    fn is_final(&self) -> bool {
        self.binding.is_none_or(|binding| binding == object::elf::STB_LOCAL)
            && self.kind != object::elf::STT_GNU_IFUNC
    }

    /// Renames the symbols that it is defined by.
    fn rename(&mut self, mut rename: impl FnMut(SymbolId) -> SymbolId) {
        match &mut self.definition {
            Definition::Equal(value) => *value = value.map(&mut rename),
            Definition::BinaryExpr(expr) => {
                expr.left = expr.left.map(&mut rename);
                expr.right = expr.right.map(&mut rename);
            }
            _ => {}
        }
        if let Some(size) = &mut self.size {
            **size = size.map(&mut rename);
        }
    }
}

impl<At> Fde<At> {
    fn rename(&mut self, mut rename: impl FnMut(SymbolId) -> SymbolId) {
        for pointer in [&mut self.cie.personality, &mut self.language_data].into_iter().flatten() {
            pointer.symbol = rename(pointer.symbol);
        }
    }
}

impl Fde<u64> {
    /// Follows its code, whose section has been put at `start`.
    fn move_to(&mut self, start: Location) {
        self.section = start.section;
        self.start += start.offset;
        self.end += start.offset;
        for (at, _) in &mut self.steps {
            *at += start.offset;
        }
    }
}

impl SectionData {
    fn new(header: Section) -> SectionData {
        SectionData {
            header,
            align: 1,
            bytes: Output::default(),
            fixups: Vec::new(),
            relax_points: Vec::new(),
            rows: Vec::new(),
            data_runs: Vec::new(),
        }
    }

    /// Whether the distance between two offsets is the same after linking.
    fn is_fixed_distance(&self, a: u64, b: u64) -> bool {
        is_fixed_distance(&self.relax_points, a, b)
    }

    /// Appends `len` bytes of padding. With `slack`, the linker deletes those that it does not need.
    fn pad(&mut self, format: &ObjectFormat, len: u64, slack: u64, fill: Option<u8>) {
        self.fill(format, len - slack, fill);
        if slack != 0 {
            let at = self.bytes.len();
            let value = Value::number(slack as i64);
            self.fixups.push(Fixup { at, value, kind: FixupKind::Padding, line: 0 });
            self.fill(format, slack, None);
        }
    }

    fn fill(&mut self, format: &ObjectFormat, mut len: u64, fill: Option<u8>) {
        if let Some(byte @ 1..) = fill {
            return self.bytes.tail().extend(std::iter::repeat_n(byte, len as usize));
        }
        let nops = if self.header.is_code() && fill.is_none() && !self.header.is_virtual() {
            format.nops
        } else {
            &[]
        };
        // Bytes that no instruction can fill come first, since they follow data.
        let odd = nops.last().map_or(len, |shortest| len % shortest.len() as u64);
        self.bytes.push_zeros(odd);
        len -= odd;
        for nop in nops {
            for _ in 0..len / nop.len() as u64 {
                self.bytes.tail().extend_from_slice(nop);
            }
            len %= nop.len() as u64;
        }
    }
}

fn is_fixed_distance(relax_points: &[u64], a: u64, b: u64) -> bool {
    let first = relax_points.partition_point(|&at| at < a.min(b));
    relax_points.get(first).is_none_or(|&at| at >= a.max(b))
}

/// The padding that takes `offset` to a multiple of `align`. After code that may shrink, by
/// multiples of `granule`, it must be as long as it could ever need to be.
fn padding_at(offset: u64, align: u64, granule: Option<u64>) -> u64 {
    let step = granule.map_or(align, |granule| granule.min(align));
    offset.next_multiple_of(step) - offset + (align - step)
}

/// The part of the padding to `align` that the linker decides on.
fn slack(align: u64, granule: Option<u64>) -> u64 {
    granule.map_or(0, |granule| align.saturating_sub(granule))
}

/// Refuses a number that fits in `bits` bits with neither sign.
pub(crate) fn check_width(number: i64, bits: u8) -> Result<()> {
    if bits < 64 && !(-1 << (bits - 1)..1 << bits).contains(&number) {
        bail!("{number} does not fit in {bits} bits");
    }
    Ok(())
}
