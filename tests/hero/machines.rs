//! State machines within state machines, the settings of transitions, and the time scale.

use crate::rigs::*;
use crate::support::*;
use animstage::*;

const NESTED: &str = r#"
    parameters = { fast = "bool", low = "bool", hit = "trigger", mend = "trigger" }
    [states]
    walk = { within = "upright", clip = "a" }
    run = { within = "upright", clip = "b" }
    upright = { within = "alive" }
    crawl = { within = "alive", clip = "c" }
    alive = {}
    dead = {}
    ghost = {}
    [[transitions]]
    entry = true
    to = "run"
    when = "fast"
    [[transitions]]
    from = "walk"
    to = "run"
    when = "fast"
    [[transitions]]
    from = "upright"
    to = "crawl"
    when = "low"
    [[transitions]]
    from = "alive"
    to = "dead"
    when = "hit"
    [[transitions]]
    from = "dead"
    to = "alive"
    when = "mend"
    fade = 1"#;

fn stills() -> ModelBuilder {
    point([still("a", 0.0), still("b", 1.0), still("c", 2.0)])
}

#[test]
fn machines_are_left_from_the_inside_and_entered_from_the_outside() -> Result<()> {
    let (mut scene, instance) = one(&stills(), NESTED);
    assert_eq!(
        scene.stage.describe(instance)?.layers[0].states,
        ["alive", "upright", "walk"]
    );
    scene.set(instance, "fast", true);
    assert_eq!(scene.event_words(1, FRAME), "<walk >run");
    // The outermost machine's transition is tried first.
    scene.set(instance, "low", true);
    scene.set(instance, "hit", Trigger(true));
    assert_eq!(scene.event_words(1, FRAME), "<run <upright <alive >dead");
    scene.set(instance, "low", false);
    scene.set(instance, "mend", Trigger(true));
    assert_eq!(scene.event_words(1, 0.5), "<dead >alive >upright >run");
    assert_near(scene.x(instance), 0.5, 1e-3);
    scene.set(instance, "low", true);
    assert_eq!(scene.event_words(1, FRAME), "<run <upright >crawl");
    assert_eq!(
        scene
            .definition
            .machine_of(scene.playback(instance).state.unwrap()),
        Some(scene.definition.state("alive")?)
    );

    let taken: Vec<_> = scene
        .stage
        .describe(instance)?
        .transitions
        .iter()
        .map(ToString::to_string)
        .collect();
    assert_eq!(
        taken,
        [
            r#""upright" -> "crawl": low"#,
            r#""dead" -> "alive": mend"#,
            r#""alive" -> "dead": hit"#,
            r#""walk" -> "run": fast"#
        ]
    );
    Ok(())
}

#[test]
fn a_state_that_no_transition_reaches_is_a_warning() -> Result<()> {
    let warnings = read(&stills(), NESTED)?.build()?.warnings();
    assert!(
        matches!(&warnings[..], [only] if only.contains("\"ghost\"")),
        "{warnings:?}"
    );
    assert_eq!(Definition::load("examples/hero.toml")?.warnings(), [""; 0]);
    Ok(())
}

#[test]
fn names_stay_text_in_graphviz() -> Result<()> {
    let text = read(&stills(), r#"states.'a"]; evil \N &lt;' = {}"#)?
        .build()?
        .to_graphviz();
    assert!(
        text.contains(r#"[label="a\"]; evil \\N &amp;lt;", color=black];"#),
        "{text}"
    );
    Ok(())
}

/// An instance that has just been told to go from `a` to `b` by a transition with these `settings`.
fn leaving(model: &ModelBuilder, after: f64, settings: &str) -> (Scene, Instance) {
    let (mut scene, instance) = one(
        model,
        &format!(
            r#"
        parameters = {{ go = "trigger", on = "trigger", anywhere = "trigger" }}
        states = {{ a.clip = "a", b.clip = "b", c = {{}} }}
        transitions = [
            {{ from = "a", to = "b", when = "go", {settings} }},
            {{ from = "b", to = "c", when = "on" }},
            {{ from = "*", to = "c", when = "anywhere" }},
        ]"#
        ),
    );
    scene.step(after);
    scene.set(instance, "go", Trigger(true));
    (scene, instance)
}

#[test]
fn a_fade_takes_its_easing() {
    for (easing, weight) in [
        ("linear", 0.25),
        ("in", 0.0625),
        ("out", 0.4375),
        ("in_out", 0.15625),
    ] {
        let (mut scene, instance) =
            leaving(&stills(), 0.0, &format!("fade = 2, easing = '{easing}'"));
        scene.step(0.5);
        assert_near(scene.x(instance), weight, 1e-3);
    }
}

#[test]
fn a_state_can_start_part_way() {
    let model = point([
        still("a", 0.0),
        timer("b", 2.0, &[("early", 0.2), ("late", 1.6)]),
    ]);
    let (mut scene, instance) = leaving(&model, 0.0, "start_at = 0.75");
    assert_eq!(scene.event_words(1, 0.25), "<a >b late");
    assert_near(scene.x(instance), 1.75, 1e-3);
}

#[test]
fn a_fade_is_interrupted_only_as_its_transition_allows() {
    for (interruption, by_own, by_any) in [
        ("always", true, true),
        ("from_outside", false, true),
        ("never", false, false),
    ] {
        for (trigger, is_prompt) in [("on", by_own), ("anywhere", by_any)] {
            let (mut scene, instance) = leaving(
                &stills(),
                0.0,
                &format!("fade = 1, interruption = '{interruption}'"),
            );
            scene.step(0.25);
            scene.set(instance, trigger, Trigger(true));
            let events = scene.run(1, 2.0);
            assert_eq!(scene.word(&events[1]), ">c");
            assert_near(events[1].time, if is_prompt { 0.25 } else { 1.0 }, 1e-9);
        }
    }
}

#[test]
fn a_synced_transition_keeps_the_feet_alternating() {
    let model = point([
        timer("a", 1.0, &[("left", 0.1), ("right", 0.6)]),
        timer(
            "b",
            1.2,
            &[("right", 0.0), ("left", 0.3), ("right", 0.6), ("left", 0.9)],
        ),
    ]);
    for (tenths, kind) in (1..20).flat_map(|tenths| [(tenths, "fade"), (tenths, "inertialize")]) {
        let after = f64::from(tenths) / 10.0 + 0.02;
        let (mut scene, _) = leaving(&model, after, &format!("{kind} = 0.7, sync = true"));
        let mut events = scene.stage.events().to_vec();
        let before = events.len();
        events.extend(scene.run(100, FRAME));
        events.retain(|event| matches!(event.kind, EventKind::Clip { .. }));
        assert!(
            scene
                .names(&events)
                .split(' ')
                .zip(["left", "right"].iter().cycle())
                .all(|(found, wanted)| found == *wanted)
        );
        // What was left of the step is taken at the new clip's pace.
        let left = 0.5 - (after - events[before - 1].time);
        assert_near(events[before].time - after, left * 0.3 / 0.5, 1e-6);
    }
}

#[test]
fn clips_with_no_common_event_sync_by_their_progress() {
    let (mut scene, instance) = leaving(
        &point([ramp("a", 1.0, 0.0, 1.0), ramp("b", 4.0, 0.0, 1.0)]),
        0.3,
        "fade = 2, sync = true",
    );
    scene.step(1.0);
    assert_near(scene.x(instance), 0.55, 1e-3);
}

#[test]
fn the_time_scale_slows_clips_fades_and_travel_at_every_tier() -> Result<()> {
    let mut model = skeleton(&[(None, ORIGIN), (None, ORIGIN)]);
    let mut walk = timer("b", 1.0, &[("step", 0.5)]);
    walk.translation(1, Keys::linear([(0.0, ORIGIN), (1.0, [0.0, 0.0, 2.0])]))
        .root_motion(1, false);
    model.add_clip(still("a", 0.0)).add_clip(walk);
    at_every_tier(
        &read(&model, "states.a.clip = 'a'")?.build()?,
        |scene, instance| {
            scene.play(instance, Play::looping(scene.clip("b")).fade(0.4));
            scene.run(2, 0.1);
            scene.stage.set_time_scale(instance, 0.0).unwrap();
            assert_eq!(scene.event_words(30, 0.1), "");
            assert!(scene.playback(instance).fading);
            assert_eq!(
                scene.stage.root_motion(instance).unwrap(),
                RootMotion::default()
            );
            scene.stage.set_time_scale(instance, 0.25).unwrap();
            scene.run(7, 0.1);
            assert!(scene.playback(instance).fading);
            let events = scene.run(53, 0.1);
            assert_eq!(scene.names(&events), "step step");
            assert_at(
                [events[0].time as f32, events[1].time as f32, 0.0],
                [4.4, 8.4, 0.0],
                1e-5,
            );
            assert_near(
                scene.stage.root_motion(instance).unwrap().translation[2],
                0.05,
                1e-4,
            );
            scene.stage.set_time_scale(instance, 1.0).unwrap();
            scene.step(0.1);
            assert_near(scene.playback(instance).time, 0.8, 1e-5);
            for bad in [-1.0, 101.0, f32::NAN] {
                assert_eq!(
                    refusal(scene.stage.set_time_scale(instance, bad)),
                    Some(ErrorKind::Invalid)
                );
            }
        },
    );
    Ok(())
}

#[test]
fn a_stopped_instance_holds_its_pose_when_it_is_shared_or_interpolated() -> Result<()> {
    let model = dot(["a", "b", "c"].map(|name| timer(name, 4.0, &[])));
    for tier in [Tier::every(1).shared(), Tier::every(4).interpolated()] {
        let mut scene = Scene::built(mix_of_three(&model).share_poses(0), 1).tiers([tier]);
        let instance = scene.spawn();
        scene.run(30, FRAME);
        scene.stage.set_time_scale(instance, 0.0)?;
        for _ in 0..20 {
            assert_near(scene.next_x(instance), 0.5, 1e-3);
        }
    }
    Ok(())
}
