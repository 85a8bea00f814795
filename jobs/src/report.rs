//! What a run tells about itself.

use std::time::Duration;

use crate::NodeId;

/// The totals of one [`Scheduler::run`](crate::Scheduler::run).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunReport {
    /// The calling thread's time from start to join.
    pub wall: Duration,
    /// Every thread's time inside the frame, summed, with spinning, waiting and preemption.
    pub cpu: Duration,
    /// Workers other than the caller that entered the frame.
    pub helpers: usize,
    /// Chunks that one worker took from another.
    pub steals: usize,
    /// Chunks run, single nodes included.
    pub chunks: usize,
    /// From when there first was work to spare until the first helper entered, if one did.
    pub wake_latency: Option<Duration>,
    /// Arena memory used, summed over the workers.
    pub arena_bytes: usize,
}

/// One chunk of the last run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChunkRecord {
    /// The [index](crate::Worker::index) of the worker that ran it.
    pub worker: usize,
    /// The node that it belongs to.
    pub node: NodeId,
    /// When it began, since the start of the run.
    pub start: Duration,
    /// When it ended, since the start of the run.
    pub end: Duration,
    /// The items that it ran, without those that it gave away.
    pub items: usize,
}
