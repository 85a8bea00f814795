//! Turning rates into turns. An instance's credit grows by its rate on every frame, and a pose is
//! due whenever the credit passes 1.

use super::rate::{Candidates, HALF_RATE, QUARTER_RATE};
use super::{Forecast, Plan, ScheduleBlock};
use crate::instances::{load_part, parts_with, store_part};
use crate::math::lanes::{LANES, splat};
use fearless_simd::{f32x8, mask32x8, prelude::*};

/// What giving out a frame's credit found, with a bit for each entry of a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Turns {
    /// The instance's credit passed 1.
    pub(super) due: u64,
    /// The instance belongs in the lesser band.
    pub(super) lesser: u64,
    /// The instance's pose costs more than any frame has room for.
    pub(super) oversized: u64,
}

/// Adds `gain` to the credit of one `part`, and records in `turns` whose credit passed 1. Returns
/// the credit that is left.
#[inline(always)]
fn give_credit<S: Simd>(
    simd: S,
    block: &mut ScheduleBlock,
    part: usize,
    gain: f32x8<S>,
    turns: &mut Turns,
) -> f32x8<S> {
    let credit = load_part(simd, &block.columns.credit, part) + gain;
    let has_turn = credit.simd_ge(1.0);
    let left = has_turn.select(credit - 1.0, credit);
    store_part(&mut block.columns.credit, part, left);
    turns.due |= has_turn.to_bitmask() << (part * LANES);
    left
}

/// Gives the `entries` of a block a frame's credit at the rates of their tiers.
#[inline(always)]
pub(super) fn run_freely<S: Simd>(
    simd: S,
    candidates: &Candidates,
    block: &mut ScheduleBlock,
    entries: u64,
) -> Turns {
    let mut turns = Turns::default();
    block.flags.demoted = 0;
    block.flags.frozen = 0;
    block.flags.demoted_to_sharing = 0;
    for part in parts_with(entries) {
        store_part(
            &mut block.columns.rate,
            part,
            candidates.full_rate(simd, part),
        );
        let gain = load_part(simd, &candidates.demand.rate, part);
        give_credit(simd, block, part, gain, &mut turns);
    }
    turns
}

/// Gives the `entries` of a block their rates under the `plan`, and a frame's credit at those
/// rates.
#[inline(always)]
pub(super) fn throttle<S: Simd>(
    simd: S,
    plan: &Plan,
    candidates: &Candidates,
    block: &mut ScheduleBlock,
    entries: u64,
    forecast: &mut Forecast,
) -> Turns {
    let zero = splat(simd, 0.0);
    let lowest_rate = plan.curve.lowest_rate(candidates.moment);
    let (mut turns, mut demoted, mut slow, mut sharing) = (Turns::default(), 0, 0, 0);
    let [mut load, mut due, mut trimmable, mut weighted_load] = [zero; 4];
    for part in parts_with(entries & !candidates.demand.treatment.wants_shared) {
        let bits = |mask: mask32x8<S>| mask.to_bitmask() << (part * LANES);
        let (terms, is_oversized) = candidates.terms(simd, block, part, entries);
        let rates = terms.rates(&plan.curve, lowest_rate);
        let rate = rates.rate;
        if candidates.disturbed() != 0 {
            let speed = candidates.speed(simd, block, part);
            store_part(&mut block.columns.speed, part, speed);
        }
        store_part(&mut block.columns.rate, part, rate);
        demoted |= bits(rates.is_demoted);
        slow |= bits(rate.simd_lt(QUARTER_RATE));
        sharing |= bits(rates.shares);
        turns.lesser |= bits(terms.weight.simd_lt(plan.lesser_below));
        turns.oversized |= bits(is_oversized);

        // A trim hardly slows the fastest instances, and never takes an instance below the rate
        // that its reported demotion promises.
        let leeway = (rates.is_demoted & !is_oversized).select(rate - rate * rate, zero);
        let slowest = rate.simd_ge(HALF_RATE).select(
            splat(simd, HALF_RATE),
            (rate.simd_ge(QUARTER_RATE))
                .select(splat(simd, QUARTER_RATE), splat(simd, lowest_rate)),
        );
        let trimmed = (rate - leeway * plan.trim).max(slowest).min(terms.full);
        let gain =
            (rates.is_demoted).select(trimmed, load_part(simd, &candidates.demand.rate, part));
        let credit = give_credit(simd, block, part, gain, &mut turns);

        let price = rates.shares.select(zero, terms.price);
        load = rate.mul_add(price, load);
        due += (credit + rate).simd_ge(1.0).select(price, zero);
        trimmable = leeway.mul_add(price, trimmable);
        weighted_load = (rate * price).mul_add(terms.weight, weighted_load);
    }
    let flags = &mut block.flags;
    flags.demoted = flags.demoted & !entries | demoted;
    flags.frozen = flags.frozen & !entries | demoted & (slow | sharing);
    flags.demoted_to_sharing = flags.demoted_to_sharing & !entries | sharing;
    forecast.add(&Forecast {
        load: load.reduce_sum(),
        due: due.reduce_sum(),
        trimmable: trimmable.reduce_sum(),
        weighted_load: weighted_load.reduce_sum(),
        newcomers: 0.0,
    });
    turns
}
