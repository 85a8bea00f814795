//! The stage as a resource.

use crate::owners::Owners;
use crate::pool::ComputePool;
use animstage::{Definition, Stage};
use bevy::prelude::*;
use std::sync::Arc;

/// The [`Stage`], for setting the budget, steering instances and reading reports.
///
/// The plugin spawns, places, hides and despawns the instances, sets the views and updates it.
/// This resource's [`save`](Self::save) and [`restore`](Self::restore) stand in for the stage's, because
/// they also keep the entities in step.
#[derive(Resource, Debug, Deref, DerefMut)]
pub struct Animstage {
    #[deref]
    pub(crate) stage: Stage,
    pub(crate) owners: Owners,
    /// The definitions that were reloaded since the last frame. They name the windows and actions that
    /// the reload ended.
    pub(crate) replaced: Vec<Definition>,
    /// Whether the first phase of a frame has run, and the second has not.
    pub(crate) is_between_phases: bool,
}

impl Animstage {
    pub(crate) fn new() -> Self {
        Self {
            stage: Stage::with_executor(Arc::new(ComputePool)),
            owners: Owners::default(),
            replaced: Vec::new(),
            is_between_phases: false,
        }
    }
}
