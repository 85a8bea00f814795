//! Listing the frame's pose work as tasks: by band, then by skeleton, whatever their kinds.

use super::groups::Groups;
use super::scratch::ScratchSize;
use super::staging::STAGING_BYTES;
use super::task::{Batching, RUN_LEN, Run, Task, divide_into_runs};
use crate::budget::{Band, Schedule};
use crate::definition::Definition;
use crate::instances::{BLOCK, Sizing};
use crate::lod::Lod;
use crate::math::lanes::{LANES, Row};
use crate::mutex::{Mutex, exclusive};
use crate::output::PoseSlot;
use crate::pose::Op;
use crate::visibility::InView;
use bumpalo::Bump;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Spare bytes in an arena, for alignment and for bumpalo's own records.
const ARENA_SLACK: usize = 1024;

/// The memory that pose work is listed in.
#[derive(Default)]
pub(in crate::stage) struct Requests {
    groups: Groups,
    /// A bit for each entry in view that was put off. Children look up their root's bit.
    put_off: Vec<AtomicU64>,
    largest: ScratchSize,
    /// The arena holds the tasks during a frame, and the scratch of a query between frames. The
    /// mutex is never locked: it only lets the stage be `Sync`.
    arena: Mutex<Bump>,
    arena_bytes: usize,
}

impl Requests {
    pub(in crate::stage) fn add_kind(&mut self, kind: usize, definition: &Definition) {
        let scratch = ScratchSize::of(definition);
        self.groups.add_kind(kind, definition, scratch);
        self.largest = self.largest.at_least(scratch);
    }

    /// Resets the scratch size, so that it can shrink. The caller then adds every kind again.
    pub(in crate::stage) fn forget_largest(&mut self) {
        self.largest = ScratchSize::default();
    }

    pub(in crate::stage) fn reserve(
        &mut self,
        kinds: usize,
        in_view: usize,
        naive: bool,
        sizing: &mut Sizing,
    ) {
        self.groups.reserve(kinds, sizing);
        sizing.list(&mut self.put_off, in_view.div_ceil(BLOCK));
        let runs = Band::COUNT + if naive { in_view } else { in_view / RUN_LEN };
        let lists = in_view * size_of::<Task>() + runs * size_of::<Run>();
        let needed = lists.max(self.largest.bytes()) + ARENA_SLACK;
        if let Some(bytes) = sizing.resize(self.arena_bytes, needed, 1) {
            self.arena = Mutex::new(Bump::with_capacity(bytes));
            self.arena_bytes = bytes;
        }
    }

    /// What each worker's arena must hold.
    pub(in crate::stage) fn worker_arena_bytes(&self) -> usize {
        self.largest.bytes() + STAGING_BYTES + ARENA_SLACK
    }

    /// Operations and rows for one pose of `definition`.
    pub(in crate::stage) fn query_scratch(
        &mut self,
        definition: &Definition,
    ) -> (&mut [Op], &mut [Row]) {
        let arena = exclusive(&mut self.arena);
        arena.reset();
        (
            arena.alloc_slice_fill_copy(definition.0.most_ops, Op::FILLER),
            arena.alloc_slice_fill_copy(definition.0.rig.query_rows(), Row::default()),
        )
    }
}

/// One frame's tasks.
#[derive(Default)]
pub(super) struct Work<'f> {
    put_off: &'f [AtomicU64],
    bands: [&'f [Run<'f>]; Band::COUNT],
    pub(super) scratch: ScratchSize,
    /// Nanoseconds that the overdue band has taken.
    pub(super) overdue_spent: AtomicU64,
    /// The total price of work that has been accepted, but that the clock does not show yet.
    pub(super) promised: AtomicU64,
}

impl<'f> Work<'f> {
    pub(super) fn runs(&self, band: Band) -> &'f [Run<'f>] {
        self.bands[band as usize]
    }

    pub(super) fn all_runs(&self) -> impl Iterator<Item = &'f Run<'f>> {
        self.bands.into_iter().flatten()
    }

    pub(super) fn mark_put_off(&self, entry: u32) {
        self.put_off[entry as usize / BLOCK].fetch_or(1 << (entry as usize % BLOCK), Relaxed);
    }

    pub(super) fn was_put_off(&self, entry: usize) -> bool {
        self.put_off[entry / BLOCK].load(Relaxed) >> (entry % BLOCK) & 1 == 1
    }

    /// Makes a task of each instance that is due, with its pose slot, and divides each band into
    /// runs.
    pub(super) fn plan(
        requests: &'f mut Requests,
        in_view: &mut InView,
        lod: &mut Lod,
        schedule: &mut Schedule,
        slots: &'f mut [PoseSlot],
        batching: Batching,
    ) -> Self {
        let Requests {
            groups,
            put_off,
            arena,
            ..
        } = requests;
        let arena = exclusive(arena);
        arena.reset();
        put_off.clear();
        put_off.resize_with(in_view.blocks(), AtomicU64::default);
        groups.count(lod, schedule, batching.pass);
        let (mut lengths, scratch) = groups.assign_places();
        let mut tasks = arena.alloc_slice_fill_with(lengths.iter().sum(), |_| Task::UNLISTED);
        groups.fill(tasks, in_view, lod, schedule, slots, batching.pass);
        let overdue_limit = schedule.plan.overdue_limit / schedule.costs.pace;
        if schedule.plan.is_limited && !batching.naive {
            fill_last_batches(&mut lengths, tasks, overdue_limit);
        }

        let mut bands: [&[Run]; Band::COUNT] = Default::default();
        for (band, length) in lengths
            .into_iter()
            .enumerate()
            .filter(|(_, length)| *length > 0)
        {
            let own;
            (own, tasks) = tasks.split_at_mut(length);
            if band == Band::Overdue as usize {
                oldest_first(own, schedule.plan.overdue_room.min(overdue_limit) / 2.0);
            }
            bands[band] = divide_into_runs(own, batching, arena);
        }
        Self {
            put_off,
            bands,
            scratch,
            ..Self::default()
        }
    }
}

/// Moves the ends of the overdue and the greater band on to whole batches, since a batch with empty
/// lanes takes nearly as long as a full one. The overdue band grows only if it is well within
/// `limit`.
fn fill_last_batches(lengths: &mut [usize; Band::COUNT], tasks: &[Task], limit: f32) {
    let [required, overdue, greater, lesser, _] = lengths;
    let optional = &tasks[*required..][..*overdue + *greater + *lesser];
    let whole = |len: usize, most: usize| len.next_multiple_of(LANES).min(most);
    let (greater_end, longer) = (*overdue + *greater, whole(*overdue, optional.len()));
    if optional[..longer]
        .iter()
        .map(|task| task.price)
        .sum::<f32>()
        <= limit / 2.0
    {
        *overdue = longer;
    }
    *greater = whole(
        greater_end.saturating_sub(*overdue),
        optional.len() - *overdue,
    );
    *lesser = optional.len() - *overdue - *greater;
}

/// If `tasks` cost more than `surely_fits`, sorts the oldest poses first, so that the same
/// instances are not put off on every frame.
fn oldest_first(tasks: &mut [Task], surely_fits: f32) {
    if tasks.iter().map(|task| task.price).sum::<f32>() > surely_fits {
        tasks.sort_unstable_by_key(|task| {
            let posed = task.pose.as_ref().map(|pose| pose.output.frame);
            (posed, task.skeleton, task.entry)
        });
    }
}
