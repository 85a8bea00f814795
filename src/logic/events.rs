//! Events, as the host gets them.

use crate::asset::{Clip, EventName, WindowName};
use crate::bytes::{Digest, Sink, fields, variants};
use crate::graph::{Action, Graph, Layer, RawEvent, RawEventKind, Section, State};
use crate::instances::Instance;
use crate::time;

/// Something that happened to an instance in a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    /// The instance that the event happened to. The host may have despawned it since.
    pub instance: Instance,
    /// What happened.
    pub kind: EventKind,
    /// When the event happened, on the clock of [`Stage::time`](crate::Stage::time).
    pub time: f64,
    /// For a clip's event, the weight of the motion at that moment times the weight of its layer.
    /// For a window that begins, how much of its layer shows. For all other events, 1.
    pub weight: f32,
    /// How many earlier events have the same instance, kind and time.
    repeat: u16,
}

/// What an [`Event`] tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// Playback crossed an event of a clip.
    Clip {
        /// The clip that has the event.
        clip: Clip,
        /// The event's name. Compare it with [`Model::event`](crate::Model::event).
        name: EventName,
    },
    /// A state began. The default state that an instance is spawned in is not announced.
    Entered(State),
    /// A state gave way to another, and may still be fading out.
    Exited(State),
    /// The one-shot that a layer plays came to its end.
    Finished(Layer),
    /// A window opened on a layer, or in the action over it. Exactly one end follows.
    WindowBegan(WindowName, Layer),
    /// A window closed: playback left it, or its state or its action was interrupted.
    WindowEnded(WindowName, Layer),
    /// An action began a section, or began another lap of a section that loops with a fade.
    SectionEntered(Action, Section),
    /// An action played to its end. Each action that starts gets either this event or
    /// [`Self::ActionInterrupted`].
    ActionFinished(Action),
    /// An action was stopped, or gave way to another, or its instance was despawned.
    ActionInterrupted(Action),
}

fields!(Event {
    instance,
    kind,
    time,
    weight,
    repeat
});
variants!(EventKind {
    0 => Clip { clip, name }, 1 => Entered(state), 2 => Exited(state), 3 => Finished(layer),
    4 => WindowBegan(name, layer), 5 => WindowEnded(name, layer), 6 => SectionEntered(action, section),
    7 => ActionFinished(action), 8 => ActionInterrupted(action),
});
fields!(Clip { 0 });
fields!(EventName { 0 });
fields!(WindowName { 0 });
fields!(State { 0 });
fields!(Layer { 0 });
fields!(Action { 0 });
fields!(Section { 0 });

impl Event {
    /// A hash of the event's kind, its exact time and its instance's [index](Instance::index), on
    /// which peers agree. A step that is simulated again after a [restore](crate::Stage::restore)
    /// gives the same event the same id, so a host can avoid playing its sound twice. An event that
    /// a corrected input has moved in time gets a different id.
    ///
    /// Equal events of one step are numbered, so their ids differ. If the host's calls cause the
    /// same event twice at one moment, as two scrubs can, the two may have the same id.
    pub fn id(&self) -> u64 {
        Digest::of(|sink| {
            sink.put(&Self {
                instance: Instance {
                    generation: 0,
                    ..self.instance
                },
                weight: 0.0,
                ..*self
            })
        })
    }

    #[inline(always)]
    pub(super) fn new(graph: &Graph, instance: Instance, raw: RawEvent) -> Self {
        let model = &graph.model.0;
        let layer = || Layer(graph.layers.key(raw.layer.into()));
        let window = |name: u16| WindowName(model.window_names.key(name.into()));
        let kind = match raw.what {
            RawEventKind::Clip { clip, name } => EventKind::Clip {
                clip: Clip(model.clips.key(clip.into())),
                name: EventName(model.event_names.key(name.into())),
            },
            RawEventKind::Entered(state) => {
                EventKind::Entered(State(graph.states.key(state.into())))
            }
            RawEventKind::Exited(state) => EventKind::Exited(State(graph.states.key(state.into()))),
            RawEventKind::Finished => EventKind::Finished(layer()),
            RawEventKind::WindowBegan(name) => EventKind::WindowBegan(window(name), layer()),
            RawEventKind::WindowEnded(name) => EventKind::WindowEnded(window(name), layer()),
            RawEventKind::SectionEntered { action, section } => EventKind::SectionEntered(
                Action(graph.actions.key(action.into())),
                graph.section_handle(action, section),
            ),
            RawEventKind::ActionFinished(id) => EventKind::ActionFinished(graph.action_handle(id)),
            RawEventKind::ActionInterrupted(id) => {
                EventKind::ActionInterrupted(graph.action_handle(id))
            }
        };
        Self {
            instance,
            kind,
            time: time::seconds(raw.time),
            weight: raw.weight,
            repeat: 0,
        }
    }
}

/// Puts the events of one instance in order of time. The standard stable sort would allocate.
pub(super) fn sort_by_time(events: &mut [Event]) {
    if !events.is_sorted_by(|a, b| a.time <= b.time) {
        // The events all have the same instance, so its generation can hold their original order
        // during the sort.
        let instance = events[0].instance;
        (events.iter_mut().zip(0..)).for_each(|(event, order)| event.instance.generation = order);
        events.sort_unstable_by(|a, b| a.time.total_cmp(&b.time).then(a.instance.cmp(&b.instance)));
        events
            .iter_mut()
            .for_each(|event| event.instance = instance);
    }
}

/// Numbers the events that would otherwise have the same id, as when two layers play one clip in
/// step.
pub(super) fn number_repeats(events: &mut [Event]) {
    for at in 1..events.len() {
        let event = events[at];
        let mut at_once = events[..at]
            .iter()
            .rev()
            .take_while(|it| it.instance == event.instance && it.time == event.time);
        events[at].repeat = at_once
            .find(|it| it.kind == event.kind)
            .map_or(0, |it| it.repeat.wrapping_add(1));
    }
}
