//! A crowd for studying what a budget costs the eye. Its clock is injected, so its figures are the
//! same on every machine.

mod square_root;

use crate::{STEP, ScreenError, across};
use animstage::jobs::Inline;
use animstage::{Budget, Clock, Definition, Instance, Model, Play, Result, Stage, Tiers, View};
use fastrand::Rng;
use glam::{Quat, Vec3};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// What the clock charges for a pose.
pub const POSE_COST: Duration = Duration::from_micros(1);

/// In metres from the camera.
const NEAREST: f32 = 3.0;
const FARTHEST: f32 = 100.0;

/// In radians: the camera's vertical field, and how far to each side the crowd stands.
const FIELD_OF_VIEW: f32 = 1.0;
const SPREAD: f32 = 0.6;

const WARM_UP_FRAMES: usize = 60;

#[derive(Default)]
struct PoseCounter(AtomicU64);

impl Clock for PoseCounter {
    fn now(&self) -> Duration {
        Duration::from_nanos(self.0.load(Relaxed))
    }

    fn posed(&self, _: Instance) {
        self.0.fetch_add(POSE_COST.as_nanos() as u64, Relaxed);
    }
}

/// Instances at an even density before a camera, with tiers off.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    /// It should be about as tall as a person, in metres.
    pub model: &'a Model,
    /// The names of the clips that equal parts of the crowd loop.
    pub clips: &'a [&'a str],
    /// How many stand in the field.
    pub instances: usize,
    /// Whether the camera runs into the crowd and looks from side to side.
    pub camera_moves: bool,
    /// How many frames count, after a second of warm-up.
    pub frames: usize,
}

/// What one budget bought.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The poses made on each frame.
    pub poses: Vec<u32>,
    /// Of all drawn joints on all frames.
    pub error: ScreenError,
    /// The greatest age of a drawn pose, in seconds.
    pub oldest: f32,
    /// How many frames were over the budget.
    pub overruns: usize,
}

impl Outcome {
    /// The poses made on a frame, on average.
    pub fn mean_poses(&self) -> f64 {
        self.poses
            .iter()
            .map(|count| f64::from(*count))
            .sum::<f64>()
            / self.poses.len() as f64
    }
}

impl Field<'_> {
    /// Runs the field under a budget that would pay for this `fraction` of its instances' poses.
    pub fn run(&self, fraction: f64) -> Result<Outcome> {
        let limit = POSE_COST.mul_f64(fraction * self.instances as f64);
        let mut outcome = Outcome::default();
        self.play(Budget::Cpu(limit), |stage, counts| {
            if !counts {
                return Ok(());
            }
            outcome.poses.push(stage.report().evaluated);
            outcome.overruns += usize::from(stage.report().overrun.is_some());
            for (instance, pose) in stage.poses() {
                outcome.oldest = outcome.oldest.max(pose.age());
                outcome.error.add(&stage.joint_errors(instance)?);
            }
            Ok(())
        })?;
        Ok(outcome)
    }

    /// Calls `after_frame` with the stage, and whether the warm-up is over.
    fn play(
        &self,
        budget: Budget,
        mut after_frame: impl FnMut(&Stage, bool) -> Result<()>,
    ) -> Result<()> {
        let mut stage = self.populate()?;
        stage.set_budget(budget);
        for frame in 0..WARM_UP_FRAMES + self.frames {
            let seconds = if self.camera_moves {
                stage.time() as f32
            } else {
                0.0
            };
            let eye = Vec3::new(0.0, 1.7, -5.0 * seconds);
            let forward = Quat::from_rotation_y(0.4 * (1.3 * seconds).sin()) * Vec3::NEG_Z;
            let view = View::perspective(eye, forward, Vec3::Y, FIELD_OF_VIEW, 16.0 / 9.0);
            stage.set_views(&[view])?;
            stage.update(STEP)?;
            after_frame(&stage, frame >= WARM_UP_FRAMES)?;
        }
        Ok(())
    }

    fn populate(&self) -> Result<Stage> {
        let mut stage = Stage::with_executor(Arc::new(Inline));
        stage.set_clock(Some(Arc::new(PoseCounter::default())));
        let kind = stage.add_kind(&Definition::new(self.model), self.instances)?;
        stage.set_tiers(kind, &Tiers::off())?;
        let mut rng = Rng::with_seed(1);
        let mut ranks: Vec<_> = (0..self.instances).collect();
        rng.shuffle(&mut ranks);
        for (rank, clip) in ranks.into_iter().zip(self.clips.iter().cycle()) {
            let area = (FARTHEST.powi(2) - NEAREST.powi(2)) * rank as f32 / self.instances as f32;
            let direction = Quat::from_rotation_y(SPREAD * across(rank)) * Vec3::NEG_Z;
            let instance = stage.spawn(kind, direction * (NEAREST.powi(2) + area).sqrt())?;
            let play = Play::looping(self.model.clip(clip)?).age(rng.f32() * 60.0);
            stage.play(instance, play)?;
        }
        Ok(stage)
    }
}
