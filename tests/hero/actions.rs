//! Actions: their fades, sections, priorities and root motion.

use crate::rigs::*;
use crate::support::*;
use animstage::*;

/// Joint 0 shows a clip's time or a constant, and joint 1 travels.
fn fighter() -> DefinitionBuilder {
    let mut model = skeleton(&[(None, ORIGIN), (None, ORIGIN)]);
    let mut long = timer("long", 3.0, &[("blow", 1.5)]);
    long.window("hit", 0.5, 1.25);
    let mut walk = still("walk", 0.0);
    walk.event("step", 0.5);
    for (mut clip, seconds, speed) in [
        (walk, 1.0, 1.0),
        (still("ten", 10.0), 1.0, 3.0),
        (long, 3.0, 2.0),
    ] {
        clip.translation(
            1,
            Keys::linear([(0.0, ORIGIN), (seconds, [0.0, 0.0, speed * seconds])]),
        )
        .root_motion(1, false);
        model.add_clip(clip);
    }
    read(
        &model,
        r#"
        parameters.upper = { type = "float", default = 0.5 }
        layers.upper = { actions = true, weight = "upper" }
        states.walk.clip = "walk"
        [actions.cast]
        fade_in = 0
        priority = 1
        sections = [
            { name = "start", clip = "long", range = [0, 1] },
            { name = "hold", clip = "long", range = [1, 2], loop = true },
            { name = "finish", clip = "long", range = [2, 3] },
        ]"#,
    )
    .unwrap()
}

fn spawned() -> (Scene, Instance) {
    let mut scene = Scene::built(&fighter(), 1);
    let instance = scene.spawn();
    (scene, instance)
}

#[test]
fn a_clip_fades_in_and_out_over_the_state_that_goes_on_beneath() -> Result<()> {
    let (mut scene, instance) = spawned();
    assert!(scene.act(
        instance,
        "ten",
        ActionOptions::new().fade_in(0.4).fade_out(0.8).speed(0.5)
    ));
    let mut events = Vec::new();
    for x in [5.0, 10.0, 10.0, 10.0, 10.0, 10.0, 7.5, 5.0, 2.5, 0.0, 0.0] {
        events.extend(scene.run(1, 0.2));
        assert_near(scene.x(instance), x, 0.01);
    }
    let told: Vec<_> = events
        .iter()
        .map(|event| (scene.word(event), event.time as f32, event.weight))
        .collect();
    assert_eq!(
        told,
        [
            ("step".into(), 0.5, 0.0),
            ("step".into(), 1.5, 0.375),
            ("finished:ten".into(), 2.0, 1.0)
        ]
    );
    assert_eq!(scene.stage.action_playback(instance, None)?, None);
    Ok(())
}

#[test]
fn sections_follow_loop_and_jump_at_every_tier() -> Result<()> {
    at_every_tier(&fighter().build()?, |scene, instance| {
        let cast = scene.definition.action("cast").unwrap();
        let [start, hold, finish] =
            ["start", "hold", "finish"].map(|name| scene.definition.section(cast, name).unwrap());
        scene.play(instance, Play::looping(Motion::Nothing));
        scene.act(instance, "cast", ActionOptions::new());
        assert_eq!(
            scene.event_words(1, 2.75),
            "#start <walk (hit #hold )hit blow (hit )hit blow"
        );
        let playing = scene
            .stage
            .action_playback(instance, None)
            .unwrap()
            .unwrap();
        assert_eq!(
            (playing.action, playing.section, playing.time),
            (cast, Some(hold), 0.75)
        );
        assert!(scene.stage.jump_to_section(instance, cast, start).unwrap());
        assert_eq!(scene.event_words(5, 0.25), "#start (hit #hold )hit");
        assert!(
            scene
                .stage
                .set_next_section(instance, cast, Some(finish))
                .unwrap()
        );
        assert_eq!(scene.event_words(20, 0.1), "blow #finish finished:cast");
        assert!(!scene.stage.jump_to_section(instance, cast, start).unwrap());
    });
    Ok(())
}

#[test]
fn a_range_plays_its_own_part_of_the_clip_and_travels_by_it() -> Result<()> {
    let (mut scene, instance) = spawned();
    scene.act(instance, "cast", ActionOptions::new());
    scene.step(4.25);
    assert_near(scene.x(instance), 1.25, 0.01);
    assert_near(scene.stage.root_motion(instance)?.translation[2], 8.5, 1e-3);
    Ok(())
}

#[test]
fn priority_decides_who_interrupts_and_each_action_ends_once() -> Result<()> {
    let (mut scene, instance) = spawned();
    assert!(scene.act(instance, "ten", ActionOptions::new()));
    assert!(scene.act(instance, "cast", ActionOptions::new()));
    assert!(!scene.act(instance, "ten", ActionOptions::new()));
    assert_eq!(
        scene.event_words(1, 0.6),
        "interrupted:ten #start step (hit"
    );
    assert!(scene.act(
        instance,
        "ten",
        ActionOptions::new().priority(1).looping(true)
    ));
    assert_eq!(scene.event_words(1, 2.0), ")hit interrupted:cast step step");
    assert!(
        scene
            .stage
            .stop_action(instance, scene.clip("ten"), Some(0.4))?
    );
    assert!(!scene.stage.stop_action(instance, scene.clip("ten"), None)?);
    assert_eq!(scene.event_words(1, 0.1), "interrupted:ten");
    assert_near(scene.x(instance), 7.5, 0.01);
    assert!(scene.act(instance, "ten", ActionOptions::new()));
    scene.stage.despawn(instance)?;
    assert_eq!(scene.event_words(1, 0.1), "interrupted:ten");
    Ok(())
}

#[test]
fn an_action_replaces_the_root_motion_by_its_weight_if_it_is_asked_to() -> Result<()> {
    let upper = fighter().layer("upper")?;
    let options = ActionOptions::new().fade_in(0.4);
    for (options, x, travel) in [
        (options, 10.0, 0.8),
        (options.root_motion(false), 10.0, 0.4),
        (options.layer(upper), 5.0, 0.4),
        (options.layer(upper).root_motion(true), 5.0, 0.6),
    ] {
        let (mut scene, instance) = spawned();
        scene.act(instance, "ten", options);
        scene.step(0.4);
        assert_near(scene.x(instance), x, 0.01);
        assert_near(
            scene.stage.root_motion(instance)?.translation[2],
            travel,
            1e-3,
        );
    }
    Ok(())
}

#[test]
fn a_refused_action_changes_nothing() -> Result<()> {
    let (mut scene, instance) = spawned();
    scene.act(instance, "ten", ActionOptions::new());
    let (cast, options) = (scene.definition.action("cast")?, ActionOptions::new());
    for bad in [
        options.speed(f32::NAN),
        options.fade_in(-1.0),
        options.section(Section::from_bits(7)),
        options.layer(Layer::from_bits(7)),
    ] {
        assert!(scene.stage.play_action(instance, cast, bad).is_err());
    }
    assert_eq!(scene.event_words(1, 1.0), "step finished:ten");
    let (mut scene, instance) = one(&point([still("a", 0.0)]), "");
    let refused = scene
        .stage
        .play_action(instance, scene.clip("a"), options)
        .unwrap_err();
    assert!(
        refused.to_string().contains("does not allow actions"),
        "{refused}"
    );
    Ok(())
}

#[test]
fn the_heros_combo_goes_on_only_while_the_player_follows_up() -> Result<()> {
    let hero = Definition::load("examples/hero.toml")?;
    let (combo, model) = (hero.action("combo")?, hero.model());
    let (hit, follow_up) = (model.window("hit")?, model.window("follow_up")?);
    for presses in 0..3 {
        let mut scene = Scene::new(&hero, 1);
        let (instance, mut hits) = (scene.spawn(), 0);
        let mut next = hero.sections(combo).skip(1).take(presses);
        scene.act(instance, "combo", ActionOptions::new());
        for _ in 0..150 {
            for event in scene.run(1, FRAME) {
                match event.kind {
                    EventKind::WindowBegan(window, _) if window == hit => hits += 1,
                    EventKind::WindowEnded(window, _) if window == follow_up => {
                        scene.stage.set_next_section(
                            instance,
                            combo,
                            next.next().map(|(section, _)| section),
                        )?;
                    }
                    _ => {}
                }
            }
        }
        assert_eq!(
            (hits, scene.stage.action_playback(instance, None)?),
            (presses + 1, None)
        );
    }
    Ok(())
}

#[test]
fn a_window_stays_open_between_ranges_that_touch() {
    let text = r#"
        clips.swing.windows.hit = [0.4, 0.6]
        actions.ahead.sections = [{ name = "a", clip = "swing", range = [0, 0.5] }, { name = "b", clip = "swing", range = [0.5, 1] }]
        actions.back = { speed = -1, sections = [{ name = "a", clip = "swing", range = [0.5, 1] }, { name = "b", clip = "swing", range = [0, 0.5] }] }"#;
    let (mut scene, instance) = one(&point([still("swing", 1.0)]), text);
    for name in ["ahead", "back"] {
        scene.act(instance, name, ActionOptions::new());
        assert_eq!(
            scene.event_words(90, FRAME),
            format!("#a (hit #b )hit finished:{name}")
        );
    }
}

#[test]
fn a_late_section_takes_its_own_fade_and_keeps_its_loop() -> Result<()> {
    let text =
        "actions.a = { fade_in = 0, sections = [{ name = 'rise', clip = 'rise', fade = 0.3 }] }";
    let (mut scene, instance) = one(&point([ramp("rise", 1.0, 0.0, 1.0)]), text);
    let action = scene.definition.action("a")?;
    scene.act(instance, "a", ActionOptions::new());
    scene.step(0.91);
    let before = scene.x(instance);
    scene.stage.set_next_section(
        instance,
        action,
        Some(scene.definition.section(action, "rise")?),
    )?;
    scene.step(0.0);
    assert_near(scene.x(instance), before, 1e-3);
    assert!(!scene.event_words(300, FRAME).contains("finished"));
    Ok(())
}

#[test]
fn a_reload_gives_a_running_action_its_new_clip() -> Result<()> {
    let model = point([still("old", 1.0), still("new", 5.0)]);
    let (mut scene, instance) = one(&model, "actions.a = { clip = 'old', loop = true }");
    scene.act(instance, "a", ActionOptions::new());
    scene.step(0.5);
    let patched = read(&model, "actions.a = { clip = 'new', loop = true }")?.build()?;
    scene.stage.reload(scene.kind, &patched)?;
    scene.step(FRAME);
    assert_near(scene.x(instance), 5.0, 1e-3);
    Ok(())
}

#[test]
fn a_window_beneath_an_action_begins_with_no_weight() {
    let text = "clips.walk.windows.hit = [0.4, 0.6]\nstates.walk.clip = 'walk'\nlayers.base.actions = true";
    let (mut scene, instance) = one(&point([still("walk", 0.0), still("ten", 10.0)]), text);
    scene.act(instance, "ten", ActionOptions::new());
    assert_eq!(
        [0.5, 1.0].map(|seconds| scene.run(1, seconds).last().unwrap().weight),
        [0.0, 1.0]
    );
}

#[test]
fn a_warp_is_even_whatever_part_of_the_travel_the_action_gives() -> Result<()> {
    for option in ["", "layer = 'upper'", "root_motion = false"] {
        let text = format!(
            "clips.leap = {{ root_motion = 0, windows.flight = [0.2, 0.9] }}\nlayers.upper.actions = true\n[actions.a]\nclip = 'leap'\n{option}"
        );
        let (mut scene, instance) = one(&point([ramp("leap", 1.0, 0.0, 3.0)]), &text);
        scene.act(instance, "a", ActionOptions::new());
        scene.stage.warp(
            instance,
            scene.model.window("flight")?,
            [3.0, 0.0, 0.0],
            None,
        )?;
        let mut walker = Walker::default();
        for _ in 0..54 {
            let before = walker.position.x;
            scene.step(FRAME);
            walker.follow(&mut scene.stage, instance);
            assert!((walker.position.x - before) * 60.0 < 4.4, "{option}");
        }
        assert_near(walker.position.x, 3.0, 1e-3);
    }
    Ok(())
}
