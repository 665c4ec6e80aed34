//! Evaluates either side of a pattern, and records its stores and jumps.
//!
//! Memory and fixed registers hold a hash of a seed and their address, so both sides read the same values.

use dagsmith_desc::eval::Reading;
use dagsmith_desc::object::Base;
use dagsmith_desc::pattern::Constants;
use dagsmith_desc::rules::output_index;
use dagsmith_desc::{
    Build, ByteOrder, Expr, Inst, Kind, Machine, Op, OpTraits, Reg, Rule, RuleOrigin, Term, Ty,
    Typed, VarKind,
};

use crate::rng::Rng;

/// Why a pattern cannot be checked.
pub(super) struct Unchecked(pub &'static str);

pub(super) const LINKER: Unchecked = Unchecked("as only the linker knows their values");
pub(super) const OPAQUE: Unchecked = Unchecked("as they use instructions with no semantics");

/// Something that can be seen from outside.
#[derive(PartialEq, Eq)]
pub(super) enum Effect {
    Store { address: u64, byte: u8 },
    Jump(i64),
    Other(Op, Vec<i64>),
}

pub(super) struct Execution<'a> {
    pub machine: &'a Machine,
    /// The address of the instruction that runs, inside an expansion.
    pub pc: Option<i64>,
    /// Decides what memory and fixed registers hold.
    seed: u64,
    /// What it has done: the stores first, by address.
    pub effects: Vec<Effect>,
}

/// A value with its type, or poison.
type Outcome = Result<Option<(i128, Ty)>, Unchecked>;

/// The value of each variable of `rule`. The number that was drawn for a vector is its seed.
pub(super) fn values_of(rule: &Rule, vars: &Constants) -> Vec<i128> {
    let value = |(var, &(_, kind)): (usize, &(&str, VarKind))| match type_of(&rule.tree, var) {
        Some(Ty::v128) if kind.class().is_some() => Rng::new(vars[var] as u64).vector(),
        ty => ty.unwrap_or(Ty::none).spread(vars[var]),
    };
    rule.vars.iter().enumerate().map(value).collect()
}

/// The type of a variable, if it stands in `tree`.
pub(super) fn type_of(tree: &Typed, var: usize) -> Option<Ty> {
    match tree.term {
        Term::Var(own) => (usize::from(own) == var).then_some(tree.ty),
        _ => tree.operands.iter().find_map(|operand| type_of(operand, var)),
    }
}

impl<'a> Execution<'a> {
    pub fn new(machine: &'a Machine, seed: u64) -> Self {
        Execution { machine, pc: None, seed, effects: Vec::new() }
    }

    /// An execution with the same memory and registers, and no effects yet.
    pub fn restarted(&self) -> Self {
        Execution::new(self.machine, self.seed)
    }

    pub fn describe_effects(&self) -> String {
        let describe = |effect: &Effect| match effect {
            Effect::Store { address, byte } => format!("store {byte:#x} at {address:#x}"),
            Effect::Jump(address) => format!("jump to {address:#x}"),
            Effect::Other(op, operands) => format!("{} {operands:?}", op.name()),
        };
        if self.effects.is_empty() {
            "do nothing".into()
        } else {
            self.effects.iter().map(describe).collect::<Vec<_>>().join(", ")
        }
    }

    pub fn evaluate(
        &mut self,
        tree: &Typed,
        reading: Reading,
        vars: &[i128],
    ) -> Result<Option<i128>, Unchecked> {
        let mut unknown = None;
        let value = tree.evaluate(self.machine, reading, vars, &mut |node, values| {
            self.act(node, values).map_err(|why| unknown = Some(why)).ok()
        });
        unknown.map_or(Ok(value), Err)
    }

    fn hash(&self, key: u64) -> i64 {
        Rng::new(self.seed ^ key.wrapping_mul(0x9e37_79b9)).next() as i64
    }

    pub fn fixed_register(&self, reg: Reg) -> i64 {
        self.machine.reg(reg).constant.unwrap_or(self.hash(reg.0.into()))
    }

    /// What a node that is not pure gives.
    fn act(&mut self, node: &Typed, whole: &[i128]) -> Result<i128, Unchecked> {
        let values: Vec<i64> = whole.iter().map(|&value| value as i64).collect();
        let (op, suffix) = match node.term {
            Term::Phys(reg) => return Ok(self.fixed_register(reg).into()),
            Term::Op(op, suffix) => (op, suffix),
            _ => unreachable!("variables, numbers and addresses have values of their own"),
        };
        let pointer = self.machine.pointer();
        let big = self.machine.target().hooks.byte_order == ByteOrder::Big;
        let size = u64::from(suffix.bytes());
        let place = |start: i64, byte: u64| {
            (start as u64).wrapping_add(if big { size - 1 - byte } else { byte }) & pointer.mask()
        };
        match op {
            _ if size > 8 && !suffix.is_vector() && !suffix.is_shape() => {
                return Err(Unchecked("as their scalars are wider than 64 bits"));
            }
            Op::load | Op::extload | Op::sextload | Op::zextload => {
                let bits = (0..size).fold(0, |bits, byte| {
                    bits | i128::from(self.hash(place(values[0], byte)) as u8) << (8 * byte)
                });
                let is_whole = op == Op::zextload || suffix.is_vector();
                return Ok(if is_whole { bits } else { suffix.wrap(bits as i64).into() });
            }
            Op::store => {
                self.effects.extend((0..size).map(|byte| Effect::Store {
                    address: place(values[1], byte),
                    byte: (whole[0] >> (8 * byte)) as u8,
                }));
                self.effects.sort_by_key(|effect| {
                    if let Effect::Store { address, .. } = effect { *address } else { u64::MAX }
                });
            }
            Op::global_address => return Ok(whole[0]),
            Op::brcond if values[0] == 0 => {}
            Op::br | Op::brind | Op::brcond => {
                self.effects.push(Effect::Jump(values[values.len() - 1]))
            }
            _ if op.is(OpTraits::CHAINED) => self.effects.push(Effect::Other(op, values.to_vec())),
            Op::pc if let Some(pc) = self.pc => return Ok(pc.into()),
            Op::thread_pointer | Op::pc | Op::next_pc => {
                return Err(Unchecked("as they depend on where code or a thread is"));
            }
            _ if op.takes_symbol() => return Err(LINKER),
            _ => return Err(Unchecked("as their operators cannot be evaluated")),
        }
        Ok(suffix.wrap(self.hash(values.iter().fold(0, |sum, &value| sum ^ value as u64))).into())
    }

    /// The values that the result of `rule` gives for its tree, unless one is poison.
    pub fn results(
        &mut self,
        rule: &Rule,
        vars: &Constants,
    ) -> Result<Option<Vec<i128>>, Unchecked> {
        let mut values = Vec::new();
        for build in &rule.to {
            let Some((value, ty)) = self.build(rule, build, vars, rule.tree.ty)? else {
                return Ok(None);
            };
            values.extend(
                (ty != Ty::none || matches!(rule.origin, RuleOrigin::Address(..))).then_some(value),
            );
        }
        let RuleOrigin::Address(mode, _) = rule.origin else { return Ok(Some(values)) };
        let class = |part: u8| VarKind::of(mode.parts[usize::from(part)].1).class();
        let address = Typed::infer(self.machine, &mode.value, &class, Some(rule.tree.ty));
        Ok(self.evaluate(&address, Reading::Semantics, &values)?.map(|address| vec![address]))
    }

    /// One part of a result, in a place that takes a `wanted`.
    fn build(&mut self, rule: &Rule, build: &Build, vars: &Constants, wanted: Ty) -> Outcome {
        let word = self.machine.word();
        let value = match *build {
            Build::Inst(inst, output, inputs) => {
                return self.instruction(rule, inst, output, inputs, vars, wanted);
            }
            Build::Node(op, suffix, operands) => {
                return self.node(rule, (op, suffix), operands, vars, wanted);
            }
            Build::Var(var) => {
                let class = rule.vars[usize::from(var)].1.class();
                return Ok(Some((
                    class.map_or(wanted.spread(vars[usize::from(var)]), |_| {
                        values_of(rule, vars)[usize::from(var)]
                    }),
                    class.map_or(word, |class| self.machine.resolve(class.types[0])),
                )));
            }
            Build::Phys(reg) => self.fixed_register(reg),
            Build::Symbol { modifier, symbol, offset, .. } => {
                let info = self.machine.target().object.modifier(modifier);
                if info.base != Base::Address {
                    return Err(LINKER);
                }
                (info.part)(
                    vars[usize::from(symbol)]
                        .wrapping_add(offset.map_or(0, |var| vars[usize::from(var)])),
                )
            }
            _ => build.number(vars).ok_or(Unchecked("as their results cannot be evaluated"))?,
        };
        Ok(Some((wanted.spread(value), word)))
    }

    fn instruction(
        &mut self,
        rule: &Rule,
        inst: &'static Inst,
        output: Option<&str>,
        inputs: &[Build],
        vars: &Constants,
        wanted: Ty,
    ) -> Outcome {
        if !inst.is_simulated() && (inst.expand.is_none() || !inst.semantics.is_empty()) {
            return Err(OPAQUE);
        }
        let mut operands = vec![0; inst.form.outputs.into()];
        for (input, declared) in inputs.iter().zip(&inst.form.operands[inst.form.outputs.into()..])
        {
            let ty = if let Kind::Reg(class) = declared.kind {
                self.machine.resolve(class.types[0])
            } else {
                Ty::i64
            };
            let Some((value, _)) = self.build(rule, input, vars, ty)? else { return Ok(None) };
            operands.push(value);
        }
        let chosen = output_index(inst, output, wanted == Ty::flags);
        let mut result = (0, Ty::none);
        if inst.semantics.is_empty() {
            self.run_expansion(inst, &mut operands)?;
            result = chosen
                .filter(|_| wanted != Ty::none)
                .map_or(result, |output| (operands[output], wanted));
        }
        for (statement, tree) in inst.semantics.iter().zip(Typed::semantics(self.machine, inst)) {
            if statement.output.is_none() || statement.output.map(usize::from) == chosen {
                let value = self.evaluate(&tree, Reading::Semantics, &operands)?;
                result = value
                    .filter(|_| statement.output.is_some())
                    .map_or(result, |value| (value, tree.ty));
            }
        }
        let word = self.machine.word();
        if self.machine.target().hooks.narrow_writes_clear
            && wanted == word
            && result.1 == Ty::int(word.bits() / 2)
        {
            result = (result.0 & i128::from(result.1.mask()), word);
        }
        Ok(Some(result))
    }

    /// A node that is selected in turn, so it means what it does in a DAG.
    fn node(
        &mut self,
        rule: &Rule,
        (op, suffix): (Op, Ty),
        operands: &[Build],
        vars: &Constants,
        wanted: Ty,
    ) -> Outcome {
        static VARIABLES: [Expr; 4] = [Expr::Var(0), Expr::Var(1), Expr::Var(2), Expr::Var(3)];
        let shape = Expr::Node(op, suffix, &VARIABLES[..operands.len()]);
        let wanted = Some(wanted).filter(|&ty| ty != Ty::none);
        let first_guess = Typed::infer(self.machine, &shape, &|_| None, wanted);
        let mut values = Vec::new();
        let mut types = Vec::new();
        for (operand, place) in operands.iter().zip(&first_guess.operands) {
            let Some((value, ty)) = self.build(rule, operand, vars, place.ty)? else {
                return Ok(None);
            };
            values.push(value);
            types.push(ty);
        }
        let is_number = |var: usize| {
            operands[var].number(vars).is_some()
                && !matches!(operands[var], Build::Var(own) if rule.vars[usize::from(own)].1.class().is_some())
        };
        let class = |var: u8| {
            self.machine.class_for(types[usize::from(var)]).filter(|_| !is_number(var.into()))
        };
        let tree = Typed::infer(self.machine, &shape, &class, wanted);
        Ok(self.evaluate(&tree, Reading::Dag, &values)?.map(|value| (value, tree.ty)))
    }
}
