//! Random graphs and inputs: against the `f64` evaluator, and across budgets and pools.

use crate::graph_model::*;
use crate::reference::*;
use crate::support::*;
use animstage::*;
use fastrand::Rng;

/// Changes some of `inputs`, and sets the changed ones on the stage. With `all`, every float changes.
fn steer(
    rng: &mut Rng,
    scene: &mut Scene,
    instance: Instance,
    layers: usize,
    inputs: &mut Inputs,
    all: bool,
) {
    let numbers = [
        ("pace", &mut inputs.pace, -0.2, 1.2),
        ("hurry", &mut inputs.hurry, 0.3, 2.0),
        ("layer weight", &mut inputs.layer_weight, -0.2, 1.3),
    ];
    for (name, number, low, high) in numbers {
        if all || rng.u8(..15) == 0 {
            *number = between(rng, low, high);
            scene.set(instance, name, *number);
        }
    }
    match rng.u8(..30) {
        0 => {
            inputs.stance = rng.i32(0..3);
            scene.set(instance, "stance", inputs.stance);
        }
        1 | 2 => {
            let flag = rng.usize(..FLAGS);
            inputs.flags[flag] ^= true;
            scene.set(instance, &format!("flag {flag}"), inputs.flags[flag]);
        }
        3 | 4 => {
            let (layer, trigger) = (rng.usize(..layers), rng.usize(..TRIGGERS));
            inputs.triggers[layer][trigger] = true;
            scene.set(
                instance,
                &format!("trigger {layer} {trigger}"),
                Trigger(true),
            );
        }
        _ => {}
    }
}

fn translate(scene: &Scene, states: &[Vec<State>], event: &Event) -> Fired {
    let find = |state| {
        let layer = states
            .iter()
            .position(|states| states.contains(&state))
            .unwrap();
        (
            layer,
            states[layer]
                .iter()
                .position(|other| *other == state)
                .unwrap(),
        )
    };
    let what = match event.kind {
        EventKind::Clip { clip, .. } => {
            Happened::Mark(scene.model.clips().position(|other| other == clip).unwrap())
        }
        EventKind::Entered(state) => Happened::Entered(find(state).0, find(state).1),
        EventKind::Exited(state) => Happened::Exited(find(state).0, find(state).1),
        EventKind::Finished(layer) => Happened::Finished(
            scene
                .definition
                .layers()
                .position(|other| other.0 == layer)
                .unwrap(),
        ),
        other => panic!("{other:?}"),
    };
    (what, event.time, event.weight.into())
}

#[test]
fn random_graphs_match_the_plain_evaluator() {
    let (mut frames, mut events) = (0, 0);
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let graph = GraphSpec::random(&mut rng);
        let (definition, states) = graph.build().unwrap();
        let mut error = PoseError::default();
        for set in InstructionSet::available() {
            let (mut scene, mut evaluator) = (Scene::new(&definition, 1), Evaluator::new(&graph));
            scene.stage.set_instruction_set(set).unwrap();
            let instance = scene.spawn();
            for frame in 0..150 {
                steer(
                    &mut rng,
                    &mut scene,
                    instance,
                    graph.layers(),
                    &mut evaluator.inputs,
                    frame == 0,
                );
                let seconds = rng.f64() * if rng.u8(..10) == 0 { 0.6 } else { 0.05 };
                let (mut wanted, travel) = evaluator.step(seconds);
                if evaluator.crowded {
                    break;
                }
                let found: Vec<_> = scene
                    .run(1, seconds)
                    .iter()
                    .map(|event| translate(&scene, &states, event))
                    .collect();
                assert!(found.is_sorted_by_key(|event| event.1));
                let place = format!("seed {seed}, frame {frame}");
                // Rounding decides the order of events that are a moment apart, so they are paired off.
                for event in &found {
                    let agrees = |other: &Fired| {
                        event.0 == other.0
                            && (event.1 - other.1).abs() < 1e-5
                            && (event.2 - other.2).abs() < 1e-3
                    };
                    let at = wanted.iter().position(agrees);
                    wanted.remove(
                        at.unwrap_or_else(|| panic!("{place}: {event:?} is not in {wanted:?}")),
                    );
                }
                assert_eq!(wanted, [], "{place}");
                for (index, (layer, _)) in definition.layers().enumerate() {
                    let state = scene.stage.playback(instance, Some(layer)).unwrap().state;
                    assert_eq!(
                        state,
                        Some(states[index][evaluator.state(index)]),
                        "{place}"
                    );
                }
                let moved = scene.stage.root_motion(instance).unwrap().translation[2];
                assert!(
                    (f64::from(moved) - travel).abs() < 1e-4,
                    "{place}: {moved}, not {travel}"
                );
                if !evaluator.has_a_full_layer() {
                    error.add(&graph.rig, &evaluator.pose(), &scene.pose(instance));
                }
                (frames, events) = (frames + 1, events + found.len());
            }
        }
        assert!(
            error.largest() <= ERROR_LIMIT,
            "seed {seed}: {}",
            error.largest()
        );
    }
    assert!(
        frames > 6000 && events > 3000,
        "{frames} frames, {events} events"
    );
}

#[test]
fn states_events_and_root_motion_ignore_budgets_and_pools() {
    let pools = [1, 2, 8].map(executor);
    for (seed, count) in [(100, 1100), (101, 40), (102, 40), (103, 40), (104, 40)] {
        let graph = GraphSpec::random(&mut Rng::with_seed(seed));
        let (definition, states) = graph.build().unwrap();
        let run =
            |pool: usize, micros_each: Option<u64>| {
                let (mut scene, mut rng) = (Scene::new(&definition, count), Rng::with_seed(seed));
                scene.stage.set_executor(pools[pool].clone());
                if let Some(micros) = micros_each {
                    scene.inject_cost(10);
                    scene.budget(micros * count as u64);
                    scene
                        .stage
                        .set_views(&[camera([0.0, 0.0, -(pool as f32)])])
                        .unwrap();
                }
                let spawn = |at: usize| {
                    (
                        scene
                            .stage
                            .spawn(scene.kind, [0.0, 0.0, 10.0 - (at % 40) as f32])
                            .unwrap(),
                        Inputs::default(),
                    )
                };
                let mut all: Vec<_> = (0..count).map(spawn).collect();
                let (mut logic, mut events) = (Vec::new(), Vec::new());
                for frame in 0..60 {
                    for (instance, inputs) in &mut all {
                        steer(
                            &mut rng,
                            &mut scene,
                            *instance,
                            graph.layers(),
                            inputs,
                            frame == 0,
                        );
                        if rng.u8(..20) == 0 {
                            let states = rng.choice(&states).unwrap();
                            scene.play(
                                *instance,
                                Play::state(states[rng.usize(..states.len())])
                                    .age(rng.f32())
                                    .inertialize(0.3),
                            );
                        }
                    }
                    scene.step(rng.f64() * 0.08);
                    events.extend(
                        scene
                            .stage
                            .events()
                            .iter()
                            .map(|e| (e.instance.index(), e.kind, e.time, e.weight)),
                    );
                    logic.extend(all.iter().map(|(it, _)| {
                        (scene.playback(*it), scene.stage.root_motion(*it).unwrap())
                    }));
                }
                (logic, events)
            };
        let wanted = run(0, None);
        assert!(wanted.1.len() > count);
        for (pool, micros_each) in [(0, Some(0)), (1, Some(2)), (2, Some(5)), (2, None)] {
            assert!(
                run(pool, micros_each) == wanted,
                "seed {seed}, pool {pool}, {micros_each:?}"
            );
        }
    }
}
