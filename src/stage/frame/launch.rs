//! Running the graph once: choosing the number of threads, and lending the modules to the jobs.

use super::join::Tally;
use super::pass::Pass;
use super::{Frame, WorkerContext};
use crate::budget::{Clock, Meter};
use crate::definition::tiers::MOST_TIERS;
use crate::lod::Moment;
use crate::mutex::exclusive;
use crate::output::HostMemory;
use crate::stage::host_panics::GuardedMemory;
use crate::stage::{Driver, Stage};
use animstage_jobs::{Executor, RunReport};
use atomic_refcell::AtomicRefCell;
use crossbeam_utils::CachePadded;
use std::time::Duration;
use web_time::Instant;

/// The nanoseconds of work that justify one more thread in a frame. A helper takes about 50 µs to
/// wake. Under a CPU budget its waking, waiting and cold caches are paid for with poses, so the
/// second, higher figure applies.
pub(super) const WORK_PER_THREAD: f32 = 75_000.0;
const POSING_PER_THREAD_UNDER_BUDGET: f32 = 1_500_000.0;

/// When only wall time is scarce, a helper spins this long through the single-threaded jobs, since
/// waking it after each of them would take longer.
const SPIN_UNDER_WALL_LIMIT: Duration = Duration::from_micros(250);

/// What one run of the graph is to do.
#[derive(Clone, Copy)]
pub(super) struct Order {
    pub(super) pass: Pass,
    /// When the calling thread began to work on this run.
    pub(super) start: Instant,
    pub(super) step: f64,
    pub(super) moment: Moment,
    pub(super) threads: usize,
}

/// The counts of instances when the jobs ran. They are kept because a host may add and remove
/// instances before the second phase ends the frame.
#[derive(Clone, Copy)]
pub(super) struct Census {
    pub(super) registered: u32,
    pub(super) visible: u32,
    /// The registered instances, by how many tiers their kinds have.
    pub(super) by_tier_count: [u32; MOST_TIERS + 1],
}

/// What a frame has done so far.
#[derive(Clone, Copy)]
pub(in crate::stage) struct Progress {
    pub(super) moment: Moment,
    pub(super) threads: usize,
    pub(super) run: RunReport,
    pub(super) tally: Tally,
    pub(super) census: Census,
    pub(super) wall: Duration,
    pub(super) cpu: Duration,
}

impl Stage {
    /// How many threads the frame is large enough for.
    pub(super) fn threads(&mut self) -> usize {
        let costs = &self.schedule.costs;
        let work = costs.frame_cpu + std::mem::take(&mut self.schedule.spawned_cost);
        let limits = self.schedule.budget.times();
        let is_cpu_scarce = !self.visibility.is_preview() && work > limits.cpu / 2.0;
        let wanted = if self.naive {
            f32::INFINITY
        } else if is_cpu_scarce {
            let to_spend_it_in_time = (limits.cpu / limits.wall).ceil();
            let worth_their_cost = (work - costs.bookkeeping) / POSING_PER_THREAD_UNDER_BUDGET;
            worth_their_cost.max(to_spend_it_in_time.min(work / WORK_PER_THREAD))
        } else {
            work / WORK_PER_THREAD
        };
        if wanted < 2.0 {
            return 1;
        }
        let available = self.executor.threads().saturating_add(1);
        (wanted as usize).clamp(1, self.scheduler.workers().min(available))
    }

    /// Runs the graph, and publishes its poses unless a second phase is to follow.
    pub(super) fn run_jobs(
        &mut self,
        order: Order,
        driver: Option<&dyn Driver>,
        host_memory: Option<&dyn HostMemory>,
    ) -> Progress {
        let Order {
            pass,
            start,
            step,
            moment,
            threads,
        } = order;
        let limits = self.schedule.budget.times();
        self.scheduler.set_least_spin(
            match limits.wall * threads as f32 <= limits.cpu && limits.wall.is_finite() {
                true => SPIN_UNDER_WALL_LIMIT,
                false => Duration::ZERO,
            },
        );
        let clock = self.clock.as_ref().map(|clock| clock as &dyn Clock);
        let mut meter = Meter::new(start, clock);
        let arena = exclusive(&mut self.contexts);
        arena.reset();
        let context = |_| CachePadded::new(AtomicRefCell::new(WorkerContext::default()));
        let workers = &*arena.alloc_slice_fill_with(threads, context);
        let host_memory = host_memory.map(|inner| GuardedMemory {
            inner,
            panic: &self.host_panic,
        });
        self.output.begin_frame(host_memory.is_some());
        meter.start_jobs();
        let frame = Frame {
            step,
            pass,
            host_panic: &self.host_panic,
            moment,
            backend: self.backend,
            meter,
            threads,
            naive: self.naive,
            driver,
            host_memory: host_memory.as_ref().map(|memory| memory as _),
            instances: &self.instances,
            logic: AtomicRefCell::new(&mut self.logic),
            visibility: AtomicRefCell::new(&mut self.visibility),
            lod: AtomicRefCell::new(&mut self.lod),
            schedule: AtomicRefCell::new(&mut self.schedule),
            unplanned: AtomicRefCell::new(Some((&mut self.requests, &mut self.output))),
            memory: AtomicRefCell::default(),
            work: AtomicRefCell::default(),
            workers,
        };
        let run = self.scheduler.run(&*self.executor, threads - 1, &frame);
        let mut tally = Tally::default();
        workers
            .iter()
            .for_each(|worker| tally.add(&worker.borrow().tally));
        let (instances, visibility, timeline) =
            (&self.instances, &self.visibility, &self.logic.timeline);
        self.output.place_riders(instances, visibility, timeline);
        if pass != Pass::First {
            tally.grew |= self.output.publish(instances, visibility, timeline);
        }
        let helpers_time = match self.clock {
            Some(_) => Duration::ZERO,
            None => run.cpu.saturating_sub(run.wall),
        };
        let wall = meter.elapsed();
        Progress {
            moment,
            threads,
            run,
            tally,
            census: Census {
                registered: self.instances.len() as u32,
                visible: self.visibility.in_view.len() as u32,
                by_tier_count: self.lod.registered,
            },
            wall,
            cpu: wall + helpers_time,
        }
    }
}
