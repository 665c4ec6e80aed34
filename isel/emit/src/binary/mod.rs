//! From a stream to an ELF object, in three steps.
//!
//! 1. A [`Draft`] takes the stream of one function, or of one assembly file. Branches and padding
//!    have no size yet.
//! 2. Layout sizes them, and gives a [`Part`]: bytes, and the fixups that are still open. All this
//!    happens on the function's own thread.
//! 3. An [`ObjectWriter`] joins the parts, adds the unwind and line tables, and settles each fixup
//!    or leaves it to the linker.
//!
//! Where the linker may shorten code, a distance across such code is not known here. Each section
//! lists those places, and everything that measures a distance asks [`Piece::is_rigid`].

mod branch;
mod draft;
mod eh_frame;
mod elf;
mod evaluate;
mod join;
mod layout;
mod line_table;
mod mapping_symbols;
mod memo;
mod resolve;

use std::ops::Range;

pub(crate) use branch::Stretch;
use dagsmith_desc::object::ObjectFormat;
use dagsmith_desc::{Inst, Modifier, SymbolId};
pub(crate) use draft::{Draft, Padding};
pub(crate) use evaluate::{Formula, Operator};
pub(crate) use join::ObjectWriter;
pub(crate) use layout::Caution;
pub(crate) use resolve::check_width;

use crate::Output;
use crate::section::Section;
use crate::stream::{Pointer, SourceLine, UnwindTables};
use crate::symbol::{Mark, Name, Value};

/// The largest section, in bytes.
const SECTION_LIMIT: u64 = 1 << 62;

/// Code and data whose offsets are settled.
#[derive(Default, Debug)]
pub(crate) struct Part {
    pub pieces: Vec<Piece>,
    pub symbols: Vec<Symbol>,
    pub frames: Vec<Frame<u64>>,
    /// Where the frames of the whole object go, if this part has a say.
    pub unwind_tables: Option<UnwindTables>,
}

/// A part's share of one section.
#[derive(Debug)]
pub(crate) struct Piece {
    pub section: Section,
    pub align: u64,
    pub bytes: Output,
    /// In the order of their offsets.
    pub fixups: Vec<Fixup<u64>>,
    /// The offsets at which the linker may delete bytes, in order.
    pub shrinkable: Vec<u64>,
    pub rows: Vec<(u64, SourceLine)>,
    /// In a section of code, the runs of bytes that are no instructions, in order.
    pub data: Vec<Range<u64>>,
}

/// An offset in a piece.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Location {
    pub piece: u32,
    pub offset: u64,
}

/// A point in a section of a draft: after so many fixed bytes and so many spans.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub(crate) struct Position {
    section: u32,
    spans: u32,
    bytes: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Symbol {
    pub name: Name,
    pub definition: Definition,
    /// Without one, it is local if it is defined and global if not.
    pub binding: Option<u8>,
    pub visibility: u8,
    pub kind: u8,
    pub size: Option<Box<Value>>,
    /// The line that first speaks of it, or 0.
    pub line: u32,
}

#[derive(Clone, Debug)]
pub(crate) enum Definition {
    None,
    /// A label in a draft.
    Drafted(Position),
    /// A label in a part.
    At(Location),
    Equal(Value),
    Formula(Box<Formula>),
    Common {
        size: u64,
        align: u64,
    },
}

/// Bytes that wait for the value of symbols.
#[derive(Clone, Copy, Debug)]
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
    Datum { bits: u8 },
    /// As much padding as the value says, of which the linker keeps what is needed.
    Padding,
}

/// A function's entry in the unwind table.
#[derive(Clone, Default, Debug)]
pub(crate) struct Frame<At> {
    pub shared: CommonFrame,
    pub language_data: Option<Pointer>,
    pub piece: u32,
    pub start: At,
    pub end: At,
    /// Its rules, without the instructions that advance the address.
    pub program: Vec<u8>,
    /// The addresses at which rules begin, each with its index in `program`.
    pub steps: Vec<(At, u32)>,
}

/// What frames share through a common information entry.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub(crate) struct CommonFrame {
    pub personality: Option<Pointer>,
    pub return_column: Option<u16>,
    pub signal_handler: bool,
    /// Return addresses are signed with the second key.
    pub b_key: bool,
    /// It does not start from the state that a call leaves.
    pub simple: bool,
}

impl Symbol {
    fn new(name: Name, definition: Definition, line: u32) -> Symbol {
        Symbol { name, definition, binding: None, visibility: 0, kind: 0, size: None, line }
    }

    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::None)
    }

    /// The number that it stands for, if it is set to one.
    pub fn number(&self) -> Option<i64> {
        if let Definition::Equal(value) = self.definition { value.as_number() } else { None }
    }

    fn apply(&mut self, mark: Mark) {
        match mark {
            // As in GNU as, `.globl` does not undo `.weak`.
            Mark::GLOBAL if self.binding.is_some_and(|own| own != object::elf::STB_LOCAL) => {}
            Mark::Binding(binding) => self.binding = Some(binding),
            Mark::Visibility(visibility) => self.visibility = visibility,
            Mark::Kind(kind) => self.kind = kind,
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
            Definition::Formula(formula) => {
                formula.left = formula.left.map(&mut rename);
                formula.right = formula.right.map(&mut rename);
            }
            _ => {}
        }
        if let Some(size) = &mut self.size {
            **size = size.map(&mut rename);
        }
    }
}

impl<At> Frame<At> {
    fn rename(&mut self, mut rename: impl FnMut(SymbolId) -> SymbolId) {
        for pointer in [&mut self.shared.personality, &mut self.language_data].into_iter().flatten()
        {
            pointer.symbol = rename(pointer.symbol);
        }
    }
}

impl Piece {
    fn new(section: Section) -> Piece {
        let (bytes, fixups, shrinkable, rows, data) = Default::default();
        Piece { section, align: 1, bytes, fixups, shrinkable, rows, data }
    }

    /// Whether the distance between two offsets is the same after linking.
    fn is_rigid(&self, a: u64, b: u64) -> bool {
        is_rigid(&self.shrinkable, a, b)
    }

    /// Appends `len` bytes of padding. With `slack`, the linker deletes those that it does not need.
    fn pad(&mut self, format: &ObjectFormat, len: u64, slack: u64, fill: Option<u8>) {
        self.fill(format, len - slack, fill);
        if slack != 0 {
            let (at, value) = (self.bytes.len(), Value::number(slack as i64));
            self.fixups.push(Fixup { at, value, kind: FixupKind::Padding, line: 0 });
            self.fill(format, slack, None);
        }
    }

    fn fill(&mut self, format: &ObjectFormat, mut len: u64, fill: Option<u8>) {
        if let Some(byte @ 1..) = fill {
            return self.bytes.tail().extend(std::iter::repeat_n(byte, len as usize));
        }
        let nops = if self.section.is_code() && fill.is_none() && !self.section.is_virtual() {
            format.nops
        } else {
            &[]
        };
        // Bytes that no instruction can fill come first, since they follow data.
        let odd = nops.last().map_or(len, |shortest| len % shortest.len() as u64);
        self.bytes.push_zeros(odd);
        len -= odd;
        for nop in nops {
            (0..len / nop.len() as u64).for_each(|_| self.bytes.tail().extend_from_slice(nop));
            len %= nop.len() as u64;
        }
    }
}

fn is_rigid(shrinkable: &[u64], a: u64, b: u64) -> bool {
    let first = shrinkable.partition_point(|&at| at < a.min(b));
    shrinkable.get(first).is_none_or(|&at| at >= a.max(b))
}

/// The padding that takes `offset` to a multiple of `align`. After code that may shrink, by
/// multiples of `granule`, it must be as long as it could ever need to be.
fn padding_at(offset: u64, align: u64, granule: Option<u64>) -> u64 {
    let step = granule.map_or(align, |granule| granule.min(align));
    offset.next_multiple_of(step) - offset + (align - step)
}
