//! The two kinds of time that a budget limits.

use std::time::Duration;

/// A CPU time and a wall time, in nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Times {
    pub(crate) cpu: f32,
    pub(crate) wall: f32,
}

impl Times {
    pub(super) const UNLIMITED: Self = Self {
        cpu: f32::INFINITY,
        wall: f32::INFINITY,
    };

    /// The CPU time that these two limits allow if `parallelism` threads work at once.
    pub(crate) fn as_cpu(self, parallelism: f32) -> f32 {
        self.cpu.min(self.wall * parallelism)
    }

    pub(crate) fn exceeds(self, limits: Self) -> bool {
        self.cpu > limits.cpu || self.wall > limits.wall
    }

    pub(crate) fn scaled(self, factor: f32) -> Self {
        Self {
            cpu: self.cpu * factor,
            wall: self.wall * factor,
        }
    }

    pub(crate) fn latest(self, other: Self) -> Self {
        Self {
            cpu: self.cpu.max(other.cpu),
            wall: self.wall.max(other.wall),
        }
    }
}

#[inline]
pub(crate) fn nanoseconds(duration: Duration) -> f64 {
    duration.as_secs() as f64 * 1e9 + f64::from(duration.subsec_nanos())
}
