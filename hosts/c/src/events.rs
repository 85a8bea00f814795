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
/// `window` opened on `layer`, or in the action over it. Exactly one end follows.
pub const ANIMSTAGE_EVENT_WINDOW_BEGAN: AnimstageEventKind = 4;
/// `window` closed: playback left it, or its state or its action was interrupted.
pub const ANIMSTAGE_EVENT_WINDOW_ENDED: AnimstageEventKind = 5;
/// `action` began `section`.
pub const ANIMSTAGE_EVENT_SECTION_ENTERED: AnimstageEventKind = 6;
/// `action` played to its end. Each action that starts is either finished or interrupted.
pub const ANIMSTAGE_EVENT_ACTION_FINISHED: AnimstageEventKind = 7;
/// `action` was stopped, or gave way to another, or its instance was despawned.
pub const ANIMSTAGE_EVENT_ACTION_INTERRUPTED: AnimstageEventKind = 8;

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
    /// The layer that finished, or that has the window.
    pub layer: AnimstageLayer,
    /// The window that began or ended.
    pub window: AnimstageWindow,
    /// The action that ended, or that entered a section.
    pub action: AnimstageAction,
    /// The section that the action entered.
    pub section: AnimstageSection,
    /// An id that is the same on every peer, and when a step is simulated again after a restore, so a host can
    /// keep from playing a sound twice.
    pub id: u64,
}
growing!(AnimstageEvent, grew at window);

fn convert(event: &Event) -> Option<AnimstageEvent> {
    let mut flat = AnimstageEvent {
        instance: event.instance.to_bits(),
        weight: event.weight,
        time: event.time,
        id: event.id(),
        ..AnimstageEvent::default()
    };
    flat.kind = match event.kind {
        EventKind::Clip { clip, name } => {
            flat.clip = clip.to_bits();
            flat.name = name.to_bits();
            ANIMSTAGE_EVENT_CLIP
        }
        EventKind::Entered(state) => {
            flat.state = state.to_bits();
            ANIMSTAGE_EVENT_ENTERED
        }
        EventKind::Exited(state) => {
            flat.state = state.to_bits();
            ANIMSTAGE_EVENT_EXITED
        }
        EventKind::Finished(layer) => {
            flat.layer = layer.to_bits();
            ANIMSTAGE_EVENT_FINISHED
        }
        EventKind::WindowBegan(window, layer) => {
            flat.window = window.to_bits();
            flat.layer = layer.to_bits();
            ANIMSTAGE_EVENT_WINDOW_BEGAN
        }
        EventKind::WindowEnded(window, layer) => {
            flat.window = window.to_bits();
            flat.layer = layer.to_bits();
            ANIMSTAGE_EVENT_WINDOW_ENDED
        }
        EventKind::SectionEntered(action, section) => {
            flat.action = action.to_bits();
            flat.section = section.to_bits();
            ANIMSTAGE_EVENT_SECTION_ENTERED
        }
        EventKind::ActionFinished(action) => {
            flat.action = action.to_bits();
            ANIMSTAGE_EVENT_ACTION_FINISHED
        }
        EventKind::ActionInterrupted(action) => {
            flat.action = action.to_bits();
            ANIMSTAGE_EVENT_ACTION_INTERRUPTED
        }
        _ => return None,
    };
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
