//! Calls on the example hero: actions, warps, physics, saves, recordings, streaming and uploads.
//!
//! Any call may be refused. None may panic, and the stage must read back all that it wrote.

use crate::dice::Dice;
use crate::{calls, exercise};
use animstage::*;
use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

/// The hero as it is, with compact and shared poses, and with no graph.
static DEFINITIONS: LazyLock<[Definition; 3]> =
    LazyLock::new(|| definitions().expect("the example loads"));

static MORE_CLIPS: LazyLock<ClipSet> = LazyLock::new(|| {
    let mut source = source();
    source.clips_mut().truncate(2);
    for clip in source.clips_mut() {
        let name = format!("other {}", clip.name());
        clip.rename(name).window("hit", 0.1, 0.4).event("call", 0.2);
    }
    ClipSet::new(&source.build().expect("the example builds"))
});

fn source() -> ModelBuilder {
    let file = include_bytes!("../../examples/hero.glb");
    ModelBuilder::from_gltf(file, |_| Ok(Vec::new())).expect("the example loads")
}

fn definitions() -> Result<[Definition; 3]> {
    let text = include_bytes!("../../examples/hero.toml");
    let mut builder = DefinitionBuilder::from_toml("hero.toml", text, |_| Ok(source()))?;
    let plain = builder.build()?;
    builder.add_parameter("unused", 0)?;
    builder.add_operation(Operation::new("host").input(builder.parameter::<f32>("turn")?))?;
    builder.set_operation("host", |pose: &mut PoseEditor| {
        pose.set_morph(0, pose.input_float(0));
    })?;
    builder.palette_format(PaletteFormat::Compact);
    builder.keep_bounds().keep_previous_palette().share_poses(1);
    let bare = Definition::new(plain.model());
    Ok([plain, builder.build()?, bare])
}

/// A recording in memory, which the host can read once the stage has written it.
#[derive(Clone, Default)]
struct Recording(Arc<Mutex<Vec<u8>>>);

impl Write for Recording {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().expect("no writer panicked").write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

struct Host {
    stage: Stage,
    /// Every handle ever given out, so that stale ones get used.
    kinds: Vec<Kind>,
    instances: Vec<Instance>,
    /// Every definition that a kind has had, for the replay.
    definitions: Vec<Definition>,
    saved_stage: Vec<u8>,
    saved_instance: Vec<u8>,
    recording: Option<Recording>,
    reader: Option<SnapshotReader>,
    mapped: Vec<u8>,
    is_between_phases: bool,
}

pub(crate) fn run(dice: &mut Dice) {
    let mut host = Host::new().expect("the example spawns");
    while !dice.0.is_empty() {
        let instance = dice.pick(&host.instances);
        _ = match dice.below(8) {
            0 => host.stream(instance, dice),
            1 | 2 => host.act(instance, dice),
            3 => host.place(instance, dice),
            4 => host.save(instance, dice),
            5 => host.ask(instance, dice),
            _ => host.frame(dice),
        };
    }
    host.replay();
}

impl Host {
    fn new() -> Result<Self> {
        let mut stage = exercise::stage();
        let kind = stage.add_kind(&DEFINITIONS[0], 2)?;
        Ok(Self {
            kinds: vec![kind],
            instances: vec![stage.spawn(kind, [0.0; 3])?],
            definitions: DEFINITIONS.to_vec(),
            saved_stage: Vec::new(),
            saved_instance: Vec::new(),
            recording: None,
            reader: None,
            mapped: Vec::new(),
            is_between_phases: false,
            stage,
        })
    }

    fn stream(&mut self, instance: Instance, dice: &mut Dice) -> Result<()> {
        let (stage, kind) = (&mut self.stage, dice.pick(&self.kinds));
        let (definition, other) = (&DEFINITIONS[dice.below(3)], dice.pick(&self.instances));
        match dice.below(12) {
            0 => self.kinds.push(stage.add_kind(definition, dice.below(4))?),
            1 => stage.remove_kind(kind)?,
            2 => stage.reload(kind, definition)?,
            3 => stage.add_clips(kind, &MORE_CLIPS)?,
            4 => stage.remove_clips(kind, &MORE_CLIPS)?,
            5 => stage.shrink_to_fit(),
            6 => stage.despawn(instance)?,
            7 => stage.attach_to_socket(instance, other, DEFINITIONS[0].socket("head")?)?,
            8 => stage.attach(instance, dice.maybe(&[other]))?,
            9 => self.reader = dice.flag().then(|| stage.try_snapshots()).transpose()?,
            _ => self.instances.push(stage.spawn(kind, dice.numbers())?),
        }
        self.definitions.push(stage.definition(kind)?.clone());
        Ok(())
    }

    fn act(&mut self, instance: Instance, dice: &mut Dice) -> Result<()> {
        let (stage, hero) = (&mut self.stage, &DEFINITIONS[0]);
        let model = stage.definition(stage.kind(instance)?)?.model();
        let clip = dice.pick(&model.clips().collect::<Vec<_>>());
        let mut actions: Vec<_> = hero.actions().map(|(action, _)| action).collect();
        actions.extend([clip.into(), Action::from(hero.blend("locomotion")?)]);
        let (action, number) = (dice.pick(&actions), dice.number());
        let section = hero.section(hero.action("combo")?, dice.pick(&["first", "third"]))?;
        let window = hero.model().window(dice.pick(&["flight", "hit"]))?;
        let easing = dice.pick(&[Easing::Linear, Easing::In, Easing::InOut]);
        let float = hero.parameter(dice.pick(&["speed", "turn", "footing", "aim", "limp"]))?;
        match dice.below(14) {
            0 => _ = stage.stop_action(instance, action, dice.maybe(&[number]))?,
            1 => _ = stage.jump_to_section(instance, action, section)?,
            2 => _ = stage.set_next_section(instance, action, dice.maybe(&[section]))?,
            3 => {
                let rotation = dice.flag().then(|| dice.numbers());
                stage.warp(instance, window, dice.numbers(), rotation)?;
            }
            4 => stage.cancel_warp(instance)?,
            5 => stage.set_time_scale(instance, number)?,
            6 => stage.set_speed(instance, number)?,
            7 => stage.scrub(instance, None, number)?,
            8 if dice.flag() => stage.sender(1)?.set(instance, float, number)?,
            8 => stage.set(instance, float, number)?,
            9 => stage.set(instance, hero.parameter("airborne")?, dice.flag())?,
            10 => {
                let play = Play::looping(clip).fade(number).easing(easing);
                stage.play(instance, if dice.flag() { play.synced() } else { play })?;
            }
            _ => {
                let mut options = ActionOptions::new().easing(easing);
                for _ in 0..dice.below(4) {
                    options = match dice.below(8) {
                        0 => options.layer(hero.layer("upper_body")?),
                        1 => options.fade_in(dice.number()),
                        2 => options.fade_out(dice.number()),
                        3 => options.speed(dice.number()),
                        4 => options.priority(dice.pick(&[i32::MIN, 0, 1, i32::MAX])),
                        5 => options.root_motion(dice.flag()),
                        6 => options.section(section),
                        _ => options.looping(dice.flag()),
                    };
                }
                stage.play_action(instance, action, options)?;
            }
        }
        Ok(())
    }

    fn place(&mut self, instance: Instance, dice: &mut Dice) -> Result<()> {
        let (stage, hero, number) = (&mut self.stage, &DEFINITIONS[0], dice.number());
        let vectors = ["aim_at", "ground_left", "normal_left", "normal_right"];
        let vector = hero.parameter::<[f32; 3]>(dice.pick(&vectors))?;
        match dice.below(10) {
            0 => stage.set_position(instance, dice.numbers()),
            1 => stage.set_rotations([(instance, dice.numbers::<4>())]),
            2 => stage.set_scale(instance, number),
            3 => stage.set_hidden([(instance, dice.flag())]),
            4 => stage.force_tier(instance, dice.maybe(&[0, 1, 2])),
            5 => stage.set_morph(instance, dice.below(4), dice.maybe(&[number])),
            6 => stage.release_ragdoll(instance, number),
            7 => {
                let mut bodies = vec![Transform::IDENTITY; hero.ragdoll_joints().len()];
                let at = dice.below(bodies.len());
                bodies[at] = dice.transform();
                stage.set_ragdoll(instance, &bodies)
            }
            _ => stage.set(instance, vector, dice.numbers()),
        }
    }

    fn save(&mut self, instance: Instance, dice: &mut Dice) -> Result<()> {
        let stage = &mut self.stage;
        match dice.below(8) {
            0 => stage.save(&mut self.saved_stage),
            1 => stage.restore(&self.saved_stage)?,
            2 => _ = stage.restore_by_name(&self.saved_stage)?,
            3 => stage.save_instance(instance, &mut self.saved_instance)?,
            4 => stage.restore_instance(instance, &self.saved_instance)?,
            5 if self.recording.is_none() => {
                let recording = Recording::default();
                stage.start_recording(recording.clone(), "")?;
                self.recording = Some(recording);
            }
            _ if !self.is_between_phases => {
                let (digest, mut now) = (stage.digest(), Vec::new());
                stage.save(&mut now);
                stage.restore(&now).expect("a stage takes its own save");
                assert_eq!(stage.digest(), digest);
                first_difference(&now, &self.saved_stage)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn ask(&mut self, instance: Instance, dice: &mut Dice) -> Result<()> {
        let (stage, hero) = (&mut self.stage, &DEFINITIONS[0]);
        let (joints, mut states) = ([dice.below(70), 1], [JointState::default(); 2]);
        let saved = dice.pick(&[&self.saved_stage, &self.saved_instance]);
        stage.set_exact_mode(dice.flag());
        match dice.below(6) {
            0 => _ = stage.describe(instance)?.to_string(),
            1 => _ = stage.joint_errors(instance)?,
            2 => stage.exact_joints(instance, &joints, &mut states)?,
            3 => stage
                .recall(saved, instance)?
                .joints(&joints, &mut states)?,
            4 => assert!(
                stage
                    .curve(instance, hero.model().curve("shout")?)?
                    .is_finite()
            ),
            _ => {
                let action =
                    stage.action_playback(instance, dice.maybe(&[hero.layer("upper_body")?]))?;
                assert!(action.is_none_or(|action| (0.0..=1.0).contains(&action.weight)));
                let mut open = Vec::new();
                stage.for_each_open_window(instance, |window| open.push(window))?;
                assert!(
                    open.iter()
                        .all(|it| stage.is_window_open(instance, *it) == Ok(true))
                );
                let motion = stage.root_motion(instance)?;
                assert!(motion.translation.into_iter().all(f32::is_finite));
            }
        }
        assert!(states.iter().flat_map(|it| it.velocity).all(f32::is_finite));
        Ok(())
    }

    fn frame(&mut self, dice: &mut Dice) -> Result<()> {
        let stage = &mut self.stage;
        let step = f64::from(dice.number()) / dice.pick(&[60.0, 10.0, 1.0]);
        let len = stage.palettes().byte_len() / dice.pick(&[1, 2]);
        self.mapped.resize(len, 0);
        let mapped = &mut self.mapped[..];
        let choice = dice.below(9);
        match choice {
            0 => stage.begin_update(step)?,
            1 => stage.begin_update_into(step, mapped)?,
            2 => _ = stage.finish_update()?,
            3 => _ = stage.finish_update_into(mapped)?,
            4 => _ = stage.update_into(step, mapped)?,
            5 => stage.advance(step)?,
            6 => {
                let limit = Budget::Cpu(Duration::from_micros(dice.below(100) as u64));
                stage.set_budget(dice.pick(&[limit, Budget::Unlimited]));
                return stage.set_views(&[dice.view()][..dice.below(2)]);
            }
            _ => _ = stage.update(step)?,
        }
        self.is_between_phases = choice < 2;
        stage.poses().for_each(|(_, pose)| calls::check(&pose));
        let mut by_id = BTreeMap::new();
        for event in stage.events() {
            let facts = (event.instance.index(), event.kind, event.time);
            assert_eq!(*by_id.entry(event.id()).or_insert(facts), facts);
        }
        if let Some(reader) = self.reader.as_mut().filter(|_| dice.flag()) {
            let snapshot = reader.latest();
            snapshot.poses().for_each(|(_, pose)| calls::check(&pose));
            let palettes = snapshot.palettes();
            assert!(
                palettes
                    .changes()
                    .all(|it| it.offset + it.len <= palettes.byte_len())
            );
        }
        let palettes = stage.palettes();
        for range in palettes.changes().chain(palettes.all()) {
            assert!(range.offset + range.len <= palettes.byte_len());
            assert!(range.bytes.is_none_or(|bytes| bytes.len() == range.len));
        }
        Ok(())
    }

    /// Plays the recording, which fails if a digest differs from the recorded one.
    fn replay(mut self) {
        let Some(recording) = self.recording else {
            return;
        };
        self.stage.stop_recording().expect("memory takes any write");
        let bytes = recording.0.lock().expect("no writer panicked");
        let mut replay = Replay::new(&bytes[..], exercise::stage()).expect("the recording opens");
        self.definitions.iter().for_each(|it| replay.offer(it));
        while replay.step().expect("the recording replays") {}
        assert!(!replay.is_truncated());
    }
}
