//! One selection rule, from a written pattern or from a statement of an instruction's semantics.

use smallvec::{SmallVec, smallvec};

use super::origin::{Origin, at_full_width, extending_load};
use super::template::Template;
use crate::pattern::{Constants, MAX_VARS, Notation};
use crate::{
    AddressMode, Build, Expr, Guard, ImmKind, Inst, Kind, Machine, Op, Pattern, RegClass, Target,
    Term, Ty, Typed, VarKind,
};

/// A pattern with its types resolved for one machine.
#[derive(Debug)]
#[non_exhaustive]
// What the selector reads of a rule that has won comes first, in few cache lines.
#[repr(C, align(64))]
pub struct Rule {
    /// What must hold besides its tree.
    pub guards: &'static [Guard],
    /// A bit for each variable that matches any register.
    #[doc(hidden)]
    pub register_vars: u32,
    /// A bit for each variable that stands for the width of the word, and matches nothing.
    #[doc(hidden)]
    pub width_vars: u32,
    /// Its result, as the selector reads it.
    #[doc(hidden)]
    pub template: Template,
    /// What it becomes.
    pub to: SmallVec<[Build; 1]>,
    /// What it was made from.
    pub origin: Origin,
    /// The leaves of its result that stand in a register's place, unless one always holds them.
    #[doc(hidden)]
    pub registers: Vec<Operand>,
    /// The numbers in its result that may not fit their operands.
    immediates: Vec<(Build, &'static ImmKind)>,
    /// Its variables.
    pub vars: Vec<(&'static str, VarKind)>,
    /// The instructions in its result, without those that make its constants.
    pub cost: u32,
    word_bits: i64,
    /// The constants before any variable has matched.
    #[doc(hidden)]
    pub blank_constants: Constants,
    /// What it matches.
    pub tree: Typed,
}

/// A variable or a number in a register's place.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub value: Build,
    /// `None` under a node that is selected in turn.
    pub class: Option<&'static RegClass>,
}

static VARIABLES: [Build; MAX_VARS] = {
    let mut variables = [Build::Var(0); MAX_VARS];
    let mut index = 0;
    while index < MAX_VARS {
        variables[index] = Build::Var(index as u8);
        index += 1;
    }
    variables
};

/// Which output of `inst` is the value of a result that names `name`, in a place that does or does
/// not take condition flags.
#[inline]
pub fn output_index(inst: &Inst, name: Option<&str>, flags: bool) -> Option<usize> {
    inst.form.operands[..inst.form.outputs.into()].iter().position(|output| match name {
        Some(name) => output.name == name,
        None => matches!(output.kind, Kind::Reg(class) if (class.types[0] == Ty::flags) == flags),
    })
}

impl Rule {
    /// `None` for semantics that no DAG is selected by.
    pub(super) fn new(machine: &Machine, origin: Origin) -> Option<Rule> {
        let (vars, to, wanted): (Vec<_>, SmallVec<_>, _) = match origin {
            Origin::Pattern(pattern) => {
                (pattern.vars.to_vec(), pattern.to.into(), result_type(pattern))
            }
            Origin::Address(_, pattern) => {
                (pattern.vars.to_vec(), pattern.to.into(), Some(machine.address()))
            }
            // That is how `nothing` is stored.
            Origin::Semantics(..) if matches!(origin.from(), Expr::Node(Op::entry_token, ..)) => {
                return None;
            }
            Origin::Semantics(inst, at) => {
                let operands = inst.form.operands;
                let vars = operands.iter().map(|operand| (operand.name, VarKind::of(operand.kind)));
                let output = inst.semantics[at].output.map(|output| operands[usize::from(output)]);
                let inputs = VARIABLES.get(inst.form.outputs.into()..operands.len())?;
                let to = Build::Inst(inst, output.map(|output| output.name), inputs);
                let class = output.and_then(|output| VarKind::of(output.kind).class());
                (vars.collect(), smallvec![to], class.map(|class| class.types[0]))
            }
        };
        let gives_nothing =
            |it: &Build| matches!(it, Build::Inst(inst, ..) if inst.form.outputs == 0);
        let is_void = origin.intrinsic().is_some() && to.iter().all(gives_nothing);
        let wanted = wanted.or(is_void.then_some(Ty::none));
        let class = |var: u8| vars[usize::from(var)].1.class();
        let tree = as_in_a_dag(Typed::infer(machine, origin.from(), &class, wanted), &class);
        let mut blank_constants = [0; MAX_VARS];
        for (constant, (_, kind)) in blank_constants.iter_mut().zip(&vars) {
            if matches!(kind, VarKind::WordBits) {
                *constant = machine.word().bits().into();
            }
        }
        let guards = origin.pattern().map_or(&[][..], |pattern| pattern.guards);
        let (registers, immediates) = Default::default();
        let bits = |is: fn(&VarKind) -> bool| {
            vars.iter().rev().fold(0, |bits, var| bits << 1 | u32::from(is(&var.1)))
        };
        let mut rule = Rule {
            register_vars: bits(|kind| kind.class().is_some()),
            width_vars: bits(|kind| matches!(kind, VarKind::WordBits)),
            template: Template::Values(Vec::new()),
            word_bits: machine.word().bits().into(),
            origin,
            vars,
            tree,
            guards,
            to,
            cost: 0,
            registers,
            blank_constants,
            immediates,
        };
        for (index, result) in rule.to.clone().iter().enumerate() {
            let part = if let Origin::Address(mode, _) = origin {
                Some(mode.parts.get(index)?.1)
            } else {
                None
            };
            rule.survey(machine, result, part);
        }
        rule.template = Template::new(machine, &rule);
        match origin {
            Origin::Semantics(inst, at) => (rule.selects(inst, at)
                && !moves_stack(machine, inst)
                && !is_near_call(machine, inst))
            .then_some(rule),
            _ => Some(rule),
        }
    }

    /// Counts the instructions in `result`, and notes its leaves, given the kind of its place.
    fn survey(&mut self, machine: &Machine, result: &Build, place: Option<Kind>) {
        match (*result, place) {
            (Build::Inst(inst, _, inputs), _) => {
                // All accesses near one symbol share the instruction for its high part.
                let shared =
                    matches!((self.origin, inputs), (Origin::Address(..), [Build::Symbol { .. }]));
                self.cost += u32::from(!shared);
                for (input, declared) in
                    inputs.iter().zip(&inst.form.operands[inst.form.outputs.into()..])
                {
                    self.survey(machine, input, Some(declared.kind));
                }
            }
            (Build::Node(_, _, operands), _) => {
                self.cost += 1;
                for operand in operands.iter() {
                    self.survey(machine, operand, None);
                }
            }
            (Build::Phys(_) | Build::Symbol { .. }, _) => {}
            (Build::Var(var), Some(Kind::Imm(kind))) => {
                let same = matches!(self.vars[usize::from(var)].1, VarKind::Imm(own) if std::ptr::eq(own, kind));
                let is_bounded = kind.below_word && kind.fits(self.word_bits);
                if (!same || is_bounded)
                    && !self.is_callee(var)
                    && find(&self.tree, var).is_some_and(|leaf| leaf.ty != Ty::none)
                {
                    self.immediates.push((*result, kind));
                }
            }
            (Build::Lit(value), Some(Kind::Imm(kind))) if self.has_room(kind, value) => {}
            (Build::Lit(value), Some(Kind::Reg(class)))
                if machine.rules().constant_register(class, value).is_some() => {}
            (value, Some(Kind::Imm(kind))) => self.immediates.push((value, kind)),
            (value, place) => {
                self.registers.push(Operand {
                    value,
                    class: place.and_then(|kind| VarKind::of(kind).class()),
                });
            }
        }
    }

    /// Whether `inst` can stand for its statement `at`: that gives it all its inputs, it does
    /// nothing else but write registers, and it is more than a move.
    fn selects(&self, inst: &Inst, at: usize) -> bool {
        let inputs = inst.form.outputs..inst.form.operands.len() as u8;
        let others_write = inst
            .semantics
            .iter()
            .enumerate()
            .all(|(other, stmt)| other == at || stmt.output.is_some());
        let links =
            inst.semantics[at].output.is_none() && output_index(inst, None, false).is_some();
        // Such an access does more than its semantics say, as one that takes a reservation does.
        let is_special_access = inst.effects.contains(crate::Effects::OPAQUE)
            && matches!(
                self.tree.term,
                Term::Op(Op::load | Op::sextload | Op::zextload | Op::store, _)
            );
        inputs.into_iter().all(|input| find(&self.tree, input).is_some())
            && others_write
            && !is_special_access
            && !inst.effects.contains(crate::Effects::FUSED)
            && !(links || self.is_register(&self.tree))
            && self.can_occur(&self.tree)
    }

    /// Whether a legal DAG may contain `tree`.
    fn can_occur(&self, tree: &Typed) -> bool {
        match tree.term {
            Term::Op(Op::udiv_pair | Op::sdiv_pair | Op::urem_pair | Op::srem_pair, _) => false,
            Term::Op(Op::adc_flags | Op::sbc_flags | Op::shift_flags | Op::keep_flags, _) => false,
            Term::Op(Op::pc | Op::next_pc | Op::skip | Op::trap_if, _) | Term::Phys(_) => false,
            // The address that a distance leads to is no number of a DAG.
            Term::Var(var) if matches!(self.vars[usize::from(var)].1, VarKind::Imm(kind) if kind.pc_relative) => {
                tree.ty == Ty::none || self.is_callee(var)
            }
            // An instruction that narrows a part of its mode is a short form of another.
            Term::Address(mode) => tree.operands.iter().zip(mode.parts).all(|(part, (_, kind))| {
                match (part.term, kind) {
                    (Term::Var(var), Kind::Imm(kind)) => {
                        matches!(self.vars[usize::from(var)].1, VarKind::Imm(own) if std::ptr::eq(own, *kind))
                    }
                    (term, _) => matches!(term, Term::Var(_)),
                }
            }),
            // A DAG has an operator on constants folded.
            Term::Op(op, _)
                if op != Op::mod_width && !op.is(crate::OpTraits::CHAINED) && !tree.operands.is_empty()
                    && tree.operands.iter().all(|operand| self.is_constant(operand)) =>
            {
                false
            }
            _ => tree.operands.iter().all(|operand| self.can_occur(operand)),
        }
    }

    pub(super) fn is_register(&self, tree: &Typed) -> bool {
        matches!(tree.term, Term::Var(var) if self.vars[usize::from(var)].1.class().is_some())
    }

    /// Whether `var` is what a call calls. Unless that is a register it is a symbol, whose range
    /// only the linker can check.
    pub(super) fn is_callee(&self, var: u8) -> bool {
        matches!(self.tree.term, Term::Op(Op::call | Op::tail_call, _))
            && matches!(self.tree.operands[0].term, Term::Var(own) if own == var)
    }

    pub(super) fn is_constant(&self, tree: &Typed) -> bool {
        matches!(tree.term, Term::Var(_) | Term::Lit(_))
            && !self.is_register(tree)
            && tree.ty != Ty::none
    }

    pub(super) fn address_mode(&self) -> Option<&'static AddressMode> {
        if let Term::Address(mode) = self.address()?.term { Some(mode) } else { None }
    }

    /// The address in its tree.
    pub(super) fn address(&self) -> Option<&Typed> {
        fn find(tree: &Typed) -> Option<&Typed> {
            match tree.term {
                Term::Address(_) => Some(tree),
                _ => tree.operands.iter().find_map(find),
            }
        }
        find(&self.tree)
    }

    /// A number in the result that does not fit its operand, and what computes it.
    #[doc(hidden)]
    #[inline]
    pub fn misfit(&self, constants: &Constants) -> Option<(i64, &Build)> {
        self.immediates.iter().find_map(|(build, kind)| {
            let value = build.number(constants)?;
            (!self.has_room(kind, value)).then_some((value, build))
        })
    }

    #[inline]
    fn has_room(&self, kind: &ImmKind, value: i64) -> bool {
        kind.fits(value) && (!kind.below_word || value < self.word_bits)
    }

    /// Whether a match must meet more than its tree.
    #[doc(hidden)]
    #[inline]
    pub fn has_conditions(&self) -> bool {
        !self.guards.is_empty() || !self.immediates.is_empty()
    }

    /// The constants when `leaf` matches `value`, if that is all that the rule asks.
    pub(super) fn bind(&self, leaf: &Typed, value: i64) -> Option<Constants> {
        let mut constants = self.blank_constants;
        match leaf.term {
            Term::Lit(literal) if literal == value => {}
            Term::Var(var) => {
                constants[usize::from(var)] =
                    self.vars[usize::from(var)].1.admits(leaf.ty, value)?;
            }
            _ => return None,
        }
        let holds = |guard: &Guard| matches!(guard, Guard::Holds(test) if (test.eval)(&constants));
        (self.guards.iter().all(holds) && self.misfit(&constants).is_none()).then_some(constants)
    }

    /// Whether [`Rule::bind`] succeeds.
    #[inline]
    pub(super) fn takes(&self, leaf: &Typed, value: i64) -> bool {
        match leaf.term {
            Term::Var(var) if !self.has_conditions() => {
                self.vars[usize::from(var)].1.admits(leaf.ty, value).is_some()
            }
            _ => self.bind(leaf, value).is_some(),
        }
    }

    /// One part of the rule in the notation of [`patterns!`](crate::patterns).
    pub fn show<T>(&self, target: &Target, item: &T) -> String
    where
        for<'a> Notation<'a, T>: std::fmt::Display,
    {
        let names: Vec<_> = self.vars.iter().map(|&(name, _)| name).collect();
        Notation { item, names: &names, target }.to_string()
    }

    /// The whole rule in the notation of [`patterns!`](crate::patterns).
    pub fn text(&self, target: &Target) -> String {
        let guards: Vec<_> =
            self.guards.iter().map(|guard| self.show::<Guard>(target, guard)).collect();
        let guards =
            if guards.is_empty() { String::new() } else { format!(" if {}", guards.join(" && ")) };
        let results: Vec<_> = match (self.origin, &self.to[..]) {
            (Origin::Semantics(..), &[Build::Inst(inst, _, inputs)]) if inst.form.outputs <= 1 => {
                vec![self.show::<Build>(target, &Build::Inst(inst, None, inputs))]
            }
            (_, results) => {
                results.iter().map(|result| self.show::<Build>(target, result)).collect()
            }
        };
        format!(
            "{}{guards} => {}",
            self.show::<Expr>(target, self.origin.from()),
            results.join(", ")
        )
    }
}

impl Build {
    /// Its value, if it is a number or a variable, which is then taken to be a constant.
    #[inline]
    pub fn number(&self, constants: &Constants) -> Option<i64> {
        match *self {
            Build::Var(var) => Some(constants[usize::from(var)]),
            Build::Lit(value) => Some(value),
            Build::Computed(formula) => Some((formula.eval)(constants)),
            _ => None,
        }
    }
}

/// Whether `inst` always writes the stack pointer, as a push does. No value can be put there.
fn moves_stack(machine: &Machine, inst: &Inst) -> bool {
    let mut outputs = inst.form.operands.iter().take(inst.form.outputs.into());
    outputs.any(|output| matches!(output.place, crate::Place::Fixed(reg) if reg == machine.target().frame.stack_pointer))
}

/// Whether `inst` is a call with a short reach, on a machine that can also call a
/// symbol at any distance. Nothing knows yet how far away the callee will be.
fn is_near_call(machine: &Machine, inst: &Inst) -> bool {
    let callee = |inst: &Inst| match inst.semantics {
        [
            crate::Stmt {
                value: Expr::Node(op @ (Op::call | Op::tail_call), _, [Expr::Var(var)]),
                ..
            },
        ] => match inst.form.operands[usize::from(*var)].kind {
            Kind::Imm(kind) => Some((*op, u32::from(kind.bits))),
            Kind::Reg(_) => None,
        },
        _ => None,
    };
    /// With more bits, a program seldom outgrows a call, and its linker says so.
    const FEW_BITS: u32 = 16;
    callee(inst).is_some_and(|(op, bits)| {
        (1..FEW_BITS).contains(&bits)
            && machine.instructions().any(|other| callee(other) == Some((op, 0)))
    })
}

/// The type that a pattern names, or that its result has.
fn result_type(pattern: &Pattern) -> Option<Ty> {
    let of = |result: &Build| match *result {
        Build::Inst(inst, name, _) => {
            let output = output_index(inst, name, false).or(output_index(inst, name, true))?;
            Some(VarKind::of(inst.form.operands[output].kind).class()?.types[0])
        }
        Build::Node(_, suffix, _) if suffix.is_shape() => None,
        Build::Node(op, suffix, _) if suffix != Ty::none && !op.has_suffix() => Some(suffix),
        _ => None,
    };
    (pattern.ty != Ty::none).then_some(pattern.ty).or_else(|| pattern.to.iter().find_map(of))
}

/// Where the variable `var` first stands in `tree`.
fn find(tree: &Typed, var: u8) -> Option<&Typed> {
    match tree.term {
        Term::Var(own) if own == var => Some(tree),
        _ => tree.operands.iter().find_map(|operand| find(operand, var)),
    }
}

/// Rewrites what semantics spell out and a DAG has as one node.
fn as_in_a_dag(tree: Typed, class: &dyn Fn(u8) -> Option<&'static RegClass>) -> Typed {
    let Typed { term, ty, operands } = tree;
    let mut operands: Vec<_> =
        operands.into_iter().map(|operand| as_in_a_dag(operand, class)).collect();
    if matches!(term, Term::Op(Op::sextload | Op::zextload, suffix) if suffix == ty) {
        return Typed { term: Term::Op(Op::load, ty), ty, operands };
    }
    let (Term::Op(op, Ty::none), [only]) = (term, &mut operands[..]) else {
        return Typed { term, ty, operands };
    };
    if let Some(plain) = at_full_width(op).filter(|_| ty == Ty::i32 || only.ty == Ty::i32) {
        return Typed { term: Term::Op(plain, Ty::none), ty, operands };
    }
    let immediate = matches!(only.term, Term::Var(var) if class(var).is_none());
    let term = match (op, only.term, extending_load(op)) {
        (_, Term::Op(Op::load, suffix), Some(extending)) => Term::Op(extending, suffix),
        (Op::bitcast, Term::Lit(_), _) => only.term,
        (Op::bitcast | Op::sext | Op::zext, ..) if immediate => only.term,
        _ => return Typed { term, ty, operands },
    };
    Typed { term, ty, operands: std::mem::take(&mut only.operands) }
}
