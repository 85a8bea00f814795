//! Cameras, time, threads, events and diagnostics.

use crate::game::Game;
use bevy::diagnostic::DiagnosticsStore;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_animstage::animstage::{Budget, EventKind, View};
use bevy_animstage::{Animated, Animstage, AnimstageEvent, ExtraViews, OnStage, diagnostics};
use std::time::Duration;

#[test]
fn cameras_decide_on_the_frame_that_they_move() {
    let mut game = Game::with_robot("cameras_decide");
    let robot = game.robot(Animated::clip("walk"));
    let (facing, past) = (
        Transform::from_xyz(0.0, 1.0, 5.0),
        Transform::from_xyz(0.0, 1.0, -9.0),
    );
    let crane = game.world_mut().spawn((past, Visibility::default())).id();
    let camera = game
        .world_mut()
        .spawn((Camera3d::default(), ChildOf(crane)))
        .id();
    let unused = Camera {
        is_active: false,
        ..default()
    };
    game.world_mut()
        .spawn((Camera3d::default(), unused, facing));
    assert_eq!(game.written::<Transform>(robot, 100), []);

    game.world_mut().entity_mut(crane).insert(facing);
    assert_ne!(game.written::<Transform>(robot, 100), []);
    game.assert_posed(robot);
    assert!((game.playback(robot).time - 0.2).abs() < 1e-6);

    game.world_mut()
        .entity_mut(robot)
        .insert(Transform::from_xyz(20.0, 0.0, 0.0));
    assert_eq!(game.written::<Transform>(robot, 100), []);
    game.world_mut().get_mut::<Transform>(robot).unwrap().scale = Vec3::splat(30.0);
    assert_ne!(game.written::<Transform>(robot, 100), []);

    game.world_mut()
        .entity_mut(robot)
        .insert(Transform::IDENTITY);
    game.world_mut()
        .entity_mut(camera)
        .insert(Transform::from_xyz(50.0, 0.0, 0.0));
    assert_eq!(game.written::<Transform>(robot, 100), []);
    let sun = View::orthographic(Vec3::Y * 9.0, Vec3::NEG_Y, Vec3::X, 4.0, 1.0);
    game.insert_resource(ExtraViews(vec![sun]));
    assert_ne!(game.written::<Transform>(robot, 150), []);
}

#[test]
fn a_hidden_parent_stops_the_posing() {
    let mut game = Game::with_robot("a_hidden_parent");
    let robot = game.robot(Animated::clip("walk"));
    let mut parent = game
        .world_mut()
        .spawn((Transform::IDENTITY, Visibility::Hidden));
    parent.add_child(robot);
    assert_eq!(game.written::<Transform>(robot, 100), []);
    game.world_mut()
        .entity_mut(robot)
        .insert(Visibility::Visible);
    assert_ne!(game.written::<Transform>(robot, 100), []);
}

#[test]
fn a_disabled_entity_is_not_posed() {
    let mut game = Game::with_robot("a_disabled_entity");
    let robot = game.robot(Animated::clip("walk"));
    let mut evaluated_after = |change: fn(&mut EntityWorldMut)| {
        change(&mut game.world_mut().entity_mut(robot));
        game.step(100);
        game.world_mut().resource::<Animstage>().report().evaluated
    };
    assert_eq!(evaluated_after(|robot| _ = robot.insert(Disabled)), 0);
    assert_eq!(evaluated_after(|robot| _ = robot.remove::<Disabled>()), 1);
}

#[test]
fn time_is_the_virtual_clock() {
    let mut game = Game::with_robot("virtual_clock");
    let robot = game.robot(Animated::clip("walk").age(0.5));
    game.world_mut()
        .resource_mut::<Time<Virtual>>()
        .set_relative_speed(0.5);
    game.step(200);
    game.world_mut().resource_mut::<Time<Virtual>>().pause();
    game.step(200);
    assert!((game.playback(robot).time - 0.6).abs() < 1e-6);
}

#[test]
fn events_arrive_once_as_messages() {
    let mut game = Game::with_robot("events_arrive");
    let robot = game.robot(Animated::definition(game.load("robot.toml")));
    let step = game
        .get::<OnStage>(robot)
        .definition()
        .model()
        .event("step_right")
        .unwrap();
    game.world_mut()
        .entity_mut(robot)
        .insert(Visibility::Hidden);
    let mut steps = Vec::new();
    for _ in 0..20 {
        game.step(100);
        let mut messages = game.world_mut().resource_mut::<Messages<AnimstageEvent>>();
        steps.extend(
            messages
                .drain()
                .filter_map(|AnimstageEvent { entity, event, .. }| {
                    matches!(event.kind, EventKind::Clip { name, .. } if name == step)
                        .then_some((entity, event.time as f32))
                }),
        );
    }
    assert_eq!(steps, [(robot, 0.5), (robot, 1.5)]);
}

#[test]
fn the_budget_shows_in_the_diagnostics() {
    let mut game = Game::with_robot("diagnostics");
    game.robot(Animated::clip("walk"));
    let value = |game: &Game, path| {
        let store = game.world().resource::<DiagnosticsStore>();
        store.get_measurement(&path).unwrap().value
    };
    assert_eq!(value(&game, diagnostics::EVALUATED), 1.0);
    assert_eq!(value(&game, diagnostics::OVER_BUDGET), 0.0);
    game.stage()
        .set_budget(Budget::Cpu(Duration::from_nanos(1)));
    game.step(16);
    assert_eq!(value(&game, diagnostics::OVER_BUDGET), 100.0);
    assert_eq!(
        value(&game, diagnostics::CPU),
        game.report().cpu.as_secs_f64() * 1e3
    );
}

#[test]
#[cfg(target_os = "linux")]
fn the_helpers_are_bevys_threads() {
    let mut game = Game::with_robot("helpers");
    game.stage().set_naive_scheduling(true);
    for _ in 0..32 {
        game.spawn_scene("robot.gltf", Animated::clip("walk"));
    }
    game.until(|game| {
        game.step(16);
        game.report().helpers > 0
    });
    let threads = std::fs::read_dir("/proc/self/task").unwrap().flatten();
    let names = threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("comm")));
    let names = String::from_iter(names);
    assert!(
        names.contains("Compute Task") && !names.contains("animstage"),
        "{names}"
    );
}
