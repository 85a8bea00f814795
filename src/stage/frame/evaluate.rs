//! Turning tasks into pose requests and running them, with a look at the clock between batches.

use super::join::Tally;
use super::requests::{ScratchSize, Task, Work, batch_len, first_buffers};
use crate::budget::{Band, CostModel, Measurement, Meter, Reading, Schedule};
use crate::definition::DefinitionData;
use crate::graph::Record;
use crate::instances::Instances;
use crate::lod::{Lod, Moment};
use crate::logic::Logic;
use crate::math::lanes::{LANES, Row, prefetch};
use crate::math::{Backend, Mat3x4};
use crate::output::Output;
use crate::pose::{self, Op, OpList, PoseRequest};
use crate::stage::Driver;
use crate::time::Ticks;
use animstage_jobs::{Chunk, Worker};
use arrayvec::ArrayVec;
use std::sync::atomic::Ordering::Relaxed;

/// A batch this much slower than predicted was probably preempted, so the pace takes no more of it.
const PREEMPTED: f32 = 3.0;

/// Frames differ in length, so a history serves a little past its end.
const LONGEST_EXTRAPOLATION: f32 = 1.5;

pub(super) struct Scratch<'f> {
    rows: &'f mut [Row],
    ops: &'f mut [Op],
}

impl<'f> Scratch<'f> {
    pub(super) fn new(size: ScratchSize, worker: &Worker<'f>) -> Self {
        Self {
            rows: worker.alloc_slice(size.rows, |_| Row::default()),
            ops: worker.alloc_slice(size.ops, |_| Op::FILLER),
        }
    }
}

/// The job of one band. It changes nothing but its tasks.
pub(super) struct Evaluator<'a, 'f> {
    pub(super) band: Band,
    pub(super) backend: Backend,
    pub(super) moment: &'a Moment,
    pub(super) meter: &'a Meter<'f>,
    pub(super) threads: usize,
    pub(super) driver: Option<&'a dyn Driver>,
    pub(super) instances: &'a Instances,
    pub(super) logic: &'a Logic,
    pub(super) lod: &'a Lod,
    pub(super) schedule: &'a Schedule,
    pub(super) output: &'a Output,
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
        for item in chunk {
            let mut tasks = &mut **runs[item].tasks.borrow_mut();
            self.prefetch(tasks);
            while !tasks.is_empty() {
                let count = self.affordable(&tasks[..batch_len(tasks)], reading);
                let batch;
                (batch, tasks) = tasks.split_at_mut(count.max(1));
                if count == 0 {
                    // The next may be cheaper.
                    self.work.mark_put_off(batch[0].entry);
                    continue;
                }
                let upcoming = match runs.get(item + 1) {
                    Some(next) if tasks.is_empty() => next.first_buffers,
                    _ => first_buffers(if tasks.is_empty() { batch } else { tasks }),
                };
                self.pose(
                    batch,
                    upcoming.map(std::ptr::without_provenance),
                    scratch,
                    tally,
                );
                // A stand-in clock costs nothing to read, so it times each instance by itself.
                for timed in batch.chunks_mut(if self.meter.is_injected() { 1 } else { LANES }) {
                    if self.meter.is_injected() {
                        self.meter.posed(self.instances.handle(timed[0].slot));
                    }
                    let before = std::mem::replace(&mut reading, self.meter.read(worker));
                    self.charge(
                        timed,
                        (reading.elapsed - before.elapsed).max(0.0) as f32,
                        tally,
                    );
                }
            }
        }
        if self.band.is_optional() {
            tally.spending.last_check = Some(reading.spent);
        }
    }

    fn prefetch(&self, tasks: &[Task]) {
        for same_page in tasks.chunk_by(|a, b| a.slot.page() == b.slot.page()) {
            let page = self.logic.page(same_page[0].slot);
            same_page
                .iter()
                .for_each(|task| page.prefetch_record(task.slot.lane()));
        }
        if let Some(driver) = self.driver {
            let is_driven = |task: &&Task| self.definition(task).is_driven;
            tasks
                .iter()
                .filter(is_driven)
                .for_each(|task| driver.prefetch(task.slot.index()));
        }
    }

    #[inline(always)]
    fn definition(&self, task: &Task) -> &DefinitionData {
        &self.instances.kind(task.kind.into()).definition.0
    }

    /// How many of a `batch` the budget has room for, with their children.
    fn affordable(&self, batch: &[Task], reading: Reading) -> usize {
        let (plan, costs) = (&self.schedule.plan, &self.schedule.costs);
        match self.band {
            Band::Attached => {
                return batch
                    .iter()
                    .take_while(|task| !self.work.was_put_off(task.root))
                    .count();
            }
            _ if self.band == Band::Required || plan.stop_at.is_infinite() => return batch.len(),
            _ => {}
        }
        let promised = self.work.promised.load(Relaxed) as f32 * costs.pace;
        let spent = match costs.tick {
            None => reading.spent + promised,
            // A coarse clock may be a tick off, so it only corrects the prediction.
            Some(tick) => (costs.bookkeeping - costs.tail + promised).max(reading.spent - tick),
        };
        let left = plan.stop_at - spent;
        // Every other worker may be starting a batch as well.
        let (mut room, mut first_room) = (left / self.threads as f32, left / self.threads as f32);
        if self.band == Band::Overdue {
            let overdue_spent = self.work.overdue_spent.load(Relaxed);
            room = room.min(plan.overdue_limit - overdue_spent as f32);
            // The band's first pose may take all that is left, or a long one would wait for ever.
            first_room = if overdue_spent == 0 { left } else { room };
            // So would one that fits no frame. It may also have been measured wrongly.
            if batch[0].price > plan.highest_price && room > 0.0 {
                return 1;
            }
        }
        let mut price = 0.0;
        let fits = |(at, task): &(usize, &Task)| {
            price += task.price * costs.pace;
            price <= if *at == 0 { first_room } else { room }
        };
        batch.iter().enumerate().take_while(fits).count()
    }

    /// Divides the time `measured` among `tasks`, by their work.
    fn charge(&self, tasks: &mut [Task], measured: f32, tally: &mut Tally) {
        let (costs, spending) = (&self.schedule.costs, &mut tally.spending);
        let (mut work, mut price, mut children) = (0.0, 0.0, 0.0);
        for task in &*tasks {
            work += task.measurement.work;
            price += task.price;
            children += task.children;
        }
        (tasks.iter_mut()).for_each(|task| {
            task.measurement.nanoseconds = task.measurement.work * (measured / work)
        });
        spending.observe(
            Measurement {
                nanoseconds: measured,
                work,
            },
            costs.tick,
        );

        let expected = price - children;
        let is_optional = self.band.is_optional()
            || self.band == Band::Attached && !self.schedule.is_required(tasks[0].root as usize);
        if is_optional {
            spending.optional += measured;
            spending.optional_calm += measured.min(expected * costs.pace * PREEMPTED);
            spending.optional_expected += expected;
        } else {
            spending.required += measured;
            spending.required_expected += expected;
        }
        match self.band {
            Band::Attached => spending.attached += measured,
            Band::Overdue => {
                let own = if costs.tick.is_some() {
                    expected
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
            children
        };
        if unseen > 0.0 {
            self.work.promised.fetch_add(unseen as u64, Relaxed);
        }
    }

    /// Poses up to eight instances, and notes in each task how much work it was.
    fn pose(
        &self,
        batch: &mut [Task],
        upcoming: [*const Mat3x4; LANES],
        scratch: &mut Scratch,
        tally: &mut Tally,
    ) {
        for buffer in batch.iter().filter_map(|task| task.buffer.as_ref()) {
            // A buffer's reference count lies just before it.
            prefetch(buffer.as_ptr().cast::<u8>().wrapping_sub(1));
        }
        let mut tasks = batch.iter_mut().peekable();
        while tasks.peek().is_some() {
            // The operations of all are listed first, so that their divisions and cache misses overlap.
            let (mut requests, mut ops) = (ArrayVec::<_, LANES>::new(), OpList::new(scratch.ops));
            while let Some(task) =
                tasks.next_if(|task| self.definition(task).most_ops <= ops.room())
            {
                let definition = self.definition(task);
                let is_evaluated = self.emit(task, definition, &mut ops);
                let ops = ops.finish();
                task.measurement.work = CostModel::work(definition.rig.palette, ops.len());
                tally.evaluated += u32::from(is_evaluated);
                tally.interpolated += u32::from(!is_evaluated);
                tally.joints_evaluated +=
                    u64::from(is_evaluated) * definition.rig.skin_joints as u64;
                let (output, grew) = (self.output).claim(
                    task.entry as usize,
                    definition,
                    &self.logic.timeline,
                    &mut task.buffer,
                );
                tally.grew |= grew;
                requests.push(PoseRequest {
                    rig: &definition.rig,
                    reduced: task.reduced,
                    ops,
                    history: task
                        .history
                        .as_mut()
                        .map_or(&mut [], |history| &mut history.poses),
                    output,
                });
            }
            pose::evaluate(self.backend, &mut requests, upcoming, scratch.rows);
        }
    }

    /// Lists the operations of `task`, and returns whether any samples a clip.
    #[inline(always)]
    fn emit(&self, task: &mut Task, definition: &DefinitionData, ops: &mut OpList) -> bool {
        let (page, timeline) = (self.logic.page(task.slot), &self.logic.timeline);
        let record = page.record(task.slot.lane());
        let mut is_evaluated = true;
        if task.history.is_some() {
            is_evaluated = self.emit_interpolated(task, &record, ops);
        } else {
            record.emit(timeline.now, task.detail, ops);
        }
        record.emit_constraints(task.detail.ik, ops);
        if let Some(driver) = self.driver.filter(|_| definition.is_driven) {
            driver.emit(task.slot.index(), task.detail.blends, ops);
        }
        is_evaluated
    }

    /// Draws the pose from the task's history. On the task's turn, the history then starts from that
    /// pose, so nothing pops, and ends at the pose of its next turn, so nothing lags.
    #[inline(never)]
    fn emit_interpolated(&self, task: &mut Task, record: &Record, ops: &mut OpList) -> bool {
        let (timeline, history) = (
            &self.logic.timeline,
            task.history.as_mut().expect("the caller checked"),
        );
        let t = (timeline.now - history.from) as f32 / (history.to - history.from) as f32;
        let may_interpolate = task.interpolated && timeline.step() > 0;
        let holds = may_interpolate
            && (0.0..=LONGEST_EXTRAPOLATION).contains(&t)
            && history.reduced == task.reduced;
        match holds {
            true => ops.push(Op::Interpolate { t }),
            false => record.emit(timeline.now, task.detail, ops),
        }
        if holds && !task.has_turn {
            return false;
        }
        history.from = timeline.now;
        history.to = timeline.now;
        history.reduced = task.reduced;
        if may_interpolate {
            history.to += (timeline.step() as f32
                * self.lod.interval(self.moment, task.entry as usize))
                as Ticks;
            ops.push(Op::Store { end: false });
            record.emit(history.to, task.detail, ops);
            ops.push(Op::Store { end: true });
            ops.push(Op::Interpolate { t: 0.0 });
        }
        true
    }
}
