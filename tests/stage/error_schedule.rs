//! The budget goes where the eye would see it: by size on screen, by motion and by cost.

use crate::support::*;
use animstage::*;
use glam::Vec3;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

const AHEAD: [f32; 3] = [0.0, 0.0, -20.0];

/// One joint, with clips that move it at 0.04, 0.16 and 4 units a second.
fn walker() -> Model {
    let mut lunge = ClipBuilder::new("lunge");
    let keys = [(0.0, 0.0), (4.0, 0.0), (8.0, 16.0)];
    lunge.translation(0, Keys::linear(keys.map(|(at, x)| (at, [x, 0.0, 0.0]))));
    dot([
        ramp("idle", 20.0, 0.0, 0.8),
        ramp("walk", 20.0, 0.0, 3.2),
        ramp("sprint", 20.0, 0.0, 80.0),
        ramp("fall", 0.5, 0.0, 1.0),
        ramp("kneel", 1.0, 2.0, 2.0),
        lunge,
    ])
}

/// 200 walkers at one place, under a budget for 40 poses. Tests add their subjects.
fn crowd_of(definition: &Definition) -> (Scene, Arc<PricedClock>) {
    let mut scene = Scene::new(definition, 300).tiers([Tier::every(1)]);
    let clock = PricedClock::install(&mut scene.stage, 10_000);
    scene.budget(400);
    scene.stage.set_views(&[camera(ORIGIN)]).unwrap();
    for _ in 0..200 {
        scene.spawn_looping("walk", AHEAD);
    }
    (scene, clock)
}

fn crowd() -> (Scene, Arc<PricedClock>) {
    crowd_of(&Definition::new(&walker()))
}

/// Runs `frames`, calling `before` ahead of each. Returns the fraction of them that posed an instance.
fn count_poses(
    scene: &mut Scene,
    clock: &PricedClock,
    frames: usize,
    mut before: impl FnMut(&mut Scene, usize),
) -> Box<dyn Fn(Instance) -> f64> {
    clock.take_posed();
    for frame in 0..frames {
        before(scene, frame);
        scene.step(FRAME);
    }
    let mut counts = HashMap::<_, f64>::new();
    for instance in clock.take_posed() {
        *counts.entry(instance).or_default() += 1.0 / frames as f64;
    }
    Box::new(move |instance| counts.get(&instance).copied().unwrap_or(0.0))
}

#[test]
fn a_rate_goes_with_the_root_of_size_and_speed_over_cost() {
    let (mut scene, clock) = crowd();
    let [plain, biased, hurried, costly] = [0; 4].map(|_| scene.spawn_looping("walk", AHEAD));
    let far = scene.spawn_looping("walk", [0.0, 0.0, -80.0]);
    let [idle, sprinter] = ["idle", "sprint"].map(|clip| scene.spawn_looping(clip, AHEAD));
    scene.stage.set_bias(biased, 0.25).unwrap();
    scene.stage.set_speed(hurried, -0.25).unwrap();
    clock.set_cost(costly, 40_000);
    scene.run(60, FRAME);
    let rate = count_poses(&mut scene, &clock, 600, |_, _| {});
    for slower in [biased, hurried, costly, far, idle] {
        assert_near(rate(slower) / rate(plain), 0.5, 0.04);
        assert_near(scene.report(slower).rate, rate(slower), 0.01);
    }
    assert_eq!(scene.report(sprinter).demotion, None);
    assert!(rate(sprinter) > 0.99);
}

#[test]
fn a_rate_follows_the_motion_within_a_clip() {
    let (mut scene, clock) = crowd();
    let lunger = scene.spawn_looping("lunge", AHEAD);
    scene.run(60, FRAME);
    assert!(count_poses(&mut scene, &clock, 120, |_, _| {})(lunger) < 0.05);
    scene.run(60, FRAME);
    assert!(count_poses(&mut scene, &clock, 30, |_, _| {})(lunger) > 0.4);
    assert!(count_poses(&mut scene, &clock, 120, |_, _| {})(lunger) > 0.8);
}

/// A walker whose joint the parameter `reach` moves along y.
fn reacher() -> Definition {
    let mut builder = Definition::builder(&walker());
    let reach = builder.add_parameter("reach", 0.0).unwrap();
    let constraint = Constraint::translate(0, Vec3::Y, reach);
    builder.add_constraint(constraint).unwrap();
    builder.build().unwrap()
}

#[test]
fn fades_and_changing_constraints_count_as_motion() {
    let (mut scene, clock) = crowd_of(&reacher());
    let [plain, fader, reaching] = [0; 3].map(|_| scene.spawn_looping("idle", AHEAD));
    scene.run(60, FRAME);
    let rate = count_poses(&mut scene, &clock, 120, |scene, frame| {
        scene.set(reaching, "reach", frame as f32);
        if frame % 15 == 0 {
            scene.play(fader, Play::looping(scene.clip("idle")).fade(0.25));
        }
    });
    assert!(rate(fader) > 3.0 * rate(plain) && rate(reaching) > 3.0 * rate(plain));
}

#[test]
fn a_pose_that_cannot_change_costs_nothing_and_does_not_age() {
    for budget in [400, 100_000] {
        let (mut scene, clock) = crowd();
        scene.budget(budget);
        let all = ["fall", "kneel", "sprint"].map(|clip| scene.spawn_looping(clip, AHEAD));
        scene.play(all[0], Play::once(scene.clip("fall")));
        scene.stage.set_speed(all[2], 0.0).unwrap();
        scene.run(60, FRAME);
        let rate = count_poses(&mut scene, &clock, 120, |_, _| {});
        assert_eq!(scene.stage.report().still, 3);
        for (instance, x) in all.into_iter().zip([1.0, 2.0, 0.0]) {
            let (report, pose) = (scene.report(instance), scene.pose(instance));
            assert_eq!((rate(instance), report.rate, pose.age()), (0.0, 0.0, 0.0));
            assert!(report.still && report.demotion.is_none() && !pose.changed());
            assert_near(x_of(&pose), x, 2e-3);
        }
    }
}

#[test]
fn whatever_changes_a_still_pose_is_drawn_at_once() {
    type Change = fn(&mut Scene, Instance);
    let changes: [(Change, [f32; 2]); 6] = [
        (|scene, it| scene.set(it, "reach", 3.0), [1.0, 3.0]),
        (
            |scene, it| {
                let reach = scene.definition.parameter("reach").unwrap();
                scene
                    .stage
                    .sender(4)
                    .unwrap()
                    .set(it, reach, 3.0_f32)
                    .unwrap();
            },
            [1.0, 3.0],
        ),
        (
            |scene, it| scene.play(it, Play::once(scene.clip("kneel"))),
            [2.0, 0.0],
        ),
        (
            |scene, it| scene.stage.jump(it, None, 0.0).unwrap(),
            [0.1 / 3.0, 0.0],
        ),
        (
            |scene, it| scene.stage.set_speed(it, -3.0).unwrap(),
            [0.9, 0.0],
        ),
        (
            |scene, _| scene.stage.set_budget(Budget::Unlimited),
            [1.0, 0.0],
        ),
    ];
    for (change, [x, y]) in changes {
        let mut scene = Scene::new(&reacher(), 1).tiers([Tier::every(1)]);
        scene.inject_cost(10);
        scene.budget(1000);
        let instance = scene.spawn();
        scene.play(instance, Play::once(scene.clip("fall")));
        scene.run(40, FRAME);
        assert!(scene.report(instance).still);
        change(&mut scene, instance);
        assert_eq!(scene.step(FRAME).evaluated, 1);
        assert_at(
            scene.pose(instance).palette()[0].translation(),
            [x, y, 0.0],
            2e-3,
        );
    }
}

#[test]
fn a_still_pose_is_made_again_at_another_detail_and_ages_once_it_changes() {
    let mut scene = Scene::new(&reacher(), 1).tiers([Tier::every(1).without_ik()]);
    scene.inject_cost(10);
    scene.budget(1000);
    let instance = scene.spawn_looping("kneel", ORIGIN);
    let mut reader = scene.stage.snapshots();
    scene.run(5, FRAME);
    let mut scene = scene.tiers([Tier::every(1)]);
    assert_eq!([0; 2].map(|_| scene.step(FRAME).evaluated), [1, 0]);

    scene.budget(0);
    scene.play(instance, Play::looping(scene.clip("sprint")));
    scene.run(6, FRAME);
    assert_near(scene.pose(instance).age(), 0.1, 1e-6);
    assert_near(reader.latest().pose(instance).unwrap().age(), 0.1, 1e-6);
}

#[test]
fn a_still_parent_is_posed_for_its_moving_child() {
    let (mut scene, clock) = crowd();
    let [parent, child] = ["kneel", "sprint"].map(|clip| scene.spawn_looping(clip, AHEAD));
    scene.stage.attach(child, Some(parent)).unwrap();
    scene.run(60, FRAME);
    assert!(count_poses(&mut scene, &clock, 60, |_, _| {})(child) > 0.6);
    scene.play(child, Play::once(scene.clip("fall")));
    scene.run(70, FRAME);
    assert_eq!(count_poses(&mut scene, &clock, 60, |_, _| {})(child), 0.0);
    assert_near(scene.x(child), 1.0, 1e-3);
    scene.play(child, Play::looping(scene.clip("sprint")));
    assert!(count_poses(&mut scene, &clock, 60, |_, _| {})(child) > 0.6);
}

#[test]
fn no_rate_passes_its_tier_and_no_pose_starves() {
    for step in [FRAME, 1.0 / 30.0, 1.0 / 144.0] {
        let (scene, clock) = crowd();
        let mut scene = scene.tiers([Tier::every(1).within(1000.0), Tier::every(4)]);
        let [forced, ignored] = ["sprint", "idle"].map(|clip| scene.spawn_looping(clip, AHEAD));
        scene.stage.force_tier(forced, Some(1)).unwrap();
        scene.stage.set_bias(ignored, 0.0).unwrap();
        scene.run(60, step);
        clock.take_posed();
        for _ in 0..400 {
            scene.step(step);
            assert!(scene.stage.poses().all(|(_, pose)| pose.age() <= 0.5));
        }
        let posed = clock.take_posed();
        assert_near(
            posed.iter().filter(|it| **it == forced).count() as f64,
            100.0,
            1.0,
        );
        assert_eq!(scene.report(ignored).demotion, Some(Demotion::Frozen));
    }
}

/// Sprinters from 5 to 305 units away.
fn queue(budget: u64) -> (Scene, Vec<Instance>) {
    let mut scene = Scene::of(&walker(), 300).tiers([Tier::every(1)]);
    scene.inject_cost(10);
    scene.budget(budget);
    let all = scene.spawn_queue("sprint", 300);
    scene.run(60, FRAME);
    (scene, all)
}

#[test]
fn rates_change_smoothly_with_the_budget_and_the_camera() {
    let (mut scene, all) = queue(400);
    let rates = |scene: &Scene| Vec::from_iter(all.iter().map(|it| scene.report(*it).rate));
    let first = rates(&scene);
    for frame in 0..400 {
        let before = rates(&scene);
        scene.budget((400.0 * 1.004_f64.powi(frame)) as u64);
        scene
            .stage
            .set_views(&[camera([0.0, 0.0, frame as f32 / 20.0])])
            .unwrap();
        assert_eq!(scene.step(FRAME).overrun, None);
        for (before, after) in before.iter().zip(rates(&scene)) {
            assert!(
                (0.85..1.2).contains(&(after / before)),
                "{before} to {after}"
            );
        }
    }
    assert!(rates(&scene)[299] > 4.0 * first[299]);
}

#[test]
fn work_is_spread_evenly_and_a_quiet_clock_gets_most_of_the_budget() {
    for budget in [600, 1500] {
        let (mut scene, _) = queue(budget);
        let used: Vec<_> = (0..300)
            .map(|_| f64::from(scene.step(FRAME).evaluated) * 10.0 / budget as f64)
            .collect();
        assert!(
            used.iter().all(|used| (0.78..=1.0).contains(used)),
            "{used:?}"
        );
        assert!(used.iter().sum::<f64>() / 300.0 > 0.92);
    }
}

#[test]
fn a_demotion_bounds_the_age_of_a_pose() {
    let (mut scene, all) = queue(1000);
    for _ in 0..200 {
        scene.step(FRAME);
        for instance in &all {
            let frames = match scene.report(*instance).demotion {
                None => 0.0,
                Some(Demotion::HalfRate) => 1.0,
                Some(Demotion::QuarterRate) => 3.0,
                _ => 30.0,
            };
            assert!(f64::from(scene.pose(*instance).age()) <= frames * FRAME + 1e-6);
        }
    }
}

#[test]
fn of_two_limits_the_tighter_holds() {
    let [tight, loose] = [500, 2000].map(Duration::from_micros);
    for (cpu, wall) in [(tight, loose), (loose, tight)] {
        let (mut scene, _) = queue(100);
        scene.stage.set_budget(Budget::CpuAndWall { cpu, wall });
        scene.run(30, FRAME);
        for _ in 0..60 {
            let report = scene.step(FRAME);
            assert!((35..=50).contains(&report.evaluated) && report.overrun.is_none());
        }
        scene.stage.set_preview(true);
        assert_eq!(scene.step(FRAME).overrun, Some(Overrun::Required));
    }
}

#[test]
fn a_pose_is_shared_only_where_that_errs_less_than_holding_it() -> Result<()> {
    let mut builder = Definition::builder(&walker());
    let upper = builder.add_layer("upper", LayerSettings::default())?;
    let (mut scene, _) = crowd_of(&builder.share_poses(0).build()?);
    let [plain, layered] = [0; 2].map(|_| scene.spawn_looping("idle", AHEAD));
    scene.play(layered, Play::looping(scene.clip("kneel")).layer(upper));
    let near = scene.spawn_looping("sprint", [0.0, 0.0, -5.0]);
    scene.run(120, FRAME);
    let is_shared = |instance| scene.pose(instance).shared().is_some();
    assert_eq!([plain, layered, near].map(is_shared), [true, false, false]);
    assert_eq!(scene.report(plain).demotion, Some(Demotion::Frozen));
    assert_near(scene.x(layered), 2.0, 2e-3);
    Ok(())
}

#[test]
fn joint_errors_are_distances_on_screen() -> Result<()> {
    let mut builder = ModelBuilder::new();
    let shoulder = builder.add_joint("shoulder", None, Transform::IDENTITY);
    let hand = builder.add_joint(
        "hand",
        Some(shoulder),
        Transform::from_translation(Vec3::X * 2.0),
    );
    let from_bind = Transform::from_translation(Vec3::X * -2.0).to_matrix();
    builder.add_skin("skin", [(shoulder, Mat3x4::IDENTITY), (hand, from_bind)]);
    let mut raise = ClipBuilder::new("raise");
    let keys = [(0.0, turn(Vec3::Z, 0.0)), (1.0, turn(Vec3::Z, 120.0))];
    raise.rotation(shoulder, Keys::linear(keys));
    let mut scene = Scene::of(&baked(builder, [raise]), 2).tiers([Tier::every(1000)]);
    scene.stage.set_views(&[camera(ORIGIN)])?;
    let [seen, behind] = [-10.0, 100.0].map(|z| scene.spawn_looping("raise", [0.0, 0.0, z]));
    scene.step(0.0);
    assert_eq!(scene.stage.joint_errors(seen)?, [0.0, 0.0]);
    scene.step(0.5);
    // The hand has turned 60°, which moves it 2 units. At that distance 20 units fill the screen.
    let errors = scene.stage.joint_errors(seen)?;
    assert_near(errors[0], 0.0, 1e-6);
    assert_near(errors[1], 0.1, 1e-3);
    assert!(scene.stage.joint_errors(behind)?.is_empty());
    scene.stage.despawn(seen)?;
    assert_eq!(
        refusal(scene.stage.joint_errors(seen)),
        Some(ErrorKind::BadHandle)
    );
    Ok(())
}

#[test]
fn a_backlog_is_worked_off_in_turn_and_then_the_rates_return() {
    let (mut scene, all) = queue(4000);
    let clock = scene.inject_cost(10);
    scene.run(10, FRAME);
    clock.preempt(50_000_000);
    assert!(scene.step(FRAME).put_off > 280);
    scene.budget(400);
    scene.run(20, FRAME);
    assert!(
        scene
            .stage
            .poses()
            .all(|(_, pose)| f64::from(pose.age()) < 20.0 * FRAME)
    );
    scene.run(60, FRAME);
    assert!(scene.stage.report().put_off < 8);
    assert!(scene.report(all[0]).rate > 0.5);
}

#[test]
fn a_hero_at_rest_is_posed_in_time_for_a_punch_at_any_speed() {
    let mut punch = ClipBuilder::new("punch");
    let keys = [(0.0, 0.0), (2.3, 0.0), (2.5, 1.0), (2.7, 0.0), (5.0, 0.0)];
    punch.translation(0, Keys::linear(keys.map(|(at, x)| (at, [x, 0.0, 0.0]))));
    let definition = Definition::new(&dot([ramp("walk", 20.0, 0.0, 3.2), punch]));
    for (speed, budget) in [(1.0, 400), (2.0, 400), (4.0, 400), (-3.0, 400), (1.0, 50)] {
        let (mut scene, _) = crowd_of(&definition);
        scene.budget(budget);
        let hero = scene.spawn_looping("punch", [0.0, 0.0, -0.5]);
        scene.stage.set_speed(hero, speed).unwrap();
        scene.run(30, FRAME);
        for _ in 0..400 {
            scene.step(FRAME);
            let error = scene.stage.joint_errors(hero).unwrap()[0];
            // A missed punch is an error of 1. The smallest budget poses 4 of the 201 instances a frame.
            let most = if budget == 50 { 0.35 } else { 0.2 };
            assert!(error < most, "{error} at speed {speed} and {budget} µs");
        }
    }
}

#[test]
fn many_poses_that_fit_no_frame_take_turns_and_leave_most_frames_to_the_others() {
    let (mut scene, clock) = crowd();
    let hero = scene.spawn_looping("sprint", [0.0, 0.0, -2.0]);
    let costly = [0; 40].map(|_| scene.spawn_looping("walk", AHEAD));
    costly.iter().for_each(|it| clock.set_cost(*it, 500_000));
    scene.run(60, FRAME);
    let mut overruns = 0;
    let rate = count_poses(&mut scene, &clock, 400, |scene, _| {
        overruns += u32::from(scene.stage.report().overrun.is_some());
        assert!(scene.pose(hero).age() < 0.06);
    });
    assert!(overruns <= 101, "{overruns}");
    assert!(costly.iter().all(|it| rate(*it) > 0.0));
}

#[test]
fn a_family_wakes_at_once_and_reports_agree_with_the_counts() {
    let (mut scene, _) = crowd();
    let families = [0; 40].map(|_| [0; 2].map(|_| scene.spawn_looping("kneel", AHEAD)));
    for [parent, child] in families {
        scene.stage.attach(child, Some(parent)).unwrap();
    }
    scene.budget(10_000);
    scene.run(10, FRAME);
    assert_eq!(scene.stage.report().still, 80);
    scene.play(families[0][1], Play::looping(scene.clip("sprint")));
    assert_eq!(scene.step(FRAME).still, 78);
    assert_near(scene.x(families[0][1]), 4.0 * FRAME, 5e-3);

    let all: Vec<_> = scene.stage.poses().map(|(instance, _)| instance).collect();
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..300 {
        let clip = scene.clip(["fall", "kneel", "sprint"][rng.usize(..3)]);
        scene.play(families[rng.usize(..40)][rng.usize(..2)], Play::once(clip));
        scene.budget(rng.u64(20..600));
        let frame = scene.step(FRAME);
        let count = |is: fn(InstanceReport) -> bool| {
            all.iter().filter(|it| is(scene.report(**it))).count() as u32
        };
        assert_eq!(count(|it| it.still), frame.still);
        assert_eq!(
            count(|it| it.demotion == Some(Demotion::PutOff)),
            frame.put_off
        );
        assert_eq!(count(|it| it.still && it.demotion.is_some()), 0);
    }
}
