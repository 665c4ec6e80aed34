//! Calls: flattens arguments and results into scalars, and has the convention place them.

use std::borrow::Cow;
use std::ops::ControlFlow;

use dagsmith_desc::cc::{Arg, ArgFlags, CCState, Convention, Passing, Spot};
use dagsmith_desc::{Reg, Ty};
use dagsmith_ir::{self as ir, CallConv, FnFlags, ParamAttrs, ParamFlags, TailKind, Type};
use dagsmith_mir::{BlockId, InstFlags, SlotKind, Symbol};
use smallvec::{SmallVec, smallvec};

use super::DagBuilder;
use super::memory::bytes_of;
use super::packed::Crossing;
use super::values::Scalars;
use crate::calls::{
    Binding, Call, Glued, Pieces, Types, callee_operand, hidden_pointer, library_arg, lower_call,
    lower_call_result, no_place,
};
use crate::{Dag, Value};

pub(super) type Args = SmallVec<[Arg; 8]>;

/// What is called.
pub(super) enum Callee {
    Global(ir::GlobalId),
    External(Cow<'static, str>),
    Address(Value),
}

/// A call with its arguments as scalars.
pub(super) struct Outgoing<'a> {
    pub callee: Callee,
    /// The state before any value is placed.
    pub start: CCState<'a>,
    pub args: Args,
    pub values: SmallVec<[Value; 8]>,
    pub result: Type,
    pub results: Args,
    pub is_variadic: bool,
    pub flags: InstFlags,
    pub unwind: Option<BlockId>,
    /// More registers that the callee reads.
    pub extra: Vec<(Reg, Value)>,
}

impl<'a> DagBuilder<'a> {
    pub(super) fn convention_for(
        &mut self,
        conv: CallConv,
        is_variadic: bool,
    ) -> &'static Convention {
        let abi = self.machine.abi();
        match conv {
            CallConv::FAST if !is_variadic => abi.fast,
            CallConv::C | CallConv::FAST | CallConv::COLD => abi.c,
            _ => (self.machine.target().hooks.lowering.convention)(self.machine, conv.0)
                .unwrap_or_else(|| {
                    self.fail(format!(
                        "{} has no calling convention `{conv}`",
                        self.machine.target().name
                    ));
                    abi.c
                }),
        }
    }

    /// Appends the scalars of an argument or a result to `args`.
    pub(super) fn describe(
        &mut self,
        ty: Type,
        attrs: &ParamAttrs,
        mut flags: ArgFlags,
        args: &mut Args,
    ) {
        const PAIRS: [(ParamFlags, ArgFlags); 6] = [
            (ParamFlags::SIGNEXT, ArgFlags::SEXT),
            (ParamFlags::ZEROEXT, ArgFlags::ZEXT),
            (ParamFlags::SRET, ArgFlags::SRET),
            (ParamFlags::BYVAL, ArgFlags::BYVAL),
            (ParamFlags::NEST, ArgFlags::NEST),
            (ParamFlags::INREG, ArgFlags::INREG),
        ];
        PAIRS.iter().for_each(|&(ir, arg)| flags.set(arg, attrs.has(ir)));
        let (types, first) = (self.module.types(), args.len());
        if ty.is_scalar() {
            let mut arg = Arg::new(self.ty(ty), flags);
            arg.align = bytes_of(types.align_of(ty));
            if let Some(pointee) = attrs.ty.filter(|_| flags.contains(ArgFlags::BYVAL)) {
                arg.align = bytes_of(attrs.align.unwrap_or(types.align_of(pointee)));
                arg.size = u32::try_from(types.size_of(pointee))
                    .ok()
                    .filter(|&size| size < 1 << 30)
                    .unwrap_or_else(|| {
                        self.fail("a `byval` argument has at most 1 GiB");
                        0
                    });
            }
            args.push(arg);
        } else if ty != Type::VOID {
            let carriers = self.carriers(ty, Crossing::Call);
            for (index, &carrier) in carriers.iter().enumerate() {
                let mut arg = Arg::new(carrier, flags);
                if ty.is_array() {
                    arg.flags.set(ArgFlags::FIRST, index == 0);
                    (arg.flags, arg.group) =
                        (arg.flags | ArgFlags::ARRAY, (carriers.len() - index) as u32);
                }
                args.push(arg);
            }
        }
        if let (Some(align), Some(arg)) = (attrs.stack_align, args.get_mut(first)) {
            arg.align = bytes_of(align);
        }
    }

    /// Has `state` place `args`, and says whether it could.
    pub(super) fn place(&mut self, state: &mut CCState, args: &[Arg]) -> bool {
        let placed = state.analyze_arguments(args);
        placed.map_err(|arg| self.fail(no_place(state.convention().name, arg))).is_ok()
    }

    pub(super) fn build_call(&mut self, inst: ir::Value, rest: &[ir::Value]) -> ControlFlow<()> {
        let call = self.body.call(inst).expect("it is a call");
        if let Some(intrinsic) = call.intrinsic(self.module) {
            return self.build_intrinsic(inst, &call, intrinsic, rest);
        } else if let Some(asm) = call.asm {
            self.build_asm(inst, &call, asm);
            return ControlFlow::Continue(());
        }
        let outgoing = self.outgoing(&call);
        if call.info.tail == TailKind::MustTail {
            self.make_required_tail_call(outgoing);
            return ControlFlow::Break(());
        }
        self.call_or_jump(inst, &call, outgoing, rest)
    }

    /// Makes the call that `inst` stands for, as a jump if it can be one.
    pub(super) fn call_or_jump(
        &mut self,
        inst: ir::Value,
        call: &ir::Call,
        outgoing: Outgoing<'a>,
        rest: &[ir::Value],
    ) -> ControlFlow<()> {
        if self.may_jump(inst, call, rest) && self.fits_sibling_call(&outgoing) {
            self.make_tail_call(outgoing);
            return ControlFlow::Break(());
        }
        let results = self.make_call(outgoing);
        if self.body.ty(inst) != Type::VOID && self.error.is_none() {
            self.define_scalars(inst, &results);
        }
        ControlFlow::Continue(())
    }

    pub(super) fn outgoing(&mut self, call: &ir::Call) -> Outgoing<'a> {
        let module = self.module;
        let (signature, attrs) = (module.types().function_type(call.info.ty), call.flags(module));
        self.refuse_forbidden_callee(call);
        let callee = match call.direct {
            Some(id) if module.global(id).thread_local.is_none() => Callee::Global(id),
            _ => Callee::Address(self.value(call.callee)),
        };
        let convention = self.convention_for(call.info.conv, signature.variadic);
        let mut outgoing =
            Outgoing::new(callee, CCState::new(self.machine, convention), signature.result);
        outgoing.is_variadic = signature.variadic;
        outgoing.flags = self.protection_flags(call, attrs);
        outgoing.flags.set(InstFlags::NO_UNWIND, attrs.contains(FnFlags::NOUNWIND));
        outgoing.flags.set(InstFlags::NO_RETURN, attrs.contains(FnFlags::NORETURN));
        for (index, &arg) in call.args.iter().enumerate() {
            let flags =
                if index < signature.params.len() { ArgFlags::empty() } else { ArgFlags::VARIADIC };
            let ty = self.body.ty(arg);
            self.describe(ty, &call.arg_attrs(module, index), flags, &mut outgoing.args);
            if ty.is_scalar() {
                outgoing.values.push(self.value(arg));
            } else {
                let scalars = self.scalars(arg);
                outgoing.values.extend(self.carry(ty, &scalars, Crossing::Call));
            }
        }
        self.describe(
            signature.result,
            &call.result_attrs(module),
            ArgFlags::empty(),
            &mut outgoing.results,
        );
        outgoing
    }

    /// C's `error` attribute forbids any call that the optimiser has left.
    #[inline]
    fn refuse_forbidden_callee(&mut self, call: &ir::Call) {
        let module = self.module;
        if let Some(global) = call.direct.map(|id| module.global(id))
            && let Some(function) = global.function()
            && let Some(why) = module.attrs(function.attrs).string("dontcall-error")
        {
            self.fail(format!("`{}` must not be called: {why}", global.display_name()));
        }
    }

    /// A call to the C library or the compiler's runtime, whose narrow integers are `signed` or not.
    pub(super) fn runtime(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        values: &[Value],
        signed: bool,
        result: Type,
    ) -> Outgoing<'a> {
        let mut outgoing = Outgoing::new(
            Callee::External(name.into()),
            CCState::for_library(self.machine),
            result,
        );
        outgoing.flags = InstFlags::NO_UNWIND;
        outgoing.args.extend(values.iter().map(|&value| library_arg(self.dag.ty(value), signed)));
        outgoing.values.extend_from_slice(values);
        self.describe(result, &ParamAttrs::default(), ArgFlags::empty(), &mut outgoing.results);
        outgoing
    }

    /// Calls the runtime, and gives the result; [`Value::NONE`] for `void`.
    pub(super) fn call_runtime(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        values: &[Value],
        result: Type,
    ) -> Value {
        let outgoing = self.runtime(name, values, true, result);
        self.make_call(outgoing).first().copied().unwrap_or(Value::NONE)
    }

    /// The type of C's `int`.
    pub(super) fn c_int(&self) -> Ty {
        Ty::int(self.word.bits().min(32))
    }

    /// Makes a call that returns, and gives its result. After an `invoke`, that is in a new block.
    pub(super) fn make_call(&mut self, mut outgoing: Outgoing<'a>) -> Scalars {
        let mut results = outgoing.start.clone();
        let memory =
            self.natural(if outgoing.results.is_empty() { Type::I8 } else { outgoing.result });
        let slot = (!results.analyze_results(&outgoing.results)).then(|| {
            let size = self.module.types().size_of(outgoing.result);
            let slot = self.cx.function.frame.new_slot(size, memory.align, SlotKind::Local);
            outgoing.args.insert(0, hidden_pointer(&self.cx));
            outgoing.values.insert(0, self.dag.frame_index(self.pointer, slot));
            slot
        });
        let mut arguments = outgoing.start.clone();
        if !self.place(&mut arguments, &outgoing.args) {
            return self.undefined(outgoing.result);
        }
        self.copy_byval_arguments(&mut outgoing, &arguments);
        self.count_float_registers(&mut outgoing, &arguments);
        let mut values = SmallVec::<[Pieces; 8]>::new();
        outgoing.values.iter().for_each(|&value| values.push(smallvec![value]));
        let mut call = self.placed(&outgoing, &values, &arguments);
        call.results = if slot.is_some() { &[] } else { results.locations() };

        let chain = if call.unwind.is_some() { self.last_chain() } else { self.effect_chain() };
        let mut run = lower_call(&mut self.cx, self.dag, chain, &call, super::bulk::copy_in_call);
        if let Some(pad) = call.unwind {
            self.chain = run.chain;
            let registers = call
                .results
                .iter()
                .filter_map(|at| if let Spot::Reg(reg) = at.spot { Some(reg) } else { None });
            self.continue_after_invoke(pad, registers.collect());
            run = Glued::after(Dag::ENTRY);
        }
        let in_registers =
            lower_call_result(&mut self.cx, self.dag, &mut run, &call, &outgoing.results);
        self.chain = run.chain;
        match slot {
            Some(slot) => self.load_from_slot(outgoing.result, slot),
            None => {
                let carried: Scalars = in_registers.iter().map(|pieces| pieces[0]).collect();
                self.receive(outgoing.result, &carried, Crossing::Call)
            }
        }
    }

    /// The call as the engine takes it, without results.
    pub(super) fn placed<'c>(
        &mut self,
        outgoing: &'c Outgoing,
        values: &'c [Pieces],
        arguments: &'c CCState<'c>,
    ) -> Call<'c> {
        let named = |this: &mut Self, symbol, binding| {
            callee_operand(this.machine, this.dag, this.cx.function.intern(symbol), binding)
        };
        let callee = match &outgoing.callee {
            &Callee::Global(id) => named(self, Symbol::Global(id), self.binding(id)),
            Callee::External(name) => {
                named(self, Symbol::External(name.clone()), Binding::Preemptible)
            }
            &Callee::Address(address) => address,
        };
        Call {
            types: Types::Any,
            callee,
            args: &outgoing.args,
            values,
            arguments,
            results: &[],
            extra: &outgoing.extra,
            flags: outgoing.flags,
            unwind: outgoing.unwind,
            tail: false,
        }
    }

    fn binding(&self, id: ir::GlobalId) -> Binding {
        let global = self.module.global(id);
        match global.function() {
            _ if global.is_dso_local() => Binding::Local,
            Some(function) if self.module.attrs(function.attrs).has(FnFlags::NONLAZYBIND) => {
                Binding::Eager
            }
            _ => Binding::Preemptible,
        }
    }

    /// Gives the callee a copy of each `byval` argument that is passed by its address.
    fn copy_byval_arguments(&mut self, outgoing: &mut Outgoing, arguments: &CCState) {
        for at in arguments.locations().iter().filter(|at| at.passing != Passing::Memory) {
            let (arg, value) =
                (outgoing.args[at.arg as usize], &mut outgoing.values[at.arg as usize]);
            if arg.flags.contains(ArgFlags::BYVAL) {
                *value = self.copy_to_temporary(*value, &arg);
            }
        }
    }

    pub(super) fn copy_to_temporary(&mut self, source: Value, arg: &Arg) -> Value {
        let copy = self.temporary(arg.size.max(1).into(), arg.align);
        self.copy_bytes([copy, source], arg.size.into(), arg.align);
        copy
    }

    /// Tells a variadic callee how many float registers are filled, where the convention asks.
    pub(super) fn count_float_registers(&mut self, outgoing: &mut Outgoing, arguments: &CCState) {
        if let Some(reg) = arguments
            .convention()
            .float_count
            .filter(|_| outgoing.is_variadic && outgoing.extra.is_empty())
        {
            let floats = arguments
                .locations()
                .iter()
                .filter(|at| !at.ty.is_int() && matches!(at.spot, Spot::Reg(_)));
            outgoing.extra.push((reg, self.dag.constant(self.word, floats.count() as i64)));
        }
    }
}

impl<'a> Outgoing<'a> {
    fn new(callee: Callee, start: CCState<'a>, result: Type) -> Self {
        Outgoing {
            callee,
            start,
            args: Args::new(),
            values: SmallVec::new(),
            result,
            results: Args::new(),
            is_variadic: false,
            flags: InstFlags::empty(),
            unwind: None,
            extra: Vec::new(),
        }
    }
}
