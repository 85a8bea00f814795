//! IK, aiming, overrides and drivers.

use crate::reference::between;
use crate::support::*;
use animstage::*;
use glam::{Quat, Vec3};

/// An arm of joints 1 to 3 below a body, with bones of 0.4 and 0.3.
fn arm(body_scale: [f32; 3], bend: f32) -> DefinitionBuilder {
    let mut model = ModelBuilder::new();
    model.add_joint(
        "body",
        None,
        Transform::new([0.2, 1.0, 0.0], turn(Vec3::Y, 30.0), body_scale),
    );
    model.add_joint(
        "shoulder",
        Some(0),
        Transform::from_translation([0.1, 0.3, 0.0]),
    );
    model.add_joint(
        "elbow",
        Some(1),
        Transform::new([0.4, 0.0, 0.0], turn(Vec3::Z, bend), [1.0; 3]),
    );
    model.add_joint(
        "hand",
        Some(2),
        Transform::from_translation([0.3, 0.0, 0.0]),
    );
    model.add_skin("skin", (0..4).map(|joint| (joint, Mat3x4::IDENTITY)));
    Definition::builder(&model.build().unwrap())
}

fn reaching(mut builder: DefinitionBuilder, with_pole: bool) -> (Scene, Instance) {
    let [target, pole] =
        ["target", "pole"].map(|name| builder.add_parameter(name, ORIGIN).unwrap());
    let weight = builder.add_parameter("weight", 1.0).unwrap();
    let ik = Constraint::two_bone_ik([1, 2, 3], target, with_pole.then_some(pole));
    builder.add_constraint(ik.weight(weight)).unwrap();
    posed(&builder)
}

fn posed(builder: &DefinitionBuilder) -> (Scene, Instance) {
    let mut scene = Scene::built(builder, 1);
    let instance = scene.spawn();
    scene.step(FRAME);
    (scene, instance)
}

fn place(scene: &Scene, instance: Instance, joint: usize) -> Vec3 {
    scene.pose(instance).palette()[joint].translation().into()
}

fn direction(rng: &mut fastrand::Rng) -> Vec3 {
    Vec3::from([0; 3].map(|_| between(rng, -1.0, 1.0))).normalize()
}

#[test]
fn ik_reaches_within_a_millimetre_and_bends_towards_the_pole() {
    let mut rng = fastrand::Rng::with_seed(1);
    for scale in [[1.0; 3], [-1.0, 1.0, 1.0], [1.5, 0.8, 1.1]] {
        for (bend, with_pole) in [
            (40.0, true),
            (40.0, false),
            (0.0, true),
            (0.0, false),
            (180.0, true),
        ] {
            let (mut scene, instance) = reaching(arm(scale, bend), with_pole);
            let body = scene.pose(instance).palette()[0];
            for round in 0..200 {
                let reach = [0.1001, 0.7]
                    .get(round)
                    .copied()
                    .unwrap_or(between(&mut rng, 0.11, 0.69));
                let (along, side) = (direction(&mut rng), direction(&mut rng));
                let [target, pole] = [along * reach, side]
                    .map(|to| body.transform_point(to + Vec3::new(0.1, 0.3, 0.0)));
                scene.set(instance, "target", target);
                scene.set(instance, "pole", pole);
                scene.step(FRAME);
                assert_at(place(&scene, instance, 3).into(), target, 1e-3);
                if with_pole && round >= 2 && scale[1] == 1.0 {
                    let shoulder = place(&scene, instance, 1);
                    let aside = |point: Vec3| {
                        (point - shoulder)
                            .reject_from(Vec3::from(target) - shoulder)
                            .normalize()
                    };
                    assert!(aside(place(&scene, instance, 2)).dot(aside(pole.into())) > 0.999);
                }
            }
        }
    }
}

#[test]
fn ik_stretches_towards_what_it_cannot_reach() {
    let (mut scene, instance) = reaching(arm([1.0; 3], 40.0), true);
    let shoulder = place(&scene, instance, 1);
    for (distance, reached) in [(5.0, 0.7), (1e6, 0.7), (0.02, 0.1)] {
        scene.set(
            instance,
            "target",
            (shoulder + Vec3::Z * distance).to_array(),
        );
        scene.step(FRAME);
        assert_at(
            place(&scene, instance, 3).into(),
            (shoulder + Vec3::Z * reached).into(),
            1e-3,
        );
    }
}

#[test]
fn degenerate_ik_and_aims_give_no_nan() {
    let stump = Definition::builder(
        &skeleton(&[
            (None, ORIGIN),
            (Some(0), ORIGIN),
            (Some(1), ORIGIN),
            (Some(2), ORIGIN),
        ])
        .build()
        .unwrap(),
    );
    for mut builder in [
        arm([1.0; 3], 0.0),
        arm([1.0; 3], 180.0),
        arm([1.0, 0.0, 1.0], 40.0),
        stump,
    ] {
        let gaze = builder.add_parameter("gaze", ORIGIN).unwrap();
        builder
            .add_constraint(Constraint::aim(1, Vec3::X, gaze, 4.0))
            .unwrap();
        let (mut scene, instance) = reaching(builder, true);
        let [shoulder, elbow] = [1, 2].map(|joint| place(&scene, instance, joint));
        let points = [
            shoulder,
            elbow,
            2.0 * shoulder - elbow,
            Vec3::splat(1e-30),
            Vec3::splat(f32::MAX),
            Vec3::X * -1e20,
        ];
        for (target, pole) in points
            .into_iter()
            .flat_map(|target| points.map(|pole| (target, pole)))
        {
            for (name, point) in [("target", target), ("pole", pole), ("gaze", pole)] {
                scene.set(instance, name, point.to_array());
            }
            for weight in [1.0_f32, 0.5] {
                scene.set(instance, "weight", weight);
                scene.step(FRAME);
                let numbers: &[f32] = bytemuck::cast_slice(scene.pose(instance).palette());
                assert!(
                    numbers.iter().all(|x| x.abs() < 10.0),
                    "target {target}, pole {pole}"
                );
            }
        }
    }
}

#[test]
fn an_aim_stops_at_its_limit() {
    let mut builder = Definition::builder(&dot([]));
    let target = builder.add_parameter("target", ORIGIN).unwrap();
    let weight = builder.add_parameter("weight", 1.0).unwrap();
    builder
        .add_constraint(Constraint::aim(0, Vec3::Z, target, 60_f32.to_radians()).weight(weight))
        .unwrap();
    let (mut scene, instance) = posed(&builder);
    let towards = |degrees: f32| (Quat::from_array(turn(Vec3::Y, degrees)) * Vec3::Z).to_array();
    for (asked, weight, got) in [
        (0.05, 1.0, 0.05),
        (45.0, 1.0, 45.0),
        (-170.0, 1.0, -60.0),
        (100.0, 0.5, 30.0),
        (45.0, 0.0, 0.0),
    ] {
        scene.set(instance, "target", towards(asked));
        scene.set(instance, "weight", weight as f32);
        scene.step(FRAME);
        assert_at(
            scene.pose(instance).palette()[0].transform_point(Vec3::Z),
            towards(got),
            1e-4,
        );
    }
}

#[test]
fn a_local_override_mixes_by_its_weight() {
    let mut builder = Definition::builder(&dot([]));
    let wanted = Transform::new([4.0, 0.0, 0.0], turn(Vec3::Z, 90.0), [3.0; 3]);
    let transform = builder.add_parameter("transform", wanted).unwrap();
    let weight = builder.add_parameter("weight", 0.0).unwrap();
    builder
        .add_constraint(Constraint::override_local(0, transform).weight(weight))
        .unwrap();
    let (mut scene, instance) = posed(&builder);
    let root_2 = std::f32::consts::SQRT_2;
    for (weight, tip) in [
        (0.0, [1.0, 0.0, 0.0]),
        (0.5, [2.0 + root_2, root_2, 0.0]),
        (7.0, [4.0, 3.0, 0.0]),
    ] {
        scene.set(instance, "weight", weight as f32);
        scene.step(FRAME);
        assert_at(
            scene.pose(instance).palette()[0].transform_point(Vec3::X),
            tip,
            1e-4,
        );
    }
}

#[test]
fn a_ragdoll_puts_joints_where_the_host_says() {
    let mut builder = arm([1.0; 3], 40.0);
    let wanted =
        [1.0, 2.0].map(|at| Transform::new([at, 0.5, -at], turn(Vec3::X, 50.0 * at), [1.0; 3]));
    for (joint, transform) in [1, 2].into_iter().zip(wanted) {
        let parameter = builder
            .add_parameter(&format!("body {joint}"), transform)
            .unwrap();
        builder
            .add_constraint(Constraint::override_model(joint, parameter))
            .unwrap();
    }
    let (scene, instance) = posed(&builder);
    for (found, wanted) in scene.pose(instance).palette()[1..].iter().zip(wanted) {
        for point in [Vec3::ZERO, Vec3::X, Vec3::Y] {
            assert_at(
                found.transform_point(point),
                wanted.to_matrix().transform_point(point),
                1e-4,
            );
        }
    }
    assert_at(place(&scene, instance, 3).into(), [2.3, 0.5, -2.0], 1e-4);
}

#[test]
fn drivers_turn_move_and_scale_a_joint() {
    let mut builder = Definition::builder(&dot([]));
    let [angle, lift, factor] = [
        ("angle", std::f32::consts::FRAC_PI_2),
        ("lift", 2.0),
        ("factor", 3.0),
    ]
    .map(|(name, value)| builder.add_parameter(name, value).unwrap());
    for driver in [
        Constraint::rotate(0, Vec3::Z, angle),
        Constraint::translate(0, Vec3::Z, lift),
        Constraint::scale(0, Vec3::X, factor),
    ] {
        builder.add_constraint(driver).unwrap();
    }
    builder.keep_local_transforms();
    let (scene, instance) = posed(&builder);
    let pose = scene.pose(instance);
    for matrix in [
        pose.palette()[0],
        pose.local_transforms().unwrap()[0].to_matrix(),
    ] {
        assert_at(
            matrix.transform_point([1.0, 1.0, 0.0]),
            [-1.0, 3.0, 2.0],
            1e-4,
        );
    }
}
