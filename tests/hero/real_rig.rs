//! The hero's features on the benchmark rig, with its own clips.

use crate::rigs::*;
use crate::support::*;
use animstage::*;
use glam::{Quat, Vec3};

/// `None` if the shared data is not there.
fn hero() -> Option<Definition> {
    let folder = crate::shared_data::shared("gltf/characters")?;
    let builder = DefinitionBuilder::from_toml(
        "hero.toml",
        include_bytes!("../../benches/hero.toml"),
        |file| {
            let mut model = ModelBuilder::load(folder.join(file))?;
            model.add_morph("blink", 0, 0.0);
            model.add_morph("shout", 0, 0.0);
            Ok(model)
        },
    );
    Some(
        builder
            .unwrap()
            .keep_joint_matrices()
            .keep_local_transforms()
            .build()
            .unwrap(),
    )
}

fn toe(scene: &Scene, instance: Instance, side: &str) -> Vec3 {
    let socket = scene.definition.socket(&format!("foot_{side}")).unwrap();
    scene
        .pose(instance)
        .socket(socket)
        .unwrap()
        .translation()
        .into()
}

/// Plays the walk without IK, and returns the height of a planted toe and the speed of the walk.
fn survey(hero: &Definition) -> (f32, f32) {
    let mut scene = Scene::new(hero, 1);
    let instance = scene.spawn();
    let path: Vec<_> = (0..80)
        .map(|_| (scene.step(FRAME), toe(&scene, instance, "left")).1)
        .collect();
    let lowest = path.iter().map(|point| point.y).fold(f32::MAX, f32::min);
    let standing: Vec<_> = path
        .windows(2)
        .filter(|pair| pair[0].y.max(pair[1].y) < lowest + 0.005 && pair[1].z < pair[0].z)
        .collect();
    (
        lowest,
        standing
            .iter()
            .map(|pair| pair[0].z - pair[1].z)
            .sum::<f32>()
            / (standing.len() as f32 * FRAME as f32),
    )
}

#[test]
fn on_a_slope_of_20_degrees_a_planted_foot_stays_on_the_ground_and_does_not_slide() -> Result<()> {
    let Some(hero) = hero() else { return Ok(()) };
    let (toe_height, speed) = survey(&hero);
    let normal = Quat::from_rotation_x(-20_f32.to_radians()) * Vec3::Y;
    let on_ground = |point: Vec3| point - Vec3::Y * point.dot(normal) / normal.y;
    // Up, down, across and aslant, by a host whose speed does not quite match the clip's.
    for (degrees, haste) in [(0.0_f32, 1.0), (180.0, 1.0), (90.0, 1.1), (40.0, 0.85)] {
        let mut scene = Scene::new(&hero, 1);
        let (instance, mut walker) = (
            scene.spawn(),
            Walker {
                heading: degrees.to_radians(),
                ..Walker::default()
            },
        );
        let (mut planted_at, mut last, mut frames, mut worst) =
            ([None; 2], [Vec3::ZERO; 2], 0, [0.0_f32; 2]);
        for frame in 0..400 {
            scene.stage.begin_update(FRAME)?;
            walker.position = on_ground(walker.in_world(Vec3::Z * speed * haste * FRAME as f32));
            walker.place(&mut scene.stage, instance);
            let animated = ["left", "right"].map(|side| toe(&scene, instance, side));
            for (side, animated) in ["left", "right"].into_iter().zip(animated) {
                scene.set(
                    instance,
                    &format!("ground_{side}"),
                    on_ground(walker.in_world(animated)).to_array(),
                );
                scene.set(instance, &format!("normal_{side}"), normal.to_array());
            }
            scene.stage.finish_update()?;
            for (foot, side) in ["left", "right"]
                .into_iter()
                .enumerate()
                .filter(|_| frame > 80)
            {
                // The clip alone says when a foot is planted: it is down, and goes back under the body.
                let is_planted = animated[foot].y < toe_height + 0.008
                    && last[foot].z - animated[foot].z > speed * FRAME as f32 / 2.0;
                let drawn = walker.in_world(toe(&scene, instance, side));
                planted_at[foot] = is_planted.then(|| planted_at[foot].unwrap_or(drawn));
                if let Some(planted_at) = planted_at[foot] {
                    frames += 1;
                    worst[0] = worst[0].max((drawn.dot(normal) - toe_height).abs());
                    worst[1] = worst[1].max((drawn - planted_at).reject_from(normal).length());
                }
            }
            last = animated;
        }
        println!(
            "at {degrees}°: {frames} planted frames, {:.4} m off the ground, {:.4} m of sliding",
            worst[0], worst[1]
        );
        assert!(frames > 200 && worst.iter().all(|metres| *metres < 0.01));
    }
    Ok(())
}

#[test]
fn a_warped_jump_lands_on_its_target() -> Result<()> {
    let Some(hero) = hero() else { return Ok(()) };
    let flight = hero.model().window("flight")?;
    // The rig's jump is in place, and its roll travels.
    for (action, step) in [("jump", FRAME), ("jump", 0.047), ("Roll_RM", FRAME)] {
        let mut scene = Scene::new(&hero, 1);
        let (instance, mut walker) = (
            scene.spawn(),
            Walker {
                position: Vec3::new(3.0, 0.0, 1.0),
                heading: 0.7,
            },
        );
        let target = walker.in_world([0.6, 0.9, 3.2]);
        walker.place(&mut scene.stage, instance);
        scene.act(instance, action, ActionOptions::new());
        scene.stage.warp(instance, flight, target, None)?;
        let has_landed = |_| {
            let words = scene.event_words(1, step);
            walker.follow(&mut scene.stage, instance);
            words.contains(")flight")
        };
        assert!((0..100).any(has_landed));
        assert_at(walker.position.into(), target.into(), 0.01);
    }
    Ok(())
}

#[test]
fn the_hero_fights_falls_and_gets_up_with_its_bones_whole() -> Result<()> {
    let Some(hero) = hero() else { return Ok(()) };
    let mut scene = Scene::new(&hero, 1);
    let (instance, mut states) = (scene.spawn(), [JointState::default(); 11]);
    scene.act(instance, "combo", ActionOptions::new());
    assert_eq!(scene.event_words(180, FRAME).matches("(hit").count(), 3);
    scene
        .stage
        .stop_action(instance, hero.action("combo")?, None)?;
    scene
        .stage
        .exact_joints(instance, hero.ragdoll_joints(), &mut states)?;
    let (lengths, hips, head) = (
        scene.bone_lengths(instance),
        hero.ragdoll_joints()[0],
        hero.model().joint("DEF-head")?,
    );
    let height =
        |scene: &Scene| scene.pose(instance).joint_matrices().unwrap()[head].translation()[1];
    for frame in 0..260 {
        let before = height(&scene);
        if frame <= 40 {
            let fall = Quat::from_rotation_x(-1.5 * frame as f32 / 40.0);
            let body = |JointState { transform, .. }| {
                Transform::new(
                    fall * Vec3::from(transform.translation),
                    fall * Quat::from_array(transform.rotation),
                    [1.0; 3],
                )
            };
            scene.stage.set_ragdoll(instance, &states.map(body))?;
        } else if frame == 50 {
            assert!(before < 0.4);
            scene.act(instance, "get_up", ActionOptions::new());
            scene.stage.release_ragdoll(instance, 0.4)?;
        }
        scene.step(FRAME);
        assert_near(height(&scene), before, 0.1);
        for (joint, length) in scene
            .bone_lengths(instance)
            .into_iter()
            .enumerate()
            .filter(|(joint, _)| *joint != hips)
        {
            assert_near(length, lengths[joint], 1e-3);
        }
    }
    assert!(height(&scene) > 1.4);
    Ok(())
}
