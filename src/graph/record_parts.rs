//! The plain structs that a record is made of. Saves hold them byte for byte, so their fields are
//! part of the save format.

use super::action::ActionId;
use crate::asset::RootDelta;
use crate::time::Ticks;
use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Header {
    /// The time at which every position in the record was taken.
    pub(super) anchor: Ticks,
    pub(super) speed: f32,
    /// How fast the record's own time runs; see [`super::time_scale`].
    pub(super) time_scale: f32,
}

/// One track's playheads and the fade between them.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Fader {
    pub(super) start: Ticks,
    /// Zero when no fade is under way.
    pub(super) duration: Ticks,
    /// The last state whose entry was an event.
    pub(super) announced: u16,
    /// How many playheads are in use. They lie oldest first, so the last is the current playhead.
    pub(super) count: u8,
    /// Nonzero when the track plays nothing, so that emitting need not look at its playheads.
    pub(super) vacant: u8,
    /// A [`Shape`](super::easing::Shape).
    pub(super) shape: u8,
    /// The shape of the fade that an inertialization interrupted, or zero if no such fade runs on.
    pub(super) inner_shape: u8,
    /// The [`Interruption`](super::Interruption) of the transition that began the fade.
    pub(super) interruption: u8,
    pub(super) flags: u8,
}

impl Fader {
    /// The current playhead's start has not been announced.
    pub(super) const ENTERING: u8 = 1;
    /// The current playhead was replaced or moved since the last advance.
    pub(super) const RESTARTED: u8 = 2;
    /// A parameter has changed since the rates were derived. The base layer holds this flag for all
    /// tracks.
    pub(super) const REDIRECTED: u8 = 4;

    /// Forgets the fade. The caller drops the older playheads.
    #[inline]
    pub(super) fn clear_fade(&mut self) {
        self.duration = 0;
        self.shape = 0;
        self.inner_shape = 0;
        self.interruption = 0;
    }

    /// Clears `flag`, and returns whether it was set.
    #[inline(always)]
    pub(super) fn take(&mut self, flag: u8) -> bool {
        let was_set = self.flags & flag != 0;
        self.flags &= !flag;
        was_set
    }
}

/// One motion that a track is playing or fading out.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Playhead {
    pub(super) position: Ticks,
    pub(super) rate: f32,
    /// The playhead's weight when the fade began.
    pub(super) weight: f32,
    /// The speed that the playhead was started with. The target of an inner fade is silent and has
    /// no ghost, so the save format reuses two of its fields: this field holds the inner fade's
    /// duration, and `ghost_lag` holds how much of that had passed.
    pub(super) speed: f32,
    /// How far the ghost is behind the playhead. The ghost is the copy of the motion that an
    /// interrupted inertialization leaves to be subtracted.
    pub(super) ghost_lag: f32,
    ghost_weight: u16,
    pub(super) playable: u16,
    pub(super) state: u16,
    /// The member whose events and windows count; see [`super::leader`].
    pub(super) leader: u8,
    flags: u8,
}

impl Playhead {
    pub(super) const LOOPING: u8 = 1;
    /// The events at its start have not fired yet.
    pub(super) const STARTING: u8 = 2;
    /// An inertialization left the playhead behind. It keeps its rate, fires nothing and has no
    /// root motion.
    pub(super) const SILENT: u8 = 4;
    /// A synced transition left the playhead behind, and the new motion fires the events of both.
    pub(super) const MUTED: u8 = 8;
    /// The track is full, so the playhead hands its weight to the [`Self::HEIR`] early in the fade.
    pub(super) const LEAVING: u8 = 16;
    pub(super) const HEIR: u8 = 32;
    /// The playhead belongs to an action that leaves the root motion to the base layer.
    pub(super) const IN_PLACE: u8 = 64;
    /// The playhead plays the section of a running action. The flag stays set during the fade out.
    pub(super) const ACTING: u8 = 128;

    pub(super) fn new(playable: u16, state: u16, speed: f32, looping: bool) -> Self {
        let flags = Self::STARTING | if looping { Self::LOOPING } else { 0 };
        Self {
            playable,
            state,
            speed,
            flags,
            ..Self::zeroed()
        }
    }

    /// Whether the playhead has any of `flags`.
    #[inline(always)]
    pub(super) fn is(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    pub(super) fn set(&mut self, flags: u8, on: bool) {
        self.flags = if on {
            self.flags | flags
        } else {
            self.flags & !flags
        };
    }

    #[inline(always)]
    pub(super) fn ghost(&self) -> f32 {
        f32::from(self.ghost_weight) * (1.0 / 65_535.0)
    }

    /// The duration of the inner fade that goes to this playhead. See [`Self::speed`].
    #[inline(always)]
    pub(super) fn inner_fade_duration(&self) -> Ticks {
        self.speed as Ticks
    }

    /// How much of the inner fade had passed when it was interrupted.
    #[inline(always)]
    pub(super) fn inner_fade_elapsed(&self) -> Ticks {
        self.ghost_lag as Ticks
    }

    /// Makes this silent playhead the target of an inner fade.
    pub(super) fn set_inner_fade(&mut self, duration: Ticks, elapsed: Ticks) {
        self.speed = duration as f32;
        self.ghost_lag = elapsed as f32;
    }

    pub(super) fn set_ghost(&mut self, weight: f32) {
        self.ghost_weight = (weight * 65_535.0).round() as u16;
    }
}

/// The action that runs on one track. All fields are zero when no action runs.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RunningAction {
    pub(super) fade_in: Ticks,
    pub(super) fade_out: Ticks,
    pub(super) id: ActionId,
    pub(super) speed: f32,
    pub(super) priority: i32,
    pub(super) section: u16,
    /// The section that follows, or [`NONE`](super::NONE) if the action ends after this section.
    pub(super) next: u16,
    pub(super) is_running: u32,
    /// A [`Shape`](super::easing::Shape).
    pub(super) shape: u16,
    pub(super) is_in_place: u16,
}

/// The state of a ragdoll. All fields are zero until the host sets the bodies, and again once the
/// bodies have faded out.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RagdollState {
    pub(super) released_at: Ticks,
    /// The duration of the release's fade, or zero while the host holds the ragdoll.
    pub(super) fade: Ticks,
    pub(super) is_set: u64,
}

/// A target that root motion is being bent towards.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Warp {
    /// The target, relative to the instance.
    pub(super) target: RootDelta,
    /// An index into the model's window names.
    pub(super) window: u16,
    pub(super) is_pending: u16,
    /// Nonzero once the window has been open.
    pub(super) has_begun: u16,
    pub(super) has_yaw: u16,
}
