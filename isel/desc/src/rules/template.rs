//! The result of a rule, in the form that the selector writes instructions from.
//!
//! A pattern's result says what to build. Its template also says how each input gets there, which
//! follows from the instruction's operands and the machine, and so is worked out once.

use smallvec::SmallVec;

use super::{Rule, RuleOrigin, output_index};
use crate::{Build, Inst, Kind, Machine, Op, Reg, RegClass, Term, Ty, Typed};

/// What a rule gives.
#[derive(Debug)]
pub enum Template {
    /// One instruction, as most rules do.
    Inst(InstTemplate),
    /// Any other list of results, in order.
    Values(Vec<ValueTemplate>),
    /// The parts of an address.
    Address(SmallVec<[InputTemplate; 4]>),
}

/// An instruction in a result.
#[derive(Debug)]
#[repr(C)]
pub struct InstTemplate {
    pub inst: &'static Inst,
    pub outputs: Outputs,
    /// The inputs, each with its position, in the order in which to make them. Condition flags
    /// come last, so that nothing stands between them and their user.
    pub inputs: SmallVec<[(u8, InputTemplate); 4]>,
}

/// An input of an instruction, or a part of an address.
#[derive(Debug)]
pub enum InputTemplate {
    /// A variable in a register of this class.
    Register(u8, &'static RegClass),
    /// A variable as an immediate.
    Immediate(u8),
    /// The part with this index of the rule's address.
    Part(u8),
    Number(i64),
    Physical(Reg),
    /// An immediate that is a formula, or a part of a symbol's address.
    Computed(Box<Build>),
    /// Anything else that must be made in a register of this class.
    Value(Box<ValueTemplate>, &'static RegClass),
}

/// Something that has a value.
#[derive(Debug)]
pub enum ValueTemplate {
    Inst(InstTemplate),
    /// A node with its suffix, which is selected in turn.
    Node(Op, Ty, Vec<ValueTemplate>),
    /// A variable, a number, a symbol or a fixed register.
    Leaf(Build),
}

/// What the outputs of an instruction in a result are for.
#[derive(Clone, Copy, Debug)]
pub struct Outputs {
    /// The one that is the value, in a place that does not and one that does take flags.
    value: [Option<u8>; 2],
    /// Whether it writes flags beside something else.
    has_spare_flags: bool,
    /// Whether it writes several registers, and no flags.
    has_spare_value: bool,
}

impl Outputs {
    /// Those of `inst`, in a result that may `name` one.
    fn of(inst: &Inst, name: Option<&str>) -> Outputs {
        if inst.form.outputs < 2 {
            return Outputs {
                value: [(inst.form.outputs == 1).then_some(0); 2],
                has_spare_flags: false,
                has_spare_value: false,
            };
        }
        let value = [false, true].map(|flags| output_index(inst, name, flags).map(|at| at as u8));
        let has_spare_flags = output_index(inst, None, true).is_some();
        Outputs { value, has_spare_flags, has_spare_value: !has_spare_flags }
    }

    /// Whether another output than the value is an ordinary register.
    #[inline]
    pub fn has_spare_value(self) -> bool {
        self.has_spare_value
    }

    /// The one that is the value in a place that takes a `ty`.
    #[inline]
    pub fn value(self, ty: Ty) -> Option<u8> {
        self.value[usize::from(ty == Ty::flags)]
    }

    /// Whether, in such a place, it writes flags that nothing reads.
    #[inline]
    pub fn wastes_flags(self, ty: Ty) -> bool {
        self.has_spare_flags && ty != Ty::flags
    }
}

impl ValueTemplate {
    /// What it is, unless it has operands.
    #[inline]
    pub fn as_leaf(&self) -> Option<&Build> {
        if let ValueTemplate::Leaf(build) = self { Some(build) } else { None }
    }
}

impl Template {
    pub(super) fn new(machine: &Machine, rule: &Rule) -> Template {
        let address = rule.address().map_or(&[][..], |address| &address.operands);
        let maker = Maker { machine, address };
        match (rule.origin, &rule.to[..]) {
            (RuleOrigin::Address(mode, _), builds) => {
                let parts = builds.iter().zip(mode.parts);
                Template::Address(
                    parts.map(|(build, &(_, kind))| maker.input(build, kind)).collect(),
                )
            }
            (_, &[Build::Inst(inst, output, inputs)]) => {
                Template::Inst(maker.inst(inst, output, inputs))
            }
            (_, builds) => Template::Values(builds.iter().map(|it| maker.value(it)).collect()),
        }
    }
}

struct Maker<'a> {
    machine: &'a Machine,
    /// The variables that are the parts of the rule's address.
    address: &'a [Typed],
}

impl Maker<'_> {
    fn inst(&self, inst: &'static Inst, output: Option<&str>, builds: &[Build]) -> InstTemplate {
        let declared = &inst.form.operands[inst.form.outputs.into()..];
        let input = |(position, build): (usize, &Build)| {
            (position as u8, self.input(build, declared[position].kind))
        };
        let mut inputs: SmallVec<[_; 4]> =
            builds.iter().take(declared.len()).enumerate().map(input).collect();
        inputs.sort_by_key(|&(position, _)| takes_flags(declared[usize::from(position)].kind));
        InstTemplate { inst, outputs: Outputs::of(inst, output), inputs }
    }

    fn input(&self, build: &Build, kind: Kind) -> InputTemplate {
        let is_built = |part: &Typed| matches!((part.term, *build), (Term::Var(own), Build::Var(var)) if own == var);
        if let Some(part) = self.address.iter().position(is_built) {
            return InputTemplate::Part(part as u8);
        }
        match (*build, kind) {
            (Build::Var(var), Kind::Imm(_)) => InputTemplate::Immediate(var),
            (Build::Lit(value), Kind::Imm(_)) => InputTemplate::Number(value),
            (_, Kind::Imm(_)) => InputTemplate::Computed(Box::new(*build)),
            (Build::Var(var), Kind::Reg(class)) if !takes_flags(kind) => {
                InputTemplate::Register(var, class)
            }
            (Build::Lit(value), Kind::Reg(class))
                if let Some(reg) = self.machine.rules().constant_register(class, value) =>
            {
                InputTemplate::Physical(reg)
            }
            (Build::Phys(reg), _) => InputTemplate::Physical(reg),
            (_, Kind::Reg(class)) => InputTemplate::Value(Box::new(self.value(build)), class),
        }
    }

    fn value(&self, build: &Build) -> ValueTemplate {
        match *build {
            Build::Inst(inst, output, inputs) => {
                ValueTemplate::Inst(self.inst(inst, output, inputs))
            }
            Build::Node(op, suffix, operands) => {
                ValueTemplate::Node(op, suffix, operands.iter().map(|it| self.value(it)).collect())
            }
            leaf => ValueTemplate::Leaf(leaf),
        }
    }
}

fn takes_flags(kind: Kind) -> bool {
    matches!(kind, Kind::Reg(class) if class.types[0] == Ty::flags)
}
