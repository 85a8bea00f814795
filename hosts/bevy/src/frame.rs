//! The stage as a resource, and its frame.

use crate::pool::ComputePool;
use animstage::{Instance, Stage};
use bevy::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;

/// The most that the stage takes in one frame.
const LONGEST_STEP_SECONDS: f64 = 60.0;

/// The [`Stage`], for setting the budget, steering instances and reading reports.
///
/// The plugin spawns, places, hides and despawns the instances, sets the views and updates it.
#[derive(Resource, Debug, Deref, DerefMut)]
pub struct Animstage {
    #[deref]
    stage: Stage,
    pub(crate) entities: HashMap<Instance, Entity>,
}

impl Animstage {
    pub(crate) fn new() -> Self {
        Self {
            stage: Stage::with_executor(Arc::new(ComputePool)),
            entities: HashMap::new(),
        }
    }
}

/// Something that happened to an entity in this frame, in view or not.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct AnimstageEvent {
    /// The one with the [`Animated`](crate::Animated) component.
    pub entity: Entity,
    /// What happened, and when.
    pub event: animstage::Event,
}

pub(crate) fn update(
    time: Res<Time<Virtual>>,
    mut stage: ResMut<Animstage>,
    mut messages: MessageWriter<AnimstageEvent>,
) -> Result {
    stage.update(time.delta_secs_f64().min(LONGEST_STEP_SECONDS))?;
    messages.write_batch(stage.events().iter().filter_map(|&event| {
        let entity = *stage.entities.get(&event.instance)?;
        Some(AnimstageEvent { entity, event })
    }));
    Ok(())
}
