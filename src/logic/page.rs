//! The graph state of one page of instances.

use crate::asset::RootMotion;
use crate::definition::Definition;
use crate::graph::{EventCursor, Graph, Outcome, RawEvent, Record, RecordMut};
use crate::math::{assign_bits, prefetch, set_bits};
use crate::time::{Ticks, Timeline};

/// A pose of this many clips costs more than interpolating does.
const COMPLEX_CLIPS: usize = 3;

/// What an instance plays, as far as its level of detail depends on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Activity {
    pub(crate) fading: bool,
    /// A layer above the base plays something.
    pub(crate) layered: bool,
    /// The host has taken over some of the pose, so the instance cannot use a shared pose.
    pub(crate) overridden: bool,
    /// The pose mixes enough clips for interpolation to save time.
    pub(crate) complex: bool,
    /// A rate, weight or playhead changed in the last advance.
    pub(crate) altered: bool,
    /// The change that set `altered` was more than the end of a fade.
    pub(crate) redirected: bool,
    /// A state began or a playhead jumped in the last advance.
    pub(crate) restarted: bool,
    /// A parameter that a constraint may read changed before this frame.
    pub(crate) retargeted: bool,
}

/// The root motion of the step that has this [serial number](Timeline::serial).
#[derive(Clone, Copy, Debug, Default)]
struct RootMotionCache {
    serial: u32,
    motion: RootMotion,
}

/// The fields that a pose or a footstep reads come first, so that they share a cache line.
#[repr(C, align(64))]
pub(crate) struct LogicPage {
    pub(crate) definition: Definition,
    records: Box<[u64]>,
    record_len: u32,
    /// How many cache lines of a record an advance usually reads. `steady_lines` is how many a pose
    /// reads while only a steady base layer plays.
    busy_lines: u16,
    steady_lines: u16,
    /// A word for each field of [`Activity`], in order.
    activity: [u64; 8],
    /// The lanes whose records were advanced or retargeted when the page was last due.
    pub(super) advanced: u64,
    /// The lanes that were retargeted since the last frame.
    retargeted: u64,
    /// The cached root motion of each lane. This is empty if no clip has root motion.
    root_motions: Box<[RootMotionCache]>,
}

impl LogicPage {
    pub(super) fn new(definition: &Definition, len: usize) -> Self {
        let graph = &definition.0.graph;
        let root_motions = if graph.has_root_motion { len } else { 0 };
        let lines = |words: usize| (words.div_ceil(8) + 1).min(12) as u16;
        Self {
            definition: definition.clone(),
            advanced: 0,
            records: vec![0; len * graph.record_len()].into(),
            record_len: graph.record_len() as u32,
            busy_lines: lines(graph.busy_record_len()),
            steady_lines: lines(graph.steady_record_len()),
            root_motions: vec![RootMotionCache::default(); root_motions].into(),
            activity: [0; 8],
            retargeted: 0,
        }
    }

    #[inline(always)]
    fn record_len(&self) -> usize {
        self.record_len as usize
    }

    /// Makes room for `len` instances in all.
    pub(super) fn lengthen(&mut self, len: usize) {
        fn resize<T: Clone + Default>(items: &mut Box<[T]>, len: usize) {
            let mut longer = std::mem::take(items).into_vec();
            longer.resize(len, T::default());
            *items = longer.into();
        }
        let words = len * self.record_len();
        resize(&mut self.records, words);
        if !self.root_motions.is_empty() {
            resize(&mut self.root_motions, len);
        }
    }

    /// The memory that one instance of `definition` takes in a page.
    pub(crate) fn bytes_per_slot(definition: &Definition) -> usize {
        definition.0.graph.record_len() * size_of::<u64>() + size_of::<RootMotionCache>()
    }

    /// A new page with the instances in `lanes` carried over to `definition`; see
    /// [`RecordMut::inherit`]. `fire` is called with the lane and the old graph of each event.
    pub(super) fn reloaded(
        &mut self,
        lanes: u64,
        definition: &Definition,
        timeline: &Timeline,
        keeps_history: bool,
        mut fire: impl FnMut(usize, &Graph, RawEvent),
    ) -> Self {
        let mut page = Self::new(definition, self.records.len() / self.record_len());
        for lane in set_bits(lanes) {
            page.cache_root_motion(lane, timeline, self.root_motion(lane, timeline));
            let mut old = self.record_mut(lane);
            let graph = old.graph;
            (page.record_mut(lane)).inherit(&mut old, timeline.now, keeps_history, &mut |it| {
                fire(lane, graph, it)
            });
        }
        page
    }

    #[inline(always)]
    pub(crate) fn memory(&self, lane: usize) -> &[u64] {
        &self.records[lane * self.record_len()..][..self.record_len()]
    }

    #[inline(always)]
    pub(crate) fn record(&self, lane: usize) -> Record<'_> {
        self.definition.0.graph.record(self.memory(lane))
    }

    /// Replaces the lane's record with the checked record `saved`. Returns the instance's activity
    /// if the record changed.
    #[inline]
    pub(super) fn restore(&mut self, lane: usize, saved: &[u8], now: Ticks) -> Option<Activity> {
        let len = self.record_len();
        let memory = bytemuck::cast_slice_mut(&mut self.records[lane * len..][..len]);
        if memory == saved {
            return None;
        }
        memory.copy_from_slice(saved);
        self.note(lane, &self.record(lane).restarted(now));
        Some(self.activity(lane))
    }

    /// The root motion of the last step, unless the record implies it.
    #[inline]
    pub(crate) fn cached_root_motion(
        &self,
        lane: usize,
        timeline: &Timeline,
    ) -> Option<RootMotion> {
        let cache = self
            .root_motions
            .get(lane)
            .filter(|cache| cache.serial == timeline.serial);
        cache.map(|cache| cache.motion)
    }

    #[inline(always)]
    pub(super) fn record_mut(&mut self, lane: usize) -> RecordMut<'_> {
        let len = self.record_len();
        let memory = &mut self.records[lane * len..][..len];
        self.definition.0.graph.record_mut(memory)
    }

    /// Prefetches what advancing the record reads.
    #[inline(always)]
    pub(super) fn prefetch_record(&self, lane: usize) {
        self.prefetch_lines(lane, self.busy_lines);
    }

    /// Prefetches what a pose reads of the record.
    #[inline(always)]
    pub(crate) fn prefetch_for_pose(&self, lane: usize) {
        let [fading, layered, ..] = self.activity;
        let is_steady = (fading | layered) >> lane & 1 == 0;
        self.prefetch_lines(
            lane,
            if is_steady {
                self.steady_lines
            } else {
                self.busy_lines
            },
        );
    }

    #[inline(always)]
    fn prefetch_lines(&self, lane: usize, lines: u16) {
        let record = self.records.as_ptr().wrapping_add(lane * self.record_len());
        (0..lines as usize).for_each(|line| prefetch(record.wrapping_add(line * 8)));
    }

    /// Makes the next frame report that the lane's constraints may have moved, without advancing
    /// its record.
    #[inline]
    pub(super) fn retarget(&mut self, lane: usize) {
        self.retargeted |= 1 << lane;
    }

    /// Starts a frame in which the page is due.
    #[inline]
    pub(super) fn begin_advance(&mut self) {
        self.advanced = std::mem::take(&mut self.retargeted);
        let [.., altered, redirected, restarted, retargeted] = &mut self.activity;
        *altered &= !self.advanced;
        *redirected &= !self.advanced;
        *restarted &= !self.advanced;
        *retargeted = self.advanced;
    }

    pub(super) fn start(&mut self, lane: usize, timeline: &Timeline) {
        self.record_mut(lane).reset(timeline.now);
        self.cache_root_motion(lane, timeline, RootMotion::default());
    }

    /// The root motion of the last step. If the record needed no advancing, the motion is derived
    /// from the record.
    pub(super) fn root_motion(&self, lane: usize, timeline: &Timeline) -> RootMotion {
        match self.cached_root_motion(lane, timeline) {
            Some(motion) => motion,
            None if self.root_motions.is_empty() => RootMotion::default(),
            None => (self
                .record(lane)
                .root_delta(timeline.previous, timeline.now))
            .to_public(self.definition.model().0.ground),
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
            *cache = RootMotionCache {
                serial: timeline.serial,
                motion,
            };
        }
    }

    /// Clears the cache, so that the last step's root motion is derived from the record.
    #[inline]
    pub(super) fn forget_root_motion(&mut self, lane: usize, timeline: &Timeline) {
        if let Some(cache) = self.root_motions.get_mut(lane) {
            cache.serial = timeline.serial.wrapping_sub(1);
        }
    }

    /// The record, for a command to change. The last step's root motion is cached first, since the
    /// changed record would no longer imply it.
    #[inline]
    pub(super) fn edit(&mut self, lane: usize, timeline: &Timeline) -> RecordMut<'_> {
        if !self.root_motions.is_empty() {
            self.cache_root_motion(lane, timeline, self.root_motion(lane, timeline));
        }
        self.record_mut(lane)
    }

    pub(super) fn activity(&self, lane: usize) -> Activity {
        let [
            fading,
            layered,
            overridden,
            complex,
            altered,
            redirected,
            restarted,
            retargeted,
        ] = self.activity.map(|word| word >> lane & 1 == 1);
        Activity {
            fading,
            layered,
            overridden,
            complex,
            altered,
            redirected,
            restarted,
            retargeted,
        }
    }

    /// Advances the lane's record over the last step. Returns the event cursor that handles the
    /// following steps.
    #[inline(never)]
    pub(super) fn advance(
        &mut self,
        lane: usize,
        timeline: &Timeline,
        fire: &mut impl FnMut(&Graph, RawEvent),
    ) -> EventCursor {
        let mut record = self.record_mut(lane);
        let graph = record.graph;
        let fire = &mut |raw| fire(graph, raw);
        let outcome = record.advance(timeline.previous, timeline.now, fire);
        if !self.root_motions.is_empty() {
            let ground = self.definition.model().0.ground;
            self.cache_root_motion(lane, timeline, outcome.root_delta.to_public(ground));
        }
        self.note(lane, &outcome);
        self.advanced |= 1 << lane;
        outcome.cursor
    }

    #[inline(always)]
    fn note(&mut self, lane: usize, outcome: &Outcome) {
        let is_complex = outcome.clips >= COMPLEX_CLIPS;
        let flags = [
            outcome.fading,
            outcome.layered,
            outcome.overridden,
            is_complex,
            outcome.altered,
            outcome.redirected,
            outcome.restarted,
        ];
        for (word, flag) in self.activity.iter_mut().zip(flags) {
            assign_bits(word, 1 << lane, flag);
        }
    }
}
