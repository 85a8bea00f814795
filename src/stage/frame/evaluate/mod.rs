//! Turning tasks into pose requests and running them, with a look at the clock between batches.

mod emit;
mod prefetch;
mod spending;

use super::join::Tally;
use super::pass::Pass;
use super::requests::Work;
use super::scratch::Scratch;
use super::staging::Staging;
use super::task::{HistoryUse, Task, batch_len};
use crate::budget::{Band, CostModel, Meter, Schedule};
use crate::definition::DefinitionData;
use crate::instances::Instances;
use crate::lod::{Lod, Moment};
use crate::logic::{Logic, LogicSegment};
use crate::math::{Backend, MOST_LANES};
use crate::output::{HostMemory, PoseMemory, PoseSlot};
use crate::pose::{self, OpList, PoseRequest, Upcoming};
use crate::stage::Driver;
use crate::stage::host_panics::HostPanic;
use crate::visibility::Visibility;
use animstage_jobs::{Chunk, Worker};
use arrayvec::ArrayVec;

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
        // The next run is taken early, so that its memory arrives while this run is posed.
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

    #[inline(always)]
    fn definition(&self, task: &Task) -> &DefinitionData {
        let kind = task.pose.as_ref().expect(LISTED).output.kind;
        &self.instances.definition(kind.into()).0
    }
}
