//! Blends within blends: choices, additive pairs, mirrors, and the curves that they blend.

use crate::rigs::*;
use crate::support::*;
use animstage::*;
use glam::{Quat, Vec3};

#[test]
fn weights_multiply_down_a_tree_and_all_clips_keep_one_phase() -> Result<()> {
    let model = point([
        ramp("a", 1.0, 0.0, 1.0),
        ramp("b", 2.0, 10.0, 11.0),
        ramp("c", 4.0, 100.0, 101.0),
    ]);
    let (mut scene, instance) = one(
        &model,
        r#"
        parameters = { x = { type = "float", default = 0.25 }, y = { type = "float", default = 0.5 } }
        blends.outer = { x = "y", clips = [{ blend = "inner", at = 0 }, { clip = "c", at = 1 }] }
        blends.inner = { x = "x", clips = [{ clip = "a", at = 0 }, { clip = "b", at = 1 }] }
        states.move.blend = "outer""#,
    );
    scene.step(1.0);
    let cycle = 0.375 * 1.0 + 0.125 * 2.0 + 0.5 * 4.0;
    assert_near(
        scene.x(instance),
        0.125 * 10.0 + 0.5 * 100.0 + 1.0 / cycle,
        0.02,
    );
    let nodes = &scene.stage.describe(instance)?.layers[0].nodes;
    let tree: Vec<_> = nodes
        .iter()
        .map(|node| (node.depth, node.name.as_str(), node.weight))
        .collect();
    assert_eq!(
        tree,
        [
            (0, "outer", 1.0),
            (1, "inner", 0.5),
            (2, "a", 0.375),
            (2, "b", 0.125),
            (1, "c", 0.5)
        ]
    );
    assert_near(nodes[4].time.unwrap(), 4.0 / cycle, 1e-4);
    Ok(())
}

#[test]
fn a_choice_fades_from_what_it_shows_and_changes_its_events_at_once() {
    let clip = |name: &str, x: f32| still(name, x).event(name, 0.9).clone();
    let (mut scene, instance) = one(
        &point([clip("a", 0.0), clip("b", 8.0), clip("c", -8.0)]),
        r#"
        parameters.stance = "int"
        blends.stance = { choice = "stance", fade = 0.4, clips = [{ clip = "a" }, { clip = "b" }, { clip = "c" }] }
        states.stand.blend = "stance""#,
    );
    scene.step(0.6);
    scene.set(instance, "stance", 1);
    scene.step(0.2);
    assert_near(scene.x(instance), 4.0, 0.01);
    scene.set(instance, "stance", 99);
    assert_eq!(scene.event_words(1, 0.1), "c");
    assert_near(scene.x(instance), 4.0 * 0.75 - 8.0 * 0.25, 0.01);
    scene.step(0.5);
    assert_near(scene.x(instance), -8.0, 0.01);
}

#[test]
fn an_additive_pair_equals_an_additive_layer() {
    let pose = |name: &str, rotations: [[f32; 4]; 2], x: f32| {
        let mut clip = ramp(name, 1.0, 1.0, x);
        clip.rotation(0, Keys::linear([(0.0, rotations[0]), (1.0, rotations[1])]));
        clip
    };
    let model = point([
        pose("base", [turn(Vec3::X, 80.0), turn(Vec3::Y, 50.0)], 2.0),
        pose("lean", [turn(Vec3::Z, 10.0), turn(Vec3::Z, 100.0)], 5.0),
    ]);
    for (reference, layer) in [
        ("'first_frame'", "base"),
        ("'rest'", "upper"),
        ("{ clip = 'base', time = 0.3 }", "upper"),
    ] {
        let common = "parameters.weight = { type = 'float', default = 0.7 }\nlayers.upper = {}";
        let pair = format!(
            r#"
            blends.pair = {{ base.clip = "base", additive.clip = "lean", reference = {reference}, weight = "weight" }}
            states.pair = {{ blend = "pair", layer = "{layer}" }}"#
        );
        let layers = format!(
            r#"
            layers.lean = {{ additive = {reference}, weight = "weight" }}
            states = {{ base.clip = "base", lean = {{ clip = "lean", layer = "lean" }} }}"#
        );
        let [pair, layers] = [pair, layers].map(|text| {
            let (mut scene, instance) = one(&model, &format!("{common}\n{text}"));
            scene.step(0.8);
            scene.pose(instance).palette()[0]
        });
        for point in Vec3::AXES {
            assert_at(
                pair.transform_point(point),
                layers.transform_point(point),
                1e-4,
            );
        }
    }
}

/// Two arms on a spine. Their joints' axes are whatever `rng` says, and with `is_flipped` the right arm is
/// the left one at a negative scale. The palette is in bind space, so it shows only the motion.
fn two_arms(rng: &mut fastrand::Rng, is_flipped: bool) -> ModelBuilder {
    let mut rotation = || Quat::from_array([0; 4].map(|_| rng.f32() * 2.0 - 1.0)).normalize();
    let (mut model, mut matrices) = (ModelBuilder::new(), Vec::<glam::Affine3A>::new());
    let joints = [
        ("spine", None, 0.0, 1.0),
        ("LeftArm", Some(0), 0.2, 1.4),
        ("LeftHand", Some(1), 0.6, 1.3),
        ("RightArm", Some(0), -0.2, 1.4),
        ("RightHand", Some(3), -0.6, 1.3),
    ];
    for (name, parent, x, y) in joints {
        let above = parent.map_or(glam::Affine3A::IDENTITY, |parent: usize| matrices[parent]);
        let scale = Vec3::new(
            if is_flipped && name == "RightArm" {
                -1.0
            } else {
                1.0
            },
            1.0,
            1.0,
        );
        let (translation, rotation) = (
            above.inverse().transform_point3(Vec3::new(x, y, 0.1)),
            rotation(),
        );
        matrices.push(
            above * glam::Affine3A::from_scale_rotation_translation(scale, rotation, translation),
        );
        model.add_joint(name, parent, Transform::new(translation, rotation, scale));
    }
    let inverse = |matrix: &glam::Affine3A| {
        Mat3x4::from_columns(glam::Mat4::from(matrix.inverse()).to_cols_array())
    };
    model.add_skin("skin", matrices.iter().map(inverse).enumerate());
    let mut clip = ClipBuilder::new("flail");
    for joint in 0..5 {
        clip.rotation(joint, Keys::linear([(0.0, rotation()), (1.0, rotation())]));
    }
    let rest = Vec3::from(model.joints()[2].rest.translation);
    clip.translation(
        2,
        Keys::linear([(0.0, rest), (1.0, rest + Vec3::new(0.1, 0.2, 0.3))]),
    );
    clip.morph(
        model.add_morph("wink_l", 0, 0.0),
        Keys::linear([(0.0, 1.0)]),
    );
    model.add_morph("wink_r", 0, 0.0);
    model.add_clip(clip);
    model
}

#[test]
fn a_mirrored_pose_is_the_reflection_whatever_the_joints_axes() {
    for seed in 0..8 {
        let model = two_arms(&mut fastrand::Rng::with_seed(seed), seed % 2 == 1);
        let (mut scene, plain) = one(
            &model,
            "blends.other.mirror.clip = 'flail'\nblends.back.mirror.blend = 'other'\nstates.flail.clip = 'flail'",
        );
        let [mirrored, twice] = ["other", "back"].map(|name| {
            let instance = scene.spawn();
            scene.play(
                instance,
                Play::looping(scene.definition.blend(name).unwrap()),
            );
            instance
        });
        scene.step(0.6);
        let flip = |[x, y, z]: [f32; 3]| [-x, y, z];
        for (joint, opposite) in [0, 3, 4, 1, 2].into_iter().enumerate() {
            let moved = |instance, joint: usize, point| {
                scene.pose(instance).palette()[joint].transform_point(point)
            };
            for point in [[0.3, 1.0, 0.2], [-0.5, 1.6, 0.0], [0.0, 0.0, 1.0]] {
                assert_at(
                    moved(mirrored, opposite, flip(point)),
                    flip(moved(plain, joint, point)),
                    1e-3,
                );
                assert_at(moved(twice, joint, point), moved(plain, joint, point), 1e-5);
            }
        }
        assert_eq!(scene.pose(mirrored).morph_weights(), [0.0, 1.0]);
    }
}

#[test]
fn a_mirror_swaps_names_and_root_motion() -> Result<()> {
    let mut clip = ClipBuilder::new("strafe");
    clip.translation(0, Keys::linear([(0.0, ORIGIN), (1.0, [2.0, 0.0, 1.0])]));
    clip.rotation(
        0,
        Keys::linear([(0.0, turn(Vec3::Y, 0.0)), (1.0, turn(Vec3::Y, 40.0))]),
    )
    .root_motion(0, true);
    clip.event("step_left", 0.1)
        .event("step_right", 0.6)
        .window("plant.L", 0.1, 0.3)
        .window("plant.R", 0.6, 0.8);
    clip.curve("LeftGrip", Keys::linear([(0.0, 1.0)]))
        .curve("RightGrip", Keys::linear([(0.0, 0.25)]));
    let (mut scene, instance) = one(
        &point([clip]),
        "blends.other.mirror.clip = 'strafe'\nstates.other.blend = 'other'",
    );
    assert_eq!(
        scene.event_words(1, 1.0),
        "step_right (plant.R )plant.R step_left (plant.L )plant.L"
    );
    let motion = scene.stage.root_motion(instance)?;
    assert_at(motion.translation, [-2.0, 0.0, 1.0], 1e-3);
    assert_near(motion.yaw.to_degrees(), -40.0, 0.01);
    assert_eq!(
        scene
            .stage
            .curve(instance, scene.model.curve("LeftGrip")?)?,
        0.25
    );
    Ok(())
}

#[test]
fn a_curve_blends_as_the_pose_does_at_every_tier() -> Result<()> {
    let builder = read(
        &point(["a", "b", "c", "d", "e"].map(|name| still(name, 0.0))),
        r#"
        clips.a.curves.effort = [[0, 0], [1, 8]]
        clips.c.curves.effort = 10
        clips.e.curves.effort = { keys = [[0, 1], [0.25, 3]], step = true }
        parameters = { x = { type = "float", default = 0.25 }, override = "float", add = "float" }
        blends.mix = { x = "x", clips = [{ clip = "a", at = 0 }, { clip = "b", at = 1 }] }
        layers = { has.weight = "override", lacks = {}, adds = { additive = true, weight = "add" } }
        [states]
        mix.blend = "mix"
        has = { layer = "has", clip = "c" }
        lacks = { layer = "lacks", clip = "d" }
        adds = { layer = "adds", clip = "e" }"#,
    )?;
    at_every_tier(&builder.build()?, |scene, instance| {
        let effort = |scene: &Scene| {
            scene
                .stage
                .curve(instance, scene.model.curve("effort").unwrap())
                .unwrap()
        };
        scene.run(30, FRAME);
        assert_near(effort(scene), 3.0, 1e-4);
        scene.set(instance, "override", 0.5);
        assert_near(effort(scene), 6.5, 1e-4);
        scene.set(instance, "add", 0.5);
        assert_near(effort(scene), 7.5, 1e-4);
    });
    Ok(())
}

#[test]
fn a_curve_drives_a_weight_and_a_morph_until_the_host_sets_that() -> Result<()> {
    let mut model = point([still("a", 0.0)]);
    let [smile, frown] = ["smile", "frown"].map(|name| model.add_morph(name, 0, 0.5));
    let (mut scene, instance) = one(
        &model,
        r#"
        clips.a.curves.rise = [[0, 0], [1, 1]]
        parameters.far = { type = "float", default = 4 }
        states.a.clip = "a"
        constraints = [
            { type = "translate", joint = 0, axis = "x", amount = "far", weight_curve = "rise" },
            { type = "morph", morph = "smile", curve = "rise" },
        ]"#,
    );
    // Under a budget a still pose is kept, and this clip moves nothing but its curve.
    scene.budget(1_000_000);
    scene.run(15, FRAME);
    assert_near(scene.x(instance), 1.0, 1e-4);
    assert_at(
        [
            scene.pose(instance).morph_weights()[smile],
            scene.pose(instance).morph_weights()[frown],
            0.0,
        ],
        [0.25, 0.5, 0.0],
        1e-4,
    );
    scene.stage.set_morph(instance, smile, Some(-2.0))?;
    scene.stage.set_morph(instance, frown, Some(1.0))?;
    scene.stage.reload(scene.kind, &scene.definition)?;
    scene.stage.set_morph(instance, frown, None)?;
    scene.step(FRAME);
    assert_eq!(scene.pose(instance).morph_weights(), [-2.0, 0.5]);
    assert_eq!(
        refusal(scene.stage.set_morph(instance, 2, None)),
        Some(ErrorKind::Invalid)
    );
    assert_eq!(
        refusal(scene.stage.set_morph(instance, 0, Some(f32::NAN))),
        Some(ErrorKind::Invalid)
    );
    Ok(())
}
