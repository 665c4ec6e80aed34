//! One function's code, in flat arrays that a thread reuses from function to function.
//!
//! Arguments, instructions and constants share one dense index space, so a side table is a `Vec`
//! of [`Body::value_count`] entries. Arguments come first; otherwise the order of ids means
//! nothing, and some ids may be in no block. A body holds no constant expressions: the readers
//! fold a global plus an offset into one value, and turn the rest into instructions.

mod call;
mod copy;
mod edit;
mod gep;
pub(crate) mod infer;
mod numbering;

pub use call::{Call, CallInfo, InlineAsm, TailKind};
pub(crate) use copy::{Copier, Purpose};
pub(crate) use edit::{clear_map, push};
pub use gep::GepTerm;
use rustc_hash::FxHashMap;

use crate::alias_tag::AliasTag;
use crate::constant::sign_extend;
use crate::debug::RawLocation;
use crate::{
    BlockAddress, Clause, DebugLoc, Flags, GlobalId, IntRange, Op, ParamAttrs, Type, index_type,
};

index_type! {
    /// Names an argument, an instruction or a constant of a [`Body`]. Equal scalar constants of at
    /// most 64 bits, and equal addresses, are the same value.
    Value
}

index_type! {
    /// Names a basic block of a [`Body`]. Ids are dense and in source order.
    Block
}

impl Block {
    /// The block that runs first. Nothing branches to it.
    pub const ENTRY: Self = Self(0);
    pub(crate) const NONE: Self = Self(u32::MAX);
}

/// What a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind<'a> {
    /// The argument at this position.
    Arg(u32),
    /// The result of an instruction.
    Inst(Op),
    /// An integer of at most 64 bits, zero-extended.
    Int(u64),
    /// A wider integer, zero-extended, low word first, in as many words as the type needs.
    WideInt(&'a [u64]),
    /// The bits of a float.
    Float(u128),
    /// An address in or near a global.
    Global {
        /// The global.
        id: GlobalId,
        /// The distance in bytes from its start.
        offset: i64,
    },
    /// The address of a block.
    BlockAddress(BlockAddress),
    /// `null` or `zeroinitializer`: a pointer, vector, array or struct whose bits are all zero.
    Zero,
    /// `undef`.
    Undef,
    /// `poison`.
    Poison,
    /// A constant vector, array or struct, with a constant for every element.
    Aggregate(&'a [Value]),
    /// Inline assembly, which can only be a callee.
    InlineAsm(&'a InlineAsm),
    /// An intrinsic's metadata argument: its string, such as a register's name, or else empty.
    Metadata(&'a [u8]),
}

/// What the input called a value or a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name<'a> {
    /// Nothing.
    None,
    /// A number, as in `%7`.
    Number(u32),
    /// A name, as in `%sum`.
    Text(&'a [u8]),
}

/// A run of one of the body's pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct List {
    pub start: u32,
    pub len: u32,
}

impl List {
    #[inline]
    pub fn append<T>(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = pool.len();
        pool.extend(items);
        Self::since(start, pool)
    }

    /// Appends items to `pool`, one by one: they are usually too few for a call to `memcpy` to pay.
    #[inline(always)]
    pub(crate) fn of_few<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Self {
        let start = pool.len();
        for &item in items.iter() {
            pool.push(item);
        }
        Self::since(start, pool)
    }

    /// What was pushed since the pool had `start` entries.
    #[inline]
    pub fn since<T>(start: usize, pool: &[T]) -> Self {
        Self { start: start as u32, len: (pool.len() - start) as u32 }
    }

    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// The stored form of [`ValueKind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Def {
    Arg(u32),
    Inst(Op),
    /// An integer or a float of at most 64 bits.
    Bits(u64),
    WideBits(List),
    Global(GlobalId, i64),
    BlockAddress(BlockAddress),
    Zero,
    Undef,
    Poison,
    Aggregate,
    InlineAsm(u32),
    Metadata(List),
}

/// No name, a number plus one, or [`NameRef::TEXT`] and an index into the body's names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct NameRef(u32);

impl NameRef {
    const TEXT: u32 = 1 << 31;
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub def: Def,
    pub ty: Type,
    pub flags: Flags,
    pub operands: List,
    pub targets: List,
    /// An index into `calls` for a call, or into `index_lists` for an instruction with indices. For a
    /// load or a store, its [`AliasTag`].
    pub extra: u32,
    pub block: Block,
    pub line: u32,
    pub loc: Option<DebugLoc>,
    pub name: NameRef,
}

impl Node {
    #[inline]
    pub fn new(def: Def, ty: Type) -> Self {
        Self {
            def,
            ty,
            flags: Flags::empty(),
            operands: List::default(),
            targets: List::default(),
            extra: u32::MAX,
            block: Block::NONE,
            line: 0,
            loc: None,
            name: NameRef::default(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BlockData {
    pub insts: Vec<Value>,
    pub name: NameRef,
}

/// The code of one function.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// `!func_sanitize`: the words that UBSan expects just before the entry point; usually none.
    /// They are here, and not in the function's header, because bitcode stores them with the body.
    pub func_sanitize: Vec<crate::Constant>,
    function: u32,
    arg_count: u32,
    pub(crate) nodes: Vec<Node>,
    /// Entries past `block_count` only keep their buffers for the next function.
    pub(crate) blocks: Vec<BlockData>,
    block_count: u32,
    pub(crate) operands: Vec<Value>,
    pub(crate) targets: Vec<Block>,
    constants: FxHashMap<edit::ConstantKey, Value>,
    words: Vec<u64>,
    numbers: Vec<u32>,
    index_lists: Vec<List>,
    bytes: Vec<u8>,
    names: Vec<List>,
    pub(crate) calls: Vec<call::CallData>,
    pub(crate) arg_attrs: Vec<ParamAttrs>,
    pub(crate) asms: Vec<InlineAsm>,
    weights: FxHashMap<Value, List>,
    ranges: FxHashMap<Value, IntRange>,
    rooms: FxHashMap<Value, edit::Room>,
    pub(crate) address_taken: Vec<(BlockAddress, Block)>,
    pub(crate) locations: Vec<RawLocation>,
    pub(crate) debug: crate::debug::records::Records,
    pub(crate) scratch: crate::read::Scratch,
}

#[doc(hidden)]
impl Body {
    /// Empty buffers, for [`Module::read_body`](crate::Module::read_body) or [`Body::reset`].
    pub fn new() -> Self {
        Self::default()
    }

    /// The function whose body this is.
    #[inline]
    pub fn function(&self) -> GlobalId {
        GlobalId(self.function)
    }

    /// The number of values, which bounds their ids.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// The number of blocks, which bounds their ids.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.block_count as usize
    }

    /// The arguments, whose ids are their positions.
    #[inline]
    pub fn args(&self) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + use<> {
        (0..self.arg_count).map(Value)
    }

    /// The blocks, the entry first. Some may be unreachable.
    #[inline]
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Block> + DoubleEndedIterator + use<> {
        (0..self.block_count).map(Block)
    }

    /// A block's instructions: phis first, the terminator last.
    #[inline]
    pub fn insts(&self, block: Block) -> &[Value] {
        &self.blocks[block.index()].insts
    }

    /// Every instruction, block by block.
    pub fn all_insts(&self) -> impl Iterator<Item = Value> {
        self.blocks().flat_map(|block| self.insts(block)).copied()
    }

    /// The phis that open a block.
    #[inline]
    pub fn phis(&self, block: Block) -> &[Value] {
        let insts = self.insts(block);
        &insts[..insts.iter().take_while(|&&inst| matches!(self.op(inst), Some(Op::Phi))).count()]
    }

    /// The last instruction of a block.
    ///
    /// # Panics
    /// If the block is empty, which no verified block is.
    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        *self.insts(block).last().expect("a block ends in a terminator")
    }

    /// Where a block may go next, once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.insts(block).last().map_or(&[], |&last| self.targets(last))
    }

    /// The blocks whose address is taken, anywhere in the module.
    pub fn address_taken(&self) -> &[(BlockAddress, Block)] {
        &self.address_taken
    }

    #[inline]
    pub(crate) fn node(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }

    /// The type of a value; `void` for an instruction with no result.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.node(value).ty
    }

    /// What a value is.
    #[inline(always)]
    pub fn kind(&self, value: Value) -> ValueKind<'_> {
        let node = self.node(value);
        match node.def {
            Def::Arg(position) => ValueKind::Arg(position),
            Def::Inst(op) => ValueKind::Inst(op),
            Def::Bits(bits) if node.ty.is_int() => ValueKind::Int(bits),
            Def::Bits(bits) => ValueKind::Float(bits.into()),
            Def::WideBits(list) => match &self.words[list.range()] {
                &[low, high] if node.ty.is_float() => {
                    ValueKind::Float(u128::from(high) << 64 | u128::from(low))
                }
                words => ValueKind::WideInt(words),
            },
            Def::Global(id, offset) => ValueKind::Global { id, offset },
            Def::BlockAddress(address) => ValueKind::BlockAddress(address),
            Def::Zero => ValueKind::Zero,
            Def::Undef => ValueKind::Undef,
            Def::Poison => ValueKind::Poison,
            Def::Aggregate => ValueKind::Aggregate(self.operands(value)),
            Def::InlineAsm(index) => ValueKind::InlineAsm(&self.asms[index as usize]),
            Def::Metadata(list) => ValueKind::Metadata(&self.bytes[list.range()]),
        }
    }

    /// The operation, if the value is an instruction.
    #[inline]
    pub fn op(&self, value: Value) -> Option<Op> {
        if let Def::Inst(op) = self.node(value).def { Some(op) } else { None }
    }

    /// Whether `value` is an instruction with the operation `op`.
    #[inline(always)]
    pub(crate) fn is(&self, value: Value, op: Op) -> bool {
        use std::mem::discriminant;
        self.op(value).is_some_and(|own| discriminant(&own) == discriminant(&op) && own == op)
    }

    /// Whether the value is neither an argument nor an instruction.
    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        !matches!(self.node(value).def, Def::Arg(_) | Def::Inst(_))
    }

    /// Whether a value of type `ty` can be read at `pointer` on any path: it lies within a variable
    /// that is sure to exist.
    pub fn cannot_fault(&self, module: &crate::Module, pointer: Value, ty: Type) -> bool {
        let Def::Global(id, offset) = self.node(pointer).def else { return false };
        let global = module.global(id);
        let types = module.types();
        let end =
            u64::try_from(offset).ok().and_then(|start| start.checked_add(types.store_size(ty)));
        global.variable().is_some()
            && global.linkage != crate::Linkage::ExternWeak
            && types.is_sized(global.value_type)
            && end.is_some_and(|end| end <= types.size_of(global.value_type))
    }

    /// The value zero-extended, if it is an integer constant of at most 64 bits.
    #[inline]
    pub fn as_uint(&self, value: Value) -> Option<u64> {
        let node = self.node(value);
        if let Def::Bits(bits) = node.def { node.ty.is_int().then_some(bits) } else { None }
    }

    /// The value sign-extended, if it is an integer constant of at most 64 bits.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<i64> {
        Some(sign_extend(self.as_uint(value)?, self.ty(value).int_bits()?))
    }

    /// The global, if the value is exactly its address.
    #[inline]
    pub fn as_global(&self, value: Value) -> Option<GlobalId> {
        if let Def::Global(id, 0) = self.node(value).def { Some(id) } else { None }
    }

    /// The values that an instruction uses, in the order that its [`Op`] gives.
    #[inline]
    pub fn operands(&self, inst: Value) -> &[Value] {
        &self.operands[self.node(inst).operands.range()]
    }

    /// The first `N` operands, as in `let [left, right] = body.operand_array(inst)`.
    ///
    /// # Panics
    /// If there are fewer.
    #[inline]
    pub fn operand_array<const N: usize>(&self, inst: Value) -> [Value; N] {
        *self.operands(inst).first_chunk().expect("the instruction has that many operands")
    }

    /// A terminator's successors, or the blocks that a phi's operands come from.
    #[inline]
    pub fn targets(&self, inst: Value) -> &[Block] {
        &self.targets[self.node(inst).targets.range()]
    }

    /// A phi's value for each incoming edge. A block with two edges appears twice, with one value.
    #[inline]
    pub fn incoming(&self, phi: Value) -> impl ExactSizeIterator<Item = (Value, Block)> {
        self.operands(phi).iter().copied().zip(self.targets(phi).iter().copied())
    }

    /// A switch's cases: a distinct integer constant and a block for each.
    #[inline]
    pub fn cases(&self, switch: Value) -> impl ExactSizeIterator<Item = (Value, Block)> {
        self.incoming(switch).skip(1)
    }

    /// A landing pad's clauses.
    pub fn clauses(
        &self,
        pad: Value,
    ) -> impl ExactSizeIterator<Item = Clause> + DoubleEndedIterator {
        self.operands(pad).iter().map(|&clause| {
            if self.ty(clause).is_array() { Clause::Filter(clause) } else { Clause::Catch(clause) }
        })
    }

    /// The indices of `extractvalue` or `insertvalue`, or the mask of `shufflevector`.
    #[inline]
    pub fn indices(&self, inst: Value) -> &[u32] {
        let list = self.index_lists.get(self.node(inst).extra as usize);
        list.map_or(&[], |list| &self.numbers[list.range()])
    }

    /// The `!tbaa` of a load or a store, if it was read for the optimiser.
    pub(crate) fn alias_tag(&self, access: Value) -> AliasTag {
        AliasTag(self.node(access).extra)
    }

    /// An instruction's flags.
    #[inline]
    pub fn flags(&self, inst: Value) -> Flags {
        self.node(inst).flags
    }

    /// The block that holds the value, if it is an instruction in a block.
    #[inline]
    pub fn block_of(&self, value: Value) -> Option<Block> {
        Some(self.node(value).block).filter(|&block| block != Block::NONE)
    }

    /// An instruction's line in the IR text, or 0.
    #[inline]
    pub fn line(&self, inst: Value) -> u32 {
        self.node(inst).line
    }

    /// An instruction's place in the program's source.
    #[inline]
    pub fn debug_loc(&self, inst: Value) -> Option<DebugLoc> {
        self.node(inst).loc
    }

    /// The relative frequency of each target of a terminator, or of the two arms of a select.
    #[inline]
    pub fn branch_weights(&self, inst: Value) -> Option<&[u32]> {
        let weights = &self.numbers[self.weights.get(&inst)?.range()];
        let arms = if self.op(inst) == Some(Op::Select) { 2 } else { self.targets(inst).len() };
        (weights.len() == arms).then_some(weights)
    }

    /// The values that a load or a call can give, from its `!range`.
    #[inline]
    pub fn range(&self, inst: Value) -> Option<IntRange> {
        self.ranges.get(&inst).copied()
    }

    /// What the input called a value.
    pub fn name(&self, value: Value) -> Name<'_> {
        self.resolve_name(self.node(value).name)
    }

    /// What the input called a block.
    pub fn block_name(&self, block: Block) -> Name<'_> {
        self.resolve_name(self.blocks[block.index()].name)
    }

    fn resolve_name(&self, name: NameRef) -> Name<'_> {
        match name.0 {
            0 => Name::None,
            number @ ..NameRef::TEXT => Name::Number(number - 1),
            text => Name::Text(&self.bytes[self.names[(text - NameRef::TEXT) as usize].range()]),
        }
    }
}

impl std::fmt::Display for Name<'_> {
    /// Writes the name without `%` or quotes.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Name::None => Ok(()),
            Name::Number(number) => write!(f, "{number}"),
            Name::Text(text) => f.write_str(&String::from_utf8_lossy(text)),
        }
    }
}
