//! animstage against bevy_animation: an app with an entity for each joint, and no renderer.

mod clips;

use animstage::Model;
use animstage_benches::Workload;
use animstage_scenes::STEP;
use anyhow::Result;
use bevy_animation::graph::{AnimationGraph, AnimationGraphHandle};
use bevy_animation::{AnimatedBy, AnimationClip, AnimationPlayer, AnimationPlugin};
use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{AssetPlugin, Assets};
use bevy_ecs::prelude::*;
use bevy_math::{Mat4, Quat};
use bevy_time::Time;
use bevy_transform::TransformPlugin;
use bevy_transform::components::{GlobalTransform, Transform};
use peer_contest::{Peer, clip_names, lap_seconds, weights};
use std::time::Duration;

struct Bevy {
    app: App,
    inverse_binds: Vec<Mat4>,
    /// The entity behind each matrix of `palettes`.
    skinned: Vec<Entity>,
    joint_matrices: QueryState<&'static GlobalTransform>,
    palettes: Vec<Mat4>,
}

impl Bevy {
    fn new(workload: &Workload) -> Result<Self> {
        let mut app = App::new();
        app.add_plugins((
            TaskPoolPlugin::default(),
            AssetPlugin::default(),
            TransformPlugin,
            AnimationPlugin,
        ));
        app.init_resource::<Time>();
        app.finish();
        app.cleanup();
        let world = app.world_mut();

        let character = &workload.characters[0];
        let clips = clips::load(&character.path, &clip_names(workload)?)?;
        let durations: Vec<_> = clips.iter().map(AnimationClip::duration).collect();
        let mut assets = world.resource_mut::<Assets<AnimationClip>>();
        let handles: Vec<_> = clips.into_iter().map(|clip| assets.add(clip)).collect();
        let played = weights(&workload.actors[0]).len();
        let (graph, nodes) = AnimationGraph::from_clips(handles.into_iter().take(played));
        let graph = world.resource_mut::<Assets<AnimationGraph>>().add(graph);

        let skin = &character.model.skins()[0].joints;
        let mut skinned = Vec::new();
        for actor in &workload.actors {
            let lap = lap_seconds(actor, &durations);
            let mut player = AnimationPlayer::default();
            for ((node, weight), duration) in nodes.iter().zip(weights(actor)).zip(&durations) {
                player
                    .play(*node)
                    .repeat()
                    .set_weight(weight)
                    .set_speed(duration / lap)
                    .set_seek_time((actor.age / lap).fract() * duration);
            }
            let root = world
                .spawn((
                    player,
                    AnimationGraphHandle(graph.clone()),
                    Transform::IDENTITY,
                ))
                .id();
            let joints = spawn_joints(world, &character.model, root);
            skinned.extend(skin.iter().map(|(joint, _)| joints[*joint]));
        }
        Ok(Self {
            inverse_binds: skin
                .iter()
                .map(|(_, matrix)| Mat4::from_cols_array(&matrix.to_columns()))
                .collect(),
            joint_matrices: world.query(),
            palettes: vec![Mat4::IDENTITY; skinned.len()],
            skinned,
            app,
        })
    }
}

fn spawn_joints(world: &mut World, model: &Model, root: Entity) -> Vec<Entity> {
    let spawn = |joint: &animstage::Joint| {
        let rest = Transform {
            translation: joint.rest.translation.into(),
            rotation: Quat::from_array(joint.rest.rotation),
            scale: joint.rest.scale.into(),
        };
        world
            .spawn((rest, clips::target(&joint.name), AnimatedBy(root)))
            .id()
    };
    let entities: Vec<_> = model.joints().iter().map(spawn).collect();
    for (entity, joint) in entities.iter().zip(model.joints()) {
        let parent = joint.parent.map_or(root, |parent| entities[parent]);
        world.entity_mut(*entity).insert(ChildOf(parent));
    }
    entities
}

impl Peer for Bevy {
    fn step(&mut self) -> Result<()> {
        self.app
            .world_mut()
            .resource_mut::<Time>()
            .advance_by(Duration::from_secs_f64(STEP));
        self.app.update();
        // In a game, Bevy's renderer does this part.
        let joint_matrices = self.joint_matrices.query(self.app.world());
        let joints = self.skinned.iter().zip(self.inverse_binds.iter().cycle());
        for (matrix, (joint, inverse_bind)) in self.palettes.iter_mut().zip(joints) {
            *matrix = joint_matrices.get(*joint)?.affine() * *inverse_bind;
        }
        std::hint::black_box(&mut self.palettes);
        Ok(())
    }

    fn palettes(&self) -> impl Iterator<Item = [f32; 16]> {
        self.palettes.iter().map(Mat4::to_cols_array)
    }
}

fn main() -> Result<()> {
    peer_contest::run("bevy_animation", Bevy::new)
}
