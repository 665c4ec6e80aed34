//! Products of lanes that are only their lower halves, extended, which machines multiply faster than
//! whole lanes. The extension need not be computed then, so it is looked through.

use dagsmith_desc::{Op, Ty};

use super::split::Packed;
use super::{Values, VectorLegalizer};
use crate::graph::Value;

/// Whether the operands of an `op` may still be read after it, by a node that looks through it.
pub(super) fn is_transparent(op: Op) -> bool {
    matches!(op, Op::and | Op::bitcast)
}

impl VectorLegalizer<'_, '_> {
    pub(super) fn product_of_halves(&mut self, operands: &[Value]) -> Option<Packed> {
        let shape = self.type_of(operands[0]).lane.shape()?;
        [Op::umul_halves, Op::smul_halves].into_iter().find_map(|op| {
            self.has_rule(op, shape).then_some(())?;
            let x = self.lower_halves(operands[0], op == Op::smul_halves)?;
            let y = self.lower_halves(operands[1], op == Op::smul_halves)?;
            self.each_register(&[x, y], |this, factors| this.covered(op, shape, factors))
        })
    }

    /// Registers with the lower halves of the lanes of the old vector `x`, if the upper ones only
    /// extend those.
    fn lower_halves(&mut self, x: Value, is_signed: bool) -> Option<Packed> {
        let old = &self.rewrite.old;
        let width = self.type_of(x).lane.bits();
        let half = Ty::int(width / 2);
        let node = old[x];
        let second = || old.as_number(node.operand(1));
        let fits = |number: i64| match is_signed {
            true => half.wrap(number) == number,
            false => number as u64 & Ty::int(width).mask() <= half.mask(),
        };
        let is_extended = match (node.op, is_signed) {
            (Op::and, false) if second() == Some(half.mask() as i64) => {
                return Some(self.registers(node.operand(0), width));
            }
            (Op::bitcast, false) => return self.even_lanes(node.operand(0), half),
            (Op::and, false) => second().is_some_and(fits),
            (Op::sra, true) | (Op::srl, false) => {
                second().is_some_and(|it| it >= half.bits().into())
            }
            (Op::sext, true) | (Op::zext, false) => {
                self.type_of(node.operand(0)).lane.bits() <= half.bits()
            }
            (Op::splat | Op::build_vector, _) => {
                old.operands(x.node()).iter().all(|&lane| old.as_constant(lane).is_some_and(fits))
            }
            _ => false,
        };
        is_extended.then(|| self.registers(x, width))
    }

    /// The even lanes of the old vector of `half`, each in twice its width, if the odd ones are zeros.
    fn even_lanes(&mut self, old: Value, half: Ty) -> Option<Packed> {
        self.vector_type(old).filter(|vector| vector.lane == half)?;
        let mut lanes = self.forms(old).lanes.clone()?;
        for odd in lanes.iter_mut().skip(1).step_by(2) {
            self.dag.as_constant(*odd).filter(|&number| number == 0)?;
            *odd = self.dag.undef(half);
        }
        let Packed { registers, width, count } = self.pack(&lanes, half.bits());
        Some(Packed { registers, width: 2 * width, count: count / 2 })
    }

    /// The lanes of the old vector, if it only clears some lanes of another, and has no other user.
    pub(super) fn lanes_behind_mask(&mut self, old: Value) -> Option<Values> {
        let node = self.rewrite.old[old];
        (node.op == Op::and && self.rewrite.uses(old.node()) == 1).then_some(())?;
        let masks = self.forms(node.operand(1)).lanes.clone()?;
        let is_kept = |&mask: &Value| match (self.dag[mask].op, self.dag.as_constant(mask)) {
            (Op::undef, _) | (_, Some(0)) => Some(false),
            (_, number) => (number? == -1).then_some(true),
        };
        let kept: Vec<bool> = masks.iter().map(is_kept).collect::<Option<_>>()?;
        let zero = self.dag.zero(self.type_of(old).lane);
        let lanes = self.lanes(node.operand(0)).iter().zip(kept);
        Some(lanes.map(|(&lane, is_kept)| if is_kept { lane } else { zero }).collect())
    }
}
