//! The budget, as the host sets it.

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
    /// The calling thread's time from call to return.
    Wall(Duration),
}

impl Budget {
    /// The time allowed, if it is limited.
    pub fn limit(self) -> Option<Duration> {
        match self {
            Self::Unlimited => None,
            Self::Cpu(limit) | Self::Wall(limit) => Some(limit),
        }
    }
}

impl Default for Budget {
    /// 2 ms of CPU time.
    fn default() -> Self {
        Self::Cpu(Duration::from_millis(2))
    }
}
