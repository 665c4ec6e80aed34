//! Lists the code of an ELF file, as `objdump -d` does.

use std::collections::BTreeMap;

use dagsmith_desc::{ByteOrder, Effects, ImmKind, Kind, Machine, McInst, Modifier, Style};
use object::elf;

use crate::Result;
use crate::elf::{File, Relocation, Section, SymbolSection};
use crate::image::{Name, Names};

/// The instructions of every section of code in an object or an executable, with their addresses
/// and bits, and with the symbols that relocations put in them.
pub fn disassemble(machine: &Machine, bytes: &[u8], style: Style) -> Result<String> {
    let file = File::read_for(machine.target(), bytes)?;
    let mut names = vec![Vec::new(); file.sections.len()];
    for symbol in file.symbols.iter().filter(|symbol| symbol.is_named()) {
        if let SymbolSection::Index(index) = symbol.section {
            names[index].push(Name::of(symbol, symbol.value));
        }
    }
    let sizes = machine.instructions().map(|inst| inst.size()).filter(|&size| size > 0);
    let mut listing = Listing {
        machine,
        file: &file,
        style,
        shortest: sizes.min().unwrap_or(1),
        coded: machine.instructions().any(|inst| inst.codec().is_some()),
        out: String::new(),
    };
    for (section, names) in file.sections.iter().zip(names) {
        if section.flags & elf::SHF_EXECINSTR != 0 && !section.bytes.is_empty() {
            listing.section(section, &Names::new(names));
        }
    }
    Ok(listing.out)
}

/// The text of the instruction at `address`.
pub(crate) fn line(
    machine: &Machine,
    inst: &McInst,
    address: u64,
    names: &Names,
    style: Style,
) -> String {
    let origin = distance_kind(inst).map_or(address, |kind| kind.origin(address));
    let mut text = String::new();
    machine.print(&mut text, inst.inst, &inst.operands, style, &mut |out, distance| {
        let target = origin.wrapping_add_signed(distance.imm().unwrap_or_default());
        *out += &names.describe(target & machine.image_address().mask());
    });
    if inst.inst.effects.intersects(Effects::JUMP | Effects::BRANCH | Effects::CALL)
        && let Some((declared, operand)) =
            inst.inst.form.operands.iter().zip(&inst.operands).next_back()
        && let (Kind::Imm(kind), Some(value)) = (declared.kind, operand.imm())
        && !kind.pc_relative
        && inst.inst.codec().is_none()
    {
        let target = kind.destination(value, address..address + inst.inst.size() as u64);
        let comment = machine.target().object.comment;
        text += &format!("  {comment} {}", names.describe(target & machine.image_address().mask()));
    }
    text
}

/// The kind of the instruction's pc-relative operand, if it has one.
fn distance_kind(inst: &McInst) -> Option<&'static ImmKind> {
    inst.inst.form.operands.iter().find_map(|operand| match operand.kind {
        Kind::Imm(kind) if kind.pc_relative => Some(kind),
        _ => None,
    })
}

struct Listing<'a> {
    machine: &'a Machine,
    file: &'a File,
    style: Style,
    /// The bytes that are passed over where there is no instruction.
    shortest: usize,
    /// Whether the machine has formats with a codec.
    coded: bool,
    out: String,
}

impl Listing<'_> {
    /// The offset and the size of each literal that the instructions of `section` read from it.
    fn literals(&self, section: &Section, names: &Names) -> BTreeMap<usize, usize> {
        let mut literals = BTreeMap::new();
        if self.machine.instructions().all(|inst| inst.relative_load().is_none()) {
            return literals;
        }
        // What precedes a function may be a pool that no load has named yet.
        let starts =
            names.all.iter().map(|name| name.address.wrapping_sub(section.address) as usize);
        let starts: Vec<_> = starts.chain([section.bytes.len()]).collect();
        for part in starts.windows(2) {
            let mut offset = part[0];
            while let Some(rest @ [_, ..]) = section.bytes.get(offset..part[1]) {
                let decoded = self.machine.decode(rest).filter(|_| !literals.contains_key(&offset));
                let Some((decoded, size)) = decoded else {
                    offset += literals.get(&offset).unwrap_or(&self.shortest);
                    continue;
                };
                let is_open = section
                    .relocations
                    .binary_search_by_key(&(offset as u64), |row| row.offset)
                    .is_ok();
                if let Some((index, ty)) = decoded.inst.relative_load().filter(|_| !is_open)
                    && let Some((kind, distance)) =
                        distance_kind(&decoded).zip(decoded.operands[index].imm())
                {
                    let address = kind
                        .origin(section.address.wrapping_add(offset as u64))
                        .wrapping_add_signed(distance);
                    let bytes = self.machine.resolve(ty).bytes() as usize;
                    literals.insert(address.wrapping_sub(section.address) as usize, bytes);
                }
                offset += size;
            }
        }
        literals
    }

    fn section(&mut self, section: &Section, names: &Names) {
        let literals = self.literals(section, names);
        self.out += &format!("\nDisassembly of section {}:\n", section.name);
        let mut labels = names.all.iter().peekable();
        let mut relocations = section.relocations.iter().peekable();
        let mut offset = 0;
        let mut is_data = false;
        while offset < section.bytes.len() {
            let address = section.address.wrapping_add(offset as u64);
            while let Some(name) = labels.next_if(|name| name.address <= address) {
                self.out += &format!("\n{:08x} <{}>:\n", name.address, name.text);
                is_data = name.kind == elf::STT_OBJECT;
            }
            let room = labels.peek().map_or(usize::MAX, |next| (next.address - address) as usize);
            let rest = &section.bytes[offset..];
            let rest = &rest[..rest.len().min(room)];
            let next_literal =
                literals.range(offset + 1..).next().map_or(usize::MAX, |(at, _)| at - offset);
            let rest = &rest[..rest.len().min(next_literal)];
            let (text, size) = match self.machine.decode(rest).filter(|_| !is_data) {
                _ if let Some(&size) = literals.get(&offset) => {
                    ("<literal>".into(), size.min(rest.len()))
                }
                Some((mut inst, size)) => {
                    if !self.style.aliases {
                        inst = self.machine.spelled_out(inst, rest);
                    }
                    (line(self.machine, &inst, address, names, self.style), size)
                }
                None => (
                    if is_data { "<data>" } else { "<unknown>" }.into(),
                    self.shortest.min(rest.len()),
                ),
            };
            self.out += &format!("{address:8x}: {}\t{text}", self.bits(&rest[..size]));
            offset += size;
            while let Some(row) = relocations.next_if(|row| row.offset < offset as u64) {
                self.relocation(row, rest);
            }
            self.out.push('\n');
        }
    }

    /// An instruction word as one number, or where a codec decides the length, byte by byte.
    fn bits(&self, bytes: &[u8]) -> String {
        if self.coded {
            let bytes: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            return format!("{:<23}", bytes.join(" "));
        }
        let mut digits: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        if self.file.order == ByteOrder::Little {
            digits.reverse();
        }
        format!("{:<12}", digits.concat())
    }

    /// Appends a comment with the symbol that the linker puts in the instruction that starts `bytes`.
    fn relocation(&mut self, row: &Relocation, bytes: &[u8]) {
        let format = self.machine.target().object;
        let symbol = &self.file.symbols[row.symbol].name;
        if symbol.is_empty() {
            return;
        }
        let inst = self.machine.decode(bytes).map(|(decoded, _)| decoded.inst);
        let is_it = |&modifier: &Modifier| {
            inst.and_then(|inst| format.relocation(inst, modifier))
                .is_some_and(|own| own.number == row.number)
        };
        let modifier = (0..format.modifiers.len()).map(|index| Modifier(index as u8)).find(is_it);
        let [before, after] =
            modifier.and_then(|modifier| format.modifier(modifier).spelling).unwrap_or_default();
        let addend = if row.addend == 0 { String::new() } else { format!("{:+}", row.addend) };
        self.out += &format!("\t{} {before}{symbol}{addend}{after}", format.comment);
    }
}
