//! The budget, as the host sets it.

use super::{Times, nanoseconds};
use std::time::Duration;

/// How long a frame of the stage may take.
///
/// ```
/// # use animstage::{Budget, Stage};
/// # use std::time::Duration;
/// let mut stage = Stage::new();
/// stage.set_budget(Budget::Cpu(Duration::from_micros(1500)));
/// if let Some(cause) = stage.update(1.0 / 60.0)?.overrun {
///     println!("over budget: {cause:?}");
/// }
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Budget {
    /// Nothing is demoted or put off, and no pose depends on measured time.
    Unlimited,
    /// The sum of every thread's time inside the frame.
    Cpu(Duration),
    /// The calling thread's time from call to return. More workers buy more poses.
    Wall(Duration),
    /// Both limits at once. A frame is over this budget if it is over either.
    CpuAndWall {
        /// The limit on the sum of every thread's time, as in [`Self::Cpu`].
        cpu: Duration,
        /// The limit on the calling thread's time, as in [`Self::Wall`].
        wall: Duration,
    },
}

crate::bytes::variants!(Budget { 0 => Unlimited, 1 => Cpu(limit), 2 => Wall(limit), 3 => CpuAndWall { cpu, wall } });

impl Budget {
    /// The time allowed, if it is limited. If the budget has both limits, this is the CPU limit.
    pub fn limit(self) -> Option<Duration> {
        self.cpu_limit().or(self.wall_limit())
    }

    /// The limit on the sum of every thread's time, if there is one.
    pub fn cpu_limit(self) -> Option<Duration> {
        match self {
            Self::Cpu(cpu) | Self::CpuAndWall { cpu, .. } => Some(cpu),
            Self::Unlimited | Self::Wall(_) => None,
        }
    }

    /// The limit on the calling thread's time, if there is one.
    pub fn wall_limit(self) -> Option<Duration> {
        match self {
            Self::Wall(wall) | Self::CpuAndWall { wall, .. } => Some(wall),
            Self::Unlimited | Self::Cpu(_) => None,
        }
    }

    /// Both limits in nanoseconds. A limit that is absent is infinite.
    pub(crate) fn times(self) -> Times {
        let time = |limit: Option<_>| limit.map_or(f32::INFINITY, |it| nanoseconds(it) as f32);
        Times {
            cpu: time(self.cpu_limit()),
            wall: time(self.wall_limit()),
        }
    }
}

impl Default for Budget {
    /// 2 ms of CPU time.
    fn default() -> Self {
        Self::Cpu(Duration::from_millis(2))
    }
}
