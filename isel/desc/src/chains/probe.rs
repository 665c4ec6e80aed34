//! Runs an instruction's semantics on sample values, to see which links of a chain it can be.

use super::{ChainKind, Link, LinkInput};
use crate::conditions::{C_FLAG, N_FLAG, V_FLAG, Z_FLAG};
use crate::eval::Operation;
use crate::{Inst, Kind, Machine, Op, Place, Reading, Stmt, Term, Ty, Typed};

/// Each pair of these is tried, as the top bits of a word and with the lowest repeated below.
const SAMPLES: [i64; 7] = [0x35, 0, 1, -1, 0x7f, -0x80, -0x5a];
/// The flags from before: each of carry and zero both ways.
const OLD_FLAGS: [i64; 4] = [0, C_FLAG | N_FLAG, Z_FLAG | V_FLAG, 15];

/// An instruction that sets the flags from words, immediates and the flags alone.
pub(super) struct Probe<'a> {
    machine: &'a Machine,
    inst: &'static Inst,
    trees: Vec<Typed>,
    /// What each input is, if the first word among them is the first number's.
    inputs: Vec<LinkInput>,
    value: Option<u8>,
    flags: u8,
}

/// The inputs of one run.
#[derive(Clone, Copy)]
struct Sample {
    first: i64,
    second: i64,
    flags: i64,
}

impl<'a> Probe<'a> {
    pub fn new(machine: &'a Machine, inst: &'static Inst) -> Option<Probe<'a>> {
        if !inst.effects.is_empty() || inst.semantics.is_empty() {
            return None;
        }
        let (outputs, declared) = inst.form.operands.split_at(inst.form.outputs.into());
        let holds = |kind: Kind, ty: Ty| matches!(kind, Kind::Reg(class) if machine.resolve(class.types[0]) == ty);
        let mut value = None;
        let mut flags = None;
        for (output, index) in outputs.iter().zip(0..) {
            let slot = match output.place {
                Place::Fixed(reg) if machine.flags_register() == Some(reg) => &mut flags,
                _ if holds(output.kind, machine.word()) => &mut value,
                _ => return None,
            };
            if slot.replace(index).is_some() {
                return None;
            }
        }
        let mut words = [LinkInput::First, LinkInput::Second].into_iter();
        let input = |declared: &crate::OperandDecl| match declared.kind {
            kind if holds(kind, Ty::flags) => Some(LinkInput::Flags),
            Kind::Imm(_) => words.next().filter(|&word| word == LinkInput::Second),
            kind => words.next().filter(|_| holds(kind, machine.word())),
        };
        let inputs = declared.iter().map(input).collect::<Option<_>>()?;
        let flags = flags?;
        Some(Probe { machine, inst, trees: Typed::semantics(machine, inst), inputs, value, flags })
    }

    /// The value of the output with this index.
    fn run(&self, inputs: &[LinkInput], output: u8, sample: Sample) -> Option<i64> {
        let mut vars = vec![0; self.inst.form.outputs.into()];
        vars.extend(inputs.iter().map(|input| match input {
            LinkInput::First => i128::from(sample.first),
            LinkInput::Second => sample.second.into(),
            LinkInput::Flags => sample.flags.into(),
        }));
        let mut world = |tree: &Typed, _: &[i128]| match tree.term {
            Term::Phys(reg) if self.machine.flags_register() == Some(reg) => {
                Some(sample.flags.into())
            }
            _ => None,
        };
        let at = self.inst.semantics.iter().position(|stmt| stmt.output == Some(output))?;
        let value = self.trees[at].evaluate(self.machine, Reading::Semantics, &vars, &mut world);
        Some(value? as i64)
    }

    fn samples(&self) -> impl Iterator<Item = Sample> {
        let word = self.machine.word();
        let spread = move |byte: i64| {
            let below = word.bits() - 8;
            if (-1..=1).contains(&byte) {
                byte
            } else {
                (byte << below) | ((byte & 1) * ((1 << below) - 1))
            }
        };
        SAMPLES.into_iter().flat_map(move |first| {
            SAMPLES.into_iter().flat_map(move |second| {
                OLD_FLAGS.map(|flags| Sample {
                    first: spread(first),
                    second: spread(second),
                    flags,
                })
            })
        })
    }

    /// The carry, if all that it does is give that one value.
    pub fn preset(&self) -> Option<bool> {
        let carry = |flags| {
            let sample = Sample { first: 0, second: 0, flags };
            Some(self.run(&self.inputs, self.flags, sample)? & C_FLAG != 0)
        };
        let first = carry(0).filter(|_| self.inputs.is_empty() && self.value.is_none())?;
        (1..16).all(|flags| carry(flags) == Some(first)).then_some(first)
    }

    /// The links that it can be. With `inverts_borrow`, those of a difference whose borrow clears
    /// the carry.
    pub fn links(&self, inverts_borrow: bool) -> Vec<Link> {
        use ChainKind::*;
        use LinkInput::{First, Second};
        let renamed = |first, second| -> Vec<LinkInput> {
            let rename = |&input| match input {
                First => first,
                Second => second,
                flags => flags,
            };
            self.inputs.iter().map(rename).collect()
        };
        let has_immediate =
            self.inst.form.operands.iter().any(|operand| matches!(operand.kind, Kind::Imm(_)));
        let mut tries = Vec::new();
        if self.inputs.contains(&Second) {
            tries.push((Sub, self.inputs.clone()));
            tries.push((Add, self.inputs.clone()));
            if !has_immediate {
                tries.push((Sub, renamed(Second, First)));
                tries.push((ShiftLeft, renamed(First, First)));
            }
        } else if self.inputs.contains(&First) {
            let shifts = [ShiftLeft, ShiftRight, ShiftRightSigned];
            tries.extend(shifts.map(|kind| (kind, self.inputs.clone())));
        }
        tries.retain(|&(kind, _)| kind == Sub || !inverts_borrow && self.value.is_some());
        let links = tries.into_iter().map(|(kind, inputs)| self.link(kind, inputs, inverts_borrow));
        links.flatten().collect()
    }

    fn link(&self, kind: ChainKind, inputs: Vec<LinkInput>, inverts_borrow: bool) -> Option<Link> {
        let takes_carry = inputs.contains(&LinkInput::Flags);
        let inversion = if inverts_borrow { C_FLAG } else { 0 };
        let mut tracks_zero = true;
        let mut tracks_sign = true;
        for sample in self.samples() {
            let carry = takes_carry && (sample.flags ^ inversion) & C_FLAG != 0;
            let (value, flags) = self.expected(kind, sample, carry.into())?;
            let is_right = |output| self.run(&inputs, output, sample) == Some(value);
            let wrong = self.run(&inputs, self.flags, sample)? ^ inversion ^ flags;
            if wrong & C_FLAG != 0 || !self.value.is_none_or(is_right) {
                return None;
            }
            let zero_so_far = if takes_carry { flags & sample.flags } else { flags };
            tracks_zero &= (wrong ^ flags ^ zero_so_far) & Z_FLAG == 0;
            tracks_sign &= wrong & (N_FLAG | V_FLAG) == 0;
        }
        let Probe { inst, value, flags, .. } = *self;
        Some(Link { inst, kind, inputs, value, flags, takes_carry, tracks_zero, tracks_sign })
    }

    /// The word and the flags that a link of `kind` gives.
    fn expected(&self, kind: ChainKind, sample: Sample, carry: i64) -> Option<(i64, i64)> {
        let word = self.machine.word();
        let Sample { first, second, .. } = sample;
        let flags = |op, second| {
            Operation { op, ty: Ty::flags, suffix: Ty::none, from: word }
                .apply([first, second, carry])
        };
        let lowest_out = (first & 1) * C_FLAG;
        let (value, flags) = match kind {
            ChainKind::Add => (first + second + carry, flags(Op::adc_flags, second)?),
            ChainKind::Sub => (first - second - carry, flags(Op::sbc_flags, second)?),
            ChainKind::ShiftLeft => (2 * first + carry, flags(Op::adc_flags, first)?),
            ChainKind::ShiftRight => {
                ((first & word.mask() as i64 | carry << word.bits()) >> 1, lowest_out)
            }
            ChainKind::ShiftRightSigned => (first >> 1, lowest_out),
            ChainKind::Sign => return None,
        };
        Some((word.wrap(value), flags))
    }
}

/// Whether `inst` computes from registers and immediates alone, and sets the negative and zero flags
/// by its first output.
pub(super) fn describes_result(machine: &Machine, inst: &Inst) -> bool {
    let [Stmt { output: Some(0), .. }, Stmt { output: Some(1), .. }] = inst.semantics else {
        return false;
    };
    if !inst.effects.is_empty() || machine.flags_read(inst) != 0 || machine.flags_written(inst) == 0
    {
        return false;
    }
    let trees = Typed::semantics(machine, inst);
    let ty = trees[0].ty;
    let describes = |first: i64, second: i64, flags: i64| {
        let mut vars = vec![second.into(); inst.form.operands.len().max(3)];
        vars[2] = ty.wrap(first).into();
        let run = |tree: &Typed| {
            let mut world =
                |tree: &Typed, _: &[i128]| (tree.ty == Ty::flags).then_some(flags.into());
            Some(tree.evaluate(machine, Reading::Semantics, &vars, &mut world)? as i64)
        };
        let expected = run(&trees[0])
            .map(|value| i64::from(value < 0) * N_FLAG + i64::from(value == 0) * Z_FLAG);
        expected.is_some() && run(&trees[1]).map(|flags| flags & (N_FLAG | Z_FLAG)) == expected
    };
    let firsts = SAMPLES.into_iter().chain([0x100, 0x101, 0x7fff]);
    trees[1].ty == Ty::flags
        && firsts
            .flat_map(|first| SAMPLES.map(|second| (first, second)))
            .all(|(first, second)| describes(first, second, 0) && describes(first, second, 15))
}
