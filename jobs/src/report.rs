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
    /// The number of workers other than the caller that entered the frame.
    pub helpers: usize,
    /// The number of chunks that one worker stole from another.
    pub steals: usize,
    /// The number of chunks that ran, including single nodes.
    pub chunks: usize,
    /// The time from when there first was work to spare until the first helper entered, if a helper
    /// did.
    pub wake_latency: Option<Duration>,
    /// The arena memory that was used, summed over the workers.
    pub arena_bytes: usize,
}

/// One chunk of the last run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChunkRecord {
    /// The [index](crate::Worker::index) of the worker that ran the chunk.
    pub worker: usize,
    /// The node that the chunk belongs to.
    pub node: NodeId,
    /// When the chunk began, measured from the start of the run.
    pub start: Duration,
    /// When the chunk ended, measured from the start of the run.
    pub end: Duration,
    /// The number of items that the chunk ran, not counting items that it gave away.
    pub items: usize,
}
