//! Cues, which tell the game when to play a sound or an effect for a unit.

use super::handle::Unit;
use crate::{EventName, Socket};

/// A moment for an effect or a sound. Each cue comes exactly once, whether or not the unit is in
/// view.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cue {
    /// The unit that gave the cue. The host may have unbound it since.
    pub unit: Unit,
    /// The number that the unit was bound with.
    pub entity: u64,
    /// What sort of moment the cue marks.
    pub kind: CueKind,
    /// The cue's name. Compare it with [`UnitDefinition::cue`](super::UnitDefinition::cue), or read
    /// its text with [`Units::cue_name`](super::Units::cue_name).
    pub name: EventName,
    /// Where on the unit the cue happens, for [`Units::socket`](super::Units::socket).
    pub socket: Option<Socket>,
    /// When the cue happens, on the simulation's clock.
    pub tick: f64,
}

/// What a [`Cue`] tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CueKind {
    /// The flash of a shot.
    Muzzle,
    /// The sound of a shot.
    Sound,
    /// An event of a clip, such as a footstep.
    Clip,
    /// A change in the unit's life: `damaged`, `started`, `stopped`, `built`, `planted`, `mature`,
    /// `died`, or a stage of death such as `explosion`.
    Life,
    /// The remains have faded, and the unit can be unbound. The cue's name is `done`.
    Done,
}
