//! What is drawn as instances come and go from view, and when the budget is short.

use crate::support::*;
use animstage::*;

#[test]
fn a_hidden_death_fires_on_time_and_comes_back_finished() {
    let mut scene =
        Scene::of(&dot([timer("death", 2.0, &[("thud", 1.5)])]), 1).tiers([Tier::every(4)]);
    let instance = scene.spawn();
    scene.play(instance, Play::once(scene.clip("death")));
    for frame in 1..=180 {
        scene.hide(instance, frame > 30);
        let events = scene.run(1, FRAME);
        assert_eq!(scene.names(&events), if frame == 90 { "thud" } else { "" });
        assert_eq!(scene.has_pose(instance), frame <= 30);
    }
    scene.hide(instance, false);
    assert_near(scene.next_x(instance), 2.0, 1e-3);
}

#[test]
fn spawns_past_the_budget_never_show_a_bind_pose() {
    let mut clip = ramp("run", 1.0, 5.0, 6.0);
    clip.event("start", 0.0);
    let mut scene = Scene::of(&dot([clip]), 256);
    scene.inject_cost(10);
    scene.budget(100);
    let mut all: Vec<_> = (0..200)
        .map(|_| scene.spawn_looping("run", ORIGIN))
        .collect();
    assert_eq!(scene.stage.poses().count(), 0);
    assert_eq!(scene.step(FRAME).overrun, Some(Overrun::Required));
    let mut drained = 0;
    while scene.stage.next_event().is_some() {
        drained += 1;
        if drained == 100 {
            all.push(scene.spawn_looping("run", ORIGIN));
        }
    }
    assert_eq!(drained, 200);
    assert!(!scene.has_pose(all[200]));
    assert!(all[..200].iter().all(|instance| scene.x(*instance) > 5.0));
    for _ in 0..30 {
        scene.step(FRAME);
        assert!(all.iter().all(|instance| scene.x(*instance) > 5.0));
    }
}

#[test]
fn runners_frozen_by_the_budget_take_turns() {
    for spread in [0.0, 0.2] {
        let mut scene = Scene::of(&dot([timer("run", 1.0, &[])]), 500).tiers([Tier::every(1)]);
        let clock = scene.inject_cost(10);
        scene.budget(500);
        scene.stage.set_views(&[camera(ORIGIN)]).unwrap();
        for at in 0..500 {
            scene.spawn_looping("run", [0.0, 0.0, -5.0 - spread * at as f32]);
        }
        let mut last_turn = [0; 500];
        for frame in 0..300 {
            let report = scene.step(FRAME);
            assert!(frame == 0 || report.evaluated <= 50);
            clock
                .take_posed()
                .iter()
                .for_each(|posed| last_turn[posed.index()] = frame);
            let longest = frame - last_turn.iter().min().unwrap();
            assert!(
                longest < 20,
                "one has waited {longest} frames at frame {frame}, spread {spread}"
            );
        }
    }
}

#[test]
fn a_rate_in_hertz_ignores_the_frame_rate() {
    for rate in [20, 60, 240] {
        let mut scene = Scene::of(&dot([timer("run", 1.0, &[])]), 20).tiers([Tier::hertz(15.0)]);
        let clock = scene.inject_cost(1);
        let all: Vec<_> = (0..20)
            .map(|_| scene.spawn_looping("run", ORIGIN))
            .collect();
        scene.step(0.0);
        clock.take_posed();
        scene.run(4 * rate, 1.0 / rate as f64);
        let posed = clock.take_posed();
        for instance in all {
            assert_near(
                posed.iter().filter(|posed| **posed == instance).count() as u32,
                60,
                1.0,
            );
        }
    }
}

#[test]
fn an_instance_in_a_shadow_view_keeps_moving() {
    let mut scene = Scene::of(&dot([timer("run", 1.0, &[])]), 1);
    let instance = scene.spawn_looping("run", [0.0, 0.0, 20.0]);
    scene.stage.set_views(&[camera(ORIGIN)]).unwrap();
    scene.step(FRAME);
    assert!(!scene.has_pose(instance));
    let sun = View::orthographic(
        [0.0, 50.0, 0.0],
        [0.0, -1.0, 0.0],
        [0.0, 0.0, -1.0],
        100.0,
        1.0,
    );
    scene
        .stage
        .set_views(&[camera(ORIGIN), sun.shadow()])
        .unwrap();
    for _ in 0..50 {
        assert_near(scene.next_x(instance), scene.stage.time(), 3.1 * FRAME);
    }
}

#[test]
fn bounds_cover_a_clip_that_carries_the_body_into_view() {
    for (reach, seen) in [(25.0, true), (1.0, false)] {
        let mut scene = Scene::of(&dot([ramp("leap", 1.0, 0.0, reach)]), 1);
        scene.stage.set_views(&[camera(ORIGIN)]).unwrap();
        let instance = scene.spawn_looping("leap", [-30.0, 0.0, -10.0]);
        scene.step(0.9);
        assert_eq!(scene.has_pose(instance), seen);
    }
}

#[test]
fn a_socket_follows_the_interpolated_hand() {
    let clips = ["a", "b", "c"].map(|name| ramp(name, 1.0, 0.0, 6.0));
    let model = baked(
        skeleton(&[(None, ORIGIN), (Some(0), [0.0, 1.0, 0.0])]),
        clips,
    );
    let mut builder = mix_of_three(&model);
    let grip = builder
        .add_socket("grip", 1, Transform::from_translation([0.0, 0.0, 0.1]))
        .unwrap();
    let mut scene = Scene::built(&builder, 1).tiers([Tier::every(2).interpolated()]);
    let instance = scene.spawn();
    let mut interpolated = 0;
    for _ in 0..50 {
        interpolated += scene.step(FRAME).interpolated;
        let pose = scene.pose(instance);
        let hand = pose.palette()[1].transform_point([0.0, 0.0, 0.1]);
        assert_at(pose.socket(grip).unwrap().translation(), hand, 1e-5);
        assert_near(hand[0], 6.0 * scene.stage.time(), 3e-3);
    }
    assert!(interpolated >= 23, "{interpolated}");
}

#[test]
fn a_weapon_is_posed_on_the_frames_of_its_body() {
    for budget in [1_000_000, 150] {
        let mut scene = Scene::of(&dot([timer("run", 1.0, &[])]), 64).tiers([Tier::every(3)]);
        let weapons = scene.stage.add_kind(&scene.definition, 64).unwrap();
        let clock = scene.inject_cost(10);
        scene.budget(budget);
        let arm = |_| {
            let body = scene.spawn_looping("run", ORIGIN);
            let weapon = scene.stage.spawn(weapons, ORIGIN).unwrap();
            scene.play(weapon, Play::looping(scene.clip("run")));
            scene.stage.attach(weapon, Some(body)).unwrap();
            (body, weapon)
        };
        let pairs: Vec<_> = (0..40).map(arm).collect();
        let (mut total, mut overruns) = (0, 0);
        for frame in 0..90 {
            scene.hide(pairs[0].0, (30..40).contains(&frame));
            overruns += usize::from(scene.step(FRAME).overrun.is_some());
            let posed = clock.take_posed();
            total += posed.len();
            for (body, weapon) in &pairs {
                assert_eq!(posed.contains(body), posed.contains(weapon));
                assert_eq!(scene.has_pose(*body), scene.has_pose(*weapon));
            }
        }
        assert!((500..2600).contains(&total), "{total}");
        assert_eq!(
            overruns,
            usize::from(budget == 150),
            "only the first poses may overrun"
        );
    }
}
