//! Tells whether a DAG needs each legalizer. Most have an illegal type, and no illegal operation.

use dagsmith_desc::{Machine, Op, OpTraits, Ty};

use crate::known::Analysis;
use crate::select::has_effect;
use crate::{Dag, Node, NodeId, Value};

/// Whether any node [`has_illegal_type`]. A branch's condition is the commonest, and comes last.
pub(crate) fn has_illegal_types(machine: &Machine, dag: &Dag) -> bool {
    dag.nodes.iter().rev().any(|node| is_illegal(machine, node.ty))
        || dag.nodes.iter().any(|node| has_illegal_type(machine, node))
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

/// How the live nodes use a node: a count of the uses of its values, over a few flags.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct Usage(u32);

impl Usage {
    const LIVE: u32 = 1;
    /// Some use is not as the address of an access.
    const COMPUTED_WITH: u32 = 2;
    /// Some use is not as a condition that a branch takes whole.
    const AS_VALUE: u32 = 4;
    /// It is needed even if its values are not.
    const EFFECT: u32 = 8;
    const ONE_USE: u32 = 16;
    const PLAIN: u32 = Usage::LIVE | Usage::COMPUTED_WITH | Usage::AS_VALUE;

    #[inline]
    fn add(&mut self, operand: Value, flags: u32) {
        self.0 = match operand.is_token() {
            true => self.0 | Usage::LIVE | Usage::COMPUTED_WITH,
            false => (self.0 + Usage::ONE_USE) | flags,
        };
    }

    #[inline]
    pub(crate) fn is_live(self) -> bool {
        self.0 != 0
    }

    #[inline]
    pub(crate) fn count(self) -> u32 {
        self.0 / Usage::ONE_USE
    }

    #[inline]
    pub(crate) fn has_effect(self) -> bool {
        self.0 & Usage::EFFECT != 0
    }

    #[inline]
    pub(crate) fn is_computed_with(self) -> bool {
        self.0 & Usage::COMPUTED_WITH != 0
    }

    /// Whether it is a comparison that only branches use, and they have a pattern for it.
    #[inline]
    pub(crate) fn is_condition(self) -> bool {
        self.count() != 0 && self.0 & Usage::AS_VALUE == 0
    }
}

/// Finds how each node is used, and returns whether the selector can cover them all.
///
/// On the way it does the two things that need no new node: a load whose value is unused becomes
/// its chain, and one that may extend in any way takes a way that the machine has.
pub(super) fn settle_operations(
    machine: &Machine,
    dag: &mut Dag,
    usages: &mut Vec<Usage>,
    known: &mut Analysis,
) -> bool {
    known.forget_stale();
    // One more entry takes the operands that nodes lack, which spares a branch on their number.
    let spare = dag.node_count();
    usages.clear();
    usages.resize(spare + 1, Usage::default());
    let usages = &mut usages[..=spare];
    usages[dag.root.unwrap_or(Dag::ENTRY).node().index()] = Usage(Usage::LIVE);
    let (mut covered, mut has_large_constants) = (true, false);
    for index in (1..spare).rev() {
        let (id, usage) = (NodeId(index as u32), usages[index]);
        if !usage.is_live() {
            continue;
        }
        let mut flags = [Usage::PLAIN; 3];
        if is_plumbing(dag[id].op) {
            let node = &dag[id];
            if node.count == 0 {
                has_large_constants |=
                    node.op == Op::constant && i32::try_from(node.payload).is_err();
                continue;
            }
            let is_needed = !matches!(node.op, Op::token_factor | Op::copy_from_reg);
            usages[index].0 |= u32::from(is_needed) * Usage::EFFECT;
        } else {
            if dag[id].op == Op::extload {
                known.forget_from(id);
            }
            settle_load(machine, &mut dag.nodes[index], usage);
            covered &= examine(machine, dag, id, usage, &mut flags);
            usages[index].0 |= u32::from(has_effect(dag, id)) * Usage::EFFECT;
        }
        let mut note =
            |operand: Value, flags| usages[operand.node().index().min(spare)].add(operand, flags);
        match dag[id] {
            Node { count: 0..=3, operands, .. } => {
                (0..3).for_each(|at| note(operands[at], flags[at]))
            }
            _ => {
                let flags = flags.into_iter().chain(std::iter::repeat(Usage::PLAIN));
                dag.operands(id)
                    .iter()
                    .zip(flags)
                    .for_each(|(&operand, flags)| note(operand, flags));
            }
        }
    }
    let takes_costly = |id: NodeId| {
        let is_costly =
            |it: &Value| !it.is_token() && is_costly_constant(machine, &dag[id], &dag[*it]);
        usages[id.index()].is_live() && dag.operands(id).iter().any(is_costly)
    };
    covered && !(has_large_constants && dag.ids().any(takes_costly))
}

/// Whether the selector can cover a node. Takes from `flags` what its operands are not used for.
#[inline(always)]
fn examine(machine: &Machine, dag: &Dag, id: NodeId, usage: Usage, flags: &mut [u32; 3]) -> bool {
    let node = &dag[id];
    if let Some(address) = node.op.address_operand() {
        flags[address] &= !Usage::COMPUTED_WITH;
    } else if branches(machine, node) && dag[node.operand(0)].op.is(OpTraits::COMPARES) {
        let compare = &dag[node.operand(0)];
        let takes = |op| machine.rules().supports_branch(op, dag.ty(compare.operand(0)));
        if takes(compare.op) {
            flags[0] &= !Usage::AS_VALUE;
        } else if compare.op.swapped().is_some_and(takes) {
            return false;
        }
    }
    usage.is_condition() || is_selectable(machine, dag, node, dag.operands(id))
}

/// The commonest of the operators that every machine has.
#[inline]
fn is_plumbing(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        token_factor
            | copy_from_reg
            | copy_to_reg
            | constant
            | block
            | symbol
            | callseq_start
            | callseq_end
    )
}

#[inline]
fn settle_load(machine: &Machine, node: &mut Node, usage: Usage) {
    if !matches!(node.op, Op::load | Op::extload | Op::sextload | Op::zextload) {
        return;
    }
    if usage.count() == 0 && !node.memory().volatile {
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
