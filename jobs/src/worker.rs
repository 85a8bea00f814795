//! What a job may ask of the thread that runs it.

use std::fmt;
use std::time::Duration;

use bumpalo::Bump;
use web_time::Instant;

use crate::cpu_clock::CpuClock;

/// The worker that runs a chunk. `'f` is the lifetime of the frame, for which the scheduler stays
/// borrowed.
pub struct Worker<'f> {
    pub(crate) index: usize,
    pub(crate) arena: &'f Bump,
    /// The clock lives only as long as the run, which may be shorter than `'f`. Jobs only ever
    /// borrow a worker, so they cannot keep the pointer.
    pub(crate) clock: *const CpuClock,
}

impl<'f> Worker<'f> {
    /// The worker's index, which is 0 for the caller and always below
    /// [`Scheduler::workers`](crate::Scheduler::workers). Only one thread at a time has a given
    /// index, so the index can select a buffer that needs no lock.
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// Takes a slice from this worker's arena. The slice lasts until the end of the frame and may
    /// be handed to other jobs. Its elements are never dropped. A full arena grows on the heap.
    #[inline]
    pub fn alloc_slice<T>(&self, len: usize, fill: impl FnMut(usize) -> T) -> &'f mut [T] {
        self.arena.alloc_slice_fill_with(len, fill)
    }

    /// The time that all threads together have spent in this run up to `now`.
    ///
    /// `Instant` is the standard library's type, except on `wasm32-unknown-unknown`, where it comes
    /// from `web_time`.
    #[inline]
    pub fn cpu_elapsed(&self, now: Instant) -> Duration {
        self.clock().cpu_elapsed(now)
    }

    #[inline]
    pub(crate) fn clock(&self) -> &CpuClock {
        // SAFETY: a worker is made inside a run and dropped before that run's clock.
        unsafe { &*self.clock }
    }
}

impl fmt::Debug for Worker<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Worker")
            .field("index", &self.index)
            .finish_non_exhaustive()
    }
}
