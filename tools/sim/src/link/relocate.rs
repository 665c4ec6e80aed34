//! Applies relocations. The instruction at a place is decoded to find the field that takes the number.

use dagsmith_desc::object::{Base, DataAction, DataRelocation, ObjectFormat};
use dagsmith_desc::{Encoding, Inst, Kind, Machine, Modifier, OperandDecl, Place, Ty, codec};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::layout::{Placement, is_loaded};
use super::{Linker, SymbolRef};
use crate::elf::{Relocation, Section, SymbolSection};
use crate::{LinkError, Result, bail};

/// What each ELF number of a target's relocations of instructions means.
#[derive(Default)]
struct RelocationTable {
    /// Those that fill a field of an instruction word.
    by_number: FxHashMap<u32, dagsmith_desc::object::Relocation>,
    /// The instructions that take each operator, those with the most fixed bits first.
    takers: FxHashMap<Modifier, Vec<&'static Inst>>,
    /// Those that fill whole bytes, which a codec wrote, with the distance to an entry of the
    /// global offset table.
    got_distances: FxHashMap<u32, DataRelocation>,
}

impl RelocationTable {
    fn new(machine: &Machine) -> RelocationTable {
        let target = machine.target();
        let mut table = RelocationTable::default();
        let mut all: Vec<_> =
            target.instructions().filter(|inst| symbol_operand(inst).is_some()).collect();
        all.sort_by_key(|inst| inst.fixed.mask.count_zeros());
        for modifier in (0..target.object.modifiers.len()).map(|index| Modifier(index as u8)) {
            for &inst in &all {
                if let Some(row) = target.object.relocation(inst, modifier) {
                    table.by_number.insert(row.number, row);
                    table.takers.entry(modifier).or_default().push(inst);
                }
                if matches!(target.object.modifier(modifier).base, Base::GotEntry) {
                    table.add_got_distances(target.object, inst, modifier);
                }
            }
        }
        table
    }

    fn add_got_distances(&mut self, format: &ObjectFormat, inst: &Inst, modifier: Modifier) {
        let Some(number_of) = format.site_relocation else { return };
        let mut site = codec::Site::default();
        site.relative = true;
        for len in [1, 2, 4, 8] {
            site.len = len;
            if let Some(number) = number_of(inst, modifier, site) {
                let row = DataRelocation { action: DataAction::Distance, bits: 8 * len, number };
                self.got_distances.insert(number, row);
            }
        }
    }

    fn needs_got_entry(&self, format: &ObjectFormat, number: u32) -> bool {
        let base = self.by_number.get(&number).map(|row| format.modifier(row.modifier).base);
        matches!(base, Some(Base::GotEntry | Base::GotAddress))
            || self.got_distances.contains_key(&number)
    }
}

/// The operand that a symbol may be: the pc-relative immediate, or else the widest.
fn symbol_operand(inst: &'static Inst) -> Option<&'static OperandDecl> {
    let rank = |operand: &OperandDecl| match (operand.kind, operand.place) {
        (Kind::Imm(kind), Place::Field(_)) => Some((kind.pc_relative, kind.bits)),
        _ => None,
    };
    inst.form
        .operands
        .iter()
        .filter(|operand| rank(operand).is_some())
        .max_by_key(|operand| rank(operand))
}

/// A relocation in its object.
#[derive(Clone, Copy)]
struct Site<'a> {
    object: usize,
    section: &'a Section,
    row: &'a Relocation,
}

impl Site<'_> {
    fn address(self) -> u64 {
        self.section.address.wrapping_add(self.row.offset)
    }

    fn symbol(self) -> SymbolRef {
        SymbolRef { object: self.object, index: self.row.symbol }
    }
}

impl Linker<'_> {
    fn sites(&self) -> impl Iterator<Item = Site<'_>> {
        self.objects.iter().enumerate().flat_map(|(object, it)| {
            let sections = it.file.sections.iter().filter(|section| is_loaded(section));
            sections.flat_map(move |section| {
                section.relocations.iter().map(move |row| Site { object, section, row })
            })
        })
    }

    /// The symbols that need an entry in the global offset table.
    pub(super) fn table_entries(&self) -> IndexSet<SymbolRef> {
        let table = RelocationTable::new(self.machine);
        let format = self.machine.target().object;
        let sites = self.sites().filter(|site| table.needs_got_entry(format, site.row.number));
        sites.map(Site::symbol).collect()
    }

    pub(super) fn relocate(&self, placement: &mut Placement) -> Result {
        let Placement { segments, table, entries } = placement;
        let relocator = Relocator {
            linker: self,
            relocations: RelocationTable::new(self.machine),
            table: *table,
            entries,
        };
        for site in self.sites() {
            let offset =
                |start: u64| site.address().checked_sub(start).map(|offset| offset as usize);
            let place = segments.iter_mut().find_map(|segment| {
                segment.bytes.get_mut(offset(segment.address)?..).filter(|rest| !rest.is_empty())
            });
            relocator.apply(site, place.unwrap_or_default()).map_err(|why| {
                let object = &self.objects[site.object].name;
                let symbol = &self.symbol(site.symbol()).name;
                LinkError(format!(
                    "{object}: at {}+{:#x}, `{symbol}`: {why}",
                    site.section.name, site.row.offset
                ))
            })?;
        }
        let step = self.machine.pointer().bytes() as usize;
        for (index, &symbol) in entries.iter().enumerate() {
            let at = (*table - segments[0].address) as usize + index * step;
            relocator.put(&mut segments[0].bytes[at..at + step], self.address(symbol));
        }
        Ok(())
    }
}

struct Relocator<'a> {
    linker: &'a Linker<'a>,
    relocations: RelocationTable,
    table: u64,
    entries: &'a IndexSet<SymbolRef>,
}

impl Relocator<'_> {
    /// `place` starts at the site.
    fn apply(&self, site: Site, place: &mut [u8]) -> Result {
        let format = self.linker.machine.target().object;
        if let Some(row) = format.data_relocations.iter().find(|row| row.number == site.row.number)
        {
            return self.datum(site, row, self.target(site), place);
        }
        if let Some(row) = self.relocations.got_distances.get(&site.row.number) {
            let entry = self.whole(site, Base::GotAddress)?;
            return self.datum(site, row, entry.wrapping_add_signed(site.row.addend), place);
        }
        let Some(row) = self.relocations.by_number.get(&site.row.number) else {
            bail!("the relocation {} is unknown", site.row.number);
        };
        let whole = self.whole(site, format.modifier(row.modifier).base)?;
        let size = self.field(site, row.modifier, whole, place)?;
        row.then.map_or(Ok(()), |next| self.field(site, next, whole, &mut place[size..]).map(drop))
    }

    fn target(&self, site: Site) -> u64 {
        self.linker.address(site.symbol()).wrapping_add_signed(site.row.addend)
    }

    /// The number that an operator takes a part of.
    fn whole(&self, site: Site, base: Base) -> Result<u64> {
        Ok(match base {
            Base::Address => self.target(site),
            Base::Distance => self.target(site).wrapping_sub(site.address()),
            Base::GotEntry => self.whole(site, Base::GotAddress)?.wrapping_sub(site.address()),
            Base::GotAddress => {
                let index = self.entries.get_index_of(&site.symbol()).unwrap_or_default() as u64;
                self.table + index * u64::from(self.linker.machine.pointer().bytes())
            }
            Base::Partner => match self.partner(site) {
                Some((partner, base)) => self.whole(partner, base)?,
                None => bail!("it labels no instruction that has the upper part"),
            },
            _ => bail!("thread-local variables need a system's linker and loader"),
        })
    }

    fn partner<'a>(&'a self, site: Site<'a>) -> Option<(Site<'a>, Base)> {
        let label = self.linker.symbol(site.symbol());
        let SymbolSection::Index(index) = label.section else { return None };
        let section = &self.linker.objects[site.object].file.sections[index];
        let row = section
            .relocations
            .get(section.relocations.partition_point(|row| row.offset < label.value))?;
        let base = self
            .linker
            .machine
            .target()
            .object
            .modifier(self.relocations.by_number.get(&row.number)?.modifier)
            .base;
        (row.offset == label.value && base != Base::Partner)
            .then_some((Site { section, row, ..site }, base))
    }

    /// Fills the instruction that starts `place`, and gives its size.
    fn field(
        &self,
        site: Site,
        modifier: Modifier,
        mut whole: u64,
        place: &mut [u8],
    ) -> Result<usize> {
        let machine = self.linker.machine;
        let format = machine.target().object;
        let pointer = machine.pointer();
        let is_there = |&inst: &&'static Inst| {
            let bits = self.get(place.get(..inst.size())?);
            (bits & inst.fixed.mask == inst.fixed.value).then_some((
                inst,
                symbol_operand(inst)?,
                bits,
            ))
        };
        let Some((inst, operand, bits)) =
            self.relocations.takers.get(&modifier).into_iter().flatten().find_map(is_there)
        else {
            bail!("no instruction there takes the relocation {}", site.row.number);
        };
        if modifier == Modifier::NONE && matches!(operand.kind, Kind::Imm(kind) if kind.pc_relative)
        {
            whole = whole.wrapping_sub(site.address());
        } else if let Kind::Imm(kind) = operand.kind
            && kind.paged
        {
            whole = (whole >> kind.scale).wrapping_sub(site.address() >> kind.scale) << kind.scale;
        }
        let signed = pointer.wrap(whole as i64);
        let unsigned = (whole & pointer.mask()) as i64;
        let reached = modifier == Modifier::NONE
            || Ty::int(format.operator_bits.into()).wrap(signed) == signed;
        let filled = [unsigned, signed]
            .into_iter()
            .find_map(|number| operand.insert(bits, (format.modifier(modifier).part)(number)));
        let Some(bits) = filled.filter(|_| reached) else {
            bail!(
                "{:#x} is out of the reach of `{}`; place it nearer, or use another -code-model",
                self.target(site),
                inst.mnemonic
            );
        };
        self.put(&mut place[..inst.size()], bits);
        Ok(inst.size())
    }

    fn datum(&self, site: Site, row: &DataRelocation, target: u64, place: &mut [u8]) -> Result {
        let ty = Ty::int(row.bits.into());
        let Some(place) = place.get_mut(..ty.bytes() as usize) else {
            bail!("the datum lies outside its section")
        };
        let old = self.get(place);
        let pointer = self.linker.machine.pointer();
        let distance = pointer.wrap(target.wrapping_sub(site.address()) as i64);
        let new = match row.action {
            DataAction::Address if target & pointer.mask() & !ty.mask() == 0 => target,
            DataAction::Distance if ty.wrap(distance) == distance => distance as u64,
            DataAction::Set => target,
            DataAction::Add => old.wrapping_add(target),
            DataAction::Subtract => old.wrapping_sub(target),
            _ => bail!("{target:#x} is out of the reach of {} bits", row.bits),
        };
        self.put(place, old & !ty.mask() | new & ty.mask());
        Ok(())
    }

    fn get(&self, place: &[u8]) -> u64 {
        Encoding::read(self.linker.machine.target().hooks.byte_order, place).bits
    }

    fn put(&self, place: &mut [u8], bits: u64) {
        Encoding { bits, len: place.len() as u8 }
            .overwrite(self.linker.machine.target().hooks.byte_order, place);
    }
}
