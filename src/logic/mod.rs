//! Each instance's graph state, the timers that wake it, and its events.
//!
//! Nothing here reads a view, a tier or the budget, which is why time always advances.

mod events;
mod page;
mod sender;
mod timers;

pub use events::{Event, EventKind};
pub(crate) use page::{Activity, LogicPage};
pub use sender::Sender;

use crate::asset::RootMotion;
use crate::definition::Definition;
use crate::error::Result;
use crate::graph::{Effect, Occurrence, RawValue, RecordMut};
use crate::instances::{Instance, Instances, Pages, Sizing, Slot};
use crate::math::{Backend, dispatch, set_bits};
use crate::time::{Ticks, Timeline};
use arrayvec::ArrayVec;
use atomic_refcell::{AtomicRef, AtomicRefCell};
use crossbeam_utils::CachePadded;
use std::sync::Arc;
use timers::{Timers, coarse};

/// The due pages in one item of the advance job. Their cache misses overlap.
const PAGES_PER_ITEM: usize = 16;

pub(crate) const CHANGES_AT_ONCE: usize = 64;

#[derive(Default)]
pub(crate) struct Logic {
    pub(crate) timeline: Timeline,
    pages: Pages<AtomicRefCell<LogicPage>>,
    timers: Timers,
    /// The pages that have a timer due on this frame.
    due: Vec<u32>,
    /// By worker. Between frames, the first holds the events that come first on the next frame.
    fired: Vec<CachePadded<AtomicRefCell<Vec<Event>>>>,
    /// How many of those there were when the frame began.
    early_events: usize,
    delivered: Vec<Event>,
    /// How many of those the host has taken.
    taken: usize,
    mailboxes: Vec<Arc<sender::Mailbox>>,
}

impl Logic {
    pub(crate) fn add_page(&mut self, page: usize, len: usize, definition: &Definition) {
        match self.pages.get_mut(page) {
            Some(page) => page.get_mut().lengthen(len),
            None => (self.pages).insert(page, AtomicRefCell::new(LogicPage::new(definition, len))),
        }
    }

    pub(crate) fn remove_page(&mut self, page: usize) {
        self.pages.remove(page);
        self.timers.set(page, timers::NOT_SET);
    }

    /// Makes room for `pages`, and for `events` in one frame on any of `workers`.
    pub(crate) fn reserve(
        &mut self,
        pages: usize,
        events: usize,
        workers: usize,
        sizing: &mut Sizing,
    ) {
        self.timers.reserve(pages, sizing);
        sizing.list(&mut self.due, pages);
        self.fired.resize_with(workers, Default::default);
        let buffers = self.fired.iter_mut().map(|buffer| buffer.get_mut());
        for buffer in buffers.chain([&mut self.delivered]) {
            sizing.list(buffer, events);
        }
    }

    /// Swaps the definition under the instances of `kind`.
    pub(crate) fn reload(&mut self, instances: &Instances, kind: usize, definition: &Definition) {
        for &number in &instances.kind(kind).pages {
            let page = self.pages[number].get_mut();
            *page = page.reloaded(definition, &self.timeline);
            self.timers.set(number, 0);
        }
    }

    pub(crate) fn spawn(&mut self, instance: Instance) {
        self.pages[instance.slot.page()]
            .get_mut()
            .start(instance, &self.timeline);
        self.wake(instance.slot);
    }

    pub(crate) fn despawn(&mut self, slot: Slot) {
        self.pages[slot.page()].get_mut().stop(slot.lane());
    }

    #[inline]
    fn wake(&mut self, slot: Slot) {
        self.pages[slot.page()].get_mut().wake(slot.lane());
        self.timers.set(slot.page(), 0);
    }

    #[inline]
    pub(crate) fn page(&self, slot: Slot) -> AtomicRef<'_, LogicPage> {
        self.pages[slot.page()].borrow()
    }

    /// Asks for what [`Self::page`] and [`LogicPage::prefetch_record`] read.
    #[inline(always)]
    pub(crate) fn prefetch_page(&self, slot: Slot) {
        LogicPage::prefetch_header(&self.pages[slot.page()]);
    }

    pub(crate) fn root_motion(&self, slot: Slot) -> RootMotion {
        self.page(slot).root_motion(slot.lane(), &self.timeline)
    }

    /// Lets `apply` change a record at the present time. What it fires comes with the next frame.
    pub(crate) fn command(
        &mut self,
        instance: Instance,
        apply: impl FnOnce(&mut RecordMut, Ticks, &mut dyn FnMut(Occurrence)) -> Result<()>,
    ) -> Result<()> {
        let page = self.pages[instance.slot.page()].get_mut();
        let mut record = page.edit(instance.slot.lane(), &self.timeline);
        let graph = record.graph;
        let mut fire = |occurrence| {
            self.fired[0]
                .get_mut()
                .push(Event::new(graph, instance, occurrence))
        };
        apply(&mut record, self.timeline.now, &mut fire)?;
        self.wake(instance.slot);
        Ok(())
    }

    #[inline]
    pub(crate) fn set(&mut self, slot: Slot, value: &RawValue) -> Result<()> {
        let page = self.pages[slot.page()].get_mut();
        match page.edit(slot.lane(), &self.timeline).set(value)? {
            Effect::Steered => self.wake(slot),
            Effect::Retargeted if !page.definition.0.graph.constraints.is_empty() => {
                page.retarget(slot.lane());
                self.timers.set(slot.page(), 0);
            }
            _ => {}
        }
        Ok(())
    }

    /// Starts a frame: applies what other threads sent, moves the clock on by `step` seconds, and
    /// finds the timers that are due. Returns how many of the values sent were refused.
    pub(crate) fn begin_step(&mut self, instances: &Instances, step: f64) -> u32 {
        let refused = self.apply_mail(instances);
        self.early_events = self.fired[0].get_mut().len();
        self.timeline.advance(step);
        self.timers
            .list_due(coarse(self.timeline.now), &mut self.due);
        refused
    }

    /// How many items [`Self::advance`] has on this frame.
    pub(crate) fn items(&self) -> usize {
        self.due.len().div_ceil(PAGES_PER_ITEM)
    }

    /// Advances the instances of one `item` whose timers are due, and returns how many those were.
    pub(crate) fn advance(&self, backend: Backend, item: usize, worker: usize) -> u32 {
        let (timeline, events) = (&self.timeline, &mut *self.fired[worker].borrow_mut());
        let numbers = self.due[item * PAGES_PER_ITEM..]
            .iter()
            .take(PAGES_PER_ITEM);
        for &number in numbers.clone() {
            LogicPage::prefetch_timers(&self.pages[number as usize]);
        }
        let mut pages = ArrayVec::<_, PAGES_PER_ITEM>::new();
        dispatch!(backend, simd => for &number in numbers {
            let page = self.pages[number as usize].borrow_mut();
            let due = page.due_lanes(simd, coarse(timeline.now));
            pages.push((number as usize, due, page));
        });
        for (_, due, page) in &pages {
            for lane in set_bits(*due).filter(|lane| page.needs_record(*lane, timeline)) {
                page.prefetch_record(lane);
            }
        }
        for (number, due, page) in &mut pages {
            let first_event = events.len() as u32;
            page.begin_advance();
            for lane in set_bits(*due) {
                page.advance(Slot::new(*number, lane), timeline, events);
            }
            page.fired_on = worker as u32;
            page.fired = first_event..events.len() as u32;
        }
        dispatch!(backend, _simd => for (_, _, page) in &mut pages {
            page.find_earliest_timer();
        });
        pages.iter().map(|(_, due, _)| due.count_ones()).sum()
    }

    pub(crate) fn activity(&mut self, slot: Slot) -> Activity {
        self.pages[slot.page()].get_mut().activity(slot.lane())
    }

    /// Calls `visit` with the instances whose activity changed on this frame, some at a time.
    pub(crate) fn for_each_advanced(&mut self, mut visit: impl FnMut(&[(Slot, Activity)])) {
        let mut changes = ArrayVec::<_, CHANGES_AT_ONCE>::new();
        for (at, &number) in self.due.iter().enumerate() {
            if let Some(&ahead) = self.due.get(at + 24) {
                LogicPage::prefetch_results(&self.pages[ahead as usize]);
            }
            let page = self.pages[number as usize].get_mut();
            for lane in set_bits(page.advanced) {
                changes.push((Slot::new(number as usize, lane), page.activity(lane)));
                if changes.is_full() {
                    visit(&changes.take());
                }
            }
        }
        visit(&changes);
    }

    /// Ends a frame: joins the workers' events in page order, which no worker count changes.
    pub(crate) fn flush_events(&mut self) {
        self.taken = 0;
        self.delivered.clear();
        (self.delivered).extend_from_slice(&self.fired[0].get_mut()[..self.early_events]);
        for number in self.due.drain(..) {
            let page = self.pages[number as usize].get_mut();
            let fired = self.fired[page.fired_on as usize].get_mut();
            (self.delivered)
                .extend_from_slice(&fired[page.fired.start as usize..page.fired.end as usize]);
            self.timers.set(number as usize, page.earliest_timer);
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
    fn step(logic: &mut Logic, instances: &Instances, seconds: f64) -> u32 {
        logic.begin_step(instances, seconds);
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
        assert_eq!(step(&mut logic, &instances, 0.2), 6400);
        for _lap in 0..3 {
            assert_eq!(step(&mut logic, &instances, 0.2), 0);
            assert_eq!(step(&mut logic, &instances, 0.8) as usize, runners.len());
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
