//! Any call may be refused. None may panic, or put a NaN into a pose.

use crate::dice::Dice;
use crate::{builder_calls, exercise, hero_calls, unit_calls};
use animstage::jobs::{Inline, Pool};
use animstage::*;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

/// The example robot: as it is, with every opt-in, and with no graph.
static DEFINITIONS: LazyLock<[Definition; 3]> =
    LazyLock::new(|| definitions().expect("the example loads"));

static POOL: LazyLock<Arc<Pool>> = LazyLock::new(|| Arc::new(Pool::builder().workers(2).build()));

fn definitions() -> Result<[Definition; 3]> {
    let text = include_bytes!("../../examples/robot.toml");
    let plain = DefinitionBuilder::from_toml("robot.toml", text, |_| Ok(exercise::robot()))?;
    let mut rich = DefinitionBuilder::from_toml("robot.toml", text, |_| {
        let mut robot = exercise::robot();
        robot.clip_mut("walk")?.root_motion(0, true);
        Ok(robot)
    })?;
    let (held, speed) = (
        rich.add_parameter("held", Transform::IDENTITY)?,
        rich.parameter("speed")?,
    );
    rich.add_constraint(Constraint::override_model(2, held).weight(rich.parameter("look")?))?;
    rich.add_constraint(Constraint::rotate(1, [0.0, 1.0, 0.0], speed))?;
    rich.add_layer("lean", LayerSettings::default().additive(Reference::Rest))?;
    let run = StateSettings::looping(rich.model().clip("run")?).speed_parameter(speed);
    rich.add_state("hurry", run)?;
    rich.minor_joint(3)?;
    rich.share_poses(2)
        .keep_previous_palette()
        .keep_joint_matrices()
        .keep_local_transforms();
    Ok([
        rich.build()?,
        plain.build()?,
        Definition::new(plain.model()),
    ])
}

struct Host {
    stage: Stage,
    kinds: Vec<Kind>,
    /// Every handle ever given out, so that stale ones get used.
    instances: Vec<Instance>,
    sender: Sender,
    reader: Option<SnapshotReader>,
}

/// Makes the calls that `data` spells, on robots, on heroes, on units or on a builder.
pub fn run(data: &[u8]) {
    let dice = &mut Dice(data);
    match dice.below(5) {
        0 => unit_calls::run(dice),
        1 => run_robots(dice),
        2 => _ = builder_calls::run(dice),
        _ => hero_calls::run(dice),
    }
}

fn run_robots(dice: &mut Dice) {
    let mut host = Host::new().expect("the example spawns");
    while !dice.0.is_empty() {
        let instance = dice.pick(&host.instances);
        _ = match dice.below(6) {
            0 => host.set_up(dice),
            1 => host.place(instance, dice),
            2 | 3 => host.steer(instance, dice),
            4 => host.spawn(instance, dice),
            _ => host.frame(instance, dice),
        };
    }
}

impl Host {
    fn new() -> Result<Self> {
        let mut stage = exercise::stage();
        let kind = stage.add_kind(&DEFINITIONS[0], 4)?;
        Ok(Self {
            kinds: vec![kind],
            instances: vec![stage.spawn(kind, [0.0; 3])?],
            sender: stage.sender(2)?,
            reader: None,
            stage,
        })
    }

    fn set_up(&mut self, dice: &mut Dice) -> Result<()> {
        let (stage, kind) = (&mut self.stage, dice.pick(&self.kinds));
        let definition = &DEFINITIONS[dice.below(3)];
        let mut capacity = || {
            Capacity::new(dice.below(20))
                .poses(dice.below(8))
                .events(dice.below(4))
        };
        let (capacity, limit) = (capacity(), Duration::from_micros(dice.below(40) as u64));
        match dice.below(13) {
            0 => self.kinds.push(stage.add_kind(definition, capacity)?),
            1 => stage.reserve(kind, capacity)?,
            2 => stage.reload(kind, definition)?,
            3 => stage.set_budget(dice.pick(&[
                Budget::Cpu(limit),
                Budget::Wall(limit),
                Budget::CpuAndWall {
                    cpu: limit * 2,
                    wall: limit,
                },
            ])),
            4 => stage.set_budget(dice.pick(&[Budget::Unlimited, Budget::Cpu(Duration::MAX)])),
            5 => stage.set_executor(if dice.flag() {
                POOL.clone()
            } else {
                Arc::new(Inline)
            }),
            6 => stage.set_naive_scheduling(dice.flag()),
            7 => stage.set_preview(dice.flag()),
            8 => stage.camera_cut(),
            9 => self.reader = dice.flag().then(|| stage.snapshots()),
            10 => stage.set_views(&[dice.view(), dice.view()][..dice.below(3)])?,
            11 => stage.set_tiers(
                kind,
                &[Tiers::action, Tiers::rts, Tiers::off][dice.below(3)](),
            )?,
            _ => stage.set_tiers(kind, &Tiers::new((0..dice.below(4)).map(|_| tier(dice)))?)?,
        }
        Ok(())
    }

    fn spawn(&mut self, instance: Instance, dice: &mut Dice) -> Result<()> {
        match dice.below(4) {
            0 => self.stage.despawn(instance),
            1 => self.stage.attach(instance, dice.maybe(&self.instances)),
            _ => (0..=dice.below(10)).try_for_each(|_| {
                let kind = self.kinds[self.instances.len() % self.kinds.len()];
                self.instances
                    .push(self.stage.spawn(kind, [0.0, 0.0, dice.number()])?);
                Ok(())
            }),
        }
    }

    fn place(&mut self, instance: Instance, dice: &mut Dice) -> Result<()> {
        let (stage, number) = (&mut self.stage, dice.number());
        match dice.below(8) {
            0 => stage.set_position(instance, dice.numbers()),
            1 => stage.teleport(instance, dice.numbers()),
            2 => stage.set_scale(instance, number),
            3 => stage.set_hidden([(instance, dice.flag())]),
            4 => stage.set_significance([(instance, dice.maybe(&[number]))]),
            5 => stage.set_bias(instance, number),
            6 => stage.force_tier(instance, dice.maybe(&[0, 1, 2, usize::MAX])),
            _ => stage.set_exempt(instance, dice.flag()),
        }
    }

    fn steer(&mut self, instance: Instance, dice: &mut Dice) -> Result<()> {
        let (stage, definition) = (&mut self.stage, &DEFINITIONS[dice.below(2)]);
        let layers: Vec<_> = definition.layers().map(|(layer, _)| layer).collect();
        let (layer, number) = (dice.maybe(&layers), dice.number());
        let float = definition.parameter(dice.pick(&["speed", "look", "reach"]))?;
        let point = definition.parameter::<[f32; 3]>(dice.pick(&["look_at", "reach_to"]))?;
        match dice.below(12) {
            0 => stage.set_speed(instance, number),
            1 => stage.jump(instance, layer, number),
            2 => stage.scrub(instance, layer, number),
            3 => stage.set(instance, float, number),
            4 => self.sender.set(instance, float, number),
            5 => stage.set(instance, point, dice.numbers()),
            6 => stage.set(instance, definition.parameter("held")?, dice.transform()),
            7 => stage.fire(instance, definition.parameter("greet")?),
            _ => stage.play(instance, play(definition, layer, dice)?),
        }
    }

    fn frame(&mut self, instance: Instance, dice: &mut Dice) -> Result<()> {
        let stage = &mut self.stage;
        let report = stage.update(f64::from(dice.number()) / dice.pick(&[60.0, 1.0]))?;
        let alive = self.instances.iter().filter(|own| stage.contains(**own));
        assert_eq!(report.registered as usize, alive.count());
        assert!(stage.poses().count() >= report.visible as usize);
        stage.poses().for_each(|(_, pose)| check(&pose));
        let is_sane = |event: &Event| event.time <= stage.time() && event.weight.is_finite();
        assert!(stage.events().iter().all(is_sane));
        if let Some(reader) = self.reader.as_mut().filter(|_| dice.flag()) {
            let snapshot = reader.latest();
            assert_eq!(snapshot.poses().count(), stage.poses().count());
            snapshot
                .changes()
                .filter_map(|(_, pose)| pose)
                .for_each(|pose| check(&pose));
        }
        assert!(!stage.instance_report(instance)?.significance.is_nan());
        assert!(stage.playback(instance, None)?.progress.is_finite());
        assert!(stage.root_motion(instance)?.yaw.is_finite());
        stage
            .exact_socket(instance, DEFINITIONS[0].socket("tool")?)
            .map(drop)
    }
}

pub(crate) fn check(pose: &Pose) {
    let mut numbers = pose.matrices().flat_map(|matrix| matrix.rows).flatten();
    assert!(
        numbers.all(f32::is_finite) && pose.age() >= 0.0,
        "a pose is not finite"
    );
    let attachment = pose.attachment().into_iter().flat_map(|matrix| matrix.rows);
    assert!(!attachment.flatten().any(f32::is_nan));
    let corners = pose.bounds().into_iter().flat_map(|it| [it.min, it.max]);
    assert!(!corners.flatten().any(f32::is_nan));
    assert!(pose.previous_offset().is_none_or(|at| at % 16 == 0));
}

fn tier(dice: &mut Dice) -> Tier {
    let tier = match dice.below(4) {
        0 => Tier::every(dice.pick(&[0, 1, 2, 5, u32::MAX])),
        1 => Tier::hertz(dice.number()),
        2 => Tier::hertz_by_height(dice.number(), dice.number()).camera_below(dice.number()),
        _ => Tier::held(),
    };
    let options = [
        Tier::interpolated,
        Tier::shared,
        Tier::without_ik,
        Tier::without_layers,
        Tier::without_blends,
        Tier::without_minor_joints,
    ];
    let chosen = dice.byte();
    let chosen = (0..options.len()).filter(|bit| chosen >> bit & 1 == 1);
    chosen
        .fold(tier, |tier, bit| options[bit](tier))
        .within(dice.number())
}

fn play(definition: &Definition, layer: Option<Layer>, dice: &mut Dice) -> Result<Play> {
    let states: Vec<_> = definition.states().map(|(state, _)| state).collect();
    let clip = dice.pick(&definition.model().clips().collect::<Vec<_>>());
    let play = match dice.below(4) {
        0 => Play::state(dice.pick(&states)),
        1 => Play::looping(definition.blend("gait")?),
        2 => Play::looping(clip),
        _ => Play::once(clip),
    };
    let options = [Play::speed, Play::age, Play::fade, Play::inertialize];
    let play = layer.map_or(play, |layer| play.layer(layer));
    Ok((0..dice.below(4)).fold(play, |play, _| dice.pick(&options)(play, dice.number())))
}
