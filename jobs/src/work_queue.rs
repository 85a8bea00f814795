//! What a pool's threads wait on: three queues by priority, and the parking around them.
//!
//! Under the lock, either no thread is asleep or there is a searching thread for every queued
//! item. `docs/scheduler.md` argues from this why no wake-up is lost.

use std::any::Any;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crossbeam_utils::CachePadded;

use crate::Ticket;
use crate::sync::{AtomicBool, Condvar, Mutex, MutexGuard, Patience, lock, wait};

/// How an idle thread polls. This bridges the serial steps of a frame, and costs 0.2% of a core at
/// 60 frames a second.
const IDLE_PATIENCE: Patience = Patience {
    yields: true,
    // A helper that joins a frame in its last microsecond only holds it up.
    interval: Duration::from_micros(2),
    give_up_after: Duration::from_micros(30),
};
/// A scheduler leaves at most one ticket for each thread, so this many schedulers can share a busy
/// pool.
const TICKETS_PER_THREAD: usize = 64;

type Job = Box<dyn FnOnce() + Send>;

pub(crate) enum Work {
    Ticket(Ticket),
    Short(Job),
    Background(Job),
}

#[derive(Default)]
struct State {
    tickets: VecDeque<Ticket>,
    short: VecDeque<Job>,
    background: VecDeque<Job>,
    /// Short jobs queued or running.
    unfinished: usize,
    waiters: usize,
    panic: Option<Box<dyn Any + Send>>,
    /// Threads that will look at the queues before they sleep: polling, or being woken.
    searching: usize,
    asleep: usize,
    /// Wake-ups sent and not yet taken.
    wake_ups: usize,
    closed: bool,
}

impl State {
    fn queued(&self) -> usize {
        self.tickets.len() + self.short.len() + self.background.len()
    }

    fn pop(&mut self) -> Option<Work> {
        (self.tickets.pop_front().map(Work::Ticket))
            .or_else(|| self.short.pop_front().map(Work::Short))
            .or_else(|| self.background.pop_front().map(Work::Background))
    }
}

pub(crate) struct WorkQueue {
    state: Mutex<State>,
    /// A hint that there may be work, which lets searching threads poll without the lock.
    news: CachePadded<AtomicBool>,
    wake: Condvar,
    jobs_changed: Condvar,
}

impl WorkQueue {
    pub fn new(threads: usize) -> Self {
        let tickets = VecDeque::with_capacity(threads * TICKETS_PER_THREAD);
        let queue = Self {
            state: Mutex::new(State {
                tickets,
                ..State::default()
            }),
            news: CachePadded::new(AtomicBool::new(false)),
            wake: Condvar::new(),
            jobs_changed: Condvar::new(),
        };
        // On some platforms these allocate at first use.
        drop(lock(&queue.state));
        queue.wake.notify_one();
        queue.jobs_changed.notify_one();
        queue
    }

    pub fn push(&self, work: Work) {
        let mut state = lock(&self.state);
        match work {
            // Growing would allocate in a frame, and a dropped ticket is harmless.
            Work::Ticket(_) if state.tickets.len() == state.tickets.capacity() => return,
            Work::Ticket(ticket) => state.tickets.push_back(ticket),
            Work::Short(job) => {
                state.short.push_back(job);
                state.unfinished += 1;
                self.tell_waiters(&state);
            }
            Work::Background(job) => state.background.push_back(job),
        }
        let wake = state.asleep > 0 && state.queued() > state.searching;
        if wake {
            state.asleep -= 1;
            state.searching += 1;
            state.wake_ups += 1;
        }
        self.news.store(true, Relaxed);
        drop(state);
        if wake {
            self.wake.notify_one();
        }
    }

    /// The life of a pool thread: runs work until the queue is closed and empty.
    pub fn serve(&self) {
        while let Some(work) = self.next() {
            self.run(work);
        }
    }

    fn next(&self) -> Option<Work> {
        let mut state = lock(&self.state);
        let mut polled = false;
        loop {
            let work = state.pop();
            self.news.store(state.closed || state.queued() > 0, Relaxed);
            if work.is_some() || state.closed {
                return work;
            }
            if polled {
                state = self.sleep(state);
                polled = false;
            } else {
                state.searching += 1;
                drop(state);
                polled = !IDLE_PATIENCE.poll(|| self.news.load(Relaxed));
                state = lock(&self.state);
                state.searching -= 1;
            }
        }
    }

    fn sleep<'a>(&self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        state.asleep += 1;
        while state.wake_ups == 0 && !state.closed {
            state = wait(&self.wake, state);
        }
        if state.wake_ups > 0 {
            state.wake_ups -= 1;
            state.searching -= 1;
        } else {
            state.asleep -= 1;
        }
        state
    }

    fn run(&self, work: Work) {
        match work {
            Work::Ticket(ticket) => ticket.run(),
            Work::Short(job) => {
                let mut panic = catch_unwind(AssertUnwindSafe(job)).err();
                let mut state = lock(&self.state);
                if state.panic.is_none() {
                    state.panic = panic.take();
                }
                state.unfinished -= 1;
                if state.unfinished == 0 {
                    self.tell_waiters(&state);
                }
            }
            // Nobody waits for it, and the panic hook has already reported it.
            Work::Background(job) => drop(catch_unwind(AssertUnwindSafe(job))),
        }
    }

    fn tell_waiters(&self, state: &State) {
        if state.waiters > 0 {
            self.jobs_changed.notify_all();
        }
    }

    /// Runs short jobs until none is queued or running, then resumes the first panic among them.
    pub fn finish_short_jobs(&self) {
        let mut state = lock(&self.state);
        while state.unfinished > 0 {
            if let Some(job) = state.short.pop_front() {
                drop(state);
                self.run(Work::Short(job));
                state = lock(&self.state);
            } else {
                state.waiters += 1;
                state = wait(&self.jobs_changed, state);
                state.waiters -= 1;
            }
        }
        let panic = state.panic.take();
        drop(state);
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }

    pub fn close(&self) {
        let mut state = lock(&self.state);
        state.closed = true;
        self.news.store(true, Relaxed);
        drop(state);
        self.wake.notify_all();
    }
}
