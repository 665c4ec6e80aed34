//! Puts operands into the template of inline assembly, and hands the text on.

use std::fmt::Write;

use dagsmith_desc::{Operand, Reg, SymbolId};
use dagsmith_ir::{Error, Result, bail};
use dagsmith_mir::{AsmOperand, InlineAsm, MachineInst};

use super::FunctionContext;
use super::printer::AsmPrinter;
use crate::binary::Assembler;
use crate::padding;
use crate::parser::{AsmParser, Definitions, Source};
use crate::section::Section;
use crate::streamer::Streamer;
use crate::symbol::{Name, PRIVATE};
use crate::text::{AsmStreamer, put, source_text, write_name};
use crate::{FileType, code_pointers};

/// What an instruction that is not checked is taken to need, in bytes.
const UNCHECKED_SIZE: u64 = 8;

/// Inline assembly with its operands in place.
pub(super) struct Expanded {
    text: String,
    /// The function's own labels that the text names.
    labels: Vec<(String, SymbolId)>,
    /// Its line in the IR.
    line: u32,
}

/// Writes inline assembly to a streamer of the type `S`.
pub(super) trait AsmWriter<S> {
    fn write(&mut self, context: FunctionContext, out: &mut S, asm: Expanded) -> Result<()>;
    /// Whether the piece of this number, which has just been written, has left literals without a pool.
    fn needs_pool(&mut self, out: &S, number: u32) -> bool;
}

/// Copies inline assembly into assembly text.
pub(super) struct Copying<'a> {
    /// The numbers of the pieces that need a pool, in order.
    pub with_literals: &'a [u32],
}

impl AsmWriter<AsmStreamer<'_>> for Copying<'_> {
    fn needs_pool(&mut self, _: &AsmStreamer, number: u32) -> bool {
        self.with_literals.binary_search(&number).is_ok()
    }

    fn write(
        &mut self,
        context: FunctionContext,
        out: &mut AsmStreamer,
        asm: Expanded,
    ) -> Result<()> {
        let comment = context.machine.target().object.comment;
        if !asm.text.trim().is_empty() {
            out.code_modes(false);
            out.verbatim(&format!(
                "\t{comment}APP\n\t{}\n\t{comment}NO_APP\n",
                asm.text.trim_end()
            ));
            out.code_modes(true);
        }
        Ok(())
    }
}

/// Assembles inline assembly. Each piece sees the macros and local labels of those before it in the function.
pub(super) struct Assembling<'a> {
    prelude: &'a mut Prelude,
    definitions: Option<Definitions>,
    /// Gets what [`Copying`] must know.
    with_literals: &'a mut Vec<u32>,
}

/// The macros and numbers that the module's own assembly defines.
#[derive(Default)]
pub(super) struct Prelude {
    source: Vec<u8>,
    definitions: Definitions,
}

impl Prelude {
    fn of(&mut self, context: FunctionContext) -> Definitions {
        let machine = context.machine;
        let source = &context.module.asm[..];
        if self.source != source {
            let mut assembler = Assembler::default();
            assembler.start(machine);
            assembler.section(Section::standard(".text"));
            let mut parser = AsmParser::new(
                machine,
                &context.options.includes,
                &mut assembler,
                Definitions::default(),
            );
            // The module reports the mistakes in its assembly.
            let _ = parser.read(&source_text(source), Source::Embedded { line: 0 });
            *self = Prelude { source: source.into(), definitions: parser.into_prelude() };
        }
        self.definitions.clone()
    }
}

impl<'a> Assembling<'a> {
    pub fn new(prelude: &'a mut Prelude, with_literals: &'a mut Vec<u32>) -> Self {
        with_literals.clear();
        Assembling { prelude, definitions: None, with_literals }
    }
}

impl AsmWriter<Assembler> for Assembling<'_> {
    fn needs_pool(&mut self, out: &Assembler, number: u32) -> bool {
        self.with_literals.extend(out.has_deferred_literals().then_some(number));
        out.has_deferred_literals()
    }

    fn write(
        &mut self,
        context: FunctionContext,
        out: &mut Assembler,
        asm: Expanded,
    ) -> Result<()> {
        let FunctionContext { options, machine, .. } = context;
        if options.file_type == FileType::Assembly && !options.check_inline_asm {
            out.zeros(UNCHECKED_SIZE * asm.text.split(['\n', ';']).count() as u64);
        } else if !asm.text.trim().is_empty() {
            for (name, label) in &asm.labels {
                out.bind(name, *label);
            }
            let section = out.current_section().clone();
            let definitions = self.definitions.take();
            let mut parser = AsmParser::new(
                machine,
                &options.includes,
                out,
                definitions.unwrap_or_else(|| self.prelude.of(context)),
            );
            parser.read(&asm.text, Source::Embedded { line: asm.line })?;
            parser.check_slots_are_filled()?;
            self.definitions = Some(parser.into_definitions());
            out.set_machine(machine);
            out.section(section);
            out.line = 0;
        }
        Ok(())
    }
}

impl<S: Streamer> AsmPrinter<'_, S> {
    pub fn inline_asm(&mut self, inst: &MachineInst, writer: &mut impl AsmWriter<S>) -> Result<()> {
        let context = self.context;
        let operands = &self.context.function.operands[inst];
        let entry = operands
            .first()
            .and_then(|index| context.function.inline_asms.get(index.imm()? as usize));
        let entry =
            entry.ok_or_else(|| Error::new("the inline assembly is missing from its function"))?;
        let expanded =
            Expanded { text: String::new(), labels: Vec::new(), line: self.line_of(inst) };
        let mut template = Template { context, entry, operands, number: self.asm_count, expanded };
        self.asm_count += 1;
        template.expand(&source_text(&entry.template))?;
        let number = template.number;
        // The text is not looked into, so the pipeline is empty on either side of it.
        let machine = context.machine;
        let is_blank = template.expanded.text.trim().is_empty();
        if !is_blank {
            padding::drain(self.out, machine);
        }
        writer.write(context, self.out, template.expanded)?;
        padding::write_nops(self.out, machine, if is_blank { 0 } else { machine.longest_delay() });
        if writer.needs_pool(self.out, number) {
            self.jump_round(|printer| printer.out.literal_pool());
        }
        Ok(())
    }
}

struct Template<'a> {
    context: FunctionContext<'a>,
    entry: &'a InlineAsm,
    operands: &'a [Operand],
    /// Its number in the function.
    number: u32,
    expanded: Expanded,
}

impl Template<'_> {
    fn expand(&mut self, mut rest: &str) -> Result<()> {
        // Of the dialects in `$(a$|b$)`, the first is kept: this is where the others began.
        // Outside of such a choice, `$|` and `$)` are how clang writes `|` and `}`.
        let mut in_choice = false;
        let mut other_dialects = None;
        while let Some((before, after)) = rest.split_once('$') {
            let text = &mut self.expanded.text;
            text.push_str(before);
            let mut len = 1;
            match after.bytes().next() {
                Some(b'$') => text.push('$'),
                Some(b'(') => in_choice = true,
                Some(b'|') if in_choice => _ = other_dialects.get_or_insert(text.len()),
                Some(b'|') => text.push('|'),
                Some(b')') if in_choice => {
                    text.truncate(other_dialects.take().unwrap_or(text.len()));
                    in_choice = false;
                }
                Some(b')') => text.push('}'),
                Some(b'{') => {
                    let Some((inside, _)) = after[1..].split_once('}') else {
                        bail!("a `${{` in inline assembly has no `}}`")
                    };
                    let (number, modifier) = inside.split_once(':').unwrap_or((inside, ""));
                    self.substitute(number, modifier)?;
                    len = inside.len() + 2;
                }
                _ => {
                    len = after.bytes().take_while(u8::is_ascii_digit).count();
                    self.substitute(&after[..len], "")?;
                }
            }
            rest = &after[len..];
        }
        self.expanded.text.push_str(rest);
        Ok(())
    }

    fn substitute(&mut self, number: &str, modifier: &str) -> Result<()> {
        let machine = self.context.machine;
        let text = &mut self.expanded.text;
        match (number, modifier) {
            ("", "uid") => {
                put!(text, "{}{:06}", self.context.body.function().index() + 1, self.number)
            }
            ("", "comment") => text.push_str(machine.target().object.comment),
            ("", "private") => text.push_str(PRIVATE),
            _ => {
                let place =
                    number.parse().ok().and_then(|index: usize| self.entry.operands.get(index));
                let found = place
                    .and_then(|place| Some((place, *self.operands.get(place.index as usize)?)));
                let Some((place, operand)) = found else {
                    bail!("the inline assembly has no operand `${number}`")
                };
                let Some(spelled) = self.spell(place, operand, modifier)? else {
                    bail!(
                        "operand {number} of the inline assembly cannot be written as `${{{number}:{modifier}}}`"
                    );
                };
                self.expanded.text.push_str(&spelled);
            }
        }
        Ok(())
    }

    /// The text of an operand, unless the modifier does not suit it.
    fn spell(
        &mut self,
        place: &AsmOperand,
        operand: Operand,
        modifier: &str,
    ) -> Result<Option<String>> {
        let machine = self.context.machine;
        let format = machine.target().object;
        if let Some(word) = format.word_letters.find(modifier).filter(|_| modifier.len() == 1)
            && operand.reg().is_some()
        {
            let name = self.word_of(place, word).map(|reg| machine.reg(reg).name);
            return Ok(name.map(|name| [format.register_prefix, name].concat()));
        }
        let stand_in = self.entry.stand_ins.iter().find(|it| operand.reg() == Some(it.reg.into()));
        let is_direct = place.memory
            && place.class.is_none()
            && machine.target().hooks.lowering.has_direct_memory_operands;
        let stand_in = stand_in.filter(|_| !is_direct);
        let operand = stand_in.map_or(operand, |stand_in| stand_in.named.into());
        let mut plain = match (operand, operand.reg().and_then(|reg| reg.physical())) {
            (_, Some(reg)) if let Some(cell) = machine.pair_address(reg) => cell.to_string(),
            (_, Some(reg)) => place
                .class
                .map_or(machine.reg(reg).name, |class| {
                    machine.reg_name(class, reg, self.context.options.style())
                })
                .into(),
            (Operand::Imm(value), _) => {
                if modifier == "n" { value.wrapping_neg() } else { value }.to_string()
            }
            (Operand::Block(block), _) => self.symbol(self.context.block_label(block), 0)?,
            // Under a letter, as in `call %x0`, a function is the target of a jump.
            (Operand::Symbol(symbol), _)
                if modifier.is_empty()
                    && self.context.is_code(symbol.symbol)
                    && let Some(pointer) = code_pointers::as_pointer(machine, symbol) =>
            {
                let spelling = format.modifier(pointer.modifier).spelling.unwrap_or_default();
                spelling.join(&self.symbol(pointer.symbol, pointer.offset)?)
            }
            (Operand::Symbol(symbol), _) => self.symbol(symbol.symbol, symbol.offset)?,
            _ => return Ok(None),
        };
        if operand.reg().is_some() {
            plain.insert_str(0, format.register_prefix);
        } else if modifier.is_empty() && operand.block().is_none() && !place.memory {
            plain.insert_str(0, format.immediate_prefix);
        }
        if place.memory || (modifier == "a" && operand.reg().is_some()) {
            let pointer = (format.operand_modifier)(machine, 'a', &operand, plain.clone());
            plain = pointer.unwrap_or_else(|| format.memory_operand.join(&plain));
        } else if modifier == "a" {
            plain =
                (format.operand_modifier)(machine, 'a', &operand, plain.clone()).unwrap_or(plain);
        }
        if is_direct
            && operand.reg().is_some()
            && let Some(Operand::Imm(offset)) = self.operands.get(place.index as usize + 1)
        {
            plain.insert_str(0, &offset.to_string());
        }
        Ok(match *modifier.as_bytes() {
            [] | [b'a'] => Some(plain),
            [b'c' | b'l'] if operand.reg().is_none() => Some(plain),
            [b'n'] if operand.imm().is_some() => Some(plain),
            [letter] => (format.operand_modifier)(machine, letter.into(), &operand, plain),
            _ => None,
        })
    }

    /// The register that holds the word number `word` of the operand at `place`.
    fn word_of(&self, place: &AsmOperand, word: usize) -> Option<Reg> {
        let machine = self.context.machine;
        let later = self.entry.operands.iter().map(|it| it.index).filter(|&it| it > place.index);
        let end = later.min().map_or(self.operands.len(), |end| end as usize);
        let own = self.operands[place.index as usize..end].iter();
        let own = own.map_while(|operand| operand.reg()?.physical());
        let own = own.take_while(|&reg| place.class.is_none_or(|it| it.members.contains(reg)));
        let words = |reg| match machine.reg(reg).parts {
            [] => vec![reg],
            parts => parts.to_vec(),
        };
        own.flat_map(words).nth(word)
    }

    fn symbol(&mut self, symbol: SymbolId, offset: i32) -> Result<String> {
        let name = self.context.name_of(symbol);
        let mut text = String::new();
        write_name(&mut text, self.context.module, Some(self.context.body.function()), &name)?;
        if matches!(name, Name::Label { .. }) {
            self.expanded.labels.push((text.clone(), symbol));
        }
        if offset != 0 {
            put!(text, "{offset:+}");
        }
        Ok(text)
    }
}
