//! From a line of assembly to an instruction and its operands.
//!
//! A line is first laid against a template, which finds its registers and the extent of its
//! expressions. Only then are the expressions evaluated, so that a template which does not fit
//! makes the assembler see no symbol.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::syntax::{Hole, Piece, Spelling};
use super::variants::Operands;
use crate::assembly::Evaluate;
use crate::{Inst, Kind, Machine, McInst, Operand, Place, Reg, RegClass, RegSet};

/// Why a line is no instruction.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ParseError {
    /// The offset in the line of the byte that is at fault.
    pub at: usize,
    /// What is wrong.
    pub message: String,
}

impl std::fmt::Display for ParseError {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ParseError {}

pub(super) struct Table {
    /// The spellings that start with a word, each with the value that the word gives its suffix.
    words: FxHashMap<String, Vec<(Spelling, i64)>>,
    registers: FxHashMap<&'static str, Reg>,
    /// The registers that are made of others.
    pairs: RegSet,
}

/// How far a spelling got. The one that got furthest explains the failure.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
pub(super) enum Stage {
    Layout(usize),
    Values,
    Features,
}

impl Machine {
    /// Whether `word` starts an instruction.
    pub fn is_mnemonic(&self, word: &str) -> bool {
        self.isa.parse.get_or_init(|| Table::new(self)).words.contains_key(word)
    }

    /// Reads one instruction, with no label or comment. An alias gives what it stands for.
    ///
    /// `evaluate` turns an expression into a number or a symbol.
    pub fn parse(&self, line: &str, evaluate: &mut Evaluate) -> Result<McInst, ParseError> {
        let table = self.isa.parse.get_or_init(|| Table::new(self));
        let line = line.trim_end();
        let start = line.len() - line.trim_start().len();
        let word = line[start..].split(char::is_whitespace).next().unwrap_or_default();
        let reader =
            Reader { machine: self, table, line, at: start + word.len(), choices: u64::MAX };
        let spellings =
            table.words.get(word).or_else(|| table.words.get(&word.to_ascii_lowercase()));
        let spellings = spellings.map_or(&[][..], Vec::as_slice);
        self.parse_as(spellings, reader, word, evaluate).map_err(|failure| match failure {
            Some((_, error)) => error,
            None => {
                let message = format!("{} has no instruction `{word}`", self.target().name);
                ParseError { at: start, message }
            }
        })
    }

    /// Reads the operands after `word` by the first of `spellings` that fits.
    fn parse_as(
        &self,
        spellings: &[(Spelling, i64)],
        after_word: Reader,
        word: &str,
        evaluate: &mut Evaluate,
    ) -> Result<McInst, Option<Failure>> {
        let start = after_word.at - word.len();
        let mut best: Option<(Stage, ParseError)> = None;
        let mut in_page_zero = None;
        for (spelling, suffix) in spellings {
            let mut reader = after_word;
            match reader.instruction(spelling, *suffix, evaluate) {
                Ok(inst) if self.assembles(inst.inst) && self.puts_symbol_in_page_zero(&inst) => {
                    in_page_zero.get_or_insert(inst);
                }
                Ok(inst) if self.assembles(inst.inst) => return Ok(inst),
                Ok(inst) => {
                    let message = format!("`{word}` {}", self.why_absent(inst.inst));
                    best = Some((Stage::Features, ParseError { at: start, message }));
                }
                Err(failure) if best.as_ref().is_none_or(|(stage, _)| failure.0 > *stage) => {
                    best = Some(failure)
                }
                Err(_) => {}
            }
        }
        in_page_zero.ok_or(best)
    }

    /// Whether `inst` has a whole address in one byte. A form with room for any is the better choice.
    fn puts_symbol_in_page_zero(&self, McInst { inst, operands }: &McInst) -> bool {
        let is_narrow = |(declared, operand): (&crate::OperandDecl, &Operand)| {
            matches!(operand, Operand::Symbol(symbol) if symbol.modifier == crate::Modifier::NONE)
                && matches!(declared.kind, Kind::Imm(kind) if kind.bits <= 8 && !kind.pc_relative)
        };
        self.target().hooks.accumulator.is_some()
            && inst.form.operands.iter().zip(operands).any(is_narrow)
    }

    fn why_absent(&self, inst: &Inst) -> String {
        let missing = inst.requires.all - self.features();
        let features = self.target().features().filter(|feature| missing.intersects(feature.bit));
        let features: Vec<_> = features.map(|feature| format!("+{}", feature.name)).collect();
        if inst.requires.met_by(self.features()) {
            "is turned off by -disable-insts".into()
        } else if features.len() == missing.bits().count_ones() as usize && !features.is_empty() {
            format!("needs -mattr={}", features.join(","))
        } else {
            format!("does not exist on this {}", self.target().name)
        }
    }
}

impl Table {
    fn new(machine: &Machine) -> Table {
        let target = machine.target();
        let mut words: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let own = target
            .instructions()
            .chain(target.object.raw_instructions.iter().copied())
            .filter(|inst| !inst.mnemonic.is_empty())
            .flat_map(|inst| Spelling::all_of(machine, inst));
        let mut spellings: Vec<_> =
            own.chain(target.assembly_aliases().map(Spelling::of_alias)).collect();
        // Where an extension has one instruction for it, a pseudo-instruction is the second choice.
        // On an accumulator machine, `(5),y` is no expression in brackets and `a` no symbol, and a
        // small address means page zero.
        let starts_open = |spelling: &Spelling| {
            let is_text =
                |piece: &Piece| matches!(piece, Piece::Text(text) if !text.trim().is_empty());
            target.hooks.accumulator.is_some() && !spelling.pieces.first().is_some_and(is_text)
        };
        spellings.sort_by_key(|spelling| {
            let size = if starts_open(spelling) { spelling.inst.size() } else { 0 };
            (spelling.inst.expand.is_some(), size)
        });
        for spelling in spellings {
            let Some(Hole { kind: Kind::Imm(kind), .. }) = spelling.suffix else {
                words.entry(spelling.mnemonic.to_owned()).or_default().push((spelling, 0));
                continue;
            };
            for &(bits, name) in kind.names {
                let entry = words.entry(format!("{}{name}", spelling.mnemonic)).or_default();
                entry.extend(kind.decode(bits).map(|value| (spelling.clone(), value)));
            }
        }
        let mut registers = FxHashMap::default();
        for (info, index) in target.registers.iter().zip(0..) {
            registers
                .extend(info.aliases.iter().chain([&info.name]).map(|&name| (name, Reg(index))));
        }
        let pairs = registers.values().copied().filter(|&reg| !machine.reg(reg).parts.is_empty());
        Table { words, pairs: pairs.collect(), registers }
    }

    fn register(&self, class: &RegClass, name: &str) -> Option<Reg> {
        if class.names.is_empty() {
            let found = self.registers.get(name);
            let found = found.or_else(|| self.registers.get(&*name.to_ascii_lowercase()));
            return found.copied().filter(|&reg| class.members.contains(reg));
        }
        let named = class.names.iter().position(|own| own.eq_ignore_ascii_case(name));
        named.map(|index| class.order[index]).or_else(|| {
            // A pair may also go by its own name, which cannot stand for another width.
            let reg = *self.registers.get(&*name.to_ascii_lowercase())?;
            (class.members.contains(reg) && self.pairs.contains(reg)).then_some(reg)
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub machine: &'a Machine,
    table: &'a Table,
    line: &'a str,
    pub at: usize,
    /// A bit for each row of the instruction's arrangements that fits what has been read.
    pub choices: u64,
}

/// An immediate that has been found and not yet evaluated.
pub(super) struct Pending<'a> {
    hole: Hole,
    pub at: usize,
    pub text: &'a str,
}

pub(super) type Failure = (Stage, ParseError);

impl<'a> Reader<'a> {
    fn instruction(
        &mut self,
        spelling: &Spelling,
        suffix: i64,
        evaluate: &mut Evaluate,
    ) -> Result<McInst, Failure> {
        let mut operands: Operands = smallvec![Operand::Imm(suffix); spelling.count];
        for &(index, blank) in spelling.blanks.iter() {
            operands[index] = blank;
        }
        let mut pending = SmallVec::<[Pending; 2]>::new();
        for (index, piece) in spelling.pieces.iter().enumerate() {
            match *piece {
                Piece::Text(text) => self.literal(text)?,
                Piece::Operand(Hole { index, kind: Kind::Reg(class) }) => {
                    operands[index] = self.register(class)?.into()
                }
                Piece::Operand(hole) => {
                    pending.push(self.expression(hole, spelling.pieces.get(index + 1))?)
                }
                Piece::Arranged(arranged) => match arranged.subject.kind {
                    Kind::Reg(class) => self.arranged_registers(arranged, class, &mut operands)?,
                    Kind::Imm(_) => self.arranged_constant(arranged, &operands, evaluate)?,
                },
            }
        }
        if !self.rest().is_empty() {
            return Err(self.expected("the end of the line"));
        }
        for immediate in pending {
            operands[immediate.hole.index] = self
                .value(&immediate, evaluate)
                .map_err(|message| (Stage::Values, ParseError { at: immediate.at, message }))?;
        }
        match spelling.alias {
            Some(alias) => Ok(alias.means.apply(&operands)),
            None => self.completed(spelling.inst, operands),
        }
    }

    /// Fills in the operands that the syntax need not name.
    fn completed(&self, inst: &'static Inst, mut operands: Operands) -> Result<McInst, Failure> {
        for (index, declared) in inst.form.operands.iter().enumerate().rev() {
            let implied = match declared.place {
                Place::Fixed(reg) => reg.into(),
                Place::Tied(input) => operands[usize::from(input)],
                _ => continue,
            };
            if operands[index].reg().is_some_and(|written| Some(written) != implied.reg()) {
                let message =
                    format!("`{}` of `{}` cannot be this register", declared.name, inst.mnemonic);
                return Err((Stage::Values, ParseError { at: 0, message }));
            }
            operands[index] = implied;
        }
        Ok(McInst { inst, operands })
    }

    /// Skips blanks, and gives what is left.
    pub fn rest(&mut self) -> &'a str {
        let rest = self.line[self.at..].trim_start();
        self.at = self.line.len() - rest.len();
        rest
    }

    pub fn expected(&self, what: impl std::fmt::Display) -> Failure {
        (Stage::Layout(self.at), ParseError { at: self.at, message: format!("expected {what}") })
    }

    pub fn literal(&mut self, text: &str) -> Result<(), Failure> {
        for wanted in text.chars().filter(|wanted| !wanted.is_whitespace()) {
            // The mark before a number may be left out, unless a number without it is an address.
            let is_optional = wanted == '#' && self.machine.target().hooks.accumulator.is_none();
            if is_optional && !self.rest().starts_with('#') {
                continue;
            }
            // An address that can have no offset may still be written with a zero one.
            if wanted == '(' && self.rest().starts_with("0(") {
                self.at += 1;
            }
            if !self.rest().starts_with(|found: char| found.eq_ignore_ascii_case(&wanted)) {
                return Err(self.expected(format_args!("`{}`", text.trim())));
            }
            self.at += wanted.len_utf8();
        }
        Ok(())
    }

    fn register(&mut self, class: &'static RegClass) -> Result<Reg, Failure> {
        let ends = |c: char| !c.is_alphanumeric() && !matches!(c, '_' | '%' | '$');
        let name = self.rest().split(ends).next().unwrap_or_default();
        let reg =
            self.table.register(class, name).ok_or_else(|| self.expected(Kind::Reg(class)))?;
        if !self.machine.has_register(reg) {
            let message = self.machine.why_no_register(reg);
            return Err((Stage::Values, ParseError { at: self.at, message }));
        }
        self.at += name.len();
        Ok(reg)
    }

    pub fn expression(&mut self, hole: Hole, next: Option<&Piece>) -> Result<Pending<'a>, Failure> {
        let closer = if let Some(Piece::Text(text)) = next {
            text.trim_start().bytes().next()
        } else {
            None
        };
        let rest = self.rest();
        let text = rest[..extent(rest, closer)].trim_end();
        if (text.is_empty() && closer != Some(b'(')) || self.is_other_operand(text, hole.kind) {
            return Err(self.expected(hole.kind));
        }
        let at = self.at;
        self.at += text.len();
        Ok(Pending { hole, at, text })
    }

    /// Whether `text`, in the place of an immediate, is a register or has another operand's prefix.
    fn is_other_operand(&self, text: &str, kind: Kind) -> bool {
        let format = self.machine.target().object;
        if !format.register_prefix.is_empty() {
            let mut unquoted = text
                .split('"')
                .step_by(2)
                .flat_map(|part| part.split(format.register_prefix).skip(1));
            return unquoted.any(|after| after.starts_with(char::is_alphabetic))
                || !format.immediate_prefix.is_empty()
                    && text.starts_with(format.immediate_prefix);
        }
        // Where a symbol is expected, it may be called like a register.
        let is_address = |kind: &crate::ImmKind| {
            let pointer = self.machine.pointer().bits();
            let is_narrow = self.machine.word().bits() < pointer
                || self.machine.target().hooks.accumulator.is_some();
            kind.depends_on_place() || is_narrow && u32::from(kind.bits) >= pointer
        };
        !matches!(kind, Kind::Imm(kind) if is_address(kind))
            && (self.table.registers.contains_key(text)
                || self.machine.target().classes.iter().any(|class| class.names.contains(&text)))
    }

    fn value(&self, immediate: &Pending, evaluate: &mut Evaluate) -> Result<Operand, String> {
        let kind = immediate.hole.kind;
        let text = immediate.text;
        let Kind::Imm(imm) = kind else { unreachable!("registers are read at once") };
        let operand = match imm.value_named(text, self.machine.features()) {
            Some(value) => Operand::Imm(value),
            None if let Some(notation) = imm.notation => {
                (notation.read)(text).ok_or_else(|| format!("`{text}` must be {kind}"))?.into()
            }
            None if text.is_empty() => Operand::Imm(0),
            None => evaluate(text)?,
        };
        // As in C, a word's bits may be written with either sign.
        let word = self.machine.word();
        let resigned = operand
            .imm()
            .filter(|&value| value & word.mask() as i64 == value || word.wrap(value) == value);
        let resigned =
            resigned.map(|value| [word.wrap(value), value & word.mask() as i64].map(Operand::Imm));
        let mut choices = std::iter::once(operand).chain(resigned.into_iter().flatten());
        let symbol = |operand: &Operand| operand.imm().is_none() && !imm.has_names();
        let fitting = choices.find(|operand| symbol(operand) || self.machine.admits(kind, operand));
        fitting.ok_or_else(|| format!("`{text}` must be {kind}"))
    }
}

/// The length of the expression that starts `text`. It ends at a comma or at `closer`, outside
/// brackets and quotes; when `closer` opens a bracket, at the last such one.
fn extent(text: &str, closer: Option<u8>) -> usize {
    let mut depth = 0usize;
    let mut quoted = false;
    let mut last_open = None;
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        let closes = depth == 0 && Some(byte) == closer;
        match byte {
            b'\\' if quoted => _ = bytes.next(),
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'(' | b'[' => {
                last_open = if closes { Some(at) } else { last_open };
                depth += 1;
            }
            _ if closes || (depth == 0 && byte == b',') => return last_open.unwrap_or(at),
            b')' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    last_open.unwrap_or(text.len())
}
