//! Each optimisation, on a function where its effect can be counted.

use dagsmith_mir::{Properties, SlotKind};
use dagsmith_tiny16::instructions::ADD;

use super::*;
use crate::{Action, Chart, Observer, Place};

const THREE: &[Reg] = &[R0, R1, R2];

fn without(part: Parts, mut f: Builder) -> Stats {
    f.allocate_with(&mut Allocator::default(), part).unwrap()
}

/// `sum = step + sum` in a loop, where the instruction overwrites its first input.
fn accumulation() -> Builder {
    let mut f = Builder::new(THREE);
    let (body, exit) = (f.new_block(10.0), f.new_block(1.0));
    f.function[body].loop_depth = 1;
    let (start, step, sum, next) = (f.define(), f.define(), f.word(), f.word());
    f.jump(body, 1.0);
    f.block = body;
    f.push(
        &generic::PHI,
        &[
            Operand::write(sum),
            Operand::read(start),
            Operand::Block(BlockId(0)),
            Operand::read(next),
            Operand::Block(body),
        ],
    );
    f.push(
        &ADD,
        &[Operand::write(next), Operand::write(CC), Operand::read(step), Operand::read(sum)],
    );
    f.branch(next, body, 0.9, exit);
    f.block = exit;
    f.copy(R2, next, Ty::i16);
    f.push(&RET, &[Operand::read(R2)]);
    f
}

#[test]
fn phis_ties_and_results_need_no_copies() {
    let stats = accumulation().allocate();
    assert_eq!((stats.copies, stats.commuted, stats.coalesced), (0, 1, 3));
    assert_eq!(without(Parts::COALESCE, accumulation()).coalesced, 0);
}

const HEAD: BlockId = BlockId(1);
const COLD: BlockId = BlockId(2);
const LATCH: BlockId = BlockId(3);

/// A loop that reads a value in each iteration, and seldom makes a call that no register survives.
fn cold_call() -> Builder {
    let mut f = Builder::new(THREE);
    let [_, _, _, exit] = [100.0, 2.0, 100.0, 1.0].map(|frequency| f.new_block(frequency));
    let value = f.define();
    f.jump(HEAD, 1.0);
    f.block = HEAD;
    f.branch(value, COLD, 0.02, LATCH);
    f.block = COLD;
    f.call(&[]);
    f.jump(LATCH, 1.0);
    f.block = LATCH;
    f.branch(value, HEAD, 0.99, exit);
    f.block = exit;
    f.ret();
    f
}

#[test]
fn spill_code_stays_off_the_hot_path() {
    let mut f = cold_call();
    let stats = f.allocate();
    assert_eq!((stats.spills, stats.reloads), (1, 1));
    assert_eq!((f.count(BlockId(0), Generic::Spill), f.count(COLD, Generic::Reload)), (1, 1));

    let mut f = cold_call();
    f.allocate_with(&mut Allocator::default(), Parts::REGION_SPLIT).unwrap();
    assert_eq!((f.count(HEAD, Generic::Reload), f.count(LATCH, Generic::Reload)), (1, 1));

    let mut f = cold_call();
    f.allocate_with(&mut Allocator::default(), Parts::SPILL_PLACEMENT).unwrap();
    assert_eq!(f.count(COLD, Generic::Spill), 1);
}

#[test]
fn a_value_that_only_passes_a_loop_gives_way_to_those_used_in_it() {
    let mut f = Builder::new(THREE);
    let (body, exit) = (f.new_block(100.0), f.new_block(1.0));
    let values = [(); 5].map(|()| f.define());
    f.jump(body, 1.0);
    f.block = body;
    f.read(values[3]);
    f.read(values[4]);
    f.branch(values[2], body, 0.99, exit);
    f.block = exit;
    values.into_iter().rev().for_each(|value| f.read(value));
    f.ret();
    assert_eq!(f.allocate().spills, 2);
    assert_eq!(f.count(body, Generic::Reload) + f.count(body, Generic::Spill), 0);
}

/// Two values in turn, each read twice after a call.
fn across_calls(make: fn(&mut Builder) -> Register) -> Builder {
    let mut f = Builder::new(THREE);
    for _ in 0..2 {
        let value = make(&mut f);
        f.call(&[]);
        f.read(value);
        f.read(value);
    }
    f.ret();
    f
}

#[test]
fn neighbouring_uses_share_a_reload() {
    assert_eq!(across_calls(Builder::define).allocate().reloads, 2);
    assert_eq!(
        without(Parts::LOCAL_SPLIT | Parts::COPY_PROPAGATION, across_calls(Builder::define))
            .reloads,
        4
    );
}

#[test]
fn a_constant_is_computed_again_and_not_spilled() {
    let mut f = across_calls(|f| f.constant(5));
    let stats = f.allocate();
    assert_eq!((stats.slots, stats.remats), (0, 2));
    assert_eq!(f.function[BlockId(0)].insts.iter().filter(|inst| inst.desc == &LI).count(), 2);
    assert_eq!(without(Parts::REMAT, across_calls(|f| f.constant(5))).spills, 2);
}

#[test]
fn slots_are_shared_unless_setjmp_may_return_again() {
    assert_eq!(across_calls(Builder::define).allocate().slots, 1);
    assert_eq!(without(Parts::SLOT_SHARING, across_calls(Builder::define)).slots, 2);
    let mut f = across_calls(Builder::define);
    f.function.properties |= Properties::CALLS_SETJMP;
    assert_eq!(f.allocate().slots, 2);
}

/// A value whose last use is in a loop, and an exit before the loop that calls a function.
fn dead_at_a_call() -> Builder {
    let mut f = Builder::new(THREE);
    let [body, early, exit] = [10.0, 1.0, 1.0].map(|frequency| f.new_block(frequency));
    let value = f.define();
    f.branch(value, early, 0.5, body);
    f.block = early;
    f.call(&[]);
    f.ret();
    f.block = body;
    f.read(value);
    let other = f.define();
    f.branch(other, body, 0.9, exit);
    f.block = exit;
    f.ret();
    f
}

#[test]
fn a_widened_interval_has_no_holes_and_reaches_the_end_of_its_loop() {
    let exact = dead_at_a_call().allocate();
    assert_eq!((exact.widened, exact.slots), (0, 0));
    let widened = without(Parts::LIVENESS_HOLES, dead_at_a_call());
    assert_eq!((widened.widened, widened.slots), (1, 1));
}

#[test]
fn a_frame_out_of_reach_keeps_a_scratch_register() {
    use dagsmith_desc::Frame;
    static FRAME: Frame = Frame { scratch: &[R2], reach: 255, ..*dagsmith_tiny16::TINY16.frame };
    static NEAR: Target = Target { frame: &FRAME, ..TARGET };
    let machine = Machine::new(&NEAR, TargetOptions::default()).unwrap();
    for (size, scratch, spills) in [(8, None, 0), (300, Some(R2), 1)] {
        let mut f = Builder::new(THREE);
        f.function.frame.new_slot(size, 2, SlotKind::Local);
        [(); 3].map(|()| f.define()).into_iter().rev().for_each(|value| f.read(value));
        f.ret();
        let options = Options { verify: true, ..Options::default() };
        let stats = Allocator::default().allocate(
            &machine,
            &mut f.function,
            &mut Analysis::default(),
            options,
            None,
        );
        assert_eq!((f.function.frame.scratch, stats.unwrap().spills), (scratch, spills));
    }
}

#[test]
fn an_instruction_that_needs_too_many_registers_is_an_error() {
    let mut f = Builder::new(THREE);
    let reads = [(); 4].map(|()| Operand::read(f.define()));
    f.push(&generic::BARRIER, &reads).origin = Origin(9);
    f.ret();
    let error = f.allocate_with(&mut Allocator::default(), Parts::empty()).unwrap_err();
    assert_eq!(error.origin, Origin(9));
    assert_eq!(error.message, "BARRIER needs more registers of the class GPR than are available");
}

#[derive(Default)]
struct Recorder {
    lines: Vec<String>,
    chart: Chart,
}

impl Observer for Recorder {
    fn decision(&mut self, text: std::fmt::Arguments) {
        self.lines.push(text.to_string());
    }

    fn chart(&mut self, chart: Chart) {
        self.chart = chart;
    }
}

#[test]
fn an_observer_sees_decisions_and_places() {
    let (mut f, mut recorder) = (cold_call(), Recorder::default());
    Allocator::default()
        .allocate(
            &machine(),
            &mut f.function,
            &mut Analysis::default(),
            Options::default(),
            Some(&mut recorder),
        )
        .unwrap();
    assert!(
        recorder.lines.iter().any(|line| line.contains("is split around r0")),
        "{:?}",
        recorder.lines
    );
    let Chart { rows, intervals, moves, decisions, .. } = recorder.chart;
    let call =
        rows.iter().position(|row| row.inst.is_some_and(|it| it.desc.name == "CALL")).unwrap()
            as u32;
    let at_call = intervals
        .iter()
        .filter(|interval| interval.ranges.iter().any(|range| range.contains(&(4 * call + 3))));
    assert!(matches!(
        at_call.map(|interval| interval.place).collect::<Vec<_>>()[..],
        [Place::Slot(_)]
    ));
    assert_eq!(intervals.iter().map(|interval| interval.uses.len()).sum::<usize>(), 3);

    let slot = intervals.iter().find(|it| matches!(it.place, Place::Slot(_))).unwrap();
    let [store, reload] = moves[..] else { panic!("{moves:?}") };
    assert_eq!([store.to, reload.from], [slot.place; 2]);
    assert_eq!([store.family, reload.family], [Some(slot.family); 2]);
    assert_eq!(slot.ranges[0].start, store.point);
    assert!(slot.ranges.iter().any(|range| range.contains(&reload.point)));
    let blamed = |action| matches!(action, Action::Unassigned { usable: 0, call: Some(row), .. } if row == call);
    assert!(decisions.iter().any(|it| it.family == slot.family && blamed(it.action)));
}
