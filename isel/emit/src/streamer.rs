//! The interface through which all code and data are written, whether they end as text or as bytes.
//!
//! Each method of [`Streamer`] is a line that an assembly file could have. So the code that walks a
//! function or a constant exists once, and cannot tell the two outputs apart. These calls:
//!
//! ```text
//! section(".text"); symbol_attribute(f, GLOBAL); align(4); place(f); real_instruction(RET)
//! ```
//!
//! print `.text`, `.globl f`, `.p2align 2`, `f:` and `ret`, or define `f` and append the bytes of `ret`.
//!
//! A [`SymbolId`] means something only to the streamer that made it. No method returns an error: the
//! streamer keeps the first one, and its owner asks for that at the end.

use dagsmith_desc::{Code, Inst, Machine, McInst, Modifier, Operand, Reg, Sink, SymbolId, Ty};
use dagsmith_ir::Error;
use smallvec::SmallVec;

use crate::literal::Literals;
use crate::padding::{self, Padder};
use crate::section::Section;
use crate::symbol::{Name, SymbolAttribute, Value};

/// Takes what an assembly file would say, in order. It keeps the first error until it is asked.
#[doc(alias = "MCStreamer")]
pub(crate) trait Streamer {
    /// Whether people read the result.
    fn is_text(&self) -> bool {
        false
    }
    /// Makes a symbol. Ids count up from zero.
    fn symbol(&mut self, name: Name) -> SymbolId;
    /// Makes a label that has no other name.
    fn new_label(&mut self) -> SymbolId;
    /// Switches to `section`.
    #[doc(alias = "switchSection")]
    fn section(&mut self, section: Section);
    /// Puts `symbol` at the next byte.
    #[doc(alias = "emitLabel")]
    fn place(&mut self, symbol: SymbolId);
    /// `.globl`, `.hidden`, `.type` and the like.
    fn symbol_attribute(&mut self, symbol: SymbolId, attribute: SymbolAttribute);
    /// `.size`.
    fn size(&mut self, symbol: SymbolId, size: Value);
    /// `.set`.
    fn equate(&mut self, symbol: SymbolId, value: Value);
    /// `.comm`.
    fn common(&mut self, symbol: SymbolId, size: u64, align: u64);
    fn align(&mut self, bytes: u64);
    fn bytes(&mut self, bytes: &[u8]);
    fn zeros(&mut self, count: u64);
    /// A datum of 1, 2, 4 or 8 bytes.
    #[doc(alias = "emitValue")]
    fn value(&mut self, value: Value, width: u8);
    /// A datum that holds the part of `value` which a relocation operator takes.
    fn part(&mut self, machine: &Machine, value: Value, modifier: Modifier, width: u8);
    /// A datum that holds the distance `value`, divided by a number.
    fn quotient(&mut self, value: Value, divisor: i64, width: u8);
    /// Four bytes for the distance from here to a function, or to its entry in the procedure linkage
    /// table. `relocation` is the target's `plt_relocation`.
    fn plt_distance(&mut self, target: Value, relocation: (&str, u32));
    /// One instruction, given as its bytes.
    fn encoded(&mut self, machine: &Machine, bytes: &[u8]);
    /// An instruction that has an encoding, and whose operands name no block.
    #[doc(alias = "emitInstruction")]
    fn real_instruction(&mut self, machine: &Machine, inst: &'static Inst, operands: &[Operand]);
    /// A pseudo-instruction whose expansion only the linker may change, and assembly cannot spell.
    fn bundle(
        &mut self,
        machine: &Machine,
        inst: &'static Inst,
        operands: &[Operand],
        items: &[ExpansionItem],
    );
    /// What it knows of the pipeline, if that shows.
    fn padder(&mut self) -> &mut Option<Box<Padder>>;
    /// The literals that expansions have asked for.
    fn literals(&mut self) -> &mut Literals;
    /// `.ltorg`: the pool for the literals of the assembly text before it.
    fn literal_pool(&mut self);
    fn unwind(&mut self, directive: CfiDirective);
    /// Says where the instructions that follow came from.
    fn source_line(&mut self, line: SourceLine);
    /// Records an error, unless there is one already.
    fn fail(&mut self, error: Error);
    /// Tags the next branch, so that layout can report on it.
    fn tag_branch(&mut self, _tag: u32) {}
    /// Starts an entry of a listing.
    fn bookmark(&mut self);
    /// A line of comment, which `write` is only asked for if it is shown.
    fn comment(&mut self, _write: &dyn Fn(&mut String)) {}

    /// Names a tool that made the file. It may leave the current section.
    fn ident(&mut self, text: &[u8]) {
        self.section(Section::comment());
        self.bytes(&[text, b"\0"].concat());
    }

    /// Numbers of `width` bytes each, given in little-endian order.
    fn array(&mut self, data: &[u8], width: u8) {
        if width == 1 {
            return self.bytes(data);
        }
        for element in data.chunks(width.into()) {
            self.number(
                element.iter().rev().fold(0, |all, &byte| all << 8 | u64::from(byte)),
                width,
            );
        }
    }

    fn number(&mut self, number: u64, width: u8) {
        self.value(Value::number(number as i64), width);
    }

    /// A new label at the next byte.
    fn here(&mut self) -> SymbolId {
        let label = self.new_label();
        self.place(label);
        label
    }
}

/// A `.cfi_` directive. Registers have their DWARF numbers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[doc(alias = "MCCFIInstruction")]
pub(crate) enum CfiDirective {
    Start,
    End,
    Personality(Pointer),
    LanguageData(Pointer),
    Cfa {
        reg: u16,
        offset: i64,
    },
    CfaOffset(i64),
    CfaRegister(u16),
    Saved {
        reg: u16,
        offset: i64,
    },
    Restored(u16),
    /// The return address is signed from here on if it was not, and the other way round.
    NegateRaState,
    /// The return address is signed with the second key.
    BKeyFrame,
}

bitflags::bitflags! {
    /// The tables that `.cfi_` directives fill, as `.cfi_sections` chooses them.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub(crate) struct UnwindTables: u8 {
        /// `.eh_frame`, which is loaded with the program.
        const EH_FRAME = 1;
        /// `.debug_frame`, which only debuggers read.
        const DEBUG_FRAME = 1 << 1;
    }
}

/// An address in an unwind table, and its `DW_EH_PE` encoding.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Pointer {
    pub encoding: u8,
    pub symbol: SymbolId,
}

/// A place in the program's source.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct SourceLine {
    /// In a function, the file's metadata id; the module gives it its number.
    pub file: u32,
    pub line: u32,
    pub column: u32,
    /// A breakpoint on the function belongs here.
    pub ends_prologue: bool,
    /// In an object, the index of its line table.
    pub table: u32,
}

impl SourceLine {
    pub const fn new(file: u32, line: u32, column: u32) -> SourceLine {
        SourceLine { file, line, column, ends_prologue: false, table: 0 }
    }
}

/// An instruction or a label, in what a pseudo-instruction or a target's hook expands to.
pub(crate) enum ExpansionItem {
    Inst(McInst),
    Label(SymbolId),
}

pub(crate) type Expansion = SmallVec<[ExpansionItem; 3]>;

struct Collector<'a> {
    streamer: &'a mut dyn Streamer,
    items: &'a mut Expansion,
    scratch: Option<Reg>,
}

impl Sink for Collector<'_> {
    fn emit(&mut self, inst: &'static Inst, operands: &[Operand]) {
        self.items
            .push(ExpansionItem::Inst(McInst { inst, operands: SmallVec::from_slice(operands) }));
    }

    fn new_label(&mut self) -> SymbolId {
        self.streamer.new_label()
    }

    fn external(&mut self, name: &'static str) -> SymbolId {
        self.streamer.symbol(Name::text(name))
    }

    fn literal(&mut self, ty: Ty, value: Operand) -> SymbolId {
        crate::literal::request(self.streamer, ty, value)
    }

    fn place(&mut self, label: SymbolId) {
        self.items.push(ExpansionItem::Label(label));
    }

    fn scratch(&mut self) -> Reg {
        self.scratch.unwrap_or_else(|| {
            self.streamer.fail(Error::new(
                "a jump is out of reach, and no register is free for a longer one",
            ));
            Reg(0)
        })
    }
}

/// Writes any instruction, with the nops that it needs; a pseudo-instruction is expanded.
#[inline]
pub(crate) fn instruction(
    out: &mut impl Streamer,
    machine: &Machine,
    inst: &'static Inst,
    operands: &[Operand],
) {
    if machine.pipeline().is_none() || inst.expand.is_some() {
        return interlocked_instruction(out, machine, inst, operands);
    }
    padding::padded(out, machine, [(inst, operands)], |out| {
        out.real_instruction(machine, inst, operands)
    });
}

/// [`instruction`] for a machine whose pipeline is known not to show.
#[inline]
pub(crate) fn interlocked_instruction(
    out: &mut impl Streamer,
    machine: &Machine,
    inst: &'static Inst,
    operands: &[Operand],
) {
    match inst.expand {
        None => out.real_instruction(machine, inst, operands),
        Some(expand) => pseudo(out, machine, inst, operands, expand),
    }
}

fn pseudo(
    out: &mut impl Streamer,
    machine: &Machine,
    inst: &'static Inst,
    operands: &[Operand],
    expand: fn(&mut Code, &[Operand]),
) {
    let mut items = Expansion::new();
    expand(
        &mut Code::new(machine, &mut Collector { streamer: out, items: &mut items, scratch: None }),
        operands,
    );
    let format = machine.target().object;
    let unspelled = |operand: &Operand| matches!(operand, Operand::Symbol(symbol) if format.modifier(symbol.modifier).spelling.is_none());
    if items.iter().any(
        |item| matches!(item, ExpansionItem::Inst(part) if part.operands.iter().any(unspelled)),
    ) {
        let parts = items.iter().filter_map(|item| match item {
            ExpansionItem::Inst(part) => Some((part.inst, &part.operands[..])),
            ExpansionItem::Label(_) => None,
        });
        match machine.pipeline() {
            Some(_) => padding::padded(out, machine, parts, |out| {
                out.bundle(machine, inst, operands, &items)
            }),
            None => out.bundle(machine, inst, operands, &items),
        }
    } else {
        replay(out, machine, &items);
    }
}

/// The instructions that have an encoding, and the labels, that `inst` comes to.
pub(crate) fn expand_fully(
    out: &mut dyn Streamer,
    machine: &Machine,
    inst: McInst,
    all: &mut Expansion,
) {
    let Some(expand) = inst.inst.expand else { return all.push(ExpansionItem::Inst(inst)) };
    let mut items = Expansion::new();
    let mut collector = Collector { streamer: out, items: &mut items, scratch: None };
    expand(&mut Code::new(machine, &mut collector), &inst.operands);
    for item in items {
        match item {
            ExpansionItem::Inst(part) => expand_fully(out, machine, part, all),
            label => all.push(label),
        }
    }
}

/// Writes what a hook of the target writes.
pub(crate) fn hook(
    out: &mut impl Streamer,
    machine: &Machine,
    scratch: Option<Reg>,
    write: impl FnOnce(&mut Code),
) {
    let mut items = Expansion::new();
    write(&mut Code::new(machine, &mut Collector { streamer: out, items: &mut items, scratch }));
    replay(out, machine, &items);
}

pub(crate) fn replay(out: &mut impl Streamer, machine: &Machine, items: &[ExpansionItem]) {
    for item in items {
        match item {
            ExpansionItem::Inst(part) => instruction(out, machine, part.inst, &part.operands),
            &ExpansionItem::Label(label) => out.place(label),
        }
    }
}

/// Appends `number` as unsigned LEB128.
pub(crate) fn push_uleb(out: &mut Vec<u8>, number: u64) {
    gimli::leb128::write::unsigned(out, number).expect("a vector takes every write");
}

/// Appends `number` as signed LEB128.
pub(crate) fn push_sleb(out: &mut Vec<u8>, number: i64) {
    gimli::leb128::write::signed(out, number).expect("a vector takes every write");
}

/// Makes the LEB128 number that is all of `bytes` at least `len` bytes long, with the same value.
pub(crate) fn pad_leb(bytes: &mut Vec<u8>, len: usize, negative: bool) {
    while let (true, Some(last)) = (bytes.len() < len, bytes.last_mut()) {
        *last |= 0x80;
        bytes.push(if negative { 0x7f } else { 0 });
    }
}
