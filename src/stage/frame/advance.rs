//! The logic's part of a frame: mail in, time on, events out. No view, tier or budget is read here.

use super::{Desk, Frame, LentPage, Tally};
use crate::math::dispatch;
use crate::math::lanes::prefetch;
use crate::stage::Instance;
use crate::stage::events::{Event, sort_by_time};
use crate::stage::instance::stale;
use crate::stage::page::{
    Address, Logic, PAGE_LEN, STRETCH, Stride, blocks_of, coarse, set_bits, slots,
};
use animstage_jobs::Chunk;
use fearless_simd::{prelude::*, u32x8};

/// A pose of this many clips costs more than interpolating does.
const COMPLEX_CLIPS: usize = 3;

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

    /// Advances the records of `pages` whose deadlines fall in this step.
    pub(super) fn advance(&self, pages: &mut Chunk, worker: usize, desk: &mut Desk) {
        let mut woken = [0; PAGE_LEN];
        pages.for_each(|page| self.advance_page(&self.pages[page], worker, desk, &mut woken));
    }

    fn advance_page(
        &self,
        page: &LentPage,
        worker: usize,
        desk: &mut Desk,
        woken: &mut [u16; PAGE_LEN],
    ) {
        let logic: &mut Logic = &mut page.logic.borrow_mut();
        let graph = &page.kind.definition.0.graph;
        let (first_event, capacity) = (desk.events.len(), desk.events.capacity());
        for activity in &mut logic.activity {
            (activity.altered, activity.restated) = (0, 0);
        }
        let now = self.timeline.now;
        let woken =
            dispatch!(self.backend, simd => due_slots(simd, &logic.alarms, coarse(now), woken));
        let woken = woken.iter().map(|slot| usize::from(*slot));
        // Fetched in one go, so that their cache misses overlap.
        for slot in woken.clone() {
            prefetch(&raw const logic.beats[slot]);
            prefetch(&raw const logic.generations[slot]);
        }
        for slot in woken
            .clone()
            .filter(|slot| logic.beats[*slot].deadline <= now)
        {
            logic.prefetch(slot);
        }
        for slot in woken {
            let instance = Instance {
                address: Address::new(page.index, slot),
                generation: logic.generations[slot],
            };
            let own_events = desk.events.len();
            let mut fire = |occurrence| desk.events.push(Event::new(graph, instance, occurrence));
            if logic.beats[slot].deadline > now {
                logic.alarms[slot] = coarse(logic.beats[slot].advance(graph, now, &mut fire));
                continue;
            }
            let mut outcome = logic.record_mut(graph, slot).advance(
                self.timeline.previous,
                self.timeline.now,
                &mut fire,
            );
            logic.alarms[slot] = coarse(outcome.cursor.advance(graph, now, &mut fire));
            logic.beats[slot] = outcome.cursor;
            sort_by_time(&mut desk.events[own_events..]);

            if let Some(stride) = logic.strides.get_mut(slot) {
                *stride = Stride {
                    frame: self.number as u32,
                    motion: outcome.root_delta.to_public(),
                };
            }
            let (activity, bit) = (&mut logic.activity[slot / STRETCH], instance.address.bit());
            set_bits(&mut activity.fading, bit, outcome.fading);
            set_bits(&mut activity.layered, bit, outcome.layered);
            set_bits(&mut activity.complex, bit, outcome.clips >= COMPLEX_CLIPS);
            set_bits(&mut activity.altered, bit, outcome.altered);
            set_bits(&mut activity.restated, bit, outcome.restated);
        }
        desk.tally.report.grew |= desk.events.capacity() != capacity;
        if desk.events.len() > first_event {
            *page.fired.borrow_mut() = (worker, first_event..desk.events.len());
        }
    }

    /// Joins the workers' events in page order, which no worker count changes.
    pub(super) fn flush_events(&self) {
        let events = &mut **self.events.borrow_mut();
        let capacity = events.delivered.capacity();
        events.taken = 0;
        events.delivered.clear();
        events.delivered.append(&mut events.pending);
        if self
            .desks
            .iter()
            .any(|desk| !desk.borrow().events.is_empty())
        {
            for page in self.pages {
                let (worker, range) = page.fired.borrow().clone();
                events
                    .delivered
                    .extend_from_slice(&self.desks[worker].borrow().events[range]);
            }
        }
        self.total.borrow_mut().report.grew |= events.delivered.capacity() != capacity;
    }
}

#[inline(always)]
fn due_slots<'a, S: Simd>(
    simd: S,
    alarms: &[u32],
    now: u32,
    list: &'a mut [u16; PAGE_LEN],
) -> &'a [u16] {
    let (blocks, mut count) = (alarms.as_chunks().0, 0);
    for stretch in 0..alarms.len().div_ceil(STRETCH) {
        let mut due = 0;
        for (block, shift) in blocks_of(stretch, blocks.len()) {
            due |= u32x8::load_array_ref(simd, &blocks[block])
                .simd_le(now)
                .to_bitmask()
                << shift;
        }
        for slot in slots(stretch, due) {
            list[count] = slot as u16;
            count += 1;
        }
    }
    &list[..count]
}
