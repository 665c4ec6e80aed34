//! The callee's side of a call: parameters and the return.

use dagsmith_desc::cc::{Arg, Location, Passing, Spot};
use dagsmith_desc::{Op, Reg, Ty};
use dagsmith_mir::{BlockId, InstFlags, Operand, SlotKind};
use smallvec::{SmallVec, smallvec};

use super::convert::{from_locations, to_locations};
use super::outgoing::{Glued, by_scalar};
use super::{Pieces, Types, is_big_endian};
use crate::{Context, Dag, Memory, Node, Value};

/// Reads a register that holds a value on entry to `block`. Nothing that may become a call
/// precedes such a read.
pub(crate) fn read_live_in(
    cx: &mut Context,
    dag: &mut Dag,
    block: BlockId,
    reg: Reg,
    ty: Ty,
) -> Value {
    cx.function[block].live_ins.insert(reg);
    Glued::after(Dag::ENTRY).read(dag, reg, ty)
}

/// The address `offset` bytes into the stack arguments.
pub(crate) fn argument_address(cx: &mut Context, dag: &mut Dag, offset: i64, size: u32) -> Value {
    let align = Memory::aligned(cx.function.convention(cx.machine).stack_align).at(offset).align;
    let slot = cx.function.frame.new_slot(size.into(), align, SlotKind::Fixed(offset));
    dag.frame_index(cx.machine.address(), slot)
}

/// Gives the value of each parameter that is `wanted`, and [`Value::NONE`] for the others. For one
/// that is passed by reference or in memory, it is the address. `load` reads a stack argument.
pub(crate) fn lower_formal_arguments(
    cx: &mut Context,
    dag: &mut Dag,
    params: &[Arg],
    locations: &[Location],
    wanted: &[bool],
    mut load: impl FnMut(&mut Dag, Ty, Value, Memory) -> Value,
) -> SmallVec<[Value; 8]> {
    let entry = cx.function.layout[0];
    let read = |at: &Location| match at.spot {
        Spot::Reg(reg) if wanted[at.arg as usize] => read_live_in(cx, dag, entry, reg, at.ty),
        _ => Value::NONE,
    };
    let mut in_registers = locations.iter().map(read).collect::<SmallVec<[Value; 8]>>().into_iter();
    let mut values = smallvec![Value::NONE; params.len()];
    for locations in by_scalar(locations) {
        let (mut first, index) = (locations[0], locations[0].arg as usize);
        let param = &params[index];
        let mut held: Pieces = smallvec![Value::NONE; locations.len()];
        for (at, in_register) in locations.iter().zip(&mut in_registers) {
            held[usize::from(at.part)] = match at.spot {
                Spot::Stack(offset) if wanted[index] && at.passing == Passing::Memory => {
                    let address = argument_address(cx, dag, offset.into(), param.size);
                    super::resize(dag, address, param.ty, dagsmith_desc::cc::Extend::Any)
                }
                Spot::Stack(offset) if wanted[index] => {
                    if at.passing == Passing::Value
                        && param.ty.is_float()
                        && at.parts == 1
                        && !is_big_endian(cx.machine)
                    {
                        first.ty = param.ty;
                    }
                    let address = argument_address(cx, dag, offset.into(), at.ty.bytes());
                    let align = cx.function.convention(cx.machine).stack_align;
                    load(dag, first.ty, address, Memory::aligned(align).at(offset.into()))
                }
                _ => in_register,
            };
        }
        values[index] = match first.passing {
            Passing::Value if wanted[index] => {
                from_locations(cx, dag, Types::Any, param, held, &first)[0]
            }
            _ => held[0],
        };
    }
    values
}

/// Copies `values` to the registers of their `locations`, and returns. `extra` is one more
/// register that the caller reads.
pub(crate) fn lower_return(
    cx: &mut Context,
    dag: &mut Dag,
    chain: Value,
    (results, values): (&[Arg], &[Value]),
    locations: &[Location],
    extra: Option<(Reg, Value)>,
) -> Value {
    let mut registers = SmallVec::<[(Reg, Value); 4]>::from_iter(extra);
    for locations in by_scalar(locations) {
        let index = locations[0].arg as usize;
        let pieces = to_locations(
            cx,
            dag,
            Types::Any,
            &results[index],
            &values[index..=index],
            &locations[0],
        );
        for at in locations {
            let Spot::Reg(reg) = at.spot else { unreachable!("results are in registers") };
            registers.push((reg, pieces[usize::from(at.part)]));
        }
    }
    let mut run = Glued::after(chain);
    registers.iter().for_each(|&(reg, value)| run.write(dag, reg, value));
    let operands: SmallVec<[Operand; 4]> =
        registers.iter().map(|&(reg, _)| Operand::read(reg)).collect();
    let node =
        Node::new(Op::ret, Ty::none).with_payload(dag.new_site(&operands, InstFlags::empty()));
    run.add(dag, node, &[]).chain()
}
