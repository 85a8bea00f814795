//! The public facade over the modules, and the frame that runs their jobs in order.

mod actions;
mod clip_sets;
mod control;
mod delta;
mod driver;
mod frame;
mod host_panics;
mod instance_save;
mod instances;
mod kinds;
mod memory;
mod overrides;
mod placement;
mod poses;
mod query;
mod recall;
mod recorder;
mod replay;
mod report;
mod restore;
mod save;
mod step;

pub(crate) use driver::Driver;
pub use query::JointState;
pub use recall::Recalled;
pub use replay::Replay;
pub use report::{Demotion, FrameReport, InstanceReport, JobSpan, Overrun};

use crate::budget::{Budget, Clock, Schedule};
use crate::error::{Error, Result};
use crate::instances::Instances;
use crate::lod::Lod;
use crate::logic::Logic;
use crate::math::{Backend, InstructionSet};
use crate::mutex::Mutex;
use crate::output::Output;
use crate::time;
use crate::visibility::Visibility;
use animstage_jobs::{Executor, Pool, Scheduler};
use bumpalo::Bump;
use host_panics::{Guarded, HostPanic};
use std::sync::Arc;

/// The animation stage. Spawn instances, set the views, call [`Self::update`] once a frame, then
/// read poses and events.
///
/// ```
/// use animstage::{Definition, Stage};
///
/// let mut stage = Stage::new();
/// let kind = stage.add_kind(&Definition::load("examples/robot.toml")?, 100)?;
/// let instance = stage.spawn(kind, [0.0; 3])?;
/// let report = stage.update(1.0 / 60.0)?;
/// assert_eq!(report.evaluated, 1);
/// assert!(stage.pose(instance)?.is_some());
/// # Ok::<(), animstage::Error>(())
/// ```
pub struct Stage {
    instances: Instances,
    logic: Logic,
    visibility: Visibility,
    lod: Lod,
    schedule: Schedule,
    output: Output,
    requests: frame::Requests,

    totals: memory::Totals,
    /// The most instances that were ever in view. The memory that frames grew for them is kept
    /// until `shrink_to_fit`.
    most_in_view: usize,
    arena_bytes: usize,
    /// Whether a kind has outgrown its capacity since the last frame.
    grew: bool,
    /// How many values from senders could not be applied since the last frame.
    refused: u32,
    camera_cut: bool,
    /// What the first phase did, while a two-phase frame waits for its second phase.
    first_phase: Option<frame::Progress>,
    report: FrameReport,
    /// The clock when the poses were last made.
    posed_at: time::Ticks,
    /// The index of the save that was last read.
    saved: crate::save::Index,
    recorder: Option<Box<recorder::Recorder>>,
    is_exact: bool,

    backend: Backend,
    scheduler: Scheduler,
    /// The arena of the workers' contexts. The mutex is never locked: it only lets the stage be
    /// `Sync`.
    contexts: Mutex<Bump>,
    naive: bool,
    executor: Box<Guarded<dyn Executor>>,
    clock: Option<Guarded<dyn Clock>>,
    host_panic: HostPanic,
}

impl Stage {
    /// A stage with a pool of its own, sized to the usable cores, and the default [`Budget`].
    pub fn new() -> Self {
        Self::with_executor(Arc::new(Pool::new()))
    }

    /// A stage that runs on `executor`: a [`Pool`] that the engine shares,
    /// [`Inline`](animstage_jobs::Inline), or the engine's own job system.
    pub fn with_executor(executor: Arc<dyn Executor>) -> Self {
        let host_panic = HostPanic::default();
        let mut stage = Self {
            instances: Instances::new(),
            logic: Logic::default(),
            visibility: Visibility::default(),
            lod: Lod::default(),
            schedule: Schedule::default(),
            output: Output::default(),
            requests: frame::Requests::default(),
            totals: memory::Totals::default(),
            most_in_view: 0,
            arena_bytes: 0,
            grew: false,
            refused: 0,
            camera_cut: false,
            first_phase: None,
            report: FrameReport::default(),
            posed_at: 0,
            saved: Default::default(),
            recorder: None,
            is_exact: false,
            backend: Backend::fastest(),
            scheduler: Scheduler::new(frame::graph(), 1, 0),
            contexts: Mutex::default(),
            naive: false,
            executor: Box::new(host_panic.guard(executor)),
            clock: None,
            host_panic,
        };
        stage.resize_lists();
        stage
    }

    /// Runs the next frames on `executor`.
    pub fn set_executor(&mut self, executor: Arc<dyn Executor>) {
        *self.executor = self.host_panic.guard(executor);
        self.resize_lists();
    }

    /// Turns on a baseline for benchmarks, which makes every instance a task of its own and wakes
    /// every thread on every frame. It is several times slower than the normal scheduling.
    pub fn set_naive_scheduling(&mut self, on: bool) {
        self.naive = on;
        self.resize_lists();
    }

    /// The budget.
    pub fn budget(&self) -> Budget {
        self.schedule.budget
    }

    /// Sets the budget, from the next frame on.
    pub fn set_budget(&mut self, budget: Budget) {
        if std::mem::replace(&mut self.schedule.budget, budget) != budget {
            self.visibility.end_rest();
        }
    }

    /// Measures frames by `clock`, or with `None` by the machine's clock.
    pub fn set_clock(&mut self, clock: Option<Arc<dyn Clock>>) {
        self.clock = clock.map(|clock| self.host_panic.guard(clock));
        self.schedule.has_injected_clock = self.clock.is_some();
        self.schedule.costs.forget_clock();
    }

    /// The instruction set in use: by default the fastest that the machine has.
    pub fn instruction_set(&self) -> InstructionSet {
        self.backend.instruction_set()
    }

    /// Runs the kernels on `set`, if the machine has it. Sets may differ in the last bits of a
    /// pose.
    pub fn set_instruction_set(&mut self, set: InstructionSet) -> Result<()> {
        self.backend = Backend::new(set)
            .ok_or_else(|| Error::invalid("this machine lacks the instruction set"))?;
        Ok(())
    }

    /// Turns exact mode on or off. In exact mode, [`Self::exact_socket`], [`Self::exact_joints`]
    /// and [`Self::recall`] use no SIMD, and so give the same bits on every platform. The mode is
    /// off by default, and changes no drawn pose.
    pub fn set_exact_mode(&mut self, on: bool) {
        self.is_exact = on;
    }

    /// The sum of all steps so far, in seconds.
    pub fn time(&self) -> f64 {
        time::seconds(self.logic.timeline.now)
    }
}

impl Default for Stage {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Stage")
            .field("budget", &self.budget())
            .field("report", &self.report)
            .finish_non_exhaustive()
    }
}
