//! Calls that leave the frame first: sibling calls, where that is safe, and `musttail` calls.

use dagsmith_desc::cc::{ArgFlags, Passing, Spot};
use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{self as ir, CallConv, Intrinsic, Linkage, ParamFlags, TailKind, ValueKind};
use dagsmith_mir::{InstFlags, Properties};
use smallvec::{SmallVec, smallvec};

use super::DagBuilder;
use super::call::{Callee, Outgoing};
use crate::calls::{Pieces, hidden_pointer, lower_call};
use crate::{Memory, Optional};

/// How many instructions without effect may stand between a call and the return.
const MOST_SKIPPED: usize = 16;

impl<'a> DagBuilder<'a> {
    /// Whether `inst`, which `rest` follows, is the last thing that the function does.
    pub(super) fn may_jump(&self, inst: ir::Value, call: &ir::Call, rest: &[ir::Value]) -> bool {
        if call.info.tail != TailKind::Tail {
            return false;
        }
        let function = self.function();
        let is_promised = self.options.tail_call_opt
            && (call.info.conv, function.conv) == (CallConv::FAST, CallConv::FAST);
        let Some(returned) = self
            .returned_after(rest)
            .filter(|_| is_promised || self.is_on(Optional::SIBLING_CALLS))
        else {
            return false;
        };
        let extension = ParamFlags::SIGNEXT | ParamFlags::ZEROEXT;
        let keeps_extension =
            call.result_attrs(self.module).flags.contains(function.result.flags & extension);
        let passes_result = returned.is_none_or(|value| {
            value == inst && keeps_extension
                || matches!(self.body.kind(value), ValueKind::Undef | ValueKind::Poison)
        });
        passes_result
            && !self.options.disable_tail_calls
            && !self.tables.plan.calls_setjmp
            && !self.cx.function.properties.intersects(Properties::FORBIDS_SIBLING_CALLS)
            && self.module.attrs(function.attrs).string("disable-tail-calls") != Some("true")
            && self.module.attrs(function.attrs).string(super::profile::EXIT).is_none()
    }

    /// What the function returns after `rest`, if nothing else happens: here, or in a block that
    /// several paths share for the purpose.
    fn returned_after(&self, rest: &[ir::Value]) -> Option<Option<ir::Value>> {
        let body = self.body;
        let first_effect = |insts: &[ir::Value]| {
            insts.iter().take(MOST_SKIPPED).copied().find(|&inst| !self.is_idle(inst))
        };
        let mut last = first_effect(rest)?;
        if body.op(last) == Some(ir::Op::Br) {
            last = first_effect(body.insts(body.targets(last)[0]))?;
        }
        if body.op(last) != Some(ir::Op::Ret) {
            return None;
        }
        let Some(&value) = body.operands(last).first() else { return Some(None) };
        let is_merged = body.op(value) == Some(ir::Op::Phi)
            && body.block_of(value) == body.block_of(last)
            && body.block_of(last) != Some(self.source);
        if !is_merged {
            return Some(Some(value));
        }
        // A wide phi is not searched once for each of its inputs.
        let (value, _) = body.incoming(value).take(1024).find(|&(_, from)| from == self.source)?;
        Some(Some(value))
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

    /// Whether the callee can take over the function's stack arguments, results and duties.
    pub(super) fn fits_sibling_call(&mut self, outgoing: &Outgoing<'a>) -> bool {
        let (own, theirs) = (self.own_convention(), outgoing.start.convention());
        let (mut results, mut arguments) = (outgoing.start.clone(), outgoing.start.clone());
        if !results.analyze_results(&outgoing.results)
            || arguments.analyze_arguments(&outgoing.args).is_err()
        {
            return false;
        }
        let spots = |state: &dagsmith_desc::cc::CCState| {
            state.locations().iter().map(|at| at.spot).collect::<SmallVec<[Spot; 4]>>()
        };
        let stack = self.machine.target().hooks.lowering.result_stack;
        let must_pop = stack.iter().any(|entry| spots(&results).contains(&Spot::Reg(entry.reg)));
        let same_results = self.own_results().1.is_some_and(|own| {
            own.locations().is_empty() && !must_pop || spots(&own) == spots(&results)
        });
        let is_plain = |at: &dagsmith_desc::cc::Location| {
            at.passing == Passing::Value
                && !outgoing.args[at.arg as usize].flags.contains(ArgFlags::BYVAL)
                && !matches!(at.spot, Spot::Reg(reg) if own.callee_saved.contains(&reg))
        };
        let has_byval = || self.function().params.iter().any(|param| param.has(ParamFlags::BYVAL));
        let fits_stack = arguments.stack_bytes() == 0
            || arguments.stack_bytes() <= self.incoming.stack_bytes && !has_byval();
        let may_be_missing = matches!(outgoing.callee, Callee::Global(id) if self.module.global(id).linkage == Linkage::ExternWeak);
        same_results
            && fits_stack
            && !may_be_missing
            && !outgoing.flags.contains(InstFlags::CLOBBERS_ALL)
            && self.incoming.handed_back.is_none()
            && self.incoming.canary.is_none()
            && theirs.callee_saved == own.callee_saved
            && theirs.callee_saved_float_bits >= own.callee_saved_float_bits
            && arguments.locations().iter().all(is_plain)
            && self.machine.rules().supports(Op::tail_call, Ty::none, Ty::none)
    }

    /// A `musttail` call. The callee has the function's own prototype, so what came in memory is
    /// passed on in that same memory.
    pub(super) fn make_required_tail_call(&mut self, mut outgoing: Outgoing<'a>) {
        if let Some(pointer) = self.incoming.result_pointer {
            outgoing.args.insert(0, hidden_pointer(&self.cx));
            outgoing.values.insert(0, self.import(pointer));
        }
        let mut arguments = outgoing.start.clone();
        if !self.place(&mut arguments, &outgoing.args) {
            return;
        }
        let saved = self.own_convention().callee_saved;
        if arguments
            .locations()
            .iter()
            .any(|at| matches!(at.spot, Spot::Reg(reg) if saved.contains(&reg)))
        {
            return self
                .fail("a `musttail` call cannot pass an argument in a callee-saved register");
        } else if arguments.stack_bytes() > self.incoming.stack_bytes
            || outgoing.args.len() != self.incoming.addresses.len()
        {
            return self.fail("a `musttail` call must have the parameters of its caller");
        }
        if let Callee::Address(address) = outgoing.callee {
            outgoing.values.push(address);
        }
        self.call_profiler(super::profile::EXIT);
        self.check_canary(&mut outgoing.values);
        if let Callee::Address(address) = &mut outgoing.callee {
            *address = outgoing.values.pop().expect("the callee was pushed");
        }
        // One argument's source may be another's destination, so all are read before any is written.
        for (arg, value) in outgoing.args.iter().zip(&mut outgoing.values) {
            if arg.flags.contains(ArgFlags::BYVAL) {
                *value = self.copy_to_temporary(*value, arg);
            }
        }
        for at in arguments.locations().iter().filter(|at| at.passing != Passing::Memory) {
            let index = at.arg as usize;
            let Some(held) = self.incoming.addresses[index] else { continue };
            let (arg, address) = (outgoing.args[index], self.import(held));
            let value = std::mem::replace(&mut outgoing.values[index], address);
            match at.passing {
                Passing::Reference => {
                    self.store(value, address, Memory::aligned(arg.align.min(self.word.bytes())))
                }
                _ => self.copy_bytes([address, value], arg.size.into(), arg.align),
            }
        }
        for (reg, held) in self.incoming.forwarded.clone() {
            outgoing.extra.push((reg, self.import(held)));
        }
        self.make_tail_call(outgoing);
    }

    /// Ends the block with a jump to the callee.
    pub(super) fn make_tail_call(&mut self, mut outgoing: Outgoing<'a>) {
        let mut arguments = outgoing.start.clone();
        if !self.place(&mut arguments, &outgoing.args) {
            return;
        }
        self.count_float_registers(&mut outgoing, &arguments);
        let values: SmallVec<[Pieces; 8]> =
            outgoing.values.iter().map(|&value| smallvec![value]).collect();
        let mut call = self.placed(&outgoing, &values, &arguments);
        call.tail = true;
        let chain = self.last_chain();
        self.chain =
            lower_call(&mut self.cx, self.dag, chain, &call, super::bulk::copy_in_call).chain;
        self.close(None);
    }
}
