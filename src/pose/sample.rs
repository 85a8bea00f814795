//! Sampling a baked clip, alone or into a weighted sum.

use crate::asset::clip::{BakedClip, Frames};
use crate::math::lanes::{LANES, Quat8, Row, splat, unrolled, widen};
use crate::math::slerp_series;
use crate::time::Ticks;
use fearless_simd::{f32x8, prelude::*};

/// One row of a frame.
trait Keys {
    fn load<S: Simd>(&self, simd: S) -> f32x8<S>;
}

impl Keys for [i16; LANES] {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f32x8<S> {
        widen(simd, self)
    }
}

impl Keys for Row {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f32x8<S> {
        Row::load(self, simd)
    }
}

/// The sampled rows of a pose.
pub(super) struct Target<'a> {
    /// The groups that are wanted, which may be fewer than the skeleton has.
    pub(super) rotations: &'a mut [[Row; 4]],
    pub(super) linear: &'a mut [Row],
}

/// Writes `clip` at `time`, times `weight`, to `target`; or with `ADD` adds it to what is there.
#[inline(always)]
pub(super) fn sample<S: Simd, const ADD: bool>(
    simd: S,
    clip: &BakedClip,
    time: Ticks,
    weight: f32,
    target: Target,
) {
    let (frame, t) = clip.locate(time);
    let pair = frame * clip.steps.len()..(frame + 2) * clip.steps.len();
    match &clip.frames {
        Frames::Short(keys) => between::<S, _, ADD>(simd, clip, &keys[pair], t, weight, target),
        Frames::Float(keys) => between::<S, _, ADD>(simd, clip, &keys[pair], t, weight, target),
    }
}

#[inline(always)]
fn between<S: Simd, K: Keys, const ADD: bool>(
    simd: S,
    clip: &BakedClip,
    pair: &[K],
    t: f32,
    weight: f32,
    target: Target,
) {
    let (early, late) = pair.split_at(clip.steps.len());
    let weight = splat(simd, weight);
    let (early_series, late_series) = (slerp_series(1.0 - t), slerp_series(t));

    let mut stored = (clip.steps.as_chunks::<4>().0.iter())
        .zip(early.as_chunks::<4>().0)
        .zip(late.as_chunks::<4>().0);
    let groups = clip.base.as_chunks::<4>().0.iter().zip(&clip.changes);
    for (rows, (base, &changes)) in target.rotations.iter_mut().zip(groups) {
        let mut rotation = Quat8::load(simd, base);
        if changes && let Some(((steps, early), late)) = stored.next() {
            let from = decode(simd, early, steps, rotation);
            let to = decode(simd, late, steps, rotation);
            let bend = from.dot(to) - 1.0;
            rotation = (from.scaled(polynomial(simd, early_series, bend)))
                .plus(to, polynomial(simd, late_series, bend));
        }
        if ADD {
            Quat8::load(simd, rows)
                .plus_nearest(rotation, weight)
                .store(rows);
        } else {
            rotation.scaled(weight).store(rows);
        }
    }

    // From the back, since the rotations may have been cut short.
    let mut stored = clip.steps.len();
    let rows = clip.base.iter().rev().zip(clip.changes.iter().rev());
    for (row, (base, &changes)) in target.linear.iter_mut().rev().zip(rows) {
        let mut value = base.load(simd);
        if changes {
            stored -= 1;
            let (from, to) = (early[stored].load(simd), late[stored].load(simd));
            value = (to - from)
                .mul_add(t, from)
                .mul_add(clip.steps[stored].load(simd), value);
        }
        row.store(if ADD {
            value.mul_add(weight, row.load(simd))
        } else {
            value * weight
        });
    }
}

#[inline(always)]
fn decode<S: Simd, K: Keys>(simd: S, keys: &[K; 4], steps: &[Row; 4], base: Quat8<S>) -> Quat8<S> {
    Quat8(
        unrolled!(at in [0, 1, 2, 3] => keys[at].load(simd).mul_add(steps[at].load(simd), base.0[at])),
    )
}

#[inline(always)]
fn polynomial<S: Simd>(simd: S, terms: [f32; 4], x: f32x8<S>) -> f32x8<S> {
    (splat(simd, terms[3]).mul_add(x, terms[2]))
        .mul_add(x, terms[1])
        .mul_add(x, terms[0])
}
