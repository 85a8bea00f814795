//! Holding a loop to 60 Hz.

use std::time::{Duration, Instant};

/// Sleeps between frames as a game does, so that each starts with cold caches and parked threads.
#[derive(Debug)]
pub struct Pacer {
    next: Instant,
}

impl Default for Pacer {
    fn default() -> Self {
        Self {
            next: Instant::now(),
        }
    }
}

impl Pacer {
    /// Waits for the start of the next frame. A late frame is not made up for.
    pub fn wait(&mut self) {
        let now = Instant::now();
        std::thread::sleep(self.next.saturating_duration_since(now));
        self.next = self.next.max(now) + Duration::from_secs_f64(crate::STEP);
    }
}
