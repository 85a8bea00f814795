//! Extracting a joint's root motion from a clip's tracks, as a [`RootTrack`].
//!
//! The work is done in ground space, in which y is up whatever the model's own up axis is.

use super::curve::{Curve, Interpolation, Side};
use super::root_track::{RootDelta, RootTrack};
use super::skeleton::Skeleton;
use super::{Channel, ClipBuilder, Track};
use crate::error::{Result, require};
use crate::limits;
use crate::math::portable;
use crate::time::{TICKS_PER_SECOND, Ticks};
use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4};
use std::f64::consts::{FRAC_PI_2, PI, TAU};

/// The root motion joint at one moment.
struct JointSample {
    /// The matrices of the joint's parent and of the joint, in ground space.
    parent: DAffine3,
    matrix: DAffine3,
    /// The joint's rotation within its parent.
    rotation: DQuat,
}

/// Moves the root motion that `clip` asks for out of its tracks. `ground` takes ground space to
/// model space.
pub(super) fn extract(
    clip: &mut ClipBuilder,
    skeleton: &Skeleton,
    ground: DQuat,
) -> Result<Option<RootTrack>> {
    let Some(settings) = clip.root_motion else {
        return Ok(None);
    };
    let joint = settings.joint;
    let mut lineage: Vec<usize> = skeleton.lineage(joint).collect();
    lineage.reverse();
    let (no_tracks, mut carriers) = (ClipBuilder::new(""), ClipBuilder::new(""));
    let carries = |t: &&Track| t.channel != Channel::Morph && lineage.contains(&t.target);
    carriers.tracks = clip.tracks.iter().filter(carries).cloned().collect();
    let times = key_times(&carriers, clip.length());
    limits::check(
        "root motion samples",
        times.len().saturating_mul(lineage.len()),
        limits::BAKED_SAMPLES,
    )?;

    let mut pose = skeleton.rest_pose();
    let mut sample = |tracks: &ClipBuilder, (time, side): (Ticks, Side)| {
        tracks.sample_into(time, side, &mut pose);
        let above = lineage[..lineage.len() - 1].iter();
        let top = DAffine3::from_quat(ground.inverse());
        let parent = above.fold(top, |matrix, joint| matrix * pose.local(*joint));
        JointSample {
            parent,
            matrix: parent * pose.local(joint),
            rotation: pose.rotation(joint),
        }
    };
    // Sample the rest pose first, while no track has changed the pose.
    let rest = sample(&no_tracks, times[0]).matrix;
    let start = sample(&carriers, times[0]).matrix;
    let alignment = settings.start_heading.map_or(0.0, |offset| {
        f64::from(offset) - twist(start.matrix3 * rest.matrix3.inverse())
    });
    let from_start = start.matrix3.inverse();
    let turns = (times.iter()).map(|at| sample(&carriers, *at).matrix.matrix3 * from_start);
    let level_axis = settings.yaw.then(|| level_axis(turns)).flatten();

    let align = portable::precise_turn(DVec3::Y, alignment);
    let origin = align * start.translation;
    let (mut keys, mut translations, mut rotations) = (Vec::new(), Vec::new(), Vec::new());
    let mut yaw = 0.0;
    for &at in &times {
        let JointSample {
            parent,
            matrix,
            rotation,
        } = sample(&carriers, at);
        let to_parent = parent.inverse();
        require(
            to_parent.is_finite(),
            "the root motion joint's parent has no size",
        )?;
        if settings.yaw {
            let turn = matrix.matrix3 * from_start;
            let angle = level_axis.map_or_else(|| twist(turn), |axis| swing(axis, turn));
            yaw += (angle - yaw + PI).rem_euclid(TAU) - PI;
        }
        require(
            (yaw + alignment).is_finite(),
            "the root motion joint has no size",
        )?;
        let position = align * matrix.translation;
        let in_place = match settings.height {
            true => origin,
            false => origin.with_y(position.y),
        };
        let carried = position - portable::precise_turn(DVec3::Y, yaw) * origin;
        let delta = RootDelta {
            x: carried.x,
            y: position.y - in_place.y,
            z: carried.z,
            yaw,
        };
        keys.push((at.0, delta));

        translations.push(to_parent.transform_point3(in_place).extend(0.0));
        let up = to_parent.transform_vector3(DVec3::Y).normalize();
        let handedness = parent.matrix3.determinant().signum();
        let turn_back = portable::precise_turn(up, (alignment - yaw) * handedness);
        rotations.push((turn_back * rotation).into());
    }
    let curve = |values: Vec<DVec4>| Curve {
        interpolation: Interpolation::Linear,
        times: times.iter().map(|(time, _)| *time).collect(),
        values: values
            .iter()
            .map(|value| value.as_vec4().to_array())
            .collect(),
    };
    clip.track(Channel::Translation, joint, curve(translations));
    if settings.yaw || alignment != 0.0 {
        clip.track(Channel::Rotation, joint, curve(rotations));
    }
    Ok(Some(RootTrack::new(keys)))
}

/// The radians by which `turn` twists about y.
fn twist(turn: DMat3) -> f64 {
    libm::atan2(turn.z_axis.x - turn.x_axis.z, turn.x_axis.x + turn.z_axis.z)
}

/// The radians by which `turn` swings a level `axis` about y.
fn swing(axis: DVec3, turn: DMat3) -> f64 {
    let turned = turn * axis;
    libm::atan2(axis.cross(turned).y, axis.dot(turned))
}

/// If `turns` tip the joint past the horizontal, returns the level axis that they tilt least.
///
/// The twist of a joint that is nearly upside down sweeps through a whole circle, however little
/// the character turns. The axis that a roll or a cartwheel goes round still shows the heading.
fn level_axis(turns: impl Iterator<Item = DMat3>) -> Option<DVec3> {
    let (mut tips_over, mut xx, mut xz, mut zz) = (false, 0.0, 0.0, 0.0);
    for turn in turns {
        tips_over |= turn.y_axis.y < 0.0;
        xx += turn.x_axis.y * turn.x_axis.y;
        xz += turn.x_axis.y * turn.z_axis.y;
        zz += turn.z_axis.y * turn.z_axis.y;
    }
    // The principal axis of these sums tilts most, so the perpendicular axis tilts least.
    let (z, x) = libm::sincos(libm::atan2(2.0 * xz, xx - zz) / 2.0 + FRAC_PI_2);
    tips_over.then_some(DVec3::new(x, 0.0, z))
}

/// Times between which the tracks of `clip` are as good as linear.
fn key_times(clip: &ClipBuilder, length: Ticks) -> Vec<(Ticks, Side)> {
    let mut times = super::bake::source_frames(&clip.tracks, length);
    if (clip.tracks.iter()).any(|track| track.curve.interpolation == Interpolation::Cubic) {
        let grid = (0..length).step_by(TICKS_PER_SECOND as usize / 120);
        times.extend(grid.map(|time| (time, Side::After)));
        times.sort_unstable();
        times.dedup();
    }
    times
}
