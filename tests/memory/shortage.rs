//! A reservation that the allocator refuses is an error that changes nothing, and never an abort.

use crate::allocator::{MIB, PLENTY, measure, with_room_for};
use crate::support::*;
use animstage::*;

const MOST_INSTANCES: usize = 4_194_304;
const MOST_EVENTS: usize = 16_777_216;

/// A model with as many matrices in its palette as `joints`.
fn rig(joints: usize) -> Definition {
    Definition::new(&baked(
        skeleton(&vec![(None, ORIGIN); joints]),
        [timer("run", 1.0, &[("step", 0.25)])],
    ))
}

/// Makes `call` on a running scene with `room` bytes to spare, and checks that the scene runs on
/// and that a refusal kept no memory. Returns the bytes that the call kept, if it was granted.
fn attempt<T>(
    mut scene: Scene,
    room: isize,
    call: impl FnOnce(&mut Scene) -> Result<T>,
) -> Option<isize> {
    let instance = scene.spawn_looping("run", ORIGIN);
    scene.step(0.125);
    let (result, usage) = measure(|| with_room_for(room, || call(&mut scene)));
    if let Err(error) = &result {
        assert_eq!(error.kind(), ErrorKind::Limit);
        assert!(usage.held.abs() < MIB, "{usage:?}");
        assert_near(scene.x(instance), 0.125, 1e-3);
        let palette = scene
            .stage
            .definition(scene.kind)
            .unwrap()
            .model()
            .palette_len();
        assert_eq!(palette, scene.model.palette_len());
    }
    let (report, frame) = measure(|| scene.step(0.25));
    assert_eq!((report.registered, frame.allocations), (1, 0));
    assert_eq!(scene.stage.events().len(), 1);
    assert_near(scene.x(instance), 0.375, 1e-3);
    result.ok().map(|_| usage.held)
}

/// Measures the bytes that `call` keeps, and checks that it is refused with `percents` of that room.
#[track_caller]
fn assert_refused_with_less(percents: &[isize], call: impl Fn(isize) -> Option<isize>) {
    let needed = call(PLENTY).unwrap();
    for percent in percents {
        let kept = call(needed / 100 * percent);
        assert_eq!(kept, None, "with {percent}% of the room");
    }
}

#[test]
fn too_many_instances_or_events_are_refused() {
    // The instances stay under the limit beside the scene's own kind, so only the allocator can refuse.
    for capacity in [
        Capacity::new(MOST_INSTANCES - 4096),
        Capacity::new(1).events(MOST_EVENTS),
    ] {
        let scene = || Scene::new(&rig(7), 1);
        let reserve = |scene: &mut Scene| scene.stage.reserve(scene.kind, capacity);
        let add_kind =
            |scene: &mut Scene| scene.stage.add_kind(&scene.definition, capacity.poses(1));
        // With two gigabytes the call may be granted or refused, but it must not abort.
        attempt(scene(), PLENTY, reserve);
        assert_eq!(attempt(scene(), 100 * MIB, reserve), None);
        assert_eq!(attempt(scene(), 100 * MIB, add_kind), None);
    }
}

#[test]
fn a_reservation_that_nearly_fits_is_refused() {
    let reserve = |room| {
        attempt(Scene::new(&rig(1), 1), room, |scene| {
            scene.stage.reserve(scene.kind, 500_000)
        })
    };
    assert_refused_with_less(&[30, 60, 90, 99], reserve);
}

#[test]
fn a_reload_to_a_model_that_does_not_fit_is_refused() {
    let mut large = skeleton(&[(None, ORIGIN)]);
    large.add_skin("large", [(0, Mat3x4::IDENTITY); 500]);
    let large = Definition::new(&baked(large, [timer("run", 1.0, &[("step", 0.25)])]));
    let reload = |room| {
        attempt(Scene::new(&rig(1), 10_000), room, |scene| {
            scene.stage.reload(scene.kind, &large)
        })
    };
    assert_refused_with_less(&[30, 99], reload);
}

#[test]
fn rigs_that_do_not_fit_beside_their_snapshots_are_refused() {
    let reserve = |room| {
        let mut scene = Scene::new(&rig(53), 1);
        let _reader = scene.stage.snapshots();
        attempt(scene, room, |scene| {
            scene.stage.reserve(scene.kind, 170_000)
        })
    };
    // This is room for the instances' poses, but not for the copies that snapshots hold.
    assert_eq!(reserve(700 * MIB), None);
    reserve(PLENTY);
}

#[test]
fn a_reader_that_does_not_fit_is_refused() {
    let scene = Scene::new(&rig(53), 40_000);
    assert_eq!(
        attempt(scene, 80 * MIB, |scene| scene.stage.try_snapshots()),
        None
    );
}

#[test]
fn the_infallible_call_gives_a_reader_that_works_without_a_reservation() {
    let mut scene = Scene::new(&rig(53), 40_000);
    let instance = scene.spawn_looping("run", ORIGIN);
    with_room_for(80 * MIB, || {
        let mut reader = scene.stage.snapshots();
        for frame in 1..10 {
            scene.step(FRAME);
            assert_near(
                x_of(&reader.latest().pose(instance).unwrap()),
                f64::from(frame) * FRAME,
                1e-3,
            );
        }
    });
}

#[test]
fn later_calls_do_not_take_the_memory_that_a_reader_was_refused() {
    let mut scene = Scene::new(&rig(53), 40_000);
    (0..40_000).for_each(|_| _ = scene.stage.spawn(scene.kind, ORIGIN).unwrap());
    with_room_for(80 * MIB, || {
        let _reader = scene.stage.snapshots();
        let refusals = [
            refusal(scene.stage.set_tiers(scene.kind, &Tiers::rts())),
            refusal(scene.stage.reserve(scene.kind, 1)),
        ];
        assert_eq!(refusals, [Some(ErrorKind::Limit); 2]);
        scene.stage.shrink_to_fit();
    });
}

#[test]
fn units_that_nearly_fit_are_refused() {
    let sentry = units::UnitDefinition::load("examples/sentry.toml").unwrap();
    let add_kind = |room| {
        let mut units = units::Units::new(empty_stage(), 10.0).unwrap();
        let (kind, usage) = measure(|| with_room_for(room, || units.add_kind(&sentry, 50_000)));
        assert!(kind.is_ok() || usage.held < MIB, "{usage:?}");
        kind.ok().map(|_| usage.held)
    };
    assert_refused_with_less(&[50, 70, 80, 90, 99], add_kind);
}
