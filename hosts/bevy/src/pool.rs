//! Bevy's compute pool as the stage's executor.

use animstage::jobs::{Executor, Ticket};
use bevy::tasks::ComputeTaskPool;

pub(crate) struct ComputePool;

impl Executor for ComputePool {
    fn threads(&self) -> usize {
        ComputeTaskPool::try_get().map_or(0, |pool| pool.thread_num())
    }

    fn spawn(&self, ticket: Ticket) {
        ComputeTaskPool::get()
            .spawn(async { ticket.run() })
            .detach();
    }
}
