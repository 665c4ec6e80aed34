//! The selection rules of a machine: its written patterns, and one for each instruction's semantics.
//!
//! # The problem
//!
//! The selector needs to know which instructions compute a tree of nodes. The legalizer needs to know
//! which operations the machine has, and the combiner what they cost. If a target states these apart,
//! as LLVM's patterns and `setOperationAction` do, they can disagree.
//!
//! # The idea
//!
//! All three ask [`Rules`]. A [`Rule`] is a tree to match and the instructions that replace it. Most
//! are derived from a row of `instructions!`, whose semantics are such a tree already:
//!
//! ```text
//! the row          ADDI "addi" […] { rd = (add rs1 imm) }
//! its rule         (add rs1 imm) => (ADDI rs1 imm), if the constant fits the operand `imm`
//! ```
//!
//! The rules that have one root operator are merged into a trie (`trie.rs`), which the selector walks.
//! The legalizer asks [`Rules::supports`] whether one of them takes any operands in registers. `ADDI`
//! does not, so it is `ADD` that makes `add` legal.
//!
//! # Invariants
//!
//! - A trie holds only the rules whose features the [`Machine`] has.
//! - All that is derived for one root operator is made when that operator is first asked for, and
//!   never changes. Threads share it.

mod constants;
mod derived;
mod intrinsics;
mod origin;
mod rule;
mod template;
mod trie;
pub(crate) mod typed;

use std::sync::{Arc, Mutex, OnceLock};

pub use origin::Origin as RuleOrigin;
pub use rule::Rule;
#[doc(hidden)]
pub use rule::{Operand as RuleOperand, output_index};
#[doc(hidden)]
pub use template::{InputTemplate, InstTemplate, Template, ValueTemplate};
#[doc(hidden)]
pub use trie::{
    AddressUse, Check, MAX_SLOTS, NO_SLOT, Shape, ShapeTraits, SwitchKey, Table, TrieNode,
};

use crate::pattern::MAX_VARS;
use crate::{AddressMode, Machine, Op, OpTraits, Term, Ty, Typed, VarKind};

/// The selection rules of a machine; see [`Machine::rules`].
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    machine: &'a Machine,
    cache: &'a Cache,
}

/// What has been derived so far.
pub(crate) struct Cache {
    by_root: OnceLock<Vec<Vec<RuleOrigin>>>,
    operators: [OnceLock<Box<Operator>>; Root::COUNT],
    modes: Mutex<Vec<(&'static AddressMode, Arc<Table>)>>,
    constants: constants::Memo,
    intrinsics: OnceLock<intrinsics::Index>,
}

impl Default for Cache {
    fn default() -> Self {
        let operators = [const { OnceLock::new() }; Root::COUNT];
        Cache {
            by_root: OnceLock::new(),
            operators,
            modes: Mutex::default(),
            constants: Default::default(),
            intrinsics: OnceLock::new(),
        }
    }
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Cache").finish_non_exhaustive()
    }
}

/// What rules are grouped by. Those with a shape stand apart, so that scalar code never meets them.
#[derive(Clone, Copy)]
struct Root {
    op: Op,
    has_shape: bool,
}

impl Root {
    const COUNT: usize = 2 * Op::ALL.len();

    #[inline]
    fn index(self) -> usize {
        self.op as usize + usize::from(self.has_shape) * Op::ALL.len()
    }
}

/// The rules that have one root.
struct Operator {
    table: Table,
    /// For each type, a bit for each suffix with which a rule takes any operands.
    plain: [u32; Ty::SIMPLE_COUNT],
    /// The cost of the cheapest such rule.
    plain_cost: u32,
    /// For `brcond` and `select`: each comparison that folds, with a bit for each operand type.
    conditions: Vec<(Op, u32)>,
    /// The same for the comparisons that fold if their second operand is zero.
    zero_conditions: Vec<(Op, u32)>,
    /// Whether a rule takes a symbol as its only operand.
    takes_symbol: bool,
    /// The rules of its table that the target does not declare.
    derived: Vec<RuleOrigin>,
    /// The shapes that take a register and a constant.
    immediates: Vec<Immediate>,
}

/// A shape that takes a register and a constant.
struct Immediate {
    shape: u32,
    cost: u32,
    ty: Ty,
    /// The kind and type of the constant, if fitting that is all that the rule asks.
    plain: Option<(VarKind, Ty)>,
}

impl Machine {
    /// Its selection rules.
    #[inline]
    pub fn rules(&self) -> Rules<'_> {
        Rules { machine: self, cache: &self.rules }
    }
}

impl<'a> Rules<'a> {
    /// Whether a rule selects `op` on any operands in registers.
    ///
    /// | Operator | `ty` | `suffix` |
    /// |---|---|---|
    /// | a comparison | the operands' | none |
    /// | a conversion | the result's | the operand's |
    /// | `store`, `atomic_store` | the value's | what is in memory |
    /// | one with a second value | the first value's | none |
    /// | any other | the result's, or none | the node's |
    #[inline(always)]
    pub fn supports(self, op: Op, ty: Ty, suffix: Ty) -> bool {
        let (Some(ty), Some(suffix)) = (ty.index(), suffix.index()) else { return false };
        self.operator(op).plain[ty] >> suffix & 1 != 0
    }

    /// Whether a rule selects `op` with the suffix `shape` on operands in `v128` registers, of which
    /// the last may be the constant `number` instead.
    pub fn supports_lanes(self, op: Op, shape: Ty, number: Option<i64>) -> bool {
        self.supports_lanes_of(Ty::v128, op, shape, number)
    }

    /// As [`supports_lanes`](Rules::supports_lanes), for registers of the type `vector`.
    pub fn supports_lanes_of(self, vector: Ty, op: Op, shape: Ty, number: Option<i64>) -> bool {
        let Operator { table, plain, .. } = self.rooted(Root { op, has_shape: true });
        let takes = |found: &Shape, number| {
            let rule = &table.rules[found.rule];
            let tree = &found.tree;
            support_key(op, tree) == (vector, shape)
                && found.is_linear()
                && tree.operands.split_last().is_some_and(|(last, others)| {
                    others.iter().all(|operand| rule.is_register(operand))
                        && rule.takes(last, number)
                })
        };
        plain[usize::from(vector.code())] & bit(shape) != 0
            || number.is_some_and(|number| table.shapes.iter().any(|found| takes(found, number)))
    }

    /// Whether a rule selects a branch on the comparison `compare` of two values of type `ty`.
    #[inline]
    pub fn supports_branch(self, compare: Op, ty: Ty) -> bool {
        let by_chain = |chains: &crate::chains::Chains| chains.compares(compare, 1);
        self.folds_condition(Op::brcond, compare, ty)
            || ty == self.machine.word() && self.machine.chains().is_some_and(by_chain)
    }

    /// Whether a rule selects a branch on the comparison `compare` of a `ty` with a zero that is in
    /// no register.
    pub fn supports_zero_branch(self, compare: Op, ty: Ty) -> bool {
        let conditions = &self.operator(Op::brcond).zero_conditions;
        conditions.iter().any(|&(op, types)| op == compare && types & bit(ty) != 0)
    }

    /// Whether a rule selects a branch on a register that holds 0 or 1.
    #[inline]
    pub fn branches_on_booleans(self) -> bool {
        self.supports(Op::brcond, Ty::none, Ty::none)
            || self.machine.chains().is_some_and(|chains| chains.compares(Op::setne, 1))
    }

    /// Whether a rule selects a call of a symbol whose address is in no register.
    #[inline]
    pub fn calls_symbols(self) -> bool {
        self.operator(Op::call).takes_symbol
    }

    fn folds_condition(self, user: Op, compare: Op, ty: Ty) -> bool {
        let conditions = &self.operator(user).conditions;
        conditions.iter().any(|&(op, types)| op == compare && types & bit(ty) != 0)
    }

    /// Whether `op` on operands of type `ty` costs no more with `value` as its second operand than
    /// with a register.
    pub fn fits_immediate(self, op: Op, ty: Ty, value: i64) -> bool {
        self.immediate_cost(op, ty, value).is_some_and(|cost| cost <= self.plain_cost(op))
    }

    /// Whether a rule takes `value` as the second operand of `op`, and puts no number in a register.
    pub fn encodes_immediate(self, op: Op, ty: Ty, value: i64) -> bool {
        let Operator { table, immediates, .. } = self.operator(op);
        let shapes = immediates.iter().filter(|it| it.ty == ty);
        let mut shapes = shapes.map(|it| &table.shapes[it.shape as usize]);
        shapes.any(|shape| {
            !shape.traits.contains(ShapeTraits::LOADS_NUMBERS)
                && table.rules[shape.rule].takes(&shape.tree.operands[1], value)
        })
    }

    /// The instructions that `op` takes with `value` as its second operand, if a rule takes it.
    pub fn immediate_cost(self, op: Op, ty: Ty, value: i64) -> Option<u32> {
        let Operator { table, immediates, .. } = self.operator(op);
        let takes = |it: &&Immediate| match it.plain {
            Some((kind, ty)) => kind.admits(ty, value).is_some(),
            None => {
                let shape = &table.shapes[it.shape as usize];
                table.rules[shape.rule].takes(&shape.tree.operands[1], value)
            }
        };
        immediates.iter().filter(|it| it.ty == ty).find(takes).map(|it| it.cost)
    }

    /// The instructions that `op` takes on registers; one if no rule says.
    #[inline]
    pub fn plain_cost(self, op: Op) -> u32 {
        self.operator(op).plain_cost
    }

    /// Whether an access to a `ty` in memory adds `offset` to a register at no cost.
    pub fn fits_offset(self, ty: Ty, offset: i64) -> bool {
        let stores = self.table(Op::store);
        let stored =
            |shape: &&Shape| matches!(shape.tree.term, Term::Op(_, suffix) if suffix == ty);
        let free = |table: &Table, shape: &Shape, sum: &Typed, cost| {
            let rule = &table.rules[shape.rule];
            matches!(sum.term, Term::Op(Op::add, _))
                && rule.cost == cost
                && rule.is_register(&sum.operands[0])
                && rule.takes(&sum.operands[1], offset)
        };
        offset == 0
            || stores.shapes.iter().filter(stored).any(|shape| match &shape.address {
                Some(AddressUse { table, .. }) => {
                    table.shapes.iter().any(|form| free(table, form, &form.tree, 0))
                }
                None => free(stores, shape, &shape.tree.operands[1], 1),
            })
    }

    /// Whether an access can add two registers at no cost.
    pub fn has_indexed_addresses(self) -> bool {
        let is_register = |part: &&(&str, crate::Kind)| matches!(part.1, crate::Kind::Reg(_));
        self.table(Op::store).rules.iter().any(|rule| match rule.address_mode() {
            Some(mode) => mode.parts.iter().filter(is_register).count() > 1,
            None => {
                let address = &rule.tree.operands[1];
                matches!(address.term, Term::Op(Op::add, _))
                    && rule.cost == 1
                    && address.operands.iter().all(|part| rule.is_register(part))
            }
        })
    }

    /// Every rule of the target for this word size, whether or not the machine has what it needs.
    pub fn all(self) -> Vec<Rule> {
        let derived = derived::OPERATORS.into_iter().flat_map(|op| &self.operator(op).derived);
        let rules = RuleOrigin::all(self.machine.target())
            .chain(derived.copied())
            .filter_map(|origin| Rule::new(self.machine, origin));
        let mut rules: Vec<_> = rules.collect();
        let mut modes: Vec<&AddressMode> = Vec::new();
        for mode in rules.iter().filter_map(Rule::address_mode) {
            if !modes.iter().any(|&known| std::ptr::eq(known, mode)) {
                modes.push(mode);
            }
        }
        rules.extend(
            modes
                .into_iter()
                .flat_map(RuleOrigin::of_mode)
                .filter_map(|origin| Rule::new(self.machine, origin)),
        );
        rules
    }

    /// The rules with the root `op` that the machine can use.
    #[doc(hidden)]
    #[inline]
    pub fn table(self, op: Op) -> &'a Table {
        &self.operator(op).table
    }

    /// The table of rules for an `op` whose suffix is `suffix`, which may be a shape.
    #[doc(hidden)]
    #[inline]
    pub fn table_with(self, op: Op, suffix: Ty) -> &'a Table {
        &self.rooted(Root { op, has_shape: suffix.is_shape() }).table
    }

    /// The rules with the root `op`, those that need other features among them.
    #[doc(hidden)]
    pub fn whole_table(self, op: Op) -> Table {
        let origins = [false, true].map(|has_shape| self.origins(Root { op, has_shape }));
        let rules = origins.into_iter().flatten().filter_map(|&it| Rule::new(self.machine, it));
        Table::new(self, Some(op), rules.collect())
    }

    #[inline]
    fn operator(self, op: Op) -> &'a Operator {
        self.rooted(Root { op, has_shape: false })
    }

    #[inline]
    fn rooted(self, root: Root) -> &'a Operator {
        self.cache.operators[root.index()].get_or_init(|| Box::new(Operator::new(self, root)))
    }

    fn origins(self, root: Root) -> &'a [RuleOrigin] {
        let by_root = self.cache.by_root.get_or_init(|| {
            let mut by_root = vec![Vec::new(); Root::COUNT];
            for origin in RuleOrigin::all(self.machine.target()) {
                let has_shape = origin.has_shape();
                for op in origin.roots() {
                    by_root[Root { op, has_shape }.index()].push(origin);
                }
            }
            by_root
        });
        &by_root[root.index()]
    }

    fn usable(self, origins: impl Iterator<Item = RuleOrigin>) -> Vec<Rule> {
        let origins = origins.filter(|origin| origin.is_available(self.machine));
        origins.filter_map(|origin| Rule::new(self.machine, origin)).collect()
    }

    fn mode_table(self, mode: &'static AddressMode) -> Arc<Table> {
        let mut modes = self.cache.modes.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let known = modes.iter().position(|(known, _)| std::ptr::eq(*known, mode));
        let index = known.unwrap_or_else(|| {
            modes.push((
                mode,
                Arc::new(Table::new(self, None, self.usable(RuleOrigin::of_mode(mode)))),
            ));
            modes.len() - 1
        });
        modes[index].1.clone()
    }
}

impl VarKind {
    /// The number that a variable of this kind stands for when it matches a constant of type `ty`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn admits(self, ty: Ty, value: i64) -> Option<i64> {
        match self {
            VarKind::Constant => Some(value),
            VarKind::Imm(kind) => {
                let unsigned =
                    || Some(value & ty.mask() as i64).filter(|&it| value < 0 && kind.fits(it));
                if kind.fits(value) { Some(value) } else { unsigned() }
            }
            _ => None,
        }
    }
}

fn bit(ty: Ty) -> u32 {
    ty.index().map_or(0, |index| 1 << index)
}

impl Operator {
    fn new(rules: Rules, root: Root) -> Operator {
        let op = root.op;
        let declared = Operator::with(rules, root, Vec::new());
        let word = rules.machine.word().index();
        let is_missing = word.is_some_and(|word| declared.plain[word] == 0);
        match is_missing && !root.has_shape && derived::OPERATORS.contains(&op) {
            true => Operator::with(rules, root, derived::origins(rules.machine, op)),
            false => declared,
        }
    }

    fn with(rules: Rules, root: Root, derived: Vec<RuleOrigin>) -> Operator {
        let op = root.op;
        let origins = rules.origins(root).iter().chain(&derived).copied();
        let table = Table::new(rules, Some(op), rules.usable(origins));
        let mut zero_conditions = Vec::new();
        let mut takes_symbol = false;
        let mut plain = [0; Ty::SIMPLE_COUNT];
        let mut conditions = Vec::new();
        let mut immediates = Vec::new();
        let mut plain_cost = None;
        for (index, shape) in table.shapes.iter().enumerate() {
            let rule = &table.rules[shape.rule];
            let tree = &shape.tree;
            if let [x, c] = &tree.operands[..]
                && rule.is_register(x)
                && rule.is_constant(c)
            {
                let plain = match c.term {
                    Term::Var(var) if !rule.has_conditions() => {
                        Some((rule.vars[usize::from(var)].1, c.ty))
                    }
                    _ => None,
                };
                immediates.push(Immediate {
                    shape: index as u32,
                    cost: rule.cost,
                    ty: x.ty,
                    plain,
                });
            }
            takes_symbol |= matches!(&tree.operands[..], [callee] if !rule.is_register(callee) && matches!(callee.term, Term::Var(_)));
            if !rule.guards.is_empty() || !shape.is_linear() || !matches!(tree.term, Term::Op(..)) {
                continue;
            }

            let takes_any = |(index, operand): (usize, &Typed)| {
                rule.is_register(operand)
                    || operand.ty == Ty::none
                    || matches!(operand.term, Term::Address(_))
                    || op == Op::fence
                    || op.address_operand().is_some_and(|address| index > address)
            };
            if tree.operands.iter().enumerate().all(takes_any) {
                let (ty, suffix) = support_key(op, tree);
                if let Some(ty) = ty.index() {
                    plain[ty] |= bit(suffix);
                }
                plain_cost.get_or_insert(rule.cost);
            } else if let [Typed { term: Term::Op(compare, _), operands, .. }, ..] =
                &tree.operands[..]
                && compare.is(OpTraits::COMPARES)
                && rule.is_register(&operands[0])
                && tree.operands.iter().enumerate().skip(1).all(takes_any)
            {
                let condition = (*compare, bit(operands[0].ty));
                if rule.is_register(&operands[1]) {
                    conditions.push(condition);
                } else if rule.is_constant(&operands[1]) && rule.takes(&operands[1], 0) {
                    zero_conditions.push(condition);
                }
            }
        }
        let plain_cost = plain_cost.unwrap_or(1);
        Operator {
            table,
            plain,
            plain_cost,
            conditions,
            zero_conditions,
            takes_symbol,
            derived,
            immediates,
        }
    }
}

/// The types under which [`Rules::supports`] finds a tree.
fn support_key(op: Op, tree: &Typed) -> (Ty, Ty) {
    let suffix = if let Term::Op(_, suffix) = tree.term { suffix } else { Ty::none };
    match op {
        _ if suffix.is_shape() && tree.ty.is_vector() => (tree.ty, suffix),
        _ if suffix.is_shape() => (tree.operands[0].ty, suffix),
        Op::store | Op::atomic_store | Op::store_in => (tree.operands[0].ty, suffix),
        _ if op.is(OpTraits::COMPARES) => (tree.operands[0].ty, Ty::none),
        _ if op.is(OpTraits::PAIR) => (tree.ty, Ty::none),
        _ if op.is(OpTraits::CONVERTS) && !op.is(OpTraits::READS) => (tree.ty, tree.operands[0].ty),
        _ => (tree.ty, suffix),
    }
}

const _: () = assert!(Ty::SIMPLE_COUNT <= 32 && MAX_VARS <= 32, "sets of these are 32-bit masks");
