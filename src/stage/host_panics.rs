//! Containing a panic of the host's clock or executor until the frame is whole.
//!
//! The caller can finish a frame without either, so the frame goes on, and the panic resumes after
//! it. No module then has to undo half of a job.

use crate::budget::Clock;
use crate::instances::Instance;
use animstage_jobs::{Executor, Ticket};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

type Payload = Box<dyn Any + Send>;

/// The first panic since it was last taken.
#[derive(Clone, Default)]
pub(super) struct HostPanic(Arc<Mutex<Option<Payload>>>);

impl HostPanic {
    pub(super) fn guard<T: ?Sized>(&self, inner: Arc<T>) -> Guarded<T> {
        let panic = self.clone();
        Guarded { inner, panic }
    }

    pub(super) fn take(&self) -> Option<Payload> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

pub(super) struct Guarded<T: ?Sized> {
    inner: Arc<T>,
    panic: HostPanic,
}

impl<T: ?Sized> Guarded<T> {
    /// What `call` returns, or if it panics the default.
    fn call<R: Default>(&self, call: impl FnOnce(&T) -> R) -> R {
        catch_unwind(AssertUnwindSafe(|| call(&self.inner))).unwrap_or_else(|payload| {
            let mut first = self.panic.0.lock().unwrap_or_else(PoisonError::into_inner);
            first.get_or_insert(payload);
            R::default()
        })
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
