//! What recent frames cost.

use animstage::{FrameReport, JobSpan, Stage};
use animstage_scenes::{Scene, ScreenError};
use anyhow::Result;
use std::collections::VecDeque;
use std::time::Duration;

pub const FRAMES: usize = 240;

/// How much of the mean time of a job each frame replaces.
const SMOOTHING: f64 = 0.1;

/// The most poses that the error is measured on at once. That takes about 2 ms.
const MOST_MEASURED: usize = 1000;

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
    /// Likewise, and of a sample of the poses. It cannot be measured on poses in mapped memory.
    pub error: Option<ScreenError>,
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

    /// Takes the figures that are of one frame alone.
    pub fn take_sample(&mut self, scene: &dyn Scene) -> Result<()> {
        self.spans = scene.stage().job_spans().collect();
        self.error = None;
        let stage = scene.stage();
        if stage
            .palettes()
            .all()
            .iter()
            .all(|range| range.bytes.is_some())
        {
            let visible = stage.report().visible as usize;
            (self.error.insert(ScreenError::default()))
                .measure(scene, visible.div_ceil(MOST_MEASURED))?;
        }
        Ok(())
    }
}
