//! Combining whole poses: layers, and interpolation between evaluations.

use super::local_pose::LocalPose;
use crate::asset::ModelData;
use crate::math::Quat8;
use crate::math::lanes::{LANES, Row, splat};
use fearless_simd::{f32x8, prelude::*};

/// A weight for every joint and morph.
#[derive(Debug)]
pub(super) struct Mask {
    /// The joints' weights by group, or `None` for a group whose eight weights are all zero.
    joints: Vec<Option<Row>>,
    morphs: Vec<Row>,
}

impl Mask {
    /// Makes a mask from a weight for each joint. A morph takes the weight of the joint that
    /// carries it.
    pub(super) fn new(model: &ModelData, weights: &[f32]) -> Self {
        let row = |joints: &[usize]| {
            Row(std::array::from_fn(|lane| {
                joints.get(lane).map_or(0.0, |joint| weights[*joint])
            }))
        };
        let carriers: Vec<_> = model
            .skeleton
            .morphs
            .iter()
            .map(|morph| morph.joint)
            .collect();
        Self {
            joints: (model.layout.order.chunks(LANES).map(row))
                .map(|row| (row != Row::default()).then_some(row))
                .collect(),
            morphs: carriers.chunks(LANES).map(row).collect(),
        }
    }
}

#[inline(always)]
fn nlerp<S: Simd>(from: Quat8<S>, to: Quat8<S>, t: f32x8<S>) -> Quat8<S> {
    from.normalized()
        .scaled(-t + 1.0)
        .plus_nearest(to.normalized(), t)
}

#[inline(always)]
fn lerp<S: Simd>(from: f32x8<S>, to: f32x8<S>, t: f32x8<S>) -> f32x8<S> {
    (to - from).mul_add(t, from)
}

/// Moves `pose` towards `layer` by `mask × weight`.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
#[cfg_attr(target_family = "wasm", inline(never))]
pub(super) fn lay_over<S: Simd>(
    simd: S,
    pose: &mut LocalPose,
    layer: &[Row],
    mask: &Mask,
    weight: f32,
) {
    let rotations = pose.rows.as_chunks_mut().0[..pose.groups].iter_mut();
    for ((rows, layer), mask) in rotations.zip(layer.as_chunks().0).zip(&mask.joints) {
        if let Some(mask) = mask {
            let (under, over) = (Quat8::load(simd, rows), Quat8::load(simd, layer));
            nlerp(under, over, mask.load(simd) * weight).store(rows);
        }
    }
    for vector in pose.layout.vectors(pose.vectors) {
        if let Some(mask) = &mask.joints[vector / 2] {
            let rows = pose.layout.vector_row(vector)..pose.layout.vector_row(vector + 1);
            for (row, over) in pose.rows[rows.clone()].iter_mut().zip(&layer[rows]) {
                let (under, over) = (row.load(simd), over.load(simd));
                row.store(lerp(under, over, mask.load(simd) * weight));
            }
        }
    }
    for (at, mask) in (pose.layout.morph_row()..).zip(&mask.morphs) {
        let (under, over) = (pose.rows[at].load(simd), layer[at].load(simd));
        pose.rows[at].store(lerp(under, over, mask.load(simd) * weight));
    }
}

/// Adds to `pose` how `layer` differs from `reference`, by `mask × weight`.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
#[cfg_attr(target_family = "wasm", inline(never))]
pub(super) fn add<S: Simd>(
    simd: S,
    pose: &mut LocalPose,
    layer: &[Row],
    reference: &[Row],
    mask: &Mask,
    weight: f32,
) {
    let rotations = pose.rows.as_chunks_mut().0[..pose.groups].iter_mut();
    let sources = layer.as_chunks().0.iter().zip(reference.as_chunks().0);
    for ((rows, (layer, reference)), mask) in rotations.zip(sources).zip(&mask.joints) {
        if let Some(mask) = mask {
            let turn = Quat8::load(simd, reference)
                .conjugate()
                .times(Quat8::load(simd, layer));
            let turn = nlerp(Quat8::identity(simd), turn, mask.load(simd) * weight);
            Quat8::load(simd, rows).times(turn).store(rows);
        }
    }
    for vector in pose.layout.vectors(pose.vectors) {
        let Some(mask) = &mask.joints[vector / 2] else {
            continue;
        };
        for at in pose.layout.vector_row(vector)..pose.layout.vector_row(vector + 1) {
            let (under, reference) = (pose.rows[at].load(simd), reference[at].load(simd));
            let change = (layer[at].load(simd) - reference) * mask.load(simd) * weight;
            let is_scale = vector % 2 == 1;
            pose.rows[at].store(if is_scale {
                let has_size = reference.abs().simd_gt(1e-12);
                under.mul_add(has_size.select(change / reference, splat(simd, 0.0)), under)
            } else {
                under + change
            });
        }
    }
    for (at, mask) in (pose.layout.morph_row()..).zip(&mask.morphs) {
        let change = (layer[at].load(simd) - reference[at].load(simd)) * mask.load(simd) * weight;
        let under = pose.rows[at].load(simd);
        pose.rows[at].store(under + change);
    }
}

/// Copies the rows that `pose` uses to the first half of `history`, or to its `end`.
pub(super) fn store(pose: &LocalPose, history: &mut [Row], end: bool) {
    let first = if end { history.len() / 2 } else { 0 };
    let used = pose.layout.used_rows(pose.vectors, pose.rows.len());
    for (stored, at) in history[first..].iter_mut().zip(used) {
        *stored = pose.rows[at];
    }
}

/// Writes the pose that is `t` of the way from the first half of `history` to the second.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
#[cfg_attr(target_family = "wasm", inline(never))]
pub(super) fn interpolate<S: Simd>(simd: S, pose: &mut LocalPose, history: &[Row], t: f32) {
    let (t, (from, to)) = (splat(simd, t), history.split_at(history.len() / 2));
    let rotations = pose.rows.as_chunks_mut().0[..pose.groups].iter_mut();
    for (rows, (from, to)) in rotations.zip(from.as_chunks().0.iter().zip(to.as_chunks().0)) {
        nlerp(Quat8::load(simd, from), Quat8::load(simd, to), t).store(rows);
    }
    let used = pose.layout.used_rows(pose.vectors, pose.rows.len());
    for (stored, at) in used.enumerate().skip(pose.layout.groups * 4) {
        pose.rows[at].store(lerp(from[stored].load(simd), to[stored].load(simd), t));
    }
}
