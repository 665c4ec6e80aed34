//! Debug records, which say where a variable of the source is from some point in a body on.
//!
//! A record is no instruction and no use. It hangs before an instruction, and its constants are no
//! values of the body, so the body's arrays are the same with and without it, and no pass can make
//! other code because of it. The edits of [`Body`] keep records at their point in the block: those
//! of an instruction that is taken out go to the next one.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{DebugLoc, Fragment, MetaId};
use crate::body::{List, clear_map};
use crate::constant::number_bits;
use crate::{Block, Body, Constant, ConstantKind, GlobalId, Module, Type, Value, ValueKind};

/// What a record says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RecordKind {
    /// `#dbg_value`: the variable has this value from here on.
    Value,
    /// `#dbg_declare`: the variable lives at this address for as long as it is in scope.
    Declare,
    /// `#dbg_assign`: as `Value`, for a variable that has a place in memory too.
    Assign,
    /// `#dbg_label`: a label of the source is here.
    Label,
}

/// One debug record. It has meaning only with the [`Body`] that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugRecord {
    /// What it says.
    pub kind: RecordKind,
    /// The `!DILocalVariable`, or the `!DILabel`.
    pub variable: MetaId,
    /// Its `inlined_at` tells one inlined copy of the variable from another.
    pub loc: DebugLoc,
    /// The part of the variable that it speaks of, if not the whole.
    pub fragment: Option<Fragment>,
    /// What is computed from the operands; see [`Body::expression`].
    pub expression: Expression,
    pub(crate) operands: List,
    /// An index into the body's assignments.
    pub(crate) assignment: u32,
}

/// Names the words of an expression in a [`Body`], without its fragment. The default is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Expression(List);

/// An operand of a debug record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DebugOperand {
    /// An argument or an instruction. It need not dominate the record, and may have been deleted:
    /// its operation and operands then still say how to compute it.
    Value(Value),
    /// An integer or a float of at most 128 bits, or a pointer that is a number.
    Constant {
        /// Its type.
        ty: Type,
        /// Its bits, zero-extended.
        bits: u128,
    },
    /// An address in or near a global.
    Global {
        /// The global.
        id: GlobalId,
        /// The distance in bytes from its start.
        offset: i64,
    },
    /// Nothing that a debugger could show: `undef`, or a constant vector.
    Poison,
}

/// What only a record of [`RecordKind::Assign`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// The instructions that do the assignment in memory have this [`Body::assign_id`].
    pub id: MetaId,
    /// With `expression`, where they store.
    pub address: DebugOperand,
    /// What is computed from `address`.
    pub expression: Expression,
}

/// How a loop's counter that has been deleted follows from a `leader` that remains: both are phis
/// of one header, and grow by a constant in each turn.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Lockstep {
    pub start: Value,
    pub step: i64,
    pub leader: Value,
    pub leader_start: Value,
    pub leader_step: i64,
}

/// A body's records.
#[derive(Clone, Debug, Default)]
pub(crate) struct Records {
    /// By instruction, its run of `pool`. It is only as long as it must be.
    before: Vec<List>,
    pool: Vec<DebugRecord>,
    pub operands: Vec<DebugOperand>,
    words: Vec<u64>,
    /// The expressions, by the hash of their words.
    expressions: FxHashMap<u64, Expression>,
    /// The id, the index of the address in `operands`, and the address's expression.
    assignments: Vec<(MetaId, u32, Expression)>,
    pub assign_ids: FxHashMap<Value, MetaId>,
    locksteps: FxHashMap<Value, Lockstep>,
}

impl Records {
    pub fn clear(&mut self) {
        self.before.clear();
        self.pool.clear();
        self.operands.clear();
        self.words.clear();
        clear_map(&mut self.expressions);
        self.assignments.clear();
        clear_map(&mut self.assign_ids);
        clear_map(&mut self.locksteps);
    }

    fn list_mut(&mut self, inst: Value) -> &mut List {
        if self.before.len() <= inst.index() {
            self.before.resize(inst.index() + 1, List::default());
        }
        &mut self.before[inst.index()]
    }

    fn take(&mut self, inst: Value) -> List {
        self.before.get_mut(inst.index()).map(std::mem::take).unwrap_or_default()
    }

    /// Puts the records of each of `sources`, in that order, before those of `heir`.
    pub fn hand_on(&mut self, sources: &[Value], heir: Value) {
        let start = self.pool.len();
        for &source in sources {
            let list = self.take(source);
            self.pool.extend_from_within(list.range());
        }
        if self.pool.len() > start {
            let own = self.take(heir);
            self.pool.extend_from_within(own.range());
            *self.list_mut(heir) = List::since(start, &self.pool);
        }
    }

    pub fn replace_uses(&mut self, mut replacement: impl FnMut(Value) -> Value) {
        for operand in &mut self.operands {
            if let DebugOperand::Value(value) = operand {
                *value = replacement(*value);
            }
        }
    }
}

impl DebugOperand {
    /// The operand that stands for a constant.
    pub fn of_constant(module: &Module, constant: &Constant) -> Self {
        let ty = constant.ty;
        match &constant.kind {
            &ConstantKind::Bits(bits) => Self::Constant { ty, bits: bits.into() },
            ConstantKind::WideBits(words) => Self::of_words(ty, words),
            ConstantKind::Undef | ConstantKind::Poison => Self::Poison,
            _ if !ty.is_pointer() && number_bits(ty).is_none() => Self::Poison,
            _ if let Some((id, offset)) = module.global_offset(constant) => {
                Self::Global { id, offset }
            }
            _ => match module.relocatable(constant).and_then(|it| it.as_number()) {
                Some(number) => {
                    let width = module.types().bit_size(ty).min(64) as u32;
                    Self::Constant {
                        ty,
                        bits: crate::constant::truncate(number as u64, width).into(),
                    }
                }
                None => Self::Poison,
            },
        }
    }

    fn of_words(ty: Type, words: &[u64]) -> Self {
        match *words {
            [low, high] => Self::Constant { ty, bits: u128::from(high) << 64 | u128::from(low) },
            _ => Self::Poison,
        }
    }
}

/// Reading records.
#[doc(hidden)]
impl Body {
    /// Whether any instruction has had a record.
    #[inline]
    pub fn has_debug_records(&self) -> bool {
        !self.debug.before.is_empty()
    }

    /// The records that take effect just before `inst`, in order. A phi has none.
    #[inline]
    pub fn debug_records(&self, inst: Value) -> &[DebugRecord] {
        self.debug.before.get(inst.index()).map_or(&[], |list| &self.debug.pool[list.range()])
    }

    /// A record's operands: one, or several if its expression names them with `DW_OP_LLVM_arg`.
    pub fn record_operands(
        &self,
        record: &DebugRecord,
    ) -> impl ExactSizeIterator<Item = DebugOperand> + Clone + use<'_> {
        self.debug.operands[record.operands.range()].iter().map(|&operand| self.current(operand))
    }

    /// An operand after the edits so far, which may have made it a constant.
    fn current(&self, operand: DebugOperand) -> DebugOperand {
        let DebugOperand::Value(value) = operand else { return operand };
        let ty = self.ty(value);
        match self.kind(value) {
            ValueKind::Arg(_) | ValueKind::Inst(_) => operand,
            ValueKind::Int(bits) => DebugOperand::Constant { ty, bits: bits.into() },
            ValueKind::Float(bits) => DebugOperand::Constant { ty, bits },
            ValueKind::WideInt(words) => DebugOperand::of_words(ty, words),
            ValueKind::Zero if ty.is_pointer() => DebugOperand::Constant { ty, bits: 0 },
            ValueKind::Global { id, offset } => DebugOperand::Global { id, offset },
            _ => DebugOperand::Poison,
        }
    }

    /// Whether `value` is an instruction that is in no block.
    pub fn is_deleted(&self, value: Value) -> bool {
        self.op(value).is_some() && self.block_of(value).is_none()
    }

    /// The words of an expression; see [`operations`](super::operations).
    #[inline]
    pub fn expression(&self, expression: Expression) -> &[u64] {
        &self.debug.words[expression.0.range()]
    }

    /// The part in memory of a record of [`RecordKind::Assign`].
    pub fn assignment(&self, record: &DebugRecord) -> Option<Assignment> {
        let &(id, address, expression) = self.debug.assignments.get(record.assignment as usize)?;
        let address = self.current(self.debug.operands[address as usize]);
        Some(Assignment { id, address, expression })
    }

    /// How to compute the deleted counter `phi`.
    pub fn lockstep(&self, phi: Value) -> Option<Lockstep> {
        self.debug.locksteps.get(&phi).copied()
    }

    /// The `!DIAssignID` of an alloca, a store or a call that writes memory.
    pub fn assign_id(&self, inst: Value) -> Option<MetaId> {
        self.debug.assign_ids.get(&inst).copied()
    }
}

/// Making and moving records.
#[doc(hidden)]
impl Body {
    /// Stores the words of an expression. Equal words nearly always give the same handle.
    pub fn add_expression(&mut self, words: &[u64]) -> Expression {
        if words.is_empty() {
            return Expression::default();
        }
        let Records { words: pool, expressions, .. } = &mut self.debug;
        let known = expressions.entry(FxBuildHasher.hash_one(words)).or_default();
        if pool[known.0.range()] != *words {
            *known = Expression(List::of_few(pool, words));
        }
        *known
    }

    /// Makes a record that is before no instruction yet.
    pub fn make_record(
        &mut self,
        kind: RecordKind,
        variable: MetaId,
        loc: DebugLoc,
        fragment: Option<Fragment>,
        expression: Expression,
        operands: &[DebugOperand],
    ) -> DebugRecord {
        let operands = List::of_few(&mut self.debug.operands, operands);
        DebugRecord { kind, variable, loc, fragment, expression, operands, assignment: u32::MAX }
    }

    /// Gives a record its part in memory. The address follows the record's operands in their pool.
    pub(crate) fn set_assignment(&mut self, record: &mut DebugRecord, assignment: Assignment) {
        let records = &mut self.debug;
        record.assignment = records.assignments.len() as u32;
        let address = records.operands.len() as u32;
        records.assignments.push((assignment.id, address, assignment.expression));
        records.operands.push(assignment.address);
    }

    /// Puts a record just before `inst`, which is no phi, and after the records that it has.
    pub fn add_debug_record(&mut self, inst: Value, record: DebugRecord) {
        let mut list = self.debug.take(inst);
        crate::body::push(&mut self.debug.pool, &mut list, record);
        *self.debug.list_mut(inst) = list;
    }

    /// Has each variable that is declared at a key of `slots` find that address in its slot.
    pub(crate) fn declare_through(&mut self, slots: &FxHashMap<Value, Value>) {
        for index in 0..self.debug.pool.len() {
            let record = self.debug.pool[index];
            if let (RecordKind::Declare, [DebugOperand::Value(address)]) =
                (record.kind, &self.debug.operands[record.operands.range()])
                && let Some(&slot) = slots.get(address)
            {
                let load = [gimli::DW_OP_deref.0.into()];
                let expression =
                    self.add_expression(&[&load, self.expression(record.expression)].concat());
                let operands = List::of_few(&mut self.debug.operands, &[DebugOperand::Value(slot)]);
                self.debug.pool[index] = DebugRecord { expression, operands, ..record };
            }
        }
    }

    /// The records before `inst`, for editing.
    pub(crate) fn debug_records_mut(&mut self, inst: Value) -> &mut [DebugRecord] {
        let list = *self.debug.list_mut(inst);
        &mut self.debug.pool[list.range()]
    }

    /// Sets what [`Body::lockstep`] gives, if any record may need it.
    pub(crate) fn set_lockstep(&mut self, phi: Value, lockstep: Lockstep) {
        if self.has_debug_records() {
            self.debug.locksteps.insert(phi, lockstep);
        }
    }

    /// Moves the records of `from` to before those of `to`.
    #[inline]
    pub fn move_debug_records(&mut self, from: Value, to: Value) {
        if !self.debug_records(from).is_empty() && from != to {
            self.debug.hand_on(&[from], to);
        }
    }

    /// Deletes the records that `keep` rejects. It may change the others.
    pub fn retain_debug_records(&mut self, mut keep: impl FnMut(&mut DebugRecord) -> bool) {
        let Records { before, pool, .. } = &mut self.debug;
        for list in before {
            let records = &mut pool[list.range()];
            let mut kept = 0;
            for index in 0..records.len() {
                if keep(&mut records[index]) {
                    records[kept] = records[index];
                    kept += 1;
                }
            }
            list.len = kept as u32;
        }
    }

    /// After an edit of `block`, which held `old`: hands the records of each instruction that has
    /// left to the next that has stayed. Those that none follows keep theirs, since they are on
    /// their way to another block, or are deleted with this one.
    pub(crate) fn keep_records_in(&mut self, block: Block, old: &[Value]) {
        let mut start = 0;
        for (position, &inst) in old.iter().enumerate() {
            if self.block_of(inst) == Some(block) {
                self.debug.hand_on(&old[start..position], inst);
                start = position + 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = r#"
        define i32 @f(i32 %x) {
            #dbg_value(i32 %c, !0, !DIExpression(), !1)
          %a = add i32 %x, 1
            #dbg_value(i32 %a, !0, !DIExpression(), !1)
          %b = add i32 %a, 2
            #dbg_value(i32 9, !0, !DIExpression(), !1)
          %c = add i32 %b, 3
          ret i32 %c
        }
        !0 = !DILocalVariable(name: "v", scope: null)
        !1 = !DILocation(line: 1, scope: null)"#;

    fn read(text: String) -> Body {
        let module = Module::read(text).unwrap();
        let mut body = Body::new();
        module.read_body(module.find("f").unwrap(), &mut body).unwrap();
        body
    }

    /// The block, with each record as its operand in brackets.
    fn outline(body: &Body) -> String {
        let mut words = Vec::new();
        for inst in body.all_insts() {
            for record in body.debug_records(inst) {
                words.push(match body.record_operands(record).next().unwrap() {
                    DebugOperand::Value(value) => format!("[{}]", body.name(value)),
                    DebugOperand::Constant { bits, .. } => format!("[{bits}]"),
                    other => format!("{other:?}"),
                });
            }
            words.push(body.name(inst).to_string());
        }
        words.join(" ").trim_end().into()
    }

    #[test]
    fn records_take_no_value_ids() {
        let with = read(MODULE.into());
        let lines: Vec<_> = MODULE.lines().filter(|line| !line.contains("dbg")).collect();
        let without = read(lines.join("\n"));
        assert_eq!(with.value_count(), without.value_count());
        assert_eq!(with.insts(Block::ENTRY), without.insts(Block::ENTRY));
    }

    #[test]
    fn edits_leave_records_at_their_points() {
        let body = read(MODULE.into());
        let &[a, b, c, ret] = body.insts(Block::ENTRY) else { panic!() };
        let after = |edit: &dyn Fn(&mut Body)| {
            let mut body = body.clone();
            edit(&mut body);
            outline(&body)
        };
        assert_eq!(outline(&body), "[c] a [a] b [9] c");
        assert_eq!(after(&|body| body.remove(b)), "[c] a [a] [9] c");
        assert_eq!(after(&|body| body.retain_insts(|it| it != a && it != b)), "[c] [a] [9] c");
        assert_eq!(after(&|body| body.set_insts(Block::ENTRY, &[b, ret])), "[c] [a] b [9]");
        let replace = |body: &mut Body| {
            let seven = body.const_int(Type::I32, 7);
            body.replace_uses(|value| if value == c { seven } else { value });
        };
        assert_eq!(after(&replace), "[7] a [a] b [9] c");
    }
}
