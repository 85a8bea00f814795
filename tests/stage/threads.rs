//! What other threads get and give: senders, snapshots and previous palettes.

use crate::support::*;
use animstage::*;
use std::collections::HashMap;

fn long_run() -> DefinitionBuilder {
    Definition::builder(&dot([
        timer("run", 20.0, &[]),
        ramp("stand", 1.0, -5.0, -5.0),
    ]))
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn what_other_threads_send_applies_at_the_next_frame() {
    let mut builder = long_run();
    let stop = builder.add_parameter("stop", Trigger(false)).unwrap();
    let mood = builder.add_parameter("mood", 0.0_f32).unwrap();
    let [run, stand] = add_clip_states(&mut builder, ["run", "stand"], StateSettings::looping);
    builder
        .add_transition(Transition::new(run, stand).on(stop))
        .unwrap();
    let mut scene = Scene::built(&builder, 4);
    let all = [0; 4].map(|_| scene.spawn());
    scene.step(FRAME);
    let sender = scene.stage.sender(12).unwrap();
    std::thread::scope(|threads| {
        for instance in all {
            let sender = sender.clone();
            threads.spawn(move || {
                sender.set(instance, mood, 1.0).unwrap();
                sender.set(instance, mood, 2.0).unwrap();
                sender.fire(instance, stop).unwrap();
            });
        }
    });
    assert_eq!(
        sender.fire(all[0], stop).unwrap_err().kind(),
        ErrorKind::Limit
    );
    assert_eq!(
        sender.set(all[0], mood, f32::NAN).unwrap_err().kind(),
        ErrorKind::Invalid
    );
    assert_eq!(scene.stage.get(all[0], mood), Ok(0.0));
    scene.stage.despawn(all[3]).unwrap();
    let heir = scene.spawn();
    assert_eq!(scene.step(FRAME).refused, 3);
    for instance in &all[..3] {
        assert_eq!(scene.stage.get(*instance, mood), Ok(2.0));
        assert_eq!(scene.stage.get(*instance, stop), Ok(Trigger(false)));
        assert_near(scene.x(*instance), -5.0, 1e-3);
    }
    assert_eq!(scene.playback(heir).state, Some(run));
}

#[test]
fn a_held_snapshot_stays_as_it_is_while_frames_run() {
    let mut scene = Scene::built(&long_run(), 16);
    let mut reader = scene.stage.snapshots();
    assert_eq!(
        (reader.latest().frame(), reader.latest().poses().count()),
        (0, 0)
    );
    let all = [0; 16].map(|_| scene.spawn_looping("run", ORIGIN));
    scene.step(1.0);
    let held = reader.latest();
    assert_eq!(
        held.pose(all[0]).unwrap().palette().as_ptr(),
        scene.pose(all[0]).palette().as_ptr()
    );
    scene.stage.despawn(all[0]).unwrap();
    let heir = scene.spawn_looping("stand", ORIGIN);
    for _ in 0..50 {
        assert!(!scene.step(FRAME).grew);
    }
    assert_eq!((held.frame(), held.poses().count()), (1, 16));
    all.iter()
        .for_each(|instance| assert_near(x_of(&held.pose(*instance).unwrap()), 1.0, 2e-3));
    assert!(held.pose(heir).is_none());
    let latest = reader.latest();
    assert_eq!(latest.frame(), 51);
    assert!(latest.pose(all[0]).is_none() && latest.pose(heir).is_some());
    let changes = latest.changes().count();
    assert!(changes > 0);
    assert_eq!(reader.current().changes().count(), changes);
    assert_eq!(reader.latest().changes().count(), 0);
    scene.step(FRAME);
    assert_eq!(reader.current().frame(), 51);
}

#[test]
fn the_changes_keep_a_copy_right_however_many_frames_are_missed() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut builder = long_run();
    builder.share_poses(0).tiers(table([
        Tier::every(1),
        Tier::every(8),
        Tier::held(),
        Tier::every(4).shared(),
    ]));
    let mut scene = Scene::built(&builder, 40);
    let mut reader = scene.stage.snapshots();
    let (mut all, mut copy, mut listed, mut drawn) = (Vec::new(), HashMap::new(), 0, 0);
    for frame in 0..1500 {
        if all.len() < 40 {
            all.push(scene.spawn_looping("run", ORIGIN));
        }
        let at = rng.usize(..all.len());
        match rng.u8(..8) {
            0 => scene.stage.despawn(all.swap_remove(at)).unwrap(),
            1 => scene.hide(all[at], rng.bool()),
            2 if frame % 50 == 0 => scene
                .stage
                .reload(scene.kind, &builder.build().unwrap())
                .unwrap(),
            _ => scene
                .stage
                .force_tier(all[at], Some(rng.usize(..4)))
                .unwrap(),
        }
        assert!(!scene.step(FRAME).grew, "frame {frame}");
        if rng.u8(..4) == 0 {
            let snapshot = reader.latest();
            for (instance, pose) in snapshot.changes() {
                listed += 1;
                match pose {
                    Some(pose) => copy.insert(instance.index(), (instance, x_of(&pose))),
                    None => copy.remove(&instance.index()),
                };
            }
            let entry =
                |(instance, pose): (Instance, Pose)| (instance.index(), (instance, x_of(&pose)));
            assert_eq!(
                copy,
                scene.stage.poses().map(entry).collect(),
                "frame {frame}"
            );
            assert_eq!(copy, snapshot.poses().map(entry).collect(), "frame {frame}");
            drawn += copy.len();
        }
    }
    assert!(listed < drawn * 9 / 10, "{listed} of {drawn}");
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn a_render_thread_never_sees_a_torn_frame() {
    let mut scene = Scene::built(&long_run(), 64);
    let mut reader = scene.stage.snapshots();
    for _ in 0..64 {
        scene.spawn_looping("run", ORIGIN);
    }
    let render = std::thread::spawn(move || {
        loop {
            let snapshot = reader.latest();
            for (_, pose) in snapshot.poses() {
                assert_near(x_of(&pose), snapshot.frame() as f64 * FRAME, 3e-3);
            }
            if snapshot.frame() == 1000 {
                return snapshot.poses().count();
            }
            std::thread::yield_now();
        }
    });
    scene.run(1000, FRAME);
    assert_eq!(render.join().unwrap(), 64);
}

#[test]
fn the_previous_palette_is_what_was_drawn_unless_the_instance_jumped() {
    for with_snapshots in [false, true] {
        let mut rng = fastrand::Rng::with_seed(6);
        let mut builder = long_run();
        builder.keep_previous_palette().share_poses(0);
        let mut scene = Scene::built(&builder, 1).tiers([
            Tier::every(1),
            Tier::every(3),
            Tier::every(2).shared(),
        ]);
        let _reader = with_snapshots.then(|| scene.stage.snapshots());
        let instance = scene.spawn_looping("run", ORIGIN);
        let (mut last, mut was_shared) = (None, false);
        for frame in 0..600 {
            match rng.u8(..12) {
                0 => {
                    scene.stage.teleport(instance, ORIGIN).unwrap();
                    last = None;
                }
                1 | 2 => scene.hide(instance, rng.u8(..4) == 0),
                3 | 4 => scene
                    .stage
                    .force_tier(instance, Some(rng.usize(..3)))
                    .unwrap(),
                _ => {}
            }
            scene.step(FRAME);
            last = scene.stage.pose(instance).unwrap().map(|pose| {
                let previous = pose.previous_palette().unwrap();
                if pose.shared().is_some() && !was_shared && last.is_some() {
                    // No private buffer is kept for this, so the motion is that of the shared poses.
                    assert_near(
                        previous[0].translation()[0],
                        scene.stage.time() - FRAME,
                        FRAME + 2e-3,
                    );
                } else {
                    assert_eq!(
                        previous,
                        [last.unwrap_or(pose.palette()[0])],
                        "frame {frame}"
                    );
                }
                was_shared = pose.shared().is_some();
                pose.palette()[0]
            });
        }
    }
}
