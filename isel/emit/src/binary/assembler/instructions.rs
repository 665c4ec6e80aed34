//! Encodes instructions, and records a fixup for each operand that names a symbol.

use dagsmith_desc::assembly::{Encoded, Reference};
use dagsmith_desc::codec::Site;
use dagsmith_desc::{Inst, Machine, Modifier, Operand, SymbolOperand};
use dagsmith_ir::Error;
use object::elf;

use super::Assembler;
use super::cache::{Bytes, InstCache, Key};
use crate::binary::{Fixup, FixupKind, Position};
use crate::streamer::Streamer;
use crate::symbol::{SymbolAttribute, Value};

impl Assembler {
    /// An instruction in exactly this form.
    pub fn exact(&mut self, machine: &Machine, inst: &'static Inst, operands: &[Operand]) {
        if inst.codec().is_some() {
            return self.coded(machine, inst, operands);
        }
        for (index, operand) in operands.iter().take(inst.form.operands.len()).enumerate() {
            if let &Operand::Symbol(symbol) = operand {
                self.operand_fixup(machine, inst, index, symbol);
            }
        }
        let key = Key::new(inst, operands);
        self.cached(
            |assembler| &mut assembler.exact_encodings,
            key,
            |assembler| assembler.encode(machine, inst, operands),
        );
    }

    #[inline]
    fn encode(&mut self, machine: &Machine, inst: &'static Inst, operands: &[Operand]) {
        if let Err(error) = machine.write(inst, operands, &mut self.buffer().bytes) {
            self.fail(Error::new(error.to_string()));
        }
    }

    /// The shortest form of an instruction that names no symbol.
    #[inline]
    pub(super) fn shortest(
        &mut self,
        machine: &Machine,
        inst: &'static Inst,
        operands: &[Operand],
        key: Option<Key>,
    ) {
        let encode = |assembler: &mut Assembler| match machine.shorten(inst, operands) {
            Some(short) => assembler.encode(machine, short.inst, &short.operands),
            None => assembler.encode(machine, inst, operands),
        };
        self.cached(|assembler| &mut assembler.encodings, key, encode);
    }

    /// Writes what `encode` wrote for `key` before, or has it write now.
    #[inline(always)]
    fn cached<const BITS: u32>(
        &mut self,
        cache: impl Fn(&mut Assembler) -> &mut InstCache<Bytes, BITS>,
        key: Option<Key>,
        encode: impl FnOnce(&mut Assembler),
    ) {
        if let Some(&known) = key.as_ref().and_then(|key| cache(self).get(key)) {
            return known.write(&mut self.buffer().bytes);
        }
        let start = self.buffer().bytes.len();
        encode(self);
        if let (Some(key), None) = (key, &self.error)
            && let Some(bytes) = Bytes::new(&self.buffer().bytes[start..])
        {
            cache(self).insert(key, bytes);
        }
    }

    /// An instruction whose codec says where its symbols go.
    fn coded(&mut self, machine: &Machine, inst: &'static Inst, operands: &[Operand]) {
        let format = machine.target().object;
        let start = self.position();
        let sites = match machine.write(inst, operands, &mut self.buffer().bytes) {
            Ok(sites) => sites,
            Err(error) => return self.fail(Error::new(error.to_string())),
        };
        let mut sites = sites.into_iter();
        for (declared, operand) in inst.form.operands.iter().zip(operands) {
            let site = declared.is_kept_apart().then(|| sites.next()).flatten();
            let &Operand::Symbol(symbol) = operand else { continue };
            let number = site
                .zip(format.site_relocation)
                .and_then(|(site, find)| find(inst, symbol.modifier, site));
            let Some((site, relocation)) = site.zip(number) else {
                return self.fail(Error::new(format!(
                    "`{}` has no relocation for a symbol as its `{}`",
                    inst.mnemonic, declared.name
                )));
            };
            let Site { offset, len, relative, .. } = site;
            let reference = Reference { offset, len, relative, symbol, relocation };
            self.reference(machine, start, reference);
        }
    }

    /// An instruction that the target has encoded from its text.
    pub fn undeclared(&mut self, machine: &Machine, encoded: &Encoded) {
        let start = self.position();
        self.encoded(machine, &encoded.bytes);
        for &reference in &encoded.references {
            self.reference(machine, start, reference);
        }
    }

    /// Records a fixup in the instruction that has just been written, from `start` on.
    #[inline]
    fn reference(&mut self, machine: &Machine, start: Position, reference: Reference) {
        let SymbolOperand { symbol, modifier, offset } = reference.symbol;
        if machine.target().object.modifier(modifier).base.is_thread_local() {
            self.symbol_attribute(symbol, SymbolAttribute::Kind(elf::STT_TLS));
        }
        let at = Position { bytes: start.bytes + usize::from(reference.offset), ..start };
        let to_end = if reference.relative { self.buffer().bytes.len() - at.bytes } else { 0 };
        let value = Value::offset(symbol, i64::from(offset) - to_end as i64);
        let line = self.line;
        let kind = FixupKind::Site {
            number: reference.relocation,
            bits: 8 * reference.len,
            relative: reference.relative,
            plain: modifier == Modifier::NONE,
        };
        self.buffer().fixups.push(Fixup { at, value, kind, line });
    }

    pub(super) fn operand_fixup(
        &mut self,
        machine: &Machine,
        inst: &'static Inst,
        index: usize,
        symbol: SymbolOperand,
    ) {
        let format = machine.target().object;
        let modifier = symbol.modifier;
        let at = self.position();
        let relaxable = self.facts.relaxes
            && format.relocation(inst, modifier).is_some_and(|row| row.relaxable);
        if format.modifier(modifier).base.is_thread_local() {
            self.symbol_attribute(symbol.symbol, SymbolAttribute::Kind(elf::STT_TLS));
        }
        let kind = FixupKind::Operand { inst, index: index as u8, modifier, relaxable };
        let value = Value::offset(symbol.symbol, symbol.offset.into());
        let line = self.line;
        let buffer = self.buffer();
        buffer.fixups.push(Fixup { at, value, kind, line });
        buffer.relaxable.extend(relaxable.then_some(at));
    }
}
