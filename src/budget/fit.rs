//! Choosing the priority threshold, once a frame.

use super::throttle::{self, Candidates, FASTEST_TURNS, HIGHEST, LOWEST, Load};
use super::{Budget, Schedule, nanoseconds};
use crate::instances::BLOCK;
use crate::lod::{Demand, Lod, Moment};
use crate::math::lanes::LANES;
use crate::math::{Backend, dispatch};
use crate::visibility::InView;

// Fractions of the budget. The gaps between them keep a steady scene's levels still, and the gap
// above the last takes what no clock check can: a preemption in the final batch.
const PROMOTE_BELOW: f32 = 0.81;
const AIM: f32 = 0.85;
const DEMOTE_ABOVE: f32 = 0.89;
const STOP_AT: f32 = 0.92;

/// Of the budget: the most that overdue work may take, and what turns are planned to.
const OVERDUE_FRACTION: f32 = 0.5;
const TURNS_FRACTION: f32 = 0.47;

/// Frames of headroom before anything is promoted.
const PATIENCE: u32 = 6;

/// The fraction of running work that goes last, and so is put off first.
const LESSER_FRACTION: f32 = 0.3;

/// Up to eight times this many instances, the fit is exact.
pub(super) const MOST_PROBES: usize = 128;

/// What one frame may do. Times are nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub(super) threshold: f32,
    /// Priorities below this run last.
    pub(super) split: f32,
    /// The turns that a frozen instance gets in a frame.
    pub(super) turns: f32,
    /// No batch may end later than this, in the budget's kind of time.
    pub(crate) stop_at: f32,
    pub(crate) overdue_limit: f32,
    /// The highest price that a frame has room for.
    pub(crate) highest_price: f32,
    /// An instance above this price is left out of the fit, and gets only rare turns.
    pub(crate) oversized: f32,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            threshold: LOWEST,
            split: LOWEST,
            turns: 0.0,
            stop_at: f32::INFINITY,
            overdue_limit: f32::INFINITY,
            highest_price: f32::INFINITY,
            oversized: f32::INFINITY,
        }
    }
}

impl Schedule {
    /// Makes this frame's [`Plan`].
    pub(crate) fn fit(&mut self, backend: Backend, moment: &Moment, in_view: &InView, lod: &Lod) {
        let Some(limit) = self.budget.limit().map(|limit| nanoseconds(limit) as f32) else {
            self.plan = Plan::default();
            return;
        };
        let costs = self.costs;
        let cpu_limit = match self.budget {
            Budget::Wall(_) => limit * costs.parallelism,
            _ => limit,
        };
        let before_poses = (costs.bookkeeping * limit / cpu_limit.max(1.0) - costs.tail).max(0.0);
        let stop_at = limit * STOP_AT - costs.tail;
        let highest_price = (stop_at - before_poses) / costs.pace;
        self.plan.oversized = highest_price.max(0.5 * limit / costs.pace);
        self.take_probes(backend, moment, in_view, lod);

        // From here on, costs are in the instances' own averages.
        let room = |fraction: f32| ((cpu_limit * fraction - costs.overhead) / costs.pace).max(0.0);
        let turns_room = (cpu_limit * TURNS_FRACTION / costs.pace).min(room(AIM) * 0.75);
        let load = |threshold: f32, split: f32| -> Load {
            dispatch!(backend, simd => throttle::load(simd, &self.probes, threshold, split))
        };
        let total = |threshold: f32| {
            let load = load(threshold, LOWEST);
            load.running + load.turns.min(turns_room)
        };
        let fits = |threshold: f32| total(threshold) <= room(AIM);

        let mut threshold = self.plan.threshold;
        let present = total(threshold);
        let all_fit = threshold > LOWEST && fits(LOWEST);
        let has_headroom = threshold > LOWEST && (all_fit || present < room(PROMOTE_BELOW));
        let waited = if moment.camera_cut {
            PATIENCE
        } else {
            self.frames_of_headroom
        };
        let mut frames_of_headroom = if has_headroom { waited + 1 } else { 0 };
        if present > room(DEMOTE_ABOVE) {
            threshold = lowest(threshold, HIGHEST, 20, fits);
        } else if frames_of_headroom >= PATIENCE {
            threshold = if all_fit {
                LOWEST
            } else {
                lowest(LOWEST, threshold, 20, fits)
            };
            frames_of_headroom = 0;
        }

        let Load {
            running, one_turn, ..
        } = load(threshold, LOWEST);
        // What was put off goes before new turns, so a backlog drains and does not pile up.
        let turns = (turns_room - costs.put_off).max(turns_room / 4.0) / one_turn.max(1.0);
        let split = lowest(-24.0, 8.0, 10, |split| {
            load(threshold, split).lesser >= running * LESSER_FRACTION
        });
        self.frames_of_headroom = frames_of_headroom;
        self.plan = Plan {
            threshold,
            split,
            turns: turns.min(FASTEST_TURNS),
            stop_at,
            overdue_limit: cpu_limit * OVERDUE_FRACTION,
            highest_price,
            ..self.plan
        };
    }

    /// Takes one of every so many parts, each weighted for those that it stands for.
    fn take_probes(&mut self, backend: Backend, moment: &Moment, in_view: &InView, lod: &Lod) {
        let parts = in_view.len().div_ceil(LANES);
        let count = parts.min(self.probes.capacity()).min(MOST_PROBES);
        let weight = parts as f32 / count as f32;
        self.probes.clear();
        dispatch!(backend, simd => {
            let mut demand = Demand::new();
            for probe in 0..count {
                // A fixed stride could fall in step with the rows of a formation.
                let jitter = (probe * 40_503 % 65_536) as f32 / 65_536.0;
                let first = (probe as f32 * weight + jitter * (weight - 1.0)) as usize * LANES;
                let (at, part) = (first / BLOCK, first % BLOCK / LANES);
                let entries = in_view.present(at) & 0xff << (part * LANES);
                let (seen, detail) = (in_view.read(at), lod.entries.read(at));
                let (seen, detail) = (&seen.view(), &detail.view());
                lod.demand(simd, moment, seen, detail, entries, &mut demand);
                let candidates = Candidates {
                    moment,
                    seen,
                    lod: detail,
                    demand: &demand,
                    oversized: self.plan.oversized,
                };
                self.probes.push(candidates.probes(simd, &self.entries.block_mut(at), part, entries, weight));
            }
        });
    }
}

/// The lowest value from `low` to `high` that is `enough`, by bisection; `high` if none is.
fn lowest(mut low: f32, mut high: f32, steps: u32, enough: impl Fn(f32) -> bool) -> f32 {
    for _ in 0..steps {
        let middle = low.midpoint(high);
        *(if enough(middle) { &mut high } else { &mut low }) = middle;
    }
    high
}
