//! A definition with sets of clips added to its model.

use super::{Definition, DefinitionBuilder};
use crate::asset::ClipSet;
use crate::error::Result;
use std::sync::Arc;

/// The base definition and the sets that were added to it, kept so that a set can be removed again.
#[derive(Debug)]
pub(super) struct AddedClips {
    base: Definition,
    sets: Vec<ClipSet>,
}

impl Definition {
    pub(crate) fn clip_sets(&self) -> &[ClipSet] {
        self.0.added_clips.as_ref().map_or(&[], |added| &added.sets)
    }

    /// Returns this definition with its added clip sets replaced by `sets`.
    pub(crate) fn with_clip_sets(&self, sets: Vec<ClipSet>) -> Result<Self> {
        let base = self
            .0
            .added_clips
            .as_ref()
            .map_or(self, |added| &added.base);
        if sets.is_empty() {
            return Ok(base.clone());
        }
        let model = sets
            .iter()
            .try_fold(base.model().clone(), |model, set| model.with_clips(set))?;
        let builder = DefinitionBuilder {
            graph: base.0.graph.with_model(&model)?,
            sockets: base.0.sockets.clone(),
            tiers: base.0.tiers.clone(),
            settings: base.0.settings.clone(),
            adds_model_springs: false,
        };
        let mut data = builder.data(Some(&base.0.rig))?;
        data.added_clips = Some(AddedClips {
            base: base.clone(),
            sets,
        });
        Ok(Self(Arc::new(data)))
    }
}
