//! The edits that several passes share.

pub(super) mod clone;
pub(super) mod edges;
pub(super) mod records;
pub(super) mod ssa;

use crate::{Block, Body, CastOp, Flags, Module, Op, Type, Value};

/// What stands for each value that has been replaced. There are no use lists: a pass gathers these,
/// and applies them in one sweep.
#[derive(Default)]
pub(super) struct Replacements(Vec<Value>);

impl Replacements {
    pub fn set(&mut self, old: Value, new: Value) {
        let known = self.0.len();
        if known <= old.index() {
            self.0.extend((known..2 * old.index() + 1).map(Value::from_index));
        }
        self.0[old.index()] = new;
    }

    #[inline]
    pub fn get(&mut self, value: Value) -> Value {
        match self.0.get(value.index()) {
            Some(&next) if next != value => self.follow(value),
            _ => value,
        }
    }

    fn follow(&mut self, mut value: Value) -> Value {
        let mut last = value;
        while let Some(&next) = self.0.get(last.index()).filter(|&&next| next != last) {
            last = next;
        }
        while value != last {
            value = std::mem::replace(&mut self.0[value.index()], last);
        }
        last
    }

    pub fn apply(&mut self, body: &mut Body) {
        if !self.0.is_empty() {
            body.replace_uses(|value| self.get(value));
        }
    }
}

/// Rebuilds a block, one old instruction at a time. Each is kept or removed, after any new ones have
/// been put before it. Debug records stay at their points.
pub(super) struct Editor {
    pub block: Block,
    /// The old instruction whose turn it is.
    pub origin: Value,
    /// The instructions whose records go to the next one that is placed.
    waiting: Vec<Value>,
    spare: Vec<Value>,
}

impl Editor {
    pub fn new() -> Self {
        Self { block: Block::ENTRY, origin: Value(0), waiting: Vec::new(), spare: Vec::new() }
    }

    /// Empties `block`, and gives its instructions. They go back to [`Editor::close`].
    pub fn open(&mut self, body: &mut Body, block: Block) -> Vec<Value> {
        self.block = block;
        self.spare.reserve(body.insts(block).len());
        std::mem::replace(&mut body.blocks[block.index()].insts, std::mem::take(&mut self.spare))
    }

    pub fn close(&mut self, mut old: Vec<Value>) {
        old.clear();
        self.spare = old;
        self.waiting.clear();
    }

    #[inline]
    fn place(&mut self, body: &mut Body, inst: Value) {
        if !self.waiting.is_empty() {
            body.debug.hand_on(&self.waiting, inst);
            self.waiting.clear();
        }
        body.append(self.block, inst);
    }

    #[inline]
    fn release_records(&mut self, body: &Body) {
        if !body.debug_records(self.origin).is_empty() {
            self.waiting.push(self.origin);
        }
    }

    #[inline]
    pub fn keep(&mut self, body: &mut Body) {
        self.place(body, self.origin);
    }

    #[inline]
    pub fn remove(&mut self, body: &mut Body) {
        self.release_records(body);
        body.nodes[self.origin.index()].block = Block::NONE;
    }

    /// Places a new instruction, with the origin's place in the source.
    pub fn insert(&mut self, body: &mut Body, inst: Value) -> Value {
        body.copy_place(inst, self.origin);
        self.release_records(body);
        self.place(body, inst);
        inst
    }

    pub fn emit(&mut self, body: &mut Body, op: Op, ty: Type, operands: &[Value]) -> Value {
        let inst = body.create(op, ty, operands, &[]);
        self.insert(body, inst)
    }

    /// The address `offset` bytes after `pointer`, in the same object.
    pub fn offset(
        &mut self,
        module: &Module,
        body: &mut Body,
        pointer: Value,
        offset: u64,
    ) -> Value {
        if offset == 0 {
            return pointer;
        }
        let offset = body.const_int(module.types().pointer_int(), offset as i64);
        let ty = body.ty(pointer);
        let address = self.emit(body, BYTE_OFFSET, ty, &[pointer, offset]);
        body.set_flags(address, Flags::INBOUNDS);
        address
    }

    /// `value` as the type `to`, through integers where no one cast will do. An integer of another
    /// width is cut, or extended with zeros.
    pub fn convert(
        &mut self,
        module: &Module,
        body: &mut Body,
        mut value: Value,
        to: Type,
    ) -> Value {
        while body.ty(value) != to {
            let (op, ty) = conversion_step(module, body.ty(value), to);
            value = self.emit(body, Op::Cast(op), ty, &[value]);
        }
        value
    }
}

/// `getelementptr i8`.
pub(super) const BYTE_OFFSET: Op = Op::GetElementPtr { source: Type::I8 };

/// The next cast on the way between two different types of numbers, pointers or vectors of numbers.
pub(super) fn conversion_step(module: &Module, from: Type, to: Type) -> (CastOp, Type) {
    let [from_int, to_int] = [from, to].map(|ty| Type::int(module.types().bit_size(ty) as u32));
    if from.is_pointer() {
        (CastOp::PtrToInt, from_int)
    } else if from_int == to_int && !to.is_pointer() {
        (CastOp::Bitcast, to)
    } else if !from.is_int() {
        (CastOp::Bitcast, from_int)
    } else if from == to_int {
        (CastOp::IntToPtr, to)
    } else if from.int_bits() < to_int.int_bits() {
        (CastOp::ZExt, to_int)
    } else {
        (CastOp::Trunc, to_int)
    }
}

/// Puts `inst` just before the terminator of `block`.
pub(super) fn insert_at_end(body: &mut Body, block: Block, inst: Value) {
    body.insert(block, body.insts(block).len() - 1, inst);
}

/// Makes a call of an intrinsic that the module need not declare. It is in no block yet.
pub(super) fn intrinsic_call(
    module: &Module,
    body: &mut Body,
    name: String,
    result: Type,
    args: &[Value],
) -> Value {
    let params: Vec<Type> = args.iter().map(|&arg| body.ty(arg)).collect();
    let ty = module.types().function(result, &params);
    let callee = body.const_global(module.declare(name, ty), 0);
    body.create_call(module, crate::CallInfo::new(ty), callee, args)
}

/// Makes a call of `llvm.memcpy`, `llvm.memmove` or `llvm.memset`, by the `stem` of its name.
pub(super) fn transfer_call(
    module: &Module,
    body: &mut Body,
    stem: &str,
    args: [Value; 3],
) -> Value {
    let [to, from, size] = args;
    let source = if body.ty(from).is_pointer() { ".p0" } else { "" };
    let name = format!("llvm.{stem}.p0{source}.i{}", body.ty(size).int_bits().unwrap_or(64));
    let is_volatile = body.const_int(Type::I1, 0);
    intrinsic_call(module, body, name, Type::VOID, &[to, from, size, is_volatile])
}
