//! Holding back a panic of the host's clock, executor, memory or pose operation until the frame is
//! finished.
//!
//! The calling thread can finish a frame without the code that panicked, so the frame goes on, and
//! the panic resumes after it. No module then has to undo half of a job.

use crate::budget::Clock;
use crate::instances::Instance;
use crate::mutex::{Mutex, lock};
use crate::output::HostMemory;
use crate::pose::Panic;
use animstage_jobs::{Executor, Ticket};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

/// The first panic since it was last taken.
#[derive(Clone, Default)]
pub(super) struct HostPanic(Arc<Mutex<Option<Panic>>>);

impl HostPanic {
    pub(super) fn guard<T: ?Sized>(&self, inner: Arc<T>) -> Guarded<T> {
        let panic = self.clone();
        Guarded { inner, panic }
    }

    /// Returns the result of `call`. If `call` panics, this keeps the panic and returns the default
    /// value.
    fn catch<R: Default>(&self, call: impl FnOnce() -> R) -> R {
        catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|payload| {
            self.keep(payload);
            R::default()
        })
    }

    pub(super) fn keep(&self, payload: Panic) {
        let mut first = lock(&self.0);
        first.get_or_insert(payload);
    }

    pub(super) fn take(&self) -> Option<Panic> {
        lock(&self.0).take()
    }
}

pub(super) struct Guarded<T: ?Sized> {
    inner: Arc<T>,
    panic: HostPanic,
}

impl<T: ?Sized> Guarded<T> {
    fn call<R: Default>(&self, call: impl FnOnce(&T) -> R) -> R {
        self.panic.catch(|| call(&self.inner))
    }
}

/// Memory that the host lends for one frame.
pub(super) struct GuardedMemory<'a> {
    pub(super) inner: &'a dyn HostMemory,
    pub(super) panic: &'a HostPanic,
}

impl HostMemory for GuardedMemory<'_> {
    fn byte_len(&self) -> usize {
        self.inner.byte_len()
    }

    fn write(&self, offset: usize, bytes: &[u8]) {
        self.panic.catch(|| self.inner.write(offset, bytes));
    }
}

impl Executor for Guarded<dyn Executor> {
    fn threads(&self) -> usize {
        self.call(|executor| executor.threads())
    }

    fn spawn(&self, ticket: Ticket) {
        self.call(|executor| executor.spawn(ticket));
    }
}

impl Clock for Guarded<dyn Clock> {
    fn now(&self) -> Duration {
        self.call(|clock| clock.now())
    }

    fn posed(&self, instance: Instance) {
        self.call(|clock| clock.posed(instance));
    }
}
