//! The bytes and fixups of the instructions in a draft.

use dagsmith_desc::object::Base;
use dagsmith_desc::{Inst, Machine, Modifier, Operand, SymbolOperand};
use dagsmith_ir::Error;
use object::elf;

use super::Draft;
use crate::binary::memo::{Bytes, Key, Memo};
use crate::binary::{Fixup, FixupKind, Position};
use crate::stream::Stream;
use crate::symbol::{Mark, Value};

impl Draft {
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
        self.recall(
            |draft| &mut draft.exact_encodings,
            key,
            |draft| draft.encode(machine, inst, operands),
        );
    }

    #[inline]
    fn encode(&mut self, machine: &Machine, inst: &'static Inst, operands: &[Operand]) {
        if let Err(error) = machine.write(inst, operands, &mut self.sheet().bytes) {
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
        let encode = |draft: &mut Draft| match machine.shorten(inst, operands) {
            Some(short) => draft.encode(machine, short.inst, &short.operands),
            None => draft.encode(machine, inst, operands),
        };
        self.recall(|draft| &mut draft.encodings, key, encode);
    }

    /// Writes what `encode` wrote for `key` before, or has it write now.
    #[inline(always)]
    fn recall<const BITS: u32>(
        &mut self,
        memo: impl Fn(&mut Draft) -> &mut Memo<Bytes, BITS>,
        key: Option<Key>,
        encode: impl FnOnce(&mut Draft),
    ) {
        if let Some(&known) = key.as_ref().and_then(|key| memo(self).get(key)) {
            return known.write(&mut self.sheet().bytes);
        }
        let start = self.sheet().bytes.len();
        encode(self);
        if let (Some(key), None) = (key, &self.error)
            && let Some(bytes) = Bytes::new(&self.sheet().bytes[start..])
        {
            memo(self).insert(key, bytes);
        }
    }

    /// An instruction whose codec says where its symbols go.
    fn coded(&mut self, machine: &Machine, inst: &'static Inst, operands: &[Operand]) {
        let (format, start) = (machine.target().object, self.position());
        let sites = match machine.write(inst, operands, &mut self.sheet().bytes) {
            Ok(sites) => sites,
            Err(error) => return self.fail(Error::new(error.to_string())),
        };
        let mut sites = sites.into_iter();
        for (declared, operand) in inst.form.operands.iter().zip(operands) {
            let site = declared.is_kept_apart().then(|| sites.next()).flatten();
            let &Operand::Symbol(SymbolOperand { symbol, modifier, offset }) = operand else {
                continue;
            };
            let number = site
                .zip(format.site_relocation)
                .and_then(|(site, find)| find(inst, modifier, site));
            let Some((site, number)) = site.zip(number) else {
                return self.fail(Error::new(format!(
                    "`{}` has no relocation for a symbol as its `{}`",
                    inst.mnemonic, declared.name
                )));
            };
            if format.modifier(modifier).base == Base::ThreadLocal {
                self.mark(symbol, Mark::Kind(elf::STT_TLS));
            }
            let at = Position { bytes: start.bytes + usize::from(site.offset), ..start };
            let to_end = if site.relative { self.sheet().bytes.len() - at.bytes } else { 0 };
            let (value, line) =
                (Value::offset(symbol, i64::from(offset) - to_end as i64), self.line);
            let kind = FixupKind::Site {
                number,
                bits: 8 * site.len,
                relative: site.relative,
                plain: modifier == Modifier::NONE,
            };
            self.sheet().fixups.push(Fixup { at, value, kind, line });
        }
    }

    pub(super) fn operand_fixup(
        &mut self,
        machine: &Machine,
        inst: &'static Inst,
        index: usize,
        symbol: SymbolOperand,
    ) {
        let (format, modifier, at) = (machine.target().object, symbol.modifier, self.position());
        let relaxable = self.traits.relaxes
            && format.relocation(inst, modifier).is_some_and(|row| row.relaxable);
        if format.modifier(modifier).base == Base::ThreadLocal {
            self.mark(symbol.symbol, Mark::Kind(elf::STT_TLS));
        }
        let kind = FixupKind::Operand { inst, index: index as u8, modifier, relaxable };
        let (value, line) = (Value::offset(symbol.symbol, symbol.offset.into()), self.line);
        let sheet = self.sheet();
        sheet.fixups.push(Fixup { at, value, kind, line });
        sheet.relaxable.extend(relaxable.then_some(at));
    }
}
