//! The clock that a frame is measured by.

use super::Instance;
use crate::budget::Budget;
use animstage_jobs::Worker;
use std::time::{Duration, Instant};

/// A stand-in for the machine's clock, which makes tests of a budget exact.
///
/// All of the time that passes on it during a frame counts as both CPU and wall time.
pub trait Clock: Send + Sync {
    /// The time since any fixed moment. It never decreases.
    fn now(&self) -> Duration;

    /// Called on a worker for each instance that it poses, before it next reads the time, so that
    /// the clock can move on by that instance's cost.
    fn posed(&self, instance: Instance);
}

/// One look at the clock, in nanoseconds since the frame began.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub(super) elapsed: f64,
    /// In the budget's kind of time.
    pub(super) spent: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Meter<'a> {
    pub(super) injected: Option<(&'a dyn Clock, Duration)>,
    start: Instant,
    /// What the calling thread spent before the job graph started.
    before_jobs: Duration,
    sums_threads: bool,
}

impl<'a> Meter<'a> {
    pub(super) fn new(start: Instant, injected: Option<&'a dyn Clock>, budget: Budget) -> Self {
        Self {
            injected: injected.map(|clock| (clock, clock.now())),
            start,
            before_jobs: Duration::ZERO,
            sums_threads: injected.is_none() && matches!(budget, Budget::Cpu(_)),
        }
    }

    pub(super) fn start_jobs(&mut self) {
        self.before_jobs = self.start.elapsed();
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.injected.map_or_else(
            || self.start.elapsed(),
            |(clock, start)| clock.now().saturating_sub(start),
        )
    }

    #[inline]
    pub(super) fn read(&self, worker: &Worker) -> Reading {
        let elapsed = self.elapsed();
        let spent = if self.sums_threads {
            self.before_jobs + worker.cpu_elapsed(self.start + elapsed)
        } else {
            elapsed
        };
        Reading {
            elapsed: nanoseconds(elapsed),
            spent: nanoseconds(spent) as f32,
        }
    }
}

#[inline]
pub(super) fn nanoseconds(duration: Duration) -> f64 {
    duration.as_secs() as f64 * 1e9 + f64::from(duration.subsec_nanos())
}
