//! A game's cast: what the town costs, job by job, beside a crowd of as many clones.

use animstage::jobs::Inline;
use animstage::{Budget, Stage, Tiers};
use animstage_benches::{Rival, crowd, race};
use animstage_scenes::town::Town;
use animstage_scenes::{Scene, Settings};
use anyhow::Result;
use std::sync::Arc;
use std::time::Duration;

/// A scene, and the sums over its frames.
struct Timed<S> {
    scene: S,
    frames: u32,
    joints: u64,
    jobs: Vec<Duration>,
}

impl<S: Scene> Timed<S> {
    fn new(scene: S) -> Self {
        let jobs = vec![Duration::ZERO; scene.stage().job_times().count()];
        Self {
            scene,
            frames: 0,
            joints: 0,
            jobs,
        }
    }

    fn print(&self, name: &str, nanoseconds: f64) {
        let joints = self.joints as f64 / f64::from(self.frames);
        println!(
            "{name}: {:.3} ms a frame, {:.1} ns a joint",
            nanoseconds / 1e6,
            nanoseconds / joints
        );
        for ((job, _), time) in self.scene.stage().job_times().zip(&self.jobs) {
            println!(
                "  {job:<14} {:7.1} µs",
                (*time / self.frames).as_secs_f64() * 1e6
            );
        }
    }
}

impl<S: Scene> Rival for Timed<S> {
    fn frame(&mut self) -> Duration {
        let report = self
            .scene
            .frame()
            .expect("the scene makes only valid calls");
        self.frames += 1;
        self.joints += report.joints_evaluated;
        for (sum, (_, time)) in self.jobs.iter_mut().zip(self.scene.stage().job_times()) {
            *sum += time;
        }
        report.cpu
    }
}

fn main() -> Result<()> {
    let mut settings = Settings::new(300);
    settings.tiers = Some(Tiers::off());
    let mut stage = Stage::with_executor(Arc::new(Inline));
    stage.set_budget(Budget::Unlimited);
    let mut town = Timed::new(Town::new(stage, &settings)?);
    let mut clones = Timed::new(crowd(&settings, 1, Budget::Unlimited)?);
    let standings = race(&mut [&mut town, &mut clones], true, 10.0);
    town.print("the town, 300 of 100 kinds", standings[0].nanoseconds);
    clones.print("300 clones", standings[1].nanoseconds);
    Ok(())
}
