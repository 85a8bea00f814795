//! Finding the segments that have a timer due, without reading the others.
//!
//! This is the top of a tree of minima over slots, pages, segments and runs of segments. Unlike a
//! heap or a wheel, the tree lists what is due in the order of the slots, which is the order of
//! events.

use crate::instances::Sizing;
use crate::time::Ticks;

/// A time rounded down to 3 ms, so a timer may fire early and never late. After 147 days all times
/// are equal, and every timer that is set fires on every frame.
pub(super) type CoarseTime = u32;

pub(super) const NOT_SET: CoarseTime = u32::MAX;

pub(super) fn coarse(time: Ticks) -> CoarseTime {
    match time {
        Ticks::MAX => NOT_SET,
        _ => (time >> 21).clamp(0, Ticks::from(NOT_SET - 1)) as CoarseTime,
    }
}

const RUN: usize = 64;

#[derive(Default)]
pub(super) struct Timers {
    /// For each segment, a lower bound on its timers.
    segments: Vec<CoarseTime>,
    /// For each run of segments, a lower bound on its timers.
    runs: Vec<CoarseTime>,
}

impl Timers {
    pub(super) fn reserve(&mut self, segments: usize, sizing: &mut Sizing) {
        if !matches!(sizing, Sizing::Estimate(_)) {
            self.segments.resize(segments, NOT_SET);
            self.runs.resize(segments.div_ceil(RUN), NOT_SET);
        }
        sizing.list(&mut self.segments, segments);
    }

    /// Says that the earliest timer of `segment` is at `time`.
    #[inline]
    pub(super) fn set(&mut self, segment: usize, time: CoarseTime) {
        self.segments[segment] = time;
        self.runs[segment / RUN] = self.runs[segment / RUN].min(time);
    }

    /// Says that `segment` has a timer at `time`, beside any others.
    #[inline]
    pub(super) fn add(&mut self, segment: usize, time: CoarseTime) {
        self.set(segment, self.segments[segment].min(time));
    }

    /// Lists the segments that are due at `now`, lowest first. The caller must then
    /// [set](Self::set) each of them again.
    pub(super) fn list_due(&mut self, now: CoarseTime, due: &mut Vec<u32>) {
        due.clear();
        for (run, earliest) in self
            .runs
            .iter_mut()
            .enumerate()
            .filter(|(_, time)| **time <= now)
        {
            *earliest = NOT_SET;
            for (segment, time) in (run * RUN..).zip(self.segments[run * RUN..].iter().take(RUN)) {
                due.extend((*time <= now).then_some(segment as u32));
                *earliest = (*earliest).min(*time);
            }
        }
    }
}
