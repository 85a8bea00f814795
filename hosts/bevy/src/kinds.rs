//! One kind of the stage for each definition in use.

use crate::{Animstage, DefinitionAsset, OnStage};
use animstage::{Definition, Kind, Model, ModelBuilder, Stage};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::Allow;
use bevy::prelude::*;
use std::collections::HashMap;

#[derive(Resource, Default)]
pub(crate) struct Kinds {
    in_use: HashMap<AssetId<DefinitionAsset>, Kind>,
    /// A stage never forgets a kind, so those of dropped assets are used again.
    spare: Vec<Kind>,
}

impl Kinds {
    /// The kind of `asset`, which the first call makes from `definition`.
    pub(crate) fn of(
        &mut self,
        asset: AssetId<DefinitionAsset>,
        definition: &Definition,
        stage: &mut Stage,
    ) -> animstage::Result<Kind> {
        if let Some(kind) = self.in_use.get(&asset) {
            return Ok(*kind);
        }
        let kind = match self.spare.pop() {
            Some(kind) => stage.reload(kind, definition).map(|()| kind)?,
            None => stage.add_kind(definition, 1)?,
        };
        self.in_use.insert(asset, kind);
        Ok(kind)
    }
}

/// Follows the definitions as they are reloaded and dropped.
pub(crate) fn keep_up(
    mut changes: MessageReader<AssetEvent<DefinitionAsset>>,
    assets: Res<Assets<DefinitionAsset>>,
    mut kinds: ResMut<Kinds>,
    mut stage: ResMut<Animstage>,
    mut cast: Query<&mut OnStage, Allow<Disabled>>,
) -> Result {
    for change in changes.read() {
        match *change {
            AssetEvent::Modified { id } => {
                let (Some(kind), Some(asset)) = (kinds.in_use.get(&id), assets.get(id)) else {
                    continue;
                };
                let definition = asset.definition();
                let fits = same_skeleton(stage.definition(*kind)?.model(), definition.model());
                stage.reload(*kind, definition)?;
                for mut member in cast.iter_mut().filter(|member| member.asset.id() == id) {
                    member.definition = definition.clone();
                    member.binding.take_if(|_| !fits);
                }
            }
            AssetEvent::Unused { id } => {
                if let Some(kind) = kinds.in_use.remove(&id) {
                    stage.reload(kind, &next_to_nothing()?)?;
                    kinds.spare.push(kind);
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn same_skeleton(old: &Model, new: &Model) -> bool {
    fn joints(model: &Model) -> impl Iterator<Item = (&str, Option<usize>)> {
        (model.joints().iter()).map(|joint| (joint.name.as_str(), joint.parent))
    }
    fn morphs(model: &Model) -> impl Iterator<Item = usize> {
        model.morphs().iter().map(|morph| morph.joint)
    }
    joints(old).eq(joints(new)) && morphs(old).eq(morphs(new))
}

/// What a spare kind holds, so that the clips it had are freed.
fn next_to_nothing() -> animstage::Result<Definition> {
    let mut model = ModelBuilder::new();
    model.add_joint("", None, animstage::Transform::IDENTITY);
    Ok(Definition::new(&model.build()?))
}
