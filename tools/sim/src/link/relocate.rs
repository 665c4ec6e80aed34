//! Applies relocations. The instruction at a place is decoded to find the field that takes the number.

use dagsmith_desc::object::{Base, DataAction, DataRelocation, ObjectFormat};
use dagsmith_desc::{
    Effects, Encoding, Inst, InstWord, Kind, Machine, Modifier, OperandDecl, Place, Ty, codec,
};
use indexmap::IndexSet;
use object::elf;
use rustc_hash::FxHashMap;

use super::object::{Object, Origin, State};
use super::pointers::Use;
use super::symbols::{Linker, SectionRef, SymbolRef};
use crate::elf::{File, Relocation, Section, SymbolSection};
use crate::{LinkError, Result, bail};

/// What each ELF number of a target's relocations of instructions means.
#[derive(Default)]
pub(super) struct RelocationTable {
    /// Those that fill a field of an instruction word.
    by_number: FxHashMap<u32, dagsmith_desc::object::Relocation>,
    /// The instructions that take each operator, those with the most fixed bits first.
    takers: FxHashMap<Modifier, Vec<&'static Inst>>,
    /// Those that fill whole bytes, which a codec wrote, with the distance to an entry of the
    /// global offset table.
    got_distances: FxHashMap<u32, DataRelocation>,
}

impl RelocationTable {
    pub fn new(machine: &Machine) -> RelocationTable {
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
        // Some rows are only read: older numbers, and marks on instructions that have no immediate.
        for row in target.object.relocations {
            table.by_number.entry(row.number).or_insert(*row);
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

    /// The operator of the relocation `number`, if that is one of an instruction.
    pub fn modifier_of(&self, number: u32) -> Option<Modifier> {
        self.by_number.get(&number).map(|row| row.modifier)
    }

    /// The instruction that starts `place` if it takes `modifier`, with that operand and its bits.
    pub fn taker(
        &self,
        machine: &Machine,
        modifier: Modifier,
        place: &[u8],
    ) -> Option<(&'static Inst, &'static OperandDecl, InstWord)> {
        self.takers.get(&modifier)?.iter().find_map(|&inst| {
            let word = inst.form.format?.read(machine.target().hooks.byte_order, place)?;
            let operand = symbol_operand(inst)?;
            (word.bits & inst.fixed.mask == inst.fixed.value).then_some((inst, operand, word))
        })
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
pub(super) struct Site<'a> {
    pub object: usize,
    section: &'a Section,
    row: &'a Relocation,
}

impl Site<'_> {
    fn address(self) -> u64 {
        self.section.address.wrapping_add(self.row.offset)
    }

    pub fn symbol(self) -> SymbolRef {
        SymbolRef { object: self.object, index: self.row.symbol }
    }

    /// Debug information and unwind tables may describe what is not in the image.
    pub fn needs_its_symbol(self) -> bool {
        !self.section.is_debug() && !self.section.is_unwind_table()
    }
}

/// The global offset table.
pub(super) struct Got {
    section: SectionRef,
    /// The symbol of each entry.
    entries: IndexSet<SymbolRef>,
}

impl Linker<'_> {
    fn sites_in(&self, at: SectionRef) -> impl Iterator<Item = Site<'_>> {
        let section = self.section(at);
        section.relocations.iter().map(move |row| Site { object: at.object, section, row })
    }

    pub fn sites(&self) -> impl Iterator<Item = Site<'_>> {
        self.sections(State::Live).flat_map(|at| self.sites_in(at))
    }

    /// Adds a last object, whose one section is an empty global offset table for the script to place.
    pub fn add_got(&mut self) {
        let section = Section::new(".got", elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_GNU_RETAIN);
        let file = File::with_section(self.machine.target(), section);
        let states = vec![State::Live];
        self.objects.push(Object { name: "the linker".into(), origin: Origin::File, file, states });
    }

    /// Gives that table an entry for each symbol that needs one.
    pub fn size_got(&mut self) -> Result<Got> {
        let table = RelocationTable::new(self.machine);
        let format = self.machine.target().object;
        let sites = self.sites().filter(|site| table.needs_got_entry(format, site.row.number));
        let entries: IndexSet<_> = sites.map(Site::symbol).collect();
        let at = SectionRef { object: self.objects.len() - 1, index: 0 };
        if entries.is_empty() {
            self.set_state(at, State::Metadata);
        } else if self.state(at) != State::Live {
            bail!("the script discards .got, which position-independent code needs");
        }
        let step = self.machine.pointer().bytes() as usize;
        let section = self.section_mut(at);
        section.bytes = vec![0; entries.len() * step];
        section.size = section.bytes.len() as u64;
        section.align = step as u64;
        Ok(Got { section: at, entries })
    }
}

pub(super) struct Relocator<'a> {
    linker: &'a Linker<'a>,
    relocations: RelocationTable,
    got: &'a Got,
    /// The address of the first thread-local section.
    thread_block: Option<u64>,
}

impl<'a> Relocator<'a> {
    pub fn new(linker: &'a Linker, got: &'a Got, thread_block: Option<u64>) -> Relocator<'a> {
        Relocator { linker, relocations: RelocationTable::new(linker.machine), got, thread_block }
    }

    /// Applies the relocations of a section to `bytes`, which are its own.
    pub fn relocate(&self, at: SectionRef, bytes: &mut [u8]) -> Result {
        let linker = self.linker;
        if at == self.got.section {
            let step = linker.machine.pointer().bytes() as usize;
            for (place, &symbol) in bytes.chunks_mut(step).zip(&self.got.entries) {
                self.put(place, linker.address(symbol));
            }
        }
        if linker.section(at).flags & elf::SHF_COMPRESSED != 0 {
            let object = &linker.objects[at.object].name;
            bail!(
                "{object}: its debug information is compressed; leave out -gz, or use -strip-debug"
            );
        }
        for site in linker.sites_in(at).filter(|site| site.row.number != 0) {
            let place = bytes.get_mut(site.row.offset as usize..).unwrap_or_default();
            self.apply(site, place).map_err(|why| {
                let object = &linker.objects[site.object].name;
                let symbol = &linker.symbol(site.symbol()).name;
                LinkError(format!(
                    "{object}: at {}+{:#x}, `{symbol}`: {why}",
                    site.section.name, site.row.offset
                ))
            })?;
        }
        Ok(())
    }
}

impl Relocator<'_> {
    /// `place` starts at the site.
    fn apply(&self, site: Site, place: &mut [u8]) -> Result {
        let format = self.linker.machine.target().object;
        if let Some(row) = format.data_relocations.iter().find(|row| row.number == site.row.number)
        {
            return match site.needs_its_symbol() {
                true => self.datum(site, row, self.stored(site, row)?, place),
                false => self.description(site, row, place),
            };
        }
        if let Some(row) = format.thread_offsets.iter().find(|row| row.number == site.row.number) {
            let offset = self.target(site).wrapping_sub(self.thread_block.unwrap_or(0));
            let set =
                DataRelocation { action: DataAction::Set, bits: row.bits, number: row.number };
            return self.datum(site, &set, offset.wrapping_add_signed((-row.bias).into()), place);
        }
        // With any other relocation, the place of a thread-local variable is left unsaid.
        if site.section.is_debug() && self.linker.symbol(site.symbol()).kind == elf::STT_TLS {
            return Ok(());
        }
        if let Some(row) = self.relocations.got_distances.get(&site.row.number) {
            let entry = self.whole(site, Base::GotAddress)?;
            return self.datum(site, row, entry.wrapping_add_signed(site.row.addend), place);
        }
        let Some(row) = self.relocations.by_number.get(&site.row.number) else {
            if self.linker.symbol(site.symbol()).kind == elf::STT_TLS {
                return self.whole(site, Base::ThreadLocal).map(drop);
            }
            bail!("the relocation {} is unknown", site.row.number);
        };
        let whole = self.whole(site, format.modifier(row.modifier).base)?;
        // An operator that takes no bits of its number only marks the instruction.
        if (format.modifier(row.modifier).part)(0x5555_5555_5555_5555) == 0 {
            return Ok(());
        }
        let size = self.field(site, row.modifier, whole, place)?;
        row.then.map_or(Ok(()), |next| self.field(site, next, whole, &mut place[size..]).map(drop))
    }

    /// A datum of debug information or of an unwind table. It describes the code of its own object,
    /// even where another object's is linked in its place. What is not in the image gets an address
    /// that debuggers pass over, since code may well be at zero.
    fn description(&self, site: Site, row: &DataRelocation, place: &mut [u8]) -> Result {
        let symbol = site.symbol();
        let own = match self.linker.home(symbol) {
            Some(home) if self.linker.section(home).is_executable() => Some(symbol),
            _ => self.linker.definition(symbol),
        };
        let Some(own) = own else { return self.datum(site, row, self.target(site), place) };
        let target = self.linker.own_address(own).wrapping_add_signed(site.row.addend);
        match row.action {
            DataAction::Distance if self.linker.is_dropped(own) => Ok(()),
            DataAction::Address if self.linker.is_dropped(own) => {
                // In these two lists, all ones would select a base address.
                let is_list = matches!(&site.section.name[..], ".debug_ranges" | ".debug_loc");
                let set = DataRelocation { action: DataAction::Set, ..*row };
                self.datum(site, &set, if is_list { 1 } else { u64::MAX }, place)
            }
            _ => self.datum(site, row, target, place),
        }
    }

    fn target(&self, site: Site) -> u64 {
        self.linker.address(site.symbol()).wrapping_add_signed(site.row.addend)
    }

    /// The number that the datum of a program is made from.
    fn stored(&self, site: Site, row: &DataRelocation) -> Result<u64> {
        let target = self.target(site);
        let purpose = if site.section.is_executable() { Use::Address } else { Use::Pointer };
        match row.action {
            DataAction::Address | DataAction::SignedAddress => {
                self.linker.number_for(site.symbol(), target, purpose)
            }
            _ => Ok(target),
        }
    }

    /// The number that an operator takes a part of.
    fn whole(&self, site: Site, base: Base) -> Result<u64> {
        Ok(match base {
            Base::Address => self.target(site),
            Base::Distance => self.target(site).wrapping_sub(site.address()),
            Base::GotEntry => self.whole(site, Base::GotAddress)?.wrapping_sub(site.address()),
            Base::GotAddress => {
                let index = self.got.entries.get_index_of(&site.symbol()).unwrap_or_default();
                let table = self.linker.section(self.got.section).address;
                table + index as u64 * u64::from(self.linker.machine.pointer().bytes())
            }
            Base::Partner => match self.partner(site) {
                Some((partner, base)) => self.whole(partner, base)?,
                None => bail!("it labels no instruction that has the upper part"),
            },
            Base::ThreadOffset if self.linker.global("__run_main").is_some() => {
                bail!("it is thread-local, and the runtime's start-up code sets no thread pointer")
            }
            Base::ThreadOffset => self.target(site).wrapping_sub(self.thread_block.unwrap_or(0)),
            _ => bail!("it is thread-local, in a way that needs a system's linker and loader"),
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
        let mut pointer = machine.image_address();
        let order = machine.target().hooks.byte_order;
        let Some((inst, operand, word)) = self.relocations.taker(machine, modifier, place) else {
            bail!("no instruction there takes the relocation {}", site.row.number);
        };
        if let Kind::Imm(kind) = operand.kind
            && kind.pc_relative
            && modifier == Modifier::NONE
        {
            whole = whole.wrapping_sub(kind.origin(site.address()));
        } else if let Kind::Imm(kind) = operand.kind
            && kind.in_region
        {
            whole =
                kind.value_for(whole, site.address()..site.address() + inst.size() as u64) as u64;
        } else if let Kind::Imm(kind) = operand.kind
            && kind.paged
        {
            whole = (whole >> kind.scale).wrapping_sub(site.address() >> kind.scale) << kind.scale;
        } else if inst.effects.intersects(Effects::CALL | Effects::JUMP | Effects::BRANCH) {
            whole = self.linker.number_for(site.symbol(), whole, Use::Jump)?;
        } else if format.modifier(modifier).base == Base::Address
            // An operator that has an ELF number sees the address that other linkers see.
            && (modifier == Modifier::NONE || format.relocations.is_empty())
        {
            whole = self.linker.number_for(site.symbol(), whole, Use::Address)?;
            pointer = machine.pointer();
        }
        let signed = pointer.wrap(whole as i64);
        let unsigned = (whole & pointer.mask()) as i64;
        let reached = modifier == Modifier::NONE
            || Ty::int(format.operator_bits.into()).wrap(signed) == signed;
        let filled = [unsigned, signed]
            .into_iter()
            .find_map(|number| operand.insert(word, (format.modifier(modifier).part)(number)));
        let Some(filled) = filled.filter(|_| reached) else {
            bail!(
                "{:#x} is out of the reach of `{}`; place it nearer, or use another -code-model",
                self.target(site),
                inst.mnemonic
            );
        };
        filled.overwrite(order, place);
        Ok(inst.size())
    }

    fn datum(&self, site: Site, row: &DataRelocation, target: u64, place: &mut [u8]) -> Result {
        if row.bits == DataRelocation::ULEB128 {
            return uleb128(row.action, target, place);
        }
        let ty = Ty::int(row.bits.into());
        let Some(place) = place.get_mut(..ty.bytes() as usize) else {
            bail!("the datum lies outside its section")
        };
        let old = self.get(place);
        let pointer = self.linker.machine.pointer();
        let distance = pointer.wrap(target.wrapping_sub(site.address()) as i64);
        let new = match row.action {
            DataAction::Address if target & pointer.mask() & !ty.mask() == 0 => target,
            DataAction::SignedAddress if ty.wrap(target as i64) == target as i64 => target,
            DataAction::Distance if ty.wrap(distance) == distance => distance as u64,
            DataAction::Set => target,
            DataAction::Part(modifier) => {
                let part =
                    (self.linker.machine.target().object.modifier(modifier).part)(target as i64);
                if part as u64 & !ty.mask() != 0 {
                    bail!("{target:#x} is out of the reach of {} bits", row.bits);
                }
                part as u64
            }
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

/// Changes a number of seven bits to a byte, and keeps its length. A pair of relocations first sets
/// an address that does not fit and then subtracts another, so what does not fit is cut off.
fn uleb128(action: DataAction, target: u64, place: &mut [u8]) -> Result {
    let Some(last) = place.iter().position(|byte| byte & 0x80 == 0) else {
        bail!("the datum lies outside its section")
    };
    let old =
        place[..=last].iter().rev().fold(0u64, |high, byte| high << 7 | u64::from(byte & 0x7f));
    let mut new = if action == DataAction::Subtract { old.wrapping_sub(target) } else { target };
    for byte in &mut place[..=last] {
        *byte = *byte & 0x80 | new as u8 & 0x7f;
        new >>= 7;
    }
    Ok(())
}
