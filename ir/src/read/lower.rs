//! Bringing a constant tree into a body. An address with an offset becomes one value; any other
//! expression becomes instructions.

use crate::body::Def;
use crate::{
    Body, CastOp, ConstExpr, Constant, ConstantKind, Module, Op, Relocatable, Symbol, Type, Value,
};

/// Makes the value of constants in one body.
pub(super) struct Lowering<'a> {
    pub module: &'a Module,
    pub body: &'a mut Body,
    /// Receives the instructions that compute the values, in order and in no block.
    pub insts: &'a mut Vec<Value>,
}

impl Lowering<'_> {
    pub fn value(&mut self, constant: &Constant) -> Value {
        let ty = constant.ty;
        match &constant.kind {
            &ConstantKind::Bits(bits) => self.body.intern(Def::Bits(bits), ty),
            ConstantKind::WideBits(words) => self.body.const_words(ty, words),
            ConstantKind::Zero => self.body.const_zero(ty),
            ConstantKind::Undef => self.body.const_undef(ty),
            ConstantKind::Poison => self.body.const_poison(ty),
            &ConstantKind::Global(id) => self.body.intern(Def::Global(id, 0), ty),
            &ConstantKind::BlockAddress(block) => self.body.intern(Def::BlockAddress(block), ty),
            ConstantKind::Data(bytes) => self.data(ty, bytes),
            ConstantKind::Aggregate(elements) => self.aggregate(ty, elements),
            ConstantKind::Expr(expr) => self.fold(constant).unwrap_or_else(|| self.expr(ty, expr)),
        }
    }

    fn data(&mut self, ty: Type, bytes: &[u8]) -> Value {
        let element = self.module.types().element(ty, 0).unwrap_or(Type::I8);
        let elements: Vec<_> =
            Constant::data_elements(element, bytes).map(|it| self.value(&it)).collect();
        self.body.const_aggregate(ty, &elements)
    }

    /// Elements that need instructions are inserted into a constant that holds the others.
    fn aggregate(&mut self, ty: Type, elements: &[Constant]) -> Value {
        let mut values: Vec<Value> = elements.iter().map(|element| self.value(element)).collect();
        let mut computed = Vec::new();
        for (position, value) in (0u32..).zip(&mut values) {
            if !self.body.is_constant(*value) {
                computed.push((position, *value));
                *value = self.body.const_poison(self.body.ty(*value));
            }
        }
        let mut whole = self.body.const_aggregate(ty, &values);
        for (position, value) in computed {
            if ty.is_vector() {
                let lane = self.body.const_int(Type::I32, position.into());
                whole = self.inst(Op::InsertElement, ty, &[whole, value, lane]);
            } else {
                whole = self.inst(Op::InsertValue, ty, &[whole, value]);
                self.body.set_indices(whole, &[position]);
            }
        }
        whole
    }

    fn fold(&mut self, constant: &Constant) -> Option<Value> {
        let ty = constant.ty;
        let Relocatable { plus, minus: None, offset } = self.module.relocatable(constant)? else {
            return None;
        };
        match plus {
            None if ty.is_pointer() => (offset == 0).then(|| self.body.const_zero(ty)),
            None => Some(self.body.const_int(ty, offset)),
            Some(Symbol::Global(id)) if ty.is_pointer() => {
                Some(self.body.intern(Def::Global(id, offset), ty))
            }
            Some(_) => None,
        }
    }

    fn expr(&mut self, ty: Type, expr: &ConstExpr) -> Value {
        let operands: Vec<Value> = expr.operands.iter().map(|part| self.value(part)).collect();
        match (expr.op, &operands[..]) {
            (Op::Cast(CastOp::Bitcast), &[from]) if self.body.ty(from) == ty => from,
            _ => self.inst(expr.op, ty, &operands),
        }
    }

    fn inst(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let inst = self.body.create(op, ty, operands, &[]);
        self.insts.push(inst);
        inst
    }
}
