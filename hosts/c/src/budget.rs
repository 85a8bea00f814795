//! A frame's budget, and the clock that measures it.

use crate::growing::{self, growing};
use crate::pointers::{get_mut, null, out};
use crate::stage::{AnimstageStage, Owner, stage_mut, stage_ref};
use crate::status::{AnimstageStatus, Failure, Result, guard};
use crate::types::{AnimstageInstance, SharedUser};
use animstage::{Budget, Clock, Instance};
use std::ffi::c_void;
use std::sync::Arc;
use std::time::Duration;

/// What a budget limits.
pub type AnimstageBudget = u32;
/// Nothing, so no pose depends on measured time.
pub const ANIMSTAGE_BUDGET_UNLIMITED: AnimstageBudget = 0;
/// The sum of every thread's time inside the frame.
pub const ANIMSTAGE_BUDGET_CPU: AnimstageBudget = 1;
/// The calling thread's time from call to return.
pub const ANIMSTAGE_BUDGET_WALL: AnimstageBudget = 2;

/// Allows a frame `seconds`, from the next one on. For a replay, this replaces the recorded budget.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_set_budget(
    stage: *mut AnimstageStage,
    budget: AnimstageBudget,
    seconds: f64,
) -> AnimstageStatus {
    guard(|| {
        let budget = match budget {
            ANIMSTAGE_BUDGET_UNLIMITED => Budget::Unlimited,
            ANIMSTAGE_BUDGET_CPU => Budget::Cpu(limit(seconds)?),
            ANIMSTAGE_BUDGET_WALL => Budget::Wall(limit(seconds)?),
            other => return Err(Failure::unknown("budget", other)),
        };
        set(stage, budget)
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
        set(stage, Budget::CpuAndWall { cpu, wall })
    })
}

fn limit(seconds: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| Failure::invalid("a budget is negative or not finite"))
}

unsafe fn set(stage: *mut AnimstageStage, budget: Budget) -> Result<()> {
    match &mut get_mut(stage, "stage")?.owner {
        Owner::Replay(replay) => replay.set_budget(Some(budget)),
        owner => owner.stage_mut()?.set_budget(budget),
    }
    Ok(())
}

/// The limits on a frame, in seconds. A limit that is not set is infinite.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_budget(
    stage: *const AnimstageStage,
    cpu_seconds: *mut f64,
    wall_seconds: *mut f64,
) -> AnimstageStatus {
    guard(|| {
        let (cpu, wall) = match stage_ref(stage)?.budget() {
            Budget::Cpu(cpu) => (Some(cpu), None),
            Budget::Wall(wall) => (None, Some(wall)),
            Budget::CpuAndWall { cpu, wall } => (Some(cpu), Some(wall)),
            _ => (None, None),
        };
        let seconds =
            |limit: Option<Duration>| limit.map_or(f64::INFINITY, |limit| limit.as_secs_f64());
        out(cpu_seconds, "cpu_seconds")?.write(seconds(cpu));
        Ok(out(wall_seconds, "wall_seconds")?.write(seconds(wall)))
    })
}

/// A stand-in for the machine's clock, which makes tests of a budget exact. Any thread in a frame may
/// call it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageClock {
    /// `sizeof(AnimstageClock)`.
    pub size: usize,
    /// Passed to the callbacks.
    pub user: *mut c_void,
    /// Nanoseconds since any fixed moment. They never decrease.
    pub now: Option<unsafe extern "C" fn(user: *mut c_void) -> u64>,
    /// Hears of each instance that is posed, so that the clock can move on by its cost. It may be null.
    pub posed: Option<unsafe extern "C" fn(user: *mut c_void, instance: AnimstageInstance)>,
}
growing!(AnimstageClock);

struct HostClock {
    user: SharedUser,
    now: unsafe extern "C" fn(*mut c_void) -> u64,
    posed: Option<unsafe extern "C" fn(*mut c_void, AnimstageInstance)>,
}

impl Clock for HostClock {
    fn now(&self) -> Duration {
        // SAFETY: the host keeps its callbacks valid for as long as the stage has them.
        Duration::from_nanos(unsafe { (self.now)(self.user.get()) })
    }

    fn posed(&self, instance: Instance) {
        if let Some(posed) = self.posed {
            // SAFETY: as above.
            unsafe { posed(self.user.get(), instance.to_bits()) }
        }
    }
}

/// Measures frames by `clock`, which is copied, or with null by the machine's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_set_clock(
    stage: *mut AnimstageStage,
    clock: *const AnimstageClock,
) -> AnimstageStatus {
    guard(|| {
        let mut hosted: Option<Arc<dyn Clock>> = None;
        if !clock.is_null() {
            let clock = growing::read(clock, "clock")?;
            hosted = Some(Arc::new(HostClock {
                user: SharedUser(clock.user),
                now: clock.now.ok_or_else(|| null("now"))?,
                posed: clock.posed,
            }));
        }
        stage_mut(stage).map(|stage| stage.set_clock(hosted))
    })
}
