//! Clips that come and go under a running game.

use crate::game::*;
use animstage::*;

/// A clip with root motion, an event, a window and a curve, which moves what no other clip does.
fn set_for(definition: &Definition, name: &str) -> ClipSet {
    let (mut model, mut clip) = (ModelBuilder::new(), ClipBuilder::new(name));
    for joint in definition.model().joints() {
        model.add_joint(&joint.name, joint.parent, joint.rest);
    }
    let last = model.joints().len() - 1;
    clip.scale(last, Keys::linear([(0.0, [1.0; 3]), (1.0, [2.0; 3])]))
        .root_motion(0, false);
    clip.event(name, 0.5)
        .window(name, 0.1, 0.9)
        .curve(name, Keys::linear([(0.0, 1.0)]));
    ClipSet::new(&model.add_clip(clip).build().unwrap())
}

#[test]
fn random_play_goes_on_as_if_no_clips_came_or_went() {
    let sets = DEFINITIONS
        .each_ref()
        .map(|definition| ["sword", "axe"].map(|name| set_for(definition, name)));
    for seed in 0..6 {
        let (mut rng, [mut plain, mut changed]) = (
            fastrand::Rng::with_seed(seed),
            [(); 2].map(|()| Game::new(seed, 4)),
        );
        for frame in 0..600 {
            let steps = [plain.prepare(), changed.prepare()];
            if rng.u8(..8) == 0 {
                let which = rng.usize(..2);
                let (stage, kind, set) = (
                    &mut changed.stage,
                    changed.kinds[which],
                    &sets[which][rng.usize(..2)],
                );
                let poses = stage.poses().count();
                stage
                    .add_clips(kind, set)
                    .or_else(|_| stage.remove_clips(kind, set))
                    .unwrap();
                assert_eq!(stage.poses().count(), poses);
            }
            plain.stage.update(steps[0]).unwrap();
            changed.stage.update(steps[1]).unwrap();
            let events = [&plain, &changed].map(|game| {
                Vec::from_iter(
                    game.stage
                        .events()
                        .iter()
                        .map(|it| (it.instance.index(), it.kind)),
                )
            });
            assert_eq!(events[0], events[1], "seed {seed}, frame {frame}");
            for at in 0..plain.host.cast.len() {
                let [a, b] = [&mut plain, &mut changed].map(|game| numbers(game, at));
                // A swinging spring magnifies the last bit of a time, so the drawn pose gets more room.
                for ((a, b), limit) in a.iter().zip(&b).zip([1e-4, 0.02]) {
                    let gap = a
                        .iter()
                        .zip(b)
                        .map(|(a, b)| (a - b).abs())
                        .fold(0.0, f32::max);
                    assert!(
                        a.len() == b.len() && gap < limit,
                        "seed {seed}, frame {frame}: {gap}"
                    );
                }
            }
        }
    }
}

/// Returns the exact joints and root motion of one member of the cast, and then its drawn palette.
fn numbers(game: &mut Game, member: usize) -> [Vec<f32>; 2] {
    let (instance, which) = game.host.cast[member];
    let joints = Vec::from_iter(0..DEFINITIONS[which].model().joints().len());
    let mut states = vec![JointState::default(); joints.len()];
    game.stage
        .exact_joints(instance, &joints, &mut states)
        .unwrap();
    let motion = game.stage.root_motion(instance).unwrap().translation;
    let palette = game
        .stage
        .pose(instance)
        .unwrap()
        .map_or(&[][..], |pose| pose.palette());
    [
        states
            .iter()
            .flat_map(|state| state.transform.translation)
            .chain(motion)
            .collect(),
        palette.iter().flat_map(Mat3x4::to_columns).collect(),
    ]
}

#[test]
fn an_added_clip_plays_outlives_a_reload_and_ends_when_it_is_removed() -> Result<()> {
    let (mut stage, definition) = (empty_stage(), &DEFINITIONS[0]);
    let (kind, set) = (stage.add_kind(definition, 1)?, set_for(definition, "sword"));
    let hero = stage.spawn(kind, [0.0; 3])?;
    assert!(stage.remove_clips(kind, &set).is_err());
    stage.add_clips(kind, &set)?;
    assert!(stage.add_clips(kind, &set).is_err());
    let model = stage.definition(kind)?.model().clone();
    stage.play_action(hero, model.clip("sword")?, ActionOptions::new())?;
    stage.update(0.3)?;
    stage.reload(kind, definition)?;
    stage.update(0.3)?;
    assert!(stage.is_window_open(hero, model.window("sword")?)?);

    stage.remove_clips(kind, &set)?;
    stage.update(0.1)?;
    let ended = format!("{:?}", stage.events());
    assert!(
        ended.contains("WindowEnded") && ended.contains("Interrupted"),
        "{ended}"
    );
    assert!(
        stage.action_playback(hero, None)?.is_none()
            && stage.definition(kind)?.model().clip("sword").is_err()
    );
    Ok(())
}

#[test]
fn shared_and_interpolated_poses_and_snapshots_go_on() -> Result<()> {
    let model = Model::load("examples/robot.gltf")?;
    let mut builder = Definition::builder(&model);
    builder.add_state("walk", StateSettings::looping(model.clip("walk")?))?;
    let definition = builder
        .tiers(Tiers::new([
            Tier::every(2).interpolated().from_significance(0.05),
            Tier::every(1).shared(),
        ])?)
        .share_poses(4)
        .build()?;
    let set = set_for(&definition, "sword");
    let mut stages = [(); 2].map(|()| {
        let mut stage = empty_stage();
        let kind = stage.add_kind(&definition, 60).unwrap();
        (0..60).for_each(|at| {
            _ = stage
                .spawn(kind, [0.0, 0.0, -2.0 - (at * at) as f32 / 12.0])
                .unwrap()
        });
        stage
            .set_views(&[View::perspective(
                [0.0; 3],
                [0.0, 0.0, -1.0],
                [0.0, 1.0, 0.0],
                1.0,
                1.0,
            )])
            .unwrap();
        let reader = stage.snapshots();
        (stage, kind, reader)
    });
    for frame in 0..40 {
        match frame {
            10 => stages[1].0.add_clips(stages[1].1, &set)?,
            25 => stages[1].0.remove_clips(stages[1].1, &set)?,
            _ => {}
        }
        let [plain, changed] = stages.each_mut().map(|(stage, _, reader)| {
            stage.update(STEP).unwrap();
            assert!(stage.poses().any(|(_, pose)| pose.shared().is_some()));
            Vec::from_iter(
                reader
                    .latest()
                    .poses()
                    .flat_map(|(_, pose)| pose.palette())
                    .flat_map(Mat3x4::to_columns),
            )
        });
        assert!(
            plain.len() == changed.len()
                && plain.iter().zip(changed).all(|(a, b)| (a - b).abs() < 0.2),
            "frame {frame}"
        );
    }
    Ok(())
}
