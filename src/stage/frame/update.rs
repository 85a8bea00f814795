//! The public calls that run a frame, whole or in two phases.

use super::{Frame, Pass, Tally, WorkerContext};
use crate::budget::{Clock, Meter, Times, nanoseconds};
use crate::definition::tiers::MOST_TIERS;
use crate::error::{Error, Result};
use crate::lod::Moment;
use crate::output::{HostMemory, PoseTarget, Stripes};
use crate::stage::host_panics::GuardedMemory;
use crate::stage::recorder::Call;
use crate::stage::{Driver, FrameReport, Overrun, Stage};
use animstage_jobs::{Executor, RunReport};
use animstage_profiling::plot;
use atomic_refcell::AtomicRefCell;
use crossbeam_utils::CachePadded;
use std::sync::PoisonError;
use std::time::Duration;
use web_time::Instant;

/// The nanoseconds of work that justify one more thread in a frame. A helper takes about 50 µs to
/// wake. Under a CPU budget its waking, waiting and cold caches are paid for with poses, so the
/// second, higher figure applies.
const WORK_PER_THREAD: f32 = 75_000.0;
const POSING_PER_THREAD_UNDER_BUDGET: f32 = 1_500_000.0;

/// When only wall time is scarce, a helper spins this long through the single-threaded jobs, since
/// waking it after each of them would take longer.
const SPIN_UNDER_WALL_LIMIT: Duration = Duration::from_micros(250);

/// What one run of the graph is to do.
#[derive(Clone, Copy)]
struct Order {
    pass: Pass,
    /// When the calling thread began to work on this run.
    start: Instant,
    step: f64,
    moment: Moment,
    threads: usize,
}

/// The counts of instances when the jobs ran. They are kept because a host may add and remove
/// instances before the second phase ends the frame.
#[derive(Clone, Copy)]
struct Census {
    registered: u32,
    visible: u32,
    /// The registered instances, by how many tiers their kinds have.
    by_tier_count: [u32; MOST_TIERS + 1],
}

/// What a frame has done so far.
#[derive(Clone, Copy)]
pub(in crate::stage) struct Progress {
    moment: Moment,
    threads: usize,
    run: RunReport,
    tally: Tally,
    census: Census,
    wall: Duration,
    cpu: Duration,
}

impl Stage {
    /// Runs one frame: advances every instance by `step` seconds, which must be from 0 to 60, and
    /// poses the instances that matter and fit the budget.
    ///
    /// # Panics
    /// If the host's [`Clock`], executor or pose operation panics, the frame is still finished, and
    /// then the panic resumes. That frame's events are delivered with the next frame, ahead of its
    /// own.
    pub fn update(&mut self, step: f64) -> Result<FrameReport> {
        self.update_driven(Instant::now(), step, None, None)
    }

    /// As [`Self::update`], but the workers write each new private pose to `target`, at the pose's
    /// [offset](crate::Pose::offset). `target` is typically a mapped upload buffer of
    /// [`Palettes::byte_len`](crate::Palettes::byte_len) bytes. The host may pass a different
    /// buffer on every frame, if it applies each frame's changes before the next frame.
    ///
    /// The stage keeps no palette of such a pose, and its [range](crate::PaletteRange) has no bytes.
    /// Sockets and the other outputs can still be read. Shared poses, and any pose that would end
    /// past `target`, stay with the stage, and their ranges have bytes as usual.
    ///
    /// ```
    /// # let robot = animstage::Definition::load("examples/robot.toml")?;
    /// # let mut stage = animstage::Stage::new();
    /// # let kind = stage.add_kind(&robot, 1)?;
    /// # let instance = stage.spawn(kind, [0.0; 3])?;
    /// let mut mapped = vec![0_u8; stage.palettes().byte_len()];
    /// stage.update_into(0.1, &mut mapped[..])?;
    /// assert!(stage.palettes().changes().all(|range| range.bytes.is_none()));
    /// # Ok::<(), animstage::Error>(())
    /// ```
    ///
    /// # Panics
    /// As [`Self::update`], and likewise if writing to `target` panics.
    pub fn update_into(&mut self, step: f64, target: impl PoseTarget) -> Result<FrameReport> {
        self.update_driven(Instant::now(), step, None, Some(&Stripes::new(target)))
    }

    /// Runs the first phase of a frame, for a host whose physics or ray casts need this frame's joints.
    /// [`Self::finish_update`] must follow before the next frame.
    ///
    /// This works like [`Self::update`], except that poses leave out foot IK, ragdolls, springs,
    /// the constraints that are [after physics](crate::Constraint::after_physics), and every
    /// constraint that follows any of these. Events and root motion are complete. Between the
    /// phases the host may make any call that neither steps nor restores the stage.
    ///
    /// ```
    /// # let hero = animstage::Definition::load("examples/hero.toml")?;
    /// # let mut stage = animstage::Stage::new();
    /// # let kind = stage.add_kind(&hero, 1)?;
    /// # let instance = stage.spawn(kind, [0.0; 3])?;
    /// stage.begin_update(1.0 / 60.0)?;
    /// if let Some(pose) = stage.pose(instance)? {
    ///     let [x, _, z] = pose.socket(hero.socket("foot_left")?)?.translation();
    ///     stage.set(instance, hero.parameter("ground_left")?, [x, 0.1, z])?;
    ///     stage.set(instance, hero.parameter("normal_left")?, [0.0, 1.0, 0.0])?;
    /// }
    /// let report = stage.finish_update()?;
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn begin_update(&mut self, step: f64) -> Result<()> {
        self.first_phase = Some(self.start_frame(Instant::now(), step, Pass::First, None, None)?);
        Ok(())
    }

    /// As [`Self::begin_update`], with the `target` of [`Self::update_into`].
    pub fn begin_update_into(&mut self, step: f64, target: impl PoseTarget) -> Result<()> {
        self.first_phase = Some(self.start_frame(
            Instant::now(),
            step,
            Pass::First,
            None,
            Some(&Stripes::new(target)),
        )?);
        Ok(())
    }

    /// Runs the second phase of a frame: completes the poses that the first phase left unfinished,
    /// and publishes all poses.
    ///
    /// The budget and the report cover both phases, but not the host's time between them. The
    /// report counts the instances that the frame began with. After this call, [`Self::job_times`]
    /// and [`Self::job_spans`] describe only the second phase.
    ///
    /// # Panics
    /// A panic of the host's code in either phase resumes here, once the frame is finished.
    pub fn finish_update(&mut self) -> Result<FrameReport> {
        self.finish_frame(Instant::now(), None)
    }

    /// As [`Self::finish_update`], with the same `target` as [`Self::begin_update_into`] had.
    pub fn finish_update_into(&mut self, target: impl PoseTarget) -> Result<FrameReport> {
        self.finish_frame(Instant::now(), Some(&Stripes::new(target)))
    }

    /// As [`Self::update`], counting the calling thread's time since `start` as the frame's.
    pub(crate) fn update_driven(
        &mut self,
        start: Instant,
        step: f64,
        driver: Option<&dyn Driver>,
        host_memory: Option<&dyn HostMemory>,
    ) -> Result<FrameReport> {
        let progress = self.start_frame(start, step, Pass::Whole, driver, host_memory)?;
        let costs = self.schedule.costs;
        self.end_frame(&progress);
        if let Some(panic) = self.host_panic.take() {
            self.schedule.costs = costs;
            self.logic.postpone_events();
            std::panic::resume_unwind(panic);
        }
        Ok(self.report)
    }

    fn start_frame(
        &mut self,
        start: Instant,
        step: f64,
        pass: Pass,
        driver: Option<&dyn Driver>,
        host_memory: Option<&dyn HostMemory>,
    ) -> Result<Progress> {
        self.check_step(step)?;
        let refused = self.logic.apply_mail(&self.instances);
        let call = if pass == Pass::First {
            Call::Begin(step)
        } else {
            Call::Update(step)
        };
        let start = start + self.record_input(call);
        self.restart_poses_after_a_gap();
        self.logic.timeline.frame += 1;
        let room_before = (self.logic.event_capacity(), self.output.slots.capacity());
        let moment = Moment {
            step_seconds: step as f32,
            camera_height: self.visibility.camera_height(),
            in_view: self.report.visible,
            camera_cut: std::mem::take(&mut self.camera_cut),
        };
        let order = Order {
            pass,
            start,
            step,
            moment,
            threads: self.threads(),
        };
        let mut progress = self.run_jobs(order, driver, host_memory);
        progress.tally.grew |=
            room_before != (self.logic.event_capacity(), self.output.slots.capacity());
        progress.tally.refused += refused;
        self.posed_at = self.logic.timeline.now;
        self.record_outcome(pass == Pass::Whole);
        Ok(progress)
    }

    fn finish_frame(
        &mut self,
        start: Instant,
        host_memory: Option<&dyn HostMemory>,
    ) -> Result<FrameReport> {
        let mut first = (self.first_phase.take())
            .ok_or_else(|| Error::invalid("no frame has begun; call `begin_update` first"))?;
        let (costs, start) = (self.schedule.costs, start + self.record_input(Call::Finish));
        let work = first.tally.spending.unfinished * costs.second_phase;
        let threads = ((work / WORK_PER_THREAD) as usize).clamp(1, first.threads);
        let order = Order {
            pass: Pass::Second,
            start,
            step: 0.0,
            moment: first.moment,
            threads,
        };
        let second = self.run_jobs(order, None, host_memory);
        (self.schedule.costs)
            .learn_second_phase(&mut first.tally.spending, nanoseconds(second.cpu) as f32);
        first.tally.grew |= second.tally.grew;
        first.run.steals += second.run.steals;
        first.run.helpers = first.run.helpers.max(second.run.helpers);
        first.wall += second.wall;
        first.cpu += second.cpu;
        self.record_outcome(true);
        self.end_frame(&first);
        if let Some(panic) = self.host_panic.take() {
            self.schedule.costs = costs;
            std::panic::resume_unwind(panic);
        }
        Ok(self.report)
    }

    /// How many threads the frame is large enough for.
    fn threads(&mut self) -> usize {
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
    fn run_jobs(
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
        let arena = self
            .contexts
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        arena.reset();
        let context = |_| CachePadded::new(AtomicRefCell::new(WorkerContext::default()));
        let workers = &*arena.alloc_slice_fill_with(threads, context);
        let host_memory = host_memory.map(|memory| GuardedMemory(memory, &self.host_panic));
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

    fn end_frame(&mut self, progress: &Progress) {
        let Progress {
            ref run,
            ref tally,
            wall,
            cpu,
            ..
        } = *progress;
        let limits = self.schedule.limits();
        let (costs, spending) = (&mut self.schedule.costs, &tally.spending);
        let spent = Times {
            cpu: nanoseconds(cpu) as f32,
            wall: nanoseconds(wall) as f32,
        };
        // Assume that any fraction of the CPU time took the same fraction of the wall time.
        let overruns = |cpu: f32| spent.scaled(cpu / spent.cpu).exceeds(limits);
        let required_alone =
            overruns(spent.cpu - spending.optional) && !overruns(spent.cpu - spending.posing());
        let cause = match spending.required > 0.0 && (required_alone || overruns(spending.required))
        {
            true => Overrun::Required,
            false => Overrun::Other,
        };
        let expected = costs.bookkeeping
            + (spending.required_expected + spending.optional_expected) * costs.pace;
        costs.learn(
            spending,
            spent,
            self.schedule.plan.stop_at,
            limits.as_cpu(1.0).min(spent.cpu * 4.0),
        );

        let Census {
            registered,
            visible,
            by_tier_count,
        } = progress.census;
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
            still: tally.still,
            put_off: tally.put_off,
            frozen: counts.frozen + registered - visible,
            tiers: std::array::from_fn(|tier| {
                counts.by_tier[tier] + by_tier_count[tier] - counts.by_tier_count[tier]
            }),
            joints_evaluated: tally.joints_evaluated,
            refused: tally.refused,
            grew: tally.grew | std::mem::take(&mut self.grew),
            predicted: Duration::from_nanos(expected as u64),
            cpu,
            wall,
            overrun: spent.exceeds(limits).then_some(cause),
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
