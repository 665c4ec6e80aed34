//! Decides which objects share storage.
//!
//! Objects form groups, each in the storage of its *host*. A copy joins the groups of its two ends
//! if one fits in the other and no member of one disturbs a member of the other. Members keep their
//! own timelines, so a pointer that escaped from a temporary dies with it, whoever its host is.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Scope;
use super::effects::{Effects, Spot, Transfer};
use super::objects::{ObjectId, Objects, Pointee};
use super::paths::Paths;
use super::report::Obstacle;
use super::survey::Survey;
use super::timeline::Timeline;
use super::variables::Change;
use crate::passes::Budget;
use crate::{Align, ParamFlags, Value};

/// What is to change in a function, and why the rest is not.
#[derive(Default)]
pub(super) struct Plan {
    pub moves: Vec<Move>,
    /// The copies between objects, in order.
    pub verdicts: Vec<Verdict>,
    /// The lifetime markers of objects that share storage.
    pub stale_markers: Vec<Value>,
    /// The annotations, with the objects that they are on.
    pub annotated: FxHashMap<Value, Value>,
    /// What stopped the analysis as a whole.
    pub general_obstacle: Option<Obstacle>,
    /// For a body with debug records, what sharing does to each object.
    pub changes: Vec<Change>,
}

/// An alloca that goes to live in another object.
pub(super) struct Move {
    pub alloca: Value,
    pub host: Value,
    pub offset: i64,
    /// The alignment that the host needs.
    pub host_align: Align,
}

pub(super) struct Verdict {
    pub copy: Value,
    pub to: Value,
    pub from: Value,
    /// Why the copy stays, if it does.
    pub obstacle: Option<Obstacle>,
}

/// Which copies have their turn.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Round {
    /// Those that bring an asserted local to the slot.
    Asserted,
    /// Those into the slot, or into what lives there.
    Returned,
    Others,
}

pub(super) struct Merger<'a> {
    objects: &'a Objects,
    effects: &'a Effects,
    paths: &'a Paths,
    survey: &'a Survey,
    budget: &'a mut Budget,
    /// Where each object starts in its host.
    homes: Vec<Spot>,
    /// For a host: its group, itself included, and the alignment that the group needs.
    members: Vec<Vec<ObjectId>>,
    aligns: Vec<Align>,
    timelines: Vec<Option<Timeline>>,
}

impl<'a> Merger<'a> {
    pub fn new(
        objects: &'a Objects,
        effects: &'a Effects,
        paths: &'a Paths,
        survey: &'a Survey,
        budget: &'a mut Budget,
    ) -> Self {
        let ids = 0..objects.all.len();
        let homes = ids.clone().map(|object| Spot { object, offset: 0 }).collect();
        let members = ids.clone().map(|object| vec![object]).collect();
        let aligns = objects.all.iter().map(|object| object.align).collect();
        let timelines = ids.map(|_| None).collect();
        Self { objects, effects, paths, survey, budget, homes, members, aligns, timelines }
    }

    pub fn run(mut self, scope: Scope, has_variables: bool) -> Plan {
        let steps = self.effects.steps.iter();
        let copies: Vec<_> = steps.filter_map(|step| Some((step.inst, step.copy?))).collect();
        let asserted = self.carriers_of_asserted_values(&copies);
        let mut obstacles = vec![None; copies.len()];
        let rounds = [Round::Asserted, Round::Returned, Round::Others];
        for &round in &rounds[..if scope == Scope::All { rounds.len() } else { 1 }] {
            // Going backwards lets the slot be handed down a chain of copies.
            for (&(_, copy), obstacle) in copies.iter().zip(&mut obstacles).rev() {
                let is_returned = self.is_slot(self.homes[copy.to.object].object);
                let has_turn = match round {
                    Round::Asserted => is_returned && asserted[copy.from.object],
                    Round::Returned => is_returned,
                    Round::Others => true,
                };
                if has_turn && obstacle.is_none() && !self.is_idle(copy) {
                    *obstacle = self.join(copy).err();
                }
            }
        }
        let address = |spot: Spot| self.objects.all[spot.object].address;
        let verdicts = copies.iter().zip(obstacles).filter_map(|(&(inst, copy), obstacle)| {
            let obstacle = if self.is_idle(copy) { None } else { Some(obstacle?) };
            Some(Verdict { copy: inst, to: address(copy.to), from: address(copy.from), obstacle })
        });
        let changes = if has_variables { self.changes() } else { Vec::new() };
        Plan { changes, ..self.plan(verdicts.collect()) }
    }

    /// For each object, whether it is asserted to be returned or is a copy of one that is.
    fn carriers_of_asserted_values(&self, copies: &[(Value, Transfer)]) -> Vec<bool> {
        let mut carries = vec![false; self.homes.len()];
        let assertions: FxHashSet<_> = self.survey.assertions.iter().collect();
        for (object, annotation) in &self.effects.annotations {
            carries[*object] |= assertions.contains(annotation);
        }
        for (_, copy) in copies.iter() {
            carries[copy.to.object] |= carries[copy.from.object];
        }
        carries
    }

    fn plan(&self, verdicts: Vec<Verdict>) -> Plan {
        let address = |object: ObjectId| self.objects.all[object].address;
        let guests = self.homes.iter().enumerate().filter(|(object, home)| home.object != *object);
        let moves = guests.map(|(object, home)| Move {
            alloca: address(object),
            host: address(home.object),
            offset: home.offset,
            host_align: self.aligns[home.object],
        });
        let shares = |object: ObjectId| self.members[self.homes[object].object].len() > 1;
        let markers = self.effects.markers.iter().filter(|marker| shares(marker.0));
        let annotations = self.effects.annotations.iter();
        Plan {
            moves: moves.collect(),
            verdicts,
            stale_markers: markers.map(|marker| marker.1).collect(),
            annotated: annotations.map(|&(object, inst)| (inst, address(object))).collect(),
            general_obstacle: None,
            changes: Vec::new(),
        }
    }

    /// What the members of each group do to the bytes of the others, and what elided copies give them.
    fn changes(&self) -> Vec<Change> {
        let is_elided =
            |step: usize| self.effects.steps[step].copy.is_some_and(|it| self.is_idle(it));
        let mut changes = Vec::new();
        let hosts = (0..self.homes.len()).filter(|&object| self.homes[object].object == object);
        for members in hosts.map(|host| &self.members[host]).filter(|members| members.len() > 1) {
            for &actor in members {
                let events =
                    self.timelines[actor].iter().flat_map(|it| it.events_during(&it.extent));
                for event in events.filter(|event| event.writes) {
                    let is_own = is_elided(event.step);
                    for &member in members.iter().filter(|&&member| (member == actor) == is_own) {
                        let object = &self.objects.all[member];
                        let distance = self.homes[actor].offset - self.homes[member].offset;
                        let [start, end] = [event.bytes.start, event.bytes.end]
                            .map(|offset| offset.saturating_add_signed(distance).min(object.size));
                        changes.extend((start < end).then_some(Change {
                            inst: self.effects.steps[event.step].inst,
                            object: object.address,
                            size: object.size,
                            bytes: start..end,
                            is_own,
                        }));
                    }
                }
            }
        }
        changes
    }

    fn is_slot(&self, object: ObjectId) -> bool {
        self.objects.slot == Some(object)
    }

    /// The same place, in terms of the host.
    fn locate(&self, spot: Spot) -> Spot {
        let home = self.homes[spot.object];
        Spot { object: home.object, offset: home.offset.saturating_add(spot.offset) }
    }

    /// Whether a copy now moves bytes to where they already are.
    fn is_idle(&self, copy: Transfer) -> bool {
        let to = self.locate(copy.to);
        let from = self.locate(copy.from);
        !copy.is_volatile && to.object == from.object && to.offset == from.offset
    }

    /// Joins the groups at the two ends of a copy so that the copy is redundant.
    fn join(&mut self, copy: Transfer) -> Result<(), Obstacle> {
        if copy.is_volatile {
            return Err(Obstacle::Volatile);
        }
        let mut host = self.locate(copy.to);
        let mut guest = self.locate(copy.from);
        if host.object == guest.object {
            return Err(Obstacle::Elsewhere);
        }
        // Between equals, the smaller group moves.
        let rank = |Spot { object, .. }| {
            (self.is_slot(object), self.objects.all[object].size, self.members[object].len())
        };
        if rank(guest) > rank(host) {
            std::mem::swap(&mut host, &mut guest);
        }
        let home = Spot { object: host.object, offset: host.offset.saturating_sub(guest.offset) };
        self.check_room(guest.object, home)?;

        let guests = self.members[guest.object].clone();
        self.budget.spend(guests.len())?;
        self.shift(&guests, home);
        let verdict = self.check_members(&guests, home.object);
        if verdict.is_ok() {
            self.members[home.object].extend(guests);
            self.aligns[home.object] = self.aligns[home.object].max(self.aligns[guest.object]);
        } else {
            self.shift(&guests, Spot { object: guest.object, offset: -home.offset });
        }
        verdict
    }

    fn shift(&mut self, members: &[ObjectId], by: Spot) {
        for &member in members {
            let offset = self.homes[member].offset + by.offset;
            self.homes[member] = Spot { object: by.object, offset };
        }
    }

    /// Checks that `home` is a valid place for the group of `guest`.
    fn check_room(&self, guest: ObjectId, home: Spot) -> Result<(), Obstacle> {
        let [own, host] = [guest, home.object].map(|object| &self.objects.all[object]);
        let offset = u64::try_from(home.offset).ok();
        let Some(offset) = offset.filter(|offset| offset + own.size <= host.size) else {
            return Err(Obstacle::DoesNotFit { guest: own.address, host: host.address });
        };
        // An alloca can be given more alignment; the slot is the caller's.
        let needs = self.aligns[guest];
        let has = if self.is_slot(home.object) { host.align } else { needs }.at_offset(offset);
        if has < needs {
            return Err(Obstacle::Alignment { guest: own.address, needs, has });
        }
        if self.is_slot(home.object) {
            let is_seen = !self.objects.slot_flags.contains(ParamFlags::DEAD_ON_UNWIND);
            self.effects.unwinds.filter(|_| is_seen).map_or(Ok(()), |at| Err(Obstacle::Unwinds(at)))
        } else if self.survey.returns_twice {
            Err(Obstacle::ReturnsTwice)
        } else {
            Ok(())
        }
    }

    fn check_members(&mut self, guests: &[ObjectId], host: ObjectId) -> Result<(), Obstacle> {
        for &guest in guests {
            for index in 0..self.members[host].len() {
                let resident = self.members[host][index];
                self.budget.spend(1)?;
                self.check_comparisons(guest, resident)?;
                self.check_comparisons(resident, guest)?;
                self.trace(guest)?;
                self.trace(resident)?;
                self.check_accesses(guest, resident)?;
                self.check_accesses(resident, guest)?;
            }
        }
        Ok(())
    }

    fn trace(&mut self, object: ObjectId) -> Result<(), Obstacle> {
        if self.timelines[object].is_none() {
            let Self { objects, effects, paths, .. } = self;
            let timeline = Timeline::trace(object, objects, effects, paths, self.budget)?;
            self.timelines[object] = Some(timeline);
        }
        Ok(())
    }

    /// Checks that the address of `object` is not compared with what may be that of `other`.
    fn check_comparisons(&mut self, object: ObjectId, other: ObjectId) -> Result<(), Obstacle> {
        let uses = &self.effects.uses[object];
        let other_uses = &self.effects.uses[other];
        self.budget.spend(uses.comparisons.len())?;
        let may_be_other = |pointee| match pointee {
            Pointee::Object { id, .. } => id == other,
            Pointee::Foreign => self.is_slot(other),
            Pointee::Unknown | Pointee::Pending => self.is_slot(other) || other_uses.escapes,
        };
        let direct = uses.comparisons.iter().find(|comparison| may_be_other(comparison.with));
        let is_findable = uses.leaks && (self.is_slot(other) || other_uses.leaks);
        let blind = self.effects.blind_comparison.filter(|_| is_findable);
        match direct.map(|comparison| comparison.inst).or(blind) {
            Some(at) => {
                let [object, other] = [object, other].map(|id| self.objects.all[id].address);
                Err(Obstacle::Compared { object, other, at })
            }
            None => Ok(()),
        }
    }

    /// Checks that nothing done to `actor` shows in `other`, now that they share a host.
    fn check_accesses(&mut self, actor: ObjectId, other: ObjectId) -> Result<(), Obstacle> {
        let (Some(acts), Some(others)) = (&self.timelines[actor], &self.timelines[other]) else {
            return Err(Obstacle::TooComplex);
        };
        let distance = self.homes[actor].offset - self.homes[other].offset;
        let events = acts.events_during(&others.extent);
        self.budget.spend(events.len())?;
        let [actor, other] = [actor, other].map(|id| self.objects.all[id].address);
        for event in events {
            let step = &self.effects.steps[event.step];
            if step.copy.is_some_and(|copy| self.is_idle(copy)) {
                continue;
            }
            let shifted = |offset: u64| offset.saturating_add_signed(distance);
            let bytes = shifted(event.bytes.start)..shifted(event.bytes.end);
            let at = step.inst;
            let at_once = others.events_during(&(event.time..event.time + 1));
            if let Some(both) = at_once.iter().find(|both| overlap(&both.bytes, &bytes)) {
                let escaped = [(actor, event), (other, both)].into_iter();
                let escaped = escaped.filter(|side| side.1.is_indirect).map(|side| side.0).next();
                return Err(Obstacle::UsedTogether { objects: [actor, other], escaped, at });
            }
            if event.writes && others.holds(event.time, &bytes) {
                let is_indirect = event.is_indirect;
                return Err(Obstacle::Overwrites { written: actor, live: other, is_indirect, at });
            }
        }
        Ok(())
    }
}

fn overlap(first: &Range<u64>, second: &Range<u64>) -> bool {
    first.start.max(second.start) < first.end.min(second.end)
}
