//! Copies a `va_list`, and reads the next argument from one.

use dagsmith_desc::cc::{
    Arg, ArgFlags, Bank, CCState, Extend, Location, Passing, Spot, VaField, VaList,
};
use dagsmith_desc::{Op, Ty};
use dagsmith_ir as ir;

use super::DagBuilder;
use super::call::Args;
use super::packed::Crossing;
use super::values::Scalars;
use crate::calls::is_big_endian;
use crate::{Memory, Value};

/// A `va_list` in memory.
#[derive(Clone, Copy)]
struct List {
    address: Value,
    banks: &'static [Bank],
    fields: &'static [VaField],
}

impl DagBuilder<'_> {
    fn list_at(&self, address: Value) -> List {
        match self.machine.abi().c.va_list {
            VaList::Record { banks, fields } => List { address, banks, fields },
            _ => List { address, banks: &[], fields: &[VaField::Stack] },
        }
    }

    /// Each field with its type and its offset.
    fn layout_of(&self, list: List) -> impl Iterator<Item = (VaField, Ty, u32)> + use<> {
        let pointer = self.pointer;
        list.fields.iter().scan(0u32, move |end, &field| {
            let is_offset = matches!(field, VaField::OffsetInArea(_) | VaField::OffsetFromEnd(_));
            let ty = if is_offset { Ty::i32 } else { pointer };
            let offset = end.next_multiple_of(ty.bytes());
            *end = offset + ty.bytes();
            Some((field, ty, offset))
        })
    }

    /// The address and the value of a field, if the list has it.
    fn read_list(&mut self, list: List, wanted: VaField) -> Option<[Value; 2]> {
        let (_, ty, offset) = self.layout_of(list).find(|&(field, ..)| field == wanted)?;
        let address = self.offset(list.address, offset.into());
        Some([address, self.load(ty, address, Memory::aligned(ty.bytes()))])
    }

    fn write_list(&mut self, value: Value, address: Value) {
        self.store(value, address, Memory::aligned(self.dag.ty(value).bytes()));
    }

    pub(super) fn build_va_copy(&mut self, to: Value, from: Value) {
        let last = self.layout_of(self.list_at(from)).last();
        let bytes = last.map_or(0, |(_, ty, offset)| offset + ty.bytes());
        self.copy_bytes([to, from], bytes.into(), self.pointer.bytes());
    }

    pub(super) fn build_va_arg(&mut self, inst: ir::Value) {
        let (ty, address) = (self.body.ty(inst), self.value(self.body.operands(inst)[0]));
        let mut args = Args::new();
        self.describe(ty, &Default::default(), ArgFlags::VARIADIC, &mut args);
        let list = self.list_at(address);
        let scalars: Option<Scalars> =
            args.iter().map(|arg| self.next_argument(list, arg)).collect();
        if let Some(scalars) = scalars {
            let scalars = self.receive(ty, &scalars, Crossing::Call);
            self.define_scalars(inst, &scalars);
        }
    }

    fn next_argument(&mut self, list: List, arg: &Arg) -> Option<Value> {
        let (convention, word) = (self.machine.abi().c, self.word.bytes());
        let mut state = CCState::new(self.machine, convention);
        self.place(&mut state, &[*arg]).then_some(())?;
        let at = state.locations()[0];
        let (ty, align) = match at.passing {
            Passing::Reference => (self.pointer, word),
            _ => (arg.ty, arg.align.clamp(word, convention.stack_align.max(word))),
        };
        let [field, cursor] = self.read_list(list, VaField::Stack)?;
        let mut address = if align > word { self.round_up(cursor, align) } else { cursor };
        let mut next = self.offset(address, ty.bytes().next_multiple_of(word).into());
        let mut memory = Memory::aligned(align);
        if let Some([is_saved, saved]) = self.take_saved(list, &at, align) {
            (address, next) =
                (self.select(is_saved, saved, address), self.select(is_saved, cursor, next));
            memory.align = word;
        }
        self.write_list(next, field);
        let padding = if is_big_endian(self.machine) { word.saturating_sub(ty.bytes()) } else { 0 };
        let address = self.offset(address, padding.into());
        let value = self.load(ty, address, memory.at(padding.into()));
        Some(match at.passing {
            Passing::Reference => self.load(arg.ty, value, Memory::aligned(self.pointer.bytes())),
            _ => value,
        })
    }

    /// Takes registers from the bank in which the first argument of this type would be. Gives
    /// whether enough were left, and their place in the save area.
    fn take_saved(&mut self, list: List, at: &Location, align: u32) -> Option<[Value; 2]> {
        let Spot::Reg(reg) = at.spot else { return None };
        let bank = list.banks.iter().position(|bank| bank.regs.contains(&reg))?;
        let bytes = self.machine.resolve(list.banks[bank].ty).bytes() * u32::from(at.parts);
        let (origin, field, start, end) = match self.read_list(list, VaField::OffsetFromEnd(bank)) {
            Some([field, offset]) => (VaField::End(bank), field, self.round_up(offset, align), 0),
            None => {
                let [field, offset] = self.read_list(list, VaField::OffsetInArea(bank))?;
                (VaField::Area, field, offset, self.bank_bytes(&list.banks[..=bank]))
            }
        };
        let past = self.with_number(Op::add, start, bytes.into());
        let fits = self.compare_with(Op::setle, past, end.into());
        // An argument that does not fit closes a bank that counts up to zero, and leaves another open.
        let otherwise = if end == 0 { self.zero(Ty::i32) } else { start };
        let next = self.select(fits, past, otherwise);
        self.write_list(next, field);
        let ([_, origin], start) =
            (self.read_list(list, origin)?, self.resize(start, self.pointer, Extend::Sign));
        Some([fits, self.binary(Op::add, origin, start)])
    }

    fn round_up(&mut self, value: Value, align: u32) -> Value {
        let past = self.with_number(Op::add, value, i64::from(align) - 1);
        self.with_number(Op::and, past, -i64::from(align))
    }
}
