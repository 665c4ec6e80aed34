//! Lays the operands of a line against a row, and so finds what goes in each field.

use dagsmith_desc::Operand as Value;

use super::operand::{Bank, Memory, Operand, Operands, Register};
use super::table::{Row, Scheme};

/// A number after the opcode and the address.
#[derive(Clone, Copy)]
pub(super) struct Immediate {
    pub value: Value,
    pub bytes: u8,
    /// The CPU extends its sign to 64 bits.
    pub is_extended: bool,
    pub is_relative: bool,
}

/// A row at one operand size and one vector length, both in bytes, with the fields of a line.
#[derive(Clone)]
pub(super) struct Fields {
    pub row: Row,
    pub size: u8,
    pub length: u8,
    pub reg: Option<u8>,
    pub rm: Option<u8>,
    pub vvvv: u8,
    pub in_opcode: u8,
    pub memory: Option<Memory>,
    /// The bytes that it accesses, which EVEX makes the unit of a short displacement.
    pub memory_bytes: u8,
    pub segment: Option<u8>,
    pub has_narrow_address: bool,
    pub immediates: Vec<Immediate>,
    pub needs_rex: bool,
    pub has_high_byte: bool,
}

impl Fields {
    /// The fields, if `operands` are those that `row` takes at this size and length.
    pub fn of(row: Row, size: u8, length: u8, operands: &Operands) -> Option<Fields> {
        let mut fields = Fields {
            row,
            size,
            length,
            reg: row.digit,
            rm: None,
            vvvv: 0,
            in_opcode: 0,
            memory: None,
            memory_bytes: 1,
            segment: None,
            has_narrow_address: false,
            immediates: Vec::new(),
            needs_rex: false,
            has_high_byte: false,
        };
        let has_vvvv = matches!(row.scheme, Scheme::Vex | Scheme::Evex);
        let patterns = row.operands.trim_start_matches('*').split_terminator(',');
        let mut patterns = patterns.filter(|pattern| has_vvvv || !pattern.starts_with('H'));
        for &operand in &operands.list {
            fields.add(patterns.next()?, operand)?;
        }
        let is_whole = patterns.next().is_none();
        let is_marked_alike = operands.is_indirect == row.operands.starts_with('*');
        (is_whole && is_marked_alike && fields.takes_marks(operands)).then_some(fields)
    }

    fn takes_marks(&mut self, operands: &Operands) -> bool {
        let row = self.row;
        if row.scheme != Scheme::Evex {
            return !operands.needs_evex();
        }
        if let Some(count) = operands.broadcast {
            let bytes = u32::from(count) * u32::from(row.broadcast);
            if self.memory.is_none() || bytes != self.memory_bytes.into() {
                return false;
            }
            self.memory_bytes = row.broadcast;
        }
        let may_round = self.memory.is_none() && (self.length == 64 || row.lengths == [16]);
        let has_mode = if operands.has_sae { row.takes_sae } else { row.takes_rounding };
        let is_gather = row.operands.split(',').any(|pattern| pattern.starts_with('x'));
        let writes_vector = matches!(
            operands.list.last(),
            Some(Operand::Register(Register { bank: Bank::Vector(_), .. }))
        );
        (!operands.has_rounding() || may_round && has_mode)
            && if operands.mask == 0 { !is_gather } else { !row.is_unmasked }
            && (!operands.is_zeroing || operands.mask != 0 && writes_vector && !is_gather)
    }

    fn add(&mut self, pattern: &str, operand: Operand) -> Option<()> {
        let (letter, size) = pattern.split_at(1);
        match operand {
            Operand::Register(reg) if letter == "%" => {
                (Register::named(size)? == reg).then_some(())
            }
            Operand::Register(reg) => self.add_register(letter, size, reg),
            Operand::Memory(memory) => self.add_memory(letter, size, memory),
            Operand::Immediate(value) if letter == "1" => (value.imm() == Some(1)).then_some(()),
            Operand::Immediate(value) if letter == "I" => self.add_immediate(size, value),
            Operand::Immediate(_) => None,
        }
    }

    /// The bytes of a general operand.
    fn general_bytes(&self, size: &str) -> u8 {
        ["b", "w", "d", "q"]
            .iter()
            .position(|&own| own == size)
            .map_or(self.size, |index| 1 << index)
    }

    /// The bytes of a vector operand.
    fn vector_bytes(&self, size: &str) -> u8 {
        match size.strip_prefix('/').map(str::parse::<u8>) {
            Some(Ok(share)) => self.length / share,
            _ if size == "s" => self.row.element,
            _ => size.parse().unwrap_or(self.length),
        }
    }

    fn add_register(&mut self, letter: &str, size: &str, reg: Register) -> Option<()> {
        let scheme = self.row.scheme;
        let is_in_bank = match letter {
            "G" | "R" | "E" | "B" | "A" | "Z" | "F" => match reg.bank {
                Bank::General(4 | 8) if size == "y" => true,
                Bank::General(bytes) => bytes == self.general_bytes(size),
                bank => bank == Bank::HighByte && self.general_bytes(size) == 1,
            },
            "V" | "U" | "W" if scheme == Scheme::Mmx => reg.bank == Bank::Mmx,
            "V" | "U" | "W" | "H" | "L" => {
                reg.bank == Bank::Vector(self.vector_bytes(size).max(16))
            }
            "P" | "N" | "Q" => reg.bank == Bank::Mmx,
            "K" => reg.bank == Bank::Mask,
            "S" => reg.bank == Bank::Segment,
            "C" => reg.bank == Bank::Control,
            "D" => reg.bank == Bank::Debug,
            "T" => reg.bank == Bank::X87,
            _ => false,
        };
        let number = reg.number;
        (is_in_bank && (number < 16 || scheme == Scheme::Evex)).then_some(())?;
        self.needs_rex |= reg.bank == Bank::General(1) && number >= 4;
        self.has_high_byte |= reg.bank == Bank::HighByte;
        match (letter, size) {
            ("A", _) => (number == 0).then_some(())?,
            // The short exchange of `%eax` with itself is `nop`, which keeps the upper half.
            ("Z", "!") if number == 0 && self.size == 4 => return None,
            ("Z" | "T", _) => self.in_opcode = number,
            ("F", _) => (self.reg, self.rm) = (Some(number), Some(number)),
            ("R" | "E" | "U" | "W" | "N" | "Q", _) | ("K", "r") => self.rm = Some(number),
            ("B" | "H", _) | ("K", "v") => self.vvvv = number,
            ("L", _) => self.add_immediate("b", Value::Imm((number << 4).into()))?,
            _ => self.reg = Some(number),
        }
        Some(())
    }

    fn add_memory(&mut self, letter: &str, size: &str, memory: Memory) -> Option<()> {
        let Memory { base, index, displacement, .. } = memory;
        let is_only = |number| {
            index.is_none()
                && displacement.imm() == Some(0)
                && base.is_some_and(|base| base.number == number)
        };
        let is_absolute = base.is_none() && index.is_none();
        match letter {
            "X" => is_only(6).then_some(())?,
            "Y" => {
                self.has_narrow_address |= memory.is_narrow();
                return (is_only(7) && memory.segment.is_none_or(|number| number == 0))
                    .then_some(());
            }
            "O" if is_absolute => self.add_immediate("q", displacement)?,
            // A number would be an address, to which only a linker knows the distance.
            "J" if is_absolute && displacement.imm().is_none() => {
                let bytes = self.general_bytes(size);
                let value = displacement;
                self.immediates.push(Immediate {
                    value,
                    bytes,
                    is_extended: true,
                    is_relative: true,
                });
            }
            "E" | "M" | "W" | "Q" | "x" => {
                let vector = index.filter(|index| matches!(index.bank, Bank::Vector(_)));
                let wanted = (letter == "x").then(|| Bank::Vector(self.vector_bytes(size).max(16)));
                let is_reached =
                    vector.is_none_or(|it| it.number < 16 || self.row.scheme == Scheme::Evex);
                let reach = if memory.is_narrow() { 1 << 32 } else { 1 << 31 };
                let fits = displacement.imm().is_none_or(|it| (-1 << 31..reach).contains(&it));
                (vector.map(|it| it.bank) == wanted && is_reached && fits).then_some(())?;
                self.memory = Some(memory);
                self.memory_bytes = match letter {
                    "E" => self.general_bytes(size),
                    "x" => self.row.element,
                    _ => self.vector_bytes(size),
                };
            }
            _ => return None,
        }
        self.segment = memory.segment;
        self.has_narrow_address |= memory.is_narrow();
        Some(())
    }

    fn add_immediate(&mut self, size: &str, mut value: Value) -> Option<()> {
        let width = self.general_bytes(size);
        let bytes = match size {
            "s" => 1,
            "" => width.min(4),
            _ => width,
        };
        if let Value::Imm(number) = &mut value {
            // The bits of an operand may be written with either sign.
            let wrapped = |bytes: u8| *number << (64 - 8 * bytes) >> (64 - 8 * bytes);
            let is_unsigned = (*number as u64).unbounded_shr(8 * u32::from(width)) == 0;
            let fits =
                (is_unsigned || *number == wrapped(width)) && wrapped(width) == wrapped(bytes);
            *number = fits.then(|| wrapped(bytes))?;
        } else if size == "s" {
            return None;
        }
        let is_extended = bytes < width;
        self.immediates.push(Immediate { value, bytes, is_extended, is_relative: false });
        Some(())
    }
}
