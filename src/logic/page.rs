//! The graph state of one page of instances.

use super::Event;
use super::events::sort_by_time;
use super::timers::{CoarseTime, NOT_SET, coarse};
use crate::asset::RootMotion;
use crate::definition::Definition;
use crate::graph::{EventCursor, Record, RecordMut};
use crate::instances::{Instance, PAGE, Slot};
use crate::math::lanes::prefetch;
use crate::math::{assign_bits, set_bits};
use crate::time::{Ticks, Timeline};
use atomic_refcell::AtomicRefCell;
use fearless_simd::{prelude::*, u32x8};
use std::ops::Range;

/// A pose of this many clips costs more than interpolating does.
const COMPLEX_CLIPS: usize = 3;

/// What an instance plays, as far as its level of detail depends on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Activity {
    pub(crate) fading: bool,
    /// A layer above the base plays something.
    pub(crate) layered: bool,
    /// The pose mixes enough clips for interpolation to save time.
    pub(crate) complex: bool,
    /// A rate, weight or playhead changed in the last advance.
    pub(crate) altered: bool,
    /// A state began or a playhead jumped in the last advance.
    pub(crate) restated: bool,
    /// A parameter that a constraint may read changed before this frame.
    pub(crate) retargeted: bool,
}

/// The root motion of the step that ended `frame`.
#[derive(Clone, Copy, Debug, Default)]
struct RootMotionCache {
    frame: u32,
    motion: RootMotion,
}

/// The fields that a pose or a footstep reads come first, so that they share cache lines.
#[repr(C)]
pub(crate) struct LogicPage {
    pub(crate) definition: Definition,
    records: Box<[u64]>,
    record_len: usize,
    /// The cache lines of a record that are usually read.
    busy_lines: usize,
    /// The lanes whose records were advanced or retargeted on this frame.
    pub(super) advanced: u64,
    /// Which worker's buffer has this frame's events, and where.
    pub(super) fired_on: u32,
    pub(super) fired: Range<u32>,
    /// As of the last advance.
    pub(super) earliest_timer: CoarseTime,
    /// Empty if no clip has root motion.
    root_motions: Box<[RootMotionCache]>,
    /// A word for each field of [`Activity`], in order.
    activity: [u64; 6],
    /// The lanes that were retargeted since the last frame.
    retargeted: u64,
    /// When each lane next needs any work.
    timers: [CoarseTime; PAGE],
    /// The generation of each lane's instance, for its events; zero if it has none.
    owners: [u32; PAGE],
    cursors: [EventCursor; PAGE],
    len: usize,
}

impl LogicPage {
    pub(super) fn new(definition: &Definition, len: usize) -> Self {
        let graph = &definition.0.graph;
        let root_motions = if graph.has_root_motion { len } else { 0 };
        Self {
            definition: definition.clone(),
            owners: [0; PAGE],
            cursors: [EventCursor::default(); PAGE],
            len,
            advanced: 0,
            fired_on: 0,
            fired: 0..0,
            earliest_timer: NOT_SET,
            timers: [NOT_SET; PAGE],
            records: vec![0; len * graph.record_len()].into(),
            record_len: graph.record_len(),
            busy_lines: (graph.busy_record_len().div_ceil(8) + 1).min(12),
            root_motions: vec![RootMotionCache::default(); root_motions].into(),
            activity: [0; 6],
            retargeted: 0,
        }
    }

    /// Makes room for `len` instances in all.
    pub(super) fn lengthen(&mut self, len: usize) {
        fn resize<T: Clone + Default>(items: &mut Box<[T]>, len: usize) {
            let mut longer = std::mem::take(items).into_vec();
            longer.resize(len, T::default());
            *items = longer.into();
        }
        resize(&mut self.records, len * self.record_len);
        if !self.root_motions.is_empty() {
            resize(&mut self.root_motions, len);
        }
        self.len = len;
    }

    /// The memory that one instance of `definition` takes in a page.
    pub(crate) fn bytes_per_slot(definition: &Definition) -> usize {
        definition.0.graph.record_len() * size_of::<u64>() + size_of::<RootMotionCache>()
    }

    /// The same instances under another `definition`; see [`RecordMut::inherit`].
    pub(super) fn reloaded(&self, definition: &Definition, timeline: &Timeline) -> Self {
        let mut page = Self::new(definition, self.len);
        page.owners = self.owners;
        for lane in (0..self.len).filter(|lane| self.owners[*lane] != 0) {
            page.record_mut(lane)
                .inherit(&self.record(lane), timeline.now);
            page.cache_root_motion(lane, timeline, self.root_motion(lane, timeline));
            page.wake(lane);
        }
        page
    }

    #[inline(always)]
    pub(crate) fn record(&self, lane: usize) -> Record<'_> {
        let memory = &self.records[lane * self.record_len..][..self.record_len];
        self.definition.0.graph.record(memory)
    }

    #[inline(always)]
    pub(super) fn record_mut(&mut self, lane: usize) -> RecordMut<'_> {
        let memory = &mut self.records[lane * self.record_len..][..self.record_len];
        self.definition.0.graph.record_mut(memory)
    }

    #[inline(always)]
    pub(crate) fn prefetch_record(&self, lane: usize) {
        for line in 0..self.busy_lines {
            prefetch(
                self.records
                    .as_ptr()
                    .wrapping_add(lane * self.record_len + line * 8),
            );
        }
    }

    /// Has the record advanced on the next frame.
    #[inline]
    pub(super) fn wake(&mut self, lane: usize) {
        self.timers[lane] = 0;
        self.cursors[lane].deadline = Ticks::MIN;
    }

    /// Has the next frame report that the lane's constraints may have moved, without advancing it.
    #[inline]
    pub(super) fn retarget(&mut self, lane: usize) {
        self.retargeted |= 1 << lane;
    }

    /// Starts a frame in which the page is due.
    #[inline]
    pub(super) fn begin_advance(&mut self) {
        self.advanced = std::mem::take(&mut self.retargeted);
        let [.., altered, restated, retargeted] = &mut self.activity;
        *altered &= !self.advanced;
        *restated &= !self.advanced;
        *retargeted = self.advanced;
    }

    pub(super) fn start(&mut self, instance: Instance, timeline: &Timeline) {
        let lane = instance.slot.lane();
        self.owners[lane] = instance.generation;
        self.record_mut(lane).reset(timeline.now);
        self.cache_root_motion(lane, timeline, RootMotion::default());
    }

    pub(super) fn stop(&mut self, lane: usize) {
        self.owners[lane] = 0;
        self.timers[lane] = NOT_SET;
    }

    /// The root motion of the last step. A record that needed no advancing still implies it.
    pub(super) fn root_motion(&self, lane: usize, timeline: &Timeline) -> RootMotion {
        match self.root_motions.get(lane) {
            None => RootMotion::default(),
            Some(cache) if cache.frame == timeline.frame as u32 => cache.motion,
            Some(_) => (self
                .record(lane)
                .root_delta(timeline.previous, timeline.now))
            .to_public(),
        }
    }

    #[inline]
    pub(super) fn cache_root_motion(
        &mut self,
        lane: usize,
        timeline: &Timeline,
        motion: RootMotion,
    ) {
        if let Some(cache) = self.root_motions.get_mut(lane) {
            let frame = timeline.frame as u32;
            *cache = RootMotionCache { frame, motion };
        }
    }

    /// The record, for a command to change. What it implied of the last step is stored first.
    #[inline]
    pub(super) fn edit(&mut self, lane: usize, timeline: &Timeline) -> RecordMut<'_> {
        if !self.root_motions.is_empty() {
            self.cache_root_motion(lane, timeline, self.root_motion(lane, timeline));
        }
        self.record_mut(lane)
    }

    pub(super) fn activity(&self, lane: usize) -> Activity {
        let [fading, layered, complex, altered, restated, retargeted] =
            self.activity.map(|word| word >> lane & 1 == 1);
        Activity {
            fading,
            layered,
            complex,
            altered,
            restated,
            retargeted,
        }
    }

    /// The lanes whose timers are due at `now`. It asks for their cursors.
    #[inline(always)]
    pub(super) fn due_lanes<S: Simd>(&self, simd: S, now: CoarseTime) -> u64 {
        let mut due = 0;
        for (part, timers) in self.timers.as_chunks().0.iter().enumerate() {
            due |= u32x8::load_array_ref(simd, timers)
                .simd_le(now)
                .to_bitmask()
                << (part * 8);
        }
        for lane in set_bits(due) {
            prefetch(self.cursors.as_ptr().wrapping_add(lane));
            prefetch(self.owners.as_ptr().wrapping_add(lane));
        }
        due
    }

    #[inline(always)]
    pub(super) fn find_earliest_timer(&mut self) {
        self.earliest_timer = self.timers.iter().copied().fold(NOT_SET, u32::min);
    }

    #[inline(always)]
    pub(super) fn prefetch_header(page: &AtomicRefCell<Self>) {
        prefetch(std::ptr::from_ref(page));
        prefetch(std::ptr::from_ref(page).wrapping_byte_add(47));
    }

    /// Asks for what the last advance left in a page.
    #[inline(always)]
    pub(super) fn prefetch_results(page: &AtomicRefCell<Self>) {
        for offset in [
            std::mem::offset_of!(Self, advanced),
            std::mem::offset_of!(Self, activity),
            std::mem::offset_of!(Self, timers),
        ] {
            prefetch(std::ptr::from_ref(page).wrapping_byte_add(offset));
        }
    }

    /// Asks for the start of a page, up to the end of its timers.
    #[inline(always)]
    pub(super) fn prefetch_timers(page: &AtomicRefCell<Self>) {
        for offset in (0..std::mem::offset_of!(Self, owners) + 64).step_by(64) {
            prefetch(std::ptr::from_ref(page).wrapping_byte_add(offset));
        }
    }

    /// Whether the step needs the lane's record, and not only its event cursor.
    #[inline]
    pub(super) fn needs_record(&self, lane: usize, timeline: &Timeline) -> bool {
        self.cursors[lane].deadline <= timeline.now
    }

    /// Moves the instance in `slot` over the last step, and appends its events to `events`.
    #[inline]
    pub(super) fn advance(&mut self, slot: Slot, timeline: &Timeline, events: &mut Vec<Event>) {
        let (lane, now, first_event) = (slot.lane(), timeline.now, events.len());
        let generation = self.owners[lane];
        let instance = Instance { slot, generation };
        let graph = &self.definition.0.graph;
        let mut fire = |occurrence| events.push(Event::new(graph, instance, occurrence));
        if !self.needs_record(lane, timeline) {
            self.timers[lane] = coarse(self.cursors[lane].advance(graph, now, &mut fire));
            return;
        }
        let memory = &mut self.records[lane * self.record_len..][..self.record_len];
        let mut outcome = graph
            .record_mut(memory)
            .advance(timeline.previous, now, &mut fire);
        self.timers[lane] = coarse(outcome.cursor.advance(graph, now, &mut fire));
        self.cursors[lane] = outcome.cursor;
        sort_by_time(&mut events[first_event..]);
        if !self.root_motions.is_empty() {
            self.cache_root_motion(lane, timeline, outcome.root_delta.to_public());
        }
        let is_complex = outcome.clips >= COMPLEX_CLIPS;
        let flags = [
            outcome.fading,
            outcome.layered,
            is_complex,
            outcome.altered,
            outcome.restated,
        ];
        for (word, flag) in self.activity.iter_mut().zip(flags) {
            assign_bits(word, 1 << lane, flag);
        }
        self.advanced |= 1 << lane;
    }
}
