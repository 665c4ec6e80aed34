//! Variable arguments: saves the registers that may hold them, and starts, copies and reads a `va_list`.
//!
//! A [`VaList::Cursor`] walks one array, so the registers are stored just below the stack arguments.
//! A [`VaList::Record`] has a cursor for the stack, and an offset into a save area for each bank of
//! registers.

use dagsmith_desc::cc::{
    Arg, ArgFlags, Bank, CCState, Convention, Extend, Location, Passing, Spot, VaField, VaList,
};
use dagsmith_desc::{Op, Reg, Ty};
use dagsmith_ir as ir;
use dagsmith_mir::{SlotId, SlotKind};
use smallvec::SmallVec;

use super::nodes::{is_big_endian, read_live_in};
use super::signature::Args;
use super::{Builder, CallLowering, Values};
use crate::graph::{Memory, Value};

/// Where the function's own variable arguments are, for `va_start`.
#[derive(Clone, Default)]
pub(super) struct VariadicArea {
    /// The offset among the stack arguments at which the cursor starts.
    cursor: i64,
    save_area: Option<SlotId>,
    /// How many registers of each bank the named parameters took.
    taken: SmallVec<[u32; 2]>,
}

/// A `va_list` in memory.
#[derive(Clone, Copy)]
struct List {
    address: Value,
    banks: &'static [Bank],
    fields: &'static [VaField],
}

impl List {
    fn new(convention: &Convention, address: Value) -> List {
        match convention.va_list {
            VaList::Record { banks, fields } => List { address, banks, fields },
            _ => List { address, banks: &[], fields: &[VaField::Stack] },
        }
    }

    /// Each field with its type and its offset.
    fn layout(self, pointer: Ty) -> impl Iterator<Item = (VaField, Ty, u32)> {
        self.fields.iter().scan(0u32, move |end, &field| {
            let is_offset = matches!(field, VaField::OffsetInArea(_) | VaField::OffsetFromEnd(_));
            let ty = if is_offset { Ty::i32 } else { pointer };
            let offset = end.next_multiple_of(ty.bytes());
            *end = offset + ty.bytes();
            Some((field, ty, offset))
        })
    }
}

/// A field of a `va_list` that has been loaded.
#[derive(Clone, Copy)]
struct Field {
    address: Value,
    value: Value,
}

impl<'a, B: Builder<'a>> CallLowering<'a, '_, B> {
    /// Reads the registers that may hold variable arguments, if anything needs those.
    pub(super) fn read_unnamed_registers(&mut self, state: &CCState) -> Vec<(Reg, Value)> {
        if !self.ir_signature().variadic {
            return Vec::new();
        }
        let facts = self.builder.facts();
        if !facts.starts_va_list && !facts.has_musttail {
            return Vec::new();
        }
        let machine = self.machine;
        let convention = state.convention();
        let mut registers: Vec<(Reg, Ty)> = match convention.va_list {
            VaList::Record { banks, .. } => {
                banks.iter().flat_map(|bank| bank.regs.iter().map(|&reg| (reg, bank.ty))).collect()
            }
            _ => Convention::registers(machine, convention.arguments, ArgFlags::VARIADIC).collect(),
        };
        registers.retain(|&(reg, _)| state.free(&[reg]).next().is_some());
        if facts.has_musttail {
            registers.extend(convention.float_count.map(|reg| (reg, Ty::word)));
        }
        let (cx, dag) = self.builder.graph();
        let entry = cx.function.layout[0];
        let read = |(reg, ty)| (reg, read_live_in(cx, dag, entry, reg, machine.resolve(ty)));
        registers.into_iter().map(read).collect()
    }

    /// Puts the `unnamed` registers where `va_arg` and a `musttail` call find them.
    pub(super) fn save_unnamed_registers(&mut self, state: &CCState, unnamed: &[(Reg, Value)]) {
        let facts = self.builder.facts();
        if facts.has_musttail {
            for &(reg, value) in unnamed {
                let exported = self.builder.export_node(value);
                self.builder.incoming().forwarded.push((reg, exported));
            }
        }
        if !facts.starts_va_list {
            return;
        }
        let word = self.machine.word().bytes();
        let cursor = state.stack_bytes().next_multiple_of(word).into();
        let mut area = VariadicArea { cursor, ..VariadicArea::default() };
        if let VaList::Record { banks, .. } = state.convention().va_list {
            self.save_banks(banks, unnamed, &mut area);
        } else if !unnamed.is_empty() {
            self.save_words(state.convention(), unnamed, &mut area);
        }
        self.builder.incoming().variadic = area;
    }

    /// Stores the `unnamed` registers just below the stack arguments. A float is there as its mirror.
    fn save_words(
        &mut self,
        convention: &Convention,
        unnamed: &[(Reg, Value)],
        area: &mut VariadicArea,
    ) {
        let word = self.machine.word().bytes();
        let is_mirrored = |reg| convention.float_mirrors.iter().any(|&(float, _)| float == reg);
        let words = unnamed.iter().filter(|&&(reg, _)| !is_mirrored(reg));
        let bytes = word * words.clone().count() as u32;
        let home_bytes = convention.home_bytes(self.machine);
        self.function().frame.fixed_below = bytes.saturating_sub(home_bytes);
        area.cursor = i64::from(home_bytes) - i64::from(bytes);
        let start = self.argument_address(area.cursor, bytes);
        for (&(_, value), index) in words.zip(0..) {
            let address = self.offset(start, (index * word).into());
            self.builder.store_node(value, address, Memory::aligned(word));
        }
    }

    /// The convention whose `va_list` the function reads and copies.
    fn list_convention(&mut self) -> &'static Convention {
        let own = self.own_convention();
        let has_own_list = self.ir_function().conv == ir::CallConv::WIN64;
        if has_own_list { own } else { self.machine.abi().c }
    }

    /// The bytes in which one register of `bank` is saved.
    fn register_bytes(&self, bank: &Bank) -> u32 {
        self.machine.resolve(bank.ty).bytes()
    }

    fn bank_bytes(&self, banks: &[Bank]) -> u32 {
        banks.iter().map(|bank| bank.regs.len() as u32 * self.register_bytes(bank)).sum()
    }

    fn save_banks(&mut self, banks: &[Bank], unnamed: &[(Reg, Value)], area: &mut VariadicArea) {
        let memory = Memory::aligned(self.own_convention().stack_align);
        let size = self.bank_bytes(banks).into();
        let slot = self.function().frame.new_slot(size, memory.align, SlotKind::Local);
        area.save_area = Some(slot);
        let pointer = self.machine.pointer();
        let start = self.dag().frame_index(pointer, slot);
        let mut offset = 0;
        for bank in banks {
            let mut taken = 0;
            for reg in bank.regs {
                if let Some(&(_, value)) = unnamed.iter().find(|(free, _)| free == reg) {
                    let address = self.offset(start, offset);
                    self.builder.store_node(value, address, memory.at(offset));
                } else {
                    taken += 1;
                }
                offset += i64::from(self.register_bytes(bank));
            }
            area.taken.push(taken);
        }
    }

    /// Starts the `va_list` at `address`.
    #[doc(alias = "LowerVASTART")]
    pub(crate) fn lower_va_start(&mut self, address: Value) {
        let pointer = self.machine.pointer();
        let area = self.builder.incoming().variadic.clone();
        let list = List::new(self.own_convention(), address);
        let cursor = self.argument_address(area.cursor, 0);
        let Some(slot) = area.save_area else { return self.write_field(address, cursor) };
        let saved = self.dag().frame_index(pointer, slot);
        let banks = list.banks;
        for (field, ty, offset) in list.layout(pointer) {
            let first_free = |bank: usize| {
                let taken = area.taken[bank] * self.register_bytes(&banks[bank]);
                i64::from(self.bank_bytes(&banks[..bank]) + taken)
            };
            let end = |bank: usize| i64::from(self.bank_bytes(&banks[..=bank]));
            let (base, distance) = match field {
                VaField::Area => (Some(saved), 0),
                VaField::End(bank) => (Some(saved), end(bank)),
                VaField::OffsetInArea(bank) => (None, first_free(bank)),
                VaField::OffsetFromEnd(bank) => (None, first_free(bank) - end(bank)),
                _ => (Some(cursor), 0),
            };
            let value = match base {
                Some(base) => self.offset(base, distance),
                None => self.dag().constant(ty, distance),
            };
            let address = self.offset(address, offset.into());
            self.write_field(address, value);
        }
    }

    #[doc(alias = "LowerVACOPY")]
    pub(crate) fn lower_va_copy(&mut self, to: Value, from: Value) {
        let pointer = self.machine.pointer();
        let last = List::new(self.list_convention(), from).layout(pointer).last();
        let bytes = last.map_or(0, |(_, ty, offset)| offset + ty.bytes());
        self.builder.copy_memory(to, from, bytes.into(), pointer.bytes());
    }

    /// Lowers the `va_arg` that is `inst`.
    #[doc(alias = "LowerVAARG")]
    pub(crate) fn lower_va_arg(&mut self, inst: ir::Value) {
        let ty = self.body.ty(inst);
        let address = self.builder.node_of(self.body.operands(inst)[0]);
        let list = List::new(self.list_convention(), address);
        let mut args = Args::new();
        self.check_vector_width(ty, Some(self.body.function()));
        self.describe(ty, &Default::default(), ArgFlags::VARIADIC, &mut args);
        let parts: Option<Values> = args.iter().map(|arg| self.next_argument(list, arg)).collect();
        if let Some(parts) = parts {
            let nodes = self.builder.join_parts(ty, &parts);
            self.builder.set_nodes(inst, &nodes);
        }
    }

    /// Reads one part, from where the table would put it, and steps `list` past it.
    fn next_argument(&mut self, list: List, arg: &Arg) -> Option<Value> {
        let convention = self.list_convention();
        let pointer = self.machine.pointer();
        let word = self.machine.word().bytes();
        let mut state = CCState::new(self.machine, convention);
        self.place(&mut state, &[*arg]).then_some(())?;
        let at = state.locations()[0];
        let (ty, align) = match at.passing {
            Passing::Reference => (pointer, word),
            _ => (arg.ty, arg.align.clamp(word, convention.stack_align.max(word))),
        };
        let cursor = self.read_field(list, VaField::Stack)?;
        let mut address =
            if align > word { self.round_up(cursor.value, align) } else { cursor.value };
        let mut next = self.offset(address, ty.bytes().next_multiple_of(word).into());
        let mut memory = Memory::aligned(align);
        if let Some((is_saved, saved)) = self.take_saved(list, &at, align) {
            address = self.select(is_saved, saved, address);
            next = self.select(is_saved, cursor.value, next);
            memory.align = word;
        }
        self.write_field(cursor.address, next);
        let padding = if is_big_endian(self.machine) { word.saturating_sub(ty.bytes()) } else { 0 };
        let address = self.offset(address, padding.into());
        let value = self.builder.load_node(ty, address, memory.at(padding.into()));
        Some(match at.passing {
            Passing::Reference => {
                self.builder.load_node(arg.ty, value, Memory::aligned(pointer.bytes()))
            }
            _ => value,
        })
    }

    /// Takes registers from the bank in which the first argument of this type would be. Gives
    /// whether enough were left, and their place in the save area.
    fn take_saved(&mut self, list: List, at: &Location, align: u32) -> Option<(Value, Value)> {
        let Spot::Reg(reg) = at.spot else { return None };
        let bank = list.banks.iter().position(|bank| bank.regs.contains(&reg))?;
        let bytes = self.register_bytes(&list.banks[bank]) * u32::from(at.parts);
        let (origin, field, start, end) = match self.read_field(list, VaField::OffsetFromEnd(bank))
        {
            Some(field) => (VaField::End(bank), field, self.round_up(field.value, align), 0),
            None => {
                let field = self.read_field(list, VaField::OffsetInArea(bank))?;
                (VaField::Area, field, field.value, self.bank_bytes(&list.banks[..=bank]))
            }
        };
        let past = self.offset(start, bytes.into());
        let limit = self.dag().constant(Ty::i32, end.into());
        let fits = self.dag().op(Op::setle, Ty::i1, &[past, limit]);
        // An argument that does not fit closes a bank that counts up to zero, and leaves another open.
        let next = self.select(fits, past, if end == 0 { limit } else { start });
        self.write_field(field.address, next);
        let pointer = self.machine.pointer();
        let origin = self.read_field(list, origin)?.value;
        let start = self.dag().resize(start, pointer, Extend::Sign);
        Some((fits, self.dag().op(Op::add, pointer, &[origin, start])))
    }

    /// Loads a field, if the list has it.
    fn read_field(&mut self, list: List, wanted: VaField) -> Option<Field> {
        let mut layout = list.layout(self.machine.pointer());
        let (_, ty, offset) = layout.find(|&(field, ..)| field == wanted)?;
        let address = self.offset(list.address, offset.into());
        let value = self.builder.load_node(ty, address, Memory::aligned(ty.bytes()));
        Some(Field { address, value })
    }

    fn write_field(&mut self, address: Value, value: Value) {
        let memory = Memory::aligned(self.dag().ty(value).bytes());
        self.builder.store_node(value, address, memory);
    }

    fn select(&mut self, condition: Value, x: Value, y: Value) -> Value {
        let dag = self.dag();
        dag.op(Op::select, dag.ty(x), &[condition, x, y])
    }

    fn round_up(&mut self, value: Value, align: u32) -> Value {
        let past = self.offset(value, i64::from(align) - 1);
        let dag = self.dag();
        let mask = dag.constant(dag.ty(value), -i64::from(align));
        dag.op(Op::and, dag.ty(value), &[past, mask])
    }
}
