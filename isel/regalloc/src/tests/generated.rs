//! Random functions, with any control flow and every kind of operand, under the checker.

use dagsmith_mir::{InstFlags, LandingPad, Properties, RegOperand, Role};
use dagsmith_tiny16::instructions::{ADD, JMPR, SUB};
use fastrand::Rng;

use super::*;

const ALL: &[Reg] = &[R0, R1, R2, R3, R4, R5, R6];

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Return,
    Jump,
    Branch,
    /// A computed goto, whose edges cannot be split.
    Indirect,
    /// A call that may leave for a landing pad.
    Invoke,
}

struct Generator {
    out: Builder,
    rng: Rng,
    has_pairs: bool,
    /// The values whose definitions dominate the current place.
    values: Vec<Register>,
}

pub(super) fn generate(seed: u64) -> Builder {
    let mut rng = Rng::with_seed(seed);
    let allocatable =
        *rng.choice(&[&[R0, R1, R2][..], &[R0, R1, R4], &[R0, R1, R2, R4, R5], ALL]).unwrap();
    let mut generator = Generator {
        out: Builder::new(allocatable),
        rng,
        has_pairs: allocatable == ALL,
        values: Vec::new(),
    };
    generator.out.function.properties.set(Properties::CALLS_SETJMP, seed.is_multiple_of(23));
    let exits = generator.control_flow();
    let mut analysis = Analysis::default();
    analysis.update(&generator.out.function);
    let mut at_end = vec![Vec::new(); exits.len()];
    let longest = *generator.rng.choice(&[2, 6, 30]).unwrap();
    for block in analysis.order() {
        generator.out.block = block;
        generator.values = analysis
            .immediate_dominator(block)
            .map_or(Vec::new(), |above| at_end[above.index()].clone());
        generator.start_block();
        (0..generator.rng.usize(..=longest)).for_each(|_| generator.instruction());
        generator.end_block(exits[block.index()]);
        at_end[block.index()] = generator.values.clone();
    }
    for block in analysis.order() {
        for index in 0..generator.out.function[block].phi_count() {
            let mut phi = generator.out.function[block].insts[index];
            let like = generator
                .out
                .function
                .vreg(generator.out.function.operands[&phi][0].reg().unwrap())
                .unwrap();
            for from in analysis.predecessors(block) {
                generator.values.clone_from(&at_end[from.index()]);
                let zero = like.class == &GPR && generator.rng.u8(..12) == 0;
                let input = if zero { ZERO.into() } else { generator.pick(|ty| ty == like.ty) };
                generator
                    .out
                    .function
                    .operands
                    .append(&mut phi, &[Operand::read(input), Operand::Block(from)]);
            }
            generator.out.function[block].insts[index] = phi;
        }
    }
    generator.out
}

impl Generator {
    /// Makes the blocks and their edges. Each block is reached, from the one before it if no other.
    fn control_flow(&mut self) -> Vec<Exit> {
        let count = self.rng.u32(1..25);
        for _ in 1..count {
            self.out.new_block(2f32.powi(self.rng.i32(-4..8)));
        }
        let mut exits = vec![Exit::Return; count as usize];
        for from in (0..count - 1).map(BlockId) {
            let kinds = [
                Exit::Jump,
                Exit::Branch,
                Exit::Branch,
                Exit::Branch,
                Exit::Indirect,
                Exit::Invoke,
            ];
            let exit = *self.rng.choice(&kinds).unwrap();
            exits[from.index()] = exit;
            let more = match exit {
                Exit::Jump => 0,
                Exit::Indirect => 3,
                _ => 1,
            };
            self.out.function[from].add_successor(BlockId(from.0 + 1), 1.0 / (more + 1) as f32);
            for _ in 0..more {
                let near = from.0.saturating_sub(3).max(1)..(from.0 + 5).min(count);
                let to = BlockId(if self.rng.u8(..4) == 0 {
                    self.rng.u32(1..count)
                } else {
                    self.rng.u32(near)
                });
                self.out.function[from].add_successor(to, 1.0 / (more + 1) as f32);
            }
        }
        exits
    }

    fn kinds(&self) -> &'static [(&'static RegClass, Ty)] {
        static KINDS: [(&RegClass, Ty); 8] = [
            (&GPR, Ty::i16),
            (&GPR, Ty::i16),
            (&GPR, Ty::i16),
            (&GPR, Ty::i16),
            (&LOW, Ty::i16),
            (&FLOAT, Ty::f32),
            (&FLOAT, Ty::f64),
            (&PAIR, Ty::i32),
        ];
        &KINDS[..KINDS.len() - usize::from(!self.has_pairs)]
    }

    fn fresh(&mut self) -> Register {
        let kinds = self.kinds();
        let &(class, ty) = self.rng.choice(kinds).unwrap();
        self.out.function.new_vreg(class, ty)
    }

    fn ty(&self, value: Register) -> Ty {
        self.out.function.vreg(value).unwrap().ty
    }

    /// A value whose type `fits`; mostly a recent one, so that lives are of all lengths.
    fn pick(&mut self, fits: impl Fn(Ty) -> bool) -> Register {
        let fitting: Vec<_> =
            self.values.iter().copied().filter(|&value| fits(self.ty(value))).collect();
        let first = if self.rng.bool() { fitting.len().saturating_sub(4) } else { 0 };
        fitting[self.rng.usize(first..fitting.len())]
    }

    fn pick_word(&mut self) -> Register {
        self.pick(|ty| ty == Ty::i16)
    }

    fn start_block(&mut self) {
        if self.values.is_empty() {
            self.out.function[BlockId(0)].live_ins = RegSet::of(&[R0, R1]);
            for reg in [R1, R0] {
                let argument = self.out.word();
                self.out.copy(argument, reg, Ty::i16);
                self.values.push(argument);
            }
            for &(class, ty) in &self.kinds()[5..] {
                self.values.push(self.out.function.new_vreg(class, ty));
                self.out.opaque(&[Operand::write(self.values[self.values.len() - 1])]);
            }
            return;
        }
        for _ in 0..self.rng.usize(..6).saturating_sub(1) {
            let result = self.fresh();
            self.out.push(&generic::PHI, &[Operand::write(result)]);
            self.values.push(result);
        }
    }

    fn instruction(&mut self) {
        let result = match self.rng.u8(..14) {
            0 | 1 => self.out.constant(self.rng.i64(0..4)),
            2 => {
                let result = self.out.word();
                match self.rng.u8(..3) {
                    0 => self.out.copy(result, ZERO, Ty::i16),
                    1 => self.out.copy(result, SP, Ty::i16),
                    _ => drop(self.out.push(&generic::IMPLICIT_DEF, &[Operand::write(result)])),
                }
                result
            }
            3 => {
                let result = self.fresh();
                let ty = self.ty(result);
                let source = self.pick(|other| other == ty);
                self.out.copy(result, source, ty);
                result
            }
            4 | 5 => self.call(None),
            6 | 7 => {
                let (result, first, second) = (self.out.word(), self.pick_word(), self.pick_word());
                let operands = [
                    Operand::write(result),
                    Operand::write(CC),
                    Operand::read(first),
                    Operand::read(second),
                ];
                self.out.push(if self.rng.bool() { &ADD } else { &SUB }, &operands);
                result
            }
            8 => {
                let (result, first, second) = (self.out.word(), self.pick_word(), self.pick_word());
                let tied = self.rng.bool().then_some(1);
                let early = Operand::Reg(RegOperand { reg: result, role: Role::EarlyDef, tied });
                self.out.opaque(&[early, Operand::read(first), Operand::read(second)]);
                result
            }
            9 => {
                let (first, second, input) = (self.out.word(), self.fresh(), self.pick(|_| true));
                self.out.opaque(&[
                    Operand::write(first),
                    Operand::write(second),
                    Operand::read(input),
                ]);
                self.values.push(first);
                second
            }
            _ => {
                let (result, first, second) = (self.fresh(), self.pick(|_| true), self.pick_word());
                self.out.opaque(&[
                    Operand::write(result),
                    Operand::read(first),
                    Operand::read(second),
                ]);
                result
            }
        };
        self.values.push(result);
    }

    /// A call with two arguments in fixed registers and one more wherever it is.
    fn call(&mut self, pad: Option<BlockId>) -> Register {
        let (first, second, callee) = (self.pick_word(), self.pick_word(), self.pick_word());
        self.out.copy(R0, first, Ty::i16);
        self.out.copy(R1, second, Ty::i16);
        let mut operands = vec![Operand::read(R0), Operand::read(R1), Operand::write(R0)];
        operands.extend((self.out.class_of(callee) == &GPR).then_some(Operand::read(callee)));
        operands.extend(pad.map(Operand::Block));
        self.out.call(&operands).flags.set(InstFlags::LEAVES, pad.is_some());
        let result = self.out.word();
        if pad.is_none() {
            self.out.copy(result, R0, Ty::i16);
        }
        result
    }

    fn end_block(&mut self, exit: Exit) {
        let edges = self.out.function[self.out.block].successors.clone();
        let (Some(first), Some(last)) = (edges.first(), edges.last()) else {
            let result = self.pick_word();
            self.out.copy(R0, result, Ty::i16);
            self.out.push(&RET, &[Operand::read(R0)]);
            return;
        };
        let on = self.pick_word();
        match exit {
            Exit::Indirect => {
                self.out.push(&JMPR, &[Operand::read(on)]);
                return;
            }
            Exit::Invoke => {
                self.call(Some(last.to));
                self.out.function[last.to].landing_pad = Some(Box::<LandingPad>::default());
            }
            Exit::Branch => {
                self.out.push(&CMPI, &[Operand::write(CC), Operand::read(on), 0.into()]);
                let also = self.pick_word();
                self.out
                    .push(&BEQ, &[Operand::read(CC), Operand::Block(last.to), Operand::read(also)]);
            }
            Exit::Jump | Exit::Return => {}
        }
        self.out.push(&JMP, &[Operand::Block(first.to)]);
    }
}

fn run(seeds: std::ops::Range<u64>) {
    let (mut allocator, mut totals) = (Allocator::default(), std::collections::BTreeMap::new());
    for seed in seeds {
        let disabled = if seed.is_multiple_of(4) {
            Parts::from_bits_truncate(Rng::with_seed(seed).u16(..))
        } else {
            Parts::empty()
        };
        let allocated = generate(seed).allocate_with(&mut allocator, disabled);
        let stats = allocated.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        stats.counters().for_each(|(what, count)| *totals.entry(what).or_insert(0) += count);
    }
    assert!(
        totals.values().all(|&count| count > 0),
        "a part of the allocator was not reached: {totals:?}"
    );
}

#[test]
fn random_functions_pass_the_checker() {
    let is_full = std::env::var_os("DAGSMITH_FULL").is_some_and(|value| value == "1");
    run(0..if is_full { 60_000 } else { 500 });
}

#[test]
fn the_result_does_not_depend_on_earlier_functions() {
    let mut used = Allocator::default();
    for seed in 0..40 {
        let [mut first, mut second] = [seed; 2].map(generate);
        first.allocate_with(&mut used, Parts::empty()).unwrap();
        second.allocate();
        assert_eq!(
            format!("{:?}", first.function),
            format!("{:?}", second.function),
            "seed {seed}"
        );
    }
}
