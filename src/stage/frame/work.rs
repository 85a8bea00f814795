//! The frame's pose work: tasks, in runs of one page, in bands of urgency.

use super::{Frame, LentPage};
use crate::stage::page::Canvas;
use animstage_jobs::Worker;
use atomic_refcell::AtomicRefCell;

/// Tasks in a run, the least that a worker can steal: a few batches.
pub(super) fn run_len(naive: bool) -> usize {
    if naive { 1 } else { 32 }
}

/// In the order that they run. Each ends before the next begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Band {
    /// Exempt instances and first poses, which no clock stops.
    Required,
    /// Those that were put off, and frozen ones whose turn it is.
    Overdue,
    /// The others, by significance.
    Greater,
    Lesser,
    /// Each is posed if its parent was.
    Attached,
}

impl Band {
    pub(super) const COUNT: usize = 5;

    pub(super) fn is_optional(self) -> bool {
        !matches!(self, Self::Required | Self::Attached)
    }
}

/// One instance to pose.
pub(super) struct Task<'f> {
    pub(super) canvas: &'f mut Canvas,
    pub(super) slot: u16,
    /// Past the table's rows for full quality.
    pub(super) tier: u8,
    /// Whether there is no pose to go on from.
    pub(super) first: bool,
    /// Whether to use the history, and if so whether it is time to evaluate again.
    pub(super) interpolated: bool,
    pub(super) on_beat: bool,
}

pub(super) struct Run<'f> {
    pub(super) tasks: AtomicRefCell<&'f mut [Option<Task<'f>>]>,
    pub(super) reduced: bool,
    pub(super) cost: f32,
}

/// A page's runs: by band, then with all joints and without the minor ones.
pub(super) type Lists<'f> = [[&'f [Run<'f>]; 2]; Band::COUNT];

#[derive(Clone, Copy)]
pub(super) struct Entry<'f> {
    pub(super) page: &'f LentPage<'f>,
    pub(super) run: &'f Run<'f>,
    /// The expected nanoseconds of the band up to and with this run.
    pub(super) cost_so_far: u64,
}

/// The most arena memory that the lists of a frame take.
pub(super) fn arena_bytes(instances: usize, pages: usize, run_len: usize) -> usize {
    let runs = instances / run_len + pages * 2 * Band::COUNT;
    instances * size_of::<Option<Task>>() + runs * (size_of::<Run>() + size_of::<Entry>())
}

impl<'f> Frame<'f> {
    /// Strings the pages' runs together by band, with running costs for the scheduler to cut at.
    pub(super) fn plan_chunks(&self, worker: &Worker<'f>) {
        let mut counts = [0; Band::COUNT];
        for page in self.pages {
            for (count, [full, reduced]) in counts.iter_mut().zip(&*page.lists.borrow()) {
                *count += full.len() + reduced.len();
            }
        }
        for (band, entries) in self
            .bands
            .borrow_mut()
            .iter_mut()
            .enumerate()
            .filter(|(band, _)| counts[*band] > 0)
        {
            let runs_of = |page: &'f LentPage<'f>| {
                page.lists.borrow()[band]
                    .into_iter()
                    .flatten()
                    .map(move |run| (page, run))
            };
            let mut runs = self.pages.iter().flat_map(runs_of);
            let listed = worker.alloc_slice(counts[band], |_| {
                let (page, run) = runs.next().expect("the runs were just counted");
                Entry {
                    page,
                    run,
                    cost_so_far: 0,
                }
            });
            if band == Band::Overdue as usize {
                // The end of the band is what gets put off, so it must not always be the same.
                listed.rotate_left(
                    (self.number.wrapping_mul(40_503) % 65_536) as usize * counts[band] / 65_536,
                );
            }
            let mut cost = 0;
            for entry in listed.iter_mut() {
                cost += entry.run.cost as u64 + 1;
                entry.cost_so_far = cost;
            }
            *entries = listed;
        }
    }
}
