//! The opt-in settings of a tier table: joint LOD and shared poses.

use crate::support::*;
use animstage::*;
use glam::Vec3;

/// A body, a hand, and two fingers of two joints each, all of which turn.
fn hand() -> Model {
    let finger = [0.02, 0.0, 0.0];
    let joints = [
        (None, ORIGIN),
        (Some(0), [0.0, 1.5, 0.0]),
        (Some(1), finger),
        (Some(2), finger),
        (Some(1), finger),
        (Some(4), finger),
    ];
    let mut clip = timer("wave", 1.0, &[]);
    for joint in 0..6 {
        clip.rotation(
            joint,
            Keys::linear([(0.0, turn(Vec3::Z, 0.0)), (1.0, turn(Vec3::Z, 80.0))]),
        );
    }
    baked(skeleton(&joints), [clip])
}

#[test]
fn minor_joints_follow_their_parents_and_sockets_stay_right() {
    for by_hand in [true, false] {
        let mut builder = Definition::builder(&hand());
        if by_hand {
            [2, 4]
                .into_iter()
                .try_for_each(|joint| builder.minor_joint(joint))
                .unwrap();
        } else {
            builder.minor_joints_under(0.07).unwrap();
        }
        let ring = builder
            .add_socket("ring", 5, Transform::from_translation(Vec3::X))
            .unwrap();
        let mut scene = Scene::built(&builder, 10)
            .tiers([Tier::every(1), Tier::every(1).without_minor_joints()]);
        let all = [0; 10].map(|_| scene.spawn_looping("wave", ORIGIN));
        scene.stage.force_tier(all[0], Some(0)).unwrap();
        scene.step(0.5);
        let full = scene.pose(all[0]);
        let tip = |pose: &Pose, joint: usize| pose.palette()[joint].transform_point(Vec3::X);
        for instance in &all[1..] {
            let reduced = scene.pose(*instance);
            for joint in [0, 1, 4, 5] {
                assert_at(tip(&reduced, joint), tip(&full, joint), 1e-5);
            }
            for (joint, along) in [(2, 1.02), (3, 1.04)] {
                assert_at(
                    tip(&reduced, joint),
                    full.palette()[1].transform_point([along, 0.0, 0.0]),
                    1e-5,
                );
                assert!(Vec3::from(tip(&reduced, joint)).distance(tip(&full, joint).into()) > 0.5);
            }
            assert_at(
                reduced.socket(ring).unwrap().translation(),
                tip(&full, 5),
                1e-5,
            );
        }
    }
}

#[test]
fn an_exact_socket_works_at_every_tier() {
    let mut builder = Definition::builder(&hand());
    let socket = builder
        .add_socket("grip", 1, Transform::from_translation(Vec3::X))
        .unwrap();
    at_every_tier(&builder.build().unwrap(), |scene, instance| {
        scene.play(instance, Play::looping(scene.clip("wave")));
        for frame in 1..40 {
            scene.step(FRAME);
            let time = frame as f32 / 60.0;
            let turned = |joints: f32| glam::Quat::from_array(turn(Vec3::Z, 80.0 * time * joints));
            let wanted = Vec3::X * time + turned(1.0) * Vec3::Y * 1.5 + turned(2.0) * Vec3::X;
            assert_at(
                scene
                    .stage
                    .exact_socket(instance, socket)
                    .unwrap()
                    .translation(),
                wanted.into(),
                2e-3,
            );
        }
    });
}

/// Instances in a row away from the camera, all in one `tier`, each at its own phase and speed.
fn sharing_queue(count: usize, keep_private: usize, tier: Tier) -> (Scene, Vec<Instance>) {
    let model = dot([timer("run", 1.0, &[("step", 0.5)]), timer("fall", 0.5, &[])]);
    let mut builder = Definition::builder(&model);
    builder.share_poses(keep_private);
    let mut scene = Scene::built(&builder, count).tiers([tier]);
    scene.stage.set_views(&[camera(ORIGIN)]).unwrap();
    let mut rng = fastrand::Rng::with_seed(9);
    let spawn = |at: usize| {
        let instance = scene
            .stage
            .spawn(scene.kind, [0.0, 0.0, -5.0 - at as f32])
            .unwrap();
        scene.play(
            instance,
            Play::looping(scene.clip("run"))
                .age(rng.f32())
                .speed(rng.f32() * 3.0 - 1.0),
        );
        instance
    };
    let all = (0..count).map(spawn).collect();
    (scene, all)
}

/// How far the time drawn is from the instance's own, round a loop of a second.
fn gap(scene: &Scene, instance: Instance) -> f32 {
    let gap = (scene.x(instance) - scene.playback(instance).time).abs();
    gap.min(1.0 - gap)
}

#[test]
fn sharing_instances_keep_their_own_clocks_and_events() {
    let [(mut shared, all), (mut private, twins)] =
        [Tier::every(1).shared(), Tier::every(1)].map(|tier| sharing_queue(300, 20, tier));
    for frame in 0..150 {
        let fired = [(&mut shared, &all), (&mut private, &twins)].map(|(scene, all)| {
            match frame % 3 {
                0 => scene.stage.set_speed(all[frame + 50], 0.3).unwrap(),
                1 => scene.stage.jump(all[frame + 50], None, 0.7).unwrap(),
                _ => scene.play(all[frame + 50], Play::once(scene.clip("fall"))),
            }
            scene
                .run(1, FRAME)
                .iter()
                .map(|event| (event.instance.index(), event.kind, event.time))
                .collect::<Vec<_>>()
        });
        assert_eq!(fired[0], fired[1]);
        assert_eq!(
            (
                shared.stage.report().shared,
                shared.stage.report().evaluated
            ),
            (280, 20)
        );
        let mut palettes = std::collections::HashMap::new();
        for (at, (instance, twin)) in all.iter().zip(&twins).enumerate() {
            assert_eq!(shared.playback(*instance), private.playback(*twin));
            let pose = shared.pose(*instance);
            assert_eq!(pose.shared().is_some(), at >= 20);
            assert_near(pose.age(), gap(&shared, *instance), 1e-3);
            assert!(pose.age() < 0.1);
            if let Some(number) = pose.shared() {
                assert_eq!(
                    *palettes.entry(number).or_insert(pose.palette().as_ptr()),
                    pose.palette().as_ptr()
                );
            }
        }
        assert!(palettes.len() < 50);
    }
}

#[test]
fn going_to_and_from_a_shared_pose_does_not_pop() {
    let (mut scene, all) = sharing_queue(100, 30, Tier::every(1).shared());
    let (mut was_shared, mut crossings) = (vec![false; 100], [0; 2]);
    for frame in 0..200 {
        // The camera walks down the queue, and every instance behind it goes to the far end.
        scene
            .stage
            .set_views(&[camera([0.0, 0.0, -frame as f32])])
            .unwrap();
        if frame > 0 {
            scene
                .stage
                .set_position(
                    all[(frame - 1) as usize % 100],
                    [0.0, 0.0, -104.0 - frame as f32],
                )
                .unwrap();
        }
        scene.step(FRAME);
        for (at, instance) in all.iter().enumerate() {
            let is_shared = scene.pose(*instance).shared().is_some();
            assert_eq!(is_shared, (at as i32 - frame).rem_euclid(100) >= 30);
            assert!(f64::from(gap(&scene, *instance)) < FRAME + 1e-3);
            crossings[usize::from(is_shared)] +=
                usize::from(std::mem::replace(&mut was_shared[at], is_shared) != is_shared);
        }
    }
    assert!(crossings[0] > 150 && crossings[1] > 150, "{crossings:?}");
}

#[test]
fn instances_that_the_budget_freezes_share_poses_and_keep_moving() {
    let (mut scene, all) = sharing_queue(3000, 40, Tier::every(1));
    scene.inject_cost(10);
    scene.budget(1000);
    scene.run(10, FRAME);
    for _ in 0..100 {
        let report = scene.step(FRAME);
        assert!(
            report.overrun.is_none() && report.shared > 2500,
            "{report:?}"
        );
        assert!(
            all[..40]
                .iter()
                .all(|instance| scene.pose(*instance).shared().is_none())
        );
        assert!(scene.stage.poses().all(|(_, pose)| pose.age() < 0.1));
    }
}

#[test]
fn a_fade_is_drawn_privately_and_shared_again_after() {
    let (mut scene, all) = sharing_queue(1, 0, Tier::every(1).shared());
    scene.step(FRAME);
    scene.play(all[0], Play::once(scene.clip("fall")).fade(0.2));
    for frame in 1..60 {
        scene.step(FRAME);
        assert_eq!(scene.pose(all[0]).shared().is_some(), frame >= 12);
    }
    assert_near(scene.x(all[0]), 0.5, 1e-3);
}

#[test]
fn a_far_sharer_is_ranked_within_four_frames_and_at_once_if_the_host_says() {
    const NEAR: [f32; 3] = [0.0, 0.0, -3.0];
    type Change = fn(&mut Scene, Instance);
    let changes: [(usize, Change); 5] = [
        (4, |_, _| {}),
        (1, |scene, _| scene.stage.camera_cut()),
        (1, |scene, far| scene.stage.set_bias(far, 1.5).unwrap()),
        (1, |scene, far| scene.stage.teleport(far, NEAR).unwrap()),
        (1, |scene, _| {
            let tiers = table([Tier::every(2).shared()]);
            scene.stage.set_tiers(scene.kind, &tiers).unwrap();
        }),
    ];
    for (frames, change) in changes {
        for phase in 0..4 {
            let (mut scene, all) = sharing_queue(200, 10, Tier::every(1).shared());
            scene.run(8 + phase, FRAME);
            assert!(scene.pose(all[150]).shared().is_some());
            scene.stage.set_position(all[150], NEAR).unwrap();
            scene.stage.despawn(all[170]).unwrap();
            change(&mut scene, all[150]);
            for _ in 0..frames {
                let report = scene.step(FRAME);
                assert_eq!((report.visible, report.shared), (199, 189));
            }
            assert!(scene.pose(all[150]).shared().is_none());
        }
    }
}
