//! Armour, hair and other models that are drawn with a body's pose.

use crate::definition::AnimstageDefinition;
use crate::pointers::{create, destroy, get, out_array};
use crate::pose::no_pose;
use crate::snapshot::{AnimstageSnapshotReader, held};
use crate::stage::{AnimstageStage, stage_ref};
use crate::status::{AnimstageStatus, Failure, Result, guard};
use crate::types::{AnimstageInstance, AnimstageMat3x4};
use animstage::{Instance, Part, Pose};

/// A model with its own skin, bound to a body's skeleton by joint name. The stage poses only the body, so
/// any instance can wear any parts, and change them from one frame to the next.
pub struct AnimstagePart(Part);

unsafe fn write_pose(
    part: *const AnimstagePart,
    body: Option<Pose>,
    palette: *mut AnimstageMat3x4,
    palette_length: usize,
    morph_weights: *mut f32,
    morph_count: usize,
) -> Result<()> {
    let (part, body) = (&get(part, "part")?.0, body.ok_or_else(no_pose)?);
    let (weights, model) = (part.morph_weights(&body)?, part.model());
    if palette_length != model.palette_len() || ![0, weights.len()].contains(&morph_count) {
        let (matrices, morphs) = (model.palette_len(), weights.len());
        return Err(Failure::invalid(format_args!(
            "the part has {matrices} matrices and {morphs} morphs"
        )));
    }
    let places = out_array(morph_weights, morph_count, "morph_weights")?;
    let palette = out_array(palette, palette_length, "palette")?;
    for (place, matrix) in palette.iter_mut().zip(part.matrices(&body)?) {
        place.write(matrix.into());
    }
    for (place, weight) in places.iter_mut().zip(weights) {
        place.write(weight);
    }
    Ok(())
}

/// Binds the model of `model` to the skeleton of `body`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_part_create(
    body: *const AnimstageDefinition,
    model: *const AnimstageDefinition,
    part: *mut *mut AnimstagePart,
) -> AnimstageStatus {
    create(part, "part", || {
        let (body, model) = (&get(body, "body")?.plain, get(model, "model")?.model());
        Ok(AnimstagePart(Part::new(body, model)?))
    })
}

/// Frees a part.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_part_destroy(part: *mut AnimstagePart) -> AnimstageStatus {
    destroy(part)
}

/// Fills the part's `palette` and `morph_weights` from the pose of `instance`, its body. Their lengths
/// are those of the part's own model; a `morph_count` of 0 leaves the weights out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_part_pose(
    stage: *const AnimstageStage,
    instance: AnimstageInstance,
    part: *const AnimstagePart,
    palette: *mut AnimstageMat3x4,
    palette_length: usize,
    morph_weights: *mut f32,
    morph_count: usize,
) -> AnimstageStatus {
    guard(|| {
        let body = stage_ref(stage)?.pose(Instance::from_bits(instance))?;
        write_pose(
            part,
            body,
            palette,
            palette_length,
            morph_weights,
            morph_count,
        )
    })
}

/// As `animstage_part_pose`, on the frame that `reader` holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_snapshot_part_pose(
    reader: *const AnimstageSnapshotReader,
    instance: AnimstageInstance,
    part: *const AnimstagePart,
    palette: *mut AnimstageMat3x4,
    palette_length: usize,
    morph_weights: *mut f32,
    morph_count: usize,
) -> AnimstageStatus {
    guard(|| {
        let body = held(reader)?.pose(Instance::from_bits(instance));
        write_pose(
            part,
            body,
            palette,
            palette_length,
            morph_weights,
            morph_count,
        )
    })
}
