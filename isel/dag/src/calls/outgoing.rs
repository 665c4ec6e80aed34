//! The caller's side of a call.

use dagsmith_desc::cc::{Arg, ArgFlags, CCState, Location, Passing, Spot};
use dagsmith_desc::{Op, Reg, Ty};
use dagsmith_mir::{BlockId, InstFlags, Operand, Register, SlotKind};
use smallvec::{SmallVec, smallvec};

use super::convert::{from_locations, store_pieces, to_locations};
use super::{Pieces, Types, is_big_endian, offset_address, temporary};
use crate::{Context, Dag, Memory, Node, NodeId, Value};

/// A call whose arguments and results have their locations.
pub(crate) struct Call<'a> {
    pub types: Types,
    /// A `symbol` node or an address.
    pub callee: Value,
    pub args: &'a [Arg],
    /// For each of `args`, its value. For one that is passed by reference, this may already be the
    /// address of the copy; for a `byval` one in a register, it is.
    pub values: &'a [Pieces],
    pub arguments: &'a CCState<'a>,
    pub results: &'a [Location],
    /// More registers that the callee reads.
    pub extra: &'a [(Reg, Value)],
    pub flags: InstFlags,
    /// The block to which an exception leads.
    pub unwind: Option<BlockId>,
    /// It leaves the frame first, and its stack arguments replace the function's own.
    pub tail: bool,
}

/// The end of a run of glued nodes.
#[derive(Clone, Copy)]
pub(crate) struct Glued {
    pub chain: Value,
    pub glue: Option<Value>,
}

impl Glued {
    pub(crate) fn after(chain: Value) -> Glued {
        Glued { chain, glue: None }
    }

    /// Adds `node` to the run.
    #[inline(always)]
    pub(crate) fn add(&mut self, dag: &mut Dag, node: Node, values: &[Value]) -> NodeId {
        let (chain, glue) = (self.chain, self.glue.unwrap_or(Value::NONE));
        let count = values.len() + 1 + usize::from(self.glue.is_some());
        let id = match *values {
            [] => dag.add(node, &[chain, glue][..count]),
            [value] => dag.add(node, &[value, chain, glue][..count]),
            _ => {
                let all: SmallVec<[Value; 8]> =
                    values.iter().copied().chain([chain, glue]).collect();
                dag.add(node, &all[..count])
            }
        };
        *self = Glued { chain: id.chain(), glue: Some(id.glue()) };
        id
    }

    pub(crate) fn write(&mut self, dag: &mut Dag, reg: impl Into<Register>, value: Value) {
        let node = Node::new(Op::copy_to_reg, Ty::none).with_payload(reg.into().code().into());
        self.add(dag, node, &[value]);
    }

    pub(crate) fn read(&mut self, dag: &mut Dag, reg: impl Into<Register>, ty: Ty) -> Value {
        let node = Node::new(Op::copy_from_reg, ty).with_payload(reg.into().code().into());
        self.add(dag, node, &[]).value()
    }
}

/// The locations of each scalar in turn.
pub(super) fn by_scalar(locations: &[Location]) -> impl Iterator<Item = &[Location]> {
    locations.chunk_by(|a, b| a.arg == b.arg)
}

impl Call<'_> {
    /// The stack that the call takes.
    pub(crate) fn stack_bytes(&self) -> u32 {
        match self.arguments.stack_bytes() {
            0 => 0,
            bytes => bytes.next_multiple_of(self.arguments.stack_align()),
        }
    }
}

/// Writes a call from `callseq_start` to the call itself. `copy_memory` writes the copy of a
/// `byval` argument among the stack arguments, from its description, source and destination.
pub(crate) fn lower_call(
    cx: &mut Context,
    dag: &mut Dag,
    mut chain: Value,
    call: &Call,
    mut copy_memory: impl FnMut(&mut Context, &mut Dag, Value, &Arg, [Value; 2]) -> Value,
) -> Glued {
    let locations = call.arguments.locations();
    let held = convert_arguments(cx, dag, &mut chain, call);
    if !call.tail {
        let frame = &mut cx.function.frame;
        frame.has_calls = true;
        frame.outgoing_bytes = frame.outgoing_bytes.max(call.stack_bytes());
        if call.arguments.stack_align() > call.arguments.convention().stack_align {
            // A slot with that alignment has the frame realigned.
            frame.new_slot(0, call.arguments.stack_align(), SlotKind::Local);
        }
        let start = Node::new(Op::callseq_start, Ty::none).with_payload(call.stack_bytes().into());
        chain = dag.add(start, &[chain]).chain();
    }
    let mut stack_pointer = None;
    let mut registers = SmallVec::<[(Reg, Value); 8]>::new();
    for (at, &value) in locations.iter().zip(&held) {
        let offset = match at.spot {
            Spot::Reg(reg) => {
                registers.push((reg, value));
                continue;
            }
            Spot::Stack(offset) => i64::from(offset),
        };
        let arg = &call.args[at.arg as usize];
        let size = if at.passing == Passing::Memory { arg.size } else { at.ty.bytes() };
        let memory = Memory::aligned(call.arguments.convention().stack_align).at(offset);
        let address = if call.tail {
            let slot =
                cx.function.frame.new_slot(size.into(), memory.align, SlotKind::Fixed(offset));
            dag.frame_index(cx.machine.address(), slot)
        } else {
            let base =
                *stack_pointer.get_or_insert_with(|| read_stack_pointer(cx, dag, &mut chain));
            offset_address(dag, base, offset)
        };
        chain = match at.passing {
            Passing::Memory => copy_memory(cx, dag, chain, arg, [value, address]),
            _ => dag.store(dag.ty(value), value, address, chain, memory),
        };
    }
    call.extra.iter().for_each(|&extra| registers.push(extra));
    emit_call(cx, dag, chain, call, &registers)
}

/// What each location of the arguments holds.
fn convert_arguments(
    cx: &mut Context,
    dag: &mut Dag,
    chain: &mut Value,
    call: &Call,
) -> SmallVec<[Value; 8]> {
    let mut held = SmallVec::new();
    for locations in by_scalar(call.arguments.locations()) {
        let at = &locations[0];
        let (arg, value) = (&call.args[at.arg as usize], &call.values[at.arg as usize]);
        if at.passing == Passing::Value && at.ty == arg.ty && at.parts == 1 {
            held.push(value[0]);
            continue;
        }
        let ty = dag.ty(value[0]);
        let pieces = match at.passing {
            Passing::Reference if value.len() > 1 || ty == arg.ty => {
                let memory = Memory::aligned(arg.align.min(cx.machine.abi().c.stack_align));
                let size = (ty.bytes() * value.len() as u32).next_multiple_of(memory.align);
                let slot = temporary(cx, dag, size.into(), memory.align);
                *chain = store_pieces(cx, dag, value, slot, *chain, memory);
                smallvec![slot]
            }
            // Memory has no register file to cross, so a float is stored as it is.
            Passing::Value
                if ty.is_float()
                    && matches!(at.spot, Spot::Stack(_))
                    && at.parts == 1
                    && !is_big_endian(cx.machine) =>
            {
                value.clone()
            }
            Passing::Value => to_locations(cx, dag, call.types, arg, value, at),
            Passing::Reference | Passing::Memory => value.clone(),
        };
        locations.iter().for_each(|at| held.push(pieces[usize::from(at.part)]));
    }
    held
}

pub(crate) fn read_stack_pointer(cx: &Context, dag: &mut Dag, chain: &mut Value) -> Value {
    let mut run = Glued::after(*chain);
    let value = run.read(dag, cx.machine.target().frame.stack_pointer, cx.machine.address());
    *chain = run.chain;
    value
}

fn emit_call(
    cx: &mut Context,
    dag: &mut Dag,
    chain: Value,
    call: &Call,
    registers: &[(Reg, Value)],
) -> Glued {
    let mut run = Glued::after(chain);
    let mut operands = SmallVec::<[Operand; 12]>::new();
    for &(reg, value) in registers {
        run.write(dag, reg, value);
        operands.push(Operand::read(reg));
    }
    let mut flags = call.flags;
    if !call.tail {
        for at in call.results {
            if let Spot::Reg(reg) = at.spot {
                operands.push(Operand::write(reg));
            }
        }
        operands.push(cx.function.clobbers_of(cx.machine, call.arguments.convention()));
        call.unwind.into_iter().for_each(|pad| operands.push(Operand::Block(pad)));
        flags.set(InstFlags::LEAVES, call.unwind.is_some());
    }
    let op = if call.tail { Op::tail_call } else { Op::call };
    let node = Node::new(op, Ty::none).with_payload(dag.new_site(&operands, flags));
    run.add(dag, node, &[call.callee]);
    run
}

/// Closes the call sequence that `run` ends, and gives the value of each of `results`.
pub(crate) fn lower_call_result(
    cx: &mut Context,
    dag: &mut Dag,
    run: &mut Glued,
    call: &Call,
    results: &[Arg],
) -> SmallVec<[Pieces; 2]> {
    let end = Node::new(Op::callseq_end, Ty::none).with_payload(call.stack_bytes().into());
    run.add(dag, end, &[]);
    let mut values = SmallVec::<[Pieces; 2]>::new();
    for locations in by_scalar(call.results) {
        let mut held: Pieces = smallvec![Value::NONE; locations.len()];
        for at in locations {
            let Spot::Reg(reg) = at.spot else { unreachable!("results are in registers") };
            held[usize::from(at.part)] = run.read(dag, reg, at.ty);
        }
        values.push(held);
    }
    for (value, locations) in values.iter_mut().zip(by_scalar(call.results)) {
        let (held, mut at) = (std::mem::take(value), locations[0]);
        if !call.arguments.convention().extends_results {
            at.extend = dagsmith_desc::cc::Extend::Any;
        }
        *value = from_locations(cx, dag, call.types, &results[at.arg as usize], held, &at);
    }
    values
}

/// The hidden argument through which a result that does not fit the registers comes back.
pub(crate) fn hidden_pointer(cx: &Context) -> Arg {
    Arg::new(cx.machine.pointer(), ArgFlags::SRET)
}
