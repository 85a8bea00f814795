//! Folding constant tracks. Exporters key every channel of every joint, and most of those tracks
//! never move.

use super::FOLDING_FRACTION;
use crate::asset::curve::{Curve, Interpolation};
use crate::asset::extent::Extent;
use crate::asset::skeleton::Skeleton;
use crate::asset::{Channel, ClipBuilder};
use glam::DVec4;

/// Drops the tracks of `clip` that stay at rest or that a later track replaces, and reduces the
/// other constant tracks to one key.
pub(super) fn fold_constants(
    clip: &mut ClipBuilder,
    skeleton: &Skeleton,
    parents_first: &[usize],
    extent: &Extent,
    tolerance: f64,
) {
    let length = clip.length();
    clip.tracks.reverse();
    clip.tracks
        .sort_by_key(|track| (track.target, track.channel));
    clip.tracks
        .dedup_by_key(|track| (track.target, track.channel));

    let rest = skeleton.rest_pose();
    let mut largest_scales: Vec<f64> = (rest.joints.iter())
        .map(|parts| parts[2].abs().max_element())
        .collect();
    for track in clip.tracks.iter().filter(|t| t.channel == Channel::Scale) {
        largest_scales[track.target] = track.curve.distance_from(DVec4::ZERO);
    }
    // For each joint: its depth, and how much its ancestors can magnify its translation.
    let mut depths = vec![1.0; skeleton.joints.len()];
    let mut magnifications = vec![1.0_f64; skeleton.joints.len()];
    for &joint in parents_first {
        if let Some(parent) = skeleton.joints[joint].parent {
            depths[joint] = depths[parent] + 1.0;
            magnifications[joint] = magnifications[parent] * largest_scales[parent];
        }
    }
    let depth = depths.into_iter().fold(1.0, f64::max);
    let matrices = skeleton.matrices(parents_first, &rest);
    let size = (extent.joints.iter())
        .map(|joint| matrices[*joint].translation.length())
        .fold(0.0, f64::max);
    let allowance = tolerance * FOLDING_FRACTION / depth;

    clip.tracks.retain_mut(|track| {
        let slack = match track.channel {
            Channel::Translation => allowance * size / magnifications[track.target].max(1e-30),
            Channel::Rotation => allowance / 2.0,
            Channel::Scale => allowance * largest_scales[track.target],
            Channel::Morph => allowance,
        };
        if track
            .curve
            .distance_from(rest.get(track.channel, track.target))
            <= slack
        {
            return false;
        }
        let first = track.curve.key(0);
        if track.curve.distance_from(first) <= slack {
            track.curve = Curve {
                interpolation: Interpolation::Step,
                times: vec![0],
                values: vec![first.as_vec4().to_array()],
            };
        }
        true
    });
    // The clip must keep its length even if its longest track was dropped.
    clip.duration = Some(length);
}
