//! The public calls that run a frame, whole or in two phases.

use super::launch::{Order, Progress, WORK_PER_THREAD};
use super::pass::Pass;
use crate::budget::nanoseconds;
use crate::error::{Error, Result};
use crate::lod::Moment;
use crate::output::{HostMemory, PoseTarget, Stripes};
use crate::stage::recorder::Call;
use crate::stage::{Driver, FrameReport, Stage};
use web_time::Instant;

impl Stage {
    /// Runs one frame: advances every instance by `step` seconds, which must be from 0 to 60, and
    /// poses the instances that matter and fit the budget.
    ///
    /// # Panics
    /// If the host's [`Clock`](crate::Clock), executor or pose operation panics, the frame is still
    /// finished, and then the panic resumes. That frame's events are delivered with the next frame,
    /// ahead of its own.
    pub fn update(&mut self, step: f64) -> Result<FrameReport> {
        self.update_driven(Instant::now(), step, None, None)
    }

    /// As [`Self::update`], but the workers write each new private pose to `target`, at the pose's
    /// [offset](crate::Pose::offset). `target` is typically a mapped upload buffer of
    /// [`Palettes::byte_len`](crate::Palettes::byte_len) bytes. The host may pass a different
    /// buffer on every frame, if it applies each frame's changes before the next frame.
    ///
    /// The stage keeps no palette of such a pose, and its [range](crate::PaletteRange) has no
    /// bytes. Sockets and the other outputs can still be read. Shared poses, and any pose that
    /// would end past `target`, stay with the stage, and their ranges have bytes as usual.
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

    /// Runs the first phase of a frame, for a host whose physics or ray casts need this frame's
    /// joints. [`Self::finish_update`] must follow before the next frame.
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
        self.apply_mail();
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
        progress.tally.refused += std::mem::take(&mut self.refused);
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
}
