//! A standing pose for a source whose rest pose does not stand.
//!
//! Retargeting measures every turn from the rest pose. In motion capture the rest pose is often
//! unusable: its bones may all point along one axis, or its hips may be at the origin with the legs
//! below the floor.

use super::figure::{Figure, nearest_axis, rotation_of};
use super::parts::{FOOT, HIPS, SIDES, THIGH, TOE, TOPS};
use crate::asset::curve::Side;
use crate::asset::skeleton::SourcePose;
use crate::asset::{Channel, ClipBuilder};
use crate::math::portable;
use crate::time::Ticks;
use glam::{DQuat, DVec3, DVec4};

/// How many poses are sampled, spread evenly over the clips and over each clip's time.
const POSES: usize = 128;

/// A foot counts as planted in this many of the sampled poses, those in which it is lowest.
const PLANTED: usize = POSES / 5;

/// The cosine of the largest angle that a standing figure has between its trunk and a leg, or
/// between its trunk and an axis.
const UPRIGHT: f64 = 0.8;

/// The pose to measure `clips` against, if the rest pose of `figure` is unusable and the clips give
/// a better pose.
pub(super) fn of_clips(figure: &Figure, clips: &[&ClipBuilder]) -> Option<SourcePose> {
    let rest_up = standing_up(figure, &figure.rest)?;
    let leg = figure
        .place(&figure.rest, SIDES[0] + FOOT)?
        .distance(figure.crotch(&figure.rest));
    let hangs_below_floor = |up: DVec3| ankle_height(figure, &figure.rest, up) < -0.5 * leg;
    let clips: Vec<_> = clips
        .iter()
        .filter(|clip| clip.check(&figure.skeleton).is_ok())
        .collect();
    if clips.is_empty() || rest_up.is_some_and(|up| !hangs_below_floor(up)) {
        return None;
    }
    let sample = |at: usize| {
        let (clip, mut pose) = (clips[at * clips.len() / POSES], figure.rest.clone());
        let time = clip.length() * (at * clips.len() % POSES) as Ticks / POSES as Ticks;
        clip.sample_into(time, Side::After, &mut pose);
        pose
    };
    let poses: Vec<SourcePose> = (0..POSES).map(sample).collect();
    let up = rest_up
        .unwrap_or_else(|| nearest_axis(poses.iter().filter_map(|pose| trunk(figure, pose)).sum()));
    let mut heights: Vec<f64> = poses
        .iter()
        .map(|pose| ankle_height(figure, pose, up))
        .collect();
    heights.sort_by(f64::total_cmp);
    let planted_height = heights[PLANTED / 2];

    let (mut stance, start) = match rest_up {
        // The clips hang below the floor too.
        Some(_) if planted_height < -0.2 * leg => return None,
        Some(_) => (figure.rest.clone(), figure.crotch(&figure.rest)),
        None => (mean_pose(figure, &poses, up)?, figure.crotch(&poses[0])),
    };
    let (hips, across) = (
        figure.mapping[HIPS]?,
        (start - figure.crotch(&stance)).reject_from_normalized(up),
    );
    let shift = across + up * (planted_height - ankle_height(figure, &stance, up));
    figure.translate(&mut stance, hips, shift);
    let is_finite = stance.get(Channel::Translation, hips).is_finite();
    (is_finite && standing_up(figure, &stance)?.is_some()).then_some(stance)
}

fn trunk(figure: &Figure, pose: &SourcePose) -> Option<DVec3> {
    let top = TOPS.into_iter().find_map(|part| figure.place(pose, part))?;
    Some((top - figure.crotch(pose)).normalize_or_zero())
}

/// The axis that `pose` stands along, if it does. The outer `None` is for a figure that lacks the
/// parts to tell.
fn standing_up(figure: &Figure, pose: &SourcePose) -> Option<Option<DVec3>> {
    let (trunk, mut is_upright) = (trunk(figure, pose)?, true);
    for side in SIDES {
        let leg = figure.place(pose, side + THIGH)? - figure.place(pose, side + FOOT)?;
        is_upright &= leg.normalize_or_zero().dot(trunk) > UPRIGHT;
    }
    Some(Some(nearest_axis(trunk)).filter(|axis| is_upright && axis.dot(trunk) > UPRIGHT))
}

/// The height of the lower ankle.
fn ankle_height(figure: &Figure, pose: &SourcePose, up: DVec3) -> f64 {
    let ankles = SIDES
        .iter()
        .filter_map(|side| figure.place(pose, side + FOOT));
    ankles
        .map(|ankle| ankle.dot(up))
        .fold(f64::INFINITY, f64::min)
}

/// The mean of `poses` once they all face the same way. Each leg is averaged over only the poses in
/// which its foot is planted.
fn mean_pose(figure: &Figure, poses: &[SourcePose], up: DVec3) -> Option<SourcePose> {
    let (skeleton, order) = (&figure.skeleton, figure.skeleton.clone().check().ok()?);
    let left = if up.x == 0.0 { DVec3::X } else { DVec3::Y };
    let mut planted = [const { Vec::new() }; 2];
    for (side, planted) in SIDES.into_iter().zip(&mut planted) {
        let height = |pose: &SourcePose| {
            [FOOT, TOE]
                .iter()
                .filter_map(|limb| figure.place(pose, side + limb))
                .map(|it| it.dot(up))
                .sum::<f64>()
        };
        let heights: Vec<f64> = poses.iter().map(height).collect();
        planted.extend(0..poses.len());
        planted.sort_by(|a: &usize, b: &usize| heights[*a].total_cmp(&heights[*b]));
        planted.truncate(PLANTED);
    }
    let mut legs = vec![None; skeleton.joints.len()];
    for &joint in &order {
        let own = SIDES
            .iter()
            .position(|side| figure.mapping[side + THIGH] == Some(joint));
        legs[joint] = own.or(skeleton.joints[joint]
            .parent
            .and_then(|parent| legs[parent]));
    }

    let mut sums = vec![DVec4::ZERO; skeleton.joints.len()];
    for (at, pose) in poses.iter().enumerate() {
        let across =
            figure.place(pose, SIDES[0] + THIGH)? - figure.place(pose, SIDES[1] + THIGH)?;
        let face_front = portable::precise_turn(
            up,
            libm::atan2(across.cross(left).dot(up), across.dot(left)),
        );
        for (joint, matrix) in skeleton.matrices(&order, pose).iter().enumerate() {
            if legs[joint].is_none_or(|leg| planted[leg].contains(&at)) {
                let rotation = DVec4::from(face_front * rotation_of(matrix));
                sums[joint] = sums[joint] + rotation * sums[joint].dot(rotation).signum();
            }
        }
    }
    let mean = |joint: usize| DQuat::from_vec4(sums[joint].normalize_or(DVec4::W));
    let mut stance = poses[0].clone();
    for (joint, own) in skeleton.joints.iter().enumerate() {
        let above = own.parent.map_or(DQuat::IDENTITY, mean);
        stance.set(
            Channel::Rotation,
            joint,
            (above.inverse() * mean(joint)).into(),
        );
    }
    Some(stance)
}
