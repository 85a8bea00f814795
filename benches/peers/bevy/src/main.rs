//! animstage against bevy_animation: an app with an entity for each joint, and no renderer.

use animstage::Model;
use animstage_benches::Workload;
use animstage_scenes::STEP;
use anyhow::{Context, Result, bail};
use bevy::animation::{AnimatedBy, AnimationTargetId};
use bevy::asset::LoadState;
use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::gltf::GltfPlugin;
use bevy::mesh::skinning::SkinnedMeshInverseBindposes;
use bevy::prelude::*;
use peer_contest::{Peer, clip_names, lap_seconds, weights};
use std::path::Path;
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
        let character = &workload.characters[0];
        let (mut app, file) = app_with(&character.path)?;
        let world = app.world_mut();
        let gltf = world
            .resource::<Assets<Gltf>>()
            .get(&file)
            .context("the file is gone")?;
        let named = |name: &String| gltf.named_animations[name.as_str()].clone();
        let handles: Vec<_> = clip_names(workload)?.iter().map(named).collect();
        let clips = world.resource::<Assets<AnimationClip>>();
        let durations: Vec<_> = (handles.iter())
            .flat_map(|clip| clips.get(clip))
            .map(AnimationClip::duration)
            .collect();
        let played = weights(&workload.actors[0]).len();
        let (graph, nodes) = AnimationGraph::from_clips(handles.into_iter().take(played));
        let graph = world.resource_mut::<Assets<AnimationGraph>>().add(graph);

        // Bevy takes frames to prepare a graph.
        (0..3).for_each(|_| app.update());
        let world = app.world_mut();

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

/// An app that has loaded the glTF file at `path`.
fn app_with(path: &Path) -> Result<(App, Handle<Gltf>)> {
    let pools = TaskPoolPlugin {
        task_pool_options: TaskPoolOptions::with_num_threads(1),
    };
    let assets = AssetPlugin {
        file_path: path.with_file_name("").display().to_string(),
        ..default()
    };
    let mut app = App::new();
    app.add_plugins((
        pools,
        assets,
        GltfPlugin::default(),
        TransformPlugin,
        AnimationPlugin,
    ))
    .init_asset::<Mesh>()
    .init_asset::<Image>()
    .init_asset::<SkinnedMeshInverseBindposes>()
    .init_asset::<WorldAsset>()
    .init_resource::<Time>();
    app.finish();
    app.cleanup();
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    let name = path.file_name().context("the path has no file")?;
    let file = app.world().load_asset(name.display().to_string());
    loop {
        app.update();
        match app.world().resource::<AssetServer>().load_state(&file) {
            LoadState::Loaded => return Ok((app, file)),
            LoadState::Failed(cause) => bail!(cause),
            _ => std::thread::sleep(Duration::from_millis(5)),
        }
    }
}

/// What ties a clip's curves to `joint`: the names from the top of the scene down to it.
fn target(model: &Model, joint: &animstage::Joint) -> AnimationTargetId {
    let line: Vec<_> =
        std::iter::successors(Some(joint), |joint| Some(&model.joints()[joint.parent?])).collect();
    line.iter().rev().map(|joint| joint.name.as_str()).collect()
}

fn spawn_joints(world: &mut World, model: &Model, root: Entity) -> Vec<Entity> {
    let spawn = |joint: &animstage::Joint| {
        let rest = Transform {
            translation: joint.rest.translation.into(),
            rotation: Quat::from_array(joint.rest.rotation),
            scale: joint.rest.scale.into(),
        };
        world
            .spawn((rest, target(model, joint), AnimatedBy(root)))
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
    // Bevy's pools have a thread each at the least. They inherit this.
    let core = core_affinity::get_core_ids().and_then(|cores| cores.last().copied());
    if !core.is_some_and(core_affinity::set_for_current) {
        bail!("the process cannot be held to one core");
    }
    peer_contest::run("bevy_animation", Bevy::new)
}
