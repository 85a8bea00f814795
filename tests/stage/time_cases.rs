//! Clocks, events and root motion, which are the same at every tier.

use crate::support::*;
use animstage::*;

fn with_clip(clip: ClipBuilder, case: impl Fn(&mut Scene, Instance, Clip)) {
    let model = dot([clip]);
    let clip = model.clips().next().unwrap();
    at_every_tier(&Definition::new(&model), |scene, instance| {
        case(scene, instance, clip)
    });
}

fn travelling(seconds: f32, metres: f32) -> ClipBuilder {
    let mut clip = ramp("travel", seconds, 0.0, metres);
    clip.root_motion(0, false);
    clip
}

#[test]
fn an_event_at_the_start_fires_on_every_lap() {
    with_clip(
        timer("loop", 1.0, &[("A", 0.0)]),
        |scene, instance, clip| {
            scene.play(instance, Play::looping(clip));
            let events = scene.run(10, 0.25);
            assert_eq!(events.len(), 3);
            for (event, time) in events.iter().zip([0.0, 1.0, 2.0]) {
                assert_near(event.time, time, 1e-12);
            }
        },
    );
}

#[test]
fn an_event_at_the_very_end_fires_once_a_play() {
    for frames in [4.0, 5.0, 6.0] {
        let length = frames / 24.0;
        with_clip(
            timer("shot", length, &[("end", length)]),
            |scene, instance, clip| {
                for _ in 0..3 {
                    scene.play(instance, Play::once(clip));
                    let events = scene.run(40, FRAME);
                    assert_eq!(scene.names(&events), "end");
                    assert!(matches!(
                        events[1..],
                        [Event {
                            kind: EventKind::Finished(_),
                            ..
                        }]
                    ));
                    let playback = scene.playback(instance);
                    assert!(playback.finished && playback.progress == 1.0);
                }
                scene.stage.set_exempt(instance, true).unwrap();
                assert_near(scene.next_x(instance), length, 1e-3);
            },
        );
    }
}

#[test]
fn backwards_play_fires_in_reverse() {
    with_clip(
        timer("loop", 1.0, &[("L", 0.25), ("R", 0.75)]),
        |scene, instance, clip| {
            for steps in [1, 8, 120] {
                scene.play(instance, Play::looping(clip).speed(-1.0));
                scene.stage.jump(instance, None, 0.9).unwrap();
                let events = scene.run(steps, 2.0 / steps as f64);
                assert_eq!(scene.names(&events), "R L R L");
                assert_near(scene.playback(instance).time, 0.9, 1e-6);
            }
        },
    );
}

#[test]
fn one_long_step_fires_every_lap() {
    let marks = [("A", 0.05), ("B", 0.25), ("C", 0.45)];
    with_clip(timer("loop", 0.5, &marks), |scene, instance, clip| {
        scene.play(instance, Play::looping(clip).age(0.1));
        let events = scene.run(1, 1.3);
        assert_eq!(scene.names(&events), "B C A B C A B");
        assert_near(scene.playback(instance).time, 0.4, 1e-6);
    });
}

#[test]
fn a_scrub_fires_and_a_jump_does_not() {
    with_clip(
        timer("loop", 1.0, &[("A", 0.5)]),
        |scene, instance, clip| {
            for (scrubs, wanted) in [(true, "A"), (false, "")] {
                scene.play(instance, Play::looping(clip));
                scene.step(0.4);
                let seek = if scrubs { Stage::scrub } else { Stage::jump };
                seek(&mut scene.stage, instance, None, 0.6).unwrap();
                let events = scene.run(6, FRAME);
                assert_eq!(scene.names(&events), wanted);
                assert_near(scene.playback(instance).time, 0.7, 1e-6);
            }
        },
    );
}

#[test]
fn a_scrub_to_the_end_finishes_a_one_shot_once() {
    with_clip(timer("shot", 1.0, &[]), |scene, instance, clip| {
        scene.play(instance, Play::once(clip));
        scene.step(0.4);
        scene.stage.scrub(instance, None, 1.0).unwrap();
        scene.stage.scrub(instance, None, 2.0).unwrap();
        let events = scene.run(6, FRAME);
        assert!(
            matches!(
                events[..],
                [Event {
                    kind: EventKind::Finished(_),
                    ..
                }]
            ),
            "{events:?}"
        );
    });
}

#[test]
fn a_clip_of_no_length_is_a_steady_pose_with_one_event() {
    let mut still = ClipBuilder::new("still");
    still
        .translation(0, Keys::linear([(0.0, [3.0, 0.0, 0.0])]))
        .event("A", 0.0);
    let model = dot([still, ramp("walk", 1.0, 5.0, 5.0)]);
    let mut builder = Definition::builder(&model);
    let pace = builder.add_parameter("pace", 0.5).unwrap();
    let space = BlendSpace::line(pace, [0.0, 1.0].into_iter().zip(model.clips()));
    let blend = builder.add_blend("blend", space).unwrap();
    at_every_tier(&builder.build().unwrap(), |scene, instance| {
        let still = Motion::from(scene.clip("still"));
        let plays = [
            (still, 0.0, 3.0),
            (blend.into(), 0.0, 3.0),
            (blend.into(), 0.75, 4.5),
        ];
        for (motion, pace, x) in plays {
            scene.stage.set_exempt(instance, false).unwrap();
            scene.set(instance, "pace", pace as f32);
            scene.play(instance, Play::looping(motion));
            let events = scene.run(200, FRAME);
            assert_eq!((scene.names(&events).as_str(), events.len()), ("A", 1));
            assert!(scene.playback(instance).progress.is_finite());
            scene.stage.set_exempt(instance, true).unwrap();
            assert_near(scene.next_x(instance), x, 2e-3);
        }
    });
}

#[test]
fn days_of_steps_do_not_drift() {
    let mut scene = Scene::of(&dot([timer("loop", 1.0, &[("A", 0.5)])]), 1);
    let instance = scene.spawn_looping("loop", ORIGIN);
    scene.hide(instance, true);
    let mut events = 0;
    for _ in 0..14_040_000 {
        scene.step(0.016);
        events += scene.stage.events().len();
    }
    assert_eq!(events, 224_640);
    assert_eq!(scene.playback(instance).time, 0.0);
    scene.hide(instance, false);
    scene.step(0.016);
    assert_eq!(scene.playback(instance).time, 0.016);
    assert_near(scene.x(instance), 0.016, 1e-3);
}

#[test]
fn a_fading_clip_fires_with_its_weight() {
    let model = dot([
        timer("attack", 1.0, &[("hit", 0.95)]),
        timer("idle", 1.0, &[]),
    ]);
    let mut builder = Definition::builder(&model);
    let [attack, idle] = add_clip_states(&mut builder, ["attack", "idle"], StateSettings::once);
    builder
        .add_transition(Transition::new(attack, idle).exit_at(0.8).fade(0.2))
        .unwrap();
    at_every_tier(&builder.build().unwrap(), |scene, instance| {
        for steps in [1, 7, 90] {
            scene.play(instance, Play::state(attack));
            let mut events = scene.run(steps, 1.5 / steps as f64);
            events.retain(|event| matches!(event.kind, EventKind::Clip { .. }));
            assert_eq!(events.len(), 1);
            assert_near(events[0].weight, 0.25, 1e-6);
        }
    });
}

#[test]
fn a_synced_blend_fires_each_footstep_once() {
    let steps = [("step", 0.25), ("step", 0.75)];
    let model = dot([
        timer("idle", 2.0, &[]),
        timer("walk", 1.0, &steps),
        timer("run", 1.0, &steps),
    ]);
    let mut builder = Definition::builder(&model);
    let pace = builder.add_parameter("pace", 0.0).unwrap();
    let space = BlendSpace::line(pace, [0.0, 1.0, 2.0].into_iter().zip(model.clips()));
    let blend = builder.add_blend("move", space).unwrap();
    builder
        .add_state("move", StateSettings::looping(blend))
        .unwrap();
    at_every_tier(&builder.build().unwrap(), |scene, instance| {
        assert_eq!(scene.run(180, FRAME), []);
        scene.set(instance, "pace", 1.5_f32);
        assert_eq!(scene.run(180, FRAME).len(), 6);
    });
}

#[test]
fn a_one_shot_travels_its_length_in_any_steps() {
    with_clip(travelling(1.0, 1.2), |scene, instance, clip| {
        for (steps, seconds) in [(90, FRAME), (5, 0.3), (1, 2.0)] {
            scene.play(instance, Play::once(clip));
            let mut travelled = 0.0;
            for _ in 0..steps {
                scene.step(seconds);
                travelled += scene.stage.root_motion(instance).unwrap().translation[0];
            }
            assert_near(travelled, 1.2, 1e-5);
        }
    });
}

#[test]
fn a_loop_travels_the_same_on_every_step() {
    with_clip(travelling(1.0, 2.0), |scene, instance, clip| {
        scene.play(instance, Play::looping(clip));
        for _ in 0..200 {
            scene.step(FRAME);
            assert_near(
                scene.stage.root_motion(instance).unwrap().translation[0],
                1.0 / 30.0,
                1e-6,
            );
        }
        scene.stage.set_speed(instance, -3.0).unwrap();
        assert_near(
            scene.stage.root_motion(instance).unwrap().translation[0],
            1.0 / 30.0,
            1e-6,
        );
        scene.step(1.0);
        assert_near(
            scene.stage.root_motion(instance).unwrap().translation[0],
            -6.0,
            1e-5,
        );
    });
}

#[test]
fn a_turning_loop_comes_back_round() {
    let mut clip = travelling(1.0, 1.0);
    let quarter = turn(glam::Vec3::Y, 90.0);
    clip.rotation(
        0,
        Keys::linear([(0.0, turn(glam::Vec3::Y, 0.0)), (1.0, quarter)]),
    );
    clip.root_motion(0, true);
    with_clip(clip, |scene, instance, clip| {
        for steps in [1, 7, 240] {
            scene.play(instance, Play::looping(clip));
            let (mut place, mut yaw) = (glam::Vec3::ZERO, 0.0);
            for _ in 0..steps {
                scene.step(2.0 / f64::from(steps));
                let motion = scene.stage.root_motion(instance).unwrap();
                place += glam::Quat::from_rotation_y(yaw) * glam::Vec3::from(motion.translation);
                yaw += motion.yaw;
            }
            assert_at(place.into(), [1.0, 0.0, -1.0], 1e-3);
            assert_near(yaw, std::f64::consts::PI, 1e-4);
        }
    });
}

/// On each layer, a looping state that leaves at the end of its lap while `go` is set.
fn lap_exits(layers: usize) -> (Definition, Vec<[State; 2]>) {
    let model = dot([timer("loop", 1.0, &[])]);
    let mut builder = Definition::builder(&model);
    let go = builder.add_parameter("go", false).unwrap();
    let mut states = Vec::new();
    for index in 0..layers {
        let layer = match index {
            0 => builder.layer("base"),
            _ => builder.add_layer(&format!("layer {index}"), LayerSettings::default()),
        };
        let settings = StateSettings::looping(model.clip("loop").unwrap()).layer(layer.unwrap());
        let [from, to] = ["from", "to"].map(|name| {
            builder
                .add_state(&format!("{name} {index}"), settings)
                .unwrap()
        });
        builder
            .add_transition(Transition::new(from, to).when_bool(go, true).exit_at(1.0))
            .unwrap();
        states.push([from, to]);
    }
    (builder.build().unwrap(), states)
}

#[test]
fn a_loop_at_its_start_has_not_reached_its_end() {
    let (definition, states) = lap_exits(1);
    at_every_tier(&definition, |scene, instance| {
        scene.step(0.0);
        scene.set(instance, "go", true);
        scene.step(0.5);
        scene.stage.jump(instance, None, 0.0).unwrap();
        scene.step(0.9);
        assert_eq!(scene.playback(instance).state, Some(states[0][0]));
        scene.step(0.1);
        assert_eq!(scene.playback(instance).state, Some(states[0][1]));
    });
}

#[test]
fn layers_that_exit_at_one_tick_all_do() {
    let (definition, states) = lap_exits(3);
    at_every_tier(&definition, |scene, instance| {
        scene.set(instance, "go", true);
        scene.stage.set_speed(instance, 0.5).unwrap();
        let kinds: Vec<_> = scene.run(1, 2.5).iter().map(|event| event.kind).collect();
        let changes = |[from, to]: &[State; 2]| [EventKind::Exited(*from), EventKind::Entered(*to)];
        assert_eq!(kinds, states.iter().flat_map(changes).collect::<Vec<_>>());
    });
}
