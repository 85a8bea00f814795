//! What recent frames cost.

use animstage::{FrameReport, JobSpan, Stage};
use std::collections::VecDeque;
use std::time::Duration;

pub const FRAMES: usize = 240;

/// How much of the mean time of a job each frame replaces.
const SMOOTHING: f64 = 0.1;

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

#[derive(Default)]
pub struct History {
    /// Oldest first, each with its budget if it had one.
    pub frames: VecDeque<(FrameReport, Option<Duration>)>,
    /// The moving mean of each job, in milliseconds.
    pub jobs: Vec<(&'static str, f64)>,
    /// Those of one recent frame; a new one on every frame would be a blur.
    pub spans: Vec<JobSpan>,
}

impl History {
    pub fn record(&mut self, stage: &Stage) {
        if self.frames.len() == FRAMES {
            self.frames.pop_front();
        }
        self.frames
            .push_back((*stage.report(), stage.budget().limit()));
        for (at, (name, time)) in stage.job_times().enumerate() {
            match self.jobs.get_mut(at) {
                Some((_, mean)) => *mean += (milliseconds(time) - *mean) * SMOOTHING,
                None => self.jobs.push((name, milliseconds(time))),
            }
        }
    }

    pub fn take_spans(&mut self, stage: &Stage) {
        self.spans = stage.job_spans().collect();
    }
}
