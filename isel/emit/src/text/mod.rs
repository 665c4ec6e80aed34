//! The streamer that writes assembly text, in the part of the syntax that GNU as and llvm-mc share.

mod debug_sections;
mod spelling;

use std::fmt::Write;

use dagsmith_desc::{Inst, Machine, Modifier, Operand, Style, SymbolId};
use dagsmith_ir::{Error, GlobalId, Module, Result};
use object::elf;
use spelling::write_word;
pub(crate) use spelling::{push_number, push_string, source_text, write_name};

use crate::Options;
use crate::literal::Literals;
use crate::padding::Padder;
use crate::section::{FLAG_LETTERS, KIND_WORDS, Section};
use crate::streamer::{CfiDirective, ExpansionItem, Pointer, SourceLine, Streamer};
use crate::symbol::{Name, SymbolAttribute, Value};

/// `write!` to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{ let _ = write!($out, $($format)*); }};
}
pub(crate) use put;

/// How many bytes of a string go on one line.
const STRING_LINE: usize = 64;

/// Writes a function, or what the module has besides.
#[doc(alias = "MCAsmStreamer")]
pub(crate) struct AsmStreamer<'a> {
    pub out: String,
    pub names: Names<'a>,
    /// Where each entry of a listing starts.
    pub bookmarks: Vec<usize>,
    options: &'a Options,
    machine: &'a Machine,
    labels: u32,
    padder: Option<Box<Padder>>,
    literals: Literals,
    current: Option<Section>,
    file_gaps: Vec<FileGap>,
    /// The last number that the assembler has been given a file for.
    last_file: Option<usize>,
}

/// The names of a streamer's symbols.
pub(crate) struct Names<'a> {
    module: &'a Module,
    /// The function whose labels these are.
    owner: Option<GlobalId>,
    all: Vec<Name>,
    error: Option<Error>,
}

/// Finished text, but for the numbers of source files, which only the module knows.
pub(crate) struct FunctionText {
    pub text: String,
    pub file_gaps: Vec<FileGap>,
}

/// Where the number of a source file belongs.
pub(crate) struct FileGap {
    pub at: usize,
    pub file: u32,
}

impl<'a> Names<'a> {
    pub fn new(module: &'a Module, owner: Option<GlobalId>) -> Self {
        Names { module, owner, all: Vec::new(), error: None }
    }

    fn write(&mut self, out: &mut String, symbol: SymbolId) {
        if let Err(error) = write_name(out, self.module, self.owner, &self.all[symbol.index()]) {
            self.error.get_or_insert(error);
        }
    }

    fn value(&mut self, out: &mut String, value: Value) {
        match value.plus {
            Some(plus) => self.write(out, plus),
            None => push_number(out, value.addend),
        }
        if let Some(minus) = value.minus {
            out.push('-');
            self.write(out, minus);
        }
        if value.plus.is_some() && value.addend != 0 {
            put!(out, "{:+}", value.addend);
        }
    }
}

impl Options {
    pub(crate) fn style(&self) -> Style {
        Style { aliases: !self.no_aliases, numeric: self.numeric_registers, ..Style::default() }
    }
}

impl<'a> AsmStreamer<'a> {
    pub fn new(options: &'a Options, machine: &'a Machine, names: Names<'a>) -> Self {
        AsmStreamer {
            out: String::new(),
            names,
            bookmarks: Vec::new(),
            options,
            machine,
            labels: 0,
            padder: Padder::new(machine),
            literals: Literals::default(),
            current: None,
            file_gaps: Vec::new(),
            last_file: None,
        }
    }

    pub fn finish(self) -> Result<FunctionText> {
        self.names.error.map_or(Ok(FunctionText { text: self.out, file_gaps: self.file_gaps }), Err)
    }

    /// Copies lines that may switch sections.
    pub fn verbatim(&mut self, lines: &str) {
        self.out.push_str(lines);
        if !lines.ends_with('\n') {
            self.out.push('\n');
        }
        self.current = None;
    }

    /// Sets the assembler's modes for compiled code, or else for the program's own assembly.
    pub fn code_modes(&mut self, is_compiled: bool) {
        let pads = self.machine.pipeline().is_some_and(|pipeline| pipeline.assembler_pads);
        let reorder = pads.then_some([".set\tnoreorder", ".set\treorder"]);
        for pair in reorder.iter().chain(self.machine.target().object.code_modes) {
            self.out.extend(["\t", pair[usize::from(!is_compiled)], "\n"]);
        }
    }

    /// Starts a line with `directive` and `symbol`.
    fn about(&mut self, directive: &str, symbol: SymbolId) {
        self.out.extend(["\t", directive, "\t"]);
        self.names.write(&mut self.out, symbol);
    }

    fn about_with(&mut self, directive: &str, symbol: SymbolId, value: Value) {
        self.about(directive, symbol);
        self.out.push_str(", ");
        self.names.value(&mut self.out, value);
        self.out.push('\n');
    }

    #[inline]
    fn datum(&mut self, value: Value, [before, after]: [&str; 2], width: u8) {
        let directives = &self.machine.target().object.data_directives;
        self.out.extend(["\t", directives[width.ilog2() as usize], "\t", before]);
        self.names.value(&mut self.out, value);
        self.out.extend([after, "\n"]);
    }

    fn pointer(&mut self, directive: &str, pointer: Pointer) {
        put!(self.out, "{directive} {}, ", pointer.encoding);
        self.names.write(&mut self.out, pointer.symbol);
    }

    fn print(&mut self, machine: &Machine, inst: &'static Inst, operands: &[Operand]) {
        let names = &mut self.names;
        let format = machine.target().object;
        self.out.push('\t');
        machine.print(&mut self.out, inst, operands, self.options.style(), &mut |out, operand| {
            match *operand {
                Operand::Symbol(symbol) => {
                    let [before, after] =
                        format.modifier(symbol.modifier).spelling.unwrap_or_default();
                    out.push_str(before);
                    names.value(out, Value::offset(symbol.symbol, symbol.offset.into()));
                    out.push_str(after);
                }
                // A bare number would be an address to one assembler and a distance to the other.
                _ => {
                    let bias = i64::from(format.location_bias);
                    put!(out, ".{:+}", operand.imm().unwrap_or(0) - bias)
                }
            }
        });
    }

    /// Ends an instruction's line. A field that waits for a symbol shows as zero.
    fn end_line<'i>(
        &mut self,
        machine: &Machine,
        parts: impl Iterator<Item = (&'static Inst, &'i [Operand])>,
    ) {
        if self.options.show_encoding {
            let mut bytes = Vec::new();
            for (inst, operands) in parts {
                _ = machine.write(inst, operands, &mut bytes);
            }
            let bytes: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
            put!(
                self.out,
                "\t\t{} encoding: [{}]",
                machine.target().object.comment,
                bytes.join(",")
            );
        }
        self.out.push('\n');
    }

    fn section_line(&mut self, section: &Section) -> Result<()> {
        let out = &mut self.out;
        let key = &section.key;
        out.push_str("\t.section\t");
        write_word(out, "", &key.name)?;
        out.push_str(",\"");
        out.extend(
            FLAG_LETTERS
                .iter()
                .filter(|(_, flag)| section.flags & flag != 0)
                .map(|(letter, _)| letter),
        );
        out.extend(key.linked_to.as_ref().map(|_| 'o'));
        out.extend(key.group.as_ref().map(|_| 'G'));
        match KIND_WORDS.iter().find(|&&(_, kind)| kind == section.kind) {
            Some((word, _)) => out.extend(["\",@", word]),
            None => put!(out, "\",@{:#x}", section.kind),
        }
        if section.flags & elf::SHF_MERGE != 0 {
            put!(out, ",{}", section.entry_size);
        }
        if let Some(symbol) = &key.linked_to {
            out.push(',');
            write_word(out, "", symbol)?;
        }
        if let Some(group) = &key.group {
            out.push(',');
            write_word(out, "", &group.signature)?;
            out.push_str(if group.comdat { ",comdat" } else { "" });
        }
        if let Some(number) = key.unique {
            put!(out, ",unique,{number}");
        }
        out.push('\n');
        Ok(())
    }
}

impl Streamer for AsmStreamer<'_> {
    fn is_text(&self) -> bool {
        true
    }

    fn symbol(&mut self, name: Name) -> SymbolId {
        self.names.all.push(name);
        SymbolId(self.names.all.len() as u32 - 1)
    }

    fn new_label(&mut self) -> SymbolId {
        self.labels += 1;
        self.symbol(Name::Label { kind: "tmp", number: self.labels - 1 })
    }

    fn section(&mut self, section: Section) {
        if self.current.as_ref() == Some(&section) {
            return;
        }
        let bss = self.machine.target().object.has_bss_directive.then_some(".bss");
        let mut short = [".text", ".data"].into_iter().chain(bss);
        if let Some(name) = short.find(|name| section == Section::standard(name)) {
            self.out.extend(["\t", name, "\n"]);
        } else if let Err(error) = self.section_line(&section) {
            self.fail(error);
        }
        self.current = Some(section);
    }

    fn place(&mut self, symbol: SymbolId) {
        self.names.write(&mut self.out, symbol);
        self.out.push_str(":\n");
    }

    fn symbol_attribute(&mut self, symbol: SymbolId, attribute: SymbolAttribute) {
        let (word, _) = SymbolAttribute::WORDS
            .iter()
            .find(|(_, own)| *own == attribute)
            .expect("every mark has a word");
        if word.starts_with('.') {
            self.about(word, symbol);
        } else {
            self.about(".type", symbol);
            self.out.extend([",@", word]);
        }
        self.out.push('\n');
    }

    fn size(&mut self, symbol: SymbolId, size: Value) {
        self.about_with(".size", symbol, size);
    }

    fn equate(&mut self, symbol: SymbolId, value: Value) {
        self.about_with(".set", symbol, value);
    }

    fn common(&mut self, symbol: SymbolId, size: u64, align: u64) {
        self.about(".comm", symbol);
        put!(self.out, ",{size},{align}\n");
    }

    fn align(&mut self, bytes: u64) {
        if bytes > 1 {
            put!(self.out, "\t.p2align\t{}\n", bytes.ilog2());
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        for line in bytes.chunks(STRING_LINE) {
            let terminated = line.strip_suffix(&[0]);
            self.out.push_str(if terminated.is_some() { "\t.asciz\t" } else { "\t.ascii\t" });
            push_string(&mut self.out, terminated.unwrap_or(line));
            self.out.push('\n');
        }
    }

    fn ident(&mut self, text: &[u8]) {
        self.out.push_str("\t.ident\t");
        push_string(&mut self.out, text);
        self.out.push('\n');
    }

    fn zeros(&mut self, count: u64) {
        if count != 0 {
            put!(self.out, "\t.zero\t{count}\n");
        }
    }

    fn value(&mut self, value: Value, width: u8) {
        self.datum(value, ["", ""], width);
    }

    fn part(&mut self, machine: &Machine, value: Value, modifier: Modifier, width: u8) {
        let spelling = machine.target().object.modifier(modifier).spelling;
        self.datum(value, spelling.unwrap_or_default(), width);
    }

    fn quotient(&mut self, value: Value, divisor: i64, width: u8) {
        self.datum(value, ["(", &format!(")/{divisor}")], width);
    }

    fn plt_distance(&mut self, target: Value, (name, _): (&str, u32)) {
        // Of the spellings for this, only `.reloc` is the same for all targets and assemblers.
        put!(self.out, "\t.reloc\t., {name}, ");
        self.names.value(&mut self.out, target);
        self.out.push('\n');
        self.number(0, 4);
    }

    fn encoded(&mut self, machine: &Machine, bytes: &[u8]) {
        match machine.decode(bytes) {
            Some((decoded, _)) => self.real_instruction(machine, decoded.inst, &decoded.operands),
            None => self.bytes(bytes),
        }
    }

    fn real_instruction(&mut self, machine: &Machine, inst: &'static Inst, operands: &[Operand]) {
        let shows_form = self.options.no_aliases || self.options.show_encoding;
        let short = if shows_form { machine.shorten(inst, operands) } else { None };
        let (inst, operands) =
            short.as_ref().map_or((inst, operands), |short| (short.inst, &short.operands));
        self.print(machine, inst, operands);
        self.end_line(machine, [(inst, operands)].into_iter());
    }

    fn bundle(
        &mut self,
        machine: &Machine,
        inst: &'static Inst,
        operands: &[Operand],
        items: &[ExpansionItem],
    ) {
        self.print(machine, inst, operands);
        let parts = items.iter().filter_map(|item| match item {
            ExpansionItem::Inst(part) => Some((part.inst, &part.operands[..])),
            ExpansionItem::Label(_) => None,
        });
        self.end_line(machine, parts);
    }

    fn padder(&mut self) -> &mut Option<Box<Padder>> {
        &mut self.padder
    }

    fn literals(&mut self) -> &mut Literals {
        &mut self.literals
    }

    fn literal_pool(&mut self) {
        self.out.push_str("\t.ltorg\n");
    }

    fn unwind(&mut self, directive: CfiDirective) {
        self.out.push_str("\t.cfi_");
        match directive {
            CfiDirective::Start => self.out.push_str("startproc"),
            CfiDirective::End => self.out.push_str("endproc"),
            CfiDirective::Personality(pointer) => self.pointer("personality", pointer),
            CfiDirective::LanguageData(pointer) => self.pointer("lsda", pointer),
            CfiDirective::Cfa { reg, offset } => put!(self.out, "def_cfa {reg}, {offset}"),
            CfiDirective::CfaOffset(offset) => put!(self.out, "def_cfa_offset {offset}"),
            CfiDirective::CfaRegister(reg) => put!(self.out, "def_cfa_register {reg}"),
            CfiDirective::Saved { reg, offset } => put!(self.out, "offset {reg}, {offset}"),
            CfiDirective::Restored(reg) => put!(self.out, "restore {reg}"),
            CfiDirective::NegateRaState => self.out.push_str("negate_ra_state"),
            CfiDirective::BKeyFrame => self.out.push_str("b_key_frame"),
        }
        self.out.push('\n');
    }

    fn source_line(&mut self, place: SourceLine) {
        self.out.push_str("\t.loc\t");
        self.file_gaps.push(FileGap { at: self.out.len(), file: place.file });
        let flag = if place.ends_prologue { " prologue_end" } else { "" };
        put!(self.out, " {} {}{flag}\n", place.line, place.column);
    }

    fn fail(&mut self, error: Error) {
        self.names.error.get_or_insert(error);
    }

    fn bookmark(&mut self) {
        self.bookmarks.push(self.out.len());
    }

    fn comment(&mut self, write: &dyn Fn(&mut String)) {
        if self.options.verbose {
            let mut text = String::new();
            write(&mut text);
            self.out.extend([self.machine.target().object.comment, " "]);
            self.out.extend(text.chars().map(|c| if c.is_control() { '?' } else { c }));
            self.out.push('\n');
        }
    }
}
