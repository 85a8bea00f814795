//! Each instance's graph state, the timers that wake it, and its events.
//!
//! Nothing here reads a view, a tier or the budget, which is why time always advances.

mod events;
mod page;
mod restore;
mod segment;
mod sender;
mod timers;

pub use events::{Event, EventKind};
pub(crate) use page::{Activity, LogicPage};
pub(crate) use segment::LogicSegment;
pub use sender::Sender;

use crate::asset::RootMotion;
use crate::definition::Definition;
use crate::error::Result;
use crate::graph::{Effect, RawEvent, RawValue, Record, RecordMut};
use crate::instances::{Instance, Instances, Pages, Sizing, Slot};
use crate::math::{Backend, BitSet, prefetch, prefetch_whole, set_bits};
use crate::time::{Ticks, Timeline};
use arrayvec::ArrayVec;
use atomic_refcell::{AtomicRef, AtomicRefCell};
use crossbeam_utils::CachePadded;
use segment::PAGES;
use std::sync::Arc;
use timers::{Timers, coarse};

pub(crate) const CHANGES_AT_ONCE: usize = 64;

#[derive(Default)]
pub(crate) struct Logic {
    pub(crate) timeline: Timeline,
    segments: Pages<AtomicRefCell<LogicSegment>>,
    timers: Timers,
    /// The segments that have a timer due on this frame.
    due: Vec<u32>,
    /// Each worker's buffer of events. Between frames, the first buffer holds the events that come
    /// first on the next frame.
    fired: Vec<CachePadded<AtomicRefCell<Vec<Event>>>>,
    /// How many events the first buffer held when the frame began.
    early_events: usize,
    delivered: Vec<Event>,
    /// How many of `delivered` the host has taken.
    taken: usize,
    /// The slots whose bounds the next frame must find again.
    displaced: BitSet,
    mailboxes: Vec<Arc<sender::Mailbox>>,
}

impl Logic {
    pub(crate) fn add_page(&mut self, page: usize, len: usize, definition: &Definition) {
        if self.segments.get(page / PAGES).is_none() {
            (self.segments).insert(page / PAGES, AtomicRefCell::new(LogicSegment::new()));
        }
        self.segment_mut(page).add_page(page, len, definition);
    }

    pub(crate) fn remove_page(&mut self, page: usize) {
        if self.segment_mut(page).remove_page(page) {
            self.segments.remove(page / PAGES);
            self.timers.set(page / PAGES, timers::NOT_SET);
        }
    }

    #[inline(always)]
    fn segment_mut(&mut self, page: usize) -> &mut LogicSegment {
        self.segments[page / PAGES].get_mut()
    }

    /// Makes room for `pages`, and for `events` in one frame on any of `workers`.
    pub(crate) fn reserve(
        &mut self,
        pages: usize,
        events: usize,
        workers: usize,
        sizing: &mut Sizing,
    ) {
        self.timers.reserve(pages.div_ceil(PAGES), sizing);
        if !matches!(sizing, Sizing::Estimate(_)) {
            self.displaced.resize(pages);
        }
        sizing.list(&mut self.due, pages.div_ceil(PAGES));
        self.fired.resize_with(workers, Default::default);
        let buffers = self.fired.iter_mut().map(|buffer| buffer.get_mut());
        for buffer in buffers.chain([&mut self.delivered]) {
            sizing.list(buffer, events);
        }
    }

    /// Carries the instances of `kind` over from the `old` definition to the kind's present
    /// definition.
    pub(crate) fn reload(&mut self, instances: &Instances, kind: usize, old: &Definition) {
        let (definition, events) = (instances.definition(kind), self.fired[0].get_mut());
        let graphs = [&definition.0.graph, &old.0.graph];
        let keeps_history = graphs[0].has_transitions_of(graphs[1]);
        let may_displace = graphs
            .iter()
            .any(|graph| graph.needs.bounds || graph.needs.world);
        for &page in &instances.kind(kind).pages {
            let segment = self.segments[page / PAGES].get_mut();
            let live = segment.reload(page, definition, &self.timeline, keeps_history, events);
            for lane in set_bits(live).filter(|_| may_displace) {
                self.displaced.insert(Slot::new(page, lane).index());
            }
            self.timers.set(page / PAGES, 0);
        }
    }

    pub(crate) fn spawn(&mut self, instance: Instance) {
        (self.segments[instance.slot.page() / PAGES].get_mut()).start(instance, &self.timeline);
        self.wake(instance.slot);
        if self.own_page(instance.slot).definition.0.graph.needs.bounds {
            self.displace(instance.slot);
        }
    }

    /// Stops an instance. The events that end its open windows and running actions come with the
    /// next frame.
    pub(crate) fn despawn(&mut self, instance: Instance) {
        if self
            .own_page(instance.slot)
            .definition
            .0
            .graph
            .has_open_ends()
        {
            _ = self.command(instance, |record, now, fire| {
                record.close(now, fire);
                Ok(())
            });
        }
        self.displaced.remove(instance.slot.index());
        self.segment_mut(instance.slot.page()).stop(instance.slot);
    }

    /// Makes the next frame find the instance's bounds again.
    #[inline]
    pub(crate) fn displace(&mut self, slot: Slot) {
        self.displaced.insert(slot.index());
    }

    /// Calls `visit` with each instance whose bounds may have changed since the last call.
    pub(crate) fn for_each_displaced(&mut self, mut visit: impl FnMut(Slot, &Record)) {
        let mut from = 0;
        while let Some(index) = self.displaced.next(from) {
            let slot = Slot(index as u32);
            let record = self.own_page(slot).record(slot.lane());
            visit(slot, &record);
            if !record.is_releasing_ragdoll() {
                self.displaced.remove(index);
            }
            from = index + 1;
        }
    }

    #[inline]
    fn wake(&mut self, slot: Slot) {
        self.segment_mut(slot.page()).wake(slot);
        self.timers.set(slot.page() / PAGES, 0);
    }

    #[inline]
    pub(crate) fn page(&self, slot: Slot) -> AtomicRef<'_, LogicPage> {
        AtomicRef::map(self.segment(slot), |segment| segment.page(slot.page()))
    }

    /// The segment that has `slot`. Borrowing is atomic, so a job borrows once for many slots.
    #[inline]
    pub(crate) fn segment(&self, slot: Slot) -> AtomicRef<'_, LogicSegment> {
        self.segments[LogicSegment::number(slot)].borrow()
    }

    /// As [`Self::page`], with no atomic operation.
    #[inline]
    pub(crate) fn own_page(&mut self, slot: Slot) -> &LogicPage {
        self.segment_mut(slot.page()).page(slot.page())
    }

    /// Prefetches what [`Self::page`] and [`LogicPage::prefetch_record`] read.
    #[inline(always)]
    pub(crate) fn prefetch_page(&self, slot: Slot) {
        let segment = self.segments[slot.page() / PAGES].as_ptr();
        prefetch(segment.wrapping_byte_add(LogicSegment::page_offset(slot.page())));
    }

    pub(crate) fn root_motion(&self, slot: Slot) -> RootMotion {
        self.page(slot).root_motion(slot.lane(), &self.timeline)
    }

    /// Lets `apply` change a record at the present time. The events that it fires come with the
    /// next frame.
    pub(crate) fn command<T>(
        &mut self,
        instance: Instance,
        apply: impl FnOnce(&mut RecordMut, Ticks, &mut dyn FnMut(RawEvent)) -> Result<T>,
    ) -> Result<T> {
        let number = instance.slot.page();
        let page = self.segments[number / PAGES].get_mut().page_mut(number);
        let mut record = page.edit(instance.slot.lane(), &self.timeline);
        let graph = record.graph;
        let mut fire = |raw| {
            self.fired[0]
                .get_mut()
                .push(Event::new(graph, instance, raw))
        };
        record.rebase(self.timeline.now);
        let outcome = apply(&mut record, self.timeline.now, &mut fire)?;
        self.wake(instance.slot);
        Ok(outcome)
    }

    #[inline]
    pub(crate) fn set(&mut self, slot: Slot, value: &RawValue) -> Result<()> {
        let segment = self.segments[slot.page() / PAGES].get_mut();
        let page = segment.page_mut(slot.page());
        let effect = page.edit(slot.lane(), &self.timeline).set(value)?;
        let graph = &page.definition.0.graph;
        if effect != Effect::None && graph.needs.bounds {
            self.displaced.insert(slot.index());
        }
        match effect {
            Effect::Redirected => self.wake(slot),
            Effect::Retargeted if !graph.constraints.is_empty() => {
                segment.retarget(slot);
                self.timers.set(slot.page() / PAGES, 0);
            }
            _ => {}
        }
        Ok(())
    }

    /// Stores the instance's rotation in the world. No clock depends on it, so the instance sleeps
    /// on.
    #[inline]
    pub(crate) fn set_rotation(&mut self, slot: Slot, rotation: glam::Quat) {
        (self.segment_mut(slot.page()).page_mut(slot.page()))
            .record_mut(slot.lane())
            .set_rotation(rotation);
    }

    /// Starts a step: moves the clock on by `step` seconds, and finds the timers that are due.
    pub(crate) fn begin_step(&mut self, step: f64) {
        events::number_repeats(self.fired[0].get_mut());
        self.early_events = self.fired[0].get_mut().len();
        self.timeline.advance(step);
        self.timers
            .list_due(coarse(self.timeline.now), &mut self.due);
    }

    /// How many items [`Self::advance`] has on this frame.
    pub(crate) fn items(&self) -> usize {
        self.due.len()
    }

    /// Advances the instances of one `item` whose timers are due, and returns how many were due.
    pub(crate) fn advance(&self, backend: Backend, item: usize, worker: usize) -> u32 {
        let (number, events) = (
            self.due[item] as usize,
            &mut *self.fired[worker].borrow_mut(),
        );
        let segment = &mut *self.segments[number].borrow_mut();
        segment.fired_on = worker;
        segment.advance(backend, number * PAGES, &self.timeline, events)
    }

    pub(crate) fn activity(&mut self, slot: Slot) -> Activity {
        self.own_page(slot).activity(slot.lane())
    }

    /// Calls `visit` with the instances whose activity changed on this frame, some at a time.
    pub(crate) fn for_each_advanced(&mut self, mut visit: impl FnMut(&[(Slot, Activity)])) {
        let mut changes = ArrayVec::<_, CHANGES_AT_ONCE>::new();
        for number in self.due.iter().map(|number| *number as usize) {
            let segment = self.segments[number].get_mut();
            (segment.advanced_pages()).for_each(|at| prefetch_whole(segment.page(at)));
            for at in segment.advanced_pages() {
                let page = segment.page(at);
                for lane in set_bits(page.advanced) {
                    changes.push((Slot::new(number * PAGES + at, lane), page.activity(lane)));
                    if changes.is_full() {
                        visit(&changes.take());
                    }
                }
            }
        }
        visit(&changes);
    }

    /// Ends a frame by joining the workers' events in the order of the slots. That order does not
    /// depend on the number of workers.
    pub(crate) fn flush_events(&mut self) {
        self.taken = 0;
        self.delivered.clear();
        (self.delivered).extend_from_slice(&self.fired[0].get_mut()[..self.early_events]);
        for number in self.due.drain(..) {
            let segment = self.segments[number as usize].get_mut();
            let fired = self.fired[segment.fired_on].get_mut();
            (self.delivered).extend_from_slice(&fired[segment.fired.clone()]);
            self.timers.set(number as usize, segment.earliest_timer());
        }
        self.fired
            .iter_mut()
            .for_each(|fired| fired.get_mut().clear());
    }

    /// The room in all event buffers, which changes only if one had to grow.
    pub(crate) fn event_capacity(&mut self) -> usize {
        let fired = self
            .fired
            .iter_mut()
            .map(|fired| fired.get_mut().capacity());
        fired.sum::<usize>() + self.delivered.capacity()
    }

    /// Holds the last frame's events back for the next frame.
    pub(crate) fn postpone_events(&mut self) {
        std::mem::swap(self.fired[0].get_mut(), &mut self.delivered);
    }

    /// The last frame's events that the host has not taken.
    pub(crate) fn events(&self) -> &[Event] {
        &self.delivered[self.taken..]
    }

    pub(crate) fn next_event(&mut self) -> Option<Event> {
        let event = *self.events().first()?;
        self.taken += 1;
        Some(event)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::Play;
    use crate::instances::tests::spawned;

    /// Runs a step with the items in reverse, on alternate workers. Returns the timers that fired.
    fn step(logic: &mut Logic, seconds: f64) -> u32 {
        logic.begin_step(seconds);
        let advance = |item| logic.advance(Backend::fastest(), item, item % 2);
        let due = (0..logic.items()).rev().map(advance).sum();
        logic.flush_events();
        due
    }

    #[test]
    fn only_due_timers_are_visited_and_events_come_in_slot_order() {
        let ((instances, slots), mut logic) = (spawned(6400), Logic::default());
        let definition = instances.definition(0);
        (0..100).for_each(|page| logic.add_page(page, 64, definition));
        logic.reserve(100, 64, 2, &mut Sizing::Amortized);
        slots
            .iter()
            .for_each(|slot| logic.spawn(instances.handle(*slot)));
        let run = Play::looping(definition.model().clip("run").unwrap());
        let runners: Vec<_> = (slots.iter().step_by(150))
            .map(|slot| instances.handle(*slot))
            .collect();
        for runner in &runners {
            logic
                .command(*runner, |record, now, _| record.play(run, now))
                .unwrap();
        }
        assert_eq!(step(&mut logic, 0.2), 6400);
        for _lap in 0..3 {
            assert_eq!(step(&mut logic, 0.2), 0);
            assert_eq!(step(&mut logic, 0.8) as usize, runners.len());
            assert!(
                logic
                    .events()
                    .iter()
                    .map(|event| &event.instance)
                    .eq(&runners)
            );
        }
    }
}
