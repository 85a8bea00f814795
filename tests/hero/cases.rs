//! Poses that should move smoothly or should step, and IK and overrides on any rig.

use crate::rigs::*;
use crate::support::*;
use animstage::*;
use glam::{Quat, Vec3};

fn farthest(before: &[Mat3x4], after: &[Mat3x4]) -> f32 {
    let gap = |(a, b): (&Mat3x4, &Mat3x4)| {
        Vec3::from(a.transform_point([0.2; 3])).distance(b.transform_point([0.2; 3]).into())
    };
    before.iter().zip(after).map(gap).fold(0.0, f32::max)
}

#[test]
fn a_blend_fades_out_from_the_weights_that_it_had() -> Result<()> {
    let robot = Definition::load("examples/robot.toml")?;
    for (frames, by_transition) in (30..60).flat_map(|frames| [(frames, true), (frames, false)]) {
        let mut scene = Scene::new(&robot, 1);
        let instance = scene.spawn();
        scene.set(instance, "speed", 4.0);
        scene.run(frames, FRAME);
        let before = scene.pose(instance).palette().to_vec();
        scene.set(instance, "speed", 0.0);
        if !by_transition {
            scene.play(instance, Play::looping(scene.clip("idle")).fade(0.3));
        }
        scene.step(0.0);
        assert_near(farthest(&before, scene.pose(instance).palette()), 0.0, 1e-5);
    }
    Ok(())
}

#[test]
fn a_reload_in_mid_fade_changes_nothing() -> Result<()> {
    let mut model = skeleton(&[(None, ORIGIN), (None, ORIGIN)]);
    for (name, speed) in [("a", 1.0), ("b", 3.0), ("c", -2.0)] {
        let mut clip = timer(name, 1.0, &[(name, 0.45)]);
        clip.translation(1, Keys::linear([(0.0, ORIGIN), (1.0, [0.0, 0.0, speed])]));
        model.add_clip(clip.root_motion(1, false).clone());
    }
    let builder = read(&model, "")?;
    for inertial in [[false, false], [false, true], [true, true], [true, false]] {
        let [plain, reloaded] = [false, true].map(|reloads| {
            let (mut scene, mut seen) = (Scene::built(&builder, 1), Vec::new());
            let instance = scene.spawn_looping("a", ORIGIN);
            for frame in 0..60 {
                for ((at, name), inertial) in [(15, "b"), (25, "c")]
                    .into_iter()
                    .zip(inertial)
                    .filter(|((at, _), _)| *at == frame)
                {
                    let play = Play::looping(scene.clip(name)).age(at as f32 / 100.0);
                    scene.play(
                        instance,
                        if inertial {
                            play.inertialize(0.5)
                        } else {
                            play.fade(0.5)
                        },
                    );
                }
                if reloads {
                    scene
                        .stage
                        .reload(scene.kind, &builder.build().unwrap())
                        .unwrap();
                }
                let words = scene.event_words(1, FRAME);
                seen.push((
                    words,
                    scene.x(instance),
                    scene.stage.root_motion(instance).unwrap().translation[2],
                ));
            }
            seen
        });
        for (plain, reloaded) in plain.iter().zip(&reloaded) {
            assert_eq!(plain.0, reloaded.0);
            assert_at([plain.1, plain.2, 0.0], [reloaded.1, reloaded.2, 0.0], 1e-5);
        }
        assert!(plain.iter().any(|(words, ..)| !words.is_empty()));
    }
    Ok(())
}

#[test]
fn each_layer_keeps_its_own_time_and_events() -> Result<()> {
    let model = point([
        timer("breathe", 1.0, &[("breath", 0.75)]),
        still("other", 0.0),
    ]);
    let (mut scene, instance) = one(
        &model,
        r#"
        parameters.x = "float"
        blends.free = { x = "x", clips = [{ clip = "breathe", at = 0, sync = false }, { clip = "other", at = 1 }] }
        layers.upper = {}
        states.free = { layer = "upper", blend = "free" }"#,
    );
    scene.step(0.5);
    scene.play(instance, Play::looping(scene.clip("other")));
    scene.step(0.1);
    assert_near(scene.x(instance), 0.6, 1e-3);
    scene.stage.jump(instance, None, 0.9)?;
    assert_eq!(scene.event_words(1, 0.2), "breath");
    assert_near(scene.x(instance), 0.8, 1e-3);
    scene
        .stage
        .jump(instance, Some(scene.definition.layer("upper")?), 0.2)?;
    scene.step(0.1);
    assert_near(scene.x(instance), 0.3, 1e-3);
    Ok(())
}

#[test]
fn what_steps_is_never_interpolated() {
    let mut blink = ClipBuilder::new("blink");
    blink.scale(
        0,
        Keys::step((0..=10).map(|key| (key as f32 * 0.13, [(key % 2) as f32; 3]))),
    );
    let model = point([still("a", 0.0), still("b", 1.0), blink]);
    for frames in [2, 3, 5] {
        let (scene, instance) = one(
            &model,
            r#"
            parameters.x = { type = "float", default = 0.5 }
            blends.mix = { x = "x", clips = [{ clip = "a", at = 0 }, { clip = "b", at = 1 }] }
            layers.eyes = {}
            states = { mix = { blend = "mix" }, blink = { layer = "eyes", clip = "blink" } }"#,
        );
        let (mut scene, mut interpolated, mut seen) =
            (scene.tiers([Tier::every(frames).interpolated()]), 0, [0; 2]);
        for _ in 0..200 {
            interpolated += scene.step(FRAME).interpolated;
            let scale = scene.pose(instance).palette()[0].rows[0][0];
            assert_near(scale, scale.round(), 1e-3);
            seen[scale.round() as usize] += 1;
        }
        assert!(
            interpolated > 20 && seen.iter().all(|count| *count > 80),
            "{interpolated}, {seen:?}"
        );
    }
}

#[test]
fn the_order_of_a_blend_does_not_change_its_rotation() {
    for order in [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ] {
        for middle in [0.0_f32, 180.0, 75.0] {
            let clip = |at: usize| {
                let (mut clip, yaw) = (
                    ClipBuilder::new(at.to_string()),
                    middle + [0.0, 100.0, -100.0][at],
                );
                clip.rotation(0, Keys::linear([(1.0, turn(Vec3::Y, yaw))]));
                clip
            };
            let mut scene = Scene::built(&mix_of_three(&dot(order.map(clip))), 1);
            let instance = scene.spawn();
            scene.step(FRAME);
            let wanted = Quat::from_array(turn(Vec3::Y, middle)) * Vec3::Z;
            assert_at(
                scene.pose(instance).palette()[0].transform_point(Vec3::Z),
                wanted.into(),
                1e-3,
            );
        }
    }
}

#[test]
fn each_event_comes_once_a_cycle_while_the_weights_move() -> Result<()> {
    let gait = |name: &str, [left, dust, right]: [f32; 3]| {
        let mut clip = timer(
            name,
            1.0,
            &[("left", left), ("dust", dust), ("right", right)],
        );
        clip.window("plant", dust, right);
        clip
    };
    let model = point([
        gait("a", [0.1, 0.2, 0.6]),
        gait("b", [0.3, 0.7, 0.8]),
        gait("c", [0.05, 0.3, 0.9]),
    ]);
    for (seed, markers, speed) in [
        (1, "", 1.0),
        (2, "'left', 'right'", 1.0),
        (3, "", -1.0),
        (4, "'left', 'right'", -1.0),
    ] {
        let (mut scene, instance) = one(
            &model,
            &format!(
                r#"
            parameters.x = "float"
            states.move = {{ blend = "gait", speed = {speed} }}
            [blends.gait]
            x = "x"
            markers = [{markers}]
            clips = [{{ clip = "a", at = 0 }}, {{ clip = "b", at = 1 }}, {{ clip = "c", at = 2 }}]"#
            ),
        );
        let (mut rng, mut words) = (fastrand::Rng::with_seed(seed), Vec::new());
        for _ in 0..600 {
            scene.set(instance, "x", rng.f32() * 2.0);
            words.extend(
                scene
                    .event_words(1, 0.05)
                    .split_whitespace()
                    .map(String::from),
            );
        }
        for name in ["left", "dust", "right", "(plant", ")plant"] {
            assert_eq!(
                words.iter().filter(|word| *word == name).count(),
                30,
                "{name} with seed {seed}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_walk_of_two_steps_blends_with_a_run_of_four() {
    // The x of each clip is 1 at a left footstep and −1 at a right.
    let gait = |name: &str, steps: usize, seconds: f32| {
        let (mut clip, time) = (ClipBuilder::new(name), |step: usize| {
            seconds * step as f32 / steps as f32
        });
        clip.translation(
            0,
            Keys::linear((0..=steps).map(|step| (time(step), [[1.0, -1.0][step % 2], 0.0, 0.0]))),
        );
        (0..steps).for_each(|step| _ = clip.event(["left", "right"][step % 2], time(step)));
        clip
    };
    let (mut scene, instance) = one(
        &point([
            gait("walk", 2, 1.0),
            gait("run", 4, 1.2),
            gait("sprint", 6, 1.2),
        ]),
        r#"
        parameters.x = "float"
        states.move.blend = "gait"
        [blends.gait]
        x = "x"
        markers = ["left", "right"]
        clips = [{ clip = "walk", at = 0 }, { clip = "run", at = 1 }, { clip = "sprint", at = 2 }]"#,
    );
    let mut feet = 0;
    // Each clip keeps its own cadence where it plays alone.
    for (x, steps) in [(0.0, 12), (1.0, 20), (0.5, 15), (2.0, 30)] {
        scene.set(instance, "x", x);
        let before = feet;
        for _ in 0..2000 {
            for foot in scene.event_words(1, 0.003).split_whitespace() {
                assert_eq!(foot, ["left", "right"][feet % 2]);
                assert_near(scene.x(instance), [1.0, -1.0][feet % 2], 0.04);
                feet += 1;
            }
        }
        assert!(
            (feet - before).abs_diff(steps) <= 1,
            "{} steps at {x}",
            feet - before
        );
    }
}

#[test]
fn weighted_overrides_of_a_chain_keep_its_bone_lengths() -> Result<()> {
    let chain = skeleton(&[
        (None, ORIGIN),
        (Some(0), [0.0, 0.2, 0.0]),
        (Some(1), [0.0, 0.2, 0.0]),
        (Some(2), [0.0, 0.2, 0.0]),
    ])
    .build()?;
    for weights in [[0.25; 4], [1.0, 0.25, 1.0, 1.0], [0.25, 1.0, 1.0, 1.0]] {
        let mut builder = Definition::builder(&chain);
        for (joint, weight) in weights.into_iter().enumerate() {
            let lying = Transform::new(
                [3.0 - 0.2 * joint as f32, 0.0, 0.0],
                turn(Vec3::Z, 90.0),
                [1.0; 3],
            );
            let body = builder.add_parameter(&format!("body {joint}"), lying)?;
            let weight = builder.add_parameter(&format!("weight {joint}"), weight)?;
            builder.add_constraint(Constraint::override_model(joint, body).weight(weight))?;
        }
        let mut scene = Scene::built(builder.keep_local_transforms(), 1);
        let instance = scene.spawn();
        scene.step(FRAME);
        assert_near(scene.x(instance), 3.0 * weights[0], 1e-4);
        scene.bone_lengths(instance)[1..]
            .iter()
            .for_each(|length| assert_near(*length, 0.2, 1e-4));
    }
    Ok(())
}

const OVERRIDES: &str = r#"
    parameters = { far = { type = "transform", default = { translation = [8, 1, 0] } }, distance = { type = "float", default = 8 }, weight = "float" }
    lod = { share_poses = true }
    [[constraints]]
    joint = "hips"
    weight = "weight"
"#;

#[test]
fn bounds_follow_what_the_host_moves() -> Result<()> {
    for constraint in [
        "type = 'override_model'\ntransform = 'far'",
        "type = 'override_local'\ntransform = 'far'",
        "type = 'translate'\naxis = 'x'\namount = 'distance'",
    ] {
        let (mut scene, instance) = one(
            &figure(Transform::IDENTITY),
            &format!("{OVERRIDES}{constraint}"),
        );
        scene.stage.set_views(&[camera([8.0, 1.0, 2.0])])?;
        let (sender, weight) = (
            scene.stage.sender(1)?,
            scene.definition.parameter("weight")?,
        );
        for is_moved in [false, true, false, true] {
            scene.run(FRAMES_TO_SLEEP, FRAME);
            sender.set(instance, weight, f32::from(is_moved))?;
            scene.step(FRAME);
            assert_eq!(scene.has_pose(instance), is_moved, "{constraint}");
        }
        assert_near(scene.place(instance, "hips").x, 8.0, 1e-4);
    }
    Ok(())
}

#[test]
fn an_overridden_instance_keeps_its_own_pose_in_a_shared_tier() -> Result<()> {
    let mut model = figure(Transform::IDENTITY);
    model.add_morph("smile", 0, 0.0);
    model.add_clip(still("wave", 1.0));
    let (scene, instance) = one(
        &model,
        &format!(
            "layers.base.actions = true\n{OVERRIDES}type = 'override_model'\ntransform = 'far'"
        ),
    );
    let mut scene = scene.tiers([Tier::every(1).shared()]);
    let shares = |scene: &mut Scene| {
        scene.run(30, FRAME);
        scene.pose(instance).shared().is_some()
    };
    assert!(shares(&mut scene));
    scene.set(instance, "weight", 1.0);
    scene.step(FRAME);
    assert_near(scene.place(instance, "hips").x, 8.0, 1e-4);
    scene.set(instance, "weight", 0.0);
    assert!(shares(&mut scene));
    scene.stage.set_morph(instance, 0, Some(0.5))?;
    assert!(!shares(&mut scene));
    scene.stage.set_morph(instance, 0, None)?;
    assert!(shares(&mut scene));
    scene.act(instance, "wave", ActionOptions::new().looping(true));
    assert!(!shares(&mut scene));
    Ok(())
}

#[test]
fn an_aim_with_an_up_axis_does_not_roll() {
    for (armature, joints) in armatures()
        .into_iter()
        .flat_map(|it| [(it, "'head'"), (it, "'hips', 'chest', 'head'")])
    {
        let (mut scene, instance) = one(
            &figure(armature),
            &format!(
                r#"
            parameters.target = "vector"
            constraints = [{{ type = "aim", joints = [{joints}], forward = "z", up = "y", target = "target" }}]"#
            ),
        );
        let target = Quat::from_array(turn(Vec3::Y, 120.0))
            * Quat::from_array(turn(Vec3::X, -30.0))
            * Vec3::Z
            * 50.0;
        scene.set(instance, "target", target.to_array());
        scene.step(FRAME);
        let toward = (target - scene.place(instance, "head")).normalize();
        assert_at(
            scene.axis(instance, "head", Vec3::Z).into(),
            toward.into(),
            1e-4,
        );
        // Below an uneven scale the axes are not square, and "level" has no exact meaning.
        let within = if armature.scale[0] == 1.3 { 0.1 } else { 1e-3 };
        assert_near(scene.axis(instance, "head", Vec3::X).y, 0.0, within);
    }
}

#[test]
fn a_chain_splits_an_aim_within_its_limit_and_weight() {
    let (mut scene, instance) = one(
        &figure(Transform::IDENTITY),
        r#"
        parameters = { target = { type = "vector", default = [1e4, 1.5, 0] }, weight = "float" }
        [[constraints]]
        type = "aim"
        joints = ["hips", "chest", "head"]
        fractions = [1, 2, 3]
        forward = "z"
        target = "target"
        limit_degrees = 60
        weight = "weight""#,
    );
    for weight in [1.0, 0.5] {
        scene.set(instance, "weight", weight);
        scene.step(FRAME);
        for (joint, degrees) in [("hips", 10.0), ("chest", 30.0), ("head", 60.0)] {
            assert_near(
                scene.axis(instance, joint, Vec3::Z).x.asin().to_degrees(),
                degrees * weight,
                0.05,
            );
        }
    }
}

#[test]
fn targets_in_the_world_are_met_on_any_rig() -> Result<()> {
    for armature in armatures() {
        let (mut scene, instance) = one(
            &figure(armature),
            r#"
            parameters = { foot = "vector", gaze = "vector", body = "transform" }
            constraints = [
                { type = "two_bone_ik", joints = ["thigh.L", "shin.L", "foot.L"], target = "foot", world = true },
                { type = "aim", joint = "head", forward = "z", target = "gaze", world = true },
                { type = "override_model", joint = "hair.2", transform = "body", world = true },
            ]"#,
        );
        let world = Transform::new([40.0, 3.0, -7.0], turn(Vec3::Y, 110.0), [2.0; 3]);
        scene.stage.set_position(instance, world.translation)?;
        scene.stage.set_rotation(instance, world.rotation)?;
        scene.stage.set_scale(instance, 2.0)?;
        let (foot, gaze, body) = ([0.1, 0.4, 0.3], Vec3::new(3.0, 2.0, 1.0), [0.5, 1.0, -0.5]);
        scene.set(instance, "foot", world.to_matrix().transform_point(foot));
        scene.set(instance, "gaze", world.to_matrix().transform_point(gaze));
        scene.set(
            instance,
            "body",
            Transform::from_translation(world.to_matrix().transform_point(body)),
        );
        scene.step(FRAME);
        assert_at(scene.place(instance, "foot.L").into(), foot, 1e-3);
        assert_at(
            scene.axis(instance, "head", Vec3::Z).into(),
            (gaze - scene.place(instance, "head")).normalize().into(),
            1e-3,
        );
        assert_at(scene.place(instance, "hair.2").into(), body, 1e-3);
    }
    Ok(())
}

#[test]
fn an_option_undoes_the_armatures_scale_for_sockets_and_translations() -> Result<()> {
    for armature in armatures() {
        let (mut scene, instance) = one(
            &figure(armature),
            r#"
            parameters.amount = "float"
            constraints = [{ type = "translate", joint = "head", axis = "y", amount = "amount", unscaled = true }]
            sockets.hat = { joint = "head", translation = [0, 0.1, 0], unscaled = true }"#,
        );
        scene.set(instance, "amount", 0.2);
        scene.step(FRAME);
        let wanted = Transform::new([0.0, 1.8, 0.0], armature.rotation, [1.0; 3]).to_matrix();
        let socket = scene
            .pose(instance)
            .socket(scene.definition.socket("hat")?)?;
        for point in [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z] {
            assert_at(
                socket.transform_point(point),
                wanted.transform_point(point),
                1e-4,
            );
        }
    }
    Ok(())
}
