//! The shape of a body: terminators, phis, landing pads, and definitions that dominate their uses.

use super::{Verifier, ensure};
use crate::body::Def;
use crate::{Block, Error, Name, Op, Result, Value};

fn described(name: Name<'_>, otherwise: &str) -> String {
    if name == Name::None { otherwise.to_owned() } else { format!("`%{name}`") }
}

impl Verifier<'_> {
    pub(super) fn run(&mut self) -> Result<()> {
        let body = self.body;
        ensure!(body.block_count() > 0, "a function needs at least one block");
        body.args().try_for_each(|argument| self.value_size(body.ty(argument)))?;
        body.blocks().try_for_each(|block| self.terminator(block))?;
        let takes_entry = body.address_taken().iter().any(|taken| taken.1 == Block::ENTRY);
        ensure!(!takes_entry, "the address of the entry block cannot be taken");
        let buffers = &mut *self.buffers;
        buffers.cfg.compute_body(body);
        buffers.dominators.compute(&buffers.cfg);
        buffers.has_flow = true;
        buffers.defined.clear();
        buffers.defined.resize(body.value_count(), false);
        body.blocks().try_for_each(|block| self.block(block))
    }

    fn block_name(&self, block: Block) -> String {
        described(self.body.block_name(block), &format!("block {}", block.index()))
    }

    fn terminator(&self, block: Block) -> Result<()> {
        let body = self.body;
        let last = body.insts(block).last().copied();
        let Some(last) = last.filter(|&last| body.op(last).is_some_and(Op::is_terminator)) else {
            let message = format!("{} does not end in a terminator", self.block_name(block));
            return Err(Error::new(message).at_line(last.map_or(0, |last| body.line(last))));
        };
        let is_valid = |target: &Block| (1..body.block_count()).contains(&target.index());
        match body.targets(last).iter().find(|target| !is_valid(target)) {
            None => Ok(()),
            Some(&Block::ENTRY) => Err(Error::new("nothing may branch to the entry block")),
            Some(_) => Err(Error::new("a target is not a block of this function")),
        }
        .map_err(|error| error.at_line(body.line(last)))
    }

    fn block(&mut self, block: Block) -> Result<()> {
        let body = self.body;
        let insts = body.insts(block);
        let phis = body.phis(block).len();
        let mut previous_phi = None;
        for &phi in &insts[..phis] {
            let result = self.phi(block, phi, previous_phi.replace(phi));
            result.map_err(|error| error.at_line(body.line(phi)))?;
            self.buffers.defined[phi.index()] = true;
        }
        for (position, &inst) in insts.iter().enumerate().skip(phis) {
            let node = body.node(inst);
            let rest = &insts[position + 1..];
            let is_in_place = node.block == block && !self.buffers.defined[inst.index()];
            if !(is_in_place && self.is_plainly_right(block, node, rest.is_empty())) {
                let result = self.in_full(block, inst, position == phis, rest);
                result.map_err(|error| error.at_line(body.line(inst)))?;
            } else {
                debug_assert!(self.in_full(block, inst, position == phis, rest).is_ok());
            }
            self.buffers.defined[inst.index()] = true;
        }
        Ok(())
    }

    #[inline(never)]
    fn in_full(&mut self, block: Block, inst: Value, is_first: bool, rest: &[Value]) -> Result<()> {
        let op = self.placement(block, inst, is_first, rest)?;
        self.instruction(inst, op)
    }

    /// Checks that `inst` may stand where it does, and that its operands are available there.
    #[inline]
    fn placement(&self, block: Block, inst: Value, is_first: bool, rest: &[Value]) -> Result<Op> {
        let node = self.body.node(inst);
        let Def::Inst(op) = node.def else { crate::bail!("a block holds only instructions") };
        let is_repeated = node.block != block || self.buffers.defined[inst.index()];
        ensure!(!is_repeated, "an instruction is in two places");
        match op {
            Op::Phi => crate::bail!("phis must come first in their block"),
            Op::LandingPad { .. } => self.landing_pad(block, is_first)?,
            Op::Call => self.must_tail(inst, rest)?,
            _ => ensure!(!op.is_terminator() || rest.is_empty(), "a terminator must end its block"),
        }
        let operands = self.body.operands(inst);
        for (position, &operand) in operands.iter().enumerate() {
            let is_callee = position + 1 == operands.len() && op.is_call();
            self.operand(
                operand,
                is_callee,
                |home| match home == block {
                    true => self.buffers.defined[operand.index()],
                    false => self.reaches(operand, home, block),
                },
                block,
            )?;
        }
        Ok(op)
    }

    /// Checks a use in `block`. `is_available` judges an instruction of the block that it is given.
    #[inline(always)]
    fn operand(
        &self,
        value: Value,
        is_callee: bool,
        is_available: impl FnOnce(Block) -> bool,
        block: Block,
    ) -> Result<()> {
        let Some(node) = self.body.nodes.get(value.index()) else {
            crate::bail!("an operand is not a value of this function");
        };
        match node.def {
            Def::Inst(_) => {
                ensure!(
                    node.block != Block::NONE,
                    "an operand is an instruction that is in no block"
                );
                if !is_available(node.block) && self.buffers.cfg.is_reachable(block.0) {
                    return Err(self.not_dominated(value));
                }
            }
            Def::Global(id, _) if !is_callee => self.module.check_address(id)?,
            Def::InlineAsm(_) => ensure!(is_callee, "inline assembly can only be called"),
            Def::Aggregate => self.aggregate(value)?,
            Def::Zero | Def::Undef | Def::Poison => self.value_size(node.ty)?,
            _ => {}
        }
        Ok(())
    }

    #[cold]
    fn not_dominated(&self, value: Value) -> Error {
        let name = described(self.body.name(value), "an operand");
        let error = Error::new(format!("{name} is not defined on every path to this use"));
        match self.body.line(value) {
            0 => error,
            line => error.with_note(format!("it is defined on line {line}")),
        }
    }

    /// Whether `value`, which `home` defines, is available on entry to another block.
    #[inline]
    fn reaches(&self, value: Value, home: Block, block: Block) -> bool {
        let dominators = &self.buffers.dominators;
        if self.body.op(value) != Some(Op::Invoke) {
            return dominators.dominates(home.0, block.0);
        }
        // The result exists only along the normal edge, which must be the only edge into its target.
        let cfg = &self.buffers.cfg;
        let normal = self.body.targets(value)[0].0;
        let is_back_edge = |from| dominators.dominates(normal, from) || !cfg.is_reachable(from);
        let mut ways_in = cfg.predecessors(normal).iter().filter(|&&from| !is_back_edge(from));
        dominators.dominates(normal, block.0) && ways_in.nth(1).is_none()
    }

    /// `previous` is the phi before this one, which has been checked.
    fn phi(&mut self, block: Block, phi: Value, previous: Option<Value>) -> Result<()> {
        let body = self.body;
        let ty = self.body.ty(phi);
        self.first_class(ty)?;
        ensure!(
            body.operands(phi).len() == body.targets(phi).len(),
            "a phi needs a block for each value"
        );
        let predecessors = self.buffers.cfg.predecessors(block.0);
        let is_known = previous.is_some_and(|previous| body.targets(previous) == body.targets(phi));
        if !is_known || !predecessors.is_sorted_by(|first, second| first < second) {
            self.phi_edges(block, phi)?;
        }
        for (value, from) in body.incoming(phi) {
            let is_available = |home| match home == from {
                true => body.op(value) != Some(Op::Invoke) || body.targets(value)[0] == block,
                false => self.reaches(value, home, from),
            };
            self.operand(value, false, is_available, from)?;
            self.module.check_type("an incoming value", body.ty(value), ty)?;
        }
        Ok(())
    }

    /// Checks that a phi has one entry for each edge into its block.
    fn phi_edges(&mut self, block: Block, phi: Value) -> Result<()> {
        self.buffers.edges.clear();
        self.buffers.edges.extend(self.body.incoming(phi).map(|(value, from)| (from, value)));
        self.buffers.edges.sort_unstable();
        let edges = &self.buffers.edges;
        let predecessors = self.buffers.cfg.predecessors(block.0);
        for position in 0..edges.len().max(predecessors.len()) {
            let listed = edges.get(position).map_or(Block::NONE, |edge| edge.0);
            let actual = predecessors.get(position).map_or(Block::NONE, |&from| Block(from));
            ensure!(
                listed <= actual,
                "the phi has no value for an edge from {}",
                self.block_name(actual)
            );
            ensure!(
                listed.index() < self.body.block_count(),
                "the phi names a block of another function"
            );
            ensure!(
                listed == actual,
                "the phi has a value for an edge from {} that does not exist",
                self.block_name(listed)
            );
        }
        let differ = |pair: &&[(Block, Value)]| {
            pair[0].0 == pair[1].0 && !self.is_same(pair[0].1, pair[1].1)
        };
        match edges.windows(2).find(differ) {
            Some(pair) => crate::bail!("the phi has two values for {}", self.block_name(pair[0].0)),
            None => Ok(()),
        }
    }

    /// Wide and aggregate constants are not interned, so equal ones may have different ids.
    fn is_same(&self, first: Value, second: Value) -> bool {
        use crate::ValueKind::{Aggregate, Float, WideInt};
        let body = self.body;
        first == second
            || first.max(second).index() < body.value_count()
                && match (body.kind(first), body.kind(second)) {
                    (Aggregate(left), Aggregate(right)) => {
                        left.iter().zip(right).all(|(&left, &right)| self.is_same(left, right))
                    }
                    (left @ (WideInt(_) | Float(_)), right) => left == right,
                    _ => false,
                }
    }

    fn landing_pad(&self, block: Block, is_first: bool) -> Result<()> {
        ensure!(is_first, "a `landingpad` must come first in its block, after any phis");
        let unwinds_here = |&from: &u32| {
            let last = self.body.terminator(Block(from));
            self.body.op(last) == Some(Op::Invoke) && self.body.targets(last)[0] != block
        };
        let is_valid = block != Block::ENTRY
            && self.buffers.cfg.predecessors(block.0).iter().all(unwinds_here);
        ensure!(is_valid, "a `landingpad` may only be reached by unwinding from an `invoke`");
        Ok(())
    }
}
