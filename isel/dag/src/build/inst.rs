//! Sends each instruction to the code that builds it, and builds those that are one node.

use std::ops::ControlFlow;

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{self as ir, BinaryOp, CastOp, Flags, FloatPredicate, IntPredicate};

use super::types::{first_leaf, leaf_count};
use super::values::Nodes;
use super::{DagBuilder, address_space, asm, atomic, exception, frame, switch, vector};
use crate::graph::{Node, NodeFlags, Value};

impl DagBuilder<'_> {
    /// Builds `inst`, which `rest` follows in its block. It breaks if the block has ended.
    #[inline]
    pub(super) fn build_inst(&mut self, inst: ir::Value, rest: &[ir::Value]) -> ControlFlow<()> {
        use ir::Op::*;
        let op = self.body.op(inst).expect("a block holds instructions");
        match op {
            Load(_) | CmpXchg { .. } | AtomicRmw(..) | VaArg
                if address_space::is_special_access(self, inst, 0) =>
            {
                address_space::build_access_in_space(self, inst, op);
            }
            Store(_) if address_space::is_special_access(self, inst, 1) => {
                address_space::build_access_in_space(self, inst, op)
            }
            Load(access) => self.build_load(inst, access),
            Store(access) => self.build_store(inst, access),
            Call => return self.build_call(inst, rest),
            Br => self.build_jump(self.body.targets(inst)[0]),
            CondBr => self.build_conditional(inst),
            Switch => switch::build_switch(self, inst),
            IndirectBr => self.build_indirect_jump(inst),
            Ret => self.calls().lower_return(inst),
            Invoke => exception::build_invoke(self, inst),
            CallBr if exception::refuses_special_pointers(self, inst) => {}
            CallBr => asm::build_asm_goto(self, inst),
            Resume => exception::build_resume(self, inst),
            Unreachable => self.end_unreachable(),
            LandingPad { cleanup } => exception::build_landing_pad(self, inst, cleanup),
            Alloca { ty, align } => frame::build_alloca(self, inst, ty, align),
            Fence(ordering, scope) => atomic::build_fence(self, ordering, scope),
            CmpXchg { access, failure } => atomic::build_cmpxchg(self, inst, access, failure),
            AtomicRmw(op, access) => atomic::build_rmw(self, inst, op, access),
            VaArg => self.calls().lower_va_arg(inst),
            ExtractValue | InsertValue => self.build_member(inst, op),
            ExtractElement | InsertElement | ShuffleVector => {
                let node = vector::lane_move(self, inst, op);
                self.define_nodes(inst, &[node]);
            }
            Cast(CastOp::Bitcast) => {
                let source = self.operand(self.body.operands(inst)[0]);
                let ty = self.ty(self.body.ty(inst));
                let node = self.dag.bitcast(source, ty);
                self.define_nodes(inst, &[node]);
            }
            Phi => unreachable!("phis open their block"),
            _ if self.body.ty(inst).is_scalar() => {
                let node = self.pure_scalar(inst, op);
                self.define(inst, node);
            }
            _ => self.build_each_leaf(inst, op),
        }
        ControlFlow::Continue(())
    }

    /// An instruction that only computes, and whose operands and result are scalars.
    #[inline]
    pub(super) fn pure_scalar(&mut self, inst: ir::Value, op: ir::Op) -> Value {
        if let ir::Op::GetElementPtr { .. } = op {
            return self.element_address(inst, |this, operand| this.value(operand));
        }
        let mut operands = [Value::NONE; 3];
        for (node, &operand) in operands.iter_mut().zip(self.body.operands(inst)) {
            *node = self.value(operand);
        }
        self.operate(inst, op, operands)
    }

    /// An instruction that only computes, on a vector or on each leaf of an aggregate.
    fn build_each_leaf(&mut self, inst: ir::Value, op: ir::Op) {
        if let ir::Op::GetElementPtr { .. } = op {
            let addresses = vector::element_addresses(self, inst);
            return self.define_nodes(inst, &[addresses]);
        }
        let operands = self.body.operands(inst);
        let build_leaf = |this: &mut Self, index| {
            let mut nodes = [Value::NONE; 3];
            for (node, &operand) in nodes.iter_mut().zip(operands) {
                *node = this.leaf(operand, index);
            }
            if let ir::Op::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) = op {
                nodes[1] = vector::shift_amount(this, operands[1], nodes[1]);
            }
            this.operate(inst, op, nodes)
        };
        let count = leaf_count(self.module.types(), self.body.ty(inst));
        let nodes: Nodes = (0..count).map(|index| build_leaf(self, index)).collect();
        self.define_nodes(inst, &nodes);
    }

    #[inline]
    fn operate(&mut self, inst: ir::Value, op: ir::Op, [x, y, z]: [Value; 3]) -> Value {
        let flags = node_flags(self.body.flags(inst));
        match op {
            ir::Op::Binary(op) => self.with_flags(binary_operator(op), self.dag.ty(x), flags, x, y),
            ir::Op::ICmp(predicate) => self.dag.compare(int_comparison(predicate), x, y),
            ir::Op::FCmp(predicate) => self.float_compare(predicate, flags, x, y),
            ir::Op::Cast(op) => {
                let ty = self.ty(self.body.ty(inst));
                self.cast(op, ty, flags, x)
            }
            ir::Op::Select => self.dag.select(x, y, z),
            ir::Op::FNeg => self.dag.op(Op::fneg, self.dag.ty(x), &[x]),
            ir::Op::Freeze if self.dag[x].op == Op::undef => self.dag.zero(self.dag.ty(x)),
            ir::Op::Freeze => self.dag.op(Op::freeze, self.dag.ty(x), &[x]),
            _ => unreachable!("`{}` is built elsewhere", op.name()),
        }
    }

    #[inline]
    pub(super) fn with_flags(
        &mut self,
        op: Op,
        ty: Ty,
        flags: NodeFlags,
        x: Value,
        y: Value,
    ) -> Value {
        let (op, operands) = match op.swapped() {
            Some(swapped) if self.dag[x].op == Op::constant => (swapped, [y, x]),
            _ => (op, [x, y]),
        };
        self.dag.add(Node::new(op, ty).with_flags(flags), &operands).value()
    }

    pub(super) fn float_compare(
        &mut self,
        predicate: FloatPredicate,
        flags: NodeFlags,
        x: Value,
        y: Value,
    ) -> Value {
        let ty = self.dag.with_lane(self.dag.ty(x), Ty::i1);
        match float_comparison(predicate) {
            Some(op) => self.with_flags(op, ty, flags, x, y),
            None => self.dag.number(ty, (predicate == FloatPredicate::True).into()),
        }
    }

    #[inline]
    pub(super) fn cast(&mut self, op: CastOp, ty: Ty, flags: NodeFlags, x: Value) -> Value {
        let op = match op {
            CastOp::ZExt if flags.contains(NodeFlags::NNEG) && self.dag[x].op != Op::constant => {
                Op::zext
            }
            CastOp::SExt => return self.dag.resize(x, ty, Extend::Sign),
            CastOp::Trunc
            | CastOp::ZExt
            | CastOp::PtrToInt
            | CastOp::IntToPtr
            | CastOp::AddrSpaceCast => {
                return self.dag.resize(x, ty, Extend::Zero);
            }
            CastOp::Bitcast => return self.dag.bitcast(x, ty),
            CastOp::FpToUi => Op::fptoui,
            CastOp::FpToSi => Op::fptosi,
            CastOp::UiToFp => Op::uitofp,
            CastOp::SiToFp => Op::sitofp,
            CastOp::FpTrunc => Op::fptrunc,
            CastOp::FpExt => Op::fpext,
        };
        self.dag.add(Node::new(op, ty).with_flags(flags), &[x]).value()
    }

    /// `extractvalue` and `insertvalue`.
    fn build_member(&mut self, inst: ir::Value, op: ir::Op) {
        let types = self.module.types();
        let operands = self.body.operands(inst);
        let first = first_leaf(types, self.body.ty(operands[0]), self.body.indices(inst));
        if op == ir::Op::InsertValue {
            let member = self.nodes(operands[1]);
            return self.define_with_member(inst, operands[0], first, &member);
        }
        let start = self.first_of(operands[0]) + first;
        let count = leaf_count(types, self.body.ty(inst));
        let member = Nodes::from_slice(&self.buffers.nodes[start..][..count]);
        self.define_nodes(inst, &member);
    }
}

#[inline]
pub(super) fn node_flags(flags: Flags) -> NodeFlags {
    const PAIRS: [(Flags, NodeFlags); 7] = [
        (Flags::NSW, NodeFlags::NSW),
        (Flags::NUW, NodeFlags::NUW),
        (Flags::EXACT, NodeFlags::EXACT),
        (Flags::DISJOINT, NodeFlags::DISJOINT),
        (Flags::NNEG, NodeFlags::NNEG),
        (Flags::NNAN, NodeFlags::NNAN),
        (Flags::CONTRACT, NodeFlags::CONTRACT),
    ];
    let set = |all: NodeFlags, &(ir, node): &(Flags, NodeFlags)| {
        if flags.contains(ir) { all | node } else { all }
    };
    PAIRS.iter().fold(NodeFlags::empty(), set)
}

#[inline]
pub(super) fn binary_operator(op: BinaryOp) -> Op {
    match op {
        BinaryOp::Add => Op::add,
        BinaryOp::Sub => Op::sub,
        BinaryOp::Mul => Op::mul,
        BinaryOp::UDiv => Op::udiv,
        BinaryOp::SDiv => Op::sdiv,
        BinaryOp::URem => Op::urem,
        BinaryOp::SRem => Op::srem,
        BinaryOp::Shl => Op::shl,
        BinaryOp::LShr => Op::srl,
        BinaryOp::AShr => Op::sra,
        BinaryOp::And => Op::and,
        BinaryOp::Or => Op::or,
        BinaryOp::Xor => Op::xor,
        BinaryOp::FAdd => Op::fadd,
        BinaryOp::FSub => Op::fsub,
        BinaryOp::FMul => Op::fmul,
        BinaryOp::FDiv => Op::fdiv,
        BinaryOp::FRem => Op::frem,
    }
}

#[inline]
pub(super) fn int_comparison(predicate: IntPredicate) -> Op {
    match predicate {
        IntPredicate::Eq => Op::seteq,
        IntPredicate::Ne => Op::setne,
        IntPredicate::Ugt => Op::setugt,
        IntPredicate::Uge => Op::setuge,
        IntPredicate::Ult => Op::setult,
        IntPredicate::Ule => Op::setule,
        IntPredicate::Sgt => Op::setgt,
        IntPredicate::Sge => Op::setge,
        IntPredicate::Slt => Op::setlt,
        IntPredicate::Sle => Op::setle,
    }
}

/// The operator of a predicate that depends on its operands.
#[inline]
pub(super) fn float_comparison(predicate: FloatPredicate) -> Option<Op> {
    use Op::*;
    const BY_BITS: [Op; 14] = [
        fsetoeq, fsetogt, fsetoge, fsetolt, fsetole, fsetone, fsetord, fsetuno, fsetueq, fsetugt,
        fsetuge, fsetult, fsetule, fsetune,
    ];
    BY_BITS.get((predicate as usize).checked_sub(1)?).copied()
}
