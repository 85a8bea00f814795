//! Committing what the workers finished and what they put off.

use super::requests::Work;
use crate::budget::{Counts, Forecast, Schedule, Spending, Unlisted};

/// What a worker counts, for the report and the cost model.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub(super) counts: Counts,
    pub(super) forecast: Forecast,
    pub(super) spending: Spending,
    pub(super) visited: u32,
    pub(super) refused: u32,
    pub(super) evaluated: u32,
    pub(super) interpolated: u32,
    pub(super) still: u32,
    pub(super) put_off: u32,
    pub(super) joints_evaluated: u64,
    pub(super) grew: bool,
}

impl Tally {
    pub(super) fn add_unlisted(&mut self, unlisted: Unlisted) {
        self.put_off += unlisted.count;
        self.counts.shared += unlisted.shared;
        self.spending.unlisted += unlisted.price;
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.counts.add(&other.counts);
        self.forecast.add(&other.forecast);
        self.spending.add(&other.spending);
        self.visited += other.visited;
        self.refused += other.refused;
        self.evaluated += other.evaluated;
        self.interpolated += other.interpolated;
        self.still += other.still;
        self.put_off += other.put_off;
        self.joints_evaluated += other.joints_evaluated;
        self.grew |= other.grew;
    }
}

/// Records each task as finished or as put off. `tally` is the sum of all workers'.
pub(super) fn commit(work: &Work, schedule: &mut Schedule, tally: &mut Tally) {
    schedule.costs.learn_from_timings(&tally.spending);
    schedule.forecast = tally.forecast;
    for run in work.all_runs() {
        let tasks = run.tasks.borrow();
        tasks
            .iter()
            .for_each(|task| schedule.prefetch_results(task.entry as usize));
        for task in tasks.iter() {
            if task.measurement.work > 0.0 {
                schedule.finish(task.entry as usize, task.detail.settled, task.measurement);
                if task.is_unfinished {
                    schedule.set_unfinished(task.entry as usize, true);
                }
                if let Some(motion) = task.motion {
                    schedule.set_motion(task.entry as usize, motion);
                }
                continue;
            }
            tally.put_off += 1;
            // If the budget has no room for an instance's own pose, it keeps its shared pose.
            tally.counts.shared += u32::from(schedule.put_off(task.entry as usize));
            if task.price <= schedule.plan.oversized {
                tally.spending.put_off += task.price - task.children;
            }
        }
    }
}

/// Records that the second phase has finished its tasks. The first phase already priced them.
pub(super) fn commit_second_phase(work: &Work, schedule: &mut Schedule) {
    for run in work.all_runs() {
        (run.tasks.borrow().iter())
            .for_each(|task| schedule.set_unfinished(task.entry as usize, false));
    }
}
