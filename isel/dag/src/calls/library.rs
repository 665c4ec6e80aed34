//! The calls that legalization makes, on values that are already in legal parts.

use std::borrow::Cow;

use dagsmith_desc::cc::{Arg, ArgFlags, CCState, Convention};
use dagsmith_desc::{Machine, Ty};
use dagsmith_mir::{InstFlags, Symbol};
use smallvec::{SmallVec, smallvec};

use super::convert::load_pieces;
use super::nodes::temporary;
use super::sequence::{
    Binding, Call, CallKind, callee_operand, emit_call, hidden_pointer, lower_call_result,
};
use super::{Pieces, Types, no_place};
use crate::context::Context;
use crate::graph::{Dag, Memory, Parts, Value};

/// An argument of a library call.
#[derive(Clone, Copy, Debug)]
pub struct LibraryArg<'a> {
    /// Its type in the function's prototype.
    pub ty: Ty,
    /// Whether an integer is signed.
    pub signed: bool,
    /// Its legal [`Parts`]. The bits above the type may be anything.
    pub parts: &'a [Value],
}

/// What a library call gives.
#[derive(Clone, Debug)]
pub struct LibraryResult {
    /// The legal [`Parts`] of the result.
    pub parts: SmallVec<[Value; 2]>,
    /// The chain after the call.
    pub chain: Value,
}

/// Calls `name` under the ABI's library convention, for a result of type `returns`, which may be
/// [`Ty::none`]. A function without side effects takes [`Dag::ENTRY`] as its `chain`.
///
/// All new nodes have legal types. Besides the call sequence they are `add`, `and`, `or`,
/// `sext_inreg`, assertions, integer casts, moves of a float's bits, loads and stores.
#[doc(alias = "makeLibCall")]
pub fn library_call(
    cx: &mut Context,
    dag: &mut Dag,
    chain: Value,
    name: impl Into<Cow<'static, str>>,
    inputs: &[LibraryArg],
    returns: Ty,
) -> Result<LibraryResult, String> {
    let symbol = cx.function.intern(Symbol::External(name.into()));
    let callee = callee_operand(cx.machine, dag, symbol, Binding::Preemptible);
    library_call_to(cx, dag, chain, callee, inputs, returns)
}

/// A [`library_call`] without side effects, to a function that follows `convention`.
pub(crate) fn routine_call(
    cx: &mut Context,
    dag: &mut Dag,
    convention: &'static Convention,
    name: String,
    inputs: &[LibraryArg],
    returns: Ty,
) -> Result<LibraryResult, String> {
    let symbol = cx.function.intern(Symbol::External(name.into()));
    let callee = callee_operand(cx.machine, dag, symbol, Binding::Preemptible);
    call_under(cx, dag, convention, Dag::ENTRY, callee, inputs, returns)
}

/// A [`library_call`] whose `callee` is a node.
pub(crate) fn library_call_to(
    cx: &mut Context,
    dag: &mut Dag,
    chain: Value,
    callee: Value,
    inputs: &[LibraryArg],
    returns: Ty,
) -> Result<LibraryResult, String> {
    call_under(cx, dag, cx.machine.abi().library, chain, callee, inputs, returns)
}

fn call_under(
    cx: &mut Context,
    dag: &mut Dag,
    convention: &'static Convention,
    chain: Value,
    callee: Value,
    inputs: &[LibraryArg],
    returns: Ty,
) -> Result<LibraryResult, String> {
    let machine = cx.machine;
    let mut args = SmallVec::<[Arg; 4]>::new();
    let mut values = SmallVec::<[Pieces; 4]>::new();
    let result = [Arg::new(returns, ArgFlags::empty())];
    let result = if returns == Ty::none { &[][..] } else { &result };
    let mut results = CCState::for_routine(machine, convention);
    let memory =
        Memory::aligned(returns.bytes().next_power_of_two().min(machine.abi().c.stack_align));
    let slot = (!results.analyze_results(result)).then(|| {
        let size = Parts::of(machine, returns).bits() / 8;
        temporary(cx, dag, size.into(), memory.align)
    });
    if let Some(slot) = slot {
        args.push(hidden_pointer(machine));
        values.push(smallvec![slot]);
    }
    args.extend(inputs.iter().map(|input| library_arg(machine, input.ty, input.signed)));
    values.extend(inputs.iter().map(|input| Pieces::from_slice(input.parts)));
    let mut arguments = CCState::for_routine(machine, convention);
    arguments.analyze_arguments(&args).map_err(|arg| no_place(convention.name, arg))?;

    let call = Call {
        types: Types::Legal,
        callee,
        args: &args,
        values: &values,
        arguments: &arguments,
        results: if slot.is_some() { &[] } else { results.locations() },
        extra: &[],
        flags: InstFlags::NO_UNWIND,
        unwind: None,
        kind: CallKind::Returning { popped: 0 },
    };
    let mut run = emit_call(cx, dag, chain, &call, |_, _, chain, _, _| chain);
    let in_registers = lower_call_result(cx, dag, &mut run, &call, result).pop();
    let parts = match slot {
        Some(slot) => {
            load_pieces(cx, dag, Parts::of(machine, returns), slot, &mut run.chain, memory)
        }
        None => in_registers.unwrap_or_default(),
    };
    Ok(LibraryResult { parts, chain: run.chain })
}

/// How a convention sees an argument of a library call.
pub(crate) fn library_arg(machine: &Machine, ty: Ty, signed: bool) -> Arg {
    let extension = if signed { ArgFlags::SEXT } else { ArgFlags::ZEXT };
    let flags = if ty.is_int() { extension | ArgFlags::LIBRARY } else { ArgFlags::empty() };
    let mut arg = Arg::new(ty, flags);
    arg.align = machine.library_argument_align(ty);
    arg
}
