//! Children that ride on a socket of their parent.

use crate::support::*;
use animstage::*;
use glam::Vec3;

/// The socket is turned as well as moved, so that the order of a product of sockets shows.
fn scene(tier: Tier) -> (Scene, Socket) {
    let mut builder = Definition::builder(&dot([timer("run", 10.0, &[])]));
    let offset = Transform::new([0.0, 1.0, 0.5], turn(Vec3::Y, 90.0), [1.0; 3]);
    let hand = builder.add_socket("hand", 0, offset).unwrap();
    (Scene::built(&builder, 8).tiers([tier]), hand)
}

/// Spawns instances at different phases, so that no two have the same socket matrix.
fn spawn<const N: usize>(scene: &mut Scene) -> [Instance; N] {
    std::array::from_fn(|at| {
        let instance = scene.spawn();
        scene.play(instance, Play::looping(scene.clip("run")).age(at as f32));
        instance
    })
}

#[track_caller]
fn assert_attachment(pose: Pose, wanted: Mat3x4) {
    let found = pose.attachment().expect("the instance does not ride");
    for (found, wanted) in found.to_columns().into_iter().zip(wanted.to_columns()) {
        assert_near(found, wanted, 1e-4);
    }
}

#[test]
fn an_attachment_is_the_product_of_the_drawn_sockets_above_it() -> Result<()> {
    for tier in [Tier::every(1), Tier::every(3), Tier::held()] {
        let (mut scene, hand) = scene(tier);
        // The children are spawned first, so that the order of indices does not help.
        let [flag, lance, knight, horse, bird, ring] = spawn(&mut scene);
        scene.stage.attach_to_socket(lance, knight, hand)?;
        scene.stage.attach_to_socket(flag, lance, hand)?;
        scene.stage.attach_to_socket(knight, horse, hand)?;
        scene.stage.attach(bird, Some(knight))?;
        scene.stage.attach_to_socket(ring, bird, hand)?;
        let mut reader = scene.stage.snapshots();
        for _ in 0..10 {
            scene.step(FRAME);
            let socket = |instance| scene.pose(instance).socket(hand).unwrap();
            let snapshot = reader.latest();
            for (rider, wanted) in [
                (knight, socket(horse)),
                (lance, socket(horse) * socket(knight)),
                (flag, socket(horse) * socket(knight) * socket(lance)),
                (ring, socket(bird)),
            ] {
                assert_attachment(scene.pose(rider), wanted);
                assert_attachment(snapshot.pose(rider).unwrap(), wanted);
            }
            for plain in [horse, bird] {
                assert!(scene.pose(plain).attachment().is_none());
                assert!(snapshot.pose(plain).unwrap().attachment().is_none());
            }
        }
    }
    Ok(())
}

#[test]
fn a_rider_that_is_let_go_has_no_attachment() -> Result<()> {
    for way in ["detach", "attach plainly", "despawn the parent"] {
        let (mut scene, hand) = scene(Tier::every(4));
        let [parent, rider] = spawn(&mut scene);
        scene.stage.attach_to_socket(rider, parent, hand)?;
        scene.run(2, FRAME);
        assert!(scene.pose(rider).attachment().is_some());
        match way {
            "detach" => scene.stage.attach(rider, None)?,
            "attach plainly" => scene.stage.attach(rider, Some(parent))?,
            _ => scene.stage.despawn(parent)?,
        }
        scene.step(FRAME);
        assert!(scene.pose(rider).attachment().is_none(), "{way}");
    }
    Ok(())
}

#[test]
fn a_held_snapshot_keeps_its_attachment() -> Result<()> {
    let (mut scene, hand) = scene(Tier::every(1));
    let [parent, rider] = spawn(&mut scene);
    scene.stage.attach_to_socket(rider, parent, hand)?;
    let mut reader = scene.stage.snapshots();
    scene.step(FRAME);
    let wanted = scene.pose(parent).socket(hand)?;
    let snapshot = reader.latest();
    scene.run(10, FRAME);
    assert_attachment(snapshot.pose(rider).unwrap(), wanted);
    Ok(())
}

#[test]
fn an_exempt_rider_makes_the_parents_that_it_rides_on_exempt() -> Result<()> {
    let (mut scene, hand) = scene(Tier::every(4));
    let [cart, horse, knight, lance] = spawn(&mut scene);
    scene.stage.attach(horse, Some(cart))?;
    scene.stage.attach_to_socket(knight, horse, hand)?;
    scene.stage.attach_to_socket(lance, knight, hand)?;
    scene.hide(cart, true);
    for exempt in [true, false, true] {
        scene.stage.set_exempt(lance, exempt)?;
        for _ in 0..5 {
            assert_eq!(scene.step(FRAME).evaluated, if exempt { 3 } else { 0 });
            let have_poses = [cart, horse, knight, lance].map(|it| scene.has_pose(it));
            assert_eq!(have_poses, [false, exempt, exempt, exempt]);
        }
    }
    scene.stage.despawn(lance)?;
    assert_eq!(scene.step(FRAME).visible, 0);
    Ok(())
}

#[test]
fn a_refused_ride_changes_nothing() -> Result<()> {
    let (mut scene, hand) = scene(Tier::every(1));
    let [parent, rider, gone] = spawn(&mut scene);
    let stage = &mut scene.stage;
    let bare = stage.add_kind(&Definition::new(&scene.model), 1)?;
    let socketless = stage.spawn(bare, ORIGIN)?;
    stage.despawn(gone)?;
    stage.attach_to_socket(rider, parent, hand)?;
    for (child, parent, wanted) in [
        (rider, socketless, ErrorKind::BadHandle),
        (rider, gone, ErrorKind::BadHandle),
        (gone, parent, ErrorKind::BadHandle),
        (rider, rider, ErrorKind::Invalid),
        (parent, rider, ErrorKind::Invalid),
    ] {
        assert_eq!(
            refusal(stage.attach_to_socket(child, parent, hand)),
            Some(wanted)
        );
    }
    scene.step(FRAME);
    assert_attachment(scene.pose(rider), scene.pose(parent).socket(hand)?);
    Ok(())
}
