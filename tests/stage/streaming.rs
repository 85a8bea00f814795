//! Kinds that are removed and capacity that is given back. `tests/memory` counts the bytes.

use crate::support::*;
use animstage::*;

fn runner() -> Definition {
    Definition::new(&dot([timer("run", 1.0, &[("step", 0.25)])]))
}

#[test]
fn a_kind_with_instances_cannot_be_removed() -> Result<()> {
    let mut scene = Scene::new(&runner(), 2);
    let instance = scene.spawn_looping("run", ORIGIN);
    scene.hide(instance, true);
    scene.run(FRAMES_TO_SLEEP, FRAME);
    assert_eq!(
        refusal(scene.stage.remove_kind(scene.kind)),
        Some(ErrorKind::Invalid)
    );
    scene.hide(instance, false);
    assert_near(scene.next_x(instance), FRAME, 1e-3);
    scene.stage.despawn(instance)?;
    scene.stage.remove_kind(scene.kind)
}

#[test]
fn the_handles_of_a_removed_kind_stay_refused_when_its_place_is_reused() -> Result<()> {
    let (mut stage, definition) = (empty_stage(), runner());
    let (mut kinds, mut instances) = (Vec::new(), Vec::<Instance>::new());
    for round in 0..20 {
        let (kind, live) = populate(&mut stage, &definition, 10);
        assert_eq!(stage.update(FRAME)?.evaluated, 10);
        assert_eq!(stage.kind(live[0])?, kind);
        for removed in kinds.iter().copied().map(Kind::from_bits) {
            let refusals = [
                refusal(stage.spawn(removed, ORIGIN)),
                refusal(stage.reserve(removed, 100)),
                refusal(stage.definition(removed)),
                refusal(stage.set_tiers(removed, &Tiers::off())),
                refusal(stage.reload(removed, &definition)),
                refusal(stage.remove_kind(removed)),
            ];
            assert_eq!(refusals, [Some(ErrorKind::BadHandle); 6]);
        }
        for stale in &instances {
            let refusals = [
                refusal(stage.pose(*stale)),
                refusal(stage.set_position(*stale, ORIGIN)),
                refusal(stage.attach(live[0], Some(*stale))),
                refusal(stage.despawn(*stale)),
            ];
            assert_eq!(refusals, [Some(ErrorKind::BadHandle); 4]);
        }
        live.iter().try_for_each(|it| stage.despawn(*it))?;
        stage.remove_kind(kind)?;
        if round % 3 == 0 {
            stage.shrink_to_fit();
        }
        kinds.push(kind.to_bits());
        instances.extend(live);
    }
    Ok(())
}

#[test]
fn removed_kinds_do_not_count_against_the_limits() -> Result<()> {
    let (mut stage, definition) = (empty_stage(), runner());
    // If removed kinds counted, this loop would pass the limits on both kinds and instances.
    for _ in 0..17_000 {
        let kind = stage.add_kind(&definition, Capacity::new(256).poses(1).interpolated(0))?;
        stage.remove_kind(kind)?;
    }
    let kind = stage.add_kind(&definition, 1)?;
    let instance = spawn_playing(&mut stage, kind, ORIGIN);
    assert!(instance.index() < 10_000, "{instance:?}");
    Ok(())
}

#[test]
fn a_held_snapshot_outlives_its_kind() -> Result<()> {
    for shares in [false, true] {
        let mut builder = Definition::builder(runner().model());
        let head = builder.add_socket("head", 0, Transform::from_translation([0.0, 2.0, 0.0]))?;
        if shares {
            builder
                .share_poses(0)
                .tiers(table([Tier::every(1).shared()]));
        }
        let mut stage = empty_stage();
        let kind = stage.add_kind(&builder.build()?, 1)?;
        drop(builder);
        let instance = spawn_playing(&mut stage, kind, ORIGIN);
        let mut reader = stage.try_snapshots()?;
        stage.update(0.5)?;
        let snapshot = reader.latest();

        stage.despawn(instance)?;
        stage.remove_kind(kind)?;
        stage.shrink_to_fit();
        let later = stage.add_kind(&Definition::new(&dot([ramp("far", 1.0, 7.0, 8.0)])), 1)?;
        let newcomer = spawn_playing(&mut stage, later, ORIGIN);
        for _ in 0..10 {
            stage.update(FRAME)?;
        }
        let pose = snapshot.pose(instance).unwrap();
        assert_eq!(pose.shared().is_some(), shares);
        assert_at(pose.socket(head)?.translation(), [0.5, 2.0, 0.0], 0.02);
        assert!(snapshot.pose(newcomer).is_none());
        let snapshot = reader.latest();
        assert!(snapshot.pose(instance).is_none());
        assert_near(
            x_of(&snapshot.pose(newcomer).unwrap()),
            7.0 + 10.0 * FRAME,
            0.02,
        );
    }
    Ok(())
}

#[test]
fn changes_list_the_poses_lost_with_a_kind() -> Result<()> {
    for (shrinks, frames_missed) in [(false, 0), (true, 0), (false, 7), (true, 7)] {
        let mut scene = Scene::new(&runner(), 100);
        let mut all: Vec<_> = (0..100)
            .map(|_| scene.spawn_looping("run", ORIGIN))
            .collect();
        let mut reader = scene.stage.snapshots();
        scene.step(FRAME);
        assert_eq!(reader.latest().changes().count(), 100);
        all.iter().try_for_each(|it| scene.stage.despawn(*it))?;
        scene.stage.remove_kind(scene.kind)?;
        if shrinks {
            scene.stage.shrink_to_fit();
        }
        scene.run(1 + frames_missed, FRAME);
        let snapshot = reader.latest();
        assert!(snapshot.changes().all(|(_, pose)| pose.is_none()));
        let mut lost: Vec<_> = snapshot.changes().map(|(instance, _)| instance).collect();
        lost.sort();
        all.sort();
        assert_eq!(lost, all);
        scene.step(FRAME);
        assert_eq!(reader.latest().changes().count(), 0);
    }
    Ok(())
}

#[test]
fn shrinking_changes_no_pose_event_or_handle() -> Result<()> {
    let history = |shrinks: bool| -> Result<_> {
        let model = dot([0.5, 0.7, 0.9].map(|seconds| timer("", seconds, &[("step", 0.25)])));
        let mut scene = Scene::built(mix_of_three(&model).keep_previous_palette(), 3000).tiers([
            Tier::every(1),
            Tier::every(2).interpolated(),
            Tier::every(4),
            Tier::held(),
        ]);
        let mut kept = Vec::new();
        let all: Vec<_> = (0..3000).map(|_| scene.spawn()).collect();
        for (at, instance) in all.into_iter().enumerate() {
            if at % 97 == 0 {
                scene.stage.force_tier(instance, Some(at % 4))?;
                scene.stage.set_speed(instance, 1.0 + at as f32 / 3000.0)?;
                scene.hide(instance, at % 5 == 0);
                kept.push(instance);
            } else {
                scene.stage.despawn(instance)?;
            }
        }
        scene.stage.attach(kept[30], Some(kept[2]))?;
        let mut history = Vec::new();
        for frame in 0..60 {
            scene.step(FRAME);
            if shrinks && frame % 7 == 3 {
                scene.stage.shrink_to_fit();
            }
            let number = |event: &Event| kept.iter().position(|it| *it == event.instance);
            let events: Vec<_> = scene
                .stage
                .events()
                .iter()
                .map(|it| (number(it), it.time))
                .collect();
            let mut poses = Vec::new();
            for instance in &kept {
                let palettes =
                    |pose: Pose| [pose.palette(), pose.previous_palette().unwrap()].map(bits);
                poses.push(scene.stage.pose(*instance)?.map(palettes));
            }
            history.push((events, poses));
        }
        Ok(history)
    };
    let (shrunk, untouched) = (history(true)?, history(false)?);
    assert!(untouched.iter().any(|(events, _)| !events.is_empty()));
    for (frame, (shrunk, untouched)) in shrunk.iter().zip(&untouched).enumerate() {
        assert_eq!(shrunk, untouched, "frame {frame}");
    }
    Ok(())
}

#[test]
fn a_kind_grows_again_after_shrinking() {
    let mut scene = Scene::new(&runner(), 1000);
    scene.stage.shrink_to_fit();
    for _ in 0..500 {
        scene.spawn_looping("run", ORIGIN);
    }
    let report = scene.step(0.5);
    assert_eq!((report.evaluated, report.grew), (500, true));
    assert_eq!(scene.stage.events().len(), 500);
}
