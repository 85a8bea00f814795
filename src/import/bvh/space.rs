//! Guessing a BVH file's unit and up axis from its figure, since the file states neither.

use crate::asset::curve::Side;
use crate::asset::skeleton::{Skeleton, SourcePose};
use crate::asset::warnings::warn;
use crate::asset::{Channel, ModelBuilder};
use crate::error::Result;
use crate::import::retarget;
use glam::Vec3;

const UNITS: [(f64, &str); 6] = [
    (1.0, "metres"),
    (0.1, "decimetres"),
    (0.0254 / 0.45, "the CMU library's units"),
    (0.0254, "inches"),
    (0.01, "centimetres"),
    (0.001, "millimetres"),
];

/// The distance along a person's bones from a foot to a hand, in metres.
const HUMAN_SPAN: f64 = 2.2;

/// Brings the joints and the clip of `builder` to metres, with y up.
pub(super) fn convert(builder: &mut ModelBuilder) -> Result<()> {
    let (mut skeleton, mut first_frame) = (builder.skeleton.clone(), builder.skeleton.rest_pose());
    let order = skeleton.check()?;
    builder
        .clips
        .iter()
        .for_each(|clip| clip.sample_into(0, Side::After, &mut first_frame));
    let rest = skeleton.rest_pose();
    let span = [&rest, &first_frame]
        .map(|pose| span(&skeleton, pose))
        .into_iter()
        .find(|span| *span > 0.0);
    let mismatch = |unit: f64| {
        span.map_or(1.0, |span| {
            (span * unit / HUMAN_SPAN).max(HUMAN_SPAN / (span * unit))
        })
    };
    let (unit, name) = UNITS
        .into_iter()
        .min_by(|a, b| mismatch(a.0).total_cmp(&mismatch(b.0)))
        .unwrap_or(UNITS[0]);

    // A y-up figure may lie along z in its clip or in its rest pose, but hardly in both.
    let is_z_up = retarget::trunk_ends(builder).is_some_and(|[hips, top]| {
        let [at_rest, posed] = [&rest, &first_frame].map(|pose| {
            let matrices = skeleton.matrices(&order, pose);
            (matrices[top].translation - matrices[hips].translation).normalize_or_zero()
        });
        at_rest.z > 0.75 && posed.z > posed.y
    });
    if unit == 1.0 && !is_z_up {
        return Ok(());
    }
    let axes = if is_z_up { " with z up" } else { "" };
    let message = format_args!(
        "a BVH file has no units; by its figure this one is in {name}{axes}, and was brought to metres with y up"
    );
    warn(&mut builder.warnings, message);

    let turn = |[x, y, z]: [f32; 3]| if is_z_up { [x, z, -y] } else { [x, y, z] };
    let place = |vector: [f32; 3]| {
        (Vec3::from(turn(vector)).as_dvec3() * unit)
            .as_vec3()
            .to_array()
    };
    builder
        .skeleton
        .joints
        .iter_mut()
        .for_each(|joint| joint.rest.translation = place(joint.rest.translation));
    for track in builder.clips.iter_mut().flat_map(|clip| &mut clip.tracks) {
        for [x, y, z, _] in &mut track.curve.values {
            [*x, *y, *z] = match track.channel {
                Channel::Translation => place([*x, *y, *z]),
                Channel::Scale if is_z_up => [*x, *z, *y],
                _ => turn([*x, *y, *z]),
            };
        }
    }
    Ok(())
}

/// The longest distance along the bones between any two joints. Turning the joints does not change
/// it.
fn span(skeleton: &Skeleton, pose: &SourcePose) -> f64 {
    let (mut deepest, mut longest) = (vec![0.0_f64; skeleton.joints.len()], 0.0_f64);
    for (joint, parent) in skeleton
        .joints
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(at, joint)| Some((at, joint.parent?)))
    {
        let branch = deepest[joint] + pose.get(Channel::Translation, joint).length();
        longest = longest.max(deepest[parent] + branch);
        deepest[parent] = deepest[parent].max(branch);
    }
    longest
}
