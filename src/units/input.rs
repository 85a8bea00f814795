//! What the simulation says.

use crate::State;
use crate::error::{Result, require};

/// One unit at one tick. Space has y up. Start from [`Self::at`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct UnitSnapshot {
    /// Where the model's origin is.
    pub position: [f32; 3],
    /// Radians about y: 0 faces +z, and a quarter turn faces +x.
    pub heading: f32,
    /// Per second. It steers suspension, bank and pitch; wheels and feet go by the positions.
    pub velocity: [f32; 3],
    /// The direction in the world that turrets turn to. With none, they go back to rest.
    pub aim: [f32; 3],
    /// From 0 to 1, for a building.
    pub build_progress: f32,
    /// From 0, for an organic unit. Only a change counts, so events alone may set it instead.
    pub growth_stage: u8,
}

impl UnitSnapshot {
    /// Standing still, finished, and aiming at nothing.
    pub fn at(position: impl Into<[f32; 3]>, heading: f32) -> Self {
        Self {
            position: position.into(),
            heading,
            velocity: [0.0; 3],
            aim: [0.0; 3],
            build_progress: 1.0,
            growth_stage: 0,
        }
    }

    #[inline]
    pub(super) fn check(&self) -> Result<()> {
        let numbers = [
            self.position,
            self.velocity,
            self.aim,
            [self.heading, self.build_progress, 0.0],
        ];
        let in_range = numbers
            .as_flattened()
            .iter()
            .fold(true, |all, x| all & (x.abs() <= 1e15));
        require(in_range, "a unit's snapshot is not finite, or is past 1e15")
    }
}

/// Something that the simulation did to a unit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum UnitEvent {
    /// It shot this weapon, counting from 0 among those of its module, or with no modules among
    /// those of its file.
    Fired(usize),
    /// It died. Later events are ignored.
    Died,
    /// It lost this share of its health, from 0 to 1.
    Damaged(f32),
    /// It began to work, or to regenerate, playing this base-layer state of its file if one is given.
    Started(Option<State>),
    /// It stopped doing that.
    Stopped,
    /// It reached this stage of growth.
    Grew(u8),
}
