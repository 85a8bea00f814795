//! Choosing the cut, once a frame.

use super::ladder::{self, CUTS, Demand, Probes};
use super::{Budget, CostModel};
use crate::lod::Window;
use crate::math::{Backend, dispatch};

// Shares of the budget. The gaps between them keep a steady scene's rungs still, and the gap
// above the last takes what no clock check can: a preemption in the final batch.
const PROMOTE_BELOW: f32 = 0.81;
const AIM: f32 = 0.85;
const DEMOTE_ABOVE: f32 = 0.89;
const STOP_AT: f32 = 0.92;

/// Of the budget: the most that overdue work may take, and what turns are planned to.
const OVERDUE_SHARE: f32 = 0.5;
const TURNS_SHARE: f32 = 0.47;

/// Frames of headroom before anything is promoted.
const PATIENCE: u32 = 6;

/// Frozen instances get a turn at most once in eight frames.
const FASTEST_TURNS: f32 = 0.125;

/// The share of running work that goes last, and so is put off first.
const LESSER_SHARE: f32 = 0.3;

/// What one frame may do. Times are nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub(crate) cut: f32,
    /// Ranks below this run last.
    pub(crate) split: f32,
    /// The frozen instances whose turn it is.
    pub(crate) turns: Window,
    /// No batch may end later than this, in the budget's kind of time.
    pub(crate) stop_at: f32,
    pub(crate) overdue_limit: f32,
    /// The longest pose that a frame has room for.
    pub(crate) longest_pose: f32,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            cut: CUTS[0],
            split: CUTS[0],
            turns: Window::default(),
            stop_at: f32::INFINITY,
            overdue_limit: f32::INFINITY,
            longest_pose: f32::INFINITY,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Fit {
    pub(crate) plan: Plan,
    frames_of_headroom: u32,
}

impl Fit {
    /// Lets the next frame promote at once, as after a camera cut.
    pub(crate) fn forget(&mut self) {
        self.frames_of_headroom = PATIENCE;
    }

    /// `slowest_rate` is the least share of frames that any tier asks for: a frozen instance must
    /// not get its turns faster.
    pub(crate) fn update(
        &mut self,
        backend: Backend,
        budget: Budget,
        costs: &CostModel,
        probes: &[Probes],
        slowest_rate: f32,
    ) {
        let Some(limit) = budget.limit().map(|limit| limit.as_nanos() as f32) else {
            self.plan = Plan::default();
            return;
        };
        let cpu_limit = if matches!(budget, Budget::Wall(_)) {
            limit * costs.parallelism
        } else {
            limit
        };
        // From here on, costs are in the instances' own averages.
        let room = |share: f32| ((cpu_limit * share - costs.overhead) / costs.pace).max(0.0);
        let turns_room = (cpu_limit * TURNS_SHARE / costs.pace).min(room(AIM) * 0.75);
        let turn_rate = FASTEST_TURNS.min(slowest_rate);
        let demand = |cut: f32, split: f32| -> Demand {
            dispatch!(backend, simd => ladder::demand(simd, probes, cut, split))
        };
        let load = |cut: f32| {
            let demand = demand(cut, CUTS[0]);
            demand.running + (demand.frozen * turn_rate).min(turns_room)
        };

        let mut cut = self.plan.cut;
        let present = load(cut);
        let all_fit = cut > CUTS[0] && load(CUTS[0]) <= room(AIM);
        let has_headroom = cut > CUTS[0] && (all_fit || present < room(PROMOTE_BELOW));
        self.frames_of_headroom = if has_headroom {
            self.frames_of_headroom + 1
        } else {
            0
        };
        if present > room(DEMOTE_ABOVE) {
            cut = lowest([cut, CUTS[1]], 20, |cut| load(cut) <= room(AIM));
        } else if self.frames_of_headroom >= PATIENCE {
            cut = if all_fit {
                CUTS[0]
            } else {
                lowest([CUTS[0], cut], 20, |cut| load(cut) <= room(AIM))
            };
            self.frames_of_headroom = 0;
        }

        let Demand {
            running, frozen, ..
        } = demand(cut, CUTS[0]);
        // What was put off goes before new turns, so a backlog drains and does not pile up.
        let turns = (turns_room - costs.put_off).max(turns_room / 4.0) / frozen.max(1.0);
        // Attached instances come after the last look at the clock, in step with what was posed.
        let before_poses = (costs.bookkeeping * limit / cpu_limit.max(1.0) - costs.tail).max(0.0);
        let for_poses = limit * STOP_AT - costs.tail - before_poses;
        self.plan = Plan {
            cut,
            split: lowest([-24.0, 8.0], 10, |split| {
                demand(cut, split).lesser >= running * LESSER_SHARE
            }),
            turns: self.plan.turns.next(turns.min(turn_rate).into()),
            stop_at: before_poses + for_poses / (1.0 + costs.attached),
            overdue_limit: cpu_limit * OVERDUE_SHARE,
            longest_pose: for_poses / (1.0 + costs.attached),
        };
    }
}

/// The lowest value in a range that is `enough`, by bisection; the top if none is.
fn lowest([mut low, mut high]: [f32; 2], steps: u32, enough: impl Fn(f32) -> bool) -> f32 {
    for _ in 0..steps {
        let middle = low.midpoint(high);
        *(if enough(middle) { &mut high } else { &mut low }) = middle;
    }
    high
}
