//! Combining whole poses: layers, and interpolation between evaluations.

use super::ops::Mask;
use super::sample::Target;
use crate::asset::Channel;
use crate::asset::layout::Layout;
use crate::math::lanes::{Quat8, Row, splat};
use fearless_simd::{f32x8, prelude::*};

#[inline(always)]
fn nlerp<S: Simd>(simd: S, from: Quat8<S>, to: Quat8<S>, t: f32x8<S>) -> Quat8<S> {
    from.normalized(simd)
        .scaled(-t + 1.0)
        .plus_nearest(to.normalized(simd), t)
}

/// Moves `pose` towards `layer` by `mask × weight`.
#[inline(always)]
pub(super) fn cover<S: Simd>(
    simd: S,
    layout: &Layout,
    pose: Target,
    layer: &[Row],
    mask: &Mask,
    weight: f32,
) {
    let (rotations, linear) = layer.split_at(layout.groups * 4);
    let groups = pose.rotations.iter_mut().zip(rotations.as_chunks::<4>().0);
    for ((rows, layer), mask) in groups.zip(&mask.rotations) {
        if let Some(mask) = mask {
            let (under, over) = (Quat8::load(simd, rows), Quat8::load(simd, layer));
            nlerp(simd, under, over, mask.load(simd) * weight).store(rows);
        }
    }
    for ((row, layer), mask) in pose.linear.iter_mut().zip(linear).zip(&mask.linear) {
        let under = row.load(simd);
        row.store((layer.load(simd) - under).mul_add(mask.load(simd) * weight, under));
    }
}

/// Adds to `pose` how `layer` differs from `reference`, by `mask × weight`.
#[inline(always)]
pub(super) fn add<S: Simd>(
    simd: S,
    layout: &Layout,
    pose: Target,
    [layer, reference]: [&[Row]; 2],
    mask: &Mask,
    weight: f32,
) {
    let groups = layer
        .as_chunks::<4>()
        .0
        .iter()
        .zip(reference.as_chunks::<4>().0);
    for ((rows, (layer, reference)), mask) in
        pose.rotations.iter_mut().zip(groups).zip(&mask.rotations)
    {
        if let Some(mask) = mask {
            let turn = Quat8::load(simd, reference)
                .conjugate()
                .times(Quat8::load(simd, layer));
            let turn = nlerp(simd, Quat8::identity(simd), turn, mask.load(simd) * weight);
            Quat8::load(simd, rows).times(turn).store(rows);
        }
    }
    let first = layout.groups * 4;
    for (at, row) in pose.linear.iter_mut().enumerate() {
        let reference = reference[first + at].load(simd);
        let change =
            (layer[first + at].load(simd) - reference) * mask.linear[at].load(simd) * weight;
        let under = row.load(simd);
        row.store(if layout.linear[at].channel == Channel::Scale {
            let has_size = reference.abs().simd_gt(1e-12);
            under.mul_add(has_size.select(change / reference, splat(simd, 0.0)), under)
        } else {
            under + change
        });
    }
}

/// Writes the sampled rows of the pose that is `t` of the way from `from` to `to`.
#[inline(always)]
pub(crate) fn interpolate<S: Simd>(
    simd: S,
    layout: &Layout,
    [from, to]: [&[Row]; 2],
    t: f32,
    pose: &mut [Row],
) {
    let t = splat(simd, t);
    let ends = from.as_chunks::<4>().0.iter().zip(to.as_chunks::<4>().0);
    for (rows, (from, to)) in pose.as_chunks_mut::<4>().0[..layout.groups]
        .iter_mut()
        .zip(ends)
    {
        nlerp(simd, Quat8::load(simd, from), Quat8::load(simd, to), t).store(rows);
    }
    for row in layout.groups * 4..layout.sampled_rows() {
        let from = from[row].load(simd);
        pose[row].store((to[row].load(simd) - from).mul_add(t, from));
    }
}
