//! Joining a whole pose to a weighted sum.
//!
//! A quaternion and its negative are one rotation, so each term of a sum needs a sign. Turning each
//! term towards the sum so far makes the result depend on the order of the terms, once they are
//! more than 120° apart. The right signs are those that make the sum longest.

use super::local_pose::LocalPose;
use super::ops::Term;
use crate::math::lanes::{Row, splat, unrolled};
use crate::math::{Quat8, Quats};
use fearless_simd::{mask32x8, prelude::*};

/// Joins `pose × weight` to the sum in `target`. `runner_up` is scratch that lasts for the sum.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
#[cfg_attr(target_family = "wasm", inline(never))]
pub(super) fn join<S: Simd>(
    simd: S,
    target: &mut LocalPose,
    pose: &[Row],
    runner_up: &mut [Row],
    weight: f32,
    term: Term,
) {
    let (factor, groups) = (splat(simd, weight), target.groups);
    let sums = target.rows.as_chunks_mut().0[..groups].iter_mut();
    for ((sum, runner_up), rotation) in sums
        .zip(runner_up.as_chunks_mut().0)
        .zip(pose.as_chunks().0)
    {
        let rotation = Quat8::load(simd, rotation);
        match term {
            Term::First => rotation.scaled(factor).store(sum),
            Term::Added => Quat8::load(simd, sum)
                .plus_nearest(rotation, factor)
                .store(sum),
            Term::Searched { is_second } => {
                search(simd, sum, runner_up, rotation, weight, is_second)
            }
        }
    }
    for at in target
        .layout
        .used_rows(target.vectors, target.rows.len())
        .skip(target.layout.groups * 4)
    {
        let before = if term == Term::First {
            splat(simd, 0.0)
        } else {
            target.rows[at].load(simd)
        };
        target.rows[at].store(pose[at].load(simd).mul_add(factor, before));
    }
}

/// Adds a term, and keeps the two longest sums that any choice of signs gives. For three terms this
/// finds the longest sum of all.
#[inline(always)]
fn search<S: Simd>(
    simd: S,
    sum: &mut [Row; 4],
    runner_up: &mut [Row; 4],
    rotation: Quat8<S>,
    weight: f32,
    is_second: bool,
) {
    let (before, factor) = (Quat8::load(simd, sum), splat(simd, weight));
    let near = before.plus_nearest(rotation, factor);
    // A negative term takes back part of an earlier one, and has no choice of sign.
    let far = before.plus_nearest(rotation, splat(simd, -weight.abs()));
    if is_second {
        near.store(sum);
        return far.store(runner_up);
    }
    let other = Quat8::load(simd, runner_up).plus_nearest(rotation, factor);
    let other_length = other.dot(other);
    let overtakes = other_length.simd_gt(near.dot(near));
    let stays = other_length.simd_gt(if weight < 0.0 {
        splat(simd, -1.0)
    } else {
        far.dot(far)
    });
    choose(overtakes, other, near).store(sum);
    choose(overtakes, near, choose(stays, other, far)).store(runner_up);
}

#[inline(always)]
fn choose<S: Simd>(mask: mask32x8<S>, yes: Quat8<S>, no: Quat8<S>) -> Quat8<S> {
    Quats(unrolled!(at in [0, 1, 2, 3] => mask.select(yes.0[at], no.0[at])))
}
