//! Reads the addends of an object that keeps them in the bytes which they relocate (`SHT_REL`).

use dagsmith_desc::object::DataRelocation;
use dagsmith_desc::{Encoding, ImmKind, Kind, Machine, Modifier, Place, Ty};
use object::elf;
use rustc_hash::FxHashMap;

use super::relocate::RelocationTable;
use crate::elf::{File, Relocation, Section, Symbol};
use crate::{Result, bail};

/// Gives each relocation of `file` its addend, if they are in place.
pub(super) fn read(machine: &Machine, file: &mut File) -> Result {
    if !file.sections.iter().any(|section| section.kind == elf::SHT_REL) {
        return Ok(());
    } else if !machine.target().object.addends_in_place {
        let name = machine.target().name;
        bail!("its relocations have no addends (SHT_REL), and those of {name} do");
    }
    let table = RelocationTable::new(machine);
    for section in &mut file.sections {
        read_section(machine, &table, section, &file.symbols);
    }
    Ok(())
}

/// What is wrong with a relocation is reported when it is applied.
fn read_section(
    machine: &Machine,
    table: &RelocationTable,
    section: &mut Section,
    symbols: &[Symbol],
) {
    let format = machine.target().object;
    let Section { bytes, relocations, .. } = section;
    let mut rows: Vec<&mut Relocation> = relocations.iter_mut().collect();
    rows.sort_by_key(|row| row.rank);
    // For each symbol and operator, the next low part in the file's order, and its width.
    let mut lows: FxHashMap<(usize, Modifier), (i64, u8)> = FxHashMap::default();
    for row in rows.into_iter().rev().filter(|row| row.is_in_place) {
        let place = bytes.get(row.offset as usize..).unwrap_or_default();
        if let Some(datum) = format.data_relocations.iter().find(|it| it.number == row.number) {
            row.addend = in_datum(machine, datum, place).unwrap_or(0);
            continue;
        }
        let Some((modifier, kind, value)) = in_instruction(machine, table, row.number, place)
        else {
            continue;
        };
        let bits = kind.bits + kind.scale;
        let low = format.paired_operators.iter().find(|[high, _]| *high == modifier);
        row.addend = if let Some(&[_, low]) = low {
            let (low, width) = lows.get(&(row.symbol, low)).copied().unwrap_or((0, bits));
            machine.pointer().wrap((value << width).wrapping_add(low))
        } else if kind.in_region && symbols[row.symbol].kind != elf::STT_SECTION {
            Ty::int(bits.into()).wrap(value)
        } else {
            value
        };
        lows.insert((row.symbol, modifier), (value, bits));
    }
}

fn in_datum(machine: &Machine, row: &DataRelocation, place: &[u8]) -> Option<i64> {
    let ty = Ty::int(Some(row.bits).filter(|&bits| bits != DataRelocation::ULEB128)?.into());
    let bytes = place.get(..ty.bytes() as usize)?;
    Some(ty.wrap(Encoding::read(machine.target().hooks.byte_order, bytes).bits as i64))
}

/// The operator of the relocation `number`, and the kind and value of the operand that it fills.
fn in_instruction(
    machine: &Machine,
    table: &RelocationTable,
    number: u32,
    place: &[u8],
) -> Option<(Modifier, &'static ImmKind, i64)> {
    let modifier = table.modifier_of(number)?;
    let (_, operand, word) = table.taker(machine, modifier, place)?;
    let (Kind::Imm(kind), Place::Field(field)) = (operand.kind, operand.place) else { return None };
    Some((modifier, kind, kind.decode(field.gather(word.bits))?))
}
