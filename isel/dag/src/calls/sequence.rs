//! The nodes of a call sequence and of a return, once every value has its location.

use dagsmith_desc::cc::{Arg, ArgFlags, CCState, Extend, Location, Passing, Spot};
use dagsmith_desc::{Features, Machine, Op, PicCalls, Reg, Ty};
use dagsmith_mir::{BlockId, Clobbers, InstFlags, Operand, Register, SlotKind, SymbolId};
use smallvec::{SmallVec, smallvec};

use super::convert::{from_locations, store_pieces, to_locations};
use super::home_area::carriers;
use super::nodes::{argument_address, is_big_endian, outgoing_arguments, temporary};
use super::{Pieces, Types};
use crate::context::Context;
use crate::graph::{Dag, Memory, Node, NodeId, Value};

/// A call whose arguments and results have their locations.
pub(super) struct Call<'a> {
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
    pub kind: CallKind,
}

/// What a call does with the stack.
#[derive(Clone, Copy)]
pub(super) enum CallKind {
    /// The caller makes room for the stack arguments, and the callee gives back `popped` bytes of it.
    Returning { popped: u32 },
    /// The caller leaves its frame and jumps. The stack arguments replace its own, and start `shift`
    /// bytes above where those did.
    Tail { shift: i64 },
}

/// How the linker may resolve a symbol.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Binding {
    /// It is in the same image.
    Local,
    /// It may be in another image, and may be bound at its first call.
    Preemptible,
    /// It may be in another image, and is bound when the program starts.
    Eager,
    /// It may be in another image, and no stub may stand on the way, even in static code.
    Stubless,
}

/// The operand of a call to `symbol`: the symbol itself, or its address from the global offset table.
pub(super) fn callee_operand(
    machine: &Machine,
    dag: &mut Dag,
    symbol: SymbolId,
    binding: Binding,
) -> Value {
    let symbol = dag.symbol(symbol, 0);
    let through_got = match binding {
        Binding::Local => false,
        Binding::Preemptible => {
            machine.has(Features::PIC) && machine.options().pic_calls == PicCalls::Got
        }
        Binding::Eager => machine.has(Features::PIC),
        Binding::Stubless => true,
    };
    match through_got {
        true => dag.op(Op::got_address, machine.address(), &[symbol]),
        false if machine.rules().calls_symbols() => symbol,
        false => dag.op(Op::global_address, machine.address(), &[symbol]),
    }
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
        let chain = self.chain;
        let glue = self.glue.unwrap_or(Value::NONE);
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
        let node = Node::new(Op::copy_to_reg, Ty::none).with_register(reg.into());
        self.add(dag, node, &[value]);
    }

    pub(crate) fn read(&mut self, dag: &mut Dag, reg: impl Into<Register>, ty: Ty) -> Value {
        let node = Node::new(Op::copy_from_reg, ty).with_register(reg.into());
        self.add(dag, node, &[]).value()
    }
}

/// The registers among `locations`.
pub(super) fn registers_of(locations: &[Location]) -> impl Iterator<Item = Reg> {
    locations.iter().filter_map(|at| match at.spot {
        Spot::Reg(reg) => Some(reg),
        Spot::Stack(_) => None,
    })
}

/// The locations of each scalar in turn.
pub(super) fn by_scalar(locations: &[Location]) -> impl Iterator<Item = &[Location]> {
    locations.chunk_by(|a, b| a.arg == b.arg)
}

/// The stack that a call takes for `arguments`, when its callee pops `popped` bytes.
fn call_frame_bytes(cx: &Context, arguments: &CCState, popped: u32) -> u32 {
    match arguments.stack_bytes().max(popped) {
        0 => 0,
        bytes => {
            let own = cx.function.convention(cx.machine).stack_align;
            bytes.next_multiple_of(arguments.stack_align().max(own))
        }
    }
}

/// Writes the copy of a `byval` argument among the stack arguments, from the chain, the argument's
/// description, and its source and destination. Gives the chain after it.
pub(crate) type CopyByVal = fn(&mut Context, &mut Dag, Value, &Arg, [Value; 2]) -> Value;

/// Writes a call from `callseq_start` to the call itself.
pub(super) fn emit_call(
    cx: &mut Context,
    dag: &mut Dag,
    mut chain: Value,
    call: &Call,
    copy_byval: CopyByVal,
) -> Glued {
    let locations = call.arguments.locations();
    let held = convert_arguments(cx, dag, &mut chain, call);
    if let CallKind::Returning { popped } = call.kind {
        let bytes = call_frame_bytes(cx, call.arguments, popped);
        let frame = &mut cx.function.frame;
        frame.has_calls = true;
        frame.outgoing_bytes = frame.outgoing_bytes.max(bytes);
        if call.arguments.stack_align() > call.arguments.convention().stack_align {
            // A slot with that alignment has the frame realigned.
            frame.new_slot(0, call.arguments.stack_align(), SlotKind::Local);
        }
        let start = Node::new(Op::callseq_start, Ty::none).with_stack_bytes(bytes.into());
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
        let address = match call.kind {
            CallKind::Tail { shift } => argument_address(cx, dag, offset + shift, size),
            CallKind::Returning { .. } => {
                let base =
                    *stack_pointer.get_or_insert_with(|| outgoing_arguments(cx, dag, &mut chain));
                dag.offset(base, offset)
            }
        };
        chain = match at.passing {
            Passing::Memory => {
                let word = cx.machine.word();
                let mut rest = *arg;
                let mut ends = [value, address];
                for &reg in carriers(call.arguments, arg, at) {
                    let load = dag.load(word, ends[0], chain, Memory::aligned(word.bytes()));
                    chain = load.chain();
                    registers.push((reg, load.value()));
                    ends = ends.map(|end| dag.offset(end, word.bytes().into()));
                    rest.size = rest.size.saturating_sub(word.bytes());
                    rest.align = word.bytes();
                }
                copy_byval(cx, dag, chain, &rest, ends)
            }
            _ => dag.store(dag.ty(value), value, address, chain, memory),
        };
    }
    registers.extend_from_slice(call.extra);
    copy_to_registers_and_call(cx, dag, chain, call, &registers)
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
        let arg = &call.args[at.arg as usize];
        let value = &call.values[at.arg as usize];
        if at.passing == Passing::Value && at.ty == arg.ty && at.parts == 1 {
            held.push(value[0]);
            continue;
        }
        let ty = dag.ty(value[0]);
        let pieces = match at.passing {
            Passing::Reference if value.len() > 1 || ty == arg.ty => {
                let align = arg.align.max(cx.machine.word().bytes());
                // The callee may load a vector with an instruction that needs it aligned.
                let most = if arg.ty == Ty::v256 { align } else { cx.machine.abi().c.stack_align };
                let memory = Memory::aligned(align.min(most));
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
        for at in locations.iter() {
            held.push(pieces[usize::from(at.part)]);
        }
    }
    held
}

fn copy_to_registers_and_call(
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
    let op = match call.kind {
        CallKind::Returning { .. } => {
            operands.extend(registers_of(call.results).map(Operand::write));
            operands.push(clobbers_of_call(cx, call));
            operands.extend(call.unwind.map(Operand::Block));
            flags.set(InstFlags::LEAVES, call.unwind.is_some());
            Op::call
        }
        CallKind::Tail { shift } => {
            operands.extend(pop_operand(cx, shift));
            Op::tail_call
        }
    };
    let node = Node::new(op, Ty::none).with_site(dag.new_site(&operands, flags));
    run.add(dag, node, &[call.callee]);
    run
}

/// What `call` overwrites. On the way to a landing pad, an unwinder restores only the registers
/// that C's convention preserves.
fn clobbers_of_call(cx: &mut Context, call: &Call) -> Operand {
    let convention = call.arguments.convention();
    let c = cx.machine.abi().c;
    if call.unwind.is_none() || c.preserves_as_much_as(convention) {
        return cx.function.clobbers_of(cx.machine, convention);
    }
    let both = Clobbers::of(cx.machine, convention).union(Clobbers::of(cx.machine, c));
    cx.function.clobber_operand(both)
}

/// Closes the call sequence that `run` ends, and gives the value of each of `results`.
#[doc(alias = "LowerCallResult")]
pub(super) fn lower_call_result(
    cx: &mut Context,
    dag: &mut Dag,
    run: &mut Glued,
    call: &Call,
    results: &[Arg],
) -> SmallVec<[Pieces; 2]> {
    let CallKind::Returning { popped } = call.kind else {
        unreachable!("a tail call has no result")
    };
    let left = call_frame_bytes(cx, call.arguments, popped) - popped;
    let end = Node::new(Op::callseq_end, Ty::none).with_stack_bytes(left.into());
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
        let held = std::mem::take(value);
        let mut at = locations[0];
        if !call.arguments.convention().extends_results {
            at.extend = Extend::Any;
        }
        *value = from_locations(cx, dag, call.types, &results[at.arg as usize], held, &at);
    }
    values
}

/// Copies `values` to the registers of their `locations`, and returns, popping `popped` bytes of
/// arguments. `extra` is one more register that the caller reads.
pub(super) fn emit_return(
    cx: &mut Context,
    dag: &mut Dag,
    chain: Value,
    (results, values): (&[Arg], &[Value]),
    locations: &[Location],
    extra: Option<(Reg, Value)>,
    popped: u32,
) -> Value {
    let mut registers = SmallVec::<[(Reg, Value); 4]>::from_iter(extra);
    for locations in by_scalar(locations) {
        let index = locations[0].arg as usize;
        let value = &values[index..=index];
        let pieces = to_locations(cx, dag, Types::Any, &results[index], value, &locations[0]);
        for (reg, at) in registers_of(locations).zip(locations) {
            registers.push((reg, pieces[usize::from(at.part)]));
        }
    }
    let mut run = Glued::after(chain);
    let mut operands = SmallVec::<[Operand; 4]>::new();
    for &(reg, value) in &registers {
        run.write(dag, reg, value);
        operands.push(Operand::read(reg));
    }
    operands.extend(pop_operand(cx, popped.into()));
    let node = Node::new(Op::ret, Ty::none).with_site(dag.new_site(&operands, InstFlags::empty()));
    run.add(dag, node, &[]).chain()
}

/// The last operand of a return or tail call that leaves the stack pointer `bytes` higher than it
/// was on entry. Frame lowering writes that step, for which a scratch register is set aside here.
#[inline]
fn pop_operand(cx: &mut Context, bytes: i64) -> Option<Operand> {
    if bytes == 0 {
        return None;
    }
    if let Some(&scratch) = cx.machine.scratch_registers().first() {
        cx.function.frame.scratch = Some(scratch);
        cx.function.reserved.insert(scratch);
    }
    Some(Operand::Imm(bytes))
}

/// The hidden argument through which a result that does not fit the registers comes back.
pub(super) fn hidden_pointer(machine: &Machine) -> Arg {
    Arg::new(machine.pointer(), ArgFlags::SRET)
}

/// Whether a `byval` argument goes to a slot first, from which whole words are copied to the stack.
/// Reading through a pointer may take a shift, and where that is a call, no call sequence can hold it.
pub(crate) fn copies_from_slot(machine: &Machine, arg: &Arg) -> bool {
    let least = machine.least_alignment();
    let has_shifts = || {
        [Op::srl, Op::shl]
            .into_iter()
            .all(|op| machine.rules().supports(op, machine.word(), Ty::none))
    };
    least > 1 && (arg.align < least || !has_shifts())
}
