//! Compact palettes match matrices, and what they cannot hold is refused.

use crate::reference::random_vector;
use crate::support::*;
use animstage::*;
use fastrand::Rng;
use glam::Vec3;

fn similarity(rng: &mut Rng, size: f32) -> Transform {
    let mut vector = || random_vector(rng);
    let (translation, axis) = (vector() * size, vector().normalize());
    let scale = if rng.bool() {
        1.0
    } else {
        0.7 + 0.6 * rng.f32()
    };
    Transform::new(translation, turn(axis, 360.0 * rng.f32()), [scale; 3])
}

/// A random tree whose clips turn, move and scale every joint uniformly.
fn random_builder(rng: &mut Rng) -> Result<DefinitionBuilder> {
    let (mut model, joints, size) = (
        ModelBuilder::new(),
        rng.usize(2..40),
        100_f32.powi(rng.i32(-1..2)),
    );
    for joint in 0..joints {
        let parent = (joint > 0).then(|| rng.usize(joint.saturating_sub(4)..joint));
        model.add_joint(format!("{joint}"), parent, similarity(rng, size));
    }
    let offset = |rng: &mut Rng| match rng.u8(..3) {
        0 => Transform::IDENTITY,
        1 => Transform::from_translation(similarity(rng, size).translation),
        _ => similarity(rng, size),
    };
    model.add_skin(
        "skin",
        (0..joints)
            .rev()
            .map(|joint| (joint, offset(rng).to_matrix())),
    );
    let clips = ["a", "b", "c"].map(|name| {
        let (mut clip, scales) = (ClipBuilder::new(name), rng.bool());
        for joint in 0..joints {
            let keys = [0.0, 1.0].map(|time| (time, similarity(rng, size)));
            clip.rotation(
                joint,
                Keys::linear(keys.map(|(time, it)| (time, it.rotation))),
            );
            clip.translation(
                joint,
                Keys::linear(keys.map(|(time, it)| (time, it.translation))),
            );
            if scales {
                clip.scale(joint, Keys::linear(keys.map(|(time, it)| (time, it.scale))));
            }
        }
        clip
    });
    let mut builder = mix_of_three(&baked(model, clips));
    // A socket is a matrix in either format, so it may be uneven.
    builder.add_socket(
        "tip",
        1,
        Transform::new([size; 3], turn(Vec3::X, 30.0), [1.0, -2.0, 3.0]),
    )?;
    builder.minor_joint(joints - 1)?;
    let reduced = Tier::every(1).without_minor_joints();
    builder
        .tiers(table([Tier::every(1), reduced]))
        .keep_joint_matrices();
    Ok(builder)
}

/// The largest error of a matrix element, relative to its basis or to the longest translation.
fn error(found: Pose, expected: Pose) -> f32 {
    let length = |matrix: &Mat3x4| Vec3::from(matrix.translation()).length();
    let longest = expected.palette().iter().map(length).fold(0.0, f32::max);
    assert_eq!(found.matrices().len(), expected.palette().len());
    let mut worst = 0.0_f32;
    for (found, expected) in found.matrices().zip(expected.palette()) {
        let [found, expected] = [&found, expected].map(Mat3x4::to_columns);
        let basis = expected[..12]
            .iter()
            .fold(0.0, |most, it| it.abs().max(most));
        for at in 0..16 {
            let error = (found[at] - expected[at]).abs() / if at < 12 { basis } else { longest };
            assert!(error.is_finite());
            worst = worst.max(error);
        }
    }
    worst
}

#[test]
fn compact_palettes_match_matrices_in_any_batch_on_every_instruction_set() -> Result<()> {
    for seed in 0..12 {
        let mut builder = random_builder(&mut Rng::with_seed(seed))?;
        let definitions = [PaletteFormat::Matrix, PaletteFormat::Compact]
            .map(|format| builder.palette_format(format).build().unwrap());
        for set in InstructionSet::available() {
            let mut first_bits = None;
            for count in [1, 2, 5, 9, 35] {
                let [matrices, compact] = definitions.each_ref().map(|definition| {
                    let mut scene = Scene::new(definition, count);
                    scene.stage.set_instruction_set(set).unwrap();
                    for at in 0..count {
                        let instance = scene.spawn();
                        scene.set(instance, "x", (at % 4) as f32);
                        scene
                            .stage
                            .force_tier(instance, Some(usize::from(at % 7 == 6)))
                            .unwrap();
                    }
                    scene.step(0.37);
                    scene
                });
                for ((_, found), (_, expected)) in compact.stage.poses().zip(matrices.stage.poses())
                {
                    let error = error(found, expected);
                    assert!(error < 1.6e-4, "seed {seed}, {set:?}: {error}");
                    assert!(found.palette().is_empty() && expected.compact_palette().is_empty());
                    assert_eq!(found.joint_matrices(), expected.joint_matrices());
                    let tip = builder.socket("tip")?;
                    assert_eq!(found.socket(tip)?, expected.socket(tip)?);
                }
                let first = compact
                    .stage
                    .poses()
                    .next()
                    .unwrap()
                    .1
                    .compact_palette()
                    .to_vec();
                assert_eq!(*first_bits.get_or_insert(first.clone()), first);
            }
        }
    }
    Ok(())
}

#[test]
fn avx512_gives_the_bits_of_avx2() -> Result<()> {
    let is_wide =
        |set: &InstructionSet| matches!(set, InstructionSet::Avx512 | InstructionSet::Avx2);
    let builder = random_builder(&mut Rng::with_seed(1))?;
    let palettes = InstructionSet::available().filter(is_wide).map(|set| {
        let mut scene = Scene::built(&builder, 16);
        scene.stage.set_instruction_set(set).unwrap();
        let all = [(); 16].map(|()| scene.spawn());
        scene.step(0.37);
        bits(scene.pose(all[15]).palette())
    });
    assert!(
        palettes
            .collect::<Vec<_>>()
            .windows(2)
            .all(|pair| pair[0] == pair[1])
    );
    Ok(())
}

fn compact(model: &Model) -> DefinitionBuilder {
    let mut builder = Definition::builder(model);
    builder.palette_format(PaletteFormat::Compact);
    builder
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, cause: &str) {
    let message = result.err().expect("it was accepted").to_string();
    assert!(
        message.contains(cause) && message.contains("compact palette"),
        "{message}"
    );
}

fn scaling(scale: [f32; 3]) -> Transform {
    Transform::new(ORIGIN, Transform::IDENTITY.rotation, scale)
}

/// A skinned hand below an arm, and a camera that is not drawn.
fn arm(arm_scale: [f32; 3], bind: Mat3x4, scaled: Option<(usize, [f32; 3])>) -> Model {
    let (mut model, mut clip) = (ModelBuilder::new(), ClipBuilder::new("squash"));
    let arm = model.add_joint("arm", None, scaling(arm_scale));
    let hand = model.add_joint("hand", Some(arm), Transform::IDENTITY);
    model.add_joint("camera", None, scaling([1.0, 2.0, -3.0]));
    model.add_skin("skin", [(hand, bind)]);
    if let Some((joint, scale)) = scaled {
        clip.scale(
            joint,
            Keys::linear([(0.0, [1.0; 3]), (0.5, scale), (1.0, [1.0; 3])]),
        );
    }
    baked(model, [clip])
}

#[test]
fn a_model_that_needs_more_than_a_similarity_is_refused_with_the_cause() {
    let build = |scale, bind, scaled| compact(&arm(scale, bind, scaled)).build();
    let (unit, identity, mut sheared) = ([1.0; 3], Mat3x4::IDENTITY, Mat3x4::IDENTITY);
    sheared.rows[0][1] = 0.01;
    let mirrored = scaling([-1.0, 1.0, 1.0]).to_matrix();
    assert_refused(
        build([1.0, 1.001, 1.0], identity, None),
        "\"arm\" has an uneven scale at rest",
    );
    assert_refused(
        build([-1.0; 3], identity, None),
        "\"arm\" has a negative scale at rest",
    );
    for bind in [sheared, mirrored] {
        assert_refused(
            build(unit, bind, None),
            "inverse bind matrix of joint 1 \"hand\"",
        );
    }
    let squashed = build(unit, identity, Some((1, [1.0, 0.9, 1.0])));
    assert_refused(squashed, "\"hand\" has an uneven scale in clip \"squash\"");
    assert!(
        build(
            [0.01, 0.010_000_01, 0.01],
            identity,
            Some((2, [1.0, 5.0, 1.0]))
        )
        .is_ok()
    );
}

#[test]
fn a_small_scale_is_judged_by_its_own_size() {
    for (small, cause) in [
        ([0.001, 0.0011, 0.001], "an uneven scale"),
        ([-0.000_05; 3], "a negative scale"),
    ] {
        let model = arm([1.0; 3], Mat3x4::IDENTITY, Some((0, small)));
        assert_refused(compact(&model).build(), cause);
    }
}

#[test]
fn a_joint_may_shrink_to_nothing() {
    let model = arm([1.0; 3], Mat3x4::IDENTITY, Some((0, [0.0; 3])));
    let mut scene = Scene::built(&compact(&model), 1);
    let instance = scene.spawn_looping("squash", ORIGIN);
    for scale in [0.5, 0.0, 0.5] {
        scene.step(0.25);
        assert_near(
            scene.pose(instance).compact_palette()[0].to_matrix().rows[1][1],
            scale,
            1e-4,
        );
    }
}

#[test]
fn constraints_and_parameters_that_would_distort_are_refused() -> Result<()> {
    let model = arm([1.0; 3], Mat3x4::IDENTITY, None);
    let with = |axes: [f32; 3], default: Transform| -> Result<_> {
        let mut builder = Definition::builder(&model);
        let (size, grip) = (
            builder.add_parameter("size", 1.0)?,
            builder.add_parameter("grip", default)?,
        );
        builder.add_constraint(Constraint::scale(0, axes, size))?;
        builder.add_constraint(Constraint::override_local(1, grip))?;
        Ok((
            builder.build()?,
            builder.palette_format(PaletteFormat::Compact).build(),
        ))
    };
    let uneven = scaling([1.0, 2.0, 1.0]);
    assert_refused(
        with([0.0, 1.0, 0.0], Transform::IDENTITY)?.1,
        "\"arm\" an uneven scale",
    );
    assert_refused(with([1.0; 3], uneven)?.1, "\"hand\" an uneven scale");

    let (matrices, compact) = with([1.0; 3], Transform::IDENTITY)?;
    let (size, grip) = (
        matrices.parameter::<f32>("size")?,
        matrices.parameter("grip")?,
    );
    let mut scene = Scene::new(&matrices, 1);
    let instance = scene.spawn();
    scene.stage.set(instance, size, 3.0)?;
    scene.stage.set(instance, grip, uneven)?;
    // The reload keeps the size, and the grip goes back to its default.
    scene.stage.reload(scene.kind, &compact?)?;
    assert_refused(scene.stage.set(instance, size, -1.0), "a negative scale");
    assert_refused(scene.stage.set(instance, grip, uneven), "an uneven scale");
    scene.step(FRAME);
    let matrix = scene.pose(instance).compact_palette()[0].to_matrix();
    assert_at(matrix.transform_point([1.0; 3]), [3.0; 3], 1e-3);
    Ok(())
}
