//! The assembler as a [`Streamer`]: each directive becomes bytes, a fragment, a fixup or a symbol.

use dagsmith_desc::{Encoding, Inst, Kind, Machine, Modifier, Operand, SymbolId};
use dagsmith_ir::Error;

use super::Assembler;
use super::cache::Key;
use super::fragment::{FragmentKind, Padding};
use crate::binary::{BinaryExpr, Definition, Fixup, FixupKind, Operator, SECTION_LIMIT, Symbol};
use crate::literal::Literals;
use crate::padding::Padder;
use crate::section::Section;
use crate::streamer::{CfiDirective, ExpansionItem, SourceLine, Streamer};
use crate::symbol::{Name, SymbolAttribute, Value};

/// A shorter run of zeros is not worth a fragment.
const MIN_ZERO_FRAGMENT: u64 = 256;

impl Streamer for Assembler {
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
            let mut buffer = self.spare.pop().unwrap_or_default();
            buffer.clear();
            let key = section.key.clone();
            buffer.header = Some(section);
            buffer.align = 1;
            self.sections.insert_full(key, buffer).0
        });
    }

    fn place(&mut self, symbol: SymbolId) {
        self.define(symbol, Definition::BeforeLayout(self.position()));
    }

    fn symbol_attribute(&mut self, symbol: SymbolId, attribute: SymbolAttribute) {
        self.symbols[symbol.index()].apply(attribute);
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
        self.pad(Padding { align, fill: None, max_bytes: u32::MAX });
    }

    fn bytes(&mut self, bytes: &[u8]) {
        let start = self.position();
        self.buffer().bytes.extend_from_slice(bytes);
        self.note_data(start);
    }

    fn zeros(&mut self, count: u64) {
        if count < MIN_ZERO_FRAGMENT {
            return self.bytes(&[0; MIN_ZERO_FRAGMENT as usize][..count as usize]);
        }
        let buffer = self.buffer();
        buffer.zeros = buffer.zeros.saturating_add(count);
        if buffer.zeros > SECTION_LIMIT {
            let message = format!("the section `{}` is too large", buffer.header().display_name());
            return self.fail(Error::new(message));
        }
        self.data_fragment(FragmentKind::Zeros, count);
    }

    fn value(&mut self, value: Value, width: u8) {
        let start = self.position();
        let bits = value.as_number().unwrap_or_else(|| {
            let fixup = Fixup {
                at: start,
                value,
                kind: FixupKind::Data { bits: width * 8 },
                line: self.line,
            };
            self.buffer().fixups.push(fixup);
            0
        });
        Encoding { bits: bits as u64, len: width }.write(self.order(), &mut self.buffer().bytes);
        self.note_data(start);
    }

    fn part(&mut self, _: &Machine, value: Value, modifier: Modifier, width: u8) {
        let kind = FixupKind::Part { bits: width * 8, modifier };
        let fixup = Fixup { at: self.position(), value, kind, line: self.line };
        self.buffer().fixups.push(fixup);
        self.number(0, width);
    }

    fn quotient(&mut self, value: Value, divisor: i64, width: u8) {
        let right = Value::number(divisor);
        match self.combine(BinaryExpr { operator: Operator::Divide, left: value, right }) {
            Ok(quotient) => self.value(quotient, width),
            Err(error) => self.fail(error),
        }
    }

    fn plt_distance(&mut self, target: Value, (_, number): (&str, u32)) {
        self.relocate(target, number);
        self.number(0, 4);
    }

    fn encoded(&mut self, _: &Machine, bytes: &[u8]) {
        self.buffer().bytes.extend_from_slice(bytes);
    }

    fn array(&mut self, data: &[u8], width: u8) {
        let start = self.buffer().bytes.len();
        self.bytes(data);
        if self.facts.big_endian {
            for element in self.buffer().bytes[start..].chunks_mut(width.into()) {
                element.reverse();
            }
        }
    }

    fn real_instruction(&mut self, machine: &Machine, inst: &'static Inst, operands: &[Operand]) {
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
            _ => {
                // Only the linker knows whether an absolute jump reaches.
                self.tag = None;
                self.exact(machine, inst, operands);
            }
        }
    }

    fn bundle(
        &mut self,
        machine: &Machine,
        _: &'static Inst,
        _: &[Operand],
        items: &[ExpansionItem],
    ) {
        for item in items {
            match item {
                ExpansionItem::Inst(part) => self.exact(machine, part.inst, &part.operands),
                &ExpansionItem::Label(label) => self.place(label),
            }
        }
    }

    fn padder(&mut self) -> &mut Option<Box<Padder>> {
        &mut self.padder
    }

    fn literals(&mut self) -> &mut Literals {
        &mut self.literals
    }

    fn literal_pool(&mut self) {
        self.write_pool();
    }

    fn unwind(&mut self, directive: CfiDirective) {
        if let Err(error) = self.try_unwind(directive) {
            self.fail(error);
        }
    }

    fn source_line(&mut self, line: SourceLine) {
        let at = self.position();
        self.buffer().rows.push((at, line));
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
