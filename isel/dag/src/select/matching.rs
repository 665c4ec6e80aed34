//! Finds the rule that covers a node most cheaply.
//!
//! The trie gives every shape that matches. A match costs its instructions and those that make its
//! constants, less what the nodes that it folds away would have cost.

use dagsmith_desc::pattern::{Constants, MAX_VARS};
use dagsmith_desc::rules::{
    AddressUse, Check, MAX_SLOTS, NO_SLOT, RuleOperand, Shape, ShapeTraits, SwitchKey, Table,
};
use dagsmith_desc::{Build, Guard, Op, OpTraits, Rule, Ty, VarKind};

use super::{Selector, is_sum};
use crate::graph::{Dag, Node, NodeId, Value};

/// The cost of one instruction. A shared constant costs each of its users a part of that.
pub(super) const UNIT: i32 = 8;

/// The most nodes that may stand between a load and the node into which it is folded.
const FOLDING_DISTANCE: usize = 32;

/// The values that matching has reached.
pub(super) type Slots = [Value; MAX_SLOTS];

/// A rule, and what its variables stand for.
#[derive(Clone, Copy)]
pub(super) struct Binding<'t> {
    pub rule: &'t Rule,
    pub values: [Value; MAX_VARS],
    /// A bit for each variable that has matched a constant.
    pub constants: u32,
}

/// A shape that matches.
#[derive(Clone, Copy)]
pub(super) struct Match<'t> {
    pub binding: Binding<'t>,
    pub shape: &'t Shape,
    pub score: i32,
    /// The load that it folds, if any.
    pub load: Option<NodeId>,
}

/// A match, with that of the address mode in it.
pub(super) struct Found<'t> {
    pub outer: Match<'t>,
    pub address: Option<Match<'t>>,
    /// The address, or without one the root.
    at: Value,
    /// Bytes that are added to the offset of the address, whose base is a stack slot.
    pub slot_offset: i64,
}

/// Why a shape whose checks pass does not apply.
#[derive(Clone, Copy)]
pub(super) enum Refusal {
    Guard(&'static Guard),
    Misfit(i64, Build),
    /// A node inside it cannot be moved to the place of the root.
    Pinned(NodeId),
    /// It would compute the node from itself.
    Circular,
    Address,
    /// It costs at least as much as the best so far.
    MoreExpensive,
}

/// Where a table is tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MatchSite {
    /// At the node that is being selected, be it for a rule or for an address mode.
    Root,
    /// At an address that only accesses use.
    OwnAddress,
    /// At an address that has other users.
    SharedAddress,
}

impl<'a> Selector<'a> {
    pub(super) fn has_rule(&mut self, id: NodeId) -> bool {
        let mut best = None;
        if !self.rules.table(self.dag[id].op).trie.is_empty() {
            self.find_best(id, &mut best);
        }
        best.is_some()
    }

    #[inline(always)]
    pub(super) fn find_best(&mut self, id: NodeId, best: &mut Option<Found<'a>>) {
        let node = self.dag[id];
        if node.op == Op::or && is_sum(&node) {
            self.search(self.rules.table(Op::add), id.value(), MatchSite::Root, best);
        }
        self.search(self.rules.table_with(node.op, node.suffix), id.value(), MatchSite::Root, best);
    }

    /// Replaces `best` by each better match in `table`.
    fn search<'t>(
        &mut self,
        table: &'t Table,
        value: Value,
        place: MatchSite,
        best: &mut Option<Found<'t>>,
    ) {
        let mut slots = [value; MAX_SLOTS];
        let mut at = 0;
        while let Some(entry) = table.trie.get(at) {
            at += 1;
            match entry.check {
                Check::Switch { slot, on, index } => {
                    let node = &self.dag[slots[usize::from(slot) % MAX_SLOTS]];
                    let key = match on {
                        SwitchKey::Node => SwitchKey::of_node(node.op, node.ty, node.suffix),
                        SwitchKey::Number => SwitchKey::of_number(node.number()),
                    };
                    at = table.switches[usize::from(index)][key] as usize;
                }
                Check::Accept(shape) => {
                    _ = self.accept(table, &table.shapes[shape as usize], &slots, place, best);
                    at = entry.end as usize;
                }
                check if passes(self.dag, check, &mut slots) => {}
                _ => at = entry.end as usize,
            }
        }
    }

    /// Makes a shape whose checks have passed the `best`, if it applies and is better.
    #[inline(always)]
    pub(super) fn accept<'t>(
        &mut self,
        table: &'t Table,
        shape: &'t Shape,
        slots: &Slots,
        place: MatchSite,
        best: &mut Option<Found<'t>>,
    ) -> Result<(), Refusal> {
        let has = |wanted| shape.traits.contains(wanted);
        // Of two matches that cost the same, the larger wins.
        let limit = best.as_ref().map_or(i32::MAX, |best| {
            best.outer.score + i32::from(shape.size > best.outer.shape.size)
        });
        let folded = self.fold(shape, slots, place)?;
        let mut score = shape.cost as i32 * UNIT - folded.saved;
        if score >= limit && !has(ShapeTraits::HAS_ADDRESS) {
            return Err(Refusal::MoreExpensive);
        } else if place == MatchSite::Root && has(ShapeTraits::NAMES_ROOT) {
            return Err(Refusal::Circular);
        }
        let rule = &table.rules[shape.rule];
        let binding = bind(rule, shape, slots);
        if has(ShapeTraits::HAS_CONDITIONS) {
            self.meet_conditions(&binding, shape, slots)?;
        }
        let mut inner = None;
        if has(ShapeTraits::HAS_ADDRESS)
            && let Some(mode) = &shape.address
        {
            self.match_address(mode, slots, best, &mut inner);
            score += inner.as_ref().ok_or(Refusal::Address)?.outer.score;
        }
        if has(ShapeTraits::LOADS_NUMBERS) || self.any_is_number(slots, shape.register_slots) {
            for operand in &rule.registers {
                score += self.operand_cost(operand, &binding, limit.saturating_sub(score));
            }
        }
        if score >= limit {
            return Err(Refusal::MoreExpensive);
        }
        let outer = Match { binding, shape, score, load: folded.load };
        let at = slots[0];
        match inner {
            None => *best = Some(Found { outer, address: None, at, slot_offset: 0 }),
            Some(Found { outer: address, at, slot_offset, .. }) => {
                *best = Some(Found { outer, address: Some(address), at, slot_offset });
            }
        }
        Ok(())
    }

    /// Whether a slot that has a bit in `among` holds an integer constant.
    #[inline(always)]
    fn any_is_number(&self, slots: &Slots, mut among: u32) -> bool {
        let mut found = false;
        while among != 0 {
            found |= self.dag[slots[among.trailing_zeros() as usize]].op == Op::constant;
            among &= among - 1;
        }
        found
    }

    #[inline(never)]
    fn meet_conditions(
        &mut self,
        binding: &Binding,
        shape: &Shape,
        slots: &Slots,
    ) -> Result<(), Refusal> {
        let rule = binding.rule;
        let constants = binding.constants(self.dag);
        for guard in rule.guards {
            if !self.holds(guard, binding, &constants, shape, slots) {
                return Err(Refusal::Guard(guard));
            }
        }
        rule.misfit(&constants).map_or(Ok(()), |(value, build)| Err(Refusal::Misfit(value, *build)))
    }

    /// Finds the `best` form of an address, which a `competitor` for its user may have done already.
    #[inline(never)]
    fn match_address<'t>(
        &mut self,
        mode: &'t AddressUse,
        slots: &Slots,
        competitor: &Option<Found<'t>>,
        best: &mut Option<Found<'t>>,
    ) {
        let address = slots[usize::from(mode.slot)];
        if let Some(Found { outer: user, address: Some(outer), at, slot_offset }) = *competitor
            && at == address
            && user.shape.address.as_ref().is_some_and(|other| other.is_like(mode))
        {
            return *best = Some(Found { outer, address: None, at, slot_offset });
        }
        let place = match mode.user {
            NO_SLOT => MatchSite::Root,
            _ if self.out[address.node()].computed_with => MatchSite::SharedAddress,
            _ => MatchSite::OwnAddress,
        };
        let in_slot = self.slot_address(address);
        self.search(&mode.table, in_slot.map_or(address, |at| at.base), place, best);
        if let (Some(found), Some(at)) = (&mut *best, in_slot) {
            found.at = address;
            found.slot_offset = at.offset;
            if found.outer.binding.is_based_on(self.dag, at.base) {
                // Neither the slot's address nor the sum is computed.
                found.outer.score -= UNIT * (1 + i32::from(address != at.base));
            } else {
                *best = None;
                self.search(&mode.table, address, place, best);
            }
        }
    }

    /// What folding the inner nodes of a shape comes to.
    #[inline(always)]
    fn fold(&self, shape: &Shape, slots: &Slots, place: MatchSite) -> Result<Folded, Refusal> {
        let root = &self.dag[slots[0]];
        let mut folded = Folded { saved: 0, load: None };
        // A rule that adds no instruction to the plain one wins by any saving.
        let exact = shape.cost > u32::from(place == MatchSite::Root) || root.op == Op::sext_inreg;
        if place != MatchSite::Root && shape.traits.contains(ShapeTraits::FOLDS_ROOT) {
            if root.op.is(OpTraits::CHAINED) {
                return Err(Refusal::Pinned(slots[0].node()));
            } else if place == MatchSite::OwnAddress {
                folded.saved = self.cost_alone(root, exact);
            }
        }
        // A bit for each slot whose node has no user outside the match.
        let mut dying = u32::from(place != MatchSite::SharedAddress);
        for &(slot, user) in &shape.inner {
            let id = slots[usize::from(slot)].node();
            let node = &self.dag[id];
            let dies = dying >> user & 1 != 0 && self.out[id].uses == 1;
            if node.op.is(OpTraits::CHAINED) || node.op == Op::intrinsic && self.dag.has_effect(id)
            {
                if !(dies
                    && place == MatchSite::Root
                    && node.is_plain_load()
                    && self.memory_stays(id))
                {
                    return Err(Refusal::Pinned(id));
                }
                folded.load = Some(id);
            }
            dying |= u32::from(dies) << slot;
            if root.op == Op::brcond && user == 0 && node.op.is(OpTraits::COMPARES) {
                // The legalizer leaves a comparison that only a branch can do.
                folded.saved += 64 * UNIT;
            } else if dies {
                folded.saved += self.cost_alone(node, exact);
            }
        }
        Ok(folded)
    }

    /// What a node costs if it is not folded; if `exact`, with its constant.
    #[inline(always)]
    fn cost_alone(&self, node: &Node, exact: bool) -> i32 {
        let plain = self.rules.plain_cost(node.op);
        let constant = (exact && node.count == 2).then(|| self.dag.as_constant(node.operand(1)));
        let cost = constant.flatten().map_or(plain, |value| {
            let immediate = self.rules.immediate_cost(node.op, node.ty, value);
            immediate.unwrap_or_else(|| plain + self.rules.constant_cost(node.ty, value))
        });
        let minuend = (exact && node.op == Op::sub).then(|| self.dag.as_constant(node.operand(0)));
        let first = minuend.flatten().filter(|&value| value != 0);
        (cost + first.map_or(0, |value| self.rules.constant_cost(node.ty, value))) as i32 * UNIT
    }

    /// Whether nothing may write memory between `load` and the node that is being selected.
    fn memory_stays(&self, load: NodeId) -> bool {
        let between = load.0 + 1..self.current.0;
        let writes = |id| self.dag.has_effect(id) && self.dag[id].op != Op::copy_to_reg;
        between.len() <= FOLDING_DISTANCE && !between.map(NodeId).any(writes)
    }

    fn holds(
        &mut self,
        guard: &Guard,
        binding: &Binding,
        constants: &Constants,
        shape: &Shape,
        slots: &Slots,
    ) -> bool {
        let value = |var: u8| binding.values[usize::from(var)];
        let alone = |value: Value| self.out[value.node()].uses <= 1;
        match *guard {
            Guard::Holds(test) => (test.eval)(constants),
            Guard::Unshared => shape.inner.iter().all(|&(slot, _)| alone(slots[usize::from(slot)])),
            Guard::OneUse(var) => alone(value(var)),
            Guard::SignBits(var, count) => {
                i64::from(self.known.bits(self.dag, value(var)).sign_bits)
                    >= (count.eval)(constants)
            }
            Guard::ZeroBits(var, mask) => {
                let mask = (mask.eval)(constants) as u64 & self.dag.ty(value(var)).mask();
                mask & !self.known.bits(self.dag, value(var)).zeros == 0
            }
            Guard::LowBitsUsed(bits) => {
                slots[0].node() == self.current && self.bits_used(self.current) <= bits
            }
            Guard::Aligned(bytes) => {
                let matched = std::iter::once(0).chain(shape.inner.iter().map(|&(slot, _)| slot));
                matched.map(|slot| &self.dag[slots[usize::from(slot)]]).all(|node| {
                    node.op != Op::global_address || node.symbol_align().max(1) >= bytes.into()
                })
            }
            Guard::SmallCode(small) => small == self.wants_small_code(),
            _ => false,
        }
    }

    /// What it costs to have an operand in a register. Past `enough`, the answer may fall short.
    #[inline(always)]
    fn operand_cost(&self, operand: &RuleOperand, binding: &Binding, enough: i32) -> i32 {
        match binding.register_value(&operand.value) {
            Some(value) if self.dag[value].op != Op::constant => 0,
            _ => self.number_cost(operand, binding, enough),
        }
    }

    #[inline(never)]
    fn number_cost(&self, operand: &RuleOperand, binding: &Binding, enough: i32) -> i32 {
        let (ty, number, users) = match binding.register_value(&operand.value) {
            Some(value) => {
                let Some(number) = self.dag.as_constant(value) else { return 0 };
                (self.dag[value].ty, number, self.out[value.node()].uses.max(1))
            }
            None => {
                let Some(number) = binding.number(self.dag, &operand.value) else { return 0 };
                let ty = operand.class.map_or(Ty::word, |class| class.types[0]);
                (self.machine.resolve(ty), number, 1)
            }
        };
        if operand.class.is_some_and(|class| self.rules.constant_register(class, number).is_some())
        {
            return 0;
        }
        let share = |cost: u32| (cost * UNIT as u32).div_ceil(users) as i32;
        match share(1) {
            least if least >= enough => least,
            _ => share(self.rules.constant_cost(ty, ty.wrap(number))),
        }
    }
}

struct Folded {
    saved: i32,
    load: Option<NodeId>,
}

impl Binding<'_> {
    /// The number that a variable stands for.
    #[inline(always)]
    pub(super) fn constant(&self, dag: &Dag, var: u8) -> i64 {
        if self.constants >> var & 1 == 0 {
            return self.rule.blank_constants[usize::from(var)];
        }
        let node = &dag[self.values[usize::from(var)]];
        match node.number() {
            value @ 0.. => value,
            value => self.rule.vars[usize::from(var)].1.admits(node.ty, value).unwrap_or(value),
        }
    }

    #[inline]
    fn constants(&self, dag: &Dag) -> Constants {
        let mut constants = self.rule.blank_constants;
        let mut left = self.constants;
        while let var @ 0..32 = left.trailing_zeros() {
            constants[var as usize] = self.constant(dag, var as u8);
            left &= left - 1;
        }
        constants
    }

    /// The number that `build` is, if it is one.
    #[inline]
    pub(super) fn number(&self, dag: &Dag, build: &Build) -> Option<i64> {
        match *build {
            Build::Var(var) => Some(self.constant(dag, var)),
            Build::Lit(value) => Some(value),
            Build::Computed(formula) => Some((formula.eval)(&self.constants(dag))),
            _ => None,
        }
    }

    /// The value that `build` names, if it is a variable that matches any register.
    #[inline]
    pub(super) fn register_value(&self, build: &Build) -> Option<Value> {
        let &Build::Var(var) = build else { return None };
        (self.rule.register_vars >> var & 1 != 0).then(|| self.values[usize::from(var)])
    }

    /// Whether an address mode's rule gives `base` as its first part and a number as its last.
    #[inline]
    pub(super) fn is_based_on(&self, dag: &Dag, base: Value) -> bool {
        let (first, is_number) = match &self.rule.to[..] {
            [first, .., Build::Lit(_)] => (first, true),
            // Beside an index, an offset that was matched is not a place in the slot yet.
            [first, _, .., Build::Var(var)] => {
                let is_immediate = matches!(self.rule.vars[usize::from(*var)].1, VarKind::Imm(_));
                (first, is_immediate && i16::try_from(self.constant(dag, *var)).is_ok())
            }
            _ => return false,
        };
        is_number && self.register_value(first) == Some(base)
    }
}

#[inline(always)]
fn bind<'t>(rule: &'t Rule, shape: &Shape, slots: &Slots) -> Binding<'t> {
    /// Few rules bind later variables, and a fixed number is copied without a branch.
    const USUAL: usize = 4;
    let mut values = [slots[0]; MAX_VARS];
    let value_of = |var: usize| slots[usize::from(shape.slot_of[var]) % MAX_SLOTS];
    let (usual, later) = values.split_at_mut(USUAL);
    for (var, value) in usual.iter_mut().enumerate() {
        *value = value_of(var);
    }
    for (var, value) in (USUAL..usize::from(shape.bound)).zip(later) {
        *value = value_of(var);
    }
    Binding { rule, values, constants: shape.constants }
}

/// Makes one check. A node that passes puts its operands into the slots that the check names.
#[inline(always)]
pub(super) fn passes(dag: &Dag, check: Check, slots: &mut Slots) -> bool {
    let at = |slot: u8| slots[usize::from(slot) % MAX_SLOTS];
    let number = |slot| {
        let node = &dag[at(slot)];
        matches!(node.op, Op::constant | Op::float_constant).then_some(node.number())
    };
    match check {
        Check::Node { slot, op, ty, suffix, operands } => {
            let value = at(slot);
            let node = &dag[at(slot)];
            let matches = (node.op == op || op == Op::add && is_sum(node))
                && node.ty == ty
                && (node.suffix == suffix || op.is(OpTraits::PAIR))
                && value.result() == 0;
            if matches {
                load_operands(dag, value.node(), &mut slots[usize::from(operands)..]);
            }
            matches
        }
        Check::Type { slot, ty } => dag.ty(at(slot)) == ty,
        Check::Lit { slot, value } => number(slot) == Some(value),
        Check::Covers { slot, mask } => number(slot).is_some_and(|value| value & mask == mask),
        Check::Imm { slot, kind } => number(slot)
            .is_some_and(|value| VarKind::Imm(kind).admits(dag[at(slot)].ty, value).is_some()),
        Check::Constant { slot } => {
            matches!(dag[at(slot)].op, Op::constant | Op::float_constant | Op::symbol | Op::block)
        }
        Check::Same { slot, other } => at(slot) == at(other),
        Check::Accept(_) | Check::Switch { .. } => true,
        Check::Leave => false,
    }
}

#[inline(always)]
fn load_operands(dag: &Dag, id: NodeId, slots: &mut [Value]) {
    let node = &dag[id];
    if node.count <= 3 && node.op != Op::intrinsic {
        slots[..3].copy_from_slice(&node.operands);
    } else {
        // A pattern may name more operands than an intrinsic has; a chain matches none of them.
        let operands = dag.operands(id).iter().copied().chain(std::iter::repeat(Dag::ENTRY));
        for (slot, operand) in slots.iter_mut().zip(operands) {
            *slot = operand;
        }
    }
}
