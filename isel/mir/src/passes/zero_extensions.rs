//! Drops zero extensions on a machine whose narrow instructions clear the rest of their register.

use dagsmith_desc::{Expr, Generic, Inst, Kind, Machine, Op, Stmt, Ty};
use smallvec::{SmallVec, smallvec};

use crate::{BlockId, MachineFunction, Operand, Register};

/// Where an instruction stands.
type Position = (BlockId, u32);
const NOWHERE: Position = (BlockId(0), u32::MAX);

/// The most values that are followed through copies and phis for one extension.
const MAX_SOURCES: usize = 16;

/// Makes a copy of each zero extension whose input is extended already.
pub fn drop_zero_extensions(machine: &Machine, function: &mut MachineFunction) -> u32 {
    if !machine.target().hooks.narrow_writes_clear {
        return 0;
    }
    // By the codes of registers. An instruction that defines none writes the entry of a physical one.
    let registers = Register::from_virtual(function.vregs.len()).code() as usize;
    let mut definitions = vec![NOWHERE; registers];
    let mut extensions = Vec::with_capacity(function.layout.len() / 2);
    for &block in &function.layout {
        for (inst, position) in function[block].insts.iter().zip(0..) {
            let result = function.operands[inst].first().and_then(Operand::defined);
            definitions[result.map_or(0, Register::code) as usize] = (block, position);
            if is_extension(machine, inst.desc) && result.is_some_and(Register::is_virtual) {
                extensions.push((block, position as usize));
            }
        }
    }
    let mut copies = Vec::with_capacity(extensions.len());
    for (block, position) in extensions {
        let inst = function[block].insts[position];
        let [Some(result), Some(input)] = [0, 1].map(|index| function.operands[&inst][index].reg())
        else {
            continue;
        };
        let Some(sources) = cleared_sources(machine, function, &definitions, input) else {
            continue;
        };
        // A copy or a spill must now keep the zeros too.
        for source in sources {
            function.vregs[source].ty = machine.word();
        }
        let copy = function.operands.copy(machine.word(), result, input, inst.origin);
        copies.push((block, position, copy));
    }
    for &(block, position, copy) in &copies {
        function[block].insts[position] = copy;
    }
    copies.len() as u32
}

/// Whether the operand `index` of `inst` is a register of half a word.
fn is_half(machine: &Machine, inst: &Inst, index: usize) -> bool {
    let half = Ty::int(machine.word().bits() / 2);
    matches!(inst.form.operands[index].kind, Kind::Reg(class) if class.types[0] == half)
}

#[inline]
fn is_extension(machine: &Machine, inst: &Inst) -> bool {
    matches!(inst.semantics, [Stmt { value: Expr::Node(Op::zext, _, [Expr::Var(1)]), .. }])
        && is_half(machine, inst, 1)
}

fn extends_with_zeros(machine: &Machine, inst: &Inst) -> bool {
    is_extension(machine, inst)
        || matches!(inst.semantics, [Stmt { value: Expr::Node(Op::zextload, ..), .. }])
}

/// `reg` and the values that it is copied from, if narrow instructions write all of them.
fn cleared_sources(
    machine: &Machine,
    function: &MachineFunction,
    definitions: &[Position],
    reg: Register,
) -> Option<SmallVec<[usize; MAX_SOURCES]>> {
    let mut sources: SmallVec<[usize; MAX_SOURCES]> = smallvec![reg.virtual_index()?];
    for next in 0..MAX_SOURCES {
        let Some(&source) = sources.get(next) else { return Some(sources) };
        let (block, position) = definitions[Register::from_virtual(source).code() as usize];
        let inst = function[block].insts.get(position as usize)?;
        if inst.is(Generic::Copy) || inst.is(Generic::Phi) {
            for input in function.operands[inst].iter().filter_map(|operand| operand.used()) {
                let input = input
                    .virtual_index()
                    .filter(|_| function.operands[inst].len() <= 2 * MAX_SOURCES)?;
                sources.extend(Some(input).filter(|input| !sources.contains(input)));
            }
        } else if inst.desc.semantics.is_empty()
            || !(is_half(machine, inst.desc, 0) || extends_with_zeros(machine, inst.desc))
        {
            return None;
        }
    }
    None
}
