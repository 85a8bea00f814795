//! No measurement, however wrong, keeps an instance from being posed for good.

use crate::support::*;
use animstage::*;

/// `count` runners that each cost `cost` under `budget`, both in microseconds, after a first frame
/// that was preempted for `preemption`.
fn runners(count: usize, cost: u64, budget: u64, preemption: u64) -> (Scene, impl Fn(u64)) {
    let mut scene = Scene::of(&dot([timer("run", 100.0, &[])]), count).tiers([Tier::every(1)]);
    let clock = scene.inject_cost(cost);
    scene.budget(budget);
    for _ in 0..count {
        scene.spawn_looping("run", ORIGIN);
    }
    clock.preempt(preemption * 1000);
    (scene, move |cost| clock.set_usual_cost(cost * 1000))
}

fn oldest_pose(scene: &Scene) -> f32 {
    scene
        .stage
        .poses()
        .map(|(_, pose)| pose.age())
        .fold(0.0, f32::max)
}

#[test]
fn a_preempted_first_pose_is_forgotten() {
    for (count, cost, preemption) in [(5000, 1, 10_000), (1, 10, 3000), (100, 10, 50_000)] {
        let (mut scene, _) = runners(count, cost, 2000, preemption);
        scene.run(120, FRAME);
        assert!(
            oldest_pose(&scene) < 0.2,
            "{count}: {}",
            oldest_pose(&scene)
        );
    }
}

#[test]
fn a_slow_spell_is_forgotten() {
    for slow in [100, 300, 1000] {
        let (mut scene, set_cost) = runners(100, 10, 500, 0);
        for (frames, cost) in [(60, 10), (200, slow), (600, 10)] {
            set_cost(cost);
            scene.run(frames, FRAME);
        }
        assert!(oldest_pose(&scene) < 0.2, "{slow}: {}", oldest_pose(&scene));
    }
}

#[test]
fn poses_of_over_half_the_budget_take_turns() {
    for cost in [400, 600, 800] {
        let (mut scene, _) = runners(4, cost, 1000, 0);
        scene.run(600, FRAME);
        assert!(oldest_pose(&scene) < 0.5, "{cost}: {}", oldest_pose(&scene));
    }
}

fn sharers(keep_private: usize, count: usize) -> (Scene, Vec<Instance>) {
    let mut builder = Definition::builder(&dot([
        timer("run", 1.0, &[]),
        ramp("fall", 0.5, 100.0, 101.0),
    ]));
    let mut scene =
        Scene::built(builder.share_poses(keep_private), count).tiers([Tier::every(1).shared()]);
    let all = (0..count)
        .map(|_| scene.spawn_looping("run", ORIGIN))
        .collect();
    (scene, all)
}

#[test]
fn private_poses_are_kept_among_equals() {
    let (mut scene, _) = sharers(20, 100);
    scene.run(5, FRAME);
    assert_eq!(scene.stage.report().shared, 80);
}

#[test]
fn a_shared_pose_that_is_put_off_keeps_up() {
    let (mut scene, all) = sharers(0, 200);
    scene.inject_cost(10);
    scene.budget(500);
    scene.run(20, FRAME);
    for instance in &all {
        scene.play(*instance, Play::once(scene.clip("fall")).fade(0.3));
    }
    assert!(scene.step(FRAME).put_off > 100);
    let mut waiting = all.clone();
    waiting.retain(|instance| scene.pose(*instance).shared().is_some());
    assert!(waiting.len() > 100);
    assert_eq!(scene.stage.report().shared as usize, waiting.len());
    // The waiting instances show the new state at once, and never go back into the fade.
    for _ in 0..25 {
        for instance in &waiting {
            let time = scene.playback(*instance).time;
            assert_near(scene.x(*instance), 100.0 + 2.0 * time, 2.1 * FRAME);
        }
        scene.step(FRAME);
    }
}

#[test]
fn lifting_the_budget_ends_all_forced_sharing_at_once() {
    for phase in 0..4 {
        let mut scene = sharers(0, 2000).0.tiers([Tier::every(1)]);
        scene.inject_cost(10);
        scene.budget(100);
        scene.run(20 + phase, FRAME);
        assert!(scene.stage.report().shared > 1900);
        scene.stage.set_budget(Budget::Unlimited);
        let report = scene.step(FRAME);
        assert_eq!((report.shared, report.demoted), (0, 0));
    }
}

#[test]
fn a_change_in_a_pause_is_drawn_at_a_rate_in_hertz() -> Result<()> {
    let model = dot([ramp("a", 1.0, 0.0, 0.0), ramp("b", 1.0, 10.0, 10.0)]);
    let mut builder = Definition::builder(&model);
    let mix = builder.add_parameter("mix", 0.0)?;
    let blend = builder.add_blend(
        "both",
        BlendSpace::line(mix, [0.0, 1.0].into_iter().zip(model.clips())),
    )?;
    builder.add_state("both", StateSettings::looping(blend))?;
    let mut scene = Scene::built(&builder, 1).tiers([Tier::hertz(15.0)]);
    let instance = scene.spawn();
    scene.run(10, FRAME);
    scene.set(instance, "mix", 1.0);
    scene.run(5, 0.0);
    assert!((scene.x(instance) - 10.0).abs() < 1e-3);
    Ok(())
}
