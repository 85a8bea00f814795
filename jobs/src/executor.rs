//! Where helpers come from.

use std::ffi::c_void;
use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use crate::gate::Gate;

/// A source of threads: this crate's [`Pool`](crate::Pool), or the host's own job system.
///
/// A frame never waits for a ticket to start, so an executor may run a ticket late, run it inside
/// `spawn`, or drop it. An executor holds at most one ticket for each helper of a scheduler,
/// however many frames pass while it is busy.
///
/// ```
/// use animstage_jobs::{Executor, Ticket};
///
/// /// The queue that an engine's three threads take their work from.
/// struct EngineQueue(std::sync::mpsc::Sender<Box<dyn FnOnce() + Send>>);
///
/// impl Executor for EngineQueue {
///     fn threads(&self) -> usize {
///         3
///     }
///
///     fn spawn(&self, ticket: Ticket) {
///         _ = self.0.send(Box::new(|| ticket.run()));
///     }
/// }
/// ```
pub trait Executor: Send + Sync {
    /// How many threads can help, not counting the calling thread. The scheduler asks once a frame.
    fn threads(&self) -> usize;

    /// Arranges for some thread to call [`Ticket::run`], preferably soon. Any worker of a frame may
    /// call this.
    fn spawn(&self, ticket: Ticket);
}

impl<E: Executor + ?Sized> Executor for Arc<E> {
    fn threads(&self) -> usize {
        (**self).threads()
    }

    fn spawn(&self, ticket: Ticket) {
        (**self).spawn(ticket);
    }
}

/// The executor with no threads: the caller runs the whole frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inline;

impl Executor for Inline {
    fn threads(&self) -> usize {
        0
    }

    fn spawn(&self, _: Ticket) {}
}

/// An invitation to help with a frame. It is one pointer wide and may outlive its scheduler.
pub struct Ticket(Arc<Gate>);

impl Ticket {
    /// Makes a ticket that `Gate::reserve_ticket` has counted.
    pub(crate) fn reserved(gate: &Arc<Gate>) -> Self {
        Self(Arc::clone(gate))
    }

    /// Helps the frame that is running, until the frame has no work to spare. Between frames, the
    /// call returns at once. It does not wait for other threads, and a job's panic does not unwind
    /// out of it.
    pub fn run(self) {
        // SAFETY: the pointer is this ticket's `Arc`, which nothing else will release.
        let gate = unsafe { Arc::from_raw(self.into_raw().cast::<Gate>()) };
        gate.claim_ticket();
        gate.visit();
    }

    /// Turns the ticket into a pointer, for a C job system. A pointer that never comes back through
    /// [`from_raw`](Self::from_raw) leaks a few hundred bytes and costs its scheduler a helper.
    pub fn into_raw(self) -> *mut c_void {
        Arc::as_ptr(&ManuallyDrop::new(self).0).cast_mut().cast()
    }

    /// Takes a ticket back, on any thread.
    ///
    /// # Safety
    /// `raw` must come from [`into_raw`](Self::into_raw), and be taken back only once.
    pub unsafe fn from_raw(raw: *mut c_void) -> Self {
        // SAFETY: `into_raw` kept the reference that we now own.
        Self(unsafe { Arc::from_raw(raw.cast::<Gate>()) })
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.0.claim_ticket();
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket").finish_non_exhaustive()
    }
}

/// Makes the allocations that this thread's first steal and first span would make in a frame.
///
/// A [`Pool`](crate::Pool) does so for its threads, and a [`Scheduler`](crate::Scheduler) for the
/// thread that makes it. Call it on the threads of an executor of your own.
pub fn prepare_thread() {
    // A first steal registers the thread with crossbeam's epoch collector.
    let _ = crossbeam_deque::Worker::<u8>::new_fifo().stealer().steal();
    animstage_profiling::prepare_thread();
}
