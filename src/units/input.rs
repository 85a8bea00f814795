//! What the simulation says.

use crate::State;
use crate::error::{Result, require};

/// The state of one unit at one tick, in a world with y up. Start from [`Self::at`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct UnitSnapshot {
    /// Where the model's origin is.
    pub position: [f32; 3],
    /// The heading in radians about y: 0 faces +z, and a quarter turn faces +x.
    pub heading: f32,
    /// The velocity per second. It drives suspension, bank and pitch, whereas wheels and feet
    /// follow the positions.
    pub velocity: [f32; 3],
    /// The direction in the world that turrets turn to. If it is zero, they go back to rest.
    pub aim: [f32; 3],
    /// How far a building's construction has got, from 0 to 1.
    pub build_progress: f32,
    /// An organic unit's stage of growth, counting from 0. Only a change of this value counts, so a
    /// simulation may leave it alone and send [`UnitEvent::Grew`] instead.
    pub growth_stage: u8,
}

impl UnitSnapshot {
    /// A snapshot of a unit that stands still, is fully built, and aims at nothing.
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
    /// The unit fired this weapon. Weapons count from 0 within the unit's module, or within its
    /// file if it has no modules.
    Fired(usize),
    /// The unit died. Later events are ignored.
    Died,
    /// The unit lost this fraction of its health, from 0 to 1.
    Damaged(f32),
    /// The unit began to work or to regenerate. If a state is given, which must be on the base
    /// layer of the unit's file, the unit plays it.
    Started(Option<State>),
    /// The unit stopped working or regenerating.
    Stopped,
    /// The unit reached this stage of growth.
    Grew(u8),
}
