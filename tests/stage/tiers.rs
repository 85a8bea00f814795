//! Significance, the host's overrides of it, and what each tier draws.

use crate::support::*;
use animstage::*;

fn runners(capacity: usize) -> Scene {
    let mut scene = Scene::of(
        &dot([timer("run", 1.0, &[]), timer("walk", 1.0, &[])]),
        capacity,
    );
    scene.stage.set_views(&[camera(ORIGIN)]).unwrap();
    scene
}

fn ahead(distance: f32) -> [f32; 3] {
    [0.0, 0.0, -distance]
}

/// The report on an instance of size 1 at `position`, as `views` see it.
fn seen_by(views: &[View], position: [f32; 3]) -> InstanceReport {
    let mut scene = runners(1);
    scene.stage.set_views(views).unwrap();
    let instance = scene.spawn_looping("run", position);
    scene.step(FRAME);
    assert_eq!(scene.report(instance).visible, scene.has_pose(instance));
    scene.report(instance)
}

#[test]
fn the_action_table_goes_by_distance_and_screen_height() {
    for (distance, tier) in [(4.0, 0), (7.5, 0), (10.0, 1), (50.0, 2), (-50.0, 3)] {
        let report = seen_by(&[camera(ORIGIN)], ahead(distance));
        assert_eq!(report.tier, tier, "at {distance}");
        assert_near(report.significance, (0.5 / distance).max(0.0), 1e-6);
    }
}

#[test]
fn significance_is_the_greatest_over_weighted_views() {
    let (near, far) = (camera(ahead(90.0)), camera(ORIGIN));
    let above = View::orthographic([0.0, 50.0, -100.0], [0.0, -1.0, 0.0], ahead(1.0), 20.0, 2.0);
    for (views, wanted) in [
        (&[far, near][..], 0.05),
        (&[near.shadow(), far], 0.0125),
        (&[near.weight(0.01), far], 0.005),
        (&[above], 0.05),
        (&[far.far(50.0)], 0.0),
    ] {
        assert_near(seen_by(views, ahead(100.0)).significance, wanted, 1e-6);
    }
    assert!(seen_by(&[above], [18.0, 0.0, -100.0]).visible);
    assert!(!seen_by(&[above], ahead(118.0)).visible);
}

#[test]
fn a_matrix_sees_what_its_camera_does() {
    let (eye, forward) = (
        glam::Vec3::new(3.0, 8.0, 5.0),
        glam::Vec3::new(0.6, -0.48, -0.64),
    );
    let right = forward.cross(glam::Vec3::Y).normalize();
    let row = |axis: glam::Vec3| axis.extend(-axis.dot(eye));
    let (x, y, depth) = (row(right), row(right.cross(forward)), row(forward));
    let matrix = |rows: [glam::Vec4; 4]| {
        View::from_matrix(
            glam::Mat4::from_cols_array_2d(&rows.map(Into::into))
                .transpose()
                .to_cols_array(),
        )
    };
    let zoom = 1.0 / 0.5_f32.tan();
    let pairs = [
        (
            View::perspective(eye, forward, glam::Vec3::Y, 1.0, 1.5),
            matrix([x * zoom / 1.5, y * zoom, glam::Vec4::W, depth]),
        ),
        (
            View::orthographic(eye, forward, glam::Vec3::Y, 40.0, 1.5),
            matrix([x / 30.0, y / 20.0, depth, glam::Vec4::W]),
        ),
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for (described, matrix) in pairs {
        let mut seen = 0;
        for _ in 0..100 {
            let position =
                eye + forward * 45.0 + glam::Vec3::from([0; 3].map(|_| rng.f32() * 50.0 - 25.0));
            let [wanted, found] = [described, matrix].map(|view| seen_by(&[view], position.into()));
            assert_eq!(found.visible, wanted.visible);
            assert_near(found.significance, wanted.significance, 1e-5);
            seen += usize::from(found.visible);
        }
        assert!((20..95).contains(&seen), "{seen}");
    }
}

#[test]
fn a_widened_frustum_sees_what_is_just_outside() {
    let beside = [16.0, 0.0, -10.0];
    assert!(!seen_by(&[camera(ORIGIN)], beside).visible);
    assert!(!seen_by(&[camera(ORIGIN).widen(2.0)], beside).visible);
    assert!(seen_by(&[camera(ORIGIN).widen(4.0)], beside).visible);
}

#[test]
fn the_host_overrides_the_cameras_and_a_new_instance_forgets_it() {
    type Say = fn(&mut Stage, Instance) -> Result<()>;
    let cases: [(f32, Say, usize); 9] = [
        (50.0, |stage, it| stage.set_bias(it, 20.0), 0),
        (50.0, |stage, it| stage.set_scale(it, 5.0), 1),
        (50.0, |stage, it| stage.force_tier(it, Some(1)), 1),
        (4.0, |stage, it| stage.force_tier(it, Some(99)), 2),
        (4.0, |stage, it| stage.set_hidden([(it, true)]), 3),
        (
            4.0,
            |stage, it| stage.set_significance([(it, Some(0.0))]),
            3,
        ),
        (
            4.0,
            |stage, it| stage.set_significance([(it, Some(0.01))]),
            2,
        ),
        (
            -50.0,
            |stage, it| stage.set_significance([(it, Some(0.5))]),
            0,
        ),
        (-50.0, |stage, it| stage.set_exempt(it, true), 0),
    ];
    for (case, (distance, say, tier)) in cases.into_iter().enumerate() {
        let mut scene = runners(2);
        let [told, other] = [0; 2].map(|_| scene.spawn_looping("run", ahead(distance)));
        say(&mut scene.stage, told).unwrap();
        scene.step(FRAME);
        assert_eq!(
            (scene.report(told).tier, scene.has_pose(told)),
            (tier, tier < 3),
            "case {case}"
        );
        assert_ne!(scene.report(other).tier, tier);
        scene.stage.despawn(told).unwrap();
        let heir = scene.spawn_looping("run", ahead(distance));
        scene.step(FRAME);
        let [heir, other] =
            [heir, other].map(|it| (scene.report(it).tier, scene.report(it).significance));
        assert_eq!(heir, other, "case {case}");
    }
}

#[test]
fn a_tier_is_kept_near_its_edge_until_a_camera_cut() {
    let mut scene = runners(1);
    let instance = scene.spawn_looping("run", ahead(12.0));
    for (distance, cut, tier) in [
        (12.0, false, 1),
        (13.0, false, 1),
        (13.0, true, 2),
        (12.0, false, 1),
        (15.0, false, 2),
    ] {
        scene.stage.set_position(instance, ahead(distance)).unwrap();
        if cut {
            scene.stage.camera_cut();
        }
        scene.step(FRAME);
        assert_eq!(scene.report(instance).tier, tier, "at {distance}");
    }
}

#[test]
fn a_transition_lifts_a_visible_instance_one_tier() {
    let mut scene = runners(3);
    let all = [10.0, 50.0, -50.0].map(|distance| scene.spawn_looping("run", ahead(distance)));
    scene.run(3, FRAME);
    all.iter()
        .for_each(|it| scene.play(*it, Play::looping(scene.clip("walk")).fade(0.2)));
    for frame in 1..20 {
        let report = scene.step(FRAME);
        let (tiers, counts) = if frame < 12 {
            ([0, 1, 3], [1, 1, 0, 1])
        } else {
            ([1, 2, 3], [0, 1, 1, 1])
        };
        assert_eq!(all.map(|it| scene.report(it).tier), tiers);
        assert_eq!(report.tiers[..4], counts);
    }
}

#[test]
fn phases_are_staggered_so_that_frames_cost_the_same() {
    // Every instance, and every fourth one, as in the columns of a formation.
    for stride in [1, 4] {
        let mut scene = runners(400 * stride);
        for at in 0..400 * stride {
            scene.spawn_looping("run", ahead(if at % stride == 0 { 50.0 } else { -50.0 }));
        }
        assert_eq!(scene.step(FRAME).evaluated, 400);
        for _ in 0..12 {
            assert_near(scene.step(FRAME).evaluated, 100, 5.0);
            assert!(
                scene
                    .stage
                    .poses()
                    .all(|(_, pose)| f64::from(pose.age()) < 3.01 * FRAME)
            );
        }
    }
}

#[test]
fn interpolation_neither_lags_nor_pops_across_tiers_and_uneven_steps() {
    let model = dot(["a", "b", "c"].map(|name| timer(name, 20.0, &[])));
    let rows = [
        Tier::every(1),
        Tier::every(2).interpolated(),
        Tier::hertz(10.0).interpolated(),
    ];
    let mut scene = Scene::built(&mix_of_three(&model), 9).tiers(rows);
    let all = [0; 9].map(|_| scene.spawn());
    let (mut rng, mut interpolated) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..400 {
        scene
            .stage
            .force_tier(all[rng.usize(..9)], Some(rng.usize(..3)))
            .unwrap();
        interpolated += scene
            .step(FRAME * [0.0, 0.5, 1.0, 1.0, 1.0, 3.0][rng.usize(..6)])
            .interpolated;
        all.iter()
            .for_each(|instance| assert_near(scene.x(*instance), scene.stage.time(), 2e-3));
    }
    assert!(interpolated > 500, "{interpolated}");
}

#[test]
fn an_interpolated_pose_follows_a_jump_at_once() {
    let model = dot(["a", "b", "c"].map(|name| timer(name, 20.0, &[])));
    let mut scene = Scene::built(&mix_of_three(&model), 1).tiers([Tier::every(4).interpolated()]);
    let instance = scene.spawn();
    for round in 0..8 {
        scene.stage.jump(instance, None, round as f32).unwrap();
        for _ in 0..9 {
            assert_near(scene.next_x(instance), scene.playback(instance).time, 2e-3);
        }
    }
}

#[test]
fn a_tier_can_drop_blends_layers_and_ik() {
    let clips = [("a", 1.0), ("b", 2.0), ("over", 10.0)].map(|(name, x)| ramp(name, 1.0, x, x));
    let model = dot(clips);
    let mut builder = Definition::builder(&model);
    let pace = builder.add_parameter("pace", 0.75).unwrap();
    let blend = builder
        .add_blend(
            "move",
            BlendSpace::line(pace, [0.0, 1.0].into_iter().zip(model.clips())),
        )
        .unwrap();
    builder
        .add_state("move", StateSettings::looping(blend))
        .unwrap();
    let layer = builder
        .add_layer("over", LayerSettings::default().additive(Reference::Rest))
        .unwrap();
    builder
        .add_state(
            "over",
            StateSettings::looping(model.clip("over").unwrap()).layer(layer),
        )
        .unwrap();
    let target = builder.add_parameter("target", [0.0, 1e6, 0.0]).unwrap();
    builder
        .add_constraint(Constraint::aim(0, [1.0, 0.0, 0.0], target, 3.0))
        .unwrap();
    let full = Tier::every(1);
    for (tier, x, aimed) in [
        (full, 11.75, 1.0),
        (full.without_blends(), 12.0, 1.0),
        (full.without_layers(), 1.75, 1.0),
        (full.without_ik(), 11.75, 0.0),
    ] {
        let mut scene = Scene::built(&builder, 1).tiers([tier]);
        let instance = scene.spawn();
        assert_near(scene.next_x(instance), x, 5e-3);
        assert_near(scene.pose(instance).palette()[0].rows[1][0], aimed, 1e-3);
    }
}

#[test]
fn a_held_tier_poses_once_for_each_state() {
    let mut scene = runners(1).tiers([Tier::held()]);
    let instance = scene.spawn_looping("run", ahead(5.0));
    let evaluations = |scene: &mut Scene| (0..20).map(|_| scene.step(FRAME).evaluated).sum::<u32>();
    assert_eq!(evaluations(&mut scene), 1);
    scene.play(instance, Play::once(scene.clip("walk")).fade(0.1));
    assert_eq!(evaluations(&mut scene), 1);
    assert_near(scene.x(instance), 1.0, 1e-3);
    let mut scene = scene.tiers([Tier::every(8)]);
    assert_near(scene.next_x(instance), 21.0 * FRAME, 1e-3);
}

#[test]
fn a_change_of_rate_skips_no_turn() {
    let mut scene = runners(64).tiers([1, 2, 4, 8].map(Tier::every));
    let all: Vec<_> = (0..64)
        .map(|_| scene.spawn_looping("run", ORIGIN))
        .collect();
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..200 {
        for instance in &all {
            let tier = Some(rng.usize(..3));
            scene.stage.force_tier(*instance, tier).unwrap();
        }
        scene.step(FRAME);
        let ages = all.iter().map(|instance| scene.pose(*instance).age());
        assert!(f64::from(ages.fold(0.0, f32::max)) < 3.5 * FRAME);
    }
}
