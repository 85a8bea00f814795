//! The calling thread's part of a frame: lending the modules to the jobs, and learning from it.

use super::{Frame, Tally, WorkerContext};
use crate::budget::{Budget, Clock, Meter, nanoseconds};
use crate::error::{Result, require};
use crate::lod::Moment;
use crate::stage::{Driver, FrameReport, Overrun, Stage};
use animstage_jobs::{Executor, RunReport};
use animstage_profiling::plot;
use atomic_refcell::AtomicRefCell;
use crossbeam_utils::CachePadded;
use std::sync::PoisonError;
use std::time::{Duration, Instant};

const LONGEST_STEP_SECONDS: f64 = 60.0;

/// Nanoseconds of work for each thread in a frame. A helper takes some 50 µs to wake, and under a
/// CPU budget its waking, waiting and cold caches come out of the poses.
const WORK_PER_THREAD: f32 = 75_000.0;
const POSING_PER_THREAD_UNDER_BUDGET: f32 = 1_500_000.0;

impl Stage {
    /// Runs one frame: moves every instance on by `step` seconds, from 0 to 60, and poses those
    /// that matter and fit the budget.
    ///
    /// # Panics
    /// If the host's [`Clock`] or executor panics, the frame is still finished, and then the panic
    /// resumes. That frame's events come first with the next.
    pub fn update(&mut self, step: f64) -> Result<FrameReport> {
        self.update_driven(Instant::now(), step, None)
    }

    /// As [`Self::update`], counting the calling thread's time since `start` as the frame's.
    pub(crate) fn update_driven(
        &mut self,
        start: Instant,
        step: f64,
        driver: Option<&dyn Driver>,
    ) -> Result<FrameReport> {
        require(
            (0.0..=LONGEST_STEP_SECONDS).contains(&step),
            "the time step is not between 0 and 60 s",
        )?;
        let room_before = (self.logic.event_capacity(), self.output.slots.capacity());
        let (run, mut tally, wall) = self.run_jobs(start, step, driver);
        tally.grew |= room_before != (self.logic.event_capacity(), self.output.slots.capacity());
        let helpers_time = match self.clock {
            Some(_) => Duration::ZERO,
            None => run.cpu.saturating_sub(run.wall),
        };
        let costs = self.schedule.costs;
        self.end_frame(&run, &tally, wall, wall + helpers_time);
        if let Some(panic) = self.host_panic.take() {
            self.schedule.costs = costs;
            self.logic.postpone_events();
            std::panic::resume_unwind(panic);
        }
        Ok(self.report)
    }

    /// How many threads the frame is large enough for.
    fn threads(&mut self) -> usize {
        let costs = &self.schedule.costs;
        let work = costs.frame_cpu + std::mem::take(&mut self.schedule.spawned_cost);
        let wanted = match self.schedule.budget {
            _ if self.naive => work / f32::MIN_POSITIVE,
            Budget::Cpu(limit)
                if !self.visibility.is_preview() && work > nanoseconds(limit) as f32 / 2.0 =>
            {
                (work - costs.bookkeeping) / POSING_PER_THREAD_UNDER_BUDGET
            }
            _ => work / WORK_PER_THREAD,
        };
        let available = self.executor.threads().saturating_add(1);
        (wanted as usize).clamp(1, self.scheduler.workers().min(available))
    }

    /// Runs the graph and publishes its poses. Also returns the frame's wall time.
    fn run_jobs(
        &mut self,
        start: Instant,
        step: f64,
        driver: Option<&dyn Driver>,
    ) -> (RunReport, Tally, Duration) {
        let threads = self.threads();
        let clock = self.clock.as_ref().map(|clock| clock as &dyn Clock);
        let mut meter = Meter::new(start, clock, self.schedule.budget);
        let arena = self
            .contexts
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        arena.reset();
        let context = |_| CachePadded::new(AtomicRefCell::new(WorkerContext::default()));
        let workers = &*arena.alloc_slice_fill_with(threads, context);
        meter.start_jobs();
        let frame = Frame {
            step,
            moment: Moment {
                step_seconds: step as f32,
                camera_height: self.visibility.camera_height(),
                in_view: self.report.visible,
                camera_cut: std::mem::take(&mut self.camera_cut),
            },
            backend: self.backend,
            meter,
            threads,
            naive: self.naive,
            driver,
            instances: &self.instances,
            logic: AtomicRefCell::new(&mut self.logic),
            visibility: AtomicRefCell::new(&mut self.visibility),
            lod: AtomicRefCell::new(&mut self.lod),
            schedule: AtomicRefCell::new(&mut self.schedule),
            unplanned: AtomicRefCell::new(Some((&mut self.requests, &mut self.output))),
            pools: AtomicRefCell::default(),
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
        tally.grew |= self.output.publish(instances, visibility, timeline);
        (run, tally, meter.elapsed())
    }

    fn end_frame(&mut self, run: &RunReport, tally: &Tally, wall: Duration, cpu: Duration) {
        let (budget, costs, spending) = (
            self.schedule.budget,
            &mut self.schedule.costs,
            &tally.spending,
        );
        let limit = budget
            .limit()
            .map_or(f32::INFINITY, |limit| nanoseconds(limit) as f32);
        let [cpu_ns, wall_ns] = [cpu, wall].map(|time| nanoseconds(time) as f32);
        let spent = if matches!(budget, Budget::Wall(_)) {
            wall_ns
        } else {
            cpu_ns
        };
        // It converts CPU time to the budget's kind of time.
        let part = |time: f32| time / cpu_ns * spent;
        let required_alone =
            spent - part(spending.optional) > limit && spent - part(spending.posing()) <= limit;
        let cause =
            match spending.required > 0.0 && (required_alone || part(spending.required) > limit) {
                true => Overrun::Required,
                false => Overrun::Other,
            };
        let expected = costs.bookkeeping
            + (spending.required_expected + spending.optional_expected) * costs.pace;
        let tail = (spending.last_check)
            .map(|checked| (spent - checked - part(spending.attached)).max(0.0));
        costs.learn(spending, cpu_ns, wall_ns, tail, limit.min(cpu_ns * 4.0));

        let (registered, visible) = (
            self.instances.len() as u32,
            self.visibility.in_view.len() as u32,
        );
        self.most_in_view = self.most_in_view.max(visible as usize);
        let counts = &tally.counts;
        self.report = FrameReport {
            frame: self.logic.timeline.frame,
            registered,
            visible,
            visited: tally.visited,
            evaluated: tally.evaluated,
            interpolated: tally.interpolated,
            shared: counts.shared,
            demoted: counts.demoted,
            put_off: tally.put_off,
            frozen: counts.frozen + registered - visible,
            tiers: std::array::from_fn(|tier| {
                counts.by_tier[tier] + self.lod.registered[tier] - counts.by_tier_count[tier]
            }),
            joints_evaluated: tally.joints_evaluated,
            refused: tally.refused,
            grew: tally.grew | std::mem::take(&mut self.grew),
            predicted: Duration::from_nanos(expected as u64),
            cpu,
            wall,
            overrun: (spent > limit).then_some(cause),
            helpers: run.helpers as u32,
            steals: run.steals as u32,
            wake_latency: run.wake_latency,
            arena_bytes: run.arena_bytes,
        };
        self.plot();
    }

    fn plot(&self) {
        let (report, milliseconds) = (&self.report, |time: Duration| time.as_secs_f64() * 1e3);
        plot!("budget ms", self.budget().limit().map_or(0.0, milliseconds));
        plot!("measured cpu ms", milliseconds(report.cpu));
        plot!("measured wall ms", milliseconds(report.wall));
        plot!("predicted ms", milliseconds(report.predicted));
        plot!("tier 0", f64::from(report.tiers[0]));
        plot!("tier 1", f64::from(report.tiers[1]));
        plot!("tier 2", f64::from(report.tiers[2]));
        plot!(
            "tier 3 and on",
            f64::from(report.tiers[3..].iter().sum::<u32>())
        );
        plot!("evaluated", f64::from(report.evaluated));
        plot!("demoted", f64::from(report.demoted));
        plot!("steals", f64::from(report.steals));
        plot!("arena bytes", report.arena_bytes as f64);
    }
}
