//! Poses that are easy to get wrong.

use crate::support::*;
use animstage::*;
use glam::Vec3;

const UNTURNED: [f32; 4] = [0.0, 0.0, 0.0, 1.0];
/// A turn of 20° about y, written as the negated quaternion.
const NEGATED: [f32; 4] = [0.0, -0.173648, 0.0, -0.984808];

fn turning(name: &str, keys: &[(f32, [f32; 4])]) -> ClipBuilder {
    let mut clip = ClipBuilder::new(name);
    clip.rotation(0, Keys::linear(keys.iter().copied()));
    clip
}

fn degrees_about_y(scene: &Scene, instance: Instance) -> f32 {
    let [x, _, z] = scene.pose(instance).palette()[0].transform_point([0.0, 0.0, 1.0]);
    x.atan2(z).to_degrees()
}

#[test]
fn sampling_takes_the_short_way_round() {
    let mut scene = Scene::of(&dot([turning("a", &[(0.0, UNTURNED), (1.0, NEGATED)])]), 1);
    let instance = scene.spawn_looping("a", ORIGIN);
    scene.step(0.5);
    assert_near(degrees_about_y(&scene, instance), 10.0, 0.03);
}

#[test]
fn a_cross_fade_takes_the_short_way_round() {
    let model = dot([
        turning("a", &[(0.0, UNTURNED)]),
        turning("b", &[(0.0, NEGATED)]),
    ]);
    let mut scene = Scene::of(&model, 1);
    let instance = scene.spawn_looping("a", ORIGIN);
    scene.play(instance, Play::looping(scene.clip("b")).fade(1.0));
    scene.step(0.5);
    assert_near(degrees_about_y(&scene, instance), 10.0, 0.03);
}

#[test]
fn interpolation_takes_the_short_way_round() {
    // The keys are two frames apart, so one of the two phases interpolates from key to key.
    let keys: Vec<_> = (0..=30)
        .map(|key| (key as f32 / 30.0, [UNTURNED, NEGATED][key % 2]))
        .collect();
    let model = dot(["a", "b", "c"].map(|name| turning(name, &keys)));
    let mut halfway = 0;
    for delay in 0..2 {
        let mut scene =
            Scene::built(&mix_of_three(&model), 1).tiers([Tier::every(2).interpolated()]);
        scene.run(delay, FRAME);
        let instance = scene.spawn();
        for frame in 1..40 {
            if scene.step(FRAME).interpolated == 1 && frame % 2 == 1 {
                assert_near(degrees_about_y(&scene, instance), 10.0, 0.03);
                halfway += 1;
            }
        }
    }
    assert!(halfway > 15, "{halfway}");
}

#[test]
fn a_turned_child_of_a_stretched_parent_shears() {
    let mut model = ModelBuilder::new();
    model.add_joint(
        "parent",
        None,
        Transform::new(ORIGIN, UNTURNED, [2.0, 1.0, 1.0]),
    );
    model.add_joint("child", Some(0), Transform::IDENTITY);
    model.add_skin("skin", [(1, Mat3x4::IDENTITY)]);
    let mut clip = ClipBuilder::new("turned");
    clip.rotation(1, Keys::linear([(0.0, turn(Vec3::Z, 45.0))]));
    let mut builder = Definition::builder(&baked(model, [clip]));
    let socket = builder
        .add_socket("tip", 1, Transform::from_translation(Vec3::X))
        .unwrap();
    let mut scene = Scene::built(&builder, 1);
    let instance = scene.spawn_looping("turned", ORIGIN);
    scene.step(FRAME);
    let wanted = [
        std::f32::consts::SQRT_2,
        std::f32::consts::FRAC_1_SQRT_2,
        0.0,
    ];
    let pose = scene.pose(instance);
    assert_at(pose.palette()[0].transform_point(Vec3::X), wanted, 1e-3);
    assert_at(pose.socket(socket).unwrap().translation(), wanted, 1e-3);
    assert_at(
        scene
            .stage
            .exact_socket(instance, socket)
            .unwrap()
            .translation(),
        wanted,
        1e-3,
    );
}

#[test]
fn a_joint_with_no_track_fades_to_rest() {
    let mut bent = timer("a", 1.0, &[]);
    bent.rotation(1, Keys::linear([(0.0, turn(Vec3::Z, 80.0))]));
    let model = baked(
        skeleton(&[(None, ORIGIN), (Some(0), [0.0, 1.0, 0.0])]),
        [bent, timer("b", 1.0, &[])],
    );
    let mut scene = Scene::of(&model, 2);
    let [faded, alone] = ["a", "b"].map(|clip| scene.spawn_looping(clip, ORIGIN));
    scene.play(faded, Play::looping(scene.clip("b")).fade(0.5));
    scene.run(15, FRAME);
    assert_near(
        scene.pose(faded).palette()[1].rows[0][0],
        40_f32.to_radians().cos(),
        1e-3,
    );
    scene.run(15, FRAME);
    assert_eq!(scene.pose(faded).palette(), scene.pose(alone).palette());
    assert_near(scene.pose(faded).palette()[1].rows[0][0], 1.0, 1e-6);
}

#[test]
fn interrupted_fades_go_on_from_where_they_are() {
    let model = dot([("a", 0.0), ("b", 10.0), ("c", -10.0)].map(|(name, x)| ramp(name, 1.0, x, x)));
    let clips: Vec<_> = model.clips().collect();
    let mut scene = Scene::of(&model, 1);
    let instance = scene.spawn_looping("a", ORIGIN);
    scene.play(instance, Play::looping(clips[1]).fade(1.0));
    scene.run(30, FRAME);
    scene.play(instance, Play::looping(clips[2]).fade(1.0));
    scene.step(0.0);
    let mut last = scene.x(instance);
    assert_near(last, 5.0, 1e-3);
    for frame in 0..600 {
        let x = scene.next_x(instance);
        assert_near(x, last, 0.5);
        assert!(!scene.stage.report().grew);
        let mut mixed = 0;
        scene
            .stage
            .for_each_clip(instance, None, |_, _| mixed += 1)
            .unwrap();
        assert!(mixed <= 4);
        scene.play(instance, Play::looping(clips[frame % 3]).fade(1.0));
        last = x;
    }
    scene.run(60, FRAME);
    assert_near(scene.x(instance), -10.0, 1e-3);
}

#[test]
fn of_two_joints_with_one_name_only_the_target_moves() {
    let mut builder = ModelBuilder::new();
    let wheels = [0; 2].map(|_| builder.add_joint("Wheel", None, Transform::IDENTITY));
    builder.add_skin("skin", wheels.map(|wheel| (wheel, Mat3x4::IDENTITY)));
    let mut clip = ClipBuilder::new("roll");
    clip.translation(1, Keys::linear([(0.0, ORIGIN), (1.0, [2.0, 0.0, 0.0])]));
    let mut scene = Scene::of(&baked(builder, [clip]), 1);
    let instance = scene.spawn_looping("roll", ORIGIN);
    scene.step(0.5);
    assert_eq!(scene.pose(instance).palette()[0], Mat3x4::IDENTITY);
    assert_at(
        scene.pose(instance).palette()[1].translation(),
        [1.0, 0.0, 0.0],
        1e-3,
    );
    assert_eq!(
        scene.model.joint("Wheel").unwrap_err().kind(),
        ErrorKind::Ambiguous
    );
}

#[test]
fn a_despawned_handle_is_refused_and_the_others_go_on() {
    let mut scene = Scene::of(&dot([timer("run", 1.0, &[])]), 20);
    let mut all: Vec<_> = (0..20)
        .map(|_| scene.spawn_looping("run", ORIGIN))
        .collect();
    scene.step(0.25);
    let gone = all.remove(10);
    scene.stage.despawn(gone).unwrap();
    let heir = scene.spawn();
    assert_eq!(heir.index(), gone.index());
    assert!(!scene.has_pose(heir));
    let refusal = scene
        .stage
        .play(gone, Play::looping(scene.clip("run")))
        .unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::BadHandle);
    assert!(scene.stage.despawn(gone).is_err() && scene.stage.pose(gone).is_err());
    scene.step(0.25);
    all.iter()
        .for_each(|instance| assert_near(scene.x(*instance), 0.5, 1e-3));
    assert_eq!(scene.x(heir), 0.0);
}

#[test]
fn a_machine_starts_in_its_first_state_unless_told() {
    let model = dot([ramp("a", 1.0, 1.0, 1.0), ramp("b", 1.0, 2.0, 2.0)]);
    let mut builder = Definition::builder(&model);
    let states = add_clip_states(&mut builder, ["a", "b"], StateSettings::looping);
    for (state, x) in states.into_iter().zip([1.0, 2.0]) {
        let mut scene = Scene::built(&builder, 1);
        let instance = scene.spawn();
        assert_near(scene.next_x(instance), x, 1e-3);
        assert_eq!(scene.playback(instance).state, Some(state));
        builder.default_state(states[1]).unwrap();
    }
}
