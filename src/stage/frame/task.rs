//! One instance to pose, and how such tasks are put together into batches and runs.

use super::pass::Pass;
use crate::budget::Measurement;
use crate::graph::{Detail, JointMotion};
use crate::instances::Slot;
use crate::math::MOST_LANES;
use crate::math::lanes::LANES;
use crate::output::{Place, PoseSlot};
use crate::pose::SMALLEST_BATCH;
use atomic_refcell::AtomicRefCell;
use bumpalo::Bump;

/// A run is the least that a worker can steal. It ends with the first batch that takes it to this
/// many tasks.
pub(super) const RUN_LEN: usize = 3 * LANES;

/// No run is longer than this.
pub(super) const LONGEST_RUN: usize = RUN_LEN + MOST_LANES;

/// One instance to pose.
pub(super) struct Task<'f> {
    /// The instance's pose slot. It is `None` only while the tasks are being listed.
    pub(super) pose: Option<&'f mut PoseSlot>,
    pub(super) entry: u32,
    pub(super) slot: Slot,
    /// The expected cost of the instance with its children. `children` is their part of it.
    pub(super) price: f32,
    pub(super) children: f32,
    /// What the worker measured. Its `work` stays zero if the task was put off.
    pub(super) measurement: Measurement,
    /// `Some` asks the worker to fill in how fast the instance's joints move.
    pub(super) motion: Option<JointMotion>,
    /// A number that is equal for all tasks of one skeleton.
    pub(super) skeleton: u16,
    pub(super) detail: Detail,
    pub(super) reduced: bool,
    pub(super) history: HistoryUse,
    /// A worker sets this if it left the pose for the second phase to finish.
    pub(super) is_unfinished: bool,
}

impl Task<'_> {
    pub(super) const UNLISTED: Self = Self {
        pose: None,
        entry: 0,
        slot: Slot(0),
        price: 0.0,
        children: 0.0,
        measurement: Measurement {
            nanoseconds: 0.0,
            work: 0.0,
        },
        motion: None,
        skeleton: 0,
        detail: Detail::FULL,
        reduced: false,
        history: HistoryUse::Start,
        is_unfinished: false,
    };

    /// Where the instance's last private pose is, and where its next will be.
    #[inline(always)]
    pub(super) fn place(&self) -> Option<&Place> {
        self.pose.as_ref()?.output.place()
    }
}

/// What a task does with its pose slot's last pose and history.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HistoryUse {
    /// The pose is evaluated, and there is no earlier pose to continue from.
    Start,
    /// The pose is evaluated, which makes any history stale.
    Ignore,
    Interpolate,
    /// The pose is interpolated, and the history is then refilled by evaluating ahead.
    Renew,
}

/// How tasks are put together.
#[derive(Clone, Copy)]
pub(super) struct Batching {
    /// The most tasks in a batch.
    pub(super) lanes: usize,
    /// Whether each task is a run of its own.
    pub(super) naive: bool,
    pub(super) pass: Pass,
}

/// How many of `tasks` make the next batch. A batch normally has one skeleton. Tasks whose
/// skeletons are too rare for that are batched together, so that they need only one reading of the
/// clock.
#[inline]
pub(super) fn batch_len(tasks: &[Task], lanes: usize) -> usize {
    let alike = |at: usize| {
        let same = |task: &&Task| task.skeleton == tasks[at].skeleton;
        tasks[at..].iter().take(lanes).take_while(same).count()
    };
    if (tasks.get(lanes - 1)).is_some_and(|last| last.skeleton == tasks[0].skeleton) {
        return lanes;
    }
    let mut len = alike(0);
    if len < SMALLEST_BATCH {
        while len < tasks.len().min(LANES) && alike(len) < SMALLEST_BATCH {
            len += 1;
        }
    }
    len
}

pub(super) struct Run<'f> {
    pub(super) tasks: AtomicRefCell<&'f mut [Task<'f>]>,
    /// The expected nanoseconds of the band, up to and including this run.
    pub(super) cost_so_far: u64,
}

pub(super) fn divide_into_runs<'f>(
    mut tasks: &'f mut [Task<'f>],
    batching: Batching,
    arena: &'f Bump,
) -> &'f [Run<'f>] {
    let Batching { lanes, naive, .. } = batching;
    let shortest = if naive { 1 } else { RUN_LEN };
    let (mut count, mut cost_so_far) = (0, 0);
    let runs = arena.alloc_slice_fill_with(tasks.len().div_ceil(shortest), |_| {
        let mut len = usize::from(naive);
        while len < shortest.min(tasks.len()) {
            len += batch_len(&tasks[len..], lanes);
        }
        let own;
        (own, tasks) = std::mem::take(&mut tasks).split_at_mut(len);
        count += usize::from(len > 0);
        cost_so_far += own
            .iter()
            .map(|task| task.price - task.children)
            .sum::<f32>() as u64
            + 1;
        Run {
            cost_so_far,
            tasks: AtomicRefCell::new(own),
        }
    });
    &runs[..count]
}
