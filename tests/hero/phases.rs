//! The two-phase frame, and the host's own pose operations.

use crate::rigs::*;
use crate::support::*;
use animstage::*;
use glam::Vec3;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

const SPLIT: &str = r#"
    parameters = { early = "float", late = "float" }
    states.a.clip = "a"
    outputs.previous_palette = true
    lod.tiers = "off"
    constraints = [
        { type = "translate", joint = 0, axis = "y", amount = "early" },
        { type = "translate", joint = 0, axis = "z", amount = "late", after_physics = true },
    ]"#;

fn timed() -> ModelBuilder {
    point([timer("a", 1.0, &[("tick", 0.15)])])
}

#[test]
fn the_second_phase_applies_what_the_host_found_in_the_first() -> Result<()> {
    let (mut scene, instance) = one(&timed(), SPLIT);
    let mut reader = scene.stage.snapshots();
    scene.set(instance, "early", 1.0);
    scene.set(instance, "late", 9.0);
    scene.step(0.1);
    scene.stage.begin_update(0.1)?;
    assert_eq!(scene.names(scene.stage.events()), "tick");
    assert_at(
        scene.pose(instance).palette()[0].translation(),
        [0.2, 1.0, 0.0],
        1e-3,
    );
    assert_eq!(reader.latest().frame(), 1);
    assert_eq!(refusal(scene.stage.update(0.1)), Some(ErrorKind::Invalid));
    scene.set(instance, "late", 2.0);
    let report = scene.stage.finish_update()?;
    assert_eq!((report.frame, report.evaluated), (2, 1));
    assert_eq!(scene.names(scene.stage.events()), "tick");
    let snapshot = reader.latest();
    for pose in [scene.pose(instance), snapshot.pose(instance).unwrap()] {
        assert_at(pose.palette()[0].translation(), [0.2, 1.0, 2.0], 1e-3);
        assert_at(
            pose.previous_palette().unwrap()[0].translation(),
            [0.1, 1.0, 9.0],
            1e-3,
        );
    }
    assert_eq!(
        refusal(scene.stage.finish_update()),
        Some(ErrorKind::Invalid)
    );
    Ok(())
}

#[test]
fn two_phases_give_the_poses_of_one_at_every_rate_and_in_host_memory() -> Result<()> {
    let hero = Definition::load("examples/hero.toml")?;
    for (workers, tier) in [
        (1, Tier::every(1)),
        (3, Tier::every(1)),
        (2, Tier::every(3).interpolated()),
    ] {
        let [whole, split] = [false, true].map(|is_split| {
            let mut scene = Scene::new(&hero, 100).tiers([tier]);
            scene.stage.set_executor(executor(workers));
            let instances: Vec<_> = (0..100).map(|_| scene.spawn()).collect();
            let mut memory = vec![0_u8; scene.stage.palettes().byte_len()];
            for frame in 0..20 {
                if is_split {
                    scene
                        .stage
                        .begin_update_into(FRAME, &mut memory[..])
                        .unwrap();
                }
                for (at, instance) in instances.iter().enumerate() {
                    scene
                        .stage
                        .set_position(*instance, Vec3::Z * (at * frame) as f32 * 1e-3)
                        .unwrap();
                    scene.set(*instance, "normal_left", [0.0, 1.0, 0.01 * frame as f32]);
                }
                match is_split {
                    true => scene.stage.finish_update_into(&mut memory[..]).unwrap(),
                    false => scene.stage.update_into(FRAME, &mut memory[..]).unwrap(),
                };
            }
            let palette = |instance: &Instance| {
                memory[scene.pose(*instance).offset()..][..48 * hero.model().palette_len()].to_vec()
            };
            instances.iter().map(palette).collect::<Vec<_>>()
        });
        assert!(
            whole == split && whole[0] != whole[99],
            "{workers} workers at {tier:?}"
        );
    }
    Ok(())
}

#[test]
fn the_host_may_do_anything_between_the_phases() -> Result<()> {
    let (mut scene, first) = one(&timed(), SPLIT);
    let [second, third] = [(); 2].map(|()| scene.spawn());
    for round in 0..3 {
        scene.stage.begin_update(0.1)?;
        scene.set(third, "late", round as f32);
        match round {
            0 => scene
                .stage
                .despawn(first)
                .and(scene.stage.teleport(third, [5.0; 3]))?,
            1 => scene.stage.reload(scene.kind, &scene.definition)?,
            _ => scene.stage.shrink_to_fit(),
        }
        let newcomer = scene.spawn();
        scene.stage.finish_update()?;
        assert!(scene.has_pose(second) && !scene.has_pose(newcomer));
        assert_eq!(
            scene.pose(third).palette()[0].translation()[2],
            round as f32
        );
    }
    Ok(())
}

#[test]
fn a_report_counts_the_instances_that_the_frame_began_with() -> Result<()> {
    let (mut scene, first) = one(&timed(), SPLIT);
    let second = scene.spawn();
    let counts = |report: FrameReport| {
        let in_tiers = report.tiers.iter().sum::<u32>();
        (report.registered, report.visible, report.frozen, in_tiers)
    };
    scene.stage.begin_update(0.1)?;
    scene.stage.despawn(first)?;
    scene.stage.despawn(second)?;
    assert_eq!(counts(scene.stage.finish_update()?), (2, 2, 0, 2));

    scene.stage.begin_update(0.1)?;
    scene.spawn();
    assert_eq!(counts(scene.stage.finish_update()?), (0, 0, 0, 0));
    assert_eq!(counts(scene.stage.update(0.1)?), (1, 1, 0, 1));
    Ok(())
}

#[test]
fn the_budget_covers_both_phases_and_not_the_time_between() -> Result<()> {
    let mut scene = Scene::built(&read(&timed(), SPLIT)?, 200);
    (0..200).for_each(|_| _ = scene.spawn());
    let clock = PricedClock::install(&mut scene.stage, 10_000);
    scene.budget(1000);
    let mut evaluated = 0;
    for frame in 0..100 {
        scene.stage.begin_update(FRAME)?;
        clock.wait(5_000_000);
        let report = scene.stage.finish_update()?;
        assert_eq!(report.cpu, Duration::from_micros(20) * report.evaluated);
        if frame >= 30 {
            assert!(report.evaluated <= 50, "frame {frame} overran");
            evaluated += report.evaluated;
        }
    }
    assert!(evaluated >= 70 * 44, "the budget is left unspent");
    Ok(())
}

#[test]
fn a_hosts_operation_runs_in_its_place_with_its_inputs_and_weight() -> Result<()> {
    let mut model = timed();
    model.add_morph("smile", 0, 0.0);
    let mut builder = read(
        &model,
        r#"
        clips.a.curves.size = 3
        parameters = { lift = { type = "int", default = 4 }, push = { type = "vector", default = [0, 0, 8] }, half = { type = "float", default = 0.5 } }
        states.a.clip = "a"
        constraints = [
            { type = "operation", name = "mine", inputs = ["lift", "push", { curve = "size" }], weight = "half" },
            { type = "translate", joint = 0, axis = "y", amount = "half" },
        ]"#,
    )?;
    assert!(builder.build()?.warnings()[0].contains("\"mine\""));
    builder.set_operation("mine", |pose: &mut PoseEditor| {
        let [x, ..] = pose.matrix(0).translation();
        pose.set_local(
            0,
            Transform::new(
                [x, pose.input_float(0), pose.input_vector(1)[2]],
                turn(Vec3::Y, 0.0),
                [pose.input_float(2); 3],
            ),
        );
        pose.set_morph(0, pose.morph(0) + 1.0);
    })?;
    assert_eq!(
        refusal(builder.set_operation("yours", |_: &mut PoseEditor| {})),
        Some(ErrorKind::NotFound)
    );
    let mut scene = Scene::built(&builder, 1);
    let instance = scene.spawn();
    scene.step(0.25);
    assert_at(
        scene.pose(instance).palette()[0].transform_point(Vec3::X),
        [2.25, 2.5, 4.0],
        1e-3,
    );
    assert_eq!(scene.pose(instance).morph_weights(), [0.5]);
    Ok(())
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "panics abort")]
fn a_panic_in_a_hosts_operation_loses_no_pose_and_no_event() -> Result<()> {
    let mut builder = read(
        &timed(),
        "parameters.bad = 'bool'\nstates.a.clip = 'a'\nconstraints = { type = 'operation', name = 'mine', inputs = 'bad' }",
    )?;
    builder.set_operation("mine", |pose: &mut PoseEditor| {
        if pose.input_float(0) > 0.0 {
            pose.set_local(0, Transform::IDENTITY);
            pose.local(99);
        }
    })?;
    let mut scene = Scene::built(&builder, 300);
    scene.stage.set_executor(executor(3));
    let instances: Vec<_> = (0..300).map(|_| scene.spawn()).collect();
    scene.set(instances[7], "bad", true);
    assert!(catch_unwind(AssertUnwindSafe(|| scene.step(0.2))).is_err());
    instances
        .iter()
        .for_each(|instance| assert_near(scene.x(*instance), 0.2, 1e-3));
    scene.set(instances[7], "bad", false);
    assert_eq!(scene.run(1, 0.1).len(), 300);
    Ok(())
}
