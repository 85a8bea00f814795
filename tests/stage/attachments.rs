//! A parent and its children are priced together and posed together, and children obey their flags.

use crate::support::*;
use animstage::*;

const AHEAD: [f32; 3] = [0.0, 0.0, -50.0];
const BEHIND: [f32; 3] = [0.0, 0.0, 500.0];

/// A scene with a camera, whose instances are posed on every `frames`-th frame.
fn scene(capacity: usize, frames: u32) -> Scene {
    let mut scene =
        Scene::of(&dot([timer("run", 20.0, &[])]), capacity).tiers([Tier::every(frames)]);
    scene.stage.set_views(&[camera(ORIGIN)]).unwrap();
    scene
}

/// The child stands behind the camera, so that only its parent can make it seen.
fn spawn_child(scene: &mut Scene, parent: Instance) -> Instance {
    let child = scene.spawn_looping("run", BEHIND);
    scene.stage.attach(child, Some(parent)).unwrap();
    child
}

#[test]
fn hidden_soldiers_cost_the_same_with_their_weapons_attached() {
    let last_report = |attached: bool, occluded: bool| {
        let mut scene = scene(60_001, 1);
        let clock = PricedClock::install(&mut scene.stage, 1000);
        clock.set_reading_cost(1000);
        scene.budget(2000);
        for _ in 0..30_000 {
            let soldier = scene.spawn_looping("run", if occluded { AHEAD } else { BEHIND });
            scene.hide(soldier, occluded);
            let weapon = scene.spawn_looping("run", BEHIND);
            scene
                .stage
                .attach(weapon, attached.then_some(soldier))
                .unwrap();
        }
        let hero = scene.spawn_looping("run", AHEAD);
        for frame in 0..=FRAMES_TO_SLEEP {
            scene.step(FRAME);
            assert_eq!(clock.take_posed(), [hero], "frame {frame}");
        }
        scene.step(FRAME)
    };
    for occluded in [false, true] {
        let [apart, attached] = [false, true].map(|attached| last_report(attached, occluded));
        assert!(attached.cpu <= 2 * apart.cpu, "{attached:?} {apart:?}");
        assert!(
            attached.visited <= apart.visited + 64,
            "{attached:?} {apart:?}"
        );
        assert!(occluded || attached.visited < 600, "{attached:?}");
    }
}

#[test]
fn despawning_parents_releases_their_own_children_alone() {
    let mut scene = scene(10_000, 1);
    let pairs: Vec<_> = (0..5000)
        .map(|_| {
            let parent = scene.spawn_looping("run", AHEAD);
            (parent, spawn_child(&mut scene, parent))
        })
        .collect();
    scene.step(FRAME);
    for (at, (parent, child)) in pairs.iter().enumerate() {
        match at % 5 {
            0 => scene.stage.despawn(*parent).unwrap(),
            1 => scene.stage.despawn(*child).unwrap(),
            2 => {
                scene.stage.attach(*child, None).unwrap();
                scene.stage.despawn(*parent).unwrap();
            }
            3 => {
                scene.stage.attach(*child, Some(pairs[at + 1].0)).unwrap();
                scene.stage.despawn(*parent).unwrap();
            }
            _ => {}
        }
    }
    // New instances take over the freed slots, and must inherit neither parents nor children.
    let newcomers: Vec<_> = (0..4000)
        .map(|_| scene.spawn_looping("run", AHEAD))
        .collect();
    let report = scene.step(FRAME);
    assert!(newcomers.iter().all(|instance| scene.has_pose(*instance)));
    for (at, (_, child)) in pairs.iter().enumerate().filter(|(at, _)| at % 5 != 1) {
        assert_eq!(scene.has_pose(*child), at % 5 >= 3, "pair {at}");
    }
    assert_eq!((report.registered, report.visible), (10_000, 8000));
}

#[test]
fn a_parent_is_priced_with_its_child() {
    let frames_of_the_nearest = |has_children: bool| {
        let mut scene = scene(6000, 1);
        let own_cost = if has_children { 500 } else { 10_500 };
        let clock = PricedClock::install(&mut scene.stage, own_cost);
        scene.budget(2000);
        let parents = scene.spawn_queue("run", 3000);
        for parent in parents.iter().filter(|_| has_children) {
            clock.set_cost(spawn_child(&mut scene, *parent), 10_000);
        }
        let is_posed = |frame: &usize| {
            let report = scene.step(FRAME);
            assert!(*frame < 60 || report.overrun.is_none(), "{report:?}");
            clock.take_posed().contains(&parents[0])
        };
        (0..600).filter(is_posed).count()
    };
    assert_eq!([false, true].map(frames_of_the_nearest), [600, 600]);
}

#[test]
fn a_parent_shares_a_pose_again_once_its_last_child_is_gone() -> Result<()> {
    let mut builder = Definition::builder(&dot([timer("run", 1.0, &[])]));
    let mut scene = Scene::built(builder.share_poses(0), 8).tiers([Tier::every(1).shared()]);
    let [parent, other] = [(); 2].map(|()| scene.spawn_looping("run", ORIGIN));
    for way in ["detach", "despawn", "attach elsewhere"] {
        let weapon = spawn_child(&mut scene, parent);
        scene.run(5, FRAME);
        match way {
            "detach" => scene.stage.attach(weapon, None)?,
            "despawn" => scene.stage.despawn(weapon)?,
            _ => scene.stage.attach(weapon, Some(other))?,
        }
        scene.run(5, FRAME);
        assert!(scene.pose(parent).shared().is_some(), "{way}");
    }
    Ok(())
}

#[test]
fn a_hidden_child_and_its_descendants_have_no_pose() {
    let mut scene = scene(4, 1);
    let parent = scene.spawn_looping("run", AHEAD);
    let [child, sibling] = [(); 2].map(|()| spawn_child(&mut scene, parent));
    let grandchild = spawn_child(&mut scene, child);
    for hidden in [false, true, false] {
        scene.hide(child, hidden);
        let report = scene.step(FRAME);
        let have_poses = [parent, sibling, child, grandchild].map(|it| scene.has_pose(it));
        assert_eq!(have_poses, [true, true, !hidden, !hidden]);
        assert_eq!(scene.report(child).visible, !hidden);
        assert_eq!(
            (report.visible, report.frozen),
            if hidden { (2, 2) } else { (4, 0) }
        );
    }
}

#[test]
fn the_first_pose_of_a_child_poses_its_parent_too() {
    for phase in 0..4 {
        let mut scene = scene(3, 4);
        let clock = scene.inject_cost(1);
        let parent = scene.spawn_looping("run", AHEAD);
        let mut family = vec![parent, spawn_child(&mut scene, parent)];
        scene.run(5 + phase, FRAME);
        clock.take_posed();
        family.push(spawn_child(&mut scene, parent));
        family.sort();
        let mut frames_posed = Vec::new();
        for frame in 0..13 {
            scene.step(FRAME);
            let mut posed = clock.take_posed();
            posed.sort();
            if !posed.is_empty() {
                assert_eq!(posed, family, "phase {phase}, frame {frame}");
                frames_posed.push(frame);
            }
        }
        assert_eq!((frames_posed[0], frames_posed.len()), (0, 4));
    }
}

#[test]
fn an_exempt_child_is_posed_on_every_frame_and_leaves_its_parent_alone() {
    for (place, parent_poses) in [(AHEAD, 5), (BEHIND, 0)] {
        let mut scene = scene(2, 4);
        let clock = scene.inject_cost(1);
        let parent = scene.spawn_looping("run", place);
        let child = spawn_child(&mut scene, parent);
        scene.stage.set_exempt(child, true).unwrap();
        scene.step(FRAME);
        clock.take_posed();
        scene.run(20, FRAME);
        let posed = clock.take_posed();
        let count = |instance| posed.iter().filter(|it| **it == instance).count();
        assert_eq!((count(child), count(parent)), (20, parent_poses));
        assert_eq!(scene.stage.report().visible, 1 + u32::from(place == AHEAD));
    }
}

#[test]
fn children_count_in_every_figure_of_the_report() {
    let mut scene = scene(500, 1);
    let clock = scene.inject_cost(10);
    scene.budget(500);
    for at in 0..250 {
        let place = if at < 200 {
            [0.0, 0.0, -5.0 - at as f32]
        } else {
            BEHIND
        };
        let parent = scene.spawn_looping("run", place);
        spawn_child(&mut scene, parent);
    }
    scene.run(60, FRAME);
    // A preemption makes the frame put work off.
    clock.preempt(400_000);
    let report = scene.step(FRAME);
    assert_eq!((report.registered, report.visible), (500, 400));
    assert_eq!(report.tiers[..2], [400, 100]);
    // The budget buys at most 25 of the 200 pairs in view, so most pairs are frozen.
    assert!(
        report.demoted > 350 && report.frozen > 100 + 200,
        "{report:?}"
    );
    assert!(report.put_off > 0, "{report:?}");
    for count in [
        report.evaluated,
        report.demoted,
        report.put_off,
        report.frozen,
    ] {
        assert!(count.is_multiple_of(2), "{report:?}");
    }
}
