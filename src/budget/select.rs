//! The one function that decides who is posed on a frame, and in which band.

use super::credit::{Turns, run_freely, throttle};
use super::rate::Candidates;
use super::{Forecast, Plan, Schedule, ScheduleBlock};
use crate::definition::tiers::MOST_TIERS;
use crate::instances::{blocks_ahead, prefetch_entries, whole_parts};
use crate::lod::{Demand, Lod, Moment};
use crate::math::{Backend, dispatch};
use crate::visibility::InView;

/// How long an instance's speed is trusted. Looking it up for every pose would slow poses by a
/// tenth.
const SECONDS_PER_SPEED: f32 = 0.1;

/// How urgent a pose is. The bands run in this order, and each ends before the next begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Band {
    /// Exempt instances and first poses, which no clock stops.
    Required,
    /// Private poses that were put off, and poses that fit no frame.
    Overdue,
    /// All other poses that are due. Poses with greater weights go in this band, and the rest in
    /// the next.
    Greater,
    Lesser,
    /// Children. Their cost is part of their parent's price, and each child is posed if its parent
    /// was.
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
    /// The instances by the number of rows in their table.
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

    /// Gives the instances of one segment, `item`, their tiers, and puts each instance that is due
    /// in a band. Children are left to [`Self::price_families`].
    #[allow(
        clippy::too_many_arguments,
        reason = "they show what the job reads and writes"
    )]
    pub(crate) fn select(
        &self,
        backend: Backend,
        moment: &Moment,
        in_view: &InView,
        lod: &Lod,
        item: usize,
        counts: &mut Counts,
        forecast: &mut Forecast,
    ) {
        let (mut seen, mut detail, mut own) = (
            in_view.write(item),
            lod.entries.write(item),
            self.entries.write(item),
        );
        let awake = |at: usize, resting: u64, reshaped: u64| {
            in_view.present(at) & whole_parts(in_view.present(at) & !resting | reshaped)
        };
        let blocks = in_view.blocks_of(item);
        let frames_per_speed = ((SECONDS_PER_SPEED / moment.frame_seconds()) as usize).max(1);
        dispatch!(backend, simd => {
            let mut demand = Demand::new();
            for at in blocks.clone() {
                // A processor drops prefetches that come too many at once, so they go in three
                // bursts.
                let mut coming = 0;
                for ahead in blocks_ahead(at, &blocks) {
                    let (seen, detail) = (seen.block(ahead), detail.block(ahead));
                    coming = awake(ahead, seen.flags.resting, detail.flags.reshaped);
                    lod.prefetch(&detail.view(), coming);
                    prefetch_entries(&seen.columns.significance, coming);
                    prefetch_entries(&seen.columns.distance, coming);
                    // The budget reads nothing of an instance whose tier asks for a shared pose.
                    coming &= !detail.flags.treatment.wants_shared | detail.flags.reshaped;
                }
                let (seen, detail) = (seen.block(at), detail.block(at));
                let present = in_view.present(at);
                let awake = awake(at, seen.flags.resting, detail.flags.reshaped);
                lod.demand(simd, moment, &seen.view(), &detail.view(), awake, &mut demand);
                for ahead in blocks_ahead(at, &blocks) {
                    prefetch_entries(&own.block(ahead).columns.speed, coming);
                    prefetch_entries(&own.block(ahead).columns.average, coming);
                }
                let candidates = Candidates {
                    moment,
                    seen: &seen.view(),
                    lod: &detail.view(),
                    demand: &demand,
                    oversized: self.plan.oversized,
                };
                let block = &mut own.block(at);
                let is_speed_old = self.frame.wrapping_add(at).is_multiple_of(frames_per_speed);
                wake(&self.plan, &candidates, present, is_speed_old, block);
                let turns = match self.plan.is_limited {
                    true => throttle(simd, &self.plan, &candidates, block, awake, forecast),
                    false => run_freely(simd, &candidates, block, awake),
                };
                let shares = decide(&self.plan, &candidates, turns, present, block, counts);
                let Counts { by_tier, by_tier_count, .. } = counts;
                demand.treatment.count(present, seen.flags.child, by_tier, by_tier_count);
                demand.commit(detail, awake);
                seen.flags.resting = shares & demand.treatment.may_rest & !seen.flags.hinted;
                for ahead in blocks_ahead(at, &blocks) {
                    prefetch_entries(&own.block(ahead).columns.credit, coming);
                    prefetch_entries(&own.block(ahead).columns.rate, coming);
                }
            }
        });
    }
}

/// Clears the still flag of the instances whose poses may have changed, and marks the instances
/// whose speeds must be looked up again. With no budget, no instance is still and no speed is
/// needed.
#[inline(always)]
fn wake(
    plan: &Plan,
    candidates: &Candidates,
    present: u64,
    is_speed_old: bool,
    block: &mut ScheduleBlock,
) {
    let (flags, before) = (&mut block.flags, &candidates.lod.flags.treatment);
    if !plan.is_limited {
        flags.woken = std::mem::take(&mut flags.still);
        flags.needs_motion = 0;
        return;
    }
    let changed = candidates.disturbed()
        | flags.first
        | candidates.demand.treatment.differs_in_detail(before);
    flags.woken = flags.still & changed;
    flags.needs_motion |= match is_speed_old {
        true => present,
        // A still instance that is posed with its family must say again that it is still.
        false => changed & present | flags.still,
    };
    flags.still &= !changed;
}

/// Decides who shares a pose, and who is posed in which band. Returns the entries that share.
#[inline(always)]
fn decide(
    plan: &Plan,
    candidates: &Candidates,
    turns: Turns,
    entries: u64,
    block: &mut ScheduleBlock,
    counts: &mut Counts,
) -> u64 {
    let (seen, activity) = (&candidates.seen.flags, &candidates.lod.flags);
    let (treatment, flags) = (&candidates.demand.treatment, &mut block.flags);
    let roots = entries & !seen.child;

    // An instance that has shown the end of its fade would pop if it went back to the middle.
    let skips_fade = if plan.is_limited {
        flags.shared & flags.was_fading & activity.fading
    } else {
        0
    };
    let shares = roots
        & (treatment.wants_shared | treatment.may_share & (flags.demoted_to_sharing | skips_fade));
    let private = roots & !shares;
    // An instance that waits for a private pose goes on sharing, so its shared pose must keep up.
    flags.to_share =
        shares & (!flags.shared | flags.first) | flags.shared & !flags.first & activity.redirected;
    flags.was_fading = activity.fading;
    flags.stale |= activity.restarted;

    let still = flags.still_families() & private & !seen.exempt;
    flags.has_turn = turns.due & !still;
    let smooth = treatment.interpolated & !flags.demoted & private & !still;
    let changed_in_pause = if candidates.moment.step_seconds == 0.0 {
        flags.stale
    } else {
        0
    };
    let replaced =
        treatment.held & (flags.stale | !flags.settled) | flags.settled & !treatment.held;
    let due = flags.has_turn | smooth | replaced | changed_in_pause;
    // These instances can show a shared pose meanwhile, so they go last.
    let unhurried = flags.shared & treatment.may_share;
    let required = private & (seen.exempt | flags.first);
    let is_late = flags.deferred | flags.shared | flags.has_turn & turns.oversized;
    let overdue = private & !(required | unhurried) & is_late;
    let ranked = private & !(required | overdue) & (due | unhurried);
    let lesser = turns.lesser | unhurried;
    flags.bands = [required, overdue, ranked & !lesser, ranked & lesser, 0];

    flags.wants_history = smooth & activity.complex;
    flags.interpolated =
        flags.wants_history & !(flags.stale | flags.first | flags.deferred | flags.shared);
    flags.deferred &= private;
    flags.put_off = 0;
    counts.shared += shares.count_ones();
    counts.demoted += (flags.demoted & roots).count_ones();
    counts.frozen += (flags.frozen & private).count_ones();
    flags.skipped = still & !flags.due();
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
            let (counts, mut forecast) = (&mut Counts::default(), Forecast::default());
            schedule.select(backend, &moment, &in_view, &lod, 0, counts, &mut forecast);
            schedule.forecast = forecast;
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
        assert!((275.0..295.0).contains(&spent), "{spent} µs a frame");
        // The first is 13.6 times as significant as the last, and the root of that is 3.7.
        assert!(
            poses[0] > 95 && (24..36).contains(&poses[BLOCK - 1]),
            "{poses:?}"
        );
    }
}
