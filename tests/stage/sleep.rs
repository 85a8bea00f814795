//! A frame visits what is in view, what moved and what has a timer due, and nothing else.

use crate::support::*;
use animstage::*;
use fastrand::Rng;

const AHEAD: [f32; 3] = [0.0, 0.0, -50.0];

/// Places all round the origin, from 300 to 1,000 units away.
fn far_place(rng: &mut Rng) -> [f32; 3] {
    let (sin, cos) = (rng.f32() * std::f32::consts::TAU).sin_cos();
    let distance = 300.0 + 700.0 * rng.f32();
    [distance * sin, 0.0, distance * cos]
}

/// Runs a frame with a camera that sees 100 units far, and has moved since the frame before.
fn step(scene: &mut Scene) -> FrameReport {
    let (sin, cos) = (scene.stage.time() as f32).sin_cos();
    let view = camera([5.0 * sin, 0.0, 5.0 * cos]).far(100.0);
    scene.stage.set_views(&[view]).unwrap();
    scene.step(FRAME)
}

fn settle(scene: &mut Scene) -> FrameReport {
    for _ in 0..FRAMES_TO_SLEEP {
        step(scene);
    }
    step(scene)
}

/// 100 instances in view among `count` sleepers, which are returned. All are spawned in no order.
fn among_sleepers(count: usize) -> (Scene, Vec<Instance>) {
    let model = dot([
        timer("idle", 1.0, &[]),
        timer("snore", 4.0, &[("snore", 3.0)]),
    ]);
    let (mut scene, mut rng) = (Scene::of(&model, count + 100), Rng::with_seed(1));
    let mut places: Vec<_> = (0..count).map(|_| far_place(&mut rng)).collect();
    places.extend([AHEAD; 100]);
    rng.shuffle(&mut places);
    let mut sleepers = Vec::new();
    for place in places {
        let instance = scene.spawn_looping("idle", place);
        sleepers.extend((place != AHEAD).then_some(instance));
    }
    settle(&mut scene);
    (scene, sleepers)
}

#[test]
fn sleepers_are_not_visited_while_the_camera_moves() {
    let (mut scene, _) = among_sleepers(50_000);
    for _ in 0..120 {
        let report = step(&mut scene);
        assert_eq!((report.visible, report.frozen), (100, 50_000));
        assert!((100..=400).contains(&report.visited), "{report:?}");
    }
}

#[test]
fn a_timer_visits_its_own_sleeper_alone() {
    let (mut scene, sleepers) = among_sleepers(20_000);
    for (instance, at) in sleepers.iter().step_by(100).zip(0..) {
        scene.play(
            *instance,
            Play::looping(scene.clip("snore")).age(at as f32 / 250.0),
        );
    }
    settle(&mut scene);
    let mut events = 0;
    for _ in 0..90 {
        let report = step(&mut scene);
        events += scene.stage.events().len();
        assert!(report.visited <= 400, "{report:?}");
    }
    assert_eq!(events, 200);
}

#[test]
fn a_sleeper_is_posed_on_the_frame_that_brings_it_into_view() -> Result<()> {
    let (mut scene, sleepers) = among_sleepers(2000);
    let stage = &mut scene.stage;
    stage.set_position(sleepers[0], AHEAD)?;
    stage.teleport(sleepers[1], AHEAD)?;
    stage.set_scale(sleepers[2], 1e4)?;
    stage.set_significance([(sleepers[3], Some(1.0))])?;
    stage.set_exempt(sleepers[4], true)?;
    stage.attach(sleepers[5], Some(sleepers[0]))?;
    assert_eq!(step(&mut scene).visible, 106);
    for instance in &sleepers[..6] {
        assert_near(scene.x(*instance), scene.stage.time().fract(), 1e-3);
    }
    Ok(())
}

#[test]
fn all_sleepers_wake_when_everything_comes_into_view() -> Result<()> {
    for way in ["no views", "preview", "a wider view", "a larger model"] {
        let (mut scene, _) = among_sleepers(2000);
        let giant = Definition::new(&dot([ramp("idle", 1.0, 0.0, 5000.0)]));
        match way {
            "no views" => scene.stage.set_views(&[])?,
            "preview" => scene.stage.set_preview(true),
            "a wider view" => scene.stage.set_views(&[camera(ORIGIN).widen(2000.0)])?,
            _ => scene.stage.reload(scene.kind, &giant)?,
        }
        assert_eq!(scene.step(FRAME).visible, 2100, "{way}");
        assert_eq!(scene.stage.poses().count(), 2100, "{way}");
    }
    Ok(())
}

#[test]
fn despawned_instances_are_not_visited() {
    let visited = |spawned: usize| {
        let mut scene = Scene::of(&dot([timer("run", 1.0, &[])]), spawned);
        let mut all: Vec<_> = (0..spawned)
            .map(|_| scene.spawn_looping("run", AHEAD))
            .collect();
        step(&mut scene);
        Rng::with_seed(1).shuffle(&mut all);
        for instance in &all[2000..] {
            scene.stage.despawn(*instance).unwrap();
        }
        let report = settle(&mut scene);
        assert_eq!(report.visible, 2000);
        report.visited
    };
    let (fresh, survivors) = (visited(2000), visited(200_000));
    assert!(
        fresh >= 2000 && survivors <= fresh * 3 / 2,
        "{survivors} against {fresh}"
    );
}
