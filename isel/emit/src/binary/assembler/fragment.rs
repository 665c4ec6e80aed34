//! A section before layout: a run of fixed bytes, and the fragments that stand between them.

use std::ops::Range;

use crate::binary::{Fixup, Position};
use crate::literal::Literal;
use crate::section::Section;
use crate::streamer::SourceLine;
use crate::symbol::Value;

/// The contents of one section before layout.
#[derive(Default)]
pub(super) struct SectionBuffer {
    pub header: Option<Section>,
    pub align: u64,
    pub bytes: Vec<u8>,
    pub fragments: Vec<Fragment>,
    pub fixups: Vec<Fixup<Position>>,
    pub rows: Vec<(Position, SourceLine)>,
    /// In a section of code, the runs of bytes that are no instructions.
    pub data_runs: Vec<Range<Position>>,
    /// The instructions that the linker may shorten.
    pub relaxable: Vec<Position>,
    /// After layout: the total size of the fragments before each, and of all.
    pub fragment_sums: Vec<u64>,
    /// After layout: the offsets at which the linker may delete bytes.
    pub relax_points: Vec<u64>,
    /// The literals of assembly text that wait for a pool.
    pub literals: Vec<Literal>,
    /// The bytes that `Zeros` fragments hold.
    pub zeros: u64,
}

/// Bytes whose number is not known yet, or that are not stored.
#[derive(Clone, Copy)]
#[doc(alias = "MCFragment")]
pub(super) struct Fragment {
    /// How many fixed bytes are before it.
    pub after: usize,
    pub size: u64,
    pub kind: FragmentKind,
    pub line: u32,
}

#[derive(Clone, Copy)]
pub(super) enum FragmentKind {
    Zeros,
    /// An index into the assembler's branches.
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
    /// As many elements as layout finds `count` to be.
    Repeat {
        count: Value,
        filling: Filling,
    },
}

/// What `.fill` and its like repeat.
#[derive(Clone, Copy)]
pub(crate) struct Filling {
    /// The low bytes of each element. Without any, the bytes are instructions that do nothing.
    pub bits: Option<u32>,
    pub width: u8,
}

/// What `.p2align` asks for.
#[derive(Clone, Copy)]
pub(crate) struct Padding {
    pub align: u64,
    /// By default zeros, or in code instructions that do nothing.
    pub fill: Option<u8>,
    /// With more bytes than this, there is no padding.
    pub max_bytes: u32,
}

impl Padding {
    /// Whether its bytes in `section` are other than zeros.
    pub(super) fn is_stored(&self, section: &Section) -> bool {
        self.fill.map_or(section.is_code(), |byte| byte != 0)
    }
}

impl SectionBuffer {
    pub fn header(&self) -> &Section {
        self.header.as_ref().expect("a section in use has a header")
    }

    /// The offset of `position`, by the latest layout.
    #[inline]
    pub fn offset(&self, position: Position) -> u64 {
        position.bytes as u64 + self.fragment_sums[position.fragments as usize]
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.fragments.clear();
        self.fixups.clear();
        self.rows.clear();
        self.data_runs.clear();
        self.relaxable.clear();
        self.literals.clear();
        self.zeros = 0;
    }
}
