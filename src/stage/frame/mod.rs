//! One frame, as a graph of jobs. [`Frame::run`] shows them in order.
//!
//! ```text
//! commands ─┬─► advance ──────┬─► budget fit ─► select ─► plan chunks ─► pose bands ─► join ─► event flush
//!           └─► significance ─┘
//! ```
//!
//! Once the graph has run, [`launch`] places the riders and publishes a snapshot. The second phase
//! of a two-phase frame runs the same graph, but only planning, posing and the join then do any
//! work.
//!
//! A job borrows only the modules that it needs, through cells that check and never wait: the
//! graph's edges are what keeps two writers apart.

mod conclude;
mod evaluate;
mod groups;
mod join;
mod launch;
mod pass;
mod requests;
mod scratch;
mod slots;
mod staging;
mod task;
mod update;

pub(super) use launch::Progress;
pub(super) use requests::Requests;
pub(super) use scratch::scratch_bytes;

use super::Driver;
use super::host_panics::HostPanic;
use crate::budget::{Band, Meter, Schedule};
use crate::instances::Instances;
use crate::lod::{Lod, Moment};
use crate::logic::{Activity, CHANGES_AT_ONCE, Logic};
use crate::math::{Backend, prefetch};
use crate::output::{HostMemory, Output, PoseMemory};
use crate::visibility::{Change, Visibility};
use animstage_jobs::{Chunk, Graph, Jobs, NodeId, Worker};
use arrayvec::ArrayVec;
use atomic_refcell::AtomicRefCell;
use crossbeam_utils::CachePadded;
use evaluate::Evaluator;
use join::Tally;
use pass::Pass;
use requests::Work;
use scratch::Scratch;
use task::Batching;

const PLANNED_ONCE: &str = "a frame is planned once, after the fit and before the poses";

#[derive(Clone, Copy, Debug)]
enum Job {
    Commands,
    Significance,
    Advance,
    Fit,
    Select,
    Plan,
    Pose(Band),
    Join,
    Flush,
}

/// The job of each node, in the order that [`graph`] makes the nodes.
const JOBS: [Job; 13] = [
    Job::Commands,
    Job::Significance,
    Job::Advance,
    Job::Fit,
    Job::Select,
    Job::Plan,
    Job::Pose(Band::Required),
    Job::Pose(Band::Overdue),
    Job::Pose(Band::Greater),
    Job::Pose(Band::Lesser),
    Job::Pose(Band::Attached),
    Job::Join,
    Job::Flush,
];

pub(super) fn graph() -> Graph {
    let mut graph = Graph::builder();
    let commands = graph.on_caller("commands", &[]);
    let significance = graph.parallel("significance", &[commands]);
    let advance = graph.parallel("advance", &[commands]);
    let fit = graph.single("budget fit", &[significance, advance]);
    let select = graph.parallel("select", &[fit]);
    let mut last = graph.single("plan chunks", &[select]);
    for band in [
        "pose required",
        "pose overdue",
        "pose greater",
        "pose lesser",
        "pose attached",
    ] {
        last = graph.parallel(band, &[last]);
    }
    let join = graph.single("join", &[last]);
    graph.on_caller("event flush", &[join]);
    graph.build()
}

/// What one worker keeps for the frame.
#[derive(Default)]
struct WorkerContext<'f> {
    scratch: Option<Scratch<'f>>,
    tally: Tally,
}

type WorkerCell<'f> = CachePadded<AtomicRefCell<WorkerContext<'f>>>;

/// The memory that a frame's [`WorkerContext`]s take.
pub(super) fn context_bytes(workers: usize) -> usize {
    (workers + 2) * size_of::<WorkerCell>()
}

struct Frame<'f> {
    pass: Pass,
    host_panic: &'f HostPanic,
    step: f64,
    moment: Moment,
    backend: Backend,
    meter: Meter<'f>,
    threads: usize,
    naive: bool,
    driver: Option<&'f dyn Driver>,
    host_memory: Option<&'f dyn HostMemory>,

    instances: &'f Instances,
    logic: AtomicRefCell<&'f mut Logic>,
    visibility: AtomicRefCell<&'f mut Visibility>,
    lod: AtomicRefCell<&'f mut Lod>,
    schedule: AtomicRefCell<&'f mut Schedule>,
    /// The planning job takes these borrows, and turns them into `memory` and `work` below.
    unplanned: AtomicRefCell<Option<(&'f mut Requests, &'f mut Output)>>,
    memory: AtomicRefCell<Option<&'f PoseMemory>>,
    work: AtomicRefCell<Work<'f>>,
    workers: &'f [WorkerCell<'f>],
}

impl<'f> Jobs<'f> for Frame<'f> {
    fn items(&self, node: NodeId) -> usize {
        match JOBS[node.index()] {
            Job::Significance | Job::Advance | Job::Select if self.pass == Pass::Second => 0,
            Job::Significance => self.visibility.borrow().items(),
            Job::Advance => self.logic.borrow().items(),
            Job::Select => self.schedule.borrow().items(),
            Job::Pose(band) => self.work.borrow().runs(band).len(),
            _ => 1,
        }
    }

    fn cost_before(&self, node: NodeId, item: usize) -> u64 {
        match (JOBS[node.index()], item.checked_sub(1)) {
            (Job::Pose(band), Some(last)) => self.work.borrow().runs(band)[last].cost_so_far,
            _ => item as u64,
        }
    }

    fn run(&self, node: NodeId, chunk: &mut Chunk<'_>, worker: &Worker<'f>) {
        let Self {
            backend,
            instances,
            ref moment,
            ..
        } = *self;
        let Self {
            logic,
            visibility,
            lod,
            schedule,
            unplanned,
            work,
            ..
        } = self;
        let WorkerContext { scratch, tally } = &mut *self.workers[worker.index()].borrow_mut();
        match JOBS[node.index()] {
            Job::Commands | Job::Fit | Job::Flush if self.pass == Pass::Second => {}
            Job::Join if self.pass == Pass::Second => {
                join::commit_second_phase(&work.borrow(), &mut schedule.borrow_mut())
            }
            Job::Commands => {
                let (logic, visibility) =
                    (&mut **logic.borrow_mut(), &mut **visibility.borrow_mut());
                logic.begin_step(self.step);
                logic.for_each_displaced(|slot, record| {
                    visibility.set_displacement(
                        instances,
                        slot,
                        record.displacement(visibility.site(slot)),
                    )
                });
                tally.visited += visibility.wake(instances) as u32;
            }
            Job::Significance => {
                let visibility = visibility.borrow();
                chunk.for_each(|item| visibility.score(backend, item));
            }
            Job::Advance => {
                let logic = logic.borrow();
                chunk
                    .for_each(|item| tally.visited += logic.advance(backend, item, worker.index()));
            }
            Job::Fit => fit(
                backend,
                moment,
                instances,
                &mut logic.borrow_mut(),
                &mut visibility.borrow_mut(),
                &mut lod.borrow_mut(),
                &mut schedule.borrow_mut(),
                unplanned.borrow_mut().as_mut().expect(PLANNED_ONCE).1,
            ),
            Job::Select => {
                let (schedule, in_view, lod) = (
                    schedule.borrow(),
                    &visibility.borrow().in_view,
                    lod.borrow(),
                );
                let Tally {
                    counts, forecast, ..
                } = tally;
                for item in chunk {
                    schedule.select(backend, moment, in_view, &lod, item, counts, forecast);
                }
            }
            Job::Plan => {
                let (visibility, lod) = (&mut **visibility.borrow_mut(), &mut **lod.borrow_mut());
                let schedule = &mut **schedule.borrow_mut();
                let (requests, output) = unplanned.borrow_mut().take().expect(PLANNED_ONCE);
                if self.pass != Pass::Second {
                    tally
                        .counts
                        .add(&schedule.price_families(instances, visibility, lod));
                    tally.add_unlisted(schedule.limit_overdue());
                    tally.put_off += schedule.mark_children_due(&visibility.in_view);
                    tally.still +=
                        slots::prepare_slots(&mut logic.borrow_mut(), lod, schedule, output);
                }
                *self.memory.borrow_mut() = Some(&output.memory);
                *work.borrow_mut() = Work::plan(
                    requests,
                    &mut visibility.in_view,
                    lod,
                    schedule,
                    &mut output.slots,
                    Batching {
                        lanes: backend.lanes(),
                        naive: self.naive,
                        pass: self.pass,
                    },
                );
            }
            Job::Pose(band) => {
                let work = work.borrow();
                let evaluator = Evaluator {
                    band,
                    pass: self.pass,
                    host_panic: self.host_panic,
                    backend,
                    moment,
                    meter: &self.meter,
                    threads: self.threads,
                    driver: self.driver,
                    instances,
                    logic: &logic.borrow(),
                    visibility: &visibility.borrow(),
                    lod: &lod.borrow(),
                    schedule: &schedule.borrow(),
                    host_memory: self.host_memory,
                    memory: self.memory.borrow().expect(PLANNED_ONCE),
                    work: &work,
                };
                let scratch = scratch.get_or_insert_with(|| {
                    Scratch::new(work.scratch, self.host_memory.is_some(), worker)
                });
                evaluator.run(chunk, worker, scratch, tally);
            }
            Job::Join => {
                let others = self
                    .workers
                    .iter()
                    .enumerate()
                    .filter(|(at, _)| *at != worker.index());
                others.for_each(|(_, other)| {
                    tally.add(&std::mem::take(&mut other.borrow_mut().tally))
                });
                join::commit(&work.borrow(), &mut schedule.borrow_mut(), tally);
            }
            Job::Flush => logic.borrow_mut().flush_events(),
        }
    }
}

/// Brings the entries in view up to date in every module, and fits them to the budget.
#[allow(
    clippy::too_many_arguments,
    reason = "they show what the job reads and writes"
)]
fn fit(
    backend: Backend,
    moment: &Moment,
    instances: &Instances,
    logic: &mut Logic,
    visibility: &mut Visibility,
    lod: &mut Lod,
    schedule: &mut Schedule,
    output: &mut Output,
) {
    pass_on_activity(logic, visibility, lod);
    visibility.settle(backend, instances, &mut |change| match change {
        Change::Entered(slot) => {
            let kind = instances.kind_of(slot);
            lod.push(kind, logic.activity(slot));
            schedule.push(slot);
            output.push(instances.handle(slot), kind);
        }
        Change::Left { slot, entry } => {
            lod.entries.swap_remove(entry);
            schedule.swap_remove(slot, entry);
            output.swap_remove(entry);
        }
    });
    lod.update_sharing(backend, &mut visibility.in_view);
    schedule.fit(backend, moment, &visibility.in_view, lod);
}

/// Tells the tiers what the last step changed in the instances that are in view.
pub(super) fn pass_on_activity(logic: &mut Logic, visibility: &Visibility, lod: &mut Lod) {
    logic.for_each_advanced(|changes| {
        // Each pass follows one pointer for all the changes, so that their cache misses overlap.
        changes
            .iter()
            .for_each(|(slot, _)| visibility.prefetch_entry(*slot));
        let entry = |(slot, activity): &(_, Activity)| Some((visibility.entry(*slot)?, *activity));
        let entries: ArrayVec<_, CHANGES_AT_ONCE> = changes.iter().filter_map(entry).collect();
        for (entry, _) in &entries {
            prefetch(&raw const *lod.entries.entry_mut(*entry).0.flags);
        }
        for (entry, activity) in entries {
            lod.set_activity(entry, activity);
        }
    });
}
