//! Putting saved records back, and deriving their timers again.

use super::segment::PAGES;
use super::{Activity, Event, Logic};
use crate::asset::RootMotion;
use crate::instances::Slot;
use crate::time::Ticks;
use atomic_refcell::AtomicRef;

impl Logic {
    /// The events that calls have caused since the last step.
    pub(crate) fn waiting_events(&self) -> AtomicRef<'_, Vec<Event>> {
        self.fired[0].borrow()
    }

    /// Replaces the events that come first with the next step.
    pub(crate) fn restore_events(&mut self, waiting: impl Iterator<Item = Event>) {
        self.fired[0].get_mut().clear();
        self.fired[0].get_mut().extend(waiting);
    }

    pub(crate) fn forget_last_events(&mut self) {
        self.taken = self.delivered.len();
    }

    /// Gives a live instance a `record` that has been checked. Returns the instance's activity if
    /// its record changed.
    #[inline]
    pub(crate) fn restore(
        &mut self,
        slot: Slot,
        record: &[u8],
        deadline: Ticks,
        root_motion: Option<RootMotion>,
    ) -> Option<Activity> {
        let (segment, now) = (
            self.segments[slot.page() / PAGES].get_mut(),
            self.timeline.now,
        );
        let page = segment.page_mut(slot.page());
        let activity = page.restore(slot.lane(), record, now);
        match root_motion {
            Some(motion) => page.cache_root_motion(slot.lane(), &self.timeline, motion),
            None => page.forget_root_motion(slot.lane(), &self.timeline),
        }
        let needs = &page.definition.0.graph.needs;
        if needs.bounds || needs.world {
            self.displaced.insert(slot.index());
        }
        self.timers
            .add(slot.page() / PAGES, segment.resume(slot, deadline, now));
        activity
    }
}
