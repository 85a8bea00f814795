//! The stage, its kinds, its budget and its frame.

use crate::definition::AnimstageDefinition;
use crate::executor::{AnimstageExecutor, Hosted};
use crate::growing::{self, growing};
use crate::pointers::{create, destroy, get, get_mut, out};
use crate::status::{AnimstageStatus, Failure, Result, guard};
use crate::types::AnimstageKind;
use animstage::jobs::{Executor, Pool};
use animstage::units::Units;
use animstage::{Budget, Capacity, FrameReport, Kind, Stage, Tiers, View};
use std::sync::Arc;
use std::time::Duration;

/// The most that a stage takes, so that setting them never allocates.
const VIEWS: usize = 64;

/// All that changes. One is enough for a game.
pub struct AnimstageStage {
    pub(crate) owner: Owner,
    pub(crate) unit_kinds: Vec<Kind>,
    pub(crate) views: Vec<View>,
    pub(crate) report: FrameReport,
}

pub(crate) enum Owner {
    Host(Box<Stage>),
    Units(Box<Units>),
}

impl Owner {
    pub(crate) fn stage_mut(&mut self) -> &mut Stage {
        match self {
            Self::Host(stage) => stage,
            Self::Units(units) => units.stage_mut(),
        }
    }
}

pub(crate) unsafe fn stage_ref<'a>(stage: *const AnimstageStage) -> Result<&'a Stage> {
    Ok(match &get(stage, "stage")?.owner {
        Owner::Host(stage) => stage,
        Owner::Units(units) => units.stage(),
    })
}

pub(crate) unsafe fn stage_mut<'a>(stage: *mut AnimstageStage) -> Result<&'a mut Stage> {
    Ok(get_mut(stage, "stage")?.owner.stage_mut())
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
}
growing!(AnimstageStageSettings);

/// What to reserve for a kind. Within it, no frame or command allocates; past it, the stage grows.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageCapacity {
    /// `sizeof(AnimstageCapacity)`.
    pub size: usize,
    /// How many are alive at once.
    pub instances: usize,
    /// How many have a private pose at once; 0 for all.
    pub poses: usize,
    /// How many are interpolated at once; 0 for up to 256.
    pub interpolated: usize,
    /// How many events one frame brings; 0 for about four an instance.
    pub events: usize,
}
growing!(AnimstageCapacity);

impl From<AnimstageCapacity> for Capacity {
    fn from(given: AnimstageCapacity) -> Self {
        let mut capacity = Self::new(given.instances);
        if given.poses != 0 {
            capacity = capacity.poses(given.poses);
        }
        if given.interpolated != 0 {
            capacity = capacity.interpolated(given.interpolated);
        }
        if given.events != 0 {
            capacity = capacity.events(given.events);
        }
        capacity
    }
}

/// What a budget limits.
pub type AnimstageBudget = u32;
/// Nothing, so no pose depends on measured time.
pub const ANIMSTAGE_BUDGET_UNLIMITED: AnimstageBudget = 0;
/// The sum of every thread's time inside the frame.
pub const ANIMSTAGE_BUDGET_CPU: AnimstageBudget = 1;
/// The calling thread's time from call to return.
pub const ANIMSTAGE_BUDGET_WALL: AnimstageBudget = 2;

/// A built-in tier table. A definition file can give any other.
pub type AnimstageTiers = u32;
/// For a camera among the characters, and the default.
pub const ANIMSTAGE_TIERS_ACTION: AnimstageTiers = 0;
/// For a camera above a battle.
pub const ANIMSTAGE_TIERS_RTS: AnimstageTiers = 1;
/// Every instance in view asks for full quality, and only the budget demotes.
pub const ANIMSTAGE_TIERS_OFF: AnimstageTiers = 2;

/// Makes a stage with the default budget. `settings` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_stage_create(
    settings: *const AnimstageStageSettings,
    stage: *mut *mut AnimstageStage,
) -> AnimstageStatus {
    create(stage, "stage", || {
        let settings = growing::read_or_default(settings, "settings")?;
        let executor: Arc<dyn Executor> = match (settings.executor.is_null(), settings.workers) {
            (false, _) => Arc::new(Hosted::new(growing::read(settings.executor, "executor")?)?),
            (true, 0) => Arc::new(Pool::new()),
            (true, workers) => Arc::new(Pool::builder().workers(workers as usize).build()),
        };
        let stage = Stage::with_executor(executor);
        let owner = match settings.tick_rate {
            0.0 => Owner::Host(Box::new(stage)),
            rate => Owner::Units(Box::new(Units::new(stage, rate)?)),
        };
        Ok(AnimstageStage {
            owner,
            unit_kinds: Vec::new(),
            views: Vec::with_capacity(VIEWS),
            report: FrameReport::default(),
        })
    })
}

/// Frees a stage. Its tickets, senders and snapshot reader stay safe to use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_stage_destroy(stage: *mut AnimstageStage) -> AnimstageStatus {
    destroy(stage)
}

/// Registers `definition`, with memory for `capacity`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_add_kind(
    stage: *mut AnimstageStage,
    definition: *const AnimstageDefinition,
    capacity: *const AnimstageCapacity,
    kind: *mut AnimstageKind,
) -> AnimstageStatus {
    guard(|| {
        let (kind, definition) = (out(kind, "kind")?, &get(definition, "definition")?.plain);
        let added = stage_mut(stage)?.add_kind(definition, growing::read(capacity, "capacity")?)?;
        Ok(kind.write(added.to_bits()))
    })
}

/// Raises what is reserved for `kind` to at least `capacity`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_reserve(
    stage: *mut AnimstageStage,
    kind: AnimstageKind,
    capacity: *const AnimstageCapacity,
) -> AnimstageStatus {
    guard(|| {
        let capacity = growing::read(capacity, "capacity")?;
        Ok(stage_mut(stage)?.reserve(Kind::from_bits(kind), capacity)?)
    })
}

/// Swaps the definition of `kind` under its instances or units. Parameters, states, progress and
/// handles carry over by name. Poses are absent until the next frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_reload(
    stage: *mut AnimstageStage,
    kind: AnimstageKind,
    definition: *const AnimstageDefinition,
) -> AnimstageStatus {
    guard(|| {
        let (stage, definition) = (get_mut(stage, "stage")?, get(definition, "definition")?);
        let kind = Kind::from_bits(kind);
        Ok(match &mut stage.owner {
            Owner::Units(units) if stage.unit_kinds.contains(&kind) => {
                units.reload(kind, definition.unit()?)
            }
            owner => owner.stage_mut().reload(kind, &definition.plain),
        }?)
    })
}

/// Gives `kind` another tier table, from the next frame on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_set_tiers(
    stage: *mut AnimstageStage,
    kind: AnimstageKind,
    tiers: AnimstageTiers,
) -> AnimstageStatus {
    guard(|| {
        let tiers = match tiers {
            ANIMSTAGE_TIERS_ACTION => Tiers::action(),
            ANIMSTAGE_TIERS_RTS => Tiers::rts(),
            ANIMSTAGE_TIERS_OFF => Tiers::off(),
            other => return Err(Failure::unknown("tiers", other)),
        };
        Ok(stage_mut(stage)?.set_tiers(Kind::from_bits(kind), &tiers)?)
    })
}

/// Allows a frame `seconds`, from the next one on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_set_budget(
    stage: *mut AnimstageStage,
    budget: AnimstageBudget,
    seconds: f64,
) -> AnimstageStatus {
    guard(|| {
        stage_mut(stage)?.set_budget(match budget {
            ANIMSTAGE_BUDGET_UNLIMITED => Budget::Unlimited,
            ANIMSTAGE_BUDGET_CPU => Budget::Cpu(limit(seconds)?),
            ANIMSTAGE_BUDGET_WALL => Budget::Wall(limit(seconds)?),
            other => return Err(Failure::unknown("budget", other)),
        });
        Ok(())
    })
}

/// Allows a frame `cpu_seconds` over all threads, and `wall_seconds` on the calling thread, from the
/// next one on. A frame is over this budget if it is over either.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_set_cpu_and_wall_budget(
    stage: *mut AnimstageStage,
    cpu_seconds: f64,
    wall_seconds: f64,
) -> AnimstageStatus {
    guard(|| {
        let (cpu, wall) = (limit(cpu_seconds)?, limit(wall_seconds)?);
        stage_mut(stage)?.set_budget(Budget::CpuAndWall { cpu, wall });
        Ok(())
    })
}

fn limit(seconds: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| Failure::invalid("a budget is negative or not finite"))
}

/// Runs one frame: moves every instance on by `step` seconds, from 0 to 60, and poses those that
/// matter and fit the budget. The calling thread works too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_update(
    stage: *mut AnimstageStage,
    step: f64,
) -> AnimstageStatus {
    guard(|| {
        let stage = get_mut(stage, "stage")?;
        let Owner::Host(own) = &mut stage.owner else {
            return Err(Failure::invalid(
                "a stage of units runs by animstage_units_update",
            ));
        };
        stage.report = own.update(step)?;
        Ok(())
    })
}

/// The sum of all steps so far, in seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_time(
    stage: *const AnimstageStage,
    seconds: *mut f64,
) -> AnimstageStatus {
    guard(|| Ok(out(seconds, "seconds")?.write(stage_ref(stage)?.time())))
}
