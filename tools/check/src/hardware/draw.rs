//! The choice of an instruction's registers, immediates, input values and address.

use dagsmith_desc::{Effects, Kind, McInst, Operand, Place, Reg, RegClass, RegSet, Ty};

use super::builder::{Builder, is_available};
use super::harness::SANDBOX;
use super::usage::{Source, Usage};
use super::values::{self, low_bits};

/// How operands are chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Every input is set. The number of the case chooses the edges among them.
    Directed(usize),
    /// Inputs are mostly what the last instructions wrote.
    Hazards,
    /// As `Directed` with no edges, but the flags stay as they are.
    ShowFlags,
}

/// Where in the sandbox a first access is aimed. A push or a pair has room on both sides.
const AIM: std::ops::Range<u64> = SANDBOX.start + 16..SANDBOX.start + 32;
/// How often bits are drawn for an immediate, since not all stand for a value.
const IMMEDIATE_DRAWS: usize = 60;

pub(super) fn physical(operand: &Operand) -> Option<Reg> {
    operand.reg()?.physical()
}

impl Builder<'_> {
    /// The last immediate takes the last of `edges`.
    pub fn draw_operands(
        &mut self,
        usage: &Usage,
        mode: Mode,
        edges: &mut Vec<usize>,
    ) -> Option<McInst> {
        let form = usage.inst.form;
        let last_number = form.operands.iter().rposition(|it| matches!(it.kind, Kind::Imm(_)));
        let mut operands: Vec<Operand> = Vec::new();
        for (index, declared) in form.operands.iter().enumerate() {
            operands.push(match (declared.place, declared.kind) {
                (Place::Fixed(reg), _) => reg.into(),
                (_, Kind::Reg(class)) => {
                    let is_address = usage.address.contains(&Source::Operand(index));
                    self.draw_register(class, mode, is_address)?.into()
                }
                (_, Kind::Imm(kind)) => {
                    let takes_edge = last_number == Some(index) && !kind.pc_relative;
                    let edge = if takes_edge { edges.pop() } else { None };
                    let mut draws = (0..IMMEDIATE_DRAWS)
                        .filter_map(|_| values::immediate(self.machine, kind, edge, &mut self.rng));
                    draws.next()?.into()
                }
            });
        }
        for (index, declared) in form.operands.iter().enumerate() {
            if let Place::Tied(input) = declared.place {
                operands[index] = operands[usize::from(input)];
            }
        }
        Some(McInst { inst: usage.inst, operands: operands.into() })
    }

    fn draw_register(&mut self, class: &RegClass, mode: Mode, is_address: bool) -> Option<Reg> {
        let machine = self.machine;
        let all: Vec<Reg> =
            class.members.iter().filter(|&reg| is_available(machine, reg)).collect();
        let mut likely = Vec::new();
        if mode == Mode::Hazards && self.rng.below(4) > 0 {
            match self.state.pointer {
                Some(pointer) if is_address && self.rng.below(3) > 0 => likely.push(pointer),
                _ => likely.extend(self.state.pending.iter().rev().take(3)),
            }
            likely.retain(|reg| all.contains(reg));
        }
        [likely, all].iter().find(|it| !it.is_empty()).map(|choices| self.rng.pick(choices))
    }

    /// The registers that `long` reads, with the types that it reads them as.
    pub fn inputs(&self, usage: &Usage, long: &McInst) -> Vec<(Reg, Ty)> {
        let operands = self.register_operands(long).skip(long.inst.form.outputs.into());
        operands.chain(usage.implicit.iter().copied()).collect()
    }

    pub fn register_operands(&self, long: &McInst) -> impl Iterator<Item = (Reg, Ty)> {
        let machine = self.machine;
        long.inst.form.operands.iter().zip(&long.operands).filter_map(move |(declared, operand)| {
            let Kind::Reg(class) = declared.kind else { return None };
            Some((physical(operand)?, machine.resolve(class.types[0])))
        })
    }

    pub fn draw_values(
        &mut self,
        usage: &Usage,
        mode: Mode,
        inputs: &[(Reg, Ty)],
        edges: Vec<usize>,
    ) -> Vec<(Reg, Ty, u128)> {
        let mut edges = edges.into_iter();
        let mut chosen: Vec<(Reg, Ty, u128)> = Vec::new();
        for &(reg, ty) in inputs {
            let held = if self.is_word(reg) { self.machine.word() } else { ty };
            let is_known = self.state.holds[reg.index()] == Some(held);
            let is_pushed_to = reg == self.frame().stack_pointer
                && usage.implicit.iter().any(|input| input.0 == reg);
            // Results drift towards zero, so some inputs get fresh values even among hazards.
            let is_kept = mode == Mode::Hazards && is_known && self.rng.below(6) > 0;
            if ty == Ty::flags
                || self.machine.reg(reg).constant.is_some()
                || chosen.iter().any(|it| it.0 == reg)
                || is_kept && !is_pushed_to
            {
                continue;
            }
            let edge = edges.next();
            let mut value = match chosen.last() {
                _ if is_pushed_to => self.own_address(self.ram(SANDBOX.end - 16)).into(),
                // Equal operands are an edge of every comparison.
                Some(&(_, _, same)) if edge.is_none() && self.rng.one_in(6) => same,
                _ => values::value(ty, usage.lane, edge, &mut self.rng),
            };
            if held.bits() > ty.bits() {
                // The rest of the register must not matter.
                value = value & low_bits(ty.bits()) | u128::from(self.rng.next()) << ty.bits();
            }
            chosen.push((reg, held, value));
        }
        chosen
    }

    pub fn draw_address(&mut self, usage: &Usage) -> u64 {
        let is_lax = !(self.machine.target().hooks.strict_align)(self.machine);
        let align = match usage.access {
            Some(_) if is_lax && usage.is_plain_access() && self.rng.one_in(4) => 1,
            Some(ty) => u64::from(ty.bytes().next_power_of_two()),
            None => 1,
        };
        let offset = AIM.start + self.rng.next() % (AIM.end - AIM.start);
        self.ram(offset / align * align)
    }
}

/// A CPU may leave it open what a fused instruction, such as a load of a pair, does with one register twice.
pub(super) fn is_predictable(long: &McInst) -> bool {
    let fields = long.inst.form.operands.iter().zip(&long.operands);
    let fields = fields.filter(|(declared, _)| matches!(declared.place, Place::Field(_)));
    let named: Vec<Reg> = fields.filter_map(|(_, operand)| physical(operand)).collect();
    !long.inst.effects.contains(Effects::FUSED) || RegSet::of(&named).len() == named.len()
}
