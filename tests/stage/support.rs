//! Small models, a clock that tests control, and assertions.

use animstage::jobs::{Executor, Inline, Pool};
use animstage::*;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub const FRAME: f64 = 1.0 / 60.0;
pub const ORIGIN: [f32; 3] = [0.0; 3];

#[track_caller]
pub fn assert_near(found: impl Into<f64>, wanted: impl Into<f64>, within: f64) {
    let (found, wanted) = (found.into(), wanted.into());
    assert!(
        (found - wanted).abs() <= within,
        "{found} is not within {within} of {wanted}"
    );
}

#[track_caller]
pub fn assert_at(found: [f32; 3], wanted: [f32; 3], within: f32) {
    let distance = glam::Vec3::from(found).distance(wanted.into());
    assert!(
        distance <= within,
        "{found:?} is not within {within} of {wanted:?}"
    );
}

/// A clip that moves joint 0 along x, from `from` to `to`.
pub fn ramp(name: &str, seconds: f32, from: f32, to: f32) -> ClipBuilder {
    let mut clip = ClipBuilder::new(name);
    clip.translation(
        0,
        Keys::linear([(0.0, [from, 0.0, 0.0]), (seconds, [to, 0.0, 0.0])]),
    );
    clip
}

/// A clip whose x is its own time, so that a pose tells which moment it shows.
pub fn timer(name: &str, seconds: f32, events: &[(&str, f32)]) -> ClipBuilder {
    let mut clip = ramp(name, seconds, 0.0, seconds);
    for (name, seconds) in events {
        clip.event(*name, *seconds);
    }
    clip
}

/// Joints given as parent and offset, all skinned so that the palette is their matrices.
pub fn skeleton(joints: &[(Option<usize>, [f32; 3])]) -> ModelBuilder {
    let mut builder = ModelBuilder::new();
    for (index, (parent, offset)) in joints.iter().enumerate() {
        builder.add_joint(
            format!("joint {index}"),
            *parent,
            Transform::from_translation(*offset),
        );
    }
    builder.add_skin(
        "skin",
        (0..joints.len()).map(|joint| (joint, Mat3x4::IDENTITY)),
    );
    builder
}

pub fn baked(mut builder: ModelBuilder, clips: impl IntoIterator<Item = ClipBuilder>) -> Model {
    builder.clips_mut().extend(clips);
    builder.build().unwrap()
}

/// A model of one joint.
pub fn dot(clips: impl IntoIterator<Item = ClipBuilder>) -> Model {
    baked(skeleton(&[(None, ORIGIN)]), clips)
}

/// A definition that loops an even mix of the model's first three clips, which is enough for an
/// interpolated tier to interpolate.
pub fn mix_of_three(model: &Model) -> DefinitionBuilder {
    let mut builder = Definition::builder(model);
    let [x, y] = ["x", "y"].map(|name| builder.add_parameter(name, 1.0).unwrap());
    let corners = [[0.0, 0.0], [3.0, 0.0], [0.0, 3.0]];
    let space = BlendSpace::plane(x, y, corners.into_iter().zip(model.clips()));
    let blend = builder.add_blend("mix", space).unwrap();
    builder
        .add_state("mix", StateSettings::looping(blend))
        .unwrap();
    builder
}

/// Adds a state for each of the named `clips`, under the clip's name.
pub fn add_clip_states<const N: usize>(
    builder: &mut DefinitionBuilder,
    clips: [&str; N],
    settings: fn(Clip) -> StateSettings,
) -> [State; N] {
    clips.map(|name| {
        let clip = builder.model().clip(name).unwrap();
        builder.add_state(name, settings(clip)).unwrap()
    })
}

pub fn turn(axis: glam::Vec3, degrees: f32) -> [f32; 4] {
    glam::Quat::from_axis_angle(axis, degrees.to_radians()).to_array()
}

pub fn table(rows: impl IntoIterator<Item = Tier>) -> Tiers {
    Tiers::new(rows).unwrap()
}

/// A camera at `eye` that looks down −z, with 90° between opposite sides.
pub fn camera(eye: [f32; 3]) -> View {
    View::perspective(
        eye,
        [0.0, 0.0, -1.0],
        [0.0, 1.0, 0.0],
        std::f32::consts::FRAC_PI_2,
        1.0,
    )
}

pub fn executor(workers: usize) -> Arc<dyn Executor> {
    match workers {
        1 => Arc::new(Inline),
        _ => Arc::new(Pool::builder().workers(workers).build()),
    }
}

/// A clock that moves only by the costs that a test gives it, and which can tick coarsely.
#[derive(Default)]
pub struct PricedClock(Mutex<Prices>);

#[derive(Default)]
struct Prices {
    now: u64,
    tick: u64,
    per_reading: u64,
    per_pose: u64,
    preemption: u64,
    by_instance: HashMap<Instance, u64>,
    posed: Vec<Instance>,
}

impl PricedClock {
    /// Gives `stage` a clock on which a pose costs `nanos`, unless its instance has its own cost.
    pub fn install(stage: &mut Stage, nanos: u64) -> Arc<Self> {
        let clock = Arc::new(Self::default());
        clock.set_usual_cost(nanos);
        stage.set_clock(Some(clock.clone()));
        clock
    }

    /// Sets the cost of posing any instance that has no cost of its own.
    pub fn set_usual_cost(&self, nanos: u64) {
        self.0.lock().unwrap().per_pose = nanos;
    }

    /// Adds to the cost of the next pose alone.
    pub fn preempt(&self, nanos: u64) {
        self.0.lock().unwrap().preemption = nanos;
    }

    pub fn set_cost(&self, instance: Instance, nanos: u64) {
        self.0.lock().unwrap().by_instance.insert(instance, nanos);
    }

    /// Makes reading the clock cost time, so that work which poses nothing shows on it too.
    pub fn set_reading_cost(&self, nanos: u64) {
        self.0.lock().unwrap().per_reading = nanos;
    }

    /// Rounds every reading down to a multiple of `nanos`.
    pub fn set_tick(&self, nanos: u64) {
        self.0.lock().unwrap().tick = nanos;
    }

    /// The time in nanoseconds, whatever the tick.
    pub fn true_time(&self) -> u64 {
        self.0.lock().unwrap().now
    }

    /// Lets time pass between frames.
    pub fn wait(&self, nanos: u64) {
        self.0.lock().unwrap().now += nanos;
    }

    /// The instances posed since the last call.
    pub fn take_posed(&self) -> Vec<Instance> {
        std::mem::take(&mut self.0.lock().unwrap().posed)
    }
}

impl Clock for PricedClock {
    fn now(&self) -> Duration {
        let prices = &mut *self.0.lock().unwrap();
        prices.now += prices.per_reading;
        Duration::from_nanos(prices.now - prices.now % prices.tick.max(1))
    }

    fn posed(&self, instance: Instance) {
        let prices = &mut *self.0.lock().unwrap();
        prices.now += prices
            .by_instance
            .get(&instance)
            .unwrap_or(&prices.per_pose);
        prices.now += std::mem::take(&mut prices.preemption);
        prices.posed.push(instance);
    }
}

/// An empty stage on the calling thread, with no budget.
pub fn empty_stage() -> Stage {
    let mut stage = Stage::with_executor(executor(1));
    stage.set_budget(Budget::Unlimited);
    stage
}

/// Spawns an instance that loops the first clip of its kind's model.
pub fn spawn_playing(stage: &mut Stage, kind: Kind, position: [f32; 3]) -> Instance {
    let clip = stage.definition(kind).unwrap().model().clips().next();
    let instance = stage.spawn(kind, position).unwrap();
    stage.play(instance, Play::looping(clip.unwrap())).unwrap();
    instance
}

/// Adds a kind with room for `count` instances, and fills it with instances that loop its first clip.
pub fn populate(stage: &mut Stage, definition: &Definition, count: usize) -> (Kind, Vec<Instance>) {
    let kind = stage.add_kind(definition, count).unwrap();
    let spawn = |_| spawn_playing(stage, kind, ORIGIN);
    (kind, (0..count).map(spawn).collect())
}

/// The class of the error, if the call was refused.
pub fn refusal<T>(result: Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

/// An instance that is out of view and does not move is asleep after this many frames.
pub const FRAMES_TO_SLEEP: usize = 120;

/// A stage of one kind, on the calling thread and with no budget.
pub struct Scene {
    pub stage: Stage,
    pub model: Model,
    pub definition: Definition,
    pub kind: Kind,
}

impl Scene {
    pub fn new(definition: &Definition, capacity: impl Into<Capacity>) -> Self {
        let mut stage = empty_stage();
        let kind = stage.add_kind(definition, capacity).unwrap();
        Self {
            stage,
            model: definition.model().clone(),
            definition: definition.clone(),
            kind,
        }
    }

    pub fn of(model: &Model, capacity: impl Into<Capacity>) -> Self {
        Self::new(&Definition::new(model), capacity)
    }

    pub fn built(builder: &DefinitionBuilder, capacity: impl Into<Capacity>) -> Self {
        Self::new(&builder.build().unwrap(), capacity)
    }

    pub fn tiers(mut self, rows: impl IntoIterator<Item = Tier>) -> Self {
        self.stage.set_tiers(self.kind, &table(rows)).unwrap();
        self
    }

    /// Makes every pose cost `micros`, and nothing else cost anything.
    pub fn inject_cost(&mut self, micros: u64) -> Arc<PricedClock> {
        PricedClock::install(&mut self.stage, micros * 1000)
    }

    pub fn budget(&mut self, micros: u64) {
        self.stage
            .set_budget(Budget::Cpu(Duration::from_micros(micros)));
    }

    pub fn clip(&self, name: &str) -> Clip {
        self.model.clip(name).unwrap()
    }

    pub fn spawn(&mut self) -> Instance {
        self.stage.spawn(self.kind, ORIGIN).unwrap()
    }

    pub fn spawn_looping(&mut self, clip: &str, position: [f32; 3]) -> Instance {
        let instance = self.stage.spawn(self.kind, position).unwrap();
        self.play(instance, Play::looping(self.clip(clip)));
        instance
    }

    /// Puts a camera at the origin, and spawns `count` instances in a row away from it, nearest first.
    pub fn spawn_queue(&mut self, clip: &str, count: usize) -> Vec<Instance> {
        self.stage.set_views(&[camera(ORIGIN)]).unwrap();
        (0..count)
            .map(|at| self.spawn_looping(clip, [0.0, 0.0, -5.0 - at as f32]))
            .collect()
    }

    pub fn play(&mut self, instance: Instance, play: Play) {
        self.stage.play(instance, play).unwrap();
    }

    pub fn set<T: ParameterValue>(&mut self, instance: Instance, name: &str, value: T) {
        let parameter = self.definition.parameter(name).unwrap();
        self.stage.set(instance, parameter, value).unwrap();
    }

    pub fn hide(&mut self, instance: Instance, hidden: bool) {
        self.stage.set_hidden([(instance, hidden)]).unwrap();
    }

    pub fn step(&mut self, seconds: f64) -> FrameReport {
        self.stage.update(seconds).unwrap()
    }

    /// Runs `count` steps, and returns all of their events.
    pub fn run(&mut self, count: usize, seconds: f64) -> Vec<Event> {
        let mut events = Vec::new();
        for _ in 0..count {
            self.step(seconds);
            events.extend(self.stage.events());
        }
        events
    }

    /// The names of the clip events among `events`, with spaces between.
    pub fn names(&self, events: &[Event]) -> String {
        let name = |event: &Event| match event.kind {
            EventKind::Clip { name, .. } => self.model.event_name(name),
            _ => None,
        };
        events.iter().filter_map(name).collect::<Vec<_>>().join(" ")
    }

    pub fn playback(&self, instance: Instance) -> Playback {
        self.stage.playback(instance, None).unwrap()
    }

    pub fn report(&self, instance: Instance) -> InstanceReport {
        self.stage.instance_report(instance).unwrap()
    }

    #[track_caller]
    pub fn pose(&self, instance: Instance) -> Pose<'_> {
        self.stage
            .pose(instance)
            .unwrap()
            .expect("the instance has no pose")
    }

    pub fn has_pose(&self, instance: Instance) -> bool {
        self.stage.pose(instance).unwrap().is_some()
    }

    /// The x of the first matrix drawn.
    #[track_caller]
    pub fn x(&self, instance: Instance) -> f32 {
        x_of(&self.pose(instance))
    }

    /// The x of the first matrix after the next frame.
    pub fn next_x(&mut self, instance: Instance) -> f32 {
        self.step(FRAME);
        self.x(instance)
    }
}

pub fn x_of(pose: &Pose) -> f32 {
    pose.palette()[0].translation()[0]
}

pub fn bits(matrices: &[Mat3x4]) -> Vec<u32> {
    bytemuck::cast_slice(matrices).to_vec()
}

/// Runs `case` on an instance at each rate, held, frozen by the budget, and out of view.
pub fn at_every_tier(definition: &Definition, case: impl Fn(&mut Scene, Instance)) {
    let full = Tier::every(1);
    for (name, tier) in [
        ("full rate", full),
        ("half rate", Tier::every(2).interpolated()),
        (
            "quarter rate",
            Tier::every(4).without_blends().without_layers(),
        ),
        ("held", Tier::held()),
        ("frozen", full),
        ("hidden", full),
    ] {
        println!("at the tier: {name}");
        let mut scene = Scene::new(definition, 1).tiers([tier]);
        let instance = scene.spawn();
        scene.hide(instance, name == "hidden");
        if name == "frozen" {
            scene.inject_cost(10);
            scene.budget(1);
        }
        case(&mut scene, instance);
    }
}
