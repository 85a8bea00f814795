//! Finding the pages that have a timer due, without reading the others.
//!
//! It is a tree of minima with 64 branches: over slots, pages, and runs of pages. Unlike a heap or
//! a wheel, it lists what is due in the order of the slots, which is the order of events.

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
    /// No timer of the page is earlier.
    pages: Vec<CoarseTime>,
    /// No timer of the run of pages is earlier.
    runs: Vec<CoarseTime>,
}

impl Timers {
    pub(super) fn reserve(&mut self, pages: usize, sizing: &mut Sizing) {
        if !matches!(sizing, Sizing::Estimate(_)) {
            self.pages.resize(pages, NOT_SET);
            self.runs.resize(pages.div_ceil(RUN), NOT_SET);
        }
        sizing.list(&mut self.pages, pages);
    }

    /// Says that the earliest timer of `page` is at `time`.
    #[inline]
    pub(super) fn set(&mut self, page: usize, time: CoarseTime) {
        self.pages[page] = time;
        self.runs[page / RUN] = self.runs[page / RUN].min(time);
    }

    /// Lists the pages that are due at `now`, lowest first. Each must then be [set](Self::set).
    pub(super) fn list_due(&mut self, now: CoarseTime, due: &mut Vec<u32>) {
        due.clear();
        for (run, earliest) in self
            .runs
            .iter_mut()
            .enumerate()
            .filter(|(_, time)| **time <= now)
        {
            *earliest = NOT_SET;
            for (page, time) in (run * RUN..).zip(self.pages[run * RUN..].iter().take(RUN)) {
                due.extend((*time <= now).then_some(page as u32));
                *earliest = (*earliest).min(*time);
            }
        }
    }
}
