//! What the machine has: which types its registers hold, and which nodes its patterns cover.

use dagsmith_desc::chains::ChainKind;
use dagsmith_desc::{Machine, Op, OpTraits, Ty};

use super::{Dag, Node, Value};

/// What a DAG has been through, and so what a phase may put into it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[doc(alias = "CombineLevel")]
pub(crate) enum Legality {
    /// Nothing is ruled out.
    Anything,
    /// Registers hold all of its types.
    Types,
    /// Patterns also cover all of its operations.
    Operations,
}

/// Whether any node [`has_illegal_type`]. A branch's condition is the commonest, and comes last.
/// The type legalizer also takes pairs apart, so a machine that has them always needs it.
pub(crate) fn has_illegal_types(machine: &Machine, dag: &Dag) -> bool {
    dag.nodes.iter().rev().any(|node| is_illegal(machine, node.ty))
        || dag.nodes.iter().any(|node| has_illegal_type(machine, node))
        || machine.pairs().is_some()
}

/// Whether `node` gives a value that no register holds, or a condition that is not a word.
#[inline]
pub(crate) fn has_illegal_type(machine: &Machine, node: &Node) -> bool {
    match node.op {
        Op::build_parts | Op::extract_part | Op::wide_constant => true,
        Op::store | Op::extload | Op::sextload | Op::zextload => {
            node.suffix.index().is_none() || node.suffix == Ty::i1 || is_illegal(machine, node.ty)
        }
        op if op.is(OpTraits::PAIR) => {
            node.suffix != machine.word() || is_illegal(machine, node.ty)
        }
        op if op.is(OpTraits::COMPARES) && node.ty.is_int() => node.ty != machine.word(),
        _ => is_illegal(machine, node.ty),
    }
}

#[inline]
fn is_illegal(machine: &Machine, ty: Ty) -> bool {
    !machine.is_legal(ty) & (ty != Ty::none) & (ty != Ty::flags)
}

/// Whether the selector can cover `node` on `operands`, all of whose types are legal.
#[doc(alias("setOperationAction"))]
#[inline(always)]
pub(crate) fn is_selectable(cpu: &Machine, dag: &Dag, node: &Node, operands: &[Value]) -> bool {
    use Op::*;
    let op = node.op;
    let rules = cpu.rules();
    let source = || dag.ty(operands[0]);
    let aligned =
        || node.memory().align >= node.suffix.bytes() || !(cpu.target().hooks.strict_align)(cpu);
    match op {
        load | extload | sextload | zextload => {
            rules.supports(op, node.ty, node.suffix) && aligned()
        }
        store => rules.supports(op, source(), node.suffix) && aligned(),
        float_constant | sext_inreg => rules.supports(op, node.ty, node.suffix),
        // These have no expansion, and the selector explains best what is missing.
        _ if op.is(OpTraits::CHAINED) || op.arity() == 0 => true,
        assert_sext | assert_zext | freeze | select | global_address | got_address
        | tls_local_exec | tls_initial_exec | tls_index | add_flags | sub_flags | usub_flags
        | logic_flags | float_flags | flags_hold | tls_descriptor => true,
        make_pair | low_word | high_word | chain_word => true,
        extract_lane => rules.supports_lanes(op, node.suffix, dag.as_constant(operands[1])),
        // The vector legalizer makes any other operator on lanes only if a rule covers it.
        _ if node.suffix.is_shape() => true,
        fptosi_sat | fptoui_sat if node.suffix != node.ty => false,
        _ if op.is(OpTraits::CONVERTS) => rules.supports(op, node.ty, source()),
        _ => {
            let ty = if op.is(OpTraits::COMPARES) { source() } else { node.ty };
            let immediate = || dag.as_constant(*operands.get(1).filter(|_| operands.len() == 2)?);
            rules.supports(op, ty, Ty::none)
                || immediate().is_some_and(|value| rules.fits_immediate(op, ty, value))
                || is_sum_of_pairs(cpu, node)
        }
    }
}

/// Whether `node` adds or subtracts pairs, and the selector can make a carry chain of it.
#[cold]
fn is_sum_of_pairs(machine: &Machine, node: &Node) -> bool {
    let kind = match node.op {
        Op::add => ChainKind::Add,
        Op::sub => ChainKind::Sub,
        _ => return false,
    };
    machine.pairs().is_some_and(|pairs| pairs.ty == node.ty)
        && machine.chains().is_some_and(|chains| chains.computes(kind))
}

/// Whether `operand` is a constant that `user` had better load from memory. An intrinsic's id never is.
#[inline]
pub(crate) fn is_costly_constant(machine: &Machine, user: &Node, operand: &Node) -> bool {
    operand.op == Op::constant
        && i32::try_from(operand.number()).is_err()
        && user.op != Op::intrinsic
        && machine.rules().constant_cost(operand.ty, operand.number())
            > machine.target().hooks.max_constant_cost
        && !machine.rules().fits_immediate(user.op, operand.ty, operand.number())
}

/// Whether a branch takes the comparison `op` of `x` and `y` whole.
#[inline]
pub(crate) fn branch_takes(machine: &Machine, dag: &Dag, op: Op, x: Value, y: Value) -> bool {
    let rules = machine.rules();
    rules.supports_branch(op, dag.ty(x))
        || dag.as_constant(y) == Some(0) && rules.supports_zero_branch(op, dag.ty(x))
}

/// Whether `user` is a branch, or becomes one, and so takes the comparison that is its condition whole.
#[inline]
pub(crate) fn branches(machine: &Machine, user: &Node) -> bool {
    user.op == Op::brcond
        || user.op == Op::select && !machine.rules().supports(Op::select, user.ty, Ty::none)
}
