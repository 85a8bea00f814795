//! Making a stage, and choosing what it runs on.

use crate::executor::{AnimstageExecutor, Hosted};
use crate::growing::{self, growing};
use crate::physics::JointQuery;
use crate::pointers::{create, destroy, fill, get, get_mut, out, text};
use crate::status::{AnimstageStatus, Failure, Result, guard};
use crate::streams::Source;
use crate::types::AnimstageText;
use animstage::jobs::{Executor, Pool};
use animstage::units::Units;
use animstage::{FrameReport, InstructionSet, Kind, Replay, Stage, View};
use std::collections::HashSet;
use std::ffi::c_char;
use std::sync::{Arc, Mutex};

/// The most that a stage takes, so that setting them never allocates.
const VIEWS: usize = 64;

/// All that changes. One is enough for a game.
pub struct AnimstageStage {
    pub(crate) owner: Owner,
    pub(crate) unit_kinds: HashSet<Kind>,
    pub(crate) views: Vec<View>,
    pub(crate) report: FrameReport,
    /// A save is written here first, since its size is not known before.
    pub(crate) saved: Mutex<Vec<u8>>,
    pub(crate) query: JointQuery,
    pool_warnings: Vec<String>,
}

/// What steps the stage.
pub(crate) enum Owner {
    Host(Box<Stage>),
    Units(Box<Units>),
    Replay(Box<Replay<Source>>),
}

impl Owner {
    pub(crate) fn stage(&self) -> &Stage {
        match self {
            Self::Host(stage) => stage,
            Self::Units(units) => units.stage(),
            Self::Replay(replay) => replay.stage(),
        }
    }

    pub(crate) fn stage_mut(&mut self) -> Result<&mut Stage> {
        match self {
            Self::Host(stage) => Ok(stage),
            Self::Units(units) => Ok(units.stage_mut()),
            Self::Replay(_) => Err(Failure::invalid(
                "a replay's stage changes only by animstage_replay_step",
            )),
        }
    }
}

impl AnimstageStage {
    /// `own` is given an empty stage, and the tick rate of `settings`.
    pub(crate) unsafe fn new(
        settings: *const AnimstageStageSettings,
        own: impl FnOnce(Stage, f32) -> Result<Owner>,
    ) -> Result<Self> {
        let settings = growing::read_or_default(settings, "settings")?;
        let (executor, pool_warnings) = settings.start_executor()?;
        Ok(Self {
            owner: own(Stage::with_executor(executor), settings.tick_rate)?,
            unit_kinds: HashSet::new(),
            views: Vec::with_capacity(VIEWS),
            report: FrameReport::default(),
            saved: Mutex::default(),
            query: JointQuery::default(),
            pool_warnings,
        })
    }
}

pub(crate) unsafe fn stage_ref<'a>(stage: *const AnimstageStage) -> Result<&'a Stage> {
    Ok(get(stage, "stage")?.owner.stage())
}

pub(crate) unsafe fn stage_mut<'a>(stage: *mut AnimstageStage) -> Result<&'a mut Stage> {
    get_mut(stage, "stage")?.owner.stage_mut()
}

/// How to make a stage.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageStageSettings {
    /// `sizeof(AnimstageStageSettings)`.
    pub size: usize,
    /// The engine's job system, which is copied. With null the stage starts a pool of its own.
    pub executor: *const AnimstageExecutor,
    /// The threads of that pool, the caller included: 1 starts none, and 0 fits the usable cores.
    pub workers: u32,
    /// A simulation's ticks a second, for a stage of units. With 0 it has none.
    pub tick_rate: f32,
    /// Whether each thread of that pool is pinned to a core; see `animstage_pool_warnings`.
    pub pinned: bool,
}
growing!(AnimstageStageSettings, grew at pinned);

impl AnimstageStageSettings {
    /// The executor, with what went wrong if it is a pool of our own.
    unsafe fn start_executor(&self) -> Result<(Arc<dyn Executor>, Vec<String>)> {
        if !self.executor.is_null() {
            let hosted = Hosted::new(growing::read(self.executor, "executor")?)?;
            return Ok((Arc::new(hosted), Vec::new()));
        }
        let mut builder = Pool::builder().pinned(self.pinned);
        if self.workers != 0 {
            builder = builder.workers(self.workers as usize);
        }
        let pool = builder.build();
        let warnings = pool.warnings().iter().map(ToString::to_string).collect();
        Ok((Arc::new(pool), warnings))
    }
}

/// Makes a stage with the default budget. `settings` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_stage_create(
    settings: *const AnimstageStageSettings,
    stage: *mut *mut AnimstageStage,
) -> AnimstageStatus {
    create(stage, "stage", || {
        AnimstageStage::new(settings, |stage, tick_rate| {
            Ok(match tick_rate {
                0.0 => Owner::Host(Box::new(stage)),
                rate => Owner::Units(Box::new(Units::new(stage, rate)?)),
            })
        })
    })
}

/// Frees a stage. Its tickets, senders and snapshot reader stay safe to use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_stage_destroy(stage: *mut AnimstageStage) -> AnimstageStatus {
    destroy(stage)
}

/// Lists what went wrong when the stage's own pool started, such as a thread that the system would not
/// pin. The stage works all the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_pool_warnings(
    stage: *const AnimstageStage,
    buffer: *mut AnimstageText,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        let warnings = get(stage, "stage")?.pool_warnings.iter();
        fill(
            warnings.map(|warning| warning.as_str().into()),
            buffer,
            capacity,
            count,
        )
    })
}

/// Runs the next frames on the executor or the pool that `settings` give. Their `tick_rate` is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_set_executor(
    stage: *mut AnimstageStage,
    settings: *const AnimstageStageSettings,
) -> AnimstageStatus {
    guard(|| {
        let stage = get_mut(stage, "stage")?;
        let own = stage.owner.stage_mut()?;
        let (executor, warnings) =
            growing::read_or_default(settings, "settings")?.start_executor()?;
        own.set_executor(executor);
        stage.pool_warnings = warnings;
        Ok(())
    })
}

/// Makes every instance a task of its own and wakes every thread on every frame. It is several times
/// slower, and is here to be compared against.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_set_naive_scheduling(
    stage: *mut AnimstageStage,
    on: bool,
) -> AnimstageStatus {
    guard(|| stage_mut(stage).map(|stage| stage.set_naive_scheduling(on)))
}

/// The name of the instruction set in use, such as `avx2`. By default it is the fastest that the machine has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_instruction_set(
    stage: *const AnimstageStage,
    name: *mut AnimstageText,
) -> AnimstageStatus {
    guard(|| Ok(out(name, "name")?.write(stage_ref(stage)?.instruction_set().name().into())))
}

/// Runs the kernels on the instruction set called `name`. Every machine has `scalar`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_set_instruction_set(
    stage: *mut AnimstageStage,
    name: *const c_char,
) -> AnimstageStatus {
    guard(|| {
        let name = text(name, "name")?;
        let Some(set) = InstructionSet::available().find(|set| set.name() == name) else {
            let known: Vec<_> = InstructionSet::available()
                .map(InstructionSet::name)
                .collect();
            let known = known.join(", ");
            return Err(Failure::invalid(format_args!(
                "this machine has no instruction set {name:?}; it has {known}"
            )));
        };
        Ok(stage_mut(stage)?.set_instruction_set(set)?)
    })
}
