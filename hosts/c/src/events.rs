//! Events, as an array.

use crate::growing::{self, growing};
use crate::stage::{AnimstageStage, stage_ref};
use crate::status::{AnimstageStatus, guard};
use crate::types::*;
use animstage::{Event, EventKind};

/// What an event tells. Pass over those that you do not know.
pub type AnimstageEventKind = u32;
/// Playback crossed the event `name` of `clip`.
pub const ANIMSTAGE_EVENT_CLIP: AnimstageEventKind = 0;
/// `state` began. The state that an instance is spawned in is not announced.
pub const ANIMSTAGE_EVENT_ENTERED: AnimstageEventKind = 1;
/// `state` gave way to another, and may still be fading out.
pub const ANIMSTAGE_EVENT_EXITED: AnimstageEventKind = 2;
/// The one-shot that `layer` plays came to its end.
pub const ANIMSTAGE_EVENT_FINISHED: AnimstageEventKind = 3;

/// Something that happened to an instance in a step. Handles that its kind has no use for are 0.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct AnimstageEvent {
    /// `sizeof(AnimstageEvent)`.
    pub size: usize,
    /// Whose event it is. The host may have despawned it since.
    pub instance: AnimstageInstance,
    /// What happened.
    pub kind: AnimstageEventKind,
    /// The weight of the motion at that moment, times its layer's; 1 for a change of state.
    pub weight: f32,
    /// When, on the clock of `animstage_time`.
    pub time: f64,
    /// Compare it with what `animstage_definition_event` gives.
    pub name: AnimstageEventName,
    /// The clip that has the event.
    pub clip: AnimstageClip,
    /// The state that was entered or exited.
    pub state: AnimstageState,
    /// The layer that finished.
    pub layer: AnimstageLayer,
}
growing!(AnimstageEvent);

fn convert(event: &Event) -> Option<AnimstageEvent> {
    let mut flat = AnimstageEvent {
        instance: event.instance.to_bits(),
        weight: event.weight,
        time: event.time,
        ..AnimstageEvent::default()
    };
    match event.kind {
        EventKind::Clip { clip, name } => {
            (flat.kind, flat.clip, flat.name) =
                (ANIMSTAGE_EVENT_CLIP, clip.to_bits(), name.to_bits())
        }
        EventKind::Entered(state) => {
            (flat.kind, flat.state) = (ANIMSTAGE_EVENT_ENTERED, state.to_bits())
        }
        EventKind::Exited(state) => {
            (flat.kind, flat.state) = (ANIMSTAGE_EVENT_EXITED, state.to_bits())
        }
        EventKind::Finished(layer) => {
            (flat.kind, flat.layer) = (ANIMSTAGE_EVENT_FINISHED, layer.to_bits())
        }
        _ => return None,
    }
    Some(flat)
}

/// Lists the events of the last frame: those of scrubs, then the others by instance and time. They
/// stay until the next frame, so a call with too short a buffer loses none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_events(
    stage: *const AnimstageStage,
    buffer: *mut AnimstageEvent,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        let events = stage_ref(stage)?.events().iter().filter_map(convert);
        growing::write_all(events, buffer, capacity, count)
    })
}
