//! Turning tasks into pose requests and running them, with a look at the clock between batches.

use super::Pass;
use super::join::Tally;
use super::requests::{HistoryUse, LONGEST_RUN, Task, Work, batch_len};
use super::scratch::Scratch;
use super::staging::Staging;
use crate::budget::{Band, CostModel, Measurement, Meter, Reading, Schedule, Spending, Times};
use crate::definition::DefinitionData;
use crate::graph::{Phase, Record};
use crate::instances::Instances;
use crate::lod::{Lod, Moment};
use crate::logic::{Logic, LogicPage, LogicSegment};
use crate::math::{Backend, MOST_LANES, prefetch, prefetch_whole};
use crate::output::{HostMemory, Place, PoseMemory, PoseSlot};
use crate::pose::{self, Op, OpList, PoseRequest, Upcoming};
use crate::stage::Driver;
use crate::stage::host_panics::HostPanic;
use crate::time::Ticks;
use crate::visibility::Visibility;
use animstage_jobs::{Chunk, Worker};
use arrayvec::ArrayVec;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// A batch this many times slower than predicted was probably preempted, so its time is clamped
/// before the pace learns from it.
const PREEMPTED: f32 = 3.0;

/// Frames differ in length, so a history serves a little past its end.
const LONGEST_EXTRAPOLATION: f32 = 1.5;

/// The joint speed that is assumed for driven joints, in model sizes per second.
const DRIVEN_SPEED: f32 = 0.25;

const LISTED: &str = "a listed task has a pose slot";

/// Poses the tasks of one band. It writes only to its tasks and their pose slots.
pub(super) struct Evaluator<'a, 'f> {
    pub(super) band: Band,
    pub(super) pass: Pass,
    pub(super) host_panic: &'a HostPanic,
    pub(super) backend: Backend,
    pub(super) moment: &'a Moment,
    pub(super) meter: &'a Meter<'f>,
    pub(super) threads: usize,
    pub(super) driver: Option<&'a dyn Driver>,
    pub(super) instances: &'a Instances,
    pub(super) logic: &'a Logic,
    pub(super) visibility: &'a Visibility,
    pub(super) lod: &'a Lod,
    pub(super) schedule: &'a Schedule,
    pub(super) memory: &'a PoseMemory,
    pub(super) host_memory: Option<&'a dyn HostMemory>,
    pub(super) work: &'a Work<'f>,
}

impl Evaluator<'_, '_> {
    pub(super) fn run(
        &self,
        chunk: &mut Chunk,
        worker: &Worker,
        scratch: &mut Scratch,
        tally: &mut Tally,
    ) {
        let (runs, mut reading) = (self.work.runs(self.band), self.meter.read(worker));
        // The next run is taken early, so that its memory arrives while this one is posed.
        let mut own = chunk.map(|item| runs[item].tasks.borrow_mut()).peekable();
        own.peek().inspect(|first| self.prefetch_slots(first));
        while let Some(mut run) = own.next() {
            let (mut tasks, next_run) = (&mut **run, own.peek().map_or(&[][..], |next| next));
            // Once time has run out, the rest must be put off as quickly as it can be.
            if self.affordable(&tasks[..1], reading, &tally.spending) > 0 {
                self.prefetch_inputs(tasks);
                self.prefetch_slots(next_run);
            }
            while !tasks.is_empty() {
                let len = batch_len(tasks, self.backend.lanes());
                let count = self.affordable(&tasks[..len], reading, &tally.spending);
                let batch;
                (batch, tasks) = tasks.split_at_mut(count.max(1));
                if count == 0 {
                    // This task is put off, but the next task may be cheap enough to fit.
                    if self.instances.has_attachments() {
                        self.work.mark_put_off(batch[0].entry);
                    }
                    continue;
                }
                let mut upcoming = Upcoming::default();
                if self.host_memory.is_none() {
                    let next = if tasks.is_empty() { next_run } else { &*tasks };
                    let places = next
                        .iter()
                        .take(self.backend.lanes())
                        .filter_map(Task::place);
                    places.for_each(|place| upcoming.push(place.quads()));
                }
                self.pose(batch, &mut upcoming, scratch, tally);
                // An injected clock costs nothing to read, so it times each instance by itself.
                for timed in batch.chunks_mut(if self.meter.is_injected() {
                    1
                } else {
                    MOST_LANES
                }) {
                    if self.meter.is_injected() {
                        self.meter.posed(self.instances.handle(timed[0].slot));
                    }
                    let before = std::mem::replace(&mut reading, self.meter.read(worker));
                    let measured = (reading.elapsed - before.elapsed).max(0.0) as f32;
                    self.charge(timed, measured, tally);
                    if self.band.is_optional() {
                        tally.spending.stopped = Some(reading.spent);
                    }
                }
            }
        }
    }

    fn prefetch_slots(&self, tasks: &[Task]) {
        let mut page = usize::MAX;
        for task in tasks {
            prefetch(
                task.pose
                    .as_deref()
                    .map_or(std::ptr::null(), std::ptr::from_ref),
            );
            if std::mem::replace(&mut page, task.slot.page()) != task.slot.page() {
                self.logic.prefetch_page(task.slot);
            }
        }
    }

    /// Prefetches the data that is read when the operations of `tasks` are listed.
    fn prefetch_inputs(&self, tasks: &[Task]) {
        let segment = |task: &Task| LogicSegment::number(task.slot);
        for tasks in tasks.chunk_by(|a, b| segment(a) == segment(b)) {
            self.prefetch_records(tasks, &self.logic.segment(tasks[0].slot));
        }
    }

    /// Prefetches records and their definitions. With many kinds, each kind has its own chain of
    /// cache misses, so every pass here prefetches one link of all the chains.
    fn prefetch_records(&self, tasks: &[Task], segment: &LogicSegment) {
        let mut pages = ArrayVec::<(&LogicPage, usize), LONGEST_RUN>::new();
        for same_page in tasks.chunk_by(|a, b| a.slot.page() == b.slot.page()) {
            let page = segment.page(same_page[0].slot.page());
            (same_page.iter()).for_each(|task| page.prefetch_for_pose(task.slot.lane()));
            let is_alike = |last: &LogicPage| Arc::ptr_eq(&last.definition.0, &page.definition.0);
            if !pages.last().is_some_and(|(last, _)| is_alike(last)) {
                pages.push((page, same_page[0].slot.lane()));
            }
        }
        if pages.len() > 1 {
            let places = tasks.iter().filter_map(Task::place);
            places.for_each(Place::prefetch_region);
            for (page, _) in &pages {
                prefetch_whole(&*page.definition.0);
            }
            for depth in 0..Record::PREFETCH_DEPTH {
                (pages.iter()).for_each(|(page, lane)| page.record(*lane).prefetch_motion(depth));
            }
        }
        let is_driven = |_: &_| pages.iter().any(|(page, _)| page.definition.0.is_driven);
        if let Some(driver) = self.driver.filter(is_driven) {
            (tasks.iter()).for_each(|task| driver.prefetch(task.slot.index()));
        }
    }

    /// How many tasks at the start of `batch` the budget has room for, counting their children.
    fn affordable(&self, batch: &[Task], reading: Reading, so_far: &Spending) -> usize {
        let (plan, costs) = (&self.schedule.plan, &self.schedule.costs);
        match self.band {
            Band::Attached => {
                return batch
                    .iter()
                    .take_while(|task| {
                        !self
                            .work
                            .was_put_off(self.schedule.root(task.entry as usize))
                    })
                    .count();
            }
            _ if self.band == Band::Required || !plan.is_limited => return batch.len(),
            _ => {}
        }
        let pace = costs.pace_after(so_far);
        let promised = self.work.promised.load(Relaxed) as f32 * pace;
        let spent = match costs.tick {
            None => Times {
                cpu: reading.spent.cpu + promised,
                wall: reading.spent.wall + promised / costs.parallelism,
            },
            // A coarse clock may be a tick off, so it only corrects the prediction.
            Some(tick) => {
                let predicted = costs.bookkeeping + promised;
                Times {
                    cpu: predicted.max(reading.spent.cpu - tick),
                    wall: (predicted / costs.parallelism).max(reading.spent.wall - tick),
                }
            }
        };
        let (cpu_left, wall_left) = (plan.stop_at.cpu - spent.cpu, plan.stop_at.wall - spent.wall);
        // Every other worker may be starting a batch as well.
        let mut room = wall_left.min(cpu_left / self.threads as f32);
        let mut first_room = room;
        if self.band == Band::Overdue {
            let overdue_spent = self.work.overdue_spent.load(Relaxed);
            room = room.min(plan.overdue_limit - overdue_spent as f32);
            // The band's first pose may use all the time that is left. Otherwise a costly pose
            // would wait for ever.
            first_room = if overdue_spent == 0 {
                wall_left.min(cpu_left)
            } else {
                room
            };
            // A pose that fits no frame runs anyway, since its price may be a wrong measurement.
            if batch[0].price > plan.highest_price && room > 0.0 {
                return 1;
            }
        }
        let mut price = 0.0;
        let fits = |(at, task): &(usize, &Task)| {
            price += task.price * pace;
            price <= if *at == 0 { first_room } else { room }
        };
        batch.iter().enumerate().take_while(fits).count()
    }

    /// Adds to each unfinished task the work that the second phase will do for it. Returns the time
    /// to set aside for that work.
    fn set_aside(&self, tasks: &mut [Task], measured: f32, spending: &mut Spending) -> f32 {
        let (ratio, mut work, mut unfinished) = (self.schedule.costs.second_phase, 0.0, 0.0);
        for task in tasks {
            work += task.measurement.work;
            if task.is_unfinished {
                unfinished += task.measurement.work;
                task.measurement.work *= 1.0 + ratio;
            }
        }
        spending.unfinished += measured * unfinished / work;
        ratio * measured * unfinished / work
    }

    /// Divides the time `taken` among `tasks` in proportion to their work, and adds it to the
    /// tally.
    fn charge(&self, tasks: &mut [Task], taken: f32, tally: &mut Tally) {
        let (costs, spending) = (&self.schedule.costs, &mut tally.spending);
        let later = if self.pass == Pass::First {
            self.set_aside(tasks, taken, spending)
        } else {
            0.0
        };
        let measured = taken + later;
        let (mut work, mut price, mut children) = (0.0, 0.0, 0.0);
        for task in &*tasks {
            work += task.measurement.work;
            price += task.price;
            children += task.children;
        }
        (tasks.iter_mut()).for_each(|task| {
            task.measurement.nanoseconds = task.measurement.work * (measured / work)
        });
        let timing = Measurement {
            nanoseconds: measured,
            work,
        };
        spending.observe(timing, costs.tick);

        let expected = price - children;
        let is_optional = self.band.is_optional()
            || self.band == Band::Attached
                && !self
                    .schedule
                    .is_required(self.schedule.root(tasks[0].entry as usize));
        if is_optional {
            spending.optional += measured;
            spending.optional_calm +=
                (costs.estimate(timing)).min(expected * costs.pace * PREEMPTED);
            spending.optional_expected += expected;
        } else {
            spending.required += measured;
            spending.required_expected += expected;
        }
        match self.band {
            Band::Attached => spending.attached += taken,
            Band::Overdue => {
                let own = if costs.tick.is_some() {
                    expected * costs.pace
                } else {
                    measured
                };
                self.work
                    .overdue_spent
                    .fetch_add((own + children * costs.pace) as u64, Relaxed);
            }
            _ => {}
        }
        let unseen = if costs.tick.is_some() {
            price
        } else {
            children + later
        };
        if unseen > 0.0 {
            self.work.promised.fetch_add(unseen as u64, Relaxed);
        }
    }

    /// Poses one batch, and notes in each task how much work it was.
    fn pose(
        &self,
        batch: &mut [Task],
        upcoming: &mut Upcoming,
        scratch: &mut Scratch,
        tally: &mut Tally,
    ) {
        let definitions = batch
            .iter()
            .map(|task| self.definition(task))
            .collect::<ArrayVec<_, MOST_LANES>>();
        let mut borrowed = (usize::MAX, None);
        let host_bytes = self.host_memory.map_or(0, HostMemory::byte_len);
        let mut tasks = batch.iter_mut().zip(definitions).peekable();
        while tasks.peek().is_some() {
            // Listing the operations of all tasks first lets their divisions and cache misses
            // overlap.
            let (mut requests, mut ops) =
                (ArrayVec::<_, MOST_LANES>::new(), OpList::new(scratch.ops));
            let mut staging = Staging::new(scratch.staging);
            while let Some((task, definition)) =
                tasks.next_if(|(_, definition)| definition.most_ops <= ops.room())
            {
                if borrowed.0 != LogicSegment::number(task.slot) {
                    borrowed = (LogicSegment::number(task.slot), None);
                }
                let segment = (borrowed.1).get_or_insert_with(|| self.logic.segment(task.slot));
                let record = segment.page(task.slot.page()).record(task.slot.lane());
                if task.motion.is_some() {
                    self.note_motion(task, definition, &record);
                }
                let is_evaluated = self.emit(task, definition, &record, &mut ops);
                let ops = ops.finish();
                task.measurement.work = CostModel::work(definition.rig.entries, ops.len());
                tally.evaluated += u32::from(is_evaluated);
                tally.interpolated += u32::from(!is_evaluated);
                tally.joints_evaluated +=
                    u64::from(is_evaluated) * definition.rig.skin_joints as u64;
                let PoseSlot { output, history } = task.pose.as_deref_mut().expect(LISTED);
                let continues = task.history != HistoryUse::Start
                    && (self.pass != Pass::Second || output.continues);
                let claim = output.claim(
                    definition,
                    self.memory,
                    &self.logic.timeline,
                    continues,
                    task.motion.is_some_and(|motion| motion.is_still),
                    host_bytes,
                );
                tally.grew |= claim.grew;
                let output = match claim.host_offset {
                    Some(offset) => {
                        staging.add(requests.len(), &definition.rig, claim.quads, offset)
                    }
                    None => claim.quads,
                };
                requests.push(PoseRequest {
                    rig: &definition.rig,
                    reduced: task.reduced,
                    ops,
                    history: history
                        .as_mut()
                        .map_or(&mut [], |history| &mut history.poses),
                    output,
                });
            }
            if let Some(panic) = pose::evaluate(self.backend, &mut requests, upcoming, scratch.rows)
            {
                self.host_panic.keep(panic);
            }
            self.host_memory
                .inspect(|memory| staging.deliver(&requests, *memory));
        }
    }

    /// Records in `task` how fast the instance's joints move, and whether its pose is still.
    #[inline(always)]
    fn note_motion(&self, task: &mut Task, definition: &DefinitionData, record: &Record) {
        let mut motion = record.joint_motion(self.logic.timeline.now, task.detail);
        if definition.is_driven {
            motion.add(DRIVEN_SPEED);
        }
        task.motion = Some(motion);
        // A still pose is kept indefinitely, so it must be evaluated exactly, not interpolated.
        if motion.is_still && task.history != HistoryUse::Start {
            task.history = HistoryUse::Ignore;
        }
    }

    #[inline(always)]
    fn definition(&self, task: &Task) -> &DefinitionData {
        let kind = task.pose.as_ref().expect(LISTED).output.kind;
        &self.instances.definition(kind.into()).0
    }

    /// Lists the operations of `task`, and returns whether any samples a clip.
    #[inline(always)]
    fn emit(
        &self,
        task: &mut Task,
        definition: &DefinitionData,
        record: &Record,
        ops: &mut OpList,
    ) -> bool {
        let mut is_evaluated = true;
        if task
            .pose
            .as_ref()
            .is_some_and(|pose| pose.history.is_some())
        {
            is_evaluated = self.emit_interpolated(task, record, ops);
        } else {
            record.emit(self.logic.timeline.now, task.detail, ops);
        }
        task.is_unfinished = self.pass == Pass::First && definition.graph.needs.physics.is_some();
        let phase = if task.is_unfinished {
            Phase::BeforePhysics
        } else {
            Phase::Whole
        };
        let site = || self.visibility.site(task.slot);
        record.emit_constraints(self.logic.timeline.now, site, task.detail.ik, phase, ops);
        if let Some(driver) = self.driver.filter(|_| definition.is_driven) {
            driver.emit(task.slot.index(), task.detail.blends, ops);
        }
        is_evaluated
    }

    /// Lists the operations that interpolate the pose from the task's history, and returns whether
    /// any of them samples a clip. On the task's turn the history is refilled. It starts at the
    /// pose just shown, so nothing pops, and ends at the pose of the next turn, so nothing lags.
    #[inline(never)]
    fn emit_interpolated(&self, task: &mut Task, record: &Record, ops: &mut OpList) -> bool {
        let history = task.pose.as_mut().and_then(|pose| pose.history.as_mut());
        let (timeline, history) = (&self.logic.timeline, history.expect("the caller checked"));
        let t = (timeline.now - history.from) as f32 / (history.to - history.from) as f32;
        let is_again = self.pass == Pass::Second;
        let may_interpolate = matches!(task.history, HistoryUse::Interpolate | HistoryUse::Renew)
            && timeline.step() > 0;
        let holds = (may_interpolate || is_again)
            && (0.0..=LONGEST_EXTRAPOLATION).contains(&t)
            && history.reduced == task.reduced;
        match holds {
            true => ops.push(Op::Interpolate { t }),
            false => record.emit(timeline.now, task.detail, ops),
        }
        if is_again || holds && task.history == HistoryUse::Interpolate {
            return !holds;
        }
        let shown = if holds {
            history.to.min(timeline.now)
        } else {
            timeline.now
        };
        history.from = timeline.now;
        history.to = timeline.now;
        history.reduced = task.reduced;
        if may_interpolate {
            let frames = self.lod.interval(self.moment, task.entry as usize);
            let next_turn = timeline.now + (timeline.step() as f32 * frames) as Ticks;
            // A jump in a clip cannot be interpolated, so every frame is evaluated until the jump
            // is past.
            if !record.jumps_between([shown, next_turn]) {
                history.to = next_turn;
                ops.push(Op::Store { end: false });
                record.emit(next_turn, task.detail, ops);
                ops.push(Op::Store { end: true });
                ops.push(Op::Interpolate { t: 0.0 });
            }
        }
        true
    }
}
