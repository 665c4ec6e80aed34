//! Bringing a constant tree into a body. An address with an offset becomes one value; any other
//! expression becomes instructions.

use rustc_hash::FxHashMap;

use crate::body::Def;
use crate::constant::Evaluated;
use crate::{
    Body, CastOp, ConstExpr, Constant, ConstantKind, Module, Op, Relocatable, Symbol, Type, Value,
};

/// Makes the value of constants in one body.
pub(super) struct Lowering<'a> {
    module: &'a Module,
    body: &'a mut Body,
    /// Receives the instructions that compute the values, in order and in no block.
    insts: &'a mut Vec<Value>,
    evaluated: Evaluated,
    /// The expressions that have become instructions, by address: a shared part is computed once.
    computed: FxHashMap<*const ConstExpr, Value>,
}

impl<'a> Lowering<'a> {
    pub fn new(module: &'a Module, body: &'a mut Body, insts: &'a mut Vec<Value>) -> Self {
        Self {
            module,
            body,
            insts,
            evaluated: Evaluated::default(),
            computed: FxHashMap::default(),
        }
    }

    pub fn value(&mut self, constant: &Constant) -> Value {
        let ty = constant.ty;
        match &constant.kind {
            &ConstantKind::Bits(bits) => self.body.intern(Def::Bits(bits), ty),
            ConstantKind::WideBits(words) => self.body.const_words(ty, words),
            ConstantKind::Zero => self.body.const_zero(ty),
            ConstantKind::Undef => self.body.const_undef(ty),
            ConstantKind::Poison => self.body.const_poison(ty),
            &(ConstantKind::Global(id)
            | ConstantKind::DsoLocalEquivalent(id)
            | ConstantKind::NoCfi(id)) => self.body.intern(Def::Global(id, 0), ty),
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
        let sum = self.module.relocatable_with(constant, &mut self.evaluated)?;
        let Relocatable { plus, minus: None, offset, .. } = sum else {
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
        if let Some(&value) = self.computed.get(&std::ptr::from_ref(expr)) {
            return value;
        }
        let operands: Vec<Value> = expr.operands.iter().map(|part| self.value(part)).collect();
        let value = match (expr.op, &operands[..]) {
            (Op::Cast(CastOp::Bitcast), &[from]) if self.body.ty(from) == ty => from,
            _ => self.inst(expr.op, ty, &operands),
        };
        self.computed.insert(expr, value);
        value
    }

    fn inst(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let inst = self.body.create(op, ty, operands, &[]);
        self.insts.push(inst);
        inst
    }
}
