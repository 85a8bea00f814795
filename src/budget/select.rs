//! The one function that decides who is posed on a frame, and in which band.

use super::throttle::Candidates;
use super::{Plan, Schedule, ScheduleBlock};
use crate::definition::tiers::MOST_TIERS;
use crate::instances::{
    blocks_ahead, load_part, parts_with, prefetch_entries, store_part, whole_parts,
};
use crate::lod::{Demand, Lod, Moment};
use crate::math::lanes::{LANES, splat, unrolled};
use crate::math::{Backend, dispatch};
use crate::visibility::InView;
use fearless_simd::prelude::*;

/// A pose that fits no frame overruns one whenever it is made, so it is made this seldom.
const OVERSIZED_TURNS: f32 = 1.0 / 24.0;

/// How urgent a pose is. The bands run in this order, and each ends before the next begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Band {
    /// Exempt instances and first poses, which no clock stops.
    Required,
    /// Private poses that were put off, and frozen instances whose turn it is.
    Overdue,
    /// The others, by significance.
    Greater,
    Lesser,
    /// Children. Their parents have paid for them, and each is posed if its parent was.
    Attached,
}

impl Band {
    pub(crate) const COUNT: usize = 5;

    pub(crate) fn is_optional(self) -> bool {
        !matches!(self, Self::Required | Self::Attached)
    }
}

/// How many instances in view were treated in each way.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub(crate) by_tier: [u32; MOST_TIERS + 1],
    /// By the number of rows in their table.
    pub(crate) by_tier_count: [u32; MOST_TIERS + 1],
    pub(crate) shared: u32,
    pub(crate) demoted: u32,
    pub(crate) frozen: u32,
}

impl Counts {
    pub(crate) fn add(&mut self, other: &Self) {
        for tier in 0..=MOST_TIERS {
            self.by_tier[tier] += other.by_tier[tier];
            self.by_tier_count[tier] += other.by_tier_count[tier];
        }
        self.shared += other.shared;
        self.demoted += other.demoted;
        self.frozen += other.frozen;
    }
}

impl Schedule {
    /// How many items [`Self::select`] has on this frame.
    pub(crate) fn items(&self) -> usize {
        self.entries.segments()
    }

    /// Gives one `item` of the instances in view their tiers, and puts those that are due in bands.
    /// Children are left to [`Self::join_families`].
    pub(crate) fn select(
        &self,
        backend: Backend,
        moment: &Moment,
        in_view: &InView,
        lod: &Lod,
        item: usize,
    ) -> Counts {
        let (mut counts, is_limited) = (Counts::default(), self.budget.limit().is_some());
        let (mut seen, mut detail, mut own) = (
            in_view.write(item),
            lod.entries.write(item),
            self.entries.write(item),
        );
        let awake = |at: usize, resting: u64, reshaped: u64| {
            in_view.present(at) & whole_parts(in_view.present(at) & !resting | reshaped)
        };
        let blocks = in_view.blocks_of(item);
        dispatch!(backend, simd => {
            let mut demand = Demand::new();
            for at in blocks.clone() {
                for ahead in blocks_ahead(at, &blocks) {
                    let (seen, detail, columns) = (seen.block(ahead), detail.block(ahead), own.block(ahead).columns);
                    let awake = awake(ahead, seen.flags.resting, detail.flags.reshaped);
                    detail.view().prefetch(awake);
                    for column in [
                        &seen.columns.significance,
                        &seen.columns.distance,
                        &columns.credit,
                        &columns.throttle,
                        &columns.average,
                        &columns.children,
                    ] {
                        prefetch_entries(column, awake);
                    }
                    prefetch_entries(&seen.columns.slot, awake);
                }
                let (seen, detail, mut block) = (seen.block(at), detail.block(at), own.block(at));
                let (present, awake) = (in_view.present(at), awake(at, seen.flags.resting, detail.flags.reshaped));
                lod.demand(simd, moment, &seen.view(), &detail.view(), awake, &mut demand);
                let candidates = Candidates {
                    moment,
                    seen: &seen.view(),
                    lod: &detail.view(),
                    demand: &demand,
                    oversized: self.plan.oversized,
                };
                let lesser = throttle(simd, &self.plan, &candidates, &mut block, awake);
                let shares = decide(&candidates, lesser, is_limited, present, &mut block, &mut counts);
                demand.treatment.count(present, seen.flags.child, &mut counts.by_tier, &mut counts.by_tier_count);
                demand.commit(detail, awake);
                seen.flags.resting = shares & demand.treatment.may_rest & !seen.flags.hinted;
            }
        });
        counts
    }
}

/// Gives the `entries` of a block their throttle levels, and a frame's credit at the rates of those.
/// Returns the entries that are to run last.
#[inline(always)]
fn throttle<S: Simd>(
    simd: S,
    plan: &Plan,
    candidates: &Candidates,
    block: &mut ScheduleBlock,
    entries: u64,
) -> u64 {
    let mut lesser = 0;
    block.flags.demoted &= !entries;
    block.flags.frozen &= !entries;
    block.flags.has_turn = 0;
    for part in parts_with(entries) {
        let mut rate = load_part(simd, &candidates.demand.rate, part);
        let mut level = splat(simd, 0.0);
        if plan.stop_at.is_finite() {
            let levels = candidates.levels(simd, block, part);
            let below = unrolled!(at in [0, 1, 2] => levels.thresholds[at].simd_lt(plan.threshold));
            let turns = levels
                .is_oversized
                .select(splat(simd, OVERSIZED_TURNS), splat(simd, plan.turns));
            for (at, most) in [splat(simd, 0.5), splat(simd, 0.25), turns]
                .into_iter()
                .enumerate()
            {
                rate = below[at].select(rate.min(most), rate);
                level = below[at].select(splat(simd, at as f32 + 1.0), level);
            }
            block.flags.demoted |= below[0].to_bitmask() << (part * LANES);
            block.flags.frozen |= below[2].to_bitmask() << (part * LANES);
            lesser |= levels.thresholds[0].simd_lt(plan.split).to_bitmask() << (part * LANES);
        }
        store_part(&mut block.columns.throttle, part, level);
        let credit = load_part(simd, &block.columns.credit, part) + rate;
        let has_turn = credit.simd_ge(1.0);
        store_part(
            &mut block.columns.credit,
            part,
            has_turn.select(credit - 1.0, credit),
        );
        block.flags.has_turn |= has_turn.to_bitmask() << (part * LANES);
    }
    lesser
}

/// Decides who shares a pose, and who is posed in which band. Returns those that share.
#[inline(always)]
fn decide(
    candidates: &Candidates,
    lesser: u64,
    is_limited: bool,
    entries: u64,
    block: &mut ScheduleBlock,
    counts: &mut Counts,
) -> u64 {
    let (seen, activity) = (&candidates.seen.flags, &candidates.lod.flags);
    let (treatment, flags) = (&candidates.demand.treatment, &mut block.flags);
    let roots = entries & !seen.child;

    // An instance that has shown the end of its fade would pop if it went back to the middle.
    let skips_fade = if is_limited {
        flags.shared & flags.was_fading & activity.fading
    } else {
        0
    };
    let shares =
        roots & (treatment.wants_shared | treatment.may_share & (flags.frozen | skips_fade));
    let private = roots & !shares;
    // An instance that waits for a private pose goes on sharing, so its shared pose must keep up.
    flags.to_share =
        shares & (!flags.shared | flags.first) | flags.shared & !flags.first & activity.altered;
    flags.was_fading = activity.fading;
    flags.stale |= activity.restated;

    let smooth = treatment.interpolated & !flags.demoted & private;
    let changed_in_pause = if candidates.moment.step_seconds == 0.0 {
        flags.stale
    } else {
        0
    };
    let replaced =
        treatment.held & (flags.stale | !flags.settled) | flags.settled & !treatment.held;
    let due = flags.has_turn | smooth | replaced | changed_in_pause;
    // These can show a shared pose meanwhile, so they go last.
    let unhurried = flags.shared & treatment.may_share;
    let required = private & (seen.exempt | flags.first);
    let is_late = flags.deferred | flags.shared | flags.has_turn & flags.frozen;
    let overdue = private & !(required | unhurried) & is_late;
    let ranked = private & !(required | overdue) & (due | unhurried);
    let lesser = lesser | unhurried;
    flags.bands = [required, overdue, ranked & !lesser, ranked & lesser, 0];

    flags.wants_history = smooth & activity.complex;
    flags.interpolated =
        flags.wants_history & !(flags.stale | flags.first | flags.deferred | flags.shared);
    flags.deferred &= private;
    flags.put_off = 0;
    counts.shared += shares.count_ones();
    counts.demoted += (flags.demoted & roots & !treatment.wants_shared).count_ones();
    counts.frozen += (flags.frozen & private).count_ones();
    shares
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::{Budget, Measurement};
    use crate::definition::Tiers;
    use crate::instances::tests::definition;
    use crate::instances::{BLOCK, Sizing, Slot};
    use crate::logic::Activity;
    use crate::math::set_bits;
    use std::time::Duration;

    #[test]
    fn the_selection_fills_the_budget_and_favours_the_significant() {
        let (mut in_view, mut lod, mut schedule) =
            (InView::default(), Lod::default(), Schedule::default());
        lod.add_kind(0, &definition(), &Tiers::off(), 0);
        schedule.add_page(0);
        schedule.reserve(BLOCK, &mut Sizing::Exact);
        schedule.budget = Budget::Cpu(Duration::from_micros(300));
        for lane in 0..BLOCK {
            in_view.push();
            in_view.block_mut(0).columns.significance[lane] = 1.0 / (lane + 5) as f32;
            lod.push(0, Activity::default());
            schedule.push(Slot(lane as u32));
        }
        let (backend, moment, mut poses) = (Backend::fastest(), Moment::default(), [0; BLOCK]);
        for frame in 0..101 {
            schedule.fit(backend, &moment, &in_view, &lod);
            schedule.select(backend, &moment, &in_view, &lod, 0);
            for entry in set_bits(schedule.entries.block_mut(0).flags.due()) {
                let measurement = Measurement {
                    nanoseconds: 10_000.0,
                    work: 1.0,
                };
                schedule.finish(entry, false, measurement);
                poses[entry] += u32::from(frame > 0);
            }
        }
        let spent = poses.iter().sum::<u32>() as f32 * 10.0 / 100.0;
        assert!((240.0..270.0).contains(&spent), "{spent} µs a frame");
        assert!(
            poses[0] == 100 && (5..25).contains(&poses[BLOCK - 1]),
            "{poses:?}"
        );
    }
}
