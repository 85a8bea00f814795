//! Within the capacity reserved, frames allocate nothing, whatever calls came before them.

use crate::allocator::measure;
use crate::support::*;
use animstage::*;

fn runner() -> Definition {
    let mut builder = Definition::builder(&dot([timer("run", 0.5, &[("step", 0.25)])]));
    builder.add_socket("hand", 0, Transform::IDENTITY).unwrap();
    builder.tiers(Tiers::off()).build().unwrap()
}

/// The reader takes snapshots at uneven gaps, so that every buffer is in use at some time.
#[track_caller]
fn assert_frames_allocate_nothing(stage: &mut Stage, mut reader: Option<&mut SnapshotReader>) {
    let ((), usage) = measure(|| {
        for frame in 0..40 {
            assert!(!stage.update(FRAME).unwrap().grew);
            if let Some(reader) = reader.as_mut().filter(|_| frame % 7 < 2) {
                assert_eq!(reader.latest().poses().count(), stage.poses().count());
                std::hint::black_box(reader.current().palettes().changes().count());
            }
            std::hint::black_box(stage.palettes().changes().count());
        }
    });
    assert_eq!(usage.allocations, 0);
}

#[test]
fn frames_into_the_hosts_memory_allocate_nothing() {
    let mut stage = empty_stage();
    populate(&mut stage, &runner(), 3000);
    let mut memory = vec![0; stage.palettes().byte_len()];
    let ((), usage) = measure(|| {
        for _ in 0..5 {
            stage.update_into(FRAME, &mut memory[..]).unwrap();
            assert_eq!(stage.palettes().changes().count(), 1);
        }
    });
    assert_eq!(usage.allocations, 0);
}

#[test]
fn a_second_reader_makes_no_frame_allocate() {
    for keeps_the_first in [false, true] {
        let mut stage = empty_stage();
        populate(&mut stage, &runner(), 100);
        let mut first = stage.snapshots();
        assert_frames_allocate_nothing(&mut stage, Some(&mut first));
        let _first = keeps_the_first.then_some(first);
        let mut second = stage.snapshots();
        assert_frames_allocate_nothing(&mut stage, Some(&mut second));
    }
}

#[test]
fn kinds_that_change_after_the_reader_make_no_frame_allocate() -> Result<()> {
    let mut stage = empty_stage();
    let mut reader = stage.snapshots();
    for count in [10, 300, 3000] {
        let (kind, mut all) = populate(&mut stage, &runner(), count);
        assert_frames_allocate_nothing(&mut stage, Some(&mut reader));
        stage.reserve(kind, 2 * count)?;
        all.extend((0..count).map(|_| spawn_playing(&mut stage, kind, ORIGIN)));
        assert_frames_allocate_nothing(&mut stage, Some(&mut reader));
        stage.reload(kind, &runner())?;
        assert_frames_allocate_nothing(&mut stage, Some(&mut reader));
        all.iter().try_for_each(|it| stage.despawn(*it))?;
        stage.remove_kind(kind)?;
        assert_frames_allocate_nothing(&mut stage, Some(&mut reader));
    }
    Ok(())
}

#[test]
fn frames_allocate_nothing_after_shrinking() -> Result<()> {
    for has_reader in [false, true] {
        let mut stage = empty_stage();
        let (_, mut all) = populate(&mut stage, &runner(), 5000);
        let mut reader = has_reader.then(|| stage.snapshots());
        assert_frames_allocate_nothing(&mut stage, reader.as_mut());
        fastrand::Rng::with_seed(1).shuffle(&mut all);
        all.drain(200..).try_for_each(|it| stage.despawn(it))?;
        // Instances that are hidden while the stage shrinks still need room for their poses.
        stage.set_hidden(all[..150].iter().map(|it| (*it, true)))?;
        stage.update(FRAME)?;
        stage.shrink_to_fit();
        stage.set_hidden(all.iter().map(|it| (*it, false)))?;
        assert_frames_allocate_nothing(&mut stage, reader.as_mut());
        assert_eq!(stage.report().evaluated, 200);
    }
    Ok(())
}

#[test]
fn riding_sleeping_and_waking_allocate_nothing() -> Result<()> {
    let mut stage = empty_stage();
    let (_, all) = populate(&mut stage, &runner(), 2000);
    let hand = runner().socket("hand")?;
    let (result, usage) = measure(|| -> Result<()> {
        for (pair, at) in all.chunks(2).zip(0..) {
            stage.attach_to_socket(pair[1], pair[0], hand)?;
            stage.set_position(
                pair[0],
                [(at % 40) as f32 * 50.0, 0.0, (at / 40) as f32 * 50.0],
            )?;
        }
        for (eye, visible) in [(-100.0, 0), (5000.0, 2000), (-100.0, 0)] {
            stage.set_views(&[camera([0.0, 0.0, eye])])?;
            for _ in 0..FRAMES_TO_SLEEP + 10 {
                stage.update(FRAME)?;
            }
            assert_eq!(stage.poses().count(), visible);
        }
        all.iter().try_for_each(|it| stage.despawn(*it))
    });
    assert_eq!(usage.allocations, 0);
    result
}
