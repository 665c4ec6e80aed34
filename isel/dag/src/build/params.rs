//! A function's own parameters, variable arguments and returns.

use dagsmith_desc::cc::{
    Arg, ArgFlags, Bank, CCState, Convention, Extend, Passing, Spot, VaField, VaList,
};
use dagsmith_desc::{Reg, Ty};
use dagsmith_ir::{self as ir, ParamFlags, Type};
use dagsmith_mir::{SlotId, SlotKind};
use smallvec::SmallVec;

use super::DagBuilder;
use super::call::Args;
use super::packed::Crossing;
use super::values::{Held, Scalars};
use crate::calls::{hidden_pointer, lower_formal_arguments, lower_return, read_live_in};
use crate::{Dag, Memory, Value};

/// What later blocks need to know about the function's arguments.
#[derive(Default)]
pub(super) struct Incoming {
    /// The bytes of its named stack arguments.
    pub stack_bytes: u32,
    /// Where the result goes, if it does not fit the registers.
    pub result_pointer: Option<Held>,
    /// The address of the returned struct, and the register in which it is handed back.
    pub handed_back: Option<(Reg, Held)>,
    /// For a `musttail` call: by scalar, the address of each argument that came in memory, and the
    /// registers that may hold variable arguments.
    pub addresses: Vec<Option<Held>>,
    pub forwarded: Vec<(Reg, Held)>,
    pub canary: Option<SlotId>,
    /// For `va_start`: the offset of the first variable argument, the save area, and how many
    /// registers of each bank the parameters took.
    cursor: i64,
    save_area: Option<SlotId>,
    taken: SmallVec<[u32; 2]>,
}

impl<'a> DagBuilder<'a> {
    pub(super) fn function(&self) -> &'a ir::Function {
        self.module.function(self.body.function())
    }

    pub(super) fn signature(&self) -> &'a ir::FunctionType {
        self.module.types().function_type(self.module.global(self.body.function()).value_type)
    }

    pub(super) fn own_convention(&self) -> &'static Convention {
        self.cx.function.convention(self.machine)
    }

    /// The function's results, and their locations if they fit the registers.
    pub(super) fn own_results(&mut self) -> (Args, Option<CCState<'a>>) {
        let mut results = Args::new();
        self.describe(
            self.signature().result,
            &self.function().result,
            ArgFlags::empty(),
            &mut results,
        );
        let mut state = CCState::new(self.machine, self.own_convention());
        let fits = state.analyze_results(&results);
        (results, fits.then_some(state))
    }

    pub(super) fn lower_formal_arguments(&mut self) {
        if self.cx.function.properties.contains(dagsmith_mir::Properties::NAKED) {
            return;
        }
        let is_hidden = self.own_results().1.is_none();
        let (params, wanted) = self.describe_params(is_hidden);
        let mut state = CCState::new(self.machine, self.own_convention());
        if !self.place(&mut state, &params) {
            return;
        }
        self.incoming.stack_bytes = state.stack_bytes();
        let unnamed = self.read_unnamed_registers(&state);

        // A tail call may overwrite the stack arguments.
        let invariant = !self.tables.plan.has_tail_calls;
        let loads = &mut self.tables.loads;
        let load = |dag: &mut Dag, ty, address, memory| {
            let load = dag.load(ty, address, Dag::ENTRY, Memory { invariant, ..memory });
            loads.push(load.chain());
            load.value()
        };
        let mut values = lower_formal_arguments(
            &mut self.cx,
            self.dag,
            &params,
            state.locations(),
            &wanted,
            load,
        );
        self.keep_addresses(&params, &values, &state);
        for at in state
            .locations()
            .iter()
            .filter(|at| at.passing == Passing::Reference && wanted[at.arg as usize])
        {
            let (param, value) = (params[at.arg as usize], &mut values[at.arg as usize]);
            *value =
                self.load(param.ty, *value, Memory::aligned(param.align.min(self.word.bytes())));
        }
        if is_hidden {
            self.incoming.result_pointer = Some(self.export(values[0], Extend::Any));
        }
        let mut rest = &values[usize::from(is_hidden)..];
        for arg in self.body.args() {
            let (ty, own) = (self.body.ty(arg), rest);
            let count = if ty.is_scalar() { 1 } else { self.carriers(ty, Crossing::Call).len() };
            rest = &rest[count..];
            if self.tables.plan.is_used(arg) {
                let scalars = self.receive(ty, &own[..count], Crossing::Call);
                self.define_scalars(arg, &scalars);
            }
        }
        self.save_unnamed_registers(&state, &unnamed);
    }

    /// The scalars of the parameters, and which of them something needs.
    fn describe_params(&mut self, is_hidden: bool) -> (Args, SmallVec<[bool; 8]>) {
        let mut params = Args::from_iter(is_hidden.then(|| hidden_pointer(&self.cx)));
        let mut wanted = SmallVec::from_elem(true, params.len());
        for (arg, attrs) in self.body.args().zip(&self.function().params) {
            self.describe(self.body.ty(arg), attrs, ArgFlags::empty(), &mut params);
            let plan = &self.tables.plan;
            wanted.resize(
                params.len(),
                plan.is_used(arg) || plan.has_musttail || attrs.has(ParamFlags::SRET),
            );
        }
        (params, wanted)
    }

    /// Keeps the addresses that a return or a `musttail` call needs.
    fn keep_addresses(&mut self, params: &[Arg], values: &[Value], state: &CCState) {
        let sret = params.iter().position(|param| param.flags.contains(ArgFlags::SRET));
        if let (Some(index), Some(reg)) = (sret, self.struct_value_result(self.own_convention())) {
            self.incoming.handed_back = Some((reg, self.export(values[index], Extend::Any)));
        }
        if self.tables.plan.has_musttail {
            self.incoming.addresses.resize(params.len(), None);
            for at in state.locations() {
                let index = at.arg as usize;
                if at.passing != Passing::Value || params[index].flags.contains(ArgFlags::BYVAL) {
                    self.incoming.addresses[index] = Some(self.export(values[index], Extend::Any));
                }
            }
        }
    }

    /// The register in which a function hands back the address of its struct. One that gets it in
    /// a register that an option names gives it as it would any address.
    pub(super) fn struct_value_result(&self, convention: &'static Convention) -> Option<Reg> {
        convention.struct_value_result.or_else(|| {
            self.machine.struct_value_reg()?;
            let mut state = CCState::new(self.machine, convention);
            state.analyze_results(&[Arg::new(self.pointer, ArgFlags::empty())]).then_some(())?;
            if let Spot::Reg(reg) = state.locations()[0].spot { Some(reg) } else { None }
        })
    }

    /// Reads the registers that may hold variable arguments, if anything needs those.
    fn read_unnamed_registers(&mut self, state: &CCState) -> Vec<(Reg, Value)> {
        let (plan, convention) = (&self.tables.plan, state.convention());
        if !self.signature().variadic || !(plan.starts_va_list || plan.has_musttail) {
            return Vec::new();
        }
        let count =
            convention.float_count.filter(|_| plan.has_musttail).map(|reg| (reg, self.word));
        let registers: Vec<(Reg, Ty)> = match convention.va_list {
            VaList::Record { banks, .. } => {
                banks.iter().flat_map(|bank| bank.regs.iter().map(|&reg| (reg, bank.ty))).collect()
            }
            _ => Convention::registers(self.machine, convention.arguments, ArgFlags::VARIADIC)
                .collect(),
        };
        let free = registers.into_iter().filter(|(reg, _)| state.free(&[*reg]).next().is_some());
        let read = |(reg, ty)| {
            (reg, read_live_in(&mut self.cx, self.dag, self.block, reg, self.machine.resolve(ty)))
        };
        free.chain(count).map(read).collect()
    }

    fn save_unnamed_registers(&mut self, state: &CCState, unnamed: &[(Reg, Value)]) {
        if self.tables.plan.has_musttail {
            self.incoming.forwarded = unnamed
                .iter()
                .map(|&(reg, value)| (reg, self.export(value, Extend::Any)))
                .collect();
        }
        self.incoming.cursor = state.stack_bytes().next_multiple_of(self.word.bytes()).into();
        if !self.tables.plan.starts_va_list {
            return;
        }
        if let VaList::Record { banks, .. } = state.convention().va_list {
            return self.save_banks(banks, unnamed);
        } else if unnamed.is_empty() {
            return;
        }
        let size = self.word.bytes();
        let bytes = size * unnamed.len() as u32;
        self.cx.function.frame.fixed_below = bytes;
        self.incoming.cursor = -i64::from(bytes);
        let area = self.argument_address(self.incoming.cursor, bytes);
        for (&(_, value), index) in unnamed.iter().zip(0..) {
            let address = self.offset(area, (index * size).into());
            self.store(value, address, Memory::aligned(size));
        }
    }

    pub(super) fn bank_bytes(&self, banks: &[Bank]) -> u32 {
        banks
            .iter()
            .map(|bank| bank.regs.len() as u32 * self.machine.resolve(bank.ty).bytes())
            .sum()
    }

    fn save_banks(&mut self, banks: &[Bank], unnamed: &[(Reg, Value)]) {
        let memory = Memory::aligned(self.own_convention().stack_align);
        let slot = self.cx.function.frame.new_slot(
            self.bank_bytes(banks).into(),
            memory.align,
            SlotKind::Local,
        );
        self.incoming.save_area = Some(slot);
        let (area, mut offset) = (self.dag.frame_index(self.pointer, slot), 0);
        for bank in banks {
            let mut taken = 0;
            for reg in bank.regs {
                if let Some(&(_, value)) = unnamed.iter().find(|(free, _)| free == reg) {
                    let address = self.offset(area, offset);
                    self.store(value, address, memory.at(offset));
                } else {
                    taken += 1;
                }
                offset += i64::from(self.machine.resolve(bank.ty).bytes());
            }
            self.incoming.taken.push(taken);
        }
    }

    pub(super) fn build_va_start(&mut self, list: Value) {
        let first = self.argument_address(self.incoming.cursor, 0);
        let (VaList::Record { banks, fields }, Some(slot)) =
            (self.own_convention().va_list, self.incoming.save_area)
        else {
            return self.store(first, list, Memory::aligned(self.pointer.bytes()));
        };
        let (area, mut offset) = (self.dag.frame_index(self.pointer, slot), 0u32);
        for &field in fields {
            let first_free = |this: &Self, bank: usize| {
                this.bank_bytes(&banks[..bank])
                    + this.incoming.taken[bank] * this.machine.resolve(banks[bank].ty).bytes()
            };
            let value = match field {
                VaField::Area => area,
                VaField::End(bank) => self.offset(area, self.bank_bytes(&banks[..=bank]).into()),
                VaField::OffsetInArea(bank) => {
                    self.dag.constant(Ty::i32, first_free(self, bank).into())
                }
                VaField::OffsetFromEnd(bank) => {
                    let distance = self.bank_bytes(&banks[..=bank]) - first_free(self, bank);
                    self.dag.constant(Ty::i32, -i64::from(distance))
                }
                _ => first,
            };
            let size = self.dag.ty(value).bytes();
            offset = offset.next_multiple_of(size);
            let address = self.offset(list, offset.into());
            self.store(value, address, Memory::aligned(size));
            offset += size;
        }
    }

    pub(super) fn build_return(&mut self, inst: ir::Value) {
        let ty: Type = self.signature().result;
        let mut values = self.body.operands(inst).first().map_or_else(Scalars::new, |&value| {
            let scalars = self.scalars(value);
            self.carry(ty, &scalars, Crossing::Call)
        });
        self.call_profiler(super::profile::EXIT);
        self.check_canary(&mut values);
        let (results, state) = self.own_results();
        if let Some(pointer) = self.incoming.result_pointer {
            let address = self.import(pointer);
            let (memory, scalars) = (self.natural(ty), self.receive(ty, &values, Crossing::Call));
            self.store_scalars(
                ty,
                &scalars,
                address,
                0,
                Memory::aligned(memory.align.min(self.word.bytes())),
            );
        }
        let locations = state.as_ref().map_or(&[][..], |state| state.locations());
        let handed_back = self.incoming.handed_back.filter(|_| locations.is_empty());
        let extra = handed_back.map(|(reg, held)| (reg, self.import(held)));
        let chain = self.last_chain();
        self.chain =
            lower_return(&mut self.cx, self.dag, chain, (&results, &values), locations, extra);
        self.close(None);
    }
}
