//! Windows, and root motion that is warped by them.

use crate::rigs::*;
use crate::support::*;
use animstage::*;
use glam::Vec3;

fn swing() -> ModelBuilder {
    let mut clip = timer("swing", 1.0, &[]);
    clip.window("hit", 0.25, 0.5).window("guard", 0.75, 0.1);
    point([clip, still("idle", 0.0)])
}

#[test]
fn a_window_begins_and_ends_once_however_playback_crosses_it() -> Result<()> {
    let wanted = "(guard )guard (hit )hit (guard )guard (hit )hit (guard";
    for (speed, hit) in [(1.0, [0.25, 0.5]), (-1.0, [0.5, 0.75])] {
        for steps in [1, 3, 120] {
            at_every_tier(&read(&swing(), "")?.build()?, |scene, instance| {
                scene.play(instance, Play::looping(scene.clip("swing")).speed(speed));
                let events = scene.run(steps, 2.0 / steps as f64);
                assert_eq!(scene.words(&events), wanted);
                assert_near(events[2].time, hit[0], 1e-8);
                assert_near(events[3].time, hit[1], 1e-8);
            });
        }
    }
    Ok(())
}

#[test]
fn whatever_takes_playback_out_of_a_window_ends_it() -> Result<()> {
    type Change = fn(&mut Scene, Instance) -> Result<()>;
    let changes: [(Change, &str); 8] = [
        (
            |scene, it| {
                scene
                    .stage
                    .play(it, Play::looping(scene.clip("idle")).fade(1.0))
            },
            ")hit",
        ),
        (
            |scene, it| {
                scene
                    .stage
                    .play(it, Play::once(scene.clip("swing")).age(0.3))
            },
            ")hit (hit",
        ),
        (|scene, it| scene.stage.jump(it, None, 0.6), ")hit"),
        (|scene, it| scene.stage.jump(it, None, 0.26), ""),
        (|scene, it| scene.stage.set_speed(it, -1.0), ")hit"),
        (|scene, it| scene.stage.despawn(it), ")hit"),
        (
            |scene, _| scene.stage.reload(scene.kind, &scene.definition),
            "",
        ),
        (
            |scene, _| {
                scene.stage.reload(
                    scene.kind,
                    &read(&point([timer("swing", 1.0, &[])]), "")?.build()?,
                )
            },
            ")hit",
        ),
    ];
    for (change, wanted) in changes {
        let (mut scene, instance) = one(
            &swing(),
            "states.swing.clip = 'swing'\nstates.idle.clip = 'idle'",
        );
        scene.play(instance, Play::looping(scene.clip("swing")));
        scene.step(0.3);
        let mut open = Vec::new();
        scene
            .stage
            .for_each_open_window(instance, |window| open.push(window))?;
        assert_eq!(open, [scene.model.window("hit")?]);
        assert!(
            !scene
                .stage
                .is_window_open(instance, scene.model.window("guard")?)?
        );
        change(&mut scene, instance)?;
        assert_eq!(scene.event_words(1, 0.1), wanted);
    }
    Ok(())
}

#[test]
fn a_one_shot_leaves_no_window_open() {
    let (mut scene, _) = one(&swing(), "states.swing = { clip = 'swing', loop = false }");
    assert_eq!(
        scene.event_words(1, 3.0),
        "(guard )guard (hit )hit (guard end )guard"
    );
}

#[test]
fn a_transition_waits_for_a_window_on_any_layer() {
    for layer in ["base", "upper"] {
        let (mut scene, instance) = one(
            &swing(),
            &format!(
                r#"
            parameters.go = "bool"
            layers.upper = {{}}
            states = {{ swing = {{ clip = "swing", layer = "{layer}" }}, idle.clip = "idle", next.clip = "idle" }}
            transitions = [{{ from = "*", to = "next", when = "go", during = "hit" }}]"#
            ),
        );
        scene.set(instance, "go", true);
        let events = scene.run(1, 0.9);
        let entry = events
            .iter()
            .find(|event| scene.word(event) == ">next")
            .unwrap();
        assert_near(entry.time, 0.25, 1e-8);
    }
}

#[test]
fn a_warped_window_ends_on_its_target() -> Result<()> {
    let mut moving = ClipBuilder::new("moving");
    moving.translation(
        0,
        Keys::linear([
            (0.0, ORIGIN),
            (0.3, [0.0, 0.0, 0.2]),
            (0.4, [0.0, 0.0, 0.2]),
            (1.0, [0.5, 0.0, 2.0]),
        ]),
    );
    moving
        .rotation(
            0,
            Keys::linear([(0.0, turn(Vec3::Y, 0.0)), (1.0, turn(Vec3::Y, 30.0))]),
        )
        .root_motion(0, true);
    let model = point(
        [moving, still("in_place", 0.0)].map(|mut clip| clip.window("flight", 0.3, 0.8).clone()),
    );
    let (target, facing) = (Vec3::new(7.0, 1.5, -3.0), turn(Vec3::Y, -120.0));
    for (clip, steps, as_action) in [
        ("moving", 1, true),
        ("moving", 48, true),
        ("moving", 7, false),
        ("in_place", 48, false),
    ] {
        at_every_tier(
            &read(&model, "layers.base.actions = true")?.build()?,
            |scene, instance| {
                let mut walker = Walker {
                    position: Vec3::new(5.0, 0.0, -4.0),
                    heading: 1.0,
                };
                walker.place(&mut scene.stage, instance);
                match as_action {
                    true => _ = scene.act(instance, clip, ActionOptions::new().fade_in(0.5)),
                    false => scene.play(instance, Play::once(scene.clip(clip))),
                }
                scene
                    .stage
                    .warp(
                        instance,
                        scene.model.window("flight").unwrap(),
                        target,
                        Some(facing),
                    )
                    .unwrap();
                for _ in 0..steps {
                    scene.step(0.8 / f64::from(steps));
                    let before = walker.position;
                    walker.follow(&mut scene.stage, instance);
                    assert!(
                        steps < 48 || walker.position.distance(before) < 0.25,
                        "the warp is spread over the window"
                    );
                }
                assert_at(walker.position.into(), target.into(), 1e-4);
                assert_near(
                    walker
                        .rotation()
                        .angle_between(glam::Quat::from_array(facing)),
                    0.0,
                    2e-3,
                );
            },
        );
    }
    Ok(())
}
