//! The logic's part of a frame: mail in, time on, events out. No view, tier or budget is read here.

use super::{Desk, Frame, LentPage, Tally};
use crate::math::lanes::LANES;
use crate::stage::Instance;
use crate::stage::events::{Event, sort_by_time};
use crate::stage::instance::stale;
use crate::stage::page::{Address, Logic, PAGE_LEN, Stride, set_bits};
use crate::time::Ticks;

/// A pose of this many clips costs more than interpolating does.
const COMPLEX_CLIPS: usize = 3;

/// How many records ahead of the one being advanced are fetched.
const PREFETCH_AHEAD: usize = 4;

impl Frame<'_> {
    pub(super) fn apply_mail(&self, tally: &mut Tally) {
        for mailbox in self.mailboxes {
            // What is sent from now on is for the next frame.
            for (instance, value) in std::iter::from_fn(|| mailbox.pop()).take(mailbox.len()) {
                let applied = self
                    .pages
                    .get(instance.address.page())
                    .ok_or_else(stale)
                    .and_then(|page| {
                        let mut logic = page.logic.borrow_mut();
                        if !instance.is_among(&logic.generations) {
                            return Err(stale());
                        }
                        logic.set(
                            &page.kind.definition.0.graph,
                            instance.address.slot(),
                            &value,
                        )
                    });
                tally.report.refused += u32::from(applied.is_err());
            }
        }
    }

    /// Advances the records of a page whose deadlines fall in this step.
    pub(super) fn advance(&self, page: &LentPage, worker: usize, desk: &mut Desk) {
        let logic: &mut Logic = &mut page.logic.borrow_mut();
        let graph = &page.kind.definition.0.graph;
        let (first_event, capacity) = (desk.events.len(), desk.events.capacity());
        for activity in &mut logic.activity {
            (activity.altered, activity.restated) = (0, 0);
        }
        let mut woken = [0; PAGE_LEN];
        let woken = due_slots(&logic.deadlines, self.timeline.now, &mut woken);
        let lines = logic.record_len.div_ceil(8).min(6);
        for at in 0..woken.len() + PREFETCH_AHEAD {
            if let Some(&ahead) = woken.get(at) {
                logic.prefetch(ahead.into(), lines);
            }
            let Some(slot) = at
                .checked_sub(PREFETCH_AHEAD)
                .map(|at| usize::from(woken[at]))
            else {
                continue;
            };
            let instance = Instance {
                address: Address::new(page.index, slot),
                generation: logic.generations[slot],
            };
            let own_events = desk.events.len();
            let mut fire = |occurrence| desk.events.push(Event::new(graph, instance, occurrence));
            let outcome = logic.record_mut(graph, slot).advance(
                self.timeline.previous,
                self.timeline.now,
                &mut fire,
            );
            sort_by_time(&mut desk.events[own_events..]);

            logic.deadlines[slot] = outcome.deadline;
            if let Some(stride) = logic.strides.get_mut(slot) {
                *stride = Stride {
                    frame: self.number as u32,
                    motion: outcome.travel.to_public(),
                };
            }
            let (activity, bit) = (&mut logic.activity[slot / LANES], instance.address.bit());
            set_bits(&mut activity.fading, bit, outcome.fading);
            set_bits(&mut activity.layered, bit, outcome.layered);
            set_bits(&mut activity.complex, bit, outcome.clips >= COMPLEX_CLIPS);
            set_bits(&mut activity.altered, bit, outcome.altered);
            set_bits(&mut activity.restated, bit, outcome.restated);
        }
        desk.tally.report.grew |= desk.events.capacity() != capacity;
        *page.fired.borrow_mut() = (worker, first_event..desk.events.len());
    }

    /// Joins the workers' events in page order, which no worker count changes.
    pub(super) fn flush_events(&self) {
        let events = &mut **self.events.borrow_mut();
        let capacity = events.delivered.capacity();
        events.taken = 0;
        events.delivered.clear();
        events.delivered.append(&mut events.pending);
        for page in self.pages {
            let (worker, range) = page.fired.borrow().clone();
            events
                .delivered
                .extend_from_slice(&self.desks[worker].borrow().events[range]);
        }
        self.total.borrow_mut().report.grew |= events.delivered.capacity() != capacity;
    }
}

/// Lists the slots that are due, with no branch to mispredict.
fn due_slots<'a>(deadlines: &[Ticks], now: Ticks, list: &'a mut [u16; PAGE_LEN]) -> &'a [u16] {
    let mut count = 0;
    for (slot, deadline) in deadlines.iter().enumerate() {
        list[count % PAGE_LEN] = slot as u16;
        count += usize::from(*deadline <= now);
    }
    &list[..count]
}
