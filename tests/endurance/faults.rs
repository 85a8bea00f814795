//! A host whose clock, executor and pose operation panic on request, and whose executor can stall.

use animstage::jobs::{Executor, Ticket};
use animstage::{Clock, Instance};
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// The payload of the host's panics.
pub struct Fault;

#[derive(Default)]
pub struct FaultyHost {
    /// The calls that are left before a panic, plus one. At zero, no call panics.
    countdown: AtomicUsize,
    microseconds: AtomicUsize,
    stalled_tickets: Mutex<Vec<Ticket>>,
}

impl FaultyHost {
    /// Makes the host panic once, after `calls` more calls from the stage.
    pub fn panic_after(&self, calls: usize) {
        self.countdown.store(calls + 1, Relaxed);
    }

    /// Counts a call from the stage, and panics if this is the chosen call.
    pub fn called(&self) {
        let count_down = |left: usize| left.checked_sub(1);
        if self.countdown.fetch_update(Relaxed, Relaxed, count_down) == Ok(1) {
            // Unlike `panic!`, this prints nothing.
            resume_unwind(Box::new(Fault));
        }
    }

    /// Runs the tickets that the executor has held back, and returns their number.
    pub fn run_stalled_tickets(&self) -> usize {
        let tickets = std::mem::take(&mut *self.stalled_tickets.lock().unwrap());
        tickets.into_iter().map(Ticket::run).count()
    }
}

impl Clock for FaultyHost {
    fn now(&self) -> Duration {
        self.called();
        Duration::from_micros(self.microseconds.fetch_add(1, Relaxed) as u64)
    }

    fn posed(&self, _: Instance) {
        self.called();
    }
}

impl Executor for FaultyHost {
    fn threads(&self) -> usize {
        2
    }

    fn spawn(&self, ticket: Ticket) {
        self.called();
        self.stalled_tickets.lock().unwrap().push(ticket);
    }
}
