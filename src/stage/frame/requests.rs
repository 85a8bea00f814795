//! Listing the frame's pose work as tasks: by band, then by skeleton, whatever their kinds.

use crate::budget::{Band, Measurement, Schedule};
use crate::definition::Definition;
use crate::graph::Detail;
use crate::instances::{BLOCK, Sizing, Slot};
use crate::lod::Lod;
use crate::logic::Logic;
use crate::math::lanes::{LANES, Row, prefetch};
use crate::math::set_bits;
use crate::output::{Buffer, History, Output, PoseSource};
use crate::pose::{Op, SMALLEST_BATCH};
use animstage_jobs::Worker;
use atomic_refcell::AtomicRefCell;
use bumpalo::Bump;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// A run, the least that a worker can steal, is cut at the first batch that takes it past this.
const RUN_LEN: usize = 3 * LANES;

/// With requests of more operations than this, a batch may not fill its lanes.
const USUAL_OPS: usize = 6;

/// For alignment, and for bumpalo's own records.
const ARENA_SLACK: usize = 1024;

/// One instance to pose. It holds the instance's pose memory until the join.
#[derive(Default)]
pub(super) struct Task {
    pub(super) buffer: Option<Buffer>,
    pub(super) history: Option<Box<History>>,
    pub(super) entry: u32,
    pub(super) slot: Slot,
    /// For a child, the entry that it is posed with.
    pub(super) root: u32,
    /// The frame of its last pose.
    last_posed: u32,
    /// What it is expected to cost, with its children and for them alone.
    pub(super) price: f32,
    pub(super) children: f32,
    /// What a worker returns. It has no work if the task was put off.
    pub(super) measurement: Measurement,
    pub(super) detail: Detail,
    /// Equal for the tasks of one skeleton.
    skeleton: u16,
    pub(super) kind: u16,
    pub(super) reduced: bool,
    /// Whether there is no pose to go on from.
    pub(super) first: bool,
    /// Whether to use the history, and if so whether it is time to evaluate again.
    pub(super) interpolated: bool,
    pub(super) has_turn: bool,
}

/// How many of `tasks` make the next batch: those of one skeleton, or else some lone ones, which
/// then share a look at the clock.
pub(super) fn batch_len(tasks: &[Task]) -> usize {
    let alike = |at: usize| {
        let same = |task: &&Task| task.skeleton == tasks[at].skeleton;
        tasks[at..].iter().take(LANES).take_while(same).count()
    };
    let mut len = alike(0);
    if len < SMALLEST_BATCH {
        while len < tasks.len().min(LANES) && alike(len) < SMALLEST_BATCH {
            len += 1;
        }
    }
    len
}

pub(super) struct Run<'f> {
    pub(super) tasks: AtomicRefCell<&'f mut [Task]>,
    /// The expected nanoseconds of the band up to and with this run.
    pub(super) cost_so_far: u64,
    /// For the worker before it to prefetch.
    pub(super) first_buffers: [usize; LANES],
}

/// The addresses that the first batch of `tasks` will write to, as far as they are known.
#[inline]
pub(super) fn first_buffers(tasks: &[Task]) -> [usize; LANES] {
    // A prefetch of address 0 would walk the page tables every time.
    let mut addresses = [tasks.as_ptr().addr(); LANES];
    for (address, task) in addresses.iter_mut().zip(tasks) {
        task.buffer
            .as_ref()
            .inspect(|buffer| *address = buffer.as_ptr().addr());
    }
    addresses
}

/// The scratch that a worker needs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ScratchSize {
    pub(super) rows: usize,
    pub(super) ops: usize,
}

impl ScratchSize {
    fn of(definition: &Definition) -> Self {
        Self {
            rows: definition.0.rig.scratch_rows(),
            ops: definition.0.most_ops + USUAL_OPS * LANES,
        }
    }

    fn at_least(self, other: Self) -> Self {
        Self {
            rows: self.rows.max(other.rows),
            ops: self.ops.max(other.ops),
        }
    }

    fn bytes(self) -> usize {
        self.rows * size_of::<Row>() + self.ops * size_of::<Op>()
    }
}

/// The scratch that posing `definition` takes on each worker.
pub(in crate::stage) fn scratch_bytes(definition: &Definition) -> usize {
    ScratchSize::of(definition).bytes()
}

/// The tasks of one kind at one level of joint detail.
#[derive(Clone, Copy, Default)]
struct Group {
    /// Groups run in this order, which puts equal skeletons, and within them equal skins, together.
    order: (u32, u32),
    scratch: ScratchSize,
    /// By band: how many tasks it has, and later where the next goes. All zero between frames.
    places: [u32; Band::COUNT],
    skeleton: u16,
}

#[derive(Default)]
struct Lists {
    tasks: Vec<Task>,
    /// Two for each kind.
    groups: Vec<Group>,
    /// The groups that have tasks on this frame.
    used: Vec<u32>,
}

/// The memory that pose work is listed in.
#[derive(Default)]
pub(in crate::stage) struct Requests {
    lists: Lists,
    /// A bit for each entry in view that was put off, which its children look up.
    put_off: Vec<AtomicU64>,
    largest: ScratchSize,
    /// It holds the workers' contexts in a frame, and the scratch of a query between frames. The
    /// mutex is never locked: it only lets the stage be `Sync`.
    arena: Mutex<Bump>,
    arena_bytes: usize,
}

impl Requests {
    pub(in crate::stage) fn add_kind(&mut self, kind: usize, definition: &Definition) {
        let (groups, scratch) = (&mut self.lists.groups, ScratchSize::of(definition));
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

    /// Lets the scratch shrink to what the kinds that are added again after this need.
    pub(in crate::stage) fn forget_largest(&mut self) {
        self.largest = ScratchSize::default();
    }

    pub(in crate::stage) fn reserve(
        &mut self,
        kinds: usize,
        in_view: usize,
        workers: usize,
        sizing: &mut Sizing,
    ) {
        let lists = &mut self.lists;
        lists.tasks.clear();
        lists.groups.truncate(2 * kinds);
        sizing.list(&mut lists.tasks, in_view);
        sizing.list(&mut lists.groups, 2 * kinds);
        sizing.list(&mut lists.used, 2 * kinds);
        sizing.list(&mut self.put_off, in_view.div_ceil(BLOCK));
        let contexts = workers
            * size_of::<crossbeam_utils::CachePadded<AtomicRefCell<super::WorkerContext>>>();
        let needed = contexts.max(self.largest.bytes()) + ARENA_SLACK;
        if let Some(bytes) = sizing.resize(self.arena_bytes, needed, 1) {
            self.arena = Mutex::new(Bump::with_capacity(bytes));
            self.arena_bytes = bytes;
        }
    }

    /// What each worker's arena must hold.
    pub(in crate::stage) fn arena_bytes(&self, in_view: usize, naive: bool) -> usize {
        let runs = if naive { in_view } else { in_view / RUN_LEN };
        self.largest.bytes() + (runs + Band::COUNT) * size_of::<Run>() + ARENA_SLACK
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

    /// Starts a frame's work, and gives it an empty arena.
    pub(super) fn begin(&mut self) -> (Work<'_>, &Bump) {
        let arena = self.arena.get_mut().unwrap_or_else(PoisonError::into_inner);
        arena.reset();
        let work = Work {
            lists: Some(&mut self.lists),
            put_off: &mut self.put_off,
            bands: [&[]; Band::COUNT],
            scratch: ScratchSize::default(),
            overdue_spent: AtomicU64::new(0),
            promised: AtomicU64::new(0),
        };
        (work, arena)
    }
}

/// One frame's tasks.
pub(super) struct Work<'f> {
    /// Planning takes these.
    lists: Option<&'f mut Lists>,
    put_off: &'f mut Vec<AtomicU64>,
    bands: [&'f [Run<'f>]; Band::COUNT],
    pub(super) scratch: ScratchSize,
    /// Nanoseconds that the overdue band has taken.
    pub(super) overdue_spent: AtomicU64,
    /// The prices of the work that has been accepted, and that the clock does not show yet.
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

    pub(super) fn was_put_off(&self, entry: u32) -> bool {
        self.put_off[entry as usize / BLOCK].load(Relaxed) >> (entry as usize % BLOCK) & 1 == 1
    }

    /// Makes a task of each instance that is due, and cuts each band into runs.
    pub(super) fn plan(
        &mut self,
        lod: &mut Lod,
        schedule: &mut Schedule,
        output: &mut Output,
        naive: bool,
        worker: &Worker<'f>,
    ) {
        let lists = self.lists.take().expect("a frame is planned once");
        self.put_off.clear();
        self.put_off
            .resize_with(schedule.entries.blocks(), AtomicU64::default);
        lists.count(lod, schedule, output);
        let (lengths, scratch) = lists.assign_places();
        lists.fill(lengths, lod, schedule, output);
        self.scratch = scratch;

        let mut left = lists.tasks.as_mut_slice();
        for (band, length) in lengths
            .into_iter()
            .enumerate()
            .filter(|(_, length)| *length > 0)
        {
            let tasks;
            (tasks, left) = left.split_at_mut(length);
            if band == Band::Overdue as usize {
                oldest_first(tasks, schedule.plan.overdue_limit / schedule.costs.pace);
            }
            self.bands[band] = cut_into_runs(tasks, naive, worker);
        }
    }
}

/// Calls `visit` with the lane and the band of each instance of a block that is due.
#[inline(always)]
fn for_each_due(bands: [u64; Band::COUNT], mut visit: impl FnMut(usize, usize)) {
    for (band, lanes) in bands.into_iter().enumerate() {
        set_bits(lanes).for_each(|lane| visit(lane, band));
    }
}

impl Lists {
    fn count(&mut self, lod: &mut Lod, schedule: &mut Schedule, output: &Output) {
        self.used.clear();
        for at in 0..schedule.entries.blocks() {
            let (detail, slots) = (lod.entries.block_mut(at), &output.slots[at * BLOCK..]);
            for_each_due(schedule.entries.block_mut(at).flags.bands, |lane, band| {
                prefetch(&raw const slots[lane]);
                let number = detail.group(lane);
                let places = &mut self.groups[number].places;
                if *places == [0; Band::COUNT] {
                    self.used.push(number as u32);
                }
                places[band] += 1;
            });
        }
    }

    /// Turns the groups' counts into places. Returns the tasks in each band, and the scratch.
    fn assign_places(&mut self) -> ([usize; Band::COUNT], ScratchSize) {
        let groups = &mut self.groups;
        self.used
            .sort_unstable_by_key(|number| (groups[*number as usize].order, *number));
        let (mut lengths, mut scratch) = ([0; Band::COUNT], ScratchSize::default());
        let (mut skeleton, mut last) = (0_u16, None);
        for &number in &self.used {
            let group = &mut groups[number as usize];
            skeleton += u16::from(last.replace(group.order.0) != Some(group.order.0));
            group.skeleton = skeleton;
            scratch = scratch.at_least(group.scratch);
            for (place, length) in group.places.iter_mut().zip(&mut lengths) {
                let count = std::mem::replace(place, *length as u32);
                *length += count as usize;
            }
        }
        (lengths, scratch)
    }

    fn fill(
        &mut self,
        lengths: [usize; Band::COUNT],
        lod: &mut Lod,
        schedule: &mut Schedule,
        output: &mut Output,
    ) {
        let (mut starts, mut total) = (lengths, 0);
        for start in &mut starts {
            total += std::mem::replace(start, total);
        }
        self.tasks.resize_with(total, Task::default);
        for at in 0..schedule.entries.blocks() {
            let (detail, block) = (lod.entries.block_mut(at), schedule.entries.block_mut(at));
            for_each_due(block.flags.bands, |lane, band| {
                let (entry, has) = (at * BLOCK + lane, |word: u64| word >> lane & 1 == 1);
                let number = detail.group(lane);
                let group = &mut self.groups[number];
                let place = starts[band] + group.places[band] as usize;
                group.places[band] += 1;
                let (buffer, history) = output.lend(entry, has(block.flags.wants_history));
                let pose = &output.slots[entry].output;
                self.tasks[place] = Task {
                    buffer,
                    history,
                    entry: entry as u32,
                    slot: pose.instance.slot,
                    root: block.columns.root[lane],
                    last_posed: pose.frame,
                    price: block.columns.average[lane] + block.columns.children[lane],
                    children: block.columns.children[lane],
                    measurement: Measurement::default(),
                    detail: detail.flags.treatment.detail(lane),
                    skeleton: group.skeleton,
                    kind: pose.kind,
                    reduced: number % 2 == 1,
                    first: has(block.flags.first),
                    interpolated: has(block.flags.interpolated),
                    has_turn: has(block.flags.has_turn),
                };
            });
        }
        for &number in &self.used {
            self.groups[number as usize].places = [0; Band::COUNT];
        }
    }
}

/// If `tasks` cost more than `limit`, puts the oldest first, so that the same ones are not always
/// put off.
fn oldest_first(tasks: &mut [Task], limit: f32) {
    let cost: f32 = tasks.iter().map(|task| task.price).sum();
    if cost > limit {
        let order = |task: &Task| (task.last_posed, task.skeleton, task.entry);
        let likely =
            ((tasks.len() as f32 * 1.25 * limit / cost) as usize + LANES).min(tasks.len() - 1);
        tasks
            .select_nth_unstable_by_key(likely, order)
            .0
            .sort_unstable_by_key(order);
    }
}

fn cut_into_runs<'f>(mut tasks: &'f mut [Task], naive: bool, worker: &Worker<'f>) -> &'f [Run<'f>] {
    let shortest = if naive { 1 } else { RUN_LEN };
    let (mut count, mut cost_so_far) = (0, 0);
    let runs = worker.alloc_slice(tasks.len().div_ceil(shortest), |_| {
        let mut len = usize::from(naive);
        while len < shortest.min(tasks.len()) {
            len += batch_len(&tasks[len..]);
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
            first_buffers: first_buffers(own),
            tasks: AtomicRefCell::new(own),
        }
    });
    &runs[..count]
}

/// Points the instances that the selection chose at their shared poses.
pub(super) fn share_poses(
    logic: &Logic,
    lod: &mut Lod,
    schedule: &mut Schedule,
    output: &mut Output,
) {
    for at in 0..schedule.entries.blocks() {
        let (flags, treatment) = (
            &mut schedule.entries.block_mut(at).flags,
            &lod.entries.block_mut(at).flags.treatment,
        );
        for lane in set_bits(flags.to_share) {
            let entry = at * BLOCK + lane;
            let slot = output.slots[entry].output.instance.slot;
            let page = logic.page(slot);
            if let Some(poses) = &page.definition.0.shared {
                let record = page.record(slot.lane());
                let place = poses.find(
                    &page.definition.0,
                    &record,
                    logic.timeline.now,
                    treatment.detail(lane),
                );
                output.clear(entry);
                output.commit(
                    entry,
                    PoseSource::Shared(place),
                    &logic.timeline,
                    flags.first >> lane & 1 == 0,
                );
            }
        }
        flags.finish_sharing();
    }
}
