//! Register pairs: registers of two words, in which a machine of narrow words holds its pointers.

use crate::object::Base;
use crate::{Expr, Inst, Kind, Machine, Modifier, Reg, RegClass, RegSet, Stmt, Ty};

/// The register pairs of a machine; see [`Machine::pairs`].
#[derive(Debug)]
pub struct Pairs {
    /// The integer type of two words.
    pub ty: Ty,
    /// The classes of pairs, largest first.
    classes: Vec<PairClass>,
    /// The instruction that puts any number into a word register, and the pairs that it reaches.
    pub load_immediate: Option<(&'static Inst, &'static RegClass)>,
    /// The operators that give the low and the high word of a symbol's address.
    pub symbol_words: Option<[Modifier; 2]>,
    /// The operators that give the words of its negation.
    pub negated_symbol_words: Option<[Modifier; 2]>,
}

#[derive(Debug)]
struct PairClass {
    class: &'static RegClass,
    /// The low words of its registers, and the high ones.
    words: [RegSet; 2],
}

impl Pairs {
    /// `None` unless words are bytes, and a class holds 16 bits in registers that are made of two.
    pub(super) fn of(machine: &Machine) -> Result<Option<Pairs>, String> {
        let word = machine.word();
        if word != Ty::i8 {
            return Ok(None);
        }
        let ty = Ty::i16;
        let is_pair = |&reg: &Reg| machine.reg(reg).parts.len() == 2;
        let Some(home) = machine.class_for(ty).filter(|home| home.order.iter().any(is_pair)) else {
            return Ok(None);
        };
        let words = machine.class_for(word).map_or(RegSet::EMPTY, |class| class.members);
        let is_usable = |reg: &Reg| is_pair(reg) && words.covers(machine.units(*reg));
        let allocatable = |class: &RegClass| (class.members - machine.reserved()).iter();
        if let Some(reg) = allocatable(home).find(|reg| !is_usable(reg)) {
            return Err(format!(
                "register pairs: `{}` of the class {} is not made of two registers of the first \
                 class of words",
                machine.reg(reg).name,
                home.name
            ));
        }
        let mut classes = Vec::new();
        for &class in machine.target().classes {
            let mut regs = allocatable(class).peekable();
            if class.types[0] == ty && regs.peek().is_some() && regs.all(|reg| is_usable(&reg)) {
                let part = |index: usize| {
                    allocatable(class).map(|reg| machine.reg(reg).parts[index]).collect()
                };
                classes.push(PairClass { class, words: [part(0), part(1)] });
            }
        }
        classes.sort_by_key(|pairs| std::cmp::Reverse(pairs.words[0].len()));
        let mut pairs = Pairs {
            ty,
            classes,
            load_immediate: None,
            symbol_words: operators_for(machine, |address| address),
            negated_symbol_words: operators_for(machine, |address| -address),
        };
        let loads = machine.target().instructions().filter_map(|inst| {
            let class = loaded_class(machine, inst)?;
            Some((inst, pairs.class_within([class.members; 2])?))
        });
        pairs.load_immediate = loads.min_by_key(|(_, class)| std::cmp::Reverse(class.order.len()));
        Ok(Some(pairs))
    }

    /// The largest class of pairs whose low words are all in the first set, and whose high words in
    /// the second.
    pub fn class_within(&self, [low, high]: [RegSet; 2]) -> Option<&'static RegClass> {
        let fits = |pairs: &&PairClass| low.covers(pairs.words[0]) && high.covers(pairs.words[1]);
        Some(self.classes.iter().find(fits)?.class)
    }

    /// The low or the high words of the pairs in `class`.
    pub fn words_of(&self, class: &RegClass, half: usize) -> Option<RegSet> {
        Some(self.classes.iter().find(|pairs| pairs.class == class)?.words[half])
    }
}

#[doc(hidden)]
impl Machine {
    /// The type of the integer that fills a general register: a word, or a pair of them.
    pub fn integer_in(&self, reg: Reg) -> Ty {
        let Some(pairs) = self.pairs() else { return self.word() };
        let holds_it = |class: &&RegClass| {
            self.resolve(class.types[0]) == pairs.ty && class.members.contains(reg)
        };
        if self.target().classes.iter().any(holds_it) { pairs.ty } else { self.word() }
    }

    /// The pair whose low or high word `reg` is.
    pub fn pair_with(&self, reg: Reg, half: usize) -> Option<Reg> {
        let home = self.class_for(self.pairs()?.ty)?;
        home.order.iter().copied().find(|&pair| self.reg(pair).parts.get(half) == Some(&reg))
    }
}

/// The class that `inst` writes, if all that it does is load a word with any number.
fn loaded_class(machine: &Machine, inst: &Inst) -> Option<&'static RegClass> {
    let ([Stmt { value: Expr::Var(1), .. }], [output, input]) =
        (inst.semantics, inst.form.operands)
    else {
        return None;
    };
    let (Kind::Reg(class), Kind::Imm(kind)) = (output.kind, input.kind) else { return None };
    let word = machine.word();
    let is_plain =
        machine.may_select(inst) && inst.means.is_empty() && inst.form.clobbers.is_empty();
    (is_plain && machine.resolve(class.types[0]) == word && u32::from(kind.bits) >= word.bits())
        .then_some(class)
}

/// The relocation operators that give the two words of `number` of an address.
fn operators_for(machine: &Machine, number: fn(i64) -> i64) -> Option<[Modifier; 2]> {
    let word = machine.word();
    let find = |half: u32| {
        let gives = |info: &crate::object::ModifierInfo| {
            let agrees = |address| {
                word.wrap((info.part)(address))
                    == word.wrap(number(address) >> (half * word.bits()))
            };
            info.base == Base::Address
                && [0x1234, 0x7e81, 0x5a00, 0x6c35_7a9e].into_iter().all(agrees)
        };
        // The plain symbol would be checked for its range.
        let position = machine.target().object.modifiers.iter().skip(1).position(gives)?;
        Some(Modifier(position as u8 + 1))
    };
    Some([find(0)?, find(1)?])
}
