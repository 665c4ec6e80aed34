//! Moves addends into the bytes that they relocate, for an ABI whose relocations have none (`SHT_REL`).
//!
//! An instruction with the high part of an address has no room for the low bits of its addend, which
//! may carry into it. The linker takes those from the next relocation of a low part of the same
//! symbol, so each high part is moved to just before a low part with its addend.

use dagsmith_desc::{Kind, Modifier};
use dagsmith_ir::{Error, Result, bail};
use rustc_hash::FxHashMap;

use super::ObjectWriter;
use super::resolve::Relocation;
use crate::binary::{Fixup, FixupKind, check_width};

impl ObjectWriter<'_> {
    /// Stores the addends of `relocations`, each of which came from its one of `fixups`.
    pub(super) fn store_addends(
        &mut self,
        section: u32,
        fixups: &[&Fixup<u64>],
        relocations: &mut Vec<Relocation>,
    ) -> Result<()> {
        let mut modifiers = Vec::with_capacity(relocations.len());
        for (relocation, fixup) in relocations.iter().zip(fixups) {
            self.store_addend(section, fixup.kind, relocation)
                .map_err(|error| error.at_line(fixup.line))?;
            modifiers.push(match fixup.kind {
                FixupKind::Operand { modifier, .. } => modifier,
                _ => Modifier::NONE,
            });
        }
        let pairs = self.machine.target().object.paired_operators;
        let low_of = |high| pairs.iter().find(|pair| pair[0] == high).map(|pair| pair[1]);
        let mut exact = FxHashMap::default();
        let mut any = FxHashMap::default();
        for (index, (relocation, &modifier)) in relocations.iter().zip(&modifiers).enumerate() {
            exact.entry((relocation.symbol, modifier, relocation.addend)).or_insert(index);
            any.entry((relocation.symbol, modifier)).or_insert(index);
        }
        let mut places = Vec::with_capacity(relocations.len());
        for (index, (relocation, &modifier)) in relocations.iter().zip(&modifiers).enumerate() {
            let Relocation { symbol, addend, .. } = *relocation;
            let partner = low_of(modifier).map(|low| {
                exact.get(&(symbol, low, addend)).or(any.get(&(symbol, low))).copied().ok_or(low)
            });
            places.push(match partner {
                Some(Ok(low)) => (low, false),
                Some(Err(low)) if (self.machine.target().object.modifier(low).part)(addend) != 0 => {
                    let why = "the high part of an address with an offset needs its low part in the \
                               same section";
                    return Err(Error::new(why).at_line(fixups[index].line));
                }
                _ => (index, true),
            });
        }
        let mut ordered: Vec<_> = places.into_iter().zip(relocations.drain(..)).collect();
        ordered.sort_by_key(|&(place, _)| place);
        relocations.extend(ordered.into_iter().map(|(_, relocation)| relocation));
        Ok(())
    }

    fn store_addend(
        &mut self,
        section: u32,
        kind: FixupKind,
        relocation: &Relocation,
    ) -> Result<()> {
        let target = self.machine.target();
        let order = target.hooks.byte_order;
        let section = &mut self.all.sections[section as usize];
        let Relocation { offset, addend, .. } = *relocation;
        match kind {
            FixupKind::Operand { inst, index, modifier, .. } => {
                let declared = &inst.form.operands[usize::from(index)];
                let is_paired = target.object.paired_operators.as_flattened().contains(&modifier);
                let number = match declared.kind {
                    _ if is_paired => (target.object.modifier(modifier).part)(addend),
                    Kind::Imm(kind) if kind.in_region => addend & kind.region_mask() as i64,
                    _ => addend,
                };
                let bytes = section.bytes.slice_mut(offset, inst.size());
                let word = inst.form.format.and_then(|format| format.read(order, bytes));
                let Some(filled) = word.and_then(|word| declared.insert(word, number)) else {
                    bail!(
                        "`{}` has no room for the offset {addend} from its symbol",
                        inst.mnemonic
                    );
                };
                filled.overwrite(order, bytes);
            }
            _ if addend == 0 => {}
            FixupKind::Data { bits } | FixupKind::Site { bits, .. }
                if offset + u64::from(bits.div_ceil(8)) <= section.bytes.len() =>
            {
                check_width(addend, bits)?;
                let add = |old: u64| old.wrapping_add_signed(addend);
                section.patch(order, offset, bits.div_ceil(8).into(), add);
            }
            _ => bail!("this relocation has no room for the offset {addend} from its symbol"),
        }
        Ok(())
    }
}
