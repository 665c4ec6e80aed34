//! Traces: a line for each instruction that a core retires, with what it wrote.
//!
//! ```text
//! 00010010 10120005 a0=00000007
//! 00010014 2a1d0050 [00014050:4]=00000007
//! ```
//!
//! `docs/hardware.md` defines the format. Two traces agree when they have the same effects, however
//! those are spelled, so a core's line is held against the simulator's state and not against text.

use std::collections::BTreeMap;
use std::fmt::Write;

use dagsmith_desc::{ByteOrder, Kind, Machine, Reg, RegSet, Ty};
use dagsmith_ir::Error;
use dagsmith_sim::{Image, Retired, Simulator};

use super::values::low_bits;

/// More instructions than any test has.
const MAX_TEST_STEPS: usize = 1 << 20;
/// So many traps with no instruction retired between them are a handler that traps itself.
const MAX_TRAPS: usize = 100;
/// The most digits of a number, and so the most bytes of an instruction or a store, times two.
const MAX_DIGITS: usize = 32;

/// The trace of a test, with each instruction in a comment. The test must pass.
pub(super) fn expected(machine: &Machine, image: &Image) -> Result<String, String> {
    let mut simulator = Simulator::new(machine, image);
    let mut text = String::new();
    // The loop of the self-check is most of a trace, and is decoded once.
    let mut listings = BTreeMap::new();
    for _ in 0..MAX_TEST_STEPS {
        let retired = simulator.step(&mut Vec::new()).map_err(|fault| fault.to_string())?;
        let listing = listings.entry(retired.pc).or_insert_with(|| simulator.describe(retired.pc));
        let place = listing.split_once(' ').map_or("", |(_, rest)| rest);
        let _ = writeln!(text, "{:<47} # {place}", line(machine, &simulator, &retired));
        match retired.exit {
            Some(0) => return Ok(text),
            Some(status) => return Err(format!("its case {status} fails on the simulator")),
            None => {}
        }
    }
    Err("it does not end on the simulator".into())
}

fn line(machine: &Machine, simulator: &Simulator, retired: &Retired) -> String {
    let address_digits = machine.pointer().bits().div_ceil(4) as usize;
    let mut text = format!(
        "{:0address_digits$x} {:0digits$x}",
        retired.pc,
        encoding(machine, retired),
        digits = 2 * retired.bytes.len()
    );
    for &(reg, value) in &retired.registers {
        let bits = defined_bits(machine, simulator, retired, reg);
        let digits = bits.div_ceil(4) as usize;
        let _ = write!(text, " {}={:0digits$x}", machine.reg(reg).name, value & low_bits(bits));
    }
    for store in retired.accesses.iter().filter(|access| access.is_write) {
        let digits = 2 * usize::from(store.bytes);
        let _ = write!(text, " [{:0address_digits$x}:{}]", store.address, store.bytes);
        let _ = write!(text, "={:0digits$x}", store.value);
    }
    text
}

/// The bytes of an instruction as one number, in the target's order.
fn encoding(machine: &Machine, retired: &Retired) -> u128 {
    let append = |number: u128, &byte: &u8| number << 8 | u128::from(byte);
    match machine.target().hooks.byte_order {
        ByteOrder::Little => retired.bytes.iter().rev().fold(0, append),
        ByteOrder::Big => retired.bytes.iter().fold(0, append),
    }
}

/// How many bits of `reg` the semantics define. Above a float, each CPU keeps what it likes.
fn defined_bits(machine: &Machine, simulator: &Simulator, retired: &Retired, reg: Reg) -> u32 {
    let whole = simulator.register_bits(reg);
    if !has_class(machine, reg, Ty::is_float) {
        return whole;
    }
    let Some((decoded, _)) = machine.decode(&retired.bytes) else { return whole };
    let long = decoded.lengthened();
    let form = long.inst.form;
    let mut outputs = form.operands.iter().zip(&long.operands).take(form.outputs.into());
    let written = outputs.find_map(|(declared, operand)| match declared.kind {
        Kind::Reg(class) if operand.reg()?.physical() == Some(reg) => Some(class.types[0]),
        _ => None,
    });
    written.filter(|ty| ty.is_float()).map_or(whole, Ty::bits)
}

fn has_class(machine: &Machine, reg: Reg, holds: fn(Ty) -> bool) -> bool {
    let mut classes = machine.target().classes.iter();
    classes.any(|class| class.members.contains(reg) && holds(class.types[0]))
}

/// A number in a trace. Verilog prints `x` or `z` for a digit whose bits have no value.
#[derive(Clone, Copy)]
struct Number {
    bits: u128,
    unknown: u128,
}

impl Number {
    fn parse(text: &str) -> Result<Number, String> {
        let bad = || format!("{} is not a hexadecimal number", quoted(text));
        // `0x` followed by digits is a prefix, and never a zero before an unknown digit.
        let prefixed = text.strip_prefix("0x").or(text.strip_prefix("0X"));
        let digits = prefixed.filter(|rest| !rest.is_empty()).unwrap_or(text);
        if digits.is_empty() {
            return Err("a number is missing".into());
        }
        let mut number = Number { bits: 0, unknown: 0 };
        for digit in digits.chars() {
            let is_unknown = matches!(digit, 'x' | 'X' | 'z' | 'Z');
            let value = if is_unknown { 0 } else { digit.to_digit(16).ok_or_else(bad)? };
            number.bits = number.bits << 4 | u128::from(value);
            number.unknown = number.unknown << 4 | if is_unknown { 15 } else { 0 };
        }
        if digits.trim_start_matches('0').len() > MAX_DIGITS {
            return Err(format!("{} has more than {MAX_DIGITS} digits", quoted(text)));
        }
        Ok(number)
    }

    fn is(self, value: u128) -> bool {
        self.unknown == 0 && self.bits == value
    }

    fn field(self, shift: u32, bits: u32) -> Number {
        let part = |all: u128| all >> shift & low_bits(bits);
        Number { bits: part(self.bits), unknown: part(self.unknown) }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.unknown == 0 { write!(f, "{:#x}", self.bits) } else { f.write_str("unknown") }
    }
}

fn quoted(text: &str) -> String {
    format!("`{}`", excerpt(text, 40))
}

/// The start of `text`, with nothing in it that a terminal would act on.
fn excerpt(text: &str, most: usize) -> String {
    let shown = text.chars().take(most).map(|it| if it.is_control() { ' ' } else { it });
    shown.chain(text.chars().nth(most).map(|_| '…')).collect()
}

/// One line of a core's trace.
struct Record {
    pc: Number,
    encoding: Option<Number>,
    registers: Vec<(Reg, Number)>,
    /// The bytes that it stored, by address.
    stores: BTreeMap<u64, Number>,
    /// Whether it wrote a register or an address that has unknown bits itself.
    has_unknown_destination: bool,
}

impl Record {
    fn parse(machine: &Machine, text: &str) -> Result<Record, String> {
        let mut words = text.split_whitespace();
        let pc = Number::parse(words.next().unwrap_or_default())?;
        let encoding = match words.next() {
            Some("-") => None,
            Some(word) if !word.contains('=') => Some(Number::parse(word)?),
            _ => return Err("the instruction's bits, or `-`, must follow its address".into()),
        };
        let mut record = Record {
            pc,
            encoding,
            registers: Vec::new(),
            stores: BTreeMap::new(),
            has_unknown_destination: false,
        };
        for word in words {
            let form =
                || format!("{} is not REGISTER=VALUE or [ADDRESS:BYTES]=VALUE", quoted(word));
            let (place, value) = word.split_once('=').ok_or_else(form)?;
            let value = Number::parse(value)?;
            if let Some(rest) = place.strip_prefix('[') {
                let inner = rest.strip_suffix(']').and_then(|inner| inner.split_once(':'));
                let (address, bytes) = inner.ok_or_else(form)?;
                record.add_store(machine, Number::parse(address)?, bytes, value)?;
            } else if matches!(place, "$x" | "$X" | "$z" | "$Z") {
                record.has_unknown_destination = true;
            } else {
                record.registers.push((register(machine, place)?, value));
            }
        }
        Ok(record)
    }

    fn add_store(
        &mut self,
        machine: &Machine,
        address: Number,
        bytes: &str,
        value: Number,
    ) -> Result<(), String> {
        let size = bytes.parse().ok().filter(|size| (1..=MAX_DIGITS as u32 / 2).contains(size));
        let size =
            size.ok_or_else(|| format!("a store has 1 to 16 bytes, not {}", quoted(bytes)))?;
        if address.bits > machine.image_address().mask().into() {
            return Err(format!("the address {address} is wider than a pointer"));
        }
        if value.bits > low_bits(8 * size) {
            return Err(format!("{value} does not fit in a store of {size} bytes"));
        }
        self.has_unknown_destination |= address.unknown != 0;
        self.stores.extend(stored_bytes(machine, address.bits as u64, size, value));
        Ok(())
    }
}

fn stored_bytes(
    machine: &Machine,
    address: u64,
    size: u32,
    value: Number,
) -> impl Iterator<Item = (u64, Number)> {
    let is_big = machine.target().hooks.byte_order == ByteOrder::Big;
    (0..size).map(move |index| {
        let place = if is_big { size - 1 - index } else { index };
        (address.wrapping_add(index.into()), value.field(8 * place, 8))
    })
}

/// A register by any of its names, or `$N` by its number among those that hold a word.
fn register(machine: &Machine, name: &str) -> Result<Reg, String> {
    let found = match name.strip_prefix('$').and_then(|digits| digits.parse::<u8>().ok()) {
        Some(number) => machine
            .class_for(machine.word())
            .and_then(|class| class.members.iter().find(|&reg| machine.reg(reg).number == number)),
        None => machine.reg_named(name).or_else(|| machine.reg_named(&name.to_lowercase())),
    };
    found.ok_or_else(|| format!("this CPU has no register {}", quoted(name)))
}

/// Holds a core's trace against the simulator, a line at a time.
pub struct TraceComparison<'a, 'b> {
    machine: &'a Machine,
    simulator: &'a mut Simulator<'b>,
    /// What messages call the trace.
    name: &'a str,
    lines: u64,
    agreed: u64,
    /// The address of the last instruction that agreed.
    previous: Option<u64>,
    /// The value of each register after it.
    registers: Vec<u128>,
}

impl<'a, 'b> TraceComparison<'a, 'b> {
    /// Starts at the next instruction of `simulator`. Messages call the trace `name`.
    pub fn new(machine: &'a Machine, simulator: &'a mut Simulator<'b>, name: &'a str) -> Self {
        let all = 0..machine.target().registers.len();
        let registers = all.map(|index| simulator.register(Reg(index as u8))).collect();
        TraceComparison { machine, simulator, name, lines: 0, agreed: 0, previous: None, registers }
    }

    /// How many instructions have agreed.
    pub fn agreed(&self) -> u64 {
        self.agreed
    }

    /// Takes the next line, and gives the program's status if that ends it. What the program prints
    /// is appended to `console`.
    ///
    /// # Errors
    /// If the line is malformed, or differs from what the simulator does.
    pub fn line(&mut self, text: &str, console: &mut Vec<u8>) -> Result<Option<u8>, Error> {
        self.lines += 1;
        let text = text.trim_start_matches('\u{feff}');
        let text = text.split('#').next().unwrap_or_default().trim();
        if text.is_empty() {
            return Ok(None);
        }
        let record = Record::parse(self.machine, text).map_err(|cause| self.error(&cause))?;
        let retired = self.retire(console)?;
        if let Some(difference) = self.difference(&record, &retired) {
            let simulated = line(self.machine, self.simulator, &retired);
            return Err(self
                .error(&difference)
                .with_note(format!("core:      {}", excerpt(text, 200)))
                .with_note(format!("simulator: {simulated}"))
                .with_note(format!("{} instructions agree before this", self.agreed)));
        }
        for &(reg, value) in &retired.registers {
            self.registers[reg.index()] = value;
        }
        self.agreed += 1;
        self.previous = Some(retired.pc);
        Ok(retired.exit)
    }

    /// The error for a trace that has no more lines, while the program goes on.
    pub fn ended_early(&self) -> Error {
        let next = self.simulator.describe(self.simulator.pc());
        let TraceComparison { name, agreed, .. } = self;
        Error::new(format!("{name} ends after {agreed} instructions, and the next is {next}"))
    }

    fn error(&self, cause: &str) -> Error {
        Error::new(format!("{}:{}: {cause}", self.name, self.lines))
    }

    /// Runs to the end of the next instruction. One that traps does not retire.
    fn retire(&mut self, console: &mut Vec<u8>) -> Result<Retired, Error> {
        for _ in 0..MAX_TRAPS {
            match self.simulator.step(console) {
                Ok(retired) if retired.trap.is_some() => {}
                Ok(retired) => return Ok(retired),
                Err(fault) => {
                    return Err(
                        self.error(&format!("the core goes on, and the simulator stops: {fault}"))
                    );
                }
            }
        }
        Err(self.error("the core goes on, and the simulator traps again and again"))
    }

    fn difference(&self, record: &Record, retired: &Retired) -> Option<String> {
        let describe = |pc| self.simulator.describe(pc);
        if !record.pc.is(retired.pc.into()) {
            let wrong = format!("at {}, and should at {:#x}", record.pc, retired.pc);
            return Some(match self.previous {
                Some(previous) => format!("{}: the core goes on {wrong}", describe(previous)),
                None => format!("the core starts {wrong}"),
            });
        }
        let right = encoding(self.machine, retired);
        let cause = match record.encoding {
            Some(found) if !found.is(right) => format!("the core fetched {found}, not {right:#x}"),
            _ if record.has_unknown_destination => "the core writes to an unknown place".into(),
            _ => self
                .register_difference(record, retired)
                .or_else(|| self.store_difference(record, retired))?,
        };
        Some(format!("{}: {cause}", describe(retired.pc)))
    }

    fn register_difference(&self, record: &Record, retired: &Retired) -> Option<String> {
        let machine = self.machine;
        let is_clobbered = |reg: Reg| {
            let decoded = machine.decode(&retired.bytes);
            decoded.is_some_and(|(it, _)| it.lengthened().inst.form.clobbers.contains(&reg))
        };
        let mut listed = RegSet::EMPTY;
        for &(reg, found) in &record.registers {
            listed |= machine.units(reg);
            let name = machine.reg(reg).name;
            let bits = defined_bits(machine, self.simulator, retired, reg);
            let is_partial = bits < self.simulator.register_bits(reg);
            let found = if is_partial { found.field(0, bits) } else { found };
            let right = self.simulator.register(reg) & low_bits(bits);
            if !found.is(right) && machine.reg(reg).constant.is_none() && !is_clobbered(reg) {
                return Some(format!("{name} is {found}, and should be {right:#x}"));
            }
        }
        let (reg, right) = retired.registers.iter().find(|&&(reg, value)| {
            !listed.contains(reg)
                && value != self.registers[reg.index()]
                && !has_class(machine, reg, |ty| ty == Ty::flags)
        })?;
        Some(format!("{} is not written, and should be {right:#x}", machine.reg(*reg).name))
    }

    fn store_difference(&self, record: &Record, retired: &Retired) -> Option<String> {
        let mut right = BTreeMap::new();
        for store in retired.accesses.iter().filter(|access| access.is_write) {
            let value = Number { bits: store.value.into(), unknown: 0 };
            right.extend(stored_bytes(self.machine, store.address, store.bytes.into(), value));
        }
        right.keys().chain(record.stores.keys()).find_map(|address| {
            let cause = match (record.stores.get(address), right.get(address)) {
                (Some(found), Some(right)) if found.is(right.bits) => return None,
                (Some(found), Some(right)) => format!("is {found}, and should be {right}"),
                (None, Some(right)) => format!("is not written, and should be {right}"),
                (_, None) => "is written, and should not be".to_owned(),
            };
            Some(format!("the byte at {address:#x} {cause}"))
        })
    }
}
