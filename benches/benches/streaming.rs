//! What instances that are asleep, removed or despawned add to the cost of those that are in view.

use animstage::jobs::Inline;
use animstage::{
    Budget, Capacity, Definition, Instance, Kind, ModelBuilder, Play, Stage, Tiers, View,
};
use animstage_benches::{Characters, Rival, is_wanted, race};
use animstage_profiling::{CountingAllocator, live_bytes};
use animstage_scenes::STEP;
use anyhow::{Result, ensure};
use fastrand::Rng;
use std::f32::consts::TAU;
use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const SECONDS_PER_CASE: f64 = 3.0;
/// This is long enough for everything that stands out of view to fall asleep.
const SETTLING_FRAMES: usize = 130;
const FAR_PLANE: f32 = 200.0;

/// A stage on one thread, whose camera drifts and turns a little on every frame.
struct World {
    stage: Stage,
    rng: Rng,
}

impl World {
    fn new() -> Self {
        let mut stage = Stage::with_executor(Arc::new(Inline));
        stage.set_budget(Budget::Unlimited);
        Self {
            stage,
            rng: Rng::with_seed(1),
        }
    }

    /// Spawns an instance that walks, at a phase of its own.
    fn spawn(&mut self, kind: Kind, place: [f32; 3]) -> Result<Instance> {
        let walk = self.stage.definition(kind)?.model().clip("Walk_Loop")?;
        let instance = self.stage.spawn(kind, place)?;
        self.stage
            .play(instance, Play::looping(walk).age(self.rng.f32() * 60.0))?;
        Ok(instance)
    }

    fn spawn_in_view(&mut self, kind: Kind, count: usize) -> Result<Vec<Instance>> {
        let spawn = |_| {
            let place = place_in_view(&mut self.rng);
            self.spawn(kind, place)
        };
        (0..count).map(spawn).collect()
    }

    fn step(&mut self) -> animstage::Result<()> {
        let (sin, cos) = (self.stage.time() as f32).sin_cos();
        let eye = [3.0 * sin, 2.0, 3.0 * cos];
        let view = View::perspective(eye, [0.1 * sin, 0.0, -1.0], [0.0, 1.0, 0.0], 1.0, 1.8);
        self.stage.set_views(&[view.far(FAR_PLANE)])?;
        self.stage.update(STEP)?;
        for (instance, pose) in self.stage.poses() {
            black_box((instance, pose.palette()));
        }
        Ok(())
    }

    /// Runs until the cost of a frame is steady, and checks that a frame evaluates `in_view` poses.
    fn settled(mut self, in_view: usize) -> Result<Self> {
        (0..SETTLING_FRAMES).try_for_each(|_| self.step())?;
        let evaluated = self.stage.report().evaluated as usize;
        ensure!(
            evaluated == in_view,
            "{evaluated} were evaluated, not {in_view}"
        );
        Ok(self)
    }
}

impl Rival for World {
    fn frame(&mut self) -> Duration {
        let start = Instant::now();
        self.step()
            .expect("the same calls worked while the world settled");
        start.elapsed()
    }
}

/// Picks a place that the camera sees wherever it drifts.
fn place_in_view(rng: &mut Rng) -> [f32; 3] {
    [rng.f32() * 40.0 - 20.0, 0.0, -50.0 - rng.f32() * 100.0]
}

/// Picks a place within a kilometre that the camera never sees: beside it, behind it, or ahead of
/// it past the far plane.
fn place_out_of_view(rng: &mut Rng) -> [f32; 3] {
    loop {
        let distance = 1000.0 * rng.f32().sqrt();
        let (sin, cos) = (TAU * rng.f32()).sin_cos();
        let (x, ahead) = (distance * sin, distance * cos);
        let may_be_seen = ahead < FAR_PLANE + 35.0 && x.abs() < 1.25 * ahead + 15.0;
        if !may_be_seen {
            return [x, 0.0, -ahead];
        }
    }
}

/// Builds a model of its own, whose instances are evaluated on every frame that they are in view.
fn definition(source: &ModelBuilder) -> Result<Definition> {
    Ok(Definition::builder(&source.build()?)
        .tiers(Tiers::off())
        .build()?)
}

fn among_sleepers(rig: &Definition, in_view: usize, asleep: usize) -> Result<World> {
    let mut world = World::new();
    let kind = world
        .stage
        .add_kind(rig, Capacity::new(in_view + asleep).poses(in_view))?;
    let mut places: Vec<_> = (0..in_view)
        .map(|_| place_in_view(&mut world.rng))
        .collect();
    places.extend((0..asleep).map(|_| place_out_of_view(&mut world.rng)));
    world.rng.shuffle(&mut places);
    for place in places {
        world.spawn(kind, place)?;
    }
    world.settled(in_view)
}

/// Loads and unloads `levels` around a party that stays, and returns the bytes then held as well.
fn after_levels(source: &ModelBuilder, rig: &Definition, levels: usize) -> Result<(World, usize)> {
    const PARTY: usize = 20;
    const KINDS_PER_LEVEL: usize = 4;
    const INSTANCES_PER_KIND: usize = 25;
    let bytes_before = live_bytes();
    let mut world = World::new();
    let party = world.stage.add_kind(rig, PARTY)?;
    world.spawn_in_view(party, PARTY)?;
    for _ in 0..levels {
        let mut level = Vec::new();
        for _ in 0..KINDS_PER_LEVEL {
            let kind = world
                .stage
                .add_kind(&definition(source)?, INSTANCES_PER_KIND)?;
            level.push((kind, world.spawn_in_view(kind, INSTANCES_PER_KIND)?));
        }
        (0..3).try_for_each(|_| world.step())?;
        for (kind, instances) in level {
            for instance in instances {
                world.stage.despawn(instance)?;
            }
            world.stage.remove_kind(kind)?;
        }
    }
    let world = world.settled(PARTY)?;
    Ok((world, live_bytes() - bytes_before))
}

/// The host does not call `shrink_to_fit` here, since despawning alone must give the time back.
fn survivors(rig: &Definition, spawned: usize, kept: usize) -> Result<World> {
    let mut world = World::new();
    let kind = world.stage.add_kind(rig, spawned)?;
    let mut all = world.spawn_in_view(kind, spawned)?;
    world.step()?;
    world.rng.shuffle(&mut all);
    for instance in &all[kept..] {
        world.stage.despawn(*instance)?;
    }
    world.settled(kept)
}

fn compare(name: &str, mut baseline: World, mut case: World) {
    let standings = race(&mut [&mut baseline, &mut case], false, SECONDS_PER_CASE);
    let [baseline, case] = [0, 1].map(|side| standings[side].nanoseconds / 1e3);
    print_row(&format!("{name}, µs"), baseline, case, standings[1].ratio);
}

fn print_row(name: &str, baseline: f64, case: f64, ratio: f64) {
    println!("{name:<44} {baseline:10.1} {case:10.1} {ratio:7.2}");
}

fn main() -> Result<()> {
    // The levels build 1,200 models, so the rig keeps only the clip that is played.
    let mut source = Characters::load()?.rig_source()?;
    source.clips_mut().retain(|clip| clip.name() == "Walk_Loop");
    let rig = definition(&source)?;
    println!(
        "{:<44} {:>10} {:>10} {:>7}",
        "", "baseline", "case", "ratio"
    );

    let name = "200 in view among a million asleep";
    if is_wanted(name) {
        let alone = among_sleepers(&rig, 200, 0)?;
        compare(name, alone, among_sleepers(&rig, 200, 1_000_000)?);
    }
    let name = "after 300 levels, over the first";
    if is_wanted(name) {
        let (first, first_bytes) = after_levels(&source, &rig, 1)?;
        let (last, last_bytes) = after_levels(&source, &rig, 300)?;
        let [baseline, case] = [first_bytes, last_bytes].map(|bytes| bytes as f64 / 1024.0);
        print_row(&format!("{name}, KiB"), baseline, case, case / baseline);
        compare(name, first, last);
    }
    let name = "2,000 left of 200,000, over fresh";
    if is_wanted(name) {
        let fresh = survivors(&rig, 2000, 2000)?;
        compare(name, fresh, survivors(&rig, 200_000, 2000)?);
    }
    Ok(())
}
