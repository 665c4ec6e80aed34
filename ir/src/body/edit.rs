//! Making and changing a body. There are no use lists: a pass gathers its changes and applies them
//! in one sweep, with [`Body::replace_uses`], [`Body::retain_insts`] and [`Body::retain_blocks`].
//! Debug records stay at their points, and follow their values. Nothing here checks types; the verifier does.

use rustc_hash::FxHashMap;

use super::{Block, BlockData, Body, Def, InlineAsm, List, Name, NameRef, Node, Value};
use crate::constant::{fit_words, number_bits, truncate};
use crate::{BlockAddress, DebugLoc, Flags, GlobalId, IntRange, Module, Op, Type};

/// Empties a map in time that follows what it held, not the largest size that it ever had.
pub(crate) fn clear_map<K, V>(map: &mut FxHashMap<K, V>) {
    if map.capacity() > 1024 && map.capacity() > 16 * map.len() {
        *map = FxHashMap::default();
    }
    map.clear();
}

/// Adds `item` to `list`, first moving the list to the end of the pool unless it is there.
pub(crate) fn push<T: Copy>(pool: &mut Vec<T>, list: &mut List, item: T) {
    if list.range().end != pool.len() {
        let start = pool.len() as u32;
        pool.extend_from_within(list.range());
        list.start = start;
    }
    pool.push(item);
    list.len += 1;
}

/// What tells one shared constant from another, in two words that are quick to hash and compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ConstantKey {
    /// The global, or one of the numbers past the last global for another kind.
    kind: u32,
    ty: Type,
    bits: u64,
}

impl ConstantKey {
    #[inline(always)]
    fn new(def: Def, ty: Type) -> Self {
        let (kind, bits) = match def {
            Def::Global(id, offset) => (id.0, offset as u64),
            Def::Bits(bits) => (u32::MAX, bits),
            Def::BlockAddress(BlockAddress { function, label }) => {
                (u32::MAX - 1, u64::from(function.0) << 32 | u64::from(label))
            }
            Def::Zero => (u32::MAX - 2, 0),
            Def::Undef => (u32::MAX - 3, 0),
            Def::Poison => (u32::MAX - 4, 0),
            _ => unreachable!("other values are not shared"),
        };
        Self { kind, ty, bits }
    }
}

/// Constants.
/// The space that the two lists of a wide phi have, so that adding edges takes linear time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Room {
    starts: [u32; 2],
    capacity: u32,
}

#[doc(hidden)]
impl Body {
    #[inline]
    pub(crate) fn push_node(&mut self, node: Node) -> Value {
        self.nodes.push(node);
        Value::from_index(self.nodes.len() - 1)
    }

    #[inline]
    pub(crate) fn intern(&mut self, def: Def, ty: Type) -> Value {
        let nodes = &mut self.nodes;
        *self.constants.entry(ConstantKey::new(def, ty)).or_insert_with(|| {
            nodes.push(Node::new(def, ty));
            Value::from_index(nodes.len() - 1)
        })
    }

    /// The addresses and the scalars of at most 64 bits, in no order.
    pub(crate) fn shared_constants(&self) -> impl Iterator<Item = Value> {
        self.constants.values().copied()
    }

    /// The integer `value`, sign-extended or cut to the integer type `ty`.
    #[inline]
    pub(crate) fn const_int(&mut self, ty: Type, value: i64) -> Value {
        match number_bits(ty).unwrap_or(64) {
            bits @ ..=64 => self.intern(Def::Bits(truncate(value as u64, bits)), ty),
            bits => self.wide(ty, fit_words(&[value as u64], (value >> 63) as u64, bits)),
        }
    }

    /// The integer or float of type `ty` with these bits, low word first.
    pub(crate) fn const_words(&mut self, ty: Type, words: &[u64]) -> Value {
        match number_bits(ty).unwrap_or(64) {
            ..=64 => self.const_int(ty, words.first().copied().unwrap_or(0) as i64),
            bits => self.wide(ty, fit_words(words, 0, bits)),
        }
    }

    fn wide(&mut self, ty: Type, words: impl Iterator<Item = u64>) -> Value {
        let list = List::append(&mut self.words, words);
        self.push_node(Node::new(Def::WideBits(list), ty))
    }

    /// The float of type `ty` with these bits.
    pub(crate) fn const_float(&mut self, ty: Type, bits: u128) -> Value {
        self.const_words(ty, &[bits as u64, (bits >> 64) as u64])
    }

    /// The value of any type whose bits are all zero.
    pub(crate) fn const_zero(&mut self, ty: Type) -> Value {
        if number_bits(ty).is_some() { self.const_int(ty, 0) } else { self.intern(Def::Zero, ty) }
    }

    /// `undef`.
    pub(crate) fn const_undef(&mut self, ty: Type) -> Value {
        self.intern(Def::Undef, ty)
    }

    /// `poison`.
    pub(crate) fn const_poison(&mut self, ty: Type) -> Value {
        self.intern(Def::Poison, ty)
    }

    /// The address `offset` bytes into a global of the default address space.
    pub(crate) fn const_global(&mut self, id: GlobalId, offset: i64) -> Value {
        self.intern(Def::Global(id, offset), Type::PTR)
    }

    /// The vector, array or struct of these constants.
    pub(crate) fn const_aggregate(&mut self, ty: Type, elements: &[Value]) -> Value {
        let operands = List::append(&mut self.operands, elements.iter().copied());
        self.push_node(Node { operands, ..Node::new(Def::Aggregate, ty) })
    }

    /// Inline assembly, to be called.
    pub(crate) fn const_asm(&mut self, asm: InlineAsm) -> Value {
        self.asms.push(asm);
        self.push_node(Node::new(Def::InlineAsm(self.asms.len() as u32 - 1), Type::PTR))
    }

    /// A metadata string, to be passed to an intrinsic.
    pub(crate) fn const_metadata(&mut self, text: &[u8]) -> Value {
        let list = List::append(&mut self.bytes, text.iter().copied());
        self.push_node(Node::new(Def::Metadata(list), Type::METADATA))
    }
}

/// Instructions.
#[doc(hidden)]
impl Body {
    /// Makes an instruction that is in no block yet. Calls come from [`Body::create_call`].
    #[inline(always)]
    pub fn create(&mut self, op: Op, ty: Type, operands: &[Value], targets: &[Block]) -> Value {
        let operands = List::of_few(&mut self.operands, operands);
        let targets = List::of_few(&mut self.targets, targets);
        self.push_node(Node { operands, targets, ..Node::new(Def::Inst(op), ty) })
    }

    /// Makes a copy of an instruction that is in no block yet, and has no name.
    pub fn duplicate(&mut self, inst: Value) -> Value {
        fn copy<T: Copy>(pool: &mut Vec<T>, list: List) -> List {
            let start = pool.len();
            pool.extend_from_within(list.range());
            List::since(start, pool)
        }
        let mut node = Node { block: Block::NONE, name: NameRef::default(), ..*self.node(inst) };
        node.operands = copy(&mut self.operands, node.operands);
        node.targets = copy(&mut self.targets, node.targets);
        if self.call(inst).is_some() {
            let mut call = self.calls[node.extra as usize];
            call.arg_attrs = copy(&mut self.arg_attrs, call.arg_attrs);
            node.extra = self.calls.len() as u32;
            self.calls.push(call);
        }
        let twin = self.push_node(node);
        if let Some(&weights) = self.weights.get(&inst) {
            self.weights.insert(twin, weights);
        }
        twin
    }

    /// Puts an instruction at the end of a block.
    #[inline]
    pub fn append(&mut self, block: Block, inst: Value) {
        self.nodes[inst.index()].block = block;
        self.blocks[block.index()].insts.push(inst);
    }

    /// Puts an instruction at `position` in a block, moving the later ones.
    pub fn insert(&mut self, block: Block, position: usize, inst: Value) {
        self.nodes[inst.index()].block = block;
        self.blocks[block.index()].insts.insert(position, inst);
    }

    /// Takes an instruction out of its block, which is searched from its end.
    pub fn remove(&mut self, inst: Value) {
        let Some(block) = self.block_of(inst) else { return };
        let insts = &mut self.blocks[block.index()].insts;
        if let Some(position) = insts.iter().rposition(|&other| other == inst) {
            insts.remove(position);
            if let Some(&next) = insts.get(position) {
                self.move_debug_records(inst, next);
            }
        }
        self.nodes[inst.index()].block = Block::NONE;
    }

    /// Replaces all the instructions of a block.
    pub(crate) fn set_insts(&mut self, block: Block, insts: &[Value]) {
        let with_records = self.has_debug_records().then(|| self.insts(block).to_vec());
        for old in self.blocks[block.index()].insts.drain(..) {
            let holder = &mut self.nodes[old.index()].block;
            if *holder == block {
                *holder = Block::NONE;
            }
        }
        for &inst in insts.iter() {
            self.append(block, inst);
        }
        if let Some(old) = with_records {
            self.keep_records_in(block, &old);
        }
    }

    /// Takes every instruction that `keep` rejects out of its block, in one sweep.
    pub(crate) fn retain_insts(&mut self, mut keep: impl FnMut(Value) -> bool) {
        let has_records = self.has_debug_records();
        let mut old = Vec::new();
        for block in self.blocks() {
            if has_records {
                old.clone_from(&self.blocks[block.index()].insts);
            }
            self.blocks[block.index()].insts.retain(|&inst| {
                let kept = keep(inst);
                if !kept {
                    self.nodes[inst.index()].block = Block::NONE;
                }
                kept
            });
            self.keep_records_in(block, &old);
        }
    }

    /// Passes every operand of every instruction in a block, and of every debug record, through
    /// `replacement`, in one sweep.
    pub fn replace_uses(&mut self, mut replacement: impl FnMut(Value) -> Value) {
        for block in &self.blocks[..self.block_count as usize] {
            for inst in &block.insts {
                for operand in &mut self.operands[self.nodes[inst.index()].operands.range()] {
                    *operand = replacement(*operand);
                }
            }
        }
        self.debug.replace_uses(replacement);
    }

    /// Changes what an instruction does, keeping its id, its place and its lists.
    pub(crate) fn set_op(&mut self, inst: Value, op: Op) {
        self.nodes[inst.index()].def = Def::Inst(op);
    }

    /// An instruction's operands, for editing.
    pub(crate) fn operands_mut(&mut self, inst: Value) -> &mut [Value] {
        &mut self.operands[self.nodes[inst.index()].operands.range()]
    }

    /// An instruction's targets, for editing. Phis do not follow a changed edge by themselves.
    pub(crate) fn targets_mut(&mut self, inst: Value) -> &mut [Block] {
        &mut self.targets[self.nodes[inst.index()].targets.range()]
    }

    /// Replaces an instruction's operands.
    pub(crate) fn set_operands(&mut self, inst: Value, operands: &[Value]) {
        self.nodes[inst.index()].operands =
            List::append(&mut self.operands, operands.iter().copied());
    }

    /// Replaces an instruction's targets.
    pub(crate) fn set_targets(&mut self, inst: Value, targets: &[Block]) {
        self.nodes[inst.index()].targets = List::append(&mut self.targets, targets.iter().copied());
    }

    /// Adds an edge to a phi, or a case to a switch. It copies the lists unless the last change was
    /// to the same instruction, so set the lists of many large phis whole.
    pub(crate) fn add_incoming(&mut self, inst: Value, value: Value, block: Block) {
        /// A shorter list is simply moved to the end of its pool.
        const LONG: u32 = 16;
        let node = &mut self.nodes[inst.index()];
        let starts = [node.operands.start, node.targets.start];
        let length = node.operands.len.max(node.targets.len);
        let has_room = |room: &Room| room.starts == starts && length < room.capacity;
        if length >= LONG && self.rooms.get(&inst).is_some_and(has_room) {
            self.operands[node.operands.range().end] = value;
            self.targets[node.targets.range().end] = block;
            node.operands.len += 1;
            node.targets.len += 1;
            return;
        }
        push(&mut self.operands, &mut node.operands, value);
        push(&mut self.targets, &mut node.targets, block);
        if length >= LONG {
            let capacity = 2 * length;
            self.operands.resize((node.operands.start + capacity) as usize, value);
            self.targets.resize((node.targets.start + capacity) as usize, block);
            let starts = [node.operands.start, node.targets.start];
            self.rooms.insert(inst, Room { starts, capacity });
        }
    }

    /// Drops the edges of a phi that `keep` rejects.
    pub(crate) fn retain_incoming(
        &mut self,
        phi: Value,
        mut keep: impl FnMut(Value, Block) -> bool,
    ) {
        let node = &mut self.nodes[phi.index()];
        let values = &mut self.operands[node.operands.range()];
        let blocks = &mut self.targets[node.targets.range()];
        let mut kept = 0;
        for edge in 0..values.len() {
            if keep(values[edge], blocks[edge]) {
                values[kept] = values[edge];
                blocks[kept] = blocks[edge];
                kept += 1;
            }
        }
        node.operands.len = kept as u32;
        node.targets.len = kept as u32;
    }

    /// Sets what [`Body::indices`] returns.
    pub(crate) fn set_indices(&mut self, inst: Value, indices: &[u32]) {
        self.nodes[inst.index()].extra = self.index_lists.len() as u32;
        self.index_lists.push(List::append(&mut self.numbers, indices.iter().copied()));
    }

    /// Replaces an instruction's flags.
    pub fn set_flags(&mut self, inst: Value, flags: Flags) {
        self.nodes[inst.index()].flags = flags;
    }

    /// Sets what [`Body::branch_weights`] returns.
    pub(crate) fn set_branch_weights(&mut self, inst: Value, weights: &[u32]) {
        self.weights.insert(inst, List::append(&mut self.numbers, weights.iter().copied()));
    }

    /// Sets what [`Body::range`] returns.
    pub(crate) fn set_range(&mut self, inst: Value, range: IntRange) {
        self.ranges.insert(inst, range);
    }

    /// Takes back the promise of a `!range`.
    pub(crate) fn forget_range(&mut self, inst: Value) {
        self.ranges.remove(&inst);
    }

    /// Sets what [`Body::alias_tag`] returns, if `inst` is a load or a store.
    pub(crate) fn set_alias_tag(&mut self, inst: Value, tag: crate::alias_tag::AliasTag) {
        if let Some(Op::Load(_) | Op::Store(_)) = self.op(inst) {
            self.nodes[inst.index()].extra = tag.0;
        }
    }

    /// Sets the line that errors about an instruction report.
    pub fn set_line(&mut self, inst: Value, line: u32) {
        self.nodes[inst.index()].line = line;
    }

    /// Sets an instruction's place in the program's source.
    pub(crate) fn set_debug_loc(&mut self, inst: Value, loc: Option<DebugLoc>) {
        self.nodes[inst.index()].loc = loc;
    }

    /// Gives `inst` the line and the debug location of `origin`.
    pub(crate) fn copy_place(&mut self, inst: Value, origin: Value) {
        self.set_line(inst, self.line(origin));
        self.set_debug_loc(inst, self.debug_loc(origin));
    }

    /// Names a value. Names need not be unique.
    #[inline(always)]
    pub(crate) fn set_name(&mut self, value: Value, name: Name<'_>) {
        self.nodes[value.index()].name = self.store_name(name);
    }

    #[inline(always)]
    pub(crate) fn store_name(&mut self, name: Name<'_>) -> NameRef {
        match name {
            Name::Number(number) if number < NameRef::TEXT - 1 => NameRef(number + 1),
            Name::Text(text) if !text.is_empty() => self.store_text(text),
            _ => NameRef::default(),
        }
    }

    fn store_text(&mut self, text: &[u8]) -> NameRef {
        self.names.push(List::append(&mut self.bytes, text.iter().copied()));
        NameRef(NameRef::TEXT + (self.names.len() as u32 - 1))
    }
}

/// Blocks, and the body as a whole.
#[doc(hidden)]
impl Body {
    /// Empties the body and makes it that of `function`, with its arguments and no blocks.
    pub fn reset(&mut self, module: &Module, function: GlobalId) {
        self.function = function.0;
        self.block_count = 0;
        self.func_sanitize.clear();
        self.nodes.clear();
        self.operands.clear();
        self.targets.clear();
        self.words.clear();
        self.numbers.clear();
        self.index_lists.clear();
        self.bytes.clear();
        self.names.clear();
        self.calls.clear();
        self.arg_attrs.clear();
        self.asms.clear();
        self.address_taken.clear();
        self.locations.clear();
        clear_map(&mut self.constants);
        clear_map(&mut self.weights);
        clear_map(&mut self.ranges);
        clear_map(&mut self.rooms);
        self.debug.clear();
        let params = &module.types().function_type(module.global(function).value_type).params;
        self.arg_count = params.len() as u32;
        self.nodes.extend(params.iter().zip(0..).map(|(&ty, at)| Node::new(Def::Arg(at), ty)));
    }

    /// Adds an empty block after all the others.
    #[inline]
    pub fn add_block(&mut self) -> Block {
        let block = Block(self.block_count);
        self.block_count += 1;
        match self.blocks.get_mut(block.index()) {
            Some(spare) => {
                spare.insts.clear();
                spare.name = NameRef::default();
            }
            None => self
                .blocks
                .push(BlockData { insts: Vec::with_capacity(16), name: NameRef::default() }),
        }
        block
    }

    /// Forgets the blocks from `count` on, which are empty.
    pub(crate) fn truncate_blocks(&mut self, count: usize) {
        self.block_count = count as u32;
    }

    /// Names a block. Names need not be unique.
    pub(crate) fn set_block_name(&mut self, block: Block, name: Name<'_>) {
        self.blocks[block.index()].name = self.store_name(name);
    }

    /// Deletes the blocks that `keep` rejects and the phi edges that come from them, and renumbers
    /// the rest in order. No kept block may branch to a rejected one. A rejected block whose
    /// address is taken stays, holding only `unreachable`.
    pub(crate) fn retain_blocks(&mut self, mut keep: impl FnMut(Block) -> bool) {
        let live: Vec<bool> = self.blocks().map(&mut keep).collect();
        let mut stays = live.clone();
        for entry in self.address_taken.iter() {
            stays[entry.1.index()] = true;
        }
        for block in self.blocks().filter(|block| !live[block.index()]) {
            self.set_insts(block, &[]);
            if stays[block.index()] {
                let end = self.create(Op::Unreachable, Type::VOID, &[], &[]);
                self.append(block, end);
            }
        }
        let mut renumbered = vec![Block::NONE; stays.len()];
        self.block_count = 0;
        for old in (0..stays.len()).filter(|&old| stays[old]) {
            renumbered[old] = Block(self.block_count);
            self.blocks.swap(old, self.block_count as usize);
            self.block_count += 1;
        }
        for block in self.blocks() {
            for position in 0..self.insts(block).len() {
                let inst = self.insts(block)[position];
                self.nodes[inst.index()].block = block;
                if self.op(inst) == Some(Op::Phi) {
                    self.retain_incoming(inst, |_, from| live[from.index()]);
                }
                for to in self.targets_mut(inst).iter_mut() {
                    *to = renumbered[to.index()];
                }
            }
        }
        for entry in self.address_taken.iter_mut() {
            entry.1 = renumbered[entry.1.index()];
        }
    }
}
