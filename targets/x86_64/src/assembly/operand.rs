//! Reads the operands of a line in AT&T syntax.

use dagsmith_desc::Operand as Value;
use dagsmith_desc::assembly::Evaluate;

/// A kind of register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Bank {
    /// A general register of so many bytes.
    General(u8),
    /// `%ah` to `%bh`, which have the numbers of `%spl` to `%dil` where there is no REX prefix.
    HighByte,
    /// A vector register of so many bytes.
    Vector(u8),
    /// The instruction pointer, of so many bytes.
    Pointer(u8),
    Mmx,
    Mask,
    X87,
    Segment,
    Control,
    Debug,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Register {
    pub bank: Bank,
    pub number: u8,
}

/// The registers that have names of their own, in the order of their numbers, from a first.
#[rustfmt::skip]
const NAMED: [(Bank, u8, &str); 9] = [
    (Bank::General(8), 0, "rax rcx rdx rbx rsp rbp rsi rdi"),
    (Bank::General(4), 0, "eax ecx edx ebx esp ebp esi edi"),
    (Bank::General(2), 0, "ax cx dx bx sp bp si di"),
    (Bank::General(1), 0, "al cl dl bl spl bpl sil dil"),
    (Bank::HighByte,   4, "ah ch dh bh"),
    (Bank::Segment,    0, "es cs ss ds fs gs"),
    (Bank::Pointer(8), 0, "rip"),
    (Bank::Pointer(4), 0, "eip"),
    (Bank::X87,        0, "st"),
];

/// The others: the text before and after the number, and the range of numbers.
#[rustfmt::skip]
const NUMBERED: [(Bank, &str, &str, std::ops::Range<u8>); 12] = [
    (Bank::General(8), "r", "", 8..16),   (Bank::General(4), "r", "d", 8..16), (Bank::General(2), "r", "w", 8..16),
    (Bank::General(1), "r", "b", 8..16),  (Bank::Vector(16), "xmm", "", 0..32), (Bank::Vector(32), "ymm", "", 0..32),
    (Bank::Vector(64), "zmm", "", 0..32), (Bank::Mmx, "mm", "", 0..8),         (Bank::Mask, "k", "", 0..8),
    (Bank::X87, "st(", ")", 0..8),        (Bank::Control, "cr", "", 0..16),    (Bank::Debug, "dr", "", 0..16),
];

impl Register {
    /// The register of this name, which has no `%`.
    pub fn named(name: &str) -> Option<Register> {
        let name = name.to_ascii_lowercase().replace([' ', '\t'], "");
        let named = NAMED.iter().find_map(|&(bank, first, names)| {
            let index = names.split(' ').position(|own| own == name)?;
            Some(Register { bank, number: first + index as u8 })
        });
        named.or_else(|| {
            NUMBERED.iter().find_map(|(bank, before, after, numbers)| {
                let number = name.strip_prefix(before)?.strip_suffix(after)?.parse().ok()?;
                numbers.contains(&number).then_some(Register { bank: *bank, number })
            })
        })
    }

    fn read(text: &str) -> Result<Register, String> {
        let found = text.trim().strip_prefix('%').and_then(Register::named);
        found.ok_or_else(|| format!("`{}` is not a register", text.trim()))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub segment: Option<u8>,
    pub displacement: Value,
    pub base: Option<Register>,
    pub index: Option<Register>,
    /// The power of two by which the index is multiplied.
    pub scale: u8,
}

impl Memory {
    /// Whether the address is computed in 32 bits.
    pub fn is_narrow(&self) -> bool {
        let mut registers = [self.base, self.index].into_iter().flatten();
        registers.any(|reg| matches!(reg.bank, Bank::General(4) | Bank::Pointer(4)))
    }

    fn check(&self) -> Result<(), String> {
        let width = if self.is_narrow() { 4 } else { 8 };
        let is_valid_index = |index: Register| match index.bank {
            Bank::Vector(_) => true,
            bank => bank == Bank::General(width) && index.number != 4,
        };
        let is_valid_base = match self.base.map(|base| base.bank) {
            Some(Bank::Pointer(_)) => self.index.is_none(),
            bank => bank.is_none_or(|bank| bank == Bank::General(width)),
        };
        match is_valid_base && self.index.is_none_or(is_valid_index) {
            true => Ok(()),
            false => Err("these registers cannot make an address".into()),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Register(Register),
    Immediate(Value),
    Memory(Memory),
}

/// The operands of a line, and the marks among them.
#[derive(Default)]
pub(super) struct Operands {
    pub list: Vec<Operand>,
    /// There is a `*`.
    pub is_indirect: bool,
    /// The number of `{%k1}`; 0 for none.
    pub mask: u8,
    pub is_zeroing: bool,
    /// The number of `{1to8}`.
    pub broadcast: Option<u8>,
    /// The number of a mode such as `{rn-sae}`.
    pub rounding: Option<u8>,
    pub has_sae: bool,
}

impl Operands {
    pub fn read(text: &str, evaluate: &mut Evaluate) -> Result<Operands, String> {
        let mut all = Operands::default();
        for mut text in split_operands(text).into_iter().map(str::trim) {
            let mut is_marked = false;
            while let Some((rest, mark)) = text.strip_suffix('}').and_then(|it| it.rsplit_once('{'))
            {
                all.add_mark(&mark.trim().to_ascii_lowercase())?;
                text = rest.trim_end();
                is_marked = true;
            }
            if let Some(rest) = text.strip_prefix('*') {
                all.is_indirect = true;
                text = rest.trim_start();
            }
            if !(text.is_empty() && is_marked) {
                all.list.push(operand(text, evaluate)?);
            }
        }
        Ok(all)
    }

    /// Whether it has a mark that only EVEX can encode.
    pub fn needs_evex(&self) -> bool {
        self.mask != 0 || self.is_zeroing || self.broadcast.is_some() || self.has_rounding()
    }

    pub fn has_rounding(&self) -> bool {
        self.rounding.is_some() || self.has_sae
    }

    fn add_mark(&mut self, mark: &str) -> Result<(), String> {
        let modes = ["rn-sae", "rd-sae", "ru-sae", "rz-sae"];
        if let Some(mode) = modes.iter().position(|&mode| mode == mark) {
            self.rounding = Some(mode as u8);
        } else if let Some(Ok(count)) = mark.strip_prefix("1to").map(str::parse) {
            self.broadcast = Some(count);
        } else if let Ok(Register { bank: Bank::Mask, number: number @ 1.. }) = Register::read(mark)
        {
            self.mask = number;
        } else {
            match mark {
                "z" => self.is_zeroing = true,
                "sae" => self.has_sae = true,
                _ => return Err(format!("`{{{mark}}}` cannot stand here")),
            }
        }
        Ok(())
    }
}

/// Cuts `text` at the commas that are in no brackets or quotes.
pub(crate) fn split_operands(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let mut is_quoted = false;
    let mut last = ' ';
    let separates = |next: char| {
        let is_character = std::mem::replace(&mut last, next) == '\'' && !is_quoted;
        match next {
            // The quote that closes a character opens none.
            _ if is_character && next != ',' => last = ' ',
            '"' => is_quoted = !is_quoted,
            '(' | '[' if !is_quoted => depth += 1,
            ')' | ']' if !is_quoted => depth -= 1,
            _ => {}
        }
        next == ',' && depth == 0 && !is_quoted
    };
    if text.trim().is_empty() { Vec::new() } else { text.split(separates).collect() }
}

fn operand(text: &str, evaluate: &mut Evaluate) -> Result<Operand, String> {
    if let Some(number) = text.strip_prefix('$') {
        return evaluate(number.trim()).map(Operand::Immediate);
    }
    if !text.starts_with('%') {
        return memory(None, text, evaluate);
    }
    let Some((name, address)) = text.split_once(':') else {
        return Register::read(text).map(Operand::Register);
    };
    match Register::read(name)? {
        Register { bank: Bank::Segment, number } => memory(Some(number), address.trim(), evaluate),
        _ => Err(format!("`{name}` is not a segment")),
    }
}

fn memory(segment: Option<u8>, text: &str, evaluate: &mut Evaluate) -> Result<Operand, String> {
    let bracketed = text.strip_suffix(')').and_then(|text| text.rsplit_once('('));
    let bracketed = bracketed.filter(|(_, inside)| inside.trim_start().starts_with(['%', ',']));
    let (offset, inside) = bracketed.unwrap_or((text, ""));
    let displacement = match offset.trim() {
        "" if bracketed.is_some() => Value::Imm(0),
        // `8+%0` comes to this where the operand has no offset of its own.
        offset => evaluate(offset.strip_suffix('+').unwrap_or(offset))?,
    };
    let mut parts: Vec<_> = inside.split(',').map(str::trim).collect();
    if parts.len() == 2 && !parts[1].starts_with('%') {
        parts.insert(1, "");
    }
    let part = |index: usize| parts.get(index).copied().filter(|part| !part.is_empty());
    let scale = match part(2).map(evaluate).transpose()? {
        _ if parts.len() > 3 => return Err("an address has at most three parts".into()),
        None => 0,
        Some(Value::Imm(scale @ (1 | 2 | 4 | 8))) => scale.ilog2() as u8,
        Some(_) => return Err("a scale must be 1, 2, 4 or 8".into()),
    };
    let base = part(0).map(Register::read).transpose()?;
    let index = part(1).map(Register::read).transpose()?;
    if let Some(port @ Register { bank: Bank::General(2), number: 2 }) = base
        && text.starts_with('(')
        && index.is_none()
    {
        // The port of `in` and `out` may be written like an address.
        return Ok(Operand::Register(port));
    }
    let memory = Memory { segment, displacement, base, index, scale };
    memory.check().map(|()| Operand::Memory(memory))
}
