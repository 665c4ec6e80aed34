//! Branches and loops, across which values travel in registers.

use super::integer::{TOTAL, exact, wrap};
use super::{Function, Type, Value};

/// How often a loop's body runs.
const TRIPS: u32 = 3;

impl Function {
    fn start_block(&mut self, name: &str) {
        self.body += &format!("{name}:\n");
        self.block = name.into();
    }

    /// Two arms that compute, and a phi.
    pub(super) fn diamond(&mut self) {
        let condition = self.condition();
        let bits = self.width();
        let [yes, no, join] = ["yes", "no", "join"].map(|stem| self.fresh(stem));
        self.line(format!("br {condition}, label %{yes}, label %{no}"));
        let [x, y] = [&yes, &no].map(|arm| {
            let dominating = self.values.len();
            let unused = self.unused.clone();
            self.start_block(arm);
            for _ in 0..self.rng.u32(..4) {
                self.compute();
            }
            let result = self.operand(bits);
            self.line(format!("br label %{join}"));
            self.values.truncate(dominating);
            self.unused.retain(|value| unused.iter().any(|before| before.name == value.name));
            result
        });
        self.start_block(&join);
        let runs =
            std::array::from_fn(|run| if condition.holds(run) { &x } else { &y }.runs[run].clone());
        self.define(
            x.ty,
            runs,
            format!("phi {} [ {}, %{yes} ], [ {}, %{no} ]", x.ty, x.name, y.name),
        );
    }

    /// A loop of one block that applies a few operators to one value.
    pub(super) fn counted_loop(&mut self) {
        let bits = self.width();
        let ty = Type::Int(bits);
        let first = self.operand(bits);
        let steps: Vec<_> = (0..self.rng.u32(1..4)).map(|_| self.loop_step(bits)).collect();
        let [id, after] = ["loop", "after"].map(|stem| self.fresh(stem));
        let before = self.block.clone();
        let last = format!("%{id}.{}", steps.len());
        self.line(format!("br label %{id}"));
        self.start_block(&id);
        self.line(format!("%{id}.0 = phi {ty} [ {}, %{before} ], [ {last}, %{id} ]", first.name));
        self.line(format!("%{id}.trip = phi i32 [ 0, %{before} ], [ %{id}.next, %{id} ]"));
        for (index, (op, y)) in steps.iter().enumerate() {
            self.line(format!("%{id}.{} = {op} {ty} %{id}.{index}, {}", index + 1, y.name));
        }
        self.line(format!("%{id}.next = add nuw nsw i32 %{id}.trip, 1"));
        self.line(format!("%{id}.done = icmp eq i32 %{id}.next, {TRIPS}"));
        self.line(format!("br i1 %{id}.done, label %{after}, label %{id}"));
        self.start_block(&after);

        let after_trips = |trips: u32, name: String| {
            let runs = std::array::from_fn(|run| {
                (0..trips).flat_map(|_| &steps).fold(first.runs[run].clone(), |x, (op, y)| {
                    wrap(&exact(op, bits, &x, &y.runs[run]).expect("a total operator"), bits)
                })
            });
            Value { name, ty, runs }
        };
        self.values.push(after_trips(TRIPS - 1, format!("%{id}.0")));
        self.offer(after_trips(TRIPS, last));
    }

    fn loop_step(&mut self, bits: u32) -> (&'static str, Value) {
        match self.one_in(4) {
            true => (self.choose(&["shl", "ashr"]), Value::constant(bits, self.rng.u32(..bits))),
            false => (self.choose(TOTAL), self.operand(bits)),
        }
    }
}
