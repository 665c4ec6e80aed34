//! Fills each fixup or turns it into relocations.

use std::borrow::Cow;

use dagsmith_desc::object::{Base, DataAction};
use dagsmith_desc::{ByteOrder, Encoding, Inst, Kind, Modifier, Place, SymbolId};
use dagsmith_ir::{Error, Result, bail};

use super::ObjectWriter;
use crate::binary::evaluate::Evaluator;
use crate::binary::{Definition, Fixup, FixupKind, Location, SectionData, Symbol, check_width};
use crate::symbol::{Name, PRIVATE, Value};

/// What the linker is asked to do.
#[derive(Clone, Copy)]
pub(super) struct Relocation {
    pub offset: u64,
    pub addend: i64,
    pub symbol: Option<SymbolId>,
    pub number: u32,
}

/// An operand of the instruction at an offset.
#[derive(Clone, Copy)]
struct Field {
    inst: &'static Inst,
    index: u8,
    modifier: Modifier,
    at: Location,
}

impl Symbol {
    pub(super) fn name_bytes(&self) -> Option<&[u8]> {
        if let Name::Text(name) = &self.name { Some(name) } else { None }
    }

    pub(super) fn display_name(&self) -> Cow<'_, str> {
        self.name_bytes().map_or("label".into(), String::from_utf8_lossy)
    }

    /// Whether it is in the symbol table only if a relocation needs it.
    pub(super) fn is_private(&self) -> bool {
        self.binding.is_none()
            && self.name_bytes().is_none_or(|name| name.starts_with(PRIVATE.as_bytes()))
    }
}

impl SectionData {
    /// Rewrites the number in the `len` bytes at `offset`.
    pub(super) fn patch(
        &mut self,
        order: ByteOrder,
        offset: u64,
        len: usize,
        change: impl FnOnce(u64) -> u64,
    ) {
        let bytes = self.bytes.slice_mut(offset, len);
        let bits = change(Encoding::read(order, bytes).bits);
        bytes.copy_from_slice(&bits.to_le_bytes()[..len]);
        if order == ByteOrder::Big {
            bytes.reverse();
        }
    }
}

impl ObjectWriter<'_> {
    /// With `after_linking`, a distance counts as known only if the linker cannot change it.
    pub(super) fn reduce(&self, value: Value, after_linking: bool) -> Result<Value> {
        let distance = |from: &Definition, to: &Definition| match (from, to) {
            (&Definition::At(from), &Definition::At(to)) => {
                self.distance_between(from, to, after_linking)
            }
            _ => None,
        };
        Evaluator::new(&self.all.symbols, &distance).reduce(value)
    }

    fn distance_between(&self, from: Location, to: Location, after_linking: bool) -> Option<i64> {
        let known = from.section == to.section
            && (!after_linking
                || self.all.sections[from.section as usize]
                    .is_fixed_distance(from.offset, to.offset));
        known.then(|| to.offset.wrapping_sub(from.offset) as i64)
    }

    /// The relocations of each section.
    pub(super) fn resolve_fixups(&mut self) -> Result<Vec<Vec<Relocation>>> {
        let mut all = Vec::with_capacity(self.all.sections.len());
        for section in 0..self.all.sections.len() as u32 {
            let fixups = std::mem::take(&mut self.all.sections[section as usize].fixups);
            let mut relocations = Vec::with_capacity(2 * fixups.len());
            // With addends in place, the fixup of each relocation.
            let mut sources = self.machine.target().object.addends_in_place.then(Vec::new);
            for fixup in &fixups {
                let first = relocations.len();
                self.resolve_fixup(section, fixup, &mut relocations)
                    .map_err(|error| error.at_line(fixup.line))?;
                if let [relocation] = &mut relocations[first..]
                    && self.may_name_section(fixup.kind)
                {
                    self.name_section(relocation);
                }
                if let Some(sources) = &mut sources {
                    sources.resize(relocations.len(), fixup);
                }
            }
            if let Some(sources) = sources {
                self.store_addends(section, &sources, &mut relocations)?;
            }
            all.push(relocations);
        }
        Ok(all)
    }

    /// Whether only the sum of its symbol and its addend matters to the relocation of a fixup. A
    /// linker that shortens code moves symbols, and not addends.
    fn may_name_section(&self, kind: FixupKind) -> bool {
        let format = self.machine.target().object;
        format.relaxation.is_none()
            && match kind {
                FixupKind::Operand { modifier, .. } => {
                    format.modifier(modifier).base == Base::Address
                }
                FixupKind::Site { plain, .. } => plain,
                FixupKind::Data { .. } | FixupKind::Part { .. } => true,
                FixupKind::Padding => false,
            }
    }

    /// Replaces a private label in code by its section and offset. In the symbol table, tools would
    /// take the label for the end of the function around it.
    fn name_section(&mut self, relocation: &mut Relocation) {
        let Some(symbol) = relocation.symbol.map(|id| &self.all.symbols[id.index()]) else {
            return;
        };
        if let Definition::At(at) = symbol.definition
            && symbol.is_private()
            && symbol.is_final()
            && self.all.sections[at.section as usize].header.is_code()
        {
            relocation.symbol = Some(self.section_symbol(at.section));
            relocation.addend = relocation.addend.wrapping_add_unsigned(at.offset);
        }
    }

    #[doc(alias("applyFixup", "recordRelocation"))]
    fn resolve_fixup(
        &mut self,
        section: u32,
        fixup: &Fixup<u64>,
        out: &mut Vec<Relocation>,
    ) -> Result<()> {
        let value = self.operands_of(fixup.value)?;
        let at = Location { section, offset: fixup.at };
        let relaxation = self.machine.target().object.relaxation;
        let note = |number, addend| Relocation { offset: at.offset, addend, symbol: None, number };
        match fixup.kind {
            FixupKind::Padding => out.extend(relaxation.map(|rule| note(rule.align, value.addend))),
            FixupKind::Data { bits } => self.resolve_data(at, value, bits, out)?,
            FixupKind::Part { bits, modifier } => {
                self.resolve_part(at, value, modifier, bits, out)?
            }
            FixupKind::Site { number, bits, relative, plain } => {
                let known = if relative {
                    self.final_distance(at, value).map(Value::number)
                } else {
                    Some(value)
                };
                match known.filter(|known| plain && (known.plus.is_none() || known.minus.is_some()))
                {
                    Some(Value { plus: None, minus: None, addend })
                        if relative && bits < 64 && addend >> (bits - 1) != addend >> 63 =>
                    {
                        bail!("this instruction cannot reach a target that is {addend} bytes away")
                    }
                    Some(known) => self.resolve_data(at, known, bits, out)?,
                    None if value.minus.is_some() => {
                        bail!("an instruction cannot hold a distance that only the linker knows")
                    }
                    None => out.push(Relocation {
                        offset: at.offset,
                        addend: value.addend,
                        symbol: value.plus,
                        number,
                    }),
                }
            }
            FixupKind::Operand { inst, index, modifier, relaxable } => {
                if let Some(relocation) =
                    self.resolve_operand(Field { inst, index, modifier, at }, value)?
                {
                    out.push(relocation);
                    out.extend(relaxation.filter(|_| relaxable).map(|rule| note(rule.marker, 0)));
                }
            }
        }
        Ok(())
    }

    /// `value` in terms of symbols that the linker can be told about.
    #[inline]
    fn operands_of(&self, value: Value) -> Result<Value> {
        let symbols = &self.all.symbols;
        if value.minus.is_none()
            && value
                .plus
                .is_none_or(|plus| matches!(symbols[plus.index()].definition, Definition::At(_)))
        {
            return Ok(value);
        }
        let value = self.reduce(value, true)?;
        for symbol in [value.plus, value.minus].into_iter().flatten().map(|id| &symbols[id.index()])
        {
            if !symbol.is_defined() && symbol.is_private() {
                let name = symbol.name_bytes().map(|_| format!("`{}`", symbol.display_name()));
                bail!("{} is not defined", name.as_deref().unwrap_or("a numbered label"));
            }
        }
        Ok(value)
    }

    /// The distance from `at` to `value`, if the linker cannot change it.
    fn final_distance(&self, at: Location, value: Value) -> Option<i64> {
        let symbol = &self.all.symbols[value.plus.filter(|_| value.minus.is_none())?.index()];
        let Definition::At(to) = symbol.definition else { return None };
        let to = Location { offset: to.offset.wrapping_add_signed(value.addend), ..to };
        self.distance_between(at, to, true).filter(|_| symbol.is_final())
    }

    fn resolve_operand(&mut self, field: Field, value: Value) -> Result<Option<Relocation>> {
        let target = self.machine.target();
        let Field { inst, modifier, at, .. } = field;
        let declared = &inst.form.operands[usize::from(field.index)];
        let operator = target.object.modifier(modifier);
        let pc_relative = modifier == Modifier::NONE
            && matches!(declared.kind, Kind::Imm(kind) if kind.pc_relative);
        let known = match value.plus.map(|plus| &self.all.symbols[plus.index()]) {
            _ if value.minus.is_some() => {
                bail!("`{}` cannot hold a distance that only the linker knows", inst.mnemonic)
            }
            None if !pc_relative && operator.base == Base::Address => Some(value.addend),
            _ if pc_relative && let Kind::Imm(kind) = declared.kind => {
                self.final_distance(Location { offset: kind.origin(at.offset), ..at }, value)
            }
            _ => None,
        };
        if let Some(number) = known.map(operator.part) {
            let order = target.hooks.byte_order;
            let bytes =
                self.all.sections[at.section as usize].bytes.slice_mut(at.offset, inst.size());
            let word = inst.form.format.and_then(|format| format.read(order, bytes));
            let Some(filled) = word.and_then(|word| declared.insert(word, number)) else {
                bail!(
                    "`{}` of `{}` must be {}, and is {number}",
                    declared.name,
                    inst.mnemonic,
                    declared.kind
                );
            };
            filled.overwrite(order, bytes);
            return Ok(None);
        }
        if let Some(find) = target.object.site_relocation
            && let Some(site) = declared.relative_site(target.hooks.byte_order, inst.size())
            && let Some(number) = find(inst, modifier, site).filter(|_| pc_relative)
        {
            let offset = u64::from(site.offset);
            let to_end = inst.size() as i64 - i64::from(site.offset);
            return Ok(Some(Relocation {
                offset: at.offset + offset,
                addend: value.addend - to_end,
                symbol: value.plus,
                number,
            }));
        }
        let Some(row) = target.object.relocation(inst, modifier) else {
            if let Some((offset, number)) = self.as_datum(field) {
                let offset = at.offset + offset;
                return Ok(Some(Relocation {
                    offset,
                    addend: value.addend,
                    symbol: value.plus,
                    number,
                }));
            }
            let name = value
                .plus
                .map_or("a number".into(), |plus| self.all.symbols[plus.index()].display_name());
            let [before, after] = operator.spelling.unwrap_or_default();
            bail!("`{}` has no relocation for `{before}{name}{after}`", inst.mnemonic);
        };
        Ok(Some(Relocation {
            offset: at.offset,
            addend: value.addend,
            symbol: value.plus,
            number: row.number,
        }))
    }

    /// The offset in its instruction of an operand that is stored as a datum is, and its relocation.
    fn as_datum(&self, field: Field) -> Option<(u64, u32)> {
        let target = self.machine.target();
        let declared = &field.inst.form.operands[usize::from(field.index)];
        let (Kind::Imm(kind), Place::Field(place)) = (declared.kind, declared.place) else {
            return None;
        };
        let &[(high, low)] = place.pieces else { return None };
        let is_plain = kind.decode(1) == Some(1) && !kind.pc_relative;
        if !is_plain || low % 8 != 0 || high % 8 != 7 {
            return None;
        }
        let offset = match target.hooks.byte_order {
            ByteOrder::Little => u64::from(low / 8),
            ByteOrder::Big => field.inst.size() as u64 - 1 - u64::from(high / 8),
        };
        let action = match field.modifier {
            Modifier::NONE => DataAction::Address,
            modifier => DataAction::Part(modifier),
        };
        Some((offset, target.object.data_relocation(action, kind.bits)?))
    }

    fn resolve_part(
        &mut self,
        at: Location,
        value: Value,
        modifier: Modifier,
        bits: u8,
        out: &mut Vec<Relocation>,
    ) -> Result<()> {
        let target = self.machine.target();
        let operator = target.object.modifier(modifier);
        if let Some(number) = value.as_number() {
            return self.resolve_data(at, Value::number((operator.part)(number)), bits, out);
        }
        let number = target.object.data_relocation(DataAction::Part(modifier), bits);
        let Some(number) = number.filter(|_| value.minus.is_none()) else {
            bail!("{} has no relocation for this `{}` in {bits} bits", target.name, operator.name);
        };
        out.push(Relocation {
            offset: at.offset,
            addend: value.addend,
            symbol: value.plus,
            number,
        });
        Ok(())
    }

    fn resolve_data(
        &mut self,
        at: Location,
        value: Value,
        bits: u8,
        out: &mut Vec<Relocation>,
    ) -> Result<()> {
        let target = self.machine.target();
        if let Some(number) = value.as_number() {
            check_width(number, bits)?;
            let fill = |rest| rest | number as u64 & u64::MAX >> (64 - bits);
            self.all.sections[at.section as usize].patch(
                target.hooks.byte_order,
                at.offset,
                bits.div_ceil(8).into(),
                fill,
            );
            return Ok(());
        }
        let ask = |action, symbol, addend| {
            Some(Relocation {
                offset: at.offset,
                addend,
                symbol,
                number: target.object.data_relocation(action, bits)?,
            })
        };
        let Some(minus) = value.minus else {
            let missing = || {
                Error::new(format!(
                    "{} has no relocation for an address in {bits} bits",
                    target.name
                ))
            };
            out.push(ask(DataAction::Address, value.plus, value.addend).ok_or_else(missing)?);
            return Ok(());
        };
        if let Definition::At(from) = self.all.symbols[minus.index()].definition
            && let Some(ahead) = self.distance_between(from, at, true)
            && let Some(relocation) =
                ask(DataAction::Distance, value.plus, value.addend.wrapping_add(ahead))
        {
            out.push(relocation);
            return Ok(());
        }
        let first = ask(DataAction::Add, value.plus, value.addend)
            .or_else(|| ask(DataAction::Set, value.plus, value.addend));
        let (Some(first), Some(second)) = (first, ask(DataAction::Subtract, Some(minus), 0)) else {
            bail!("{} has no relocation for this distance in {bits} bits", target.name);
        };
        out.extend([first, second]);
        Ok(())
    }
}
