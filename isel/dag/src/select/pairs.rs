//! Selects what a machine of narrow words has no rule for: pairs, and the words in them.

use dagsmith_desc::chains::ChainKind;
use dagsmith_desc::{Kind, Modifier, Op, VarKind, generic};
use dagsmith_mir::{InstFlags, Operand, SymbolOperand};

use super::chains::Words;
use super::expand::Selected;
use super::{MachineOperand, Selector};
use crate::graph::{NodeId, Value};

/// One word of an operand.
#[derive(Clone, Copy)]
pub(super) enum Word {
    Value(Value),
    Number(i64),
    /// A word of an address, under the operator that gives it.
    Symbol(SymbolOperand),
    /// The output of a machine node.
    Made(MachineOperand),
}

impl Selector<'_> {
    /// Appends the machine nodes for a node, and gives its values.
    pub(super) fn select_narrow(&mut self, id: NodeId) -> Selected<[MachineOperand; 2]> {
        let node = self.dag[id];
        let is_pair = self.machine.pairs().is_some_and(|pairs| pairs.ty == node.ty);
        let zero = self.machine.target().hooks.zero_register;
        let value = match node.op {
            Op::carry_chain => {
                self.select_chain(id);
                MachineOperand::Nothing
            }
            Op::chain_word => {
                self.select_chain_word(id);
                MachineOperand::Nothing
            }
            Op::brcond if self.select_branch(id).is_some() => MachineOperand::Nothing,
            Op::constant if let (Some(zero), 0, false) = (zero, node.number(), is_pair) => {
                self.generic(&generic::COPY, node.ty, &[Operand::read(zero)])
            }
            Op::constant
                if !is_pair || self.rules.constant_rule(node.ty, node.number()).is_some() =>
            {
                return self.materialize(id);
            }
            Op::low_word | Op::high_word => match self.word(id.value()) {
                Word::Value(_) => self.part(node.operand(0), usize::from(node.op == Op::high_word)),
                word => self.word_in_register(word),
            },
            Op::add if let Some(words) = self.symbol_words(id.value()) => self.pair(words),
            _ if !is_pair || node.op != Op::constant && self.has_rule(id) => {
                return self.apply_best_rule(id);
            }
            Op::add | Op::sub => {
                let kind = if node.op == Op::add { ChainKind::Add } else { ChainKind::Sub };
                let [x, y] = [0, 1].map(|index| self.halves(node.operand(index)));
                let sum = self.sum(kind, &x, &y);
                self.pair([Word::Made(sum[0]), Word::Made(sum[1])])
            }
            _ => match self.known_halves(id.value()) {
                Some(words) => self.pair(words),
                None => return self.apply_best_rule(id),
            },
        };
        Ok([value, MachineOperand::Nothing])
    }

    /// The symbol and the offset that `address` is.
    fn symbol(&self, address: Value) -> Option<SymbolOperand> {
        let node = &self.dag[address];
        let (base, more) = match node.op {
            Op::add => (&self.dag[node.operand(0)], self.dag.as_constant(node.operand(1))?),
            _ => (node, 0),
        };
        let (symbol, offset) =
            (base.op == Op::global_address).then(|| self.dag[base.operand(0)].symbol())?;
        let offset = offset.wrapping_add(more as i32);
        Some(SymbolOperand { symbol, modifier: Modifier::NONE, offset })
    }

    fn symbol_words(&self, address: Value) -> Option<[Word; 2]> {
        let pairs = self.machine.pairs().filter(|pairs| pairs.load_immediate.is_some())?;
        let symbol = self.symbol(address)?;
        Some(pairs.symbol_words?.map(|modifier| Word::Symbol(SymbolOperand { modifier, ..symbol })))
    }

    /// What the word `value` is.
    pub(super) fn word(&self, value: Value) -> Word {
        let node = &self.dag[value];
        match node.op {
            Op::constant => Word::Number(node.number()),
            Op::low_word | Op::high_word
                if let Some(words) = self.symbol_words(node.operand(0)) =>
            {
                words[usize::from(node.op == Op::high_word)]
            }
            _ => Word::Value(value),
        }
    }

    /// The words of `pair`, if they can be had without it.
    fn known_halves(&self, pair: Value) -> Option<[Word; 2]> {
        let node = &self.dag[pair];
        let word = self.machine.word();
        match node.op {
            Op::make_pair => Some([0, 1].map(|half| self.word(node.operand(half)))),
            Op::constant => {
                Some([0, word.bits()].map(|shift| Word::Number(word.wrap(node.number() >> shift))))
            }
            _ => self.symbol_words(pair),
        }
    }

    fn halves(&mut self, pair: Value) -> [Word; 2] {
        self.known_halves(pair)
            .unwrap_or_else(|| [0, 1].map(|half| Word::Made(self.part(pair, half))))
    }

    fn part(&mut self, pair: Value, half: usize) -> MachineOperand {
        let inputs = [self.need(pair)];
        let word = self.machine.word();
        let half = [Operand::Imm(half as i64)];
        self.out.push_machine_node(&generic::PART, word, InstFlags::empty(), &inputs, &half)
    }

    fn pair(&mut self, words: [Word; 2]) -> MachineOperand {
        let pairs = self.machine.pairs().expect("only a machine with pairs gets their nodes");
        let immediate = |word| match word {
            Word::Number(number) => Some(Operand::Imm(number)),
            Word::Symbol(symbol) => Some(Operand::Symbol(symbol)),
            _ => None,
        };
        if let [Some(low), Some(high)] = words.map(immediate)
            && pairs.load_immediate.is_some()
        {
            return self.generic(&generic::PAIR_CONSTANT, pairs.ty, &[low, high]);
        }
        let inputs = words.map(|word| self.word_in_register(word));
        self.out.push_machine_node(&generic::PAIR, pairs.ty, InstFlags::empty(), &inputs, &[])
    }

    /// The words of the negation of `words`, if those are a constant or a symbol.
    pub(super) fn negated(&self, words: &[Word]) -> Option<Words> {
        if let [Word::Symbol(low), Word::Symbol(high)] = *words {
            let pairs = self.machine.pairs()?;
            let is_whole = pairs.symbol_words? == [low.modifier, high.modifier]
                && (low.symbol, low.offset) == (high.symbol, high.offset);
            let negated = pairs.negated_symbol_words.filter(|_| is_whole)?;
            return Some(
                negated
                    .iter()
                    .map(|&modifier| Word::Symbol(SymbolOperand { modifier, ..low }))
                    .collect(),
            );
        }
        let mut carries = true;
        let negate = |&word: &Word| {
            let Word::Number(number) = word else { return None };
            let negated = self.machine.word().wrap(!number + i64::from(carries));
            carries &= number == 0;
            Some(Word::Number(negated))
        };
        words.iter().map(negate).collect()
    }

    /// `word`, after any machine node that loads it.
    pub(super) fn loaded(&mut self, word: Word) -> Word {
        Word::Made(self.word_in_register(word))
    }

    fn word_in_register(&mut self, word: Word) -> MachineOperand {
        let ty = self.machine.word();
        match word {
            Word::Value(value) => self.need(value),
            Word::Made(made) => made,
            Word::Number(0) if let Some(zero) = self.machine.target().hooks.zero_register => {
                MachineOperand::Fixed(Operand::read(zero))
            }
            Word::Number(number) => {
                let constant = self.constant(ty, number);
                self.need(constant)
            }
            Word::Symbol(symbol) => {
                let load = self.machine.pairs().and_then(|pairs| pairs.load_immediate);
                let (load, _) = load.expect("a symbol has words only where they can be loaded");
                self.generic(load, ty, &[Operand::Symbol(symbol)])
            }
        }
    }

    /// `word` as an operand of this kind.
    pub(super) fn word_operand(&mut self, word: Word, kind: Kind) -> MachineOperand {
        let operand = match (word, kind) {
            (Word::Number(number), Kind::Imm(kind)) => {
                VarKind::Imm(kind).admits(self.machine.word(), number).map(Operand::Imm)
            }
            (Word::Number(number), Kind::Reg(class)) => {
                self.rules.constant_register(class, number).map(Operand::read)
            }
            (Word::Symbol(symbol), Kind::Imm(_)) => Some(Operand::Symbol(symbol)),
            _ => None,
        };
        operand.map_or_else(|| self.word_in_register(word), MachineOperand::Fixed)
    }
}
