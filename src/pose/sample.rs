//! Sampling a baked clip, alone or into a weighted sum.

use super::local_pose::LocalPose;
use crate::asset::clip::{BakedClip, Frames, Tables};
use crate::math::bit_fields::BitFields;
use crate::math::lanes::{LANES, Row, splat, unrolled};
use crate::math::{Vector, Width, slerp_series};
use crate::time::Ticks;
use fearless_simd::{f32x8, prelude::*};

/// The keys of the two frames that a sample lies between.
trait FramePair: Copy {
    /// The same frames, limited to `count` rows from `first` on. Loads from them need fewer bounds
    /// checks.
    fn rows(self, first: usize, count: usize) -> Self;
    /// From each frame, as many rows as fill a vector, starting at `row`.
    fn load<W: Width>(self, width: W, row: usize) -> [W::Vector; 2];
}

#[derive(Clone, Copy)]
struct PackedPair<'a> {
    fields: &'a [BitFields],
    windows: &'a [u32],
    frames: [&'a [u8]; 2],
}

impl FramePair for PackedPair<'_> {
    #[inline(always)]
    fn rows(self, first: usize, count: usize) -> Self {
        Self {
            fields: &self.fields[first..first + count],
            windows: &self.windows[first..first + count],
            ..self
        }
    }

    #[inline(always)]
    fn load<W: Width>(self, width: W, row: usize) -> [W::Vector; 2] {
        width.unpack(&self.fields[row..], &self.windows[row..], self.frames)
    }
}

impl FramePair for [&[Row]; 2] {
    #[inline(always)]
    fn rows(self, first: usize, count: usize) -> Self {
        unrolled!(at in [0, 1] => &self[at][first..first + count])
    }

    #[inline(always)]
    fn load<W: Width>(self, width: W, row: usize) -> [W::Vector; 2] {
        unrolled!(at in [0, 1] => load(width, &self[at][row..]))
    }
}

/// The first of `rows`, as many as fill a vector.
#[inline(always)]
fn load<W: Width>(width: W, rows: &[Row]) -> W::Vector {
    width.load(&bytemuck::cast_slice(&rows[..W::LANES / LANES])[0])
}

/// The four rows of a group's rotations. A vector of sixteen lanes holds two rows, and then the
/// last two vectors here repeat the first two and are never used.
#[derive(Clone, Copy)]
struct Rotations<W: Width>([W::Vector; 4]);

impl<W: Width> Rotations<W> {
    const VECTORS: usize = 4 * LANES / W::LANES;

    #[inline(always)]
    fn load(width: W, rows: &[Row; 4]) -> Self {
        Self(unrolled!(at in [0, 1, 2, 3] => load(width, &rows[at * W::LANES / LANES % 4..])))
    }

    /// The keys of each of two frames, from `first_row` on.
    #[inline(always)]
    fn load_keys(width: W, frames: impl FramePair, first_row: usize) -> [Self; 2] {
        let frames = frames.rows(first_row, 4);
        let keys = unrolled!(at in [0, 1, 2, 3] => frames.load(width, at * W::LANES / LANES % 4));
        unrolled!(frame in [0, 1] => Self(unrolled!(at in [0, 1, 2, 3] => keys[at][frame])))
    }

    #[inline(always)]
    fn store(self, width: W, rows: &mut [Row; 4]) {
        for (stored, value) in bytemuck::cast_slice_mut(rows).iter_mut().zip(self.0) {
            width.store(value, stored);
        }
    }

    /// Each joint's dot product, in every row of the vector. It rounds alike at every width.
    #[inline(always)]
    fn dot(self, other: Self) -> W::Vector {
        let (a, b) = (self.0, other.0);
        match Self::VECTORS {
            2 => a[0].times_plus(b[0], a[1] * b[1]).sum_of_rows(),
            _ => a[0].times_plus(b[0], a[2] * b[2]) + a[1].times_plus(b[1], a[3] * b[3]),
        }
    }

    #[inline(always)]
    fn scaled(self, factor: W::Vector) -> Self {
        Self(unrolled!(at in [0, 1, 2, 3] => self.0[at] * factor))
    }

    /// `self + other × factor`.
    #[inline(always)]
    fn plus(self, other: Self, factor: W::Vector) -> Self {
        Self(unrolled!(at in [0, 1, 2, 3] => other.0[at].times_plus(factor, self.0[at])))
    }

    /// `self + keys × steps`.
    #[inline(always)]
    fn decode(self, keys: Self, steps: Self) -> Self {
        Self(unrolled!(at in [0, 1, 2, 3] => keys.0[at].times_plus(steps.0[at], self.0[at])))
    }
}

/// What one sample reads beside its two frames.
struct Source<'a> {
    clip: &'a BakedClip,
    tables: Tables<'a>,
    /// The model's morph weights at rest, for a clip that moves none.
    rest_morphs: &'a [Row],
}

/// Writes `clip` at `time`, times `weight`, to `target`; or with `ADD` adds it to what is there.
#[inline(always)]
pub(super) fn sample<W: Width, const ADD: bool>(
    width: W,
    (clip, rest_morphs): (&BakedClip, &[Row]),
    time: Ticks,
    weight: f32,
    target: LocalPose,
) {
    let tables = clip.tables();
    let (frame, t) = clip.locate(tables.times, time);
    let source = Source {
        clip,
        tables,
        rest_morphs,
    };
    let rows = source.tables.steps.len();
    match source.tables.frames {
        Frames::Packed(packed) => {
            let pair = PackedPair {
                fields: &packed.fields[..rows],
                windows: &packed.windows[..rows],
                frames: [packed.frame(frame), packed.frame(frame + 1)],
            };
            between::<W, ADD>(width, &source, pair, t, weight, target)
        }
        Frames::Float(keys) => {
            let pair: [_; 2] = keys[frame * rows..(frame + 2) * rows].split_at(rows).into();
            between::<W, ADD>(width, &source, pair, t, weight, target)
        }
    }
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
#[cfg_attr(target_family = "wasm", inline(never))]
fn between<W: Width, const ADD: bool>(
    width: W,
    Source {
        clip,
        tables,
        rest_morphs,
    }: &Source,
    frames: impl FramePair,
    t: f32,
    weight: f32,
    target: LocalPose,
) {
    let (early_series, late_series) = (slerp_series(1.0 - t), slerp_series(t));

    let mut stored = tables.steps.as_chunks::<4>().0.iter().enumerate();
    let layout = target.layout;
    let groups = tables.base.as_chunks::<4>().0.iter().zip(tables.changes);
    let rotations = &mut target.rows.as_chunks_mut::<4>().0[..target.groups];
    for (rows, (base, &changes)) in rotations.iter_mut().zip(groups) {
        let (mut rotation, weight) = (Rotations::load(width, base), width.splat(weight));
        if changes != 0
            && let Some((group, steps)) = stored.next()
        {
            let steps = Rotations::load(width, steps);
            let [early, late] = Rotations::load_keys(width, frames, group * 4);
            let from = rotation.decode(early, steps);
            let to = rotation.decode(late, steps);
            let bend = from.dot(to) - width.splat(1.0);
            rotation = (from.scaled(polynomial(early_series, bend)))
                .plus(to, polynomial(late_series, bend));
        }
        if ADD {
            let sum = Rotations::load(width, rows);
            // The term is turned into the hemisphere of the sum.
            sum.plus(rotation, weight.times_sign_of(sum.dot(rotation)))
                .store(width, rows);
        } else {
            rotation.scaled(weight).store(width, rows);
        }
    }

    let (simd, weight) = (width.narrow(), splat(width.narrow(), weight));
    let mut linear = LinearRows {
        base: &tables.base[layout.groups * 4..],
        changes: &tables.changes[layout.groups..],
        steps: tables.steps,
        frames,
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
            accumulate::<_, ADD>(simd, row, value, weight);
        }
    }
    for (at, row) in target.rows[layout.morph_row()..].iter_mut().enumerate() {
        let value = match clip.has_morphs {
            true => linear.next(simd, t),
            false => rest_morphs[at].load(simd),
        };
        accumulate::<_, ADD>(simd, row, value, weight);
    }
}

/// Reads the rows of a clip that are not rotations, in order.
struct LinearRows<'a, K> {
    base: &'a [Row],
    changes: &'a [u8],
    steps: &'a [Row],
    frames: K,
    next: usize,
    next_stored: usize,
}

impl<K: FramePair> LinearRows<'_, K> {
    #[inline(always)]
    fn next<S: Simd>(&mut self, simd: S, t: f32) -> f32x8<S> {
        let (base, at) = (self.base[self.next].load(simd), self.next_stored);
        self.next += 1;
        if self.changes[self.next - 1] == 0 {
            return base;
        }
        self.next_stored += 1;
        let [from, to] = self.frames.load(simd, at);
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
fn polynomial<V: Vector>(terms: [f32; 4], x: V) -> V {
    let [a, b, c, d] = unrolled!(at in [0, 1, 2, 3] => x.constant(terms[at]));
    d.times_plus(x, c).times_plus(x, b).times_plus(x, a)
}
