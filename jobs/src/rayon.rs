//! Frames on a rayon pool.

use std::sync::Arc;

use rayon_core::ThreadPool;

use crate::{Executor, Ticket};

/// An [`Executor`] over a rayon pool. rayon allocates once for each ticket.
///
/// ```
/// use animstage_jobs::{Executor, Rayon};
///
/// let pool = rayon_core::ThreadPoolBuilder::new().num_threads(3).build()?;
/// assert_eq!(Rayon::new(pool.into()).threads(), 3);
/// # Ok::<(), rayon_core::ThreadPoolBuildError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rayon(Option<Arc<ThreadPool>>);

impl Rayon {
    /// Uses `pool`. The caller may be one of the pool's threads, as with `use_current_thread`.
    pub fn new(pool: Arc<ThreadPool>) -> Self {
        Self(Some(pool))
    }

    /// Uses rayon's global pool, or the pool that the caller is running in.
    pub fn global() -> Self {
        Self(None)
    }
}

impl Executor for Rayon {
    fn threads(&self) -> usize {
        let (threads, caller) = match &self.0 {
            Some(pool) => (pool.current_num_threads(), pool.current_thread_index()),
            None => (
                rayon_core::current_num_threads(),
                rayon_core::current_thread_index(),
            ),
        };
        threads - usize::from(caller.is_some())
    }

    fn spawn(&self, ticket: Ticket) {
        match &self.0 {
            Some(pool) => pool.spawn(|| ticket.run()),
            None => rayon_core::spawn(|| ticket.run()),
        }
    }
}
