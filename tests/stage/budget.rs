//! How the stage fits its work to the budget, on an injected clock, where every figure is exact.

use crate::support::*;
use animstage::*;
use std::sync::Arc;
use std::time::Duration;

/// A queue of instances that cost 10 µs each and ask for every frame, nearest first.
fn queue(count: usize, budget: u64) -> (Scene, Arc<PricedClock>, Vec<Instance>) {
    let mut scene = Scene::of(&dot([timer("run", 100.0, &[])]), count).tiers([Tier::every(1)]);
    let clock = scene.inject_cost(10);
    scene.budget(budget);
    let all = scene.spawn_queue("run", count);
    scene.step(FRAME);
    (scene, clock, all)
}

/// Runs frames that must all fit the budget, and returns the mean number of evaluations in a frame.
#[track_caller]
fn run_within_budget(scene: &mut Scene, frames: u32) -> f64 {
    let mut evaluated = 0;
    for frame in 0..frames {
        let report = scene.step(FRAME);
        assert!(
            report.cpu <= scene.stage.budget().limit().unwrap(),
            "frame {frame}: {report:?}"
        );
        assert_eq!(report.overrun, None);
        evaluated += report.evaluated;
    }
    f64::from(evaluated) / f64::from(frames)
}

fn demotions(scene: &Scene, all: &[Instance]) -> Vec<Option<Demotion>> {
    all.iter()
        .map(|instance| scene.report(*instance).demotion)
        .collect()
}

#[test]
fn half_of_the_full_cost_is_kept_to_and_used() {
    for budget in [Budget::Cpu, Budget::Wall] {
        let (mut scene, ..) = queue(100, 0);
        scene.stage.set_budget(budget(Duration::from_micros(500)));
        let mean = run_within_budget(&mut scene, 300);
        assert!(mean >= 0.75 * 50.0, "{mean}");
    }
}

#[test]
fn the_least_significant_are_demoted_first() {
    let (mut scene, _, all) = queue(100, 350);
    run_within_budget(&mut scene, 60);
    let mut demotions = demotions(&scene, &all);
    let demoted = demotions
        .iter()
        .flatten()
        .filter(|why| **why != Demotion::PutOff)
        .count();
    assert!(demoted as u32 <= scene.stage.report().demoted);
    demotions.retain(|why| *why != Some(Demotion::PutOff));
    assert!(demotions.is_sorted(), "{demotions:?}");
    for why in [
        None,
        Some(Demotion::HalfRate),
        Some(Demotion::QuarterRate),
        Some(Demotion::Frozen),
    ] {
        assert!(demotions.contains(&why), "none is at {why:?}");
    }
}

#[test]
fn doubling_the_budget_raises_the_work_until_none_is_demoted() {
    let (mut scene, ..) = queue(100, 0);
    let mut last = 0.0;
    for budget in [100, 200, 400, 800, 1600] {
        scene.budget(budget);
        run_within_budget(&mut scene, 40);
        let mean = run_within_budget(&mut scene, 40);
        assert!(mean > last, "{mean} at {budget} µs, after {last}");
        assert_eq!(scene.stage.report().demoted == 0, budget == 1600);
        last = mean;
    }
    assert_eq!(last, 100.0);
}

#[test]
fn a_steady_scene_changes_no_tier() {
    for (count, budget) in [(100, 500), (100, 900), (100, 200), (3000, 9000)] {
        let (mut scene, _, all) = queue(count, budget);
        run_within_budget(&mut scene, 60);
        let (demoted, settled) = (scene.stage.report().demoted, demotions(&scene, &all));
        assert!(demoted > 0);
        for _ in 0..200 {
            assert_eq!(scene.step(FRAME).demoted, demoted);
            for pair in demotions(&scene, &all)
                .into_iter()
                .zip(settled.iter().copied())
            {
                assert!(pair.0 == pair.1 || [pair.0, pair.1].contains(&Some(Demotion::PutOff)));
            }
        }
    }
}

#[test]
fn a_threefold_jump_in_cost_is_absorbed() {
    let (mut scene, clock, _) = queue(100, 500);
    run_within_budget(&mut scene, 60);
    clock.set_usual_cost(30_000);
    // No clock check can see the new cost before a batch has paid it.
    let overruns = (0..4)
        .filter(|_| scene.step(FRAME).overrun.is_some())
        .count();
    assert!(overruns <= 1, "{overruns}");
    let mean = run_within_budget(&mut scene, 200);
    assert!(mean * 30.0 >= 0.75 * 500.0, "{mean}");
    clock.set_usual_cost(10_000);
    run_within_budget(&mut scene, 100);
    assert!(run_within_budget(&mut scene, 100) >= 0.75 * 50.0);
}

#[test]
fn one_preemption_does_not_wreck_the_averages() {
    let (mut scene, clock, all) = queue(100, 1400);
    run_within_budget(&mut scene, 30);
    clock.preempt(50_000_000);
    let report = scene.step(FRAME);
    assert_eq!(report.overrun, Some(Overrun::Other));
    assert!(report.put_off > 0 && report.put_off + report.evaluated == 100);
    let put_off = demotions(&scene, &all).iter().flatten().count();
    assert_eq!(put_off as u32, report.put_off);
    let costs = || all.iter().map(|instance| scene.report(*instance));
    assert!(costs().any(|report| report.last_cost > Duration::from_millis(1)));
    assert!(costs().all(|report| report.cost <= Duration::from_micros(13)));
    for _ in 0..30 {
        assert_eq!(scene.step(FRAME).demoted, 0);
    }
    assert_eq!(scene.stage.report().evaluated, 100);
}

#[test]
fn promotion_waits_for_several_frames_of_headroom() {
    let (mut scene, ..) = queue(100, 500);
    run_within_budget(&mut scene, 60);
    let demoted = scene.stage.report().demoted;
    for _ in 0..10 {
        for budget in [5000, 5000, 500, 500] {
            scene.budget(budget);
            assert_eq!(scene.step(FRAME).demoted, demoted);
        }
    }
    scene.budget(5000);
    scene.stage.camera_cut();
    assert_eq!(scene.step(FRAME).demoted, 0);
}

#[test]
fn exempt_instances_are_never_demoted_and_their_overrun_says_so() {
    let (mut scene, _, all) = queue(100, 200);
    for instance in &all[70..] {
        scene.stage.set_exempt(*instance, true).unwrap();
    }
    scene.hide(all[99], true);
    for _ in 0..30 {
        assert_eq!(scene.step(FRAME).overrun, Some(Overrun::Required));
        assert!(
            all[70..]
                .iter()
                .all(|instance| scene.pose(*instance).age() == 0.0)
        );
    }
    assert!(demotions(&scene, &all[70..]).iter().all(Option::is_none));
}

#[test]
fn preview_poses_everything_until_it_is_switched_off() {
    let (scene, _, all) = queue(100, 200);
    let mut scene = scene.tiers([Tier::every(4)]);
    scene.stage.set_position(all[0], [0.0, 0.0, 500.0]).unwrap();
    scene.stage.set_preview(true);
    for _ in 0..10 {
        let report = scene.step(FRAME);
        assert_eq!((report.evaluated, report.demoted), (100, 0));
    }
    scene.stage.set_preview(false);
    run_within_budget(&mut scene, 30);
    assert!(!scene.has_pose(all[0]));
    assert!(run_within_budget(&mut scene, 30) >= 10.0);
}

#[test]
fn a_demoted_instance_holds_its_pose_and_tells_its_age() {
    let (scene, clock, all) = queue(100, 500);
    let mut scene = scene.tiers([Tier::every(2).interpolated()]);
    let mut held = 0;
    for _ in 0..60 {
        clock.take_posed();
        scene.step(FRAME);
        let posed = clock.take_posed();
        for instance in &all {
            let pose = scene.pose(*instance);
            assert_eq!(pose.changed(), posed.contains(instance));
            assert_near(x_of(&pose) + pose.age(), scene.stage.time(), 5e-3);
            held += usize::from(pose.age() > 0.0);
        }
    }
    assert!(held > 60 * 50);
}

#[test]
fn reports_count_and_predict_the_frame() {
    let (mut scene, _, all) = queue(100, 2000);
    all[..10]
        .iter()
        .for_each(|instance| scene.hide(*instance, true));
    run_within_budget(&mut scene, 40);
    let report = *scene.stage.report();
    assert_eq!(
        (report.frame, report.registered, report.visible),
        (41, 100, 90)
    );
    assert_eq!(
        (report.evaluated, report.joints_evaluated, report.frozen),
        (90, 90, 10)
    );
    assert_eq!(report.tiers[..3], [90, 10, 0]);
    assert_eq!([report.cpu, report.wall], [Duration::from_micros(900); 2]);
    assert_near(report.predicted.as_secs_f64(), 900e-6, 10e-6);
    assert_near(scene.report(all[50]).cost.as_secs_f64(), 10e-6, 1e-8);
    let steps: Vec<_> = scene.stage.job_times().map(|(name, _)| name).collect();
    for name in [
        "commands",
        "significance",
        "advance",
        "budget fit",
        "join",
        "event flush",
    ] {
        assert!(steps.contains(&name), "{name}");
    }
    assert!(scene.stage.job_spans().count() > 0);
    assert!(
        scene
            .stage
            .job_spans()
            .all(|span| steps.contains(&span.job) && span.start <= span.end)
    );

    let newcomer = scene.spawn();
    assert_near(scene.report(newcomer).cost.as_secs_f64(), 10e-6, 1e-6);
}

#[test]
fn a_full_event_buffer_grows_and_says_so() {
    let mut scene = Scene::of(
        &dot([timer("run", 0.1, &[("step", 0.05)])]),
        Capacity::new(8).events(16),
    );
    for _ in 0..8 {
        scene.spawn_looping("run", ORIGIN);
    }
    assert!(!scene.step(0.1).grew);
    assert!(scene.step(10.0).grew);
    assert_eq!(scene.stage.events().len(), 800);
    assert!(!scene.step(10.0).grew);
    scene.spawn();
    assert!(scene.step(0.1).grew);
}
