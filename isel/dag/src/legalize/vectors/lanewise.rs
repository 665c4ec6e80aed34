//! Computes a node of the old DAG in vector registers, where the machine allows. Computing it one
//! lane at a time is in [`scalarize`](super::scalarize).

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, OpTraits, Ty};
use smallvec::SmallVec;

use super::convert::Fill;
use super::shuffle::Wanted;
use super::split::{Packed, lanes_in_register};
use super::{Values, VectorLegalizer, ints};
use crate::graph::{Node, NodeId, Value};

impl VectorLegalizer<'_, '_> {
    /// Writes `node` with vector instructions, and says whether it could.
    pub(super) fn in_registers(&mut self, id: NodeId, node: &Node, operands: &[Value]) -> bool {
        match node.op {
            Op::bitcast => self.bitcast_in_registers(id.value(), operands[0]).is_some(),
            Op::reduce => {
                let all = self.reduce(node.reduction(), operands[0]);
                all.map(|all| self.rewrite.replace(id.value(), all)).is_some()
            }
            _ => {
                let packed = self.compute(node, operands);
                packed.map(|packed| self.set_registers(id.value(), packed)).is_some()
            }
        }
    }

    fn compute(&mut self, node: &Node, operands: &[Value]) -> Option<Packed> {
        use Op::*;
        let vector = self.dag.vector_type(node.ty)?;
        let width = self.working_width(vector)?;
        let x = operands[0];
        match node.op {
            trunc | zext | sext | anyext | fptrunc | fpext | fptosi | fptoui | sitofp | uitofp => {
                self.working_width(self.type_of(x))?;
                self.convert(node, x, vector.lane, width)
            }
            shl | srl | sra => {
                self.shift_all(node.op, x, operands[1]).or_else(|| self.operator(node.op, operands))
            }
            fshl | fshr => self.funnel_all(node.op == fshl, [x, operands[1]], operands[2]),
            rotl | rotr => self.funnel_all(node.op == rotl, [x, x], operands[1]),
            mulhs | mulhu if !self.has_rule(node.op, ints(width)) => {
                self.high_half(node.op, operands)
            }
            mul => self.product_of_halves(operands).or_else(|| self.operator(mul, operands)),
            select => self.select_lanes(x, &operands[1..]),
            freeze => self.freeze_lanes(x),
            op if op.is(OpTraits::CONVERTS | OpTraits::PAIR) => None,
            op => self.operator(op, operands),
        }
    }

    /// Old vectors of one type in registers, at one width.
    fn pack_all(&mut self, vectors: &[Value]) -> Option<SmallVec<[Packed; 3]>> {
        let usual = self.working_width(self.vector_type(vectors[0])?)?;
        let width = vectors.iter().find_map(|&it| self.present_width(it)).unwrap_or(usual);
        Some(vectors.iter().map(|&vector| self.registers(vector, width)).collect())
    }

    fn operator(&mut self, op: Op, operands: &[Value]) -> Option<Packed> {
        let vector = self.type_of(operands[0]);
        let is_logic = matches!(op, Op::and | Op::or | Op::xor);
        let is_uniform = operands.iter().all(|&it| self.vector_type(it) == Some(vector));
        if !is_uniform || !is_logic && vector.lane.shape().is_none() {
            return None;
        }
        let packed = self.pack_all(operands)?;
        let shape = if is_logic { ints(packed[0].width) } else { vector.lane.shape()? };
        self.each_register(&packed, |this, registers| this.lanewise(op, shape, registers))
    }

    /// A shift whose amount is the same in every lane.
    fn shift_all(&mut self, op: Op, x: Value, amount: Value) -> Option<Packed> {
        let op = match op {
            Op::shl => Op::shl_by,
            Op::srl => Op::srl_by,
            _ => Op::sra_by,
        };
        let shape = self.type_of(x).lane.shape()?;
        let amount = self.uniform(amount)?;
        let amount = self.dag.resize(amount, self.word, Extend::Zero);
        let packed = self.pack_all(&[x])?;
        self.each_register(&packed, |this, x| match this.dag.as_constant(amount) {
            Some(amount) => this.shift(op, shape, x[0], amount as u32 % shape.lane().bits()),
            None => this.covered(op, shape, &[x[0], amount]),
        })
    }

    /// A funnel shift whose amount is the same constant in every lane.
    fn funnel_all(&mut self, is_left: bool, halves: [Value; 2], amount: Value) -> Option<Packed> {
        let shape = self.type_of(amount).lane.shape()?;
        let width = shape.lane().bits();
        let amount = self.uniform(amount)?;
        let amount = self.dag.as_constant(amount)? as u32 % width;
        let left = if is_left { amount } else { width - amount };
        let halves = self.pack_all(&halves)?;
        self.each_register(&halves, |this, it| this.funnel(shape, [it[0], it[1]], left))
    }

    /// The scalar that is in every lane of the old vector, if there is one.
    fn uniform(&mut self, old: Value) -> Option<Value> {
        let (&first, others) = self.forms(old).lanes.as_ref()?.split_first()?;
        others.iter().all(|&lane| lane == first).then_some(first)
    }

    /// `mulhs` or `mulhu`, as the upper halves of products of twice the width.
    fn high_half(&mut self, op: Op, operands: &[Value]) -> Option<Packed> {
        let width = self.type_of(operands[0]).lane.shape()?.lane().bits();
        let wide = Ty::int(2 * width).shape()?;
        let fill = if op == Op::mulhs { Fill::Sign } else { Fill::Zeros };
        let narrow = self.pack_all(operands)?;
        let factors = narrow.into_iter().map(|it| self.resize_lanes(it, 2 * width, fill));
        let factors: SmallVec<[Packed; 2]> = factors.collect::<Option<_>>()?;
        let products = self.each_register(&factors, |this, it| this.covered(Op::mul, wide, it))?;
        self.upper_halves(products)
    }

    fn select_lanes(&mut self, condition: Value, arms: &[Value]) -> Option<Packed> {
        let mut sides = self.pack_all(arms)?;
        if self.vector_type(condition).is_none() {
            let condition = self.rewrite.get(condition);
            return self
                .each_register(&sides, |this, it| Some(this.dag.select(condition, it[0], it[1])));
        }
        let mask = self.registers(condition, sides[0].width);
        sides.push(mask);
        self.each_register(&sides, |this, it| this.blend(it[2], it[0], it[1]))
    }

    /// A register has one value, so only the lanes that are not in one yet need fixing.
    fn freeze_lanes(&mut self, x: Value) -> Option<Packed> {
        if let Some(packed) = &self.forms(x).registers {
            return Some(packed.clone());
        }
        let width = self.present_width(x)?;
        let zero = self.dag.zero(self.type_of(x).lane);
        let mut lanes = Values::from_slice(self.lanes(x));
        for lane in lanes.iter_mut().filter(|lane| self.dag[**lane].op == Op::undef) {
            *lane = zero;
        }
        Some(self.pack(&lanes, width))
    }

    /// Folds the registers into one, and that in halves.
    fn reduce(&mut self, op: Op, old: Value) -> Option<Value> {
        let vector = self.type_of(old);
        self.working_width(vector).filter(|_| vector.lanes.is_power_of_two())?;
        let width = self.present_width(old)?;
        let is_logic = matches!(op, Op::and | Op::or | Op::xor);
        let shape = if is_logic { ints(width) } else { vector.lane.shape()? };
        let Packed { registers, count, .. } = self.registers(old, width);
        let combine = |all, &next| self.lanewise(op, shape, &[all, next]);
        let mut all = registers[1..].iter().try_fold(registers[0], combine)?;
        let count = count.min(lanes_in_register(width));
        let across = match op {
            Op::or if vector.lane == Ty::i1 => Op::umax,
            Op::and if vector.lane == Ty::i1 => Op::umin,
            _ => op,
        };
        let folded = self.fold_lanes(across, shape, all, count);
        all = folded.unwrap_or(all);
        for level in (0..if folded.is_some() { 0 } else { count.ilog2() }).rev() {
            let half = 1 << level;
            let mut wanted = Wanted::NOTHING;
            for index in 0..half {
                wanted.set(width, index, 0, half + index);
            }
            let upper = self.rearrange(wanted, all)?;
            all = self.lanewise(op, shape, &[all, upper])?;
        }
        Some(self.unpack(&Packed::single(all, width, 1), vector.lane)[0])
    }

    /// `op` over the first `count` lanes of `x`, if the machine has an instruction for it.
    fn fold_lanes(&mut self, op: Op, shape: Ty, x: Value, count: usize) -> Option<Value> {
        self.has_rule_with(Op::fold_lanes, shape, Some(op as i64)).then_some(())?;
        let whole = match shape.lanes() as usize / count {
            1 => x,
            2 if count > 2 => {
                // The upper half must leave the result as it is.
                let upper = match op {
                    Op::add => self.vector_constant(0),
                    Op::smin | Op::smax | Op::umin | Op::umax => x,
                    _ => return None,
                };
                self.covered(Op::zip_low, Ty::v2i64, &[x, upper])?
            }
            _ => return None,
        };
        self.covered_with(Op::fold_lanes, shape, &[whole], op as i64)
    }
}
