//! How entities come on stage once they have loaded, and how they leave it.

use crate::animated::Source;
use crate::kinds::Kinds;
use crate::scene_imports::SceneImports;
use crate::{Animated, Animstage, DefinitionAsset, OnStage};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::Allow;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::world_serialization::{WorldInstance, WorldInstanceSpawner};

/// The top of a scene that is hidden while its animation loads, so that no bind pose shows.
#[derive(Component)]
pub(crate) struct Veiled(Entity);

/// The definitions that entities ask for.
#[derive(SystemParam)]
pub(crate) struct Definitions<'w> {
    server: Res<'w, AssetServer>,
    assets: Res<'w, Assets<DefinitionAsset>>,
    imports: ResMut<'w, SceneImports>,
}

impl Definitions<'_> {
    /// The asset that an entity asks for, and whether it is still on its way.
    fn find(
        &mut self,
        animated: &Animated,
        scene: &WorldAssetRoot,
    ) -> (Handle<DefinitionAsset>, bool) {
        match &animated.source {
            Source::Definition(asset) => {
                (asset.clone(), self.server.load_state(asset).is_loading())
            }
            Source::SceneFile { .. } => {
                let import = self.imports.of(scene.id(), &self.server, &self.assets);
                (import.asset.clone(), import.is_running())
            }
        }
    }
}

/// The scenes that Bevy has spawned.
#[derive(SystemParam)]
pub(crate) struct Scenes<'w, 's> {
    spawner: Res<'w, WorldInstanceSpawner>,
    instances: Query<'w, 's, &'static WorldInstance>,
    parents: Query<'w, 's, &'static ChildOf>,
}

impl Scenes<'_, '_> {
    /// The entity below `root` that holds the nodes of its glTF scene, once that is there.
    pub(crate) fn top(&self, root: Entity) -> Option<Entity> {
        let is_top = |entity: &Entity| {
            self.parents
                .get(*entity)
                .is_ok_and(|of| of.parent() == root)
        };
        self.entities(root).find(is_top)
    }

    pub(crate) fn entities(&self, root: Entity) -> impl Iterator<Item = Entity> {
        (self.instances.get(root).into_iter())
            .flat_map(|instance| self.spawner.iter_instance_entities(**instance))
    }
}

/// Takes off the stage those that now ask for something else.
pub(crate) fn dismiss(
    cast: Query<(Entity, Ref<Animated>, Ref<WorldAssetRoot>, &OnStage)>,
    mut removed: RemovedComponents<Animated>,
    mut definitions: Definitions,
    mut commands: Commands,
) {
    for (entity, animated, scene, on_stage) in &cast {
        if animated.is_changed()
            || (scene.is_changed() && definitions.find(&animated, &scene).0 != on_stage.asset)
        {
            commands.entity(entity).try_remove::<OnStage>();
        }
    }
    for entity in removed.read() {
        commands.entity(entity).try_remove::<(OnStage, Veiled)>();
    }
}

/// Gives an instance to each entity whose scene and definition have both loaded.
pub(crate) fn admit(
    waiting: Query<(Entity, &Animated, &WorldAssetRoot, Option<&Veiled>), Without<OnStage>>,
    scenes: Scenes,
    mut definitions: Definitions,
    mut kinds: ResMut<Kinds>,
    mut stage: ResMut<Animstage>,
    mut commands: Commands,
) -> Result {
    for (entity, animated, scene, veiled) in &waiting {
        let (asset, is_coming) = definitions.find(animated, scene);
        let Some(top) = scenes.top(entity) else {
            continue;
        };
        let definition = definitions
            .assets
            .get(&asset)
            .map(DefinitionAsset::definition);
        let veil = (definition.is_none() && is_coming).then_some(top);
        if veil != veiled.map(|veiled| veiled.0) {
            commands.entity(entity).try_remove::<Veiled>();
            if veil.is_some() {
                commands.entity(entity).try_insert(Veiled(top));
                commands.entity(top).try_insert(Visibility::Hidden);
            }
        }
        let Some(definition) = definition else {
            continue;
        };
        let kind = kinds.of(asset.id(), definition, &mut stage)?;
        let instance = stage.spawn(kind, Vec3::ZERO)?;
        stage.entities.insert(instance, entity);
        let opening = animated.opening(definition, stage.playback(instance, None)?.state);
        if let Err(cause) =
            opening.and_then(|play| play.map_or(Ok(()), |play| stage.play(instance, play)))
        {
            error!("{entity} plays nothing: {cause}");
        }
        commands.entity(entity).insert(OnStage {
            instance,
            definition: definition.clone(),
            asset,
            binding: None,
        });
    }
    Ok(())
}

pub(crate) fn unveil(removal: On<Remove, Veiled>, veils: Query<&Veiled>, mut commands: Commands) {
    if let Ok(Veiled(top)) = veils.get(removal.entity) {
        commands.entity(*top).try_insert(Visibility::Inherited);
    }
}

pub(crate) fn leave(
    removal: On<Remove, OnStage>,
    cast: Query<&OnStage, Allow<Disabled>>,
    mut stage: ResMut<Animstage>,
) {
    if let Ok(on_stage) = cast.get(removal.entity) {
        stage.entities.remove(&on_stage.instance);
        // It fails only if the game has despawned the instance itself.
        _ = stage.despawn(on_stage.instance);
    }
}
