//! What a unit of infantry remembers of how it stands or moves.

use crate::bytes::{fields, variants};

/// The steps from a straight gait to a full turn.
pub(super) const TURN_STEPS: i8 = 4;

/// The stance, gait and parameters that the stage was last given for a unit.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Footing {
    pub(super) speed: f32,
    pub(super) pace: f32,
    pub(super) turn: i8,
    pub(super) stance: Stance,
    /// The index of the gait, while the unit moves.
    pub(super) gait: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Stance {
    #[default]
    Other,
    Standing,
    Moving,
}

fields!(Footing {
    speed,
    pace,
    turn,
    stance,
    gait
});

variants!(Stance { 0 => Other, 1 => Standing, 2 => Moving });

impl Footing {
    pub(super) fn is_in_range(&self) -> bool {
        (-TURN_STEPS..=TURN_STEPS).contains(&self.turn)
    }

    /// Notes that the base layer plays something else.
    pub(super) fn leave(&mut self) {
        self.stance = Stance::Other;
    }
}
