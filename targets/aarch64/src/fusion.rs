//! Two instructions as one: neighbouring accesses as a pair, and an access with the step of its base.

use dagsmith_desc::{Effects, Inst, Kind, McInst, Operand, Register};

use crate::instructions::*;

/// An access with an offset, taken apart.
#[derive(Clone, Copy)]
struct Transfer {
    /// Its kind's instruction with a scaled offset.
    single: &'static Inst,
    low: Register,
    high: Option<Register>,
    base: Register,
    /// Where it starts, from the base as that was before.
    offset: i64,
    /// What it adds to the base.
    step: i64,
}

/// See [`Hooks::fuse`](dagsmith_desc::Hooks::fuse).
pub(crate) fn fuse(first: &McInst, second: &McInst) -> Option<McInst> {
    let fused = match (step_of(first), step_of(second)) {
        (Some((base, step)), None) => {
            let access = Transfer::of(second).filter(|it| it.base == base && it.step == 0)?;
            Transfer { offset: access.offset + step, step, ..access }
        }
        (None, Some((base, step))) => {
            Transfer { step, ..Transfer::of(first).filter(|it| it.base == base && it.step == 0)? }
        }
        (None, None) => Transfer::of(first)?.paired(Transfer::of(second)?)?,
        _ => return None,
    };
    fused.instruction()
}

/// The register to which `inst` adds a number in place, and that number.
fn step_of(inst: &McInst) -> Option<(Register, i64)> {
    let sign = [(&ADDI_X, 1), (&SUBI_X, -1)].into_iter().find(|&(own, _)| own == inst.inst)?.1;
    let reg = inst.operands[0].reg()?;
    let step = inst.operands[2].imm()?;
    (inst.operands[1].reg() == Some(reg) && step != 0).then_some((reg, sign * step))
}

impl Transfer {
    fn of(McInst { inst, operands }: &McInst) -> Option<Transfer> {
        let [.., base, Operand::Imm(offset)] = operands[..] else { return None };
        let is_single = |row: &&Access| [row.scaled, row.unscaled, row.stepping[0]].contains(inst);
        let (single, steps, count) = match ACCESSES.iter().find(is_single) {
            Some(row) => (row.scaled, row.stepping[0] == *inst, 1),
            None => (PAIRS.iter().find(|row| row.plain == *inst)?.single, false, 2),
        };
        // A store's first operand may be the base that it writes back.
        let first = usize::from(steps && inst.effects.contains(Effects::STORES));
        let high = if count == 2 { operands[1].reg() } else { None };
        let step = if steps { offset } else { 0 };
        Some(Transfer {
            single,
            low: operands[first].reg()?,
            high,
            base: base.reg()?,
            offset,
            step,
        })
    }

    fn paired(self, next: Transfer) -> Option<Transfer> {
        let clashes = self.loads() && [self.base, next.low].contains(&self.low);
        let alike = self.single == next.single && self.base == next.base && next.step == 0;
        if clashes || !alike || self.high.or(next.high).is_some() {
            return None;
        }
        let size = i64::from(self.single.accessed()?.bytes());
        let start = next.offset + self.step;
        match start - self.offset {
            distance if distance == size => Some(Transfer { high: Some(next.low), ..self }),
            distance if distance == -size => {
                Some(Transfer { low: next.low, high: Some(self.low), offset: start, ..self })
            }
            _ => None,
        }
    }

    fn loads(self) -> bool {
        self.single.effects.contains(Effects::LOADS)
    }

    fn instruction(self) -> Option<McInst> {
        let (plain, [before, after]) = match self.high {
            Some(_) => PAIRS
                .iter()
                .find(|row| row.single == self.single)
                .map(|row| (row.plain, row.stepping))?,
            None => ACCESSES
                .iter()
                .find(|row| row.scaled == self.single)
                .map(|row| (row.scaled, row.stepping))?,
        };
        let values = std::iter::once(self.low).chain(self.high);
        let (inst, number) = match (self.offset, self.step) {
            (offset, 0) => (plain, offset),
            _ if values.clone().any(|value| value == self.base) => return None,
            (0, step) => (after, step),
            (offset, step) if offset == step => (before, step),
            _ => return None,
        };
        let mut fused = McInst { inst, operands: values.map(Operand::read).collect() };
        if self.step != 0 {
            let at = if self.loads() { fused.operands.len() } else { 0 };
            fused.operands.insert(at, Operand::read(self.base));
        }
        fused.operands.extend([Operand::read(self.base), number.into()]);
        matches!(inst.form.operands.last()?.kind, Kind::Imm(kind) if kind.fits(number))
            .then_some(fused)
    }
}
