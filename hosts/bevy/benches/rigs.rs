//! A crowd of benchmark rigs in Bevy, animated by the plugin and by `bevy_animation`, in turns.
//!
//! Both sides are the same headless app on Bevy's default pools, with `bevy_animation`'s plugin and
//! transform propagation, and no renderer or visibility systems. The stage has no budget and no
//! tiers, so it evaluates every rig in view on every frame.

use animstage_benches::{Rival, race};
use bevy::app::AnimationSystems;
use bevy::gltf::GltfPlugin;
use bevy::mesh::skinning::SkinnedMeshInverseBindposes;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy::world_serialization::WorldSerializationPlugin;
use bevy_animstage::animstage::{Budget, Tiers};
use bevy_animstage::{Animated, Animstage, AnimstagePlugin, OnStage};
use std::path::Path;
use std::time::{Duration, Instant};

const FOLDER: &str = "../../../shared/data/gltf/characters/quaternius-ual";
const FILE: &str = "AnimationLibrary_Godot_Standard.gltf";
const CLIP: &str = "Walk_Loop";
const RIGS: usize = 1000;
const SECONDS_PER_CASE: f64 = 10.0;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Ours,
    Bevy,
}

/// When Bevy's `AnimationSystems` began, and how long they took on each frame.
#[derive(Resource, Default)]
struct Stopwatch(Option<Instant>, Vec<Duration>);

struct Crowd(App);

impl Rival for Crowd {
    fn frame(&mut self) -> Duration {
        let start = Instant::now();
        self.0.update();
        start.elapsed()
    }
}

/// Seconds that a rig has played at the start.
fn age(rig: usize) -> f32 {
    (rig as f32 * 0.618_034).fract()
}

fn app(folder: &Path) -> App {
    let assets = AssetPlugin {
        file_path: folder.display().to_string(),
        ..default()
    };
    let start = |mut watch: ResMut<Stopwatch>| watch.0 = Some(Instant::now());
    let stop = |mut watch: ResMut<Stopwatch>| {
        let lap = watch.0.map(|start| start.elapsed());
        watch.1.extend(lap);
    };
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        assets,
        TransformPlugin,
        WorldSerializationPlugin,
    ))
    .add_plugins((GltfPlugin::default(), AnimationPlugin))
    .init_asset::<Mesh>()
    .init_asset::<Image>()
    .init_asset::<SkinnedMeshInverseBindposes>()
    .init_resource::<Stopwatch>()
    .insert_resource(TimeUpdateStrategy::ManualDuration(
        Duration::from_secs(1) / 60,
    ))
    .add_systems(PostUpdate, start.before(AnimationSystems))
    .add_systems(
        PostUpdate,
        stop.after(AnimationSystems)
            .before(TransformSystems::Propagate),
    );
    app
}

fn run_until_all_have<C: Component>(app: &mut App) -> Result {
    let start = Instant::now();
    while app.world_mut().query::<&C>().iter(app.world()).count() < RIGS {
        app.update();
        if start.elapsed() > Duration::from_secs(300) {
            return Err("the rigs did not load".into());
        }
    }
    Ok(())
}

impl Crowd {
    /// The first `in_view` rigs stand before the camera, and the rest behind it.
    fn new(folder: &Path, side: Side, in_view: usize) -> Result<Self> {
        let mut app = app(folder);
        if side == Side::Ours {
            app.add_plugins(AnimstagePlugin);
        }
        app.finish();
        app.cleanup();
        let world = app.world_mut();
        let gltf: Handle<Gltf> = world.load_asset(FILE);
        let scene = world.load_asset(GltfAssetLabel::Scene(0).from_asset(FILE));
        world.spawn((Camera3d::default(), Transform::from_xyz(0.0, 2.0, 0.0)));
        for rig in 0..RIGS {
            let depth = 60.0 + (rig / 40) as f32;
            let z = if rig < in_view { -depth } else { depth };
            let place = Transform::from_xyz((rig % 40) as f32 - 20.0, 0.0, z);
            let mut entity = world.spawn((WorldAssetRoot(scene.clone()), place));
            if side == Side::Ours {
                entity.insert(Animated::clip(CLIP).age(age(rig)));
            }
        }
        run_until_all_have::<AnimationPlayer>(&mut app)?;
        match side {
            Side::Ours => lift_limits(&mut app)?,
            Side::Bevy => start_players(app.world_mut(), &gltf)?,
        }
        (0..10).for_each(|_| app.update());
        let moving = moving_rigs(&mut app);
        let wanted = if side == Side::Ours { in_view } else { RIGS };
        if moving != wanted {
            return Err(format!("{moving} rigs moved in a frame, not {wanted}").into());
        }
        app.insert_resource(Stopwatch::default());
        Ok(Self(app))
    }

    fn median_of_animation_systems(&mut self) -> f64 {
        let laps = &mut self.0.world_mut().resource_mut::<Stopwatch>().1;
        laps.sort();
        laps[laps.len() / 2].as_secs_f64()
    }
}

fn lift_limits(app: &mut App) -> Result {
    run_until_all_have::<OnStage>(app)?;
    let world = app.world_mut();
    let any = world
        .query::<&OnStage>()
        .iter(world)
        .next()
        .map(OnStage::instance);
    let mut stage = world.resource_mut::<Animstage>();
    let kind = stage.kind(any.ok_or("there is no rig")?)?;
    stage.set_budget(Budget::Unlimited);
    Ok(stage.set_tiers(kind, &Tiers::off())?)
}

fn start_players(world: &mut World, gltf: &Handle<Gltf>) -> Result {
    let gltf = world
        .resource::<Assets<Gltf>>()
        .get(gltf)
        .ok_or("the file did not load")?;
    let (graph, node) = AnimationGraph::from_clip(gltf.named_animations[CLIP].clone());
    let graph = AnimationGraphHandle(world.add_asset(graph));
    let players: Vec<_> = world
        .query_filtered::<Entity, With<AnimationPlayer>>()
        .iter(world)
        .collect();
    for (rig, entity) in players.into_iter().enumerate() {
        let mut player = AnimationPlayer::default();
        player.play(node).repeat().set_seek_time(age(rig));
        world.entity_mut(entity).insert((player, graph.clone()));
    }
    Ok(())
}

/// Runs a frame, and counts the rigs in which a joint ended up somewhere else.
fn moving_rigs(app: &mut App) -> usize {
    let mut joints = app
        .world_mut()
        .query::<(&bevy::animation::AnimatedBy, &GlobalTransform)>();
    let before: Vec<_> = joints.iter(app.world()).map(|(_, place)| *place).collect();
    app.update();
    let moved = joints
        .iter(app.world())
        .zip(before)
        .filter(|((_, now), before)| *now != before);
    let rigs: std::collections::HashSet<_> = moved.map(|((rig, _), _)| rig.0).collect();
    rigs.len()
}

fn main() -> Result {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(FOLDER);
    let folder = (folder.canonicalize())
        .map_err(|_| "the benchmark needs the shared data beside the checkout")?;
    println!("| {RIGS} rigs | animstage, ms | bevy_animation, ms | Ratio |");
    println!("| --- | ---: | ---: | ---: |");
    for (name, in_view) in [("All in view", RIGS), ("Half in view", RIGS / 2)] {
        let mut ours = Crowd::new(&folder, Side::Ours, in_view)?;
        let mut theirs = Crowd::new(&folder, Side::Bevy, in_view)?;
        let whole = race(&mut [&mut ours, &mut theirs], false, SECONDS_PER_CASE);
        let row = |part, [ours, theirs]: [f64; 2], ratio: f64| {
            println!(
                "| {name}, {part} | {:.2} | {:.2} | {ratio:.2} |",
                ours * 1e3,
                theirs * 1e3
            );
        };
        row(
            "whole update",
            [0, 1].map(|side| whole[side].nanoseconds / 1e9),
            whole[1].ratio,
        );
        let alone = [&mut ours, &mut theirs].map(Crowd::median_of_animation_systems);
        row("animation systems", alone, alone[1] / alone[0]);
    }
    Ok(())
}
