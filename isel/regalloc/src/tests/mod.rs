//! A machine with every kind of constraint, and a way to write functions for it.

mod checker;
mod decisions;
mod generated;

use dagsmith_desc::{
    Generic, Inst, Machine, Reg, RegClass, RegSet, Target, TargetOptions, Ty, generic,
};
use dagsmith_mir::{
    Analysis, BlockId, Clobbers, MachineFunction, MachineInst, Operand, Origin, Register,
};
use dagsmith_tiny16::instructions::{BEQ, CALL, CMPI, JMP, LI, RET};
use dagsmith_tiny16::registers::GPR;
use registers::*;

use crate::{Allocator, Error, Options, Parts, Stats};

/// Those of tiny16, and then a constant, pairs, and floats of which calls keep only the low half.
#[allow(dead_code, missing_docs)]
mod registers {
    dagsmith_desc::registers! {
        R0 = 0, R1 = 1, R2 = 2, R3 = 3, R4 = 4, R5 = 5, R6 = 6, SP = 7, CC = 0,
        ZERO = 8 constant 0,
        P0 = 0 parts [R0, R1], P2 = 2 parts [R2, R3], P4 = 4 parts [R4, R5],
        F0 = 0, F1 = 1, F2 = 2;

        class LOW: word = [R0, R1];
        class PAIR: i32 = [P0, P2, P4];
        class FLOAT: f64 | f32 = [F0, F1, F2];
    }
}

static TARGET: Target = Target {
    registers: REGISTERS,
    classes: &[&GPR, &LOW, &PAIR, &FLOAT],
    ..dagsmith_tiny16::TINY16
};

fn machine() -> Machine {
    Machine::new(&TARGET, TargetOptions::default()).unwrap()
}

struct Builder {
    function: MachineFunction,
    block: BlockId,
}

impl Builder {
    /// A function that may use only the given integer registers.
    fn new(allocatable: &[Reg]) -> Builder {
        let mut function = MachineFunction::default();
        function.reserved = (GPR.members - RegSet::of(allocatable)) | RegSet::of(&[ZERO]);
        let mut builder = Builder { function, block: BlockId(0) };
        builder.new_block(1.0);
        builder
    }

    fn new_block(&mut self, frequency: f32) -> BlockId {
        let block = self.function.new_block();
        self.function[block].frequency = frequency;
        self.function.layout.push(block);
        block
    }

    fn push(&mut self, desc: &'static Inst, operands: &[Operand]) -> &mut MachineInst {
        self.function.push(self.block, desc, operands, Origin::NONE)
    }

    /// An instruction of which nothing is known but its operands.
    fn opaque(&mut self, operands: &[Operand]) {
        self.push(&generic::BARRIER, operands);
    }

    fn word(&mut self) -> Register {
        self.function.new_vreg(&GPR, Ty::i16)
    }

    fn define(&mut self) -> Register {
        let value = self.word();
        self.opaque(&[Operand::write(value)]);
        value
    }

    fn read(&mut self, value: Register) {
        self.opaque(&[Operand::read(value)]);
    }

    fn constant(&mut self, number: i64) -> Register {
        let value = self.word();
        self.push(&LI, &[Operand::write(value), number.into()]);
        value
    }

    fn copy(&mut self, to: impl Into<Register>, from: impl Into<Register>, ty: Ty) {
        self.push(&generic::COPY, &[Operand::write(to), Operand::read(from)]).ty = ty;
    }

    fn call(&mut self, more: &[Operand]) -> &mut MachineInst {
        let whole = RegSet::of(&[R0, R1, R2, R3, CC, P0, P2, F0]);
        let clobbers = self.function.clobber_operand(Clobbers {
            whole,
            partly: RegSet::of(&[F1, F2]),
            kept_bits: 32,
        });
        self.push(&CALL, &[&[0.into(), clobbers], more].concat())
    }

    fn jump(&mut self, to: BlockId, probability: f32) {
        self.push(&JMP, &[Operand::Block(to)]);
        self.function[self.block].add_successor(to, probability);
    }

    fn branch(&mut self, on: Register, taken: BlockId, probability: f32, other: BlockId) {
        self.push(&CMPI, &[Operand::write(CC), Operand::read(on), 0.into()]);
        self.push(&BEQ, &[Operand::read(CC), Operand::Block(taken)]);
        self.function[self.block].add_successor(taken, probability);
        self.jump(other, 1.0 - probability);
    }

    fn ret(&mut self) {
        self.push(&RET, &[]);
    }

    /// Allocates under the checker, with the machine verifier before and after.
    fn allocate_with(
        &mut self,
        allocator: &mut Allocator,
        disabled: Parts,
    ) -> Result<Stats, Error> {
        let machine = machine();
        dagsmith_mir::verify(&machine, &self.function).unwrap();
        let options = Options { verify: true, disabled };
        let stats = allocator.allocate(
            &machine,
            &mut self.function,
            &mut Analysis::default(),
            options,
            None,
        )?;
        dagsmith_mir::verify(&machine, &self.function).unwrap();
        Ok(stats)
    }

    fn allocate(&mut self) -> Stats {
        self.allocate_with(&mut Allocator::default(), Parts::empty()).unwrap()
    }

    fn count(&self, block: BlockId, generic: Generic) -> usize {
        self.function[block].insts.iter().filter(|inst| inst.is(generic)).count()
    }

    fn class_of(&self, value: Register) -> &'static RegClass {
        self.function.vreg(value).unwrap().class
    }
}
