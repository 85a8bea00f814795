//! Sampling a baked clip, alone or into a weighted sum.

use super::local_pose::LocalPose;
use crate::asset::clip::{BakedClip, Frames, Tables};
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

/// Writes `clip` at `time`, times `weight`, to `target`; or with `ADD` adds it to what is there.
#[inline(always)]
pub(super) fn sample<S: Simd, const ADD: bool>(
    simd: S,
    clip: &BakedClip,
    time: Ticks,
    weight: f32,
    target: LocalPose,
) {
    let tables = clip.tables();
    let (frame, t) = clip.locate(tables.times, time);
    let pair = frame * tables.steps.len()..(frame + 2) * tables.steps.len();
    match tables.frames {
        Frames::Short(keys) => {
            between::<S, _, ADD>(simd, clip, &tables, &keys[pair], t, weight, target)
        }
        Frames::Float(keys) => {
            between::<S, _, ADD>(simd, clip, &tables, &keys[pair], t, weight, target)
        }
    }
}

#[inline(always)]
fn between<S: Simd, K: Keys, const ADD: bool>(
    simd: S,
    clip: &BakedClip,
    tables: &Tables,
    pair: &[K],
    t: f32,
    weight: f32,
    target: LocalPose,
) {
    let (early, late) = pair.split_at(tables.steps.len());
    let weight = splat(simd, weight);
    let (early_series, late_series) = (slerp_series(1.0 - t), slerp_series(t));

    let mut stored = (tables.steps.as_chunks::<4>().0.iter())
        .zip(early.as_chunks::<4>().0)
        .zip(late.as_chunks::<4>().0);
    let layout = target.layout;
    let groups = tables.base.as_chunks::<4>().0.iter().zip(tables.changes);
    let rotations = &mut target.rows.as_chunks_mut::<4>().0[..target.groups];
    for (rows, (base, &changes)) in rotations.iter_mut().zip(groups) {
        let mut rotation = Quat8::load(simd, base);
        if changes != 0
            && let Some(((steps, early), late)) = stored.next()
        {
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

    let mut linear = LinearRows {
        base: &tables.base[layout.groups * 4..],
        changes: &tables.changes[layout.groups..],
        steps: tables.steps,
        early,
        late,
        next: 0,
        next_stored: clip.rotation_rows as usize,
    };
    for vector in layout.vectors(target.vectors) {
        let first = layout.vector_row(vector);
        let rest = &layout.rest[first..first + 3];
        for (row, rest) in target.rows[first..first + 3].iter_mut().zip(rest) {
            let value = match clip.vectors.contains(vector) {
                true => linear.next(simd, t),
                false => rest.load(simd),
            };
            accumulate::<S, ADD>(simd, row, value, weight);
        }
    }
    for row in &mut target.rows[layout.morph_row()..] {
        accumulate::<S, ADD>(simd, row, linear.next(simd, t), weight);
    }
}

/// Reads the rows of a clip that are not rotations, in order.
struct LinearRows<'a, K> {
    base: &'a [Row],
    changes: &'a [u8],
    steps: &'a [Row],
    early: &'a [K],
    late: &'a [K],
    next: usize,
    next_stored: usize,
}

impl<K: Keys> LinearRows<'_, K> {
    #[inline(always)]
    fn next<S: Simd>(&mut self, simd: S, t: f32) -> f32x8<S> {
        let (base, at) = (self.base[self.next].load(simd), self.next_stored);
        self.next += 1;
        if self.changes[self.next - 1] == 0 {
            return base;
        }
        self.next_stored += 1;
        let (from, to) = (self.early[at].load(simd), self.late[at].load(simd));
        ((to - from).mul_add(t, from)).mul_add(self.steps[at].load(simd), base)
    }
}

#[inline(always)]
fn accumulate<S: Simd, const ADD: bool>(simd: S, row: &mut Row, value: f32x8<S>, weight: f32x8<S>) {
    row.store(if ADD {
        value.mul_add(weight, row.load(simd))
    } else {
        value * weight
    });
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
