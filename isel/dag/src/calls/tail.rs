//! Tail calls: the function leaves its frame and jumps, and the callee returns to its caller.
//!
//! The callee's stack arguments must replace the function's own. Where the caller pops them, it
//! expects the stack pointer back where it was, so they have to fit the area that it made. A
//! *sibling call* is a jump that is made where they happen to, and a `musttail` call has its
//! caller's prototype, so they always do.
//!
//! Where the callee pops them, under `tailcc` or `-tailcallopt`, only the top of the area is fixed.
//! If `f` got 16 bytes and passes 48, the new arguments start at the *shift* of 16 - 48 = -32:
//!
//! ```text
//!  16 ┬───────────┬───────────┐   the stack pointer when `f`'s caller goes on
//!     │ f's own   │           │
//!   0 ┴───────────┤ g's       │   the stack pointer at the call of `f`
//! -32             └───────────┘   the stack pointer at the jump to `g`
//! ```
//!
//! The shift is the jump's last operand, and frame lowering keeps the room below 0 free.

use dagsmith_desc::cc::{ArgFlags, CCState, Location, Passing, Spot};
use dagsmith_desc::{Op, RegSet, Ty};
use dagsmith_ir::{self as ir, Intrinsic, Linkage, ParamFlags, ValueKind};
use dagsmith_mir::{InstFlags, Properties};

use super::call::Callee;
use super::sequence::{Call, CallKind, emit_call, hidden_pointer, registers_of};
use super::{Builder, CallLowering, OutgoingCall, Types};
use crate::graph::Memory;

/// How many instructions without effect may stand between a call and the return.
const MAX_SKIPPED: usize = 16;
/// How many inputs of a returned phi are searched, so that a wide one is not searched for each.
const MAX_PHI_INPUTS: usize = 1024;

impl<'a, B: Builder<'a>> CallLowering<'a, '_, B> {
    /// Whether `inst`, which `rest` follows, is the last thing that the function does, and tail
    /// calls are not turned off.
    #[doc(alias = "isInTailCallPosition")]
    pub(super) fn is_in_tail_position(
        &self,
        inst: ir::Value,
        call: &ir::Call,
        rest: &[ir::Value],
    ) -> bool {
        let Some(returned) = self.returned_after(inst, rest) else { return false };
        let function = self.ir_function();
        let extension = function.result.flags & (ParamFlags::SIGNEXT | ParamFlags::ZEROEXT);
        let keeps_extension = call.result_attrs(self.module).flags.contains(extension);
        let passes_result = returned.is_none_or(|value| {
            value == inst && keeps_extension
                || matches!(self.body.kind(value), ValueKind::Undef | ValueKind::Poison)
        });
        passes_result
            && !self.options.disable_tail_calls
            && self.module.attrs(function.attrs).string("disable-tail-calls") != Some("true")
    }

    /// What the function returns after `call` and `rest`, if nothing else happens: in this block,
    /// or in one that several paths share for the purpose.
    fn returned_after(&self, call: ir::Value, rest: &[ir::Value]) -> Option<Option<ir::Value>> {
        let body = self.body;
        let first_effect = |insts: &[ir::Value]| {
            insts.iter().take(MAX_SKIPPED).copied().find(|&inst| !self.is_idle(inst))
        };
        let mut last = first_effect(rest)?;
        if body.op(last) == Some(ir::Op::Br) {
            last = first_effect(body.insts(body.targets(last)[0]))?;
        }
        if body.op(last) != Some(ir::Op::Ret) {
            return None;
        }
        let Some(&value) = body.operands(last).first() else { return Some(None) };
        let block = body.block_of(call);
        let is_merged = body.op(value) == Some(ir::Op::Phi)
            && body.block_of(value) == body.block_of(last)
            && body.block_of(last) != block;
        if !is_merged {
            return Some(Some(value));
        }
        let mut inputs = body.incoming(value).take(MAX_PHI_INPUTS);
        inputs.find(|&(_, from)| Some(from) == block).map(|(value, _)| Some(value))
    }

    fn is_idle(&self, inst: ir::Value) -> bool {
        match self.body.call(inst) {
            Some(call) => matches!(
                call.intrinsic(self.module),
                Some(Intrinsic::LifetimeEnd | Intrinsic::Assume)
            ),
            None => self.body.op(inst) == Some(ir::Op::Phi),
        }
    }

    /// Makes a call in tail position a jump if the callee can take over the function's stack
    /// arguments, results and duties, and says whether it did.
    #[doc(alias = "isEligibleForTailCallOptimization")]
    pub(super) fn lower_sibling_call(&mut self, outgoing: &OutgoingCall<'a>) -> bool {
        let facts = self.builder.facts();
        let incoming = self.builder.incoming();
        let own_stack_bytes = incoming.stack_bytes;
        if !facts.makes_sibling_calls
            || facts.calls_setjmp
            || incoming.handed_back.is_some()
            || incoming.popped.is_some()
            || outgoing.callee_pops
            || self.builder.has_exit_work()
            || self.function().properties.intersects(Properties::FORBIDS_SIBLING_CALLS)
            || outgoing.flags.contains(InstFlags::CLOBBERS_ALL)
        {
            return false;
        }
        let mut arguments = outgoing.start.clone();
        if arguments.analyze_arguments(&outgoing.args).is_err() {
            return false;
        }
        let own = self.own_convention();
        let theirs = arguments.convention();
        let is_plain = |at: &Location| {
            at.passing == Passing::Value
                && !outgoing.args[at.arg as usize].flags.contains(ArgFlags::BYVAL)
                && !matches!(at.spot, Spot::Reg(reg) if own.saves_part_of(self.machine, reg))
        };
        let has_byval = || self.ir_function().params.iter().any(|it| it.has(ParamFlags::BYVAL));
        let fits_stack = arguments.stack_bytes() == 0
            || arguments.stack_bytes() <= own_stack_bytes && !has_byval();
        let may_be_missing = matches!(outgoing.callee,
            Callee::Global(id) if self.module.global(id).linkage == Linkage::ExternWeak);
        let is_eligible = fits_stack
            && !may_be_missing
            && theirs.preserves_as_much_as(own)
            && arguments.locations().iter().all(is_plain)
            && self.machine.rules().supports(Op::tail_call, Ty::none, Ty::none)
            && self.has_register_for_callee(outgoing, &arguments)
            && self.returns_in_own_registers(outgoing);
        if is_eligible {
            self.jump(outgoing, &arguments, 0);
        }
        is_eligible
    }

    /// Whether the arguments leave free a register through which a tail call can jump, if the
    /// callee is no symbol.
    fn has_register_for_callee(&mut self, outgoing: &OutgoingCall, arguments: &CCState) -> bool {
        let Callee::Address(_) = outgoing.callee else { return true };
        let machine = self.machine;
        let float_count = arguments.convention().float_count.filter(|_| outgoing.is_variadic);
        let extra = outgoing.extra.iter().map(|&(reg, _)| reg).chain(float_count);
        let passed: RegSet = registers_of(arguments.locations()).chain(extra).collect();
        let restored = RegSet::of(self.own_convention().callee_saved);
        let taken = machine.units_of(passed | restored | machine.fixed());
        let rules = machine.rules().table(Op::tail_call).rules.iter();
        let mut classes = rules.flat_map(|rule| &rule.vars).filter_map(|(_, kind)| kind.class());
        classes.any(|class| class.order.iter().any(|&reg| (machine.units(reg) & taken).is_empty()))
    }

    /// Whether the callee leaves its result in the registers where the function's caller looks, or
    /// where it does no harm.
    fn returns_in_own_registers(&mut self, outgoing: &OutgoingCall<'a>) -> bool {
        let mut theirs = outgoing.start.clone();
        let Some(own) = self.own_results().1 else { return false };
        if !theirs.analyze_results(&outgoing.results) {
            return false;
        }
        let stack = self.machine.target().hooks.lowering.result_stack;
        let does_harm = |reg| {
            stack.iter().any(|entry| entry.reg == reg)
                || self.machine.stacked_registers().contains(reg)
                || own.convention().saves_part_of(self.machine, reg)
        };
        own.locations().is_empty() && !registers_of(theirs.locations()).any(does_harm)
            || registers_of(own.locations()).eq(registers_of(theirs.locations()))
    }

    /// Makes a call a jump, or refuses it: a `musttail` call, or one in tail position between
    /// functions that pop their arguments.
    pub(super) fn lower_guaranteed_tail_call(&mut self, mut outgoing: OutgoingCall<'a>) {
        let result_pointer = self.builder.incoming().result_pointer;
        match result_pointer {
            Some(pointer) if outgoing.result == self.ir_signature().result => {
                outgoing.args.insert(0, hidden_pointer(self.machine));
                outgoing.values.insert(0, self.builder.import_node(pointer));
            }
            _ if self.returns_in_own_registers(&outgoing) => {}
            _ => return self.refuse_tail_call("its result is not returned as its caller's is"),
        }
        let mut arguments = outgoing.start.clone();
        if !self.place(&mut arguments, &outgoing.args) {
            return;
        }
        let shift = match self.shift_for(&outgoing, &arguments) {
            Ok(shift) => shift,
            Err(reason) => return self.refuse_tail_call(reason),
        };
        if let Callee::Address(address) = outgoing.callee {
            outgoing.values.push(address);
        }
        self.builder.prepare_exit(&mut outgoing.values);
        if let Callee::Address(address) = &mut outgoing.callee {
            *address = outgoing.values.pop().expect("the callee was pushed");
        }
        // One argument's source may be another's destination, so all are read before any is written.
        for (arg, value) in outgoing.args.iter().zip(&mut outgoing.values) {
            if arg.flags.contains(ArgFlags::BYVAL) {
                *value = self.copy_to_temporary(*value, arg);
            }
        }
        if !outgoing.callee_pops {
            self.forward_incoming(&mut outgoing, &arguments);
        }
        self.jump(&outgoing, &arguments, shift);
    }

    #[cold]
    fn refuse_tail_call(&mut self, reason: &str) {
        self.builder.refuse(format!("this call must be a tail call, but {reason}"));
    }

    /// How far above the function's own stack arguments those of a guaranteed tail call start, or
    /// why they cannot be passed.
    fn shift_for(
        &mut self,
        outgoing: &OutgoingCall,
        arguments: &CCState,
    ) -> Result<i64, &'static str> {
        let own = self.own_convention();
        let theirs = self.popped_bytes(arguments);
        let can_jump = self.has_register_for_callee(outgoing, arguments);
        let incoming = self.builder.incoming();
        if !self.machine.rules().supports(Op::tail_call, Ty::none, Ty::none) {
            return Err("the target has no instruction for one");
        } else if registers_of(arguments.locations())
            .any(|reg| own.saves_part_of(self.machine, reg))
        {
            return Err("it passes an argument in a callee-saved register");
        } else if !can_jump {
            return Err("its arguments leave no register for the callee's address");
        }
        match incoming.popped {
            Some(_) if arguments.stack_align() > own.stack_align => {
                Err("it passes an argument that is aligned more than the stack")
            }
            Some(popped) => Ok(i64::from(popped) - i64::from(theirs)),
            None if arguments.stack_bytes() > incoming.stack_bytes
                || outgoing.args.len() != incoming.addresses.len() =>
            {
                Err("it does not have the parameters of its caller")
            }
            None => Ok(0),
        }
    }

    /// For a callee with the function's own prototype: passes on what came by address in that same
    /// memory, which outlives the frame, and the registers that may hold variable arguments.
    fn forward_incoming(&mut self, outgoing: &mut OutgoingCall, arguments: &CCState) {
        for at in arguments.locations().iter().filter(|at| at.passing != Passing::Memory) {
            let index = at.arg as usize;
            let Some(exported) = self.builder.incoming().addresses[index] else { continue };
            let arg = outgoing.args[index];
            let address = self.builder.import_node(exported);
            let value = std::mem::replace(&mut outgoing.values[index], address);
            if at.passing == Passing::Reference {
                let memory = Memory::aligned(arg.align.min(self.machine.word().bytes()));
                self.builder.store_node(value, address, memory);
            } else {
                self.builder.copy_memory(address, value, arg.size.into(), arg.align);
            }
        }
        for (reg, exported) in self.builder.incoming().forwarded.clone() {
            outgoing.extra.push((reg, self.builder.import_node(exported)));
        }
    }

    /// Ends the block with a jump to the callee.
    fn jump(&mut self, outgoing: &OutgoingCall, arguments: &CCState, shift: i64) {
        let values = outgoing.pieces();
        let extra = self.extra_registers(outgoing, arguments);
        let call = Call {
            types: Types::Any,
            callee: self.callee_node(outgoing),
            args: &outgoing.args,
            values: &values,
            arguments,
            results: &[],
            extra: &extra,
            flags: outgoing.flags,
            unwind: None,
            kind: CallKind::Tail { shift },
        };
        let chain = self.builder.chain_before(true);
        let (cx, dag) = self.builder.graph();
        let run = emit_call(cx, dag, chain, &call, B::COPY_BYVAL);
        self.builder.exit(run.chain);
    }
}
