//! The stage: instance columns, the frame's job graph, events and reports.

mod clock;
mod control;
mod definition;
mod driver;
mod events;
mod frame;
mod instance;
mod kind;
mod page;
mod pose_view;
mod report;
mod rig;
mod sender;
mod shared_poses;
mod sight;
mod snapshot;

pub use clock::Clock;
pub use definition::{Definition, DefinitionBuilder, Socket};
pub(crate) use driver::Driver;
pub use events::{Event, EventKind};
pub use instance::Instance;
pub use kind::{Capacity, Kind};
pub use pose_view::Pose;
pub use report::{Demotion, FrameReport, InstanceReport, JobSpan, Overrun};
pub use sender::Sender;
pub use snapshot::{Snapshot, SnapshotReader};

use crate::budget::{Budget, CostModel, Fit};
use crate::error::{Error, Result};
use crate::math::lanes::Row;
use crate::math::{Backend, InstructionSet};
use crate::pose::Op;
use crate::significance::View;
use crate::time::{self, Timeline};
use animstage_jobs::{Executor, Pool, Scheduler};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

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
    /// Even, and different for each stage, so that one stage's handles do not fit another.
    id: u32,
    kinds: Vec<kind::KindData>,
    pages: Vec<page::Page>,
    registered: u32,

    timeline: Timeline,
    frame: u64,
    events: events::Events,
    mailboxes: Vec<Arc<sender::Mailbox>>,
    publisher: Option<snapshot::Publisher>,
    report: FrameReport,
    grew: bool,

    views: Vec<View>,
    camera_cut: bool,
    preview: bool,
    budget: Budget,
    clock: Option<Arc<dyn Clock>>,
    costs: CostModel,
    fit: Fit,
    /// What the instances spawned since the last frame are taken to cost.
    fresh_cost: f32,

    backend: Backend,
    executor: Arc<dyn Executor>,
    naive: bool,
    scheduler: Scheduler,
    memory: frame::Memory,
    query_rows: Vec<Row>,
    query_ops: Vec<Op>,
}

impl Stage {
    /// A stage with a pool of its own, sized to the usable cores, and the default [`Budget`].
    pub fn new() -> Self {
        Self::with_executor(Arc::new(Pool::new()))
    }

    /// A stage that runs on `executor`: a [`Pool`] that the engine shares,
    /// [`Inline`](animstage_jobs::Inline), or the engine's own job system.
    pub fn with_executor(executor: Arc<dyn Executor>) -> Self {
        static STAGES: AtomicU32 = AtomicU32::new(1);
        let mut stage = Self {
            id: STAGES
                .fetch_add(1, Ordering::Relaxed)
                .wrapping_mul(0x9e37_79ba),
            kinds: Vec::new(),
            pages: Vec::new(),
            registered: 0,
            timeline: Timeline::default(),
            frame: 0,
            events: events::Events::default(),
            mailboxes: Vec::new(),
            publisher: None,
            report: FrameReport::default(),
            grew: false,
            views: Vec::with_capacity(sight::MOST_VIEWS),
            camera_cut: false,
            preview: false,
            budget: Budget::default(),
            clock: None,
            costs: CostModel::default(),
            fit: Fit::default(),
            fresh_cost: 0.0,
            backend: Backend::fastest(),
            scheduler: Scheduler::new(frame::graph(), executor.threads().saturating_add(1), 0),
            executor,
            naive: false,
            memory: frame::Memory::default(),
            query_rows: Vec::new(),
            query_ops: Vec::new(),
        };
        stage.size_memory();
        stage
    }

    /// Runs the next frames on `executor`.
    pub fn set_executor(&mut self, executor: Arc<dyn Executor>) {
        self.executor = executor;
        self.size_memory();
    }

    /// Makes every instance a task of its own and wakes every thread on every frame, as a first
    /// design would. It is several times slower, and is here to be compared against.
    pub fn set_naive_scheduling(&mut self, on: bool) {
        self.naive = on;
        self.size_memory();
    }

    /// The budget.
    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// Sets the budget, from the next frame on.
    pub fn set_budget(&mut self, budget: Budget) {
        if std::mem::replace(&mut self.budget, budget) != budget {
            (self.pages.iter_mut()).for_each(|page| page.sight.end_rest());
        }
    }

    /// Measures frames by `clock`, or with `None` by the machine's.
    pub fn set_clock(&mut self, clock: Option<Arc<dyn Clock>>) {
        self.clock = clock;
    }

    /// The instruction set in use: by default the fastest that the machine has.
    pub fn instruction_set(&self) -> InstructionSet {
        self.backend.instruction_set()
    }

    /// Runs the kernels on `set`, if the machine has it. Sets may differ in the last bits of a pose.
    pub fn set_instruction_set(&mut self, set: InstructionSet) -> Result<()> {
        self.backend = Backend::new(set)
            .ok_or_else(|| Error::invalid("this machine lacks the instruction set"))?;
        Ok(())
    }

    /// The sum of all steps so far, in seconds.
    pub fn time(&self) -> f64 {
        time::seconds(self.timeline.now)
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
            .field("budget", &self.budget)
            .field("report", &self.report)
            .finish_non_exhaustive()
    }
}
