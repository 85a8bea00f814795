//! What the stage did, per frame and per instance.

use crate::growing::{self, growing};
use crate::pointers::{fill, get};
use crate::stage::{AnimstageStage, stage_ref};
use crate::status::{AnimstageStatus, guard};
use crate::types::{AnimstageInstance, AnimstageText};
use animstage::{Demotion, FrameReport, Instance, InstanceReport, Overrun};

/// Whether a frame went over its budget, and why.
pub type AnimstageOverrun = u32;
/// It did not.
pub const ANIMSTAGE_OVERRUN_NONE: AnimstageOverrun = 0;
/// Exempt instances and first poses, which cannot be put off, did not fit.
pub const ANIMSTAGE_OVERRUN_REQUIRED: AnimstageOverrun = 1;
/// A preemption, or a budget too small for the bookkeeping.
pub const ANIMSTAGE_OVERRUN_OTHER: AnimstageOverrun = 2;

/// Why an instance got less than its tier asks for.
pub type AnimstageDemotion = u32;
/// It did not.
pub const ANIMSTAGE_DEMOTION_NONE: AnimstageDemotion = 0;
/// The budget holds it to every 2nd frame.
pub const ANIMSTAGE_DEMOTION_HALF_RATE: AnimstageDemotion = 1;
/// The budget holds it to every 4th frame.
pub const ANIMSTAGE_DEMOTION_QUARTER_RATE: AnimstageDemotion = 2;
/// The budget froze it. It takes turns with the others, or shows a shared pose.
pub const ANIMSTAGE_DEMOTION_FROZEN: AnimstageDemotion = 3;
/// It was due when time ran out, and goes early on the next frame.
pub const ANIMSTAGE_DEMOTION_PUT_OFF: AnimstageDemotion = 4;

/// What one frame did. Times are in seconds.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageFrameReport {
    /// `sizeof(AnimstageFrameReport)`.
    pub size: usize,
    /// The number of frames so far, this one included.
    pub frame: u64,
    /// The sum of every thread's time inside the frame.
    pub cpu: f64,
    /// The calling thread's time from call to return.
    pub wall: f64,
    /// The CPU time that the cost model expected.
    pub predicted: f64,
    /// The skins' joints over all evaluations.
    pub joints_evaluated: u64,
    /// Scratch memory used, over all workers.
    pub arena_bytes: usize,
    /// Instances alive.
    pub registered: u32,
    /// In view or exempt.
    pub visible: u32,
    /// Posed from their clips.
    pub evaluated: u32,
    /// Posed between two evaluations.
    pub interpolated: u32,
    /// Showing a shared pose.
    pub shared: u32,
    /// Slowed or frozen by the budget.
    pub demoted: u32,
    /// Due, but left for the next frame when time ran out.
    pub put_off: u32,
    /// Out of view, or frozen by the budget.
    pub frozen: u32,
    /// Instances by tier. Those out of view are at the index after their table's last row.
    pub tiers: [u32; 8],
    /// Values from a sender that could not be applied.
    pub refused: u32,
    /// Threads that worked beside the caller.
    pub helpers: u32,
    /// Chunks that one worker took from another.
    pub steals: u32,
    /// Whether it went over its budget, and why.
    pub overrun: AnimstageOverrun,
    /// Whether the stage outgrew a capacity and allocated. Nothing was lost.
    pub grew: bool,
    /// From when the frame first had work to spare until a helper entered it; -1 if none did.
    pub wake_latency: f64,
    /// How many times the frame looked at an instance, to test its bounds or for a timer that was due.
    pub visited: u32,
    /// In view with a pose that does not move, and so not posed.
    pub still: u32,
}
growing!(AnimstageFrameReport, grew at wake_latency);

/// How the last frame treated one instance.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageInstanceReport {
    /// `sizeof(AnimstageInstanceReport)`.
    pub size: usize,
    /// The moving average of what evaluating it costs, in seconds.
    pub cost: f64,
    /// What its last evaluation cost.
    pub last_cost: f64,
    /// Its fraction of the screen's height, with weights and bias. It suits mesh LOD.
    pub significance: f32,
    /// The row of its table, or out of view the number of rows.
    pub tier: u32,
    /// Why it got less than its tier asks for.
    pub demotion: AnimstageDemotion,
    /// In view or exempt.
    pub visible: bool,
    /// The fraction of frames on which it is posed; 0 for a pose that is held, shared or still.
    pub rate: f64,
    /// Whether its pose does not move, so that the budget keeps it as it is.
    pub still: bool,
}
growing!(AnimstageInstanceReport, grew at rate);

/// One piece of work in the last frame, or for `animstage_job_times` all pieces of one job.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageJobSpan {
    /// `sizeof(AnimstageJobSpan)`.
    pub size: usize,
    /// The name of its job, which lasts for ever.
    pub job: AnimstageText,
    /// Seconds from the start of the frame's job graph; 0 for a whole job.
    pub start: f64,
    /// In seconds.
    pub duration: f64,
    /// The thread that ran it, where 0 is the caller; 0 for a whole job.
    pub worker: u32,
}
growing!(AnimstageJobSpan);

impl From<FrameReport> for AnimstageFrameReport {
    fn from(report: FrameReport) -> Self {
        Self {
            size: 0,
            frame: report.frame,
            cpu: report.cpu.as_secs_f64(),
            wall: report.wall.as_secs_f64(),
            predicted: report.predicted.as_secs_f64(),
            joints_evaluated: report.joints_evaluated,
            arena_bytes: report.arena_bytes,
            registered: report.registered,
            visible: report.visible,
            evaluated: report.evaluated,
            interpolated: report.interpolated,
            shared: report.shared,
            demoted: report.demoted,
            put_off: report.put_off,
            frozen: report.frozen,
            tiers: report.tiers,
            refused: report.refused,
            helpers: report.helpers,
            steals: report.steals,
            overrun: match report.overrun {
                None => ANIMSTAGE_OVERRUN_NONE,
                Some(Overrun::Required) => ANIMSTAGE_OVERRUN_REQUIRED,
                Some(_) => ANIMSTAGE_OVERRUN_OTHER,
            },
            grew: report.grew,
            wake_latency: report.wake_latency.map_or(-1.0, |time| time.as_secs_f64()),
            visited: report.visited,
            still: report.still,
        }
    }
}

impl From<InstanceReport> for AnimstageInstanceReport {
    fn from(report: InstanceReport) -> Self {
        Self {
            size: 0,
            cost: report.cost.as_secs_f64(),
            last_cost: report.last_cost.as_secs_f64(),
            significance: report.significance,
            tier: report.tier as u32,
            demotion: match report.demotion {
                None => ANIMSTAGE_DEMOTION_NONE,
                Some(Demotion::HalfRate) => ANIMSTAGE_DEMOTION_HALF_RATE,
                Some(Demotion::QuarterRate) => ANIMSTAGE_DEMOTION_QUARTER_RATE,
                Some(Demotion::PutOff) => ANIMSTAGE_DEMOTION_PUT_OFF,
                Some(_) => ANIMSTAGE_DEMOTION_FROZEN,
            },
            visible: report.visible,
            rate: report.rate.into(),
            still: report.still,
        }
    }
}

/// What the last frame did.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_report(
    stage: *const AnimstageStage,
    report: *mut AnimstageFrameReport,
) -> AnimstageStatus {
    guard(|| growing::write(report, "report", || Ok(get(stage, "stage")?.report.into())))
}

/// How the last frame treated `instance`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_instance_report(
    stage: *const AnimstageStage,
    instance: AnimstageInstance,
    report: *mut AnimstageInstanceReport,
) -> AnimstageStatus {
    guard(|| {
        let found = stage_ref(stage)?.instance_report(Instance::from_bits(instance))?;
        growing::write(report, "report", || Ok(found.into()))
    })
}

/// Lists the jobs of the last frame in order, each with its time summed over threads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_job_times(
    stage: *const AnimstageStage,
    buffer: *mut AnimstageJobSpan,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        let jobs = stage_ref(stage)?
            .job_times()
            .map(|(job, time)| AnimstageJobSpan {
                size: 0,
                job: job.into(),
                start: 0.0,
                duration: time.as_secs_f64(),
                worker: 0,
            });
        growing::write_all(jobs, buffer, capacity, count)
    })
}

/// Lists the pieces of work in the last frame, for drawing a timeline.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_job_spans(
    stage: *const AnimstageStage,
    buffer: *mut AnimstageJobSpan,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        let spans = stage_ref(stage)?.job_spans().map(|span| AnimstageJobSpan {
            size: 0,
            job: span.job.into(),
            start: span.start.as_secs_f64(),
            duration: span.end.saturating_sub(span.start).as_secs_f64(),
            worker: span.worker as u32,
        });
        growing::write_all(spans, buffer, capacity, count)
    })
}

/// Lists how far each joint of the drawn pose is from its exact place, as a fraction of the screen's
/// height. There is one figure for each matrix of the palette. The call is for tuning a budget: it
/// allocates, and poses the instance on the calling thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_joint_errors(
    stage: *const AnimstageStage,
    instance: AnimstageInstance,
    buffer: *mut f32,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        let errors = stage_ref(stage)?.joint_errors(Instance::from_bits(instance))?;
        fill(errors.into_iter(), buffer, capacity, count)
    })
}
