//! Bad input changes nothing, and a reload changes only what it must.

use crate::support::*;
use animstage::*;

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let model = dot([timer("run", 1.0, &[("step", 0.5)])]);
    let mut builder = Definition::builder(&model);
    let pace = builder.add_parameter("pace", 1.0_f32).unwrap();
    let point = builder.add_parameter("point", ORIGIN).unwrap();
    let transform = builder
        .add_parameter("transform", Transform::IDENTITY)
        .unwrap();
    let socket = builder.add_socket("grip", 0, Transform::IDENTITY).unwrap();
    let [(mut scene, it), (mut untouched, twin)] = [0; 2].map(|_| {
        let mut scene = Scene::built(&builder, 8);
        scene.stage.set_views(&[camera([0.0, 0.0, 5.0])]).unwrap();
        let instance = scene.spawn_looping("run", ORIGIN);
        scene.step(0.25);
        (scene, instance)
    });
    let (run, kind, gone) = (Play::looping(scene.clip("run")), scene.kind, scene.spawn());
    let stage = &mut scene.stage;
    stage.despawn(gone).unwrap();

    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let results = [
            stage.update(bad.into()).map(drop),
            stage.update(-1.0).map(drop),
            stage.spawn(kind, [bad, 0.0, 0.0]).map(drop),
            stage.set_position(it, [0.0, bad, 0.0]),
            stage.teleport(it, [0.0, 0.0, bad]),
            stage.set_scale(it, bad),
            stage.set_bias(it, bad),
            stage.set_significance([(it, Some(bad))]),
            stage.set_speed(it, bad),
            stage.jump(it, None, bad),
            stage.scrub(it, None, bad),
            stage.play(it, run.speed(bad)),
            stage.play(it, run.age(bad)),
            stage.play(it, run.fade(bad)),
            stage.play(it, run.inertialize(bad)),
            stage.set(it, pace, bad),
            stage.set(it, point, [0.0, bad, 0.0]),
            stage.set(it, transform, Transform::from_translation([bad; 3])),
            stage.set_views(&[camera(ORIGIN), camera([bad; 3])]),
            stage.set_views(&[camera(ORIGIN).widen(bad)]),
            stage.set_views(&[camera(ORIGIN).weight(bad)]),
            stage.set_views(&[View::from_matrix([bad; 16])]),
            stage.set_views(&[View::from_matrix([0.0; 16])]),
            stage.attach(it, Some(it)),
        ];
        for (call, result) in results.into_iter().enumerate() {
            let kind = result.map_err(|error| error.kind());
            assert!(
                matches!(kind, Err(ErrorKind::Invalid | ErrorKind::Limit)),
                "call {call} with {bad}"
            );
        }
    }
    for stale in [
        gone,
        twin,
        Instance::from_bits(0),
        Instance::from_bits(u64::MAX),
    ] {
        let results = [
            stage.play(stale, run),
            stage.set(stale, pace, 2.0),
            stage.set_speed(stale, 2.0),
            stage.set_position(stale, ORIGIN),
            stage.set_hidden([(stale, true)]),
            stage.set_exempt(stale, true),
            stage.force_tier(stale, Some(2)),
            stage.attach(it, Some(stale)),
            stage.attach(stale, Some(it)),
            stage.despawn(stale),
            stage.pose(stale).map(drop),
            stage.playback(stale, None).map(drop),
            stage.root_motion(stale).map(drop),
            stage.instance_report(stale).map(drop),
            stage.exact_socket(stale, socket).map(drop),
        ];
        for (call, result) in results.into_iter().enumerate() {
            assert_eq!(
                result.map_err(|error| error.kind()),
                Err(ErrorKind::BadHandle),
                "call {call}"
            );
        }
    }
    let stranger = baked(
        skeleton(&[(None, ORIGIN), (Some(0), ORIGIN)]),
        [timer("run", 1.0, &[])],
    );
    let refusal = stage
        .play(it, Play::looping(stranger.clip("run").unwrap()))
        .unwrap_err();
    assert!(refusal.to_string().contains("another skeleton"));
    assert!(
        stage
            .set(it, Parameter::from_bits(pace.to_bits()), 3_i32)
            .is_err()
    );
    assert!(stage.spawn(untouched.kind, ORIGIN).is_err());

    let outcome = |scene: &mut Scene, instance| {
        let times: Vec<_> = scene.run(1, 0.5).iter().map(|event| event.time).collect();
        let (frame, own) = (scene.stage.report(), scene.report(instance));
        let counts = (frame.frame, frame.registered, own.tier, own.significance);
        (
            times,
            counts,
            scene.playback(instance),
            scene.x(instance),
            scene.stage.get(instance, pace),
        )
    };
    assert_eq!(outcome(&mut scene, it), outcome(&mut untouched, twin));
}

#[test]
fn a_bulk_setter_applies_all_but_the_bad_entry() {
    let mut builder = Definition::builder(&dot([]));
    let pace = builder.add_parameter("pace", 0.0).unwrap();
    let mut scene = Scene::built(&builder, 3);
    let all = [0; 3].map(|_| scene.spawn());
    assert!(
        scene
            .stage
            .set_all(pace, all.into_iter().zip([1.0, f32::NAN, 3.0]))
            .is_err()
    );
    assert_eq!(
        all.map(|it| scene.stage.get(it, pace).unwrap()),
        [1.0, 0.0, 3.0]
    );
}

fn machine(model: &Model, parameters: &[&str], states: &[&str]) -> Definition {
    let mut builder = Definition::builder(model);
    for name in parameters {
        builder.add_parameter(name, 7.0_f32).unwrap();
    }
    for name in states {
        builder
            .add_state(name, StateSettings::looping(model.clip(name).unwrap()))
            .unwrap();
    }
    builder.build().unwrap()
}

#[test]
fn a_reload_carries_states_progress_and_parameters_over_by_name() {
    let before = dot([
        timer("idle", 1.0, &[]),
        timer("walk", 1.0, &[("step", 0.5)]),
        timer("limp", 1.0, &[]),
    ]);
    let two_joints = skeleton(&[(None, ORIGIN), (Some(0), [0.0, 1.0, 0.0])]);
    let after = baked(
        two_joints,
        [
            timer("walk", 2.0, &[("step", 1.0)]),
            ramp("idle", 1.0, -5.0, -5.0),
        ],
    );
    let old = machine(&before, &["pace"], &["idle", "walk", "limp"]);
    let new = machine(&after, &["mood", "pace"], &["idle", "walk"]);
    let (walk, pace) = (
        old.state("walk").unwrap(),
        old.parameter::<f32>("pace").unwrap(),
    );
    at_every_tier(&old, |scene, walker| {
        let limper = scene.spawn();
        scene.play(walker, Play::state(walk));
        scene.play(limper, Play::state(old.state("limp").unwrap()).fade(1.0));
        scene.stage.set(walker, pace, 3.0).unwrap();
        scene.step(0.25);
        scene.stage.reload(scene.kind, &new).unwrap();
        assert_eq!(scene.stage.get(walker, pace), Ok(3.0));
        assert_eq!(
            scene.stage.get(walker, new.parameter("mood").unwrap()),
            Ok(7.0_f32)
        );
        assert_eq!(
            scene.playback(walker).state,
            Some(new.state("walk").unwrap())
        );
        assert_eq!(scene.playback(walker).progress, 0.25);
        scene.hide(walker, false);
        let events = scene.run(1, 1.0);
        assert_eq!((events.len(), scene.names(&events).as_str()), (1, "step"));
        assert_near(events[0].time, 0.75, 1e-9);
        assert_at(
            scene.pose(walker).palette()[1].translation(),
            [1.5, 1.0, 0.0],
            2e-3,
        );
        assert_near(scene.x(limper), -5.0, 2e-3);
        scene.play(limper, Play::state(walk));
        assert!(
            scene
                .stage
                .play(limper, Play::state(old.state("limp").unwrap()))
                .is_err()
        );
    });
}

#[test]
fn equal_handles_have_equal_bits_wherever_their_entries_stand() {
    let [first, second] = [["walk", "run"], ["run", "walk"]]
        .map(|names| dot(names.map(|name| ramp(name, 1.0, 0.0, 1.0))));
    let bits = first.clip("run").unwrap().to_bits();
    assert_eq!(bits, second.clip("run").unwrap().to_bits());
    for model in [first, second] {
        let info = model.clip_info(animstage::Clip::from_bits(bits)).unwrap();
        assert_eq!(info.name, "run");
    }
}

#[test]
fn a_clip_played_directly_outlives_a_change_of_skeleton() -> animstage::Result<()> {
    let before = dot([timer("walk", 1.0, &[])]);
    let two_joints = skeleton(&[(None, ORIGIN), (Some(0), [0.0, 1.0, 0.0])]);
    let after = baked(
        two_joints,
        [timer("idle", 1.0, &[]), timer("walk", 1.0, &[])],
    );
    let mut stage = animstage::Stage::new();
    let kind = stage.add_kind(&Definition::new(&before), 1)?;
    let instance = stage.spawn(kind, ORIGIN)?;
    stage.play(instance, Play::looping(before.clip("walk")?))?;
    stage.update(0.25)?;
    stage.reload(kind, &Definition::new(&after))?;
    stage.update(0.25)?;
    let playback = stage.playback(instance, None)?;
    assert_eq!(
        (playback.motion, playback.time),
        (after.clip("walk")?.into(), 0.5)
    );
    Ok(())
}

#[test]
fn attachments_are_bounded_in_whichever_order_they_are_made() {
    for from_below in [false, true] {
        let mut scene = Scene::built(&Definition::builder(&dot([timer("run", 1.0, &[])])), 8);
        let mut chain: Vec<_> = (0..66).map(|_| scene.spawn()).collect();
        let mut link = |pair: &[Instance]| {
            let [child, parent] = if from_below { [0, 1] } else { [1, 0] };
            scene.stage.attach(pair[child], Some(pair[parent]))
        };
        chain
            .windows(2)
            .take(64)
            .for_each(|pair| link(pair).unwrap());
        assert_eq!(link(&chain[64..]).unwrap_err().kind(), ErrorKind::Limit);

        // After a chain is taken apart, its instances can form a chain of the full depth again.
        chain
            .iter()
            .for_each(|it| scene.stage.attach(*it, None).unwrap());
        chain.truncate(65);
        if !from_below {
            chain.reverse();
        }
        chain
            .windows(2)
            .for_each(|pair| scene.stage.attach(pair[1], Some(pair[0])).unwrap());
    }
}

#[test]
fn a_reservation_too_large_for_its_model_is_refused() -> animstage::Result<()> {
    let mut large = ModelBuilder::new();
    let joint = large.add_joint("joint", None, Transform::IDENTITY);
    large.add_skin("skin", [(joint, Mat3x4::IDENTITY)].repeat(16_384));
    let (large, small) = (
        Definition::new(&large.build()?),
        Definition::new(&dot([timer("run", 1.0, &[])])),
    );
    let mut stage = Stage::new();
    assert_eq!(
        stage.add_kind(&large, 10_000).unwrap_err().kind(),
        ErrorKind::Limit
    );
    let kind = stage.add_kind(&small, 10_000)?;
    assert_eq!(
        stage.reload(kind, &large).unwrap_err().kind(),
        ErrorKind::Limit
    );
    assert!(stage.definition(kind)?.model().clip("run").is_ok());
    stage
        .add_kind(&large, Capacity::new(10_000).poses(2))
        .map(drop)
}
