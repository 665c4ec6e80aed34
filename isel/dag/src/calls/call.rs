//! The caller's side of a call in IR, or of one that the builder makes to the runtime.

use std::borrow::Cow;
use std::ops::ControlFlow;

use dagsmith_desc::cc::{Arg, ArgFlags, CCState, Convention, Extend, Passing, Spot};
use dagsmith_desc::{Op, Reg};
use dagsmith_ir::{self as ir, FnFlags, ParamAttrs, TailKind, Type};
use dagsmith_mir::{BlockId, InstFlags, SlotId, SlotKind, Symbol};
use smallvec::{SmallVec, smallvec};

use super::home_area::carriers;
use super::sequence::{
    Binding, Call, CallKind, callee_operand, copies_from_slot, emit_call, hidden_pointer,
    lower_call_result, registers_of,
};
use super::signature::{Args, bytes_of};
use super::{Builder, CallLowering, Glued, Pieces, Types, Values, callee_pops, library_arg};
use crate::graph::{Dag, Memory, Value};

/// What is called.
pub(super) enum Callee {
    Global(ir::GlobalId),
    External(Cow<'static, str>),
    Address(Value),
}

/// A call whose arguments are flattened into parts, which have no locations yet.
#[doc(alias = "CallLoweringInfo")]
pub(crate) struct OutgoingCall<'a> {
    pub(super) callee: Callee,
    /// The state before any value is placed.
    pub(super) start: CCState<'a>,
    pub(super) callee_pops: bool,
    pub(super) args: Args,
    /// The node of each of `args`.
    pub(super) values: SmallVec<[Value; 8]>,
    pub(super) result: Type,
    pub(super) results: Args,
    pub(super) is_variadic: bool,
    pub flags: InstFlags,
    /// The block to which an exception leads.
    pub unwind: Option<BlockId>,
    /// More registers that the callee reads.
    pub(super) extra: Vec<(Reg, Value)>,
}

impl<'a> OutgoingCall<'a> {
    fn new(callee: Callee, start: CCState<'a>, result: Type) -> Self {
        OutgoingCall {
            callee,
            start,
            callee_pops: false,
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

    /// The node of each argument, as a call sequence takes them.
    pub(super) fn pieces(&self) -> SmallVec<[Pieces; 8]> {
        self.values.iter().map(|&value| smallvec![value]).collect()
    }
}

impl<'a, B: Builder<'a>> CallLowering<'a, '_, B> {
    /// Lowers the `call` that is `inst`, which `rest` follows in its block, as `outgoing`. It breaks
    /// if the call became a jump, which ends the block.
    #[doc(alias = "LowerCall")]
    #[doc(alias = "LowerCallTo")]
    pub(crate) fn lower_call(
        &mut self,
        inst: ir::Value,
        call: &ir::Call,
        outgoing: OutgoingCall<'a>,
        rest: &[ir::Value],
    ) -> ControlFlow<()> {
        let is_guaranteed = match call.info.tail {
            TailKind::MustTail => true,
            TailKind::Tail => {
                outgoing.callee_pops
                    && self.builder.incoming().popped.is_some()
                    && call.info.conv == self.ir_function().conv
                    && self.is_in_tail_position(inst, call, rest)
            }
            _ => false,
        };
        if is_guaranteed {
            self.lower_guaranteed_tail_call(outgoing);
            return ControlFlow::Break(());
        }
        if call.info.tail == TailKind::Tail
            && self.is_in_tail_position(inst, call, rest)
            && self.lower_sibling_call(&outgoing)
        {
            return ControlFlow::Break(());
        }
        let results = self.lower_returning_call(outgoing);
        if self.body.ty(inst) != Type::VOID {
            self.builder.set_nodes(inst, &results);
        }
        ControlFlow::Continue(())
    }

    /// Flattens a `call` or an `invoke`.
    pub(crate) fn outgoing(&mut self, call: &ir::Call) -> OutgoingCall<'a> {
        let module = self.module;
        let signature = module.types().function_type(call.info.ty);
        self.refuse_forbidden_callee(call);
        let callee = match call.direct {
            Some(id) if module.global(id).thread_local.is_none() => Callee::Global(id),
            _ => Callee::Address(self.builder.node_of(call.callee)),
        };
        let convention = self.convention(call.info.conv, signature.variadic);
        let pops = callee_pops(self.options, call.info.conv, signature.variadic);
        let mut outgoing =
            OutgoingCall::new(callee, self.start(convention, pops), signature.result);
        outgoing.callee_pops = pops;
        outgoing.is_variadic = signature.variadic;
        let attrs = call.flags(module);
        outgoing.flags = self.builder.call_flags(call, attrs);
        outgoing.flags.set(InstFlags::NO_UNWIND, attrs.contains(FnFlags::NOUNWIND));
        outgoing.flags.set(InstFlags::NO_RETURN, attrs.contains(FnFlags::NORETURN));
        for (index, &arg) in call.args.iter().enumerate() {
            let flags =
                if index < signature.params.len() { ArgFlags::empty() } else { ArgFlags::VARIADIC };
            let ty = self.body.ty(arg);
            self.describe(ty, &call.arg_attrs(module, index), flags, &mut outgoing.args);
            if ty.is_scalar() {
                outgoing.values.push(self.builder.node_of(arg));
            } else {
                self.check_vector_width(ty, call.direct);
                let nodes = self.builder.nodes_of(arg);
                outgoing.values.extend(self.builder.split_into_parts(ty, &nodes));
            }
        }
        self.check_vector_width(signature.result, call.direct);
        let attrs = call.result_attrs(module);
        self.describe(signature.result, &attrs, ArgFlags::empty(), &mut outgoing.results);
        if self.function().tracker.is_some() {
            self.note_arguments(call, &outgoing);
        }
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
            self.builder.refuse(format!("`{}` must not be called: {why}", global.display_name()));
        }
    }

    /// A call to the C library or the compiler's runtime, whose narrow integers are `signed` or not.
    pub(crate) fn runtime(
        &mut self,
        name: Cow<'static, str>,
        values: &[Value],
        signed: bool,
        result: Type,
    ) -> OutgoingCall<'a> {
        let start = CCState::for_library(self.machine);
        let mut outgoing = OutgoingCall::new(Callee::External(name), start, result);
        outgoing.flags = InstFlags::NO_UNWIND;
        let (machine, dag) = (self.machine, self.dag());
        outgoing
            .args
            .extend(values.iter().map(|&value| library_arg(machine, dag.ty(value), signed)));
        outgoing.values.extend_from_slice(values);
        self.describe(result, &ParamAttrs::default(), ArgFlags::empty(), &mut outgoing.results);
        outgoing
    }

    /// Makes a call that returns, and gives its result. After an `invoke`, that is in a new block.
    pub(crate) fn lower_returning_call(&mut self, mut outgoing: OutgoingCall<'a>) -> Values {
        let mut results = outgoing.start.clone();
        let in_memory = (!results.analyze_results(&outgoing.results))
            .then(|| self.demote_result(&mut outgoing));
        let mut arguments = outgoing.start.clone();
        if !self.place(&mut arguments, &outgoing.args) {
            return self.builder.undefined_nodes(outgoing.result);
        }
        self.copy_byval_arguments(&mut outgoing, &arguments);
        let mut popped = 0;
        if outgoing.callee_pops {
            popped = self.popped_bytes(&arguments);
            // While the callee runs, its tail calls move the stack pointer by any amount. So this
            // frame must be one that an unwinder finds from the frame pointer.
            self.function().frame.dynamic = true;
        }
        let values = outgoing.pieces();
        let extra = self.extra_registers(&outgoing, &arguments);
        let call = Call {
            types: Types::Any,
            callee: self.callee_node(&outgoing),
            args: &outgoing.args,
            values: &values,
            arguments: &arguments,
            results: if in_memory.is_some() { &[] } else { results.locations() },
            extra: &extra,
            flags: outgoing.flags,
            unwind: outgoing.unwind,
            kind: CallKind::Returning { popped },
        };

        let chain = self.builder.chain_before(call.unwind.is_some());
        let (cx, dag) = self.builder.graph();
        let mut run = emit_call(cx, dag, chain, &call, B::COPY_BYVAL);
        if let Some(pad) = call.unwind {
            self.builder.split_after_invoke(run.chain, pad, registers_of(call.results).collect());
            run = Glued::after(Dag::ENTRY);
        }
        let (cx, dag) = self.builder.graph();
        let in_registers = lower_call_result(cx, dag, &mut run, &call, &outgoing.results);
        self.builder.set_chain(run.chain);
        match in_memory {
            Some((slot, memory)) => {
                let pointer = self.machine.pointer();
                let address = self.dag().frame_index(pointer, slot);
                self.builder.load_nodes(outgoing.result, address, memory)
            }
            None => {
                let parts: Values = in_registers.iter().map(|pieces| pieces[0]).collect();
                self.builder.join_parts(outgoing.result, &parts)
            }
        }
    }

    /// Makes a slot for a result that does not fit the registers, and passes its address first.
    #[cold]
    fn demote_result(&mut self, outgoing: &mut OutgoingCall) -> (SlotId, Memory) {
        let types = self.module.types();
        let size = types.size_of(outgoing.result);
        let align = bytes_of(types.align_of(outgoing.result)).min(self.machine.abi().c.stack_align);
        let slot = self.function().frame.new_slot(size, align, SlotKind::Local);
        let pointer = self.machine.pointer();
        outgoing.args.insert(0, hidden_pointer(self.machine));
        outgoing.values.insert(0, self.dag().frame_index(pointer, slot));
        (slot, Memory::aligned(align))
    }

    /// The operand that names the callee.
    pub(super) fn callee_node(&mut self, outgoing: &OutgoingCall) -> Value {
        let convention = outgoing.start.convention();
        let (symbol, binding) = match &outgoing.callee {
            &Callee::Global(id) => (Symbol::Global(id), self.binding(id, convention)),
            Callee::External(name) => (Symbol::External(name.clone()), Binding::Preemptible),
            &Callee::Address(address) => return address,
        };
        let (cx, dag) = self.builder.graph();
        callee_operand(cx.machine, dag, cx.function.intern(symbol), binding)
    }

    fn binding(&self, id: ir::GlobalId, convention: &Convention) -> Binding {
        let global = self.module.global(id);
        // In static code a declaration counts as local, and the linker adds a stub if it is not.
        let may_be_elsewhere = || {
            !global.is_dso_local()
                || global.is_declaration() && global.visibility == ir::Visibility::Default
        };
        match global.function() {
            _ if convention.binds_eagerly && may_be_elsewhere() => Binding::Stubless,
            _ if global.is_dso_local() => Binding::Local,
            Some(function) if self.module.attrs(function.attrs).has(FnFlags::NONLAZYBIND) => {
                Binding::Eager
            }
            _ => Binding::Preemptible,
        }
    }

    /// Gives the callee a copy of each `byval` argument that is passed by its address. One that is
    /// loaded into registers gets a copy too, which has whole words.
    fn copy_byval_arguments(&mut self, outgoing: &mut OutgoingCall, arguments: &CCState) {
        for at in arguments.locations() {
            let index = at.arg as usize;
            let arg = &outgoing.args[index];
            if arg.flags.contains(ArgFlags::BYVAL)
                && (at.passing != Passing::Memory
                    || !carriers(arguments, arg, at).is_empty()
                    || copies_from_slot(self.machine, arg))
            {
                outgoing.values[index] = self.copy_to_temporary(outgoing.values[index], arg);
            }
        }
    }

    /// The address of a new copy of the `byval` argument at `source`.
    pub(super) fn copy_to_temporary(&mut self, source: Value, arg: &Arg) -> Value {
        let has_homes = !self.machine.abi().c.home_area.is_empty();
        let unit =
            if has_homes { self.machine.word().bytes() } else { self.machine.least_alignment() };
        let copy =
            self.temporary(arg.size.max(1).next_multiple_of(unit).into(), arg.align.max(unit));
        self.builder.copy_memory(copy, source, arg.size.into(), arg.align);
        copy
    }

    /// The registers that a variadic callee reads besides its arguments: those that are forwarded,
    /// and what the convention tells it about the floats.
    pub(super) fn extra_registers(
        &mut self,
        outgoing: &OutgoingCall,
        arguments: &CCState,
    ) -> Vec<(Reg, Value)> {
        if !outgoing.is_variadic {
            return Vec::new();
        }
        let convention = arguments.convention();
        let word = self.machine.word();
        let dag = self.dag();
        let locations = arguments.locations().iter();
        let floats = locations.filter(|at| !at.ty.is_int() && matches!(at.spot, Spot::Reg(_)));
        let mut extra = outgoing.extra.clone();
        if let Some(reg) = convention.float_count.filter(|_| extra.is_empty()) {
            extra.push((reg, dag.constant(word, floats.clone().count() as i64)));
        }
        for &(float, mirror) in convention.float_mirrors {
            if let Some(at) = floats.clone().find(|at| at.spot == Spot::Reg(float)) {
                let value = outgoing.values[at.arg as usize];
                let bits = dag.op(Op::bitcast, dag.ty(value).as_int(), &[value]);
                extra.push((mirror, dag.resize(bits, word, Extend::Any)));
            }
        }
        extra
    }
}
