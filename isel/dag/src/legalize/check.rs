//! Tells whether a DAG needs legalizing at all, which most do not.

use dagsmith_desc::{Machine, Op, OpTraits, Ty};

use crate::known::Analysis;
use crate::{Dag, Node, Value};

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
    !machine.is_legal(ty) && ty != Ty::none && ty != Ty::flags
}

/// Whether the selector can cover `node` on `operands`, all of whose types are legal.
pub(crate) fn is_selectable(cpu: &Machine, dag: &Dag, node: &Node, operands: &[Value]) -> bool {
    use Op::*;
    let (op, rules) = (node.op, cpu.rules());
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
        extract_lane => rules.supports_lanes(op, node.suffix, dag.as_constant(operands[1])),
        // The builder makes any other operator on lanes only if a rule covers it.
        _ if node.suffix.is_shape() => true,
        fptosi_sat | fptoui_sat if node.suffix != node.ty => false,
        _ if op.is(OpTraits::CONVERTS) => rules.supports(op, node.ty, source()),
        _ => {
            let ty = if op.is(OpTraits::COMPARES) { source() } else { node.ty };
            let immediate = || dag.as_constant(*operands.get(1).filter(|_| operands.len() == 2)?);
            rules.supports(op, ty, Ty::none)
                || immediate().is_some_and(|value| rules.fits_immediate(op, ty, value))
        }
    }
}

/// Whether `operand` is a constant that `user` had better load from memory.
#[inline]
pub(super) fn is_costly_constant(machine: &Machine, user: &Node, operand: &Node) -> bool {
    operand.op == Op::constant
        && i32::try_from(operand.payload).is_err()
        && machine.rules().constant_cost(operand.ty, operand.payload)
            > machine.target().hooks.max_constant_cost
        && !machine.rules().fits_immediate(user.op, operand.ty, operand.payload)
}

/// Whether `user` is a branch, or becomes one, and so takes the comparison that is its condition whole.
#[inline]
pub(crate) fn branches(machine: &Machine, user: &Node) -> bool {
    user.op == Op::brcond
        || user.op == Op::select && !machine.rules().supports(Op::select, user.ty, Ty::none)
}

/// How the live nodes use a node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Need {
    Nothing,
    Chain,
    /// It is a comparison that only branches use, and they have a pattern for it.
    Condition,
    Value,
}

/// Finds in `needs` how each node is used, and returns whether the selector can cover them all.
///
/// On the way it does the two things that need no new node: a load whose value is unused becomes
/// its chain, and one that may extend in any way takes a way that the machine has.
pub(super) fn settle_operations(
    machine: &Machine,
    dag: &mut Dag,
    needs: &mut Vec<Need>,
    known: &mut Analysis,
) -> bool {
    known.forget_stale();
    needs.clear();
    needs.resize(dag.node_count(), Need::Nothing);
    needs[dag.root.unwrap_or(Dag::ENTRY).node().index()] = Need::Chain;
    let mut covered = true;
    for id in dag.ids().rev() {
        let need = needs[id.index()];
        if need == Need::Nothing {
            continue;
        }
        if dag[id].op == Op::extload {
            known.forget_from(id);
        }
        settle_load(machine, &mut dag.nodes[id.index()], need);
        let (node, operands) = (&dag[id], dag.operands(id));
        covered = covered
            && (need == Need::Condition
                || is_plumbing(node.op)
                || is_selectable(machine, dag, node, operands));
        for (position, &operand) in operands.iter().enumerate() {
            if operand.is_token() {
                let known = &mut needs[operand.node().index()];
                *known = Need::Chain.max(*known);
                continue;
            }
            let source = &dag[operand];
            let need =
                if position == 0 && source.op.is(OpTraits::COMPARES) && branches(machine, node) {
                    let ty = dag.ty(source.operand(0));
                    let takes = |op| machine.rules().supports_branch(op, ty);
                    covered &= takes(source.op) || !source.op.swapped().is_some_and(takes);
                    if takes(source.op) { Need::Condition } else { Need::Value }
                } else {
                    covered &= !is_costly_constant(machine, node, source);
                    Need::Value
                };
            let known = &mut needs[operand.node().index()];
            *known = need.max(*known);
        }
    }
    covered
}

/// The commonest of the operators that every machine has.
#[inline]
fn is_plumbing(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        entry_token | token_factor | copy_from_reg | copy_to_reg | constant | block | symbol
    )
}

#[inline]
fn settle_load(machine: &Machine, node: &mut Node, need: Need) {
    if !matches!(node.op, Op::load | Op::extload | Op::sextload | Op::zextload) {
        return;
    }
    if need == Need::Chain && !node.memory().volatile {
        *node = node.as_chain(node.operand(1));
    } else if node.op == Op::extload {
        let rules = machine.rules();
        let signed = node.suffix == Ty::i32 && rules.supports(Op::shl32, node.ty, Ty::none);
        let choices =
            if signed { [Op::sextload, Op::zextload] } else { [Op::zextload, Op::sextload] };
        node.op = choices
            .into_iter()
            .find(|&op| rules.supports(op, node.ty, node.suffix))
            .unwrap_or(Op::extload);
    }
}
