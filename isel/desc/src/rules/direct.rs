//! The results of rules that the selector can write without walking a tree.

use smallvec::SmallVec;

use super::{Rule, RuleOrigin, output_index};
use crate::{Build, Inst, Kind, Machine, Reg, RegClass, Term, Ty, Typed};

/// The commonest kind of result, in a form that takes the selector few steps.
#[derive(Debug)]
#[repr(C)]
pub struct Direct {
    /// The instruction. The parts of an address have none.
    pub inst: Option<(&'static Inst, Outputs)>,
    pub inputs: SmallVec<[DirectInput; 6]>,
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
    #[inline]
    pub fn of(inst: &Inst, name: Option<&str>) -> Outputs {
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

/// One input of a [`Direct`].
#[derive(Clone, Copy, Debug)]
pub enum DirectInput {
    /// A variable in a register of this class.
    Register(u8, &'static RegClass),
    /// A variable as an immediate.
    Immediate(u8),
    /// The part with this index of the rule's address.
    Part(u8),
    Number(i64),
    Physical(Reg),
}

impl Direct {
    pub(super) fn new(machine: &Machine, rule: &Rule) -> Option<Direct> {
        let parts = rule.address().map_or(&[][..], |address| &address.operands);
        let input = |(build, kind): (&Build, Kind)| match (*build, kind) {
            (_, Kind::Reg(class)) if class.types[0] == Ty::flags => None,
            (Build::Var(var), _) => {
                let is_var = |part: &Typed| matches!(part.term, Term::Var(own) if own == var);
                Some(match (parts.iter().position(is_var), kind) {
                    (Some(part), _) => DirectInput::Part(part as u8),
                    (None, Kind::Reg(class)) => DirectInput::Register(var, class),
                    (None, Kind::Imm(_)) => DirectInput::Immediate(var),
                })
            }
            (Build::Lit(value), Kind::Imm(_)) => Some(DirectInput::Number(value)),
            (Build::Lit(value), Kind::Reg(class)) => {
                machine.rules().constant_register(class, value).map(DirectInput::Physical)
            }
            (Build::Phys(reg), Kind::Reg(_)) => Some(DirectInput::Physical(reg)),
            _ => None,
        };
        match (rule.origin, &rule.to[..]) {
            (RuleOrigin::Address(mode, _), builds) => {
                let kinds = mode.parts.iter().map(|&(_, kind)| kind);
                let inputs = builds.iter().zip(kinds).map(input).collect::<Option<_>>()?;
                Some(Direct { inst: None, inputs })
            }
            (_, &[Build::Inst(inst, name, builds)]) => {
                let outputs = usize::from(inst.form.outputs);
                let kinds = inst.form.operands[outputs..].iter().map(|declared| declared.kind);
                let inputs = builds.iter().zip(kinds).map(input).collect::<Option<_>>()?;
                Some(Direct { inst: Some((inst, Outputs::of(inst, name))), inputs })
            }
            _ => None,
        }
    }
}
