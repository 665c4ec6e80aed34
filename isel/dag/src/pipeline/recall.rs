//! Asks the memo before each half of the phases, and tells it what they have made.

use super::batch::{Batch, Waiting};
use super::memo::{EntryId, Found};
use super::{Phases, Pipeline};
use crate::context::SIZE_MINDED;
use crate::options::Phase;
use crate::{Context, Optional, Unsupported};

/// What a DAG has to do with the memo.
#[derive(Clone, Copy, Default)]
pub(super) enum Recall {
    #[default]
    Nothing,
    /// One like it may have come before.
    Sighted,
    /// It is simplified, and its code will be that of this new entry.
    Admitted(EntryId),
    /// It is still as it was built, since this entry is likely to have its code.
    PutOff(EntryId),
}

impl Pipeline<'_> {
    /// Marks the DAGs that are worth looking for.
    pub(super) fn sight(&mut self, batch: &mut Batch) {
        let (memo, is_on) =
            (&mut self.phases.memo, !self.input.options.disabled.contains(Optional::REPEATS));
        memo.trim();
        for waiting in batch.waiting() {
            let is_repeat = is_on && memo.is_repeat(waiting.print);
            waiting.recall = if is_repeat { Recall::Sighted } else { Recall::Nothing };
        }
    }

    pub(super) fn recall_or_simplify(
        &mut self,
        waiting: &mut Waiting,
        cx: &mut Context,
    ) -> Result<(), Unsupported> {
        let Recall::Sighted = std::mem::take(&mut waiting.recall) else {
            return self.simplify(waiting, cx);
        };
        let Phases { simplifier, matcher, memo, .. } = &mut *self.phases;
        let setting = u64::from(cx.machine.serial()) << 32
            | u64::from(simplifier.groups(cx).bits()) << 16
            | u64::from((cx.function.properties & SIZE_MINDED).bits()) << 8
            | u64::from(matcher.shares_outputs) << 7
            | cx.level as u64;
        let dag = (&waiting.dag, waiting.print);
        let found = memo.find(setting, dag, cx.function, simplifier.known(), &mut waiting.names);
        if let Found::Entry(entry) = found {
            waiting.recall = Recall::PutOff(entry);
            return Ok(());
        }
        self.simplify(waiting, cx)?;
        let Phases { simplifier, memo, .. } = &mut *self.phases;
        if matches!(found, Found::Room) && !simplifier.facts.added_to_function {
            let entry = memo.admit(waiting.print, simplifier.known(), &waiting.names);
            waiting.recall = Recall::Admitted(entry);
        }
        Ok(())
    }

    pub(super) fn replay_or_select(
        &mut self,
        waiting: &mut Waiting,
        cx: &mut Context,
    ) -> Result<(), Unsupported> {
        let block = waiting.block;
        if let Recall::PutOff(entry) = waiting.recall {
            if self.phases.memo.replay(entry, &waiting.names, cx.function, block) {
                cx.function[block].insts.extend(waiting.last);
                self.charge(Phase::Select);
                return Ok(());
            }
            self.simplify(waiting, cx)?;
        }
        let recording = match waiting.recall {
            Recall::Admitted(entry) | Recall::PutOff(entry) => {
                Some((entry, self.phases.memo.start(&waiting.names, cx.function, block)))
            }
            Recall::Nothing | Recall::Sighted => None,
        };
        let end = self.select(waiting, cx)?;
        if let Some((entry, start)) = recording.filter(|_| end == block) {
            self.phases.memo.record(entry, &waiting.names, cx.function, start);
        }
        cx.function[end].insts.extend(waiting.last);
        Ok(())
    }
}
