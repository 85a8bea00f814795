//! How cost grows with instances and shrinks with workers, on the built-in character.

use animstage::{Budget, Tiers};
use animstage_benches::{Rival, crowd, race};
use animstage_profiling::{CountingAllocator, live_bytes};
use animstage_scenes::crowd::Crowd;
use animstage_scenes::{Scene, Settings};
use anyhow::Result;
use std::time::Duration;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// The jobs that one thread runs while the others wait.
const SERIAL_JOBS: [&str; 5] = [
    "commands",
    "budget fit",
    "plan chunks",
    "join",
    "event flush",
];

struct Wall {
    scene: Crowd,
    bytes: f64,
}

impl Wall {
    fn new(instances: usize, visible: f32, workers: usize) -> Result<Self> {
        let mut settings = Settings::new(instances);
        (settings.visible, settings.tiers) = (visible, Some(Tiers::off()));
        let before = live_bytes();
        let mut scene = crowd(&settings, workers, Budget::Unlimited)?;
        (0..120).try_for_each(|_| scene.frame().map(drop))?;
        let bytes = live_bytes() - before - size_of_val(scene.members());
        Ok(Self {
            scene,
            bytes: bytes as f64,
        })
    }
}

impl Rival for Wall {
    fn frame(&mut self) -> Duration {
        self.scene
            .frame()
            .expect("the scene ran while it was set up")
            .wall
    }
}

fn main() -> Result<()> {
    let (mut evaluated, mut hidden) = (Wall::new(10_000, 1.0, 1)?, Wall::new(100_000, 0.0, 1)?);
    let standings = race(&mut [&mut evaluated, &mut hidden], false, 3.0);
    println!(
        "a hidden character of 100,000: {:.1} ns, {:.2}% of an evaluated one, {:.0} bytes",
        standings[1].nanoseconds / 1e5,
        standings[1].ratio * 10.0,
        hidden.bytes / 1e5
    );
    println!(
        "a visible one of 10,000: {:.0} ns, {:.0} bytes",
        standings[0].nanoseconds / 1e4,
        evaluated.bytes / 1e4
    );
    for visible in [0.0, 0.1, 1.0] {
        let (mut small, mut large) = (
            Wall::new(10_000, visible, 1)?,
            Wall::new(100_000, visible, 1)?,
        );
        let ratio = race(&mut [&mut small, &mut large], false, 3.0)[1].ratio;
        println!(
            "from 10,000 to 100,000, {visible} in view: time x{ratio:.1}, memory x{:.1}",
            large.bytes / small.bytes
        );
    }
    let ratio = race(
        &mut [&mut Wall::new(10_000, 1.0, 2)?, &mut evaluated],
        false,
        5.0,
    )[1]
    .ratio;
    println!("10,000 evaluated: two workers are x{ratio:.2} as fast as one");

    let (mut whole, mut parallel) = (Duration::ZERO, Duration::ZERO);
    for _ in 0..300 {
        whole += evaluated.frame();
        let jobs = evaluated.scene.stage().job_times();
        parallel += jobs
            .filter(|(name, _)| !SERIAL_JOBS.contains(name))
            .map(|(_, time)| time)
            .sum();
    }
    let serial = 1.0 - parallel.div_duration_f64(whole);
    let [eight, sixteen] = [8.0, 16.0].map(|cores| 1.0 / (serial + (1.0 - serial) / cores));
    println!(
        "serial share {:.2}%, which predicts x{eight:.1} on 8 cores and x{sixteen:.1} on 16",
        serial * 100.0
    );
    Ok(())
}
