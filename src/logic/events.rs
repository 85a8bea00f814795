//! Events, as the host gets them.

use crate::asset::{Clip, EventName};
use crate::graph::{Graph, Happening, Layer, Occurrence, State};
use crate::instances::Instance;
use crate::time;

/// Something that happened to an instance in a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    /// Whose event it is. The host may have despawned it since.
    pub instance: Instance,
    /// What happened.
    pub kind: EventKind,
    /// When, on the clock of [`Stage::time`](crate::Stage::time).
    pub time: f64,
    /// The weight of the motion at that moment, times its layer's; 1 for a change of state.
    pub weight: f32,
    /// Keeps simultaneous events of one instance in order while they are sorted.
    sequence: u32,
}

/// What an [`Event`] tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// Playback crossed an event of a clip.
    Clip {
        /// The clip that has the event.
        clip: Clip,
        /// Compare it with [`Model::event`](crate::Model::event).
        name: EventName,
    },
    /// A state began. The default state that an instance is spawned in is not announced.
    Entered(State),
    /// A state gave way to another, and may still be fading out.
    Exited(State),
    /// The one-shot that a layer plays came to its end.
    Finished(Layer),
}

impl Event {
    #[inline(always)]
    pub(super) fn new(graph: &Graph, instance: Instance, occurrence: Occurrence) -> Self {
        let model = &graph.model.0;
        let kind = match occurrence.what {
            Happening::Clip { clip, name } => EventKind::Clip {
                clip: Clip(model.clips.key(clip.into())),
                name: EventName(model.event_names.key(name.into())),
            },
            Happening::Entered(state) => EventKind::Entered(State(graph.states.key(state.into()))),
            Happening::Exited(state) => EventKind::Exited(State(graph.states.key(state.into()))),
            Happening::Finished => {
                EventKind::Finished(Layer(graph.layers.key(occurrence.layer.into())))
            }
        };
        Self {
            instance,
            kind,
            time: time::seconds(occurrence.time),
            weight: occurrence.weight,
            sequence: 0,
        }
    }
}

/// Puts the events of one instance in order of time. The standard stable sort would allocate.
pub(super) fn sort_by_time(events: &mut [Event]) {
    if !events.is_sorted_by(|a, b| a.time <= b.time) {
        events
            .iter_mut()
            .zip(0..)
            .for_each(|(event, sequence)| event.sequence = sequence);
        events.sort_unstable_by(|a, b| a.time.total_cmp(&b.time).then(a.sequence.cmp(&b.sequence)));
        events.iter_mut().for_each(|event| event.sequence = 0);
    }
}
