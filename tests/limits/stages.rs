//! The limits on a stage and on its calls. `tests/memory` checks what happens when the system refuses memory.

use crate::allocator::{PLENTY, with_room_for};
use crate::support::*;
use crate::{chain, reaches, spans};
use animstage::*;

fn runner() -> Definition {
    Definition::new(&dot([timer("run", 1.0, &[("step", 0.5)])]))
}

/// Makes `call` on a playing instance, and checks that the next frame poses it.
fn call(call: impl FnOnce(&mut Stage, Instance, Clip) -> Result<()>) -> Result<()> {
    let mut scene = Scene::new(&runner(), 1);
    let (instance, clip) = (scene.spawn_looping("run", ORIGIN), scene.clip("run"));
    call(&mut scene.stage, instance, clip)?;
    assert!(scene.next_x(instance).is_finite());
    Ok(())
}

#[test]
fn fades_and_ages() {
    for option in [Play::fade, Play::inertialize, Play::age] {
        reaches(86_400, |seconds| {
            call(|stage, it, clip| stage.play(it, option(Play::looping(clip), seconds as f32)))
        });
    }
}

#[test]
fn speeds_and_time_scales() {
    for (within, past) in [(100.0, 100.1), (-100.0, -100.1)] {
        spans(within, past, "100", |speed| {
            call(|stage, it, _| stage.set_speed(it, speed))
        });
    }
    for (within, past) in [(100.0, 100.1), (0.0, -0.1)] {
        spans(within, past, "100", |scale| {
            call(|stage, it, _| stage.set_time_scale(it, scale))
        });
    }
}

#[test]
fn positions() {
    for (within, past) in [(1e15, 1.1e15), (-1e15, -1.1e15)] {
        spans(within, past, "1e15", |x| {
            call(|stage, it, _| stage.set_position(it, [x; 3]))
        });
    }
}

#[test]
fn time_steps() {
    for (within, past) in [(60.0, 60.1), (0.0, -0.1)] {
        spans(within, past, "60", |step| {
            call(|stage, _, _| stage.update(step).map(drop))
        });
    }
}

#[test]
fn views() {
    reaches(64, |count| {
        call(|stage, _, _| stage.set_views(&vec![camera([0.0, 0.0, 5.0]); count]))
    });
}

#[test]
fn the_depth_of_attachments() {
    reaches(64, |depth| {
        call(|stage, mut parent, _| {
            for _ in 0..depth {
                let child = spawn_playing(stage, stage.kind(parent)?, ORIGIN);
                stage.attach(child, Some(parent))?;
                parent = child;
            }
            Ok(())
        })
    });
}

#[test]
fn kinds() {
    let definition = runner();
    reaches(16_384, |count| {
        let mut stage = empty_stage();
        for _ in 0..count {
            let kind = stage.add_kind(&definition, 2)?;
            spawn_playing(&mut stage, kind, ORIGIN);
        }
        assert_eq!(stage.update(FRAME)?.evaluated as usize, count);
        Ok(())
    });
}

#[test]
#[ignore = "slow, so .ci/endurance runs it"]
fn instances() {
    reaches(4_194_304, |count| {
        let mut stage = empty_stage();
        stage.set_views(&[camera(ORIGIN)])?;
        let kind = stage.add_kind(&runner(), Capacity::new(count).poses(1))?;
        (0..count).for_each(|_| _ = spawn_playing(&mut stage, kind, [0.0, 0.0, 100.0]));
        assert_eq!(stage.update(FRAME)?.registered as usize, count);
        Ok(())
    });
}

#[test]
fn reserved_events_and_queued_values() {
    reaches(16_777_216, |count| {
        let capacity = Capacity::new(1).events(count);
        call(|stage, it, _| stage.reserve(stage.kind(it)?, capacity))
    });
    reaches(4_194_304, |count| {
        call(|stage, _, _| stage.sender(count).map(drop))
    });
}

/// This limit lies past the cap on memory, so the refusal must come before anything is allocated.
#[test]
fn memory_reserved_for_a_kind() {
    let large = Definition::new(&baked(chain(1024), []));
    let error = with_room_for(PLENTY, || empty_stage().add_kind(&large, 88_000)).unwrap_err();
    assert!(error.to_string().contains("limit of 4096"), "{error}");
}

/// This limit lies past the cap too, so the way to it must end in an error and not in an abort.
#[test]
#[ignore = "slow, so .ci/endurance runs it"]
fn memory_reserved_for_all_kinds() {
    let (large, mut stage) = (Definition::new(&baked(chain(1024), [])), empty_stage());
    // Each of these kinds reserves about 600 MiB.
    let add_kind = |_| stage.add_kind(&large, 12_800).err();
    let error = with_room_for(PLENTY, || (0..60).find_map(add_kind)).unwrap();
    assert!(error.to_string().contains("the system refuses"), "{error}");
}

#[test]
#[ignore = "slow, so .ci/endurance runs it"]
fn the_clock_of_a_save() {
    spans(12.9, 13.0, "12.9 years", |years: f64| {
        let (mut stage, mut saved) = (empty_stage(), Vec::new());
        (0..(years * 365.25 * 1440.0) as usize).try_for_each(|_| stage.advance(60.0))?;
        stage.save(&mut saved);
        stage.restore(&saved)
    });
}
