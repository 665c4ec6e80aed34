//! Finds the reader of each directive, and reads those that are about symbols.

use dagsmith_ir::{Error, Result, bail};
use object::elf::STB_LOCAL;
use rustc_apfloat::ieee;

use super::cursor::is_name_char;
use super::{AsmParser, Cursor};
use crate::binary::{AliasKind, Definition};
use crate::section::Section;
use crate::streamer::Streamer;
use crate::symbol::{SymbolAttribute, Value};

impl AsmParser<'_> {
    pub(super) fn directive(&mut self, name: &str, cursor: &mut Cursor) -> Result<()> {
        if self.is_ignored(name, cursor.rest()) {
            cursor.take_rest();
            return Ok(());
        }
        match name {
            ".set" if self.set_reordering(cursor)? => Ok(()),
            ".byte" | ".dc.b" => self.integers(cursor, 1),
            ".short" | ".half" | ".hword" | ".2byte" | ".value" | ".dc.w" | ".dc" => {
                self.integers(cursor, 2)
            }
            ".long" | ".int" | ".4byte" | ".dc.l" => self.integers(cursor, 4),
            ".quad" | ".dword" | ".xword" | ".8byte" => self.integers(cursor, 8),
            ".octa" => self.wide_integers(cursor),
            ".dc.a" => self.integers(cursor, self.machines.current().pointer().bytes() as u8),
            ".word" => {
                self.integers(cursor, self.machines.current().target().object.word_directive)
            }
            ".float16" | ".hfloat" => self.floats::<ieee::Half>(cursor),
            ".float" | ".single" | ".dc.s" => self.floats::<ieee::Single>(cursor),
            ".double" | ".dc.d" => self.floats::<ieee::Double>(cursor),
            ".tfloat" => self.floats::<ieee::X87DoubleExtended>(cursor),
            ".uleb128" | ".sleb128" => self.lebs(cursor, name == ".sleb128"),
            ".ascii" => self.strings(cursor, b""),
            ".asciz" | ".asciiz" | ".string" | ".string8" => self.strings(cursor, b"\0"),
            ".string16" => self.wide_strings(cursor, 2),
            ".string32" => self.wide_strings(cursor, 4),
            ".string64" => self.wide_strings(cursor, 8),
            ".zero" | ".space" | ".skip" | ".ds.b" | ".dcb.b" => self.space(cursor, 1),
            ".ds" | ".ds.w" | ".dcb" | ".dcb.w" => self.space(cursor, 2),
            ".ds.l" | ".dcb.l" => self.space(cursor, 4),
            ".nops" => self.nops(cursor),
            ".fill" => self.fill(cursor),
            ".align" if self.machines.current().target().object.aligns_in_bytes => {
                self.align(cursor, false, 1)
            }
            ".p2align" | ".align" | ".balign" => self.align(cursor, name != ".balign", 1),
            ".p2alignw" | ".balignw" => self.align(cursor, name == ".p2alignw", 2),
            ".p2alignl" | ".balignl" => self.align(cursor, name == ".p2alignl", 4),
            ".org" => self.origin(cursor),
            ".ltorg" | ".pool" => {
                self.out.literal_pool();
                Ok(())
            }
            ".reloc" => self.relocation(cursor),
            ".incbin" => self.include_bytes(cursor),

            ".text" | ".data" | ".bss" | ".rodata" => {
                self.subsection(Section::named(name.as_bytes().to_vec()), cursor)
            }
            ".subsection" => self.subsection(self.out.current_section().clone(), cursor),
            ".section" => self.section(cursor).and_then(|section| self.switch_to(section)),
            ".pushsection" => self.section(cursor).and_then(|section| self.push_section(section)),
            ".popsection" => self.pop_section(),
            ".previous" => self.previous_section(),
            ".ident" => self.ident(cursor),

            ".set" | ".equ" | ".equiv" | ".eqv" => {
                let symbol = cursor.name()?;
                if name == ".set" && cursor.at_end() && self.machines.current().pipeline().is_some()
                {
                    bail!("`.set {symbol}` is not supported");
                }
                cursor.expect(",")?;
                self.assign(&symbol, cursor, matches!(name, ".set" | ".equ"))
            }
            ".type" => self.symbol_type(cursor),
            ".size" => self.size(cursor),
            ".comm" | ".lcomm" => self.common(cursor, name == ".lcomm"),
            ".symver" => self.version(cursor),
            ".weakref" => self.weak_reference(cursor),
            ".unreq" => self.forget_register_alias(cursor),

            ".macro" => self.define_macro(cursor),
            ".purgem" => self.purge_macro(cursor),
            ".exitm" => self.exit_macro(),
            ".altmacro" | ".noaltmacro" => {
                self.definitions.has_alternate_macros = name == ".altmacro";
                Ok(())
            }
            ".rept" | ".rep" => self.repeat(cursor),
            ".irp" | ".irpc" => self.iterate(cursor, name == ".irpc"),
            ".endm" | ".endmacro" | ".endr" => bail!("this `{name}` ends nothing"),
            ".include" => self.include(cursor),
            ".end" => {
                self.input.stop();
                Ok(())
            }
            ".err" => bail!("the source asks for an error here"),
            ".error" => Err(Error::new(String::from_utf8_lossy(&cursor.string()?))),

            ".option" => self.option(cursor),
            ".arch" | ".arch_extension" | ".cpu" => self.feature_directive(name, cursor),
            ".intel_syntax" | ".att_syntax" => self.syntax(name, cursor),
            ".attribute" => self.attribute(cursor),
            ".file" => self.file(cursor),
            ".loc" => self.source_line(cursor),
            // These only allow a linker to optimise, or are for people.
            ".addrsig" | ".addrsig_sym" | ".extern" | ".warning" | ".print" | ".list"
            | ".nolist" | ".title" | ".sbttl" | ".psize" | ".eject" | ".loc_mark_labels" => {
                Ok(_ = cursor.take_rest())
            }
            _ if name.starts_with(".cfi_") => self.unwind(name, cursor),
            _ if super::macros::is_conditional(name) => self.conditional(name, cursor),
            _ => self.symbol_attributes(name, cursor),
        }
    }

    /// Whether the target passes over the directive `name` with these operands.
    fn is_ignored(&self, name: &str, operands: &str) -> bool {
        let bare = |text: &str| text.replace(|c: char| c.is_ascii_whitespace(), "");
        self.machines.current().target().object.ignored_directives.iter().any(|row| {
            match row.split_once(' ') {
                Some((word, rest)) => word == name && bare(rest) == bare(operands),
                None => *row == name,
            }
        })
    }

    fn symbol_attributes(&mut self, directive: &str, cursor: &mut Cursor) -> Result<()> {
        let Some(&(_, attribute)) =
            SymbolAttribute::WORDS.iter().find(|(word, _)| *word == directive)
        else {
            bail!("the directive `{directive}` is not supported");
        };
        cursor.list(|cursor| {
            let symbol = self.out.named(&cursor.name()?);
            self.out.symbol_attribute(symbol, attribute);
            Ok(())
        })
    }

    /// Gives `name` the value of an expression. With `again`, it may have had another.
    pub(super) fn assign(&mut self, name: &str, cursor: &mut Cursor, again: bool) -> Result<()> {
        if name == "." {
            return self.origin(cursor);
        }
        // A prefix such as `$` may also start a symbol.
        let prefix = self.machines.current().target().object.register_prefix;
        if prefix.starts_with(|c| !is_name_char(c)) && cursor.rest().starts_with(prefix) {
            return self.define_register_alias(name, cursor);
        }
        let value = self.expression(cursor)?;
        let mut symbol = self.out.named(name);
        if again && matches!(self.out.symbol_info(symbol).definition, Definition::Equal(_)) {
            symbol = self.out.reassign(name, symbol);
        }
        self.out.equate(symbol, value);
        Ok(())
    }

    fn symbol_type(&mut self, cursor: &mut Cursor) -> Result<()> {
        let symbol = self.out.named(&cursor.name()?);
        cursor.eat(",");
        cursor.take_while(|c| matches!(c, '@' | '%' | '#'));
        let kind = cursor.name()?;
        let Some(&(_, attribute)) =
            SymbolAttribute::WORDS.iter().find(|(word, _)| *word == kind && !word.starts_with('.'))
        else {
            bail!("there is no type of symbol called `{kind}`");
        };
        if let SymbolAttribute::Binding(_) = attribute {
            self.out.symbol_attribute(symbol, SymbolAttribute::OBJECT);
        }
        self.out.symbol_attribute(symbol, attribute);
        Ok(())
    }

    fn size(&mut self, cursor: &mut Cursor) -> Result<()> {
        let symbol = self.out.named(&cursor.name()?);
        cursor.expect(",")?;
        let size = self.expression(cursor)?;
        self.out.size(symbol, size);
        Ok(())
    }

    fn common(&mut self, cursor: &mut Cursor, local: bool) -> Result<()> {
        /// Without an alignment, a common symbol is aligned to its size, up to this.
        const NATURAL_ALIGN: u64 = 16;
        let symbol = self.out.named(&cursor.name()?);
        cursor.expect(",")?;
        let size: u64 = self.bounded(cursor)?;
        let align = if cursor.eat(",") {
            self.byte_alignment(cursor)?
        } else {
            size.min(NATURAL_ALIGN).next_power_of_two()
        };
        if !local && self.out.symbol_info(symbol).binding != Some(STB_LOCAL) {
            self.out.common(symbol, size, align);
            return Ok(());
        }
        self.aside(Section::standard(".bss"), |out| {
            out.align(align);
            out.place(symbol);
            out.zeros(size);
            out.symbol_attribute(symbol, SymbolAttribute::OBJECT);
            out.size(symbol, Value::number(size as i64));
        });
        Ok(())
    }

    /// The name with its version stands for the plain one. The object's writer knows it by its `@`.
    fn version(&mut self, cursor: &mut Cursor) -> Result<()> {
        let plain = self.out.named(&cursor.name()?);
        cursor.expect(",")?;
        let name = cursor.take_while(|c| c == '@' || is_name_char(c));
        let marks = name.matches('@').count();
        if !matches!(marks, 1..=3) {
            bail!("expected a name such as `symbol@VERSION` or `symbol@@VERSION`");
        }
        let versioned = self.out.named(name);
        let is_removed = cursor.eat(",") && cursor.expect("remove").map(|()| true)?;
        let kind = (is_removed || marks == 3).then_some(AliasKind::Replacement);
        self.out.alias(versioned, plain, kind);
        Ok(())
    }

    fn weak_reference(&mut self, cursor: &mut Cursor) -> Result<()> {
        let alias = self.out.named(&cursor.name()?);
        cursor.expect(",")?;
        let target = self.out.named(&cursor.name()?);
        self.out.alias(alias, target, Some(AliasKind::WeakReference));
        Ok(())
    }
}
