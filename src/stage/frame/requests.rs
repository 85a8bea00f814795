//! Listing the frame's pose work as tasks: by band, then by skeleton, whatever their kinds.

use super::Pass;
use super::scratch::ScratchSize;
use super::staging::STAGING_BYTES;
use crate::budget::{Band, Measurement, Schedule};
use crate::definition::Definition;
use crate::graph::{Detail, JointMotion};
use crate::instances::{BLOCK, Block, Sizing, Slot};
use crate::lod::Lod;
use crate::math::lanes::{LANES, Row};
use crate::math::{MOST_LANES, set_bits};
use crate::output::{Place, PoseSlot};
use crate::pose::{Op, SMALLEST_BATCH};
use crate::visibility::InView;
use atomic_refcell::AtomicRefCell;
use bumpalo::Bump;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// A run is the least that a worker can steal. It ends with the first batch that takes it to this
/// many tasks.
const RUN_LEN: usize = 3 * LANES;

/// No run is longer than this.
pub(super) const LONGEST_RUN: usize = RUN_LEN + MOST_LANES;

/// Spare bytes in an arena, for alignment and for bumpalo's own records.
const ARENA_SLACK: usize = 1024;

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
    skeleton: u16,
    pub(super) detail: Detail,
    pub(super) reduced: bool,
    pub(super) history: HistoryUse,
    /// A worker sets this if it left the pose for the second phase to finish.
    pub(super) is_unfinished: bool,
}

impl Task<'_> {
    const UNLISTED: Self = Self {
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
    /// There is no pose to go on from.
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

/// The tasks of one kind at one level of joint detail.
#[derive(Clone, Copy, Default)]
struct Group {
    /// Groups run in this order, which puts equal skeletons, and within them equal skins, together.
    order: (u32, u32),
    scratch: ScratchSize,
    /// For each band, first the group's count of tasks, and later the index where its next task
    /// goes. All are zero while the group is unused.
    places: [u32; Band::COUNT],
    skeleton: u16,
}

#[derive(Default)]
struct Groups {
    /// Two groups for each kind: with all joints, and without the minor joints.
    all: Vec<Group>,
    /// The groups that have tasks on this frame.
    used: Vec<u32>,
}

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
        let (groups, scratch) = (&mut self.groups.all, ScratchSize::of(definition));
        groups.resize(groups.len().max(2 * kind + 2), Group::default());
        for (group, program) in groups[2 * kind..]
            .iter_mut()
            .zip(&definition.0.rig.programs)
        {
            *group = Group {
                order: program.order(),
                scratch,
                ..Group::default()
            };
        }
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
        self.groups.all.truncate(2 * kinds);
        sizing.list(&mut self.groups.all, 2 * kinds);
        sizing.list(&mut self.groups.used, 2 * kinds);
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
        let arena = self.arena.get_mut().unwrap_or_else(PoisonError::into_inner);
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

    /// Makes a task of each instance that is due, with its pose slot, and cuts each band into runs.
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
        let arena = arena.get_mut().unwrap_or_else(PoisonError::into_inner);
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
            bands[band] = cut_into_runs(own, batching, arena);
        }
        Self {
            put_off,
            bands,
            scratch,
            ..Self::default()
        }
    }
}

impl Groups {
    fn count(&mut self, lod: &mut Lod, schedule: &mut Schedule, pass: Pass) {
        for number in self.used.drain(..) {
            self.all
                .get_mut(number as usize)
                .into_iter()
                .for_each(|group| group.places = [0; Band::COUNT]);
        }
        for at in 0..schedule.entries.blocks() {
            let detail = lod.entries.block_mut(at);
            let flags = schedule.entries.block_mut(at).flags;
            let bands = if pass == Pass::Second {
                [flags.unfinished, 0, 0, 0, 0]
            } else {
                flags.bands
            };
            for (band, mut lanes) in bands.into_iter().enumerate() {
                while lanes != 0 {
                    // Neighbours are often of one group, and are then counted in one step.
                    let (number, before) =
                        (detail.view().group(lanes.trailing_zeros() as usize), lanes);
                    while lanes != 0
                        && detail.view().group(lanes.trailing_zeros() as usize) == number
                    {
                        lanes &= lanes - 1;
                    }
                    let places = &mut self.all[number].places;
                    if *places == [0; Band::COUNT] {
                        self.used.push(number as u32);
                    }
                    places[band] += (before ^ lanes).count_ones();
                }
            }
        }
    }

    /// Turns each group's counts into indices of the task list. Returns the number of tasks in each
    /// band, and the scratch size that they need.
    fn assign_places(&mut self) -> ([usize; Band::COUNT], ScratchSize) {
        let groups = &mut self.all;
        self.used
            .sort_unstable_by_key(|number| (groups[*number as usize].order, *number));
        let (mut skeleton, mut scratch, mut mixes_programs) = (0, ScratchSize::default(), false);
        let mut last = self
            .used
            .first()
            .map(|first| groups[*first as usize].order)
            .unwrap_or_default();
        for &number in &self.used {
            let group = &mut groups[number as usize];
            skeleton += u16::from(group.order.0 != last.0);
            mixes_programs |= group.order.0 == last.0 && group.order != last;
            last = group.order;
            group.skeleton = skeleton;
            scratch = scratch.at_least(group.scratch);
        }
        if !mixes_programs {
            scratch.mixed_batch_rows = 0;
        }
        let mut next = 0;
        let lengths = std::array::from_fn(|band| {
            let start = next;
            for &number in &self.used {
                next += std::mem::replace(&mut groups[number as usize].places[band], next);
            }
            (next - start) as usize
        });
        (lengths, scratch)
    }

    fn fill<'f>(
        &mut self,
        tasks: &mut [Task<'f>],
        in_view: &mut InView,
        lod: &mut Lod,
        schedule: &mut Schedule,
        slots: &'f mut [PoseSlot],
        pass: Pass,
    ) {
        let is_second = pass == Pass::Second;
        for (at, slots) in slots.chunks_mut(BLOCK).enumerate() {
            let (seen, detail) = (in_view.block_mut(at), lod.entries.block_mut(at));
            let Block { columns, flags } = schedule.entries.block_mut(at);
            let (mut slots, mut next_lane) = (slots.iter_mut(), 0);
            for lane in set_bits(if is_second {
                flags.unfinished
            } else {
                flags.due()
            }) {
                let has = |word: u64| word >> lane & 1 == 1;
                let number = detail.view().group(lane);
                let group = &mut self.all[number];
                let place = &mut group.places[if is_second { 0 } else { flags.band(lane) }];
                tasks[*place as usize] = Task {
                    pose: slots.nth(lane - std::mem::replace(&mut next_lane, lane + 1)),
                    entry: (at * BLOCK + lane) as u32,
                    slot: Slot(seen.columns.slot[lane]),
                    price: columns.average[lane] + columns.children[lane],
                    children: columns.children[lane],
                    measurement: Measurement::default(),
                    motion: (has(flags.needs_motion) && !is_second).then(JointMotion::default),
                    skeleton: group.skeleton,
                    detail: detail.flags.treatment.detail(lane),
                    reduced: number % 2 == 1,
                    is_unfinished: false,
                    history: match has(flags.interpolated) && !is_second {
                        false if has(flags.first) => HistoryUse::Start,
                        false => HistoryUse::Ignore,
                        true if has(flags.has_turn) => HistoryUse::Renew,
                        true => HistoryUse::Interpolate,
                    },
                };
                *place += 1;
            }
        }
    }
}

/// Moves the ends of the overdue and the greater band on to whole batches, since a batch with empty
/// lanes takes nearly as long as a full one. The overdue band grows only if it is well within `limit`.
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

fn cut_into_runs<'f>(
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
