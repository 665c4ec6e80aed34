//! The hardware stack, found by following a call with what may undo it.

use super::Search;
use super::specification::FAR_ADDRESSES;
use super::state::{NEXT_PC, State};
use crate::accumulator::recipe::{Instance, Recipe, ReturnAddress, Want};
use crate::accumulator::step::Mode;
use crate::accumulator::{Action, Source};

impl Search<'_> {
    /// Finds the return, and how the accumulator gets a return address and puts it back.
    pub(super) fn find_stack(&mut self) -> Result<(), String> {
        let examiner = &self.examiner;
        let call = Action::Call.with(Source::Absolute(i64::from(FAR_ADDRESSES[0]).into()));
        let stack = examiner.recipes.table[&(Action::Call, Mode::Absolute)].main.outputs();
        let start = examiner.states[0].clone();
        let mut called = start.clone();
        examiner.run(&mut called, call);
        let after = |state: &State, instance: &Instance| {
            let mut state = state.clone();
            examiner.cpu.run(&mut state, &[instance.with(0.into())?]).map(|()| state)
        };
        let is_level = |state: &State| {
            stack.iter().all(|reg| examiner.cpu.read(state, reg) == examiner.cpu.read(&start, reg))
        };
        let is_back = |state: &State| state.jumped_to == Some(NEXT_PC as u16) && is_level(state);
        let bare = || self.instances.iter().filter(|instance| instance.hole.is_none());
        let ret = bare().find(|it| after(&called, it).is_some_and(|state| is_back(&state))).ok_or(
            "no instruction returns from its call; the call's row must store `(next_pc)`, \
             and the return's must be a `brind` of what it loads",
        )?;
        let pulled = |pull: &Instance| {
            let first = after(&called, pull)?;
            let second =
                after(&first, pull).filter(|state| is_level(state) && state.jumped_to.is_none())?;
            let bytes = [&first, &second].map(|state| examiner.accumulator(state));
            let orders = [(true, u16::from_le_bytes(bytes)), (false, u16::from_be_bytes(bytes))];
            let layouts = orders.map(|(is_low_on_top, value)| ReturnAddress {
                is_low_on_top,
                bias: value.wrapping_sub(NEXT_PC as u16) as i16,
            });
            Some((bytes, layouts.into_iter().find(|layout| (-4..=0).contains(&layout.bias))?))
        };
        let (pull, (bytes, layout)) = bare().find_map(|it| Some((it, pulled(it)?))).ok_or(
            "no instruction pulls a byte of the return address from the stack into the accumulator",
        )?;
        let returns_after = |push: &Instance| {
            let pushed = bytes.iter().rev().try_fold(start.clone(), |mut state, &byte| {
                examiner.set_accumulator(&mut state, byte);
                after(&state, push).filter(|state| state.jumped_to.is_none())
            });
            pushed.and_then(|state| after(&state, ret)).is_some_and(|state| is_back(&state))
        };
        let push = bare()
            .find(|it| returns_after(it))
            .ok_or("no instruction pushes the accumulator where a return looks")?;
        let declared = &examiner.recipes.accumulator.stack;
        if let Some(&(address, _)) = called.writes.iter().find(|write| !declared.contains(&write.0))
            && stack.iter().all(|reg| !self.is_wide(reg))
        {
            return Err(format!("its call stores at {address:#x}, which is not in its `stack`"));
        }
        let found = [(Action::Return, ret), (Action::Pull, pull), (Action::Push, push)];
        let found =
            found.map(|(action, main)| ((action, Mode::None), Recipe::new(main, Want::Number(0))));
        self.examiner.recipes.table.extend(found);
        self.examiner.recipes.return_address = layout;
        self.examiner.stack = stack;
        Ok(())
    }
}
