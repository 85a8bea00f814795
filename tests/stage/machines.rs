//! Corners of state machines and layers that random graphs do not reach.

use crate::support::*;
use animstage::*;

/// A looping state for each of three still clips, at x = 0, 10 and −10.
fn three_states() -> (DefinitionBuilder, [State; 3]) {
    let places = [("a", 0.0), ("b", 10.0), ("c", -10.0)];
    let model = dot(places.map(|(name, x)| ramp(name, 1.0, x, x)));
    let mut builder = Definition::builder(&model);
    let states = add_clip_states(&mut builder, ["a", "b", "c"], StateSettings::looping);
    (builder, states)
}

#[test]
fn a_standing_condition_enters_once_and_outranks_later_ones() {
    let (mut builder, [alive, dead, hurt]) = three_states();
    let health = builder.add_parameter("health", 100).unwrap();
    let hit = builder.add_parameter("hit", Trigger(false)).unwrap();
    builder
        .add_transition(Transition::from_any(dead).when_int(health, Comparison::AtMost, 0))
        .unwrap();
    builder
        .add_transition(Transition::from_any(hurt).on(hit))
        .unwrap();
    at_every_tier(&builder.build().unwrap(), |scene, instance| {
        scene.set(instance, "health", 0);
        let mut kinds = Vec::new();
        for _ in 0..5 {
            scene.stage.fire(instance, hit).unwrap();
            kinds.extend(scene.run(3, FRAME).iter().map(|event| event.kind));
        }
        assert_eq!(kinds, [EventKind::Exited(alive), EventKind::Entered(dead)]);
    });
}

#[test]
fn conditions_that_hold_both_ways_do_not_hang() {
    type Shape = fn(Transition) -> Transition;
    let cases: [(Shape, f64); 3] = [
        (|plain| plain.fade(0.1), FRAME),
        (|plain| plain.inertialize(1e-9), 1.0),
        (|plain| plain.exit_at(1e-8), 1.0),
    ];
    for (shape, step) in cases {
        let (mut builder, [a, b, _]) = three_states();
        let on = builder.add_parameter("on", true).unwrap();
        for (from, to) in [(a, b), (b, a)] {
            let transition = shape(Transition::new(from, to).when_bool(on, true));
            builder.add_transition(transition).unwrap();
        }
        // A step takes eight transitions at most, and each has an exit event and an entry event.
        at_every_tier(&builder.build().unwrap(), |scene, _| {
            assert_eq!(scene.run(10, step).len(), 10 * 8 * 2);
        });
    }
}

#[test]
fn an_upper_layer_fades_in_and_out_of_nothing_without_a_pop() {
    for inertial in [false, true] {
        let (mut builder, _) = three_states();
        let layer = builder.add_layer("over", LayerSettings::default()).unwrap();
        let mut scene = Scene::built(&builder, 1);
        let instance = scene.spawn();
        let [b, c] = ["b", "c"].map(|name| Motion::from(scene.clip(name)));
        let (mut last, mut highest) = (0.0, 0.0_f32);
        for motion in [b, c, b, Motion::Nothing, c, Motion::Nothing] {
            let play = Play::looping(motion).layer(layer);
            scene.play(
                instance,
                if inertial {
                    play.inertialize(0.3)
                } else {
                    play.fade(0.3)
                },
            );
            for _ in 0..130 {
                scene.step(1e-3);
                assert_near(scene.x(instance), last, 0.3);
                last = scene.x(instance);
                highest = highest.max(last);
            }
        }
        scene.step(0.2);
        assert!(highest > 4.0, "{highest}");
        assert_near(scene.x(instance), 0.0, 1e-3);
    }
}

#[test]
fn an_additive_layer_takes_its_difference_from_any_reference() {
    let model = dot([ramp("base", 1.0, 100.0, 100.0), ramp("lean", 1.0, 2.0, 6.0)]);
    let lean = model.clip("lean").unwrap();
    for (reference, x) in [
        (Reference::Rest, 104.0),
        (Reference::FirstFrame, 102.0),
        (Reference::Clip(lean, 0.75), 99.0),
    ] {
        let mut builder = Definition::builder(&model);
        let layer = builder
            .add_layer("lean", LayerSettings::default().additive(reference))
            .unwrap();
        let mut scene = Scene::built(&builder, 1);
        let instance = scene.spawn_looping("base", ORIGIN);
        scene.play(instance, Play::looping(lean).layer(layer));
        scene.step(0.5);
        assert_near(scene.x(instance), x, 0.01);
    }
}

#[test]
fn a_state_entered_at_an_age_skips_what_came_before() {
    let model = dot([
        timer("idle", 1.0, &[]),
        timer("death", 2.0, &[("cry", 0.2), ("thud", 1.5)]),
    ]);
    let mut builder = Definition::builder(&model);
    let [_, death] = add_clip_states(&mut builder, ["idle", "death"], StateSettings::once);
    at_every_tier(&builder.build().unwrap(), |scene, instance| {
        for (age, wanted) in [(0.0, "cry thud"), (1.0, "thud"), (1.5, "thud"), (9.0, "")] {
            scene.play(instance, Play::state(death).age(age));
            assert_eq!(scene.playback(instance).time, age.min(2.0));
            let events = scene.run(9, 0.25);
            assert_eq!(scene.names(&events), wanted);
            assert!(scene.playback(instance).finished);
        }
    });
}
