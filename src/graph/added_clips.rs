//! Extending a graph to a model that has gained clips.

use super::{Graph, NONE, Playable};
use crate::asset::Model;
use crate::error::Result;
use crate::limits;

impl Graph {
    /// Returns a copy of the graph for `model`, whose clips are those of the graph's current model
    /// followed by new clips.
    pub(crate) fn with_model(&self, model: &Model) -> Result<Self> {
        let added = self.model.0.clips.items.len()..model.0.clips.items.len();
        limits::check(
            "clips, blends and sections",
            self.playables.len() + added.len(),
            NONE.into(),
        )?;
        let mut graph = self.clone();
        graph.model = model.clone();
        graph.has_root_motion = super::has_root_motion(model);
        let playables = added
            .clone()
            .map(|clip| Playable::clip(&model.0, clip, None));
        graph.playables.splice(added.start..added.start, playables);

        let sections = graph
            .actions
            .items
            .iter_mut()
            .flat_map(|action| &mut action.sections.items);
        let numbers = (graph
            .states
            .items
            .iter_mut()
            .map(|state| &mut state.playable))
        .chain(
            graph
                .blends
                .items
                .iter_mut()
                .map(|blend| &mut blend.playable),
        )
        .chain(sections.map(|section| &mut section.playable));
        for number in
            numbers.filter(|number| **number != NONE && usize::from(**number) >= added.start)
        {
            *number += added.len() as u16;
        }
        Ok(graph)
    }
}
