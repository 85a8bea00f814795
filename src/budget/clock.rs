//! The clock that a frame is measured by.

use super::{Times, nanoseconds};
use crate::instances::Instance;
use animstage_jobs::Worker;
use std::time::Duration;
use web_time::Instant;

/// A stand-in for the machine's clock, which makes tests of a budget exact.
///
/// All of the time that passes on it during a frame counts as both CPU and wall time.
///
/// ```
/// # use animstage::{Clock, Instance};
/// # use std::{sync::{Arc, Mutex}, time::Duration};
/// struct TenMicrosecondsAPose(Mutex<Duration>);
///
/// impl Clock for TenMicrosecondsAPose {
///     fn now(&self) -> Duration {
///         *self.0.lock().unwrap()
///     }
///
///     fn posed(&self, _: Instance) {
///         *self.0.lock().unwrap() += Duration::from_micros(10);
///     }
/// }
///
/// # let robot = animstage::Definition::load("examples/robot.toml")?;
/// # let mut stage = animstage::Stage::new();
/// # let kind = stage.add_kind(&robot, 1)?;
/// # let instance = stage.spawn(kind, [0.0; 3])?;
/// stage.set_clock(Some(Arc::new(TenMicrosecondsAPose(Mutex::default()))));
/// assert_eq!(stage.update(0.1)?.cpu, Duration::from_micros(10));
/// # Ok::<(), animstage::Error>(())
/// ```
pub trait Clock: Send + Sync {
    /// The time since any fixed moment. It never decreases.
    fn now(&self) -> Duration;

    /// Called on a worker for each instance that it poses, before the worker next reads the time,
    /// so that the clock can advance by that instance's cost. An instance that is posed in both
    /// phases of a frame is reported in each phase.
    fn posed(&self, instance: Instance);
}

/// One reading of the clock, in nanoseconds since the frame began.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    pub(crate) elapsed: f64,
    pub(crate) spent: Times,
}

#[derive(Clone, Copy)]
pub(crate) struct Meter<'a> {
    injected: Option<(&'a dyn Clock, Duration)>,
    start: Instant,
    /// What the calling thread spent before the job graph started.
    before_jobs: Duration,
}

impl<'a> Meter<'a> {
    pub(crate) fn new(start: Instant, injected: Option<&'a dyn Clock>) -> Self {
        Self {
            injected: injected.map(|clock| (clock, clock.now())),
            start,
            before_jobs: Duration::ZERO,
        }
    }

    pub(crate) fn start_jobs(&mut self) {
        self.before_jobs = self.start.elapsed();
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.injected.map_or_else(
            || self.start.elapsed(),
            |(clock, start)| clock.now().saturating_sub(start),
        )
    }

    /// Whether the host has injected a [`Clock`].
    #[inline]
    pub(crate) fn is_injected(&self) -> bool {
        self.injected.is_some()
    }

    /// Tells the injected clock, if any, that `instance` was posed.
    pub(crate) fn posed(&self, instance: Instance) {
        self.injected.inspect(|(clock, _)| clock.posed(instance));
    }

    #[inline]
    pub(crate) fn read(&self, worker: &Worker) -> Reading {
        let (elapsed, cpu) = match self.injected {
            Some(_) => [self.elapsed(); 2].into(),
            None => {
                let now = Instant::now();
                (now - self.start, self.before_jobs + worker.cpu_elapsed(now))
            }
        };
        Reading {
            elapsed: nanoseconds(elapsed),
            spent: Times {
                cpu: nanoseconds(cpu) as f32,
                wall: nanoseconds(elapsed) as f32,
            },
        }
    }
}
