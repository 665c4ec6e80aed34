//! Selects carry chains, and the branches on them.
//!
//! No rule matches a chain. Its links are the instructions that [`Chains`] has found, and each word
//! takes the one that suits its second operand. A constant or a symbol may be added by subtracting
//! its negation, where only the difference takes an immediate.

use dagsmith_desc::chains::{ChainKind, Chains, Link, LinkInput};
use dagsmith_desc::{Inst, Kind, Op, OpTraits, Ty, VarKind};
use dagsmith_mir::{InstFlags, Operand};
use smallvec::{SmallVec, smallvec};

use super::expand::Selected;
use super::pairs::Word;
use super::{MachineOperand, Placement, Selector};
use crate::graph::{Node, NodeId, Value};

pub(super) type Words = SmallVec<[Word; 4]>;
type Outputs = SmallVec<[MachineOperand; 4]>;

/// The instructions of one chain, in the order in which they run.
struct Plan<'a> {
    preset: Option<&'static Inst>,
    links: SmallVec<[&'a Link; 4]>,
    /// The words of the second number.
    second: Words,
    cost: u32,
}

/// What a chain is for.
#[derive(Clone, Copy)]
enum Purpose {
    Words,
    Comparison(Op),
}

impl<'a> Selector<'a> {
    fn chains(&self) -> &'a Chains {
        self.machine.chains().expect("only a machine with chains gets their nodes")
    }

    /// What `link` costs with `second` for its second operand, if it takes that.
    fn link_cost(&self, link: &Link, second: Option<Word>, purpose: Purpose) -> Option<u32> {
        let overwrites = match purpose {
            Purpose::Words => link.value.map(|_| 0)?,
            Purpose::Comparison(op) => {
                Chains::decides(link, op).then_some(3 * u32::from(link.value.is_some()))?
            }
        };
        let word = self.machine.word();
        let operand = match (link.second(), second) {
            (Some(Kind::Imm(kind)), Some(Word::Number(number))) => {
                VarKind::Imm(kind).admits(word, number).map(|_| 1)?
            }
            (Some(Kind::Imm(kind)), Some(Word::Symbol(_)))
                if u32::from(kind.bits) >= word.bits() =>
            {
                1
            }
            (Some(Kind::Imm(_)), _) => return None,
            (Some(Kind::Reg(class)), Some(Word::Number(number))) => {
                self.rules.constant_register(class, number).map_or(4, |_| 0)
            }
            (_, Some(Word::Symbol(_))) => 4,
            _ => 1,
        };
        Some(overwrites + operand)
    }

    fn plan(
        &self,
        kind: ChainKind,
        count: usize,
        second: Words,
        purpose: Purpose,
    ) -> Option<Plan<'a>> {
        let chains = self.chains();
        let mut plan = Plan { preset: None, links: SmallVec::new(), second, cost: 0 };
        for index in 0..count {
            let second = plan.second.get(index).copied();
            let best = |takes_carry| {
                let costed = |link| Some((self.link_cost(link, second, purpose)?, link));
                chains.links(kind, takes_carry).filter_map(costed).min_by_key(|&(cost, _)| cost)
            };
            let (cost, link) = match best(index > 0) {
                None if index == 0 => {
                    plan.preset = Some(chains.preset(kind)?);
                    best(true)?
                }
                found => found?,
            };
            plan.cost += cost;
            plan.links.push(link);
        }
        Some(plan)
    }

    /// Appends the machine nodes of `plan` on the words `first`, and gives the word of each link.
    fn write_chain(&mut self, plan: &Plan, first: &[Word], keeps_flags: bool) -> Outputs {
        // Whatever makes an operand comes before the first link.
        let mut inputs = SmallVec::<[Outputs; 4]>::new();
        for (index, link) in plan.links.iter().enumerate() {
            let declared = &link.inst.form.operands[link.inst.form.outputs.into()..];
            let input = |(input, declared): (&LinkInput, &dagsmith_desc::OperandDecl)| match input {
                LinkInput::First => self.word_operand(first[index], declared.kind),
                LinkInput::Second => self.word_operand(plan.second[index], declared.kind),
                LinkInput::Flags => self.flags_operand(),
            };
            inputs.push(link.inputs.iter().zip(declared).map(input).collect());
        }
        if let Some(preset) = plan.preset {
            self.out.push_machine_node(preset, Ty::none, InstFlags::empty(), &[], &[]);
        }
        let word = self.machine.word();
        let mut outputs = Outputs::new();
        for (link, inputs) in plan.links.iter().zip(&inputs) {
            let is_last = outputs.len() + 1 == plan.links.len() && !keeps_flags;
            let flags = if is_last { InstFlags::DEAD_FLAGS } else { InstFlags::empty() };
            let machine_node = self.out.machine_nodes.len() as u32;
            self.out.push_machine_node(link.inst, word, flags, inputs, &[]);
            let output = |index| MachineOperand::Output { machine_node, index };
            outputs.push(link.value.map_or(MachineOperand::Nothing, output));
        }
        outputs
    }

    fn flags_operand(&self) -> MachineOperand {
        let flags = self.machine.flags_register().expect("a link writes the flags");
        MachineOperand::Fixed(Operand::read(flags))
    }

    /// The words of the sum or difference of `x` and `y`.
    pub(super) fn sum(&mut self, kind: ChainKind, x: &[Word], y: &[Word]) -> Outputs {
        let is_fixed = |word: &Word| !matches!(word, Word::Value(_) | Word::Made(_));
        let fixed = |words: &[Word]| words.iter().filter(|word| is_fixed(word)).count();
        let (x, y) = if kind == ChainKind::Add && fixed(x) > fixed(y) { (y, x) } else { (x, y) };
        let other = if kind == ChainKind::Add { ChainKind::Sub } else { ChainKind::Add };
        let plans = [(kind, Some(y.into())), (other, self.negated(y))];
        let plans =
            plans.into_iter().filter_map(|(kind, y)| self.plan(kind, x.len(), y?, Purpose::Words));
        let plan = plans.min_by_key(|plan| plan.cost).expect("the machine has this chain");
        self.write_chain(&plan, x, false)
    }

    /// The words of `x`, shifted by one bit.
    fn shift(&mut self, kind: ChainKind, x: &[Word]) -> Outputs {
        let plan = |this: &Self, kind, count| this.plan(kind, count, Words::new(), Purpose::Words);
        let shift_out_sign = |this: &mut Self| {
            let left = plan(this, ChainKind::ShiftLeft, 1).expect("the machine has this chain");
            this.write_chain(&left, &x[x.len() - 1..], true)[0]
        };
        let with_carry = |this: &Self, kind, count, second: Words| {
            let takes_any = |link: &&Link| link.value.is_some() && link.immediate().is_none();
            let link = this.chains().links(kind, true).find(takes_any);
            let links = smallvec![link.expect("the machine has this chain"); count];
            Plan { preset: None, links, second, cost: 0 }
        };
        if kind == ChainKind::Sign {
            let any = Word::Made(shift_out_sign(self));
            let borrow = with_carry(self, ChainKind::Sub, 1, smallvec![any]);
            return self.write_chain(&borrow, &[any], false);
        }
        let plan = plan(self, kind, x.len()).unwrap_or_else(|| {
            shift_out_sign(self);
            with_carry(self, kind, x.len(), Words::new())
        });
        if kind == ChainKind::ShiftLeft {
            return self.write_chain(&plan, x, false);
        }
        let from_top: Words = x.iter().rev().copied().collect();
        self.write_chain(&plan, &from_top, false).into_iter().rev().collect()
    }

    /// Asks for the chain of a `chain_word`, which then gives it its value.
    pub(super) fn select_chain_word(&mut self, id: NodeId) {
        self.need(self.dag[id].operand(0));
        self.worklists.chain_words.push(id);
    }

    /// Appends the links of a `carry_chain` that its needed words depend on.
    pub(super) fn select_chain(&mut self, id: NodeId) {
        let dag = &*self.dag;
        let is_own = |word: &mut NodeId| dag[*word].operand(0).node() == id;
        let needed: SmallVec<[NodeId; 4]> =
            self.worklists.chain_words.extract_if(.., is_own).collect();
        let indices = || needed.iter().map(|&word| dag[word].part_index() as usize);
        let lowest = indices().min().unwrap_or(0);
        let end = indices().max().unwrap_or(0) + 1;
        let kind = dag[id].chain_kind();
        let words = self.words_of(id);
        let (first, outputs) = match kind {
            ChainKind::Add | ChainKind::Sub => {
                let (x, y) = words.split_at(words.len() / 2);
                (0, self.sum(kind, &x[..end], &y[..end]))
            }
            ChainKind::ShiftLeft | ChainKind::Sign => (0, self.shift(kind, &words[..end])),
            _ => {
                // A constant that is made between the two parts of a signed shift may set the flags.
                let words: Words = words[lowest..].iter().map(|&word| self.loaded(word)).collect();
                (lowest, self.shift(kind, &words))
            }
        };
        for word in needed {
            self.out.set_result(word, outputs[self.dag[word].part_index() as usize - first]);
        }
    }

    fn words_of(&self, id: NodeId) -> Words {
        self.dag.operands(id).iter().map(|&value| self.word(value)).collect()
    }

    /// Makes a `chain_holds` that is wanted as a number a branch around one of two constants.
    pub(super) fn select_outcome(&mut self, id: NodeId) -> Selected<()> {
        let word = self.machine.word();
        let operands = [id.value(), self.constant(word, 1), self.constant(word, 0)];
        let select = self.add_node(Node::new(Op::select, word), &operands);
        self.out[select].hint = self.out[id].hint;
        self.out.placed.push(select);
        let first = self.out.machine_nodes.len() as u32;
        self.branch_for_select(&{ self.dag[select] })?;
        self.out.finish_node(select, Placement::Diamond, first, [MachineOperand::Nothing; 2]);
        let end = self.out.machine_nodes.len() as u32;
        let value = MachineOperand::Value(select.value());
        self.out.finish_node(id, Placement::Placed, end, [value, MachineOperand::Nothing]);
        Ok(())
    }

    /// The `chain_holds` that `condition` tests, and whether it holds if that does not.
    fn tested_chain(&self, mut condition: Value) -> Option<(NodeId, bool)> {
        let mut inverted = false;
        loop {
            let node = &self.dag[condition];
            let second = (node.count == 2).then(|| self.dag.as_constant(node.operand(1)));
            inverted ^= match (node.op, second.flatten()) {
                (Op::chain_holds, _) => return Some((condition.node(), inverted)),
                (Op::xor, Some(1)) | (Op::seteq, Some(0)) => true,
                (Op::setne, Some(0)) => false,
                _ => return None,
            };
            condition = node.operand(0);
        }
    }

    /// Appends the comparison and the branch for a `brcond`, unless a rule is to cover it.
    pub(super) fn select_branch(&mut self, id: NodeId) -> Option<()> {
        let chains = self.machine.chains()?;
        let condition = self.dag[id].operand(0);
        let compare = self.dag[condition];
        let compares_words = compare.op.is(OpTraits::COMPARES)
            && self.dag.ty(compare.operand(0)) == self.machine.word()
            && chains.compares(compare.op, 1);
        let (op, words) = if let Some((chain, inverted)) = self.tested_chain(condition) {
            let op = self.dag[chain].comparison();
            (if inverted { op.inverse()? } else { op }, self.words_of(chain))
        } else if self.has_rule_for_branch(id, compares_words) {
            return None;
        } else if compares_words {
            (compare.op, self.words_of(condition.node()))
        } else {
            chains.compares(Op::setne, 1).then_some(())?;
            (Op::setne, smallvec![self.word(condition), Word::Number(0)])
        };
        let (x, y) = words.split_at(words.len() / 2);
        let (op, x, y) = match (chains.branch(op), self.successor(op, y)) {
            (Some(_), _) => (op, x, y.into()),
            (None, Some(next)) => (op.swapped()?.inverse()?, x, next),
            (None, None) => (op.swapped()?, y, x.into()),
        };
        let plan = self.plan(ChainKind::Sub, x.len(), y, Purpose::Comparison(op))?;
        self.write_chain(&plan, x, true);
        let target = Operand::Block(self.dag[self.dag[id].operand(1)].block());
        let inputs = [self.flags_operand(), MachineOperand::Fixed(target)];
        self.out.push_machine_node(chains.branch(op)?, Ty::none, InstFlags::empty(), &inputs, &[]);
        Some(())
    }

    /// Whether a rule covers the branch `id`; if it `compares`, one that folds the comparison.
    fn has_rule_for_branch(&mut self, id: NodeId, compares: bool) -> bool {
        let mut best = None;
        self.find_best(id, &mut best);
        best.is_some_and(|found| !compares || !found.outer.shape.inner.is_empty())
    }

    /// The number after the constant `words`, unless they are the largest in the order of `op`.
    fn successor(&self, op: Op, words: &[Word]) -> Option<Words> {
        let word = self.machine.word();
        let is_signed = matches!(op, Op::setgt | Op::setle);
        let mut carries = true;
        let mut next = Words::new();
        for (index, &own) in words.iter().enumerate() {
            let Word::Number(number) = own else { return None };
            let is_top = is_signed && index + 1 == words.len();
            next.push(Word::Number(word.wrap(number + i64::from(carries))));
            carries &= number == if is_top { (word.mask() >> 1) as i64 } else { -1 };
        }
        (!carries).then_some(next)
    }
}
