//! What the stage did, per frame and per instance.

use super::Stage;
use crate::definition::tiers::MOST_TIERS;
use crate::error::Result;
use crate::instances::{BLOCK, Instance};
use std::time::Duration;

/// What one [`Stage::update`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameReport {
    /// The number of frames so far, including this frame.
    pub frame: u64,
    /// The number of live instances.
    pub registered: u32,
    /// The number of instances that are in view or exempt.
    pub visible: u32,
    /// How many times the frame looked at an instance, either to test its bounds or because it had
    /// a timer due. Instances that stand still out of view soon stop adding to this.
    pub visited: u32,
    /// The number of instances that were posed from their clips.
    pub evaluated: u32,
    /// The number of instances that were posed by interpolating between two evaluations.
    pub interpolated: u32,
    /// The number of instances that show a shared pose.
    pub shared: u32,
    /// The number of instances in view that were not posed, because they are
    /// [still](InstanceReport::still).
    pub still: u32,
    /// The number of instances that the budget slowed or froze.
    pub demoted: u32,
    /// The number of instances that were due, but were left for the next frame when time ran out.
    pub put_off: u32,
    /// The number of instances that are out of view, or that the budget froze and that wait for
    /// their turns.
    pub frozen: u32,
    /// The number of instances in each tier. An instance that is out of view is counted at the
    /// index after its table's last row.
    pub tiers: [u32; MOST_TIERS + 1],
    /// The number of skin joints, summed over all evaluations.
    pub joints_evaluated: u64,
    /// The number of values from a [`Sender`](crate::Sender) that could not be applied.
    pub refused: u32,
    /// Whether the stage outgrew a [`Capacity`](crate::Capacity) since the frame before, and
    /// allocated. Nothing was lost.
    pub grew: bool,
    /// The CPU time that the cost model expected for the work it chose.
    pub predicted: Duration,
    /// The sum of every thread's time inside the frame.
    pub cpu: Duration,
    /// The calling thread's time from call to return.
    pub wall: Duration,
    /// Whether the frame went over its budget, and why.
    pub overrun: Option<Overrun>,
    /// The number of threads that worked beside the caller.
    pub helpers: u32,
    /// The number of chunks that one worker stole from another.
    pub steals: u32,
    /// The time from when the frame first had work to spare until the first helper entered the
    /// frame.
    pub wake_latency: Option<Duration>,
    /// The scratch memory that was used, summed over all workers.
    pub arena_bytes: usize,
}

/// Why a frame went over its budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overrun {
    /// Exempt instances and first poses, which cannot be put off, did not fit.
    Required,
    /// The cause was something else, such as a preemption or a budget too small for the
    /// bookkeeping.
    Other,
}

/// How the last frame treated one instance. An attached instance reports its parent's treatment,
/// unless it is hidden or exempt.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct InstanceReport {
    /// Whether the instance is in view or exempt.
    pub visible: bool,
    /// The instance's row in its tier table. Out of view, this is the number of rows.
    pub tier: usize,
    /// The fraction of the screen's height that the instance takes, times the view's weight and the
    /// host's bias. It is 0 out of view. A host can choose mesh LODs by it.
    pub significance: f32,
    /// The moving average of what evaluating the instance costs.
    pub cost: Duration,
    /// What the instance's last evaluation cost.
    pub last_cost: Duration,
    /// Why the instance got less than its tier asks for, if it did.
    pub demotion: Option<Demotion>,
    /// How many new poses the instance gets in a frame, on average, from 0 to 1. The rate is 0 out
    /// of view, and for a pose that is held, shared or still.
    pub rate: f32,
    /// Whether the instance was not posed because its pose cannot have changed: its clips are
    /// finished or stopped, and nothing has been set since. With no budget, no instance is still.
    pub still: bool,
}

/// Why an instance got less than its tier asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Demotion {
    /// The budget slows the instance, but still poses it at least on every 2nd frame.
    HalfRate,
    /// The budget slows the instance further, but still poses it at least on every 4th frame.
    QuarterRate,
    /// The budget froze the instance, which is posed less often than every 4th frame or shows a
    /// shared pose.
    Frozen,
    /// The instance was due when time ran out, and is posed early on the next frame.
    PutOff,
}

/// One piece of work in the last frame, for drawing a timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobSpan {
    /// The thread that ran the work; 0 is the caller.
    pub worker: usize,
    /// One of the names in [`Stage::job_times`].
    pub job: &'static str,
    /// When the work began, measured from the start of the frame's job graph.
    pub start: Duration,
    /// When the work ended, measured from the same moment.
    pub end: Duration,
}

impl Stage {
    /// What the last frame did.
    pub fn report(&self) -> &FrameReport {
        &self.report
    }

    /// The name of each job of the last frame, in order, with its time summed over threads.
    pub fn job_times(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        let graph = self.scheduler.graph();
        graph
            .nodes()
            .map(|node| (graph.name(node), self.scheduler.node_time(node)))
    }

    /// The chunks of work in the last frame.
    pub fn job_spans(&self) -> impl Iterator<Item = JobSpan> {
        self.scheduler.timeline().map(|chunk| JobSpan {
            worker: chunk.worker,
            job: self.scheduler.graph().name(chunk.node),
            start: chunk.start,
            end: chunk.end,
        })
    }

    /// How the last frame treated `instance`.
    pub fn instance_report(&self, instance: Instance) -> Result<InstanceReport> {
        let slot = self.instances.find(instance)?;
        let entry = self.visibility.entry(slot);
        let cost = self.schedule.cost(slot, entry);
        let top = self.instances.lineage(slot).last().unwrap_or(slot);
        let mut report = InstanceReport {
            visible: entry.is_some(),
            tier: self.lod.tier_count(self.instances.kind_of(top)),
            significance: 0.0,
            cost: Duration::from_nanos(cost.average as u64),
            last_cost: Duration::from_nanos(cost.last as u64),
            demotion: None,
            rate: 0.0,
            still: false,
        };
        if let Some(entry) = entry {
            let root = self.visibility.root(&self.instances, entry);
            report.tier = self.lod.tier(root, root);
            report.significance = self
                .visibility
                .in_view
                .read(root / BLOCK)
                .columns
                .significance[root % BLOCK];
            let allowance = self.schedule.allowance(root);
            report.rate = allowance.rate;
            report.still = allowance.is_still;
            report.demotion = match allowance {
                _ if allowance.was_put_off => Some(Demotion::PutOff),
                _ if !allowance.is_demoted => None,
                _ if allowance.is_frozen => Some(Demotion::Frozen),
                _ if allowance.is_below_half_rate => Some(Demotion::QuarterRate),
                _ => Some(Demotion::HalfRate),
            };
        }
        Ok(report)
    }
}
