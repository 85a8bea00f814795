//! Random calls give the same instances, refusals, events and poses on the stage as on a plain model.

mod plain;

use crate::support::*;
use animstage::*;
use fastrand::Rng;
use glam::DVec3;
use plain::{Camera, PlainInstance, PlainKind, PlainPose, PlainStage, SCRIPTS, SOCKETS, seconds};
use std::collections::{BTreeMap, HashMap};

const SEEDS: u64 = 8;
const HALF_WIDTH: f32 = 150.0;
const TOLERANCE: f32 = 0.05;

/// The two variants of each skeleton differ in their bounds, outputs and order of names.
const REACHES: [f32; 2] = [1.5, 12.0];

/// Definitions `2 n` and `2 n + 1` have `n + 1` joints, and are what a kind is reloaded between.
fn definition(number: usize) -> Result<Definition> {
    let joints: Vec<_> = (0..=number / 2)
        .map(|joint| (joint.checked_sub(1), ORIGIN))
        .collect();
    let mut clips: Vec<_> = SCRIPTS
        .iter()
        .map(|script| {
            let key = |frame| {
                (
                    seconds(frame),
                    [script.x_at(frame, REACHES[number % 2]), 0.0, 0.0],
                )
            };
            let mut clip = ClipBuilder::new(script.name);
            clip.translation(0, Keys::linear((0..=script.frames).map(key)));
            for (name, frame) in script.events {
                clip.event(*name, seconds(*frame));
            }
            clip
        })
        .collect();
    let mut sockets = SOCKETS;
    clips.rotate_left(number % 2);
    sockets.rotate_left(number % 2);
    let mut builder = Definition::builder(&baked(skeleton(&joints), clips));
    for (name, height) in sockets {
        builder.add_socket(name, 0, Transform::from_translation([0.0, height, 0.0]))?;
    }
    if number % 2 == 1 {
        builder.keep_previous_palette();
    }
    builder.tiers(Tiers::off()).build()
}

#[track_caller]
fn assert_pose(found: &Pose, wanted: &PlainPose) {
    assert_near(x_of(found), wanted.x, TOLERANCE.into());
    assert_eq!(found.attachment().is_some(), wanted.attachment.is_some());
    if let Some((found, wanted)) = found.attachment().zip(wanted.attachment) {
        assert_at(found.translation(), wanted, 4.0 * TOLERANCE);
    }
}

/// A render thread, which knows of poses only through the changes that snapshots list.
struct Renderer {
    reader: SnapshotReader,
    by_index: HashMap<usize, (Instance, f32)>,
}

impl Renderer {
    fn catch_up(&mut self, frame: u64, wanted: &BTreeMap<Instance, PlainPose>) {
        let snapshot = self.reader.latest();
        for (instance, pose) in snapshot.changes() {
            match pose {
                Some(pose) => self
                    .by_index
                    .insert(instance.index(), (instance, x_of(&pose))),
                None => self.by_index.remove(&instance.index()),
            };
        }
        assert_eq!(snapshot.frame(), frame);
        assert_eq!(
            [self.by_index.len(), snapshot.poses().count()],
            [wanted.len(); 2]
        );
        for (instance, wanted) in wanted {
            assert_pose(&snapshot.pose(*instance).unwrap(), wanted);
            let (known, x) = self.by_index[&instance.index()];
            assert_eq!(known, *instance);
            assert_near(x, wanted.x, TOLERANCE.into());
        }
    }
}

/// How often the run reached what it is meant to test.
#[derive(Debug, Default)]
struct Coverage {
    refusals: usize,
    removed_kinds: usize,
    riders_posed: usize,
    woken: usize,
}

struct Run<'a> {
    seed: u64,
    rng: Rng,
    definitions: &'a [Definition],
    stage: Stage,
    plain: PlainStage,
    renderer: Option<Renderer>,
    /// Every handle that the stage has given out, so that calls also get stale ones.
    kinds: Vec<Kind>,
    instances: Vec<Instance>,
    last_seen: HashMap<Instance, u64>,
    coverage: Coverage,
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        println!(
            "seed {} ran to frame {}",
            self.seed,
            self.stage.report().frame
        );
    }
}

impl<'a> Run<'a> {
    fn new(seed: u64, definitions: &'a [Definition]) -> Self {
        let mut run = Self {
            seed,
            rng: Rng::with_seed(seed),
            definitions,
            stage: empty_stage(),
            plain: PlainStage::default(),
            renderer: None,
            kinds: Vec::new(),
            instances: Vec::new(),
            last_seen: HashMap::new(),
            coverage: Coverage::default(),
        };
        if seed % 4 == 3 {
            run.stage.set_executor(executor(3));
        }
        run.add_kind();
        run.spawn();
        run
    }

    #[track_caller]
    fn agree<T, U>(&mut self, found: Result<T>, wanted: Result<U, ErrorKind>) {
        self.coverage.refusals += usize::from(wanted.is_err());
        assert_eq!(refusal(found), wanted.err());
    }

    fn any_kind(&mut self) -> Kind {
        match self.rng.choice(&self.plain.kinds) {
            Some(live) if self.rng.u8(..10) > 0 => live.handle,
            _ => *self.rng.choice(&self.kinds).unwrap(),
        }
    }

    /// Half of the picks come from a few live instances, so that calls interact and attachments chain.
    fn any_instance(&mut self) -> Instance {
        let among = if self.rng.bool() { 12 } else { usize::MAX };
        match self.rng.choice(self.plain.instances.keys().take(among)) {
            Some(live) if self.rng.u8(..10) > 0 => *live,
            _ => *self.rng.choice(&self.instances).unwrap(),
        }
    }

    fn any_place(&mut self) -> [f32; 3] {
        [HALF_WIDTH, 10.0, HALF_WIDTH].map(|extent| extent * (2.0 * self.rng.f32() - 1.0))
    }

    fn any_capacity(&mut self) -> Capacity {
        Capacity::new(self.rng.usize(..150)).poses(self.rng.usize(..40))
    }

    fn plain_kind(&self, handle: Kind, definition: usize) -> PlainKind {
        let radius = self.definitions[definition].model().radius();
        PlainKind {
            handle,
            definition,
            reach: REACHES[definition % 2],
            radius,
        }
    }

    fn add_kind(&mut self) {
        let (number, capacity) = (
            self.rng.usize(..self.definitions.len()),
            self.any_capacity(),
        );
        let handle = self
            .stage
            .add_kind(&self.definitions[number], capacity)
            .unwrap();
        assert!(!self.kinds.contains(&handle));
        self.kinds.push(handle);
        self.plain.kinds.push(self.plain_kind(handle, number));
    }

    fn remove_kind(&mut self) {
        let kind = self.any_kind();
        if self.rng.bool() {
            let members = self
                .plain
                .instances
                .iter()
                .filter(|(_, it)| it.kind == kind);
            for instance in members.map(|(handle, _)| *handle).collect::<Vec<_>>() {
                self.despawn(instance);
            }
        }
        let (found, wanted) = (self.stage.remove_kind(kind), self.plain.remove_kind(kind));
        self.coverage.removed_kinds += usize::from(wanted.is_ok());
        self.agree(found, wanted);
    }

    fn reload(&mut self) {
        let kind = self.any_kind();
        let place = self.plain.kind(kind);
        let number = place.map_or(0, |place| self.plain.kinds[place].definition ^ 1);
        if let Ok(place) = place {
            self.plain.kinds[place] = self.plain_kind(kind, number);
        }
        let found = self.stage.reload(kind, &self.definitions[number]);
        self.agree(found, place);
    }

    fn spawn(&mut self) {
        let (kind, place) = (self.any_kind(), self.any_place());
        let found = self.stage.spawn(kind, place);
        if let Ok(instance) = found {
            assert!(!self.instances.contains(&instance));
            assert!(
                self.plain
                    .instances
                    .keys()
                    .all(|live| live.index() != instance.index())
            );
            self.instances.push(instance);
            self.plain
                .instances
                .insert(instance, PlainInstance::new(kind, place));
            if self.rng.u8(..5) > 0 {
                self.play(instance);
            }
        }
        self.agree(found, self.plain.kind(kind));
    }

    fn despawn(&mut self, instance: Instance) {
        let (found, wanted) = (self.stage.despawn(instance), self.plain.despawn(instance));
        self.agree(found, wanted);
    }

    /// The definition that the plain model has for `instance`, or any if the handle is stale.
    fn definition_of(&self, instance: Instance) -> &'a Definition {
        let kind = self
            .plain
            .instances
            .get(&instance)
            .and_then(|it| self.plain.kind(it.kind).ok());
        &self.definitions[kind.map_or(0, |kind| self.plain.kinds[kind].definition)]
    }

    fn play(&mut self, instance: Instance) {
        let script = self.rng.choice(&SCRIPTS).unwrap();
        let clip = self
            .definition_of(instance)
            .model()
            .clip(script.name)
            .unwrap();
        let play = if script.loops {
            Play::looping(clip)
        } else {
            Play::once(clip)
        };
        let found = self.stage.play(instance, play);
        self.edit(instance, found, |plain| {
            plain.script = Some(script);
            plain.frames_played = 0;
        });
    }

    fn attach(&mut self, child: Instance) {
        let (parent, socket) = (self.any_instance(), self.rng.usize(..SOCKETS.len()));
        let handle = self
            .definition_of(parent)
            .socket(SOCKETS[socket].0)
            .unwrap();
        let (found, parent, socket) = match self.rng.u8(..3) {
            0 => (self.stage.attach(child, None), None, None),
            1 => (self.stage.attach(child, Some(parent)), Some(parent), None),
            _ => (
                self.stage.attach_to_socket(child, parent, handle),
                Some(parent),
                Some(socket),
            ),
        };
        let wanted = self.plain.attach(child, parent, socket);
        self.agree(found, wanted);
    }

    #[track_caller]
    fn edit(
        &mut self,
        instance: Instance,
        found: Result<()>,
        change: impl FnOnce(&mut PlainInstance),
    ) {
        let wanted = self.plain.instance(instance).map(change);
        self.agree(found, wanted);
    }

    fn call(&mut self) {
        let (instance, on) = (self.any_instance(), self.rng.u8(..3) == 0);
        match self.rng.u8(..200) {
            0..4 => self.add_kind(),
            4..7 => self.remove_kind(),
            7..10 => self.reload(),
            10..13 => {
                let (kind, capacity) = (self.any_kind(), self.any_capacity());
                let found = self.stage.reserve(kind, capacity);
                self.agree(found, self.plain.kind(kind));
            }
            13..15 => self.stage.shrink_to_fit(),
            15 => {
                let reader = self.stage.try_snapshots().unwrap();
                self.renderer = Some(Renderer {
                    reader,
                    by_index: HashMap::new(),
                });
            }
            16..80 => self.spawn(),
            80..95 => self.despawn(instance),
            95..130 => self.attach(instance),
            130..150 => {
                let found = self.stage.set_hidden([(instance, on)]);
                self.edit(instance, found, |plain| plain.hidden = on);
            }
            150..160 => {
                let found = self.stage.set_exempt(instance, on);
                self.edit(instance, found, |plain| plain.exempt = on);
            }
            160..180 => {
                let place = self.any_place();
                let found = match on {
                    true => self.stage.teleport(instance, place),
                    false => self.stage.set_position(instance, place),
                };
                self.edit(instance, found, |plain| plain.position = place);
            }
            _ => self.play(instance),
        }
    }

    /// Cameras walk and turn on most frames, and now and then are replaced without a camera cut.
    fn move_cameras(&mut self) {
        if self.rng.u8(..)
            < if self.plain.cameras.is_empty() {
                100
            } else {
                2
            }
        {
            let count = [0, 1, 1, 1, 1, 2, 2][self.rng.usize(..7)];
            let camera = |_| Camera {
                eye: DVec3::from(self.any_place().map(f64::from)) / 2.0,
                yaw: self.rng.f64() * std::f64::consts::TAU,
                far: 40.0 + self.rng.f64() * 100.0,
            };
            self.plain.cameras = (0..count).map(camera).collect();
        }
        let mut views = Vec::new();
        let is_still = self.stage.report().frame % 200 < 30;
        for camera in &mut self.plain.cameras {
            if !is_still {
                camera.yaw += 0.015;
                camera.eye += camera.forward() * 0.5;
            }
            let [eye, forward] = [camera.eye, camera.forward()].map(|it| it.as_vec3());
            let view = View::perspective(
                eye,
                forward,
                [0.0, 1.0, 0.0],
                std::f32::consts::FRAC_PI_2,
                1.0,
            );
            views.push(view.far(camera.far as f32));
        }
        self.stage.set_views(&views).unwrap();
    }

    fn frame(&mut self) {
        self.move_cameras();
        let report = self.stage.update(FRAME).unwrap();
        let describe = |event: &Event| {
            let model = self.definition_of(event.instance).model();
            let name = match event.kind {
                EventKind::Clip { name, .. } => model.event_name(name).unwrap(),
                EventKind::Finished(_) => "finished",
                other => panic!("{other:?} came from a definition with no states"),
            };
            (event.instance, name)
        };
        let events: Vec<_> = self.stage.events().iter().map(describe).collect();
        assert_eq!(events, self.plain.step());

        let wanted = self
            .plain
            .poses(|instance| self.stage.instance_report(instance).unwrap().visible);
        for (instance, plain) in &self.plain.instances {
            assert_eq!(self.stage.kind(*instance), Ok(plain.kind));
            let (found, wanted) = (self.stage.pose(*instance).unwrap(), wanted.get(instance));
            assert_eq!(
                found.is_some(),
                wanted.is_some(),
                "the pose of {instance:?}"
            );
            if let Some((found, wanted)) = found.zip(wanted) {
                assert_pose(&found, wanted);
                self.coverage.riders_posed += usize::from(wanted.attachment.is_some());
                let last_seen = self
                    .last_seen
                    .insert(*instance, report.frame)
                    .unwrap_or(report.frame);
                self.coverage.woken +=
                    usize::from(report.frame - last_seen > FRAMES_TO_SLEEP as u64);
            }
        }
        let (alive, seen) = (self.plain.instances.len() as u32, wanted.len() as u32);
        assert_eq!((report.registered, report.visible), (alive, seen));
        assert_eq!(
            [report.tiers[0], report.tiers[1], report.frozen],
            [seen, alive - seen, alive - seen]
        );
        let listed: Vec<_> = self.stage.poses().map(|(instance, _)| instance).collect();
        assert!(listed.is_sorted_by(|a, b| a.index() < b.index()));
        assert!(listed.len() == wanted.len() && listed.iter().all(|it| wanted.contains_key(it)));
        if let Some(renderer) = &mut self.renderer
            && self.rng.u8(..3) == 0
        {
            renderer.catch_up(report.frame, &wanted);
        }
    }
}

#[test]
fn random_calls_agree_with_a_plain_model() -> Result<()> {
    let definitions = (0..6).map(definition).collect::<Result<Vec<_>>>()?;
    for seed in 0..SEEDS {
        let mut run = Run::new(seed, &definitions);
        for _ in 0..5 {
            for _ in 0..40 {
                for _ in 0..run.rng.u8(..20) {
                    run.call();
                }
                run.frame();
            }
            // These frames get few calls, so that most instances out of view fall asleep.
            for _ in 0..2 * FRAMES_TO_SLEEP {
                if run.rng.u8(..15) == 0 {
                    run.call();
                }
                run.frame();
            }
            for instance in &run.instances {
                assert_eq!(
                    run.stage.contains(*instance),
                    run.plain.instances.contains_key(instance)
                );
            }
        }
        let Coverage {
            refusals,
            removed_kinds,
            riders_posed,
            woken,
        } = run.coverage;
        assert!(
            ![refusals, removed_kinds, riders_posed, woken].contains(&0),
            "{:?}",
            run.coverage
        );
    }
    Ok(())
}
