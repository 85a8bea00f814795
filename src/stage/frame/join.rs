//! Committing what the workers finished and what they put off.

use super::requests::Work;
use crate::budget::{Counts, Schedule, Spending};
use crate::instances::{BLOCK, Instances};
use crate::math::set_bits;
use crate::output::{Output, PoseSource};
use crate::time::Timeline;
use crate::visibility::Visibility;

/// What a worker counts, for the report and the cost model.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub(super) counts: Counts,
    pub(super) spending: Spending,
    pub(super) visited: u32,
    pub(super) refused: u32,
    pub(super) evaluated: u32,
    pub(super) interpolated: u32,
    pub(super) put_off: u32,
    pub(super) joints_evaluated: u64,
    pub(super) grew: bool,
}

impl Tally {
    pub(super) fn add(&mut self, other: &Self) {
        self.counts.add(&other.counts);
        self.spending.add(&other.spending);
        self.visited += other.visited;
        self.refused += other.refused;
        self.evaluated += other.evaluated;
        self.interpolated += other.interpolated;
        self.put_off += other.put_off;
        self.joints_evaluated += other.joints_evaluated;
        self.grew |= other.grew;
    }
}

/// Gives each task's memory back to its pose slot, with the pose if it made one. `tally` is the
/// sum of all workers'.
pub(super) fn commit(
    work: &Work,
    timeline: &Timeline,
    schedule: &mut Schedule,
    output: &mut Output,
    tally: &mut Tally,
) {
    schedule.costs.learn_from_timings(&tally.spending);
    for run in work.all_runs() {
        for task in run.tasks.borrow_mut().iter_mut() {
            let (entry, buffer) = (task.entry as usize, task.buffer.take());
            output.slots[entry].history = task.history.take();
            match buffer {
                Some(buffer) if task.measurement.work > 0.0 => {
                    output.commit(entry, PoseSource::Private(buffer), timeline, !task.first);
                    schedule.finish(entry, task.detail.settled, task.measurement);
                    continue;
                }
                Some(buffer) => output.slots[entry].output.source = PoseSource::Private(buffer),
                // If the budget has no room for an instance's own pose, it keeps its shared pose.
                None => tally.counts.shared += 1,
            }
            schedule.put_off(entry);
            tally.put_off += 1;
            if task.price <= schedule.plan.oversized {
                tally.spending.put_off += task.price - task.children;
            }
        }
    }
}

/// Tells each rider that was posed on this frame where its ancestors' sockets are.
pub(super) fn place_riders(
    instances: &Instances,
    visibility: &Visibility,
    timeline: &Timeline,
    output: &mut Output,
) {
    for at in 0..visibility.in_view.blocks() {
        for entry in set_bits(visibility.in_view.read(at).flags.rider).map(|lane| at * BLOCK + lane)
        {
            if output.slots[entry].output.frame == timeline.frame as u32 {
                output.place_rider(instances, visibility, timeline, entry);
            }
        }
    }
}
