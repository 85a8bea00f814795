//! The primitives that loom replaces when it models the scheduler.

use std::sync::PoisonError;
use std::time::Duration;

#[cfg(loom)]
pub(crate) use modelled::*;
#[cfg(not(loom))]
pub(crate) use real::*;

/// No job runs under a lock, so a poisoned one guards nothing broken.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn wait<'a, T>(condvar: &Condvar, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
    condvar.wait(guard).unwrap_or_else(PoisonError::into_inner)
}

/// How a thread polls before it gives up.
#[derive(Clone, Copy)]
#[cfg_attr(loom, allow(dead_code))]
pub(crate) struct Patience {
    /// Whether the thread offers its core to other threads between polls, on systems where a yield
    /// is brief.
    pub yields: bool,
    /// The least time between polls.
    pub interval: Duration,
    pub give_up_after: Duration,
}

#[cfg(not(loom))]
mod real {
    pub(crate) use crossbeam_deque::{Stealer, Worker as Deque};
    pub(crate) use std::sync::atomic::{AtomicBool, AtomicUsize, fence};
    pub(crate) use std::sync::{Condvar, Mutex, MutexGuard};
    pub(crate) use std::thread;

    /// On Windows a yield gives away up to a whole time slice, and on Apple's systems it lowers the
    /// thread's priority. Spinning and then parking loses less there.
    const YIELDING_IS_BRIEF: bool = !cfg!(any(windows, target_vendor = "apple"));

    impl super::Patience {
        /// Polls `ready`, and says whether it came true in time.
        pub fn poll(self, mut ready: impl FnMut() -> bool) -> bool {
            if self.interval.is_zero() && ready() {
                return true;
            }
            let (start, mut next_poll) = (web_time::Instant::now(), self.interval);
            loop {
                if self.yields && YIELDING_IS_BRIEF {
                    thread::yield_now();
                } else {
                    std::hint::spin_loop();
                }
                let waited = start.elapsed();
                if waited < next_poll {
                    continue;
                }
                let ready = ready();
                if ready || waited >= self.give_up_after {
                    return ready;
                }
                next_poll = waited + self.interval;
            }
        }
    }

    /// A cell with the interface of loom's, which checks each access for races.
    pub(crate) struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

    impl<T> UnsafeCell<T> {
        pub fn new(value: T) -> Self {
            Self(value.into())
        }

        pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
            read(self.0.get())
        }

        pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
            write(self.0.get())
        }
    }
}

#[cfg(loom)]
mod modelled {
    use std::collections::VecDeque;
    use std::sync::Arc;
    use std::sync::atomic::Ordering::Relaxed;

    use crossbeam_deque::Steal;
    pub(crate) use loom::cell::UnsafeCell;
    pub(crate) use loom::sync::atomic::{AtomicBool, AtomicUsize, fence};
    pub(crate) use loom::sync::{Condvar, Mutex, MutexGuard};
    pub(crate) use loom::thread;

    impl super::Patience {
        /// Polling longer adds no interleaving that a single poll lacks.
        pub fn poll(self, mut ready: impl FnMut() -> bool) -> bool {
            ready()
        }
    }

    /// Stands in for crossbeam's deque, which loom cannot see into. As there, asking for the
    /// length orders nothing and may get an old answer.
    pub(crate) struct Deque<T>(Arc<(Mutex<VecDeque<T>>, AtomicUsize)>);
    pub(crate) type Stealer<T> = Deque<T>;

    impl<T> Deque<T> {
        pub fn new_fifo() -> Self {
            Self(Arc::new((Mutex::new(VecDeque::new()), AtomicUsize::new(0))))
        }

        pub fn stealer(&self) -> Self {
            Self(self.0.clone())
        }

        pub fn len(&self) -> usize {
            self.0.1.load(Relaxed)
        }

        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        pub fn push(&self, task: T) {
            self.edit(|tasks| tasks.push_back(task));
        }

        pub fn pop(&self) -> Option<T> {
            self.edit(VecDeque::pop_front)
        }

        pub fn steal(&self) -> Steal<T> {
            self.pop().map_or(Steal::Empty, Steal::Success)
        }

        fn edit<R>(&self, edit: impl FnOnce(&mut VecDeque<T>) -> R) -> R {
            let mut tasks = super::lock(&self.0.0);
            let result = edit(&mut tasks);
            self.0.1.store(tasks.len(), Relaxed);
            result
        }
    }
}
