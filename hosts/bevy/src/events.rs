//! The stage's events as Bevy's messages and entity events.

use crate::Animstage;
use animstage::{Definition, Event, EventKind};
use bevy::prelude::*;

/// Something that happened to an entity in this frame, in view or not. It is both written as a message
/// and triggered for the entity's observers.
#[derive(Message, EntityEvent, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct AnimstageEvent {
    /// The entity with the [`Animated`](crate::Animated) component.
    pub entity: Entity,
    /// What happened, and when.
    pub event: Event,
}

/// A window of a clip opened, such as the time in which a blow can hit. One [`WindowEnded`] follows.
#[derive(EntityEvent, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WindowBegan {
    /// The entity with the [`Animated`](crate::Animated) component.
    pub entity: Entity,
    /// The window's name.
    pub name: String,
}

/// A window closed. That includes an interruption, and the entity's leaving the stage.
#[derive(EntityEvent, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WindowEnded {
    /// The entity with the [`Animated`](crate::Animated) component. It may have been despawned.
    pub entity: Entity,
    /// The window's name.
    pub name: String,
}

/// An action ended. Every action that starts ends once.
#[derive(EntityEvent, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ActionEnded {
    /// The entity with the [`Animated`](crate::Animated) component. It may have been despawned.
    pub entity: Entity,
    /// The name of the action, or of the clip or the blend that was played as one.
    pub name: String,
    /// Whether the action was stopped, gave way to another, or lost its entity before its end.
    pub interrupted: bool,
}

pub(crate) fn send(
    mut stage: ResMut<Animstage>,
    mut messages: MessageWriter<AnimstageEvent>,
    mut commands: Commands,
) {
    for &event in stage.events() {
        if let Some(entity) = stage.owners.entity(event.instance) {
            messages.write(AnimstageEvent { entity, event });
            commands.trigger(AnimstageEvent { entity, event });
            let present = (stage.kind(event.instance)).and_then(|kind| stage.definition(kind));
            let definitions = present.into_iter().chain(&stage.replaced);
            trigger_by_name(entity, event.kind, definitions, &mut commands);
        } else if let Some((entity, definition)) = stage.owners.just_left(event.instance) {
            let definitions = std::iter::once(definition).chain(&stage.replaced);
            trigger_by_name(entity, event.kind, definitions, &mut commands);
        }
    }
    stage.owners.end_frame();
    stage.replaced.clear();
}

/// Triggers the event of a window or an action, with the name that the first of `definitions` to know it
/// gives.
fn trigger_by_name<'a>(
    entity: Entity,
    kind: EventKind,
    mut definitions: impl Iterator<Item = &'a Definition>,
    commands: &mut Commands,
) {
    match kind {
        EventKind::WindowBegan(window, _) | EventKind::WindowEnded(window, _) => {
            let name = definitions.find_map(|definition| definition.model().window_name(window));
            let name = name.unwrap_or_default().to_owned();
            match kind {
                EventKind::WindowBegan(..) => commands.trigger(WindowBegan { entity, name }),
                _ => commands.trigger(WindowEnded { entity, name }),
            }
        }
        EventKind::ActionFinished(action) | EventKind::ActionInterrupted(action) => {
            let name = definitions.find_map(|definition| definition.action_name(action));
            commands.trigger(ActionEnded {
                entity,
                name: name.unwrap_or_default().to_owned(),
                interrupted: matches!(kind, EventKind::ActionInterrupted(_)),
            });
        }
        _ => {}
    }
}
