//! From a record's expression and the places of its operands to one of DWARF's expressions.
//!
//! DWARF computes on a stack of numbers as wide as an address, while the record's expression means
//! the widths of the IR. A term therefore remembers how many of its low bits are right. It is extended
//! only for an operator that looks at the others, such as a shift to the right or a comparison:
//!
//! ```text
//! #dbg_value(i32 %x, ..., !DIExpression(DW_OP_constu, 3, DW_OP_shr, DW_OP_stack_value)), with %x in r5
//! DW_OP_breg5 0, DW_OP_constu 0xffffffff, DW_OP_and, DW_OP_lit3, DW_OP_shr, DW_OP_stack_value
//! ```
//!
//! What cannot be said exactly is not said: each function here then gives `None`.
#![allow(non_upper_case_globals)]

use dagsmith_desc::{ByteOrder, Machine, Reg};
use dagsmith_ir::debug::{llvm, operations};
use dagsmith_ir::{GlobalId, Module};
use gimli::constants::*;
use smallvec::SmallVec;

use super::operation::{Operation, Operations};
use crate::locations::{Base, Term, ValueLocation};

/// What makes an address in bytes of the stack pointer or the frame pointer, which may count words.
pub(super) fn units_to_bytes(machine: &Machine) -> impl Iterator<Item = Operation> {
    let unit = machine.memories().data.unit_bytes();
    [Operation::Unsigned(unit), Operation::Plain(DW_OP_mul)].into_iter().filter(move |_| unit != 1)
}

/// A number on the stack.
#[derive(Clone, Copy)]
struct Slot {
    /// The index of the first operation that computes it.
    start: usize,
    /// How many of its low bits are right; `None` for a literal, which suits any width.
    bits: Option<u32>,
    /// Whether it is a literal that was written with a sign.
    is_signed: bool,
}

/// Builds an expression that leaves one number on the stack.
pub(super) struct Builder<'a> {
    machine: &'a Machine,
    module: &'a Module,
    /// The width of the stack's numbers.
    width: u32,
    pub out: Operations,
    stack: SmallVec<[Slot; 4]>,
    /// Whether the address that is being computed is the image's already, and no pointer's value.
    is_in_image: bool,
}

impl<'a> Builder<'a> {
    pub fn new(machine: &'a Machine, module: &'a Module) -> Self {
        let width = 8 * u32::from(super::address_bytes(machine));
        Builder {
            machine,
            module,
            width,
            out: Operations::new(),
            stack: SmallVec::new(),
            is_in_image: false,
        }
    }

    fn plain(&mut self, opcodes: &[DwOp]) {
        self.out.extend(opcodes.iter().map(|&opcode| Operation::Plain(opcode)));
    }

    fn apply(&mut self, number: u64, opcode: DwOp) {
        self.out.extend([Operation::Unsigned(number), Operation::Plain(opcode)]);
    }

    fn open(&mut self, bits: Option<u32>, is_signed: bool) -> Option<()> {
        self.stack.push(Slot { start: self.out.len(), bits, is_signed });
        (bits.unwrap_or(0) <= self.width).then_some(())
    }

    /// Pushes an operand that has `bits` bits.
    pub fn operand(&mut self, location: &ValueLocation, bits: u32) -> Option<()> {
        self.open(Some(bits), false)?;
        self.value(location)
    }

    /// Pushes the image address of a global, to which the expression is then applied.
    pub fn global(&mut self, id: GlobalId, offset: i64) -> Option<()> {
        let global = self.module.global(id);
        // A mention would make the linker look for a symbol that the code may not need.
        if global.is_declaration() || global.is_reserved() {
            return None;
        }
        self.open(Some(self.width), false)?;
        self.is_in_image = true;
        self.out.push(match global.thread_local {
            Some(_) => Operation::ThreadOffset(id),
            None => Operation::Address(id, offset),
        });
        Some(())
    }

    fn value(&mut self, location: &ValueLocation) -> Option<()> {
        match *location {
            ValueLocation::Register(reg) => self.register(reg, 0),
            ValueLocation::Address { base, offset } => self.address(base, offset),
            ValueLocation::Memory { base, offset, bytes } => {
                self.address(base, offset);
                self.load(bytes.into())?;
            }
            ValueLocation::Constant { bits, .. } => self.out.push(Operation::Unsigned(bits as u64)),
            ValueLocation::Global { id, offset } => self.pointer_to(id, offset)?,
            ValueLocation::EntryValue(reg) => {
                let info = Some(self.machine.reg(reg)).filter(|info| info.parts.is_empty())?;
                self.out.push(Operation::EntryValue(info.dwarf));
            }
            ValueLocation::Parts(ref parts) => {
                let mut shift = 0;
                for (bits, part) in parts {
                    self.value(part.as_ref()?)?;
                    self.join(*bits, shift);
                    shift += bits;
                }
            }
            ValueLocation::Computed(ref terms) => {
                for term in terms {
                    match *term {
                        Term::Push(ref location) => self.value(location)?,
                        Term::Number(number) => self.out.push(Operation::Signed(number)),
                        Term::Operator(opcode) => self.plain(&[DwOp(opcode)]),
                    }
                }
            }
        }
        Some(())
    }

    /// Puts the low `bits` of the top number above the `shift` bits of the one below it.
    fn join(&mut self, bits: u32, shift: u32) {
        self.out.extend(self.extension(bits, false));
        if shift != 0 {
            self.apply(shift.into(), DW_OP_shl);
            self.plain(&[DW_OP_or]);
        }
    }

    /// Debuggers know only the parts of a register that has any.
    fn register(&mut self, reg: Reg, offset: i64) {
        let info = self.machine.reg(reg);
        if let Some(constant) = info.constant {
            return self.out.push(Operation::Signed(constant.wrapping_add(offset)));
        }
        if info.parts.is_empty() {
            return self.out.push(Operation::FromRegister(info.dwarf, offset));
        }
        let bits = self.machine.word().bits();
        for (&part, index) in info.parts.iter().zip(0..) {
            self.register(part, 0);
            self.join(bits, index * bits);
        }
        if offset != 0 {
            self.out.extend([Operation::Signed(offset), Operation::Plain(DW_OP_plus)]);
        }
    }

    pub fn address(&mut self, base: Base, offset: i64) {
        match base {
            Base::Cfa => self.out.push(Operation::FromFrame(offset)),
            Base::Register(reg) if self.machine.memories().data.unit_bytes() == 1 => {
                self.register(reg, offset)
            }
            Base::Register(reg) => {
                self.register(reg, 0);
                self.out.extend(units_to_bytes(self.machine));
                self.out.extend([Operation::Signed(offset), Operation::Plain(DW_OP_plus)]);
            }
        }
    }

    /// Makes the top number, which points to data, an address of the image. avr-gdb does that itself
    /// only for a whole variable, and would read a piece or a pointer from the memory of code.
    pub fn enter_image(&mut self) {
        let origin = self.machine.memories().data.origin;
        let is_above_pointers =
            origin != 0 && origin.trailing_zeros() >= self.machine.pointer().bits();
        if !std::mem::take(&mut self.is_in_image) && is_above_pointers {
            self.apply(origin, DW_OP_or);
        }
    }

    fn load(&mut self, bytes: u64) -> Option<()> {
        self.enter_image();
        let whole = u64::from(self.width / 8);
        let operation = match bytes {
            _ if bytes == whole => Operation::Plain(DW_OP_deref),
            1.. if bytes < whole => Operation::Load(bytes as u8),
            _ => return None,
        };
        self.out.push(operation);
        Some(())
    }

    /// The value of a pointer. It counts from its memory's origin: in bytes, or in the units of code.
    fn pointer_to(&mut self, id: GlobalId, offset: i64) -> Option<()> {
        let global = self.module.global(id);
        let memories = self.machine.memories();
        let is_code = global.value_type.is_function();
        let memory = if is_code { memories.code_memory() } else { &memories.data };
        let is_plain = global.thread_local.is_none() && (is_code || global.address_space == 0);
        if !is_plain || global.is_declaration() || global.is_reserved() {
            return None;
        }
        self.out.push(Operation::Address(id, offset));
        if memory.origin != 0 {
            self.apply(memory.origin, DW_OP_minus);
        }
        if is_code && memory.unit_bytes() != 1 {
            self.apply(memory.unit_bytes(), DW_OP_div);
        }
        Some(())
    }

    /// What extends the low `bits` of the top number to the whole.
    fn extension(&self, bits: u32, is_signed: bool) -> Operations {
        let unused = u64::from(self.width.saturating_sub(bits));
        let step = |number, opcode| [Operation::Unsigned(number), Operation::Plain(opcode)];
        match unused {
            0 => Operations::new(),
            _ if is_signed => {
                step(unused, DW_OP_shl).into_iter().chain(step(unused, DW_OP_shra)).collect()
            }
            _ => step((1 << bits) - 1, DW_OP_and).into_iter().collect(),
        }
    }

    /// Extends the top number from the bits that are right.
    pub fn extend_top(&mut self, is_signed: bool) -> Option<()> {
        let bits = self.stack.last()?.bits.unwrap_or(self.width);
        self.out.extend(self.extension(bits, is_signed));
        Some(())
    }

    /// How many bits of the result are right, if the expression has left exactly one number.
    pub fn result_bits(&self) -> Option<u32> {
        let [result] = self.stack[..] else { return None };
        Some(result.bits.unwrap_or(self.width))
    }

    fn binary(&mut self, opcode: DwOp) -> Option<()> {
        let right = self.stack.pop()?;
        let left = self.stack.pop()?;
        let mut bits = left.bits.or(right.bits);
        let own = bits.unwrap_or(self.width);
        let is_ordering = matches!(opcode, DW_OP_lt | DW_OP_le | DW_OP_gt | DW_OP_ge);
        // How each operand must be extended, if at all.
        let [for_left, for_right] = match opcode {
            DW_OP_plus | DW_OP_minus | DW_OP_mul | DW_OP_and | DW_OP_or | DW_OP_xor => {
                // An index is added to a pointer as a signed number of its own width.
                bits = left.bits.max(right.bits);
                let is_narrow = |slot: Slot| slot.bits.is_some_and(|it| Some(it) < bits);
                [left, right].map(|slot| is_narrow(slot).then_some(true))
            }
            DW_OP_shl => [None, Some(false)],
            DW_OP_shr | DW_OP_eq | DW_OP_ne => [Some(false), Some(false)],
            DW_OP_shra => [Some(true), Some(false)],
            DW_OP_div | DW_OP_mod => [Some(true), Some(true)],
            // Only the way in which a literal is written tells a signed comparison from an unsigned.
            _ if is_ordering && right.bits.is_none() && (right.is_signed || own < self.width) => {
                [Some(right.is_signed); 2]
            }
            _ => return None,
        };
        if let Some(is_signed) = for_right.filter(|_| right.bits.is_some()) {
            self.out.extend(self.extension(right.bits?, is_signed));
        } else if matches!(opcode, DW_OP_eq | DW_OP_ne) {
            self.out.extend(self.extension(own, false));
        }
        if let Some(is_signed) = for_left {
            let extension = self.extension(left.bits.unwrap_or(own), is_signed);
            self.out.insert_many(right.start, extension);
        }
        match opcode {
            // LLVM means a signed remainder, and debuggers compute an unsigned one.
            DW_OP_mod => self.plain(&[DW_OP_over, DW_OP_over, DW_OP_div, DW_OP_mul, DW_OP_minus]),
            _ => self.plain(&[opcode]),
        }
        let is_comparison = is_ordering || matches!(opcode, DW_OP_eq | DW_OP_ne);
        let bits = if is_comparison { Some(self.width) } else { bits };
        self.stack.push(Slot { start: left.start, bits, is_signed: false });
        Some(())
    }

    /// Makes the top number one of `bits` bits, extended to the whole.
    fn convert(&mut self, bits: u64, is_signed: bool) -> Option<()> {
        let bits = u32::try_from(bits).ok().filter(|bits| (1..=self.width).contains(bits))?;
        self.out.extend(self.extension(bits, is_signed));
        self.stack.last_mut()?.bits = Some(bits);
        Some(())
    }

    /// Applies the operations of `words`, which may name `operands`.
    pub fn run(&mut self, words: &[u64], operands: &[(&ValueLocation, u32)]) -> Option<()> {
        for (operation, arguments) in operations(words) {
            let opcode = DwOp(u8::try_from(operation).unwrap_or(0));
            match (operation, arguments) {
                (llvm::ARG, &[index]) => {
                    let &(location, bits) = operands.get(usize::try_from(index).ok()?)?;
                    self.operand(location, bits)?;
                }
                (llvm::CONVERT, &[bits, encoding]) => {
                    let signed = [DW_ATE_signed, DW_ATE_signed_char].map(|it| u64::from(it.0));
                    self.convert(bits, signed.contains(&encoding))?;
                }
                (llvm::EXTRACT_SIGNED | llvm::EXTRACT_UNSIGNED, &[offset, bits]) => {
                    let known = self.stack.last()?.bits?;
                    (offset.checked_add(bits)? <= known.into()).then_some(())?;
                    self.apply(offset, DW_OP_shr);
                    self.convert(bits, operation == llvm::EXTRACT_SIGNED)?;
                    self.stack.last_mut()?.bits = Some(self.width);
                }
                (llvm::TAG_OFFSET, _) => {}
                _ => self.standard(opcode, arguments.first().copied().unwrap_or(0))?,
            }
        }
        Some(())
    }

    fn standard(&mut self, opcode: DwOp, argument: u64) -> Option<()> {
        match opcode {
            DW_OP_constu | DW_OP_consts => {
                self.open(None, opcode == DW_OP_consts)?;
                let is_negative = (argument as i64) < 0;
                self.out.push(match is_negative {
                    true => Operation::Signed(argument as i64),
                    false => Operation::Unsigned(argument),
                });
            }
            _ if (DW_OP_lit0..=DW_OP_lit31).contains(&opcode) => {
                self.open(None, false)?;
                self.plain(&[opcode]);
            }
            DW_OP_plus_uconst => {
                self.stack.last()?;
                match self.out.last_mut()? {
                    Operation::FromFrame(offset)
                    | Operation::FromRegister(_, offset)
                    | Operation::Address(_, offset)
                        if argument < 1 << 15 =>
                    {
                        *offset = offset.wrapping_add_unsigned(argument)
                    }
                    _ => self.out.push(Operation::Add(argument)),
                }
            }
            DW_OP_neg | DW_OP_not => {
                self.stack.last()?;
                self.plain(&[opcode]);
            }
            DW_OP_deref | DW_OP_deref_size => {
                self.extend_top(false)?;
                let pointer = self.machine.pointer().bytes().into();
                self.load(if opcode == DW_OP_deref { pointer } else { argument })?;
                self.stack.last_mut()?.bits = Some(self.width);
            }
            _ => self.binary(opcode)?,
        }
        Some(())
    }

    /// The location of a constant of `bytes` bytes.
    pub fn constant(&mut self, bits: u128, bytes: usize) {
        if 8 * bytes as u32 <= self.width {
            return self
                .out
                .extend([Operation::Unsigned(bits as u64), Operation::Plain(DW_OP_stack_value)]);
        }
        let mut stored = bits.to_le_bytes()[..bytes.min(16)].to_vec();
        if self.machine.target().hooks.byte_order == ByteOrder::Big {
            stored.reverse();
        }
        self.out.push(Operation::Bytes(stored.into()));
    }
}
