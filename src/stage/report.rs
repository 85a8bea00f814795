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
    /// The number of frames so far, this one included.
    pub frame: u64,
    /// Instances alive.
    pub registered: u32,
    /// In view or exempt.
    pub visible: u32,
    /// How many times the frame looked at an instance: to test its bounds, or because it had a
    /// timer due. Those that stand still out of view soon add nothing.
    pub visited: u32,
    /// Posed from their clips.
    pub evaluated: u32,
    /// Posed between two evaluations.
    pub interpolated: u32,
    /// Showing a shared pose.
    pub shared: u32,
    /// In view with a pose that is [still](InstanceReport::still), and so not posed.
    pub still: u32,
    /// Slowed or frozen by the budget.
    pub demoted: u32,
    /// Due, but left for the next frame when time ran out.
    pub put_off: u32,
    /// Out of view, or frozen by the budget and waiting for turns.
    pub frozen: u32,
    /// Instances by tier. Those out of view are at the index after their table's last row.
    pub tiers: [u32; MOST_TIERS + 1],
    /// The skins' joints over all evaluations.
    pub joints_evaluated: u64,
    /// Values from a [`Sender`](crate::Sender) that could not be applied.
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
    /// Threads that worked beside the caller.
    pub helpers: u32,
    /// Chunks that one worker took from another.
    pub steals: u32,
    /// From when the frame first had work to spare until the first helper entered it.
    pub wake_latency: Option<Duration>,
    /// Scratch memory used, over all workers.
    pub arena_bytes: usize,
}

/// Why a frame went over its budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overrun {
    /// Exempt instances and first poses, which cannot be put off, did not fit.
    Required,
    /// Anything else: a preemption, or a budget too small for the bookkeeping.
    Other,
}

/// How the last frame treated one instance. An attached instance reports its parent's treatment,
/// unless it is hidden or exempt.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct InstanceReport {
    /// In view or exempt.
    pub visible: bool,
    /// The row of its table, or out of view the number of rows.
    pub tier: usize,
    /// Its share of the screen's height, with weights and bias; 0 out of view. It suits mesh LOD.
    pub significance: f32,
    /// The moving average of what evaluating it costs.
    pub cost: Duration,
    /// What its last evaluation cost.
    pub last_cost: Duration,
    /// Why it got less than its tier asks for.
    pub demotion: Option<Demotion>,
    /// How many new poses it gets in a frame, on average: from 0 to 1. It is 0 out of view, and for
    /// a pose that is held, shared or still.
    pub rate: f32,
    /// Whether it was not posed because its pose cannot have changed: its clips are finished or
    /// stopped, and nothing has been set since. With no budget, none is still.
    pub still: bool,
}

/// Why an instance got less than its tier asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Demotion {
    /// The budget slows it, at most to every 2nd frame.
    HalfRate,
    /// The budget slows it further, at most to every 4th frame.
    QuarterRate,
    /// The budget froze it. It takes rarer turns than that, or shows a shared pose.
    Frozen,
    /// It was due when time ran out, and goes early on the next frame.
    PutOff,
}

/// One piece of work in the last frame, for drawing a timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobSpan {
    /// The thread that ran it; 0 is the caller.
    pub worker: usize,
    /// One of the names in [`Stage::job_times`].
    pub job: &'static str,
    /// From the start of the frame's job graph.
    pub start: Duration,
    /// Likewise.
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
