//! The levels of demotion: full rate, a half, a quarter, frozen.
//!
//! One number, the *priority threshold*, places every instance. An instance's *priority* is the
//! logarithm of its significance. It goes down one level when the threshold passes its priority,
//! and another with each [`LEVEL`] after that. So the fit searches one dimension, and sorts nothing.

use super::ScheduleBlock;
use crate::instances::load_part;
use crate::lod::{Demand, LodBlock, Moment};
use crate::math::lanes::{LANES, Row, splat, unrolled};
use crate::visibility::InViewBlock;
use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};

/// In octaves of significance.
const LEVEL: f32 = 0.5;
/// How much more significant a demoted instance must become to be promoted.
const MARGIN: f32 = 0.125;
/// Instances of equal significance are spread over this range, so that a threshold can part them.
const TIE_BREAK: f32 = 0.0625;

/// Thresholds below and above every priority.
pub(super) const LOWEST: f32 = -130.0;
pub(super) const HIGHEST: f32 = 132.0;

/// Frozen instances get a turn at most once in eight frames.
pub(super) const FASTEST_TURNS: f32 = 0.125;

/// How far the budget holds an instance back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Throttle {
    None,
    Half,
    Quarter,
    Frozen,
}

impl Throttle {
    pub(super) fn of(level: f32) -> Self {
        [Self::None, Self::Half, Self::Quarter, Self::Frozen][level as usize]
    }
}

/// One block, as the fit and the selection see it.
pub(super) struct Candidates<'a> {
    pub(super) moment: &'a Moment,
    pub(super) seen: &'a InViewBlock<'a>,
    pub(super) lod: &'a LodBlock<'a>,
    pub(super) demand: &'a Demand,
    /// The price above which a pose fits no frame.
    pub(super) oversized: f32,
}

/// Where eight instances go down each level.
pub(super) struct Levels<S: Simd> {
    /// The thresholds past which each goes to a half, to a quarter, and freezes.
    pub(super) thresholds: [f32x8<S>; 3],
    pub(super) price: f32x8<S>,
    pub(super) is_oversized: mask32x8<S>,
}

impl Candidates<'_> {
    #[inline(always)]
    pub(super) fn levels<S: Simd>(&self, simd: S, block: &ScheduleBlock, part: usize) -> Levels<S> {
        let (columns, treatment) = (&block.columns, &self.demand.treatment);
        let significance = load_part(simd, &self.seen.columns.significance, part);
        // A float's bits are its logarithm, with straight lines between the powers of two.
        let octaves = simd.cvt_f32_i32x8(significance.to_bits().cast_signed() - 0x3f80_0000)
            * (1.0 / 8_388_608.0);
        // Steps of √2, which keep clear of the golden steps that stagger evaluations.
        let spread =
            u32x8::load_array_ref(simd, &self.seen.columns.slot.as_chunks().0[part]) * 0x6a09_e667;
        let priority = simd
            .cvt_f32_i32x8(spread.cast_signed())
            .mul_add(TIE_BREAK / 4_294_967_296.0, octaves);
        let before = match self.moment.camera_cut {
            true => splat(simd, 0.0),
            false => load_part(simd, &columns.throttle, part),
        };
        let price =
            load_part(simd, &columns.average, part) + load_part(simd, &columns.children, part);
        let is_oversized = price.simd_gt(self.oversized);
        // A held pose costs nothing to keep, so the budget has nothing to take from it.
        let immune = self.seen.flags.exempt | self.seen.flags.child | treatment.held;
        // In a definition with shared poses, freezing is for those that can fall back on one.
        let never_frozen =
            immune | self.lod.flags.can_share & !treatment.may_share & !self.seen.flags.parent;
        let thresholds = unrolled!(level in [0, 1, 2] => {
            let own = priority + level as f32 * LEVEL;
            let own = before.simd_gt(level as f32).select(own - MARGIN, own);
            let spared = if level == 2 { never_frozen } else { immune };
            let own = lanes(simd, spared, part).select(splat(simd, f32::INFINITY), own);
            (is_oversized & !lanes(simd, immune, part)).select(splat(simd, f32::NEG_INFINITY), own)
        });
        Levels {
            thresholds,
            price,
            is_oversized,
        }
    }

    /// The `entries` of one part as probes that each stand for `weight` instances.
    #[inline(always)]
    pub(super) fn probes<S: Simd>(
        &self,
        simd: S,
        block: &ScheduleBlock,
        part: usize,
        entries: u64,
        weight: f32,
    ) -> Probes {
        let (levels, treatment) = (self.levels(simd, block, part), &self.demand.treatment);
        let (zero, flags) = (splat(simd, 0.0), &self.seen.flags);
        let is_free = lanes(
            simd,
            !entries | flags.exempt | flags.child | treatment.wants_shared,
            part,
        );
        let price = (is_free | levels.is_oversized).select(zero, levels.price * weight);
        let rate = load_part(simd, &self.demand.rate, part);
        let turn = lanes(simd, treatment.may_share | treatment.held, part).select(zero, price);
        let costs = [
            lanes(simd, treatment.interpolated, part).select(price, price * rate),
            price * rate.min(0.5),
            price * rate.min(0.25),
            turn,
        ];
        Probes {
            thresholds: unrolled!(at in [0, 1, 2] => Row(levels.thresholds[at].to_array())),
            costs: unrolled!(at in [0, 1, 2, 3] => Row(costs[at].to_array())),
            fastest_turns: Row(rate.min(FASTEST_TURNS).to_array()),
        }
    }
}

/// The bits that `word` has for `part`, as a mask.
#[inline(always)]
fn lanes<S: Simd>(simd: S, word: u64, part: usize) -> mask32x8<S> {
    mask32x8::from_bitmask(simd, word >> (part * LANES) & 0xff)
}

/// Eight instances that stand for others when the fit weighs a threshold.
#[derive(Clone, Copy, Debug)]
pub(super) struct Probes {
    thresholds: [Row; 3],
    /// The cost a frame at the first three levels, and the cost of one turn when frozen.
    costs: [Row; 4],
    /// Turns must come no faster than the tier asks for.
    fastest_turns: Row,
}

/// What the probes cost under one threshold.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Load {
    /// A frame, of those that are not frozen.
    pub(super) running: f32,
    /// The part of that from priorities below the split.
    pub(super) lesser: f32,
    /// Of one turn for all that are frozen.
    pub(super) one_turn: f32,
    /// A frame, if they take turns as fast as they may.
    pub(super) turns: f32,
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, probes: &[Probes], threshold: f32, split: f32) -> Load {
    let zero = splat(simd, 0.0);
    let [mut running, mut lesser, mut one_turn, mut turns] = [zero; 4];
    for probe in probes {
        let below =
            unrolled!(at in [0, 1, 2] => probe.thresholds[at].load(simd).simd_lt(threshold));
        let costs = unrolled!(at in [0, 1, 2, 3] => probe.costs[at].load(simd));
        let cost = below[2].select(
            zero,
            below[0].select(below[1].select(costs[2], costs[1]), costs[0]),
        );
        running += cost;
        lesser += probe.thresholds[0]
            .load(simd)
            .simd_lt(split)
            .select(cost, zero);
        let turn = below[2].select(costs[3], zero);
        one_turn += turn;
        turns += turn * probe.fastest_turns.load(simd);
    }
    Load {
        running: running.reduce_sum(),
        lesser: lesser.reduce_sum(),
        one_turn: one_turn.reduce_sum(),
        turns: turns.reduce_sum(),
    }
}
