//! The ladder of demotion: full rate, a half, a quarter, frozen.
//!
//! One number, the *cut*, places every instance. An instance's *rank* is the logarithm of its
//! significance; it goes down one rung when the cut passes its rank, and another with each
//! [`RUNG`] after that. So the fit searches one dimension, and nothing is sorted.

use crate::math::lanes::{Row, splat};
use fearless_simd::{f32x8, prelude::*, u32x8};

pub(crate) const FROZEN: f32 = 3.0;

/// In octaves of significance.
const RUNG: f32 = 0.5;
/// How much more significant a demoted instance must become to be promoted.
const MARGIN: f32 = 0.125;
/// Instances of equal significance are spread over this range, so that the cut can part them.
const TIE_BREAK: f32 = 0.0625;

/// Cuts below and above every rank.
pub(super) const CUTS: [f32; 2] = [-130.0, 132.0];

/// The ranks of the eight instances from `first` on.
#[inline(always)]
pub(crate) fn rank<S: Simd>(simd: S, significance: f32x8<S>, first: u32) -> f32x8<S> {
    // A float's bits are its logarithm, with straight lines between the powers of two.
    let octaves = simd.cvt_f32_i32x8(significance.to_bits().cast_signed() - 0x3f80_0000)
        * (1.0 / 8_388_608.0);
    // Steps of √2, which keep clear of the golden steps that stagger evaluations.
    let spread = (u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]) + first) * 0x6a09_e667;
    simd.cvt_f32_i32x8(spread.cast_signed())
        .mul_add(TIE_BREAK / 4_294_967_296.0, octaves)
}

/// The rung of each of eight instances under `cut`, given the rungs they are on.
#[inline(always)]
pub(crate) fn rung<S: Simd>(simd: S, rank: f32x8<S>, before: f32x8<S>, cut: f32) -> f32x8<S> {
    let mut rung = splat(simd, 0.0);
    for step in [0.0, 1.0, 2.0] {
        let threshold = before
            .simd_gt(step)
            .select(rank + (step * RUNG - MARGIN), rank + step * RUNG);
        rung = threshold.simd_lt(cut).select(splat(simd, step + 1.0), rung);
    }
    rung
}

/// Eight instances that stand for those around them when the fit weighs a cut.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Probes {
    /// The cuts past which each goes to the second, third and last rung.
    thresholds: [Row; 3],
    /// The cost per frame on the first three rungs, and the cost of one turn when frozen.
    costs: [Row; 4],
}

impl Probes {
    /// Keeps a probe off the last rung.
    pub(crate) fn never_freeze(&mut self, lane: usize) {
        self.thresholds[2].0[lane] = f32::INFINITY;
    }

    pub(crate) fn set(&mut self, lane: usize, rank: f32, rung: f32, costs: [f32; 4]) {
        for (step, thresholds) in [0.0, 1.0, 2.0].into_iter().zip(&mut self.thresholds) {
            thresholds.0[lane] = rank + (step * RUNG - if rung > step { MARGIN } else { 0.0 });
        }
        for (row, cost) in self.costs.iter_mut().zip(costs) {
            row.0[lane] = cost;
        }
    }
}

/// What the probes cost under one cut.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Demand {
    /// Per frame, of those that are not frozen.
    pub(super) running: f32,
    /// The part of that from ranks below the split.
    pub(super) lesser: f32,
    /// Of one turn for all that are frozen.
    pub(super) frozen: f32,
}

#[inline(always)]
pub(super) fn demand<S: Simd>(simd: S, probes: &[Probes], cut: f32, split: f32) -> Demand {
    let zero = splat(simd, 0.0);
    let (mut running, mut lesser, mut frozen) = (zero, zero, zero);
    for Probes { thresholds, costs } in probes {
        let rank = thresholds[0].load(simd);
        let is_frozen = thresholds[2].load(simd).simd_lt(cut);
        let demoted = thresholds[1]
            .load(simd)
            .simd_lt(cut)
            .select(costs[2].load(simd), costs[1].load(simd));
        let cost = is_frozen.select(zero, rank.simd_lt(cut).select(demoted, costs[0].load(simd)));
        running += cost;
        lesser += rank.simd_lt(split).select(cost, zero);
        frozen += is_frozen.select(costs[3].load(simd), zero);
    }
    Demand {
        running: running.reduce_sum(),
        lesser: lesser.reduce_sum(),
        frozen: frozen.reduce_sum(),
    }
}
