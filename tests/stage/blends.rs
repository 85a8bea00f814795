//! Inertialization, blend spaces, marker sync and morphs.

use crate::support::*;
use animstage::*;

const INSTANT: f64 = 1e-3;

/// Three motions at different places and speeds.
fn passers_by() -> Model {
    dot([
        ramp("a", 4.0, 0.0, 4.0),
        ramp("b", 4.0, 2.0, -6.0),
        ramp("c", 4.0, -1.0, 2.0),
    ])
}

/// Returns the x drawn at each millisecond of a second. Each of `plays` starts at its millisecond.
fn path(
    model: &Model,
    plays: &[(usize, Play)],
    hidden: std::ops::Range<usize>,
) -> Vec<Option<f32>> {
    let mut scene = Scene::of(model, 1);
    let instance = scene.spawn_looping("a", ORIGIN);
    let draw = |moment| {
        for (_, play) in plays.iter().filter(|(at, _)| *at == moment) {
            scene.play(instance, *play);
        }
        scene.hide(instance, hidden.contains(&moment));
        scene.step(INSTANT);
        scene.stage.pose(instance).unwrap().as_ref().map(x_of)
    };
    (0..1000).map(draw).collect()
}

/// The largest change of velocity from one millisecond to the next.
fn sharpest_kink(path: &[Option<f32>]) -> f64 {
    let kink = |three: &[Option<f32>]| {
        let [a, b, c] = [0, 1, 2].map(|at| f64::from(three[at].unwrap()));
        (a - 2.0 * b + c).abs() / INSTANT
    };
    path.windows(3).map(kink).fold(0.0, f64::max)
}

#[test]
fn inertialization_keeps_position_and_velocity() {
    let model = passers_by();
    let b = Play::looping(model.clip("b").unwrap());
    let smooth = path(&model, &[(200, b.inertialize(0.4))], 0..0);
    assert!(sharpest_kink(&smooth) < 0.2, "{}", sharpest_kink(&smooth));
    assert_near(smooth[599].unwrap(), 2.0 - 2.0 * 0.4, 1e-3);
    assert!(sharpest_kink(&path(&model, &[(200, b.fade(0.4))], 0..0)) > 3.0);
}

#[test]
fn inertialization_keeps_them_when_it_interrupts() {
    let model = passers_by();
    let [b, c] = ["b", "c"].map(|name| Play::looping(model.clip(name).unwrap()));
    // A linear fade has a kink of its own at each end, so only the interruption is looked at there.
    for (first, span) in [(b.inertialize(0.4), 440), (b.fade(0.4), 20)] {
        for moment in [200, 230, 350, 550] {
            let path = path(&model, &[(200, first), (moment, c.inertialize(0.4))], 0..0);
            let kink = sharpest_kink(&path[moment.max(210) - 5..moment + span]);
            assert!(
                kink < 0.3,
                "{kink} when {first:?} is interrupted at {moment} ms"
            );
            assert_near(path[moment + 399].unwrap(), -1.0 + 0.75 * 0.4, 1e-3);
        }
    }
}

#[test]
fn interruptions_a_third_of_a_fade_apart_never_pop() {
    let model = passers_by();
    for seed in 0..30 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let play = |at: usize| {
            let play = Play::looping(model.clips().nth(rng.usize(..3)).unwrap());
            (
                at * 130 + rng.usize(..30),
                if rng.u8(..4) > 0 {
                    play.inertialize(0.3)
                } else {
                    play.fade(0.3)
                },
            )
        };
        let plays: Vec<_> = (1..8).map(play).collect();
        let path: Vec<_> = path(&model, &plays, 0..0).into_iter().flatten().collect();
        for (moment, pair) in path.windows(2).enumerate() {
            assert!(
                (pair[1] - pair[0]).abs() < 0.025,
                "seed {seed}: {pair:?} at {moment} ms"
            );
            assert!((-2.0..3.0).contains(&pair[1]));
        }
    }
}

#[test]
fn an_instance_hidden_at_the_switch_inertializes_all_the_same() {
    let model = passers_by();
    let [b, c] = ["b", "c"].map(|name| Play::looping(model.clip(name).unwrap()).inertialize(0.4));
    let [seen, hidden] = [0..0, 0..400].map(|hidden| path(&model, &[(200, b), (350, c)], hidden));
    assert_eq!(hidden[399], None);
    assert_eq!(seen[400..], hidden[400..]);
}

#[test]
fn the_old_motion_fires_in_a_cross_fade_but_not_when_inertialized() {
    let mut scene = Scene::of(
        &dot([timer("a", 1.0, &[("A", 0.1)]), timer("b", 1.0, &[])]),
        1,
    );
    let b = Play::looping(scene.clip("b"));
    for (play, wanted) in [(b.fade(0.5), "A"), (b.inertialize(0.5), "")] {
        let instance = scene.spawn_looping("a", ORIGIN);
        scene.play(instance, play);
        let events = scene.run(60, FRAME);
        assert_eq!(scene.names(&events), wanted);
    }
}

fn weights(scene: &Scene, instance: Instance) -> Vec<(Clip, f32)> {
    let mut weights = Vec::new();
    scene
        .stage
        .for_each_clip(instance, None, |clip, weight| weights.push((clip, weight)))
        .unwrap();
    weights
}

#[test]
fn a_plane_blends_to_the_point_asked_for_or_the_nearest_inside() {
    let square = [
        [0.0, 0.0],
        [-1.0, -1.0],
        [1.0, -1.0],
        [1.0, 1.0],
        [-1.0, 1.0],
    ];
    let line = [[0.0, 0.0], [1.0, 0.0], [-1.0, 0.0]];
    for (points, height) in [(&square[..], 1.0), (&line, 0.0), (&line[1..], 0.0)] {
        let model = dot(points.iter().map(|[x, y]| {
            let mut clip = ClipBuilder::new(format!("{x} {y}"));
            clip.translation(0, Keys::linear([(1.0, [*x, *y, 0.0])]));
            clip
        }));
        let mut builder = Definition::builder(&model);
        let [x, y] = ["x", "y"].map(|name| builder.add_parameter(name, 0.0).unwrap());
        let blend = builder
            .add_blend(
                "plane",
                BlendSpace::plane(x, y, points.iter().copied().zip(model.clips())),
            )
            .unwrap();
        builder
            .add_state("plane", StateSettings::looping(blend))
            .unwrap();
        let mut scene = Scene::built(&builder, 1);
        let instance = scene.spawn();
        for at in 0..17 * 17 {
            let [x, y] = [at % 17, at / 17].map(|step| step as f32 / 4.0 - 2.0);
            scene.set(instance, "x", x);
            scene.set(instance, "y", y);
            scene.step(FRAME);
            let wanted = [x.clamp(-1.0, 1.0), y.clamp(-height, height), 0.0];
            assert_at(
                scene.pose(instance).palette()[0].translation(),
                wanted,
                1e-3,
            );
            let mixed = weights(&scene, instance);
            assert_near(
                mixed.iter().map(|(_, weight)| weight).sum::<f32>(),
                1.0,
                1e-5,
            );
            assert!(mixed.len() <= if points.contains(&[x, y]) { 1 } else { 3 });
        }
    }
}

#[test]
fn markers_bring_the_feet_of_unlike_clips_down_together() {
    // The x of each clip is 1 at its left footstep and −1 at its right.
    let gait = |name: &str, seconds: f32, left: f32, right: f32| {
        let mut keys = [(0.0, 0.0), (left, 1.0), (right, -1.0), (seconds, 0.0)];
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut clip = ClipBuilder::new(name);
        clip.translation(0, Keys::linear(keys.map(|(time, x)| (time, [x, 0.0, 0.0]))));
        clip.event("left", left).event("right", right);
        clip
    };
    let model = dot([gait("walk", 1.2, 0.1, 0.7), gait("run", 0.6, 0.5, 0.1)]);
    let mut builder = Definition::builder(&model);
    let pace = builder.add_parameter("pace", 0.0).unwrap();
    let markers = ["left", "right"].map(|name| model.event(name).unwrap());
    let blend = builder
        .add_blend(
            "move",
            BlendSpace::line(pace, [0.0, 1.0].into_iter().zip(model.clips())).markers(markers),
        )
        .unwrap();
    builder
        .add_state("move", StateSettings::looping(blend))
        .unwrap();
    let mut scene = Scene::built(&builder, 1);
    let instance = scene.spawn();
    let (mut rng, mut feet) = (fastrand::Rng::with_seed(3), Vec::new());
    for _ in 0..9000 {
        scene.set(instance, "pace", rng.f32());
        let events = scene.run(1, INSTANT);
        if !events.is_empty() {
            feet.push(scene.names(&events));
            assert_near(
                scene.x(instance),
                if feet.len() % 2 == 1 { 1.0 } else { -1.0 },
                0.02,
            );
        }
    }
    // The mean of 1 / (1.2 − 0.6 × pace) is 1.155 cycles a second.
    assert_eq!(feet.join(" "), "left right ".repeat(10) + "left");
}

#[test]
fn a_cycle_takes_the_weighted_mean_of_the_synced_lengths() {
    let model = dot([
        ramp("idle", 5.0, 0.0, 5.0),
        ramp("walk", 2.0, 0.0, 1.0),
        ramp("run", 1.0, 0.0, 1.0),
    ]);
    let mut builder = Definition::builder(&model);
    let pace = builder.add_parameter("pace", 0.0).unwrap();
    let space = BlendSpace::line(pace, [0.0, 1.0, 2.0].into_iter().zip(model.clips()));
    let blend = builder
        .add_blend("move", space.unsynced(model.clip("idle").unwrap()))
        .unwrap();
    builder
        .add_state("move", StateSettings::looping(blend))
        .unwrap();
    for (pace, x) in [
        (1.75, 0.5 / 1.25),
        (0.5, 0.5 * 0.5 + 0.5 * 0.25),
        (-3.0, 0.5),
    ] {
        let mut scene = Scene::built(&builder, 1);
        let instance = scene.spawn();
        scene.set(instance, "pace", pace as f32);
        scene.step(0.5);
        assert_near(scene.x(instance), x, 1e-3);
    }
}

#[test]
fn morph_weights_fade_like_any_track() {
    let mut model = skeleton(&[(None, ORIGIN)]);
    let [smile, blink] =
        [("smile", 0.2), ("blink", 0.0)].map(|(name, rest)| model.add_morph(name, 0, rest));
    let (mut a, mut b) = (ClipBuilder::new("a"), ClipBuilder::new("b"));
    a.morph(smile, Keys::linear([(0.0, 1.0)]));
    b.morph(blink, Keys::linear([(0.0, 0.0), (1.0, 1.0)]));
    let mut scene = Scene::of(&baked(model, [a, b]), 1);
    let instance = scene.spawn_looping("a", ORIGIN);
    scene.play(instance, Play::looping(scene.clip("b")).fade(1.0));
    scene.step(0.25);
    assert_near(scene.pose(instance).morph_weights()[smile], 0.8, 5e-4);
    assert_near(scene.pose(instance).morph_weights()[blink], 0.0625, 5e-4);
}
