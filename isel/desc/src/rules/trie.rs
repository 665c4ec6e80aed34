//! Turns the rules of one root operator into a trie of checks, so that what they share is tested once.
//!
//! A rule first becomes its *shapes*: each order of its commutative operands, and each way to write
//! its shift amounts. A shape is a list of checks on *slots*, which hold the values that matching has
//! reached. Slot zero is the root, and each node that matches puts its operands into the next ones.
//!
//! ```text
//! slot 0 is an `add`; its operands go to slots 1 and 2
//! ├─ slot 2 is a constant that fits 12 bits      accept (add rs1 imm)
//! └─                                             accept (add rs1 rs2)
//! ```
//!
//! The trie is stored in preorder, and each check has the position at which to go on if it fails.
//! Matching does not stop at the first shape that it accepts: the selector compares their costs.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{Rule, RuleOrigin, Rules};
use crate::pattern::MAX_VARS;
use crate::{Build, ImmKind, Op, OpTraits, Term, Ty, Typed, VarKind};

/// The most values that one shape looks at.
pub const MAX_SLOTS: usize = 32;
/// In place of a slot that there is not.
pub const NO_SLOT: u8 = u8::MAX;

/// The rules of one root operator or one address mode.
#[derive(Debug)]
pub struct Table {
    pub rules: Vec<Rule>,
    /// Cheapest first.
    pub shapes: Vec<Shape>,
    /// The trie in preorder.
    pub trie: Vec<TrieNode>,
    /// For each switch and key, a position in the trie.
    pub switches: Vec<[u32; SwitchKey::COUNT]>,
}

/// A check. Matching goes on at `end` if it fails, and after it has accepted.
#[derive(Clone, Copy, Debug)]
pub struct TrieNode {
    pub check: Check,
    pub end: u32,
}

/// One test on the value in a slot.
#[derive(Clone, Copy, Debug)]
pub enum Check {
    /// It is this node, whose operands go to the slots from `operands` on.
    Node { slot: u8, op: Op, ty: Ty, suffix: Ty, operands: u8 },
    /// No test: matching goes on where this entry of [`Table::switches`] has the value's key.
    Switch { slot: u8, on: SwitchKey, index: u16 },
    /// It fails, and so leaves a switch.
    Leave,
    /// It has this type.
    Type { slot: u8, ty: Ty },
    /// It is this integer or float constant.
    Lit { slot: u8, value: i64 },
    /// It is a constant with all of these bits.
    Covers { slot: u8, mask: i64 },
    /// It is a constant that fits.
    Imm { slot: u8, kind: &'static ImmKind },
    /// It is a constant, or in a place that has no type, a symbol or a block.
    Constant { slot: u8 },
    /// It is the value in another slot.
    Same { slot: u8, other: u8 },
    /// Everything has matched the shape with this index.
    Accept(u32),
}

/// What a switch looks at. Values that differ may have the same key.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SwitchKey {
    Node,
    Number,
}

impl SwitchKey {
    const COUNT: usize = 64;

    #[inline]
    pub fn of_node(op: Op, ty: Ty, suffix: Ty) -> usize {
        let suffix = if op.is(OpTraits::PAIR) { Ty::none } else { suffix };
        (op as usize + 23 * usize::from(ty.code()) + 7 * usize::from(suffix.code())) % Self::COUNT
    }

    #[inline]
    pub fn of_number(value: i64) -> usize {
        ((value as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) as usize
    }
}

impl Check {
    /// The slot and the kind of key by which a switch can lead to it.
    fn subject(self) -> Option<(u8, SwitchKey)> {
        match self {
            Check::Node { slot, .. } => Some((slot, SwitchKey::Node)),
            Check::Lit { slot, .. } => Some((slot, SwitchKey::Number)),
            _ => None,
        }
    }

    /// The keys of the values that may pass it.
    fn keys(self) -> [usize; 2] {
        match self {
            // An `or` of disjoint bits is a sum too.
            Check::Node { op: Op::add, ty, suffix, .. } => {
                [Op::add, Op::or].map(|op| SwitchKey::of_node(op, ty, suffix))
            }
            Check::Node { op, ty, suffix, .. } => [SwitchKey::of_node(op, ty, suffix); 2],
            Check::Lit { value, .. } => [SwitchKey::of_number(value); 2],
            _ => unreachable!("it has no subject"),
        }
    }
}

impl PartialEq for Check {
    fn eq(&self, other: &Check) -> bool {
        let key = |check: &Check| match *check {
            Check::Node { slot, op, ty, suffix, .. } => {
                (0, slot, (op as i64) << 32 | i64::from(ty.code()) << 16 | i64::from(suffix.code()))
            }
            Check::Type { slot, ty } => (1, slot, ty.code().into()),
            Check::Lit { slot, value } => (2, slot, value),
            Check::Covers { slot, mask } => (3, slot, mask),
            Check::Imm { slot, kind } => (4, slot, std::ptr::from_ref(kind).addr() as i64),
            Check::Constant { slot } => (5, slot, 0),
            Check::Same { slot, other } => (6, slot, other.into()),
            Check::Accept(shape) => (7, 0, shape.into()),
            Check::Switch { slot, index, .. } => (8, slot, index.into()),
            Check::Leave => (9, 0, 0),
        };
        key(self) == key(other)
    }
}

/// One way in which a rule's tree may appear in a DAG.
///
/// Its first cache line holds all the fields that rejecting a match reads, and nearly all that
/// accepting one reads.
#[derive(Debug)]
#[repr(C, align(64))]
pub struct Shape {
    /// The index of the rule.
    pub rule: usize,
    /// The slot of each node below the root, with that of its user, users first.
    pub inner: SmallVec<[(u8, u8); 4]>,
    /// The slot of each variable; [`NO_SLOT`] for the parts of an address.
    pub slot_of: [u8; MAX_VARS],
    /// A bit for each variable that matches a constant.
    pub constants: u32,
    /// The rule's own.
    pub cost: u32,
    /// A bit for the slot of each value that the result takes in a register.
    pub register_slots: u32,
    /// How specific it is. Of two matches that cost the same, the larger wins.
    pub size: u16,
    /// How many variables there are up to the last that has a slot.
    pub bound: u8,
    pub traits: ShapeTraits,
    pub address: Option<AddressUse>,
    pub tree: Typed,
    pub checks: Vec<Check>,
}

bitflags::bitflags! {
    /// What matching asks of every shape.
    #[derive(Clone, Copy, Debug)]
    pub struct ShapeTraits: u8 {
        /// A variable stands for the root itself.
        const NAMES_ROOT = 1;
        /// The root is an operator.
        const FOLDS_ROOT = 1 << 1;
        const HAS_ADDRESS = 1 << 2;
        /// See [`Rule::has_conditions`].
        const HAS_CONDITIONS = 1 << 3;
        /// The result takes numbers of its own in registers.
        const LOADS_NUMBERS = 1 << 4;
    }
}

/// An address mode in a shape.
#[derive(Debug)]
pub struct AddressUse {
    pub slot: u8,
    /// The slot of its user.
    pub user: u8,
    pub table: Arc<Table>,
    /// The variable for each part.
    pub parts: Vec<u8>,
}

impl AddressUse {
    /// Whether one value has the same best form in both.
    #[inline]
    pub fn is_like(&self, other: &AddressUse) -> bool {
        Arc::ptr_eq(&self.table, &other.table) && (self.user == NO_SLOT) == (other.user == NO_SLOT)
    }
}

/// A check, and the rest of the paths that start with it.
struct Branch<'a> {
    check: Check,
    below: SmallVec<[&'a [Check]; 2]>,
}

/// Fewer checks of one slot are made in turn.
const SHORTEST_SWITCH: usize = 3;

/// Stands in a shape for a constant that keeps the bits of a shift amount that count.
const ANY_MASK: Term = Term::Var(NO_SLOT);

impl Table {
    /// The table for `rules` at the root `op`, or at any root for an address mode.
    pub(super) fn new(context: Rules, op: Option<Op>, mut rules: Vec<Rule>) -> Table {
        let outputs = |rule: &Rule| match rule.origin {
            RuleOrigin::Semantics(inst, _) => inst.form.outputs + 1,
            _ => 0,
        };
        rules.sort_by_key(|rule| (rule.cost, outputs(rule)));
        let mut shapes = Vec::new();
        for (index, rule) in rules.iter().enumerate() {
            let trees = spellings(rule, &rule.tree).into_iter().chain(narrower_accesses(rule));
            let trees = trees.filter(|tree| has_root(rule, tree, op));
            shapes.extend(trees.filter_map(|tree| Shape::new(context, index, rule, tree)));
        }
        shapes.sort_by_key(|shape| {
            // A comparison as it is written keeps its constant second.
            let rule = &rules[shape.rule];
            (rule.cost, Reverse(shape.size), comparison(&shape.tree) != comparison(&rule.tree))
        });
        let accepted =
            |(shape, index): (&Shape, u32)| [&shape.checks[..], &[Check::Accept(index)]].concat();
        let paths: Vec<_> = shapes.iter().zip(0..).map(accepted).collect();
        let mut table = Table { rules, shapes, trie: Vec::new(), switches: Vec::new() };
        table.merge(&paths.iter().map(Vec::as_slice).collect::<Vec<_>>());
        table.skip_leaves();
        table
    }

    /// Leads whatever would go on at a [`Check::Leave`] to where that leads.
    fn skip_leaves(&mut self) {
        for at in (0..self.trie.len()).rev() {
            self.trie[at].end = past_leave(&self.trie, self.trie[at].end);
        }
        for start in self.switches.as_flattened_mut() {
            *start = past_leave(&self.trie, *start);
        }
    }

    /// Appends the trie of `paths` in preorder.
    fn merge(&mut self, paths: &[&[Check]]) {
        if let [only] = paths {
            let end = (self.trie.len() + only.len()) as u32;
            return self.trie.extend(only.iter().map(|&check| TrieNode { check, end }));
        }
        let mut branches = SmallVec::<[Branch; 4]>::new();
        for (&check, rest) in paths.iter().filter_map(|path| path.split_first()) {
            match branches.iter_mut().find(|branch| branch.check == check) {
                Some(branch) => branch.below.push(rest),
                None => branches.push(Branch { check, below: smallvec![rest] }),
            }
        }
        for run in branches.chunk_by(|a, b| a.check.subject() == b.check.subject()) {
            match run[0].check.subject() {
                Some(subject) if run.len() >= SHORTEST_SWITCH => self.switch(subject, run),
                _ => {
                    for branch in run.iter() {
                        self.branch(branch);
                    }
                }
            }
        }
    }

    fn branch(&mut self, branch: &Branch) {
        let at = self.trie.len();
        self.trie.push(TrieNode { check: branch.check, end: 0 });
        self.merge(&branch.below);
        self.trie[at].end = self.trie.len() as u32;
    }

    /// Appends `branches` in groups by key, behind a switch that leads to the one group that may match.
    fn switch(&mut self, (slot, on): (u8, SwitchKey), branches: &[Branch]) {
        let mut jumps = [None; SwitchKey::COUNT];
        let index = self.switches.len();
        self.switches.push([0; SwitchKey::COUNT]);
        let mut leaving = vec![self.trie.len()];
        self.trie.push(TrieNode { check: Check::Switch { slot, on, index: index as u16 }, end: 0 });
        for key in branches.iter().flat_map(|branch| branch.check.keys()) {
            if jumps[key].is_none() {
                jumps[key] = Some(self.trie.len() as u32);
                let group = branches.iter().filter(|branch| branch.check.keys().contains(&key));
                for branch in group {
                    self.branch(branch);
                }
                leaving.push(self.trie.len());
                self.trie.push(TrieNode { check: Check::Leave, end: 0 });
            }
        }
        let end = self.trie.len() as u32;
        for at in leaving {
            self.trie[at].end = end;
        }
        self.switches[index] = jumps.map(|start| start.unwrap_or(end));
    }
}

fn past_leave(trie: &[TrieNode], at: u32) -> u32 {
    match trie.get(at as usize) {
        Some(&TrieNode { check: Check::Leave, end }) => end,
        _ => at,
    }
}

/// The comparison at the root of `tree` or as its first operand.
fn comparison(tree: &Typed) -> Option<Op> {
    let compares = |tree: &Typed| match tree.term {
        Term::Op(op, _) if op.is(OpTraits::COMPARES) => Some(op),
        _ => None,
    };
    compares(tree).or_else(|| compares(tree.operands.first()?))
}

fn has_root(rule: &Rule, tree: &Typed, root: Option<Op>) -> bool {
    root.is_none_or(|root| match tree.term {
        Term::Op(op, _) => op == root,
        Term::Address(_) => !matches!(root, Op::constant | Op::float_constant),
        _ => {
            rule.is_constant(tree)
                && root == if tree.ty.is_float() { Op::float_constant } else { Op::constant }
        }
    })
}

/// An access whose register may hold several integer types, at each of them after the first.
fn narrower_accesses(rule: &Rule) -> Vec<Typed> {
    let (RuleOrigin::Semantics(inst, at), Term::Op(op, memory)) = (rule.origin, rule.tree.term)
    else {
        return Vec::new();
    };
    let register = match (op, rule.tree.operands.first().map(|value| value.term)) {
        (Op::zextload, _) => inst.semantics[at].output,
        (Op::store, Some(Term::Var(value))) => Some(value),
        _ => None,
    };
    let class = register.and_then(|var| rule.vars[usize::from(var)].1.class());
    let others = class.iter().flat_map(|class| &class.types[1..]);
    let at_type = |&ty: &Ty| {
        let mut tree = rule.tree.clone();
        match op {
            Op::store => tree.operands[0].ty = ty,
            _ if ty == memory => (tree.term, tree.ty) = (Term::Op(Op::load, ty), ty),
            _ => tree.ty = ty,
        }
        tree
    };
    others.filter(|ty| ty.is_int() && ty.bits() >= memory.bits()).map(at_type).collect()
}

/// Every way in which a DAG may have `tree`, given that its constants stand second.
fn spellings(rule: &Rule, tree: &Typed) -> Vec<Typed> {
    let Term::Op(op, suffix) = tree.term else { return vec![tree.clone()] };
    let mut lists = vec![Vec::with_capacity(tree.operands.len())];
    for (index, operand) in tree.operands.iter().enumerate() {
        let mut choices = match (operand.term, op, index) {
            (Term::Op(Op::mod_width, _), ..) => {
                amounts(rule, &operand.operands[0], operand.ty.bits())
            }
            (_, Op::rotl | Op::rotr, 1) => amounts(rule, operand, operand.ty.bits()),
            (_, Op::shl32 | Op::srl32 | Op::sra32 | Op::rotl32 | Op::rotr32, 1) => {
                amounts(rule, operand, 32)
            }
            _ => spellings(rule, operand),
        };
        if let ([list], [_]) = (&mut lists[..], &choices[..]) {
            list.append(&mut choices);
            continue;
        }
        let pairs = lists.iter().flat_map(|list| choices.iter().map(move |choice| (list, choice)));
        lists = pairs.map(|(list, last)| [list, std::slice::from_ref(last)].concat()).collect();
    }
    let mut trees = Vec::new();
    for operands in lists {
        let swappable = op.swapped().filter(|_| !rule.is_constant(&operands[1]));
        if let Some(swapped) =
            swappable.filter(|&swapped| swapped != op || !interchangeable(rule, &operands))
        {
            let mut operands = operands.clone();
            operands.swap(0, 1);
            trees.push(Typed { term: Term::Op(swapped, suffix), ty: tree.ty, operands });
        }
        trees.push(Typed { term: tree.term, ty: tree.ty, operands });
    }
    trees.reverse();
    trees
}

/// Whether the first two operands match the same values, so that swapping them finds nothing new.
fn interchangeable(rule: &Rule, operands: &[Typed]) -> bool {
    fn mentions(tree: &Typed, var: u8) -> usize {
        usize::from(matches!(tree.term, Term::Var(own) if own == var))
            + tree.operands.iter().map(|operand| mentions(operand, var)).sum::<usize>()
    }
    let free = |tree: &Typed| matches!(tree.term, Term::Var(var) if rule.is_register(tree) && mentions(&rule.tree, var) == 1);
    free(&operands[0]) && free(&operands[1]) && rule.guards.is_empty()
}

/// The spellings of a shift amount that is taken modulo `width`: itself, and under a needless mask.
fn amounts(rule: &Rule, amount: &Typed, width: u32) -> Vec<Typed> {
    let mut trees = spellings(rule, amount);
    if rule.is_register(amount) && width.is_power_of_two() {
        let leaf = |term| Typed { term, ty: amount.ty, operands: Vec::new() };
        let mask =
            Typed { operands: vec![leaf(Term::Lit(i64::from(width) - 1))], ..leaf(ANY_MASK) };
        trees.push(Typed {
            operands: vec![amount.clone(), mask],
            ..leaf(Term::Op(Op::and, Ty::none))
        });
    }
    trees
}

impl Shape {
    fn new(context: Rules, index: usize, rule: &Rule, tree: Typed) -> Option<Shape> {
        let checks = Vec::with_capacity(8);
        let constants = 0;
        let inner = SmallVec::new();
        let slot_of = [NO_SLOT; MAX_VARS];
        let size = rule.guards.len() as u16;
        let placeholder = Typed { operands: Vec::new(), ..tree };
        let mut shape = Shape {
            rule: index,
            tree: placeholder,
            checks,
            slot_of,
            bound: 0,
            constants,
            traits: ShapeTraits::empty(),
            inner,
            address: None,
            size,
            cost: rule.cost,
            register_slots: 0,
        };
        let mut leaves = Vec::new();
        let mut queue = VecDeque::with_capacity(8);
        queue.push_back((&tree, NO_SLOT, Some(Ty::none)));
        let mut slot = 0;
        let mut next = 1;
        while let Some((tree, user, user_ty)) = queue.pop_front() {
            if let Term::Op(op, suffix) = tree.term {
                let suffix = if op.is(OpTraits::PAIR) { Ty::none } else { suffix };
                shape.checks.push(Check::Node { slot, op, ty: tree.ty, suffix, operands: next });
                // Intrinsics differ in their number of operands, and so in the slots that follow.
                if let (Op::intrinsic, Some(Typed { term: Term::Lit(id), .. })) =
                    (op, tree.operands.first())
                {
                    shape.checks.push(Check::Lit { slot: next, value: *id });
                }
                shape.inner.extend((slot != 0).then_some((slot, user)));
                shape.size += 2;
                next += tree.operands.len() as u8;
                let converts = op.is(OpTraits::CONVERTS | OpTraits::COMPARES);
                // The arguments of an intrinsic have types of their own, and a constant may have any.
                let implied =
                    (op != Op::intrinsic).then_some(if converts { Ty::none } else { tree.ty });
                queue.extend(tree.operands.iter().map(|operand| (operand, slot, implied)));
            } else {
                let callee = matches!(
                    shape.checks.first(),
                    Some(Check::Node { op: Op::call | Op::tail_call, .. })
                );
                let ty = if callee && !rule.is_register(tree) { Ty::none } else { tree.ty };
                if user_ty.map_or_else(|| rule.is_register(tree), |it| ty != it) || callee {
                    leaves.push(Check::Type { slot, ty });
                }
                shape.leaf(context, rule, tree, (slot, user), &mut leaves)?;
            }
            slot += 1;
        }
        if usize::from(next) + 3 > MAX_SLOTS {
            return None;
        }
        shape.checks.extend(leaves);
        shape.traits.set(ShapeTraits::NAMES_ROOT, shape.slot_of.contains(&0));
        shape.traits.set(ShapeTraits::FOLDS_ROOT, matches!(tree.term, Term::Op(..)));
        shape.traits.set(ShapeTraits::HAS_ADDRESS, shape.address.is_some());
        shape.traits.set(ShapeTraits::HAS_CONDITIONS, rule.has_conditions());
        shape.tree = tree;
        for operand in &rule.registers {
            match operand.value {
                Build::Var(var) if rule.register_vars >> var & 1 != 0 => {
                    let slot = shape.slot_of[usize::from(var)];
                    shape.register_slots |= if slot == NO_SLOT { 0 } else { 1 << slot };
                }
                _ => shape.traits |= ShapeTraits::LOADS_NUMBERS,
            }
        }
        Some(shape)
    }

    fn leaf(
        &mut self,
        context: Rules,
        rule: &Rule,
        tree: &Typed,
        (slot, user): (u8, u8),
        checks: &mut Vec<Check>,
    ) -> Option<()> {
        let check = match (tree.term, &tree.operands[..]) {
            (Term::Var(_), &[Typed { term: Term::Lit(mask), .. }]) => Check::Covers { slot, mask },
            (Term::Lit(value), _) => {
                self.size += 1;
                Check::Lit { slot, value }
            }
            (Term::Var(var), _) if self.slot_of[usize::from(var)] != NO_SLOT => {
                Check::Same { slot, other: self.slot_of[usize::from(var)] }
            }
            (Term::Var(var), _) => {
                self.slot_of[usize::from(var)] = slot;
                self.bound = self.bound.max(var + 1);
                let check = match rule.vars[usize::from(var)].1 {
                    VarKind::Reg(_) => return Some(()),
                    _ if rule.is_callee(var) => Check::Constant { slot },
                    VarKind::Imm(kind) if tree.ty != Ty::none && !kind.pc_relative => {
                        Check::Imm { slot, kind }
                    }
                    _ => Check::Constant { slot },
                };
                self.constants |= 1 << var;
                check
            }
            (Term::Address(mode), parts) => match &self.address {
                Some(first) => Check::Same { slot, other: first.slot },
                None => {
                    let var = |part: &Typed| {
                        if let Term::Var(var) = part.term { Some(var) } else { None }
                    };
                    let parts = parts.iter().map(var).collect::<Option<_>>()?;
                    self.address =
                        Some(AddressUse { slot, user, table: context.mode_table(mode), parts });
                    return Some(());
                }
            },
            _ => return None,
        };
        self.size += 1;
        checks.push(check);
        Some(())
    }

    /// Whether no value must appear twice.
    pub(super) fn is_linear(&self) -> bool {
        !self.checks.iter().any(|check| matches!(check, Check::Same { .. }))
    }
}
