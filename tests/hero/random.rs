//! Random play with every part of the graph: no jump in the pose, and no event lost, doubled or unpaired.

use crate::rigs::*;
use crate::support::*;
use animstage::*;
use fastrand::Rng;
use glam::Vec3;
use std::collections::HashMap;
use std::f32::consts::TAU;

const GRAPH: &str = r#"
    parameters = { pace = "float", lean = "float", stance = "int", moving = "bool", flying = "bool", wave = "trigger" }
    clips.walk = { events = { left = 0.1, right = 0.6 }, windows.plant = [0.9, 0.2] }
    clips.run = { events = { left = [0.0, 0.5], right = [0.25, 0.75] }, windows.plant = [[0.95, 0.05], [0.45, 0.55]] }
    clips.sneak.events = { right = 0.2, left = 0.9 }
    clips.punch.windows = { hit = [0.2, 0.4], open = [0, 1] }
    [blends]
    gait = { x = "pace", markers = ["left", "right"], clips = [{ clip = "walk", at = 0 }, { clip = "run", at = 1 }] }
    other = { mirror.blend = "gait" }
    stance = { choice = "stance", fade = 0.3, clips = [{ blend = "gait" }, { blend = "other" }, { clip = "sneak" }] }
    leaning = { base.blend = "stance", additive.clip = "idle", weight = "lean" }
    [layers]
    upper = { mask = { chest = 1 }, actions = true }
    [states]
    ground = {}
    idle = { within = "ground", clip = "idle" }
    move = { within = "ground", blend = "leaning" }
    fly = { clip = "sneak" }
    free = { layer = "upper" }
    wave = { layer = "upper", clip = "punch", loop = false }
    [actions.combo]
    fade_in = 0.3
    fade_out = 0.3
    easing = "in_out"
    sections = [
        { name = "a", clip = "punch", range = [0, 0.5], fade = 0.3 },
        { name = "b", clip = "punch", range = [0.5, 1], next = false, fade = 0.3 },
        { name = "c", clip = "idle", loop = true, fade = 0.3 },
    ]
    [[transitions]]
    entry = true
    to = "move"
    when = "moving"
    [[transitions]]
    from = "idle"
    to = "move"
    when = "moving"
    fade = 0.3
    easing = "out"
    [[transitions]]
    from = "move"
    to = "idle"
    when = "not moving"
    inertialize = 0.3
    [[transitions]]
    from = "ground"
    to = "fly"
    when = "flying"
    not_during = "hit"
    fade = 0.3
    sync = true
    [[transitions]]
    from = "fly"
    to = "ground"
    when = "not flying"
    fade = 0.3
    sync = true
    interruption = "never"
    [[transitions]]
    from = "*"
    to = "wave"
    when = "wave"
    fade = 0.3
    interruption = "never"
    [[transitions]]
    from = "wave"
    to = "free"
    exit_at = 1
    fade = 0.3"#;

/// Every clip is a smooth loop of a second, which turns each joint by up to half a radian.
fn definition(rng: &mut Rng) -> Definition {
    let mut model = figure(Transform::IDENTITY);
    for name in ["idle", "walk", "run", "sneak", "punch"] {
        let mut clip = ClipBuilder::new(name);
        for joint in [1, 2, 3, 6, 9] {
            let (axis, phase) = (
                Vec3::new(rng.f32(), rng.f32(), rng.f32()).normalize(),
                rng.f32(),
            );
            let key = |at: u8| {
                (
                    f32::from(at) / 16.0,
                    turn(axis, 28.0 * (TAU * (f32::from(at) / 16.0 + phase)).sin()),
                )
            };
            clip.rotation(joint, Keys::linear((0..=16).map(key)));
        }
        model.add_clip(clip);
    }
    read(&model, GRAPH)
        .unwrap()
        .keep_local_transforms()
        .build()
        .unwrap()
}

/// A host that does something at random. Returns whether that started an action.
fn act_at_random(rng: &mut Rng, scene: &mut Scene, instance: Instance) -> Result<bool> {
    let (combo, upper) = (
        scene.definition.action("combo")?,
        scene.definition.layer("upper")?,
    );
    let section = scene
        .definition
        .section(combo, ["a", "b", "c"][rng.usize(..3)])?;
    let options = ActionOptions::new()
        .fade_in(0.3)
        .fade_out(0.3)
        .priority(rng.i32(0..2));
    let (stage, punch) = (&mut scene.stage, scene.model.clip("punch")?);
    match rng.u8(..14) {
        0 => return stage.play_action(instance, combo, options.speed([1.0, 1.5][rng.usize(..2)])),
        1 => return stage.play_action(instance, punch, options.speed([1.0, -1.0][rng.usize(..2)])),
        2 => return stage.play_action(instance, punch, options.layer(upper).looping(rng.bool())),
        3 => {
            _ = stage.stop_action(
                instance,
                if rng.bool() { combo } else { punch.into() },
                None,
            )?
        }
        4 => _ = stage.jump_to_section(instance, combo, section)?,
        5 => _ = stage.set_next_section(instance, combo, rng.bool().then_some(section))?,
        6 => stage.set_time_scale(instance, [0.0, 0.5, 1.0, 1.0, 1.0][rng.usize(..5)])?,
        7 => stage.reload(scene.kind, &scene.definition)?,
        8 => scene.set(instance, "stance", rng.i32(0..3)),
        9 => scene.set(instance, "flying", rng.bool()),
        10 => scene.set(instance, "wave", Trigger(true)),
        _ => {
            // The pace may jump when its blend is left or entered.
            let (is_moving, was_moving) = (
                rng.bool(),
                stage.get(instance, scene.definition.parameter::<bool>("moving")?)?,
            );
            let is_settled = !stage.playback(instance, None)?.fading;
            scene.set(instance, "moving", is_moving);
            if is_moving != was_moving && is_settled {
                scene.set(instance, "pace", rng.f32());
            }
        }
    }
    Ok(false)
}

fn rotations(scene: &Scene, instance: Instance) -> Vec<glam::Quat> {
    scene
        .pose(instance)
        .local_transforms()
        .unwrap()
        .iter()
        .map(|local| glam::Quat::from_array(local.rotation))
        .collect()
}

/// The most that any joint has turned since `before`, in radians.
fn turned(before: &[glam::Quat], scene: &Scene, instance: Instance) -> f32 {
    let angle = |(a, b): (&glam::Quat, glam::Quat)| 2.0 * (a.inverse() * b).xyz().length();
    before
        .iter()
        .zip(rotations(scene, instance))
        .map(angle)
        .fold(0.0, f32::max)
}

/// An event as a word, and its time.
type Told = (String, f64);

/// Plays for 40 s, with a chance to act after every `spacing` frames. Returns the events with their times,
/// and the largest jumps at a call and in a frame.
fn play(
    seed: u64,
    spacing: usize,
    substeps: usize,
    is_hidden: bool,
) -> Result<(Vec<Told>, [f32; 2])> {
    let mut rng = Rng::with_seed(seed);
    let mut scene = Scene::new(&definition(&mut rng), 1).tiers([Tier::every(1)]);
    let (instance, mut events, mut started, mut jumps) =
        (scene.spawn(), scene.run(1, 0.0), 0, [0.0_f32; 2]);
    scene.hide(instance, is_hidden);
    for frame in 0..2400 {
        let mut step = |scene: &mut Scene,
                        which: usize,
                        count: usize,
                        seconds: f64,
                        before: Option<Vec<glam::Quat>>| {
            events.extend(scene.run(count, seconds));
            jumps[which] = before
                .map_or(0.0, |before| turned(&before, scene, instance))
                .max(jumps[which]);
        };
        let now = |scene: &Scene| (!is_hidden).then(|| rotations(scene, instance));
        if frame % spacing == 0 {
            let before = now(&scene);
            started += i32::from(act_at_random(&mut rng, &mut scene, instance)?);
            step(&mut scene, 0, 1, 0.0, before);
        }
        let before = now(&scene);
        for name in ["pace", "lean"] {
            let value = scene
                .stage
                .get(instance, scene.definition.parameter::<f32>(name)?)?;
            scene.set(
                instance,
                name,
                (value + (rng.f32() - 0.5) * 0.06).clamp(0.0, 1.0),
            );
        }
        step(&mut scene, 1, substeps, FRAME / substeps as f64, before);
    }
    scene.stage.despawn(instance)?;
    events.extend(scene.run(1, 0.0));

    let mut open: HashMap<_, i32> = HashMap::new();
    let mut states: Vec<_> = ["ground", "idle", "free"].map(String::from).into();
    for event in &events {
        let name = scene.word(event)[1..].to_owned();
        match event.kind {
            EventKind::WindowBegan(window, layer) => *open.entry((window, layer)).or_default() += 1,
            EventKind::WindowEnded(window, layer) => *open.entry((window, layer)).or_default() -= 1,
            EventKind::ActionFinished(_) | EventKind::ActionInterrupted(_) => started -= 1,
            EventKind::Entered(_) => states.extend((!states.contains(&name)).then_some(name)),
            EventKind::Exited(_) => {
                _ = states.remove(
                    states
                        .iter()
                        .position(|it| *it == name)
                        .expect("it was entered"),
                )
            }
            _ => {}
        }
        // A layer's state and its action may each have a window of one name open.
        assert!(
            open.values().all(|count| (0..=2).contains(count)) && states.len() <= 3,
            "seed {seed}"
        );
    }
    assert!(
        open.len() >= 4 && open.values().all(|count| *count == 0) && started == 0,
        "seed {seed}"
    );
    Ok((
        events
            .iter()
            .map(|event| (scene.word(event), event.time))
            .collect(),
        jumps,
    ))
}

#[test]
fn no_call_makes_the_pose_jump() -> Result<()> {
    for seed in 0..12 {
        // Calls that are a third of a fade apart find room on their track, if its time runs at full speed.
        let (_, [at_call, in_frame]) = play(seed, 19, 1, false)?;
        assert!(
            at_call < 2e-3 && in_frame < 0.25,
            "seed {seed}: {at_call} at a call, {in_frame} in a frame"
        );
        // Closer calls drop a faint motion, and that jump is no larger than one frame of motion.
        let (_, [at_call, in_frame]) = play(seed, 2, 1, false)?;
        assert!(
            at_call.max(in_frame) < 0.25,
            "seed {seed}: {at_call} at a call, {in_frame} in a frame"
        );
    }
    Ok(())
}

#[test]
fn events_are_the_same_in_smaller_steps_and_out_of_view() -> Result<()> {
    for (seed, spacing) in (0..8).zip([1, 5, 19].into_iter().cycle()) {
        let ((seen, _), (hidden, _)) = (
            play(seed, spacing, 1, false)?,
            play(seed, spacing, 3, true)?,
        );
        assert!(seen.len() > 100);
        assert_eq!(seen.len(), hidden.len(), "seed {seed}");
        for (seen, hidden) in seen.iter().zip(&hidden) {
            assert!(
                seen.0 == hidden.0 && (seen.1 - hidden.1).abs() < 1e-5,
                "seed {seed}: {seen:?} and {hidden:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn the_feet_alternate_through_blends_choices_mirrors_syncs_and_reloads() -> Result<()> {
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let mut scene = Scene::new(&definition(&mut rng), 1);
        let (instance, mut feet) = (scene.spawn(), Vec::new());
        scene.set(instance, "moving", true);
        for _ in 0..3000 {
            scene.set(instance, "pace", rng.f32());
            match rng.u8(..40) {
                0 => scene.set(instance, "stance", rng.i32(0..3)),
                1 => scene.set(instance, "flying", rng.bool()),
                2 => scene.stage.reload(scene.kind, &scene.definition)?,
                3 => scene.stage.set_time_scale(instance, rng.f32() * 2.0)?,
                _ => {}
            }
            let events = scene.run(1, rng.f64() * 0.05);
            feet.extend(scene.names(&events).split_whitespace().map(String::from));
        }
        assert!(
            feet.len() > 100 && feet.windows(2).all(|pair| pair[0] != pair[1]),
            "seed {seed}: {feet:?}"
        );
    }
    Ok(())
}
