//! Saving the logic, restoring it, and looking into a save.

use crate::physics::{AnimstageJointState, query_joints};
use crate::pointers::{array, fill_bytes, fill_text, get, get_mut, out};
use crate::stage::{AnimstageStage, Owner, stage_mut};
use crate::status::{AnimstageStatus, Result, guard};
use crate::types::{AnimstageInstance, AnimstageMat3x4, AnimstageSocket, AnimstageText};
use animstage::units::Units;
use animstage::{Difference, Instance, Socket};
use std::ffi::{c_char, c_void};
use std::sync::PoisonError;

/// Hears of something in a save that the present definitions lack, such as `state "limp"`, and of the
/// instances that had it. It must not use the stage.
pub type AnimstageDroppedCallback = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        what: AnimstageText,
        instances: *const AnimstageInstance,
        count: usize,
    ),
>;

/// Hands the caller the bytes that `save` writes.
unsafe fn hand_over(
    stage: *const AnimstageStage,
    buffer: *mut c_void,
    capacity: usize,
    count: *mut usize,
    save: impl FnOnce(&Owner, &mut Vec<u8>) -> animstage::Result<()>,
) -> Result<()> {
    let stage = get(stage, "stage")?;
    let mut saved = stage.saved.lock().unwrap_or_else(PoisonError::into_inner);
    save(&stage.owner, &mut saved)?;
    fill_bytes(&saved, buffer, capacity, count)
}

/// Writes as text the difference that `find` sees between two saves, each given as its bytes and length.
unsafe fn compare(
    find: fn(&[u8], &[u8]) -> animstage::Result<Option<Difference>>,
    first: (*const c_void, usize),
    second: (*const c_void, usize),
    buffer: *mut c_char,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        let first = array(first.0.cast(), first.1, "first")?;
        let second = array(second.0.cast(), second.1, "second")?;
        let text = find(first, second)?.map_or_else(String::new, |it| it.to_string());
        fill_text(&text, buffer, capacity, count)
    })
}

/// Writes all the logic as a list of bytes: the clock, and every instance or unit with its handle, place,
/// parameters, states, fades, actions and windows. The bytes are the same on every platform. The call
/// allocates only for a save that is larger than any before.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_save(
    stage: *const AnimstageStage,
    buffer: *mut c_void,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        hand_over(stage, buffer, capacity, count, |owner, saved| {
            match owner {
                Owner::Units(units) => units.save(saved),
                owner => owner.stage().save(saved),
            }
            Ok(())
        })
    })
}

/// Takes the logic back, or forward, to what `animstage_save` wrote. From there the same calls give the
/// same handles, events and root motion. The stage must have a kind for each definition that has
/// instances in the save.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_restore(
    stage: *mut AnimstageStage,
    saved: *const c_void,
    length: usize,
) -> AnimstageStatus {
    guard(|| {
        let saved = array(saved.cast(), length, "saved")?;
        Ok(match &mut get_mut(stage, "stage")?.owner {
            Owner::Units(units) => units.restore(saved),
            owner => owner.stage_mut()?.restore(saved),
        }?)
    })
}

/// As `animstage_restore`, for a save from before the definitions were patched. Everything is matched
/// by name, and `dropped`, which may be null, hears of what had no match.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_restore_by_name(
    stage: *mut AnimstageStage,
    saved: *const c_void,
    length: usize,
    dropped: AnimstageDroppedCallback,
    user: *mut c_void,
) -> AnimstageStatus {
    guard(|| {
        let saved = array(saved.cast(), length, "saved")?;
        let lost = match &mut get_mut(stage, "stage")?.owner {
            Owner::Units(units) => units.restore_by_name(saved),
            owner => owner.stage_mut()?.restore_by_name(saved),
        }?;
        let Some(hear) = dropped else { return Ok(()) };
        for item in lost {
            let instances: Vec<_> = item.instances.into_iter().map(Instance::to_bits).collect();
            hear(
                user,
                item.what.as_str().into(),
                instances.as_ptr(),
                instances.len(),
            );
        }
        Ok(())
    })
}

/// A hash of the logic, for peers to compare. It is cheap enough for every frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_digest(
    stage: *const AnimstageStage,
    digest: *mut u64,
) -> AnimstageStatus {
    guard(|| {
        let found = match &get(stage, "stage")?.owner {
            Owner::Units(units) => units.digest(),
            owner => owner.stage().digest(),
        };
        Ok(out(digest, "digest")?.write(found))
    })
}

/// As `animstage_save`, for the logic, the position and the scale of one instance.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_save_instance(
    stage: *const AnimstageStage,
    instance: AnimstageInstance,
    buffer: *mut c_void,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        hand_over(stage, buffer, capacity, count, |owner, saved| {
            owner
                .stage()
                .save_instance(Instance::from_bits(instance), saved)
        })
    })
}

/// Gives `instance` what `animstage_save_instance` wrote. The saved instance may be of any stage, but
/// must have had the same definition.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_restore_instance(
    stage: *mut AnimstageStage,
    instance: AnimstageInstance,
    saved: *const c_void,
    length: usize,
) -> AnimstageStatus {
    guard(|| {
        let saved = array(saved.cast(), length, "saved")?;
        Ok(stage_mut(stage)?.restore_instance(Instance::from_bits(instance), saved)?)
    })
}

/// The stage's time when a save was made, and the `position` (3 floats) that `instance` had then. The
/// save is of the stage or of that instance. Recalling changes nothing, and is for lag compensation.
/// A save of a whole stage of units cannot be recalled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_recall(
    stage: *mut AnimstageStage,
    saved: *const c_void,
    length: usize,
    instance: AnimstageInstance,
    seconds: *mut f64,
    position: *mut f32,
) -> AnimstageStatus {
    guard(|| {
        let saved = array(saved.cast(), length, "saved")?;
        let (seconds, position) = (out(seconds, "seconds")?, out(position.cast(), "position")?);
        let recalled = stage_mut(stage)?.recall(saved, Instance::from_bits(instance))?;
        seconds.write(recalled.time());
        Ok(position.write(recalled.position()))
    })
}

/// What `animstage_exact_socket` would have given when a save was made.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_recall_socket(
    stage: *mut AnimstageStage,
    saved: *const c_void,
    length: usize,
    instance: AnimstageInstance,
    socket: AnimstageSocket,
    matrix: *mut AnimstageMat3x4,
) -> AnimstageStatus {
    guard(|| {
        let saved = array(saved.cast(), length, "saved")?;
        let mut recalled = stage_mut(stage)?.recall(saved, Instance::from_bits(instance))?;
        Ok(out(matrix, "matrix")?.write(recalled.socket(Socket::from_bits(socket))?.into()))
    })
}

/// What `animstage_exact_joints` would have given when a save was made.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_recall_joints(
    stage: *mut AnimstageStage,
    saved: *const c_void,
    length: usize,
    instance: AnimstageInstance,
    joints: *const u32,
    states: *mut AnimstageJointState,
    count: usize,
) -> AnimstageStatus {
    guard(|| {
        let (saved, instance) = (
            array(saved.cast(), length, "saved")?,
            Instance::from_bits(instance),
        );
        query_joints(stage, joints, states, count, |stage, joints, states| {
            stage.recall(saved, instance)?.joints(joints, states)
        })
    })
}

/// Writes as text the first instance and field in which two saves differ. The text is empty if their
/// digests are equal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_first_difference(
    first: *const c_void,
    first_length: usize,
    second: *const c_void,
    second_length: usize,
    buffer: *mut c_char,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    compare(
        animstage::first_difference,
        (first, first_length),
        (second, second_length),
        buffer,
        capacity,
        count,
    )
}

/// As `animstage_first_difference`, for saves of stages of units.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_first_difference(
    first: *const c_void,
    first_length: usize,
    second: *const c_void,
    second_length: usize,
    buffer: *mut c_char,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    compare(
        Units::first_difference,
        (first, first_length),
        (second, second_length),
        buffer,
        capacity,
        count,
    )
}
