//! Sixteen neighbouring pages, and the timers that wake their instances.
//!
//! In a large crowd nearly every page has a footstep on every frame. All that a footstep needs lies
//! together here, so a frame walks the system's page tables for each segment, not for each page.

use super::events::{number_repeats, sort_by_time};
use super::timers::{CoarseTime, NOT_SET, coarse};
use super::{Event, LogicPage};
use crate::definition::Definition;
use crate::graph::{EventCursor, Graph};
use crate::instances::{Instance, PAGE, Slot};
use crate::math::lanes::LANES;
use crate::math::{Backend, dispatch, prefetch, prefetch_whole, set_bits};
use crate::time::{Ticks, Timeline};
use fearless_simd::{prelude::*, u32x8};
use std::ops::Range;

pub(super) const PAGES: usize = 16;

const EXISTS: &str = "the page is in use";

/// One item of the advance job. Its methods take a page by its number in the stage.
#[repr(C)]
pub(crate) struct LogicSegment {
    /// The pages in which a record was advanced or retargeted when the segment was last due.
    advanced: u64,
    /// Which worker's buffer has this frame's events, and where.
    pub(super) fired_on: usize,
    pub(super) fired: Range<usize>,
    /// For each page, a lower bound on its timers.
    earliest: [CoarseTime; PAGES],
    pages: [Option<LogicPage>; PAGES],
    /// When each instance next needs any work.
    timers: [[CoarseTime; PAGE]; PAGES],
    /// The generation of each slot's instance, for its events; zero if it has none.
    owners: [[u32; PAGE]; PAGES],
    cursors: [[EventCursor; PAGE]; PAGES],
}

impl LogicSegment {
    /// What each page takes of a full segment.
    pub(crate) const PAGE_BYTES: usize = size_of::<Self>() / PAGES;

    /// The number of the segment that has `slot`.
    #[inline(always)]
    pub(crate) fn number(slot: Slot) -> usize {
        slot.page() / PAGES
    }

    pub(super) fn new() -> Self {
        Self {
            advanced: 0,
            fired_on: 0,
            fired: 0..0,
            earliest: [NOT_SET; PAGES],
            pages: [const { None }; PAGES],
            timers: [[NOT_SET; PAGE]; PAGES],
            owners: [[0; PAGE]; PAGES],
            cursors: [[EventCursor::default(); PAGE]; PAGES],
        }
    }

    /// Adds `page`, or makes room in it for `len` instances in all.
    pub(super) fn add_page(&mut self, page: usize, len: usize, definition: &Definition) {
        match &mut self.pages[page % PAGES] {
            Some(page) => page.lengthen(len),
            vacant => *vacant = Some(LogicPage::new(definition, len)),
        }
    }

    /// Removes a page that has no instances. Returns whether it was the last.
    pub(super) fn remove_page(&mut self, page: usize) -> bool {
        self.pages[page % PAGES] = None;
        self.earliest[page % PAGES] = NOT_SET;
        self.pages.iter().all(Option::is_none)
    }

    #[inline(always)]
    pub(crate) fn page(&self, page: usize) -> &LogicPage {
        self.pages[page % PAGES].as_ref().expect(EXISTS)
    }

    #[inline(always)]
    pub(super) fn page_mut(&mut self, page: usize) -> &mut LogicPage {
        self.pages[page % PAGES].as_mut().expect(EXISTS)
    }

    /// Where in a segment [`Self::page`] reads.
    #[inline(always)]
    pub(super) fn page_offset(page: usize) -> usize {
        std::mem::offset_of!(Self, pages) + page % PAGES * size_of::<Option<LogicPage>>()
    }

    /// Carries the instances of `page` over to `definition`. Returns a mask of the lanes that have
    /// instances.
    pub(super) fn reload(
        &mut self,
        page: usize,
        definition: &Definition,
        timeline: &Timeline,
        keeps_history: bool,
        events: &mut Vec<Event>,
    ) -> u64 {
        let owners = self.owners[page % PAGES];
        let live = (owners.iter().enumerate()).fold(0, |live, (lane, owner)| {
            live | u64::from(*owner != 0) << lane
        });
        let fire = |lane: usize, graph: &Graph, raw| {
            let instance = Instance {
                slot: Slot::new(page, lane),
                generation: owners[lane],
            };
            events.push(Event::new(graph, instance, raw));
        };
        *self.page_mut(page) =
            self.page_mut(page)
                .reloaded(live, definition, timeline, keeps_history, fire);
        set_bits(live).for_each(|lane| self.wake(Slot::new(page, lane)));
        live
    }

    pub(super) fn start(&mut self, Instance { slot, generation }: Instance, timeline: &Timeline) {
        self.owners[slot.page() % PAGES][slot.lane()] = generation;
        self.page_mut(slot.page()).start(slot.lane(), timeline);
    }

    pub(super) fn stop(&mut self, slot: Slot) {
        self.owners[slot.page() % PAGES][slot.lane()] = 0;
        self.timers[slot.page() % PAGES][slot.lane()] = NOT_SET;
    }

    /// Makes the next frame advance the instance's record.
    #[inline]
    pub(super) fn wake(&mut self, slot: Slot) {
        let (at, lane) = (slot.page() % PAGES, slot.lane());
        self.earliest[at] = 0;
        self.timers[at][lane] = 0;
        self.cursors[at][lane].deadline = Ticks::MIN;
    }

    /// Makes the next frame report that the instance's constraints may have moved, without
    /// advancing its record.
    #[inline]
    pub(super) fn retarget(&mut self, slot: Slot) {
        self.earliest[slot.page() % PAGES] = 0;
        self.page_mut(slot.page()).retarget(slot.lane());
    }

    /// The time by which the instance's record must next be advanced.
    #[inline]
    pub(crate) fn deadline(&self, slot: Slot) -> Ticks {
        self.cursors[slot.page() % PAGES][slot.lane()].deadline
    }

    /// Sets the timer of an instance whose record was restored. Returns when the timer is due.
    #[inline]
    pub(super) fn resume(&mut self, slot: Slot, deadline: Ticks, now: Ticks) -> CoarseTime {
        let (at, lane) = (slot.page() % PAGES, slot.lane());
        let record = self.pages[at].as_ref().expect(EXISTS).record(lane);
        let cursor = &mut self.cursors[at][lane];
        *cursor = record.resume(now, deadline);
        self.timers[at][lane] = coarse(cursor.advance(record.graph, now, &mut |_| {}));
        self.earliest[at] = self.earliest[at].min(self.timers[at][lane]);
        self.timers[at][lane]
    }

    pub(super) fn earliest_timer(&self) -> CoarseTime {
        self.earliest.into_iter().fold(NOT_SET, u32::min)
    }

    /// The pages, counted from the segment's first, whose instances this frame's advance changed.
    pub(super) fn advanced_pages(&self) -> impl Iterator<Item = usize> + use<> {
        set_bits(self.advanced)
    }

    /// Advances the instances whose timers are due over the last step, and appends their events to
    /// `events` in the order of their slots. Returns how many instances were due.
    pub(super) fn advance(
        &mut self,
        backend: Backend,
        first_page: usize,
        timeline: &Timeline,
        events: &mut Vec<Event>,
    ) -> u32 {
        // Each pass prefetches what the next pass reads, so that the cache misses of all pages
        // overlap.
        let (now, mut pages, mut due) = (coarse(timeline.now), 0, [0; PAGES]);
        dispatch!(backend, simd => {
            pages = at_or_before(simd, &self.earliest, now);
            for at in set_bits(pages) {
                prefetch_whole(&self.timers[at]);
                prefetch_whole(&self.pages[at]);
            }
            for at in set_bits(pages) {
                due[at] = at_or_before(simd, &self.timers[at], now);
                for lane in set_bits(due[at]) {
                    prefetch(&raw const self.cursors[at][lane]);
                    prefetch(&raw const self.owners[at][lane]);
                }
            }
        });
        for at in set_bits(pages) {
            for lane in set_bits(due[at]) {
                if self.cursors[at][lane].deadline <= timeline.now {
                    self.page(at).prefetch_record(lane);
                }
            }
        }
        let first_event = events.len();
        self.advanced = 0;
        for at in set_bits(pages) {
            self.page_mut(at).begin_advance();
            for lane in set_bits(due[at]) {
                self.advance_instance(Slot::new(first_page + at, lane), timeline, events);
            }
            self.advanced |= u64::from(self.page(at).advanced != 0) << at;
        }
        self.fired = first_event..events.len();
        dispatch!(backend, _simd => for at in set_bits(pages) {
            self.earliest[at] = self.timers[at].iter().copied().fold(NOT_SET, u32::min);
        });
        due.iter().map(|lanes| lanes.count_ones()).sum()
    }

    #[inline(always)]
    fn advance_instance(&mut self, slot: Slot, timeline: &Timeline, events: &mut Vec<Event>) {
        let (at, lane, first_event) = (slot.page() % PAGES, slot.lane(), events.len());
        let generation = self.owners[at][lane];
        let instance = Instance { slot, generation };
        let mut fire = |graph: &Graph, raw| events.push(Event::new(graph, instance, raw));
        let page = self.pages[at].as_mut().expect(EXISTS);
        let cursor = &mut self.cursors[at][lane];
        let needs_record = cursor.deadline <= timeline.now;
        if needs_record {
            *cursor = page.advance(lane, timeline, &mut fire);
        }
        let graph = &page.definition.0.graph;
        let next = cursor.advance(graph, timeline.now, &mut |it| fire(graph, it));
        self.timers[at][lane] = coarse(next);
        if needs_record {
            sort_by_time(&mut events[first_event..]);
        }
        number_repeats(&mut events[first_event..]);
    }
}

/// A bit for each of `times` that has come by `now`.
#[inline(always)]
fn at_or_before<S: Simd>(simd: S, times: &[CoarseTime], now: CoarseTime) -> u64 {
    let mut due = 0;
    for (part, times) in times.as_chunks().0.iter().enumerate() {
        due |= u32x8::load_array_ref(simd, times).simd_le(now).to_bitmask() << (part * LANES);
    }
    due
}
