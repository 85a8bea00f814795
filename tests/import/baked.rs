//! Small clips, baked files, and sets of clips.

use crate::support::*;
use animstage::units::UnitDefinition;
use animstage::*;
use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec3};

#[test]
fn the_characters_clips_are_within_their_goals_for_size_and_error() {
    for (file, on_disk, in_memory) in [
        (RIG, 217_000, 400_000),
        ("gltf/characters/kaykit-knight/Knight.glb", 366_000, 700_000),
    ] {
        let Some(path) = shared(file) else { return };
        let bytes = Bake::load(path)
            .unwrap()
            .without_meshes()
            .to_bytes()
            .unwrap();
        let model = Model::from_baked(&bytes).unwrap();
        let error = model
            .clips()
            .map(|clip| model.clip_info(clip).unwrap().error)
            .fold(0.0, f32::max);
        println!(
            "{file}: {} bytes on disk, {} in memory, error {error}",
            bytes.len(),
            model.clip_bytes()
        );
        assert!(bytes.len() <= on_disk && model.clip_bytes() <= in_memory && error <= 4e-4);
    }
}

/// A random tree that moves in every channel, with enough keys to be given few bits.
#[test]
fn random_clips_stay_within_the_limit_at_any_time() {
    const KEYS: usize = 40;
    for seed in 0..12 {
        let (mut rng, mut model, mut clip) = (
            Rng::with_seed(seed),
            ModelBuilder::new(),
            ClipBuilder::new("wander"),
        );
        let mut joints = Vec::new();
        for joint in 0..rng.usize(10..40) {
            let parent = joint.checked_sub(1).map(|last| {
                if seed % 2 == 0 {
                    last
                } else {
                    rng.usize(..=last)
                }
            });
            let (is_uneven, pace) = (seed % 3 == 0 && rng.u8(..4) == 0, rng.f64() * 0.1);
            let mut drift = |size: f64| DVec3::from([(); 3].map(|()| (rng.f64() - 0.5) * size));
            let mut keys = vec![(drift(1.0), DQuat::from_scaled_axis(drift(6.0)), DVec3::ONE)];
            for _ in 1..KEYS {
                let (place, turn, scale) = keys[keys.len() - 1];
                keys.push((
                    place + drift(pace),
                    turn * DQuat::from_scaled_axis(drift(pace * 3.0)),
                    scale + drift(0.05 * f64::from(is_uneven)),
                ));
            }
            let timed = || {
                keys.iter()
                    .enumerate()
                    .map(|(key, value)| (key as f32 / 8.0, value))
            };
            model.add_joint(joint.to_string(), parent, Transform::IDENTITY);
            clip.translation(
                joint,
                Keys::linear(timed().map(|(time, key)| (time, key.0.as_vec3()))),
            )
            .rotation(
                joint,
                Keys::linear(timed().map(|(time, key)| (time, key.1.as_quat()))),
            )
            .scale(
                joint,
                Keys::linear(timed().map(|(time, key)| (time, key.2.as_vec3()))),
            );
            joints.push((parent, keys));
        }
        let model = model.add_clip(clip).build().unwrap();
        assert!(
            model
                .clip_info(model.clip("wander").unwrap())
                .unwrap()
                .error
                <= 4e-4
        );
        let mut solo =
            Solo::new(&Model::from_baked(&Bake::new(&model).to_bytes().unwrap()).unwrap());
        let mut samples = Vec::new();
        for _ in 0..200 {
            let (key, t, mut wanted) = (
                rng.usize(..KEYS - 1),
                f64::from(rng.u8(..64)) / 64.0,
                Vec::<DAffine3>::new(),
            );
            for (parent, keys) in &joints {
                let [from, to] = [keys[key], keys[key + 1]];
                let local = DAffine3::from_scale_rotation_translation(
                    from.2.lerp(to.2, t),
                    from.1.slerp(to.1, t),
                    from.0.lerp(to.0, t),
                );
                wanted.push(parent.map_or(local, |parent| wanted[parent] * local));
            }
            samples.push((
                wanted,
                solo.at(0, (key as f32 + t as f32) / 8.0)
                    .joint_matrices()
                    .unwrap()
                    .to_vec(),
            ));
        }
        let longest = samples
            .iter()
            .flat_map(|it| &it.0)
            .map(|it| it.translation.length())
            .fold(0.0, f64::max);
        for joint in 0..joints.len() {
            let largest = samples
                .iter()
                .flat_map(|it| it.0[joint].matrix3.to_cols_array())
                .map(f64::abs)
                .fold(0.0, f64::max);
            for (wanted, found) in &samples {
                let found = DAffine3::from_mat4(glam::DMat4::from_cols_array(
                    &found[joint].to_columns().map(f64::from),
                ));
                assert!(
                    found
                        .matrix3
                        .abs_diff_eq(wanted[joint].matrix3, 5e-4 * largest),
                    "seed {seed}, joint {joint}"
                );
                assert!(
                    found
                        .translation
                        .abs_diff_eq(wanted[joint].translation, 5e-4 * longest),
                    "seed {seed}, joint {joint}"
                );
            }
        }
    }
}

fn assert_poses_alike(a: &Model, b: &Model) {
    assert!(a.clips().eq(b.clips()));
    assert_eq!(
        (a.radius(), a.size(), a.palette_len()),
        (b.radius(), b.size(), b.palette_len())
    );
    let mut solos = [a, b].map(Solo::new);
    for (number, clip) in a.clips().enumerate() {
        assert_eq!(
            format!("{:?}", a.clip_info(clip)),
            format!("{:?}", b.clip_info(clip))
        );
        let [a, b] = solos.each_mut().map(|solo| solo.at(number, 0.31));
        assert_eq!(
            (a.palette(), a.morph_weights()),
            (b.palette(), b.morph_weights())
        );
    }
}

#[test]
fn a_baked_file_gives_the_same_model_and_bakes_to_itself() {
    let mut exact = ModelBuilder::load("examples/hero.glb").unwrap();
    let floats = exact.tolerance(1e-5).build().unwrap();
    for bake in [
        Bake::load("examples/hero.toml").unwrap(),
        Bake::load("examples/robot.toml").unwrap(),
        Bake::new(&floats),
    ] {
        for bake in [bake.clone(), bake.without_meshes()] {
            let (source, bytes) = (bake.model(), Bake::new(bake.model()).to_bytes().unwrap());
            let model = Model::from_baked(&bytes).unwrap();
            assert_poses_alike(source, &model);
            assert_eq!(
                format!("{:?}", model.meshes()),
                format!("{:?}", source.meshes())
            );
            assert!(Bake::new(&model).to_bytes().unwrap() == bytes);

            // A builder that reads a baked file keeps its clips, and does not compress them again.
            let rebuilt = Importer::new()
                .read("any name", &bytes, |_| unreachable!())
                .unwrap()
                .build()
                .unwrap();
            assert_eq!(
                (rebuilt.clip_bytes(), rebuilt.palette_len()),
                (model.clip_bytes(), model.palette_len())
            );
            let last = model.clips().len() - 1;
            let (mut a, mut b) = (Solo::new(&model), Solo::new(&rebuilt));
            for (a, b) in a
                .at(last, 0.2)
                .palette()
                .iter()
                .zip(b.at(last, 0.2).palette())
            {
                assert!(
                    a.to_columns()
                        .iter()
                        .zip(b.to_columns())
                        .all(|(a, b)| (a - b).abs() < 1e-6)
                );
            }
        }
    }
}

#[test]
fn a_save_passes_between_a_definition_and_its_baked_file() {
    let bytes = Bake::load("examples/hero.toml")
        .unwrap()
        .without_meshes()
        .to_bytes()
        .unwrap();
    let mut source = Solo::of(&Definition::load("examples/hero.toml").unwrap());
    let (mut baked, mut saved) = (
        Solo::of(
            &DefinitionBuilder::from_baked(&bytes)
                .unwrap()
                .build()
                .unwrap(),
        ),
        Vec::new(),
    );
    source
        .stage
        .set(
            source.instance,
            source.definition.parameter("speed").unwrap(),
            2.0_f32,
        )
        .unwrap();
    source.step(0.4);
    source.stage.save(&mut saved);
    baked.stage.restore(&saved).unwrap();
    baked.instance = source.instance;
    for solo in [&mut source, &mut baked] {
        solo.step(1.3);
    }
    assert_eq!(
        (source.stage.digest(), source.stage.events()),
        (baked.stage.digest(), baked.stage.events())
    );
    assert_eq!(
        source.stage.root_motion(source.instance),
        baked.stage.root_motion(source.instance)
    );
}

#[test]
fn a_unit_is_baked_with_the_names_of_its_meshes() {
    let path = "tests/compat/v0_1/gun_truck.toml";
    let unit = UnitDefinition::from_baked(
        &Bake::load(path)
            .unwrap()
            .without_meshes()
            .to_bytes()
            .unwrap(),
    )
    .unwrap();
    let (source, model) = (
        UnitDefinition::load(path).unwrap(),
        unit.definition().model(),
    );
    assert!(
        model.meshes().iter().map(|it| &it.name).eq(source
            .definition()
            .model()
            .meshes()
            .iter()
            .map(|it| &it.name))
    );
    assert!(model.meshes().iter().all(|mesh| mesh.positions.is_empty()));
}

#[test]
fn damage_and_a_newer_version_are_named() {
    let bytes = Bake::load("examples/robot.toml")
        .unwrap()
        .to_bytes()
        .unwrap();
    let changed = |at: usize| {
        let mut changed = bytes.clone();
        changed[at] ^= 3;
        Model::from_baked(&changed)
    };
    assert_error(changed(0), "does not begin as one does");
    assert_error(
        changed(4),
        "version 2, and this library reads version 1; a newer release wrote it",
    );
    (12..bytes.len()).for_each(|at| assert_error(changed(at), "checksum"));
    (0..bytes.len()).for_each(|len| assert_error(Model::from_baked(&bytes[..len]), "cut short"));
    let mut save = Vec::new();
    Stage::new().save(&mut save);
    assert_error(Model::from_baked(&save), "the data is a save of a stage");
}

#[test]
fn a_set_of_clips_serves_a_model_that_numbers_the_skeleton_otherwise() {
    let mut source = Export::PLAIN.humanoid();
    source.add_morph("blink", 3, 0.0);
    source.clips_mut()[0]
        .morph(0, Keys::linear([(0.0, 0.0), (1.0, 1.0)]))
        .event("step", 0.5)
        .window("hit", 0.2, 0.4);
    let (source, mut body) = (source.build().unwrap(), ModelBuilder::new());
    let count = source.joints().len();
    for joint in source.joints().iter().rev() {
        body.add_joint(
            &joint.name,
            joint.parent.map(|parent| count - 1 - parent),
            joint.rest,
        );
    }
    body.add_joint("hat", Some(count - 4), Transform::IDENTITY);
    body.add_morph("frown", count, 0.5);
    body.add_morph("blink", count, 0.0);
    let mut idle = ClipBuilder::new("idle");
    idle.duration(1.0)
        .event("breathe", 0.0)
        .window("calm", 0.0, 0.5);
    let (body, set) = (body.add_clip(idle).build().unwrap(), ClipSet::new(&source));
    let model = body.with_clips(&set).unwrap();

    let info = model.clip_info(model.clip("move").unwrap()).unwrap();
    assert_eq!(
        (info.events, info.windows),
        (vec![("step", 0.5)], vec![("hit", 0.2, 0.4)])
    );
    let (mut found, mut wanted) = (Solo::new(&model), Solo::new(&source));
    for (joint, ..) in BONES {
        assert!(
            found
                .place(1, 0.6, joint)
                .abs_diff_eq(wanted.place(0, 0.6, joint), 1e-6)
        );
    }
    assert_eq!(found.at(1, 1.0).morph_weights(), [0.5, 1.0]);
    assert_eq!(found.at(0, 1.0).morph_weights(), [0.5, 0.0]);

    assert_error(model.with_clips(&set), "already has a clip named \"move\"");
    let giant = without_clips(
        Export {
            units: 2.0,
            ..Export::PLAIN
        }
        .humanoid(),
    )
    .build()
    .unwrap();
    assert_error(giant.with_clips(&set), "has another length");
    assert_error(
        Model::load("examples/robot.gltf").unwrap().with_clips(&set),
        "is not in this model",
    );
}

#[test]
fn a_mesh_with_no_skin_has_no_joints_that_could_lie_past_the_palette() -> Result<()> {
    let (mut source, mut mesh) = (ModelBuilder::new(), Mesh::default());
    source.add_joint("root", None, Transform::IDENTITY);
    mesh.positions = vec![[0.0, 1.0, 0.0]];
    mesh.skin_joints = vec![[9; 4]];
    mesh.skin_weights = vec![[0.25; 4]];
    let built = source.add_mesh(mesh).build()?;
    for model in [&Model::from_baked(&Bake::new(&built).to_bytes()?)?, &built] {
        let mesh = &model.meshes()[0];
        assert!(mesh.skin_joints.is_empty() && mesh.skin_weights.is_empty());
        assert_eq!(mesh.positions.len(), 1);
    }
    Ok(())
}
