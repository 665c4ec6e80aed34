//! Appends the sequences of a target's frame hooks to a block.
//!
//! A frame is laid out in bytes. The hooks get offsets in the machine's own addresses, which may
//! count words.

use dagsmith_desc::{Address, Code, Effects, Inst, Machine, Reg, Sink, Ty, generic};
use dagsmith_mir::{
    BlockId, Edge, InstFlags, MachineFunction, MachineInst, Operand, Origin, SymbolId,
};

use super::{copied_pointer, written_by};

pub(super) struct Writer<'a> {
    pub machine: &'a Machine,
    pub function: &'a mut MachineFunction,
    block: BlockId,
    /// What new instructions get.
    pub origin: Origin,
    pub flags: InstFlags,
    /// Whether a sequence needed a scratch register that the frame does not have.
    pub lacks_scratch: bool,
    /// The condition flags that must survive the next sequence, where a hook may change them.
    pub live_flags: u8,
    /// How far the base pointer is from its place, in the machine's addresses, to reach a far slot.
    pub displacement: i64,
    /// Whether one asked for a literal.
    pub lacks_pool: bool,
}

impl<'a> Writer<'a> {
    pub fn new(machine: &'a Machine, function: &'a mut MachineFunction, block: BlockId) -> Self {
        let origin = Origin::NONE;
        let flags = InstFlags::empty();
        Writer {
            machine,
            function,
            block,
            origin,
            flags,
            lacks_scratch: false,
            live_flags: 0,
            displacement: 0,
            lacks_pool: false,
        }
    }

    pub fn block(&self) -> BlockId {
        self.block
    }

    pub fn keep(&mut self, inst: MachineInst) {
        self.function[self.block].insts.push(inst);
    }

    /// Writes a sequence that forms an address. If the flags must be saved and that pushes them, an
    /// address from the stack pointer lies a word further.
    fn write_at(&mut self, address: Address, hook: impl Fn(&mut Code, Address)) {
        let pushed = match self.live_flags {
            0 => 0,
            _ => self.bytes_pushed_for(address, &hook),
        };
        self.write(|code| hook(code, Address { offset: address.offset + pushed, ..address }));
    }

    /// How far saving the flags around `hook` moves the base of `address`.
    #[cold]
    fn bytes_pushed_for(&mut self, address: Address, hook: &dyn Fn(&mut Code, Address)) -> i64 {
        let stack = self.machine.target().frame.stack_pointer;
        let start = self.function[self.block].insts.len();
        self.write(|code| hook(code, address));
        let written = self.function[self.block].insts.split_off(start);
        let pushes = |inst: &MachineInst| {
            inst.has(Effects::STORES) && written_by(self.function, inst).contains(stack)
        };
        match address.base == stack && written.iter().any(pushes) {
            true => self.machine.word().bytes().into(),
            false => 0,
        }
    }

    pub fn write(&mut self, hook: impl FnOnce(&mut Code)) {
        let start = self.function[self.block].insts.len();
        hook(&mut Code::new(self.machine, self));
        if self.live_flags != 0 {
            self.keep_flags(start);
        }
    }

    /// Saves the flags around the instructions from `start` on, if those change a live one.
    #[cold]
    fn keep_flags(&mut self, start: usize) {
        let Some([save, restore]) = self.machine.target().hooks.save_flags else { return };
        let written = &self.function[self.block].insts[start..];
        let count = written.len();
        if written.iter().any(|inst| self.machine.flags_written(inst.desc) & self.live_flags != 0) {
            save(&mut Code::new(self.machine, self));
            self.function[self.block].insts[start..].rotate_left(count);
            restore(&mut Code::new(self.machine, self));
        }
    }

    /// The bytes of the code that `sequence` would write.
    pub fn measure(&mut self, sequence: impl FnOnce(&mut Self)) -> usize {
        let start = self.function[self.block].insts.len();
        sequence(self);
        self.function[self.block].insts.drain(start..).map(|inst| inst.desc.size().max(1)).sum()
    }

    /// `address`, with its offset in the machine's own addresses.
    #[inline]
    pub fn in_units(&self, address: Address) -> Address {
        Address { offset: address.offset >> self.machine.address_shift(), ..address }
    }

    pub fn add_immediate(&mut self, dst: Reg, base: Reg, bytes: i64) {
        self.add_units(dst, base, bytes >> self.machine.address_shift());
    }

    pub fn add_units(&mut self, dst: Reg, base: Reg, offset: i64) {
        let frame = self.machine.target().frame;
        if offset != 0 {
            self.write_at(Address { base, offset }, |code, at| {
                (frame.add_immediate)(code, dst, at)
            });
        } else {
            self.copy(self.machine.address(), dst, base);
        }
    }

    pub fn copy(&mut self, ty: Ty, dst: Reg, src: Reg) {
        if dst != src {
            let frame = self.machine.target().frame;
            self.write_at(Address { base: src, offset: 0 }, |code, at| match at.offset {
                0 => (frame.copy)(code, ty, dst, src),
                _ => (frame.add_immediate)(code, dst, at),
            });
        }
    }

    /// Writes a loop of one block that runs `turns` times, and goes on in a new block after it.
    /// `body` ends in the branch back to the block that it is given.
    pub fn write_loop(&mut self, turns: i64, body: impl FnOnce(&mut Self, BlockId)) {
        let head = self.start_block();
        body(self, head);
        self.start_block();
        let block = &mut self.function[head];
        let leaves = 1.0 / turns as f32;
        block.successors[0].probability = leaves;
        block.successors.push(Edge { to: head, probability: 1.0 - leaves });
        block.frequency /= leaves;
        block.loop_depth += 1;
    }

    /// Jumps to a new block, which follows in the layout and takes over the successors.
    fn start_block(&mut self) -> BlockId {
        let old = self.block;
        let new = self.function.new_block();
        self.emit(self.machine.target().frame.jump, &[Operand::Block(new)]);
        let function = &mut *self.function;
        function[new].successors = std::mem::take(&mut function[old].successors);
        function[new].jump_table = function[old].jump_table.take();
        function[new].frequency = function[old].frequency;
        function[new].loop_depth = function[old].loop_depth;
        function[old].add_successor(new, 1.0);
        let before = function.layout.iter().take_while(|&&block| block != old).count();
        function.layout.insert(before + 1, new);
        self.block = new;
        new
    }

    pub fn load(&mut self, ty: Ty, dst: Reg, address: Address) {
        let frame = self.machine.target().frame;
        let (lowest, address) = (self.lowest_offset(), self.in_units(address));
        let address = self
            .bring_near(address, None, |offset| offset.abs() <= frame.reach && offset >= lowest);
        self.write_at(address, |code, at| (frame.load)(code, ty, dst, at));
    }

    pub fn store(&mut self, ty: Ty, src: Reg, address: Address) {
        let frame = self.machine.target().frame;
        let (lowest, address) = (self.lowest_offset(), self.in_units(address));
        let address = self
            .bring_near(address, None, |offset| offset.abs() <= frame.reach && offset >= lowest);
        self.write_at(address, |code, at| (frame.store)(code, ty, src, at));
    }

    /// Only a base pointer that has been moved makes a slot lie below it unasked.
    fn lowest_offset(&self) -> i64 {
        if self.machine.target().hooks.addresses_stack_pointer { i64::MIN } else { 0 }
    }

    /// The same address with an offset that `fits`, through `free` or the scratch register if need be.
    /// Both are [in units](Writer::in_units).
    pub fn bring_near(
        &mut self,
        address: Address,
        free: Option<Reg>,
        fits: impl Fn(i64) -> bool,
    ) -> Address {
        if !self.machine.target().hooks.addresses_stack_pointer {
            return copied_pointer::bring_near(self, address, fits);
        } else if fits(address.offset) {
            return address;
        }
        // Leaving the low bits to the access makes the rest a round number, which is cheap to build.
        let unused = self.machine.target().frame.reach.leading_zeros() - 1;
        let offset = Some(address.offset << unused >> unused).filter(|&low| fits(low)).unwrap_or(0);
        let base = free.unwrap_or_else(|| self.scratch());
        self.add_units(base, address.base, address.offset.wrapping_sub(offset));
        Address { base, offset }
    }

    /// Says that the canonical frame address, the caller's stack pointer, is now `base + offset`.
    pub fn note_cfa(&mut self, base: Reg, offset: i64) {
        self.note(&generic::CFI_CFA, &[base.into(), offset.into()]);
    }

    /// Appends a pseudo-instruction for the unwind table. It does so even where there is no table,
    /// so that later passes choose the same instructions with and without debug information.
    pub fn note(&mut self, inst: &'static Inst, operands: &[Operand]) {
        self.emit(inst, operands);
    }
}

impl Sink for Writer<'_> {
    fn emit(&mut self, inst: &'static Inst, operands: &[Operand]) {
        self.function.push(self.block, inst, operands, self.origin).flags = self.flags;
    }

    fn new_label(&mut self) -> SymbolId {
        panic!("a frame hook made a label; only the expansion of a pseudo-instruction may");
    }

    fn place(&mut self, _: SymbolId) {
        panic!("a frame hook placed a label; only the expansion of a pseudo-instruction may");
    }

    fn literal(&mut self, _: Ty, _: Operand) -> SymbolId {
        self.lacks_pool = true;
        SymbolId(0)
    }

    fn scratch(&mut self) -> Reg {
        self.lacks_scratch |= self.function.frame.scratch.is_none();
        self.function.frame.scratch.unwrap_or(self.machine.target().frame.stack_pointer)
    }
}
